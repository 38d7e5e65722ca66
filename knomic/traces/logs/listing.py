"""What a log holds, for someone who has yet to say which columns are its commands."""

import shlex
import textwrap

import pyarrow as pa

from knomic.interfaces.errors import KnomicError
from knomic.traces.logs.conventions import COMMAND, DATE_CELL, REPLY, begins_with, fits
from knomic.traces.logs.log import SPARE, Log, LogColumn, counted

_MOST_LIKELY = 12
_FEWEST_TO_FOLD = 4


def no_commands(log: Log) -> KnomicError:
    lines = [f"{log.name}: name the expert's commands with --action."]
    for table in log.tables:
        columns = [each for each in table.columns if each.role != SPARE]
        names = _folded([each.name.removeprefix(f"{table.topic}.") for each in columns if each.name])
        head = f"{table.topic} ({_size(table)}): " if log.topics else "The columns are: "
        lines += textwrap.wrap(
            head + ", ".join(names),
            110,
            subsequent_indent="    ",
            break_on_hyphens=False,
            break_long_words=False,
        )
    lines += log.notes
    likely = [
        name for table in sorted(log.tables, key=lambda each: -len(each.rows)) for name in _likely(table)
    ]
    if likely:
        options = (f"--action {shlex.quote(name)}" for name in list(dict.fromkeys(likely))[:_MOST_LIKELY])
        lines.append(f"Likely commands: {', '.join(options)}")
    return KnomicError("\n".join(lines))


def _size(table: Log) -> str:
    size = counted(len(table.rows), "row")
    span = table.times.seconds().max() - table.times.seconds().min() if table.times else 0
    return f"{size}, {(len(table.rows) - 1) / span:.3g} a second" if span else size


def _folded(names: list[str]) -> list[str]:
    """`q.0` to `q.3` as `q.0-3`."""
    places: dict[str, list[str]] = {}
    for name in names:
        stem, _, last = name.rpartition(".")
        places.setdefault(f"{stem}." if stem and last.isdecimal() else name, []).append(name)
    return [
        name
        for parts in places.values()
        for name in (
            [f"{parts[0]}-{parts[-1].rpartition('.')[2]}"] if len(parts) >= _FEWEST_TO_FOLD else parts
        )
    ]


def _likely(table: Log) -> list[str]:
    """By their names or, failing that, the switches: columns with few values."""
    moving = [
        each for each in table.having("sensor") if _variety(each) > 1 and not begins_with(DATE_CELL, each)
    ]
    if table.topic and all(each.name.startswith(table.topic) for each in moving):
        return [table.topic] if moving and _sounds_like_one(table.topic) else []
    named = [each.name for each in moving if _sounds_like_one(each.name)]
    switches = [each.name for each in moving if _variety(each) <= min(3, len(table.rows) / 4)]
    return [
        name.rstrip("0123456789").rstrip(".") if name.rpartition(".")[2].isdecimal() else name
        for name in named
    ] or switches


def _sounds_like_one(name: str) -> bool:
    return fits(COMMAND, name) and not fits(REPLY, name)


def _variety(column: LogColumn) -> int:
    return 0 if pa.types.is_nested(column.values.type) else len(column.values.drop_null()[:100_000].unique())
