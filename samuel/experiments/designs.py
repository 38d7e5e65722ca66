"""The paper's two experimental designs. Each gives rows that compare advice with the random rule."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from statistics import fmean
from typing import Any, TypeAlias

from knomic.interfaces.domain import Value
from knomic.interfaces.registry import open_domain
from samuel.evolving import evolve
from samuel.experiments.statistics import (
    convergence,
    large_sample_test,
    mean_interval,
    two_sample_test,
    wilson_interval,
)
from samuel.ga.evolution import TEST_EPISODES, Record, Settings
from samuel.playing import run
from samuel.start import open_start
from samuel.workers import Map

Row: TypeAlias = dict[str, Any]
NOISES = (0.0, 0.05)
STARTS = {"advice": None, "random": "random"}


@dataclass(frozen=True)
class Protocol:
    settings: Settings
    trials: int
    workers: int | None
    progress: Callable[[Sequence[Any]], Iterable[Any]]
    map: Map

    def results(self, function: Callable[[Any], Any], cases: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
        return zip(self.progress(cases), self.map(function, cases), strict=True)


def _row(noise: float, axis: str, x: Value, figures: Mapping[str, Sequence[float]], p_value: float) -> Row:
    row: Row = {"noise": noise, axis: x}
    for start, (rate, low, high) in figures.items():
        row |= {start: rate, f"{start}_low": max(low, 0.0), f"{start}_high": min(high, 1.0)}
    return row | {"p_value": p_value}


@dataclass(frozen=True)
class Difficulty:
    """Compiled advice alone, as one setting makes the problem harder."""

    domain: str
    axis: str
    levels: Sequence[int]

    def rows(self, protocol: Protocol) -> list[Row]:
        episodes, rows = protocol.settings.test_episodes or TEST_EPISODES, []
        trial = partial(self._rates, episodes, protocol.settings.seed)
        for (noise, level), rates in protocol.results(trial, list(product(NOISES, self.levels))):
            figures = {name: (rate, *wilson_interval(rate, episodes)) for name, rate in rates.items()}
            p_value = large_sample_test(rates["advice"], rates["random"], episodes)
            rows.append(_row(noise, self.axis, level, figures, p_value))
        return rows

    def _rates(self, episodes: int, seed: int, case: tuple[float, int]) -> dict[str, float]:
        noise, level = case
        world = open_domain(self.domain, {self.axis: level, "noise": noise})
        plans = {name: open_start(world, start) for name, start in STARTS.items()}
        return {name: run(world, plan, episodes, seed).success_rate or 0.0 for name, plan in plans.items()}

    def findings(self, rows: Sequence[Row]) -> Row:
        ratios = {row[self.axis]: row["advice"] / row["random"] if row["random"] else None for row in rows}
        return {"advice_over_random": ratios}


@dataclass(frozen=True)
class Refinement:
    """The GA, seeded with advice or with the random rule. Each point is a mean over the trials."""

    domain: str
    target: float  # the success rate that counts as convergence
    axis: str = "generation"

    def rows(self, protocol: Protocol) -> list[Row]:
        rates: dict[tuple[float, int], dict[str, list[float]]] = {}
        trial = partial(self._history, protocol.settings, protocol.workers)
        cases = list(product(NOISES, STARTS, range(protocol.trials)))
        for (noise, start, _), history in protocol.results(trial, cases):
            for record in history:
                if not math.isnan(record.success_rate):
                    rates.setdefault((noise, record.generation), {}).setdefault(start, []).append(
                        record.success_rate
                    )
        return [
            _row(
                noise,
                self.axis,
                generation,
                {start: (fmean(sample), *mean_interval(sample)) for start, sample in samples.items()},
                two_sample_test(samples["advice"], samples["random"]),
            )
            for (noise, generation), samples in rates.items()
        ]

    def _history(
        self, settings: Settings, workers: int | None, case: tuple[float, str, int]
    ) -> Sequence[Record]:
        noise, start, trial = case
        world = open_domain(self.domain, {"noise": noise})
        return evolve(
            world, STARTS[start], replace(settings, seed=settings.seed + trial, classic=True), workers=workers
        ).history

    def findings(self, rows: Sequence[Row]) -> Row:
        times = [row[self.axis] for row in rows]
        reached = {start: convergence(times, [row[start] for row in rows], self.target) for start in STARTS}
        return {"target": self.target, "converged_at": reached}
