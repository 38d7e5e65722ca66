"""What may be measured of one object: its fields, alone and against each other and the inputs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations, permutations, product
from math import log, pi, tau
from typing import NamedTuple

import numpy as np

from knomic.learning.objects import priors
from knomic.learning.objects.scene import Scene, fields_of
from knomic.learning.terms.algebra import difference, wrapped
from knomic.learning.terms.catalogue import PERIODS, Catalogue
from knomic.learning.terms.gauges import Gauge
from knomic.program.objects import ID, Field, Mean, Total
from knomic.program.terms import Clock, Const, Input, Term, call, distance

_MOST_FIELDS = 12  # that are combined with each other
_MOST_ALIKE = 6  # inputs that one field is compared with
_MOST_SPACES = 4


@dataclass(frozen=True)
class Measure:
    """A `centred` one means something at zero. A `plain` one is a field, or its gap to one other value."""

    gauge: Gauge
    cost: float
    unit: str = ""
    centred: bool = False
    plain: bool = False

    @cached_property
    def term(self) -> Term:
        return self.gauge.term

    @cached_property
    def ranks(self) -> bool:
        """Whether it orders objects in a way that its left side alone does not."""
        gauge = self.gauge
        return gauge.right is None or gauge.absolute or bool(gauge.period or fields_of(gauge.right))


class Reading(NamedTuple):
    """A number that is a field or an input."""

    term: Term
    name: str
    unit: str
    low: float
    high: float
    whole: bool
    cost: float = 0.0
    fixed: bool = False  # it is a parameter


class Space(NamedTuple):
    """Where each object lies, from the agent's own place."""

    offsets: tuple[Term, ...]
    unit: str
    cost: float


class Measurer:
    """Proposes measures for the objects of a scene. Each comes with its cost."""

    def __init__(self, scene: Scene, catalogue: Catalogue) -> None:
        self._scene = scene
        self.naming_cost = log(len(scene.lists.fields) + 1)
        self.fields = [*self._fields()]
        self._quantities = [each for each in self.fields if each.name != ID][:_MOST_FIELDS]
        known, time = catalogue, scene.timeline.trace.time
        self._inputs = [
            Reading(Input(name), name, str(unit), low, high, bool(whole), doubt, bool(fixed))
            for name, unit, low, high, whole, doubt, fixed in zip(
                known.numbers,
                known.units,
                known.low,
                known.high,
                known.is_whole,
                known.doubt,
                known.is_param,
                strict=True,
            )
        ]
        self._inputs.append(Reading(Clock(), "", "s", time.min(), time.max(), False, priors.MARGIN))

    def measures(self) -> Iterator[Measure]:
        for field in self.fields:
            yield from self._singles(field)
        for field in self._quantities:
            yield from self._related(field)
        for first, second in permutations(self._quantities, 2):
            yield from self._combined(first, second)
        for space in self._spaces:
            yield from self._distances(space)
        for bearing in self.bearings():
            if isinstance(bearing.gauge.right, Input):
                gauge = Gauge(bearing.gauge.left, bearing.gauge.right, bearing.gauge.period, absolute=True)
                yield Measure(gauge, bearing.cost + priors.SIZE, bearing.unit)

    def margins(self) -> Iterator[Measure]:
        """Those of three values, which are worth testing only against zero."""
        for field in self._quantities:
            alike = self.alike(field, near=False)
            others = [(e, self.naming_cost) for e in self._quantities if e != field and e.unit == field.unit]
            for (first, cost), (second, more) in permutations([*alike, *others], 2):
                settings = sum(each.fixed for each, _ in alike)
                cost += field.cost + (
                    priors.RELATED + log(settings) if second.fixed else more + priors.MARGIN
                )
                cost += priors.MARGIN * (_dwarfs(first, field) and not _dwarfs(second, field))
                ordered = (first.fixed, -first.high, first.name) < (second.fixed, -second.high, second.name)
                for sign in "+-" if ordered else "-":
                    yield Measure(Gauge(field.term, call(sign, first.term, second.term)), cost, centred=True)
                if second.fixed and second.low > 0:
                    gap = call("abs", difference(field.term, first.term))
                    yield Measure(Gauge(gap, second.term), cost, centred=True)
            factors = [each for each in self._inputs if each.fixed and each.low > 0]
            for factor, other in product(factors, [*self._inputs, *self._quantities]):
                if other not in (field, factor) and other.name:
                    cost = field.cost + other.cost + priors.MARGIN + log(len(factors) * len(self._inputs))
                    yield Measure(Gauge(field.term, call("*", factor.term, other.term)), cost, centred=True)

    def bearings(self) -> Iterator[Measure]:
        """The direction of each object, by each of the usual conventions, and from the agent's heading."""
        for space in [each for each in self._spaces if len(each.offsets) == 2][:2]:
            for across, along in permutations(space.offsets):
                radians, cost = call("atan2", across, along), space.cost + priors.COMBINED
                degrees = call("/", call("*", radians, Const(180)), Const(pi))
                for angle, unit, period in ((radians, "rad", tau), (degrees, "deg", 360.0)):
                    yield Measure(Gauge(angle), cost, unit)
                    yield Measure(Gauge(wrapped(angle, period, 0)), cost + priors.SIZE, unit)
                    for low in (0, -period / 2):
                        away = wrapped(call("+", angle, Const(period / 2)), period, low)
                        yield Measure(Gauge(away), cost + priors.COMBINED, unit)
                    for heading in [each for each in self._inputs if each.unit == unit][:2]:
                        yield Measure(Gauge(angle, heading.term, period), cost + priors.RELATED, unit)

    def alike(self, field: Reading, near: bool = True) -> list[tuple[Reading, float]]:
        """The inputs that a field may be compared with, cheapest first. `near` ones meet its range."""
        reach = field.high - field.low
        found = [
            each
            for each in self._inputs
            if each.unit == field.unit
            and (not near or (each.low <= field.high + reach and each.high >= field.low - reach))
        ]
        crowd = priors.RELATED + log(max(len(found), 1)) + priors.NO_UNIT * (not field.unit)
        costs = [
            crowd + each.cost + priors.MARGIN
            if _is_offset(field, each)
            else max(crowd + (-priors.NAMESAKE if _namesakes(field, each) else each.cost), 0.0)
            for each in found
        ]
        fewer = log(max(len(found), 1) / max(sum(each.fixed for each in found), 1))  # limits are parameters
        costs = [max(cost - fewer * each.fixed, 0.0) for each, cost in zip(found, costs, strict=True)]
        return sorted(zip(found, costs, strict=True), key=lambda pair: pair[1])[:_MOST_ALIKE]

    def limits_of(self, field: Reading) -> list[Reading]:
        """The parameters of its unit, unless a sensor or another field has that unit too."""
        alike = [each for each, _ in self.alike(field)]
        alone = sum(each.unit == field.unit for each in self.fields) == 1 and all(e.fixed for e in alike)
        return alike if field.unit and alone else [e for e in alike if e.fixed and _namesakes(field, e)]

    def _fields(self) -> Iterator[Reading]:
        for name, series in self._scene.lists.fields.items():
            values, column = self._scene.values(Field(name)), series.column
            if column.numeric and len(values := values[np.isfinite(values)]):
                cost = self.naming_cost + priors.IDENTIFIER * (name == ID)
                whole = bool((values % 1 == 0).all())
                yield Reading(
                    Field(name), name, column.unit, float(values.min()), float(values.max()), whole, cost
                )

    def _singles(self, field: Reading) -> Iterator[Measure]:
        signed = field.low <= 0 < field.high or field.low < 0 <= field.high
        yield Measure(Gauge(field.term, stepped=field.whole), field.cost, field.unit, signed, plain=True)
        sizes = [field.term] * (field.low < 0 < field.high)
        if (period := PERIODS.get(field.unit)) and field.high > period / 2:
            sizes = [wrapped(field.term, period, -period / 2)]
        for term in sizes:
            size = Gauge(term, absolute=True, stepped=field.whole)
            yield Measure(size, field.cost + priors.SIZE, field.unit, plain=True)
            for limit, cost in self.alike(field._replace(low=0)):
                yield Measure(Gauge(size.term, limit.term), field.cost + priors.SIZE + cost, field.unit, True)

    def _related(self, field: Reading) -> Iterator[Measure]:
        period = PERIODS.get(field.unit, 0.0)
        for other, cost in self.alike(field):
            whole, cost = field.whole and other.whole, field.cost + cost
            gap, size = (Gauge(field.term, other.term, period, each, stepped=whole) for each in (False, True))
            if not period and (other.low > field.high or other.high < field.low or _dwarfs(other, field)):
                cost += priors.MARGIN  # they are hardly on one scale
            yield Measure(gap, cost, field.unit, centred=True, plain=True)
            yield Measure(size, cost + priors.SIZE, field.unit, plain=True)
            if period:
                ahead = wrapped(difference(field.term, other.term), period, 0)
                yield Measure(Gauge(ahead), cost + priors.COMBINED, field.unit)
        if period:
            return
        for other in self._inputs:
            if other.high > other.low >= 0 and other.name and not other.cost and other.unit not in PERIODS:
                cost = field.cost + log(len(self._inputs)) + priors.COMBINED
                cost += priors.UNLIKE * (other.unit != field.unit)
                yield Measure(Gauge(field.term, other.term, ratio=True), cost)
        if field.low >= 0:
            share = Gauge(field.term, Total(self._scene.objects, field.term), ratio=True)
            yield Measure(share, field.cost + priors.AGAINST_MEAN)
        mean = Mean(self._scene.objects, field.term)
        for absolute in (False, True):
            cost = field.cost + priors.AGAINST_MEAN + priors.SIZE * absolute
            yield Measure(Gauge(field.term, mean, absolute=absolute), cost, field.unit, centred=not absolute)

    def _combined(self, first: Reading, second: Reading) -> Iterator[Measure]:
        like, ordered = first.unit == second.unit, first.name < second.name
        cost = first.cost + second.cost + priors.COMBINED - priors.NAMESAKE * _namesakes(first, second)
        whole = first.whole and second.whole
        if like and (first.high, first.name) > (second.high, second.name):
            gap = Gauge(first.term, second.term, stepped=whole)
            yield Measure(gap, cost - priors.RELATED, first.unit, centred=True, plain=True)
            yield Measure(Gauge(first.term, second.term, absolute=True), cost, first.unit, plain=True)
            yield Measure(Gauge(call("+", first.term, second.term), stepped=whole), cost, first.unit)
            for rate in (each for each in self._quantities if each.unit != first.unit and each.low > 0):
                to_go = Gauge(call("/", gap.term, rate.term))
                yield Measure(to_go, cost + rate.cost - priors.RELATED, centred=True)
            for other, more in self.alike(first)[:2]:
                slack = Gauge(difference(first.term, second.term), other.term)
                yield Measure(slack, cost + more, first.unit, centred=True)
        if first.unit in PERIODS or second.unit in PERIODS:
            return
        cost += priors.UNLIKE * (not like)
        quotient = call("/", first.term, second.term)
        yield Measure(Gauge(quotient), cost + priors.SIZE * (like and first.high > second.high))
        if ordered:
            yield Measure(Gauge(call("*", first.term, second.term)), cost + priors.SIZE)
        if not like and first.unit:
            for other, more in self.alike(second)[:1]:
                closing = call("/", first.term, difference(other.term, second.term))
                yield Measure(Gauge(closing), cost + more + priors.SIZE)

    @cached_property
    def _spaces(self) -> list[Space]:
        """Two or three fields of one unit, as they are or less an input for each."""
        found = []
        for size in (2, 3):
            for axes in combinations(self._quantities, size):
                if len({each.unit for each in axes}) > 1 or axes[0].unit in PERIODS:
                    continue
                extents = sorted(each.high - each.low for each in axes)
                cost = self.naming_cost + priors.DISTANCE + (size - 2) * priors.COMBINED
                cost += priors.COMBINED * (not _alike_names(axes)) + priors.UNLIKE * (
                    extents[-1] > 4 * extents[-2]
                )
                signed = any(each.low < 0 < each.high for each in axes)
                terms = tuple(each.term for each in axes)
                found.append(Space(terms, axes[0].unit, cost + priors.SIZE + priors.COMBINED * (not signed)))
                for origin in product(*map(self.alike, axes)):
                    places = [each for each, _ in origin]
                    if (
                        len({each.name for each in places}) == size
                        and len({each.fixed for each in places}) == 1
                    ):
                        more = sum(each for _, each in origin) / size + priors.SIZE * places[0].fixed
                        more += priors.COMBINED * (not _alike_names(places))
                        more += priors.UNLIKE * (not all(map(_namesakes, axes, places)))
                        offsets = tuple(difference(a.term, b.term) for a, b in zip(axes, places, strict=True))
                        found.append(Space(offsets, axes[0].unit, cost + more - priors.RELATED))
        return sorted(found, key=lambda each: each.cost)[:_MOST_SPACES]

    def _distances(self, space: Space) -> Iterator[Measure]:
        def total(terms: Iterator[Term]) -> Term:
            return reduce(lambda first, second: call("+", first, second), terms)

        straight = distance(space.offsets)
        blocks = total(call("abs", each) for each in space.offsets)
        for length, cost in ((straight, space.cost), (blocks, space.cost + priors.CITY_BLOCKS)):
            yield Measure(Gauge(length), cost, space.unit)
            furthest = float(np.fmax.reduce(self._scene.values(length), initial=0))
            limits = self.alike(Reading(length, "", space.unit, 0, furthest, False))
            for limit, more in (each for each in limits if each[0].low >= 0):
                yield Measure(Gauge(length, limit.term), cost + more, space.unit, centred=True)
        for field in self._quantities:
            if field.name not in fields_of(straight):
                cost = space.cost + field.cost + priors.COMBINED
                yield Measure(Gauge(call("/", field.term, straight)), cost)
                if field.unit == space.unit:
                    yield Measure(Gauge(straight, field.term), cost, space.unit, centred=True)


def _dwarfs(first: Reading, second: Reading) -> bool:
    return first.high - first.low > 3 * (second.high - second.low) and first.high > 2 * second.high


def _is_offset(field: Reading, sensor: Reading) -> bool:
    """Whether a field lies around zero, as if measured from the agent, and its namesake keeps to one side."""
    around = min(-field.low, field.high) > max(-field.low, field.high) / 4
    return around and sensor.low > field.low / 4 and not sensor.fixed and _namesakes(field, sensor)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _namesakes(first: Reading, second: Reading) -> bool:
    return not set(_words(first.name)).isdisjoint(_words(second.name))


def _alike_names(readings: "list[Reading] | tuple[Reading, ...]") -> bool:
    """Whether they differ in just one letter or one word, as the names of coordinates do."""

    def close(first: "str | list[str]", second: "str | list[str]") -> bool:
        return len(first) == len(second) and sum(a != b for a, b in zip(first, second, strict=True)) == 1

    names = [each.name for each in readings]
    return all(
        close(a, b) or (len(_words(a)) > 1 and close(_words(a), _words(b))) for a, b in combinations(names, 2)
    )
