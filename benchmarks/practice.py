"""Practice against CMA-ES, which gets twice the steps. Scores are mean rewards on unseen seeds."""

import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import fmean

import click
import numpy as np

import knomic
import samuel
from benchmarks import cma_peer, mediocre
from benchmarks.tables import markdown
from knomic.interfaces.registry import open_domain
from knomic.interfaces.worlds.world import World
from samuel.practice.lines import numbered
from samuel.practice.practice import Pace
from samuel.practice.restructuring import ProgramPractice
from samuel.practice.trials import Trials

UNSEEN = 100_000
ON_REQUEST = (  # they need MuJoCo
    "gym:InvertedPendulum-v5",
    "gym:InvertedDoublePendulum-v5",
    "gym:Reacher-v5",
    "gym:Swimmer-v5",
)
PEERS_STEPS = {
    "evasion": 15_000_000,
    "gym:Acrobot-v1": 400_000,
    "gym:Pendulum-v1": 400_000,
    "gym:LunarLander-v3": 400_000,
    "gym:MountainCar-v0": 400_000,
    "gym:MountainCarContinuous-v0": 400_000,
    **dict.fromkeys(ON_REQUEST, 400_000),
}
REFINED = {"navigation": mediocre.navigation, "nomad": mediocre.nomad}
REFINERS_STEPS = 600_000  # of the peer


def scores(measure: Callable[[int], float], seeds: int) -> str:
    if not seeds:
        return ""
    began, each = time.process_time(), [measure(seed) for seed in range(seeds)]
    listed = ", ".join(f"{score:.4g}" for score in each)
    return f"{fmean(each):.4g} ({listed}), {(time.process_time() - began) / seeds:.0f} s"


def from_random(name: str, seeds: int, peers: int) -> list[str]:
    with open_domain(name) as world:
        steps, quick = PEERS_STEPS[name], isinstance(world, World)
        tests, (episodes, population) = 2000 if quick else 100, (100, 50) if quick else (4, 0)

        def ours(seed: int) -> float:
            plan = samuel.evolve(
                world, "random", samuel.Settings(steps=steps // 2, seed=seed), workers=1
            ).plan
            return samuel.run(world, plan, tests, UNSEEN, workers=1).mean_reward

        def peer(hidden: int) -> str:
            size, play = cma_peer.network(world, hidden)
            found = lambda seed: cma_peer.search(size, play, steps, episodes, population, seed)  # noqa: E731
            return scores(lambda seed: play(found(seed), UNSEEN, tests)[:, 0].mean(), peers)

        return [f"`{name}`", f"{steps:,}", peer(0), peer(16), scores(ours, seeds)]


def refined(name: str, seeds: int, peers: int) -> list[str]:
    """From 8 recordings of a scripted expert with careless numbers. These scores are success rates."""
    with open_domain(name) as world, tempfile.TemporaryDirectory() as folder:
        knomic.record(world, REFINED[name], folder, range(8))
        (learned := knomic.learn(folder)).save(agent := Path(folder, "learned.knomic"))
        draft = ProgramPractice(numbered(learned.program), Trials(world, 0, np.inf), Pace(10**6), 0).draft()
        size, play = cma_peer.constants(world, draft)

        def ours(seed: int) -> float:
            program = samuel.refine(world, agent, steps=REFINERS_STEPS // 2, seed=seed).program
            return samuel.run(world, samuel.OrderedPlan(program), 1000, UNSEEN, workers=1).success_rate

        def peer(seed: int) -> float:
            return play(cma_peer.search(size, play, REFINERS_STEPS, 20, 0, seed), UNSEEN, 1000)[:, 1].mean()

        start = play(np.zeros(size), UNSEEN, 1000)[:, 1].mean()
        return [f"`{name}`", f"{start:.3g}", scores(peer, peers), scores(ours, seeds)]


@click.command(help=__doc__)
@click.argument("domains", nargs=-1, type=click.Choice([*PEERS_STEPS, *REFINED]))
@click.option("--seeds", default=5, show_default=True, help="Runs of practice.")
@click.option("--peers", default=5, show_default=True, help="Runs of CMA-ES.")
def main(domains: tuple[str, ...], seeds: int, peers: int) -> None:
    for known, measure, headings in (
        (PEERS_STEPS, from_random, ("domain", "the peers' steps", "linear", "16 hidden units", "`evolve`")),
        (REFINED, refined, ("domain", "learned", "CMA-ES on its constants", "`refine`")),
    ):
        names = domains or [each for each in known if each not in ON_REQUEST]
        if rows := [measure(name, seeds, peers) for name in names if name in known]:
            click.echo(markdown(headings, rows))


if __name__ == "__main__":
    main()
