"""Which actions of a rule are commands: made on the output link, or left for a general rule to copy."""

from collections.abc import Collection

from knomic.rules.labels import Labels
from knomic.rules.places import ANY, OUTPUT, Footprint, Place, Write, dotted


class Outputs:
    def __init__(self, prints: Collection[Footprint], labels: Labels) -> None:
        self._labels = labels
        self._carriers = {OUTPUT}  # with the likes of `^operator.actions`, whose every attribute is copied
        self._drafts: dict[Place, Place] = {}  # single attributes that are copied, and where to
        for each in prints:
            for write in each.writes if not labels.owners[each.rule] else ():
                source = each.origin(write.value)
                if write.place[:2] != OUTPUT or write.preference != "+" or source[:1] in ((), ("io",)):
                    continue
                if write.place == (*OUTPUT, ANY) and source[-1] == ANY and len(source) > 1:
                    self._carriers.add(source[:-1])
                elif ANY not in write.place:
                    self._drafts[source] = write.place

    def column(self, each: Footprint, write: Write) -> str | None:
        """The action column that a write sets, if it is a command."""
        if write.preference != "+":
            return None
        place = write.place
        if place in self._drafts and self._labels.about(each):
            place = self._drafts[place]
        for root in self._carriers:
            if place[: len(root)] == root and (column := place[len(root) :]):
                return dotted(column[:-1] if column[1:] == ("value",) else column)
        return None
