"""DAgger over scikit-learn trees, which see each input and the difference of each pair.

This is the method of VIPER and INTERPRETER, without VIPER's weights, which need a Q-function.
"""

from collections.abc import Callable, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from knomic.interfaces.errors import import_extra

LEAVES = (2, 4, 8, 16, 32, 64, 128, 256)
DEMONSTRATIONS = 2
Act = Callable[[Any], Any]


class Tree(NamedTuple):
    act: Act
    tests: int
    reward: float  # on the trial seeds


def rollout(env: Any, act: Act, seed: int) -> tuple[list[Any], float]:
    """The observations and the return of one episode."""
    observation, seen, total, done = env.reset(seed=seed)[0], [], 0.0, False
    while not done:
        seen.append(observation)
        observation, reward, terminated, truncated, _ = env.step(act(observation))
        total, done = total + float(reward), terminated or truncated
    return seen, total


def mean_reward(env: Any, act: Act, seeds: Sequence[int]) -> float:
    return fmean(rollout(env, act, seed)[1] for seed in seeds)


def dagger(env: Any, expert: Act, episodes: int, seed: int = 0, trials: int = 30) -> Tree:
    """After each episode, the best size of tree on the trial seeds drives. The best of all is returned."""
    trees = import_extra("sklearn.tree", "bench")
    first, second = np.array(list(combinations(range(env.observation_space.shape[0]), 2))).T
    discrete, trial_seeds = not env.action_space.shape, range(seed + episodes, seed + episodes + trials)

    def features(observations: Any) -> Any:
        rows = np.atleast_2d(np.asarray(observations, np.float32))
        return np.ascontiguousarray(np.hstack([rows, rows[:, first] - rows[:, second]]))

    def fitted(leaves: int) -> Tree:
        kind = trees.DecisionTreeClassifier if discrete else trees.DecisionTreeRegressor
        model = kind(max_leaf_nodes=leaves, random_state=0).fit(features(seen), labels)

        def act(observation: Any) -> Any:
            leaf = model.tree_.predict(features(observation))[0].ravel()
            return int(model.classes_[leaf.argmax()]) if discrete else leaf.astype(np.float32)

        return Tree(act, model.get_n_leaves() - 1, mean_reward(env, act, trial_seeds))

    def merit(tree: Tree) -> tuple[float, int]:
        return tree.reward, -tree.tests

    seen: list[Any] = []
    labels: list[Any] = []
    driver, rounds = expert, []
    for number in range(episodes):
        observations = rollout(env, driver, seed + number)[0]
        seen += observations
        labels += map(expert, observations)
        if number + 1 >= min(DEMONSTRATIONS, episodes):
            rounds.append(max(map(fitted, LEAVES), key=merit))
            driver = rounds[-1].act
    return max(rounds, key=merit)
