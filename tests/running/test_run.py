import json

import pytest
from click.testing import CliRunner

import knomic
from knomic.commands import main
from tests.soar.agents import acting

DOMAIN = """
from knomic.interfaces import Domain, Step

def copy(inputs):
    return {"answer": inputs["question"]}

class Quiz(Domain):
    sensors, actions, settings, expert = ["question"], ["answer"], {"highest": 99}, copy

    def reset(self, seed):
        self.question = seed
        return {"question": seed}

    def step(self, actions):
        if self.question > self.settings["highest"]:
            return Step({}, 0.0, True, False, "too hard")
        right = actions.get("answer") == self.question
        return Step({}, 2.0 * right, True, right, "" if right else "wrong answer")
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "quiz.py").write_text(DOMAIN)
    for name, sensor, action in [
        ("good", "question", "answer"),
        ("deaf", "questoin", "answer"),
        ("lost", "weather", "answer"),
        ("mute", "question", "anwser"),
    ]:
        (tmp_path / f"{name}.soar").write_text(
            acting(f"(<in> ^{sensor} <q>)", f"(<out> ^{action}.value <q>)")
        )


def run(*words):
    return CliRunner().invoke(main, ["run", "quiz.py", *words])


@pytest.mark.parametrize("agent", [[], ["good.soar"], ["quiz.py:copy"]])
def test_every_kind_of_policy_plays_the_seeds(agent):
    result = json.loads(run(*agent, "--seed", "3", "--episodes", "4", "--set", "highest=5", "--json").output)
    assert (result["episodes"], result["success_rate"], result["mean_reward"]) == (4, 0.75, 1.5)
    assert [outcome["seed"] for outcome in result["outcomes"]] == [3, 4, 5, 6]


def test_failures_are_grouped_by_reason():
    assert "2  too hard (seeds 2, 3)" in run("--episodes", "4", "--set", "highest=1").output


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["deaf.soar"], "tests the input 'questoin', which is not in quiz. Did you mean 'question'?"),
        (["lost.soar"], "tests the input 'weather', which is not in quiz. Choose from: question."),
        (["mute.soar"], "issues the action 'anwser', which is not in quiz. Did you mean 'answer'?"),
        (["absent.soar"], "absent.soar"),
        (["quiz.py"], "quiz.py:expert"),
        (["--via", "pysoarlib"], "Python script"),
    ],
)
def test_mistakes_exit_2(words, message):
    result = run(*words)
    assert result.exit_code == 2
    assert message in result.output


def test_a_callers_agent_is_left_open():
    agent = knomic.Agent.load("good.soar")
    assert knomic.run("quiz.py", agent, episodes=3).success_rate == 1
    assert agent.step({"question": 8}) == {"answer": 8}
