"""Playing agents without the expert: to score them, and to find the seeds that are worth its time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.domain import Domain, Inputs, Values
from knomic.interfaces.episode import Outcome, Score, play
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import OperatorPath
from knomic.program.statements import Program
from knomic.targets.python import python_agent
from knomic.teaching.likeness import alike
from knomic.traces.trace import Trace
from knomic.verdict.faults import ranges_of

_NEGLIGIBLE = 0.02  # of the reward


class Sortie(NamedTuple):
    """An episode of the agent's own."""

    outcome: Outcome
    disputed: int  # steps on which a rival would have done otherwise
    opening: Inputs  # those of its first step
    operators: OperatorPath  # on its last step

    @property
    def lost(self) -> bool:
        return self.outcome.success is False


class _Committee:
    """A policy that plays the first program, and asks the others."""

    def __init__(self, programs: Sequence[Program], ranges: Mapping[str, float]) -> None:
        self._agent, *self._rivals = map(python_agent, programs)
        self._ranges, self.disputed = ranges, 0
        self.opening: Inputs = {}

    @property
    def operators(self) -> tuple[str, ...]:
        return self._agent.operators

    def reset(self, seed: int | None = None) -> None:
        for each in (self._agent, *self._rivals):
            each.reset()
        self.disputed, self.opening = 0, {}

    def step(self, inputs: Inputs, time: float | None = None) -> Values:
        self.opening = self.opening or dict(inputs)
        own = self._agent.step(inputs, time)
        self.disputed += sum(not alike(own, each.step(inputs, time), self._ranges) for each in self._rivals)
        return own


def _attempt(domain: Domain, committee: _Committee, seed: int) -> Sortie:
    """A half-taught agent may send what the domain refuses, which loses the episode and no more."""
    try:
        outcome = play(domain, committee, seed)
    except KnomicError as error:
        outcome = Outcome(seed, 0, 0.0, False, str(error))
    return Sortie(outcome, committee.disputed, committee.opening, committee.operators)


def sorties(domain: Domain, program: Program, seeds: Iterable[int]) -> Iterator[Sortie]:
    committee = _Committee([program], {})
    return (_attempt(domain, committee, seed) for seed in seeds)


def score(domain: Domain, program: Program, seeds: Iterable[int]) -> Score:
    return Score(tuple(each.outcome for each in sorties(domain, program, seeds)))


def doubtful_first(
    domain: Domain, programs: Sequence[Program], lessons: Trace, seeds: Iterable[int]
) -> list[Outcome]:
    """The first program's episodes: its failures, then those on which the others dispute it most.

    Where the domain defines no success, the lowest reward stands for a failure. Of the failures, and of
    any others that tie, the one whose parameters are least like those of the lessons before it comes first.
    """
    committee = _Committee(programs, ranges_of(lessons))
    played = [_attempt(domain, committee, seed) for seed in seeds]
    gaps = _gaps(played, lessons)
    left, taken = list(range(len(played))), list(range(len(played), len(gaps)))

    def confidence(place: int) -> tuple[bool, float, int, float, int]:
        outcome, disputed, lost = played[place].outcome, played[place].disputed, played[place].lost
        reward = outcome.reward if outcome.success is None else 0
        return not lost, reward, 0 if lost else -disputed, -gaps[place, taken].min(), -disputed

    while left:
        taken.append(min(left, key=confidence))
        left.remove(taken[-1])
    return [played[place].outcome for place in taken[len(lessons.episodes) :]]


def _gaps(played: Sequence[Sortie], lessons: Trace) -> NDArray[np.float64]:
    """How far apart the parameters are of any two episodes: these, and then the lessons."""
    params = {k: e for k, e in lessons.inputs.items() if e.column.role == "param" and e.column.numeric}
    starts = [each.start for each in lessons.episodes]
    squares = np.zeros((len(played) + len(starts),) * 2)
    with np.errstate(all="ignore"):
        for name, series in params.items():
            own = (each.opening.get(name) for each in played)
            values = np.array(
                [*(e if isinstance(e, Real) else np.nan for e in own), *series.data[starts]], float
            )
            squares += np.nan_to_num((values[:, None] - values) / values.std(), posinf=0, neginf=0) ** 2
    return squares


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
