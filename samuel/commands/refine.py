"""`samuel refine`."""

from pathlib import Path
from typing import Any

import click

from knomic.commands._options import force_option, json_option, print_json, settings_option
from knomic.commands._terminal import echo, progress_bar
from samuel.commands._options import count_option, paced_option, run_seed_option, scheduler_option


@click.command("refine")
@click.argument("domain")
@click.argument("agent", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="refined.soar",
    show_default=True,
    help="The refined agent. A program takes any suffix that `knomic export` does.",
)
@count_option("--steps", 600_000, "The most time steps to simulate, tests included.")
@paced_option("--generations", "The most to breed.")
@paced_option("--population", "Versions in each generation.", least=2)
@run_seed_option
@click.option(
    "--workers", type=click.IntRange(1, 1024), help="Processes; the result is the same.  [default: all cores]"
)
@scheduler_option
@settings_option
@force_option
@json_option
def command(domain: str, agent: Path, output: Path, force: bool, as_json: bool, **options: Any) -> None:
    """Improve AGENT by practice in DOMAIN: its numbers, and a program's tests, cases and terms.

    Advice and your own edits stay as they are. Unless the result is better on fresh seeds, so does the rest.
    """
    import samuel
    from knomic.soar.header import REFINE, check_replaceable
    from knomic.soar.syntax import printable
    from samuel.refining.refine import LEAST_TESTS, check_form
    from samuel.refining.subjects import open_subject

    check_form(output, not isinstance(open_subject(agent)[0], str))
    if not force:
        check_replaceable(output, REFINE)
    with progress_bar("Refining", 1) as update:
        refined = samuel.refine(domain, agent, on_progress=lambda share: update(completed=share), **options)
    refined.save(output, force)
    if as_json:
        measured = {name: value for name, value in vars(refined).items() if name not in ("text", "program")}
        changes = {name: [each._asdict() for each in measured[name]] for name in ("moves", "rewrites")}
        print_json(measured | changes | {"file": output})
        return
    echo(f"Practice     {refined.steps:,} time steps, on {refined.knobs} of the agent's numbers")
    fresh = f"on {refined.episodes:,} fresh episodes"
    if refined.success_before is not None and refined.success_after is not None:
        echo(f"Success      {refined.success_after:.1%} {fresh}, from {refined.success_before:.1%}")
    if refined.before is not None:
        echo(f"Mean payoff  {refined.after:.6g}, from {refined.before:.6g}")
    for move in refined.moves:
        echo(f"Moved        {printable(str(move))}")
    for rewrite in refined.rewrites:
        echo(f"Rewrote      {printable(str(rewrite))}")
    why = f"nothing did clearly better {fresh}" if refined.episodes else "the steps did not reach to a test"
    why = why if refined.tried else "the steps were too few to try any change"
    hint = ". Give more --steps" if refined.episodes < LEAST_TESTS or not refined.tried else ""
    verdict = "" if refined.kept else f", unchanged: {why}{hint}"
    echo(f"Wrote {output}{verdict}.")
