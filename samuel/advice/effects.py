"""What advice changes in an agent, when that is led through demonstrations as the expert went."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from knomic.interfaces.domain import Value
from knomic.interfaces.paths import OperatorPath, join_path
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of
from knomic.program.words import counted, value_words
from knomic.relearning.replay import Demonstrations
from knomic.targets.evaluating import Evaluator
from knomic.traces.trace import Trace
from samuel.advice.laying import AdvisedLine


@dataclass(frozen=True)
class Effect:
    """`episode` and the fields after it are of the first step against the expert, or else the first."""

    line: int  # of the advice
    action: str | None  # None where it changes the operator
    steps: int
    episodes: int
    against: int  # the steps among those on which the agent then departs from the demonstration
    episode: str
    time: float
    expert: Value | None
    before: Value | None
    after: Value | None

    def __str__(self) -> str:
        say = value_words if self.action else lambda path: path or "no operator"
        verdict = (
            f"contradicts the demonstrations on {self.against:,}" if self.against else "agrees with them"
        )
        return (
            f"line {self.line} changes {self.action or 'the operator'} on {counted(self.steps, 'step')} of "
            f"{counted(self.episodes, 'demonstration')}, and {verdict}.\n"
            f"  In {self.episode} at {self.time:g} s, the expert had {say(self.expert)}. "
            f"The agent has {say(self.after)} in place of {say(self.before)}."
        )


def effects(old: s.Program, new: s.Program, lines: Sequence[AdvisedLine], trace: Trace) -> list[Effect]:
    lead = Demonstrations(trace)
    before, after = lead.fit(old), lead.fit(new)
    told = {(each.operator, each.statement): each.sentence.line for each in reversed(lines)}
    rows: dict[tuple[int, str | None], list[int]] = defaultdict(list)
    for row, evaluator, commands in lead.follow(new):
        earlier = before.commands[row]
        changed: list[str | None] = [e for e in {**earlier, **commands} if earlier.get(e) != commands.get(e)]
        for action in changed + [None] * (before.stacks[row] != after.stacks[row]):
            causes = _causes(evaluator, action, earlier.get(action) if action else None)
            if line := next(filter(None, map(told.get, causes)), None):
                rows[line, action].append(row)
    found = []
    for (line, action), own in rows.items():
        against = (after.wrong[action] if action else after.strayed)[own]
        first = own[int(against.argmax())]
        sides: list[Value | None] = [join_path(each.stacks[first]) for each in (lead, before, after)]
        if action:
            sides = [each[first].get(action) for each in (lead.sent, before.commands, after.commands)]
        counts = len(own), len(np.unique(lead.runs.episode[own])), int(against.sum())
        where = trace.episodes[lead.runs.episode[first]].name, float(trace.time[first])
        found.append(Effect(line, action, *counts, *where, *sides))
    return sorted(found, key=lambda each: (each.line, each.action or ""))


def _causes(
    evaluator: Evaluator, action: str | None, before: Value | None
) -> Iterator[tuple[OperatorPath, s.Statement]]:
    """The case that was taken, the vetoes of what was sent `before`, and what started the operators."""
    moment, operators = evaluator.moments[-1], evaluator.program.by_path
    paths = [moment.stack[:depth] for depth in range(len(moment.stack) + 1)]
    if action:
        yield from ((each.owner, each.command) for each in evaluator.cases(action, moment) if each.chosen)
        for path in paths:
            vetoes = (each for each in operators[path].all(s.Veto) if each.action == action)
            yield from ((path, each) for each in vetoes if evaluator.holds(_forbids(each, before), moment))
    yield from ((each.owner, each.statement) for each in evaluator.switches(evaluator.intended))
    for path in paths:
        yield from (
            (path, each) for each in operators[path].all(s.Selection) if evaluator.selects(each, moment)
        )


def _forbids(veto: s.Veto, value: Value | None) -> t.Term:
    if value is None or veto.value == t.NOTHING:
        return veto.when
    return all_of(veto.when, t.Compare(t.Const(value), veto.relation, veto.value))
