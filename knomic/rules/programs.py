"""`knomic.load_program`: an agent's program, which acts just as its file does."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import join_path
from knomic.program.statements import Program, within
from knomic.program.words import counted
from knomic.soar.agent_files import held_program

if TYPE_CHECKING:
    from knomic.interfaces.columns import Column
    from knomic.rules.lifting import Lifted, Obstacle
    from knomic.soar.parsing.reading import RuleFile
    from knomic.traces.sources import Sources
    from knomic.traces.trace import Trace

MOST_NAMED = 8
"""Of the reasons that stand in the way."""


def load_program(path: str | Path, traces: "Sources | None" = None) -> Program:
    """The program in a file. Rules that hold none, or that were edited, are lifted into one.

    `traces` give the types of the inputs and actions, for rules that have no header.
    Raises KnomicError, and names the rules in the way, unless the program is known to act just as they do.
    """
    return program_of(path, traces, on_evidence=False)[0]


def program_of(path: str | Path, traces: "Sources | None", on_evidence: bool) -> tuple[Program, list[str]]:
    """With `on_evidence`, the traces may vouch for rules that are lifted only approximately.

    Also gives the lines that then say what was checked, and where the program may yet act otherwise.
    """
    if program := held_program(path):
        return program, []
    from knomic.rules.lifting import lift
    from knomic.traces.reading import read_traces

    trace = None if traces is None else read_traces(traces)
    empty = [] if trace is None else _empty_columns(trace)
    lifted = lift(path, () if trace is None else [each for each in trace.columns if each not in empty])
    if (file := lifted.file) is None or (program := lifted.literal) is None:
        return lifted.program, []
    barred = [*_grouped(lifted.unlifted), *_gaps(lifted, file)]
    untyped = [
        f"no rule or header shows the type of {each.name}"
        for each in lifted.untyped
        if each.name not in {e.name for e in empty}
    ]
    doubts = [*_grouped(lifted.approximate)]
    advice = "Write a .knomic file from what `knomic show` prints, or learn from the agent's recordings."
    if not (barred or untyped or doubts):
        reasons = [*_made_up_departures(file, program)]
    elif on_evidence and trace is not None and not (barred or untyped):
        reasons = [*_recorded_departures(lifted, file, program, trace)]
    else:
        reasons = [*barred, *doubts, *untyped]
        of_type = all(each.of_type for each in (*lifted.unlifted, *lifted.approximate))
        if trace is None and of_type and (untyped or doubts):
            advice = "Give --traces with a recording of the agent's inputs, which shows their types."
        elif not (barred or (on_evidence and trace is not None)):
            advice = "`knomic export --traces` writes the program if it acts as they do on your recordings."
    if reasons:
        opening = f"No program is known to act just as the rules in {path} do:"
        raise KnomicError("\n".join([opening, *_listed(reasons), advice]))
    if trace is None or not doubts:
        return program, []
    steps = counted(len(trace), "recorded step")
    return program, [f"It acts as the rules do on all {steps}. On others it may not:", *_listed(doubts)]


def _empty_columns(trace: "Trace") -> list["Column"]:
    """They count as numbers, unless the rules show another type."""
    import numpy as np

    return [e.column for e in (*trace.inputs.values(), *trace.actions.values()) if np.isnan(e.data).all()]


def _listed(reasons: list[str]) -> list[str]:
    more = [f"and {len(reasons) - MOST_NAMED:,} more"] * (len(reasons) > MOST_NAMED)
    return [f"  {each}" for each in [*reasons[:MOST_NAMED], *more]]


def _grouped(obstacles: Iterable["Obstacle"]) -> Iterator[str]:
    by_reason = defaultdict(list)
    for each in obstacles:
        by_reason[each.reason].append(each)
    for first, *others in by_reason.values():
        yield f"{first}" + f" (and so for {counted(len(others), 'other rule')})" * bool(others)


def _gaps(lifted: "Lifted", file: "RuleFile") -> Iterator[str]:
    yield from (f"the general rule {name} is missing" for name in lifted.lacking)
    yield from (f"line {each.line} is no rule that counts: {each.what}" for each in file.skipped)


def _made_up_departures(file: "RuleFile", program: Program) -> Iterator[str]:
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


def _recorded_departures(
    lifted: "Lifted", file: "RuleFile", program: Program, trace: "Trace"
) -> Iterator[str]:
    """The first step on which the program departs, and its doubtful rules. Or else those never tried."""
    from knomic.checking.replaying import rows_of
    from knomic.rules.behaviour import load_productions
    from knomic.rules.trials import Situation, responses
    from knomic.targets.python import python_agent

    try:
        python, stacks = python_agent(program), set()
    except KnomicError as error:
        yield str(error).rstrip(".")
        return
    with load_productions(file) as soar:
        for episode in trace.episodes:
            rows = rows_of(trace, trace.given, episode.start, episode.stop)
            given = [Situation(step, *row) for step, row in enumerate(rows)]
            for step, ours, theirs in zip(
                given, responses(soar, given), responses(python, given), strict=False
            ):
                if ours.error or ours.differs_from(theirs):
                    yield f"in {episode.name} at time {step.time:.15g}, Soar {ours}, and the program {theirs}"
                    own = (each for each in lifted.approximate if within(theirs.operators, each.operator))
                    yield from map(str, sorted(own, key=lambda each: -len(each.operator)))
                    return
                stacks.add(ours.operators)
    for path, each in {each.operator: each for each in lifted.approximate}.items():
        if not any(within(stack, path) for stack in stacks):
            yield f"{path[-1]} never runs in the traces, and {each}"
