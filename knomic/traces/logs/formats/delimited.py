"""CSV and TSV, as loggers and spreadsheets save them, to columns.

Arrow parses each block of regular rows. The `csv` module takes the others, such as a block with a comment.
"""

import csv
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from knomic.interfaces.errors import KnomicError
from knomic.traces.logs.formats.header import (
    COMMENT_MARKS,
    LogHeader,
    find_header,
    records,
    split_title,
    units_above,
    units_below,
)
from knomic.traces.logs.formats.summary import drop_summary
from knomic.traces.logs.formats.text import FIRST_LINES, Block, lines_of, read_blocks
from knomic.traces.logs.log import Log, LogColumn, listed_rows, spellings
from knomic.traces.logs.numerals import has_decimals, plain_numbers
from knomic.traces.logs.options import LogOptions
from knomic.traces.logs.stacking import stacked
from knomic.traces.names import loose

Row = tuple[int, list[str]]


def read_delimited(path: Path, options: LogOptions, numbers: bool = True) -> Log:
    """With `numbers`, the columns of a long log that plainly hold numbers are never held as text."""
    blocks = read_blocks(path, options.encoding, FIRST_LINES + (options.header_row or 0))
    return parse_delimited(str(path), blocks, options, numbers)


def parse_delimited(name: str, blocks: Iterator[Block], options: LogOptions, numbers: bool = True) -> Log:
    opening = next(blocks)
    lines = lines_of(opening.text)
    try:
        header = find_header(name, lines, options)
    except csv.Error as error:
        raise KnomicError(f"{name} is not delimited text: {error}.") from error
    body = _Body(name, header, options)
    first = body.rows(lines[header.stop :], opening.last)
    notes: list[str] = []
    units, preamble = (
        _units(lines, header, first, notes) if header.stop > header.start else ([], header.start)
    )
    if titles := [number for number, line in enumerate(lines[:preamble], 1) if line.strip(" \n,;\t|")]:
        what = "header" if header.stop > header.start else "first data"
        notes.insert(0, f"Skipped {listed_rows(titles)}, above the {what} in row {header.start + 1}.")
    if header.stop == header.start and not options.names:
        notes.append(
            f"Row {header.start + 1} is data, so the columns are column1, column2 and so on. "
            "`--names A,B,C` names them, and `--header-row` takes a row for the header."
        )
    piece = body.piece(first)
    if numbers and not opening.last:
        body.choose_types(piece)
    log = stacked(name, map(body.typed, chain([piece], map(body.read, blocks))))
    if not len(log.rows):
        raise KnomicError(f"{name} has no rows below its header.")
    log.notes, log.losses = notes + body.notes(), body.losses
    drop_summary(log)
    log.semicolons, log.points = header.delimiter == ";", body.points
    for column, title, unit in zip(log.columns, header.titles, chain(units, [""] * body.width), strict=False):
        column.name, own_unit = split_title(title)
        column.unit = own_unit or unit
    log.columns = [each for each in log.columns if each.name or each.values.null_count < len(log.rows)]
    return log


def _units(
    lines: Sequence[str], header: LogHeader, first: list[Row], notes: list[str]
) -> tuple[list[str], int]:
    """The units row, which is taken out of `first`, and how many lines above the header are left over."""
    if first and (units := units_below(first[0][1], [cells for _, cells in first[1:20]])):
        notes.append(f"Took row {first.pop(0)[0]} for units.")
        return units, header.start
    for number in (header.start, header.stop + 1):
        line = lines[number - 1] if 0 < number <= len(lines) else ""
        above = number == header.start
        if (above or line.startswith("#")) and (
            units := units_above(next(records([line], header.delimiter)), header.named)
        ):
            notes.append(f"Took row {number} for units.")
            return units, header.start - above
    return [], header.start


class _Body:
    """Reads the blocks below a header, in order."""

    def __init__(self, name: str, header: LogHeader, options: LogOptions) -> None:
        self._name, self._header, self._options = name, header, options
        self.width, self.points = len(header.cells), False
        self.losses: list[str] = []
        self._skipped: dict[str, list[int]] = defaultdict(list)
        self._read = header.stop  # lines
        self._unfinished: list[str] = []  # the lines of a quoted cell that goes on in the next block
        self._types = [pa.string()] * self.width

    def notes(self) -> list[str]:
        return [f"Skipped {listed_rows(rows)} {why}." for why, rows in self._skipped.items()]

    def read(self, block: Block) -> Log:
        if block.inner and not self._unfinished and (piece := self._regular(block.text)):
            self._read += len(piece.rows)
            return piece
        return self.piece(self.rows(lines_of(block.text), block.last))

    def piece(self, rows: Sequence[Row]) -> Log:
        columns: Iterable[Sequence[str]] = zip(*(cells for _, cells in rows), strict=True)
        arrays = [pa.array(cells, pa.string()) for cells in (columns if rows else [[]] * self.width)]
        return self._log(arrays, np.array([number for number, _ in rows], np.intp))

    def choose_types(self, piece: Log) -> None:
        """Numbers for each column that begins with plain ones, unless the user wants its text."""
        options, texts = self._options, [column.values for column in piece.columns]
        as_text = options.columns("text", "operator", "episode", "tag", *["time"] * bool(options.time_format))
        words = {*map(loose, as_text), "operator", "episode", *["time"] * bool(options.time_format)}
        commas = self._header.delimiter == ";" or options.decimal == ","
        commas = commas or any(has_decimals(each, ",") for each in texts)
        for place, (title, cells) in enumerate(zip(self._header.titles, texts, strict=True)):
            wanted = words & spellings(*split_title(title)) or any(
                loose(title).endswith(f".{w}") for w in words
            )
            if wanted or cells.null_count == len(cells) or (values := plain_numbers(cells)) is None:
                continue
            if not commas or has_decimals(cells, "."):
                self._types[place] = values.type
                self.points |= has_decimals(cells, ".")

    def typed(self, piece: Log) -> Log:
        for place, column in enumerate(piece.columns):
            if pa.types.is_string(column.values.type) and self._types[place] != pa.string():
                values = plain_numbers(column.values)
                if values is not None:
                    column.values, column.typed = values, True
                if self._types[place] != pa.float64() or values is None:
                    self._types[place] = column.values.type
        return piece

    def _log(self, arrays: Sequence[pa.Array], numbers: np.ndarray) -> Log:
        columns = [LogColumn(str(place), values) for place, values in enumerate(arrays)]
        for column in columns:
            if pa.types.is_string(column.values.type):
                texts = pc.utf8_trim_whitespace(column.values)
                column.values, column.typed = pc.if_else(pc.equal(texts, ""), None, texts), False
        return Log(self._name, columns, numbers)

    def _regular(self, text: str) -> Log | None:
        """The block, if each of its lines is a whole row of data."""
        delimiter, first = self._header.delimiter, self._read + 1
        if not delimiter.isascii() or (delimiter == " " and "  " in text):
            return None
        if '"' in text and (text.count('"') % 2 or f'{delimiter} "' in text or '  "' in text):
            return None
        line = text[: text.find("\n")]
        spare = int(line.endswith(delimiter) and line.count(delimiter) == self.width)
        table = self._parsed(text.encode(), spare)
        if table is None or len(table) != text.count("\n") or (spare and table[-1].null_count < len(table)):
            return None
        if any(first <= row < first + len(table) for row in self._options.skip_row):
            return None
        arrays = [column.combine_chunks() for column in table.columns[: self.width]]
        piece = self._log(arrays, np.arange(first, first + len(table)))
        return None if self._has_other_rows([column.values for column in piece.columns]) else piece

    def _parsed(self, content: bytes, spare: int) -> pa.Table | None:
        names = [str(place) for place in range(self.width + spare)]
        for types in (self._types, []):
            with suppress(pa.ArrowInvalid):
                return pyarrow.csv.read_csv(
                    pa.py_buffer(content),
                    pyarrow.csv.ReadOptions(column_names=names),
                    pyarrow.csv.ParseOptions(delimiter=self._header.delimiter),
                    pyarrow.csv.ConvertOptions(
                        column_types=dict.fromkeys(names, pa.string())
                        | dict(zip(names, types, strict=False)),
                        null_values=[""],
                        strings_can_be_null=True,
                        check_utf8=False,
                    ),
                )
        return None

    def _has_other_rows(self, columns: Sequence[pa.Array]) -> bool:
        """Whether any row may be a comment, the header again, or empty."""
        if pa.types.is_string(columns[0].type):
            titles = pa.array([mark + self._header.cells[0] for mark in ("", "\ufeff")])
            tests = [pc.is_in(columns[0], titles), *(pc.starts_with(columns[0], m) for m in COMMENT_MARKS)]
            if any(pc.any(test).as_py() for test in tests):
                return True
        if not all(column.null_count for column in columns):
            return False
        return bool(np.logical_and.reduce([np.asarray(each.is_null()) for each in columns]).any())

    def rows(self, lines: list[str], last: bool) -> list[Row]:
        """The rows of data, each with its number and as many cells as the header."""
        lines, self._unfinished = self._unfinished + lines, []
        while last and lines and not lines[-1].strip():
            lines.pop()
        skip, title, rows, start = set(self._options.skip_row), self._header.cells, [], 0
        while start < len(lines):
            number = self._read + start + 1
            if number in skip or self._is_comment(lines[start]):
                self._skipped["as asked" if number in skip else "as comments"].append(number)
                start += 1
                continue
            cells, stop = self._record(lines, start, number)
            if stop > len(lines) and not last:
                self._unfinished = lines[start:]
                break
            if stop > len(lines):
                if start + 1 < len(lines):
                    raise self._error(number, "a quotation mark is never closed")
                cells = cells[:-1] or cells  # cut off inside the quotes
            if not any(map(str.strip, cells)):
                self._skipped["as empty"].append(number)
            elif cells[0].strip("\ufeff ") == title[0] and [cell.strip() for cell in cells[1:]] == title[1:]:
                self._skipped["as the header again"].append(number)
            elif self._fits(number, cells, lines if last and start + 1 == len(lines) else []):
                rows.append((number, cells[: self.width] + [""] * (self.width - len(cells))))
            start = stop
        self._read += start
        return rows

    def _is_comment(self, line: str) -> bool:
        """A first cell such as #1 or #N/A, in a row of the right width, is data."""
        line, delimiter = line.lstrip(" "), self._header.delimiter
        if not line.startswith(COMMENT_MARKS):
            return False
        cells = next(records([line], delimiter))
        return len(cells) != self.width or line.startswith(("# ", "//")) or not "".join(cells[1:]).strip()

    def _record(self, lines: Sequence[str], start: int, number: int) -> tuple[list[str], int]:
        reader = records(
            chain(map(lines.__getitem__, range(start, len(lines))), [""]), self._header.delimiter
        )
        try:
            return next(reader), start + reader.line_num
        except csv.Error as error:
            raise self._error(number, f"{error}. A quotation mark may be left open") from error

    def _fits(self, number: int, cells: list[str], ending: Sequence[str]) -> bool:
        """`ending` holds the last lines of the log, if this is its last row."""
        if len(cells) > self.width and any(map(str.strip, cells[self.width :])):
            raise self._error(
                number,
                f"it has {len(cells)} cells, but the header has {self.width}. "
                f"Quote any cell that holds {self._header.delimiter!r}",
            )
        short, choice = len(cells) < self._header.named, self._options.short_rows
        if ending and self._is_cut(short, ending):
            self.losses.append(f"Dropped the last row ({number}), which is cut off.")
            return False
        if short and not choice:
            raise self._error(
                number,
                f"it ends before column {self._header.titles[len(cells)]!r}. "
                "`knomic import --short-rows pad` reads the missing cells of such rows as blank",
            )
        if short and choice == "drop":
            self._skipped["as too short"].append(number)
        return not short or choice == "pad"

    def _is_cut(self, short: bool, ending: Sequence[str]) -> bool:
        """Whether the last row is. Within its last cell, that shows only where columns have fixed widths."""
        *earlier, line = ending[-10:]
        if short:
            return not (self._options.short_rows == "pad" and line.endswith("\n"))
        aligned = len(set(map(len, earlier))) == 1 and all("  " in each for each in earlier)
        return aligned and not line.endswith("\n") and len(line) < len(earlier[0].rstrip())

    def _error(self, number: int, message: str) -> KnomicError:
        return KnomicError(
            f"{self._name}, row {number}: {message}. `knomic import --skip-row {number}` leaves the row out."
        )
