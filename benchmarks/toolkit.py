"""Both halves on every domain, in one table: learning from an expert, evolving from nothing, and refining."""

from collections.abc import Iterator

import click

from benchmarks import imitation, refinement, samuel_gym
from benchmarks.tables import markdown


def rows() -> Iterator[list[str]]:
    for row in imitation.rows():
        measured = f"{row.share:.0%} ({row.learned:.3g} against {row.expert:.3g}, on {row.episodes} seeds)"
        yield ["learned from 8 demonstrations", f"`{row.domain}`", measured, f"{row.goal:.0%} of the expert"]
    for task, _, _, reward, goal, rules, seconds in samuel_gym.rows():
        yield [
            "evolved from `random`",
            task,
            f"{reward}, {rules} rules, {seconds} s",
            f"{goal}, 15 rules, 300 s" if "Lander" in task else f"{goal}, 12 rules, 120 s",
        ]
    for domain, _, before, after, share, *_ in refinement.rows():
        yield ["refined", domain, f"failures {before} to {after} ({share})", "halved"]


@click.command(help=__doc__)
def main() -> None:
    click.echo(markdown(["agent", "domain", "measured", "goal"], list(rows())))


if __name__ == "__main__":
    main()
