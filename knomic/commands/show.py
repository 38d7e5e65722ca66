import click

from knomic.commands._options import force_option, html_option, json_option, print_json
from knomic.commands._terminal import echo, print_rich


@click.command()
@click.argument("file")
@click.argument("traces", nargs=-1, metavar="[TRACE]...")
@html_option
@force_option
@json_option
def command(file: str, traces: tuple[str, ...], html: str | None, force: bool, as_json: bool) -> None:
    """Show an agent or a trace as a tree of operators.

    For a .knomic or .soar file: each operator's lines and class, with its runs in any TRACE.
    For traces: their columns, and each operator's runs. None of a rule file's commands is run.
    """
    from knomic.showing.overview import show

    if html:
        from knomic.pages.agent_page import show_page

        show_page(file, *traces).save(html, force)
        if not as_json:
            echo(f"Wrote {html}")
            return
    overview = show(file, *traces)
    if as_json:
        print_json(overview.to_json())
    else:
        print_rich(overview)
