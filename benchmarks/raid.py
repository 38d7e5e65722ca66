"""Learn air combat from eight raids of up to four contacts, and fly raids of up to six."""

import tempfile
from typing import Any

import click

import knomic
from benchmarks.learners import trees_from
from benchmarks.tables import markdown
from knomic.interfaces.air_combat.domain import AirCombat

DEMONSTRATIONS, FIRST_MISSION = 8, 100_000


@click.command(help=__doc__, context_settings={"show_default": True})
@click.option("--sets", default=3, help="Sets of demonstrations.")
@click.option("--first-seed", default=3000)
@click.option("--missions", default=30)
@click.option("--peer/--no-peer", default=True, help="Also score trees on slots sorted by range, on one set.")
def main(sets: int, first_seed: int, missions: int, peer: bool) -> None:
    def won(pilot: Any) -> str:
        score = knomic.run(AirCombat(contacts=6), pilot, seed=FIRST_MISSION, episodes=missions)
        return f"{sum(bool(each.success) for each in score.outcomes)} of {missions}"

    rows = [["the hand-coded expert", "", won(None)]]
    for first in range(first_seed, first_seed + sets * DEMONSTRATIONS, DEMONSTRATIONS):
        with tempfile.TemporaryDirectory() as folder:
            knomic.record(AirCombat(contacts=4), None, folder, range(first, first + DEMONSTRATIONS))
            trace, seeds = knomic.read_traces(folder), f"{first}-{first + DEMONSTRATIONS - 1}"
        with knomic.learn(trace).agent() as agent:
            rows.append(["knomic", seeds, won(agent)])
        if peer and first == first_seed:
            rows.append(["trees", seeds, won(trees_from(trace, AirCombat.step_seconds))])
    click.echo(markdown(["pilot", "seeds shown", "missions won"], rows))


if __name__ == "__main__":
    main()
