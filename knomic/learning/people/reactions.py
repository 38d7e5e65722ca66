"""How long a person takes to act on what is plain to see: the start, and a flag that changes."""

from collections.abc import Iterator, Sequence

import numpy as np

from knomic.learning.people.moves import Moves, switch_kinds
from knomic.learning.person import Key, Stick
from knomic.learning.preparing.timeline import Floats, Indices, Timeline

Estimate = tuple[float, float]
"""Seconds, and their standard error."""
_SHORTEST, _LONGEST = 0.12, 1.0  # seconds
_STEADY = 0.2  # seconds by which reactions may differ
_AT_START, _TO_FLAG = 0.05, 0.1  # standard errors
_MOSTLY = 0.7
_MOVED = 0.25  # of a stick's reach


def reactions(
    timeline: Timeline, moves: Moves, step: float, sticks: Sequence[Stick], keys: Sequence[Key]
) -> list[Estimate]:
    """Of the kind of move that `moves` has."""
    lead = 0.0 if moves.keyed else moves.lead
    openings = [] if moves.keyed else [*_first_moves(timeline, step, sticks)]
    rows = _opening_rows(timeline, step)
    pressed = (each.pressed(timeline.trace)[rows] for each in keys)
    openings += (np.where(e.any(axis=1), (e.argmax(axis=1) - 0.25) * step + lead, np.nan) for e in pressed)
    first = [usual for each in openings if (usual := _usual(each, _SHORTEST))]
    flagged = [
        usual for each in _since_flags(timeline, moves, step) if (usual := _usual(each, lead + _SHORTEST))
    ]
    found = [(min(first), _AT_START)] if first else []
    return [*found, (float(np.median(flagged)), _TO_FLAG)] if flagged else found


def combined(estimates: Sequence[Estimate]) -> float:
    values, errors = np.array(estimates).T
    return float(np.average(values, weights=errors**-2))


def _usual(seconds: Floats, least: float) -> float | None:
    """If most are much the same, and like a reaction."""
    middle = float(np.nanmedian(seconds))
    alike = np.abs(seconds - middle) < 1.5 * _STEADY
    steady = alike.mean() > _MOSTLY and len(seconds) > 1 and least < middle < _LONGEST
    return float(seconds[alike].mean()) if steady else None


def _opening_rows(timeline: Timeline, step: float) -> Indices:
    rows = timeline.episodes.start[:, None] + np.arange(round(1.5 * _LONGEST / step))
    return np.asarray(np.minimum(rows, timeline.episodes.stop[:, None] - 1))


def _first_moves(timeline: Timeline, step: float, sticks: Sequence[Stick]) -> Iterator[Floats]:
    """When each stick is halfway to where it first goes."""
    for stick in sticks:
        sizes = np.abs(stick.deflection(timeline.trace)[_opening_rows(timeline, step)])
        half, each = sizes.max(axis=1) / 2, np.arange(len(sizes))
        row = (sizes >= half[:, None]).argmax(axis=1)
        between = (sizes[each, row] - half) / (sizes[each, row] - sizes[each, row - 1])
        yield np.where((row > 0) & (2 * half > _MOVED * stick.reach), (row - between + 0.25) * step, np.nan)


def _since_flags(timeline: Timeline, moves: Moves, step: float) -> Iterator[Floats]:
    """For each symbol or count and each kind of switch, how long before the hands moved it had changed."""
    runs, kinds = switch_kinds(timeline)
    for changes in flag_changes(timeline).values():
        if len(changes) * 4 * _LONGEST < len(timeline.leaf) * step:
            before = np.r_[-np.inf, changes][np.searchsorted(changes, moves.starts[runs] + 1)]
            since = (moves.starts[runs] - before) * step
            yield from (since[kinds == kind] for kind in np.unique(kinds))


def flag_changes(timeline: Timeline) -> dict[str, Indices]:
    """The rows on which each input changes, if it ever does. A float changes only by coming and going."""
    inputs = timeline.trace.inputs.items()
    flags = {name: np.isnan(e.data) * 1.0 if e.column.kind == "float" else e.data for name, e in inputs}
    changed = {name: np.diff(np.nan_to_num(each, nan=-1), prepend=0) != 0 for name, each in flags.items()}
    rows = {name: np.flatnonzero(each & ~timeline.opening[:-1]) for name, each in changed.items()}
    return {name: each for name, each in rows.items() if len(each)}
