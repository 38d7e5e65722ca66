"""Telling a misspelt input from one that merely has a similar name."""

import re
from collections.abc import Iterable
from difflib import SequenceMatcher


def misspelling_of(name: str, candidates: Iterable[str]) -> str | None:
    """The candidate that differs from `name` only in case, in separators or by a slip in one word.

    `target-x` and `target-y` are no misspellings of each other, and nor are `engine1` and `engine2`.
    """
    words = _words(name)
    for candidate in candidates:
        others = _words(candidate)
        if "".join(words) == "".join(others):
            return candidate
        differing = [pair for pair in zip(words, others, strict=False) if pair[0] != pair[1]]
        if len(words) == len(others) and len(differing) == 1 and _is_slip(*differing[0]):
            return candidate
    return None


def _words(name: str) -> list[str]:
    return re.findall(r"\d+|[^\W\d_]+", name.casefold()) or [name]


def _is_slip(word: str, other: str) -> bool:
    if word.isdigit() or word[0] != other[0]:
        return False
    return sorted(word) == sorted(other) or SequenceMatcher(None, word, other).ratio() >= 0.8


def is_supplied(tested: str, names: Iterable[str]) -> bool:
    """Is `tested` one of `names`, or the parent of one?"""
    return any(name == tested or name.startswith(f"{tested}.") for name in names)
