"""Goal features: what an agent puts on a state to say that an operator has achieved its goal."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from knomic.rules.flow import Flow
from knomic.rules.labels import Labels
from knomic.rules.places import Footprint, Place, Write
from knomic.soar.parsing.model import Term


class Goals:
    def __init__(self, prints: Collection[Footprint], labels: Labels, flow: Flow) -> None:
        self._labels, self._flow = labels, flow
        self._tests = {  # what each operator's proposals need, and need not to be
            (name, read.place, value, read.negation is None)
            for name, proposals in labels.proposals.items()
            for each in proposals
            for read in each.reads
            for value in read.values or (None,)
        }
        self._tested = {place for _, place, value, _ in self._tests if value in labels.names}
        self._operators: dict[tuple[Place, Term], set[str]] = defaultdict(set)
        self.features: dict[str, set[tuple[Place, Term]]] = defaultdict(set)
        for each in prints:
            for write in each.writes if not labels.applies_any(each) else ():
                if write.preference == "+" and write.place[0] not in ("io", "operator"):
                    for value in each.constants(write.value):
                        for name in self._marked(each, write.place, value):
                            self._operators[write.place, value].add(name)
                            self.features[name].add((write.place, value))
        self.places = {place for place, _ in self._operators}

    def operators(self, place: Place, value: Term) -> list[str]:
        """The operators whose goal feature this is."""
        return sorted(self._operators.get((place, value), ()))

    def ended_by_removal(self, each: Footprint, write: Write) -> Iterator[str]:
        """The rule's own operator, if on some input the write takes away what its proposal needs."""
        for owner in self._labels.owners[each.rule] if write.preference == "-" else ():
            needed = any(
                (owner, write.place, value, True) in self._tests for value in each.constants(write.value)
            )
            if needed and self._flow.inputs(each):
                yield owner

    def _marked(self, each: Footprint, place: Place, value: Term) -> Iterator[str]:
        """An operator's name marks its goal, as does what its rule sets on some input to stop it."""
        labels = self._labels
        name, owners = labels.names.get(value), labels.owners[each.rule]
        if labels.is_context(place):
            return
        if name is not None and (name, place, value, True) not in self._tests:  # else it is a cue to start
            if place in self._tested or (len(each.writes) == 1 and (not owners or name in owners)):
                yield name
            return
        for owner in owners:
            stops = {(owner, place, value, False), (owner, place, None, False)} & self._tests
            if stops and self._flow.inputs(each):
                yield owner
