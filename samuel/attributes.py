"""Attributes: a sensor or action cut into cells. A condition or an action is a set of cells, held as bits."""

import math
from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import groupby, pairwise
from typing import TypeAlias

from knomic.interfaces.domain import Domain, Signal, Value, signals
from knomic.interfaces.errors import KnomicError
from samuel.survey import surveyed

Cells: TypeAlias = int
MOST_CELLS = 62
ABSENT = 62  # the cell of a sensor that has no reading, or a symbol that it does not list
ANY = 2**63 - 1  # no condition at all
SENSOR_CELLS, CYCLIC_CELLS, ACTION_CELLS = 40, 20, 9  # for a signal that declares only its range


class Kind(IntEnum):
    LINEAR = 0
    CYCLIC = 1
    STRUCTURED = 2  # symbols; slashes in their names make a hierarchy, as in `aircraft/fighter`


@dataclass(frozen=True)
class Attribute:
    """Each value stands for one cell. Numbers rise, and a reading falls in the cell of the nearest."""

    name: str
    kind: Kind
    values: tuple[Value, ...]

    def __post_init__(self) -> None:
        if not 1 <= len(self.values) <= MOST_CELLS:
            raise KnomicError(f"{self.name} has {len(self.values)} values, and may have 1 to {MOST_CELLS}.")
        if len(set(self.values)) < len(self.values):
            raise KnomicError(f"{self.name} lists a value twice.")
        if self.kind != Kind.STRUCTURED and not (_numeric(self.values) and _rising(self.numbers)):
            raise KnomicError(f"The values of {self.name} must be numbers in rising order.")
        if self.kind == Kind.CYCLIC and self.step is None:
            raise KnomicError(f"{self.name} is cyclic, so its values must be evenly spaced.")

    @property
    def every(self) -> Cells:
        return (1 << len(self.values)) - 1

    @cached_property
    def numbers(self) -> list[float]:
        return [float(value) for value in self.values]

    @cached_property
    def step(self) -> float | None:
        """The spacing of the values, where it is even."""
        first, last, count = self.values[0], self.values[-1], len(self.values)
        if self.kind == Kind.STRUCTURED or count < 2:
            return None
        if isinstance(first, int) and isinstance(last, int) and (last - first) % (count - 1) == 0:
            step: float = (last - first) // (count - 1)
        else:
            first, step = float(first), _tidy((float(last) - float(first)) / (count - 1))
        return step if spaced(first, step, count) == self.values else None

    @cached_property
    def edges(self) -> list[float]:
        """The boundaries between cells. A reading on one belongs to the cell above."""
        return [low / 2 + high / 2 for low, high in pairwise(self.numbers)]

    @property
    def period(self) -> float:
        return (self.step or 0) * len(self.values)

    @cached_property
    def families(self) -> dict[str, Cells]:
        """Each inner node of a structured attribute's hierarchy, and the symbols below it."""
        families: dict[str, Cells] = {}
        for cell, value in enumerate(self.values):
            while isinstance(value, str) and (value := value.rpartition("/")[0]):
                families[value] = families.get(value, 0) | 1 << cell
        return families

    def cell(self, reading: Value | None) -> int:
        if reading is None or reading != reading:
            return ABSENT
        if self.kind == Kind.STRUCTURED:
            return self.values.index(reading) if reading in self.values else ABSENT
        if isinstance(reading, str):
            raise KnomicError(f"The plan takes {self.name} to be a number, but it reads {reading!r}.")
        if self.kind == Kind.CYCLIC and math.isfinite(reading):
            start = 2 * self.numbers[0] - self.edges[0]
            reading = (reading - start) % self.period + start
        return bisect(self.edges, reading)

    def between(self, low: float, high: float) -> Cells:
        """The cells whose values lie from `low` to `high`, which on a cyclic attribute may wrap."""
        if self.kind == Kind.CYCLIC:
            width = math.inf if high - low >= self.period else (high - low) % self.period
            inside = [_tidy(number - low) % self.period <= width * (1 + 1e-9) for number in self.numbers]
        else:
            inside = [low <= number <= high for number in self.numbers]
        return sum(1 << cell for cell, taken in enumerate(inside) if taken)


def members(cells: Cells) -> Iterator[int]:
    return (cell for cell in range(cells.bit_length()) if cells >> cell & 1)


def cell_runs(cells: Cells) -> list[list[int]]:
    """The members, in stretches of neighbours."""
    by_run = groupby(enumerate(members(cells)), lambda pair: pair[1] - pair[0])
    return [[cell for _, cell in run] for _, run in by_run]


def spaced(first: float, step: float, count: int) -> tuple[Value, ...]:
    """Evenly spaced values, free of rounding dust. They are integers if `first` and `step` are."""
    if isinstance(first, int) and isinstance(step, int):
        return tuple(first + step * index for index in range(count))
    digits = 11 - math.floor(math.log10(abs(step))) if 0 < abs(step) < math.inf else 0
    return tuple(_tidy(round(first + step * index, digits)) for index in range(count))


def domain_attributes(domain: Domain) -> tuple[tuple[Attribute, ...], tuple[Attribute, ...]]:
    """The attributes of a domain's inputs and actions: from what it declares, or else from seeded play."""
    actions = tuple(_attribute(signal, is_action=True) for signal in signals(domain.actions))
    inputs = surveyed(domain, {action.name: action.values for action in actions}, MOST_CELLS)
    return tuple(_attribute(signal, is_action=False) for signal in inputs), actions


def _attribute(signal: Signal, is_action: bool) -> Attribute:
    kind, low, high = Kind.CYCLIC if signal.cyclic else Kind.LINEAR, signal.low, signal.high
    if signal.choices and not _numeric(signal.choices):
        return Attribute(signal.name, Kind.STRUCTURED, signal.choices)
    if len(signal.choices) > MOST_CELLS:  # every second one, or every third
        return Attribute(signal.name, Kind.LINEAR, _thinned(sorted(signal.choices)))
    if signal.choices:
        return Attribute(signal.name, kind, tuple(sorted(signal.choices)))
    if low is not None and low == high:
        return Attribute(signal.name, Kind.LINEAR, (low,))
    if low is None or high is None or not 0 < high - low < math.inf:
        raise KnomicError(f"A plan needs choices, or a finite low and high, in the Signal for {signal.name}.")
    count = CYCLIC_CELLS if signal.cyclic else ACTION_CELLS if is_action else SENSOR_CELLS
    if is_action or signal.cyclic:
        step = (high - low) / (count if signal.cyclic else count - 1)
        return Attribute(signal.name, kind, spaced(float(low), _tidy(step), count))
    step = _tidy((high - low) / count)  # cells' centres, so a symmetric range has an edge at zero
    return Attribute(signal.name, kind, spaced(_tidy(low + step / 2), step, count))


def _thinned(values: list[Value]) -> tuple[Value, ...]:
    return tuple(values[:: math.ceil(len(values) / MOST_CELLS)])


def _tidy(number: float) -> float:
    return float(f"{number:.12g}") + 0.0


def _numeric(values: tuple[Value, ...]) -> bool:
    return all(not isinstance(value, str | bool) and abs(value) < 1e300 for value in values)


def _rising(numbers: list[float]) -> bool:
    return all(low < high for low, high in pairwise(numbers))
