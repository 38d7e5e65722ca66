"""Signs that an input has nothing to do with the task. `moves` has each input's change from row to row."""

import numpy as np

from knomic.learning.preparing.timeline import Floats, Mask
from knomic.traces.trace import Trace

_DRIVEN = 30.0  # the squared standard errors by which an input that a command moves is told
_MOST_COMPARED, _LEAST_FLICKERS = 8, 30  # demonstrations, and changes
_REACH, _KINK = 8, 0.01  # steps either way, and the share of its course by which an input may leave a curve


def drifts(moves: Floats, trace: Trace) -> Mask:
    """Which inputs move on most steps, each time as if by chance, whatever the operator and the commands."""
    count = moves.shape[1]
    if count < 100:
        return np.zeros(len(moves), bool)
    power = (moves**2).sum(axis=1) + 1e-300
    persistence = (moves[:, 1:] * moves[:, :-1]).sum(axis=1) / power
    groups = trace.operator[:count] + 1
    sizes = np.bincount(groups)
    members = (groups == np.flatnonzero(sizes)[:, None]).astype(float)
    by_operator = ((moves @ members.T) ** 2 / sizes[sizes > 0]).sum(axis=1) / power * count / len(members)
    drifting: Mask = ((moves != 0).mean(axis=1) > 0.5) & (persistence < 0.12) & (by_operator < 2.5)
    for action in trace.actions.values() if drifting.any() else ():
        sent = np.nan_to_num(action.data[:count] - np.nanmean(action.data[:count]), posinf=0, neginf=0)
        drifting &= ~((moves @ sent) ** 2 > _DRIVEN * power * (sent @ sent) / count)
    return drifting


def are_clocks(moves: Floats, trace: Trace) -> Mask:
    """Which inputs run their own course, though the demonstrations switch operators at different times."""
    episodes = [each for each in trace.episodes[:_MOST_COMPARED] if each.stop <= moves.shape[1] + 1]
    steps = np.arange(min((each.stop - each.start for each in episodes), default=1) - 1)
    rows = np.array([each.start for each in episodes], np.intp)[:, None] + steps
    if len(episodes) < 3 or (trace.operator[rows] == trace.operator[rows[0]]).all():
        return np.zeros(len(moves), bool)
    courses = moves[:, rows]
    alike = np.abs(courses - courses[:, :1]).max(axis=(1, 2)) <= 1e-6 * np.abs(courses).max(axis=(1, 2))
    smooth = np.all([_are_smooth(moves[:, each.start : each.stop - 1]) for each in episodes], axis=0)
    return np.asarray((alike | smooth) & (np.count_nonzero(courses, axis=2).min(axis=1) > 2))


def _are_smooth(moves: Floats) -> Mask:
    """Which follow one line, wave or decay throughout, but for their rounding."""
    if moves.shape[1] < 6 * _REACH:
        return np.zeros(len(moves), bool)
    values = np.cumsum(moves, axis=1)
    middle, around = values[:, _REACH:-_REACH], values[:, : -2 * _REACH] + values[:, 2 * _REACH :]
    middle, around = (each - each.mean(axis=1, keepdims=True) for each in (middle, around))
    gains = (middle * around).sum(axis=1) / ((middle**2).sum(axis=1) + 1e-300)
    kinks, spans = np.abs(around - gains[:, None] * middle).max(axis=1), np.ptp(values, axis=1)
    rounding = np.where(moves == 0, np.inf, np.abs(moves)).min(axis=1) * (moves == 0).any(axis=1)
    return np.asarray((kinks <= _KINK * spans + 2.001 * rounding) & (spans > 5 * rounding))


def flickers(codes: Floats) -> bool:
    """Whether each of a symbol's values is all but independent of the one before."""
    data = np.nan_to_num(codes, nan=-1)
    by_chance = 1 - ((np.unique(data, return_counts=True)[1] / len(data)) ** 2).sum()
    return bool(np.count_nonzero(np.diff(data)) > max(0.8 * by_chance * len(data), _LEAST_FLICKERS))
