"""Noisy stages that act alike, and are told apart by their places in the order."""

from collections.abc import Iterator

import numpy as np

from knomic.learning.preparing.timeline import Indices, Mask
from knomic.learning.stages.modes import LASTING
from knomic.traces.runs import Runs, runs_of

_STAGE = 6.0  # nats, for a stage whose laws are known
_TOLD = 0.6  # the share of the doubt about what follows that a run's origin must settle


def placed(labels: Indices, episodes: Runs) -> Indices:
    """A stage is two if where a run comes from tells where it leads, which an agent has to remember."""
    runs = runs_of(labels := _without_passages(labels, episodes), episodes)
    own, first, last = (
        labels[runs.start],
        np.isin(runs.start, episodes.start),
        np.isin(runs.stop, episodes.stop),
    )
    while True:
        origins, ways = np.where(first, -1, np.roll(own, 1)), np.where(last, -1, np.roll(own, -1))
        gain, apart = max(_partings(own, origins, ways), key=lambda each: each[0], default=(0.0, first))
        if gain < _STAGE:
            return np.repeat(own, runs.lengths)
        own[apart] = own.max() + 1


def passages_among(labels: Indices, runs: Runs) -> Mask:
    """Whether each stage is always over at once."""
    return np.bincount(labels) < (LASTING - 0.5) * np.bincount(labels[runs.start])


def _partings(stages: Indices, origins: Indices, ways: Indices) -> Iterator[tuple[float, Mask]]:
    """The runs of a stage that have one origin, and the nats that are saved by setting them apart."""
    for stage, origin in np.unique(np.c_[stages, origins], axis=0):
        own = stages == stage
        apart, doubt = own & (origins == origin), _doubt(ways[own])
        gain = doubt - _doubt(ways[apart]) - _doubt(ways[own & ~apart])
        if gain > _TOLD * _doubt(apart[own]):
            yield gain, apart


def _doubt(values: Indices | Mask) -> float:
    """What it takes to list them, in nats."""
    counts = np.unique_counts(values).counts
    return float(-counts @ np.log(counts / len(values)))


def _without_passages(labels: Indices, episodes: Runs) -> Indices:
    """Each is only the start of the next stage."""
    runs = runs_of(labels, episodes)
    own = labels[runs.start]
    for run in reversed(np.flatnonzero(passages_among(labels, runs)[own]).tolist()):
        own[run] = own[run - 1 if runs.stop[run] in episodes.stop else run + 1]
    return np.repeat(own, runs.lengths)
