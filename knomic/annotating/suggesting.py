"""Boundaries and groups, proposed for a person to name."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from knomic.interfaces.errors import KnomicError
from knomic.learning.objects.perception import perceived
from knomic.learning.preparing.limits import check_size
from knomic.learning.preparing.magnitudes import quietly
from knomic.learning.stages.finding import Finder
from knomic.learning.stages.modes import ABSENT, FREE, Mode
from knomic.learning.stages.pieces import Pieces
from knomic.learning.terms.rounding import roundest
from knomic.soar.syntax import printable
from knomic.support.files import stamp, write_stamped
from knomic.traces.reading import read_traces
from knomic.traces.runs import Mask, runs_of
from knomic.traces.sources import Sources
from knomic.traces.trace import Series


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


def suggest(traces: Sources) -> Suggestion:
    """Cut each episode into the stages that `learn` starts from, before it merges any."""
    trace = read_traces(traces)
    if not any((each.data == each.data).any() for each in trace.actions.values()):
        raise KnomicError(
            "The traces hold no command to suggest from. Actions go in columns named action.NAME."
        )
    bare = replace(trace, operator=np.zeros_like(trace.operator), paths=((),))
    check_size(bare)
    with quietly():
        pieces, labels = Finder(bare, lambda: perceived(bare).trace).finest()
        episodes: dict[str, list[Segment]] = {}
        names: dict[int, str] = {}
        for episode in sorted(trace.episodes, key=lambda each: each.name):
            own, times = labels[episode.start : episode.stop], trace.time[episode.start : episode.stop]
            episodes[episode.name] = [
                Segment(row, float(times[row]), names.setdefault(own[row], f"group-{len(names) + 1}"))
                for row in runs_of(own).start.tolist()
            ]
        return Suggestion({name: _behaviour(pieces, labels == k) for k, name in names.items()}, episodes)


def _behaviour(pieces: Pieces, rows: Mask) -> str:
    """The one-off commands come first."""
    modes = zip((each.series for each in pieces.tracks), pieces.usual_modes(rows), strict=True)
    sent = [(series, mode or FREE) for series, mode in modes if mode != ABSENT]
    sent.sort(key=lambda each: not each[1].once)
    words = (
        f"{series.column.name} {_words(series, mode, rows)}{', once' * mode.once}" for series, mode in sent
    )
    return "; ".join(words) or "no command"


def _words(series: Series, mode: Mode, rows: Mask) -> str:
    match mode.kind:
        case "steady":
            value = series.decode(mode.number)
            return f"= {value:g}" if isinstance(value, float) else f"= {value}"
        case "following":
            return f"= {'' if mode.number == 1 else f'{mode.number:g} * '}{mode.source}"
        case "near":
            return f"is near {roundest(*np.nanquantile(series.data[rows], [0.25, 0.75]).tolist()):g}"
    return "is held" if mode.kind == "held" else "varies"
