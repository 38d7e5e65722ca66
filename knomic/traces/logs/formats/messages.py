"""From the bytes of ROS messages to Arrow, by the definitions that come with them."""

import json
from collections.abc import Sequence
from functools import cache
from itertools import chain
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from knomic.interfaces.errors import import_extra
from knomic.traces.logs.log import MOST_PARTS, LogColumn
from knomic.traces.logs.nested import columns_of, flattened

_PLACEHOLDER = "structure_needs_at_least_one_member"
_IDL_HEADING = "=" * 80 + "\nIDL: "


class MessageType(NamedTuple):
    name: str
    encoding: str  # ros1, cdr or json
    definition: str  # which ROS 2 leaves out of its bags up to Humble
    idl: bool = False


class UnreadableError(Exception):
    """Its text completes "Left out TOPIC, ..."."""


class Decoder:
    def __init__(self, kind: MessageType) -> None:
        self._kind = kind
        if kind.encoding not in ("ros1", "cdr", "json"):
            raise UnreadableError(f"whose messages are {kind.encoding}, and neither ROS's nor JSON")
        if kind.encoding != "json":
            self._name = kind.name if kind.name.count("/") > 1 else kind.name.replace("/", "/msg/")
            self._store = _typestore(self._name, kind.definition, kind.idl)

    def columns(self, topic: str, raws: Sequence[bytes]) -> list[LogColumn]:
        if self._kind.encoding == "json":
            return columns_of(topic, list(map(json.loads, raws)))
        decode = self._store.deserialize_cdr if self._kind.encoding == "cdr" else self._store.deserialize_ros1
        messages = self._structs(self._name, [decode(raw, self._name) for raw in raws], listed=False)
        if not messages.type.num_fields:  # that it was sent is all that it says
            return [LogColumn(topic, pa.repeat(True, len(raws)))]
        return list(flattened(pa.field(topic, messages.type), messages))

    def _structs(self, kind: str, messages: Sequence[Any], listed: bool) -> pa.Array:
        """`listed` is for the objects of a list, whose stamps and covariances are left out."""
        members = {
            name: self._values(description, list(map(attrgetter(name), messages)), listed)
            for name, description in self._store.fielddefs[kind][1]
            if name != _PLACEHOLDER and not (listed and (name == "header" or name.endswith("covariance")))
        }
        if not members:
            return pa.array([{}] * len(messages), pa.struct([]))
        return pa.StructArray.from_arrays(list(members.values()), list(members))

    def _values(self, description: Any, values: Sequence[Any], listed: bool) -> pa.Array:
        node, detail = description
        if node.name == "NAME":
            return self._structs(detail, values, listed)
        if node.name == "BASE":
            return pa.array(values, _arrow_type(detail[0]))
        if values and isinstance(values[0], np.ndarray):
            values = [each[: MOST_PARTS + 1] for each in values]  # which is enough to be refused
            items = pa.array(np.concatenate(values))
        else:
            items = self._values(detail[0], list(chain.from_iterable(values)), listed=True)
        return pa.ListArray.from_arrays(pa.array(np.cumsum([0, *map(len, values)]), pa.int32()), items)


def _arrow_type(base: str) -> pa.DataType:
    if base.endswith("string"):
        return pa.string()
    return pa.type_for_alias(base) if base.startswith(("bool", "int", "uint", "float")) else None


@cache
def _typestore(name: str, definition: str, idl: bool) -> Any:
    """One for each type, so that a definition which cannot be read costs only its own topics."""
    typesys = import_extra("rosbags.typesys", "ros")
    if (
        not definition.strip()
        and name in (store := typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)).fielddefs
    ):
        return store
    store = typesys.get_typestore(typesys.Stores.EMPTY)
    try:
        if idl:
            for part in definition.split(_IDL_HEADING)[1:] or [f"\n{definition}"]:
                store.register(typesys.get_types_from_idl(part.partition("\n")[2]))
        elif definition:
            store.register(typesys.get_types_from_msg(definition, name))
        store.get_msgdef(name)
    except (typesys.TypesysError, KeyError):
        raise UnreadableError(
            "whose types the bag does not define. `ros2 bag convert`, in the workspace that has them, adds "
            "them"
        ) from None
    return store
