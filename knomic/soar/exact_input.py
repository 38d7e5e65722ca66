"""Input elements for a kernel in another thread or process, as pysoarlib's is.

SML sends such a kernel 16 digits of a float, and a float has 17. Soar's `wm` command takes them all.
"""

import re
from functools import partialmethod
from typing import Any

from knomic.interfaces.errors import KnomicError
from knomic.soar.kernel import SoarAgent, quoted
from knomic.soar.syntax import literal


class ExactElement:
    """Has the methods of an SML element that an input link uses."""

    def __init__(self, agent: SoarAgent, add: str = "", value: str = "") -> None:
        """Add `value` with the command `add`. With neither, stand for the input link itself."""
        self._agent, self._add = agent, add
        self._link = None if add else agent.GetInputLink()
        self._identifier = self._link.GetValueAsString() if self._link else ""
        self._timetag = self._ask(f"{add} {value}") if add else ""

    def CreateIdWME(self, attribute: str) -> "ExactElement":
        child = ExactElement(self._agent, f"wm add {self._identifier} {_word(attribute)}", "*")
        child._identifier = self._ask(
            f"print --internal {child._timetag}", rf"(?s)\({child._timetag}: .*? ([A-Z]\d+)\)\n"
        )
        return child

    def _create(self, method: str, attribute: str, value: int | float | str) -> Any:
        if self._link and (isinstance(value, str) or "|" in attribute):  # unlike `wm`, SML keeps pipes
            return getattr(self._link, method)(attribute, value)
        return ExactElement(self._agent, f"wm add {self._identifier} {_word(attribute)}", _word(value))

    CreateIntWME = partialmethod(_create, "CreateIntWME")
    CreateFloatWME = partialmethod(_create, "CreateFloatWME")
    CreateStringWME = partialmethod(_create, "CreateStringWME")

    def Update(self, value: int | float | str) -> None:
        # Add first: if the new element reuses the old one's memory, Soar sees no change.
        self._timetag = self._ask(f"{self._add} {_word(value)}; wm remove {self._timetag}")

    def DestroyWME(self) -> None:
        self._agent.ExecuteCommandLine(f"wm remove {self._timetag}")

    def _ask(self, command: str, wanted: str = r"Timetag: (\d+)") -> str:
        answer = self._agent.ExecuteCommandLine(command)
        if found := re.search(wanted, answer):
            return found[1]
        raise KnomicError(f"Soar refused the input {command!r}: {answer.strip()}")


def _word(value: int | float | str) -> str:
    """`wm` takes all that stands between two pipes as it is, and knows no escape for a pipe."""
    if not isinstance(value, str):
        return quoted(f" {literal(value)}")  # the space keeps a minus sign from starting an option
    if "|" in value:
        raise KnomicError(f"pysoarlib cannot carry the pipe in {value!r} in an input whose name has a dot.")
    return quoted(f"|{value}|")
