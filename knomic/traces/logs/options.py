"""What the user says about a log."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Literal

from knomic.interfaces.errors import KnomicError


@dataclass(frozen=True, kw_only=True)
class LogOptions:
    """The options of `knomic import`, under the same names. Columns go by name, in any letter case."""

    time: Sequence[str] = ()  # one column, a date and a clock, or seconds and their fraction
    operator: str | None = None
    episode: str | None = None
    episode_end: Sequence[str] = ()
    episode_start: Sequence[str] = ()
    reward: str | None = None
    sensor: Sequence[str] = ()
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
    join: bool = False
    max_age: float | None = None
    rate: float | None = None
    tag: str | None = None
    value: str | None = None
    sort: bool = False
    split_on_restart: bool = False
    split_on_gap: float | None = None
    time_unit: str | None = None
    time_format: str | None = None
    time_zone: str | None = None
    sheet: Sequence[str] = ()
    encoding: str = "utf-8"
    delimiter: str | None = None
    decimal: Literal[".", ","] | None = None
    header_row: int | None = None
    no_header: bool = False
    names: Sequence[str] = ()
    skip_row: Sequence[int] = ()
    short_rows: Literal["pad", "drop"] | None = None

    def __post_init__(self) -> None:
        for option in fields(self):
            if option.default == () and isinstance(value := getattr(self, option.name), str | int):
                object.__setattr__(self, option.name, (value,))
        if len(self.names) == 1:
            object.__setattr__(self, "names", tuple(name.strip() for name in self.names[0].split(",")))
        if self.delimiter is not None and (len(self.delimiter) != 1 or self.delimiter in '"\r\n'):
            raise KnomicError(f"--delimiter takes one character, tab or space, not {self.delimiter!r}.")
        for name in ("rate", "max_age", "split_on_gap"):
            if (amount := getattr(self, name)) is not None and not 0 < amount < math.inf:
                raise KnomicError(f"{flag(name)} takes a number above zero, not {amount}.")
        for first, second in (("sort", "split_on_restart"), ("header_row", "no_header")):
            if getattr(self, first) and getattr(self, second):
                raise KnomicError(f"Give {flag(first)} or {flag(second)}, but not both.")

    def columns(self, *options: str) -> list[str]:
        """The names that were given to these options."""
        given = (getattr(self, option) or () for option in options)
        return [name for names in given for name in ([names] if isinstance(names, str) else names)]

    @property
    def named_columns(self) -> list[str]:
        special = ("time", "operator", "episode", "episode_end", "episode_start", "reward", "tag", "value")
        return self.columns(*special, "sensor", "param", "action", "ignore")


def flag(option: str) -> str:
    return f"--{option.replace('_', '-')}"
