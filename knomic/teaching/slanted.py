"""A tree whose tests are weighted sums or flags. Its leaves are choices, or linear laws within limits.

Each node is refitted in turn to the examples on which it makes a difference, so an early split can move
once its branches have grown.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices, Mask

_RIDGE, _FAINT = 1e-6, 0.02  # of the examples' weight; of the largest weight, below which one is dropped
_MOST_STEPS, _TURNS, _STUMPS = 12, 3, 2
_LEAST_EXAMPLES = 4  # on each side of a split
_WORTHWHILE = 0.0003  # the share of all the examples that a split must put right


@dataclass
class Node:
    """Examples whose weighted sum is negative take the first of the `sides`. A choice has a single weight.

    If it tests a `flag` instead, those without that flag take the first.
    """

    weights: Floats
    sides: tuple["Node", ...] = ()
    flag: int | None = None

    def become(self, other: "Node") -> None:
        self.weights, self.sides, self.flag = other.weights, other.sides, other.flag


class SlantedTree:
    """`design` has a standardised row for each example, and ends in a column of ones.

    `flags` has a row for each yes-or-no question about the examples.
    """

    def __init__(self, design: Floats, flags: Mask, values: Floats, numeric: bool) -> None:
        self._design, self._flags, self._values, self.numeric = design, flags, values, numeric
        self.limits = float(values.min()), float(values.max())
        self._all = np.arange(len(values))
        self.root = self._leaf(self._all)
        self._least_saving = _WORTHWHILE * len(values) * (values.var() / 4 if numeric else 1)

    @property
    def size(self) -> int:
        return len(list(self._leaves(self.root, self._all)))

    @property
    def distance(self) -> float:
        """The sum of its squared errors, with choices taken for numbers."""
        if self.numeric:
            return float(self._losses(self.root, self._all).sum())
        leaves = self._leaves(self.root, self._all)
        return float(sum(((self._values[own] - leaf.weights[0]) ** 2).sum() for leaf, own in leaves))

    def offers(self, leaves: int) -> list[tuple[float, Node, Node]]:
        """The best splits within so many leaves: what each is worth, its leaf, and what that would become."""
        if (room := leaves - self.size) <= 0:
            return []
        splits = ((*self._split(leaf, own), leaf) for leaf, own in self._leaves(self.root, self._all))
        offers = [(saving / self._least_saving, leaf, split) for saving, split, leaf in splits if saving]
        return sorted((each for each in offers if each[0] > 1), key=lambda each: -each[0])[:room]

    def refit(self) -> None:
        for _ in range(_TURNS):
            self._refit(self.root, self._all)

    def _leaves(self, node: Node, examples: Indices) -> Iterator[tuple[Node, Indices]]:
        if not node.sides:
            yield node, examples
        for side, own in zip(node.sides, self._parted(node, examples), strict=False):
            yield from self._leaves(side, own)

    def _parted(self, node: Node, examples: Indices) -> tuple[Indices, ...]:
        if not node.sides:
            return ()
        slanted = node.flag is None
        above = self._design[examples] @ node.weights >= 0 if slanted else self._flags[node.flag, examples]
        return examples[~above], examples[above]

    def _errors(self, leaf: Node, examples: Indices) -> Floats:
        if not self.numeric:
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
        if self.numeric:
            return Node(_fitted(self._design[examples], values, np.ones(len(values)), self.limits))
        choices, counts = np.unique(values, return_counts=True)
        return Node(choices[[counts.argmax()]])

    def _refit(self, node: Node, examples: Indices) -> None:
        """A test that no longer parts anything gives way to the side that is left."""
        before, weights = self._losses(node, examples).sum(), node.weights
        if not node.sides:
            node.weights = self._leaf(examples).weights
        elif (
            node.flag is None
            and (gains := np.subtract(*(self._losses(side, examples) for side in node.sides))).any()
        ):
            cared = gains != 0
            design = self._design[examples[cared]]
            node.weights = _fitted(design, np.sign(gains[cared]), np.abs(gains[cared]), (-1, 1))
        if self._losses(node, examples).sum() > before:
            node.weights = weights
        parts = [pair for pair in zip(node.sides, self._parted(node, examples), strict=True) if len(pair[1])]
        for side, own in parts:
            self._refit(side, own)
        if len(parts) == 1:
            node.become(parts[0][0])

    def _split(self, leaf: Node, examples: Indices) -> tuple[float, Node]:
        """The best that is found, and the loss that it saves."""
        loss, best = self._losses(leaf, examples).sum(), (0.0, leaf)
        for above, flag in self._partitions(leaf, examples) if loss > self._least_saving else ():
            if _LEAST_EXAMPLES <= above.sum() <= len(above) - _LEAST_EXAMPLES:
                test = _fitted(self._design[examples], 2.0 * above - 1, np.ones(len(above)), (-1, 1))
                node = Node(test, (self._leaf(examples[~above]), self._leaf(examples[above])), flag)
                for _ in range(_TURNS):
                    self._refit(node, examples)
                saving = float(loss - self._losses(node, examples).sum())
                best = max(best, (saving, node), key=lambda each: each[0])
        return best

    def _partitions(self, leaf: Node, examples: Indices) -> Iterator[tuple[Mask, int | None]]:
        """Where to start from: the direction of the errors, and flags or inputs that set those apart."""
        design, values, errors = self._design[examples], self._values[examples], self._errors(leaf, examples)
        if self.numeric:
            clues = np.linalg.qr(design)[0] * errors[:, None]  # each example's pull on the weights
            starts = [errors > 0]
        else:
            clues = np.asarray(values[:, None] == np.unique(values), float)
            starts = [values == each for each in np.unique(values[errors > 0])]
        flags = self._flags[:, examples]
        yield from ((flags[k], int(k)) for k in _most_telling(flags, clues))
        cuts = np.quantile(design, [0.15, 0.5, 0.85], axis=0)
        stumps = np.concatenate([design >= cut for cut in cuts], 1).T
        yield from ((each, None) for each in (*starts, *stumps[_most_telling(stumps, clues)]))


def grow(trees: Sequence[SlantedTree], leaves: int, tests: int | None = None) -> None:
    """Each to at most so many leaves, doubling them between refittings. The trees share the `tests`."""
    growing = list(trees)
    while growing:
        room = None if tests is None else tests - sum(each.size - 1 for each in trees)
        offers = [offer for each in growing for offer in each.offers(leaves)] if room != 0 else []
        sizes = {each: each.size for each in growing}
        for _, leaf, split in sorted(offers, key=lambda offer: -offer[0])[:room]:
            leaf.become(split)
        growing = [each for each in growing if each.size > sizes[each]]
        for each in growing:
            each.refit()
        growing = [each for each in growing if each.size > sizes[each]]


def _most_telling(parts: Mask, clues: Floats) -> Indices:
    sizes = parts.sum(axis=1)
    apart = ((parts @ (clues - clues.mean(axis=0))) ** 2).sum(axis=1) / (sizes * (len(clues) - sizes) + 1)
    return np.argsort(-apart, kind="stable")[:_STUMPS]


def _fitted(design: Floats, values: Floats, worth: Floats, limits: tuple[float, float]) -> Floats:
    """Least squares, in which a sum may pass a limit that its value is at. Faint weights are dropped."""
    weights = _solved(design, values, worth, limits)
    kept = np.append(np.abs(weights[:-1]) > _FAINT * np.abs(weights[:-1]).max(initial=0), True)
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
