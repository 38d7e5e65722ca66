"""Playing a plan of either kind."""

import math

from knomic.interfaces.domain import Domain, Values
from knomic.interfaces.episode import Outcome, Score
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.policy import Policy
from knomic.targets.python import python_agent
from samuel.ordered import AnyPlan, OrderedPlan


class PlanPolicy:
    """A plan as a policy, for step-by-step use in any domain."""

    def __init__(self, plan: AnyPlan) -> None:
        if isinstance(plan, OrderedPlan):
            self._policy: Policy = python_agent(plan.program)
        else:
            from samuel.cps.policy import BiddingPolicy

            self._policy = BiddingPolicy(plan)

    @property
    def operators(self) -> tuple[str, ...]:
        return self._policy.operators

    def reset(self, seed: int | None = None) -> None:
        self._policy.reset(seed)

    def step(self, inputs: Values, time: float | None = None) -> Values:
        return self._policy.step(inputs, time)


def run(
    domain: Domain, plan: AnyPlan, episodes: int = 1000, seed: int = 0, workers: int | None = None
) -> Score:
    """Play a plan, with any strengths frozen, on the seeds from `seed` on. `workers` changes no result."""
    if not 0 <= seed <= 2**62 or episodes < 1:
        raise KnomicError("A run takes at least one episode, and a seed from 0 to 2**62.")
    plan.check_fits(domain)
    if isinstance(plan, OrderedPlan):
        from samuel.practice.players import Template, Version
        from samuel.practice.trials import staffed_trials

        with staffed_trials(domain, 0, math.inf, workers, None, None) as trials:
            rows = trials.outcomes(Version(Template(plan.program)), range(seed, seed + episodes))
    else:
        from samuel.cps.arena import Arena
        from samuel.cps.arrays import encode

        arena = Arena(domain, plan)
        with arena.staffed(workers):
            rows = arena.outcomes(encode(plan), seed, episodes)[0].tolist()
    return Score(
        tuple(
            Outcome(seed + episode, steps, payoff, None if math.isnan(success) else bool(success))
            for episode, (payoff, success, steps) in enumerate(rows)
        )
    )
