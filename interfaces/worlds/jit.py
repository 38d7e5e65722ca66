"""Compiling with Numba, once: the machine code is cached on disk and never stale."""

from collections.abc import Callable
from functools import cache
from inspect import getfile
from pathlib import Path
from typing import Any, TypeVar, cast
from zlib import crc32

import numba
import numpy as np
from numba.extending import is_jitted

from knomic.interfaces.worlds.borrowing import borrowed

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    "fastmath": {"arcp", "contract", "nnan", "nsz"},  # so compiled code must never meet a NaN
}
_sources: dict[object, set[str]] = {}  # the files whose code is in each compiled function


def compiled(function: Function, **options: bool) -> Function:
    """Compile a function of numbers and arrays on its first call."""
    callees = [each for each in function.__globals__.values() if is_jitted(each)]
    sources = {getfile(function), getfile(borrowed), __file__}
    sources.update(*(_sources.get(each, ()) for each in callees))
    # Numba watches only a function's own file, but its cache also holds the functions that it calls.
    # The cache goes by the function's name, so a change in any of their files gives it a new one.
    function.__qualname__ += f"_{crc32(b''.join(map(_content, sorted(sources)))):08x}"
    result = _cached(numba.njit, function, **options)
    if not is_jitted(result):  # NUMBA_DISABLE_JIT: let words wrap around in silence, as in machine code
        return np.errstate(all="ignore")(function)
    _sources[result] = sources
    return cast(Function, result)


def inlined(function: Function) -> Function:
    """Compile a function of the innermost loops into each of its callers."""
    return compiled(function, forceinline=True)


def by_address(function: Any, signature: object) -> Any:
    """A compiled function as an argument for another, whose cached code then serves all of that signature."""
    return _cached(numba.cfunc, function.py_func, signature) if is_jitted(function) else function


def _cached(decorator: Any, function: object, *arguments: object, **options: bool) -> Any:
    try:
        return decorator(*arguments, cache=True, **_OPTIONS, **options)(function)
    except RuntimeError:  # no folder for the cache can be written, so each process compiles for itself
        return decorator(*arguments, **_OPTIONS, **options)(function)


@cache
def _content(file: str) -> bytes:
    return Path(file).read_bytes()
