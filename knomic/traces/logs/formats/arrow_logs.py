"""Parquet, Feather and Arrow streams."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pyarrow as pa

from knomic.interfaces.errors import KnomicError
from knomic.traces.format import decode_metadata
from knomic.traces.implied import implied_columns, typed_partitions
from knomic.traces.logs.log import Log, release_memory
from knomic.traces.logs.nested import flattened
from knomic.traces.logs.options import LogOptions
from knomic.traces.parts import concatenated
from knomic.traces.sources import open_parquet
from knomic.traces.stream import read_stream


def read_parquet(name: str, files: Sequence[Path], options: LogOptions) -> Log:
    """One file, or the parts of a data set."""
    tables = list(_parquet_tables(files))
    return from_tables(name, tables if len(tables) == 1 else [concatenated(name, tables)], options)


def read_feather(path: Path, options: LogOptions) -> Log:
    import pyarrow.feather

    try:
        tables = [pyarrow.feather.read_table(path)]
        tables[0].validate(full=True)
    except (pa.ArrowException, OSError, UnicodeError) as error:
        raise KnomicError(f"{path} is not a whole Feather file: {error}") from error
    return from_tables(str(path), [_with_implied(path, tables.pop(), {})], options)


def read_arrow_stream(path: Path, options: LogOptions) -> Log:
    return from_tables(str(path), [read_stream(path)], options)


def from_tables(name: str, tables: list[pa.Table], options: LogOptions) -> Log:
    """Takes the one table out of the list, so that each column's memory is free once it has been read."""
    schema, rows, columns = tables[0].schema, tables[0].num_rows, tables.pop().columns
    log = Log.of(name, [], rows, metadata=decode_metadata(schema.metadata, name))
    for field in schema:
        chunks = columns.pop(0)
        log.columns += flattened(
            field, chunks.chunk(0) if chunks.num_chunks == 1 else chunks.combine_chunks()
        )
        release_memory(chunks)
    if options.skip_row:
        log.take(np.flatnonzero(~np.isin(log.rows, options.skip_row)))
    return log


def _parquet_tables(paths: Sequence[Path]) -> Iterator[pa.Table]:
    for path, partition in zip(paths, typed_partitions(paths), strict=True):
        with open_parquet(path) as file:
            table = file.read()
            table.validate(full=True)
        yield _with_implied(path, table, partition)


def _with_implied(path: Path, table: pa.Table, partition: dict[str, pa.Scalar]) -> pa.Table:
    """With its pandas index and its partition values as columns."""
    for title, column in implied_columns(str(path), table.schema, table.num_rows, partition).items():
        table = table.append_column(title, column)
    return table
