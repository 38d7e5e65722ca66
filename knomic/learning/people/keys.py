"""Keys that hold something steady by going up and down: alone, or two that oppose each other."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.people.fitting import LawSearch, misfit
from knomic.learning.people.flight import Flight
from knomic.learning.people.parts import ONE, READINESS, Parts
from knomic.learning.people.quantities import Quantities
from knomic.learning.people.samples import Presses
from knomic.learning.people.sharing import Piece, Steering
from knomic.learning.people.taps import is_worked, rhythm, snapped
from knomic.learning.people.writing import summed
from knomic.learning.person import Key
from knomic.learning.terms.algebra import owned_by, remembers
from knomic.learning.terms.gauges import Gauge
from knomic.learning.terms.rounding import roundest
from knomic.program.logic import all_of, any_of
from knomic.program.terms import FALSE, TRUE, Term

_MEMORY = 0.3  # seconds that count as one observation
_MOST_OBSERVATIONS = 60.0  # in one run
_USUAL = 0.2  # the misfit that timing alone leaves, in nats for each observation
_TOGETHER = 0.1  # the share of the rarer key's presses on which opposed keys may both be down
_POORLY = 0.75  # of the misfit of a constant: a law that leaves more gives way to a steady beat
_BOTH = 0.5  # seconds for which each of them must be down within one stage
_FINE = 0.15  # log odds that rounding may change


def key_groups(flight: Flight, quantities: Quantities) -> Iterator[tuple[int, ...]]:
    """Pairs that take turns in some stage and move the same things opposite ways, and then the others."""
    pressed = [each.pressed(flight.recorded.trace) for each in flight.keys]
    signs = quantities.signs[len(flight.sticks) :, quantities.plain]
    timeline, inside = flight.timeline, flight.inside(keys=True) == 1
    used = [np.bincount(timeline.leaf, flight.tapped(each) & inside) * flight.step for each in flight.keys]
    free = set(range(len(pressed)))
    for first, second in sorted(
        combinations(sorted(free), 2), key=lambda pair: signs[pair[0]] @ signs[pair[1]]
    ):
        rarer = min(pressed[first].sum(), pressed[second].sum())
        apart = (pressed[first] & pressed[second]).sum() <= _TOGETHER * rarer
        both = np.minimum(used[first], used[second]).max() >= _BOTH
        if {first, second} <= free and apart and both and signs[first] @ signs[second] < 0:
            free -= {first, second}
            yield first, second
    yield from ((each,) for each in sorted(free))


class KeyLaws:
    """Of one group, in the `stages` where it takes a law."""

    def __init__(self, flight: Flight, quantities: Quantities, group: Sequence[int]) -> None:
        self._quantities, self._keys = quantities, [flight.keys[each] for each in group]
        self._sides = {len(flight.sticks) + each: side for each, side in zip(group, (1, -1), strict=False)}
        pressed = snapped(flight, flight.timeline, flight.tapped(self._keys[0]))
        self.stages = [e for e in flight.stages if len(group) > 1 or is_worked(flight.timeline, e, pressed)]

    @cached_property
    def parts(self) -> Parts:
        return Parts(self._quantities, self._sides)

    def _sample(self, flight: Flight, stages: Collection[OperatorPath]) -> Presses:
        """Opposed keys take turns in it."""
        timeline, count = flight.timeline, len(self._keys)
        own = np.array([each in stages for each in timeline.leaves])[timeline.leaf]
        weights = flight.observations(flight.inside(keys=True) * own, _MEMORY, _MOST_OBSERVATIONS)
        rows = np.flatnonzero(weights)
        pressed = np.array([flight.held(each)[rows] for each in self._keys], float).T.ravel()
        sides = np.tile(np.array([*self._sides.values()], float), len(rows))
        return Presses(rows.repeat(count), pressed, weights[rows].repeat(count), sides)

    def steering(self, flight: Flight) -> Steering:
        return Steering(self.parts, self._sample(flight, self.stages), _USUAL, lambda _, law: law)

    def conditions(
        self, flight: Flight, stage: OperatorPath, pieces: list[Piece]
    ) -> Iterator[tuple[Key, Term]]:
        """When each key is down."""
        for key, side in zip(self._keys, self._sides.values(), strict=True):
            beat = rhythm(flight, stage, flight.tapped(key)) if len(self._keys) == 1 else None
            if beat is None or self._explain(pieces, self._sample(flight, [stage])):
                yield key, owned_by(any_of(*(all_of(*e.when, self._down(e, side)) for e in pieces)), stage)
            else:
                yield key, owned_by(beat, stage)

    def _explain(self, pieces: list[Piece], sample: Presses) -> bool:
        """Whether the inputs say when a key is down, and not just the clock."""
        timed = any(remembers(each.term) for piece in pieces for each in self.parts.gauges(piece.law.shape))
        left = sum(misfit(self.parts, e.sample[np.isin(e.sample.rows, sample.rows)], e.law) for e in pieces)
        return not timed and left < _POORLY * LawSearch(self.parts, sample, self.parts.costs).among(()).misfit

    def _down(self, piece: Piece, side: int) -> Term:
        law = piece.law
        gains = dict(zip(law.shape, law.gains.tolist(), strict=True))
        bar = -gains.pop(READINESS, 0.0) - side * gains.pop(ONE, 0.0)
        if not gains:
            return TRUE if bar < 0 else FALSE
        values = np.nan_to_num(self.parts.values(piece.sample.rows, list(gains)))
        lead = list(gains)[int(np.argmax(np.abs([*gains.values()]) * values.std(axis=1)))]
        unit = gains[lead]
        rest = replace(law, shape=tuple(gains), gains=np.array([*gains.values()]))
        total = summed(self.parts, piece.sample, rest, rest.gains / unit, _FINE / abs(unit) / 2)
        level, leeway = side * bar / unit, _FINE / abs(unit)
        return Gauge(total).reaches(
            side * int(np.sign(unit)), roundest(level - leeway, level + leeway), strict=True
        )
