"""The one exception for a user's mistakes, and wording that its messages share."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib import import_module
from types import ModuleType


class KnomicError(Exception):
    """Something that the user can put right. The message names the file, row, column or option."""


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or lists them all where none is near."""
    known = sorted(known)
    recased = [each for each in known if each != name and each.casefold() == name.casefold()]
    if near := recased or get_close_matches(name, known, n=1):
        return f"Did you mean {near[0]!r}?"
    return f"Choose from: {', '.join(known)}." if known else "There are none."


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise KnomicError(
            f'This needs {module}, from the extra {extra!r}. In a clone of KnoMic: pip install ".[{extra}]"'
        ) from error
