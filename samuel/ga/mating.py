"""Selection and clustered crossover."""

import math

from knomic.interfaces.worlds.jit import compiled, inlined
from knomic.interfaces.worlds.streams import Stream, below, chance
from knomic.interfaces.worlds.world import Floats, Ints
from samuel.cps.arrays import RuleSet, copy_rule
from samuel.cps.matching import has_fired
from samuel.ga.pruning import includes, same_action


@compiled
def select(payoffs: Floats, pressure: float, stream: Stream, chosen: Ints) -> None:
    """Stochastic universal sampling on payoff above a baseline, in shuffled order.

    The baseline is the mean plus `pressure` standard deviations, or less where that would leave nobody.
    """
    mean = variance = total = 0.0
    best = -math.inf
    for payoff in payoffs:
        mean += payoff / len(payoffs)
        best = max(best, payoff)
    for payoff in payoffs:
        variance += (payoff - mean) ** 2 / len(payoffs)
    baseline = min(mean + pressure * math.sqrt(variance), best - 1e-9 * (1 + abs(best)))
    for payoff in payoffs:
        total += max(payoff - baseline, 0.0)
    plan, reached, offset = -1, 0.0, 1 - chance(stream)
    for place in range(len(chosen)):
        while reached < (place + offset) * total / len(chosen) and plan < len(payoffs) - 1:
            plan += 1
            reached += max(payoffs[plan] - baseline, 0.0)
        other = below(stream, place + 1)
        chosen[place] = chosen[other]
        chosen[other] = plan


@inlined
def inherit(parent: RuleSet, row: int, child: RuleSet) -> int:
    """Add a parent's rule to the child, in place of its last if it is full. Returns the new row."""
    place = int(min(child.size[0], len(child.rules) - 1))
    copy_rule(parent, row, child, place)
    child.size[0] = place + 1
    return place


@compiled
def _holds(plan: RuleSet, source: RuleSet, row: int) -> bool:
    for other in range(plan.size[0]):
        if same_action(plan, other, source, row) and includes(plan, other, source, row):
            if includes(source, row, plan, other):
                return True
    return False


@compiled
def crossover(
    mother: RuleSet, her_cluster: Ints, father: RuleSet, his_cluster: Ints, child: RuleSet, stream: Stream
) -> None:
    """The rules that fired together in a parent's good episode reach the child together or not at all.

    The mother's cluster always does, as do the rules that both parents have. Any other has an even chance.
    """
    child.size[0] = 0
    for row in range(mother.size[0]):
        if has_fired(her_cluster, row) or chance(stream) < 0.5 or _holds(father, mother, row):
            inherit(mother, row, child)
    takes_his_cluster = chance(stream) < 0.5
    for row in range(father.size[0]):
        taken = takes_his_cluster if has_fired(his_cluster, row) else chance(stream) < 0.5
        if taken and child.size[0] < len(child.rules) and not _holds(mother, father, row):
            inherit(father, row, child)
