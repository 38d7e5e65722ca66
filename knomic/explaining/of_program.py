"""Explaining a program by its own lines, with no kernel."""

from collections.abc import Iterator
from typing import NamedTuple

from knomic.explaining.results import ActionChoice, AgentAccount, Check, Rival, RuleMatch, StackLevel
from knomic.interfaces.domain import Value
from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import conjuncts
from knomic.program.memory import Held, Latch, Latest
from knomic.program.objects import ID, Field, Member, Pick
from knomic.program.scope import Scope, operator_name_words
from knomic.program.words import words
from knomic.showing.lines import texts_of
from knomic.showing.playing import Player
from knomic.showing.switches import Transition, ways_in
from knomic.targets.evaluating import Evaluator, TakenSwitch, TriedCase, shown_parts
from knomic.targets.following import ProgramMoment
from knomic.traces.trace import Trace

MAX_DEPTH = 6
"""How many names, each defined by the next, a condition is followed through."""


class _Onset(NamedTuple):
    time: float
    switch: TakenSwitch


def explain_program(program: s.Program, name: str, trace: Trace, last: int) -> AgentAccount:
    evaluator = Evaluator(program)
    onsets: dict[OperatorPath, _Onset] = {}  # of each operator's latest run
    stops: dict[OperatorPath, _Onset] = {}  # the latest ending that left each operator with none below it
    for row, actions in enumerate(Player(name, evaluator).steps(trace, last + 1)):  # noqa: B007
        for switch in evaluator.switches(evaluator.moments):
            onset, stack = _Onset(float(trace.time[row]), switch), switch.after.stack
            for path in (stack[:depth] for depth in range(switch.depth, len(stack) + 1)):
                onsets[path] = onset
                stops.pop(path, None)
            if switch.depth > len(stack):
                stops[stack] = onset
    matcher, stack = _LineMatcher(evaluator), evaluator.moments[-1].stack
    levels = [matcher.level(stack[:depth], onsets[stack[:depth]]) for depth in range(1, len(stack) + 1)]
    if rivals := matcher.rivals(stack, None, evaluator.moments[-1], None):
        stop = stops.get(stack)
        ended_by = matcher.reasons(stop.switch) if stop else []
        levels.append(StackLevel(stack, None, stop.time if stop else None, ended_by, [], False, [], rivals))
    return AgentAccount(evaluator.operators, actions, levels, list(matcher.choices(actions)))


class _LineMatcher:
    """Of the step at which the evaluator stands."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator, self._program = evaluator, evaluator.program
        self._scope = Scope.of(self._program)
        self._texts, self._ways = texts_of(self._program, self._scope), ways_in(self._program)

    def level(self, path: OperatorPath, onset: _Onset) -> StackLevel:
        moments = self._evaluator.moments
        now = moments[-1] if path in moments[-1].state.started else moments[0]
        selections = [way.statement for way in self._ways[path] if isinstance(way.statement, s.Selection)]
        holding = [each for each in selections if self._evaluator.selects(each, now)]
        goals = [self._rule_match(each, each.when, now) for each in self._program.by_path[path].all(s.Ending)]
        goals += (self._rule_match(each, each.until, now) for each in holding if each.until != t.FALSE)
        rivals = self.rivals(path[:-1], path, now, onset.switch.before)
        operator = None if path[-1] == s.IDLE else path[-1]
        return StackLevel(
            path[:-1], operator, onset.time, self.reasons(onset.switch), [], bool(holding), goals, rivals
        )

    def reasons(self, switch: TakenSwitch) -> list[RuleMatch]:
        return [
            self._way(
                Transition(switch.owner, switch.statement, switch.then, switch.after.stack), switch.before
            )
        ]

    def rivals(
        self, parent: OperatorPath, own: OperatorPath | None, now: ProgramMoment, then: ProgramMoment | None
    ) -> list[Rival]:
        return [
            Rival(
                path[-1] or operator_name_words(s.IDLE),
                [self._way(way, now) for way in ways],
                [self._way(way, then) for way in ways] if then else [],
            )
            for path, ways in self._ways.items()
            if path and path[:-1] == parent and path != own
        ]

    def choices(self, sent: dict[str, Value]) -> Iterator[ActionChoice]:
        now = self._evaluator.moments[-1]
        for action in self._scope.actions:
            if cases := list(self._evaluator.cases(action, now)):
                values = self._values(cases[-1].command.value, now) if action in sent else {}
                yield ActionChoice(action, [self._case(each, now, action in sent) for each in cases], values)

    def _way(self, way: Transition, moment: ProgramMoment) -> RuleMatch:
        statement, owner = way.statement, self._scope.operator_words(way.owner)
        text = self._texts[id(statement)]
        if way.then and id(way.then) in self._texts:
            text += f", {self._texts[id(way.then)]}"
        if isinstance(statement, s.Ending):
            text = f"{owner} {text}"
        if isinstance(statement, s.Start) and moment.stack != way.owner:
            place = f"nothing is running under {owner}" if way.owner else "nothing is running"
            return RuleMatch(text, False, False, [Check(place, False, {})], way.line)
        if not s.within(moment.stack, way.owner):
            return RuleMatch(text, False, False, [Check(f"{owner} is running", False, {})], way.line)
        checks = self._checks(way.when, moment)
        if way.target and way.target in (targets := getattr(way.then or statement, "targets", ()))[1:]:
            checks += self._checks(Latest(way.target, targets), moment)
        if isinstance(statement, s.Selection) and self._evaluator.selects(statement, moment):
            checks = [each for each in checks if each.holds]  # `until` may be what keeps it
        return RuleMatch(text, all(each.holds for each in checks), True, checks, way.line)

    def _rule_match(self, statement: s.Statement, condition: t.Term, moment: ProgramMoment) -> RuleMatch:
        checks = self._checks(condition, moment)
        return RuleMatch(
            self._texts[id(statement)], all(each.holds for each in checks), True, checks, statement.line
        )

    def _case(self, case: TriedCase, moment: ProgramMoment, sent: bool) -> RuleMatch:
        command = case.command
        checks = self._checks(command.when, moment)
        if all(each.holds for each in checks) and not (case.chosen and sent):
            checks += self._hindrances(case, moment)
        return RuleMatch(self._texts[id(command)], case.chosen, True, checks, command.line)

    def _hindrances(self, case: TriedCase, moment: ProgramMoment) -> Iterator[Check]:
        """Why a case whose condition holds sends nothing."""
        command, value = case.command, self._evaluator.value(case.command.value, moment)
        if case.chosen and command.value != t.NOTHING:
            wanted = "its value is present" if value is None else "its value has changed"
            yield Check(wanted, False, self._values(command.value, moment))
        elif (
            not case.chosen
            and command.timing == s.Timing.ONCE
            and (case.owner, command.action) in moment.state.spent
        ):
            yield Check("it has not been sent in this run", False, {})
        elif not case.chosen:
            running = (self._program.by_path[moment.stack[:k]] for k in range(len(moment.stack) + 1))
            for veto in (each for operator in running for each in operator.all(s.Veto)):
                if veto.action == command.action and self._forbids(veto, value, moment):
                    said = f"line {veto.line} allows it: {self._texts[id(veto)]}"
                    yield Check(said, False, {}, self._checks(veto.when, moment))

    def _forbids(self, veto: s.Veto, value: Value | None, moment: ProgramMoment) -> bool:
        covered = veto.value == t.NOTHING or (
            value is not None
            and self._evaluator.holds(t.Compare(t.Const(value), veto.relation, veto.value), moment)
        )
        return covered and self._evaluator.holds(veto.when, moment)

    def _checks(self, condition: t.Term, moment: ProgramMoment, depth: int = 0) -> list[Check]:
        return [self._check(each, moment, depth) for each in conjuncts(condition)]

    def _check(self, condition: t.Term, moment: ProgramMoment, depth: int) -> Check:
        parts = self._parts(condition) if depth < MAX_DEPTH else ()
        because = [self._check(each, moment, depth + 1) for each in parts]
        values = {} if because else self._values(condition, moment, whole=isinstance(condition, t.Input))
        return Check(words(condition, self._scope), self._evaluator.holds(condition, moment), values, because)

    def _parts(self, condition: t.Term) -> tuple[t.Term, ...]:
        """The conditions that one is made of."""
        match condition:
            case t.And(parts) | t.Or(parts):
                return parts
            case t.Named(name):
                return conjuncts(self._program.lets[name].term)
            case t.Not(t.Named() | t.And() | t.Or() | Held() | Latch() as part) | Held(part):
                return (part,)
            case Latch(part, release):
                return part, release
        return ()

    def _values(self, term: t.Term, moment: ProgramMoment, whole: bool = True) -> dict[str, Value | None]:
        """Of the term if `whole`, of the sides of its comparisons, and of the names and memories in it."""
        values: dict[str, Value | None] = {}
        waiting, seen = [(term, whole and not isinstance(term, t.Call | t.Cases | t.Table))], {term}
        for part, wanted in waiting:
            if wanted and not isinstance(part, t.Const):
                values[words(part, self._scope)] = self._evaluator.value(part, moment)
            inner = [self._program.lets[part.name].term] if isinstance(part, t.Named) else shown_parts(part)
            if isinstance(part, t.Named | Member):
                inner = [*inner, *self._identity(part.pick if isinstance(part, Member) else part.name)]
            for each in (each for each in inner if each not in seen):
                seen.add(each)
                is_name = isinstance(each, t.Input | t.Named | Member)
                is_memory = not (isinstance(each, _JOINTS) or isinstance(part, t.Named))
                waiting.append((each, is_name or is_memory or isinstance(part, t.Compare)))
        return values

    def _identity(self, name: str) -> list[t.Term]:
        """If a `let` picks an object, the fields that show which one it is: its id, and those of its keys."""
        if not isinstance(pick := self._program.lets[name].term, Pick):
            return []
        fields = (ID, *(each.name for each in t.parts_of(pick.keys) if isinstance(each, Field)))
        return [Member(name, each) for each in fields if each in self._scope.fields[pick.objects]]


_JOINTS = (t.Call, t.Compare, t.Present, t.Not, t.And, t.Or, t.Cases, t.Table)
