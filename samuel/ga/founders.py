"""Rules and plans drawn at random.

Random actions may never earn anything, whereas a few plans that act on simple tests, always alike, do.
"""

from dataclasses import replace

import numpy as np

from knomic.interfaces.worlds.world import Ints
from samuel.attributes import ABSENT, Attribute, Cells, Kind
from samuel.plan import Plan, PlanRule

_MOST_RULES, _MOST_CONDITIONS = 3, 2  # for each action, beside the rule that always matches


def founder(blank: Plan, room: int, rng: np.random.Generator) -> Plan:
    """For each action, a default and a few exceptions, each stronger than the last and so never tied."""
    rules = []
    for action in blank.actions:
        default = int(rng.integers(len(action.values)))
        rules.append(PlanRule({}, action.name, 1 << default, 0.5))
        for place in range(rng.integers(1, _MOST_RULES + 1)):
            strength = 0.6 + place / 10 + rng.random() / 20
            rules.append(
                replace(drawn_rule(blank, action, rng, None if place else default), strength=strength)
            )
    return replace(blank, rules=tuple(sorted(rules, key=lambda rule: rule.strength)[:room]))


def drawn_rule(
    blank: Plan,
    action: Attribute,
    rng: np.random.Generator,
    unlike: int | None = None,
    moment: Ints | None = None,
) -> PlanRule:
    """A rule of few conditions, for any value of the action but `unlike`. It matches `moment`, if given."""
    useful = [index for index, sensor in enumerate(blank.sensors) if len(sensor.values) > 1]
    conditions = {}
    for index in rng.permutation(useful)[: rng.integers(1, _MOST_CONDITIONS + 1)]:
        sensor = blank.sensors[index]
        cell = rng.integers(len(sensor.values)) if moment is None else moment[index]
        conditions[sensor.name] = _condition(sensor, int(cell), rng)
    values = [value for value in range(len(action.values)) if value != unlike] or [0]
    return PlanRule(conditions, action.name, 1 << int(rng.choice(values)))


def _condition(sensor: Attribute, cell: int, rng: np.random.Generator) -> Cells:
    """The cell's symbol, or its side of a threshold: as often as not zero, and otherwise one of its edges."""
    if sensor.kind == Kind.STRUCTURED or cell == ABSENT:
        return 1 << cell
    count, edge = len(sensor.values), sum(number < 0 for number in sensor.numbers)
    if not 0 < edge < count or rng.random() < 0.5:
        edge = min(max(cell + int(rng.integers(2)), 1), count - 1)
    lower = (1 << edge) - 1
    return lower if cell < edge else sensor.every & ~lower
