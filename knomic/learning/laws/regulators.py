"""A PI law that brings a sensor to its set-point, for commands that no law of the inputs gives.

It is fitted to how the command changes, so that where its integral starts and stops does not matter. It is
written likewise, as a change to the last command. Its levels are the sensor and the set-point, and its first
change is the sensor's.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import cached_property

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning import priors
from knomic.learning.knowledge import Case
from knomic.learning.laws.increments import Increments, Shape, Sum, usual
from knomic.learning.laws.lateness import LAG
from knomic.learning.laws.targets import resolution
from knomic.learning.preparing.timeline import Floats
from knomic.learning.terms.algebra import OWN, difference, negated, weighted_sum
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame
from knomic.learning.terms.rounding import digits, roundest, roundest_gain, significant
from knomic.program.memory import Change
from knomic.program.terms import Const, Input, LastSent, Not, Present, Starts, Term, call
from knomic.traces.trace import Series

_FEWEST, _TELLING = 24, 30  # steps, and the observations that they count as
_LEAST_HELD, _STRAYING = 3, 0.015  # steps at a limit, and the share of all that may slip beyond it
_LOOSE, _CLOSE = 0.3, 0.06  # of the increments, what may be unexplained where lags are unknown, and else
_PLAIN_DIGITS = 3  # of a limit
_NEEDED = 0.45  # the most that it may leave, of what the best law with no integral does
_SHORTLIST = 3
_LEEWAY = 0.03  # by which a gain may move to be round
_ONE = -1


def regulated(
    frames: Mapping[OperatorPath, Frame], series: Series, catalogue: Catalogue, late: bool
) -> dict[OperatorPath, tuple[Case, ...]]:
    """For those of some leaves that follow a regulator. Shorter ones may share a longer one's gains."""
    slack, found, cases = resolution(series.data)[1], list[Sum](), {}
    for leaf in sorted(frames, key=lambda each: -len(frames[each])):
        search = _Search(frames[leaf], series, catalogue, late, slack)
        if regulator := next(filter(None, map(search.following, found)), None) or search.best():
            found.append(regulator)
            cases[leaf] = search.cases(regulator)
    return cases


class _Search:
    """In the moments of one operator. `slack` is the error of rounding in the commands."""

    def __init__(self, frame: Frame, series: Series, catalogue: Catalogue, late: bool, slack: float) -> None:
        self._frame, self._series, self._known = frame, series, catalogue
        self._late, self._slack = late, slack
        self._sent = sent = series.data[frame.rows]
        self._limits = low, high = _held_ends(sent, _STRAYING * late)
        self._free = (sent > low) & (sent < high) & (frame.rows >= frame.entry + late)

    def best(self) -> Sum | None:
        """The likeliest that gives most of the increments, and needs its integral for that."""
        if len(self._coarse) < _FEWEST or usual(self._fine.wanted) <= 2 * self._slack:
            return None
        for found in sorted(filter(self._corrects, self._candidates()), key=self._cost)[:_SHORTLIST]:
            if self._late and (refined := self._refined(found)):
                return refined
            allowed = (_LOOSE if self._late else _CLOSE) * usual(self._coarse.wanted)
            close = found.scatter <= max(allowed, 2 * self._slack)
            if close and found.scatter < _NEEDED * self._without_integral:
                return found
        return None

    def following(self, other: Sum) -> Sum | None:
        """Another operator's, with a constant set-point of its own if need be, unless it does far worse."""
        steps, shape = self._fine, other.shape
        if not len(steps) or not np.isfinite(steps.design(shape)).all():
            return None

        def scatter(gains: Floats) -> float:
            return usual(np.abs(steps.errors(shape, gains)).min(axis=0))

        gains, allowed = other.gains, max(_LOOSE * usual(steps.wanted) / (1 + self._late), 2 * self._slack)
        if shape.levels[1] == _ONE:
            shifts = np.quantile(steps.errors(shape, gains), np.linspace(0.1, 0.9, 81))
            shifted = min((gains + each * (np.arange(len(gains)) == 1) for each in shifts), key=scatter)
            gains = shifted if 2 * scatter(shifted) < scatter(gains) > 2 * other.scatter else gains
        return Sum(shape, gains, other.scatter) if scatter(gains) <= max(2 * other.scatter, allowed) else None

    def cases(self, found: Sum) -> tuple[Case, ...]:
        """With a value to start from, where there is no last one or the expert does not go on from it."""
        last, error = LastSent(self._series.column.name), self._error(found)
        integral, *gains = (self._rounded(found, k) for k in (0, *range(2, len(found.gains))))
        changes = (Change(Input(self._known.numbers[k])) for k in found.shape.changes)
        law = self._limited(weighted_sum([(1, last), (-integral, error), *zip(gains, changes, strict=True)]))
        entries = self._frame[self._frame.rows == self._frame.entry]
        opening = self._opening(entries, [(significant(-integral - gains[0], 6), error)] * bool(gains[0]))
        entries = entries[entries.truth((Present(last),))]
        afresh, onward = (np.abs(self._series.data[entries.rows] - entries.values(e)) for e in (opening, law))
        restarts = len(entries) and np.mean(afresh) < np.mean(onward)
        return Case((Starts(OWN) if restarts else Not(Present(last)),), opening), Case((), law)

    def _increments(self, span: int) -> Increments:
        return Increments(
            self._frame, self._sent, self._free, self._known.numbers, span, LAG if self._late else 1
        )

    @cached_property
    def _fine(self) -> Increments:
        return self._increments(1)

    @cached_property
    def _coarse(self) -> Increments:
        return self._increments(LAG + 1) if self._late else self._fine

    @cached_property
    def _usable(self) -> list[int]:
        return np.flatnonzero(np.isfinite(self._coarse.changes[0, :_ONE]).all(axis=1)).tolist()

    @cached_property
    def _moving(self) -> list[int]:
        names, echoes = self._known.numbers, self._known.echoes(self._series)
        return [k for k in self._usable if self._coarse.changes[0, k].any() and names[k] not in echoes]

    def _candidates(self) -> Iterator[Sum]:
        """The best few sensors and set-points: alone, and with the change of one more input."""
        units, steps = self._known.units, self._coarse
        shapes = [
            Shape((sensor, point), (sensor,))
            for sensor in self._moving
            for point in (*self._usable, _ONE)
            if point == _ONE or (point != sensor and units[point] == units[sensor])
        ]
        for rough in sorted(steps.fitted(shapes, turns=2), key=self._cost)[:_SHORTLIST]:
            (sensor, _), levels = rough.shape.levels, rough.shape.levels
            yield from steps.fitted([rough.shape])
            wider = [Shape(levels, (sensor, each)) for each in self._moving if each != sensor]
            yield from sorted(steps.fitted(wider), key=self._cost)[:1]

    def _refined(self, found: Sum) -> Sum | None:
        """With the lags of each step, if that leaves next to nothing, and would not without the integral."""
        steps, without = self._fine, Shape((_ONE,), found.shape.changes)
        if not np.isfinite(steps.design(found.shape)).all():
            return None
        [refined] = steps.fitted([found.shape], found.gains, turns=20)
        if refined.scatter > max(_CLOSE * usual(steps.wanted), 2 * self._slack) or not self._corrects(
            refined
        ):
            return None
        [plain] = steps.fitted([without], np.r_[0, refined.gains[2:]], turns=20)
        needed = max(refined.scatter, self._slack, 1e-3 * usual(steps.wanted)) < _NEEDED**2 * plain.scatter
        return refined if needed else None

    @cached_property
    def _without_integral(self) -> float:
        """The usual error of a sum of the changes of a few inputs."""
        best = Sum(Shape((_ONE,), ()), np.zeros(1), usual(self._coarse.wanted))
        for _ in range(_SHORTLIST):
            chosen = best.shape.changes
            shapes = [Shape((_ONE,), (*chosen, each)) for each in self._moving if each not in chosen]
            best = min([best, *self._coarse.fitted(shapes)], key=lambda each: each.scatter)
        return best.scatter

    def _corrects(self, found: Sum) -> bool:
        """Whether its set-point is one that the sensor came near, and both its parts push the same way."""
        integral, _, proportional = found.gains[:3]
        errors = np.abs(found.gains[:2] @ self._coarse.levels[0, list(found.shape.levels)])
        contrary = integral * proportional < 0 and abs(proportional) > abs(integral)
        return bool(errors.min() < _LOOSE * errors.max() and not contrary)

    def _cost(self, found: Sum) -> float:
        known, inputs = self._known, {*found.shape.levels, *found.shape.changes} - {_ONE}
        size = sum(known.naming_cost + known.doubt[k] for k in inputs) + priors.ROUND * len(found.gains)
        floor = max(self._slack, 1e-3 * usual(self._coarse.wanted))
        return float(size + _TELLING * np.log(found.scatter + floor))

    def _opening(self, entries: Frame, proportional: list[tuple[float, Term]]) -> Term:
        """The proportional part, and what the integral starts from."""
        sent, (low, high) = self._series.data[entries.rows], self._limits
        levels = sent - entries.values(weighted_sum(proportional))
        free = (sent > low) & (sent < high) & np.isfinite(levels)
        levels = levels[free] if free.mean() >= 0.5 else self._sent
        level = float(np.median(levels))
        leeway = max(usual(levels - level) / len(levels) ** 0.5, self._slack, 1e-6 * usual(self._sent))
        return self._limited(weighted_sum(proportional, roundest(level - leeway, level + leeway)))

    def _rounded(self, found: Sum, place: int) -> float:
        """Nothing, if it makes no difference."""
        gain, size = float(found.gains[place]), usual(self._fine.design(found.shape)[0, place])
        if place and abs(gain) * size < self._error_of(found):
            return 0.0
        share = self._error_of(found) / (usual(self._fine.wanted) or np.inf)
        return roundest_gain(gain, abs(gain) * float(np.clip(share, 1e-3, _LEEWAY)))

    def _error_of(self, found: Sum) -> float:
        return max(found.scatter, 1e-3 * usual(self._fine.wanted), 1e-300)

    def _error(self, found: Sum) -> Term:
        """The set-point less the sensor."""
        (number, point), share = found.shape.levels, float(-found.gains[1] / found.gains[0])
        sensor, size = Input(self._known.numbers[number]), usual(self._fine.levels[0, point]) or 1
        leeway = self._error_of(found) / abs(found.gains[0]) / size / (1 + self._late)
        if point == _ONE:
            level = roundest(share - leeway, share + leeway)
            return difference(Const(level), sensor) if level else negated(sensor)
        gain = roundest_gain(share, min(leeway, _LEEWAY * abs(share)))
        return difference(weighted_sum([(gain, Input(self._known.numbers[point]))]), sensor)

    def _limited(self, law: Term) -> Term:
        """Within the limits that it was seen at, and else a little beyond all that was sent."""
        sent, ends = self._series.data[np.isfinite(self._series.data)], []
        for side, own, shared in zip((-1, 1), self._limits, _held_ends(sent, 0), strict=True):
            furthest, margin = (side * sent).max(), np.ptp(sent) / 4
            beyond = side * roundest(furthest + margin, furthest + 2 * margin) * (furthest > 0)
            ends.append(Const(next(float(each) + 0.0 for each in (own, shared, beyond) if np.isfinite(each))))
        return call("min", call("max", law, ends[0]), ends[1])


def _held_ends(values: Floats, straying: float) -> tuple[float, float]:
    """The least and the most, but for a share that may stray. An end that they do not stay at is infinite."""
    least = _LEAST_HELD + straying * len(values)
    low, high = np.nanquantile(values, [straying, 1 - straying], method="nearest")
    low, high = (
        end if (values == end).sum() >= least and digits(end) <= _PLAIN_DIGITS else side * np.inf
        for side, end in ((-1, low), (1, high))
    )
    return float(low), float(high)
