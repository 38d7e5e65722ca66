"""Recording an expert in a domain, one file an episode."""

import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import asdict
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from knomic.interfaces.domain import Domain, Value, signals
from knomic.interfaces.episode import Moment, Observer, Outcome, play
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.policy import Policy, Script
from knomic.interfaces.registry import open_domain
from knomic.running import open_policy
from knomic.soar.agent import Agent
from knomic.traces.recorder import Recorder
from knomic.traces.stream import RecordingExistsError


class Recording(NamedTuple):
    path: Path
    outcome: Outcome


def record(
    domain: Domain | str | Path,
    expert: Policy | Callable[..., Any] | str | Path | None = None,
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
    with ExitStack() as stack:
        if not isinstance(domain, Domain):
            domain = stack.enter_context(open_domain(domain, settings))
        elif settings:
            raise KnomicError("Settings are for a domain given by name. Pass them to the domain's class.")
        if expert is None or isinstance(expert, str | Path):
            expert = open_policy(domain, expert)
            if isinstance(expert, Agent):
                stack.enter_context(expert)
        policy = Script(expert) if callable(expert) else expert
        recordings = []
        for seed in seeds:
            with open_recorder(domain, folder, seed) as recorder:
                try:
                    outcome = play(domain, policy, seed, [recording_observer(recorder)])
                except Exception as error:
                    recorder.close()
                    cause = error if isinstance(error, KnomicError) else f"{type(error).__name__}: {error}."
                    kept = f" The steps before that are in {recorder.path}." if recorder.path.exists() else ""
                    raise KnomicError(f"Seed {seed}, step {recorder.steps}: {cause}{kept}") from error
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
