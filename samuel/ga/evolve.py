"""A run of the paper's GA, from start to finish."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from knomic.interfaces.domain import Domain
from samuel.cluster import cluster
from samuel.cps.arena import Arena
from samuel.ga.checkpoint import Saver, resume, save_checkpoint
from samuel.ga.evolution import Evolution, Record, Settings, success_rate
from samuel.ga.racing import Race
from samuel.ordered import AnyPlan
from samuel.plan import Plan
from samuel.workers import Map


@dataclass(frozen=True)
class Evolved:
    plan: AnyPlan
    history: tuple[Record, ...]
    steps: int  # all simulated time steps, tests included
    success_rate: float | None  # this and the reward are from episodes that played no part in the run
    mean_reward: float | None  # None if the steps did not reach to the end of one
    test_episodes: int  # how many those were
    resumed_at: int | None = None  # the last generation that the checkpoint held
    improved: bool = (
        True  # false if practice found nothing clearly better, so that the plan acts as the start
    )


def evolve_classic(
    domain: Domain,
    given: Plan,
    settings: Settings,
    workers: int | None,
    map: Map | None,
    scheduler: str | None,
    checkpoint: Path | None,
    on_generation: Callable[[Record], object] | None,
) -> Evolved:
    """A strict start gains partial matching and the random rule, and the result keeps them if it was bred."""
    arena = Arena(domain, given.exploring())
    with (
        cluster(scheduler) if scheduler else nullcontext((map, None)) as (map, size),
        arena.staffed(workers or size, map),
    ):
        evolution = (Evolution if arena.compiled else Race)(arena, settings)
        if checkpoint and checkpoint.exists():
            resume(evolution, checkpoint)
        resumed_at = len(evolution.history) - 1 if evolution.history else None
        saver = Saver(lambda path: save_checkpoint(evolution, path), checkpoint)
        while not evolution.finished:
            record = evolution.advance()
            if not evolution.finished:
                saver.save_if_due()
            if on_generation:
                on_generation(record)
        if given.strict:
            evolution.challenge(given)
        outcomes = evolution.report()
    rate, reward = success_rate(outcomes), float(outcomes["payoff"].mean())
    success, history = None if math.isnan(rate) else rate, tuple(evolution.history)
    return Evolved(evolution.champion, history, evolution.steps, success, reward, outcomes.size, resumed_at)
