"""Options and output that several commands share."""

import json
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, TypeVar

import click

from knomic.commands._terminal import echo, progress_bar

Item = TypeVar("Item")
Function = TypeVar("Function", bound=Callable[..., Any])


def name_value_pairs(ctx: click.Context, param: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise click.BadParameter(f"{pair!r} is not NAME=VALUE.")
    return dict(pair.split("=", 1) for pair in pairs)


settings_option = click.option(
    "--set",
    "settings",
    multiple=True,
    metavar="NAME=VALUE",
    callback=name_value_pairs,
    help="Change a setting.",
)
seed_option = click.option(
    "--seed", type=click.IntRange(min=0), default=0, show_default=True, help="The first episode's seed."
)
force_option = click.option(
    "--force", is_flag=True, help="Replace a file that was edited, or that this command did not make."
)
html_option = click.option("--html", metavar="FILE", help="Write one self-contained page to FILE instead.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")


def episodes_option(default: int) -> Callable[[Function], Function]:
    return click.option(
        "--episodes", type=click.IntRange(min=1), default=default, show_default=True, help="How many to play."
    )


def print_json(result: Mapping[str, Any]) -> None:
    echo(json.dumps(result, indent=2, default=str))


def progress(items: Collection[Item], description: str) -> Iterator[Item]:
    """Show a progress bar on standard error, if that is a terminal."""
    with progress_bar(description, len(items)) as update:
        for item in items:
            yield item
            update(advance=1)
