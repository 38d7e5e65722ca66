"""A program's lines, known by their numbers while practice changes them."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import count

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.references import lets_used


def lines_of(program: s.Program) -> Iterator[tuple[OperatorPath, s.Statement]]:
    return ((operator.path, line) for operator in program.operators for line in operator.statements)


def numbered(program: s.Program) -> s.Program:
    """With a number of its own for each statement."""
    numbers = count(1)
    operators = (
        replace(each, statements=tuple(replace(line, line=next(numbers)) for line in each.statements))
        for each in program.operators
    )
    return replace(program, operators=tuple(operators))


def fixed_lines(program: s.Program, locked: Collection[int] = ()) -> set[int]:
    """Those that practice leaves alone: vetoes, advice, the `locked`, and every let that any of them uses."""
    lines = [e for _, e in lines_of(program) if e.advice or e.line in locked or isinstance(e, s.Veto)]
    return {each.line for each in (*lines, *lets_used(lines, program.lets).values())}


def with_lines(program: s.Program, lines: Mapping[int, s.Statement | None]) -> s.Program:
    """With those of these numbers replaced, or for None removed."""
    operators = (
        replace(each, statements=tuple(filter(None, (lines.get(e.line, e) for e in each.statements))))
        for each in program.operators
    )
    return replace(program, operators=tuple(operators))


def with_new_line(program: s.Program, path: OperatorPath, line: s.Statement, before: int | None) -> s.Program:
    """It stands above the line of that number, or else last in its operator."""
    own = program.by_path[path].statements
    at = next((place for place, each in enumerate(own) if each.line == before), len(own))
    operator = replace(program.by_path[path], statements=(*own[:at], line, *own[at:]))
    return replace(program, operators=tuple(operator if e.path == path else e for e in program.operators))


def size_of(program: s.Program) -> int:
    """One for each line, and one for each time that it reads an input."""
    reads = sum(isinstance(each, t.Input) for each in t.parts_of(program.operators))
    return reads + sum(len(each.statements) for each in program.operators)


def rule_count(program: s.Program) -> int:
    return sum(len(each.all(s.Command)) for each in program.operators)
