"""Among reasons that fit the demonstrations equally well, those that are likelier to hold beyond them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.knowledge import Operators, action_tests
from knomic.learning.search.causes import Cause
from knomic.learning.search.onsets import Onsets
from knomic.learning.search.questions import Candidate
from knomic.learning.terms.algebra import difference, of_inputs_alone
from knomic.learning.terms.catalogue import Catalogue, opposite
from knomic.learning.terms.frame import Frame
from knomic.learning.terms.gauges import Test
from knomic.learning.terms.sides import halves
from knomic.program.logic import flipped
from knomic.program.terms import Compare, Term, inputs_of


def polished(chosen: Sequence[Candidate], operators: Operators, catalogue: Catalogue) -> list[Candidate]:
    tests = [test for each in chosen for test in each.cause.tests if of_inputs_alone(test.condition)]
    result = [
        replace(each, cause=_completed(each, _simplified(each.cause, tests), operators)) for each in chosen
    ]
    for index, each in enumerate(result):
        if not each.cause.tests:
            result[index] = replace(each, cause=_awaited(each.cause, tests, catalogue))
        elif len(each.cause.tests) == 1 and (mirror := _mirrored(each, result, catalogue)):
            result[index] = replace(each, cause=mirror, rival=None)
    return [
        replace(
            each,
            cause=as_shown(each.cause, catalogue),
            rival=each.rival and as_shown(each.rival, catalogue),
        )
        for each in result
    ]


def as_shown(cause: Cause, catalogue: Catalogue) -> Cause:
    """With only one side of each two-sided test, where the other explains nothing."""
    for index, test in enumerate(cause.tests):
        for half in halves(test.condition, catalogue):
            tests = (*cause.tests[:index], replace(test, condition=half), *cause.tests[index + 1 :])
            if (trial := replace(cause, tests=tests)).gain > cause.gain - 1e-9 and trial.explains_same(cause):
                cause = trial
                break
    return cause


def _exchanged(cause: Cause, index: int, conditions: Iterable[Term]) -> Cause | None:
    """With the first of `conditions` that can stand in for one of its tests, and is about the same inputs."""
    old = cause.tests[index]
    for condition in conditions:
        if inputs_of(condition) >= inputs_of(old.condition) != set():
            tests = (*cause.tests[:index], Test(condition, old.cost), *cause.tests[index + 1 :])
            trial = Cause(tests, cause.onsets)
            if trial.gain > cause.gain - 1.5 and trial.explains_same(cause):
                return trial
    return None


def _simplified(cause: Cause, known: Sequence[Test]) -> Cause:
    """With a fitted constant replaced by a plainer test that another reason found."""
    plain = [
        each for test in known if not test.threshold for each in (test.condition, flipped(test.condition))
    ]
    for index, test in enumerate(cause.tests):
        if test.threshold:
            cause = _exchanged(cause, index, plain) or cause
    return cause


def _mirrored(goal: Candidate, others: Sequence[Candidate], catalogue: Catalogue) -> Cause | None:
    """An operator that leads back to where it came from may end on the negation of what led into it."""
    leading_in = (
        test
        for other in others
        if _ways(other.cause) <= set(goal.question.sources)
        and _ways(goal.cause) & set(other.question.sources)
        for test in other.cause.conditions
        if of_inputs_alone(test)
    )
    return _exchanged(goal.cause, 0, (opposite(test, catalogue) for test in leading_in))


def _ways(cause: Cause) -> set[OperatorPath]:
    return set(cause.onsets.timeline.destinations(cause.onsets.runs.stop[cause.explained]))


def _completed(candidate: Candidate, cause: Cause, operators: Operators) -> Cause:
    """A goal with its other halves, which happened to be met first in every demonstration.

    What an operator works on until it holds, and what always holds by the end, is part of the goal.
    """
    if candidate.question.target or not of_inputs_alone(cause.conditions):
        return cause
    runs = cause.onsets.runs[cause.explained]
    starts, ends = (Frame(cause.onsets.timeline, rows, runs.start) for rows in (runs.start, runs.stop))
    actions = operators[candidate.question.sources[0]].actions
    for test in action_tests(action for action in actions if len(action.cases) > 1):
        reached = ends.truth((test,)).all() and starts.truth((test,)).mean() < 0.3
        if (
            reached
            and inputs_of(test).isdisjoint(inputs_of(cause.conditions))
            and _comes_to_rest(test, cause.onsets)
        ):
            fuller = Cause((*cause.tests, Test(test, 0.0)), cause.onsets)
            cause = fuller if fuller.explains_same(cause) else cause
    return cause


def _comes_to_rest(test: Term, onsets: Onsets) -> bool:
    """Whether the gap that a test measures all but stops changing once the test holds."""
    if not isinstance(test, Compare) or test.relation == "=":
        return True
    gap, holds = onsets.frame.values(difference(test.left, test.right)), onsets.frame.truth((test,))
    moves, inside = np.diff(gap), np.diff(onsets.run) == 0
    before, after = (moves[inside & (holds[:-1] == each)] for each in (False, True))
    return bool(len(before) and len(after) and np.mean(after) / np.mean(before) < 0.6)


def _awaited(instant: Cause, known: Sequence[Test], catalogue: Catalogue) -> Cause:
    """An operator that always lasted one step was waiting for its effect, if that is tested elsewhere."""
    runs = instant.onsets.runs
    before = Frame(instant.onsets.timeline, runs.start, runs.start)
    tests = [test.condition for test in known] if len(runs) > 2 else []
    for test in (*tests, *(opposite(each, catalogue) for each in tests)):
        effect = Cause((Test(test, 0.0),), instant.onsets)
        if not before.truth((test,)).any() and effect.explains_same(instant):
            return effect
    return instant
