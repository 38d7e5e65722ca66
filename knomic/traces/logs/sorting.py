"""Putting a log's rows in order of time, and telling late rows from a clock that starts again."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.errors import KnomicError
from knomic.traces.format import to_seconds
from knomic.traces.logs.episodes import split_episodes
from knomic.traces.logs.log import Log, Times, counted, listed_rows
from knomic.traces.logs.options import LogOptions
from knomic.traces.logs.times import typical_step

_NEWEST_FIRST = 0.8  # the share of steps that go back, from which the rows are taken to be reversed
_SHUFFLED = 0.2  # and from which they are in no order at all
_LATE_ROWS = 5  # on end. Two longer stretches that cover the same time are more likely two runs
_FAR = 100  # steps
_HOUR = 3600


def group_episodes(log: Log) -> None:
    if (np.diff(log.codes) < 0).any():
        log.take(np.argsort(log.codes, kind="stable"))


def check_order(log: Log) -> None:
    """For a trace, which is read as it stands."""
    if log.times and len(back := _backwards(log, log.times)):
        raise _error(
            log, back[0], "`knomic import` sorts rows, and starts an episode where time starts again"
        )


def put_in_order(log: Log, options: LogOptions) -> None:
    if not log.times or not len(back := _backwards(log, log.times)):
        return None
    moves = np.count_nonzero(np.diff(log.times.ticks)[np.diff(log.codes) == 0])
    if options.split_on_restart:
        return _restart(log, back)
    if options.sort or not log.having("time"):  # a topic or a tag, whose clock is the whole log's
        return _sort(log, back)
    if len(back) >= _NEWEST_FIRST * moves:
        log.take(np.arange(len(log.rows))[::-1])
        log.notes.append(
            "Turned the rows round, since they were newest first. If the time is a countdown, name it with "
            "--sensor."
        )
        return put_in_order(log, options)
    ticks = log.times.ticks
    if len(back) >= max(_SHUFFLED * moves, 3) and np.median(ticks[back]) > np.quantile(ticks, _SHUFFLED / 2):
        return _sort(log, back)  # where short episodes would each go back to the earliest time
    restarts = back[_are_restarts(ticks, back) & ~_clocks_went_back(log.times, back)]
    if len(restarts) and not log.having("episode"):
        _restart(log, restarts)
    if len(back := _backwards(log, log.times)):
        _refuse_doubtful(log, log.times, back)
        _sort(log, back)
    return None


def split_at_gaps(log: Log, options: LogOptions) -> None:
    """Or else remark on them."""
    if not log.times or len(log.rows) < 2:
        return
    gaps = to_seconds(np.diff(log.times.ticks) * (np.diff(log.codes) == 0), log.times.unit)
    step = typical_step(log.times.seconds())
    if options.split_on_gap:
        split_episodes(log, 1 + np.flatnonzero(gaps > options.split_on_gap))
    elif (
        log.times.local
        and step < _HOUR
        and len(rows := 1 + np.flatnonzero(np.abs(gaps - _HOUR - step) < step / 2))
    ):
        log.losses.append(
            f"Time skips an hour at {listed_rows(log.rows[rows])}. If the clocks went forward, give "
            "--time-zone."
        )
    elif len(rows := 1 + np.flatnonzero(gaps > _FAR * max(step, np.quantile(gaps[:100_000], 0.75)))):
        log.losses.append(
            f"Time jumps by up to {gaps.max():g} s at {listed_rows(log.rows[rows])}, where a step is "
            f"{step:g} s. `--split-on-gap SECONDS` starts an episode at such a gap."
        )
    still = int(((gaps == 0) & (np.diff(log.codes) == 0)).sum())
    if still >= max(0.4 * len(gaps), 5):
        log.losses.append(
            f"{counted(still, 'row')} have the time of the row above. If the clock is coarse, `--time` names "
            "a finer one. If the rows are of several machines or tags, see --episode and --tag."
        )


def _backwards(log: Log, times: Times) -> NDArray[np.intp]:
    return 1 + np.flatnonzero((times.ticks[1:] < times.ticks[:-1]) & (np.diff(log.codes) == 0))


def _are_restarts(ticks: NDArray[Any], back: NDArray[np.intp]) -> NDArray[np.bool_]:
    """A stray early time is followed by one that carries on from before, and so are two swapped rows."""
    step, following = typical_step(ticks), ticks[np.minimum(back + 1, len(ticks) - 1)]
    carries_on = (ticks[back] <= following) & (following <= ticks[back - 1]) & (back + 1 < len(ticks))
    ends = ticks[np.r_[back[1:], len(ticks)] - 1]
    fits_before = (ends < ticks[0]) & (
        ends > ticks[0] - 2 * step
    )  # files that were joined the wrong way round
    return np.asarray((ticks[back] < ticks[0] + step) & carries_on & ~fits_before)


def _clocks_went_back(times: Times, back: NDArray[np.intp]) -> NDArray[np.bool_]:
    step = typical_step(times.ticks)
    fallen = to_seconds(times.ticks[back - 1] - times.ticks[back] + step, times.unit)
    slack = to_seconds(np.array([step / 2]), times.unit)[0]
    return np.asarray((np.abs(fallen - _HOUR) <= slack) & (times.local and slack < _HOUR / 4 + 1))


def _restart(log: Log, rows: NDArray[np.intp]) -> None:
    log.notes.append(f"Started a new episode where time starts again, at {listed_rows(log.rows[rows])}.")
    split_episodes(log, rows)


def _sort(log: Log, back: NDArray[np.intp]) -> None:
    assert log.times
    if not log.by_exception:
        log.notes.append(f"Sorted the rows by time, which ran backwards at {listed_rows(log.rows[back])}.")
    log.take(np.lexsort((log.times.ticks, log.codes)))


def _refuse_doubtful(log: Log, times: Times, back: NDArray[np.intp]) -> None:
    """Sorting is for rows that came late, and that fill the places which they left."""
    ticks, step, first = times.ticks, typical_step(times.ticks), log.first
    bounds = np.unique(np.r_[log.starts, back, len(ticks)])
    distinct = (np.diff(ticks) != 0).mean() > 0.95
    for row in back[_clocks_went_back(times, back)][:1]:
        raise _error(
            log, row, "If the clocks went back, name the zone with `--time-zone`, such as Europe/Berlin"
        )
    for row, place in zip(back.tolist(), np.searchsorted(bounds, back).tolist(), strict=True):
        before, after = ticks[bounds[place - 1] : row], ticks[row : bounds[place + 1]]
        ahead = np.searchsorted(before, after[-1], "right") - np.searchsorted(before, after[0])
        behind = np.searchsorted(after, before[-1], "right") - np.searchsorted(after, before[0])
        twice = distinct and after[0] in before
        if min(ahead, behind) > _LATE_ROWS or (twice and behind > 1):
            cure = "If an episode starts there, use `--split-on-restart`. If not, `--sort` merges the rows"
            raise _error(log, row, cure)
        early = after[0] < ticks[first[row]] - _FAR * step and (
            len(after) < 2 or after[1] > after[0] + _FAR * step
        )
        spike = len(before) > 1 and before[-2] <= after[0] and before[-1] > after[-1] + _FAR * step
        if twice or early or spike:
            cure = f"`--skip-row {log.rows[row - spike]}` leaves the odd row out, and `--sort` moves it"
            raise _error(log, row, f"{cure}. If an episode starts there, use `--split-on-restart`")


def _error(log: Log, row: int, cure: str) -> KnomicError:
    clocks = log.having("time")
    before, after = (" ".join(str(each.values[place]) for each in clocks) for place in (row - 1, row))
    return log.error(row, clocks[-1], f"time runs backwards, from {before} to {after}. {cure}.")
