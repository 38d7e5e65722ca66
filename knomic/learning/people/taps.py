"""A key that is pressed at most once in a stage: what makes it go down, and what makes it come up."""

from collections.abc import Callable, Collection
from dataclasses import replace

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.people.causes import Cause
from knomic.learning.people.crossings import Decisions
from knomic.learning.people.flight import Flight
from knomic.learning.people.moves import SHARP
from knomic.learning.person import Key
from knomic.learning.preparing.timeline import Indices, Mask, Timeline
from knomic.learning.terms.algebra import OWN, denial, wrapped
from knomic.learning.terms.frame import Frame
from knomic.learning.terms.rounding import roundest
from knomic.program.logic import all_of, any_of, flipped
from knomic.program.memory import Elapsed, Latch, SinceChange
from knomic.program.terms import FALSE, Compare, Const, LastSent, Starts, Term
from knomic.traces.runs import Runs, runs_where
from knomic.traces.trace import Series

_SAME_TIME, _AT_ONCE = 0.22, 0.3  # seconds by which a key as a rule comes before a switch, and after it
_STRAY = 3.0  # times the doubt about a switch, by which any one press may be off
_MOSTLY = 0.75
_TAP = 0.45  # seconds: a press that is as a rule shorter is let go by time
_UNEVEN = 0.2  # of a beat
_TIMED = 3.0  # nats, for letting go by time


def snapped(
    flight: Flight, timeline: Timeline, pressed: Mask, awaiting: Collection[OperatorPath] = ()
) -> Mask:
    """A key that changes at a kind of switch changes exactly there.

    A tap there is the later stage's, unless the earlier is `awaiting` its effect.
    """
    presses, rows = runs_where(pressed, timeline.episodes), timeline.segments.start
    if not len(presses):
        return pressed
    edges = np.array([presses.start, presses.stop])
    kinds = (
        np.where(timeline.opening[rows], -1, timeline.leaf[rows - 1]) * len(timeline.leaves)
        + timeline.leaf[rows]
    )
    reach = _STRAY * np.hypot(flight.moves.spreads[: len(rows)], 1)
    for side, kind in ((side, kind) for side in (0, 1) for kind in np.unique(kinds)):
        own = np.flatnonzero(kinds == kind)
        gaps = edges[side][None] - rows[own, None]
        gaps = np.where(
            timeline.episode[presses.start] == timeline.episode[rows[own], None], gaps, len(pressed)
        )
        nearest = np.abs(gaps).argmin(axis=1)
        gaps = gaps[np.arange(len(own)), nearest]
        near = np.abs(gaps) <= reach[own]
        if side == 0 and kind >= 0 and timeline.leaves[kind // len(timeline.leaves)] in awaiting:
            edges[0, nearest[near]] = np.minimum(edges[0, nearest[near]], rows[own[near]] - 1)
            continue
        if not near.any() or not -_SAME_TIME <= np.median(gaps[near]) * flight.step <= _AT_ONCE:
            continue
        moved, to = nearest[near], rows[own[near]]
        if side == 0:
            short = presses.lengths[moved] * flight.step <= _TAP
            edges[1, moved] = np.where(
                short, to + presses.lengths[moved], np.maximum(edges[1, moved], to + 1)
            )
            edges[0, moved] = to
        else:
            kept = ~np.isin(edges[0, moved], to)
            edges[1, moved[kept]] = to[kept]
            edges[0, moved[kept]] = np.minimum(edges[0, moved[kept]], to[kept] - 1)
    result = np.zeros(len(pressed), bool)
    for start, stop in edges.T.tolist():
        result[start:stop] = True
    return result


def as_decided(flight: Flight, timeline: Timeline, order: Series) -> Series:
    """An action with the person's delay taken out, and given exactly at a switch if it goes with one."""
    order = order.take(flight.later(flight.tap_delay))
    if not len(given := np.flatnonzero(sent := ~np.isnan(order.data))):
        return order
    nearest = given[np.searchsorted((given[1:] + given[:-1]) / 2, np.arange(len(sent)))]
    return replace(order, data=np.where(snapped(flight, timeline, sent), order.data[nearest], np.nan))


def presses_in(timeline: Timeline, stage: OperatorPath, pressed: Mask) -> tuple[Runs, Indices]:
    """With the number of the stage's run that each is in."""
    presses = runs_where(pressed & timeline.under(stage)[timeline.leaf], timeline.segments)
    return presses, np.searchsorted(timeline.runs[stage].start, presses.start, "right") - 1


def is_worked(timeline: Timeline, stage: OperatorPath, pressed: Mask) -> bool:
    """Whether the key goes up and down within the stage, as it does to hold something steady."""
    counts = np.bincount(presses_in(timeline, stage, pressed)[1])
    return bool((counts > 1).sum() > max((1 - _MOSTLY) * (counts > 0).sum(), 1))


def rhythm(flight: Flight, stage: OperatorPath, pressed: Mask) -> Term | None:
    """When a key is down, if it is tapped at a steady beat throughout the stage."""
    runs, (presses, owner) = flight.timeline.runs[stage], presses_in(flight.timeline, stage, pressed)
    beats = np.diff(presses.start)[np.diff(owner) == 0]
    if len(beats) < len(runs):
        return None
    beat, length = float(np.median(beats)), float(np.median(presses.lengths))
    steady = np.mean(np.abs(beats - beat) <= max(_UNEVEN * beat, 1.5)) >= _MOSTLY
    if not (steady and length < 0.7 * beat and len(presses) * beat > _MOSTLY * runs.lengths.sum()):
        return None
    period, down = (roundest(0.9 * e * flight.step, 1.1 * e * flight.step) for e in (beat, length))
    return Compare(wrapped(Elapsed(OWN), period, 0.0), "<", Const(down))


class Tap:
    """`search` finds the cause of some decisions within the stage."""

    def __init__(
        self,
        flight: Flight,
        timeline: Timeline,
        stage: OperatorPath,
        pressed: Mask,
        search: Callable[[Decisions, Collection[str]], Cause],
    ) -> None:
        self._flight, self._timeline, self._search = flight, timeline, search
        self._runs = runs = timeline.runs[stage]
        presses, owner = presses_in(timeline, stage, pressed)
        longest = np.argsort(presses.lengths, kind="stable")
        self._down, self._up = runs.stop.copy(), runs.stop.copy()
        self._down[owner[longest]], self._up[owner[longest]] = presses.start[longest], presses.stop[longest]
        self._made = self._down < runs.stop

    def condition(self, key: Key) -> Term:
        """When the key is down."""
        action, down = key.action, Const(self._timeline.trace.actions[key.action].decode(key.down))
        runs, made, step = self._runs, self._made, self._flight.step
        if made.sum() < min(2, len(runs)):
            return FALSE
        at_once = (self._down - runs.start)[made] * step <= _AT_ONCE
        prompt, press = made.mean() >= _MOSTLY and at_once.mean() >= _MOSTLY, tuple[Term, ...]()
        if not (prompt and made.all()):
            decisions = self._decisions(runs, runs.start, self._down, made)
            cause = self._search(decisions, self._flight.echoes[key])
            if made.mean() < 0.5 and cause.score < decisions.chance:
                return FALSE
            press = cause.conditions if cause.exact or not prompt else ()
        runs, start, stop = runs[made], self._down[made], self._up[made]
        released = stop < runs.stop
        during = Frame(self._timeline, (start + stop) // 2, runs.start).truth(press).mean() >= _MOSTLY
        later = Frame(self._timeline, np.maximum(stop - 2, start), runs.start).truth(press).mean() >= _MOSTLY
        if released.mean() < 0.5:
            return all_of(*press) if later else Latch(all_of(*press), Starts(OWN))
        seconds = (stop - start)[released] * step
        if np.median(seconds) <= _TAP:
            return self._pulse(action, down, press, float(np.mean(seconds)))
        soon = np.minimum(stop + 2, runs.stop - 1)
        if (
            press
            and during
            and Frame(self._timeline, soon, runs.start).truth(press)[released].mean() < 1 - _MOSTLY
        ):
            return all_of(*press)
        decisions = self._decisions(runs, start, stop, released)
        cause, spread = self._search(decisions, ()), max(float(seconds.std()), SHARP)
        if press and -len(seconds) * np.log(spread * np.sqrt(2 * np.pi * np.e)) - _TIMED > cause.score:
            return self._pulse(action, down, press, float(np.mean(seconds)))
        release = flipped(cause.conditions[0]) if len(cause.conditions) == 1 else denial(*cause.conditions)
        if not press or later:
            return all_of(*press, release)
        return all_of(Latch(all_of(*press), Starts(OWN)), release)

    def _pulse(self, action: str, down: Const, press: tuple[Term, ...], seconds: float) -> Term:
        """Down once in the run, and for so long."""
        length = Const(roundest(0.85 * seconds, 1.25 * seconds))
        if not press:
            return Compare(Elapsed(OWN), "<", length)
        fresh = Compare(SinceChange(action), ">=", Elapsed(OWN))
        held = all_of(Compare(LastSent(action), "=", down), Compare(SinceChange(action), "<", length))
        return any_of(all_of(*press, fresh), held)

    def _decisions(self, runs: Runs, start: Indices, stop: Indices, made: Mask) -> Decisions:
        flight = self._flight
        spreads, entry = np.full(len(runs), SHARP / flight.step), float(flight.spreads(runs.start).mean())
        grace = spreads * 2 + flight.tap_delay / flight.step
        return Decisions(
            self._timeline,
            flight.step,
            start - 1,
            np.maximum(stop, start + 1),
            made,
            spreads,
            grace,
            runs.start,
            runs.stop,
            entry,
            flight.tap_delay,
            max(int(flight.tap_delay / flight.step - 0.5), 2),
        )
