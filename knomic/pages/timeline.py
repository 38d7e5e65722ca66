"""The operators of the expert and of each agent through an episode, with their disagreements."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from knomic.checking import check, replay
from knomic.interfaces.paths import OperatorPath
from knomic.pages.conditions import Mask
from knomic.rules.behaviour import load_productions
from knomic.rules.reading import RuleFile
from knomic.traces.trace import Trace

WIDTH = 760
MAX_EPISODES = 20
MAX_ROWS = 20_000
MAX_LANES = 60


class Lane(NamedTuple):
    path: OperatorPath
    bars: list[str]  # SVG paths: the expert's, then each agent's


@dataclass
class Timeline:
    name: str
    rows: int
    lanes: list[Lane]
    ticks: list[tuple[int, str]]
    operator_marks: str
    command_marks: str
    operator_faults: int  # rows
    command_faults: int


def timelines(trace: Trace, files: Sequence[RuleFile]) -> list[Timeline]:
    """Of the first episodes, as far as the limits allow."""
    parts, left = [], MAX_ROWS
    for index, episode in enumerate(trace.episodes[:MAX_EPISODES]):
        if left > 0:
            parts.append((trace.select([index]), min(left, episode.stop - episode.start)))
            left -= parts[-1][1]
    stacks = [[[(*part.paths, ())[code] for code in part.operator[:rows].tolist()]] for part, rows in parts]
    faults = [np.zeros((2, rows), bool) for _, rows in parts]
    for file in files:
        with load_productions(file) as agent:
            for (part, rows), selected, wrong in zip(parts, stacks, faults, strict=True):
                selected.append(replay(agent, part, rows).operators)
                for each in check(agent, part, rows).departures:
                    wrong[int(each.action is not None), each.row : each.row + each.rows] = True
    return list(map(_timeline, (part for part, _ in parts), stacks, faults))


def _timeline(trace: Trace, stacks: list[list[OperatorPath]], wrong: Mask) -> Timeline:
    rows = len(stacks[0])
    codes: dict[OperatorPath, int] = {}
    coded = [np.array([codes.setdefault(path, len(codes)) for path in each]) for each in stacks]
    order = {
        path: k for k, path in enumerate(dict.fromkeys(p[: n + 1] for p in codes for n in range(len(p))))
    }
    lanes = []
    for path in sorted(list(order)[:MAX_LANES], key=lambda p: [order[p[: n + 1]] for n in range(len(p))]):
        within = [code for each, code in codes.items() if each[: len(path)] == path]
        lanes.append(Lane(path, [_bars(np.isin(each, within)) for each in coded]))
    ticks = [
        (WIDTH * row // rows, f"{trace.time[row]:.6g}") for row in sorted({rows * k // 8 for k in range(8)})
    ]
    counts = map(int, wrong.sum(axis=1))
    return Timeline(trace.episodes[0].name, rows, lanes, ticks, _bars(wrong[0]), _bars(wrong[1]), *counts)


def _bars(mask: Mask) -> str:
    """A pixel is drawn if any of its rows is, so that one row is never lost."""
    pixels = np.logical_or.reduceat(mask, np.arange(WIDTH) * len(mask) // WIDTH)
    edges = np.flatnonzero(np.diff(pixels, prepend=False, append=False)).reshape(-1, 2)
    return "".join(f"M{start} 0H{stop}" for start, stop in edges.tolist())
