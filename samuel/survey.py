"""The types and ranges of a domain's signals: what it declares, and the rest from random play."""

import math
import random
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from knomic.interfaces.columns import Column, Kind, Role
from knomic.interfaces.domain import Domain, Signal, Value, Values, copied, signals
from knomic.interfaces.episode import Stop, play
from knomic.interfaces.errors import KnomicError
from knomic.program.statements import Declaration
from samuel.attributes import MOST_CELLS, Attribute, attribute_of

_FIRST_SEED, _EPISODES, SURVEY_STEPS = 2**26, 100, 5000
_OUTLIERS = 0.005  # the share of readings that may lie beyond each end
_PARTS = 20  # of a range, each a round width and a whole number of cells


class _Wanderer:
    """Acts at random, holding each choice for a few steps so as to get somewhere, and notes what it sees."""

    operators: tuple[str, ...] = ()

    def __init__(self, actions: Mapping[str, Sequence[Value]], steps: int) -> None:
        self._actions, self._steps, self._random = actions, steps, random.Random(0)
        self.seen: list[Values] = []

    def reset(self, seed: int | None = None) -> None:
        self._held: Values = {}

    def step(self, inputs: Values, time: float | None = None) -> Values:
        if len(self.seen) >= self._steps:
            raise Stop
        self.seen.append(copied(inputs))
        if not self._held or self._random.random() < 0.5:
            self._held = {name: self._random.choice(values) for name, values in self._actions.items()}
        return self._held


class Survey:
    """It plays only if it must, on fixed seeds, and for at most `most_steps`."""

    def __init__(self, domain: Domain, most_steps: int = SURVEY_STEPS) -> None:
        self.domain, self._most_steps, self.steps, self.episodes = domain, most_steps, 0, 0
        self.inputs = {each.name: each for each in signals([*domain.sensors, *domain.params])}
        self.actions = {each.name: each for each in signals(domain.actions)}

    @cached_property
    def seen(self) -> list[Values]:
        """Where an action declares no values to try, these are just the first inputs of each episode."""
        seeds = range(_FIRST_SEED, _FIRST_SEED + _EPISODES)
        if len(self.action_attributes) < len(self.actions) or not self._most_steps:
            return [copied(self.domain.reset(seed)) for seed in seeds[:20]]
        choices = {name: each.values for name, each in self.action_attributes.items()}
        wanderer = _Wanderer(choices, self._most_steps)
        for seed in seeds:
            if len(wanderer.seen) < self._most_steps:
                self.steps += play(self.domain, wanderer, seed).steps
                self.episodes += 1
        return wanderer.seen

    def readings(self, name: str) -> list[Any]:
        values = (row.get(name) for row in self.seen)
        plain = (each.item() if isinstance(each, np.generic) else each for each in values)
        return [each for each in plain if each is not None and each == each]

    @cached_property
    def action_attributes(self) -> dict[str, Attribute]:
        """Of the actions that declare their values."""
        found = {}
        for name, signal in self.actions.items():
            with suppress(KnomicError):
                found[name] = attribute_of(signal, is_action=True)
        return found

    def sensor(self, name: str) -> Attribute | None:
        """None for a list of objects, which no grid holds."""
        if (signal := self.inputs[name]).fields:
            return None
        readings = self.readings(name) if _may_be_whole(signal) or not _is_bounded(signal) else []
        return None if _kind(readings) == "objects" else attribute_of(bounded(signal, readings), False)

    def grid(self) -> tuple[tuple[Attribute, ...], tuple[Attribute, ...]]:
        actions = tuple(attribute_of(signal, is_action=True) for signal in self.actions.values())
        return tuple(filter(None, map(self.sensor, self.inputs))), actions

    @cached_property
    def declarations(self) -> tuple[Declaration, ...]:
        """As a program has them. A signal of which nothing is known is taken for a number."""
        found = [
            each
            for name, signal in self.inputs.items()
            for each in _declared(self._role(name), signal, self.examples(signal))
        ]
        return (
            *found,
            *(e for each in self.actions.values() for e in _declared("action", each, each.choices)),
        )

    def declared_inputs(self) -> list[Declaration]:
        """Those whose type is known without play."""
        known = [
            each for each in self.inputs.values() if _is_bounded(each) and (each.low, each.high) != (0, 1)
        ]
        return [e for each in known for e in _declared(self._role(each.name), each, self.examples(each))]

    def _role(self, name: str) -> Role:
        return "param" if any(each.name == name for each in signals(self.domain.params)) else "sensor"

    def examples(self, signal: Signal) -> Sequence[Any]:
        """Values of an input that show its type."""
        if signal.choices or (_is_bounded(signal) and (signal.low, signal.high) != (0, 1)):
            return signal.choices or [0.0]
        return self.readings(signal.name)


def _declared(role: Role, signal: Signal, examples: Sequence[Any]) -> Iterator[Declaration]:
    kind = "objects" if signal.fields else _kind(examples)
    texts = Counter(each for each in examples if isinstance(each, str)).most_common(MOST_CELLS)
    kind = "float" if kind == "int" and role != "action" else kind
    yield Declaration(Column(role, signal.name, kind, signal.unit or ""), tuple(text for text, _ in texts))
    if kind == "objects":
        objects = [each for listed in examples for each in listed]
        for field in signals(signal.fields or [*dict.fromkeys(name for each in objects for name in each)]):
            values = [*field.choices, *(e[field.name] for e in objects if e.get(field.name) is not None)]
            yield from _declared(role, replace(field, name=f"{signal.name}.{field.name}"), values)


def _kind(examples: Sequence[Any]) -> Kind:
    if any(isinstance(each, list | tuple) for each in examples):
        return "objects"
    if any(isinstance(each, str) for each in examples):
        return "text"
    if examples and all(isinstance(each, bool) for each in examples):
        return "bool"
    return "int" if examples and all(isinstance(each, Integral) for each in examples) else "float"


def _may_be_whole(signal: Signal) -> bool:
    if signal.choices or signal.cyclic or signal.low is None or signal.high is None:
        return False
    return signal.low % 1 == signal.high % 1 == 0 and signal.high - signal.low < MOST_CELLS


def _as_switch(signal: Signal, readings: Sequence[Any]) -> Signal:
    """A cell for each value, if it reads only truth values or integers, or is either 0 or 1."""
    low, high, kind = int(signal.low or 0), int(signal.high or 0), _kind(readings)
    if kind == "bool":
        return replace(signal, choices=(False, True))
    whole = kind == "int" or (high - low == 1 and set(readings) == {low, high})
    return replace(signal, choices=tuple(range(low, high + 1))) if whole else signal


def _is_bounded(signal: Signal) -> bool:
    return bool(signal.choices) or (_is_finite(signal.low) and _is_finite(signal.high))


def _is_finite(bound: float | None) -> bool:
    return bound is not None and math.isfinite(bound)


def bounded(signal: Signal, readings: Sequence[Any]) -> Signal:
    """With a range or with choices."""
    if _is_bounded(signal):
        return _as_switch(signal, readings) if _may_be_whole(signal) and readings else signal
    if any(isinstance(value, str | bool) for value in readings):
        commonest = [value for value, _ in Counter(readings).most_common(MOST_CELLS)]
        return replace(signal, choices=tuple(sorted(commonest, key=str)))
    numbers = sorted(float(value) for value in readings if math.isfinite(float(value))) or [0.0]
    if all(map(float.is_integer, numbers)) and numbers[-1] - numbers[0] < MOST_CELLS:
        return replace(signal, cyclic=False, choices=tuple(range(int(numbers[0]), int(numbers[-1]) + 1)))
    spare = int(_OUTLIERS * len(numbers))
    spare = spare if numbers[spare] < numbers[-1 - spare] else 0
    low = signal.low if signal.low is not None and _is_finite(signal.low) else numbers[spare]
    high = signal.high if signal.high is not None and _is_finite(signal.high) else numbers[-1 - spare]
    if low >= high:
        return replace(signal, cyclic=False, choices=(low,))
    step = float(f"{(high - low) / _PARTS:.2g}")
    first = round(low / step)  # so zero is on the edge of a cell
    return replace(signal, cyclic=False, low=first * step, high=(first + _PARTS) * step)
