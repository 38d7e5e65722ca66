"""What a learned program carries of its demonstrations: what it was shown, its effects and its verdict."""

import json
import os
import pty
import runpy
import subprocess
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import knomic
from benchmarks.processes import KNOMIC
from knomic.commands import main
from knomic.learning.drafting.extents import extents
from knomic.program.familiarity import Shown, unfamiliar_inputs
from knomic.program.shown import read_shown, shown_words
from knomic.support.progress import listening
from knomic.traces.reading import read_traces

TANK = """
from knomic import Domain, Signal, Step

class Tank(Domain):
    sensors, actions = ["level", "lid", "hum"], ["pump"]

    def reset(self, seed):
        self.level = 500.0 * seed + 10
        return {"level": self.level, "lid": "shut", "hum": 1e6}

    def step(self, actions):
        return Step({"level": self.level, "lid": "shut", "hum": 1e6}, 0.0, True, True)
"""


def batch(seed):
    """Wait for the lid, fill to 80, and drain to 20. The pump lights a lamp. Fuel and hum do not matter."""
    rng, rows = np.random.default_rng(seed), []
    doing, level, hum, pump, shuts = "wait", rng.uniform(5, 15), 0.0, 0, rng.integers(4, 12)
    while sum(row[0] == "rest" for row in rows) < 5:
        lid, lamp = "shut" if len(rows) >= shuts else "open", pump > 0
        if {"wait": lid == "shut", "fill": level >= 80, "drain": level <= 20}.get(doing):
            doing = {"wait": "fill", "fill": "drain", "drain": "rest"}[doing]
        pump = {"fill": 1, "drain": -1}.get(doing, 0)
        rows.append((doing, level, lid, lamp, 900 + 37 * seed - len(rows), hum, pump))
        level, hum = level + pump * rng.uniform(1, 4), hum + rng.normal()
    sensors = [f"sensor.{name}" for name in ("level", "lid", "lamp", "fuel", "hum")]
    return pd.DataFrame(rows, columns=["operator", *sensors, "action.pump"])


def knomic_says(*words):
    result = CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tank")
    (folder / "runs").mkdir()
    for seed in range(4):
        batch(seed).to_parquet(folder / "runs" / f"{seed}.parquet")
    knomic_says("learn", folder / "runs", "-o", folder / "a.knomic")
    for source, form in (("knomic", "json"), ("json", "soar"), ("soar", "py")):
        knomic.export(folder / f"a.{source}", folder / f"a.{form}")
    return folder


@pytest.mark.parametrize("form", ["knomic", "json", "soar"])
def test_they_travel_through_every_form(folder, form):
    program = knomic.load_program(folder / f"a.{form}")
    assert program.verdict == "holds"
    assert program.effects[("fill",)] == "level rises; lamp becomes true"
    assert program.effects[("drain",)] == "level falls; lamp becomes false"
    assert not any(name in text for text in program.effects.values() for name in ("fuel", "hum"))
    assert list(program.shown) == ["level", "lid"]
    assert program.closing == ()


@pytest.mark.parametrize("form", ["soar", "py"])
def test_an_agent_says_what_is_unfamiliar(folder, form):
    file = folder / f"a.{form}"
    agent = runpy.run_path(str(file))["Agent"]() if form == "py" else knomic.Agent.load(file)
    assert agent.unfamiliar({"level": 86, "lid": "open", "hum": 1e9}) == {}
    assert agent.unfamiliar({"level": np.float32(120), "lid": "ajar"}) == {"level": 120, "lid": "ajar"}
    assert agent.unfamiliar({"level": float("nan"), "lid": "shut"}) == {"level": None}


def test_check_and_run_report_it(folder, tmp_path):
    agent, flooded = folder / "a.soar", batch(9)
    assert "Outside" not in knomic_says("check", agent, folder / "runs")
    flooded.loc[3:4, ["sensor.level", "sensor.hum"]] = [[300.0, 1e6], [400.0, 1e6]]
    flooded.to_parquet(trace := tmp_path / "flooded.parquet")
    [found] = json.loads(knomic_says("check", agent, trace, "--json"))["unfamiliar"]
    assert [found[key] for key in ("input", "value", "steps", "episodes", "time")] == ["level", 400, 2, 1, 3]
    assert "level reached 400 (shown: " in knomic_says("check", agent, trace)

    (domain := tmp_path / "tank.py").write_text(TANK)
    [found] = json.loads(knomic_says("run", domain, agent, "--episodes", 3, "--json"))["unfamiliar"]
    assert [found[key] for key in ("input", "value", "episodes", "episode")] == ["level", 1010, 2, "seed 1"]
    assert "level reached 1010 (shown: " in knomic_says("run", domain, agent, "--episodes", 3)


def test_behaviour_and_diff_do_not_go_by_them(folder, tmp_path):
    bare = replace(knomic.load_program(folder / "a.knomic"), shown={}, effects={}, verdict="")
    knomic.export(bare, file := tmp_path / "bare.soar")
    knomic_says("diff", file, folder / "a.soar")
    assert knomic.Agent.load(file).unfamiliar({"level": 1e9}) == {}
    assert knomic.check(file, folder / "runs").action_agreement == 1


def test_show_and_the_page_have_them(folder, tmp_path):
    said, page = knomic_says("show", folder / "a.soar"), tmp_path / "a.html"
    knomic.show_page(folder / "a.json").save(page)
    for text in (said, page.read_text()):
        assert "level rises; lamp becomes true" in text
        assert "Verdict: holds." in text
        assert "edited" not in text


def test_edits_are_kept_and_outdate_the_verdict(folder, tmp_path):
    text = (folder / "a.knomic").read_text().replace("fill:\n", "fill:\n  pump = 0 if hum > 1000\n")
    (edited := tmp_path / "edited.knomic").write_text(text)
    knomic.export(edited, tmp_path / "edited.soar")
    assert "has been edited" in knomic_says("show", tmp_path / "edited.soar")
    knomic.learn([batch(seed) for seed in range(6)], keep=edited).save(edited)
    program = knomic.load_program(edited)
    assert (list(program.shown), program.verdict, program.closing) == (["hum", "level", "lid"], "", ())
    assert edited.read_text().count("level rises") == 1


def test_fields_go_by_every_object_and_ids_by_none():
    rows = [[{"id": 1, "range": 5.0}, {"id": 2, "range": 9.0}], []]
    trace = read_traces(pd.DataFrame({"sensor.blip": rows, "sensor.now": [2**62, 2**62 + 1], "action.a": 1}))
    shown = extents(trace, {"blip", "blip.id", "blip.range", "now"})
    inputs = {"blip": [{"id": 77, "range": each} for each in (6.0, 40.0, 20.0)], "now": 2**62 + 2}
    assert unfamiliar_inputs(shown, inputs) == {"blip.range": 40, "now": 2**62 + 2}
    assert unfamiliar_inputs(shown, {"now": 2**62}) == {}


texts = st.text('a1 .`"\\\n\u2028é,#') | st.sampled_from(["true", "absent", "x is 1", "or"])
numbers = st.integers(-(2**63), 2**63) | st.floats(allow_nan=False, allow_infinity=False)


@settings(max_examples=60, derandomize=True, database=None)
@given(
    texts.filter(bool),
    st.sampled_from(["", "a list"]),
    st.builds(Shown, numbers, numbers, st.just(()), st.booleans())
    | st.builds(
        Shown, st.none(), st.none(), st.lists(texts | st.booleans(), min_size=1).map(tuple), st.booleans()
    ),
)
def test_any_name_and_value_is_read_back(name, objects, shown):
    name, shown = f"{objects}.{name}" if objects else name, shown._replace(objects=objects)
    assert read_shown([shown_words(name, shown)]) == {name: shown}


def test_progress_names_the_stages_and_the_trials():
    stages = []
    with listening(stages.append):
        assert knomic.learn([batch(0), batch(1)]).verdict
    assert {"Reading", "Learning: actions", "Verdict, trial learning 1: switches"} <= set(stages)


def test_progress_goes_to_a_terminal_only(folder, tmp_path):
    command = [
        KNOMIC,
        "learn",
        folder / "runs" / "0.parquet",
        "-o",
        tmp_path / "a.soar",
    ]
    screen, terminal = pty.openpty()
    said = subprocess.check_output([*command, "--json"], stderr=terminal, env=os.environ | {"TERM": "xterm"})
    assert json.loads(said)["verdict"] == "unsure"
    assert b"Replaying in Soar" in os.read(screen, 1 << 16)
    assert CliRunner().invoke(main, list(map(str, command[1:]))).stderr == ""
    os.close(screen)
    os.close(terminal)
