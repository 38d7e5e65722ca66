"""Pairing the rules that two agents do not share, and saying how each pair differs."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Set
from itertools import product
from typing import NamedTuple

from knomic.rules.roles import Analysis
from knomic.rules.wording import Statement, Wording
from knomic.soar.parsing.model import Rule

MAX_CANDIDATES = 25
"""A statement that more rules than this make is no lead to a partner."""


class Changes(NamedTuple):
    """How the first rule of a pair departs from the second, in its conditions or in its actions."""

    same: list[str]
    missing: list[str]  # only the second has it
    extra: list[str]  # only the first has it
    different: list[tuple[str, str]]  # both speak of one thing, differently

    @property
    def any(self) -> bool:
        return bool(self.missing or self.extra or self.different)


class Pair(NamedTuple):
    first: Rule
    second: Rule
    conditions: Changes
    actions: Changes


class _Side:
    def __init__(self, analysis: Analysis, rule: Rule) -> None:
        self.analysis, self.rule = analysis, rule
        wording = Wording(analysis, rule)
        self.conditions, self.actions = wording.conditions(), wording.actions()
        self.roles = {job[:2] for job in analysis.jobs[rule]}
        self.targets = {job[:3] for job in analysis.jobs[rule]}
        said = self.conditions + self.actions
        self.traits = {each.text for each in said} | {(each.subject,) for each in said if not each.context}
        self.leads: list[Hashable] = [*self.targets, *product(self.roles, self.traits)]


class Pairing:
    """Pairs the rules that are not `matched`, as far as it is asked to.

    A rule's partner depends only on its circle: the rules that a chain of shared roles joins it to.
    """

    def __init__(self, first: Analysis, second: Analysis, matched: Set[Rule]) -> None:
        self._first, self._second = first, second
        self._order = {rule: index for index, rule in enumerate((*first.file.rules, *second.file.rules))}
        self._waiting = self._order.keys() - matched
        self._pairs: dict[Rule, Pair] = {}

    def pairs(self, rules: Iterable[Rule]) -> list[Pair]:
        """Those that hold any of some rules, in the order of the first file."""
        wanted = list(rules)
        for rule in filter(self._waiting.__contains__, wanted):
            for pair in _pair_up(*self._take_circle(rule)):
                self._pairs[pair.first] = self._pairs[pair.second] = pair
        firsts = {self._pairs[rule].first for rule in wanted if rule in self._pairs}
        return [self._pairs[rule] for rule in sorted(firsts, key=self._order.__getitem__)]

    def _take_circle(self, start: Rule) -> tuple[list[_Side], list[_Side]]:
        first, second = self._first, self._second
        circle, roles = [start], set()
        self._waiting.remove(start)
        for rule in circle:
            for role in (job[:2] for job in first.jobs.get(rule) or second.jobs[rule]):
                if role not in roles and role in first.by_role and role in second.by_role:
                    roles.add(role)
                    joined = self._waiting.intersection((*first.by_role[role], *second.by_role[role]))
                    self._waiting -= joined
                    circle += joined
        circle.sort(key=self._order.__getitem__)
        ours, theirs = ([rule for rule in circle if rule in side.jobs] for side in (first, second))
        if not (ours and theirs):
            return [], []
        return [_Side(first, rule) for rule in ours], [_Side(second, rule) for rule in theirs]


def _pair_up(left: list[_Side], right: list[_Side]) -> list[Pair]:
    """Most alike first. A pair shares an operator and role, and sets one thing or is half alike."""
    pairs: dict[_Side, _Side] = {}
    while True:
        taken: set[_Side] = set()
        for _, one, other in sorted(_candidates(left, right)):
            if left[one] not in pairs and right[other] not in taken:
                pairs[left[one]] = right[other]
                taken.add(right[other])
        if not taken:
            return [_compare(one, other) for one, other in pairs.items()]
        left, right = (
            [each for each in left if each not in pairs],
            [each for each in right if each not in taken],
        )


def _candidates(left: list[_Side], right: list[_Side]) -> Iterator[tuple[float, int, int]]:
    holders: dict[Hashable, list[int]] = defaultdict(list)
    for index, side in enumerate(right):
        for lead in side.leads:
            holders[lead].append(index)
    turns: Counter[Hashable] = Counter()
    for one, side in enumerate(left):
        near = {i for lead in side.leads if len(found := holders[lead]) <= MAX_CANDIDATES for i in found}
        for target in side.targets:  # in a crowd with nothing to tell its rules apart, file order decides
            near.update(holders[target][turns[target] : turns[target] + 1])
            turns[target] += 1
        for other in near:
            shared = len(side.traits & right[other].traits)
            likeness = 2 * shared / max(1, len(side.traits) + len(right[other].traits))
            if (same_target := bool(side.targets & right[other].targets)) or likeness >= 0.5:
                yield -likeness - 0.25 * same_target, one, other


def _compare(one: _Side, other: _Side) -> Pair:
    conditions, actions = _changes(one.conditions, other.conditions), _changes(one.actions, other.actions)
    if not conditions.any and not actions.any:  # they say the same in plain words, so show them as written
        ours, theirs = (Wording(side.analysis, side.rule, literal=True) for side in (one, other))
        conditions = _changes(ours.conditions(), theirs.conditions())
        actions = _changes(ours.actions(), theirs.actions())
    return Pair(one.rule, other.rule, conditions, actions)


def _changes(ours: list[Statement], theirs: list[Statement]) -> Changes:
    common = {each.text for each in ours} & {each.text for each in theirs}
    own: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, statements in enumerate((ours, theirs)):
        for each in statements:
            if each.text not in common:
                own[each.subject][side].append(each.text)
    return Changes(
        same=[each.text for each in ours if each.text in common],
        missing=[text for first, second in own.values() if not first for text in second],
        extra=[text for first, second in own.values() if not second for text in first],
        different=[
            (" and ".join(first), " and ".join(second)) for first, second in own.values() if first and second
        ],
    )
