"""Where a program departs from each demonstration by enough to matter."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.preparing.alignment import aligned
from knomic.learning.preparing.timeline import Floats, Timeline
from knomic.program.objects import ID
from knomic.program.statements import Program
from knomic.traces.trace import Series, Trace
from knomic.verdict.following import Straying, follow

CLOSE = 0.01
"""A number is right within this share of its action's range."""
SHARE = 0.05
"""An operator fails at an action that is wrong on more than this share of its steps."""
_LAPSES = 0.25  # of an operator's runs, in which a late expert may itself have overlooked the cause


@dataclass(frozen=True)
class Fault:
    """In one demonstration: `wrong` of an operator's `total` steps at an action, or runs at switching."""

    episode: str
    operator: OperatorPath
    at: str | Straying
    wrong: int
    total: int
    error: float | None = None  # the median on the wrong steps, for a number

    @property
    def switching(self) -> bool:
        return isinstance(self.at, Straying)


def faults_of(program: Program, trace: Trace, patience: int, ranges: dict[str, float]) -> Iterator[Fault]:
    """An expert with `patience` is late by up to so many rows, and may slip."""
    timeline = aligned(Timeline.of(trace)) if patience else Timeline.of(trace)
    done, names = follow(program, timeline, patience), [each.name for each in trace.episodes]
    for (path, how), rows in done.strayed.items():
        runs = np.bincount(timeline.episode[timeline.runs[path].start], minlength=len(names))
        wrong = np.minimum(np.bincount(timeline.episode[list(rows)], minlength=len(names)), runs)
        for k in np.flatnonzero(wrong > _LAPSES * runs * bool(patience)):
            yield Fault(names[k], path, how, int(wrong[k]), int(runs[k]))
    group = timeline.episode[: len(trace)] * len(timeline.leaves) + timeline.leaf
    for name, series in timeline.commands.items():
        sent = encoded(series, [each.get(name) for each in done.commands])
        errors = errors_of(series, sent, patience)
        judged = done.along & timeline.example & ~(np.isnan(sent) & np.isnan(series.data))
        off = judged & (errors > CLOSE * ranges[name])
        wrong, total = (np.bincount(group, each).astype(int) for each in (off, judged))
        for each in np.flatnonzero(wrong > SHARE * total + patience / 2):
            k, leaf = np.divmod(each, len(timeline.leaves))
            error = float(np.median(errors[off & (group == each)]))
            counts = int(wrong[each]), int(total[each])
            yield Fault(names[k], timeline.leaves[leaf], name, *counts, error if error < np.inf else None)


def ranges_of(trace: Trace) -> dict[str, float]:
    """How far each action's values lie apart, without outliers. That is nothing for a text or an id."""
    ids = [each.fields[ID].data for each in trace.objects.values() if ID in each.fields]
    present = {name: each.data[np.isfinite(each.data)] for name, each in trace.actions.items()}
    return {
        name: float(np.ptp(np.quantile(values, [0.01, 0.99])) or np.ptp(values) or abs(values[0]))
        if len(values) and trace.actions[name].column.numeric and not _are_ids(values, ids)
        else 0.0
        for name, values in present.items()
    }


def _are_ids(values: Floats, ids: list[Floats]) -> bool:
    return any(np.isin(np.unique(values), each).mean() > 0.5 for each in ids)


def encoded(series: Series, values: list[object]) -> Floats:
    codes: dict[object, float] = {label: code for code, label in enumerate(series.labels)}
    return np.array([each if each is None or not codes else codes.get(each, -1) for each in values], float)


def errors_of(series: Series, sent: Floats, patience: int) -> Floats:
    """How far each recorded command is from the nearest that the program sent at about that time."""
    padded, wanted = np.pad(sent, patience, "edge"), series.data
    least = np.full(len(sent), np.inf)
    for shift in range(2 * patience + 1):
        near = padded[shift : shift + len(sent)]
        least[(near == wanted) | (np.isnan(near) & np.isnan(wanted))] = 0
        if series.column.numeric:
            least = np.fmin(least, np.abs(near - wanted))
    return least
