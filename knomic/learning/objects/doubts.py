"""What the demonstrations leave open about a pick."""

from collections.abc import Iterator
from dataclasses import replace
from math import exp

import numpy as np

from knomic.learning.knowledge import Doubt
from knomic.learning.objects import priors
from knomic.learning.objects.picking import Picked
from knomic.learning.objects.scene import Scene
from knomic.program.logic import conjuncts
from knomic.program.objects import Pick
from knomic.program.terms import inputs_of
from knomic.program.words import counted, words

_SCENES, _FULLEST = 200, 20
_MODESTY = 1.5  # the costs are rough, so a dearer rival is taken to be this much less dear
_GUESS, _WORTH_SAYING = 0.2, 0.03  # chances of taking the wrong object
_OFTEN_LEVEL = 0.15  # the chance that two objects are level by the keys, from which ties matter
_RULED_OUT = 4.0  # so many ties were to be expected, and none came, if the world has none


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
    if _leaves_ties_open(picked):
        text = f'{name} is "{words(pick.afresh)}". Two are likely to tie, and that was never shown.'
        yield Doubt(operator, f"{text} Demonstrate a choice between two that tie.", decisive=True)
    if risks := _risks(picked):
        rival, decisive = max(risks, key=risks.__getitem__), sum(risks.values()) > _GUESS
        text = f'{name} is "{words(pick.afresh)}", but "{words(rival)}" fits as well.'
        if decisive or risks[rival] > _WORTH_SAYING:
            yield Doubt(operator, f"{text} Demonstrate a choice where the two differ.", decisive=decisive)
    close = [each.pick for each in picked.rivals if each.cost < priors.RIVAL]
    if pick.held and pick.afresh in close:
        text = f"{name} stays with its {pick.objects}, but choosing afresh on each step fits as well."
        yield Doubt(operator, f"{text} Demonstrate it where a better {pick.objects} turns up meanwhile.")


def _leaves_ties_open(picked: Picked) -> bool:
    """Whether its keys have so few values that it may be luck that they settled every choice."""
    pick, attention, scene = picked.pick, picked.attention, picked.attention.scene
    passing = scene.truth((pick.where,))
    counts = scene.count_of(passing)
    choosing = attention.attended & (np.diff(counts, prepend=0) > 0) & (not pick.held)
    choosing[attention.onsets] = True
    tied = scene.count_of(scene.leading(pick.keys, passing)) > 1
    if not pick.keys or tied[choosing if pick.held else attention.attended].any():
        return False
    marks = [scene.timeline.episode[scene.owner], attention.who, *map(scene.ranks, pick.keys)]
    ranks = np.unique(np.array(marks).T[passing & choosing[scene.owner]], axis=0)[:, 2:]
    alike = np.unique(ranks, axis=0, return_counts=True)[1]
    chance = alike @ (alike - 1) / max(len(ranks) * (len(ranks) - 1), 1)
    rivals = np.maximum(counts[choosing] - 1, 0).sum()
    return bool(chance > _OFTEN_LEVEL and chance * rivals < _RULED_OUT)


def _risks(picked: Picked) -> dict[Pick, float]:
    """For each rival, the chance that it is the expert's way and takes another object in a larger crowd.

    One that agrees on any two of the objects that were shown is the same way in other words.
    """
    own, odds = picked.pick.afresh, dict[Pick, float]()
    for each in reversed(picked.rivals):
        odds[each.pick.afresh] = exp(-each.cost / _MODESTY)
    pairs, crowds = (
        _scenes(picked, 2, mixed=False),
        _scenes(picked, min(2 * picked.vocabulary.widest, _FULLEST), mixed=True),
    )
    total = sum((odds | {own: 1.0}).values())
    differing = (each for each in odds if _share_apart(pairs, own, each))
    return {each: _share_apart(crowds, own, each) * odds[each] / total for each in differing}


def _scenes(picked: Picked, count: int, mixed: bool) -> Scene:
    """Moments of choice, with objects drawn from all of them. A `mixed` one has each field from another."""
    scene, starts, rng = picked.attention.scene, picked.attention.stretches.start, np.random.default_rng(0)
    lists = scene.lists.take(starts)
    drawn = rng.integers(lists.offsets[-1], size=_SCENES * count)
    fields = {k: each.take(rng.permutation(drawn) if mixed else drawn) for k, each in lists.fields.items()}
    lists = replace(lists, offsets=count * np.arange(_SCENES + 1), fields=fields)
    return Scene(scene.timeline, scene.objects, rng.choice(starts, _SCENES), lists)


def _share_apart(scenes: Scene, own: Pick, rival: Pick) -> float:
    """Of the scenes, those in which the two take different objects."""
    ours, theirs = (scenes.leading(each.keys, scenes.truth((each.where,))) for each in (own, rival))
    first, second, both = (scenes.count_of(each) > 0 for each in (ours, theirs, ours & theirs))
    return float(np.mean(first & second & ~both))
