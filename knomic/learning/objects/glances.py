"""What a person takes in of a list at a glance: how many there are, one object, or the middle of them all.

Hands are too late and too unsteady for an exact search, so these are offered as sensors to choose among.
"""

from collections.abc import Iterator
from heapq import nsmallest

import numpy as np

from knomic.learning.objects import priors
from knomic.learning.objects.outlook import Outlook
from knomic.learning.objects.residue import Residue
from knomic.learning.objects.scene import Scene, of_objects
from knomic.learning.objects.senses import Sense
from knomic.learning.objects.vocabulary import Vocabulary
from knomic.learning.people.flight import Flight
from knomic.learning.preparing.timeline import Floats, Mask, spread
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame
from knomic.program.objects import ID, Count, Field, Mean, Pick, Some
from knomic.program.terms import TRUE, Compare, Const, Term, inputs_of

_MOST_KINDS, _MOST_KEYS, _MOST_GLANCES = 6, 6, 2
_MOST_ROWS, _LEAST_ROWS = 150, 30
_MOVED = 0.08  # of its reach: the spread of a control that is worked within a stage
_FULL = 0.7  # of its furthest in a run, from which a stick may be at its limit
_SOON = 2.0  # seconds before a stage ends, in which its cause is seen to come
_NEAR, _OFTENER = 0.8, 0.4  # seconds, and by what share a cue is oftener so near a decision than elsewhere

Glance = tuple[Sense, ...]


def add_glances(outlook: Outlook) -> None:
    """Of each list, the few that tell most about the hands, and about when stages end."""
    flight = Flight.of(outlook.senses.timeline.trace)
    residues = list(_residues(flight))
    params = {each.name for each in flight.timeline.trace.columns if each.role == "param"}
    for objects, vocabulary in outlook.vocabularies.items():
        scene = Scene(flight.timeline, objects)
        kinds = _kinds(scene, vocabulary)
        if not scene.lists.counts.all():
            outlook.senses.add(Sense(Some(objects)))
        for where in (each for each in kinds if inputs_of(each) <= params):
            tallies = (Some(objects, where), Count(objects, where))
            if cue := next((each for each in tallies if _is_cue(flight, scene.tally(each))), None):
                outlook.senses.add(Sense(cue))
        for sense in _most_telling(dict(_glances(scene, vocabulary, kinds)), scene, residues):
            outlook.senses.add(sense)


def _kinds(scene: Scene, vocabulary: Vocabulary) -> dict[Term, float]:
    """All the objects, and those with one text, flag or code, each with its cost."""
    numbers = _numbers(scene)
    kinds = [
        (test, each.cost)
        for each in vocabulary.tests
        if isinstance(test := each.condition, Compare)
        and test.relation == "="
        and (test.left not in numbers or isinstance(test.right, Const))
    ]
    return {TRUE: 0.0, **dict(kinds[:_MOST_KINDS])}


def _is_cue(flight: Flight, tally: Floats) -> bool:
    """Whether it changes seldom, but as a rule when some stage ends or some key goes down."""
    timeline, rows = flight.timeline, np.arange(len(tally))
    changes = np.flatnonzero((tally != np.roll(tally, 1)) & ~timeline.opening[:-1])
    first, last = (np.searchsorted(changes, rows + flight.rows(each)) for each in (-_NEAR, _NEAR))
    near = last > first
    moments = [
        *(timeline.switch[1:] & (timeline.leaf == leaf) for leaf in range(len(timeline.leaves))),
        *(np.diff(flight.tapped(key) * 1, prepend=0) > 0 for key in flight.keys),
    ]
    return any(near[each].mean() - near.mean() > _OFTENER for each in moments if each.any())


def _most_telling(costs: dict[Glance, float], scene: Scene, residues: list[Residue]) -> Iterator[Sense]:
    if not (costs and residues):
        return
    values = np.array([[_values(scene, sense) for sense in each] for each in costs])
    savings = np.array([_savings(each, values) for each in residues])
    for _ in range(_MOST_GLANCES):
        gains = savings.sum(axis=0) - [*costs.values()]
        if gains[best := int(gains.argmax())] <= 0:
            return
        savings = np.maximum(savings - savings[:, [best]], 0)
        yield from [*costs][best]


def _glances(
    scene: Scene, vocabulary: Vocabulary, kinds: dict[Term, float]
) -> Iterator[tuple[Glance, float]]:
    fields = _numbers(scene)
    # One goes by a size, such as a range, sooner than by what has a sign.
    keys = {key: cost + priors.SIZE * (scene.values(key.term) < 0).any() for key, cost in vocabulary.keys}
    for where, cost in kinds.items() if fields else ():
        for key in nsmallest(_MOST_KEYS, keys, keys.__getitem__):
            pick = Pick(scene.objects, (key,), where)
            yield tuple(Sense(e, pick=pick) for e in fields), priors.PICK + cost + keys[key]
        means = (Sense(Mean(scene.objects, each, where), unit) for each, unit in fields.items())
        yield tuple(means), priors.TOTAL + priors.NO_KEY + cost


def _numbers(scene: Scene) -> dict[Term, str]:
    """The fields that are quantities, with their units."""
    fields = scene.lists.fields.items()
    return {Field(name): each.column.unit for name, each in fields if each.column.numeric and name != ID}


def _values(scene: Scene, sense: Sense) -> Floats:
    if sense.pick:
        return of_objects(scene.values(sense.term), scene.best(sense.pick))
    return scene.tally(sense.term)


def _residues(flight: Flight) -> Iterator[Residue]:
    """In each stage, of each target that varies. Where it is at its limit no sum fits, so those rows go."""
    timeline, catalogue = flight.timeline, Catalogue(flight.timeline.trace)
    inside, targets = flight.inside(keys=False) > 0, list(_targets(flight))
    for stage in flight.stages:
        whole = Frame.over(timeline, stage)
        whole = whole[np.flatnonzero(inside[whole.rows])]
        for values, limited in targets:
            free = np.flatnonzero(~limited[whole.rows])
            frame = whole[spread(free if len(free) >= _LEAST_ROWS else np.arange(len(whole)), _MOST_ROWS)]
            if len(frame) >= _LEAST_ROWS and values[frame.rows].std() > _MOVED:
                yield Residue(frame, catalogue, values[frame.rows])


def _targets(flight: Flight) -> Iterator[tuple[Floats, Mask]]:
    """The time that is left in a stage, and each stick and key, with the rows on which it is at a limit."""
    timeline, rows = flight.timeline, np.arange(len(flight.timeline.leaf))
    stops = timeline.segments.stop[run := flight.run_of(rows)]
    left = np.where(timeline.switch[stops], np.minimum((stops - rows) * flight.step, _SOON), _SOON)
    yield left, left == _SOON
    for k, effort in enumerate(flight.efforts):
        most = np.maximum.reduceat(np.abs(effort) * (flight.inside(keys=False) > 0), timeline.segments.start)
        yield effort, (np.abs(effort) > _FULL * most[run]) & (k < len(flight.sticks))


def _savings(residue: Residue, values: Floats) -> Floats:
    """In nats, for each glance, on demonstrations that it was not fitted to."""
    blocks = values[..., residue.rows]
    left = np.ones(len(blocks))
    for k in np.argsort(residue.left_by(blocks), kind="stable")[:_MOST_KEYS]:
        left[k] = residue.left_unseen(blocks[k])
    return np.maximum(residue.saving(left), 0)
