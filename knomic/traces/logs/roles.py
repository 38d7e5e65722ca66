"""Which of a log's columns becomes which of a trace's."""

from collections import Counter

from knomic.interfaces.errors import KnomicError
from knomic.traces.format import SPECIAL_COLUMNS
from knomic.traces.logs.log import Log, LogColumn, LogOptions
from knomic.traces.names import own_role

OTHER = "other"
"""The role of a column that is kept and never learned from."""


def assign_roles(log: Log, options: LogOptions) -> dict[LogColumn, str]:
    """Options come first, then the trace format's own names. The rest are sensors, if none says it is."""
    stated: dict[LogColumn, str] = {}
    for option in (*SPECIAL_COLUMNS, "param", "action", "ignore"):
        names = getattr(options, option) or ()
        for name in [names] if isinstance(names, str) else names:
            for column in log.find(f"--{option}", name):
                if stated.setdefault(column, option) != option:
                    raise KnomicError(f"{column.name!r} is given to both --{stated[column]} and --{option}.")
    roles = {column: OTHER if role == "ignore" else role for column, role in stated.items()}
    rest = OTHER if any(own_role(column.name)[0] == "sensor" for column in log.columns) else "sensor"
    for column in log.columns:
        role = own_role(column.name)[0]
        if column not in roles:
            roles[column] = (
                (rest if column.name else OTHER)
                if role in ("", *set(stated.values()) & set(SPECIAL_COLUMNS))
                else role
            )
    learned = [
        column for column, role in roles.items() if role != OTHER and not (role == "time" and options.time)
    ]
    for title, count in Counter(trace_title(column, roles[column]) for column in learned).items():
        if count > 1:
            raise KnomicError(f"{log.name} has {count} columns that would be {title!r}. Rename all but one.")
    return roles


def trace_title(column: LogColumn, role: str) -> str:
    if role in SPECIAL_COLUMNS:
        return role
    if role != OTHER:
        return f"{role}.{own_role(column.name)[1]}"
    return f"{OTHER}.{column.name}" if own_role(column.name)[0] or not column.name else column.name
