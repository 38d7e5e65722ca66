"""The policy protocol: whatever maps inputs to actions, be it rules, a script or a person."""

from collections.abc import Callable
from inspect import isclass, ismethod, signature
from typing import Any, Protocol

from knomic.interfaces.domain import Domain, Inputs, Values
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
    A class is instantiated for each episode, which gives a state machine fresh memory. An instance
    has its own `reset` called instead, if it has one.
    """

    def __init__(self, source: Callable[..., Any]) -> None:
        self._source = source
        self.reset()

    def reset(self, seed: int | None = None) -> None:
        self._act: Any = afresh(self._source, seed)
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


def afresh(expert: Any, seed: int | None = None) -> Any:
    """A class's new instance, or else the expert itself after its own `reset`, which may take the seed.

    A model's `predict` stands for the model. A `reset` that needs anything else is for something else.
    """
    if isclass(expert):
        return expert()
    model = getattr(expert, "__self__", None)
    owner = model if getattr(model, "predict", None) == expert else expert
    if ismethod(reset := getattr(owner, "reset", None)) and not isinstance(owner, Domain):
        takes = signature(reset)
        try:
            given = takes.bind(**{"seed": seed} if "seed" in takes.parameters else {})
        except TypeError:
            return expert
        reset(*given.args, **given.kwargs)
    return expert
