"""The names that one rule file uses, and the memory that its rules have asked for."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable

from knomic.interfaces.paths import OperatorPath, join_path
from knomic.knowledge.conditions import parts_of
from knomic.knowledge.operators import IDLE, Knowledge, Timing
from knomic.knowledge.terms import LastSent, SinceSent
from knomic.soar.syntax import literal, rule_name

TOP = "top"
_TAKEN = """achieved depth elapsed epmem flag id initialized io name operator parent pending reward-link
running sent smem step superstate svs time top-state type underway"""
_SIGNS = ("+", "-", "*", "/", "<", "<=", "=", ">=", ">")
_WORDS = ("plus", "minus", "times", "over", "below", "at most", "is", "at least", "above")


def slug(words: str) -> str:
    """Lower-case words joined by hyphens, in ASCII: safe in attribute, variable and rule names."""
    for sign, word in zip(_SIGNS, _WORDS, strict=True):
        words = words.replace(f" {sign} ", f" {word} ")
    text = re.sub(r"[^a-z0-9]+", "-", words.lower())[:60].strip("-")
    return text if text[:1].isalpha() and not re.fullmatch(r"[a-z]\d+", text) else f"the-{text or 'value'}"


def unused(name: str, taken: set[str]) -> str:
    """`name`, numbered if it is taken. The result is taken too."""
    free, number = name, 1
    while free in taken:
        number += 1
        free = f"{name}-{number}"
    taken.add(free)
    return free


def _is_key(name: str) -> bool:
    return name not in (IDLE, TOP) and not name.startswith("/")


class Vocabulary:
    def __init__(
        self, knowledge: Knowledge, step_input: str, time_input: str, taken_rules: Iterable[str]
    ) -> None:
        self.knowledge, self.step_input, self.time_input = knowledge, step_input, time_input
        uses = Counter(path[-1] for path in knowledge.operators)
        self._keys = {
            path: path[-1] if uses[path[-1]] == 1 and _is_key(path[-1]) else f"/{join_path(path)}"
            for path in knowledge.operators
        }
        # Operators that share a name are told apart by an `^id`, which is their path.
        self.key_attribute = "name" if all(key == path[-1] for path, key in self._keys.items()) else "id"
        self._keys[()] = TOP
        self.labels: dict[Hashable, str] = {}  # attributes for what the agent computes or remembers
        self._attributes, self._rules = set(_TAKEN.split()), set(taken_rules)

        actions = [action for operator in knowledge.operators.values() for action in operator.actions]
        self.tracked = {
            each.action for each in parts_of(actions) if isinstance(each, LastSent | SinceSent)
        } | {each.name for each in actions if each.timing in (Timing.ON_CHANGE, Timing.ON_ENTRY_AND_CHANGE)}
        names = [column.name for column in knowledge.columns if column.role != "action"]
        self.input_parents = {
            name[: dot.start()]
            for name in (*names, step_input, time_input)
            for dot in re.finditer(r"\.", name)
        }

    def key(self, path: OperatorPath) -> str:
        return literal(self._keys[path])

    def among(self, variable: str, paths: tuple[OperatorPath, ...]) -> str:
        return f"{{ {variable} << {' '.join(map(self.key, paths))} >> }}"

    def any_of(self, paths: tuple[OperatorPath, ...]) -> str:
        return self.key(paths[0]) if len(paths) == 1 else f"<< {' '.join(map(self.key, paths))} >>"

    def label(self, thing: Hashable, words: str) -> str:
        if thing not in self.labels:
            self.labels[thing] = unused(slug(words), self._attributes)
        return self.labels[thing]

    def rule_name(self, *parts: str) -> str:
        return unused(rule_name(*parts), self._rules)

    def rule_prefix(self, path: OperatorPath) -> tuple[str, ...]:
        return (path[-1],) if self._keys[path] == path[-1] else tuple(name or "idle" for name in path[-2:])
