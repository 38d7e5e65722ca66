"""A program's Python form that can be led: someone else chooses its operators, and its memory goes along."""

from collections.abc import Container, Mapping
from functools import partial
from typing import Any, NamedTuple

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program.machine import Machine
from knomic.targets import runtime
from knomic.targets.python import PythonSource, loaded


class ProgramMoment(NamedTuple):
    stack: OperatorPath  # with the empty name of a pause
    state: runtime.State


class Follower(runtime.Runtime):
    """Plays as `python_agent` does, or is led by `follow`."""

    def __init__(self, machine: Machine) -> None:
        self._source = PythonSource(machine)
        self._namespace = loaded(self._source)
        self._wanted: OperatorPath | None = None
        self._tolerated: Container[OperatorPath] = ()
        self._unswitched: ProgramMoment | None = None  # of this step, once it has a switch
        self.chosen: OperatorPath = ()  # the stack that the program itself came to on the last step
        self.unshown: set[OperatorPath] = set()  # sub-operators that `follow` leaves the program to choose
        tables = {name: value for name, value in vars(self._namespace["Agent"]).items() if name.isupper()}
        vars(self).update(tables)
        super().__init__()
        self._keep = self._store

    def follow(
        self,
        inputs: Mapping[str, Any],
        time: float,
        operators: OperatorPath | None,
        sent: Mapping[str, Any] | None = None,
        tolerated: Container[OperatorPath] = (),
    ) -> dict[str, Any]:
        """A step on which someone else chose the operators and commands, so that memory is of what they did.

        The program's own choice stands without `operators`, or if it is `tolerated`, and its own commands
        without `sent`. Operators that it lacks are left out. The result is what the program would have sent.
        """
        self._wanted, self._tolerated = operators, tolerated
        if sent is not None:
            self._store = partial(self._store_as_sent, sent)
        commands = self.step(inputs, time)
        self._wanted, self._store = None, self._keep
        return commands

    def _select(self, state: runtime.State) -> None:
        self._unswitched = None
        runtime.Runtime._select(self, state)  # on every step, where super() would be felt
        self.chosen = own = self.stack
        if (wanted := self._wanted) is None or own == wanted or own in self._tolerated:
            return
        while wanted not in self.OPERATORS:
            wanted = wanted[:-1]
        named = self.operators
        if s.within(named, wanted) and (named == wanted or named[: len(wanted) + 1] in self.unshown):
            return
        self._overrule(state, (*wanted, s.IDLE) if (*wanted, s.IDLE) in self.OPERATORS else wanted)

    def _overrule(self, state: runtime.State, wanted: OperatorPath) -> None:
        """Take back the step's switches, and switch to `wanted` instead."""
        finished = state.finished
        if first := self._unswitched:
            vars(state).update(vars(first.state), finished=set())
            self._stand_on(first.stack)
        if self.stack != wanted:
            kept = s.shared_depth(self.stack, wanted)
            state.finished = {path for path in finished if len(path) > kept}
            self._switch(kept + 1, wanted if len(wanted) > kept else runtime.STOP)

    def _switch(self, depth: int, target: OperatorPath) -> None:
        self._unswitched = self._unswitched or self._moment()
        super()._switch(depth, target)

    def _moment(self) -> ProgramMoment:
        state, frozen = self._state, object.__new__(runtime.State)  # `copy` would take a fifth of a step
        frozen.__dict__ = state.__dict__.copy()
        frozen.started, frozen.ended = set(state.started), set(state.ended)
        frozen.finished, frozen.spent = set(state.finished), set(state.spent)
        return ProgramMoment(self.stack, frozen)

    def _store_as_sent(self, sent: Mapping[str, Any], state: runtime.State) -> None:
        own, state.commands = state.commands, dict(sent)
        self._keep(state)
        state.commands = own
