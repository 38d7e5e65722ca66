"""One node of a Dask cluster on 127.0.0.1: a scheduler, or with its address a worker. Prints its address."""

import asyncio
import sys

HOST = "127.0.0.1"
LOCAL = {"host": HOST, "dashboard": False, "dashboard_address": f"{HOST}:0"}


def stay_local(event, arguments):
    if event in ("socket.bind", "socket.connect") and arguments[1][0] != HOST:
        raise SystemExit(f"{event} to {arguments[1]}")


async def serve(scheduler=None):
    from distributed import Scheduler, Worker

    async with Worker(scheduler, nthreads=2, **LOCAL) if scheduler else Scheduler(port=0, **LOCAL) as node:
        print(node.address, flush=True)
        await node.finished()


if __name__ == "__main__":
    sys.addaudithook(stay_local)
    asyncio.run(serve(*sys.argv[1:]))
