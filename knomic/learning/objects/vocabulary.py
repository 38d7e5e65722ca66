"""The measures, keys and tests that are worth trying on one list of objects."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import pairwise, permutations
from math import inf, log

import numpy as np

from knomic.learning.objects import priors
from knomic.learning.objects.following import follow
from knomic.learning.objects.measures import Measure, Measurer
from knomic.learning.objects.scene import Scene, fields_of
from knomic.learning.objects.tracks import track_tests
from knomic.learning.objects.unread import Unread
from knomic.learning.preparing.timeline import Mask, Timeline, spread
from knomic.learning.terms.algebra import negated, weighted_sum
from knomic.learning.terms.catalogue import PERIODS, Catalogue
from knomic.learning.terms.gauges import Gauge, OpenThreshold, Test
from knomic.learning.terms.rounding import constant_cost
from knomic.program.logic import MIRRORED, all_of, conjuncts, flipped
from knomic.program.objects import ID, Field, Key, Pick
from knomic.program.terms import (
    FALSE,
    TRUE,
    Call,
    Compare,
    Const,
    Input,
    Not,
    Present,
    Term,
    call,
    either,
    inputs_of,
)

_PROBED = 2500  # objects from which to judge what varies
_MOST_MEASURES, _MOST_TESTS, _MOST_KEYS = 110, 420, 70
_MOST_SYMBOLS, _MOST_CODES = 12, 6
_COARSE_MEASURES, _COARSE_LEVELS = 10, 8
_OFTEN = 0.3


class Vocabulary:
    """Each list is cheapest first. What is in use becomes `familiar`, and so cheaper."""

    def __init__(self, timeline: Timeline, objects: str, catalogue: Catalogue, unread: Unread) -> None:
        self.unread = unread
        counts = timeline.trace.objects[objects].counts
        filled = np.flatnonzero(counts)
        self.objects, self.widest = objects, int(counts.max(initial=1))
        self._scene = Scene(
            timeline, objects, spread(filled, _PROBED * len(filled) // max(counts.sum(), 1) + 1)
        )
        self._measurer = Measurer(self._scene, catalogue)
        self._symbols = [name for name in catalogue.symbols if timeline.trace.inputs[name].labels]
        signed = (catalogue.low < 0) & (catalogue.high > 0) & (catalogue.doubt == 0)
        self._signs = [Compare(Input(catalogue.numbers[k]), ">", Const(0)) for k in np.flatnonzero(signed)]
        self.measures = self._distinct(self._measurer.measures())[:_MOST_MEASURES]
        self.bearings = self._distinct(self._measurer.bearings())
        self.familiar: dict[Term, float] = {}  # whole filters, with their costs

    @cached_property
    def tests(self) -> list[Test]:
        """Those with no threshold to set, less any that agrees with a cheaper one of the same fields."""
        found: dict[object, Test] = {}
        for test in sorted(self._tests(), key=lambda each: each.cost):
            truth = self._scene.truth((test.condition,))
            if truth.any() and not truth.all():
                found.setdefault((truth.tobytes(), *sorted(fields_of(test.condition))), test)
            if len(found) == _MOST_TESTS:
                break
        return list(found.values())

    @cached_property
    def coarse_tests(self) -> list[Test]:
        """A few round thresholds on each of the plainest measures."""
        tests: list[Test] = []
        for measure in [each for each in self.measures if each.ranks and each.term != Field(ID)][
            :_COARSE_MEASURES
        ]:
            for sign in (1, -1):
                values, threshold = sign * self._scene.values(measure.term), self.threshold(measure, sign)
                levels = np.unique(
                    np.nanquantile(values, np.linspace(0.05, 0.95, _COARSE_LEVELS), method="nearest")
                )
                tests += (threshold.set_between(*each) for each in pairwise(levels.tolist()))
        return tests

    @cached_property
    def keys(self) -> list[tuple[Key, float]]:
        terms = [
            (each.term, each.cost + priors.WEIGHT * (_is_direction(each) + _is_signed_angle(each)))
            for each in self.measures
            if each.ranks
        ]
        terms += [
            (Field(name), self._measurer.naming_cost)
            for name, series in self._scene.lists.fields.items()
            if series.column.kind == "bool"
        ]
        together, found = np.diff(self._scene.owner) == 0, dict[object, tuple[Term, float]]()
        for term, cost in sorted(terms, key=lambda each: each[1]):
            order = np.nan_to_num(np.sign(np.diff(self._scene.ranks(Key("least", term)))[together]))
            if order.any():
                found.setdefault((order.astype(np.int8).tobytes(), *sorted(fields_of(term))), (term, cost))
        return [
            (Key(end, term), cost + priors.KEY + priors.MOST * (end == "most"))
            for term, cost in list(found.values())[:_MOST_KEYS]
            for end in ("least", "most")
        ]

    @cached_property
    def settling_keys(self) -> list[tuple[Key, float]]:
        """Those that can pick an object alone."""
        return [each for each in self.keys if not self.ties(each[0])]

    def ties(self, key: Key) -> bool:
        """Whether several objects are often level at the front."""
        scene = self._scene
        leaders = scene.count_of(scene.leading((key,), np.ones(len(scene), bool)))
        return bool(np.count_nonzero(leaders > 1) > _OFTEN * np.count_nonzero(scene.lists.counts > 1))

    def completed(self, pick: Pick, whole: Scene, used: Mask) -> Pick:
        """With the test that each parameter is there for, if its object passes wherever it is `used`."""
        objects = follow(whole, pick).after[used]
        for test in self._expected:
            if pick.where != TRUE and getattr(test, "relation", "") != "=":
                continue  # the limit may as well be for something else
            truth = whole.truth((test,))
            spared = truth[objects[objects >= 0]].all() and not truth[used[whole.owner]].all()
            if spared and inputs_of(test).isdisjoint(inputs_of(pick)):
                pick = replace(pick, where=all_of(pick.where, test))
        return pick

    @cached_property
    def _expected(self) -> list[Term]:
        limits = [
            Gauge(field.term, other.term).reaches(sign, 0.0)
            for field in self._measurer.fields
            for other in self._measurer.limits_of(field)
            for sign in (1, -1)
        ]
        inputs = self._scene.timeline.trace.inputs
        kinds = [
            Compare(Field(name), "=", Input(other))
            for name, series in self._scene.lists.fields.items()
            for other in self._symbols
            if series.column.kind == "text" and inputs[other].column.role == "param"
        ]
        return [*limits, *kinds]

    def filters(self) -> dict[Term, float]:
        """The familiar ones, and their mirror images: what holds on the left is likely to on the right."""
        signed = [Field(each.name) for each in self._measurer.fields if each.low < 0 < each.high]
        mirrored = {
            all_of(*(_mirrored(each, field) for each in conjuncts(where))): cost + priors.MIRRORED
            for where, cost in self.familiar.items()
            for field in signed
        }
        mirrored |= {moved: cost + priors.MIRRORED for moved, _, cost in self.on_other_tracks()}
        return self.familiar | {where: cost for where, cost in mirrored.items() if where not in self.familiar}

    def on_other_tracks(self) -> list[tuple[Term, Term, float]]:
        """Each familiar filter that keeps to a track, moved to another, with that test and its cost."""
        return [
            (all_of(*(other if each == test else each for each in conjuncts(where))), other, cost)
            for where, cost in self.familiar.items()
            for _, tests in self._tracks
            for test, other in permutations(tests, 2)
            if test in conjuncts(where)
        ]

    def priced_tests(self) -> list[Test]:
        """`tests`, after the familiar ones."""
        costs: dict[Term, float] = {}
        for where, cost in sorted(self.familiar.items(), key=lambda each: -each[1]):
            costs |= dict.fromkeys(conjuncts(where), cost)
        for test, cost in list(costs.items()):
            costs |= {each: cost + priors.MIRRORED for each in _beside(test) if each not in costs}
        return [*map(Test, costs, costs.values()), *(e for e in self.tests if e.condition not in costs)]

    def threshold(self, measure: Measure, sign: int) -> OpenThreshold:
        outside = priors.SIZE * (measure.gauge.absolute and sign > 0)
        outside += priors.WEIGHT * (
            _is_direction(measure) and self.span(measure) > PERIODS[measure.unit] / 2 and not measure.centred
        )
        return OpenThreshold(
            measure.gauge, sign, priors.TEST + measure.cost + outside, self.span(measure), inf
        )

    def span(self, measure: Measure) -> float:
        values = self._scene.values(measure.term)
        values = np.sort(values[np.isfinite(values)])
        outliers = len(values) // 30
        return (
            float(values[-1 - outliers] - values[outliers] or values[-1] - values[0]) if len(values) else 1.0
        )

    @cached_property
    def _tracks(self) -> list[tuple[Measure, list[Compare]]]:
        plain = (each for each in self.measures if each.plain and not each.gauge.absolute)
        return [(each, track_tests(each.term, self._scene.values(each.term))) for each in plain]

    def _distinct(self, measures: Iterable[Measure]) -> list[Measure]:
        found: dict[bytes, Measure] = {}
        for measure in sorted(measures, key=lambda each: each.cost):
            values = self._scene.values(measure.term)
            if len(finite := values[np.isfinite(values)]) and finite.max() > finite.min():
                found.setdefault(values.round(9).tobytes(), measure)
        return list(found.values())

    def _tests(self) -> Iterator[Test]:
        for name in self._scene.lists.fields:
            yield from self._equalities(name)
        for measure, tracks in self._tracks:
            own = next((k for k, e in enumerate(tracks) if e.left == call("abs", measure.term)), None)
            yield from (
                Test(each, priors.TEST + measure.cost + log(len(tracks)) * (k != own))
                for k, each in enumerate(tracks)
            )
        for measure in (*(each for each in self.measures if each.centred), *self._measurer.margins()):
            cost = priors.TEST + measure.cost + priors.ZERO * (measure.gauge.right is None)
            for sign in (1, -1):
                yield Test(measure.gauge.reaches(sign, 0.0), cost)
                yield Test(measure.gauge.reaches(sign, 0.0, strict=True), cost + 0.05)
        for field in (each for each in self._measurer.fields if each.whole):
            for other, cost in self._measurer.alike(field):
                cost += priors.TEST + self._measurer.naming_cost
                for step in (0, 1, -1) if field.name != ID else (0,):
                    test = Compare(field.term, "=", weighted_sum([(1, other.term)], step))
                    if other.whole and inputs_of(test):
                        yield from _both_ways(test, cost + priors.NEIGHBOUR * abs(step))

    def _equalities(self, name: str) -> Iterator[Test]:
        series, field = self._scene.lists.fields[name], Field(name)
        cost, kind = priors.TEST + self._measurer.naming_cost, series.column.kind
        yield Test(Present(field), cost)
        yield Test(Not(Present(field)), cost + priors.DENIAL)
        codes = np.unique(series.data[series.data == series.data]).tolist()
        if kind == "bool":
            yield from (Test(Compare(field, "=", each), cost) for each in (TRUE, FALSE))
        elif name != ID and len(codes) <= (_MOST_SYMBOLS if kind == "text" else _MOST_CODES):
            more = log(max(len(codes) - 1, 1)) / 2 + priors.CODE * series.column.numeric
            for code in codes:
                yield from _both_ways(Compare(field, "=", Const(series.decode(code))), cost + more)
        for sign in self._signs if kind == "text" and len(codes) == 2 else ():
            for first, second in permutations(Const(series.decode(code)) for code in codes):
                yield Test(Compare(field, "=", either(sign, first, second)), cost + priors.SIDED)
        for other in self._symbols if not series.column.numeric else ():
            if not set(self._scene.timeline.trace.inputs[other].labels).isdisjoint(series.labels):
                more = priors.RELATED + priors.WEIGHT * (kind == "bool")
                yield from _both_ways(Compare(field, "=", Input(other)), cost + more)


def limit_between(threshold: OpenThreshold, low: float, high: float) -> Test:
    """A test that `high` passes and `low` fails. If `low` is the rounder number, it is the strict limit."""
    test = threshold.set_between(low, high)
    cost = threshold.cost + constant_cost(low)
    if cost < test.cost - priors.STRICT:
        return Test(
            threshold.gauge.reaches(threshold.sign, threshold.sign * float(low) + 0.0, strict=True),
            cost,
            threshold,
        )
    return test


def _is_direction(measure: Measure) -> bool:
    return measure.unit in PERIODS and isinstance(measure.term, Field)


def _is_signed_angle(measure: Measure) -> bool:
    """To be furthest round to one side is seldom a reason to be chosen."""
    return measure.unit in PERIODS and not measure.gauge.absolute


def _mirrored(test: Term, field: Field) -> Term:
    match test:
        case Compare(left, relation, Const(int() | float()) as level) if left == field:
            return Compare(field, MIRRORED[relation], negated(level))
    return test


def _beside(test: Term) -> list[Term]:
    """The tests of lying beyond either edge of a band."""
    match test:
        case Compare(Call("abs", (inner,)), "<" | "<=", Const() as level):
            return [Compare(inner, ">", level), Compare(inner, "<", negated(level))]
    return []


def _both_ways(equality: Term, cost: float) -> tuple[Test, Test]:
    return Test(equality, cost), Test(flipped(equality), cost + priors.DENIAL)
