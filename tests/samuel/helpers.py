from collections import Counter
from typing import ClassVar

from knomic.interfaces.domain import Domain, Signal, Step
from samuel.attributes import Attribute, Kind
from samuel.cps.arrays import RuleSet, encode, grid_of
from samuel.plan_file import parse_plan
from samuel.playing import PlanPolicy

HEADER = """samuel-plan 1
SENSOR range LINEAR 0 TO 1500 BY 100
SENSOR bearing CYCLIC 1 TO 12 BY 1
SENSOR kind STRUCTURED [air/fast/fighter, air/fast/missile, air/tanker, ship]
ACTION turn LINEAR -90 TO 90 BY 45
ACTION fire STRUCTURED [false, true]
"""
RANGE = Attribute("range", Kind.LINEAR, tuple(range(0, 1501, 100)))


def plan(rules=""):
    return parse_plan(HEADER + rules)


def arrays(rules, room=8):
    """A plan's grid and rule set, and the plans that the rule set is a view of."""
    plans = encode(plan(rules), room=room)
    return grid_of(plan()), RuleSet(*(array[0] for array in plans)), plans


def shares(rules, action="turn", draws=4000, **inputs):
    policy = PlanPolicy(plan(rules))
    policy.reset(0)
    counts = Counter(policy.step(inputs).get(action) for _ in range(draws))
    return {value: count / draws for value, count in counts.items()}


class Corridor(Domain):
    """Not compiled, with negative rewards and no success: walk to the middle, and stay there."""

    name = "corridor"
    sensors: ClassVar = [Signal("x", low=-5.0, high=5.0)]
    actions: ClassVar = [Signal("go", choices=("left", "right"))]

    def reset(self, seed):
        self.x, self.steps = seed % 9 - 4.25, 0
        return {"x": self.x}

    def step(self, actions):
        self.x += {"left": -1, "right": 1, None: 0}[actions.get("go")]
        self.steps += 1
        return Step({"x": self.x}, -abs(self.x), self.steps == 8)
