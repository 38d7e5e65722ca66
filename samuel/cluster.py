"""Working on a Dask cluster."""

import pickle
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import import_module
from random import Random
from typing import Any

from knomic.interfaces.errors import KnomicError, import_extra
from samuel.workers import Workers

CONNECT_SECONDS, WORKER_SECONDS = 4, 60


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    """The workers of the scheduler at `address`. Dask gives a lost worker's items to the others."""
    distributed, dask = import_extra("distributed", "cluster"), import_extra("dask", "cluster")
    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise KnomicError(f"No Dask scheduler answers at {address}: {error}") from error

    def spread(function: Callable[[Any], Any], items: Sequence[Any]) -> Iterator[Any]:
        try:
            futures = [client.submit(_call, pickle.dumps((function, item)), pure=False) for item in items]
            for future in futures:
                yield pickle.loads(future.result())
        except distributed.KilledWorker as error:
            raise KnomicError(f"One task has killed several workers of {address}: see their logs.") from error
        except Exception as error:
            if isinstance(error, CancelledError | OSError) or client.status != "running":
                raise KnomicError(f"The scheduler at {address} was lost: {error}") from error
            raise

    with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1GB"}):
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise KnomicError(f"The scheduler at {address} has no workers.") from error
        yield Workers(spread, sum(client.nthreads().values()) or 1)


def _call(task: bytes) -> bytes:
    """Bytes go in and out, since Dask would look inside tuples, and let its threads share arrays."""
    # Dask sizes up its messages with the global generator, which a domain may have seeded for an episode.
    vars(import_module("dask.sizeof"))["random"] = Random()
    function, item = pickle.loads(task)
    return pickle.dumps(function(item))
