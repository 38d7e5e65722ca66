"""What a trace file's column names and metadata mean."""

import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.columns import Role
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import OperatorPath, join_path

VERSION = 1
ROLES: tuple[Role, ...] = ("sensor", "param", "action")
SPECIAL_COLUMNS = ("time", "operator", "episode", "reward")
NO_EXAMPLE_TEXT = "-"
IMPORTED_FROM, ANNOTATED_FROM = "imported-from", "annotated-from"  # keys of the metadata
KIND_WORDS = {"bool": "booleans", "int": "numbers", "float": "numbers", "text": "text", "objects": "lists"}
_PREFIX = "knomic."
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_SECONDS_IN = {"min": 60, "h": 3600, "d": 86400}
_TIME_UNITS = {
    "s": "s|secs?|seconds?",
    "ms": "ms|msecs?|millis|millisecs?|milliseconds?",
    "us": "[uµμ]s|usecs?|micros|microsecs?|microseconds?",
    "ns": "ns|nsecs?|nanos|nanosecs?|nanoseconds?",
    "min": "mins?|minutes?",
    "h": "h|hrs?|hours?",
    "d": "d|days?",
}


def split_column(title: str) -> tuple[Role, str] | None:
    """The role and NAME of an input or action column; None for any other."""
    prefix, dot, name = title.partition(".")
    return next(((role, name) for role in ROLES if dot and role == prefix), None)


def no_trace_columns(source: str) -> KnomicError:
    return KnomicError(
        f"{source} has no column named sensor.NAME, param.NAME or action.NAME. "
        "`knomic import` turns another program's log into a trace."
    )


def unit_of(field_metadata: Mapping[bytes, bytes] | None) -> str:
    return (field_metadata or {}).get(b"unit", b"").decode(errors="replace")


def time_unit(word: str) -> str | None:
    """The short name of the unit of time that `word` spells, if any."""
    return next((unit for unit, forms in _TIME_UNITS.items() if re.fullmatch(forms, word.lower())), None)


def to_seconds(ticks: NDArray[Any], unit: str) -> NDArray[np.float64]:
    return ticks.astype(np.float64) * _SECONDS_IN.get(unit, 1) / _PER_SECOND.get(unit, 1)


def annotation(path: OperatorPath) -> str:
    """A path as an `operator` cell. A leading slash keeps "" and "-" from their special meanings."""
    text = join_path(path)
    return f"/{text}" if text.strip() in ("", NO_EXAMPLE_TEXT) else text


def encode_metadata(metadata: Mapping[str, Any]) -> dict[str, str]:
    """Schema metadata for a file of ours. Values other than text become JSON."""
    return {
        _PREFIX + key: value if isinstance(value, str) else json.dumps(value, default=str)
        for key, value in {**metadata, "format": VERSION}.items()
    }


def decode_metadata(stored: Mapping[bytes, bytes] | None, source: str) -> dict[str, str]:
    """Our entries in a schema's metadata. Refuses a format from a later release."""
    metadata = {
        key.decode(errors="replace").removeprefix(_PREFIX): value.decode(errors="replace")
        for key, value in (stored or {}).items()
        if key.startswith(_PREFIX.encode())
    }
    version = metadata.pop("format", str(VERSION))
    if not version.isdecimal() or float(version) > VERSION:
        raise KnomicError(
            f"{source} is in trace format {version}, and this KnoMic reads up to format {VERSION}. "
            "Upgrade KnoMic."
        )
    return metadata
