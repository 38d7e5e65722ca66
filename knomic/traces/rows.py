"""Rows of Python values, checked as they come and later turned into Arrow batches.

A row's names and types are its layout. Each layout is checked once, so a row costs one look-up and one
`struct.pack`. Batches are built from buffers, because `pyarrow.array` imports pandas.
"""

import struct
from collections import defaultdict
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import accumulate, compress
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from knomic.columns import Kind
from knomic.interfaces.domain import Values
from knomic.interfaces.errors import KnomicError
from knomic.traces.format import KIND_WORDS, split_column

Row: TypeAlias = tuple["_Layout", bytes, tuple[bytes, ...]]

_LEADING = ("time", "operator", "reward")
_TYPES = {None: pa.null(), "bool": pa.bool_(), "int": pa.int64(), "float": pa.float64(), "text": pa.string()}
_MOST_LAYOUTS = 4096


class _Layout:
    def __init__(self, columns: Sequence[int], kinds: Sequence[Kind | None]) -> None:
        self.is_number = [kind not in (None, "text") for kind in kinds]
        self.is_text = [kind == "text" for kind in kinds]
        self.numbers = np.array(list(compress(columns, self.is_number)), np.intp)
        self.texts = list(compress(columns, self.is_text))
        self.whole = np.array([kind == "int" for kind in compress(kinds, self.is_number)], bool)
        self.struct = struct.Struct("".join("q" if whole else "d" for whole in self.whole))

    def pack(self, values: Sequence[Any]) -> Row:
        numbers = self.struct.pack(*compress(values, self.is_number))
        return self, numbers, tuple(map(str.encode, compress(values, self.is_text)))


class RowPacker:
    """Columns may appear late and widen from integers to floats, but never change in any other way."""

    def __init__(self, units: Mapping[str, str]) -> None:
        self._units = units
        self._kinds: dict[str, Kind | None] = {}
        self._layouts: dict[object, _Layout] = {}

    def pack(self, leading: tuple[Any, Any, Any], sensors: Values, params: Values, actions: Values) -> Row:
        """`leading` is the time, operator and reward. A row that is refused changes nothing."""
        names = (tuple(sensors), tuple(params), tuple(actions))
        values = (*leading, *sensors.values(), *params.values(), *actions.values())
        try:
            return self._layouts[names, tuple(map(type, values))].pack(values)
        except (KeyError, struct.error, UnicodeError):
            return self._check_and_pack(names, values)

    def schema(self) -> pa.Schema:
        fields = []
        for title, kind in self._kinds.items():
            unit = self._units.get(key[1]) if (key := split_column(title)) else None
            fields.append(pa.field(title, _TYPES[kind], metadata={"unit": unit} if unit else None))
        return pa.schema(fields)

    def arrays(self, rows: Sequence[Row]) -> list[pa.Array]:
        """The columns of `schema`. NumPy works on all at once: each call may have to wait for the GIL."""
        kinds, length = list(self._kinds.values()), len(rows)
        cells = np.zeros((len(kinds), length), np.int64)  # the bits of a float, in a column of floats
        present = np.zeros(cells.shape, bool)
        floats = np.array([kind == "float" for kind in kinds])
        texts = {column: [b""] * length for column, kind in enumerate(kinds) if kind == "text"}
        places = defaultdict(list)
        for place, (layout, _, words) in enumerate(rows):
            places[layout].append(place)
            for column, word in zip(layout.texts, words, strict=True):
                texts[column][place] = word
        for layout, where in places.items():
            packed = bytearray().join([rows[place][1] for place in where])
            block = np.frombuffer(packed, np.int64).reshape(len(where), -1).T
            if (widened := layout.whole & floats[layout.numbers]).any():
                block[widened] = block[widened].astype(np.float64).view(np.int64)
            cells[layout.numbers[:, None], where] = block
            present[np.ix_([*layout.numbers, *layout.texts], where)] = True
        validity = np.packbits(present, axis=1, bitorder="little")
        truth = np.packbits(cells != 0, axis=1, bitorder="little")
        arrays = []
        for column, kind in enumerate(kinds):
            buffers: list[Any] = [truth[column] if kind == "bool" else cells[column]]
            if kind == "text":
                offsets = np.array(list(accumulate(map(len, texts[column]), initial=0)), np.int32)
                buffers = [offsets, b"".join(texts[column])]
            buffers = [*map(pa.py_buffer, (validity[column], *buffers))] if kind else [None]
            arrays.append(pa.Array.from_buffers(_TYPES[kind], length, buffers))
        return arrays

    def _check_and_pack(self, names: tuple[tuple[str, ...], ...], given: Sequence[Any]) -> Row:
        titles = list(_LEADING)
        for role, group in zip(("sensor", "param", "action"), names, strict=True):
            titles += [f"{role}.{_checked_name(role, name)}" for name in group]
        known, values, kinds = dict(self._kinds), [], []
        for title, value in zip(titles, given, strict=True):
            value, kind = _plain(title, value, known.get(title))
            values.append(value)
            kinds.append(kind)
            if kind or title not in _LEADING:
                known[title] = _widened(title, known.get(title), kind, value)
        for name in (*names[0], *names[1]) if len(known) > len(self._kinds) else ():
            if f"sensor.{name}" in known and f"param.{name}" in known:
                raise KnomicError(f"{name!r} is both a sensor and a parameter. Rename one of them.")
        self._kinds = known
        key = (names, tuple(map(type, values)))
        if key not in self._layouts:
            if len(self._layouts) >= _MOST_LAYOUTS:
                self._layouts.clear()
            columns = {title: column for column, title in enumerate(known)}
            self._layouts[key] = _Layout([columns.get(title, -1) for title in titles], kinds)
        return self._layouts[key].pack(values)


def _checked_name(role: str, name: object) -> str:
    if not isinstance(name, str) or not name or not _is_unicode(name):
        raise KnomicError(f"The name of a {role} is some text, not {name!r}.")
    return name


def _is_unicode(text: str) -> bool:
    return text.encode(errors="replace").decode() == text


def _plain(title: str, value: Any, known: Kind | None) -> tuple[Any, Kind | None]:
    """The value as one that `_Layout` can pack, and its kind."""
    if type(value) is float and (value == value or known == "float"):
        return value, "float"
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if value is None:
        return None, None
    if isinstance(value, str) and _is_unicode(value):
        return value, "text"
    if isinstance(value, bool | np.bool_):
        return value, "bool"
    if isinstance(value, Integral):
        if not -(2**63) <= int(value) < 2**63:
            raise KnomicError(f"{title} is {value}, which is beyond 64-bit integers. Record it as text.")
        return value, "int"
    if isinstance(value, Real | Decimal):
        # NaN means absent, so it must not make floats of a column of integers or text.
        return (value, "float") if value == value or known == "float" else (None, None)
    raise KnomicError(f"{title} is {value!r}. A trace holds numbers, booleans and text, one to a name.")


def _widened(title: str, known: Kind | None, kind: Kind | None, value: object) -> Kind | None:
    if known is None or kind is None or known == kind:
        return known or kind
    if KIND_WORDS[known] != KIND_WORDS[kind]:
        raise KnomicError(f"{title} has held {KIND_WORDS[known]}, so it cannot now be {value!r}.")
    return "float"
