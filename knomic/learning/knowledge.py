"""What the learner has found out, on its way to becoming a program."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import TypeAlias

from knomic.interfaces.columns import Column
from knomic.interfaces.paths import OperatorPath, join_path
from knomic.learning.person import Person
from knomic.learning.terms.algebra import Conjunction, of_inputs_alone
from knomic.program.logic import conjuncts, disjuncts
from knomic.program.statements import Ending, Let, Selection, Start, Timing
from knomic.program.terms import Term


class GoalClass(StrEnum):
    MAINTAIN = "maintain"
    ONE_TIME = "one-time"
    REPEATABLE = "repeatable"


@dataclass(frozen=True)
class Case:
    when: Conjunction
    value: Term


@dataclass(frozen=True)
class Action:
    """How an operator sets one action. The first case that holds counts, and if none does nothing is sent."""

    name: str
    cases: tuple[Case, ...]
    timing: Timing = Timing.EVERY_STEP
    override: bool = False  # it comes before the cases of the operators below
    sure: bool = True  # its tests are likely to be the expert's own


def action_tests(actions: Iterable[Action]) -> list[Term]:
    """The tests of the inputs by which crisp actions choose among their few cases."""
    cases = (case for action in actions if action.sure and len(action.cases) <= 4 for case in action.cases)
    return list(dict.fromkeys(test for case in cases for test in case.when if of_inputs_alone(test)))


@dataclass
class Operator:
    """`choices` say which of its sub-operators runs."""

    path: OperatorPath
    endings: list[Ending] = field(default_factory=list)
    choices: list[Selection | Start] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)
    lets: list[Let] = field(default_factory=list)
    goal_class: GoalClass = GoalClass.ONE_TIME
    evidence: str = ""
    attested: set[str] = field(default_factory=set)
    """Its actions, and "" for its endings, where the demonstrations bear out more than chance could."""

    @property
    def goals(self) -> list[Conjunction]:
        return [conjuncts(goal) for ending in self.endings for goal in disjuncts(ending.when)]


Operators: TypeAlias = dict[OperatorPath, Operator]
"""In hierarchy order. The first is the episode itself."""


@dataclass(frozen=True)
class Doubt:
    """Something that the demonstrations leave open."""

    operator: OperatorPath
    text: str
    unexplained: bool = False  # as opposed to explained in more ways than one
    decisive: bool = False  # the way that was taken is no more than a guess, on which much depends
    action: str = ""  # if it is about the law of one

    def __str__(self) -> str:
        kind = "Unexplained" if self.unexplained else "Open"
        return f"{kind}: {join_path(self.operator) or 'always'}: {self.text}"


@dataclass
class Knowledge:
    operators: Operators
    columns: tuple[Column, ...]
    classic: bool = False
    derived: Mapping[str, Term] = field(default_factory=dict)  # sensors that the agent computes
    meanings: Mapping[str, tuple[Term, ...]] = field(
        default_factory=dict
    )  # the tally or picks behind a sensor
    patience: int = 0  # the rows by which the expert's switches and commands may be out of step
    person: Person | None = None  # who worked sticks or keys by hand
    doubts: list[Doubt] = field(default_factory=list)
    set_aside: tuple[str, ...] = ()  # demonstrations that contradict the rest
    unannotated: tuple[str, ...] = ()  # left out, since the others are annotated
    styles: tuple[tuple[str, ...], ...] = ()  # the demonstrations of each style; the first was learned

    @property
    def selection_conditions(self) -> int:
        thens = (then for each in self.operators.values() for ending in each.endings for then in ending.thens)
        choices = (choice for each in self.operators.values() for choice in each.choices)
        return sum(1 + len(conjuncts(each.when)) for each in thens) + sum(
            1 + len(conjuncts(each.when)) for each in choices
        )

    @property
    def goal_conditions(self) -> int:
        return sum(len(each) for operator in self.operators.values() for each in operator.goals)
