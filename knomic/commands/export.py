"""`knomic export`."""

from pathlib import Path

import click

from knomic.commands._options import force_option
from knomic.commands._terminal import echo


@click.command("export")
@click.argument("agent")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    required=True,
    help="The file to write.",
)
@click.option(
    "--traces",
    multiple=True,
    metavar="DIR",
    help="Take a hand-coded agent's types from these, and check the result on them.",
)
@force_option
def command(agent: str, output: Path, traces: tuple[str, ...], force: bool) -> None:
    """Write an agent in the form that the output's suffix names.

    \b
    .knomic  the program, to read and edit
    .soar    rules for a stock Soar kernel
    .py      a module that needs only Python's standard library
    .c       one C99 file that needs no heap
    .json    the program as data
    """
    from knomic.exporting.export import export

    caveats = export(agent, output, force, traces or None)
    for line in (f"Wrote {output}", *caveats):
        echo(line)
