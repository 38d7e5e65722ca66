"""The pattern in which an operator sends an action, and the timings that it allows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from knomic.learning.laws.lateness import LAG
from knomic.learning.preparing.timeline import Indices, Mask
from knomic.learning.terms.frame import Frame
from knomic.program.statements import Timing
from knomic.traces.trace import Series


class Reading(NamedTuple):
    """What is left to explain under one timing."""

    timing: Timing
    moments: Mask
    sources: Indices  # for each moment of the frame, the row of the value that is then in force
    strays: int  # commands that the timing does not allow for


def readings(frame: Frame, series: Series, late: bool) -> Iterator[Reading]:
    """The plainest first. A late expert is allowed some strays."""
    data, rows = series.data, frame.rows
    sent, always = ~np.isnan(data[rows]), np.ones(len(frame), bool)
    if not sent.any():
        return
    if sent.mean() > 0.9:
        # An operator that only ever lasted a step shows no timing. A rare command is safer sent once.
        event = np.array_equal(rows, frame.entry) and np.isnan(data).mean() > 0.5
        yield Reading(Timing.ONCE if event else Timing.EVERY_STEP, always, rows, 0)
        return
    # Someone who sees a command's effect late sends it again until they do.
    stutter = sent & (data[rows] == data[rows - 1]) & late
    if (
        stutter
        & (data[rows] == data.take(rows - LAG - 1, mode="wrap"))
        & (data[rows] == data.take(rows - LAG, mode="wrap"))
    ).sum() > 0.1 * sent.sum():
        stutter[:] = False
    fresh, allowed = sent & ~stutter, 0.25 * late * sent.sum()

    so_far, first = np.cumsum(sent) - sent, np.searchsorted(frame.entry, frame.entry)
    unsent = so_far == so_far[first]  # not yet in this run
    if (again := int((fresh & ~unsent).sum())) <= allowed:
        yield Reading(Timing.ONCE, unsent, rows, again)
    every = np.flatnonzero(~np.isnan(data))
    latest, previous = (every[np.searchsorted(every, each, "right") - 1] for each in (rows, rows - 1))
    repeated = fresh & (previous < rows) & (data[previous] == data[rows])
    for timing, since in ((Timing.ON_CHANGE, frame.first), (Timing.ON_ENTRY_AND_CHANGE, frame.entry)):
        held = (latest >= since) & (latest <= rows)
        if (repeats := int((repeated & (previous >= since)).sum())) <= allowed and held.mean() > 0.8:
            yield Reading(timing, held, latest, repeats + int((~held).sum()))
    if again > allowed or late:
        yield Reading(Timing.EVERY_STEP, always, rows, 0)
