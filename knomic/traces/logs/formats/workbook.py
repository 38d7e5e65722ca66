"""Excel and OpenDocument workbooks. A sheet has titles, units and typed numbers as a CSV file does."""

import csv
import io
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from knomic.interfaces.errors import KnomicError, import_extra, suggestion
from knomic.traces.logs.formats.delimited import parse_delimited
from knomic.traces.logs.formats.text import FIRST_LINES, blocks_of
from knomic.traces.logs.log import Log, LogColumn, listed_names
from knomic.traces.logs.options import LogOptions
from knomic.traces.logs.stacking import stacked
from knomic.traces.names import loose


def read_workbook(path: Path, options: LogOptions) -> Log:
    """Of several sheets, those that have the commands: each is an episode. With `join`, each is a topic."""
    calamine = import_extra("python_calamine", "excel")
    sheets, problems = [], []
    try:
        with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
            names = _chosen(path, book, calamine, options)
            for name in names:
                sheet = book.get_sheet_by_name(name, load_merged_cells=False)
                rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                try:
                    sheets.append(
                        _sheet(f"{path}, sheet {name}" if len(names) > 1 else str(path), rows, options)
                    )
                    sheets[-1].topic = name
                except KnomicError as error:
                    problems.append(error)
    except calamine.CalamineError as error:
        raise KnomicError(f"{path} is not a whole workbook, or has a password: {error}.") from error
    if problems and (options.sheet or not sheets):
        raise problems[0]
    if options.join:
        sheets = [each for each in sheets if options.sheet or len(each.columns) > 1] or sheets
    elif not options.sheet and options.action:
        sheets = [each for each in sheets if each.matches(options.action[0])] or sheets
    log = _together(path, sheets, options)
    if left := [name for name in names if name not in {each.topic for each in sheets}]:
        log.notes.insert(0, f"Left out the sheets {listed_names(left)}. See --sheet and --join.")
    return log


def _chosen(path: Path, book: Any, calamine: Any, options: LogOptions) -> list[str]:
    known = {loose(name): name for name in book.sheet_names}
    for name in options.sheet:
        if loose(name) not in known:
            raise KnomicError(f"{path} has no sheet {name!r}. {suggestion(name, book.sheet_names)}")
    shown = (calamine.SheetTypeEnum.WorkSheet, calamine.SheetVisibleEnum.Visible)
    visible = [each.name for each in book.sheets_metadata if (each.typ, each.visible) == shown]
    return [known[loose(name)] for name in options.sheet] or visible or book.sheet_names


def _together(path: Path, sheets: list[Log], options: LogOptions) -> Log:
    if len(sheets) == 1:
        return replace(sheets[0], topic="")
    if options.join or not (options.action or options.sheet or all(s.matches("action") for s in sheets)):
        return Log.of_topics(str(path), sheets)
    for sheet in sheets:
        sheet.notes, sheet.losses = ([f"{sheet.topic}: {e}" for e in k] for k in (sheet.notes, sheet.losses))
        names = pa.repeat(sheet.topic, len(sheet.rows))
        sheet.columns.insert(0, LogColumn("sheet", names, role="part"))
    log = stacked(str(path), sheets)
    log.notes.append(f"Took the sheets {listed_names(each.topic for each in sheets)} for separate episodes.")
    return log


def _sheet(name: str, rows: list[list[Any]], options: LogOptions) -> Log:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(zip(*map(_cells, zip(*rows, strict=True)), strict=True))
    points = any(type(cell) is float and not cell.is_integer() for row in rows for cell in row)
    rows.clear()
    text.seek(0)
    blocks = blocks_of(name, text, FIRST_LINES + (options.header_row or 0))
    log = parse_delimited(name, blocks, replace(options, delimiter="\t"))
    log.points |= points  # numbers that are stored as text may have either mark
    return log


def _cells(column: tuple[Any, ...]) -> Any:
    """A workbook keeps every number as a float, and a span of time as days."""
    floats = np.array([cell for cell in column if type(cell) is float])
    whole = len(floats) and ((floats % 1 == 0) & (np.abs(floats) < 2**53)).all()
    others = {kind for kind in map(type, column) if kind is timedelta or hasattr(kind, "value")}
    if not whole and not others:
        return column
    return [int(c) if whole and type(c) is float else _text(c) if type(c) in others else c for c in column]


def _text(cell: Any) -> str:
    if not isinstance(cell, timedelta):
        return str(cell.value)  # an error, such as #DIV/0!
    minutes, seconds = divmod(cell.total_seconds(), 60)
    return f"{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:09.6f}"
