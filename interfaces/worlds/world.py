"""A domain whose dynamics are two compiled functions, which serve both `step` and compiled episode loops."""

from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import ClassVar, TypeAlias

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.domain import Domain, Signal, Step, Value, Values
from knomic.interfaces.drawing import Point
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.worlds.jit import inlined
from knomic.interfaces.worlds.streams import (
    WORLD,
    Stream,
    fold,
    gaussian,
    new_stream,
    random_bits,
    seed_stream,
)

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Start: TypeAlias = Callable[[Floats, Stream, Floats], None]
Advance: TypeAlias = Callable[[Floats, Floats, Stream, Floats, Ints], None]

# How an episode stands. Any ending above SUCCESS is a failure.
GOING, SUCCESS = 0, 1
# Every state opens with these: the payoff once the episode ends, the step count, and the agent's motion.
PAYOFF, TIME, X, Y, FACING_X, FACING_Y, OWN = range(7)
# The columns of `World.instruments`.
_FIRST, _PER_UNIT, _TOP, _NOISE, _CELLS, _PER_CYCLE = range(6)


def graded(name: str, unit: str | None, low: int, high: int, step: int) -> Signal:
    """A signal that takes every `step`th value from `low` to `high`."""
    return Signal(name, unit, low, high, choices=tuple(range(low, high + 1, step)))


def clock(name: str) -> Signal:
    """A direction as a clock position: 12 is straight ahead and 3 is to the right."""
    return Signal(name, "clock", 0, 12, cyclic=True, choices=tuple(range(1, 13)))


@inlined
def command(commands: Floats, index: int, limit_low: float, limit_high: float) -> float:
    """An action within its limits."""
    return min(max(float(commands[index]), limit_low), limit_high)


@inlined
def perceive(instruments: Floats, readings: Floats, stream: Stream, cells: Ints) -> None:
    """Add noise to the true readings, and round each to the index of one of its sensor's choices."""
    bits = np.uint64(0)
    for sensor in range(len(readings)):
        bits = random_bits(stream) if sensor & 3 == 0 else bits >> np.uint64(16)
        scale = instruments[sensor]
        place = min((readings[sensor] - scale[_FIRST]) * scale[_PER_UNIT], scale[_TOP])
        place = place + 0.5 + scale[_NOISE] * gaussian(bits)
        place -= scale[_CELLS] * np.floor(place * scale[_PER_CYCLE])
        cells[sensor] = int(min(max(place, 0.0), scale[_CELLS] - 1))


class World(Domain):
    """Subclasses give two compiled functions, which both write the true sensor readings.

    `start(state, stream, readings)` begins an episode.
    `advance(states, commands, streams, readings, endings)` takes a row for each of several episodes, called
    lanes, and moves those whose ending is GOING. When it ends one it sets the payoff, and the ending to an
    index into the class's `endings`. Sensors list their evenly spaced values as `choices`.
    """

    sensors: Sequence[Signal]
    actions: Sequence[Signal]
    start: ClassVar[Start]
    advance: ClassVar[Advance]
    endings: ClassVar[Sequence[str]]
    limits: ClassVar[Mapping[str, tuple[float, float]]]  # of each setting

    def __init__(self, **settings: Value) -> None:
        super().__init__(**settings)
        for name, value in self.settings.items():
            low, high = self.limits[name]
            if isinstance(value, str) or not low <= value <= high:
                raise KnomicError(f"The setting {name} takes a number from {low} to {high}, not {value!r}.")
        self.instruments = np.array([self._instrument(sensor) for sensor in self.sensors], np.float64)
        self.state = self.new_state()
        self.trail: list[Point] = []
        self._stream, self._readings = new_stream(), np.zeros(len(self.sensors))
        self._cells = np.zeros(len(self.sensors), np.int64)

    @staticmethod
    def is_compiled(domain: Domain) -> bool:
        """A subclass that changes `reset` or `step` is not what the compiled functions describe."""
        return (type(domain).reset, type(domain).step) == (World.reset, World.step)

    def new_state(self) -> Floats:
        """An array for one episode's state, with the settings in it."""
        raise NotImplementedError

    def reset(self, seed: int) -> Values:
        seed_stream(self._stream, fold(seed), WORLD)
        type(self).start(self.state, self._stream, self._readings)
        self.trail, self._ending = [], np.array([GOING], np.int64)
        return self._observe()

    def step(self, actions: Values) -> Step:
        commands = np.array([[_number(action.name, actions.get(action.name)) for action in self.actions]])
        type(self).advance(self.state[None], commands, self._stream[None], self._readings[None], self._ending)
        if (ending := self._ending.item()) == GOING:
            return Step(self._observe())
        return Step(self._observe(), float(self.state[PAYOFF]), True, ending == SUCCESS, self._reason(ending))

    def _reason(self, ending: int) -> str:
        return self.endings[ending]

    def _observe(self) -> Values:
        self.trail.append((self.state.item(X), self.state.item(Y)))
        perceive(self.instruments, self._readings, self._stream, self._cells)
        cells = self._cells.tolist()
        return {sensor.name: sensor.choices[cell] for sensor, cell in zip(self.sensors, cells, strict=True)}

    def _instrument(self, sensor: Signal) -> tuple[float, ...]:
        first, second, count = float(sensor.choices[0]), float(sensor.choices[1]), len(sensor.choices)
        span = count if sensor.cyclic else count - 1
        noise = float(self.settings["noise"]) * span
        return first, 1 / (second - first), span, noise, count, 1 / count if sensor.cyclic else 0.0


def _number(name: str, value: Value | None) -> float:
    """No command counts as zero."""
    if value is None or value != value:
        return 0.0
    if not isinstance(value, int | float | Real):
        raise KnomicError(f"The action {name} takes a number, not {value!r}.")
    return float(value)
