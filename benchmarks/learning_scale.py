"""Time `knomic learn` on noisy input against clean, and on ten times the operators or episodes.

python -m benchmarks.learning_scale --case late-expert
"""

import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import click
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.harness import demonstrations
from benchmarks.processes import KNOMIC, Cost, measure
from benchmarks.tables import markdown
from benchmarks.tasks import TASKS

NOISY, TENFOLD = 3, 12  # the most times as long that the second input may take
_TIMED_OUT = 124


def thermostat(seed: int, lag: int = 0, rows: int = 6000) -> pa.Table:
    """At 100 Hz. The expert sees the temperature of up to `lag` steps ago."""
    rng, on, late = np.random.default_rng(seed), False, lag
    temperatures, heating = [rng.uniform(18, 22)], []
    for row in range(rows):
        seen = temperatures[max(row - late, 0)]
        if on != (on := seen <= 19 or (on and seen < 21)):
            late = int(rng.integers(lag // 2, lag + 1))
        heating.append(on)
        temperatures.append(temperatures[-1] + (0.006 if on else -0.004) * rng.uniform(0.5, 1.5))
    return pa.table(
        {
            "time": np.arange(rows) / 100,
            "operator": np.where(heating, "heat", "wait"),
            "sensor.temperature": temperatures[:-1],
            **{f"sensor.other-{k}": _wandering(rng, rows) for k in range(4)},
            "action.heater": heating,
        }
    )


def steering(seed: int, rows: int, noise: float = 0.0, annotated_at_random: bool = False) -> pa.Table:
    rng = np.random.default_rng(seed)
    offset, heading, *others = (_wandering(rng, rows) for _ in range(6))
    side = np.repeat(rng.random(rows) < 0.5, 5)[:rows] if annotated_at_random else offset > 0
    return pa.table(
        {
            "operator": np.where(side, "right", "left"),
            "sensor.offset": offset,
            "sensor.heading": heading,
            **{f"sensor.other-{k}": each for k, each in enumerate(others)},
            "action.steer": -0.5 * offset - 2 * heading + noise * rng.normal(size=rows),
        }
    )


def arm(seed: int, noise: float = 0.0, rows: int = 400, joints: int = 26) -> pa.Table:
    """Each command leads its joint by three frames: exactly by its present rate, or noisily by its path."""
    rng = np.random.default_rng(seed)
    path = rng.normal(0, 0.0005, (joints, rows + 3)).cumsum(axis=1).cumsum(axis=1)
    commands = path[:, 3:] if noise else path[:, :rows] + 3 * np.diff(path, prepend=0)[:, :rows]
    commands = commands + noise * rng.normal(size=(joints, rows))
    return pa.table(
        {f"sensor.joint-{k}": each[:rows] for k, each in enumerate(path)}
        | {f"action.joint-{k}": each for k, each in enumerate(commands)}
    )


def staircase(seed: int, operators: int) -> pa.Table:
    """Each operator sends its own speed, until the position is past the next ten."""
    rng = np.random.default_rng(seed)
    position = rng.uniform(0.1, 1, 25 * operators).cumsum() * rng.uniform(0.9, 1.4)
    stage = (position[position < 10 * operators] // 10).astype(int)
    return pa.table(
        {
            "operator": [f"stage-{each}" for each in stage],
            "sensor.position": position[: len(stage)],
            **{f"sensor.other-{k}": _wandering(rng, len(stage)) for k in range(4)},
            "action.speed": stage * 7 % 11,
        }
    )


def _wandering(rng: np.random.Generator, rows: int) -> np.ndarray:
    return np.convolve(rng.normal(0, 0.2, rows + 99), 0.95 ** np.arange(100), "valid")


class Case(NamedTuple):
    goal: int
    tables: Callable[[bool], Sequence[pa.Table]]  # given whether they are to be the harder of the two


CASES = {
    "late-expert": Case(NOISY, lambda hard: [thermostat(k, 30 * hard) for k in range(4)]),
    "sloppy-expert": Case(NOISY, lambda hard: demonstrations(TASKS["reactor"], 8, sloppy=hard)),
    "noisy-commands": Case(NOISY, lambda hard: [steering(k, 375, noise=0.3 * hard) for k in range(4)]),
    "random-annotations": Case(NOISY, lambda hard: [steering(k, 1000, 0, hard) for k in range(4)]),
    "noisy-arm": Case(NOISY, lambda hard: [arm(k, 0.002 * hard) for k in range(4)]),
    "operators": Case(TENFOLD, lambda hard: [staircase(k, 200 if hard else 20) for k in range(4)]),
    "episodes": Case(TENFOLD, lambda hard: demonstrations(TASKS["reactor"], 400 if hard else 40)),
}


def time_learning(tables: Sequence[pa.Table], runs: int, limit: int) -> Cost:
    """The quickest of `runs` whole processes. One is stopped after `limit` seconds."""
    with tempfile.TemporaryDirectory() as folder:
        for number, table in enumerate(tables):
            pq.write_table(table, Path(folder, f"{number}.parquet"))
        command: list[str | Path] = [
            "timeout",
            str(limit),
            KNOMIC,
            "learn",
            folder,
            "-o",
            Path(folder, "a.soar"),
        ]
        return min(measure(command, (0, _TIMED_OUT)) for _ in range(runs))


def compare(name: str, runs: int, limit: int) -> list[str]:
    inputs = [CASES[name].tables(hard) for hard in (False, True)]
    plain, hard = costs = [time_learning(tables, runs, limit) for tables in inputs]
    stopped = "over " * (hard.seconds >= limit)
    return [
        name,
        " / ".join(f"{sum(map(len, tables)):,}" for tables in inputs),
        " / ".join("stopped" if each.seconds >= limit else f"{each.seconds:.1f}" for each in costs),
        *(
            "" if plain.seconds >= limit else f"{stopped}{ratio:.1f}x"
            for ratio in (hard.seconds / plain.seconds, hard.cpu_seconds / plain.cpu_seconds)
        ),
        f"{CASES[name].goal}x",
    ]


@click.command(help=__doc__.splitlines()[0], context_settings={"show_default": True})
@click.option("--case", "cases", type=click.Choice(list(CASES)), multiple=True, default=list(CASES))
@click.option("--runs", default=1)
@click.option("--limit", default=120, help="Seconds after which a learning is stopped.")
def main(cases: Sequence[str], runs: int, limit: int) -> None:
    headings = ["case", "rows, plain / hard", "seconds, plain / hard", "times as long", "in CPU", "goal"]
    click.echo(markdown(headings, [compare(name, runs, limit) for name in cases]))


if __name__ == "__main__":
    main()
