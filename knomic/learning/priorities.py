"""A reactive level: a list of operators in order of priority, each with its cause, and a default."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.knowledge.conditions import Achieved, Conjunction, Underway, parts_of
from knomic.learning.frame import Frame
from knomic.learning.timeline import Mask, Timeline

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
    visits = [
        np.searchsorted(timeline.runs[parent].start, timeline.runs[each].start, "right") for each in children
    ]
    if len(children) < 2 or sum(len(each) - len(set(each)) for each in visits) < len(children):
        return []
    level = _Level(timeline, parent, tests, exact)
    ranked: list[Priority] = []
    while len(children) > 1:
        found = [each for child in children if (each := level.entry(child, goals[child]))]
        if not found:
            return []
        ranked.append(
            min(
                found,
                key=lambda each: (
                    len(each.goals),
                    sum(map(len, each.causes)),
                    level.running(each.operator).sum(),
                ),
            )
        )
        children.remove(ranked[-1].operator)
        level.left &= ~level.running(ranked[-1].operator)
    gives_way = any(way[:-1] == parent for way in timeline.neighbours(children[0])[1])
    return [*ranked, Priority(children[0])] if gives_way and not all(each.goals for each in ranked) else []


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
        self.left = np.ones(len(whole), bool)

    def running(self, child: OperatorPath, earlier: bool = False) -> Mask:
        frame = self._frame
        running: Mask = self._timeline.under(child)[
            self._timeline.leaf[frame.anchor if earlier else frame.rows]
        ]
        return running & (frame.rows > frame.entry) if earlier else running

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
        own = [g for g in goals if not any(isinstance(part, Achieved | Underway) for part in parts_of(g))]
        for goal in own:
            going_on &= ~self._frame.truth(goal)
        fits = (((due | going_on) != runs) & self.left).sum() <= 2 * self._allowed * runs.sum()
        return Priority(child, tuple(causes), tuple(own)) if own and fits else None
