"""What each operator reliably changes, as OBSERVER finds it: from the inputs before and after its runs.

A change counts only if it is the operator's own: one that goes on throughout its parent is the parent's,
and fuel that runs down all the time is nobody's effect.
"""

from collections.abc import Collection, Iterator
from functools import cached_property
from math import pi
from typing import NamedTuple

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.preparing.magnitudes import ordinary, quantities
from knomic.learning.preparing.timeline import Floats, Mask, Timeline
from knomic.program.scope import name_words
from knomic.program.statements import IDLE
from knomic.program.words import value_words
from knomic.traces.runs import Runs
from knomic.traces.trace import Series

_RELIABLE = 0.85  # the share of an operator's runs that have the change
_OWN, _EXCLUSIVE = 2, 10  # how many times as fast as in its siblings, if a line reads the sensor and if not
_SIGNIFICANT = 4  # standard deviations of a random walk
_HALF_TURNS = {"deg": 180, "rad": pi}
_MOST_NAMED = 6


class _Span(NamedTuple):
    """Runs that stop on the row which shows what their last command did."""

    runs: Runs
    parent: Runs


def effects(timeline: Timeline, read: Collection[str]) -> dict[OperatorPath, str]:
    """In words. A sensor that is not among those `read` takes far more evidence, and comes after them."""
    spans = {path: span for path in timeline.runs if (span := _span(timeline, path))}
    found: dict[OperatorPath, list[str]] = {path: [] for path in spans}
    for name, series in sorted(timeline.trace.inputs.items(), key=lambda pair: pair[0] not in read):
        if series.column.role == "sensor":
            sensor = _Sensor(series, timeline, name in read)
            for path, span in spans.items():
                if len(found[path]) < _MOST_NAMED and (change := sensor.change(span)):
                    found[path].append(f"{name_words(name)} {change}")
    return {path: "; ".join(own) for path, own in found.items() if own}


def _span(timeline: Timeline, path: OperatorPath) -> _Span | None:
    """An operator that sends no command changes nothing."""
    if not path or path[-1] == IDLE:
        return None
    runs = timeline.runs[path]
    runs = runs[timeline.example[runs.start]]
    runs = runs[timeline.switch[runs.stop]] if timeline.switch[runs.stop].any() else runs
    runs, parent = (
        Runs(e.start, e.stop - timeline.opening[e.stop]) for e in (runs, timeline.runs[path[:-1]])
    )
    runs = runs[runs.lengths > 0]
    sent = (each.data[start:stop] for start, stop in runs for each in timeline.trace.actions.values())
    return _Span(runs, parent) if len(runs) > 1 and any(not np.isnan(each).all() for each in sent) else None


class _Sensor:
    """Step k leads from row k to the next, and nothing changes on one that leaves its episode."""

    def __init__(self, series: Series, timeline: Timeline, read: bool) -> None:
        self._series, self._read = series, read
        self._within = ~timeline.opening[1:-1]

    def change(self, span: _Span) -> str:
        runs = span.runs
        if len(runs) < 3 and not self._read:
            return ""
        before, after = self._series.data[runs.start], self._series.data[runs.stop]
        if not _reliably(~_same(before, after)) or (not self._read and self._is_tally()):
            return ""
        return next(self._changes(span, before, after), "")

    def _changes(self, span: _Span, before: Floats, after: Floats) -> Iterator[str]:
        """The most telling first."""
        data, usual = self._series.data, np.sort(after)[len(after) // 2]
        if _reliably(_same(after, usual) & ~_same(before, usual)) and self._arrives(span, _same(data, usual)):
            value = self._series.decode(usual)
            value = round(value, 9) + 0 if isinstance(value, float) else value
            yield f"becomes {'absent' if value is None else value_words(value)}"
        if _reliably(np.isnan(before) & ~np.isnan(after)) and self._arrives(span, ~np.isnan(data)):
            yield "becomes present"
        if self._series.column.numeric:
            yield from (word for word, sign in (("rises", 1), ("falls", -1)) if self._moves(span, sign))

    def _arrives(self, span: _Span, there: Mask) -> bool:
        """An input that flickers arrives there as often at other times, or many times in a run."""
        arrivals = _totals(there[1:] & ~there[:-1] & self._within)
        return self._is_own(span, arrivals) and (self._read or _over(span.runs, arrivals).mean() < 1.5)

    def _moves(self, span: _Span, sign: int) -> bool:
        runs, (rises, falls, squares) = span.runs, self._travel
        forth, back = (rises, falls)[::sign]
        gains = _over(runs, forth) - _over(runs, back)
        if not _reliably(gains > 0):
            return False
        steady = not _over(runs, back).any()
        if not steady and gains.sum() < _SIGNIFICANT * np.sqrt(_over(runs, squares).sum()):
            return False
        return self._is_own(span, forth - back if self._read else forth)

    def _is_tally(self) -> bool:
        """Whether it only ever goes one way, as a measure of use or wear does."""
        if not self._series.column.numeric:
            return False
        rises, falls, _ = self._travel
        return bool(rises[-1]) != bool(falls[-1])

    def _is_own(self, span: _Span, totals: Floats) -> bool:
        inside, steps = _over(span.runs, totals).sum(), span.runs.lengths.sum()
        beside, others = _over(span.parent, totals).sum() - inside, span.parent.lengths.sum() - steps
        return bool(others and inside / steps > (_OWN if self._read else _EXCLUSIVE) * beside / others)

    @cached_property
    def _travel(self) -> tuple[Floats, Floats, Floats]:
        """The running totals of its rises, its falls and their squares."""
        values = quantities(self._series)
        steps = np.nan_to_num(np.diff(np.where(ordinary(values), values, np.nan))) * self._within
        if half := _HALF_TURNS.get(self._series.column.unit):
            steps = (steps + half) % (2 * half) - half
        return _totals(np.maximum(steps, 0)), _totals(np.maximum(-steps, 0)), _totals(steps**2)


def _totals(steps: Floats | Mask) -> Floats:
    return np.append(0.0, np.cumsum(steps))


def _over(runs: Runs, totals: Floats) -> Floats:
    return totals[runs.stop] - totals[runs.start]


def _same(first: Floats, second: Floats) -> Mask:
    return np.asarray((first == second) | ((first != first) & (second != second)))


def _reliably(holds: Mask) -> bool:
    return int(np.count_nonzero(holds)) >= _RELIABLE * len(holds)
