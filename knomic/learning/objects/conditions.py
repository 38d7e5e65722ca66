"""The search for a condition on one list of objects that parts the rows of a contrast."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from knomic.learning.objects import priors
from knomic.learning.objects.contrasts import Contrast
from knomic.learning.objects.filters import (
    BEAM,
    EXACT,
    PLAIN_TESTS,
    SEEDS,
    SUMMED,
    Filter,
    FilterSearch,
    Finding,
    condition_of,
    is_symbolic,
)
from knomic.learning.objects.measures import Measure
from knomic.learning.objects.scene import fields_of
from knomic.learning.objects.senses import Sense
from knomic.learning.objects.tallies import Tally, tally_kinds
from knomic.learning.objects.vocabulary import Vocabulary
from knomic.learning.preparing.timeline import Floats, Indices, Timeline
from knomic.learning.terms.algebra import difference
from knomic.learning.terms.catalogue import Catalogue
from knomic.program.objects import Count, Field, Pick
from knomic.program.terms import Compare, Term

_PLAIN_MEASURES, _PLAIN_KEYS = 36, 14


class ConditionSearch(FilterSearch):
    """Also tries tallies and picked objects. `picks` has the object of each on every row."""

    def __init__(
        self,
        timeline: Timeline,
        catalogue: Catalogue,
        vocabulary: Vocabulary,
        contrast: Contrast,
        picks: Mapping[Pick, Indices],
        bar: float,
    ) -> None:
        super().__init__(timeline, vocabulary, contrast, bar)
        self._catalogue, self._picks = catalogue, picks

    def best(self) -> Finding | None:
        best = None
        for search in (self._of_picks, self._some, self._tallies, self._new_picks):
            for finding in search():
                if finding.total < self._bar:
                    self._bar, best = finding.total, finding
        return self._pruned(best) if best else None

    def _tallies(self) -> Iterator[Finding]:
        """Counts, sums and the like, against a constant or an input."""
        if self._bar < priors.COUNT + priors.THRESHOLD:
            return
        kinds, plain = tally_kinds(self._vocabulary), self._tests[:PLAIN_TESTS]
        filters = [*self._seeds, *((each,) for each in plain[: PLAIN_TESTS // 2]), *self._promising]
        options = [(kind, where) for where in filters for kind in kinds[:2]]
        options += [(kind, where) for where in filters[:SUMMED] for kind in kinds[2:]]
        options += [(kinds[0], (each,)) for each in self._tests[PLAIN_TESTS // 2 : 3 * PLAIN_TESTS]]
        options += [(kinds[0], where) for each in self._seeds for where in self._counted(each)]
        for _ in range(3):
            found = self._compared([Tally(kind, where) for kind, where in options])
            yield from (finding for finding, _ in found)
            options = [
                (each.kind, where)
                for finding, each in found[:2]
                if finding.loss > EXACT and finding.total < self._bar + priors.WEIGHT
                for where in (*((*each.where, e) for e in plain), *self._counted(each.where))
            ]
            if not options:
                return

    def _counted(self, where: Filter) -> Iterator[Filter]:
        """Filters with one more threshold, which so many objects reach: two, three, or as an input says."""
        known, size = self._catalogue, 2 * _PLAIN_MEASURES
        highest = -np.sort(np.where(self._mask(where), -self._values[:size], np.inf), axis=1)
        small = known.is_whole & (known.low > 0) & (known.low < highest.shape[1]) & known.is_param
        quotas = [2, 3, *self._inputs[small][:2]]
        for quota in quotas if len(highest) else ():
            places = np.broadcast_to(np.nan_to_num(quota, nan=1) - 1, highest.shape[2]).astype(np.intp)
            reached = highest[:, places.clip(max=highest.shape[1] - 1), np.arange(len(places))]
            reached[:, places >= highest.shape[1]] = -np.inf
            for cut in self._contrast.cuts(reached, self._value_costs, self._spans, 1):
                yield (
                    *where,
                    self._test_at(cut),
                )

    @cached_property
    def _inputs(self) -> Floats:
        known, scene = self._catalogue, self._scene
        return np.array([scene.timeline.trace.inputs[e].data[scene.shown] for e in known.numbers]).reshape(
            -1, len(scene.shown)
        )

    def _compared(self, tallies: Sequence[Tally]) -> list[tuple[Finding, Tally]]:
        """The best few. Each is tried alone, and less each input of its unit whose range it meets."""
        known, contrast = self._catalogue, self._contrast
        values = np.array([each.values(self._scene) for each in tallies])
        costs = np.array([each.kind.cost + self._cost(each.where) for each in tallies])
        low, high = np.fmin.reduce(values, axis=1)[:, None], np.fmax.reduce(values, axis=1)[:, None]
        units = np.array([each.kind.unit for each in tallies])[:, None]
        counts = np.array([each.kind.form is Count for each in tallies])[:, None]
        alike = (
            ((units == known.units) | (counts & known.is_whole)) & (low <= known.high) & (high >= known.low)
        )
        own, other = np.nonzero(alike & (high > low))
        gaps = (values[own] - self._inputs[other]).round(9)
        related = costs[own] + priors.RELATED + known.doubt[other] + np.log(np.bincount(own)[own])
        related += priors.MARGIN * (~counts[own, 0] & (known.units[other] == "") & ~known.is_param[other])
        found = []
        for truth in (gaps > 0, gaps >= 0) if len(own) else ():
            losses = contrast.losses(truth)
            for k in np.argsort(losses + related, kind="stable")[:2]:
                found.append((related[k], losses[k], truth[k], tallies[own[k]]))
        own, values = np.r_[np.arange(len(tallies)), own], np.concatenate([values, gaps])
        spans = np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1)
        for cut in contrast.cuts(values, np.r_[costs, related + priors.ZERO], spans, BEAM):
            found.append(
                (cut.total - cut.loss, cut.loss, values[cut.number] >= cut.high, tallies[own[cut.number]])
            )
        found.sort(key=lambda each: each[0] + each[1])
        return [
            (Finding(cost, loss, truth, (each.sense(self._scene.objects),), each.where), each)
            for cost, loss, truth, each in found
        ]

    def _of_picks(self) -> Iterator[Finding]:
        scene = self._scene
        first = scene.timeline.trace.objects[scene.objects].offsets[scene.shown]
        for pick, objects in self._picks.items():
            if pick.objects == scene.objects:
                places = np.where(objects[scene.shown] < 0, -1, objects[scene.shown] - first)
                yield from self._of_pick(pick, places, priors.MEMBER, len(self._tests), len(self._signed))

    def _new_picks(self) -> Iterator[Finding]:
        """Such as the nearest, where what matters is something else about it."""
        scene = self._scene
        simplest = sorted(self._seeds, key=lambda each: (self._cost(each), len(each)))[:SEEDS]
        for where in {self._key(each): each for each in (*simplest, *self._promising)}.values():
            for key, cost in self._vocabulary.settling_keys[:_PLAIN_KEYS]:
                cost += priors.PICK + self._cost(where)
                settled = any(is_symbolic(e) and fields_of(e.condition) == fields_of(key) for e in where)
                if cost + priors.THRESHOLD + priors.WEIGHT < self._bar and not settled:
                    pick = Pick(scene.objects, (key,), condition_of(where))
                    places = np.append(scene.place, -1)[scene.best(pick)]
                    yield from self._of_pick(pick, places, cost, 3 * PLAIN_TESTS, 2 * _PLAIN_MEASURES)

    def _of_pick(
        self, pick: Pick, places: Indices, cost: float, tests: int, measures: int
    ) -> Iterator[Finding]:
        """Tests of its object, which stands at one of `places` on each row."""
        rows, contrast = np.arange(len(places)), self._contrast
        truth = self._truth[:tests, places, rows] & (places >= 0)
        losses = np.where(
            (truth == (places >= 0)).all(axis=1), np.inf, contrast.losses(truth)
        )  # no test at all
        for k in np.argsort(losses + self._test_costs[:tests], kind="stable")[:1]:
            test = self._tests[k]
            yield Finding(cost + test.cost, losses[k], truth[k], self._senses(pick, test.condition))
        values = np.where(places >= 0, self._values[:measures, places, rows], -np.inf)
        for cut in contrast.cuts(values, self._value_costs, self._spans, 1):
            senses = self._senses(pick, self._signed[cut.number][0])
            yield Finding(cost + cut.total - cut.loss, cut.loss, values[cut.number] >= cut.high, senses)

    def _senses(self, pick: Pick, about: Term | Measure) -> tuple[Sense, ...]:
        """Fields are enough where the rest of the learner would try the same of them."""
        if isinstance(about, Measure) and not about.plain:
            return (Sense(about.term, about.unit, pick),)
        term = about.term if isinstance(about, Measure) else about
        senses = [Sense(Field(name), pick=pick) for name in sorted(fields_of(term))]
        if isinstance(term, Compare) and term.relation not in ("=", "!=") and not self._is_plain(term):
            senses.append(Sense(difference(term.left, term.right), pick=pick))
        return tuple(senses)

    def _is_plain(self, test: Compare) -> bool:
        return any(
            (e.gauge.left, e.gauge.right) == (test.left, test.right)
            for e in self._vocabulary.measures
            if e.plain
        )
