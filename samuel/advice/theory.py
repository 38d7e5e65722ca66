"""What an advice file says, as plain data, and unification."""

import typing
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from knomic.interfaces.paths import OperatorPath
from knomic.program import terms as t
from knomic.program.logic import negation
from samuel.notation import ValueSet

Bindings: TypeAlias = Mapping[str, str | ValueSet]
Verb: TypeAlias = typing.Literal["", "achieve", "never", "start"]


def is_variable(symbol: object) -> bool:
    return isinstance(symbol, str) and symbol[:1].isupper()


class Term(NamedTuple):
    """`range(agent,adversary)`, or a predicate such as `moving(X)`."""

    name: str
    objects: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.name}({','.join(self.objects)})" if self.objects else self.name


class Order(NamedTuple):
    """What advice asks of an action."""

    action: str
    values: tuple[t.Term, ...] = ()  # any of these will do
    forbidden: tuple[tuple[t.Relation, t.Term], ...] = ()


class Switch(NamedTuple):
    """An operator that is to start."""

    target: OperatorPath
    until: t.Term | None = None


@dataclass(frozen=True)
class Literal:
    """A goal, condition, action or fact. A predicate has no value.

    One that is not in the paper's form has its whole text as its term, and a `meaning` once it is resolved.
    """

    term: Term
    value: str | ValueSet | None = None
    equal: bool = True
    source: str = field(default="", compare=False)  # as it was written
    simple: bool = field(default=True, compare=False)  # it is in the paper's form
    meaning: t.Term | Order | Switch | None = field(default=None, compare=False)

    def __str__(self) -> str:
        if self.value is None:
            return str(self.term) if self.equal else f"NOT {self.term}"
        return f"{self.term} {'=' if self.equal else '!='} {self.value}"

    @property
    def negation(self) -> "Literal":
        meaning = negation(self.meaning) if isinstance(self.meaning, t.Term) else self.meaning
        return replace(self, equal=not self.equal, meaning=meaning)

    def bound(self, bindings: Bindings) -> "Literal":
        objects = tuple(str(bindings.get(each, each)) for each in self.term.objects)
        value = bindings.get(self.value, self.value) if isinstance(self.value, str) else self.value
        return Literal(
            Term(self.term.name, objects), value, self.equal, self.source, self.simple, self.meaning
        )


class Junction(NamedTuple):
    word: typing.Literal["and", "or", "not"]
    parts: tuple["Junction | Literal", ...]


Condition: TypeAlias = Junction | Literal
ALWAYS = Junction("and", ())


def literals_in(condition: Condition) -> Iterator[Literal]:
    if isinstance(condition, Literal):
        yield condition
    else:
        yield from (each for part in condition.parts for each in literals_in(part))


class Goal(NamedTuple):
    verb: Verb  # none for a fact, or the consequent of a nonop rule
    literal: Literal
    until: Condition | None = None


@dataclass(frozen=True, eq=False)
class Sentence:
    """A fact, a nonop rule or a piece of advice, as it was written."""

    condition: Condition
    goals: tuple[Goal, ...]
    text: str
    source: str
    line: int
    operator: str = ""  # within which it holds
    default: bool = False  # it applies only where nothing else does

    @property
    def place(self) -> str:
        return f"{self.source}, line {self.line}"


@dataclass(frozen=True, eq=False)
class Statement:
    """One alternative of a sentence's condition, with one of its goals."""

    conditions: tuple[Literal, ...]
    goal: Literal
    sentence: Sentence
    never: bool = False

    @property
    def place(self) -> str:
        return self.sentence.place


@dataclass(frozen=True)
class Declaration:
    """Ties a term to a domain's sensor or action, and names its qualitative values."""

    term: Term
    is_action: bool
    signal: str
    labels: tuple[tuple[str, ValueSet | None], ...]
    place: str


class Definition(NamedTuple):
    """`LET name = formula`."""

    name: str
    formula: str
    place: str


@dataclass(frozen=True)
class Script:
    """An advice file."""

    declarations: tuple[Declaration, ...]
    definitions: tuple[Definition, ...]
    sentences: tuple[Sentence, ...]
    otherwise: frozenset[str]  # the ways to explore that it asks for: `partial` and `random`


@dataclass(frozen=True)
class Theory:
    """A script with its names resolved."""

    facts: tuple[Literal, ...]
    rules: tuple[Statement, ...]
    advice: tuple[Statement, ...]


def unify_terms(pattern: Term, ground: Term) -> dict[str, str | ValueSet] | None:
    """The bindings that make `pattern` into `ground`, which has no variables."""
    if pattern.name != ground.name or len(pattern.objects) != len(ground.objects):
        return None
    bindings: dict[str, str | ValueSet] = {}
    for mine, theirs in zip(pattern.objects, ground.objects, strict=True):
        if (bindings.setdefault(mine, theirs) if is_variable(mine) else mine) != theirs:
            return None
    return bindings


def unify(pattern: Literal, ground: Literal) -> Bindings | None:
    bindings = unify_terms(pattern.term, ground.term)
    if bindings is None or pattern.equal != ground.equal:
        return None
    value = pattern.value
    if is_variable(value) and ground.value is not None:
        value = bindings.setdefault(str(value), ground.value)
    return bindings if value == ground.value else None
