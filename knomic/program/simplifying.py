"""Terms with some of their parts known, and with what then follows worked out."""

import operator
from collections.abc import Callable, Mapping
from typing import Any

from knomic.interfaces.paths import OperatorPath
from knomic.program import terms as t
from knomic.program.logic import MIRRORED, all_of, any_of, exclusive, negation
from knomic.program.statements import within

RELATIONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt, "<=": operator.le, "=": operator.eq, "!=": operator.ne,
    ">=": operator.ge, ">": operator.gt,
}  # fmt: skip


def simplified(term: t.Term, known: Callable[[t.Term], t.Term | None]) -> t.Term:
    """`known` replaces parts, outermost first, and returns None to look inside one. Memory is not entered."""
    if (replacement := known(term)) is not None:
        return replacement
    match term:
        case t.And(parts):
            return all_of(*[simplified(each, known) for each in parts])
        case t.Not(part):
            return negation(simplified(part, known))
        case t.Compare(left, relation, right):
            return compared(simplified(left, known), relation, simplified(right, known))
        case t.Or(parts):
            return any_of(*[simplified(each, known) for each in parts])
        case t.Present(part):
            return present(simplified(part, known))
        case t.Call(function, arguments):
            inner = tuple(simplified(each, known) for each in arguments)
            return t.NOTHING if t.NOTHING in inner else t.Call(function, inner)
        case t.Cases(cases):
            return chosen(
                *(t.Case(simplified(when, known), simplified(value, known)) for when, value in cases)
            )
    return term


def given(term: t.Term, facts: Mapping[t.Term, t.Term]) -> t.Term:
    return simplified(term, facts.get) if facts else term


def on_stack(term: t.Term, path: OperatorPath, vacant: bool = False) -> t.Term:
    """A term while an operator runs. If it is `vacant`, none runs below it."""

    def known(part: t.Term) -> t.Term | None:
        if not isinstance(part, t.Running):
            return None
        below = within(part.operator, path) and not vacant
        return t.TRUE if within(path, part.operator) else part if below else t.FALSE

    return simplified(term, known)


def chosen(*cases: t.Case) -> t.Term:
    """The value of the first case that holds."""
    live: list[t.Case] = []
    for case in cases:
        if case.when != t.FALSE and not (live and live[-1].when == t.TRUE):
            live.append(case)
    while live and live[-1].value == t.NOTHING:
        live.pop()
    return t.NOTHING if not live else live[0].value if live[0].when == t.TRUE else t.Cases(tuple(live))


def compared(left: t.Term, relation: t.Relation, right: t.Term) -> t.Term:
    """A comparison, with any constant on its right. One with a choice of constants becomes a choice."""
    match left, right:
        case (t.Const(None), _) | (_, t.Const(None)):
            return t.FALSE
        case t.Const(first), t.Const(second):
            return t.Const(holds(first, relation, second))
        case t.Const(), _:
            return compared(right, MIRRORED[relation], left)
        case t.Cases(cases), _ if all(isinstance(each.value, t.Const) for each in cases):
            return _in_each_case(left, lambda value: compared(value, relation, right))
    return t.Compare(left, relation, right)


def present(term: t.Term) -> t.Term:
    """The condition that a term has a value."""
    match term:
        case t.Const():
            return t.Const(term != t.NOTHING)
        case t.Clock():
            return t.TRUE
        case t.Cases():
            return _in_each_case(term, present)
        case t.Call(function, arguments) if function != "sqrt" and (
            function != "/" or isinstance(arguments[1], t.Const)
        ):
            return all_of(*map(present, arguments))
    return t.Present(term)


def holds(first: Any, relation: str, second: Any) -> bool:
    """Of two values. Only numbers have an order, and a truth value equals no number."""
    if first is None or second is None:
        return False
    if isinstance(first, bool | str) or isinstance(second, bool | str):
        return relation in ("=", "!=") and (type(first) is type(second) and first == second) == (
            relation == "="
        )
    return RELATIONS[relation](first, second)


def _in_each_case(term: t.Cases, test: Callable[[t.Term], t.Term]) -> t.Term:
    outcomes = [test(each.value) for each in term.cases]
    if all(each == t.TRUE for each in outcomes):
        return any_of(*(each.when for each in term.cases))
    return any_of(*map(all_of, exclusive(each.when for each in term.cases), outcomes))
