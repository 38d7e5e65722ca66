"""Operator paths as text: names joined by slashes, with `\\/` for a literal slash."""

import re
from collections.abc import Iterable
from typing import TypeAlias

OperatorPath: TypeAlias = tuple[str, ...]


def split_path(text: str) -> OperatorPath:
    return tuple(name.replace("\\/", "/") for name in re.split(r"(?<!\\)/", text) if name)


def join_path(names: Iterable[str]) -> str:
    return "/".join(name.replace("/", "\\/") for name in names)
