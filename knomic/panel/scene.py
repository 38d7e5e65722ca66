"""All that the panel shows at one moment, as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Integral, Real
from typing import Literal, NamedTuple

from knomic.interfaces.domain import Domain, Inputs, Signal, Value, Values, copied, signals
from knomic.interfaces.drawing import Picture
from knomic.interfaces.paths import OperatorPath
from knomic.panel.naming import ObjectName

HISTORY = 120
"""The steps that an instrument's plot looks back over."""

Tone = Literal["person", "agent", "waiting", "good", "bad"]


class KeyHint(NamedTuple):
    name: str
    does: str
    lit: bool = False


class Strip(NamedTuple):
    """An episode from end to end."""

    rows: int
    cursor: int
    marks: Mapping[int, OperatorPath | None]  # by row; None is no example
    actions: Mapping[str, Sequence[float]]


@dataclass
class Scene:
    title: str
    sensors: Sequence[Signal]
    params: Sequence[Signal]
    clock: str = ""
    badge: str = ""
    tone: Tone = "agent"
    history: Sequence[Inputs] = ({},)  # the inputs of the latest steps, the present last
    commands: Values = field(default_factory=dict)
    picture: Picture | None = None
    operators: Sequence[OperatorPath] = ()
    operator_keys: Mapping[OperatorPath, str] = field(default_factory=dict)
    current: OperatorPath = ()
    controls: Sequence[KeyHint] = ()
    strip: Strip | None = None
    message: str = ""
    keys: Sequence[KeyHint] = ()  # the panel's own
    named: Sequence[ObjectName] = ()  # the objects that the commands name

    @classmethod
    def of(cls, domain: Domain) -> "Scene":
        return cls(domain.name or type(domain).__name__, signals(domain.sensors), signals(domain.params))

    def advance(self, domain: Domain, inputs: Inputs) -> None:
        self.history = [*self.history[1 - HISTORY :], copied(inputs)]
        self.picture = domain.draw()


def clock(episode: str, step: int, time: float) -> str:
    return f"{episode}, step {step}, {round(time, 3):.10g} s"


def reading(value: Value | None) -> str:
    """A value in few enough digits to read at a glance."""
    if value is None or value != value:
        return "-"
    if isinstance(value, str):
        return value
    if isinstance(value, bool) or not isinstance(value, Real):
        return str(value).lower()
    if isinstance(value, Integral):  # it may be an id, of which every digit counts
        return str(value)
    return f"{value:.0f}" if 1000 <= abs(value) < 1e9 else f"{value + 0:.4g}"


def words(commands: Values) -> str:
    given = {name: value for name, value in commands.items() if value is not None}
    return ", ".join(name if value is True else f"{name} {reading(value)}" for name, value in given.items())
