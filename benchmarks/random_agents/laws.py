"""Random action laws for a world's numeric controls."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from benchmarks.harness import Values, clip
from benchmarks.random_agents.world import Design, World


class Law(NamedTuple):
    text: str
    value: Callable[[Values, Values], float]  # of the inputs now, and of those at the operator's selection


class Control:
    """A numeric action, with a sensor that follows it and the inputs that its laws draw on."""

    def __init__(self, design: Design) -> None:
        unit = design.unit()
        self.rng, self.span = design.rng, design.rng.choice([10.0, 100.0, 1000.0])
        self.name = design.name(unit)
        self.param = design.param(0.3 * self.span, 0.8 * self.span, unit)
        self.source = design.wanderer(0, self.span, unit)
        self.follower = design.process(self._follow, unit)
        self.flag = design.selector([False, True])

    def _follow(self, world: World) -> Iterator[float]:
        value = world.rng.uniform(0, self.span)
        while True:
            yield value
            command = clip(world.command.get(self.name, value), -2 * self.span, 2 * self.span)
            value += 0.15 * (command - value) + world.rng.gauss(0, 0.005 * self.span)


def constant(control: Control) -> Law:
    value = control.span * control.rng.randint(0, 10) / 10
    return Law(f"{value}", lambda s, _: value)


def pass_through(control: Control) -> Law:
    name = control.rng.choice([control.param, control.source])
    return Law(name, lambda s, _: s[name])


def clipped(control: Control) -> Law:
    gain, limit = control.rng.choice([0.8, 1.5, 2.0]), control.span / 2
    target, follower = control.rng.choice([control.param, control.source]), control.follower
    return Law(
        f"{gain} * ({target} - {follower}), within {limit} of 0",
        lambda s, _: clip(gain * (s[target] - s[follower]), -limit, limit),
    )


def capped(control: Control) -> Law:
    gain, source, cap = control.rng.choice([0.8, 1.2, 1.5]), control.source, control.param
    return Law(f"min({gain} * {source}, {cap})", lambda s, _: min(gain * s[source], s[cap]))


def remembered(control: Control) -> Law:
    return Law(f"{control.source} at entry", lambda _, entry: entry[control.source])


def conditional(control: Control) -> Law:
    first, second = pass_through(control), constant(control)
    return Law(
        f"{first.text} if {control.flag} else {second.text}",
        lambda s, entry: (first if s[control.flag] else second).value(s, entry),
    )


LAWS = (constant, constant, constant, pass_through, pass_through, clipped, capped, remembered, conditional)
