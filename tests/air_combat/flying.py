"""Flights of the expert, whole or impaired."""

import re
from functools import cache
from itertools import groupby

from knomic import Agent
from knomic.interfaces.air_combat.domain import AirCombat
from knomic.interfaces.episode import play

RULES = AirCombat.expert.read_text()
OPERATORS = re.findall(r"^sp \{([\w-]+)\*select", RULES, re.MULTILINE)


@cache
def expert():
    return Agent.load(AirCombat.expert)


@cache
def flown(seed, domain=AirCombat):
    """The outcome and the moments of the expert's mission."""
    moments = []
    return play(domain(), expert(), seed, [moments.append]), moments


def runs(moments):
    """Each unbroken run of a lowest operator: its name and its moments."""
    return [(name, list(run)) for name, run in groupby(moments, lambda moment: moment.operators[-1])]


def without(rules, prefix):
    """The rules, less those whose names start with the prefix."""
    rest, count = re.subn(rf"(?ms)^sp \{{{re.escape(prefix)}.*?\)\}}$", "", rules)
    assert count, prefix
    return rest


class Altered:
    """A policy whose commands pass through `alter(commands, operators, step)`."""

    operators = ()

    def __init__(self, policy, alter):
        self.policy, self.alter = policy, alter

    def reset(self, seed=None):
        self.policy.reset(seed)
        self.steps = -1

    def step(self, inputs, time=None):
        self.steps += 1
        commands = self.policy.step(inputs, time)
        return self.alter(commands, self.policy.operators, self.steps)
