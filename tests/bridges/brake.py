"""A cart that must stop at a line: a small domain in which an agent's numbers matter."""

import random

from knomic import Domain, Signal, Step


class Brake(Domain):
    sensors = (Signal("gap", "m"), "lane")
    actions = (Signal("speed", "m/s", 0, 20), "gear")

    def reset(self, seed):
        self.gap, self.speed, self.steps = random.Random(seed).uniform(80, 120), 0.0, 0
        return {"gap": self.gap, "lane": 2}

    def step(self, actions):
        self.speed = max(actions.get("speed", 0), self.speed - 2) * (actions.get("gear") == 3)
        self.gap, self.steps = self.gap - self.speed, self.steps + 1
        done = self.speed == 0 or self.steps == 30
        reward = done / (1 + abs(self.gap) / 10)
        return Step({"gap": self.gap, "lane": 2}, reward, done, abs(self.gap) < 10)


def too_late(sensed):
    if sensed["gap"] >= 8:
        return "drive", {"speed": 10.0, "gear": 3}
    return "stop", {"speed": 0.0, "gear": 3}
