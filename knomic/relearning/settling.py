"""Which of the old, unedited lines stay: those that fit the demonstrations as well as the new ones."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program.assembling import assembled
from knomic.program.blending import Lines, counterpart
from knomic.program.fingerprints import Place
from knomic.program.keeping import SWITCHING, Merge
from knomic.program.limits import check_limits
from knomic.program.references import targets_of
from knomic.program.tokens import ProgramError
from knomic.relearning.replay import Demonstrations, ProgramChoices


class _Trial(NamedTuple):
    """Old lines to put back. They bear on one action, or else on switching, while one operator runs."""

    operator: OperatorPath
    action: str | None
    places: list[Place]
    line: s.Statement | None = None  # just this one, in place of its counterpart


def settled(merge: Merge, lead: Demonstrations) -> s.Program:
    """Trials that have no rows in common share a replay."""
    chosen, waiting = dict(merge.proposed), list(_trials(merge))
    rival = lead.fit(assembled(merge, chosen)) if waiting else None
    while rival and (waiting := [each for each in waiting if _changes(each, merge, chosen)]):
        batch: list[_Trial] = []
        for trial in waiting:
            if not any(_overlap(trial, other, lead) for other in batch):
                batch.append(trial)
        waiting = [each for each in waiting if each not in batch]
        changes = [
            (trial, own) for trial in batch if _is_whole(own := _changes(trial, merge, chosen), merge, chosen)
        ]
        fit = lead.fit(
            assembled(merge, chosen | {p: lines for _, own in changes for p, lines in own.items()})
        )
        for trial, own in changes:
            chosen |= own if _as_good(trial, fit, rival, lead) else {}
    return assembled(merge, chosen)


def _trials(merge: Merge) -> Iterator[_Trial]:
    """Each operator's own lines, then those of all below one together, and then single lines."""
    own, below = defaultdict(list), defaultdict(list)
    for place in merge.open:
        action = None if place.kind in SWITCHING else place.name
        if not merge.is_new(place.operator):
            own[place.operator, action].append(place)
        for depth in range(len(place.operator) + 1):
            if action is not None or not merge.is_new(place.operator):
                below[place.operator[:depth], action].append(place)
    yield from (_Trial(*key, places) for key, places in own.items())
    for key in sorted(below, key=lambda each: -len(each[0])):
        if len(below[key]) > 1 and not merge.is_new(key[0]):
            yield _Trial(*key, below[key])
    for key, places in own.items():
        yield from (_Trial(*key, [place], line) for place in places for line in merge.old.get(place, ()))


def _changes(trial: _Trial, merge: Merge, chosen: dict[Place, Lines]) -> dict[Place, Lines]:
    if trial.line is None:
        places = (each for each in trial.places if not _leads_somewhere_new(chosen[each], merge))
        return {place: old for place in places if (old := merge.old.get(place, ())) != chosen[place]}
    [place] = trial.places
    twin = counterpart(trial.line, chosen[place], merge.marker)
    if twin is None or twin.line or twin == trial.line:
        return {}
    return {place: tuple(trial.line if each is twin else each for each in chosen[place])}


def _leads_somewhere_new(lines: Lines, merge: Merge) -> bool:
    return any(merge.is_new(target) for line in lines for target in targets_of(line))


def _is_whole(changes: dict[Place, Lines], merge: Merge, chosen: dict[Place, Lines]) -> bool:
    """Whether something still says which operator comes first."""
    if not any(place.kind in SWITCHING and not place.operator for place in changes):
        return True
    try:
        check_limits(assembled(merge, chosen | changes))
    except ProgramError:
        return False
    return True


def _overlap(first: _Trial, second: _Trial, lead: Demonstrations) -> bool:
    if not lead.annotated:
        return first.action == second.action or None in (first.action, second.action)
    nested = s.within(first.operator, second.operator) or s.within(second.operator, first.operator)
    return first.action == second.action and (nested or _opens(first) or _opens(second))


def _opens(trial: _Trial) -> bool:
    """Whether it bears on the row on which its operator starts, which is that of another one's ending."""
    return any(place.kind in ("start", "select") for place in trial.places)


def _as_good(trial: _Trial, fit: ProgramChoices, rival: ProgramChoices, lead: Demonstrations) -> bool:
    rows = lead.under(trial.operator)
    if trial.action is not None:
        return lead.sends_as_well(fit, rival, trial.action, rows)
    return lead.switches_as_well(fit, rival, lead.after(rows) | rows if _opens(trial) else lead.after(rows))
