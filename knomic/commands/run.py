"""`knomic run`."""

from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from knomic.commands._options import (
    episodes_option,
    force_option,
    json_option,
    print_json,
    progress,
    seed_option,
    settings_option,
)
from knomic.commands._panel import operators_option
from knomic.commands._terminal import echo
from knomic.commands._unfamiliar import print_unfamiliar
from knomic.interfaces.episode import Score

SHOWN = 10


@click.command("run")
@click.argument("domain")
@click.argument("agent", required=False)
@click.option(
    "--via", type=click.Choice(["sml", "pysoarlib"]), default="sml", show_default=True, help="The runtime."
)
@click.option("--watch", is_flag=True, help="Show the run in the panel, where you can take over.")
@click.option(
    "--corrections",
    type=click.Path(file_okay=False, path_type=Path),
    default="corrections",
    show_default=True,
    help="The folder for the episodes in which you take over.",
)
@operators_option
@click.option(
    "--video",
    type=click.Path(dir_okay=False, path_type=Path),
    is_flag=False,
    flag_value="run.gif",
    metavar="[FILE]",
    help="Save the run as FILE or run.gif. This needs no display.",
)
@force_option
@seed_option
@episodes_option(10)
@settings_option
@json_option
def command(
    domain: str,
    agent: str | None,
    via: str,
    watch: bool,
    corrections: Path,
    operators: Path | None,
    video: Path | None,
    force: bool,
    seed: int,
    episodes: int,
    settings: dict[str, str],
    as_json: bool,
) -> None:
    """Play episodes of DOMAIN, and say how they went.

    AGENT is a .soar file or file.py:function. The default is the domain's own expert.
    With --watch or --video, one episode is played unless --episodes says otherwise.
    """
    import knomic

    source = click.get_current_context().get_parameter_source
    for name in ("corrections", "operators"):
        if not watch and source(name) != ParameterSource.DEFAULT:
            raise click.UsageError(f"--{name} goes with --watch.")
    if (watch or video) and source("episodes") == ParameterSource.DEFAULT:
        episodes = 1
    shared: dict[str, Any] = {
        "seed": seed,
        "episodes": episodes,
        "settings": settings,
        "via": via,
        "video": video,
        "force": force,
    }
    saved: list[Path] = []
    if watch:
        score = knomic.watch(
            domain, agent, **shared, operators=operators, corrections=corrections, on_correction=saved.append
        )
    else:
        score = knomic.run(domain, agent, **shared, progress=lambda seeds: progress(seeds, "Playing"))
    if as_json:
        print_json(
            {
                "episodes": score.episodes,
                "success_rate": score.success_rate,
                "mean_reward": score.mean_reward if score.outcomes else None,
                "outcomes": [asdict(outcome) for outcome in score.outcomes],
                "unfamiliar": [asdict(each) for each in score.unfamiliar],
                **({"corrections": saved} if watch else {}),
            }
        )
    elif not score.outcomes:
        echo("No episode was kept.")
    else:
        _print_score(score)
        for label, path in [
            *(("Correction", each) for each in saved),
            *([("Video", video)] if video else []),
        ]:
            echo(f"{label:13}{path}")
        print_unfamiliar(score.unfamiliar)


def _print_score(score: Score) -> None:
    first, last = score.outcomes[0].seed, score.outcomes[-1].seed
    echo(f"Episodes     {score.episodes} ({f'seeds {first} to {last}' if last > first else f'seed {first}'})")
    if score.success_rate is not None:
        wins = sum(outcome.success is True for outcome in score.outcomes)
        echo(f"Successes    {wins} ({score.success_rate:.1%})")
    echo(f"Mean reward  {score.mean_reward:.6g}")
    echo(f"Mean steps   {sum(outcome.steps for outcome in score.outcomes) / score.episodes:.0f}")
    failures = defaultdict(list)
    for outcome in score.outcomes:
        if outcome.success is False:
            failures[outcome.reason or "the domain gives no reason"].append(str(outcome.seed))
    if failures:
        echo("\nFailures")
    for reason, seeds in sorted(failures.items(), key=lambda pair: -len(pair[1]))[:SHOWN]:
        listed = ", ".join(seeds[:SHOWN]) + (", ..." if len(seeds) > SHOWN else "")
        echo(f"{len(seeds):5}  {reason} (seed{'s' * (len(seeds) > 1)} {listed})")
    if len(failures) > SHOWN:
        echo(f"       and {len(failures) - SHOWN} other reasons, which --json lists")
