"""The order of hand-coded operators, which only the features that they leave behind imply.

Every combination of operators and features that the rules can reach is visited, with the inputs left open.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import NamedTuple, TypeAlias

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of, any_of, conjuncts, negation
from knomic.program.simplifying import simplified
from knomic.program.solving import possible
from knomic.rules.lifting.choices import is_opaque, ordered
from knomic.rules.lifting.translating import Translation

VISITS_FOR_EACH_OPERATOR = 40
MOST_AT_ONCE = 4  # rules of one wave, or opaque proposals of one level, that may or may not fire


@dataclass(frozen=True, eq=False)
class Feature(t.Term):
    """A constant that an application rule leaves on the top state, such as `^achieved take-off`.

    Each is made once, and is equal only to itself.
    """

    __eq__, __hash__ = object.__eq__, object.__hash__

    attribute: str
    value: t.Const


Features: TypeAlias = frozenset[Feature]
Options: TypeAlias = list[tuple[t.Term, OperatorPath]]
Placed: TypeAlias = tuple[tuple[OperatorPath, s.Ending | s.Start], ...]


class TooMany(Exception):
    """The features combine in more ways than are worth following."""


class Condition:
    """A condition on inputs and features, and what is left of it once the features are known."""

    def __init__(self, term: t.Term) -> None:
        self.term, self._left = term, dict[Features, t.Term]()
        self.needed = frozenset(each for each in conjuncts(term) if isinstance(each, Feature))
        self.features = frozenset(_features_of(term))

    def under(self, features: Features) -> t.Term:
        if not self.needed <= features:
            return t.FALSE
        if (held := features & self.features) not in self._left:
            self._left[held] = simplified(
                self.term, lambda part: _TRUTHS[part in held] if isinstance(part, Feature) else None
            )
        return self._left[held]


class Effect(NamedTuple):
    source: Translation
    when: Condition
    added: Features
    removed: Features


class Sequences:
    """`untied` makes the options at a level exclusive."""

    def __init__(
        self,
        proposals: Mapping[OperatorPath, Condition],
        effects: Mapping[OperatorPath, Sequence[Effect]],
        untied: Callable[[Options], Options],
    ) -> None:
        self._proposals, self._effects, self._untied = proposals, effects, untied
        self._children: dict[OperatorPath, list[OperatorPath]] = defaultdict(list)
        self._waiting_for: dict[tuple[OperatorPath, Feature | None], list[OperatorPath]] = defaultdict(list)
        for path in sorted(proposals):
            self._children[path[:-1]].append(path)
            for feature in proposals[path].needed or [None]:
                self._waiting_for[path[:-1], feature].append(path)
        self.seen: dict[OperatorPath, set[Features]] = defaultdict(set)  # while each operator runs
        self.events: dict[tuple[Feature, bool], dict[t.Term, None]] = defaultdict(dict)  # that set or clear
        self._endings: dict[OperatorPath, dict[Features, Placed]] = defaultdict(dict)
        self._starts: dict[OperatorPath, dict[Features, Placed]] = defaultdict(dict)
        self._changes: dict[tuple[OperatorPath, Features], list[Features]] = defaultdict(list)
        self._visited: dict[tuple[OperatorPath, Features], None] = {}
        self._queue: list[tuple[OperatorPath, Features]] = []

    def explore(self) -> None:
        """An operator that is never reached is visited with just the features that it needs."""
        self._enter(t.EPISODE, frozenset())
        for path in (t.EPISODE, *self._proposals):
            if path not in self.seen:
                needs = (self._proposals[path[:depth]].needed for depth in range(1, len(path) + 1))
                self._enter(path, frozenset().union(*needs))
            while self._queue:
                self._visit(*self._queue.pop())

    def statements(self, path: OperatorPath) -> Iterator[tuple[OperatorPath, s.Ending | s.Start]]:
        """The starts and endings that come of an operator's rules, each with its own operator."""
        starts = [(each.when, each) for _, each in _merged(self._starts[path])]
        yield from ((path, replace(each, when=when)) for when, each in ordered(starts))
        yield from _merged(self._endings[path])

    def _enter(self, path: OperatorPath, features: Features) -> None:
        self.seen[path].add(features)
        for effect in self._effects.get(path, ()):
            after = _applied([effect], features)
            if effect.when.under(features) == t.TRUE and self._failing(path, after) is None:
                self._note(t.Starts(path), features, after)
                features = after
        self._reach(path, features)

    def _reach(self, stack: OperatorPath, features: Features) -> None:
        if (stack, features) not in self._visited:
            if len(self._visited) > VISITS_FOR_EACH_OPERATOR * (len(self._proposals) + 10):
                raise TooMany
            self._visited[stack, features] = None
            self._queue.append((stack, features))

    def _visit(self, stack: OperatorPath, features: Features) -> None:
        for path in (stack[:depth] for depth in range(len(stack) + 1)):
            if features not in self._endings[path]:
                self.seen[path].add(features)
                self._endings[path][features] = tuple(self._ways_out(path, features))
            for changed in self._changes.get((path, features), ()):
                self._reach(stack, changed)
        if stack in self._children:
            options = self._options(stack, features, features)
            self._starts[stack][features] = tuple((stack, s.Start((to,), when)) for when, to in options)

    def _ways_out(self, path: OperatorPath, features: Features) -> Iterator[tuple[OperatorPath, s.Ending]]:
        if path and (proposed := self._proposals[path].under(features)) != t.TRUE:
            options = self._options(path[:-1], features, features, path)
            yield path, _ending(negation(proposed), *options)
        together = defaultdict(list)
        for effect in self._effects.get(path, ()):
            if (when := effect.when.under(features)) != t.FALSE and _applied([effect], features) != features:
                together[when].append(effect)
        for when, effects in together.items():
            onward: Options = []
            for extra, after, failing in self._waves(path, features, _applied(effects, features), set()):
                if failing is None:
                    self._note(t.Previous(all_of(t.Running(path), when, extra)), features, after)
                    self._changes[path, features].append(after)
                    continue
                self._note(all_of(t.Finishes(path), when if len(together) > 1 else t.TRUE), features, after)
                options = self._options(failing[:-1], features, after)
                onward += [(all_of(extra, each), target) for each, target in options]
                if possible(unmet := all_of(extra, *(negation(each) for each, _ in options))):
                    self._reach(failing[:-1], after)
                    if failing != path:
                        yield failing, s.Ending(all_of(t.Running(path), when, unmet))
                    else:
                        onward.append((unmet, t.EPISODE))
            if onward:
                yield path, _ending(when, *(each for each in onward if each[1]))

    def _waves(
        self, path: OperatorPath, before: Features, features: Features, fired: set[Translation]
    ) -> Iterator[tuple[t.Term, Features, OperatorPath | None]]:
        """Each outcome of a change: when, the features after it, and the highest operator to go."""
        failing = self._failing(path, features)
        for depth in range(len(failing) if failing else len(path) + 1):
            due = [
                (when, effect)
                for effect in self._effects.get(path[:depth], ())
                if effect.source not in fired
                and (when := effect.when.under(features)) not in (t.FALSE, effect.when.under(before))
            ]
            if len(open_ones := [when for when, _ in due if when != t.TRUE]) > MOST_AT_ONCE:
                raise TooMany
            for case in product(*((each, negation(each)) for each in open_ones)) if due else ():
                after = _applied([effect for when, effect in due if when in (t.TRUE, *case)], features)
                for extra, last, gone in self._waves(path, before, after, fired | {e.source for _, e in due}):
                    yield (
                        all_of(*case, extra),
                        last,
                        min(filter(None, (failing, gone)), key=len, default=None),
                    )
            if due:
                return
        yield t.TRUE, features, failing

    def _failing(self, path: OperatorPath, features: Features) -> OperatorPath | None:
        levels = (path[:depth] for depth in range(1, len(path) + 1))
        return next((each for each in levels if self._proposals[each].under(features) == t.FALSE), None)

    def _options(
        self, parent: OperatorPath, before: Features, features: Features, leaving: OperatorPath = ()
    ) -> Options:
        """Enter the operators that can be selected. Past two that are sure to tie, none counts."""
        fresh = sorted(
            {each for new in features - before for each in self._waiting_for.get((parent, new), ())}
        )
        waiting = sorted(
            {each for held in (*features, None) for each in self._waiting_for.get((parent, held), ())}
        )
        options: Options = []
        sure = 0
        for path in dict.fromkeys([*fresh, *waiting]):
            if path != leaving and (when := self._proposals[path].under(features)) != t.FALSE:
                options.append((when, path))
                if not sure:
                    self._enter(path, features)
                if (sure := sure + (when == t.TRUE)) == 2:
                    break
        if sum(is_opaque(when) for when, _ in options) > MOST_AT_ONCE:
            raise TooMany
        return self._untied(options) if len(options) > 1 else options

    def _note(self, event: t.Term, before: Features, after: Features) -> None:
        for feature in before ^ after:
            self.events[feature, feature in after][event] = None


def _applied(effects: Sequence[Effect], features: Features) -> Features:
    return features.difference(*(each.removed for each in effects)).union(*(each.added for each in effects))


@lru_cache(1 << 12)
def _ending(when: t.Term, *options: tuple[t.Term, OperatorPath]) -> s.Ending:
    return s.Ending(when, tuple(s.Then((target,), each) for each, target in ordered(options, when)))


def _merged(variants: Mapping[Features, Placed]) -> Iterator[tuple[OperatorPath, s.Ending | s.Start]]:
    """Statements that hold only with some features are guarded by the fewest that tell them apart."""
    groups: dict[Placed, list[Features]] = defaultdict(list)
    for features in sorted(variants, key=len) if len(variants) > 1 else variants:
        groups[variants[features]].append(features)
    if len(groups) < 2:
        yield from (each for placed in groups for each in placed)
        return
    telling = sorted(
        frozenset().union(*variants), key=lambda each: (sum(each in e for e in variants), repr(each))
    )
    for owner, statement in dict.fromkeys(each for group in groups for each in group):
        others = [held for held, placed in variants.items() if (owner, statement) not in placed]
        own = [held for held, placed in variants.items() if (owner, statement) in placed]
        guard = _telling_apart(own, others, telling) or any_of(
            *(_telling_apart([held], others, telling) or t.FALSE for held in own)
        )
        yield owner, replace(statement, when=all_of(guard, statement.when))


def _telling_apart(own: list[Features], others: list[Features], features: list[Feature]) -> t.Term | None:
    """Tests that hold for some combinations and for none of the others. Rare features are dropped first."""
    held = own[0]
    kept = set(features).difference(*(held ^ each for each in own))
    if not all((held ^ other) & kept for other in others):
        return None
    for feature in features:
        if all((held ^ other) & (kept - {feature}) for other in others):
            kept.discard(feature)
    return all_of(*(each if each in held else t.Not(each) for each in features if each in kept))


def _features_of(term: t.Term) -> Iterator[Feature]:
    match term:
        case Feature():
            yield term
        case t.And(parts) | t.Or(parts):
            for each in parts:
                yield from _features_of(each)
        case t.Not(part):
            yield from _features_of(part)
        case t.Compare(t.Cases(), _, _) | t.Compare(_, _, t.Cases()):
            yield from (each for each in t.parts_of(term) if isinstance(each, Feature))


_TRUTHS = (t.FALSE, t.TRUE)
