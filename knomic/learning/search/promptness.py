"""Whether an expert is seen to act on the very step on which it has cause to."""

import numpy as np

from knomic.learning.preparing.alignment import aligned
from knomic.learning.preparing.timeline import Indices, Mask, Timeline
from knomic.learning.search.causes import find_causes
from knomic.learning.search.delays import Delays
from knomic.learning.search.onsets import Onsets
from knomic.learning.terms.algebra import of_inputs_alone
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.families import Context
from knomic.learning.terms.memories import clocks

_LEAST_ENDINGS, _MOST_ASKED = 3, 12
_SHARP, _BLUNT = 0.75, -0.9  # nats: for each ending that one test explains, and for an operator with none
_MOST_TELLING, _SURE = 6, 6.0  # endings of one operator, and nats


def in_step(annotated: Timeline, catalogue: Catalogue) -> Timeline:
    """With its annotations moved to where the commands switch, unless the expert is surely prompt."""
    timeline = aligned(annotated)
    return annotated if timeline.drift and is_prompt(annotated, catalogue, surely=True) else timeline


def is_prompt(timeline: Timeline, catalogue: Catalogue, surely: bool = False) -> bool:
    """It is judged by the plain switches alone, since lateness would seem to explain the others anyway."""
    if "prompt" not in timeline.columns:
        timeline.columns["prompt"] = np.array(0.0 if timeline.drift else _evidence(timeline, catalogue))
    return bool(timeline.columns["prompt"] > (_SURE if surely else 1))


def _evidence(timeline: Timeline, catalogue: Catalogue) -> float:
    total, asked = 0.0, 0
    for leaf in timeline.leaves:
        runs = timeline.runs[leaf]
        ending = timeline.switch[runs.stop]
        onsets = Onsets(timeline, runs, ending, Delays(), np.zeros(len(runs), bool))
        if ending.sum() >= _LEAST_ENDINGS and len(onsets.frame) and (asked := asked + 1) <= _MOST_ASKED:
            found = find_causes(onsets, catalogue, Context(clocks(leaf)[:1]), thorough=False)
            ways = timeline.leaf[runs.stop[ending]]
            clean = [
                each
                for each in found
                if not each.refuted.any() and _has_a_whole_way(each.explained[ending], ways)
            ]
            if not clean:
                total += _BLUNT
            elif of_inputs_alone(clean[0].conditions):  # even a late expert keeps time
                total += _SHARP * min(int(clean[0].explained.sum()), _MOST_TELLING)
            if abs(total) > 2 * _SURE:
                break
    return total


def _has_a_whole_way(explained: Mask, ways: Indices) -> bool:
    """Whether it explains all of the several endings that lead to some one operator."""
    counts = np.bincount(ways)
    return bool(((np.bincount(ways, explained) == counts) & (counts >= _LEAST_ENDINGS)).any())
