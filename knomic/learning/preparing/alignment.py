"""Annotations that are a few steps off, moved to where the commands say that each switch was.

What is known of a switch is its whereabouts: the chance of each of the `SHIFTS` from its row.
"""

import numpy as np

from knomic.learning.preparing.marks import SHIFTS, Marks
from knomic.learning.preparing.timeline import Floats, Indices, Timeline
from knomic.traces.trace import Series

_REACH = int(SHIFTS[-1])
_FEWEST = 3  # switches that can be told anything from
_MOST_JUDGED = 200  # switches, for how far off the annotations are
_INEXACT, _BIASED = 2.5, 1.5  # nats: for annotations that scatter, and for each kind if it is to one side
_STRAY = 0.003  # the chance of each shift beyond the usual ones
_SHARP = 0.75  # the chance of its own row, below which a switch is blurred
_MISLEADING, _CREDIT = 0.05, 1.0  # the chance that a sound clue misleads, and the log odds that one is sound
_NEAR = 0.1  # what a row near a switch counts for
_FEW_VALUES = 8


def aligned(timeline: Timeline) -> Timeline:
    """The timeline itself, unless its switches are seen to be out of step with the commands."""
    rows = np.flatnonzero(timeline.switch)
    if len(rows) < _FEWEST or not timeline.trace.actions:
        return timeline
    kinds = _kinds(timeline, rows)
    marks = Marks(timeline, rows[:_MOST_JUDGED], kinds[:_MOST_JUDGED])

    def evidence(bias: int, scatter: int) -> float:
        cost = _INEXACT * bool(bias or scatter) + _BIASED * bool(bias) * int(kinds[:_MOST_JUDGED].max() + 2)
        return marks.evidence(_even(bias, scatter)) - cost

    ways = [(bias, each) for bias in SHIFTS.tolist() for each in range(_REACH - abs(bias) + 1)]
    bias, scatter = max(ways, key=lambda way: evidence(*way))
    if not (drift := abs(bias) + scatter):
        return timeline
    marks = Marks(timeline, rows, kinds) if len(rows) > _MOST_JUDGED else marks
    usual, moved = np.tile(_even(bias, scatter), (len(rows), 1)), timeline
    categories = [_categories(series) for series in timeline.trace.actions.values()]
    for _ in range(2):
        chances = _weighed(usual, _typicality(timeline, moved, drift, categories), kinds)
        moved = _placed(timeline, marks.whereabouts(chances), drift)
    return moved


def refined(timeline: Timeline, odds: Floats) -> Timeline:
    """With `odds` in nats, for each switch and the rows around it, that a row is the old operator's."""
    rows = np.flatnonzero(timeline.switch)
    chances = _weighed(timeline.whereabouts(rows, _REACH), odds, _kinds(timeline, rows))
    return _placed(timeline, chances, timeline.drift)


def around(timeline: Timeline, rows: Indices) -> Indices:
    """For each switch, the rows whose operator is in question."""
    return np.asarray(np.clip(rows[:, None] + SHIFTS[:-1], 0, len(timeline.leaf) - 1))


def _kinds(timeline: Timeline, rows: Indices) -> Indices:
    """A number for each pair of operators. Rare pairs go by the second alone."""
    count, old, new = len(timeline.leaves), timeline.leaf[rows - 1], timeline.leaf[rows]
    _, pairs, sizes = np.unique(old * count + new, return_inverse=True, return_counts=True)
    return np.unique_inverse(np.where(sizes[pairs] < _FEWEST, count, old) * count + new).inverse_indices


def _even(bias: int, scatter: int) -> Floats:
    usual = np.abs(SHIFTS - bias) <= scatter
    return np.asarray(np.where(usual, (1 - _STRAY * (~usual).sum()) / usual.sum(), _STRAY))


def _weighed(chances: Floats, odds: Floats, kinds: Indices) -> Floats:
    """A clue counts for a kind of switch as far as it agrees with what is known of those."""
    totals = np.cumsum(np.pad(odds, ((0, 0), (1, 0))), axis=1)
    ratios = np.exp(totals - totals.max(axis=1, keepdims=True))
    ratios = _MISLEADING + (1 - _MISLEADING) * ratios / ratios.mean(axis=1, keepdims=True)
    agreement = (chances * ratios).sum(axis=1, keepdims=True)
    trust = 0.5 + 0.5 * np.tanh((np.bincount(kinds, np.log(agreement[:, 0])) + _CREDIT) / 2)[kinds, None]
    return np.asarray(chances * (1 - trust + trust * ratios / agreement))


def _placed(timeline: Timeline, chances: Floats, drift: int) -> Timeline:
    """With each switch in the middle of its whereabouts."""
    rows = np.flatnonzero(timeline.switch)
    chances = _in_order(timeline, rows, chances)
    middle = (np.cumsum(chances, axis=1) >= 0.5).argmax(axis=1)
    moved = timeline.moved(rows, rows + SHIFTS[middle])
    now = np.flatnonzero(moved.switch)
    places = (now - rows)[:, None] + SHIFTS + 2 * _REACH
    chances = np.take_along_axis(np.pad(chances, ((0, 0), (_REACH, _REACH))), places, axis=1)
    moved.drift, moved.shift_chances = drift, chances / chances.sum(axis=1, keepdims=True)
    moved.blurred[now] = chances[:, _REACH] < _SHARP
    return moved


def _in_order(timeline: Timeline, rows: Indices, chances: Floats) -> Floats:
    """Given that every run keeps at least one row, and that no switch moves to a row that is no example."""
    unshown = np.flatnonzero(~timeline.example)
    fixed = np.setdiff1d(np.r_[timeline.segments.start, len(timeline.leaf), unshown, unshown + 1], rows)
    after, moved = np.searchsorted(fixed, rows), rows[:, None] + SHIFTS
    chances = (chances + 1e-9) * ((moved > fixed[after - 1, None]) & (moved < fixed[after, None]))
    ahead, behind = np.ones((2, *chances.shape))
    close = np.flatnonzero(np.diff(rows) <= 2 * _REACH).tolist()
    for k in close:
        ahead[k + 1] = (chances[k] * ahead[k]) @ (moved[k, :, None] < moved[k + 1])
        ahead[k + 1] /= ahead[k + 1].max()
    for k in reversed(close):
        behind[k] = (moved[k, :, None] < moved[k + 1]) @ (chances[k + 1] * behind[k + 1])
        behind[k] /= behind[k].max()
    chances = chances * ahead * behind
    return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def _categories(series: Series) -> Indices:
    """A number for each of the commonest values, one for no command, and one for all other values."""
    values, index, counts = np.unique(series.data, return_inverse=True, return_counts=True)
    rank = np.argsort(np.argsort(-counts, kind="stable"))
    common = (rank < _FEW_VALUES) & (counts > 1) & ((len(values) <= _FEW_VALUES) | (rank < 2))
    return np.where(np.isnan(values), _FEW_VALUES + 1, np.where(common, rank, _FEW_VALUES))[index]


def _typicality(timeline: Timeline, moved: Timeline, drift: int, categories: list[Indices]) -> Floats:
    """For the rows around each switch, the log odds that their commands are the old operator's."""
    rows, leaf = np.flatnonzero(timeline.switch), moved.leaf
    window, kinds = around(timeline, rows), _FEW_VALUES + 2
    # The rows in question must not vouch for themselves, unless their operator has no others.
    weights = np.ones(len(leaf))
    weights[(np.flatnonzero(moved.switch)[:, None] + np.arange(-drift, drift)).clip(0, len(leaf) - 1)] = _NEAR
    odds = np.zeros(window.shape)
    for category in categories:
        counts = np.bincount(leaf * kinds + category, weights, minlength=len(timeline.leaves) * kinds)
        counts = counts.reshape(-1, kinds)
        chances = np.log(counts / counts.sum(axis=1, keepdims=True) + 0.03)
        old, new = (chances[timeline.leaf[rows + k, None], category[window]] for k in (-1, 0))
        odds += old - new
    return np.where(np.abs(odds) > 1, np.clip(odds, -3, 3), 0)
