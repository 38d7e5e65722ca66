"""A fast recording cut down to the few readings a second that a person can act on."""

from dataclasses import replace

import numpy as np

from knomic.learning.preparing.timeline import Floats, Indices, Timeline, spans
from knomic.traces.runs import episodes_of, runs_of
from knomic.traces.trace import Series, Trace

STEP = 0.1
"""About how many seconds a thinned row stands for."""
_LEAP = 0.25  # of a sensor's range: a change within one row that is not averaged over


def seconds_a_row(trace: Trace) -> float:
    """The usual time from one row to the next, or infinity if none passes."""
    steps = np.diff(trace.time)
    steps = steps[steps > 0]
    return float(np.mean(np.minimum(steps, 3 * np.median(steps)))) if len(steps) else np.inf


def thinned(whole: Timeline) -> tuple[Timeline, Floats]:
    """Also where each of the annotated runs starts, in thinned rows. Every run and every tap is kept."""
    trace, size = whole.trace, max(round(STEP / seconds_a_row(whole.trace)), 1)
    counts = -(-whole.episodes.lengths // size)
    place, episode = spans(np.zeros_like(counts), counts)
    firsts = whole.episodes.start[episode] + size * place
    middles = (firsts + np.r_[firsts[1:], len(trace)]) // 2
    stops = np.cumsum(counts).tolist()
    middles[np.array(stops) - 1] = whole.episodes.stop - 1  # the last command may be what won
    thin = replace(
        trace,
        inputs={name: _thinned(each, firsts, middles) for name, each in trace.inputs.items()},
        actions={name: _thinned(each, firsts, middles) for name, each in trace.actions.items()},
        time=trace.time[middles],
        operator=trace.operator[middles],
        episodes=tuple(
            replace(each, start=stop - count, stop=stop)
            for each, count, stop in zip(trace.episodes, counts.tolist(), stops, strict=True)
        ),
        objects={name: each.take(middles) for name, each in trace.objects.items()},
    )
    starts = np.interp(whole.segments.start, firsts, np.arange(len(firsts)))
    return Timeline(thin, whole.leaves, placed(whole, thin, starts), whole.example[middles]), starts


def placed(timeline: Timeline, trace: Trace, starts: Floats) -> Indices:
    """The leaf on each row of `trace`, if the timeline's runs start near these rows and each keeps one."""
    episodes, owner = episodes_of(trace), timeline.episode[timeline.segments.start]
    rows = np.round(starts).astype(np.intp)
    for own, (first, stop) in zip(runs_of(owner), episodes, strict=True):
        part, order = rows[slice(*own)], np.arange(own[1] - own[0])
        part[0] = first
        latest_first = np.minimum(np.maximum.accumulate(part - order), stop - len(order))
        part[:] = np.maximum(latest_first + order, first)
    segment = np.searchsorted(rows, np.arange(len(trace)), "right") - 1
    return np.asarray(timeline.leaf[timeline.segments.start][segment])


def _thinned(series: Series, firsts: Indices, middles: Indices) -> Series:
    thin, data = series.take(middles), series.data
    if series.column.role == "param":
        return thin
    codes = np.nan_to_num(data, nan=np.inf)
    if 2 * len(runs := runs_of(codes)) < len(firsts):  # it holds its values, so a short one is no noise
        missed = runs.start[np.searchsorted(middles, runs.start) == np.searchsorted(middles, runs.stop)]
        blocks = np.searchsorted(firsts, missed, "right") - 1
        passing = codes[missed] != codes[middles[np.minimum(blocks + 1, len(middles) - 1)]]
        kept = passing & ~np.isnan(data[missed])
        thin.data[blocks[kept]] = data[missed[kept]]
    elif series.column.kind == "float":
        widths = np.maximum.reduceat(data, firsts) - np.minimum.reduceat(data, firsts)
        smooth = (widths > 0) & (widths < _LEAP * (np.nanmax(data) - np.nanmin(data)))
        thin.data[smooth] = (np.add.reduceat(data, firsts) / np.diff(firsts, append=len(data)))[smooth]
    return thin
