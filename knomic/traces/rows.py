"""Rows of Python values, checked as they come and later turned into Arrow batches.

A row's names and types are its layout. Each layout is checked once, so a row costs one look-up and one
`struct.pack`. Batches are built from buffers, because `pyarrow.array` imports pandas.
"""

import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from decimal import Decimal
from functools import lru_cache
from itertools import groupby
from numbers import Integral, Real
from operator import itemgetter, mul
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from knomic.interfaces.columns import Kind
from knomic.interfaces.domain import Inputs, Values, is_objects
from knomic.interfaces.errors import KnomicError
from knomic.program.limits import MOST_OBJECTS
from knomic.program.objects import ID
from knomic.traces.format import KIND_WORDS, split_column
from knomic.traces.lists import too_many
from knomic.traces.tables import field_in

Row: TypeAlias = tuple["_Layout", bytes, tuple[bytes, ...], Sequence["_Objects"]]

_LEADING = ("time", "operator", "reward")
_TYPES = {None: pa.null(), "bool": pa.bool_(), "int": pa.int64(), "float": pa.float64(), "text": pa.string()}
_BUILT_IN: dict[Kind, type] = {"bool": bool, "int": int, "float": float, "text": str}
_MOST_LAYOUTS = 4096


class _Objects(list[dict[str, Any]]):
    """A list that has been checked and copied. No list of a caller's has this type, so each is checked."""


class _Layout:
    def __init__(self, columns: Sequence[int], kinds: Sequence[Kind | None]) -> None:
        numbers = [place for place, kind in enumerate(kinds) if kind not in (None, "text", "objects")]
        texts = [place for place, kind in enumerate(kinds) if kind == "text"]
        self._lists = [place for place, kind in enumerate(kinds) if kind == "objects"]
        self.lists = [columns[place] for place in self._lists]
        whole = [kinds[place] == "int" for place in numbers]
        self.numbers = np.array([columns[place] for place in numbers], np.intp)
        self.texts = [columns[place] for place in texts]
        self.columns = np.array([*self.numbers, *self.texts], np.intp)
        self.whole = np.array(whole, bool)
        self._pack = struct.Struct("".join(["dq"[each] for each in whole])).pack
        self._numbers, self._texts = _picker(numbers), _picker(texts)

    def pack(self, values: Sequence[Any]) -> Row:
        lists = [values[place] for place in self._lists] if self._lists else ()
        return self, self._pack(*self._numbers(values)), _encoded(*self._texts(values)), lists


_layout = lru_cache(maxsize=256)(_Layout)  # one episode's layouts are mostly those of the last


@lru_cache(maxsize=256)
def _encoded(*texts: str) -> tuple[bytes, ...]:
    return tuple(map(str.encode, texts))


def _picker(places: Sequence[int]) -> Callable[[Sequence[Any]], Sequence[Any]]:
    return itemgetter(*places) if len(places) > 1 else lambda values: [values[place] for place in places]


class RowPacker:
    """Columns may appear late and widen from integers to floats, but never change in any other way."""

    def __init__(self, params: Inputs, param_names: Iterable[str], units: Mapping[str, str]) -> None:
        self._params, self._units = dict(params), units
        self._input_titles = {name: _title("param", name) for name in param_names}
        self._kinds: dict[str, Kind | None] = {}
        self._fields: dict[str, dict[str, Kind | None]] = {}  # of the columns that are lists
        self._layouts: dict[object, _Layout] = {}
        for name, value in params.items():
            if is_objects(value):
                self._params[name] = list(_checked_objects(_title("param", name), value, {}))
            else:
                _plain(_title("param", name), value, None)

    def pack(
        self, time: float, operator: str | None, reward: float | None, inputs: Inputs, actions: Values
    ) -> Row:
        """A row that is refused changes nothing."""
        values = (time, operator, reward, *inputs.values(), *self._params.values(), *actions.values())
        try:
            return self._layouts[tuple(inputs), tuple(actions), tuple(map(type, values))].pack(values)
        except (KeyError, struct.error, UnicodeError):
            return self._check_and_pack(tuple(inputs), tuple(actions), values)

    def schema(self) -> pa.Schema:
        return pa.schema(self._field(title, title, kind) for title, kind in self._kinds.items())

    def _field(self, name: str, title: str, kind: Kind | None) -> pa.Field:
        if kind == "objects":
            fields = self._fields[title] or {ID: None}  # Parquet has no struct without a field
            parts = [self._field(field, f"{title}.{field}", each) for field, each in fields.items()]
            return pa.field(name, pa.list_(pa.struct(parts)))
        return field_in(self._units.get(key[1]) if (key := split_column(title)) else None, name, _TYPES[kind])

    def arrays(self, rows: Sequence[Row]) -> list[pa.Array]:
        """The columns of `schema`. NumPy works on all at once: each call may have to wait for the GIL."""
        kinds, length = list(self._kinds.values()), len(rows)
        cells = np.zeros((len(kinds), length), np.int64)  # the bits of a float, in a column of floats
        floats = np.array([kind == "float" for kind in kinds])
        places = defaultdict(list)
        for place, row in enumerate(rows):
            places[row[0]].append(place)
        filled = np.zeros((len(kinds), len(places)), bool)  # the columns of each layout
        layout_of_row = np.zeros(length, np.intp)
        for number, (layout, listed) in enumerate(places.items()):
            where = np.array(listed)
            block = np.frombuffer(bytearray().join([rows[place][1] for place in listed]), np.int64)
            block = block.reshape(len(where), -1).T
            if (widened := layout.whole & floats[layout.numbers]).any():
                block[widened] = block[widened].astype(np.float64).view(np.int64)
            cells[layout.numbers[:, None], where] = block
            filled[layout.columns, number], layout_of_row[where] = True, number
        validity = np.packbits(filled.take(layout_of_row, axis=1), axis=1, bitorder="little")
        texts = _text_buffers(rows, [column for column, kind in enumerate(kinds) if kind == "text"])
        arrays = []
        for column, (title, kind) in enumerate(self._kinds.items()):
            if kind == "objects":
                lists = [dict(zip(row[0].lists, row[3], strict=True)).get(column) for row in rows]
                arrays.append(pa.array(lists, self._field(title, title, kind).type, from_pandas=False))
                continue
            buffers: Sequence[Any] = texts.get(column) or [cells[column]]
            if kind == "bool":
                buffers = [np.packbits(cells[column], bitorder="little")]
            buffers = [*map(pa.py_buffer, (validity[column], *buffers))] if kind else [None]
            arrays.append(pa.Array.from_buffers(_TYPES[kind], length, buffers))
        return arrays

    def _check_and_pack(self, inputs: tuple[str, ...], actions: tuple[str, ...], given: Sequence[Any]) -> Row:
        for name in self._params.keys() & inputs:
            raise KnomicError(f"{name!r} is both a sensor and a parameter. Rename one of them.")
        titles = [
            *_LEADING,
            *[self._input_titles.get(name) or _title("sensor", name) for name in inputs],
            *[_title("param", name) for name in self._params],
            *[_title("action", name) for name in actions],
        ]
        known, fields, values, kinds = dict(self._kinds), dict(self._fields), [], []
        for title, value in zip(titles, given, strict=True):
            kind = known.get(title)
            if is_objects(value) and title.startswith(("sensor.", "param.")):
                known[title] = kind = _widened(title, kind, "objects", value)
                fields[title] = dict(fields.get(title, {}))
                value = _checked_objects(title, value, fields[title])
            elif not (kind and _is_plainly(kind, value)):
                value, kind = _plain(title, value, kind)
                if kind or title not in _LEADING:
                    known[title] = _widened(title, known.get(title), kind, value)
            values.append(value)
            kinds.append(kind)
        self._kinds, self._fields = known, fields
        key = (inputs, actions, tuple(map(type, values)))
        if key not in self._layouts:
            if len(self._layouts) >= _MOST_LAYOUTS:
                self._layouts.clear()
            columns = {title: column for column, title in enumerate(known)}
            self._layouts[key] = _layout(tuple([columns.get(title, -1) for title in titles]), tuple(kinds))
        return self._layouts[key].pack(values)


def _checked_objects(title: str, given: Any, kinds: dict[str, Kind | None]) -> _Objects:
    """Adds their fields to `kinds`."""
    if len(given) > MOST_OBJECTS:
        raise too_many(title, len(given))
    objects = _Objects()
    for each in given:
        if not isinstance(each, Mapping):
            raise KnomicError(f"{title} holds {each!r:.60}, where each object is a dict of its fields.")
        objects.append(copy := dict(each))
        for name, value in each.items():
            if not ((known := kinds.get(name)) and _is_plainly(known, value)):
                where = title + _title("field", name).removeprefix("field")
                value, kind = _plain(where, value, known)
                kinds[name] = kind = _widened(where, known, kind, value)
                copy[name] = value if value is None or kind is None else _BUILT_IN[kind](value)
    return objects


def _text_buffers(rows: Sequence[Row], columns: Sequence[int]) -> dict[int, tuple[Any, bytes]]:
    """Each column's offsets and bytes. Texts seldom change, so a run of equal rows is handled as one."""
    runs, counts = [], []
    for (layout, texts), run in groupby(rows, itemgetter(0, 2)):
        runs.append(dict(zip(layout.texts, texts, strict=True)))
        counts.append(len(list(run)))
    buffers, repeats = {}, np.array([1, *counts])
    for column in columns:
        words = [run.get(column, b"") for run in runs]
        offsets = np.array([0, *map(len, words)]).repeat(repeats).cumsum(dtype=np.int32)
        buffers[column] = offsets, b"".join(map(mul, words, counts))
    return buffers


@lru_cache(maxsize=_MOST_LAYOUTS)
def _title(role: str, name: object) -> str:
    if not isinstance(name, str) or not name or not _is_unicode(name):
        raise KnomicError(f"The name of a {role} is some text, not {name!r}.")
    return role + "." + name


def _is_unicode(text: str) -> bool:
    return text.encode(errors="replace").decode() == text


def _is_plainly(kind: Kind, value: Any) -> bool:
    """A quick test for the commonest values, which need no converting and change no column."""
    if kind == "text":
        return type(value) is str and value.isascii()
    if kind == "int":
        return type(value) is int and abs(value) < 2**63
    return type(value) is _BUILT_IN.get(kind)


def _plain(title: str, value: Any, known: Kind | None) -> tuple[Any, Kind | None]:
    """The value as one that `_Layout` can pack, and its kind."""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if value is None:
        return None, None
    if isinstance(value, str) and _is_unicode(value):
        return value, "text"
    if isinstance(value, bool | np.bool_):
        return value, "bool"
    if isinstance(value, int | Integral):
        if not -(2**63) <= int(value) < 2**63:
            raise KnomicError(f"{title} is {value}, which is beyond 64-bit integers. Record it as text.")
        return value, "int"
    if isinstance(value, Real | Decimal):
        # NaN means absent, so it must not make floats of a column of integers or text.
        return (value, "float") if value == value or known == "float" else (None, None)
    raise KnomicError(
        f"{title} is {value!r:.80}. A trace holds numbers, booleans and text, and an input may be "
        "a list of dicts of those."
    )


def _widened(title: str, known: Kind | None, kind: Kind | None, value: object) -> Kind | None:
    if known is None or kind is None or known == kind:
        return known or kind
    if KIND_WORDS[known] != KIND_WORDS[kind]:
        raise KnomicError(f"{title} has held {KIND_WORDS[known]}, so it cannot now be {value!r:.80}.")
    return "float"
