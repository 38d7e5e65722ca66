import math
import subprocess
import sys
from statistics import pstdev

import pytest
from pytest import approx

from knomic.interfaces.errors import KnomicError
from knomic.interfaces.registry import open_domain
from knomic.interfaces.worlds import geometry, nomad
from samuel import open_start, run

WORLDS = ["evasion", "navigation", "nomad"]


@pytest.mark.parametrize(
    ("world", "settings", "success_rate", "mean_reward"),
    [
        ("evasion", {}, 0.070, 0.231),
        ("evasion", {"envelope": 160}, 0.008, 0.170),
        ("navigation", {"obstacles": 1}, 0.000, 0.068),
        ("nomad", {}, 0.003, 0.097),
    ],
)
def test_the_random_baselines_are_frozen(world, settings, success_rate, mean_reward):
    domain = open_domain(world, settings)
    score = run(domain, open_start(domain, "random"), 10_000)
    assert (score.success_rate, score.mean_reward) == approx((success_rate, mean_reward), abs=0.002)


def test_the_printed_advice_gains_on_random_as_the_envelope_grows():
    worlds = (open_domain("evasion", {"envelope": each}) for each in (100, 160))
    near, far = (
        [run(e, open_start(e, start), 4000).success_rate for start in (None, "random")] for e in worlds
    )
    assert far[0] / far[1] > 2 * near[0] / near[1] > 3.6


@pytest.mark.parametrize("world", WORLDS)
def test_an_episode_is_its_seed_and_can_be_drawn(world):
    domain = open_domain(world)
    first = domain.reset(2**70)
    while not (step := domain.step({"turn": 10, "speed": 12})).done:
        assert all(step.inputs[sensor.name] in sensor.choices for sensor in domain.sensors)
    assert step.reason and 0 <= step.reward <= 1
    assert any(getattr(shape, "points", None) == domain.trail for shape in domain.draw().shapes)
    assert domain.reset(2**70) == first != domain.reset(1)


def test_noise_is_a_share_of_the_sensors_range():
    clean, noisy = open_domain("navigation", {"noise": 0}), open_domain("navigation", {"noise": 0.05})
    errors = [noisy.reset(seed)["target-range"] - clean.reset(seed)["target-range"] for seed in range(2000)]
    assert pstdev(errors) == approx(math.hypot(0.05 * 1200, 50 / 6**0.5), rel=0.08)  # with rounding


def test_the_robots_sonars_measure_the_room():
    robot = open_domain("nomad", {"noise": 0})
    readings = robot.reset(0)
    assert readings["sonar8"] == approx(30 - nomad.RADIUS, abs=4)
    assert readings["sonar4"] == readings["sonar12"] == approx(nomad.WIDTH / 2 - nomad.RADIUS, abs=4)
    assert readings["infrared8"] == approx(30 - nomad.RADIUS, abs=1)


def test_the_fast_trigonometry_is_accurate():
    for degrees in range(1, 360):
        x, y = math.sin(math.radians(degrees)), math.cos(math.radians(degrees))
        assert geometry.bearing(0.0, 1.0, x, y) == approx(degrees, abs=0.1)
        assert degrees > 90 or geometry.cosine_sine(float(degrees)) == approx((y, x), abs=1e-6)


@pytest.mark.parametrize("settings", [{"noise": "-1"}, {"noise": "nan"}, {"obstacles": "100000"}])
def test_impossible_settings_are_refused(settings):
    with pytest.raises(KnomicError, match="takes a number from"):
        open_domain("navigation", settings)


def test_cached_code_follows_a_change_in_a_file_that_it_calls(tmp_path):
    header = "from knomic.interfaces.worlds.jit import compiled\n"
    (tmp_path / "outer.py").write_text(
        f"{header}from inner import g\n@compiled\ndef f(): return g()\nprint(f())"
    )
    for answer in ("1", "22"):
        (tmp_path / "inner.py").write_text(f"{header}@compiled\ndef g(): return {answer}")
        assert subprocess.check_output([sys.executable, tmp_path / "outer.py"], text=True).strip() == answer
