"""From what a user passes as traces to tables whose columns load one at a time."""

import glob
import logging
import os
import sys
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq

from knomic.interfaces.errors import KnomicError, suggestion
from knomic.support.files import expand_home
from knomic.traces.format import encode_metadata
from knomic.traces.implied import completed, is_partition, typed_partitions
from knomic.traces.parts import dataset_of, may_be_parts, whole_episodes
from knomic.traces.stream import STREAM_SUFFIX, read_batches, read_stream, stream_of
from knomic.traces.tables import LazyTable, Opened, from_table
from knomic.traces.trace import Trace

Sources: TypeAlias = Any
"""A path, folder, glob, Arrow table, DataFrame or Trace, or an iterable of them."""

DELIMITED = (".csv", ".tsv")
PARQUET = (".parquet", ".pq")
_DATASET_MARKERS = ("_SUCCESS", "_metadata", "_common_metadata")


def find_sources(given: Sources, ignore: Collection[str] = ()) -> list[LazyTable]:
    found: list[LazyTable] = []
    seen: set[Path] = set()
    datasets: dict[Path, list[Path]] = defaultdict(list)
    others: dict[Path, dict[Path, LazyTable]] = defaultdict(dict)  # by their folder
    folders: set[Path] = set()  # of the files that were named one by one
    for number, item in enumerate(_flatten(given), 1):
        if isinstance(item, LazyTable):
            found.append(item)
        elif isinstance(item, Trace):
            found += _episodes_of(item)
        elif isinstance(item, str | os.PathLike):
            if Path(item).is_file():
                folders.add(Path(item).parent.resolve())
            for path in _expand(Path(item)):
                if (real := path.resolve()) in seen:
                    continue
                seen.add(real)
                if dataset := dataset_of(path):
                    datasets[dataset].append(path)
                else:
                    others[real.parent][path] = completed(_from_file(path, ignore))
        else:
            found.append(completed(from_table(f"table {number}", _as_table(item, f"table {number}"))))
    for siblings in others.values():
        found += whole_episodes(siblings) if may_be_parts(siblings) else siblings.values()
    for files in datasets.values():
        found += whole_episodes(_parts(files, ignore))
    if not found:
        raise KnomicError("No traces were given.")
    for folder in sorted(folders):
        for stream in sorted(folder.glob(f"*{STREAM_SUFFIX}")):
            path = stream.with_suffix("")
            if seen.isdisjoint((stream, path)) and path.suffix in PARQUET and not path.exists():
                _mention_once(stream)
    return found


def _parts(files: Sequence[Path], ignore: Collection[str]) -> dict[Path, LazyTable]:
    partitions = zip(files, typed_partitions(files), strict=True)
    return {file: completed(_from_file(file, ignore), partition) for file, partition in partitions}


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
        if not (files := files_in(path)):
            raise KnomicError(f"The folder {path} holds no Parquet or CSV file.")
        return files
    if path.exists() or stream_of(path).exists():
        return [path]
    matches = {
        Path(match.removesuffix(STREAM_SUFFIX))
        for pattern in (path, stream_of(path))
        for match in glob.glob(str(pattern), recursive=True)  # noqa: PTH207 (Path.glob takes no full path)
    }
    markers = {match for match in matches if match.name in _DATASET_MARKERS}
    files = [file for match in sorted(matches - markers) if _has_begun(match) for file in _expand(match)]
    if not files:
        near = get_close_matches(path.name, [each.name for each in path.parent.glob("*")], n=1)
        raise KnomicError(f"There is no trace {path}. {suggestion(path.name, near) if near else ''}".strip())
    return files


def files_in(folder: Path) -> list[Path]:
    """The traces of a folder, and of its subfolders that are named `COLUMN=VALUE`."""
    entries = sorted(each for each in folder.iterdir() if not each.name.startswith((".", "~$")))
    files = sorted({folder / each.name.removesuffix(STREAM_SUFFIX) for each in entries if each.is_file()})
    files = [file for file in files if file.suffix.lower() in PARQUET + DELIMITED and _has_begun(file)]
    return files + [
        file for each in entries if is_partition(each) and each.is_dir() for file in files_in(each)
    ]


def _has_begun(path: Path) -> bool:
    """False for a recording that has not yet stored a row."""
    return path.exists() or next(read_batches(stream_of(path)), None) is not None or path.exists()


def _from_file(path: Path, ignore: Collection[str]) -> LazyTable:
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
        flat = [place for place, column in enumerate(file.reader.column_paths) if len(column) == 1]
        return LazyTable(str(path), file.metadata.num_rows, partial(_parquet_columns, path, flat))


@contextmanager
def open_parquet(path: Path, read_dictionary: Iterable[int] | None = None) -> Iterator[pq.ParquetFile]:
    try:
        with pa.OSFile(str(path)) as raw:
            yield pq.ParquetFile(
                raw, pre_buffer=False, page_checksum_verification=True, read_dictionary=read_dictionary
            )
    except MemoryError:
        raise  # Arrow's own is an ArrowException too
    except (pa.ArrowException, OSError, UnicodeError) as error:
        advice = "" if path.suffix.lower() in PARQUET else " `knomic import` reads other kinds of log."
        raise KnomicError(f"{path} is not a whole Parquet file: {error}{advice}") from error


@contextmanager
def _parquet_columns(path: Path, flat: Sequence[int]) -> Iterator[Opened]:
    with open_parquet(path, read_dictionary=flat) as file:  # which affects only text
        schema = file.schema_arrow
        yield schema, lambda title: file.reader.read_column(schema.get_field_index(title))


def _as_table(item: Any, name: str) -> pa.Table:
    if isinstance(item, pa.Table):
        return item
    try:
        if "pandas" in sys.modules and isinstance(item, sys.modules["pandas"].DataFrame):
            return pa.Table.from_pandas(item, preserve_index=True)  # which may be the time
        return pa.table(item)
    except (pa.ArrowNotImplementedError, TypeError, ValueError) as error:
        raise KnomicError(f"Cannot read {name}, a {type(item).__name__}, as a trace: {error}") from error


def _episodes_of(trace: Trace) -> Iterator[LazyTable]:
    table = trace.to_table()
    for episode in trace.episodes:
        rows = table.slice(episode.start, episode.stop - episode.start)
        yield from_table(episode.name, rows.replace_schema_metadata(encode_metadata(episode.metadata)))
