"""`samuel run`."""

import click

from knomic.commands._options import episodes_option, json_option, print_json, seed_option, settings_option
from knomic.commands._terminal import echo
from knomic.interfaces.registry import open_domain
from samuel.commands._options import workers_option


@click.command("run")
@click.argument("domain")
@click.argument("start", nargs=-1)
@seed_option
@episodes_option(1000)
@workers_option
@settings_option
@json_option
def command(
    domain: str,
    start: tuple[str, ...],
    seed: int,
    episodes: int,
    workers: int | None,
    settings: dict[str, str],
    as_json: bool,
) -> None:
    """Play episodes of DOMAIN with strengths frozen, and say how they went.

    START is a plan, an advice file, traces or "random". The default is the domain's own advice.
    """
    import samuel

    with open_domain(domain, settings) as world:
        score = samuel.run(world, samuel.open_start(world, start), episodes, seed, workers)
    if as_json:
        print_json(
            {"episodes": score.episodes, "success_rate": score.success_rate, "mean_reward": score.mean_reward}
        )
        return
    echo(f"Episodes     {score.episodes}, from seed {seed}")
    if score.success_rate is not None:
        echo(f"Success      {score.success_rate:.1%}")
    echo(f"Mean reward  {score.mean_reward:.6g}")
