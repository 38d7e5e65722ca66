"""`knomic.check`: how far what an agent did agrees with what the expert did."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from knomic.checking.replaying import Replay, decoded_values, replay
from knomic.interfaces.domain import Value
from knomic.interfaces.episode import Excursion
from knomic.interfaces.paths import OperatorPath, join_path
from knomic.learning.preparing.magnitudes import is_single, ordinary, quantities
from knomic.soar.syntax import literal
from knomic.traces.reading import read_traces
from knomic.traces.runs import episodes_of, runs_of
from knomic.traces.sources import Sources
from knomic.traces.trace import NO_EXAMPLE, Series, Trace

if TYPE_CHECKING:
    from knomic.soar.agent import Agent

TOLERANCE = 1e-4
"""Floats agree within this share of how far the recorded action moves in an episode."""
_SINGLE, _DOUBLE = 1e-7, 1e-15  # the rounding of a float of 32 and of 64 bits, relative to its size


class MatchCount(NamedTuple):
    matched: int
    total: int

    @property
    def rate(self) -> float | None:
        return self.matched / self.total if self.total else None


class OperatorTally(NamedTuple):
    rows: MatchCount  # annotated with the operator; matched where the agent had the same path
    cells: MatchCount  # of the actions on those rows


@dataclass(frozen=True)
class Departure:
    """Successive rows on which the agent differs in one way. The values are those of the first row."""

    episode: str
    row: int  # in the episode, from 0
    rows: int
    start: float  # times
    end: float
    action: str | None  # None where it is the operator that differs
    expected: Value | None
    got: Value | None


@dataclass(frozen=True)
class Agreement:
    rows: int  # replayed, whether scored or not
    operators: Mapping[OperatorPath, OperatorTally]
    actions: Mapping[str, MatchCount]
    departures: tuple[Departure, ...]
    missing_inputs: tuple[str, ...]
    unfamiliar: tuple[Excursion, ...] = ()

    @property
    def operator_agreement(self) -> float | None:
        """The share of annotated rows whose whole path matches. None if there are none."""
        return _sum([tally.rows for tally in self.operators.values()]).rate

    @property
    def action_agreement(self) -> float | None:
        """The share of matching cells among those where either side issued a command."""
        return _sum(list(self.actions.values())).rate


def check(
    agent: Agent | str | Path, traces: Sources, max_rows: int | None = None, *, tolerance: float = TOLERANCE
) -> Agreement:
    """How far an agent does what the traces show. Rows marked `-` are fed and not scored."""
    trace = read_traces(traces)
    return agreement_of(replay(agent, trace, max_rows), trace, tolerance)


def agreement_of(done: Replay, trace: Trace, tolerance: float = TOLERANCE) -> Agreement:
    rows = len(done.actions)
    annotation = trace.operator[:rows]
    scored = annotation != NO_EXAMPLE
    annotated = scored & np.array([bool(path) for path in [*trace.paths, ()]])[annotation]

    codes = {path: code for code, path in enumerate(trace.paths)}
    selected = np.array([codes.setdefault(path, len(codes)) for path in done.operators], np.int64)
    paths = [join_path(path) or None for path in codes]
    strayed = annotated & (selected != annotation)
    found: list[tuple[int, int, str | None, Value | None, Value | None]] = [
        (first, last, None, paths[annotation[first]], paths[selected[first]])
        for first, last in _stretches(trace, strayed, selected * len(codes) + annotation)
    ]

    actions, cells, faults = {}, np.zeros(rows, np.int64), np.zeros(rows, np.int64)
    for name in sorted(set(trace.actions).union(*done.actions)):
        series = trace.actions.get(name)
        expected = decoded_values(series, 0, rows) if series else [None] * rows
        got = [commands.get(name) for commands in done.actions]
        sides = np.array(
            [(a is not None) + 2 * (b is not None) for a, b in zip(expected, got, strict=True)], int
        )
        issued = scored & (sides > 0)
        wrong = issued & mismatches(trace, name, expected, got, tolerance)
        actions[name] = MatchCount(int(issued.sum() - wrong.sum()), int(issued.sum()))
        cells, faults = cells + issued, faults + wrong
        found += [(i, last, name, expected[i], got[i]) for i, last in _stretches(trace, wrong, sides)]

    operators = {}
    for code in np.flatnonzero(np.bincount(annotation[annotated])):
        own = annotation == code
        count, total = int(own.sum()), int(cells[own].sum())
        operators[trace.paths[code]] = OperatorTally(
            MatchCount(count - int(strayed[own].sum()), count),
            MatchCount(total - int(faults[own].sum()), total),
        )
    found.sort(key=lambda each: each[0])
    departures = tuple(_departure(trace, *each) for each in found)
    return Agreement(rows, operators, actions, departures, done.missing_inputs, done.unfamiliar)


def mismatches(
    trace: Trace,
    action: str,
    expected: Sequence[Value | None],
    got: Sequence[Value | None],
    tolerance: float = TOLERANCE,
) -> NDArray[np.bool_]:
    margin = _margin(trace, trace.actions.get(action), tolerance)
    return ~np.array([_agree(a, b, margin) for a, b in zip(expected, got, strict=True)], bool)


def _margin(trace: Trace, series: Series | None, tolerance: float) -> tuple[float, float] | None:
    """How far a float action may be off: outright, and as a share of its size. Others must be equal."""
    if series is None or series.column.kind != "float":
        return None
    values = quantities(series)
    values = np.where(ordinary(values), values, np.nan)
    spread = max(_spread(values[each.start : each.stop]) for each in trace.episodes)
    # Between episodes, a time or a coordinate moves by far more than any error that matters.
    if not spread and _spread(values) > 0.1 * np.fmax.reduce(np.abs(values)):
        spread = _spread(values)
    return tolerance * spread, _SINGLE if is_single(values) else _DOUBLE


def _spread(values: NDArray[np.float64]) -> float:
    present = np.sort(values[~np.isnan(values)])
    outliers = len(present) // 100
    return float(present[-1 - outliers]) - float(present[outliers]) if len(present) else 0.0


def _agree(expected: Value | None, got: Value | None, margin: tuple[float, float] | None) -> bool:
    if expected == got:
        return True
    if isinstance(expected, str) and isinstance(got, bool):  # without a header, `true` is read as a boolean
        return expected == literal(got)
    if margin is None or not isinstance(expected, int | float) or not isinstance(got, int | float):
        return False
    return abs(got - expected) <= max(margin[0], margin[1] * min(abs(expected), abs(got)))


def _stretches(trace: Trace, wrong: NDArray[np.bool_], how: NDArray[np.int64]) -> Iterator[tuple[int, int]]:
    """The first and last row of each run of `wrong` that has one value of `how`, within one episode."""
    runs = runs_of(np.where(wrong, how + 1, 0), episodes_of(trace))
    return ((start, stop - 1) for start, stop in runs[wrong[runs.start]])


def _departure(
    trace: Trace, first: int, last: int, action: str | None, expected: Value | None, got: Value | None
) -> Departure:
    episode = trace.episodes[bisect(trace.episodes, first, key=lambda each: each.stop)]
    times = float(trace.time[first]), float(trace.time[last])
    return Departure(episode.name, first - episode.start, last - first + 1, *times, action, expected, got)


def _sum(tallies: Sequence[MatchCount]) -> MatchCount:
    return MatchCount(sum(each.matched for each in tallies), sum(each.total for each in tallies))
