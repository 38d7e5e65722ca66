"""Columns that a table keeps outside its rows: a pandas index, and the values in Hive folders' names."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from knomic.interfaces.errors import KnomicError
from knomic.traces.format import IMPORTED_FROM, decode_metadata
from knomic.traces.names import own_role, respellings
from knomic.traces.tables import LazyTable, Opened

_NULLS = ("__HIVE_DEFAULT_PARTITION__", "NULL")
_UNNAMED = re.compile(r"__index_level_\d+__")
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,18})")
_NUMBER = re.compile(r"-?((0|[1-9][0-9]*)(\.[0-9]+)?(e[-+]?[0-9]+)?|inf|nan)", re.IGNORECASE)


def is_partition(folder: Path) -> bool:
    return "=" in folder.name[1:]


def partition_folders(file: Path) -> list[Path]:
    """The folders named `COLUMN=VALUE` that lie directly above a file, outermost first."""
    return list(takewhile(is_partition, file.absolute().parents))[::-1]


def partition_of(file: Path) -> dict[str, str]:
    pairs = (folder.name.split("=", 1) for folder in partition_folders(file))
    return {unquote(title): unquote(text) for title, text in pairs}


def completed(source: LazyTable, partition: Mapping[str, pa.Scalar] | None = None) -> LazyTable:
    """With its index and its `partition` as columns, and the format's own spelling of their titles."""

    @contextmanager
    def opened() -> Iterator[Opened]:
        with source.open() as (schema, load):
            added = implied_columns(source.name, schema, source.rows, partition or {})
            fields = [*schema, *(pa.field(title, column.type) for title, column in added.items())]
            imported = IMPORTED_FROM in decode_metadata(schema.metadata, source.name)  # and so in order
            titles = {} if imported else respellings([field.name for field in fields if _fits_role(field)])
            if "time" not in (*schema.names, *added, *titles.values()):
                titles |= dict.fromkeys(_time_index(schema)[:1], "time")
            metadata = dict(schema.metadata or {})
            if titles:
                metadata.pop(b"pandas", None)  # which has the stored titles
            stored = {new: old for old, new in titles.items()}

            def column(title: str) -> pa.ChunkedArray:
                title = stored.get(title, title)
                return pa.chunked_array([added[title]]) if title in added else load(title)

            fields = [field.with_name(titles.get(field.name, field.name)) for field in fields]
            yield pa.schema(fields, metadata), column

    return replace(source, open=opened)


def _fits_role(field: pa.Field) -> bool:
    """A `Time` of text or an `Operator` of numbers is some other column."""
    kind, types = getattr(field.type, "value_type", field.type), pa.types
    numeric = types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind)
    fits: dict[str, bool] = {"time": numeric or types.is_temporal(kind), "operator": not numeric}
    return fits.get(own_role(field.name)[0], True)


def implied_columns(
    source: str, schema: pa.Schema, rows: int, partition: Mapping[str, pa.Scalar]
) -> dict[str, pa.Array]:
    """pandas stores an evenly spaced index as its start, stop and step alone."""
    columns = {}
    for title, steps in _ranges(schema):
        if title is None or title in (*schema.names, *partition):
            continue
        if len(steps) == rows:
            columns[title] = pa.array(np.arange(steps.start, steps.stop, steps.step))
        elif own_role(title)[0]:
            raise KnomicError(
                f"{source} has lost its pandas index {title!r}, which was for {len(steps):,} rows and not "
                f"{rows:,}. Call reset_index() before you write or split the table."
            )
    stored = {*schema.names, *respellings(schema.names).values()}
    for title, value in partition.items():
        if title not in stored:
            columns[title] = pa.repeat(_as_written(value, title, schema), rows)
    return columns


def unread_index(schema: pa.Schema) -> str | None:
    """Words for a pandas index that may be the time, in a table that has none."""
    if "time" in schema.names:
        return None
    titles = [title for title in _stored_index(schema) if not _UNNAMED.fullmatch(title)]
    titles += [title for title, _ in _ranges(schema) if title]
    if others := [title for title in titles if not own_role(title)[0]]:
        return f"the pandas index {others[0]!r}"
    fractional = any(pa.types.is_floating(schema.field(title).type) for title in _stored_index(schema))
    stepped = any(steps.step > 1 for _, steps in _ranges(schema))
    return "the unnamed pandas index" if (fractional or stepped) and not titles else None


def typed_partitions(files: Sequence[Path]) -> list[dict[str, pa.Scalar]]:
    """Each file's partition values. A column takes the narrowest type that fits it in all the files."""
    texts = [partition_of(file) for file in files]
    titles = dict.fromkeys(title for each in texts for title in each)
    columns = {title: _typed([each.get(title) for each in texts]) for title in titles}
    return [{title: columns[title][place] for title in each} for place, each in enumerate(texts)]


def _typed(cells: Sequence[str | None]) -> pa.Array:
    cells = [None if cell in _NULLS else cell for cell in cells]
    stated = [cell for cell in cells if cell is not None]
    texts = pa.array(cells, pa.string())
    with suppress(ValueError):
        if all(cell.lower() in ("true", "false") for cell in stated):
            return pa.array([cell and cell.lower() == "true" for cell in cells], pa.bool_())
        if all(map(_INTEGER.fullmatch, stated)):
            return texts.cast(pa.int64())
        if all(map(_NUMBER.fullmatch, stated)):
            return texts.cast(pa.float64())
        if all(re.match(r"\d{4}-\d\d-\d\d[ T]\d\d:", cell) for cell in stated):
            return pa.array([cell and datetime.fromisoformat(cell) for cell in cells])
    return texts


def _as_written(value: pa.Scalar, title: str, schema: pa.Schema) -> pa.Scalar:
    """A folder's name does not tell 5 from 5.0 or "5", but pandas notes the type."""
    for column in _pandas_entries(schema, "columns"):
        if isinstance(column, dict) and column.get("name") == title and pa.types.is_integer(value.type):
            kind = str(column.get("pandas_type"))
            if kind.startswith(("float", "unicode", "object")):
                return value.cast(pa.float64() if kind.startswith("float") else pa.string(), safe=False)
    return value


def _pandas_entries(schema: pa.Schema, key: str) -> list[Any]:
    try:
        return list(json.loads((schema.metadata or {}).get(b"pandas", b"{}")).get(key, ()))
    except (ValueError, TypeError, AttributeError, RecursionError):
        return []


def _ranges(schema: pa.Schema) -> Iterator[tuple[str | None, range]]:
    for index in _pandas_entries(schema, "index_columns"):
        with suppress(KeyError, TypeError, ValueError):
            title = index["name"]
            yield None if title is None else str(title), range(index["start"], index["stop"], index["step"])


def _stored_index(schema: pa.Schema) -> list[str]:
    return [title for title in _pandas_entries(schema, "index_columns") if schema.names.count(title) == 1]


def _time_index(schema: pa.Schema) -> list[str]:
    others = (title for title in _stored_index(schema) if not own_role(title)[0])
    return [title for title in others if pa.types.is_temporal(schema.field(title).type)]
