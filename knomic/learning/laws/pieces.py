"""A model in pieces: single tests divide the moments, and each piece has a fitted model of its own."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.search.growing import Fork, Tree, grow
from knomic.learning.search.splits import Splitter
from knomic.learning.search.trees import cases
from knomic.learning.terms.algebra import Conjunction
from knomic.learning.terms.features import Features
from knomic.learning.terms.gauges import Test
from knomic.learning.terms.sides import as_shown

Model = TypeVar("Model")
LEAST_ROWS = 6
_PIECE_COST = 4.0


@dataclass(frozen=True)
class Piece(Generic[Model]):
    moments: Indices
    model: Model
    errors: Floats  # by moment
    cost: float


class Piecewise(ABC, Generic[Model]):
    """Splits the piece that errs most, for as long as that pays."""

    most_pieces: int

    def __init__(self, features: Features) -> None:
        self.features = features

    @abstractmethod
    def fit(self, moments: Indices, whole: Piece[Model] | None) -> Piece[Model]:
        """A model for some moments, which may be part of a `whole` that is already fitted."""

    @abstractmethod
    def clues(self, piece: Piece[Model]) -> Iterator[Floats]:
        """Quantities by moment, a row each, that a good split would set apart."""

    def worth_trying(self, piece: Piece[Model], splits: list[Mask]) -> list[int]:
        """Which of some ways to divide a piece to fit both sides of."""
        return list(range(len(splits)))

    def finished(self, piece: Piece[Model]) -> Piece[Model]:
        """A part that is not to be divided further."""
        return piece

    def pieces(self, moments: Indices) -> list[tuple[Conjunction, Piece[Model]]]:
        root = _leaf(self.fit(moments, None))
        grow([root], self._split, self.most_pieces - 1, lambda each: float(np.abs(each.leaf.errors).sum()))
        return [(when, self.finished(piece)) for when, piece in cases(root, self.features.catalogue)]

    def _split(self, node: Tree[Test, Piece[Model]]) -> Fork[Test, Piece[Model]] | None:
        piece = node.leaf
        count, tests = len(piece.moments), []
        for clue in self.clues(piece) if count >= 4 * LEAST_ROWS else ():
            shortlist = Splitter(self.features, piece.moments, clue, np.ones(count), count / 2).shortlist()
            tests += [*shortlist[:1], *[test for test in shortlist if test.threshold][:2]]
        tests += self.features.switches if tests else []
        frame, forks = self.features.frame[piece.moments], []
        truths = {test: frame.truth((test.condition,)) for test in tests}
        tests = [test for test, passes in truths.items() if LEAST_ROWS <= passes.sum() <= count - LEAST_ROWS]
        for test in (tests[k] for k in self.worth_trying(piece, [truths[each] for each in tests])):
            passed, failed = (_leaf(self.fit(piece.moments[e], piece)) for e in (truths[test], ~truths[test]))
            forks.append(Fork(test, test.cost + _PIECE_COST, passed, failed))
        if not forks or (best := min(forks, key=lambda each: each.total)).total >= piece.cost:
            return None
        shown = as_shown(best.question.condition, frame, self.features.catalogue)
        return replace(best, question=replace(best.question, condition=shown))


def _leaf(piece: Piece[Model]) -> Tree[Test, Piece[Model]]:
    return Tree(piece, piece.cost)
