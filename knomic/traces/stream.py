"""A recording in progress. Parquet is unreadable without its footer, so rows go first to a stream.

`NAME.parquet.arrows` holds Arrow IPC streams end to end: a new one starts whenever the columns change.
"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from knomic.interfaces.errors import KnomicError
from knomic.support.files import replacing

STREAM_SUFFIX = ".arrows"
_END_OF_STREAM = b"\xff\xff\xff\xff\x00\x00\x00\x00"
_ROW_GROUP_BYTES = 2**25


class RecordingExistsError(KnomicError):
    """The name is taken by a finished, live or interrupted recording."""


def stream_of(path: Path) -> Path:
    return Path(f"{path}{STREAM_SUFFIX}")


class StreamWriter:
    """Creating the stream claims `path` against other recorders."""

    def __init__(self, path: Path) -> None:
        self._path, self.stream = path, stream_of(path)
        self.schema: pa.Schema | None = None
        self._unwritten = b""
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._file = self.stream.open("xb", buffering=0)
        except FileExistsError:
            raise RecordingExistsError(
                f"{path} is being recorded, or was interrupted: its rows are in {self.stream}. "
                "A recording is never overwritten, so choose another name."
            ) from None
        if path.exists():
            self.remove()
            raise RecordingExistsError(
                f"{path} exists. A recording is never overwritten, so choose another name."
            )

    def append(self, batch: pa.RecordBatch) -> None:
        if batch.schema != self.schema:
            self._unwritten += b"" if self.schema is None else _END_OF_STREAM
            self._unwritten += batch.schema.serialize().to_pybytes()
            self.schema = batch.schema
        self._unwritten += batch.serialize().to_pybytes()

    def flush(self) -> None:
        """What a full disk refuses is kept for the next call."""
        while self._unwritten:
            self._unwritten = self._unwritten[self._file.write(self._unwritten) :]

    def convert(self, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
        """Write the rows as Parquet, with `schema`'s metadata."""
        if self._path.exists():
            raise FileExistsError(0, "Another program has made a file of that name")
        write_parquet(self._path, schema, _row_groups(batches, schema))

    def close(self) -> None:
        self._file.close()

    def remove(self) -> None:
        self.close()
        self.stream.unlink(missing_ok=True)


def write_parquet(path: Path, schema: pa.Schema, row_groups: Iterable[pa.Table]) -> None:
    """Write a trace file, whole or not at all, and wait until it is on the disk."""
    texts = [field.name for field in schema if pa.types.is_string(field.type)]
    with replacing(path) as scratch, scratch.open("wb") as file:
        with pq.ParquetWriter(
            file, schema, use_dictionary=texts, write_statistics=False, write_page_checksum=True
        ) as writer:
            for table in row_groups:
                writer.write_table(table)
        file.flush()
        os.fsync(file.fileno())


def read_batches(stream: Path) -> Iterator[pa.RecordBatch]:
    """Every whole batch. The file is only read, so its recorder may be alive."""
    with suppress(FileNotFoundError), pa.OSFile(str(stream)) as file:
        while file.tell() < file.size():
            try:
                yield from pa.ipc.open_stream(file, options=pa.ipc.IpcReadOptions(use_threads=False))
            except (pa.ArrowException, OSError) as error:
                place = file.tell()
                # The last batch may be cut short, and a power cut may leave zeros.
                if place < file.size() and any(file.read()):
                    raise KnomicError(f"{stream} is damaged near byte {place}: {error}") from error


def read_stream(stream: Path) -> pa.Table:
    batches = list(read_batches(stream))
    schema = batches[-1].schema if batches else pa.schema([])
    try:
        for batch in batches:
            batch.validate(full=True)
        columns = pa.Table.from_batches([conformed(batch, schema) for batch in batches], schema).columns
        return pa.Table.from_arrays(columns, schema=schema)
    except (pa.ArrowException, UnicodeError) as error:
        raise KnomicError(f"{stream} is damaged: {error}") from error


def _row_groups(batches: Iterable[pa.RecordBatch], schema: pa.Schema) -> Iterator[pa.Table]:
    group: list[pa.RecordBatch] = []
    size = 0
    for batch in batches:
        if size > _ROW_GROUP_BYTES:
            yield pa.Table.from_batches(group, schema)
            group, size = [], 0
        group.append(conformed(batch, schema))
        size += batch.get_total_buffer_size()
    yield pa.Table.from_batches(group, schema)


def conformed(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """An early batch with the columns of a later one, which only ever adds and widens."""
    if batch.schema == schema:
        return batch
    columns = []
    for place, field in enumerate(schema):
        if place >= batch.num_columns or pa.types.is_null(batch.column(place).type):
            columns.append(pa.nulls(batch.num_rows, field.type))
        elif pa.types.is_list(field.type):  # whose objects may have gained fields
            columns.append(pa.array(batch.column(place).to_pylist(), field.type))
        else:
            column = batch.column(place)
            columns.append(column if column.type == field.type else column.cast(field.type, safe=False))
    return pa.RecordBatch.from_arrays(columns, schema=schema)
