"""Agents tried against each other on made-up inputs, which shows what lifting has taken on trust."""

import random
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from knomic.interfaces.columns import Column
from knomic.interfaces.domain import Value
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import OperatorPath
from knomic.program import terms as t
from knomic.program.statements import Program
from knomic.program.words import value_words
from knomic.rules.behaviour import differing_actions, load_productions
from knomic.rules.meaning.discrepancy import Discrepancy, Witness
from knomic.soar.agent import Agent
from knomic.soar.parsing.reading import RuleFile
from knomic.targets.runtime import Runtime

EPISODES, STEPS = 10, 120
QUICK_STEPS = 40
"""Of each episode, where two files are compared. Their bookkeeping is at work from the first step on."""
_SECONDS = (0.1, 0.5, 1.0, 1.0, 7.0, 60.0)  # that a step may take
_CHANGING, _ABSENT = 0.4, 0.04  # the shares of the inputs that change on a step, and of those that go absent
_MOST_SHOWN = 6  # inputs of a witness


class Situation(NamedTuple):
    step: int  # of its episode, from 0
    time: float
    inputs: dict[str, Value | None]


class Response(NamedTuple):
    operators: OperatorPath
    commands: dict[str, Value]
    error: str = ""  # which ends the trial

    def differs_from(self, other: "Response") -> bool:
        stuck = bool(self.error) != bool(other.error)
        return (
            stuck
            or self.operators != other.operators
            or any(differing_actions(self.commands, other.commands))
        )

    def __str__(self) -> str:
        sent = ", ".join(f"{name} = {value_words(value)}" for name, value in sorted(self.commands.items()))
        running = self.operators[-1] if self.operators else "no operator"
        return f"fails: {self.error}" if self.error else f"runs {running}, and sends {sent or 'nothing'}"


def situations(
    program: Program, known: Iterable[Column] = (), steps: int = STEPS, untyped: Container[str] = ()
) -> list[Situation]:
    """Episodes whose inputs wander about the values that the program compares them with.

    The numbers of `untyped` inputs are integers at times.
    """
    rng, near = random.Random(0), defaultdict(list)
    for part in t.parts_of(program.operators):
        if isinstance(part, t.Compare):
            right = program.lets[part.right.name].term if isinstance(part.right, t.Named) else part.right
            for name in t.inputs_of(part.left) if isinstance(right, t.Const) else ():
                near[name].append(vars(right)["value"])
    read = t.inputs_of(program.operators)
    columns = {e.name: e for e in (*program.columns, *known) if e.name in read and e.role != "action"}

    def draw(column: Column) -> Value | None:
        if column.kind == "objects" or (rng.random() < _ABSENT and column.role != "param"):
            return None
        if column.kind in ("bool", "text"):
            return rng.choice([True, False] if column.kind == "bool" else [*near[column.name], "other"])
        bounds = [each for each in near[column.name] if isinstance(each, int | float)]
        number = rng.choice(bounds or [0, 1, 10]) + rng.choice((0, 0, -1, 1, -3, 3, rng.uniform(-50, 50)))
        whole = column.kind == "int" or (column.name in untyped and rng.random() < 0.5)
        return round(number) if whole else round(float(number), 9)

    found = []
    for _ in range(EPISODES):
        time, inputs = 0.0, dict[str, Value | None]()
        for step in range(steps):
            inputs = inputs | {
                name: draw(e) for name, e in columns.items() if not step or rng.random() < _CHANGING
            }
            found.append(Situation(step, time, inputs))
            time += rng.choice(_SECONDS)
    return found


def responses(agent: Agent | Runtime, given: Iterable[Situation], seed: int = 0) -> Iterator[Response]:
    for step, time, inputs in given:
        if not step:
            agent.reset(seed)
        try:
            commands = agent.step(inputs, time)
        except KnomicError as error:
            yield Response((), {}, " ".join(str(error).rstrip(".").split()))
            return
        yield Response(agent.operators, commands)


def first_departure(
    first: Agent, second: Agent | Runtime, given: list[Situation]
) -> tuple[Situation, Response, Response] | None:
    steps = zip(given, responses(first, given), responses(second, given), strict=False)
    return next((each for each in steps if each[1].differs_from(each[2])), None)


def tried_difference(first: RuleFile, second: RuleFile, given: list[Situation]) -> Discrepancy | None:
    """The first made-up step on which two files' rules act differently in Soar, unless chance decides.

    Raises KnomicError for rules that cannot be loaded.
    """
    with load_productions(first) as one, load_productions(second) as other:
        if (found := first_departure(one, other, given)) is None:
            return None
        given = given[: next(k for k, each in enumerate(given, 1) if each is found[0])]
        if any([*responses(each, given)] != [*responses(each, given, seed=1)] for each in (one, other)):
            return None
    (step, _, inputs), ours, theirs = found
    shown, rest = (dict(each) for each in ([*inputs.items()][:_MOST_SHOWN], [*inputs.items()][_MOST_SHOWN:]))
    witness = Witness({"step": step, **shown}, rest)
    return Discrepancy(t.EPISODE, "trial", str(ours), str(theirs), witness=witness)
