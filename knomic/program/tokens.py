"""One line of a program, cut into tokens."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple, cast

from knomic.interfaces.errors import KnomicError, suggestion
from knomic.program.scope import RESERVED, WORD, unquoted

Sort = Literal["number", "word", "name", "text", "unit", "sign", "end"]
_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<word>{WORD})
    |(?P<name>`(?:[^`\\]|\\.)*`)|(?P<text>"(?:[^"\\]|\\.)*")|\[(?P<unit>"(?:[^"\\]|\\.)*"|[^\]]*)\]
    |(?P<sign><=|>=|!=|==|[-+*/<>=(){{}},:])|\#(?P<comment>.*)|(?P<stray>\S))""",
    re.VERBOSE,
)
_MEANT = {
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "\u2212": "-",
    "\u2013": "-",
    "\u00d7": "*",
    "“": '"',
    "”": '"',
    "'": '"',
}
_MEANT |= {"&": "and", "|": "or", "!": "not", ";": "a new line"}


class ProgramError(KnomicError):
    """A mistake in a program. Whoever knows the file's name puts that and the line before the message."""

    def __init__(self, message: str, line: int = 0) -> None:
        super().__init__(message)
        self.line = line


@contextmanager
def at_line(line: int) -> Iterator[None]:
    try:
        yield
    except ProgramError as error:
        error.line = error.line or line
        raise


class Token(NamedTuple):
    sort: Sort
    text: str  # without quotes
    spaced: bool  # from the token before


class Tokens:
    """A cursor over a line. `comment` is what follows a `#`, or None."""

    def __init__(self, line: str, number: int) -> None:
        self.number, self.at = number, 0
        self.comment: str | None = None
        self.all: list[Token] = []
        for found in _TOKEN.finditer(line.rstrip()):
            sort = cast(str, found.lastgroup)
            if sort == "comment":
                self.comment = found[sort].removeprefix(" ")
            else:
                self.all.append(Token(cast(Sort, sort), self._text(sort, found[sort]), found[0][0].isspace()))

    def _text(self, sort: str, text: str) -> str:
        if sort == "stray":
            if text in '"`':
                raise self.mistake(f"The {text} is not closed.")
            hint = (
                f"Write {_MEANT[text]} instead."
                if text in _MEANT
                else "A name that holds it goes in `backticks`."
            )
            raise self.mistake(f"{text!r} has no meaning here. {hint}")
        if sort in ("name", "text") or (sort == "unit" and text.startswith('"')):
            try:
                return unquoted(text)
            except ValueError:
                raise self.mistake(f"{text} has a backslash that escapes nothing. Write two.") from None
        return "=" if text == "==" else text.strip()

    def peek(self, ahead: int = 0) -> Token:
        at = self.at + ahead
        return self.all[at] if at < len(self.all) else Token("end", "", True)

    def next(self) -> Token:
        self.at += 1
        return self.peek(-1)

    def sees(self, *texts: str, ahead: int = 0) -> bool:
        """Whether these words or signs come next."""
        following = (self.peek(ahead + k) for k in range(len(texts)))
        return all(
            t.text == text and t.sort in ("word", "sign") for t, text in zip(following, texts, strict=True)
        )

    def takes(self, *texts: str) -> bool:
        if seen := self.sees(*texts):
            self.at += len(texts)
        return seen

    def expect(self, *texts: str) -> None:
        for text in texts:
            if not self.takes(text):
                raise self.unexpected(f"`{text}`")

    def sees_name(self, ahead: int = 0) -> bool:
        token = self.peek(ahead)
        return token.sort == "name" or (token.sort == "word" and token.text not in RESERVED)

    def name(self, what: str) -> str:
        if self.sees_name():
            return self.next().text
        if self.peek().sort == "word":
            word = self.peek().text
            raise self.mistake(
                f"{word!r} is a word of the language. As a name, write it in backticks: `{word}`."
            )
        raise self.unexpected(what)

    def known_name(self, what: str, known: Iterable[str]) -> str:
        if (name := self.name(f"the name of {what}")) not in known:
            raise self.mistake(f"{name!r} is not {what}. {suggestion(name, known)}")
        return name

    def finish(self, *could_follow: str) -> None:
        if self.peek().sort != "end":
            raise self.unexpected("the end of the line", could_follow)

    def unexpected(self, wanted: str, could_follow: Iterable[str] = ()) -> ProgramError:
        token = self.peek()
        found = "the line ends" if token.sort == "end" else f"found {token.text!r}"
        after = f" after {self.all[self.at - 1].text!r}" if 0 < self.at <= len(self.all) else ""
        near = suggestion(token.text.lower(), could_follow)
        return self.mistake(f"Expected {wanted}{after}, but {found}." + f" {near}" * near.startswith("Did"))

    def mistake(self, message: str) -> ProgramError:
        return ProgramError(message, self.number)
