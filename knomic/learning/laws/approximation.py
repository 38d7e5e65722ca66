"""For a number that no exact law gives: a clipped linear function, in as few pieces as will do."""

from collections.abc import Iterator
from math import log

import numpy as np

from knomic.learning.knowledge import Case
from knomic.learning.laws.exact import BOUNDS
from knomic.learning.laws.pieces import LEAST_ROWS, Piece, Piecewise
from knomic.learning.laws.regressors import LeastSquares, Regressors, linear_term
from knomic.learning.stages.timeline import Floats, Indices, Mask
from knomic.learning.terms.features import Features
from knomic.learning.terms.magnitudes import ordinary
from knomic.learning.terms.rounding import significant
from knomic.program.terms import Call, Const, Term

_MOST_TERMS = 8
_INDEPENDENCE = 0.4  # neighbouring steps err alike, so each is only so much of an example


class Approximation(Piecewise[Term]):
    most_pieces = 24

    def __init__(self, regressors: Regressors, features: Features, target: Floats) -> None:
        super().__init__(features)
        self._terms, self._costs, lagged = regressors.numeric
        self._design, self._target, self._finite = lagged.mean(axis=0), target, target[ordinary(target)]
        # Errors below this are not worth a rule. A late expert's own are larger.
        self._floor = max(float(self._finite.std()) * (0.01 if len(lagged) == 1 else 0.06), 1e-300)

    def cases(self, moments: Indices) -> list[Case]:
        moments = moments[ordinary(self._target)[moments]]
        return [Case(when, piece.model) for when, piece in self.pieces(moments)] if len(moments) else []

    def clues(self, piece: Piece[Term]) -> Iterator[Floats]:
        if np.abs(piece.errors).mean() > self._floor:
            yield from np.array([self._target[piece.moments], piece.errors, np.abs(piece.errors)])[:, None]

    def fit(self, moments: Indices, whole: Piece[Term] | None) -> Piece[Term]:
        """Terms are added while they pay, on the rows that are neither saturated nor far off."""
        target = self._target[moments]
        level = float(np.clip(self._rounded(float(np.median(target)), 4), target.min(), target.max()))
        best = Piece[Term](moments, Const(level), target - level, self._loss(target - level))
        free = (target > target.min()) & (target < target.max())
        design = self._design[:, moments]
        design = np.where(np.isfinite(design).all(axis=1, keepdims=True), design, 0.0)
        for _ in range(2):
            if free.sum() < LEAST_ROWS:
                break
            best = min([best, *self._linear(moments, design, free)], key=lambda piece: piece.cost)
            usual = np.abs(best.errors) <= 4 * np.median(np.abs(best.errors[free])) + self._floor
            if usual[free].all():
                break
            free &= usual
        return best

    def _rounded(self, number: float, places: int) -> float:
        """To so many digits, or to as many more as keep it within the errors that do not matter."""
        rounded = (significant(number, each) for each in range(places, 17))
        return next((each for each in rounded if abs(each - number) <= self._floor), number)

    def _loss(self, errors: Floats) -> float:
        return _INDEPENDENCE * len(errors) * log(float(np.abs(errors).mean()) + self._floor)

    def _linear(self, moments: Indices, design: Floats, free: Mask) -> Iterator[Piece[Term]]:
        """Fits to the `free` moments, with ever more terms."""
        target, cheapest = self._target[moments], np.inf
        squares, chosen = LeastSquares(design[:, free], target[free], self._costs), list[int]()
        for size in range(1, min(_MOST_TERMS, int(free.sum()) // 4) + 1):
            if size <= 2:
                chosen = squares.best(size)[0]
            elif (left := squares.left_after_adding(chosen)).min() < np.inf:
                chosen = [*chosen, int(left.argmin())]
            if not chosen:
                return
            gains = [significant(each, 4) for each in squares.solve(chosen)[0]]
            values = np.array(gains) @ design[chosen]
            offset = self._rounded(float(np.median((target - values)[free])), 6)
            errors = target - np.clip(values + offset, target.min(), target.max())
            cost = self._loss(errors) + self._costs[chosen].sum()
            if cost > cheapest + 10:
                return
            cheapest = min(cheapest, cost)
            law = linear_term(gains, [self._terms[k] for k in chosen], offset)
            yield Piece(moments, self._limited(law, target), errors, cost)

    def _limited(self, law: Term, target: Floats) -> Term:
        """A value that keeps coming back is a limit. Any other is only as far as the examples went."""
        for function, side in BOUNDS:
            bound, widest = (side * (side * each).max() for each in (target, self._finite))
            held = [
                end for end, among in ((bound, target), (widest, self._finite)) if (among == end).sum() > 2
            ]
            limit = held[0] if held else self._rounded(widest + (widest - self._finite.mean()) / 2, 6)
            law = Call(function, (law, Const(float(limit))))
        return law
