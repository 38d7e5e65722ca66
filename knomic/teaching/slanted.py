"""A tree whose tests are weighted sums. Its leaves are choices, or linear laws within limits.

Each node is refitted in turn to the examples on which it makes a difference, so an early split can move
once its branches have grown.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices, Mask

_RIDGE, _FAINT = 1e-6, 0.02  # of the examples' weight; of the largest weight, below which one is dropped
_MOST_STEPS, _TURNS, _STUMPS = 12, 3, 2
_LEAST_EXAMPLES = 4  # on each side of a split
_WORTHWHILE = 0.0003  # the share of all the examples that a split must put right


@dataclass
class Node:
    """Examples whose weighted sum is negative take the first of the `sides`. A choice has a single weight."""

    weights: Floats
    sides: tuple["Node", ...] = ()


class SlantedTree:
    """`design` has a standardised row for each example, and ends in a column of ones."""

    def __init__(self, design: Floats, values: Floats, numeric: bool) -> None:
        self._design, self._values, self._numeric = design, values, numeric
        self.limits = float(values.min()), float(values.max())
        self._all = np.arange(len(values))
        self.root = self._leaf(self._all)
        self._least_saving = _WORTHWHILE * len(values) * (values.var() / 4 if numeric else 1)

    def grow(self, leaves: int) -> None:
        """To at most so many leaves, doubling them between refittings."""
        count = 1
        while count < leaves:
            offers = sorted(
                ((*self._split(node, own), node) for node, own in self._leaves(self.root, self._all)),
                key=lambda offer: -offer[0],
            )
            taken = [each for each in offers[: leaves - count] if each[0] > self._least_saving]
            for _, split, node in taken:
                node.weights, node.sides = split.weights, split.sides
            for _ in range(_TURNS):
                self._refit(self.root, self._all)
            if (grown := len(list(self._leaves(self.root, self._all)))) <= count:
                return
            count = grown

    def _leaves(self, node: Node, examples: Indices) -> Iterator[tuple[Node, Indices]]:
        if not node.sides:
            yield node, examples
        for side, own in zip(node.sides, self._parted(node, examples), strict=False):
            yield from self._leaves(side, own)

    def _parted(self, node: Node, examples: Indices) -> tuple[Indices, ...]:
        above = self._design[examples] @ node.weights >= 0 if node.sides else None
        return () if above is None else (examples[~above], examples[above])

    def _errors(self, leaf: Node, examples: Indices) -> Floats:
        if not self._numeric:
            return np.asarray(self._values[examples] != leaf.weights[0], float)
        return np.asarray(
            self._values[examples] - np.clip(self._design[examples] @ leaf.weights, *self.limits)
        )

    def _losses(self, node: Node, examples: Indices) -> Floats:
        losses = np.zeros(len(self._values))
        for leaf, own in self._leaves(node, examples):
            losses[own] = self._errors(leaf, own) ** 2
        return losses[examples]

    def _leaf(self, examples: Indices) -> Node:
        values = self._values[examples]
        if self._numeric:
            return Node(_fitted(self._design[examples], values, np.ones(len(values)), self.limits))
        choices, counts = np.unique(values, return_counts=True)
        return Node(choices[[counts.argmax()]])

    def _refit(self, node: Node, examples: Indices) -> None:
        """A test that no longer parts anything gives way to the side that is left."""
        before, weights = self._losses(node, examples).sum(), node.weights
        if not node.sides:
            node.weights = self._leaf(examples).weights
        elif (gains := np.subtract(*(self._losses(side, examples) for side in node.sides))).any():
            cared = gains != 0
            design = self._design[examples[cared]]
            node.weights = _fitted(design, np.sign(gains[cared]), np.abs(gains[cared]), (-1, 1))
        if self._losses(node, examples).sum() > before:
            node.weights = weights
        parts = [pair for pair in zip(node.sides, self._parted(node, examples), strict=True) if len(pair[1])]
        for side, own in parts:
            self._refit(side, own)
        if len(parts) == 1:
            node.weights, node.sides = parts[0][0].weights, parts[0][0].sides

    def _split(self, leaf: Node, examples: Indices) -> tuple[float, Node]:
        """The best that is found, and the loss that it saves."""
        loss, best = self._losses(leaf, examples).sum(), (0.0, leaf)
        for above in self._partitions(leaf, examples) if loss > self._least_saving else ():
            if _LEAST_EXAMPLES <= above.sum() <= len(above) - _LEAST_EXAMPLES:
                test = _fitted(self._design[examples], 2.0 * above - 1, np.ones(len(above)), (-1, 1))
                node = Node(test, (self._leaf(examples[~above]), self._leaf(examples[above])))
                for _ in range(_TURNS):
                    self._refit(node, examples)
                saving = float(loss - self._losses(node, examples).sum())
                best = max(best, (saving, node), key=lambda each: each[0])
        return best

    def _partitions(self, leaf: Node, examples: Indices) -> Iterator[Mask]:
        """Where to start from: the direction of the errors, and single inputs that set those apart."""
        design, values, errors = self._design[examples], self._values[examples], self._errors(leaf, examples)
        if self._numeric:
            yield errors > 0
            clues = np.linalg.qr(design)[0] * errors[:, None]  # each example's pull on the weights
        else:
            clues = np.asarray(values[:, None] == np.unique(values), float)
            yield from (values == each for each in np.unique(values[errors > 0]))
        stumps = np.concatenate(
            [design >= cut for cut in np.quantile(design, [0.15, 0.5, 0.85], axis=0)], 1
        ).T
        sizes = stumps.sum(axis=1)
        apart = ((stumps @ (clues - clues.mean(axis=0))) ** 2).sum(axis=1) / (
            sizes * (len(errors) - sizes) + 1
        )
        yield from stumps[np.argsort(-apart, kind="stable")[:_STUMPS]]


def _fitted(design: Floats, values: Floats, worth: Floats, limits: tuple[float, float]) -> Floats:
    """Least squares, in which a sum may pass a limit that its value is at. Faint weights are dropped."""
    weights = _solved(design, values, worth, limits)
    kept = np.append(np.abs(weights[:-1]) > _FAINT * np.abs(weights[:-1]).max(), True)
    if not kept.all():
        weights[~kept], weights[kept] = 0, _solved(design[:, kept], values, worth, limits)
    return weights


def _solved(design: Floats, values: Floats, worth: Floats, limits: tuple[float, float]) -> Floats:
    """Newton's method, each step on the examples that are not safely past their limit."""
    ridge = np.append(np.full(design.shape[1] - 1, _RIDGE), _RIDGE**2) * worth.sum()
    beyond = np.select([values <= limits[0], values >= limits[1]], [-1, 1], 0)

    def loss(weights: Floats) -> float:
        errors = design @ weights - values
        return float(worth @ (errors * (errors * beyond <= 0)) ** 2 + ridge @ weights**2)

    weights = np.zeros(design.shape[1])
    for _ in range(_MOST_STEPS):
        weighed = design.T * (worth * ((design @ weights - values) * beyond <= 0))
        step = np.linalg.solve(weighed @ design + np.diag(ridge), weighed @ values) - weights
        better = min((weights + share * step for share in (1, 0.3)), key=loss)
        if loss(better) >= 0.99 * loss(weights):
            return min(better, weights, key=loss)
        weights = better
    return weights
