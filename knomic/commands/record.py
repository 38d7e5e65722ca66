"""`knomic record`."""

from dataclasses import asdict
from pathlib import Path

import click

from knomic.commands._learned import print_learned, summary
from knomic.commands._options import (
    episodes_option,
    force_option,
    json_option,
    print_json,
    seed_option,
    settings_option,
)
from knomic.commands._panel import operators_option
from knomic.commands._terminal import echo
from knomic.interfaces.episode import Outcome, Score

MAKER = "knomic record"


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
@click.option(
    "--learn",
    "rules",
    type=click.Path(dir_okay=False, path_type=Path),
    is_flag=False,
    flag_value="learned.soar",
    metavar="[FILE]",
    help="Learn as it goes, show what each episode generalises away, and write FILE or learned.soar.",
)
@operators_option
@force_option
@seed_option
@episodes_option(1)
@settings_option
@json_option
def command(
    domain: str,
    expert: str | None,
    folder: Path,
    rules: Path | None,
    operators: Path | None,
    force: bool,
    seed: int,
    episodes: int,
    settings: dict[str, str],
    as_json: bool,
) -> None:
    """Record an expert in DOMAIN, one file an episode.

    EXPERT is a .soar file, file.py:function, or `human` for you at the panel. The default is the domain's
    own. No file is overwritten.
    """
    from knomic.running.recording import record
    from knomic.soar.header import check_replaceable, restamped, write_rules
    from knomic.teaching.online import Learner

    if rules and not force:
        check_replaceable(rules, MAKER)
    learner = Learner()

    def on_episode(path: Path, outcome: Outcome) -> None:
        if not as_json:
            echo(f"{path}  seed {outcome.seed} {outcome}")
        if rules:
            progress = learner.add_episode(path)
            if not as_json:
                echo(f"{progress}\n")

    seeds = range(seed, seed + episodes)
    recordings = record(
        domain, expert, folder, seeds, settings=settings, operators=operators, on_episode=on_episode
    )
    if not recordings and not as_json:
        echo("No episode was kept.")
    score = Score(tuple(each.outcome for each in recordings))
    result: dict[str, object] = {
        "files": [each.path for each in recordings],
        "success_rate": score.success_rate,
        "outcomes": [asdict(outcome) for outcome in score.outcomes],
    }
    if rules and recordings:
        learned = learner.learned()
        result |= {"file": rules, **summary(learned)}
        write_rules(rules, restamped(learned.text, MAKER), force)
        if not as_json:
            print_learned(learned, rules)
    if as_json:
        print_json(result)
