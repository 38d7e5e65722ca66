"""Switches that show in no command."""

import numpy as np
import pyarrow as pa
import pytest

import knomic
from knomic.learning.stages.emissions import is_noisy
from knomic.traces.reading import read_traces
from tests.learning.scripts import Expert
from tests.staging.test_found_stages import agreement, bare, names


class Kiln(Expert):
    """It heats and soaks by one law, and the soak's timer starts near the peak."""

    steps, units = 130, {"soak-time": "s", "peak": "degC", "temperature": "degC"}
    temperature, power = 20.0, 0.0

    def brief(self, uniform):
        return {"peak": round(uniform(800, 1100)), "soak-time": round(uniform(20, 60))}

    def sense(self):
        self.temperature += 0.4 * self.power - 0.02 * (self.temperature - 20)
        return {"temperature": self.temperature}

    def act(self, s):
        if not self.mode:
            self.enter("heat")
        elif self.mode == "heat" and s["temperature"] > s["peak"] - 30:
            self.enter("soak")
        elif self.mode == "soak" and self.elapsed >= s["soak-time"]:
            self.enter("cool")
        self.power = min(100.0, 2 * (s["peak"] - s["temperature"])) if self.mode != "cool" else 0.0
        return {"power": self.power}


class VentedKiln(Kiln):
    """Fumes interrupt it, and the soak then starts again."""

    steps, fumes = 220, 0.0

    def __init__(self, seed):
        super().__init__(seed)
        self.smoking = 20 + 35 * seed

    def sense(self):
        self.fumes += -3 if self.mode == "vent" else self.rng.uniform(0, 0.6) * (self.t < self.smoking)
        return {**super().sense(), "fumes": self.fumes}

    def act(self, s):
        if self.mode in ("heat", "soak") and s["fumes"] >= 12:
            self.enter("vent")
        elif self.mode == "vent" and s["fumes"] <= 0:
            self.enter("heat")
        self.power = super().act(s)["power"] * (self.mode != "vent")
        return {"power": self.power, "vent": self.mode == "vent"}


def switches(table):
    operators = table["operator"].to_pylist()
    return [row for row, each in enumerate(operators) if not row or each != operators[row - 1]]


@pytest.mark.parametrize("count", [2, 3])
def test_a_timer_that_starts_unseen_is_found_in_few_logs(count):
    learned = knomic.learn(bare(Kiln.demonstrations(count)))
    assert "temperature >= peak - 30" in str(learned)
    assert agreement(learned, bare(Kiln.demonstrations(4, first=100))).action_agreement > 0.99
    assert [each.removesuffix("-100") for each in names(learned)] == ["power", "vary-power", "wait"]


@pytest.mark.parametrize("guide", [0, 1])
def test_any_one_guide_times_an_unseen_switch_rightly(guide):
    tables = Kiln.demonstrations(5)
    learned = knomic.learn([tables.pop(guide), *bare(tables)])
    assert agreement(learned, Kiln.demonstrations(4, first=100)).operator_agreement > 0.995


def test_suggestions_have_the_unseen_switches_too_even_in_runs_that_are_cut_short():
    tables = VentedKiln.demonstrations(4)
    suggested = knomic.suggest(bare(tables)).episodes.values()
    assert [[each.row for each in own] for own in suggested] == [*map(switches, tables)]


def test_exact_laws_of_noisy_inputs_are_no_noise():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(2, 400))
    push = np.where(np.arange(400) // 100 % 2, x - 0.7 * y, 0.7 * y - x)

    def noisy(action):
        return is_noisy(read_traces(pa.table({"sensor.x": x, "sensor.y": y, "action.push": action})))

    assert not noisy(push)
    assert noisy(push + random.normal(0, 0.3, 400))
