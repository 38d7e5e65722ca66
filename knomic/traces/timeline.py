"""The episodes, times and annotations of one file."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from knomic.interfaces.errors import KnomicError
from knomic.traces.arrays import UnsupportedTypeError, stretches
from knomic.traces.format import KIND_WORDS, time_unit, to_seconds
from knomic.traces.merging import MergedColumn
from knomic.traces.runs import runs_of


class FileTimeline(NamedTuple):
    """All but `rows` have the rows of each episode together."""

    rows: NDArray[np.intp]  # the file's row numbers, from 0
    starts: NDArray[np.intp]
    names: list[str]
    time: NDArray[np.float64]
    operator: NDArray[np.intp]  # an index into `annotations`
    annotations: list[str]


def read_timeline(
    source: str, numbers: NDArray[np.intp], columns: Mapping[str, pa.ChunkedArray], unit: str
) -> FileTimeline:
    """`columns` holds whichever of episode, time and operator the file has, and `unit` is that of time.

    `numbers` are those by which messages name the rows.
    """
    length = len(numbers)
    ids, episode = episode_ids(source, length, columns)
    rows = np.argsort(episode, kind="stable")
    starts = runs_of(episode[rows]).start
    names = [f"{source}, episode {ids[each]}" for each in episode[rows[starts]]]
    first = np.repeat(starts, np.diff(starts, append=length))
    time = np.arange(length, dtype=np.float64) - first
    if "time" in columns and columns["time"].null_count < length:
        time = _seconds(source, columns["time"], unit, rows, first)
        _check_time(source, time, first, numbers[rows])
    annotations, operator = _words(source, length, "operator", columns)
    operator = operator[rows[last_stated(operator[rows] != 0, starts)]]
    return FileTimeline(rows, starts, names if len(names) > 1 else [source], time, operator, annotations)


def episode_ids(
    source: str, length: int, columns: Mapping[str, pa.ChunkedArray]
) -> tuple[list[str], NDArray[np.intp]]:
    """The distinct ids, of which the first is blank, and each row's index into them."""
    ids, codes = _words(source, length, "episode", columns)
    return ids, codes[last_stated(codes != 0, np.zeros(1, np.intp))]


def _words(
    source: str, length: int, title: str, columns: Mapping[str, pa.ChunkedArray]
) -> tuple[list[str], NDArray[np.intp]]:
    """A column of any type as its distinct texts and an index for each row. Index 0 is the blank."""
    codes = np.zeros(length, np.intp)
    if title not in columns:
        return [""], codes
    merged = MergedColumn(title, length)
    merged.add(source, 0, columns[title])
    labels = merged.labels()
    present = ~np.isnan(merged.data)
    numbers, inverse = np.unique(merged.data[present], return_inverse=True)
    texts = [str(labels[int(each)]) if labels else str(each).removesuffix(".0") for each in numbers.tolist()]
    codes[present] = np.array([code if text.strip() else 0 for code, text in enumerate(texts, 1)])[inverse]
    return ["", *texts], codes


def last_stated(stated: NDArray[np.bool_], starts: NDArray[np.intp]) -> NDArray[np.intp]:
    """For each row, the nearest stated row at or above it, or else the start of its episode."""
    places = np.where(stated, np.arange(len(stated)), 0)
    places[starts] = starts
    return np.maximum.accumulate(places)


def _seconds(
    source: str, column: pa.ChunkedArray, unit: str, rows: NDArray[np.intp], first: NDArray[np.intp]
) -> NDArray[np.float64]:
    """`first` holds, for each of `rows`, the place at which its episode starts."""
    try:
        parts = [cells for _, cells in stretches(column)]
    except UnsupportedTypeError:
        parts = []
    if not parts or parts[0].kind in ("text", "bool"):
        held = KIND_WORDS[parts[0].kind] if parts else column.type
        raise KnomicError(
            f"{source}: column 'time' holds {held}, not seconds or timestamps. "
            "`knomic import` reads dates and clock times from text."
        )
    if column.null_count:
        raise KnomicError(f"{source}, row {column.to_pylist().index(None) + 1}: the time is missing.")
    kind = parts[0].kind
    tick = parts[0].tick if kind in ("instant", "duration") else time_unit(unit or "s")
    if tick is None:
        raise KnomicError(f"{source}: column 'time' is in {unit}, which is no unit of time.")
    ticks = np.concatenate([cells.values for cells in parts])[rows]
    return to_seconds(ticks - ticks[first] if kind == "instant" else ticks, tick)


def _check_time(
    source: str, time: NDArray[np.float64], first: NDArray[np.intp], numbers: NDArray[np.intp]
) -> None:
    if len(bad := np.flatnonzero(~np.isfinite(time))):
        raise KnomicError(f"{source}, row {numbers[bad[0]]}: the time is {time[bad[0]]}.")
    if len(bad := np.flatnonzero((time[1:] < time[:-1]) & (first[1:] == first[:-1]))):
        before, after = time[bad[0] : bad[0] + 2]
        raise KnomicError(
            f"{source}, row {numbers[bad[0] + 1]}: time runs backwards, from {before} to {after}. If an "
            "episode starts there, add an `episode` column. `knomic import` sorts rows, and finds such "
            "episodes."
        )
