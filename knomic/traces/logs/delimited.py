"""CSV and TSV, as loggers and spreadsheets save them, to columns of text."""

import csv
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knomic.interfaces.errors import KnomicError
from knomic.traces.logs.header import (
    COMMENT_MARKS,
    LogHeader,
    find_header,
    records,
    split_title,
    units_above,
    units_below,
)
from knomic.traces.logs.log import Log, LogColumn, LogOptions, listed_rows, read_lines

_ROWS_AT_ONCE = 2000


def read_delimited(path: Path, options: LogOptions) -> Log:
    lines = read_lines(path, options.encoding)
    log = Log(str(path), [], np.arange(0))
    if "\0" in lines[0]:
        raise KnomicError(f"{path} is not delimited text. If it is UTF-16, use `knomic import --encoding`.")
    try:
        header = find_header(log.name, lines, options)
    except csv.Error as error:
        raise KnomicError(f"{path} is not delimited text: {error}.") from error
    log.semicolons = header.delimiter == ";"
    body = _Body(log, lines, header, options).rows()
    first = list(islice(body, 20))
    units, preamble = _units(log, lines, header, first)
    if titles := [number for number, line in enumerate(lines[:preamble], 1) if line.strip(" \n,;\t|")]:
        log.notes.insert(0, f"Skipped {listed_rows(titles)}, above the header in row {header.start + 1}.")
    chunks: list[list[pa.Array]] = [[] for _ in header.cells]
    numbers: list[int] = []
    rest = chain(first, body)
    while batch := list(islice(rest, _ROWS_AT_ONCE)):
        numbers += [number for number, _ in batch]
        for parts, cells in zip(chunks, zip(*(cells for _, cells in batch), strict=True), strict=True):
            parts.append(pa.array(cells, pa.string()))
    if not numbers:
        raise KnomicError(f"{path} has no rows below its header.")
    log.rows = np.array(numbers)
    for title, listed_unit, parts in zip(
        header.cells, chain(units, [""] * len(chunks)), chunks, strict=False
    ):
        name, unit = split_title(title)
        texts = pc.utf8_trim_whitespace(pa.concat_arrays(parts))
        parts.clear()
        texts = pc.if_else(pc.equal(texts, ""), None, texts)
        if name or texts.null_count < len(texts):
            log.columns.append(LogColumn(name, texts, unit or listed_unit, typed=False))
    return log


def _units(
    log: Log, lines: Sequence[str], header: LogHeader, first: list[tuple[int, list[str]]]
) -> tuple[list[str], int]:
    """The units row, which is taken out of `first`, and how many lines above the header are left over."""
    if first and (units := units_below(first[0][1], [cells for _, cells in first[1:]])):
        log.notes.append(f"Took row {first.pop(0)[0]} for units.")
        return units, header.start
    width = max(place for place, cell in enumerate(header.cells, 1) if cell)
    for number in (header.start, header.stop + 1):
        line = lines[number - 1] if 0 < number <= len(lines) else ""
        above = number == header.start
        if (above or line.startswith("#")) and (
            units := units_above(next(records([line], header.delimiter)), width)
        ):
            log.notes.append(f"Took row {number} for units.")
            return units, header.start - above
    return [], header.start


class _Body:
    """The rows of data below a header, each with its number and as many cells as the header."""

    def __init__(self, log: Log, lines: list[str], header: LogHeader, options: LogOptions) -> None:
        self._log, self._lines, self._header, self._options = log, lines, header, options
        self._width = len(header.cells)
        self._named = max(place for place, cell in enumerate(header.cells, 1) if cell)
        self._skipped: dict[str, list[int]] = defaultdict(list)
        self._last = len(lines)
        while not lines[self._last - 1].strip():
            self._last -= 1

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        skip, title = set(self._options.skip_row), self._header.cells
        start = self._header.stop
        while start < self._last:
            number = start + 1
            if number in skip or self._is_comment(self._lines[start]):
                self._skipped["as asked" if number in skip else "as comments"].append(number)
                start += 1
                continue
            cells, start = self._record(start)
            if not any(map(str.strip, cells)):
                self._skipped["as empty"].append(number)
            elif cells[0].strip("\ufeff ") == title[0] and [cell.strip() for cell in cells[1:]] == title[1:]:
                self._skipped["as the header again"].append(number)
            elif self._fits(number, cells):
                yield number, cells[: self._width] + [""] * (self._width - len(cells))
        self._log.notes += [f"Skipped {listed_rows(rows)} {why}." for why, rows in self._skipped.items()]

    def _is_comment(self, line: str) -> bool:
        """A first cell such as #1 or #N/A, in a row of the right width, is data."""
        line, delimiter = line.lstrip(" "), self._header.delimiter
        if not line.startswith(COMMENT_MARKS):
            return False
        cells = next(records([line], delimiter))
        return len(cells) != self._width or line.startswith(("# ", "//")) or not "".join(cells[1:]).strip()

    def _record(self, start: int) -> tuple[list[str], int]:
        lines = chain(map(self._lines.__getitem__, range(start, self._last)), [""])
        reader = records(lines, self._header.delimiter)
        try:
            cells = next(reader)
        except csv.Error as error:
            raise self._error(start + 1, f"{error}. A quotation mark may be left open") from error
        if start + reader.line_num > self._last:
            if start + 1 < self._last:
                raise self._error(start + 1, "a quotation mark is never closed")
            cells = cells[:-1] or cells  # cut off inside the quotes
        return cells, start + reader.line_num

    def _fits(self, number: int, cells: list[str]) -> bool:
        if len(cells) > self._width and any(map(str.strip, cells[self._width :])):
            raise self._error(
                number,
                f"it has {len(cells)} cells, but the header has {self._width}. "
                f"Quote any cell that holds {self._header.delimiter!r}",
            )
        short, choice = len(cells) < self._named, self._options.short_rows
        if number == self._last and self._is_cut(short):
            self._log.losses.append(f"Dropped the last row ({number}), which is cut off.")
            return False
        if short and not choice:
            raise self._error(
                number,
                f"it ends before column {self._header.cells[len(cells)]!r}. "
                "`knomic import --short-rows pad` reads the missing cells of such rows as blank",
            )
        if short and choice == "drop":
            self._skipped["as too short"].append(number)
        return not short or choice == "pad"

    def _is_cut(self, short: bool) -> bool:
        """Whether the last row is. Within its last cell, that shows only where columns have fixed widths."""
        *earlier, line = self._lines[max(self._header.stop, self._last - 10) : self._last]
        if short:
            return not (self._options.short_rows == "pad" and line.endswith("\n"))
        aligned = len(set(map(len, earlier))) == 1 and all("  " in each for each in earlier)
        return aligned and not line.endswith("\n") and len(line) < len(earlier[0].rstrip())

    def _error(self, number: int, message: str) -> KnomicError:
        return KnomicError(
            f"{self._log.name}, row {number}: {message}. "
            f"`knomic import --skip-row {number}` leaves the row out."
        )
