"""For a choice that no small tree explains: each option has a linear score, and the highest wins."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from knomic.learning.laws.pieces import Piece, Piecewise
from knomic.learning.preparing.timeline import Floats, Indices
from knomic.learning.terms.algebra import Conjunction, linear_term
from knomic.learning.terms.features import Features
from knomic.learning.terms.rounding import significant
from knomic.program.logic import flipped
from knomic.program.terms import Call, Compare, Const, Input, Term

MOST_OPTIONS = 6
_MOST_TERMS = 14
_WEIGHT_COST, _RIDGE = 1.0, 1e-3


@dataclass(frozen=True)
class _Scores:
    options: Indices  # the labels that occur
    terms: list[int]
    gains: Floats  # a row for each option but the first, which scores zero; the offset comes last


class ScoreContest(Piecewise[_Scores]):
    """Multinomial logistic regression, on inputs and their sizes that are added while they pay."""

    most_pieces = 10

    def __init__(self, features: Features, labels: Indices) -> None:
        super().__init__(features)
        known, self._labels = features.catalogue, labels
        usable = np.flatnonzero(features.varying & ~np.isin(known.numbers, list(known.sometimes_absent)))
        signed = usable[known.low[usable] * known.high[usable] < 0]
        self._terms: list[Term] = [Input(known.numbers[k]) for k in usable]
        self._terms += [Call("abs", (Input(known.numbers[k]),)) for k in signed]
        self._costs = 1 + known.doubt[np.r_[usable, signed]]
        values = np.concatenate([features.inputs[usable], np.abs(features.inputs[signed])])
        self._mean, self._spread = values.mean(axis=1), np.maximum(values.std(axis=1), 1e-300)
        self._design = np.vstack(
            [(values - self._mean[:, None]) / self._spread[:, None], np.ones(len(labels))]
        )

    def leaves(self, moments: Indices) -> tuple[list[tuple[Conjunction, int]], float]:
        """Mutually exclusive conditions, each with its label, and their cost."""
        pieces = self.pieces(moments)
        leaves = [
            ((*when, *wins), label) for when, piece in pieces for wins, label in self._contest(piece.model)
        ]
        return leaves, sum(piece.cost + 8 * bool(when) for when, piece in pieces)

    def clues(self, piece: Piece[_Scores]) -> Iterator[Floats]:
        if piece.errors.sum() > 4:
            yield piece.errors[None]
            # Each moment's pull on the weights. Where the pulls differ, other weights would do better.
            residuals, design = self._residuals(piece.moments, piece.model)[0], self._design[:, piece.moments]
            pulls = (residuals[1:, None] * design[[*piece.model.terms, -1]]).reshape(-1, len(piece.moments))
            yield np.linalg.qr(pulls.T)[0].T

    def fit(self, moments: Indices, whole: Piece[_Scores] | None) -> Piece[_Scores]:
        """With all the whole's terms. Those that do not pay are dropped once the pieces are settled."""
        options = np.flatnonzero(np.bincount(self._labels[moments]))
        plain = self._solved(moments, _Scores(options, [], np.zeros((len(options) - 1, 1))))
        if len(options) == 1:
            return plain
        if whole:
            scores = np.vstack([np.zeros(len(whole.model.terms) + 1), whole.model.gains])
            scores = scores[np.searchsorted(whole.model.options, options)]
            return self._solved(moments, _Scores(options, whole.model.terms, (scores[1:] - scores[0]) / 2))
        while (
            len(plain.model.terms) < _MOST_TERMS
            and (term := self._most_promising(moments, plain.model)) is not None
        ):
            gains = np.insert(plain.model.gains, -1, 0.0, axis=1)
            plain = self._solved(moments, _Scores(options, [*plain.model.terms, term], gains))
        return plain

    def finished(self, piece: Piece[_Scores]) -> Piece[_Scores]:
        for term in reversed(piece.model.terms):
            model, place = piece.model, piece.model.terms.index(term)
            fewer = _Scores(
                model.options, [k for k in model.terms if k != term], np.delete(model.gains, place, axis=1)
            )
            piece = min(self._solved(piece.moments, fewer), piece, key=lambda each: each.cost)
        return piece

    def _residuals(self, moments: Indices, model: _Scores) -> tuple[Floats, Floats]:
        """For each option and moment: whether it was chosen less its chance, and its chance."""
        scores = np.vstack(
            [np.zeros(len(moments)), model.gains @ self._design[[*model.terms, -1]][:, moments]]
        )
        chances = np.exp(scores - scores.max(axis=0))
        chances /= chances.sum(axis=0)
        return (self._labels[moments] == model.options[:, None]) - chances, chances

    def _most_promising(self, moments: Indices, model: _Scores) -> int | None:
        """The input that best follows the errors, apart from what those in use can already do."""
        residuals, chances = self._residuals(moments, model)
        doubt = np.sqrt(1 - (chances**2).sum(axis=0) + 1e-4)
        design = self._design[:, moments] * doubt
        basis = np.linalg.qr(design[[*model.terms, -1]].T)[0]
        rest = design - design @ basis @ basis.T
        sizes = (rest**2).sum(axis=1)
        promise = np.where(sizes > 1e-6, ((rest @ (residuals / doubt).T) ** 2).sum(axis=1) / sizes, 0)
        return int(promise.argmax()) if promise.max() > 0 else None

    def _solved(self, moments: Indices, model: _Scores) -> Piece[_Scores]:
        """Newton's method, with steps halved until they help."""
        design = self._design[[*model.terms, -1]][:, moments]
        loss, errors = self._loss(moments, model)
        for _ in range(12 * bool(model.gains.size)):
            residuals, chances = (each[1:] for each in self._residuals(moments, model))
            weighted = (chances[:, None] * design).reshape(-1, len(moments))
            curvature = _RIDGE * np.eye(len(weighted)) - weighted @ weighted.T
            for k in range(0, len(weighted), len(design)):
                curvature[k : k + len(design), k : k + len(design)] += (
                    weighted[k : k + len(design)] @ design.T
                )
            slope = residuals @ design.T - _RIDGE * model.gains
            step, before = np.linalg.solve(curvature, slope.ravel()).reshape(slope.shape), loss
            for share in (1, 0.3, 0.1, 0.02):
                trial = _Scores(model.options, model.terms, model.gains + share * step)
                if (result := self._loss(moments, trial))[0] < loss:
                    model, (loss, errors) = trial, result
                    break
            if loss > before - 0.3:
                break
        size = float(self._costs[model.terms].sum()) + _WEIGHT_COST * model.gains.size
        return Piece(moments, model, errors, loss + size)

    def _loss(self, moments: Indices, model: _Scores) -> tuple[float, Floats]:
        """In nats, and for each moment the chance of choosing wrongly."""
        errors = self._residuals(moments, model)[0].max(axis=0)
        return float(
            _RIDGE * (model.gains**2).sum() / 2 - np.log(np.maximum(1 - errors, 1e-12)).sum()
        ), errors

    def _contest(self, model: _Scores) -> Iterator[tuple[Conjunction, int]]:
        """A knock-out, so that exactly one option wins even after the weights are rounded."""
        scores = np.vstack([np.zeros(len(model.terms) + 1), model.gains])
        if not model.terms:
            return iter([((), int(model.options[scores.argmax()]))])
        paths: list[tuple[Conjunction, int]] = [((), 0)]
        for challenger in range(1, len(scores)):
            bouts = {
                leader: self._beats(model, scores[challenger] - scores[leader])
                for leader in range(challenger)
            }
            paths = [
                path
                for when, leader in paths
                for path in (((*when, bouts[leader]), challenger), ((*when, flipped(bouts[leader])), leader))
            ]
        return ((when, int(model.options[winner])) for when, winner in paths)

    def _beats(self, model: _Scores, margin: Floats) -> Compare:
        gains = margin[:-1] / self._spread[model.terms]
        level = gains @ self._mean[model.terms] - margin[-1]
        scale = max(float(np.abs(gains).max(initial=0)), 1e-300)
        telling = np.abs(margin[:-1]) > 0.01 * np.abs(margin[:-1]).max(initial=0)
        rounded = np.array([significant(each / scale, 3) for each in gains]) * telling
        level = level / scale + (rounded - gains / scale) @ self._mean[model.terms]
        total = linear_term(rounded.tolist(), [self._terms[k] for k in model.terms], 0.0)
        return Compare(total, ">=", Const(significant(level, 5)))
