"""Arrow columns as NumPy arrays.

They cross by DLPack, because `to_numpy` imports pandas, which takes longer than reading a few demonstrations.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal, NamedTuple
from uuid import UUID

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from knomic.interfaces.columns import Kind


class Cells(NamedTuple):
    """A stretch of one column."""

    kind: Kind | Literal["instant", "duration"]  # the last two count ticks of `tick`
    values: NDArray[Any]  # for text, indices into `labels`
    present: NDArray[np.bool_] | None = None  # None where Arrow has no null
    labels: tuple[str, ...] = ()
    tick: str = "s"


class UnsupportedTypeError(TypeError):
    """The column holds lists, structs, bytes or the like."""


def stretches(column: pa.ChunkedArray) -> Iterator[tuple[int, Cells]]:
    """Each chunk that holds a value, with the row at which it starts."""
    if pa.types.is_nested(column.type):
        raise UnsupportedTypeError
    row = 0
    for chunk in column.chunks:
        if chunk.null_count < len(chunk):
            yield row, _cells(chunk)
        row += len(chunk)


def _cells(array: pa.Array) -> Cells:
    kind, types = array.type, pa.types
    if types.is_floating(kind):
        return Cells("float", _numbers(array), _present(array))
    if types.is_integer(kind):
        return Cells("int", _numbers(array), _present(array))
    if types.is_boolean(kind):
        return Cells("bool", _booleans(array), _present(array))
    if types.is_dictionary(kind):
        return _decoded(array)
    if types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind):
        texts = array.to_pylist()
        codes = {text: code for code, text in enumerate(dict.fromkeys(texts))}
        values = np.fromiter(map(codes.__getitem__, texts), np.int32, len(texts))
        return Cells("text", values, _present(array), tuple(text or "" for text in codes))
    if types.is_decimal(kind):
        return _cells(from_decimals(array))
    if types.is_date(kind):
        return _cells(array.cast(pa.timestamp("s")))
    if types.is_timestamp(kind) or types.is_time(kind) or types.is_duration(kind):
        ticks = _numbers(array.view(f"int{kind.bit_width}")).astype(np.int64)
        return Cells(
            "duration" if types.is_duration(kind) else "instant", ticks, _present(array), (), kind.unit
        )
    if isinstance(kind, pa.BaseExtensionType):
        return _cells(from_extension(array))
    raise UnsupportedTypeError


def from_decimals(array: pa.Array) -> pa.Array:
    """Integers where they fit in 64 bits, or else floats. Whole ones that floats would confuse are text."""
    texts = array.cast(pa.string())  # Arrow's own cast to float is not correctly rounded
    floats = texts.cast(pa.float64())
    if array.type.scale:
        return floats
    for kind in (pa.int64(), pa.uint64()):
        with suppress(pa.ArrowInvalid):
            return texts.cast(kind)
    return floats if len(floats.unique()) == len(texts.unique()) else texts


def from_extension(array: pa.ExtensionArray) -> pa.Array:
    """A UUID as text, a byte-wide boolean as a plain one, and any other extension type as it is stored."""
    if array.type.extension_name == "arrow.uuid":
        return pa.array([each and str(UUID(bytes=each)) for each in array.storage.to_pylist()], pa.string())
    return array.storage.cast(pa.bool_()) if array.type.extension_name == "arrow.bool8" else array.storage


def _decoded(array: pa.DictionaryArray) -> Cells:
    array.validate(full=True)  # Parquet's reader does not check the indices
    words, codes = _cells(array.dictionary), _cells(array.indices)
    indices = codes.values if codes.present is None else np.where(codes.present, codes.values, 0)
    present = codes.present
    if words.present is not None:
        present = words.present[indices] & (True if present is None else present)
    return words._replace(values=words.values[indices], present=present)


def _numbers(array: pa.Array) -> NDArray[Any]:
    """With zero for null."""
    if not array.null_count:
        return np.from_dlpack(array)
    stated = np.from_dlpack(array.drop_null())
    numbers = np.zeros(len(array), stated.dtype)
    numbers[_present(array)] = stated
    return numbers


def _present(array: pa.Array) -> NDArray[np.bool_] | None:
    return _booleans(array.is_valid()) if array.null_count else None


def _booleans(array: pa.Array) -> NDArray[np.bool_]:
    return _numbers(array.cast(pa.uint8())).view(np.bool_)
