"""A formula is a sum of products. Each factor is a power of a weighted sum of atoms, or given terms."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from knomic.learning.preparing.timeline import Floats
from knomic.learning.terms.algebra import Weighted, difference, is_call, linear_term, weighted_sum
from knomic.learning.terms.rounding import significant
from knomic.program.terms import Call, Const, Term, call

ONE = 0
"""The atom that is always 1."""
_SWAMPING = 1e4
POWERS = (1.0, -1.0, 2.0, -2.0, 0.5, -0.5)


class Factor(NamedTuple):
    """The first weight is 1 or -1, and is not fitted."""

    atoms: tuple[int, ...]
    weights: tuple[float, ...] = (1.0,)
    power: float = 1.0

    def base(self, atoms: Floats) -> Floats:
        return np.asarray(
            sum(weight * atoms[atom] for atom, weight in zip(self.atoms, self.weights, strict=True))
        )


class Product(NamedTuple):
    gain: float
    factors: tuple[Factor, ...] = ()

    def without(self, place: int) -> Product:
        return Product(self.gain, self.factors[:place] + self.factors[place + 1 :])


@dataclass(frozen=True)
class Formula:
    """Its first product has no factors, and is the offset. `atoms` always has a row of values for each."""

    products: tuple[Product, ...] = (Product(0.0),)

    @property
    def shape(self) -> frozenset[object]:
        """What it has in common with those that differ only in their numbers."""
        return frozenset(
            tuple(sorted((tuple(sorted(each.atoms)), each.power) for each in product.factors))
            for product in self.products
        )

    @property
    def repeats(self) -> bool:
        """Whether two factors of a product lead with one atom, where a power would do."""
        return any(len({each.atoms[0] for each in factors}) < len(factors) for _, factors in self.products)

    @property
    def bends(self) -> int:
        """How many products and powers keep it from being a weighted sum."""
        return sum(len(each.factors) - 1 for each in self.products[1:]) + sum(
            e.power != 1 for e in self.factors
        )

    @property
    def factors(self) -> Iterator[Factor]:
        return (each for product in self.products for each in product.factors)

    @property
    def atoms(self) -> set[int]:
        return {atom for each in self.factors for atom in each.atoms}

    @property
    def numbers(self) -> Floats:
        """Those that are fitted: for each product, its gain and then its factors' weights."""
        return np.array(
            [
                number
                for gain, factors in self.products
                for number in (gain, *(weight for each in factors for weight in each.weights[1:]))
            ]
        )

    def is_swamped(self, atoms: Floats) -> bool:
        """Whether a sum in it has so vast an offset that it stands for a constant."""
        offsets = (
            (each, each.weights[each.atoms.index(ONE)]) for each in self.factors if ONE in each.atoms[1:]
        )
        return any(
            abs(offset) > _SWAMPING * np.abs(each.base(atoms) - offset).max() for each, offset in offsets
        )

    def without_less_than(self, least: float, atoms: Floats) -> Formula:
        """Without the products that never come to so much."""
        offset, *others = self.products
        sizes = (np.abs(Formula((Product(0.0), each)).evaluated(atoms)[0]).max() for each in others)
        return Formula(
            (offset, *(each for each, size in zip(others, sizes, strict=True) if not size < least))
        )

    def with_numbers(self, numbers: Floats) -> Formula:
        take = iter(numbers.tolist()).__next__
        return Formula(
            tuple(
                Product(
                    take(),
                    tuple(
                        Factor(atoms, (weights[0], *(take() for _ in weights[1:])), power)
                        for atoms, weights, power in factors
                    ),
                )
                for _, factors in self.products
            )
        )

    def with_product(self, place: int, *products: Product) -> Formula:
        return Formula((*self.products[:place], *products, *self.products[place + 1 :]))

    def evaluated(self, atoms: Floats) -> tuple[Floats, Floats]:
        """Its values, and their slope against each of its numbers."""
        total, slopes = np.zeros(atoms.shape[1:]), []
        for gain, factors in self.products:
            slopes.append(unit := multiplied(factors, atoms))
            total = total + gain * unit
            for place, factor in enumerate(factors):
                if len(factor.atoms) > 1:
                    slope = sensitivity(Product(gain, factors), place, atoms)
                    slopes += (slope * atoms[each] for each in factor.atoms[1:])
        return total, np.array(slopes)

    def term(self, named: Callable[[int], Term], atoms: Floats) -> Term:
        """A divisor or a root that may come to nothing is kept on the side on which it was seen."""
        gains, terms = [], []
        for gain, factors in self.products[1:]:
            above: list[Term] = []
            below: list[Term] = []
            for factor in factors:
                sign, part = _written(factor, named, atoms)
                gain *= sign
                (above if factor.power > 0 else below).append(part)
            if not above:
                above, gain = [Const(abs(gain))], float(np.sign(gain))
            product = reduce(lambda first, second: call("*", first, second), above)
            terms.append(reduce(lambda first, second: call("/", first, second), below, product))
            gains.append(gain)
        return linear_term(gains, terms, self.products[0].gain)


def multiplied(factors: tuple[Factor, ...], atoms: Floats) -> Floats:
    values: Floats = atoms[ONE]
    for each in factors:
        values = values * each.base(atoms) ** each.power
    return values


def sensitivity(product: Product, place: int, atoms: Floats) -> Floats:
    """How a product moves with the base of one of its factors."""
    factor, others = product.factors[place], multiplied(product.without(place).factors, atoms)
    return product.gain * factor.power * others * factor.base(atoms) ** (factor.power - 1)


def _spelled(weights: dict[int, float], named: Callable[[int], Term]) -> Weighted:
    """A difference that is taken away is the other one added."""
    parts = list[tuple[float, Term]]()
    for atom, weight in weights.items():
        match named(atom):
            case Call("-", (first, second)) if weight < 0:
                parts.append((-weight, difference(second, first)))
            case term:
                parts.append((weight, term))
    return parts


def _written(factor: Factor, named: Callable[[int], Term], atoms: Floats) -> tuple[float, Term]:
    """The factor without the sign of its power and with a positive base, after the sign which that takes."""
    base = factor.base(atoms)
    summed = len(factor.atoms) > 1 or is_call(named(factor.atoms[0]), "-")
    turn = -1.0 if summed and np.median(base) < 0 and factor.power % 1 == 0 else 1.0
    weights = {atom: turn * weight for atom, weight in zip(factor.atoms, factor.weights, strict=True)}
    offset = weights.pop(ONE, 0.0)
    offset *= abs(offset) > 1e-9 * np.abs(base).max()
    term = weighted_sum(_spelled(weights, named), offset)
    least, most = float((turn * base).min()), float((turn * base).max())
    if factor.power not in (1, 2) and 0 <= least < 0.25 * most:
        term = call("max", term, Const(significant(least / 10, 1) if factor.power < 0 else 0))
    if abs(factor.power) == 2:
        return 1.0, call("*", term, term)
    return turn, call("sqrt", term) if factor.power % 1 else term
