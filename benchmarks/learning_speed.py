"""Time `knomic learn` against scikit-learn's trees, as whole processes on the same air-combat recordings.

python -m benchmarks.learning_speed --folder recordings
"""

import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

import click
import pyarrow.parquet as pq

from benchmarks.processes import KNOMIC, Cost, air_combat, measure
from benchmarks.tables import markdown

SIZES = {"demos": {"episodes": 4}, "100k": {"rows": 100_000}, "1m": {"rows": 1_000_000}}
SIDES = ("knomic", "trees", "trees-cross-validated", "trees-inputs-only")
PEERS = {"demos": ["trees-cross-validated"], "100k": ["trees-inputs-only"], "1m": []}
"""Those that the aim of twice the speed is set against."""


def best_of(commands: Mapping[str, Sequence[str | Path]], runs: int) -> dict[str, Cost]:
    """Each command's shortest time and highest peak. The commands take turns."""
    rounds = [{side: measure(command) for side, command in commands.items()} for _ in range(runs)]
    return {
        side: Cost(min(each[side].seconds for each in rounds), max(each[side].peak_bytes for each in rounds))
        for side in commands
    }


def compare(files: Sequence[Path], sides: Sequence[str], runs: int, rules: Path) -> list[list[str]]:
    peer: list[str | Path] = [sys.executable, "-m", "benchmarks.tree_fit", *files]
    commands: dict[str, list[str | Path]] = {
        "knomic": [KNOMIC, "learn", *files, "-o", rules],
        "trees": peer,
        "trees-cross-validated": [*peer, "--cross-validate"],
        "trees-inputs-only": [*peer, "--inputs-only"],
    }
    costs = best_of({side: commands[side] for side in sides}, runs)
    rows = sum(pq.read_metadata(file).num_rows for file in files)
    size = sum(pq.ParquetFile(file).read().nbytes for file in files)
    return [
        [
            f"{rows:,}",
            side,
            f"{seconds:.2f}",
            f"{seconds / costs['knomic'].seconds:.1f}x" if "knomic" in costs else "",
            f"{peak / 1e6:.0f}",
            f"{peak / size:.1f}x",
        ]
        for side, (seconds, peak, _) in costs.items()
    ]


@click.command(help=__doc__.splitlines()[0], context_settings={"show_default": True})
@click.option("--size", "sizes", type=click.Choice(list(SIZES)), multiple=True, default=list(SIZES))
@click.option(
    "--side",
    "sides",
    type=click.Choice(SIDES),
    multiple=True,
    help="By default, knomic and each size's own peer.",
)
@click.option("--runs", default=5, help="At 1m: one.")
@click.option(
    "--folder", type=click.Path(path_type=Path), help="Keep the recordings here, for the next time."
)
def main(sizes: Sequence[str], sides: Sequence[str], runs: int, folder: Path | None) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        rules = Path(scratch, "learned.soar")
        for size in sizes:
            files = air_combat(folder or Path(scratch), **SIZES[size])
            rows += compare(files, sides or ["knomic", *PEERS[size]], 1 if size == "1m" else runs, rules)
    click.echo(markdown(["rows", "learner", "seconds", "time / ours", "peak MB", "peak / table"], rows))


if __name__ == "__main__":
    main()
