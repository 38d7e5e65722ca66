"""Recording an expert in a domain, one file an episode."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import NamedTuple

from knomic.interfaces.domain import Domain, Value, signals
from knomic.interfaces.episode import Moment, Observer, Outcome, play
from knomic.interfaces.errors import KnomicError
from knomic.running import Player, opened
from knomic.traces.recorder import Recorder
from knomic.traces.stream import RecordingExistsError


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
    on_episode: Callable[[Path, Outcome], None] | None = None,
) -> list[Recording]:
    """Play an episode for each seed, and record each to a new file in `folder`.

    `expert` is a policy, a script, a `.soar` file or `file.py:function`, or by default the domain's own.
    `settings` are for a domain given by name. `on_episode` is called as each file is finished.
    """
    with opened(domain, expert, settings) as (world, policy):
        recordings = []
        for seed in seeds:
            with open_recorder(world, folder, seed) as recorder:
                try:
                    outcome = play(world, policy, seed, [recording_observer(recorder)])
                except KnomicError as error:
                    recorder.close()
                    kept = f" The steps before that are in {recorder.path}." if recorder.path.exists() else ""
                    raise KnomicError(f"{error}{kept}") from error
                recorder.metadata["outcome"] = asdict(outcome)
            recordings.append(Recording(recorder.path, outcome))
            if on_episode:
                on_episode(recorder.path, outcome)
        return recordings


def open_recorder(domain: Domain, folder: str | Path, seed: int) -> Recorder:
    """A recorder for `DOMAIN-SEED.parquet`, or for `DOMAIN-SEED-2.parquet` and so on where that is taken."""
    if Path(folder).is_file():
        raise KnomicError(f"{folder} is a file. Recordings go in a folder, one file an episode.")
    name = domain.name or type(domain).__name__
    stem = re.sub(r"\W+", "-", name).strip("-") + f"-{seed:04d}"
    metadata = {"domain": name, "seed": int(seed), "settings": dict(domain.settings)}
    params = [param.name for param in signals(domain.params)]
    takes = count(2)
    path = Path(folder, f"{stem}.parquet")
    while True:
        try:
            return Recorder(path, units=domain.units, metadata=metadata, param_names=params)
        except RecordingExistsError:
            path = Path(folder, f"{stem}-{next(takes)}.parquet")


def recording_observer(recorder: Recorder) -> Observer:
    """An observer for `play` that adds each moment to `recorder`."""
    annotated = False

    def observe(moment: Moment) -> None:
        nonlocal annotated
        annotated = annotated or bool(moment.operators)
        operator = moment.operators if annotated else None
        recorder.add(moment.time, moment.inputs, moment.actions, operator, moment.reward)

    return observe
