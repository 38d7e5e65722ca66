from itertools import count
from types import SimpleNamespace

import pytest

from knomic import Domain, Signal, Step
from knomic.learning.hints import Hints
from knomic.program.parsing import parse_program
from knomic.teaching.course import _Course
from knomic.teaching.rounds import Round, final
from knomic.teaching.scouting import contenders, negligible, score


class Bet(Domain):
    """A bold stake pays a little more, but for one seed in ten, when it loses all."""

    sensors, actions = (Signal("x"),), (Signal("stake"),)

    def reset(self, seed):
        self.unlucky = seed % 10 == 9
        return {"x": 0.0}

    def step(self, actions):
        stake = actions["stake"]
        return Step({"x": 0.0}, 0.0 if self.unlucky and stake > 100 else stake, True)


def entered(stake, tests):
    program = parse_program(f"always:\n  stake = {stake}\naction stake: number\n")
    return Round(1, SimpleNamespace(program=program), tests, score(Bet(), program, range(3)))


def test_a_lucky_small_agent_loses_the_final():
    finalists = final(Bet(), [entered(101, 1), entered(100, 9)], count(3), 2.0)
    assert [finalists[k].tests for k in contenders([each.score for each in finalists], 2.0)] == [9]
    assert finalists[0].score.episodes == 24


def test_a_small_agent_that_is_nearly_as_good_keeps_its_place_among_many_large_ones():
    field = [*(entered(100 - k / 100, 30) for k in range(12)), entered(99, 3), entered(50, 0)]
    assert sorted(each.tests for each in final(Bet(), field, count(3), 2.0)) == [3, 30, 30]


def test_a_loss_is_not_negligible_because_all_rewards_are_high():
    assert negligible([entered(stake, 0).score for stake in (100, 99)]) == pytest.approx(0.02)


def test_of_agents_that_repeat_every_lesson_a_slight_lead_does_not_beat_a_smaller_size(monkeypatch):
    course = _Course(Bet(), 0, 3, None, Hints())
    course._rounds += [entered(50, 1), entered(100, 5), entered(99.7, 4)]
    monkeypatch.setattr(course, "_agreement", lambda *_: [1.0])
    assert course.result().best.tests == 4
