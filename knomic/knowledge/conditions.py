"""Conditions: the tests in selection, goal and application rules."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, is_dataclass
from typing import Any, Literal, TypeAlias, TypeVar, cast

from knomic.interfaces.paths import OperatorPath
from knomic.knowledge.terms import OWN, Const, Input, Memory, Remembered, Term

Relation: TypeAlias = Literal["<", "<=", "=", ">=", ">"]
_OPPOSITE: dict[Relation, Relation] = {"<": ">=", "<=": ">", ">=": "<", ">": "<="}
Part = TypeVar("Part")


@dataclass(frozen=True)
class Compare:
    """False if either side is absent."""

    left: Term
    relation: Relation
    right: Term


@dataclass(frozen=True)
class Present:
    term: Term


@dataclass(frozen=True)
class Not:
    """True unless all of the conditions hold."""

    conditions: Conjunction


@dataclass(frozen=True)
class Achieved:
    """An operator's goal feature."""

    operator: OperatorPath


@dataclass(frozen=True)
class Underway:
    """One of these operators is running, and none has started on this step."""

    operators: tuple[OperatorPath, ...]


@dataclass(frozen=True)
class Vacant:
    """No sub-operator of `parent` is running, apart from one of `finished` that has reached its goal."""

    parent: OperatorPath
    finished: tuple[OperatorPath, ...] = ()


@dataclass(frozen=True)
class Latest:
    """Of several operators, `operator` started most recently. Before any has, `initial` counts as latest."""

    operator: OperatorPath
    among: tuple[OperatorPath, ...]
    initial: OperatorPath = ()


Condition: TypeAlias = Compare | Present | Not | Achieved | Underway | Vacant | Latest
Conjunction: TypeAlias = tuple[Condition, ...]


def negation(*conditions: Condition) -> Condition:
    match conditions:
        case (Not((inner,)),):
            return inner
    return Not(conditions)


def flipped(condition: Condition) -> Condition:
    """The other side of a threshold, which like it fails on an absent value. Any other condition as it is."""
    if isinstance(condition, Compare) and condition.relation != "=":
        return Compare(condition.left, _OPPOSITE[condition.relation], condition.right)
    return condition


def contradict(first: Conjunction, second: Conjunction) -> bool:
    """Whether the two plainly cannot hold together."""
    return any(_denies(one, second) for one in first) or any(_denies(one, first) for one in second)


def situations(selection: Conjunction) -> set[OperatorPath]:
    """Which operators may be running at a selection's level when it applies; () for none."""
    match selection[0]:
        case Underway(operators):
            return set(operators)
        case Achieved(operator):
            return {operator}
        case Vacant(_, finished):
            return {(), *finished}
    return set()


def may_coincide(first: Conjunction, second: Conjunction) -> bool:
    """Whether two selections at one level could apply at once."""
    return not situations(first).isdisjoint(situations(second)) and not contradict(first, second)


def _denies(condition: Condition, others: Conjunction) -> bool:
    match condition:
        case Not(denied):
            return set(denied) <= set(others)
        case Latest(operator, among):
            return any(isinstance(o, Latest) and o.among == among and o.operator != operator for o in others)
        case Compare(left, "=", Const() as value):
            return any(
                isinstance(o, Compare)
                and o == Compare(left, "=", o.right)
                and isinstance(o.right, Const)
                and o.right != value
                for o in others
            )
        case Compare(_, relation, _) if relation != "=":
            return flipped(condition) in others
    return False


def parts_of(whole: object) -> Iterator[Any]:
    """Every term and condition within a piece of knowledge, outermost first."""
    waiting = [whole]
    for part in waiting:
        if isinstance(part, (tuple, list)):
            waiting += part
        elif hasattr(part, "__dataclass_fields__"):
            waiting += vars(part).values()
            yield part


def inputs_of(whole: object) -> set[str]:
    return {part.name for part in parts_of(whole) if isinstance(part, Input | Remembered)}


def of_inputs_alone(whole: object) -> bool:
    """Whether it rests on the present inputs, and on nothing that the agent must remember."""
    remembers = any(isinstance(part, Memory | Achieved | Underway | Latest) for part in parts_of(whole))
    return bool(inputs_of(whole)) and not remembers


def owned_by(whole: Part, operator: OperatorPath) -> Part:
    """The same term or condition, with `operator` in place of OWN."""
    if isinstance(whole, tuple):
        return cast(Part, operator if whole == OWN else tuple(owned_by(part, operator) for part in whole))
    if is_dataclass(whole):
        return cast(Part, cast(Any, type(whole))(*(owned_by(p, operator) for p in vars(whole).values())))
    return whole
