"""Goal conditions: what had always just changed when an operator ended (the paper's sections 4.2 and 6)."""

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.classic.additions import Addition, bound
from knomic.learning.classic.specific import Specific
from knomic.learning.knowledge import Doubt
from knomic.learning.preparing.timeline import Indices, Timeline, spans
from knomic.program.memory import Elapsed
from knomic.program.terms import Input, Running, Term
from knomic.program.words import counted


def own_endings(timeline: Timeline, path: OperatorPath) -> Indices:
    """The rows at which an operator ended while its parent went on."""
    endings = _endings(timeline, path)
    return endings[~np.isin(endings, timeline.runs[path[:-1]].stop)]


def _endings(timeline: Timeline, path: OperatorPath) -> Indices:
    stops = timeline.runs[path].stop
    return stops[timeline.switch[stops]]


class Goals:
    """Learns the `conditions` of one operator after another. Sub-operators must come before their parent."""

    def __init__(self, timeline: Timeline, specific: Specific) -> None:
        self._timeline, self._specific = timeline, specific
        self.conditions: dict[OperatorPath, list[Term]] = {}
        self.additions: dict[OperatorPath, Addition] = {}
        self.doubts: list[Doubt] = []

    def learn(self, path: OperatorPath) -> list[Term]:
        """From its own endings, or from all of them if it only ever ends with its parent."""
        own = own_endings(self._timeline, path)
        endings = own if len(own) else _endings(self._timeline, path)
        if not len(endings):
            return []
        specific = self._specific
        held = specific.steady(specific.holding(endings))
        goal = specific.tidied([*self._last_step(path, endings), *specific.changed(held, endings)])
        went_on = self._went_on(path)
        goal = goal or self._timer(path, endings, went_on)
        if goal or len(own):
            goal = self._conjunction(path, goal, held, endings, went_on)
        if not goal and len(own):
            text = "no one change precedes all of its endings, so it has no goal."
            self.doubts.append(Doubt(path, text, unexplained=True))
        elif goal and len(early := specific.met(goal, went_on)):
            text = f"its goal holds on {counted(len(early), 'step')} on which the expert went on."
            self.doubts.append(Doubt(path, text, unexplained=True))
        self.conditions[path] = goal
        return goal

    def _went_on(self, path: OperatorPath) -> Indices:
        """The rows at which an operator could have ended, and did not."""
        runs = self._timeline.runs[path]
        rows, _ = spans(runs.start + 1, runs.stop)
        return rows[self._timeline.example[rows]]

    def _last_step(self, parent: OperatorPath, endings: Indices) -> list[Term]:
        """That one sub-operator has just achieved its goal is a change too."""
        if parent in self._timeline.leaves:
            return []
        last, *others = set(self._timeline.at(endings - 1, len(parent) + 1))
        goal = self.conditions.get(last, [])
        if others or not goal or self._specific.always(goal, endings) != goal:
            return []
        return [Running(last), *goal]

    def _timer(self, path: OperatorPath, endings: Indices, went_on: Indices) -> list[Term]:
        """The time in the operator, if that was the same at every ending."""
        ended, timer = self._specific.frame(endings), Elapsed(path)
        if np.ptp(ended.values(timer)) or not (
            expired := bound([timer], ended, self._specific.frame(went_on))
        ):
            return []
        self.additions[path] = Addition.TIMER
        return [expired]

    def _conjunction(
        self, path: OperatorPath, recent: list[Term], held: list[Term], endings: Indices, went_on: Indices
    ) -> list[Term]:
        """A goal that would be met too soon gets older changes, and at the last one end of a range."""
        specific = self._specific
        goal = specific.narrowed(recent, held, endings, went_on)
        if goal and len(early := specific.met(goal, went_on)):
            columns = (series.column for series in self._timeline.trace.inputs.values())
            sensors = [Input(each.name) for each in columns if each.numeric and each.role == "sensor"]
            if limit := bound(sensors, specific.frame(endings), specific.frame(early)):
                goal = specific.narrowed([*recent, limit], held, endings, went_on)
        if goal != recent:
            self.additions[path] = Addition.CONJUNCTION
        return goal
