"""The paper's method alone (van Lent and Laird, sections 3 and 4)."""

from collections.abc import Iterator

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.classic.specific import RECENT, Specific
from knomic.learning.knowledge import Action, Case, Doubt, GoalClass, Knowledge, Operator
from knomic.learning.laws.bounds import keep_within_bounds
from knomic.learning.laws.exact import LawFinder
from knomic.learning.laws.regressors import Regressors
from knomic.learning.levels.classes import classify, reselections
from knomic.learning.stages.evidence import occurrences
from knomic.learning.stages.limits import check_size
from knomic.learning.stages.timeline import Indices, Timeline
from knomic.learning.terms.algebra import of_inputs_alone
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame
from knomic.program.logic import all_of, any_of
from knomic.program.memory import Latch
from knomic.program.naming import Names
from knomic.program.scope import RESERVED
from knomic.program.statements import Ending, Let, Start, Timing
from knomic.program.terms import Finishes, Named, Not, Running, Starts, Term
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
        doubts=learner.doubts,
        unannotated=timeline.unannotated,
    )


class _Classic:
    def __init__(self, timeline: Timeline, catalogue: Catalogue) -> None:
        self._timeline, self._catalogue, self._specific = timeline, catalogue, Specific(timeline, catalogue)
        self.operators = {
            path: Operator(path, evidence=occurrences(timeline, path)) for path in timeline.runs
        }
        self.doubts: list[Doubt] = []
        names = Names(" ".join(RESERVED))
        for name in timeline.trace.inputs:
            names.take(name)
        self._features = {
            path: Named(names.take_slug(f"{path[-1]} achieved")) for path in timeline.runs if path
        }
        named = list(self.operators.values())[1:]
        for operator in named:
            self._learn_goal(operator)
            if operator.path in timeline.leaves:
                operator.actions = [
                    each
                    for series in timeline.trace.actions.values()
                    for each in self._actions(operator, series)
                ]
        for operator in reversed(named):
            self._await_last_step(operator)
        for parent, operator in self.operators.items():
            siblings = [self.operators[each] for each in timeline.children(parent)]
            operator.choices = [self._selection(each, siblings) for each in siblings]
            for each in siblings:
                each.lets = [Let(self._features[each.path].name, self._goal_feature(each, siblings))]

    def _learn_goal(self, operator: Operator) -> None:
        """From its own endings, or from all of them if it only ever ends with its parent."""
        timeline, path = self._timeline, operator.path
        endings = timeline.runs[path].stop[timeline.switch[timeline.runs[path].stop]]
        if len(own := endings[~np.isin(endings, timeline.runs[path[:-1]].stop)]):
            endings = own
        if len(endings) and (goal := self._specific.changes(endings)):
            operator.endings = [Ending(all_of(*goal))]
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
            if any(frame.truth(filter(of_inputs_alone, goal)).all() for goal in child.goals):
                reached = any_of(
                    self._features[child.path], all_of(Running(child.path), child.endings[0].when)
                )
                parent.endings = [Ending(all_of(each.when, reached)) for each in parent.endings]

    def _selection(self, operator: Operator, siblings: list[Operator]) -> Start:
        rows = self._timeline.runs[operator.path].start
        features = (self._features[each] for each in self._achieved_before(operator, rows, siblings))
        when = all_of(*features, *self._specific.state(rows), Not(self._features[operator.path]))
        return Start((operator.path,), when)

    def _goal_feature(self, operator: Operator, siblings: list[Operator]) -> Term:
        """A repeatable one goes with its parent, if that runs again, and where it was reselected."""
        if operator.goal_class == GoalClass.MAINTAIN:
            return all_of(*filter(of_inputs_alone, operator.goals[0]))
        parent, rows = operator.path[:-1], reselections(self._timeline, operator)
        earlier, visits = self._timeline.runs[operator.path].start, self._timeline.runs[parent].start
        before = earlier[np.searchsorted(earlier, rows) - 1]
        within = np.searchsorted(visits, rows, "right") == np.searchsorted(visits, before, "right")
        removals: list[Term] = [Starts(parent)] if not within.all() else []
        if within.any():
            features = (
                self._features[each]
                if self.operators[each].goal_class == GoalClass.ONE_TIME
                else Finishes(each)
                for each in self._achieved_before(operator, rows[within], siblings)
            )
            removals.append(all_of(*features, *self._specific.state(rows[within])))
        return Latch(Finishes(operator.path), any_of(*removals))

    def _achieved_before(
        self, operator: Operator, rows: Indices, siblings: list[Operator]
    ) -> Iterator[OperatorPath]:
        """The siblings whose goal features all of these selections had in common."""
        frame = Frame(self._timeline, rows, rows)
        before: list[OperatorPath] = self._timeline.at(rows - 1, len(operator.path))
        for other in siblings:
            if other is not operator and other.goals:
                lasting = other.goal_class == GoalClass.ONE_TIME and frame.has_ended(other.path).all()
                if lasting or (set(before) == {other.path} and self._timeline.switch[rows].all()):
                    yield other.path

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
        if cases:
            yield Action(series.column.name, tuple(cases), Timing.ONCE if once else Timing.EVERY_STEP)
