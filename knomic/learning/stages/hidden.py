"""Where a stage may give way to another that sends the same commands."""

from collections.abc import Iterator

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.preparing.timeline import Floats, Indices, Mask, Timeline, spans
from knomic.learning.stages.pricing import Prices
from knomic.learning.terms.families import Context
from knomic.learning.terms.features import Features
from knomic.learning.terms.frame import Frame, numbers
from knomic.traces.runs import Runs

_MOST_ONSETS = 4
_USUALLY = 0.7  # of the runs


def hidden_switches(
    prices: Prices, timeline: Timeline, node: OperatorPath, unseen: bool
) -> Iterator[Indices]:
    """Guesses, each with a row for each run. That is the run's end where it has no such switch.

    Unless `unseen`, they are only where an action starts something.
    """
    runs, seen = timeline.runs[node], set[bytes]()
    tracks = prices.pieces.tracks
    guesses = [rows for each in tracks for rows in _marked(each.cuts, runs)]
    if unseen:
        guesses += [rows for each in tracks for rows in _marked(each.bends, runs)]
        guesses += [*_timed(prices, timeline, node), *_onsets(prices, timeline, node)]
    for rows in guesses:
        inside = (rows > runs.start) & (rows < runs.stop)
        rows = np.where(inside, rows, runs.stop)
        if inside.mean() >= _USUALLY and inside.sum() > 2 and rows.tobytes() not in seen:
            seen.add(rows.tobytes())
            yield rows


def _durations(prices: Prices, rows: Indices) -> list[Floats]:
    """The parameters that may be times."""
    known = prices.catalogue
    timed = known.is_param & np.isin(known.units, ("s", "")) & (known.low > 0) & (known.high > known.low)
    return [numbers(prices.trace.inputs[known.numbers[k]], rows) for k in np.flatnonzero(timed)]


def _timed(prices: Prices, timeline: Timeline, node: OperatorPath) -> Iterator[Indices]:
    """So long after the start, or before the end."""
    runs, time = timeline.runs[node], timeline.trace.time
    rows, run = spans(runs.start, runs.stop)
    since, left = (
        time[rows] - time[runs.start[run]],
        time[np.minimum(runs.stop, len(time) - 1)[run]] - time[rows],
    )
    for seconds in _durations(prices, rows):
        yield runs.start + np.bincount(run, since < seconds - 1e-9).astype(np.intp)
        yield runs.start + np.bincount(run, left >= seconds - 1e-9).astype(np.intp) - 1


def _marked(marks: Mask, runs: Runs) -> tuple[Indices, Indices]:
    """The first mark in each run, and the last."""
    rows = np.r_[0, np.flatnonzero(marks), len(marks)]
    return rows[np.searchsorted(rows, runs.start, "right")], rows[np.searchsorted(rows, runs.stop) - 1]


def _onsets(prices: Prices, timeline: Timeline, node: OperatorPath) -> list[Indices]:
    """Where a test with no number in it first holds. First those after which a set time is left."""
    runs, time = timeline.runs[node], timeline.trace.time
    rows, run = spans(runs.start, runs.stop)
    features = Features(Frame(timeline, rows, runs.start[run]), prices.catalogue, Context(pairs=False))
    plain = np.isfinite(features.zero_cost)
    holds: Mask = np.r_[features.values[plain] >= 0, features.values[plain] <= 0]
    firsts = np.minimum.reduceat(
        np.where(holds, rows, runs.stop[run]), np.cumsum(runs.lengths) - runs.lengths, axis=1
    )
    usable = ((firsts > runs.start) & (firsts < runs.stop)).mean(axis=1) >= _USUALLY
    firsts, costs = firsts[usable], np.tile(features.zero_cost[plain], 2)[usable]
    left = time[np.minimum(runs.stop, len(time) - 1)] - time[np.minimum(firsts, len(time) - 1)]
    spread = np.min([np.std(left - each, axis=1) for each in (0, *_durations(prices, runs.start))], axis=0)
    order = np.lexsort((costs, spread > np.median(np.diff(time))))
    return list({firsts[k].tobytes(): firsts[k] for k in order}.values())[:_MOST_ONSETS]
