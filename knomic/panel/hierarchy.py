"""The operators that a person can mark, each with its key."""

import re
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import OperatorPath, join_path, split_path
from knomic.showing.agents import is_agent_file, read_agent
from knomic.support.files import read_text

DIGITS = tuple("1234567890")
FUNCTION_KEYS = tuple(f"f{number}" for number in range(1, 13))
LETTERS = tuple("qwertyuiopasdfghjklzxcvbnm")

_LINE = re.compile(r"(\s*)(?:[-*•]\s+)?(.*?)(?:\s+\[(\w+)\])?\s*")


class Outline(NamedTuple):
    paths: list[OperatorPath]
    keys: Mapping[OperatorPath, str]


def read_outline(path: str | Path) -> Outline:
    """The operators of an agent, or of a text file with a name or path on each line.

    In a text file, a line that is indented further is a sub-operator, and `[k]` after a name sets its key.
    """
    path = Path(path)
    if is_agent_file(path):
        return Outline([each.path for each in read_agent(path).program.named_operators], {})
    paths, keys = [], dict[OperatorPath, str]()
    above: list[tuple[int, OperatorPath]] = [(-1, ())]
    for number, line in enumerate(read_text(path).splitlines(), 1):
        match = _LINE.fullmatch(re.sub(r"(^|\s)#.*", "", line))
        assert match
        indent, names = len(match[1].expandtabs(4)), tuple(map(str.strip, split_path(match[2])))
        if not names:
            continue
        while above[-1][0] >= indent:
            closed = above.pop()[0]
            if above[-1][0] < indent < closed:
                raise KnomicError(f"{path}, line {number}: its indentation matches no line above it.")
        above.append((indent, above[-1][1] + names))
        paths.append(above[-1][1])
        if key := (match[3] or "").lower():
            if key not in DIGITS + FUNCTION_KEYS + LETTERS or key in keys.values():
                raise KnomicError(
                    f"{path}, line {number}: [{key}] must be a letter, a digit or F1 to F12, and used once."
                )
            keys[paths[-1]] = key
    if not paths:
        raise KnomicError(f"{path} names no operator. Write one to a line, and indent sub-operators.")
    return Outline(paths, keys)


class Hierarchy:
    """`paths` is in the order of the tree. An operator keeps its key as others are added."""

    def __init__(self, source: str | Path | None, taken: Collection[str]) -> None:
        outline = read_outline(source) if source else Outline([], {})
        self.paths: list[OperatorPath] = []
        self.keys = dict(outline.keys)
        for path, key in self.keys.items():
            if key in taken:
                raise KnomicError(
                    f"{source}: the key [{key}] of {join_path(path)} is in use. Choose another."
                )
        digits_free = not any(key in taken for key in DIGITS)
        order = DIGITS + FUNCTION_KEYS if digits_free else FUNCTION_KEYS + DIGITS
        self._free = [key for key in order + LETTERS if key not in taken and key not in self.keys.values()]
        self.add(*outline.paths)

    def add(self, *paths: OperatorPath) -> None:
        new = [path for path in paths if path and path not in self.paths]
        for path in (each[:depth] for each in new for depth in range(1, len(each) + 1)):
            if path not in self.paths:
                family = [k for k, each in enumerate(self.paths) if each[: len(path) - 1] == path[:-1]]
                self.paths.insert(family[-1] + 1 if family else 0, path)
        if new:
            for leaf in self.leaves:
                if leaf not in self.keys and self._free:
                    self.keys[leaf] = self._free.pop(0)

    def remove(self, leaf: OperatorPath) -> None:
        if leaf in self.leaves:
            self.paths.remove(leaf)
            if key := self.keys.pop(leaf, None):
                self._free.insert(0, key)

    @property
    def leaves(self) -> list[OperatorPath]:
        parents = {path[:-1] for path in self.paths}
        return [path for path in self.paths if path not in parents]

    def marked_by(self, key: str) -> OperatorPath | None:
        return next((path for path, each in self.keys.items() if each == key), None)

    def after(self, path: OperatorPath, by: int) -> OperatorPath:
        """The leaf that is `by` places further on, round the end."""
        leaves = self.leaves
        return leaves[(leaves.index(path) + by) % len(leaves) if path in leaves else 0] if leaves else ()
