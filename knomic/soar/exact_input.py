"""Input elements for a kernel in another thread or process, as pysoarlib's is.

SML sends such a kernel 16 digits of a float, and a float has 17. Soar's `wm` command takes them all.
"""

import re

from knomic.interfaces.errors import KnomicError
from knomic.soar.kernel import SoarAgent, quoted
from knomic.soar.syntax import literal


class CommandElement:
    """The methods of an SML element that an input link uses."""

    def __init__(self, agent: SoarAgent, identifier: str = "", slot: str = "", timetag: str = "") -> None:
        self._agent, self._identifier, self._slot, self._timetag = agent, identifier, slot, timetag

    def CreateIdWME(self, attribute: str) -> "CommandElement":
        child = self._add(attribute, "*")
        child._identifier = self._ask(
            f"print --internal {child._timetag}", rf"(?s)\({child._timetag}: .*? ([A-Z]\d+)\)\n"
        )
        return child

    def CreateValueWME(self, attribute: str, value: int | float | str) -> "CommandElement":
        return self._add(attribute, _word(value))

    CreateIntWME = CreateFloatWME = CreateStringWME = CreateValueWME

    def Update(self, value: int | float | str) -> None:
        self._timetag = self._ask(f"wm remove {self._timetag}; wm add {self._slot} {_word(value)}")

    def DestroyWME(self) -> None:
        self._agent.ExecuteCommandLine(f"wm remove {self._timetag}")

    def _add(self, attribute: str, value: str) -> "CommandElement":
        slot = f"{self._identifier} {_word(attribute)}"
        return CommandElement(self._agent, slot=slot, timetag=self._ask(f"wm add {slot} {value}"))

    def _ask(self, command: str, wanted: str = r"Timetag: (\d+)") -> str:
        answer = self._agent.ExecuteCommandLine(command)
        if found := re.search(wanted, answer):
            return found[1]
        raise KnomicError(f"Soar refused the input {command!r}: {answer.strip()}")


def _word(value: int | float | str) -> str:
    return quoted(f" {literal(value)}")  # the space keeps a negative number from being taken for an option
