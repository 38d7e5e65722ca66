"""Whether inputs are like those that an agent was shown. It is copied into each exported module."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

RANGE_MARGIN = 0.1  # of a range's width, by which a number may lie outside it and still be familiar
FIXED_MARGIN = 0.01  # of a number that never varied


class Shown(NamedTuple):
    """What demonstrations had of one input: numbers from `low` to `high`, or else these `values`."""

    low: int | float | None = None
    high: int | float | None = None
    values: tuple[str | bool, ...] = ()
    absent: bool = False  # at times
    objects: str = ""  # the list whose field it is

    def excess(self, value: Any) -> float:
        """0 for a familiar value. It grows with a number's distance from the range."""
        if (value := as_plain(value)) is None:
            return float(not self.absent)
        if self.low is None or self.high is None:
            truth = value == "true" if value in ("true", "false") else value
            return float(value not in self.values and truth not in self.values)
        if not isinstance(value, int | float):
            return 1.0
        if self.low <= value <= self.high:
            return 0.0
        distance = float(self.low - value if value < self.low else value - self.high)
        margin = RANGE_MARGIN * (self.high - self.low) or FIXED_MARGIN * abs(self.low)
        return distance if distance > margin else 0.0


def unfamiliar_inputs(shown: Mapping[str, Shown], inputs: Mapping[str, Any]) -> dict[str, Any]:
    """Each with its value, which is None if it is absent. Of a field, the one that is furthest out."""
    found = {}
    for name, known in shown.items():
        if not known.objects:
            value = inputs.get(name)
        elif isinstance(listed := inputs.get(known.objects), Iterable) and (things := list(listed)):
            value = max((each.get(name[len(known.objects) + 1 :]) for each in things), key=known.excess)
        else:
            continue
        if known.excess(value):
            found[name] = as_plain(value)
    return found


def as_plain(value: Any) -> Any:
    """NumPy's scalars as Python's own, and NaN or pandas' NA as None."""
    value = value.item() if getattr(value, "shape", None) == () else value
    return (
        None if type(value).__name__ == "NAType" or (isinstance(value, float) and value != value) else value
    )
