"""The one trace type: any number of episodes, end to end, as columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from knomic.columns import Column
from knomic.interfaces.domain import Value
from knomic.interfaces.paths import OperatorPath

NO_EXAMPLE = -1
"""In `Trace.operator`: a row that is history, but no example to learn from."""


@dataclass(frozen=True, eq=False)
class Series:
    """One column, as floats with NaN for absent. With `labels`, each float is an index into them.

    Booleans, text and integers too large for a float are labelled. Labels are sorted.
    """

    column: Column
    data: NDArray[np.float64]
    labels: tuple[Value, ...] = ()

    def decode(self, number: float) -> Value | None:
        if number != number:
            return None
        if self.labels:
            return self.labels[int(number)]
        return int(number) if self.column.kind == "int" else float(number)


@dataclass(frozen=True)
class Episode:
    name: str  # the file, followed by the episode where the file holds several
    start: int
    stop: int
    metadata: Mapping[str, str] = field(default_factory=dict)  # domain, seed, settings, outcome


@dataclass(frozen=True, eq=False)
class Trace:
    """Episodes are in an order that depends on their content alone, and series are sorted by name."""

    inputs: Mapping[str, Series]  # sensors and parameters
    actions: Mapping[str, Series]
    time: NDArray[np.float64]
    operator: NDArray[np.int32]  # an index into `paths`, or NO_EXAMPLE
    paths: tuple[OperatorPath, ...]  # sorted; the empty path stands for rows with no annotation
    episodes: tuple[Episode, ...]

    def __len__(self) -> int:
        return len(self.time)
