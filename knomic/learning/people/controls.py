"""Which actions are sticks, and which are keys."""

import numpy as np

from knomic.learning.person import Key, Stick
from knomic.learning.preparing.perceptions import Perception
from knomic.learning.preparing.timeline import Floats, Indices
from knomic.learning.terms.frame import numbers
from knomic.learning.terms.rounding import roundest
from knomic.traces.runs import episodes_of, runs_where
from knomic.traces.trace import Series, Trace

_MOST_POSITIONS = 8  # of a key or a lever
_LEAST_SENT = 0.1  # the share of steps on which a stick is sent, if only as it changes
_COPIED = 0.7  # of the steps on which it is sent
_STEADY = 0.06  # of a stick's travel: how far it strays when it is let go


def controls_of(trace: Trace) -> tuple[list[Stick], list[Key]]:
    """An action that is neither is an order, which is given now and then."""
    sticks, keys, starts = list[Stick](), list[Key](), episodes_of(trace).start
    for name, series in trace.actions.items():
        sent = ~np.isnan(series.data)
        values = np.unique(series.data[sent])
        if len(values) > 2 and _is_copied(series, np.flatnonzero(sent), trace):
            continue
        if len(values) > _MOST_POSITIONS:
            if not series.labels and sent.mean() > _LEAST_SENT and np.isfinite(values).all():
                sticks.append(_stick(series, series.data[starts]))
        elif len(values) and np.median(runs_where(sent).lengths) > 1:
            rest = _rest(series, values) if sent.all() else np.nan
            keys += (Key(name, each, rest) for each in values.tolist() if each != rest)
    return sticks, keys


def _is_copied(series: Series, rows: Indices, trace: Trace) -> bool:
    """Whether it mostly repeats a parameter, or a field of a chosen object, as no hand could."""
    given = (e for e in trace.inputs.values() if e.column.role == "param" or isinstance(e, Perception))
    return any(np.mean(numbers(each, rows) == numbers(series, rows)) > _COPIED for each in given)


def _rest(series: Series, values: Floats) -> float:
    """False or zero, the middle one of three numbers, or else the commonest."""
    if idle := [each for each in values.tolist() if not series.decode(each)]:
        return float(idle[0])
    if series.column.numeric and len(values) == 3:
        return float(values[1])
    return float(max(values, key=lambda each: np.count_nonzero(series.data == each)))


def _stick(series: Series, openings: Floats) -> Stick:
    """It rests where the demonstrations start, if they agree."""
    low, high = np.nanquantile(series.data, [0.002, 0.998])
    if low == high:
        low, high = np.nanmin(series.data), np.nanmax(series.data)
    stray, openings = _STEADY * (high - low), openings[~np.isnan(openings)]
    middle = float(np.median(openings)) if len(openings) else np.nan
    if np.mean(np.abs(openings - middle) < stray) > 0.7:
        rest = roundest(middle - stray / 2, middle + stray / 2)
    else:
        rest = 0.0 if low - (high - low) < 0 < high + (high - low) else float(np.nanmedian(series.data))
    return Stick(series.column.name, rest, float(low - rest), float(high - rest))
