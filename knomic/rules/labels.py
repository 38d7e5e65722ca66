"""Which operators an agent has, and which operator each rule is about."""

from collections import defaultdict
from collections.abc import Collection

from knomic.rules.places import Footprint, Place, Read
from knomic.soar.parsing.model import Element, Make, Rule, Term, term_text


class Labels:
    """An operator is known by its name, and by any other constant that is passed to its substate."""

    def __init__(self, prints: Collection[Footprint]) -> None:
        self._attributes = {"name"} | {attribute for each in prints for attribute in _passed_down(each)}
        self.proposed = {each.rule: _proposed(each, "name") for each in prints}
        self.proposals: dict[str, list[Footprint]] = defaultdict(list)
        self.names: dict[Term, str] = {}  # the operator that each label stands for
        for each in prints:
            for name in self.proposed[each.rule]:
                self.proposals[term_text(name)].append(each)
                self.names[name] = term_text(name)
        for each in prints:
            for read in each.reads:
                if read.place == ("operator", "name"):
                    self.names |= {name: term_text(name) for name in read.values}
        for attribute in sorted(self._attributes - {"name"}):
            self._add_aliases(prints, attribute)
        self._contexts: set[Place] = {("problem-space", "name")}
        self._contexts.update(*({(name,), ("operator", name)} for name in self._attributes))
        self._add_mirrors(prints)
        self.parents, self.records = self._find_records(prints)
        self.owners: dict[Rule, list[str]] = {each.rule: self._owners(each) for each in prints}

    def is_context(self, place: Place) -> bool:
        """Whether an operator's label at `place` says that the operator is running."""
        return place in self._contexts

    def about(self, each: Footprint) -> list[str]:
        """The operators that a rule proposes, or else belongs to."""
        return list(map(term_text, self.proposed[each.rule])) if each.proposes else self.owners[each.rule]

    def variant(self, each: Footprint, name: str) -> Term | None:
        """The label by which a rule tells apart several operators of one name, if it uses one."""
        written = (label for write in each.writes for label in each.constants(write.value))
        tested = (label for read in each.reads if self.is_context(read.place) for label in read.values)
        for labels in (written, tested):
            if own := [label for label in labels if self.names.get(label) == name]:
                return next((label for label in own if term_text(label) != name), None)
        return None

    def applies_any(self, each: Footprint) -> bool:
        """Whether a rule applies an operator that it does not name."""
        return each.applies and not self.owners[each.rule]

    def _add_aliases(self, prints: Collection[Footprint], attribute: Term) -> None:
        meanings = defaultdict(set)
        for each in prints:
            for label in _proposed(each, attribute):
                meanings[label].update(self.proposed[each.rule])
        if meanings and all(len(names) == 1 for names in meanings.values()):
            self.names = {label: term_text(*names) for label, names in meanings.items()} | self.names
        else:
            self._attributes.remove(attribute)

    def _add_mirrors(self, prints: Collection[Footprint]) -> None:
        """Add the features that rules only ever set to a running operator's label."""
        sources: dict[Place, set[Place]] = defaultdict(set)
        for each in prints:
            for place, value, _ in each.writes:
                current = place[-1] in self._attributes or not each.persists  # else it is a memory
                sources[place].add(each.origin(value) if current else ())
        while mirrors := {p for p, found in sources.items() if found <= self._contexts} - self._contexts:
            self._contexts |= mirrors

    def _find_records(self, prints: Collection[Footprint]) -> tuple[set[Place], set[Place]]:
        """A record of a running operator holds its label, and that of the state where it was selected.

        Gives the places of those parents' labels, and of the records and pointers to them.
        """
        holders = {place[:-1] for place in self._contexts} - {(), ("operator",), ("problem-space",)}
        if not holders:
            return set(), set()
        copies = [(write.place, each.origin(write.value)) for each in prints for write in each.writes]
        states = {(name,) for name in self._attributes}
        parents = {place for place, source in copies if place[:-1] in holders and source in states}
        records = {place[:-1] for place in parents}
        return parents, records | {place for place, source in copies if source in records}

    def _owners(self, each: Footprint) -> list[str]:
        """The selected operator, or the one that the state is named after. For a proposal, its parent."""
        if each.proposes and each.on_top:
            return []
        named = [
            (_distance(read), self.names[label])
            for read in each.reads
            if read.negation is None and self.is_context(read.place)
            for label in read.values
            if label in self.names
        ]
        nearest = min(named, default=((), ""))[0]
        return sorted({name for distance, name in named if distance == nearest})


def _distance(read: Read) -> tuple[int, ...]:
    return read.height, read.place[0] != "operator", len(read.place)


def _proposed(each: Footprint, attribute: Term) -> list[Term]:
    """The constants that a rule's proposed operators have as `attribute`."""
    if not each.proposes:
        return []
    operators = {w.value for w in each.writes if w.place == ("operator",) and w.preference == "+"}
    given: list[Make | Element] = [*each.rule.makes, *each.rule.conditions.elements]
    values = (part.value for part in given if part.holder in operators and part.attribute == attribute)
    return sorted({label for value in values for label in each.constants(value)})


def _passed_down(each: Footprint) -> list[Term]:
    """The attributes that a general rule copies from an operator to its substate, along with its name."""
    copied = [
        w.place[0]
        for w in each.writes
        if len(w.place) == 1 and each.origin(w.value) == ("operator", *w.place)
    ]
    return copied if "name" in copied else []
