"""Topics as one table: a row for each command, with the readings that came before it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from knomic.interfaces.errors import KnomicError
from knomic.traces.format import ROLES, to_seconds
from knomic.traces.logs.cadence import MISSED, Cadence, awaiting, cadence_of, period_of
from knomic.traces.logs.holding import commanded_rows
from knomic.traces.logs.log import OTHER, Log, Times, counted, listed_names, release_memory
from knomic.traces.logs.options import LogOptions
from knomic.traces.timeline import last_stated

_KEPT = (*ROLES, "operator", "reward", OTHER)
_SECOND = 10**9
_MANY_MESSAGES = 50  # from which even an uneven topic's gaps say how long it may be silent


class _Moments(NamedTuple):
    episodes: NDArray[Any]
    ticks: NDArray[np.int64]  # nanoseconds

    def take(self, rows: NDArray[Any]) -> "_Moments":
        if rows.dtype != bool and np.array_equal(rows, np.arange(len(self.ticks))):
            return self
        return _Moments(self.episodes[rows], self.ticks[rows])

    def order(self) -> NDArray[np.intp]:
        return np.lexsort((self.ticks, self.episodes))


@dataclass(eq=False)
class _Topic:
    log: Log
    moments: _Moments
    commands: NDArray[np.intp]  # the rows that hold one
    cadence: Cadence | None  # of those


def join(log: Log, options: LogOptions) -> None:
    """Make `log` one table. Each of its topics is in order, with its cells read."""
    tables = [each for each in log.topics if each.having(*_KEPT)]
    labels = _episode_labels(tables)
    topics = [_topic(table, tables, labels) for table in tables]
    commanders = [each for each in topics if len(each.commands)]
    if not commanders:
        raise KnomicError(f"{log.name} has no value for any of its commands. Name others with --action.")
    _check_overlap(log, topics, commanders)
    steps, own_rows = _command_steps(commanders)
    held = [each for each in commanders if _is_held(each, options)]
    if _needs_steps_between(log, commanders, held, options):
        steps, own_rows = _with_readings(steps, own_rows, topics, options)
    silent = [
        topic.log.topic
        for topic in topics
        if _move_to_steps(topic, steps, own_rows.get(topic), topic in held, options)
    ]
    clocks = [each.log.times for each in commanders if each.log.times]
    log.rows = _row_numbers(own_rows, len(steps.ticks))
    log.times = Times(steps.ticks, "ns", clocks[0].absolute, clocks[0].local)
    log.episodes = pa.array(labels).take(steps.episodes).dictionary_encode() if labels else None
    log.columns, log.topics = [column for table in tables for column in table.having(*_KEPT)], []
    _report(log, topics, held, own_rows, silent)


def _move_to_steps(
    topic: _Topic, steps: _Moments, own: NDArray[np.intp] | None, held: bool, options: LogOptions
) -> bool:
    """Give each column a value for each step. Returns whether the topic's sensors fell silent."""
    latest = _latest(steps, topic)
    if own is not None:
        np.copyto(latest, own, where=own >= 0)  # of several at one time
    stale = (latest >= 0) & (steps.ticks - topic.moments.ticks[latest] > _longest_silence(topic, options))
    for column in topic.log.having(*_KEPT):
        rows, missing = latest, latest < 0
        if column.role == "action" and own is not None and not (column.held or held):
            rows, missing = own, own < 0
        elif column.role == "sensor" and not column.held:
            missing |= stale
        column.values, column.blank = column.values.take(pa.array(rows, mask=missing)), None
        release_memory(column.values)
    return bool(stale.any() and topic.log.having("sensor"))


def _row_numbers(own_rows: dict[_Topic, NDArray[np.intp]], steps: int) -> NDArray[np.intp]:
    """Messages name a step by the row of its command, or of the last one."""
    numbers = np.zeros(steps, np.intp)
    for topic, rows in own_rows.items():
        np.copyto(numbers, topic.log.rows[rows], where=rows >= 0)
    return numbers if numbers.all() else numbers[last_stated(numbers > 0, np.zeros(1, np.intp))]


def _report(
    log: Log,
    topics: Sequence[_Topic],
    held: Sequence[_Topic],
    own: dict[_Topic, NDArray[np.intp]],
    silent: list[str],
) -> None:
    names = listed_names(each.log.topic for each in own)
    between = int(np.logical_and.reduce([rows < 0 for rows in own.values()]).sum())
    others = f", and {counted(between, 'row')} for the readings between them" if between else ""
    log.notes.append(
        f"Joined {counted(len(topics), 'topic')} by time, with a row for each command of {names}{others}."
    )
    if held:
        log.losses.append(
            f"Held each command of {listed_names(each.log.topic for each in held)} until the next."
        )
    apart = [e.log.topic for e, rows in own.items() if e.cadence == "steady" and (rows < 0).mean() > 0.1]
    if apart and not all(each.held for each in log.having("action")):
        log.losses.append(
            f"The commands come at different times, so {listed_names(apart)} gives none on some rows. "
            "`--hold-column` repeats a command until its next."
        )
    if silent:
        log.losses.append(
            f"Absent where silent: {listed_names(silent)}. `--max-age SECONDS` says how long a reading "
            "lasts, and `--hold` keeps it until the next."
        )


def _episode_labels(tables: Sequence[Log]) -> list[str]:
    found = (table.episodes.dictionary.to_pylist() for table in tables if table.episodes is not None)
    return list(dict.fromkeys(str(label) for labels in found for label in labels))


def _nanoseconds(log: Log) -> NDArray[np.int64]:
    assert log.times
    ticks, unit = log.times.ticks, log.times.unit
    each = round(to_seconds(np.array([_SECOND]), unit)[0])
    if np.abs(ticks).max() * float(each) >= 2**63:
        raise KnomicError(f"{log.name} has times beyond 292 years, which cannot be joined. See --time-unit.")
    if ticks.dtype.kind == "i":
        return np.asarray(ticks if each == 1 else ticks * each)
    microseconds = np.round(ticks * (each / 1000))  # to which a float holds a date
    return np.asarray(microseconds.astype(np.int64) * 1000)


def _topic(log: Log, tables: Sequence[Log], labels: list[str]) -> _Topic:
    ticks = _nanoseconds(log)
    moments = _Moments(_episodes_of(log, ticks, tables, labels), ticks)
    if not (actions := log.having("action")) or not len(rows := np.flatnonzero(commanded_rows(log))):
        return _Topic(log, moments, np.arange(0), None)
    values = [each.values if len(rows) == len(ticks) else each.values.take(rows) for each in actions]
    commanded = moments.take(rows)
    return _Topic(log, moments, rows, cadence_of(commanded.ticks, values, commanded.episodes))


def _episodes_of(
    log: Log, ticks: NDArray[np.int64], tables: Sequence[Log], labels: list[str]
) -> NDArray[Any]:
    """As places in `labels`. A table that names no episodes takes those of another, by time."""
    if log.episodes is not None:
        places = {label: place for place, label in enumerate(labels)}
        return np.asarray(np.array([places[str(e)] for e in log.episodes.dictionary.to_pylist()])[log.codes])
    if not (other := next((each for each in tables if each.episodes is not None), None)):
        return np.zeros(len(ticks), np.int8)
    theirs = _nanoseconds(other)
    starts = other.starts[np.argsort(theirs[other.starts], kind="stable")]
    ends = np.maximum.reduceat(theirs, other.starts)[np.searchsorted(other.starts, starts)]
    if (theirs[starts][1:] < ends[:-1]).any():
        raise KnomicError(
            f"{other.name} has episodes that cover the same times, and {log.name} does not say which is "
            "which. Give both an episode column, or join one run at a time."
        )
    current = np.maximum(np.searchsorted(theirs[starts], ticks, "right") - 1, 0)
    return np.asarray(_episodes_of(other, theirs, tables, labels)[starts][current])


def _check_overlap(log: Log, topics: Sequence[_Topic], commanders: Sequence[_Topic]) -> None:
    start, end = (
        min(e.moments.ticks.min() for e in commanders),
        max(e.moments.ticks.max() for e in commanders),
    )
    others = [each for each in topics if each not in commanders and len(each.log.rows) > 1]
    margin = max(end - start, _SECOND)
    apart = [e for e in others if e.moments.ticks.min() > end or e.moments.ticks.max() < start - margin]
    if apart and len(apart) == len(others):
        ticks = apart[0].moments.ticks
        raise KnomicError(
            f"{apart[0].log.name} runs from {ticks.min() / _SECOND:.15g} to {ticks.max() / _SECOND:.15g} s, "
            "and the "
            f"commands from {start / _SECOND:.15g} to {end / _SECOND:.15g} s, so they cannot be joined. They "
            "need one clock: see --time, --time-unit and --time-zone."
        )
    if apart:
        log.losses.append(
            f"{listed_names(e.log.topic for e in apart)} has no message while there are commands."
        )


def _command_steps(topics: Sequence[_Topic]) -> tuple[_Moments, dict[_Topic, NDArray[np.intp]]]:
    """And each topic's row at each step, or -1. Commands of several topics that come together share one."""
    parts = [each.moments.take(each.commands) for each in topics]
    if len(topics) == 1 and (np.diff(parts[0].episodes) >= 0).all():  # which spares a long log the copies
        return parts[0], {topics[0]: topics[0].commands}
    every = _Moments(*map(np.concatenate, zip(*parts, strict=True)))
    owners = np.repeat(np.arange(len(topics)), [len(each.commands) for each in topics])
    order = every.order()
    every, owners, rows = (
        every.take(order),
        owners[order],
        np.concatenate([e.commands for e in topics])[order],
    )
    periods = [
        period_of(part.ticks) for part, each in zip(parts, topics, strict=True) if each.cadence == "steady"
    ]
    together = min(filter(None, periods), default=0) / 4
    new = np.r_[True, (np.diff(every.ticks) > together) | (np.diff(every.episodes) != 0)]
    for owner in range(len(topics)):
        places = np.flatnonzero(owners == owner)
        new[places[1:][np.diff(np.cumsum(new)[places]) == 0]] = True
    step_of, own_rows = np.cumsum(new) - 1, {}
    for owner, topic in enumerate(topics):
        own_rows[topic] = np.full(step_of[-1] + 1, -1)
        own_rows[topic][step_of[owners == owner]] = rows[owners == owner]
    return every.take(new), own_rows


def _is_held(topic: _Topic, options: LogOptions) -> bool:
    """A historian's tag keeps its value until the next. With `hold`, so does a command never repeated."""
    if topic.log.by_exception:
        return topic.cadence != "steady"
    return options.hold and topic.cadence == "changes"


def _needs_steps_between(
    log: Log, commanders: Sequence[_Topic], held: Sequence[_Topic], options: LogOptions
) -> bool:
    if any(each.cadence == "steady" for each in commanders):
        return False
    if held or options.rate or any(column.held for column in log.having("action")):
        return True
    log.losses.append(
        "The commands come at no steady rate, so no row shows when the expert sent none. `--rate HZ` adds "
        "such rows. If a command stands until the next one, use --hold."
    )
    return False


def _with_readings(
    steps: _Moments, own_rows: dict[_Topic, NDArray[np.intp]], topics: Sequence[_Topic], options: LogOptions
) -> tuple[_Moments, dict[_Topic, NDArray[np.intp]]]:
    """With a step at each time of a reading too."""
    readings = [each.moments for each in topics if each.log.having("sensor")]
    every = _Moments(*map(np.concatenate, zip(*readings, steps, strict=True)))
    places = np.r_[np.full(len(every.ticks) - len(steps.ticks), -1), np.arange(len(steps.ticks))]
    order = every.order()
    every, places = every.take(order), places[order]
    last = np.r_[(np.diff(every.ticks) != 0) | (np.diff(every.episodes) != 0), True]
    every, places = every.take(kept := last | (places >= 0)), places[kept]
    # A reading at the very time of a command is in that command's row already.
    alone = (places >= 0) & ~np.isin(
        every.ticks, np.concatenate([each.ticks for each in readings] or [steps.ticks[:0]])
    )
    window = min(filter(None, (period_of(each.ticks) for each in readings)), default=0) / 2
    kept = (places >= 0) | ~awaiting(every.ticks, every.episodes, alone, window)
    if options.rate:  # four rows to choose from, for each that thinning will keep
        slots = every.ticks // max(int(_SECOND / options.rate / 4), 1)
        kept &= (places >= 0) | (np.diff(slots, prepend=slots[0] - 1) != 0)
    every, places = every.take(kept), places[kept]
    return every, {topic: np.where(places >= 0, rows[places], -1) for topic, rows in own_rows.items()}


def _latest(steps: _Moments, topic: _Topic) -> NDArray[np.intp]:
    """The topic's last row at or before each step, or -1."""
    if topic.log.episodes is None:  # and so its rows are in order of time
        return np.searchsorted(topic.moments.ticks, steps.ticks, "right") - 1
    rows, starts = np.full(len(steps.ticks), -1), topic.log.starts
    for start, stop in zip(starts, [*starts[1:], len(topic.log.rows)], strict=True):
        episode = topic.moments.episodes[start]
        within = slice(*np.searchsorted(steps.episodes, [episode, episode + 1]))
        found = np.searchsorted(topic.moments.ticks[start:stop], steps.ticks[within], "right")
        rows[within] = np.where(found, start + found - 1, -1)
    return rows


def _longest_silence(topic: _Topic, options: LogOptions) -> float:
    """A topic that is sent only now and then, such as a mode or a goal, stands until it is sent again."""
    ticks = topic.moments.ticks
    if options.max_age:
        return options.max_age * _SECOND
    if options.hold:
        return np.inf
    if topic.log.by_exception:  # a historian skips a value that has not moved, but a scan repeats it
        values = [
            each.values for each in topic.log.having("sensor") if not pa.types.is_nested(each.values.type)
        ]
        steady = values and cadence_of(ticks, values, topic.moments.episodes) == "steady"
        return MISSED * ((steady and period_of(ticks, share=0.9)) or np.inf)
    if period := period_of(ticks):
        return MISSED * period
    return MISSED * float(np.quantile(np.diff(ticks), 0.99)) if len(ticks) >= _MANY_MESSAGES else np.inf
