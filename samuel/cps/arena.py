"""Where plans are played: a compiled world's own loop, or any other domain step by step."""

import math
from collections.abc import Iterator

import numpy as np

from knomic.interfaces.domain import Domain
from knomic.interfaces.episode import Outcome, Score, play
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.worlds.world import World
from samuel.cps.arrays import Experience, Plans, Records, RuleSet, encode, grid_of, new_experience
from samuel.cps.loop import Bench, new_bench, play_compiled, wire
from samuel.cps.policy import PlanPolicy
from samuel.plan import Plan

_BATCH = 2000  # episodes played at a time, to bound memory


class Arena:
    """Plays rule sets that are written on the grid of `plan`. Threads may share one if it is `compiled`."""

    def __init__(self, domain: Domain, plan: Plan) -> None:
        plan.check_fits(domain)
        self.domain, self.plan, self.grid = domain, plan, grid_of(plan)
        # A subclass that changes `reset` or `step` is no longer what the compiled functions describe.
        self.compiled = (type(domain).reset, type(domain).step) == (World.reset, World.step)
        self._wiring = wire(domain, plan) if isinstance(domain, World) and self.compiled else None
        self._benches: dict[int, list[Bench]] = {}

    def play(self, plans: Plans, first_seed: int, experience: Experience) -> None:
        """Fill in `experience`: every plan meets the same seeds, from `first_seed` on."""
        if self._wiring is None or not isinstance(self.domain, World):
            self._play_stepwise(plans, first_seed, experience)
            return
        room = plans.rules.shape[1]
        idle = self._benches.setdefault(room, [])
        try:
            bench = idle.pop()
        except IndexError:
            bench = new_bench(self.domain, self.grid, room)
        play_compiled(self.domain, self._wiring, bench, self.grid, plans, first_seed, experience)
        idle.append(bench)

    def outcomes(self, plans: Plans, first_seed: int, episodes: int) -> Records:
        """The payoff, success and steps of each plan in each episode."""
        return np.concatenate(list(self._batches(plans, first_seed, episodes)), axis=1)

    def _batches(self, plans: Plans, first_seed: int, episodes: int) -> Iterator[Records]:
        for done in range(0, episodes, _BATCH):
            experience = new_experience(self.grid, plans, min(_BATCH, episodes - done))
            self.play(plans, first_seed + done, experience)
            yield experience.episodes

    def _play_stepwise(self, plans: Plans, first_seed: int, experience: Experience) -> None:
        for which, (episodes, fired, moments) in enumerate(zip(*experience, strict=True)):
            policy = PlanPolicy(self.plan, RuleSet(*(array[which] for array in plans)))
            for episode in range(len(episodes)):
                outcome = play(self.domain, policy, first_seed + episode)
                if not math.isfinite(outcome.reward):
                    raise KnomicError(f"{self.domain.name} paid {outcome.reward} on seed {outcome.seed}.")
                success = math.nan if outcome.success is None else outcome.success
                episodes[episode] = outcome.reward, success, outcome.steps
                policy.recall(fired[episode], moments[episode])


def run(domain: Domain, plan: Plan, episodes: int = 1000, seed: int = 0) -> Score:
    """Play a plan, with its strengths frozen, on the seeds from `seed` on."""
    if not 0 <= seed <= 2**62 or episodes < 1:
        raise KnomicError("A run takes at least one episode, and a seed from 0 to 2**62.")
    rows = Arena(domain, plan).outcomes(encode(plan), seed, episodes)[0].tolist()
    return Score(
        tuple(
            Outcome(seed + episode, steps, payoff, None if math.isnan(success) else bool(success))
            for episode, (payoff, success, steps) in enumerate(rows)
        )
    )
