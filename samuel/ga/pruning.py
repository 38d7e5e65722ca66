"""The operators that keep a plan small: merge and delete."""

from knomic.interfaces.worlds.jit import compiled, inlined
from samuel.cps.arrays import RuleSet, copy_rule
from samuel.cps.bits import count

OVERLAP = 0.75


@compiled
def remove(plan: RuleSet, row: int) -> None:
    plan.size[0] -= 1
    for place in range(row, plan.size[0]):
        copy_rule(plan, place + 1, plan, place)


@inlined
def same_action(first: RuleSet, row: int, second: RuleSet, other: int) -> bool:
    mine, theirs = first.rules[row], second.rules[other]
    return bool(mine["cells"] == theirs["cells"] and mine["action"] == theirs["action"])


@inlined
def includes(first: RuleSet, row: int, second: RuleSet, other: int) -> bool:
    """Whether the first rule matches wherever the second does."""
    outside = 0
    for sensor in range(first.conditions.shape[1]):
        outside |= second.conditions[other, sensor] & ~first.conditions[row, sensor]
    return outside == 0


@compiled
def merge(plan: RuleSet, row: int) -> None:
    """A rule absorbs the strongest other with its action whose conditions each overlap its own by 75%."""
    for other in range(plan.size[0]):
        if other == row or not same_action(plan, row, plan, other):
            continue
        overlap = 1.0
        for sensor in range(plan.conditions.shape[1]):
            mine, theirs = plan.conditions[row, sensor], plan.conditions[other, sensor]
            overlap = min(overlap, count(mine & theirs) / count(mine | theirs))
        if overlap >= OVERLAP:
            for sensor in range(plan.conditions.shape[1]):
                plan.conditions[min(row, other), sensor] |= plan.conditions[max(row, other), sensor]
            remove(plan, max(row, other))
            return


@compiled
def delete(plan: RuleSet, patience: int) -> None:
    """From ranked rules, drop those idle for `patience` generations, or subsumed by a stronger one."""
    kept = 0
    for row in range(plan.size[0]):
        useless = plan.rules[row]["idle"] >= patience
        for stronger in range(kept):
            useless = useless or (
                same_action(plan, stronger, plan, row) and includes(plan, stronger, plan, row)
            )
        if not useless:
            copy_rule(plan, row, plan, kept)
            kept += 1
    plan.size[0] = kept
