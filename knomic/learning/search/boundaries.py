"""Weighted sums of a few inputs that part two sets of moments, for where single tests fail."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.terms.algebra import weighted_sum
from knomic.learning.terms.features import Features
from knomic.learning.terms.gauges import Gauge, OpenThreshold
from knomic.learning.terms.rounding import significant
from knomic.program.terms import Input

_MOST_TERMS, _MOST_ROWS, _MOST_PAIRS = 6, 300, 100
_WEIGHT_COST = 3.5


def boundary_thresholds(
    features: Features, moments: Indices, inside: Mask, weights: Floats
) -> Iterator[OpenThreshold]:
    """Sums of two inputs, then three and so on, each grown from the last by logistic regression."""
    inputs, known = features.inputs[:, moments], features.catalogue
    whole = np.flatnonzero(np.isfinite(inputs[:, inside]).all(axis=1) & features.varying)
    if len(whole) < 2 or inside.all() or not inside.any():
        return
    inputs = np.where(np.isfinite(inputs[whole]), inputs[whole], np.nan)
    spread = np.maximum(np.nanstd(inputs, axis=1), 1e-300)
    scaled = (inputs - np.nanmean(inputs, axis=1, keepdims=True)) / spread[:, None]
    few = _thinned(np.where(inside == (inside.mean() < 0.5), 1.0, 0.5) * weights)

    rough = scaled[:, few].astype(np.float32)  # enough for choosing among sets, and far quicker
    sets = np.arange(len(whole))[:, None]
    doubts = known.doubt[whole]
    losses = _logistic(rough, sets, inside[few], weights[few], steps=3)[0] + doubts
    leaders = set(np.argsort(losses)[: max(2, _MOST_PAIRS // len(whole))].tolist())
    sets = np.array([pair for pair in combinations(range(len(whole)), 2) if leaders.intersection(pair)])
    best = float(losses.min())
    for size in range(2, min(_MOST_TERMS, len(whole)) + 1):
        losses = _logistic(rough, sets, inside[few], weights[few], steps=6)[0] + doubts[sets].sum(axis=1)
        beam = sets[np.argsort(losses)[:3]]
        losses, gains = _logistic(scaled, beam, inside, weights, steps=16)
        losses += doubts[beam].sum(axis=1)
        chosen, gains = beam[losses.argmin()], gains[losses.argmin()]
        if size > 2 and losses.min() > best - 0.5:
            return
        best = float(losses.min())
        lead = np.abs(gains).argmax()
        relative = gains / spread[chosen] / (gains[lead] / spread[chosen[lead]])
        for places in (1, 2, 3):
            rounded = [significant(each, places) for each in relative]
            order = np.argsort(-np.abs(gains))
            term = weighted_sum((rounded[k], Input(known.numbers[whole[chosen[k]]])) for k in order)
            cost = size * known.naming_cost + (size - 1) * (_WEIGHT_COST + 0.7 * (places - 1))
            cost += doubts[chosen].sum()
            span = float(np.abs(relative) @ (known.high - known.low)[whole[chosen]])
            yield OpenThreshold(Gauge(term), 1 if gains[lead] > 0 else -1, cost, span, np.inf)
        grown = {
            tuple(sorted({*each.tolist(), k})) for each in beam for k in range(len(whole)) if k not in each
        }
        sets = np.array(sorted(grown))


def _thinned(importance: Floats) -> Indices:
    """At most `_MOST_ROWS` moments, evenly spread by importance."""
    if len(importance) <= _MOST_ROWS:
        return np.arange(len(importance))
    total = np.cumsum(importance)
    return np.unique(np.searchsorted(total, np.linspace(0, total[-1], _MOST_ROWS, endpoint=False)))


def _logistic(
    scaled: Floats, sets: Indices, inside: Mask, weights: Floats, steps: int
) -> tuple[Floats, Floats]:
    """Newton's method on every set of inputs at once. A moment with an absent input counts as outside."""
    kind = scaled.dtype
    absent, rows = np.isnan(scaled), np.c_[sets, np.full(len(sets), len(scaled))]
    design = np.vstack([np.where(absent, 0, scaled), np.ones(scaled.shape[1], kind)])[rows]
    weights = weights.astype(kind) * (~absent[sets].any(axis=1) if absent.any() else True)
    ridge, wanted = 1e-4 * np.eye(design.shape[1]), inside.astype(kind)
    gains = np.zeros((len(sets), 1, design.shape[1]), kind)
    for _ in range(steps):
        chance = 0.5 + 0.5 * np.tanh((gains @ design)[:, 0] / 2)
        slope = design @ (weights * (wanted - chance))[..., None] - 1e-4 * gains.mT
        curvature = (design * (weights * (chance * (1 - chance) + 1e-5))[:, None]) @ design.mT + ridge
        gains = gains + np.linalg.solve(curvature, slope).mT.astype(kind)
    margins = (gains @ design)[:, 0] * (2 * wanted - 1)
    losses = np.maximum(-margins, 0) + np.log1p(np.exp(-np.abs(margins)))
    return (weights * losses).sum(axis=1), gains[:, 0, :-1]
