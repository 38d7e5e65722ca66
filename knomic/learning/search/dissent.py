"""Demonstrations that disagree: one bad among good ones, or two styles."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.preparing.timeline import Indices, Mask, Timeline
from knomic.learning.search.causes import Cause
from knomic.learning.search.estimates import Estimate
from knomic.learning.search.switches import Explanation

_FIRST_GUESS = 4.0  # nats by which a reason may cost more than its switches bear out


@dataclass(frozen=True)
class Dissent:
    """One point on which some episodes go against the others."""

    operator: OperatorPath
    topic: str
    minority: frozenset[int]
    majority: frozenset[int]
    reconciled: bool  # the rules fit both sides, but only through a test that may be a coincidence


def action_dissent(episode: Indices, right: Mask, wrong: Mask, contrived: bool) -> tuple[set[int], bool]:
    """The episodes whose values follow other laws than the most typical one's, and whether the fit holds."""
    present, index, sizes = np.unique(episode, return_inverse=True, return_counts=True)
    errors = np.bincount(index, wrong) / sizes
    first = right & (np.cumsum(right, axis=0) == 1)
    shares = np.array([np.bincount(index, each) / sizes for each in first])
    few = shares[:, :: len(present) // 50 + 1]
    typical = few[:, np.minimum(few[:, :, None], few[:, None]).sum(axis=(0, 1)).argmax()]
    overlap = np.minimum(shares, typical[:, None]).sum(axis=0)
    unfitted = (errors > 0.25) & (errors * sizes > 2) & (np.median(errors) < 0.1)
    if typical.sum() < 0.8:
        return set(), False
    return set(present[unfitted | ((overlap < 0.25) & contrived)].tolist()), not unfitted.any()


def is_guess(cause: Cause) -> bool:
    return cause.cost > cause.evidence + _FIRST_GUESS


def switch_dissent(timeline: Timeline, explanation: Explanation) -> Iterator[Dissent]:
    """For each way of going on, the episodes in which its commonest reason fails, unless another is plain."""
    rows = np.flatnonzero(timeline.switch)
    owner = np.full(len(rows), -1)
    for number, reason in enumerate(explanation.reasons):
        owner[np.searchsorted(rows, reason.rows)] = number
    kinds = timeline.leaf[rows - 1] * len(timeline.leaves) + timeline.leaf[rows]
    for kind in np.unique(kinds):
        episodes, owners = timeline.episode[rows[kinds == kind]], owner[kinds == kind]
        if (owners < 0).all():
            continue
        main = max(
            set(owners[owners >= 0].tolist()), key=lambda each: (len(set(episodes[owners == each])), -each)
        )
        if is_guess(explanation.reasons[main].cause):
            continue  # where the reason may be chance, it is the learner that has missed something
        agreeing = set(episodes[owners == main].tolist())
        if minority := set(episodes.tolist()) - agreeing:
            theirs = set(owners[np.isin(episodes, list(minority))].tolist())
            causes = [explanation.reasons[each].cause for each in {main, *theirs} - {-1}]
            failed = -1 in theirs or any(isinstance(e, Estimate) or e.refuted.any() for e in causes)
            contrived = any(cause.contrived for cause in causes)
            if failed or contrived:
                path = timeline.leaves[kind // len(timeline.leaves)]
                yield Dissent(path, "when it ends", frozenset(minority), frozenset(agreeing), not failed)


@dataclass(frozen=True)
class Disagreement:
    """The division of the episodes that the most points agree on, or nearly."""

    minority: frozenset[int]
    points: tuple[Dissent, ...]

    @property
    def weight(self) -> int:
        return sum(1 if point.reconciled else 2 for point in self.points)


def deepest_disagreement(points: Iterable[Dissent], episodes: int) -> Disagreement | None:
    everyone = frozenset(range(episodes))
    sides = [
        (min(point.minority, everyone - point.minority, key=lambda each: (len(each), 0 in each)), point)
        for point in points
        if point.majority
    ]
    disagreements = [
        Disagreement(
            side, tuple(point for other, point in sides if 3 * len(side & other) >= 2 * len(side | other))
        )
        for side in dict.fromkeys(side for side, _ in sides if side)
    ]
    return max(
        disagreements,
        key=lambda disagreement: (
            disagreement.weight,
            sum(side == disagreement.minority for side, _ in sides),
        ),
        default=None,
    )
