"""Which commands of a late expert to take at face value."""

import numpy as np

from knomic.learning.preparing.timeline import MOST_SLIPS, Floats, Mask
from knomic.learning.terms.frame import Frame
from knomic.traces.runs import runs_of
from knomic.traces.trace import Series

LAG = 3
"""How many steps late a command may follow the inputs that it is computed from."""


def allowing_for_lateness(frame: Frame, series: Series, seen: Mask) -> tuple[Mask, Floats]:
    """The labels that count as right at each moment, given those `seen`, and each moment's weight.

    Just before a command changes, the inputs may already call for the new one, so that is right too. Moments
    that may belong to another operator count for little.
    """
    right, rows = seen.copy(), frame.rows
    settled = np.r_[False, (seen[:, 1:] & seen[:, :-1]).any(axis=0)]
    for lead in range(1, LAG):
        follows = (rows[lead:] - rows[:-lead] == lead) & (frame.entry[lead:] == frame.entry[:-lead])
        right[:, :-lead] |= seen[:, lead:] & follows & settled[:-lead]
    switches = np.append(np.flatnonzero(frame.timeline.switch), rows[-1] + LAG + 1)
    ending = switches[np.searchsorted(switches, rows, "right")] - rows < LAG
    unusual = ~seen[seen.sum(axis=1).argmax()]
    return right, np.where(ending & settled, 0.1, 1.0) * np.where(
        _misplaced(frame, series) & unusual, 0.05, 1.0
    )


def slips(frame: Frame, wrong: Mask) -> Mask:
    """Those of a late expert's mistakes that need no explaining: they are brief, and few enough."""
    stretches = runs_of(np.where(wrong, frame.entry, -1))
    brief = wrong & np.repeat(stretches.lengths < LAG, stretches.lengths)
    own = np.count_nonzero(brief & ~frame.timeline.in_doubt[frame.rows])
    expected = MOST_SLIPS * len(frame)
    return np.asarray(brief & (own < expected + expected**0.5) & bool(frame.timeline.drift))


def at_one_lag(values: Floats, wanted: Floats, frame: Frame) -> Floats:
    """For values by lag that were kept from one moment: those at the lag which suits each stretch best."""
    stretches = runs_of(np.nan_to_num(values, nan=np.pi).sum(axis=0) + 1j * frame.first)
    errors = np.add.reduceat(np.fmin(np.abs(values - wanted), 1), stretches.start, axis=1)
    return np.take_along_axis(values, np.repeat(errors.argmin(axis=0), stretches.lengths)[None], axis=0)


def misplaced(frame: Frame, series: Series) -> Mask:
    """Moments with the command of the operator across a nearby switch, which theirs soon leaves."""
    near = _misplaced(frame, series)
    stretches = runs_of(np.nan_to_num(series.data[frame.rows], nan=np.pi) + 1j * frame.entry)
    brief = np.repeat(stretches.lengths <= frame.timeline.drift + 1, stretches.lengths)
    lasting = np.isin(frame.entry, frame.entry[~(near & brief)])
    return near & brief & lasting


def _misplaced(frame: Frame, series: Series) -> Mask:
    """Moments near a switch whose command is, unchanged, the one on the other side of it."""
    timeline, rows = frame.timeline, frame.rows
    misplaced = np.zeros(len(rows), bool)
    for side in (1, -1):
        same = np.ones(len(rows), bool)
        for distance in range(1, timeline.drift + 2):
            other = np.clip(rows + side * distance, 0, len(timeline.leaf) - 1)
            same &= series.data[other] == series.data[rows]
            misplaced |= same & timeline.switch[other + (side < 0)]
    return misplaced
