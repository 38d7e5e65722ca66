"""The mode in which one action is given on each row: not at all, at one value, or following an input."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from knomic.traces.trace import Episode, Series, Trace

Floats: TypeAlias = NDArray[np.float64]

# A row that fits no mode costs 1. So one stray row is cheaper than leaving a mode and coming back.
_CHANGE_COST, _FREE_COST, _FOLLOWING_COST = 0.75, 0.3, 0.01
_LAGS = 3  # a person acts on what they saw up to two steps ago
_MOST_VALUES, _MOST_GAINS, _SAMPLED_ROWS = 200, 16, 5000
_WINDOW = 4


class ActionMode(NamedTuple):
    kind: Literal["absent", "steady", "following", "free"]
    number: float = 0.0  # the steady value, the gain, or the level about which a free value moves
    source: str = ""  # the input that is followed


ABSENT, FREE = ActionMode("absent"), ActionMode("free")
Runs: TypeAlias = list[tuple[int, ActionMode]]  # each mode with its first row in the episode


def action_modes(trace: Trace, action: Series) -> list[Runs]:
    """For each episode, the sequence of modes that explains the action most cheaply."""
    followed = [] if action.labels else _followed(trace, action.data)
    return [_episode_runs(trace, action, episode, followed) for episode in trace.episodes]


def _followed(trace: Trace, data: Floats) -> list[ActionMode]:
    """The inputs to which the action, as it changes, keeps the same ratio again and again."""
    rows = 1 + np.flatnonzero((data[1:] != data[:-1]) & np.isfinite(data[1:]) & (data[1:] != 0))
    rows = rows[:: len(rows) // _SAMPLED_ROWS + 1]
    values = _rounded(data[rows], 3)
    support: Counter[ActionMode] = Counter()
    for name, series in trace.inputs.items():
        if series.column.role == "sensor" and not series.labels:
            for lag in range(_LAGS):
                ratios = _rounded(data[rows] / series.data[np.maximum(rows - lag, 0)], 6)
                pairs = np.unique((ratios + 1j * values)[np.isfinite(ratios)])  # each value counts once
                gains, counts = np.unique(pairs.real, return_counts=True)
                for k in np.flatnonzero(counts >= 4):
                    support[ActionMode("following", float(gains[k]), name)] += int(counts[k])
    return [mode for mode, _ in support.most_common(_MOST_GAINS)]


def _rounded(numbers: Floats, digits: int) -> Floats:
    scale = 10.0 ** (digits - 1 - np.floor(np.log10(np.abs(numbers))))
    rounded: Floats = np.round(numbers * scale) / scale
    return rounded


def _episode_runs(trace: Trace, action: Series, episode: Episode, followed: Sequence[ActionMode]) -> Runs:
    data = action.data[episode.start : episode.stop]
    absent = np.isnan(data)
    values, counts = np.unique(data[~absent], return_counts=True)
    costs: dict[ActionMode, Floats] = {ABSENT: 1.0 - absent}
    continuous = not action.labels and len(values) > 8
    for k in np.argsort(-counts, kind="stable")[:_MOST_VALUES]:
        if counts[k] > 1 or not continuous or k == np.searchsorted(values, data[-1]):
            costs[ActionMode("steady", float(values[k]))] = 1.0 - (data == values[k])
    for mode in followed:
        given = mode.number * trace.inputs[mode.source].data[episode.start : episode.stop]
        recent = sliding_window_view(np.pad(given, (_LAGS - 1, 0), "edge"), _LAGS)
        fits = np.isclose(recent, data[:, None], rtol=2e-5, atol=0).any(axis=1)
        costs[mode] = np.where(fits, _FOLLOWING_COST, 1.0)
    if continuous:
        costs[FREE] = np.where(absent, 1.0, _FREE_COST)
    known = list(costs)
    runs = [(row, known[k]) for row, k in _cheapest(np.array(list(costs.values())).T)]
    return _joined(list(_at_jumps(_unclipped(runs, data), data)))


def _cheapest(costs: Floats) -> list[tuple[int, int]]:
    """Viterbi's algorithm, over stretches of rows with equal costs. Gives each change's row and column."""
    starts = np.flatnonzero(np.r_[True, (costs[1:] != costs[:-1]).any(axis=1)])
    stretches = costs[starts] * np.diff(starts, append=len(costs))[:, None]
    total = np.zeros(costs.shape[1])
    best, changed = np.zeros(len(starts), np.intp), np.zeros(stretches.shape, bool)
    for k, cost in enumerate(stretches):
        best[k] = total.argmin()
        through_best = total[best[k]] + _CHANGE_COST
        changed[k] = through_best < total
        total = np.minimum(total, through_best) + cost
    column, path = int(total.argmin()), []
    for k in range(len(starts) - 1, -1, -1):
        if changed[k, column] or not k:
            path.append((int(starts[k]), column))
            column = int(best[k])
    return path[::-1]


def _unclipped(runs: Runs, data: Floats) -> Runs:
    """A steady value that a followed input runs smoothly into, or out of, is only that mode's limit."""
    runs = list(runs)
    for k in range(1, len(runs)):
        row = runs[k][0]
        for steady, moving, near in ((k - 1, k, data[row : row + 3]), (k, k - 1, data[:row][::-1][:3])):
            limit, mode = runs[steady][1], runs[moving][1]
            if limit.kind == "steady" and limit.number and mode.kind == "following":
                shares = near / limit.number
                if 0.6 < shares[0] <= 1 and shares.max() <= 1:
                    runs[steady] = runs[steady][0], mode
    return runs


def _at_jumps(runs: Runs, data: Floats) -> Iterator[tuple[int, ActionMode]]:
    """A free value, such as a joystick's, changes mode where its level jumps clear of its unsteadiness."""
    for (start, mode), stop in zip(runs, [*(row for row, _ in runs[1:]), len(data)], strict=True):
        part = data[start:stop]
        jumps: list[int] = []
        if mode == FREE and len(part) > 2 * _WINDOW:
            levels = np.median(sliding_window_view(part, _WINDOW), axis=1)
            shifts, steps = np.abs(levels[_WINDOW:] - levels[:-_WINDOW]), np.abs(np.diff(part))
            least = max(6 * np.nanmedian(steps), 0.1 * (np.nanmax(part) - np.nanmin(part)))
            sharp = np.where(shifts > least, steps[_WINDOW - 1 : 1 - _WINDOW], 0)
            peaks = sliding_window_view(np.pad(sharp, _WINDOW - 1), 2 * _WINDOW - 1).argmax(axis=1)
            jumps = (_WINDOW + np.flatnonzero((peaks == _WINDOW - 1) & (sharp > shifts / 2))).tolist()
        for first, piece in zip([0, *jumps], np.split(part, jumps), strict=True):
            yield start + first, ActionMode("free", float(np.nanmedian(piece))) if jumps else mode


def _joined(runs: Runs) -> Runs:
    return [next(same) for _, same in groupby(runs, lambda run: run[1])]


def wordings(trace: Trace, action: Series, runs: Sequence[Runs]) -> Mapping[ActionMode, str]:
    """Words for each mode. Those that are the same behaviour get the same words."""
    uses = defaultdict(set)
    for number, episode_runs in enumerate(runs):
        for _, mode in episode_runs:
            uses[mode].add(number)
    params = {name: each for name, each in trace.inputs.items() if each.column.role == "param"}
    spread = np.nanmax(action.data, initial=-np.inf) - np.nanmin(action.data, initial=np.inf)
    own_values = sum(mode.kind == "steady" and len(each) == 1 for mode, each in uses.items())
    words = {}
    for mode, numbers in uses.items():
        text = "varies"
        if mode.kind == "steady":
            value = action.decode(mode.number)
            starts = [trace.episodes[number].start for number in numbers]
            sources = [
                name
                for name, each in params.items()
                if value and value is not True and all(each.decode(each.data[row]) == value for row in starts)
            ]
            text = f"= {sources[0] if sources else f'{value:g}' if isinstance(value, float) else value}"
            if not sources and not action.labels and len(numbers) == 1 and own_values > 8:
                text = "is held"
        elif mode.kind == "following":
            text = f"= {'' if mode.number == 1 else f'{mode.number:g} * '}{mode.source}"
        elif mode.number:
            text = f"is near {round(4 * mode.number / spread) * spread / 4 + 0:.2g}"
        words[mode] = "" if mode == ABSENT else f"{action.column.name} {text}"
    return words
