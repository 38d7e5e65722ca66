"""JSON Lines and Parquet, with nested values flattened to dotted names."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from knomic.interfaces.errors import KnomicError
from knomic.traces.arrays import from_decimals, from_extension
from knomic.traces.format import decode_metadata, unit_of
from knomic.traces.logs.log import Log, LogColumn, LogOptions, holds_bytes, listed_rows, read_lines
from knomic.traces.tables import plain_array


def read_json_lines(path: Path, options: LogOptions) -> Log:
    lines = read_lines(path, options.encoding)
    log = Log(str(path), [], np.arange(0))
    objects, skipped = {}, []
    for number, line in enumerate(lines, 1):
        if number in options.skip_row or line.lstrip().startswith(("#", "//")):
            skipped.append(number)
        elif line.strip():
            try:
                objects[number] = _object(line)
            except (ValueError, RecursionError) as error:
                whole = line.endswith("\n") and line.rstrip(", \n").endswith("}")
                if whole or not objects or any(map(str.strip, lines[number:])):
                    raise KnomicError(
                        f"{path}, row {number}: JSON Lines has one whole object on each line ({error}). "
                        f"`--skip-row {number}` leaves the row out."
                    ) from error
                log.losses.append(f"Dropped the last row ({number}), which is cut off.")
    if skipped:
        log.notes.append(f"Skipped {listed_rows(skipped)}.")
    log.rows = np.array(list(objects), np.intp)
    log.columns = columns_of(list(objects.values()))
    return log


def read_arrow(name: str, table: pa.Table, options: LogOptions) -> Log:
    rows = np.setdiff1d(np.arange(1, table.num_rows + 1), options.skip_row)
    log = Log(name, [], rows, metadata=decode_metadata(table.schema.metadata, name))
    for field, chunks in zip(table.schema, table.columns, strict=True):
        if pa.types.is_nested(field.type):
            cells = chunks.to_pylist()
            log.columns += columns_of([dict(_flat(field.name, cells[row - 1])) for row in rows.tolist()])
        else:
            values = _ordinary(chunks.combine_chunks()).take(rows - 1)
            log.columns.append(LogColumn(field.name, values, unit_of(field.metadata)))
    return log


def _ordinary(values: pa.Array) -> pa.Array:
    """As a type that all of Arrow's functions take."""
    values = plain_array(values)
    if pa.types.is_float16(values.type):
        return values.cast(pa.float32())
    if holds_bytes(values):
        with suppress(pa.ArrowInvalid):  # some writers store text so
            return values.cast(pa.string())
    if pa.types.is_decimal(values.type):
        return from_decimals(values)
    return from_extension(values) if isinstance(values.type, pa.BaseExtensionType) else values


def columns_of(rows: Sequence[dict[str, Any]]) -> list[LogColumn]:
    cells: dict[str, list[Any]] = defaultdict(lambda: [None] * len(rows))
    for index, row in enumerate(rows):
        for name, value in row.items():
            if value is not None:
                cells[name][index] = value
    return [_column(name, values) for name, values in cells.items()]


def _column(name: str, values: list[Any]) -> LogColumn:
    kinds = set(map(type, values)) - {type(None)}
    if list in kinds:  # refused later, unless it is ignored
        return LogColumn(
            name, pa.array([None if each is None else [json.dumps(each, default=str)] for each in values])
        )
    if len(kinds) == 1 or kinds == {int, float}:
        try:
            return LogColumn(name, _ordinary(pa.array(values)))
        except (OverflowError, pa.ArrowInvalid):
            pass  # integers too large for Arrow's first choice
    texts = [None if each is None else str(each) for each in values]
    return LogColumn(name, pa.array(texts, pa.string()), typed=False)


def _object(line: str) -> dict[str, Any]:
    parsed = json.loads(line, object_pairs_hook=_distinct)
    if "\\ud" in line.lower():
        json.dumps(parsed, ensure_ascii=False).encode()  # refuses half of a surrogate pair
    if not isinstance(parsed, dict):
        raise ValueError(f"it is a {type(parsed).__name__}")
    return _distinct(pair for key, value in parsed.items() for pair in _flat(key, value))


def _distinct(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    values = {}
    for name, value in pairs:
        if name in values:
            raise ValueError(f"{name!r} occurs twice")
        values[name] = value
    return values


def _flat(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """A list of objects stays whole: its places do not say which object is which."""
    if isinstance(value, list) and value and isinstance(value[0], tuple):  # an Arrow map
        value = {str(key): part for key, part in value}
    if isinstance(value, dict) or (isinstance(value, list) and dict not in map(type, value)):
        for key, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _flat(f"{name}.{key}", part)
    else:
        yield name, value
