"""A sloppy expert's switches, moved to where the commands leave one operator's laws for the next one's."""

import numpy as np

from knomic.learning.knowledge import Operators
from knomic.learning.laws.scoring import gives
from knomic.learning.preparing.alignment import around, refined
from knomic.learning.preparing.timeline import Floats, Indices, Timeline
from knomic.learning.terms.frame import Frame
from knomic.program.statements import Timing
from knomic.program.terms import LastSent, parts_of

_TELLING = 2.5  # in nats, for a step whose commands are one operator's and not the other's
_USUALLY = 0.7  # the share of its own steps that a law must give, to have a say


def realigned(timeline: Timeline, operators: Operators) -> Timeline:
    rows = np.flatnonzero(timeline.switch)
    window = around(timeline, rows)
    odds = np.zeros(window.shape)
    for name in timeline.commands:
        old, new = (_given(timeline, operators, name, rows + side, window) for side in (-1, 0))
        odds += np.nan_to_num(old - new)
    inside = timeline.episode[window] == timeline.episode[rows, None]
    return refined(timeline, _TELLING * np.sign(odds) * inside)


def _given(timeline: Timeline, operators: Operators, name: str, anchors: Indices, window: Indices) -> Floats:
    """Whether the operator at each anchor would send what was sent in its window. NaN if it has no say."""
    starts, series = timeline.segments.start, timeline.commands[name]
    entries = starts[np.searchsorted(starts, anchors, "right") - 1]
    given = np.full(window.shape, np.nan)
    for code, leaf in enumerate(timeline.leaves):
        own = np.flatnonzero(timeline.leaf[anchors] == code)
        for action in operators[leaf].actions if len(own) else ():
            plain = (
                action.name == name
                and action.timing == Timing.EVERY_STEP
                and LastSent(name) not in parts_of(action)
            )
            if (
                plain
                and gives(Frame.over(timeline, leaf)[:2000], series, action.cases, True).mean() > _USUALLY
            ):
                frame = Frame(
                    timeline,
                    window[own].ravel(),
                    *(np.repeat(e[own], window.shape[1]) for e in (entries, anchors)),
                )
                given[own] = gives(frame, series, action.cases, True).reshape(len(own), -1)
    return given
