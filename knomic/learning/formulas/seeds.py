"""Formulas to start from, which growing a part at a time would not reach."""

from collections.abc import Iterator
from itertools import product

import numpy as np

from knomic.learning.formulas.shapes import ONE, Factor, Formula, Product
from knomic.learning.formulas.squares import EXACT, LeastSquares
from knomic.learning.preparing.timeline import Floats

_MOST_LEADS, _MOST_MOMENTS, _MOST_FOUND = 40, 16, 4
_MOST_SHIFTED, _BEYOND = 8, 0.2  # atoms, and a share of the range of each


def sums(atoms: Floats, costs: Floats, wanted: Floats) -> Iterator[Formula]:
    """The best weighted sums of one, two and three atoms."""
    squares = LeastSquares(atoms, wanted, costs, EXACT, len(wanted))
    for size in range(1, min(4, len(wanted) - 1)):
        yield Formula((Product(0.0), *(Product(1.0, (Factor((k,)),)) for k in squares.best(size)[0])))


def shifted(atoms: Floats, costs: Floats) -> Iterator[Factor]:
    """For the cheapest atoms, roots and reciprocals of the way to a point a little beyond either end."""
    spans = np.ptp(atoms, axis=1)
    rich = np.array([len(np.unique(each)) > _MOST_MOMENTS for each in atoms])
    for k in np.argsort(np.where(rich & np.isfinite(spans), costs, np.inf), kind="stable")[
        : min(rich.sum(), _MOST_SHIFTED)
    ].tolist():
        for side, power in product((1.0, -1.0), (-1.0, 0.5, -0.5)):
            yield Factor((k, ONE), (side, float(_BEYOND * spans[k] - (side * atoms[k]).min())), power)


def monomials(factors: list[Factor], values: Floats, costs: Floats, wanted: Floats) -> Iterator[Formula]:
    """The products of up to three factors that are most nearly in proportion to what is wanted."""
    moments = np.flatnonzero(np.abs(wanted) > 0.02 * np.abs(wanted).max())
    moments = moments[:: len(moments) // _MOST_MOMENTS + 1]
    signs = np.sign(values[:, moments])
    logs, target = np.log(np.abs(values[:, moments])), np.log(np.abs(wanted[moments]))
    usable = np.flatnonzero(np.isfinite(logs).all(axis=1))
    if len(moments) < 3 or not len(usable):
        return
    # The last row stands for no factor.
    logs = np.vstack([logs[usable] - logs[usable].mean(axis=1, keepdims=True), np.zeros(len(moments))])
    prices, target = np.r_[costs[usable], 0], target - target.mean()
    leads = np.argsort(prices, kind="stable")[:_MOST_LEADS]
    first, second = (leads[each] for each in np.triu_indices(len(leads)))
    rests = target - logs[first] - logs[second]
    squares = (rests**2).sum(axis=1)[:, None] - 2 * rests @ logs.T + (logs**2).sum(axis=1)
    third = (np.maximum(squares, 1e-10) * np.exp(2 * prices / (len(moments) - 1))).argmin(axis=1)
    scores = (len(moments) - 1) / 2 * np.log(np.maximum(squares[np.arange(len(third)), third], 1e-10))
    scores += prices[first] + prices[second] + prices[third]
    triples = (
        tuple(sorted(int(usable[k]) for k in (first[pair], second[pair], third[pair]) if k < len(usable)))
        for pair in np.argsort(scores, kind="stable")[: 3 * _MOST_FOUND]
    )
    for triple in list(dict.fromkeys(triples))[:_MOST_FOUND]:
        if triple and abs((signs[list(triple)].prod(axis=0) * np.sign(wanted[moments])).mean()) == 1:
            gain = float(np.median(wanted[moments] / values[list(triple)][:, moments].prod(axis=0)))
            yield Formula((Product(0.0), Product(gain, tuple(factors[k] for k in triple))))
