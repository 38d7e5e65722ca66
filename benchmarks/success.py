"""Closed-loop mission success of each learner on each task, as tables and as a plot.

python -m benchmarks.success --first-draw 100 --plot success.png
"""

from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import click

from benchmarks.batches import BATCHES
from benchmarks.harness import demonstrations, success_rate
from benchmarks.learners import LEARNERS
from benchmarks.tables import markdown
from benchmarks.tasks import TASKS
from knomic.commands._options import progress

KINDS = {name: kind for tasks in (TASKS, *BATCHES.values()) for name, kind in tasks.items()}
TABLE = ((2, False), (4, False), (8, True))  # how many demonstrations, and whether they are sloppy
CURVE = tuple(product((1, 2, 4, 8, 16, 40), (False, True)))


class Trial(NamedTuple):
    learner: str
    task: str
    demos: int
    sloppy: bool


def score(trial: Trial, draws: Iterable[int], missions: int = 30) -> float:
    """The mean success over independent draws of demonstrations."""
    kind, learn = KINDS[trial.task], LEARNERS[trial.learner]
    sets = (demonstrations(kind, trial.demos, draw, trial.sloppy) for draw in draws)
    return fmean(success_rate(kind, learn(tables), missions) for tables in sets)


def table(
    rates: Mapping[Trial, float],
    learners: Sequence[str],
    tasks: Sequence[str],
    sets: Sequence[tuple[int, bool]],
) -> str:
    columns = list(product(sets, learners))
    rows = {task: [rates[Trial(learner, task, *demos)] for demos, learner in columns] for task in tasks}
    rows["mean"] = [fmean(column) for column in zip(*rows.values(), strict=True)]
    headings = [
        f"{learner}, {count} {'sloppy' if sloppy else 'clean'}" for (count, sloppy), learner in columns
    ]
    return markdown(
        ["task", *headings], [[name, *(f"{rate:.0%}" for rate in row)] for name, row in rows.items()]
    )


def plot(rates: Mapping[Trial, float], learners: Sequence[str], tasks: Sequence[str], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.8), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, sloppy in zip(panels, (False, True), strict=True):
        counts = sorted({trial.demos for trial in rates if trial.sloppy == sloppy})
        for learner, marker in zip(learners, "os^", strict=False):
            means = [100 * fmean(rates[Trial(learner, task, n, sloppy)] for task in tasks) for n in counts]
            axes.plot(counts, means, marker=marker, label=learner)
        axes.set(xscale="log", ylim=(-3, 103), xlabel="demonstrations", title="sloppy" if sloppy else "clean")
        axes.set_xticks(counts, labels=map(str, counts))
        axes.minorticks_off()
        axes.grid(alpha=0.3)
    panels[0].set_ylabel(f"missions completed (%), mean of {len(tasks)} tasks")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(file, dpi=130)


@click.command(help=__doc__.splitlines()[0], context_settings={"show_default": True})
@click.option("--task", "tasks", type=click.Choice(list(KINDS)), multiple=True, default=list(TASKS))
@click.option("--batch", type=click.Choice(list(BATCHES)), help="Its tasks, in place of --task.")
@click.option(
    "--learner", "learners", type=click.Choice(list(LEARNERS)), multiple=True, default=list(LEARNERS)
)
@click.option("--clean", type=int, multiple=True, help="A number of clean demonstrations to tabulate.")
@click.option(
    "--sloppy", type=int, multiple=True, help="The same, sloppy. With neither: 2 and 4 clean, 8 sloppy."
)
@click.option("--draws", default=3, help="Independent sets of demonstrations.")
@click.option("--first-draw", default=0)
@click.option("--missions", default=30, help="Unseen missions for each draw.")
@click.option("--workers", default=2)
@click.option("--plot", "picture", type=click.Path(path_type=Path), help="Also plot 1 to 40 demonstrations.")
def main(
    tasks: Sequence[str],
    batch: str | None,
    learners: Sequence[str],
    clean: Sequence[int],
    sloppy: Sequence[int],
    draws: int,
    first_draw: int,
    missions: int,
    workers: int,
    picture: Path | None,
) -> None:
    tasks = list(BATCHES[batch]) if batch else tasks
    sets = [*((count, False) for count in clean), *((count, True) for count in sloppy)] or TABLE
    needed = sorted({*sets, *(CURVE if picture else ())}, reverse=True)
    trials = [Trial(learner, task, *demos) for demos, learner, task in product(needed, learners, tasks)]
    with ProcessPoolExecutor(workers) as pool:
        scores = pool.map(
            partial(score, draws=range(first_draw, first_draw + draws), missions=missions), trials
        )
        rates = dict(zip(progress(trials, "Scoring"), scores, strict=True))
    click.echo(table(rates, learners, tasks, sets))
    if picture:
        plot(rates, learners, tasks, picture)


if __name__ == "__main__":
    main()
