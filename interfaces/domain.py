"""The domain protocol: a world with named sensors, parameters and actions."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

from knomic.interfaces.errors import KnomicError, suggestion

if TYPE_CHECKING:
    from knomic.interfaces.drawing import Picture

Value: TypeAlias = bool | int | float | str
Values: TypeAlias = Mapping[str, Value | None]
"""Values by name. An omitted name, None and NaN all mean absent."""
Inputs: TypeAlias = Mapping[str, Any]
"""As `Values`, but an input may also be a list of objects, each of which is `Values` by field."""

AGENTS = Path(__file__).parent.parent / "agents"
"""The folder of the built-in domains' experts and advice."""
_SINGLE = frozenset((bool, int, float, str, type(None)))


@dataclass(frozen=True)
class Signal:
    """A sensor, parameter or action. Only the name is required."""

    name: str
    unit: str | None = None
    low: float | None = None
    high: float | None = None
    cyclic: bool = False  # `high` is the same place as `low`
    choices: tuple[Value, ...] = ()  # a symbolic sensor's values, or the values worth trying for an action
    fields: Sequence[str | Signal] = ()  # with any, it is an input that is a list of objects


def signals(declared: Sequence[str | Signal]) -> tuple[Signal, ...]:
    return tuple(Signal(each) if isinstance(each, str) else each for each in declared)


def single_signals(declared: Sequence[str | Signal]) -> tuple[Signal, ...]:
    """Those that are no lists."""
    return tuple(each for each in signals(declared) if not each.fields)


def field_signals(declared: Sequence[str | Signal]) -> tuple[Signal, ...]:
    """The fields of those that are lists, under names such as `contact.range`."""
    return tuple(
        replace(field, name=f"{each.name}.{field.name}")
        for each in signals(declared)
        for field in signals(each.fields)
    )


def is_objects(value: Any) -> bool:
    """Whether it is a list of objects, as Python, NumPy or pandas holds one."""
    held = isinstance(value, list | tuple) or getattr(value, "ndim", 0) == 1
    return held and all(isinstance(each, Mapping) for each in value[:1])


def copied(inputs: Inputs) -> dict[str, Any]:
    """With copies of the objects too, which their world may go on to change."""
    copy = dict(inputs)
    if not _SINGLE.issuperset(map(type, copy.values())):
        copy |= {name: deepcopy(value) for name, value in copy.items() if is_objects(value)}
    return copy


class TimeLimit(str):
    """The reason for an ending that only the clock brought about, as in `TimeLimit("ran out of time")`."""


class Step(NamedTuple):
    """The world after one time step."""

    inputs: Inputs  # sensors and parameters
    reward: float = 0.0
    done: bool = False
    success: bool | None = None  # read when done; None where the domain defines no success
    reason: str = ""  # why the episode ended, for people

    @property
    def truncated(self) -> bool:
        return bool(self.done) and isinstance(self.reason, TimeLimit)


class Domain(ABC):
    """A world. Subclasses list their names and write `reset` and `step`; the rest is optional."""

    name: str = ""
    sensors: Sequence[str | Signal] = ()
    params: Sequence[str | Signal] = ()
    actions: Sequence[str | Signal] = ()
    settings: Mapping[str, Value] = {}  # defaults on the class; the values in force on an instance
    step_seconds: float = 1.0
    expert: Path | Callable[..., Any] | None = None  # a Soar file, or a script (see `Script`)
    advice: Path | None = None
    keys: Mapping[str, Values] = {}  # key name to the commands that a person gives with it

    def __init__(self, **settings: Value) -> None:
        for name in settings:
            if name not in self.settings:
                raise KnomicError(f"The domain has no setting {name!r}. {suggestion(name, self.settings)}")
        self.settings = {**self.settings, **settings}

    @abstractmethod
    def reset(self, seed: int) -> Inputs:
        """Start the episode that `seed` stands for, and return its first sensors and parameters."""

    @abstractmethod
    def step(self, actions: Values) -> Step:
        """Take this step's commands, which may be none, and move `step_seconds` on."""

    def draw(self) -> Picture | None:
        """The world as it is now, for people to look at."""
        return None

    def close(self) -> None:  # noqa: B027 (optional)
        """Release the simulator."""

    @property
    def units(self) -> dict[str, str]:
        declared = signals([*self.actions, *self.sensors, *self.params])
        return {signal.name: signal.unit for signal in (*declared, *field_signals(declared)) if signal.unit}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
