"""How often a learned agent is in the expert's stage on held-out steps, with labels and without.

python -m benchmarks.noisy_stages
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import fmean
from time import process_time
from typing import NamedTuple

import click
import pyarrow as pa

import knomic
from benchmarks.harness import Policy, demonstrations, success_rate
from benchmarks.noisy_tasks import HELD_BACK, PRACTICE
from benchmarks.tables import markdown
from knomic.interfaces.policy import Policy as Agent
from knomic.targets.python import python_agent

TASKS = {**PRACTICE, **HELD_BACK}
HELD_OUT = 20  # demonstrations


class Result(NamedTuple):
    right: float
    stages: float
    success: float
    seconds: float


def replayed(agent: Agent, tables: Sequence[pa.Table]) -> Iterator[tuple[tuple[str, ...], str]]:
    """The agent's operators and the expert's on each step. The agent gets the inputs alone."""
    for table in tables:
        agent.reset()
        for row in table.to_pylist():
            inputs = {k.partition(".")[2]: v for k, v in row.items() if k.startswith(("sensor.", "param."))}
            agent.step(inputs, row["time"])
            yield tuple(agent.operators), row["operator"]


def measure(name: str, labelled: bool, count: int, draw: int) -> Result:
    """A stage that was found stands for the expert's commonest under it, in the training demonstrations."""
    kind = TASKS[name]
    tables = demonstrations(kind, count + HELD_OUT, draw)
    seen, unseen, start = tables[:count], tables[count:], process_time()
    learned = knomic.learn(seen if labelled else [each.drop_columns("operator") for each in seen])
    seconds, agent = process_time() - start, python_agent(learned.program)
    votes: dict[tuple[str, ...], Counter[str]] = defaultdict(Counter)
    for ours, theirs in replayed(agent, seen):
        votes[ours]["/".join(ours) if labelled else theirs] += 1
    meanings = {ours: each.most_common(1)[0][0] for ours, each in votes.items()}
    right = fmean(meanings.get(ours, "/".join(ours)) == theirs for ours, theirs in replayed(agent, unseen))

    def fresh() -> Policy:
        agent.reset()
        return lambda inputs, time: dict(agent.step(inputs, time))

    return Result(right, learned.operators, success_rate(kind, fresh), seconds)


def _cells(results: Sequence[Result]) -> list[str]:
    right, stages, success, seconds = map(fmean, zip(*results, strict=True))
    return [f"{right:.1%}", f"{stages:.1f}", f"{success:.0%}", f"{seconds:.1f}"]


@click.command(help=__doc__.splitlines()[0], context_settings={"show_default": True})
@click.argument("names", nargs=-1, type=click.Choice(list(TASKS)))
@click.option("--demos", default=10)
@click.option("--draws", default=2, help="Independent sets of demonstrations.")
@click.option("--first-draw", default=100)
def main(names: Sequence[str], demos: int, draws: int, first_draw: int) -> None:
    numbers = range(first_draw, first_draw + draws)
    found = {
        name: [[measure(name, labelled, demos, draw) for draw in numbers] for labelled in (True, False)]
        for name in names or TASKS
    }
    found["mean"] = [[each for own in found.values() for each in own[side]] for side in (0, 1)]
    headings = [each for side in ("with labels", "without") for each in (side, "stages", "wins", "CPU s")]
    rows = [[name, *_cells(sides[0]), *_cells(sides[1])] for name, sides in found.items()]
    click.echo(markdown(["task", *headings], rows))


if __name__ == "__main__":
    main()
