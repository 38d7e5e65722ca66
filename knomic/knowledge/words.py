"""Knowledge in plain words."""

from collections.abc import Iterable, Iterator

from knomic.interfaces.domain import Value
from knomic.interfaces.paths import OperatorPath
from knomic.knowledge import conditions as c
from knomic.knowledge import terms as t
from knomic.knowledge.operators import IDLE, Action, Operator


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def operator_name(path: OperatorPath) -> str:
    if not path:
        return "the episode"
    return path[-1] if path[-1] != IDLE else f"the pause in {operator_name(path[:-1])}"


def value_words(value: Value) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, float):
        return f"{value:.{12 if abs(value) < 1e6 else 15}g}"
    return str(value) if value != "" else '""'


def term_words(term: t.Term) -> str:
    match term:
        case t.Const(value):
            return value_words(value)
        case t.Input(name):
            return name
        case t.Sum(parts, offset):
            pieces = [(gain, _factor(abs(gain), part)) for gain, part in parts]
            pieces += [(offset, value_words(abs(offset)))] if offset else []
            text = "".join(f" {'-' if sign < 0 else '+'} {piece}" for sign, piece in pieces)
            return text[3:] if text.startswith(" + ") else f"-{text[3:]}"
        case t.Wrap(inner):
            return f"wrap({term_words(inner)})"
        case t.Call("*" | "/" as function, arguments):
            return "(" + f" {function} ".join(_factor(1.0, each) for each in arguments) + ")"
        case t.Call(function, arguments):
            return f"{function}({', '.join(map(term_words, arguments))})"
        case t.Remembered(name, operator):
            return f"{name} at the start of {operator_name(operator)}"
        case t.Elapsed(operator):
            return f"time in {operator_name(operator)}"
        case t.Since(operator, edge):
            return f"time since {operator_name(operator)} {edge}"
        case t.Spent(operator, reset):
            return f"total time in {operator_name(operator)} since {operator_name(reset)} started"
        case t.Count(operator, reset):
            return f"runs of {operator_name(operator)} since {operator_name(reset)} started"
        case t.LastSent(action):
            return f"last {action}"
        case t.SinceSent(action):
            return f"time since last {action}"


def _factor(gain: float, term: t.Term) -> str:
    text = f"({term_words(term)})" if isinstance(term, t.Sum) else term_words(term)
    return text if gain == 1 else f"{value_words(gain)} * {text}"


def condition_words(condition: c.Condition) -> str:
    match condition:
        case c.Compare(left, relation, right):
            return f"{term_words(left)} {relation} {term_words(right)}"
        case c.Present(term):
            return f"{term_words(term)} is present"
        case c.Not((c.Present(term),)):
            return f"{term_words(term)} is absent"
        case c.Not((c.Compare(left, "=", right),)):
            return f"{term_words(left)} != {term_words(right)}"
        case c.Not((c.Achieved(operator),)):
            return f"{operator_name(operator)} is not achieved"
        case c.Not((c.Not(conditions),)):
            return conjunction_words(conditions)
        case c.Not(conditions):
            return f"not ({conjunction_words(conditions)})"
        case c.Achieved(operator):
            return f"{operator_name(operator)} is achieved"
        case c.Underway(operators):
            return f"{' or '.join(map(operator_name, operators))} is running"
        case c.Vacant():
            return "nothing is running"
        case c.Latest(operator, (_,)):
            return f"{operator_name(operator)} has run"
        case c.Latest(operator, among):
            return f"{operator_name(operator)} ran last of {', '.join(map(operator_name, among))}"


def words(part: t.Term | c.Condition) -> str:
    return condition_words(part) if isinstance(part, c.Condition) else term_words(part)


def conjunction_words(conditions: Iterable[c.Condition]) -> str:
    return " and ".join(map(condition_words, conditions)) or "always"


def selection_words(selection: c.Conjunction, classic: bool) -> str:
    match selection[0]:
        case c.Vacant(_, (_, *_)):
            opening = "whenever nothing else is running"
        case c.Vacant():
            opening = "when its level is free" if classic else "first"
        case c.Achieved(operator):
            opening = f"after {operator_name(operator)}"
        case c.Underway(operators):
            opening = f"in place of {' or '.join(map(operator_name, operators))}"
        case _:
            return f"selected if {conjunction_words(selection)}"
    return f"selected {opening}" + (f", if {conjunction_words(selection[1:])}" if selection[1:] else "")


def action_words(action: Action) -> Iterator[str]:
    for case in action.cases:
        when = f" if {conjunction_words(case.when)}" if case.when else ""
        yield f"{action.name} = {term_words(case.value)}{when}, {action.timing}"


def operator_words(operator: Operator, classic: bool) -> list[str]:
    return [
        *(selection_words(selection, classic) for selection in operator.selections),
        *(
            f"ends when {conjunction_words(goal)}" if goal else "ends after one step"
            for goal in operator.goals
        ),
        *(f"its goal feature is removed when {conjunction_words(each)}" for each in operator.removals),
        *(line for action in operator.actions for line in action_words(action)),
        *([f"evidence: {operator.evidence}"] if operator.evidence else []),
    ]
