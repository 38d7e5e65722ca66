"""Which of a log's columns becomes which of a trace's."""

from collections import Counter

import pyarrow as pa

from knomic.interfaces.errors import KnomicError
from knomic.traces.format import ROLES, SPECIAL_COLUMNS
from knomic.traces.logs.conventions import ACTION, CLOCK, fits
from knomic.traces.logs.log import OTHER, SPARE, Log, LogColumn
from knomic.traces.logs.options import LogOptions, flag
from knomic.traces.names import own_role

FLAGS = ("episode_end", "episode_start")


def assign_roles(log: Log, options: LogOptions) -> None:
    """Options come first, then the trace format's own names. The rest are sensors, if none says it is."""
    _state_details(log, options)
    for table in log.tables:
        for column in table.having(*SPECIAL_COLUMNS):  # by its format
            column.role = "" if getattr(options, column.role) else column.role
    stated = _stated_roles(log, options)
    for table in log.tables:
        taken = {stated[each] for each in table.columns if each in stated} & set(SPECIAL_COLUMNS)
        native = any(own_role(column.name)[0] == "sensor" for column in table.columns)
        rest = SPARE if options.sensor else OTHER if native else "sensor"
        for column in table.columns:
            own = own_role(column.name)[0]
            if column in stated:
                column.role = OTHER if stated[column] == "ignore" else stated[column]
            elif not column.role:
                column.role = _own_role(column, "" if own in taken else own, rest, options)
            if column.role == SPARE and not log.topics:
                column.role = OTHER


def check_titles(log: Log) -> None:
    """Columns of several logs that would share a name take their log's name too."""
    learned = log.having(*ROLES, "operator", "reward")
    uses = Counter(map(_claim, learned))
    for column in learned:
        if uses[_claim(column)] > 1 and column.alias and log.topics and column.role in ROLES:
            column.name = column.alias
    for title, count in Counter(map(trace_title, learned)).items():
        if count > 1:
            raise KnomicError(
                f"{log.name} has {count} columns that would be {title!r}. Rename all but one, or `--ignore` "
                "them."
            )
    for name, count in Counter(own_role(each.name)[1] for each in log.having("sensor", "param")).items():
        if count > 1:
            raise KnomicError(f"{name!r} is both a sensor and a parameter. Rename one of them.")


def trace_title(column: LogColumn) -> str:
    if column.role in SPECIAL_COLUMNS:
        return column.role
    if column.role in ROLES:
        return f"{column.role}.{own_role(column.name)[1]}"
    return f"{OTHER}.{column.name}" if own_role(column.name)[0] or not column.name else column.name


def _claim(column: LogColumn) -> tuple[bool, str]:
    return column.role == "action", own_role(column.name)[1]


def _own_role(column: LogColumn, own: str, rest: str, options: LogOptions) -> str:
    if own and not (own == "sensor" and options.sensor):
        column.named = own in ROLES
        return own
    if not options.action and fits(ACTION, column.name):
        return "action"
    return rest if column.name else OTHER


def _state_details(log: Log, options: LogOptions) -> None:
    for name, unit in options.unit.items():
        stated = [_state_field_unit(column, name, unit) for table in log.tables for column in table.columns]
        for column in () if any(stated) else _everywhere(log, "unit", name):
            column.unit = unit
    for name in options.number:
        for column in _everywhere(log, "number", name):
            column.read_as = "number"
    for name in options.text:
        for column in _everywhere(log, "text", name):
            column.read_as = "text"
    for name in options.hold_column:
        for column in log.find("--hold-column", name):
            column.held = True


def _state_field_unit(column: LogColumn, name: str, unit: str) -> bool:
    """Whether `name` is a field of the column's objects, such as `contact.range`."""
    if not (pa.types.is_list(kind := column.values.type) and pa.types.is_struct(kind.value_type)):
        return False
    stems = (column.name, own_role(column.name)[1])
    meant = [each.name for each in kind.value_type if name in (f"{stem}.{each.name}" for stem in stems)]
    fields = [each.with_metadata({"unit": unit}) if each.name in meant else each for each in kind.value_type]
    column.values = column.values.view(pa.list_(pa.struct(fields)))
    return bool(meant)


def _everywhere(log: Log, option: str, name: str) -> list[LogColumn]:
    """In each table that has such a column."""
    found = [each for table in log.tables if table.matches(name) for each in table.find(flag(option), name)]
    return found or log.find(flag(option), name)


def _stated_roles(log: Log, options: LogOptions) -> dict[LogColumn, str]:
    """Where names overlap, as `cmd` and `cmd.mode` do, the one that stands for fewer columns wins."""
    claims = []
    for option in (*SPECIAL_COLUMNS, *FLAGS, "param", "action", "ignore", "sensor"):
        for name in options.columns(option):
            if option == "time" and any(table.by_exception and table.times for table in log.tables):
                claims += [
                    (
                        option,
                        name,
                        [e for table in log.tables if not table.times for e in table.matches(name)],
                    )
                ]
            elif option in ("time", "episode", "ignore", *FLAGS):
                claims.append((option, name, _everywhere(log, option, name)))
            else:
                claims.append((option, name, log.find(flag(option), name)))
    stated: dict[LogColumn, str] = {}
    for option, name, columns in sorted(claims, key=lambda claim: (claim[0] in ROLES, len(claim[2]))):
        for column in columns:
            if option in ROLES and ("*" in name or len(columns) > 1):
                special = own_role(column.name)[0] in SPECIAL_COLUMNS
                if not (column.role or special or (option != "sensor" and fits(CLOCK, column.name))):
                    stated.setdefault(column, option)
            elif column.named and stated[column] != option and len(columns) == 1:
                first, second = sorted(
                    (stated[column], option), key=lambda each: each in ("action", "ignore")
                )
                raise KnomicError(f"{column.name!r} is given to both {flag(first)} and {flag(second)}.")
            elif option != "ignore" or len(columns) == 1 or not _is_named(column, claims):
                stated[column], column.named = option, True
    return stated


def _is_named(column: LogColumn, claims: list[tuple[str, str, list[LogColumn]]]) -> bool:
    return any(option != "ignore" and columns == [column] for option, _, columns in claims)
