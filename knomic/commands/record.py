"""`knomic record`."""

from dataclasses import asdict
from pathlib import Path

import click

from knomic.commands._options import episodes_option, json_option, print_json, seed_option, settings_option
from knomic.interfaces.episode import Outcome, Score


@click.command("record")
@click.argument("domain")
@click.argument("expert", required=False)
@click.option(
    "-o",
    "--output",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    default="traces",
    show_default=True,
    help="The folder to record to.",
)
@seed_option
@episodes_option(1)
@settings_option
@json_option
def command(
    domain: str,
    expert: str | None,
    folder: Path,
    seed: int,
    episodes: int,
    settings: dict[str, str],
    as_json: bool,
) -> None:
    """Record an expert in DOMAIN, one file an episode.

    EXPERT is a .soar file or file.py:function, or by default the domain's own. No file is overwritten.
    """
    from knomic.recording import record

    seeds = range(seed, seed + episodes)
    recordings = record(
        domain, expert, folder, seeds, settings=settings, on_episode=None if as_json else _show
    )
    if as_json:
        score = Score(tuple(each.outcome for each in recordings))
        print_json(
            {
                "files": [each.path for each in recordings],
                "success_rate": score.success_rate,
                "outcomes": [asdict(outcome) for outcome in score.outcomes],
            }
        )


def _show(path: Path, outcome: Outcome) -> None:
    verdict = {True: "succeeded", False: "failed", None: "ended"}[outcome.success]
    reason = f": {outcome.reason}" if outcome.reason else ""
    summary = f"{verdict} after {outcome.steps} steps, reward {outcome.reward:g}"
    click.echo(f"{path}  seed {outcome.seed} {summary}{reason}")
