"""Finding a log's time, and checking that it moves."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa

from knomic.interfaces.errors import KnomicError
from knomic.traces.format import time_unit
from knomic.traces.logs.cells import CellReader
from knomic.traces.logs.conventions import CLOCK, DATE, DATE_CELL, TIME, begins_with, called, fits
from knomic.traces.logs.log import Log, LogColumn, listed_names
from knomic.traces.logs.options import LogOptions
from knomic.traces.logs.times import fraction_unit, read_times
from knomic.traces.names import own_role

_STEADY = 0.8  # the share of its steps on which a column has to rise, to be taken for the time unasked


def find_times(
    log: Log, stated: Sequence[LogColumn], cells: CellReader, options: LogOptions, needed: bool
) -> None:
    """Set `log.times`, from the `stated` columns or else from those with a usual name."""
    free = [each for each in log.columns if not each.named]
    if not stated and not log.times:
        stated = [each for each in free if own_role(each.name)[0] == "time"][:1]
        stated = [*_date_beside(log, stated), *stated]
    if any(each.values.null_count < len(log.rows) for each in stated):
        log.times = read_times(log, stated, cells, options)
    elif not log.times:
        stated = _guess(log, free, cells, options, needed)
    for column in stated:
        column.role = "time"
    if log.times and len(log.rows) > 2 and not log.by_exception and not np.ptp(log.times.ticks) and stated:
        frozen = f"the time in {listed_names(each.name for each in stated)} never moves"
        if needed:
            raise KnomicError(f"{log.name}: {frozen}, so it cannot order the rows. Name another with --time.")
        log.losses.append(f"Took the row's number for the time, since {frozen}. `--time` names another.")
        log.times = None
    elif not log.times and needed:
        raise KnomicError(
            f"{log.name} has no time, by which to join it. Name its column with --time. "
            f"The columns are {listed_names((each.name for each in log.columns), 20)}."
        )
    elif not log.times:
        log.notes.append("There is no time column, so time is the row's number. `--time` names one.")


def lend_unit(table: Log, log: Log) -> None:
    """A slow topic's steps do not show the unit of its time, so it takes that of a column of its name."""
    clocks = table.having("time")
    if table.topic and table.times and len(clocks) == 1 and not (table.times.absolute or clocks[0].unit):
        for column in log.columns:
            if column.name == clocks[0].name and not column.unit:
                column.unit = table.times.unit


def _guess(
    log: Log, free: list[LogColumn], cells: CellReader, options: LogOptions, needed: bool
) -> Sequence[LogColumn]:
    for columns in _candidates(log, free):
        names = listed_names(each.name for each in columns)
        before = [(each.read_as, list(each.notes)) for each in columns]
        try:
            times = read_times(log, columns, cells, options)
        except KnomicError as error:
            if needed or options.time_unit or options.time_format:
                raise
            log.losses.append(f"{names} may be the time, which `--time` would say. {error}")
        else:
            steps = np.sign(np.diff(times.ticks))
            rising = (steps > 0).sum() / max(np.count_nonzero(steps), 1)
            # A mere `t` or `time_ms` may be a temperature, a delay or a countdown.
            dated = times.absolute or "stamp" in columns[0].name.lower()
            usual = len(columns) > 1 or bool(called(TIME, columns, log.topic))
            moves = usual or needed or 2 * np.count_nonzero(steps) > len(steps)  # unlike a deadline
            ordered = rising >= _STEADY or (dated and (usual or rising <= 1 - _STEADY))
            if (steps.any() and moves and ordered) or (needed and (steps.any() or len(log.rows) < 3)):
                log.times = times
                log.notes.append(f"Took {names} for the time. `--time` names another.")
                return columns
        for column, (read_as, notes) in zip(columns, before, strict=True):
            column.read_as, column.notes = read_as, notes
    return ()


def _candidates(log: Log, free: list[LogColumn]) -> Iterator[list[LogColumn]]:
    free = [each for each in free if each.values.null_count < len(log.rows)]
    pairs = []
    for column in free:
        stem, word = re.fullmatch(r"(.*?)([^\W_]*)", column.name, re.DOTALL).groups()  # type: ignore[union-attr]
        if time_unit(word) == "s" and (not stem or re.search("stamp|time|^tv", stem, re.IGNORECASE)):
            parts = [
                e
                for e in free
                if e.name.startswith(stem) and e.name[len(stem) :].isalpha() and fraction_unit(e)
            ]
            pairs += [[column, parts[0]]] if parts else []
    yield from pairs
    for column in called(TIME, free, log.topic):
        if column.name != "T":
            yield [*_date_beside(log, [column]), column]
    yield from ([each] for each in called(DATE, free))
    named = [*called(TIME, free, log.topic), *called(DATE, free), *chain.from_iterable(pairs)]
    yield from (
        [each] for each in free if each not in named and (fits(CLOCK, each.name) or _holds_dates(each))
    )
    for place, column in enumerate(free):  # a time of day by any name, with the date on its left
        if column not in named and begins_with(r"\d\d?:\d\d:\d\d([.,]\d+)?\s*([AaPp][Mm])?", column):
            yield [*(each for each in free[:place][-1:] if begins_with(DATE_CELL, each)), column]


def _holds_dates(column: LogColumn) -> bool:
    return pa.types.is_timestamp(column.values.type) or begins_with(rf"{DATE_CELL}[ T]\d\d?:\d\d.*", column)


def _date_beside(log: Log, clocks: Sequence[LogColumn]) -> list[LogColumn]:
    """The column of dates that goes with one of times of day."""
    if not clocks or not re.fullmatch(
        r"\d\d?:\d\d[\d:.,]*\s*([AaPp][Mm])?", str(clocks[0].values[0].as_py())
    ):
        return []
    return [each for each in called(DATE, log.columns) if not each.named and each.values[0].is_valid][:1]
