"""The values of terms and the truth of conditions, on many rows of a timeline at once."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, reduce
from hashlib import blake2b
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.domain import Value
from knomic.interfaces.paths import OperatorPath
from knomic.learning.stages.timeline import Floats, Indices, Mask, Timeline, spans
from knomic.learning.terms.algebra import OWN
from knomic.learning.terms.magnitudes import exact_numbers, is_vast
from knomic.program import memory as m
from knomic.program import terms as t
from knomic.traces.trace import Series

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


class Frame:
    """Moments at which a decision is made.

    `rows` give the time, `seen` the inputs and `anchor` the operators' history. They differ for an expert
    who reacts late, and where we ask what would hold if an operator went on. `entry` is where OWN started.
    """

    def __init__(
        self, timeline: Timeline, rows: Indices, entry: Indices, anchor: Indices | None = None, lag: int = 0
    ) -> None:
        self.timeline, self.rows, self.entry, self.lag = timeline, rows, entry, lag
        self.anchor = rows if anchor is None else anchor
        self.first = timeline.episodes.start[timeline.episode[rows]]
        self.seen = np.maximum(rows - lag, self.first) if lag else rows

    @classmethod
    def over(cls, timeline: Timeline, operator: OperatorPath) -> Frame:
        """Every example of an operator's behaviour."""
        runs = timeline.runs[operator]
        rows, run = spans(runs.start, runs.stop)
        return cls(timeline, rows, runs.start[run])[timeline.example[rows]]

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Mask | Indices) -> Frame:
        return Frame(self.timeline, self.rows[which], self.entry[which], self.anchor[which], self.lag)

    def lagged(self, lag: int) -> Frame:
        return Frame(self.timeline, self.rows, self.entry, self.anchor, lag)

    def inputs(self, names: Sequence[str], entry: OperatorPath | None = None) -> Floats:
        """A row for each input: as it is seen, or as it was when `entry` started."""
        rows, series = self._seen_at(entry), self.timeline.trace.inputs
        return np.array([numbers(series[name], rows) for name in names]).reshape(len(names), len(rows))

    def values(self, term: t.Term) -> Floats:
        """NaN where the term is absent."""
        trace = self.timeline.trace
        match term:
            case t.Input(name):
                return numbers(trace.inputs[name], self.seen)
            case t.Const(value):
                return np.full(len(self), np.nan if value is None else number_for(value))
            case t.Call("+" | "-") if self._is_vast(term):
                return self.exact(term).astype(float)
            case t.Call(function, arguments):
                result: Floats = _FUNCTIONS[function](*map(self.values, arguments))
                return result
            case m.AtStart(t.Input(name), operator):
                return self.inputs([name], operator).ravel()
            case m.Elapsed(operator) | m.SinceStart(operator):
                return self._time_from(self._began(operator))
            case m.SinceEnd(operator):
                runs = self.timeline.runs[operator]
                return self._time_from(np.maximum(self._last(runs.stop), self.first))
            case m.Runs(operator, reset):
                starts = self.timeline.runs[operator].start
                since = np.searchsorted(starts, self._began(reset))
                return (np.searchsorted(starts, self.anchor, "right") - since).astype(float)
            case m.TimeSpent(operator, reset):
                runs = self.timeline.runs[operator]
                ends = trace.time[np.minimum(runs.stop, len(trace) - 1)]
                banked = np.r_[0.0, np.cumsum(ends - trace.time[runs.start])]
                current, since = (
                    np.searchsorted(runs.start, self._began(each)) for each in (operator, reset)
                )
                earlier: Floats = banked[current] - banked[np.minimum(since, current)]
                return np.round(earlier + self.values(m.Elapsed(operator)), 9)
            case t.LastSent(action) | t.SinceSent(action):
                series = trace.actions[action]
                sent = self._last(np.flatnonzero(series.data == series.data) + 1) - 1
                found = numbers(series, sent) if isinstance(term, t.LastSent) else self._time_from(sent)
                return np.where(sent >= self.first, found, np.nan)
        return np.where(self._holds(term), number_for(True), number_for(False))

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

    def _is_vast(self, part: object) -> bool:
        return bool(self.timeline.vast) and not self.timeline.vast.isdisjoint(t.inputs_of(part))

    def _seen_at(self, entry: OperatorPath | None) -> Indices:
        return self.seen if entry is None else np.maximum(self._began(entry) - self.lag, self.first)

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
            case t.Running(operator):
                running: Mask = self.timeline.under(operator)[self.timeline.leaf[self.anchor]]
                return running
            case m.HasRun(operator):
                return self._last(self.timeline.runs[operator].start) >= self.first
            case m.Latest(operator, among):
                starts = np.array([self._last(self.timeline.runs[each].start) for each in among])
                latest: Mask = (starts.argmax(axis=0) == among.index(operator)) & (
                    starts.max(axis=0) >= self.first
                )
                return latest
        raise TypeError(f"The learner cannot work out {condition}.")

    def has_ended(self, operator: OperatorPath) -> Mask:
        return self._last(self.timeline.runs[operator].stop) > self.first

    def _last(self, events: Indices) -> Indices:
        """The latest of some sorted rows up to each anchor, or -1."""
        latest: Indices = np.append(events, -1)[np.searchsorted(events, self.anchor, "right") - 1]
        return latest

    def _began(self, operator: OperatorPath) -> Indices:
        if operator == OWN:
            return self.entry
        return np.maximum(self._last(self.timeline.runs[operator].start), self.first)

    def _time_from(self, rows: Indices) -> Floats:
        time = self.timeline.trace.time
        return np.round(time[self.rows] - time[rows], 9)
