"""Goal classification: maintain, one-time or repeatable (the paper's section 4.3)."""

import numpy as np

from knomic.learning.knowledge import GoalClass, Operator
from knomic.learning.preparing.timeline import Indices, Timeline, spans
from knomic.learning.terms.algebra import of_inputs_alone
from knomic.learning.terms.frame import Frame


def reselections(timeline: Timeline, operator: Operator) -> Indices:
    """The rows at which an operator starts again within an episode."""
    starts = timeline.runs[operator.path].start
    again: Indices = starts[1:][np.diff(timeline.episode[starts]) == 0]
    return again


def classify(
    timeline: Timeline, operator: Operator, patience: int, selected: bool = False, share: float = 0.8
) -> GoalClass:
    """Maintain, if the expert returns to it within `patience` steps when its goal stops holding.

    That must be so for a `share` of the lapses, which count only while another operator runs, and as many
    of its selections must find its goal unmet. So is one that its parent has `selected` whenever it is due.
    """
    if not len(reselections(timeline, operator)):
        return GoalClass.ONE_TIME
    if selected and not operator.goals:
        return GoalClass.MAINTAIN
    if not operator.goals or not all(of_inputs_alone(goal) for goal in operator.goals):
        return GoalClass.REPEATABLE
    parent = timeline.runs[operator.path[:-1]]
    rows, run = spans(parent.start, parent.stop)
    frame = Frame(timeline, rows, parent.start[run])
    met = np.any([frame.truth(goal) for goal in operator.goals], axis=0)
    running = timeline.under(operator.path)[timeline.leaf]
    lapses = rows[1:][met[:-1] & ~met[1:] & (np.diff(run) == 0) & ~running[rows[:-1]]]
    soon = np.minimum(lapses[:, None] + np.arange(patience + 1), len(running) - 1)
    due = ~met[np.searchsorted(rows, timeline.runs[operator.path].start)]
    maintained = len(lapses) and min(running[soon].any(axis=1).mean(), due.mean()) >= share
    return GoalClass.MAINTAIN if maintained else GoalClass.REPEATABLE
