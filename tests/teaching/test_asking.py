import math
import random
from itertools import count

import numpy as np
import pytest

import knomic
from knomic import Domain, KnomicError, Signal, Step
from knomic.interfaces.registry import open_domain
from knomic.learning.hints import Hints
from knomic.teaching.asking import Interview
from knomic.teaching.experts import opened_expert
from knomic.teaching.teachers import ProgramTeacher


class Slope(Domain):
    sensors = (Signal("height", "m"), Signal("gear"), Signal("wet"))
    params = (Signal("goal", "m"),)
    actions = (Signal("push"),)

    def reset(self, seed):
        self.steps, self.seed = 0, seed
        return self.inputs()

    def inputs(self):
        return {"height": self.steps / 2, "gear": self.steps % 3, "wet": self.steps > 9, "goal": self.seed}

    def step(self, actions):
        self.steps += 1
        return Step(self.inputs(), done=self.steps == 30)


def interviewed(domain, expert, folder, hints=None):
    with opened_expert(domain, expert) as policy:
        lessons = [each.steps for each in ProgramTeacher(domain, policy, folder).lessons([1, 2], None)]
        return list(Interview(domain, policy, 50, hints or Hints()).about(lessons).values())


def test_questions_lie_between_the_steps_and_keep_their_codes(tmp_path):
    def expert(inputs):
        return {"push": inputs["goal"] - inputs["height"] + inputs["gear"]}

    hints = Hints(ignore=["wet"], derived={"gap": "goal - height"})
    first, _ = interviewed(Slope(), expert, tmp_path, hints)
    height, gear, gap = (first.inputs[name].data for name in ("height", "gear", "gap"))
    assert (height % 0.5 != 0).mean() > 0.7 and 0 <= height.min() < height.max() <= 14.5
    assert set(gear) == {0, 1, 2} and "wet" not in first.inputs
    assert first.actions["push"].data == pytest.approx(gap + gear)


@pytest.mark.parametrize("kind", ["memory", "latch", "chance", "hidden state"])
def test_an_expert_that_is_no_function_of_its_inputs_is_asked_nothing_made_up(kind, tmp_path):
    domain, heights = Slope(), []

    class Expert:
        total, wet = 0.0, False

        def __call__(self, inputs):
            heights.append(inputs["height"])
            self.total, self.wet = self.total + 1e-6, self.wet or inputs["wet"]
            pushes = {"memory": self.total, "latch": self.wet, "chance": random.random()}
            return {"push": inputs["height"] + pushes.get(kind, domain.steps)}

    assert interviewed(domain, Expert, tmp_path) == []
    assert not np.mod(heights, 0.5).any()


def test_a_question_that_the_expert_refuses_is_left_out(tmp_path):
    def expert(inputs):
        if inputs["height"] > 7 and inputs["height"] % 0.5:
            raise ValueError("no such height")
        return {"push": inputs["height"]}

    assert all(10 < len(each) < 45 for each in interviewed(Slope(), expert, tmp_path))


@pytest.mark.parametrize("answer", [math.nan, math.inf])
def test_an_answer_that_is_no_number_is_left_out(answer, tmp_path):
    def expert(inputs):
        return {"push": answer if inputs["height"] > 7 and inputs["height"] % 0.5 else inputs["height"]}

    for each in interviewed(Slope(), expert, tmp_path):
        assert len(each) > 10 and (each.actions["push"].data == each.inputs["height"].data).all()


def test_a_gymnasium_expert_gets_the_made_up_observation(tmp_path):
    with open_domain("gym:Pendulum-v1", {"max_episode_steps": 30}) as domain:
        first, _ = interviewed(domain, lambda observation: observation[2:] / 8, tmp_path)
    [torque] = first.actions.values()
    assert len(np.unique(torque.data)) > 35
    assert any(np.allclose(each.data / 8, torque.data) for each in first.inputs.values())


class Alarmed:
    tripped = False

    def __call__(self, inputs):
        self.tripped = self.tripped or inputs["height"] % 0.5 != 0
        return {"push": 0.0 if self.tripped else math.sin(inputs["height"])}


def test_an_expert_that_the_questions_have_changed_gives_no_more_lessons():
    options = {"episodes": 3, "trials": 1, "questions": 20, "max_tests": 0}
    assert knomic.teach(Slope(), Alarmed, **options).episodes == 3
    with pytest.raises(KnomicError, match="--questions 0"):
        knomic.teach(Slope(), Alarmed(), **options)


def test_an_expert_that_counts_its_steps_stays_in_step(tmp_path):
    calls = count()
    assert interviewed(Slope(), lambda _: {"push": next(calls) % 30}, tmp_path) == []
    assert next(calls) % 30 == 0


def test_nonsense_about_made_up_inputs_does_not_spoil_the_agent():
    class Graded(Slope):
        def step(self, actions):
            miss = abs(actions["push"] - math.sin(self.steps / 8))
            return super().step(actions)._replace(reward=1 - miss)

    def expert(inputs):
        return {"push": 50.0 if inputs["height"] % 0.5 else math.sin(inputs["height"] / 4)}

    taught = knomic.teach(Graded(), expert, episodes=1, trials=1, questions=100, max_tests=1)
    assert max(each.score.mean_reward for each in taught.rounds if each.sketches) > 25
