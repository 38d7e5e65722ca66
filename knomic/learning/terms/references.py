"""Searching backwards from some moments for what a quantity has reached there.

A threshold is a law: a product of parameters, an earlier peak, the last command or a table's entry. There are
too many of those to try on every step, so they are sifted on a few moments where the test must hold or fail.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from math import log
from typing import NamedTuple

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning import priors
from knomic.learning.preparing.timeline import Floats, Indices, Mask, spread
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame
from knomic.learning.terms.gauges import Gauge, OpenThreshold
from knomic.learning.terms.rounding import constant_cost
from knomic.learning.terms.source import Quantities, Quantity, Source
from knomic.program.memory import Tick
from knomic.program.terms import Const, Input, Table, Term, inputs_of

_MOST_HITS, _MOST_OTHERS = 12, 36  # moments
_MOST_SUBJECTS, _MOST_CONDITIONS, _MOST_FOUND = 7, 4, 12
_MOST_KEPT, _MOST_SMOOTHED = 45, 4
_PART = 0.8
_CHANCE, _MOST_TELLING = 0.02, 8  # that a hit passes by luck, and the hits that count as evidence
_LEAST_CONSTANT, _MOST_CONSTANT = 2.0, 8.0  # nats


class Contrast(NamedTuple):
    """Moments at which a test holds, one shortly before each at which it fails, and others where it fails."""

    hits: Indices
    before: Indices
    others: Indices


class Found(NamedTuple):
    gauge: Gauge
    zero: float  # the cost of testing it against zero, beyond that of naming an input
    free: float  # and against a constant yet to be chosen
    unit: str
    promise: float


class References:
    def __init__(
        self,
        frame: Frame,
        catalogue: Catalogue,
        contrast: Contrast,
        home: OperatorPath | None,
        favoured: Sequence[str] | set[str] = (),
    ) -> None:
        chosen = spread(np.arange(len(contrast.hits)), _MOST_HITS)
        moments = np.r_[contrast.hits[chosen], contrast.before[chosen], spread(contrast.others, _MOST_OTHERS)]
        self._frame, self._known, self._home, self._count = frame[moments], catalogue, home, len(chosen)
        self._source = Source(self._frame, catalogue, home, favoured)
        others = len(moments) - 2 * self._count
        rest = np.r_[np.zeros(self._count), np.full(others, 1 / max(others, 1))]
        every = rest + np.r_[np.full(self._count, 1 / self._count), np.zeros(others)]
        self._weights = np.array([every / every.sum(), rest], np.float32)  # of the moments that are no hits
        self._most_evidence = -min(self._count, _MOST_TELLING) * log(_CHANCE)

    def gauges(self, memory: Sequence[Quantity], conditions: Sequence[Quantity]) -> list[Found]:
        """`memory` has the timers and counts to test, and `conditions` what may be timed or counted."""
        source, frame = self._source, self._frame
        sensors = self._moving(source.sensors[source.sensors.varying])
        plain = source.listed(sensors)
        found = [
            each
            for sensor in plain[: 1 + _MOST_SUBJECTS // 2]
            for each in self._against(sensor, self._references(sensor))
        ]
        trusted = (each for each in plain if not any(map(self._known.doubt_of, inputs_of(each.term))))
        trends = (each for sensor in trusted for each in source.trends(sensor))
        tallies = (each for c in conditions[:_MOST_CONDITIONS] for each in source.tallies(c.term, c.cost))
        filtered = (each for sensor in plain[:_MOST_SMOOTHED] for each in source.smoothed(sensor))
        derived = Quantities.joined(
            Quantities.of(frame, [*trends, *tallies, *filtered]),
            *(sensors.combined(function) for function in "*/-+"),
        )
        nothing = Quantities.of(frame, [Quantity(Const(0), 0.0)])
        found += self._sift(derived, Quantities.joined(nothing, source.params))
        balances = Quantities.joined(*(sensors.combined(function) for function in "-+"))
        found += self._sift(balances, source.sensors.cheapest(_MOST_KEPT))
        found += self._sift(sensors[np.arange(1 + _MOST_SUBJECTS // 2, len(sensors))], source.settings)
        clocks = Quantities.of(frame, memory).cheapest(_MOST_SUBJECTS)
        found += self._sift(
            Quantities.joined(clocks, Quantities.of(frame, map(source.progress, plain))), source.settings
        )
        found.sort(key=lambda each: -each.promise)
        keyed = [*self._tables(Quantities.joined(sensors, clocks), plain)]
        return found[:_MOST_FOUND] + sorted(keyed, key=lambda each: each.zero)[: _MOST_FOUND // 3]

    def ticks(self) -> Iterator[tuple[Term, float]]:
        """A period in the operator's time on which nearly all of the hits fall."""
        if not self._home or self._count < 3:
            return
        hits = self._frame[np.arange(self._count)]
        time = hits.timeline.trace.time
        steps = hits.rows - hits.began(self._home)
        step = float(np.median(time[hits.rows] - time[hits.rows - 1]))
        periods = [
            each
            for each in range(2, 61)
            if (steps % each == 0).mean() > 0.8 and len(set(steps[steps % each == 0])) > 1
        ]
        if periods and step > 0:
            period = round(periods[-1] * step, 9)
            yield (
                Tick(Const(period), self._home),
                priors.TICK + constant_cost(period) - self._known.naming_cost,
            )

    @cached_property
    def _steady(self) -> Quantities:
        """The sensors that differ among the hits and stand still before them, as a parameter does."""
        sensors, count = self._source.sensors, self._count
        hits, before = sensors.values[:, :count], sensors.values[:, count : 2 * count]
        return sensors[(hits == before).all(axis=1) & (np.ptp(hits, axis=1) > 0)].cheapest(_MOST_SUBJECTS)

    def _moving(self, sensors: Quantities) -> Quantities:
        """Those that move most alike from just before the hits, and then the cheapest."""
        moves = np.sign(sensors.values[:, : self._count] - sensors.values[:, self._count : 2 * self._count])
        alike = np.abs(np.nan_to_num(moves).mean(axis=1))
        return sensors[np.argsort(sensors.costs - 3 * alike, kind="stable")[:_MOST_SUBJECTS]]

    def _references(self, sensor: Quantity) -> Quantities:
        source = self._source
        kept = Quantities.of(self._frame, islice(source.kept(sensor._replace(cost=0.0)), _MOST_KEPT))
        kept = replace(kept, costs=kept.costs + priors.UNVARIED * ~kept.varying)
        commands = source.commands[np.isin(source.commands.units, ("", sensor.unit))]
        own = Quantities.joined(kept, replace(commands, units=np.full(len(commands), sensor.unit)))
        margins = source.params[source.params.units == sensor.unit]
        shifted = (own.combined(function, margins) for function in "+-")
        return Quantities.joined(
            source.settings,
            *(self._steady.combined(each, source.params) for each in "*/"),
            own,
            *shifted,
            kept.cheapest(6).combined("*", source.params),
        )

    def _against(self, subject: Quantity, references: Quantities) -> list[Found]:
        return self._sift(Quantities.of(self._frame, [subject]), references)

    def _sift(self, subjects: Quantities, references: Quantities) -> list[Found]:
        """The best few of each subject against each reference: less it, the size of that, and over it."""
        usable = [
            np.isfinite(each.values[:, : self._count]).mean(axis=1) > 0.8 for each in (subjects, references)
        ]
        subjects, references = subjects[usable[0]], references[usable[1]]
        if not len(subjects) or not len(references):
            return []
        known = (subjects.units != "")[:, None] & (references.units != "")
        unlike = (known & (subjects.units[:, None] != references.units)).ravel()
        costs = (subjects.costs[:, None] + references.costs).ravel() - self._known.naming_cost
        found = []
        for form in ("gap", "size", "ratio"):
            ratio = form == "ratio"
            free = costs + (priors.RATIO + priors.OTHER_UNIT * unlike if ratio else priors.OFFSET)
            zero = np.full(len(costs), np.inf) if ratio else costs + 0.5 * (form == "size")
            pairs = np.flatnonzero(ratio | ~unlike)
            pairs = pairs[
                np.minimum(free + _LEAST_CONSTANT, zero)[pairs] < self._most_evidence + _MOST_CONSTANT
            ]
            left, right = (
                subjects.values[pairs // len(references)],
                references.values[pairs % len(references)],
            )
            values = left / np.where(right > 0, right, np.nan) if ratio else left - right
            values = np.ascontiguousarray(values.T, np.float32)
            signed = (-np.abs(values),) if form == "size" else (values, -values)
            promise = np.full(len(costs), -np.inf)
            promise[pairs] = np.max(
                [self._promise(each, zero[pairs], free[pairs]) for each in signed], axis=0
            )
            for k in pairs[np.argsort(-promise[pairs], kind="stable")[:3]]:
                first, second = divmod(int(k), len(references))
                reference = references.term(second)
                if promise[k] > -_MOST_CONSTANT and np.isfinite(promise[k]):
                    alone = reference == Const(0)
                    gauge = Gauge(
                        subjects.term(first),
                        None if alone else reference,
                        0.0,
                        form == "size",
                        form == "ratio",
                    )
                    unit = str(subjects.units[first]) if form != "ratio" else "?"
                    found.append(
                        Found(
                            gauge,
                            zero[k] + priors.ZERO * alone,
                            free[k] - priors.OFFSET * alone,
                            unit,
                            promise[k],
                        )
                    )
        return found

    def _promise(self, values: Floats, zero: Floats, free: Floats) -> Floats:
        """For each column of values, the evidence for a threshold that only the hits pass, less its cost."""
        count = self._count
        hits, others = np.fmax(values[:count], -np.inf), values[count:]
        level = np.sort(hits, axis=0)[count // 6] if count // 6 else hits.min(axis=0)
        passed = others >= level
        gap = level - np.fmax.reduce(np.where(passed, np.float32(np.nan), others))
        span = np.fmax.reduce(values) - np.fmin.reduce(values)
        constant = np.maximum(np.fmin(-np.log(gap / span / 3), _MOST_CONSTANT), _LEAST_CONSTANT)

        def evidence(passes: Mask) -> Floats:
            """A test that already held just before may be one part of the cause."""
            whole, part = -np.log(self._weights @ passes.astype(np.float32) + _CHANCE)
            return np.asarray(min(count, _MOST_TELLING) * np.maximum(whole, _PART * part))

        at_zero = np.where(
            level >= 0, evidence((others > 0) | ((others == 0) & (level <= 0))) - zero, -np.inf
        )
        return np.maximum(at_zero, np.where(np.isfinite(level), evidence(passed) - free - constant, -np.inf))

    def _tables(self, subjects: Quantities, sensors: list[Quantity]) -> Iterator[Found]:
        """Thresholds that differ by a symbol or a count: on a quantity, its change or its ratio."""
        source, count = self._source, self._count
        keys = [
            *(Quantity(Input(name), priors.SYMBOL) for name in self._known.keys),
            *source.listed(source.counts),
        ]
        groupings = []
        for key in keys:
            codes = self._frame.values(key.term)
            distinct, groups = np.unique(codes[:count], return_inverse=True)
            if 1 < len(distinct) < count and np.array_equal(codes[:count], codes[count : 2 * count]):
                groupings.append((key, distinct, groups))
        if not groupings:
            return
        changes = [Quantities.of(self._frame, map(source.progress, sensors))]
        gauges = Quantities.joined(
            subjects, *changes, *(subjects.combined(function, source.params) for function in "-/")
        )
        for key, distinct, groups in groupings:
            for sign in (1, -1):
                hits, before = sign * gauges.values[:, :count], sign * gauges.values[:, count : 2 * count]
                high = np.array([hits[:, groups == k].min(axis=1) for k in range(len(distinct))])
                low = np.array([before[:, groups == k].max(axis=1) for k in range(len(distinct))])
                fitting = np.flatnonzero((low < high).all(axis=0) & (low.max(axis=0) >= high.min(axis=0)))
                for k in fitting[np.argsort(gauges.costs[fitting], kind="stable")][:3]:
                    yield self._table(gauges, k, sign, key, distinct, low[:, k], high[:, k])

    def _table(
        self, gauges: Quantities, k: int, sign: int, key: Quantity, codes: Floats, low: Floats, high: Floats
    ) -> Found:
        term, values = gauges.term(k), gauges.values[k]
        stepped = bool(term.PATTERNS) and gauges.units[k] in ("s", "")
        threshold = OpenThreshold(
            Gauge(term, stepped=stepped), sign, 0.0, float(np.nanmax(values) - np.nanmin(values)), np.inf
        )
        levels, costs = zip(*map(threshold.level_between, low.tolist(), high.tolist()), strict=True)
        entries = tuple(
            (self._known.constant_for(key.term, code), Const(sign * level))
            for code, level in zip(codes.tolist(), levels, strict=True)
        )
        table = Table(key.term, entries, Const(sign * sorted(levels)[len(levels) // 2]))
        cost = (
            gauges.costs[k]
            - self._known.naming_cost
            + priors.TABLE
            + key.cost
            + log(len(self._known.keys) + 1)
        )
        return Found(Gauge(term, table), cost + sum(costs), np.inf, "?", 0.0)
