"""What an action's value may be computed from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice, takewhile

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning import priors
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.terms.algebra import OWN, difference, wrapped
from knomic.learning.terms.catalogue import MOST_PAIRS, Catalogue
from knomic.learning.terms.frame import Frame, wrap
from knomic.learning.terms.source import Quantities, Quantity, Source
from knomic.program.memory import AtStart, Elapsed, SinceEnd, SinceStart, TimeSpent
from knomic.program.terms import EPISODE, Const, Input, LastSent, Present, Term, call, either, inputs_of
from knomic.traces.trace import Series

CLOSE = 1e-4
"""Numbers that differ by less than this share of their size are fitted by their difference."""
_MOST_SENSORS, _MOST_INTEGRATED, _MOST_PRODUCTS = 10, 3, 1000
_MOST_KEPT, _MOST_TIMED = 15, 3
_MOST_RECALLED = 200_000  # values, when looking for one that an earlier operator may have kept


class Regressors:
    """Terms with their values at each moment of a frame, at each reaction lag in turn.

    An input is likeliest to have been kept at the start of one of `entries`. `home` is as in `Source`.
    """

    def __init__(
        self,
        frame: Frame,
        catalogue: Catalogue,
        series: Series,
        entries: Sequence[OperatorPath],
        lag: int,
        home: OperatorPath | None = None,
    ) -> None:
        self.frame, self.catalogue, self.lags, self.home = frame, catalogue, lag + 1, home
        self._series, self._entries = series, entries
        self.late = self.stacked(np.arange(len(frame)))

    def over(self, frame: Frame) -> "Regressors":
        return Regressors(frame, self.catalogue, self._series, self._entries, self.lags - 1, self.home)

    def stacked(self, moments: Indices) -> Frame:
        """The moments over again for each lag."""
        return self.frame[np.tile(moments, self.lags)].lagged(np.repeat(np.arange(self.lags), len(moments)))

    def at(self, term: Term) -> Floats:
        """By lag and moment."""
        return self.late.values(term).reshape(self.lags, -1)

    def by_lag(self, quantities: Quantities) -> Floats:
        """By lag, term and moment."""
        return np.array(np.split(quantities.values, self.lags, axis=1))

    def copies(self, moments: Indices, kept_too: bool = True) -> Quantities:
        """What may be passed through: every input, now or as it was kept, and the actions' last values."""
        frame, known = self.stacked(moments), self.catalogue
        names = [*known.numbers, *known.symbols]
        columns = [frame.timeline.trace.inputs[name].column for name in names]
        sensed = np.array([each.role != "param" for each in columns], bool)
        doubt = np.array([*map(known.doubt_of, names)])
        costs = np.where(sensed, priors.COPIED_SENSOR + doubt, priors.COPIED_PARAMETER)
        now = Quantities(
            lambda k: Input(names[k]), frame.inputs(names), costs, np.array([e.unit for e in columns], str)
        )
        if not kept_too:
            return now
        sensors, kept = now[sensed], [name for name, each in zip(names, sensed, strict=True) if each]

        def at_start(node: OperatorPath, cost: float) -> Quantities:
            return Quantities(
                lambda k: AtStart(Input(kept[k]), node),
                frame.inputs(kept, node),
                sensors.costs + cost,
                sensors.units,
            )

        earlier = self._earlier if len(self._earlier) * sensors.values.size < _MOST_RECALLED else []
        column = self._series.column
        earlier = [] if column.kind == "bool" else earlier
        return Quantities.joined(
            now,
            *(at_start(node, priors.RANK * k) for k, node in enumerate(self._entries)),
            *(at_start(node, priors.KEPT + priors.EARLIER + np.log1p(k)) for k, node in enumerate(earlier)),
            Quantities.of(
                frame, [Quantity(LastSent(column.name), priors.HOLD, column.unit)] * (self.home is not None)
            ),
        )

    def plain(self, moments: Indices) -> Quantities:
        """The numeric inputs, now and as on entry, the time in the operator, and differences of angles."""
        frame, known, count = self.stacked(moments), self.catalogue, len(self.catalogue.numbers)
        span = (known.high - known.low)[
            :, None
        ] + 1  # a stand-in for infinity would outweigh every other moment
        values = frame.inputs(known.numbers)
        values = np.where(
            np.isfinite(values), values.clip(known.low[:, None] - span, known.high[:, None] + span), values
        )
        costs = np.where(known.is_param, priors.COPIED_PARAMETER, priors.COPIED_SENSOR + known.doubt)
        now = Quantities(lambda k: Input(known.numbers[k]), values, costs, known.units)
        sensed = np.flatnonzero(~known.is_param)
        names = [known.numbers[k] for k in sensed]

        def at_start(place: int) -> Quantities:
            node, cost = self._entries[place], costs[sensed] + priors.RANK * place
            return Quantities(
                lambda k: AtStart(Input(names[k]), node), frame.inputs(names, node), cost, known.units[sensed]
            )

        both = Quantities.joined(now, *map(at_start, range(len(self._entries))))
        angles = np.flatnonzero(known.pair_period)[:MOST_PAIRS]
        own = np.flatnonzero(known.period[np.tile(sensed, len(self._entries))])
        first = np.r_[known.first[angles], count + own]
        second = np.r_[known.second[angles], np.tile(sensed, len(self._entries))[own]]
        periods = np.r_[known.pair_period[angles], known.period[second[len(angles) :]]]
        turns = Quantities(
            lambda k: wrapped(
                difference(both.term(first[k]), both.term(second[k])), periods[k], -periods[k] / 2
            ),
            wrap(both.values[first] - both.values[second], periods[:, None], -periods[:, None] / 2),
            both.costs[first] + both.costs[second] - priors.PAIR,
            both.units[first],
        )
        # What sets two large and nearly equal inputs apart would be lost in a fit to both.
        size = np.minimum(np.abs(known.low), np.abs(known.high))[known.first]
        large = np.flatnonzero(size > (known.high - known.low)[known.first])[:MOST_PAIRS]
        close = (
            Quantity(difference(now.term(a), now.term(b)), costs[a] + costs[b] - priors.PAIR)
            for a, b in zip(known.first[large], known.second[large], strict=True)
            if (np.abs(values[a] - values[b]) < CLOSE * np.abs(values[a])).all()
        )
        timer = Quantity(Elapsed(OWN), priors.COPIED_SENSOR)
        absent = np.isnan(values).mean(axis=1)
        or_nothing = (
            Quantity(either(Present(now.term(k)), now.term(k), Const(0)), costs[k] + priors.OPERATION)
            for k in np.flatnonzero((absent > 0) & (absent < 1)).tolist()
        )
        others = Quantities.of(frame, [timer, *close, *or_nothing])
        return Quantities.joined(both, others, turns, Source(frame, known, None).compounds)

    def errors(self, moments: Indices) -> Quantities:
        """What a command may be in proportion to: a sensor, or the gap between two inputs."""
        source = Source(self.stacked(moments), self.catalogue, None)
        return Quantities.joined(source.sensors, source.gaps())

    def rich(self, moments: Indices) -> Quantities:
        """Those, and counts, memory, errors with their integrals and rates, and products."""
        frame = self.stacked(moments)
        source = Source(frame, self.catalogue, self.home)
        sensors = source.sensors[source.sensors.varying].cheapest(_MOST_SENSORS)
        listed, errors = source.listed(sensors), source.errors()
        shaped = [
            *(Quantity(call(f, e.term), e.cost + priors.SHAPE) for e in listed for f in ("abs", "sqrt")),
            *(Quantity(call("*", e.term, e.term), e.cost + priors.SHAPE) for e in listed),
            *(Quantity(call("/", Const(1), e.term), e.cost + priors.OPERATION) for e in listed),
            *(
                each
                for sensor in listed
                if not inputs_of(sensor.term) & self.echoes
                for each in source.trends(sensor)
            ),
        ]
        varying = Quantities.joined(
            sensors,
            Quantities.of(
                frame,
                [
                    *errors,
                    *map(source.progress, listed[:_MOST_INTEGRATED]),
                    self._clocks[0],
                ],
            ),
        )
        settings, params = source.settings, source.params
        products = Quantities.joined(
            settings[np.arange(len(params), len(settings))],
            *(varying.combined(function, each) for function in "*/" for each in (params, None)),
            params.combined("/", sensors),
            *(
                each.combined(function, params)
                for function in "*/"
                for each in (params.combined("*"), params.combined("-"), sensors.combined("*", params))
            ),
        )
        listed = [*self._remembered(source, listed, errors), *self._clocks[1:], *shaped]
        found = Quantities.joined(
            source.counts, source.commands, Quantities.of(frame, listed), products.cheapest(_MOST_PRODUCTS)
        )
        found = found[found.varying]
        return Quantities.joined(self.plain(moments), replace(found, costs=found.costs + priors.OPERATION))

    def atoms(self, shared: Sequence[Term]) -> tuple[Quantities, Mask]:
        """What a formula is made of, at every moment, with the constant first. And which have powers."""
        frame, known = self.late, self.catalogue
        source = Source(frame, known, self.home)
        moving = source.sensors[source.sensors.varying]
        listed = source.listed(moving[moving.costs < moving.costs.min(initial=np.inf) + priors.DRIFT])
        listed = listed[:_MOST_SENSORS]
        signed = [each for each in source.listed(source.inputs) if known.is_signed(each.term)][:_MOST_SENSORS]
        inputs = source.inputs[source.inputs.varying]
        # Two commands that each went by the other's last value would follow nothing.
        before = map(LastSent, takewhile(self._series.column.name.__ne__, frame.timeline.trace.actions))
        others = [
            each for allowed in before for each in source.listed(source.commands) if each.term == allowed
        ]
        clocks = Quantities.of(frame, self._clocks)
        simple = Quantities.joined(
            Quantities.of(frame, [Quantity(Const(1), 0.0)]),
            inputs,
            source.gaps(),
            source.compounds,
            source.scheduled,
            moving.combined("-", replace(source.scheduled, costs=source.scheduled.costs - priors.ERROR)),
            source.counts,
            clocks,
            Quantities.of(frame, self._durations),
            source.params[source.params.units == "s"].combined(
                "-", replace(clocks, costs=clocks.costs - priors.ERROR)
            ),
            Quantities.of(frame, map(source.progress, listed)),
        )
        remembered = [
            *self._remembered(source, listed, source.errors()),
            *(each for sensor in listed for each in (*source.travelled(sensor), *source.slopes(sensor))),
            *(each for sensor in listed[: _MOST_SENSORS // 2] for each in source.smoothed(sensor)),
            *(each._replace(cost=each.cost + priors.SHAPE) for each in others),
            *(Quantity(each, priors.SHARED_LAW + priors.OPERATION) for each in shared),
            *(Quantity(call("abs", e.term), e.cost + priors.SHAPE) for e in signed),
            *(
                Quantity(call(f, e.term, Const(0)), e.cost + priors.SHAPE)
                for e in signed
                for f in ("max", "min")
            ),
        ]
        params = source.params.cheapest(_MOST_SENSORS)
        settings = (params.combined(function) for function in "*/")
        table = Quantities.joined(simple, Quantities.of(frame, remembered), *settings)
        return table, np.arange(len(table)) < len(simple)

    def _remembered(
        self, source: Source, sensors: list[Quantity], errors: list[Quantity]
    ) -> Iterator[Quantity]:
        name = self._series.column.name
        for sensor in sensors[: _MOST_SENSORS // 2]:
            yield from islice(source.kept(sensor), _MOST_KEPT)
        yield from errors
        for error in errors[:_MOST_INTEGRATED]:
            yield from source.accumulated(error, name, self._limits)
        if self.home:
            yield Quantity(AtStart(LastSent(name), self.home), priors.HOLD)

    @cached_property
    def _clocks(self) -> list[Quantity]:
        """The time in the operator comes first."""
        longer = [
            *map(SinceStart, (EPISODE, *self._entries[1:])),
            *([TimeSpent(self.home)] if self.home else []),
        ]
        return [
            Quantity(Elapsed(OWN), priors.COUNT, "s"),
            *(Quantity(e, priors.COUNT + priors.KEPT, "s") for e in longer),
        ]

    @property
    def _durations(self) -> Iterator[Quantity]:
        """How long the last few operators took."""
        for place, node in enumerate(self._earlier[:_MOST_TIMED]):
            took = difference(SinceStart(node), SinceEnd(node))
            if np.all(self.frame.values(took) > 0):
                yield Quantity(took, priors.COUNT + priors.KEPT + priors.EARLIER + np.log1p(place), "s")

    def table_keys(self) -> list[Quantity]:
        """What a table of values may go by."""
        source = Source(self.frame, self.catalogue, self.home)
        last = (
            [Quantity(AtStart(LastSent(self._series.column.name), self.home), priors.COUNT)]
            if self.home
            else []
        )
        symbols = (Quantity(Input(name), self.catalogue.naming_cost) for name in self.catalogue.keys)
        return [*symbols, *source.listed(source.counts), *last]

    @cached_property
    def echoes(self) -> set[str]:
        return self.catalogue.echoes(self.frame.timeline.commands[self._series.column.name])

    @cached_property
    def _earlier(self) -> list[OperatorPath]:
        return (
            Source(self.frame[:: len(self.frame) // 50 + 1], self.catalogue, self.home).earlier
            if self.home
            else []
        )

    @cached_property
    def _limits(self) -> list[float]:
        """The two ends of the action's values here, if it stays at either."""
        sent = self._series.data[self.frame.rows]
        ends = [float(np.nanmin(sent)), float(np.nanmax(sent))]
        return ends if np.isin(sent, ends).sum() > 4 and not self._series.labels else []


def name_of(term: Term) -> str | None:
    """The one input that a plain term is about."""
    return next(iter(inputs_of(term)), None)
