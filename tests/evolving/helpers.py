"""A user's domain, in a file that imports its neighbour, and what two runs must share."""

from samuel import Settings

SMALL = Settings(generations=6, population=12, test_episodes=10, classic=True)
NEIGHBOUR = "def drag(speed):\n    return 0.9 * speed\n"
DOMAIN = """
import random

import knomic
from knomic.interfaces.domain import Signal, Step
from puck_physics import drag


class Puck(knomic.Domain):
    sensors = ("place", "speed", "side")
    actions = (Signal("push", low=-1, high=1),)
    settings = {"steps": 15}

    def reset(self, seed):
        random.seed(seed)  # global state, as simulators often have
        self.place, self.speed, self.time = random.uniform(-3, 3), 0.0, 0
        return self.sense()

    def step(self, actions):
        self.speed = drag(self.speed) + 0.2 * actions["push"] + random.gauss(0, 0.01)
        self.place, self.time = self.place + self.speed, self.time + 1
        return Step(self.sense(), -abs(self.place), self.time == self.settings["steps"])

    def sense(self):
        return {"place": self.place, "speed": self.speed, "side": "east" if self.place > 0 else "west"}
"""


def write_puck(folder):
    (folder / "puck_physics.py").write_text(NEIGHBOUR)
    (folder / "puck.py").write_text(DOMAIN)
    return folder / "puck.py"


def result(evolved):
    return evolved.plan, str(evolved.history), evolved.steps, evolved.mean_reward
