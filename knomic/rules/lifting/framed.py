"""What both formats of learned rules share: general rules keep a record of each running operator."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of, any_of, conjuncts, disjuncts, negation
from knomic.program.machine import Spent
from knomic.program.simplifying import chosen, compared, on_stack, simplified
from knomic.program.solving import disagree, implies, possible
from knomic.rules.canonical import match_same
from knomic.rules.lifting.choices import ordered
from knomic.rules.lifting.commands import Sending, add_commands
from knomic.rules.lifting.draft import Draft
from knomic.rules.lifting.phrasing import without_casts
from knomic.rules.lifting.resolving import Resolver
from knomic.rules.lifting.translating import OPERATOR, Stored, Translation, Write, text_of
from knomic.soar.parsing.grammar import parse_rule
from knomic.soar.parsing.model import Source
from knomic.soar.writing.production import production_bodies
from knomic.soar.writing.vocabulary import TOP


@dataclass(frozen=True)
class Mark(t.Term):
    """Something that the frame notes on the top state, such as `^phase act`. With no value, any will do."""

    attribute: str
    value: str | None = None


class Proposal(NamedTuple):
    source: Translation
    parent: OperatorPath
    target: OperatorPath  # empty if it only stops an operator
    when: t.Term


def is_framed(rules: Sequence[Translation]) -> bool:
    return any(each.written("running", "depth") and each.written("running", "parent") for each in rules)


class Framed(Resolver):
    """`general` has the rules that are left for the frame to account for."""

    MARKS: tuple[str, ...] = ()

    def __init__(self, draft: Draft, rules: Sequence[Translation]) -> None:
        elaborations = [each for each in rules if self.elaborates(each)]
        super().__init__(draft, ((each, write) for each in elaborations for write in each.writes))
        self.general = dict.fromkeys(each for each in rules if not self.elaborates(each))
        self.key = "id" if any(each.written(*OPERATOR, "id") for each in rules) else "name"
        self.paths: dict[str | None, OperatorPath] = {TOP: t.EPISODE}
        self.children: dict[OperatorPath, list[OperatorPath]] = defaultdict(list)
        self._proposers = [
            each for each in rules if self.constant(each, "depth") and self.constant(each, "name")
        ]
        self.rules = rules
        self._place_operators()
        helpers = {text_of(self.constant(e, self.key)) for e in rules if not self.constant(e, "depth")}
        for each in rules:  # one that waits for an operator that is never selected does nothing
            tested = (text_of(self.tested_key(each, *place)) for place in ((), OPERATOR, ("running",)))
            if {*tested, text_of(self.constant(each, "after"))} - self.paths.keys() - helpers - {None}:
                self.general.pop(each, None)

    def elaborates(self, each: Translation) -> bool:
        """Whether a rule only provides flags and values."""
        raise NotImplementedError

    def lift(self) -> None:
        raise NotImplementedError

    def frame(self) -> Iterable[str]:
        """The general rules that belong with the others."""
        raise NotImplementedError

    def check_frame(self) -> None:
        """All else is exact only if the general rules are as they were written."""
        path = self.draft.file.path
        bodies = production_bodies(self.frame())
        expected = [parse_rule(Source(path, 0, body, None), {}) for body in bodies]
        found = match_same([each.rule for each in self.general], expected)
        for each in self.general:
            if each.rule not in found:
                self.draft.cannot_lift(t.EPISODE, each, "is none of the rules that KnoMic writes")
        names = {each.rule.name for each in self.general}
        for rule in expected:
            if rule not in found.values() and rule.name not in names:
                self.draft.lacking.append(rule.name)

    def test(self, stored: Stored, relation: t.Relation, right: t.Term) -> t.Term | None:
        (attribute, *rest), key = stored.place, text_of(right) if relation == "=" else None
        if attribute in self.MARKS and not rest:
            return Mark(attribute, key)
        if attribute != "running" or key is None:
            return None
        if rest == ["parent"]:
            return any_of(*map(t.Running, self.children[self.paths[key]])) if key in self.paths else t.FALSE
        if rest == [self.key] and (stored.record or (self.key,))[0] == self.key:
            return self.about(key, t.Running)
        return None

    def value(self, stored: Stored) -> t.Term | None:
        if stored.place == ("running", self.key) and stored.record and stored.record[0] == "parent":
            below = (
                (key, path) for key, path in self.paths.items() if path and path[:-1] == self.run_of(stored)
            )
            return chosen(*(t.Case(t.Running(path), t.Const(key)) for key, path in below))
        return None

    def about(self, key: str | None, kind: type[t.Running | t.Starts | t.Ends | t.Finishes]) -> t.Term:
        return kind(self.paths[key]) if key in self.paths else t.FALSE

    def run_of(self, stored: Stored) -> OperatorPath | None:
        return self.paths.get(stored.record[1]) if stored.record else None

    def constant(self, each: Translation, attribute: str) -> t.Const | None:
        """What a proposed operator has for an attribute."""
        values = each.written(*OPERATOR, attribute)
        return values[0] if len(values) == 1 and isinstance(values[0], t.Const) else None

    def keys(self, each: Translation, *place: str) -> list[str]:
        """The constants, one of which a rule needs at a place."""
        tests = (part for conjunct in conjuncts(each.condition) for part in disjuncts(conjunct))
        found = (e.right for e in tests if isinstance(e, t.Compare) and getattr(e.left, "place", ()) == place)
        return [key for key in map(text_of, found) if key is not None]

    def tested_key(self, each: Translation, *place: str) -> t.Const | None:
        for part in conjuncts(each.condition):
            match part:
                case t.Compare(Stored(found), "=", t.Const() as key) if found == (*place, self.key):
                    return key
        return None

    def in_state(self, each: Translation, operator: OperatorPath, *more: Stored) -> t.Term:
        """A rule's condition, given that it is in the state that it asks for. `more` is taken to be there."""
        self.general.pop(each, None)
        self.draft.owns(operator, each)
        facts: dict[t.Term, t.Term] = dict.fromkeys(more, t.TRUE)
        facts[Stored(("superstate",))] = t.Const("nil")
        for place in ((), OPERATOR):
            facts[Stored((*place, self.key))] = self.tested_key(each, *place) or t.NOTHING
        if each.local and not each.selected:
            self.draft.approximates(operator, each, "uses its own state as if it were the top one")
        return self.resolved(each, each.condition, operator, facts)

    def proposals(self) -> Iterator[Proposal]:
        for each in self._proposers:
            if (target := self.paths.get(self._key_of(each))) is None:
                continue
            marks = {w.preference for w in each.writes if w.target.place == OPERATOR}
            if self.constant(each, "depth") != t.Const(len(target)) or marks - {"+", "="}:
                self.draft.approximates(
                    target, each, "proposes its operator with another depth or preference"
                )
            self.writes_only(each, target, OPERATOR[0])
            yield Proposal(each, target[:-1], target, self.in_state(each, target))

    def writes_only(self, each: Translation, operator: OperatorPath, *attributes: str) -> None:
        for write in each.writes:
            if write.target.place[0] not in attributes:
                self.draft.cannot_lift(operator, each, f"sets ^{'.'.join(write.target.place)}")

    def plain(self, each: Translation, operator: OperatorPath, term: t.Term) -> t.Term:
        """Any mark that is still in a term is out of place."""

        def known(part: t.Term) -> t.Term | None:
            if not isinstance(part, Mark | Spent):
                return None
            text = f"^{part.attribute} {part.value or ''}".strip() if isinstance(part, Mark) else "^sent"
            self.draft.cannot_lift(operator, each, f"depends on {text}")
            return t.Opaque(text)

        return simplified(term, known)

    def choice(
        self, proposals: Sequence[Proposal], context: t.Term = t.TRUE
    ) -> list[tuple[t.Term, OperatorPath]]:
        """Proposals as ordered cases."""
        live = [each for each in proposals if each.when != t.FALSE]
        cases = [(self.plain(each.source, each.target, each.when), each.target) for each in live]
        names = [(each.target, each.source, each.target[-1] if each.target else "stopping") for each in live]
        within = self.draft.untied([(all_of(when, context), to) for when, to in cases], names)
        return ordered(within, context)

    def sendings(
        self, each: Translation, path: OperatorPath, write: Write, action: str, when: t.Term, marks: bool
    ) -> Iterator[Sending]:
        """A rule that `marks` leaves a note that its operator's run has sent the action."""
        value = self.command_value(each, path, write.value)
        self.draft.integral[action] = self.draft.integral.get(action, True) and write.integral
        unspent, spent = (_with_spent(when, path, truth) for truth in (t.FALSE, t.TRUE))
        changed = t.Not(compared(t.LastSent(action), "=", value))
        cases = [(spent, s.Timing.EVERY_STEP)]
        if marks and not possible(spent):
            cases = [(unspent, s.Timing.ONCE)]
        elif marks and not possible(disagree(spent, all_of(unspent, changed))):
            cases = [(unspent, s.Timing.ON_ENTRY_AND_CHANGE)]
        elif marks:
            cases.append((unspent, s.Timing.ONCE))
        elif t.LastSent(action) in t.parts_of(spent):
            rest = [part for part in conjuncts(spent) if possible(disagree(part, changed))]
            cases = [(all_of(*rest), s.Timing.ON_CHANGE)] if len(rest) < len(conjuncts(spent)) else cases
        if not marks and not implies(unspent, spent):
            self.draft.approximates(path, each, "waits for a mark that it does not leave")
        fresh = simplified(when, lambda part: t.FALSE if isinstance(part, Spent) else None)
        for condition, timing in cases:
            whole = spent if timing == s.Timing.ON_CHANGE else condition
            late = t.FALSE if whole == fresh else on_stack(all_of(whole, negation(fresh)), path)
            yield Sending(
                each, action, value, self.plain(each, path, on_stack(condition, path)), timing, late
            )

    def add_sendings(self, sendings: Iterable[tuple[OperatorPath, Sending]]) -> None:
        """A case that waits for another to be spent needs no test for that, if the other comes before it."""
        by_path = defaultdict(list)
        for path, each in sendings:
            by_path[path].append(each)
        for path, own in by_path.items():
            for each in (each for each in own if each.only_after != t.FALSE):
                before = (
                    all_of(t.Running(other), one.when)
                    for other, theirs in by_path.items()
                    for one in theirs
                    if s.within(other, path)
                    and one is not each
                    and (one.action, one.timing) == (each.action, s.Timing.ONCE)
                )
                if not implies(each.only_after, on_stack(any_of(*before), path)):
                    self.draft.approximates(path, each.source, "waits for a command that may never be sent")
            add_commands(self.draft, path, own)

    def command_value(self, each: Translation, path: OperatorPath, value: t.Term) -> t.Term:
        value = on_stack(self.resolved(each, value, path, {}), path)
        return self.plain(each, path, without_casts(value, self.draft.columns))

    def _key_of(self, each: Translation) -> str | None:
        return text_of(self.constant(each, self.key))

    def _place_operators(self) -> None:
        below = defaultdict(list)
        for each in self._proposers:
            below[TOP if each.on_top else text_of(self.tested_key(each))].append(each)
        for key in (waiting := [TOP]):
            for each in below[key]:
                if (own := self._key_of(each)) is not None and own not in self.paths:
                    self.paths[own] = path = (
                        *self.paths[key],
                        text_of(each.written(*OPERATOR, "name")[0]) or "",
                    )
                    self.children[path[:-1]].append(path)
                    self.draft.statements[path] = []
                    waiting.append(own)
                elif own is None or self.paths[own][:-1] != self.paths[key]:
                    self._proposers = [other for other in self._proposers if other is not each]


def with_marks(term: t.Term, **values: t.Term) -> t.Term:
    """With every mark of some attributes replaced."""
    return simplified(term, lambda part: values.get(part.attribute) if isinstance(part, Mark) else None)


def _with_spent(term: t.Term, path: OperatorPath, own: t.Term) -> t.Term:
    """Another operator's unspent case comes first in a program, so here it counts as spent."""
    return simplified(
        term, lambda e: (own if e.operator == path else t.TRUE) if isinstance(e, Spent) else None
    )
