"""`knomic annotate`."""

from dataclasses import asdict
from pathlib import Path

import click

from knomic.commands._options import json_option, print_json
from knomic.commands._panel import operators_option
from knomic.commands._terminal import echo


@click.command("annotate")
@click.argument("trace")
@click.argument("marks", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    help="The folder or .parquet file for the copy (default: annotated), or the file for a suggested list.",
)
@click.option("--suggest", is_flag=True, help="Propose boundaries and groups, as a list for you to name.")
@click.option("--panel", is_flag=True, help="Edit the listed or suggested marks in the panel.")
@operators_option
@click.option("--domain", help="Replay the trace in this domain, to show its picture in the panel.")
@click.option("--force", is_flag=True, help="Replace an earlier annotated copy, or any file by a list.")
@json_option
def command(
    trace: str,
    marks: Path | None,
    output: Path | None,
    suggest: bool,
    panel: bool,
    operators: Path | None,
    domain: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Mark the operators in a copy of TRACE, which is a file or a folder.

    MARKS lists a time in seconds and an operator path on each line. Without it, the panel opens.
    The original is never altered.
    """
    from knomic.annotating.copies import annotate

    if suggest and not (panel or marks or (output and output.suffix.lower() in (".parquet", ".pq"))):
        _suggest(trace, output, force, as_json)
        return
    copies = annotate(
        trace,
        marks,
        output or "annotated",
        panel=panel,
        suggested=suggest,
        operators=operators,
        domain=domain,
        force=force,
    )
    if as_json:
        print_json(
            {"files": [copy.path for copy in copies], "unmarked": sum(each.unmarked for each in copies)}
        )
        return
    for copy in copies:
        left = f", of which {copy.unmarked} have no mark and will not be learned from" * bool(copy.unmarked)
        echo(f"{copy.path}  {copy.rows} rows{left}")
    if not copies:
        echo("Nothing was saved.")


def _suggest(trace: str, output: Path | None, force: bool, as_json: bool) -> None:
    from knomic.annotating.originals import Originals
    from knomic.annotating.suggesting import suggest

    suggestion = suggest(Originals(trace).trace)
    if output:
        suggestion.save(output, force)
    if as_json:
        episodes = {name: [each._asdict() for each in found] for name, found in suggestion.episodes.items()}
        print_json({**asdict(suggestion), "episodes": episodes})
    elif output:
        echo(f"Name the groups in {output}, then run: knomic annotate {trace} {output}")
    else:
        echo(suggestion)
