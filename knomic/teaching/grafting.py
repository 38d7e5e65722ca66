"""Changes that put lines of one program, or a new test, in the place of another's."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product, starmap

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program.naming import Names
from knomic.program.references import lets_used, operators_named, targets_of, with_let_names
from knomic.program.scope import RESERVED
from knomic.program.terms import EPISODE, Term, Whole

Lines = Mapping[OperatorPath, Sequence[s.Statement]]


@dataclass(frozen=True)
class Place:
    """An operator's lines for an `action`, or else its switches. With `below`, also those of all under it."""

    path: OperatorPath
    action: str = ""
    below: bool = False

    def holds(self, path: OperatorPath, line: s.Statement) -> bool:
        inside = s.within(path, self.path) if self.below else path == self.path
        return inside and not isinstance(line, s.Let) and getattr(line, "action", "") == self.action

    def lines(self, program: s.Program) -> tuple[s.Operator, ...]:
        """The operators that have any, with those alone."""
        found = (
            s.Operator(each.path, tuple(line for line in each.statements if self.holds(each.path, line)))
            for each in program.operators
        )
        return tuple(each for each in found if each.statements)


@dataclass(frozen=True)
class Graft:
    """The `donor`'s lines in one place."""

    place: Place
    donor: s.Program

    def __call__(self, program: s.Program) -> s.Program:
        given, lets = _adopted(self.place.lines(self.donor), self.donor.lets, program)
        lines = {
            each.path: [line for line in each.statements if not self.place.holds(each.path, line)]
            for each in program.operators
        }
        for each in given:
            lines[each.path] = sorted([*lines[each.path], *each.statements], key=_as_drafted)
        return with_lines(program, lines, lets)


@dataclass(frozen=True)
class NewTest:
    """For the first ending of an operator that leads to these `targets`. It may use the `lets`."""

    path: OperatorPath
    targets: Sequence[OperatorPath]
    when: Term
    lets: Mapping[str, s.Let]

    def __call__(self, program: s.Program) -> s.Program:
        when, lets = _adopted(self.when, self.lets, program)
        lines = list(program.by_path[self.path].statements)
        for place, line in enumerate(lines):
            if isinstance(line, s.Ending) and targets_of(line) == self.targets:
                lines[place] = replace(line, when=when)
                break
        return with_lines(program, {self.path: lines}, lets)


def borrowings(program: s.Program, donors: Sequence[s.Program]) -> Iterator[list[Graft]]:
    """For each place, what the donors have there that differs, and names no other operators."""
    actions = _actions(program)
    places = [Place(path, below=below) for below in (False, True) for path in program.by_path]
    places += [Place(path, action) for action in actions for path in program.by_path]
    places += [Place(EPISODE, action, below=True) for action in actions]
    for place in places:
        own = _in_full(place.lines(program), program.lets)
        offers = ((_in_full(place.lines(each), each.lets), each) for each in donors)
        yield [
            Graft(place, donor)
            for lines, donor in offers
            if lines[0] and lines != own and operators_named(lines) <= {EPISODE, *program.by_path}
        ]


def differences(program: s.Program, other: s.Program) -> Iterator[Place]:
    """Those of the program's own places where the `other` says something else."""
    for place in starmap(Place, product(program.by_path, ["", *_actions(program)])):
        if _in_full(place.lines(program), program.lets) != _in_full(place.lines(other), other.lets):
            yield place


def with_lines(program: s.Program, lines: Lines, lets: Sequence[s.Let] = ()) -> s.Program:
    """With other lines for some operators, further `lets`, and no `let` that nothing uses."""
    every = {each.path: [*lines.get(each.path, each.statements)] for each in program.operators}
    top = every[EPISODE]
    first = sum(isinstance(line, s.Let) for line in top)
    top[first:first] = lets
    known = {line.name: line for own in every.values() for line in own if isinstance(line, s.Let)}
    used = lets_used([line for own in every.values() for line in own if not isinstance(line, s.Let)], known)
    operators = (
        replace(
            each, statements=tuple(e for e in every[each.path] if not isinstance(e, s.Let) or e.name in used)
        )
        for each in program.operators
    )
    return replace(program, operators=tuple(operators), verdict="")


def _actions(program: s.Program) -> list[str]:
    return [each.name for each in program.columns if each.role == "action"]


def _adopted(whole: Whole, lets: Mapping[str, s.Let], program: s.Program) -> tuple[Whole, list[s.Let]]:
    """With the lets that it needs and the program lacks. One whose name means something else is renamed."""
    names, needed = Names(" ".join(RESERVED)), lets_used(whole, lets)
    for name in {*program.lets, *lets, *(each.name for each in program.columns)}:
        names.take(name)
    shared = (name for name in needed if name in program.lets)
    clashing = [e for e in shared if _in_full(lets[e], lets) != _in_full(program.lets[e], program.lets)]
    renamed = with_let_names((whole, tuple(needed.values())), {name: names.take(name) for name in clashing})
    return renamed[0], [each for each in reversed(renamed[1]) if each.name not in program.lets]


def _in_full(whole: Whole, lets: Mapping[str, s.Let]) -> tuple[Whole, tuple[s.Let, ...]]:
    return whole, tuple(lets_used(whole, lets).values())


def _as_drafted(line: s.Statement) -> tuple[int, str]:
    if isinstance(line, s.Command):
        return 1, line.action
    return 0 if isinstance(line, s.Let) else 2 if isinstance(line, s.Ending) else 3, ""
