"""An order of episodes that depends on their content alone."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knomic.traces.trace import Trace, end_to_end

_ODD = np.uint64(0x9E3779B97F4A7C15)


def order_episodes(trace: Trace) -> Trace:
    """Sort by length, then by each column's fingerprint until no two tie. Moves the rows in place."""
    columns: list[NDArray[Any]] = [
        *(series.data for series in (*trace.inputs.values(), *trace.actions.values())),
        trace.operator,
        trace.time,
        *(lists.counts.astype(float) for lists in trace.objects.values()),
        *(
            np.bincount(lists.rows, np.nan_to_num(series.data), len(trace)).astype(float)
            for lists in trace.objects.values()
            for series in lists.fields.values()
        ),
    ]
    starts = np.array([episode.start for episode in trace.episodes])
    lengths = np.diff(starts, append=len(trace))
    places = (np.arange(len(trace)) - np.repeat(starts, lengths)).astype(np.uint64)
    ranks = _ranks(lengths)
    for column in columns:
        if ranks.max() == len(starts) - 1:
            break
        ranks = _ranks(ranks * len(starts) + _ranks(_fingerprints(column, starts, places)))
    order = sorted(range(len(starts)), key=lambda index: (ranks[index], trace.episodes[index].name))
    if order == sorted(order):
        return trace
    episodes, rows = end_to_end([trace.episodes[index] for index in order])
    for column in columns:
        column[:] = column[rows]
    objects = {name: lists.take(rows) for name, lists in trace.objects.items()}
    return replace(trace, episodes=episodes, objects=objects)


def _ranks(keys: NDArray[Any]) -> NDArray[np.intp]:
    return np.unique(keys, return_inverse=True)[1]


def _fingerprints(
    column: NDArray[Any], starts: NDArray[np.intp], places: NDArray[np.uint64]
) -> NDArray[np.uint64]:
    bits = np.where(np.isnan(column), np.nan, column).view(np.uint64)  # NaN has many bit patterns
    bits += places * _ODD
    for _ in range(2):
        bits ^= bits >> np.uint64(32)
        bits *= _ODD
    return np.add.reduceat(bits, starts)
