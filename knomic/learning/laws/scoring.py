"""One score for any way of giving an action: what its cases cost, and what it gets wrong."""

from collections.abc import Sequence
from typing import cast

import numpy as np

from knomic.learning import priors
from knomic.learning.knowledge import Case
from knomic.learning.laws.lateness import LAG, at_one_lag
from knomic.learning.laws.targets import NEGLIGIBLE, nearest, negligible, resolution
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.terms.algebra import builds_on, is_call, is_kept
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame, latest, number_for, numbers
from knomic.learning.terms.rounding import constant_cost
from knomic.program import terms as t
from knomic.traces.runs import runs_of
from knomic.traces.trace import Series

TIDY = 22.0
"""Cases that cost no more, with their mistakes, are not worth a further search."""
_MOST_ROWS = 20_000
_PER_CHANGE, _PER_ERROR, _PER_ROW = 3.0, 0.25, 0.1  # nats, for an error's change, its size and its step
_MISTAKE, _INEXACT = 4.0, 24.0  # for each stretch of errors, and at most for not being the expert's law
_SLIP, _MISPLACED = 1.5, 0.5  # for each step of a late expert's brief mistake, and beside a blurred switch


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
    compounds = {term: t.Input(min(t.inputs_of(term))) for term, *_ in catalogue.compounds}
    plain = t.rewritten(
        tuple(distinct), lambda part: compounds.get(part) if isinstance(part, t.Call) else None
    )
    return sum(map(cost, t.parts_of(plain))) + priors.CLAUSE * len(cases)


def misfit(frame: Frame, series: Series, cases: Sequence[Case], late: bool, excused: bool = False) -> float:
    """In nats. A brief mistake may be `excused`."""
    frame = frame[:_MOST_ROWS]
    errors, slack = _errors(frame, series, cases, late)
    wrong = ~(np.abs(errors) <= slack)
    stretches = runs_of(np.where(wrong, frame.entry, -1))
    brief = wrong & np.repeat(stretches.lengths < LAG, stretches.lengths) & excused
    errors[brief], mistakes = 0, np.count_nonzero((wrong & ~brief)[stretches.start])
    unit = negligible(series, frame.rows, float(_slack(frame, series))) if series.column.numeric else 0.0
    return (
        error_cost(errors, frame.entry, slack, unit)
        + float(np.where(frame.timeline.in_doubt[frame.rows[brief]], _MISPLACED, _SLIP).sum())
        + min(_MISTAKE * mistakes, _INEXACT)
    )


def error_cost(errors: Floats, runs: Indices, slack: Floats | float, unit: float) -> float:
    """In nats. An error that stays as it is counts for far less than one that is new.

    `unit` is an error that hardly matters, or zero where all errors are alike. A NaN is as bad as any.
    """
    worst = unit / NEGLIGIBLE if unit else 1.0
    errors = np.nan_to_num(errors if unit else 1.0 * (errors != 0), nan=worst).clip(-4 * worst, 4 * worst)

    def graded(sizes: Floats) -> float:
        return float(np.log1p(np.maximum(sizes, 0) / worst / NEGLIGIBLE).sum() / np.log1p(1 / NEGLIGIBLE))

    slack = slack if unit else 0.0
    changes = errors - np.where(np.diff(runs, prepend=-1) == 0, np.roll(errors, 1), -errors)
    excess = np.abs(errors) - slack
    return (
        _PER_CHANGE * graded(np.abs(changes) - 2 * slack)
        + _PER_ERROR * graded(excess)
        + _PER_ROW * int((excess > 0).sum())
    )


def gives(frame: Frame, series: Series, cases: Sequence[Case], late: bool) -> Mask:
    """Where the cases send what the expert did."""
    errors, slack = _errors(frame, series, cases, late)
    return np.abs(errors) <= slack


def mean_error(frame: Frame, series: Series, cases: Sequence[Case], late: bool) -> float:
    """Of a number, in errors that hardly matter."""
    errors = np.abs(_errors(frame, series, cases, late)[0]) / negligible(
        series, frame.rows, float(_slack(frame, series))
    )
    return float(np.fmin(errors, 1 / NEGLIGIBLE).mean())


def _errors(frame: Frame, series: Series, cases: Sequence[Case], late: bool) -> tuple[Floats, Floats]:
    """What the expert sent less what the cases do, at the best lag, and how much of that is only rounding."""
    wanted, fixed = numbers(series, frame.rows), not any(t.inputs_of(each) for each in cases)
    lagged = [frame.lagged(lag) for lag in range(1 if fixed else 1 + LAG * late)]
    if len(lagged) > 1 and any(builds_on(each.value, series.column.name) for each in cases):
        # Its errors add up, so each step has to be taken at its own lag.
        steps = np.abs([_chosen(each, cases)[1] - wanted for each in lagged])
        lagged = [frame.lagged(np.nan_to_num(steps, nan=np.inf).argmin(axis=0))]
    sent = np.array([given(each, series, cases) for each in lagged])
    if len(frame) and len(cases) == 1 and is_kept(cases[0].value):
        sent = at_one_lag(sent, wanted, frame)
    gaps = np.where((sent == wanted) | (np.isnan(sent) & np.isnan(wanted)), 0, wanted - sent)
    stored = 3e-7 * np.fmin(np.abs(wanted), 1e6) * series.column.numeric
    return nearest(gaps), _slack(frame, series) + stored


def given(frame: Frame, series: Series, cases: Sequence[Case]) -> Floats:
    """What the cases send at each moment. A value that they hold is their own, from the start of each run."""
    last = t.LastSent(series.column.name)
    chosen, values = _chosen(frame, cases)
    own = [each.value == last or builds_on(each.value, last.action) for each in cases]
    if not any(own):
        return np.asarray(values)
    relative = np.array([*own, False])[chosen] & (frame.rows > frame.entry)
    relative &= ~np.isin(values, _limits(cases))
    moved = np.cumsum(np.where(relative, np.nan_to_num(values - frame.values(last)), 0))
    origin = np.maximum(latest(~relative), 0)
    return np.asarray(values[origin] + (moved - moved[origin]))


def _chosen(frame: Frame, cases: Sequence[Case]) -> tuple[Indices, Floats]:
    """The case that holds at each moment, and its value after what the expert last sent."""
    chosen = np.argmax([*(frame.truth(each.when) for each in cases), np.ones(len(frame), bool)], axis=0)
    values = np.array([*(frame.values(each.value) for each in cases), np.full(len(frame), np.nan)])
    return chosen, values[chosen, np.arange(len(frame))]


def _limits(cases: Sequence[Case]) -> list[float]:
    """The constants at which a law that builds on its own past may come to rest."""
    clips = (part for case in cases for part in t.parts_of(case.value) if is_call(part, "min", "max"))
    ends = (each for clip in clips for each in cast(t.Call, clip).arguments)
    return [number_for(each.value) for each in ends if isinstance(each, t.Const) and each.value is not None]


def _slack(frame: Frame, series: Series) -> Floats:
    key, kept = ("slack", series.column.name), frame.timeline.columns
    if key not in kept:
        kept[key] = np.array(2 * resolution(series.data[:_MOST_ROWS])[1] if not series.labels else 0.0)
    return kept[key]
