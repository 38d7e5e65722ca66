"""Column names that are nearly those of the trace format."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from unicodedata import normalize

from knomic.traces.format import ROLES, SPECIAL_COLUMNS, split_column

_LONG_PREFIXES = {f"{role}s": role for role in ROLES} | {"parameter": "param", "parameters": "param"}
_OTHER_WORDS = {"time": ("t", "timestamp", "datetime", "seconds"), "episode": ("ep",), "operator": ("op",)}
_LIKENESS = 0.8


def own_role(title: str) -> tuple[str, str]:
    """The role that a column's title states in any letter case, if any, and the title without it."""
    prefix, dot, rest = title.partition(".")
    if dot and loose(prefix) in ROLES:
        return loose(prefix), rest.strip()
    return loose(title) if loose(title) in SPECIAL_COLUMNS else "", title


def loose(name: str) -> str:
    return " ".join(normalize("NFC", name).casefold().split())


def other_forms(texts: Iterable[str]) -> dict[str, str]:
    """Each text that differs from another only in its Unicode form, with the shortest of those."""
    shortest: dict[str, str] = {}
    accented = sorted({text for text in texts if not text.isascii()}, key=lambda text: (len(text), text))
    return {e: first for e in accented if (first := shortest.setdefault(normalize("NFC", e), e)) != e}


def respellings(titles: Sequence[str]) -> dict[str, str]:
    """Titles such as `Operator`, with the format's own spelling where no column has that."""
    found: dict[str, str] = {}
    for title in titles:
        role, name = own_role(title)
        proper = f"{role}.{name}" if role in ROLES else role
        if role and not split_column(title) and proper not in (*titles, *found.values()):
            found[title] = proper
    return found


def near_misses(titles: Sequence[str]) -> dict[str, str]:
    """Titles that are not read, such as `sensor_fuel`, with the missing one that each may stand for."""
    unread = (title for title in titles if not split_column(title) and title not in SPECIAL_COLUMNS)
    return {title: meant for title in unread if (meant := _meant(title)) and meant not in titles}


def _meant(title: str) -> str | None:
    parts = re.fullmatch(r"[\W_]*([^\W_]+)[\W_]*(.*)", title, re.DOTALL)
    if not parts:
        return None
    word, rest = parts[1].casefold(), parts[2]
    if near := _resembled(word, [*ROLES, *_LONG_PREFIXES]):
        return f"{_LONG_PREFIXES.get(near[0], near[0])}.{rest or word}"
    for special, words in _OTHER_WORDS.items():
        if (word in words and not rest) or _resembled(word, [special]):
            return special
    return None


def _resembled(word: str, names: Sequence[str]) -> list[str]:
    """A slip keeps the first letter: `traction` is no `action`."""
    return get_close_matches(word, [name for name in names if name[0] == word[0]], 1, _LIKENESS)
