"""Filling a log's blanks, and thinning its rows."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from knomic.interfaces.errors import KnomicError
from knomic.traces.format import ROLES
from knomic.traces.logs.cadence import MISSED, awaiting, cadence_of, period_of, restated
from knomic.traces.logs.log import Log, LogColumn, counted, listed_names, nulls
from knomic.traces.logs.options import LogOptions
from knomic.traces.timeline import last_stated


def fill_blanks(log: Log, options: LogOptions) -> None:
    """With `hold`, a sparse export becomes the dense log that it stands for."""
    steps = _steps_of_sparse(log) if options.hold and not log.topic else None
    starts = log.starts
    for column in log.columns:
        if column.blank is None or not column.blank.any():
            continue
        filled = 0
        if column.held or column.role in ("param", "operator") or (options.hold and column.role == "sensor"):
            filled = int(column.blank.sum())
            column.take(last_stated(~column.blank, starts))
            filled -= int(column.blank.sum())
        _note_blanks(column, filled, int(column.blank[slice(None) if steps is None else steps].sum()))
    if steps is not None:
        log.take(steps)


def commanded_rows(log: Log) -> NDArray[np.bool_]:
    return np.asarray(~np.logical_and.reduce([nulls(each.values) for each in log.having("action")]))


def thin(log: Log, rate: float) -> None:
    """Keep a row from each 1/rate seconds, and every command that is too rare to be sampled."""
    if not log.times:
        raise KnomicError(f"{log.name}: --rate needs a time. Name its column with --time.")
    seconds, commanded, count = log.times.seconds(log.first), commanded_rows(log), len(log.rows)
    slack = min(period_of(seconds) or 0, 1 / rate) / 4  # for a clock that jitters
    slots = np.floor((seconds - seconds[log.first] + slack) * rate + 1e-6)
    slots = np.cumsum((np.diff(slots, prepend=-1) != 0) | (np.diff(log.codes, prepend=-1) != 0))
    preferred = np.lexsort((~commanded, slots))
    kept = np.zeros(count, bool)
    kept[preferred[np.diff(slots[preferred], prepend=0) != 0]] = True
    for column in log.having("action"):
        stated = ~nulls(column.values)
        kept |= stated & (stated.sum() < slots[-1])
    rows = np.flatnonzero(kept)
    for column in log.having("reward"):
        if column.values.null_count < count:
            sums = np.zeros(count)
            sums[rows] = np.add.reduceat(np.asarray(column.values.fill_null(0), float), np.r_[0, rows[1:]])
            column.values = pa.array(sums)
    log.take(rows)
    log.losses.append(f"Thinned {counted(count, 'row')} to {len(rows)}, at {rate:g} a second.")


def _steps_of_sparse(log: Log) -> NDArray[np.intp] | None:
    """The rows that are steps, if not all are. Marks as held a command that is written as it changes."""
    actions = [each for each in log.having("action") if not each.held]
    commanded = commanded_rows(log)
    if not any(each.values.null_count for each in actions) or not commanded.any():
        return None
    times = log.times.seconds() if log.times else np.arange(len(log.rows), dtype=float)
    always = np.ones(len(log.rows), bool)
    sensors = {each: always if each.blank is None else ~each.blank for each in log.having("sensor")}
    rows = np.flatnonzero(commanded)
    cadence = cadence_of(times[rows], [each.values.take(rows) for each in actions], log.codes[rows])
    varies = any(len(each.values.drop_null().unique()) > 1 for each in actions)
    if cadence == "steady" and varies and np.median(np.diff(rows)) > 1:
        return _command_rows(log, times, commanded)
    # A logger that writes a slow channel again, unchanged, would write a command again too.
    if not any(_restates(log, each, stated) for each, stated in sensors.items() if not stated.all()):
        _hold_changes(log, actions)
    if not sensors or np.logical_or.reduce(list(sensors.values()))[rows].mean() > 0.1:
        return None
    periods = [period_of(times[stated]) for stated in sensors.values()]
    early = awaiting(times, log.codes, commanded, min(filter(None, periods), default=0) / 2)
    log.losses.append(
        f"Merged {counted(int(early.sum()), 'row')} of readings with the commands that follow them."
    )
    return np.flatnonzero(~early)


def _restates(log: Log, column: LogColumn, stated: NDArray[np.bool_]) -> bool:
    return bool(restated(column.values.filter(stated), log.codes[stated]).any())


def _hold_changes(log: Log, actions: list[LogColumn]) -> None:
    for column in actions:
        stated = ~nulls(column.values)
        changes = np.count_nonzero(np.diff(log.codes[stated]) == 0)
        column.held = bool(changes) and not stated.all() and not _restates(log, column, stated)
    if held := [each.name for each in actions if each.held]:
        log.losses.append(
            f"Held {listed_names(held)} too, which the log states only as it changes. For a command that is "
            "issued once, give --hold-column for each sensor in place of --hold."
        )


def _command_rows(log: Log, times: NDArray[np.float64], commanded: NDArray[np.bool_]) -> NDArray[np.intp]:
    """Of a command that is logged more slowly than the readings. Its longer silences stay, as no command."""
    rows = np.flatnonzero(commanded)
    period = period_of(times[rows]) or 0
    following = np.searchsorted(rows, np.arange(len(times)))
    last, coming = rows[np.maximum(following - 1, 0)], rows[np.minimum(following, len(rows) - 1)]
    span = np.maximum(times[coming], times) - np.minimum(times[last], times)
    steps = np.flatnonzero(commanded | (span > MISSED * period))
    log.losses.append(
        f"Kept a row for each command, which comes every {period:g} s. The {len(times) - len(steps)} rows "
        "between them only bring readings."
    )
    return steps


def _note_blanks(column: LogColumn, filled: int, left: int) -> None:
    if filled:
        column.notes.append(f"{counted(filled, 'blank')} filled from above")
    if left and column.role == "action":
        advice = "" if filled else "; see --hold-column"
        column.notes.append(f"{counted(left, 'blank')} read as no command{advice}")
    elif left and column.role in ROLES and not pa.types.is_nested(column.values.type):
        advice = "; see --hold" if column.role == "sensor" and not filled else ""
        column.notes.append(f"{counted(left, 'blank')} read as absent{advice}")
