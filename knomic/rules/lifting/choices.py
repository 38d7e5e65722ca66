"""Rules fire side by side, and a program's cases come in order. This turns the one into the other."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import TypeVar

from knomic.program import terms as t
from knomic.program.logic import all_of, any_of, conjuncts, contradict, disjuncts, negation
from knomic.program.simplifying import present
from knomic.program.solving import possible, shortened

MOST_SHORTENED = 40
"""More cases than this keep all their tests."""
TIE = "a tie goes to "
_CONSIDERED = 6  # of the cases that could come next

Outcome = TypeVar("Outcome")


def overlaps(cases: Sequence[tuple[t.Term, Outcome]]) -> Iterator[tuple[int, int]]:
    """Each pair of cases, by position, that can hold at once and have different outcomes.

    Nothing can be said of one that is opaque.
    """
    clear = [(index, case) for index, case in enumerate(cases) if len(cases) > 1 and not is_opaque(case[0])]
    for (first, (ours, one)), (second, (theirs, other)) in combinations(clear, 2):
        if one != other and not contradict(ours, theirs) and possible(ours, theirs):
            yield first, second


def is_opaque(term: t.Term) -> bool:
    match term:
        case t.And(parts) | t.Or(parts) | t.Call(_, parts):
            return any(map(is_opaque, parts))
        case t.Not(part) | t.Present(part):
            return is_opaque(part)
        case t.Compare(left, _, right):
            return is_opaque(left) or is_opaque(right)
        case t.Cases(cases):
            return any(is_opaque(part) for case in cases for part in case)
    return isinstance(term, t.Opaque)


def tie(outcome: str) -> t.Term:
    """No program says which of two rules wins where both fire."""
    return t.Opaque(TIE + outcome)


def giving_way(condition: t.Term, rival: t.Term, outcome: str) -> t.Term:
    return all_of(condition, any_of(negation(rival), tie(outcome)))


def ordered(
    cases: Sequence[tuple[t.Term, Outcome]], context: t.Term = t.TRUE
) -> list[tuple[t.Term, Outcome]]:
    """Exclusive cases, the simplest first, without the tests that follow from the failure of those before."""
    result: list[tuple[t.Term, Outcome]] = []
    waiting = [each for each in cases if each[0] != t.FALSE]
    if len(waiting) > MOST_SHORTENED or (len(waiting) > 1 and any(is_opaque(each[0]) for each in waiting)):
        return waiting
    while waiting and not (result and result[-1][0] == t.TRUE):
        shorter = [shortened(when, context) for when, _ in waiting[:_CONSIDERED]]
        index = min(range(len(shorter)), key=lambda k: _weight(shorter[k])) if len(shorter) > 1 else 0
        result.append((shorter[index], waiting.pop(index)[1]))
        context = all_of(context, *map(negation, disjuncts(shorter[index])))
    return result


def _weight(condition: t.Term) -> tuple[int, int]:
    return sum(isinstance(each, t.Not) for each in conjuncts(condition)), len(conjuncts(condition))


def without_idle_presence(condition: t.Term, value: t.Term) -> t.Term:
    """Without the tests for a presence that the value, or a comparison, needs anyway."""
    parts = conjuncts(condition)
    if not any(isinstance(each, t.Present) for each in parts):
        return condition
    operands = [side for each in parts if isinstance(each, t.Compare) for side in (each.left, each.right)]
    needed = {part for each in (value, *operands) for part in conjuncts(present(each))}
    return all_of(*(each for each in parts if each not in needed))
