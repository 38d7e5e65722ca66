"""What one rule reads and writes, as paths of attributes from a state."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from copy import copy
from functools import cached_property, lru_cache
from typing import NamedTuple, TypeAlias

from knomic.soar.parsing.model import Call, Element, Pattern, Rule, Term, Value, is_variable, parts, term_text

Place: TypeAlias = tuple[Term, ...]

ANY = "*"
"""In a place: an attribute that is a variable or computed."""
ELSEWHERE: Place = ("?",)
INPUT: Place = ("io", "input-link")
OUTPUT: Place = ("io", "output-link")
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


@lru_cache(maxsize=1 << 16)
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
        self._choices: dict[Term, tuple[Term, ...]] = {}
        conditions = rule.conditions
        outer: set[Term] = set()  # the values that enclosing scopes have bound
        scopes: list[tuple[Pattern, int | None]] = [(conditions, None)]
        scopes += ((scope, n) for n, top in enumerate(conditions.negations) for scope in top.scopes())
        for scope, _ in scopes:
            for element in scope.elements:
                if element.value not in outer:
                    self.held[element.holder].append(element)
                else:  # it compares with a value that is found elsewhere
                    self.held.setdefault(element.holder, [])
            for subject, relation, operands in scope.constraints:
                fixes = relation in ("<<", "=") and not any(map(is_variable, operands))
                if fixes and subject not in outer:
                    self._choices[subject] = operands
            outer.update(element.value for element in scope.elements)
        self._locate(links)
        self.reads = [
            Read(self.place(holder, attribute), value, self.constants(value), negation, self.heights[holder])
            for scope, negation in scopes
            for holder, attribute, value, _ in scope.elements
            if value not in self.held
        ]
        self.tested = frozenset(self.places)
        self.writes = self._writes()
        self.proposes = any(w.place == ("operator",) and w.preference == "+" for w in self.writes)
        self.applies = any(
            attribute == "operator" and not acceptable and not self.heights[holder]
            for holder, attribute, _, acceptable in conditions.elements
        )

    def as_of(self, twin: Rule) -> "Footprint":
        """That of a rule which shares its conditions and actions with this one."""
        footprint = copy(self)
        footprint.rule = twin
        return footprint

    @property
    def persists(self) -> bool:
        """Whether what the rule makes outlasts its match."""
        flags = self.rule.flags
        return ":o-support" in flags or (self.applies and ":i-support" not in flags)

    @property
    def on_top(self) -> bool:
        """Whether the rule matches on the top state alone."""
        return any(
            (read.place, read.values, read.negation, read.height) == (("superstate",), ("nil",), None, 0)
            for read in self.reads
        )

    @cached_property
    def mentions(self) -> Counter[Term]:
        """How often the conditions mention each term."""
        return Counter(self.rule.conditions.terms())

    @cached_property
    def carried(self) -> set[Value]:
        """The variables that the conditions bind only for the actions to use."""
        used = {part for write in self.writes for part in parts(write.value)}
        return {
            term for term in used if isinstance(term, str) and is_variable(term) and self.mentions[term] == 1
        }

    def origin(self, value: Value) -> Place:
        """Where the conditions found `value`. Empty for a state, a constant, a call or a new identifier."""
        return self.places[value] if isinstance(value, str) and value in self.tested else ()

    def constants(self, value: Value) -> tuple[Term, ...]:
        if isinstance(value, Call):
            return ()
        return self._choices.get(value, ()) if value[0] == "<" else (value,)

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
                if isinstance(value, str) and value in made and not builds and place[:2] == OUTPUT:
                    builds = preference == "+"  # a draft of a command, which goes out with its parts
                    self.places[value] = place if builds else self.places[value]
                if isinstance(value, str) and builds and value not in self.places:
                    self.places[value] = place
                    holders.append(value)
                if not builds or place == ("operator",):
                    writes.append(Write(place, value, preference))
        return writes

    def is_new(self, value: Value) -> bool:
        """Whether `value` is an identifier that the actions create."""
        return isinstance(value, str) and is_variable(value) and value not in self.mentions
