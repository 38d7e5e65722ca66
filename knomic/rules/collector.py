"""Keeping the garbage collector out of bulk work."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Thousands of rules make millions of objects and no garbage: looking for it would double the time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if not gc.get_freeze_count():  # this makes the new objects old, which spares them a collection
            gc.freeze()
            gc.unfreeze()
        if enabled:
            gc.enable()
