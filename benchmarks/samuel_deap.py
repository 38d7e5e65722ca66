"""A straightforward DEAP GA over rule lists, on the same worlds and from the same advice."""

import random
from collections.abc import Iterator
from typing import Any

from deap import algorithms, base, creator, tools

from knomic.interfaces.domain import Domain, Value
from samuel.attributes import Attribute, Kind, members
from samuel.plan import Plan

CROSSOVER, MUTATION, TOURNAMENT = 0.6, 0.5, 3
Rule = tuple[dict[str, frozenset[Value]], str, tuple[Value, ...]]  # conditions, action, values

creator.create("Payoff", base.Fitness, weights=(1.0,))
creator.create("RuleList", list, fitness=creator.Payoff)


def _values(attribute: Attribute, cells: int) -> tuple[Value, ...]:
    return tuple(attribute.values[cell] for cell in members(cells))


def _random_range(sensor: Attribute) -> frozenset[Value]:
    first, last = random.choices(range(len(sensor.values)), k=2)
    if sensor.kind == Kind.CYCLIC and last < first:
        return frozenset(sensor.values[first:] + sensor.values[: last + 1])
    return frozenset(sensor.values[min(first, last) : max(first, last) + 1])


class DeapGA:
    """The first rule that matches sets each action. A list has `size` rules: the advice, then random ones."""

    def __init__(self, domain: Domain, start: Plan, size: int, seed: int) -> None:
        random.seed(seed)
        self.domain, self.start, self.size, self.steps = domain, start, size, 0
        by_name = {each.name: each for each in start.sensors}, {each.name: each for each in start.actions}
        self.advice: list[Rule] = [
            (
                {
                    name: frozenset(_values(by_name[0][name], cells))
                    for name, cells in rule.conditions.items()
                },
                rule.action,
                _values(by_name[1][rule.action], rule.values),
            )
            for rule in start.rules
        ]

    def generations(self, population: int, episodes: int) -> Iterator[list[Any]]:
        """Each generation once it has been scored. All its lists meet the same fresh seeds."""
        toolbox = base.Toolbox()
        toolbox.register("clone", creator.RuleList)  # rules are never changed in place
        toolbox.register("mate", tools.cxTwoPoint)
        toolbox.register("mutate", self._mutate)
        lists = [
            creator.RuleList(self.advice + [self._random_rule() for _ in range(self.size - len(self.advice))])
            for _ in range(population)
        ]
        while True:
            seed = random.randrange(2**20, 2**30)
            for rules in lists:
                rules.fitness.values = (self.play(rules, seed, episodes)[0],)
            yield lists
            parents = tools.selTournament(lists, population, TOURNAMENT)
            lists = algorithms.varAnd(parents, toolbox, CROSSOVER, MUTATION)

    def play(self, rules: list[Rule], first_seed: int, episodes: int) -> tuple[float, float]:
        """The mean payoff and the success rate."""
        payoff = successes = 0.0
        for seed in range(first_seed, first_seed + episodes):
            inputs, done = self.domain.reset(seed), False
            while not done:
                actions: dict[str, Value] = {}
                for conditions, action, values in rules:
                    if action not in actions and all(inputs[name] in ok for name, ok in conditions.items()):
                        actions[action] = random.choice(values)
                        if len(actions) == len(self.start.actions):
                            break
                for unset in (each for each in self.start.actions if each.name not in actions):
                    actions[unset.name] = random.choice(unset.values)
                inputs, reward, done, success, _ = self.domain.step(actions)
                self.steps += 1
            payoff, successes = payoff + reward, successes + bool(success)
        return payoff / episodes, successes / episodes

    def _random_rule(self) -> Rule:
        sensors, action = (
            random.sample(self.start.sensors, random.randint(1, 3)),
            random.choice(self.start.actions),
        )
        return (
            {each.name: _random_range(each) for each in sensors},
            action.name,
            (random.choice(action.values),),
        )

    def _mutate(self, rules: list[Rule]) -> tuple[list[Rule]]:
        """One rule gets a new range or a new action, moves, or gives way to a random one."""
        conditions, action, values = rules.pop(place := random.randrange(len(rules)))
        how = random.random()
        if how < 0.35:
            sensor = random.choice(self.start.sensors)
            conditions = {**conditions, sensor.name: _random_range(sensor)}
        elif how < 0.7:
            values = (random.choice(next(each for each in self.start.actions if each.name == action).values),)
        else:
            place = random.randrange(len(rules) + 1)
        rules.insert(place, self._random_rule() if how > 0.85 else (conditions, action, values))
        return (rules,)
