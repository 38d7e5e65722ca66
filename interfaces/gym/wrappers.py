"""What a task's wrappers do to it, found by trying them, since any wrapper may do anything."""

from copy import deepcopy
from typing import Any, NamedTuple

import numpy as np
from gymnasium.wrappers import OrderEnforcing, TimeLimit

from knomic.interfaces.gym.making import Env, Recipe

_TRIALS = 30


class Effects(NamedTuple):
    same_observations: bool = True
    same_actions: bool = True
    repeats: int = 1  # of the task's own steps in one


def wrapper_effects(env: Env, recipe: Recipe) -> Effects:
    """The trial is on a second environment, because wrappers have memories."""
    layer: Any = env
    while type(layer) in (OrderEnforcing, TimeLimit):
        layer = layer.env
    if layer is env.unwrapped:
        return Effects()
    spare = recipe.make()
    try:
        return _try(spare)
    except Exception:  # the wrappers do not even take the task's own values
        return Effects(False, False)
    finally:
        spare.close()


def _try(env: Env) -> Effects:
    """Stand in for the task's step, with random observations, and compare each side of the wrappers."""
    core: Any = env.unwrapped
    core.observation_space.seed(0)
    core.action_space.seed(0)
    received: list[Any] = []

    def step(action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        received.append(action)
        return deepcopy(observation), 0.0, False, False, {}

    observation = env.reset(seed=0)[0]
    same_observations, same_actions, repeats = True, True, 1
    core.step = step
    for _ in range(_TRIALS):
        received.clear()
        observation = core.observation_space.sample()
        action = core.action_space.sample()
        if action not in env.action_space:
            same_actions, action = False, env.action_space.sample()
        seen, _, terminated, truncated, _ = env.step(deepcopy(action))
        same_observations &= np.array_equal(seen, observation)
        same_actions &= all(np.array_equal(each, action) for each in received)
        repeats = max(repeats, len(received))
        if terminated or truncated:
            break
    return Effects(same_observations, same_actions, repeats)
