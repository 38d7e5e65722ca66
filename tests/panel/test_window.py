"""The real window under Xvfb, driven by real key events."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pyarrow.parquet as pq
from pygame import Surface

import knomic
from knomic.panel.controls import Controls
from knomic.panel.naming import ObjectName
from knomic.panel.scene import KeyHint, Scene
from knomic.panel.view import SIZE, paint
from tests.panel.tank import Tank, keeper
from tests.panel.yard import Yard

TANK = Path(__file__).with_name("tank.py")
YARD = TANK.with_name("yard.py")
IN, SHUT, OUT = "qwe"


def column(path, name):
    return pq.read_table(path)[name].to_pylist()


def steps_to_fill(seed):
    return Tank().reset(seed)["target"] // 2 + 1


def test_an_agent_is_learned_from_a_persons_keys(desk, tmp_path):
    (tmp_path / "operators.txt").write_text("keep\n  fill\n  hold [h]\n")
    with desk.knomic("record", TANK, "human", "--operators", "operators.txt", "--episodes", 3, "--json"):
        for seed in range(3):
            desk.wait_for(f"seed {seed}, step 0")
            desk.press("1", IN)
            desk.steps(steps_to_fill(seed))
            desk.press("h", SHUT)
            desk.steps(30 - steps_to_fill(seed))
            desk.wait_for("Succeeded")
            desk.press("Return")
        result = json.loads(desk.output())
    filling = steps_to_fill(0)
    first = tmp_path / result["files"][0]
    assert column(first, "operator") == ["keep/fill"] * filling + ["keep/hold"] * (30 - filling)
    with knomic.learn(tmp_path / "traces").agent() as agent:
        assert knomic.run(Tank(), agent, seed=100, episodes=20).success_rate == 1


def test_redo_and_discard_ask_first_and_leave_no_file(desk, tmp_path):
    with desk.knomic("record", TANK, "human", "--episodes", 3):
        desk.press(IN, "period", "period", "BackSpace", "BackSpace")  # seed 0 again
        desk.press(OUT, "period", "Delete", "Escape", "period", "Return")  # second thoughts
        desk.press(IN, "period", "Delete", "Delete")  # seed 1
        desk.press("n")
        desk.answer("Top/fill up")
        desk.press(f"shift+{IN}", "period", "period", "slash")
        desk.answer("valve=ajar")
        desk.press(*["BackSpace"] * 4)
        desk.answer("shut")
        desk.press("period", "Escape")
        desk.output()
    first, last = sorted((tmp_path / "traces").iterdir())
    assert (first.name, column(first, "action.valve")) == ("tank-0000.parquet", ["out", "out"])
    assert (last.name, column(last, "action.valve")) == ("tank-0002.parquet", ["in", None, "shut"])
    assert column(last, "operator") == ["Top/fill up"] * 3


def test_a_domains_own_keys_pause_pace_and_ctrl_c(desk, tmp_path):
    with desk.knomic("record", "air-combat", "human"):
        desk.press("p", "period", "period", "F2")
        desk.xdotool("keydown", "Left", "key", "period", "period", "keyup", "Left", "key", "period")
        desk.wait_for("step 5, 10 s: Recording you, paused")
        desk.press("minus", "space")
        desk.wait_for("2 steps a second")
        desk.wait_for("step 7")
        desk.process.send_signal(signal.SIGINT)
        desk.process.wait(60)
    path = tmp_path / "traces/air-combat-0000.parquet"
    assert column(path, "action.set-avionics")[:6] == ["on", *[None] * 5]
    assert column(path, "action.nudge.heading")[:6] == [None, None, -10, -10, None, None]
    assert column(path, "operator")[1:3] == ["init-agent", "create-agent"]


def test_a_correction_changes_the_agent(desk, tmp_path):
    knomic.record(TANK, None, tmp_path / "traces", range(4))
    knomic.learn(tmp_path / "traces").save(tmp_path / "before.soar")
    assert knomic.run(Tank(alarm=True), tmp_path / "before.soar", episodes=5).success_rate == 0
    (tmp_path / "operators.txt").write_text("fill\nhold\nvent\n")
    options = "--watch", "--set", "alarm=true", "--operators", "operators.txt", "--json"
    with desk.knomic("run", TANK, "before.soar", *options):
        desk.press("space", "shift+comma", "shift+comma", "shift+comma")
        desk.wait_for("step 0, 0 s: Agent in control, paused")
        desk.steps(26)
        desk.press("comma", "comma")  # back to where it went wrong
        desk.wait_for("step 24")
        desk.press("t", "3", OUT)
        desk.steps(6)
        desk.wait_for("Succeeded")
        desk.press("Return")
        result = json.loads(desk.output())
    assert result["success_rate"] is None
    correction = tmp_path / result["corrections"][0]
    assert column(correction, "operator") == ["-"] * 23 + ["hold"] + ["vent"] * 6
    with knomic.learn([tmp_path / "traces", correction]).agent() as agent:
        assert knomic.run(Tank(alarm=True), agent, seed=100, episodes=10).success_rate == 1
        assert knomic.run(Tank(), agent, seed=100, episodes=10).success_rate == 1


def test_a_run_that_is_only_watched_scores_the_agent_and_saves_nothing(desk, tmp_path):
    with desk.knomic("run", TANK, "--watch", "--json"):
        desk.press("t", "t", *["equal"] * 6)
        desk.wait_for("Succeeded")
        time.sleep(3.5)  # the end stays up, and so does the offer to step back
        desk.press("comma")
        desk.wait_for("step 29, 29 s: Agent in control, paused")
        desk.press("period", "Return")
        result = json.loads(desk.output())
    assert (result["success_rate"], result["outcomes"][0]["steps"]) == (1, 30)
    assert not list(tmp_path.iterdir())


def test_a_run_that_nobody_attends_ends_by_itself(desk):
    with desk.knomic("run", "evasion", "--watch", "--json"):
        assert json.loads(desk.output())["episodes"] == 1


def test_scrubbing_names_moves_and_adds_marks(desk, tmp_path):
    [(original, _)] = knomic.record(TANK, None, tmp_path / "traces")
    before, filling = original.read_bytes(), steps_to_fill(0)
    with desk.knomic("annotate", original, "--suggest", "--panel"):
        desk.press("r")
        desk.answer("keep/fill")
        desk.press("Down", "r")
        desk.answer("keep/hold")
        desk.press("Right", "m", "Delete", "u", "End", "Left", "x", "Escape", "Home", "Return")
        desk.output()
    expected = ["keep/fill"] * (filling + 1) + ["keep/hold"] * (27 - filling) + ["-"] * 2
    assert column(tmp_path / "annotated" / original.name, "operator") == expected
    assert original.read_bytes() == before


def test_the_window_outlives_a_simulator_that_quits_pygame(desk, tmp_path):
    car = "gym:MountainCar-v0"
    for seed, limit in enumerate((5, 6)):
        settings = {"max_episode_steps": limit}
        knomic.record(car, lambda _: {"push": "left"}, tmp_path / "traces", [seed], settings=settings)
    with desk.knomic("annotate", "traces", "--domain", car):
        desk.press("Next")
        desk.wait_for("episode 2 of 2")
        desk.press("n")
        desk.answer("swing")
        desk.press("Return")
        desk.output()
    assert column(tmp_path / "annotated/gym-MountainCar-v0-0001.parquet", "operator") == ["swing"] * 6


def test_with_no_display_the_window_says_so(tmp_path):
    environment = {"PATH": os.environ["PATH"], "XDG_RUNTIME_DIR": str(tmp_path)}
    command = [sys.executable, "-c", "from knomic.commands import main; main()", "record", TANK, "human"]
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert "Cannot open the panel's window" in done.stderr


def test_the_correction_of_an_agent_with_no_operators_has_none_either(desk, tmp_path):
    knomic.record(TANK, lambda inputs: keeper(inputs)[1], tmp_path / "traces", range(4))
    knomic.learn(tmp_path / "traces").save(tmp_path / "flat.soar")
    with desk.knomic("run", TANK, "flat.soar", "--watch", "--set", "alarm=true", "--corrections", "traces"):
        desk.press("space", "shift+comma", "shift+comma", "shift+comma")
        desk.steps(24)
        desk.press("t", OUT)
        desk.steps(6)
        desk.press("Return")
        desk.output()
    with knomic.learn(tmp_path / "traces").agent() as agent:
        for alarm in (True, False):
            assert knomic.run(Tank(alarm=alarm), agent, seed=100, episodes=10).success_rate == 1


def place_of(named, scroll=0):
    domain = Yard()
    scene = Scene.of(domain)
    scene.advance(domain, domain.reset(0))
    scene.controls, scene.keys = Controls(domain, "n").legend(), [KeyHint("space", "run")]
    return dict(paint(Surface(SIZE), scene, scroll).objects)[named].center


def test_a_click_on_an_object_names_it_until_it_goes(desk, tmp_path):
    with desk.knomic("record", YARD, "human"):
        desk.click(*place_of(ObjectName("bay", 3)))
        desk.steps(1)
        desk.click(*place_of(ObjectName("crate", "12")))  # which two actions can name
        desk.answer("park")
        desk.press(*["BackSpace"] * 4)
        desk.answer("lift")
        desk.press("period", "slash")
        desk.answer("weigh=true")
        desk.click(*place_of(ObjectName("bay", 3)))
        desk.press("period", "period", "Escape")
        desk.output()
    (trace,) = (tmp_path / "traces").iterdir()
    assert column(trace, "action.park") == [3, 3, None, None]
    assert column(trace, "action.lift") == [None, "12", "12", None]
    assert column(trace, "action.weigh") == [None, None, "true", "true"]


def test_a_long_list_scrolls_to_its_last_object():
    assert place_of(ObjectName("bay", 20), scroll=9) == place_of(ObjectName("bay", 12))
