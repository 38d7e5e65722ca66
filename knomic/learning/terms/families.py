"""The kinds of test that an expert might use, each with its cost."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf, log

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.paths import OperatorPath
from knomic.learning import priors
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.terms.algebra import difference, of_inputs_alone
from knomic.learning.terms.catalogue import MOST_PAIRS, Catalogue
from knomic.learning.terms.frame import Frame, wrap
from knomic.learning.terms.gauges import Gauge
from knomic.learning.terms.references import Contrast, References
from knomic.learning.terms.source import Quantity
from knomic.program.memory import AtStart, Runs
from knomic.program.terms import Compare, Const, Input, Present, Term, inputs_of

_TIME_UNITS = ("s", "", "ms", "min", "h")


@dataclass(frozen=True)
class Context:
    """What one search may use besides the inputs. Costs are in addition to naming an input."""

    memory: Sequence[tuple[Term, float]] = ()  # timers and counts
    flags: Sequence[tuple[Term, float]] = ()
    entries: Sequence[OperatorPath] = ()  # operators at whose start inputs may have been remembered
    favoured: Collection[str] = ()  # inputs already known to matter here
    shunned: Collection[str] = ()  # and those that only follow from what is to be explained
    pairs: bool = True  # whether two sensors may be compared
    edges: tuple[Indices, Indices] | None = None  # moments just before, and at, each change to be explained
    errors: Collection[frozenset[str]] = ()  # pairs of inputs whose difference an action works to close
    gauges: Sequence[tuple[Term, float]] = ()  # what the actions work out, and may be waiting for
    home: OperatorPath | None = None  # the operator in question, if there is just one

    def favour(self, name: str, catalogue: Catalogue) -> float:
        return catalogue.favour(name, self.favoured) - priors.ECHO * (name in self.shunned)


@dataclass(frozen=True)
class Family:
    """A row of `values` for each member. A flag is +1 where it holds, and -1 where it does not."""

    values: Floats
    member: Callable[[int], Gauge | Term]
    zero: Floats | float = inf  # the cost of testing it against zero,
    free: Floats | float = inf  # against a constant yet to be chosen,
    limit: Floats | float = inf  # and against a parameter in its `units`
    span: Floats | float = 1.0
    units: NDArray[np.str_] | str = ""


class Families:
    """Leaves out what does not vary over the frame. Arrays run over the catalogue's numbers."""

    def __init__(self, frame: Frame, catalogue: Catalogue, context: Context) -> None:
        self._frame, self._known, self._context = frame, catalogue, context
        self._span = catalogue.high - catalogue.low
        beyond = self._span[:, None] + 1  # infinity is just further than anything else
        self.inputs = frame.inputs(catalogue.numbers).clip(
            catalogue.low[:, None] - beyond, catalogue.high[:, None] + beyond
        )
        self.low, self.high = np.fmin.reduce(self.inputs, axis=1), np.fmax.reduce(self.inputs, axis=1)
        self.varying: Mask = self.high > self.low
        self._favour = np.array([context.favour(name, catalogue) for name in catalogue.numbers], float)

    def __iter__(self) -> Iterator[Family]:
        """The flags come first, and then the timers and counts."""
        yield self._flags
        yield from self._memory()
        yield from self._singles()
        yield from self._pairs()
        yield from self._worked_out()
        for operator in self._context.entries:
            yield from self._changes(operator)

    def referred(self, contrast: Contrast) -> Iterator[Family]:
        """What is found by searching backwards from some moments, and is not tried on every step."""
        frame, context, naming = self._frame, self._context, self._known.naming_cost
        references = References(frame, self._known, contrast, context.home, set(context.favoured))
        memory = [
            Quantity(term, cost + naming, "" if isinstance(term, Runs) else "s")
            for term, cost in context.memory
        ]
        flags = self._flags
        order = np.argsort(flags.zero, kind="stable")
        conditions = [
            Quantity(each, naming + np.asarray(flags.zero)[k])
            for k in order
            if isinstance(each := flags.member(k), Term) and of_inputs_alone(each)
        ]
        found = references.gauges(memory, conditions)
        values = np.array([frame.values(each.gauge.term) for each in found]).reshape(len(found), len(frame))
        values[np.isinf(values)] = np.nan
        zero, free = np.array([each.zero for each in found]), np.array([each.free for each in found])
        span = np.nan_to_num(np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1))
        limit, units = free - priors.OFFSET + priors.LIMIT, np.array([each.unit for each in found], str)
        yield Family(values, lambda k: found[k].gauge, zero, free, limit, span, units)
        for tick, cost in references.ticks():
            yield Family(np.where(frame.truth((tick,)), 1.0, -1.0)[None], [tick].__getitem__, zero=cost)

    def _input(self, number: int) -> Input:
        return Input(self._known.numbers[number])

    @cached_property
    def _flags(self) -> Family:
        known, frame, context = self._known, self._frame, self._context
        matches = [
            (each, -1.0 if to_param else priors.SYMBOL + priors.SENSOR_PAIR)
            for each, to_param in known.matches
        ]
        others = [*matches, *context.flags]
        flags = [*known.flags, *(flag for flag, _ in others)]
        costs = [
            self._flag_cost(name, flag) - context.favour(name, known)
            for name, flag in zip(known.flagged, known.flags, strict=True)
        ]
        truth = np.vstack([known.flag_truth(frame.seen), *(frame.truth((flag,)) for flag, _ in others)])
        share = truth.mean(axis=1)
        telling = (share > 0) & (share < 1)
        if (
            frame.timeline.drift and (frame.rows > frame.entry).all()
        ):  # one may turn true as soon as a run starts
            telling[: len(known.flags)] |= (share[: len(known.flags)] == 1) & ~known.flag_truth(
                frame.entry
            ).all(axis=1)
        kept = [k for k in np.flatnonzero(telling) if not self._shows_presence(flags[k], truth[k])]
        cost = np.array(costs + [cost for _, cost in others]) + 0.1 * share  # the narrower of two first
        return Family(np.where(truth[kept], 1.0, -1.0), lambda k: flags[kept[k]], zero=cost[kept])

    def _flag_cost(self, name: str, flag: Term) -> float:
        """A whole number may be a code, but is more often a quantity, and always if it has a unit."""
        match flag:
            case Compare(right=Const(value)) if value and name in self._known.numbers:
                unit = self._known.units[self._known.numbers.index(name)]
                return priors.SYMBOL + priors.CODE * (1 + bool(unit)) + self._known.doubt_of(name)
        if isinstance(flag, Present):
            return priors.PRESENCE
        return priors.SYMBOL + self._known.doubt_of(name) * (name in self._known.symbols)

    def _shows_presence(self, flag: Term, truth: Mask) -> bool:
        """A test that only tells whether its input is there gives way to the one that says so."""
        absent = inputs_of(flag) & self._known.sometimes_absent if isinstance(flag, Compare) else ()
        return any(np.array_equal(truth, self._frame.truth((Present(Input(name)),))) for name in absent)

    def _memory(self) -> Iterator[Family]:
        """Timers and counts: against a constant, a parameter, and a multiple of one."""
        known, terms = self._known, [term for term, _ in self._context.memory]
        values = np.array([*map(self._frame.values, terms)]).reshape(len(terms), len(self._frame))
        costs = np.array([cost for _, cost in self._context.memory])
        spans = 3 * np.fmax(np.fmax.reduce(values, axis=1), 1e-9)
        yield Family(values, lambda k: Gauge(terms[k], stepped=True), free=costs, span=spans)

        counted = np.array([isinstance(term, Runs) for term in terms], bool)[:, None]
        usable = (known.low > 0) & (known.is_param | (known.units == "s"))
        mine, limit = np.nonzero(
            usable & np.where(counted, known.units == "", np.isin(known.units, _TIME_UNITS))
        )

        doubtful = (known.units[limit] != "s") & ~counted[mine, 0]

        def member(ratio: bool) -> Callable[[int], Gauge]:
            return lambda k: Gauge(terms[mine[k]], self._input(limit[k]), ratio=ratio, stepped=True)

        exactly, scaled = (
            costs[mine] - 0.5 + ~known.is_param[limit] + priors.OTHER_UNIT * doubtful,
            costs[mine] + priors.RATIO,
        )
        yield Family(
            values[mine] - self.inputs[limit], member(False), zero=exactly, free=scaled, span=spans[mine]
        )
        span = np.maximum(spans[mine] / known.low[limit], 2)
        yield Family(values[mine] / self.inputs[limit], member(True), free=scaled, span=span)

    def _singles(self) -> Iterator[Family]:
        known = self._known
        cost = priors.SENSOR + priors.PARAMETER_ALONE * known.is_param + known.doubt - self._favour

        def member(numbers: Indices, absolute: bool, turning: bool = False) -> Callable[[int], Gauge]:
            return lambda k: Gauge(
                self._input(numbers[k]),
                None,
                float(known.dial[numbers[k]] * turning),
                absolute,
                stepped=known.is_whole[numbers[k]],
            )

        kept = np.flatnonzero(self.varying)
        yield Family(
            self.inputs[kept],
            member(kept, False),
            cost[kept] + priors.ZERO,
            cost[kept],
            span=self._span[kept],
        )
        kept = np.flatnonzero(self.varying & (known.low < 0) & (known.high > 0))
        sizes, free, limit = np.abs(self.inputs[kept]), cost[kept] - 0.1, cost[kept] + priors.LIMIT - 0.5
        yield Family(sizes, member(kept, True), inf, free, limit, self._span[kept], known.units[kept])

        # A dial is also read to either side of its zero, as in "within 30 degrees of ahead".
        kept = np.flatnonzero(self.varying & (known.dial > 0))
        turn, free, limit = known.dial[kept], cost[kept] + priors.DIAL, cost[kept] + priors.LIMIT
        sides = wrap(self.inputs[kept], turn[:, None], -turn[:, None] / 2)
        yield Family(sides, member(kept, False, True), free + priors.ZERO, free + priors.DIAL, span=turn)
        yield Family(np.abs(sides), member(kept, True, True), inf, free, limit, turn / 2, known.units[kept])

    def _worked_out(self) -> Iterator[Family]:
        """The context's gauges and the compounds: alone, without their signs, and against a parameter."""
        known = self._known
        gauges = [*((term, cost, "?") for term, cost in self._context.gauges), *known.compounds]
        if not gauges:
            return
        terms, costs, units = zip(*gauges, strict=True)
        values, cost = np.array([*map(self._frame.values, terms)]), np.array(costs) + priors.SENSOR
        values[np.isinf(values)] = np.nan
        low, high = np.fmin.reduce(values, axis=1), np.fmax.reduce(values, axis=1)
        span, kept, signed = high - low, np.flatnonzero(high > low), np.flatnonzero(low * high < 0)
        yield Family(values[kept], lambda k: Gauge(terms[kept[k]]), cost[kept], cost[kept], span=span[kept])
        yield Family(
            np.abs(values[signed]),
            lambda k: Gauge(terms[signed[k]], absolute=True),
            free=cost[signed],
            span=span[signed],
        )
        mine, param = np.nonzero((np.array(units)[kept, None] == known.units) & known.is_param)
        mine = kept[mine]
        limited = cost[mine] - self._favour[param]
        yield Family(
            values[mine] - self.inputs[param],
            lambda k: Gauge(terms[mine[k]], self._input(param[k])),
            limited,
            limited + priors.OFFSET,
            span=span[mine],
        )

    def _pair_costs(self, to_param: Mask) -> Floats:
        known, first, second = self._known, self._known.first, self._known.second
        crowd = np.where(to_param, log(max(to_param.sum(), 1)), log(max((~to_param).sum(), 1)))
        cost: Floats = np.maximum(crowd - known.naming_cost, 0) + priors.SENSOR_PAIR * ~to_param
        cost += priors.NO_UNIT * (known.units[first] == "") + known.pair_doubt
        cost -= 0.6 * (self._favour[first] + self._favour[second])
        for names in self._context.errors:
            among = np.isin(known.numbers, list(names))
            cost[among[first] & among[second]] = -priors.FAVOUR - priors.OFFSET
        return cost

    def _promise(self) -> Floats:
        """For each pair, how often it crosses at the changes, or how alike its gap is at them all."""
        first, second = self._known.first, self._known.second
        if not self._context.edges:
            return np.zeros(len(first))
        before, at = (self.inputs[:, moments[:: len(moments) // 60 + 1]] for moments in self._context.edges)
        gaps = at[first] - at[second]
        crossing = (np.sign(gaps) != np.sign(before[first] - before[second])) & ~np.isnan(gaps)
        spread = np.abs(np.nan_to_num(np.diff(at))).sum(axis=1) + 1e-300
        alike = 1 - np.abs(np.nan_to_num(np.diff(np.abs(gaps)))).sum(axis=1) / (
            spread[first] + spread[second]
        )
        promise: Floats = np.maximum(crossing.mean(axis=1), alike - 0.3) + 0.5 * (self._known.pair_period > 0)
        return promise

    def _pairs(self) -> Iterator[Family]:
        known, first, second, period = (
            self._known,
            self._known.first,
            self._known.second,
            self._known.pair_period,
        )
        to_param = known.is_param[second] & ~known.is_param[first]
        cost, span = self._pair_costs(to_param), np.maximum(self._span[first], self._span[second])
        apart = np.maximum(self.low[first] - self.high[second], self.low[second] - self.high[first])
        live = (self.varying[first] | self.varying[second]) & ~np.isnan(apart)
        live &= to_param | self._context.pairs
        if live.sum() > MOST_PAIRS:
            live[
                np.argsort(-np.where(live, self._promise() + 0.3 * to_param, -1), kind="stable")[MOST_PAIRS:]
            ] = False
        near = live & (apart <= span * np.where(to_param, 1.0, 0.1))

        # An angle with a unit is always wrapped. One that only looks like an angle is tried both ways.
        plain, turning = (
            np.flatnonzero(near & ((period == 0) | (known.units[first] == ""))),
            np.flatnonzero(live & (period > 0)),
        )
        kept, periods = np.r_[plain, turning], np.r_[np.zeros(len(plain)), period[turning]]
        yield from self._differences(
            first[kept],
            self.inputs[second[kept]],
            lambda k: self._input(second[kept[k]]),
            periods,
            cost[kept],
            np.where(periods > 0, periods, span[kept]),
        )
        scaled = np.flatnonzero(
            live & to_param & (period == 0) & (known.low[second] > 0) & self.varying[second]
        )
        yield Family(
            self.inputs[first[scaled]] / self.inputs[second[scaled]],
            lambda k: Gauge(self._input(first[scaled[k]]), self._input(second[scaled[k]]), ratio=True),
            free=cost[scaled] + priors.RATIO,
            span=np.maximum(self._span[first[scaled]] / known.high[second[scaled]], 2),
        )

    def _changes(self, operator: OperatorPath) -> Iterator[Family]:
        """How far each sensor has moved since an operator started, and which symbols are as they were."""
        known, frame = self._known, self._frame
        kept = np.flatnonzero(self.varying & ~known.is_param)
        names = [known.numbers[number] for number in kept]
        periods = np.where(known.units[kept] != "", known.period[kept], 0.0)
        cost = priors.CHANGE + known.doubt[kept] - self._favour[kept]
        then = frame.inputs(names, operator)
        cost += priors.UNVARIED * ~(np.fmax.reduce(then, axis=1) > np.fmin.reduce(then, axis=1))
        yield from self._differences(
            kept, then, lambda k: AtStart(Input(names[k]), operator), periods, cost, self._span[kept]
        )
        same = frame.inputs(known.symbols) == frame.inputs(known.symbols, operator)
        yield Family(
            np.where(same, 1.0, -1.0),
            lambda k: Compare(Input(known.symbols[k]), "=", AtStart(Input(known.symbols[k]), operator)),
            zero=priors.CHANGE,
        )

    def _differences(
        self,
        numbers: Indices,
        others: Floats,
        other: Callable[[int], Term],
        periods: Floats,
        cost: Floats,
        span: Floats,
    ) -> Iterator[Family]:
        """Each input less its other, and the size of that: a tolerance band."""
        known, values, angles = self._known, self.inputs[numbers] - others, periods > 0
        vast = self._frame.timeline.vast
        for k in range(len(numbers)) if vast else ():  # as floats they are rounded, but their gap need not be
            if known.numbers[numbers[k]] in vast:
                gap = self._frame.values(difference(self._input(numbers[k]), other(k)))
                values[k] = np.where(np.abs(gap - values[k]) <= span[k] + 2**12, gap, values[k])
        values[angles] = wrap(values[angles], periods[angles, None], -periods[angles, None] / 2)

        def member(absolute: bool) -> Callable[[int], Gauge]:
            whole = known.is_whole[numbers]
            return lambda k: Gauge(
                self._input(numbers[k]), other(k), float(periods[k]), absolute, stepped=whole[k]
            )

        zero, offset, limit, units = (
            np.maximum(cost, -priors.FAVOUR),
            cost + priors.OFFSET,
            cost + priors.LIMIT,
            known.units[numbers],
        )
        yield Family(values, member(False), zero + 2 * angles, offset, limit + 0.2, span, units)
        equal = zero + np.where(known.is_whole[numbers], 0.5, priors.COINCIDENCE / 2)  # measures seldom are
        yield Family(np.abs(values), member(True), equal, offset - 0.2, limit, span, units)
