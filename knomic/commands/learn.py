"""`knomic learn`."""

from pathlib import Path

import click

from knomic.commands._learned import print_learned, summary
from knomic.commands._options import force_option, json_option, print_json
from knomic.commands._terminal import stages


@click.command("learn")
@click.argument("traces", nargs=-1, required=True, metavar="TRACE...")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="learned.soar",
    show_default=True,
    help="The file to write: Soar rules, or any form of `knomic export`, such as a .knomic program.",
)
@click.option("--classic", is_flag=True, help="Use the paper's method alone.")
@click.option(
    "--hints",
    type=click.Path(dir_okay=False, path_type=Path),
    help="A TOML file of columns to ignore, units and derived sensors.",
)
@click.option(
    "--keep",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="PROGRAM",
    help="An earlier program, whose edits are to stay.",
)
@click.option("--step-input", default="clock.step", metavar="NAME", help="A host's own step counter.")
@click.option("--time-input", default="clock.time", metavar="NAME", help="A host's own time, in seconds.")
@force_option
@json_option
def command(
    traces: tuple[str, ...],
    output: Path,
    classic: bool,
    hints: Path | None,
    keep: Path | None,
    step_input: str,
    time_input: str,
    force: bool,
    as_json: bool,
) -> None:
    """Learn a Soar agent from demonstrations.

    Each TRACE is a Parquet or CSV file, or a folder of them.
    """
    from knomic.exporting.export import check_suffix
    from knomic.learned import learn
    from knomic.relearning.kept import KeptFile
    from knomic.soar.header import check_replaceable

    check_suffix(output)
    if not force:
        (KeptFile(keep, traces).check_replaceable if keep else check_replaceable)(output)
    with stages():
        learned = learn(
            traces, classic=classic, hints=hints, step_input=step_input, time_input=time_input, keep=keep
        )
        facts = summary(learned)  # loads the rules into Soar, so a file that would not run is not written
    learned.save(output, force)
    if as_json:
        print_json({"file": output, **facts})
    else:
        print_learned(learned, output)
