"""The lines of one choice, where a person has touched it and the learner has learned it again."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program.edits import Choice
from knomic.program.fingerprints import Marker
from knomic.program.references import targets_of
from knomic.program.terms import TRUE

Lines: TypeAlias = tuple[s.Statement, ...]


def counterpart(line: s.Statement, among: Sequence[s.Statement], marker: Marker) -> s.Statement | None:
    """The line itself, or else the only one that differs from it just in its numbers."""
    if line in among:
        return among[among.index(line)]
    alike = [each for each in among if marker.shape(each) == marker.shape(line)]
    return alike[0] if len(alike) == 1 else None


def followed(cases: Lines, later: Lines) -> Lines:
    """The later ones are left out where they would never be reached."""
    return cases if any(map(always_holds, cases)) else (*cases, *later)


def interleaved(choice: Choice, fresh: Lines, marker: Marker) -> Lines:
    """The newly learned lines, with those that the person added in the same places among them."""
    lines, at = list(fresh), 0
    for index, line in enumerate(choice.lines):
        if line not in choice.own:
            if (twin := counterpart(line, fresh, marker)) in lines:
                at = max(at, lines.index(twin) + 1)
        elif index and all(each in choice.own for each in choice.lines[index:]):
            below_all = any(map(always_holds, choice.lines[:index]))  # as a way out from a veto
            lines.insert(len(lines) if below_all else _open_cases(lines), line)
        else:
            lines.insert(at := min(at, _open_cases(lines)), line)
            at += 1
    last = next((k for k, each in enumerate(lines) if each in choice.own and always_holds(each)), len(lines))
    kept = (each for k, each in enumerate(lines) if k <= last or each in choice.own)
    return tuple(dict.fromkeys(kept)) if set(fresh) & set(choice.own) else tuple(kept)


def revised(choice: Choice, fresh: Lines, marker: Marker, is_new: Callable[[OperatorPath], bool]) -> Lines:
    """The person's lines, and only what cannot be a rival to them.

    That is new numbers in the lines that they left alone, ways to new operators, and cases that test
    something new.
    """
    lines = []
    for line in choice.lines:
        twin = None if line in choice.pinned else counterpart(line, fresh, marker)
        unrivalled = twin is not None and counterpart(twin, choice.lines, marker) is line
        lines.append(twin if twin and unrivalled else _with_new_ways(line, fresh, is_new))
    topics = {each.topic for each in choice.learned}
    added = [each for each in choice.own if marker.mark(each).topic not in topics]
    reached = {target for line in lines for target in targets_of(line)}
    for index, line in enumerate(fresh):
        targets = targets_of(line)
        opens = targets and all(map(is_new, targets)) and reached.isdisjoint(targets)
        if line not in lines and not always_holds(line) and (opens or line in _novel(choice, fresh, marker)):
            earlier = (counterpart(each, lines, marker) for each in fresh[:index])
            at = max((lines.index(each) + 1 for each in earlier if each), default=0)
            while at < len(lines) and lines[at] in added:  # these keep their priority
                at += 1
            lines.insert(min(at, _open_cases(lines)), line)
    return tuple(lines) if choice.lines else (*lines, *_only_way(fresh, lines, is_new))


def _novel(choice: Choice, fresh: Lines, marker: Marker) -> Iterator[s.Statement]:
    """Those that test another input, where the learner has also found again all that it found before."""
    topics = {each.topic for each in choice.learned}
    if topics and topics <= {marker.mark(each).topic for each in fresh}:
        read = set[str]().union(*map(marker.topic, choice.lines))
        yield from (e for e in fresh if marker.mark(e).topic not in topics and marker.topic(e) - read)


def _only_way(fresh: Lines, lines: list[s.Statement], is_new: Callable[[OperatorPath], bool]) -> Lines:
    """An unconditional way to a new operator, which hides nothing where there were no lines."""
    ways = (each for each in fresh if each not in lines and targets_of(each))
    return tuple(each for each in ways if all(map(is_new, targets_of(each))))


def _with_new_ways(line: s.Statement, fresh: Lines, is_new: Callable[[OperatorPath], bool]) -> s.Statement:
    if not isinstance(line, s.Ending):
        return line
    alike = (e for e in fresh if isinstance(e, s.Ending) and set(targets_of(e)) & set(targets_of(line)))
    ways = [
        then for each in alike for then in each.thens if then.when != TRUE and all(map(is_new, then.targets))
    ]
    return replace(line, thens=(*ways, *line.thens)) if ways else line


def always_holds(line: s.Statement) -> bool:
    once = isinstance(line, s.Command) and line.timing == s.Timing.ONCE
    return getattr(line, "when", None) == TRUE and not (once or isinstance(line, s.Veto))


def _open_cases(lines: Sequence[s.Statement]) -> int:
    """How many stand above the first that always holds."""
    return next((index for index, each in enumerate(lines) if always_holds(each)), len(lines))
