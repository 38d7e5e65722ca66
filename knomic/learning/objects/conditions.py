"""The search for a condition on one list of objects that parts the rows of a contrast."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from knomic.learning.objects import priors
from knomic.learning.objects.contrasts import Contrast, Cut
from knomic.learning.objects.measures import Measure
from knomic.learning.objects.scene import Scene, fields_of
from knomic.learning.objects.senses import Sense
from knomic.learning.objects.tallies import Tally, tally_kinds
from knomic.learning.objects.vocabulary import Vocabulary, limit_between
from knomic.learning.preparing.timeline import Floats, Indices, Mask, Timeline
from knomic.learning.terms.algebra import difference
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.gauges import Test
from knomic.program.logic import all_of, conjuncts
from knomic.program.objects import Count, Field, Pick, Some
from knomic.program.terms import Compare, Term

_BEAM, _MOST_TESTS, _SEEDS = 4, 5, 4
_PLAIN_TESTS, _PLAIN_MEASURES, _PLAIN_KEYS = 40, 36, 14
_SUMMED = 12  # filters under which every kind of tally is tried at first
_WIDE_BEAM = 40
_EXACT = 1.0  # a loss that leaves nothing to explain

Filter = tuple[Test, ...]


@dataclass(frozen=True, eq=False)
class Finding:
    """`truth` is that of the condition on the contrast's rows, and `senses` are what it takes to state it."""

    cost: float
    loss: float
    truth: Mask
    senses: tuple[Sense, ...] = ()
    where: Filter = ()
    test: Term | None = None  # if it is one of the other inputs

    @property
    def total(self) -> float:
        return self.cost + self.loss


class ConditionSearch:
    """Only what costs less than `bar` in all is of use. `picks` has the object of each on every row."""

    def __init__(
        self,
        timeline: Timeline,
        catalogue: Catalogue,
        vocabulary: Vocabulary,
        contrast: Contrast,
        picks: Mapping[Pick, Indices],
        bar: float,
    ) -> None:
        self._vocabulary, self._catalogue, self._contrast, self._picks = (
            vocabulary,
            catalogue,
            contrast,
            picks,
        )
        self._scene = scene = Scene(timeline, vocabulary.objects, contrast.rows)
        self._tests = [each for each in vocabulary.priced_tests() if each.cost < bar]
        self._test_costs = np.array([each.cost for each in self._tests])
        self._truth = scene.truth_grids(each.condition for each in self._tests)
        measures = [each for each in vocabulary.measures if each.cost + priors.TEST < bar]
        self._signed = [(each, sign) for each in measures for sign in (1, -1)]
        values = scene.value_grids(each.term for each in measures)
        self._values = np.nan_to_num(
            np.stack([values, -values], 1).reshape(-1, *scene.present.shape), nan=-np.inf
        )
        self._value_costs = np.repeat([each.cost + priors.TEST for each in measures], 2)
        self._spans = np.repeat([vocabulary.span(each) for each in measures], 2)
        self._bar, self._best = bar, list[Finding]()

    def best(self) -> Finding | None:
        for search in (self._of_picks, self._some, self._tallies, self._new_picks):
            for finding in search():
                if finding.total < self._bar:
                    self._bar, self._best = finding.total, [finding]
        return self._pruned(self._best[0]) if self._best else None

    def _pruned(self, finding: Finding) -> Finding:
        """A filter that has grown from a familiar one may have made some of its tests idle."""
        if (
            finding.where
            and isinstance(finding.senses[0].term, Some)
            and self._key(finding.where) not in map(self._key, self._seeds)
        ):
            for place in range(len(where := finding.where)):
                if (looser := self._any(where[:place] + where[place + 1 :])).loss <= finding.loss + 1e-3:
                    return self._pruned(replace(looser, cost=min(looser.cost, finding.cost)))
        return finding

    def _mask(self, where: Filter) -> Mask:
        return self._scene.grid(self._scene.truth(each.condition for each in where))

    def _cost(self, where: Filter) -> float:
        """A whole filter that is in use costs no more than one of its tests."""
        costs = {self._scene.code(each.condition): each.cost for each in where}
        within = (
            cost + sum(costs[each] for each in costs.keys() - known)
            for known, cost in self._familiar
            if known <= costs.keys()
        )
        return min([sum(costs.values()), *within])

    def _key(self, where: Filter) -> frozenset[int]:
        return frozenset(self._scene.code(each.condition) for each in where)

    @cached_property
    def _familiar(self) -> list[tuple[frozenset[int], float]]:
        return [(self._key(each), each[0].cost) for each in self._seeds if each]

    @cached_property
    def _seeds(self) -> list[Filter]:
        familiar = [
            tuple(Test(each, cost) for each in conjuncts(where))
            for where, cost in sorted(self._vocabulary.filters().items(), key=lambda e: e[1])[:_SUMMED]
        ]
        return [(), *familiar]

    def _some(self) -> Iterator[Finding]:
        """A beam search for the filter that some object passes. Each step adds a test, or sets one anew."""
        self._filters: dict[frozenset[int], Finding] = {}
        self._expanded: set[frozenset[int]] = set()
        yield from map(self._any, self._seeds)
        yield from self._beam(
            [*self._seeds, *[(each,) for each in self._tests if _is_symbolic(each)][:_SEEDS]]
        )
        if self._bar > priors.SOME + 2 * priors.WEIGHT and self._ranked()[0].loss > _EXACT:
            found = sorted(map(self._any, self._boxes()), key=lambda each: each.total)
            yield from found
            for each in found[:2]:
                yield from self._polished(each)
        yield from self._polished(self._ranked()[0])

    def _ranked(self) -> list[Finding]:
        return sorted(self._filters.values(), key=lambda each: each.total)

    def _beam(self, waiting: Sequence[Filter]) -> Iterator[Finding]:
        for _ in range(_MOST_TESTS - 1):
            for where in waiting:
                yield from self._narrowed(where)
            ranked = self._ranked()
            if ranked[0].total > self._contrast.loss + priors.WEIGHT:
                return
            fresh = (e.where for e in ranked if self._key(e.where) not in self._expanded and e.loss > _EXACT)
            waiting = list(islice(fresh, _BEAM - 1))

    def _polished(self, finding: Finding) -> Iterator[Finding]:
        """Drops, replaces or adds one test at a time, for as long as that helps."""
        while finding.total < self._bar + 2 * priors.WEIGHT:
            where = finding.where
            looser = [where[:k] + where[k + 1 :] for k in range(len(where))]
            for field in sorted(fields_of(_condition(where))):
                looser.append(tuple(each for each in where if field not in fields_of(each.condition)))
            starts = [*looser, where] if len(where) < _MOST_TESTS else looser
            found = [*map(self._any, looser), *(e for each in starts for e in self._narrowed(each))]
            yield from found
            if (better := min(found, key=lambda each: each.total, default=finding)).total >= finding.total:
                return
            finding = better

    def _boxes(self) -> Iterator[Filter]:
        """A wide beam over coarse tests, from every pair on, since no one side of a box may help alone."""
        tests = [*self._tests[:_PLAIN_TESTS], *self._vocabulary.coarse_tests]
        costs = np.array([each.cost for each in tests])
        truth = np.packbits(self._scene.truth_grids(each.condition for each in tests), axis=-1)
        boxes = [frozenset([k]) for k in range(len(tests))]
        for _ in range(_MOST_TESTS - 2):
            masks = np.array([np.bitwise_and.reduce(truth[list(each)]) for each in boxes])
            some = np.array([np.bitwise_or.reduce(truth & mask, axis=1) for mask in masks])
            losses = self._contrast.losses(
                np.unpackbits(some, axis=-1, count=len(self._contrast.rows)).view(bool)
            )
            totals = losses + costs + np.array([costs[list(each)].sum() for each in boxes])[:, None]
            grown: dict[bytes, frozenset[int]] = {}
            for best in np.argsort(totals, axis=None, kind="stable")[: 20 * _WIDE_BEAM].tolist():
                box, test = divmod(best, len(tests))
                grown.setdefault(some[box, test].tobytes(), boxes[box] | {test})
            boxes = list(grown.values())[:_WIDE_BEAM]
            yield from (tuple(tests[k] for k in sorted(each)) for each in boxes[:_BEAM])

    def _any(self, where: Filter) -> Finding:
        if known := self._filters.get(key := self._key(where)):
            return known
        truth = self._scene.count_of(self._scene.truth(each.condition for each in where)) > 0
        senses = (Sense(Some(self._scene.objects, _condition(where))),)
        found = Finding(
            priors.SOME + self._cost(where), float(self._contrast.losses(truth)), truth, senses, where
        )
        return self._filters.setdefault(key, found)

    def _narrowed(self, where: Filter) -> Iterator[Finding]:
        if (
            self._key(where) in self._expanded
            or priors.SOME + self._cost(where) + priors.FAMILIAR >= self._bar
        ):
            return iter(())
        self._expanded.add(self._key(where))
        mask, contrast = self._mask(where), self._contrast
        totals = contrast.losses((self._truth & mask).max(axis=1)) + self._test_costs
        totals[~(mask & ~self._truth).any(axis=(1, 2))] = np.inf
        tests = [self._tests[k] for k in np.argsort(totals, kind="stable")[:_BEAM] if totals[k] < np.inf]
        highest = np.where(mask, self._values, -np.inf).max(axis=1)
        for cut in contrast.cuts(highest, self._value_costs, self._spans, _BEAM):
            tests.append(self._test_at(cut))
        return (self._any((*where, each)) for each in tests)

    def _test_at(self, cut: Cut) -> Test:
        return limit_between(self._vocabulary.threshold(*self._signed[cut.number]), cut.low, cut.high)

    def _tallies(self) -> Iterator[Finding]:
        """Counts, sums and the like, against a constant or an input."""
        if self._bar < priors.COUNT + priors.THRESHOLD:
            return
        kinds, plain = tally_kinds(self._vocabulary), self._tests[:_PLAIN_TESTS]
        filters = [*self._seeds, *((each,) for each in plain[: _PLAIN_TESTS // 2]), *self._promising]
        options = [(kind, where) for where in filters for kind in kinds[:2]]
        options += [(kind, where) for where in filters[:_SUMMED] for kind in kinds[2:]]
        options += [(kinds[0], (each,)) for each in self._tests[_PLAIN_TESTS // 2 : 3 * _PLAIN_TESTS]]
        options += [(kinds[0], where) for each in self._seeds for where in self._counted(each)]
        for _ in range(3):
            found = self._compared([Tally(kind, where) for kind, where in options])
            yield from (finding for finding, _ in found)
            options = [
                (each.kind, where)
                for finding, each in found[:2]
                if finding.loss > _EXACT and finding.total < self._bar + priors.WEIGHT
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
        for cut in contrast.cuts(values, np.r_[costs, related + priors.ZERO], spans, _BEAM):
            found.append(
                (cut.total - cut.loss, cut.loss, values[cut.number] >= cut.high, tallies[own[cut.number]])
            )
        found.sort(key=lambda each: each[0] + each[1])
        return [
            (Finding(cost, loss, truth, (each.sense(self._scene.objects),), each.where), each)
            for cost, loss, truth, each in found
        ]

    @property
    def _promising(self) -> list[Filter]:
        """The best filters so far, and those less their last test."""
        best = [each.where for each in sorted(self._filters.values(), key=lambda each: each.total)[:2]]
        return [where for each in best for where in (each, each[:-1]) if where]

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
        simplest = sorted(self._seeds, key=lambda each: (self._cost(each), len(each)))[:_SEEDS]
        for where in {self._key(each): each for each in (*simplest, *self._promising)}.values():
            for key, cost in self._vocabulary.keys[:_PLAIN_KEYS]:
                cost += priors.PICK + self._cost(where)
                settled = any(_is_symbolic(e) and fields_of(e.condition) == fields_of(key) for e in where)
                if cost + priors.THRESHOLD + priors.WEIGHT < self._bar and not settled:
                    pick = Pick(scene.objects, (key,), _condition(where))
                    places = np.append(scene.place, -1)[scene.best(pick)]
                    yield from self._of_pick(pick, places, cost, 3 * _PLAIN_TESTS, 2 * _PLAIN_MEASURES)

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


def _is_symbolic(test: Test) -> bool:
    return isinstance(test.condition, Compare) and test.condition.relation == "="


def _condition(where: Filter) -> Term:
    return all_of(*(each.condition for each in where))
