"""Any agent's file as a program, as far as its rules can be put in the program's terms."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from knomic.interfaces.columns import Column
from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.rules.lifting.classic import Classic
from knomic.rules.lifting.declaring import declarations
from knomic.rules.lifting.draft import Draft
from knomic.rules.lifting.format_1 import Format1
from knomic.rules.lifting.format_2 import Format2
from knomic.rules.lifting.framed import Framed, is_framed
from knomic.rules.lifting.hand_coded import HandCoded
from knomic.rules.lifting.lifted import Lifted, Obstacle
from knomic.rules.lifting.phrasing import finished, phrased, register_phrase
from knomic.rules.lifting.retuning import retuned
from knomic.rules.lifting.sequences import TooMany
from knomic.rules.lifting.translating import CLOCK, OPERATOR, Translated, Translation, translate
from knomic.rules.places import state_links
from knomic.soar.agent_files import held_program, is_program_file, quoted_program
from knomic.soar.header import Header
from knomic.soar.parsing.reading import RuleFile, read_rules

__all__ = ["HARMLESS_CALLS", "Lifted", "Obstacle", "Translated", "lift", "lift_file", "lift_rules"]

HARMLESS_CALLS = ("write", "log", "crlf", "trace")


def lift(path: str | Path, columns: Sequence[Column] = ()) -> Lifted:
    """The program that a file holds, or else the one that its rules amount to."""
    return Lifted(program) if (program := held_program(path)) else lift_file(read_rules(path), None, columns)


def lift_file(
    file: RuleFile,
    like: Header | None = None,
    columns: Sequence[Column] = (),
    translated: Translated | None = None,
) -> Lifted:
    """The program in the comments counts only while the rules are those that it gives."""
    if is_program_file(file.path):
        return lift(file.path)
    program = quoted_program(file.texts[file.path], str(file.path))
    if program and not (file.header and file.header.intact):
        program = None if file.skipped else retuned(program, file)
    return Lifted(program) if program else lift_rules(file, like, columns, translated)


def lift_rules(
    file: RuleFile,
    like: Header | None = None,
    columns: Sequence[Column] = (),
    translated: Translated | None = None,
) -> Lifted:
    """From the rules, and any header. A file with none has `columns`, and the clock that `like` names."""
    header, links = file.header, state_links(file.rules)
    clock = (
        (named.step_input, named.time_input) if (named := header or like) else (s.STEP_INPUT, s.TIME_INPUT)
    )
    columns = header.columns if header else columns
    inputs = {each.name: each for each in columns if each.role != "action"} | {clock[1]: CLOCK}
    rules = translate(file.rules, links, inputs, {} if translated is None else translated)
    read = sorted({name for each in rules for name in each.read})
    draft = Draft(file, columns, *clock, read)
    if is_framed(rules):
        framed = _dialect(rules)(draft, rules)
        framed.lift()
        framed.check_frame()
        return _finished(draft, rules, framed)
    try:
        HandCoded(draft, rules, links, remembers=True).lift()
    except TooMany:
        draft = Draft(file, columns, *clock, read)
        HandCoded(draft, rules, links, remembers=False).lift()
    return _finished(draft, rules, None)


def _dialect(rules: list[Translation]) -> type[Framed]:
    if any(each.written("phase") for each in rules):
        return Format2
    return Classic if any(each.written(*OPERATOR, "stop") for each in rules) else Format1


def _finished(draft: Draft, rules: list[Translation], framed: Framed | None) -> Lifted:
    owners = {rule: path for path, own in reversed(draft.rules.items()) for rule in own}
    for each in rules:
        for call in each.rule.calls:
            if call.function not in HARMLESS_CALLS:
                draft.cannot_lift(owners.get(each.rule, t.EPISODE), each, f"calls {call.function}")
    operators = _operators(draft)
    loose = tuple(finished(each, loosely=True) for each in operators)
    declared, untyped = declarations(
        (e for each in loose for e in each.statements), draft.columns, draft.integral
    )
    program = s.Program(loose, declared, draft.step_input, draft.time_input)
    literal = (
        replace(program, operators=tuple(map(finished, operators)))
        if isinstance(framed, Format1)
        else program
    )
    return Lifted(
        program,
        draft.file,
        tuple(sorted(draft.unlifted.values(), key=lambda each: each.rule.source.line)),
        tuple(each for rule, each in draft.approximate.items() if rule not in draft.unlifted),
        {path: list(own) for path, own in draft.rules.items()},
        literal,
        tuple(untyped),
        isinstance(framed, Format2),
        tuple(draft.lacking),
        tuple(draft.upkeep),
        tuple(test for each in rules for test in each.tested),
        tuple(draft.sent),
    )


def _operators(draft: Draft) -> list[s.Operator]:
    """In hierarchy order. A `let` stays only for a constant, a register with no phrase, or a large term."""
    written_out: dict[str, t.Term] = {}
    for name, term in draft.lets.items():
        if isinstance(term, t.Register) and (phrase := register_phrase(term)):
            written_out[name] = phrase
        elif isinstance(term, t.Input | t.Clock):
            written_out[name] = term
    statements = {
        path: [phrased(each, written_out) for each in own] for path, own in draft.statements.items()
    }
    lets = {name: phrased(term, written_out) for name, term in draft.lets.items() if name not in written_out}
    used = list(statements.values()) if lets else []
    wanted: dict[str, None] = {}
    for each in used:
        names = {part.name: None for part in t.parts_of(each) if isinstance(part, t.Named)}
        used += [[lets[name]] for name in names if name not in wanted]
        wanted |= names
    statements[t.EPISODE][:0] = [s.Let(name, lets[name]) for name in lets if name in wanted]
    rank = {path: index for index, path in enumerate(statements)}

    def position(path: OperatorPath) -> list[int]:
        return [rank[path[:depth]] for depth in range(1, len(path) + 1)]

    return [s.Operator(path, tuple(statements[path])) for path in sorted(statements, key=position)]
