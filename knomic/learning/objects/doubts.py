"""What the demonstrations leave open about a pick."""

from collections.abc import Iterator

import numpy as np

from knomic.learning.knowledge import Doubt
from knomic.learning.objects import priors
from knomic.learning.objects.picking import Picked
from knomic.learning.objects.scene import fields_of
from knomic.program.logic import conjuncts
from knomic.program.objects import Pick
from knomic.program.terms import inputs_of
from knomic.program.words import counted, words

_TOSS_UP = 0.7  # a rival that is no dearer than this is about as likely


def pick_doubts(picked: Picked, name: str) -> Iterator[Doubt]:
    pick, timeline = picked.pick, picked.attention.scene.timeline
    operator = timeline.leaves[int(np.bincount(timeline.leaf[picked.attention.onsets]).argmax())]
    choices = len(picked.attention.onsets)
    if picked.missed > 0.1 * choices:
        text = f'"{words(pick)}" misses {picked.missed} of the {counted(choices, "choice")} of {name}.'
        yield Doubt(
            operator, f"{text} The expert may go by something that is not recorded.", unexplained=True
        )
        return
    scene, starts = picked.attention.scene, picked.attention.stretches.start
    if not pick.keys and not (scene.count_of(scene.truth((pick.where,)))[starts] > 1).any():
        text = f'{name} is "{words(pick.afresh)}", and there were never two such to choose between.'
        equal = any(
            getattr(each, "relation", "") == "=" and inputs_of(each) for each in conjuncts(pick.where)
        )
        yield Doubt(operator, f"{text} Demonstrate a choice among several.", decisive=not equal)
        return
    close = [each.pick for each in picked.rivals if each.cost < priors.RIVAL]
    if rival := next(
        (each for each in close if _goes_by(each) - _goes_by(pick) and _goes_by(pick) - _goes_by(each)), None
    ):
        guess = any(e.pick == rival and e.cost < _TOSS_UP for e in picked.rivals) and fields_of(
            rival.keys
        ) != fields_of(pick.keys)
        text = f'{name} is "{words(pick.afresh)}", but "{words(rival.afresh)}" fits as well.'
        yield Doubt(operator, f"{text} Demonstrate a choice where the two differ.", decisive=guess)
    if pick.held and pick.afresh in close:
        text = f"{name} stays with its {pick.objects}, but choosing afresh on each step fits as well."
        yield Doubt(operator, f"{text} Demonstrate it where a better {pick.objects} turns up meanwhile.")


def _goes_by(pick: Pick) -> set[tuple[str, str]]:
    """What its keys read, and what its filter does."""
    parts = (("key", pick.keys), ("filter", pick.where))
    return {(role, name) for role, part in parts for name in fields_of(part) | inputs_of(part)}
