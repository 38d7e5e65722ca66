"""A Trace as an Arrow table, a DataFrame or a notebook summary."""

from collections.abc import Iterable, Sequence
from html import escape
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa

from knomic.interfaces.paths import join_path
from knomic.program.objects import ID
from knomic.traces.format import NO_EXAMPLE_TEXT, annotation, encode_metadata
from knomic.traces.tables import field_in
from knomic.traces.trace import ObjectLists, Series, Trace

if TYPE_CHECKING:
    import pandas as pd

_SHOWN = 200  # rows of a table in a notebook


def to_table(trace: Trace) -> pa.Table:
    lengths = [episode.stop - episode.start for episode in trace.episodes]
    annotations = np.array([*map(annotation, trace.paths), NO_EXAMPLE_TEXT], object)
    columns = {
        "episode": pa.array(np.repeat(np.arange(len(lengths)), lengths)),
        "time": pa.array(trace.time),
        "operator": pa.array(annotations[trace.operator], pa.string()),
    }
    fields = [pa.field(title, array.type) for title, array in columns.items()]
    for series in (*trace.inputs.values(), *trace.actions.values()):
        title = f"{series.column.role}.{series.column.name}"
        columns[title] = _to_array(series)
        fields.append(field_in(series.column.unit, title, columns[title].type))
    for lists in trace.objects.values():
        title = f"{lists.column.role}.{lists.column.name}"
        columns[title] = _to_lists(lists)
        fields.append(pa.field(title, columns[title].type))
    entries = [set(episode.metadata.items()) for episode in trace.episodes]
    shared = dict(sorted(set.intersection(*entries))) if entries else {}
    return pa.table(list(columns.values()), schema=pa.schema(fields, encode_metadata(shared)))


def to_pandas(trace: Trace) -> "pd.DataFrame":
    import pandas as pd

    nullable = {pa.int64(): pd.Int64Dtype(), pa.uint64(): pd.UInt64Dtype(), pa.bool_(): pd.BooleanDtype()}
    return to_table(trace).to_pandas(types_mapper=nullable.get)


def to_html(trace: Trace) -> str:
    episodes = [
        (each.name, each.stop - each.start, f"{trace.time[each.stop - 1] - trace.time[each.start]:g}")
        for each in trace.episodes
    ]
    counts = np.bincount(trace.operator[trace.operator >= 0], minlength=len(trace.paths))
    operators = [
        (join_path(path) or "(none)", count) for path, count in zip(trace.paths, counts, strict=True)
    ]
    fields = (series for lists in trace.objects.values() for series in lists.fields.values())
    columns = [_describe(series) for series in (*trace.inputs.values(), *fields, *trace.actions.values())]
    return (
        f"<p><b>{escape(repr(trace))}</b></p>"
        + _html_table("Episodes", ("episode", "rows", "seconds"), episodes)
        + _html_table("Operators", ("path", "rows"), operators)
        + _html_table("Columns", ("role", "name", "type", "unit", "present", "values"), columns)
    )


def _to_lists(lists: ObjectLists) -> pa.Array:
    arrays = {name: _to_array(series) for name, series in lists.fields.items()}
    fields = [field_in(lists.fields[name].column.unit, name, each.type) for name, each in arrays.items()]
    if not arrays:  # Parquet has no struct without a field
        arrays, fields = {ID: pa.nulls(len(lists.rows))}, [pa.field(ID, pa.null())]
    objects = pa.StructArray.from_arrays(list(arrays.values()), fields=fields)
    return pa.ListArray.from_arrays(pa.array(lists.offsets, pa.int32()), objects)


def _to_array(series: Series) -> pa.Array:
    absent = np.isnan(series.data)
    if not series.labels and series.column.kind == "float":
        return pa.array(series.data, mask=absent)
    whole = pa.array(np.where(absent, 0, series.data).astype(np.int64), mask=absent)
    if not series.labels:
        return whole
    if series.column.kind == "float":
        return pa.array(np.array(series.labels, np.float64)).take(whole)
    unsigned = series.column.kind == "int" and int(series.labels[-1]) >= 2**63
    return pa.array(series.labels, pa.uint64() if unsigned else None).take(whole)


def _describe(series: Series) -> tuple[object, ...]:
    column, present = series.column, series.data[~np.isnan(series.data)]
    if series.labels:
        values = ", ".join(map(str, series.labels[:8])) + (", ..." if len(series.labels) > 8 else "")
    else:
        values = f"{present.min():g} to {present.max():g}" if len(present) else ""
    share = f"{len(present) / max(len(series.data), 1):.0%}"
    return column.role, column.name, column.kind, column.unit, share, values


def _html_table(title: str, header: Sequence[str], rows: Sequence[Iterable[object]]) -> str:
    def line(tag: str, cells: Iterable[object]) -> str:
        return "<tr>" + "".join(f"<{tag}>{escape(str(cell))}</{tag}>" for cell in cells) + "</tr>"

    body = line("th", header) + "".join(line("td", row) for row in rows[:_SHOWN])
    count = f"{len(rows)}" if len(rows) <= _SHOWN else f"the first {_SHOWN} of {len(rows)}"
    return f"<details><summary>{title} ({count})</summary><table>{body}</table></details>"
