"""Options that several of the `samuel` commands share."""

from collections.abc import Callable

import click

from knomic.commands._options import Function


def count_option(name: str, default: int, help: str, least: int = 1) -> Callable[[Function], Function]:
    return click.option(name, type=click.IntRange(min=least), default=default, show_default=True, help=help)


def domain_option(
    name: str, help: str, compiled: str, otherwise: str, least: int = 1
) -> Callable[[Function], Function]:
    """A count whose default depends on whether the world is compiled."""
    default = f"[default: {compiled} in a compiled world, otherwise {otherwise}]"
    return click.option(name, type=click.IntRange(min=least), help=f"{help}  {default}")


def paced_option(name: str, help: str, classic: str = "", least: int = 1) -> Callable[[Function], Function]:
    """A count that by default follows from the steps."""
    default = "as the steps allow" + f"; with --classic, {classic}" * bool(classic)
    return click.option(name, type=click.IntRange(min=least), help=f"{help}  [default: {default}]")


generations_option = domain_option(
    "--generations", "How many to breed.", "100", "up to 100, in about 4.5 million time steps", least=0
)
population_option = count_option("--population", 100, "Plans in each generation.")
run_seed_option = count_option("--seed", 0, "One seed gives one result.", least=0)
practice_option = domain_option(
    "--episodes", "Episodes for each plan in each generation.", "200", "2, and more for the better plans"
)
scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Work on the Dask cluster of this scheduler; the result is the same.",
)
workers_option = click.option(
    "--workers",
    type=click.IntRange(1, 1024),
    help="Threads or processes to use; the result is the same.  [default: all cores]",
)
