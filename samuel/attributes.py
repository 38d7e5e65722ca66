"""Attributes: a sensor or action cut into cells. A condition or an action is a set of cells, held as bits."""

import math
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple, Self, TypeAlias

from knomic.interfaces.domain import Signal, Value
from knomic.interfaces.errors import KnomicError
from knomic.program.terms import Relation

Cells: TypeAlias = int
MOST_CELLS = 62
ABSENT = 62  # the cell of a sensor that has no reading, or a symbol that it does not list
ANY = 2**63 - 1  # no condition at all
SENSOR_CELLS, CYCLIC_CELLS, ACTION_CELLS = 40, 20, 9  # for a signal that declares only its range


class Kind(IntEnum):
    LINEAR = 0
    CYCLIC = 1
    STRUCTURED = 2  # symbols; slashes in their names make a hierarchy, as in `aircraft/fighter`


class Threshold(NamedTuple):
    """Where a cell begins: at a number, or just `above` it."""

    number: float
    above: bool = False

    @classmethod
    def at(cls, edge: float) -> Self:
        """Of the two ways to say where an edge is, the shorter."""
        below = math.nextafter(edge, -math.inf) + 0.0
        return cls(below, True) if len(repr(below)) < len(repr(edge)) else cls(edge)

    @property
    def edge(self) -> float:
        return math.nextafter(self.number, math.inf) if self.above else float(self.number)

    def relation(self, upward: bool) -> Relation:
        """That which holds above it, or else below."""
        return (">" if self.above else ">=") if upward else "<=" if self.above else "<"


@dataclass(frozen=True)
class Attribute:
    """Each value stands for one cell, and numbers rise.

    A reading falls in the cell of the nearest value or, with `cuts`, between two of those.
    """

    name: str
    kind: Kind
    values: tuple[Value, ...]
    cuts: tuple[float, ...] = ()
    span: tuple[float, float] | None = None  # of one that has cuts: its usual range, or one whole turn

    @classmethod
    def cut(cls, name: str, kind: Kind, span: tuple[float, float], cuts: Iterable[float]) -> Self:
        cuts = sorted(set(cuts))
        bounds = [span[0] if span[0] < cuts[0] else cuts[0] - abs(cuts[0]) - 1, *cuts]
        bounds.append(span[1] if span[1] > cuts[-1] else cuts[-1] + abs(cuts[-1]) + 1)
        return cls(name, kind, tuple(_inside(*pair) for pair in pairwise(bounds)), tuple(cuts), span)

    def __post_init__(self) -> None:
        if not 1 <= len(self.values) <= MOST_CELLS:
            raise KnomicError(f"{self.name} has {len(self.values)} values, and may have 1 to {MOST_CELLS}.")
        if len(set(self.values)) < len(self.values):
            raise KnomicError(f"{self.name} lists a value twice.")
        if self.kind != Kind.STRUCTURED and not (_numeric(self.values) and _rising(self.numbers)):
            raise KnomicError(f"The values of {self.name} must be numbers in rising order.")
        if self.kind == Kind.CYCLIC and not self.span and self.step is None:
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
        return list(self.cuts) or [low / 2 + high / 2 for low, high in pairwise(self.numbers)]

    @cached_property
    def start(self) -> float:
        """Of a cyclic attribute's first cell."""
        return self.span[0] if self.span else 2 * self.numbers[0] - self.edges[0]

    @property
    def period(self) -> float:
        return self.span[1] - self.span[0] if self.span else (self.step or 0) * len(self.values)

    def in_turn(self, number: float) -> float:
        """On a cyclic attribute, the same place within the turn that its cells cover."""
        if self.kind != Kind.CYCLIC or not math.isfinite(number) or 0 <= number - self.start < self.period:
            return number
        return (number - self.start) % self.period + self.start

    def following(self, thresholds: Iterable[Threshold]) -> Self:
        """With an edge at each threshold. Its own edges stay where they leave room."""
        wanted = {Threshold(self.in_turn(number), above).edge for number, above in thresholds}
        wanted -= {self.start} if self.kind == Kind.CYCLIC else set()
        if wanted <= set(self.edges):
            return self
        if len(wanted) >= MOST_CELLS:
            raise KnomicError(f"{self.name} has {len(wanted)} thresholds, and may have {MOST_CELLS - 1}.")
        span = self.span or (self.numbers[0], self.numbers[-1])
        span = (self.start, self.start + self.period) if self.kind == Kind.CYCLIC else span
        gaps = {edge: min(abs(edge - each) for each in wanted) for edge in self.edges}
        clear = [edge for edge, gap in gaps.items() if gap > (span[1] - span[0]) / len(self.values) / 4]
        room = sorted(clear, key=lambda edge: -gaps[edge])[: MOST_CELLS - 1 - len(wanted)]
        return self.cut(self.name, self.kind, span, [*wanted, *room])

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
        return bisect(self.edges, self.in_turn(reading) if self.kind == Kind.CYCLIC else reading)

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


def attribute_of(signal: Signal, is_action: bool) -> Attribute:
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


def _inside(low: float, high: float) -> float:
    """A short number in the middle half of a cell."""
    middle = low / 2 + high / 2
    short = (float(f"{middle:.{digits}g}") for digits in range(1, 16))
    return next((each for each in short if low < each < high and abs(each - middle) <= (high - low) / 4), low)


def _thinned(values: list[Value]) -> tuple[Value, ...]:
    return tuple(values[:: math.ceil(len(values) / MOST_CELLS)])


def _tidy(number: float) -> float:
    return float(f"{number:.12g}") + 0.0


def _numeric(values: tuple[Value, ...]) -> bool:
    return all(not isinstance(value, str | bool) and abs(value) < 1e300 for value in values)


def _rising(numbers: list[float]) -> bool:
    return all(low < high for low, high in pairwise(numbers))
