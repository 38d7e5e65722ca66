"""The names that one rule file uses, and the flags and values that its rules have asked for."""

import re
from collections import Counter
from collections.abc import Hashable

from knomic.interfaces.paths import OperatorPath, join_path
from knomic.program.machine import Machine, Sent, Tally
from knomic.program.naming import Names
from knomic.program.scope import Scope
from knomic.program.statements import IDLE
from knomic.program.terms import Ends, Finishes, Named, Starts, Term
from knomic.soar.syntax import literal, rule_name

TOP = "top"
_ON_STATES = """achieved before begun choosing chosen due ended epmem finished flag id io issued keeps name
now object operator phase reward-link running smem started stored superstate svs switched tallied
top-state toward type unstored"""


class Vocabulary:
    """`wanted` lists each flag or value that some rule is to provide, with its term and its label."""

    def __init__(self, machine: Machine, taken_rules: str) -> None:
        self.machine, self.scope = machine, Scope.of(machine.program)
        self.parts = machine.parts
        paths = [path for path in machine.blocks if path]
        uses = Counter(path[-1] for path in paths)
        self._keys = {
            path: path[-1] if uses[path[-1]] == 1 and _is_key(path[-1]) else f"/{join_path(path)}"
            for path in paths
        }
        # Operators that share a name are told apart by an `^id`, which is their path.
        self.key_attribute = "name" if all(key == path[-1] for path, key in self._keys.items()) else "id"
        self._keys[()] = TOP
        self.wanted: list[tuple[bool, Term, str]] = []
        self._labels: dict[Hashable, str] = {}
        self._attributes, self._rules = Names(_ON_STATES), Names(taken_rules)
        self.issued = {each.action for each in self.parts if isinstance(each, Sent)}
        self.events = {each for each in self.parts if isinstance(each, Starts | Ends | Finishes)}
        self.tallies = [name for name, each in machine.definitions.items() if isinstance(each.term, Tally)]
        program = machine.program
        inputs = [column.name for column in program.columns if column.role != "action"]
        self.input_parents = {
            name[: dot.start()]
            for name in (*inputs, program.step_input, program.time_input)
            for dot in re.finditer(r"\.", name)
        }

    def key(self, path: OperatorPath) -> str:
        return literal(self._keys[path])

    def label(self, thing: Hashable, words: str) -> str:
        if thing not in self._labels:
            self._labels[thing] = self._attributes.take_slug(words)
        return self._labels[thing]

    def defined(self, name: str, is_flag: bool = False) -> str:
        return self.asked(Named(name), is_flag, name)

    def asked(self, term: Term, is_flag: bool, words: str) -> str:
        """The label of a flag or a value that some rule is to provide."""
        if (is_flag, term) not in self._labels:
            self.wanted.append((is_flag, term, self.label((is_flag, term), words)))
        return self._labels[is_flag, term]

    def each(self, objects: str) -> str:
        return self.label(("each", objects), f"each {objects}")

    def rule_name(self, *parts: str) -> str:
        return self._rules.take(rule_name(*parts))

    def rule_prefix(self, path: OperatorPath) -> tuple[str, ...]:
        if not path:
            return ("always",)
        return (path[-1],) if self._keys[path] == path[-1] else tuple(name or "pause" for name in path[-2:])


def _is_key(name: str) -> bool:
    return name not in (IDLE, TOP) and not name.startswith("/")
