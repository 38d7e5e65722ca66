"""Time a step of a learned air-combat agent in Soar, in exported Python and in exported C, and each export.

    python -m benchmarks.export_speed

All three replay the same recordings, and must give the same operators and commands. A step is timed in CPU
seconds, and an export as a whole command on the clock. Each figure is the best of the runs.
"""

import runpy
import tempfile
from collections.abc import Sequence
from pathlib import Path
from time import process_time
from typing import Any

import click

import knomic
from benchmarks.c_host import CHost, Played, Steps
from benchmarks.processes import KNOMIC, air_combat, measure, read_episode
from benchmarks.tables import markdown

GOALS = {"knomic.Agent": "", "exported Python": "10x", "exported C": "200x"}
_C_REPEATS = 200  # of the recordings, which take C too little time for its clock


def played(agent: Any, episodes: Sequence[Steps]) -> list[Played]:
    results = []
    for episode in episodes:
        agent.reset()
        for inputs, time in episode:
            commands = agent.step(inputs, time)
            results.append((agent.operators, commands))
    return results


def step_seconds(agent: Any, episodes: Sequence[Steps]) -> float:
    seconds = 0.0
    for episode in episodes:
        agent.reset()
        start = process_time()
        for inputs, time in episode:
            agent.step(inputs, time)
        seconds += process_time() - start
    return seconds / sum(map(len, episodes))


def step_rows(program: Path, episodes: Sequence[Steps], runs: int) -> list[list[str]]:
    knomic.export(program, program.with_suffix(".py"))
    python = runpy.run_path(str(program.with_suffix(".py")))["Agent"]()
    c = CHost(knomic.load_program(program), episodes, program.parent, ["-std=c99", "-O2"])
    with knomic.Agent.load(program) as soar:
        if not played(soar, episodes) == played(python, episodes) == c.play():
            raise click.ClickException("The three forms give different operators or commands.")
        rounds = [
            (step_seconds(soar, episodes), step_seconds(python, episodes), c.seconds(_C_REPEATS))
            for _ in range(runs)
        ]
    best = [min(each) for each in zip(*rounds, strict=True)]
    return [
        [name, f"{1e6 * seconds:.3g}", f"{best[0] / seconds:,.1f}x", goal]
        for (name, goal), seconds in zip(GOALS.items(), best, strict=True)
    ]


def export_rows(program: Path, runs: int) -> list[list[str]]:
    commands = {
        suffix: [KNOMIC, "export", program, "-o", program.with_name(f"exported{suffix}")]
        for suffix in (".soar", ".py", ".c", ".json")
    }
    return [
        [f"`{suffix}`", f"{min(measure(command).seconds for _ in range(runs)):.2f}", "under 1"]
        for suffix, command in commands.items()
    ]


@click.command(help=__doc__.splitlines()[0], context_settings={"show_default": True})
@click.option("--runs", default=5)
def main(runs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        files, program = air_combat(Path(scratch), episodes=8), Path(scratch, "learned.knomic")
        knomic.learn(files[:4]).save(program)
        steps = step_rows(program, [read_episode(file) for file in files[4:]], runs)
        click.echo(markdown(["form", "microseconds a step", "as fast as Soar", "goal"], steps) + "\n")
        click.echo(markdown(["export to", "seconds", "goal"], export_rows(program, runs)))


if __name__ == "__main__":
    main()
