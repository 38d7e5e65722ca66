"""What holds for every built-in domain."""

import pytest

import knomic
import samuel
from knomic.interfaces.registry import BUILT_IN, open_domain

EXTRAS = {"air-combat-f16": "jsbsim", "doom": "vizdoom"}


@pytest.fixture(params=BUILT_IN)
def name(request):
    pytest.importorskip(EXTRAS.get(request.param, "knomic"))
    return request.param


def test_it_conforms(name):
    assert knomic.check_domain(name, seed=1, episodes=1).problems == ()


@pytest.mark.filterwarnings("ignore:.*we recommend using a symmetric and normalized space")
def test_it_is_a_gymnasium_environment(name):
    gymnasium = pytest.importorskip("gymnasium")
    from gymnasium.utils.env_checker import check_env

    with gymnasium.make(f"knomic.gym:knomic/{name}-v0") as env:
        check_env(env.unwrapped)


@pytest.mark.parametrize(
    ("world", "settings", "action", "ending"),
    [
        ("air-combat", {}, {}, ("never took off", True)),
        ("nomad", {}, {"speed": 0}, ("ran out of time", True)),
        ("navigation", {"obstacles": 0}, {"turn": 90, "speed": 0}, ("ran out of time", True)),
        ("evasion", {"envelope": 1000}, {}, ("captured", False)),
        ("evasion", {"envelope": 0}, {"turn": 180}, ("escaped", False)),
        ("evasion", {"envelope": 0}, {}, ("escaped", True)),
    ],
)
def test_only_a_time_limit_is_truncated(world, settings, action, ending):
    gymnasium = pytest.importorskip("gymnasium")
    with gymnasium.make(f"knomic.gym:knomic/{world}-v0", **settings) as env:
        env.reset(seed=7)
        terminated = truncated = False
        while not (terminated or truncated):
            *_, terminated, truncated, info = env.step(action)
    assert terminated != truncated
    assert (info["reason"], truncated) == ending


def test_its_advice_compiles_whole_and_plays(name):
    with open_domain(name) as domain:
        compiled = samuel.compile_advice(domain)
        assert compiled.rules and not compiled.unused
        assert knomic.run(domain, samuel.PlanPolicy(compiled.plan), seed=1).outcomes[0].steps > 0


@pytest.mark.parametrize(("world", "least"), [("evasion", 0.22), ("navigation", 0.88), ("nomad", 0.95)])
def test_a_worlds_expert_is_competent(world, least):
    assert knomic.run(world, episodes=200).success_rate >= least
