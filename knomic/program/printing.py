"""A program as the text that people read and edit."""

from collections.abc import Iterable, Iterator
from textwrap import wrap

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program.scope import (
    KIND_WORDS,
    Scope,
    is_word,
    name_words,
    operator_name_words,
    quoted,
    unit_words,
)
from knomic.program.shown import shown_words
from knomic.program.terms import FALSE, NOTHING, TRUE, Term
from knomic.program.words import Level, words

INDENT = "  "
EVIDENCE, EFFECTS, SHOWN, VERDICT = "evidence: ", "effects seen: ", "shown: ", "verdict: "
FINGERPRINTS = "as learned: "
"""These open comments that are read back as data."""
_IN_PROSE = "\t\xa0\u202f\u3000\u200c\u200d"  # spaces and joiners, which a comment keeps as they are


def program_text(program: s.Program) -> str:
    blocks = ["\n".join(lines) for lines in operator_lines(program).values() if lines]
    return "\n".join([*blocks, *closing_lines(program)]).strip("\n") + "\n"


def operator_lines(program: s.Program) -> dict[OperatorPath, list[str]]:
    """Each operator's own lines. One at the top opens with an empty line."""
    scope = Scope.of(program)
    return {each.path: list(_operator(each, scope, program)) for each in program.operators}


def closing_lines(program: s.Program) -> Iterator[str]:
    """The declarations, and the comments below them."""
    yield ""
    for keyword, name in (("step-input", program.step_input), ("time-input", program.time_input)):
        if name not in (s.STEP_INPUT if keyword == "step-input" else s.TIME_INPUT,):
            yield f"{keyword} {name_words(name)}"
    for each in program.declarations:
        yield from _commented(each, declaration_words(each))
    if program.closing or program.learned or program.shown or program.verdict:
        yield ""
    yield from map(_comment, program.closing)
    yield from [_comment(VERDICT + program.verdict)] if program.verdict else []
    yield from (_comment(SHOWN + shown_words(*each)) for each in program.shown.items())
    yield from (_comment(FINGERPRINTS + line) for line in wrap(" ".join(program.learned), 96))


def statement_lines(statement: s.Statement, scope: Scope, follows_case: bool = False) -> list[str]:
    """Without its own comments. `follows_case` says that an earlier case of the same choice stands above."""

    def proviso(when: Term, follows: bool = follows_case) -> str:
        return f" if {words(when, scope, Level.OPEN)}" if when != TRUE else " otherwise" * follows

    rest: list[str] = []
    match statement:
        case s.Let(name, term):
            text = f"let {name_words(name)} = {words(term, scope)}"
        case s.Start(targets, when):
            text = f"start with {_targets(targets, scope)}{proviso(when)}"
        case s.Selection(target, when, until):
            text = f"select {scope.operator_words(target)}{proviso(when)}"
            text += f", until {words(until, scope, Level.OPEN)}" if until != FALSE else ""
        case s.Command(action, value, when, timing, override):
            text = f"{name_words(action)} = {words(value, scope, Level.OPEN)}{proviso(when)}"
            text = "override " * override + text + (f", {timing}" if timing != s.Timing.EVERY_STEP else "")
        case s.Veto(action, relation, value, when):
            forbidden = f" {relation} {words(value, scope, Level.SUM)}" if value != NOTHING else ""
            text = f"never {name_words(action)}{forbidden}{proviso(when, False)}"
        case s.Ending(when, thens):
            text = f"ends when {words(when, scope, Level.OPEN)}" if when != TRUE else "ends after one step"
            said = [f"then {_targets(e.targets, scope)}{proviso(e.when, k > 0)}" for k, e in enumerate(thens)]
            if len(thens) == 1 and thens[0].when == TRUE and not (thens[0].comments or thens[0].remark):
                text += f", {said[0]}"
            else:
                rest = [INDENT + line for pair in zip(thens, said, strict=True) for line in _commented(*pair)]
    return ["advice " * statement.advice + text, *rest]


def findings(program: s.Program, path: OperatorPath) -> list[str]:
    """What the learner says of an operator, below its lines."""
    said = {EVIDENCE: program.evidence.get(path), EFFECTS: program.effects.get(path)}
    return [opening + text for opening, text in said.items() if text]


def choice_of(statement: s.Statement) -> object:
    """What a statement shares with the other cases of its choice, or None if it is no case."""
    if isinstance(statement, s.Command):
        return statement.action, statement.override
    return type(statement) if isinstance(statement, s.Start | s.Selection) else None


def _operator(operator: s.Operator, scope: Scope, program: s.Program) -> Iterator[str]:
    path = operator.path
    if not path:
        yield from map(_comment, operator.comments)
        beside = [each for each in operator.statements if isinstance(each, s.Command | s.Veto)]
        yield from _statements((e for e in operator.statements if e not in beside), scope, "")
        yield from ["", "always:", *_statements(beside, scope, INDENT)] if beside else []
        return
    if len(path) == 1:
        yield ""
    indent = INDENT * (len(path) - 1)
    yield from (indent + line for line in _commented(operator, f"{operator_name_words(path[-1])}:"))
    yield from _statements(operator.statements, scope, indent + INDENT)
    yield from (indent + INDENT + _comment(each) for each in findings(program, path))


def _statements(statements: Iterable[s.Statement], scope: Scope, indent: str) -> Iterator[str]:
    begun: set[object] = set()
    for each in statements:
        first, *rest = statement_lines(each, scope, choice_of(each) in begun - {None})
        begun.add(choice_of(each))
        yield from (indent + line for line in (*_commented(each, first), *rest))


def _targets(targets: tuple[OperatorPath, ...], scope: Scope) -> str:
    return "resume " * (len(targets) > 1) + " or ".join(map(scope.operator_words, targets))


def declaration_words(declaration: s.Declaration) -> str:
    column = declaration.column
    text = f"{column.role} {name_words(column.name)}: {KIND_WORDS[column.kind]}{unit_words(column.unit)}"
    if declaration.values:
        text += f" ({', '.join(each if is_word(each) else quoted(each) for each in declaration.values)})"
    return text + ", required" * declaration.required


def _commented(line: s.Line, text: str) -> list[str]:
    return [*map(_comment, line.comments), f"{text}  {_comment(line.remark)}" if line.remark else text]


def _comment(text: str) -> str:
    shown = (each if each.isprintable() or each in _IN_PROSE else quoted(each)[1:-1] for each in text)
    return f"# {''.join(shown)}".rstrip()
