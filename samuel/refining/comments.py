"""Carrying the comments that a person added to generated Soar rules into their program."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from knomic.interfaces.paths import OperatorPath
from knomic.program.statements import Program
from knomic.program.terms import EPISODE
from knomic.soar.writing.agent_file import QUOTE, soar_sections, soar_text
from knomic.support import files

_RULE = r"\bsp\s*\{\s*(?P<rule>[^\s#]+)"
_PIECES = re.compile(rf"(?P<comment>#.*)|{_RULE}|\|(?:\\.|[^|\\])*\|")  # a symbol in bars may hold a #
_RULE_BELOW = re.compile(rf"(?:\n[ \t]*#.*)*\n[ \t]*{_RULE}")


def with_comments(program: Program, text: str, notes: Sequence[str]) -> Program:
    """Each comment that `text` adds to the program's own rules goes above the operator of its rule."""
    generated = Counter(said for said, _ in _comments(soar_text(program, notes)))
    owners = {
        found["rule"]: path
        for path, blocks in soar_sections(program)
        for found in _PIECES.finditer("\n".join(blocks))
        if found["rule"]
    }
    added: dict[OperatorPath, list[str]] = defaultdict(list)
    for said, rule in _comments(text):
        generated[said] -= 1
        if said and generated[said] < 0:
            added[owners.get(rule, EPISODE)].append(said)
    operators = (replace(each, comments=(*each.comments, *added[each.path])) for each in program.operators)
    return replace(program, operators=tuple(operators))


def _comments(text: str) -> Iterator[tuple[str, str]]:
    """The words of each, with the name of the rule that it stands directly above, or else of the last one."""
    rule, text = "", files.unstamped(text)
    for piece in _PIECES.finditer(text):
        rule = piece["rule"] or rule
        if piece["comment"] and not piece[0].startswith(QUOTE):
            below = _RULE_BELOW.match(text, piece.end())
            yield piece[0][1:].removeprefix(" ").rstrip(), below["rule"] if below else rule
