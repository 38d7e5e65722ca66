"""What one rule reads and writes, as paths of attributes from a state."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple, TypeAlias

from knomic.rules.model import Call, Element, Rule, Term, Value, is_variable, term_text

Place: TypeAlias = tuple[Term, ...]

ANY = "*"
"""In a place: an attribute that is a variable or computed."""
ELSEWHERE: Place = ("?",)
INPUT: Place = ("io", "input-link")
OUTPUT: Place = ("io", "output-link")
OPERATOR_NAME: Place = ("operator", "name")
LONGEST = 16
"""Longer paths are cut short."""


class Read(NamedTuple):
    """A test of a value. Steps on the way to one are not listed."""

    place: Place
    term: Term
    values: tuple[Term, ...]  # the constants that it must be one of, if any
    negation: int | None  # which of the rule's negations it stands in
    height: int  # how many links above the rule's own state its path starts


class Write(NamedTuple):
    place: Place
    value: Value
    preference: str

    @property
    def is_ours(self) -> bool:
        """Whether it is a part of a command that hosts ignore."""
        return self.place[:2] == OUTPUT and any(step.startswith("knomic-") for step in self.place)


def dotted(place: Place) -> str:
    return ".".join(map(term_text, place))


def state_links(rules: Iterable[Rule]) -> frozenset[Term]:
    """The attributes that lead from one state to another."""
    links = {"superstate", "top-state"}
    for rule in rules:
        states = _states(rule)
        for make in rule.makes:
            if make.value in states and make.holder in states and isinstance(make.attribute, str):
                links.add(make.attribute)
    return frozenset(links)


def _states(rule: Rule) -> set[Term]:
    return {
        test.subject
        for scope in rule.conditions.scopes()
        for test in scope.constraints
        if test.relation in ("state", "impasse")
    }


class Footprint:
    """A rule's variables, tests and actions, each at its place. Paths start afresh after any of `links`."""

    def __init__(self, rule: Rule, links: Collection[Term]) -> None:
        self.rule = rule
        self.places: dict[Term, Place] = {}
        self.heights: dict[Term, int] = {}
        self.held: dict[Term, list[Element]] = defaultdict(list)
        self.choices: dict[Term, tuple[Term, ...]] = {}
        conditions = rule.conditions
        scopes = [
            (conditions, None),
            *((s, n) for n, top in enumerate(conditions.negations) for s in top.scopes()),
        ]
        for scope, negation in scopes:
            for element in scope.elements:
                self.held[element.holder].append(element)
            for subject, relation, operands in scope.constraints:
                if relation in ("<<", "=") and not any(map(is_variable, operands)):
                    if negation is None or not any(subject == e.value for e in conditions.elements):
                        self.choices[subject] = operands
        self._locate(links)
        self.reads = [
            Read(self.place(holder, attribute), value, self.constants(value), negation, self.heights[holder])
            for scope, negation in scopes
            for holder, attribute, value, _ in scope.elements
            if value not in self.held
        ]
        self.tested = frozenset(self.places)
        self.writes = self._writes()

    def constants(self, value: Value) -> tuple[Term, ...]:
        if isinstance(value, Call):
            return ()
        return self.choices.get(value, ()) if value[0] == "<" else (value,)

    def place(self, holder: Term, attribute: Value) -> Place:
        step = ANY if isinstance(attribute, Call) or attribute[0] == "<" else attribute
        return (*self.places.get(holder, ELSEWHERE)[:LONGEST], step)

    def _locate(self, links: Collection[Term]) -> None:
        """Give each variable the shortest path that reaches it."""
        states = _states(self.rule)
        if len(states) > 1:
            above = {e.value for state in states for e in self.held.get(state, ()) if e.attribute in links}
            states = states - above or states
        self._spread(dict.fromkeys(sorted(states), ()), links)
        for holder, elements in self.held.items():
            if holder not in self.places:
                is_state = any(element.attribute in links for element in elements)
                self._spread({holder: () if is_state else ELSEWHERE}, links)

    def _spread(self, level: dict[Term, Place], links: Collection[Term]) -> None:
        self.heights |= dict.fromkeys(level, 0)
        while level:
            self.places |= level
            holders, level = level, {}
            for holder, start in holders.items():
                for _, attribute, value, _ in self.held.get(holder, ()):
                    if value[0] == "<" and value not in self.places:
                        linked = not start and attribute in links
                        place = () if linked else self.place(holder, attribute)
                        if value not in level or place < level[value]:
                            level[value], self.heights[value] = place, self.heights[holder] + linked

    def _writes(self) -> list[Write]:
        """The actions, without those that only build the way to another."""
        made = defaultdict(list)
        for make in self.rule.makes:
            made[make.holder].append(make)
        writes, holders = [], [holder for holder in made if holder in self.places]
        for holder in holders:
            for _, attribute, value, preference, _ in made[holder]:
                place = self.place(holder, attribute)
                builds = isinstance(value, str) and value in made and value not in self.tested
                if isinstance(value, str) and builds and value not in self.places:
                    self.places[value] = place
                    holders.append(value)
                if not builds or place == ("operator",):
                    writes.append(Write(place, value, preference))
        return writes

    def is_new(self, value: Value) -> bool:
        """Whether `value` is an identifier that the actions create."""
        return (
            isinstance(value, str)
            and is_variable(value)
            and value not in self.tested
            and not any(value == e.attribute for e in self.rule.conditions.elements)
        )
