"""Refining a plan with the GA, from start to finish."""

import math
import time
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from knomic.interfaces.domain import Domain
from knomic.interfaces.errors import KnomicError
from samuel.cluster import cluster
from samuel.cps.arena import Arena
from samuel.ga.checkpoint import resume, save_checkpoint
from samuel.ga.evolution import Evolution, Record, Settings, success_rate
from samuel.ga.racing import Race
from samuel.plan import Plan
from samuel.start import Start, open_start
from samuel.workers import Map

CHECKPOINT_SECONDS = 1.0


@dataclass(frozen=True)
class Evolved:
    plan: Plan
    history: tuple[Record, ...]
    steps: int  # all simulated time steps, tests included
    success_rate: float | None  # this and the reward are from episodes that played no part in the run
    mean_reward: float
    test_episodes: int  # how many those were
    resumed_at: int | None = None  # the last generation that the checkpoint held


def evolve(
    domain: Domain,
    start: Start = None,
    settings: Settings | None = None,
    *,
    workers: int | None = None,
    map: Map | None = None,
    scheduler: str | None = None,
    checkpoint: Path | None = None,
    on_generation: Callable[[Record], object] | None = None,
) -> Evolved:
    """Run the GA. The result depends on the start and the settings alone.

    A strict start gains partial matching and the random rule, and the result keeps them if it was bred.
    The work is shared among `workers`, by default one for each core: threads where the world is compiled, and
    otherwise processes. With the address of a Dask `scheduler`, or with a `map`, it goes there instead.
    The run goes on from `checkpoint` if that file exists, and keeps it up to date. Delete it once the result
    is safe.
    """
    given = open_start(domain, start, on_grid=True)
    if not isinstance(given, Plan):
        raise KnomicError("The paper's GA breeds plans on a grid, and this one is an ordered plan.")
    arena = Arena(domain, given.exploring())
    with (
        cluster(scheduler) if scheduler else nullcontext((map, None)) as (map, size),
        arena.staffed(workers or size, map),
    ):
        evolution = (Evolution if arena.compiled else Race)(arena, settings or Settings())
        if checkpoint and checkpoint.exists():
            resume(evolution, checkpoint)
        resumed_at, due = len(evolution.history) - 1 if evolution.history else None, 0.0
        while not evolution.finished:
            record = evolution.advance()
            if checkpoint and not evolution.finished and (began := time.monotonic()) >= due:
                save_checkpoint(evolution, checkpoint)
                due = began + max(CHECKPOINT_SECONDS, 20 * (time.monotonic() - began))
            if on_generation:
                on_generation(record)
        if given.strict:
            evolution.challenge(given)
        outcomes = evolution.report()
    rate, reward = success_rate(outcomes), float(outcomes["payoff"].mean())
    success, history = None if math.isnan(rate) else rate, tuple(evolution.history)
    return Evolved(evolution.champion, history, evolution.steps, success, reward, outcomes.size, resumed_at)
