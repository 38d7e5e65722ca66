"""The counts, sums, means and extremes that may be taken over the objects that pass a filter."""

from itertools import permutations
from typing import Any, NamedTuple

from knomic.learning.objects import priors
from knomic.learning.objects.scene import RANGE, SHARE, WEIGHED, Scene
from knomic.learning.objects.senses import Sense
from knomic.learning.objects.vocabulary import Vocabulary
from knomic.learning.preparing.timeline import Floats
from knomic.learning.terms.gauges import Test
from knomic.program.logic import all_of
from knomic.program.objects import ID, Count, Field, Least, Mean, Most, Total
from knomic.program.terms import Call, Term, call

_MOST_PARTS = 8


class TallyKind(NamedTuple):
    """`form` is as in `Scene.folded`."""

    form: Any
    cost: float
    part: Term | None = None
    unit: str = ""


class Tally(NamedTuple):
    kind: TallyKind
    where: tuple[Test, ...]

    def values(self, scene: Scene) -> Floats:
        return scene.folded(
            self.kind.form, self.kind.part, scene.truth(each.condition for each in self.where)
        )

    def sense(self, objects: str) -> Sense:
        (form, _, part, unit), passing = self.kind, all_of(*(each.condition for each in self.where))
        if part is None:
            count = Count(objects, passing)
            return Sense(call("/", count, Count(objects)) if form == SHARE else count)
        if form == WEIGHED and isinstance(part, Call):
            return Sense(
                call("/", Total(objects, part, passing), Total(objects, part.arguments[0], passing)), unit
            )
        if form == RANGE:
            return Sense(call("-", Most(objects, part, passing), Least(objects, part, passing)), unit)
        return Sense(form(objects, part, passing), unit)


def weighed_means(vocabulary: Vocabulary) -> list[TallyKind]:
    fields = [e for e in vocabulary.measures if isinstance(e.term, Field) and e.term != Field(ID)][
        :_MOST_PARTS
    ]
    return [
        TallyKind(
            WEIGHED,
            priors.TOTAL + priors.WEIGHED + weight.cost + value.cost,
            call("*", weight.term, value.term),
            value.unit,
        )
        for weight, value in permutations(fields, 2)
        if not weight.centred
    ]


def tally_kinds(vocabulary: Vocabulary, parts: int = _MOST_PARTS) -> list[TallyKind]:
    """The count comes first, and the share second."""
    kinds = [TallyKind(Count, priors.COUNT), TallyKind(SHARE, priors.COUNT + priors.COMBINED)]
    for each in [e for e in vocabulary.measures if e.ranks and e.term != Field(ID)][:parts]:
        kinds += [TallyKind(form, priors.TOTAL + each.cost, each.term, each.unit) for form in (Total, Mean)]
        kinds.append(TallyKind(RANGE, priors.TOTAL + priors.COMBINED + each.cost, each.term, each.unit))
    return kinds
