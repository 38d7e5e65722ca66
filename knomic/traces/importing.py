"""Turning another program's log into a trace file."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa

from knomic.interfaces.errors import KnomicError
from knomic.support.files import expand_home
from knomic.traces.format import ANNOTATED_FROM, IMPORTED_FROM, SPECIAL_COLUMNS, decode_metadata
from knomic.traces.logs.conversion import ColumnReport, Conversion, convert_log
from knomic.traces.logs.formats.kinds import JSON, read_logs, stem_of
from knomic.traces.logs.options import LogOptions
from knomic.traces.reading import read_traces
from knomic.traces.sources import DELIMITED, PARQUET, open_parquet
from knomic.traces.stream import stream_of, write_parquet
from knomic.traces.tables import from_table


@dataclass(frozen=True)
class Imported:
    path: Path
    rows: int
    episodes: int
    columns: list[ColumnReport]  # what became of each of the log's columns
    notes: list[str]  # what became of any row that is not in the trace, and the like


def import_log(
    source: str | Path | Iterable[str | Path],
    output: str | Path = "traces",
    force: bool = False,
    **options: Any,
) -> Imported:
    """Write another program's log or dataset as one trace file. With `join=True`, `source` may be several.

    `output` is a `.parquet` file or a folder. `force` replaces an earlier import, and nothing else.
    `options` are those of `knomic import`, such as `action=["throttle"]` and `time_zone="Europe/Berlin"`.
    """
    chosen = LogOptions(**options)
    sources = list(dict.fromkeys(map(expand_home, [source] if isinstance(source, str | Path) else source)))
    if not sources or (len(sources) > 1 and not chosen.join):
        raise KnomicError("Give one log, or several with join=True if they are the topics of one run.")
    path = output_path(sources[0], expand_home(output))
    for each in sources:
        _check_free(path, each, force)
    log = read_logs(sources, chosen)
    kept = {key: text for key, text in log.metadata.items() if key != ANNOTATED_FROM}
    log.metadata = {**kept, IMPORTED_FROM: ", ".join(each.absolute().name for each in sources)}
    conversion = convert_log(log, chosen)
    episodes = _count_episodes(log.name, conversion)
    write_parquet(path, conversion.table.schema, [conversion.table])
    return Imported(path, len(conversion.table), episodes, conversion.columns, conversion.notes)


def _count_episodes(name: str, conversion: Conversion) -> int:
    """By reading as a trace the columns that could be refused, which spares a copy of the others."""
    table = conversion.table
    lists = tuple(field.name for field in table.schema if pa.types.is_list(field.type))
    titles = [
        each for each in table.column_names if each in SPECIAL_COLUMNS or each.startswith(("param.", *lists))
    ]
    action = next(each for each in table.column_names if each.startswith("action."))
    checked = table.select(
        [*dict.fromkeys([*titles, action, *({"sensor.", "action."} & {*table.column_names})])]
    )
    return len(read_traces(from_table(name, checked, conversion.rows)).episodes)


def output_path(source: Path, output: Path) -> Path:
    if output.suffix.lower() in (*DELIMITED, *JSON):
        raise KnomicError(
            f"Traces are written as Parquet. Give -o a .parquet file or a folder, not {output}."
        )
    if output.suffix.lower() in PARQUET:
        return output
    return output / f"{stem_of(source)}.parquet"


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
