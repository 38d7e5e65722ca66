"""Lines that are well formed, and yet can never take effect. In a person's text they are mistakes."""

from collections.abc import Iterator

from knomic.interfaces.spelling import misspelling_of
from knomic.program import statements as s
from knomic.program.printing import choice_of
from knomic.program.references import operators_named
from knomic.program.terms import TRUE
from knomic.program.tokens import ProgramError


def check_effective(program: s.Program) -> None:
    """Raises ProgramError."""
    for idle, above in hidden_cases(program):
        raise ProgramError(
            f"This line is never reached, because line {above.line} has no `if`. "
            "The first case that holds is taken, so put the special case above the general one.",
            idle.line,
        )
    named = operators_named(tuple(each.statements for each in program.operators))
    for operator in program.operators:
        if len(path := operator.path) == 1 and path not in named and misspelling_of(path[0], ["always"]):
            raise ProgramError(f"Nothing starts {path[0]!r}. Did you mean `always:`?", operator.line)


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
