"""The episodes, cut wherever an action starts something, and what each action does on each piece."""

from collections import Counter
from collections.abc import Collection, Sequence
from functools import cached_property
from itertools import groupby

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.stages.emissions import is_shaky
from knomic.learning.stages.modes import LASTING, Mode, Track, numbered
from knomic.learning.terms.catalogue import Catalogue
from knomic.traces.runs import Runs, episodes_of
from knomic.traces.trace import Trace

_CHATTER, _MOSTLY = 0.25, 0.7  # shares of the rows
_BURSTS = 35  # changes in an episode that are undone within two steps
_MOST_ALIKE = 4  # pieces in a row that only jumps set apart. Any more, and the jumps are the law's own


class Pieces:
    """`modes` has a row for each of the `runs`, and `cuts` a row for each of the `tracks`."""

    def __init__(self, trace: Trace, catalogue: Catalogue, sloppy: bool) -> None:
        self.trace, self.sloppy = trace, sloppy
        self.tracks = [Track(trace, each, sloppy, catalogue.echoes(each)) for each in trace.actions.values()]
        self._opening = np.isin(np.arange(len(trace)), episodes_of(trace).start)
        self.cuts: Mask = np.array([each.cuts for each in self.tracks])
        self.any_cut: Mask = self.cuts.sum(axis=0) > 0

    @cached_property
    def chattering(self) -> Sequence[int]:
        """The actions that change too often to show a stage, throughout or in bursts."""
        gaps = (np.diff(np.flatnonzero(each)) for each in self.cuts)
        in_bursts = [
            (each <= 2).sum() > max(len(each) / 2, _BURSTS * len(self.trace.episodes)) for each in gaps
        ]
        return np.flatnonzero((self.cuts.mean(axis=1) > _CHATTER) | in_bursts).tolist()

    @cached_property
    def calm(self) -> Indices:
        """The labels, going by the actions that do not chatter."""
        return self.labels(self.chattering)

    def usual_modes(self, rows: Mask) -> list[Mode | None]:
        """Each action's mode on most of these rows, if it has one. A shaky number may stay near a level."""
        runs, modes = self._all
        counts = np.add.reduceat(rows, runs.start, dtype=np.intp)
        found: list[Mode | None] = []
        for k, track in enumerate(self.tracks):
            shares = Counter[Mode]()
            for piece in np.flatnonzero(counts):
                shares[modes[piece][k]] += counts[piece]
            mode, count = shares.most_common(1)[0]
            level = _level(track.series.data, rows) if self._shaky[k] else None
            usual = mode if count > _MOSTLY * rows.sum() else None
            steady = None if usual and usual.plain else track.usual_value(rows)
            found.append(level or steady or usual)
        return found

    @cached_property
    def _shaky(self) -> list[bool]:
        return [is_shaky(self.trace, each.series) for each in self.tracks]

    def modes_in(self, rows: Mask) -> list[set[Mode]]:
        """For each action, the plain modes that it has on these rows. None, if it has any other."""
        runs, modes = self._all
        own = zip(*(modes[k] for k in np.flatnonzero(np.logical_or.reduceat(rows, runs.start))), strict=True)
        return [set() if any(not e.plain for e in each) else set(each) for each in map(set, own)]

    @cached_property
    def _all(self) -> tuple[Runs, list[tuple[Mode, ...]]]:
        return self.described()

    def described(self, ignored: Collection[int] = ()) -> tuple[Runs, list[tuple[Mode, ...]]]:
        """The pieces and their modes, going by all but some of the actions."""
        kept = [k for k in range(len(self.tracks)) if k not in ignored]
        starts = np.flatnonzero(self.cuts[kept].any(axis=0) | self._opening)
        runs = Runs(starts, np.append(starts[1:], len(self.trace)))
        modes = [tuple(self.tracks[k].mode(start, stop) for k in kept) for start, stop in runs]
        if not self.sloppy:
            return runs, modes
        kinds = numbered(modes)
        lasting = np.bincount(kinds, runs.lengths >= LASTING) > np.bincount(kinds) / 4
        rare = np.bincount(kinds) <= len(self.trace.episodes) / 4
        pulse = np.array([any(each.once for each in own) for own in modes])
        meant = (runs.lengths > 1) | ~(lasting | rare)[kinds] | self._opening[starts] | pulse
        starts = starts[meant]
        return Runs(starts, np.append(starts[1:], len(self.trace))), [modes[k] for k in np.flatnonzero(meant)]

    def labels(self, ignored: Collection[int] = ()) -> Indices:
        """A number for each row, which pieces share if they have the same modes."""
        runs, modes = self.described(ignored)
        episode = np.cumsum(self._opening)[runs.start].tolist()
        series = [(own, len(list(alike))) for (_, own), alike in groupby(zip(episode, modes, strict=True))]
        joined = {
            own
            for own, count in series
            if count > _MOST_ALIKE or all(e.once or e.kind in ("absent", "steady") for e in own)
        }
        kinds = ((own, place * (own not in joined)) for own, count in series for place in range(count))
        return np.repeat(numbered(kinds), runs.lengths)


def _level(data: Floats, rows: Mask) -> Mode | None:
    """In quarters of the action's range, if it keeps within one."""
    low, high = np.nanquantile(data, [0.02, 0.98])
    first, middle, last = np.nanquantile(data[rows], [0.25, 0.5, 0.75])
    step = (high - low) / 4
    return Mode("near", float(np.round(middle / step) * step + 0.0)) if last - first < step else None
