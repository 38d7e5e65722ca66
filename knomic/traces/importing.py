"""Turning another program's log into a trace file."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from knomic.interfaces.errors import KnomicError
from knomic.support.files import expand_home
from knomic.traces.format import ANNOTATED_FROM, IMPORTED_FROM, decode_metadata
from knomic.traces.implied import implied_columns, typed_partitions
from knomic.traces.logs.conversion import ColumnReport, convert
from knomic.traces.logs.delimited import read_delimited
from knomic.traces.logs.log import Log, LogOptions
from knomic.traces.logs.minari_dataset import find_dataset, read_minari
from knomic.traces.logs.structured import read_arrow, read_json_lines
from knomic.traces.parts import concatenated, dataset_of, natural_order
from knomic.traces.reading import read_traces
from knomic.traces.sources import DELIMITED, PARQUET, files_in, open_parquet
from knomic.traces.stream import STREAM_SUFFIX, read_stream, stream_of, write_parquet
from knomic.traces.tables import from_table

_JSON_LINES = (".jsonl", ".ndjson", ".json")


@dataclass(frozen=True)
class Imported:
    path: Path
    rows: int
    episodes: int
    columns: list[ColumnReport]  # what became of each of the log's columns
    notes: list[str]  # what became of any row that is not in the trace, and the like


def import_log(
    source: str | Path, output: str | Path = "traces", force: bool = False, **options: Any
) -> Imported:
    """Write a CSV, TSV, JSON Lines or Parquet log, or a Parquet or Minari dataset, as one trace file.

    `output` is a `.parquet` file or a folder. `force` replaces an earlier import, and nothing else.
    `options` are the fields of `LogOptions`.
    """
    source, chosen = expand_home(source), LogOptions(**options)
    path = output_path(source, expand_home(output))
    _check_free(path, source, force)
    log = _read(source, chosen)
    kept = {key: text for key, text in log.metadata.items() if key != ANNOTATED_FROM}
    log.metadata = {**kept, IMPORTED_FROM: source.name}
    conversion = convert(log, chosen, split_episodes=True)
    table = conversion.table
    if not any(title.startswith("action.") for title in table.column_names):
        names = ", ".join(repr(column.name) for column in log.columns)
        raise KnomicError(f"{source}: name the expert's commands with --action. The columns are {names}.")
    trace = read_traces(from_table(log.name, table, conversion.rows))
    write_parquet(path, table.schema, [table])
    return Imported(path, len(trace), len(trace.episodes), conversion.columns, log.notes + log.losses)


def output_path(source: Path, output: Path) -> Path:
    if output.suffix.lower() in (*DELIMITED, *_JSON_LINES):
        raise KnomicError(
            f"Traces are written as Parquet. Give -o a .parquet file or a folder, not {output}."
        )
    if output.suffix.lower() in PARQUET:
        return output
    return output / f"{Path(source.name.removesuffix(STREAM_SUFFIX)).stem}.parquet"


def _check_free(path: Path, source: Path, force: bool) -> None:
    if not path.exists():
        if stream_of(path).exists() and stream_of(path).resolve() != source.resolve():
            raise KnomicError(f"{path} is the name of an unfinished recording. Choose another with -o.")
        return
    with open_parquet(path) as file:
        metadata = decode_metadata(file.schema_arrow.metadata, str(path))
    if ANNOTATED_FROM in metadata:
        raise KnomicError(f"{path} is an annotated copy, which no import replaces. Choose another with -o.")
    if IMPORTED_FROM not in metadata or path.resolve() == source.resolve():
        raise KnomicError(
            f"{path} exists, and a recording is never overwritten. Choose another name with -o."
        )
    if not force:
        raise KnomicError(f"{path} exists, from an earlier import. Replace it with --force, or change -o.")


def _read(source: Path, options: LogOptions) -> Log:
    suffix = source.suffix.lower()
    if dataset := find_dataset(source):
        return read_minari(str(source), dataset)
    if source.is_dir():
        parts = sorted(files_in(source), key=natural_order)
        if not parts or not all(dataset_of(part) and part.suffix.lower() in PARQUET for part in parts):
            raise KnomicError(f"{source} is a folder, but no Parquet or Minari dataset. Name the logs in it.")
        return read_arrow(str(source), concatenated(str(source), _parquet_tables(parts)), options)
    if not source.exists():
        raise KnomicError(f"There is no log {source}.")
    if suffix in _JSON_LINES:
        return read_json_lines(source, options)
    if suffix == STREAM_SUFFIX:
        return read_arrow(str(source), read_stream(source), options)
    if suffix in PARQUET:
        return read_arrow(str(source), _parquet_tables([source])[0], options)
    if suffix in (".xls", ".xlsx", ".ods"):
        raise KnomicError(f"{source} is a workbook. Save its sheet as CSV.")
    return read_delimited(source, options)


def _parquet_tables(paths: list[Path]) -> list[pa.Table]:
    """Each with its pandas index and its partition values as columns."""
    tables = []
    for path, partition in zip(paths, typed_partitions(paths), strict=True):
        with open_parquet(path) as file:
            table = file.read()
            table.validate(full=True)
        for title, column in implied_columns(str(path), table.schema, table.num_rows, partition).items():
            table = table.append_column(title, column)
        tables.append(table)
    return tables
