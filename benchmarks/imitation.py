"""Learn each built-in domain's expert from 8 demonstrations, and compare the two on the same unseen seeds.

    python -m benchmarks.imitation [DOMAIN...] [--keep FOLDER]

The score is the success rate or, where a domain defines no success, the mean reward.
"""

import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import click

import knomic
from benchmarks.tables import markdown
from knomic.interfaces.episode import Score

DEMONSTRATIONS, FIRST_UNSEEN = 8, 100_000
EPISODES = {
    "air-combat": 100,
    "air-combat-f16": 20,
    "evasion": 1000,
    "navigation": 1000,
    "nomad": 1000,
    "doom": 50,
}
HEADINGS = ("domain", "unseen seeds", "rules", "expert", "learned", "share", "goal")


class Imitation(NamedTuple):
    domain: str
    episodes: int
    rules: int
    expert: float
    learned: float

    @property
    def share(self) -> float:
        return self.learned / self.expert

    @property
    def goal(self) -> float:
        return 0.9 if self.domain == "doom" else 0.95

    def cells(self) -> list[str]:
        scores = (f"{self.expert:.3g}", f"{self.learned:.3g}", f"{self.share:.1%}", f"{self.goal:.0%}")
        return [f"`{self.domain}`", str(self.episodes), str(self.rules), *scores]


def measure(domain: str, folder: Path, first_seed: int = 0) -> Imitation:
    """The demonstrations and `learned.soar` are left in `folder`."""
    recordings = knomic.record(domain, None, folder, range(first_seed, first_seed + DEMONSTRATIONS))
    learned = knomic.learn([each.path for each in recordings])
    learned.save(folder / "learned.soar")
    expert, pupil = (
        _score(knomic.run(domain, agent, seed=FIRST_UNSEEN, episodes=EPISODES[domain]))
        for agent in (None, folder / "learned.soar")
    )
    return Imitation(domain, EPISODES[domain], learned.rules, expert, pupil)


def rows(domains: Iterable[str] = EPISODES, first_seed: int = 0, keep: Path | None = None) -> list[Imitation]:
    with tempfile.TemporaryDirectory() as scratch:
        return [measure(domain, Path(keep or scratch, domain), first_seed) for domain in domains]


def _score(score: Score) -> float:
    return score.mean_reward if score.success_rate is None else score.success_rate


@click.command(help=__doc__)
@click.argument("domains", nargs=-1, type=click.Choice(list(EPISODES)))
@click.option("--first-seed", default=0, show_default=True, help="Of the demonstrations.")
@click.option("--keep", type=click.Path(path_type=Path), help="Keep the demonstrations and agents here.")
def main(domains: tuple[str, ...], first_seed: int, keep: Path | None) -> None:
    click.echo(markdown(HEADINGS, [row.cells() for row in rows(domains or EPISODES, first_seed, keep)]))


if __name__ == "__main__":
    main()
