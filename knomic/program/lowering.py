"""From a program to its machine. Whatever is wrong with a program comes to light here."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from knomic.interfaces.columns import Column
from knomic.interfaces.paths import OperatorPath, join_path
from knomic.program import machine as m
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.limits import check_limits
from knomic.program.logic import all_of, any_of, negation
from knomic.program.memory import Latest
from knomic.program.reducing import Reducer
from knomic.program.required import with_required_inputs
from knomic.program.scope import Scope
from knomic.program.tokens import ProgramError, at_line

_recent: deque[m.Machine] = deque(maxlen=2)  # a program is lowered to check it, and then again to write it


def lowered(program: s.Program) -> m.Machine:
    """Raises ProgramError."""
    if known := next((each for each in tuple(_recent) if each.program is program), None):
        return known
    check_limits(program)
    try:
        _recent.append(machine := Lowering(program).machine)
        return machine
    except RecursionError:
        raise ProgramError("A term is too long. Name its parts with `let`.") from None


class _Claim(NamedTuple):
    """An operator's cases of one action, either its overrides or the others."""

    path: OperatorPath
    override: bool
    sends: list[m.Send]

    def precedes(self, other: "_Claim") -> bool:
        if not (s.within(self.path, other.path) or s.within(other.path, self.path)):
            return False
        if self.override != other.override:
            return self.override
        return len(self.path) < len(other.path) if self.override else len(self.path) > len(other.path)


class Lowering:
    def __init__(self, program: s.Program) -> None:
        self.machine, self._scope = m.Machine(program), Scope.of(program)
        self.reducer = Reducer(self.machine, self._scope)
        self._vetoes: dict[str, list[tuple[OperatorPath, s.Veto]]] = defaultdict(list)
        for operator in program.operators:
            for veto in operator.all(s.Veto):
                self._vetoes[veto.action].append((operator.path, veto))
                with at_line(veto.line):
                    self.reducer.condition(veto.when)
                    self._typed(veto.value, self._scope.actions[veto.action])
        claims: dict[str, list[_Claim]] = defaultdict(list)
        required = program.required
        for operator in (with_required_inputs(each, required) for each in program.operators):
            for let in operator.all(s.Let):
                self.reducer.value(t.Named(let.name))
            self.machine.blocks[operator.path] = self._switches(operator)
            for action, claim in self._claims(operator):
                claims[action].append(claim)
        for action, rivals in claims.items():
            self._settle(action, rivals)

    def _switches(self, operator: s.Operator) -> m.Block:
        block, path, condition = m.Block(), operator.path, self.reducer.condition
        for statement in operator.statements:
            with at_line(statement.line):
                match statement:
                    case s.Ending() if not path:
                        raise ProgramError("`ends when` belongs to an operator. Indent it below one.")
                    case s.Ending(when, thens):
                        block.exits.append(m.Exit(condition(when), list(self._ways(thens, t.EPISODE))))
                    case s.Start():
                        block.starts += self._ways([statement], path)
                    case s.Selection(target, when, until):
                        if not target or target[:-1] != path:
                            raise ProgramError(
                                f"{_name(target)} is not just below {_name(path)}, as `select` needs."
                            )
                        held = all_of(t.Running(target), negation(until)) if until != t.FALSE else t.FALSE
                        block.selections.append(m.Way(condition(any_of(when, held)), target))
        return block

    def _ways(self, choices: Sequence[s.Then | s.Start], above: OperatorPath) -> Iterator[m.Way]:
        for choice in choices:
            with at_line(choice.line):
                usual, *others = targets = choice.targets
                for target in targets:
                    if len(target) <= len(above) or not s.within(target, above):
                        raise ProgramError(
                            f"Name an operator below {_name(above)} here, which {_name(target)} is not."
                        )
                for target in others:
                    yield m.Way(self.reducer.condition(all_of(choice.when, Latest(target, targets))), target)
                yield m.Way(self.reducer.condition(choice.when), usual)

    def _claims(self, operator: s.Operator) -> Iterator[tuple[str, _Claim]]:
        groups: dict[tuple[str, bool], list[m.Send]] = defaultdict(list)
        for command in operator.all(s.Command):
            with at_line(command.line):
                groups[command.action, command.override].append(self._send(command, operator.path))
        for (action, override), sends in groups.items():
            yield action, _Claim(operator.path, override, sends)

    def _send(self, command: s.Command, path: OperatorPath) -> m.Send:
        if command.override and command.timing != s.Timing.EVERY_STEP:
            raise ProgramError(f"An override holds on every step. Remove `{command.timing}`.")
        value = self._typed(command.value, self._scope.actions[command.action])
        when, unsent = command.when, t.Not(m.Spent(path, command.action))
        proviso: t.Term = t.TRUE
        if command.timing == s.Timing.ONCE:
            when = all_of(when, unsent)
        elif command.timing != s.Timing.EVERY_STEP and value != t.NOTHING:
            proviso = t.Not(t.Compare(t.LastSent(command.action), "=", value))
            proviso = any_of(proviso, unsent) if command.timing == s.Timing.ON_ENTRY_AND_CHANGE else proviso
        allowed = [
            self.reducer.condition(when),
            *map(negation, self._forbidding(command.action, value, path)),
        ]
        marks = command.timing in (s.Timing.ONCE, s.Timing.ON_ENTRY_AND_CHANGE)
        return m.Send(
            all_of(*allowed), self.reducer.value(value).term, self.reducer.condition(proviso), marks
        )

    def _typed(self, value: t.Term, column: Column) -> t.Term:
        """A number for an action that takes integers is rounded."""
        sorts: tuple[m.Sort, ...] = ("float", "int") if column.numeric else (column.kind,)
        reduced = self.reducer.value(value, *sorts)
        rounded = isinstance(reduced.term, t.Call) and reduced.term.function in ("round", "floor")
        return (
            t.call("round", value)
            if (column.kind, reduced.sort) == ("int", "float") and not rounded
            else value
        )

    def _forbidding(self, action: str, value: t.Term, path: OperatorPath) -> Iterator[t.Term]:
        for place, veto in self._vetoes[action] if value != t.NOTHING else ():
            if s.within(path, place) or s.within(place, path):
                forbidden = t.Compare(value, veto.relation, veto.value) if veto.value != t.NOTHING else t.TRUE
                with at_line(veto.line):
                    yield self.reducer.condition(all_of(_running(place, path), veto.when, forbidden))

    def _settle(self, action: str, claims: list[_Claim]) -> None:
        """Give each claim the guard that lets those before it go first."""
        for claim in sorted(claims, key=lambda each: not each.override):
            earlier = (
                all_of(_running(other.path, claim.path), any_of(*(send.when for send in other.sends)))
                for other in claims
                if other.precedes(claim)
            )
            guard = all_of(*map(negation, earlier))
            self.machine.blocks[claim.path].actions.append(m.Action(action, guard, claim.sends))


def _running(operator: OperatorPath, known: OperatorPath) -> t.Term:
    """Whether an operator is running, given that `known` is."""
    return t.TRUE if s.within(known, operator) else t.Running(operator)


def _name(path: OperatorPath) -> str:
    return repr(join_path(path)) if path else "the top"
