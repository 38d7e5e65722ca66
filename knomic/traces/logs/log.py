"""A log as named columns, and what the user says about it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Literal

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from knomic.interfaces.errors import KnomicError, suggestion
from knomic.traces.names import loose


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    """The options of `knomic import`, under the same names. Columns go by name, in any letter case."""

    time: Sequence[str] = ()  # one column, or a date and a clock
    operator: str | None = None
    episode: str | None = None
    reward: str | None = None
    param: Sequence[str] = ()
    action: Sequence[str] = ()
    ignore: Sequence[str] = ()
    text: Sequence[str] = ()
    number: Sequence[str] = ()
    missing: Sequence[str] = ()
    unit: Mapping[str, str] = field(default_factory=dict)
    hold: bool = False
    hold_column: Sequence[str] = ()
    state_after: bool = False
    split_on_restart: bool = False
    time_unit: str | None = None
    time_format: str | None = None
    encoding: str = "utf-8"
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    header_row: int | None = None
    skip_row: Sequence[int] = ()
    short_rows: Literal["pad", "drop"] | None = None

    def __post_init__(self) -> None:
        for option in fields(self):
            if option.default == () and isinstance(value := getattr(self, option.name), str | int):
                object.__setattr__(self, option.name, (value,))
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise KnomicError(f"--delimiter takes one character, tab or space, not {self.delimiter!r}.")

    @property
    def named_columns(self) -> list[str]:
        single = filter(None, (self.operator, self.episode, self.reward))
        return [*self.time, *single, *self.param, *self.action, *self.ignore]


@dataclass(eq=False)
class LogColumn:
    name: str
    values: pa.Array  # null is a blank; NaN, an explicit absence
    unit: str = ""
    typed: bool = True  # False for cells of text that may hold anything
    notes: list[str] = field(default_factory=list)


@dataclass(eq=False)
class Log:
    name: str
    columns: list[LogColumn]
    rows: NDArray[np.intp]  # the number of each row, as an editor shows it
    notes: list[str] = field(default_factory=list)
    losses: list[str] = field(default_factory=list)  # notes about data that was dropped or changed
    metadata: Mapping[str, str] = field(default_factory=dict)
    semicolons: bool = False  # where a point may well separate thousands

    def find(self, option: str, name: str) -> list[LogColumn]:
        """The column that `name` stands for, or the parts `name.*` of a nested one."""
        key = loose(name)
        found = (
            [each for each in self.columns if each.name == name]
            or [each for each in self.columns if key in spellings(each.name, each.unit)]
            or [each for each in self.columns if loose(each.name).partition(".")[2] == key]
        )
        if len(found) > 1:
            listed = " and ".join(repr(each.name) for each in found)
            raise KnomicError(f"{self.name}: {option} {name!r} fits the columns {listed}. Rename one.")
        found = found or [each for each in self.columns if loose(each.name).startswith(f"{key}.")]
        if not found:
            offer = suggestion(name, filter(None, (each.name for each in self.columns)))
            raise KnomicError(f"{self.name} has no column {name!r} for {option}. {offer}")
        return found

    def error(self, index: int, column: LogColumn, message: str) -> KnomicError:
        return KnomicError(f"{self.name}, row {self.rows[index]}, column {column.name!r}: {message}")


def holds_bytes(values: pa.Array) -> bool:
    kinds = (pa.types.is_binary, pa.types.is_large_binary, pa.types.is_fixed_size_binary)
    return any(test(values.type) for test in kinds)


def spellings(name: str, unit: str) -> set[str]:
    """The ways in which an option may name a column."""
    return {loose(name + each) for each in ("", f" [{unit}]", f" ({unit})", f"[{unit}]", f"({unit})")}


def read_lines(path: Path, encoding: str) -> list[str]:
    """The lines of a text log, each with its newline."""
    try:
        with path.open(encoding=encoding) as file:
            lines = file.readlines()
    except UnicodeError as error:
        raise KnomicError(
            f"{path} is not {encoding} text. Name its encoding with `knomic import --encoding`, "
            "such as cp1252 or utf-16."
        ) from error
    except LookupError:
        raise KnomicError(f"--encoding: there is no text encoding {encoding!r}.") from None
    if lines:
        lines[0] = lines[0].removeprefix("\ufeff")
        lines[-1] = lines[-1].rstrip("\0\x1a")  # what a power cut or DOS leaves
    if not any(map(str.strip, lines)):
        raise KnomicError(f"{path} is empty.")
    return lines


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def listed_rows(rows: Sequence[int]) -> str:
    more = f" and {len(rows) - 5} more" if len(rows) > 5 else ""
    return f"row{'s' if len(rows) > 1 else ''} {', '.join(map(str, rows[:5]))}{more}"
