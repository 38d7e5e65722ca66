"""`samuel export`."""

from pathlib import Path

import click

from knomic.commands._options import force_option, json_option, print_json
from knomic.commands._terminal import echo


@click.command("export")
@click.argument("plan", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    help="The agent. Unless the plan draws lots, it takes any suffix that `knomic export` does."
    "  [default: PLAN, ending in .soar]",
)
@force_option
@json_option
def command(plan: Path, output: Path | None, force: bool, as_json: bool) -> None:
    """Write PLAN as an agent that chooses as the plan does. As Soar rules, it runs in a stock kernel."""
    import samuel

    output = output or plan.with_suffix(".soar")
    exported = samuel.export(plan, output, force)
    if as_json:
        print_json({"rules": exported.rules, "productions": exported.productions, "file": output})
    else:
        form = f" as {exported.productions} productions" * (output.suffix.lower() == ".soar")
        echo(f"Wrote {output}: the plan's {exported.rules} rules{form}.")
