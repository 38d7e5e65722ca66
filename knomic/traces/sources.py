"""From what a user passes as traces to tables whose columns load one at a time."""

import glob
import logging
import os
import sys
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from knomic.files import expand_home
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.traces.format import encode_metadata
from knomic.traces.stream import STREAM_SUFFIX, read_batches, read_stream, stream_of
from knomic.traces.trace import Trace

Sources: TypeAlias = Any
"""A path, folder, glob, Arrow table, DataFrame or Trace, or an iterable of them."""
Opened: TypeAlias = tuple[pa.Schema, Callable[[str], pa.ChunkedArray]]

DELIMITED = (".csv", ".tsv")
PARQUET = (".parquet", ".pq")


@dataclass(frozen=True, eq=False)
class Source:
    name: str
    rows: int
    open: Callable[[], AbstractContextManager[Opened]]
    numbers: NDArray[np.intp] | None = None  # of the rows, in messages, where they are not 1, 2, 3...


def find_sources(given: Sources, ignore: Collection[str] = ()) -> list[Source]:
    found: list[Source] = []
    seen: set[Path] = set()
    folders: set[Path] = set()  # of the files that were named one by one
    for number, item in enumerate(_flatten(given), 1):
        if isinstance(item, Source):
            found.append(item)
        elif isinstance(item, Trace):
            found += _episodes_of(item)
        elif isinstance(item, str | os.PathLike):
            if Path(item).is_file():
                folders.add(Path(item).parent.resolve())
            for path in _expand(Path(item)):
                if (real := path.resolve()) not in seen:
                    seen.add(real)
                    found.append(_from_file(path, ignore))
        else:
            found.append(from_table(f"table {number}", _as_table(item, f"table {number}")))
    if not found:
        raise KnomicError("No traces were given.")
    for folder in sorted(folders):
        for stream in sorted(folder.glob(f"*{STREAM_SUFFIX}")):
            path = stream.with_suffix("")
            if seen.isdisjoint((stream, path)) and path.suffix in PARQUET and not path.exists():
                _mention_once(stream)
    return found


@cache
def _mention_once(stream: Path) -> None:
    """A shell's `*.parquet` misses an unfinished recording."""
    logging.getLogger("knomic").warning(
        "Not read: the unfinished recording %s. To include it, name it or its folder.", stream
    )


def _flatten(given: Sources) -> Iterator[Any]:
    single = isinstance(given, str | bytes | Mapping) or hasattr(given, "__arrow_c_stream__")
    if single or not isinstance(given, Iterable):
        yield given
    else:
        for item in given:
            yield from _flatten(item)


def _expand(path: Path) -> list[Path]:
    """The traces that a path stands for. An unfinished recording goes by the name that it would have had."""
    path = expand_home(path)
    if path.is_dir():
        names = {file.name.removesuffix(STREAM_SUFFIX) for file in path.iterdir() if file.is_file()}
        files = [path / name for name in sorted(names) if not name.startswith((".", "~$"))]
        files = [file for file in files if file.suffix.lower() in PARQUET + DELIMITED and _has_begun(file)]
        if not files:
            raise KnomicError(f"The folder {path} holds no Parquet or CSV file.")
        return files
    if path.exists() or stream_of(path).exists():
        return [path]
    matches = {
        Path(match.removesuffix(STREAM_SUFFIX))
        for pattern in (path, stream_of(path))
        for match in glob.glob(str(pattern), recursive=True)  # noqa: PTH207 (Path.glob takes no full path)
    }
    files = [file for match in sorted(matches) if _has_begun(match) for file in _expand(match)]
    if not files:
        near = get_close_matches(path.name, [each.name for each in path.parent.glob("*")], n=1)
        raise KnomicError(f"There is no trace {path}. {suggestion(path.name, near) if near else ''}".strip())
    return files


def _has_begun(path: Path) -> bool:
    """False for a recording that has not yet stored a row."""
    return path.exists() or next(read_batches(stream_of(path)), None) is not None or path.exists()


def _from_file(path: Path, ignore: Collection[str]) -> Source:
    if path.suffix.lower() in DELIMITED:
        from knomic.traces.logs.csv_trace import read_csv_trace

        conversion = read_csv_trace(path, ignore)
        return from_table(str(path), conversion.table, conversion.rows)
    if path.suffix == STREAM_SUFFIX:
        return from_table(str(path), read_stream(path))
    if not path.exists():
        table = read_stream(stream_of(path))
        if not path.exists():  # or else its recorder has just finished
            return from_table(str(stream_of(path)), table)
    with open_parquet(path) as file:
        return Source(
            str(path), file.metadata.num_rows, partial(_parquet_columns, path, file.metadata.num_columns)
        )


@contextmanager
def open_parquet(path: Path, read_dictionary: Iterable[int] | None = None) -> Iterator[pq.ParquetFile]:
    try:
        with pa.OSFile(str(path)) as raw:
            yield pq.ParquetFile(
                raw, pre_buffer=False, page_checksum_verification=True, read_dictionary=read_dictionary
            )
    except (pa.ArrowException, OSError, UnicodeError) as error:
        advice = "" if path.suffix.lower() in PARQUET else " `knomic import` reads other kinds of log."
        raise KnomicError(f"{path} is not a whole Parquet file: {error}{advice}") from error


@contextmanager
def _parquet_columns(path: Path, columns: int) -> Iterator[Opened]:
    with open_parquet(path, read_dictionary=range(columns)) as file:  # which affects only text
        schema = file.schema_arrow
        yield schema, lambda title: file.reader.read_column(schema.get_field_index(title))


def from_table(name: str, table: pa.Table, numbers: NDArray[np.intp] | None = None) -> Source:
    return Source(name, table.num_rows, lambda: nullcontext((table.schema, table.column)), numbers)


def _as_table(item: Any, name: str) -> pa.Table:
    if isinstance(item, pa.Table):
        return item
    try:
        if "pandas" in sys.modules and isinstance(item, sys.modules["pandas"].DataFrame):
            return pa.Table.from_pandas(item, preserve_index=True)  # which may be the time
        return pa.table(item)
    except (pa.ArrowException, TypeError, ValueError) as error:
        raise KnomicError(f"Cannot read {name}, a {type(item).__name__}, as a trace: {error}") from error


def _episodes_of(trace: Trace) -> Iterator[Source]:
    table = trace.to_table()
    for episode in trace.episodes:
        rows = table.slice(episode.start, episode.stop - episode.start)
        yield from_table(episode.name, rows.replace_schema_metadata(encode_metadata(episode.metadata)))
