"""Conditions joined and negated, with whatever is plainly idle left out."""

from collections.abc import Iterable, Iterator

from knomic.program.terms import FALSE, TRUE, And, Compare, Const, Not, Or, Relation, Term

_OPPOSITE: dict[Relation, Relation] = {"<": ">=", "<=": ">", ">=": "<", ">": "<=", "=": "!=", "!=": "="}
MIRRORED: dict[Relation, Relation] = {"<": ">", "<=": ">=", ">=": "<=", ">": "<", "=": "=", "!=": "!="}


def conjuncts(condition: Term) -> tuple[Term, ...]:
    return _parts(And, True, condition)


def disjuncts(condition: Term) -> tuple[Term, ...]:
    return _parts(Or, False, condition)


def all_of(*conditions: Term) -> Term:
    return _joined(And, True, conditions)


def any_of(*conditions: Term) -> Term:
    return _joined(Or, False, conditions)


def _parts(joint: type[And | Or], idle: bool, condition: Term) -> tuple[Term, ...]:
    if isinstance(condition, joint):
        return condition.conditions
    return () if isinstance(condition, Const) and condition.value is idle else (condition,)


def _joined(joint: type[And | Or], idle: bool, conditions: Iterable[Term]) -> Term:
    """Comparing and hashing terms is slow, so it is done only where there are several."""
    parts: list[Term] = []
    for each in conditions:
        parts += _parts(joint, idle, each)
    for each in parts:
        if isinstance(each, Const) and each.value is (not idle):
            return FALSE if idle else TRUE
    distinct = tuple(dict.fromkeys(parts) if len(parts) > 1 else parts)
    return distinct[0] if len(distinct) == 1 else joint(distinct) if distinct else TRUE if idle else FALSE


def negation(condition: Term) -> Term:
    """It holds wherever the condition does not, and so where an input of a comparison is absent."""
    if isinstance(condition, Const):
        return Const(condition != TRUE)
    return condition.condition if isinstance(condition, Not) else Not(condition)


def flipped(condition: Term) -> Term:
    """The other side of a comparison, which like it fails on an absent value. Anything else as it is."""
    match condition:
        case Compare(left, "=", Const(bool() as value)):
            return Compare(left, "=", Const(not value))
        case Compare(left, relation, right):
            return Compare(left, _OPPOSITE[relation], right)
    return condition


def contradict(first: Term, second: Term) -> bool:
    """Whether the two plainly cannot hold together."""
    ours, theirs = set(conjuncts(first)), set(conjuncts(second))
    return any(_denies(each, theirs) for each in ours) or any(_denies(each, ours) for each in theirs)


def unless(condition: Term, rivals: Iterable[Term]) -> Term:
    """`condition`, where none of the rivals holds."""
    known = set(conjuncts(condition))
    denials = (
        negation(all_of(*(part for part in conjuncts(alternative) if part not in known)))
        for rival in rivals
        for alternative in disjuncts(rival)
        if not contradict(condition, alternative)
    )
    return all_of(condition, *denials)


def exclusive(conditions: Iterable[Term]) -> Iterator[Term]:
    """Each of some ordered conditions, made to fail where an earlier one holds."""
    earlier: list[Term] = []
    for condition in conditions:
        yield unless(condition, earlier)
        earlier.append(condition)


def _denies(condition: Term, others: set[Term]) -> bool:
    match condition:
        case Not(denied):
            return others.issuperset(conjuncts(denied))
        case Compare(left, "=", Const() as value) if any(
            isinstance(each, Compare)
            and (each.left, each.relation) == (left, "=")
            and isinstance(each.right, Const)
            and each.right.value != value.value
            for each in others
        ):
            return True
    return isinstance(condition, Compare) and flipped(condition) in others
