"""What the paper's method lacks, and an operator is given only where that method cannot explain it."""

from collections.abc import Iterable
from enum import StrEnum

import numpy as np

from knomic.learning.terms.algebra import weighted_sum
from knomic.learning.terms.frame import Frame, numbers, whole
from knomic.learning.terms.rounding import digits, roundest, significant
from knomic.program.terms import Compare, Const, Input, Relation, Term
from knomic.traces.trace import Series

_SIDES: dict[Relation, int] = {">=": 1, "<=": -1}
_LEAST_VALUES = 3  # of an action, to tell an offset from a few constants
_TOLERANCE = 1e-6  # as a share of how far the action moves


class Addition(StrEnum):
    """As an operator's evidence names it. The paper's section 6 uses the first, and proposes the second."""

    TIMER = "an added timer"
    CONJUNCTION = "a conjunctive goal"
    OFFSET = "an offset to a pass-through"


def bound(quantities: Iterable[Term], examples: Frame, against: Frame) -> Term | None:
    """One end of a quantity's range at the examples, beyond which all `against` lie, by the widest margin."""
    margins: dict[Term, float] = {}
    for quantity in quantities:
        inside, outside = examples.values(quantity), against.values(quantity)
        for relation, side in _SIDES.items():
            end, nearest = (side * inside).min(), (side * outside).max(initial=-np.inf)
            if np.isfinite(end) and end > nearest:
                test = Compare(
                    quantity, relation, Const(whole(side * _shortened(float(end), float(nearest))))
                )
                margins[test] = (end - nearest) / np.ptp(np.r_[inside, outside])
    return max(margins, key=margins.__getitem__, default=None)


def _shortened(end: float, nearest: float) -> float:
    """The end of a range in few digits, moved outwards by at most a fiftieth of the margin."""
    return min(end, roundest(end - (end - nearest) / 50, end), key=digits)


def offset_pass_through(sent: Frame, action: Series) -> Term | None:
    """An input plus a constant, if that gives every value that was sent."""
    values = numbers(action, sent.rows)
    if not action.column.numeric or len(np.unique(values)) < _LEAST_VALUES:
        return None
    for name, series in sent.timeline.trace.inputs.items():
        if series.column.numeric and action.column.unit in ("", series.column.unit):
            gaps = values - numbers(series, sent.rows)
            offset = significant(float(np.median(gaps)), 8)
            if np.abs(gaps - offset).max() < _TOLERANCE * np.ptp(values) < np.inf:
                return weighted_sum([(1, Input(name))], whole(offset))
    return None
