"""The search for the picks and tallies that best fit an action's values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from knomic.learning.objects import priors
from knomic.learning.objects.filters import Filter, condition_of
from knomic.learning.objects.measures import Measure
from knomic.learning.objects.residue import EXACT, Residue
from knomic.learning.objects.scene import Scene, of_objects
from knomic.learning.objects.tallies import TallyKind, tally_kinds, weighed_means
from knomic.learning.objects.vocabulary import Vocabulary, limit_between
from knomic.learning.preparing.timeline import Floats, Indices, Mask, Timeline, spread
from knomic.learning.terms.gauges import Test
from knomic.program.logic import conjuncts
from knomic.program.objects import ID, Field, Key, Least, Most, Pick
from knomic.program.terms import TRUE, Term

_BEAM, _STEPS, _MOST_FAMILIAR = 4, 4, 6
_PLAIN_TESTS, _PLAIN_MEASURES, _PLAIN_KEYS, _MOST_COLUMNS = 36, 10, 24, 10
_LEVELS, _MOST_MEASURED = 40, 2
_PAIRED_TESTS, _PAIRED_KEYS = 18, 12
_ALIKE = 0.98  # the share of objects on which two tests agree, for one to stand for both


@dataclass(frozen=True)
class Regressor:
    """A tally, or the fields of the object that a key picks."""

    form: TallyKind | tuple[Key, float]
    where: Filter = ()

    def __hash__(self) -> int:
        """Hashing terms is slow, and one search makes each form and test but once."""
        return hash((id(self.form), *map(id, self.where)))


class RegressorSearch:
    """A beam search, in which each step adds a test to the filter, or tries everything else under it."""

    def __init__(self, timeline: Timeline, vocabulary: Vocabulary, residue: Residue, rough: bool) -> None:
        """A `rough` fit is too little to set a threshold by, so it has only the tests that need none."""
        self._vocabulary, self._residue, self._rough = vocabulary, residue, rough
        self.objects, self.rows = vocabulary.objects, residue.rows
        self._scene = Scene(timeline, vocabulary.objects, residue.rows)
        plain = [each for each in vocabulary.measures if each.ranks and each.term != Field(ID)]
        self._measures = plain[:_PLAIN_MEASURES]
        fields = [each.term for each in plain if isinstance(each.term, Field)][:_MOST_COLUMNS]
        self._columns = np.array([self._scene.values(each) for each in fields]).reshape(
            len(fields), len(self._scene)
        )
        self._totals: dict[Regressor, tuple[float, float]] = {}  # with the share that each leaves

    def _search_with_measures(self) -> list[Measure]:
        """Gives those that stand beside a picked object's fields. It searches only once."""
        if not self._totals:
            self._measured = self._telling_measures()
            self._columns = np.vstack([self._columns, *(self._scene.values(e.term) for e in self._measured)])
            self._search()
        return self._measured

    def _telling_measures(self) -> list[Measure]:
        """Such as a distance or a bearing: those that do best alone, of whichever object a key picks."""
        scene, measures = self._scene, self._derived
        keys = [key for key, _ in self._vocabulary.settling_keys[:_PLAIN_KEYS]]
        if not (measures and keys):
            return []
        filters = [TRUE, *self._familiar, *(each.condition for each in self._tests[:_PLAIN_MEASURES])]
        objects = np.array([scene.first_by((key,), scene.truth((e,))) for key in keys for e in filters])
        objects = np.unique(objects, axis=0)
        left = [
            self._residue.left_by(of_objects(scene.values(each.term), objects)[:, None]).min()
            for each in measures
        ]
        totals = self._total(np.array(left), np.array([each.cost for each in measures]))
        return [measures[k] for k in np.argsort(totals, kind="stable")[:_MOST_MEASURED]]

    def _search(self) -> Regressor:
        self._try([Regressor(form) for form in self._forms])
        for whole, cost in self._familiar.items():
            always = (self._scene.count_of(self._scene.truth((whole,))) > 0).all()
            where = tuple(
                Test(e, (-priors.AWAITED if always else cost) / len(conjuncts(whole)))
                for e in conjuncts(whole)
            )
            self._try([Regressor(form, where) for form in self._forms])
        self._try(self._paired())
        seen: set[Regressor] = set()
        for _ in range(_STEPS):
            for picking in (True, False):
                ranked = [
                    e for e in self._ranked() if e not in seen and isinstance(e.form, TallyKind) != picking
                ]
                for each in (
                    list({e.form: e for e in reversed(ranked)}.values())[-_BEAM:]
                    if len(seen) < 2 * _BEAM
                    else ranked[:2]
                ):
                    seen.add(each)
                    self._expand(each)
            self._retune(self._ranked()[0])
            if self._totals[self._ranked()[0]][1] * self._residue.share <= 2 * EXACT:
                break
        self._expand(self._ranked()[0])
        return self._ranked()[0]

    @cached_property
    def _familiar(self) -> dict[Term, float]:
        return dict(sorted(self._vocabulary.familiar.items(), key=lambda each: each[1])[:_MOST_FAMILIAR])

    @cached_property
    def _derived(self) -> Sequence[Measure]:
        return [each for each in (*self._vocabulary.measures, *self._vocabulary.bearings) if not each.plain]

    @cached_property
    def _forms(self) -> list[TallyKind | tuple[Key, float]]:
        extremes = (
            TallyKind(form, priors.SOME + e.cost, e.term, e.unit)
            for e in self._measures
            for form in (Least, Most)
        )
        return [
            *tally_kinds(self._vocabulary, 2 * _PLAIN_MEASURES),
            *extremes,
            *weighed_means(self._vocabulary),
            *self._vocabulary.settling_keys[:_PLAIN_KEYS],
        ]

    @cached_property
    def _tests(self) -> list[Test]:
        return [
            *self._vocabulary.priced_tests()[:_PLAIN_TESTS],
            *(() if self._rough else self._vocabulary.coarse_tests),
        ]

    def _paired(self) -> list[Regressor]:
        """For each key, the best of the plainest tests and the best pair, since neither may help alone."""
        scene, tests, keys = self._scene, list[Test](), self._vocabulary.settling_keys[:_PAIRED_KEYS]
        for test in self._tests:
            agreements = (np.mean(self._mask((test,)) == self._mask((each,))) for each in tests)
            tests += [test] * bool(len(tests) < _PAIRED_TESTS and max(agreements, default=0) < _ALIKE)
        filters = [*combinations(tests, 1), *combinations(tests, 2)]
        passing = scene.grid(np.array([self._mask(each) for each in filters], bool).reshape(-1, len(scene)))
        found = []
        for key in keys if filters else ():
            ranks = np.where(passing, np.nan_to_num(scene.grid(scene.ranks(key[0])), nan=np.inf), np.inf)
            objects = np.where(
                ranks.min(axis=1) < np.inf, scene.lists.offsets[:-1] + ranks.argmin(axis=1), -1
            )
            left = self._residue.left_by(self._fields_of(objects))
            found.append(Regressor(key, filters[int(left[: len(tests)].argmin())]))
            found.append(Regressor(key, filters[int(left.argmin())]))
        return found

    def _ranked(self) -> list[Regressor]:
        """The best first, and of the picks or the tallies that leave the same only the cheapest."""
        found: dict[tuple[float, bool], Regressor] = {}
        for regressor, (_, left) in sorted(self._totals.items(), key=lambda each: each[1]):
            found.setdefault((left, isinstance(regressor.form, TallyKind)), regressor)
        return list(found.values())

    def _expand(self, regressor: Regressor) -> None:
        form, where = regressor.form, regressor.where
        self._try([Regressor(form, (*where, each)) for each in self._tests if each not in where])
        self._try([Regressor(each, where) for each in self._forms])
        self._try([Regressor(form, where[:k] + where[k + 1 :]) for k in range(len(where))])

    def _retune(self, regressor: Regressor) -> None:
        """Each threshold, set to the roundest of the levels that do best."""
        for place, test in enumerate(regressor.where):
            if threshold := test.threshold:
                before, after = regressor.where[:place], regressor.where[place + 1 :]
                values = threshold.sign * self._scene.values(threshold.gauge.term)
                values = np.unique(
                    values[self._scene.truth(e.condition for e in before + after) & (values == values)]
                )
                for _ in range(2):
                    levels = spread(values, _LEVELS)
                    passing = self._mask(before + after) & (
                        threshold.sign * self._scene.values(threshold.gauge.term) >= levels[:, None]
                    )
                    if len(levels) < 2:
                        break
                    left = self._left(regressor.form, passing)
                    good = np.flatnonzero(left <= left.min() * 1.02)
                    low, high = levels[max(good[0] - 1, 0)], levels[min(good[-1], len(levels) - 1)]
                    if low < high:
                        self._try(
                            [
                                Regressor(
                                    regressor.form, (*before, limit_between(threshold, low, high), *after)
                                )
                            ]
                        )
                    values = values[(values >= low) & (values <= levels[min(good[-1] + 1, len(levels) - 1)])]

    def _mask(self, where: Filter) -> Mask:
        return self._scene.truth(each.condition for each in where)

    def _try(self, regressors: Sequence[Regressor]) -> None:
        for picking in (True, False):
            fresh = [
                e for e in regressors if isinstance(e.form, TallyKind) != picking and e not in self._totals
            ]
            if fresh:
                blocks = np.array([self._block(each.form, self._mask(each.where)) for each in fresh])
                left = self._residue.left_by(blocks)
                totals = self._total(left, np.array([self._cost(each) for each in fresh]))
                self._totals |= zip(fresh, zip(totals.tolist(), left.tolist(), strict=True), strict=True)

    def _left(self, form: TallyKind | tuple[Key, float], masks: Mask) -> Floats:
        return self._residue.left_by(np.array([self._block(form, each) for each in masks]))

    def _block(self, form: TallyKind | tuple[Key, float], passing: Mask) -> Floats:
        if isinstance(form, TallyKind):
            return self._scene.folded(form.form, form.part, passing)[None]
        return self._fields_of(self._scene.first_by((form[0],), passing))

    def _fields_of(self, objects: Indices) -> Floats:
        """By any leading axes, then field, then row. The last field says whether there is an object."""
        absent = np.r_[np.full(len(self._columns), np.nan), 0]
        table = np.c_[np.vstack([self._columns, np.ones(len(self._scene))]), absent]
        fields: Floats = np.moveaxis(table[:, objects], 0, -2)
        return fields

    def _cost(self, regressor: Regressor) -> float:
        form = regressor.form
        own = form.cost if isinstance(form, TallyKind) else form[1] + priors.PICK + priors.WEIGHT
        return own + sum(each.cost for each in regressor.where)

    def _total(self, left: Floats, cost: Floats | float) -> Floats:
        return cost - self._residue.saving(left)

    def _pick(self, regressor: Regressor) -> Pick:
        assert not isinstance(regressor.form, TallyKind)
        return Pick(self._scene.objects, (regressor.form[0],), condition_of(regressor.where))
