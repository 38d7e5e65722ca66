from dataclasses import asdict

import click

from knomic.commands._options import episodes_option, json_option, print_json, seed_option, settings_option
from knomic.commands._terminal import echo, print_coloured


@click.command()
@click.argument("domain")
@seed_option
@episodes_option(3)
@settings_option
@json_option
def command(domain: str, seed: int, episodes: int, settings: dict[str, str], as_json: bool) -> None:
    """Check that DOMAIN keeps the domain protocol. Exits 1 if it does not.

    It plays each seed twice with random commands, and then plays the domain's own expert.
    """
    from knomic.running.conformance import check_domain

    result = check_domain(domain, seed=seed, episodes=episodes, settings=settings)
    if as_json:
        print_json({"conforms": bool(result), **asdict(result)})
    else:
        print_coloured((f"Problem: {problem}", "red") for problem in result.problems)
        for note in result.notes:
            echo(f"Note: {note}")
        echo(f"{domain} {'conforms' if result else 'does not conform'}, after {result.steps} steps.")
    click.get_current_context().exit(0 if result else 1)
