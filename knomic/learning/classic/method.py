"""The paper's method (van Lent and Laird, sections 3 and 4): goals, then selections and applications."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.classic.additions import Addition, offset_pass_through
from knomic.learning.classic.features import GoalFeatures
from knomic.learning.classic.goals import Goals
from knomic.learning.classic.specific import RECENT, Specific
from knomic.learning.drafting.evidence import occurrences
from knomic.learning.knowledge import Action, Case, Doubt, Knowledge, Operator
from knomic.learning.laws.bounds import keep_within_bounds
from knomic.learning.laws.exact import LawFinder
from knomic.learning.laws.regressors import Regressors
from knomic.learning.levels.classes import classify, reselections
from knomic.learning.preparing.limits import check_size
from knomic.learning.preparing.timeline import Mask, Timeline, spans
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame
from knomic.program.logic import all_of
from knomic.program.statements import Ending, Start, Timing
from knomic.program.terms import Not, Term
from knomic.traces.trace import Series, Trace

_MOST_ROWS = 4000


def learn_classic(trace: Trace) -> Knowledge:
    check_size(trace)
    with np.errstate(all="ignore"):
        timeline = Timeline.of(trace)
        learner = _Classic(timeline, Catalogue(trace))
        learner.learn()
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
        self._features = GoalFeatures(timeline, self._specific)
        self._tested: dict[OperatorPath, set[Term]] = {(): set()}  # by a selection, or by one above it
        self._additions: dict[OperatorPath, set[Addition]] = defaultdict(set)
        self.operators = {path: Operator(path) for path in timeline.runs}
        self.doubts: list[Doubt] = []

    def learn(self) -> None:
        timeline, named = self._timeline, list(self.operators.values())[1:]
        self._learn_goals(named)
        for operator in named:
            siblings = [each for each in timeline.children(operator.path[:-1]) if each != operator.path]
            self.operators[operator.path[:-1]].choices.append(self._selection(operator, siblings))
            operator.lets = [self._features.definition(operator, siblings)]
            for series in timeline.trace.actions.values() if operator.path in timeline.leaves else ():
                operator.actions += self._actions(operator, series)
            needs = (f"needs {each}" for each in sorted(self._additions[operator.path]))
            operator.evidence = "; ".join([occurrences(timeline, operator.path), *needs])

    def _learn_goals(self, operators: Sequence[Operator]) -> None:
        goals = Goals(self._timeline, self._specific)
        for operator in reversed(operators):
            if conditions := goals.learn(operator.path):
                operator.endings = [Ending(all_of(*conditions))]
            operator.goal_class = classify(self._timeline, operator, RECENT, share=1.0)
            self._features.track(operator)
        for path, addition in goals.additions.items():
            self._additions[path].add(addition)
        self.doubts += reversed(goals.doubts)

    def _selection(self, operator: Operator, siblings: Sequence[OperatorPath]) -> Start:
        """What had just changed when it was first selected, and held whenever it was selected again.

        Older values and features are added only to make it exclusive of its siblings.
        """
        specific, path, runs = self._specific, operator.path, self._timeline.runs
        rows, inherited = runs[path].start, self._tested[path[:-1]]
        features = [self._features[each] for each in siblings]
        held = [*specific.always(features, rows), *specific.holding(rows)]
        firsts = np.setdiff1d(rows, reselections(self._timeline, operator))
        changes = specific.changed((test for test in held if test not in inherited), firsts)
        unachieved = Not(self._features[path])
        rivals = np.concatenate([rows[:0], *(runs[each].start for each in siblings)])
        spare = [*held, *specific.always(map(Not, features), rows)]
        tests = specific.narrowed(changes, spare, rows, specific.met([unachieved], rivals))
        self._tested[path] = inherited.union(tests)
        return Start((path,), all_of(*tests, unachieved))

    def _actions(self, operator: Operator, series: Series) -> Iterator[Action]:
        """Each of an action's values, under the conditions that set its steps apart from the others."""
        frame = Frame.over(self._timeline, operator.path)
        silent = np.isnan(series.data[frame.rows])
        sent, unsent = frame[~silent], frame.rows[silent]
        if not len(sent):
            return
        once = len(unsent) > 0 and len(np.unique(sent.entry)) == len(sent)
        if once:  # silence after the command says nothing about its conditions
            runs = self._timeline.runs[operator.path]
            unsent = np.setdiff1d(unsent, spans(sent.rows, runs.stop[np.isin(runs.start, sent.entry)])[0])
        sent = sent[np.arange(0, len(sent), len(sent) // _MOST_ROWS + 1)]
        cases = []
        for value, fits in self._values(operator, series, sent).items():
            rows, against = sent.rows[fits], np.r_[unsent, sent.rows[~fits]]
            tests = self._specific.narrowed([], self._specific.holding(rows), rows, against)
            cases.append(Case(tuple(tests), value))
        cases.sort(key=lambda case: -len(case.when))
        if cases:
            yield Action(series.column.name, tuple(cases), Timing.ONCE if once else Timing.EVERY_STEP)

    def _values(self, operator: Operator, series: Series, sent: Frame) -> dict[Term, Mask]:
        """Constants and pass-throughs, each with the steps that it explains."""
        laws = LawFinder(Regressors(sent, self._catalogue, series, (), 0), series, sent.rows, ()).cover(
            computed=False
        )
        explained = bool(laws) and np.any([law.fits for law in laws], axis=0).all()
        if (len(laws) > 1 or not explained) and (shifted := offset_pass_through(sent, series)):
            self._additions[operator.path].add(Addition.OFFSET)
            return {shifted: np.ones(len(sent), bool)}
        if not explained:
            text = f"{series.column.name} is neither a constant nor a pass-through, so it is not always sent."
            self.doubts.append(Doubt(operator.path, text, unexplained=True))
        return {law.term: law.fits for law in laws}
