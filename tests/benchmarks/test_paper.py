"""The paper's own result, in Soar."""

import knomic
from benchmarks.paper import INTERCEPT, Scenario, experiment, operators_right, plot
from knomic.interfaces.domain import AGENTS
from tests.manual import ROOT


def test_the_classic_agent_wins_its_own_missions():
    with knomic.learn(ROOT / "traces", classic=True).agent() as agent:
        assert knomic.run("air-combat", agent, episodes=4).success_rate == 1.0
        assert knomic.check(agent, ROOT / "traces").operator_agreement == 1.0


def test_the_first_two_flights_start_alike_and_the_third_a_little_apart():
    first, second, third = (Scenario(0).reset(seed)["waypoint.range"] for seed in range(3))
    assert first == second
    assert 0 < abs(third - first) < 1


def test_three_observations_give_the_papers_result(tmp_path):
    first, second, third = results = experiment(mission=0, flights=1, observations=(1, 2, 3))
    assert first.selection_conditions > 2 * second.selection_conditions
    assert second.selection_conditions >= third.selection_conditions
    assert third.selection_conditions <= 91
    assert (first.racetrack, third.racetrack) == (0, 1)
    assert third.intercept >= 8 / 11
    plot([[each] for each in results], tmp_path / "figure.png")
    assert (tmp_path / "figure.png").read_bytes().startswith(b"\x89PNG")


def test_a_wrong_command_makes_its_operator_wrong():
    rules = (AGENTS / "air-combat.soar").read_text(encoding="utf-8").replace("<bearing> 40", "<bearing> 45")
    with knomic.Agent.from_source(rules) as agent:
        right = operators_right(agent, knomic.read_traces(ROOT / "traces/air-combat-0000.parquet"), INTERCEPT)
    assert len(right) == 11
    assert [path[-1] for path in right if not right[path]] == ["support-missile"]
