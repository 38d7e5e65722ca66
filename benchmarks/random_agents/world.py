"""A random world: hidden processes that the agent's commands drive, and the sensors that show them."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from benchmarks.harness import Values

Setting = tuple[str, str]
"""The positions of the two switches. Each leaf operator has a setting of its own."""

Process = Callable[["World"], Iterator[Any]]
"""Yields a variable's value at each step of one episode."""

COAST = 3  # a gauge keeps rising for this many steps after its setting is left


@dataclass
class Design:
    """What all episodes of one world have in common. Goals and laws add what they need to it."""

    rng: random.Random
    params: dict[str, Callable[[random.Random], float]] = field(default_factory=dict)
    processes: dict[str, Process] = field(default_factory=dict)  # in order: each may read those before it
    hidden: set[str] = field(default_factory=set)
    units: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._words = ["".join(letters) for letters in product("bdgklmprstvz", "aeiou", "bdgklmnprsz")]
        self.rng.shuffle(self._words)
        self._has_units = self.rng.random() < 0.6
        self.switches = (self.word(), self.word())
        positions = [self.word() for _ in range(8)]
        self.settings: list[Setting] = list(product(positions[:4], positions[4:]))
        self.rng.shuffle(self.settings)

    def word(self) -> str:
        """A name that means nothing and is not yet taken."""
        return self._words.pop()

    def unit(self) -> str | None:
        return self.rng.choice(["m", "kg", "V", "l", "Pa"]) if self._has_units else None

    def name(self, unit: str | None) -> str:
        name = self.word()
        # Angles keep their unit in a world without units, since nothing else says that they wrap.
        if unit and (self._has_units or unit == "deg"):
            self.units[name] = unit
        return name

    def param(self, low: float, high: float, unit: str | None, digits: int = 2) -> str:
        name = self.name(unit)
        self.params[name] = lambda rng: float(round(rng.uniform(low, high), digits))
        return name

    def process(self, process: Process, unit: str | None = None, hidden: bool = False) -> str:
        name = self.name(unit)
        self.processes[name] = process
        if hidden:
            self.hidden.add(name)
        return name

    def reading(self, read: Callable[[Values], Any], unit: str | None = None) -> str:
        """A sensor that is a function of other variables."""

        def process(world: World) -> Iterator[Any]:
            while True:
                yield read(world.values)

        return self.process(process, unit)

    def wanderer(self, low: float, high: float, unit: str | None, hidden: bool = False) -> str:
        """A sensor that drifts by itself."""

        def process(world: World) -> Iterator[float]:
            value = world.rng.uniform(low, high)
            while True:
                goal = world.rng.uniform(low, high)
                for _ in range(world.rng.randint(15, 40)):
                    yield value
                    value += 0.03 * (goal - value) + world.rng.gauss(0, 0.003 * (high - low))

        return self.process(process, unit, hidden)

    def selector(self, choices: list[Any]) -> str:
        """A symbolic sensor that changes by itself."""

        def process(world: World) -> Iterator[Any]:
            value = world.rng.choice(choices)
            while True:
                yield from [value] * world.rng.randint(15, 50)
                value = world.rng.choice([other for other in choices if other != value])

        return self.process(process)

    def progress(self, setting: Setting) -> str:
        """A hidden gauge that passes 1 after some 5 to 20 steps of `setting`, and otherwise falls back."""

        def process(world: World) -> Iterator[float]:
            value = world.rng.uniform(-0.2, 0.3)
            while True:
                rate, rest, coast = 1 / world.rng.uniform(7, 16), world.rng.uniform(-0.2, 0.3), COAST
                yield value
                while world.setting != setting:
                    value += 0.4 * (rest - value)
                    yield value
                while coast:
                    coast = COAST if world.setting == setting else coast - 1
                    value += rate * world.rng.uniform(0.7, 1.3)
                    yield value

        return self.process(process, hidden=True)

    def hazard(self, causes: set[Setting], cure: Setting, steps: float) -> str:
        """A hidden gauge that passes 1 after about `steps` steps of `causes`, and falls under `cure`."""

        def process(world: World) -> Iterator[float]:
            rng = world.rng
            value, rise, fall = rng.uniform(0, 0.5), 1 / steps, rng.uniform(0.07, 0.14)
            while True:
                yield value
                if world.setting == cure:
                    value, rise = max(0.0, value - fall), rng.uniform(0.6, 1.5) / steps
                elif world.setting in causes or value > 0.9:
                    value, fall = value + rise * rng.uniform(0.5, 1.5), rng.uniform(0.07, 0.14)

        return self.process(process, hidden=True)

    def add_distractors(self) -> None:
        rng = self.rng
        for _ in range(rng.randint(1, 3)):
            self.wanderer(0, rng.choice([1, 50, 2000]), self.unit())
        self.process(lambda world: iter(lambda: world.rng.gauss(20, 4), None), self.unit())
        self.selector([self.word(), self.word(), self.word()])
        self.param(10, 90, self.unit())


class World:
    """One episode of a design."""

    def __init__(self, design: Design, rng: random.Random, command: Values) -> None:
        self.design, self.rng, self.command = design, rng, command
        self.params = {name: draw(rng) for name, draw in sorted(design.params.items())}
        self.values: Values = dict(self.params)
        self._running = {name: process(self) for name, process in design.processes.items()}
        self.advance()

    @property
    def setting(self) -> tuple[Any, ...]:
        return tuple(self.command.get(switch) for switch in self.design.switches)

    def advance(self) -> None:
        for name, process in self._running.items():
            self.values[name] = next(process)

    def sensors(self) -> Values:
        return {name: self.values[name] for name in sorted(self._running.keys() - self.design.hidden)}
