"""`knomic run`."""

from collections import defaultdict
from dataclasses import asdict

import click

from knomic.commands._options import (
    episodes_option,
    json_option,
    print_json,
    progress,
    seed_option,
    settings_option,
)
from knomic.interfaces.episode import Score

SHOWN = 10


@click.command("run")
@click.argument("domain")
@click.argument("agent", required=False)
@click.option(
    "--via", type=click.Choice(["sml", "pysoarlib"]), default="sml", show_default=True, help="The runtime."
)
@seed_option
@episodes_option(10)
@settings_option
@json_option
def command(
    domain: str,
    agent: str | None,
    via: str,
    seed: int,
    episodes: int,
    settings: dict[str, str],
    as_json: bool,
) -> None:
    """Play episodes of DOMAIN, and say how they went.

    AGENT is a .soar file or file.py:function. The default is the domain's own expert.
    """
    from knomic.running import run

    score = run(
        domain,
        agent,
        seed=seed,
        episodes=episodes,
        settings=settings,
        via=via,
        progress=lambda seeds: progress(seeds, "Playing"),
    )
    if as_json:
        figures = {name: getattr(score, name) for name in ("episodes", "success_rate", "mean_reward")}
        print_json({**figures, "outcomes": [asdict(outcome) for outcome in score.outcomes]})
    else:
        _print_score(score)


def _print_score(score: Score) -> None:
    first, last = score.outcomes[0].seed, score.outcomes[-1].seed
    click.echo(
        f"Episodes     {score.episodes} ({f'seeds {first} to {last}' if last > first else f'seed {first}'})"
    )
    if score.success_rate is not None:
        wins = sum(outcome.success is True for outcome in score.outcomes)
        click.echo(f"Successes    {wins} ({score.success_rate:.1%})")
    click.echo(f"Mean reward  {score.mean_reward:.6g}")
    click.echo(f"Mean steps   {sum(outcome.steps for outcome in score.outcomes) / score.episodes:.0f}")
    failures = defaultdict(list)
    for outcome in score.outcomes:
        if outcome.success is False:
            failures[outcome.reason or "the domain gives no reason"].append(str(outcome.seed))
    if failures:
        click.echo("\nFailures")
    for reason, seeds in sorted(failures.items(), key=lambda pair: -len(pair[1]))[:SHOWN]:
        listed = ", ".join(seeds[:SHOWN]) + (", ..." if len(seeds) > SHOWN else "")
        click.echo(f"{len(seeds):5}  {reason} (seed{'s' * (len(seeds) > 1)} {listed})")
    if len(failures) > SHOWN:
        click.echo(f"       and {len(failures) - SHOWN} other reasons, which --json lists")
