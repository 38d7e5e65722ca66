"""What rules store on a state, put in terms of the inputs: a flag gives way to its test."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import islice

from knomic.interfaces.paths import OperatorPath
from knomic.program import terms as t
from knomic.program.logic import all_of, any_of, conjuncts, exclusive
from knomic.program.simplifying import chosen, compared, present, simplified
from knomic.rules.lifting.choices import ordered, overlaps, without_idle_presence
from knomic.rules.lifting.draft import Draft
from knomic.rules.lifting.translating import Stored, Translation, Write, plain_words
from knomic.rules.places import ANY, Place

MOST_PARTS = 400
"""A flag or a value that is larger when it is written out gets a name."""

SOARS_OWN = {"?", ANY, "attribute", "choices", "epmem", "impasse", "io", "item", "item-count", "non-numeric"}
SOARS_OWN |= {
    "operator",
    "proposed",
    "quiescence",
    "reward-link",
    "smem",
    "superstate",
    "svs",
    "top-state",
    "type",
}

ANYTHING = t.Const("\0")
"""Every value differs from it, so `!= ANYTHING` tests for presence."""

Facts = Mapping[t.Term, t.Term]


class Resolver:
    """A subclass says what the attributes of its own kind of agent mean, in `test` and `value`."""

    def __init__(self, draft: Draft, elaborations: Iterable[tuple[Translation, Write]]) -> None:
        self.draft = draft
        self.writers: dict[Place, list[tuple[Translation, t.Term]]] = defaultdict(list)
        self._by_value: dict[tuple[Place, t.Term], list[tuple[Translation, t.Term]]] = defaultdict(list)
        for each, write in elaborations:
            self.writers[write.target.place].append((each, write.value))
            self._by_value[write.target.place, write.value].append((each, write.value))
        self._computed = {place for place, value in self._by_value if not isinstance(value, t.Const)}
        self.unknown = set(SOARS_OWN)  # attributes that more than `writers` may set
        self.used: set[Translation] = set()
        self._cache: dict[tuple[Translation, t.Term], tuple[t.Term, list[str]]] = {}
        self._open: list[Translation] = []
        self._opaque: list[str] = []
        self._facts: Facts = {}
        self._step = t.Present(t.Input(draft.step_input))

    def test(self, stored: Stored, relation: t.Relation, right: t.Term) -> t.Term | None:
        """A test of an attribute that may have several values."""
        return None

    def value(self, stored: Stored) -> t.Term | None:
        return None

    def facts_for(self, elaboration: Translation) -> Facts | None:
        """What holds wherever the rule fires, or None if that depends on the rule that asks."""
        return {Stored(("superstate",)): t.Const("nil")}

    def resolved(self, each: Translation, term: t.Term, operator: OperatorPath, facts: Facts) -> t.Term:
        """A part of a rule. The rule is noted if it has a caveat, or needs something opaque."""
        outer, self._facts, start = self._facts, facts, len(self._opaque)
        result = simplified(term, self._known)
        self._facts = outer
        self.used.add(each)
        if each.caveat:
            self.draft.approximates(operator, each, each.caveat)
        if len(self._opaque) > start:
            self.draft.cannot_lift(operator, each, f"depends on {self._opaque[start]}")
        if not self._open:
            self._opaque.clear()
        return result

    def stored_value(self, place: Place) -> t.Term:
        """The one value that elaborations give an attribute."""
        cases = []
        for each, value in self.writers.get(place, ()):
            value = self._of_writer(each, value)
            cases.append(t.Case(self._of_writer(each, each.condition), value))
        for index, _ in (clashes := list(overlaps(cases))):
            second = f"may give ^{'.'.join(place)} a second value"
            self.draft.approximates((), self.writers[place][index][0], second)
        plainer = [(without_idle_presence(when, value), value) for when, value in cases]
        in_order = cases if clashes else ordered(cases if any(overlaps(plainer)) else plainer)
        return self._named_if_large(chosen(*(t.Case(*each) for each in in_order)), lambda: place[-1])

    def _known(self, term: t.Term) -> t.Term | None:
        match term:
            case t.Compare(Stored() as stored, relation, right) if stored not in self._facts:
                return self._test(stored, relation, simplified(right, self._known))
            case t.Present(Stored() as stored) if stored not in self._facts:
                return self._present(stored)
            case Stored():
                return self._facts.get(term) or self._value(term)
            case t.Opaque(text):
                return self.opaque(text)
            case t.Compare(t.Input(), _, t.Const() | t.Input()):
                return term
        return t.TRUE if term == self._step else None

    def _test(self, stored: Stored, relation: t.Relation, right: t.Term) -> t.Term:
        place = stored.place
        if isinstance(right, t.Cases) and all(isinstance(each.value, t.Const) for each in right.cases):
            tests = (self._test(stored, relation, each.value) for each in right.cases)
            return any_of(*map(all_of, exclusive(each.when for each in right.cases), tests))
        own = self.test(stored, relation, right)
        if own is not None and place not in self.writers:
            return own
        if own is None and (value := self.value(stored)) is not None:
            return compared(value, relation, right)
        if own is None and self._is_unknown(place):
            shown = right.text if isinstance(right, t.Opaque) else plain_words(right)
            return self.opaque(f"^{'.'.join(place)} {relation} {shown}")
        if place in self._computed:
            return compared(self.stored_value(place), relation, right)
        exact = relation == "=" and isinstance(right, t.Const)
        writers = self._by_value.get((place, right), ()) if exact else self.writers.get(place, ())
        ways = [
            all_of(self._of_writer(e, e.condition), compared(value, relation, right)) for e, value in writers
        ]
        if len(ways) > 1:
            ways.sort(key=repr)
        return any_of(own or t.FALSE, self._named_if_large(any_of(*ways), lambda: plain_words(right)))

    def _present(self, stored: Stored) -> t.Term:
        if (own := self.test(stored, "!=", ANYTHING)) is not None and stored.place not in self.writers:
            return own
        if own is None and (value := self.value(stored)) is not None:
            return present(value)
        if own is None and self._is_unknown(stored.place):
            return self.opaque(f"^{'.'.join(stored.place)}")
        if stored.place in self._computed:
            return present(self.stored_value(stored.place))
        writers = self.writers.get(stored.place, ())
        return any_of(own or t.FALSE, *(self._of_writer(each, each.condition) for each, _ in writers))

    def _value(self, stored: Stored) -> t.Term:
        if (own := self.value(stored)) is not None:
            return own
        if not stored.place or self._is_unknown(stored.place):
            return self.opaque(f"^{'.'.join(stored.place)}")
        return self.stored_value(stored.place)

    def _is_unknown(self, place: Place) -> bool:
        """An attribute that is given a value from elsewhere may point to an object, with parts of its own."""
        return place[0] in self.unknown or (len(place) > 1 and place[:1] in self._computed)

    def _of_writer(self, each: Translation, term: t.Term) -> t.Term:
        if isinstance(term, t.Const):
            self.used.add(each)
            return term
        if cached := self._cache.get((each, term)):
            self._opaque += cached[1]
            return cached[0]
        if each in self._open or len(self._open) > _DEEPEST:
            return self.opaque(f"what {each.rule.name} sets")
        facts, start = self.facts_for(each), len(self._opaque)
        self._open.append(each)
        result = self.resolved(each, term, (), self._facts if facts is None else facts)
        self._open.pop()
        if facts is not None:
            self._cache[each, term] = result, self._opaque[start : start + 1]
        return result

    def _named_if_large(self, term: t.Term, name: Callable[[], str]) -> t.Term:
        small = isinstance(term, t.Compare | t.Const) or not any(islice(t.parts_of(term), MOST_PARTS, None))
        return term if small else self.draft.named(name(), term)

    def opaque(self, text: str) -> t.Term:
        self._opaque.append(text)
        return t.Opaque(text)


def take(condition: t.Term, part: t.Term) -> tuple[t.Term, bool]:
    """A condition without one of its conjuncts, and whether it had that."""
    parts = conjuncts(condition)
    return all_of(*(each for each in parts if each != part)), part in parts


_DEEPEST = 40
