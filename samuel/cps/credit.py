"""Credit assignment: a rule's strength follows the payoff of the episodes in which it fired."""

import math

from knomic.interfaces.worlds.jit import compiled
from samuel.cps.arrays import Experience, Plans
from samuel.cps.bits import WORD, lowest

CAUTION = 0.1  # strength is the mean payoff less this many standard deviations


@compiled
def credit(plans: Plans, experience: Experience, rate: float, worst: float, best: float) -> None:
    """Update strengths episode by episode, on a scale from 0 for `worst` to 1 for `best`."""
    per_unit = 1 / (best - worst) if best > worst else 0.0
    for plan in range(len(plans.rules)):
        rules = plans.rules[plan, : plans.size[plan, 0]]
        for rule in rules:  # for the while, these two fields hold the mean and the variance
            rule["strength"], rule["spread"] = (
                rule["strength"] + CAUTION * rule["spread"],
                rule["spread"] ** 2,
            )
            rule["idle"] += 1
        for episode in range(experience.episodes.shape[1]):
            payoff = min(max((experience.episodes[plan, episode]["payoff"] - worst) * per_unit, 0.0), 1.0)
            for word in range(experience.fired.shape[2]):
                fired = experience.fired[plan, episode, word]
                while fired:
                    rule = rules[word * WORD + lowest(fired)]
                    rule["spread"] += rate * ((rule["strength"] - payoff) ** 2 - rule["spread"])
                    rule["strength"] += rate * (payoff - rule["strength"])
                    rule["idle"] = 0
                    fired &= fired - 1
        for rule in rules:
            rule["spread"] = math.sqrt(rule["spread"])
            rule["strength"] = min(max(rule["strength"] - CAUTION * rule["spread"], 0.0), 1.0)
