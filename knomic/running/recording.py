"""Recording an expert in a domain, one file an episode."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from knomic.interfaces.domain import Domain, Value
from knomic.interfaces.episode import Outcome, play
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.policy import Policy
from knomic.running.episode_recorder import EpisodeRecorder
from knomic.running.playing import Player, opened, opened_domain

HUMAN = "human"


class Recording(NamedTuple):
    path: Path
    outcome: Outcome


def record(
    domain: Domain | str | Path,
    expert: Player = None,
    folder: str | Path = "traces",
    seeds: Iterable[int] = (0,),
    *,
    settings: Mapping[str, Value] | None = None,
    operators: str | Path | None = None,
    on_episode: Callable[[Path, Outcome], None] | None = None,
) -> list[Recording]:
    """Play an episode for each seed, and record each to a new file in `folder`.

    `expert` is a policy, a script, a `.soar` file, `file.py:function` or `human`, or by default the domain's
    own. A human marks the `operators` of a text file or a `.soar` file, or by default of the domain's expert.
    `settings` are for a domain given by name. `on_episode` is called as each file is finished.
    """
    with ExitStack() as stack:
        world = stack.enter_context(opened_domain(domain, settings))
        if expert == HUMAN:
            from knomic.running.in_panel import play_in_panel

            own = world.expert if isinstance(world.expert, Path) and world.expert.suffix == ".soar" else None
            episodes = play_in_panel(world, None, seeds, folder, Path(operators) if operators else own)
        elif operators:
            raise KnomicError("--operators is for the expert `human`. Any other names its own operators.")
        else:
            episodes = _episodes(*stack.enter_context(opened(world, expert)), seeds, folder)
        recordings = []
        for path, outcome in episodes:
            assert path
            recordings.append(Recording(path, outcome))
            if on_episode:
                on_episode(path, outcome)
        return recordings


def _episodes(
    domain: Domain, policy: Policy, seeds: Iterable[int], folder: str | Path
) -> Iterator[tuple[Path | None, Outcome]]:
    for seed in seeds:
        with EpisodeRecorder(domain, folder, seed) as recorder:
            recorder.outcome = play(domain, policy, seed, [recorder.add])
        yield recorder.path, recorder.outcome
