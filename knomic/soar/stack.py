"""Watching the goal stack: has the agent settled, and on which operators?"""

import re

from knomic.soar.kernel import SoarAgent
from knomic.soar.syntax import PIPED, unpiped

_NOTHING_TO_FIRE = "O Assertions:\nI Assertions:\nRetractions:\n\nPreferences"
_OPERATOR = rf"([A-Z]\d+)(?: \(({PIPED}|[^)]*)\))?"
_STACK_LINE = re.compile(rf"O: {_OPERATOR}|==>S: \w+ \(\w+ (tie|conflict|constraint-failure)\)", re.DOTALL)
_PREFERENCE = re.compile(rf"\n(\w[\w ]*)s:|\n +{_OPERATOR}", re.DOTALL)


class Stack:
    def __init__(self, agent: SoarAgent) -> None:
        self._ask = agent.ExecuteCommandLine
        self.forget()

    def forget(self) -> None:
        self.operators: tuple[str, ...] = ()
        self._at_rest = ""

    def settled(self) -> bool:
        """Between decision cycles: is there nothing left to fire or select, and no choice left open?"""
        # The answer names the bottom state. While that state lasts, so does the stack above it.
        answer = self._ask("production matches; preferences <s> operator")
        if answer == self._at_rest:
            return True
        if not answer.startswith(_NOTHING_TO_FIRE) or _candidates(answer):
            return False
        lines = _STACK_LINE.findall(self._ask("print --stack"))
        if any(impasse for _, _, impasse in lines):
            return False
        self.operators = tuple(_name(name) for _, name, _ in lines)
        self._at_rest = answer
        return True

    def open_choice(self) -> str | None:
        """In words, the first tie or conflict in the stack."""
        printed = self._ask("print --stack")
        above: list[str] = []
        for line in _STACK_LINE.finditer(printed):
            if not line[3]:
                above.append(_name(line[2]))
                continue
            state = re.findall(r"==>S: (\w+)", printed[: line.start()])[-1]
            names = ", ".join(sorted(_candidates(self._ask(f"preferences {state} operator"))))
            place = f"under {'/'.join(above)}" if above else "in the top state"
            return f"has an unresolved {line[3]} {place} between the operators {names}"
        return None

    def restless(self) -> list[str]:
        """In words, the rules that are about to fire or retract, and the operators about to be selected."""
        rules = re.findall(r"^ +(\S+)", self._ask("production matches"), re.MULTILINE)
        operators = _candidates(self._ask("preferences <s> operator"))
        return [*(f"rule {unpiped(name)}" for name in rules), *(f"operator {name}" for name in operators)]


def selected_operators(printed: str) -> tuple[str, ...]:
    """The names in the answer to `print --stack`, top first."""
    return tuple(_name(name) for _, name, impasse in _STACK_LINE.findall(printed) if not impasse)


def _candidates(preferences: str) -> list[str]:
    """The names of the operators that are proposed and not ruled out."""
    proposed, refused, section = {}, set(), ""
    for heading, identifier, name in _PREFERENCE.findall(preferences):
        if heading:
            section = heading
        elif section in ("acceptable", "require"):
            proposed[identifier] = name
        elif section in ("reject", "prohibit"):
            refused.add(identifier)
    return [_name(name) for identifier, name in proposed.items() if identifier not in refused]


def _name(printed: str | None) -> str:
    return unpiped(printed or "unnamed")
