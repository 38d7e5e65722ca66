"""Annotations that are a few steps off, moved to where the commands change."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from knomic.learning.preparing.timeline import Floats, Indices, Mask, Timeline
from knomic.traces.trace import Series

_REACH = 4
SHIFTS = np.arange(-_REACH, _REACH + 1)
_TELLING = 1.2  # the least evidence, in nats, that confirms a switch
_BEYOND = 1.0  # nats, for each step by which a switch is further off than most are
_SURPRISING = 2.5  # standard errors
_FEW_VALUES = 8


def aligned(timeline: Timeline) -> Timeline:
    """The timeline itself, unless its switches are seen to be out of step with the commands."""
    rows = np.flatnonzero(timeline.switch)
    if len(rows) < 3 or not timeline.trace.actions:
        return timeline
    kinds = np.unique(
        timeline.leaf[rows - 1] * len(timeline.leaves) + timeline.leaf[rows], return_inverse=True
    )[1]
    evidence = _evidence(timeline, rows, kinds)
    telling = evidence.max(axis=1) > _TELLING
    astray = telling & (evidence[:, _REACH] < 0.25 * evidence.max(axis=1))
    if astray.sum() < max(0.3 * telling.sum(), 3):
        return timeline

    shifts, each = best_shifts(timeline, rows, evidence), np.arange(len(rows))
    found = shifts[evidence[each, shifts + _REACH] > _TELLING]
    drift = max(int(np.ceil(np.quantile(np.abs(found if len(found) else shifts), 0.85))), 1)
    unlikely = _BEYOND * np.maximum(np.abs(SHIFTS) - drift, 0)
    categories = [_categories(series) for series in timeline.trace.actions.values()]
    for _ in range(2):
        typical = _typicality(timeline, timeline.moved(rows, rows + shifts).leaf, rows, categories)
        shifts = best_shifts(timeline, rows, 0.5 * evidence + peaked(typical) - unlikely)
    sharp = evidence[each, shifts + _REACH] > _TELLING
    # One kind of switch that is always off in its own way was moved to some other change of command.
    usual, spread = (float(f(shifts[sharp] if sharp.any() else shifts)) for f in (np.mean, np.std))
    counts = np.bincount(kinds)
    bias = np.bincount(kinds, shifts - usual) / counts
    misled = (np.abs(bias) > np.maximum(_SURPRISING * spread / np.sqrt(counts), 1))[kinds]
    shifts = np.where(misled, shifts - np.round(bias[kinds]).astype(np.intp), shifts)
    moved = timeline.moved(rows, rows + shifts)
    moved.blurred[(rows + shifts)[~sharp | misled]] = True
    moved.drift = drift
    return moved


def peaked(scores: Floats) -> Floats:
    """Only those rows that are highest somewhere inside. Any other says that no switch shows there."""
    inside = scores.max(axis=1) > scores[:, [0, -1]].max(axis=1)
    return np.where(inside[:, None], scores, 0)


def _categories(series: Series) -> Indices:
    """A number for each of the commonest values, one for no command, and one for all other values."""
    values, index, counts = np.unique(series.data, return_inverse=True, return_counts=True)
    rank = np.argsort(np.argsort(-counts, kind="stable"))
    common = (rank < _FEW_VALUES) & (counts > 1) & ((len(values) <= _FEW_VALUES) | (rank < 2))
    return np.where(np.isnan(values), _FEW_VALUES + 1, np.where(common, rank, _FEW_VALUES))[index]


def _typicality(timeline: Timeline, leaf: Indices, rows: Indices, categories: list[Indices]) -> Floats:
    """For each switch and shift, the log odds that the rows before it are the old operator's."""
    window = np.clip(rows[:, None] + SHIFTS[:-1], 0, len(leaf) - 1)
    odds, kinds = np.zeros(window.shape), _FEW_VALUES + 2
    for category in categories:
        counts = np.bincount(leaf * kinds + category, minlength=len(timeline.leaves) * kinds).reshape(
            -1, kinds
        )
        chances = np.log(counts / counts.sum(axis=1, keepdims=True) + 0.03)
        old, new = (chances[timeline.leaf[rows + k, None], category[window]] for k in (-1, 0))
        odds += old - new
    odds = np.where(np.abs(odds) > 1, np.clip(odds, -3, 3), 0)
    return np.cumsum(np.pad(odds, ((0, 0), (1, 0))), axis=1)


def _evidence(timeline: Timeline, rows: Indices, kinds: Indices) -> Floats:
    """For each switch and shift, how much the changes of command there are the ones typical of its kind."""
    window = np.clip(rows[:, None] + SHIFTS, 0, len(timeline.leaf) - 1)
    same_episode = timeline.episode[window] == timeline.episode[rows, None]
    evidence, occurrences = np.zeros(window.shape), np.bincount(kinds)
    for series in timeline.trace.actions.values():
        # Of the steps of a ramp, the first is the switch.
        going_on = np.r_[False, False, np.diff(series.data)[1:] * np.diff(series.data)[:-1] > 0]
        first = np.where(going_on & series.column.numeric, 0.4, 1)[window]
        for change in _changes(series):
            change &= ~timeline.opening[:-1]
            near = change[window] & same_episode
            share = np.bincount(kinds, near.any(axis=1)) / (occurrences + 0.5)
            rarity = -np.log(max(change.mean(), 0.02))
            # A slip makes a change happen twice. The first is the likelier switch.
            evidence += first * near * 0.8 ** (np.cumsum(near, axis=1) - 1) * (share**2 * rarity)[kinds, None]
    return evidence


def _changes(series: Series) -> list[Mask]:
    """For each way in which a command can change, the rows at which it does."""
    data = series.data
    issued, before = data == data, np.r_[np.nan, data[:-1]]
    values = np.unique(data[issued])
    # The end of a short burst of commands is no switch: its start is.
    stopped = ~issued & (np.convolve(issued, np.ones(_REACH + 1))[: len(data)] == _REACH)
    if len(values) <= _FEW_VALUES:
        reached, left = (
            (ours == values[:, None]) & (other != values[:, None])
            for ours, other in ((data, before), (before, data))
        )
        return [*reached, *(left & (issued | stopped))]
    steps = np.nan_to_num(np.abs(data - before))
    usual = np.sort(sliding_window_view(np.pad(steps, 4), 9), axis=1)[:, 5]
    return [stopped, issued & (before != before), *(sign * (data - before) > 3 * usual for sign in (1, -1))]


def best_shifts(timeline: Timeline, rows: Indices, evidence: Floats) -> Indices:
    """The best shifts that leave every run at least one row, by dynamic programming."""
    fixed = np.setdiff1d(np.append(timeline.segments.start, len(timeline.leaf)), rows)
    after = np.searchsorted(fixed, rows)
    moved = rows[:, None] + SHIFTS
    allowed = (moved > fixed[after - 1, None]) & (moved < fixed[after, None])
    scores = np.where(allowed, evidence - 0.04 * SHIFTS**2, -np.inf)
    back = np.zeros(scores.shape, np.intp)
    for index in range(1, len(rows)):
        options = np.where(moved[index - 1] < moved[index][:, None], scores[index - 1], -np.inf)
        back[index] = options.argmax(axis=1)
        scores[index] += options.max(axis=1)
    chosen = [int(scores[-1].argmax())]
    for pointers in back[:0:-1]:
        chosen.append(int(pointers[chosen[-1]]))
    return SHIFTS[chosen[::-1]]
