"""The timers, counts and history that an expert might go by, though no sensor shows them."""

from collections.abc import Iterable, Iterator, Sequence
from heapq import nsmallest
from itertools import permutations
from operator import itemgetter

from knomic.interfaces.paths import OperatorPath
from knomic.learning.preparing.timeline import Timeline
from knomic.learning.terms.algebra import OWN, denial
from knomic.program import memory
from knomic.program.logic import flipped
from knomic.program.memory import Elapsed, HasRun, Latest, SinceEnd, SinceStart, TimeSpent
from knomic.program.statements import within
from knomic.program.terms import Compare, Const, Running, Term

Known = Sequence[tuple[Term, OperatorPath, bool]]
"""Tests of the inputs that are in use, each with an operator that uses it and whether it starts one."""
_MOST_NEIGHBOURS, _MOST_KNOWN, _MOST_BOUNDS = 5, 32, 16


def ancestors(node: OperatorPath) -> list[OperatorPath]:
    """From the parent upwards, without the episode itself."""
    return [node[:depth] for depth in range(len(node) - 1, 0, -1)]


def familiar(known: Known, node: OperatorPath) -> list[tuple[Term, float]]:
    """A test that is in use is likelier than others, and the more so the nearer to `node` it is used."""

    def cost(user: OperatorPath, starts: bool) -> float:
        near = within(user, node[:-1]) or within(node, user[:-1])
        return 0.4 if not near else -1.3 if starts or user == node else -0.4

    priced = [(test, cost(user, starts)) for test, user, starts in known]
    costs: dict[Term, float] = {}
    for test, own in priced if len(priced) <= _MOST_KNOWN else nsmallest(_MOST_KNOWN, priced, itemgetter(1)):
        for each in (test, flipped(test)):
            costs[each] = min(own, costs.get(each, own))
    return [*costs.items(), *_intervals(costs)]


def _intervals(costs: dict[Term, float]) -> Iterator[tuple[Term, float]]:
    """Two thresholds on one term may be the ends of a range, which is then tested as one."""
    bounds = [each for each in costs if isinstance(each, Compare) and isinstance(each.right, Const)]
    for low, high in permutations(sorted(bounds, key=costs.__getitem__)[:_MOST_BOUNDS], 2):
        if (
            low.left == high.left
            and low.relation[0] == ">"
            and high.relation[0] == "<"
            and flipped(low) != high
        ):
            yield denial(low, high), max(costs[low], costs[high]) + 0.7


def clocks(node: OperatorPath) -> list[tuple[Term, float]]:
    """Time in an operator, in those above it, and in the episode, each with its cost."""
    return [
        (Elapsed(OWN), 0.0),
        *((Elapsed(each), 1.5) for each in ancestors(node)),
        (SinceStart(()), 3.5),
    ]


def tallies(timeline: Timeline, node: OperatorPath) -> list[tuple[Term, float]]:
    """Time and counts that carry on across an operator's runs, measured from its neighbours."""
    before, after = timeline.neighbours(node)
    near = list(dict.fromkeys([*before, *after]))[:_MOST_NEIGHBOURS]
    found: list[tuple[Term, float]] = [(memory.Runs(child, node), 2.0) for child in timeline.children(node)]
    if len(timeline.runs[node]) > len(set(timeline.episode[timeline.runs[node].start].tolist())):
        for reset in [node[:-1], *near]:
            dearer = 0.3 * (reset != node[:-1])
            found += [(TimeSpent(node, reset), 1.5 + dearer), (memory.Runs(node, reset), 1.5 + dearer)]
        for other in near:
            found += [
                (SinceEnd(other), 2.5),
                (SinceStart(other), 3.0),
                (memory.Runs(other, node[:-1]), 2.5),
            ]
    return found


def whereabouts(timeline: Timeline, node: OperatorPath) -> list[tuple[Term, float]]:
    """Which operator below `node` is running."""
    return [(Running(each), 0.8) for each in timeline.runs if each != node and within(each, node)]


def recency(groups: Iterable[Sequence[OperatorPath]]) -> list[tuple[Term, float]]:
    """Which of each group ran last."""
    distinct = dict.fromkeys(tuple(group) for group in groups)
    return [
        (Latest(each, group) if len(group) > 1 else HasRun(each), 1.0 + 0.1 * rank)
        for rank, group in enumerate(distinct)
        for each in group
    ]
