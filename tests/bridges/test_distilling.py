import knomic
import samuel
from knomic.interfaces.registry import open_domain
from samuel.plan import Plan, PlanRule


def distilled(world, plan, folder, demonstrations):
    samuel.export(plan, folder / "plan.soar")
    knomic.record(world, folder / "plan.soar", folder / "runs", range(demonstrations))
    learned = knomic.learn(folder / "runs")
    cases = sum(len(action.cases) for each in learned.knowledge.operators.values() for action in each.actions)
    with learned.agent() as agent:
        return cases, knomic.run(world, agent, seed=1000, episodes=200).success_rate


def test_a_hundred_rules_that_say_little_come_out_as_a_few(tmp_path):
    world = open_domain("evasion")
    blank = samuel.open_start(world, "random")
    rules = tuple(
        PlanRule({"speed": 1 << speed, "bearing": 0b111 << 3 * quarter}, "turn", 1 << turn)
        for speed in range(25)
        for quarter in range(4)
        for turn in [7 if speed >= 8 else 3 if quarter < 2 else 5]
    )
    plan = Plan(blank.sensors, blank.actions, rules)
    cases, success = distilled(world, plan, tmp_path, 20)
    assert len(plan.rules) == 100 and cases <= 4
    assert success >= samuel.run(world, plan, 200, 1000).success_rate - 0.03 > 0.08


def test_an_evolved_plan_teaches_most_of_what_it_knows(tmp_path):
    world = open_domain("evasion")
    plan = samuel.evolve(
        world, settings=samuel.Settings(generations=10, population=30, classic=True), workers=1
    ).plan
    _, success = distilled(world, plan, tmp_path, 25)
    assert success > 0.8 * samuel.run(world, plan, 200, 1000).success_rate > 0.1
