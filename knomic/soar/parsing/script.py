"""A rule file is a script: this splits it into commands and words, as Soar's command line does."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from knomic.interfaces.errors import KnomicError

_PIPED = r"\|(?:[^|\\]|\\[\s\S])*+\|"
_BETWEEN_COMMANDS = re.compile(r"(?:[\s;]+|#.*)*+", re.ASCII)
_BETWEEN_WORDS = re.compile(r"(?:[ \t\f\v]+|\\\n)*+")
_TO_BRACE = re.compile(rf"(?:[^{{}}|#\\]+|{_PIPED}|#.*|\\[\s\S])*+([{{}}])")
_QUOTED = re.compile(r'"((?:[^"\\]|\\[\s\S])*+)"')
_BARE = re.compile(rf"(?:[^\s;#|\\]+|{_PIPED}|\\.?|\|)++", re.ASCII)
_ESCAPES = {"a": "\a", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}


class Word(NamedTuple):
    text: str
    start: int | None  # its offset in the file's text, unless escapes changed it


class ScriptCommand(NamedTuple):
    line: int
    words: list[Word]


def commands(text: str, path: Path) -> Iterator[ScriptCommand]:
    at, counted, line = 0, 0, 1
    while (at := _skip(_BETWEEN_COMMANDS, text, at)) < len(text):
        line, counted = line + text.count("\n", counted, at), at
        words = []
        while at < len(text) and text[at] not in "\r\n;#":
            found = _word(text, at)
            if found is None:
                opening = text[counted : at + 60].splitlines()[0]
                raise KnomicError(f"{path}, line {line}: a brace, pipe or quote is left open in {opening!r}.")
            words.append(found[0])
            at = _skip(_BETWEEN_WORDS, text, found[1])
        yield ScriptCommand(line, words)


def _skip(pattern: re.Pattern[str], text: str, at: int) -> int:
    match = pattern.match(text, at)
    return match.end() if match else at


def _word(text: str, start: int) -> tuple[Word, int] | None:
    """The word at `start` and the offset after it, or None if it never ends."""
    if text[start] == "{":
        at, depth = start + 1, 1
        while depth:
            if not (brace := _TO_BRACE.match(text, at)):
                return None
            at, depth = brace.end(), depth + (1 if brace[1] == "{" else -1)
        written = text[start + 1 : at - 1]
        joined = re.sub(r"#.*|\\\\|(\\\n\s*)", _join_line, written) if "\\\n" in written else written
        return Word(joined, start + 1 if joined == written else None), at
    match = (_QUOTED if text[start] == '"' else _BARE).match(text, start)
    if not match:
        return None
    group = match.lastindex or 0
    plain = re.sub(r"\\(\n\s*|.)", _unescape, match[group])
    return Word(plain, match.start(group) if plain == match[group] else None), match.end()


def _join_line(match: re.Match[str]) -> str:
    return " " if match[1] else match[0]


def _unescape(match: re.Match[str]) -> str:
    return " " if match[1][0] == "\n" else _ESCAPES.get(match[1], match[1])
