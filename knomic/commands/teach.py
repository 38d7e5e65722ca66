"""`knomic teach`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from knomic.commands._learned import print_learned, summary
from knomic.commands._options import force_option, json_option, print_json, seed_option, settings_option
from knomic.commands._panel import operators_option
from knomic.commands._terminal import echo, progress_bar

if TYPE_CHECKING:
    from knomic.teaching.rounds import Round


@click.command("teach", context_settings={"show_default": True})
@click.argument("domain")
@click.argument("expert", required=False)
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    default="taught.soar",
    help="The file to write: Soar rules, or any form of `knomic export`.",
)
@click.option("--episodes", type=click.IntRange(min=1), default=12, help="The most that the expert sees.")
@click.option("--max-tests", type=click.IntRange(min=0), help="The most different tests in the agent.")
@click.option(
    "--trials", type=click.IntRange(min=1), default=30, help="Episodes on which each agent is scored."
)
@click.option(
    "--questions",
    type=click.IntRange(min=0),
    default=1000,
    help="Made-up inputs to put to an expert with no memory, for each episode.",
)
@click.option(
    "--traces",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder to keep the lessons in. A person's go to `lessons` by default.",
)
@click.option("--hints", type=click.Path(dir_okay=False, path_type=Path), help="As for `knomic learn`.")
@operators_option
@force_option
@seed_option
@settings_option
@json_option
def command(
    domain: str, expert: str | None, output: Path, force: bool, as_json: bool, **options: Any
) -> None:
    """Learn from an expert who watches the agent drive in DOMAIN, and says what it would do.

    EXPERT is a .soar file, file.py:function, or `human` for you at the panel. The default is the domain's
    own. In Gymnasium the function may take the observation, or be a model with `predict`.
    """
    from knomic.exporting.export import check_suffix
    from knomic.soar.header import check_replaceable
    from knomic.teaching.course import MAKER, teach

    check_suffix(output)
    if not force:
        check_replaceable(output, MAKER)
    with progress_bar("Teaching", options["episodes"]) as update:
        taught = teach(domain, expert, on_round=lambda each: update(completed=each.episodes), **options)
    facts = summary(
        taught.learned
    )  # loads the rules into Soar, so a file that would not run is never written
    taught.save(output, force)
    if as_json:
        rounds = [_facts(each) for each in taught.rounds]
        seen = {"episodes": taught.episodes, "seeds": taught.seeds, "rounds": rounds}
        print_json({"file": output, **facts, **_facts(taught.best), **seen})
        return
    echo("Each agent was tried on episodes that the expert never saw.")
    for each in taught.rounds:
        echo(f"  {each}{'  (kept)' if each is taught.best else ''}")
    echo()
    print_learned(taught.learned, output)


def _facts(each: Round) -> dict[str, Any]:
    rates = {"success_rate": each.score.success_rate, "mean_reward": each.score.mean_reward}
    how = {"mended": each.mended, "trials": each.score.episodes}
    return {"episodes": each.episodes, "tests": each.tests, **how, **rates}
