"""Rules and plans drawn at random.

Random actions may never earn anything, whereas a few plans that act on simple tests, always alike, do.
"""

from dataclasses import replace

import numpy as np

from samuel.attributes import Attribute, Cells, Kind
from samuel.plan import Plan, Rule

_MOST_RULES, _MOST_CONDITIONS = 3, 2  # for each action, beside the rule that always matches


def founder(blank: Plan, room: int, rng: np.random.Generator) -> Plan:
    """For each action, a default and a few exceptions, each stronger than the last and so never tied."""
    rules = []
    for action in blank.actions:
        default = int(rng.integers(len(action.values)))
        rules.append(Rule({}, action.name, 1 << default, 0.5))
        for place in range(rng.integers(1, _MOST_RULES + 1)):
            strength = 0.6 + place / 10 + rng.random() / 20
            rules.append(
                replace(drawn_rule(blank, action, rng, None if place else default), strength=strength)
            )
    return replace(blank, rules=tuple(sorted(rules, key=lambda rule: rule.strength)[:room]))


def drawn_rule(blank: Plan, action: Attribute, rng: np.random.Generator, unlike: int | None = None) -> Rule:
    """A rule of few conditions, for any value of the action but `unlike`."""
    sensors = [sensor for sensor in blank.sensors if len(sensor.values) > 1]
    tested = rng.permutation(len(sensors))[: rng.integers(1, _MOST_CONDITIONS + 1)]
    values = [value for value in range(len(action.values)) if value != unlike] or [0]
    conditions = {sensors[index].name: _condition(sensors[index], rng) for index in tested}
    return Rule(conditions, action.name, 1 << int(rng.choice(values)))


def _condition(sensor: Attribute, rng: np.random.Generator) -> Cells:
    """One symbol, or one side of a threshold: as often as not, of zero."""
    count = len(sensor.values)
    if sensor.kind == Kind.STRUCTURED:
        return 1 << int(rng.integers(count))
    negative = sum(number < 0 for number in sensor.numbers)
    lower = (
        1 << (negative if 0 < negative < count and rng.random() < 0.5 else int(rng.integers(1, count)))
    ) - 1
    return lower if rng.random() < 0.5 else sensor.every & ~lower
