"""A program's own lines, each with its number in the file."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from knomic.program import statements as s
from knomic.program.printing import INDENT, choice_of, statement_lines
from knomic.program.scope import Scope


class NumberedLine(NamedTuple):
    source: s.Statement | s.Then
    text: str

    @property
    def number(self) -> int:
        return self.source.line


def lines_of(operator: s.Operator, scope: Scope) -> Iterator[NumberedLine]:
    """Without comments. A `then` that has a line of its own is indented."""
    begun: set[object] = {None}
    for each in operator.statements:
        thens = each.thens if isinstance(each, s.Ending) else ()
        bare = tuple(replace(then, comments=(), remark="") for then in thens)
        statement = replace(each, thens=bare) if isinstance(each, s.Ending) else each
        texts = statement_lines(statement, scope, choice_of(each) in begun - {None})
        begun.add(choice_of(each))
        sources: list[s.Statement | s.Then] = [each, *thens]
        yield from map(NumberedLine, sources, texts)


def texts_of(program: s.Program, scope: Scope) -> dict[int, str]:
    """The text of each statement and `then`, by its `id`, since equal ones may stand on several lines."""
    lines = (line for operator in program.operators for line in lines_of(operator, scope))
    return {id(line.source): line.text.removeprefix(INDENT) for line in lines}
