"""A column of lists of objects, gathered from many files."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from knomic.interfaces.columns import Column, Role
from knomic.interfaces.errors import KnomicError
from knomic.program.limits import MOST_OBJECTS
from knomic.program.objects import ID
from knomic.traces.format import split_column, unit_of
from knomic.traces.merging import MergedColumn
from knomic.traces.tables import plain_array
from knomic.traces.trace import Episode, ObjectLists


def holds_objects(kind: pa.DataType) -> bool:
    """Arrow gives a column whose lists are all empty the type of a list of nulls."""
    types = pa.types
    tests = (types.is_list, types.is_large_list, types.is_fixed_size_list, types.is_list_view)
    return any(test(kind) for test in tests) and (
        types.is_struct(kind.value_type) or types.is_null(kind.value_type)
    )


def too_many(where: str, count: int) -> KnomicError:
    return KnomicError(f"{where} has {count:,} objects, and the limit is {MOST_OBJECTS:,} in a list.")


class MergedLists:
    """Files come in order. A field that a file lacks is absent there."""

    def __init__(self, role: Role, name: str, rows: int) -> None:
        self._column, self._counts = Column(role, name, "objects"), np.zeros(rows, np.intp)
        self._pieces: dict[str, list[tuple[str, int, pa.Field, pa.Array]]] = {}
        self._total = 0

    @property
    def names(self) -> list[str]:
        return [f"{self._column.name}.{field}" for field in self._pieces]

    def add(
        self, source: str, start: int, stored: pa.Field, column: pa.ChunkedArray, numbers: NDArray[np.intp]
    ) -> None:
        """`numbers` are those by which messages name the rows."""
        row = 0
        for chunk in column.chunks:
            counts, objects = _lengths(chunk), chunk.flatten()
            if objects.null_count:  # a null in a list is no object
                owner = np.repeat(np.arange(len(chunk)), counts)[objects.is_valid().to_pylist()]
                counts, objects = np.bincount(owner, minlength=len(chunk)), objects.drop_null()
            for place in np.flatnonzero(counts > MOST_OBJECTS)[:1]:
                where = f"{source}, row {numbers[row + place]}: {self._column.name!r}"
                raise too_many(where, int(counts[place]))
            if pa.types.is_struct(objects.type):
                self._add_fields(source, stored.type.value_type, objects)
            self._counts[start + row : start + row + len(chunk)] = counts
            row, self._total = row + len(chunk), self._total + len(objects)

    def lists(self, ignore: Collection[str], units: Mapping[str, str]) -> ObjectLists:
        """The objects of each row are in an order that depends on their content alone."""
        role, fields = self._column.role, {}
        for field in sorted(self._pieces, key=lambda each: (each != ID, each)):
            if (name := f"{self._column.name}.{field}") in ignore:
                continue
            merged = MergedColumn(f"{role}.{name}", self._total)
            for source, first, stored, values in self._pieces[field]:
                if name not in units:
                    merged.state_unit(source, unit_of(stored.metadata))
                merged.add(source, first, pa.chunked_array([values]))
            if merged.kind:
                fields[field] = merged.series(role, name, units.get(name))
        lists = ObjectLists(self._column, np.r_[0, np.cumsum(self._counts)], fields)
        order = np.lexsort([*(each.data for each in reversed(fields.values())), lists.rows])
        return replace(lists, fields={name: each.take(order) for name, each in fields.items()})

    def _add_fields(self, source: str, stored: pa.StructType, objects: pa.StructArray) -> None:
        names = [field.name for field in stored]
        if "" in names or len(set(names)) < len(names):
            raise KnomicError(f"{source}: each field of {self._column.name!r} needs a name of its own.")
        for field, values in zip(stored, objects.flatten(), strict=True):
            self._pieces.setdefault(field.name, []).append((source, self._total, field, values))


def _lengths(lists: pa.Array) -> NDArray[np.intp]:
    return np.array([each or 0 for each in lists.value_lengths().to_pylist()], np.intp)


def fixed_lists(lists: ObjectLists, episodes: Sequence[Episode]) -> ObjectLists:
    """A parameter, with its one list on every row of each episode."""
    source = np.arange(len(lists.counts))
    for episode in episodes:
        if len(stated := episode.start + np.flatnonzero(lists.counts[episode.start : episode.stop])):
            source[episode.start : episode.stop] = stated[0]
            if not lists.take(stated).equals(lists.take(source[stated])):
                raise KnomicError(
                    f"{episode.name}: the parameter {lists.column.name!r} changes. "
                    "A parameter is fixed within an episode: make it a sensor, or separate the episodes."
                )
    return lists.take(source)


def lone_fields(titles: Collection[str], lists: Collection[str]) -> dict[str, list[str]]:
    """For each of the columns `lists`, the others whose names lie below its own."""
    found = {each: [title for title in titles if title.startswith(f"{each}.")] for each in lists}
    return {each: below for each, below in found.items() if below}


def with_lone_objects(source: str, table: pa.Table, lists: Collection[str]) -> pa.Table:
    """Values such as `contact.range` as the one object of the list `contact`, which they are to Soar.

    A recording of Soar's input link cannot tell that an attribute is a list until it has two values.
    """
    for title, below in lone_fields(table.column_names, lists).items():
        fields = {each: table.schema.field(each).with_name(each[len(title) + 1 :]) for each in below}
        listed = table[title].to_pylist() if title in table.column_names else [None] * len(table)
        for row, values in enumerate(table.select(below).to_pylist()):
            if lone := {fields[k].name: v for k, v in values.items() if v is not None and v == v}:
                if listed[row]:
                    raise KnomicError(
                        f"{source}, row {row + 1}: {title}.{next(iter(lone))} stands beside the list "
                        f"{title}, and an agent would take it for one more object. Rename one of them."
                    )
                listed[row] = [lone]
        kinds = [
            pa.schema(each.with_type(plain_array(pa.nulls(0, each.type)).type) for each in fields.values())
        ]
        if title in table.column_names:
            if holds_objects(kind := table.schema.field(title).type) and kind.value_type != pa.null():
                kinds.append(pa.schema(kind.value_type))
            below = [*below, title]
        try:
            kind = pa.list_(pa.struct(pa.unify_schemas(kinds, promote_options="permissive")))
            table = table.drop_columns(below).append_column(title, pa.array(listed, kind))
        except (pa.ArrowException, TypeError) as error:
            name = (split_column(title) or ("", title))[1]
            raise KnomicError(f"{source}: the objects of {name!r} are not all alike: {error}") from error
    return table
