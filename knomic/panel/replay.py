"""The pictures of a recorded episode, which a trace does not hold, from playing its commands again."""

import json
import math
from collections.abc import Mapping
from pathlib import Path

from knomic.interfaces.domain import Domain, Value, Values
from knomic.interfaces.drawing import Picture
from knomic.interfaces.episode import Stop, play
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.registry import BUILT_IN, open_domain
from knomic.traces.trace import Episode, Series, Trace


def values_at(columns: Mapping[str, Series], row: int) -> dict[str, Value]:
    decoded = {name: series.decode(series.data[row]) for name, series in columns.items()}
    return {name: value for name, value in decoded.items() if value is not None}


def pictures(trace: Trace, episode: Episode, domain: str | Path | None) -> list[Picture | None]:
    """One for each row, for as long as the world does as it did. Unasked, only a built-in domain is run."""
    name = domain or episode.metadata.get("domain")
    if not name or not (domain or name in BUILT_IN):
        return []
    if "seed" not in episode.metadata:
        raise KnomicError(f"{episode.name} does not say its seed.")
    with open_domain(name, json.loads(episode.metadata.get("settings", "{}"))) as world:
        replay = _Replay(world, trace, episode)
        play(world, replay, int(episode.metadata["seed"]))
    return replay.pictures


class _Replay:
    operators: tuple[str, ...] = ()

    def __init__(self, domain: Domain, trace: Trace, episode: Episode) -> None:
        self._domain, self._trace, self._episode = domain, trace, episode

    def reset(self, seed: int | None = None) -> None:
        self.pictures: list[Picture | None] = []

    def step(self, inputs: Values, time: float | None = None) -> Values:
        row = self._episode.start + len(self.pictures)
        if row == self._episode.stop:
            raise Stop
        for name, then in values_at(self._trace.inputs, row).items():
            now = inputs.get(name)
            if now != then and not (isinstance(now, float) and math.isclose(now, float(then), rel_tol=1e-6)):
                raise Stop
        self.pictures.append(self._domain.draw())
        return values_at(self._trace.actions, row)
