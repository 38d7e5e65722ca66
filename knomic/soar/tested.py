"""Which inputs a loaded agent can see. Sending an input is most of a step's cost, so the rest stay out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from knomic.soar.kernel import SoarAgent
from knomic.soar.syntax import PIPED, unpiped

InputPath: TypeAlias = tuple[str, ...]

# The kernel's own listing has one attribute to a condition, and includes rules that `gp` or `source` made.
_HIDDEN = re.compile(rf'{PIPED}|"(?:[^"\\]|\\.)*"', re.DOTALL)
_TEST = r"\{[^}]*\}|<< .*? >>|(?:(?:<>|<=>|[<>]=?) )?[^\s)]+"
_CONDITION = re.compile(rf"\((?:state |impasse )?({_TEST})\s+(-?)\^({_TEST})\s*([^)]*)\)|(-\{{)|\}}")
_ACTION = re.compile(r"^\s*\(\S+ \^(\S+) (.*)", re.MULTILINE)
_VARIABLE = re.compile(r"<[^\s<>=][^\s<>]*>")


class _Condition(NamedTuple):
    owners: frozenset[str]
    attributes: tuple[str, ...]  # empty where any attribute may match
    values: frozenset[str]
    negation: int  # 0, or a number shared by the conditions that are negated together


class _Rule(NamedTuple):
    conditions: list[_Condition]
    copies: list[tuple[str | None, set[str]]]  # each action's attribute, if fixed, and its value's variables

    def values_of(self, attributes: set[str | None]) -> set[str]:
        """The variables bound to any of `attributes`, where None stands for all."""
        return {
            value
            for each in self.conditions
            if None in attributes or attributes.intersection(each.attributes)
            for value in each.values
        }


@dataclass
class TestedInputs:
    """Errs towards sending: an input that is left out can change nothing that the agent does."""

    paths: set[InputPath] = field(default_factory=set)  # named by some condition
    whole: set[InputPath] = field(default_factory=set)  # anything below these may matter

    def __contains__(self, name: str) -> bool:
        path = tuple(name.split("."))
        return path in self.paths or any(path[:length] in self.whole for length in range(len(path)))

    @property
    def names(self) -> list[str]:
        """The paths that no rule follows further."""
        return sorted(".".join(path) for path in self.paths - {path[:-1] for path in self.paths})


def tested_inputs(agent: SoarAgent) -> TestedInputs:
    rules = list(_rules(agent.ExecuteCommandLine("print --all --full --internal")))
    links, ios, outputs = (_aliases(rules, name) for name in ("input-link", "io", "output-link"))
    tested = TestedInputs()
    for rule in rules:
        if None in links or _may_stray(rule, ios, outputs - {None}, len(links) > 1):
            tested.whole.add(())
        for variable in rule.values_of(links - {None}):
            _follow(rule, variable, (), tested, set())
    return tested


def _follow(rule: _Rule, variable: str, path: InputPath, tested: TestedInputs, visited: set[str]) -> None:
    for condition in rule.conditions:
        if variable not in condition.owners:
            continue
        if not condition.attributes:
            tested.whole.add(path)
        below = [each for each in rule.conditions if each.owners & condition.values]
        # Unless the rule needs a named child and keeps the parent to itself, any child can make a difference.
        narrowed = any(each.negation == condition.negation for each in below) and not any(
            variables & condition.values for _, variables in rule.copies
        )
        for attribute in condition.attributes:
            tested.paths.add((*path, attribute))
            if not narrowed:
                tested.whole.add((*path, attribute))
            for value in condition.values - visited if below else ():
                _follow(rule, value, (*path, attribute), tested, {*visited, variable})


def _aliases(rules: Sequence[_Rule], attribute: str) -> set[str | None]:
    """`attribute`, and every attribute that rules copy its value to."""
    known: set[str | None] = {attribute}
    while True:
        found = set(known)
        for rule in rules:
            holders = rule.values_of(known - {None})
            found.update(name for name, variables in rule.copies if variables & holders)
        if found == known:
            return known
        known = found


def _may_stray(rule: _Rule, ios: set[str | None], outputs: set[str | None], aliased: bool) -> bool:
    """Could a condition with a variable attribute lead to the input link?"""
    open_ended = [each for each in rule.conditions if not each.attributes]
    if not open_ended:
        return False
    commands = rule.values_of(outputs)
    for _ in rule.conditions:
        commands.update(*(each.values for each in rule.conditions if each.owners & commands))
    beside_link = rule.values_of(ios).union(*(each.values for each in open_ended))
    return any(not each.owners & commands and (aliased or each.owners & beside_link) for each in open_ended)


def _rules(listing: str) -> Iterator[_Rule]:
    hidden: list[str] = []

    def hide(found: re.Match[str]) -> str:
        hidden.append(found[0])
        return f"|{len(hidden) - 1}|"

    def constants(test: str) -> tuple[str, ...]:
        choices = re.search(r"<< (.*?) >>", test)
        words = choices[1].split() if choices else [] if re.search("[<>{]", test) else [test]
        return tuple(unpiped(hidden[int(word[1:-1])]) if word[0] == "|" else word for word in words)

    for printed in _HIDDEN.sub(hide, listing).split("sp {")[1:]:
        left, _, right = printed.partition("-->\n")
        conditions, negations = [], [0]
        for number, (owner, minus, attribute, value, opens) in enumerate(_CONDITION.findall(left), 1):
            if opens:
                negations.append(number)
            elif not owner:
                negations.pop()
            else:
                negation = number if minus else negations[-1]
                conditions.append(_Condition(_bound(owner), constants(attribute), _bound(value), negation))
        copies = [
            (None if name[0] in "<(" else constants(name)[0], set(_VARIABLE.findall(value)))
            for name, value in _ACTION.findall(right)
        ]
        yield _Rule(conditions, copies)


def _bound(test: str) -> frozenset[str]:
    """The variables that a test binds, as against those that it compares with."""
    words = test.split()
    return frozenset(
        word
        for before, word in zip(["", *words], words, strict=False)
        if _VARIABLE.fullmatch(word) and before not in ("<>", "<=>", "<", ">", "<=", ">=")
    )
