"""Compiling with Numba, once: the machine code is cached on disk and never stale."""

from collections.abc import Callable
from inspect import getfile
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Compiled code allocates nothing. Without Numba's runtime it counts no references, which threads would share.
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False}
_FASTMATH = {"arcp", "contract", "nnan", "nsz"}  # so compiled code must never meet a NaN


def compiled(function: Function, **options: bool) -> Function:
    """Compile a function of numbers and arrays on its first call."""
    dispatcher = cast(Any, numba).njit(fastmath=_FASTMATH, **_OPTIONS, **options)(function)
    # Numba watches only a function's own file, but its cache also holds the functions that it calls.
    callees = [each for each in function.__globals__.values() if isinstance(each, type(dispatcher))]
    dispatcher.sources = {getfile(function), __file__}.union(*(each.sources for each in callees))
    stamps = [Path(source).stat() for source in sorted(dispatcher.sources)]
    dispatcher._cache._cache_file._source_stamp = [(each.st_mtime, each.st_size) for each in stamps]
    return cast(Function, dispatcher)


def inlined(function: Function) -> Function:
    """Compile a function of the innermost loops into each of its callers."""
    return compiled(function, forceinline=True)
