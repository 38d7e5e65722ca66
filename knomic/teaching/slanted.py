"""A tree whose tests are weighted sums or flags. Its leaves are choices, or linear laws within limits.

Each node is refitted in turn to the examples on which it makes a difference, so an early split can move
once its branches have grown.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.search.growing import Fork, Tree, grow

_RIDGE, _FAINT = 1e-6, 0.02  # of the examples' weight; of the largest weight, below which one is dropped
_MOST_STEPS, _TURNS, _STUMPS = 12, 3, 2
_PROGRESS, _SHORT_STEP = 0.99, 0.3  # the most loss that a step may leave; of a step that leaves more
_LEAST_EXAMPLES = 4  # on each side of a split
_WORTHWHILE = 0.0003  # the share of all the examples that a split must put right


class Slant(NamedTuple):
    """A test, which the examples pass whose weighted sum is not negative."""

    weights: Floats


class Patch(NamedTuple):
    """A leaf of a `tree`, with its `examples`. A choice has a single weight."""

    tree: "SlantedTree"
    examples: Indices
    weights: Floats


Test: TypeAlias = Slant | int  # or the place of a flag
Branch: TypeAlias = Tree[Test, Patch]


class SlantedTree:
    """`design` has a standardised row for each example, and ends in a column of ones.

    `flags` has a row for each yes-or-no question about the examples. The unit of loss is the price of a test.
    """

    def __init__(self, design: Floats, flags: Mask, values: Floats, numeric: bool) -> None:
        self._design, self._flags, self._values, self.numeric = design, flags, values, numeric
        self.limits = float(values.min()), float(values.max())
        self._price = _WORTHWHILE * len(values) * (values.var() / 4 if numeric else 1) or 1.0
        self.root = self._leaf(np.arange(len(values)))

    @property
    def distance(self) -> float:
        """The sum of its squared errors, with choices taken for numbers."""
        ends = [end for _, end in self.root.paths()]
        if self.numeric:
            return float(self._price * sum(each.loss for each in ends))
        return float(sum(((self._values[e.leaf.examples] - e.leaf.weights[0]) ** 2).sum() for e in ends))

    def split(self, end: Branch) -> Fork[Test, Patch] | None:
        """The best fork that is found for a leaf, if it is worth its price."""
        examples, best = end.leaf.examples, end
        for above, flag in self._partitions(end.leaf) if end.loss > 1 else ():
            if _LEAST_EXAMPLES <= above.sum() <= len(above) - _LEAST_EXAMPLES:
                test = self._slant(examples, 2.0 * above - 1) if flag is None else flag
                sides = self._leaf(examples[above]), self._leaf(examples[~above])
                forked = Tree(end.leaf, end.loss, Fork(test, 1.0, *sides))
                self.refit(forked)
                best = min(best, forked, key=lambda each: each.cost)
        return best.fork

    def refit(self, branch: Branch) -> None:
        for _ in range(_TURNS):
            self._refit(branch, branch.leaf.examples)

    def _refit(self, branch: Branch, examples: Indices) -> None:
        """A test that no longer parts anything gives way to the side that is left."""
        if not (fork := branch.fork):
            old, new = self._leaf(examples, branch.leaf.weights), self._leaf(examples)
            better = new if new.loss <= old.loss else old
            branch.leaf, branch.loss = better.leaf, better.loss
            return
        if isinstance(fork.question, Slant):
            gains = self._losses(fork.failed, examples) - self._losses(fork.passed, examples)
            if (cared := gains != 0).any():
                tests = self._slant(examples[cared], gains[cared]), fork.question
                fork.question = max(tests, key=lambda test: gains @ self._passes(test, examples))
        passes = self._passes(fork.question, examples)
        parts = (fork.passed, examples[passes]), (fork.failed, examples[~passes])
        for side, own in parts:
            if len(own):
                self._refit(side, own)
            if len(own) == len(examples):
                branch.leaf, branch.loss, branch.fork = side.leaf, side.loss, side.fork
        branch.leaf = branch.leaf._replace(examples=examples)

    def _slant(self, examples: Indices, gains: Floats) -> Slant:
        """A test to be passed by the examples that gain from it, each as much as it has at stake."""
        return Slant(_fitted(self._design[examples], np.sign(gains), np.abs(gains), (-1, 1)))

    def _leaf(self, examples: Indices, weights: Floats | None = None) -> Branch:
        """With no `weights`, it is fitted."""
        values = self._values[examples]
        if weights is None and self.numeric:
            weights = _fitted(self._design[examples], values, np.ones(len(values)), self.limits)
        elif weights is None:
            choices, counts = np.unique(values, return_counts=True)
            weights = choices[[counts.argmax()]]
        loss = (self._errors(weights, examples) ** 2).sum() / self._price
        return Tree(Patch(self, examples, weights), float(loss))

    def _passes(self, test: Test, examples: Indices) -> Mask:
        return (
            self._design[examples] @ test.weights >= 0
            if isinstance(test, Slant)
            else self._flags[test, examples]
        )

    def _errors(self, weights: Floats, examples: Indices) -> Floats:
        if not self.numeric:
            return np.asarray(self._values[examples] != weights[0], float)
        return np.asarray(self._values[examples] - np.clip(self._design[examples] @ weights, *self.limits))

    def _losses(self, branch: Branch, examples: Indices) -> Floats:
        losses = np.zeros(len(examples))
        for end, places in branch.routed(
            np.arange(len(examples)), lambda test, own: self._passes(test, examples[own])
        ):
            losses[places] = self._errors(end.leaf.weights, examples[places]) ** 2
        return losses

    def _partitions(self, leaf: Patch) -> Iterator[tuple[Mask, int | None]]:
        """Where to start from: the direction of the errors, and flags or inputs that set those apart."""
        examples = leaf.examples
        design, values = self._design[examples], self._values[examples]
        errors = self._errors(leaf.weights, examples)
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


def extend(trees: Sequence[SlantedTree], tests: int) -> None:
    """Grow them until they have so many tests between them, if that pays, and then refit them."""
    roots = [each.root for each in trees]
    sizes = [each.size for each in roots]
    grow(roots, lambda end: end.leaf.tree.split(end), tests - sum(size - 1 for size in sizes))
    for tree, size in zip(trees, sizes, strict=True):
        if tree.root.size > size:
            tree.refit(tree.root)


def sizes_up_to(tests: int) -> list[int]:
    """The numbers of tests at which trees are refitted: 0, 1, 3, 7 and so on, and the last."""
    return [*((1 << doublings) - 1 for doublings in range(tests.bit_length())), tests]


def _most_telling(parts: Mask, clues: Floats) -> Indices:
    sizes = parts.sum(axis=1)
    apart = ((parts @ (clues - clues.mean(axis=0))) ** 2).sum(axis=1) / (sizes * (len(clues) - sizes) + 1)
    return np.argsort(-apart, kind="stable")[:_STUMPS]


def _fitted(design: Floats, values: Floats, worth: Floats, limits: tuple[float, float]) -> Floats:
    """Least squares, in which a sum may pass a limit that its value is at. Faint weights are dropped."""
    weights = _solved(design, values, worth, limits, np.zeros(design.shape[1]))
    kept = np.append(np.abs(weights[:-1]) > _FAINT * np.abs(weights[:-1]).max(initial=0), True)
    if not kept.all():
        weights[~kept], weights[kept] = 0, _solved(design[:, kept], values, worth, limits, weights[kept])
    return weights


def _solved(
    design: Floats, values: Floats, worth: Floats, limits: tuple[float, float], weights: Floats
) -> Floats:
    """Newton's method from `weights`, each step on the examples that are not safely past their limit."""
    ridge = np.append(np.full(design.shape[1] - 1, _RIDGE), _RIDGE**2) * worth.sum()
    beyond = (values >= limits[1]).astype(float) - (values <= limits[0])

    def tried(weights: Floats) -> tuple[float, Floats, Mask]:
        errors = design @ weights - values
        counted = errors * beyond <= 0
        return float(worth @ (errors * counted) ** 2 + ridge @ weights**2), weights, counted

    loss, weights, counted = tried(weights)
    for _ in range(_MOST_STEPS):
        rows = design[counted]
        weighed = rows.T * worth[counted]
        step = np.linalg.solve(weighed @ rows + np.diag(ridge), weighed @ values[counted]) - weights
        found = tried(weights + step)
        if found[0] >= _PROGRESS * loss:
            found = min(found, tried(weights + _SHORT_STEP * step), key=lambda each: each[0])
        if found[0] >= _PROGRESS * loss:
            return found[1] if found[0] <= loss else weights
        loss, weights, counted = found
    return weights
