"""What each part of the learner earns: the tasks whose success changes when it is switched off.

python -m benchmarks.ablation --batch plants
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import product
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

import click

import knomic
from benchmarks.batches import BATCHES
from benchmarks.harness import Policy, demonstrations, success_rate
from benchmarks.success import KINDS
from benchmarks.tables import markdown
from benchmarks.tasks import TASKS
from knomic.learning import priors
from knomic.targets.python import python_agent


def nothing(*_: object) -> list[Any]:
    return []


def first(given: Any, *_: object) -> Any:
    return given


PARTS: dict[str, tuple[str, Callable[..., Any]]] = {
    "the other half of a goal": ("search.polish._completed", lambda candidate, _: candidate.cause),
    "an awaited effect": ("search.polish._awaited", first),
    "restraint while half a goal holds": ("pipeline.restrain", nothing),
    "switches moved by the laws": ("pipeline.realigned", first),
    "estimates of a cause": ("search.questions.estimates", nothing),
    "weighted sums as causes": ("search.causes._Search._linear", nothing),
    "contests of linear scores": ("laws.cases.with_contest", first),
    "gaps between laws": ("laws.cases.contests", nothing),
    "pulses": ("laws.cases.cycles", nothing),
    "chains of rules": ("search.trees.Chooser._peel", nothing),
    "interlocks": ("laws.sharing.Sharing.interlock", nothing),
    "regulators": ("laws.actions.regulated", lambda *_: {}),
    "turns from a bearing": ("laws.actions.nearest_bearing", nothing),
    "votes on a gain": ("laws.linear.common_gains", nothing),
    "held values": ("laws.actions.held_cases", lambda *_: ()),
    "a parent's opening commands": ("laws.actions.Actions._opens_with", nothing),
    "priority lists": ("levels.selections.Selections._reactive", nothing),
    "interrupts around a default": ("levels.selections.Selections._around_default", nothing),
    "levels with no memory": ("levels.selections.Selections._memoryless", nothing),
}
"""Where each is under `knomic.learning`, and what stands in for it."""
COSTS = [name for name, cost in vars(priors).items() if name.isupper() and isinstance(cost, float)]
"""Each is switched off by being nothing."""


@contextmanager
def watched(used: set[str]) -> Iterator[None]:
    """Note each part that gives something else than its stand-in would."""

    def watcher(name: str, real: Callable[..., Any], idle: Callable[..., Any]) -> Callable[..., Any]:
        def both(*arguments: Any) -> Any:
            result = real(*arguments)
            result = list(result) if isinstance(result, Iterator) else result
            if result and result is not idle(*arguments):
                used.add(name)
            return result

        return both

    with ExitStack() as stack:
        for name, (place, idle) in PARTS.items():
            target = f"knomic.learning.{place}"
            stack.enter_context(patch(target, watcher(name, resolve_name(target), idle)))
        yield


def telling_costs(tables: Sequence[Any], costs: Sequence[str]) -> list[str]:
    """Those without which another program is learned. They are tried together, and then by halves."""
    whole = knomic.learn(tables).program.operators

    def among(names: Sequence[str]) -> list[str]:
        with patch.multiple(priors, **dict.fromkeys(names, 0.0)):
            if knomic.learn(tables).program.operators == whole:
                return []
        half = len(names) // 2
        return [*among(names[:half]), *among(names[half:])] if half else list(names)

    return among(costs)


def shown(task: str, sloppy: bool, draw: int) -> list[Any]:
    return demonstrations(KINDS[task], 8 if sloppy else 4, draw, sloppy)


def changes(
    task: str, parts: Sequence[str], sloppy: bool, draw: int, missions: int
) -> Iterator[tuple[str, float]]:
    """For each part that has a say in the program, the success that is lost without it."""
    tables, used = shown(task, sloppy, draw), set[str]()

    def success(program: Any) -> float:
        agent = python_agent(program)

        def fresh() -> Policy:
            agent.reset()
            return lambda inputs, time: agent.step(inputs, time=time)

        return success_rate(KINDS[task], fresh, missions)

    with watched(used):
        whole = knomic.learn(tables).program
    for name in sorted(used.intersection(parts)):
        place, idle = PARTS[name]
        with patch(f"knomic.learning.{place}", idle):
            program = knomic.learn(tables).program
        if program.operators != whole.operators:
            yield name, success(whole) - success(program)


@click.command(help=__doc__.splitlines()[0], context_settings={"show_default": True})
@click.option("--batch", "batches", type=click.Choice(list(BATCHES)), multiple=True, help="Not the 21 tasks.")
@click.option("--part", "parts", type=click.Choice(list(PARTS)), multiple=True, help="By default, all.")
@click.option("--costs", is_flag=True, help="Find the costs in learning/priors.py that change no program.")
@click.option("--sloppy", is_flag=True, help="From 8 sloppy demonstrations, and not 4 clean ones.")
@click.option("--draws", default=1)
@click.option("--missions", default=10)
def main(
    batches: Sequence[str], parts: Sequence[str], costs: bool, sloppy: bool, draws: int, missions: int
) -> None:
    tasks = [name for batch in batches for name in BATCHES[batch]] or list(TASKS)
    if costs:
        idle = list(COSTS)
        for task, draw in product(tasks, range(draws)):
            telling = telling_costs(shown(task, sloppy, draw), idle) if idle else []
            idle = [each for each in idle if each not in telling]
            click.echo(f"{task}: {', '.join(telling)}")
        click.echo(f"Idle: {', '.join(idle)}")
        return
    found: dict[str, list[tuple[str, float]]] = {name: [] for name in parts or PARTS}
    for task, draw in product(tasks, range(draws)):
        for name, lost in changes(task, list(found), sloppy, draw, missions):
            found[name].append((task, lost))
    rows = [
        [name, str(len(own)), ", ".join(f"{task} {lost:+.0%}" for task, lost in own if lost)]
        for name, own in found.items()
    ]
    click.echo(markdown(["part", "programs changed", "success that it earns"], rows))


if __name__ == "__main__":
    main()
