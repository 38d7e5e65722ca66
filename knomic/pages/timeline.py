"""The operators of two sides through an episode, and the stretches on which they disagree."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from knomic.interfaces.domain import Value
from knomic.interfaces.paths import OperatorPath
from knomic.pages.scales import Tick, number, round_values, span
from knomic.program.words import value_words
from knomic.traces.runs import Mask, OperatorRuns, Runs, runs_where
from knomic.traces.trace import Trace

MAX_ROWS, MAX_EPISODES, MAX_LANES = 100_000, 10, 60
MAX_BARS, PIXELS = 50, 800  # a lane with more bars is one shape, drawn to this resolution


class DifferingStretch(NamedTuple):
    episode: str
    row: int  # in the episode
    rows: int
    start: float  # times
    end: float
    action: str | None  # None where it is the operator
    first: OperatorPath | str  # what each side had at the start: its operators, or its command in words
    second: OperatorPath | str


class Bar(NamedTuple):
    left: float  # in percent of the episode
    width: float
    times: str


class Bars(NamedTuple):
    runs: int
    each: list[Bar]  # the first few only, where there is a `shape`
    shape: str  # an SVG path


class Lane(NamedTuple):
    path: OperatorPath
    sides: list[Bars]


@dataclass
class TimelineChart:
    name: str
    rows: int
    lanes: list[Lane]
    ticks: list[Tick]
    disagreements: list[DifferingStretch]
    marks: dict[str | None, Bars]  # by action
    wrong: dict[str | None, int]  # steps


def first_rows(trace: Trace) -> Trace:
    """As many as a page goes through."""
    if len(trace) <= MAX_ROWS:
        return trace
    episodes = [
        replace(each, stop=min(each.stop, MAX_ROWS)) for each in trace.episodes if each.start < MAX_ROWS
    ]
    return replace(trace, episodes=tuple(episodes)).select(range(len(episodes)))


def said(command: Value | None) -> str:
    return (
        "nothing"
        if command is None
        else number(command, 8)
        if isinstance(command, float)
        else value_words(command)
    )


def short_names(trace: Trace) -> list[str]:
    """The episodes' names without their folders, if that tells them apart."""
    names = [each.name for each in trace.episodes]
    short = [PurePath(name).name.replace(".parquet", "") for name in names]
    return short if len(set(short)) == len(short) else names


def timelines(
    trace: Trace, sides: Sequence[OperatorRuns], disagreements: Sequence[DifferingStretch]
) -> list[TimelineChart]:
    """Of the episodes with the most disagreement, the worst first."""
    own: dict[str, list[DifferingStretch]] = defaultdict(list)
    for each in disagreements:
        own[each.episode].append(each)
    named = zip(trace.episodes, short_names(trace), strict=True)
    worst = sorted(named, key=lambda pair: (-sum(each.rows for each in own[pair[0].name]), pair[1]))
    return [
        _timeline(name, _Axis(trace, episode.start, episode.stop), sides, own[episode.name])
        for episode, name in worst[:MAX_EPISODES]
    ]


class _Axis:
    """A step reaches to the next. Where no time passes at all, the steps are spread evenly."""

    def __init__(self, trace: Trace, start: int, stop: int) -> None:
        self.start, self.stop, self._time = start, stop, trace.time[start:stop]
        self._first, length = float(self._time[0]), float(self._time[-1] - self._time[0])
        self._length = length + length / max(stop - start - 1, 1)
        since = np.append(self._time - self._first, self._length)
        self._edges = 100 * since / self._length if length else np.linspace(0, 100, len(since))

    def ticks(self) -> list[Tick]:
        times = round_values(
            self._first, self._first + self._length * 0.95, 7 if abs(self._first) < 1e5 else 2
        )
        return [Tick(100 * (each - self._first) / (self._length or 1), f"{number(each)} s") for each in times]

    def bars(self, runs: Runs) -> Bars:
        """`runs` count rows from the start of the episode."""
        dense, edges = len(runs) > MAX_BARS, self._edges
        bars = [
            Bar(round(edges[a], 3), round(edges[b] - edges[a], 3), span(self._time[a], self._time[b - 1]))
            for a, b in list(runs)[: 3 if dense else None]
        ]
        if not dense:
            return Bars(len(runs), bars, "")
        drawn = np.zeros(PIXELS + 1, bool)
        for a, b in runs:  # a pixel is drawn if any of its steps is, so that one step is never lost
            left = int(edges[a] * PIXELS / 100)
            drawn[left : max(left + 1, round(edges[b] * PIXELS / 100))] = True
        return Bars(len(runs), bars, "".join(f"M{a} 0H{b}" for a, b in runs_where(drawn)))

    def within(self, runs: Runs | None) -> Runs:
        if runs is None:
            return runs_where(np.zeros(0, bool))
        own = runs[(runs.start >= self.start) & (runs.start < self.stop)]
        return Runs(own.start - self.start, own.stop - self.start)


def _timeline(
    name: str, axis: _Axis, sides: Sequence[OperatorRuns], disagreements: list[DifferingStretch]
) -> TimelineChart:
    runs = {
        path: [axis.within(side.runs.get(path)) for side in sides]
        for each in sides
        for path in each.runs
        if path
    }
    onsets = {
        path: min(int(each.start[0]) for each in own if len(each))
        for path, own in runs.items()
        if any(map(len, own))
    }
    order = sorted(onsets, key=lambda path: [(onsets[path[:k]], path[:k]) for k in range(1, len(path) + 1)])
    lanes = [Lane(path, list(map(axis.bars, runs[path]))) for path in order[:MAX_LANES]]
    wrong: dict[str | None, Mask] = defaultdict(lambda: np.zeros(axis.stop - axis.start, bool))
    for each in sorted(disagreements, key=lambda each: (each.action is not None, each.action or "")):
        wrong[each.action][each.row : each.row + each.rows] = True
    marks = {action: axis.bars(runs_where(rows)) for action, rows in wrong.items()}
    counts = {action: int(rows.sum()) for action, rows in wrong.items()}
    return TimelineChart(name, axis.stop - axis.start, lanes, axis.ticks(), disagreements, marks, counts)
