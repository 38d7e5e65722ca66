"""Import a large log of each format, beside the library of that format alone.

    python -m benchmarks.import_speed --megabytes 1000

The library alone is timed twice: reading the log, and reading it and writing its table as Parquet, which is
the job that an import does. The ULog and bag libraries make no table, so they only read.
Each is a whole process.
"""

import struct
import sys
import tempfile
from collections.abc import Callable, Iterator
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import click

from benchmarks.processes import KNOMIC, measure
from benchmarks.tables import markdown

_SENSORS = 16
_ROWS = 20_000  # at a time
_SAVE = (
    "import pyarrow.parquet as pq; pq.write_table(table, out, use_dictionary=False, write_statistics=False)"
)
_READ = {
    "csv": "import pyarrow.csv; table = pyarrow.csv.read_csv(log)",
    "jsonl": "import pyarrow.json; table = pyarrow.json.read_json(log)",
    "parquet": "import pyarrow.parquet as pq; table = pq.read_table(log)",
    "feather": "import pyarrow.feather; table = pyarrow.feather.read_table(log)",
    "npz": "import numpy, pyarrow; table = pyarrow.table(dict(numpy.load(log)))",
    "ulg": "import pyulog; pyulog.ULog(log)",
    "bag": "from pathlib import Path; from rosbags.highlevel import AnyReader\n"
    "with AnyReader([Path(log)]) as bag:\n"
    "    for each, _, raw in bag.messages(): bag.deserialize(raw, each.msgtype)",
}
_TOPICS = ("ulg", "bag")


def frames() -> Iterator[Any]:
    """Without end: a time, readings to four decimals, a mode and a command."""
    from itertools import count

    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    for start in count(0, _ROWS):
        readings = {f"x{k}": rng.normal(0, 100, _ROWS).round(4) for k in range(_SENSORS)}
        times, modes = np.arange(start, start + _ROWS) / 100, rng.choice(["climb", "cruise"], _ROWS)
        yield pd.DataFrame({"time": times, **readings, "mode": modes, "u": rng.integers(0, 5, _ROWS)})


def write_table(path: Path, size: int) -> None:
    import numpy as np
    import pandas as pd

    if path.suffix in (".csv", ".jsonl"):
        with path.open("w") as file:
            for frame in frames():
                if path.suffix == ".csv":
                    frame.to_csv(file, header=not file.tell(), index=False)
                else:
                    frame.to_json(file, orient="records", lines=True)
                if file.tell() >= size:
                    return
    count = size // (8 * (_SENSORS + 2) * _ROWS) + 1
    frame = pd.concat([each for _, each in zip(range(count), frames(), strict=False)], ignore_index=True)
    if path.suffix == ".npz":
        np.savez(path, **frame.drop(columns="mode"))
    else:
        (frame.to_parquet if path.suffix == ".parquet" else frame.to_feather)(path)


def write_ulog(path: Path, size: int) -> None:
    """By the format's specification, since pyulog's own writer would take most of an hour."""
    import numpy as np

    def message(kind: bytes, content: bytes) -> bytes:
        return struct.pack("<H", len(content)) + kind + content

    head = [("size", "<u2"), ("kind", "S1"), ("id", "<u2"), ("timestamp", "<u8")]
    rows = np.zeros(_ROWS, [("state", [*head, ("x", "<f4", _SENSORS)]), ("u", [*head, ("x", "<f4", 4)])])
    with path.open("wb") as file:
        file.write(b"ULog\x01\x12\x35\x01" + bytes(8))
        for name in ("state", "u"):
            file.write(
                message(b"F", f"{name}:uint64_t timestamp;float[{rows[name]['x'].shape[1]}] x;".encode())
            )
        for number, name in enumerate(("state", "u")):
            file.write(message(b"A", struct.pack("<BH", 0, number) + name.encode()))
        for frame in frames():
            for number, name in enumerate(("state", "u")):
                part = rows[name]
                part["size"], part["kind"], part["id"] = part.dtype.itemsize - 3, b"D", number
                part["timestamp"] = frame.time * 1e6 + 1000 * (number + 1)
                part["x"] = frame.iloc[:, 1 + number : 1 + number + part["x"].shape[1]]
            file.write(rows.tobytes())
            if file.tell() >= size:
                return


def write_bag(path: Path, size: int) -> None:
    import numpy as np
    from rosbags.rosbag1 import Writer
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore

    store, widths = get_typestore(Stores.EMPTY), {"state": _SENSORS, "u": 4}
    for name, width in widths.items():
        store.register(
            get_types_from_msg("\n".join(f"float64 x{k}" for k in range(width)), f"log/msg/{name}")
        )
    with Writer(path) as writer:
        topics = {name: writer.add_connection(name, f"log/msg/{name}", typestore=store) for name in widths}
        for frame in frames():
            readings = np.ascontiguousarray(frame.iloc[:, 1 : 1 + _SENSORS])  # as ROS 1 lays them out
            for time, row in zip(frame.time, readings, strict=True):
                writer.write(topics["state"], round(time * 1e9), row.tobytes())
                writer.write(topics["u"], round(time * 1e9) + 1000, (-row[:4]).tobytes())
            if path.stat().st_size >= size:
                return


def table_bytes(path: Path) -> int:
    import pyarrow.parquet as pq

    return int(pq.read_table(path).nbytes)


def apart(function: Callable[..., Any], *arguments: Any) -> Any:
    """In another process, since a child's peak memory counts this one's."""
    with get_context("spawn").Pool(1) as pool:
        return pool.apply(function, arguments)


def row(kind: str, folder: Path, size: int, cpu: bool) -> list[str]:
    log, out = folder / f"log.{kind}", folder / "out.parquet"
    apart({"ulg": write_ulog, "bag": write_bag}.get(kind, write_table), log, size)
    setup = f"log, out = {str(log)!r}, {str(folder / 'peer.parquet')!r}\n"
    reading = measure([sys.executable, "-c", setup + _READ[kind]])
    job = reading if kind in _TOPICS else measure([sys.executable, "-c", f"{setup}{_READ[kind]}\n{_SAVE}"])
    ours = measure([KNOMIC, "import", log, "-o", out, "--force", "--action", "u"])
    read, whole, own = (each.cpu_seconds if cpu else each.seconds for each in (reading, job, ours))
    table, megabytes = apart(table_bytes, out), log.stat().st_size / 1e6
    log.unlink()
    times = [f"{each:.1f}" for each in (read, whole, own)]
    memory = [f"{table / 1e6:.0f}", f"{ours.peak_bytes / 1e6:.0f}", f"{ours.peak_bytes / table:.1f}x"]
    return [kind, f"{megabytes:.0f}", *times, f"{whole / own:.2f}x", *memory]


@click.command(help=__doc__)
@click.option("--megabytes", default=1000, show_default=True, help="The size of each log.")
@click.option("--kind", "kinds", type=click.Choice(list(_READ)), multiple=True, help="Default: all.")
@click.option("--cpu", is_flag=True, help="Give CPU seconds, for a machine that is busy.")
def main(megabytes: int, kinds: tuple[str, ...], cpu: bool) -> None:
    with tempfile.TemporaryDirectory() as folder:
        rows = [row(kind, Path(folder), megabytes * 10**6, cpu) for kind in kinds or _READ]
    times = ["library reads, s", "and writes, s", "import, s", "speed (goal: 0.5x)"]
    click.echo(markdown(["log", "MB", *times, "table, MB", "peak, MB", "memory (goal: 3x)"], rows))


if __name__ == "__main__":
    main()
