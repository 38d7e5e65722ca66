"""What an agent costs: its size, and what it gets wrong in its own demonstrations."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from knomic.learning.knowledge import Case, Knowledge
from knomic.learning.laws.scoring import TIDY, error_cost, size_of
from knomic.learning.laws.targets import negligible, resolution
from knomic.learning.material import Material
from knomic.learning.preparing.timeline import Timeline
from knomic.learning.stages.pricing import STAGE, UNEXPLAINED
from knomic.learning.terms.catalogue import Catalogue
from knomic.program.logic import conjuncts, disjuncts
from knomic.program.memory import Elapsed, SinceStart
from knomic.program.terms import TRUE, Const, parts_of
from knomic.verdict.faults import errors_of
from knomic.verdict.following import follow

_SOUND = 0.2  # the share of its switches that an agent may miss, and still have the stages right


class Weight(NamedTuple):
    cost: float  # in nats
    sound: bool  # it makes the expert's switches
    exact: bool  # it sends the expert's commands
    tidy: bool  # it has few and short rules
    timed: bool  # a command changes at a set time, as if a stage had ended


def weighed(material: Material, episodes: Sequence[int]) -> Weight:
    """Of the agent that some episodes teach. It is kept to the expert's stages, and pays where it strays."""
    program, knowledge = material.learned(episodes)
    trace = material.whole.select(episodes)
    timeline = Timeline.of(trace)
    done = follow(program, timeline, knowledge.patience)
    strayed, errors = len(set().union(*done.strayed.values())), 0.0
    rows = np.flatnonzero(timeline.example)
    for series in trace.actions.values():
        sent = done.sent(series)
        slack = (
            2 * resolution(series.data)[1] + 3e-7 * np.abs(series.data[rows]) if not series.labels else 0.0
        )
        unit = negligible(series, rows, 0.0) if series.column.numeric else 0.0
        gaps = errors_of(series, sent, knowledge.patience)[rows]
        gaps = np.where(
            gaps > np.nan_to_num(slack), np.copysign(gaps, np.nan_to_num(sent - series.data)[rows]), 0
        )
        errors += error_cost(gaps, timeline.episode[rows], 0.0, unit)
    size = _size(knowledge, Catalogue(material.seen(episodes).trace))
    cost = size + errors + UNEXPLAINED * strayed
    sound = strayed <= _SOUND * timeline.switch.sum()
    tests = [case.when for each in knowledge.operators.values() for e in each.actions for case in e.cases]
    timed = any(isinstance(part, Elapsed | SinceStart) for part in parts_of(tests))
    return Weight(cost, bool(sound), not errors, size <= 2 * TIDY * (len(trace.actions) + 1), timed)


def _size(knowledge: Knowledge, catalogue: Catalogue) -> float:
    """A constant that a stage always sends is counted with the stage."""
    operators = knowledge.operators.values()
    cases = {case for each in operators for action in each.actions for case in action.cases}
    cases = {each for each in cases if each.when or not isinstance(each.value, Const)}
    lines = [line for each in operators for line in (*each.endings, *each.choices)]
    lines += [then for each in operators for ending in each.endings for then in ending.thens]  # type: ignore[misc]
    cases |= {Case(conjuncts(each), TRUE) for line in lines for each in disjuncts(line.when)}
    return size_of(list(cases), catalogue) + STAGE * len(operators)
