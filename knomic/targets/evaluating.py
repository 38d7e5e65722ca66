"""A program's Python form, looked into: each step as the moments that it went through.

A step has one moment before each switch of operator, and a last one, which the commands saw. Any term of the
program has a value at each.
"""

from collections.abc import Callable, Iterator, Mapping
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
from knomic.targets.following import Follower, ProgramMoment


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


class Evaluator(Follower):
    """`moments` are those of the last step."""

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
        self._compiled: dict[t.Term, Callable[[runtime.State], Any]] = {}
        self.moments: list[ProgramMoment] = []
        self.intended: list[ProgramMoment] = []  # the program's own, where `follow` has overruled them
        super().__init__(lowering.machine)
        self._work_out, self._recall = self._recall, self._recall_and_note

    def step(self, inputs: Mapping[str, Any], time: float | None = None) -> dict[str, Any]:
        self.moments = self.intended = []
        return super().step(inputs, time)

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

    def _overrule(self, state: runtime.State, wanted: OperatorPath) -> None:
        self.moments = self.moments[:1]
        super()._overrule(state, wanted)

    def _recall_and_note(self, state: runtime.State) -> None:
        self._work_out(state)
        self.moments.append(self._moment())


def shown_parts(term: t.Term) -> Iterator[t.Term]:
    """The direct parts that have a value of their own, unlike one about each object or about `itself`."""
    if not hasattr(term, "objects") and not isinstance(term, t.Register):
        waiting = list(vars(term).values())
        for part in waiting:
            if isinstance(part, t.Term):
                yield part
            elif isinstance(part, tuple):
                waiting += part
