"""A program led through demonstrations: on each row, what it would do after doing as the expert did so far.

So one wrong line costs only its own rows, and two versions of a line can be compared.
"""

from collections.abc import Iterator
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knomic.checking.agreement import mismatches
from knomic.checking.replaying import rows_of
from knomic.interfaces.domain import Value
from knomic.interfaces.paths import OperatorPath
from knomic.program.references import inputs_read
from knomic.program.statements import Program
from knomic.targets.evaluating import Evaluator
from knomic.traces.runs import Mask, OperatorRuns
from knomic.traces.trace import Trace

_SLACK = 1.05  # by which an older law may miss noisy commands more than the one fitted to them


class ProgramChoices(NamedTuple):
    """Each has a value for each row."""

    stacks: list[OperatorPath]  # that the program would have chosen
    commands: list[dict[str, Value]]  # that it would send under the expert's operators
    strayed: Mask
    wrong: dict[str, Mask]
    error: dict[str, NDArray[np.float64]]  # of a wrong number. A missing one is off by the action's spread


class Demonstrations:
    """The demonstrations, with the operators under the names that the programs have."""

    def __init__(self, trace: Trace) -> None:
        self.trace, self.runs = trace, OperatorRuns.annotated(trace)
        self.stacks = [self.runs.leaves[code] for code in self.runs.leaf.tolist()]
        self.annotated = any(self.stacks)
        self.sent = [
            {name: value for name, value in row.items() if value is not None}
            for _, row in rows_of(trace, trace.actions, 0, len(trace))
        ]

    def follow(self, program: Program) -> Iterator[tuple[int, Evaluator, dict[str, Value]]]:
        """After each row: its number, the evaluator, and the program's own commands."""
        evaluator, trace = Evaluator(program), self.trace
        evaluator.unshown = {each.path for each in program.named_operators} - self.runs.runs.keys()
        names = inputs_read(program.operators, program.lets) | {program.time_input}
        read = {name: series for name, series in trace.given.items() if name in {*names, *trace.objects}}
        for episode in trace.episodes:
            evaluator.reset()
            for row, (time, inputs) in enumerate(
                rows_of(trace, read, episode.start, episode.stop), episode.start
            ):
                yield row, evaluator, evaluator.follow(inputs, time, self.stacks[row] or None, self.sent[row])

    def fit(self, program: Program) -> ProgramChoices:
        stacks, commands, strayed = [], [], np.zeros(len(self.stacks), bool)
        for row, evaluator, own in self.follow(program):
            stacks.append(tuple(filter(None, evaluator.intended[-1].stack)))
            commands.append(own)
            strayed[row] = evaluator.intended is not evaluator.moments
        wrong, error = {}, {}
        for name in {*self.trace.actions, *(each.name for each in program.columns if each.role == "action")}:
            expected, got = ([each.get(name) for each in side] for side in (self.sent, commands))
            wrong[name] = self.runs.example & mismatches(self.trace, name, expected, got)
            error[name] = np.zeros(len(got))
            numbers = [each for each in expected if isinstance(each, int | float)] or [0]
            spread = max(numbers) - min(numbers)
            for row in np.flatnonzero(wrong[name]).tolist():
                a, b = expected[row], got[row]
                comparable = isinstance(a, int | float) and isinstance(b, int | float)
                error[name][row] = abs(a - b) if comparable else spread  # type: ignore[operator]
        return ProgramChoices(stacks, commands, strayed & self.runs.example, wrong, error)

    def under(self, operator: OperatorPath) -> Mask:
        return self.runs.under(operator if self.annotated else ())[self.runs.leaf]

    def after(self, rows: Mask) -> Mask:
        """The rows that follow these within an episode."""
        return np.roll(rows, 1) & ~self.runs.opening[:-1]

    def switches_as_well(self, fit: ProgramChoices, rival: ProgramChoices, rows: Mask) -> bool:
        """A switch that is missed counts apart: it costs one row, where one that comes early costs many."""
        if not self.annotated:
            return all(self.sends_as_well(fit, rival, name, rows) for name in self.trace.actions)
        steps, others = (int((each.strayed & rows).sum()) for each in (fit, rival))
        switches = rows & self.runs.switch[:-1]
        missed, rivals = fit.strayed & switches, rival.strayed & switches
        if steps < others:  # where both miss many, a few more are noise
            return _by_chance(int(missed.sum()), int(rivals.sum()))
        return _by_chance(steps, others) and _no_more(missed, rivals)

    def sends_as_well(self, fit: ProgramChoices, rival: ProgramChoices, action: str, rows: Mask) -> bool:
        if action not in self.trace.actions:
            return action not in fit.wrong or not (fit.wrong[action] & rows).any()
        errors, others = (float(each.error[action][rows].sum()) for each in (fit, rival))
        if _SLACK * errors < others:  # clearly nearer, even if exact less often
            return True
        return _no_more(fit.wrong[action] & rows, rival.wrong[action] & rows) and errors <= _SLACK * others


def _no_more(faults: Mask, others: Mask) -> bool:
    """Faults that both have tell nothing."""
    return _by_chance(int((faults & ~others).sum()), int((others & ~faults).sum()))


def _by_chance(count: int, other: int) -> bool:
    """Whether it is no higher than the other, give or take that one's standard deviation."""
    return count <= other + sqrt(other)
