"""The filter and the keys that single out the chosen object, in each of some choices."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, permutations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knomic.learning.objects import priors
from knomic.learning.objects.scene import Scene
from knomic.learning.objects.scoring import weighted_keys
from knomic.learning.objects.unread import Unread, joint_worth, worth_of
from knomic.learning.objects.vocabulary import Vocabulary, limit_between
from knomic.learning.preparing.timeline import Floats, Mask, spread
from knomic.learning.terms.gauges import OpenThreshold, Test
from knomic.program.logic import all_of, any_of, conjuncts
from knomic.program.objects import ID, Field, Key, Pick
from knomic.program.terms import Compare, Const, Table, Term, inputs_of

_BEAM, _MOST_STEPS, _MOST_TESTS, _MOST_KEYS = 5, 6, 5, 3
_FINALISTS, _MOST_LEVELS = 14, 40
_MOST_JOINED, _PLAIN = 24, 5.0  # tests of which any two may be joined by `or`, and the most that one costs
_MOST_ORDERED = 5  # texts that may have an order of preference
_PASSING = 0.9  # the share of the chosen objects that a test must let through


@dataclass(frozen=True)
class Choices:
    """`scene` has the rows of all the choices over again for each lag. `chosen` marks its objects."""

    scene: Scene
    chosen: Mask
    weights: Floats
    miss: float

    @cached_property
    def grid(self) -> Mask:
        return self.scene.grid(self.chosen)

    def by_lag(self, values: NDArray[Any]) -> NDArray[Any]:
        """With its last axis as two: the lag, and the choice."""
        count = len(self.weights)
        return values.reshape(*values.shape[:-1], values.shape[-1] // count, count)

    def losses(self, best: Mask) -> Floats:
        """For grids of the objects that are left to chance, what each choice then costs."""
        left, right = best.sum(axis=-2, dtype=np.float32), (best & self.grid).sum(axis=-2, dtype=np.float32)
        losses = np.where(right > 0, np.log(left / right), self.miss)
        least: Floats = self.by_lag(losses).min(axis=-2)
        return least

    def loss(self, best: Mask) -> Floats:
        return self.losses(best) @ self.weights


@dataclass(frozen=True)
class Ranking:
    pick: Pick
    cost: float
    loss: float = 0.0  # of the choices, given the pick
    luck: float = 0.0  # that part of the loss which is for ties

    @property
    def total(self) -> float:
        return self.cost + self.loss


@dataclass(frozen=True)
class _Rule:
    """Keys and tests by their numbers."""

    keys: tuple[int, ...] = ()
    tests: frozenset[int] = frozenset()


class Ranker:
    """A beam search, in which each step adds a test or a key, or replaces one."""

    def __init__(self, choices: Choices, vocabulary: Vocabulary, awaited: Sequence[Pick] = ()) -> None:
        """The tests and keys of `awaited` picks are known to matter, so it is leaving one out that costs."""
        self._choices, self._vocabulary, scene = choices, vocabulary, choices.scene
        self._keys: list[tuple[Key, float]] = []
        self._key_worths: list[Unread] = []
        self._tying: dict[int, bool] = {}
        self._ranks = np.empty((0, *scene.present.shape))
        self._add_keys(
            [(key, -priors.AWAITED) for key in dict.fromkeys(k for each in awaited for k in each.keys)]
        )
        self._base_cost = priors.AWAITED * len(self._keys)
        self._add_keys([*vocabulary.keys, *self._preferences()])
        expected = dict.fromkeys(each for pick in awaited for each in conjuncts(pick.where))
        tests = [
            *(Test(each, -priors.AWAITED) for each in expected),
            *(e for e in vocabulary.priced_tests() if e.condition not in expected),
        ]
        truth = scene.truth_grids(each.condition for each in tests)
        plain = np.array([each.cost < _PLAIN for each in tests], bool)
        narrow = np.flatnonzero(
            plain & ~self._spares_the_chosen(truth) & (truth & choices.grid).any(axis=(1, 2))
        )
        pairs = np.array(list(combinations(narrow[:_MOST_JOINED], 2)), np.intp).reshape(-1, 2)
        pairs = pairs[self._spares_the_chosen(truth[pairs].max(axis=1))]
        tests += (
            Test(
                any_of(tests[a].condition, tests[b].condition), tests[a].cost + tests[b].cost + priors.EITHER
            )
            for a, b in pairs.tolist()
        )
        truth = np.concatenate([truth, truth[pairs].max(axis=1)])
        usable = np.flatnonzero(self._spares_the_chosen(truth))
        limits = list(self._limits())
        self._tests: list[Test | tuple[OpenThreshold, Floats, float]] = [*(tests[k] for k in usable), *limits]
        passing = np.array([values >= level for _, values, level in limits], bool)
        self._truth = np.concatenate([truth[usable], passing.reshape(-1, *scene.present.shape)])
        self._test_costs = np.array(
            [*(tests[k].cost for k in usable), *(each.cost + priors.THRESHOLD for each, *_ in limits)]
        )
        self._test_worths = [
            worth_of(each.condition if isinstance(each, Test) else each[0].gauge.term, vocabulary.unread)
            for each in self._tests
        ]
        self._test_hopes = self._test_costs - [joint_worth([each]) for each in self._test_worths]
        self._base_cost += priors.AWAITED * len(expected)
        self._totals: dict[_Rule, float] = {}

    def rankings(self) -> list[Ranking]:
        """The best first."""
        found = self._search()
        if found[0].loss > self._choices.miss / 2 or found[0].cost > 3 * priors.WEIGHT:
            filters = dict.fromkeys(each.pick.where for each in found[:4])
            scene, choices = self._choices.scene, self._choices
            for where in (*list(filters)[:2], *self._plain_filters()):
                passing = scene.grid(scene.truth((where,)))
                self._add_keys(list(weighted_keys(scene, choices.grid, passing, self._vocabulary)))
            found = self._search()
        return found

    def _plain_filters(self) -> Iterator[Term]:
        """No filter, and all the cheap tests that every chosen object passes."""
        yield all_of()
        cheap = (e for e in self._tests if isinstance(e, Test) and e.cost < priors.WEIGHT)
        yield all_of(*(each.condition for each in cheap))

    def _search(self) -> list[Ranking]:
        self._totals = {}
        seen: set[_Rule] = set()
        for tests in (frozenset[int](), frozenset(np.flatnonzero(self._test_costs < 0).tolist())):
            self._note([_Rule((), tests)], self._choices.loss(self._passing(tests))[None])
        for _ in range(_MOST_STEPS):
            best = min(self._totals.values())
            waiting = sorted(self._totals.keys() - seen, key=self._order)
            waiting = [each for each in waiting if self._cost(each) < best + priors.RIVAL]
            for keyed in (True, False):
                for rule in [each for each in waiting if bool(each.keys) == keyed][: _BEAM if keyed else 2]:
                    seen.add(rule)
                    self._expand(rule)
        finalists = (self._ranking(each) for each in sorted(self._totals, key=self._order)[:_FINALISTS])
        cheapest = {each.pick: each for each in sorted(finalists, key=lambda each: -each.total)}
        return sorted(cheapest.values(), key=lambda each: each.total)

    def _order(self, rule: _Rule) -> tuple[object, ...]:
        return round(self._totals[rule], 4), rule.keys, sorted(rule.tests)

    def _expand(self, rule: _Rule) -> None:
        loss, passing = self._choices.loss, self._passing(rule.tests)
        for kept in [rule.tests - {each} for each in rule.tests]:
            looser = self._passing(kept)
            self._note([replace(rule, tests=kept)], loss(self._best(looser, rule.keys))[None])
            self._try_tests(replace(rule, tests=kept), looser)
        if len(rule.tests) < _MOST_TESTS:
            self._try_tests(rule, passing)
        for place in range(min(len(rule.keys) + 1, _MOST_KEYS)):
            before, best = rule.keys[:place], self._best(passing, rule.keys[:place])
            ranks, left = np.where(best, self._ranks, np.inf), best
            best = (ranks <= ranks.min(axis=1, keepdims=True)) & (ranks < np.inf)
            idle = (best == left).all(axis=(1, 2)) & (self._key_costs > 0)
            for after in dict.fromkeys([(), rule.keys[place : _MOST_KEYS - 1]]):
                losses = np.where(idle, np.inf, loss(self._best(best, after)))
                hopeful = np.argsort(losses + self._key_hopes, kind="stable")[:_BEAM].tolist()
                self._note([replace(rule, keys=(*before, k, *after)) for k in hopeful], losses[hopeful])

    def _try_tests(self, rule: _Rule, passing: Mask) -> None:
        losses = self._choices.loss(self._best(self._truth & passing, rule.keys))
        hopeful = np.argsort(losses + self._test_hopes, kind="stable")[:_BEAM].tolist()
        self._note([replace(rule, tests=rule.tests | {k}) for k in hopeful], losses[hopeful])

    def _note(self, rules: Sequence[_Rule], losses: Floats) -> None:
        for rule, loss in zip(rules, losses.tolist(), strict=True):
            if len(set(rule.keys)) == len(rule.keys):
                self._totals[rule] = loss + self._cost(rule)

    def _cost(self, rule: _Rule) -> float:
        keys = self._key_costs[list(rule.keys)].sum() + (
            priors.SECOND_KEY * (len(rule.keys) - 1) if rule.keys else priors.NO_KEY
        )
        tests = self._test_costs[sorted(rule.tests)].sum()
        worths = [*(self._key_worths[k] for k in rule.keys), *(self._test_worths[k] for k in rule.tests)]
        return float(self._base_cost + keys + tests + self._tie_cost(rule) - joint_worth(worths))

    def _tie_cost(self, rule: _Rule) -> float:
        for last in rule.keys[-1:]:
            if last not in self._tying:
                self._tying[last] = self._vocabulary.ties(self._keys[last][0])
            return priors.TYING * self._tying[last]
        return 0.0

    def _passing(self, tests: frozenset[int]) -> Mask:
        passing: Mask = self._truth[list(tests)].all(axis=0) & self._choices.scene.present
        return passing

    def _best(self, passing: Mask, keys: Sequence[int]) -> Mask:
        for key in keys:
            ranks = np.where(passing, self._ranks[key], np.inf)
            passing = (ranks <= ranks.min(axis=-2, keepdims=True)) & (ranks < np.inf)
        return passing

    def _ranking(self, rule: _Rule) -> Ranking:
        """With each threshold set between the chosen objects and the nearest rival that it must rule out."""
        tests, cost = [], self._cost(rule) - float(self._test_costs[sorted(rule.tests)].sum())
        for number in sorted(rule.tests):
            if not isinstance(test := self._tests[number], Test):
                threshold, values, level = test
                others = self._passing(rule.tests - {number})
                below = np.unique(values[others & (values < level)])[::-1]
                below = np.r_[below[:_MOST_LEVELS], spread(below[_MOST_LEVELS:], _MOST_LEVELS)]
                losses = self._choices.loss(self._best(others & (values >= below[:, None, None]), rule.keys))
                spoiling = below[losses > self._totals[rule] - self._cost(rule) + 0.5]
                test = limit_between(
                    threshold, spoiling[0] if len(spoiling) else level - threshold.span, level
                )
            tests.append(test)
        fixed = [
            getattr(each.condition, "left", None)
            for each in tests
            if getattr(each.condition, "relation", "") == "="
        ]
        keys = tuple(self._keys[k][0] for k in rule.keys if self._keys[k][0].term not in fixed)
        pick = Pick(self._vocabulary.objects, keys, all_of(*(each.condition for each in tests)))
        losses = self._choices.losses(self._best(self._passing(rule.tests), rule.keys))
        luck = float(np.where(losses < self._choices.miss, losses, 0) @ self._choices.weights)
        return Ranking(
            pick, cost + sum(each.cost for each in tests), self._totals[rule] - self._cost(rule), luck
        )

    def _add_keys(self, keys: Sequence[tuple[Key, float]]) -> None:
        scene, keys = self._choices.scene, [each for each in keys if each[0] not in dict(self._keys)]
        ranks = np.array([scene.ranks(key) for key, _ in keys]).reshape(len(keys), len(scene))
        self._ranks = np.concatenate(
            [self._ranks, scene.grid(np.where(np.isnan(ranks), np.inf, ranks), np.inf)]
        )
        self._keys += keys
        self._key_worths += (worth_of(key.term, self._vocabulary.unread, is_key=True) for key, _ in keys)
        self._key_costs = np.array([cost for _, cost in self._keys])
        self._key_hopes = self._key_costs - [joint_worth([each]) for each in self._key_worths]

    def _spares_the_chosen(self, truth: Mask) -> Mask:
        choices = self._choices
        spared = choices.by_lag((truth & choices.grid).max(axis=1)).any(axis=1)
        useful = (~truth & choices.scene.present).any(axis=(1, 2))
        return np.asarray(useful & (spared @ choices.weights >= _PASSING * choices.weights.sum()))

    def _limits(self) -> Iterator[tuple[OpenThreshold, Floats, float]]:
        """For each measure and direction, the tightest level that the chosen objects reach."""
        choices, measures = self._choices, self._vocabulary.measures
        for measure, grid in zip(measures, choices.scene.value_grids(e.term for e in measures), strict=True):
            for sign in (1, -1) if measure.term != Field(ID) else ():
                values = np.nan_to_num(sign * grid, nan=-np.inf)
                reached = (
                    np.where(choices.grid, values, -np.inf).reshape(-1, len(choices.weights)).max(axis=0)
                )
                reached = np.sort(reached[reached > -np.inf])
                slips = len(reached) // 12 * (choices.miss < priors.MISS)
                for level in dict.fromkeys(reached[[0, slips]].tolist() if len(reached) else ()):
                    if (choices.scene.present & (values < level)).any():
                        yield self._vocabulary.threshold(measure, sign), values, level

    def _preferences(self) -> Iterator[tuple[Key, float]]:
        """Plain tests. And for a text with few values: each first or last, and the order most often kept."""
        choices, scene = self._choices, self._choices.scene
        for test in self._vocabulary.tests[:_MOST_JOINED]:  # those that pass come first, and then the rest
            if test.cost < _PLAIN and inputs_of(test.condition):
                yield Key("most", test.condition), test.cost + priors.KEY + priors.ORDER
        naming = np.log(len(scene.lists.fields) + 1) + priors.KEY
        for name, series in scene.lists.fields.items():
            if series.column.kind != "text" or not 1 < len(series.labels) <= _MOST_ORDERED or name == ID:
                continue
            kinds = scene.grid(series.data == np.arange(len(series.labels))[:, None])
            wins = (kinds & choices.grid).any(axis=1).astype(float) @ kinds.any(axis=1).T
            for label in series.labels:
                for end in ("most", "least") if len(series.labels) > 2 else ("most",):
                    yield Key(end, Compare(Field(name), "=", Const(label))), naming + priors.ORDER
            order = max(
                permutations(range(len(wins))), key=lambda each: np.triu(wins[np.ix_(each, each)], 1).sum()
            )
            entries = tuple(
                (Const(series.labels[code]), Const(place + 1)) for place, code in enumerate(order)
            )
            if len(entries) > 2:
                table = Table(Field(name), entries, Const(len(entries) + 1))
                yield Key("least", table), naming + priors.ORDER * len(entries)
