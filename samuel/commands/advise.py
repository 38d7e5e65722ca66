"""`samuel advise`."""

from dataclasses import asdict
from pathlib import Path

import click

from knomic.commands._options import force_option, json_option, print_json, settings_option
from knomic.commands._terminal import echo


@click.command("advise")
@click.argument("agent", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("advice", type=click.Path(dir_okay=False, path_type=Path))
@click.argument("traces", nargs=-1, type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="advised.knomic",
    show_default=True,
    help="The advised agent, with any suffix that `knomic export` takes.",
)
@click.option("--domain", help="Take further names, ranges and declared terms from this domain.")
@settings_option
@force_option
@json_option
def command(
    agent: Path,
    advice: Path,
    traces: tuple[Path, ...],
    output: Path,
    domain: str | None,
    settings: dict[str, str],
    force: bool,
    as_json: bool,
) -> None:
    """Lay ADVICE over AGENT, as vetoes, overrides and new branches.

    Any TRACES are replayed, to show what changes and where the advice contradicts them.
    """
    import samuel

    advised = samuel.advise(agent, advice, list(traces) or None, domain=domain, settings=settings)
    advised.save(output, force)
    if as_json:
        listed = {name: [*map(asdict, getattr(advised, name))] for name in ("added", "conflicts", "effects")}
        print_json(listed | {"untried": advised.untried, "unused": advised.unused, "file": output})
    else:
        echo(f"{advised}\nWrote {output}.")
