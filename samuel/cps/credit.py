"""Credit assignment: a rule's strength follows the payoff of the episodes in which it fired."""

import math

from knomic.interfaces.worlds.jit import compiled
from samuel.cps.arrays import Experience, Plans
from samuel.cps.matching import has_fired

CAUTION = 0.1  # strength is the mean payoff less this many standard deviations


@compiled
def credit(plans: Plans, experience: Experience, rate: float, worst: float, best: float) -> None:
    """Update strengths episode by episode, on a scale from 0 for `worst` to 1 for `best`."""
    per_unit = 1 / (best - worst) if best > worst else 0.0
    for plan in range(len(plans.rules)):
        for row in range(plans.size[plan, 0]):
            rule = plans.rules[plan, row]
            mean, variance = rule["strength"] + CAUTION * rule["spread"], rule["spread"] ** 2
            rule["idle"] += 1
            for episode in range(experience.episodes.shape[1]):
                if has_fired(experience.fired[plan, episode], row):
                    payoff = min(
                        max((experience.episodes[plan, episode]["payoff"] - worst) * per_unit, 0.0), 1.0
                    )
                    variance += rate * ((mean - payoff) ** 2 - variance)
                    mean += rate * (payoff - mean)
                    rule["idle"] = 0
            rule["spread"] = math.sqrt(variance)
            rule["strength"] = min(max(mean - CAUTION * rule["spread"], 0.0), 1.0)
