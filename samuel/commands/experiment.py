"""`samuel experiment`."""

from pathlib import Path
from typing import Any

import click

from knomic.commands._options import force_option, json_option, print_json, progress
from knomic.commands._terminal import echo
from samuel.commands._options import (
    count_option,
    generations_option,
    population_option,
    practice_option,
    run_seed_option,
    scheduler_option,
    workers_option,
)


@click.command("experiment")
@click.argument("name")
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    default="experiments",
    show_default=True,
    help="The folder for tables and plots.",
)
@count_option("--trials", 10, "Runs of the GA for each curve.", least=2)
@generations_option
@population_option
@practice_option
@count_option("--test-episodes", 1000, "Episodes for each success rate.")
@run_seed_option
@workers_option
@scheduler_option
@force_option
@json_option
def command(
    name: str,
    output: Path,
    trials: int,
    workers: int | None,
    scheduler: str | None,
    force: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Rerun one of the paper's experiments, with and without noise. The defaults are the paper's protocol.

    \b
    figure-4  Evasion: advice against random, as the envelope grows
    figure-5  Evasion: the GA, from advice and from random
    figure-6  Navigation: advice against random, as obstacles are added
    figure-7  Navigation: the GA, from advice and from random
    robot     the Nomad 200: its advice, and then the GA
    all       each of these in turn
    """
    import samuel
    from samuel.experiments.paper import EXPERIMENTS

    results = {}
    for each in EXPERIMENTS if name == "all" else [name]:
        report = samuel.experiment(
            each,
            output,
            samuel.Settings(**options),
            trials,
            workers,
            lambda runs: progress(runs, "Running"),
            scheduler,
            force,
        )
        results[each] = {"rows": report.rows, "findings": report.findings, "files": report.files}
        if not as_json:
            echo(f"{report.text}\nSaved {', '.join(map(str, report.files))}\n")
    if as_json:
        print_json(results if name == "all" else results[name])
