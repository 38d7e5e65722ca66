"""`knomic import`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from knomic.commands._options import json_option, name_value_pairs, print_json
from knomic.commands._terminal import echo, escaped, print_rich
from knomic.interfaces.errors import KnomicError

if TYPE_CHECKING:
    from knomic.traces.importing import Imported
    from knomic.traces.logs.conversion import ColumnReport


_MOST_SHOWN = 120  # columns


def _columns(flag: str, help: str) -> Callable[[Any], Any]:
    return click.option(flag, multiple=True, metavar="COLUMN", help=f"{help} May be repeated.")


def _delimiter(ctx: click.Context, param: click.Parameter, text: str | None) -> str | None:
    return {"tab": "\t", "\\t": "\t", "space": " "}.get(text or "", text)


@click.command("import")
@click.argument("logs", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    default="traces",
    show_default=True,
    help="A .parquet file, or a folder.",
)
@click.option(
    "--time",
    multiple=True,
    metavar="COLUMN",
    help="The time. Give it twice for a date and a clock, or for seconds and nanoseconds.",
)
@click.option("--operator", metavar="COLUMN", help="The operator annotation.")
@click.option("--episode", metavar="COLUMN", help="What separates the episodes.")
@_columns("--episode-end", "A flag that is set on an episode's last row.")
@_columns("--episode-start", "A flag that is set on an episode's first row.")
@click.option("--reward", metavar="COLUMN", help="The reward.")
@_columns("--param", "A mission parameter.")
@_columns("--action", "One of the expert's commands.")
@_columns("--sensor", "Learn only from these, and not from all the other columns.")
@_columns("--ignore", "A column to keep but not to learn from.")
@click.option("--unit", multiple=True, metavar="COLUMN=UNIT", callback=name_value_pairs, help="State a unit.")
@click.option("--hold", is_flag=True, help="A blank sensor keeps its last value. NaN still means absent.")
@_columns("--hold-column", "The same for one sensor or action.")
@click.option("--state-after", is_flag=True, help="Each row's sensors are from after its actions.")
@click.option("--join", is_flag=True, help="Make one trace of all the LOGS, by time.")
@click.option("--max-age", type=float, metavar="SECONDS", help="How long a joined reading lasts.")
@click.option("--rate", type=float, metavar="HZ", help="Thin the rows to so many a second.")
@click.option("--tag", metavar="COLUMN", help="In rows of time, tag and value: the tag.")
@click.option("--value", metavar="COLUMN", help="In such rows: the value.")
@click.option("--sort", is_flag=True, help="Sort the rows by time, whatever their order.")
@click.option("--split-on-gap", type=float, metavar="SECONDS", help="An episode starts after any longer gap.")
@click.option("--split-on-restart", is_flag=True, help="An episode starts wherever time runs backwards.")
@click.option("--time-unit", metavar="UNIT", help="Of a time that is a number: s, ms, us, ns, min, h or d.")
@click.option("--time-format", metavar="FORMAT", help="Of a time that is text, such as '%d/%m/%Y %H:%M:%S'.")
@click.option("--time-zone", metavar="ZONE", help="Of dates that name none, such as Europe/Berlin.")
@_columns("--text", "A column of text, whatever it looks like.")
@_columns("--number", "A column of numbers, such as 090 or 95%.")
@click.option(
    "--missing", multiple=True, metavar="VALUE", help="A cell that means absent, such as ERR or -999."
)
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where cells leave it open.")
@click.option("--sheet", multiple=True, metavar="NAME", help="A workbook's sheet. May be repeated.")
@click.option("--delimiter", callback=_delimiter, metavar="CHAR", help="One character, tab or space.")
@click.option("--encoding", default="utf-8", show_default=True, help="Such as cp1252 or utf-16.")
@click.option("--header-row", type=click.IntRange(min=1), metavar="ROW", help="The row of column names.")
@click.option("--no-header", is_flag=True, help="The first row is data, though it may not look so.")
@click.option("--names", multiple=True, metavar="A,B,C", help="Names for the columns, in order.")
@click.option(
    "--skip-row", type=click.IntRange(min=1), multiple=True, metavar="ROW", help="A row to leave out."
)
@click.option("--short-rows", type=click.Choice(["pad", "drop"]), help="What to do with rows that end early.")
@click.option("--force", is_flag=True, help="Replace an earlier import.")
@json_option
def command(logs: tuple[Path, ...], output: Path, force: bool, as_json: bool, **options: Any) -> None:
    """Turn another program's LOGS into traces.

    A log is CSV or other delimited text, JSON or JSON Lines, an Excel or OpenDocument workbook, Parquet,
    Feather, NumPy's .npz or .npy, a PX4 ULog, a ROS 1 or 2 bag or MCAP, or a Parquet, LeRobot, Minari or
    imitation dataset. Name its commands with --action, and the other columns are sensors. With no --action,
    it lists the topics and columns, and the likely commands. A topic's field is TOPIC.FIELD.
    """
    from knomic.traces.importing import import_log, output_path
    from knomic.traces.logs.log import MissingColumnError

    runs = [logs] if options["join"] else [(log,) for log in logs]
    if len({output_path(run[0], output) for run in runs}) < len(runs):
        raise click.UsageError(
            "Two logs would become one file. If they are the topics of one run, add --join. "
            "If not, give -o a folder, and the logs different names."
        )
    results = []
    for run in runs:
        try:
            results.append(import_log(run, output, force, **options))
        except MissingColumnError as error:
            if len(runs) == 1:
                raise
            raise KnomicError(f"{error} If the logs are the topics of one run, add --join.") from error
        if not as_json:
            _show(", ".join(map(str, run)), results[-1])
    if as_json:
        reports = [
            {**vars(each), "columns": [column._asdict() for column in each.columns]} for each in results
        ]
        print_json({"files": [each.path for each in results], "logs": reports})


def _is_ordinary(column: "ColumnReport") -> bool:
    return not column.becomes.startswith(("action.", "param.", "operator", "time", "episode"))


def _show(log: str, imported: "Imported") -> None:
    from rich.table import Table

    from knomic.traces.logs.log import counted

    hidden = max(len(imported.columns) - _MOST_SHOWN, 0)
    table = Table(box=None, pad_edge=False)
    for title in ("column", "becomes", "type", "unit", "notes"):
        table.add_column(title, overflow="fold")
    for column in sorted(imported.columns, key=_is_ordinary)[:_MOST_SHOWN] if hidden else imported.columns:
        cells = (column.column, column.becomes, column.kind, column.unit, "; ".join(column.notes))
        table.add_row(*map(escaped, cells))
    print_rich(table, piped_width=200)
    if hidden:
        echo(f"There are {hidden:,} more columns, which --json lists.")
    for note in imported.notes:
        echo(note)
    size = f"{counted(imported.rows, 'row')} in {counted(imported.episodes, 'episode')}"
    echo(f"{log}: wrote {size} to {imported.path}")
