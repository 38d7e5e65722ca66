"""What the demonstrations say about each line: its condition at the steps where the expert did as it says.

The program follows the expert through the traces, so its timers and memories are those of the expert's runs.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypeAlias

from knomic.interfaces.domain import Value
from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.showing.playing import Player
from knomic.showing.switches import Transition, ways_of
from knomic.targets.following import ProgramMoment
from knomic.traces.runs import OperatorRuns
from knomic.traces.trace import Trace

MAX_EXAMPLES = 8  # that are kept of each line, and as many exceptions
MOST_BEFORE, LEAST_BEFORE, MOST_POINTS = 600, 12, 48  # steps that lead up to an event, and those kept of them

Event: TypeAlias = Literal["ending", "start", "choice", "command"]


class Point(NamedTuple):
    seconds: float  # from the event
    moment: ProgramMoment


class Example(NamedTuple):
    episode: int
    time: float
    holds: bool
    points: list[Point]
    event: int  # its index in `points`


@dataclass
class Evidence:
    """For the condition of one line."""

    owner: OperatorPath
    statement: s.Statement
    then: s.Then | None
    condition: t.Term
    event: Event
    events: int = 0
    held: int = 0
    early: int = 0  # endings at which it had held a step before
    examples: list[Example] = field(default_factory=list)


class RunExit(NamedTuple):
    """How a run came to its end: by which way, if any leads where the expert went, and whether that held."""

    way: Transition | None
    held: bool


class Findings(NamedTuple):
    evidence: dict[OperatorPath, list[Evidence]]  # by the operator that has the line
    exits: dict[OperatorPath, Counter[RunExit]]


def gather(player: Player, trace: Trace, expert: OperatorRuns) -> Findings:
    gatherer = _Gatherer(player, trace, expert)
    for row, sent in player.follow(trace, expert):
        gatherer.take(row, sent)
    by_owner = defaultdict(list)
    for each in gatherer.evidence.values():
        by_owner[each.owner].append(each)
    return Findings(by_owner, gatherer.exits)


class _Step(NamedTuple):
    time: float
    first: ProgramMoment  # as the endings and selections saw it
    last: ProgramMoment  # as the commands did


class _Gatherer:
    def __init__(self, player: Player, trace: Trace, expert: OperatorRuns) -> None:
        self._evaluator, self._trace, self._expert = player.evaluator, trace, expert
        program = self._evaluator.program
        self._ways = {each.path: list(ways_of(each)) for each in program.operators}
        self._commands = {each.path: each.all(s.Command) for each in program.operators}
        self._chosen = dict.fromkeys(
            each.action for own in self._commands.values() for each in own if each.when != t.TRUE
        )
        self._past: deque[_Step] = deque(maxlen=MOST_BEFORE)
        self._unfinished: list[tuple[Example, Event, int]] = []  # with the steps that each still needs
        self._began: dict[OperatorPath, int] = {}
        self._cases: dict[
            str, list[tuple[OperatorPath, s.Command]]
        ] = {}  # that gave the step before its commands
        self._row = 0
        self.evidence: dict[tuple[int, Event], Evidence] = {}
        self.exits: dict[OperatorPath, Counter[RunExit]] = defaultdict(Counter)

    def take(self, row: int, sent: Mapping[str, Value | None]) -> None:
        expert, moments, self._row = self._expert, self._evaluator.moments, row
        if expert.opening[row]:
            self._past.clear()
            self._unfinished, self._cases = [], {}
        step = _Step(float(self._trace.time[row]), moments[0], moments[-1])
        for example, event, _ in self._unfinished:
            example.points.append(
                Point(step.time - example.time, step.last if event == "command" else step.first)
            )
        self._unfinished = [
            (example, event, left - 1) for example, event, left in self._unfinished if left > 1
        ]
        if expert.switch[row] or (
            expert.opening[row] and expert.example[row] and expert.leaves[expert.leaf[row]]
        ):
            self._switch(step.first.stack, step.last.stack)
        self._began |= dict.fromkeys(step.last.state.started, row)
        for action in self._chosen if expert.example[row] else ():
            self._command(action, sent.get(action), step.last)
        self._past.append(step)

    def _switch(self, old: OperatorPath, new: OperatorPath) -> None:
        moments = self._evaluator.moments
        kept = s.shared_depth(old, new)
        reached = new[:kept]
        if len(old) > kept:
            way = self._likeliest(
                [
                    way
                    for depth in range(len(old) + 1)
                    for way in self._ways[old[:depth]]
                    if _leaves(way, old, new) or (_restarts(way, kept, new) and self._holds(way, moments[0]))
                ],
                moments[0],
            )
            for depth in range(kept + 1, len(old) + 1):
                self.exits[old[:depth]][RunExit(way, way is not None and self._holds(way, moments[0]))] += 1
            if way:
                self._note_way(way, moments[0])
            reached = way.target if way and way.target else reached
        while len(reached) < len(new):
            moment = next((each for each in moments if each.stack == reached), moments[-1])
            openings = (each for each in self._ways[reached] if not isinstance(each.statement, s.Ending))
            if way := self._likeliest(
                [each for each in openings if each.target and s.within(new, each.target)], moment
            ):
                self._note_way(way, moment)
            reached = way.target if way and way.target else new[: len(reached) + 1]

    def _holds(self, way: Transition, moment: ProgramMoment) -> bool:
        return self._evaluator.applies(way.statement, moment) and self._evaluator.holds(way.when, moment)

    def _likeliest(self, ways: list[Transition], moment: ProgramMoment) -> Transition | None:
        """The first that holds, or else the lowest operator's first."""
        holding = (each for each in ways if self._holds(each, moment))
        return next(holding, max(ways, key=lambda each: len(each.owner), default=None))

    def _note_way(self, way: Transition, moment: ProgramMoment) -> None:
        ends = isinstance(way.statement, s.Ending)
        self._note(way.owner, way.statement, None, way.statement.when, "ending" if ends else "start", moment)
        if way.then:
            self._note(way.owner, way.statement, way.then, way.then.when, "choice", moment)

    def _command(self, action: str, value: Value | None, moment: ProgramMoment) -> None:
        cases = list(self._cases_giving(action, value, moment.stack)) if value is not None else []
        before, self._cases[action] = self._cases.get(action), cases
        if cases and cases != before:
            owner, command = next(
                (each for each in cases if self._evaluator.holds(each[1].when, moment)), cases[0]
            )
            self._note(owner, command, None, command.when, "command", moment)

    def _cases_giving(
        self, action: str, value: Value, stack: OperatorPath
    ) -> Iterator[tuple[OperatorPath, s.Command]]:
        """The traces do not say which of several formulas gave a value."""
        owners = (stack[:depth] for depth in reversed(range(len(stack) + 1)))
        cases = [(owner, each) for owner in owners for each in self._commands[owner] if each.action == action]
        constants = [each for each in cases if each[1].value == t.Const(value)]
        formulas = [each for each in cases if not isinstance(each[1].value, t.Const)]
        return iter(constants or (formulas if len(formulas) == 1 else []))

    def _note(
        self,
        owner: OperatorPath,
        statement: s.Statement,
        then: s.Then | None,
        condition: t.Term,
        event: Event,
        moment: ProgramMoment,
    ) -> None:
        if condition == t.TRUE:
            return
        key, fresh = (id(then or statement), event), Evidence(owner, statement, then, condition, event)
        evidence, holds = self.evidence.setdefault(key, fresh), self._evaluator.holds(condition, moment)
        evidence.events += 1
        evidence.held += holds
        if event == "ending" and s.within((before := self._past[-1].first).stack, owner):
            evidence.early += self._evaluator.holds(condition, before)
        episode = int(self._expert.episode[self._row])
        alike = [each for each in evidence.examples if each.holds == holds]
        if len(alike) >= MAX_EXAMPLES:  # a new demonstration takes the place of another's repeat
            counts = Counter(each.episode for each in alike)
            [(commonest, count)] = counts.most_common(1)
            if count <= counts[episode] + 1:
                return
            repeat = next(each for each in reversed(alike) if each.episode == commonest)
            evidence.examples = [each for each in evidence.examples if each is not repeat]
        evidence.examples.append(self._example(owner, event, episode, holds, moment))

    def _example(
        self, owner: OperatorPath, event: Event, episode: int, holds: bool, moment: ProgramMoment
    ) -> Example:
        """An ending is led up to by its whole run."""
        time, run = float(self._trace.time[self._row]), self._row - self._began.get(owner, self._row)
        steps = list(self._past)[-max(run if event in ("ending", "choice") else 0, LEAST_BEFORE) :]
        stride = len(steps) // MOST_POINTS + 1
        points = [
            Point(each.time - time, each.last if event == "command" else each.first)
            for each in steps[::-stride][::-1]
        ]
        example = Example(episode, time, holds, [*points, Point(0.0, moment)], len(points))
        self._unfinished.append((example, event, min(max(len(steps) // 8, 3), MOST_POINTS // 4)))
        return example


def _restarts(way: Transition, kept: int, new: OperatorPath) -> bool:
    """Whether it starts one of the `kept` operators afresh, which a recording cannot show."""
    if not isinstance(way.statement, s.Ending) or way.target is None:
        return False
    return s.within(new, way.target) and len(way.started[0]) <= kept


def _leaves(way: Transition, old: OperatorPath, new: OperatorPath) -> bool:
    """Whether a line of an operator in `old` could have led to `new`."""
    if isinstance(way.statement, s.Start):
        return False
    if way.target is None:
        return len(way.owner) == s.shared_depth(old, new) + 1
    return s.within(new, way.target) and len(way.started[0]) == s.shared_depth(old, new) + 1
