"""`samuel compile`."""

from pathlib import Path

import click

from knomic.commands._options import force_option, json_option, print_json, settings_option
from knomic.commands._terminal import echo
from knomic.interfaces.registry import open_domain


@click.command("compile")
@click.argument("domain")
@click.argument("advice", required=False, type=click.Path(path_type=Path))
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="Save the plan here.")
@click.option("--explain", is_flag=True, help="Show each rule's derivation as a tree.")
@settings_option
@force_option
@json_option
def command(
    domain: str,
    advice: Path | None,
    output: Path | None,
    explain: bool,
    settings: dict[str, str],
    force: bool,
    as_json: bool,
) -> None:
    """Compile ADVICE into rules that DOMAIN's agent can use. The default is the domain's own advice."""
    import samuel
    from knomic.program.words import counted
    from samuel.advice.explain import derivation_text
    from samuel.plan_file import COMPILE
    from samuel.start import refuse_agent

    if advice:
        refuse_agent(advice)
    with open_domain(domain, settings) as world:
        compiled = samuel.compile_advice(world, advice)
    if output:
        samuel.save_plan(compiled.plan, output, force, COMPILE)
    for warning in compiled.warnings:
        echo(f"Warning: {warning}", err=True)
    if as_json:
        rules = [
            {"if": list(map(str, rule.conditions)), "then": rule.consequent}
            | ({"derivation": derivation_text(rule)} if explain else {})
            for rule in compiled.rules
        ]
        print_json({"rules": rules, "plan": output})
        return
    for rule in compiled.rules:
        echo(derivation_text(rule) if explain else rule)
    plan, manner = compiled.plan, ", of which the first that matches acts" * (len(compiled.rules) > 1)
    if isinstance(plan, samuel.Plan):
        ways = ["partial matching"] * plan.partial_matching + ["the random rule"] * plan.random_rule
        manner = f", with {' and '.join(ways)}" if ways else ""
    echo(f"\n{counted(len(compiled.rules), 'rule')}{manner}" + (f", saved in {output}" if output else ""))
