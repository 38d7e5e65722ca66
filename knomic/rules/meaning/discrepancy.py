"""One thing in which two agents differ."""

from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

from knomic.interfaces.domain import Inputs
from knomic.interfaces.paths import OperatorPath
from knomic.program import terms as t
from knomic.program.scope import PAUSE
from knomic.rules.meaning.lists import ListProbe

Aspect: TypeAlias = Literal[
    "operator", "starts", "opens", "ends", "pick", "let", "command", "timing", "memory", "trial"
]
Extent: TypeAlias = Literal["absent", "bound", "type", "idle"]

_HEADINGS = {
    "operator": "{} is not the same operator in both",
    "ends": "{} ends differently",
    "starts": "{} starts differently",
    "opens": "{} starts with another sub-operator",
    "pick": "{} chooses {} differently",
    "let": "{} works out {} differently",
    "command": "{} sends {} differently",
    "timing": "{} sends {} at other times",
    "memory": "{} uses working memory differently",
    "trial": "{} acts differently on a made-up episode",
}
"""The weightiest first."""
_EXTENTS = {
    "absent": "only where an input is absent",
    "bound": "only at the bound",
    "type": "only as 5 does from 5.0",
    "idle": "only where it does not run",
}


@dataclass(frozen=True)
class Witness:
    """A situation in which the two differ. One that is made up has no episode."""

    values: Inputs  # None is absent
    context: Inputs  # of other inputs, which keep both agents in the operator
    episode: str | None = None
    time: float | None = None
    before: tuple[Inputs, ...] = ()  # the made-up steps that lead up to it, where an object is followed


@dataclass(frozen=True)
class Discrepancy:
    path: OperatorPath  # of the operator; empty for what holds beside all of them
    aspect: Aspect
    first: str  # in plain words
    second: str
    action: str | None = None
    only: Extent | None = None  # a bound is `<` against `<=`
    witness: Witness | None = None
    steps: int = 0  # of the traces, on which this sets the agents apart
    where: ListProbe | None = field(
        default=None, repr=False, compare=False
    )  # the condition on which they differ
    subjects: tuple[t.Term, ...] = field(default=(), repr=False)  # what the two sides' words test
    unlifted: bool = False  # it lies in rules that could not be lifted, which may yet mean the same

    @property
    def operator(self) -> str | None:
        return (self.path[-1] or PAUSE) if self.path else None

    @property
    def heading(self) -> str:
        heading = _HEADINGS[self.aspect].format(self.operator or "The agent", self.action)
        heading += ", in rules that could not be lifted" * self.unlifted
        return f"{heading}, {_EXTENTS[self.only]}" if self.only else heading

    @property
    def rank(self) -> tuple[int, ...]:
        """What was seen to matter comes first, and what matters only at an edge comes last."""
        edge = (None, *_EXTENTS).index(self.only)
        return -self.steps, edge, self.unlifted, list(_HEADINGS).index(self.aspect)

    def to_json(self) -> dict[str, Any]:
        witness = self.witness and {
            "episode": self.witness.episode,
            "time": self.witness.time,
            "values": {**self.witness.values, **self.witness.context},
            "before": list(self.witness.before),
        }
        own = {
            name: getattr(self, name)
            for name in ("operator", "first", "second", "aspect", "action", "only", "unlifted", "steps")
        }
        return own | {"path": list(self.path), "witness": witness}
