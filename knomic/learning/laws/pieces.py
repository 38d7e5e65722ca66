"""A model in pieces: single tests divide the moments, and each piece has a fitted model of its own."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from heapq import heappop, heappush
from typing import Generic, TypeVar

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.search.splits import Splitter
from knomic.learning.search.trees import tightened
from knomic.learning.terms.algebra import Conjunction
from knomic.learning.terms.catalogue import opposite
from knomic.learning.terms.features import Features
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
        waiting: list[tuple[float, int, Conjunction, Piece[Model]]] = [(0.0, 0, (), self.fit(moments, None))]
        done: list[tuple[Conjunction, Piece[Model]]] = []
        count = 1
        while waiting:
            _, _, when, piece = heappop(waiting)
            halves = self._split(piece) if len(waiting) + len(done) + 2 <= self.most_pieces else []
            if not halves:
                done.append((tightened(when), self.finished(piece)))
            for test, half in halves:
                heappush(waiting, (-float(np.abs(half.errors).sum()), count := count + 1, when + test, half))
        return done

    def _split(self, piece: Piece[Model]) -> list[tuple[Conjunction, Piece[Model]]]:
        count, tests = len(piece.moments), []
        for clue in self.clues(piece) if count >= 4 * LEAST_ROWS else ():
            shortlist = Splitter(self.features, piece.moments, clue, np.ones(count), count / 2).shortlist()
            tests += [*shortlist[:1], *[test for test in shortlist if test.threshold][:2]]
        tests += self.features.switches if tests else []
        frame, best = self.features.frame[piece.moments], piece.cost
        halves: list[tuple[Conjunction, Piece[Model]]] = []
        truths = {test: frame.truth((test.condition,)) for test in tests}
        tests = [test for test, passes in truths.items() if LEAST_ROWS <= passes.sum() <= count - LEAST_ROWS]
        for test in (tests[k] for k in self.worth_trying(piece, [truths[each] for each in tests])):
            passed, failed = (self.fit(piece.moments[side], piece) for side in (truths[test], ~truths[test]))
            if (cost := passed.cost + failed.cost + test.cost + _PIECE_COST) < best:
                condition = as_shown(test.condition, frame, self.features.catalogue)
                otherwise = opposite(condition, self.features.catalogue)
                best, halves = cost, [((condition,), passed), ((otherwise,), failed)]
        return halves
