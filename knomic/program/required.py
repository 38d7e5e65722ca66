"""A case that tests a required input cannot be decided while that is absent, so no later case is taken."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of, conjuncts
from knomic.program.printing import choice_of


def with_required_inputs(operator: s.Operator, required: Collection[str]) -> s.Operator:
    """An ending waits for the inputs by which it chooses what comes next."""
    statements: list[s.Statement] = []
    earlier: dict[object, set[str]] = defaultdict(set)
    for each in operator.statements:
        if isinstance(each, s.Ending):
            tested = set[str]().union(*(_compared(then.when) for then in each.thens))
            each = replace(each, when=_needing(each.when, tested.intersection(required)))
        elif isinstance(each, s.Command | s.Start | s.Selection):
            tested = earlier[choice_of(each)]
            each, own = replace(each, when=_needing(each.when, tested)), _compared(each.when)
            tested |= own.intersection(required)
        statements.append(each)
    return replace(operator, statements=tuple(statements))


def _needing(condition: t.Term, names: set[str]) -> t.Term:
    implied = set[str]().union(
        *(_compared(each) for each in conjuncts(condition) if isinstance(each, t.Compare))
    )
    missing = sorted(names - implied)
    return all_of(condition, *(t.Present(t.Input(name)) for name in missing)) if missing else condition


def _compared(term: t.Term) -> set[str]:
    """The inputs whose values it goes by on this very step."""
    match term:
        case t.Input(name):
            return {name}
        case t.Compare(left, _, right):
            return _compared(left) | _compared(right)
        case t.Not(part):
            return _compared(part)
        case t.And(parts) | t.Or(parts) | t.Call(_, parts):
            return set[str]().union(*map(_compared, parts))
    return set()
