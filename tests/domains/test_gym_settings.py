"""Settings, time, pictures and wrappers of Gymnasium's environments."""

import json
from typing import ClassVar

import numpy as np
import pytest

import knomic
from knomic import KnomicError
from knomic.interfaces.registry import open_domain

gymnasium = pytest.importorskip("gymnasium")
spaces, wrappers = gymnasium.spaces, gymnasium.wrappers


class Counter(gymnasium.Env):
    """It can be drawn only if it was made for that."""

    metadata: ClassVar = {"render_modes": ["rgb_array"], "render_fps": 10}
    observation_space = action_space = spaces.Discrete(100)

    def __init__(self, size, config=None, label: str | None = None, mode="easy", render_mode=None, **more):
        self.given = {"size": size, "config": config, "label": label, "mode": mode, **more}
        self.render_mode = render_mode
        if render_mode:
            self.canvas = np.ones((2, 2, 3), np.uint8)

    def reset(self, *, seed=None, options=None):
        self.count = seed
        return self.count, {}

    def step(self, action):
        self.count += action
        return self.count, 0, False, False, {}

    def render(self):
        return self.canvas * self.count


@pytest.fixture
def opened():
    def make(creator, **settings):
        gymnasium.registry.pop("Trial-v0", None)
        gymnasium.register("Trial-v0", creator)
        return open_domain("gym:Trial-v0", settings)

    yield make
    gymnasium.registry.pop("Trial-v0", None)


@pytest.mark.parametrize(
    ("name", "given", "received"),
    [
        ("size", "3", 3),
        ("config", '{"lanes": 2, "on": true}', {"lanes": 2, "on": True}),
        ("config", "{'span': (1, 2.5)}", {"span": (1, 2.5)}),
        ("config", {"span": (1, None)}, {"span": (1, None)}),
        ("config", "0.5", 0.5),
        ("config", "false", False),
        ("config", "maps/4x4", "maps/4x4"),
        ("config", '"12"', "12"),
        ("label", "12", "12"),
        ("mode", "12", "12"),
        ("mode", "None", None),
        ("id", "[1, 2]", [1, 2]),
    ],
)
def test_any_argument_can_be_set_and_is_stored(opened, name, given, received):
    domain = opened(Counter, **{"size": 1, name: given})
    again = opened(Counter, **json.loads(json.dumps(domain.settings)))
    for each in (domain, again):
        assert repr(each.env.unwrapped.given[name]) == repr(received)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "needs the setting size"),
        ({"size": "{lanes: 2}"}, "size is neither JSON nor a Python literal"),
        ({"size": print}, "size must be made of numbers"),
        ({"size": 1, "render_mode": "human"}, "use --watch"),
        ({"size": 1, "step_seconds": "0"}, "above 0"),
        ({"size": 1, "max_episode_steps": "many"}, "takes a value like 0"),
    ],
)
def test_a_bad_setting_is_named(opened, settings, message):
    with pytest.raises(KnomicError, match=message):
        opened(Counter, **settings)


def test_a_map_is_set_and_the_domain_conforms():
    settings = {"desc": '["SF", "HG"]', "is_slippery": "false"}
    with open_domain("gym:FrozenLake-v1", settings) as domain:
        assert len(domain.sensors[0].choices) == 4
        assert knomic.check_domain(domain, episodes=1).problems == ()


def test_rendering_is_off_until_the_first_picture():
    env = gymnasium.make("CartPole-v1", render_mode="rgb_array")
    with open_domain("gym:CartPole-v1") as domain:
        domain.reset(1), env.reset(seed=1)
        domain.step({"push": "right"}), env.step(1)
        assert domain.env.render_mode is None
        assert (domain.draw().pixels == env.render()).all()


def test_what_must_be_made_for_drawing_is_drawn_too(opened):
    domain = opened(Counter, size=1)
    for seed in (5, 20):
        domain.reset(seed)
        for steps in (1, 2):
            domain.step({"action": 3})
            assert (domain.draw().pixels == seed + 3 * steps).all()
    assert domain.env.render_mode is None


def test_one_process_films_twice(tmp_path):
    for seed in range(2):
        video, settings = tmp_path / f"{seed}.gif", {"max_episode_steps": 2}
        knomic.run("gym:CartPole-v1", lambda _: {}, seed=seed, episodes=1, settings=settings, video=video)
        assert video.stat().st_size


@pytest.mark.parametrize(
    ("task", "settings", "seconds"),
    [
        ("Acrobot-v1", {}, 0.2),
        ("Pendulum-v1", {}, 0.05),
        ("CartPole-v1", {}, 0.02),
        ("MountainCar-v0", {}, 1 / 30),
        ("Pendulum-v1", {"plain": "true"}, 1),
        ("Pendulum-v1", {"step_seconds": "0.5"}, 0.5),
    ],
)
def test_a_step_lasts_as_long_as_it_simulates(task, settings, seconds):
    assert open_domain(f"gym:{task}", settings).step_seconds == seconds


class Backwards(gymnasium.Wrapper):
    def step(self, action):
        observation, *rest = self.env.step(action)
        return observation[::-1], *rest


@pytest.mark.parametrize(
    ("wrap", "sensor", "action", "seconds"),
    [
        (wrappers.RecordEpisodeStatistics, "angle-cos", "torque", 0.05),
        (wrappers.ClipAction, "angle-cos", "torque", 0.05),
        (lambda env: wrappers.TransformReward(env, abs), "angle-cos", "torque", 0.05),
        (lambda env: wrappers.TransformObservation(env, np.flip, None), "obs.0", "torque", 0.05),
        (Backwards, "obs.0", "torque", 0.05),
        (wrappers.NormalizeObservation, "obs.0", "torque", 0.05),
        (lambda env: wrappers.TransformAction(env, np.negative, None), "angle-cos", "action.0", 0.05),
        (lambda env: wrappers.MaxAndSkipObservation(env, 4), "angle-cos", "torque", 0.2),
    ],
)
def test_names_and_time_follow_what_wrappers_do(opened, wrap, sensor, action, seconds):
    domain = opened(lambda: wrap(gymnasium.make("Pendulum-v1")))
    assert (domain.sensors[0].name, domain.actions[0].name, domain.step_seconds) == (sensor, action, seconds)
    assert bool(domain.keys) == (action == "torque")
