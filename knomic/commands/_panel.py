"""The option that the commands with a panel share."""

from pathlib import Path

import click

operators_option = click.option(
    "--operators",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="The operators to mark in the panel: an indented list, or a .knomic or .soar file.",
)
