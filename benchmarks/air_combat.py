"""The main job: learn air combat from four demonstrations, and fly missions with new parameters."""

import tempfile
import time
from pathlib import Path

import click

import knomic
from knomic.interfaces.domain import AGENTS

DEMONSTRATIONS, FIRST_MISSION = 4, 100_000
COLUMNS = (
    "domain | method | seeds shown | missions won | operators alike | actions alike | operators | rules"
    " | selection conditions | goal conditions | counterparts | exact | seconds to an agent"
)


def measure(domain: str, first_seed: int, missions: int, classic: bool) -> list[object]:
    seeds = range(first_seed, first_seed + DEMONSTRATIONS)
    with tempfile.TemporaryDirectory() as folder:
        began, rules = time.perf_counter(), Path(folder, "learned.soar")
        knomic.record(domain, None, folder, seeds)
        learned = knomic.learn(folder, classic=classic)
        learned.save(rules)
        with knomic.Agent.load(rules) as agent:
            seconds = time.perf_counter() - began
            score = knomic.run(domain, agent, seed=FIRST_MISSION, episodes=missions)
        unseen = Path(folder, "unseen")
        knomic.record(domain, None, unseen, range(FIRST_MISSION, FIRST_MISSION + DEMONSTRATIONS))
        difference = knomic.diff(rules, AGENTS / "air-combat.soar", unseen)
        side, alike, knowledge = difference.first, difference.behaviour, learned.knowledge
    assert alike
    return [
        *(f"`{domain}`", "`--classic`" if classic else "default", f"{seeds[0]}-{seeds[-1]}"),
        f"{score.success_rate:.0%} of {missions}",
        *(f"{alike.operator_agreement:.1%}", f"{alike.action_agreement:.1%}"),
        *(learned.operators, learned.rules, knowledge.selection_conditions, knowledge.goal_conditions),
        *(f"{side.counterpart_share:.1%}", f"{side.exact_share:.1%}", f"{seconds:.1f}"),
    ]


@click.command(help=__doc__)
@click.option("--sets", default=5, show_default=True, help="Sets of demonstrations on the point-mass model.")
@click.option("--first-seed", default=2000, show_default=True)
def main(sets: int, first_seed: int) -> None:
    click.echo(f"| {COLUMNS} |\n|{'---|' * (COLUMNS.count('|') + 1)}")
    for domain, count, missions in (("air-combat", sets, 100), ("air-combat-f16", 1, 20)):
        for classic in (False, True):
            for seed in range(first_seed, first_seed + count * DEMONSTRATIONS, DEMONSTRATIONS):
                click.echo(f"| {' | '.join(map(str, measure(domain, seed, missions, classic)))} |")
        expert = knomic.run(domain, seed=FIRST_MISSION, episodes=missions).success_rate
        click.echo(f"| `{domain}` | the hand-coded expert | | {expert:.0%} of {missions} |{' |' * 9}")


if __name__ == "__main__":
    main()
