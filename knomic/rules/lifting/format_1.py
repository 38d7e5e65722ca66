"""Lifting learned rules of format 1, in which a selection rule tests what is underway, achieved or vacant."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of, any_of, conjuncts
from knomic.program.machine import Spent
from knomic.program.memory import AtStart, Latest, Runs
from knomic.program.simplifying import chosen, given, on_stack, simplified
from knomic.program.solving import disagree, possible
from knomic.rules.lifting.commands import Sending, action_of
from knomic.rules.lifting.draft import Draft
from knomic.rules.lifting.framed import Framed, Mark, Proposal, with_marks
from knomic.rules.lifting.phrasing import SentAt
from knomic.rules.lifting.resolving import Facts, take
from knomic.rules.lifting.translating import NEW, OPERATOR, Stored, Translation, Write, text_of
from knomic.rules.places import OUTPUT, Place
from knomic.soar.syntax import attribute_path, literal

_FRAME = Path(__file__).with_name("format_1_frame.soar")
_RUN = Stored((*OPERATOR, "run"))


class Format1(Framed):
    MARKS: tuple[str, ...] = ("underway",)

    def __init__(self, draft: Draft, rules: Sequence[Translation]) -> None:
        super().__init__(draft, rules)
        self.unknown.update(w.target.place[0] for each in self.general for w in each.writes)
        self.unknown -= {"achieved"}
        self._acting = t.EPISODE  # the operator whose application rule is being read
        self._timed = [
            key for e in rules if e.written("running", "elapsed") for key in self.keys(e, "running", self.key)
        ]
        self._tracks = any(each.written("sent", "action") for each in rules)
        self._drafts: dict[Place, str] = {}
        self._samples: dict[Stored, t.Term] = {}
        self._registers: dict[Place, t.Term] = {}
        for each in list(self.general):
            self._note_memory(each)

    def elaborates(self, each: Translation) -> bool:
        own = (w.target.place for w in each.writes if w.preference == "+" and w.value is not NEW)
        places = [place for place in own if place[1:] == () and place[0] not in ("top-state", "underway")]
        return each.on_top and not each.persists and 0 < len(places) == len(each.writes)

    def frame(self, **classic: str) -> Iterable[str]:
        draft, time = self.draft, attribute_path(self.draft.time_input)
        timed = " ".join(map(literal, self._timed))
        blanks = {
            "key": self.key,
            "names": "^name <name>" + " ^id <id>" * (self.key == "id"),
            "step": attribute_path(draft.step_input),
            "time": time,
            "timed": f"<< {timed} >>" if len(self._timed) > 1 else timed,
            "time_test": f" ^{time} <time>" * bool(timed),
            "time_made": " ^time <time>" * bool(timed),
            "stops": "<< depth stop >>" if classic else "depth",
            "not_idle": " -^name ||" * any(path[-1:] == (s.IDLE,) for path in draft.statements),
        }
        needed = {"timed": timed, "tracked": self._tracks, "registers": self._registers, "": True, **classic}
        blocks = re.findall(r"(?s)(?:\[(\w+)\])?(sp .+?)\n(?:\n|\Z)", _FRAME.read_text("utf-8"))
        return [block.format(**blanks, **classic) for need, block in blocks if needed.get(need)]

    def test(self, stored: Stored, relation: t.Relation, right: t.Term) -> t.Term | None:
        match stored.place, stored.record:
            case ("operator", "run", "sent") | ("running", "sent"), _:
                return Spent(self._acting, "")
            case ("sent", "action"), (_, action):
                return t.Present(t.LastSent(action))
            case ("sent", "step"), (_, _):
                return t.FALSE  # an action is sent at most once a step
            case ("sent", "run"), (_, _):
                return Spent(self._acting, "")
        return super().test(stored, relation, right)

    def value(self, stored: Stored) -> t.Term | None:
        match stored.place, stored.record:
            case ("sent", "value"), (_, action):
                return t.LastSent(action)
            case ("sent", "time"), (_, action):
                return SentAt(action)
            case ("running", "elapsed"), (_, key) if key in self._timed and key in self.paths:
                return t.call("-", t.Clock(), AtStart(t.Clock(), self.paths[key]))
            case ("running", "elapsed"), (_, _):
                return t.NOTHING
            case ("running",), (_, _):
                return t.TRUE
        return self._samples.get(stored) or self._registers.get(stored.place) or super().value(stored)

    def lift(self) -> None:
        self.switches()
        self.add_sendings(one for each in list(self.general) for one in self._sendings(each))
        for each, key in self.writers.get(("achieved",), ()):
            self.draft.owns(self.paths.get(text_of(key), t.EPISODE), each)

    def underway(self, term: t.Term) -> t.Term:
        """Before any switch, whatever is running is underway."""
        return simplified(
            term,
            lambda e: (
                self.about(e.value, t.Running) if isinstance(e, Mark) and e.attribute == "underway" else None
            ),
        )

    def switches(self) -> None:
        levels = defaultdict(list)
        for each in self.proposals():
            levels[each.parent].append(each)
        for parent, own in levels.items():
            later = [each._replace(when=with_marks(each.when, underway=t.FALSE)) for each in own]
            first = [each._replace(when=self.underway(each.when)) for each in own]
            for one, other in zip(first, later, strict=True):
                twice = any(possible(on_stack(other.when, child)) for child in self.children[parent])
                if twice or possible(on_stack(disagree(one.when, other.when), parent, vacant=True)):
                    self.draft.approximates(
                        one.target, one.source, "can fire after another switch on the same step"
                    )
            starts = self._on(later, parent, vacant=True)
            endings = {child: self._on(first, child) for child in self.children[parent]}
            if self._is_reactive(starts, endings):
                self.draft.statements[parent] += (s.Selection(to, when) for when, to in self.choice(starts))
                continue
            self.draft.statements[parent] += (s.Start((to,), when) for when, to in self.choice(starts))
            for child, onward in endings.items():
                self.draft.statements[child][:0] = self._endings(onward)
        for path in self.draft.statements:
            self._hand_down(path)

    def _on(self, proposals: list[Proposal], path: OperatorPath, vacant: bool = False) -> list[Proposal]:
        placed = (each._replace(when=on_stack(each.when, path, vacant)) for each in proposals)
        return [each for each in placed if each.when != t.FALSE]

    def _is_reactive(self, starts: list[Proposal], endings: dict[OperatorPath, list[Proposal]]) -> bool:
        """Whether each operator is chosen on the same condition, whatever ran before."""

        def due(proposals: list[Proposal], target: OperatorPath) -> t.Term:
            return any_of(*(each.when for each in proposals if each.target == target))

        return len(endings) > 1 and not any(
            possible(disagree(due(onward, target), t.FALSE if target == child else due(starts, target)))
            for child, onward in endings.items()
            for target in endings
        )

    def _endings(self, onward: list[Proposal]) -> Iterator[s.Ending]:
        """Cases that share a test make one ending, if one of them always follows."""
        shared = [
            part
            for e in onward[:1]
            for part in conjuncts(e.when)
            if all(part in conjuncts(o.when) for o in onward)
        ]
        cases = self.choice(onward, goal := all_of(*shared)) if len(onward) > 1 and shared else []
        if cases and cases[-1][0] == t.TRUE:
            yield s.Ending(
                self.plain(onward[0].source, onward[0].target, goal),
                tuple(s.Then((to,), when) for when, to in cases),
            )
        else:
            yield from (s.Ending(when, (s.Then((to,)),)) for when, to in self.choice(onward))

    def _hand_down(self, path: OperatorPath) -> None:
        """Endings that wait for one sub-operator's goal become that one's own, from the last one back."""
        statements = self.draft.statements[path]
        for ending in reversed([each for each in statements if isinstance(each, s.Ending)]):
            awaited = [part.operator for part in conjuncts(ending.when) if isinstance(part, t.Running)]
            if not awaited or any(isinstance(each, s.Selection) for each in statements):
                return
            child = awaited[0][: len(path) + 1]
            statements.remove(ending)
            self.draft.statements[child].insert(0, replace(ending, when=on_stack(ending.when, child)))

    def _sendings(self, each: Translation) -> Iterator[tuple[OperatorPath, Sending]]:
        writes = [
            (w, name) for w in each.writes if (name := action_of(w) or self._drafts.get(w.target.place))
        ]
        key = self.tested_key(each, *OPERATOR) or self.tested_key(each, "running")
        if not writes or key is None or not each.persists:
            return
        if (path := self.paths.get(text_of(key))) is None:
            return
        self._acting = path
        condition, _ = take(each.condition, t.Not(t.Present(Stored(OPERATOR))))  # as a pause has no operator
        self.general.pop(each)
        when = self.in_state(replace(each, condition=condition), path, _RUN)
        self.writes_only(
            each, path, OUTPUT[0], *OPERATOR, "running", "sent", "pending", *(e[0] for e in self._drafts)
        )
        once = bool(each.written(*_RUN.place, "sent") or each.written("running", "sent"))
        marks = once or Stored(("sent", "run")) in (
            Stored(getattr(e, "place", ())) for e in t.parts_of(condition)
        )
        kept = {self.command_value(each, path, value) for value in each.written("sent", "value")}
        recalled = {
            part.action for part in t.parts_of([when, *kept]) if isinstance(part, t.LastSent | SentAt)
        }
        for write, action in writes:
            for sending in self.sendings(each, path, write, action, when, marks):
                repeats = marks or self.draft.step_input in each.read or recalled
                if not repeats or (
                    t.Const(action) in each.written("sent", "action") and sending.value not in kept
                ):
                    self.draft.approximates(
                        path, each, "fires at times of its own, or keeps another value than it sends"
                    )
                yield path, sending

    def _note_memory(self, each: Translation) -> None:
        match each.writes:
            case [Write(Stored(("running", _), (_, key)) as target, t.Input() as value)] if key in self.paths:
                self._samples[target] = AtStart(value, self.paths[key])
            case [Write(Stored(("pending",)), preference="-"), *rest] if all(
                w.target.place[:2] == OUTPUT for w in rest
            ):
                pass
            case [sent, Write(Stored((_,) as place), preference="-")] if action_of(
                sent
            ) and sent.value == Stored(place):
                self._drafts[place] = action_of(sent) or ""
            case [Write(Stored(("initialized",))), *registers]:
                self._registers |= {w.target.place: self._register(w) for w in registers}
            case _:
                return
        self.general.pop(each, None)

    def _register(self, initial: Write) -> t.Term:
        """Within a step, operators end before others start, and higher ones start first."""
        old, updates = initial.target, list[tuple[t.Starts | t.Ends, t.Term]]()
        for each in [e for e in self.general if [w.target for w in e.writes] == [old, old] and e.selected]:
            del self.general[each]
            ended = self.keys(each, "running", self.key)
            for key in filter(self.paths.__contains__, ended or self.keys(each, *OPERATOR, self.key)):
                began = t.Previous(AtStart(t.Clock(), self.paths[key]))
                facts: Facts = {
                    old: t.Itself(),
                    Stored((*OPERATOR, self.key)): t.Const(key),
                    Stored(("running", "time"), (self.key, key)): began,
                }
                value = self.resolved(each, each.writes[1].value, self.paths[key], facts)
                updates.append(((t.Ends if ended else t.Starts)(self.paths[key]), value))
        updates.sort(key=lambda each: (isinstance(each[0], t.Starts), len(each[0].operator)))
        counting = t.call("+", t.Itself(), t.Const(1))
        match initial.value, updates:
            case t.Clock(), [] | [(_, t.Clock())]:
                return t.Register(t.Clock(), t.Itself(), updates[0][0] if updates else t.FALSE)
            case t.Const(0), [(t.Starts(path), step)] if step == counting:
                return Runs(path)
            case t.Const(0), [(t.Starts(since), t.Const(0)), (t.Starts(path), step)] if step == counting:
                return Runs(path, since)
            case t.Const(str()), _ if all(
                self.paths.get(text_of(value)) == event.operator for event, value in updates
            ):
                among = tuple(event.operator for event, _ in updates)
                latest = (
                    t.Case(Latest(e.operator, among), value) for e, value in updates if value != initial.value
                )
                return chosen(*latest, t.Case(t.TRUE, initial.value))
        value = t.Itself()
        for event, update in updates:
            value = t.either(event, given(update, {t.Itself(): value}), value)
        return self.draft.named(old.place[0], t.Register(given(value, {t.Itself(): initial.value}), value))
