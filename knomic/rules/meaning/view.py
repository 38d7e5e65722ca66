"""A program as what happens on each stack of operators, whichever of its lines say so."""

from collections import Counter
from collections.abc import Iterator, Mapping, Set
from dataclasses import replace
from functools import cache, cached_property
from typing import Any, NamedTuple

from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of, any_of, exclusive, negation
from knomic.program.memory import Elapsed, Latest, SinceStart
from knomic.program.objects import Member, Pick
from knomic.program.required import with_required_inputs
from knomic.program.scope import Scope
from knomic.program.simplifying import on_stack, simplified
from knomic.program.words import Level, words
from knomic.rules.lifting.lifted import FLOAT, float_test
from knomic.rules.meaning.picks import names_in, with_names

_MOST_PARTS = 2000  # of a `let` that is written out


class Switch(NamedTuple):
    when: t.Term
    target: OperatorPath  # for an operator that just stops, its parent
    depth: int  # of the highest operator that ends or starts
    selected: bool = False  # it comes of a `select`, and so holds on an operator's first step too


class Sent(NamedTuple):
    when: t.Term
    value: t.Term
    timing: s.Timing
    owner: OperatorPath


class View:
    """Every `let` is written out, so that a name makes no difference. `params` are never absent.

    A `let` that cannot be, such as a pick, goes by the name that `aliases` gives it.
    """

    def __init__(
        self,
        program: s.Program,
        renamed: Mapping[OperatorPath, OperatorPath],
        params: Set[str],
        aliases: Mapping[str, str],
    ) -> None:
        self.program, self._renamed, self._params = program, renamed, params
        self._aliases, self._own_names = aliases, {alias: name for name, alias in aliases.items()}
        self._lets: dict[str, t.Term] = {}
        self._names: dict[t.Term, t.Term] = {}  # of memory, which reads better by its name
        self.exits = cache(self._exits)
        required = program.required
        self.operators = {
            renamed.get(each.path, each.path): self._written_out(
                with_required_inputs(each, required) if required else each
            )
            for each in program.operators
        }
        self.parents = {path[:-1] for path in self.operators if path}

    @cached_property
    def _scope(self) -> Scope:
        return Scope((), self.operators)

    @cached_property
    def definitions(self) -> dict[str, t.Term]:
        """Of the names that are left in its statements, in the program's order."""
        found: dict[str, t.Term] = {}
        for name in (waiting := names_in(list(self.operators.values())) if self.program.lets else []):
            if name not in found:
                found[name] = t.rewritten(self.let(name).term, self._change)
                waiting += names_in(found[name])
        order = list(self.program.lets)
        return dict(sorted(found.items(), key=lambda each: order.index(self.let(each[0]).name)))

    def let(self, alias: str) -> s.Let:
        return self.program.lets[self._own_names.get(alias, alias)]

    def is_written_out(self, alias: str) -> bool:
        """If so, the name is left only within its own definition."""
        return self._lets.get(self.let(alias).name, t.Named(alias)) != t.Named(alias)

    def owner(self, alias: str) -> OperatorPath:
        path = next(each.path for each in self.program.operators if self.let(alias) in each.statements)
        return self._renamed.get(path, path)

    def said(self, term: t.Term, stack: OperatorPath = t.EPISODE, named: bool = True) -> str:
        def change(part: Any) -> Any:
            if typed := _with_types_in_words(part):
                return t.rewritten(typed, change)
            if isinstance(part, SinceStart) and part.operator and s.within(stack, part.operator):
                return Elapsed(part.operator)
            if (
                isinstance(part, t.And)
                and len(part.conditions) > 2
                and all(isinstance(e, t.Not) for e in part.conditions)
            ):
                return t.rewritten(t.Not(any_of(*map(negation, part.conditions))), change)
            if isinstance(part, t.Named | Member):
                return with_names(part, self._own_names)
            return self._names.get(part) if named and isinstance(part, t.Term) else None

        return words(t.rewritten(term, change), self._scope, Level.OPEN)

    def name(self, path: OperatorPath) -> str:
        return self._scope.operator_words(path)

    def steering(self, path: OperatorPath) -> list[s.Statement]:
        return [e for e in self.operators[path].statements if isinstance(e, s.Ending | s.Selection | s.Start)]

    def openings(self, parent: OperatorPath) -> list[Switch]:
        """What starts where nothing runs below an operator. The cases are exclusive."""
        operator = self.operators.get(parent, s.Operator(parent))  # only the other may have it
        cases = [(each.when, each.target, True) for each in operator.all(s.Selection)]
        cases += [(*way, False) for each in operator.all(s.Start) for way in _ways(each)]
        conditions = exclusive(self._on(when, parent, vacant=True) for when, *_ in cases)
        ways = (
            Switch(when, to, len(parent) + 1, selected)
            for when, (_, to, selected) in zip(conditions, cases, strict=True)
        )
        return [each for each in ways if each.when != t.FALSE]

    def _exits(self, path: OperatorPath, stack: OperatorPath) -> list[Switch]:
        """The exclusive ways in which its parent's selections and its own endings end an operator."""
        selections = self.operators[path[:-1]].all(s.Selection) if path[:-1] in self.operators else []
        held = (
            all_of(t.Running(e.target), negation(e.until), t.Const(e.until != t.FALSE)) for e in selections
        )
        due = exclusive(
            self._on(any_of(each.when, kept), stack) for each, kept in zip(selections, held, strict=True)
        )
        found = [
            Switch(when, e.target, len(path), True)
            for when, e in zip(due, selections, strict=True)
            if e.target != path
        ]
        endings = self.operators[path].all(s.Ending)
        reached = list(
            exclusive([any_of(*(each.when for each in found)), *(self._on(e.when, stack) for e in endings)])
        )
        for when, ending in zip(reached[1:], endings, strict=True):
            ways = [*(way for then in ending.thens for way in _ways(then)), (t.TRUE, path[:-1])]
            for index, choice in enumerate(exclusive(self._on(condition, stack) for condition, _ in ways)):
                target = ways[index][1]
                depth = len(path) if index == len(ways) - 1 else s.fork_depth(path, target)
                found.append(Switch(all_of(when, choice), target, depth))
        return [each for each in found if each.when != t.FALSE]

    def leaving(self, path: OperatorPath, stack: OperatorPath) -> t.Term:
        """The condition that one of `exits` holds."""
        selected = (each.when for each in self.exits(path, stack) if each.selected)
        return any_of(*selected, *(self._on(each.when, stack) for each in self.operators[path].all(s.Ending)))

    def actions(self, stack: OperatorPath) -> set[str]:
        return {each.action for path in self._along(stack) for each in self.operators[path].all(s.Command)}

    def commanding(self, path: OperatorPath, action: str) -> list[s.Statement]:
        statements = self.operators[path].statements
        return [each for each in statements if isinstance(each, s.Command | s.Veto) and each.action == action]

    def cases(self, stack: OperatorPath, action: str) -> list[Sent]:
        """In the order in which they are tried, each with its vetoes."""
        own = [(path, each) for path in self._along(stack) for each in self.commanding(path, action)]
        vetoes = [each for _, each in own if isinstance(each, s.Veto)]
        commands = [(path, each) for path, each in own if isinstance(each, s.Command)]
        commands.sort(key=lambda pair: (0, len(pair[0])) if pair[1].override else (1, -len(pair[0])))
        cases = []
        for path, each in commands:
            forbidden = (
                all_of(v.when, t.TRUE if v.value == t.NOTHING else t.Compare(each.value, v.relation, v.value))
                for v in vetoes
            )
            when = self._on(all_of(each.when, *map(negation, forbidden)), stack, vacant=True)
            cases.append(Sent(when, self._on(each.value, stack, vacant=True), each.timing, path))
        return [each for each in cases if each.when != t.FALSE]

    def sends_one_value(self, owner: OperatorPath, action: str) -> bool:
        """Whether all the cases that can send an action during a run of an operator are alike."""
        paths = (path for path in self.operators if s.within(path, owner) or s.within(owner, path))
        cases = (
            (path, e) for path in paths for e in self.operators[path].all(s.Command) if e.action == action
        )
        return len({(path, each.value, each.timing) for path, each in cases}) == 1

    def renews(self, outer: OperatorPath) -> bool:
        """Whether an operator inside another can start later than that did."""
        inside = [each for path, each in self.operators.items() if s.within(path, outer)]
        return any(e.all(s.Selection) or (len(e.path) > len(outer) and e.all(s.Ending)) for e in inside)

    def _along(self, stack: OperatorPath) -> Iterator[OperatorPath]:
        return (stack[:depth] for depth in range(len(stack) + 1) if stack[:depth] in self.operators)

    def _on(self, term: t.Term, stack: OperatorPath, vacant: bool = False) -> t.Term:
        def known(part: t.Term) -> t.Term | None:
            match part:
                case Elapsed(path):
                    return SinceStart(path) if s.within(stack, path) else t.NOTHING
                case t.Present(t.Input(name)) if name in self._params:
                    return t.TRUE
                case t.Present(Elapsed(path)):
                    return t.Const(s.within(stack, path))
                case t.Running():
                    return on_stack(part, stack, vacant)
                case t.Table():
                    return simplified(part.meaning(), known)
            return None

        return simplified(term, known)

    def _written_out(self, operator: s.Operator) -> s.Operator:
        kept = tuple(each for each in operator.statements if not isinstance(each, s.Let))
        changes = self._renamed or (
            self.program.lets and any(isinstance(e, t.Named | Member) for e in t.parts_of(kept))
        )
        return replace(operator, statements=t.rewritten(kept, self._change) if changes else kept)

    def _change(self, part: Any) -> Any:
        if isinstance(part, tuple) and part and isinstance(part[0], str):
            return self._renamed.get(part, part)
        if not isinstance(part, t.Named | Member):
            return None
        if isinstance(part, Member) or isinstance(self.program.lets[part.name].term, Pick):
            return with_names(part, self._aliases)
        if part.name not in self._lets:
            self._lets[part.name] = with_names(part, self._aliases)  # as it stands within its own definition
            term = t.rewritten(self.program.lets[part.name].term, self._change)
            if sum(1 for _ in zip(t.parts_of(term), range(_MOST_PARTS + 1), strict=False)) <= _MOST_PARTS:
                self._lets[part.name] = term
            if term.PATTERNS:
                self._names[term] = part
        return self._lets[part.name]


def renamed_operators(first: s.Program, second: s.Program) -> dict[OperatorPath, OperatorPath]:
    """The operators of `second` that go by another path in `first`.

    One that moved keeps its name. One that was renamed is the only one at its level that each side lacks.
    """
    ours = [path for path in first.by_path if path not in second.by_path]
    theirs = [path for path in second.by_path if path not in first.by_path]
    uses, spare = Counter(path[-1] for path in (*ours, *theirs)), set(ours)
    moved = {path[-1]: path for path in ours if uses[path[-1]] == 2}
    lonely = [Counter(path[:-1] for path in side if uses[path[-1]] == 1) for side in (ours, theirs)]
    only_one = {path[:-1]: path for path in ours if uses[path[-1]] == 1 and lonely[0][path[:-1]] == 1}
    found: dict[OperatorPath, OperatorPath] = {}
    for path in theirs:
        parent, alone = found.get(path[:-1], path[:-1]), uses[path[-1]] == lonely[1][path[:-1]] == 1
        options = (*parent, path[-1]), moved.get(path[-1]), only_one.get(parent) if alone else None
        if match := next((each for each in options if each in spare), None):
            found[path] = match
            spare.remove(match)
    return found


def _with_types_in_words(part: Any) -> t.Term | None:
    """A test for a number and a test of its type read as one. None if the part has neither."""
    match part:
        case t.Compare(t.Input(name), "=", t.TRUE) if name.endswith(FLOAT):
            return t.Opaque(name)
        case t.And(parts):
            for test in parts:
                match test:
                    case t.Compare(t.Input(name), "=", t.Const(int() as number)):
                        is_float = float_test(name)
                        for kind, said in (
                            (is_float, f"float {number}.0"),
                            (t.Not(is_float), f"integer {number}"),
                        ):
                            if kind in parts:
                                typed = t.Compare(t.Input(name), "=", t.Opaque(said))
                                return all_of(*(typed if e == test else e for e in parts if e != kind))
    return None


def _ways(choice: s.Then | s.Start) -> Iterator[tuple[t.Term, OperatorPath]]:
    usual, *others = choice.targets
    yield from ((all_of(choice.when, Latest(each, choice.targets)), each) for each in others)
    yield choice.when, usual
