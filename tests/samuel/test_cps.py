from dataclasses import replace

import pytest
from pytest import approx

from knomic.interfaces.episode import play
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.registry import open_domain
from samuel import PlanPolicy, open_start, run
from samuel.cps.arrays import new_experience
from samuel.cps.credit import CAUTION, credit
from samuel.plan_file import parse_plan
from tests.samuel.helpers import arrays, plan, shares


@pytest.mark.parametrize(
    ("condition", "inside", "outside"),
    [
        ("range = [200..500]", {"range": 530}, {"range": 560}),
        ("bearing = [11..1]", {"bearing": 12}, {"bearing": 2}),
        ("kind = air", {"kind": "air/tanker"}, {"kind": "ship"}),
        ("range = absent", {}, {"range": 0}),
        ("range = [0..1500]", {"range": 0}, {"range": None}),
    ],
)
def test_each_kind_of_attribute_matches(condition, inside, outside):
    policy = PlanPolicy(plan(f"IF {condition} THEN turn = 45"))
    assert (policy.step(inside), policy.step(outside)) == ({"turn": 45}, {})


def test_choice_is_in_proportion_to_the_highest_bids_raised_to_the_bias():
    rules = """BIAS 2
        ALWAYS turn = 0 STRENGTH 0.8
        ALWAYS turn = [0..90] STRENGTH 0.4
        ALWAYS turn = 45 STRENGTH 0.3"""
    assert shares(rules) == approx({0: 4 / 6, 45: 1 / 6, 90: 1 / 6}, abs=0.025)


def test_a_large_bias_is_greedy_even_among_weak_rules():
    assert shares("ALWAYS turn = 0 STRENGTH 0.002 ALWAYS turn = 45 STRENGTH 0.001", draws=50) == {0: 1}


def test_full_matches_come_before_partial_ones_and_those_before_the_random_rule():
    rules = """IF range = 0 AND bearing = 3 THEN turn = 90
        IF range = 0 AND bearing = 9 THEN turn = -90 STRENGTH 0.1
        OTHERWISE random"""
    assert shares(rules, draws=50, range=0, bearing=9) == {-90: 1}
    assert shares(rules, draws=50, range=900, bearing=3) == {90: 1}
    assert shares(rules, range=900, bearing=6) == approx(dict.fromkeys(range(-90, 91, 45), 0.2), abs=0.025)


def test_each_action_is_chosen_on_its_own():
    policy = PlanPolicy(plan("ALWAYS turn = -45 STRENGTH 0.5 IF kind = ship THEN fire = true"))
    assert policy.step({"kind": "ship"}) == {"turn": -45, "fire": True}


def test_rules_beyond_one_machine_word_bid_too():
    rules = "IF range = 0 THEN turn = 0\n" * 200 + "IF range = 100 THEN turn = 45 STRENGTH 0.5"
    assert shares(rules, draws=10, range=100) == {45: 1}


def test_strength_follows_the_payoff_of_the_episodes_in_which_a_rule_fired():
    grid, rules, plans = arrays("ALWAYS turn = 0 ALWAYS turn = 45")
    experience = new_experience(grid, plans, 2)
    experience.episodes["payoff"], experience.fired[0, :, 0] = [-100.0, 100.0], [0b01, 0]
    credit(plans, experience, 0.25, -100.0, 100.0)
    assert rules.rules[0].tolist()[2:] == approx((0.75 - CAUTION * 0.5, 0.5, 0))
    assert rules.rules[1].tolist()[2:] == (1.0, 0.0, 1)


@pytest.mark.parametrize("start", [None, "random"])
@pytest.mark.parametrize("world", ["evasion", "navigation", "nomad"])
def test_the_compiled_loop_and_step_by_step_play_agree(world, start):
    domain = open_domain(world)
    advice = open_start(domain, start)
    stepwise = [replace(play(domain, PlanPolicy(advice), seed), reason="") for seed in range(7, 47)]
    assert list(run(domain, advice, 40, seed=7).outcomes) == stepwise


def test_a_plan_may_have_a_grid_of_its_own():
    domain = open_domain("navigation")
    coarse = parse_plan("""samuel-plan 1
        SENSOR target-bearing CYCLIC 0 TO 9 BY 3
        ACTION speed LINEAR [45] ACTION turn LINEAR [-20, 0, 20]
        ALWAYS speed = 45 IF target-bearing = 3 THEN turn = 20 IF target-bearing = 9 THEN turn = -20""")
    score = run(domain, coarse, 30)
    assert [each.reward for each in score.outcomes] == [
        play(domain, PlanPolicy(coarse), s).reward for s in range(30)
    ]
    assert score.success_rate > 0.2


def test_a_plan_for_another_domain_is_refused():
    with pytest.raises(KnomicError, match="made for evasion, has the sensor 'last-turn'"):
        run(open_domain("navigation"), open_start(open_domain("evasion")))
