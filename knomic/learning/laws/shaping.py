"""What is done to a sum before it is sent: it or a part is clipped, it is wrapped, and it is rounded."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from knomic.learning import priors
from knomic.learning.laws.targets import Law, Target
from knomic.learning.preparing.timeline import Mask
from knomic.learning.terms.algebra import (
    builds_on,
    is_call,
    is_computed,
    negated,
    of_inputs_alone,
    summands,
    weighted_sum,
    wrapped,
)
from knomic.learning.terms.catalogue import PERIODS
from knomic.learning.terms.rounding import constant_cost, digits, significant
from knomic.program.terms import Const, LastSent, Term, call, inputs_of, parts_of

BOUNDS = (("min", 1), ("max", -1))
_MOST_CUT = 0.2  # of what a law gives, by a limit. A dead band would otherwise pass for one
_LEAST_HELD = 3  # different values that a limit inside a law must give


class Shaper:
    """`simple` gives the constants and copies that some moments may be at, with a sign."""

    def __init__(self, target: Target, simple: Callable[[Mask, float], Iterator[Law]]) -> None:
        self._target, self._regressors, self._simple = target, target.regressors, simple

    def shaped(self, law: Law) -> Law:
        if law.fits.all():
            return self._wrapped(law, law)
        limited = self._rate_limited(self.clipped(self._clipped_within(law, law)))
        if (turned := self._wrapped(law, law)) is law:
            return limited
        return self._better(self._wrapped(self._clipped_within(law, turned), turned), limited)

    def ramps(self, goals: Sequence[Law]) -> Iterator[Law]:
        """Towards a constant or an input, by so much a step."""
        return (ramp for goal in goals if (ramp := self._rate_limited(goal)) is not goal)

    def rounded(self, term: Term) -> Term:
        """To the step of the recorded values, unless it gives those as it is, or builds on its own past."""
        target, step = self._target, self._target.step
        own = builds_on(term, target.series.column.name)
        if not step or own or not is_computed(term) or is_call(term, "round", "floor"):
            return term
        if step == 1 and target.series.column.kind == "int":  # the action's type says so
            return term
        values = self._regressors.at(term)[0] / step
        if not (np.abs(values - np.round(values)) > 1e-6).any():
            return term
        return call("round", term, Const(step)) if step != 1 else call("round", term)

    def _better(self, law: Law, *others: Law) -> Law:
        return max([law, *others], key=lambda each: each.fits.sum() - each.cost / 5)

    def clipped(self, law: Law) -> Law:
        """With any ceiling and floor, constant or an input, that make it fit more."""
        target, known = self._target, self._regressors.catalogue
        lowest = dict(zip(known.numbers, known.low, strict=True))
        signed = any(is_call(part, "wrap") or len(summands(part)[0]) > 1 for part in parts_of(law.term))
        signed = signed or any(lowest.get(name, 0) < 0 for name in inputs_of(law.term))
        goes_both_ways = signed and (target.series.data < 0).any() and (target.series.data > 0).any()
        limits: dict[int, list[Term]] = {1: [], -1: []}
        for function, side in BOUNDS * 2:
            beyond = ~law.fits & (side * (self._regressors.at(law.term) - target.values) > 0).all(axis=0)
            options = [*self._simple(beyond, 1.0), *self._simple(beyond, -1.0)] if beyond.any() else []
            clipped = {
                target.law(call(function, law.term, each.term), law.cost + each.cost): each.term
                for each in options
                if (of_inputs_alone(each.term) and known.wandering.isdisjoint(inputs_of(each.term)))
                or (isinstance(each.term, Const) and self._is_limit(each, beyond))
            }
            kept = (e for e in clipped if (law.fits & ~e.fits).sum() <= _MOST_CUT * law.fits.sum())
            law = self._better(law, *kept)
            limits[side] += [clipped[law]] if law in clipped else []
        # A command that goes both ways is taken to be limited alike in both, unless it was seen not to be.
        for function, side in BOUNDS:
            if limits[-side] and not limits[side] and goes_both_ways:
                limit = limits[-side][0]
                mirrored = target.law(call(function, law.term, negated(limit)), law.cost)
                if (-side * self._regressors.at(limit) > 0).all() and mirrored.fits.sum() >= law.fits.sum():
                    law = mirrored
        return law

    def _is_limit(self, constant: Law, among: Mask) -> bool:
        """A number that only one demonstration stays at is a limit only if it is round."""
        frame = self._regressors.frame
        episodes = frame.timeline.episode[frame.rows]
        value = self._target.values[constant.fits][0]
        return bool(digits(value) <= 2 or not np.ptp(episodes) or np.ptp(episodes[constant.fits & among]))

    def _clipped_within(self, law: Law, sent: Law) -> Law:
        """With a limit either way on one part, such as a correction. `sent` is the law as it is judged."""
        target, (parts, offset) = self._target, summands(law.term)
        period = PERIODS.get(target.series.column.unit, np.inf)
        missed = ~sent.fits & target.ordinary
        if len(parts) < 2 or len(np.unique(target.values[missed])) < _LEAST_HELD:
            return law
        gaps = target.gaps(law.term)[:, missed]
        gaps = gaps - period * np.round(gaps / period) if period < np.inf else gaps
        best, most = law, int(sent.fits.sum()) + _LEAST_HELD - 1
        for group in [[k] for k in range(len(parts))] + [
            [j, k] for k in range(len(parts)) for j in range(k) if parts[j][0] == -parts[k][0]
        ]:
            sign = 1 if parts[group[0]][0] > 0 else -1
            inner = weighted_sum([(parts[k][0] * sign, parts[k][1]) for k in group])
            limit = float(np.nanmedian(np.abs(sign * self._regressors.at(inner)[:, missed] + gaps)))
            for level in (
                dict.fromkeys(significant(limit, places) for places in (2, 3)) if 0 < limit < np.inf else ()
            ):
                rest = [each for k, each in enumerate(parts) if k not in group]
                term = weighted_sum([*rest, (sign, call("clip", inner, Const(-level), Const(level)))], offset)
                trial = target.law(term, law.cost + constant_cost(level) + priors.SHAPE)
                if rest and (count := int(self._wrapped(trial, trial).fits.sum())) > most:
                    best, most = trial, count
        return best

    def _rate_limited(self, law: Law) -> Law:
        """Moving towards its value by at most so much a step."""
        target, last = self._target, LastSent(self._target.series.column.name)
        moves = np.round(np.abs(target.gaps(last)[0][~law.fits]), 6)
        sizes, counts = np.unique(moves[moves > 0], return_counts=True)
        if not len(sizes) or counts.max() < _LEAST_HELD or self._regressors.home is None:
            return law
        size = float(sizes[counts.argmax()])
        term = call("clip", law.term, weighted_sum([(1, last)], -size), weighted_sum([(1, last)], size))
        return self._better(law, target.law(term, law.cost + constant_cost(size) + priors.HOLD))

    def _wrapped(self, law: Law, otherwise: Law) -> Law:
        """Brought into an angle's range, if the action always is and that fits more."""
        series = self._target.series
        low, high = np.nanmin(series.data), np.nanmax(series.data)
        for name, period in PERIODS.items():
            start = 0.0 if low >= 0 else -period / 2
            if series.column.unit in (name, "") and start <= low and high <= start + period:
                turned = self._target.law(wrapped(law.term, period, start), law.cost + 0.5)
                if turned.fits.sum() > law.fits.sum():
                    return turned
        return law if law.fits.sum() >= otherwise.fits.sum() else otherwise
