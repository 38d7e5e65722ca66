"""Which of the old, unedited lines stay: those that fit the demonstrations as well as the new ones.

The new lines are the start. Each trial takes a step back to the old ones, until no step is left that fits.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, permutations
from typing import NamedTuple, TypeAlias

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program.assembling import assembled
from knomic.program.blending import Lines, always_holds, counterpart
from knomic.program.fingerprints import Place
from knomic.program.keeping import SWITCHING, Merge
from knomic.program.limits import check_limits
from knomic.program.references import lets_used, targets_of, with_let_names
from knomic.program.terms import EPISODE
from knomic.program.tokens import ProgramError
from knomic.relearning.replay import Demonstrations, ProgramChoices

Chosen: TypeAlias = dict[Place, Lines]


class _Trial(NamedTuple):
    """It bears on one action, or else on switching, while one operator runs."""

    operator: OperatorPath
    action: str | None
    changes: Chosen


def settled(merge: Merge, lead: Demonstrations) -> s.Program:
    """Trials that have no rows in common share a replay."""
    chosen, tried = dict(merge.proposed), list[_Trial]()
    if not merge.open:
        return assembled(merge, chosen)
    rival = lead.fit(assembled(merge, chosen))
    while batch := _next_batch(merge, chosen, tried, lead):
        together = {place: lines for trial in batch for place, lines in trial.changes.items()}
        fit = lead.fit(assembled(merge, chosen | together))
        passed = [each for each in batch if _as_good(each, fit, rival, lead)]
        for trial in passed:
            chosen |= trial.changes
            tried = [each for each in tried if not _overlap(each, trial, lead)]  # these may fit now
        if passed:  # or else what one old line gains would excuse another's faults
            rival = fit if len(passed) == len(batch) else lead.fit(assembled(merge, chosen))
    for trials in _shared_lets(merge, chosen):
        fit = lead.fit(assembled(merge, chosen | trials[0].changes))
        chosen |= trials[0].changes if all(_as_good(each, fit, rival, lead) for each in trials) else {}
    return assembled(merge, chosen)


def _next_batch(merge: Merge, chosen: Chosen, tried: list[_Trial], lead: Demonstrations) -> list[_Trial]:
    """Adds to `tried`."""
    batch: list[_Trial] = []
    whole = list(_whole_places(merge, chosen))
    for trial in chain(_moves(merge, chosen), whole, _all_but_one(whole), _single_lines(merge, chosen)):
        free = trial.changes and not any(_overlap(trial, other, lead) for other in batch)
        if free and all(trial.changes != each.changes for each in tried):
            tried.append(trial)
            batch += [trial] if _is_whole(trial.changes, merge, chosen) else []
    return batch


def _action(place: Place) -> str | None:
    return None if place.kind in SWITCHING else place.name


def _whole_places(merge: Merge, chosen: Chosen) -> Iterator[_Trial]:
    """Each operator's own old lines, and then those of all below one together."""
    own: dict[tuple[OperatorPath, str | None], Chosen] = defaultdict(dict)
    below: dict[tuple[OperatorPath, str | None], Chosen] = defaultdict(dict)
    for place in merge.open:
        old, action = merge.old.get(place, ()), _action(place)
        if old == chosen[place] or _leads_somewhere_new(chosen[place], merge):
            continue
        own[place.operator, action][place] = old
        if action is not None or not merge.is_new(place.operator):
            for depth in range(len(place.operator) + 1):
                below[place.operator[:depth], action][place] = old
    for key, changes in (*own.items(), *sorted(below.items(), key=lambda each: -len(each[0][0]))):
        if not merge.is_new(key[0]):
            yield _Trial(*key, changes)


def _all_but_one(trials: list[_Trial]) -> Iterator[_Trial]:
    """Places that work only together may share a trial with one that the demonstrations go against."""
    for trial in (each for each in trials if len(each.changes) > 2):
        for place in trial.changes:
            yield trial._replace(changes={e: lines for e, lines in trial.changes.items() if e != place})


def _moves(merge: Merge, chosen: Chosen) -> Iterator[_Trial]:
    """New cases that stand a level above or below the old ones, in the old ones' place."""
    moved = [e for e in merge.open if e.kind == "send" and bool(chosen[e]) != (e in merge.old)]
    for home, away in permutations(moved, 2):
        higher, lower = sorted((home.operator, away.operator), key=len)
        if home.name == away.name and chosen[away] and not chosen[home] and s.within(lower, higher):
            yield _Trial(higher, home.name, {home: chosen[away], away: ()})


def _single_lines(merge: Merge, chosen: Chosen) -> Iterator[_Trial]:
    """A line that has `line` 0 is newly learned."""
    for place in (each for each in merge.open if not merge.is_new(each.operator)):
        old, lines = merge.old.get(place, ()), chosen[place]
        new = [e for e in lines if not (e.line or e in old or _leads_somewhere_new((e,), merge))]
        versions: list[Lines] = []
        for line in (each for each in old if each not in lines):
            twin = counterpart(line, lines, merge.marker)
            for heir in (each for each in new if each is twin or _are_rivals(line, each)):
                steps = (each for each in _steps_back(heir, line) if each != heir)
                versions += [tuple(step if each is heir else each for each in lines) for step in steps]
            if not (twin or always_holds(line) or _has_rival(line, place, merge, chosen)):
                earlier = (counterpart(each, lines, merge.marker) for each in old[: old.index(line)])
                at = max((lines.index(each) + 1 for each in earlier if each), default=0)
                versions += [] if any(map(always_holds, lines[:at])) else [(*lines[:at], line, *lines[at:])]
        versions += [tuple(each for each in lines if each is not line) for line in new]
        yield from (_Trial(place.operator, _action(place), {place: each}) for each in versions)


def _steps_back(new: s.Statement, old: s.Statement) -> Iterator[s.Statement]:
    """An ending's ways on are lines of their own."""
    yield old
    if isinstance(new, s.Ending) and isinstance(old, s.Ending):
        yield from (replace(new, thens=old.thens), replace(new, when=old.when))


def _are_rivals(first: s.Statement, second: s.Statement) -> bool:
    """Whether they send one value or lead to one operator, or else have one condition."""
    if isinstance(first, s.Command) and isinstance(second, s.Command):
        return first.value == second.value or first.when == second.when
    ours, theirs = set(targets_of(first)), set(targets_of(second))
    return ours == theirs or not ours.isdisjoint(theirs)


def _has_rival(line: s.Statement, place: Place, merge: Merge, chosen: Chosen) -> bool:
    """A new one, behind which the line could only lie idle."""
    return any(
        _are_rivals(line, each) and each not in merge.old.get(other, ())
        for other, lines in chosen.items()
        if _action(other) == _action(place)
        and (s.within(other.operator, place.operator) or s.within(place.operator, other.operator))
        for each in lines
    )


def _shared_lets(merge: Merge, chosen: Chosen) -> Iterator[list[_Trial]]:
    """Where some lines need a let's new value, the others may take it too, so that it still stands once."""
    for new, old in merge.set_aside.items():
        lines = [line for each in chosen.values() for line in each]
        users = [place for place in chosen if old in lets_used(chosen[place], merge.lets)]
        if users and new in lets_used(lines, merge.lets):
            changes = {place: with_let_names(chosen[place], {old: new}) for place in users}
            freed = new not in assembled(merge, chosen | changes).lets  # which then has the old name
            if freed and not any(merge.edits.choice(place).touched for place in users):
                yield [_Trial(EPISODE, action, changes) for action in {*map(_action, users)}]


def _leads_somewhere_new(lines: Lines, merge: Merge) -> bool:
    return any(merge.is_new(target) for line in lines for target in targets_of(line))


def _is_whole(changes: Chosen, merge: Merge, chosen: Chosen) -> bool:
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
    return any(place.kind in ("start", "select") for place in trial.changes)


def _as_good(trial: _Trial, fit: ProgramChoices, rival: ProgramChoices, lead: Demonstrations) -> bool:
    rows = lead.under(trial.operator)
    if trial.action is not None:
        return lead.sends_as_well(fit, rival, trial.action, rows)
    return lead.switches_as_well(fit, rival, lead.after(rows) | rows if _opens(trial) else lead.after(rows))
