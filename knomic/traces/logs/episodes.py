"""Which episode each row belongs to."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from knomic.traces.logs.cells import CellReader
from knomic.traces.logs.conventions import END_FLAG, EPISODE, START_FLAG, called, fits
from knomic.traces.logs.log import OTHER, Log, LogColumn, counted
from knomic.traces.logs.roles import FLAGS

_TRUTH = {"true": True, "false": False, "1": True, "0": False, "1.0": True, "0.0": False}
_RARE = 1 / 3  # the most rows on which a flag is set, if it is to be taken for an episode's end unasked


def label_episodes(log: Log, cells: CellReader, importing: bool) -> None:
    """By the episode column. On import, one that holds a flag is taken as that."""
    free = [each for each in log.having("sensor", OTHER) if not each.named]
    if importing and not log.having("episode", *FLAGS):
        for column in called(EPISODE, free)[:1]:
            column.role = "episode"
            log.notes.append(f"Took {column.name!r} for the episode. `--episode` names another.")
    for column in log.having("episode"):
        log.check_plain(column, "the episode")
        if importing:
            _check_for_flag(log, column)
    labels = [
        pc.fill_null_forward(cells.read(each, "text")).fill_null("") for each in log.having("part", "episode")
    ]
    if labels:
        joined = pc.binary_join_element_wise(*labels, " ") if labels[1:] else labels[0]
        log.episodes = joined.dictionary_encode()


def split_at_flags(log: Log) -> None:
    """The rows are in order of time. A flag that no option names needs a usual name, and to be seldom set."""
    if not log.having(*FLAGS):
        _guess_flags(log)
    starts = np.zeros(len(log.rows), bool)
    for column in log.having(*FLAGS):
        if (flags := _flags(column)) is None:
            raise log.error(
                0, column, "a flag is true or false, or 1 or 0. `--episode` takes a column of ids."
            )
        # A flag may stay set for some rows.
        rises, falls = flags[1:] & ~flags[:-1], flags[:-1] & ~flags[1:]
        starts[1:] |= falls if column.role == "episode_end" else rises
        column.set_aside(f"{'ends' if column.role == 'episode_end' else 'starts'} an episode")
    split_episodes(log, np.flatnonzero(starts))


def split_episodes(log: Log, rows: NDArray[np.intp]) -> None:
    """Start one at each of these rows too. The rows of an episode are together."""
    starts = np.diff(log.codes, prepend=-1) != 0
    if not starts[rows].all():
        starts[rows] = True
        log.episodes = pa.array(np.cumsum(starts)).dictionary_encode()


def _flags(column: LogColumn) -> NDArray[np.bool_] | None:
    """Blank is not set."""
    if pa.types.is_nested(column.values.type) or len(column.values[:1000].unique()) > 5:
        return None
    coded = column.values.cast(pa.string()).fill_null("0").dictionary_encode()
    truths = [_TRUTH.get(each.lower()) for each in coded.dictionary.to_pylist()]
    return None if None in truths else np.array(truths, bool)[coded.indices.to_numpy()]


def _is_rare(flags: NDArray[np.bool_]) -> bool:
    """Set on some rows, of which no two are neighbours."""
    return bool(0 < flags.mean() <= _RARE and not (flags[1:] & flags[:-1]).any())


def _check_for_flag(log: Log, column: LogColumn) -> None:
    if (flags := _flags(column)) is None or not flags.any():
        return
    boolean = str(column.values.drop_null()[0].as_py()).lower() in ("true", "false")
    usual = fits(END_FLAG, column.name) or fits(START_FLAG, column.name)
    if usual or (_is_rare(flags) and (boolean or (flags.sum() > 1 and not column.values.null_count))):
        starts = fits(START_FLAG, column.name) or (flags[0] and not usual)
        column.role = "episode_start" if starts else "episode_end"
        log.notes.append(
            f"{column.name!r} is a flag and no id, so an episode {'starts' if starts else 'ends'} where it "
            "is set."
        )
    elif boolean:
        column.values, column.typed = pa.array(np.cumsum(np.diff(flags, prepend=~flags[0]))), True
        log.losses.append(
            f"{column.name!r} is true or false and no id, so an episode starts wherever it changes: "
            f"{counted(column.values[-1].as_py(), 'episode')}. See --episode-end and --episode-start."
        )


def _guess_flags(log: Log) -> None:
    free = [each for each in log.having("sensor") if not each.named]
    bounds = np.diff(log.codes, prepend=-1, append=-1) != 0
    for role, pattern, at in (
        ("episode_end", END_FLAG, bounds[1:]),
        ("episode_start", START_FLAG, bounds[:-1]),
    ):
        for column in called(pattern, free):
            if (flags := _flags(column)) is None:
                continue
            if not (flags & ~at).any():
                column.role = role
            elif log.episodes is None and _is_rare(flags):
                column.role = role
                log.notes.append(
                    f"Split the episodes where {column.name!r} is set. `--sensor` makes it a sensor."
                )
