"""A program: a hierarchy of operators, each with its statements."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import TypeVar

from knomic.interfaces.columns import Column
from knomic.interfaces.paths import OperatorPath
from knomic.program.familiarity import Shown
from knomic.program.terms import EPISODE, FALSE, NOTHING, TRUE, Relation, Term

IDLE = ""
"""The name of the stretches in which a parent runs with none of its sub-operators."""
STEP_INPUT = "clock.step"
TIME_INPUT = "clock.time"
VERDICTS = {
    "holds": "Agents learned from some of its demonstrations could repeat the others.",
    "unsure": "Its demonstrations are too few or too unlike to show that it can repeat a new one.",
    "fails": "Agents learned from its demonstrations could not repeat most of them.",
}


class Timing(StrEnum):
    EVERY_STEP = "on every step"
    ONCE = "once"
    ON_CHANGE = "whenever the value changes"
    ON_ENTRY_AND_CHANGE = "at first and whenever the value changes"


@dataclass(frozen=True, kw_only=True)
class Line:
    """What stands around a line of the text, and makes no difference to what the agent does."""

    line: int = field(default=0, compare=False, repr=False)
    comments: tuple[str, ...] = field(default=(), compare=False, repr=False)  # on the lines above
    remark: str = field(default="", compare=False, repr=False)  # at the end of the line


@dataclass(frozen=True, kw_only=True)
class Statement(Line):
    advice: bool = field(default=False, repr=False)


@dataclass(frozen=True)
class Declaration(Line):
    column: Column
    values: tuple[str, ...] = ()  # texts that may be written without quotes
    required: bool = False  # while it is absent, a choice gets no further than the first case that tests it


@dataclass(frozen=True)
class Let(Statement):
    """A name for a term. It holds throughout the program, wherever it stands."""

    name: str
    term: Term


@dataclass(frozen=True)
class Then(Line):
    """The operator that comes next. Of several, the one that ran last, or else the first."""

    targets: tuple[OperatorPath, ...]
    when: Term = TRUE


@dataclass(frozen=True)
class Ending(Statement):
    """The first of `thens` that holds is taken. If none does, the operator just stops."""

    when: Term
    thens: tuple[Then, ...] = ()


@dataclass(frozen=True)
class Start(Statement):
    """Which operator starts when none is running below this one. `targets` are as in `Then`."""

    targets: tuple[OperatorPath, ...]
    when: Term = TRUE


@dataclass(frozen=True)
class Selection(Statement):
    """A sub-operator that takes over. With `until`, it stays selected until that holds."""

    target: OperatorPath
    when: Term = TRUE
    until: Term = FALSE


@dataclass(frozen=True)
class Command(Statement):
    """One case of an action. An operator's cases come before its parent's, and overrides before them all."""

    action: str
    value: Term
    when: Term = TRUE
    timing: Timing = Timing.EVERY_STEP
    override: bool = False


@dataclass(frozen=True)
class Veto(Statement):
    """A case that would send a forbidden value is passed over. With no `value`, every value is forbidden."""

    action: str
    relation: Relation = "="
    value: Term = NOTHING
    when: Term = TRUE


Kind = TypeVar("Kind", bound=Statement)


@dataclass(frozen=True)
class Operator(Line):
    path: OperatorPath
    statements: tuple[Statement, ...] = ()

    def all(self, kind: type[Kind]) -> list[Kind]:
        return [each for each in self.statements if isinstance(each, kind)]


@dataclass(frozen=True)
class Program:
    """`operators` are in hierarchy order. The first is the episode itself, whose statements always hold."""

    operators: tuple[Operator, ...]
    declarations: tuple[Declaration, ...]
    step_input: str = STEP_INPUT
    time_input: str = TIME_INPUT
    evidence: Mapping[OperatorPath, str] = field(default_factory=dict, compare=False)
    closing: tuple[str, ...] = field(default=(), compare=False)  # the comments that end the text
    learned: tuple[str, ...] = field(
        default=(), compare=False
    )  # fingerprints of the lines as they were learned
    effects: Mapping[OperatorPath, str] = field(default_factory=dict, compare=False)  # what each changes
    shown: Mapping[str, Shown] = field(default_factory=dict, compare=False)  # of the inputs that it reads
    verdict: str = field(default="", compare=False)  # one of VERDICTS, if the learner worked it out

    @cached_property
    def by_path(self) -> dict[OperatorPath, Operator]:
        return {each.path: each for each in self.operators}

    @cached_property
    def required(self) -> frozenset[str]:
        return frozenset(each.column.name for each in self.declarations if each.required)

    @cached_property
    def lets(self) -> dict[str, Let]:
        return {each.name: each for operator in self.operators for each in operator.all(Let)}

    @property
    def columns(self) -> tuple[Column, ...]:
        return tuple(each.column for each in self.declarations)

    @property
    def named_operators(self) -> Iterator[Operator]:
        return (each for each in self.operators if each.path != EPISODE and each.path[-1] != IDLE)

    def __str__(self) -> str:
        from knomic.program.printing import program_text

        return program_text(self)


def within(inner: OperatorPath, outer: OperatorPath) -> bool:
    return inner[: len(outer)] == outer


def shared_depth(first: OperatorPath, second: OperatorPath) -> int:
    """How many operators two stacks have in common."""
    shortest = min(len(first), len(second))
    return next((depth for depth in range(shortest) if first[depth] != second[depth]), shortest)


def fork_depth(source: OperatorPath, target: OperatorPath) -> int:
    """The depth of the highest operator that starts when `source` hands over to `target`."""
    return min(shared_depth(source, target) + 1, len(source), len(target))


def command_of(action: str) -> str:
    """Actions such as `move.direction` and `move.speed` are parts of one command."""
    return action.partition(".")[0]
