"""One line of a program, cut into tokens."""

import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Literal, NamedTuple, cast

from knomic.interfaces.errors import KnomicError, suggestion
from knomic.program import habits
from knomic.program.scope import RESERVED, WORD, unquoted

Sort = Literal["number", "word", "name", "text", "unit", "sign", "end"]
_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<word>{WORD})
    |(?P<name>`(?:[^`\\]|\\.)*`)|(?P<text>"(?:[^"\\]|\\.)*")|\[(?P<unit>"(?:[^"\\]|\\.)*"|[^\]]*)\]
    |(?P<foreign>=<|=>|<>|:=|\+=|\*\*|//)|(?P<sign><=|>=|!=|==|[-+*/<>=(){{}},:])
    |\#(?P<comment>.*)|(?P<stray>\S))""",
    re.VERBOSE,
)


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


def near_miss(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or nothing where none is near."""
    offer = suggestion(word, known)
    return offer if offer.startswith("Did") else ""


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
        if any(e.spaced and self.sees(",", ahead=k - 1) for k, e in enumerate(self.all) if k):
            self._refuse_decimal_comma()

    def _refuse_decimal_comma(self) -> None:
        """`min(x, 2,5)` would be read without complaint. `clip(x,0,1)` has no spaced comma, and passes."""
        for first, comma, second in zip(self.all, self.all[1:], self.all[2:], strict=False):
            tight = comma == Token("sign", ",", False) and not second.spaced
            if tight and first.sort == second.sort == "number":
                raise self.mistake(
                    f"{first.text},{second.text} is unclear. A number has a decimal point and no comma, "
                    "and two numbers have a space after the comma between them."
                )

    def _text(self, sort: str, text: str) -> str:
        if sort in ("stray", "foreign"):
            if text in '"`[':
                raise self.mistake(f"The {text} is not closed.")
            hint = habits.SIGNS.get(text, "A name that holds it goes in `backticks`.")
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
        for at, text in enumerate(texts, self.at + ahead):
            if at >= len(self.all) or self.all[at].text != text or self.all[at].sort not in ("word", "sign"):
                return False
        return True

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

    def unexpected(self, wanted: str, could_follow: Collection[str] = ()) -> ProgramError:
        self._refuse_decimal_comma()
        token = self.peek()
        found = "the line ends" if token.sort == "end" else f"found {token.text!r}"
        after = f" after {self.all[self.at - 1].text!r}" if 0 < self.at <= len(self.all) else ""
        hint = near_miss(token.text, could_follow) * (token.text not in could_follow)
        if token.sort == "word" and could_follow and token.text not in could_follow:
            last = self.peek(1).sort == "end" or any(self.sees(e, ahead=1) for e in (",", "if", "and", "or"))
            if self.at > 0 and self.peek(-1).sort == "number" and last:
                hint = f"A number stands without its unit. {hint * (len(token.text) > 3)}"
            hint = habits.WORDS.get(token.text) or hint
        return self.mistake(f"Expected {wanted}{after}, but {found}. {hint}".rstrip())

    def mistake(self, message: str) -> ProgramError:
        return ProgramError(message, self.number)
