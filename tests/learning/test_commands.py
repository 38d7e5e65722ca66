import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import knomic
from knomic.commands import main

ROOT = Path(__file__).parents[2]
SAMPLES = sorted(map(str, (ROOT / "traces").glob("*.parquet")))


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def knomic_command(*words, exits=0):
    result = CliRunner().invoke(main, words, catch_exceptions=False)
    assert result.exit_code == exits, result.output
    return result.output


def test_the_sample_traces_give_an_agent_that_flies():
    result = json.loads(knomic_command("learn", *SAMPLES, "--json"))
    assert result["operators"] == 22
    assert result["rules"] == Path("learned.soar").read_text().count("\nsp {")
    assert result["operator_agreement"] == result["action_agreement"] == 1.0
    assert knomic.run("air-combat", "learned.soar", seed=700, episodes=5).success_rate == 1.0


def test_the_same_traces_give_the_same_bytes_in_any_order_and_under_any_names():
    renamed = [shutil.copy(file, f"{9 - number}.parquet") for number, file in enumerate(SAMPLES)]
    knomic_command("learn", *SAMPLES, "-o", "a.soar")
    knomic_command("learn", *sorted(renamed), "-o", "b.soar")
    assert Path("a.soar").read_bytes() == Path("b.soar").read_bytes()


def test_an_edited_file_is_kept_unless_forced():
    knomic_command("learn", SAMPLES[0])
    knomic_command("learn", SAMPLES[1])
    edited = Path("learned.soar").read_text() + "# mine\n"
    Path("learned.soar").write_text(edited)
    assert "--force" in knomic_command("learn", SAMPLES[0], exits=2)
    assert Path("learned.soar").read_text() == edited
    knomic_command("learn", SAMPLES[0], "--force")
    assert "# mine" not in Path("learned.soar").read_text()


def test_recording_can_learn_as_it_goes():
    output = knomic_command("record", "air-combat", "-o", "runs", "--episodes", "2", "--learn")
    assert "After episode 2" in output
    assert "generalised away" in output
    # The opening lines name the command that made the file, and only a command always works out the verdict.
    lines = [each for each in Path("learned.soar").read_text().splitlines() if "# verdict: " not in each]
    assert lines[2:] == knomic.learn("runs").text.splitlines()[2:]


def test_the_demo_records_learns_flies_and_compares_in_a_fresh_folder():
    Path("knomic-demo").mkdir()
    output = knomic_command("demo")
    assert "completed 100% of 20 unseen missions" in output
    assert len(list(Path("knomic-demo-2/traces").iterdir())) == 4
    assert "not an empty folder" in knomic_command("demo", "-o", "knomic-demo-2", exits=2)


def test_one_recorded_step_is_enough_to_pass_a_parameter_through():
    units = {"altitude": "m", "cruise-altitude": "m"}
    with knomic.Recorder("run.parquet", params={"cruise-altitude": 600.0}, units=units) as recorder:
        recorder.add(
            time=0.0, sensors={"altitude": 0.0}, actions={"set-altitude": 600.0}, operator="take-off"
        )
    knomic.learn(["run.parquet"]).save("agent.soar")
    agent = knomic.Agent.load("agent.soar")
    assert agent.step({"altitude": 0.0, "cruise-altitude": 800.0}, time=0.0) == {"set-altitude": 800.0}
    assert agent.operators == ("take-off",)


@pytest.mark.parametrize(
    ("header", "message"),
    [("sensor.a,sensor.b", "no command to learn"), ("sensor.a,action.b.status", "reserved")],
)
def test_traces_that_cannot_give_an_agent_are_refused(header, message):
    Path("log.csv").write_text(f"{header}\n1,2\n")
    assert message in knomic_command("learn", "log.csv", exits=2)
    assert not Path("learned.soar").exists()
