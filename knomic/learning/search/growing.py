"""The growing of every tree. The caller says what a leaf holds, and how one is best split."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count
from math import inf
from typing import Generic, TypeVar

from knomic.learning.preparing.timeline import Indices, Mask

Question = TypeVar("Question")
Leaf = TypeVar("Leaf")


@dataclass
class Fork(Generic[Question, Leaf]):
    question: Question
    cost: float  # of asking
    passed: Tree[Question, Leaf]
    failed: Tree[Question, Leaf]
    rival: Question | None = None  # another that does as well

    @property
    def total(self) -> float:
        return self.cost + self.passed.cost + self.failed.cost


@dataclass
class Tree(Generic[Question, Leaf]):
    """The `leaf` and its `loss` stand for all that reaches this node, wherever it has no fork."""

    leaf: Leaf
    loss: float
    fork: Fork[Question, Leaf] | None = None

    @property
    def cost(self) -> float:
        return self.fork.total if self.fork else self.loss

    @property
    def size(self) -> int:
        """In leaves."""
        return sum(not each.fork for each in self.nodes())

    def nodes(self) -> Iterator[Tree[Question, Leaf]]:
        yield self
        if self.fork:
            yield from self.fork.passed.nodes()
            yield from self.fork.failed.nodes()

    def paths(self) -> Iterator[tuple[tuple[tuple[Question, bool], ...], Tree[Question, Leaf]]]:
        """Each leaf, with the questions that lead to it and their answers."""
        if not (fork := self.fork):
            yield (), self
            return
        for side, answer in ((fork.passed, True), (fork.failed, False)):
            yield from ((((fork.question, answer), *below), leaf) for below, leaf in side.paths())

    def routed(
        self, rows: Indices, passes: Callable[[Question, Indices], Mask]
    ) -> Iterator[tuple[Tree[Question, Leaf], Indices]]:
        """The leaves, each with the rows that reach it. Some that none reach are left out."""
        if not (fork := self.fork):
            yield self, rows
        elif len(rows):
            passed = passes(fork.question, rows)
            yield from fork.passed.routed(rows[passed], passes)
            yield from fork.failed.routed(rows[~passed], passes)

    def prune(self, alike: Callable[[Leaf, Leaf], bool]) -> None:
        """Drop the forks that do not pay, and those between two leaves that are alike."""
        if fork := self.fork:
            fork.passed.prune(alike)
            fork.failed.prune(alike)
            idle = not (fork.passed.fork or fork.failed.fork) and alike(fork.passed.leaf, fork.failed.leaf)
            if idle or fork.total >= self.loss:
                self.fork = None


def grow(
    trees: Sequence[Tree[Question, Leaf]],
    split: Callable[[Tree[Question, Leaf]], Fork[Question, Leaf] | None],
    most_forks: float = inf,
    urgency: Callable[[Tree[Question, Leaf]], float] = lambda each: each.loss,
    patience: int = 1,
) -> None:
    """Split the most urgent leaf of any, until the new forks run out or `patience` in a row do not pay."""
    waiting: list[tuple[float, int, Tree[Question, Leaf]]] = []
    order, unpaid = count(), 0

    def enqueue(tree: Tree[Question, Leaf]) -> None:
        for _, leaf in tree.paths():
            heappush(waiting, (-urgency(leaf), next(order), leaf))

    for tree in trees:
        enqueue(tree)
    while waiting and most_forks > 0 and unpaid < patience:
        node = heappop(waiting)[2]
        if fork := split(node):
            node.fork, most_forks = fork, most_forks - 1
            unpaid = 0 if fork.total < node.loss else unpaid + 1
            enqueue(node)
