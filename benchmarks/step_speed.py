"""Time a step of an air-combat agent through `knomic.Agent`, against a plain pysoarlib loop.

    python -m benchmarks.step_speed

pysoarlib and soar-compat must be importable. Both hosts replay the same recordings, and the benchmark
stops unless they issue the same commands.
"""

import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from time import perf_counter
from typing import Any

import click

import knomic
from benchmarks.harness import Values
from benchmarks.processes import air_combat, read_episode
from benchmarks.pysoarlib_loop import PlainLoop
from benchmarks.tables import markdown

Episode = list[tuple[Values, float]]
HOSTS: dict[str, Callable[[Path], Any]] = {"knomic.Agent": knomic.Agent.load, "plain pysoarlib": PlainLoop}


def replay(host: str, rules: Path, episodes: Sequence[Episode]) -> tuple[float, list[Values]]:
    """The seconds that a step takes, without loading, and each step's commands."""
    seconds, commands = 0.0, []
    for episode in episodes:
        with closing(HOSTS[host](rules)) as agent:
            start = perf_counter()
            commands += [agent.step(inputs, time) for inputs, time in episode]
            seconds += perf_counter() - start
    return seconds / len(commands), commands


def same_commands(ours: Values, plain: Values) -> bool:
    """The plain loop returns Soar's own attributes and text, with numbers rounded to 6 decimals."""
    texts = {name.removesuffix(".value"): text for name, text in plain.items() if ".knomic-" not in name}
    return texts.keys() == ours.keys() and all(
        abs(float(texts[name]) - value) < 1e-5
        if isinstance(value, float)
        else texts[name].lower() == str(value).lower()
        for name, value in ours.items()
    )


@click.command(help=__doc__.splitlines()[0], context_settings={"show_default": True})
@click.option(
    "--agent",
    type=click.Path(exists=True, path_type=Path),
    help="By default, learn one from 4 demonstrations.",
)
@click.option("--runs", default=5)
def main(agent: Path | None, runs: int) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        files = air_combat(Path(scratch), episodes=8)
        rules = agent or Path(scratch, "learned.soar")
        if agent is None:
            knomic.learn(files[:4]).save(rules)
        episodes = [read_episode(file) for file in files[4:]]
        rounds = [[replay(host, rules, episodes) for host in HOSTS] for _ in range(runs)]
    for step, (ours, plain) in enumerate(zip(*(commands for _, commands in rounds[0]), strict=True)):
        if not same_commands(ours, plain):
            raise click.ClickException(f"The hosts differ at step {step}: {ours} and {plain}.")
    best = [min(seconds for seconds, _ in results) for results in zip(*rounds, strict=True)]
    rows = [
        [host, f"{1e3 * each:.3f}", f"{each / best[0]:.1f}x"] for host, each in zip(HOSTS, best, strict=True)
    ]
    click.echo(markdown(["host", "ms a step", "time / ours"], rows))


if __name__ == "__main__":
    main()
