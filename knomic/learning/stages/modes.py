"""What one action does from row to row: where it starts something new, and in which mode it then is."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from knomic.learning.laws.lateness import LAG
from knomic.learning.laws.targets import FEW_VALUES, resolution
from knomic.learning.preparing.magnitudes import ordinary
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.stages.multiples import Multiples
from knomic.learning.terms.catalogue import PERIODS
from knomic.learning.terms.frame import latest, wrap
from knomic.learning.terms.rounding import significant
from knomic.traces.runs import Runs, episodes_of, runs_of
from knomic.traces.trace import Series, Trace

_PULSES = 0.6  # of its runs last one row, in a value that is a one-off command
LASTING = 3  # rows, for which a number must stay to be more than a moment of a moving one
_SHARP, _ONWARD = 3.0, 0.6  # a jump is so many times the moves before it, and is not followed by this share
_SLIGHT, _MOVING = 0.02, 0.1  # a share of its range is no jump, in a number that moves on this share of rows
_RAMPING = 0.25  # of the moves
_NEAR = 7  # rows
_STAIRS = 4  # different values from which one step is taken, in a staircase
_MOST_PROBED, _LEAST_SUPPORT = 2000, 4  # rows, and different values that a followed input must give


class Mode(NamedTuple):
    """`number` is a steady value, a gain, the side from which a held value was reached, or a level."""

    kind: Literal["absent", "steady", "following", "held", "near", "free"]
    number: float = 0.0
    source: str = ""  # the input that is followed
    once: bool = False

    @property
    def plain(self) -> bool:
        """Whether it says what is sent."""
        return self.kind not in ("held", "near", "free")


ABSENT, FREE = Mode("absent"), Mode("free")


class Track:
    """`cuts` marks the rows on which the action starts something, and `bends` those on which it may.

    A `sloppy` expert's lone departures are slips, and its commands may trail their inputs. `echoes` are
    the sensors that only follow the action.
    """

    def __init__(self, trace: Trace, series: Series, sloppy: bool, echoes: set[str]) -> None:
        self._echoes = echoes
        self.series, self._trace, self._lags = series, trace, LAG if sloppy else 1
        self._episodes = episodes_of(trace)
        self._episode = np.repeat(np.arange(len(self._episodes)), self._episodes.lengths)
        self._later = np.diff(self._episode, prepend=-1) == 0
        self._sent = np.where(ordinary(series.data) | np.isnan(series.data), series.data, np.inf)
        few = len(np.unique(self._sent)) <= FEW_VALUES
        self._few = bool(series.labels) or (few and not _ramps(self._sent))
        self.pulses, self._data = self._without_pulses(sloppy)
        self._step = 0.0 if self._few else resolution(self._data)[0]
        if sloppy:
            self._data = self._without_slips()
        self.bends = np.zeros(len(trace), bool)
        absent = np.isnan(self._data)
        changes = self._stretches.start if self._few else runs_of(absent).start
        self.cuts = np.isin(np.arange(len(trace)), changes) | self.pulses
        if not self._few:
            self.cuts |= self._breaks()
        self.cuts &= self._later

    def mode(self, start: int, stop: int) -> Mode:
        """On some rows that have no cut between them."""
        if self.pulses[start]:
            return self._level(start, self._sent[start])._replace(once=True)
        values = self._data[start:stop]
        if np.isnan(values[0]):
            return ABSENT
        if values[0] == values[-1] == np.median(values) and (self._few or self._is_set(start)):
            return self._level(start, values[0])
        laws = self._following[start:stop]
        if (laws >= 0).sum() >= min(LASTING, len(laws)):
            return self._followed[np.bincount(laws[laws >= 0]).argmax()][0]
        return FREE

    @cached_property
    def modes(self) -> tuple[Indices, Mask]:
        """For each row, a number for the mode between its own cuts, and whether that is plain."""
        runs = runs_of(np.cumsum(self.cuts | ~self._later))
        modes = [self.mode(*each) for each in runs]
        return np.repeat(numbered(modes), runs.lengths), np.repeat([e.plain for e in modes], runs.lengths)

    def usual_value(self, rows: Mask) -> Mode | None:
        """A common value, such as a law's limit, that it has on most of these rows."""
        middle = float(np.median(self._data[rows]))
        usual = middle in self._common and (self._data[rows] == middle).mean() > 0.5
        return Mode("steady", middle) if usual else None

    def _is_set(self, row: int) -> bool:
        """Whether a value was jumped to or from, and is not just where a moving number came to rest."""
        stretch = np.searchsorted(self._stretches.start, row, "right") - 1
        start, stop = self._stretches.start[stretch], self._stretches.stop[stretch]
        bounds = [start, stop % len(self.cuts)]
        ends = self.cuts[bounds] | ~self._later[bounds]
        return bool(self._lasts[row] and (ends.all() or (ends.any() and self._data[row] in self._common)))

    def _level(self, row: int, value: float) -> Mode:
        if given := [mode for mode, fits in self._settings if fits[row]]:
            return given[0]
        if value in self._names:
            return Mode("held")
        if self._few or value in self._common:
            return Mode("steady", float(value))
        if (law := int(self._following[row])) >= 0:
            return self._followed[law][0]
        reached = self._stretches.start[np.searchsorted(self._stretches.start, row, "right") - 1]
        return Mode("held", float(np.sign(self._moves[reached])))

    @cached_property
    def _stretches(self) -> Runs:
        return runs_of(np.nan_to_num(self._data, nan=np.pi), self._episodes)

    @cached_property
    def _lasts(self) -> Mask:
        """Rows of a value that stays, or that is known from elsewhere."""
        lengths = self._stretches.lengths
        return np.repeat(lengths >= LASTING, lengths) | np.isin(self._data, list(self._common))

    @cached_property
    def _moves(self) -> Floats:
        moves = np.diff(self._data, prepend=np.nan)
        if period := PERIODS.get(self.series.column.unit):
            moves = wrap(moves, period, -period / 2)
        return np.where(self._later & np.isfinite(moves), moves, 0.0)

    @cached_property
    def _levels(self) -> Indices:
        """A row for each value that is set and left alone in each episode."""
        stretches = self._stretches
        last = np.isin(stretches.stop, self._episodes.stop)
        rows = np.r_[stretches.start[(stretches.lengths >= LASTING) | last], np.flatnonzero(self.pulses)]
        rows = rows[np.isfinite(self._sent[rows])]
        return np.asarray(rows[np.unique(self._sent[rows] + 1j * self._episode[rows], return_index=True)[1]])

    @cached_property
    def _common(self) -> set[float]:
        """The values that most episodes have."""
        counts = Counter(self._sent[self._levels].tolist())
        return {value for value, count in counts.items() if count > len(self._episodes) / 2}

    @cached_property
    def _names(self) -> set[float]:
        """Texts that each turn up in few episodes, if there are many such. They name things, and no modes."""
        pairs = np.unique((self._sent + 1j * self._episode)[np.isfinite(self._sent)])
        counts = Counter(pairs.real.tolist() if self.series.labels else ())
        rare = {value for value, count in counts.items() if count <= len(self._episodes) / 2}
        return rare if len(rare) > FEW_VALUES else set()

    @cached_property
    def _settings(self) -> list[tuple[Mode, Mask]]:
        """Multiples of parameters, each with the rows that it gives."""
        rows = self._levels[~np.isin(self._sent[self._levels], [0, *self._common])]
        params = [e for e in self._trace.inputs.values() if e.column.role == "param"]
        if not self.series.labels:
            return self._multiples(rows, params, min(_LEAST_SUPPORT, max(len(self._episodes), 2)), 1)
        sent = _decoded(self.series)
        copies = ((each.column.name, _decoded(each) == sent) for each in params if each.column.kind == "text")
        return [
            (Mode("following", 1.0, name), fits)
            for name, fits in copies
            if len(np.unique(self._sent[fits])) > 1
            and np.logical_or.reduceat(fits, self._episodes.start).all()
        ]

    @cached_property
    def _followed(self) -> list[tuple[Mode, Mask]]:
        rows = np.flatnonzero((self._moves != 0) & (self._data != 0))
        sensors = [e for e in self._trace.inputs.values() if e.column.role == "sensor"]
        rows = rows[:: len(rows) // _MOST_PROBED + 1]
        # Some odd gain gives a few rows of any one episode.
        return [
            (mode, fits)
            for mode, fits in self._multiples(rows, sensors, _LEAST_SUPPORT, self._lags)
            if mode.number == significant(mode.number, 2)
            or len(np.unique(self._episode[rows[fits[rows]]])) >= len(self._episodes) / 2
        ]

    def _multiples(
        self, rows: Indices, inputs: list[Series], least: int, lags: int
    ) -> list[tuple[Mode, Mask]]:
        found = Multiples(self._sent, self._step, lags).of(inputs, rows, least)
        return [(Mode("following", gain, name), fits) for (name, gain), fits in found.items()]

    @cached_property
    def _following(self) -> Indices:
        """For each row, the number of the law that gives the most rows around it, or -1.

        A multiple must give several moves, and a copy any value that is not common.
        """
        laws, longest = np.full(len(self._data), -1), np.zeros(len(self._data))
        for number, (mode, fits) in enumerate(self._followed):
            runs = runs_of(fits, self._episodes)
            travel = np.add.reduceat(np.abs(self._moves) > 2 * self._step, runs.start, dtype=float)
            plain = mode.number == 1 and mode.source not in self._echoes
            copied = plain & ~np.isin(self._data[runs.start], list(self._common))
            sure = fits[runs.start] & (copied | (travel > LASTING))
            lengths = np.repeat(runs.lengths * sure, runs.lengths)
            laws[lengths > longest] = number
            longest = np.maximum(longest, lengths)
        return laws

    def _without_pulses(self, sloppy: bool) -> tuple[Mask, Floats]:
        """A one-off command starts something. Its end means nothing, unless an exact expert sends another."""
        data = np.nan_to_num(self._sent, nan=np.pi)
        runs = runs_of(data, self._episodes)
        _, which = np.unique(data[runs.start], return_inverse=True)
        rest = np.bincount(which, runs.lengths).argmax()
        brief = np.bincount(which, runs.lengths == 1) >= _PULSES * np.bincount(which)
        once = brief[which] & (which != rest) & (runs.lengths == 1) & ~np.isnan(self._sent[runs.start])
        between = (np.roll(which, -1) == rest) & (np.roll(which, 1) == rest)
        # The values of a moving number also last a row each, but come one after another.
        moving = not self._few and between[once].sum() <= _PULSES * once.sum()
        resting = self._sent[runs.start[np.argmax(which == rest)]]
        once &= not moving and (sloppy or np.isnan(resting))
        pulses = np.isin(np.arange(len(data)), runs.start[once])
        return pulses, np.where(pulses, resting, self._sent)

    def _without_slips(self) -> Floats:
        data = np.nan_to_num(self._data, nan=np.pi)
        before, after = np.roll(data, 1), np.roll(data, -1)
        apart = np.minimum(np.abs(data - before), np.abs(data - after))
        lone = (before == after) if self._few else _SHARP * np.abs(after - before) < apart
        lone &= (apart > 0) & self._later & np.roll(self._later, -1)
        lone &= ~(
            np.roll(lone, -1) & ~np.roll(lone, 1) & (data == np.roll(data, -3))
        )  # a slip after a change
        lone &= ~(np.roll(lone, 1) & ~np.roll(lone, 2))
        return np.where(lone, np.roll(self._data, 1), self._data)

    def _breaks(self) -> Mask:
        """Jumps, the ends of ramps and plateaus, and changes of the input that is followed."""
        finite, laws = self._data[np.isfinite(self._data)], self._following
        moving = len(finite) and (self._moves != 0).mean() > _MOVING
        least = max(2.5 * self._step, _SLIGHT * np.ptp(finite) if moving else 0.0)
        breaks = (self._jumps() & (np.abs(self._moves) > least)) | self._corners()
        breaks &= (laws < 0) | (laws != np.roll(laws, 1))
        for steps in self._staircases(least if moving else self._step):
            turned = np.sign(self._moves) != np.sign(self._moves[np.roll(latest(self._moves != 0), 1)])
            self.bends |= steps
            breaks = np.where(steps, turned, breaks)
        breaks &= ~self._adjustments()
        return np.asarray(breaks | ((laws != np.roll(laws, 1)) & (np.minimum(laws, np.roll(laws, 1)) >= 0)))

    def _jumps(self) -> Mask:
        """Moves far larger than those before, and abrupt halts at a set value."""
        moves = self._moves
        sizes, before = np.abs(moves), np.roll(moves, 1)
        recent = np.max(
            [np.abs(before), np.roll(sizes, 2), _around(sizes), _around(np.abs(moves - before))], axis=0
        )
        starts = (sizes > _SHARP * recent) & ~(np.roll(moves, -1) / moves > _ONWARD)
        smooth = (moves / before > 0) & (sizes < _SHARP / 2 * np.abs(before) + self._step)
        halts = self._lasts & ~smooth & (np.isin(self._data, list(self._common)) | (before == 0))
        return np.asarray(starts | (halts & ((np.roll(moves, -1) == 0) | ~np.roll(self._later, -1))))

    def _corners(self) -> Mask:
        """Where a number leaves or reaches a rest, by an even ramp or well within its range.

        Any other rest may be only a limit of the law, so its ends are bends.
        """
        rests = self._stretches[self._stretches.lengths > 2 * LASTING]
        corners, count = np.zeros(len(self._data) + 1, bool), len(self._data)
        inside = (self._data > np.nanmin(self._data, initial=np.inf)) & (self._data != 0)
        inside &= self._data < np.nanmax(self._data, initial=-np.inf)
        for rows, side in ((rests.stop, 1), (rests.start, -1)):
            moves = self._moves[(rows[:, None] + side * np.arange(LASTING)) % count]
            even = np.ptp(moves, axis=1) <= 1e-6 * np.abs(moves[:, 0])
            brisk = np.abs(moves).mean(axis=1) > 2.5 * self._step
            own = ~np.isin(self._data[rests.start], list(self._common)) & inside[rests.start]
            corners[rows + (side < 0)] |= brisk & (even | (own & (side > 0))) & (moves[:, 0] != 0)
            self.bends[rows % count] = True
        return corners[:-1]

    def _adjustments(self) -> Mask:
        """The changes of a value that goes from one level of its own to the next, through many."""
        stretches = self._stretches
        own = (stretches.lengths >= LASTING) & ~np.isin(self._data[stretches.start], list(self._common))
        rows = stretches.start[own & np.roll(own, 1) & self._later[stretches.start]]
        rows = rows[(self._following[rows] < 0) & (self._following[rows - 1] < 0)]
        levels = len(np.unique(self._data[rows] + 1j * self._episode[rows]))
        return np.isin(np.arange(len(self._data)), rows) & (levels >= _STAIRS * len(self._episodes))

    def _staircases(self, least: float) -> Iterator[Mask]:
        """For each step that is taken from many levels, its rows."""
        moves = np.round(self._moves, 9)
        alone = (np.abs(moves) > least) & (np.roll(moves, 1) == 0) & (np.roll(moves, -1) == 0)
        for step, count in Counter(moves[alone].tolist()).most_common(4):
            rows = alone & (moves == step)
            chained = moves[np.roll(latest(moves != 0), 1)][rows] == step
            if len(np.unique(self._data[rows])) >= _STAIRS and chained.sum() > count / 2:
                yield rows


def numbered(items: Iterable[Hashable]) -> Indices:
    """Equal items get equal numbers, from 0 in the order in which they come."""
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(each, len(numbers)) for each in items], np.intp)


def _ramps(values: Floats) -> bool:
    """Whether it often moves by even steps on row after row, and so only passes through its values."""
    moves = np.round(np.diff(values), 9)
    onward = (moves[2:] != 0) & (moves[2:] == moves[1:-1]) & (moves[2:] == moves[:-2])
    return bool(onward.sum() > _RAMPING * np.count_nonzero(moves))


def _around(values: Floats) -> Floats:
    """The median of the rows near each."""
    return np.asarray(np.median(sliding_window_view(np.pad(values, _NEAR, "reflect"), 2 * _NEAR + 1), axis=1))


def _decoded(series: Series) -> np.ndarray:
    return np.array([None, *series.labels], object)[np.fmax(series.data + 1, 0).astype(np.intp)]
