"""What an explanation holds. Its fields are the keys of `--json`."""

from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from knomic.interfaces.domain import Value
from knomic.interfaces.paths import OperatorPath


@dataclass(frozen=True)
class Check:
    condition: str
    holds: bool
    values: dict[str, Value | None]  # of the inputs and memories that it is about. None: absent
    because: list["Check"] = field(default_factory=list)  # the conditions that it is made of, or that set it


@dataclass(frozen=True)
class RuleMatch:
    rule: str  # a line of a program, or the name of a Soar rule
    matches: bool
    in_place: bool  # the conditions that say where it applies all hold. They are listed only if not
    checks: list[Check]
    line: int | None = None  # in a program's file

    @property
    def failed(self) -> list[Check]:
        return [each for each in self.checks if not each.holds]


@dataclass(frozen=True)
class Rival:
    """Another operator under the same parent, with the match of each rule that could start it."""

    operator: str
    now: list[RuleMatch]
    then: list[RuleMatch]  # when the level's operator was selected


@dataclass(frozen=True)
class StackLevel:
    """One level of the stack. Below the last operator there may be one with none, but with candidates."""

    parent: OperatorPath
    operator: str | None
    since: float | None  # the time at which it was selected
    selected_by: list[RuleMatch]  # what held then
    preferences: list[RuleMatch]  # the rules that ranked it or its rivals then
    still_proposed: bool  # by one of its own selections
    goals: list[RuleMatch]  # now
    rivals: list[Rival]
    brief: bool = False  # it was selected on this step, and was gone by the end of it


@dataclass(frozen=True)
class ActionChoice:
    """The lines of a program that were tried for one action. The last counts, if it matches."""

    action: str
    cases: list[RuleMatch]
    values: dict[str, Value | None]  # that the command was worked out from


class AgentAccount(NamedTuple):
    """The agent's share of an explanation."""

    operators: OperatorPath
    actions: dict[str, Value]
    levels: list[StackLevel]
    choices: list[ActionChoice]


@dataclass(frozen=True)
class Explanation:
    episode: str
    time: float
    row: int  # in the episode, from 0
    operators: OperatorPath
    expert: OperatorPath | None  # the row's annotation
    actions: dict[str, Value]  # the agent's, on this step
    levels: list[StackLevel]
    choices: list[ActionChoice] = field(default_factory=list)

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    def __str__(self) -> str:
        from knomic.explaining.printing import explanation_lines

        return "\n".join(text for text, _ in explanation_lines(self))
