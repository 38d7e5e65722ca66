"""Whole processes: running them, measuring them, and recording their input."""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from resource import struct_rusage
from typing import Any, NamedTuple

KNOMIC = Path(sys.executable).with_name("knomic")


class Cost(NamedTuple):
    seconds: float
    peak_bytes: int
    cpu_seconds: float = 0.0


def measure(command: Sequence[str | Path], exit_codes: Sequence[int] = (0,)) -> Cost:
    """The time on the clock, and the peak resident memory. That is never less than this process's own."""
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in exit_codes:
        raise subprocess.CalledProcessError(process.returncode, command[:3])
    return Cost(seconds, peak_bytes(usage), usage.ru_utime + usage.ru_stime)


def peak_bytes(usage: struct_rusage) -> int:
    return usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def air_combat(folder: Path, episodes: int = 0, rows: int = 0) -> list[Path]:
    """The first recordings in `folder` that make up so many episodes and rows. Missing ones are recorded."""
    import pyarrow.parquet as pq  # here, since a child's peak memory counts this process's

    files: list[Path] = []
    while len(files) < episodes or rows > 0:
        file = folder / f"air-combat-{len(files):04}.parquet"
        if not file.exists():
            count = max(episodes - len(files), rows // 700 + 1)
            options = ["--seed", str(len(files)), "--episodes", str(count)]
            measure([KNOMIC, "record", "air-combat", "-o", folder, *options])
        files.append(file)
        rows -= pq.read_metadata(file).num_rows
    return files


def read_episode(file: Path) -> list[tuple[dict[str, Any], float]]:
    """Each row's inputs and time."""
    import pyarrow.parquet as pq

    return [
        ({c.partition(".")[2]: v for c, v in row.items() if c.startswith(("sensor.", "param."))}, row["time"])
        for row in pq.ParquetFile(file).read().to_pylist()
    ]
