"""Vectors and JSON inside cells of text."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

import pyarrow as pa

from knomic.traces.logs.cells import ABSENT
from knomic.traces.logs.log import Log, LogColumn
from knomic.traces.logs.nested import columns_of

_WRAPPED = re.compile(r"(?:array|tensor)\((?:'\w', )?(\[.*\])(?:,\s*\w+=[^\[\]]*)?\)", re.DOTALL)
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")
_SAMPLE = 20


def unpacked(log: Log, column: LogColumn) -> list[LogColumn]:
    """The parts of a column of cells such as `[1, 2]`, `[1. 2.]`, `(1, 2)` or `{"x": 1}`, or else itself."""
    if not pa.types.is_string(column.values.type):
        return [column]
    opening = [
        each for each in column.values.drop_null()[:_SAMPLE].to_pylist() if each.casefold() not in ABSENT
    ]
    if 2 * sum(_parsed(cell) is not None for cell in opening) <= len(opening):
        return [column]
    cells = column.values.dictionary_encode()
    texts = cells.dictionary.to_pylist()
    values = list(map(_parsed, texts))
    for text, value in zip(texts, values, strict=True):
        if value is None and text.casefold() not in ABSENT:
            row = column.values.index(text).as_py()
            raise log.error(
                row,
                column,
                f"{text[:60]!r} is not a vector or JSON, as the others are. `--skip-row {log.rows[row]}` "
                f"leaves the row out, and `--text {column.name!r}` keeps the column as text.",
            )
    parts = columns_of(column.name, values)
    for part in parts:
        part.values, part.unit = part.values.take(cells.indices), column.unit
    return parts or [column]


def _parsed(cell: str) -> Any:
    """A list, a tuple or a dict, or else None."""
    if wrapped := _WRAPPED.fullmatch(cell):
        cell = wrapped[1]
    if cell[:1] + cell[-1:] not in ("[]", "()", "{}"):
        return None
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    cell = _NUMPY_SCALAR.sub(r"\1", cell)
    with suppress(ValueError):  # NumPy prints no commas, and neither `nan` nor `1 -2` is Python for a list
        words = re.sub(r"[\[\](),;]", " ", cell).split()
        numbers = [int(word) if word.lstrip("-").isdecimal() else float(word) for word in words]
        return numbers if len(numbers) > 1 or cell[0] == "[" else None
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        value = ast.literal_eval(cell)
        json.dumps(value, ensure_ascii=False).encode()  # refuses sets, bytes and NumPy's `...`
        return value if isinstance(value, list | tuple | dict) else None
    return None
