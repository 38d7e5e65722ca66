"""Every switch between operators explained, as one's goal or as another's cause to interrupt."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.knowledge.conditions import Compare, Condition, flipped, inputs_of, of_inputs_alone
from knomic.knowledge.operators import Operators, action_tests
from knomic.knowledge.terms import difference
from knomic.learning.catalogue import Catalogue
from knomic.learning.causes import Cause
from knomic.learning.cover import Cover
from knomic.learning.delays import Delays
from knomic.learning.frame import Frame
from knomic.learning.gauges import Test
from knomic.learning.memories import Known
from knomic.learning.questions import Candidate, Question, Questions
from knomic.learning.splits import opposite
from knomic.learning.timeline import Indices, Timeline
from knomic.learning.watch import Watch

_UNEXPLAINED = 4.0  # what an unexplained switch costs when kinds of delay are compared, in nats
_LAGS = (2, 5, 12, 30)
_TIDY = 0.08


@dataclass(frozen=True)
class Reason:
    question: Question
    cause: Cause
    rival: Cause | None
    rows: Indices  # the switches that it explains

    def about(self, node: OperatorPath) -> Reason:
        """With only those of its switches that end one operator."""
        return replace(self, rows=np.intersect1d(self.rows, self.cause.watch.timeline.runs[node].stop))

    @property
    def overruled(self) -> int:
        """How often it held at a switch that has another reason."""
        return int(self.cause.explained.sum()) - len(self.rows)

    @property
    def noticed(self) -> Indices:
        """For each of its switches, the row on which the cause first held."""
        watch = self.cause.watch
        return watch.rows_at(self.cause.first_slots)[np.searchsorted(watch.runs.stop, self.rows)]


@dataclass(frozen=True)
class Explanation:
    delays: Delays
    reasons: list[Reason]
    unexplained: Indices
    score: float

    def as_intended(self, timeline: Timeline) -> Timeline:
        """The timeline of an expert who acts on each reason at once."""
        if self.delays.exact or not self.reasons:
            return timeline
        return timeline.moved(*np.concatenate([(each.rows, each.noticed) for each in self.reasons], axis=1))

    @property
    def known(self) -> Known:
        return _known(self.reasons)


def explain_switches(
    timeline: Timeline, catalogue: Catalogue, operators: Operators, late: bool
) -> Explanation:
    """The likeliest explanation, over ever longer reaction times until that stops helping."""

    def explain(lag: int, scatter: int = 0) -> Explanation:
        return _explain(timeline, catalogue, operators, Delays(lag, timeline.drift, scatter))

    best = explain(_LAGS[0] if late else 0)
    for lag in _LAGS[late:]:
        if (strain := _strain(best, timeline)) < _TIDY:
            return best
        if (trial := explain(lag)).score > best.score + 2:
            best = trial
        elif strain < 0.3:
            break
    for scatter in (2, 6):
        if (
            _strain(best, timeline) < _TIDY
            or (trial := explain(best.delays.lag, scatter)).score < best.score + 2
        ):
            break
        best = trial
    return best


def _explain(timeline: Timeline, catalogue: Catalogue, operators: Operators, delays: Delays) -> Explanation:
    questions, cover = Questions(timeline, catalogue, operators, delays), Cover(timeline, delays)
    if not len(cover.rows):
        return Explanation(delays, [], cover.rows, 0.0)
    open_rows = timeline.switch.copy()
    while open_rows.any():
        for candidate in questions.new_candidates(open_rows, _known([cover.pool[k] for k in cover.chosen])):
            cover.offer(candidate)
        if not cover.extend():
            break
        open_rows[cover.rows] = cover.owners(cover.chosen) < 0
    cover.improve()
    owners, chosen = cover.owners(cover.chosen), [cover.pool[k] for k in cover.chosen]
    reasons = [
        Reason(each.question, each.cause, each.rival, cover.rows[owners == number])
        for number, each in enumerate(
            _harmonised([_completed(_simplified(each, chosen), operators) for each in chosen], catalogue)
        )
    ]
    return Explanation(delays, reasons, cover.rows[owners < 0], cover.value(cover.chosen, _UNEXPLAINED))


def _known(reasons: Sequence[Reason | Candidate]) -> Known:
    return [
        (test, reason.question.sources[0], bool(reason.question.target))
        for reason in reasons
        for test in reason.cause.conditions
        if of_inputs_alone(test)
    ]


def _simplified(candidate: Candidate, chosen: list[Candidate]) -> Candidate:
    """With a fitted constant replaced by a plainer test of the same input that another reason found."""
    cause = candidate.cause
    plain = [
        test
        for other in chosen
        for test in other.cause.tests
        if not test.dial and of_inputs_alone(test.condition)
    ]
    for index, test in enumerate(cause.tests):
        for other in [
            each.condition
            for each in plain
            if test.dial and inputs_of(each.condition) >= inputs_of(test.condition) != set()
        ]:
            for condition in (other, flipped(other)):
                trial = Cause(
                    (*cause.tests[:index], Test(condition, test.cost), *cause.tests[index + 1 :]), cause.watch
                )
                if trial.gain > cause.gain - 1.5 and np.array_equal(trial.explained, cause.explained):
                    return replace(candidate, cause=trial)
    return candidate


def _completed(candidate: Candidate, operators: Operators) -> Candidate:
    """A goal with its other halves, which happened to be met first in every demonstration.

    What an operator works on until it holds, and what always holds by the end, is part of the goal.
    """
    cause, (source, *_) = candidate.cause, candidate.question.sources
    timeline, runs = cause.watch.timeline, cause.watch.runs[cause.explained]
    starts, ends = (Frame(timeline, rows, runs.start) for rows in (runs.start, runs.stop))
    for action in () if candidate.question.target else operators[source].actions:
        for test in action_tests([action]) if len(action.cases) > 1 else ():
            about_other = inputs_of(test).isdisjoint(inputs_of(cause.conditions)) and of_inputs_alone(
                cause.conditions
            )
            reached = ends.truth((test,)).all() and starts.truth((test,)).mean() < 0.3
            if about_other and reached and _at_limit(test, cause.watch):
                fuller = Cause((*cause.tests, Test(test, 0.0)), cause.watch)
                if np.array_equal(fuller.explained, cause.explained):
                    cause = fuller
    return replace(candidate, cause=cause)


def _at_limit(test: Condition, watch: Watch) -> bool:
    """Whether the gap that a test measures all but stops changing once the test holds."""
    if not isinstance(test, Compare) or test.relation == "=":
        return True
    gap, holds = watch.frame.values(difference(test.left, test.right)), watch.frame.truth((test,))
    moves, inside = np.diff(gap), np.diff(watch.run) == 0
    before, after = (moves[inside & (holds[:-1] == each)] for each in (False, True))
    return bool(len(before) and len(after) and np.mean(after) / np.mean(before) < 0.6)


def _harmonised(chosen: list[Candidate], catalogue: Catalogue) -> list[Candidate]:
    """Where it fits as well, an operator ends on the plain negation of the test that led into it and back."""
    result = list(chosen)
    for index, candidate in enumerate(chosen):
        cause, sources = candidate.cause, candidate.question.sources
        if not cause.tests:
            result[index] = replace(
                candidate, cause=_awaited(cause, [test for test, *_ in _known(chosen)], catalogue)
            )
        if len(cause.tests) != 1:
            continue
        for other in result:
            leads_in = _ways(other.cause) <= set(sources) and _ways(cause) & set(other.question.sources)
            for test, *_ in _known([other]) if leads_in else ():
                if inputs_of(test) >= inputs_of(cause.conditions) != set():
                    mirror = Cause((Test(opposite(test, catalogue), cause.tests[0].cost),), cause.watch)
                    if mirror.gain > cause.gain - 1.5 and np.array_equal(mirror.explained, cause.explained):
                        result[index] = replace(candidate, cause=mirror, rival=None)
    return result


def _ways(cause: Cause) -> set[OperatorPath]:
    return set(cause.watch.timeline.destinations(cause.watch.runs.stop[cause.explained]))


def _awaited(instant: Cause, known: list[Condition], catalogue: Catalogue) -> Cause:
    """An operator that always lasted one step was waiting for its effect, if that is tested elsewhere."""
    runs = instant.watch.runs
    before = Frame(instant.watch.timeline, runs.start, runs.start)
    for test in (*known, *(opposite(each, catalogue) for each in known)):
        effect = Cause((Test(test, 0.0),), instant.watch)
        if (
            not before.truth((test,)).any()
            and np.array_equal(effect.explained, instant.explained)
            and len(runs) > 2
        ):
            return effect
    return instant


def _strain(explanation: Explanation, timeline: Timeline) -> float:
    """The share of switches that have no reason, or only one that barely pays for itself."""
    rows = np.flatnonzero(timeline.switch)
    kinds = Counter(zip(timeline.leaf[rows - 1].tolist(), timeline.leaf[rows].tolist(), strict=True))
    strained = len(explanation.unexplained)
    for reason in explanation.reasons:
        alike = max(kinds[timeline.leaf[row - 1], timeline.leaf[row]] for row in reason.rows[:5])
        thin = alike > 1 and reason.cause.cost > 5.5 * len(reason.rows)
        strained += int(reason.cause.refuted.sum()) + len(reason.rows) * thin
    return strained / max(len(rows), 1)
