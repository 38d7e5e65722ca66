"""A program in basic terms alone. Every target is made from this, so all agree on what a phrase means.

A step goes as follows. The definitions are worked out from the inputs and from what was kept. From the top of
the stack down, each operator's endings and then its selections are tried, and the first that switches is
taken. Below the last operator, selections and starts are followed for as long as one holds. The definitions
are worked out again after each switch. Then the operators on the stack send their commands, and the kept
definitions are stored.
"""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from knomic.interfaces.columns import Kind
from knomic.interfaces.paths import OperatorPath
from knomic.program import terms as t
from knomic.program.statements import Program
from knomic.program.terms import Term

Sort: TypeAlias = Kind | Literal["object", "nothing"]
CONDITIONS = (t.Compare, t.Present, t.Not, t.And, t.Or, t.Running, t.Starts, t.Ends, t.Finishes)


@dataclass(frozen=True)
class Before(Term):
    """A kept definition, as it was at the end of the step before."""

    name: str


@dataclass(frozen=True)
class Sent(Term):
    """The value that an action was given on this step. Only late definitions use it."""

    action: str


@dataclass(frozen=True)
class Drawn(Term):
    """The value that was drawn by lot for an action on this step. No program has one, and only Soar can."""

    action: str


@dataclass(frozen=True)
class Spent(Term):
    """The present run of an operator has sent a marked case of the action."""

    operator: OperatorPath
    action: str


@dataclass(frozen=True)
class Each(Term):
    """A field of the object that a tally or a `First` is looking at."""

    objects: str
    field: str


@dataclass(frozen=True)
class Tally(Term):
    """Over the objects that pass and for which the term is present. It is always a whole definition."""

    function: Literal["count", "sum", "min"]
    objects: str
    term: Term
    where: Term


@dataclass(frozen=True)
class First(Term):
    """Of the objects that pass, the least by the definition's `ties`. It is always a whole definition."""

    objects: str
    where: Term


@dataclass
class Definition:
    term: Term
    sort: Sort
    kept: bool = False  # the next step reads it
    late: bool = False  # it is worked out after the commands, only to be kept
    ties: list[str] = field(default_factory=list)  # of a picked object: its id, and the fields that are read


class Way(NamedTuple):
    when: Term
    target: OperatorPath


class Exit(NamedTuple):
    when: Term
    ways: list[Way]


class Send(NamedTuple):
    """The first whose `when` holds is the only one that counts. It sends its value if `proviso` holds too."""

    when: Term
    value: Term
    proviso: Term
    marks: bool


class Action(NamedTuple):
    name: str
    guard: Term  # no case that comes before these, in another operator, holds
    sends: list[Send]


@dataclass
class Block:
    exits: list[Exit] = field(default_factory=list)
    selections: list[Way] = field(default_factory=list)
    starts: list[Way] = field(default_factory=list)
    actions: list[Action] = field(default_factory=list)


@dataclass
class Machine:
    program: Program
    definitions: dict[str, Definition] = field(default_factory=dict)  # each after those that it uses
    blocks: dict[OperatorPath, Block] = field(default_factory=dict)
    sorts: dict[Term, Sort] = field(default_factory=dict)
    labels: dict[Term, str] = field(default_factory=dict)  # words for what a term stands for

    def sort_of(self, term: Term) -> Sort:
        match term:
            case t.Const(value):
                return _CONSTANT_SORTS[type(value)]
            case t.Named(name) | Before(name) if name in self.definitions:
                return self.definitions[name].sort
        return "bool" if is_condition(term) else self.sorts[term]

    @property
    def parts(self) -> list[Term]:
        return list(t.parts_of([[each.term for each in self.definitions.values()], *self.blocks.values()]))


def is_condition(term: Term) -> bool:
    """Whether it is always true or false, and never absent."""
    return isinstance(term, (*CONDITIONS, Spent))


_CONSTANT_SORTS: dict[type, Sort] = {
    bool: "bool",
    int: "int",
    float: "float",
    str: "text",
    type(None): "nothing",
}
