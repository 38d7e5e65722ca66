"""A log as named columns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from knomic.interfaces.errors import KnomicError, suggestion
from knomic.traces.format import to_seconds
from knomic.traces.names import loose
from knomic.traces.runs import runs_of

OTHER = "other"
"""The role of a column that is kept and never learned from."""
SPARE = "spare"
"""The role of a column that is learned from only if an option names it, such as a message's frame."""
MOST_PARTS = 2000
"""An array with more numbers than this at one step is a picture, which rules cannot use."""


class MissingColumnError(KnomicError):
    """An option names a column that the log lacks."""


class Times(NamedTuple):
    ticks: NDArray[Any]
    unit: str
    absolute: bool  # dates and clocks, which count from each episode's start
    local: bool = False  # dates with no zone, whose clocks may have been changed

    def seconds(self, first: NDArray[np.intp] | int = 0) -> NDArray[np.float64]:
        """`first` holds, for each row, the row at which its episode starts."""
        return to_seconds(self.ticks - self.ticks[first] if self.absolute else self.ticks, self.unit)


@dataclass(eq=False)
class LogColumn:
    name: str
    values: pa.Array  # as it is read, null is a blank and NaN an explicit absence
    unit: str = ""
    typed: bool = True  # False for cells of text that may hold anything
    notes: list[str] = field(default_factory=list)
    role: str = ""  # which some formats state themselves
    alias: str = ""  # another name by which an option may call it
    named: bool = False  # an option or its own name gives this very column its role
    read_as: Literal["text", "number"] | None = None
    held: bool = False  # a blank keeps the last value
    blank: NDArray[np.bool_] | None = None  # if it had any, once both kinds of gap are null

    def take(self, rows: NDArray[np.intp]) -> None:
        self.values = self.values.take(rows)
        release_memory(self.values)
        self.blank = None if self.blank is None else self.blank[rows]

    def set_aside(self, why: str) -> None:
        self.role = OTHER
        self.notes.append(why)


@dataclass(eq=False)
class Log:
    """One table, or else several `topics` with times of their own, whose columns it then lists."""

    name: str
    columns: list[LogColumn]
    rows: NDArray[np.intp]  # the number of each row, as an editor shows it
    notes: list[str] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)  # notes about data that was dropped or changed
    metadata: Mapping[str, str] = field(default_factory=dict)
    semicolons: bool = False  # where a point may well separate thousands
    points: bool = False  # where it is known to be the decimal mark
    topics: list["Log"] = field(default_factory=list)
    topic: str = ""  # its name among the topics of another
    by_exception: bool = False  # a tag, which may be written only when it changes
    times: Times | None = None
    episodes: pa.DictionaryArray | None = None  # each row's

    @classmethod
    def of(cls, name: str, columns: list[LogColumn], rows: int, **details: Any) -> "Log":
        return cls(name, columns, np.arange(1, rows + 1), **details)

    @classmethod
    def of_topics(cls, name: str, topics: Sequence["Log"], **details: Any) -> "Log":
        columns = [column for topic in topics for column in topic.columns]
        return cls(name, columns, np.arange(0), topics=list(topics), **details)

    @property
    def tables(self) -> list["Log"]:
        return self.topics or [self]

    @property
    def codes(self) -> NDArray[np.int32]:
        """A number for each row's episode."""
        if self.episodes is None:
            return np.zeros(len(self.rows), np.int32)
        return np.asarray(self.episodes.indices)

    @property
    def starts(self) -> NDArray[np.intp]:
        """The first row of each episode, once their rows are together."""
        return runs_of(self.codes).start

    @property
    def first(self) -> NDArray[np.intp]:
        """For each row, the first of its episode."""
        starts = self.starts
        return np.repeat(starts, np.diff(starts, append=len(self.rows)))

    def having(self, *roles: str) -> list[LogColumn]:
        return [column for column in self.columns if column.role in roles]

    def take(self, rows: NDArray[np.intp]) -> None:
        """Keep these rows, in this order. It copies a column at a time, and nothing if all stay in place."""
        if np.array_equal(rows, np.arange(len(self.rows))):
            return
        for column in self.columns:
            column.take(rows)
        self.rows = self.rows[rows]
        self.times = self.times and self.times._replace(ticks=self.times.ticks[rows])
        self.episodes = None if self.episodes is None else self.episodes.take(rows)

    def matches(self, name: str) -> list[LogColumn]:
        """The column that `name` stands for, the parts `name.*` of a nested one, or a pattern's."""
        return self._called(name) or self._parts(name)

    def find(self, option: str, name: str) -> list[LogColumn]:
        if len(found := self._called(name)) > 1:
            listed = listed_names(each.alias or each.name for each in found)
            raise KnomicError(f"{self.name}: {option} {name!r} fits the columns {listed}. Give one in full.")
        if not (found := found or self._parts(name)):
            known = {*(each.name for each in self.columns), *(each.topic for each in self.topics)} - {""}
            offer = suggestion(name, known)
            if self.columns and self.columns[0].name == "column1":
                offer = "It has no row of column names, which `--names A,B,C` gives. " + offer
            if len(offer) > 500:
                offer = "With no --action, `knomic import` lists the columns."
            raise MissingColumnError(f"{self.name} has no column {name!r} for {option}. {offer}")
        return found

    def _called(self, name: str) -> list[LogColumn]:
        keys = {loose(name), _dotted(name)}
        return (
            [each for each in self.columns if each.name == name]
            or [each for each in self.columns if keys & spellings(each.name, each.unit)]
            or [each for each in self.columns if each.alias and loose(each.alias) in keys]
            or [each for each in self.columns if not self._is_stem(name) and _field(each) in keys]
        )

    def _is_stem(self, name: str) -> bool:
        stem = f"{_dotted(name)}."
        return any(loose(each.name).startswith(stem) for each in self.columns)

    def _parts(self, name: str) -> list[LogColumn]:
        stems = (".*".join(map(re.escape, key.split("*"))) for key in {loose(name), _dotted(name)})
        pattern = re.compile(rf"({'|'.join(stems)})(\..*|\[\d+\].*)?", re.DOTALL)
        named = [each for each in self.columns if each.name]
        return (
            [each for each in named if pattern.fullmatch(loose(each.name))]
            or [each for each in named if each.alias and pattern.fullmatch(loose(each.alias))]
            or [each for each in named if self.topic and pattern.fullmatch(_field(each))]
        )

    def check_plain(self, column: LogColumn, what: str) -> None:
        if pa.types.is_nested(column.values.type) or holds_bytes(column.values):
            held = "bytes" if holds_bytes(column.values) else "list of objects"
            row = column.values.is_valid().index(True).as_py()
            raise self.error(row, column, f"{what} holds no {held}. Use `--ignore {column.name!r}`.")

    def error(self, index: int, column: LogColumn, message: str) -> KnomicError:
        return KnomicError(f"{self.name}, row {self.rows[index]}, column {column.name!r}: {message}")


def _field(column: LogColumn) -> str:
    return loose(column.name).partition(".")[2]


def _dotted(name: str) -> str:
    """`/imu.q[0]` as `imu.q.0`."""
    return re.sub(r"\[(\d+)\]", r".\1", loose(name)).removeprefix("/")


def release_memory(copied: pa.Array) -> None:
    """Arrow keeps what is freed for a while, which would hold a large log twice."""
    if copied.nbytes > 1 << 20:
        pa.default_memory_pool().release_unused()


def holds_bytes(values: pa.Array) -> bool:
    kinds = (pa.types.is_binary, pa.types.is_large_binary, pa.types.is_fixed_size_binary)
    return any(test(values.type) for test in kinds)


def holds_numbers(values: pa.Array) -> bool:
    return bool(pa.types.is_integer(values.type) or pa.types.is_floating(values.type))


def nulls(values: pa.Array) -> NDArray[np.bool_]:
    if not values.null_count:
        return np.zeros(len(values), bool)
    return np.from_dlpack(values.is_null().cast(pa.uint8())).view(np.bool_)


def spellings(name: str, unit: str) -> set[str]:
    """The ways in which an option may name a column."""
    endings = ("", f" [{unit}]", f" ({unit})", f"[{unit}]", f"({unit})") if unit else ("",)
    return {loose(name + each) for each in endings}


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def listed_rows(rows: Sequence[int] | NDArray[np.intp]) -> str:
    return f"row{'s' if len(rows) > 1 else ''} {_some(list(map(str, rows[:5])), len(rows))}"


def listed_names(names: Iterable[str], most: int = 5) -> str:
    quoted = list(map(repr, names))
    return _some(quoted[:most], len(quoted))


def _some(shown: Sequence[str], count: int) -> str:
    return ", ".join(shown) + (f" and {count - len(shown)} more" if count > len(shown) else "")
