import numpy as np
import pyarrow as pa
import pytest

import knomic
from benchmarks.noisy_stages import measure
from knomic.learning.hints import Hints
from knomic.learning.preparing.magnitudes import quietly
from knomic.learning.stages.finding import Finder
from tests.learning.scripts import Expert


class Kettle(Expert):
    """It fills, stands, heats, stands again and pours, while a lamp goes its own way."""

    steps = 150

    def __init__(self, seed):
        super().__init__(seed)
        self.level, self.warmth, self.lamp = 0.0, 20.0, False
        self.inflow, self.power = self.rng.uniform(2, 4), self.rng.uniform(2, 4)

    def brief(self, uniform):
        return {"cups": round(uniform(40, 80))}

    def sense(self):
        self.level += self.inflow * ((self.mode == "fill") - (self.mode == "pour"))
        self.warmth += self.power * (self.mode == "heat")
        return {"level": self.level, "warmth": self.warmth, "light": self.wave("light", speed=3)}

    def act(self, s):
        ends = {
            "": ("fill", True),
            "fill": ("settle", s["level"] >= s["cups"]),
            "settle": ("heat", self.elapsed >= 8),
            "heat": ("brew", s["warmth"] >= 90),
            "brew": ("pour", self.elapsed >= 20),
            "pour": ("done", s["level"] <= 0),
            "done": ("done", False),
        }
        if ends[self.mode][1]:
            self.enter(ends[self.mode][0])
        return {
            "tap": self.mode == "fill",
            "heater": self.mode == "heat",
            "spout": self.mode == "pour",
            "lamp": s["light"] < 40,
        }


def bare(tables):
    return [each.drop_columns("operator") for each in tables]


def names(learned):
    return [each.path[-1] for each in learned.program.named_operators]


def agreement(learned, tables):
    with learned.agent() as agent:
        return knomic.check(agent, tables)


@pytest.fixture(scope="module")
def kettle():
    return knomic.learn(bare(Kettle.demonstrations(5)))


def test_stages_that_act_alike_are_told_apart_and_a_loop_is_no_stage(kettle):
    assert names(kettle) == ["tap", "wait", "heater", "wait-2", "spout", "wait-3"]
    assert agreement(kettle, bare(Kettle.demonstrations(3, first=100))).action_agreement > 0.995
    assert kettle.verdict == "holds"
    assert "these were found" in str(kettle)


class Gradual(Kettle):
    """Its tap opens and shuts by fifths."""

    tap = 0

    def act(self, s):
        commands = super().act(s)
        self.tap = int(np.clip(self.tap + (20 if commands["tap"] else -20), 0, 100))
        return {**commands, "tap": self.tap}


def test_the_steps_of_a_short_ramp_are_no_stages():
    trace = Hints.of(None).read(bare(Gradual.demonstrations(4)))[0]
    with quietly():
        assert Finder(trace, lambda: trace).pieces.cuts[list(trace.actions).index("tap")].sum() <= 3 * 4


def test_an_expert_who_only_reacts_stays_flat():
    class Gears(Expert):
        def act(self, s):
            return {"gear": "low" if s["x"] < 30 else "high" if s["x"] > 70 else "middle"}

    assert names(knomic.learn(Gears.demonstrations(3))) == ["act"]


def test_one_noisy_law_stays_flat():
    class Unsteady(Expert):
        steps = 120

        def act(self, s):
            return {"push": s["x"] - 2 * s["y"] + 0.5 * s["z"] + self.rng.gauss(0, 12)}

    assert names(knomic.learn(Unsteady.demonstrations(3))) == ["act"]


def test_a_new_name_is_kept_with_other_demonstrations(kettle, tmp_path):
    file = tmp_path / "kettle.knomic"
    file.write_text(str(kettle.program).replace("wait-2", "brew"))
    again = knomic.learn(bare(Kettle.demonstrations(4, first=10)), keep=file)
    assert names(again) == ["tap", "wait", "heater", "brew", "spout", "wait-3"]
    assert not again.kept.disagreements


def test_merged_stages_stay_merged(kettle, tmp_path):
    file, text = tmp_path / "kettle.knomic", str(kettle.program)
    last = text[text.index("wait-3:") :].partition("\n\n")[0]
    merged = text.replace(last, "").replace("  spout = true\n", "  spout = level > 0\n")
    file.write_text("\n".join(line for line in merged.split("\n") if "then wait-3" not in line))
    for _ in range(2):
        again = knomic.learn(bare(Kettle.demonstrations(4, first=10)), keep=file)
        assert names(again) == ["tap", "wait", "heater", "wait-2", "spout"]
        assert not again.kept.disagreements
        again.save(file)
    assert agreement(again, bare(Kettle.demonstrations(2, first=100))).action_agreement > 0.995


def test_a_flat_program_that_is_kept_stays_flat(tmp_path):
    tables, file = bare(Kettle.demonstrations(2)), tmp_path / "flat.knomic"
    flat = [each.append_column("operator", pa.array(["act"] * len(each))) for each in tables]
    knomic.learn([each.drop_columns(["action.heater", "action.spout"]) for each in flat]).save(file)
    assert names(
        knomic.learn([e.drop_columns(["action.heater", "action.spout"]) for e in tables], keep=file)
    ) == ["act"]


def test_one_annotated_demonstration_guides_the_others():
    first, *others = tables = Kettle.demonstrations(5)
    learned = knomic.learn([first, *bare(others)])
    assert agreement(learned, [*tables, *Kettle.demonstrations(2, first=100)]).operator_agreement > 0.995
    assert not learned.knowledge.unannotated


def test_a_demonstration_unlike_the_annotated_ones_is_named_and_left_out():
    *tables, odd = Kettle.demonstrations(4)
    for name in ("action.tap", "action.heater", "action.spout"):
        odd = odd.set_column(odd.column_names.index(name), name, pa.array(np.ones(len(odd), bool)))
    assert "table 4 has no annotation" in str(knomic.learn([*tables, *bare([odd])]))


@pytest.mark.parametrize("labelled", [True, False])
def test_an_arm_with_noisy_commands_keeps_to_the_stages(labelled):
    result = measure("fetch", labelled, 6, 0)
    assert result.right > 0.93
    assert result.stages <= 6


def test_a_logs_own_mode_is_its_annotation_and_no_input():
    tables = Kettle.demonstrations(5)
    learned = knomic.learn([each.rename_columns({"operator": "sensor.mode"}) for each in tables])
    assert names(learned) == ["fill", "settle", "heat", "brew", "pour", "done"]
    assert agreement(learned, Kettle.demonstrations(2, first=100)).operator_agreement > 0.99


def test_a_text_that_comes_from_outside_stays_an_input():
    class Crossing(Expert):
        light = "red"

        def sense(self):
            if self.rng.random() < 0.05:
                self.light = "green" if self.light == "red" else "red"
            return {"light": self.light, "x": self.wave("x")}

        def act(self, s):
            return {"walk": s["light"] == "green"}

    assert "light =" in str(knomic.learn(Crossing.demonstrations(3)))


def test_stages_are_named_in_the_users_own_script():
    tables = [each.drop_columns(["operator", "action.lamp"]) for each in Kettle.demonstrations(4)]
    learned = knomic.learn([each.rename_columns({"action.tap": "action.水"}) for each in tables])
    assert names(learned)[0] == "水"
    assert learned.agreement.action_agreement == 1
