"""Terms: the values that a program computes. A condition is a term whose value is true or false.

Any value may be absent. Arithmetic on an absent value is absent, and a comparison with one is false.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, fields, replace
from functools import reduce
from typing import Any, ClassVar, Literal, NamedTuple, TypeAlias, TypeVar, cast

from knomic.interfaces.domain import Value
from knomic.interfaces.paths import OperatorPath

Relation: TypeAlias = Literal["<", "<=", "=", "!=", ">=", ">"]
Whole = TypeVar("Whole")
EPISODE: OperatorPath = ()
"""The root of the hierarchy, which starts on the first step and never ends."""


class Function(NamedTuple):
    arities: tuple[int, ...]
    keeps_integers: bool = False


DISTANCE = "distance"
"""It is written as a function, and stands for the root of a sum of squares."""
FUNCTIONS = {
    "+": Function((2,), keeps_integers=True),
    "-": Function((1, 2), keeps_integers=True),
    "*": Function((2,)),
    "/": Function((2,)),
    "abs": Function((1,), keeps_integers=True),
    "min": Function((2,), keeps_integers=True),
    "max": Function((2,), keeps_integers=True),
    "clip": Function((3,), keeps_integers=True),
    "round": Function((1, 2)),
    "floor": Function((1,)),
    "wrap": Function((1, 3)),
    "sqrt": Function((1,)),
    "sin": Function((1,)),
    "cos": Function((1,)),
    "atan2": Function((2,)),
    "seconds": Function((2,)),
}


@dataclass(frozen=True)
class Term:
    """`PATTERNS` are the phrases that stand for a kind of term in the text, shortest first.

    Each `{slot}` names a field. A phrase may leave out fields that have their default.
    """

    PATTERNS: ClassVar[tuple[str, ...]] = ()

    def meaning(self) -> Term:
        """The same in more basic terms. A basic term, which each target knows, stands for itself."""
        return self


@dataclass(frozen=True, eq=False)
class Const(Term):
    """None is the absent value. A float with no fraction is the same constant as its integer."""

    value: Value | None

    def __post_init__(self) -> None:
        if isinstance(self.value, float):
            whole = self.value.is_integer() and abs(self.value) < 2**53
            object.__setattr__(self, "value", int(self.value) if whole else float(self.value))

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Const) and type(other.value) is type(self.value) and other.value == self.value
        )

    def __hash__(self) -> int:
        return hash(self.value)


TRUE, FALSE, NOTHING = Const(True), Const(False), Const(None)


@dataclass(frozen=True)
class Input(Term):
    name: str


@dataclass(frozen=True)
class Named(Term):
    """What a `let` defines."""

    name: str


@dataclass(frozen=True)
class Call(Term):
    function: str  # one of FUNCTIONS
    arguments: tuple[Term, ...]


@dataclass(frozen=True)
class Compare(Term):
    left: Term
    relation: Relation
    right: Term


@dataclass(frozen=True)
class Present(Term):
    term: Term


@dataclass(frozen=True)
class Not(Term):
    condition: Term


@dataclass(frozen=True)
class And(Term):
    conditions: tuple[Term, ...]


@dataclass(frozen=True)
class Or(Term):
    conditions: tuple[Term, ...]


class Case(NamedTuple):
    when: Term
    value: Term


@dataclass(frozen=True)
class Cases(Term):
    """The value of the first case that holds. It is absent if none does."""

    cases: tuple[Case, ...]


@dataclass(frozen=True)
class Table(Term):
    key: Term
    entries: tuple[tuple[Const, Term], ...]
    otherwise: Term = NOTHING

    def meaning(self) -> Term:
        cases = (Case(Compare(self.key, "=", key), value) for key, value in self.entries)
        return Cases((*cases, Case(TRUE, self.otherwise)))


@dataclass(frozen=True)
class Clock(Term):
    PATTERNS = ("the time",)


@dataclass(frozen=True)
class Running(Term):
    PATTERNS = ("{operator} is running",)
    operator: OperatorPath


@dataclass(frozen=True)
class Starts(Term):
    """True for the rest of the step on which it happens, as are `Ends` and `Finishes`."""

    PATTERNS = ("{operator} starts",)
    operator: OperatorPath


@dataclass(frozen=True)
class Ends(Term):
    PATTERNS = ("{operator} ends",)
    operator: OperatorPath


@dataclass(frozen=True)
class Finishes(Term):
    """It ends by one of its own endings, and is not merely interrupted."""

    PATTERNS = ("{operator} finishes",)
    operator: OperatorPath


@dataclass(frozen=True)
class Register(Term):
    """`start` on the first step and whenever `restart` holds. On other steps, `update`."""

    PATTERNS = ("first {start} then {update}", "first {start} then {update} afresh when {restart}")
    start: Term
    update: Term
    restart: Term = FALSE


@dataclass(frozen=True)
class Itself(Term):
    """In a register's update, the register's value on the step before."""

    PATTERNS = ("itself",)


@dataclass(frozen=True)
class Previous(Term):
    PATTERNS = ("previous {term}",)
    term: Term


@dataclass(frozen=True)
class LastSent(Term):
    """The value that an action was last given, before this step."""

    PATTERNS = ("last {action}",)
    action: str


@dataclass(frozen=True)
class SinceSent(Term):
    PATTERNS = ("time since last {action}",)
    action: str


@dataclass(frozen=True)
class Opaque(Term):
    """What Soar rules do that the language cannot say. A program that holds one can be read, but not run."""

    text: str


def call(function: str, *arguments: Term) -> Call:
    return Call(function, arguments)


def distance(offsets: Iterable[Term]) -> Call:
    squares = (call("*", each, each) for each in offsets)
    return call("sqrt", reduce(lambda first, second: call("+", first, second), squares))


def offsets_of(squares: Term) -> tuple[Term, ...]:
    """The terms whose squares it adds up, if it does so."""
    match squares:
        case Call("*", (first, second)) if first == second:
            return (first,)
        case Call("+", (rest, Call("*", (first, second)))) if first == second and (
            others := offsets_of(rest)
        ):
            return (*others, first)
    return ()


def either(when: Term, value: Term, otherwise: Term = NOTHING) -> Cases:
    return Cases((Case(when, value), Case(TRUE, otherwise)))


def parts_of(whole: object) -> Iterator[Term]:
    """Every term within a term, a statement or a collection of them, outermost first."""
    waiting = [whole]
    for part in waiting:
        if isinstance(part, Term):
            waiting += vars(part).values()
            yield part
        elif isinstance(part, (tuple, list)):
            waiting += part
        elif hasattr(part, "__dataclass_fields__"):
            waiting += (getattr(part, name) for name in part.__dataclass_fields__)


def rewritten(whole: Whole, change: Callable[[Any], Any]) -> Whole:
    """A copy in which `change` has replaced parts, outermost first. It returns None to look inside one."""
    if (changed := change(whole)) is not None:
        return cast(Whole, changed)
    return with_parts(whole, lambda part: rewritten(part, change))


def with_parts(whole: Whole, change: Callable[[Any], Any]) -> Whole:
    """A copy with `change` applied to each direct part."""
    given: Any = whole
    if isinstance(given, tuple):
        parts = map(change, given)
        return cast(Whole, type(given)(*parts) if hasattr(given, "_fields") else tuple(parts))
    if hasattr(given, "__dataclass_fields__") and not isinstance(given, Const):
        return cast(Whole, replace(given, **{f.name: change(getattr(given, f.name)) for f in fields(given)}))
    return whole


def inputs_of(whole: object) -> set[str]:
    return {part.name for part in parts_of(whole) if isinstance(part, Input)}
