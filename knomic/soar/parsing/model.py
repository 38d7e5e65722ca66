"""A parsed Soar rule, with its dots expanded.

A term is a string in one fixed spelling: `<x>`, `5`, `5.0`, `word` or `|Any text|`. So two terms are
equal exactly when Soar takes them for the same symbol, and `5` stays apart from `5.0`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, TypeAlias

Term: TypeAlias = str


def is_number(term: Term) -> bool:
    return term[0] in "-0123456789"


def is_variable(term: Term) -> bool:
    return term[0] == "<"


def term_text(term: Term) -> str:
    """A constant as the user knows it, without Soar's quoting."""
    return re.sub(r"\\(.)", r"\1", term[1:-1], flags=re.DOTALL) if term[0] == "|" else term


def term_value(term: Term) -> int | float | str:
    """A constant as a Python value."""
    if not is_number(term):
        return term_text(term)
    return int(term) if term.lstrip("-").isdigit() else float(term)


class Element(NamedTuple):
    """A working-memory element that must exist."""

    holder: Term
    attribute: Term
    value: Term
    acceptable: bool  # a test for a proposal: `^operator <o> +`

    @property
    def terms(self) -> tuple[Term, Term, Term]:
        return self[:3]


class Constraint(NamedTuple):
    subject: Term
    relation: str  # one of Soar's relations, `<<` for a choice of constants, `state` or `impasse`
    operands: tuple[Term, ...]


@dataclass(slots=True)
class Pattern:
    """Matches where all its elements and constraints do, and none of its negations.

    A variable that is local to a negation appears nowhere else in the rule.
    """

    elements: list[Element] = field(default_factory=list)
    constraints: list[Constraint] = field(default_factory=list)
    negations: list["Pattern"] = field(default_factory=list)

    def scopes(self) -> Iterator["Pattern"]:
        """This pattern, then every negation within it."""
        yield self
        for negation in self.negations:
            yield from negation.scopes()

    def terms(self) -> list[Term]:
        """Every mention of a term, in its negations too."""
        found = [term for element in self.elements for term in element[:3]]
        for subject, _, operands in self.constraints:
            found += (subject, *operands)
        for negation in self.negations:
            found += negation.terms()
        return found


class Call(NamedTuple):
    function: str
    arguments: tuple["Value", ...]


Value: TypeAlias = Term | Call


class Make(NamedTuple):
    """One preference that a rule asserts."""

    holder: Term
    attribute: Value
    value: Value
    preference: str
    referent: Value | None


def parts(value: Value) -> Iterator[Value]:
    """A value and everything within it."""
    yield value
    if isinstance(value, Call):
        for argument in value.arguments:
            yield from parts(argument)


class Source(NamedTuple):
    """Where a rule was written."""

    path: Path
    line: int
    body: str  # what stands between the braces of `sp`
    start: int | None  # the body's offset in the file's text; None if `gp` or escapes produced it


@dataclass(slots=True, eq=False)
class Rule:
    name: str
    flags: frozenset[str]  # such as `:o-support`
    conditions: Pattern
    makes: list[Make]
    calls: list[Call]  # functions called for their effect, in order
    source: Source

    def values(self) -> Iterator[Value]:
        """Every term and call in the actions."""
        for make in self.makes:
            for value in (make.attribute, make.value, make.referent):
                if value is not None:
                    yield from parts(value)
        for call in self.calls:
            yield from parts(call)
