"""The search for a conjunction that first turns true just when the expert switches."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce

import numpy as np

from knomic.learning import priors
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.search.boundaries import boundary_thresholds
from knomic.learning.search.onsets import EXPLAINED, TIMERS, Onsets
from knomic.learning.search.screening import Screen, tuned
from knomic.learning.search.spells import spells
from knomic.learning.terms.algebra import Conjunction, of_inputs_alone
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.families import Context
from knomic.learning.terms.features import Features
from knomic.learning.terms.gauges import Test, about_other_things, conjunction
from knomic.learning.terms.references import Contrast
from knomic.program.logic import all_of
from knomic.program.terms import Compare, inputs_of

_ALWAYS = 0.8  # of the runs of a sloppy expert
_AFTER = 1.0  # nats by which a cause must likelier be an effect, to be passed over
_BEAM = 4
_BRIEF, _LASTING = 2, 5  # steps
_CELLS = 3_000_000  # features times moments in one search


@dataclass(frozen=True)
class Cause:
    tests: tuple[Test, ...]
    onsets: Onsets

    @cached_property
    def conditions(self) -> Conjunction:
        return conjunction(self.tests)

    @cached_property
    def _judged(self) -> tuple[Indices, Floats, Floats]:
        return self.onsets.judge(self.conditions)

    @property
    def first_slots(self) -> Indices:
        return self._judged[0]

    @property
    def rewards(self) -> Floats:
        return self._judged[1]

    @property
    def evidence(self) -> float:
        """By how many nats it names the steps of the switches that it explains better than chance."""
        return float((self.rewards - EXPLAINED)[self.explained].sum())

    @property
    def penalty(self) -> float:
        return float(self._judged[2].sum())

    @cached_property
    def explained(self) -> Mask:
        return self.onsets.explained(self.first_slots)

    @property
    def refuted(self) -> Mask:
        refuted: Mask = self.first_slots == 0
        return refuted

    @property
    def complete(self) -> bool:
        return bool(self.explained.sum() == self.onsets.wanted.sum() and not self.refuted.any())

    @property
    def fitted(self) -> bool:
        return any(test.threshold for test in self.tests)

    @property
    def contrived(self) -> bool:
        """Whether it adds a fitted constant to another test, which can tell almost any episodes apart."""
        return len(self.tests) > 1 and self.fitted

    @property
    def memorised(self) -> bool:
        """Whether it joins tests with a fitted constant for each switch that it explains."""
        return (
            len(self.tests) > 1 and sum(bool(each.threshold) for each in self.tests) >= self.explained.sum()
        )

    @property
    def cost(self) -> float:
        return priors.CLAUSE * max(len(self.tests), 1) + sum(test.cost for test in self.tests)

    def explains_same(self, other: Cause) -> bool:
        return np.array_equal(self.explained, other.explained)

    def is_plain(self, catalogue: Catalogue) -> bool:
        """Whether it is never ignored, and too cheap for any conjunction to beat."""
        return not self.refuted.any() and self.cost < 2 * catalogue.naming_cost + 3

    @property
    def premature(self) -> bool:
        """Whether it holds as any run starts, as that little time has passed. Only lateness makes it fit."""
        match self.conditions:
            case (Compare(left, "<" | "<=", _),) if isinstance(left, TIMERS):
                return True
        onsets = self.onsets
        if onsets.delays.exact or onsets.delays.steady or not self.tests or self.explained.sum() < 3:
            return False
        return bool(onsets.at_start(self.conditions)[self.explained].mean() > _ALWAYS)

    @property
    def is_effect(self) -> bool:
        """Whether it likelier turns true just after the switches than before, and so would never come."""
        explained, onsets = self.explained, self.onsets
        if not (onsets.delays.ahead and inputs_of(self.conditions)):
            return False
        stops = onsets.runs.stop[explained]
        return (
            onsets.delays.lag_odds(
                onsets.timeline.whereabouts(stops, onsets.delays.drift),
                onsets.rows_at(self.first_slots)[explained] - stops,
            )
            < -_AFTER
        )

    def is_round(self, catalogue: Catalogue) -> bool:
        """Whether any constant in it is so round, and so often met, that it stands for nothing else."""
        return not self.fitted or (
            self.explained.sum() > 3 and self.cost < len(self.tests) * (catalogue.naming_cost + priors.ROUND)
        )

    @cached_property
    def gain(self) -> float:
        return float(self.rewards.sum()) - self.penalty - self.cost


def find_causes(onsets: Onsets, catalogue: Catalogue, context: Context, thorough: bool) -> list[Cause]:
    """Causes that explain at least one wanted switch, best first. Unless `thorough`, single tests only."""
    sample = onsets.sample(max(_CELLS // catalogue.feature_count, 1500))
    search = _Search(sample, catalogue, context)
    found = search.singles()
    if thorough and not (_is_sure(found, catalogue) and found[0].is_round(catalogue)):
        found = search.further(found)
    if sample is not onsets:
        found = _ranked([_retuned(Cause(cause.tests, onsets)) for cause in found[: 2 * _BEAM]])
    return found


def _is_sure(found: list[Cause], catalogue: Catalogue) -> bool:
    return bool(found) and found[0].complete and found[0].is_plain(catalogue)


def _ranked(causes: list[Cause]) -> list[Cause]:
    useful = sorted(
        (
            cause
            for cause in causes
            if cause.rewards.sum() > cause.explained.sum()
            and not (cause.premature or cause.memorised or cause.is_effect)
        ),
        key=lambda cause: -cause.gain,
    )
    distinct: dict[frozenset[object], Cause] = {}
    for cause in useful:
        distinct.setdefault(frozenset(cause.conditions), cause)
    return list(distinct.values())


class _Search:
    def __init__(self, onsets: Onsets, catalogue: Catalogue, context: Context) -> None:
        self.onsets, self.catalogue = onsets, catalogue
        self.features = Features(onsets.frame, catalogue, replace(context, edges=onsets.edges))
        self._screen = Screen(self.features, onsets)

    @cached_property
    def peaks(self) -> Floats:
        return self._peaks(self.features.values)

    def look_backwards(self, lasting: int = 0) -> bool:
        """Add what is found by searching backwards from the switches, if anything is."""
        before = len(self.features)
        if contrast := self.onsets.contrast:
            self.features.refer_to([self._earlier(contrast, lasting) if lasting else contrast])
            vars(self).pop("peaks", None)
        return len(self.features) > before

    def _earlier(self, contrast: Contrast, steps: int) -> Contrast:
        """For a test that has to last, and so may have turned true so many steps before the switch."""
        run, (hits, before, others) = self.onsets.run, contrast
        before = np.maximum(before - steps, np.searchsorted(run, run[before]))
        return Contrast(
            hits, before, np.union1d(np.setdiff1d(others, hits[:, None] - np.arange(steps + 1)), before)
        )

    def singles(self) -> list[Cause]:
        brief = np.median(self.onsets.runs.lengths) <= self.onsets.delays.lag + self.onsets.delays.drift
        count = _BEAM * (8 if brief else 2)  # in a brief run, all that holds from its start seems to fit
        singles = [(test,) for test in self._screen.best(self.peaks, self.onsets.weights(), count)]
        if not self.onsets.delays.exact:  # a short timer stands out only once it is allowed to be prompt
            singles += [
                (test,)
                for threshold in self.features.timers[:1]
                if (test := tuned(threshold, self.onsets, ()))
            ]
        found = [Cause(tests, self.onsets) for tests in [(), *singles]]
        return _ranked(found if self.onsets.delays.exact else [*map(_retuned, found)])

    def further(self, found: list[Cause]) -> list[Cause]:
        """Beyond the single tests that were `found`. Two plain ones that will do end the search."""
        known = self.catalogue
        if not (found and found[0].complete):
            seeds = self._screen.best(self.peaks, self.onsets.weights(lenient=True), 2)
            best = _ranked(found + [each for seed in seeds for each in self._extended((seed,))])
            if best and best[0].complete and best[0].explained.sum() > 3 and best[0].is_round(known):
                return best
        found = self.singles() if self.look_backwards() else found
        if _is_sure(found, known):
            return found
        if self.onsets.wanted.sum() > 1 and not (found and found[0].complete):
            self.look_backwards(_LASTING)
        return self.compounded(found)

    def compounded(self, found: list[Cause]) -> list[Cause]:
        """The single tests that were `found`, with conjunctions, spells and weighted sums."""
        seeds = [
            *self._screen.best(self.peaks, self.onsets.weights(lenient=True), _BEAM + 2),
            *self._screen.necessary(_BEAM - 1),
        ]
        pairs = [each for seed in dict.fromkeys(seeds) for each in self._extended((seed,))]
        lasting = [each for seed in dict.fromkeys([*seeds, *self._steady()]) for each in self._lasting(seed)]
        both = (Test(all_of(*each.conditions), each.cost - priors.CLAUSE) for each in self._fleeting(pairs))
        lasting += (each for seed in both for each in self._lasting(seed))
        found = _ranked(found + pairs + lasting)
        if found and not found[0].complete:
            hopeful = [cause for cause in _ranked(pairs) if cause.refuted.any()][:2]
            found = _ranked(found + [each for cause in hopeful for each in self._extended(cause.tests)])
        if self.onsets.wanted.sum() >= 3 and not (found and found[0].complete and len(found[0].tests) == 1):
            found = _ranked(found + list(self._linear()))
        return found

    def _peaks(self, values: Floats) -> Floats:
        """Each feature's peaks, then those of its negative."""
        return np.concatenate([self.onsets.peaks(values, 1), self.onsets.peaks(values, -1)])

    def _extended(self, tests: tuple[Test, ...]) -> Iterator[Cause]:
        holds = self.onsets.frame.truth(conjunction(tests))
        if holds.all():
            return
        peaks = self._peaks(np.where(holds, self.features.values, np.nan))
        for test in self._screen.best(peaks, self.onsets.weights(), 2):
            yield _retuned(Cause((*tests, test), self.onsets))

    def _steady(self) -> list[Test]:
        """The best tests, if what holds for only a step or two is passed over."""
        if self.onsets.wanted.sum() < 2:
            return []
        values, run = self.features.values, self.onsets.run
        firsts, moments = np.searchsorted(run, run), np.arange(len(run))
        recent = [values[:, np.maximum(moments - back, firsts)] for back in range(_BRIEF + 1)]
        peaks = [
            self.onsets.peaks(reduce(f, recent), sign) for f, sign in ((np.minimum, 1), (np.maximum, -1))
        ]
        return self._screen.best(np.concatenate(peaks), self.onsets.weights(lenient=True), 2)

    def _fleeting(self, causes: list[Cause]) -> list[Cause]:
        """The cheapest few of those that hold at every wanted switch, but before it too."""
        onsets = self.onsets
        at = onsets.frame[onsets.wanted[onsets.run] & (onsets.frame.rows == onsets.runs.stop[onsets.run])]
        early = [each for each in causes if each.refuted.any() and at.truth(each.conditions).all()]
        return sorted(early, key=lambda each: each.cost + each.penalty / 4)[:2]

    def _lasting(self, seed: Test) -> Iterator[Cause]:
        """A test of the inputs that holds too early may want "for so many seconds"."""
        onsets = self.onsets
        if (
            onsets.wanted.sum() > 1
            and of_inputs_alone(seed.condition)
            and Cause((seed,), onsets).refuted.any()
        ):
            yield from (Cause((test,), onsets) for test in spells(seed, onsets, self.catalogue))

    def _linear(self) -> Iterator[Cause]:
        """Thresholds on a weighted sum, which parts the switches from the steps before them."""
        onsets, delays = self.onsets, self.onsets.delays
        delay = onsets.runs.stop[onsets.run] - onsets.frame.rows
        after = onsets.wanted[onsets.run] & (delay == 0)
        used = after | (delay > delays.lag)
        weights = np.where(after | (delay <= delays.lag + 2), 1.0, 0.15)[used]
        for threshold in boundary_thresholds(self.features, np.flatnonzero(used), after[used], weights):
            if test := tuned(threshold, onsets, ()):
                yield Cause((test,), onsets)


def _retuned(cause: Cause) -> Cause:
    """Each threshold set again, given the other tests."""
    tests = list(cause.tests)
    for index, test in enumerate(tests):
        if test.threshold:
            others = conjunction((*tests[:index], *tests[index + 1 :]))
            tests[index] = tuned(test.threshold, cause.onsets, others) or test
    return max(Cause(tuple(tests), cause.onsets), cause, key=lambda each: each.gain + 0.5 * each.cost)


def rival_of(cause: Cause, others: list[Cause]) -> Cause | None:
    """An explanation of the same switches by other inputs that is nearly as likely."""
    for other in others:
        alike = other.gain > cause.gain - 2 and other.explains_same(cause)
        if alike and about_other_things(cause.conditions, other.conditions):
            return other
    return None
