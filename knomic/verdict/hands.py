"""Where a program departs from a person by more than the person's own hands do.

An agent that does what was meant is steadier than its teacher, so tremor, gain and delay are no faults.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from knomic.learning.people.flight import Flight
from knomic.learning.people.sticks import Hand
from knomic.learning.people.taps import is_worked
from knomic.learning.person import Key, Person
from knomic.learning.preparing.timeline import Floats, Mask
from knomic.program.statements import Program
from knomic.traces.trace import Trace
from knomic.verdict.following import Fault, Following, action_faults, follow

_PATIENCE = 1.5  # seconds by which a switch may be off, for a lapse or a threshold that is judged by eye
_NOISES = 3.0  # times a stick's noise, beyond which it is wrong
_SHARE, _LAPSE = 0.25, 0.6  # a control may be wrong on this share of a stage, and for so many seconds more
_KEY_PATIENCE = 0.5  # seconds by which a key may be off
_UNDOUBTED = 0.75  # the share of a stage's runs that have a press, or none, if that is the rule


class Replays:
    """Of one person's demonstrations."""

    def __init__(self, person: Person, trace: Trace) -> None:
        flight = Flight.of(trace, ([*person.tremors], [*person.keys]))
        self._flight = replace(flight, delay=person.delay, key_delay=person.key_delay)
        self._person, self._timeline = person, self._flight.timeline

    def faults(self, program: Program, episodes: Sequence[int]) -> list[Fault]:
        flight, timeline = self._flight, self._timeline
        done = follow(program, timeline, flight.rows(_PATIENCE), episodes)
        found = [*done.faults(timeline, lapses=True)]
        for stick, tremor in self._person.tremors.items():
            hand = Hand(stick, tremor, np.ones(len(timeline.episodes)))
            meant = done.sent(timeline.trace.actions[stick.action]) - stick.rest
            hand = replace(hand.measured(flight, np.where(done.along, meant, np.nan)), tremor=tremor)
            errors, noise = hand.errors(flight, meant)
            judged = done.along & (flight.inside(keys=False) > 0)
            found += self._mostly(stick.action, judged, ~(errors <= _NOISES * noise), errors)
        for key in self._person.keys:
            found += self._key_faults(key, done)
        return list({(each.episode, each.operator, each.at): each for each in found}.values())

    def _key_faults(self, key: Key, done: Following) -> Iterator[Fault]:
        flight, timeline = self._flight, self._timeline
        ours, theirs = done.sent(timeline.trace.actions[key.action]) == key.down, flight.held(key)
        reach, judged = flight.rows(_KEY_PATIENCE), done.along & (flight.inside(keys=True) > 0)
        wrong = (theirs & ~_near(ours, reach)) | (~theirs & ~_near(~ours, reach) & ~_near(theirs, reach))
        yield from self._mostly(key.action, judged, wrong)

        # A tap is short, but one that the person always makes must not be left out.
        if any(is_worked(timeline, each, theirs) for each in timeline.leaves):
            return
        segments, reach = timeline.segments, flight.rows(_PATIENCE)
        made, matched = (
            np.logical_or.reduceat(e, segments.start) for e in (theirs, theirs & _near(ours, reach))
        )
        leaf, episode = timeline.leaf[segments.start], timeline.episode[segments.start]
        usual = np.bincount(leaf, made)[leaf] >= _UNDOUBTED * np.bincount(leaf)[leaf]
        for run in np.flatnonzero(
            usual & made & ~matched & np.logical_or.reduceat(done.along, segments.start)
        ):
            rows = slice(segments.start[run], segments.stop[run])
            name, stage = timeline.trace.episodes[episode[run]].name, timeline.leaves[leaf[run]]
            yield Fault(name, stage, key.action, int(theirs[rows].sum()), int(segments.lengths[run]))

    def _mostly(
        self, action: str, judged: Mask, wrong: Mask, errors: Floats | None = None
    ) -> Iterator[Fault]:
        return action_faults(self._timeline, action, judged, wrong, errors, _SHARE, self._flight.rows(_LAPSE))


def _near(happens: Mask, reach: int) -> Mask:
    return np.asarray(np.convolve(happens, np.ones(2 * reach + 1))[reach : reach + len(happens)] > 0)
