"""Reading an agent's working memory. Soar prints floats to six decimals."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple, TypeAlias

from knomic.soar.parsing.model import Term
from knomic.soar.syntax import PIPED, literal, unpiped

_IDENTIFIER = re.compile(r"[A-Z]\d+")
_SYMBOL = rf"({PIPED}|[^\s)]+)(?: \(@\d+\))?"  # the number of a long-term identifier may follow
_ELEMENT = re.compile(rf"\((\d+): {_SYMBOL} \^{_SYMBOL} {_SYMBOL}( \+)?", re.DOTALL)


class Wme(NamedTuple):
    """Terms are spelled as in parsed rules, where the text `S1` is `|S1|`. So `S1` is the identifier."""

    attribute: Term
    value: Term
    acceptable: bool
    timetag: int


Memory: TypeAlias = dict[Term, list[Wme]]
"""Each identifier's elements."""


def is_identifier(term: Term) -> bool:
    return _IDENTIFIER.fullmatch(term) is not None


def read_memory(ask: Callable[[str], str], root: Term, depth: int) -> Memory:
    """All within `depth` links of `root`. `ask` executes a command."""
    memory: Memory = defaultdict(list)
    for timetag, holder, attribute, value, plus in _ELEMENT.findall(
        ask(f"print --internal --depth {depth} {root}")
    ):
        memory[holder].append(Wme(_term(attribute), _term(value), bool(plus), int(timetag)))
    return memory


def _term(printed: str) -> Term:
    if is_identifier(printed) or re.fullmatch(r"-?\d+", printed):
        return printed
    return repr(float(printed)) if re.fullmatch(r"-?\d+\.\d+", printed) else literal(unpiped(printed))
