"""A table whose columns load one at a time."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Opened: TypeAlias = tuple[pa.Schema, Callable[[str], pa.ChunkedArray]]


@dataclass(frozen=True, eq=False)
class LazyTable:
    name: str
    rows: int
    open: Callable[[], AbstractContextManager[Opened]]
    numbers: NDArray[np.intp] | None = None  # of the rows, in messages, where they are not 1, 2, 3...

    def row_numbers(self) -> NDArray[np.intp]:
        return np.arange(1, self.rows + 1) if self.numbers is None else self.numbers

    def table(self) -> pa.Table:
        """All the columns. Text is plain strings, however it was stored."""
        with self.open() as (schema, load):
            fields = {field.name: field for field in schema}
            columns = [plain_column(load(title)) for title in fields]
        typed = [field.with_type(column.type) for field, column in zip(fields.values(), columns, strict=True)]
        return pa.table(columns, schema=pa.schema(typed, schema.metadata))


def from_table(name: str, table: pa.Table, numbers: NDArray[np.intp] | None = None) -> LazyTable:
    return LazyTable(name, table.num_rows, lambda: nullcontext((table.schema, table.column)), numbers)


def field_in(unit: str | None, name: str, kind: pa.DataType) -> pa.Field:
    return pa.field(name, kind, metadata={"unit": unit} if unit else None)


def plain_column(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pa.chunked_array([plain_array(chunk) for chunk in column.chunks]) if column.num_chunks else column


def plain_array(array: pa.Array) -> pa.Array:
    """With no dictionary, view or 64-bit offsets, which few of Arrow's functions take."""
    kind, types = array.type, pa.types
    if types.is_dictionary(kind):
        return plain_array(array.dictionary).take(array.indices)
    if types.is_large_string(kind) or types.is_string_view(kind):
        return pa.array(array.to_pylist(), pa.string())
    if types.is_binary_view(kind):
        return pa.array(array.to_pylist(), pa.binary())
    return pa.array(array.to_pylist()) if "_view" in str(kind) else array  # within a list or a struct
