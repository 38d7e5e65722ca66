"""From a log's columns to a table in the trace format."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from knomic.interfaces.errors import KnomicError
from knomic.traces.format import ROLES, encode_metadata
from knomic.traces.logs.cells import CellReader
from knomic.traces.logs.clocks import find_times, lend_unit
from knomic.traces.logs.episodes import label_episodes, split_at_flags
from knomic.traces.logs.holding import fill_blanks, thin
from knomic.traces.logs.joining import join
from knomic.traces.logs.listing import no_commands
from knomic.traces.logs.log import OTHER, SPARE, Log, LogColumn, counted, listed_names
from knomic.traces.logs.options import LogOptions
from knomic.traces.logs.remarks import remark_on_columns, screen_sensors
from knomic.traces.logs.roles import assign_roles, check_titles, trace_title
from knomic.traces.logs.shapes import reshaped
from knomic.traces.logs.sorting import check_order, group_episodes, put_in_order, split_at_gaps
from knomic.traces.logs.times import read_times

_TIMELINE = ("time", "episode", "part")


class ColumnReport(NamedTuple):
    column: str
    becomes: str
    kind: str
    unit: str
    notes: list[str]


@dataclass(frozen=True)
class Conversion:
    table: pa.Table
    rows: NDArray[np.intp]  # the log's number for each row
    columns: list[ColumnReport]
    notes: list[str]


def convert_trace(log: Log, options: LogOptions) -> Conversion:
    """For a table that says itself what its columns are. Nothing is guessed, and no row is put elsewhere."""
    assign_roles(log, options)
    check_titles(log)
    cells, clocks = CellReader(log, options), log.having("time")
    if len(clocks) > 1 or len(log.having("episode")) > 1:
        raise KnomicError(f"{log.name} has several columns of times or of episodes. Rename all but one.")
    if clocks and clocks[0].values.null_count < len(log.rows):
        log.times = read_times(log, clocks, cells, options)
    label_episodes(log, cells, importing=False)
    _read_cells(log, cells)
    group_episodes(log)
    check_order(log)
    fill_blanks(log, options)
    return _finished(log, list(log.columns))


def convert_log(log: Log, options: LogOptions) -> Conversion:
    if not all(len(table.rows) for table in log.tables):
        raise KnomicError(f"{log.name} has no rows.")
    log = reshaped(log, options)
    assign_roles(log, options)
    if not log.having("action"):
        raise no_commands(log)
    aside = []
    for table in sorted(log.tables, key=lambda each: -len(each.rows)):
        if table.having(*ROLES, "operator", "reward", OTHER):
            aside += _arrange(table, options)
            lend_unit(table, log)
    check_titles(log)
    if aside:
        log.losses.append(
            f"Left {listed_names(each.name for each in aside)} out of the sensors, as the wrong thing to "
            f"learn from. `--sensor '*' --sensor {aside[0].name!r}` takes one back."
        )
    reported = [each for each in log.columns if each.role != SPARE or each in aside]
    if log.topics:
        for table in log.topics:
            log.notes += [f"{table.name}: {note}" for note in table.notes]
            log.losses += [f"{table.name}: {note}" for note in table.losses]
        join(log, options)
    log.columns = [each for each in log.columns if each.role not in _TIMELINE]
    split_at_gaps(log, options)
    if options.state_after:
        _pair_with_row_above(log)
    if options.rate:
        thin(log, options.rate)
    remark_on_columns(log)
    return _finished(log, reported)


def _arrange(log: Log, options: LogOptions) -> list[LogColumn]:
    """Read one table's cells, and order its rows. Returns the columns that are no sensors after all."""
    cells = CellReader(log, options)
    stated = [each for each in log.having("time") if each.named or each.name.lower() != "time"]
    find_times(log, stated, cells, options, needed=bool(log.topic))
    label_episodes(log, cells, importing=True)
    group_episodes(log)
    put_in_order(log, options)
    split_at_flags(log)
    _read_cells(log, cells)
    aside = screen_sensors(log)
    fill_blanks(log, options)
    return aside


def _read_cells(log: Log, cells: CellReader) -> None:
    for column in log.having(*ROLES, "operator", "reward"):
        if not (pa.types.is_list(column.values.type) and column.role in ("sensor", "param")):
            log.check_plain(column, "a trace" if column.role in ("sensor", "param") else f"the {column.role}")
        cells.settle(column)


def _pair_with_row_above(log: Log) -> None:
    done, episodes = np.flatnonzero(np.arange(len(log.rows)) != log.first), len(log.starts)
    inputs = log.having("sensor", "param")
    for column in inputs:
        column.take(np.maximum(np.arange(len(log.rows)) - 1, 0))
    log.times = log.times and log.times._replace(ticks=np.roll(log.times.ticks, 1))
    if not len(done):
        raise KnomicError(f"{log.name}: --state-after needs an episode of more than one row.")
    log.take(done)
    log.losses.append(
        "Paired each row's actions with the inputs of the row above. That drops the first actions "
        f"and the last inputs of {counted(episodes, 'episode')}."
    )


def _finished(log: Log, reported: list[LogColumn]) -> Conversion:
    fields: dict[str, pa.Field] = {}
    arrays = []

    def add(title: str, values: pa.Array, unit: str = "") -> None:
        while title in fields:
            title += " (again)"
        fields[title] = pa.field(title, values.type, metadata={"unit": unit} if unit else None)
        arrays.append(values)

    if log.episodes is not None:
        add("episode", log.episodes.dictionary_decode())
    if log.times:
        add("time", pa.array(log.times.seconds(log.first)))
    for column in log.columns:
        if column.role not in _TIMELINE:
            add(trace_title(column), column.values, _unit(column))
    table = pa.table(arrays, schema=pa.schema(fields.values(), encode_metadata(log.metadata)))
    return Conversion(table, log.rows, list(map(_report, reported)), log.notes + log.losses)


def _report(column: LogColumn) -> ColumnReport:
    if column.role in _TIMELINE:
        timed = column.role == "time"
        return ColumnReport(column.name, "time" if timed else "episode", "", "s" * timed, column.notes)
    becomes = "(not learned from)" if column.role in (OTHER, SPARE) else trace_title(column)
    return ColumnReport(column.name, becomes, _kind(column.values), _unit(column), column.notes)


def _unit(column: LogColumn) -> str:
    return column.unit if _kind(column.values) not in ("text", "boolean", "objects") else ""


def _kind(values: pa.Array) -> str:
    if values.null_count == len(values):
        return "empty"
    types = pa.types
    tests = {
        "text": types.is_string,
        "boolean": types.is_boolean,
        "integer": types.is_integer,
        "objects": types.is_list,
    }
    return next((kind for kind, test in tests.items() if test(values.type)), "number")
