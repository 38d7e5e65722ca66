"""Situations that the demonstrations make likely, and that none of them had."""

from collections.abc import Iterator

import numpy as np

from knomic.interfaces.paths import join_path
from knomic.learning.preparing.timeline import Timeline, spans
from knomic.program.statements import IDLE, Program, Selection
from knomic.program.terms import inputs_of
from knomic.traces.trace import Trace


def unshown_situations(program: Program, trace: Trace) -> tuple[str, ...]:
    timeline = Timeline.of(trace)
    return (*_interrupts(program, timeline), *_absences(program, timeline))


def _interrupts(program: Program, timeline: Timeline) -> Iterator[str]:
    targets = {each.target for operator in program.operators for each in operator.all(Selection)}
    for target in filter(targets.__contains__, timeline.runs):
        if timeline.returns_to_source(target):
            seen = {target, *timeline.neighbours(target)[0]}
            others = [
                each[-1] for each in timeline.children(target[:-1]) if each not in seen and each[-1] != IDLE
            ]
            if others:
                yield f"{join_path(target)} interrupting {', '.join(others)}"


def _absences(program: Program, timeline: Timeline) -> Iterator[str]:
    """Of inputs that are absent elsewhere."""
    inputs = timeline.trace.inputs
    for operator in program.named_operators:
        if runs := timeline.runs.get(operator.path):
            rows = spans(runs.start, np.minimum(runs.stop + timeline.switch[runs.stop], len(timeline.leaf)))[
                0
            ]
            absent = {
                name: np.isnan(inputs[name].data) for name in sorted(inputs_of(operator) & inputs.keys())
            }
            if names := [name for name, each in absent.items() if each.any() and not each[rows].any()]:
                yield f"{join_path(operator.path)} with {' or '.join(names)} absent"
