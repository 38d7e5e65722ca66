"""Sensors that are worked out from lists of objects. A switch of operator may itself change one."""

from copy import copy
from dataclasses import dataclass, replace

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices, Timeline
from knomic.traces.trace import Series, Trace


@dataclass(frozen=True, eq=False, kw_only=True)
class Perception(Series):
    """A tally, or something of the object that `pick` names. A `held` pick outlasts the work on its object.

    `data` is what a row's commands see. The causes of its switch see `before`, where that differs.
    """

    pick: str = ""
    held: bool = False
    arbitrary: bool = False  # it is an id that other episodes do not have, so no value means anything
    cost: float = 0.0  # of finding it, in nats
    before: Floats | None = None

    def take(self, rows: Indices) -> "Perception":
        return replace(self, data=self.data[rows], before=None if self.before is None else self.before[rows])


def with_trace(timeline: Timeline, trace: Trace) -> Timeline:
    """The same runs, over other inputs."""
    other = copy(timeline)
    other.trace, other.columns = trace, {}
    return other


def a_step_old(trace: Trace) -> Trace:
    """With the inputs of the row before, except on the first of each episode."""
    rows = np.arange(len(trace)) - 1
    rows[[each.start for each in trace.episodes]] += 1
    return replace(trace, inputs={name: each.take(rows) for name, each in trace.inputs.items()})


def before_switches(timeline: Timeline) -> Timeline:
    """The timeline itself, unless its switches change some of its inputs."""
    inputs = timeline.trace.inputs
    earlier = {
        name: replace(each, data=each.before, before=None)
        for name, each in inputs.items()
        if isinstance(each, Perception) and each.before is not None
    }
    return (
        with_trace(timeline, replace(timeline.trace, inputs={**inputs, **earlier})) if earlier else timeline
    )
