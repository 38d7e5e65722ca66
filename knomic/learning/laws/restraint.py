"""What an operator does while one half of its goal holds, where no demonstration showed that."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from knomic.learning.knowledge import Action, Case, Doubt, Operator, action_tests
from knomic.learning.preparing.timeline import Timeline
from knomic.learning.terms.catalogue import Catalogue, opposite
from knomic.learning.terms.frame import Frame
from knomic.program.statements import Timing
from knomic.program.terms import Compare, Const, Input
from knomic.program.words import words


def restrain(timeline: Timeline, catalogue: Catalogue, operator: Operator) -> Iterator[Doubt]:
    """An operator that was seen to stop working on one half of its goal is taken to do so for the other.

    The action that drives that half then gets the value which it has once the operator ends.
    """
    frame = Frame.over(timeline, operator.path)
    for goal in operator.goals:
        if set(goal).isdisjoint(action_tests(operator.actions)):
            continue
        for test in goal:
            if not isinstance(test, Compare) or frame.truth((test,)).mean() > 0.05:
                continue
            drivers = [
                (_drive(timeline, frame, action, test), k) for k, action in enumerate(operator.actions)
            ]
            strength, index = max(drivers)
            action, series = operator.actions[index], timeline.trace.actions[operator.actions[index].name]
            stops = timeline.runs[operator.path].stop
            values, counts = np.unique(series.data[stops[timeline.switch[stops]]], return_counts=True)
            idle = series.decode(values[counts.argmax()])
            if strength > 0.7 and idle is not None and Const(idle) != action.cases[0].value:
                cases = (
                    Case((opposite(test, catalogue),), action.cases[0].value),
                    Case((test,), Const(idle)),
                )
                operator.actions[index] = replace(action, cases=cases)
                text = f"what {action.name} is while {words(test)} was inferred, and never seen."
                yield Doubt(operator.path, f"{text} Demonstrate a run in which that holds early.")


def _drive(timeline: Timeline, frame: Frame, action: Action, test: Compare) -> float:
    """How well a constant command goes with the tested input moving as it does in this operator."""
    [case, *others] = action.cases
    if others or case.when or action.timing != Timing.EVERY_STEP or not isinstance(test.left, Input):
        return 0.0
    sent, moves = (
        timeline.trace.actions[action.name].data,
        np.diff(timeline.trace.inputs[test.left.name].data),
    )
    rows = frame.rows[frame.rows < len(moves)]
    working, moving = sent[:-1] == np.median(sent[rows]), moves / np.median(moves[rows]) > 0.2
    return float((working & moving).sum() / max((working | moving).sum(), 1))
