"""JSON that has an item for each episode, with the steps inside it."""

from typing import Any

_STEP_LISTS = ("steps", "frames", "transitions", "trajectory", "timesteps", "ticks")
_SERIES = (("obs", "observations", "states"), ("actions", "acts"))


def steps_of(episode: Any) -> list[dict[str, Any]]:
    """Its steps as objects, each with whatever the episode says of itself. Empty if it is no episode."""
    if is_list_of(episode, dict):
        return list(episode)
    if not isinstance(episode, dict):
        return []
    for key in _STEP_LISTS:
        if is_list_of(episode.get(key), dict):
            shared = {name: value for name, value in episode.items() if name != key}
            return [shared | step for step in episode[key]]
    seen, done = (next((episode[key] for key in keys if key in episode), None) for keys in _SERIES)
    if not (isinstance(seen, list) and isinstance(done, list) and set(map(type, seen)) <= {list, dict}):
        return []
    lengths = (len(done), len(done) + 1)  # no action follows the last observation
    series = [name for name, value in episode.items() if isinstance(value, list) and len(value) in lengths]
    if len(seen) not in lengths:
        return []
    return [episode | {name: episode[name][step] for name in series} for step in range(len(done))]


def is_list_of(value: Any, kind: type) -> bool:
    return isinstance(value, list) and set(map(type, value)) == {kind}
