"""A person's demonstrations with the delay taken out: each row has what was seen, and what came of it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.people.controls import controls_of
from knomic.learning.people.moves import Moves, moves_of
from knomic.learning.people.reactions import Estimate, combined, flag_changes, reactions
from knomic.learning.people.thinning import placed, seconds_a_row, thinned
from knomic.learning.person import Key, Stick
from knomic.learning.preparing.timeline import Floats, Indices, Mask, Timeline
from knomic.traces.trace import Trace

_USUAL_REACTION, _UNSEEN = 0.5, 0.13  # seconds from seeing to moving a stick, and the doubt about that
_ECHO, _MOSTLY = 0.2, 0.75  # seconds within which a flag follows a key, on this share of its changes
_PUT_OFF = 0.14  # seconds more for small corrections, which wait until they are worth making


@dataclass(frozen=True)
class Flight:
    """`recorded` is thinned, and as annotated. `delay` is that of the sticks, and `key_delay` of the keys."""

    recorded: Timeline
    step: float
    sticks: list[Stick]
    keys: list[Key]
    moves: Moves
    seen: list[Estimate]  # of the reaction
    delay: float
    key_delay: float

    @classmethod
    def of(cls, trace: Trace, controls: tuple[list[Stick], list[Key]] | None = None) -> Flight:
        recorded, starts = thinned(Timeline.of(trace))
        step, (sticks, keys) = seconds_a_row(recorded.trace), controls or controls_of(trace)
        moves = moves_of(recorded, starts, step, sticks, keys)
        seen = reactions(recorded, moves, step, sticks, keys)
        reaction = combined([*seen, (_USUAL_REACTION - moves.lead * moves.keyed, _UNSEEN)])
        by_stick, by_key = (reaction + moves.lead * (moves.keyed - k) for k in (0, 1))
        return cls(recorded, step, sticks, keys, moves, seen, by_stick + _PUT_OFF, max(by_key, by_stick / 3))

    @property
    def reaction(self) -> float:
        """Seconds from a decision to the move that `moves` has for it."""
        by_laws = self.key_delay if self.moves.keyed else self.delay - _PUT_OFF
        return combined([*self.seen, (by_laws, _UNSEEN)])

    @property
    def tap_delay(self) -> float:
        """Seconds from a decision to a single press."""
        return max(self.reaction - self.moves.lead * (not self.moves.keyed), self.reaction / 3)

    def rows(self, seconds: float) -> int:
        return round(seconds / self.step)

    @cached_property
    def decisions(self) -> Floats:
        """For each run, the row on which the person decided on it."""
        return self.moves.starts - self.reaction / self.step

    @cached_property
    def timeline(self) -> Timeline:
        return self.switching_at(self.decisions)

    def switching_at(self, starts: Floats) -> Timeline:
        recorded = self.recorded
        trace = recorded.trace
        return Timeline(trace, recorded.leaves, placed(recorded, trace, starts), recorded.example)

    def later(self, seconds: float) -> Indices:
        """For each row, the one so long after it."""
        return np.minimum(np.arange(len(self._last)) + self.rows(seconds), self._last)

    def deflection(self, stick: Stick) -> Floats:
        return stick.deflection(self.recorded.trace)[self.later(self.delay)]

    def held(self, key: Key) -> Mask:
        """For a key that is worked to hold something steady."""
        return key.pressed(self.recorded.trace)[self.later(self.key_delay)]

    def tapped(self, key: Key) -> Mask:
        return key.pressed(self.recorded.trace)[self.later(self.tap_delay)]

    @cached_property
    def efforts(self) -> Floats:
        """A row for each stick, as a share of its reach, and then for each key."""
        return np.array(
            [*(self.deflection(e) / e.reach for e in self.sticks), *map(self.tapped, self.keys)], float
        )

    @cached_property
    def echoes(self) -> dict[Key, dict[str, Indices]]:
        """The counts and the values of symbols that come as soon as each key changes, and their rows."""
        trace, found = self.recorded.trace, {key: dict[str, Indices]() for key in self.keys}
        for name, rows in flag_changes(self.recorded).items():
            series = trace.inputs[name]
            codes = np.zeros(len(rows)) if series.column.numeric else series.data[rows]
            to = np.fmax(codes + 1, 0).astype(np.intp)
            for key in self.keys:
                edges = np.flatnonzero(np.diff(key.pressed(trace), prepend=False))
                soon = np.searchsorted(edges, rows, "right") > np.searchsorted(edges, rows - self.rows(_ECHO))
                if (echoing := np.bincount(to, soon) > np.maximum(_MOSTLY * np.bincount(to), 1)).any():
                    found[key][name] = rows[echoing[to]]
        return found

    @cached_property
    def _last(self) -> Indices:
        return np.asarray(self.recorded.episodes.stop[self.recorded.episode] - 1)

    @cached_property
    def answered(self) -> Mask:
        """The examples to which the hands had time to react before the recording ended."""
        rows = np.arange(len(self._last))
        return np.asarray(self.recorded.example & (rows + self.rows(self.delay) <= self._last))

    def spreads(self, rows: Indices) -> Floats:
        """In rows, the doubt about the start of the run that each row is in."""
        return self.moves.spreads[self.run_of(rows)]

    def run_of(self, rows: Indices) -> Indices:
        return np.asarray(np.searchsorted(self.timeline.segments.start, rows, "right") - 1)

    @property
    def stages(self) -> list[OperatorPath]:
        return [each for each in self.timeline.runs if each in self.timeline.leaves]

    def observations(self, counted: Floats, memory: float, most: float) -> Floats:
        """What each row is worth, if `memory` seconds are one observation, and no run is more than `most`."""
        weights, run = counted * self.step / memory, self.run_of(np.arange(len(counted)))
        return np.asarray(weights / (1 + np.bincount(run, weights)[run] / most))

    def inside(self, keys: bool) -> Floats:
        """For each row, from 0 to 1, how surely its commands are those of its own stage."""
        return self._insides[keys]

    @cached_property
    def _insides(self) -> tuple[Floats, Floats]:
        return self._inside(keys=False), self._inside(keys=True)

    def _inside(self, keys: bool) -> Floats:
        timeline, rows = self.timeline, np.arange(len(self._last))
        run = self.run_of(rows)
        start, stop = timeline.segments.start[run], timeline.segments.stop[run]
        rise = 0.0 if keys else self.moves.rise / self.step
        early = (
            self.rows(self.key_delay) - self.tap_delay / self.step
            if keys
            else self.rows(self.delay) - self.reaction / self.step
        )
        since = (rows + early - start + 0.5) / (0.8 * self.spreads(start) + rise)
        until = (stop - early - rows - 0.5) / (self.spreads(np.minimum(stop, rows[-1])) + 0.5 * rise)
        depth = np.minimum(since, np.where(timeline.opening[stop], np.inf, until))
        deepest = np.maximum.reduceat(depth, timeline.segments.start)[run]
        sure = np.clip(2 * depth - 1.5, 0, 1)
        return np.asarray(np.maximum(sure, 0.5 * (depth > 0.8 * deepest) * (deepest < 1)) * self.answered)
