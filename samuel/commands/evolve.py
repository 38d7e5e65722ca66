"""`samuel evolve`."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from knomic.commands._options import force_option, json_option, print_json, settings_option
from knomic.commands._terminal import echo, progress_bar
from knomic.interfaces.registry import open_domain
from samuel.commands._options import (
    domain_option,
    paced_option,
    run_seed_option,
    scheduler_option,
    workers_option,
)

if TYPE_CHECKING:
    from samuel.ga.evolution import Record


@click.command("evolve")
@click.argument("domain")
@click.argument("start", nargs=-1)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The plan.  [default: DOMAIN.plan]",
)
@click.option(
    "--steps",
    type=click.IntRange(1, 10**15),
    help="The most time steps to simulate, tests included.  [default: about 15 million in a compiled world, "
    "otherwise 3 million]",
)
@paced_option("--generations", "How many to breed.", "100", least=0)
@paced_option("--population", "Plans in each generation.", "100")
@paced_option(
    "--episodes", "Episodes for each plan in each generation.", "200 in a compiled world, otherwise 2"
)
@click.option(
    "--max-rules",
    type=click.IntRange(min=1),
    help="Rules in a plan, or as many as START has.  [default: 12 more for each action]",
)
@domain_option("--test-episodes", "Episodes for the test of the result.", "1000", "100")
@click.option("--classic", is_flag=True, help="Use the paper's genetic algorithm, on a grid.")
@run_seed_option
@workers_option
@scheduler_option
@click.option("--restart", is_flag=True, help="Discard the checkpoint of an unfinished run.")
@settings_option
@force_option
@json_option
def command(
    domain: str,
    start: tuple[str, ...],
    output: Path | None,
    workers: int | None,
    scheduler: str | None,
    restart: bool,
    settings: dict[str, str],
    force: bool,
    as_json: bool,
    **options: Any,
) -> None:
    """Improve START by practice in DOMAIN.

    START is a plan, an advice file, traces or "random". The default is the domain's own advice.
    The history and its plot go beside the plan. If a run is stopped, the same command resumes it.
    """
    import samuel
    from samuel.plan_file import EVOLVE, check_replaceable
    from samuel.reports import check_reports, save_history

    with open_domain(domain, settings) as world, _progress(options["generations"]) as show:
        output = output or Path(f"{world.name}.plan")
        checkpoint, table, plot = (
            Path(f"{output}.{end}") for end in ("checkpoint", "history.parquet", "history.png")
        )
        if not force:
            check_replaceable(output, EVOLVE)
            check_reports(table, plot, EVOLVE)
        if restart:
            checkpoint.unlink(missing_ok=True)
        evolved = samuel.evolve(
            world,
            start,
            samuel.Settings(**options),
            workers=workers,
            scheduler=scheduler,
            checkpoint=checkpoint,
            on_generation=show,
        )
    samuel.save_plan(evolved.plan, output, force, EVOLVE)
    save_history(evolved.history, world.name, table, plot, EVOLVE)
    checkpoint.unlink(missing_ok=True)
    if as_json:
        measured = {
            name: getattr(evolved, name)
            for name in ("steps", "success_rate", "mean_reward", "resumed_at", "improved")
        }
        print_json(
            measured | {"rules": len(evolved.plan.rules), "plan": output, "history": table, "plot": plot}
        )
        return
    if evolved.resumed_at is not None:
        echo(f"Resumed      after generation {evolved.resumed_at}")
    echo(f"Practice     {len(evolved.history) - 1} generations, {evolved.steps:,} time steps")
    first, fresh = evolved.history[0], f"on {evolved.test_episodes:,} fresh episodes"
    if not evolved.improved:
        first = first._replace(success_rate=math.nan, mean_reward=math.nan)
        echo(
            "Unchanged    nothing did clearly better than the start, so it is only tidied. Give more --steps."
        )
    if evolved.success_rate is not None:
        echo(f"Success      {evolved.success_rate:.1%} {fresh}{_origin(first.success_rate, '.1%')}")
    if evolved.mean_reward is None:
        echo("Mean reward  not known: the steps did not reach to the end of a test")
    else:
        echo(f"Mean reward  {evolved.mean_reward:.6g}{_origin(first.mean_reward, '.6g')}")
    echo(f"Plan         {output} ({len(evolved.plan.rules)} rules)\nHistory      {table}, {plot}")


def _origin(figure: float, form: str) -> str:
    return "" if math.isnan(figure) else f", from {figure:{form}}"


@contextmanager
def _progress(generations: int | None) -> Iterator[Callable[["Record"], None]]:
    with progress_bar("Evolving", generations) as update:

        def show(record: "Record") -> None:
            update(completed=record.generation)
            if not math.isnan(record.mean_reward):
                update(description=f"Generation {record.generation}, reward {record.mean_reward:.4g}")

        yield show
