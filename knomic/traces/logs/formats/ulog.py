"""PX4's ULog."""

import io
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from knomic.interfaces.errors import KnomicError, import_extra
from knomic.traces.logs.log import SPARE, Log, LogColumn, Times, counted, listed_names
from knomic.traces.logs.options import LogOptions


def read_ulog(path: Path, options: LogOptions) -> Log:
    """A second instance of a topic is `TOPIC_1`. The flight's parameters are the topic `parameters`."""
    pyulog = import_extra("pyulog", "ulog")
    try:
        with path.open("rb") as file, redirect_stdout(io.StringIO()):  # to which pyulog prints its warnings
            flight = pyulog.ULog(file)
    except (OSError, MemoryError):
        raise
    except Exception as error:  # a damaged file gives errors of many types
        raise KnomicError(f"{path} is not a whole ULog: {error}") from error
    topics = []
    while flight.data_list:  # so that each topic's buffer is freed
        topics.append(_topic(path, flight.data_list.pop(0)))
    unstamped = [each.topic for each in topics if not len(each.rows)]
    if not (topics := [each for each in topics if len(each.rows)]):
        raise KnomicError(f"{path} has no messages.")
    if any(name.lower().startswith("parameters") for name in options.named_columns):
        topics.append(_parameters(path, flight))
    log = Log.of_topics(str(path), topics)
    if unstamped:
        log.notes.append(f"Left out {listed_names(unstamped)}, whose messages have no time.")
    if flight.file_corruption:
        log.losses.append("The file is damaged in places, and the messages there are lost.")
    if flight.dropouts:
        lost = sum(each.duration for each in flight.dropouts) / 1000
        log.losses.append(
            f"The logger reports {counted(len(flight.dropouts), 'dropout')}, of {lost:g} s in all."
        )
    return log


def _topic(path: Path, data: Any) -> Log:
    topic = f"{data.name}_{data.multi_id}" if data.multi_id else data.name
    ticks = data.data.get("timestamp", np.arange(0)).astype(np.int64)
    log = Log.of(f"{path}, topic {topic}", [], len(ticks), topic=topic, times=Times(ticks, "us", True))
    if len(ticks):
        log.columns = list(_fields(topic, data))
        log.take(np.flatnonzero(ticks > 0))  # zero stands for a topic that was never published
    return log


def _fields(topic: str, data: Any) -> Iterator[LogColumn]:
    letters = defaultdict(list)
    for field in data.field_data:
        name, values = re.sub(r"\[(\d+)\]", r".\1", field.field_name), data.data[field.field_name]
        if field.type_str == "char":
            letters[re.sub(r"\.\d+$", "", name)].append(values)
        elif name != "timestamp" and "_padding" not in name:
            yield LogColumn(f"{topic}.{name}", pa.array(values != 0 if field.type_str == "bool" else values))
    for name, columns in letters.items():
        texts = [bytes(row).partition(b"\0")[0].decode(errors="replace") for row in np.column_stack(columns)]
        yield LogColumn(f"{topic}.{name}", pa.array(texts, pa.string()))


def _parameters(path: Path, flight: Any) -> Log:
    """A row for the start, and one for each change."""
    rows, ticks = [flight.initial_parameters], [0]
    for tick, name, value in flight.changed_parameters:
        rows.append({**rows[-1], name: value})
        ticks.append(tick)
    columns = [
        LogColumn(f"parameters.{name}", pa.array([row.get(name) for row in rows]), role=SPARE, held=True)
        for name in rows[-1]
    ]
    times = Times(np.array(ticks, np.int64), "us", True)
    return Log.of(f"{path}, parameters", columns, len(rows), topic="parameters", times=times)
