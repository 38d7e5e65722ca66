"""Noisy stages are of use only as far as an agent can tell when they come."""

import numpy as np

from knomic.learning.preparing.timeline import Indices
from knomic.learning.stages.chance import ChanceSwitches
from knomic.learning.stages.pricing import timeline_of
from knomic.learning.terms.catalogue import Catalogue
from knomic.traces.trace import Trace

_WELL = 0.93  # of the steps, on which an agent is in the right stage
_MOST_TRIED, _MOST_MERGED = 2, 4
_SLIGHT = 0.01  # of the steps
_USEFUL = 0.7  # the most that its mistakes may be, against those of an agent that never switches


def foreseen(trace: Trace, catalogue: Catalogue, labels: Indices) -> Indices:
    """Stages that an agent confuses are merged, where it then knows as well which of them it is in."""
    fine = labels

    def played(labels: Indices) -> tuple[float, Indices, Indices]:
        timeline = timeline_of(trace, labels)
        stages = ChanceSwitches(timeline, catalogue).stages()
        return _counts(stages, fine).max(axis=1).sum() / len(fine), timeline.leaf, stages

    told, labels, stages = played(labels)
    for _ in range(_MOST_MERGED):
        if (stages == labels).mean() > _WELL:
            break
        confused = np.triu(_counts(stages, labels) + _counts(labels, stages), 1)
        pairs = zip(
            *np.unravel_index(np.argsort(-confused, axis=None)[:_MOST_TRIED], confused.shape), strict=True
        )
        trials = [played(np.where(labels == second, first, labels)) for first, second in pairs]
        if (best := max(trials, key=lambda each: each[0]))[0] < told - _SLIGHT:
            break
        told, labels, stages = best
    useful = (stages != labels).sum() < _USEFUL * (len(labels) - np.bincount(labels).max())
    return labels if useful else np.zeros_like(labels)


def _counts(first: Indices, second: Indices) -> Indices:
    """The rows that have each pair of stages."""
    count = max(first.max(), second.max()) + 1
    return np.bincount(first * count + second, minlength=count**2).reshape(count, count)
