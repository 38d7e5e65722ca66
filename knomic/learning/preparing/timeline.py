"""A trace cut into the runs of each operator, at every level."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import OperatorPath
from knomic.learning.preparing.magnitudes import is_vast
from knomic.program.statements import IDLE, fork_depth
from knomic.traces.runs import OperatorRuns, episodes_of, nearest_examples
from knomic.traces.trace import NO_EXAMPLE, Series, Trace

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]
Mask: TypeAlias = NDArray[np.bool_]

MOST_SLIPS = 0.04
"""Lone departures on more of the steps than this are meant."""

FLAT: OperatorPath = ("act",)
"""The one operator of a trace that has no annotation."""


def spans(start: Indices, stop: Indices) -> tuple[Indices, Indices]:
    """Every row from each start to its stop, and the number of the span that it is in."""
    lengths = np.maximum(stop - start, 0)
    owner = np.repeat(np.arange(len(start)), lengths)
    return np.arange(len(owner)) + (start - np.cumsum(lengths) + lengths)[owner], owner


class Timeline(OperatorRuns):
    """The runs that are learned from. A parent's stretches with no sub-operator are runs of IDLE."""

    def __init__(self, trace: Trace, leaves: tuple[OperatorPath, ...], leaf: Indices, example: Mask) -> None:
        super().__init__(episodes_of(trace), leaves, leaf, example)
        self.trace = trace
        self.vast = {name for name, series in trace.inputs.items() if is_vast(series)}
        self.blurred = np.zeros(len(leaf) + 1, bool)  # switches whose exact row is unknown
        self.shift_chances: Floats | None = None  # for each switch, of its being on each row around its own
        self.drift = 0  # how many rows off the annotations were seen to be
        self.columns: dict[object, NDArray[Any]] = {}  # what has been worked out for every row

    @cached_property
    def commands(self) -> Mapping[str, Series]:
        """The actions as they were meant. A sloppy expert's lone departure from a steady value is a slip."""
        if not self.drift:
            return self.trace.actions
        return {
            name: replace(each, data=self._steadied(each.data)) for name, each in self.trace.actions.items()
        }

    def _steadied(self, data: Floats) -> Floats:
        meant, inside = data.copy(), ~(self.opening[1:-2] | self.opening[2:-1])
        lone = (data[:-2] == data[2:]) & (data[1:-1] != data[2:]) & inside
        lone &= ~(self.switch[1:-2] & self.switch[2:-1])  # an operator may last one step
        lone &= ~(
            np.r_[False, lone[:-1]] & (data[1:-1] == np.r_[data[3:], np.nan])
        )  # a slip just after a change
        leaf = self.leaf[1:-1]
        expected = MOST_SLIPS * np.bincount(leaf)
        lone &= (np.bincount(leaf, lone) < expected + 2 * expected**0.5 + 2)[leaf]  # more are its pulses
        if lone.mean() < MOST_SLIPS:
            meant[1:-1][lone] = data[2:][lone]
        return meant

    @classmethod
    def of(cls, trace: Trace) -> Timeline:
        example = trace.operator != NO_EXAMPLE
        episodes = episodes_of(trace)
        named = np.array([*map(bool, trace.paths), False])[trace.operator]
        if not example.any():
            raise KnomicError("There is nothing to learn from: every row is marked '-'.")
        if not named.any():
            return cls(trace, (FLAT,), np.zeros(len(trace), np.intp), example)
        example &= np.repeat(np.logical_or.reduceat(named, episodes.start), episodes.lengths)
        codes = trace.operator[nearest_examples(example, episodes)]
        used = np.flatnonzero(np.bincount(codes))
        paths = [trace.paths[code] for code in used]
        parents = {path[:depth] for path in paths for depth in range(len(path))}
        leaves = tuple((*path, IDLE) if path in parents else path for path in paths)
        return cls(trace, leaves, np.searchsorted(used, codes), example)

    @property
    def unannotated(self) -> tuple[str, ...]:
        """The episodes that are no example only because they lack the annotation which others have."""
        starts = self.episodes.start
        offered, used = (
            np.logical_or.reduceat(each, starts) for each in (self.trace.operator != NO_EXAMPLE, self.example)
        )
        return tuple(sorted(self.trace.episodes[k].name for k in np.flatnonzero(offered & ~used)))

    def whereabouts(self, rows: Indices, reach: int) -> Floats:
        """For what happened at each row, the chance that it really was on each row within `reach` of it."""
        shifts = np.arange(-reach, reach + 1)
        chances = np.where(self.blurred[rows, None], np.abs(shifts) <= self.drift, shifts == 0).astype(float)
        if (known := self.shift_chances) is not None:
            at = self.switch[rows]
            padded = np.pad(known[np.searchsorted(self._switches, rows[at])], ((0, 0), (reach, reach)))
            chances[at] = padded[:, padded.shape[1] // 2 + shifts]
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))

    @cached_property
    def in_doubt(self) -> Mask:
        """The rows that may be another operator's, since a switch near them is blurred."""
        near = np.flatnonzero(self.blurred)[:, None] + np.arange(-self.drift, self.drift)
        return np.isin(np.arange(len(self.leaf)), near)

    @cached_property
    def _switches(self) -> Indices:
        return np.flatnonzero(self.switch)

    def moved(self, switches: Indices, to: Indices) -> Timeline:
        """With some switches on other rows, as far as every run can keep at least one."""
        old = np.append(self.segments.start, len(self.leaf))
        bounds = old.copy()
        bounds[np.searchsorted(old, switches)] = to
        while (squeezed := np.flatnonzero(np.diff(bounds) < 1)).size:
            bounds[np.r_[squeezed, squeezed + 1]] = old[np.r_[squeezed, squeezed + 1]]
        leaf = np.repeat(self.leaf[self.segments.start], np.diff(bounds))
        return Timeline(self.trace, self.leaves, leaf, self.example)

    def children(self, node: OperatorPath) -> list[OperatorPath]:
        return [each for each in self.runs if each and each[:-1] == node]

    def at(self, rows: Indices, depth: int) -> list[OperatorPath]:
        """The operator that runs on each row, down to `depth`."""
        return [self.leaves[leaf][:depth] for leaf in self.leaf[rows].tolist()]

    def destinations(self, rows: Indices) -> list[OperatorPath]:
        """The highest operator that starts at each of these switches."""
        pairs = zip(self.leaf[rows - 1].tolist(), self.leaf[rows].tolist(), strict=True)
        return [self.leaves[new][: fork_depth(self.leaves[old], self.leaves[new])] for old, new in pairs]

    def returns_to_source(self, node: OperatorPath) -> bool:
        """Whether an operator as a rule hands back to the sibling that it displaced."""
        runs = self.runs[node]
        runs = runs[self.switch[runs.start] & self.switch[runs.stop]]
        pairs = zip(self.at(runs.start - 1, len(node)), self.at(runs.stop, len(node)), strict=True)
        returns = [before == after for before, after in pairs if after[:-1] == node[:-1]]
        return bool(returns) and sum(returns) > 0.7 * len(returns)

    def revisits(self, parent: OperatorPath) -> int:
        """How often one of its sub-operators starts again within one of its runs."""
        visits = (
            np.searchsorted(self.runs[parent].start, self.runs[each].start, "right")
            for each in self.children(parent)
        )
        return sum(len(each) - len(set(each)) for each in visits)

    def neighbours(self, node: OperatorPath) -> tuple[list[OperatorPath], list[OperatorPath]]:
        """The operators seen just before `node` and just after it, down to its depth."""
        runs = self.runs[node]
        before = set(self.at(runs.start[self.switch[runs.start]] - 1, len(node)))
        after = set(self.at(runs.stop[self.switch[runs.stop]], len(node)))
        return [each for each in self.runs if each in before], [each for each in self.runs if each in after]


def spread(rows: NDArray[Any], most: int) -> NDArray[Any]:
    """At most so many of them, evenly apart."""
    return rows if len(rows) <= most else rows[np.linspace(0, len(rows) - 1, most).astype(np.intp)]
