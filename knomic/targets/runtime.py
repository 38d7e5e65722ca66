"""What runs an exported program. It is copied into each module, with the two that it imports."""

import math
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, ClassVar

from knomic.interfaces.spelling import is_supplied, misspelling_of
from knomic.program.familiarity import Shown, as_plain, unfamiliar_inputs

NAN, LARGEST = math.nan, sys.float_info.max  # an absent number is NaN, and any other absent value is None
STOP = ()
Path = tuple[str, ...]


def number(values: Mapping[str, Any], name: str) -> Any:
    value = values.get(name)
    if type(value) is int or (type(value) is float and -LARGEST <= value <= LARGEST):
        return value
    if (value := as_plain(value)) is None:
        return NAN
    if not isinstance(value, int | float):
        raise ValueError(f"The input {name!r} must be a number, not {value!r}.")
    return int(value) if isinstance(value, int) else max(-LARGEST, min(float(value), LARGEST))


def truth(values: Mapping[str, Any], name: str) -> bool | None:
    value = values.get(name)
    if type(value) is bool or (value := as_plain(value)) is None:
        return value
    if value not in (0, 1, "true", "false"):
        raise ValueError(f"The input {name!r} must be true or false, not {value!r}.")
    return value in (1, "true")


def text(values: Mapping[str, Any], name: str) -> str | None:
    value = values.get(name)
    if type(value) is str or (value := as_plain(value)) is None:
        return value
    if not isinstance(value, str):
        raise ValueError(f"The input {name!r} must be text, not {value!r}.")
    return str.__str__(value)


def objects(values: Mapping[str, Any], name: str) -> list[Mapping[str, Any]]:
    given = as_plain(values.get(name))
    listed = [] if given is None else list(given) if isinstance(given, Iterable) else [given]
    if not all(isinstance(each, Mapping) for each in listed):
        raise ValueError(f"The input {name!r} must be a list of dicts.")
    return listed


def present(value: Any) -> bool:
    return value is not None and value == value


def same(first: Any, second: Any) -> bool:
    return present(first) and bool(first == second)


def differ(first: Any, second: Any) -> bool:
    return present(first) and present(second) and bool(first != second)


def rank(value: Any) -> tuple[bool, Any]:
    """Sorts an absent value last."""
    return (False, value) if present(value) else (True, 0)


def least(first: Any, second: Any) -> Any:
    return first if first <= second else second if second < first else NAN


def most(first: Any, second: Any) -> Any:
    return first if first >= second else second if second > first else NAN


def clip(value: Any, low: Any, high: Any) -> Any:
    return least(most(value, low), high)


def divide(dividend: Any, divisor: Any) -> Any:
    return dividend / divisor if divisor else NAN


def nearest(value: float) -> float:
    """Halves go away from zero. Like Soar, it looks at tenths, so 28.499999999999996 is 29."""
    tenths = math.modf(value * 10.0)[1]
    return math.modf((tenths + math.copysign(5.0, tenths)) / 10.0)[1] * 10.0 / 10.0


def floor(value: float) -> float:
    whole = nearest(value)
    return whole if whole <= value else whole - 1


def wrap(angle: float, low: float, high: float) -> float:
    return angle - (high - low) * nearest((angle - low) / (high - low) - 0.499999999999)


def seconds(now: float, then: float) -> float:
    """To the nanosecond, so that thirty steps of 0.1 make 3."""
    return nearest((now - then) * 1e9) / 1e9


def sqrt(value: float) -> float:
    return math.sqrt(value) if value >= 0 else NAN


def sin(angle: float) -> float:
    return math.sin(angle) if math.isfinite(angle) else NAN


def cos(angle: float) -> float:
    return math.cos(angle) if math.isfinite(angle) else NAN


def atan2(y: float, x: float) -> float:
    return math.atan2(y + 0.0, x + 0.0)


def total(values: Iterable[float]) -> float:
    return float(sum(sorted(filter(present, values))))


def lowest(values: Iterable[float]) -> float:
    return float(min(filter(present, values), default=NAN))


class State:
    """All that the functions of a program see. Its definitions are attributes too."""

    def __init__(self) -> None:
        self.inputs: Mapping[str, Any] = {}
        self.commands: dict[str, Any] = {}
        self.time = 0.0
        self.running: set[Path] = {()}
        self.started: set[Path] = {()}  # on this step, as are `ended` and `finished`
        self.ended: set[Path] = set()
        self.finished: set[Path] = set()
        self.spent: set[tuple[Path, str]] = set()  # what the present run of an operator has sent

    def send(self, action: str, value: Any, once_in: Path | None = None) -> None:
        if value is not None and value == value:
            self.commands[action] = value
            if once_in is not None:
                self.spent.add((once_in, action))

    def send_number(self, action: str, value: float, once_in: Path | None = None) -> None:
        self.send(action, float(value) if abs(value) < LARGEST else value * math.inf, once_in)

    def send_integer(self, action: str, value: float, once_in: Path | None = None) -> None:
        self.send(action, round(value) if abs(value) < LARGEST else value * math.inf, once_in)


class Runtime:
    """`OPERATORS` has each operator's functions by role: ends, selects, starts and commands."""

    OPERATORS: ClassVar[Mapping[Path, Mapping[str, Callable[[State], Any]]]]
    MEMORY: ClassVar[Mapping[str, Callable[[State], None]]]  # forget, recall and store
    INPUTS: ClassVar[Sequence[str]]  # those that the program reads
    OTHER_INPUTS: ClassVar[Sequence[str]]
    TIME_INPUT: ClassVar[str]
    SHOWN: ClassVar[Mapping[str, Shown]]  # what the demonstrations had of the inputs

    def __init__(self) -> None:
        self._recall, self._store = self.MEMORY["recall"], self.MEMORY["store"]
        self._met, self._given = {*self.INPUTS, *self.OTHER_INPUTS}, -1
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        """Forget the last episode. Nothing is random, so `seed` makes no difference."""
        self._state, self._steps = State(), 0
        self.MEMORY["forget"](self._state)
        self._stand_on(())

    def step(self, inputs: Mapping[str, Any], time: float | None = None) -> dict[str, Any]:
        """This step's commands. An omitted input, None and NaN all mean absent."""
        if len(inputs) != self._given:
            self._check_names(inputs)
        s = self._state
        s.inputs, s.commands = inputs, {}
        s.time = float(self._steps if time is None else time)
        if self.TIME_INPUT in inputs:
            s.time = number(inputs, self.TIME_INPUT)
        self._recall(s)
        self._select(s)
        for commands in self._commands:
            commands(s)
        self._store(s)
        if s.started or s.ended:
            s.started, s.ended, s.finished = set(), set(), set()
        self._steps += 1
        return s.commands

    def unfamiliar(self, inputs: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `inputs` that lie outside all that the agent was shown. Asking changes nothing."""
        return unfamiliar_inputs(self.SHOWN, inputs)

    def _select(self, s: State) -> None:
        for path, ends, choose in self._switches:
            if (target := choose(s)) is None:
                continue
            if ends:
                s.finished.add(path)
                self._switch(_fork(path, target), target)
                break
            if target not in s.running:
                self._switch(len(target), target)
                break
        while self._openings and (target := next(filter(None, (each(s) for each in self._openings)), None)):
            self._switch(len(self.stack) + 1, target)

    def _switch(self, depth: int, target: Path) -> None:
        """End the operators from `depth` down, and start those of `target`."""
        s, stack = self._state, self.stack
        ended, started = ({path[:k] for k in range(depth, len(path) + 1)} for path in (stack, target))
        s.ended |= ended
        s.started |= started
        s.running = (s.running - ended) | started
        s.spent = {each for each in s.spent if each[0] not in ended}
        self._stand_on(target or stack[: depth - 1])
        self._recall(s)

    def _stand_on(self, stack: Path) -> None:
        levels = [(stack[:depth], self.OPERATORS[stack[:depth]]) for depth in range(len(stack) + 1)]
        self.stack = stack
        self._switches = [
            (path, role == "ends", own[role])
            for path, own in levels
            for role in ("ends", "selects")
            if role in own
        ]
        self._openings = [levels[-1][1][role] for role in ("selects", "starts") if role in levels[-1][1]]
        self._commands = [own["commands"] for _, own in levels if "commands" in own]
        self.operators = tuple(filter(None, stack))
        """The stack selected by the last step, top first."""

    def _check_names(self, inputs: Mapping[str, Any]) -> None:
        if not self._met.issuperset(inputs):
            missing = [name for name in self.INPUTS if not is_supplied(name, inputs)]
            for name in sorted(inputs.keys() - self._met):
                if meant := misspelling_of(name, missing):
                    raise ValueError(f"The agent has no input {name!r}. Did you mean {meant!r}?")
            self._met.update(inputs)
        self._given = len(inputs)


def _fork(source: Path, target: Path) -> int:
    """The depth of the highest operator that ends when `source` hands over to `target`, or just stops."""
    shortest = min(len(source), len(target or source))
    return next((k + 1 for k in range(shortest) if target and source[k] != target[k]), shortest)
