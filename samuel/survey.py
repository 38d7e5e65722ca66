"""Ranges for the inputs that declare none, from random play on fixed seeds."""

import math
import random
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from knomic.interfaces.domain import Domain, Signal, Value, Values, single_signals
from knomic.interfaces.episode import Stop, play

_FIRST_SEED, _EPISODES, _STEPS = 2**26, 100, 5000
_OUTLIERS = 0.005  # the share of readings that may lie beyond each end
_PARTS = 20  # of a range, each a round width and a whole number of cells


class _Wanderer:
    """Acts at random, holding each choice for a few steps so as to get somewhere, and notes what it sees."""

    operators: tuple[str, ...] = ()

    def __init__(self, actions: Mapping[str, Sequence[Value]]) -> None:
        self._actions, self._random = actions, random.Random(0)
        self.seen: list[Values] = []

    def reset(self, seed: int | None = None) -> None:
        self._held: Values = {}

    def step(self, inputs: Values, time: float | None = None) -> Values:
        if len(self.seen) >= _STEPS:
            raise Stop
        self.seen.append(dict(inputs))
        if not self._held or self._random.random() < 0.5:
            self._held = {name: self._random.choice(values) for name, values in self._actions.items()}
        return self._held


def surveyed(domain: Domain, actions: Mapping[str, Sequence[Value]], most: int) -> list[Signal]:
    """The domain's inputs, each with a range or with up to `most` choices."""
    inputs = single_signals([*domain.sensors, *domain.params])
    wanderer = _Wanderer(actions)
    if not all(map(_is_bounded, inputs)):
        for seed in range(_FIRST_SEED, _FIRST_SEED + _EPISODES):
            if len(wanderer.seen) < _STEPS:
                play(domain, wanderer, seed)
    return [each if _is_bounded(each) else _bounded(each, wanderer.seen, most) for each in inputs]


def _is_bounded(signal: Signal) -> bool:
    return bool(signal.choices) or (_is_finite(signal.low) and _is_finite(signal.high))


def _is_finite(bound: float | None) -> bool:
    return bound is not None and math.isfinite(bound)


def _bounded(signal: Signal, seen: Sequence[Values], most: int) -> Signal:
    readings = [value for row in seen if (value := row.get(signal.name)) is not None and value == value]
    if any(isinstance(value, str | bool) for value in readings):
        commonest = [value for value, _ in Counter(readings).most_common(most)]
        return replace(signal, choices=tuple(sorted(commonest, key=str)))
    numbers = sorted(float(value) for value in readings if math.isfinite(float(value))) or [0.0]
    if all(map(float.is_integer, numbers)) and numbers[-1] - numbers[0] < most:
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
