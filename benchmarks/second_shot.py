"""Air combat from demonstrations in which the first missile always hits: as learned, advised and refined."""

import tempfile
import time
from itertools import count, islice
from pathlib import Path

import click

import knomic
import samuel
from benchmarks.tables import markdown
from knomic.interfaces.air_combat.briefing import Briefing
from knomic.interfaces.registry import open_domain

ADVICE = (
    "IN employ-weapons: IF contact.off-nose > 10 AND missile.range is absent THEN "
    "ACHIEVE set-heading = contact.bearing AND select-station = weapon.next-station AND NEVER fire."
)
DEMONSTRATIONS, UNSEEN = 6, 100_000


@click.command(help=__doc__)
@click.option("--missions", default=100, show_default=True)
@click.option("--seeds", default=5, show_default=True, help="Of the refinement.")
@click.option("--steps", default=600_000, show_default=True)
def main(missions: int, seeds: int, steps: int) -> None:
    world = open_domain("air-combat")
    with tempfile.TemporaryDirectory() as folder:
        easy = islice((seed for seed in count() if not Briefing(seed).enemy_decoys), DEMONSTRATIONS)
        knomic.record(world, None, folder, list(easy))
        knomic.learn(folder).save(agent := Path(folder, "learned.knomic"))
        (advice := Path(folder, "one.advice")).write_text(ADVICE, encoding="utf-8")
        programs = {
            "learned": lambda: knomic.load_program(agent),
            "with one statement of advice": lambda: samuel.advise(agent, advice).program,
            "the domain's advice, with no demonstration": lambda: samuel.open_start(world).program,
        }
        for seed in range(seeds):
            programs[f"refined, seed {seed}"] = lambda seed=seed: (
                samuel.refine(world, agent, steps=steps, seed=seed).program
            )
        rows = []
        for name, make in programs.items():
            began, plan = time.process_time(), samuel.OrderedPlan(make())
            seconds = time.process_time() - began
            rows.append(
                [name, f"{samuel.run(world, plan, missions, UNSEEN, 1).success_rate:.0%}", f"{seconds:.0f}"]
            )
    click.echo(markdown(("agent", "missions won", "CPU seconds"), rows))


if __name__ == "__main__":
    main()
