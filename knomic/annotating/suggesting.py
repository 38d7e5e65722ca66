"""Boundaries and groups, proposed from the changes in the actions alone."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from knomic.annotating.action_modes import ActionMode, Runs, action_modes, wordings
from knomic.interfaces.errors import KnomicError
from knomic.soar.syntax import printable
from knomic.support.files import stamp, write_stamped
from knomic.traces.reading import read_traces
from knomic.traces.runs import runs_of
from knomic.traces.sources import Sources
from knomic.traces.trace import Series, Trace

_PULSES = 0.6  # of its runs last one row, in a value that is a one-off command


class Segment(NamedTuple):
    row: int  # within the episode
    time: float
    group: str


@dataclass(frozen=True)
class Suggestion:
    """Its text is a list of marks, ready to be named and applied."""

    groups: dict[str, str]  # what the expert does in each
    episodes: dict[str, list[Segment]]

    def save(self, path: str | Path, force: bool = False) -> None:
        """Write the list. Without `force`, it replaces only an unedited suggested list."""
        write_stamped(Path(path), stamp(str(self), "knomic annotate"), force)

    def __str__(self) -> str:
        return "\n".join(map(printable, self._lines()))

    def _lines(self) -> Iterator[str]:
        yield "# Write an operator's path after each =. Give groups one path to merge them."
        yield "# Then move, add or delete the marks below, which are times in seconds."
        for name, behaviour in self.groups.items():
            yield from ("", f"# {behaviour}", f"{name} = ")
        for name, segments in self.episodes.items():
            yield from ("", f"[{name}]") if len(self.episodes) > 1 else ("",)
            by_time = {segment.time: segment.group for segment in segments}
            yield from (f"{time:<10.15g} {group}" for time, group in by_time.items())


class _Reading(NamedTuple):
    """What one action does in each episode."""

    runs: list[Runs]
    pulses: list[dict[int, ActionMode]]  # commands that are given once, by row
    words: dict[ActionMode, str]


def suggest(traces: Sources) -> Suggestion:
    """Cut each episode wherever an action changes its mode, and group the pieces that behave alike."""
    trace = read_traces(traces)
    if not any((each.data == each.data).any() for each in trace.actions.values()):
        raise KnomicError(
            "The traces hold no command to suggest from. Actions go in columns named action.NAME."
        )
    with np.errstate(all="ignore"):
        readings = [_read(trace, action) for action in trace.actions.values()]
    names: dict[str, str] = {}
    episodes: dict[str, list[Segment]] = {}
    for number, episode in sorted(enumerate(trace.episodes), key=lambda pair: pair[1].name):
        episodes[episode.name] = [
            Segment(
                row, float(trace.time[episode.start + row]), names.setdefault(text, f"group-{len(names) + 1}")
            )
            for row, text in _pieces(readings, number)
        ]
    return Suggestion({name: text for text, name in names.items()}, episodes)


def _read(trace: Trace, action: Series) -> _Reading:
    """One-off commands are taken out first: they start something, and their end means nothing."""
    data = np.nan_to_num(action.data, nan=np.inf)
    steady = runs_of(data)
    starts, lengths = steady.start, steady.lengths
    values, which = np.unique(data[starts], return_inverse=True)
    rows = np.bincount(which, lengths)
    rest = rows.argmax()
    pulsed = np.bincount(which, lengths == 1) >= _PULSES * np.bincount(which)
    between = (which[np.r_[1 : len(which), -1]] == rest) & (which[np.r_[0, : len(which) - 1]] == rest)
    once = pulsed[which] & (which != rest) & (lengths == 1)
    # The values of a moving number also last a row each, but come one after another.
    if not once.any() or (between[once].mean() < _PULSES and not action.labels):
        once[:] = False
    calm = action.data.copy()
    calm[starts[once]] = action.data[np.argmax(data == values[rest])]
    runs = action_modes(trace, Series(action.column, calm, action.labels))
    pulses = [
        {
            int(row - episode.start): ActionMode("steady", float(data[row]))
            for row in starts[once]
            if episode.start <= row < episode.stop and data[row] != np.inf
        }
        for episode in trace.episodes
    ]
    both = [[*lasting, *brief.items()] for lasting, brief in zip(runs, pulses, strict=True)]
    return _Reading(runs, pulses, dict(wordings(trace, action, both)))


def _pieces(readings: list[_Reading], episode: int) -> Iterator[tuple[int, str]]:
    """Each piece's first row and behaviour. Repeats of a one-off command stay in one piece."""
    rows = {row for each in readings for row in (*dict(each.runs[episode]), *each.pulses[episode])}
    before = None
    for row in sorted(rows):
        lasting = [
            each.runs[episode][bisect_right(each.runs[episode], row, key=lambda run: run[0]) - 1][1]
            for each in readings
        ]
        words = [
            each.words[mode]
            for each, mode in zip(readings, lasting, strict=True)
            if row not in each.pulses[episode]
        ]
        once = [f"{each.words[pulse]}, once" for each in readings if (pulse := each.pulses[episode].get(row))]
        if (lasting, once) != before:
            yield row, "; ".join(filter(None, [*once, *words])) or "no command"
        before = lasting, once
