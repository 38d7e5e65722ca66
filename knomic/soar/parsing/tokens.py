"""The words of one rule, and where its numbers stand."""

import math
import re
from functools import lru_cache
from typing import NamedTuple

from knomic.interfaces.errors import KnomicError
from knomic.soar.parsing.model import Rule, is_number, term_text, term_value
from knomic.soar.syntax import literal

RELATIONS = frozenset({"=", "<>", "<", ">", "<=", ">=", "<=>", "@", "!@", "$"})
UNARY_TESTS = frozenset({"@+", "@-"})
END = " "
MARKS = RELATIONS | UNARY_TESTS | {*"(){}^.,+-!~&", "<<", ">>", "-->", END}

_WORD = r"[a-zA-Z0-9$%&*+/:<=>?_@-]"
_FLOAT = r"(?:[+-]?[0-9]+\.[0-9]*|(?:[+-]|(?<![a-zA-Z]))\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_TOKEN = re.compile(
    rf"""(?:[\s;]+|\#.*)*+
    ( [(){{}}^] | {_FLOAT}(?!{_WORD}) | @[+-]? | !@ | \$ | {_WORD}+
    | \|(?:[^|\\]|\\[\s\S])*+\|? | "(?:[^"\\]|\\[\s\S])*+"? | . | \Z )""",
    re.VERBOSE | re.ASCII,
)


@lru_cache(maxsize=1 << 16)
def _spelling(word: str) -> str:
    if word in MARKS:
        return word
    if not word:
        return END
    if word[0] in '|"':
        if not re.sub(r"\\.", "", word[1:], flags=re.DOTALL).endswith(word[0]):
            raise KnomicError(f"{word[:40]!r} is never closed")
        return word if word[0] == '"' else literal(term_text(word))
    if re.fullmatch(r"[+-]?[0-9]+", word):
        if len(word) > 100 or not -(2**63) <= int(word) < 2**63:
            raise KnomicError(f"{word[:100]} is too large for a Soar integer")
        return str(int(word))
    if re.fullmatch(_FLOAT, word):
        if math.isinf(float(word)):
            raise KnomicError(f"{word} is too large for a Soar number")
        return repr(float(word))
    if not re.match(_WORD, word):
        raise KnomicError(f"Soar cannot read {word!r} outside a pair of |pipes|")
    if word[0] == "<" and word[-1] == ">":
        return word
    if re.fullmatch(r"[a-zA-Z][0-9]{1,18}", word):  # Soar respells what looks like an identifier
        return f"|{word[0].upper()}{int(word[1:])}|"
    return literal(word)


def tokenize(body: str) -> list[str]:
    """Marks and terms, ending in END."""
    return list(map(_spelling, _TOKEN.findall(body)))


class Constant(NamedTuple):
    """A number in a rule: `text[start:stop]` of the file's text."""

    value: int | float
    start: int
    stop: int
    attribute: str  # the path after the nearest `^`
    relation: str  # what precedes it: a relation or a preference, else `=`
    in_action: bool


def constants(rule: Rule) -> list[Constant]:
    """The numbers that a rule tests or computes with. A rule that is not spelled out in its file has none."""
    if (offset := rule.source.start) is None:
        return []
    found, attribute, previous, in_action = [], "", "", False
    for match in list(_TOKEN.finditer(rule.source.body))[1:]:
        token = _spelling(match[1])
        if previous == "^":
            attribute = term_text(token)
        elif previous == ".":
            attribute += "." + term_text(token)
        elif token == "-->":
            attribute, in_action = "", True
        elif token not in MARKS and is_number(token):
            value = term_value(token)
            assert not isinstance(value, str)
            relation = previous if previous in RELATIONS else "="
            start, stop = match.span(1)
            found.append(Constant(value, offset + start, offset + stop, attribute, relation, in_action))
        previous = token
    return found
