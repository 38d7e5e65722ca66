r"""Operator paths as text: names joined by slashes, with `\/` for a literal slash.

A backslash is plain text, except that those just before a slash are doubled: `a\\/b` is `b` under `a\`.
"""

import re
from collections.abc import Iterable
from typing import TypeAlias

OperatorPath: TypeAlias = tuple[str, ...]


def split_names(text: str) -> OperatorPath:
    """Every name between the slashes, even an empty one."""
    first, *rest = re.split(r"(?<!\\)(\\*)/", text)
    names = [first]
    for backslashes, following in zip(rest[::2], rest[1::2], strict=True):
        plain, escapes = divmod(len(backslashes), 2)
        names[-1] += "\\" * plain
        if escapes:
            names[-1] += f"/{following}"
        else:
            names.append(following)
    return tuple(names)


def split_path(text: str) -> OperatorPath:
    return tuple(filter(None, split_names(text)))


def join_path(names: Iterable[str]) -> str:
    *above, last = [re.sub(r"(?<!\\)(\\*)/", r"\1\1\\/", name) for name in names] or [""]
    return "/".join([*(name + name[len(name.rstrip("\\")) :] for name in above), last])
