"""Nested values as columns with dotted names, and lists of objects as one column each."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from knomic.traces.arrays import from_decimals, from_extension
from knomic.traces.format import ROLES, unit_of
from knomic.traces.logs.log import MOST_PARTS, LogColumn, holds_bytes, nulls
from knomic.traces.tables import plain_array

_MIXED = b"knomic.mixed"  # marks a field whose values were of several types, and are text
_PLACE = b"knomic.place"  # marks a member that is a place in a list
_NAME_LISTS = ("name", "names", "joint_names")


def columns_of(name: str, values: Sequence[Any]) -> list[LogColumn]:
    """From Python's values: scalars, dicts and lists."""
    return stated(flattened(*_to_arrow(name, values)))


def stated(columns: Iterable[LogColumn]) -> list[LogColumn]:
    """Without those that are only ever null."""
    return [each for each in columns if each.notes or each.values.null_count < len(each.values)]


def flattened(field: pa.Field, values: pa.Array) -> Iterator[LogColumn]:
    name, values = field.name, _ordinary(values)
    if pa.types.is_struct(values.type):
        yield from _members(name, list(zip(values.type, values.flatten(), strict=True)))
    elif pa.types.is_map(values.type):
        for key in values.keys.unique():
            part = pc.map_lookup(values, key, "last")
            yield from flattened(_below(name, str(key), field), part)
    elif not _is_list(values.type):
        yield LogColumn(name, values, unit_of(field.metadata), typed=_MIXED not in (field.metadata or {}))
    elif pa.types.is_struct(values.type.value_type) and _lengths(values).any():
        yield _objects(name, values)
    else:
        yield from by_place(field, values)


def by_place(field: pa.Field, lists: pa.Array) -> Iterator[LogColumn]:
    """A list as the columns `NAME.0`, `NAME.1` and so on."""
    lengths, items = _lengths(lists), lists.flatten()
    if (size := _size(lists)) > MOST_PARTS:
        yield too_large(field.name, size, len(lists))
        return
    starts = np.cumsum(lengths) - lengths
    for place in range(lengths.max(initial=0)):
        part = items.take(pa.array(starts + place, mask=lengths <= place))
        yield from flattened(_below(_stem(field.name), str(place), field), part)


def too_large(name: str, size: int, rows: int) -> LogColumn:
    column = LogColumn(name, pa.nulls(rows))
    column.set_aside(f"left out: {size:,} values a step, and the limit is {MOST_PARTS:,}")
    return column


def _members(name: str, members: list[tuple[pa.Field, pa.Array]]) -> Iterator[LogColumn]:
    """Lists beside a list of names, as in a robot's joint states, go by those names and not by place."""
    keys = next((v for f, v in members if f.name in _NAME_LISTS and _is_list_of(v, pa.string())), None)
    keyed = [
        each for _, each in members if keys is not None and each is not keys and _runs_beside(each, keys)
    ]
    for field, values in members:
        if any(values is each for each in keyed):
            yield from _by_name(_below(name, field.name, field), values, keys)
        elif not (keyed and values is keys):
            stem = _stem(name) if _PLACE in (field.metadata or {}) else name
            yield from flattened(_below(stem, field.name, field), values)


def _runs_beside(lists: pa.Array, keys: pa.Array) -> bool:
    if not _is_list(lists.type) or not (lengths := _lengths(lists)).any():
        return False
    return bool(((lengths == _lengths(keys)) | (lengths == 0)).all())


def _by_name(field: pa.Field, lists: pa.Array, keys: pa.Array) -> Iterator[LogColumn]:
    lengths, items = _lengths(lists), lists.flatten()
    names = keys.filter(lengths > 0).flatten().fill_null("").dictionary_encode()
    if len(names.dictionary) > MOST_PARTS:
        yield too_large(field.name, len(names.dictionary), len(lists))
        return
    owners, codes = np.repeat(np.arange(len(lists)), lengths), names.indices.to_numpy()
    for code, key in enumerate(names.dictionary.to_pylist()):
        places = np.full(len(lists), -1)
        places[owners[codes == code]] = np.flatnonzero(codes == code)
        yield from flattened(_below(field.name, key, field), items.take(pa.array(places, mask=places < 0)))


def _objects(name: str, lists: pa.Array) -> LogColumn:
    """With flat fields, such as `pose.x`. Lists of objects within the objects are left out."""
    items = lists.flatten()
    parts = stated(flattened(pa.field("", items.type), items))
    kept = [
        part
        for part in parts
        if part.name and not (part.role or pa.types.is_nested(part.values.type) or holds_bytes(part.values))
    ]
    fields = [pa.field(e.name, e.values.type, metadata={"unit": e.unit} if e.unit else None) for e in kept]
    column = LogColumn(name, pa.nulls(len(lists)))
    if kept:
        objects = pa.StructArray.from_arrays(
            [each.values for each in kept], fields=fields, mask=items.is_null()
        )
        column.values = _lists(_lengths(lists), objects, nulls(lists))
    if lost := [part.name or "what is no object" for part in parts if part not in kept]:
        column.notes.append(f"left out of its objects: {', '.join(lost)}")
    return column


def _lists(lengths: Sequence[int] | NDArray[np.intp], items: pa.Array, missing: Any) -> pa.Array:
    offsets = pa.array(np.r_[0, np.cumsum(lengths)], pa.int32())
    return pa.ListArray.from_arrays(offsets, items, mask=pa.array(missing, pa.bool_()))


def _stem(name: str) -> str:
    """A list called `action` gives the action `action.0`, and not the action `0`."""
    return f"{name}.{name}" if name in ROLES else name


def _below(name: str, key: str, like: pa.Field) -> pa.Field:
    return like.with_name(".".join(filter(None, (name, key))))


def _is_list(kind: pa.DataType) -> bool:
    tests = (pa.types.is_list, pa.types.is_large_list, pa.types.is_fixed_size_list)
    return any(test(kind) for test in tests)


def _is_list_of(values: pa.Array, kind: pa.DataType) -> bool:
    return _is_list(values.type) and values.type.value_type == kind


def _lengths(lists: pa.Array) -> NDArray[np.intp]:
    return np.asarray(pc.list_value_length(lists).fill_null(0), np.intp)


def _size(lists: pa.Array) -> int:
    """At least how many values the largest cell holds."""
    longest, items = int(_lengths(lists).max(initial=0)), lists.flatten()
    return longest * _size(items) if _is_list(items.type) else longest


def _ordinary(values: pa.Array) -> pa.Array:
    """As a type that all of Arrow's functions take."""
    values = values.cast(pa.string()) if pa.types.is_large_string(values.type) else plain_array(values)
    if pa.types.is_float16(values.type):
        return values.cast(pa.float32())
    if holds_bytes(values):
        with suppress(pa.ArrowInvalid):  # some writers store text so
            return values.cast(pa.string())
    if pa.types.is_decimal(values.type):
        return from_decimals(values)
    return from_extension(values) if isinstance(values.type, pa.BaseExtensionType) else values


def _to_arrow(name: str, values: Sequence[Any]) -> tuple[pa.Field, pa.Array]:
    kinds = set(map(type, values)) - {type(None)}
    if kinds & {dict, list, tuple}:
        members = _split(values)
        if dict not in kinds and len(members) < 2 and not any(field.name for field, _ in members):
            field, array = members[0] if members else _to_arrow("", [None] * len(values))
            return field.with_name(name), array
        fields, arrays = zip(*members or [_to_arrow("", [None] * len(values))], strict=True)
        array = pa.StructArray.from_arrays(arrays, fields=fields)
        return pa.field(name, array.type), array
    if len(kinds) < 2 or kinds == {int, float}:
        with suppress(OverflowError, pa.ArrowInvalid):  # integers too large for Arrow's first choice
            array = pa.array(values)
            return pa.field(name, array.type), array
    texts = pa.array([None if each is None else str(each) for each in values], pa.string())
    return pa.field(name, pa.string(), metadata={_MIXED: b"true"}), texts


def _split(values: Sequence[Any]) -> list[tuple[pa.Field, pa.Array]]:
    """A member for each key of the dicts. The lists and the scalars are a member each, with no name."""
    members = []
    if dicts := [each for each in values if type(each) is dict]:
        for key in dict.fromkeys(chain.from_iterable(dicts)):
            members.append(_to_arrow(str(key), [e.get(key) if type(e) is dict else None for e in values]))
    lists = [each if type(each) in (list, tuple) else None for each in values]
    if items := list(chain.from_iterable(filter(None, lists))):
        if {int, float} <= set(map(type, items)) and (
            width := max(len(e or ()) for e in lists)
        ) <= MOST_PARTS:
            members += _by_position(lists, width)
        else:
            members.append(_listed(lists, items))
    scalars = [None if type(each) in (dict, list, tuple) else each for each in values]
    if any(each is not None for each in scalars):
        members.append(_to_arrow("", scalars))
    return members


def _listed(lists: Sequence[Any], items: Sequence[Any]) -> tuple[pa.Field, pa.Array]:
    field, array = _to_arrow("", items)
    array = _lists([len(each or ()) for each in lists], array, [each is None for each in lists])
    return field.with_type(array.type), array


def _by_position(lists: Sequence[Any], width: int) -> Iterator[tuple[pa.Field, pa.Array]]:
    """One list of Arrow's would make floats of the integers in [3, 0.5]."""
    for place in range(width):
        field, array = _to_arrow(str(place), [e[place] if e and len(e) > place else None for e in lists])
        yield field.with_metadata({**(field.metadata or {}), _PLACE: b"true"}), array
