"""The one episode loop, for every policy in every domain."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple, Protocol

from knomic.interfaces.domain import Domain, Inputs, Value, Values, copied
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.policy import Policy


class Moment(NamedTuple):
    """One time step: what the policy saw, what it then did, and what that earned."""

    time: float
    inputs: Inputs
    actions: Values
    operators: tuple[str, ...]
    reward: float


class Stop(Exception):
    """A policy raises this to end an episode before the domain does. Its text is the outcome's reason."""


class Observer(Protocol):
    def __call__(self, moment: Moment, /) -> None: ...


@dataclass(frozen=True)
class Outcome:
    seed: int
    steps: int
    reward: float
    success: bool | None
    reason: str = ""

    def __str__(self) -> str:
        verdict = {True: "succeeded", False: "failed", None: "ended"}[self.success]
        reason = f": {self.reason}" if self.reason else ""
        return f"{verdict} after {self.steps} steps, reward {self.reward:g}{reason}"


@dataclass(frozen=True)
class Excursion:
    """An input that was outside all that an agent was shown. `episode` and `time` say where it first was."""

    input: str
    value: Value | None  # the furthest out; None for absent
    shown: str
    steps: int
    episodes: int
    episode: str
    time: float


@dataclass(frozen=True)
class Score:
    """The outcomes of several episodes."""

    outcomes: tuple[Outcome, ...]
    unfamiliar: tuple[Excursion, ...] = ()

    @property
    def episodes(self) -> int:
        return len(self.outcomes)

    @property
    def success_rate(self) -> float | None:
        judged = [outcome.success for outcome in self.outcomes if outcome.success is not None]
        return fmean(judged) if judged else None

    @property
    def mean_reward(self) -> float:
        return fmean(outcome.reward for outcome in self.outcomes)


def play(domain: Domain, policy: Policy, seed: int, observers: Sequence[Observer] = ()) -> Outcome:
    """Play the episode that `seed` stands for, to its end. Whatever goes wrong is reported with its step."""
    steps, reward = 0, 0.0
    try:
        inputs = domain.reset(seed)
        policy.reset(seed)
        while True:
            time = steps * domain.step_seconds
            actions = policy.step(inputs, time)
            # A domain may reuse its dict, and observers need the inputs from before the action.
            seen = copied(inputs) if observers else inputs
            step = domain.step(actions)
            for observer in observers:
                observer(Moment(time, seen, actions, policy.operators, step.reward))
            inputs, steps, reward = step.inputs, steps + 1, reward + step.reward
            if step.done:
                success = None if step.success is None else bool(step.success)
                return Outcome(seed, steps, float(reward), success, step.reason)
    except Stop as stop:
        return Outcome(seed, steps, float(reward), None, str(stop))
    except Exception as error:
        cause = error if isinstance(error, KnomicError) else f"{type(error).__name__}: {error}."
        raise KnomicError(f"Seed {seed}, step {steps}: {cause}") from error
