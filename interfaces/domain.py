"""The domain protocol: a world with named sensors, parameters and actions."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self, TypeAlias

from knomic.interfaces.errors import KnomicError, suggestion

if TYPE_CHECKING:
    from knomic.interfaces.drawing import Picture

Value: TypeAlias = bool | int | float | str
Values: TypeAlias = Mapping[str, Value | None]
"""Values by name. An omitted name, None and NaN all mean absent."""

AGENTS = Path(__file__).parent.parent / "agents"
"""The folder of the built-in domains' experts and advice."""


@dataclass(frozen=True)
class Signal:
    """A sensor, parameter or action. Only the name is required."""

    name: str
    unit: str | None = None
    low: float | None = None
    high: float | None = None
    cyclic: bool = False  # `high` is the same place as `low`
    choices: tuple[Value, ...] = ()  # a symbolic sensor's values, or the values worth trying for an action


def signals(declared: Sequence[str | Signal]) -> tuple[Signal, ...]:
    return tuple(Signal(each) if isinstance(each, str) else each for each in declared)


class TimeLimit(str):
    """The reason for an ending that only the clock brought about, as in `TimeLimit("ran out of time")`."""


class Step(NamedTuple):
    """The world after one time step."""

    inputs: Values  # sensors and parameters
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
    def reset(self, seed: int) -> Values:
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
        return {signal.name: signal.unit for signal in declared if signal.unit}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
