"""From the shapes that logs have to tables with a column for each quantity."""

from dataclasses import replace
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knomic.traces.logs.conventions import TIME, called
from knomic.traces.logs.embedded import unpacked
from knomic.traces.logs.log import Log, LogColumn, nulls
from knomic.traces.logs.nested import by_place
from knomic.traces.logs.options import LogOptions
from knomic.traces.logs.pivoting import pivoted
from knomic.traces.names import loose, own_role


def reshaped(log: Log, options: LogOptions) -> Log:
    """One table, or topics that have yet to be joined."""
    tables = [part for table in log.tables for part in _side_by_side(table, options)]
    for table in tables:
        _merge_repeats(table)
    tables = [part for table in tables for part in pivoted(table, options, log)]
    for table in tables:
        as_text = {column for name in options.columns("text", "ignore") for column in table.matches(name)}
        as_text |= {each for name in options.columns("operator", "episode") for each in table.matches(name)}
        table.columns = [
            part
            for column in table.columns
            for part in ([column] if column in as_text else _parts(table, column, options))
        ]
    if tables == [log]:
        return log
    for table in tables:
        for column in table.columns:
            if not f"{column.name}.".startswith(f"{table.topic}."):
                column.alias = f"{table.topic}.{column.name}"
    return Log.of_topics(log.name, tables, notes=log.notes, losses=log.losses, metadata=log.metadata)


def _parts(log: Log, column: LogColumn, options: LogOptions) -> list[LogColumn]:
    role = own_role(column.name)[0]
    if role in ("operator", "episode") or (role and column.typed and pa.types.is_string(column.values.type)):
        return [column]  # a trace's own text stays text
    stem = f"{loose(column.name)}."
    commands = [f"{loose(name).removeprefix('/')}." for name in options.action]
    commanded = role == "action" or any(each.startswith(stem) or stem.startswith(each) for each in commands)
    parts: list[LogColumn] = []
    for part in unpacked(log, column):
        if commanded and pa.types.is_list(part.values.type):  # only an input may be a list of objects
            parts += by_place(pa.field(part.name, part.values.type), part.values)
        else:
            parts.append(part)
    return parts


def _side_by_side(log: Log, options: LogOptions) -> list[Log]:
    """The tables of a log such as `time,level,time,flow`, in which each tag has times of its own."""
    names = set(map(loose, options.time))
    clocks = [each for each in log.columns if loose(each.name) in names] or called(TIME, log.columns)
    clocks = [each for each in clocks if each.name == clocks[0].name]
    if all(each.values.equals(clocks[0].values) for each in clocks) or clocks[0] is not log.columns[0]:
        return [log]
    starts, tables = [log.columns.index(each) for each in clocks], []
    for start, stop in zip(starts, [*starts[1:], len(log.columns)], strict=True):
        columns = log.columns[start:stop]
        table = replace(log, columns=columns, notes=[], losses=[], topic=columns[-1].name, by_exception=True)
        table.take(np.flatnonzero(~nulls(columns[0].values)))
        tables += [table] * bool(len(table.rows) and columns[1:])
    log.notes.append(
        f"Took each of the {len(clocks)} columns {clocks[0].name!r} for the time of those after it."
    )
    return tables or [log]


def _merge_repeats(log: Log) -> None:
    """A column that is repeated whole is read once. One with other values gets a number."""
    groups: dict[str, list[LogColumn]] = {}
    for column in log.columns:
        groups.setdefault(normalize("NFC", column.name), []).append(column)
    for name, (first, *others) in list(groups.items()):
        kept = [first]
        for column in others if name else ():
            twice = f"{first.name!r} is there twice" + ", in two Unicode forms" * (column.name != first.name)
            if any(column.values.equals(each.values) and column.unit == each.unit for each in kept):
                log.columns.remove(column)
                log.notes.append(f"The column {twice}, with the same values. Kept one.")
            elif column.name != first.name and _complement(first.values, column.values):
                first.values = pc.coalesce(first.values, column.values)
                log.columns.remove(column)
                log.notes.append(f"The column {twice}, each on rows of its own. Made them one.")
            else:
                kept.append(column)
                numbered = (f"{name}_{number}" for number in range(2, len(log.columns) + 2))
                column.name = next(each for each in numbered if each not in groups)
                groups[column.name] = [column]
                log.losses.append(
                    f"The column {twice}, with other values. Called the later one {column.name!r}."
                )


def _complement(first: pa.Array, second: pa.Array) -> bool:
    return first.type == second.type and bool((nulls(first) | nulls(second)).all())
