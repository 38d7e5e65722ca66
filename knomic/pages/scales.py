"""Round numbers for an axis."""

import math
from typing import NamedTuple


class Tick(NamedTuple):
    at: float
    label: str


def round_values(low: float, high: float, most: int) -> list[float]:
    """At most `most` evenly spaced ones, which are multiples of 1, 2 or 5 times a power of ten."""
    if not 0 < (high - low) / most < math.inf:
        return [low]
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    step = next(power * each for each in (1, 2, 5, 10, 20) if (high - low) / (power * each) < most)
    first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    return [float(f"{k * step:.15g}") for k in range(first, last + 1)][: most + 1]


def number(value: float, digits: int = 12) -> str:
    return f"{float(f'{value:.{digits}g}') + 0.0:.15g}"


def span(start: float, end: float) -> str:
    return f"{number(start)} s" if start == end else f"{number(start)} to {number(end)} s"
