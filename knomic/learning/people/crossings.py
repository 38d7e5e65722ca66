"""How well a test accounts for decisions whose times are blurred, and whose thresholds are judged by eye.

All that matters of a gauge is its peak up to each of a few times around a decision. The chance that the
person has acted by then rises smoothly as that peak passes the threshold.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knomic.learning.people.moves import SHARP
from knomic.learning.preparing.timeline import Floats, Indices, Mask, Timeline, spans
from knomic.learning.terms.frame import Frame
from knomic.learning.terms.references import Contrast

_EDGES = np.array([-1.7, -1.1, -0.7, -0.45, -0.25, -0.05, 0.15, 0.35, 0.6, 0.9])  # seconds from a decision
_MISPLACED, _WIDER = 0.12, 2.5  # the share of decisions whose time is off by so many times its doubt
_EARLY, _ASTRAY = 0.0005, 0.003  # densities, for each second: of a test that holds long before, or is off
_IGNORED = 0.003  # the chance that a test holds and nothing follows
_AFTER_HANDS = 0.12  # what turns true once the hands have moved is more often their effect
_QUICKEST = 0.08  # seconds by which a cause comes before the hands, however the reaction was judged
_SHIFTS, _SHIFT_COSTS = np.array([0, -0.25, 0.2]), np.array([0, 1.0, 1.5])  # all may be off alike; in nats
_UNREACHED = 0.7  # nats, for each decision at which an agent that judges exactly might wait for ever
_HASTY = 0.8  # nats
_UNEXPLAINED = 0.02  # the likelihood below which a decision has some other cause
_SURELY = (0.25, -0.35)  # seconds from a decision, at which its cause holds and does not
_MOST_ROWS, _MOST_TELLING = 1500, 10


@dataclass(frozen=True)
class Decisions:
    """Stretches from `start` to `stop`. Those that are `made` end in the decision, and the rest in none.

    A test may hold for the last `grace` rows of those, and with a negative one not even just after.
    `spreads` are the doubts about each stop and `entry_spread` that about the starts, in rows.
    The stage itself runs from `entry` to `exit`.
    """

    timeline: Timeline
    step: float
    start: Indices
    stop: Indices
    made: Mask
    spreads: Floats
    grace: Floats
    entry: Indices
    exit: Indices
    entry_spread: float
    hands: float  # seconds from a decision to the first move
    ahead: int = 1000  # the rows from each stop on, in which its cause may still be

    @cached_property
    def _edges(self) -> Indices:
        return np.unique(np.floor(_EDGES / self.step + 0.5).astype(np.intp))

    @cached_property
    def _watched(self) -> tuple[Indices, Indices]:
        timeline, edges = self.timeline, self._edges
        end = timeline.episodes.stop[timeline.episode[self.entry]]
        first = np.minimum(self.start + 1, self.stop - 1)
        rows, run = spans(
            first,
            np.minimum(
                self.stop + np.where(self.made, min(edges[-1] + 1, self.ahead), 3 * (self.grace < 0)), end
            ),
        )
        kept = (rows - self.stop[run] > edges[0]) | ((rows - first[run]) % (len(rows) // _MOST_ROWS + 1) == 0)
        return rows[kept], run[kept]

    @property
    def run(self) -> Indices:
        return self._watched[1]

    @cached_property
    def frame(self) -> Frame:
        rows, run = self._watched
        return Frame(self.timeline, rows, self.entry[run], np.minimum(rows, self.exit[run] - 1))

    @cached_property
    def seconds(self) -> Floats:
        """Of each moment, from the end of its stretch."""
        return np.asarray((self.frame.rows - self.stop[self.run]) * self.step)

    @cached_property
    def moments(self) -> Indices:
        """Those of the decisions."""
        return np.flatnonzero(self.made[self.run] & (self.seconds == 0))

    @property
    def contrast(self) -> Contrast:
        """Moments that are surely after the cause of each decision, and some that are surely before."""
        first, last = (np.searchsorted(self.run, self.run[self.moments], side) for side in ("left", "right"))
        hits, before = (np.clip(self.moments + round(e / self.step), first, last - 1) for e in _SURELY)
        return Contrast(hits, before, np.flatnonzero(self.seconds < _SURELY[1]))

    @cached_property
    def _cells(self) -> tuple[Indices, Indices]:
        slot = np.searchsorted(self._edges, self.frame.rows - self.stop[self.run])
        cell = self.run * len(self._edges) + slot
        firsts = np.flatnonzero(np.diff(cell, prepend=-1))
        return firsts, cell[firsts]

    @cached_property
    def _middles(self) -> Floats:
        """Of each slot, in rows from the stop. The first holds all that is long before."""
        edges = self._edges
        return np.concatenate([edges[:1], (edges[:-1] + 1 + edges[1:]) / 2])

    @cached_property
    def _densities(self) -> Floats:
        """For each shift and stretch, the likelihood if the test first holds in each slot, or last never."""
        spreads, middles = np.hypot(self.spreads, 0.8)[:, None], self._middles
        off = (middles - _SHIFTS[:, None, None] / self.step) / spreads
        usual = (1 - _MISPLACED) * _student(off) + _MISPLACED * _student(off / _WIDER) / _WIDER
        usual /= spreads * self.step
        never = ((0, 0), (0, 0), (0, 1))
        doubt = 2 * (self.spreads[:, None] * self.step - SHARP)
        late = (off > 1.3) * 1 + (middles * self.step > self.hands - _QUICKEST + doubt)
        made = np.pad(usual * _AFTER_HANDS**late, never) + _ASTRAY
        made[..., 0] = _EARLY
        unmade = np.c_[np.where(middles < -self.grace[:, None], _IGNORED, 1), np.ones(len(spreads))]
        return np.asarray(np.where(self.made[:, None], made, unmade))

    @cached_property
    def _trust(self) -> float:
        return telling(self.made) / max(int(self.made.sum()), 1)

    @property
    def ceiling(self) -> float:
        """About the log-likelihood of the true test."""
        return self._trust * float(np.log(self._densities[0].max(axis=1)).sum() - 0.5 * self.made.sum())

    @property
    def chance(self) -> float:
        """The log-likelihood of decisions that come at random."""
        count = int(self.made.sum())
        return self._trust * float(
            count * (np.log(count / ((self.stop - self.start + 1).sum() * self.step)) - 1)
        )

    def peaks(self, values: Floats) -> Floats:
        """For each row of values, each stretch and each slot."""
        firsts, cells = self._cells
        peaks = np.full((len(values), len(self.stop) * len(self._edges)), -np.inf)
        peaks[:, cells] = np.fmax(np.fmax.reduceat(values, firsts, axis=1), -np.inf)
        return np.maximum.accumulate(peaks.reshape(len(values), len(self.stop), -1), axis=2)

    def peaks_by(self, peaks: Floats, seconds: float) -> Floats:
        """The peaks up to about so long after each decision."""
        return peaks[
            :,
            self.made,
            min(int(np.searchsorted(self._edges, seconds / self.step - 0.6)), len(self._edges) - 1),
        ]

    def _likelihoods(self, passed: Floats) -> Floats:
        """For each stretch, each test and each shift."""
        densities = self._densities.astype(passed.dtype).transpose(1, 2, 0)
        by_stretch = passed.reshape(-1, *passed.shape[-2:]).swapaxes(0, 1)
        return np.maximum(by_stretch @ (densities[:, :-1] - densities[:, 1:]) + densities[:, -1:], _EARLY)

    def fits(self, passed: Floats) -> Floats:
        """Log-likelihoods, from the chance that a test has held by each slot of each run: the last axes."""
        by_shift = self._trust * np.log(self._likelihoods(passed)).sum(axis=0) - _SHIFT_COSTS
        missed = (passed[..., -1] < 0.5) @ (self._trust * self.made)
        unreached = _UNREACHED * np.maximum(missed, 3 * missed - self._trust * self.made.sum() / 2)
        return np.asarray(by_shift.max(axis=1).reshape(passed.shape[:-2]) - unreached)

    def haste(self, chances: Floats) -> float:
        """What it costs that a test holds as some stretches start, and leaves their lengths unexplained."""
        return self._trust * _HASTY * float(chances[np.flatnonzero(np.diff(self.run, prepend=-1))].sum())

    def timed(self, passed: Floats) -> tuple[Floats, Mask]:
        """For one test: the row of each decision given also when it held, and whether it explains that."""
        likelihoods = self._likelihoods(passed)[:, 0]
        shift = (np.log(likelihoods).sum(axis=0) - _SHIFT_COSTS).argmax()
        odds = np.diff(passed, axis=1, prepend=0) * self._densities[shift, :, :-1]
        odds[:, 0] = 0
        times = self.stop + odds @ self._middles / (odds.sum(axis=1) + 2 * _ASTRAY)
        return times, likelihoods[:, shift] > _UNEXPLAINED


def telling(made: Mask) -> int:
    """Decisions of one kind are misplaced alike, so many of them tell little more than a few."""
    return int(np.clip(made.sum(), 1, _MOST_TELLING))


def _student(offsets: Floats) -> Floats:
    """The density of Student's t with four degrees of freedom."""
    return np.asarray(0.375 * (1 + offsets**2 / 4) ** -2.5)


def passing(peaks: Floats, levels: Floats | float, blurs: Floats | float) -> Floats:
    """The chance that a person takes each peak to be past its level."""
    return np.asarray(0.5 + 0.5 * np.tanh(((peaks - levels) * (0.85 / blurs)).astype(np.float32)))
