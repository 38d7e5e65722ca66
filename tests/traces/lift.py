"""A tiny domain with a scripted expert."""

from knomic.interfaces import Domain, Signal, Step


def attendant(inputs):
    if inputs["height"] < inputs["floor"]:
        return "serve/rise", {"motor": 1}
    return "serve/open", {"door": True}


def unannotated(inputs):
    return attendant(inputs)[1]


class Lift(Domain):
    sensors = (Signal("height", "m"),)
    params = (Signal("floor", "m"),)
    actions = ("motor", "door")
    settings = {"speed": 1.0, "breaks-at": -1.0}  # noqa: RUF012
    expert = attendant

    def reset(self, seed):
        self.inputs = {"height": 0.0, "floor": 3 + seed}
        return self.inputs

    def step(self, actions):
        if self.inputs["height"] == self.settings["breaks-at"]:
            raise RuntimeError("the cable broke")
        self.inputs["height"] += self.settings["speed"] * actions.get("motor", 0)
        return Step(self.inputs, -1.0, done="door" in actions, success=True, reason="arrived")
