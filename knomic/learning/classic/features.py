"""Goal features, and the removal of those of repeatable operators (the paper's sections 3 and 4.3)."""

from collections.abc import Sequence

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.classic.goals import own_endings
from knomic.learning.classic.specific import Specific
from knomic.learning.knowledge import GoalClass, Operator
from knomic.learning.levels.classes import reselections
from knomic.learning.preparing.timeline import Indices, Timeline, spans
from knomic.program.logic import all_of, any_of
from knomic.program.memory import Latch
from knomic.program.naming import Names
from knomic.program.scope import RESERVED
from knomic.program.statements import Let
from knomic.program.terms import Finishes, Named, Starts, Term
from knomic.traces.runs import Runs, runs_where


class GoalFeatures:
    """Each operator's feature, by path. Once it is tracked, conditions can test it as they test an input."""

    def __init__(self, timeline: Timeline, specific: Specific) -> None:
        self._timeline, self._specific = timeline, specific
        names = Names(" ".join(RESERVED))
        for name in timeline.trace.inputs:
            names.take(name)
        self._features = {
            path: Named(names.take_slug(f"{path[-1]} achieved")) for path in timeline.runs if path
        }

    def __getitem__(self, path: OperatorPath) -> Named:
        return self._features[path]

    def track(self, operator: Operator) -> None:
        """Work out on which rows the expert's own state would have held the feature."""
        feature, rows = self[operator.path], np.arange(len(self._timeline.leaf))
        achieved = own_endings(self._timeline, operator.path) if operator.goals else rows[:0]
        if operator.goal_class == GoalClass.MAINTAIN:
            present = runs_where(self._specific.frame(rows).truth(operator.goals[0]))
        else:
            present = self._persisting(operator, achieved)
        self._specific.internal |= {feature: present, Finishes(operator.path): Runs(achieved, achieved + 1)}

    def definition(self, operator: Operator, siblings: Sequence[OperatorPath]) -> Let:
        """A maintain operator's holds while its goal does. Any other persists until it is removed."""
        name = self[operator.path].name
        if operator.goal_class == GoalClass.MAINTAIN:
            return Let(name, all_of(*operator.goals[0]))
        again, afresh = self._reselections(operator)
        removals: list[Term] = [Starts(operator.path[:-1])] if len(afresh) else []
        if len(again):
            removals.append(self._removal(operator.path, siblings, again))
        return Let(name, Latch(Finishes(operator.path), any_of(*removals)))

    def _removal(self, path: OperatorPath, siblings: Sequence[OperatorPath], rows: Indices) -> Term:
        """The conditions of a removal operator, from the rows at which an operator was reselected."""
        specific = self._specific
        held = specific.holding(rows)
        changes = [*specific.always(map(Finishes, siblings), rows), *specific.changed(held, rows)]
        present = specific.internal[self[path]]
        kept, _ = spans(present.start, present.stop)
        return all_of(*specific.narrowed(changes, held, rows, kept))

    def _persisting(self, operator: Operator, achieved: Indices) -> Runs:
        timeline, path = self._timeline, operator.path
        removed = np.union1d(timeline.episodes.stop, timeline.runs[path].start)
        if len(self._reselections(operator)[1]):
            removed = np.union1d(removed, timeline.runs[path[:-1]].start)
        return Runs(achieved, removed[np.searchsorted(removed, achieved)])

    def _reselections(self, operator: Operator) -> tuple[Indices, Indices]:
        """Those within one run of the parent, and those in a later run."""
        rows, runs = reselections(self._timeline, operator), self._timeline.runs
        starts, visits = runs[operator.path].start, runs[operator.path[:-1]].start
        before = starts[np.searchsorted(starts, rows) - 1]
        within = np.searchsorted(visits, rows, "right") == np.searchsorted(visits, before, "right")
        return rows[within], rows[~within]
