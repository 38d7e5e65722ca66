"""A test is two-sided only where the demonstrations show both sides."""

from collections.abc import Iterator

import numpy as np

from knomic.knowledge.conditions import Compare, Condition, Not, Relation, inputs_of, negation
from knomic.knowledge.terms import Call, Const, Input, Sum, Term, Wrap, difference
from knomic.learning.catalogue import Catalogue
from knomic.learning.frame import Frame

_MIRRORED: dict[Relation, Relation] = {"<": ">", "<=": ">=", ">=": "<=", ">": "<"}


def halves(condition: Condition, catalogue: Catalogue) -> Iterator[Condition]:
    """Each side alone of a band, or of an equality of quantities. An angle comes round, so has no sides."""
    match condition:
        case Compare(Call("abs", (term,)), relation, level) if not isinstance(term, Wrap):
            yield _plainly(term, relation, level)
            match term, level:
                case _, Const(int() | float() as number):
                    yield _plainly(term, _MIRRORED[relation], Const(-number))
                case Sum(((1.0, first), (-1.0, second))), _:
                    yield Compare(difference(second, first), relation, level)
                case _:
                    yield Compare(term, _MIRRORED[relation], Sum(((-1.0, level),)))
        case Compare(left, "=", right) if inputs_of(left) and inputs_of(condition) <= catalogue.gradual:
            yield from (Compare(left, ">=", right), Compare(left, "<=", right))
        case Not((Compare(Input(name) as left, "=", right) as equality,)):
            if name in catalogue.sometimes_absent:
                yield from map(negation, halves(equality, catalogue))
            elif any(halves(equality, catalogue)):
                yield from (Compare(left, ">", right), Compare(left, "<", right))


def as_shown(condition: Condition, frame: Frame, catalogue: Catalogue) -> Condition:
    """One half of the condition, if the other makes no difference at any of these moments."""
    same = (
        half
        for half in halves(condition, catalogue)
        if np.array_equal(frame.truth((half,)), frame.truth((condition,)))
    )
    return next(same, condition)


def _plainly(term: Term, relation: Relation, level: Term) -> Compare:
    match term, level:
        case Sum(((1.0, first), (-1.0, second))), Const(int() | float() as offset):
            return Compare(first, relation, Sum(((1.0, second),), float(offset)) if offset else second)
    return Compare(term, relation, level)
