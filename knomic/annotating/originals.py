"""Trace files as they are, and annotated copies of them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pyarrow as pa

from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import OperatorPath
from knomic.traces.format import ANNOTATED_FROM, NO_EXAMPLE_TEXT, annotation, decode_metadata, encode_metadata
from knomic.traces.implied import partition_folders
from knomic.traces.importing import output_path
from knomic.traces.logs.conversion import convert_trace
from knomic.traces.logs.formats.delimited import read_delimited
from knomic.traces.logs.options import LogOptions
from knomic.traces.reading import read_traces
from knomic.traces.runs import runs_of
from knomic.traces.sources import DELIMITED, PARQUET, find_sources, open_parquet
from knomic.traces.stream import stream_of, write_parquet
from knomic.traces.tables import LazyTable, from_table
from knomic.traces.timeline import read_timeline
from knomic.traces.trace import NO_EXAMPLE

Marks: TypeAlias = dict[int, OperatorPath | None]
"""An episode's operators, each by the row at which it starts. None is no example, and () is unmarked."""


@dataclass(frozen=True)
class Copy:
    path: Path
    rows: int
    unmarked: int  # rows that had no operator, and are now no example


class Originals:
    """A trace file, or the files of a folder. They are only ever read."""

    def __init__(self, source: str | Path) -> None:
        self._tables = {_path(each): _table(each) for each in find_sources(source)}
        names = [path.name for path in self._tables]
        if len(set(names)) < len(names):
            raise KnomicError(f"{source} matches several files of one name. Annotate a folder at a time.")
        self.trace = read_traces([from_table(path.name, table) for path, table in self._tables.items()])
        by_name = {episode.name: episode for episode in self.trace.episodes}
        self._rows = {path: _episode_rows(path.name, table) for path, table in self._tables.items()}
        self.episodes = {name: by_name[name] for rows in self._rows.values() for name in rows}

    def marks(self) -> dict[str, Marks]:
        """The annotation that each episode already has."""
        marks = {}
        for name, episode in self.episodes.items():
            codes = self.trace.operator[episode.start : episode.stop]
            starts = runs_of(codes).start.tolist()
            marks[name] = {k: None if codes[k] == NO_EXAMPLE else self.trace.paths[codes[k]] for k in starts}
        return marks

    def destinations(self, output: str | Path, force: bool) -> dict[Path, Path]:
        """Where each file's copy goes. Only an earlier copy of another file is replaced, and with `force`."""
        if Path(output).suffix.lower() in PARQUET and len(self._tables) > 1:
            raise KnomicError(f"There are {len(self._tables)} traces. Give -o a folder, not {output}.")
        places = {path: output_path(path, Path(output)) for path in self._tables}
        if len(set(places.values())) < len(places):
            raise KnomicError("Two of the traces differ only in their suffix. Annotate them one at a time.")
        originals = {path.resolve() for path in places}
        for place in places.values():
            if place.resolve() in originals or stream_of(place).exists():
                raise KnomicError(f"{place} is an original, which is never altered. Choose another with -o.")
            if place.exists():
                with open_parquet(place) as file:
                    if ANNOTATED_FROM not in decode_metadata(file.schema_arrow.metadata, str(place)):
                        raise KnomicError(
                            f"{place} exists, and is never overwritten. Choose another with -o."
                        )
                if not force:
                    raise KnomicError(
                        f"{place} was annotated earlier. Replace it with --force, or change -o."
                    )
        return places

    def write(self, marks: Mapping[str, Marks], places: Mapping[Path, Path]) -> list[Copy]:
        """Copy each file with a new `operator` column, and all else as it is."""
        copies = []
        for path, table in self._tables.items():
            cells = np.full(table.num_rows, "", object)
            for name, rows in self._rows[path].items():
                starts = sorted(marks[name])
                for start, stop in zip(starts, [*starts[1:], None], strict=True):
                    if (operator := marks[name][start]) != ():
                        cells[rows[start:stop]] = annotation(operator) if operator else NO_EXAMPLE_TEXT
            unmarked = cells == ""
            cells[unmarked] = NO_EXAMPLE_TEXT
            column, place = pa.array(cells, pa.string()), table.schema.get_field_index("operator")
            copy = (table.set_column if place >= 0 else table.add_column)(max(place, 0), "operator", column)
            ours = {key.encode(): text for key, text in encode_metadata({ANNOTATED_FROM: path.name}).items()}
            copy = copy.replace_schema_metadata({**(table.schema.metadata or {}), **ours})
            write_parquet(places[path], copy.schema, [copy])
            copies.append(Copy(places[path], table.num_rows, int(unmarked.sum())))
        return copies


def _path(source: LazyTable) -> Path:
    """Its file. A part of a data set goes by a name that sets it apart from the other parts."""
    path = Path(source.name)
    if path.is_file() and not partition_folders(path):
        return path
    words = [folder.name for folder in partition_folders(path)]
    words.append(re.sub(r"\.(parquet|pq|csv|tsv)\b", "", path.name))
    return path.with_name(re.sub(r"[^\w=.]+", "-", "-".join(words)) + ".parquet")


def _table(source: LazyTable) -> pa.Table:
    path = Path(source.name)
    if path.suffix.lower() in DELIMITED and not partition_folders(path):  # with the columns that are not read
        return convert_trace(read_delimited(path, LogOptions()), LogOptions()).table
    return source.table()


def _episode_rows(name: str, table: pa.Table) -> dict[str, np.ndarray]:
    """The rows of the file that each episode has."""
    columns = {"episode": table["episode"]} if "episode" in table.schema.names else {}
    timeline = read_timeline(name, np.arange(1, table.num_rows + 1), columns, "")
    return dict(zip(timeline.names, np.split(timeline.rows, timeline.starts[1:]), strict=True))
