"""What a person takes in of a list at a glance: whether it is empty, one object, or the middle of them all.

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
from knomic.learning.preparing.timeline import Floats, spread
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame
from knomic.program.objects import ID, Field, Mean, Pick, Some
from knomic.program.terms import TRUE, Compare

_MOST_KINDS, _MOST_KEYS, _MOST_GLANCES = 6, 6, 2
_MOST_ROWS, _LEAST_ROWS = 150, 30
_MOVED = 0.08  # of its reach: the spread of a stick that is worked within a stage
_SOON = 2.0  # seconds before a stage ends, in which its cause is seen to come

Glance = tuple[Sense, ...]


def add_glances(outlook: Outlook) -> None:
    """Of each list, the few that tell most about the sticks, and about when stages end."""
    flight = Flight.of(outlook.senses.timeline.trace)
    residues = list(_residues(flight))
    for objects, vocabulary in outlook.vocabularies.items():
        scene = Scene(flight.timeline, objects)
        if not scene.lists.counts.all():
            outlook.senses.add(Sense(Some(objects)))
        costs = dict(_glances(scene, vocabulary))
        values = np.array([[_values(scene, sense) for sense in each] for each in costs])
        savings = np.array([_savings(each, values) for each in residues if costs]).reshape(
            -1, len(values) or 1
        )
        for _ in range(_MOST_GLANCES if costs else 0):
            gains = savings.sum(axis=0) - [*costs.values()]
            if gains[best := int(gains.argmax())] <= 0:
                break
            savings = np.maximum(savings - savings[:, [best]], 0)
            for sense in [*costs][best]:
                outlook.senses.add(sense)


def _glances(scene: Scene, vocabulary: Vocabulary) -> Iterator[tuple[Glance, float]]:
    """Among all the objects, and among those of each kind."""
    fields = {
        Field(name): each.column.unit
        for name, each in scene.lists.fields.items()
        if each.column.numeric and name != ID
    }
    kinds = [
        (each.condition, each.cost)
        for each in vocabulary.tests
        if isinstance(test := each.condition, Compare) and test.relation == "=" and test.left not in fields
    ]
    # One goes by a size, such as a range, sooner than by what has a sign.
    keys = {key: cost + priors.SIZE * (scene.values(key.term) < 0).any() for key, cost in vocabulary.keys}
    for where, cost in [(TRUE, 0.0), *kinds[:_MOST_KINDS]] if fields else ():
        for key in nsmallest(_MOST_KEYS, keys, keys.__getitem__):
            pick = Pick(scene.objects, (key,), where)
            yield tuple(Sense(e, pick=pick) for e in fields), priors.PICK + cost + keys[key]
        means = (Sense(Mean(scene.objects, each, where), unit) for each, unit in fields.items())
        yield tuple(means), priors.TOTAL + priors.NO_KEY + cost


def _values(scene: Scene, sense: Sense) -> Floats:
    if sense.pick:
        return of_objects(scene.values(sense.term), scene.best(sense.pick))
    return scene.tally(sense.term)


def _residues(flight: Flight) -> Iterator[Residue]:
    """In each stage: of each stick that is worked, and of the time that is left."""
    timeline, catalogue = flight.timeline, Catalogue(flight.timeline.trace)
    rows = np.arange(len(timeline.leaf))
    stops = timeline.segments.stop[flight.run_of(rows)]
    left = np.where(timeline.switch[stops], np.minimum((stops - rows) * flight.step, _SOON), _SOON)
    targets = [left, *(flight.deflection(each) / each.reach for each in flight.sticks)]
    for stage in flight.stages:
        frame = Frame.over(timeline, stage)
        frame = frame[spread(np.flatnonzero(flight.inside(keys=False)[frame.rows]), _MOST_ROWS)]
        for values in (each[frame.rows] for each in targets if len(frame) >= _LEAST_ROWS):
            if values.std() > _MOVED:
                yield Residue(frame, catalogue, values)


def _savings(residue: Residue, values: Floats) -> Floats:
    """In nats, for each glance, on demonstrations that it was not fitted to."""
    blocks = values[..., residue.rows]
    left = np.ones(len(blocks))
    for k in np.argsort(residue.left_by(blocks), kind="stable")[:_MOST_KEYS]:
        left[k] = residue.left_unseen(blocks[k])
    return np.maximum(residue.saving(left), 0)
