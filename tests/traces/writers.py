"""Logs written by the libraries of their formats."""

from types import SimpleNamespace

import numpy as np
from pyulog import ULog
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

_ULOG_TYPES = {"uint64": "uint64_t", "float32": "float", "bool": "bool", "int8": "char"}


def write_ulog(path, topics, parameters):
    """`topics` holds (name, instance, arrays by field). pyulog writes only a log as it would read it."""
    log = ULog(None)
    log._file_version, log._initial_parameters = 1, parameters
    for number, (name, instance, arrays) in enumerate(topics):
        fields, data, formats = [], {}, []
        for field, array in arrays.items():
            kind, width = _ULOG_TYPES[array.dtype.name], array.shape[1] if array.ndim > 1 else 0
            formats.append((kind, width, field))
            for title, column in {f"{field}[{k}]": array[:, k] for k in range(width)}.items() or [
                (field, array)
            ]:
                fields.append(SimpleNamespace(field_name=title, type_str=kind))
                data[title] = column.astype(np.int8) if kind == "bool" else column
        log._message_formats[name] = SimpleNamespace(name=name, fields=formats)
        log._data_list.append(
            SimpleNamespace(name=name, multi_id=instance, msg_id=number, field_data=fields, data=data)
        )
    log.write_ulog(str(path))


def ros_types(version):
    store = get_typestore(Stores.ROS1_NOETIC if version == 1 else Stores.ROS2_HUMBLE)
    store.register(get_types_from_msg("int32 id\ngeometry_msgs/Point at", "radar/msg/Track"))
    store.register(get_types_from_msg("radar/Track[] tracks", "radar/msg/Tracks"))
    return store


def write_bag(path, storage, store, messages):
    """`messages` holds (topic, seconds, message)."""
    if storage == "bag":
        writer, serialize = rosbag1.Writer(path), store.serialize_ros1
    else:
        plugin = rosbag2.StoragePlugin[storage.upper()]
        writer, serialize = rosbag2.Writer(path, version=9, storage_plugin=plugin), store.serialize_cdr
    with writer:
        kinds = {topic: message.__msgtype__ for topic, _, message in messages}
        connections = {
            topic: writer.add_connection(topic, kind, typestore=store) for topic, kind in kinds.items()
        }
        for topic, seconds, message in sorted(messages, key=lambda each: each[1]):
            tick = 1_700_000_000 * 10**9 + round(seconds * 10**9)
            writer.write(connections[topic], tick, serialize(message, kinds[topic]))
