"""Where work is done: on this machine's threads or processes, or on a cluster."""

import os
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing import parent_process
from typing import Any, NamedTuple, TypeAlias

Map: TypeAlias = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]
"""Like the built-in `map`. Its function and items can be pickled, so it may use other processes."""

PATIENCE = 2.0  # seconds: about what it takes to start a process


class Workers(NamedTuple):
    """A map, and how many items it works on at once."""

    map: Map = map
    size: int = 1


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def threads(count: int) -> Iterator[Map]:
    """A map on `count` threads, of which the caller is one. Compiled code holds no interpreter lock."""
    with ThreadPoolExecutor(max(count - 1, 1)) as pool:

        def spread(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
            others = [pool.submit(function, item) for item in items[1:]]
            return [function(items[0]), *(other.result() for other in others)]

        yield spread if count > 1 else map


@contextmanager
def processes(count: int, patience: float = 0.0) -> Iterator[Map]:
    """A map on `count` processes. For the first `patience` seconds, this one works alone.

    They stay for the next job, except in a child process, whose exit would wait for them.
    """
    from joblib import Parallel, delayed
    from joblib.externals.loky import get_reusable_executor

    due = time.monotonic() + patience
    with ExitStack() as stack:
        if parent_process():
            stack.callback(lambda: get_reusable_executor(reuse=True).shutdown())
        parallel = stack.enter_context(Parallel(count, batch_size=1, max_nbytes=None))

        def spread(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
            done: list[Any] = []
            while len(done) < len(items) and time.monotonic() < due:
                done.append(function(items[len(done)]))
            return [*done, *parallel(delayed(function)(item) for item in items[len(done) :])]

        yield spread
