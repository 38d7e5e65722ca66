"""What the demonstrations had of each input that a program reads."""

import sys
from collections.abc import Collection
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal

import numpy as np

from knomic.program.familiarity import Shown
from knomic.program.objects import ID
from knomic.traces.trace import Series, Trace

_MOST_TEXTS = 24  # an input with more holds names, of which a new one is no surprise


def extents(trace: Trace, read: Collection[str]) -> dict[str, Shown]:
    """An object's id only tells it from the others, so any is as good as another."""
    series = {name: (each, "") for name, each in trace.inputs.items()} | {
        each.column.name: (each, objects)
        for objects, lists in trace.objects.items()
        for field, each in lists.fields.items()
        if field != ID
    }
    found = {
        name: _extent(*series[name]) for name in sorted(series) if name in read and len(series[name][0].data)
    }
    return {name: each for name, each in found.items() if len(each.values) <= _MOST_TEXTS}


def _extent(series: Series, objects: str) -> Shown:
    present = series.data[~np.isnan(series.data)]
    shown = Shown(absent=len(present) < len(series.data), objects=objects)
    if not len(present):
        return shown
    if not series.column.numeric:
        labels = (series.labels[int(code)] for code in np.unique(present))
        return shown._replace(values=tuple(each for each in labels if isinstance(each, str | bool)))
    ends = np.clip([present.min(), present.max()], -sys.float_info.max, sys.float_info.max).tolist()
    low, high = (end for end in map(series.decode, ends) if isinstance(end, int | float))
    if series.column.kind == "float" and low < high:
        low, high = _outwards(low, high)
    return shown._replace(low=low, high=high)


def _outwards(low: float, high: float) -> tuple[float, float]:
    """Rounded to about a hundredth of the width, so that another demonstration seldom changes them."""
    first, last = Decimal(repr(low)), Decimal(repr(high))
    step = Decimal(1).scaleb(((last - first) / 30).adjusted())
    ends = (
        float((end / step).to_integral(way) * step)
        for end, way in ((first, ROUND_FLOOR), (last, ROUND_CEILING))
    )
    bounded = (max(-sys.float_info.max, min(end, sys.float_info.max)) for end in ends)
    low, high = (int(end) if end.is_integer() and abs(end) < 1e15 else end for end in bounded)
    return low, high
