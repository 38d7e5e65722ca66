"""Playing agents without the expert: to score them, and to find the seeds that are worth its time."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.domain import Domain, Inputs, Values
from knomic.interfaces.episode import Outcome, Score, play
from knomic.interfaces.errors import KnomicError
from knomic.program.statements import Program
from knomic.targets.python import python_agent
from knomic.teaching.likeness import alike

_NEGLIGIBLE = 0.02  # of the reward


class Sortie(NamedTuple):
    """An episode of the agent's own."""

    outcome: Outcome
    disputed: int  # steps on which a rival would have done otherwise


class _Committee:
    """A policy that plays the first program, and asks the others."""

    def __init__(self, programs: Sequence[Program], ranges: Mapping[str, float]) -> None:
        self._agent, *self._rivals = map(python_agent, programs)
        self._ranges = ranges

    @property
    def operators(self) -> tuple[str, ...]:
        return self._agent.operators

    def reset(self, seed: int | None = None) -> None:
        for each in (self._agent, *self._rivals):
            each.reset()
        self.disputed = 0

    def step(self, inputs: Inputs, time: float | None = None) -> Values:
        own = self._agent.step(inputs, time)
        self.disputed += sum(not alike(own, each.step(inputs, time), self._ranges) for each in self._rivals)
        return own


def _attempt(domain: Domain, committee: _Committee, seed: int) -> Outcome:
    """A half-taught agent may send what the domain refuses, which loses the episode and no more."""
    try:
        return play(domain, committee, seed)
    except KnomicError as error:
        return Outcome(seed, 0, 0.0, False, str(error))


def score(domain: Domain, program: Program, seeds: Iterable[int]) -> Score:
    committee = _Committee([program], {})
    return Score(tuple(_attempt(domain, committee, seed) for seed in seeds))


def doubtful_first(
    domain: Domain, programs: Sequence[Program], ranges: Mapping[str, float], seeds: Iterable[int]
) -> list[Outcome]:
    """The first program's episodes: its failures, then those on which the others dispute it most.

    Where the domain defines no success, the lowest reward stands for a failure.
    """
    committee = _Committee(programs, ranges)
    sorties = [Sortie(_attempt(domain, committee, seed), committee.disputed) for seed in seeds]

    def confidence(sortie: Sortie) -> tuple[bool, float, int]:
        outcome = sortie.outcome
        return (
            outcome.success is not False,
            outcome.reward if outcome.success is None else 0,
            -sortie.disputed,
        )

    return [each.outcome for each in sorted(sorties, key=confidence)]


def is_telling(score: Score) -> bool:
    """Whether it shows that the agent does anything right: a success, or without those, any reward."""
    return any(each.reward if each.success is None else each.success for each in score.outcomes)


def standing(score: Score) -> tuple[int, float]:
    """The episodes that it did not lose, and then its reward."""
    return sum(each.success is not False for each in score.outcomes), score.mean_reward


def slight(score: Score) -> float:
    """A loss of reward that is small beside this one."""
    return _NEGLIGIBLE * abs(score.mean_reward)


def negligible(scores: Sequence[Score]) -> float:
    """A loss of reward that is small beside the best one, and beside its lead over the worst."""
    rewards = [each.mean_reward for each in scores]
    return _NEGLIGIBLE * min(abs(max(rewards)), max(rewards) - min(rewards))


def contenders(scores: Sequence[Score], slack: float = 0.0) -> list[int]:
    """The places of those that win most often, within `slack` or a standard error of the best reward."""
    wins = [standing(each)[0] for each in scores]
    rewards: dict[int, NDArray[np.float64]] = {
        place: np.array([each.reward for each in score.outcomes])
        for place, score in enumerate(scores)
        if wins[place] == max(wins)
    }
    best = max(rewards.values(), key=np.mean)
    # One bad episode makes both the gap and its error, so the error is also held to a share of the reward.
    most = _NEGLIGIBLE * abs(best.mean())
    gaps = {place: best - each for place, each in rewards.items()}
    errors = {place: min(most, gap.std() / np.sqrt(len(gap))) for place, gap in gaps.items()}
    return [place for place, gap in gaps.items() if gap.mean() <= max(slack, errors[place])]
