"""From a log's columns to a table in the trace format."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from knomic.interfaces.errors import KnomicError
from knomic.traces.format import ROLES, encode_metadata
from knomic.traces.logs.cells import CellReader, Typed
from knomic.traces.logs.log import Log, LogColumn, LogOptions, counted, holds_bytes, listed_rows
from knomic.traces.logs.roles import OTHER, assign_roles, trace_title
from knomic.traces.logs.times import Times, read_times
from knomic.traces.names import own_role
from knomic.traces.runs import runs_of
from knomic.traces.timeline import last_stated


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


def convert(log: Log, options: LogOptions, split_episodes: bool) -> Conversion:
    """With `split_episodes`, time that plainly starts again starts an episode. Adds to the log's notes."""
    if not len(log.rows):
        raise KnomicError(f"{log.name} has no rows.")
    for name, unit in options.unit.items():
        for column in log.find("--unit", name):
            column.unit = unit
    roles, cells = assign_roles(log, options), CellReader(log, options)
    for column, role in roles.items():
        if role != OTHER and (pa.types.is_nested(column.values.type) or holds_bytes(column.values)):
            row = column.values.is_valid().index(True).as_py()
            what = "bytes" if holds_bytes(column.values) else "list of objects"
            raise log.error(row, column, f"a trace holds no {what}. Use `--ignore {column.name!r}`.")
    episodes, times = _episodes_and_times(log, roles, cells, options, split_episodes)
    order = np.argsort(episodes.indices.to_numpy(), kind="stable")
    starts = runs_of(episodes.indices.to_numpy()[order]).start
    first = np.repeat(starts, np.diff(starts, append=len(order)))
    seen = done = np.arange(len(order))  # the places, within `order`, of each step's inputs and actions
    if options.state_after:
        done = np.flatnonzero(seen != first)
        seen = done - 1
        log.losses.append(
            "Paired each row's actions with the inputs of the row above. That drops the first actions "
            f"and the last inputs of {counted(len(starts), 'episode')}."
        )
    arrays = {}
    if len(starts) > 1 or "episode" in roles.values():
        arrays[pa.field("episode", episodes.type.value_type)] = episodes.dictionary_decode().take(order[done])
    if times:
        seconds = times._replace(ticks=times.ticks[order]).seconds(first)
        arrays[pa.field("time", pa.float64())] = pa.array(seconds[seen])
    held = {column for name in options.hold_column for column in log.find("--hold-column", name)}
    reports = []
    for column in log.columns:
        role = roles[column]
        title, kind, unit = trace_title(column, role), "", "s" if role == "time" else ""
        if role not in ("time", "episode"):
            typed = _read(log, column, role, cells)
            rows = order
            if column in held or role in ("param", "operator") or (options.hold and role == "sensor"):
                rows = order[last_stated(~typed.blank[order], starts)]
            _note_blanks(column, role, typed.blank, rows)
            values = typed.values.take(rows[seen if role in ("sensor", "param") else done])
            kind = _kind(values)
            unit = column.unit if kind not in ("text", "boolean") else ""
            title += " (again)" * sum(field.name.startswith(title) for field in arrays if role == OTHER)
            arrays[pa.field(title, values.type, metadata={"unit": unit} if unit else None)] = values
        reports.append(
            ColumnReport(
                column.name, "(not learned from)" if role == OTHER else title, kind, unit, column.notes
            )
        )
    table = pa.table(list(arrays.values()), schema=pa.schema(list(arrays), encode_metadata(log.metadata)))
    return Conversion(table, log.rows[order[done]], reports)


def _episodes_and_times(
    log: Log, roles: dict[LogColumn, str], cells: CellReader, options: LogOptions, split_episodes: bool
) -> tuple[pa.DictionaryArray, Times | None]:
    marks = [cells.read(column, "text").values for column, role in roles.items() if role == "episode"]
    labels = (
        pc.fill_null_forward(marks[0]).fill_null("") if marks else pa.array(np.zeros(len(log.rows), np.int64))
    )
    episodes = labels.dictionary_encode()
    clocks = [column for column, role in roles.items() if role == "time"]
    if all(column.values.null_count == len(log.rows) for column in clocks):
        log.notes.append("There is no time column, so time is the row's number. `--time` names one.")
        return episodes, None
    native = any(own_role(column.name)[0] == "sensor" for column in log.columns)
    times = read_times(log, clocks, cells, options, native)
    codes, ticks = episodes.indices.to_numpy(), times.ticks
    backwards = 1 + np.flatnonzero((ticks[1:] < ticks[:-1]) & (codes[1:] == codes[:-1]))
    if not len(backwards):
        return episodes, times
    step = np.median(np.abs(np.diff(ticks)))
    for row in () if options.split_on_restart else backwards.tolist():
        # A stray early time is followed by one that carries on from before.
        restart = (
            ticks[row] < ticks[0] + step
            and row + 1 < len(ticks)
            and ticks[row] < ticks[row + 1] <= ticks[row - 1]
        )
        if marks or not (split_episodes and restart):
            before, after = clocks[-1].values[row - 1 : row + 1].to_pylist()
            raise log.error(
                row,
                clocks[-1],
                f"time runs backwards, from {before} to {after}. If an episode starts wherever it does, use "
                f"`knomic import --split-on-restart`; `--skip-row {log.rows[row]}` leaves the row out.",
            )
    log.notes.append(
        f"Started a new episode where time starts again, at {listed_rows(log.rows[backwards].tolist())}."
    )
    starts = np.diff(codes, prepend=-1) != 0
    starts[backwards] = True
    return pa.array(np.cumsum(starts)).dictionary_encode(), times


def _read(log: Log, column: LogColumn, role: str, cells: CellReader) -> Typed:
    if role == OTHER:
        return Typed(column.values, np.zeros(len(log.rows), bool))
    if role == "operator":
        return cells.read_operators(column)
    return cells.read(column, None if role in ROLES else "number")


def _note_blanks(column: LogColumn, role: str, blank: NDArray[np.bool_], rows: NDArray[np.intp]) -> None:
    left = int(blank[rows].sum())
    if filled := int(blank.sum()) - left:
        column.notes.append(f"{counted(filled, 'blank')} filled from above")
    if left and role == "action":
        column.notes.append(f"{counted(left, 'blank')} read as no command")
    elif left and role in ROLES:
        advice = "; see --hold" if role == "sensor" and not filled else ""
        column.notes.append(f"{counted(left, 'blank')} read as absent{advice}")


def _kind(values: pa.Array) -> str:
    if values.null_count == len(values):
        return "empty"
    tests = {"text": pa.types.is_string, "boolean": pa.types.is_boolean, "integer": pa.types.is_integer}
    return next((kind for kind, test in tests.items() if test(values.type)), "number")
