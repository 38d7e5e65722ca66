"""From a log's time columns to ticks."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from knomic.traces.format import time_unit, to_seconds
from knomic.traces.logs.cells import CellReader
from knomic.traces.logs.dates import Stamps, from_timestamps, read_stamps
from knomic.traces.logs.log import Log, LogColumn, Times, holds_numbers
from knomic.traces.logs.options import LogOptions
from knomic.traces.names import own_role

_NOT_A_NUMBER = r":|\d[-/]\d|\d\.\d+\.\d+$|[A-Za-z]{3}|\dT\d"
_FRACTIONS = {"ms": 10**6, "us": 10**3, "ns": 1}  # in nanoseconds


def read_times(log: Log, columns: Sequence[LogColumn], cells: CellReader, options: LogOptions) -> Times:
    """From one column, a date and a clock, or seconds and their fraction."""
    for each in columns:
        log.check_plain(each, "the time")
    column, kind = columns[0], columns[0].values.type
    if len(columns) == 1 and pa.types.is_duration(kind):
        return Times(_complete(log, column, column.values.cast(pa.int64())).to_numpy(), kind.unit, False)
    if len(columns) == 1 and pa.types.is_timestamp(kind):
        return from_timestamps(Stamps(log, column, _complete(log, column, column.values)), options.time_zone)
    if not options.time_format and all(map(_is_numeric, columns)):
        if len(columns) == 1:
            return _from_numbers(log, column, cells, options)
        if len(columns) == 2 and (fractions := [each for each in columns if fraction_unit(each)]):
            whole = next(each for each in columns if each is not fractions[-1])
            return _from_pair(log, whole, fractions[-1], cells)
    texts = [_complete(log, each, _dates_held(each, columns).cast(pa.string())) for each in columns]
    stamps = Stamps(log, columns[-1], pc.binary_join_element_wise(*texts, " ") if texts[1:] else texts[0])
    if len(columns) > 1 and ":" not in stamps.values[0].as_py() and not options.time_format:
        raise stamps.error(0, "is not a date and a clock, nor seconds and nanoseconds. Give")
    return read_stamps(stamps, options.time_format, options.time_zone)


def fraction_unit(column: LogColumn) -> str | None:
    """The unit of a column such as `stamp.nanosec`, if it is less than a second."""
    unit = time_unit(column.unit or _last_word(column))
    return unit if unit in _FRACTIONS else None


def typical_step(ticks: NDArray[Any]) -> float:
    """The median of the steps that move at all."""
    steps = np.diff(ticks[:100_000])
    shuffled = min((steps < 0).sum(), (steps > 0).sum()) > len(steps) / 3
    steps = np.diff(np.sort(ticks[:100_000])) if shuffled else np.abs(steps)
    return float(np.median(steps[steps > 0])) if steps.any() else 0.0


def _last_word(column: LogColumn) -> str:
    return re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", column.name)[-1]


def _is_numeric(column: LogColumn) -> bool:
    return holds_numbers(column.values) or not re.search(_NOT_A_NUMBER, str(column.values[0].as_py() or ""))


def _dates_held(column: LogColumn, columns: Sequence[LogColumn]) -> pa.Array:
    """A date beside a clock may be written only where it changes."""
    dated = len(columns) > 1 and not re.search(r"\d:\d", str(column.values[0].as_py()))
    return pc.fill_null_forward(column.values) if dated else column.values


def _complete(log: Log, column: LogColumn, values: pa.Array) -> pa.Array:
    if values.null_count:
        row = values.is_null().index(True).as_py()
        raise log.error(
            row,
            column,
            f"there is no usable time. `knomic import --skip-row {log.rows[row]}` leaves the row out.",
        )
    return values


def _ticks(log: Log, column: LogColumn, cells: CellReader) -> NDArray[Any]:
    values = _complete(log, column, cells.read(column, "number"))
    if not holds_numbers(values):
        raise log.error(
            0, column, f"{values[0]} is no time. Name another column with `knomic import --time`."
        )
    ticks: NDArray[Any] = values.to_numpy()
    if not (usable := np.abs(ticks.astype(np.float64, copy=False)) < 2**63).all():
        _complete(log, column, pc.if_else(usable, values, None))
    # A float would round nanoseconds.
    return ticks.astype(np.int64 if pa.types.is_integer(values.type) else np.float64, copy=False)


def _from_pair(log: Log, whole: LogColumn, fraction: LogColumn, cells: CellReader) -> Times:
    seconds, unit = _ticks(log, whole, cells), fraction_unit(fraction) or "ns"
    parts = _ticks(log, fraction, cells) * _FRACTIONS[unit]
    for row in np.flatnonzero((parts < 0) | (parts > 10**9) | (seconds % 1 != 0) | (seconds > 9e9))[:1]:
        raise log.error(row, fraction, f"these are not whole seconds and their {unit}. Give --time only one.")
    fraction.notes.append(f"{unit} of the second")
    ticks = seconds.astype(np.int64) * 10**9 + parts.astype(np.int64)
    return Times(ticks, "ns", _dated_in(ticks) == "ns")


def _dated_in(ticks: NDArray[Any]) -> str | None:
    """Counted from 1970, the years 2000 to 2100 take a different number of digits in each unit."""
    middle = np.median(ticks[:1000], keepdims=True)
    return next((each for each in ("s", *_FRACTIONS) if 9.4e8 < to_seconds(middle, each)[0] < 4.1e9), None)


def _from_numbers(log: Log, column: LogColumn, cells: CellReader, options: LogOptions) -> Times:
    ticks = _ticks(log, column, cells)
    stated = options.time_unit or column.unit
    unit = time_unit(stated or _last_word(column))
    if stated and not unit:
        raise log.error(
            0, column, f"{stated!r} is no unit of time. Name one with `knomic import --time-unit`."
        )
    step, dated = typical_step(ticks), _dated_in(ticks)
    if not unit and dated and to_seconds(np.array([step]), dated)[0] < 1000:
        unit = dated
    native = any(own_role(each.name)[0] == "sensor" for each in log.columns)  # and so in seconds
    if not unit and not native and step >= 10 and (ticks % 1 == 0).all():
        raise log.error(
            1,
            column,
            f"the time moves in steps of {step:g}, which may be seconds, milliseconds or microseconds. "
            "Say which with `--time-unit s`, `ms` or `us`.",
        )
    serial = 36_526 < ticks[0] < 73_050  # a spreadsheet's days, in the same years
    if serial and unit == "d":
        column.notes.append("a spreadsheet's date")
        return Times(np.round(ticks * 86_400_000).astype(np.int64), "ms", True)
    if serial and not unit and 0 < step < 1e-3:
        raise log.error(
            0, column, "this may be a spreadsheet's date, in days. Use `knomic import --time-unit d` or `s`."
        )
    column.notes.append(f"read in {unit or 's'}" + " since 1970" * (dated == (unit or "s")))
    return Times(ticks, unit or "s", dated == (unit or "s"))
