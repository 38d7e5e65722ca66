"""Learn an agent from a mediocre scripted expert, refine it, and count its failures on unseen seeds."""

import tempfile
import time
from pathlib import Path

import click

import knomic
import samuel
from benchmarks import mediocre
from benchmarks.tables import markdown

EXPERTS = {"navigation": mediocre.navigation, "nomad": mediocre.nomad}
DEMONSTRATIONS, FIRST_UNSEEN, EPISODES = 8, 100_000, 1000
HEADINGS = (
    "domain",
    "expert fails",
    "learned fails",
    "refined fails",
    "share left",
    "numbers moved",
    "seconds",
)


def measure(domain: str, seed: int = 0, workers: int | None = None) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        learned, refined = Path(folder, "learned.soar"), Path(folder, "refined.soar")
        knomic.record(domain, EXPERTS[domain], folder, range(DEMONSTRATIONS))
        knomic.learn(folder).save(learned)
        began = time.perf_counter()
        result = samuel.refine(domain, learned, seed=seed, workers=workers)
        seconds = time.perf_counter() - began
        result.save(refined)
        scores = [
            knomic.run(domain, player, seed=FIRST_UNSEEN, episodes=EPISODES)
            for player in (EXPERTS[domain], learned, refined)
        ]
    expert, before, after = (sum(not each.success for each in score.outcomes) for score in scores)
    return [
        f"`{domain}`",
        *(f"{failures / EPISODES:.1%}" for failures in (expert, before, after)),
        *(f"{after / before:.2f}", f"{len(result.moves)} of {result.knobs}", f"{seconds:.0f}"),
    ]


def rows(seed: int = 0, workers: int | None = None) -> list[list[str]]:
    """A row under `HEADINGS` for each domain. The goal is a share left of 0.5 or less."""
    return [measure(domain, seed, workers) for domain in EXPERTS]


@click.command(help=__doc__)
@click.option("--seed", default=0, show_default=True, help="Of the refinement.")
@click.option("--workers", type=int, help="Processes.  [default: all cores]")
def main(seed: int, workers: int | None) -> None:
    click.echo(markdown(HEADINGS, rows(seed, workers)))


if __name__ == "__main__":
    main()
