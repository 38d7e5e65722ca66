"""How the time of learning, and of a step, grows with the number of objects."""

import random
import time
from collections.abc import Callable
from typing import Any

import click

import knomic
from benchmarks.batches import BATCHES
from benchmarks.harness import demonstrations
from benchmarks.tables import markdown
from knomic.program.parsing import parse_program
from knomic.soar.writing.agent_file import soar_text
from knomic.targets.python import python_agent

AGENT = """
let target = the contact with least range, where iff = hostile
always:
  lock = target.id
  alarm = (count of contact where iff = hostile and range < 50) >= 3
sensor contact: objects
sensor contact.id: integer
sensor contact.range: number
sensor contact.iff: text (hostile, friend)
action lock: integer
action alarm: boolean
"""


def seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def learning_seconds(kind: Any, count: int) -> tuple[float, int]:
    """With four demonstrations that each have `count` objects at most. Also gives their steps."""

    def setup(task: Any) -> None:
        task.count = count
        kind.setup(task)

    trace = knomic.read_traces(demonstrations(type(kind.__name__, (kind,), {"setup": setup}), 4))
    return seconds(lambda: knomic.learn(trace)), len(trace)


def step_seconds(agent: Any, count: int, steps: int = 40) -> float:
    """Every object moves on every step."""
    rng = random.Random(count)
    kinds = [rng.choice(["hostile", "friend"]) for _ in range(count)]
    scenes = [
        {"contact": [{"id": k, "range": rng.uniform(1, 100), "iff": iff} for k, iff in enumerate(kinds)]}
        for _ in range(steps)
    ]
    agent.reset()
    agent.step(scenes[-1])
    return seconds(lambda: [agent.step(each) for each in scenes]) / steps


@click.command(help=__doc__)
def main() -> None:
    program, rows = parse_program(AGENT, "the agent"), []
    with knomic.Agent.from_source(soar_text(program)) as in_soar:
        for name, agent in (("Soar", in_soar), ("Python", python_agent(program))):
            few, many = step_seconds(agent, 20), step_seconds(agent, 200)
            rows.append([name, f"{1000 * few:.2f} ms", f"{1000 * many:.2f} ms", f"{many / few:.1f}"])
    click.echo(markdown(["a step in", "20 objects", "200 objects", "ratio"], rows) + "\n")
    rows = []
    for name, kind in BATCHES["objects"].items():
        (few, short), (many, long) = learning_seconds(kind, 3), learning_seconds(kind, 12)
        rows.append([name, f"{few:.1f} s, {short} steps", f"{many:.1f} s, {long} steps", f"{many / few:.1f}"])
    click.echo(markdown(["learning", "3 objects", "12 objects", "ratio"], rows))


if __name__ == "__main__":
    main()
