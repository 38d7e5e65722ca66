"""Views of arrays whose references Numba does not count.

Compiled code counts a reference, atomically, for nearly every row that it takes of an array. In the innermost
loops that costs more than the work, and threads would share the counts.
"""

from typing import Any, TypeVar, cast

import numba
from numba import types
from numba.extending import intrinsic, overload

Arrays = TypeVar("Arrays")
_INLINE: Any = {"forceinline": True}


def borrowed(arrays: Arrays) -> Arrays:
    """A view of an array, or of each in a named tuple. Only for an argument, which its caller keeps alive."""
    return arrays


def _each_borrowed(items: tuple[Any, ...]) -> tuple[Any, ...]:
    return items


@overload(borrowed, jit_options=_INLINE, strict=False)
def _compiled_borrowed(arrays: Any) -> Any:
    if isinstance(arrays, types.Array) and arrays.layout == "C":
        view, pointer = cast(Any, numba).carray, cast(Any, _pointer)
        return lambda arrays: view(pointer(arrays.ctypes.data), arrays.shape, arrays.dtype)
    if kind := getattr(arrays, "instance_class", None):
        return lambda arrays: kind(*_each_borrowed(arrays[:]))
    return lambda arrays: arrays


@overload(_each_borrowed, jit_options=_INLINE, strict=False)
def _compiled_each_borrowed(items: Any) -> Any:
    if len(items) == 1:
        return lambda items: (borrowed(items[0]),)
    return lambda items: (borrowed(items[0]),) + _each_borrowed(items[1:])  # noqa: RUF005


@intrinsic
def _pointer(_: object, address: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return types.voidptr(address), code
