"""The operators that change one rule of a plan. Those that take a moment learn from what happened in it."""

from knomic.interfaces.worlds.jit import compiled, inlined
from knomic.interfaces.worlds.streams import Stream, below, chance
from knomic.interfaces.worlds.world import Ints
from samuel.attributes import ANY
from samuel.cps.arrays import COUNT, EVERY, Grid, RuleSet
from samuel.cps.bits import any_member, has
from samuel.ga.ranges import as_condition, covering, crept, mutated, narrowed, widened

_NONE = -1


@inlined
def _tested_sensor(plan: RuleSet, row: int, stream: Stream) -> int:
    """Any sensor that the rule tests."""
    chosen, seen = _NONE, 0
    for sensor in range(plan.conditions.shape[1]):
        if plan.conditions[row, sensor] != ANY:
            seen += 1
            chosen = sensor if below(stream, seen) == 0 else chosen
    return chosen


@compiled
def _promising_sensor(plan: RuleSet, stream: Stream) -> int:
    """As often as not, a sensor that the plan has a use for already."""
    sensor = _tested_sensor(plan, below(stream, plan.size[0]), stream) if chance(stream) < 0.5 else _NONE
    return below(stream, plan.conditions.shape[1]) if sensor == _NONE else sensor


@compiled
def mutate(grid: Grid, plan: RuleSet, row: int, stream: Stream) -> None:
    """The action, or one bound of a condition, takes any new value."""
    rule = plan.rules[row]
    if chance(stream) < 0.5 or not len(grid.sensors):
        rule["cells"] = 1 << below(stream, grid.actions[rule["action"], COUNT])
    else:
        sensor = _promising_sensor(plan, stream)
        cells = mutated(grid.sensors[sensor], plan.conditions[row, sensor], stream)
        plan.conditions[row, sensor] = as_condition(grid.sensors[sensor], cells)


@compiled
def creep(grid: Grid, plan: RuleSet, row: int, stream: Stream) -> None:
    """The action or a condition moves by one cell."""
    rule, sensor = plan.rules[row], _tested_sensor(plan, row, stream)
    if sensor == _NONE or chance(stream) < 0.4:
        rule["cells"] = crept(grid.actions[rule["action"]], rule["cells"], stream)
    else:
        cells = crept(grid.sensors[sensor], plan.conditions[row, sensor], stream)
        plan.conditions[row, sensor] = as_condition(grid.sensors[sensor], cells)


@compiled
def generalize(grid: Grid, plan: RuleSet, row: int, stream: Stream) -> None:
    """A condition widens or is dropped."""
    sensor = _tested_sensor(plan, row, stream)
    if sensor != _NONE:
        cells = (
            ANY
            if chance(stream) < 0.5
            else widened(grid.sensors[sensor], plan.conditions[row, sensor], stream)
        )
        plan.conditions[row, sensor] = as_condition(grid.sensors[sensor], cells)


@compiled
def cover(grid: Grid, plan: RuleSet, row: int, moment: Ints) -> None:
    """A rule that matched the moment in part grows to include it."""
    for sensor in range(len(grid.sensors)):
        if not has(plan.conditions[row, sensor], moment[sensor]):
            cells = covering(grid.sensors[sensor], plan.conditions[row, sensor], moment[sensor])
            plan.conditions[row, sensor] = as_condition(grid.sensors[sensor], cells)


@compiled
def specialize(grid: Grid, plan: RuleSet, row: int, moment: Ints, stream: Stream) -> None:
    """One or two conditions shrink half way to a good moment, and the rule keeps to the action it took."""
    cover(grid, plan, row, moment)
    for _ in range(min(1 + below(stream, 2), len(grid.sensors))):
        sensor = _promising_sensor(plan, stream)
        plan.conditions[row, sensor] = narrowed(
            grid.sensors[sensor], plan.conditions[row, sensor], moment[sensor]
        )
    rule = plan.rules[row]
    taken = moment[len(grid.sensors) + 2 * rule["action"] + 1]
    rule["cells"] = 1 << taken if taken >= 0 else grid.actions[rule["action"], EVERY]


@compiled
def avoid(grid: Grid, plan: RuleSet, row: int, moment: Ints, stream: Stream) -> None:
    """The rule is specialised to a bad moment, with an action other than the one taken."""
    specialize(grid, plan, row, moment, stream)
    rule = plan.rules[row]
    every = grid.actions[rule["action"], EVERY]
    rule["cells"] = 1 << any_member((every & ~rule["cells"]) or every, stream)
