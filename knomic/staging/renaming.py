"""Stages that are found again are named and merged as they are in a person's program."""

from dataclasses import replace

import numpy as np

from knomic.checking.replaying import rows_of
from knomic.learning.preparing.timeline import FLAT, Indices, Mask
from knomic.learning.stages.finding import Stages
from knomic.program.edits import Edits
from knomic.program.fingerprints import digest
from knomic.program.naming import Names
from knomic.program.statements import Program
from knomic.targets.python import python_agent
from knomic.traces.trace import Trace
from knomic.verdict.faults import CLOSE, errors_of, ranges_of
from knomic.verdict.following import encoded

_MOSTLY = 0.6  # of a stage's steps


def has_stages(kept: Program) -> bool:
    """Whether it was learned with more than the one flat operator."""
    learned = Edits(kept).prints.operators.keys() - {()}
    return len(learned) > 1 or not (learned or FLAT in kept.by_path)


def under_kept_names(stages: Stages, kept: Program, trace: Trace) -> Stages:
    """A stage is the operator that was learned under its name, or else the one that the program runs there.

    It joins another stage in an operator only if the person deleted it, or that operator sends its commands.
    """
    edits, (operators, running, alike) = Edits(kept), _played(kept, trace)
    present = {identity: path[0] for path, identity in edits.identities.items() if len(path) == 1}
    counts = np.zeros((len(stages.names), len(operators)))
    np.add.at(counts, (stages.labels, running), 1)
    names: dict[int, str] = {}
    for stage, name in enumerate(stages.names):
        most, rows = int(counts[stage].argmax()), stages.labels == stage
        deleted = (digest(name),) in edits.prints.operators.keys() - present.keys()
        repeated = alike[rows].mean() > _MOSTLY
        usual = bool(operators[most]) and counts[stage, most] > _MOSTLY * rows.sum()
        if usual and (deleted or (repeated and counts[:, most].argmax() == stage)):
            names[stage] = operators[most]
        elif own := present.get((digest(name),)):
            names[stage] = own
        elif usual and (repeated or counts[:, most].argmax() == stage):
            names[stage] = operators[most]
    free = Names(" ".join(present.values()))
    return replace(stages, names=[names.get(k) or free.take(each) for k, each in enumerate(stages.names)])


def _played(program: Program, trace: Trace) -> tuple[list[str], Indices, Mask]:
    """Its top operators, which of them runs on each row, and where it sends the expert's commands."""
    agent, running, commands = python_agent(program), [], []
    for episode in trace.episodes:
        agent.reset()
        for time, inputs in rows_of(trace, trace.given, episode.start, episode.stop):
            commands.append(agent.step(inputs, time))
            running.append("".join(agent.operators[:1]))
    ranges = ranges_of(trace)
    alike = [
        errors_of(series, encoded(series, [each.get(name) for each in commands]), 0) <= CLOSE * ranges[name]
        for name, series in trace.actions.items()
    ]
    operators, numbers = np.unique(running, return_inverse=True)
    return operators.tolist(), numbers, np.all(alike, axis=0)
