"""An agent as a program, with what stood in the way."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from knomic.interfaces.columns import Column
from knomic.interfaces.paths import OperatorPath
from knomic.program.statements import Program
from knomic.program.terms import TRUE, Compare, Input, Term
from knomic.soar.parsing.model import Rule
from knomic.soar.parsing.reading import RuleFile

OTHER_TYPE = "but not the same number of another type, as 5.0 is to 5"
FLOAT = " is a float"
"""Where a column has an input's name with this ending, a test of that input for 5.0 also tests the column."""

Tested: TypeAlias = tuple[str, float, str]  # an input, a whole number, and whether as an int or a float
SentNumber: TypeAlias = tuple[OperatorPath, str, float]  # the number has the type that the rule gives it


def float_test(name: str) -> Term:
    return Compare(Input(name + FLOAT), "=", TRUE)


class Obstacle(NamedTuple):
    operator: OperatorPath  # empty for a rule that belongs to no operator
    rule: Rule
    reason: str  # it follows the rule's name: "depends on ^map.square"
    tie: bool = False  # the program says all that the rule does, and only a tie with another is opaque
    file: str = ""  # that holds the rule, if it is one that the agent's own file sources

    @property
    def of_type(self) -> bool:
        """Whether it would be no obstacle if an input were known to be an integer."""
        return self.reason.endswith(OTHER_TYPE)

    def __str__(self) -> str:
        where = f"{self.file}, " * bool(self.file) + f"line {self.rule.source.line}"
        return f"{self.rule.name} ({where}) {self.reason}"


@dataclass(frozen=True)
class Lifted:
    """`unlifted` rules are missing from the program, or stand in it as `Opaque` terms.

    The program says what the `approximate` rules mean, but may not act just as they do.
    """

    program: Program
    file: RuleFile | None = None  # None if the program was read, and not lifted from rules
    unlifted: tuple[Obstacle, ...] = ()
    approximate: tuple[Obstacle, ...] = ()
    rules: Mapping[OperatorPath, list[Rule]] = field(default_factory=dict)  # of each lifted operator
    literal: Program | None = None  # without the phrases that round otherwise than the rules do
    untyped: tuple[Column, ...] = ()  # declared as numbers, though nothing shows their type
    as_written: bool = False  # the rules are such as KnoMic writes from a program
    lacking: tuple[str, ...] = ()  # the general rules that a learned file needs, and does not have
    upkeep: tuple[Rule, ...] = ()  # the hand-coded rules that are taken to link states or clear commands
    tested: tuple[Tested, ...] = ()  # for equality, which in Soar goes by type too
    sent: tuple[SentNumber, ...] = ()  # the constants of hand-coded commands

    @property
    def exact(self) -> bool:
        return not (self.unlifted or self.approximate or self.lacking)
