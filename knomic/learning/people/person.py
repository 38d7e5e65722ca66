"""What has been measured of the person who demonstrated."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from knomic.learning.people.controls import Key, Stick
from knomic.learning.preparing.timeline import Floats


@dataclass(frozen=True)
class Tremor:
    """A stick's noise: a share of its reach, a share of its deflection, and seconds of its movement."""

    floor: float = 0.025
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
