"""What advice files and plans share: names, values and sets of values, and messages for syntax errors."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken
from lark.lexer import PatternStr

from knomic.interfaces.domain import Value
from knomic.interfaces.errors import KnomicError, suggestion
from samuel.attributes import ABSENT, Attribute, Cells, Kind, Threshold, cell_runs, members

LONGEST = 2_000_000  # characters in a file
_NAME = r"[^\W\d]\w*(?:[-.\/]\w+)*"
GRAMMAR = rf"""
selection: "[" _item ("," _item)* "]"
_item: value | span
span: number ".." number
value: number | NAME | STRING
number: NUMBER
name: NAME | STRING
NAME: /{_NAME}/
NUMBER: /[-+]?[0-9]{{1,300}}(\.[0-9]+)?([eE][-+]?[0-9]{{1,3}})?/
STRING: /"([^"\\\x00-\x1f]|\\["\\\/bfnrt]|\\u[0-9a-fA-F]{{4}})*"/
UNEQUAL: "!=" | "≠"
ORDER: "<=" | ">=" | "<" | ">"
%ignore /\s+/
%ignore /#[^\n]*/
"""
_WORDS: dict[str, Value | None] = {"true": True, "false": False, "absent": None}
_RESERVED = {
    *_WORDS,
    "if",
    "and",
    "then",
    "always",
    "sensor",
    "action",
    "otherwise",
    "strength",
    "spread",
    "never",
}
_TERMINALS = {
    "NAME": "a name",
    "NUMBER": "a number",
    "STRING": "quoted text",
    "UNEQUAL": "'!='",
    "ORDER": "'<', '>'",
    "$END": "the end of the file",
}


class Span(NamedTuple):
    low: float
    high: float


@dataclass(frozen=True)
class ValueSet:
    """A set of values as it was written. None is the absent reading."""

    items: tuple[Value | Span | None, ...]

    def __str__(self) -> str:
        texts = (f"{each.low}..{each.high}" if isinstance(each, Span) else spell(each) for each in self.items)
        return f"[{', '.join(texts)}]"

    def cells(self, attribute: Attribute) -> Cells:
        cells = 0
        for item in self.items:
            cells |= _cells(attribute, item)
        return cells


def _cells(attribute: Attribute, item: Value | Span | None) -> Cells:
    if item is None:
        return 1 << ABSENT
    if attribute.kind == Kind.STRUCTURED:
        below = attribute.families.get(item, 0) if isinstance(item, str) else 0
        if cells := below | (1 << attribute.values.index(item) if item in attribute.values else 0):
            return cells
        advice = suggestion(str(item), map(str, [*attribute.values, *attribute.families]))
    else:
        span = item if isinstance(item, Span) else None if isinstance(item, str | bool) else Span(item, item)
        if span and (cells := attribute.between(*span)):
            return cells
        backward = span and span.low > span.high
        advice = "Only a cyclic range may fall." if backward else f"Its values are {grid_text(attribute)}."
    raise KnomicError(f"{attribute.name} has no value in {ValueSet((item,))}. {advice}")


def select(attribute: Attribute, cells: Cells) -> ValueSet:
    """The shortest way to write a set of cells."""
    values, absent = attribute.values, [None] * (cells >> ABSENT & 1)
    cells &= attribute.every
    if attribute.kind == Kind.STRUCTURED:
        names: list[Value] = []
        for name, family in sorted(attribute.families.items(), key=lambda pair: -pair[1].bit_count()):
            if family & cells == family and name not in values:
                names.append(name)
                cells &= ~family
        return ValueSet((*names, *(values[cell] for cell in members(cells)), *absent))
    runs: list[list[Any]] = [[values[cell] for cell in run] for run in cell_runs(cells)]
    if (
        attribute.kind == Kind.CYCLIC
        and len(runs) > 1
        and (runs[0][0], runs[-1][-1]) == (values[0], values[-1])
    ):
        runs = [*runs[1:-1], runs[-1] + runs[0]]
    return ValueSet((*(Span(run[0], run[-1]) if len(run) > 1 else run[0] for run in runs), *absent))


def grid_text(attribute: Attribute) -> str:
    values = attribute.values
    if attribute.span:
        cuts = (f"{each.relation(True)} {each.number}" for each in map(Threshold.at, attribute.cuts))
        return f"{attribute.span[0]} TO {attribute.span[1]} CUT [{', '.join(cuts)}]"
    if attribute.step is not None and len(values) > 2 and len(set(map(type, values))) == 1:
        return f"{values[0]} TO {values[-1]} BY {attribute.step}"
    return str(ValueSet(values))


def spell(value: Value | None) -> str:
    """A name or value as text that reads back as the same."""
    if value is None:
        return "absent"
    if isinstance(value, str) and re.fullmatch(_NAME, value) and value.lower() not in _RESERVED:
        return value
    return json.dumps(value, ensure_ascii=not str(value).isprintable())


class Values(Transformer[Token, Any]):
    """Turns the shared rules of the grammar into Python values."""

    def selection(self, items: list[Any]) -> ValueSet:
        return ValueSet(tuple(items))

    def span(self, ends: list[float]) -> Span:
        return Span(*ends)

    def value(self, parts: list[Any]) -> Value | None:
        if not isinstance(parts[0], Token):
            return parts[0]  # type: ignore[no-any-return]
        return _WORDS.get(parts[0].lower(), self.name(parts))

    def number(self, parts: list[Token]) -> float:
        return int(parts[0]) if re.fullmatch(r"[-+]?\d+", parts[0]) else float(parts[0])

    def name(self, parts: list[Token]) -> str:
        return str(json.loads(parts[0]) if parts[0].type == "STRING" else parts[0])


def check_length(text: str, source: str) -> None:
    if len(text) > LONGEST:
        raise KnomicError(f"{source} is too long: the limit is {LONGEST:,} characters.")


def parse(parser: Lark, text: str, source: str) -> Any:
    """Parse, or say where the text went wrong and what was expected there."""
    check_length(text, source)
    try:
        return parser.parse(text)
    except (UnexpectedCharacters, UnexpectedToken) as error:
        line, column = error.line, error.column
        if isinstance(error, UnexpectedCharacters):
            found = repr(error.char)
        elif error.token.type == "$END":
            found, line, column = _TERMINALS["$END"], error.token.end_line or 1, error.token.end_column or 1
        else:
            found = repr(error.token[:40])
        stopped: Any = error.interactive_parser
        *others, last = sorted(_describe(parser, name) for name in stopped.accepts())
        expected = f"{', '.join(others)} or {last}" if others else last
        raise KnomicError(
            f"{source}, line {line}, column {column}: expected {expected}, but found {found}."
        ) from None


def _describe(parser: Lark, terminal: str) -> str:
    if terminal in _TERMINALS:
        return _TERMINALS[terminal]
    pattern = parser.get_terminal(terminal).pattern
    return repr(pattern.value) if isinstance(pattern, PatternStr) else f"a {terminal.strip('_').lower()}"


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place` in front of the message of any mistake."""
    try:
        yield
    except KnomicError as error:
        raise KnomicError(f"{place}: {error}") from None
