"""Rules that take one label's moments and no others, as the first branch of an if-else chain does."""

from collections.abc import Iterator

import numpy as np

from knomic.learning import priors
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.terms.features import Features
from knomic.learning.terms.gauges import Test, gap_prior

_MOST_TESTS, _OPENINGS = 4, 3
_ROUNDNESS = 2.0  # about what a threshold gains by turning out to be round
_EXPECTED = 2.0  # times a test's cost, since one that takes only a part needs others beside it
_SLIPS = 0.03  # the share of a sloppy expert's moments that may go against a rule


class Peeler:
    def __init__(self, features: Features, moments: Indices, weights: Floats, slips: bool) -> None:
        self._features, self._frame = features, features.frame[moments]
        self._weights, self._slips = weights, _SLIPS * slips
        values = features.values[:, moments]
        self._values = np.nan_to_num(
            np.concatenate([values, -values]), nan=-np.inf, posinf=np.inf, neginf=-np.inf
        )

    def rules(self, inside: Mask, outside: Mask) -> Iterator[tuple[Test, ...]]:
        """Conjunctions that hold at all the moments `inside`, and at none `outside`."""
        values = self._values[:, inside]
        spared = int(self._slips * values.shape[1])
        least = np.partition(values, spared, axis=1)[:, spared]
        allowed = self._slips * min(self._weights[outside].sum(), 3 * self._weights[inside].sum())
        for first in self._necessary(least, outside, _OPENINGS):
            tests, left = [first], outside & self._frame.truth((first.condition,))
            while self._weights[left].sum() > allowed and len(tests) < _MOST_TESTS:
                if not (more := self._necessary(least, left, 1)):
                    break
                tests += more
                left &= self._frame.truth((more[0].condition,))
            if self._weights[left].sum() <= allowed:
                yield self._settled(tests, least, outside, allowed)

    def alternatives(self, inside: Mask, outside: Mask) -> Iterator[tuple[Test, ...]]:
        """Single tests that hold at many of the moments `inside` and at none `outside`, as in an `or`."""
        features, values = self._features, self._values[:, inside]
        bounds = self._values[:, outside].max(axis=1)
        beyond, own = values > bounds[:, None], np.arange(len(values)) % len(features)
        usable = np.isfinite(bounds) & beyond.any(axis=1)
        gains = np.where(
            usable, beyond @ self._weights[inside] - _EXPECTED * features.free_cost[own], -np.inf
        )
        for row in np.argsort(-gains, kind="stable")[:_OPENINGS]:
            if gains[row] > -np.inf:
                threshold = features.threshold(*features.signed(int(row)))
                yield (threshold.set_between(bounds[row], values[row, beyond[row]].min()),)

    def _settled(self, tests: list[Test], least: Floats, outside: Mask, allowed: float) -> tuple[Test, ...]:
        """Each test is chosen again, for the moments that the others let through."""
        for test in list(tests) if len(tests) > 1 else ():
            others = [each for each in tests if each is not test]
            left = outside & self._frame.truth(each.condition for each in others)
            if self._weights[left].sum() <= allowed:
                tests = others
                continue
            sound = (
                each
                for each in self._necessary(least, left, _OPENINGS)
                if self._weights[left & self._frame.truth((each.condition,))].sum() <= allowed
            )
            tests = [*others, min([test, *sound], key=lambda each: each.cost)]
        return tuple(tests)

    def _necessary(self, least: Floats, outside: Mask, count: int) -> list[Test]:
        """Of the tests that the moments inside pass, those that shut out most for their cost."""
        features, rows = self._features, np.flatnonzero(least > -np.inf)
        values, least, weights = self._values[np.ix_(rows, outside)], least[rows], self._weights[outside]
        own = rows % len(features)
        below = values < least[:, None]
        nearest = np.where(below, values, -np.inf).max(axis=1)
        fitted = features.free_cost[own] - np.log(gap_prior(nearest, least, features.span[own])) - _ROUNDNESS
        shut = np.array([below @ weights, (values < 0) @ weights, (values <= 0) @ weights])
        zero = features.zero_cost[own]
        costs = np.array(
            [fitted, np.where(least >= 0, zero, np.inf), np.where(least > 0, zero + 0.05, np.inf)]
        )
        # Whatever is let through will take further tests, and the more of them the more there is.
        through = np.maximum(1 - shut / weights.sum(), 0)
        further = (features.catalogue.naming_cost + priors.CLAUSE + 3) * (
            (through > 1e-9 + self._slips) + 3 * through
        )
        totals = np.where((shut > 0) & np.isfinite(costs), costs + further, np.inf)
        best = np.argsort(totals, axis=None, kind="stable")[: count + 1]
        found = []
        for way, k in zip(*np.unravel_index(best, totals.shape), strict=True):
            if totals[way, k] < np.inf:
                index, sign = int(own[k]), 1 if rows[k] < len(features) else -1
                test = (
                    features.against_zero(index, sign, way == 2)
                    if way
                    else features.threshold(index, sign).set_between(nearest[k], least[k])
                )
                found.append((test.cost + further[way, k], test))
        return [test for _, test in sorted(found, key=lambda each: each[0])[:count]]
