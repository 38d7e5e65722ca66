"""Refining an agent, from start to finish."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean, pstdev, stdev

import numpy as np
from joblib import cpu_count

from knomic.interfaces.domain import Domain, Value, Values, signals
from knomic.interfaces.episode import Moment, Outcome, Score, play
from knomic.interfaces.errors import KnomicError
from knomic.rules.reading import read_rules
from knomic.running import opened
from knomic.soar.header import REFINE, restamped, write_rules
from samuel.cluster import cluster
from samuel.cps.parcel import pack
from samuel.exporting.export import EXPORTED
from samuel.refining.knobs import Knob, Spread, find_knobs
from samuel.refining.rewriting import Move, analyse, annotated, one_text, relabelled, renamed
from samuel.refining.search import Search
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

    text: str
    kept: bool
    before: float
    after: float
    success_before: float | None
    success_after: float | None
    moves: tuple[Move, ...]
    knobs: int  # how many numbers could move
    episodes: int  # on which the two were compared
    steps: int  # all simulated time steps

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write the rule file. Without `force`, it replaces only an unedited refined one."""
        write_rules(path, restamped(self.text, REFINE), force)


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
    """Evolve the thresholds, gains and timers of a rule file, in about `steps` time steps of practice.

    Versions go to a Dask `scheduler`'s address or to `map`, if there is one. Otherwise a domain that is given
    by name is played in `workers` processes, by default one for each core, and a `Domain` in this one.
    The result is the same.
    """
    if steps < 1 or generations < 1 or population < 2 or seed < 0:
        raise KnomicError("Refining takes a step, a generation, a population of two and a seed of 0 or more.")
    file, rng = read_rules(agent), np.random.default_rng(seed)
    if file.header and any(note.startswith(EXPORTED) for note in file.header.notes):
        raise KnomicError(f"{agent} is an exported plan. Improve the plan with `samuel evolve` instead.")
    text, first_seed = one_text(file), _FIRST_SEED + int(rng.integers(_SEEDS))
    with opened(domain, agent, settings) as (world, policy):
        moments: list[Moment] = []
        pilots = 0
        while len(moments) < _PILOT_STEPS and pilots < _PILOT_EPISODES:
            play(world, policy, first_seed + pilots, [moments.append])
            pilots += 1
        seen, issued = _spreads(m.inputs for m in moments), _spreads(m.actions for m in moments)
        name, knobs = world.name, find_knobs(analyse(text), signals(world.actions), seen, issued)
        parcel = pack(world) if scheduler else None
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
            parcel or domain, settings, map or local_map, workers, first_seed + pilots, len(moments) / pilots
        )
        search = Search(text, knobs, trials, rng)
        for done in range(generations):
            if (share := max(done / generations, trials.steps / (_BREEDING * steps))) >= 1:
                break  # long episodes leave room for fewer generations
            on_progress(_BREEDING * share)
            search.generation(population, _BREEDING * steps / generations, boldness=1.5 - share)
        best = search.champion(_CHOOSING * steps, lambda share: on_progress(_BREEDING + _CHOOSING * share))
        on_progress(1 - _TESTING)
        seeds = trials.fresh_seeds(search.episodes(_TESTING * steps / 2, _LEAST_TESTS))
        old, new = trials.outcomes([text, search.text(best)], seeds)
    if old is None:  # play it here, for the message
        with opened(domain, agent, settings) as (world, policy):
            old = [play(world, policy, each) for each in seeds]
    before, success, spent = _mean(old), Score(tuple(old)).success_rate, len(moments) + trials.steps
    unchanged = Refined(text, False, before, before, success, success, (), len(knobs), len(seeds), spent)
    if new is None or not _is_better(old, new):
        return unchanged
    moved = [(knob, value) for knob, value in zip(knobs, best, strict=True) if value != knob.value]
    moves = tuple(_move(*each) for each in moved)
    summary = (
        f"Refined by practice in {name}: mean payoff {_mean(new):.4g}, from {before:.4g}, "
        f"on {len(seeds):,} fresh episodes."
    )
    numbers = {float(site.value) for knob, _ in moved for site in knob.sites}
    if file.header and file.header.intact:
        text = relabelled(search.text(best), file.header, moves, numbers, summary)
    else:
        text = annotated(search.text(best), moves, summary)
        text = renamed(text, numbers) if file.header else text
    rate = Score(tuple(new)).success_rate
    return replace(unchanged, text=text, kept=True, after=_mean(new), success_after=rate, moves=moves)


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


def _move(knob: Knob, value: float) -> Move:
    return Move(knob.kind, knob.subject, knob.value, knob.moved(knob.sites[0], value), tuple(knob.rules))
