"""Smaller forms of a program, by dropping the cases and tests that its lessons miss least."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of, conjuncts
from knomic.program.references import lets_used
from knomic.targets.evaluating import Evaluator
from knomic.targets.following import ProgramMoment
from knomic.teaching.grafting import with_lines
from knomic.teaching.likeness import error, steps_of
from knomic.traces.trace import Trace
from knomic.verdict.faults import ranges_of

_MOST_EXAMPLES = 3000

Cases: TypeAlias = tuple[tuple[int, tuple[t.Term, ...]], ...]
"""For each case that is left, its place among the learned ones, and its tests."""


def count_tests(program: s.Program) -> int:
    """The different questions that it asks. A test and its opposite are one, as in a node of a tree."""
    lines = [line for each in program.operators for line in each.statements if not isinstance(line, s.Let)]
    parts = list(t.parts_of((*lines, *lets_used(tuple(lines), program.lets).values())))
    flags = {each.name for each in program.columns if each.kind == "bool"}
    compared = {frozenset((each.left, each.right)) for each in parts if isinstance(each, t.Compare)}
    asked = {e for e in parts if isinstance(e, t.Present) or (isinstance(e, t.Input) and e.name in flags)}
    constant = {frozenset((each, t.Const(value))) for each in asked for value in (True, False)}
    return len(compared - constant) + len(asked)


class _Choice:
    """The cases of one action in one operator, with what each would cost on each example."""

    def __init__(
        self,
        lines: list[s.Command],
        examples: Sequence[tuple[ProgramMoment, object]],
        evaluator: Evaluator,
        extent: float,
    ) -> None:
        self.lines = lines
        self.cases: Cases = tuple((place, conjuncts(line.when)) for place, line in enumerate(lines))
        readers = {test: evaluator.reader(test) for _, tests in self.cases for test in tests}
        self._holds = {
            test: np.array([read(moment) is True for moment, _ in examples], bool)
            for test, read in readers.items()
        }
        self._losses: NDArray[np.float64] = np.array(
            [
                [error(read(moment), wanted, extent) ** 2 for moment, wanted in examples]
                for read in (evaluator.reader(line.value) for line in lines)
            ]
        )
        self._plan()

    def cut(self) -> None:
        self.cases = self._next
        self._plan()

    def _plan(self) -> None:
        """Find the next cut, and its `price` in loss for each test that it saves."""
        loss, size = self._loss(self.cases), self._size(self.cases)
        priced = (((self._loss(e) - loss) / (size - self._size(e)), e) for e in self._cuts())
        self.price, self._next = min(priced, key=lambda each: each[0], default=(np.inf, self.cases))

    def _cuts(self) -> Iterator[Cases]:
        for k, (place, tests) in enumerate(self.cases):
            before, after = self.cases[:k], self.cases[k + 1 :]
            if tests and after:
                yield before + after
            for dropped in tests:
                rest = tuple(each for each in tests if each != dropped)
                yield (*before, (place, rest), *(after if rest else ()))

    def _size(self, cases: Cases) -> int:
        return sum(len(tests) for _, tests in cases)

    def _loss(self, cases: Cases) -> float:
        waiting, loss = np.ones(self._losses.shape[1], bool), 0.0
        for place, tests in cases:
            taken = waiting.copy()
            for test in tests:
                taken &= self._holds[test]
            loss += self._losses[place] @ taken
            waiting &= ~taken
        return float(loss + waiting.sum())


def prunings(program: s.Program, trace: Trace) -> Iterator[s.Program]:
    """Each has fewer tests than the one before. Switches, and cases that leave some steps open, stay."""
    choices = dict(_choices(program, trace))
    tests = count_tests(program)
    while choices and (cheapest := min(choices.values(), key=lambda each: each.price)).price < np.inf:
        cheapest.cut()
        if (fewer := count_tests(smaller := _with_choices(program, choices))) < tests:
            tests = fewer
            yield smaller


def _choices(program: s.Program, trace: Trace) -> Iterator[tuple[tuple[OperatorPath, str], _Choice]]:
    evaluator, ranges, stride = Evaluator(program), ranges_of(trace), len(trace) // _MOST_EXAMPLES + 1
    examples = []
    for episode in trace.episodes:
        evaluator.reset()
        for row, (time, inputs, wanted) in enumerate(steps_of(trace, episode)):
            evaluator.step(inputs, time)
            if wanted is not None and row % stride == 0:
                examples.append((evaluator.moments[-1], wanted))
    places = defaultdict(list)
    for operator in program.operators:
        for line in operator.all(s.Command):
            places[operator.path, line.action].append(line)
    for (path, action), lines in places.items():
        plain = all(each.timing == s.Timing.EVERY_STEP and not each.override for each in lines)
        if plain and len(lines) > 1 and lines[-1].when == t.TRUE:
            own = [
                (moment, wanted.get(action)) for moment, wanted in examples if s.within(moment.stack, path)
            ]
            yield (path, action), _Choice(lines, own, evaluator, ranges[action])


def _with_choices(program: s.Program, choices: dict[tuple[OperatorPath, str], _Choice]) -> s.Program:
    cut: dict[int, s.Statement | None] = {}
    for choice in choices.values():
        cut |= dict.fromkeys(map(id, choice.lines))
        for place, tests in choice.cases:
            cut[id(choice.lines[place])] = replace(choice.lines[place], when=all_of(*tests))
    lines = {
        each.path: tuple(filter(None, (cut.get(id(line), line) for line in each.statements)))
        for each in program.operators
    }
    return with_lines(program, lines)
