"""A domain with no keys and no drawing, and a scripted expert that never vents."""

import random

from knomic import Domain, Signal, Step


def keeper(inputs):
    if inputs["level"] < inputs["target"]:
        return "fill", {"valve": "in"}
    return "hold", {"valve": "shut"}


class Tank(Domain):
    sensors = (Signal("level", "cm", 0, 100), Signal("alarm"))
    params = (Signal("target", "cm", 20, 40),)
    actions = (Signal("valve", choices=("in", "shut", "out")),)
    settings = {"alarm": False}  # noqa: RUF012
    expert = keeper

    def reset(self, seed):
        self.level, self.target, self.steps = 0.0, random.Random(seed).randrange(21, 40, 2), 0
        return self.inputs()

    def inputs(self):
        alarm = self.settings["alarm"] and self.steps >= 24
        return {"level": self.level, "alarm": alarm, "target": self.target}

    def step(self, actions):
        self.level += {"in": 2.0, "out": -2.0}.get(actions.get("valve"), 0.0)
        self.steps += 1
        safe = self.level < self.target - 6 if self.settings["alarm"] else abs(self.level - self.target) < 2
        return Step(self.inputs(), done=self.steps == 30, success=safe)
