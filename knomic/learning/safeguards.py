"""What learned tests need in order to mean the same on inputs that no demonstration had."""

from dataclasses import replace

from knomic.knowledge.conditions import Compare, Condition, Conjunction, Not, Present, parts_of
from knomic.knowledge.operators import Case, Knowledge
from knomic.knowledge.terms import Const, Input, Remembered, Sum, difference
from knomic.learning.magnitudes import is_vast
from knomic.traces.trace import Trace


def safeguard(knowledge: Knowledge, trace: Trace) -> None:
    """Absence satisfies no test of an input that was always there, and vast integers are never rounded."""
    vast = {name for name, series in trace.inputs.items() if is_vast(series)}

    def guarded(conditions: Conjunction) -> Conjunction:
        needed = (_tested(each) for each in conditions if isinstance(each, Compare | Present))
        settled, result = set(knowledge.sometimes_absent).union(*needed), list[Condition]()
        for each in conditions:
            if isinstance(each, Not) and _misled_by_absence(each, knowledge):
                names = set.intersection(*map(_tested, each.conditions)) - settled
                result += [Present(Input(name)) for name in sorted(names)]
                settled |= names
            result.append(_unrounded(each, vast))
        return tuple(result)

    for operator in knowledge.operators.values():
        for disjunction in (operator.selections, operator.goals, operator.removals):
            disjunction[:] = map(guarded, disjunction)
        operator.actions = [
            replace(action, cases=tuple(Case(guarded(case.when), case.value) for case in action.cases))
            for action in operator.actions
        ]


def _misled_by_absence(denial: Not, knowledge: Knowledge) -> bool:
    """Not so a threshold on an input that comes and goes, which was learned to hold without it."""
    match denial.conditions:
        case (Compare(_, "=", _),):
            return True
    return bool(denial.conditions) and knowledge.sometimes_absent.isdisjoint(_tested(denial))


def _tested(condition: Condition) -> set[str]:
    return {part.name for part in parts_of(condition) if isinstance(part, Input)}


def _unrounded(condition: Condition, vast: set[str]) -> Condition:
    """Soar subtracts integers exactly, where adding an offset would round them or overflow."""
    match condition:
        case Not(denied):
            return Not(tuple(_unrounded(each, vast) for each in denied))
        case Compare(left, relation, Sum(((1.0, Input(name) | Remembered(name) as right),), offset)):
            if name in vast:
                return Compare(difference(left, right), relation, Const(offset))
    return condition
