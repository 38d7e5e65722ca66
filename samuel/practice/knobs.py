"""An agent's knobs: the numbers that may move, and how far."""

import math
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from knomic.interfaces.domain import Signal
from knomic.program.words import value_words
from knomic.soar.parsing.tokens import Constant

Kind: TypeAlias = Literal["threshold", "coefficient", "command", "setting"]
TURNS = (360.0, math.tau)


class Move(NamedTuple):
    kind: Kind
    subject: str
    before: int | float
    after: int | float
    rules: tuple[str, ...]  # in the original: the names of Soar rules, or the lines of a program

    def __str__(self) -> str:
        return f"{self.kind} of {self.subject}: {value_words(self.before)} -> {value_words(self.after)}"


class Spread(NamedTuple):
    """What was seen of an input or an action in play."""

    deviation: float
    whole: bool


@dataclass
class Knob:
    kind: Kind
    subject: str  # the input, command or attribute that it bears on
    value: float
    scale: float  # the size of a bold move
    whole: bool
    signal: Signal | None = None  # of a command, whose limits and choices it keeps to
    sites: list[Constant] = field(default_factory=list)  # in Soar rules
    rules: list[str] = field(default_factory=list)

    def nearest(self, value: float) -> float:
        """A value that is allowed here, with no more digits than matter."""
        value = round(value, 0 if self.whole else 2 - math.floor(math.log10(self.scale * 2)))
        if signal := self.signal:
            if choices := [float(each) for each in signal.choices if not isinstance(each, str)]:
                return min(choices, key=lambda choice: abs(choice - value))
            value = value if signal.low is None else max(value, signal.low)
            value = value if signal.high is None else min(value, signal.high)
        return value + 0.0

    def moved(self, site: Constant, value: float) -> int | float:
        """The number at one of the sites, when the knob is at `value`."""
        value += site.value - self.value  # `> 4` stays one below `>= 5`
        return int(value) if isinstance(site.value, int) and float(value).is_integer() else float(value)

    def move(self, value: float) -> Move:
        after = int(value) if isinstance(self.value, int) and float(value).is_integer() else float(value)
        return Move(self.kind, self.subject, self.value, after, tuple(self.rules))


def threshold_scale(value: float, seen: Spread | None) -> float:
    if seen and seen.deviation:
        return min(max(abs(value), seen.deviation / 2), 2 * seen.deviation)
    return abs(value)


def command_scale(value: float, signal: Signal, issued: Spread | None) -> float:
    scale = max(abs(value), issued.deviation if issued else 0.0)
    if signal.low is not None and signal.high is not None and math.isfinite(signal.high - signal.low):
        return max(scale, (signal.high - signal.low) / 4)
    return scale


def is_code(signal: Signal, whole: bool) -> bool:
    """Whether an action's numbers name things, so that one is no nearer to the next than to any other."""
    ranged = signal.low is not None and signal.high is not None
    return not signal.unit and (bool(signal.choices) or (whole and not ranged))
