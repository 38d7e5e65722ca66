"""Which failed episodes to learn from.

An expert may lose by chance, or by doing something else. Only the latter bends the rules, which shows in two
ways: the agent stops repeating the successes, or it gives up their reason for a switch because the expert
overran that in a failure. An operator or a branch that only failures show does neither.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from knomic.learning.knowledge import Knowledge
from knomic.program.logic import conjuncts, disjuncts
from knomic.program.statements import Program
from knomic.program.terms import Call, Const, Input, Term, parts_of
from knomic.traces.declared import has_failed
from knomic.traces.trace import NO_EXAMPLE, Trace
from knomic.verdict.faults import fault_finder
from knomic.verdict.following import Fault, Straying
from knomic.verdict.judging import Relearning

_ENOUGH = 3  # successes to learn from, however many others failed
_RECURRING = 2  # failures with an operator that no success has, so that it is no slip


class Lesson(NamedTuple):
    episodes: Sequence[int]
    program: Program
    knowledge: Knowledge


def soundest_lesson(trace: Trace, learn: Relearning) -> Lesson:
    """From the successes, and from failures too where they are needed and bend no rule."""
    every = range(len(trace.episodes))
    failed = {k for k in every if has_failed(trace.episodes[k])}
    won = {k for k in every if k not in failed}

    def lesson(episodes: set[int]) -> Lesson:
        return Lesson(sorted(episodes), *learn(sorted(episodes)))

    if not (failed and won):
        return lesson(won | failed)
    cautious, novel = lesson(won), _with_other_operators(trace, failed, won)
    if not (needed := failed if len(failed) > len(won) else novel):
        return cautious
    before, scarce = _faults(cautious, trace, every), len(won) < min(len(failed), _ENOUGH)
    if scarce and before.keys() & won:  # a few that teach no exact agent are no standard for the rest
        return lesson(won | failed)
    overrun = {k for k in failed if _is_overrun(before.get(k, []))}
    # No other threshold can explain a switch that never came.
    astray = {k for k in overrun if any(each.at is Straying.ELSEWHERE for each in before[k])}
    trials = (needed - astray, needed - overrun, novel - overrun)
    for added in filter(None, dict.fromkeys(map(frozenset, trials))):
        bold = lesson(won | added)
        after = _faults(bold, trace, bold.episodes).keys()
        spoiled = (after & won) - before.keys()
        lost = _reasons(cautious.knowledge) - _reasons(bold.knowledge)
        given_up = added & overrun and (lost or bold.knowledge.patience > cautious.knowledge.patience)
        gains = len((before.keys() & added) - after) > len(after & added)
        if not (spoiled or given_up) and (scarce or gains):
            return bold
    return cautious


def _with_other_operators(trace: Trace, failed: set[int], won: set[int]) -> set[int]:
    annotated = [set(np.unique(trace.operator[e.start : e.stop]).tolist()) for e in trace.episodes]
    known = {NO_EXAMPLE}.union(*(annotated[k] for k in won))
    novel = {k for k in failed if any(trace.paths[code] for code in annotated[k] - known)}
    return novel if len(novel) >= _RECURRING else set()


def _faults(lesson: Lesson, trace: Trace, episodes: Sequence[int]) -> dict[int, list[Fault]]:
    """Of each episode that its agent does not repeat."""
    found, numbers = defaultdict(list), {trace.episodes[k].name: k for k in episodes}
    for each in fault_finder(lesson.knowledge, trace)(lesson.program, episodes):
        found[numbers[each.episode]].append(each)
    return dict(found)


def _is_overrun(faults: Sequence[Fault]) -> bool:
    """Whether the expert went on past a switch. An agent that is also late merely has the wrong reason."""
    kinds = {each.at for each in faults if each.switching}
    return Straying.EARLY in kinds and Straying.LATE not in kinds


def _reasons(knowledge: Knowledge) -> set[frozenset[frozenset[object]]]:
    """What each reason to switch goes by, whatever its numbers."""
    lines = (line for each in knowledge.operators.values() for line in (*each.endings, *each.choices))
    reasons = (conjuncts(each) for line in lines for each in disjuncts(line.when))
    return {frozenset(map(_subject, tests)) for tests in reasons if tests}


def _subject(test: Term) -> frozenset[object]:
    parts = (each for each in parts_of(test) if not isinstance(each, Const | Call))
    return frozenset(each.name if isinstance(each, Input) else type(each) for each in parts)
