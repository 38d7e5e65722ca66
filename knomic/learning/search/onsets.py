"""The runs in which a cause of switching is sought, and the score of a cause from when it first holds."""

from __future__ import annotations

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices, Mask, Timeline, spans, spread
from knomic.learning.search.delays import Delays
from knomic.learning.terms.algebra import Conjunction
from knomic.learning.terms.frame import Frame, Spell
from knomic.learning.terms.references import Contrast
from knomic.program.memory import Elapsed, Held, SinceChange, SinceEnd, SinceStart, Tick, TimeSpent
from knomic.program.terms import Compare, parts_of
from knomic.traces.runs import Runs

IGNORED, _OVERLOOKED = 12.0, 4.0  # for a cause that holds with no switch following: for long, or in passing
_MISLED = 4.0  # for an interrupt's cause that holds just as the expert goes somewhere else
TIMERS = (Elapsed, SinceStart, SinceEnd, TimeSpent, SinceChange, Spell, Held, Tick)
EXPLAINED = 3.0
"""What it is worth that a switch has any cause."""
_STALE = 1.5  # for a cause that already held as the run started
_AWAITED = 3  # runs that wait for a cause, to show that the others only found it met
_MOST_RUNS = 40


class Onsets:
    """The `wanted` runs end in a switch that needs a cause. In the others it must only not hold too early.

    Those marked `astray` end in a switch to somewhere that the cause would not lead.

    A run's steps fall into slots: too early, then one for each possible delay. The slot in which a cause
    first holds sets its score, so all that matters about a gauge is its peak up to each slot.
    """

    def __init__(
        self, timeline: Timeline, runs: Runs, wanted: Mask, delays: Delays, astray: Mask, stride: int = 1
    ) -> None:
        self.timeline, self.runs, self.wanted, self.delays, self.astray = (
            timeline,
            runs,
            wanted,
            delays,
            astray,
        )
        self.slots = delays.behind + delays.ahead + 2
        end = timeline.episodes.stop[timeline.episode[runs.start]]
        first = runs.start + (not delays.steady)  # a steady expert acts next on what holds as it starts
        rows, run = spans(first, np.minimum(runs.stop + 1 + wanted * delays.ahead, end))
        slot = np.maximum(rows - runs.stop[run] + delays.behind + 1, 0)
        kept = (
            timeline.example[rows]
            & timeline.example[rows - 1]
            & ((runs.stop[run] - rows < delays.behind + 4) | (rows % stride == 0))
        )
        kept &= (slot > 0) | (rows - first[run] >= delays.drift * timeline.blurred[runs.start[run]])
        rows, run, self.slot = rows[kept], run[kept], slot[kept]
        self.run = run
        entry = runs.start[run]
        self.frame = Frame(timeline, rows, entry, np.clip(rows - 1, entry, runs.stop[run] - 1))
        cell = run * self.slots + self.slot
        self._firsts = np.flatnonzero(np.diff(cell, prepend=-1))
        self._cells = cell[self._firsts]

        # The score of a run by the slot in which the cause first holds, with a last one for never.
        self._scores = np.zeros((2, len(runs), self.slots + 1))  # as usual, and for a prompt cause
        # Explaining a switch is worth about what it takes to name its step by chance.
        self.rewards = np.clip(np.log(runs.stop - runs.start) + EXPLAINED, 4.5, 7)
        stops, starts = (timeline.whereabouts(each[wanted], delays.drift) for each in (runs.stop, runs.start))
        for prompt, chances in enumerate((stops, _apart(stops, starts))):  # a timer goes by the start too
            logs = delays.log_chances(chances, bool(prompt))
            self._scores[prompt, wanted, 1:-1] = self.rewards[wanted, None] + logs
        self._scores[:, astray, 1:-1] = -_MISLED

    def wanting(self, wanted: Mask) -> Onsets:
        same = np.array_equal(wanted, self.wanted)
        return self if same else Onsets(self.timeline, self.runs, wanted, self.delays, self.astray)

    @property
    def step(self) -> float:
        """The usual seconds from one row to the next."""
        time, rows = self.timeline.trace.time, self.frame.rows[:100]
        return round(float(np.median(time[rows] - time[rows - 1])), 9)

    @property
    def edges(self) -> tuple[Indices, Indices] | None:
        """For each wanted switch, the moments just before its cause can hold and at the switch itself."""
        at = np.flatnonzero(self.wanted[self.run] & (self.frame.rows == self.runs.stop[self.run]))
        return (np.maximum(at - self.delays.lag - 1, 0), at) if len(at) else None

    @property
    def contrast(self) -> Contrast | None:
        """For each wanted switch, the last moments at which its cause may and may not first hold."""
        last = np.flatnonzero(np.diff(self.run, append=-1))
        last = last[self.wanted[self.run[last]]]
        delay = self.runs.stop[self.run[last]] - self.frame.rows[last]
        sharp = ~self.timeline.blurred[self.runs.stop[self.run[last]]]
        firsts = np.searchsorted(self.run, self.run[last])
        hits = np.maximum(last + np.minimum(delay, 0) * sharp, firsts)
        before = hits - self.delays.lag - 1 - 2 * self.delays.drift * ~sharp - self.delays.scatter
        early = np.flatnonzero(self.slot == 0)
        if not len(early) or not len(hits):
            return None
        before = np.where(before >= firsts, before, early[np.maximum(np.searchsorted(early, hits) - 1, 0)])
        return Contrast(hits, before, early)

    def sample(self, rows: int) -> Onsets:
        """Itself, or for a long recording evenly spread runs of it, thinned to about so many rows."""
        chosen = np.sort(
            np.concatenate(
                [spread(np.flatnonzero(self.wanted == each), _MOST_RUNS) for each in (True, False)]
            )
        )
        stride = int((self.runs.stop - self.runs.start)[chosen].sum()) // rows + 1
        if stride == 1 and len(chosen) == len(self.runs):
            return self
        return Onsets(
            self.timeline, self.runs[chosen], self.wanted[chosen], self.delays, self.astray[chosen], stride
        )

    def peaks(self, values: Floats, sign: int) -> Floats:
        """For each row of `values`, the peak of its signed value up to each slot of each run, flattened."""
        peaks = np.full((len(values), len(self.runs) * self.slots), -np.inf)
        if len(self._firsts):
            extremes = (np.fmax if sign > 0 else np.fmin).reduceat(values, self._firsts, axis=1)
            peaks[:, self._cells] = np.fmax(sign * extremes, -np.inf)
        by_slot = peaks.reshape(len(values), len(self.runs), self.slots)
        for slot in range(1, self.slots):
            np.maximum(by_slot[..., slot], by_slot[..., slot - 1], out=by_slot[..., slot])
        return peaks

    def weights(self, lenient: bool = False, prompt: bool = False) -> Floats:
        """What each peak adds to the score if it passes. Part of a conjunction is judged leniently."""
        scores = self._scores[int(prompt)].copy()
        scores[:, 0] = -IGNORED if self.delays.exact else -(IGNORED + _OVERLOOKED) / 2
        if lenient:
            scores[:, 0] = np.where(self.wanted, 0.45 * scores.max(axis=1), -0.3)
            scores[self.astray, 1:] = 0
            scores *= 2.5  # so that cheap tests which tell nothing do not crowd out the rest
        steps: Floats = scores[:, :-1] - scores[:, 1:]
        return steps.ravel()

    def judge(self, conditions: Conjunction) -> tuple[Indices, Floats, Floats]:
        """For each run: the slot in which a cause is acted on, the reward, and the cost if it is ignored."""
        holds = self.frame.truth(conditions) if conditions else self.frame.rows > self.frame.entry
        early = np.bincount(self.run, holds & (self.slot == 0), len(self.runs))
        # A late expert can miss what holds only for a moment, and then acts when it holds again.
        fleeting = (early > 0) & (early <= self.delays.lag + self.delays.scatter) & (not self.delays.steady)
        holds &= ~(fleeting[self.run] & (self.slot == 0))
        first = np.full(len(self.runs), self.slots)
        first[self.run[holds][::-1]] = self.slot[holds][::-1]
        usual, prompt = self._scores[:, np.arange(len(self.runs)), first]
        awaited = [each for each in conditions if not (isinstance(each, Compare) and "<" in each.relation)]
        timed = any(isinstance(part, TIMERS) for part in parts_of(awaited))
        rewards = prompt if not conditions or (timed and prompt.sum() > usual.sum() + 1.5) else usual
        # In a brief run, what held from the start seems to fit.
        if conditions and not (self.delays.exact or self.delays.steady):
            stale = self.at_start(conditions)
            stale &= np.count_nonzero(~stale & (rewards > 0)) < _AWAITED
            rewards = np.where(stale & (rewards > 0), np.maximum(rewards - _STALE, rewards / 2), rewards)
        costs = np.where(fleeting, _OVERLOOKED, IGNORED * (early > 0))
        return first, rewards * self.wanted, costs - rewards * self.astray

    def at_start(self, conditions: Conjunction) -> Mask:
        """Whether it holds as each run starts, if that is an operator's. A command may change on and on."""
        starts, timeline = self.runs.start, self.timeline
        entered = timeline.switch[starts] | timeline.opening[starts]
        return np.asarray(entered & Frame(timeline, starts, starts).truth(conditions))

    def explained(self, first_slots: Indices) -> Mask:
        return self.wanted & (first_slots > 0) & (first_slots < self.slots)

    def rows_at(self, first_slots: Indices) -> Indices:
        """The row of each run's slot."""
        return self.runs.stop + first_slots - self.delays.behind - 1


def _apart(stops: Floats, starts: Floats) -> Floats:
    """The chances of each shift of a run's length, from those of its two ends."""
    width = stops.shape[1]
    if width == 1:
        return stops
    padded = np.pad(stops, ((0, 0), (width // 2, width // 2)))
    return np.transpose([(padded[:, k : k + width] * starts).sum(axis=1) for k in range(width)])
