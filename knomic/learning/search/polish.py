"""Among reasons that fit the demonstrations equally well, those that are likelier to hold beyond them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from knomic.learning.knowledge import Operators, action_tests
from knomic.learning.search.causes import Cause
from knomic.learning.search.onsets import Onsets
from knomic.learning.search.questions import Candidate
from knomic.learning.terms.algebra import difference, of_inputs_alone
from knomic.learning.terms.catalogue import Catalogue, opposite
from knomic.learning.terms.frame import Frame
from knomic.learning.terms.gauges import Test
from knomic.learning.terms.sides import halves
from knomic.program.terms import Compare, Term, inputs_of


def polished(chosen: Sequence[Candidate], operators: Operators, catalogue: Catalogue) -> list[Candidate]:
    tests = [test for each in chosen for test in each.cause.tests if of_inputs_alone(test.condition)]
    result = [replace(each, cause=_completed(each, operators)) for each in chosen]
    for index, each in enumerate(result):
        if not each.cause.tests:
            result[index] = replace(each, cause=_awaited(each.cause, tests, catalogue))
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


def _completed(candidate: Candidate, operators: Operators) -> Cause:
    """A goal with its other halves, which happened to be met first in every demonstration.

    What an operator works on until it holds, and what always holds by the end, is part of the goal.
    """
    cause = candidate.cause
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
