"""The objects that a person can name, and the actions that may name them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from knomic.interfaces.domain import Inputs, Signal, Value, is_objects, signals
from knomic.program.objects import ID


class ObjectName(NamedTuple):
    """An object, by its list and its id."""

    objects: str
    id: Value


def objects_in(inputs: Inputs, name: str) -> list[Mapping[str, Any]]:
    """In the order of their ids."""
    listed: Any = inputs.get(name)
    return sorted(listed if is_objects(listed) else (), key=lambda each: str(each.get(ID)).zfill(20))


def id_of(fields: Mapping[str, Any]) -> Value | None:
    given: Any = fields.get(ID)
    value: Value | None = given.item() if hasattr(given, "item") else given  # a NumPy scalar
    return value if value == value else None


def naming_actions(objects: Signal, actions: Sequence[Signal]) -> list[str]:
    """Those that are declared as its id is. Failing that, those that have no unit and could hold an id."""
    if not (own := next((each for each in signals(objects.fields) if each.name == ID), None)):
        return []
    plain = [each for each in actions if not each.unit and not each.cyclic]
    alike = [e for e in plain if (e.low, e.high, e.choices) == (own.low, own.high, own.choices)]
    return [each.name for each in alike or filter(_could_hold_ids, plain)]


def _could_hold_ids(action: Signal) -> bool:
    return not action.choices and (action.low or 0) >= 0 and (action.high is None or action.high > 1)
