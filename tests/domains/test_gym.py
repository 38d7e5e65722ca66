import numpy as np
import pytest

import knomic
from knomic import KnomicError, Signal
from knomic.interfaces.registry import open_domain

gymnasium = pytest.importorskip("gymnasium")
spaces = gymnasium.spaces


class Echo(gymnasium.Env):
    """Observes its last action, and succeeds on its second step."""

    def __init__(self, space):
        self.observation_space = self.action_space = space

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return self.observation_space.sample(), {}

    def step(self, action):
        assert action in self.action_space
        self.steps += 1
        return action, 1, self.steps == 2, False, {"is_success": np.True_}


@pytest.fixture
def echo():
    def make(space):
        gymnasium.register("Echo-v0", lambda: Echo(space))
        domain = open_domain("gym:Echo-v0")
        domain.reset(0)
        return domain

    yield make
    del gymnasium.registry["Echo-v0"]


@pytest.mark.parametrize(
    "task",
    [
        "CartPole-v1",
        "MountainCar-v0",
        "MountainCarContinuous-v0",
        "Acrobot-v1",
        "Pendulum-v1",
        "Blackjack-v1",
    ],
)
def test_tasks_conform(task):
    assert knomic.check_domain(f"gym:{task}", episodes=1).problems == ()


@pytest.mark.parametrize(("task", "action"), [("LunarLander", "engine"), ("LunarLanderContinuous", "main")])
def test_the_landers_have_names_and_keys(task, action):
    pytest.importorskip("Box2D")
    with open_domain(f"gym:{task}-v3") as domain:
        assert list(domain.reset(0))[:2] == ["x", "y"]
        assert list(domain.keys["up"]) == [action]


def test_an_episode_is_the_environments_own():
    env = gymnasium.make("CartPole-v1")
    with open_domain("gym:CartPole-v1") as domain:
        assert list(domain.reset(7).values()) == env.reset(seed=7)[0].tolist()
        for command, number in [("right", 1), ("left", 0), (1, 1), (None, 0)]:
            assert list(domain.step({"push": command}).inputs.values()) == env.step(number)[0].tolist()
        assert domain.sensors[:2] == [Signal("cart-position", "m", -4.8, 4.8), Signal("cart-velocity", "m/s")]


def test_no_command_is_the_action_that_does_nothing():
    with open_domain("gym:MountainCar-v0") as domain:
        domain.reset(0)
        idle = domain.step({})
        domain.reset(0)
        assert domain.step({"push": "none"}) == idle


def test_nested_spaces_go_by_name(echo):
    arm = spaces.Dict(grip=spaces.Discrete(3, start=-1), reach=spaces.Box(1, np.inf, (2,)))
    domain = echo(spaces.Dict(lamps=spaces.MultiDiscrete([2, 4], start=[0, 5]), arm=arm))
    commands = {"arm.grip": -1, "arm.reach.0": 2.5, "arm.reach.1": 4.0, "lamps.0": 1, "lamps.1": 8}
    assert domain.step(commands) == (commands, 1.0, False, None, "")
    idle = {"arm.grip": 0, "arm.reach.0": 1.0, "arm.reach.1": 1.0, "lamps.0": 0, "lamps.1": 5}
    assert domain.step({}) == (idle, 1.0, True, True, "terminated")
    assert Signal("arm.reach.0", None, 1.0, None) in domain.actions
    assert Signal("lamps.1", None, 5, 8, choices=(5, 6, 7, 8)) in domain.actions


def test_a_quantity_is_clipped_and_a_choice_is_not(echo):
    domain = echo(spaces.Tuple([spaces.Box(-0.1, 0.1, (1,)), spaces.Discrete(2)]))
    assert domain.step({"action.0.0": 5}).inputs == {"obs.0.0": pytest.approx(0.1), "obs.1": 0}
    for wrong in (2, 0.5, "1"):
        with pytest.raises(KnomicError, match=r"action\.1 takes a"):
            domain.step({"action.1": wrong})
    with pytest.raises(KnomicError, match=r"no action 'actoin\.1'"):
        domain.step({"action.0.0": 0, "actoin.1": 1})


@pytest.mark.parametrize(
    ("shape", "high"), [((3, 3, 2), 1), ((3, 3, 2), 255), ((3, 3, 3), 255), ((8, 8, 3), 1)]
)
def test_a_board_is_no_image(echo, shape, high):
    assert echo(spaces.Box(0, high, shape, np.uint8)).step({"action.17": 1}).inputs["obs.17"] == 1


@pytest.mark.parametrize(
    ("space", "message"),
    [
        (spaces.Box(0, 255, (84, 84), np.uint8), "obs is an image"),
        (spaces.Dict(view=spaces.Box(0, 255, (7, 7, 3), np.uint8)), "view is an image"),
        (spaces.Text(5), "obs is a Text space"),
    ],
)
def test_what_rules_cannot_use_is_refused(echo, space, message):
    with pytest.raises(KnomicError, match=message):
        echo(space)


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("gym:Cartpole-v1", {}, "Did you mean 'CartPole-v1'"),
        ("CartPole-v1", {}, "gym:CartPole-v1"),
        ("gym:nowhere:Thing-v0", {}, "needs the module nowhere"),
        ("gym:Pendulum-v1", {"max_episode_step": "3"}, "Did you mean 'max_episode_steps'"),
        ("gym:Pendulum-v1", {"max_episode_steps": "-3"}, "cannot make Pendulum-v1"),
    ],
)
def test_a_mistake_is_named(name, settings, message):
    with pytest.raises(KnomicError, match=message):
        open_domain(name, settings)


def test_settings_reach_the_environment():
    settings = {"goal_velocity": "0.01", "max_episode_steps": "5", "plain": "true"}
    with open_domain("gym:MountainCar-v0", settings) as domain:
        assert domain.env.unwrapped.goal_velocity == 0.01
        assert list(domain.reset(0)) == ["obs.0", "obs.1"]
        score = knomic.run(domain, lambda inputs: {"action": 2})
    assert (score.outcomes[0].steps, score.outcomes[0].reason, score.success_rate) == (5, "truncated", None)


def test_a_python_expert_is_recorded_and_learned(tmp_path):
    with open_domain("gym:MountainCar-v0") as domain:
        knomic.record(domain, domain.scripted(lambda obs: 2 * (obs[1] > 0)), tmp_path, range(4))
        knomic.learn(tmp_path).save(tmp_path / "car.soar")
        assert knomic.run(domain, tmp_path / "car.soar", seed=50, episodes=5).mean_reward > -140


def test_our_own_environment_plays_as_the_domain_does():
    from knomic.gym import DomainEnv

    with DomainEnv("air-combat") as env, open_domain("air-combat") as domain:
        observation, inputs = env.reset(seed=3)[0], domain.reset(3)
        assert observation["patrol-speed"].tolist() == [inputs["patrol-speed"]]
        assert observation["present"].sum() == sum(value is not None for value in inputs.values())
        withheld = {**env.action_space.sample(), "issue": np.zeros(len(domain.actions), np.int8)}
        assert not env.step(withheld)[2]
        assert env.step({"start-engine": env.action_space["start-engine"].n - 1})[1:] == (
            -50,
            True,
            False,
            {"reason": "started the engine without clearance", "is_success": False},
        )
