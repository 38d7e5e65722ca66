"""The numbers of a formula of a given shape, and its cost with the errors that it leaves."""

from dataclasses import dataclass
from math import inf

import numpy as np

from knomic.learning import priors
from knomic.learning.formulas.noise import INDEPENDENT, Kind, Noise
from knomic.learning.formulas.shapes import ONE, Factor, Formula
from knomic.learning.preparing.timeline import Floats, Mask
from knomic.learning.terms.rounding import gain_cost, roundest, roundest_gain

LONGEST = 40.0
"""The most that an expert's own formula is taken to cost, in nats."""
_MOST_STEPS = 12
_LATITUDE = 2.0  # standard errors by which a number may move to be round
_ROUNDED, _INEXACTLY_ROUNDED = (
    3.0,
    0.3,
)  # the same in the end, where the expert's numbers can and cannot be had


@dataclass(frozen=True)
class Fitted:
    formula: Formula
    kind: Kind
    errors: Floats
    slopes: Floats
    covariance: Floats  # of its numbers
    size: float  # in nats, as is `misfit`
    misfit: float

    @property
    def leeways(self) -> Floats:
        """The standard error of each number."""
        return np.asarray(np.sqrt(np.abs(self.covariance.diagonal())))

    @property
    def cost(self) -> float:
        return self.size + self.misfit

    @property
    def exact(self) -> bool:
        """Whether its errors are only those of rounding, and it is short enough to be an expert's own."""
        return self.misfit < 0.75 * len(self.errors) + 1 and self.size < LONGEST


class Fitter:
    """`atoms` has a row of values for each, and `costs` says what it takes to name each."""

    def __init__(self, atoms: Floats, costs: Floats, wanted: Floats, noise: Noise) -> None:
        self.atoms, self.costs, self.wanted, self.noise = atoms, costs, wanted, noise

    def fitted(self, formula: Formula, kind: Kind = INDEPENDENT, free: Mask | None = None) -> Fitted | None:
        """The numbers and the kind of noise are found in turn. None if it is undefined at some moment."""
        for _ in range(3):
            if not (solved := self._solved(formula, kind, free)):
                return None
            formula, errors, slopes, covariance = solved
            if formula.is_swamped(self.atoms):
                return None
            before, (misfit, kind) = kind, self.noise.judged(errors)
            if kind == before:
                break
        return Fitted(formula, kind, errors, slopes, covariance, self._size(formula, covariance), misfit)

    def rounded(self, fitted: Fitted) -> Fitted:
        """The number that can be roundest is fixed, the others are fitted again, and so on."""
        free, latitude = np.ones(len(fitted.leeways), bool), _ROUNDED if fitted.exact else _INEXACTLY_ROUNDED
        while free.any():
            numbers = fitted.formula.numbers
            leeways = latitude * fitted.leeways
            options = [_roundest(numbers, k, leeway) for k, leeway in enumerate(leeways)]
            place = min(np.flatnonzero(free).tolist(), key=lambda k: gain_cost(options[k]))
            free[place] = False
            for share in (1, 0.3, 0.03):
                numbers[place] = _roundest(fitted.formula.numbers, place, share * leeways[place])
                trial = self.fitted(fitted.formula.with_numbers(numbers), fitted.kind, free)
                if trial and (trial.misfit < fitted.misfit + latitude**2 or share < 0.1):
                    fitted = trial
                    break
        return fitted

    def simplest(self, fitted: Fitted, error: float) -> Formula:
        """With each number as round as it can be, if that moves the values by no more than an `error`."""
        numbers = fitted.formula.numbers
        leeways = error / (np.abs(fitted.slopes).max(axis=1) + 1e-300)
        return fitted.formula.with_numbers(np.array([_roundest(numbers, *e) for e in enumerate(leeways)]))

    def factor_cost(self, factor: Factor) -> float:
        named = sum(self.costs[each] + priors.OPERATION for each in factor.atoms if each != ONE)
        return float(named + priors.POWERS[factor.power])

    def _size(self, formula: Formula, covariance: Floats) -> float:
        """Each number is rounded in turn, which moves the others and leaves them less leeway."""
        numbers, size = formula.numbers, sum(map(self.factor_cost, formula.factors))
        for place in reversed(range(len(numbers))):
            variance = max(covariance[place, place], 1e-24 * numbers[place] ** 2, 1e-300)
            rounded, pull = _roundest(numbers, place, _LATITUDE * variance**0.5), covariance[place] / variance
            size += gain_cost(rounded) + (rounded - numbers[place]) ** 2 / variance / 2
            numbers = numbers + pull * (rounded - numbers[place])
            covariance = covariance - np.outer(pull, covariance[place])
        return float(size)

    def _solved(
        self, formula: Formula, kind: Kind, free: Mask | None
    ) -> tuple[Formula, Floats, Floats, Floats] | None:
        """Gauss-Newton, with shorter steps where a whole one does not help."""
        numbers = formula.numbers
        free = np.ones(len(numbers), bool) if free is None else free
        linear, covariance = len(numbers) == len(formula.products), np.zeros((len(numbers), len(numbers)))
        errors, slopes, squares = self._left(formula, kind)
        for _ in range(_MOST_STEPS if free.any() and squares < inf else 0):
            design = self.noise.independent(slopes[free], kind)
            scale = np.sqrt(np.einsum("ij,ij->i", design, design)) + 1e-300
            design /= scale[:, None]
            inverse = np.linalg.inv(design @ design.T + 1e-14 * np.eye(len(design)))
            step = inverse @ (design @ self.noise.independent(errors, kind)) / scale
            before = squares
            for share in (1, 0.3, 0.05):
                moved = numbers.copy()
                moved[free] += share * step
                if (left := self._left(trial := formula.with_numbers(moved), kind))[2] < squares:
                    formula, numbers, (errors, slopes, squares) = trial, moved, left
                    break
                if linear:
                    break
            variance = max(squares / max(len(errors) - len(design), 1), self.noise.floor**2)
            covariance[np.ix_(free, free)] = variance * inverse / scale / scale[:, None]
            if linear or squares > 0.98 * before:
                break
        return (formula, errors, slopes, covariance) if np.isfinite(squares + covariance.sum()) else None

    def _left(self, formula: Formula, kind: Kind) -> tuple[Floats, Floats, float]:
        values, slopes = formula.evaluated(self.atoms)
        errors = self.wanted - values
        plain = self.noise.independent(errors, kind)
        squares = float(plain @ plain)
        return errors, slopes, squares if np.isfinite(squares + (slopes**2).sum()) else inf


def _roundest(numbers: Floats, place: int, leeway: float) -> float:
    """Only the offset, which comes first, may be zero."""
    number = float(numbers[place])
    if place or not number - leeway < number < number + leeway:
        return roundest_gain(number, float(min(leeway, 0.5 * abs(number))))
    return roundest(number - leeway, number + leeway)
