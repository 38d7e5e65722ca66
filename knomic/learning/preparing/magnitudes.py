"""Numbers of any size: how precise they are, and which of them stand far from all the rest."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from knomic.traces.trace import Series

_WILD = 1e6  # times the spread of the other values
_PROBED = 2000
_WHOLE: WeakKeyDictionary[Series, NDArray[np.object_]] = WeakKeyDictionary()


@contextmanager
def quietly() -> Iterator[None]:
    """Absent values are NaN, so a mean of none is no accident."""
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        yield


def is_vast(series: Series) -> bool:
    """Whether it has integers that a float would round, such as times in nanoseconds."""
    return series.column.numeric and bool(series.labels)


def exact_numbers(series: Series, rows: NDArray[np.intp] | slice) -> NDArray[np.object_]:
    """A vast series as Python's own numbers, with NaN for absent."""
    if series not in _WHOLE:
        _WHOLE[series] = np.array([np.nan, *series.labels], object)
    return _WHOLE[series][np.fmax(series.data[rows] + 1, 0).astype(np.intp)]


def quantities(series: Series) -> NDArray[np.float64]:
    """A numeric series as the nearest floats."""
    return exact_numbers(series, slice(None)).astype(float) if series.labels else series.data


def ordinary(values: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which values are finite, and no stand-in for infinity such as the largest integer."""
    finite = np.isfinite(values)
    distinct = np.unique(values[finite][:: int(finite.sum()) // _PROBED + 1])
    if len(distinct) < 4:
        return finite
    trimmed = len(distinct) // 50 + 1
    low, high = float(distinct[trimmed]), float(distinct[-1 - trimmed])
    reach = _WILD * max(high - low, abs(low), abs(high))
    return finite & (values >= low - reach) & (values <= high + reach)


def is_single(values: NDArray[np.float64]) -> bool:
    """Whether they were evidently stored in 32 bits: all fit, and some need nearly every bit."""
    with np.errstate(over="ignore"):
        single = values[np.isfinite(values)].astype(np.float32)
    return np.array_equal(single, values[np.isfinite(values)]) and bool((single.view(np.uint32) & 15).any())


def rounding_error(values: NDArray[np.float64]) -> float:
    """What a little arithmetic on floats of this size may be off by."""
    return 4 * float(np.spacing(np.abs(values[ordinary(values)]).max(initial=0)))
