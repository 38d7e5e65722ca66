"""Terms over a list of objects. None depends on the order of the list."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from knomic.program.logic import all_of
from knomic.program.terms import FALSE, TRUE, Compare, Const, Not, Present, Term, call

ID = "id"
"""The field that says which object is which from step to step."""


@dataclass(frozen=True)
class Field(Term):
    """A field of the object in question: the one that the nearest term over a list is looking at."""

    name: str


@dataclass(frozen=True)
class Count(Term):
    PATTERNS = ("count of {objects}", "count of {objects} where {where}")
    objects: str
    where: Term = TRUE


@dataclass(frozen=True)
class Total(Term):
    """Objects for which the term is absent are left out. The sum of none is zero."""

    PATTERNS = ("sum over {objects} of {term}", "sum over {objects} of {term} where {where}")
    objects: str
    term: Term
    where: Term = TRUE


@dataclass(frozen=True)
class Least(Term):
    PATTERNS = ("least over {objects} of {term}", "least over {objects} of {term} where {where}")
    objects: str
    term: Term
    where: Term = TRUE


@dataclass(frozen=True)
class Most(Term):
    PATTERNS = ("most over {objects} of {term}", "most over {objects} of {term} where {where}")
    objects: str
    term: Term
    where: Term = TRUE

    def meaning(self) -> Term:
        return call("-", Least(self.objects, call("-", self.term), self.where))


@dataclass(frozen=True)
class Mean(Term):
    PATTERNS = ("mean over {objects} of {term}", "mean over {objects} of {term} where {where}")
    objects: str
    term: Term
    where: Term = TRUE

    def meaning(self) -> Term:
        counted = Count(self.objects, all_of(self.where, Present(self.term)))
        return call("/", Total(self.objects, self.term, self.where), counted)


@dataclass(frozen=True)
class Some(Term):
    PATTERNS = ("any {objects}", "any {objects} where {where}")
    objects: str
    where: Term = TRUE

    def meaning(self) -> Term:
        return Compare(Count(self.objects, self.where), ">", Const(0))


@dataclass(frozen=True)
class NoneOf(Term):
    PATTERNS = ("no {objects}", "no {objects} where {where}")
    objects: str
    where: Term = TRUE

    def meaning(self) -> Term:
        return Not(Some(self.objects, self.where))


@dataclass(frozen=True)
class Every(Term):
    """True of an empty list."""

    PATTERNS = ("every {objects} has {where}",)
    objects: str
    where: Term

    def meaning(self) -> Term:
        return NoneOf(self.objects, Not(self.where))


class Key(NamedTuple):
    end: Literal["least", "most"]
    term: Term


@dataclass(frozen=True)
class Pick(Term):
    """The object that passes the filter and is first by the keys, in order. An absent key rules it out.

    It is picked afresh on each step. With `when`, it is picked only then, and followed `by` a field in
    between. With `keep`, it is also picked whenever the one that is followed has gone or fails that test.
    """

    objects: str
    keys: tuple[Key, ...] = ()
    where: Term = TRUE
    when: Term = FALSE
    keep: Term = FALSE
    by: str = ID

    @property
    def held(self) -> bool:
        return (self.when, self.keep) != (FALSE, FALSE)

    @property
    def afresh(self) -> "Pick":
        return Pick(self.objects, self.keys, self.where)


@dataclass(frozen=True)
class Member(Term):
    """A field of the object that a `let` has picked."""

    pick: str
    field: str
