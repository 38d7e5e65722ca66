"""Telling a person's hands from a program, which answers at once and never trembles."""

import numpy as np

from knomic.learning.people.controls import controls_of
from knomic.learning.people.moves import signs_of
from knomic.learning.people.thinning import seconds_a_row, thinned
from knomic.learning.person import Key, Stick
from knomic.learning.preparing.magnitudes import quietly
from knomic.learning.preparing.timeline import Floats, Timeline
from knomic.traces.runs import runs_of
from knomic.traces.trace import Trace

_SLOWEST, _FASTEST = 0.11, 1e-4  # seconds a row. In slower traces a person is only a few steps late
_SHORTEST = 3.0  # seconds that a demonstration, and a fifth of which a stage, lasts as a rule
_PROBED = 600.0  # seconds of the demonstrations
_WINDOW, _WINDOWS = 120, 12  # readings in which tremor is sought, and how many such stretches
_FINEST = 0.021  # seconds between the readings in which tremor is sought
_PROMPT = 0.4  # the share of switches with a jump on their very row, from which the expert is a program
_LOOSE, _LOOSE_ROWS = 0.13, 2.5  # the spread of a person's annotations exceeds so many seconds and rows
_COARSE = 0.075  # seconds a row, beyond which a loose annotation is only a few rows off
_FLICKERING = 0.2  # the share of a key's spells that last one row, which no finger manages
_LEAP, _LEAPING = 0.4, 0.001  # of a stick's reach, and the share of rows on which that is often
_MOVING = 0.3  # the share of rows on which a stick that is held changes
_ROUGH = 0.7  # its third differences against its first, in a hand
_WHITE, _DRIVEN = -0.3, 0.45  # correlations of its steps: with the step before, and with a sensor's


@quietly()
def is_by_hand(trace: Trace) -> bool:
    """Whether a fast trace has a stick that trembles, or annotations that are only near the hands' moves."""
    step = seconds_a_row(trace)
    if not _FASTEST < step < _SLOWEST or len(trace) * step < _SHORTEST * len(trace.episodes):
        return False
    trace = trace.select(range(sum(each.start * step < _PROBED for each in trace.episodes)))
    timeline, (sticks, keys) = Timeline.of(trace), controls_of(trace)
    if np.median(timeline.segments.lengths) * step < _SHORTEST / 5 or _is_prompt(timeline, sticks, keys):
        return False
    if any(_leaps(trace, each) for each in sticks):
        return False
    if sticks and np.mean([_trembles(trace, each) for each in sticks]) > 0.5:
        return True
    spells = [runs_of(each.pressed(trace), timeline.episodes).lengths for each in keys]
    if step > _COARSE or (keys and np.mean(np.concatenate(spells) == 1) > _FLICKERING):
        return False
    return _is_loose(timeline, sticks, keys, max(_LOOSE, _LOOSE_ROWS * step))


def _is_prompt(timeline: Timeline, sticks: list[Stick], keys: list[Key]) -> bool:
    """Whether commands as a rule set off on the very row of a switch."""
    rows = np.flatnonzero(timeline.switch)
    rows = rows[rows > 3]
    sudden = np.zeros(len(rows), bool)
    for key in keys:
        near = key.pressed(timeline.trace)[rows[:, None] + np.arange(-1, 1)]
        sudden |= near[:, 0] != near[:, 1]
    for stick in sticks:
        steps = np.abs(np.diff(stick.deflection(timeline.trace)[rows[:, None] + np.arange(-4, 1)]))
        sudden |= steps[:, -1] > 5 * steps[:, :-1].max(axis=1, initial=0) + 0.01 * stick.reach
    return bool(len(rows) and sudden.mean() > _PROMPT)


def _leaps(trace: Trace, stick: Stick) -> bool:
    """Whether it often jumps away for one row and back, which no hand can."""
    steps = np.diff(stick.deflection(trace)) / stick.reach
    return bool(np.mean(np.minimum(steps[1:] * np.sign(-steps[:-1]), np.abs(steps[:-1])) > _LEAP) > _LEAPING)


def _trembles(trace: Trace, stick: Stick) -> bool:
    """Whether it wanders: neither smoothly, nor afresh on each row, nor with the noise of a sensor."""
    stride = max(int(_FINEST / seconds_a_row(trace)), 1)
    count = len(trace) // (_WINDOW * stride)
    rows = stride * np.arange(count * _WINDOW).reshape(count, _WINDOW)
    steps = np.diff(stick.deflection(trace)[rows])
    moving = np.flatnonzero((steps != 0).mean(axis=1) > _MOVING)
    if len(moving) < max(count / 5, 1):
        return False
    chosen = moving[:: len(moving) // _WINDOWS + 1]
    steps, rows = steps[chosen], rows[chosen]
    rough = np.median(np.abs(np.diff(steps, 2)), axis=1) >= _ROUGH * np.median(np.abs(steps), axis=1)
    white = _agreement(steps[:, 1:], steps[:, :-1]) < _WHITE
    driven, bends = np.zeros(len(rows), bool), np.diff(steps)
    for series in trace.inputs.values():
        sensed = series.data[rows]
        echo = np.abs(sensed - trace.actions[stick.action].data[rows]).mean() < 0.02 * stick.reach
        if series.column.role == "sensor" and not echo:
            theirs = np.nan_to_num(np.diff(sensed, 2))
            for lag in (0, 1):
                driven |= np.abs(_agreement(bends[:, lag:], theirs[:, : bends.shape[1] - lag])) > _DRIVEN
    return bool(np.mean(rough & ~white & ~driven) > 0.6)


def _agreement(first: Floats, second: Floats) -> Floats:
    """For each row, a correlation that a few jumps cannot sway."""
    signs = np.sign(first) * np.sign(second)
    return np.asarray(
        np.sin(np.pi / 2 * signs.sum(axis=1) / np.maximum(np.abs(signs).sum(axis=1), _WINDOW / 2))
    )


def _is_loose(timeline: Timeline, sticks: list[Stick], keys: list[Key], seconds: float) -> bool:
    """Whether at most kinds of switch the hands move now before the annotation, and now after it."""
    if timeline.switch.sum() < 3:
        return False
    thin, starts = thinned(timeline)
    step, spreads = seconds_a_row(thin.trace), dict[int, float]()
    for sign in signs_of(thin, starts, step, sticks, keys):
        gaps = sign.after[np.isfinite(sign.after)] * step
        spread = float(gaps.std(ddof=1) if len(gaps) > 3 else np.sqrt(np.mean(gaps**2)))
        spreads[sign.kind] = min(spread, spreads.get(sign.kind, spread))
    return bool(spreads) and bool(np.mean(np.array([*spreads.values()]) > seconds) >= 0.5)
