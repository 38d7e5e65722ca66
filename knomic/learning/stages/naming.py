"""Names for stages, from what sets their commands apart from the other stages'."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from knomic.learning.preparing.timeline import Indices
from knomic.learning.stages.emissions import is_number
from knomic.learning.stages.modes import ABSENT, FREE, Mode
from knomic.learning.stages.pieces import Pieces
from knomic.program.naming import slug
from knomic.program.scope import RESERVED
from knomic.traces.trace import Series, Trace

_MOSTLY = 0.5  # a command that more of the stages have says little
_RESTING = "wait"


def stage_names(pieces: Pieces, labels: Indices) -> list[str]:
    """For each label: its rarest command, and one more if others share that. A repeat is numbered."""
    traits = _traits(pieces, labels)
    names, used = [], Counter[str](RESERVED)
    for first, *others in traits:
        namesakes = [own for own in traits if own[0] == first]
        telling = [each for each in others if not all(each in own for own in namesakes)]
        words = " ".join([first, *telling[:1]])
        name = slug(words) if words.isascii() else "-".join(words.split())
        used[name] += 1
        names.append(name if used[name] == 1 else f"{name}-{used[name]}")
    return names if len(set(names)) == len(names) else [f"{each}-{k}" for k, each in enumerate(names, 1)]


def _traits(pieces: Pieces, labels: Indices) -> list[list[str]]:
    """Words for each stage's commands, the most telling first.

    It waits only if each action is off there, or does the same in every stage, or goes its own way.
    """
    count = labels.max() + 1
    modes = [pieces.usual_modes(labels == k) for k in range(count)]
    parts: list[list[tuple[float, str]]] = [[] for _ in modes]
    busy = np.zeros(count, bool)
    for track, column in zip(pieces.tracks, zip(*modes, strict=True), strict=True):
        series, shared = track.series, Counter(column)
        if len(shared) == 1 or (shared[None] >= count / 2 and not is_number(series)):
            continue
        levels = sum(each is not None and not _is_off(series, each) for each in shared)
        for stage, mode in enumerate(each or FREE for each in column):
            off, rivals = _is_off(series, mode), column.count(column[stage])
            common = rivals > max(_MOSTLY * count, 1) or column[stage] is None
            rank = (2 if series.column.kind == "text" else 1) * common if not off else 1.5
            parts[stage].append(
                (count * rank + rivals + (not mode.plain) / 2, _words(pieces.trace, series, mode, levels > 1))
            )
            busy[stage] |= not off
    return [
        [text for _, text in sorted(own)] if active else [_RESTING]
        for own, active in zip(parts, busy, strict=True)
    ]


def _is_off(series: Series, mode: Mode) -> bool:
    steady = mode.kind in ("steady", "near") and not mode.once
    return mode == ABSENT or (steady and not (series.decode(mode.number) if series.labels else mode.number))


def _words(trace: Trace, series: Series, mode: Mode, with_number: bool) -> str:
    name = series.column.name
    value = series.decode(mode.number) if mode.kind == "steady" else None
    if _is_off(series, mode):
        return f"no {name}"
    if mode.source:
        return f"{'at' if trace.inputs[mode.source].column.role == 'param' else 'follow'} {mode.source}"
    if mode.kind == "near":
        return f"{name} {'positive' if mode.number > 0 else 'negative'}"
    if value is None:
        return f"{'set' if mode.kind == 'held' else 'vary'} {name}"
    if isinstance(value, str):
        return f"{name} {value}"
    return f"{name} {'minus ' * (value < 0)}{abs(value):g}" if with_number and value is not True else name


def in_order(labels: Indices, starts: Sequence[int] | Indices) -> Indices:
    """Numbered from 0, by how early in an episode each first comes as a rule."""
    used, labels = np.unique(labels, return_inverse=True)
    onsets = np.full((len(starts), len(used)), np.nan)
    for own, part in zip(onsets, np.split(labels, starts[1:]), strict=True):
        stages, firsts = np.unique(part, return_index=True)
        own[stages] = firsts / len(part)
    return np.argsort(np.argsort(np.nanmedian(onsets, axis=0), kind="stable"))[labels]
