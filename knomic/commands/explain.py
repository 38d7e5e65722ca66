from pathlib import Path

import click

from knomic.commands._options import json_option, print_json
from knomic.commands._terminal import print_coloured


@click.command()
@click.argument("agent", type=click.Path(path_type=Path))
@click.argument("trace")
@click.option("--at", type=float, required=True, metavar="TIME", help="The step's time, in seconds.")
@click.option("--episode", metavar="NAME", help="Which episode, where TRACE has several.")
@json_option
def command(agent: Path, trace: str, at: float, episode: str | None, as_json: bool) -> None:
    """Say why AGENT has its operators at one step of TRACE.

    For each level of the stack: why the operator was selected, what would end it, and which
    condition keeps each rival out, with the values of the inputs. For a program,
    also the line that gave each command.
    """
    from knomic.explaining.explanation import explain
    from knomic.explaining.printing import explanation_lines

    explanation = explain(agent, trace, at, episode)
    if as_json:
        print_json(explanation.to_json())
    else:
        print_coloured(explanation_lines(explanation))
