"""For a number that no exact law gives: a formula within limits, in as few pieces as will do."""

from collections.abc import Iterator

import numpy as np

from knomic.learning.knowledge import Case
from knomic.learning.laws.curves import Curve, Curves
from knomic.learning.laws.pieces import Piece, Piecewise
from knomic.learning.laws.scoring import error_cost
from knomic.learning.laws.shaping import BOUNDS
from knomic.learning.laws.targets import nearest
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.terms.features import Features
from knomic.learning.terms.rounding import digits, gain_cost, roundest
from knomic.program.terms import Call, Const, Term

_MOST_TRIED = 2  # tests for which both sides are fitted
_PLAIN_DIGITS = 4  # of a limit that only one demonstration stays at
_MOST_EVIDENCE = 60  # steps of each demonstration that count, so that a long one buys no needless pieces

Model = tuple[Term, Curve | None]
"""A law, and the curve that it keeps within limits, unless it is a constant."""


class Approximation(Piecewise[Model]):
    """The `features` are about the same moments as the curves."""

    most_pieces = 24

    def __init__(self, curves: Curves, features: Features) -> None:
        super().__init__(features)
        self._curves, self._target, self._frame = curves, curves.target, features.frame
        self._echoes = self._target.regressors.echoes
        self._finite = self._target.values[self._target.ordinary]
        self._weight = min(1.0, _MOST_EVIDENCE * len(np.unique(self._frame.first)) / len(self._frame))

    def cases(self, moments: Indices) -> list[Case]:
        moments = moments[self._target.ordinary[moments]]
        return [Case(when, piece.model[0]) for when, piece in self.pieces(moments)] if len(moments) else []

    def clues(self, piece: Piece[Model]) -> Iterator[Floats]:
        if np.abs(piece.errors).mean() > self._target.negligible:
            values = self._target.values[piece.moments]
            yield from np.array([values, piece.errors, np.abs(piece.errors)])[:, None]

    def worth_trying(self, piece: Piece[Model], splits: list[Mask]) -> list[int]:
        """Those after which other numbers in the same formula would do most good."""
        curve, moments = piece.model[1], piece.moments
        slopes = np.nan_to_num(self._curves.slopes(curve, moments)).T if curve else np.ones((len(moments), 1))

        def cost(passes: Mask) -> float:
            errors = piece.errors.copy()
            for side in (passes, ~passes):
                level = self._target.values[moments[side]]
                errors[side] -= slopes[side] @ np.linalg.lstsq(slopes[side], errors[side])[0]
                errors[side] = min(errors[side], level - np.median(level), key=lambda e: np.abs(e).sum())
            return self._loss(moments, errors)

        return sorted(range(len(splits)), key=lambda k: cost(splits[k]))[:_MOST_TRIED]

    def fit(self, moments: Indices, whole: Piece[Model] | None) -> Piece[Model]:
        curves, values = self._curves, self._target.values[moments]
        curve = curves.adapted(moments, whole.model[1]) if whole else curves.best(moments)
        if curve and not isinstance(curve.term, Const):
            return self._piece(moments, (self._limited(curve, moments), curve), curve.cost)
        level = float(np.clip(self._rounded(float(np.median(values))), values.min(), values.max()))
        return self._piece(moments, (Const(level), None), gain_cost(level))

    def finished(self, piece: Piece[Model]) -> Piece[Model]:
        if np.abs(piece.errors).max() <= self._target.slack:
            return piece
        return min(self.fit(piece.moments, None), piece, key=lambda each: each.cost)

    def _piece(self, moments: Indices, model: Model, cost: float) -> Piece[Model]:
        gaps = nearest(self._target.gaps(model[0])[:, moments])
        errors = np.nan_to_num(gaps, nan=np.ptp(self._finite), posinf=0, neginf=0)
        return Piece(moments, model, errors, cost + self._loss(moments, errors))

    def _loss(self, moments: Indices, errors: Floats) -> float:
        target = self._target
        return self._weight * error_cost(errors, self._frame.entry[moments], target.slack, target.negligible)

    def _rounded(self, number: float) -> float:
        return roundest(number - self._target.negligible / 2, number + self._target.negligible / 2)

    def _is_limit(self, value: float) -> bool:
        values, episode = self._target.values, self._frame.first
        at, known = episode[values == value], self.features.catalogue
        passed_on = (self._frame[values == value].inputs(known.numbers) == value).all(axis=1)
        if len(at) < 3 or (value and passed_on[~np.isin(known.numbers, [*self._echoes])].any()):
            return False
        plain = digits(value) <= _PLAIN_DIGITS and len(np.unique(values[episode == at[0]])) > 2
        return bool(np.ptp(at) > 0 or plain)

    def _limited(self, curve: Curve, moments: Indices) -> Term:
        """A value that keeps coming back is a limit. Any other is only as far as the examples went."""
        law, values = curve.term, self._target.values[moments]
        errors = nearest(self._target.gaps(law)[:, moments])
        for function, side in BOUNDS:
            if curve.exact and not (side * errors < -self._target.negligible).any():
                continue
            bound, widest = (side * (side * each).max() for each in (values, self._finite))
            held = [
                end
                for end, among in ((bound, values), (widest, self._finite))
                if (among == end).sum() > 2 and self._is_limit(end)
            ]
            margin = float(widest - self._finite.mean())
            limit = (
                held[0] if held else roundest(*sorted(float(widest) + share * margin for share in (0.5, 1.5)))
            )
            one_sided = side * widest <= 0 < side * limit  # as a pump is never run backwards
            law = Call(function, (law, Const(0.0 if one_sided else float(limit))))
        return law
