"""Arrow columns as NumPy arrays.

These read Arrow's buffers directly, because `to_numpy` imports pandas and `cast` imports pyarrow.compute,
and either import takes longer than reading a few demonstrations.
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
        return Cells("float", _numbers(array, "f"), _present(array))
    if types.is_integer(kind):
        return Cells("int", _numbers(array, "i" if types.is_signed_integer(kind) else "u"), _present(array))
    if types.is_boolean(kind):
        return Cells("bool", _bits(array, 1), _present(array))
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
        ticks = _numbers(array, "i").astype(np.int64)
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


def _numbers(array: pa.Array, letter: str) -> NDArray[Any]:
    width = array.type.bit_width // 8
    return np.frombuffer(array.buffers()[1], f"{letter}{width}", len(array), array.offset * width)


def _present(array: pa.Array) -> NDArray[np.bool_] | None:
    return _bits(array, 0) if array.null_count else None


def _bits(array: pa.Array, buffer: int) -> NDArray[np.bool_]:
    byte, bit = divmod(array.offset, 8)
    packed = np.frombuffer(array.buffers()[buffer], np.uint8)[byte:]
    return np.unpackbits(packed, count=bit + len(array), bitorder="little")[bit:].view(np.bool_)
