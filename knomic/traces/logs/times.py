"""From a log's time columns to seconds."""

import re
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime, timedelta
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from knomic.interfaces.errors import KnomicError
from knomic.traces.format import time_unit, to_seconds
from knomic.traces.logs.cells import CellReader
from knomic.traces.logs.log import Log, LogColumn, LogOptions

_DAY = 86_400 * 10**6  # microseconds
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_CLOCK = re.compile(r"(\d+):(\d\d?)(?::(\d\d?))?(?:[.,](\d+))?\s*(?:([ap])\.?m\.?|z|utc)?", re.IGNORECASE)
_DAY_OR_MONTH_FIRST = re.compile(r"(?<![\d./-])(\d\d?)([./-])(\d\d?)\2(\d{4}|\d\d)(?!\d)")
_NOT_A_NUMBER = r":|\d[-/]\d|\d\.\d+\.\d+$|[A-Za-z]{3}|\dT\d"


class Times(NamedTuple):
    ticks: NDArray[np.int64] | NDArray[np.float64]
    unit: str
    absolute: bool  # dates and clocks, which count from each episode's start

    def seconds(self, first: NDArray[np.intp]) -> NDArray[np.float64]:
        """`first` holds, for each row, the row at which its episode starts."""
        return to_seconds(self.ticks - self.ticks[first] if self.absolute else self.ticks, self.unit)


def read_times(
    log: Log, columns: Sequence[LogColumn], cells: CellReader, options: LogOptions, native: bool
) -> Times:
    """`native` is for the trace format's own `time` column, which is in seconds unless it says otherwise."""
    column = columns[0]
    if len(columns) == 1 and pa.types.is_duration(column.values.type):
        return Times(
            _complete(log, column, column.values.cast(pa.int64())).to_numpy(), column.values.type.unit, False
        )
    texts = [_complete(log, each, _dates_held(each, columns).cast(pa.string())) for each in columns]
    if len(columns) == 1 and not options.time_format and not re.search(_NOT_A_NUMBER, texts[0][0].as_py()):
        return _from_numbers(log, column, cells, options, native)
    stamps = _Stamps(log, columns[-1], pc.binary_join_element_wise(*texts, " ").to_pylist())
    if len(columns) > 1 and ":" not in stamps.texts[0] and not options.time_format:
        raise stamps.error(0, "is not a date and a clock. Give")
    return Times(_from_text(stamps, options.time_format), "us", True)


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


def _from_numbers(log: Log, column: LogColumn, cells: CellReader, options: LogOptions, native: bool) -> Times:
    values = _complete(log, column, cells.read(column, "number").values)
    ticks = values.cast(pa.float64(), safe=False).to_numpy()
    values = _complete(log, column, pc.if_else(np.abs(ticks) < 2**63, values, None))
    if pa.types.is_integer(values.type):
        ticks = values.cast(pa.int64()).to_numpy()  # a float would round nanoseconds
    last_word = re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", column.name)[-1]
    stated = options.time_unit or column.unit
    unit = time_unit(stated or last_word)
    if stated and not unit:
        raise log.error(
            0, column, f"{stated!r} is no unit of time. Name one with `knomic import --time-unit`."
        )
    step = np.median(np.abs(np.diff(ticks))) if len(ticks) > 1 else 0
    # Counted from 1970, the years 2000 to 2100 take a different number of digits in each unit.
    dated = next(
        (each for each in ("s", "ms", "us", "ns") if 9.4e8 < to_seconds(ticks[:1], each)[0] < 4.1e9), None
    )
    if not unit and dated and to_seconds(np.array([step]), dated)[0] < 1000:
        unit = dated
    if not unit and not native and step >= 10 and (ticks % 1 == 0).all():
        raise log.error(
            1,
            column,
            f"the time moves in steps of {step:g}, which may be seconds, milliseconds or microseconds. "
            "Say which with `--time-unit s`, `ms` or `us`.",
        )
    serial = 36_526 < ticks[0] < 73_050 and 0 < step < 1e-3  # a spreadsheet's days, in the same years
    if serial and unit == "d":
        column.notes.append("a spreadsheet's date")
        return Times(np.round(ticks * 86_400_000).astype(np.int64), "ms", True)
    if serial and not unit:
        raise log.error(
            0, column, "this may be a spreadsheet's date, in days. Use `knomic import --time-unit d` or `s`."
        )
    column.notes.append(f"read in {unit or 's'}" + " since 1970" * (dated == (unit or "s")))
    return Times(ticks, unit or "s", dated == (unit or "s"))


class _Stamps(NamedTuple):
    log: Log
    column: LogColumn
    texts: list[str]

    def parse(self, parser: Callable[[str], int]) -> NDArray[np.int64]:
        ticks = np.empty(len(self.texts), np.int64)
        for row, text in enumerate(self.texts):
            try:
                ticks[row] = parser(text)
            except (ValueError, OverflowError, re.error) as error:
                raise self.error(
                    row,
                    f"is not a time like the others. Leave it out with `--skip-row {self.log.rows[row]}`, "
                    "or give",
                ) from error
        return ticks

    def error(self, row: int, problem: str) -> KnomicError:
        return self.log.error(
            row,
            self.column,
            f"{self.texts[row]!r} {problem} the form with `knomic import --time-format`, "
            "such as '%d/%m/%Y %H:%M:%S' or '%M:%S'.",
        )


def _from_text(stamps: _Stamps, form: str | None) -> NDArray[np.int64]:
    """Microseconds."""
    if form:
        ticks = stamps.parse(lambda text: _microseconds(datetime.strptime(text, form)))
        return ticks if re.search("%[djxcF]", form) else _past_midnight(ticks)
    if clock := _CLOCK.fullmatch(stamps.texts[0]):
        full = any((match := _CLOCK.fullmatch(text)) and any(match.groups()[2:]) for text in stamps.texts)
        if not full:
            raise stamps.error(0, "may be hours and minutes, or minutes and seconds. Give")
        stamps.column.notes.append("a clock" if clock[3] or clock[5] else "minutes and seconds")
        return _past_midnight(stamps.parse(_clock))
    if not _DAY_OR_MONTH_FIRST.search(stamps.texts[0]):
        return stamps.parse(_instant)
    readings, errors = [], []
    for day_first in (True, False):
        try:
            readings.append(stamps.parse(partial(_numeric_date, day_first=day_first)))
        except KnomicError as error:
            errors.append(error)
    if not readings:
        raise errors[0]
    steps = [np.diff(reading) for reading in readings]
    differs = np.flatnonzero(steps[0] != steps[-1])
    # One reading passes midnight where the other jumps a month.
    likely = [
        reading for reading, step in zip(readings, steps, strict=True) if (np.abs(step[differs]) < _DAY).all()
    ]
    if not likely:
        raise stamps.error(differs[0] + 1, "may have its day or its month first. Give")
    return likely[0]


def _clock(text: str) -> int:
    if not (match := _CLOCK.fullmatch(text)):
        raise ValueError(text)
    first, second, third, fraction, half = match.groups()
    hours, minutes, seconds = map(int, (first, second, third or 0) if third or half else (0, first, second))
    if half:
        hours = hours % 12 + 12 * (half.lower() == "p")
    return ((hours * 60 + minutes) * 60 + seconds) * 10**6 + int((fraction or "").ljust(6, "0")[:6])


def _past_midnight(ticks: NDArray[np.int64]) -> NDArray[np.int64]:
    steps = np.diff(ticks, prepend=ticks[0])
    longest = max(_DAY // 24, 2 * steps.max())
    days: NDArray[np.int64] = np.cumsum((steps < -_DAY // 2) & (steps + _DAY <= longest) & (steps > -_DAY))
    return ticks + days * _DAY


def _numeric_date(text: str, day_first: bool) -> int:
    if not (match := _DAY_OR_MONTH_FIRST.search(text)):
        raise ValueError(text)
    first, _, second, year = match.groups()
    rest = (text[: match.start()] + text[match.end() :]).strip(", T")
    day, month = (first, second) if day_first else (second, first)
    return _instant(f"{date(int(year) + 2000 * (len(year) == 2), int(month), int(day))} {rest}".strip())


def _instant(text: str) -> int:
    try:
        return _microseconds(datetime.fromisoformat(text))
    except ValueError:
        from dateutil.parser import parse

        # dateutil takes what a text leaves out from `default`, which makes a stray word or figure show.
        moment = parse(text, default=datetime(4, 1, 1), tzinfos=lambda _, offset: offset)
        if moment.year == 4 and ":" not in text:
            raise
        return _microseconds(moment)


def _microseconds(moment: datetime) -> int:
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)
