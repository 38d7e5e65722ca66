"""A test is two-sided only where the demonstrations show both sides."""

from collections.abc import Iterator

import numpy as np

from knomic.learning.terms.algebra import difference, is_call, negated, weighted_sum
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame
from knomic.program.logic import MIRRORED, negation
from knomic.program.terms import Call, Compare, Const, Input, Not, Relation, Term, inputs_of


def halves(condition: Term, catalogue: Catalogue) -> Iterator[Term]:
    """Each side alone of a band, or of an equality of quantities. An angle comes round, so has no sides."""
    match condition:
        case Compare(Call("abs", (term,)), relation, level) if not is_call(term, "wrap"):
            yield _plainly(term, relation, level)
            match term, level:
                case _, Const(int() | float() as number):
                    yield _plainly(term, MIRRORED[relation], Const(-number))
                case Call("-", (first, second)), _:
                    yield Compare(difference(second, first), relation, level)
                case _:
                    yield Compare(term, MIRRORED[relation], negated(level))
        case Compare(left, "=" | "!=" as relation, right) if (
            inputs_of(left) and inputs_of(condition) <= catalogue.gradual
        ):
            sides: tuple[Relation, ...] = (">=", "<=") if relation == "=" else (">", "<")
            yield from (Compare(left, side, right) for side in sides)
        case Not(Compare(Input(), "=", _) as equality):
            yield from map(negation, halves(equality, catalogue))


def as_shown(condition: Term, frame: Frame, catalogue: Catalogue) -> Term:
    """One half of the condition, if the other makes no difference at any of these moments."""
    same = (
        half
        for half in halves(condition, catalogue)
        if np.array_equal(frame.truth((half,)), frame.truth((condition,)))
    )
    return next(same, condition)


def _plainly(term: Term, relation: Relation, level: Term) -> Compare:
    match term, level:
        case Call("-", (first, second)), Const(int() | float() as offset):
            return Compare(first, relation, weighted_sum([(1, second)], offset))
    return Compare(term, relation, level)
