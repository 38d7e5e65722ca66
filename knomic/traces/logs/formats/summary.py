"""The rows of totals and averages that a spreadsheet's user puts below the data."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from knomic.traces.logs.log import Log, listed_rows
from knomic.traces.logs.numerals import plain_numbers

_LABEL = re.compile(
    r"((grand |sub)?totals?|sum|average|avg|mean|median|min(imum)?|max(imum)?|count|st(d|dev)):?",
    re.IGNORECASE,
)
_MOST_ROWS = 10
_ROUNDING = 0.05  # of a column's range, as a summary may show fewer digits


def drop_summary(log: Log) -> None:
    """A label may be a mode, so it must stand below times or numbers, or beside sums.

    A setting may go from 1, 2 and 3 to `max`, so that label and `min` must also stand beside such a value.
    """
    stop = len(log.rows)
    for column in (each for each in log.columns if pa.types.is_string(each.values.type)):
        cells = column.values[-_MOST_ROWS:].to_pylist()
        count = next((k for k, cell in enumerate(reversed(cells)) if not _LABEL.fullmatch(cell or "")), 0)
        if not count:
            continue
        data = column.values[: len(log.rows) - count]
        figures = column is log.columns[0] and pc.all(pc.match_substring_regex(data, r"^\d")).as_py()
        figures = figures and not _belies(log, len(data), cells[-count])
        if figures or (cells[-count] not in data.unique().to_pylist() and _holds_sums(log, len(data))):
            stop = min(stop, len(data))
    if stop < len(log.rows):
        log.losses.append(f"Skipped {listed_rows(log.rows[stop:])}, as a summary of the rows above.")
        log.take(np.arange(stop))


def _figures(log: Log, row: int) -> Iterator[tuple[NDArray[np.float64], float]]:
    """Each number in a row, after those above it."""
    for column in log.columns:
        values = plain_numbers(column.values) if pa.types.is_string(column.values.type) else column.values
        if values is not None and values[row].is_valid and len(above := values[:row].drop_null()):
            yield np.asarray(above, float), values[row].as_py()


def _holds_sums(log: Log, row: int) -> bool:
    """Whether one of its numbers is the sum of several above it."""
    return any(
        np.count_nonzero(above) > 2 and np.isclose(above.sum(), own) for above, own in _figures(log, row)
    )


def _belies(log: Log, row: int, label: str) -> bool:
    """Whether it is labelled `min` or `max`, and one of its numbers is no such thing."""
    extreme = {"min": np.min, "max": np.max}.get(label[:3].lower())
    return extreme is not None and any(
        abs(extreme(above) - own) > _ROUNDING * np.ptp(above) for above, own in _figures(log, row)
    )
