"""A fitted law as a term, with no more digits than it needs."""

import numpy as np

from knomic.learning.people.fitting import Law
from knomic.learning.people.parts import ONE, READINESS, Parts
from knomic.learning.people.samples import Sample
from knomic.learning.preparing.timeline import Floats
from knomic.learning.terms.algebra import difference, is_call, weighted_sum
from knomic.learning.terms.rounding import roundest, significant
from knomic.program.terms import Call, Term

_MOST_DIGITS = 12


def summed(parts: Parts, sample: Sample, law: Law, gains: Floats, fine: float, offset: float = 0.0) -> Term:
    """The law's parts with these `gains`, and an `offset`. Rounding moves it by about `fine` at most."""
    varying = [k for k, part in enumerate(law.shape) if part > READINESS]
    shape, exact = [law.shape[k] for k in varying], gains[varying]
    values = np.nan_to_num(parts.values(sample.rows, shape))
    scored = law.gains @ np.nan_to_num(parts.values(sample.rows, law.shape))
    free = (scored >= law.limits[0]) & (scored <= law.limits[1])
    values = values[:, free] if free.any() else values
    constant = float(gains[law.shape.index(ONE)]) if ONE in law.shape else 0.0
    for digits in range(2, _MOST_DIGITS):
        rounded = np.array([significant(each, digits) for each in exact])
        lost = (exact - rounded) @ values
        shift = float(lost.mean()) * (ONE in law.shape)
        if np.abs(lost - shift).mean() < 2 * fine:
            break
    terms, offset = [parts.term(each) for each in shape], offset + constant + shift
    if ONE in law.shape and len(terms) == 1 and abs(rounded[0]) != 1 and not is_call(terms[0], "clip"):
        leeway = fine / abs(rounded[0])
        level = roundest(-offset / rounded[0] - leeway, -offset / rounded[0] + leeway)
        if np.abs(values[0] - level).min() < np.ptp(values[0]):  # it is a set-point
            sign = float(np.sign(rounded[0]))
            return weighted_sum([(abs(rounded[0]), weighted_sum([(sign, terms[0])], -sign * level))])
    if ONE in law.shape:
        offset = roundest(offset - fine, offset + fine)
    return weighted_sum(map(_forwards, rounded.tolist(), terms), offset)


def _forwards(gain: float, term: Term) -> tuple[float, Term]:
    """A difference is turned round rather than taken away."""
    turned = _turned(term) if gain < 0 else None
    return (-gain, turned) if turned else (gain, term)


def _turned(term: Term) -> Term | None:
    match term:
        case Call("-", (first, second)):
            return difference(second, first)
        case Call("wrap", (inner,)) if turned := _turned(inner):
            return Call("wrap", (turned,))
        case Call("clip", (inner, *limits)) if turned := _turned(inner):
            return Call("clip", (turned, *limits))
    return None
