"""Following what a rule tests back to the input link, through the rules that write it."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from knomic.program.statements import STEP_INPUT, TIME_INPUT
from knomic.rules.labels import Labels
from knomic.rules.outputs import Outputs
from knomic.rules.places import ANY, INPUT, Footprint, Place, Read, Write, dotted
from knomic.soar.header import Header
from knomic.soar.parsing.model import Term, parts

MAX_POINTERS = 3
"""How many pointers, each to the next, a path is followed through."""
MAX_TARGETS = 8
"""How many of the places that one pointer may lead to are tried."""


class Feature(NamedTuple):
    place: Place
    value: Term | None  # None: whatever its value
    operator: str | None = None  # whose attribute it is, for a place on an operator


class Flow:
    """Rules that issue commands are not followed: what they note down records acting, not sensing."""

    def __init__(
        self, prints: Collection[Footprint], labels: Labels, outputs: Outputs, header: Header | None
    ) -> None:
        self.step_input = header.step_input if header else STEP_INPUT
        self.time_input = header.time_input if header else TIME_INPUT
        self._labels = labels
        self._known: dict[Feature, frozenset[str]] = {}
        self._meanings: dict[tuple[Place, int], list[Place]] = {}
        self._names: dict[Place, str | None] = {}
        self._writers: dict[Feature, list[tuple[Footprint, Write]]] = defaultdict(list)
        self._pointers: dict[Place, set[Place]] = defaultdict(set)
        for each in prints:
            if not each.proposes and any(outputs.column(each, write) for write in each.writes):
                continue
            for write in each.writes:
                if write.preference != "+" or write.place[0] == "io":
                    continue
                for name in self._operators(each, write.place):
                    for value in (None, *(each.constants(write.value) or (ANY,))):
                        self._writers[Feature(write.place, value, name)].append((each, write))
                if (
                    (source := each.origin(write.value))
                    and source != write.place
                    and write.place[0] != "operator"
                ):
                    self._pointers[write.place].add(source)

    def inputs(
        self, each: Footprint, writes: Collection[Write] | None = None, without: Collection[Read] = ()
    ) -> frozenset[str]:
        """The inputs on which `writes` depend, by default all the rule's, leaving out some tests."""
        return frozenset().union(*map(self.sources, self._features(each, writes, without, None)))

    def writers(self, feature: Feature) -> list[tuple[Footprint, Write]]:
        place, value, operator = feature
        keys = dict.fromkeys(
            Feature(place, kind, name) for kind in (value, value and ANY) for name in (operator, None)
        )
        return [writer for key in keys for writer in self._writers.get(key, ())]

    def input_name(self, place: Place) -> str | None:
        """The input at `place`, which may be reached through a pointer on a state."""
        if place not in self._names:
            names = {dotted(real[2:]) for real in self._resolved(place) if real[:2] == INPUT}
            self._names[place] = names.pop() if len(names) == 1 else None
        return self._names[place]

    def _operators(self, each: Footprint, place: Place) -> list[str | None]:
        return [*(self._labels.about(each) if place[:1] == ("operator",) else ())] or [None]

    def _resolved(self, place: Place, depth: int = 0) -> list[Place]:
        """`place`, and the places that pointers on the way make it stand for."""
        if depth == MAX_POINTERS or place[:1] in ((), ("io",)):
            return [place]
        if (place, depth) not in self._meanings:
            found = [place]
            for cut in range(1, len(place)):
                for target in sorted(self._pointers.get(place[:cut], ()))[:MAX_TARGETS]:
                    found += self._resolved(target + place[cut:], depth + 1)
            self._meanings[place, depth] = list(dict.fromkeys(found))
        return self._meanings[place, depth]

    def _features(
        self,
        each: Footprint,
        writes: Collection[Write] | None,
        without: Collection[Read],
        wanted: Term | None,
    ) -> Iterator[Feature]:
        """What a rule tests in order to make `writes`, where the value that they copy is to be `wanted`."""
        copied = {write.value for write in writes or ()}
        unrelated = each.carried.difference(*map(parts, copied)) if writes else ()
        running = {r.term for r in each.reads if not r.values and self._labels.is_context(r.place)}
        for read in each.reads:
            place, term, values, _, _ = read
            if read in without or term in unrelated or (term in running and not wanted):
                continue
            is_context = self._labels.is_context(place)
            for value in (wanted,) if wanted and term in copied and term[0] == "<" else values or (None,):
                if not (is_context and (value is None or value in self._labels.names)):
                    for name in self._operators(each, place):
                        yield Feature(place, value, name)

    def sources(self, start: Feature) -> frozenset[str]:
        """The inputs behind a feature. Those of every feature on the way are found with them."""
        known = self._known
        if start in known:
            return known[start]
        users: dict[Feature, list[Feature]] = defaultdict(list)
        pending = [start]
        while pending:
            if (feature := pending.pop()) in known:
                continue
            places = self._resolved(feature.place)
            known[feature] = frozenset(dotted(p[2:]) for p in places if p[:2] == INPUT) - {
                "",
                self.step_input,
            }
            for place in places:
                for each, write in self.writers(feature._replace(place=place)):
                    for needed in self._features(each, [write], (), feature.value):
                        users[needed].append(feature)
                        pending.append(needed)
        pending = list(users)
        while pending:  # until nothing changes, since features may depend on each other in a ring
            for user in users.get(feature := pending.pop(), ()):
                if not known[feature] <= known[user]:
                    known[user] |= known[feature]
                    pending.append(user)
        return known[start]
