"""`knomic.load_program`: an agent's program, which acts just as its file does."""

import random
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from knomic.interfaces.domain import Value
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import join_path
from knomic.program import terms as t
from knomic.program.lowering import lowered
from knomic.program.statements import Program
from knomic.soar.agent_files import held_program

MOST_NAMED = 8
"""Of the rules that stand in the way."""
TRIAL_EPISODES, TRIAL_STEPS = 10, 120
_SECONDS = (0.1, 0.5, 1.0, 1.0, 7.0, 60.0)  # that a step of a trial may take
_CHANGING, _ABSENT = 0.4, 0.04  # the shares of the inputs that change on a step, and of those that go absent


def load_program(path: str | Path) -> Program:
    """The program in a file. Rules that hold none, or that were edited, are lifted into one.

    Raises KnomicError, and names the rules in the way, unless that is known to act just as they do.
    """
    if program := held_program(path):
        return program
    from knomic.rules.behaviour import first_departure
    from knomic.rules.lifting import lift

    lifted = lift(path)
    if (file := lifted.file) is None or lifted.literal is None:
        return lifted.program
    reasons = [*map(str, (*lifted.unlifted, *lifted.approximate))]
    reasons += (f"line {each.line} is no rule that counts: {each.what}" for each in file.skipped)
    reasons += (f"no rule or header shows the type of {each.name}" for each in lifted.untyped)
    try:
        if (
            not reasons
            and (departure := first_departure(file, lifted.literal, _trials(lifted.literal))) is not None
        ):
            reasons.append(
                f"on made-up inputs, the rules of {join_path(departure) or 'the top'} act otherwise"
            )
    except KnomicError as error:
        reasons.append(str(error).rstrip("."))
    if not reasons:
        return lifted.literal
    more = [f"and {len(reasons) - MOST_NAMED:,} more"] * (len(reasons) > MOST_NAMED)
    raise KnomicError(
        f"No program is known to act just as the rules in {path} do:\n"
        + "".join(f"  {each}\n" for each in [*reasons[:MOST_NAMED], *more])
        + "`knomic show` gives what the rules mean, from which you can write a .knomic file."
    )


def _trials(program: Program) -> Iterator[list[tuple[float, dict[str, Value | None]]]]:
    """Episodes whose inputs wander about the values that the program compares them with."""
    rng, near = random.Random(0), defaultdict(list)
    for part in lowered(program).parts:
        if isinstance(part, t.Compare) and isinstance(part.right, t.Const):
            for name in t.inputs_of(part.left):
                near[name].append(part.right.value)
    columns = [
        each
        for each in program.columns
        if each.name in t.inputs_of(program.operators) and each.role != "action"
    ]

    def draw(name: str, kind: str) -> Value | None:
        if kind in ("bool", "text"):
            return rng.choice([True, False] if kind == "bool" else [*near[name], "other"])
        bounds = [each for each in near[name] if isinstance(each, int | float)]
        number = rng.choice(bounds or [0, 1, 10]) + rng.choice((0, 0, -1, 1, -3, 3, rng.uniform(-50, 50)))
        return round(number) if kind == "int" else float(number)

    for _ in range(TRIAL_EPISODES):
        time, inputs, steps = 0.0, dict[str, Value | None](), []
        for _ in range(TRIAL_STEPS):
            for each in (each for each in columns if each.name not in inputs or rng.random() < _CHANGING):
                inputs[each.name] = None if rng.random() < _ABSENT else draw(each.name, each.kind)
            steps.append((time, dict(inputs)))
            time += rng.choice(_SECONDS)
        yield steps
