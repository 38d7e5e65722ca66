"""The policy protocol: whatever maps inputs to actions, be it rules, a script or a person."""

from collections.abc import Callable
from inspect import isclass
from typing import Any, Protocol

from knomic.interfaces.domain import Inputs, Values
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import split_path


class Policy(Protocol):
    @property
    def operators(self) -> tuple[str, ...]:
        """The stack selected by the last step, top first. Empty for a policy that names none."""

    def reset(self, seed: int | None = None) -> None:
        """Forget the last episode. A policy that draws random numbers derives them from `seed`."""

    def step(self, inputs: Inputs, time: float | None = None) -> Values:
        """This step's commands."""


class Script:
    """A Python callable as a policy.

    It takes the inputs, and returns the actions or a pair of an operator path and the actions.
    A class is instantiated for each episode, which gives a state machine fresh memory.
    """

    def __init__(self, source: Callable[..., Any]) -> None:
        self._source = source
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        self._act: Any = self._source() if isclass(self._source) else self._source
        self.operators: tuple[str, ...] = ()

    def step(self, inputs: Inputs, time: float | None = None) -> Values:
        match self._act(inputs):
            case (str() as path, dict() as actions):
                self.operators = split_path(path)
                return actions
            case dict() as actions:
                return actions
            case other:
                raise KnomicError(
                    f"A scripted expert returns a dict of actions, or (operator, actions), not {other!r}."
                )
