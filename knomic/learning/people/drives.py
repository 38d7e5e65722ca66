"""What each control moves, and which way. A law works against its own effects, and never follows them."""

from dataclasses import dataclass

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices, Mask, Timeline
from knomic.learning.terms.frame import wrap

_SPAN = 4  # thinned rows over which a quantity is watched
_MOST_ROWS = 1500
_DRIVEN = 0.08  # the share of what is otherwise unexplained that a control must explain
_LESSER = 0.2  # and of what the strongest control explains
_SOONER = 0.15  # by which an effect goes better with the control before it than with the one after
_FOLLOWS, _ALONG = 0.75, 0.55  # correlations: of a rate with a sensor, and of sizes alone


@dataclass(frozen=True)
class Drives:
    """A row for each control, and a column for each quantity."""

    signs: Floats  # +1 where more of the control makes the quantity rise, -1 where fall, and else 0
    moved: Mask  # also where the direction varies
    echoed: Mask  # where its level is the control's, a little later


def drives_of(timeline: Timeline, controls: Floats, values: Floats, periods: Floats, sensed: Mask) -> Drives:
    """All are as recorded, with a column for each row. The quantities that are `sensed` may drive others."""
    rows = np.arange(_SPAN, len(timeline.leaf) - _SPAN)
    rows = rows[timeline.episode[rows - _SPAN] == timeline.episode[rows + _SPAN]]
    rows = rows[:: max(len(rows) // _MOST_ROWS + 1, 2)]
    if len(rows) < 4 * _SPAN:
        none = np.zeros((len(controls), len(values)))
        return Drives(none, none == 0, none != 0)
    before, ahead = (_changes(values[:, rows + k] - values[:, rows + k - _SPAN], periods) for k in (0, _SPAN))
    worked = np.mean([controls[:, rows + k] for k in range(-1, _SPAN - 1)], axis=0)
    levels = _unit(values[:, rows]) * (periods == 0)[:, None]

    # Each change is fitted by the controls, by the change before it, and by the level that it starts from.
    shared = np.broadcast_to(_unit(worked), (len(values), *worked.shape))
    design, wanted = np.concatenate([shared, _unit(before)[:, None], levels[:, None]], axis=1), _unit(ahead)
    inverse = np.linalg.inv(design @ design.mT + 1e-3 * np.eye(design.shape[1]))
    along = design @ wanted[..., None]
    gains = (inverse @ along)[..., 0]
    left = np.maximum(1 - (gains * along[..., 0]).sum(axis=1, keepdims=True), 1e-3)
    shares = (gains**2 / inverse.diagonal(axis1=1, axis2=2) / left)[:, : len(controls)].T
    signs = np.sign(gains[:, : len(controls)].T) * (
        shares > np.maximum(_DRIVEN, _LESSER * shares.max(axis=0))
    )

    # A position follows its speed, and that a tilt.
    following = _unit(values[sensed][:, rows + _SPAN // 2]) @ wanted.T
    leader = np.abs(following).argmax(axis=0) if sensed.any() else np.zeros(len(values), np.intp)
    link = following[leader, np.arange(len(values))] if sensed.any() else np.zeros(len(values))
    for _ in range(2 * bool(sensed.any())):
        inherited = signs[:, sensed][:, leader] * np.sign(link) * (np.abs(link) > _FOLLOWS)
        signs = np.where(signs != 0, signs, inherited)
    sizes = _unit(np.abs(worked)) @ _unit(np.abs(ahead)).T
    echoed = (signs * (_unit(worked) @ _unit(values[:, rows + _SPAN]).T) > _ALONG) & sensed
    return Drives(signs, (signs != 0) | (sizes > _ALONG), echoed)


def trailing(control: Floats, values: Floats, rows: Indices, span: int) -> Floats:
    """For each row of `values`, the sign with which it goes with the control `span` rows before, or else 0.

    A cause goes better with the control as long after.
    """
    shifted = control[np.clip(rows + np.array([[-span], [span]]), 0, len(control) - 1)]
    earlier, later = _unit(shifted) @ _unit(values).T
    return np.asarray(np.sign(earlier) * (np.abs(earlier) > np.maximum(_ALONG, np.abs(later) + _SOONER)))


def _changes(gaps: Floats, periods: Floats) -> Floats:
    """Without the leaps of an angle, or of a reading that changes to another object."""
    turning = periods > 0
    gaps[turning] = wrap(gaps[turning], periods[turning, None], -periods[turning, None] / 2)
    gaps = np.nan_to_num(gaps, posinf=0, neginf=0)
    most = 2 * np.quantile(np.abs(gaps), 0.97, axis=1, keepdims=True)
    return np.where((np.abs(gaps) <= most) | (most == 0), gaps, 0)


def _unit(rows: Floats) -> Floats:
    """Each about its mean, and of length one."""
    centred = np.nan_to_num(rows - np.nanmean(rows, axis=1, keepdims=True), posinf=0, neginf=0)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=1, keepdims=True), 1e-300))
