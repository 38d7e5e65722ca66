"""Rows of time, tag and value, as a plant's historian writes them, as a table for each tag."""

from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from knomic.interfaces.errors import KnomicError
from knomic.traces.logs.cells import CellReader
from knomic.traces.logs.clocks import find_times
from knomic.traces.logs.conventions import QUALITY, TAG, UNIT, VALUE, called
from knomic.traces.logs.formats.header import split_title
from knomic.traces.logs.log import Log, LogColumn, counted, listed_names, listed_rows, nulls
from knomic.traces.logs.options import LogOptions
from knomic.traces.names import loose, own_role

MOST_TAGS = 10_000


def pivoted(log: Log, options: LogOptions, whole: Log) -> list[Log]:
    """The log itself if it has no such rows. Notes go to `whole`, of which it may be one table."""
    if not (found := _tag_and_values(log, options)):
        return [log]
    tag, values = found
    clocks = [each for name in options.time for each in log.matches(name)]
    find_times(log, clocks, CellReader(log, options), options, needed=True)
    rest = [each for each in log.columns if each not in (tag, *values) and each.role != "time"]
    episodes = [e for e in rest if e in log.matches(options.episode or "episode")]
    units = called(UNIT, rest)[:1]
    if len(values) == 1:
        _drop_bad_readings(log, values[0], called(QUALITY, rest))
    named = {each for name in options.named_columns for each in log.matches(name)}
    shared = [e for e in rest if e not in episodes and (e in named or own_role(e.name)[0])]
    tags = _tags(log, tag)
    order = np.argsort(tags.indices.to_numpy(), kind="stable")
    bounds = np.cumsum(np.bincount(tags.indices.to_numpy()))
    tables = []
    for title, rows in zip(tags.dictionary.to_pylist(), np.split(order, bounds[:-1]), strict=True):
        name, unit = split_title(title.removeprefix("/"))
        unit = unit or next((str(each.values[rows[0]].as_py() or "") for each in units), "")
        columns = [
            replace(
                each,
                name=name + each.name.removeprefix(values[0].name.partition(".")[0]),
                unit=unit or each.unit,
            )
            for each in values
        ]
        tables.append(_table(log, name, [*columns, *episodes], rows))
    if shared:
        tables.append(_table(log, tag.name, [*shared, *episodes], np.arange(len(log.rows))))
    if whole is not log:
        whole.notes += [f"{log.name}: {note}" for note in log.notes + log.losses]
    whole.notes.append(f"Made a column of each of the {counted(len(bounds), 'tag')} in {tag.name!r}.")
    if left := [each.name for each in rest if each not in (*shared, *episodes, *units)]:
        whole.notes.append(f"Left out {listed_names(left)}, beside the tags' values.")
    return tables


def _tag_and_values(log: Log, options: LogOptions) -> tuple[LogColumn, list[LogColumn]] | None:
    """With no option, the columns need the usual names, and none of them may be the command."""
    if log.times:
        return None
    stated = options.tag or options.value
    if stated and log.topic and not log.matches(stated):
        return None
    tags = log.find("--tag", options.tag) if options.tag else called(TAG, log.columns)
    stems = [replace(each, name=each.name.partition(".")[0]) for each in log.columns]
    usual = {each.name for each in called(VALUE, stems)[:1]}
    values = [each for each in log.columns if each.name.partition(".")[0] in usual]
    values = log.find("--value", options.value) if options.value else values
    if stated:
        if not (tags and values):
            raise KnomicError(f"{log.name}: give both --tag and --value.")
        return tags[0], values
    tags = [each for each in tags if pa.types.is_string(each.values.type)]
    commanded = any(map(log.matches, (*options.action, "action", "actions")))
    if commanded or not (tags and values):
        return None
    wanted = {loose(name).removeprefix("/") for name in options.action}
    for tag in tags:
        names = {
            loose(split_title(each)[0]).removeprefix("/")
            for each in tag.values.unique().drop_null().to_pylist()
        }
        if any(f"{each}.".startswith(f"{name}.") for name in names for each in wanted):
            return tag, values
    repeats = 1 < len(tags[0].values.unique()) <= len(log.rows) / 2
    return (tags[0], values) if repeats and len(log.columns) - len(values) <= 5 else None


def _tags(log: Log, tag: LogColumn) -> pa.DictionaryArray:
    log.check_plain(tag, "the tag")
    texts = tag.values.cast(pa.string())
    for row in np.flatnonzero(nulls(texts))[:1]:
        raise log.error(row, tag, f"there is no tag. `--skip-row {log.rows[row]}` leaves the row out.")
    coded = texts.dictionary_encode()
    if len(coded.dictionary) > MOST_TAGS:
        raise KnomicError(
            f"{log.name} has {len(coded.dictionary):,} tags in {tag.name!r}. The limit is {MOST_TAGS:,}."
        )
    first: dict[str, str] = {}  # historians ignore the case of a tag
    titles = coded.dictionary.to_pylist()
    by_use = np.argsort(-np.bincount(coded.indices.to_numpy()), kind="stable")
    spellings = {
        titles[k]: first.setdefault(loose(titles[k]) if titles[k][1:] else titles[k], titles[k])
        for k in by_use
    }
    if others := [title for title in titles if spellings[title] != title]:
        log.losses.append(
            f"Read the tags {listed_names(others)} as {listed_names(map(spellings.__getitem__, others))}."
        )
    names = pa.array([spellings[title] for title in titles]).dictionary_encode()
    return names.take(coded.indices)


def _drop_bad_readings(log: Log, value: LogColumn, qualities: list[LogColumn]) -> None:
    """OPC calls a reading's quality Good, Uncertain or Bad."""
    for quality in (each for each in qualities if pa.types.is_string(each.values.type)):
        bad = pc.starts_with(quality.values, "bad", ignore_case=True).fill_null(False)
        if rows := np.flatnonzero(bad).tolist():
            log.check_plain(value, "a tag")
            value.values, value.typed = pc.if_else(bad, "NaN", value.values.cast(pa.string())), False
            log.losses.append(
                f"Read {listed_rows(log.rows[rows])} as absent, since {quality.name!r} is bad there."
            )


def _table(log: Log, topic: str, columns: list[LogColumn], rows: np.ndarray) -> Log:
    copies = [replace(each, notes=[]) for each in columns]
    table = replace(log, columns=copies, notes=[], losses=[], topic=topic, by_exception=True)
    table.take(rows)
    table.columns = [e for e in copies if e.values.null_count < len(rows)] or copies
    return table
