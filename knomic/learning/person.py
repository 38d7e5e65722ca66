"""A person who demonstrates: the sticks and keys, and what has been measured of the hands on them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from knomic.learning.preparing.timeline import Floats, Mask
from knomic.learning.terms.frame import latest
from knomic.traces.runs import episodes_of
from knomic.traces.trace import Trace


@dataclass(frozen=True)
class Stick:
    """An action of many values. `low` and `high` are the ends of its travel, measured from `rest`."""

    action: str
    rest: float
    low: float
    high: float

    @property
    def reach(self) -> float:
        return max(-self.low, self.high)

    def deflection(self, trace: Trace) -> Floats:
        """A command holds until it is replaced."""
        data, episodes = trace.actions[self.action].data, episodes_of(trace)
        sent = latest(np.isfinite(data))
        return np.where(sent >= np.repeat(episodes.start, episodes.lengths), data[sent] - self.rest, 0.0)


@dataclass(frozen=True)
class Key:
    """One value of an action that has few. `down` and `rest` are as in its series."""

    action: str
    down: float
    rest: float

    def pressed(self, trace: Trace) -> Mask:
        return np.asarray(trace.actions[self.action].data == self.down)


@dataclass(frozen=True)
class Tremor:
    """A stick's noise: a share of its reach, a share of its deflection, and seconds of its movement."""

    floor: float = 0.03
    share: float = 0.13
    jitter: float = 0.12

    def noise(self, stick: Stick, sizes: Floats, speeds: Floats) -> Floats:
        return np.sqrt(
            (self.floor * stick.reach) ** 2 + (self.share * sizes) ** 2 + (self.jitter * speeds) ** 2
        )


@dataclass(frozen=True)
class Person:
    """In seconds: the `reaction` to a cause, and the delays with which sticks and keys follow."""

    reaction: float
    delay: float
    key_delay: float
    tremors: Mapping[Stick, Tremor]
    keys: tuple[Key, ...]

    def __str__(self) -> str:
        traits = [f"reacts in about {self.reaction:.1f} s"]
        if self.tremors:
            traits.append(f"works a stick to within {max(each.share for each in self.tremors.values()):.0%}")
        return f"Shown by hand: the person {' and '.join(traits)}. The agent does what was meant, at once."
