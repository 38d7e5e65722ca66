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
from knomic.program.lowering import lowered
from knomic.program.statements import Program
from knomic.targets.following import Follower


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
    trace, agent = timeline.trace, Follower(lowered(program))
    read = {name: each for name, each in trace.given.items() if name in {*agent.INPUTS, agent.TIME_INPUT}}
    leaves = [timeline.leaves[each] for each in timeline.leaf.tolist()]
    entries = np.repeat(timeline.segments.start, timeline.segments.lengths).tolist()
    result = Following(np.zeros(len(trace), bool))
    for episode in trace.episodes:
        agent.reset()
        first, stop = episode.start, episode.stop
        for row, (time, inputs) in enumerate(rows_of(trace, read, first, stop), first):
            before, expected = agent.stack, leaves[row]
            near = leaves[max(row - patience, first) : min(row + patience + 1, stop)] if patience else ()
            result.commands.append(agent.follow(inputs, time, expected, None, near))
            if (own := agent.chosen) == expected:
                result.along[row] = True
            elif own not in near and timeline.example[row]:
                blamed, how = _blame(before, own, expected, leaves[max(entries[row] - 1, first)])
                result.strayed[blamed, how].add(entries[row])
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
