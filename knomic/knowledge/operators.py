"""Operators, and the hierarchy that they form."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias

from knomic.columns import Column
from knomic.interfaces.paths import OperatorPath, join_path
from knomic.knowledge.conditions import Condition, Conjunction, of_inputs_alone
from knomic.knowledge.terms import Term

IDLE = ""
"""The name of the stretches in which a parent runs with none of its sub-operators."""


class GoalClass(StrEnum):
    MAINTAIN = "maintain"
    ONE_TIME = "one-time"
    REPEATABLE = "repeatable"


class Timing(StrEnum):
    EVERY_STEP = "on every step"
    ONCE = "once"
    ON_CHANGE = "whenever the value changes"
    ON_ENTRY_AND_CHANGE = "at first and whenever the value changes"


@dataclass(frozen=True)
class Case:
    when: Conjunction
    value: Term


@dataclass(frozen=True)
class Action:
    """How an operator sets one action. The cases are mutually exclusive; if none holds, nothing is sent."""

    name: str
    cases: tuple[Case, ...]
    timing: Timing = Timing.EVERY_STEP


def action_tests(actions: Iterable[Action]) -> list[Condition]:
    """The tests of the inputs by which crisp actions choose among their few cases."""
    cases = (case for action in actions if len(action.cases) <= 4 for case in action.cases)
    return list(dict.fromkeys(test for case in cases for test in case.when if of_inputs_alone(test)))


def command_of(action: str) -> str:
    """Actions such as `move.direction` and `move.speed` are parts of one command."""
    return action.partition(".")[0]


@dataclass
class Operator:
    """Once selected, an operator runs until another at its level or above is, or its goal holds.

    Selections, goals and removals are each a disjunction.
    """

    path: OperatorPath
    selections: list[Conjunction] = field(default_factory=list)
    goals: list[Conjunction] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    goal_class: GoalClass = GoalClass.ONE_TIME
    removals: list[Conjunction] = field(default_factory=list)  # when its persistent goal feature goes
    evidence: str = ""


Operators: TypeAlias = dict[OperatorPath, Operator]
"""In hierarchy order."""


@dataclass(frozen=True)
class Doubt:
    """Something that the demonstrations leave open."""

    operator: OperatorPath
    text: str
    unexplained: bool = False  # as opposed to explained in more ways than one
    groups: tuple[tuple[str, ...], ...] = ()  # demonstrations on either side of the question

    def __str__(self) -> str:
        return f"{'Unexplained' if self.unexplained else 'Open'}: {join_path(self.operator)}: {self.text}"


@dataclass
class Knowledge:
    """A learned agent.

    With `classic`, goal features outlive their operators as their class says, as in the paper.
    Otherwise a goal feature lasts until the successor that it selects has started.
    """

    operators: Operators
    columns: tuple[Column, ...]
    classic: bool = False
    sometimes_absent: frozenset[str] = frozenset()  # inputs that come and go
    derived: Mapping[str, Term] = field(default_factory=dict)  # sensors that the agent computes
    doubts: list[Doubt] = field(default_factory=list)
    set_aside: tuple[str, ...] = ()  # demonstrations that contradict the rest
    unannotated: tuple[str, ...] = ()  # left out, since the others are annotated
    styles: tuple[tuple[str, ...], ...] = ()  # the demonstrations of each style; the first was learned

    @property
    def selection_conditions(self) -> int:
        return sum(len(each) for operator in self.operators.values() for each in operator.selections)

    @property
    def goal_conditions(self) -> int:
        return sum(len(each) for operator in self.operators.values() for each in operator.goals)
