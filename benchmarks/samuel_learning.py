"""How many episodes our GA needs to reach each peer's final success rate, against the peer's own count.

    python -m benchmarks.samuel_learning [--keep FOLDER]

It takes about 20 minutes. The figures do not depend on the machine's load. All learners start from the
same plan, and their curves are means over 5 seeds. Episodes that only measure success are not counted.
"""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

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
GENERATIONS, RULES = 100, 20
XCSF_EPISODES = {"evasion": 20_000, "navigation": 3_000}  # about as much processor time as DEAP gets


class Case(NamedTuple):
    world: str
    start: str
    population: int = 50  # this and the episodes for each plan are the same for both GAs
    episodes: int = 40


def ours(case: Case, domain: Domain, start: Plan, seed: int) -> Curve:
    settings = samuel.Settings(GENERATIONS, case.population, case.episodes, seed, RULES, test_every=1)
    # Count as for DEAP: the generations so far, and the one contest that picks the plan which is tested.
    contest = math.ceil(case.population / 10) * settings.choice_episodes
    history = samuel.evolve(domain, start, replace(settings, classic=True), workers=1).history
    return [(each.episodes - contest * max(each.generation - 1, 0), each.success_rate) for each in history]


def deap(case: Case, domain: Domain, start: Plan, seed: int) -> Curve:
    """As in the paper's protocol, the best tenth compete on 100 more episodes to be tested."""
    learner, curve = DeapGA(domain, start, RULES, seed), []
    for generation, lists in enumerate(
        islice(learner.generations(case.population, case.episodes), GENERATIONS + 1)
    ):
        if generation % 5 == 0:
            finalists = sorted(lists, key=lambda rules: rules.fitness, reverse=True)[: case.population // 10]
            best = max(finalists, key=lambda rules: learner.play(rules, 10**6 + 100 * generation, 100))
            played = (generation + 1) * case.population * case.episodes + 100 * len(finalists)
            curve.append((played, learner.play(best, TEST_EPISODES * generation, TEST_EPISODES)[1]))
    return curve


def xcsf(case: Case, domain: Domain, start: Plan, seed: int) -> Curve:
    learner, stride, curve = Xcsf(domain, start, seed), XCSF_EPISODES[domain.name] // 10, []
    for point in range(1, 11):
        learner.train(stride)
        curve.append((point * stride, learner.test(point * TEST_EPISODES, TEST_EPISODES // 5)))
    return curve


CASES = {
    Case("evasion", "advice"): (deap, xcsf),
    Case("evasion", "advice", 100, 200): (deap,),
    Case("evasion", "random"): (deap,),
    Case("navigation", "advice"): (deap, xcsf),
}


def mean_curve(learner: Callable[[Case, Domain, Plan, int], Curve], case: Case, keep: Path | None) -> Curve:
    def curves() -> Iterator[Curve]:
        for seed in SEEDS:
            file = keep / f"{learner.__name__}-{'-'.join(map(str, case))}-{seed}.json" if keep else None
            if file and file.exists():
                yield json.loads(file.read_text())
                continue
            domain = open_domain(case.world)
            start = samuel.open_start(domain, None if case.start == "advice" else case.start)
            curve = learner(case, domain, start, seed)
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
    for case, peers in CASES.items():
        mine = mean_curve(ours, case, None)
        for peer in peers:
            theirs = mean_curve(peer, case, keep)
            target = final(theirs)
            needed, peer_needed = first_reaches(mine, target), first_reaches(theirs, target)
            figures = f"{target:.1%}", f"{peer_needed:,}", f"{needed:,}", f"{needed / peer_needed:.2f}"
            rows.append(
                [
                    case.world,
                    case.start,
                    f"{case.population} x {case.episodes}",
                    peer.__name__,
                    *figures,
                    f"{final(mine):.1%}",
                ]
            )
    headings = [
        "world",
        "start",
        "GA size",
        "peer",
        "its final rate",
        "its episodes",
        "ours",
        "ratio",
        "our final rate",
    ]
    click.echo(markdown(headings, rows))


if __name__ == "__main__":
    main()
