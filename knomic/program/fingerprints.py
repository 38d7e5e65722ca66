"""What a learned program remembers of its own lines, so that a person's edits can be told from them.

The fingerprints are words. Each operator has one, with a slash for each level, and then come those of its
lines. They hold no digit and no vowel, so that replacing a number or a name throughout the text spares them.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import NamedTuple, Self, TypeAlias

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.printing import declaration_words, statement_lines
from knomic.program.references import inputs_read
from knomic.program.scope import Scope, quoted

Identity: TypeAlias = tuple[str, ...]
"""An operator's path as it was learned, in digests. It outlasts a change of name."""

_LETTERS = "bcdfghjklmnpqrstvwxzBCDFGHJKLMNPQRSTVWXZ"
_OPERATOR = re.compile(r"(/+)(\w{5})(?:=(\w{5}))?")
_LINE = re.compile(r"(\w{4})(\w{2})(\w{5})")
_DECLARATION = re.compile(r"\w{5}")


class Place(NamedTuple):
    """Where lines stand that make one choice together, such as an operator's cases of an action."""

    operator: OperatorPath  # the top for every let
    kind: str  # let, send, override, never, ends, start or select
    name: str = ""  # of the let or the action

    @property
    def key(self) -> str:
        return digest(f"{self.kind} {self.name}", 4)


class Mark(NamedTuple):
    """Of one line."""

    topic: str  # of the inputs that its condition reads
    whole: str


@dataclass
class OperatorMarks:
    name: str = ""  # the digest of the name that it had when these were written
    lines: dict[str, list[Mark]] = field(default_factory=dict)  # by the key of their place


@dataclass
class Fingerprints:
    operators: dict[Identity, OperatorMarks] = field(default_factory=lambda: {(): OperatorMarks()})
    declarations: list[str] = field(default_factory=list)

    @classmethod
    def read(cls, words: Iterable[str]) -> Self:
        """A word that has been damaged is left out, which makes its line the person's."""
        prints, current = cls(), tuple[str, ...]()
        for word in words:
            if found := _OPERATOR.fullmatch(word):
                current = (*current[: len(found[1]) - 1], found[2])
                prints.operators[current] = OperatorMarks(found[3] or found[2])
            elif found := _LINE.fullmatch(word):
                prints.operators[current].lines.setdefault(found[1], []).append(Mark(found[2], found[3]))
            elif _DECLARATION.fullmatch(word):
                prints.declarations.append(word)
        return prints

    def words(self) -> Iterator[str]:
        for identity, own in sorted(self.operators.items()):
            if identity:
                yield "/" * len(identity) + identity[-1] + f"={own.name}" * (own.name != identity[-1])
            yield from (key + "".join(mark) for key, marks in sorted(own.lines.items()) for mark in marks)
        yield from sorted(set(self.declarations))


class Marker(Scope):
    """Spells a line in a way that depends neither on the rest of the program nor on operators' names."""

    def __init__(self, identities: Mapping[OperatorPath, Identity], lets: Mapping[str, s.Let]) -> None:
        super().__init__()
        self._identities, self._lets = identities, lets

    def operator_words(self, path: OperatorPath) -> str:
        return "/".join(self._identities.get(path) or map(digest, path))

    def text_words(self, text: str, objects: str = "") -> str:
        return quoted(text)

    def mark(self, statement: s.Statement) -> Mark:
        return Mark(digest(repr(sorted(self.topic(statement))), 2), digest(self._spelled(statement)))

    def topic(self, statement: s.Statement) -> set[str]:
        return inputs_read(getattr(statement, "when", t.TRUE), self._lets)

    def shape(self, statement: s.Statement) -> str:
        """What is left of a line without its numbers."""
        return re.sub(r"(?<![\w.-])-?\d+(\.\d+)?", "0", self._spelled(statement))

    def _spelled(self, statement: s.Statement) -> str:
        if isinstance(statement, s.Ending):
            statement = replace(statement, thens=tuple(s.Then(e.targets, e.when) for e in statement.thens))
        return "\n".join(statement_lines(statement, self))


def fingerprinted(program: s.Program) -> s.Program:
    """With every line marked as learned."""
    identities = {path: tuple(map(digest, path)) for path in program.by_path}
    marker = Marker(identities, program.lets)
    prints = Fingerprints(
        {identity: OperatorMarks("".join(identity[-1:])) for identity in identities.values()},
        [*map(declaration_mark, program.declarations)],
    )
    for place, lines in places(program).items():
        prints.operators[identities[place.operator]].lines[place.key] = [*map(marker.mark, lines)]
    return replace(program, learned=tuple(prints.words()))


def places(program: s.Program) -> dict[Place, tuple[s.Statement, ...]]:
    found = defaultdict(list)
    for operator in program.operators:
        for statement in operator.statements:
            found[place_of(statement, operator.path)].append(statement)
    return {place: tuple(lines) for place, lines in found.items()}


def place_of(statement: s.Statement, operator: OperatorPath) -> Place:
    match statement:
        case s.Let(name):
            return Place(t.EPISODE, "let", name)
        case s.Command(action):
            return Place(operator, "override" if statement.override else "send", action)
        case s.Veto(action):
            return Place(operator, "never", action)
    return Place(operator, {s.Ending: "ends", s.Start: "start", s.Selection: "select"}[type(statement)])


def declaration_mark(declaration: s.Declaration) -> str:
    return digest(declaration_words(declaration))


def digest(text: str, length: int = 5) -> str:
    hashed = sha256(text.encode(errors="backslashreplace")).digest()
    return "".join(_LETTERS[byte % len(_LETTERS)] for byte in hashed[:length])
