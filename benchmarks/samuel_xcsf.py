"""xcsf with linear prediction, learning by its own multi-step reinforcement, from the same advice."""

import random
from itertools import product

import numpy as np
import xcsf

from knomic.interfaces.domain import Domain, Values
from samuel.attributes import members
from samuel.plan import Plan

PAYOFF = 10.0  # rewards are scaled, since a new classifier predicts 1 and would tie with the advice
SETTINGS = {
    "pop_size": 2000,
    "pop_init": False,
    "gamma": 0.95,
    "p_explore": 0.3,
    "e0": 0.05 * PAYOFF,
    "beta": 0.1,
    "ea": {"select_type": "tournament", "theta_ea": 50},
    "condition": {"type": "hyperrectangle_ubr", "args": {"min": 0.0, "max": 1.0, "spread_min": 0.5}},
    "prediction": {"type": "nlms_linear", "args": {"eta": 0.1, "evolve_eta": True}},
}


class Xcsf:
    """Each sensor is scaled to 0..1, and each combination of the actions' values is one action."""

    def __init__(self, domain: Domain, start: Plan, seed: int) -> None:
        self.domain, self.start, self.random = domain, start, random.Random(seed)
        self.cells = list(product(*(range(len(action.values)) for action in start.actions)))
        self.system = xcsf.XCS(
            x_dim=len(start.sensors),
            y_dim=1,
            n_actions=len(self.cells),
            omp_num_threads=1,
            random_state=seed + 1,
            **SETTINGS,
        )
        self._take_advice()

    def train(self, episodes: int) -> None:
        """Episodes that explore alternate with ones that exploit. It learns from both."""
        for episode in range(episodes):
            self._episode(self.random.randrange(2**20, 2**30), explore=episode % 2 == 0)

    def test(self, first_seed: int, episodes: int) -> float:
        """The success rate of greedy play, which leaves the classifiers as they were."""
        self.system.store()
        successes = sum(self._episode(first_seed + each, False, learn=False) for each in range(episodes))
        self.system.retrieve()
        return successes / episodes

    def _episode(self, seed: int, explore: bool, learn: bool = True) -> bool:
        inputs, done = self.domain.reset(seed), False
        self.system.init_trial()
        while not done:
            self.system.init_step()
            state = self._scaled(inputs)
            cells = self.cells[self.system.decision(state, explore)]
            actions = {
                each.name: each.values[cell] for each, cell in zip(self.start.actions, cells, strict=True)
            }
            inputs, reward, done, success, _ = self.domain.step(actions)
            if learn:
                self.system.update(PAYOFF * reward, done)
            self.system.end_step()
        self.system.end_trial()
        return bool(success)

    def _scaled(self, inputs: Values) -> np.ndarray:
        return np.array(
            [(each.cell(inputs[each.name]) + 0.5) / len(each.values) for each in self.start.sensors]
        )

    def _take_advice(self) -> None:
        """A classifier that predicts full payoff, for each combination of advised actions."""
        sensors, actions = self.start.sensors, self.start.actions
        for rules in product(
            *([rule for rule in self.start.rules if rule.action == each.name] for each in actions)
        ):
            bounds = []
            for sensor in sensors:
                cells = sensor.every
                for rule in rules:
                    cells &= rule.conditions.get(sensor.name, cells)
                first, end = next(members(cells)), cells.bit_length()
                bounds.append((first / len(sensor.values), end / len(sensor.values)))
            low, high = map(list, zip(*bounds, strict=True))
            for choice in product(*(members(rule.values) for rule in rules)):
                self.system.insert_cl(
                    {
                        "fitness": 1.0,
                        "condition": {"type": "hyperrectangle_ubr", "bound1": low, "bound2": high},
                        "action": {"type": "integer", "action": self.cells.index(choice)},
                        "prediction": {"type": "nlms_linear", "weights": [PAYOFF] + [0.0] * len(sensors)},
                    }
                )
