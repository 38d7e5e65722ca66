"""`knomic.load_program`: an agent's program, which acts just as its file does."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import join_path
from knomic.program.statements import Program
from knomic.program.words import counted
from knomic.soar.agent_files import held_program

if TYPE_CHECKING:
    from knomic.rules.lifting import Lifted
    from knomic.soar.parsing.reading import RuleFile
    from knomic.traces.sources import Sources

MOST_NAMED = 8
"""Of the reasons that stand in the way."""


def load_program(path: str | Path, traces: "Sources | None" = None) -> Program:
    """The program in a file. Rules that hold none, or that were edited, are lifted into one.

    `traces` give the types of the inputs and actions, for rules that have no header.
    Raises KnomicError, and names the rules in the way, unless the program is known to act just as they do.
    """
    if program := held_program(path):
        return program
    from knomic.rules.lifting import lift
    from knomic.traces.reading import read_traces

    lifted = lift(path, () if traces is None else read_traces(traces).columns)
    if (file := lifted.file) is None or lifted.literal is None:
        return lifted.program
    if not (reasons := [*_obstacles(lifted, file)] or [*_departures(file, lifted.literal)]):
        return lifted.literal
    more = [f"and {len(reasons) - MOST_NAMED:,} more"] * (len(reasons) > MOST_NAMED)
    obstacles = (*lifted.unlifted, *lifted.approximate)
    typing = traces is None and (lifted.untyped or obstacles) and all(each.of_type for each in obstacles)
    raise KnomicError(
        f"No program is known to act just as the rules in {path} do:\n"
        + "".join(f"  {each}\n" for each in [*reasons[:MOST_NAMED], *more])
        + (
            "Give --traces with a recording of the agent's inputs, which shows their types."
            if typing
            else "Write a .knomic file from what `knomic show` prints, or learn from the agent's recordings."
        )
    )


def _obstacles(lifted: "Lifted", file: "RuleFile") -> Iterator[str]:
    by_reason = defaultdict(list)
    for each in (*lifted.unlifted, *lifted.approximate):
        by_reason[each.reason].append(each)
    for first, *others in by_reason.values():
        yield f"{first}" + f" (and so for {counted(len(others), 'other rule')})" * bool(others)
    yield from (f"the general rule {name} is missing" for name in lifted.lacking)
    yield from (f"line {each.line} is no rule that counts: {each.what}" for each in file.skipped)
    yield from (f"no rule or header shows the type of {each.name}" for each in lifted.untyped)


def _departures(file: "RuleFile", program: Program) -> Iterator[str]:
    from knomic.rules.behaviour import load_productions
    from knomic.rules.trials import first_departure, situations
    from knomic.targets.python import python_agent

    try:
        with load_productions(file) as agent:
            found = first_departure(agent, python_agent(program), situations(program))
    except KnomicError as error:
        yield str(error).rstrip(".")
        return
    if found:
        where = join_path(found[1].operators) or "the top"
        yield found[1].error or f"on made-up inputs, the rules of {where} act otherwise"
