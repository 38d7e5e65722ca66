"""Lists of times and operator paths, as people write them."""

import csv
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from knomic.annotating.originals import Marks, Originals
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.interfaces.paths import OperatorPath, split_path
from knomic.support.files import check_whole, read_text
from knomic.traces.format import NO_EXAMPLE_TEXT, time_unit, to_seconds
from knomic.traces.logs.formats.delimited import read_delimited
from knomic.traces.logs.options import LogOptions

_TIME = r"[+-]?(?:\d+(?::[0-5]\d){0,2}(?:\.\d*|,\d+(?=$|\s*;|\s+[^\s,]))?|\.\d+)(?:[eE][+-]?\d+)?"
_MARK = re.compile(rf"({_TIME})(?: ?s)?(?::?\s*([,;])\s*|:?\s+)(\S.*)")
_HEADER = re.compile(r"(?=.*[,;\t])(?=(.*[,;\t])?\W*time\b)(?=(.*[,;\t])?\W*operator\b)", re.IGNORECASE)
_NAMING = re.compile(r"([^\s=]+)\s*=\s*(.*)")
_SECTION = re.compile(r"\s*\[(.*)\][\s,;]*(#.*)?")


class ListedMark(NamedTuple):
    place: str  # for messages
    episode: str | None
    time: float
    operator: str


def read_marks(path: Path) -> list[ListedMark]:
    """A plain list, or a table with the columns time, operator and perhaps episode."""
    text = read_text(path)
    check_whole(text, str(path))
    lines = text.splitlines()
    tabular = any(_HEADER.match(line) and not _MARK.fullmatch(line) and line[0] != "#" for line in lines)
    if marks := list(_from_table(path)) if tabular else _from_list(path, lines):
        return marks
    raise KnomicError(f"{path} has no marks. Write a time and an operator on each line.")


def _from_list(path: Path, lines: list[str]) -> list[ListedMark]:
    """Lines of `TIME PATH`. `[EPISODE]` starts an episode's lines, and `GROUP = PATH` names a group."""
    marks, names, episode = [], {}, None
    for number, whole in enumerate(lines, 1):
        place, line = f"{path}, line {number}", re.sub(r"(^|\s)#.*", "", whole).strip().rstrip(",; \t")
        if section := _SECTION.fullmatch(whole):
            episode = section[1].strip()
        elif mark := _MARK.fullmatch(line):
            marks.append(
                ListedMark(place, episode, _seconds(mark[1], place), _operator(mark[3], mark[2], place))
            )
        elif naming := _NAMING.fullmatch(line):
            names[naming[1]] = naming[2] or naming[1]
        elif line and line.lower().split() != ["time", "operator"]:
            raise KnomicError(
                f"{place}: {line!r} is not a time in seconds and an operator, as in `12.5 mission/climb`. "
                "Start a comment with #."
            )
    return [mark._replace(operator=names.get(mark.operator, mark.operator)) for mark in marks]


def _from_table(path: Path) -> Iterator[ListedMark]:
    log = read_delimited(path, LogOptions(), numbers=False)
    columns = {column.name.lower(): column for column in log.columns}
    if log.losses or not columns.keys() >= {"time", "operator"}:
        raise KnomicError(f"{path} needs the columns time and operator, filled in on every row.")
    if (unit := time_unit(columns["time"].unit or "s")) is None:
        raise KnomicError(f"{path}: column 'time' is in {columns['time'].unit}, which is no unit of time.")
    for k, number in enumerate(log.rows):
        cells = {name: column.values[k].as_py() for name, column in columns.items()}
        place = f"{path}, line {number}"
        if not cells["operator"] or not re.fullmatch(_TIME, cells["time"] or ""):
            raise KnomicError(f"{place}: a row needs an operator, and a time such as 12.5.")
        time = float(to_seconds(np.array(_seconds(cells["time"], place)), unit))
        yield ListedMark(place, cells.get("episode"), time, cells["operator"])


def _seconds(text: str, place: str) -> float:
    if re.fullmatch(r"[1-9]\d{0,2},\d{3}", text):
        raise KnomicError(f"{place}: write {text} as {text.replace(',', '.')} or as {text.replace(',', '')}.")
    parts = text.replace(",", ".").split(":")
    return float(sum(float(part) * 60**power for power, part in enumerate(reversed(parts))))


def _operator(text: str, delimiter: str | None, place: str) -> str:
    cells = next(csv.reader([text], delimiter=delimiter or "\t"))
    if len(cells) > 1:
        raise KnomicError(
            f"{place}: there is more than a time and an operator. Quote a name with {delimiter!r}."
        )
    return cells[0].strip()


def placed(listed: list[ListedMark], originals: Originals) -> dict[str, Marks]:
    """The originals' marks, which give way to the listed ones from each episode's first of those."""
    found: dict[str, Marks] = {}
    for mark in listed:
        name = _episode(mark, originals.episodes)
        episode, marks = originals.episodes[name], found.setdefault(name, {})
        time = originals.trace.time[episode.start : episode.stop]
        row = int(np.searchsorted(time, mark.time - 1e-9 - 4 * np.spacing(abs(mark.time))))
        if row == len(time):
            raise KnomicError(
                f"{mark.place}: {mark.time:.15g} s is after the end of {name}, which runs from "
                f"{time[0]:.15g} to {time[-1]:.15g} s."
            )
        if marks and row <= (before := next(reversed(marks))):
            raise KnomicError(
                f"{mark.place}: {mark.time:.15g} s must fall on a later step than the mark above it, which "
                f"falls on the step at {time[before]:.15g} s."
            )
        marks[row] = _path(mark.operator)
    merged = originals.marks()
    for name, marks in found.items():
        first = min(marks)
        merged[name] = {row: path for row, path in merged[name].items() if row < first} | marks
    return merged


def _path(text: str) -> OperatorPath | None:
    return None if text == NO_EXAMPLE_TEXT else tuple(map(str.strip, split_path(text)))


def _episode(mark: ListedMark, names: Mapping[str, object]) -> str:
    if mark.episode is not None:
        file = Path(mark.episode).name  # a list may name it with its folder
        short = [name for name in names if name == file or name.endswith(f", episode {mark.episode}")]
        if mark.episode in names or len(short) == 1:
            return mark.episode if mark.episode in names else short[0]
        raise KnomicError(
            f"{mark.place}: there is no episode {mark.episode!r}. {suggestion(mark.episode, names)}"
        )
    if len(names) > 1:
        raise KnomicError(
            f"{mark.place}: there are {len(names)} episodes. Above the marks of each, name it in brackets, "
            f"as in [{next(iter(names))}]."
        )
    return next(iter(names))
