"""Where demonstrations go against a person's edits."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from knomic.interfaces.domain import Value
from knomic.interfaces.paths import OperatorPath, join_path
from knomic.program import statements as s
from knomic.program.fingerprints import Place, place_of
from knomic.program.keeping import Merge
from knomic.program.printing import statement_lines
from knomic.program.references import targets_of
from knomic.program.scope import Scope
from knomic.program.words import counted, value_words
from knomic.relearning.replay import Demonstrations, ProgramChoices
from knomic.targets.evaluating import Evaluator
from knomic.traces.runs import Mask


@dataclass(frozen=True)
class Disagreement:
    """`episode`, `time`, `expected` and `got` are those of its first step."""

    line: int | None  # in the person's file, or None for what they deleted
    text: str
    operator: str
    action: str | None  # None where it is the operator that differs
    steps: int
    episodes: int
    episode: str
    time: float
    expected: Value | None
    got: Value | None

    def __str__(self) -> str:
        edit = f"line {self.line}, `{self.text}`," if self.line else f"the deletion of {self.text},"
        if self.action is None:
            sides = f"was in {self.expected}, and the program would be in {self.got or 'no operator'}"
        else:
            expected, got = map(value_words, (self.expected, self.got))
            sides = f"sent {self.action} = {expected}, and the program would send {got}"
        extent = f"{counted(self.steps, 'step')} in {counted(self.episodes, 'demonstration')}"
        return (
            f"Disagrees: {edit} on {extent}."
            f"\n  first in {self.episode} at time {self.time:.15g}: the expert {sides}"
        )


class _Edit(NamedTuple):
    line: int | None
    text: str
    operator: OperatorPath


def disagreements(merge: Merge, program: s.Program, lead: Demonstrations) -> tuple[Disagreement, ...]:
    """Steps on which the newly learned program is just as wrong are nobody's edit."""
    if not (merge.deleted or any(merge.edits.choice(place).touched for place in merge.proposed)):
        return ()
    fit, learned = lead.fit(program), lead.fit(merge.fresh)
    strayed = fit.strayed & np.array([a != b for a, b in zip(fit.stacks, learned.stacks, strict=True)])
    wrong = {name: _worse(fit, learned, name) for name in sorted(lead.trace.actions)}
    suspect = np.logical_or.reduce([strayed, *wrong.values()])
    found: dict[tuple[_Edit, str | None], list[int]] = defaultdict(list)
    blame = _Blame(merge, program)
    for row, evaluator, _ in lead.follow(program) if merge.deleted or suspect.any() else ():
        stack = lead.stacks[row]
        if stack in merge.deleted:
            highest = next(stack[:k] for k in range(len(stack) + 1) if stack[:k] in merge.deleted)
            found[_Edit(None, f"the operator {join_path(highest)}", highest), None].append(row)
            continue
        if strayed[row] and (edit := blame.for_switch(evaluator, stack)):
            found[edit, None].append(row)
        for name in (each for each, rows in wrong.items() if rows[row]) if suspect[row] else ():
            if edit := blame.for_command(evaluator, name):
                found[edit, name].append(row)
    listed = (_disagreement(edit, action, rows, fit, lead) for (edit, action), rows in found.items())
    return tuple(sorted(listed, key=lambda each: (each.line is None, each.line or 0)))


def _worse(fit: ProgramChoices, learned: ProgramChoices, action: str) -> Mask:
    """With noisy commands, both are wrong on every row, so only a clearly larger error counts."""
    differs = [a.get(action) != b.get(action) for a, b in zip(fit.commands, learned.commands, strict=True)]
    error, usual = fit.error[action], learned.error[action]
    clear = (error == 0) | (error > usual + 3 * np.median(usual))
    worse: Mask = fit.wrong[action] & np.array(differs) & clear
    return worse


def _disagreement(
    edit: _Edit, action: str | None, rows: list[int], fit: ProgramChoices, lead: Demonstrations
) -> Disagreement:
    episodes = lead.runs.episode[rows]
    earliest = min(np.unique(episodes), key=lambda each: lead.trace.episodes[each].name)
    first = rows[int(np.argmax(episodes == earliest))]
    sides: tuple[Value | None, Value | None] = join_path(lead.stacks[first]), join_path(fit.stacks[first])
    if action is not None:
        sides = lead.sent[first].get(action), fit.commands[first].get(action)
    where = lead.trace.episodes[earliest].name, float(lead.trace.time[first])
    counts = len(rows), len(set(episodes.tolist()))
    return Disagreement(edit.line, edit.text, join_path(edit.operator), action, *counts, *where, *sides)


class _Blame:
    def __init__(self, merge: Merge, program: s.Program) -> None:
        self._edits, self._program, self._scope = merge.edits, program, Scope.of(merge.kept)

    def for_switch(self, evaluator: Evaluator, wanted: OperatorPath) -> _Edit | None:
        """The line that made a switch, or else one that might have made the expert's."""
        made = [(each.owner, each.statement) for each in evaluator.switches(evaluator.intended)]
        before, operators = evaluator.intended[0].stack, self._program.by_path
        left = [before[:k] for k in range(len(before), 0, -1) if not s.within(wanted, before[:k])]
        choosing = [wanted[:k] for k in range(len(wanted)) if not s.within(before, wanted[: k + 1])]
        choosing += [owner for owner, line in made if not isinstance(line, s.Ending)]
        places = [Place(path, "ends") for path in left]
        places += [Place(path, kind) for path in choosing for kind in ("select", "start")]
        ways = [
            (place.operator, line)
            for place in places
            for line in operators[place.operator].statements
            if place_of(line, place.operator) == place
        ]
        toward = [way for way in ways if any(s.within(wanted, target) for target in targets_of(way[1]))]
        return self._first([*made, *toward], places) or self._first(ways, [])

    def for_command(self, evaluator: Evaluator, action: str) -> _Edit | None:
        """A veto in force, or the case that was taken, or one that was passed over."""
        moment = evaluator.moments[-1]
        paths = [moment.stack[:depth] for depth in range(len(moment.stack), -1, -1)]
        cases = list(evaluator.cases(action, moment))
        forbidden = any(not each.chosen and evaluator.holds(each.command.when, moment) for each in cases)
        lines: list[tuple[OperatorPath, s.Statement]] = [
            (path, veto)
            for path in paths
            for veto in self._program.by_path[path].all(s.Veto)
            if forbidden and veto.action == action and evaluator.holds(veto.when, moment)
        ]
        lines += [(each.owner, each.command) for each in reversed(cases)]
        return self._first(lines, [Place(path, kind, action) for path in paths for kind in ("send", "never")])

    def _first(self, lines: list[tuple[OperatorPath, s.Statement]], deletions: list[Place]) -> _Edit | None:
        return next(self._suspects(lines, deletions), None)

    def _suspects(
        self, lines: list[tuple[OperatorPath, s.Statement]], deletions: list[Place]
    ) -> Iterator[_Edit]:
        for path, line in lines:
            choice = self._edits.choice(place_of(line, path))
            for each in (each for each in choice.pinned if each.line == line.line):
                cause = each if each in choice.own else self._edits.cause(each)
                yield _Edit(cause.line, statement_lines(cause, self._scope)[0], path)
        for place in deletions:
            choice = self._edits.choice(place)
            if len(choice.lines) < len(choice.learned):
                what = f"a line for {place.name}" if place.name else f"a line with `{place.kind}`"
                yield _Edit(None, f"{what} in {join_path(place.operator) or 'the top level'}", place.operator)
