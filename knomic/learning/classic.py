"""The paper's method alone (van Lent and Laird, sections 3 and 4)."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.knowledge.conditions import Achieved, Condition, Conjunction, Not, Vacant, contradict
from knomic.knowledge.operators import Action, Case, Doubt, GoalClass, Knowledge, Operator, Timing
from knomic.learning.bounds import keep_within_bounds
from knomic.learning.catalogue import Catalogue
from knomic.learning.classes import classify, reselections
from knomic.learning.evidence import occurrences
from knomic.learning.frame import Frame
from knomic.learning.laws import LawFinder
from knomic.learning.limits import check_size
from knomic.learning.regressors import Regressors
from knomic.learning.specific import RECENT, Specific, excluding
from knomic.learning.timeline import Indices, Timeline
from knomic.traces.trace import Series, Trace

_MOST_ROWS = 4000


def learn_classic(trace: Trace) -> Knowledge:
    check_size(trace)
    with np.errstate(all="ignore"):
        timeline, catalogue = Timeline.of(trace), Catalogue(trace)
        learner = _Classic(timeline, catalogue)
        keep_within_bounds(timeline, learner.operators)
    return Knowledge(
        learner.operators,
        trace.columns,
        True,
        catalogue.sometimes_absent,
        doubts=learner.doubts,
        unannotated=timeline.unannotated,
    )


class _Classic:
    def __init__(self, timeline: Timeline, catalogue: Catalogue) -> None:
        self._timeline, self._catalogue, self._specific = timeline, catalogue, Specific(timeline, catalogue)
        self.operators = {
            path: Operator(path, evidence=occurrences(timeline, path)) for path in timeline.runs if path
        }
        self.doubts: list[Doubt] = []
        for operator in self.operators.values():
            self._learn_goal(operator)
            if operator.path in timeline.leaves:
                operator.actions = [
                    each
                    for series in timeline.trace.actions.values()
                    for each in self._actions(operator, series)
                ]
        for operator in reversed(self.operators.values()):
            self._await_last_step(operator)
        for parent in timeline.runs:
            self._learn_selections([self.operators[each] for each in timeline.children(parent)])

    def _learn_goal(self, operator: Operator) -> None:
        """From its own endings, or from all of them if it only ever ends with its parent."""
        timeline, path = self._timeline, operator.path
        endings = timeline.runs[path].stop[timeline.switch[timeline.runs[path].stop]]
        if len(own := endings[~np.isin(endings, timeline.runs[path[:-1]].stop)]):
            endings = own
        if len(endings) and (goal := self._specific.changes(endings)):
            operator.goals = [goal]
        elif len(own):
            self.doubts.append(
                Doubt(path, "no one change precedes all of its endings, so it has no goal.", True)
            )
        operator.goal_class = classify(timeline, operator, RECENT)

    def _await_last_step(self, parent: Operator) -> None:
        """A sub-operator's goal feature is one of the changes that may always precede its parent's ending."""
        timeline, stops = self._timeline, self._timeline.runs[parent.path].stop
        endings = stops[timeline.switch[stops]]
        if (
            parent.path not in timeline.leaves
            and len(last := set(timeline.at(endings - 1, len(parent.path) + 1))) == 1
        ):
            child, frame = self.operators[last.pop()], Frame(timeline, endings, endings)
            if any(frame.truth(goal).all() for goal in map(_sensed, child.goals)):
                parent.goals = [(*goal, Achieved(child.path)) for goal in parent.goals]

    def _learn_selections(self, siblings: list[Operator]) -> None:
        selections = [
            (
                Vacant(each.path[:-1]),
                *self._situation(each, self._timeline.runs[each.path].start, siblings),
                Not((Achieved(each.path),)),
            )
            for each in siblings
        ]
        for index, (operator, selection) in enumerate(zip(siblings, selections, strict=True)):
            rivals = [other for other in selections[:index] if not contradict(selection, other)]
            operator.selections = [(*selection, *(excluding(selection, other) for other in rivals))]
            if operator.goal_class == GoalClass.REPEATABLE and operator.goals:
                operator.removals = self._removals(operator, siblings)

    def _removals(self, operator: Operator, siblings: list[Operator]) -> list[Conjunction]:
        """Once its parent is achieved, if that runs again, and wherever it was reselected within one run."""
        parent, rows = operator.path[:-1], reselections(self._timeline, operator)
        earlier = self._timeline.runs[operator.path].start
        visits = self._timeline.runs[parent].start
        before = earlier[np.searchsorted(earlier, rows) - 1]
        within = np.searchsorted(visits, rows, "right") == np.searchsorted(visits, before, "right")
        removals: list[Conjunction] = [(Achieved(parent),)] if not within.all() else []
        return removals + ([self._situation(operator, rows[within], siblings)] if within.any() else [])

    def _situation(self, operator: Operator, rows: Indices, siblings: list[Operator]) -> Conjunction:
        """The inputs, and the siblings' goal features, that all of these selections had in common."""
        frame, features = Frame(self._timeline, rows, rows), list[Condition]()
        before: list[OperatorPath] = self._timeline.at(rows - 1, len(operator.path))
        for other in siblings:
            if other is not operator and other.goals:
                lasting = (
                    other.goal_class == GoalClass.ONE_TIME and frame.truth((Achieved(other.path),)).all()
                )
                if lasting or (set(before) == {other.path} and self._timeline.switch[rows].all()):
                    features.append(Achieved(other.path))
        return (*features, *self._specific.state(rows))

    def _actions(self, operator: Operator, series: Series) -> Iterator[Action]:
        """Constants and pass-throughs, each under the conditions that set its steps apart."""
        frame = Frame.over(self._timeline, operator.path)
        sent = frame[~np.isnan(series.data[frame.rows])]
        if not len(sent):
            return
        once = len(sent) < len(frame) and len(np.unique(sent.entry)) == len(sent)
        sent = sent[np.arange(0, len(sent), len(sent) // _MOST_ROWS + 1)]
        laws = LawFinder(Regressors(sent, self._catalogue, (), 0), series, sent.rows, ()).cover(linear=False)
        if not laws or not np.any([law.fits for law in laws], axis=0).all():
            text = f"{series.column.name} is neither a constant nor a pass-through, so it is not always sent."
            self.doubts.append(Doubt(operator.path, text, unexplained=True))
        others = frame[frame.rows == frame.entry] if once else frame
        cases = [
            Case(
                tuple(t for t in self._specific.state(sent.rows[law.fits]) if not others.truth((t,)).all()),
                law.term,
            )
            for law in laws
        ]
        cases.sort(key=lambda case: -len(case.when))
        exclusive = [
            replace(case, when=(*case.when, *(excluding(case.when, other.when) for other in rivals)))
            for index, case in enumerate(cases)
            for rivals in [[other for other in cases[:index] if not contradict(case.when, other.when)]]
        ]
        if possible := tuple(case for case in exclusive if Not(()) not in case.when):
            yield Action(series.column.name, possible, Timing.ONCE if once else Timing.EVERY_STEP)


def _sensed(conditions: Conjunction) -> Conjunction:
    return tuple(each for each in conditions if not isinstance(each, Achieved))
