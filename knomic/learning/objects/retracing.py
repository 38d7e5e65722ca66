"""Closing in on an object soon makes it the nearest. Why it was chosen shows only at the start."""

from collections.abc import Collection

import numpy as np

from knomic.learning.objects.attention import Attention
from knomic.learning.objects.following import follow
from knomic.learning.objects.picking import Picked, Picker
from knomic.learning.objects.scene import Scene
from knomic.learning.objects.vocabulary import Vocabulary
from knomic.learning.preparing.timeline import Floats, Indices, Timeline
from knomic.program.logic import all_of, conjuncts
from knomic.program.objects import ID, Field, Pick
from knomic.traces.runs import runs_of

_MOST_RUNS, _MOST_COST = 60, 12.0


def retraced(
    pick: Pick, timeline: Timeline, vocabulary: Vocabulary, rows: Indices, leaves: Collection[int]
) -> Picked | None:
    """Sought anew, to have all through each spell in `leaves` what `pick` has on the last of `rows` in it."""
    scene, at_work = Scene(timeline, pick.objects), np.isin(timeline.leaf, list(leaves))
    starts = runs_of(at_work, timeline.episodes).start
    objects, traits = follow(scene, pick).after, _traits(scene)
    rows = np.unique(rows[objects[rows] >= 0])[::-1]
    marked = np.zeros(len(scene), bool)
    runs, lasts = np.unique(np.searchsorted(starts, rows, "right") - 1, return_index=True)
    for start, last in list(zip(starts[runs].tolist(), rows[lasts].tolist(), strict=True))[:_MOST_RUNS]:
        own = objects[last]
        marked[own] = True
        for row in range(last - 1, start - 1, -1):
            earlier = np.arange(*scene.lists.offsets[row : row + 2])
            if not len(earlier):
                break
            own = earlier[np.abs(traits[earlier] - traits[own]).sum(axis=1).argmin()]
            marked[own] = True
    copies = frozenset((leaf, "", Field(ID)) for leaf in leaves)
    sure = set(conjuncts(pick.where)) & {each.condition for each in vocabulary.tests}  # with no threshold
    awaited = Pick(pick.objects, (), all_of(*(each for each in conjuncts(pick.where) if each in sure)))
    found = Picker(Attention(scene, marked, copies, np.inf), vocabulary, [awaited]).picks()
    sound = len(found) == 1 and not found[0].missed and found[0].cost < _MOST_COST
    return found[0] if sound else None


def _traits(scene: Scene) -> Floats:
    """By object and field, on one scale. The most alike on the step before is the same object."""
    fields = scene.lists.fields
    data = np.array([fields[name].data for name in ([ID] if ID in fields else fields)]).T
    traits: Floats = np.nan_to_num((data - np.nanmean(data, axis=0)) / np.nanstd(data, axis=0))
    return traits
