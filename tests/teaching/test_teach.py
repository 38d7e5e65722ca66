import json
import random
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.parquet as pq
import pytest
from click.testing import CliRunner
from gymnasium import spaces

import knomic
from knomic import Domain, KnomicError, Signal, Step
from knomic.commands import main
from knomic.interfaces.gym.spaces import layout
from knomic.learning.hints import Hints
from knomic.program.parsing import parse_program
from knomic.running.playing import opened_domain
from knomic.targets.python import python_agent
from knomic.teaching.course import _Course
from knomic.teaching.experts import opened_expert
from knomic.teaching.teachers import ProgramTeacher
from knomic.teaching.watching import DualControl, record_advice
from tests.panel import tank


class Oven(Domain):
    """One oven in ten has a fault, and must then be switched off."""

    sensors = (Signal("heat", "degC"), Signal("fault"))
    params = (Signal("target", "degC"),)
    actions = (Signal("power"),)

    def reset(self, seed):
        self.heat, self.steps, self.seed = 0.0, 0, seed
        self.target = random.Random(seed).randrange(21, 60, 2)
        return self.inputs()

    def inputs(self):
        return {"heat": self.heat, "fault": self.seed % 10 == 7 and self.steps >= 6, "target": self.target}

    def step(self, actions):
        if self.inputs()["fault"] and actions.get("power"):
            return Step(self.inputs(), done=True, success=False)
        self.heat, self.steps = self.heat + actions.get("power", 0), self.steps + 1
        good = self.inputs()["fault"] or 0 <= self.heat - self.target < 4
        return Step(self.inputs(), done=self.steps == 20, success=good)


class Baker:
    episodes = 0

    def __init__(self):
        self.stage = "heat"

    def __call__(self, inputs):
        Baker.episodes += inputs["heat"] == 0
        if self.stage == "heat":
            self.stage = (
                "abort" if inputs["fault"] else "bake" if inputs["heat"] >= inputs["target"] else "heat"
            )
        return self.stage, {"power": 4.0 if self.stage == "heat" else 0.0}


def test_the_expert_is_asked_about_the_rare_case_and_teaching_stops_when_the_verdict_holds():
    Baker.episodes = 0
    taught = knomic.teach(Oven(), Baker, episodes=12, trials=10)
    assert taught.rounds[0].score.success_rate == 0.9
    assert taught.seeds[2] % 10 == 7
    assert Baker.episodes == taught.episodes < 12 and taught.verdict == "holds"
    assert knomic.run(Oven(), python_agent(taught.program), seed=1000, episodes=40).success_rate == 1


def test_a_limit_that_the_switches_exceed_is_refused():
    with pytest.raises(KnomicError, match=r"at most 0 tests\. The smallest needs 1"):
        knomic.teach(Oven(), Baker, episodes=2, trials=2, max_tests=0)


def test_the_trace_has_the_agents_world_and_the_experts_own_commands(tmp_path):
    class Ramp:
        power = 0.0

        def __call__(self, inputs):
            self.power += 1
            return {"power": self.power}

    steady = parse_program("always:\n  power = 0.5\naction power: number\n")
    control = DualControl(knomic.interfaces.policy.Script(Ramp), steady, 3, {"power": 20.0})
    table = pq.read_table(record_advice(Oven(), control, 0, tmp_path)[0])
    assert table["action.power"].to_pylist() == list(range(1, 21))
    assert np.diff(table["sensor.heat"])[:8].tolist() == [0.5, 0.5, 0.5, 4, 5, 6, 7, 0.5]


class Model:
    def predict(self, observation, state=None, episode_start=None, deterministic=False):
        assert deterministic
        return np.array(int(observation[2] + observation[3] > 0)), None


@pytest.mark.parametrize(
    "expert",
    [
        Model,
        Model(),
        Model().predict,
        lambda observation: int(observation[2] + observation[3] > 0),
        lambda inputs: {"push": "right" if inputs["pole-angle"] + inputs["pole-spin"] > 0 else "left"},
    ],
)
def test_a_gymnasium_expert_may_be_a_model_a_function_or_a_script(expert):
    settings = {"max_episode_steps": 40}
    taught = knomic.teach("gym:CartPole-v1", expert, episodes=1, trials=2, settings=settings)
    assert taught.best.score.mean_reward > 20  # one steady push lasts ten steps


def test_an_expert_that_gives_no_action_is_reported():
    with pytest.raises(KnomicError, match="Given the observation: ZeroDivisionError"):
        knomic.teach("gym:CartPole-v1", lambda observation: 1 / 0)


def test_an_answer_that_is_no_action_is_shown():
    with pytest.raises(KnomicError, match=r"Given the observation: None is no action of Discrete\(2\)"):
        knomic.teach("gym:CartPole-v1", lambda observation: None)


def test_an_exported_agent_can_teach(tmp_path):
    first = knomic.teach(Oven(), Baker, episodes=2, trials=2)
    first.save(file := tmp_path / "baker.py")
    second = knomic.teach(Oven(), f"{file}:Agent", episodes=2, trials=2)
    assert (
        second.best.score.success_rate == 1 and second.program.by_path.keys() == first.program.by_path.keys()
    )


def test_an_agent_is_cut_down_to_its_limit():
    def stairs(inputs):
        return {"power": 4.0 if inputs["heat"] < 10 else 3.0 if inputs["heat"] < 40 else 0.0}

    whole, cut = (knomic.teach(Oven(), stairs, episodes=2, trials=2, max_tests=most) for most in (None, 1))
    assert (whole.best.tests, cut.best.tests) == (2, 1)
    with cut.agent() as agent:
        assert agent.step({"heat": 60.0, "fault": False, "target": 30}) == {"power": 0.0}


def test_the_command_writes_an_agent_and_spares_other_files(tmp_path):
    file = tmp_path / "tank.soar"
    line = ["teach", tank.__file__, "-o", str(file), "--episodes", "3", "--trials", "3", "--json"]
    result = json.loads(CliRunner().invoke(main, line).stdout)
    assert (result["episodes"], result["success_rate"]) == (3, 1) and result["rules"] and result["verdict"]
    assert (result["trials"], result["mended"]) == (3, False)
    assert knomic.run(tank.__file__, file, seed=500, episodes=3).success_rate == 1
    file.write_text("mine")
    assert CliRunner().invoke(main, line).exit_code == 2 and file.read_text() == "mine"


def test_an_expert_whose_commands_alternate_is_not_taken_for_an_alternator():
    taught = knomic.teach("gym:CartPole-v1", lambda obs: int(obs[2] + 0.3 * obs[3] > 0), episodes=2, trials=2)
    assert taught.best.score.mean_reward == 500


def test_an_experts_fault_names_no_file_that_is_gone():
    def expert(observation):
        if abs(observation[3]) > 0.5:
            raise ValueError("too fast")
        return 1

    with pytest.raises(knomic.KnomicError, match=r"step \d+: ValueError: too fast\.$"):
        knomic.teach("gym:CartPole-v1", expert, episodes=2, trials=2)


def test_a_fraction_is_no_choice_of_a_discrete_action():
    with pytest.raises(KnomicError, match=r"0\.7\) is no action of Discrete"):
        knomic.teach("gym:CartPole-v1", lambda observation: 0.7 + 0 * observation[0], episodes=1, trials=1)


@pytest.mark.parametrize(
    ("space", "action"),
    [(spaces.Tuple([spaces.Discrete(2)]), (0.7,)), (spaces.MultiDiscrete([2, 2]), [1, 0.5])],
)
def test_a_fraction_is_no_choice_within_a_larger_action(space, action):
    with pytest.raises(ValueError, match="not a whole number"):
        layout(space, "action").flatten(action)


def test_an_exported_agent_can_be_run_by_its_class(tmp_path):
    knomic.teach(Oven(), Baker, episodes=2, trials=1).save(tmp_path / "baker.py")
    assert knomic.run(Oven(), f"{tmp_path / 'baker.py'}:Agent", episodes=3).success_rate == 1


def test_an_earlier_agent_does_not_hold_if_later_lessons_go_against_it():
    def expert(inputs):
        expert.episodes += inputs["heat"] == 0
        return {"power": 3 if expert.episodes <= 2 or inputs["heat"] < 9 else 1}

    expert.episodes = 0
    course = _Course(Oven(), 0, 1, None, Hints())
    with opened_expert(Oven(), expert) as policy, TemporaryDirectory() as folder:
        teacher = ProgramTeacher(Oven(), policy, Path(folder))
        for seeds in ((0, 1), (2, 3, 4)):
            course._lessons += teacher.lessons(seeds, None)
            list(course._learn(last=False))
    first = course._rounds[0]
    assert (first.learned.verdict, course._facing_all(first).learned.verdict) == ("holds", "fails")
    facing = course._facing_all(first).learned
    assert facing.program.verdict == "" and facing.knowledge.doubts[-1].decisive
    assert "its evidence come from the first" in str(facing)


@pytest.mark.parametrize("method", ["__call__", "predict"])
@pytest.mark.parametrize("gym", [False, True])
def test_an_instance_is_reset_for_each_episode(method, gym):
    def act(self, inputs):
        self.steps += 1
        return int(self.steps > 2 + 0 * inputs[0]) if gym else {"power": float(self.steps > 2)}

    expert = type("Counter", (), {"steps": 0, method: act, "reset": lambda self: vars(self).clear()})()
    with opened_domain("gym:CartPole-v1" if gym else Oven()) as world, opened_expert(world, expert) as policy:
        lessons = knomic.read_traces([e.steps for e in ProgramTeacher(world, policy).lessons([0, 1], None)])
    [sent] = lessons.actions.values()
    first, second = (sent.data[each.start :][:4].tolist() for each in lessons.episodes)
    assert first == second and first[0] == first[1] != first[2]


@pytest.mark.parametrize("answer", [lambda obs: int(obs[2] > 0), lambda inputs: {"push": "left"}])
def test_an_instance_in_gymnasium_is_given_each_seed(answer):
    class Seeded:
        def reset(self, seed):
            self.seed = seed

        def __call__(self, given):
            seen.add(self.seed)
            return answer(given)

    seen = set()
    with opened_domain("gym:CartPole-v1") as world, opened_expert(world, Seeded()) as policy:
        list(ProgramTeacher(world, policy).lessons([4, 5], None))
    assert seen == {4, 5}


def test_lessons_that_are_not_kept_go_by_their_seeds(tmp_path):
    kept, gone = (knomic.teach(Oven(), Baker, episodes=1, trials=1, traces=e) for e in (tmp_path, None))
    assert Path(kept.learned.trace.episodes[0].name).exists()
    assert gone.learned.trace.episodes[0].name == "seed 0"
