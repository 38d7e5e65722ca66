"""The pick or the tally that an action's value follows, where no command says which objects it is about."""

from collections.abc import Mapping, Sequence

import numpy as np

from knomic.learning.objects import priors
from knomic.learning.objects.filters import Filter
from knomic.learning.objects.following import follow
from knomic.learning.objects.picking import Picked
from knomic.learning.objects.regressors import Regressor, RegressorSearch
from knomic.learning.objects.residue import Residue
from knomic.learning.objects.retracing import retraced
from knomic.learning.objects.scene import Scene
from knomic.learning.objects.senses import Sense
from knomic.learning.objects.tallies import Tally, TallyKind
from knomic.learning.objects.vocabulary import Vocabulary
from knomic.learning.preparing.timeline import Indices, Timeline
from knomic.learning.terms.algebra import is_call
from knomic.program.objects import ID, Field, Key, Least, Mean, Most, Pick
from knomic.program.terms import TRUE, Starts, Term, parts_of, rewritten

_CLOSE, _ROUGH = 0.02, 0.35  # the most that may be left of the variance which the other inputs leave
_AS_GOOD = 0.95  # the share of a pick's saving that another must have, to take its place
_FINALISTS = 4


class Regression(RegressorSearch):
    """Takes from the search only what also fits episodes that it has not seen."""

    def __init__(self, timeline: Timeline, vocabulary: Vocabulary, residue: Residue, rough: bool) -> None:
        super().__init__(timeline, vocabulary, residue, rough)
        self.retraced: list[Picked] = []  # with their rivals
        self._most = _ROUGH if rough else _CLOSE

    def of_picks(self, picks: Mapping[Pick, Indices]) -> tuple[Sense, ...]:
        """A measure of an object that is picked already, if the action follows that."""
        whole, measures = Scene(self._scene.timeline, self._scene.objects), self._derived
        options = [(pick, each) for pick in picks if pick.objects == whole.objects for each in measures]
        if not options:
            return ()
        rows = self._residue.rows
        first = whole.lists.offsets[rows] - self._scene.lists.offsets[:-1]
        values = [
            np.append(self._scene.values(each.term), np.nan)[
                np.where(picks[pick][rows] < 0, -1, picks[pick][rows] - first)
            ]
            for pick, each in options
        ]
        left = self._residue.left_by(np.array(values)[:, None])
        best = int(self._total(left, np.array([each.cost for _, each in options])).argmin())
        pick, measure = options[best]
        found = (
            self._residue.left_unseen(np.array([values[best]])) < self._most
            and self._total(left[best], measure.cost) < 0
        )
        return (Sense(measure.term, measure.unit, pick),) if found else ()

    def of_centre(self) -> tuple[Sense, ...]:
        """The distance or the bearing of the objects' middle, if the action follows that."""
        senses = [
            Sense(_averaged(each.term, self._scene.objects, where), each.unit)
            for where in (TRUE, *self._familiar)
            for each in self._derived
            if any(is_call(part, "sqrt", "atan2") for part in parts_of(each.term))
        ]
        values = np.array([self._scene.tally(each.term) for each in senses]).reshape(
            -1, 1, len(self._residue.rows)
        )
        best = np.argsort(self._residue.left_by(values), kind="stable")[:1] if senses else ()
        return tuple(senses[k] for k in best if self._residue.left_unseen(values[k]) < _CLOSE)

    def best(self) -> tuple[Pick | None, tuple[Sense, ...], Filter]:
        """The pick if it is one, the senses that it takes, and its filter."""
        measures = self._search_with_measures()
        unseen = {
            e: self._residue.left_unseen(self._block(e.form, self._mask(e.where))) for e in self._finalists()
        }
        totals = {each: float(self._total(np.array(left), self._cost(each))) for each, left in unseen.items()}
        best = min(totals, key=totals.__getitem__)
        if totals[best] > -priors.CHANCE * self._rough or unseen[best] > self._most:
            return None, (), ()
        if (
            isinstance(form := best.form, TallyKind)
            and form.form in (Least, Most)
            and isinstance(form.part, Field)
        ):
            key = Key("least" if form.form is Least else "most", form.part)
            extreme = self._pick(Regressor((key, 0.0), best.where))
            if (pick := self.settled(extreme)) != extreme:
                return pick, (), ()
        if isinstance(best.form, TallyKind):
            return None, (Tally(best.form, best.where).sense(self._scene.objects),), best.where
        pick, block = self.settled(self._pick(best)), self._block(best.form, self._mask(best.where))
        without = (
            self._residue.left_by(np.array([np.delete(block, -2 - k, 0) for k in range(len(measures))]))
            if measures
            else ()
        )
        needed = (
            each
            for each, rest in zip(reversed(measures), without, strict=True)
            if rest > 2 * self._totals[best][1]
        )
        return pick, tuple(Sense(each.term, each.unit, pick) for each in needed), best.where

    def likely_picks(self) -> dict[Pick, float]:
        """The best few, each with its cost."""
        self._search_with_measures()
        picking = [each for each in self._ranked() if not isinstance(each.form, TallyKind)]
        return {self._pick(each): self._cost(each) for each in picking[: 2 * _FINALISTS]}

    def saving_by(self, pick: Pick) -> float:
        """In nats. Nothing, unless little is left."""
        left = self._residue.left_unseen(self._fields_of(self._objects_of(pick)))
        return float(self._residue.saving(np.array(left))) * (left < self._most)

    def leaning(self) -> Pick | None:
        """The best pick, if it pays for itself."""
        self._forms = [each for each in self._forms if not isinstance(each, TallyKind)]
        if not self._forms:
            return None
        best = self._search()
        return self._pick(best) if self._totals[best][0] < 0 else None

    def settled(
        self, pick: Pick, served: "Sequence[Regression]" = (), others: "Sequence[Regression]" = ()
    ) -> Pick:
        """As it must be to have the right object from the start, here or for those that it has `served`."""
        timeline, rows = self._scene.timeline, np.concatenate([each.rows for each in (self, *served)])
        leaves = {int(timeline.leaf[each.rows[0]]) for each in (self, *others)}
        if not (found := retraced(held := self._held(pick), timeline, self._vocabulary, rows, leaves)):
            return held
        old, new = (sum(each.saving_by(option) for each in others or [self]) for option in (held, found.pick))
        if new < _AS_GOOD * old or not new or not found.pick.keys:
            return held
        self.retraced.append(found)
        return found.pick

    def _held(self, pick: Pick) -> Pick:
        """The same, chosen as one of the operators starts or kept while it passes, if that fits better."""
        timeline, rows = self._scene.timeline, self._residue.rows
        whole, leaf = Scene(timeline, pick.objects), timeline.leaves[timeline.leaf[rows[0]]]
        pick = self._vocabulary.completed(pick, whole, np.isin(whole.shown, rows))
        if ID not in self._scene.lists.fields:
            return pick
        nodes = [
            node for node in timeline.runs if node and (node == leaf[: len(node)] or node[:-1] == leaf[:-1])
        ]
        options = [pick, *(Pick(pick.objects, pick.keys, pick.where, Starts(node)) for node in nodes)]
        options.append(Pick(pick.objects, pick.keys, pick.where, keep=pick.where))
        left = self._residue.left_by(np.array([self._fields_of(self._objects_of(each)) for each in options]))
        return options[int(self._total(left, np.where(np.arange(len(options)), priors.KEPT, 0)).argmin())]

    def _finalists(self) -> list[Regressor]:
        """The best few with each number of tests."""
        ranked = self._ranked()
        sizes = sorted({len(each.where) for each in ranked})
        return [each for size in sizes for each in [e for e in ranked if len(e.where) == size][:_FINALISTS]]

    def _objects_of(self, pick: Pick) -> Indices:
        """On the rows in question."""
        if not pick.held:
            return self._scene.best(pick)
        whole = Scene(self._scene.timeline, self.objects)
        objects = follow(whole, pick).after[self.rows]
        return np.where(
            objects < 0, -1, objects - whole.lists.offsets[self.rows] + self._scene.lists.offsets[:-1]
        )


def _averaged(term: Term, objects: str, where: Term) -> Term:
    return rewritten(term, lambda part: Mean(objects, part, where) if isinstance(part, Field) else None)
