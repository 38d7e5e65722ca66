"""The peer for worlds of objects: a learner of single values, on slots that are sorted by distance."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import pyarrow as pa

from benchmarks.harness import Learner, Policy, Values


def on_slots(learner: Learner) -> Learner:
    """It has as many slots as the demonstrations had objects. An action that copies a field names a slot."""

    def learn(tables: Sequence[pa.Table]) -> Callable[[], Policy]:
        lists = {field.name: field for each in tables for field in each.schema if _holds_structs(field.type)}
        if not lists:
            return learner(tables)
        episodes = [each.to_pylist() for each in tables]
        sizes = {title: max(len(row[title] or ()) for rows in episodes for row in rows) for title in lists}
        episodes = [[_slotted(row, sizes) for row in rows] for rows in episodes]
        copied = _copied([row for rows in episodes for row in rows], list(lists))
        for row in (row for rows in episodes for row in rows):
            for action, slots in copied.items():
                slot = next(
                    (each for each in slots if row[action] is not None and row.get(each) == row[action]), None
                )
                row[f"{action} slot"] = slot and slot.partition(".")[2]
                row[action] = None if slot else row[action]
        units = {field.name: field.metadata for field in tables[0].schema}
        fresh = learner([_table(rows, units) for rows in episodes])
        names = {title.partition(".")[2]: size for title, size in sizes.items()}
        return lambda: _unslotting(fresh(), names)

    return learn


def _holds_structs(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) and pa.types.is_struct(kind.value_type))


def _distance(thing: Values) -> float:
    """Objects that lie nowhere go by their first number."""
    if "x" in thing and "y" in thing:
        return math.hypot(thing["x"], thing["y"])
    numbers = [value for name, value in thing.items() if name != "id" and type(value) in (int, float)]
    return float(thing.get("range", thing.get("distance", numbers[0])))


def _slotted(values: Values, sizes: dict[str, int]) -> Values:
    flat = {name: value for name, value in values.items() if name not in sizes}
    for name, size in sizes.items():
        flat[f"{name}.count"] = len(things := sorted(values.get(name) or (), key=_distance))
        flat |= {
            f"{name}.{k}.{field}": v for k, thing in enumerate(things[:size]) for field, v in thing.items()
        }
    return flat


def _copied(rows: Sequence[Values], lists: Sequence[str]) -> dict[str, list[str]]:
    """For each action of which most values are one field's, that field's slots."""
    titles = sorted(
        {title for row in rows for title in row if title.startswith(tuple(f"{e}." for e in lists))}
    )
    copied = {}
    for action in (title for title in rows[0] if title.startswith("action.")):
        values = {row[action] for row in rows} - {None}
        for field in sorted({title.rpartition(".")[2] for title in titles} - {"count"}):
            slots = [title for title in titles if title.endswith(f".{field}")]
            found = {row[action] for row in rows if row[action] in map(row.get, slots)} - {None}
            if len(found) > max(len(values) / 2, 3):
                copied[action] = slots
    return copied


def _table(rows: Sequence[Values], units: dict[str, Any]) -> pa.Table:
    table = pa.table(
        {title: [row.get(title) for row in rows] for title in dict.fromkeys(k for e in rows for k in e)}
    )
    return table.cast(pa.schema(field.with_metadata(units.get(field.name) or {}) for field in table.schema))


def _unslotting(policy: Policy, sizes: dict[str, int]) -> Policy:
    def act(inputs: Values, time: float) -> Values:
        commands = policy(flat := _slotted(inputs, sizes), time)
        slots = {name: commands.pop(name) for name in list(commands) if name.endswith(" slot")}
        return commands | {name.removesuffix(" slot"): flat.get(slot) for name, slot in slots.items() if slot}

    return act
