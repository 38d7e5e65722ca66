"""The single tests that best fit some switches, among all the features, and the best setting of each."""

from __future__ import annotations

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices
from knomic.learning.search.onsets import TIMERS, Onsets
from knomic.learning.terms.algebra import Conjunction
from knomic.learning.terms.features import Features
from knomic.learning.terms.frame import numbers
from knomic.learning.terms.gauges import (
    OpenThreshold,
    Test,
    gap_prior,
)

_ROUNDNESS = 4.0  # about the most that a threshold gains by turning out to be round
_MOST_LIMITED = 200  # gauges that are tried against the parameters


class Screen:
    """`peaks` has a row for each feature, and then one for the negative of each."""

    def __init__(self, features: Features, onsets: Onsets) -> None:
        self._features, self._onsets = features, onsets

    def best(self, peaks: Floats, weights: Floats, count: int) -> list[Test]:
        """The best tests of every kind: against zero, a parameter or a constant."""
        features = self._features
        scored: list[tuple[float, Test]] = []
        inclusive, strict = (peaks >= 0) @ weights, (peaks > 0) @ weights
        scores = np.maximum(inclusive, strict)
        for row in _best(scores - np.tile(features.zero_cost, 2), count):
            test = features.against_zero(*features.signed(row), strict[row] > inclusive[row])
            scored.append((scores[row] - test.cost, test))

        # No test can score more than the slots that its gauge reaches first, which rules most of them out.
        by_run = peaks.reshape(len(peaks), -1, self._onsets.slots)
        values = np.cumsum(weights.reshape(by_run.shape[1:])[:, ::-1], axis=1)[:, ::-1]
        best = (by_run[..., 0] > -np.inf) * values[:, 0].clip(0)
        for slot in range(1, self._onsets.slots):
            np.maximum(best, (by_run[..., slot] > by_run[..., slot - 1]) * values[:, slot], out=best)
        bound = best.sum(axis=1)
        bar = max((score for score, _ in scored), default=-np.inf) - 3

        hope = bound - np.tile(features.limit_cost, 2)
        rows = np.sort(_best(np.where(hope > bar, hope, -np.inf), _MOST_LIMITED)).astype(np.intp)
        scored += self._limit_tests(peaks, rows, weights, count)
        rows = np.flatnonzero(bound - np.tile(features.free_cost, 2) > bar + 1)
        low, high, totals = _gaps(peaks[rows], weights)
        chances = gap_prior(low, high, np.tile(features.span, 2)[rows, None])
        evidence = np.where(chances > 0, totals + np.log(chances), -np.inf).max(axis=1, initial=-np.inf)
        evidence -= np.tile(features.free_cost, 2)[rows]
        hopeful = evidence > max(bar, evidence.max(initial=-np.inf) - 3) - _ROUNDNESS
        for k in _best(np.where(hopeful, evidence, -np.inf), 2 * count):
            if setting := _setting(features.threshold(*features.signed(rows[k])), low[k], high[k], totals[k]):
                scored.append((setting[0] - setting[1].cost, setting[1]))
        return [test for _, test in sorted(scored, key=lambda each: -each[0])[:count]]

    def _limit_tests(
        self, peaks: Floats, rows: Indices, weights: Floats, count: int
    ) -> list[tuple[float, Test]]:
        features, known, onsets = self._features, self._features.catalogue, self._onsets
        units, costs = np.tile(features.units, 2)[rows], np.tile(features.limit_cost, 2)
        found = []
        for param in (
            np.flatnonzero(known.is_param & np.isin(known.units, units)).tolist() if len(rows) else ()
        ):
            alike = rows[units == known.units[param]]
            limit = np.repeat(
                numbers(onsets.timeline.trace.inputs[known.numbers[param]], onsets.runs.start), onsets.slots
            )
            for side in (1, -1) if len(alike) else ():
                gains = (peaks[alike] >= side * limit) @ weights - costs[alike]
                found.append((gains.max(), int(alike[gains.argmax()]), param, side))
        tests = []
        for gain, row, param, side in sorted(found, reverse=True)[:count]:
            index, sign = features.signed(row)
            tests.append((gain, features.against_limit(index, sign, param, side * sign)))
        return tests

    def necessary(self, count: int) -> list[Test]:
        """Tests that hold at every wanted switch, and on the fewest other steps."""
        features, onsets = self._features, self._onsets
        near = onsets.wanted[onsets.run] & (onsets.slot > 0)
        if not near.any() or near.all():
            return []
        at_switch, elsewhere = features.values[:, near], features.values[:, ~near]
        firsts = np.flatnonzero(np.diff(onsets.run[near], prepend=-1))
        found: list[tuple[float, Test]] = []
        for sign in (1, -1):
            level = np.fmax.reduceat(sign * at_switch, firsts, axis=1).min(axis=1)
            for costs, bar in (
                (features.zero_cost, np.where(level >= 0, 0, np.nan)),
                (features.free_cost + 3, level),
            ):
                passed = (sign * elsewhere >= bar[:, None]).mean(axis=1)
                gains = np.where(bar == bar, -len(firsts) * np.log(passed + 0.02) - costs, -np.inf)
                for index in _best(gains, 2):
                    signed = sign * elsewhere[index]
                    if costs is features.zero_cost:
                        found.append(
                            (gains[index], features.against_zero(index, sign, bool(level[index] > 0)))
                        )
                    elif (
                        len(below := signed[np.isfinite(signed) & (signed < bar[index])])
                        and bar[index] < np.inf
                    ):
                        found.append(
                            (
                                gains[index],
                                features.threshold(index, sign).set_between(below.max(), bar[index]),
                            )
                        )
        return [test for _, test in sorted(found, key=lambda each: -each[0])[:count]]


def _best(scores: Floats, count: int) -> list[int]:
    order = np.argsort(-scores, kind="stable")[:count]
    return [int(index) for index in order if scores[index] > -np.inf]


def _gaps(peaks: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """The gaps between each row's sorted peaks, highest first, and the score of a threshold in each."""
    used = weights != 0
    order = np.argsort(-peaks[:, used], axis=1)
    high = np.take_along_axis(peaks[:, used], order, axis=1)
    low = np.concatenate([high[:, 1:], np.full((len(high), 1), -np.inf)], axis=1)
    # A threshold below every peak still shuts out lower values, on steps that other tests rule out.
    low = np.where(low > -np.inf, low, high - np.maximum(np.abs(high) * 0.02, 1e-9))
    return low, high, np.cumsum(weights[used][order], axis=1)


def _setting(
    threshold: OpenThreshold, low: Floats, high: Floats, totals: Floats
) -> tuple[float, Test] | None:
    """The score and test for the best stretch of gaps."""
    real = np.flatnonzero((high > low) & np.isfinite(high))
    if not len(real):
        return None
    low, high, totals = low[real], high[real], totals[real]
    first = last = best = int(np.argmax(totals + np.log(gap_prior(low, high, threshold.span))))
    while first and totals[first - 1] > totals[best] - 0.3:
        first -= 1
    while last + 1 < len(totals) and totals[last + 1] > totals[best] - 0.3:
        last += 1
    return float(totals[best]), threshold.set_between(float(low[last]), float(high[first]))


def tuned(threshold: OpenThreshold, onsets: Onsets, others: Conjunction) -> Test | None:
    """At its best setting, where the `others` hold."""
    timer = isinstance(threshold.gauge.left, TIMERS)
    values = np.where(onsets.frame.truth(others), onsets.frame.values(threshold.gauge.term), np.nan)
    low, high, totals = _gaps(onsets.peaks(values[None], threshold.sign), onsets.weights(prompt=timer))
    setting = _setting(threshold, low[0], high[0], totals[0])
    return setting[1] if setting else None
