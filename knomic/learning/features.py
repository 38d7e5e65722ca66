"""Every test worth trying on a frame, as one matrix, with what each costs.

The order of the costs does most of the generalising: a sensor against a parameter, then a symbol or an
absence, then a sensor against a constant or another sensor, then the same with an offset, then memory.
"""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import inf, log

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.knowledge.conditions import Compare, Condition, Present, inputs_of, negation
from knomic.knowledge.terms import Count, Input, Remembered, Sum, Term
from knomic.learning.catalogue import Catalogue
from knomic.learning.frame import Frame, wrap
from knomic.learning.gauges import Dial, Gauge, Test
from knomic.learning.rounding import roundest
from knomic.learning.timeline import Floats, Indices, Mask

_FLAG, _CONSTANT, _ZERO, _OTHER_SENSOR, _PARAMETER_ALONE = 0.5, 0.5, 1.2, 1.5, 2.0
_OFFSET, _RATIO, _CHANGE, _LIMIT = 1.8, 2.5, 3.5, 3.0
_PRESENCE, _NO_UNIT, _FAVOUR, _NOISE = -0.1, 0.5, 1.2, 2.5
_MOST_SWITCHES = 6
_TIME_UNITS = ("s", "", "ms", "min", "h")


@dataclass(frozen=True)
class Context:
    """What one search may use besides the inputs. Costs are in addition to naming an input."""

    memory: Sequence[tuple[Term, float]] = ()  # timers and counts
    flags: Sequence[tuple[Condition, float]] = ()
    entries: Sequence[OperatorPath] = ()  # operators at whose start inputs may have been remembered
    favoured: Collection[str] = field(default_factory=frozenset)  # inputs already known to matter here
    errors: Collection[frozenset[str]] = ()  # pairs of inputs whose difference an action works to close


class Features:
    """A row of `values` for each feature, and a column for each moment of the frame.

    Each has three costs, infinite where that use is not allowed: to test it against zero, against a constant
    yet to be chosen, and against a parameter. A flag is +1 where it holds and -1 where it does not.
    """

    def __init__(self, frame: Frame, catalogue: Catalogue, context: Context) -> None:
        self.frame, self.catalogue, self._context = frame, catalogue, context
        self._blocks: list[tuple[Floats, Floats, np.ndarray]] = []
        self._makers: list[Callable[[int], Gauge | Condition]] = []
        self._offsets = [0]
        self._timers: list[int] = []
        self._inputs = [Input(name) for name in catalogue.numbers]
        self.inputs = np.array([frame.values(each) for each in self._inputs]).reshape(-1, len(frame))
        beyond = (catalogue.high - catalogue.low + 1)[:, None]  # infinity is just further than anything else
        np.clip(
            self.inputs, catalogue.low[:, None] - beyond, catalogue.high[:, None] + beyond, out=self.inputs
        )
        self._low, self._high = np.fmin.reduce(self.inputs, axis=1), np.fmax.reduce(self.inputs, axis=1)
        self.varying: Mask = self._high > self._low
        self._span = catalogue.high - catalogue.low
        self._favour = _FAVOUR * np.array([name in context.favoured for name in catalogue.numbers], float)
        self._favour -= _NOISE * catalogue.is_noise
        self._add_flags()
        self._add_singles()
        self._add_pairs()
        self._add_memory()
        for operator in context.entries:
            self._add_changes(operator)
        values, traits, units = zip(*self._blocks, strict=True)
        self.values, self.units = np.concatenate(values), np.concatenate(units)
        self.zero_cost, self.free_cost, self.limit_cost, self.span = np.concatenate(traits, axis=1)
        self._blocks.clear()

    def __len__(self) -> int:
        return len(self.values)

    def against_zero(self, index: int, sign: int, strict: bool) -> Test:
        made = self._make(index)
        if isinstance(made, Gauge):
            return Test(made.reaches(sign, 0.0, strict), self.zero_cost[index] + 0.05 * strict)
        return Test(made if sign > 0 else negation(made), self.zero_cost[index] + 0.05 * (sign < 0))

    def against_limit(self, index: int, sign: int, param: int, param_sign: int) -> Test:
        limit = self._inputs[param] if param_sign > 0 else Sum(((-1.0, self._inputs[param]),))
        return Test(self.gauge(index).reaches(sign, limit), self.limit_cost[index])

    def dial(self, index: int, sign: int) -> Dial:
        gauge, extreme = self.gauge(index), inf
        if isinstance(gauge.left, Input) and gauge == Gauge(gauge.left, stepped=gauge.stepped):
            number = self._inputs.index(gauge.left)
            extreme = self.catalogue.high[number] if sign > 0 else -self.catalogue.low[number]
        return Dial(gauge, sign, self.free_cost[index], self.span[index], extreme)

    @cached_property
    def switches(self) -> list[Test]:
        """Tests of a few inputs that take just two values, as those that signal a change of regime do."""
        binary = self.varying & (
            (self.inputs == self._low[:, None]) | (self.inputs == self._high[:, None])
        ).all(axis=1)
        cost = self.catalogue.naming_cost
        numeric = [
            Test(Gauge(self._inputs[k]).reaches(1, roundest(self._low[k], self._high[k])), cost)
            for k in np.flatnonzero(binary & ~self.catalogue.is_param)
        ]
        return [*numeric, *(self.against_zero(k, 1, False) for k in range(self._offsets[1]))][:_MOST_SWITCHES]

    @property
    def timers(self) -> list[Dial]:
        return [self.dial(index, 1) for index in self._timers]

    def gauge(self, index: int) -> Gauge:
        made = self._make(index)
        assert isinstance(made, Gauge)
        return made

    def _make(self, index: int) -> Gauge | Condition:
        block = bisect_right(self._offsets, index) - 1
        return self._makers[block](index - self._offsets[block])

    def _add(
        self,
        values: Floats,
        make: Callable[[int], Gauge | Condition],
        *,
        zero: Floats | float = inf,
        free: Floats | float = inf,
        limit: Floats | float = inf,
        span: Floats | float = 1.0,
        units: np.ndarray | str = "",
    ) -> None:
        traits = np.empty((4, len(values)))
        traits[0], traits[1], traits[2], traits[3] = zero, free, limit, np.maximum(span, 1e-300)
        traits[:3] += self.catalogue.naming_cost
        self._blocks.append((values, traits, np.broadcast_to(units, len(values))))
        self._makers.append(make)
        self._offsets.append(self._offsets[-1] + len(values))

    def _add_flags(self) -> None:
        favoured = self._context.favoured
        flags = [
            (flag, (_PRESENCE if isinstance(flag, Present) else _FLAG) - _FAVOUR * (name in favoured))
            for name, flag in self.catalogue.flags
        ]
        flags += self._context.flags
        truth = np.array([self.frame.truth((flag,)) for flag, _ in flags]).reshape(-1, len(self.frame))
        telling = np.isin(truth.sum(axis=1), (0, len(self.frame)), invert=True)
        # A test that only tells whether its input is there gives way to the test that says so.
        for k in np.flatnonzero(telling):
            if isinstance(flag := flags[k][0], Compare) and inputs_of(flag) & self.catalogue.sometimes_absent:
                telling[k] = not np.array_equal(truth[k], self.frame.truth((Present(flag.left),)))
        kept = np.flatnonzero(telling)
        costs = (np.array([cost for _, cost in flags]) + 0.1 * truth.mean(axis=1))[kept]  # the narrower first
        self._add(np.where(truth[kept], 1.0, -1.0), lambda k: flags[kept[k]][0], zero=costs)

    def _add_singles(self) -> None:
        known, kept = self.catalogue, np.flatnonzero(self.varying)
        cost = _CONSTANT + _PARAMETER_ALONE * known.is_param - self._favour

        def make(numbers: Indices, absolute: bool) -> Callable[[int], Gauge]:
            return lambda k: Gauge(
                self._inputs[numbers[k]], absolute=absolute, stepped=known.is_whole[numbers[k]]
            )

        self._add(
            self.inputs[kept],
            make(kept, False),
            zero=cost[kept] + _ZERO,
            free=cost[kept],
            span=self._span[kept],
        )
        signed = np.flatnonzero(self.varying & (known.low < 0) & (known.high > 0))
        self._add(
            np.abs(self.inputs[signed]),
            make(signed, True),
            free=cost[signed] - 0.1,
            limit=cost[signed] + _LIMIT - 0.5,
            span=self._span[signed],
            units=known.units[signed],
        )

    def _add_pairs(self) -> None:
        known = self.catalogue
        first, second, period = known.first, known.second, known.pair_period
        to_param = known.is_param[second] & ~known.is_param[first]
        span = np.maximum(self._span[first], self._span[second])
        apart = np.maximum(self._low[first] - self._high[second], self._low[second] - self._high[first])
        live = (self.varying[first] | self.varying[second]) & (apart == apart)
        near = live & (apart <= span * np.where(to_param, 1.0, 0.1))
        crowd = np.where(to_param, log(max(to_param.sum(), 1)), log(max((~to_param).sum(), 1)))
        cost = np.maximum(crowd - known.naming_cost, 0) + _OTHER_SENSOR * ~to_param
        cost += _NO_UNIT * (known.units[first] == "") + _NOISE * (
            known.is_noise[first] | known.is_noise[second]
        )
        cost -= 0.6 * (self._favour[first].clip(0) + self._favour[second].clip(0))
        for names in self._context.errors:
            among = np.isin(known.numbers, list(names))
            cost[among[first] & among[second]] = -_FAVOUR - _OFFSET

        # An angle with a unit is always wrapped. One that only looks like an angle is tried both ways.
        plain = np.flatnonzero(near & ((period == 0) | (known.units[first] == "")))
        kept = np.r_[plain, np.flatnonzero(live & (period > 0))]
        periods = np.r_[np.zeros(len(plain)), period[kept[len(plain) :]]]
        self._add_differences(
            self.inputs[first[kept]] - self.inputs[second[kept]],
            lambda k: (self._inputs[first[kept[k]]], self._inputs[second[kept[k]]]),
            periods,
            cost[kept],
            np.where(periods > 0, periods, span[kept]),
            first[kept],
            known.is_whole[first[kept]] & known.is_whole[second[kept]],
        )
        scaled = np.flatnonzero(
            live & to_param & (period == 0) & (known.low[second] > 0) & self.varying[second]
        )
        ratios = self.inputs[first[scaled]] / self.inputs[second[scaled]]
        self._add(
            ratios,
            lambda k: Gauge(self._inputs[first[scaled[k]]], self._inputs[second[scaled[k]]], ratio=True),
            free=cost[scaled] + _RATIO,
            span=np.maximum(self._span[first[scaled]] / known.high[second[scaled]], 2),
        )

    def _add_differences(
        self,
        values: Floats,
        terms: Callable[[int], tuple[Term, Term]],
        periods: Floats,
        cost: Floats,
        span: Floats,
        numbers: Indices,
        whole: Mask,
    ) -> None:
        """Each difference, and its size: a tolerance band."""
        angles, units = periods > 0, self.catalogue.units[numbers]
        values[angles] = wrap(values[angles], periods[angles, None], -periods[angles, None] / 2)

        def make(absolute: bool) -> Callable[[int], Gauge]:
            return lambda k: Gauge(*terms(k), float(periods[k]), absolute, stepped=whole[k])

        offset, limit = cost + _OFFSET, cost + _LIMIT
        self._add(
            values,
            make(False),
            zero=np.maximum(cost, -_FAVOUR) + 2 * angles,
            free=offset,
            limit=limit + 0.2,
            span=span,
            units=units,
        )
        self._add(
            np.abs(values),
            make(True),
            zero=np.maximum(cost, -_FAVOUR) + 0.5,
            free=offset - 0.2,
            limit=limit,
            span=span,
            units=units,
        )

    def _add_memory(self) -> None:
        known = self.catalogue
        for term, cost in self._context.memory:
            values, counted = self.frame.values(term), isinstance(term, Count)
            self._timers += [self._offsets[-1]] * (not counted)
            span = max(float(np.fmax.reduce(values)), 1e-9) * 3
            self._add(values[None], lambda _, term=term: Gauge(term, stepped=True), free=cost, span=span)  # type: ignore[misc]
            units = ("",) if counted else _TIME_UNITS
            limits = np.flatnonzero(
                np.isin(known.units, units) & (known.low > 0) & (known.is_param | (known.units == "s"))
            )
            for ratio in (False, True)[: 2 - counted]:
                self._add(
                    values / self.inputs[limits] if ratio else values - self.inputs[limits],
                    lambda k, term=term, limits=limits, ratio=ratio: Gauge(  # type: ignore[misc]
                        term, self._inputs[limits[k]], ratio=ratio, stepped=True
                    ),
                    zero=inf if ratio else cost - 0.5 + ~known.is_param[limits],
                    free=cost + _RATIO,
                    span=np.maximum(span / known.low[limits], 2) if ratio else span,
                )

    def _add_changes(self, operator: OperatorPath) -> None:
        """How far each sensor has moved since an operator started, and which symbols are as they were."""
        known = self.catalogue
        kept = np.flatnonzero(self.varying & ~known.is_param)
        then = [Remembered(known.numbers[number], operator) for number in kept]
        self._add_differences(
            self.inputs[kept] - np.array([*map(self.frame.values, then)]).reshape(-1, len(self.frame)),
            lambda k: (self._inputs[kept[k]], then[k]),
            np.where(known.units[kept] != "", known.period[kept], 0.0),
            _CHANGE - self._favour[kept],
            self._span[kept],
            kept,
            known.is_whole[kept],
        )
        same = [Compare(Input(name), "=", Remembered(name, operator)) for name in known.symbols]
        truth = np.array([self.frame.truth((each,)) for each in same]).reshape(-1, len(self.frame))
        self._add(np.where(truth, 1.0, -1.0), same.__getitem__, zero=_CHANGE)
