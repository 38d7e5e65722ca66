from pathlib import Path

import click

from knomic.commands._options import force_option, html_option, json_option, print_json
from knomic.commands._terminal import echo, print_coloured


@click.command()
@click.argument("first", type=click.Path(path_type=Path))
@click.argument("second", type=click.Path(path_type=Path))
@click.option(
    "--traces",
    multiple=True,
    metavar="DIR",
    help="Also feed these traces to both agents, and show where they behave differently.",
)
@click.option("--rules", "by_rules", is_flag=True, help="Compare rule by rule, in place of by meaning.")
@html_option
@force_option
@json_option
def command(
    first: Path,
    second: Path,
    traces: tuple[str, ...],
    by_rules: bool,
    html: str | None,
    force: bool,
    as_json: bool,
) -> None:
    """Compare two agents by meaning: when each operator starts, when it ends and what it commands.

    With --rules, conditions are called missing or extra as seen from FIRST, usually the learned file.
    Exits 0 if both hold the same rules, and 1 if not. None of the files' commands is run.
    """
    from knomic.rules.collector import collector_paused
    from knomic.rules.comparing import diff
    from knomic.rules.meaning.report import report_lines
    from knomic.rules.printing import difference_lines
    from knomic.soar.syntax import printable

    with collector_paused():
        difference = diff(first, second, traces or None)
        if html:
            from knomic.pages.diff_page import diff_page

            diff_page(difference, traces or None).save(html, force)
        if as_json:
            print_json(difference.to_json())
        elif html:
            echo(f"Wrote {html}")
        else:
            lines = difference_lines(difference) if by_rules else report_lines(difference)
            print_coloured((printable(text), colour) for text, colour in lines)
    click.get_current_context().exit(0 if difference.identical else 1)
