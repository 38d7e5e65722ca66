"""Late, slipping, noisy, mistaken and differing demonstrations, and saying what is not known."""

import random

import pyarrow.parquet as pq
import pytest

import knomic
from benchmarks.generator import agreement
from benchmarks.harness import demonstrations, success_rate
from benchmarks.learners import learn_knomic
from benchmarks.tasks import TASKS
from tests.learning.scripts import Expert, assert_imitates, table_of


@pytest.mark.parametrize(("count", "sloppy"), [(4, False), (8, True)], ids=["clean", "sloppy"])
@pytest.mark.parametrize(
    "task", ["tanker", "washer", "docking", "dungeon", "junction", "satellite", "submersible"]
)
def test_unseen_missions_are_completed(task, count, sloppy):
    learned = learn_knomic(demonstrations(TASKS[task], count, 0, sloppy))
    assert success_rate(TASKS[task], learned, missions=5) >= 0.8


def test_random_agents_are_recovered_from_their_recordings():
    scores = sorted(agreement(seed, learn_knomic, episodes=2) for seed in range(100, 106))
    assert scores[3] > 0.95
    assert sum(scores) / 6 > 0.85


class Pump(Expert):
    high, speed = 70, 5.0

    def act(self, s):
        if self.mode != "drain" and s["x"] > self.high:
            self.enter("drain")
        elif not self.mode or s["x"] < 30:
            self.enter("fill")
        return {"pump": self.speed if self.mode == "drain" else 0.0, "valve": self.mode == "fill"}


class Hasty(Pump):
    high, speed = 50, 9.0


class Erratic(Pump):
    def act(self, s):
        self.enter(self.rng.choice(["fill", "drain"]) if self.t % 17 == 0 else self.mode)
        return {"pump": self.rng.choice([0.0, 5.0]), "valve": self.rng.random() < 0.5}


def saved(folder, **experts):
    for seed, (name, expert) in enumerate(experts.items()):
        pq.write_table(expert.demonstrate(seed), folder / f"{name}.parquet")
    return folder


def stems(names):
    return sorted(name.rpartition("/")[2].removesuffix(".parquet") for name in names)


@pytest.mark.parametrize("bad", [Hasty, Erratic])
def test_one_bad_demonstration_is_named_and_left_out(tmp_path, bad):
    learned = knomic.learn(saved(tmp_path, a=Pump, b=Pump, odd=bad, c=Pump))
    assert stems(learned.knowledge.set_aside) == ["odd"]
    assert "odd.parquet contradicts" in str(learned)
    assert_imitates(learned, Pump)


def test_two_styles_are_listed_and_the_commoner_is_learned(tmp_path):
    learned = knomic.learn(saved(tmp_path, a=Pump, b=Hasty, c=Pump, d=Hasty, e=Pump))
    assert [stems(style) for style in learned.knowledge.styles] == [["a", "c", "e"], ["b", "d"]]
    assert "2 styles" in str(learned)
    assert_imitates(learned, Pump)


def test_behaviour_that_a_parameter_explains_is_no_style():
    class ByProgramme(Pump):
        def brief(self, uniform):
            programme = "quick" if uniform(0, 1) < 0.5 else "full"
            self.high, self.speed = (50, 9.0) if programme == "quick" else (70, 5.0)
            return {"programme": programme}

    learned = knomic.learn(ByProgramme.demonstrations(6))
    assert not learned.knowledge.styles
    assert not learned.knowledge.set_aside
    assert_imitates(learned, ByProgramme, at_least=0.98)


def test_a_sensor_noisier_than_what_the_expert_saw():
    def noisy(table):
        rng, rows = random.Random(0), table.to_pylist()
        return table_of([row | {"sensor.x": row["sensor.x"] + rng.gauss(0, 2)} for row in rows])

    assert_imitates(knomic.learn([*map(noisy, Pump.demonstrations(6))]), Pump, at_least=0.95)


def test_a_slow_reaction_at_a_high_rate():
    class Slow(Pump):
        steps = 900

        def sense(self):
            return {name: self.wave(name, speed=0.25) for name in "xyz"}

    class Late(Slow):
        def act(self, s):
            self.seen = [*getattr(self, "seen", [])[-10:], s]
            self.lag = self.rng.randint(4, 9) if self.elapsed < 2 else self.lag
            return super().act(self.seen[max(0, len(self.seen) - 1 - self.lag)])

    assert_imitates(knomic.learn(Late.demonstrations(6)), Slow, at_least=0.9)


def test_two_explanations_that_tie_are_both_named():
    class Twins(Pump):
        def sense(self):
            return {"x": self.wave("x"), "gauge": self.wave("x") * 10}

    [doubt] = [
        each for each in knomic.learn(Twins.demonstrations()).knowledge.doubts if each.operator == ("fill",)
    ]
    assert "x >= 70" in doubt.text
    assert "gauge >= 700" in doubt.text
    assert "Demonstrate" in doubt.text


def test_an_operator_that_goes_by_something_unrecorded_is_reported():
    class Whim(Expert):
        def act(self, s):
            if not self.mode or (self.mode == "b" and s["x"] > 60):
                self.enter("a")
            elif self.mode == "a" and self.rng.random() < 0.05:
                self.enter("b")

    doubts = knomic.learn(Whim.demonstrations(6)).knowledge.doubts
    assert {each.operator for each in doubts if each.unexplained} == {("a",)}


def test_rows_marked_as_no_example_are_not_learned_from():
    def spoilt(table):
        rows = table.to_pylist()
        return table_of(
            [
                row | {"operator": "-", "action.pump": 99.0} if 80 < k < 160 else row
                for k, row in enumerate(rows)
            ]
        )

    assert_imitates(knomic.learn([*map(spoilt, Pump.demonstrations(5))]), Pump)
