"""What is implausible in a log's columns."""

import re
from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knomic.program.limits import MOST_OBJECTS
from knomic.traces.format import ROLES
from knomic.traces.logs.conventions import CLOCK, COUNTER, FUTURE, INDEX, TIME, fits, lookalikes
from knomic.traces.logs.holding import commanded_rows
from knomic.traces.logs.log import SPARE, Log, LogColumn, counted, holds_numbers, listed_names, nulls
from knomic.traces.names import loose

MANY_SENSORS = 100
_SAMPLE = 5000  # rows
_FEWEST_ROWS = 20  # to judge a column by its values alone
_NEARLY_ALL = 0.9
_NO_READING = re.compile(r"-?9{3,}(\.(9+|25))?|-?3276[78]|65535")


def screen_sensors(log: Log) -> list[LogColumn]:
    """Set aside those that say only which row it is, and return them. The rows are in order."""
    aside, within = [], np.diff(log.codes[:_SAMPLE]) == 0
    for column in log.having("sensor"):
        values, name = column.values[:_SAMPLE], column.name.removeprefix(f"{log.topic}.")
        why = "" if column.named else _why_no_sensor(name, values, within) or _too_many_objects(column)
        if why:
            column.set_aside(why)
            column.role = SPARE if log.topic else column.role
            aside.append(column)
        elif len(values) >= _FEWEST_ROWS and _share_of_steps(values, within, ones=True) >= _NEARLY_ALL:
            column.notes.append("rises by one from row to row: --ignore it if it is a counter")
    return aside


def remark_on_columns(log: Log) -> None:
    learned = log.having(*ROLES)
    units: dict[str, dict[str, str]] = defaultdict(dict)
    for column in learned:
        units[loose(column.unit)].setdefault(column.unit, column.name)
    for spellings in units.values():
        if len(spellings) > 1:
            (first, name), (second, other), *_ = spellings.items()
            log.losses.append(
                f"The units {first!r} of {name!r} and {second!r} of {other!r} differ only in how they are "
                "written, so the two are never compared. If they are one unit, give "
                f"`--unit {f'{other}={first}'!r}`."
            )
    for alike in lookalikes(each.name for each in learned):
        log.losses.append(f"The columns {listed_names(alike)} look alike, and stay apart.")
    for column in (each for each in log.having("sensor") if holds_numbers(each.values)):
        _remark_on_extremes(log, column)
    _remark_on_commands(log)
    if len(sensors := log.having("sensor")) > MANY_SENSORS:
        log.notes.append(
            f"There are {len(sensors):,} sensors, and some may only echo the commands. Learning is quicker "
            "and surer from those that the expert saw: name them with --sensor."
        )
    elif not log.having("sensor", "param"):
        log.losses.append("There is no sensor, so an agent could go only by the clock.")
    if len(log.starts) > max(len(log.rows) / 2, 2):
        log.losses.append(f"{counted(len(log.starts), 'episode')} have about a row each. Is --episode right?")


def _remark_on_extremes(log: Log, column: LogColumn) -> None:
    """Such as -999, where it lies further from the other readings than they do from each other."""
    for extreme in set(pc.min_max(column.values).as_py().values()) - {None}:
        if _NO_READING.fullmatch(text := f"{extreme:.10g}"):
            others = pc.min_max(column.values.filter(pc.not_equal(column.values, extreme))).as_py()
            low, high = others["min"], others["max"]
            if low is not None and max(low - extreme, extreme - high) > high - low > 0:
                log.losses.append(
                    f"{column.name!r} is sometimes {text}, far from its other values. If that means no "
                    f"reading, give `--missing={text}`."
                )


def _remark_on_commands(log: Log) -> None:
    fixed, sensors, commanded = [], log.having("sensor"), commanded_rows(log)
    if sensors and commanded.any() and all(nulls(each.values)[commanded].all() for each in sensors):
        log.losses.append(
            "No row has both a reading and a command. `--hold` gives each command the last readings."
        )
    for action in log.having("action"):
        if len(log.rows) < _FEWEST_ROWS:
            return
        if len(action.values[:_SAMPLE].unique()) == 1 and len(action.values.unique()) == 1:
            fixed.append(action.name)
        elif echoes := [each.name for each in log.having("sensor") if each.values.equals(action.values)]:
            log.losses.append(
                f"{listed_names(echoes)} equals the command {action.name!r} on every row. If it is an echo "
                "of the command, `--ignore` it, or the agent will only copy it."
            )
    if fixed:
        log.notes.append(f"These commands never change: {listed_names(fixed)}.")


def _why_no_sensor(name: str, values: pa.Array, within: np.ndarray) -> str:
    if fits(INDEX, name):
        return "an index"
    if pa.types.is_timestamp(values.type) and _share_of_steps(values.cast(pa.int64()), within) > _NEARLY_ALL:
        return "a clock"
    if fits(FUTURE, name):
        return "from after the command"
    if fits(CLOCK, name) or (
        fits(TIME, name) and len(name) > 2 and _share_of_steps(values, within) > _NEARLY_ALL
    ):
        return "a clock"
    if fits(COUNTER, name) and _share_of_steps(values, within) >= _NEARLY_ALL:
        whole = pa.types.is_integer(values.type) or _share_of_steps(values, within, ones=True) >= _NEARLY_ALL
        return "a counter" if whole else ""
    if (
        pa.types.is_string(values.type)
        and len(values) >= _FEWEST_ROWS
        and len(values.unique()) == len(values)
    ):
        return "other text on every row"
    return ""


def _share_of_steps(values: pa.Array, within: np.ndarray, ones: bool = False) -> float:
    """That go up, or up by one."""
    if not holds_numbers(values) or within.sum() < 2:
        return 0.0
    with np.errstate(invalid="ignore"):
        steps = np.diff(np.asarray(values.cast(pa.float64(), safe=False)))[within]
    return float(np.mean(steps == 1 if ones else steps > 0))


def _too_many_objects(column: LogColumn) -> str:
    most = pc.max(column.values.value_lengths()).as_py() if pa.types.is_list(column.values.type) else 0
    return f"up to {most:,} objects, and the limit is {MOST_OBJECTS:,}" if (most or 0) > MOST_OBJECTS else ""
