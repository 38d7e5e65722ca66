"""The text of one production."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from copy import copy
from itertools import chain
from typing import Self

from knomic.program.naming import Names

_WIDTH = 100
_OPENING = "sp {"


class Production:
    """Tests are gathered by the object that they are about, as a Soar programmer groups them."""

    def __init__(self, name: str, on_top: bool = False, persistent: bool = False) -> None:
        self._name, self._on_top, self._persistent = name, on_top, persistent
        self._tests: dict[str, list[str]] = {"<s>": ["^superstate nil"] if on_top else []}
        self._negations: list[str] = []
        self._actions: dict[str, list[str]] = {}
        self._bound: dict[Hashable, str] = {}
        self._variables = Names("s o top in out now before each object other")
        self._whole = self  # the rule itself, where this is one of its negations

    def test(self, owner: str, *tests: str) -> None:
        known = self._tests.setdefault(owner, [])
        known += [each for each in tests if each not in known]

    def make(self, owner: str, *augmentations: str) -> None:
        self._actions.setdefault(owner, []).extend(augmentations)

    def variable(self, words: str) -> str:
        return f"<{self._variables.take_slug(words)}>"

    def bind(self, words: str, owner: str, attribute: str, thing: Hashable = None) -> str:
        """A variable for an attribute's value. With `thing`, one of several values of that attribute."""
        if (key := (owner, attribute, thing)) not in self._bound:
            self._bound[key] = self.variable(words)
            self.test(owner, f"^{attribute} {self._bound[key]}")
            self._tests[owner] = [each for each in self._tests[owner] if each != f"^{attribute}"]
        return self._bound[key]

    @property
    def top(self) -> str:
        if self._on_top:
            return "<s>"
        self._whole.test("<s>", "^top-state <top>")
        return "<top>"

    def fixture(self, path: str, variable: str) -> str:
        """An object that is always on the top state."""
        self._whole.test(self.top, f"^{path} {variable}")
        return variable

    def negation(self) -> Self:
        """A place to gather tests that must not all hold. Hand it to `forbid`."""
        inner = copy(self)
        inner._tests, inner._negations, inner._bound = {}, [], dict(self._bound)
        return inner

    def forbid(self, negation: Self) -> None:
        match list(negation._tests.items()), negation._negations:
            case [(owner, [test])], [] if not test.startswith("-"):
                self.test(owner, f"-{test}")
            case _:
                first, *rest = negation._conditions()
                self._negations += [f"-{{{first}", *(f"  {line}" for line in rest)]
                self._negations[-1] += "}"

    def _conditions(self) -> list[str]:
        heads = {"<s>": "state <s>"} if self is self._whole else {}
        clauses = (_clause(heads.get(owner, owner), tests) for owner, tests in self._tests.items())
        return [*chain.from_iterable(clauses), *self._negations]

    def __str__(self) -> str:
        left = [*[":o-support"] * self._persistent, *self._conditions()]
        right = chain.from_iterable(_clause(owner, made) for owner, made in self._actions.items())
        indent = "\n   "
        return production_text(f"{self._name}{indent}{indent.join(left)}\n-->{indent}{indent.join(right)}")


def production_text(body: str) -> str:
    """The body is all that stands between the braces, from the rule's name on."""
    return f"{_OPENING}{body}}}"


def production_bodies(blocks: Iterable[str]) -> Iterator[str]:
    """Of those blocks that are productions, and not comments or settings."""
    return (each.removeprefix(_OPENING).removesuffix("}") for each in blocks if each.startswith(_OPENING))


def count_productions(text: str) -> int:
    """In a file that was written here, where a blank line stands before each."""
    return text.count(f"\n\n{_OPENING}")


def _clause(owner: str, pieces: list[str]) -> list[str]:
    """As lines. A line break within one belongs to a quoted symbol."""
    lines = [f"({owner}"]
    for piece in pieces:
        if len(lines[-1]) + len(piece) > _WIDTH and lines[-1] != f"({owner}":
            lines.append(" " * (len(owner) + 1))
        lines[-1] += f" {piece}"
    lines[-1] += ")"
    return lines
