"""A beam search over formulas. Every way to grow one is first judged by its slope, which takes no fitting."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from heapq import nsmallest

import numpy as np

from knomic.learning import priors
from knomic.learning.formulas.fitting import LONGEST, Fitted, Fitter
from knomic.learning.formulas.noise import Kind
from knomic.learning.formulas.seeds import monomials, shifted
from knomic.learning.formulas.shapes import ONE, POWERS, Factor, Formula, Product, multiplied, sensitivity
from knomic.learning.preparing.timeline import Floats, Mask

_PATIENCE, _OVERGROWN = 2, 1.5
_MOST_FACTORS, _MOST_SUMMED = 4, 4
_NUMBER = 4.0  # about what a new number will cost, in nats
_TRIED = 3  # proposals that are fitted for each place in the beam

Proposal = tuple[float, Formula]
"""A formula with rough numbers, and what it may come to cost."""


def _cost(fitted: Fitted) -> float:
    return fitted.cost


class Grower:
    """Only the atoms marked `simple` are raised to powers."""

    def __init__(self, fitter: Fitter, simple: Mask) -> None:
        self._fitter, self._simple, self._atoms = fitter, simple, fitter.atoms
        self._usable = np.isfinite(self._atoms).all(axis=1) & (np.ptp(self._atoms, axis=1) > 0)
        self._usable &= np.isfinite(fitter.costs)
        self._usable[ONE] = True
        self._summands = np.flatnonzero(self._usable)
        self._summand_costs = np.where(
            self._summands == ONE, 0, fitter.costs[self._summands] + priors.OPERATION
        )

    def grown(self, seeds: Iterable[Formula], width: int, rounds: int) -> list[Fitted]:
        """All that were ever in the beam."""
        found = [each for seed in seeds if not seed.repeats and (each := self._fitter.fitted(seed))]
        beam, seen = nsmallest(width, found, key=_cost), {each.formula.shape for each in found}
        patience = _PATIENCE
        while beam and patience and (rounds := rounds - 1) >= 0:
            best = min(found, key=_cost)
            proposals = [(*each, parent.kind) for parent in beam for each in self._proposals(parent, width)]
            grown = list[Fitted | None]()
            for _, formula, kind in sorted(proposals, key=lambda each: each[0]):
                if len(grown) < _TRIED * width and formula.shape not in seen and not formula.repeats:
                    seen.add(formula.shape)
                    grown.append(self._fitter.fitted(formula, kind))
            found += (beam := nsmallest(width, filter(None, grown), key=_cost))
            beam = [each for each in beam if each.size < _OVERGROWN * LONGEST]
            improved = beam and beam[0].cost < best.cost - 1
            patience = _PATIENCE if improved else min(patience - 1, width - 1, not best.exact)
        return found

    def seeds(self) -> Iterator[Formula]:
        (factors, values, costs), fitter = self._library, self._fitter
        more = list(shifted(self._atoms, np.where(self._simple & self._usable, fitter.costs, np.inf)))
        raised = np.array([multiplied((each,), self._atoms) for each in more]).reshape(
            len(more), len(fitter.wanted)
        )
        costs = np.r_[costs, [fitter.factor_cost(each) + _NUMBER for each in more]]
        return monomials([*factors, *more], np.vstack([values, raised]), costs, fitter.wanted)

    @cached_property
    def _library(self) -> tuple[list[Factor], Floats, Floats]:
        """Each factor of one atom that is defined at every moment, with its values and its cost."""
        atoms, factors, values = self._atoms, list[Factor](), []
        signs = np.where((atoms <= 0).all(axis=1), -1.0, 1.0)
        for power in POWERS:
            turns = signs if power % 1 else np.ones(len(atoms))
            allowed = self._usable & (self._simple | (power == 1)) & (np.arange(len(atoms)) != ONE)
            rows = np.flatnonzero(allowed & ((power > 0) | ((signs[:, None] * atoms) > 0).all(axis=1)))
            raised = (turns[rows, None] * atoms[rows]) ** power
            defined = np.isfinite(raised).all(axis=1)
            factors += (Factor((k,), (float(turns[k]),), power) for k in rows[defined].tolist())
            values.append(raised[defined])
        return factors, np.concatenate(values), np.array([*map(self._fitter.factor_cost, factors)])

    def _proposals(self, parent: Fitted, count: int) -> Iterator[Proposal]:
        formula, atoms = parent.formula, self._atoms
        factors, values, costs = self._library
        room = len(parent.leeways) < len(parent.errors) - 1
        for kind in dict.fromkeys((parent.kind, *self._fitter.noise.extremes)) if room else ():
            for cost, k, gain in self._screened(parent, None, values, costs + _NUMBER, count, kind):
                yield cost, Formula((*formula.products, Product(gain, (factors[k],))))
        number = 1  # the place of a product's gain among the numbers
        for place, product in list(enumerate(formula.products))[1:]:
            if len(product.factors) > 1 or abs(product.gain) < 4 * parent.leeways[number]:
                yield parent.cost - _NUMBER, formula.with_product(place)
            kept = [(0.0, product)] * (len(product.factors) < _MOST_FACTORS)
            kept += [(self._fitter.factor_cost(e), product.without(k)) for k, e in enumerate(product.factors)]
            for saved, rest in kept:  # one more factor, or another in the place of one
                unit = multiplied(rest.factors, atoms)
                for cost, k, gain in self._screened(parent, number, values * unit, costs - saved, count):
                    yield cost, formula.with_product(place, Product(gain, (*rest.factors, factors[k])))
                if saved and rest.factors:
                    for cost, _, gain in self._screened(parent, number, unit[None], np.array([-saved]), 1):
                        yield cost, formula.with_product(place, Product(gain, rest.factors))
            for cost, changed in self._with_sums(parent, product, count) if room else ():
                yield cost, formula.with_product(place, changed)
            for changed in self._reshaped(product):
                yield parent.cost, formula.with_product(place, changed)
            number += 1 + sum(len(each.atoms) - 1 for each in product.factors)

    def _with_sums(self, parent: Fitted, product: Product, count: int) -> Iterator[tuple[float, Product]]:
        """With one more atom in the base of a factor, or a new factor that is an atom with an offset."""
        rows, values, costs = self._summands, self._atoms[self._summands], self._summand_costs + _NUMBER
        for place, factor in enumerate(product.factors):
            plain = len(product.factors) == 1 and factor.power == 1  # that is a product of its own
            if not plain and len(factor.atoms) < _MOST_SUMMED:
                slope = sensitivity(product, place, self._atoms)
                for cost, k, _ in self._screened(parent, None, values * slope, costs, count):
                    wider = Factor((*factor.atoms, int(rows[k])), (*factor.weights, 0.0), factor.power)
                    yield cost, Product(product.gain, (*product.without(place).factors, wider))
        whole = product.gain * multiplied(product.factors, self._atoms)
        for cost, k, share in (
            self._screened(parent, None, values * whole, costs, 1)
            if len(product.factors) < _MOST_FACTORS
            else ()
        ):
            middle = values[k].mean()
            for power in (1.0, -1.0) if share else ():
                base = power * (1 + share * middle) / share
                factor = Factor((int(rows[k]), ONE), (1.0, base - middle), power)
                yield (
                    cost,
                    Product(product.gain * (1 + share * middle) / base**power, (*product.factors, factor)),
                )

    def _reshaped(self, product: Product) -> Iterator[Product]:
        """With another power of a sum, or with one atom fewer in it. It keeps its value and slope midway."""
        for place, factor in enumerate(product.factors):
            if len(factor.atoms) == 1:
                continue
            base, rest = np.median(factor.base(self._atoms)), product.without(place).factors
            weights = dict(zip(factor.atoms, factor.weights, strict=True))
            for power in POWERS if base else ():
                turn = -1.0 if power % 1 and base * power / factor.power < 0 else 1.0
                moved = base * power / factor.power
                shifted = {**weights, ONE: weights.get(ONE, 0.0) + moved - base}
                other = Factor(tuple(shifted), tuple(turn * each for each in shifted.values()), power)
                yield Product(product.gain * base**factor.power / (turn * moved) ** power, (*rest, other))
            for dropped in factor.atoms[1:]:
                fewer = {atom: weight for atom, weight in weights.items() if atom != dropped}
                if ONE in fewer:
                    fewer[ONE] += weights[dropped] * float(self._atoms[dropped].mean())
                yield Product(
                    product.gain, (*rest, Factor(tuple(fewer), tuple(fewer.values()), factor.power))
                )

    def _screened(
        self,
        parent: Fitted,
        number: int | None,
        rows: Floats,
        costs: Floats,
        count: int,
        kind: Kind | None = None,
    ) -> Iterator[tuple[float, int, float]]:
        """The best rows to add to the slopes, or to put in the place of a `number`'s, with their gains."""
        noise, kind, slopes, errors = self._fitter.noise, kind or parent.kind, parent.slopes, parent.errors
        if number is not None:
            errors = errors + parent.formula.numbers[number] * slopes[number]
            slopes = np.delete(slopes, number, axis=0)
        basis = np.linalg.qr(noise.independent(slopes, kind).T)[0]
        errors, rows = noise.independent(errors, kind), noise.independent(rows, kind)
        errors, along = errors - basis @ (errors @ basis), rows @ basis
        whole = np.einsum("ij,ij->i", rows, rows)
        lengths, pulls = whole - np.einsum("ij,ij->i", along, along), rows @ errors
        totals = noise.cost(errors @ errors - pulls**2 / lengths) + costs
        totals = np.where((lengths > 1e-12 * whole) & np.isfinite(totals), totals, np.inf)
        for k in np.argsort(totals, kind="stable")[:count].tolist():
            if totals[k] < np.inf:
                yield float(totals[k]) + parent.size + noise.volume(kind), k, float(pulls[k] / lengths[k])
