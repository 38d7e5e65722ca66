"""Lifting the rules that `knomic.soar.writing` writes, where their comments do not give the program."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of, any_of, conjuncts, negation
from knomic.program.machine import Spent
from knomic.program.simplifying import compared, given, on_stack
from knomic.program.solving import implies, possible, shortened
from knomic.rules.lifting.choices import overlaps
from knomic.rules.lifting.commands import Sending, action_of
from knomic.rules.lifting.draft import Draft
from knomic.rules.lifting.framed import Framed, Mark, Proposal, with_marks
from knomic.rules.lifting.phrasing import SentAt
from knomic.rules.lifting.resolving import take
from knomic.rules.lifting.translating import NEW, OPERATOR, Stored, Translation, text_of
from knomic.rules.places import OUTPUT
from knomic.soar.writing.frame import frame_for

_EVENTS: dict[str, type[t.Starts | t.Ends | t.Finishes]] = {
    "started": t.Starts,
    "ended": t.Ends,
    "finished": t.Finishes,
}
_SIGNS = {
    "finishes": "finished",
    "tallies": "tallied",
    "selections": "choosing",
    "memory": "keeps",
    "marks": "sending",
    "ends": "ended",
}
_FIXTURES = {("now",), ("before",), ("issued",)}
_CHOOSE, _FIRST_STEP = Mark("phase", "choose"), t.Starts(t.EPISODE)
_ON_TOP = t.Compare(Stored(("superstate",)), "=", t.Const("nil"))


class Format2(Framed):
    MARKS = ("phase", "switched", "achieved", "choosing", "toward")

    def __init__(self, draft: Draft, rules: Sequence[Translation]) -> None:
        super().__init__(draft, rules)
        self.unknown.update(w.target.place[0] for each in self.general for w in each.writes)
        self.unknown -= {"now", "flag"}
        self._marked = {
            (self.run_of(write.target), text_of(write.value))
            for each in rules
            for write in each.writes
            if write.target.place == ("running", "sending")
        }
        self._constants: dict[str, str] = {}
        self._kept: dict[str, t.Term] = {}  # what each was on the step before
        for each, label in self.writers.get(("keeps",), ()):
            if each.condition != _ON_TOP:
                draft.cannot_lift(t.EPISODE, each, "keeps a value only at times")
            name = text_of(label) or ""
            self._kept[name] = self._as_sent(name) or t.Previous(t.Named(draft.name(name)))

    def elaborates(self, each: Translation) -> bool:
        places = [w.target.place for w in each.writes if w.preference == "+"]
        drafts = all(w.value is NEW and len(w.target.place) == 1 for w in each.writes)
        provides = all(place in (("flag",), ("keeps",)) or place[:-1] == ("now",) for place in places)
        return (
            each.on_top and not each.persists and 0 < len(places) == len(each.writes) and (provides or drafts)
        )

    def frame(self) -> Iterable[str]:
        """A part of the frame is needed wherever any rule mentions it."""
        rules = self.draft.file.rules
        tested = (
            each[1:3] for rule in rules for scope in rule.conditions.scopes() for each in scope.elements
        )
        pairs = {*tested, *(each[1:3] for rule in rules for each in rule.makes)}
        said = {attribute for attribute, _ in pairs}
        needed = {part: attribute in said for part, attribute in _SIGNS.items()}
        needed["pauses"] = ("name", "||") in pairs
        needed["deep"] = any(
            each.written(*OPERATOR, "toward") or each.written("toward") for each in self.rules
        )
        needed["issued"] = any(
            w.target.place[0] == "issued" != w.target.place[-1] for e in self.rules for w in e.writes
        )
        tallies = [key for each in self.rules if each.written("phase") for key in self.keys(each, "tallied")]
        return frame_for(needed, self.key, self.draft.step_input, "".join(tallies[:1]))

    def test(self, stored: Stored, relation: t.Relation, right: t.Term) -> t.Term | None:
        key = text_of(right) if relation == "=" else None
        match stored.place:
            case ("begun",):
                return all_of(t.Not(_FIRST_STEP), compared(t.TRUE, relation, right) if key else t.TRUE)
            case ("achieved",) if key is not None and key not in self.paths:
                return t.FALSE
            case (event,) if event in _EVENTS and key is not None:
                return self.about(key, _EVENTS[event])
            case ("running", "sent") if key is not None and (path := self.run_of(stored)) is not None:
                return Spent(path, key) if (path, key) in self._marked else t.FALSE
        return super().test(stored, relation, right)

    def value(self, stored: Stored) -> t.Term | None:
        match stored.place:
            case place if place in _FIXTURES:
                return t.TRUE
            case ("before", name):
                return self._kept.get(name, t.NOTHING)
            case ("now", name) if isinstance(before := self._kept.get(name), t.Previous):
                return before.term
            case ("now", name):
                value = self.stored_value(stored.place)
                return (
                    self._constant(name, value)
                    if isinstance(value, t.Const) and value != t.NOTHING
                    else value
                )
            case ("now", *_):
                return self.opaque(f"^{'.'.join(stored.place)}")
        return super().value(stored)

    def lift(self) -> None:
        for name, before in self._kept.items():
            if isinstance(before, t.Previous) and isinstance(before.term, t.Named):
                self.draft.lets[before.term.name] = _register(self.stored_value(("now", name)), before)
        endings = self._selections()
        self._endings(endings)
        self.add_sendings(one for each in list(self.general) for one in self._sendings(each))

    def _constant(self, label: str, value: t.Const) -> t.Named:
        if label not in self._constants:
            self._constants[label] = self.draft.name(label)
            self.draft.lets[self._constants[label]] = value
        return t.Named(self._constants[label])

    def _as_sent(self, name: str) -> t.Term | None:
        """The value that an action was last given, or the time of that, if this is what is kept."""
        match sorted(
            self.writers.get(("now", name), ()), key=lambda each: each[1] == Stored(("before", name))
        ):
            case [(first, value), (second, Stored(("before", same)))] if same == name:
                for part in conjuncts(first.condition):
                    match part:
                        case t.Present(Stored(("issued", action)) as sent) if value in (sent, t.Clock()):
                            self.used |= {first, second}
                            return t.LastSent(action) if value == sent else SentAt(action)
        return None

    def _selections(self) -> dict[OperatorPath, list[Proposal]]:
        """Add the selections and starts. Gives the proposals that follow each operator's goal."""
        after, selections, starts = defaultdict(list), defaultdict(list), defaultdict(list)
        proposals = [each for each in (*self.proposals(), *self._stops()) if each.when != t.FALSE]
        deep, stages = [each for each in proposals if each.source.written(*OPERATOR, "toward")], set()
        for each in proposals:
            marks = {part.attribute: part for part in conjuncts(each.when) if isinstance(part, Mark)}
            onward = [self.paths.get(text_of(key), ()) for key in each.source.written(*OPERATOR, "toward")]
            each = each._replace(target=max([each.target, *onward], key=len))
            if "achieved" in marks and (source := self.paths.get(marks["achieved"].value)):
                after[source].append(
                    each._replace(when=on_stack(take(each.when, marks["achieved"])[0], source))
                )
            elif "choosing" in marks:
                when = on_stack(take(each.when, marks["choosing"])[0], each.parent)
                selections[each.parent].append(each._replace(when=when))
            elif each.when == marks.get("toward"):
                stages.add((each.target, self.paths.get(marks["toward"].value)))
            else:
                if deep and possible(with_marks(each.when, toward=t.TRUE)):
                    self.draft.approximates(
                        each.target, each.source, "can fire on the way to another operator"
                    )
                when = with_marks(take(each.when, _CHOOSE)[0], toward=t.FALSE)
                starts[each.parent].append(each._replace(when=on_stack(when, each.parent, vacant=True)))
                if any(possible(on_stack(when, child)) for child in self.children[each.parent]):
                    self.draft.approximates(each.target, each.source, "can fire while its level is taken")
        for each in deep:
            for key in map(text_of, each.source.written(*OPERATOR, "toward")):
                if (self.paths.get(key),) * 2 not in stages:
                    self.draft.approximates(
                        each.target, each.source, f"leads to {key}, which no rule then proposes"
                    )
        self._due: dict[OperatorPath, t.Term] = {}
        for parent, statements in self.draft.statements.items():
            own = selections[parent]
            self._due[parent] = any_of(*(each.when for each in own))
            lasting = [each._replace(when=take(each.when, t.Not(t.Running(each.target)))[0]) for each in own]
            for each in (e for e in own if possible(e.when, t.Running(e.target))):
                self.draft.approximates(each.target, each.source, "can fire while its operator runs")
            cases = self.choice(own if any(overlaps([(e.when, e.target) for e in lasting])) else lasting)
            statements += (s.Selection(target, when) for when, target in cases)
            unselected = on_stack(all_of(*(negation(when) for when, _ in cases)), parent, vacant=True)
            for each in (e for e in starts[parent] if possible(e.when, negation(unselected))):
                self.draft.approximates(each.target, each.source, "can fire while a selection is due")
            statements += (
                s.Start((target,), when) for when, target in self.choice(starts[parent], unselected)
            )
        return after

    def _stops(self) -> Iterator[Proposal]:
        for each in [
            each for each in self.general if self.constant(each, "stop") and self.constant(each, "after")
        ]:
            if path := self.paths.get(text_of(each.written(*OPERATOR, "after")[0])):
                yield Proposal(each, path[:-1], t.EPISODE, self.in_state(each, path))

    def _endings(self, after: dict[OperatorPath, list[Proposal]]) -> None:
        """An operator's ancestors come first in a program, so its goal need not give way to them."""
        goals = defaultdict(list)
        for each in [each for each in self.general if each.on_top and not each.persists]:
            if len(each.writes) == 1 and (
                path := self.paths.get(text_of(next(iter(each.written("achieved")), None)))
            ):
                goal = self.in_state(each, path)
                if not implies(goal, all_of(_CHOOSE, t.Not(Mark("switched")), t.Running(path))):
                    self.draft.approximates(path, each, "can fire after a switch")
                goal = on_stack(with_marks(goal, phase=t.TRUE, switched=t.FALSE, achieved=t.FALSE), path)
                undue = all_of(*(negation(self._due[path[:depth]]) for depth in range(len(path))))
                goals[path].append((each, shortened(self.plain(each, path, goal), on_stack(undue, path))))
        for path, own in goals.items():
            for each, goal in own:
                cases = self.choice([one for one in after[path] if possible(one.when, goal)], goal)
                if not implies(goal, any_of(*(when for when, _ in cases))):
                    self.draft.approximates(path, each, "can hold with no rule to follow it")
                while cases and not cases[-1][1]:
                    cases.pop()
                stops = [index for index, (_, target) in enumerate(cases) if not target]
                thens = (
                    s.Then((target,), all_of(when, *(negation(cases[k][0]) for k in stops if k < index)))
                    for index, (when, target) in enumerate(cases)
                    if target
                )
                self.draft.statements[path].append(s.Ending(goal, tuple(thens)))

    def _sendings(self, each: Translation) -> Iterator[tuple[OperatorPath, Sending]]:
        writes = [(w, action) for w in each.writes if (action := action_of(w)) is not None]
        key = self.tested_key(each, *OPERATOR) or self.tested_key(each, "running") if writes else None
        if not writes or not each.persists or (each.selected and key is None):
            return
        pause = not each.selected and self.paths.get(text_of(key), ())[-1:] == (s.IDLE,)
        if (path := self.paths.get(text_of(key)) if each.selected or pause else t.EPISODE) is None:
            return
        when, acts = take(self.in_state(each, path), Mark("phase", "act"))
        self.writes_only(each, path, OUTPUT[0], "running", "issued")
        for write, action in writes if when != t.FALSE else ():
            if not acts or each.written("issued", action) not in ([], [write.value]):
                self.draft.approximates(
                    path, each, "sends outside its phase, or keeps another value than it sends"
                )
            marks = bool(each.written("running", "sending"))
            yield from ((path, one) for one in self.sendings(each, path, write, action, when, marks))


def _register(value: t.Term, before: t.Previous) -> t.Term:
    """A value that depends on what it was on the step before is a register."""
    if before not in t.parts_of(value):
        return value
    start = given(value, {_FIRST_STEP: t.TRUE, before: t.NOTHING})
    if start == t.NOTHING:  # a register's first value has to show its type
        start = given(value, {before: t.NOTHING})
    return (
        t.NOTHING
        if start == t.NOTHING
        else t.Register(start, given(value, {_FIRST_STEP: t.FALSE, before: t.Itself()}))
    )
