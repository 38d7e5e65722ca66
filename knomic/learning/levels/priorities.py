"""A reactive level: a list of operators in order of priority, each with its cause, and a default."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.preparing.timeline import Mask, Timeline
from knomic.learning.terms.algebra import Conjunction
from knomic.learning.terms.frame import Frame
from knomic.program.terms import Running, parts_of

_MOST_CAUSES = 3
_ALLOWED = 0.003  # the share of steps that a list may get wrong, by a threshold that is slightly off


@dataclass(frozen=True)
class Priority:
    operator: OperatorPath
    causes: tuple[Conjunction, ...] = ()  # none for the default
    goals: tuple[Conjunction, ...] = ()  # none if it lasts just while a cause holds


def priority_list(
    timeline: Timeline,
    parent: OperatorPath,
    tests: Sequence[Conjunction],
    goals: Mapping[OperatorPath, Sequence[Conjunction]],
    exact: bool,
) -> list[Priority]:
    """The list, highest first, if one made of these tests and goals says which child runs on every step."""
    children = timeline.children(parent)
    # A sequence that only ever runs once through is no sign of reacting.
    if len(children) < 2 or timeline.revisits(parent) < len(children):
        return []
    level, ranked = _Level(timeline, parent, tests, exact), list[Priority]()
    branching = any(sum(way[:-1] == parent for way in timeline.neighbours(each)[1]) > 1 for each in children)
    while len(children) > 1:
        if not (found := [each for child in children if (each := level.entry(child, goals[child]))]):
            return []
        ranked.append(min(found, key=level.plainness))
        children.remove(ranked[-1].operator)
        level.left &= ~level.running(ranked[-1].operator)
    # Operators that each start on one test and end on another may as well be a cycle, unless it branches.
    reactive = branching or not all(each.goals for each in ranked)
    gives_way = any(way[:-1] == parent for way in timeline.neighbours(children[0])[1])
    ranked.append(Priority(children[0]))
    return ranked if reactive and gives_way and level.predicts_every_switch(ranked) else []


class _Level:
    """`left` marks the steps on which no operator that is ranked so far runs."""

    def __init__(
        self, timeline: Timeline, parent: OperatorPath, tests: Sequence[Conjunction], exact: bool
    ) -> None:
        whole = Frame.over(timeline, parent)
        self._frame = Frame(timeline, whole.rows, whole.entry, np.maximum(whole.rows - 1, whole.entry))
        self._timeline, self._tests, self._allowed = timeline, tests, _ALLOWED * (1 if exact else 3)
        self._truth = np.array([self._frame.truth(each) for each in tests], bool).reshape(
            len(tests), len(whole)
        )
        self.left, self._slips = np.ones(len(whole), bool), 0 if exact else 1

    def running(self, child: OperatorPath, earlier: bool = False) -> Mask:
        frame = self._frame
        running: Mask = self._timeline.under(child)[
            self._timeline.leaf[frame.anchor if earlier else frame.rows]
        ]
        return running & (frame.rows > frame.entry) if earlier else running

    def plainness(self, entry: Priority) -> tuple[int, int, int]:
        """Of entries that could come next, the simplest goes first, and then the rarest."""
        return len(entry.goals), sum(map(len, entry.causes)), int(self.running(entry.operator).sum())

    def _going_on(self, child: OperatorPath, goals: Sequence[Conjunction]) -> Mask:
        going_on: Mask = self.running(child, earlier=True) & ~np.any([*map(self._frame.truth, goals)], axis=0)
        return going_on & bool(goals)

    def predicts_every_switch(self, ranked: Sequence[Priority]) -> bool:
        """A list that is always a step late for some switch goes by its effect, and would wait for ever."""
        due = [
            np.any(
                [*map(self._frame.truth, each.causes or [()]), self._going_on(each.operator, each.goals)],
                axis=0,
            )
            for each in ranked
        ]
        now = np.argmax([self.running(each.operator) for each in ranked], axis=0)
        before = np.where(self._frame.rows > self._frame.entry, np.roll(now, 1), len(ranked))
        kinds, right = (
            (before * len(ranked) + now)[before != now],
            (np.argmax(due, axis=0) == now)[before != now],
        )
        return bool(
            (np.bincount(kinds, ~right) <= 0.25 * np.bincount(kinds) + self._slips).all()
            and right.mean() > 0.85
        )

    def entry(self, child: OperatorPath, goals: Sequence[Conjunction]) -> Priority | None:
        """How `child` could come next in the list."""
        runs, others = self.running(child) & self.left, ~self.running(child) & self.left
        pure = (self._truth & others).sum(axis=1) <= self._allowed * others.sum()
        causes, due = list[Conjunction](), np.zeros(len(runs), bool)
        for _ in range(_MOST_CAUSES):
            gains = (self._truth & runs & ~due).sum(axis=1) * pure
            if gains.max(initial=0) > self._allowed * runs.sum():
                causes.append(self._tests[gains.argmax()])
                due |= self._truth[gains.argmax()]
        going_on = self.running(child, earlier=True)
        if not causes or due[self.running(child) & ~going_on].mean() < 0.9:
            return None
        if (runs & ~due).sum() <= 2 * self._allowed * runs.sum():
            return Priority(child, tuple(causes))

        # Otherwise it starts on a cause, and goes on until its goal.
        own = [g for g in goals if not any(isinstance(part, Running) for part in parts_of(g))]
        fits = (
            ((due | self._going_on(child, own)) != runs) & self.left
        ).sum() <= 2 * self._allowed * runs.sum()
        return Priority(child, tuple(causes), tuple(own)) if own and fits else None
