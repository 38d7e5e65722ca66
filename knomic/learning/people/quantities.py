"""The quantities that a person may steer by, and the parts of a law that are made of them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import compress

import numpy as np

from knomic.learning import priors
from knomic.learning.people.bends import Basic, Bend, bends
from knomic.learning.people.drives import drives_of, trailing
from knomic.learning.people.flight import Flight
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.terms.algebra import OWN, difference, is_call, remembers, wrapped
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.families import Context
from knomic.learning.terms.features import Features
from knomic.learning.terms.frame import Frame
from knomic.learning.terms.gauges import Gauge
from knomic.program.memory import AtStart, Elapsed, Runs
from knomic.program.terms import Input, Term, call, inputs_of

# Costs, in nats.
DRIVEN = 2.5
"""Less, for a quantity that the control moves."""
_TIMER, _TURNED, _KEPT = 4.0, 4.5, 6.5  # the time in a stage; an angle with its leap elsewhere; a kept zero
_CLOSED = 1.0  # less or more, as some stage closes a gap or none does

NEAR = 0.3
"""The share of its size within which an error has been brought near zero."""
_NOISE = 0.02  # of a range
_ROUNDS = 1.4  # runs in a demonstration, from which a stage goes round
_VARIED = 0.05  # the share of its spread by which a reading must vary to be worth keeping
_MOST_BENT, _MOST_STAGES = 8, 12


def gauges_of(features: Features) -> dict[int, Gauge]:
    """By their rows. The size of what only noise takes past zero is left out."""
    low, high = np.fmin.reduce(features.values, axis=1), np.fmax.reduce(features.values, axis=1)
    gauges = {k: features.threshold(k, 1).gauge for k in np.flatnonzero(features.free_cost < np.inf).tolist()}
    one_sided = {
        e
        for k, e in gauges.items()
        if min(-low[k], high[k]) < _NOISE * (high[k] - low[k]) and e.right is None
    }
    return {k: e for k, e in gauges.items() if not (e.absolute and replace(e, absolute=False) in one_sided)}


class Quantities:
    """Those that the learner's own tests go by. `values` has a row for each, and a column for each row."""

    def __init__(self, flight: Flight, catalogue: Catalogue) -> None:
        timeline, self.catalogue = flight.timeline, catalogue
        rows = np.arange(len(timeline.leaf))
        self.frame = Frame(timeline, rows, timeline.segments.start[flight.run_of(rows)])
        features = Features(self.frame, catalogue, Context([(Elapsed(OWN), _TIMER)], entries=[OWN]))
        gauges = gauges_of(features)
        kept = [k for k, each in gauges.items() if not (each.ratio or (each.stepped and _is_timed(each)))]
        self.gauges = [gauges[k] for k in kept]
        turned = [Gauge(each) for each in self._turned()]
        self.values = np.vstack([features.values[kept], *(self.frame.values(each.term) for each in turned)])
        self.costs = np.r_[features.free_cost[kept], np.full(len(turned), catalogue.naming_cost + _TURNED)]
        self.gauges += turned
        self.costs[len(kept) :][[is_call(each.left, "+") for each in turned]] -= _TURNED - priors.SENSOR
        self.paired = np.array([each.right is not None for each in self.gauges], bool)
        self.costs -= (priors.OFFSET - priors.SENSOR) * self.paired
        self.inputs = [inputs_of(each.term) for each in self.gauges]
        self.absolute = np.array([each.absolute for each in self.gauges], bool)
        places = {(e.left, e.right, e.period): k for k, e in enumerate(self.gauges) if not e.absolute}
        self.signed = np.array(
            [places.get((e.left, e.right, e.period), k) for k, e in enumerate(self.gauges)]
        )
        """What gives each its sign: for a size the quantity itself, and for a product its factor."""

        self.plain = np.array([isinstance(each.term, Input) for each in self.gauges], bool)
        self._find_drives(flight)
        closed = self._closed()
        self.costs += self.paired * np.where(closed, -_CLOSED, _CLOSED)
        self.like = np.full(len(self.gauges), -1)
        """For what is worked out from others, the one that it goes with."""
        self._add(self._bends(closed))

    def _find_drives(self, flight: Flight) -> None:
        """A difference that is not seen to be moved is moved as its two sides are."""
        timeline, catalogue = flight.timeline, self.catalogue
        recorded, periods = flight.recorded.trace, dict(zip(catalogue.numbers, catalogue.period, strict=True))
        controls = [each.deflection(recorded) for each in flight.sticks]
        controls += (each.pressed(recorded).astype(float) for each in flight.keys)
        self._controls, self._span = np.array(controls), flight.rows(flight.delay)
        turning = np.array([e.period or periods.get(getattr(e.left, "name", ""), 0.0) for e in self.gauges])
        own, number = np.unique(self.signed, return_inverse=True)
        drives = drives_of(timeline, self._controls, self.values[own], turning[own], self.plain[own])
        changing = np.array([not isinstance(each.left, Elapsed) for each in self.gauges])
        self.signs, self.moved = drives.signs[:, number] * changing, drives.moved[:, number] * changing
        """A row for each stick and then each key."""
        self.echoes = [set().union(*(self.inputs[k] for k in own[each])) for each in drives.echoed]
        sensed = {min(self.inputs[k]): k for k in np.flatnonzero(self.plain)}
        for k in np.flatnonzero(self.paired & ~self.signs.any(axis=0)):
            gauge = self.gauges[k]
            for side, member in ((1, gauge.left), (-1, gauge.right)):
                if isinstance(member, Input) and member.name in sensed:
                    self.moved[:, k] |= self.moved[:, sensed[member.name]]
                    self.signs[:, k] += side * self.signs[:, sensed[member.name]]

    def trailing(self, controls: Mapping[int, int], rows: Indices) -> Floats:
        """The sign with which each quantity trails some controls on these rows, or else 0."""
        worked = [*controls.values()] @ self._controls[[*controls]]
        return trailing(worked, self.values[:, rows], rows, self._span)

    @property
    def bent(self) -> Mask:
        return self.like >= 0

    def _bends(self, closed: Mask) -> Iterator[Bend]:
        def basics(chosen: Mask) -> list[Basic]:
            cheapest = sorted(np.flatnonzero(chosen).tolist(), key=self.costs.__getitem__)[:_MOST_BENT]
            return [
                Basic(k, self.gauges[k].term, self.values[k], self.costs[k] - DRIVEN / 2) for k in cheapest
            ]

        known, moved = self.catalogue, self.moved.any(axis=0) & ~self.absolute
        angles = set(compress(known.numbers, known.period))
        straight = np.array([each.isdisjoint(angles) for each in self.inputs], bool)
        aimed = np.array([isinstance(each.right, Input) for each in self.gauges], bool)
        params = self.plain & straight & [each <= known.params for each in self.inputs]
        yield from bends(
            basics(moved & self.plain & straight), basics(moved & aimed & closed), basics(params)
        )

        # Where stages go round, a set-point may move on by a parameter each time.
        timeline = self.frame.timeline
        recurring = [
            each for each in timeline.runs if len(timeline.runs[each]) > _ROUNDS * len(timeline.episodes)
        ]
        for each in basics(params) if recurring else ():
            for stage in dict.fromkeys((recurring[0], recurring[-1])):
                yield Bend(call("*", Runs(stage), each.term), each.cost + priors.COUNT, each.number, 0)

        # A reading may be taken as its zero as any stage starts.
        for each in basics(moved & self.plain & straight):
            for stage in [e for e in timeline.runs if e in timeline.leaves][:_MOST_STAGES]:
                then = each.values[timeline.runs[stage].start]
                if np.std(then) > _VARIED * np.nanstd(each.values):
                    yield Bend(
                        difference(each.term, AtStart(each.term, stage)), each.cost + _KEPT, each.number, 1
                    )

    def _add(self, more: Iterable[Bend]) -> None:
        if not (found := list(more)):
            return
        terms, costs, likes, ways, factors, divisors = zip(*found, strict=True)
        signs, (others, other_ways) = self.signs[:, likes] * ways, np.array(divisors).T
        signs = np.where(signs != 0, signs, self.signs[:, others] * other_ways)
        self.signed = np.r_[
            self.signed, [k if each is None else each for k, each in enumerate(factors, len(self.gauges))]
        ]
        self.gauges += map(Gauge, terms)
        self.inputs += map(inputs_of, terms)
        self.values = np.vstack([self.values, *map(self.frame.values, terms)])
        self.costs = np.r_[self.costs, costs]
        self.signs, self.moved = (
            np.c_[self.signs, signs],
            np.c_[self.moved, self.moved[:, likes]],
        )
        self.like = np.r_[self.like, likes]
        self.plain, self.paired, self.absolute = (
            np.pad(e, (0, len(found))) for e in (self.plain, self.paired, self.absolute)
        )

    def _closed(self) -> Mask:
        """Which quantities some stage as a rule brings near zero."""
        timeline, closed = self.frame.timeline, np.zeros(len(self.values), bool)
        for runs in (timeline.runs[each] for each in timeline.leaves if each in timeline.runs):
            first, last = (np.abs(self.values[:, each]) for each in (runs.start, runs.stop - 1))
            closed |= np.median(last, axis=1) < NEAR * np.median(first, axis=1)
        return closed

    def sensors(self, chosen: Mask) -> set[str]:
        """The names of those among the chosen quantities that are plain inputs."""
        return set().union(*(self.inputs[k] for k in np.flatnonzero(chosen & self.plain)))

    def retime(self, flight: Flight) -> None:
        """Go by another reading of when the stages started."""
        rows = self.frame.rows
        self.frame = Frame(flight.timeline, rows, flight.timeline.segments.start[flight.run_of(rows)])
        for k in (k for k, each in enumerate(self.gauges) if remembers(each.term)):
            self.values[k] = self.frame.values(self.gauges[k].term)

    def _turned(self) -> list[Term]:
        """Angles with their leap on the other side, and errors whose set-point is a parameter's negative."""
        known, found = self.catalogue, list[Term]()
        for name, period, low in zip(known.numbers, known.period.tolist(), known.low.tolist(), strict=True):
            if (
                period
                and name not in known.params
                and known.high[known.numbers.index(name)] - low > 0.9 * period
            ):
                found.append(wrapped(Input(name), period, 0.0 if low < -period / 4 else -period / 2))
        opposite = (each for each in self.gauges if each.period and not each.absolute)
        found += (
            wrapped(call("-", each.left, each.right), each.period, 0.0)
            for each in opposite
            if isinstance(each.right, Input) and each.right.name in known.params
        )
        for sensor, param in zip(known.first.tolist(), known.second.tolist(), strict=True):
            below = (
                known.low[sensor] < -known.low[param] / 2 < 0
                and known.is_param[param] > known.is_param[sensor]
            )
            if below and known.low[sensor] > -2 * known.high[param] and not known.period[sensor]:
                found.append(call("+", Input(known.numbers[sensor]), Input(known.numbers[param])))
        return found


def _is_timed(gauge: Gauge) -> bool:
    return isinstance(gauge.left, Elapsed) and gauge.right is not None
