"""What an advice file says, as plain data, and unification."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

from samuel.notation import ValueSet

Bindings: TypeAlias = Mapping[str, str | ValueSet]


def is_variable(symbol: object) -> bool:
    return isinstance(symbol, str) and symbol[0].isupper()


class Term(NamedTuple):
    """`range(agent,adversary)`, or a predicate such as `moving(X)`."""

    name: str
    objects: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.name}({','.join(self.objects)})" if self.objects else self.name


@dataclass(frozen=True)
class Literal:
    """A goal, condition, action or fact. A predicate has no value."""

    term: Term
    value: str | ValueSet | None = None
    equal: bool = True

    def __str__(self) -> str:
        return (
            str(self.term)
            if self.value is None
            else f"{self.term} {'=' if self.equal else '!='} {self.value}"
        )

    @property
    def negation(self) -> "Literal":
        return replace(self, equal=not self.equal)

    def bound(self, bindings: Bindings) -> "Literal":
        objects = tuple(str(bindings.get(each, each)) for each in self.term.objects)
        value = bindings.get(self.value, self.value) if isinstance(self.value, str) else self.value
        return Literal(Term(self.term.name, objects), value, self.equal)


@dataclass(frozen=True, eq=False)
class Statement:
    """A nonop rule (IF conditions THEN goal), or advice (IF conditions THEN ACHIEVE goal)."""

    conditions: tuple[Literal, ...]
    goal: Literal
    place: str


@dataclass(frozen=True)
class Declaration:
    """Ties a term to a domain's sensor or action, and names its qualitative values."""

    term: Term
    is_action: bool
    signal: str
    labels: tuple[tuple[str, ValueSet | None], ...]
    place: str


@dataclass(frozen=True)
class Theory:
    declarations: tuple[Declaration, ...]
    facts: tuple[Literal, ...]
    rules: tuple[Statement, ...]
    advice: tuple[Statement, ...]
    otherwise: frozenset[str]  # the ways to explore that it asks for: `partial` and `random`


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
