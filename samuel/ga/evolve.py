"""Refining a plan with the GA, from start to finish."""

import math
import os
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from knomic.interfaces.domain import Domain
from samuel.ga.checkpoint import resume, save_checkpoint
from samuel.ga.evolution import Evolution, Record, Settings, success_rate
from samuel.ga.population import Map, threads
from samuel.plan import Plan
from samuel.start import open_start

CHECKPOINT_SECONDS = 1.0


@dataclass(frozen=True)
class Evolved:
    plan: Plan
    history: tuple[Record, ...]
    steps: int  # all simulated time steps, tests included
    success_rate: float | None  # this and the reward are from episodes that played no part in the run
    mean_reward: float
    resumed_at: int | None = None  # the last generation that the checkpoint held


def evolve(
    domain: Domain,
    start: Plan | str | Path | None = None,
    settings: Settings | None = None,
    *,
    workers: int | None = None,
    map: Map | None = None,
    checkpoint: Path | None = None,
    on_generation: Callable[[Record], object] | None = None,
) -> Evolved:
    """Run the GA. The result depends on the start and the settings alone.

    Each generation is cut into `workers` parts, by default one for each core. They go to `map` if there is
    one, and otherwise to threads where the world is compiled. The run goes on from `checkpoint` if that file
    exists, and keeps it up to date. Delete it once the result is safe.
    """
    settings = settings or Settings()
    workers = min(workers or cores(), settings.population)
    evolution = Evolution(domain, open_start(domain, start), settings, workers)
    if checkpoint and checkpoint.exists():
        resume(evolution, checkpoint)
    resumed_at, due = len(evolution.history) - 1 if evolution.history else None, 0.0
    with threads(workers if evolution.arena.compiled else 1) as local_map:
        while not evolution.finished:
            record = evolution.advance(map or local_map)
            if checkpoint and not evolution.finished and (began := time.monotonic()) >= due:
                save_checkpoint(evolution, checkpoint)
                due = began + max(CHECKPOINT_SECONDS, 20 * (time.monotonic() - began))
            if on_generation:
                on_generation(record)
    outcomes = evolution.report()
    rate, reward = success_rate(outcomes), float(outcomes["payoff"].mean())
    history = tuple(evolution.history)
    return Evolved(
        evolution.champion, history, evolution.steps, None if math.isnan(rate) else rate, reward, resumed_at
    )


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
