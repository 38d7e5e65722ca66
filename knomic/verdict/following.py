"""A program replayed beside its expert, and put back on the expert's operator whenever it has strayed.

One missed switch would otherwise spoil every later step, and hide which other operators are right.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from knomic.checking.replaying import rows_of
from knomic.interfaces.domain import Value
from knomic.interfaces.paths import OperatorPath
from knomic.learning.preparing.timeline import Mask, Timeline
from knomic.program.statements import Program, fork_depth
from knomic.targets import runtime
from knomic.targets.python import python_agent


class Straying(StrEnum):
    EARLY = "ends too early"
    LATE = "does not end when the expert's does"
    ELSEWHERE = "leads to another operator than the expert's"
    OPENING = "is not the first to start"


@dataclass
class Following:
    """`strayed` has, for each operator and way of straying, the first rows of the expert's runs concerned."""

    along: Mask  # rows on which the program had the expert's operator by itself
    commands: list[dict[str, Value]] = field(default_factory=list)
    strayed: dict[tuple[OperatorPath, Straying], set[int]] = field(default_factory=lambda: defaultdict(set))


def follow(program: Program, timeline: Timeline, patience: int) -> Following:
    """The program may switch up to `patience` rows before or after the expert."""
    trace, agent = timeline.trace, python_agent(program)
    read = {name: each for name, each in trace.given.items() if name in {*agent.INPUTS, agent.TIME_INPUT}}
    leaves = [timeline.leaves[each] for each in timeline.leaf.tolist()]
    entries = np.repeat(timeline.segments.start, timeline.segments.lengths).tolist()
    result, row = Following(np.zeros(len(trace), bool)), 0

    def lead(state: runtime.State) -> None:
        before = agent.stack
        select(state)
        own, expected = agent.stack, leaves[row]
        result.along[row] = own == expected
        near = slice(max(row - patience, episode.start), min(row + patience + 1, episode.stop))
        if own == expected or own in leaves[near]:
            return
        if timeline.example[row]:
            blamed, how = _blame(before, own, expected, leaves[max(entries[row] - 1, episode.start)])
            result.strayed[blamed, how].add(entries[row])
        if expected in agent.OPERATORS:
            if own == before:
                state.finished |= {own[:depth] for depth in range(fork_depth(own, expected), len(own) + 1)}
            agent.switch(fork_depth(own, expected), expected)

    select, agent.select = agent.select, lead  # type: ignore[method-assign, assignment]
    for episode in trace.episodes:
        agent.reset()
        for time, inputs in rows_of(trace, read, episode.start, episode.stop):
            result.commands.append(agent.step(inputs, time))
            row += 1
    return result


def _blame(
    before: OperatorPath, own: OperatorPath, expected: OperatorPath, previous: OperatorPath
) -> tuple[OperatorPath, Straying]:
    """The program went from `before` to `own`, where the expert has gone from `previous` to `expected`."""
    if not before:
        return expected, Straying.OPENING
    if before == expected:
        return expected, Straying.EARLY
    return previous, Straying.LATE if own == previous else Straying.ELSEWHERE
