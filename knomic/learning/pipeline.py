"""The default method, from a trace to knowledge."""

from dataclasses import dataclass, replace

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.drafting.dropped import dropped_commands
from knomic.learning.drafting.evidence import (
    constant_parameters,
    evidence,
    has_attested_endings,
    switch_doubts,
)
from knomic.learning.knowledge import Knowledge, Operator
from knomic.learning.laws.actions import Actions
from knomic.learning.laws.bounds import keep_within_bounds
from knomic.learning.laws.lateness import LAG
from knomic.learning.laws.realignment import realigned
from knomic.learning.laws.restraint import restrain
from knomic.learning.levels.classes import classify
from knomic.learning.levels.selections import Selections
from knomic.learning.people.lesson import learn_from_person
from knomic.learning.people.recognition import is_by_hand
from knomic.learning.preparing.limits import check_size
from knomic.learning.preparing.magnitudes import quietly
from knomic.learning.preparing.perceptions import a_step_old, before_switches
from knomic.learning.preparing.timeline import Timeline
from knomic.learning.search.dissent import Disagreement, deepest_disagreement, is_guess, switch_dissent
from knomic.learning.search.promptness import in_step
from knomic.learning.search.switches import explain_switches
from knomic.learning.terms.catalogue import Catalogue
from knomic.program.statements import Selection
from knomic.support.progress import reached
from knomic.traces.trace import Trace

_MOST_ASIDE = 0.25  # of the demonstrations. Where more disagree, it is the learner that has missed something
_PASSES = 3  # each can set one demonstration or one style aside


@dataclass(frozen=True)
class _Lesson:
    knowledge: Knowledge
    disagreement: Disagreement | None
    sloppy: bool
    steady: bool  # the expert switches just one step late every time
    strained: frozenset[OperatorPath]  # operators with a law or an ending that may fit by chance

    @property
    def divided(self) -> bool:
        """Whether they disagree on more than one doubtful point, as people always do on a few."""
        return self.disagreement is not None and self.disagreement.weight >= (3 if self.sloppy else 2)

    def is_plain_at(self, disagreement: Disagreement) -> bool:
        """Whether their rules are plain where they go against the others. Any few can be made to fit."""
        return self.strained.isdisjoint(each.operator for each in disagreement.points)


def learn_knowledge(trace: Trace) -> Knowledge:
    """Learn from all the demonstrations, or from those that agree if some plainly go against them."""
    check_size(whole := trace)
    if is_by_hand(trace):
        return learn_from_person(trace)
    lesson, set_aside, styles = _learn(trace), list[str](), list[tuple[str, ...]]()
    for _ in range(_PASSES):
        if not (lesson.disagreement and lesson.divided) or len(trace.episodes) < 3:
            break
        minority = sorted(lesson.disagreement.minority)
        rest = trace.select(k for k in range(len(trace.episodes)) if k not in minority)
        others = trace.select(minority)
        if len(minority) == 1 and len(set_aside) >= max(_MOST_ASIDE * len(whole.episodes), 1):
            break
        own = _learn(others) if len(minority) > 1 else None
        if own and (own.divided or not own.is_plain_at(lesson.disagreement)):
            break
        refined = _learn(rest)
        if not refined.is_plain_at(lesson.disagreement) or (own and refined.divided):
            break
        if own:
            styles = [_names(rest), *styles[1:], _names(others)]
        else:
            set_aside += _names(others)
        lesson, trace = refined, rest
    return replace(lesson.knowledge, set_aside=tuple(set_aside), styles=tuple(styles))


def _learn(trace: Trace) -> _Lesson:
    """An expert whose inputs reach it a step old is prompt by what it saw, in its commands too."""
    if not (lesson := _as_recorded(trace)).steady:
        return lesson
    as_seen = _as_recorded(a_step_old(trace))
    if as_seen.sloppy or len(as_seen.strained) > len(lesson.strained):
        return lesson
    return replace(as_seen, knowledge=replace(as_seen.knowledge, patience=lesson.knowledge.patience))


def _as_recorded(trace: Trace) -> _Lesson:
    with quietly():
        catalogue = Catalogue(trace)
        timeline = in_step(Timeline.of(trace), catalogue)
        operators = {path: Operator(path) for path in timeline.runs}
        reached("actions")
        actions = Actions(timeline, catalogue, operators)
        if timeline.drift:
            before, timeline = timeline, realigned(timeline, operators)
            if any(each.unexplained for each in actions.doubts) and not np.array_equal(
                before.leaf, timeline.leaf
            ):
                operators = {path: Operator(path) for path in timeline.runs}
                actions = Actions(timeline, catalogue, operators)
        seen = timeline
        if (timeline := before_switches(seen)) is not seen:
            catalogue = Catalogue(timeline.trace)
        reached("switches")
        explanation = explain_switches(timeline, catalogue, operators, actions.late)
        reached("selections")
        selections = Selections(timeline, catalogue, explanation, operators)
        inferred = [doubt for each in operators.values() for doubt in restrain(timeline, catalogue, each)]
        for path, operator in list(operators.items())[1:]:
            selected = any(
                isinstance(e, Selection) and e.target == path for e in operators[path[:-1]].choices
            )
            operator.goal_class = classify(timeline, operator, explanation.delays.behind + 1, selected)
            operator.evidence = evidence(timeline, explanation, path)
            operator.attested |= {""} if has_attested_endings(timeline, explanation, path) else set()
        inferred += dropped_commands(seen, operators)
        keep_within_bounds(seen, operators)
    doubts = [*switch_doubts(timeline, explanation), *selections.doubts, *actions.doubts, *inferred]
    doubts += constant_parameters(timeline, operators)
    doubts.sort(key=lambda doubt: (not doubt.unexplained, list(timeline.runs).index(doubt.operator)))
    sloppy = actions.late or not explanation.delays.exact
    knowledge = Knowledge(
        operators,
        trace.columns,
        patience=max(LAG, explanation.delays.behind + 1) * sloppy,
        doubts=doubts,
        unannotated=timeline.unannotated,
    )
    disagreement = deepest_disagreement(
        [*actions.dissent, *switch_dissent(timeline, explanation)], len(trace.episodes)
    )
    guessed = (each.question.sources for each in explanation.reasons if is_guess(each.cause))
    strained = frozenset(each.operator for each in doubts if each.unexplained).union(*guessed)
    return _Lesson(knowledge, disagreement, sloppy, explanation.delays.steady, strained)


def _names(trace: Trace) -> tuple[str, ...]:
    return tuple(sorted(episode.name for episode in trace.episodes))
