"""Cutting rows into runs: of any values, and of each operator at every level."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.paths import OperatorPath
from knomic.traces.trace import NO_EXAMPLE, Trace

Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]


@dataclass(frozen=True)
class Runs:
    start: Indices
    stop: Indices  # the first row after the run

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, which: Mask | Indices) -> Runs:
        return Runs(self.start[which], self.stop[which])

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return zip(self.start.tolist(), self.stop.tolist(), strict=True)

    @property
    def lengths(self) -> Indices:
        return self.stop - self.start


def episodes_of(trace: Trace) -> Runs:
    return Runs(*np.array([(each.start, each.stop) for each in trace.episodes], np.intp).T)


def runs_of(values: NDArray[Any], episodes: Runs | None = None) -> Runs:
    """The stretches of one value. None reaches from one episode into the next."""
    cuts = np.ones(len(values) + 1, bool)
    cuts[1:-1] = values[1:] != values[:-1]
    if episodes is not None:
        cuts[episodes.start[episodes.start < len(values)]] = True
    bounds = np.flatnonzero(cuts)
    return Runs(bounds[:-1], bounds[1:])


def runs_where(mask: Mask, episodes: Runs | None = None) -> Runs:
    runs = runs_of(mask, episodes)
    return runs[mask[runs.start]]


def nearest_examples(example: Mask, episodes: Runs) -> Indices:
    """For each row, the last example at or before it in its episode, or else the next. There must be one."""
    rows = np.arange(len(example))
    before = np.maximum.accumulate(np.where(example, rows, -1))
    after = np.minimum.accumulate(np.where(example, rows, rows[example][-1])[::-1])[::-1]
    return np.where(before >= np.repeat(episodes.start, episodes.lengths), before, after)


class OperatorRuns:
    """`leaf` numbers each row's deepest operator, in `leaves`. `example` marks the rows that count."""

    def __init__(
        self, episodes: Runs, leaves: tuple[OperatorPath, ...], leaf: Indices, example: Mask
    ) -> None:
        self.episodes, self.leaves, self.leaf, self.example = episodes, leaves, leaf, example
        self.episode = np.repeat(np.arange(len(episodes)), episodes.lengths)
        self.opening = np.zeros(len(leaf) + 1, bool)  # rows that begin an episode, and the end of the last
        self.opening[episodes.start] = self.opening[-1] = True
        self.switch = np.zeros(len(leaf) + 1, bool)  # rows at which the operator was seen to change
        self.switch[1:-1] = (leaf[1:] != leaf[:-1]) & example[1:] & example[:-1] & ~self.opening[1:-1]
        self.segments = runs_of(leaf, episodes)
        seen = (leaves[code] for code in np.flatnonzero(np.bincount(leaf)))
        nodes = {path[:depth] for path in seen for depth in range(len(path) + 1)}
        runs = {node: self._runs_of(node) for node in nodes}
        onset = {node: self._onset(each) for node, each in runs.items()}
        order = sorted(nodes, key=lambda n: [(onset[n[:d]], n[:d]) for d in range(1, len(n) + 1)])
        self.runs: dict[OperatorPath, Runs] = {node: runs[node] for node in order}  # in hierarchy order

    @classmethod
    def annotated(cls, trace: Trace) -> Self:
        """The expert's. A row that is no example continues the run before it."""
        episodes, example = episodes_of(trace), trace.operator != NO_EXAMPLE
        shown = np.repeat(np.logical_or.reduceat(example, episodes.start), episodes.lengths)
        leaf = np.full(len(trace), len(trace.paths))
        if example.any():
            leaf[shown] = trace.operator[nearest_examples(example, episodes)][shown]
        return cls(episodes, (*trace.paths, ()), leaf, example)

    @classmethod
    def selected(cls, episodes: Runs, stacks: Sequence[OperatorPath]) -> Self:
        """An agent's, from its stack on each row."""
        codes: dict[OperatorPath, int] = {}
        leaf = np.array([codes.setdefault(stack, len(codes)) for stack in stacks], np.intp)
        return cls(episodes, tuple(codes), leaf, np.ones(len(leaf), bool))

    def under(self, node: OperatorPath) -> Mask:
        """For each leaf, whether it is `node` or below it."""
        return np.array([leaf[: len(node)] == node for leaf in self.leaves])

    def _runs_of(self, node: OperatorPath) -> Runs:
        inside = self.under(node)[self.leaf[self.segments.start]]
        joined = np.r_[False, inside[1:] & inside[:-1]] & ~self.opening[self.segments.start]
        return Runs(
            self.segments.start[inside & ~joined], self.segments.stop[inside & ~np.r_[joined[1:], False]]
        )

    def _onset(self, runs: Runs) -> int:
        return int((runs.start - self.episodes.start[self.episode[runs.start]]).min())
