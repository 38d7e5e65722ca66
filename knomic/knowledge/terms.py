"""Terms: the quantities that conditions test and that actions take their values from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

from knomic.interfaces.domain import Value
from knomic.interfaces.paths import OperatorPath

OWN: OperatorPath = ("", "")
"""Stands for "the operator in question" while one explanation is sought for several."""


@dataclass(frozen=True)
class Const:
    value: Value


@dataclass(frozen=True)
class Input:
    name: str


@dataclass(frozen=True)
class Sum:
    parts: tuple[tuple[float, Term], ...]  # (coefficient, term)
    offset: float = 0.0


@dataclass(frozen=True)
class Wrap:
    """An angle brought into the range from `low` to `low + period`."""

    term: Term
    period: float
    low: float


@dataclass(frozen=True)
class Call:
    function: Literal["abs", "min", "max", "sqrt", "sin", "cos", "atan2", "*", "/"]
    arguments: tuple[Term, ...]


@dataclass(frozen=True)
class Remembered:
    """An input as it was when a running operator was selected."""

    name: str
    operator: OperatorPath


@dataclass(frozen=True)
class Elapsed:
    """Seconds since a running operator was selected."""

    operator: OperatorPath


@dataclass(frozen=True)
class Since:
    """Seconds since an operator last started or ended, or since the episode began if it has not."""

    operator: OperatorPath
    edge: Literal["started", "ended"]


@dataclass(frozen=True)
class Spent:
    """Seconds in a running operator, over all its runs since `reset` last started."""

    operator: OperatorPath
    reset: OperatorPath


@dataclass(frozen=True)
class Count:
    """How often an operator has started since `reset` last did."""

    operator: OperatorPath
    reset: OperatorPath


@dataclass(frozen=True)
class LastSent:
    """The value that an action was last given."""

    action: str


@dataclass(frozen=True)
class SinceSent:
    """Seconds since an action was last given."""

    action: str


Memory: TypeAlias = Remembered | Elapsed | Since | Spent | Count | LastSent | SinceSent
Term: TypeAlias = Const | Input | Sum | Wrap | Call | Memory


def difference(first: Term, second: Term) -> Sum:
    return Sum(((1.0, first), (-1.0, second)))
