"""The search for a filter that some object passes on just the rows of one side of a contrast."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

import numpy as np

from knomic.learning.objects import priors
from knomic.learning.objects.contrasts import Contrast, Cut
from knomic.learning.objects.scene import Scene, fields_of
from knomic.learning.objects.senses import Sense
from knomic.learning.objects.vocabulary import Vocabulary, limit_between
from knomic.learning.preparing.timeline import Mask, Timeline
from knomic.learning.terms.gauges import Test
from knomic.program.logic import all_of, conjuncts
from knomic.program.objects import Some
from knomic.program.terms import Compare, Term

BEAM, SEEDS, PLAIN_TESTS = 4, 4, 40
SUMMED = 12  # filters under which every kind of tally is tried at first
EXACT = 1.0  # a loss that leaves nothing to explain
_MOST_TESTS, _WIDE_BEAM = 5, 40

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


class FilterSearch:
    """Only what costs less than `bar` in all is of use."""

    def __init__(self, timeline: Timeline, vocabulary: Vocabulary, contrast: Contrast, bar: float) -> None:
        self._vocabulary, self._contrast, self._bar = vocabulary, contrast, bar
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
            for where, cost in sorted(self._vocabulary.filters().items(), key=lambda e: e[1])[:SUMMED]
        ]
        return [(), *familiar]

    def _some(self) -> Iterator[Finding]:
        """A beam search for the filter that some object passes. Each step adds a test, or sets one anew."""
        self._filters: dict[frozenset[int], Finding] = {}
        self._expanded: set[frozenset[int]] = set()
        yield from map(self._any, self._seeds)
        yield from self._beam([*self._seeds, *[(each,) for each in self._tests if is_symbolic(each)][:SEEDS]])
        if self._bar > priors.SOME + 2 * priors.WEIGHT and self._ranked()[0].loss > EXACT:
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
            fresh = (e.where for e in ranked if self._key(e.where) not in self._expanded and e.loss > EXACT)
            waiting = list(islice(fresh, BEAM - 1))

    def _polished(self, finding: Finding) -> Iterator[Finding]:
        """Drops, replaces or adds one test at a time, for as long as that helps."""
        while finding.total < self._bar + 2 * priors.WEIGHT:
            where = finding.where
            looser = [where[:k] + where[k + 1 :] for k in range(len(where))]
            for field in sorted(fields_of(condition_of(where))):
                looser.append(tuple(each for each in where if field not in fields_of(each.condition)))
            starts = [*looser, where] if len(where) < _MOST_TESTS else looser
            found = [*map(self._any, looser), *(e for each in starts for e in self._narrowed(each))]
            yield from found
            if (better := min(found, key=lambda each: each.total, default=finding)).total >= finding.total:
                return
            finding = better

    def _boxes(self) -> Iterator[Filter]:
        """A wide beam over coarse tests, from every pair on, since no one side of a box may help alone."""
        tests = [*self._tests[:PLAIN_TESTS], *self._vocabulary.coarse_tests]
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
            yield from (tuple(tests[k] for k in sorted(each)) for each in boxes[:BEAM])

    def _any(self, where: Filter) -> Finding:
        if known := self._filters.get(key := self._key(where)):
            return known
        truth = self._scene.count_of(self._scene.truth(each.condition for each in where)) > 0
        senses = (Sense(Some(self._scene.objects, condition_of(where))),)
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
        tests = [self._tests[k] for k in np.argsort(totals, kind="stable")[:BEAM] if totals[k] < np.inf]
        highest = np.where(mask, self._values, -np.inf).max(axis=1)
        for cut in contrast.cuts(highest, self._value_costs, self._spans, BEAM):
            tests.append(self._test_at(cut))
        return (self._any((*where, each)) for each in tests)

    def _test_at(self, cut: Cut) -> Test:
        return limit_between(self._vocabulary.threshold(*self._signed[cut.number]), cut.low, cut.high)

    @property
    def _promising(self) -> list[Filter]:
        """The best filters so far, and those less their last test."""
        best = [each.where for each in self._ranked()[:2]]
        return [where for each in best for where in (each, each[:-1]) if where]


def is_symbolic(test: Test) -> bool:
    return isinstance(test.condition, Compare) and test.condition.relation == "="


def condition_of(where: Filter) -> Term:
    return all_of(*(each.condition for each in where))
