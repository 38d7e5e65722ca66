"""Lists of times and operator paths, as people write them."""

import csv
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from knomic.annotating.originals import Marks, Originals
from knomic.files import read_text
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.interfaces.paths import OperatorPath, split_path
from knomic.traces.format import NO_EXAMPLE_TEXT

_TIME = r"[+-]?(?:\d+(?::[0-5]\d){0,2}(?:\.\d*|,\d+(?=\"|\s*;|\s+[^\s,]))?|\.\d+)(?:[eE][+-]?\d+)?"
_MARK = re.compile(rf'"?({_TIME})(?: ?s)?"?(?::?\s*([,;])\s*|:?\s+)(\S.*)')
_HEADER = re.compile(r'"?time\b.*\boperators?\W*', re.IGNORECASE)
_NAMING = re.compile(r"([^\s=]+)\s*=\s*(.*)")


class Mark(NamedTuple):
    place: str  # for messages
    episode: str | None
    time: float
    operator: str


def read_marks(path: Path) -> list[Mark]:
    """Lines of `TIME PATH`. `[EPISODE]` starts an episode's lines, and `GROUP = PATH` names a group."""
    marks, names, episode = [], {}, None
    for place, line in _lines(path):
        if mark := _MARK.fullmatch(line):
            marks.append(Mark(place, episode, _seconds(mark[1], place), _operator(mark[3], mark[2], place)))
        elif line.startswith("[") and line.endswith("]"):
            episode = line[1:-1].strip()
        elif naming := _NAMING.fullmatch(line):
            names[naming[1]] = naming[2] or naming[1]
        else:
            raise KnomicError(
                f"{place}: {line!r} is not a time in seconds and an operator, as in `12.5 mission/climb`. "
                "Start a comment with #."
            )
    if not marks:
        raise KnomicError(f"{path} has no marks. Write a time and an operator on each line.")
    return [mark._replace(operator=names.get(mark.operator, mark.operator)) for mark in marks]


def _lines(path: Path) -> Iterator[tuple[str, str]]:
    """Without comments, empty rows, a header row and the titles above that."""
    lines = [re.sub(r"(^|\s)#.*", "", line).strip().rstrip(",; \t") for line in read_text(path).splitlines()]
    first = next((k for k, line in enumerate(lines) if _MARK.fullmatch(line) or line[:1] == "["), len(lines))
    body = max((k + 1 for k in range(first) if _HEADER.fullmatch(lines[k])), default=0)
    return ((f"{path}, line {k}", line) for k, line in enumerate(lines[body:], body + 1) if line)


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


def placed(listed: list[Mark], originals: Originals) -> dict[str, Marks]:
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


def _episode(mark: Mark, names: Mapping[str, object]) -> str:
    if mark.episode in names:
        return str(mark.episode)
    if mark.episode is not None:
        raise KnomicError(
            f"{mark.place}: there is no episode {mark.episode!r}. {suggestion(mark.episode, names)}"
        )
    if len(names) > 1:
        raise KnomicError(
            f"{mark.place}: there are {len(names)} episodes. Above the marks of each, name it in brackets, "
            f"as in [{next(iter(names))}]."
        )
    return next(iter(names))
