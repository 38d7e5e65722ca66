"""Taking commands from an output link, with every digit and in the types that the trace had."""

from collections.abc import Mapping
from math import copysign, inf
from typing import Any

from knomic.interfaces.columns import Kind
from knomic.interfaces.domain import Value
from knomic.interfaces.errors import KnomicError
from knomic.soar.kernel import SoarAgent
from knomic.soar.syntax import LARGEST
from knomic.soar.writing.digits import digit_rule

_OURS = "knomic-"
DIGITS = f"{_OURS}digits-"
_SCALE = 2.0**80
_EXACT_FROM = 1e12  # from here up, the link's six decimals are all that a float needs
_BOOLEANS = {"true": True, "false": False}


def digit_rules(depth: int) -> str:
    """Elaborations that put a scaled copy beside each float of a command, as the link rounds to 6 decimals.

    A power of two scales without error. A copy that is still small gets a copy in its turn.
    """
    return "\n".join(str(digit_rule(DIGITS, level, _SCALE, _EXACT_FROM)) for level in range(1, depth + 1))


class OutputLink:
    def __init__(self, agent: SoarAgent, kinds: Mapping[str, Kind]) -> None:
        self._agent, self._kinds = agent, kinds
        self.depth = max([3, *(name.count(".") for name in kinds)])

    def take(self) -> dict[str, Value]:
        """The commands that have no status yet. Each is marked complete."""
        link = self._agent.GetOutputLink()  # no handle is kept: using one that Soar has removed is a crash
        newest: dict[str, tuple[int, Any]] = {}
        for index in range(link.GetNumberChildren() if link else 0):
            element = link.GetChild(index)
            name = element.GetAttribute()
            if name.startswith(_OURS):
                continue
            command = element.ConvertToIdentifier()
            if command is None:
                raise KnomicError(
                    f"The agent put ^{name} {element.GetValueAsString()} on the output link. "
                    f"A command must be able to take a status: write ^{name}.value instead."
                )
            if command.GetParameterValue("status") is None:
                issued = element.GetTimeTag()
                if name not in newest or issued > newest[name][0]:
                    newest[name] = issued, command
                command.AddStatusComplete()
        actions: dict[str, Value] = {}
        for name in sorted(newest):
            if not self._read(newest[name][1], name, 1, actions):
                actions[name] = True
        return actions

    def _read(self, parent: Any, name: str, level: int, actions: dict[str, Value]) -> bool:
        """Add the values below `parent` to `actions`, and say whether it has any parts."""
        parts: dict[str, Any] = {}
        shadowed = []  # an attribute may have both a value and parts, as in `a.b` beside `a.b.c`
        for index in range(parent.GetNumberChildren()):
            element = parent.GetChild(index)
            if (other := parts.setdefault(part := element.GetAttribute(), element)) is not element:
                shadowed += [(part, each) for each in (other, element) if each.IsIdentifier()]
                parts[part] = other if element.IsIdentifier() else element
        if level == 1:
            del parts["status"]
        found = False
        for part, element in (*shadowed, *parts.items()):
            if part.startswith(_OURS):
                continue
            found, action = True, f"{name}.{part}"
            if part == "value" and level == 1 and action not in self._kinds:
                action = name
            soar_type, kind = element.GetValueType(), self._kinds.get(action)
            if soar_type == "double":
                number = _exact(parts, part)
                if number == number:
                    actions[action] = _number(number, kind)
            elif soar_type == "int":
                actions[action] = _number(int(element.GetValueAsString()), kind)
            elif soar_type == "string":
                text = element.GetValueAsString()
                actions[action] = text if kind == "text" else _BOOLEANS.get(text, text)
            elif level < self.depth:
                self._read(element.ConvertToIdentifier(), action, level + 1, actions)
        return found


def _exact(parts: Mapping[str, Any], part: str) -> float:
    copy = DIGITS + part
    if copy in parts:
        return _exact(parts, copy) / _SCALE
    number: float = parts[part].ConvertToFloatElement().GetValue()
    return copysign(inf, number) if abs(number) >= LARGEST else number


def _number(number: float, kind: Kind | None) -> Value:
    if kind == "float":
        return float(number)
    return round(number) if kind == "int" and abs(number) != inf else number
