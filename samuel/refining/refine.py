"""Refining an agent, from start to finish."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, pstdev, stdev

import numpy as np
from joblib import cpu_count

from knomic.exporting.export import FORMS, save_program
from knomic.interfaces.domain import Domain, Value, Values, signals
from knomic.interfaces.episode import Moment, Outcome, Score, play
from knomic.interfaces.errors import KnomicError
from knomic.program.statements import Program
from knomic.running.playing import opened
from knomic.soar.header import REFINE, write_rules
from samuel.cluster import cluster
from samuel.cps.pickling import pack
from samuel.refining.knobs import Move, Spread
from samuel.refining.search import Search
from samuel.refining.subjects import open_subject
from samuel.refining.trials import Trials, payoff
from samuel.workers import Map, processes

_FIRST_SEED, _SEEDS = 2**30, 2**29  # far above the seeds that people type, and below 2**31
_PILOT_STEPS, _PILOT_EPISODES = 2000, 100
_BREEDING, _CHOOSING, _TESTING = 0.7, 0.15, 0.15  # shares of the steps
_LEAST_TESTS = 20
_CONFIDENCE = 1.7  # standard errors: about 95%, one-sided


@dataclass(frozen=True)
class Refined:
    """`before` and `after` are mean payoffs, on the same fresh seeds. Unless `kept`, nothing has changed."""

    text: str  # the Soar rules, as `save` writes them
    kept: bool
    before: float
    after: float
    success_before: float | None
    success_after: float | None
    moves: tuple[Move, ...]
    knobs: int  # how many numbers could move
    episodes: int  # on which the two were compared
    steps: int  # all simulated time steps
    program: Program | None = None  # if the agent holds one

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write the form that the suffix names, as `knomic.export` does, and else the Soar rules.

        Without `force`, it replaces only an unedited refined file.
        """
        check_form(path, self.program is not None)
        if self.program and Path(path).suffix.lower() in FORMS.keys() - {".soar"}:
            save_program(self.program, path, REFINE, force=force)
        else:
            write_rules(path, self.text, force)


def refine(
    domain: str | Path | Domain,
    agent: str | Path,
    *,
    settings: Mapping[str, Value] | None = None,
    steps: int = 600_000,
    generations: int = 20,
    population: int = 32,
    seed: int = 0,
    workers: int | None = None,
    map: Map | None = None,
    scheduler: str | None = None,
    on_progress: Callable[[float], object] = lambda share: None,
) -> Refined:
    """Evolve the thresholds, gains and timers of an agent, in about `steps` time steps of practice.

    Versions go to a Dask `scheduler`'s address or to `map`, if there is one. Otherwise a domain that is given
    by name is played in `workers` processes, by default one for each core, and a `Domain` in this one.
    The result is the same.
    """
    if steps < 1 or generations < 1 or population < 2 or seed < 0:
        raise KnomicError("Refining takes a step, a generation, a population of two and a seed of 0 or more.")
    subject, rng = open_subject(agent), np.random.default_rng(seed)
    first_seed = _FIRST_SEED + int(rng.integers(_SEEDS))
    with opened(domain, agent, settings) as (world, policy):
        moments: list[Moment] = []
        pilots = 0
        while len(moments) < _PILOT_STEPS and pilots < _PILOT_EPISODES:
            play(world, policy, first_seed + pilots, [moments.append])
            pilots += 1
        seen, issued = _spreads(m.inputs for m in moments), _spreads(m.actions for m in moments)
        subject.find_knobs(signals(world.actions), seen, issued)
        name, knobs = world.name, subject.knobs
        pickled = pack(world) if scheduler else None
    if not knobs:
        raise KnomicError(f"{agent} has no threshold, gain or timer to refine.")
    if not isinstance(domain, Domain):
        domain = str(Path(domain).resolve() if str(domain).endswith(".py") else domain)
    workers = workers or cpu_count()
    with (
        cluster(scheduler) if scheduler else nullcontext((map, workers)) as (map, workers),
        processes(1 if map or isinstance(domain, Domain) else workers) as local_map,
    ):
        trials = Trials(
            pickled or domain, settings, map or local_map, workers, first_seed + pilots, len(moments) / pilots
        )
        search = Search(subject, trials, rng)
        for done in range(generations):
            if (share := max(done / generations, trials.steps / (_BREEDING * steps))) >= 1:
                break  # long episodes leave room for fewer generations
            on_progress(_BREEDING * share)
            search.generation(population, _BREEDING * steps / generations, boldness=1.5 - share)
        best = search.champion(_CHOOSING * steps, lambda share: on_progress(_BREEDING + _CHOOSING * share))
        on_progress(1 - _TESTING)
        seeds = trials.fresh_seeds(search.episodes(_TESTING * steps / 2, _LEAST_TESTS))
        old, new = trials.outcomes([subject.version(search.start), subject.version(best)], seeds)
    if old is None:  # play it here, for the message
        with opened(domain, agent, settings) as (world, policy):
            old = [play(world, policy, each) for each in seeds]
    before, success, spent = _mean(old), Score(tuple(old)).success_rate, len(moments) + trials.steps
    after, success_after, kept = before, success, new is not None and _is_better(old, new)
    if kept and new:
        after, success_after = _mean(new), Score(tuple(new)).success_rate
    values = best if kept else search.start
    moves = tuple(knob.move(value) for knob, value in zip(knobs, values, strict=True) if value != knob.value)
    summary = (
        f"Refined by practice in {name}: mean payoff {after:.4g}, from {before:.4g}, "
        f"on {len(seeds):,} fresh episodes."
    )
    text, program = subject.finished(values, moves, summary)
    return Refined(
        text, kept, before, after, success, success_after, moves, len(knobs), len(seeds), spent, program
    )


def check_form(path: str | Path, holds_program: bool) -> None:
    if not holds_program and Path(path).suffix.lower() in FORMS.keys() - {".soar"}:
        raise KnomicError(
            f"The agent is Soar rules with no program, so it cannot be written as {path}. Use .soar."
        )


def _spreads(rows: Iterable[Values]) -> dict[str, Spread]:
    columns = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            if value is not None and not isinstance(value, str) and math.isfinite(value):
                columns[name].append(float(value))
    return {
        name: Spread(pstdev(values), all(value.is_integer() for value in values))
        for name, values in columns.items()
    }


def _mean(outcomes: Sequence[Outcome]) -> float:
    return fmean(map(payoff, outcomes))


def _is_better(old: Sequence[Outcome], new: Sequence[Outcome]) -> bool:
    """It earns more than luck explains, seed for seed, and succeeds no less often."""
    gains = [payoff(after) - payoff(before) for before, after in zip(old, new, strict=True)]
    if not all(map(math.isfinite, gains)):
        return False
    wins_before, wins_after = (sum(bool(each.success) for each in side) for side in (old, new))
    return wins_after >= wins_before and fmean(gains) > _CONFIDENCE * stdev(gains) / math.sqrt(len(gains))
