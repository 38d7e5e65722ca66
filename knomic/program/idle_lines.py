"""Lines that are well formed, and yet can never take effect. In a person's text they are mistakes."""

from collections.abc import Iterator

from knomic.interfaces.spelling import misspelling_of
from knomic.program import statements as s
from knomic.program.memory import Elapsed
from knomic.program.printing import choice_of
from knomic.program.references import operators_named
from knomic.program.scope import Scope, is_word
from knomic.program.terms import TRUE, And, Cases, Compare, Const, Input, LastSent, Term, parts_of
from knomic.program.tokens import ProgramError


def check_effective(program: s.Program) -> None:
    """Raises ProgramError."""
    for idle, above in hidden_cases(program):
        raise ProgramError(
            f"This line is never reached, because line {above.line} has no `if`. "
            "The first case that holds is taken, so put the special case above the general one.",
            idle.line,
        )
    for operator in program.operators:
        for ending, timed in _stopped_timers(operator):
            own, other = map(Scope.of(program).operator_words, (operator.path, timed.operator))
            raise ProgramError(
                f"This never holds, because {other} is not running while {own} is. "
                f"Write `time in {own}`, or `time since {other} started`.",
                ending.line,
            )
    for line, text, declaration in _unlisted_texts(program):
        if is_word(text) and (meant := misspelling_of(text, declaration.values)):
            raise ProgramError(
                f"{text!r} is not among the texts of {declaration.column.name}. Did you mean {meant!r}? "
                f"If not, add it to the list on line {declaration.line}.",
                line.line,
            )
    named = operators_named(tuple(each.statements for each in program.operators))
    for operator in program.operators:
        if len(path := operator.path) == 1 and path not in named and misspelling_of(path[0], ["always"]):
            raise ProgramError(f"Nothing starts {path[0]!r}. Did you mean `always:`?", operator.line)


def _unlisted_texts(program: s.Program) -> Iterator[tuple[s.Line, str, s.Declaration]]:
    """Texts that an action is given, or that it or an input is compared with, and that its list lacks."""
    listed: dict[Term, s.Declaration] = {
        (LastSent if each.column.role == "action" else Input)(each.column.name): each
        for each in program.declarations
        if each.values
    }
    for line in (each for operator in program.operators for each in operator.statements) if listed else ():
        pairs = [(each.left, each.right) for each in parts_of(line) if isinstance(each, Compare)]
        pairs += [pair[::-1] for pair in pairs]
        if isinstance(line, s.Command | s.Veto):
            pairs.append((LastSent(line.action), line.value))
        for subject, value in (pair for pair in pairs if pair[0] in listed):
            for each in [case.value for case in value.cases] if isinstance(value, Cases) else [value]:
                text = each.value if isinstance(each, Const) else None
                if isinstance(text, str) and text not in listed[subject].values:
                    yield line, text, listed[subject]


def _stopped_timers(operator: s.Operator) -> Iterator[tuple[s.Ending, Elapsed]]:
    """Endings that need the time in a rival operator, as one does that was copied from there."""
    for ending in operator.all(s.Ending):
        needed = ending.when.conditions if isinstance(ending.when, And) else (ending.when,)
        sides = (side for each in needed if isinstance(each, Compare) for side in (each.left, each.right))
        for timed in (each for each in sides if isinstance(each, Elapsed)):
            if not (s.within(operator.path, timed.operator) or s.within(timed.operator, operator.path)):
                yield ending, timed


def hidden_cases(program: s.Program) -> Iterator[tuple[s.Line, s.Line]]:
    """Each case that stands below one which is always taken, and that one."""
    vetoed = {veto.action for each in program.operators for veto in each.all(s.Veto)}
    for operator in program.operators:
        taken: dict[object, s.Statement] = {}
        for each in operator.statements:
            if isinstance(each, s.Ending):
                last = next((k for k, then in enumerate(each.thens) if then.when == TRUE), len(each.thens))
                yield from ((then, each.thens[last]) for then in each.thens[last + 1 :])
            elif (choice := choice_of(each)) in taken:
                yield each, taken[choice]
            elif isinstance(each, s.Start | s.Selection | s.Command) and each.when == TRUE:
                passed_over = isinstance(each, s.Command) and (
                    each.action in vetoed or each.timing == s.Timing.ONCE
                )
                taken |= {} if passed_over else {choice: each}
