"""Playing versions of an agent, in this process or in others."""

import math
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.domain import Domain, Value
from knomic.interfaces.episode import Outcome, play
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.policy import Policy
from knomic.program.statements import Program
from knomic.running.playing import opened
from knomic.soar.agent import Agent
from knomic.targets.python import python_agent
from samuel.cps.pickling import unpacked
from samuel.workers import Map

Payoffs: TypeAlias = NDArray[np.float64]
Version: TypeAlias = Program | str
"""A program, which is played with no kernel, or Soar rules."""


class TrialJob(NamedTuple):
    domain: str | Domain | bytes  # bytes: a pickled domain
    settings: Mapping[str, Value] | None
    version: Version
    seeds: range


def play_job(job: TrialJob) -> list[Outcome] | None:
    """None for a version that does not load or run, as when two operators now tie."""
    if isinstance(job.domain, bytes):
        with unpacked(job.domain) as domain:
            return play_job(job._replace(domain=domain, settings=None))
    try:
        with _loaded(job.version) as agent, opened(job.domain, agent, job.settings) as (world, policy):
            return [play(world, policy, seed) for seed in job.seeds]
    except KnomicError:
        return None


def _loaded(version: Version) -> AbstractContextManager[Policy]:
    return Agent.from_source(version) if isinstance(version, str) else nullcontext(python_agent(version))


def payoff(outcome: Outcome) -> float:
    """The reward. Success counts 1 where the domain pays nothing for it."""
    return outcome.reward or float(bool(outcome.success))


@dataclass
class Trials:
    """Hands out seeds that have not been used, and keeps count of the time steps that are spent."""

    domain: str | Domain | bytes  # bytes: a pickled domain
    settings: Mapping[str, Value] | None
    map: Map
    workers: int
    next_seed: int
    length: float  # the mean number of steps in the latest episodes
    steps: int = field(default=0, init=False)

    def fresh_seeds(self, count: int) -> range:
        self.next_seed += count
        return range(self.next_seed - count, self.next_seed)

    def outcomes(self, versions: Sequence[Version], seeds: range) -> list[list[Outcome] | None]:
        """Each version's outcomes, which do not depend on how the work is cut up."""
        size = math.ceil(len(seeds) / math.ceil(self.workers / len(versions)))
        shares = [seeds[start : start + size] for start in range(0, len(seeds), size)]
        jobs = [
            TrialJob(self.domain, self.settings, version, share) for version in versions for share in shares
        ]
        played = list(self.map(play_job, jobs))
        groups = (played[start : start + len(shares)] for start in range(0, len(jobs), len(shares)))
        whole = [None if None in group else [each for part in group for each in part] for group in groups]
        if lengths := [outcome.steps for outcomes in whole for outcome in outcomes or ()]:
            self.steps, self.length = self.steps + sum(lengths), sum(lengths) / len(lengths)
        return whole

    def payoffs(self, versions: Sequence[Version], seeds: range) -> Payoffs:
        """The mean payoff of each version. One that breaks, or is paid no number, is worse than any other."""
        played = self.outcomes(versions, seeds)
        means = np.array([sum(map(payoff, each)) / len(seeds) if each else math.nan for each in played])
        return np.where(np.isfinite(means), means, -math.inf)
