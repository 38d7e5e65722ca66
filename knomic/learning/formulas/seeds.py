"""Formulas to start from, which growing a part at a time would not reach."""

from collections.abc import Iterator

import numpy as np

from knomic.learning.formulas.shapes import Factor, Formula, Product
from knomic.learning.preparing.timeline import Floats

_MOST_LEADS, _MOST_MOMENTS, _MOST_FOUND = 40, 16, 4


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
            yield Formula((Product(0.0), Product(1.0, tuple(factors[k] for k in triple))))
