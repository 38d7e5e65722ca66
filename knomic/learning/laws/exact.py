"""Laws that give an action's values exactly: constants, pass-throughs and clipped linear functions."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np

from knomic.learning.laws.regressors import CLOSE, EXACT, LeastSquares, Regressors, linear_term, name_of
from knomic.learning.stages.timeline import Floats, Indices, Mask
from knomic.learning.terms.algebra import is_call, negated, of_inputs_alone, summands, weighted_sum, wrapped
from knomic.learning.terms.catalogue import PERIODS
from knomic.learning.terms.frame import numbers
from knomic.learning.terms.magnitudes import exact_numbers, is_single, is_vast, ordinary, rounding_error
from knomic.learning.terms.rounding import constant_cost, significant
from knomic.program.terms import Call, Const, Term, inputs_of, parts_of
from knomic.traces.trace import Series

_MOST_LAWS, _MOST_TERMS, _MOST_ROWS, _FEW_VALUES = 16, 7, 160, 6
_SHARED_COST = 2.2
BOUNDS: tuple[tuple[Literal["min", "max"], int], ...] = (("min", 1), ("max", -1))


@dataclass(frozen=True, eq=False)
class Law:
    term: Term
    cost: float
    fits: Mask  # by moment
    rival: Term | None = None  # another that fits the same moments


class LawFinder:
    """Covers the values that an action took, at the given rows, with as few and as simple laws as will do."""

    def __init__(self, regressors: Regressors, series: Series, rows: Indices, shared: Sequence[Term]) -> None:
        self._regressors, self._series, self._shared = regressors, series, shared
        frame = regressors.frames[0]
        self._inputs = frame.timeline.trace.inputs
        self._raw, self.target = series.data[rows], numbers(series, rows)
        self._exact = exact_numbers(series, rows) if is_vast(series) else None
        self._ordinary = ordinary(self.target)
        # A value that merely stays as it was says little: a sensor that echoes the command fits those too.
        fresh = np.r_[True, (self.target[1:] != self.target[:-1]) | (frame.entry[1:] != frame.entry[:-1])]
        self._worth = np.where(fresh, 6.0, 0.3)
        self._few = len(np.unique(self.target)) <= _FEW_VALUES
        self._slack, self._tolerance, self._bases = (
            0.0,
            np.zeros(len(rows)),
            list[tuple[Term, float, Floats]](),
        )
        if series.column.numeric:
            self._slack, self._bases = _slack(self.target), list(self._find_bases())
            size = np.where(self._ordinary, np.abs(self.target), 0)
            # Values may have been computed in 32 bits, but an offset must not pass for that.
            share = 6e-8 * is_single(self.target) if self._bases else 3e-7
            self._tolerance = np.minimum(size, 1e6) * share * (series.column.kind == "float")

    def cover(self, linear: bool = True) -> list[Law]:
        laws: list[Law] = []
        left = np.ones(len(self.target), bool)
        while left.any() and len(laws) < _MOST_LAWS:
            simple = [*self._simple(left), *self._reused()]
            best = self._best([*simple, *(self._shifted(left) if linear else ())], left)
            if (
                self._worth @ (left & ~best.fits) > 0.08 * (self._worth @ left)
                and linear
                and self._series.column.numeric
            ):
                best = self._best([best, *self._linear(left)], left)
            if not (self._few or self._gain(best, left) > 0 or best.fits[left].all()):
                break
            laws.append(replace(best, rival=self._rival(best, simple)))
            left &= ~best.fits
        for law in list(laws):
            others = [other.fits for other in laws if other is not law]
            if others and np.any(others, axis=0)[law.fits].all():
                laws.remove(law)
        return laws

    def _rival(self, law: Law, others: Sequence[Law]) -> Term | None:
        """Too many inputs are zero, or share a symbol, by chance for that to raise a doubt."""
        if (not self._series.column.numeric and isinstance(law.term, Const)) or not self.target[
            law.fits
        ].any():
            return None
        close = [
            each for each in others if each.cost < law.cost + 3.6 and np.array_equal(each.fits, law.fits)
        ]
        ours = inputs_of(law.term)
        return next((each.term for each in close if inputs_of(each.term) - ours), None)

    def _gain(self, law: Law, among: Mask) -> float:
        return float(self._worth @ (law.fits & among)) - law.cost

    def _best(self, laws: Sequence[Law], among: Mask) -> Law:
        """With few values, a sensor often agrees with some of them by chance, so it must give nearly all."""

        def credible(law: Law) -> bool:
            sensed = any(self._inputs[name].column.role == "sensor" for name in inputs_of(law.term))
            return not (self._few and sensed) or self._worth @ law.fits > 0.85 * self._worth.sum()

        return max(
            (law for law in laws if law.fits[among].any() and credible(law)),
            key=lambda law: self._gain(law, among),
        )

    def _fits(self, values: Floats, slack: float = 0.0) -> Mask:
        fits: Mask = (
            (np.abs(values - self.target) <= self._tolerance + slack) | (values == self.target)
        ).any(axis=0)
        return fits

    def _law(self, term: Term, cost: float) -> Law:
        computed = isinstance(term, Call)
        if self._exact is None:
            return Law(term, cost, self._fits(self._regressors.at(term), self._slack * computed))
        slack = (
            0.5 if isinstance(summands(term)[1], int) and is_call(term, "+", "-") else self._slack * computed
        )
        fits: Mask = np.abs(self._gaps(term)) <= slack
        return Law(term, cost, np.logical_or.reduce(fits))

    def _gaps(self, term: Term) -> Floats:
        """The values less the term, by lag and moment."""
        if self._exact is None:
            return self.target - self._regressors.at(term)
        return np.array([self._exact - frame.exact(term) for frame in self._regressors.frames], float)

    def _find_bases(self) -> Iterator[tuple[Term, float, Floats]]:
        """Large inputs that the values stay close to, as a deadline does to the time, with the gaps."""
        _, firsts = np.unique(self._raw, return_index=True)
        probes = firsts[np.linspace(0, len(firsts) - 1, min(len(firsts), 12)).astype(np.intp)]
        apart = np.abs(self._regressors.plain_values(probes)[0] - self.target[probes])
        close = np.flatnonzero((apart < CLOSE * np.abs(self.target[probes])).mean(axis=1) > 0.3)
        for index in close[np.argsort(np.median(apart[close], axis=1), kind="stable")][:3]:
            term, cost = self._regressors.plain_term(int(index))
            if self._inputs[name_of(term)].column.numeric and self._may_pass(name_of(term)):
                lagged = self._gaps(term)
                gaps, least = lagged[0], np.abs(lagged).min(axis=0)
                stored = self._regressors.at(term)[0][probes], self.target[probes]
                noise = np.abs(self.target) * (
                    6e-8 if any(map(is_single, stored)) else 1e-13 * (self._exact is None)
                )
                # Rounding errs in both directions, and by little.
                steady = abs(np.sign(np.nan_to_num(gaps[probes])).mean()) > 0.9
                if (least > np.maximum(noise, self._slack * (not steady))).mean() > 0.3:
                    yield term, cost, gaps

    def _shifted(self, among: Mask) -> Iterator[Law]:
        """A base with an offset, or with a linear law of its own."""
        for base, cost, gaps in self._bases:
            moments = np.flatnonzero(among & (np.abs(gaps) < CLOSE * np.abs(self.target)))
            if not len(moments):
                continue
            moments = moments[:: len(moments) // _MOST_ROWS + 1]
            noise = (self._slack + self._tolerance.max()) * (self._exact is None)
            alike = np.abs(gaps[moments] - gaps[moments, None]) <= 2 * noise
            offset = _roundest_offset(gaps[moments[alike[alike.sum(axis=1).argmax()]]], noise)
            yield self._law(self._added(base, Const(offset)), cost + constant_cost(offset))
            for size in () if alike.all() else (1, 2):
                if len(moments) > size + 2 and (law := self._exact_fit(moments, 0, size, gaps)):
                    yield self._law(self._added(base, law.term), cost + law.cost)
                    break

    def _added(self, base: Term, rest: Term) -> Term:
        parts, offset = summands(rest)
        return weighted_sum([(1, base), *parts], offset)

    def _reused(self) -> Iterator[Law]:
        for term in self._shared:
            yield self._law(term, _SHARED_COST)

    def _simple(self, among: Mask, sign: float = 1.0) -> Iterator[Law]:
        """The commonest constant, and the best input to pass through."""
        values, codes = np.unique(self._raw[among], return_inverse=True)
        raw = values[np.bincount(codes, self._worth[among]).argmax()]
        if (value := self._series.decode(raw)) is not None:
            trivial = isinstance(value, bool) or value in (0, 1)
            cost = 1.0 if trivial else 3.0 if isinstance(value, str) else constant_cost(value)
            yield Law(Const(value), cost, self._raw == raw)
            if trivial and value != 1 and (self._raw == raw).all():
                return  # nothing is simpler
        probes = np.flatnonzero(among)[np.linspace(0, among.sum() - 1, 12).astype(np.intp)]
        near = np.isclose(sign * self._regressors.plain_values(probes), self.target[probes], 1e-6, 0)
        for index in np.flatnonzero(near.any(axis=(0, 2))):
            term, cost = self._regressors.plain_term(int(index))
            if self._may_pass(name_of(term)):
                fits = self._law(term, cost).fits if sign > 0 else self._fits(-self._regressors.at(term))
                yield Law(term if sign > 0 else negated(term), cost, fits)

    def _may_pass(self, name: str) -> bool:
        ours, theirs = self._series.column, self._inputs[name].column
        return not ours.unit or theirs.unit in ("", ours.unit)

    def _linear(self, among: Mask) -> Iterator[Law]:
        """Each value counts once, which leaves out most of the saturated rows and of the slips."""
        moments = np.flatnonzero(among & self._ordinary)
        moments = moments[np.sort(np.unique(self.target[moments], return_index=True)[1])]
        if len(moments) < 2:
            return
        for start in self._steady_slopes(moments) if len(moments) > 4 else ():
            if law := self._exact_fit(*start, 1) or self._exact_fit(*start, 2):
                yield (law := self._wrapped(self._clipped(law)))
                if law.fits[moments].mean() > 0.8:
                    return
        pieces = [moments]
        if len(moments) > 20:  # a law may hold over only some stretches
            starts = np.linspace(0, len(moments) - 8, 6).astype(np.intp)
            pieces += [moments[start : start + max(len(moments) // 12, 8)] for start in starts]
        for piece, size in product(pieces, (1, 2, _MOST_TERMS)):
            if size > 2 and (len(piece) < 14 or self._few):
                continue
            piece = piece[np.unique(np.linspace(0, len(piece) - 1, _MOST_ROWS).astype(np.intp))]
            if law := self._exact_fit(piece, None, min(size, max(len(piece) - 2, 1))):
                yield (law := self._wrapped(self._clipped(law)))
                if law.fits[moments].mean() > 0.45 and law.cost < 22 + 0.1 * law.fits[moments].sum():
                    return

    def _steady_slopes(self, moments: Indices) -> Iterator[tuple[Indices, int]]:
        """Moments between which the value moves in step with one input or gap, and the lag they share."""
        moments, known = moments[: 4 * _MOST_ROWS], self._regressors.catalogue
        moves = np.diff(self._regressors.numeric[2][:, :, moments])
        moving = np.nan_to_num(moves[0]).any(axis=1)
        pairs = np.flatnonzero(moving[known.first] & moving[known.second])[:_MOST_ROWS]
        moves = np.concatenate([moves, moves[:, known.first[pairs]] - moves[:, known.second[pairs]]], axis=1)
        slopes = np.diff(self.target[moments]) / moves
        ranked = np.sort(slopes)
        repeats = np.abs(np.diff(ranked)) < 1e-7 * np.abs(ranked[..., 1:])
        counts = repeats.sum(axis=2)
        for lag, term in zip(
            *np.unravel_index(np.argsort(-counts, axis=None)[:3], counts.shape), strict=True
        ):
            if counts[lag, term] >= 3:
                repeated = ranked[lag, term, 1:][repeats[lag, term]]
                alike = np.isclose(slopes[lag, term], repeated[:, None], 1e-6, 0)
                steady = np.flatnonzero(alike[alike.sum(axis=1).argmax()])
                yield moments[np.union1d(steady, steady + 1)], int(lag)

    def _exact_fit(
        self, moments: Indices, lag: int | None, size: int, gaps: Floats | None = None
    ) -> Law | None:
        """Fit, keep the rows and lags that agree best, and fit again, until it is exact.

        `gaps` are fitted in place of the values.
        """
        _, costs, values = self._regressors.numeric
        values, target = values[:, :, moments], (self.target if gaps is None else gaps)[moments]
        design = values.mean(axis=0) if lag is None else values[lag]
        kept, previous = np.arange(len(moments)), np.inf
        for turn in range(7):
            squares = LeastSquares(design[:, kept], target[kept], costs)
            chosen, share = squares.best(size)
            enough = max(
                EXACT,
                (np.square(self._slack) + self._tolerance.max() ** 2) / max(target[kept].var(), 1e-300) / 2,
            )
            if not chosen or (turn > 2 and share > 0.9 * previous):
                return None
            if share <= enough:
                # With few examples other terms fit as exactly. The roundest law is the likeliest.
                rests = [[other for other in chosen if other != each] for each in chosen]
                swaps = [
                    [*rest, int(k)]
                    for rest in rests
                    for k in np.flatnonzero(squares.left_after_adding(rest) <= enough)
                ]
                options = sorted(
                    {tuple(sorted(each)) for each in [chosen, *swaps]}, key=lambda o: costs[list(o)].sum()
                )
                laws = [self._rounded(squares, each, design[:, kept], target[kept]) for each in options[:24]]
                term, cost = min(laws, key=lambda law: law[1])
                return self._law(term, cost)
            gains, offset = squares.solve(chosen)
            errors = np.nan_to_num(np.abs(gains @ values[:, chosen] + offset - target), nan=np.inf)
            design = np.take_along_axis(values, errors.argmin(axis=0)[None, None], axis=0)[0]
            kept = np.argsort(errors.min(axis=0))[: max(int(0.6 * len(moments)), len(chosen) + 2)]
            previous = share
        return None

    def _rounded(
        self, squares: LeastSquares, chosen: Sequence[int], design: Floats, target: Floats
    ) -> tuple[Term, float]:
        """The law with the fewest digits that still fits, and its cost."""
        terms, costs, _ = self._regressors.numeric
        exact, _ = squares.solve(chosen)
        allowed = self._slack + min(3e-7 * np.abs(target).max(), self._tolerance.max())
        for places in (1, 2, 3, 4, 6, 12):
            gains = [significant(each, places) for each in exact]
            rest = target - np.array(gains) @ design[list(chosen)]
            if np.ptp(rest) <= 2 * allowed:
                break
        offset = _roundest_offset(rest, allowed)
        cost = costs[list(chosen)].sum() + sum(
            constant_cost(each) - 2 for each in {*map(abs, gains), offset} - {0, 1}
        )
        return linear_term(gains, [terms[k] for k in chosen], offset), 1.0 + cost

    def _clipped(self, law: Law) -> Law:
        """With any ceiling and floor, constant or an input, that make it fit more."""
        lowest = dict(zip(self._regressors.catalogue.numbers, self._regressors.catalogue.low, strict=True))
        goes_both_ways = any(
            is_call(part, "wrap") or len(summands(part)[0]) > 1 for part in parts_of(law.term)
        ) or any(lowest[name] < 0 for name in inputs_of(law.term))
        goes_both_ways &= bool((self._series.data < 0).any() and (self._series.data > 0).any())
        limits: dict[int, list[Term]] = {1: [], -1: []}
        for function, side in BOUNDS * 2:
            beyond = ~law.fits & (side * (self._regressors.at(law.term) - self.target) > 0).all(axis=0)
            options = [*self._simple(beyond), *self._simple(beyond, -1.0)] if beyond.any() else []
            clipped = {
                self._law(Call(function, (law.term, each.term)), law.cost + each.cost): each.term
                for each in options
                if isinstance(each.term, Const) or of_inputs_alone(each.term)
            }
            law = max([law, *clipped], key=lambda each: 1.5 * each.fits.sum() - each.cost * 0.3)
            limits[side] += [clipped[law]] if law in clipped else []
        # A command that goes both ways is taken to be limited alike in both, unless it was seen not to be.
        for function, side in BOUNDS:
            if limits[-side] and not limits[side] and goes_both_ways:
                limit = limits[-side][0]
                mirrored = self._law(Call(function, (law.term, negated(limit))), law.cost)
                if (-side * self._regressors.at(limit) > 0).all() and mirrored.fits.sum() >= law.fits.sum():
                    law = mirrored
        return law

    def _wrapped(self, law: Law) -> Law:
        """Brought into an angle's range, if the action always is and that fits no worse."""
        unit, (low, high) = (
            self._series.column.unit,
            (np.nanmin(self._series.data), np.nanmax(self._series.data)),
        )
        for name, period in PERIODS.items():
            start = 0.0 if low >= 0 else -period / 2
            if unit in (name, "") and start <= low and high <= start + period:
                turned = self._law(wrapped(law.term, period, start), law.cost + 0.5)
                if turned.fits.sum() > law.fits.sum():
                    return turned
        return law


def _roundest_offset(gaps: Floats, allowed: float) -> float:
    middle = float(gaps.max() + gaps.min()) / 2
    offsets = (0.0, *(significant(middle, places) for places in (1, 2, 3, 4, 6, 9, 12)))
    return next((each for each in offsets if np.abs(gaps - each).max() <= allowed), middle)


def _slack(target: Floats) -> float:
    """How far a computed value may be off: half a unit in the last place, if the values were rounded."""
    finite, least = target[ordinary(target)], rounding_error(target)
    if len(np.unique(finite)) > 2 * _FEW_VALUES:
        for places in range(7):
            if np.array_equal(np.round(finite, places), finite):
                return max(0.5001 * 10.0**-places, least)
    return max(1e-9 * min(float(np.abs(finite).max(initial=0)), 1e3), least)
