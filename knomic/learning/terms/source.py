"""The one source of quantities for tests and laws: inputs, what may be remembered of them, and products.

Each comes with its cost in nats. To add a kind of term to the learner, yield it from a method here.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import log
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.paths import OperatorPath
from knomic.learning import priors
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.terms.algebra import OWN, difference, wrapped
from knomic.learning.terms.catalogue import PERIODS, Catalogue
from knomic.learning.terms.frame import Frame
from knomic.learning.terms.kin import kinds
from knomic.program import memory as m
from knomic.program.logic import all_of
from knomic.program.statements import IDLE, within
from knomic.program.terms import (
    EPISODE,
    Call,
    Compare,
    Const,
    Input,
    LastSent,
    Previous,
    Relation,
    Table,
    Term,
    call,
    either,
    inputs_of,
)

_MOST_EARLIER, _MOST_COUNTED = 10, 10  # operators whose inputs may be kept, and whose runs may be counted
_MOST_FACTORS, _MOST_ERRORS, _MOST_GAPS = 16, 12, 80
_SHARES = (0.5, 0.3, 0.2, 0.1, 0.05)  # by which a filter may move


class Quantity(NamedTuple):
    term: Term
    cost: float
    unit: str = ""


@dataclass(frozen=True)
class Quantities:
    """A row of `values` for each term, and a column for each moment. Terms are made when they are wanted."""

    term: Callable[[int], Term]
    values: Floats
    costs: Floats
    units: NDArray[np.str_]

    @classmethod
    def of(cls, frame: Frame, quantities: Iterable[Quantity]) -> Quantities:
        listed = list(quantities)
        values = np.array([frame.values(each.term) for each in listed]).reshape(len(listed), len(frame))
        costs, units = np.array([each.cost for each in listed]), np.array([each.unit for each in listed], str)
        return cls(lambda k: listed[k].term, values, costs, units)

    @classmethod
    def joined(cls, *groups: Quantities) -> Quantities:
        owner = np.repeat(np.arange(len(groups)), [len(each) for each in groups])
        starts = np.cumsum([0, *map(len, groups)])
        return cls(
            lambda k: groups[owner[k]].term(k - starts[owner[k]]),
            *(
                np.concatenate([getattr(each, part) for each in groups])
                for part in ("values", "costs", "units")
            ),
        )

    def __len__(self) -> int:
        return len(self.costs)

    def __getitem__(self, which: Mask | Indices) -> Quantities:
        kept = np.arange(len(self))[which]
        return Quantities(lambda k: self.term(kept[k]), self.values[kept], self.costs[kept], self.units[kept])

    def cheapest(self, most: int) -> Quantities:
        return self[np.argsort(self.costs, kind="stable")[:most]]

    @property
    def varying(self) -> Mask:
        varying: Mask = np.fmax.reduce(self.values, axis=1) > np.fmin.reduce(self.values, axis=1)
        return varying

    def combined(self, function: str, others: Quantities | None = None) -> Quantities:
        """Each with each of the others, or with each of its own. Only like units are added or subtracted."""
        right = self if others is None else others
        allowed = np.ones((len(self), len(right)), bool)
        if others is None:
            allowed = np.triu(allowed, 1) if function in "+*" else allowed & ~np.eye(len(self), dtype=bool)
        if function in "+-":
            allowed &= self.units[:, None] == right.units
        first, second = np.nonzero(allowed)
        operation = {"+": np.add, "-": np.subtract, "*": np.multiply, "/": np.divide}[function]
        values = operation(self.values[first], right.values[second])
        return Quantities(
            lambda k: call(function, self.term(first[k]), right.term(second[k])),
            np.where(np.isinf(values), np.nan, values),
            self.costs[first] + right.costs[second] + priors.OPERATION,
            self.units[first] if function in "+-" else np.full(len(first), ""),
        )


class Source:
    """What an expert may go by in the operator `home`, which is None where several are in question."""

    def __init__(
        self, frame: Frame, catalogue: Catalogue, home: OperatorPath | None, favoured: Collection[str] = ()
    ) -> None:
        self._frame, self._known, self._home, self._favoured = frame, catalogue, home, favoured
        self._timeline = frame.timeline

    @cached_property
    def inputs(self) -> Quantities:
        known = self._known
        params = log(max(known.is_param.sum(), 1)) + priors.PARAMETER
        costs = np.where(known.is_param, params, known.naming_cost + priors.SENSOR + known.doubt)
        costs -= priors.FAVOUR * np.array([name in self._favoured for name in known.numbers], float)
        return Quantities(
            lambda k: Input(known.numbers[k]), self._frame.inputs(known.numbers), costs, known.units
        )

    @cached_property
    def params(self) -> Quantities:
        """Those that vary, as any other is no better than a constant."""
        return self.inputs[self._known.is_param & (self._known.high > self._known.low)]

    @cached_property
    def sensors(self) -> Quantities:
        return self.inputs[~self._known.is_param]

    @cached_property
    def compounds(self) -> Quantities:
        naming = self._known.naming_cost + priors.SENSOR
        return Quantities.of(
            self._frame, (Quantity(e, naming + cost, unit) for e, cost, unit in self._known.compounds)
        )

    @cached_property
    def counts(self) -> Quantities:
        """Runs of the operators that repeat, nearest first."""
        timeline, home = self._timeline, self._home or EPISODE
        repeating = [
            node
            for node, runs in timeline.runs.items()
            if node and len(runs) > len(set(timeline.episode[runs.start].tolist()))
        ]
        repeating.sort(key=lambda node: (not within(home, node), node[:-1] != home[:-1]))
        resets = [EPISODE, *self._above(home), *self._entrances(home)]
        counts = (
            Quantity(m.Runs(node, since), priors.COUNT + priors.RANK * log((1 + rank) * (1 + place)))
            for rank, node in enumerate(repeating[:_MOST_COUNTED])
            for place, since in enumerate(resets if rank < 2 else resets[:1])
            if since != node
        )
        found = Quantities.of(self._frame, counts)
        return found[found.varying]

    @cached_property
    def commands(self) -> Quantities:
        actions = [each.column for each in self._timeline.trace.actions.values() if each.column.numeric]
        cost = log(len(actions) + 1)
        return Quantities.of(
            self._frame, (Quantity(LastSent(each.name), cost, each.unit) for each in actions)
        )

    @cached_property
    def settings(self) -> Quantities:
        """Parameters, and what is worked out from them and from counts before it is used."""
        params, counts = self.params.cheapest(_MOST_FACTORS), self.counts.cheapest(_MOST_COUNTED)
        pairs = [params.combined(function) for function in "+-*/"]
        by_count = (params.combined(function, counts) for function in "*/")
        return Quantities.joined(params, self.scheduled, *pairs, *by_count)

    @cached_property
    def scheduled(self) -> Quantities:
        """Numbered parameters, such as `angle-1` and `angle-2`, taken in turn as a count goes up."""
        known = self._known
        units = {
            name: unit
            for name, unit in zip(known.numbers, known.units.tolist(), strict=True)
            if name in known.params
        }
        schedules = [
            [each[k] for k in sorted(each, key=int)] for each in kinds(units) if all(map(str.isdecimal, each))
        ]
        counts = self.listed(self.counts.cheapest(_MOST_FACTORS)) if schedules else []

        def tables(names: list[str], count: Quantity) -> Iterator[Quantity]:
            for first in (0, 1):
                entries = tuple((Const(k), Input(name)) for k, name in enumerate(names, first))
                yield Quantity(Table(count.term, entries, Input(names[-1])), count.cost, units[names[0]])

        return Quantities.of(
            self._frame, (e for names in schedules for count in counts for e in tables(names, count))
        )

    def kept(self, sensor: Quantity) -> Iterator[Quantity]:
        """A sensor as it was when an operator started or ended, and its highs and lows."""
        term, cost, unit = sensor
        for place, node in enumerate([OWN] if self._home is None else [self._home, *self._above(self._home)]):
            yield Quantity(m.AtStart(term, node), cost + priors.KEPT + priors.RANK * place, unit)
        if self._home is None:
            return
        for place, node in enumerate([self._home, *self._above(self._home), EPISODE]):
            for extreme in (m.Highest, m.Lowest):
                yield Quantity(extreme(term, node), cost + priors.EXTREME + priors.RANK * place, unit)
        for place, node in enumerate(self.earlier):
            further = priors.EARLIER + log(1 + place)
            yield Quantity(m.AtStart(term, node), cost + priors.KEPT + further, unit)
            yield Quantity(m.AtEnd(term, node), cost + priors.KEPT + further + priors.RANK, unit)
            for extreme in (m.Highest, m.Lowest):
                yield Quantity(extreme(term, operator=node), cost + priors.EXTREME + further, unit)
                yield Quantity(extreme(term, node), cost + priors.EXTREME + further + priors.RANK, unit)

    def progress(self, sensor: Quantity) -> Quantity:
        """How far a sensor has come since the operator started."""
        start = m.AtStart(sensor.term, OWN if self._home is None else self._home)
        gap, period = difference(sensor.term, start), PERIODS.get(sensor.unit)
        return Quantity(
            wrapped(gap, period, -period / 2) if period else gap, sensor.cost + priors.KEPT, sensor.unit
        )

    def travelled(self, sensor: Quantity) -> Iterator[Quantity]:
        """How far a sensor has come since each earlier operator started."""
        for place, node in enumerate(self.earlier if self._home else ()):
            cost = sensor.cost + priors.KEPT + priors.EARLIER + log(1 + place)
            yield Quantity(difference(sensor.term, m.AtStart(sensor.term, node)), cost, sensor.unit)

    def gaps(self) -> Quantities:
        """The differences of inputs that have one unit. Those of angles are wrapped, and have sizes too."""
        known, inputs = self._known, self.inputs
        costs = inputs.costs[known.first] + inputs.costs[known.second] - priors.ERROR + known.pair_doubt
        costs -= known.doubt[known.first] + known.doubt[known.second]
        costs += priors.ERROR * (known.units[known.first] == "")

        def gap(pair: int) -> Iterator[Quantity]:
            term = difference(inputs.term(known.first[pair]), inputs.term(known.second[pair]))
            if period := float(known.pair_period[pair]):
                term = wrapped(term, period, -period / 2)
                yield Quantity(call("abs", term), costs[pair] + priors.OPERATION)
            yield Quantity(term, costs[pair], str(known.units[known.first[pair]]))

        pairs = np.argsort(costs, kind="stable")[:_MOST_GAPS]
        return Quantities.of(self._frame, (each for pair in pairs for each in gap(pair)))

    def trends(self, sensor: Quantity) -> Iterator[Quantity]:
        """How fast a sensor moves, and what it has come to over time."""
        yield from self.slopes(sensor)
        for place, node in enumerate(self._spans):
            yield Quantity(
                m.Integral(sensor.term, node), sensor.cost + priors.TREND + priors.RANK * (1 + place)
            )

    def smoothed(self, sensor: Quantity) -> Iterator[Quantity]:
        """A jittery sensor as a filter gives it."""
        for share in _SHARES if inputs_of(sensor.term) & self._known.jittery else ():
            yield Quantity(m.Smoothed(sensor.term, Const(share)), sensor.cost + priors.SMOOTHED, sensor.unit)

    def slopes(self, sensor: Quantity) -> Iterator[Quantity]:
        """How fast a sensor moves: from one step to the next, and over a few."""
        yield Quantity(m.Rate(sensor.term), sensor.cost + priors.TREND)
        yield Quantity(
            m.Smoothed(m.Rate(sensor.term), Const(_SHARES[1])), sensor.cost + priors.TREND + priors.OPERATION
        )

    def tallies(self, condition: Term, cost: float) -> Iterator[Quantity]:
        """How long and how often a condition has held."""
        for place, node in enumerate(self._spans):
            yield Quantity(m.TimeWith(condition, node), cost + priors.TALLY + priors.RANK * place, "s")
            yield Quantity(m.Onsets(condition, node), cost + priors.TALLY + priors.RANK * place)

    def errors(self) -> list[Quantity]:
        """Each parameter less each sensor that keeps near it, as a set-point's does."""
        gaps = self.inputs[self._known.is_param].combined("-", self.sensors[self.sensors.varying])
        sensed = Quantities.of(
            self._frame, (Quantity(cast(Call, gaps.term(k)).arguments[1], 0) for k in range(len(gaps)))
        )
        near = np.nanmean(np.abs(gaps.values), axis=1) / np.nanmean(
            np.abs(sensed.values) + np.abs(gaps.values), axis=1
        )
        order = [k for k in np.argsort(near, kind="stable")[:_MOST_ERRORS] if near[k] < 0.45]
        return [Quantity(gaps.term(k), gaps.costs[k] - priors.ERROR, str(gaps.units[k])) for k in order]

    def accumulated(self, error: Quantity, action: str, limits: Sequence[float]) -> Iterator[Quantity]:
        """The integral of a PI law. It may stand still while the action is at one of its two `limits`."""
        sides: tuple[Relation, ...] = (">", "<")
        free = all_of(
            *(Compare(LastSent(action), side, Const(end)) for side, end in zip(sides, limits, strict=False))
        )
        for place, node in enumerate(self._spans):
            cost = priors.TREND + priors.RANK * place
            yield Quantity(m.Integral(Previous(error.term), node), cost)
            yield Quantity(m.Integral(error.term, node), cost - priors.RANK)
            if limits:
                yield Quantity(m.Integral(either(free, Previous(error.term)), node), cost + priors.OPERATION)

    def listed(self, quantities: Quantities) -> list[Quantity]:
        return [
            Quantity(quantities.term(k), quantities.costs[k], str(quantities.units[k]))
            for k in range(len(quantities))
        ]

    @property
    def _spans(self) -> list[OperatorPath]:
        """Since whose start something may have been added up."""
        return (
            []
            if self._home is None
            else list(dict.fromkeys([self._home, *self._above(self._home)[:1], EPISODE]))
        )

    @cached_property
    def earlier(self) -> list[OperatorPath]:
        """The other operators that had always run by these moments, the latest first."""
        frame, home = self._frame, self._home or EPISODE
        others = [node for node in self._timeline.runs if not within(home, node) and node[-1] != IDLE]
        ages = {
            node: float(frame.values(m.SinceStart(node)).mean())
            for node in others[: 4 * _MOST_EARLIER]
            if frame.truth((m.HasRun(node),)).all()
        }
        return sorted(ages, key=ages.__getitem__)[:_MOST_EARLIER]

    def _above(self, node: OperatorPath) -> list[OperatorPath]:
        return [node[:depth] for depth in range(len(node) - 1, 0, -1)]

    def _entrances(self, node: OperatorPath) -> list[OperatorPath]:
        """The operators from which the episode comes into this one's parent, or into itself."""
        return list(
            dict.fromkeys(
                way for each in (node[:-1], node) if each for way in self._timeline.neighbours(each)[0]
            )
        )[:3]
