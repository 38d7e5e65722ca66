"""The phrases of the language, which each kind of term declares. Printing and parsing both go by them."""

from dataclasses import MISSING, fields
from typing import Literal, NamedTuple, TypeAlias

from knomic.program import memory, objects, terms
from knomic.program.terms import Term

Slot: TypeAlias = Literal["operator", "operators", "action", "objects", "operand", "clause"]
SLOTS: dict[str, Slot] = {
    "operator": "operator",
    "since": "operator",
    "among": "operators",
    "action": "action",
    "objects": "objects",
    "term": "operand",
}
"""What fills a slot of each name. Any other takes a whole clause, which reaches as far as it can."""

TERMS: dict[str, type[Term]] = {
    name: each
    for module in (terms, memory, objects)
    for name, each in vars(module).items()
    if isinstance(each, type) and issubclass(each, Term) and each not in (Term, terms.Opaque)
}


class Phrase(NamedTuple):
    kind: type[Term]
    items: tuple[str, ...]  # words, and slots in braces

    @property
    def is_open(self) -> bool:
        """Whether it ends in a clause, and so needs brackets within another term."""
        return slot_of(self.items[-1]) == "clause"

    def fits(self, term: Term) -> bool:
        return all(
            f"{{{each.name}}}" in self.items
            or (each.default is not MISSING and getattr(term, each.name) == each.default)
            for each in fields(term)
        )


def slot_of(item: str) -> Slot | None:
    return SLOTS.get(item[1:-1], "clause") if item[0] == "{" else None


PHRASES = [Phrase(kind, tuple(pattern.split())) for kind in TERMS.values() for pattern in kind.PATTERNS]


def phrase_for(term: Term) -> Phrase:
    return next(each for each in PHRASES if each.kind is type(term) and each.fits(term))
