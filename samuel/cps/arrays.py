"""Plans and what they experience, as the arrays that compiled code works on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from knomic.interfaces.worlds.jit import compiled, inlined
from knomic.interfaces.worlds.world import Ints
from samuel.attributes import ANY, Attribute
from samuel.cps.bits import WORD
from samuel.plan import Plan, PlanRule

Records: TypeAlias = NDArray[Any]
RULE = np.dtype([("action", "i8"), ("cells", "i8"), ("strength", "f8"), ("spread", "f8"), ("idle", "i8")])
EPISODE = np.dtype([("payoff", "f8"), ("success", "f8"), ("steps", "i8")])  # success: 1, 0 or NaN
KIND, COUNT, EVERY, FAMILIES = range(4)  # the columns of an attribute's row; families run to the end
ANYWHERE, NEAR_THE_END = range(2)  # the two moments that are kept of each episode


class Grid(NamedTuple):
    """What all the plans of a population share."""

    sensors: Ints
    actions: Ints
    bias: float
    random_rule: bool
    partial_matching: bool
    vetoes: Ints  # a row for each: the cells of each sensor, then the action and its forbidden cells


class RuleSet(NamedTuple):
    """One plan. `Plans` has the same fields with one more dimension."""

    conditions: Ints  # [rule, sensor]
    rules: Records
    size: Ints  # one number: how many rules are in use


class Plans(NamedTuple):
    conditions: Ints
    rules: Records
    size: Ints


class Experience(NamedTuple):
    """A moment is a row: each sensor's cell, then for each action the rule that won and the cell it chose."""

    episodes: Records  # [plan, episode]
    fired: Ints  # [plan, episode, word]: the rules that backed an action that was taken
    moments: Ints  # [plan, episode, which, column]


def grid_of(plan: Plan) -> Grid:
    sensors, actions = _rows(plan.sensors), _rows(plan.actions)
    names, vetoes = (
        [each.name for each in plan.actions],
        np.zeros((len(plan.vetoes), len(sensors) + 2), np.int64),
    )
    for row, veto in zip(vetoes, plan.vetoes, strict=True):
        row[:] = (
            *(veto.conditions.get(e.name, ANY) for e in plan.sensors),
            names.index(veto.action),
            veto.values,
        )
    return Grid(sensors, actions, float(plan.bias), plan.random_rule, plan.partial_matching, vetoes)


def _rows(attributes: Sequence[Attribute]) -> Ints:
    rows = np.zeros(
        (len(attributes), FAMILIES + max((len(each.families) for each in attributes), default=0)), np.int64
    )
    for row, each in zip(rows, attributes, strict=True):
        families = sorted(each.families.values(), key=int.bit_count)
        row[: FAMILIES + len(families)] = [each.kind, len(each.values), each.every, *families]
    return rows


def encode(plan: Plan, copies: int = 1, room: int = 1) -> Plans:
    """Copies of a plan, each with room for at least that many rules."""
    room, actions = max(room, len(plan.rules)), [action.name for action in plan.actions]
    conditions = np.full((copies, room, len(plan.sensors)), ANY, np.int64)
    rules = np.zeros((copies, room), RULE)
    for row, rule in enumerate(sorted(plan.rules, key=lambda rule: -rule.strength)):
        conditions[:, row] = [rule.conditions.get(sensor.name, ANY) for sensor in plan.sensors]
        rules[:, row] = actions.index(rule.action), rule.values, rule.strength, rule.spread, 0
    return Plans(conditions, rules, np.full((copies, 1), len(plan.rules), np.int64))


def decode(plans: Plans, which: int, like: Plan) -> Plan:
    """One of the plans, on the grid of `like`. Its rules are grouped by action, strongest first."""
    size, rules = plans.size[which, 0], []
    rows = zip(plans.conditions[which, :size].tolist(), plans.rules[which, :size].tolist(), strict=True)
    for tests, (action, cells, strength, spread, _) in sorted(rows, key=lambda row: (row[1][0], -row[1][2])):
        conditions = {
            sensor.name: test for sensor, test in zip(like.sensors, tests, strict=True) if test != ANY
        }
        rules.append(
            PlanRule(conditions, like.actions[action].name, cells, round(strength, 6), round(spread, 3))
        )
    return replace(like, rules=tuple(rules))


def moment_width(grid: Grid) -> int:
    return len(grid.sensors) + 2 * len(grid.actions)


def new_experience(grid: Grid, plans: Plans, episodes: int) -> Experience:
    count, room = plans.rules.shape
    return Experience(
        np.zeros((count, episodes), EPISODE),
        np.zeros((count, episodes, -(-room // WORD)), np.int64),
        np.zeros((count, episodes, 2, moment_width(grid)), np.int64),
    )


@inlined
def rule_set(plans: Plans, which: int) -> RuleSet:
    return RuleSet(plans.conditions[which], plans.rules[which], plans.size[which])


@inlined
def copy_rule(source: RuleSet, row: int, target: RuleSet, place: int) -> None:
    target.rules[place] = source.rules[row]
    for sensor in range(source.conditions.shape[1]):
        target.conditions[place, sensor] = source.conditions[row, sensor]


@compiled
def rank(plan: RuleSet) -> None:
    """Sort the rules, strongest first, as matching expects. They are nearly in order already."""
    rules, conditions = plan.rules, plan.conditions
    for start in range(1, plan.size[0]):
        row = start
        while row and rules[row]["strength"] > rules[row - 1]["strength"]:
            low, high = rules[row], rules[row - 1]
            low["action"], high["action"] = high["action"], low["action"]
            low["cells"], high["cells"] = high["cells"], low["cells"]
            low["strength"], high["strength"] = high["strength"], low["strength"]
            low["spread"], high["spread"] = high["spread"], low["spread"]
            low["idle"], high["idle"] = high["idle"], low["idle"]
            for s in range(conditions.shape[1]):
                conditions[row, s], conditions[row - 1, s] = conditions[row - 1, s], conditions[row, s]
            row -= 1
