"""JSON Lines, and JSON documents that hold a table."""

import json
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from knomic.interfaces.errors import KnomicError
from knomic.traces.logs.formats.json_episodes import is_list_of, steps_of
from knomic.traces.logs.formats.packing import suffix_of
from knomic.traces.logs.formats.text import Block, lines_of, read_blocks
from knomic.traces.logs.log import Log, LogColumn, listed_names, listed_rows
from knomic.traces.logs.nested import columns_of, flattened, stated
from knomic.traces.logs.options import LogOptions
from knomic.traces.logs.stacking import stacked

_COMMENTS = re.compile(r"\A(\s*(#|//).*\n)*")
_SPACE = re.compile(r"[\s,]*")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d|\d{10}")  # as pandas writes a date


def read_json(path: Path, options: LogOptions) -> Log:
    blocks = read_blocks(path, options.encoding)
    opening = next(blocks)
    try:
        if _is_document(opening.text, path):
            text = "".join(block.text for block in chain([opening], blocks))
            return _from_document(str(path), _document(path, text), options)
        lines = _Lines(str(path), options)
        log = stacked(str(path), map(lines.read, chain([opening], blocks)))
    except RecursionError:
        raise KnomicError(f"{path} is nested too deeply to be a log.") from None
    if lines.skipped:
        log.notes.append(f"Skipped {listed_rows(lines.skipped)}.")
    return log


def _is_document(text: str, path: Path) -> bool:
    line, _, rest = _uncommented(text).strip().partition("\n")
    if line.startswith("["):
        return True
    if not rest:
        return suffix_of(path) == ".json"
    return line.startswith("{") and not line.rstrip(", ").endswith("}")


def _uncommented(text: str) -> str:
    """With empty lines for the comments at its top."""
    return _COMMENTS.sub(lambda found: "\n" * found[0].count("\n"), text, count=1)


class _Lines:
    """Reads blocks in order. Arrow parses the regular ones, and the `json` module finds what is wrong."""

    def __init__(self, name: str, options: LogOptions) -> None:
        self._name, self._skip, self._read = name, set(options.skip_row), 0
        self._as_text: dict[str, pa.DataType] = {}  # where Arrow would see timestamps
        self.skipped: list[int] = []

    def read(self, block: Block) -> Log:
        count = block.text.count("\n")
        numbers = np.arange(self._read + 1, self._read + count + 1)
        regular = block.inner and not np.isin(numbers, list(self._skip)).any()
        columns = self._regular(block.text.encode(), count) if regular else None
        piece = self._line_by_line(block) if columns is None else Log(self._name, columns, numbers)
        self._read += count
        return piece

    def _regular(self, content: bytes, count: int) -> list[LogColumn] | None:
        parsing = pyarrow.json.ParseOptions(explicit_schema=pa.schema(self._as_text))
        try:
            table = pyarrow.json.read_json(pa.py_buffer(content), parse_options=parsing)
        except pa.ArrowException:
            return None
        if dated := {
            each.name: _undated(each.type) for each in table.schema if _undated(each.type) != each.type
        }:
            self._as_text |= dated
            return self._regular(content, count)
        parts = (flattened(each, table[each.name].combine_chunks()) for each in table.schema)
        columns = stated(chain.from_iterable(parts))
        floats = [each.values for each in columns if pa.types.is_floating(each.values.type)]
        rounded = any(2**63 <= (pc.max(each).as_py() or 0) <= 2**64 for each in floats)
        return columns if len(table) == count and not rounded else None

    def _line_by_line(self, block: Block) -> Log:
        log, lines, objects = Log(self._name, [], np.arange(0)), lines_of(block.text), {}
        for place, line in enumerate(lines, 1):
            number = self._read + place
            if number in self._skip or line.lstrip().startswith(("#", "//")):
                self.skipped.append(number)
            elif line.strip():
                try:
                    objects[number] = _object(line)
                except (ValueError, RecursionError) as error:
                    whole = line.endswith("\n") and line.rstrip(", \n").endswith("}")
                    if whole or not objects or not block.last or any(map(str.strip, lines[place:])):
                        raise KnomicError(
                            f"{self._name}, row {number}: JSON Lines has one whole object on each line "
                            f"({error}). `--skip-row {number}` leaves the row out."
                        ) from error
                    log.losses.append(f"Dropped the last row ({number}), which is cut off.")
        log.rows, log.columns = np.array(list(objects), np.intp), columns_of("", list(objects.values()))
        return log


def _undated(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(_undated(field.type)) for field in kind])
    if pa.types.is_list(kind):
        return pa.list_(_undated(kind.value_type))
    return pa.string() if pa.types.is_timestamp(kind) else kind


def _distinct(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(values := dict(pairs)) < len(pairs):
        names = [name for name, _ in pairs]
        raise ValueError(f"{next(name for name in values if names.count(name) > 1)!r} occurs twice")
    return values


_DECODER = json.JSONDecoder(object_pairs_hook=_distinct)


def _check_characters(text: str, parsed: Any) -> None:
    if "\\ud" in text or "\\uD" in text:
        json.dumps(parsed, ensure_ascii=False).encode()  # refuses half of a surrogate pair


def _object(line: str) -> dict[str, Any]:
    parsed = _DECODER.decode(line)
    _check_characters(line, parsed)
    if not isinstance(parsed, dict):
        raise ValueError(f"it is a {type(parsed).__name__}")
    return parsed


def _document(path: Path, text: str) -> Any:
    """Several values end to end, as some programs print their records, are a list."""
    values, text = [], _uncommented(text).rstrip()
    place = len(text) - len(text.lstrip())
    try:
        while place < len(text):
            value, place = _DECODER.raw_decode(text, place)
            values.append(value)
            place = _SPACE.match(text, place).end()  # type: ignore[union-attr]
        _check_characters(text, values)
    except ValueError as error:
        raise KnomicError(f"{path} is not whole JSON: {error}.") from error
    return values[0] if len(values) == 1 else values


def _from_document(name: str, document: Any, options: LogOptions) -> Log:
    if not isinstance(document, dict):
        return _from_rows(name, document if isinstance(document, list) else [document], options)
    if steps_of(document):
        return _from_rows(name, [document], options)
    if is_list_of(document.get("data"), list) and is_list_of(document.get("columns"), str):
        log = _from_rows(name, [document["columns"], *document["data"]], options)
        return _with_index(log, document.get("index"), len(document["data"]))
    parts = list(document.values())
    if is_list_of(parts, dict) and _is_index(parts[0]):  # pandas keeps each column by its index
        columns = {key: [part.get(index) for index in parts[0]] for key, part in document.items()}
        return _with_index(_from_columns(name, columns, options), list(parts[0]), len(parts[0]))
    if is_list_of(parts, dict) and _is_index(document):  # or each row
        log = _from_rows(name, parts, options)
        return log if steps_of(parts[0]) else _with_index(log, list(document), len(parts))
    tables = {key: part for key, part in document.items() if is_list_of(part, dict)}
    columns = _as_columns(document)
    if columns and not (tables.keys() >= columns.keys()):
        log, tables = _from_columns(name, columns, options), columns
    elif len(tables) == 1:
        log = _from_rows(name, next(iter(tables.values())), options)
    elif tables:
        log = Log.of_topics(name, list(_topics(name, tables)))
    else:
        return _from_rows(name, [document], options)
    if others := [key for key in document if key not in tables]:
        log.notes.append(f"Left out {listed_names(others)}, beside the rows.")
    return log


def _topics(name: str, tables: dict[str, Any]) -> Iterator[Log]:
    for key, rows in tables.items():
        yield Log.of(f"{name}, {key}", columns_of(key, rows), len(rows), topic=key)


def _as_columns(document: dict[str, Any]) -> dict[str, Any]:
    """The longest lists."""
    longest = max((len(part) for part in document.values() if isinstance(part, list)), default=0)
    columns = {key: part for key, part in document.items() if isinstance(part, list) and len(part) == longest}
    return columns if len(columns) > 1 and longest > 1 else {}


def _from_columns(name: str, columns: dict[str, Any], options: LogOptions) -> Log:
    log = Log.of(name, [], len(next(iter(columns.values()))))
    log.columns = [column for key, part in columns.items() for column in columns_of(key, part)]
    log.take(np.flatnonzero(~np.isin(log.rows, options.skip_row)))
    return log


def _is_index(keys: Collection[str]) -> bool:
    return len(keys) > 1 and all(key.removeprefix("-")[:1].isdecimal() for key in keys)


def _with_index(log: Log, index: Any, count: int) -> Log:
    """With pandas' labels of its `count` rows, unless they only number them. They may be the time."""
    labels = list(map(str, index)) if isinstance(index, list) else []
    if len(labels) == count and log.rows.max(initial=0) <= count and labels != list(map(str, range(count))):
        title = "timestamp" if _MOMENT.match(labels[0]) else "index"
        if not log.matches(title):
            log.columns.insert(
                0, column := LogColumn(title, pa.array(labels).take(log.rows - 1), typed=False)
            )
            if title == "index":
                column.set_aside("pandas' index: give `--time index` if it is the time")
    return log


def _from_rows(name: str, rows: list[Any], options: LogOptions) -> Log:
    """Of objects, of whole episodes, or of lists of cells."""
    episodes = None
    if rows and steps_of(rows[0]) and all(steps := list(map(steps_of, rows))):
        episodes = np.repeat(np.arange(len(rows)), list(map(len, steps)))
        rows = list(chain.from_iterable(steps))
    elif is_list_of(rows, list):
        rows = list(_with_names(name, rows, options.names))
    kept = [number for number in range(1, len(rows) + 1) if number not in options.skip_row]
    for number in kept:
        if not isinstance(rows[number - 1], dict):
            raise KnomicError(
                f"{name}, row {number}: each item of the array has to be an object. "
                f"`--skip-row {number}` leaves the row out."
            )
    log = Log(name, columns_of("", [rows[number - 1] for number in kept]), np.array(kept, np.intp))
    if episodes is not None and not log.matches("episode"):
        log.columns.insert(0, LogColumn("episode", pa.array(episodes[log.rows - 1])))
    return log


def _with_names(name: str, rows: list[list[Any]], names: Sequence[str]) -> Iterable[dict[str, Any]]:
    header = rows.pop(0) if is_list_of(rows[0], str) and not is_list_of(rows[-1], str) else []
    width = max(map(len, rows))
    names = names or header or [f"column{place + 1}" for place in range(width)]
    if len(set(names)) < width:
        raise KnomicError(f"{name} has {width} columns. Give each a name of its own with --names.")
    return (dict(zip(names, row, strict=False)) for row in rows)
