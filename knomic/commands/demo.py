"""`knomic demo`."""

from pathlib import Path

import click

from knomic.commands._terminal import echo


@click.command("demo")
@click.option(
    "-o",
    "--output",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    help="A new or empty folder.  [default: knomic-demo, numbered if that exists]",
)
def command(folder: Path | None) -> None:
    """Record an air-combat expert, learn from it, fly the result and compare the two."""
    from knomic.running.demo import demo

    demo(folder, echo)
