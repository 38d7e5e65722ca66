"""A Gymnasium space as a flat list of signals, named as the Minari import names them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np
from gymnasium import spaces

from knomic.interfaces.domain import Signal, Value
from knomic.interfaces.errors import KnomicError, suggestion
from knomic.interfaces.gym.naming import RowNames, split_title

MOST_PARTS = 1000  # of one array, and the most choices that are listed
_LARGEST_BOARD = 6  # cells a side; anything larger with colour channels is taken for an image
_UNBOUNDED = 1e18  # environments write their type's largest number for no bound


class Layout(ABC):
    """How a space's elements turn into one value for each signal, and back."""

    signals: list[Signal]
    named: frozenset[str] = frozenset()

    @abstractmethod
    def flatten(self, element: Any) -> Sequence[Any]: ...

    @abstractmethod
    def build(self, values: Iterator[Value | None]) -> Any:
        """The element made of the next values. An absent one is the allowed value nearest to zero."""

    def rename(self, titles: Sequence[str]) -> None:
        """Give each signal a name and a unit, but for those that rows of objects have named."""
        places = [place for place, each in enumerate(self.signals) if each.name not in self.named]
        if len(places) != len(titles):
            plain = ", ".join(self.signals[place].name for place in places[:8]) + ", ..." * (len(places) > 8)
            raise KnomicError(f"{len(titles)} names are given for {len(places)} values: {plain}.")
        for place, (name, unit) in zip(places, map(split_title, titles), strict=True):
            self.signals[place] = replace(self.signals[place], name=name, unit=unit)


def layout(space: spaces.Space[Any], stem: str, objects: Sequence[RowNames] = ()) -> Layout:
    waiting = list(objects)
    found = _layout(space, "" if isinstance(space, spaces.Dict) else stem, waiting)
    for each in waiting:
        raise KnomicError(
            f"there is no two-dimensional box {each.box + ' ' * bool(each.box)}for the objects {each.name!r}."
        )
    return found


def _layout(space: spaces.Space[Any], name: str, waiting: list[RowNames]) -> Layout:
    match space:
        case spaces.Dict() | spaces.Tuple():
            return Group(space, name, waiting)
        case spaces.Box(shape=(_, _)) if names := next((e for e in waiting if e.box in ("", name)), None):
            waiting.remove(names)
            return Rows(space, name, names)
        case spaces.Discrete():
            return Choice(_counter(name, int(space.start), int(space.n)))
        case spaces.Box() | spaces.MultiDiscrete() | spaces.MultiBinary():
            return Array(space, name)
    raise KnomicError(
        f"{name} is a {type(space).__name__} space. "
        "Rules can use Box, Discrete, MultiDiscrete, MultiBinary, Dict and Tuple."
    )


class Choice(Layout):
    def __init__(self, signal: Signal) -> None:
        self.signals = [signal]

    def flatten(self, element: Any) -> Sequence[Value]:
        return (_whole(element),)

    def build(self, values: Iterator[Value | None]) -> int:
        return int(_allowed(self.signals[0], next(values), listed=True))


class Switch(Layout):
    """A Discrete space whose values have names. Their numbers are accepted too."""

    def __init__(self, name: str, positions: tuple[str, ...], rest: str) -> None:
        self.signals = [Signal(name, choices=positions)]
        self._positions = dict(enumerate(positions))
        self._numbers: dict[Value | None, int] = {None: positions.index(rest) if rest in positions else 0}
        for number, position in enumerate(positions):
            self._numbers |= {position: number, number: number}

    def flatten(self, element: Any) -> Sequence[Value]:
        return (self._positions[_whole(element)],)

    def build(self, values: Iterator[Value | None]) -> int:
        value = next(values)
        try:
            return self._numbers[value if value == value else None]
        except KeyError:
            name, positions = self.signals[0].name, map(str, self.signals[0].choices)
            raise KnomicError(f"{name} cannot be {value!r}. {suggestion(str(value), positions)}") from None


class Array(Layout):
    def __init__(self, space: spaces.Box | spaces.MultiDiscrete | spaces.MultiBinary, name: str) -> None:
        self._shape, self._type = space.shape, np.dtype(space.dtype)
        self._listed = not isinstance(space, spaces.Box)
        size = int(np.prod(space.shape))
        if size > MOST_PARTS or _is_image(space):
            raise KnomicError(
                f"{name} is an image, or an array as large as one ({' x '.join(map(str, space.shape))}). "
                "Rules need a few named numbers: register a wrapper that extracts them, or write a domain."
            )
        names = [f"{name}.{place}" for place in range(size)] if space.shape else [name]
        if isinstance(space, spaces.Box):
            ranges = zip(names, map(_bound, space.low.flat), map(_bound, space.high.flat), strict=True)
            self.signals = [Signal(each, None, low, high) for each, low, high in ranges]
        elif isinstance(space, spaces.MultiDiscrete):
            self.signals = list(
                map(_counter, names, space.start.ravel().tolist(), space.nvec.ravel().tolist())
            )
        else:
            self.signals = [_counter(each, 0, 2) for each in names]

    def flatten(self, element: Any) -> Sequence[Value]:
        values: list[Value] = np.asarray(element).ravel().tolist()
        return list(map(_whole, values)) if self._listed else values

    def build(self, values: Iterator[Value | None]) -> Any:
        numbers = [_allowed(signal, next(values), self._listed) for signal in self.signals]
        return np.array(numbers if self._type.kind == "f" else np.rint(numbers), self._type).reshape(
            self._shape
        )


class Rows(Layout):
    """A box whose rows are objects. The first may be the agent itself."""

    def __init__(self, space: spaces.Box, box: str, names: RowNames) -> None:
        rows, columns = space.shape
        if len(names.fields) != columns:
            raise KnomicError(
                f"{box} has {columns} columns, and {names.name!r} has {len(names.fields)} fields."
            )
        if rows > MOST_PARTS:
            raise KnomicError(f"{box} has {rows:,} rows, and the limit is {MOST_PARTS:,} objects.")
        ranges = zip(map(_bound, space.low.min(axis=0)), map(_bound, space.high.max(axis=0)), strict=True)
        fields = [
            Signal(*split_title(title), *ends) for title, ends in zip(names.fields, ranges, strict=True)
        ]
        self._fields = {each.name: place for place, each in enumerate(fields)}
        if names.present and names.present not in self._fields:
            raise KnomicError(
                f"{names.name!r} has no field {names.present!r}. {suggestion(names.present, self._fields)}"
            )
        self._present, self._own = self._fields.pop(names.present, None), bool(names.first_row)
        fields = [each for each in fields if each.name in self._fields]
        own = [replace(each, name=f"{names.first_row}.{each.name}") for each in fields] if self._own else []
        self.signals = [*own, Signal(names.name, fields=tuple(fields))]
        self.named = frozenset(each.name for each in self.signals)

    def flatten(self, element: Any) -> Sequence[Any]:
        rows = np.asarray(element).tolist()
        own = [rows[0][place] for place in self._fields.values()] if self._own else []
        filled = (row for row in rows[self._own :] if self._present is None or row[self._present])
        return [*own, [{name: row[place] for name, place in self._fields.items()} for row in filled]]

    def build(self, values: Iterator[Value | None]) -> Any:
        raise KnomicError("An action cannot be a list of objects.")


class Group(Layout):
    def __init__(self, space: "spaces.Dict | spaces.Tuple[Any]", name: str, waiting: list[RowNames]) -> None:
        self._keyed = isinstance(space, spaces.Dict)
        parts: Any = space.items() if isinstance(space, spaces.Dict) else enumerate(space)
        self._parts = {
            key: _layout(part, f"{name}.{key}" if name else str(key), waiting) for key, part in parts
        }
        self.signals = [signal for part in self._parts.values() for signal in part.signals]
        self.named = frozenset().union(*(part.named for part in self._parts.values()))

    def flatten(self, element: Any) -> Sequence[Value]:
        return list(chain.from_iterable(part.flatten(element[key]) for key, part in self._parts.items()))

    def build(self, values: Iterator[Value | None]) -> Any:
        built = {key: part.build(values) for key, part in self._parts.items()}
        return built if self._keyed else tuple(built.values())


def _whole(element: Any) -> int:
    if int(element) != element:
        raise ValueError(f"{element!r} is not a whole number")
    return int(element)


def _is_image(space: spaces.Space[Any]) -> bool:
    match space:
        case spaces.Box(shape=(height, width, 3 | 4)) if space.dtype == np.uint8:
            return min(height, width) > _LARGEST_BOARD and bool((space.high == 255).all())
    return False


def _counter(name: str, start: int, count: int) -> Signal:
    choices = tuple(range(start, start + count)) if count <= MOST_PARTS else ()
    return Signal(name, None, start, start + count - 1, choices=choices)


def _bound(number: Any) -> float | None:
    """Through its text, so that a float32 4.8 stays 4.8."""
    if not abs(float(number)) < _UNBOUNDED:
        return None
    return float(str(number)) if isinstance(number, np.floating) else int(number)


def _allowed(signal: Signal, value: Value | None, listed: bool) -> float:
    """A quantity is clipped to its range. One of a list of choices must be on the list."""
    absent = value is None or value != value
    if not absent and not isinstance(value, int | float | Real):
        raise KnomicError(f"The action {signal.name} takes a number, not {value!r}.")
    number: Any = 0 if absent else value
    if signal.low is not None:
        number = max(number, signal.low)
    if signal.high is not None:
        number = min(number, signal.high)
    if listed and not absent and value != round(number):
        raise KnomicError(
            f"{signal.name} takes a whole number from {signal.low} to {signal.high}, not {value!r}."
        )
    return float(number)
