"""Closed-loop mission success of each learner on each task, as tables and as a plot.

python -m benchmarks.success --first-draw 100 --plot success.png
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import click

import knomic
from benchmarks.batches import BATCHES
from benchmarks.harness import demonstrations, success_rate
from benchmarks.learners import LEARNERS, in_soar
from benchmarks.tables import markdown
from benchmarks.tasks import TASKS
from knomic.commands._options import progress
from knomic.program.references import inputs_read

KINDS = {name: kind for tasks in (TASKS, *BATCHES.values()) for name, kind in tasks.items()}
TABLE = ((2, False), (4, False), (8, True))  # how many demonstrations, and whether they are sloppy
CURVE = tuple(product((1, 2, 4, 8, 16, 40), (False, True)))
POOR, GOOD = 0.7, 0.95  # shares of missions won


class Trial(NamedTuple):
    learner: str
    task: str
    demos: int
    sloppy: bool


class Result(NamedTuple):
    """Of one agent. Only KnoMic's default method is asked for more than its success."""

    draw: int
    success: float
    verdict: str | None = None
    irrelevant: tuple[str, ...] | None = None  # those that its lines mention, where the task names any


def results(
    trial: Trial, draws: Iterable[int], missions: int = 30, judged: bool = True, labelled: bool = True
) -> list[Result]:
    """One for each independent draw of demonstrations."""
    kind, found = KINDS[trial.task], []
    for draw in draws:
        tables = demonstrations(kind, trial.demos, draw, trial.sloppy)
        if not labelled:
            tables = [each.select([e for e in each.column_names if e != "operator"]) for each in tables]
        if trial.learner != "knomic":
            found.append(Result(draw, success_rate(kind, LEARNERS[trial.learner](tables), missions)))
            continue
        learned = knomic.learn(tables)
        read = inputs_read(learned.program.operators, learned.program.lets)
        mentioned = tuple(name for name in kind.irrelevant if name in read) if kind.irrelevant else None
        success = success_rate(kind, in_soar(learned), missions)
        found.append(Result(draw, success, learned.verdict if judged else None, mentioned))
    return found


def truthfulness(found: Mapping[Trial, Sequence[Result]], sets: Sequence[tuple[int, bool]]) -> str:
    """The verdict against success, and the agents that mention a sensor which does not matter."""

    def share(flags: Sequence[bool]) -> str:
        return f"{fmean(flags):.0%} ({sum(flags)} of {len(flags)})" if flags else "-"

    def row(title: str, chosen: Sequence[tuple[int, bool]]) -> list[str]:
        agents = [each for trial, own in found.items() if trial[2:] in chosen for each in own]
        return [
            title,
            share([each.verdict == "holds" for each in agents if each.verdict and each.success < POOR]),
            share([each.verdict == "holds" for each in agents if each.verdict and each.success >= GOOD]),
            share([bool(each.irrelevant) for each in agents if each.irrelevant is not None]),
        ]

    headings = [
        "knomic from",
        f"under {POOR:.0%}, told holds",
        f"{GOOD:.0%} or more, told holds",
        "mention an irrelevant sensor",
    ]
    rows = [*(row(_title(*each), [each]) for each in sets), row("all", sets)]
    return markdown(headings, [*rows, ["goal", "under 5%", "over 80%", "under 2%"]])


def offenders(found: Mapping[Trial, Sequence[Result]]) -> Iterator[str]:
    for trial, own in found.items():
        for each in own:
            name = f"{trial.task}, {_title(trial.demos, trial.sloppy)}, draw {each.draw}"
            if each.verdict and (each.success < POOR if each.verdict == "holds" else each.success >= GOOD):
                yield f"{name}: wins {each.success:.0%}, told {each.verdict}"
            if each.irrelevant:
                yield f"{name}: mentions {', '.join(each.irrelevant)}"


def _title(count: int, sloppy: bool) -> str:
    return f"{count} {'sloppy' if sloppy else 'clean'}"


def table(
    rates: Mapping[Trial, float],
    learners: Sequence[str],
    tasks: Sequence[str],
    sets: Sequence[tuple[int, bool]],
) -> str:
    columns = list(product(sets, learners))
    rows = {task: [rates[Trial(learner, task, *demos)] for demos, learner in columns] for task in tasks}
    rows["mean"] = [fmean(column) for column in zip(*rows.values(), strict=True)]
    headings = [f"{learner}, {_title(*demos)}" for demos, learner in columns]
    return markdown(
        ["task", *headings], [[name, *(f"{rate:.0%}" for rate in row)] for name, row in rows.items()]
    )


def plot(rates: Mapping[Trial, float], learners: Sequence[str], tasks: Sequence[str], file: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.8), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, sloppy in zip(panels, (False, True), strict=True):
        counts = sorted({trial.demos for trial in rates if trial.sloppy == sloppy})
        for learner, marker in zip(learners, "os^d", strict=False):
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
    "--learner", "learners", type=click.Choice(list(LEARNERS)), multiple=True, default=["knomic", "trees"]
)
@click.option("--clean", type=int, multiple=True, help="A number of clean demonstrations to tabulate.")
@click.option(
    "--sloppy", type=int, multiple=True, help="The same, sloppy. With neither: 2 and 4 clean, 8 sloppy."
)
@click.option("--draws", default=3, help="Independent sets of demonstrations.")
@click.option("--first-draw", default=0)
@click.option("--missions", default=30, help="Unseen missions for each draw.")
@click.option("--verdict/--no-verdict", default=True, help="It takes several more learnings for each agent.")
@click.option("--unlabelled", is_flag=True, help="Hide the annotations.")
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
    verdict: bool,
    unlabelled: bool,
    workers: int,
    picture: Path | None,
) -> None:
    tasks = list(BATCHES[batch]) if batch else tasks
    sets = [*((count, False) for count in clean), *((count, True) for count in sloppy)] or TABLE
    needed = sorted({*sets, *(CURVE if picture else ())}, reverse=True)
    trials = [Trial(learner, task, *demos) for demos, learner, task in product(needed, learners, tasks)]
    with ProcessPoolExecutor(workers) as pool:
        score = partial(
            results,
            draws=range(first_draw, first_draw + draws),
            missions=missions,
            judged=verdict,
            labelled=not unlabelled,
        )
        found = dict(zip(progress(trials, "Scoring"), pool.map(score, trials), strict=True))
    rates = {trial: fmean(each.success for each in own) for trial, own in found.items()}
    click.echo(table(rates, learners, tasks, sets))
    if "knomic" in learners:
        click.echo("\n".join(["", truthfulness(found, sets), *offenders(found)]))
    if picture:
        plot(rates, learners, tasks, picture)


if __name__ == "__main__":
    main()
