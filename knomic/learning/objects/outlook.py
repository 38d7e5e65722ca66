"""All that has been found so far, as each stage of the search sees it and adds to it."""

from collections.abc import Collection, Sequence

from knomic.learning.objects import priors
from knomic.learning.objects.following import follow
from knomic.learning.objects.lawful import Lawful
from knomic.learning.objects.picking import Picked
from knomic.learning.objects.scene import Scene
from knomic.learning.objects.senses import Sense, Senses
from knomic.learning.objects.vocabulary import Vocabulary
from knomic.learning.preparing.perceptions import before_switches
from knomic.learning.preparing.timeline import Indices, Timeline
from knomic.learning.terms.catalogue import Catalogue
from knomic.program.logic import conjuncts
from knomic.program.objects import Pick, Some
from knomic.program.terms import TRUE, Term, parts_of


class Outlook:
    """It starts from the picks that commands name. `vocabularies` are by list."""

    def __init__(
        self, timeline: Timeline, vocabularies: dict[str, Vocabulary], picked: Sequence[Picked], named: int
    ) -> None:
        """`named` is the number of such picks that there will be in all."""
        self.timeline, self.vocabularies, self.picked = timeline, vocabularies, picked
        self.senses = Senses(timeline)
        self.unnamed: list[Picked] = []  # that only the values of actions show
        self.lawful = Lawful(timeline)
        self._views: dict[bool, tuple[Timeline, Timeline, Catalogue]] = {}
        for vocabulary in vocabularies.values():
            vocabulary.familiar = {}
        for each in picked:
            pick, attention = each.pick, each.attention
            place = timeline.leaves[timeline.leaf[attention.onsets[0]]][-1]
            apart = len({timeline.leaf[other.attention.onsets[0]] for other in picked}) == named
            name = "target" if named == 1 else f"{place if apart else min(attention.actions)} target"
            name = f"chosen {pick.objects}" if name in timeline.commands else name
            self.senses.add_pick(pick, name, each.shown if pick.held else None)
            self.add_measures(pick, {term for *_, term in attention.copies})
            for rival in reversed(each.rivals):
                self.make_familiar(pick.objects, rival.pick.where, 0.1 + rival.cost)
            self.make_familiar(pick.objects, pick.where)

    def make_familiar(self, objects: str, where: Term, dearer: float = 0.0) -> None:
        if where != TRUE:
            self.vocabularies[objects].familiar[where] = priors.FAMILIAR + dearer

    def add_measures(self, pick: Pick, copied: Collection[Term] = (), cost: float = 0.0) -> None:
        """Its object's fields, what is copied of it, and what it is picked by."""
        vocabulary, used = self.vocabularies[pick.objects], set(parts_of((pick.keys, pick.where)))
        self.senses.add_fields(pick, cost)
        for each in (*vocabulary.measures, *vocabulary.bearings):
            if each.term in copied or (each.term in used and not each.plain and each.ranks):
                self.senses.add(Sense(each.term, each.unit, pick), cost)

    def add_waiting(self) -> None:
        """A pick that stays with its object cannot itself say whether there is another to choose."""
        asked = [{e.objects, *conjuncts(e.where)} for e in self.senses.terms.values() if isinstance(e, Some)]
        for pick in list(self.senses.picks):
            filtered, counts = pick.where != TRUE, self.timeline.trace.objects[pick.objects].counts
            if (
                pick.held
                and (filtered or not counts.all())
                and {pick.objects, *conjuncts(pick.where)} not in asked
            ):
                self.senses.add(
                    Sense(Some(pick.objects, pick.where)), priors.MEMBER if filtered else -priors.ANY_AT_ALL
                )

    def view(self, switching: bool) -> tuple[Timeline, Catalogue]:
        """With all the sensors that have been added. With `switching`, as the causes of switches see them."""
        now = self.senses.timeline
        if switching not in self._views or self._views[switching][0] is not now:
            timeline = before_switches(now) if switching else now
            self._views[switching] = now, timeline, Catalogue(timeline.trace)
        return self._views[switching][1:]

    def objects(self, switching: bool) -> dict[Pick, Indices]:
        """Of each pick. Before a held one is chosen, the object that it would choose matters too."""
        senses = self.senses
        objects = {pick: each.before if switching else each.after for pick, each in senses.followed.items()}
        for pick in [each.afresh for each in objects if each.held and switching]:
            objects[pick] = follow(Scene(senses.timeline, pick.objects), pick).after
        return objects
