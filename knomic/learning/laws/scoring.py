"""One score for any way of giving an action: what its cases cost, and what it gets wrong."""

from collections.abc import Sequence

import numpy as np

from knomic.learning import priors
from knomic.learning.knowledge import Case
from knomic.learning.laws.lateness import LAG
from knomic.learning.laws.targets import resolution
from knomic.learning.preparing.timeline import Floats, Mask
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame, latest, numbers
from knomic.learning.terms.rounding import constant_cost
from knomic.program import terms as t
from knomic.traces.runs import runs_of
from knomic.traces.trace import Series

_MOST_ROWS = 20_000
_MISTAKE, _PER_DOUBLING, _NEW_VALUE = (
    6.0,
    1.5,
    1.0,
)  # for a stretch of wrong commands, its length and its values
_PER_ROW = 0.15
_SLIP = 0.5  # for one that is no longer than a late expert's reaction


def size_of(cases: Sequence[Case], catalogue: Catalogue) -> float:
    """In nats."""

    def cost(part: t.Term) -> float:
        match part:
            case t.Const(bool() | 0 | 1):
                return 1.0
            case t.Const(int() | float() as number):
                return constant_cost(number)
            case t.Input(name):
                return catalogue.naming_cost + catalogue.doubt_of(name)
        return priors.KEPT if part.PATTERNS or isinstance(part, t.Const) else priors.OPERATION / 2

    tests = {test for case in cases for test in case.when}
    distinct = [
        *{frozenset(t.parts_of(each)) - {each}: each for each in tests}.values(),
        *{each.value for each in cases},
    ]
    return sum(map(cost, t.parts_of(distinct))) + priors.CLAUSE * len(cases)


def misfit(frame: Frame, series: Series, cases: Sequence[Case], late: bool, excused: bool = False) -> float:
    """In nats. A stretch of wrong commands in one run is one mistake. A brief one may be `excused`."""
    frame = frame[:_MOST_ROWS]
    wanted, wrong = numbers(series, frame.rows), ~gives(frame, series, cases, late)
    stretches = runs_of(np.where(wrong, frame.entry, -1))
    stretches = stretches[wrong[stretches.start]]
    fresh = np.r_[0, np.cumsum(np.r_[False, wanted[1:] != wanted[:-1]] & (wanted == wanted))]
    costs = (
        _MISTAKE
        + _PER_DOUBLING * np.log2(stretches.lengths)
        + _NEW_VALUE * (fresh[stretches.stop] - fresh[stretches.start + 1])
    )
    costs += _PER_ROW * stretches.lengths
    return float(np.where(excused & (stretches.lengths < LAG), _SLIP * stretches.lengths, costs).sum())


def gives(frame: Frame, series: Series, cases: Sequence[Case], late: bool) -> Mask:
    """Where the cases send what the expert did."""
    wanted, slack = numbers(series, frame.rows), _slack(frame, series)
    slack = slack + 3e-7 * np.minimum(np.abs(wanted), 1e6) * series.column.numeric
    fixed = not any(t.inputs_of(each) for each in cases)
    sent = np.array(
        [given(frame.lagged(lag), series, cases) for lag in range(1 if fixed else 1 + LAG * late)]
    )
    agreed: Mask = (
        (np.abs(sent - wanted) <= slack) | (sent == wanted) | (np.isnan(sent) & np.isnan(wanted))
    ).any(axis=0)
    return agreed


def given(frame: Frame, series: Series, cases: Sequence[Case]) -> Floats:
    """What the cases send at each moment. A value that they hold is their own, from the start of each run."""
    last = t.LastSent(series.column.name)
    chosen = np.argmax([*(frame.truth(each.when) for each in cases), np.ones(len(frame), bool)], axis=0)
    values = np.array([*(frame.values(each.value) for each in cases), np.full(len(frame), np.nan)])[
        chosen, np.arange(len(frame))
    ]
    if all(each.value != last for each in cases):
        return np.asarray(values)
    relative = np.array([*(last in t.parts_of(each.value) for each in cases), False])[chosen] & (
        frame.rows > frame.entry
    )
    moved = np.cumsum(np.where(relative, np.nan_to_num(values - frame.values(last)), 0))
    origin = np.maximum(latest(~relative), 0)
    return np.asarray(values[origin] + (moved - moved[origin]))


def _slack(frame: Frame, series: Series) -> Floats:
    key, kept = ("slack", series.column.name), frame.timeline.columns
    if key not in kept:
        kept[key] = np.array(2 * resolution(series.data[:_MOST_ROWS])[1] if not series.labels else 0.0)
    return kept[key]
