"""A program replayed beside its expert, and put back on the expert's operator whenever it has strayed.

One missed switch would otherwise spoil every later step, and hide which other operators are right.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

import numpy as np

from knomic.checking.replaying import rows_of
from knomic.interfaces.domain import Value
from knomic.interfaces.paths import OperatorPath
from knomic.learning.preparing.timeline import Floats, Mask, Timeline
from knomic.program.lowering import lowered
from knomic.program.statements import Program
from knomic.targets.following import Follower
from knomic.traces.trace import Series

_LAPSES = 0.25  # of an operator's runs, in which a late expert may itself have overlooked the cause


class Straying(StrEnum):
    EARLY = "ends too early"
    LATE = "does not end when the expert's does"
    ELSEWHERE = "leads to another operator than the expert's"
    OPENING = "is not the first to start"


@dataclass(frozen=True)
class Fault:
    """In one demonstration: `wrong` of an operator's `total` steps at an action, or runs at switching."""

    episode: str
    operator: OperatorPath
    at: str | Straying
    wrong: int
    total: int
    error: float | None = None  # the median on the wrong steps, for a number

    @property
    def switching(self) -> bool:
        return isinstance(self.at, Straying)


@dataclass
class Following:
    """`strayed` has, for each operator and way of straying, the first rows of the expert's runs concerned."""

    along: Mask  # rows on which the program had the expert's operator by itself
    commands: list[dict[str, Value]]
    strayed: dict[tuple[OperatorPath, Straying], set[int]] = field(default_factory=lambda: defaultdict(set))

    def faults(self, timeline: Timeline, lapses: bool) -> Iterator[Fault]:
        """Those at switching."""
        names = [each.name for each in timeline.trace.episodes]
        for (path, how), rows in self.strayed.items():
            runs = np.bincount(timeline.episode[timeline.runs[path].start], minlength=len(names))
            wrong = np.minimum(np.bincount(timeline.episode[list(rows)], minlength=len(names)), runs)
            for k in np.flatnonzero(wrong > _LAPSES * runs * lapses):
                yield Fault(names[k], path, how, int(wrong[k]), int(runs[k]))

    def sent(self, series: Series) -> Floats:
        """What the program sent for an action, as its series would hold that."""
        return encoded(series, [each.get(series.column.name) for each in self.commands])


def encoded(series: Series, values: Sequence[object]) -> Floats:
    codes: dict[object, float] = {label: code for code, label in enumerate(series.labels)}
    return np.array([each if each is None or not codes else codes.get(each, -1) for each in values], float)


def action_faults(
    timeline: Timeline,
    action: str,
    judged: Mask,
    wrong: Mask,
    errors: Floats | None,
    share: float,
    rows: float,
) -> Iterator[Fault]:
    """For each operator and demonstration in which more than a `share` and so many `rows` are wrong."""
    group, off = timeline.episode * len(timeline.leaves) + timeline.leaf, judged & wrong
    counts, totals = (np.bincount(group, each).astype(int) for each in (off, judged))
    for each in np.flatnonzero(counts > share * totals + rows):
        k, leaf = np.divmod(each, len(timeline.leaves))
        error = np.inf if errors is None else float(np.median(errors[off & (group == each)]))
        name, stage = timeline.trace.episodes[k].name, timeline.leaves[leaf]
        yield Fault(
            name, stage, action, int(counts[each]), int(totals[each]), error if error < np.inf else None
        )


def follow(program: Program, timeline: Timeline, patience: int, episodes: Sequence[int] = ()) -> Following:
    """Through some episodes or all. It may switch up to `patience` rows before or after the expert."""
    trace, agent = timeline.trace, Follower(lowered(program))
    read = {name: each for name, each in trace.given.items() if name in {*agent.INPUTS, agent.TIME_INPUT}}
    leaves = [timeline.leaves[each] for each in timeline.leaf.tolist()]
    entries = np.repeat(timeline.segments.start, timeline.segments.lengths).tolist()
    result = Following(np.zeros(len(trace), bool), [{}] * len(trace))
    for episode in [trace.episodes[k] for k in episodes] or trace.episodes:
        agent.reset()
        first, stop = episode.start, episode.stop
        for row, (time, inputs) in enumerate(rows_of(trace, read, first, stop), first):
            before, expected = agent.stack, leaves[row]
            near = leaves[max(row - patience, first) : min(row + patience + 1, stop)] if patience else ()
            result.commands[row] = agent.follow(inputs, time, expected, None, near)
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
