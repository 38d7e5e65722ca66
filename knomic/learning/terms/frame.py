"""The values of terms and the truth of conditions, on many rows of a timeline at once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from hashlib import blake2b
from itertools import accumulate, chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.domain import Value
from knomic.interfaces.paths import OperatorPath
from knomic.learning.preparing.magnitudes import exact_numbers, is_vast
from knomic.learning.preparing.timeline import Floats, Indices, Mask, Timeline, spans
from knomic.learning.terms.algebra import OWN
from knomic.program import memory as m
from knomic.program import terms as t
from knomic.traces.trace import Series

_MOST_TABLED = 1_000_000  # cells of the inputs that are worth a copy in one table

_RELATIONS: dict[str, Callable[..., Mask]] = {
    "<": np.less,
    "<=": np.less_equal,
    "=": np.equal,
    "!=": lambda left, right: (left < right) | (left > right),
    ">=": np.greater_equal,
    ">": np.greater,
}
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "+": np.add,
    "-": lambda first, second=None: -first if second is None else first - second,
    "*": np.multiply,
    "/": lambda dividend, divisor: np.where(divisor != 0, dividend / divisor, np.nan),
    "abs": np.abs,
    "min": np.minimum,
    "max": np.maximum,
    "clip": lambda value, low, high: np.minimum(np.maximum(value, low), high),
    "round": lambda value, step=1.0: np.trunc(value / step + np.copysign(0.5, value)) * step,
    "floor": np.floor,
    "wrap": lambda angle, low=-180.0, high=180.0: wrap(angle, high - low, low),
    "sqrt": np.sqrt,
    "sin": np.sin,
    "cos": np.cos,
    "atan2": np.arctan2,
    "seconds": lambda now, then: np.round(now - then, 9),
}
_MOST_CELLS = 20_000_000  # that a timeline keeps of what has been worked out for every row


@dataclass(frozen=True)
class Spell(t.Term):
    """Seconds for which a condition has held without a break. A threshold on it is a `Held`."""

    PATTERNS = ("time with {term}",)
    term: t.Term


@lru_cache(maxsize=4096, typed=True)
def number_for(value: Value) -> float:
    """A number stands for itself, and a symbol for a number of its own, so that all compare alike."""
    if not isinstance(value, bool | str):
        return float(value)
    return float(2**100 + (int.from_bytes(blake2b(repr(value).encode(), digest_size=6).digest()) << 52))


@lru_cache(maxsize=1024)
def _numbers_for(labels: tuple[Value, ...]) -> Floats:
    return np.array([np.nan, *map(number_for, labels)])


def numbers(series: Series, rows: Indices) -> Floats:
    if is_vast(series):
        return exact_numbers(series, rows).astype(float)
    data = series.data[rows]
    return _numbers_for(series.labels)[np.fmax(data + 1, 0).astype(np.intp)] if series.labels else data


def whole(number: float) -> float:
    """As an integer if it is one, since arithmetic on those is exact."""
    return int(number) if abs(number) < 2**63 and number == int(number) else number


def wrap(angle: Floats, period: float | Floats, low: float | Floats) -> Floats:
    wrapped: Floats = angle - period * np.floor((angle - low) / period)
    return wrapped


def latest(happened: Mask) -> Indices:
    """For each row, the last at or before it on which something happened, or -1."""
    return np.maximum.accumulate(np.where(happened, np.arange(len(happened)), -1))


def _smoothed(values: Floats, share: float, timeline: Timeline) -> Floats:
    def step(level: float, value: float) -> float:
        return level if value != value else value if level != level else level + share * (value - level)

    episodes = np.split(values, timeline.episodes.start[1:])
    return np.fromiter(chain.from_iterable(accumulate(each.tolist(), step) for each in episodes), float)


class Frame:
    """Moments at which a decision is made.

    `rows` give the time, `seen` the inputs and `anchor` the operators' history. They differ for an expert
    who reacts late, and where we ask what would hold if an operator went on. `entry` is where OWN started.
    """

    def __init__(
        self,
        timeline: Timeline,
        rows: Indices,
        entry: Indices,
        anchor: Indices | None = None,
        lag: Indices | int = 0,
    ) -> None:
        self.timeline, self.rows, self.entry, self.lag = timeline, rows, entry, lag
        self.anchor = rows if anchor is None else anchor
        self.first = timeline.episodes.start[timeline.episode[rows]]
        self.seen = np.maximum(rows - lag, self.first) if isinstance(lag, np.ndarray) or lag else rows
        self._starts: dict[OperatorPath, Indices] = {OWN: entry}

    @classmethod
    def over(cls, timeline: Timeline, *operators: OperatorPath) -> Frame:
        """Every example of some operators' behaviour. None may be within another."""
        starts, stops = (
            np.sort(np.concatenate([getattr(timeline.runs[each], end) for each in operators]))
            for end in ("start", "stop")
        )
        rows, run = spans(starts, stops)
        return cls(timeline, rows, starts[run])[timeline.example[rows]]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Mask | Indices | slice) -> Frame:
        lag = self.lag[which] if isinstance(self.lag, np.ndarray) else self.lag
        return Frame(self.timeline, self.rows[which], self.entry[which], self.anchor[which], lag)

    def lagged(self, lag: Indices | int) -> Frame:
        return Frame(self.timeline, self.rows, self.entry, self.anchor, lag)

    def inputs(self, names: Sequence[str], entry: OperatorPath | None = None) -> Floats:
        """A row for each input: as it is seen, or as it was when `entry` started."""
        rows, series = self._seen_at(entry), self.timeline.trace.inputs

        def gathered(rows: Indices) -> Floats:
            return np.array([numbers(series[name], rows) for name in names]).reshape(len(names), len(rows))

        if len(names) == 1 or len(names) * len(self.timeline.leaf) > _MOST_TABLED:
            values = gathered(rows)
        else:
            if (key := ("inputs", *names)) not in self.timeline.columns:
                self.timeline.columns[key] = gathered(np.arange(len(self.timeline.leaf)))
            values = self.timeline.columns[key].take(rows, axis=1)
        if entry is not None:
            values[:, self._start(entry) < self.first] = np.nan
        return values

    def values(self, term: t.Term) -> Floats:
        """NaN where the term is absent."""
        match term:
            case t.Input(name):
                return numbers(self.timeline.trace.inputs[name], self.seen)
            case t.Const(value):
                return np.full(len(self), np.nan if value is None else number_for(value))
            case t.Call("+" | "-") if self._is_vast(term):
                return self.exact(term).astype(float)
            case t.Call(function, arguments):
                result: Floats = _FUNCTIONS[function](*map(self.values, arguments))
                return result
            case t.Cases(cases):
                return np.select(
                    [self._holds(e.when) for e in cases], [self.values(e.value) for e in cases], np.nan
                )
            case t.Table():
                return self.values(term.meaning())
            case t.Previous(inner):
                return np.where(self.seen > self.first, self._column(inner)[self.seen - 1], np.nan)
            case m.Change() | m.Rate():
                return self.values(term.meaning())
            case t.Clock():
                return self.timeline.trace.time[self.rows]
        remembered = self._of_operators(term)
        remembered = self._of_inputs(term) if remembered is None else remembered
        remembered = self._of_commands(term) if remembered is None else remembered
        return (
            np.where(self._holds(term), number_for(True), number_for(False))
            if remembered is None
            else remembered
        )

    def _of_operators(self, term: t.Term) -> Floats | None:
        timeline = self.timeline
        match term:
            case m.Elapsed(operator) | m.SinceStart(operator):
                return self._time_from(self.began(operator))
            case m.SinceEnd(operator):
                return self._time_from(np.maximum(self._last(timeline.runs[operator].stop), self.first))
            case m.Runs(operator, reset):
                starts = timeline.runs[operator].start
                since = np.searchsorted(starts, self.began(reset))
                return (np.searchsorted(starts, self.anchor, "right") - since).astype(float)
            case m.TimeSpent(operator, reset):
                runs, time = timeline.runs[operator], timeline.trace.time
                banked = np.r_[0.0, np.cumsum(time[np.minimum(runs.stop, len(time) - 1)] - time[runs.start])]
                current, since = (np.searchsorted(runs.start, self.began(e)) for e in (operator, reset))
                earlier: Floats = banked[current] - banked[np.minimum(since, current)]
                return np.round(earlier + self.values(m.Elapsed(operator)), 9)
        return None

    def _of_inputs(self, term: t.Term) -> Floats | None:
        timeline, time = self.timeline, self.timeline.trace.time
        match term:
            case m.AtStart(t.Input(name), operator):
                return self.inputs([name], operator).ravel()
            case m.AtStart(inner, operator):
                kept = self._column(inner)[
                    self._seen_at(operator) if t.inputs_of(inner) else self.began(operator)
                ]
                return np.where(self._start(operator) >= self.first, kept, np.nan)
            case m.AtEnd(inner, operator):
                ended = self._last(timeline.runs[operator].stop)
                return np.where(
                    ended > self.first, self._column(inner)[np.maximum(ended - self.lag, self.first)], np.nan
                )
            case m.Highest() | m.Lowest():
                return self._extreme(term)
            case Spell(condition):
                holds = self._kept(term, lambda every: every._holds(condition).astype(float)) > 0
                began = self._kept(
                    (term, "began"), lambda _: latest(~np.roll(holds, 1) | timeline.opening[:-1])
                )
                return np.where(
                    holds[self.seen], np.round(time[self.seen] - time[began[self.seen]], 9), np.nan
                )
            case m.Smoothed(inner, t.Const(float() as share)):
                return self._kept(term, lambda every: _smoothed(every.values(inner), share, timeline))[
                    self.seen
                ]
            case m.Integral(inner, since):
                return self._total(term, since, lambda every: every.values(inner) * np.diff(time, prepend=0))
            case m.TimeWith(condition, since):
                held = lambda every: np.roll(every._holds(condition), 1) * np.diff(time, prepend=0)  # noqa: E731
                return np.round(self._total(term, since, held), 9)
            case m.Onsets(condition, since):
                turned = t.And((condition, t.Not(t.Compare(t.Previous(condition), "=", t.TRUE))))
                later = self._total(term, since, lambda every: every._holds(turned).astype(float))
                return np.asarray(
                    later + (self._column(turned)[self.began(since)] == number_for(True)), float
                )
        return None

    def _of_commands(self, term: t.Term) -> Floats | None:
        if not isinstance(term, t.LastSent | t.SinceSent | m.SinceChange):
            return None
        series, timeline = self.timeline.commands[term.action], self.timeline
        sent = self._kept(("sent", term.action), lambda _: latest(series.data == series.data))
        if isinstance(term, m.SinceChange):
            held, first = series.data[sent], timeline.episodes.start[timeline.episode]
            new = (sent >= first) & (
                (held != np.roll(held, 1)) | (np.roll(sent, 1) < first) | timeline.opening[:-1]
            )
            sent = self._kept(("new", term.action), lambda _: latest(new))
        before = np.minimum(self.anchor, self.rows - 1)
        rows = np.where(before >= self.first, sent[before], -1)
        found = numbers(series, rows) if isinstance(term, t.LastSent) else self._time_from(rows)
        return np.where(rows >= self.first, found, np.nan)

    def exact(self, term: t.Term) -> NDArray[Any]:
        """As `values`, but sums of vast integers are Python's own numbers, so that nothing is rounded."""
        match term:
            case t.Input(name) | m.AtStart(t.Input(name)) if self._is_vast(term):
                entry = term.operator if isinstance(term, m.AtStart) else None
                return exact_numbers(self.timeline.trace.inputs[name], self._seen_at(entry))
            case t.Const(int() as number) if not isinstance(number, bool):
                return np.full(len(self), number, object)
            case t.Call("+" | "-" | "*" as function, arguments):
                return np.asarray(_FUNCTIONS[function](*map(self.exact, arguments)))
        return np.array([*map(whole, self.values(term).tolist())], object)

    def truth(self, conditions: Iterable[t.Term]) -> Mask:
        return reduce(np.logical_and, map(self._holds, conditions), np.ones(len(self), bool))

    def _holds(self, condition: t.Term) -> Mask:
        match condition:
            case t.Const(value):
                return np.full(len(self), value is True)
            case t.Compare(left, relation, right):
                evaluate = self.exact if self._is_vast(condition) else self.values
                return _RELATIONS[relation](evaluate(left), evaluate(right))
            case t.Present(term):
                return ~np.isnan(self.values(term))
            case t.Not(denied):
                return ~self._holds(denied)
            case t.And(conditions):
                return self.truth(conditions)
            case t.Or(conditions):
                return reduce(np.logical_or, map(self._holds, conditions))
            case m.Held(inner, seconds):
                return self.values(Spell(inner)) >= self.values(seconds)
            case m.Tick(seconds, operator):
                period, began = self.values(seconds), self.began(operator)
                now = self._time_from(began)
                before = np.maximum(now - (self._time_from(np.maximum(self.rows - 1, began))), 0)
                ticks: Mask = np.floor(np.round(now / period, 9)) > np.floor(np.round(before / period, 9))
                return ticks
            case t.Starts(operator):
                return np.asarray(self.rows == self._start(operator))
            case t.Running(operator):
                running: Mask = self.timeline.under(operator)[self.timeline.leaf[self.anchor]]
                return running
            case m.HasRun(operator):
                return self._start(operator) >= self.first
            case m.Latest(operator, among):
                starts = np.array([*map(self._start, among)])
                last: Mask = (starts.argmax(axis=0) == among.index(operator)) & (
                    starts.max(axis=0) >= self.first
                )
                return last
        raise TypeError(f"The learner cannot work out {condition}.")

    def _kept(self, key: object, work_out: Callable[[Frame], NDArray[Any]]) -> NDArray[Any]:
        """Something with a value for every row of the timeline, which is worked out once."""
        timeline, count = self.timeline, len(self.timeline.leaf)
        if key not in timeline.columns:
            if len(timeline.columns) * count > _MOST_CELLS:
                timeline.columns.clear()
            entry = np.repeat(timeline.segments.start, timeline.segments.lengths)
            timeline.columns[key] = work_out(Frame(timeline, np.arange(count), entry))
        return timeline.columns[key]

    def _column(self, term: t.Term) -> Floats:
        return self._kept(("values", term), lambda every: every.values(term))

    def _total(self, term: t.Term, since: OperatorPath, each_step: Callable[[Frame], Floats]) -> Floats:
        def totals(every: Frame) -> Floats:
            steps = each_step(every)
            return np.cumsum(np.where(np.isfinite(steps) & ~self.timeline.opening[:-1], steps, 0))

        so_far, began = self._kept(term, totals), self.began(since)
        total: Floats = so_far[np.maximum(self.seen, began)] - so_far[began]
        return total

    def _extreme(self, term: m.Highest | m.Lowest) -> Floats:
        fold = np.fmax if isinstance(term, m.Highest) else np.fmin

        def so_far(every: Frame) -> Floats:
            values = every.values(term.term)
            if term.operator:
                inside = every._holds(t.Running(term.operator))
                values = np.where(inside | (np.roll(inside, 1) & (every.rows > every.first)), values, np.nan)
            restarts = np.flatnonzero(np.diff(every.began(term.operator or term.since))) + 1
            return np.concatenate([*map(fold.accumulate, np.split(values, restarts))])

        kept = self._kept(term, so_far)[np.minimum(self.anchor, self.seen)]
        now: Floats = np.where(
            self._holds(t.Running(term.operator)), fold(kept, self.values(term.term)), kept
        )
        return now

    def _is_vast(self, part: object) -> bool:
        return bool(self.timeline.vast) and not self.timeline.vast.isdisjoint(t.inputs_of(part))

    def _seen_at(self, entry: OperatorPath | None) -> Indices:
        return self.seen if entry is None else np.maximum(self.began(entry) - self.lag, self.first)

    def _last(self, events: Indices) -> Indices:
        """The latest of some sorted rows up to each anchor, or -1."""
        found: Indices = np.append(events, -1)[np.searchsorted(events, self.anchor, "right") - 1]
        return found

    def _start(self, operator: OperatorPath) -> Indices:
        """The row on which an operator last started. It may be in an earlier episode, or -1."""
        if operator not in self._starts:
            self._starts[operator] = self._last(self.timeline.runs[operator].start)
        return self._starts[operator]

    def began(self, operator: OperatorPath) -> Indices:
        return np.maximum(self._start(operator), self.first)

    def _time_from(self, rows: Indices) -> Floats:
        time = self.timeline.trace.time
        return np.round(time[self.rows] - time[rows], 9)
