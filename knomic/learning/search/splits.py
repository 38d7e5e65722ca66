"""The tests that best divide a set of moments."""

from dataclasses import replace
from functools import cached_property, reduce

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.terms.features import Features
from knomic.learning.terms.gauges import OpenThreshold, Test, gap_prior

_SHORTLIST = 4
_DUST = 1e-11  # of a gauge's span, within which two values differ only by the errors of arithmetic


class Splitter:
    """Shortlists tests by the share of the targets' variance that they explain, less their cost.

    `targets` has a row for each quantity, such as each class's indicator. `worth` is, in nats, what
    explaining all of the variance would gain.
    """

    def __init__(
        self, features: Features, moments: Indices, targets: Floats, weights: Floats, worth: float
    ) -> None:
        self._features, self._moments, self._weights, self._worth = features, moments, weights, worth
        self._weighted = (targets - (targets @ weights / weights.sum())[:, None]) * weights
        self._variance = max(float((self._weighted**2 / weights).sum()), 1e-300)

    @cached_property
    def _values(self) -> Floats:
        return self._features.values[:, self._moments]

    def shortlist(self) -> list[Test]:
        features = self._features
        rows = np.flatnonzero(features.zero_cost < np.inf)
        values = self._values[rows]
        ways = [(sign, strict) for sign in (1, -1) for strict in (False, True)]
        passes = (values >= 0, values > 0, values <= 0, values < 0)
        gains = np.array([self._gains(each) for each in passes]) - features.zero_cost[rows]
        gains -= np.array([0, 0.05, 0.01, 0.06])[:, None]
        way, best = gains.argmax(axis=0), gains.max(axis=0)
        tests = [
            features.against_zero(rows[k], *ways[way[k]])
            for k in np.argsort(-best, kind="stable")[:_SHORTLIST]
        ]

        # A constant costs more, so it is sought only where it could still win.
        rows = np.flatnonzero(self._worth - features.free_cost - 1 > best.max(initial=-np.inf))
        gains, signs, lows, highs = self._cuts(self._values[rows], features.span[rows])
        for k in np.argsort(features.free_cost[rows] - gains, kind="stable")[: 2 * _SHORTLIST]:
            if gains[k] > -np.inf:
                tests.append(features.threshold(rows[k], signs[k]).set_between(lows[k], highs[k]))
                tests += self._against_parameter(rows[k], signs[k])
        return tests

    def tuned(self, threshold: OpenThreshold) -> list[Test]:
        values = self._features.frame[self._moments].values(threshold.gauge.term)
        [gain], [sign], [low], [high] = self._cuts(values[None], np.array([threshold.span]))
        turned = replace(threshold, sign=int(sign))
        return [turned.set_between(low, high)] if gain > -np.inf else []

    def _against_parameter(self, index: int, sign: int) -> list[Test]:
        features, known = self._features, self._features.catalogue
        params = np.flatnonzero(known.is_param & (known.units == features.units[index]))
        if features.limit_cost[index] == np.inf or not len(params):
            return []
        limits = features.inputs[params][:, self._moments]
        gains = self._gains(sign * self._values[index] >= sign * np.concatenate([limits, -limits]))
        side, param = divmod(int(gains.argmax()), len(params))
        return [features.against_limit(index, sign, params[param], 1 - 2 * side)]

    def _gains(self, passes: Mask) -> Floats:
        sums = passes.astype(float) @ np.vstack([self._weighted, self._weights]).T
        return self._explained((sums[:, :-1] ** 2).sum(axis=1), sums[:, -1])

    def _explained(self, squares: Floats, weight: Floats) -> Floats:
        total = self._weights.sum()
        balance = weight * (total - weight) / total
        gains: Floats = np.where(balance > 1e-9, squares / balance * (self._worth / self._variance), -np.inf)
        return gains

    def _cuts(self, values: Floats, span: Floats) -> tuple[Floats, Indices, Floats, Floats]:
        """For each row of values: the gain, direction and signed gap of its best threshold."""
        gains, signs = np.full(len(values), -np.inf), np.ones(len(values), np.intp)
        lows, highs = np.zeros(len(values)), np.zeros(len(values))
        if values.shape[1] < 2:
            return gains, signs, lows, highs
        # Absent values fail a test either way round, so only then do the two directions differ.
        for sign, rows in ((1, np.arange(len(values))), (-1, np.flatnonzero(np.isnan(values).any(axis=1)))):
            signed = sign * values[rows]
            order = np.argsort(-signed, axis=1)
            ranked = np.take_along_axis(signed, order, axis=1)
            squares = reduce(np.add, (np.cumsum(each[order[:, :-1]], axis=1) ** 2 for each in self._weighted))
            explained = self._explained(squares, np.cumsum(self._weights[order[:, :-1]], axis=1))
            gaps = ranked[:, :-1] - ranked[:, 1:]
            real = (gaps > _DUST * span[rows, None]) & np.isfinite(gaps)
            cut = np.where(real, explained, -np.inf).argmax(axis=1)
            each = np.arange(len(rows))
            low, high = ranked[each, cut + 1], ranked[each, cut]
            gain = np.where(
                real[each, cut], explained[each, cut] + np.log(gap_prior(low, high, span[rows])), -np.inf
            )
            better = gain > gains[rows]
            for whole, part in ((gains, gain), (lows, low), (highs, high)):
                whole[rows[better]] = part[better]
            signs[rows[better]] = sign
        return gains, signs, lows, highs
