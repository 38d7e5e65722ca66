"""Dates and clocks. pandas parses them, once it is settled whether the day or the month comes first."""

import re
import warnings
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from knomic.interfaces.errors import KnomicError
from knomic.traces.logs.log import Log, LogColumn, Times, nulls
from knomic.traces.runs import runs_of

_MINUTE = 60 * 10**6  # microseconds
_DAY = 24 * 60 * _MINUTE
_CLOCK = (
    r"(?i)^(?P<first>\d{1,9}):(?P<second>\d\d?)(?::(?P<third>\d\d?))?(?:[.,](?P<fraction>\d+))?"
    r"\s*(?:(?P<half>[ap])\.?m\.?|z|utc)?$"
)
_DAY_OR_MONTH_FIRST = r"(^|[^\d./:-])(\d\d?)[./-](\d\d?)[./-](\d{4}|\d\d)(?:$|[,\sT_]+)"
_SPAN = r"\d+ days?,? \d+:"
_ZONE_NAME = r"\s\(?[A-Z]{1,4}T\)?(\s|$)"  # such as CEST, which may stand for several zones
_OFFSET = re.compile(r"\d:\d\d[\d:.,]*\s*([AP]M)?\s*(Z|UTC|GMT|[-+]\d\d(:?\d\d)?)\b", re.IGNORECASE)


class Stamps(NamedTuple):
    log: Log
    column: LogColumn
    values: pa.Array

    def error(self, row: int, problem: str) -> KnomicError:
        return self.log.error(
            row,
            self.column,
            f"{self.values[row].as_py()!r} {problem} the form with `knomic import --time-format`, "
            "such as '%d/%m/%Y %H:%M:%S' or '%M:%S'.",
        )

    def refuse(self, bad: NDArray[np.bool_]) -> None:
        if bad.all():
            raise self.error(0, "is no time that KnoMic knows. Give")
        for row in np.flatnonzero(bad)[:1].tolist():
            cure = f"Leave it out with `--skip-row {self.log.rows[row]}`, or give"
            raise self.error(row, f"is not a time like the others. {cure}")


def read_stamps(stamps: Stamps, form: str | None, zone: str | None) -> Times:
    first = stamps.values[0].as_py()
    if form:
        ticks = _parsed(stamps, stamps.values, form)
        if not re.search("%[djxcF]", form):
            return Times(_past_midnight(ticks), "us", True)
    elif re.match(_SPAN, first):
        import pandas as pd

        spans = pd.to_timedelta(stamps.values.to_numpy(zero_copy_only=False), errors="coerce")
        stamps.refuse(spans.isna())
        return Times(spans.as_unit("us").asi8, "us", False)
    elif re.match(_CLOCK, first):
        return Times(_past_midnight(_clocks(stamps)), "us", True)
    else:
        texts = stamps.values
        if re.search(_ZONE_NAME, first):
            texts = pc.replace_substring_regex(texts, _ZONE_NAME, " ")
        ticks = (
            _either_order(stamps, texts) if re.search(_DAY_OR_MONTH_FIRST, first) else _parsed(stamps, texts)
        )
    return Times(ticks, "us", True) if _OFFSET.search(first) else _from_local(stamps, ticks, zone)


def from_timestamps(stamps: Stamps, zone: str | None) -> Times:
    kind = stamps.values.type
    if kind.tz or not zone:
        return Times(stamps.values.cast(pa.int64()).to_numpy(), kind.unit, True, local=not kind.tz)
    ticks = stamps.values.cast(pa.timestamp("us"), safe=False).cast(pa.int64()).to_numpy()
    return _from_local(stamps, ticks, zone)


def _parsed(stamps: Stamps, texts: pa.Array, form: str = "mixed") -> NDArray[np.int64]:
    """Microseconds."""
    import pandas as pd

    try:
        with warnings.catch_warnings(action="ignore"):
            moments = pd.to_datetime(
                texts.to_numpy(zero_copy_only=False), format=form, utc=True, errors="coerce"
            )
    except (ValueError, re.error) as error:
        raise KnomicError(f"--time-format {form!r}: {error}") from error
    worded = np.asarray(pc.ascii_is_alpha(texts))  # pandas takes `now` and `May` for dates
    stamps.refuse(moments.isna() | worded)
    return np.asarray(moments.as_unit("us").asi8)


def _either_order(stamps: Stamps, texts: pa.Array) -> NDArray[np.int64]:
    """Of dates such as 05/06/2024."""
    century = "20" if len(re.findall(_DAY_OR_MONTH_FIRST, texts[0].as_py())[0][3]) == 2 else ""
    readings, errors = [], []
    for month_and_day in (r"\3-\2", r"\2-\3"):
        ordered = pc.replace_substring_regex(texts, _DAY_OR_MONTH_FIRST, rf"\1{century}\4-{month_and_day} ")
        try:
            stamps.refuse(~np.asarray(pc.match_substring_regex(ordered, r"\d{4}-(0?[1-9]|1[012])-")))
            readings.append(
                _parsed(stamps, pc.utf8_rtrim_whitespace(pc.replace_substring(ordered, ",", ".")))
            )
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


def _clocks(stamps: Stamps) -> NDArray[np.int64]:
    """Times of day, and a stopwatch's minutes and seconds."""
    parts = pc.extract_regex(stamps.values, _CLOCK)
    stamps.refuse(nulls(parts))
    given = {name: np.asarray(pc.not_equal(parts.field(name), "")) for name in ("third", "fraction", "half")}
    if not any(each.any() for each in given.values()):
        raise stamps.error(0, "may be hours and minutes, or minutes and seconds. Give")
    first, second, third = (
        np.asarray(pc.ascii_lpad(parts.field(name), 1, "0").cast(pa.int64()))
        for name in ("first", "second", "third")
    )
    fraction = pc.utf8_slice_codeunits(pc.ascii_rpad(parts.field("fraction"), 6, "0"), 0, 6).cast(pa.int64())
    afternoon = np.asarray(pc.equal(pc.ascii_lower(parts.field("half")), "p"))
    hours = np.where(given["half"], first % 12 + 12 * afternoon, first)
    of_day = given["third"] | given["half"]
    stamps.column.notes.append("a clock" if of_day[0] else "minutes and seconds")
    seconds = np.where(of_day, (hours * 60 + second) * 60 + third, first * 60 + second)
    return np.asarray(seconds * 10**6 + np.asarray(fraction))


def _past_midnight(ticks: NDArray[np.int64]) -> NDArray[np.int64]:
    """In either direction, since rows may come newest first."""
    steps = np.diff(ticks, prepend=ticks[0])
    far = (np.abs(steps) > _DAY // 2) & (np.abs(steps) < _DAY)
    longest = max(_DAY // 24, 2 * np.abs(steps[~far]).max())
    days: NDArray[np.int64] = np.cumsum(-np.sign(steps) * (far & (_DAY - np.abs(steps) <= longest)))
    return ticks + days * _DAY


def _from_local(stamps: Stamps, ticks: NDArray[np.int64], zone: str | None) -> Times:
    if not zone:
        return Times(ticks, "us", True, local=True)
    import pandas as pd

    local = pd.DatetimeIndex(ticks.view("datetime64[us]"))
    try:
        both = [
            local.tz_localize(zone, ambiguous=np.full(len(ticks), e), nonexistent="NaT")
            for e in (True, False)
        ]
    except (KeyError, ValueError, OSError) as error:
        raise KnomicError(
            f"--time-zone: there is no zone {zone!r}. Name one such as Europe/Berlin."
        ) from error
    for row in np.flatnonzero(both[0].isna())[:1].tolist():
        raise stamps.log.error(
            row, stamps.column, f"the clocks of {zone} skipped {local[row]}. Is --time-zone the log's own?"
        )
    early, late = np.sort([each.as_unit("us").asi8 for each in both], axis=0)
    stamps.column.notes.append(f"local time in {zone}")
    return Times(np.asarray(np.where(_second_time_round(ticks, early != late), late, early)), "us", True)


def _second_time_round(ticks: NDArray[Any], repeated: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Which of the rows in an hour that repeats come after the clocks went back."""
    steps = np.diff(ticks)
    direction = -1 if (steps < 0).sum() > (steps > 0).sum() else 1
    ticks, repeated, second = ticks[::direction], repeated[::direction], np.zeros(len(ticks), bool)
    starts = runs_of(repeated.astype(int)).start
    for start, stop in zip(starts, [*starts[1:], len(ticks)], strict=True):
        if repeated[start]:
            within = np.diff(ticks[start:stop], prepend=ticks[start])
            if within.min() < -_MINUTE:
                second[start + within.argmin() : stop] = True
            elif not within.any() and stop - start > 1:  # hourly rows
                second[(start + stop) // 2 : stop] = True
            else:
                second[start:stop] = start == 0
    return second[::direction]
