"""A program's Python form, looked into: each step as the moments that it went through.

A step has one moment before each switch of operator, and a last one, which the commands saw. Any term of the
program has a value at each.
"""

from collections.abc import Callable, Iterator, Mapping
from copy import copy
from itertools import pairwise
from typing import Any, NamedTuple

from knomic.interfaces.domain import Value
from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.lowering import Lowering
from knomic.program.machine import Sort
from knomic.program.required import with_required_inputs
from knomic.targets import runtime
from knomic.targets.python import PythonSource, loaded


class ProgramMoment(NamedTuple):
    stack: OperatorPath  # with the empty name of a pause
    state: runtime.State


class TakenSwitch(NamedTuple):
    """What the program did after `before`, and by which of its lines."""

    before: ProgramMoment
    after: ProgramMoment
    owner: OperatorPath  # of the statement
    statement: s.Ending | s.Selection | s.Start
    then: s.Then | None = None

    @property
    def depth(self) -> int:
        """That of the highest operator that starts or ends."""
        if isinstance(self.statement, s.Ending):
            return s.fork_depth(self.owner, self.after.stack if self.then else self.owner)
        return len(self.owner) + 1

    def starts(self, path: OperatorPath) -> bool:
        return len(path) >= self.depth and s.within(self.after.stack, path)

    def ends(self, path: OperatorPath) -> bool:
        return len(path) >= self.depth and s.within(self.before.stack, path)


class TriedCase(NamedTuple):
    """A line of an action that was tried. It is `chosen` if it held, was due and met no veto."""

    owner: OperatorPath
    command: s.Command
    chosen: bool


class Evaluator(runtime.Runtime):
    """Plays as `python_agent` does. `moments` are those of the last step."""

    def __init__(self, program: s.Program) -> None:
        lowering = Lowering(program)
        self.program, self._reducer = program, lowering.reducer
        required = program.required
        self._guarded = {
            id(statement): guarded.when
            for operator in program.operators
            for statement, guarded in zip(
                operator.statements, with_required_inputs(operator, required).statements, strict=True
            )
            if isinstance(guarded, s.Ending | s.Start | s.Selection)
        }
        self._source = PythonSource(lowering.machine)
        self._namespace = loaded(self._source)
        self._compiled: dict[t.Term, Callable[[runtime.State], Any]] = {}
        self._lead: tuple[OperatorPath | None, Mapping[str, Any]] | None = None
        self.moments: list[ProgramMoment] = []
        self.intended: list[ProgramMoment] = []  # the program's own, where `follow` has overruled them
        self.unshown: set[OperatorPath] = set()  # sub-operators that `follow` leaves the program to choose
        self._own_commands: dict[str, Any] = {}
        tables = {name: value for name, value in vars(self._namespace["Agent"]).items() if name.isupper()}
        vars(self).update(tables)
        super().__init__()
        self._work_out, self._keep = self._recall, self._store
        self._recall, self._store = self._recall_and_note, self._store_what_was_sent

    def step(self, inputs: Mapping[str, Any], time: float | None = None) -> dict[str, Any]:
        self.moments = self.intended = []
        return super().step(inputs, time)

    def follow(
        self, inputs: Mapping[str, Any], time: float, operators: OperatorPath | None, sent: Mapping[str, Any]
    ) -> dict[str, Any]:
        """A step on which someone else chose the operators and commands, so that memory is of what they did.

        Without `operators`, the program chooses them. Those that it lacks are left out. The result is what
        the program would have sent.
        """
        self._lead = operators, sent
        self.step(inputs, time)
        self._lead = None
        return self._own_commands

    def value(self, term: t.Term, moment: ProgramMoment) -> Value | None:
        return self.reader(term)(moment)

    def holds(self, condition: t.Term, moment: ProgramMoment) -> bool:
        return self.value(condition, moment) is True

    def applies(self, statement: s.Ending | s.Start | s.Selection, moment: ProgramMoment) -> bool:
        """Whether its condition holds, and the required inputs that it waits for are there."""
        return self.holds(self._guarded.get(id(statement), statement.when), moment)

    def reader(self, term: t.Term) -> Callable[[ProgramMoment], Value | None]:
        """For a term that needs no memory beyond the program's own, as is so of any part of a statement."""
        if (compiled := self._compiled.get(term)) is None:
            reduced = self._reducer.value(term)
            if reduced.sort == "object":
                reduced = self._reducer.value(t.either(t.Present(term), t.Const("present")))
            compiled = self._compiled[term] = self._compile(*reduced)
        return lambda moment: value if runtime.present(value := compiled(moment.state)) else None

    def switches(self, moments: list[ProgramMoment]) -> Iterator[TakenSwitch]:
        """Between the moments of one step that the program took by itself."""
        for before, after in pairwise(moments):
            if finished := after.state.finished - before.state.finished:
                [owner] = finished
                endings = self.program.by_path[owner].all(s.Ending)
                ending = next(each for each in endings if self.applies(each, before))
                then = next((each for each in ending.thens if self.holds(each.when, before)), None)
                yield TakenSwitch(before, after, owner, ending, then)
            else:
                yield self._opening(before, after)

    def selects(self, selection: s.Selection, moment: ProgramMoment) -> bool:
        """Whether it holds, or has held and is not yet released."""
        running = selection.until != t.FALSE and selection.target in moment.state.running
        return self.applies(selection, moment) or (running and not self.holds(selection.until, moment))

    def cases(self, action: str, moment: ProgramMoment) -> Iterator[TriedCase]:
        """Those of the operators on the stack, in their order, as far as the one that is chosen."""
        paths = [moment.stack[:depth] for depth in range(len(moment.stack) + 1)]
        for override, owners in ((True, paths), (False, paths[::-1])):
            for owner in owners:
                own = [each for each in self.program.by_path[owner].all(s.Command) if each.action == action]
                own.sort(key=lambda each: not each.override)  # as the machine has them
                claims = (each for each in self._source.machine.blocks[owner].actions if each.name == action)
                for command, send in zip(own, (send for each in claims for send in each.sends), strict=True):
                    if command.override == override:
                        chosen = self._compile(send.when, "bool")(moment.state)
                        yield TriedCase(owner, command, chosen)
                        if chosen:
                            return

    def _compile(self, basic: t.Term, sort: Sort) -> Callable[[runtime.State], Any]:
        code = f"lambda s: {self._source.code(basic, sort).text}"
        compiled: Callable[[runtime.State], Any] = eval(code, self._namespace)
        return compiled

    def _opening(self, before: ProgramMoment, after: ProgramMoment) -> TakenSwitch:
        owner = after.stack[: s.shared_depth(before.stack, after.stack)]
        operator = self.program.by_path[owner]
        choices: list[s.Selection | s.Start] = [
            *(each for each in operator.all(s.Selection) if self.selects(each, before)),
            *(each for each in operator.all(s.Start) if self.applies(each, before)),
        ]
        return TakenSwitch(before, after, owner, choices[0])

    def select(self, state: runtime.State) -> None:
        super().select(state)
        if self._lead is None or (wanted := self._lead[0]) is None:
            return
        while wanted not in self.program.by_path:
            wanted = wanted[:-1]
        own = self.operators
        if own == wanted or (s.within(own, wanted) and own[: len(wanted) + 1] in self.unshown):
            return
        if (*wanted, s.IDLE) in self.program.by_path:
            wanted = (*wanted, s.IDLE)
        first, finished = self.moments[0], state.finished
        vars(state).update(vars(_frozen(first.state)))
        self.moments = [first]
        self._stand_on(first.stack)
        kept = s.shared_depth(first.stack, wanted)
        if first.stack != wanted:
            state.finished = {path for path in finished if len(path) > kept}
            self.switch(kept + 1, wanted if len(wanted) > kept else runtime.STOP)

    def _recall_and_note(self, state: runtime.State) -> None:
        self._work_out(state)
        self.moments.append(ProgramMoment(self.stack, _frozen(state)))

    def _store_what_was_sent(self, state: runtime.State) -> None:
        if self._lead:
            self._own_commands, state.commands = state.commands, dict(self._lead[1])
        self._keep(state)


def shown_parts(term: t.Term) -> Iterator[t.Term]:
    """The direct parts that have a value of their own, unlike one about each object or about `itself`."""
    if not hasattr(term, "objects") and not isinstance(term, t.Register):
        waiting = list(vars(term).values())
        for part in waiting:
            if isinstance(part, t.Term):
                yield part
            elif isinstance(part, tuple):
                waiting += part


def _frozen(state: runtime.State) -> runtime.State:
    frozen = copy(state)
    frozen.started, frozen.ended = set(state.started), set(state.ended)
    frozen.finished, frozen.spent = set(state.finished), set(state.spent)
    return frozen
