"""What a program's names and sizes must keep to, so that every target and host can hold it."""

from collections.abc import Collection

from knomic.interfaces.paths import join_path
from knomic.program import statements as s
from knomic.program.terms import Const, parts_of
from knomic.program.tokens import ProgramError, at_line

MOST_LEVELS = 30  # each takes three of the hundred decision cycles that a host allows a step
MOST_OPERATORS = 2000
MOST_LINES = 2000  # of one operator
MOST_TEXT_BYTES = 4000  # Soar crashes when it prints a string a few times this long
MOST_OBJECTS = 1000  # in one list, on one step


def check_limits(program: s.Program) -> None:
    if not program.declarations and len(program.operators) == 1:
        raise ProgramError("It is empty. A program declares its inputs and actions, and says what to send.")
    if sum(1 for _ in program.named_operators) > MOST_OPERATORS:
        raise ProgramError(f"A program has at most {MOST_OPERATORS:,} operators.")
    _check_declarations(program.declarations)
    for operator in program.operators:
        if len(operator.path) > MOST_LEVELS + (operator.path[-1:] == (s.IDLE,)):
            raise ProgramError(f"Operators nest at most {MOST_LEVELS} deep.", operator.line)
        if s.IDLE in operator.path[:-1]:
            raise ProgramError("A pause has no sub-operators.", operator.line)
        if len(operator.statements) > MOST_LINES:
            raise ProgramError(f"{join_path(operator.path)!r} has over {MOST_LINES:,} lines.", operator.line)
        _check_texts(operator.path[-1:], operator.line)
        for statement in operator.statements:
            constants = (each.value for each in parts_of(statement) if isinstance(each, Const))
            _check_texts([each for each in constants if isinstance(each, str)], statement.line)
    top = program.operators[0]
    if len(program.operators) > 1 and not any(isinstance(e, s.Start | s.Selection) for e in top.statements):
        first = program.operators[1]
        raise ProgramError(
            f"Nothing says which operator comes first. Above it, add: start with {first.path[0]}", first.line
        )


def text_fault(text: str) -> str | None:
    """Why a name or a value cannot be held, if it cannot."""
    if "\0" in text:
        return f"Soar cannot hold the NUL character in {text[:40]!r}."
    try:
        size = len(text.encode())
    except UnicodeEncodeError:
        return f"Soar cannot hold {text[:40]!r}, which is not valid Unicode."
    return (
        f"The text {text[:40]!r}... has {size} bytes. The limit is {MOST_TEXT_BYTES}."
        if size > MOST_TEXT_BYTES
        else None
    )


def check_action_name(name: str, actions: Collection[str]) -> None:
    """Refuse an action that the output link cannot carry."""
    parts = name.split(".")
    if "status" in parts[1:] or any(part.startswith("knomic-") for part in parts):
        raise ProgramError(
            f"A host would not take the action {name!r}: status and knomic-... are reserved. Rename it."
        )
    if len(parts) == 1 and f"{name}.value" in actions:
        raise ProgramError(
            f"A host could not tell the action {name!r} from {name + '.value'!r}. Rename one of them."
        )


def _check_declarations(declarations: Collection[s.Declaration]) -> None:
    actions = {each.column.name for each in declarations if each.column.role == "action"}
    lists = [each.column.name for each in declarations if each.column.kind == "objects"]
    lines: dict[tuple[bool, str], int] = {}
    for each in declarations:
        column = each.column
        if (key := (column.role == "action", column.name)) in lines:
            raise ProgramError(f"{column.name!r} is already declared on line {lines[key]}.", each.line)
        lines[key] = each.line
        _check_texts([column.name], each.line)
        if column.kind == "objects" and column.role == "action":
            raise ProgramError("An action cannot be a list of objects.", each.line)
        if column.kind == "objects" and any(column.name.startswith(f"{name}.") for name in lists):
            raise ProgramError("An object's field cannot be a list of objects.", each.line)
        if column.role == "action":
            with at_line(each.line):
                check_action_name(column.name, actions)


def _check_texts(texts: Collection[str], line: int) -> None:
    for fault in filter(None, map(text_fault, texts)):
        raise ProgramError(fault, line)
