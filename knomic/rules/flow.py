"""Following what a rule tests back to the input link, through the rules that write it."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import NamedTuple

from knomic.rules.model import Rule, Term
from knomic.rules.places import ANY, INPUT, OPERATOR_NAME, Footprint, Place, Write, dotted

MAX_SHORTCUTS = 3
"""How many pointers, each to the next, a path is followed through."""


class Feature(NamedTuple):
    place: Place
    value: Term | None  # None: whatever its value
    operator: Term | None = None  # whose attribute it is, for a place on an operator


class Flow:
    def __init__(
        self,
        prints: Iterable[Footprint],
        proposed: Mapping[Rule, list[Term]],
        operators: Collection[Term],
        step_input: str,
    ) -> None:
        self.step_input = step_input
        self._operators = set(operators)
        self._known: dict[Feature, frozenset[str]] = {}
        self._writers: dict[Feature, list[tuple[Footprint, Write]]] = defaultdict(list)
        self._pointers: dict[Place, set[Place]] = defaultdict(set)
        for each in prints:
            for write in each.writes:
                if write.preference != "+" or write.place[0] == "io":
                    continue
                names = (proposed[each.rule] or _selected(each)) if write.place[0] == "operator" else ()
                for name in names or (None,):
                    for value in (None, *(each.constants(write.value) or (ANY,))):
                        self._writers[Feature(write.place, value, name)].append((each, write))
                if isinstance(write.value, str) and each.places.get(write.value, ())[:1] not in (
                    (),
                    ("operator",),
                ):
                    self._pointers[write.place].add(each.places[write.value])

    def inputs(self, each: Footprint, without: Collection[int] = ()) -> frozenset[str]:
        """The names of the inputs that a rule depends on, leaving out the negations numbered in `without`."""
        return frozenset().union(*map(self._sources, self._features(each, without, {})))

    def writers(self, feature: Feature) -> list[tuple[Footprint, Write]]:
        place, value, operator = feature
        keys = {Feature(place, kind, name) for kind in (value, value and ANY) for name in (operator, None)}
        return [writer for key in keys for writer in self._writers.get(key, ())]

    def input_name(self, place: Place) -> str | None:
        """The input at `place`, which may be reached through a pointer on a state."""
        return (
            next((dotted(real[2:]) for real in self._meanings(place, 0) if real[:2] == INPUT), None) or None
        )

    def _meanings(self, place: Place, depth: int) -> Iterator[Place]:
        yield place
        if depth < MAX_SHORTCUTS and place[0] != "io":
            for cut in range(1, len(place)):
                for target in sorted(self._pointers.get(place[:cut], set()) - {place[:cut]})[:8]:
                    yield from self._meanings(target + place[cut:], depth + 1)

    def _features(
        self, each: Footprint, without: Collection[int], bound: Mapping[object, Term]
    ) -> Iterator[Feature]:
        for read in each.reads:
            if read.negation in without:
                continue
            names = _selected(each) if read.place[0] == "operator" else ()
            for value in read.values or (bound.get(read.term),):
                if (
                    read.place[-1] == "name"
                    and read.place[0] != "io"
                    and (value is None or value in self._operators)
                ):
                    continue  # where the rule applies, and not what it depends on
                for name in names or (None,):
                    yield Feature(read.place, value, name)

    def _sources(self, start: Feature) -> frozenset[str]:
        if start not in self._known:
            found: set[str] = set()
            seen, pending = {start}, [start]
            while pending:
                feature = pending.pop()
                if feature in self._known:
                    found |= self._known[feature]
                    continue
                for place in self._meanings(feature.place, 0):
                    if place[:2] == INPUT:
                        found.add(dotted(place[2:]))
                    for each, write in self.writers(feature._replace(place=place)):
                        bound: dict[object, Term] = {write.value: feature.value} if feature.value else {}
                        fresh = set(self._features(each, (), bound)) - seen
                        seen |= fresh
                        pending += fresh
            self._known[start] = frozenset(found - {"", self.step_input})
        return self._known[start]


def _selected(each: Footprint) -> list[Term]:
    return [name for r in each.reads if r.place == OPERATOR_NAME and r.negation is None for name in r.values]
