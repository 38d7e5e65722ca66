"""Names for stages, from what sets their commands apart from the other stages'."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from knomic.learning.preparing.timeline import Indices
from knomic.learning.stages.modes import ABSENT, Mode
from knomic.learning.stages.pieces import Pieces
from knomic.program.naming import slug
from knomic.program.scope import RESERVED
from knomic.traces.trace import Series, Trace

_MOST_PARTS = 2
_MOSTLY = 0.5  # a command that more of the stages have says little
_RESTING = "wait"


def stage_names(pieces: Pieces, labels: Indices) -> list[str]:
    """For each label: its rarest command, or its two rarest. A repeat is numbered."""
    traits = _traits(pieces, labels)
    firsts, names, used = Counter(own[0] for own in traits), [], Counter[str](RESERVED)
    for own in traits:
        words = " ".join(own[: 1 if firsts[own[0]] == 1 else _MOST_PARTS])
        name = slug(words) if words.isascii() else "-".join(words.split())
        used[name] += 1
        names.append(name if used[name] == 1 else f"{name}-{used[name]}")
    return names if len(set(names)) == len(names) else [f"{each}-{k}" for k, each in enumerate(names, 1)]


def _traits(pieces: Pieces, labels: Indices) -> list[list[str]]:
    """Words for each stage's commands, the most telling first."""
    count = labels.max() + 1
    modes = [pieces.usual_modes(labels == k) for k in range(count)]
    parts: list[list[tuple[float, str]]] = [[] for _ in modes]
    for track, column in zip(pieces.tracks, zip(*modes, strict=True), strict=True):
        series, shared = track.series, Counter(column)
        levels = sum(each is not None and not _is_off(series, each) for each in shared)
        for own, mode in zip(parts, column, strict=True):
            if mode is None or shared[mode] > max(_MOSTLY * count, 1) or shared[None] >= count / 2:
                continue
            if not (off := _is_off(series, mode)) or (shared[mode] == 1 and count > 2):
                dullness = shared[mode] + (mode.kind in ("free", "held")) / 2 + count * off
                own.append((dullness, _words(pieces.trace, series, mode, levels > 1)))
    return [[text for _, text in sorted(own)] or [_RESTING] for own in parts]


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
