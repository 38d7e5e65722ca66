"""Where a stage may give way to another that sends the same commands."""

from collections.abc import Iterable, Iterator

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices, Mask, Timeline, spans
from knomic.learning.stages.pricing import Prices
from knomic.learning.terms.families import Context
from knomic.learning.terms.features import Features
from knomic.learning.terms.frame import Frame, numbers
from knomic.traces.runs import Runs

_MOST_ONSETS = 4
_USUALLY = 0.7  # of the runs
_LEAST_SEEN = 2  # switches
_DIVISIBLE = 12.0  # nats for an ending, below which two stages cannot be cheaper
DEAR = 18.0  # and from which it may well be hiding a switch


def hidden_switches(prices: Prices, timeline: Timeline, runs: Runs, cost: float) -> Iterator[Indices]:
    """Guesses, each with a row for each run. That is the run's end where it has no such switch.

    The dearer the runs' ending, the more is tried.
    """
    tracks = prices.pieces.tracks
    guesses = [rows for each in tracks for rows in marked(each.cuts, runs)]
    if cost >= _DIVISIBLE:
        guesses += _backdated(prices, timeline, runs)
    if cost >= DEAR:
        guesses += [rows for each in tracks for rows in marked(each.bends, runs)]
        guesses += [*_timed(prices, timeline, runs), *_onsets(prices, timeline, runs)]
    least = np.clip(len(timeline.episodes), _LEAST_SEEN, _LEAST_SEEN + 1)
    for rows in _distinct(np.where(within(each, runs), each, runs.stop) for each in guesses):
        if (inside := rows < runs.stop).mean() >= _USUALLY and inside.sum() >= least:
            yield rows


def before_end(timeline: Timeline, runs: Runs, seconds: Floats) -> Indices:
    """The last row of each run from which its seconds are left."""
    time, (rows, run) = timeline.trace.time, spans(runs.start, runs.stop)
    left = time[np.minimum(runs.stop, len(time) - 1)[run]] - time[rows]
    return runs.start + np.bincount(run, left >= seconds[run] - 1e-9).astype(np.intp) - 1


def marked(marks: Mask, runs: Runs) -> tuple[Indices, Indices]:
    """The first mark after each run's start, and the last before its end."""
    rows = np.r_[0, np.flatnonzero(marks), len(marks)]
    return rows[np.searchsorted(rows, runs.start, "right")], rows[np.searchsorted(rows, runs.stop) - 1]


def passages(timeline: Timeline, source: int, target: int) -> tuple[Indices, Runs]:
    """The numbers of one stage's segments that follow another's, and the rows of each such pair."""
    starts, leaf = timeline.segments.start, timeline.leaf
    later = np.flatnonzero(timeline.switch[starts] & (leaf[starts - 1] == source) & (leaf[starts] == target))
    return later, Runs(starts[later - 1], timeline.segments.stop[later])


def within(rows: Indices, runs: Runs) -> Mask:
    """Whether each row cuts its run in two."""
    return (rows > runs.start) & (rows < runs.stop)


def _distinct(guesses: Iterable[Indices]) -> list[Indices]:
    return list({each.tobytes(): each for each in guesses}.values())


def _durations(prices: Prices, rows: Indices) -> list[Floats]:
    """The parameters that may be times."""
    known = prices.catalogue
    timed = known.is_param & np.isin(known.units, ("s", "")) & (known.low > 0) & (known.high > known.low)
    return [numbers(prices.trace.inputs[known.numbers[k]], rows) for k in np.flatnonzero(timed)]


def _timed(prices: Prices, timeline: Timeline, runs: Runs) -> Iterator[Indices]:
    """So long after the start, or before the end."""
    time, (rows, run) = timeline.trace.time, spans(runs.start, runs.stop)
    since = time[rows] - time[runs.start[run]]
    for seconds in _durations(prices, runs.start):
        yield runs.start + np.bincount(run, since < seconds[run] - 1e-9).astype(np.intp)
        yield before_end(timeline, runs, seconds)


def _backdated(prices: Prices, timeline: Timeline, runs: Runs) -> Iterator[Indices]:
    """Where a test first holds that comes a set time before one way out. It tells for the other runs too."""
    ways = np.where(timeline.switch[runs.stop], timeline.leaf[runs.stop % len(timeline.leaf)], -1)
    rows, run = spans(runs.start + 1, runs.stop)
    for way in np.unique(ways[ways >= 0]):
        own = runs[ways == way]
        for seconds in _durations(prices, own.start):
            inside = within(guess := before_end(timeline, own, seconds), own)
            if inside.mean() < _USUALLY or inside.sum() < _LEAST_SEEN:
                continue
            cause = prices.single_cause(timeline, Runs(own.start, guess)[inside])
            if cause and cause.explained.mean() >= _USUALLY:
                holds = Frame(timeline, rows, runs.start[run]).truth(cause.conditions)
                firsts = runs.stop.copy()
                np.minimum.at(firsts, run[holds], rows[holds])
                yield firsts


def _onsets(prices: Prices, timeline: Timeline, runs: Runs) -> list[Indices]:
    """Where a test with no number in it first holds. First those after which a set time is left."""
    time = timeline.trace.time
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
    return _distinct(firsts[order])[:_MOST_ONSETS]
