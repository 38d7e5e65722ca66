"""An advice file, cut into statements and those into words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from knomic.interfaces.errors import KnomicError
from knomic.program.expressions import MOST_NESTING
from knomic.program.scope import WORD

TOKEN = re.compile(
    rf"""\#[^\n]*|"(?:[^"\\\n]|\\.)*"|`(?:[^`\\\n]|\\.)*`|\.\.
    |(?:[0-9]+(?:\.[0-9]+)?|(?<![\w.)\]])\.[0-9]+)(?:[eE][-+]?[0-9]+)?|{WORD}|[<>!=]=|\S""",
    re.VERBOSE,
)
_HEADING = re.compile(r"(facts|advice|(domain-specific[ \t]+)?(nonop[ \t]+)?rules)[ \t]*:", re.IGNORECASE)
_BRACKETS = {"(": ")", "[": "]", "{": "}"}


class Word(NamedTuple):
    text: str
    line: int
    column: int
    depth: int  # of the brackets around it
    spaced: bool  # from the word before

    @property
    def key(self) -> str:
        return self.text.lower()


Words = list[Word]


def spelled(words: Words) -> str:
    """On one line, and without comments."""
    return "".join(" " * each.spaced + each.text for each in words).strip()


def mistake(source: str, word: Word, message: str) -> KnomicError:
    return KnomicError(f"{source}, line {word.line}, column {word.column}: {message}")


def statements(text: str, source: str) -> Iterator[Words]:
    """Each with its full stop. The last may lack one, and then ends in an empty word."""
    words: Words = []
    opened: Words = []
    line, line_start, end, skipped = 1, 0, 0, 0
    for found in TOKEN.finditer(text):
        gap, end, token = text[end : found.start()], found.end(), found[0]
        if "\n" in gap:
            line, line_start = line + gap.count("\n"), found.start() - len(gap.rpartition("\n")[2])
        if not words and (heading := _HEADING.match(text, found.start())):
            skipped = heading.end()
        if token[0] == "#" or found.start() < skipped:
            continue
        word = Word(token, line, found.start() - line_start + 1, len(opened), bool(gap))
        if token in _BRACKETS.values():
            if not opened or _BRACKETS[opened.pop().text] != token:
                raise mistake(source, word, f"this {token!r} closes nothing.")
            word = word._replace(depth=len(opened))
        elif token in _BRACKETS:
            opened.append(word)
        if len(opened) > MOST_NESTING:
            raise mistake(source, word, f"brackets nest at most {MOST_NESTING} deep.")
        if token in ('"', "`") or (token == "." and opened):
            unclosed = opened[-1] if token == "." else word
            raise mistake(source, unclosed, f"this {unclosed.text!r} is not closed.")
        words.append(word)
        if token == ".":
            yield words
            words = []
    if words:
        yield [*words, Word("", words[-1].line, words[-1].column + len(words[-1].text), 0, False)]
