"""A user's own names for a Gymnasium environment, and what counts as success in it: `--set names=FILE`."""

import operator
import re
import tomllib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from knomic.interfaces.errors import KnomicError, suggestion

_RELATIONS: dict[str, Callable[[Any, Any], Any]] = {
    "<=": operator.le, ">=": operator.ge, "!=": operator.ne,
    "<": operator.lt, ">": operator.gt, "=": operator.eq,
}  # fmt: skip
_TEST = re.compile(rf"(not\s+)?([^\s<>=!]+)(?:\s*({'|'.join(_RELATIONS)})\s*([-+]?\d+(?:\.\d+)?))?")
_KEYS = {
    "observations": list,
    "actions": list,
    "choices": list,
    "no-command": str,
    "objects": dict,
    "success": str,
}
_OBJECT_KEYS = {"fields": list, "box": str, "present": str, "first-row": str}


@dataclass(frozen=True)
class RowNames:
    """The rows of a two-dimensional box, as the list of objects `name`."""

    name: str
    fields: Sequence[str]  # of its columns
    box: str = ""  # its plain name, where there are several
    present: str = ""  # the field that is 0 in a row which holds no object
    first_row: str = ""  # the name of the first row, if that is the agent itself


@dataclass(frozen=True)
class Names:
    """A name may have its unit after it, in square brackets."""

    observations: Sequence[str] = ()
    actions: Sequence[str] = ()
    choices: Sequence[str] = ()  # of one Discrete action
    no_command: str = ""  # the choice that is made when there is no command
    objects: Sequence[RowNames] = field(default=())
    success: str = ""

    @classmethod
    def load(cls, path: str) -> "Names":
        try:
            document = tomllib.loads(Path(path).expanduser().read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise KnomicError(f"Cannot read the names in {path}: {error.strerror}.") from error
        except (ValueError, RecursionError) as error:
            raise KnomicError(f"{path} is not valid TOML in UTF-8: {error}.") from error
        names = _checked(path, document, _KEYS)
        lists = names.pop("objects", {}).items()
        rows = [
            RowNames(name, **{"fields": (), **_checked(path, each, _OBJECT_KEYS)}) for name, each in lists
        ]
        return cls(**names, objects=rows)


def _checked(path: str, table: object, kinds: Mapping[str, type]) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise KnomicError(f"{path}: each list of objects is a table, as in [objects.vehicle].")
    for key, value in table.items():
        if key not in kinds:
            raise KnomicError(f"{path} has an unknown key {key!r}. {suggestion(key, kinds)}")
        texts = value if isinstance(value, list) else ()
        if not isinstance(value, kinds[key]) or not all(
            isinstance(e, str) and split_title(e)[0] for e in texts
        ):
            wanted = {"list": "a list of names", "str": "a text", "dict": "a table"}[kinds[key].__name__]
            raise KnomicError(f"{path}: {key} takes {wanted}, not {value!r:.60}.")
        if len(set(texts)) < len(texts):
            raise KnomicError(f"{path}: {key} has one name twice.")
    return {key.replace("-", "_"): value for key, value in table.items()}


def split_title(title: str) -> tuple[str, str | None]:
    """The name and the unit of `speed [m/s]`."""
    name, _, unit = title.strip().removesuffix("]").partition("[")
    return name.strip(), unit.strip() or None


class Success:
    """Tests that are joined by `and`, such as `not crashed and reward >= 20`."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._tests = [_TEST.fullmatch(each.strip()) for each in re.split(r"\s+and\s+", text)]
        if not all(self._tests):
            raise KnomicError(
                f"The success {text!r} is not understood. Join tests such as `not crashed` and "
                "`reward >= 20` with `and`."
            )

    def holds(self, values: Mapping[str, Any]) -> bool:
        passed = [self._passes(values, *test.groups()) for test in self._tests if test]  # each may be refused
        return all(passed)

    def _passes(self, values: Mapping[str, Any], denied: str, name: str, relation: str, number: str) -> bool:
        if name not in values:
            raise KnomicError(
                f"The success {self._text!r} tests {name!r}, which is not known. {suggestion(name, values)}"
            )
        try:
            return bool(
                _RELATIONS[relation](float(values[name]), float(number)) if relation else values[name]
            ) != bool(denied)
        except (TypeError, ValueError):
            raise KnomicError(
                f"The success {self._text!r} tests {name!r}, which is no single number."
            ) from None
