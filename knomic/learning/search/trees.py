"""Small decision trees, whose leaves are mutually exclusive conjunctions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from heapq import heappop, heappush

import numpy as np

from knomic.learning import priors
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.search.boundaries import boundary_thresholds
from knomic.learning.search.peeling import Peeler
from knomic.learning.search.splits import Splitter
from knomic.learning.terms.algebra import Conjunction
from knomic.learning.terms.catalogue import Catalogue, opposite
from knomic.learning.terms.features import Features
from knomic.learning.terms.gauges import Test
from knomic.learning.terms.sides import as_shown
from knomic.program.logic import all_of, conjuncts
from knomic.program.terms import Compare, Const, Not, Term

_MOST_LEAVES, _MOST_SUMS, _SLIP_CHANCE = 48, 7, 0.05
_MOST_PEELED = 12  # labels
_MOST_WEIGHED = 5  # labels among which weighted sums may choose
_PATIENCE = 5  # splits in a row that do not pay, in the hope that later ones will

Peeling = Callable[[Peeler, Mask, Mask], Iterator[tuple[Test, ...]]]


@dataclass
class Node:
    moments: Indices
    label: int
    loss: float  # as a leaf, in nats
    test: Test | None = None
    rival: Test | None = None
    passed: Node | None = None
    failed: Node | None = None

    @property
    def cost(self) -> float:
        if self.test and self.passed and self.failed:
            return self.test.cost + self.passed.cost + self.failed.cost
        return self.loss

    @property
    def contrived(self) -> bool:
        """Whether it rests on a fitted constant, which can tell almost any few episodes apart."""
        return bool(self.test and self.test.threshold) or any(
            each.contrived for each in (self.passed, self.failed) if each
        )

    def prune(self) -> None:
        if self.passed and self.failed:
            self.passed.prune()
            self.failed.prune()
            same = not (self.passed.test or self.failed.test) and self.passed.label == self.failed.label
            if same or self.cost >= self.loss:
                self.test = self.rival = self.passed = self.failed = None

    def leaves(self, catalogue: Catalogue, above: Conjunction = ()) -> Iterator[tuple[Conjunction, Node]]:
        if self.test and self.passed and self.failed:
            yield from self.passed.leaves(catalogue, (*above, *conjuncts(self.test.condition)))
            yield from self.failed.leaves(catalogue, (*above, opposite(self.test.condition, catalogue)))
        else:
            yield tightened(above), self


def tightened(conditions: Conjunction) -> Conjunction:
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
        leaves = [leaf for _, leaf in plain.leaves(self._features.catalogue)]
        crisp = (
            len(leaves) <= len({leaf.label for leaf in leaves}) + 1 and sum(leaf.loss for leaf in leaves) < 15
        )
        if crisp or len(plain.moments) < 12 or self._right.any(axis=1).sum() > _MOST_WEIGHED:
            return plain
        return min(plain, self._grow(linear=True), key=lambda tree: tree.cost)

    def plain_tree(self) -> Node:
        """Grown a test at a time or, if that is cheaper, as a chain of rules."""
        tree = self._grow(linear=False)
        if not (tree.passed and tree.failed and (tree.passed.test or tree.failed.test)):
            return tree
        tree = min(tree, self._grow(linear=False, peeling=Peeler.rules), key=lambda each: each.cost)
        labels = [leaf.label for _, leaf in tree.leaves(self._features.catalogue)]
        if self._least_chance or not 2 < len(set(labels)) < len(labels):  # of two, one is an `and`
            return tree
        return min(tree, self._grow(linear=False, peeling=Peeler.alternatives), key=lambda each: each.cost)

    def prune(self, tree: Node) -> None:
        """By these weights, though it was grown with others."""
        waiting = [tree]
        for node in waiting:
            node.loss = self._leaf(node.moments).loss
            waiting += filter(None, (node.passed, node.failed))
        tree.prune()

    def _grow(self, linear: bool, peeling: Peeling | None = None) -> Node:
        root = self._leaf(np.flatnonzero(self._right.any(axis=0) & (self._weights > 0)))
        waiting, count, patience = [(-root.loss, 0, root)], 1, _PATIENCE
        while waiting and count < 2 * _MOST_LEAVES - 1 and patience:
            node = heappop(waiting)[2]
            if node.loss > self._features.catalogue.naming_cost:
                children = self._peel(node, peeling) if peeling else []
                if peeling and not children and node is root:
                    break
                for child in children or self._split(node, linear and count < 2 * _MOST_SUMS):
                    heappush(waiting, (-child.loss, count, child))
                    count += 1
                patience = _PATIENCE if node.cost < node.loss else patience - bool(node.test)
        root.prune()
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
        return Node(moments, labels[0] if labels else 0, loss)

    def _peel(self, node: Node, peeling: Peeling) -> list[Node]:
        """Take off moments of one label alone, by the rule that leaves the least cost."""
        right, weights = (
            self._right[self._needed(node.moments)[0]][:, node.moments],
            self._weights[node.moments],
        )
        peeler, frame = (
            Peeler(self._features, node.moments, weights, bool(self._least_chance)),
            self._features.frame,
        )
        sure = (right.sum(axis=0) == 1) & (weights > 0.5 * np.median(weights))
        rules = [
            rule
            for label in right[:_MOST_PEELED]
            if (label & sure).any() and not label.all()
            for rule in peeling(peeler, label & sure, ~label)
        ]
        options = []
        for rule in rules:
            shown = all_of(*(self._as_shown(each, node).condition for each in rule))
            cost = sum(each.cost for each in rule) + priors.CLAUSE * (len(rule) - 1)
            test = Test(shown, cost, next((each.threshold for each in rule if each.threshold), None))
            passes = frame[node.moments].truth((shown,))
            passed, failed = self._leaf(node.moments[passes]), self._leaf(node.moments[~passes])
            if passes.any() and passed.loss + failed.loss + cost < node.loss:
                options.append((test, passed, failed))
        if not options:
            return []
        partly = peeling is Peeler.alternatives
        node.test, node.passed, node.failed = min(
            options, key=lambda each: each[0].cost + each[1].loss + partly * each[2].loss
        )
        return [node.passed, node.failed]

    def _split(self, node: Node, linear: bool) -> list[Node]:
        right = self._right[self._needed(node.moments)[0]][:, node.moments]
        clear = right.sum(axis=0) == 1
        moments, classes = node.moments[clear], right[:, clear]
        if len(moments) < 2:
            return []
        weights = self._weights[moments]
        splitter = Splitter(
            self._features,
            moments,
            classes[: 1 if len(classes) == 2 else 6].astype(float),
            weights,
            node.loss,
        )
        tests = splitter.shortlist()
        if linear and node.loss > 15:
            for inside in classes[: 1 if len(classes) == 2 else 3]:
                for threshold in boundary_thresholds(
                    self._features, moments, inside, weights / weights.max()
                ):
                    tests += splitter.tuned(threshold)

        frame, options = self._features.frame[node.moments], []
        for test in tests:
            passes = frame.truth((test.condition,))
            if passes.any() and not passes.all():
                passed, failed = self._leaf(node.moments[passes]), self._leaf(node.moments[~passes])
                options.append((passed.loss + failed.loss + test.cost, test, passed, failed))
        options.sort(key=lambda option: option[0])
        if not options or options[0][0] > node.loss + options[0][1].cost * 0.6:
            return []
        best, test, node.passed, node.failed = options[0]
        node.test = self._as_shown(test, node)
        node.rival = next(
            (
                self._as_shown(each, node)
                for cost, each, *_ in options[1:]
                if cost < best + 2 and each.differs(test)
            ),
            None,
        )
        return [node.passed, node.failed]

    def _as_shown(self, test: Test, node: Node) -> Test:
        frame = self._features.frame[node.moments]
        return replace(test, condition=as_shown(test.condition, frame, self._features.catalogue))
