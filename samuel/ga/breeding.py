"""How one child is made: crossover, a lesson or two from its mother's episodes, mutation, and pruning."""

from typing import NamedTuple

from knomic.interfaces.worlds.borrowing import borrowed
from knomic.interfaces.worlds.jit import compiled, inlined
from knomic.interfaces.worlds.streams import BREEDING, Stream, below, chance, seed_stream
from knomic.interfaces.worlds.world import Ints
from samuel.attributes import ANY
from samuel.cps.arrays import (
    ANYWHERE,
    NEAR_THE_END,
    Experience,
    Grid,
    Plans,
    Records,
    RuleSet,
    rank,
    rule_set,
)
from samuel.cps.matching import NO_RULE
from samuel.ga.mating import crossover, inherit
from samuel.ga.operators import avoid, cover, creep, generalize, mutate, specialize
from samuel.ga.pruning import delete, merge, remove

IDLE_EPISODES = 500  # a rule goes once it has not fired for more than so many, in whole generations


class Rates(NamedTuple):
    """The chance that a child undergoes each operator."""

    crossover: float = 0.8
    specialize: float = 0.1
    avoid: float = 0.4
    cover: float = 0.02
    mutate: float = 0.1
    creep: float = 0.4
    generalize: float = 0.1
    merge: float = 0.1
    delete: float = 0.15  # of any one rule; idle and subsumed rules always go


@inlined
def _notable(episodes: Records, sign: float, stream: Stream) -> int:
    """An episode of the highest payoff, or with `sign` -1 the lowest."""
    first = below(stream, len(episodes))
    found = first
    for offset in range(1, len(episodes)):
        episode = first + offset - (len(episodes) if first + offset >= len(episodes) else 0)
        found = episode if sign * episodes[episode]["payoff"] > sign * episodes[found]["payoff"] else found
    return found


@compiled
def _copy_winner(grid: Grid, mother: RuleSet, moment: Ints, child: RuleSet, stream: Stream) -> int:
    """Give the child a copy, at full strength, of a rule that won at this moment: perhaps the random rule."""
    action = below(stream, len(grid.actions))
    winner = moment[len(grid.sensors) + 2 * action]
    row = inherit(mother, max(winner, 0), child)
    rule = child.rules[row]
    if winner == NO_RULE:
        for sensor in range(len(grid.sensors)):
            child.conditions[row, sensor] = ANY
    rule["action"], rule["strength"], rule["spread"], rule["idle"] = action, 1.0, 0.0, 0
    return row


@compiled
def _cover_near_miss(grid: Grid, mother: RuleSet, moment: Ints, child: RuleSet, stream: Stream) -> None:
    """If the winner matched fully, its copy is unchanged, and `delete` takes it away again."""
    winner = moment[len(grid.sensors) + 2 * below(stream, len(grid.actions))]
    if winner != NO_RULE and child.size[0] < len(child.rules):
        cover(grid, child, inherit(mother, winner, child), moment)


@compiled
def _vary(grid: Grid, child: RuleSet, rates: Rates, stream: Stream) -> None:
    if not child.size[0]:
        return
    if chance(stream) < rates.mutate:
        mutate(grid, child, below(stream, child.size[0]), stream)
    if chance(stream) < rates.creep:
        creep(grid, child, below(stream, child.size[0]), stream)
    if chance(stream) < rates.generalize:
        generalize(grid, child, below(stream, child.size[0]), stream)
    if chance(stream) < rates.merge:
        merge(child, below(stream, child.size[0]))
    if chance(stream) < rates.delete:
        remove(child, below(stream, child.size[0]))


@compiled
def breed(
    grid: Grid,
    parents: Plans,
    experience: Experience,
    couples: Ints,
    rates: Rates,
    first_seed: int,
    stream: Stream,
    children: Plans,
) -> None:
    """Make a child of each couple. Each has a seed of its own, so it does not matter who makes which."""
    grid, experience, stream = borrowed(grid), borrowed(experience), borrowed(stream)
    parents, children = borrowed(parents), borrowed(children)
    for which in range(len(couples)):
        seed_stream(stream, first_seed + which, BREEDING)
        her, him = couples[which, 0], couples[which, 1]
        mother, child = rule_set(parents, her), rule_set(children, which)
        good = _notable(experience.episodes[her], 1.0, stream)
        if chance(stream) < rates.crossover:
            his_cluster = experience.fired[him, _notable(experience.episodes[him], 1.0, stream)]
            crossover(mother, experience.fired[her, good], rule_set(parents, him), his_cluster, child, stream)
        else:
            child.size[0] = 0
            for row in range(mother.size[0]):
                inherit(mother, row, child)
        moment = experience.moments[her, good, ANYWHERE]
        if chance(stream) < rates.specialize:
            specialize(grid, child, _copy_winner(grid, mother, moment, child, stream), moment, stream)
        if chance(stream) < rates.cover:
            _cover_near_miss(grid, mother, moment, child, stream)
        if chance(stream) < rates.avoid:
            moment = experience.moments[her, _notable(experience.episodes[her], -1.0, stream), NEAR_THE_END]
            avoid(grid, child, _copy_winner(grid, mother, moment, child, stream), moment, stream)
        _vary(grid, child, rates, stream)
        rank(child)
        delete(child, 1 + IDLE_EPISODES // experience.episodes.shape[1])
