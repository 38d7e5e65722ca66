"""What a trace file's column names and metadata mean."""

import json
from collections.abc import Mapping
from typing import Any

from knomic.columns import Role
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import OperatorPath, join_path

VERSION = 1
ROLES: tuple[Role, ...] = ("sensor", "param", "action")
SPECIAL_COLUMNS = ("time", "operator", "episode", "reward")
NO_EXAMPLE_TEXT = "-"
PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
KIND_WORDS = {"bool": "booleans", "int": "numbers", "float": "numbers", "text": "text"}
_PREFIX = "knomic."


def split_column(title: str) -> tuple[Role, str] | None:
    """The role and NAME of an input or action column; None for any other."""
    prefix, dot, name = title.partition(".")
    return next(((role, name) for role in ROLES if dot and role == prefix), None)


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
        key.decode().removeprefix(_PREFIX): value.decode(errors="replace")
        for key, value in (stored or {}).items()
        if key.startswith(_PREFIX.encode())
    }
    version = metadata.pop("format", str(VERSION))
    if not version.isdecimal() or int(version) > VERSION:
        raise KnomicError(
            f"{source} is in trace format {version}, and this KnoMic reads up to format {VERSION}. "
            "Upgrade KnoMic."
        )
    return metadata
