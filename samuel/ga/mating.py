"""Selection and clustered crossover."""

from knomic.interfaces.worlds.jit import compiled, inlined
from knomic.interfaces.worlds.streams import Stream, below, chance
from knomic.interfaces.worlds.world import Ints
from samuel.cps.arrays import RuleSet, copy_rule
from samuel.cps.matching import has_fired
from samuel.ga.pruning import includes, same_action


@compiled
def select(ranking: Ints, parents: int, stream: Stream, chosen: Ints) -> None:
    """Stochastic universal sampling, in shuffled order, on rank among the first `parents` of `ranking`."""
    total = parents * (parents + 1) / 2
    rank, reached, offset = 0, float(parents), chance(stream)
    for place in range(len(chosen)):
        while reached <= (place + offset) * total / len(chosen) and rank < parents - 1:
            rank += 1
            reached += parents - rank
        other = below(stream, place + 1)
        chosen[place] = chosen[other]
        chosen[other] = ranking[rank]


@inlined
def inherit(parent: RuleSet, row: int, child: RuleSet) -> int:
    """Add a parent's rule to the child, in place of its weakest if it is full. Returns the new row."""
    place = int(min(child.size[0], len(child.rules) - 1))
    copy_rule(parent, row, child, place)
    child.size[0] = place + 1
    return place


@compiled
def _holds(plan: RuleSet, source: RuleSet, row: int) -> bool:
    for other in range(plan.size[0]):
        alike = same_action(plan, other, source, row)
        if alike and includes(plan, other, source, row) and includes(source, row, plan, other):
            return True
    return False


@compiled
def crossover(
    mother: RuleSet, her_cluster: Ints, father: RuleSet, his_cluster: Ints, child: RuleSet, stream: Stream
) -> None:
    """The rules that fired together in a parent's good episode reach the child together or not at all.

    The child has the rules that both parents have, and one parent's cluster. Any other has an even chance.
    """
    child.size[0] = 0
    hers = chance(stream) < 0.5
    for row in range(mother.size[0]):
        if (hers if has_fired(her_cluster, row) else chance(stream) < 0.5) or _holds(father, mother, row):
            inherit(mother, row, child)
    for row in range(father.size[0]):
        taken = not hers if has_fired(his_cluster, row) else chance(stream) < 0.5
        if taken and child.size[0] < len(child.rules) and not _holds(mother, father, row):
            inherit(father, row, child)
