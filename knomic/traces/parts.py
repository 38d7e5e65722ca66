"""A data set that was written as several part files, with each episode in one piece again."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from knomic.interfaces.errors import KnomicError
from knomic.traces.implied import partition_folders, partition_of
from knomic.traces.merging import MergedColumn
from knomic.traces.names import own_role
from knomic.traces.runs import runs_of
from knomic.traces.tables import LazyTable, from_table
from knomic.traces.timeline import episode_ids

_RANDOM_NAME = r"[0-9a-f]{32}(?=-\d+\.)"
_PART_NAME = re.compile(
    rf"(?<![a-z])(part|chunk|shard)[-_.]?\d|^data_\d+\.|^0\d{{7}}\.|^{_RANDOM_NAME}", re.I
)
"""As pandas, pyarrow, Spark, Dask, DuckDB and Polars name them."""
_VARYING = ("time", "operator", "reward", "sensor", "action")  # within an episode
_LONGEST_GAP = 3  # in steps, between pieces that only their times show to be one episode


@dataclass(frozen=True, eq=False)
class _Piece:
    """The rows that one episode has in one part."""

    file: Path
    place: int  # of the part, in the order of the names
    episode: str | None  # None in a table with no such column
    rows: NDArray[np.intp]
    time: NDArray[np.float64] | None
    open_start: bool  # no other episode comes wholly before it in its part
    open_end: bool


def dataset_of(file: Path) -> Path | None:
    """The top folder of the data set that a file is a part of, if any."""
    if folders := partition_folders(file):
        return folders[0].parent
    return file.absolute().parent if _PART_NAME.search(file.name) else None


def natural_order(file: Path) -> list[str]:
    """`part-2` comes before `part-10`."""
    return [re.sub(r"\d+", lambda number: number[0].zfill(20), name) for name in file.parts]


def may_be_parts(files: Mapping[Path, LazyTable]) -> bool:
    """Files of any names may be, if all give times and ids, and the id is more than a constant."""
    for source in files.values():
        with source.open() as (schema, _):
            if len(files) < 2 or not source.rows or not {"episode", "time"} <= {*schema.names}:
                return False
    pieces = list(_pieces(files))
    return all(each.time is not None for each in pieces) and len({each.episode for each in pieces}) > 1


def whole_episodes(parts: Mapping[Path, LazyTable]) -> list[LazyTable]:
    """The parts that share no episode as they are, and a table for each episode of the others."""
    parts = {file: parts[file] for file in sorted(parts, key=natural_order) if parts[file].rows} or parts
    if len(parts) < 2:
        return list(parts.values())
    alike = defaultdict(list)
    for piece in _pieces(parts):
        alike[piece.episode, *_partition(piece, "param")].append(piece)
    episodes = [episode for pieces in alike.values() for episode in _episodes(pieces)]
    shared = {piece.file for episode in episodes if len(episode) > 1 for piece in episode}
    table_of = cache(lambda file: parts[file].table())
    return [source for file, source in parts.items() if file not in shared] + [
        _joined(episode, parts, [table_of(piece.file) for piece in episode])
        for episode in episodes
        if episode[0].file in shared
    ]


def _pieces(parts: Mapping[Path, LazyTable]) -> Iterator[_Piece]:
    last = ""
    for place, (file, source) in enumerate(parts.items()):
        with source.open() as (schema, load):
            columns = {title: load(title) for title in ("episode", "time") if schema.names.count(title) == 1}
        ids, codes = episode_ids(source.name, source.rows, columns)
        ids[0] = last  # a blank repeats the row above
        if last in ids[1:]:
            codes[codes == 0] = ids.index(last, 1)
        last = ids[codes[-1]]
        time = _times(source, columns["time"]) if "time" in columns else None
        order = np.argsort(codes, kind="stable")
        groups = np.split(order, runs_of(codes[order]).start[1:])
        first_end, last_start = min(rows[-1] for rows in groups), max(rows[0] for rows in groups)
        for rows in groups:
            episode = ids[codes[rows[0]]] if "episode" in columns else None
            times = None if time is None else time[rows]
            yield _Piece(file, place, episode, rows, times, rows[0] <= first_end, rows[-1] >= last_start)


def _times(source: LazyTable, column: pa.ChunkedArray) -> NDArray[np.float64] | None:
    merged = MergedColumn("time", source.rows)
    merged.add(source.name, 0, column)
    return merged.data if merged.kind in ("int", "float") else None


def _partition(piece: _Piece, *roles: str) -> list[tuple[str, str]]:
    """Those of its partition values that have one of `roles`, where "" is any other column."""
    return [pair for pair in partition_of(piece.file).items() if own_role(pair[0])[0] in roles]


def _episodes(pieces: Sequence[_Piece]) -> list[list[_Piece]]:
    """Pieces with one id are one episode, unless they start again, as those of separate runs do."""
    episodes: list[list[_Piece]] = []
    for piece in sorted(pieces, key=lambda each: 0 if each.time is None else each.time.min()):
        fitting = [episode for episode in episodes if _continues(episode, piece)]
        if fitting:
            min(fitting, key=lambda episode: abs(piece.place - episode[-1].place - 1)).append(piece)
        else:
            episodes.append([piece])
    return episodes


def _continues(episode: Sequence[_Piece], piece: _Piece) -> bool:
    last = episode[-1]
    neighbours = _partition(last, "") == _partition(piece, "")
    if piece.episode is None and not neighbours:
        return False
    scattered = neighbours and _partition(last, *_VARYING) != _partition(piece, *_VARYING)
    times = [each.time for each in episode if each.time is not None]
    if piece.time is None or len(times) < len(episode):
        named = piece.episode is not None
        writes = {tuple(re.findall(_RANDOM_NAME, each.file.name)) for each in (last, piece)}
        if scattered or (named and neighbours and len(writes) > 1 and last.open_end and piece.open_start):
            raise _order_lost(last, piece)
        return named and piece.place == last.place + 1 and last.open_end and piece.open_start
    earlier = np.sort(np.concatenate(times))
    gap = piece.time.min() - earlier[-1]
    follows = gap >= 0 and piece.time.min() > earlier[0]
    apart = not np.isin(piece.time, earlier).any()
    if scattered and not apart:
        raise _order_lost(last, piece)
    if scattered or (neighbours and piece.episode is not None and dataset_of(piece.file)):
        return bool(follows or apart)
    steps = np.concatenate([np.diff(earlier), np.diff(piece.time)])
    return bool(follows and (not len(steps) or gap <= _LONGEST_GAP * steps.max()))


def _order_lost(first: _Piece, second: _Piece) -> KnomicError:
    return KnomicError(
        f"{first.file} and {second.file} seem to hold one episode, and nothing gives the order of its rows. "
        "Write the data set with an `episode` column, and a `time` that differs on each row of an episode."
    )


def _joined(
    episode: Sequence[_Piece], parts: Mapping[Path, LazyTable], tables: Sequence[pa.Table]
) -> LazyTable:
    first, others = episode[0], len(episode) - 1
    name = parts[first.file].name + f" and {others} more part{'s' * (others > 1)}" * bool(others)
    name += "" if first.episode is None else f", episode {first.episode}"
    numbers = np.concatenate([parts[piece.file].row_numbers()[piece.rows] for piece in episode])
    slices = [table.take(piece.rows) for piece, table in zip(episode, tables, strict=True)]
    table = concatenated(name, [each.drop_columns({"episode"} & {*each.column_names}) for each in slices])
    if first.episode is not None:
        table = table.append_column("episode", pa.repeat(first.episode, len(table)))
    if times := [piece.time for piece in episode if piece.time is not None and others]:
        order = np.argsort(np.concatenate(times), kind="stable")
        table, numbers = table.take(order), numbers[order]
    return from_table(name, table, numbers)


def concatenated(name: str, tables: Sequence[pa.Table]) -> pa.Table:
    """Parts end to end. A column that one lacks is null there, and integers widen to floats."""
    units: dict[str, bytes] = {}
    for field in (field for table in tables for field in table.schema):
        if (unit := (field.metadata or {}).get(b"unit")) and units.setdefault(field.name, unit) != unit:
            raise KnomicError(f"{name}: the parts give column {field.name!r} different units.")
    try:
        table = pa.concat_tables(tables, promote_options="permissive")
    except (pa.ArrowInvalid, pa.ArrowTypeError, pa.ArrowNotImplementedError) as error:
        raise KnomicError(f"{name}: the parts do not have the same columns: {error}") from error
    fields = [
        each.with_metadata({"unit": units[each.name]}) if each.name in units else each
        for each in table.schema
    ]
    metadata = {key: text for key, text in (table.schema.metadata or {}).items() if key != b"pandas"}
    return pa.table(table.columns, schema=pa.schema(fields, metadata))
