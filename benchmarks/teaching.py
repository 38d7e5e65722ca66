"""Teach agents from scripted controllers in Gymnasium, beside DAgger over trees with twice the episodes.

python -m benchmarks.teaching
python -m benchmarks.teaching --batch fifth
"""

import math
import warnings
from collections.abc import Sequence
from time import process_time
from typing import Any

import click
import numpy as np

import knomic
from benchmarks.batches import BATCHES
from benchmarks.dagger_peer import Act, dagger, mean_reward, rollout
from benchmarks.harness import Task, Values, success_rate, unseen_seeds
from benchmarks.tables import markdown
from knomic.interfaces.errors import import_extra
from knomic.interfaces.registry import open_domain
from knomic.targets.python import python_agent

_NETWORK_SEEDS = range(500_000, 500_020)


def balance(observation: Any) -> int:
    position, velocity, angle, spin = observation
    return int(0.02 * position + 0.1 * velocity + math.sin(angle) + 0.4 * spin > 0)


def pump(observation: Any) -> int:
    return 2 if observation[5] - 0.5 * observation[4] > 0 else 0


def swing_up(observation: Any) -> Any:
    """Pump energy in until the pendulum is near the top, and then hold it there."""
    cos, sin, spin = map(float, observation)
    if cos > 0.85:
        torque = -10 * math.atan2(sin, cos) - 2 * spin
    else:
        torque = -(spin or 1.0) * (spin**2 / 2 + 15 * (cos - 1))
    return np.clip([torque], -2, 2).astype(np.float32)


ENVIRONMENTS: dict[str, Act | None] = {
    "CartPole-v1": balance,
    "Acrobot-v1": pump,
    "Pendulum-v1": swing_up,
    "LunarLander-v3": None,  # Gymnasium's own heuristic
    "LunarLanderContinuous-v3": None,
}


def as_network(env: Any, script: Act) -> Act:
    """A network of two hidden layers, trained to imitate a script on its episodes."""
    networks, discrete = import_extra("sklearn.neural_network", "bench"), not env.action_space.shape
    seen = np.array([each for seed in _NETWORK_SEEDS for each in rollout(env, script, seed)[0]])
    mean, spread = seen.mean(axis=0), seen.std(axis=0)
    model = (networks.MLPClassifier if discrete else networks.MLPRegressor)(
        hidden_layer_sizes=(32, 32), random_state=0
    )
    with warnings.catch_warnings(action="ignore"):  # it need not converge
        model.fit((seen - mean) / spread, np.squeeze([*map(script, seen)]))

    def act(observation: Any) -> Any:
        action = model.predict([(observation - mean) / spread])
        return (
            int(action[0]) if discrete else action.ravel().clip(env.action_space.low, env.action_space.high)
        )

    return act


def compare(name: str, episodes: int, trials: int, missions: int, peer: bool, network: bool) -> list[str]:
    env, unseen = import_extra("gymnasium", "bench").make(name), unseen_seeds(missions)

    def heuristic(observation: Any) -> Any:
        return import_extra("gymnasium.envs.box2d.lunar_lander", "bench").heuristic(env, observation)

    script = ENVIRONMENTS[name] or heuristic
    expert, start = as_network(env, script) if network else script, process_time()
    with open_domain(f"gym:{name}") as world:
        taught = knomic.teach(world, expert, episodes=episodes, trials=trials)
        seconds = process_time() - start
        ours = knomic.run(world, python_agent(taught.program), seed=unseen[0], episodes=missions).mean_reward
    row = [name, f"{mean_reward(env, expert, unseen):.1f}", f"{ours:.1f}"]
    row += [str(taught.episodes), str(taught.best.tests), f"{seconds:.0f}"]
    if not peer:
        return [*row, "", ""]
    tree = dagger(env, expert, 2 * episodes, trials=trials)
    return [*row, f"{mean_reward(env, tree.act, unseen):.1f}", str(tree.tests)]


class TaskDomain(knomic.Domain):
    """A task of the harness, whose scripted expert keeps its memory in the task."""

    def __init__(self, kind: type[Task]) -> None:
        super().__init__()
        sample = kind(0)
        self._kind, self.name = kind, kind.__name__
        self.params, self.step_seconds = list(sample.params), sample.dt

    @property
    def units(self) -> dict[str, str]:
        return dict(self._kind.units)

    def reset(self, seed: int) -> Values:
        self._task = self._kind(seed)
        return {**self._task.sense(), **self._task.params}

    def step(self, actions: Any) -> knomic.Step:
        outcome = self._task.step(actions)
        return knomic.Step({**self._task.sense(), **self._task.params}, 0.0, outcome is not None, outcome)

    def script(self, inputs: Values) -> Any:
        operator, actions = self._task.expert(inputs)
        return (operator, actions) if operator else actions


def on_task(kind: type[Task], episodes: int, trials: int, missions: int) -> list[str]:
    world = TaskDomain(kind)
    taught = knomic.teach(world, world.script, episodes=episodes, trials=trials)
    agent = python_agent(taught.program)

    def fresh() -> Any:
        agent.reset()
        return agent.step

    return [
        world.name,
        f"{success_rate(kind, fresh, missions):.0%}",
        str(taught.episodes),
        str(taught.best.tests),
    ]


@click.command(help=__doc__.splitlines()[0], context_settings={"show_default": True})
@click.argument("names", nargs=-1)
@click.option("--batch", type=click.Choice(list(BATCHES)), help="Teach its tasks instead.")
@click.option("--episodes", default=12)
@click.option("--trials", default=30)
@click.option("--missions", default=100, help="Unseen episodes.")
@click.option("--peer/--no-peer", default=True)
@click.option("--network", is_flag=True, help="The expert is a network that imitates the script.")
def main(
    names: Sequence[str],
    batch: str | None,
    episodes: int,
    trials: int,
    missions: int,
    peer: bool,
    network: bool,
) -> None:
    if batch:
        rows = [on_task(BATCHES[batch][name], episodes, trials, missions) for name in names or BATCHES[batch]]
        click.echo(markdown(["task", "success", "episodes", "tests"], rows))
        return
    rows = [compare(name, episodes, trials, missions, peer, network) for name in names or ENVIRONMENTS]
    ours = ["taught", "episodes", "tests", "CPU s"]
    click.echo(markdown(["environment", "expert", *ours, f"DAgger from {2 * episodes}", "tests"], rows))


if __name__ == "__main__":
    main()
