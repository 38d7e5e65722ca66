"""Learning from a model of a person: how long the programs are, and the time against cross-validated trees.

python -m benchmarks.people
"""

import time
from collections.abc import Callable, Sequence
from functools import partial

import click
import pyarrow as pa

import knomic
from benchmarks.batches import BATCHES
from benchmarks.harness import Task, demonstrations
from benchmarks.tables import markdown
from benchmarks.tree_peer import learn_trees

_FASTER = 10


def at_rate(kind: type[Task], factor: int) -> type[Task]:
    """The same task and person, sampled so many times as often."""
    return type(kind.__name__, (kind,), {"dt": kind(0).dt / factor, "horizon": kind.horizon * factor})


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def judged(tables: Sequence[pa.Table]) -> str:
    """All that `knomic learn` works out: the verdict, and the Soar rules with their replay."""
    learned = knomic.learn(list(tables))
    return f"{learned.verdict} {learned.agreement}"


@click.command(help=__doc__.splitlines()[0], context_settings={"show_default": True})
@click.option(
    "--batch", type=click.Choice([each for each in BATCHES if "piloted" in each]), default="piloted"
)
@click.option("--task", "tasks", multiple=True, help="By default, all of the batch.")
@click.option("--demos", default=8)
def main(batch: str, tasks: Sequence[str], demos: int) -> None:
    rows = []
    for name in tasks or BATCHES[batch]:
        kind = BATCHES[batch][name]
        tables, fast = (demonstrations(each, demos) for each in (kind, at_rate(kind, _FASTER)))
        text = str(knomic.learn(tables).program)  # this also loads the learner
        lines = sum(bool(each.partition("#")[0].strip()) for each in text.splitlines())
        learn_trees([tables[0][:2]])
        ours, faster, trees = map(
            seconds, (partial(judged, tables), partial(judged, fast), partial(learn_trees, tables))
        )
        rows.append(
            [name, str(lines), f"{ours:.1f}", f"{trees:.1f}", f"{trees / ours:.1f}x", f"{faster / ours:.1f}x"]
        )
    headings = ["task", "lines", "knomic, s", "trees, s", "as fast", f"time at {_FASTER}x the rate"]
    click.echo(markdown(headings, rows))


if __name__ == "__main__":
    main()
