"""Changes of command that mark a kind of switch: on its very row, a fixed way from it, or only near it."""

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices, Mask, Timeline
from knomic.traces.trace import Series

SHIFTS = np.arange(-4, 5)
"""By which a switch may be off its annotation."""
_OFFSETS = np.arange(-3, 4)  # of a mark from its switch
_WINDOW = np.arange(SHIFTS[0] + _OFFSETS[0], SHIFTS[-1] + _OFFSETS[-1] + 1)
_NEAR = np.array([np.abs(_OFFSETS - middle) <= reach for middle, reach in ((0, 2), (-1, 1), (1, 1))])
_PLACES = np.vstack([np.eye(len(_OFFSETS)), _NEAR / _NEAR.sum(axis=1, keepdims=True)])
_KERNELS = np.array([[np.convolve(shift, place) for place in _PLACES] for shift in np.eye(len(SHIFTS))])
_UNMARKED = 0.25  # the chance that a kind of switch has no mark, and then those of each place
_PLACE_CHANCES = np.r_[np.where(_OFFSETS, 0.025, 0.59), np.full(len(_NEAR), 0.003)]
_SEEN = 0.93  # the chance of a mark at its place
_FEW_VALUES, _BURST, _JUMP = 8, 4, 3.0


class Marks:
    """For the switches at some `rows`. `usual` has the chance of each shift, for them all or for each."""

    def __init__(self, timeline: Timeline, rows: Indices, kinds: Indices) -> None:
        window = np.clip(rows[:, None] + _WINDOW, 0, len(timeline.leaf) - 1)
        inside = (timeline.episode[window] == timeline.episode[rows, None]) & ~timeline.opening[window]
        self._kinds, self._members = kinds, (kinds == np.arange(kinds.max() + 1)[:, None]).astype(np.float32)
        ratios, sizes = [np.ones(window.shape)], np.bincount(kinds)[kinds]
        for change in (each for series in timeline.trace.actions.values() for each in _changes(series)):
            if (seen := change[window] & inside).any():
                rate = (np.bincount(kinds, seen.mean(axis=1))[kinds] / sizes).clip(1 / len(_WINDOW), _SEEN)
                ratios.append(np.where(seen, (_SEEN / rate)[:, None], ((1 - _SEEN) / (1 - rate))[:, None]))
        self._ratios = np.stack(ratios, axis=2).astype(np.float32)  # by switch, row of its window and mark
        self._priors = np.log(np.outer(_PLACE_CHANCES, np.full(len(ratios), 1 / len(ratios))))
        self._priors[:, 0] = np.log(_UNMARKED / len(_PLACES))

    def evidence(self, usual: Floats) -> float:
        """In nats. Whatever the shifts, only marks within one reach of the annotation count."""
        fits = self._at(usual)
        fits[:, np.abs(_PLACES @ _OFFSETS + np.round(usual @ SHIFTS)) > _OFFSETS[-1] + 0.5] = 1
        return float(self._weights(fits)[1].sum())

    def whereabouts(self, usual: Floats) -> Floats:
        fits = self._at(usual)
        shares = self._weights(fits)[0][self._kinds] / fits
        ratios = [(self._at(shift) * shares).sum(axis=(1, 2)) for shift in np.eye(len(SHIFTS))]
        return np.asarray(usual * np.transpose(ratios))

    def _at(self, chances: Floats) -> Floats:
        """By switch, place and mark: how much likelier what is seen would be than by chance."""
        return np.asarray(np.tensordot(chances, _KERNELS, 1).astype(np.float32) @ self._ratios, float)

    def _weights(self, fits: Floats) -> tuple[Floats, Floats]:
        """For each kind of switch, the chance that each place and mark is its own, and the evidence."""
        logs = np.tensordot(self._members, np.log(fits), 1) + self._priors
        best = logs.max(axis=(1, 2), keepdims=True)
        weights = np.exp(logs - best)
        totals = weights.sum(axis=(1, 2), keepdims=True)
        return weights / totals, best + np.log(totals)


def _changes(series: Series) -> list[Mask]:
    """For each way in which a command can change, the rows at which it does."""
    data = series.data
    issued, before = data == data, np.r_[np.nan, data[:-1]]
    values, counts = np.unique(data[issued], return_counts=True)
    # The end of a short burst of commands is no switch: its start is.
    stopped = ~issued & (np.convolve(issued, np.ones(_BURST + 1))[: len(data)] == _BURST)
    if len(values) <= _FEW_VALUES:
        reached, left = (
            (ours == values[:, None]) & (other != values[:, None])
            for ours, other in ((data, before), (before, data))
        )
        return [*reached, *(left & (issued | stopped)), issued & (data != before)]
    steps = np.nan_to_num(np.abs(data - before))
    earlier, later = (np.maximum(np.roll(steps, way), np.roll(steps, 2 * way)) for way in (1, -1))
    departs = (sign * (data - before) > _JUMP * earlier for sign in (1, -1))
    settles = (steps > _JUMP * later) & (steps > 1.5 * np.roll(steps, 1))
    rests, rested = (each == values[counts.argmax()] for each in (data, before))
    return [stopped, issued & (before != before), *departs, settles, rests & ~rested, rested & ~rests]
