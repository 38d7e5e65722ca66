"""Any number of trace files and tables as one validated Trace."""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from knomic.interfaces.columns import Role
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.interfaces.paths import OperatorPath, split_path
from knomic.traces.format import (
    IMPORTED_FROM,
    KIND_WORDS,
    NO_EXAMPLE_TEXT,
    decode_metadata,
    no_trace_columns,
    split_column,
    unit_of,
)
from knomic.traces.implied import unread_index
from knomic.traces.lists import MergedLists, fixed_lists, holds_objects, lone_fields, with_lone_objects
from knomic.traces.merging import MergedColumn
from knomic.traces.names import near_misses, other_forms
from knomic.traces.ordering import order_episodes
from knomic.traces.sources import Sources, find_sources
from knomic.traces.tables import LazyTable, from_table, plain_array, plain_column
from knomic.traces.timeline import FileTimeline, read_timeline
from knomic.traces.trace import NO_EXAMPLE, Episode, ObjectLists, Series, Trace

MOST_CELLS = 10**9
"""Rows times columns, at eight bytes each."""
MOST_LEVELS = 100
"""Of an operator path. Soar's goal stack goes no deeper."""


def read_traces(
    sources: Sources, *, ignore: Iterable[str] = (), units: Mapping[str, str] | None = None
) -> Trace:
    """Read one or several paths, folders, globs, Arrow tables, DataFrames or Traces.

    `ignore` names inputs and actions to leave out unread, and `units` states or overrides units by name.
    The same episodes give the same arrays, in whatever order and files they come.
    """
    ignore, units = {ignore} if isinstance(ignore, str) else set(ignore), units or {}
    if isinstance(sources, Trace) and not ignore and not units:
        return sources
    found = find_sources(sources, ignore)
    gathering = _gathered(found, ignore, units)
    if lists := gathering.lists_with_lone_fields():
        tables = ((each, _without(each.table(), ignore, lists)) for each in found)
        found = [
            from_table(e.name, with_lone_objects(e.name, table, lists), e.numbers) for e, table in tables
        ]
        gathering, names = _gathered(found, ignore, units), gathering.names
        gathering.names |= names
    for name in sorted({*ignore, *units} - gathering.names):
        raise KnomicError(f"The traces have no input or action {name!r}. {suggestion(name, gathering.names)}")
    return order_episodes(gathering.finish())


def _gathered(found: Sequence[LazyTable], ignore: Collection[str], units: Mapping[str, str]) -> "_Gathering":
    gathering = _Gathering(sum(source.rows for source in found), ignore, units)
    for source in found:
        gathering.add(source)
    return gathering


def _without(table: pa.Table, ignore: Collection[str], lists: Collection[str]) -> pa.Table:
    """Less the ignored columns whose names lie below those of `lists`."""
    below = chain(*lone_fields(table.column_names, lists).values())
    return table.drop_columns([title for title in below if title.partition(".")[2] in ignore])


class _Gathering:
    """Fills arrays of the final size a file and a column at a time, so that no table is held twice."""

    def __init__(self, rows: int, ignore: Collection[str], units: Mapping[str, str]) -> None:
        self.names: set[str] = set()
        self._rows, self._ignore, self._units = rows, ignore, units
        self._columns: dict[tuple[Role, str], MergedColumn] = {}
        self._lists: dict[tuple[Role, str], MergedLists] = {}
        self._timelines: list[FileTimeline] = []
        self._episodes: list[Episode] = []
        self._file_rows: list[NDArray[np.intp]] = []  # for messages
        self._domains: dict[str, str] = {}
        self._unread: set[str] = set()  # what has been warned of
        self._shapes: dict[frozenset[str], str] = {}

    def add(self, source: LazyTable) -> None:
        start = self._episodes[-1].stop if self._episodes else 0
        with source.open() as (schema, load):
            metadata = decode_metadata(schema.metadata, source.name)
            if IMPORTED_FROM not in metadata:  # an import has reported on every column
                self._check_unread(source.name, schema)
            fields = self._wanted_fields(source, schema)
            if (width := len(self._columns.keys() | fields.keys()) + 2) * self._rows > MOST_CELLS:
                raise KnomicError(
                    f"The traces have {self._rows:,} rows of {width} columns, and the limit is "
                    f"{MOST_CELLS:,} cells. Use fewer episodes, or ignore some columns."
                )
            self._check_domain(source.name, metadata.get("domain"))
            self._shapes.setdefault(frozenset(name for _, name in fields), source.name)
            special = {
                title: load(title) for title in ("episode", "time", "operator") if title in schema.names
            }
            time_unit = unit_of(schema.field("time").metadata) if "time" in special else ""
            numbers = source.row_numbers()
            timeline = read_timeline(source.name, numbers, special, time_unit)
            shuffled = (timeline.rows[1:] < timeline.rows[:-1]).any()
            for key, field in fields.items():
                if key[0] != "action" and holds_objects(field.type):
                    lists = self._lists.setdefault(key, MergedLists(*key, self._rows))
                    column = load(field.name)
                    if shuffled:
                        column = pa.chunked_array([plain_array(column.combine_chunks()).take(timeline.rows)])
                    lists.add(source.name, start, field, column, numbers[timeline.rows])
                    self.names.update(lists.names)
                    continue
                if key not in self._columns:
                    self._columns[key] = MergedColumn(field.name, self._rows)
                merged = self._columns[key]
                if key[1] not in self._units:
                    merged.state_unit(source.name, unit_of(field.metadata))
                column = load(field.name)
                if shuffled and pa.types.is_string_view(column.type):  # which Arrow cannot reorder
                    column = plain_column(column)
                merged.add(source.name, start, column.take(timeline.rows) if shuffled else column)
        self._timelines.append(timeline)
        self._file_rows.append(numbers[timeline.rows])
        bounds = (start + np.append(timeline.starts, source.rows)).tolist()
        self._episodes += [
            Episode(*each, metadata) for each in zip(timeline.names, bounds, bounds[1:], strict=False)
        ]

    def lists_with_lone_fields(self) -> list[str]:
        titles = [each.title for each in self._columns.values()]
        return list(lone_fields(titles, [f"{role}.{name}" for role, name in self._lists]))

    def finish(self) -> Trace:
        self._check_overlap()
        objects = self._objects()
        inputs: dict[str, Series] = {}
        actions: dict[str, Series] = {}
        for role, name in sorted(self._columns, key=lambda key: key[1]):
            series = self._columns[role, name].series(role, name, self._units.get(name))
            group = actions if role == "action" else inputs
            if name in group:
                raise KnomicError(f"{name!r} is both a sensor and a parameter. Rename one of them.")
            group[name] = self._fixed(series) if role == "param" else series
        for texts in (
            {*inputs},
            {*actions},
            *(each.labels for each in (*inputs.values(), *actions.values())),
        ):
            for text, other in other_forms(each for each in texts if isinstance(each, str)).items():
                logging.getLogger("knomic").warning(
                    "%a and %a look alike, but are two Unicode forms and stay apart. Write them one way.",
                    text,
                    other,
                )
        paths, operator = _operators(self._timelines)
        time = np.concatenate([timeline.time for timeline in self._timelines])
        return Trace(inputs, actions, time, operator, paths, tuple(self._episodes), objects)

    def _objects(self) -> dict[str, ObjectLists]:
        objects: dict[str, ObjectLists] = {}
        for role, name in sorted(self._lists, key=lambda key: key[1]):
            if (plain := self._columns.pop((role, name), None)) and plain.kind:
                raise KnomicError(
                    f"Column {plain.title!r} holds lists of objects in some traces, "
                    f"but {KIND_WORDS[plain.kind]} in others."
                )
            for other, title in (*self._columns, *self._lists):
                if (
                    other != "action"
                    and (other, title) != (role, name)
                    and f"{title}.".startswith(f"{name}.")
                ):
                    raise KnomicError(
                        f"An agent could not tell {other}.{title} from the objects of {role}.{name}. "
                        "Rename one of them."
                    )
            lists = self._lists[role, name].lists(self._ignore, self._units)
            objects[name] = fixed_lists(lists, self._episodes) if role == "param" else lists
        return objects

    def _check_unread(self, source: str, schema: pa.Schema) -> None:
        unread = {f"the column {title!r}": meant for title, meant in near_misses(schema.names).items()}
        if index := unread_index(schema):
            unread[index] = "time"
        for words in sorted(unread.keys() - self._unread):
            logging.getLogger("knomic").warning(
                "%s: %s is not read. To have it read, name it %r.", source, words, unread[words]
            )
        self._unread.update(unread)

    def _wanted_fields(self, source: LazyTable, schema: pa.Schema) -> dict[tuple[Role, str], pa.Field]:
        if not source.rows:
            raise KnomicError(f"{source.name} has no rows.")
        fields = {key: field for field in schema if (key := split_column(field.name))}
        if not fields:
            raise no_trace_columns(source.name)
        for title, count in Counter(schema.names).items():
            if count > 1 and (split_column(title) or title in ("episode", "time", "operator")):
                raise KnomicError(f"{source.name} has {count} columns named {title!r}.")
        for role, name in fields:
            if not name:
                raise KnomicError(f"{source.name}: column '{role}.' has no name after its dot.")
            self.names.add(name)
        return {key: field for key, field in fields.items() if key[1] not in self._ignore}

    def _check_domain(self, source: str, domain: str | None) -> None:
        if domain:
            self._domains.setdefault(domain, source)
        if len(self._domains) > 1:
            listed = " and ".join(f"{file} is from {each}" for each, file in self._domains.items())
            raise KnomicError(f"The traces are from different domains: {listed}. Use one domain at a time.")

    def _check_overlap(self) -> None:
        """Files that name no domain show theirs only by their columns."""
        uses = Counter(name for names in self._shapes for name in names)
        for names, source in self._shapes.items():
            if len(self._shapes) > 1 and all(uses[name] == 1 for name in names):
                other = next(each for each in self._shapes.values() if each != source)
                raise KnomicError(
                    f"{source} shares no input or action with {other}, so they seem to be from different "
                    "domains. Use one domain at a time."
                )

    def _fixed(self, series: Series) -> Series:
        """A parameter, with its one value on every row of each episode."""
        starts = np.array([episode.start for episode in self._episodes])
        low, high = np.fmin.reduceat(series.data, starts), np.fmax.reduceat(series.data, starts)
        for index in np.flatnonzero(low < high):
            episode = self._episodes[index]
            rows = episode.start + np.flatnonzero(~np.isnan(series.data[episode.start : episode.stop]))
            row = rows[np.argmax(series.data[rows] != series.data[rows[0]])]
            number = np.concatenate(self._file_rows)[row]
            before, after = map(series.decode, series.data[[rows[0], row]])
            raise KnomicError(
                f"{episode.name}, row {number}: the parameter {series.column.name!r} "
                f"changes from {before!r} to {after!r}. "
                "A parameter is fixed within an episode: make it a sensor, or separate the episodes."
            )
        series.data[:] = np.repeat(low, np.diff(starts, append=self._rows))
        return series


def _operators(timelines: Sequence[FileTimeline]) -> tuple[tuple[OperatorPath, ...], NDArray[np.int32]]:
    used = {
        each.annotations[code] for each in timelines for code in np.flatnonzero(np.bincount(each.operator))
    }
    parsed = {text: split_path(text) for text in used - {NO_EXAMPLE_TEXT}}
    if forms := other_forms(chain.from_iterable(parsed.values())):
        parsed = {text: tuple(forms.get(name, name) for name in path) for text, path in parsed.items()}
        logging.getLogger("knomic").warning("The operator %r has two Unicode forms, read as one.", min(forms))
    paths = tuple(sorted(set(parsed.values())))
    if len(deepest := max(paths, key=len, default=())) > MOST_LEVELS:
        raise KnomicError(
            f"The operator {deepest[-1]!r} is {len(deepest):,} levels deep. The limit is {MOST_LEVELS}."
        )
    ranks = {path: rank for rank, path in enumerate(paths)}
    codes = {text: ranks[path] for text, path in parsed.items()}
    return paths, np.concatenate(
        [
            np.array([codes.get(text, NO_EXAMPLE) for text in each.annotations], np.int32)[each.operator]
            for each in timelines
        ]
    )
