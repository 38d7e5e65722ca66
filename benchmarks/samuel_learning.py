"""How many episodes our GA needs to reach each peer's final success rate, against the peer's own count.

    python -m benchmarks.samuel_learning [--keep FOLDER]

The figures do not depend on the machine's load. All learners start from the same plan, and their curves are
means over 5 seeds. Episodes that only measure a success rate are not counted.
"""

import json
import math
from collections.abc import Callable, Iterator
from itertools import islice, product
from pathlib import Path
from statistics import fmean

import click

import samuel
from benchmarks.samuel_deap import DeapGA
from benchmarks.samuel_xcsf import Xcsf
from benchmarks.tables import markdown
from knomic.interfaces.domain import Domain
from knomic.interfaces.registry import open_domain
from samuel.plan import Plan

Curve = list[tuple[int, float]]  # episodes so far, and the success rate
SEEDS, TEST_EPISODES, FINAL_POINTS = range(5), 1000, 3
POPULATION, EPISODES, GENERATIONS, RULES = 50, 40, 100, 20  # for both GAs
XCSF_EPISODES = {"evasion": 20_000, "navigation": 3_000}  # about as much processor time as DEAP gets


def ours(domain: Domain, start: Plan, seed: int) -> Curve:
    settings = samuel.Settings(GENERATIONS, POPULATION, EPISODES, seed, RULES, test_every=1)
    # Count as for DEAP: the generations so far, and the one contest that picks the plan which is tested.
    contest = math.ceil(POPULATION / 10) * settings.choice_episodes
    history = samuel.evolve(domain, start, settings, workers=1).history
    return [(each.episodes - contest * max(each.generation - 1, 0), each.success_rate) for each in history]


def deap(domain: Domain, start: Plan, seed: int) -> Curve:
    """As in the paper's protocol, the best tenth compete on 100 more episodes to be tested."""
    learner, curve = DeapGA(domain, start, RULES, seed), []
    for generation, lists in enumerate(islice(learner.generations(POPULATION, EPISODES), GENERATIONS + 1)):
        if generation % 5 == 0:
            finalists = sorted(lists, key=lambda rules: rules.fitness, reverse=True)[: POPULATION // 10]
            best = max(finalists, key=lambda rules: learner.play(rules, 10**6 + 100 * generation, 100))
            played = (generation + 1) * POPULATION * EPISODES + 100 * len(finalists)
            curve.append((played, learner.play(best, TEST_EPISODES * generation, TEST_EPISODES)[1]))
    return curve


def xcsf(domain: Domain, start: Plan, seed: int) -> Curve:
    learner, stride, curve = Xcsf(domain, start, seed), XCSF_EPISODES[domain.name] // 10, []
    for point in range(1, 11):
        learner.train(stride)
        curve.append((point * stride, learner.test(point * TEST_EPISODES, TEST_EPISODES // 5)))
    return curve


def mean_curve(
    learner: Callable[[Domain, Plan, int], Curve], world: str, start: str, keep: Path | None
) -> Curve:
    def curves() -> Iterator[Curve]:
        for seed in SEEDS:
            file = keep / f"{learner.__name__}-{world}-{start}-{seed}.json" if keep else None
            if file and file.exists():
                yield json.loads(file.read_text())
                continue
            domain = open_domain(world)
            curve = learner(domain, samuel.open_start(domain, None if start == "advice" else start), seed)
            if file:
                file.write_text(json.dumps(curve))
            yield curve

    return [(points[0][0], fmean(rate for _, rate in points)) for points in zip(*curves(), strict=True)]


def final(curve: Curve) -> float:
    return fmean(rate for _, rate in curve[-FINAL_POINTS:])


def first_reaches(curve: Curve, rate: float) -> float:
    return next((episodes for episodes, reached in curve if reached >= rate - 1e-12), math.inf)


@click.command(help=__doc__)
@click.option(
    "--keep", type=click.Path(exists=True, file_okay=False, path_type=Path), help="Reuse peers' curves."
)
def main(keep: Path | None) -> None:
    rows = []
    for world, start in product(XCSF_EPISODES, ("advice", "random")):
        mine = mean_curve(ours, world, start, None)
        for peer in (deap, xcsf) if start == "advice" else (deap,):
            theirs = mean_curve(peer, world, start, keep)
            target = final(theirs)
            needed, peer_needed = first_reaches(mine, target), first_reaches(theirs, target)
            figures = f"{target:.1%}", f"{peer_needed:,}", f"{needed:,}", f"{needed / peer_needed:.2f}"
            rows.append([world, start, peer.__name__, *figures, f"{final(mine):.1%}"])
    headings = ["world", "start", "peer", "its final rate", "its episodes", "ours", "ratio", "our final rate"]
    click.echo(markdown(headings, rows))


if __name__ == "__main__":
    main()
