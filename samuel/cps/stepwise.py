"""Playing plans step by step, in a domain that is not compiled."""

import math
from typing import NamedTuple

from knomic.interfaces.domain import Domain
from knomic.interfaces.episode import play
from knomic.interfaces.errors import KnomicError
from samuel.cps.arrays import Experience, Plans, RuleSet, grid_of, new_experience
from samuel.cps.pickling import unpacked
from samuel.cps.policy import BiddingPolicy
from samuel.plan import Plan
from samuel.workers import Workers

_JOBS_EACH = 3  # so that a worker whose episodes are short takes more


def play_stepwise(domain: Domain, like: Plan, plans: Plans, first_seed: int, experience: Experience) -> None:
    for which, (episodes, fired, moments) in enumerate(zip(*experience, strict=True)):
        policy = BiddingPolicy(like, RuleSet(*(array[which] for array in plans)))
        for episode in range(len(episodes)):
            outcome = play(domain, policy, first_seed + episode)
            if not math.isfinite(outcome.reward):
                raise KnomicError(f"{domain.name} paid {outcome.reward} on seed {outcome.seed}.")
            success = math.nan if outcome.success is None else outcome.success
            episodes[episode] = outcome.reward, success, outcome.steps
            policy.recall(fired[episode], moments[episode])


class _Job(NamedTuple):
    pickled: bytes
    like: Plan
    plans: Plans
    seeds: range

    def play(self) -> Experience:
        experience = new_experience(grid_of(self.like), self.plans, len(self.seeds))
        with unpacked(self.pickled) as domain:
            play_stepwise(domain, self.like, self.plans, self.seeds.start, experience)
        return experience


def play_spread(
    workers: Workers, pickled: bytes, like: Plan, plans: Plans, first_seed: int, experience: Experience
) -> None:
    """The same, with the plans shared out among the workers, and the seeds too if the plans are few."""
    (count, episodes), wanted = experience.episodes.shape, _JOBS_EACH * workers.size
    blocks = [(rows, columns) for rows in _cut(count, wanted) for columns in _cut(episodes, wanted // count)]
    seeds = range(first_seed, first_seed + episodes)
    jobs = [_Job(pickled, like, Plans(*(a[rows] for a in plans)), seeds[columns]) for rows, columns in blocks]
    for block, played in zip(blocks, workers.map(_Job.play, jobs), strict=True):
        for array, part in zip(experience, played, strict=True):
            array[block] = part


def _cut(length: int, pieces: int) -> list[slice]:
    size = math.ceil(length / max(pieces, 1))
    return [slice(first, first + size) for first in range(0, length, size)]
