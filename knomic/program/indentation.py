"""Which heading a line stands below. Indentation that can be read in two ways is a mistake."""

from dataclasses import dataclass
from typing import NamedTuple

from knomic.interfaces.paths import OperatorPath
from knomic.program.terms import EPISODE
from knomic.program.tokens import ProgramError

_TAB_WIDTHS = (2, 4, 8)


class Margin(NamedTuple):
    line: int
    blanks: str

    def is_right_of(self, other: "Margin") -> list[bool]:
        """For each width that editors give a tab."""
        return [len(self.blanks.expandtabs(k)) > len(other.blanks.expandtabs(k)) for k in _TAB_WIDTHS]


@dataclass
class _Heading:
    margin: Margin
    path: OperatorPath
    first: Margin | None = None  # of the lines below it


class Headings:
    """Those above the line that is being read."""

    def __init__(self) -> None:
        self._open: list[_Heading] = []

    @property
    def innermost(self) -> OperatorPath:
        return self._open[-1].path if self._open else EPISODE

    def open(self, margin: Margin, path: OperatorPath) -> None:
        self._open.append(_Heading(margin, path))

    def move_to(self, margin: Margin, statement: bool) -> None:
        """Leaves those open that the line stands below."""
        while self._open:
            heading = self._open[-1]
            below = margin.is_right_of(heading.margin)
            if all(below):
                heading.first = heading.first or margin
                if all(heading.first.is_right_of(margin)):
                    raise ProgramError(
                        f"This line is indented more than line {heading.margin.line} and less than line "
                        f"{heading.first.line}. Line it up with one of them.",
                        margin.line,
                    )
                return
            if any(below):
                raise ProgramError(
                    f"Whether this line is inside the heading on line {heading.margin.line} depends on "
                    "the width of a tab. Indent with spaces alone, or with tabs alone.",
                    margin.line,
                )
            if statement and heading.path and not heading.first:
                raise ProgramError(
                    f"Indent this line, if it belongs to the operator on line {heading.margin.line}. "
                    "If not, move it above that one.",
                    margin.line,
                )
            self._open.pop()
