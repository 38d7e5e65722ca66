"""Evolve a sprawling plan, export it, record it in Soar, and learn a smaller agent from the recordings."""

import tempfile
from pathlib import Path

import click

import knomic
import samuel
from benchmarks.tables import markdown
from knomic.interfaces.registry import open_domain

DEMONSTRATIONS, FIRST_UNSEEN, EPISODES = 10, 100_000, 500
HEADINGS = ("domain", "plan rules", "productions", "success", "learned cases", "productions", "success")
# Rules cost nothing and are never merged or deleted at random, so the plan fills up.
SPRAWLING = samuel.Settings(
    classic=True,
    generations=150,
    population=50,
    episodes=40,
    max_rules=100,
    rule_cost=0,
    rates=samuel.Rates(specialize=0.9, avoid=0.9, merge=0, delete=0),
)


def measure(domain: str) -> list[str]:
    with open_domain(domain) as world, tempfile.TemporaryDirectory() as folder:
        plan, file = samuel.evolve(world, settings=SPRAWLING).plan, Path(folder, "plan.soar")
        exported = samuel.export(plan, file)
        knomic.record(world, file, folder, range(DEMONSTRATIONS))
        learned = knomic.learn(folder)
        before = samuel.run(world, plan, EPISODES, FIRST_UNSEEN)
        with learned.agent() as agent:
            after = knomic.run(world, agent, seed=FIRST_UNSEEN, episodes=EPISODES)
    cases = sum(len(action.cases) for each in learned.knowledge.operators.values() for action in each.actions)
    return [
        *(f"`{domain}`", str(exported.rules), str(exported.productions), f"{before.success_rate:.1%}"),
        *(str(cases), str(learned.rules), f"{after.success_rate:.1%}"),
    ]


@click.command(help=__doc__)
@click.argument("domains", nargs=-1)
def main(domains: tuple[str, ...]) -> None:
    rows = []
    for domain in domains or ("evasion", "navigation", "nomad"):
        click.echo(f"Distilling {domain}", err=True)
        rows.append(measure(domain))
    click.echo(markdown(HEADINGS, rows))


if __name__ == "__main__":
    main()
