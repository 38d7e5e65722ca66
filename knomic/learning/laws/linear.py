"""Weighted sums of a few terms that give many of an action's values exactly."""

from collections.abc import Iterator, Sequence

import numpy as np

from knomic.learning import priors
from knomic.learning.formulas.squares import EXACT, LeastSquares
from knomic.learning.laws.ratios import common_gains
from knomic.learning.laws.regressors import CLOSE
from knomic.learning.laws.targets import Law, Target
from knomic.learning.preparing.timeline import Floats, Indices, Mask, spread
from knomic.learning.terms.algebra import linear_term, summands, weighted_sum
from knomic.learning.terms.catalogue import PERIODS
from knomic.learning.terms.frame import wrap
from knomic.learning.terms.rounding import constant_cost, gain_cost, significant
from knomic.learning.terms.source import Quantities
from knomic.program.terms import Term, call

_MOST_TERMS, _MOST_ROWS, _MOST_RICH_ROWS = 7, 160, 60
_MOST_OPTIONS, _MOST_VOTED = 8, 2
_TURNS, _KEPT = 7, 0.6  # of fitting again, each time to this share of the moments


class LinearFinder:
    def __init__(self, target: Target) -> None:
        self._target, self._regressors = target, target.regressors

    def shifted(self, among: Mask) -> Iterator[Law]:
        """A large input with an offset, or with a linear law of its own."""
        target = self._target
        for base, cost, gaps in target.bases:
            moments = np.flatnonzero(among & (np.abs(gaps) < CLOSE * np.abs(target.values)))
            if not len(moments):
                continue
            moments = moments[:: len(moments) // _MOST_ROWS + 1]
            noise = (target.slack + target.tolerance.max()) * (target.exact is None)
            alike = np.abs(gaps[moments] - gaps[moments, None]) <= 2 * noise
            offset = _roundest_offset(gaps[moments[alike[alike.sum(axis=1).argmax()]]], noise)
            yield target.law(weighted_sum([(1, base)], offset), cost + constant_cost(offset))
            for size in () if alike.all() else (1, 2):
                found = len(moments) > size + 2 and self._fit(
                    self._regressors.plain(moments), gaps[moments], 0, size
                )
                if found:
                    parts, offset = summands(found[0])
                    yield target.law(weighted_sum([(1, base), *parts], offset), cost + found[1])
                    break

    def distinct(self, among: Mask) -> Indices:
        """A moment for each value, which leaves out most of the saturated rows and of the slips."""
        moments = np.flatnonzero(among & self._target.ordinary)
        return moments[np.sort(np.unique(self._target.values[moments], return_index=True)[1])]

    def plain(self, moments: Indices) -> Iterator[tuple[Term, float]]:
        """Sums of the plain terms, the likeliest first."""
        values = self._target.values
        yield from self._proportional(spread(moments, _MOST_RICH_ROWS)) if self._regressors.lags > 1 else ()
        for steady, lag in self._steady_slopes(moments) if len(moments) > 4 else ():
            table = self._regressors.plain(steady)
            if found := self._fit(table, values[steady], lag, 1) or self._fit(table, values[steady], lag, 2):
                yield found
        for piece in self._pieces(moments, 4):
            piece = spread(piece, _MOST_ROWS)
            yield from self._sums(self._regressors.plain(piece), piece, (1, 2, _MOST_TERMS))

    def _proportional(self, moments: Indices) -> Iterator[tuple[Term, float]]:
        target, errors = self._target, self._regressors.errors(moments)
        values, slack = self._regressors.by_lag(errors), target.slack + target.tolerance.max()
        for k, gain in common_gains(target.values[moments], values, slack, _MOST_VOTED):
            yield weighted_sum([(gain, errors.term(k))]), 1.0 + errors.costs[k] + gain_cost(gain)

    def rich(self, moments: Indices) -> Iterator[tuple[Term, float]]:
        """The same with products and memory. The first step of an episode has no past, and so is left out."""
        frame = self._regressors.frame
        moments = moments[frame.rows[moments] > frame.first[moments]] if len(moments) > 12 else moments
        for piece in self._pieces(moments, 2):
            piece = spread(piece, _MOST_RICH_ROWS)
            yield from self._sums(self._regressors.rich(piece), piece, (1, 2, 4))

    def _pieces(self, moments: Indices, count: int) -> Iterator[Indices]:
        """All of them, and then some stretches, since a law may hold over only those."""
        yield moments
        length = max(len(moments) // 8, 16 if count < 3 else 8)
        for start in (
            np.linspace(0, len(moments) - length, count).astype(np.intp) if len(moments) > 20 else ()
        ):
            yield moments[start : start + length]

    def _sums(
        self, table: Quantities, moments: Indices, sizes: Sequence[int]
    ) -> Iterator[tuple[Term, float]]:
        for values in self._unwrapped(moments):
            for size in sizes:
                fits = size <= 2 or (len(moments) >= 14 and not self._target.few)
                if fits and (found := self._fit(table, values, None, min(size, max(len(moments) - 2, 1)))):
                    yield found
                    break

    def _unwrapped(self, moments: Indices) -> Iterator[Floats]:
        """The values. An angle's are also taken in the same turn as the input that they keep nearest to."""
        values, known = self._target.values[moments], self._regressors.catalogue
        yield values
        unit = self._target.series.column.unit
        if unit in PERIODS and (known.units == unit).any():
            angles = self._regressors.frame[moments].inputs(
                np.array(known.numbers)[known.units == unit].tolist()
            )
            turns = wrap(values - angles, PERIODS[unit], -PERIODS[unit] / 2)
            for k in np.argsort(np.abs(turns).mean(axis=1))[:2]:
                if np.abs(angles[k] + turns[k] - values).max() > PERIODS[unit] / 2:
                    yield angles[k] + turns[k]

    def _steady_slopes(self, moments: Indices) -> Iterator[tuple[Indices, int]]:
        """Moments between which the value moves in step with one input or gap, and the lag they share."""
        moments, known = moments[: 4 * _MOST_ROWS], self._regressors.catalogue
        moves = np.diff(self._regressors.by_lag(self._regressors.plain(moments)))
        moving = np.nan_to_num(moves[0]).any(axis=1)
        pairs = np.flatnonzero(moving[known.first] & moving[known.second])[:_MOST_ROWS]
        moves = np.concatenate([moves, moves[:, known.first[pairs]] - moves[:, known.second[pairs]]], axis=1)
        slopes = np.diff(self._target.values[moments]) / moves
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

    def _fit(
        self, table: Quantities, wanted: Floats, lag: int | None, size: int
    ) -> tuple[Term, float] | None:
        """Fit, keep the rows and lags that agree best, and fit again, until it is exact."""
        values, target = self._regressors.by_lag(table), self._target
        design = values.mean(axis=0) if lag is None else values[lag]
        kept, previous = np.arange(len(wanted)), np.inf
        for turn in range(_TURNS):
            noise = np.square(target.slack) + target.tolerance.max() ** 2
            enough = max(EXACT, 0.75 * noise / max(wanted[kept].var(), 1e-300))
            squares = LeastSquares(design[:, kept], wanted[kept], table.costs, enough, min(len(kept), 30))
            chosen, share = squares.best(size)
            if not chosen or (turn > 1 and share > 0.7 * previous) or (turn and enough > 0.05):
                return None
            if share <= enough:
                return self._likeliest(table, squares, chosen, enough, wanted)
            gains, offset = squares.solve(chosen)
            errors = np.nan_to_num(np.abs(gains @ values[:, chosen] + offset - wanted), nan=np.inf)
            if len(values) > 1:
                design = np.take_along_axis(values, errors.argmin(axis=0)[None, None], axis=0)[0]
            kept = np.argsort(errors.min(axis=0))[: max(int(_KEPT * len(wanted)), len(chosen) + 2)]
            previous = share
        return None

    def _likeliest(
        self, table: Quantities, squares: LeastSquares, chosen: list[int], enough: float, wanted: Floats
    ) -> tuple[Term, float] | None:
        """With few examples other terms fit as exactly. The likeliest gives most with the fewest digits."""
        rests = [[other for other in chosen if other != each] for each in chosen]
        swaps = [
            [*rest, int(k)]
            for rest in rests
            for k in np.flatnonzero(squares.left_after_adding(rest) <= enough)
        ]
        options = sorted(
            {tuple(sorted(each)) for each in [chosen, *swaps]}, key=lambda o: (table.costs[list(o)].sum(), o)
        )
        worth = np.clip(60 / len(wanted), 1, 6)
        best: tuple[float, Term, float] | None = None
        for option in options[:_MOST_OPTIONS]:
            least = table.costs[list(option)].sum() - worth * len(wanted)
            if best and least > best[0]:
                break
            for given, term, cost in self._roundings(table[np.array(option)], *squares.solve(option), wanted):
                if best is None or cost - worth * given < best[0]:
                    best = cost - worth * given, term, cost
        return best[1:] if best else None

    def _roundings(
        self, terms: Quantities, exact: Floats, offset: float, wanted: Floats
    ) -> Iterator[tuple[int, Term, float]]:
        """The law with ever more digits, each time with how many values it gives, and its cost."""
        target, values = self._target, self._regressors.by_lag(terms)
        listed = [*map(terms.term, range(len(terms)))]
        allowed = target.slack_for(call("+", *listed)) + min(
            3e-7 * np.abs(wanted).max(), target.tolerance.max()
        )
        errors = np.nan_to_num(np.abs(wanted - exact @ values - offset), nan=np.inf)
        near = errors.min(axis=0) <= max(2 * allowed, np.quantile(errors.min(axis=0), 0.4))
        if not near.any():  # the sum overflows
            return
        nearest = errors.argmin(axis=0)[near], np.flatnonzero(near)
        roundings = (
            tuple(rounding(each, places) for each in exact)
            for places in (1, 2, 3, 4, 6, 12)
            for rounding in (significant, _near_reciprocal)
        )
        for gains in dict.fromkeys(roundings):
            rest = wanted - np.array(gains) @ values
            cost = 1.0 + terms.costs.sum() + sum(map(gain_cost, {*map(abs, gains)}))
            middle = float(
                np.median(rest[nearest])
                if len(values) > 1
                else rest[nearest].max() / 2 + rest[nearest].min() / 2
            )
            levels = list(
                dict.fromkeys([0.0, *(significant(middle, places) for places in (1, 2, 3, 4, 6, 9, 12))])
            )
            given = (np.abs(rest - np.array(levels)[:, None, None]) <= allowed).any(axis=1).sum(axis=1)
            prices = np.array(
                [(constant_cost(each) - 2) * (abs(each) not in (0, 1)) + bool(each) for each in levels]
            )
            level = int(np.argmax(np.clip(60 / len(wanted), 1, 6) * given - prices))
            yield int(given[level]), linear_term(gains, listed, levels[level]), cost + prices[level]
            if target.step == 1:
                floored = int(((rest > -1) & (rest < 1e-9)).any(axis=0).sum())
                yield floored, call("floor", linear_term(gains, listed, 0)), cost + priors.OPERATION
            if given[level] == len(wanted):
                return


def _near_reciprocal(gain: float, places: int) -> float:
    plain = significant(gain, places)
    inverse = 1 / significant(1 / gain, places) if 0 < abs(gain) < 1 and places < 4 else plain
    return min(plain, inverse, key=lambda each: abs(each - gain))


def _roundest_offset(gaps: Floats, allowed: float) -> float:
    middle = float(gaps.max() + gaps.min()) / 2
    offsets = (0.0, *(significant(middle, places) for places in (1, 2, 3, 4, 6, 9, 12)))
    return next((each for each in offsets if np.abs(gaps - each).max() <= allowed), significant(middle, 6))
