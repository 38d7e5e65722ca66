"""What the inputs are like, and which of them may be compared."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from math import log, tau

import numpy as np

from knomic.learning import priors
from knomic.learning.preparing.magnitudes import ordinary, quantities, rounding_error
from knomic.learning.preparing.perceptions import Perception
from knomic.learning.preparing.timeline import Floats, Indices, Mask, spans
from knomic.learning.terms.frame import number_for, wrap
from knomic.learning.terms.irrelevance import are_clocks, drifts, flickers
from knomic.learning.terms.kin import Compound, geometry, kinds, namesakes, stems, summaries
from knomic.program.logic import flipped, negation
from knomic.program.terms import (
    Compare,
    Const,
    Input,
    LastSent,
    Present,
    SinceSent,
    Term,
    call,
    inputs_of,
    parts_of,
)
from knomic.traces.declared import declared_ranges
from knomic.traces.runs import Runs
from knomic.traces.trace import Series, Trace

PERIODS = {"deg": 360.0, "rad": tau}
MOST_PAIRS = 400
"""How many pairs of inputs one search compares."""
_MOST_SYMBOLS = 48  # of one input; beyond that only the commonest are tested
_PROBED = 20_000  # rows from which to judge how inputs move
_LASTING = 0.9  # the most of a sensor's move that is taken to go on into the next step
_SETTLED = 0.005  # the variance of a level within an episode, over the square of its whole range
_ECHOED = 0.3  # the least of a command's range that its echo covers
_MOST_COMPOUNDS = 120
_MOST_CODES = 12  # an integer with so few values may be a code rather than a quantity


class Catalogue:
    """Arrays run over `numbers`, the numeric inputs that are ever present."""

    def __init__(self, trace: Trace) -> None:
        absent = {name: int(np.isnan(series.data).sum()) for name, series in trace.inputs.items()}
        present = [series for name, series in trace.inputs.items() if absent[name] < len(trace)]
        self.sometimes_absent = frozenset(name for name, count in absent.items() if count)
        self._discrete = {each.column.name: each for each in present if each.column.kind != "float"}
        self._inputs, self._actions = trace.inputs, trace.actions
        self._responses: dict[tuple[str, str], float] = {}
        self._echoes: dict[str, set[str]] = {}
        self.symbols = [series.column.name for series in present if not series.column.numeric]
        numeric = [replace(each, data=quantities(each), labels=()) for each in present if each.column.numeric]
        self.numbers = [series.column.name for series in numeric]
        self.units = np.array([series.column.unit for series in numeric], str)
        self.is_param = np.array([series.column.role == "param" for series in numeric], bool)
        self.params = {name for name, series in trace.inputs.items() if series.column.role == "param"}
        self.is_whole = np.array([series.column.kind == "int" for series in numeric], bool)
        self.low, self.high = np.array([_extent(series.data) for series in numeric]).reshape(-1, 2).T
        self.period = np.array([*map(_period, numeric, self.low, self.high)], float)
        cycles = {
            k: e.high - e.low for k, e in declared_ranges(trace).items() if e.cyclic and e.high and e.low == 0
        }
        turn = np.array([cycles.get(*each) for each in zip(self.numbers, self.period, strict=True)], float)
        self.dial: Floats = np.where((self.low >= 0) & (self.high > turn / 2), turn, 0.0)
        """A full turn of each input that counts round from zero, as a compass or a clock does."""

        # Flags, each of which holds where an input has one code, or any if that is NaN.
        coded = [
            *(
                (name, np.nan, Present(Input(name)))
                for name, count in absent.items()
                if 0 < count < len(trace)
            ),
            *(each for series in present for each in _equalities(series, len(trace.episodes))),
        ]
        self.flags: list[Term] = [flag for *_, flag in coded]
        self.flagged = [name for name, *_ in coded]
        self._flag_codes = np.array([code for _, code, _ in coded])[:, None]
        fixed = {name for name in self.symbols if trace.inputs[name].column.role == "param"}
        self.matches: list[tuple[Term, bool]] = [
            (Compare(Input(first), "=", Input(second)), second in fixed)
            for first, second in combinations(sorted(self.symbols, key=fixed.__contains__), 2)
            if trace.inputs[first].column.kind != "bool"
            and not set(trace.inputs[first].labels).isdisjoint(trace.inputs[second].labels)
        ]
        """Pairs of symbols that may be equal, and whether the second is a parameter."""
        probed = [
            np.where((each.data >= low) & (each.data <= high), each.data, np.nan)[:_PROBED]
            for each, low, high in zip(numeric, self.low, self.high, strict=True)
        ]
        self._moves = np.nan_to_num([*map(np.diff, probed)], posinf=0, neginf=0)
        self._moves = self._moves.reshape(len(numeric), min(len(trace), _PROBED) - 1)
        self._moves[:, [each.start - 1 for each in trace.episodes if 0 < each.start < _PROBED]] = 0
        periods = self.period[self.period > 0, None]
        self._moves[self.period > 0] = wrap(self._moves[self.period > 0], periods, -periods / 2)
        starts = [each.start for each in trace.episodes if each.start < _PROBED]
        spread = np.array([_spread_within(each, starts) for each in probed])
        steady = ~self.is_param & ((self._moves**2).sum(axis=1) >= 1.5 * spread)
        self.is_noise = steady & self._moves.any(axis=1)
        """Whether each value is all but independent of the one before."""
        turning = (self._moves[:, 1:] * self._moves[:, :-1] < 0).sum(axis=1) > 0.3 * self._moves.shape[1]
        self.jittery = {self.numbers[k] for k in np.flatnonzero(turning & ~steady)}
        """The sensors that go somewhere, but turn about on many steps."""
        self.doubt: Floats = np.select(
            [are_clocks(self._moves, trace), steady, drifts(self._moves, trace)],
            [priors.CLOCK, priors.NOISE, priors.DRIFT],
        )
        """What each input costs for looking as if it had nothing to do with the task."""
        self._doubts: dict[str, float] = dict(zip(self.numbers, self.doubt.tolist(), strict=True))
        self._doubts |= {e: priors.NOISE for e in self.symbols if flickers(trace.inputs[e].data[:_PROBED])}
        self.wandering = {self.numbers[k] for k in np.flatnonzero(self.doubt * self._moves.any(axis=1))}
        """Those of them that move."""
        single_steps = (np.abs(self._moves) == 1).sum(axis=1) >= 0.8 * (self._moves != 0).sum(axis=1)
        gradual = ~self.is_whole | (self.units != "") | single_steps
        self.gradual = {self.numbers[k] for k in np.flatnonzero(gradual)}
        """The numbers that are quantities. Any other may be a code, whose order means nothing."""
        coded_numbers = {name for name, code, _ in coded if code == code} - self.gradual
        self.keys = sorted(e for e in {*self.symbols, *coded_numbers} if not _is_arbitrary(trace.inputs[e]))
        """The inputs by which a table may go."""
        self.time_error = rounding_error(trace.time) * bool(
            (trace.time % 1).any() or trace.time.max() > 2**53
        )
        self.naming_cost = log(len(present) + 2)
        """What it takes, in nats, to say which input a test is about."""

        # Pairs of one unit, with any parameter second.
        first, second = np.triu_indices(len(numeric), 1)
        swap = self.is_param[first]
        first, second = np.where(swap, second, first), np.where(swap, first, second)
        comparable = self.units[first] == self.units[second]
        self.first, self.second = first[comparable], second[comparable]
        doubts = np.sort([self.doubt[self.first], self.doubt[self.second]], axis=0)
        levels = (self.units[self.first] != "") & ~self.is_param[self.second] & (doubts[0] == 0)
        settled = steady & (spread < _SETTLED * (self.high - self.low) ** 2 * self._moves.shape[1])
        levels &= settled[self.first] | settled[self.second]
        self._namesakes = namesakes(trace.inputs)
        akin = np.zeros((len(numeric), len(numeric)), bool)
        for names in self._namesakes.values():
            members = [self.numbers.index(each) for each in names if each in self.numbers]
            akin[np.ix_(members, members)] = True
        self.pair_doubt: Floats = (
            doubts[1] * np.where(levels, 0.3, 1) - priors.NAMESAKE * akin[self.first, self.second]
        )
        """A steady sensor may be the level that another is to reach, and inputs of like names go together."""
        period = np.maximum(self.period[self.first], self.period[self.second])
        reach = np.maximum(np.abs(self.low), np.abs(self.high))
        fits = np.maximum(reach[self.first], reach[self.second]) <= period * 1.001
        self.pair_period = np.where(fits | (self.units[self.first] != ""), period, 0.0)
        self.feature_count = 1 + len(self.flags) + 2 * (len(numeric) + min(len(self.first), MOST_PAIRS))

    @cached_property
    def compounds(self) -> list[Compound]:
        """What may be worked out from inputs that belong together, as if it were sensed."""
        units = dict(zip(self.numbers, self.units.tolist(), strict=True))
        moving = {
            name: unit for name, unit in units.items() if name not in self.params and not self.doubt_of(name)
        }
        overlapping = [group for group in kinds(moving) if self._overlap(list(group.values()))]
        columns = (each.column for each in (*self._inputs.values(), *self._actions.values()))
        angles = {each.name: each.unit for each in columns if each.unit in PERIODS}
        lengths = kinds({name: unit for name, unit in units.items() if unit not in PERIODS})
        signed = [name for name in moving if self.is_signed(Input(name))]
        found = [*summaries(overlapping, units), *geometry(lengths, units, angles, signed), *self._shares()]
        return found[:_MOST_COMPOUNDS]

    def _shares(self) -> Iterator[Compound]:
        """One sensor as a share of another of its unit, if a parameter with no unit could be its limit."""
        limits = self.is_param & (self.units == "") & (self.low > 0) & (self.high <= 1)
        sensed = ~self.is_param & (self.units != "") & (self.low >= 0) & (self.doubt == 0)
        pairs = np.c_[self.first, self.second][sensed[self.first] & sensed[self.second] & limits.any()]
        for names in np.array(self.numbers)[np.r_[pairs, pairs[:, ::-1]]].tolist():
            part, whole = (self._inputs[name].data[:_PROBED] for name in names)
            if not (part > whole).any():
                yield call("/", *map(Input, names)), priors.KIN, ""

    def _overlap(self, names: list[str]) -> bool:
        """Whether they keep to much the same range, and take turns at being the least."""
        numbers = [*map(self.numbers.index, names)]
        low, high = self.low[numbers], self.high[numbers]
        values = np.array([self._inputs[name].data[:_PROBED] for name in names])
        alike = high.min() - low.max() > 0.25 * (high.max() - low.min())
        return bool(alike and (values > values.min(axis=0)).any(axis=1).all())

    def echoes(self, action: Series) -> set[str]:
        """The sensors that follow an action. They give nearly its value, and nothing of its cause."""
        if action.column.name not in self._echoes:
            sent = action.data[:_PROBED]
            low, high = np.fmin.reduce(sent), np.fmax.reduce(sent)
            shared = np.minimum(self.high, high) - np.maximum(self.low, low)
            alike = ~self.is_param & (shared > _ECHOED * (high - low)) & (high > low) & (not action.labels)
            names = (self.numbers[k] for k in np.flatnonzero(alike))
            following = (name for name in names if _follows(self._inputs[name], action))
            self._echoes[action.column.name] = set(following)
        return self._echoes[action.column.name]

    def named_like(self, name: str) -> set[str]:
        """The inputs that share a telling word with a name."""
        return {each for stem in stems(name) for each in self._namesakes.get(stem, ())}

    def favour(self, name: str, favoured: Collection[str]) -> float:
        """How much less a test of an input costs, where some inputs are known to matter."""
        if _is_arbitrary(self._inputs[name]):
            return -priors.LEFT_BEHIND
        if name in favoured or not isinstance(series := self._inputs[name], Perception):
            return priors.FAVOUR * (name in favoured)
        if not series.pick:
            return -priors.OF_OBJECTS - series.cost
        in_use = any(getattr(self._inputs.get(each), "pick", "") == series.pick for each in favoured)
        return -priors.LEFT_BEHIND * (series.held and not in_use) - series.cost

    def response(self, name: str, action: Series) -> float:
        """How far a sensor comes to move for each unit by which an action does."""
        if name in self.params or name not in self.numbers:
            return 0.0
        if (key := (name, action.column.name)) not in self._responses:
            self._responses[key] = self._response(self.numbers.index(name), np.diff(action.data[:_PROBED]))
        return self._responses[key]

    def _response(self, number: int, changes: Floats) -> float:
        moves = self._moves[number]
        known = np.flatnonzero(np.isfinite(changes[:-1]) & (moves[:-1] != 0))
        design = np.c_[moves[known], changes[known]]
        if len(known) < 10 or not np.isfinite(design.T @ design).all():
            return 0.0
        lasting, prompt = np.linalg.lstsq(design, moves[known + 1])[0]
        return float(prompt / (1 - np.clip(lasting, 0, _LASTING)))

    def is_signed(self, term: Term) -> bool:
        """Whether an input was seen on both sides of zero."""
        number = self.numbers.index(min(inputs_of(term)))
        return bool(self.low[number] < 0 < self.high[number])

    def span_of(self, name: str) -> float:
        return float((self.high - self.low)[self.numbers.index(name)]) if name in self.numbers else 0.0

    def doubt_of(self, name: str) -> float:
        return self._doubts.get(name, 0.0)

    def constant_for(self, term: Term, number: float) -> Const:
        """The constant that a frame shows as `number` among the term's values."""
        labels = self._inputs[term.name].labels if isinstance(term, Input) else ()
        return Const(next((each for each in labels if number_for(each) == number), number))

    def flag_truth(self, rows: Indices) -> Mask:
        codes = np.array([self._inputs[name].data[rows] for name in self.flagged]).reshape(-1, len(rows))
        truth: Mask = np.where(np.isnan(self._flag_codes), codes == codes, codes == self._flag_codes)
        return truth

    def changed_between(self, first: Indices, second: Indices) -> set[str]:
        """The symbols and whole numbers that often differ across these pairs of rows, but rarely change."""
        found = set()
        for name, series in self._discrete.items():
            if (
                np.mean(series.data[first] != series.data[second]) >= 0.25
                and np.mean(np.diff(series.data[:_PROBED]) != 0) < 0.1
            ):
                found.add(name)
        return found

    def driven_by(self, runs: Runs) -> set[str]:
        """The inputs that move in one direction during these runs, and not so at other times."""
        inside = np.zeros(self._moves.shape[1])
        inside[spans(runs.start, np.minimum(runs.stop, len(inside)))[0]] = 1
        if not 0 < inside.sum() < len(inside):
            return set()
        trend, elsewhere = (self._moves @ each / each.sum() for each in (inside, 1 - inside))
        steady = np.abs(trend) > 0.5 * (np.abs(self._moves) @ inside) / inside.sum()
        return {self.numbers[k] for k in np.flatnonzero(steady & (elsewhere / trend < 0.5))}


def _follows(sensor: Series, action: Series) -> bool:
    """Whether it keeps near the command, and moves towards it whenever it is not."""
    sent, seen = action.data[:_PROBED], sensor.data[:_PROBED]
    gap, move = (sent - seen)[:-1], np.diff(seen)
    known = np.isfinite(gap) & np.isfinite(move)
    if known.sum() < 10 or not (spread := sent[:-1][known].std()):
        return False
    gap, move = gap[known], move[known]
    apart = np.abs(gap) > 0.05 * spread
    closes = apart.any() and (np.sign(gap) == np.sign(move))[apart].mean() > 0.6
    return bool(np.median(np.abs(gap)) < 0.3 * spread and closes)


def _spread_within(data: Floats, starts: list[int]) -> float:
    """The squares about each episode's mean. An input that is often absent tells by coming and going."""
    present = np.isfinite(data)
    if present.mean() < 0.9:
        return np.inf
    first = np.repeat(np.fmin.reduceat(data, starts), np.diff([*starts, len(data)]))
    gaps = np.where(present, data - first, 0)
    sums, counts = (np.add.reduceat(each, starts) for each in (gaps, present.astype(float)))
    return float(gaps @ gaps - np.nansum(sums**2 / counts))


def _extent(data: Floats) -> tuple[float, float]:
    usual = data[ordinary(data)]
    return (float(usual.min()), float(usual.max())) if len(usual) else (0.0, 0.0)


def _period(series: Series, low: float, high: float) -> float:
    """An input with no unit is taken for an angle if it keeps to an angle's range, and leaps across it."""
    if series.column.unit:
        return PERIODS.get(series.column.unit, 0.0)
    for period in PERIODS.values():
        if -period * 0.501 <= low and high <= period * 1.001 and period * 0.8 < high - low <= period * 1.001:
            steps = np.abs(np.diff(series.data[:_PROBED]))
            if np.any(steps > period * 0.8) and np.mean(steps > period * 0.2) < 0.2:
                return period
    return 0.0


def _is_arbitrary(series: Series) -> bool:
    return isinstance(series, Perception) and series.arbitrary


def _equalities(series: Series, episodes: int) -> list[tuple[str, float, Term]]:
    if (not series.labels and series.column.kind != "int") or _is_arbitrary(series):
        return []
    values, counts = np.unique(series.data[series.data == series.data], return_counts=True)
    most = min(_MOST_CODES, episodes // 2) if series.column.role == "param" else _MOST_CODES
    if series.column.numeric and not (1 if series.labels else 2) < len(values) <= most:
        return []
    commonest = np.sort(values[np.argsort(-counts, kind="stable")[:_MOST_SYMBOLS]])
    name, decoded = series.column.name, {code: series.decode(code) for code in commonest.tolist()}
    return [
        (name, code, Compare(Input(name), "=", Const(each)))
        for code, each in decoded.items()
        if each is not None
    ]


def opposite(condition: Term, catalogue: Catalogue) -> Term:
    """The negation, as a plain test where no value that was ever absent could make that differ."""
    absent = inputs_of(condition) & catalogue.sometimes_absent
    if (
        absent
        or not isinstance(condition, Compare)
        or any(isinstance(e, LastSent | SinceSent) for e in parts_of(condition))
    ):
        return negation(condition)
    return flipped(condition)
