"""The ways from one operator of a program to another."""

from collections.abc import Iterator
from typing import NamedTuple

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program.logic import all_of
from knomic.program.terms import TRUE, Term


class Transition(NamedTuple):
    """A line of `owner` that starts `target`. An ending that leads nowhere has no target."""

    owner: OperatorPath
    statement: s.Ending | s.Selection | s.Start
    then: s.Then | None
    target: OperatorPath | None

    @property
    def when(self) -> Term:
        return all_of(self.statement.when, self.then.when if self.then else TRUE)

    @property
    def kind(self) -> str:
        return type(self.statement).__name__.lower()

    @property
    def line(self) -> int:
        return (self.then or self.statement).line

    @property
    def started(self) -> list[OperatorPath]:
        """The target, after those above it that start with it."""
        if self.target is None:
            return []
        ends = isinstance(self.statement, s.Ending)
        first = s.fork_depth(self.owner, self.target) if ends else len(self.owner) + 1
        return [self.target[:depth] for depth in range(first, len(self.target) + 1)]


def ways_of(operator: s.Operator) -> Iterator[Transition]:
    for each in operator.statements:
        match each:
            case s.Ending(_, thens):
                yield from (
                    Transition(operator.path, each, then, target) for then in thens for target in then.targets
                )
                if not any(then.when == TRUE for then in thens):
                    yield Transition(operator.path, each, None, None)
            case s.Start(targets):
                yield from (Transition(operator.path, each, None, target) for target in targets)
            case s.Selection(target):
                yield Transition(operator.path, each, None, target)


def ways_in(program: s.Program) -> dict[OperatorPath, list[Transition]]:
    found: dict[OperatorPath, list[Transition]] = {path: [] for path in program.by_path}
    for operator in program.operators:
        for way in ways_of(operator):
            for path in way.started:
                found[path].append(way)
    return found
