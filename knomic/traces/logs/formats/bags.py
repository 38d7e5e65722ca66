"""ROS 1 bags, ROS 2 bags in SQLite, and MCAP."""

import struct
from array import array
from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow.compute as pc

from knomic.interfaces.errors import KnomicError, import_extra
from knomic.traces.logs.formats.messages import Decoder, MessageType, UnreadableError
from knomic.traces.logs.log import SPARE, Log, Times, listed_names
from knomic.traces.logs.options import LogOptions
from knomic.traces.logs.stacking import stacked
from knomic.traces.names import loose

_BATCH_BYTES = 1 << 20
_HOUSEKEEPING = ("rosgraph_msgs/", "rcl_interfaces/", "rosbag2_interfaces/", "statistics_msgs/")
_BULKY = ("Image", "CompressedVideo", "PointCloud", "PointCloud2", "OccupancyGrid")
_MCAP_MARK = b"\x89MCAP0\r\n"
_MENDERS = {".bag": "rosbag reindex", ".mcap": "mcap recover"}


def bag_files(folder: Path) -> list[Path]:
    """Of a ROS 2 bag's folder. Its metadata.yaml may be stale, and is needed only to decompress."""
    files = sorted(
        each for each in folder.iterdir() if each.name.removesuffix(".zstd").endswith((".db3", ".mcap"))
    )
    metadata = folder / "metadata.yaml"
    return [folder] if files and metadata.is_file() and b"zstd" in metadata.read_bytes() else files


def read_bag(name: str, paths: Sequence[Path], options: LogOptions) -> Log:
    """A message's time is when it was recorded, which is when others could first have acted on it."""
    bag = _Bag(name, options)
    for path in paths:
        try:
            (bag.read_any_mcap if path.suffix == ".mcap" and not _is_whole_ros2(path) else bag.read)(path)
        except (KnomicError, MemoryError):
            raise
        except Exception as error:  # a damaged file gives errors of many types
            mender = _MENDERS.get(path.suffix, "ros2 bag reindex")
            raise KnomicError(
                f"{path} is not a whole ROS bag: {str(error).rstrip('.')[:200] or type(error).__name__}. "
                f"If its recording was cut short, `{mender}` mends it."
            ) from error
    return bag.finish()


def _is_whole_ros2(path: Path) -> bool:
    with path.open("rb") as file:
        opening = file.read(25)
        file.seek(max(path.stat().st_size - len(_MCAP_MARK), 0))
        return opening.endswith(b"\4\0\0\0ros2") and file.read() == _MCAP_MARK


class _Bag:
    def __init__(self, name: str, options: LogOptions) -> None:
        self._name, self._topics = name, dict[str, "_Topic"]()
        self._named = [f"{loose(each).removeprefix('/')}." for each in options.named_columns]
        self._selects = bool(options.sensor and options.action)
        self._left: dict[str, dict[str, None]] = {}  # topics, by the reason
        self._losses: list[str] = []

    def read(self, path: Path) -> None:
        version = 1 if path.suffix == ".bag" else 2
        opener = import_extra(f"rosbags.rosbag{version}", "ros").Reader
        if version == 1:
            from knomic.traces.logs.formats.ros1_index import PackedReader

            opener = PackedReader
        with opener(path) as reader:
            topics = {}
            for each in self._needed(reader.connections):
                encoding = "ros1" if version == 1 else each.ext.serialization_format
                kind = MessageType(each.msgtype, encoding, each.msgdef.data, each.msgdef.format.name == "IDL")
                topics[each.id] = self._topic(each.topic, kind)
            wanted = [each for each in reader.connections if topics.get(each.id)]
            for connection, tick, raw in reader.messages(wanted) if wanted else ():
                topics[connection.id].add(tick, raw)  # type: ignore[union-attr]

    def read_any_mcap(self, path: Path) -> None:
        """Of ROS 1 or JSON messages, or one that is cut short. `rosbags` reads neither."""
        schemas, topics = {}, {}
        for record in self._records(path):
            kind = type(record).__name__
            if kind == "Schema":
                schemas[record.id] = (
                    record.name,
                    record.data.decode(errors="replace"),
                    "idl" in record.encoding,
                )
            elif kind == "Channel":
                name, definition, idl = schemas.get(record.schema_id, ("", "", False))
                topics[record.id] = self._topic(
                    record.topic, MessageType(name, record.message_encoding, definition, idl)
                )
            elif kind == "Message" and (topic := topics[record.channel_id]):
                topic.add(record.log_time, record.data)

    def finish(self) -> Log:
        log = Log.of_topics(self._name, [each.finish() for each in self._topics.values() if each.ticks])
        self._left["with no messages"] = dict.fromkeys(
            name for name, e in self._topics.items() if not e.ticks
        )
        log.notes = [f"Left out {listed_names(names)}, {why}." for why, names in self._left.items() if names]
        log.losses = self._losses
        if not log.topics:
            raise KnomicError(" ".join([f"{self._name} has no messages to import.", *log.notes, *log.losses]))
        return log

    def _needed(self, connections: Sequence[Any]) -> Sequence[Any]:
        """Where the options name every sensor by its topic, the other topics need no decoding."""
        stems = [f"{loose(each.topic).removeprefix('/')}." for each in connections]
        if not self._selects or not all(name.startswith(tuple(stems)) for name in self._named):
            return connections
        named = (any(name.startswith(stem) for name in self._named) for stem in stems)
        return list(compress(connections, named))

    def _records(self, path: Path) -> Iterator[Any]:
        streams, errors = (import_extra(f"mcap.{each}", "ros") for each in ("stream_reader", "exceptions"))
        with path.open("rb") as file:
            try:
                yield from streams.StreamReader(file).records
            except Exception as error:
                if not isinstance(error, errors.EndOfFile | struct.error) and file.read(1):
                    raise
                self._losses.append(f"{path.name} is cut short, so its last messages are lost.")

    def _topic(self, title: str, kind: MessageType) -> "_Topic | None":
        name = title.removeprefix("/")
        named = any(each.startswith(f"{loose(name)}.") for each in self._named)
        try:
            if kind.name.endswith(_BULKY) and not named:
                raise UnreadableError("as pictures, maps or point clouds")
            if (kind.name.startswith(_HOUSEKEEPING) or "/srv/" in kind.name) and not named:
                raise UnreadableError("as ROS's own housekeeping")
            if name not in self._topics:
                self._topics[name] = _Topic(self._name, name, kind)
            if self._topics[name].kind.name != kind.name:
                raise UnreadableError("where its messages are of a second type")
        except UnreadableError as why:
            if named and name not in self._topics:
                raise KnomicError(f"{self._name}: cannot read {name!r}, {why}.") from None
            self._left.setdefault(str(why), {})[name] = None
            return None
        return self._topics[name]


class _Topic:
    """Gathers one topic's messages, and makes columns of a batch at a time."""

    def __init__(self, source: str, topic: str, kind: MessageType) -> None:
        self.kind, self._topic, self._name, self._decoder = (
            kind,
            topic,
            f"{source}, topic {topic}",
            Decoder(kind),
        )
        self.ticks = array("q")
        self._batch: list[bytes] = []
        self._size = 0
        self._pieces: list[Log] = []

    def add(self, tick: int, raw: bytes) -> None:
        self.ticks.append(tick)
        self._batch.append(raw)
        self._size += len(raw)
        if self._size > _BATCH_BYTES:
            self._flush()

    def finish(self) -> Log:
        self._flush()
        log = stacked(self._name, self._pieces)
        log.rows, log.topic = np.arange(1, len(self.ticks) + 1), self._topic
        log.times = Times(np.array(self.ticks, np.int64), "ns", True)
        for column in log.columns:
            field = column.name[len(self._topic) :]
            if ".header." in field or "covariance" in field or field.startswith(".layout."):
                column.role = column.role or SPARE
            if self.kind.name.endswith("/JointState"):  # several nodes may each publish some of the joints
                column.values = pc.fill_null_forward(column.values)
        return log

    def _flush(self) -> None:
        if not self._batch:
            return
        try:
            self._pieces.append(
                Log.of(self._name, self._decoder.columns(self._topic, self._batch), len(self._batch))
            )
        except MemoryError:
            raise
        except Exception as error:  # from generated code, which checks nothing
            raise KnomicError(
                f"{self._name} has a message that is no {self.kind.name or 'JSON'}: {str(error)[:200]}"
            ) from error
        self._batch, self._size = [], 0
