"""A domain whose actions name objects: crates whose ids are text, and bays whose ids are numbers."""

from knomic import Domain, Signal, Step

IDS = ("007", "12", "true")


class Yard(Domain):
    sensors = (
        Signal("crate", fields=("id", "weight")),
        Signal("bay", fields=(Signal("id", None, 1, 40), "room")),
    )
    actions = ("lift", "weigh", Signal("park", None, 1, 40), Signal("speed", "m/s", 0, 40))

    def reset(self, seed):
        self.steps = 0
        return self.inputs()

    def inputs(self):
        crates = [{"id": each, "weight": 3.0} for each in IDS if each != "12" or self.steps < 3]
        return {"crate": crates[::-1], "bay": [{"id": k, "room": 2.0} for k in range(20, 0, -1)]}

    def step(self, actions):
        self.steps += 1
        return Step(self.inputs(), done=self.steps == 30)
