"""The program in a rule file's comments, with the numbers that a person has changed in its rules."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.tokens import ProgramError
from knomic.soar.parsing.model import is_number, term_value
from knomic.soar.parsing.reading import RuleFile
from knomic.soar.parsing.tokens import tokenize
from knomic.soar.writing.agent_file import soar_blocks
from knomic.soar.writing.production import production_bodies

MOST_TRIES = 40
"""For each changed number: the places in the program where it may stand."""

Changes = list[tuple[t.Const, t.Const]]


def retuned(program: s.Program, file: RuleFile) -> s.Program | None:
    """A program that is written as just these rules, if changing some of its numbers gives one."""
    wanted = _by_name(rule.source.body for rule in file.rules)
    changes = _changes(program, wanted)
    while changes:
        tries = (
            (each, _changes(each, wanted)) for each in islice(_variants(program, *changes[0]), MOST_TRIES)
        )
        nearer = next((each for each in tries if each[1] is not None and len(each[1]) < len(changes)), None)
        if nearer is None:
            return None
        program, changes = nearer
    return None if changes is None else program


def _by_name(bodies: Iterable[str]) -> dict[str, list[str]]:
    return {tokens[0]: tokens for tokens in map(tokenize, bodies)}


def _changes(program: s.Program, wanted: dict[str, list[str]]) -> Changes | None:
    """Each number that differs in the rules. None if anything else does."""
    try:
        written = _by_name(production_bodies(soar_blocks(program)))
    except ProgramError:
        return None
    if written.keys() != wanted.keys() or any(len(written[name]) != len(wanted[name]) for name in written):
        return None
    pairs = [
        (old, new)
        for name in written
        for old, new in zip(written[name], wanted[name], strict=True)
        if old != new
    ]
    if not all(is_number(each) and each[-1].isdigit() for pair in pairs for each in pair):
        return None
    numbers = ((t.Const(term_value(old)), t.Const(term_value(new))) for old, new in pairs)
    return [(old, new) for old, new in numbers if old != new]


def _variants(program: s.Program, old: t.Const, new: t.Const) -> Iterator[s.Program]:
    """With the number changed in one statement, or in one term wherever that stands."""
    statements = [each for operator in program.operators for each in operator.statements]
    for holder in dict.fromkeys([*t.parts_of(statements), *statements]):
        for changed in _with_one_changed(holder, old, new):
            owners = [each for each in statements if holder in (each, *t.parts_of(each))]
            for within in [owners, *([each] for each in owners if len(owners) > 1)]:
                yield _replaced(program, within, holder, changed)


def _with_one_changed(holder: Any, old: t.Const, new: t.Const) -> Iterator[Any]:
    """Among its direct parts, and those of the tuples that it holds."""
    for wanted in range(1, MOST_TRIES):
        seen = 0

        def change(part: Any, wanted: int = wanted) -> Any:
            nonlocal seen
            if isinstance(part, tuple):
                return t.with_parts(part, change)
            seen += part == old
            return new if part == old and seen == wanted else part

        changed = t.with_parts(holder, change)
        if seen < wanted:
            return
        yield changed


def _replaced(program: s.Program, within: list[s.Statement], old: Any, new: Any) -> s.Program:
    def change(part: Any) -> Any:
        if isinstance(part, s.Statement) and not any(part is each for each in within):
            return part
        return new if part == old else None

    return t.rewritten(program, change)
