"""Choices that go to the highest of several scores, each of which is a let."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of, conjuncts
from samuel.practice.lines import lines_of, with_lines
from samuel.practice.sums import weighted_sum, weights


def contests(program: s.Program) -> dict[str, list[str]]:
    """For each such action, its scores. They are of use only against each other."""
    used: dict[str, list[str]] = defaultdict(list)
    for _, line in lines_of(program):
        if isinstance(line, s.Command) and not line.advice:
            used[line.action] += (name for test in conjuncts(line.when) for name in rivals(test))
    uses = [each.name for each in t.parts_of(program.operators) if isinstance(each, t.Named)]
    return {
        action: list(dict.fromkeys(names))
        for action, names in used.items()
        if names and all(uses.count(e) == names.count(e) and not program.lets[e].advice for e in names)
    }


def without_scores(program: s.Program, lost: Collection[str]) -> s.Program:
    """As if those scores never won."""
    changed: dict[int, s.Statement | None] = {}
    for _, line in lines_of(program) if lost else ():
        if isinstance(line, s.Command):
            rivalries = [(each, rivals(each)) for each in conjuncts(line.when)]
            tests = (
                outscores(*(e for e in own if e not in lost)) if own else test for test, own in rivalries
            )
            beaten = any(own and own[0] in lost for _, own in rivalries)
            changed[line.line] = None if beaten else replace(line, when=all_of(*tests))
    return with_lines(program, changed)


def with_last_scores_zero(program: s.Program) -> s.Program:
    """The last score of each choice is taken from them all, which changes no command."""
    changed: dict[int, s.Statement | None] = {}
    for names in contests(program).values():
        base = [(-weight, each) for weight, each in weights(program.lets[names[-1]].term)]
        for let in map(program.lets.__getitem__, names):
            parts = sorted([*weights(let.term), *base], key=lambda part: part[1] is None)
            changed[let.line] = replace(let, term=weighted_sum(parts))
    return with_lines(program, changed)


def without_zero_scores(program: s.Program) -> s.Program:
    """With a plain 0 in the place of each."""
    zeros = {
        t.Named(e)
        for names in contests(program).values()
        for e in names
        if program.lets[e].term == t.Const(0)
    }
    plain = t.rewritten(
        program.operators, lambda e: t.Const(0) if isinstance(e, t.Named) and e in zeros else None
    )
    return with_lines(replace(program, operators=plain), {program.lets[e.name].line: None for e in zeros})


def outscores(score: str, *others: str) -> t.Term:
    if not others:
        return t.TRUE
    highest: t.Term = t.Named(others[0])
    for other in others[1:]:
        highest = t.call("max", highest, t.Named(other))
    return t.Compare(t.Named(score), ">=", highest)


def rivals(test: t.Term) -> list[str]:
    """The names of which `outscores` gives this test, if there are any."""
    if not (isinstance(test, t.Compare) and test.relation == ">="):
        return []
    highest, others = test.right, list[t.Term]()
    while isinstance(highest, t.Call) and highest.function == "max":
        highest, last = highest.arguments
        others.insert(0, last)
    terms = [test.left, highest, *others]
    names = [each.name for each in terms if isinstance(each, t.Named)]
    return names if len(names) == len(terms) else []
