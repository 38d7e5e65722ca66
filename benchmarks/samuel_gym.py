"""Evolve plans for Gymnasium's tasks from `random`, on one core, and score them on unseen seeds."""

import time

import click

import samuel
from benchmarks.tables import markdown
from knomic.interfaces.registry import open_domain

GOALS = {"CartPole-v1": 499, "MountainCar-v0": -103, "Acrobot-v1": -73.5, "LunarLander-v3": 200}
EPISODES = 200  # from seed 0, whereas practice's seeds are all above 2**26
HEADINGS = ("task", "seed", "steps", "mean reward", "goal", "rules", "CPU seconds")


def measure(task: str, seed: int = 0, steps: int | None = None, episodes: int = EPISODES) -> list[str]:
    began = time.process_time()
    with open_domain(f"gym:{task}") as world:
        evolved = samuel.evolve(world, "random", samuel.Settings(seed=seed, steps=steps), workers=1)
        seconds = time.process_time() - began
        reward = samuel.run(world, evolved.plan, episodes, workers=1).mean_reward
    figures = (
        seed,
        f"{evolved.steps:,}",
        f"{reward:.1f}",
        GOALS[task],
        len(evolved.plan.rules),
        round(seconds),
    )
    return [f"`{task}`", *map(str, figures)]


def rows() -> list[list[str]]:
    """The other goals are 12 rules and 2 minutes, or for the lander 15 and 5."""
    return [measure(task) for task in GOALS]


@click.command(help=__doc__)
@click.argument("tasks", nargs=-1, type=click.Choice([*GOALS]))
@click.option(
    "--seed", "seeds", multiple=True, type=int, default=range(5), help="Of practice.  [default: 0 to 4]"
)
@click.option("--steps", type=int, help="[default: that of `samuel evolve`]")
@click.option("--episodes", default=EPISODES, show_default=True)
def main(tasks: tuple[str, ...], seeds: tuple[int, ...], steps: int | None, episodes: int) -> None:
    click.echo(
        markdown(HEADINGS, [measure(e, seed, steps, episodes) for e in tasks or GOALS for seed in seeds])
    )


if __name__ == "__main__":
    main()
