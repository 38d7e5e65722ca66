"""Options that several of the `samuel` commands share."""

from collections.abc import Callable

import click

from knomic.commands._options import Function


def count_option(name: str, default: int, help: str, least: int = 1) -> Callable[[Function], Function]:
    return click.option(name, type=click.IntRange(min=least), default=default, show_default=True, help=help)


generations_option = count_option("--generations", 100, "How many to breed.", least=0)
population_option = count_option("--population", 100, "Plans in each generation.")
run_seed_option = count_option("--seed", 0, "One seed gives one result.", least=0)
practice_option = click.option(
    "--episodes",
    type=click.IntRange(min=1),
    help="Episodes for each plan in each generation.  [default: 200 in a compiled world, otherwise 20]",
)
workers_option = click.option(
    "--workers",
    type=click.IntRange(1, 1024),
    help="Threads to use; the result is the same.  [default: all cores]",
)
