"""The one trace type: any number of episodes, end to end, as columns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.columns import Column
from knomic.interfaces.domain import Value
from knomic.interfaces.paths import OperatorPath

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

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

    def take(self, rows: NDArray[np.intp]) -> "Series":
        return replace(self, data=self.data[rows])


@dataclass(frozen=True, eq=False)
class ObjectLists:
    """An input that is a list of objects. Each of `fields` has a value for each object of every row.

    Those of row k run from `offsets[k]` to `offsets[k + 1]`.
    """

    column: Column
    offsets: NDArray[np.intp]
    fields: Mapping[str, Series]

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.diff(self.offsets)

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        """The row of each object."""
        return np.repeat(np.arange(len(self.counts)), self.counts)

    @property
    def columns(self) -> tuple[Column, ...]:
        return (self.column, *(each.column for each in self.fields.values()))

    def take(self, rows: NDArray[np.intp]) -> "ObjectLists":
        counts = self.counts[rows]
        offsets = np.r_[0, np.cumsum(counts)]
        objects = np.arange(offsets[-1]) + np.repeat(self.offsets[rows] - offsets[:-1], counts)
        return ObjectLists(self.column, offsets, {k: each.take(objects) for k, each in self.fields.items()})

    def equals(self, other: "ObjectLists") -> bool:
        return np.array_equal(self.offsets, other.offsets) and all(
            np.array_equal(each.data, other.fields[name].data, equal_nan=True)
            for name, each in self.fields.items()
        )


@dataclass(frozen=True)
class Episode:
    name: str  # the file, followed by the episode where the file holds several
    start: int
    stop: int
    metadata: Mapping[str, str] = field(default_factory=dict)  # domain, seed, settings, outcome


def end_to_end(episodes: Sequence[Episode]) -> tuple[tuple[Episode, ...], NDArray[np.intp]]:
    """The episodes laid end to end from row 0, and the old row of each new row."""
    moved, start = [], 0
    for episode in episodes:
        moved.append(replace(episode, start=start, stop=start + episode.stop - episode.start))
        start = moved[-1].stop
    rows = [np.arange(episode.start, episode.stop) for episode in episodes]
    return tuple(moved), np.concatenate([np.arange(0), *rows])


@dataclass(frozen=True, eq=False, repr=False)
class Trace:
    """Episodes are in an order that depends on their content alone, and series are sorted by name."""

    inputs: Mapping[str, Series]  # sensors and parameters
    actions: Mapping[str, Series]
    time: NDArray[np.float64]
    operator: NDArray[np.int32]  # an index into `paths`, or NO_EXAMPLE
    paths: tuple[OperatorPath, ...]  # sorted; the empty path stands for rows with no annotation
    episodes: tuple[Episode, ...]
    objects: Mapping[str, ObjectLists] = field(default_factory=dict)  # the inputs that are lists

    @property
    def given(self) -> Mapping[str, Series | ObjectLists]:
        """All that an agent is given: `inputs` and `objects`."""
        return {**self.inputs, **self.objects}

    @property
    def columns(self) -> tuple[Column, ...]:
        return (
            *(series.column for series in self.inputs.values()),
            *(column for lists in self.objects.values() for column in lists.columns),
            *(series.column for series in self.actions.values()),
        )

    def __len__(self) -> int:
        return len(self.time)

    def select(self, episode_indices: Iterable[int]) -> "Trace":
        """A copy with only these episodes, in this trace's order.

        Columns and labels stay as they are. `paths` keeps only those that occur, so `operator` is renumbered.
        """
        chosen = sorted({range(len(self.episodes))[index] for index in episode_indices})
        episodes, rows = end_to_end([self.episodes[index] for index in chosen])
        inputs, actions = (
            {name: series.take(rows) for name, series in group.items()}
            for group in (self.inputs, self.actions)
        )
        operator = self.operator[rows]
        examples = operator != NO_EXAMPLE
        used, operator[examples] = np.unique(operator[examples], return_inverse=True)
        paths = tuple(self.paths[index] for index in used)
        objects = {name: lists.take(rows) for name, lists in self.objects.items()}
        return Trace(inputs, actions, self.time[rows], operator, paths, episodes, objects)

    def annotated(
        self, rows: NDArray[np.intp], codes: NDArray[np.intp], paths: Sequence[OperatorPath]
    ) -> "Trace":
        """With other operators on some rows, each an index into `paths`. What is no example stays so."""
        every = [*self.paths, *paths]
        operator, examples = self.operator.copy(), self.operator != NO_EXAMPLE
        operator[rows] = np.where(examples[rows] & (codes != NO_EXAMPLE), codes + len(self.paths), NO_EXAMPLE)
        used = sorted({every[code] for code in np.unique(operator[operator != NO_EXAMPLE])})
        places = [used.index(each) if each in used else NO_EXAMPLE for each in every]
        return replace(self, operator=np.array([*places, NO_EXAMPLE], np.int32)[operator], paths=tuple(used))

    def to_table(self) -> "pa.Table":
        """An Arrow table in the trace format, with units. Episodes are numbered from 0."""
        from knomic.traces.export import to_table

        return to_table(self)

    def to_pandas(self) -> "pd.DataFrame":
        """The same table as a DataFrame. Integers and booleans keep their types where some are absent."""
        from knomic.traces.export import to_pandas

        return to_pandas(self)

    def __repr__(self) -> str:
        operators = {path[:depth] for path in self.paths for depth in range(1, len(path) + 1)}
        return (
            f"Trace(episodes={len(self.episodes)}, rows={len(self)}, inputs={len(self.given)}, "
            f"actions={len(self.actions)}, operators={len(operators)})"
        )

    def _repr_html_(self) -> str:
        from knomic.traces.export import to_html

        return to_html(self)
