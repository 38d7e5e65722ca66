"""Each condition of an operator, plotted around the steps where the demonstrations bear on it."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.paths import OperatorPath
from knomic.pages.conditions import Condition, Mask, Reader, equals
from knomic.rules.model import Rule
from knomic.rules.roles import Analysis
from knomic.rules.wording import Wording

WIDTH, HEIGHT = 240, 80
BEFORE, AFTER = 20, 4  # steps
MAX_LINES = 12


@dataclass
class Plot:
    """One line for each event, with the events lined up at `x`."""

    condition: str
    event: str
    held: int  # at so many of the events
    events: int
    held_before: int  # one step earlier
    quantity: str = ""  # none for a condition that is only true or false
    lines: str = ""
    holding: str = ""  # the parts of the lines where the condition holds
    dots: list[tuple[int, bool]] = field(default_factory=list)
    ticks: list[tuple[int, str]] = field(default_factory=list)  # the first is the level
    x: int = WIDTH * BEFORE // (BEFORE + AFTER)
    before: int = BEFORE


def rows_of(reader: Reader, path: OperatorPath) -> Mask:
    """Where the expert had the operator. A row that is no example continues the one before it."""
    trace = reader.trace
    stated = np.where((trace.operator >= 0) | reader.firsts, np.arange(len(trace)), 0)
    codes = [code for code, each in enumerate(trace.paths) if each[: len(path)] == path]
    return np.isin(trace.operator[np.maximum.accumulate(stated)], codes)


def plots(reader: Reader, running: Mask, analysis: Analysis, rule: Rule) -> Iterator[Plot]:
    job = analysis.jobs[rule][0]
    if job.role == "selection":
        event, where = "starts", reader.starts(running)
    elif job.role == "goal":
        event, where = "endings", np.roll(running, 1) & ~running & ~reader.firsts
    elif job.role == "application" and (series := reader.trace.actions.get(job.target)):
        others = (each for each in analysis.by_role[job.operator, job.role] if each is not rule)
        if job.value:
            issued = equals(series, job.value)
        elif all(analysis.jobs[each][0].target != job.target for each in others):
            issued = ~np.isnan(series.data)
        else:
            return  # the trace does not say which of several formulas gave a value
        event, where = "first commands", reader.starts(running & issued)
    else:
        return
    wording = Wording(analysis, rule)
    if len(rows := np.flatnonzero(where)):
        for condition in reader.conditions(wording):
            if condition.holds is not None:
                yield _plot(reader, condition, condition.holds, event, rows)


def _plot(reader: Reader, condition: Condition, holds: Mask, event: str, rows: NDArray[np.intp]) -> Plot:
    earlier = holds[rows - 1] & ~reader.firsts[rows]
    plot = Plot(condition.text, event, int(holds[rows].sum()), len(rows), int(earlier.sum()))
    if len(rows) > MAX_LINES:  # an even sample, which begins with exceptions
        sample = rows[np.linspace(0, len(rows) - 1, MAX_LINES).astype(int)]
        rows = np.array(list(dict.fromkeys([*rows[~holds[rows]][: MAX_LINES // 2], *sample]))[:MAX_LINES])
    wanted = rows[:, None] + np.arange(-BEFORE, AFTER + 1)
    window, episode = wanted.clip(0, len(holds) - 1), np.cumsum(reader.firsts)
    inside = (window == wanted) & (episode[window] == episode[rows, None])
    y = np.broadcast_to((np.arange(len(rows))[:, None] + 0.5) * HEIGHT / len(rows), window.shape)
    if gauge := condition.gauge:
        values = gauge.values[window]
        inside &= np.isfinite(values)
        low, high = (float(pick(values[inside], initial=gauge.level)) for pick in (np.min, np.max))
        scale = HEIGHT / ((high - low) or 1)
        y, level = (high - np.where(inside, values, high)) * scale, round((high - gauge.level) * scale)
        ends = [(0, f"{high:.4g}"), (HEIGHT, f"{low:.4g}")]
        plot.quantity = gauge.name
        plot.ticks = [(level, f"{gauge.level:.6g}"), *(end for end in ends if abs(end[0] - level) > 10)]
    plot.lines, plot.holding = _path(y, inside), _path(y, inside & holds[window])
    shown = np.flatnonzero(inside[:, BEFORE])
    plot.dots = [(round(y[line, BEFORE]), bool(holds[rows[line]])) for line in shown]
    return plot


def _path(y: NDArray[np.float64], drawn: Mask) -> str:
    step = WIDTH // (BEFORE + AFTER)
    return "".join(
        f"{'L' if k and drawn[line, k - 1] else 'M'}{k * step} {y[line, k]:.0f}"
        for line, k in np.argwhere(drawn).tolist()
    )
