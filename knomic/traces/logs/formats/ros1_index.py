"""A reader of ROS 1 bags whose index takes 24 bytes a message, where that of `rosbags` takes about 140."""

from array import array
from collections import defaultdict
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.rosbag1.reader import IndexData, Reader

_BATCH = 256  # entries of one connection that are Python objects at one time


class PackedReader(Reader):
    """Its messages can be read once."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self._packed: dict[int, array[int]] = defaultdict(lambda: array("q"))

    def open(self) -> None:
        super().open()
        indexes: dict[int, Any] = {
            each: _in_order(self._packed.pop(each, array("q"))) for each in self.indexes
        }
        self.indexes = indexes

    def read_index_data(self, pos: int, indexes: dict[int, list[IndexData]]) -> None:
        found: dict[int, list[IndexData]] = defaultdict(list)
        super().read_index_data(pos, found)
        for connection, entries in found.items():
            self._packed[connection].extend(chain.from_iterable(entries))


def _in_order(packed: "array[int]") -> Iterator[IndexData]:
    entries = np.asarray(packed).reshape(-1, len(IndexData._fields))
    order = np.argsort(entries[:, 0], kind="stable")
    for start in range(0, len(order), _BATCH):
        yield from map(IndexData._make, entries[order[start : start + _BATCH]].tolist())
