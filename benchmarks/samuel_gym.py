"""Evolve plans for Gymnasium's tasks from `random`, with default options, and score them on unseen seeds."""

import time

import click

import samuel
from benchmarks.tables import markdown
from knomic.interfaces.registry import open_domain

GOALS = {"CartPole-v1": 499, "MountainCar-v0": -103, "Acrobot-v1": -73.5, "LunarLander-v3": 200}
EPISODES = 1000  # from seed 0, whereas the GA's seeds are all above 2**26
HEADINGS = ("task", "mean reward", "goal", "rules", "seconds")


def measure(task: str, seed: int = 0, workers: int | None = None) -> list[str]:
    began = time.perf_counter()
    with open_domain(f"gym:{task}") as world:
        plan = samuel.evolve(world, "random", samuel.Settings(seed=seed), workers=workers).plan
        seconds = time.perf_counter() - began
        reward = samuel.run(world, plan, EPISODES, workers=workers).mean_reward
    return [f"`{task}`", f"{reward:.1f}", str(GOALS[task]), str(len(plan.rules)), f"{seconds:.0f}"]


def rows(seed: int = 0, workers: int | None = None) -> list[list[str]]:
    """The other goals are 12 rules and 2 minutes, or for the lander 15 and 5."""
    return [measure(task, seed, workers) for task in GOALS]


@click.command(help=__doc__)
@click.option("--seed", default=0, show_default=True, help="Of the GA.")
@click.option("--workers", type=int, help="Processes.  [default: all cores]")
def main(seed: int, workers: int | None) -> None:
    click.echo(markdown(HEADINGS, rows(seed, workers)))


if __name__ == "__main__":
    main()
