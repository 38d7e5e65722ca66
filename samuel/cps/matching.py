"""The match, conflict-resolution and act cycle.

The matcher keeps the set of rules that accept each cell of each sensor, so a match is one AND a sensor.
"""

import math
from typing import NamedTuple

import numpy as np

from knomic.interfaces.worlds.jit import compiled, inlined
from knomic.interfaces.worlds.streams import Stream, below, chance
from knomic.interfaces.worlds.world import Floats, Ints
from samuel.attributes import ABSENT, ANY
from samuel.cps.arrays import COUNT, EVERY, Grid, RuleSet
from samuel.cps.bits import WORD, any_member, count, has, lowest
from samuel.plan import FAINTEST, HOPELESS

NO_RULE = NO_COMMAND = -1
_HOPELESS = math.log(HOPELESS)
_FULL, _NEAR, _COMPOUND = range(3)


class Matcher(NamedTuple):
    """One plan's index, and room to work. Sets of rules are bits, `WORD` rules to a word."""

    accepts: Ints  # [word, sensor, cell]
    suggests: Ints  # [word, action, cell]; the last cell holds all of the action's rules
    sets: Ints  # [word]: full matches, near misses, and the rules that may match in part
    log_odds: Floats  # [rule]


def new_matcher(grid: Grid, room: int) -> Matcher:
    words = -(-room // WORD)
    return Matcher(
        np.zeros((words, len(grid.sensors), ABSENT + 1), np.int64),
        np.zeros((words, len(grid.actions), ABSENT + 1), np.int64),
        np.zeros((words, 3), np.int64),
        np.zeros(room),
    )


@compiled
def prepare(grid: Grid, plan: RuleSet, matcher: Matcher) -> None:
    """Index a plan whose rules are in order of strength."""
    for word in range(len(matcher.sets)):
        first = word * WORD
        rules = max(0, min(WORD, plan.size[0] - first))
        tested = compound = 0
        for sensor in range(len(grid.sensors)):
            accepts, every = matcher.accepts[word, sensor], grid.sensors[sensor, EVERY]
            for cell in range(grid.sensors[sensor, COUNT]):
                accepts[cell] = 0
            testing = if_absent = 0
            for bit in range(rules):  # mark the cells at which each rule starts or stops accepting
                cells = plan.conditions[first + bit, sensor]
                testing |= int(cells != ANY) << bit
                if_absent |= (cells >> ABSENT) << bit
                edges = (cells ^ ((cells & every) << 1)) & every
                while edges:
                    accepts[lowest(edges)] ^= 1 << bit
                    edges &= edges - 1
            accepting = 0
            for cell in range(grid.sensors[sensor, COUNT]):
                accepting ^= accepts[cell]
                accepts[cell] = accepting
            accepts[ABSENT] = if_absent
            compound |= tested & testing
            tested |= testing
        matcher.sets[word, _COMPOUND] = compound if grid.partial_matching else 0
        for action in range(len(grid.actions)):
            for cell in range(ABSENT + 1):
                matcher.suggests[word, action, cell] = 0
        for bit in range(rules):
            rule = plan.rules[first + bit]
            matcher.log_odds[first + bit] = grid.bias * math.log(max(rule["strength"], FAINTEST))
            cells = rule["cells"] | 1 << ABSENT
            while cells:
                matcher.suggests[word, rule["action"], lowest(cells)] |= 1 << bit
                cells &= cells - 1


@inlined
def _match(matcher: Matcher, moment: Ints) -> None:
    for word in range(len(matcher.sets)):
        full, near = ANY, 0
        for sensor in range(matcher.accepts.shape[1]):
            accepting = matcher.accepts[word, sensor, moment[sensor]]
            near = (near & accepting) | (full & ~accepting)
            full &= accepting
        matcher.sets[word, _FULL] = full
        matcher.sets[word, _NEAR] = near & matcher.sets[word, _COMPOUND]


@inlined
def _forbidden(grid: Grid, moment: Ints, action: int) -> int:
    sensors, forbidden = len(grid.sensors), 0
    for veto in range(len(grid.vetoes)):
        holds = grid.vetoes[veto, sensors] == action
        for sensor in range(sensors):
            holds = holds and has(grid.vetoes[veto, sensor], moment[sensor])
        forbidden |= grid.vetoes[veto, sensors + 1] if holds else 0
    return forbidden


@inlined
def _auction(
    plan: RuleSet, matcher: Matcher, tier: int, action: int, forbidden: int, stream: Stream
) -> tuple[int, int]:
    """Each value's bid is that of its strongest rule. Returns the winning rule and the values it won."""
    winner, prize, claimed, total, best = NO_RULE, 0, forbidden, 0.0, 0.0
    for word in range(len(matcher.sets)):
        bidders = matcher.sets[word, tier] & matcher.suggests[word, action, ABSENT]
        while bidders:
            rule = word * WORD + lowest(bidders)
            bidders &= bidders - 1
            cells = plan.rules[rule]["cells"] & ~claimed
            claimed |= cells
            if winner == NO_RULE:
                if cells:
                    winner, prize, total, best = rule, cells, float(count(cells)), matcher.log_odds[rule]
            elif matcher.log_odds[rule] - best < _HOPELESS:
                return winner, prize
            elif cells:
                odds = count(cells) * math.exp(matcher.log_odds[rule] - best)
                total += odds
                if chance(stream) * total < odds:
                    winner, prize = rule, cells
    return winner, prize


@inlined
def decide(grid: Grid, plan: RuleSet, matcher: Matcher, moment: Ints, fired: Ints, stream: Stream) -> None:
    """Complete a moment whose sensors' cells are filled in, and add the rules that backed it to `fired`.

    For each action, rules that match fully bid. Failing those, rules that meet all their conditions but one,
    and at least one. Failing those, the random rule. The last two take part only if the plan has them.
    A value that a veto forbids gets no bid in any tier.
    """
    _match(matcher, moment)
    for action in range(len(grid.actions)):
        winner, cell, forbidden = NO_RULE, NO_COMMAND, _forbidden(grid, moment, action)
        for tier in range(_FULL, _NEAR + 1):
            winner, cells = _auction(plan, matcher, tier, action, forbidden, stream)
            if winner != NO_RULE:
                cell = any_member(cells, stream)
                for word in range(len(fired)):
                    fired[word] |= matcher.sets[word, tier] & matcher.suggests[word, action, cell]
                break
        if winner == NO_RULE and grid.random_rule:
            if not forbidden:
                cell = below(stream, grid.actions[action, COUNT])
            elif grid.actions[action, EVERY] & ~forbidden:
                cell = any_member(grid.actions[action, EVERY] & ~forbidden, stream)
        moment[len(grid.sensors) + 2 * action] = winner
        moment[len(grid.sensors) + 2 * action + 1] = cell


@inlined
def has_fired(fired: Ints, rule: int) -> bool:
    return has(fired[rule // WORD], rule % WORD)
