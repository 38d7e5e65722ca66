"""A CSV file whose columns already have the trace format's names."""

import logging
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from knomic.traces.format import ROLES, no_trace_columns
from knomic.traces.logs.conversion import Conversion, convert_trace
from knomic.traces.logs.formats.delimited import read_delimited
from knomic.traces.logs.options import LogOptions
from knomic.traces.names import near_misses, own_role


def read_csv_trace(path: Path, ignore: Collection[str]) -> Conversion:
    """Inputs and actions named in `ignore` are left as text. Any loss is logged as a warning."""
    log = read_delimited(path, LogOptions())
    titles = [column.name for column in log.columns]
    misses = [title for title in near_misses(titles) if not own_role(title)[0]]
    log.columns = [column for column in log.columns if own_role(column.name)[0] not in ("", "reward")]
    named = [column for column in log.columns if own_role(column.name)[0] in ROLES]
    if not named:
        raise no_trace_columns(log.name)
    unread = [column.name for column in named if own_role(column.name)[1] in ignore]
    conversion = convert_trace(log, LogOptions(text=unread))
    for loss in log.losses:
        logging.getLogger("knomic").warning("%s: %s", path, loss)
    table = conversion.table
    for title in misses:  # kept as names, of which the reader warns
        table = table.append_column(title, pa.nulls(len(table)))
    return replace(conversion, table=table)
