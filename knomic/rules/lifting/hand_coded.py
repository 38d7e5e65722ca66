"""Lifting rules in the usual style of Soar: an operator runs for as long as it is proposed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import TypeAlias

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.limits import MOST_LEVELS, MOST_OPERATORS
from knomic.program.logic import all_of, any_of, conjuncts, negation
from knomic.program.memory import Latch
from knomic.program.simplifying import on_stack, simplified
from knomic.program.solving import possible
from knomic.rules.lifting.choices import MOST_SHORTENED, ordered
from knomic.rules.lifting.commands import Sending, action_of, add_commands
from knomic.rules.lifting.resolving import Facts
from knomic.rules.lifting.sequences import Condition, Effect, Feature, Options, Sequences
from knomic.rules.lifting.sorting import SELECTED, STATE_NAMES, SortedRules, facts_in
from knomic.rules.lifting.translating import NEW, OPERATOR, Stored, Translation, Write, text_of

_RANKS = {"!": 3, ">": 2, "<": 0}  # of an operator with that preference; any other has 1
Beaten: TypeAlias = dict[OperatorPath, list[t.Term]]  # the conditions on which each operator loses
_STATE_NAME = Stored(("name",))
_AT_ONCE = (
    "may fire on its operator's first step, so that Soar passes over an operator that a program would run"
)


class HandCoded(SortedRules):
    def lift(self) -> None:
        """Raises TooMany."""
        proposals = {path: Condition(when) for path, when in self._hierarchy()}
        effects = {path: list(self._effects(path)) for path in self.draft.statements}
        self._sequences = sequences = Sequences(proposals, effects, self._untied)
        levels = defaultdict(list)
        for path in sorted(proposals):
            levels[path[:-1]].append(path)
        reactive = {parent for parent, own in levels.items() if not any(proposals[e].features for e in own)}
        if any(effects.values()) or len(reactive) < len(levels):
            sequences.explore()
        for path in self.draft.statements:
            for owner, statement in sequences.statements(path):
                if (owner if isinstance(statement, s.Start) else owner[:-1]) not in reactive or (
                    isinstance(statement, s.Ending) and statement.when != negation(proposals[owner].term)
                ):
                    self.draft.statements[owner].append(self._with_latches(statement))
        for parent in filter(reactive.__contains__, levels):
            self._select(parent, [(proposals[each].term, each) for each in levels[parent]])
        for path, statements in self.draft.statements.items():
            going_on = all_of(*(negation(each.when) for each in statements if isinstance(each, s.Ending)))
            add_commands(self.draft, path, self._sendings(path, proposals.get(path)), going_on)
        self._list_the_rest()

    def _hierarchy(self) -> Iterator[tuple[OperatorPath, t.Term]]:
        """Each operator, with the condition on which it is selected."""
        below: dict[str | None, dict[str, list[Translation]]] = defaultdict(lambda: defaultdict(list))
        for name, proposals in self._proposals.items():
            for each in proposals:
                states: list[str | None] = [] if each.on_top else [*self._named(each, STATE_NAMES)]
                for state in states or [None]:
                    below[state][name].append(each)
        parents = [t.EPISODE]
        for parent in parents:
            children = below[parent[-1] if parent else None] if len(parent) < MOST_LEVELS else {}
            for name in children:
                if name not in parent and len(parents) <= MOST_OPERATORS:
                    parents.append((*parent, name))
                    self._paths[name].append(parents[-1])
                    self.draft.statements[parents[-1]] = []
        for parent in parents:
            children = below[parent[-1] if parent else None]
            own = {(*parent, name): rules for name, rules in children.items()}
            yield from self._level(
                {path: rules for path, rules in own.items() if path in self.draft.statements}
            )

    def _level(self, rules: dict[OperatorPath, list[Translation]]) -> Iterator[tuple[OperatorPath, t.Term]]:
        """An operator is selected where it is proposed, and survives Soar's preferences in their order."""
        proposed = {}
        for path, own in rules.items():
            ways = [self._condition(each, path, facts_in(path[:-1])) for each in own]
            proposed[path] = any_of(*(sorted(ways, key=repr) if len(ways) > 1 else ways))
            for each in (each for each in own if each.persists):
                self.draft.cannot_lift(path, each, "keeps its operator proposed after it has ceased to match")
        ranks = {path: self._rank(path, own) for path, own in rules.items()}
        rejected, betters = defaultdict(list), defaultdict(list)
        for path in rules:
            for each, write in self._preferences.get(path[-1], ()):
                other = write.referent.record if isinstance(write.referent, Stored) else None
                rival = (*path[:-1], other[1]) if other else None
                if write.preference in ("<", ">") and rival in rules and rival:
                    better, worse = (path, rival) if write.preference == ">" else (rival, path)
                    betters[worse].append((better, self._preferred(each, path)))
                elif write.preference == "-" or (write.preference == "~" and ranks[path] != _RANKS["!"]):
                    rejected[path].append(self._preferred(each, path))
                elif (
                    write.preference in _RANKS
                    and not write.referent
                    and self._preferred(each, path) == t.TRUE
                ):
                    ranks[path] = _RANKS[write.preference]
                elif write.preference in _RANKS:
                    self.draft.cannot_lift(path, each, "prefers an operator to all others at times")
                elif write.preference == "~":
                    self.draft.cannot_lift(path, each, "prohibits an operator that is required")

        def without(left: dict[OperatorPath, t.Term], beaten: Beaten) -> dict[OperatorPath, t.Term]:
            losing = (path for path in beaten if ranks[path] != _RANKS["!"])
            return left | {path: all_of(left[path], *map(negation, beaten[path])) for path in losing}

        left = without(proposed, rejected)
        left = without(
            left, {path: [all_of(left[e], when) for e, when in own] for path, own in betters.items()}
        )
        if len(set(ranks.values())) > 1:
            left = without(left, {path: [left[e] for e in rules if ranks[e] > ranks[path]] for path in rules})
        yield from left.items()

    def _rank(self, path: OperatorPath, proposals: list[Translation]) -> int:
        marks = (
            [w.preference for w in e.writes if w.value is NEW and w.target.place == OPERATOR]
            for e in proposals
        )
        ranks = {next((_RANKS[mark] for mark in own if mark in _RANKS), 1) for own in marks}
        for each in proposals if len(ranks) > 1 else ():
            self.draft.cannot_lift(path, each, "gives its operator another preference than other rules do")
        return min(ranks)

    def _preferred(self, each: Translation, path: OperatorPath) -> t.Term:
        """The condition of a preference rule, given that its operators are proposed."""
        tests = (part.left for part in conjuncts(each.condition) if isinstance(part, t.Compare))
        named: Facts = {
            e: t.Const(e.record[1])
            for e in tests
            if isinstance(e, Stored) and e.record and e.place[1:] == ("name",)
        }
        return self._condition(each, path, {**facts_in(path[:-1]), **named})

    def _condition(self, each: Translation, path: OperatorPath, facts: Facts) -> t.Term:
        self.draft.owns(path, each)
        in_substate = _STATE_NAME in facts
        absent = each.own & self._not_in_substates if in_substate else ()
        if each.local and in_substate:
            self.draft.approximates(path, each, "uses its own state as if it were the top one")
        condition = self.resolved(each, each.lacking(absent) if absent else each.condition, path, facts)
        return on_stack(condition, path) if self._samples and not each.proposes else condition

    def _untied(self, options: Options) -> Options:
        if len(options) > MOST_SHORTENED:
            for _, path in options:
                self.draft.cannot_lift(
                    path, self._proposals[path[-1]][0], "has too many rivals to rule out a tie"
                )
            return options
        rules = {path: min(self._proposals[path[-1]], key=lambda e: e.indifferent) for _, path in options}
        return self.draft.untied(options, [(path, rules[path], path[-1]) for _, path in options])

    def _select(self, parent: OperatorPath, options: Options) -> None:
        """A level that goes by the inputs alone. One whose rules are not all lifted is left as it is."""
        whole = not any(
            each.rule in self.draft.unlifted for _, path in options for each in self._proposals[path[-1]]
        )
        cases = ordered(self._untied(options)) if whole else options
        self.draft.statements[parent][:0] = [s.Selection(target, when) for when, target in cases]
        if not whole or possible(*(negation(when) for when, _ in options)):
            for when, path in options:
                self.draft.statements[path][:0] = [s.Ending(negation(when))] * (when != t.TRUE)

    def _acting(self, path: OperatorPath) -> Iterator[tuple[Translation, Facts]]:
        """The rules that act while an operator runs, each with what holds in its state."""
        applied = {**facts_in(path[:-1], path[-1]), **self._parameters(path)} if path else {}
        for each in self._applications.get(path[-1] if path else None, ()):
            yield each, applied if each.selected and self._named(each, {SELECTED}) else facts_in(path)

    def _parameters(self, path: OperatorPath) -> Facts:
        """What an operator's only proposal attaches to it."""
        each, *others = self._proposals[path[-1]]
        writes = [w for w in each.writes if _is_parameter(w)]
        return (
            {}
            if others
            else {w.target: self.resolved(each, w.value, path, facts_in(path[:-1])) for w in writes}
        )

    def _effects(self, path: OperatorPath) -> Iterator[Effect]:
        for each, facts in self._acting(path):
            added, removed = set[Feature](), set[Feature]()
            for target, value, preference, *_ in self._writes[each]:
                features = self._features.get(target.place, {}) if target.place[0] not in self.unknown else {}
                if isinstance(value, t.Const) and value in features:
                    (added if preference == "+" else removed).add(features[value])
                elif preference == "-" and value == target:
                    removed.update(features.values())
            if added or removed:
                self.draft.approximates(path, each, _AT_ONCE)
                yield Effect(
                    each, Condition(self._condition(each, path, facts)), frozenset(added), frozenset(removed)
                )

    def _sendings(self, path: OperatorPath, selected: Condition | None) -> Iterator[Sending]:
        """Without the tests that only repeat those by which the operator is `selected`."""
        repeated = conjuncts(selected.term) if selected else ()
        proposals = self._proposals[path[-1]] if path else []
        found = [
            (each, facts, write, action_of(write))
            for each, facts in self._acting(path)
            for write in each.writes
        ]
        for each in proposals:
            found += [
                (each, facts_in(path[:-1]), w, action_of(w, root))
                for root in self._carriers
                for w in each.writes
            ]
        actions = [action for *_, action in found]
        clock = {self.draft.step_input, self.draft.time_input}
        blinks = bool(proposals) and all(each.read & clock for each in proposals)
        for each, facts, write, action in found:
            if action is None:
                continue
            alone = each.proposes and len(proposals) == 1
            when = self._settled(path, each, t.TRUE if alone else self._condition(each, path, facts))
            when = all_of(*(part for part in conjuncts(when) if part not in repeated))
            value = self._settled(path, each, self.resolved(each, write.value, path, facts))
            timing = s.Timing.EVERY_STEP
            if not (blinks or each.read & clock):
                steady = isinstance(value, t.Const) and actions.count(action) == 1
                timing = s.Timing.ONCE if steady else s.Timing.ON_ENTRY_AND_CHANGE
                if when != t.TRUE or not steady or any(one.read for one in proposals):
                    self.draft.approximates(
                        path,
                        each,
                        "does not test the clock, so it sends again whenever something that it tests changes",
                    )
            self.draft.integral[action] = self.draft.integral.get(action, True) and write.integral
            if isinstance(write.value, t.Const) and type(write.value.value) is int:
                self.draft.sent.append((path, action, (int if write.integral else float)(write.value.value)))
            yield Sending(each, action, value, when, timing)

    def _settled(self, path: OperatorPath, each: Translation, term: t.Term) -> t.Term:
        """Without the features that never vary while an operator runs, or that the rule itself sets."""

        def known(part: t.Term) -> t.Term | None:
            if not isinstance(part, Feature):
                return None
            if part.value in each.written(part.attribute):
                return t.FALSE
            held = {part in features for features in self._sequences.seen[path]}
            return t.Const(held.pop()) if len(held) == 1 else self._latch(part)

        return simplified(term, known)

    def _with_latches(self, statement: s.Ending | s.Start) -> s.Statement:
        """Features are left only in a statement's guard."""
        when = simplified(statement.when, self._latch)
        return statement if when == statement.when else replace(statement, when=when)

    def _latch(self, part: object) -> t.Term | None:
        if not isinstance(part, Feature):
            return None
        on, off = (any_of(*sorted(self._sequences.events[part, each], key=repr)) for each in (True, False))
        return self.draft.named(f"{part.attribute} {text_of(part.value)}", Latch(on, off))

    def _first_path(self, each: Translation) -> OperatorPath:
        """Of the operator that a rule proposes or belongs to."""
        names = [*map(text_of, each.written(*SELECTED))] or self._owners(each)
        return next((path for name in names for path in self._paths.get(name or "", ())), t.EPISODE)

    def _list_the_rest(self) -> None:
        """What nothing uses is idle, unless something opaque may depend on it."""
        self.draft.upkeep = [each.rule for each, writes in self._writes.items() if each.writes and not writes]
        for each in self._conditional_upkeep():
            self.draft.cannot_lift(t.EPISODE, each, "links states or clears commands only at times")
        followed = {*self._features, *self._samples, OPERATOR}
        for each, writes in self._writes.items():
            for write in writes if each.persists or each.proposes or not self._elaborates(each) else ():
                place = write.target.place
                known = place in followed and place[0] not in self.unknown.difference(OPERATOR)
                if not (each in self.used and (known or action_of(write) or place[:1] == OPERATOR)):
                    self.draft.cannot_lift(self._first_path(each), each, _what(write))
                    break
        for each, writes in self._writes.items() if self.draft.unlifted else ():
            given = [w for w in writes if w.referent or _is_parameter(w)]
            if given and each.proposes:
                owner = self._first_path(each)
                what = "a bid" if given[0].referent else f"^{'.'.join(given[0].target.place[1:])}"
                self.draft.cannot_lift(owner, each, f"gives its operator {what}")
            elif writes and each not in self.used:
                self.draft.cannot_lift(t.EPISODE, each, _what(writes[0]))

    def _conditional_upkeep(self) -> Iterator[Translation]:
        """The rules that are taken to work always, and yet test an input, a flag or a feature."""
        varying = {*self.writers, *self._features} - STATE_NAMES
        for each in (each for each, writes in self._writes.items() if each.writes and not writes):
            tested = (part.left for part in t.parts_of(each.condition) if isinstance(part, t.Compare))
            inputs = each.read - {"", self.draft.step_input, self.draft.time_input}
            if inputs or any(isinstance(e, Stored) and e.place in varying for e in tested):
                yield each


def _is_parameter(write: Write) -> bool:
    return write.target.place[:1] == OPERATOR and write.target.place not in (OPERATOR, SELECTED)


def _what(write: Write) -> str:
    if write.target.place == OPERATOR:
        return "proposes an operator that is not placed" if write.value is NEW else "prefers an operator"
    return f"{'removes' if write.preference == '-' else 'sets'} ^{'.'.join(write.target.place)}"
