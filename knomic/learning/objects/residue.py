"""What the other inputs leave unexplained of an action, and how much of that more columns explain."""

from functools import cached_property
from itertools import product

import numpy as np

from knomic.learning.preparing.timeline import Floats, Mask
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame

EXACT = 1e-6
"""A share of the variance that is only rounding."""
_ROWS_A_COLUMN, _MOST_PRODUCTS = 5, 12
_FOLDS, _MOST_TERMS = 4, 6
_MOST_KNOWN, _ROUNDS, _RIDGE = 5, 7, 0.01
_PER_EPISODE, _MOST_WORTH = 3, 40  # independent observations, in rows that follow each other


class Residue:
    """What is left of an action's values on some rows, once a sum of the other inputs is taken away."""

    def __init__(self, frame: Frame, catalogue: Catalogue, values: Floats) -> None:
        self.rows, self._variance = frame.rows, float(values.var() * len(values))
        inputs = frame.inputs(catalogue.numbers)
        fixed = inputs[catalogue.is_param]
        products = [a * b for a, b in product(fixed, inputs[~catalogue.is_param & (catalogue.doubt == 0)])]
        columns = np.array(
            [*inputs, *products[:_MOST_PRODUCTS], *catalogue.flag_truth(frame.rows)[:_MOST_PRODUCTS]], float
        )
        self._inputs, self._whole = _filled(columns.reshape(-1, len(values))), values
        self._basis = self._spanning(self._inputs, values)
        episodes = np.unique(frame.timeline.episode[self.rows], return_inverse=True)[1]
        quarters = np.arange(len(values)) * _FOLDS // len(values)
        self._folds = episodes % _FOLDS if episodes.max() >= 2 else quarters
        self.values = self._less_inputs(values)
        renewal = np.diff(self.values) @ np.diff(self.values) / (2 * self.values @ self.values)
        independent = _PER_EPISODE * (episodes.max() + 1) + len(values) * renewal
        self._worth = min(len(values) - len(self._basis), independent, _MOST_WORTH)
        scaled = [values * each**power for each in fixed if each.all() and np.ptp(each) for power in (1, -1)]
        self._alone = _unit(_filled(np.array([values, *scaled])))

    @property
    def share(self) -> float:
        return float(self.values @ self.values) / self._variance

    def left_by(self, blocks: Floats) -> Floats:
        """For each block of columns, the share of the residue that it leaves. One may also do alone."""
        blocks = _filled(blocks)
        x = _unit(self._less_inputs(blocks))
        y, gram = _unit(self.values), x @ x.transpose(0, 2, 1) + 1e-9 * np.eye(blocks.shape[1])
        left = 1 - np.einsum("bc,bc->b", x @ y, np.linalg.solve(gram, (x @ y)[..., None])[..., 0])
        spare = len(y) - len(self._basis) - blocks.shape[1]
        left = left * len(y) / spare if spare >= blocks.shape[1] + 2 else np.ones(len(blocks))
        alone = self._left_alone(blocks) / self.share
        least: Floats = np.maximum(np.minimum(left, alone), EXACT / self.share)
        return least

    def left_unseen(self, block: Floats) -> float:
        """The same for one block, on episodes that were not fitted. Smooth runs can be fitted by anything."""
        columns = np.vstack([_filled(block), self._inputs])
        error = min(self._unseen_error(columns, first) for first in (0, len(block)))
        return max(min(error, float(self._left_alone(block[None])[0])), EXACT) / max(self._unseen, EXACT)

    @cached_property
    def _unseen(self) -> float:
        return self._unseen_error(self._inputs, 0)

    def _unseen_error(self, columns: Floats, first: int) -> float:
        """As a share of the variance. After the `first` columns, the best few are added greedily."""
        errors = np.zeros(first + _MOST_TERMS + 1)
        for fold in np.unique(self._folds).tolist():
            seen = self._folds != fold
            rest, left = (
                each - each[..., seen].mean(axis=-1, keepdims=True) for each in (columns, self._whole)
            )
            sizes = (rest[:, seen] ** 2).sum(axis=1)
            for terms in range(len(errors)):
                errors[terms] += left[~seen] @ left[~seen]
                powers = (rest[:, seen] ** 2).sum(axis=1)
                gains = np.where(powers > EXACT * sizes, (rest[:, seen] @ left[seen]) ** 2 / powers, 0)
                if (gains := gains[:first] if terms < first else gains).any():
                    best = rest[gains.argmax()] / powers[gains.argmax()] ** 0.5
                    left = left - (left[seen] @ best[seen]) * best
                    rest = rest - np.outer(rest[:, seen] @ best[seen], best)
        return float(errors.min()) / self._variance

    def _left_alone(self, blocks: Floats) -> Floats:
        left: Floats = 1 - ((_unit(_filled(blocks)) @ self._alone.T) ** 2).max(axis=(1, 2))
        return left

    def saving(self, left: Floats) -> Floats:
        """In nats, by leaving only such shares."""
        saving: Floats = -self._worth / 2 * np.log(left)
        return saving

    def _less_inputs(self, values: Floats) -> Floats:
        return values - (values @ self._basis.T) @ self._basis

    @staticmethod
    def _spanning(columns: Floats, values: Floats) -> Floats:
        """Orthonormal rows: a constant, and as many of the best columns as there are values for."""
        basis = [np.full(len(values), len(values) ** -0.5)]
        while len(columns) and len(basis) < max(len(values) / _ROWS_A_COLUMN, 2):
            columns = _unit(columns - np.outer(columns @ basis[-1], basis[-1]), 1e-7)
            if not (telling := np.abs(columns @ values)).any():
                break
            basis.append(columns[telling.argmax()])
        return np.array(basis)


class Odds(Residue):
    """The same for a choice, where the columns are to give the log-odds of each row of `chosen`."""

    def __init__(self, frame: Frame, catalogue: Catalogue, chosen: Mask, weights: Floats) -> None:
        super().__init__(frame, catalogue, chosen[0].astype(float))
        self._chosen, self._weights = chosen.astype(np.float32), weights.astype(np.float32)
        self._loss = float(self._losses(np.empty((1, 0, len(weights))))[0])

    def left_by(self, blocks: Floats) -> Floats:
        return self._losses(blocks) / self._loss

    def saving(self, left: Floats) -> Floats:
        return self._loss * (1 - left)

    def _losses(self, blocks: Floats) -> Floats:
        """Logistic regression for each block, by Newton's method."""
        known = np.broadcast_to(self._basis[:_MOST_KNOWN], (len(blocks), *self._basis[:_MOST_KNOWN].shape))
        x = np.concatenate([known, _unit(_filled(blocks))], axis=1, dtype=np.float32) * len(self.rows) ** 0.5
        ridge, losses = _RIDGE * np.eye(x.shape[1], dtype=np.float32), np.zeros(len(x))
        for chosen in self._chosen:
            gains = np.zeros((len(x), 1, x.shape[1]), np.float32)
            for _ in range(_ROUNDS):
                chance = 0.5 + 0.5 * np.tanh(gains @ x / 2)
                curvature = (x * (chance * (1 - chance) * self._weights)) @ x.mT + ridge
                slope = ((chosen - chance) * self._weights) @ x.mT - _RIDGE * gains
                gains += np.linalg.solve(curvature, slope.mT).mT
            odds = (gains @ x)[:, 0]
            losses += (np.logaddexp(0, odds) - odds * chosen) @ self._weights
        return losses


def _filled(values: Floats) -> Floats:
    """Around their mean, at which any that are absent are put."""
    finite = np.isfinite(values)
    mean = np.where(finite, values, 0).sum(axis=-1, keepdims=True) / np.maximum(
        finite.sum(axis=-1, keepdims=True), 1
    )
    return np.where(finite, values - mean, 0)


def _unit(values: Floats, least: float = 1e-9) -> Floats:
    size = np.linalg.norm(values, axis=-1, keepdims=True)
    return np.where(size > least, values / size, 0)
