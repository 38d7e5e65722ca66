"""Where a program departs from each demonstration by enough to matter."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from knomic.learning.knowledge import Knowledge
from knomic.learning.preparing.alignment import aligned
from knomic.learning.preparing.magnitudes import quietly
from knomic.learning.preparing.timeline import Floats, Timeline
from knomic.program.objects import ID
from knomic.program.statements import Program
from knomic.traces.trace import Series, Trace
from knomic.verdict.following import Fault, action_faults, follow
from knomic.verdict.hands import Replays

CLOSE = 0.01
"""A number is right within this share of its action's range."""
SHARE = 0.05
"""An operator fails at an action that is wrong on more than this share of its steps."""

Finder = Callable[[Program, Sequence[int]], list[Fault]]
"""Finds a program's faults in the episodes of these numbers."""


def fault_finder(knowledge: Knowledge, trace: Trace) -> Finder:
    """It allows for what is known of the expert who made the trace."""
    with quietly():
        replays, ranges = knowledge.person and Replays(knowledge.person, trace), ranges_of(trace)

    def faults(program: Program, episodes: Sequence[int]) -> list[Fault]:
        with quietly():
            if replays:
                return replays.faults(program, episodes)
            return [*faults_of(program, trace.select(episodes), knowledge.patience, ranges)]

    return faults


def faults_of(program: Program, trace: Trace, patience: int, ranges: dict[str, float]) -> Iterator[Fault]:
    """An expert with `patience` is late by up to so many rows, and may slip."""
    timeline = aligned(Timeline.of(trace)) if patience else Timeline.of(trace)
    done = follow(program, timeline, patience)
    yield from done.faults(timeline, lapses=bool(patience))
    for name, series in timeline.commands.items():
        sent = done.sent(series)
        errors = errors_of(series, sent, patience)
        judged = done.along & timeline.example & ~(np.isnan(sent) & np.isnan(series.data))
        yield from action_faults(
            timeline, name, judged, errors > CLOSE * ranges[name], errors, SHARE, patience / 2
        )


def ranges_of(trace: Trace) -> dict[str, float]:
    """How far each action's values lie apart, without outliers. That is nothing for a text or an id."""
    ids = [each.fields[ID].data for each in trace.objects.values() if ID in each.fields]
    present = {name: each.data[np.isfinite(each.data)] for name, each in trace.actions.items()}
    return {
        name: float(np.ptp(np.quantile(values, [0.01, 0.99])) or np.ptp(values) or abs(values[0]))
        if len(values) and trace.actions[name].column.numeric and not _are_ids(values, ids)
        else 0.0
        for name, values in present.items()
    }


def _are_ids(values: Floats, ids: list[Floats]) -> bool:
    return any(np.isin(np.unique(values), each).mean() > 0.5 for each in ids)


def errors_of(series: Series, sent: Floats, patience: int) -> Floats:
    """How far each recorded command is from the nearest that the program sent at about that time."""
    padded, wanted = np.pad(sent, patience, "edge"), series.data
    least = np.full(len(sent), np.inf)
    for shift in range(2 * patience + 1):
        near = padded[shift : shift + len(sent)]
        least[(near == wanted) | (np.isnan(near) & np.isnan(wanted))] = 0
        if series.column.numeric:
            least = np.fmin(least, np.abs(near - wanted))
    return least
