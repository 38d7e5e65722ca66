"""The names that a program knows, and how each is spelled."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from math import pi, tau

from knomic.interfaces.columns import Column
from knomic.interfaces.paths import OperatorPath
from knomic.program.statements import IDLE, Declaration, Program

WORD = r"[^\W\d]\w*(?:[.-]\w+)*"
PAUSE = "pause"
"""How the text refers to a parent's stretches with no sub-operator."""
CONSTANTS: dict[str, bool | float | None] = {
    "true": True,
    "false": False,
    "nothing": None,
    "pi": pi,
    "tau": tau,
}
_MOST_DIGITS = 30  # of a number with no exponent
RESERVED = frozenset(
    """always and any change each elif else every first from highest if itself last lowest new no not or
    otherwise own previous resume the time when""".split()  # noqa: SIM905
).union(CONSTANTS)
KIND_WORDS = {"float": "number", "int": "integer", "bool": "boolean", "text": "text", "objects": "objects"}


class Scope:
    """With no declarations, as for words in a message, any plain text goes without quotes."""

    def __init__(
        self,
        declarations: Iterable[Declaration] = (),
        paths: Iterable[OperatorPath] = (),
        lets: Iterable[str] = (),
    ) -> None:
        declarations = list(declarations)
        self._strict = bool(declarations)
        columns = [each.column for each in declarations]
        self.actions = {each.name: each for each in columns if each.role == "action"}
        self.inputs = {each.name: each for each in columns if each.role != "action"}
        self.fields: dict[str, dict[str, Column]] = {}
        for objects in [name for name, each in self.inputs.items() if each.kind == "objects"]:
            own = [name for name in self.inputs if name.startswith(f"{objects}.")]
            self.fields[objects] = {name[len(objects) + 1 :]: self.inputs.pop(name) for name in own}
        self.texts = {value for each in declarations for value in each.values}
        self.lets = set(lets)
        self.paths: dict[OperatorPath, list[OperatorPath]] = defaultdict(list)  # by each of their tails
        for path in paths:
            for depth in range(len(path)):
                self.paths[path[depth:]].append(path)

    @classmethod
    def of(cls, program: Program) -> Scope:
        return cls(program.declarations, program.by_path, program.lets)

    def operators_called(self, tail: OperatorPath) -> list[OperatorPath]:
        found = self.paths.get(tail, [])
        return [tail] if tail in found else found

    def operator_words(self, path: OperatorPath) -> str:
        """As much of the end of its path as it takes to tell it from the others."""
        if not path:
            return "the episode"
        tails = (path[depth:] for depth in reversed(range(len(path) - (path[-1] == IDLE and len(path) > 1))))
        tail = next(each for each in tails if self.operators_called(each) in ([], [path]))
        return "/".join(map(operator_name_words, tail))

    def text_words(self, text: str, objects: str = "") -> str:
        taken = text in self.inputs or text in self.lets or text in self.fields.get(objects, ())
        taken = taken or text.partition(".")[0] in self.lets
        known = text in self.texts or not self._strict
        return text if known and not taken and is_word(text) else quoted(text)


def is_word(name: str) -> bool:
    return name not in RESERVED and re.fullmatch(WORD, name) is not None


def name_words(name: str) -> str:
    return name if is_word(name) else quoted(name, "`")


def operator_name_words(name: str) -> str:
    return f"({PAUSE})" if name == IDLE else name_words(name)


def unit_words(unit: str) -> str:
    """As it follows a name."""
    plain = unit.isprintable() and unit == unit.strip() and not set('"[]') & set(unit)
    return unit and f" [{unit if plain else quoted(unit)}]"


def quoted(text: str, mark: str = '"') -> str:
    """With JSON's escapes, so that it is one printable line."""
    inner = "".join(each if each.isprintable() and each != "\\" else json.dumps(each)[1:-1] for each in text)
    return mark + inner.replace(mark, f"\\{mark}").replace("\x7f", r"\u007f") + mark


def unquoted(token: str) -> str:
    """Raises ValueError for an unknown escape."""
    inner = re.sub(r'\\.|"', lambda found: {'"': '\\"', "\\`": "`"}.get(found[0], found[0]), token[1:-1])
    return str(json.loads(f'"{inner}"', strict=False))


def number_words(number: float) -> str:
    """With just the digits that it takes to read the same number back. Only a long one has an exponent."""
    if isinstance(number, int):
        return str(number)
    if abs(number) in (pi, tau):
        return "-" * (number < 0) + ("pi" if abs(number) == pi else "tau")
    digits = f"{Decimal(repr(number)):f}"
    if len(digits) > _MOST_DIGITS:
        return repr(number)
    return digits if "." in digits else f"{digits}.0"
