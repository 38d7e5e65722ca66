"""A model of a person who goes by a list of objects."""

import math

import pytest

import knomic
from benchmarks.harness import demonstrations
from tests.learning.test_hands import Cart, Whim, wins


class Yard(Whim):
    """The mark is the one bay among eleven posts."""

    units = {"x": "m", "thing.at": "m"}  # noqa: RUF012
    post, bay = "post", "bay"

    def setup(self):
        super().setup()
        self.things = [{"kind": self.post, "at": self.rng.uniform(2, 20)} for _ in range(11)]
        self.things.append({"kind": self.bay, "at": self.unseen["mark"]})

    def sense(self):
        return {**super().sense(), "thing": self.things}


class CodedYard(Yard):
    post, bay = 1, 2

    def setup(self):
        super().setup()
        self.things[0]["kind"] = 3


class Coasting(Yard):
    """The stick is steady, so only the end of the stage shows which object matters."""

    def expert(self, s):
        stage, commands = super().expert(s)
        return stage, {**commands, "drive": {"go": 0.35, "leave": -0.7}.get(stage, 0.0)}


class Catch(Cart):
    """Follow the ball among some clouds with two keys, for a set time."""

    axes, units = (), Yard.units

    def setup(self):
        self.params, self.x, self.phases = {}, 0.0, [self.rng.uniform(0, 6) for _ in range(4)]
        self.enter("wait")

    def at(self, k):
        return 5 * math.sin(self.phases[k] + (0.3 + 0.05 * k) * self.time)

    def sense(self):
        things = [{"kind": "cloud" if k else "ball", "at": self.at(k)} for k in range(4)]
        return {"x": self.noisy(self.x, 0.01), "thing": things}

    def advance(self):
        self.x += 2.5 * self.dt * (self.pressed("right") - self.pressed("left"))
        return abs(self.x - self.at(0)) < 2 if self.pressed("grab") else None

    def expert(self, s):
        if self.elapsed > {"wait": 1.5, "track": 10}.get(self.mode, math.inf):
            self.enter("track" if self.mode == "wait" else "catch")
        gap = (self.at(0) - s["x"]) * (self.mode != "wait")
        grab = self.mode == "catch" and self.elapsed > 1
        return self.mode, {"right": gap > 0.7, "left": gap < -0.7, "grab": grab}


@pytest.mark.parametrize(
    ("kind", "draw", "where"),
    [(Yard, 2, "bay"), (CodedYard, 3, "2"), (Coasting, 1, "bay"), (Catch, 1, "ball")],
)
def test_the_object_that_matters_is_found_among_others(kind, draw, where):
    program = knomic.learn(demonstrations(kind, 8, draw)).program
    assert f"where kind = {where}" in str(program)
    assert wins(kind, program) == 1


class Waiting(Cart):
    """It may not set off until a moment that only the list shows."""

    def setup(self):
        super().setup()
        self.free = self.rng.uniform(2, 6)
        self.enter("wait")

    def sense(self):
        return {**super().sense(), "thing": self.things(self.time / self.free)}

    def advance(self):
        return False if self.time < self.free and self.stick("drive") > 0.3 else super().advance()

    def expert(self, s):
        if self.mode == "wait" and self.time > self.free:
            self.enter("go")
        return super().expert(s)


class Crossing(Waiting):
    def things(self, share):
        return [{"kind": "post"}] + [{"kind": "walker"}] * (share < 1)


class Boarding(Waiting):
    def things(self, share):
        return [{"id": 1 + k} for k in range(min(int(3 * share), 3))]


class Summons(Waiting):
    """The mark is shown once it may go."""

    units = Yard.units

    def things(self, share):
        return [{"at": self.params["mark"]}] * (share > 1)


@pytest.mark.parametrize(
    ("kind", "ending"), [(Crossing, "no thing where kind = walker"), (Boarding, "count of thing")]
)
def test_a_stage_may_end_as_objects_come_or_go(kind, ending):
    program = knomic.learn(demonstrations(kind, 8)).program
    assert f"ends when {ending}" in str(program)
    assert "id =" not in str(program)
    assert wins(kind, program) == 1


def test_that_a_mean_has_a_value_is_said_as_there_being_any():
    report = str(knomic.learn([each.drop_columns("param.mark") for each in demonstrations(Summons, 8)]))
    assert "ends when any thing," in report
    assert "is present" not in report
