"""Tests that an ending may lack: in a poor episode it fired on a reading that no good one had there."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from knomic.program import statements as s
from knomic.program import terms as t
from knomic.targets.following import ProgramMoment
from samuel.practice.sample import Sample
from samuel.practice.sums import short

_LEEWAY = 0.2  # the share of the way from the good readings to the poor one, at which the bound stands
_LEAST_WIDTH = 0.02  # of the good readings, in standard deviations of the input
_STRANGEST = 30.0


class Guard(NamedTuple):
    ending: s.Ending
    test: t.Term
    strangeness: float  # how far out the poor reading lies, in widths of the good ones


def guards(sample: Sample) -> Iterator[Guard]:
    """Only on readings that vary among the good episodes, since others may never come back."""
    fired: dict[int, tuple[list[ProgramMoment], list[ProgramMoment]]] = defaultdict(lambda: ([], []))
    endings: dict[int, s.Ending] = {}
    for episode, switch in sample.switches:
        if isinstance(ending := switch.statement, s.Ending):
            endings[ending.line] = ending
            fired[ending.line][sample.is_poor(episode)].append(switch.before)
    sensors = [
        t.Input(name) for name, each in sample.inputs.items() if each.numeric and each.role == "sensor"
    ]
    for line, (good, poor) in fired.items():
        for sensor in sensors if good and poor else ():
            read = sample.evaluator.reader(sensor)
            usual, odd = (np.array([*map(read, each)], float) for each in (good, poor))
            if np.ptp(usual) > 0 and np.isfinite(odd).all() and np.isfinite(sample.numbers(sensor)).any():
                width = np.ptp(usual) + _LEAST_WIDTH * np.nanstd(sample.numbers(sensor))
                sides: dict[t.Relation, tuple[float, float]] = {
                    "<": (usual.max(), max(odd.max() - usual.max(), 0)),
                    ">": (usual.min(), min(odd.min() - usual.min(), 0)),
                }
                for relation, (edge, gap) in sides.items():
                    if abs(gap) > width:
                        test = t.Compare(sensor, relation, t.Const(short(edge + _LEEWAY * gap, abs(gap))))
                        yield Guard(endings[line], test, min(abs(gap) / width, _STRANGEST))
