"""`knomic import`."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from knomic.commands._options import json_option, name_value_pairs, print_json
from knomic.commands._terminal import echo, escaped, print_rich

if TYPE_CHECKING:
    from knomic.traces.importing import Imported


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
    "--time", multiple=True, metavar="COLUMN", help="The time. Give it twice for a date and a clock."
)
@click.option("--operator", metavar="COLUMN", help="The operator annotation.")
@click.option("--episode", metavar="COLUMN", help="What separates the episodes.")
@click.option("--reward", metavar="COLUMN", help="The reward.")
@_columns("--param", "A mission parameter.")
@_columns("--action", "One of the expert's commands.")
@_columns("--ignore", "A column to keep but not to learn from.")
@click.option("--unit", multiple=True, metavar="COLUMN=UNIT", callback=name_value_pairs, help="State a unit.")
@click.option("--hold", is_flag=True, help="A blank sensor keeps its last value. NaN still means absent.")
@_columns("--hold-column", "The same for one sensor or action.")
@click.option("--state-after", is_flag=True, help="Each row's sensors are from after its actions.")
@click.option("--split-on-restart", is_flag=True, help="An episode starts wherever time runs backwards.")
@click.option("--time-unit", metavar="UNIT", help="Of a time that is a number: s, ms, us, ns, min, h or d.")
@click.option("--time-format", metavar="FORMAT", help="Of a time that is text, such as '%d/%m/%Y %H:%M:%S'.")
@_columns("--text", "A column of text, whatever it looks like.")
@_columns("--number", "A column of numbers, such as 090 or 95%.")
@click.option(
    "--missing", multiple=True, metavar="VALUE", help="A cell that means absent, such as ERR or -999."
)
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, where cells leave it open.")
@click.option("--delimiter", callback=_delimiter, metavar="CHAR", help="One character, tab or space.")
@click.option("--encoding", default="utf-8", show_default=True, help="Such as cp1252 or utf-16.")
@click.option("--header-row", type=click.IntRange(min=1), metavar="ROW", help="The row of column names.")
@click.option(
    "--skip-row", type=click.IntRange(min=1), multiple=True, metavar="ROW", help="A row to leave out."
)
@click.option("--short-rows", type=click.Choice(["pad", "drop"]), help="What to do with rows that end early.")
@click.option("--force", is_flag=True, help="Replace an earlier import.")
@json_option
def command(logs: tuple[Path, ...], output: Path, force: bool, as_json: bool, **options: Any) -> None:
    """Turn another program's LOGS into traces.

    A log is a CSV, TSV, JSON Lines or Parquet file, or a Parquet or Minari dataset. Say which columns are
    the time, operator, episode, parameters and actions; the rest are sensors.
    """
    from knomic.traces.importing import import_log, output_path

    if len({output_path(log, output) for log in logs}) < len(logs):
        raise click.UsageError(
            "Two logs would become one file. Give -o a folder, and the logs different names."
        )
    results = []
    for log in logs:
        results.append(import_log(log, output, force, **options))
        if not as_json:
            _show(log, results[-1])
    if as_json:
        reports = [
            {**vars(each), "columns": [column._asdict() for column in each.columns]} for each in results
        ]
        print_json({"files": [each.path for each in results], "logs": reports})


def _show(log: Path, imported: "Imported") -> None:
    from rich.table import Table

    from knomic.traces.logs.log import counted

    table = Table(box=None, pad_edge=False)
    for title in ("column", "becomes", "type", "unit", "notes"):
        table.add_column(title, overflow="fold")
    for column in imported.columns:
        cells = (column.column, column.becomes, column.kind, column.unit, "; ".join(column.notes))
        table.add_row(*map(escaped, cells))
    print_rich(table, piped_width=200)
    for note in imported.notes:
        echo(note)
    size = f"{counted(imported.rows, 'row')} in {counted(imported.episodes, 'episode')}"
    echo(f"{log}: wrote {size} to {imported.path}")
