"""The object that a pick has on each row, where it may stay with one."""

from typing import NamedTuple

import numpy as np

from knomic.learning.objects.scene import Scene, of_objects
from knomic.learning.preparing.timeline import Floats, Indices, Mask, Timeline
from knomic.learning.terms.frame import latest
from knomic.program.logic import disjuncts
from knomic.program.objects import Pick
from knomic.program.terms import FALSE, Ends, Starts, Term


class Followed(NamedTuple):
    """An object for each row, or -1: after any switch on that row, and before it."""

    after: Indices
    before: Indices


def choosing_rows(timeline: Timeline, when: Term) -> Mask:
    rows = np.zeros(len(timeline.leaf) + 1, bool)
    for event in disjuncts(when):
        assert isinstance(event, Starts | Ends)
        runs = timeline.runs[event.operator]
        rows[runs.start if isinstance(event, Starts) else runs.stop[~timeline.opening[runs.stop]]] = True
    return rows[:-1]


def follow(scene: Scene, pick: Pick, shown: Indices | None = None) -> Followed:
    """`shown` has the object that the expert was seen to take on each row, or -1. It overrules the pick."""
    best = scene.best(pick)
    if not pick.held:
        return Followed(best, best)
    opening, marks = scene.timeline.opening[:-1], scene.lists.fields[pick.by].data
    taken = of_objects(marks, best if shown is None else np.where(shown < 0, best, shown))
    choosing = choosing_rows(scene.timeline, pick.when)
    if pick.keep == FALSE:
        kept = earlier = np.where(choosing, taken, np.nan)[latest(choosing | opening)]
        earlier = np.where(choosing, np.where(opening, np.nan, np.roll(kept, 1)), kept)
    else:
        kept, earlier = _kept(scene, marks, scene.truth((pick.keep,)), taken, choosing)
    return Followed(*(_best_of(scene, pick, marks == each[scene.owner]) for each in (kept, earlier)))


def _best_of(scene: Scene, pick: Pick, followed: Mask) -> Indices:
    """Several objects may have the id that is followed."""
    first = scene.first_of(followed)
    if np.count_nonzero(followed) == np.count_nonzero(first >= 0):
        return first
    best = scene.first_by(pick.keys, followed & scene.truth((pick.where,)))
    return np.where(best < 0, first, best)


def _kept(scene: Scene, marks: Floats, fit: Mask, taken: Floats, choosing: Mask) -> tuple[Floats, Floats]:
    staying = set(zip(scene.owner[fit].tolist(), marks[fit].tolist(), strict=True))
    after, before, mark = [], [], np.nan
    rows = zip(taken.tolist(), choosing.tolist(), scene.timeline.opening.tolist(), strict=False)
    for row, (best, chooses, opens) in enumerate(rows):
        mark = best if opens or (row, mark) not in staying else mark
        before.append(mark)
        after.append(mark := best if chooses else mark)
    return np.array(after), np.array(before)
