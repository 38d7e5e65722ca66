"""Operational rules as a program's lines, laid over those that it has."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of, any_of, conjuncts, negation
from knomic.program.lowering import lowered
from knomic.program.tokens import ProgramError
from samuel.advice.operational import Operational, OpRule
from samuel.advice.theory import Order, Sentence, Switch
from samuel.ordered import middle, without_hidden_cases


class AdvisedLine(NamedTuple):
    operator: OperatorPath
    statement: s.Statement
    sentence: Sentence
    rank: int  # 0 stands above the program's own lines, and so does 1, which has no condition; 2 below them


def advised_lines(advice: Operational, overriding: bool) -> list[AdvisedLine]:
    """In their order. `overriding` is for an agent, which has cases of its own for them to come before."""
    groups: dict[object, list[OpRule]] = defaultdict(list)
    for rule in advice.rules:
        groups[rule.advice.sentence, rule.outcome].append(rule)
    vetoed = {e.outcome.action for e in advice.rules if isinstance(e.outcome, Order) and e.outcome.forbidden}
    lines: list[AdvisedLine] = []
    for rules in groups.values():
        rule, when = rules[0], _factored([each.when for each in rules])
        if isinstance(rule.outcome, Switch):
            made = list(_branch(rule, rule.outcome, when, advice.audience.program))
        else:
            made = list(_cases(rule, rule.outcome, when, overriding, rule.outcome.action in vetoed))
        for path, statement, rank in made:
            said = replace(statement, advice=True, comments=(rule.advice.sentence.text,))
            lines.append(AdvisedLine(path, said, rule.advice.sentence, rank))
    return sorted(lines, key=lambda each: each.rank)


def laid(advice: Operational, lines: Sequence[AdvisedLine]) -> s.Program:
    """The audience's program with the lines. One that it has already is not repeated."""
    program, operators = advice.audience.program, []
    for operator in program.operators:
        own = {e.statement: e for e in reversed(lines) if e.operator == operator.path}
        new = [
            each
            for each in lines
            if own.get(each.statement) is each and each.statement not in operator.statements
        ]
        above, below = ([e.statement for e in new if (e.rank == 2) == last] for last in (False, True))
        lets = advice.lets if not operator.path else ()
        operators.append(replace(operator, statements=(*lets, *above, *operator.statements, *below)))
    program = without_hidden_cases(replace(program, operators=tuple(operators)))
    try:
        lowered(program)
    except ProgramError as error:
        raise KnomicError(f"{lines[0].sentence.source}: {error}") from None
    return program


def with_words_once(program: s.Program) -> s.Program:
    """The advice's words stand above the first of the lines that they gave."""

    def lines(operator: s.Operator) -> Iterator[s.Statement]:
        said: tuple[str, ...] = ()
        for line in operator.statements:
            yield replace(line, comments=()) if line.advice and line.comments == said else line
            said = line.comments

    return replace(program, operators=tuple(replace(e, statements=(*lines(e),)) for e in program.operators))


def _factored(alternatives: Sequence[t.Term]) -> t.Term:
    """Any of them, with the tests that all have written once."""
    shared = [each for each in conjuncts(alternatives[0]) if all(each in conjuncts(e) for e in alternatives)]
    rests = (all_of(*(part for part in conjuncts(each) if part not in shared)) for each in alternatives)
    return all_of(*shared, any_of(*rests))


def _cases(
    rule: OpRule, order: Order, when: t.Term, overriding: bool, vetoed: bool
) -> Iterator[tuple[OperatorPath, s.Statement, int]]:
    """Of several values the middle one is sent, and another where a veto forbids that."""
    for relation, value in order.forbidden:
        yield rule.operator, s.Veto(order.action, relation, value, when), 0
    if order.values and not (overriding and order.forbidden):
        values = dict.fromkeys([middle(order.values), *order.values * vetoed])
        rank, override = 2 if rule.is_fallback else int(when == t.TRUE), overriding and not rule.is_fallback
        yield from (
            (rule.operator, s.Command(order.action, e, when, override=override), rank) for e in values
        )


def _branch(
    rule: OpRule, switch: Switch, when: t.Term, program: s.Program
) -> Iterator[tuple[OperatorPath, s.Statement, int]]:
    """An operator hands over to one outside it, and selects one within it, level by level."""
    here, (target, until) = rule.operator, switch
    if until is None and not program.by_path[target].statements and not program.by_path[target].line:
        until = negation(when)  # a new operator has no ending of its own
    if target == here or not s.within(target, here):
        yield here, s.Ending(when, (s.Then((target,)),)), int(when == t.TRUE)
    else:
        for depth in range(len(here), len(target)):
            held = switch.until if switch.until is not None and depth == len(target) - 1 else t.FALSE
            yield target[:depth], s.Selection(target[: depth + 1], when, held), int(when == t.TRUE)
    if until is not None and until != t.FALSE:
        others = tuple(p for p in program.by_path if p and p[:-1] == target[:-1] and p != target and p[-1])
        yield target, s.Ending(until, (s.Then(others),) if others else ()), 0
