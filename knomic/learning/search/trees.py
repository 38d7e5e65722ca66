"""Small decision trees, whose leaves are mutually exclusive conjunctions."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from knomic.learning import priors
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.search.boundaries import boundary_thresholds
from knomic.learning.search.growing import Fork, Leaf, Tree, grow
from knomic.learning.search.peeling import Peeler
from knomic.learning.search.splits import Splitter
from knomic.learning.terms.algebra import Conjunction
from knomic.learning.terms.catalogue import Catalogue, opposite
from knomic.learning.terms.features import Features
from knomic.learning.terms.frame import Frame
from knomic.learning.terms.gauges import Test
from knomic.learning.terms.sides import as_shown
from knomic.program.logic import all_of, conjuncts
from knomic.program.terms import Compare, Const, Not, Term

_MOST_LEAVES, _MOST_SUMS, _SLIP_CHANCE = 48, 7, 0.05
_MOST_PEELED = 12  # labels
_MOST_WEIGHED = 5  # labels among which weighted sums may choose
_PATIENCE = 5  # splits in a row that do not pay, in the hope that later ones will

Peeling = Callable[[Peeler, Mask, Mask], Iterator[tuple[Test, ...]]]


class Choice(NamedTuple):
    moments: Indices
    label: int


Node = Tree[Test, Choice]


def cases(tree: Tree[Test, Leaf], catalogue: Catalogue) -> Iterator[tuple[Conjunction, Leaf]]:
    """Each leaf, with all that holds on the way to it."""
    for path, node in tree.paths():
        sides = (
            conjuncts(t.condition) if passed else [opposite(t.condition, catalogue)] for t, passed in path
        )
        yield _tightened(tuple(chain.from_iterable(sides))), node.leaf


def is_contrived(tree: Node) -> bool:
    """Whether it rests on a fitted constant, which can tell almost any few episodes apart."""
    return any(each.fork and each.fork.question.threshold for each in tree.nodes())


def _tightened(conditions: Conjunction) -> Conjunction:
    """Without the tests of a term against a constant that a later, tighter one makes idle."""
    last: dict[object, Term] = {}
    for index, each in enumerate(conditions):
        match each:
            case Compare(left, "=", Const()):
                last = {key: test for key, test in last.items() if _constant_tested(test) != left}
                last[index] = each
            case Compare(left, relation, Const()) if relation != "!=":
                last[left, relation[0]] = each
            case _:
                last[index] = each
    return tuple(last.values())


def _constant_tested(condition: Term) -> Term | None:
    match condition:
        case Compare(left, _, Const()) | Not(Compare(left, _, Const())):
            return left
    return None


class Chooser:
    """Learns to pick, at each moment, one of the labels that are right for it.

    `right` has a row for each label. Of labels that do equally well, the first is preferred. With `slips`,
    a few exceptions are expected, and are no reason for a test.
    """

    def __init__(self, features: Features, right: Mask, weights: Floats, slips: bool) -> None:
        self._features, self._right, self._weights = features, right, weights
        self._least_chance = _SLIP_CHANCE * slips
        packed = np.ascontiguousarray(np.packbits(right, axis=0).T)
        _, firsts, self._pattern = np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], True, True)
        self._patterns = right[:, firsts]  # the sets of labels that are right together

    def tree(self) -> Node:
        """With single tests if they suffice, and else with weighted sums too if that is cheaper."""
        plain = self.plain_tree()
        leaves = [node for _, node in plain.paths()]
        crisp = len(leaves) <= len(set(_labels(plain))) + 1 and sum(each.loss for each in leaves) < 15
        if crisp or len(plain.leaf.moments) < 12 or self._right.any(axis=1).sum() > _MOST_WEIGHED:
            return plain
        return min(plain, self._grown(linear=True), key=lambda tree: tree.cost)

    def plain_tree(self) -> Node:
        """Grown a test at a time or, if that is cheaper, as a chain of rules."""
        if (tree := self._grown()).size <= 2:
            return tree
        tree = min(tree, self._grown(peel=self._by_rule), key=lambda each: each.cost)
        if self._least_chance or not 2 < len(set(_labels(tree))) < tree.size:  # of two, one is an `and`
            return tree
        return min(tree, self._grown(peel=self._by_alternative), key=lambda each: each.cost)

    def prune(self, tree: Node) -> None:
        """By these weights, though it was grown with others."""
        for node in tree.nodes():
            node.loss = self._leaf(node.leaf.moments).loss
        tree.prune(_alike)

    def _grown(
        self, linear: bool = False, peel: Callable[[Node], Fork[Test, Choice] | None] | None = None
    ) -> Node:
        root = self._leaf(np.flatnonzero(self._right.any(axis=0) & (self._weights > 0)))

        def split(node: Node) -> Fork[Test, Choice] | None:
            if node.loss <= self._features.catalogue.naming_cost:
                return None
            if peel and ((fork := peel(node)) or node is root):
                return fork
            return self._split(node, linear and root.size <= _MOST_SUMS)

        grow([root], split, _MOST_LEAVES - 1, patience=_PATIENCE)
        root.prune(_alike)
        return root

    def _needed(self, moments: Indices) -> tuple[list[int], list[float]]:
        """The fewest labels that serve the moments, greedily, and the weight that each takes."""
        right = self._patterns
        left = np.bincount(self._pattern[moments], self._weights[moments], right.shape[1])
        labels, shares = [], []
        while (most := (covered := right @ left).max()) > 0:
            labels.append(int(np.argmax(covered >= most * (1 - 1e-9))))
            shares.append(float(most))
            left[right[labels[-1]]] = 0
        return labels, shares

    def _leaf(self, moments: Indices) -> Node:
        labels, shares = self._needed(moments)
        loss = (
            -float(np.dot(shares, np.log(np.maximum(np.divide(shares, sum(shares)), self._least_chance))))
            if labels
            else 0.0
        )
        return Tree(Choice(moments, labels[0] if labels else 0), loss)

    def _by_rule(self, node: Node) -> Fork[Test, Choice] | None:
        """Take off all of one label. What is left matters little, since the next rule deals with it."""
        return min(self._peel(node, Peeler.rules), key=lambda e: e.cost + e.passed.loss, default=None)

    def _by_alternative(self, node: Node) -> Fork[Test, Choice] | None:
        return min(self._peel(node, Peeler.alternatives), key=lambda each: each.total, default=None)

    def _peel(self, node: Node, peeling: Peeling) -> list[Fork[Test, Choice]]:
        """The ways that pay to take off moments of one label alone."""
        moments = node.leaf.moments
        right, weights = self._right[self._needed(moments)[0]][:, moments], self._weights[moments]
        peeler, frame = (
            Peeler(self._features, moments, weights, bool(self._least_chance)),
            self._features.frame[moments],
        )
        sure = (right.sum(axis=0) == 1) & (weights > 0.5 * np.median(weights))
        rules = [
            rule
            for label in right[:_MOST_PEELED]
            if (label & sure).any() and not label.all()
            for rule in peeling(peeler, label & sure, ~label)
        ]
        tests = (
            Test(
                all_of(*(self._as_shown(each, frame).condition for each in rule)),
                sum(each.cost for each in rule) + priors.CLAUSE * (len(rule) - 1),
                next((each.threshold for each in rule if each.threshold), None),
            )
            for rule in rules
        )
        return [each for each in self._forks(moments, frame, tests) if each.total < node.loss]

    def _split(self, node: Node, linear: bool) -> Fork[Test, Choice] | None:
        moments = node.leaf.moments
        right = self._right[self._needed(moments)[0]][:, moments]
        clear = right.sum(axis=0) == 1
        sure, classes = moments[clear], right[:, clear]
        if len(sure) < 2:
            return None
        weights = self._weights[sure]
        targets = classes[: 1 if len(classes) == 2 else 6].astype(float)
        splitter = Splitter(self._features, sure, targets, weights, node.loss)
        tests = splitter.shortlist()
        if linear and node.loss > 15:
            for inside in classes[: 1 if len(classes) == 2 else 3]:
                for threshold in boundary_thresholds(self._features, sure, inside, weights / weights.max()):
                    tests += splitter.tuned(threshold)

        frame = self._features.frame[moments]
        forks = sorted(self._forks(moments, frame, tests), key=lambda each: each.total)
        if not forks or (best := forks[0]).total > node.loss + best.cost * 0.6:
            return None
        close = (each.question for each in forks[1:] if each.total < best.total + 2)
        rival = next((self._as_shown(each, frame) for each in close if each.differs(best.question)), None)
        return replace(best, question=self._as_shown(best.question, frame), rival=rival)

    def _forks(self, moments: Indices, frame: Frame, tests: Iterable[Test]) -> Iterator[Fork[Test, Choice]]:
        for test in tests:
            if (passes := frame.truth((test.condition,))).any() and not passes.all():
                yield Fork(test, test.cost, self._leaf(moments[passes]), self._leaf(moments[~passes]))

    def _as_shown(self, test: Test, frame: Frame) -> Test:
        return replace(test, condition=as_shown(test.condition, frame, self._features.catalogue))


def _labels(tree: Node) -> list[int]:
    return [node.leaf.label for _, node in tree.paths()]


def _alike(first: Choice, second: Choice) -> bool:
    return first.label == second.label
