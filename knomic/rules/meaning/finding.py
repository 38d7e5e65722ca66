"""Finding where two programs differ. The same behaviour in other lines makes no difference."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import product

from knomic.interfaces.columns import Column
from knomic.interfaces.paths import OperatorPath, join_path
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of, any_of, exclusive, negation
from knomic.program.objects import ID, Field, Member, Pick
from knomic.program.simplifying import chosen
from knomic.program.solving import disagree, unequal
from knomic.rules.lifting.choices import TIE
from knomic.rules.meaning.describing import BY_RUN, command_words, ending_words, openings_words, starts_words
from knomic.rules.meaning.discrepancy import Aspect, Discrepancy, Extent
from knomic.rules.meaning.lists import ListProbe
from knomic.rules.meaning.picks import renamed_definitions, same_definition
from knomic.rules.meaning.quantities import OTHER, Quantities, is_truth
from knomic.rules.meaning.view import Sent, Switch, View, renamed_operators
from knomic.rules.meaning.witnesses import extent, made_up, strict, tests_of

MOST_OPAQUE = 6
"""Statements with more opaque tests than this, and the same tests on both sides, are left to their rules."""

_SPENT = t.Named("sent before")


@dataclass
class _Found:
    """`sides` gives each side's words, and `terms` are what those are about."""

    where: t.Term
    terms: tuple[list[t.Term], list[t.Term]]
    sides: Callable[[View, bool], str]
    sources: list[OperatorPath | None] = field(default_factory=list)  # after which an operator starts
    idle: bool = False  # it lies where the operator does not run


def discrepancies(
    first: s.Program, second: s.Program, columns: Mapping[str, Column], exact: bool
) -> list[Discrepancy]:
    """`columns` are the inputs whose types are known. Unless the programs are `exact`, an operator is not
    taken to act while one of its endings holds."""
    return list(_Comparison(first, second, columns, exact).all())


class _Comparison:
    def __init__(
        self, first: s.Program, second: s.Program, columns: Mapping[str, Column], exact: bool
    ) -> None:
        self._params = {name for name, each in columns.items() if each.role == "param"}
        self._floats = {t.Input(name) for name, each in columns.items() if each.kind == "float"}
        self._kinds = [
            {e.name: e.kind for e in side.columns if e.role == "action"} for side in (first, second)
        ]
        declared = (each for side in (first, second) for each in side.declarations)
        self._texts: dict[t.Term, list[str]] = defaultdict(list)
        for each in (each for each in declared if each.column.role != "action"):
            for term in (t.Input(each.column.name), Field(each.column.name.rpartition(".")[2])):
                self._texts[term] += each.values
        self._renamed, self._exact = renamed_operators(first, second), exact
        known = [*columns.values(), *_agreed_actions(first, second)]
        one, other = View(first, {}, self._params, {}), View(second, self._renamed, self._params, {})
        if aliases := renamed_definitions(one.definitions, other.definitions, Quantities(known, {})):
            other = View(second, self._renamed, self._params, aliases)
        self._views = one, other
        self._picks = {
            name: each
            for name, each in (other.definitions | one.definitions).items()
            if isinstance(each, Pick)
        }
        self._quantities = Quantities(known, {name: each.objects for name, each in self._picks.items()})
        self._shared = dict.fromkeys(
            path for path in self._views[0].operators if path in self._views[1].operators
        )
        self._alike = {
            path for path in self._shared if _steered_alike(*(view.steering(path) for view in self._views))
        }
        self._found: dict[tuple[OperatorPath, Aspect, str | None], _Found] = {}
        self._opened_otherwise: dict[
            OperatorPath, t.Term
        ] = {}  # where a reactive level starts another operator

    def all(self) -> Iterator[Discrepancy]:
        yield from self._operators()
        yield from self._definitions()
        parents = self._views[0].parents & self._views[1].parents
        for path in self._shared:
            if path in parents and path not in self._alike:
                self._compare_openings(path)
        stacks = [path for path in self._shared if path not in parents]
        for stack in stacks:
            self._compare_exits(stack)
        self._compare_commands(stacks)
        for parent in (path for path in self._shared if path in parents):
            self._compare_alone(parent)
        for (path, aspect, action), found in self._found.items():
            said = [found.sides(view, True) for view in self._views]
            said = said if said[0] != said[1] else [found.sides(view, False) for view in self._views]
            ours, theirs = (set(tests_of(each)) for each in found.terms)
            subjects = tuple(dict.fromkeys(tests_of([*found.terms[0], *found.terms[1]])))
            each = Discrepancy(path, aspect, said[0], said[1], action, "idle" if found.idle else None)
            if _lies_in_unlifted(ours, theirs):
                each = replace(each, unlifted=True)
            elif aspect != "timing" and not found.idle:
                each = replace(each, only=extent(found.where, ours ^ theirs, self._quantities))
            if not each.unlifted or each.first != each.second:
                yield self._witnessed(each, found.where, subjects, self._picks)

    def _witnessed(
        self, each: Discrepancy, where: t.Term, subjects: tuple[t.Term, ...], picks: Mapping[str, Pick]
    ) -> Discrepancy:
        quantities = self._quantities
        probe = ListProbe(quantities.condition(where), picks, quantities, self._texts)
        said = partial(self._said, each.path)
        # The solver takes unlifted tests for unrelated, so what it made up for them could be impossible.
        witness = None if each.unlifted else made_up(probe, subjects, quantities, self._texts, said)
        return replace(each, witness=witness, where=probe, subjects=subjects)

    def _said(self, path: OperatorPath, quantity: t.Term) -> str:
        return min((view.said(quantity, path) for view in self._views), key=len)

    def _possible(self, *conditions: t.Term) -> bool:
        return self._quantities.possible(all_of(*conditions))

    def _levels(self, stack: OperatorPath) -> list[OperatorPath]:
        return [stack[:depth] for depth in range(1, len(stack) + 1) if stack[:depth] in self._shared]

    def _operators(self) -> Iterator[Discrepancy]:
        for index, view in enumerate(self._views):
            for path in (path for path in view.operators if path not in self._shared):
                has = f"has {view.name(path)}, which {starts_words(view, path, None, True)}"
                words = [has, "has no such operator"]
                yield Discrepancy(path, "operator", words[index], words[1 - index])
        for theirs, ours in self._renamed.items():
            if theirs[-1] != ours[-1] or self._renamed.get(theirs[:-1], theirs[:-1]) != ours[:-1]:
                yield Discrepancy(
                    ours, "operator", f"has it as {join_path(ours)}", f"has it as {join_path(theirs)}"
                )

    def _definitions(self) -> Iterator[Discrepancy]:
        """Each is reported once. The lines that use it are compared as if it were the same in both."""
        one, other = self._views
        for name, ours in one.definitions.items():
            theirs = other.definitions.get(name, ours)
            written_out = ours is theirs or all(view.is_written_out(name) for view in self._views)
            if written_out or same_definition(ours, theirs, self._quantities):
                continue
            words = [f"{e.let(name).name} is {e.said(e.definitions[name], named=False)}" for e in self._views]
            only: Extent | None = (
                "bound" if same_definition(strict(ours), strict(theirs), self._quantities) else None
            )
            each = Discrepancy(one.owner(name), "let", words[0], words[1], name, only)
            if isinstance(ours, Pick) and isinstance(theirs, Pick):
                yield self._picked_apart(replace(each, aspect="pick"), name, theirs)
            else:
                yield self._witnessed(each, unequal(ours, theirs), (ours, theirs), self._picks)

    def _picked_apart(self, each: Discrepancy, name: str, theirs: Pick) -> Discrepancy:
        """Two objects are told apart by their ids, and by the fields that either agent reads."""
        rival, ours = name + OTHER * 2, self._picks[name]
        statements = [(*view.operators.values(), *view.definitions.values()) for view in self._views]
        fields = {e.field for e in t.parts_of(statements) if isinstance(e, Member) and e.pick == name}
        fields |= {ID}.intersection(self._quantities.fields.get(ours.objects, ()))
        self._quantities.add_pick(rival, theirs.objects)
        where = any_of(
            disagree(t.Present(t.Named(name)), t.Present(t.Named(rival))),
            *(unequal(Member(name, e), Member(rival, e)) for e in sorted(fields)),
        )
        return self._witnessed(each, where, (ours, theirs), self._picks | {rival: theirs})

    def _staying(self, stack: OperatorPath, always: bool) -> t.Term:
        """That neither agent has left a stack. With `always`, only what holds on its first step too."""
        exits = (
            each for view in self._views for path in self._levels(stack) for each in view.exits(path, stack)
        )
        return all_of(*(negation(each.when) for each in exits if each.selected or not always))

    def _compare_openings(self, parent: OperatorPath) -> None:
        sides, context = [view.openings(parent) for view in self._views], self._staying(parent, always=True)
        below = {each.target[: len(parent) + 1] for side in sides for each in side}
        differing = {}
        for child in (path for path in self._shared if path in below):
            ours, theirs = (any_of(*(e.when for e in side if s.within(e.target, child))) for side in sides)
            if self._possible(where := disagree(ours, theirs), context):
                differing[child] = all_of(where, context), ([ours], [theirs])
        tests = [set(tests_of([each.when for each in side])) for side in sides]
        if any(each.selected for side in sides for each in side):
            self._opened_otherwise[parent] = any_of(*(where for where, _ in differing.values()))
        where = any_of(*(where for where, _ in differing.values()))
        if differing and self._by_memory_alone(where, tests[0] ^ tests[1]):
            whens = [each.when for each in sides[0]], [each.when for each in sides[1]]
            self._found[parent, "opens", None] = _Found(
                where, whens, lambda view, named: openings_words(view, parent, named)
            )
            return
        for child, (where, terms) in differing.items():
            self._note_start(child, None, where, terms)
        for one, other in product(*sides):
            if one.target[: len(parent) + 1] == other.target[: len(parent) + 1]:
                self._compare_targets(None, one, other, context)

    def _by_memory_alone(self, where: t.Term, unshared: set[t.Term]) -> bool:
        """Whether two agents open alike until one of them remembers what the other does not."""
        if not unshared or any(isinstance(e, t.Compare | t.Present | t.Opaque) for e in unshared):
            return False
        return not self._possible(where, *map(negation, sorted(unshared, key=repr)))

    def _compare_alone(self, parent: OperatorPath) -> None:
        """Where none of its sub-operators runs, it matters whether a line is the parent's or is theirs."""
        one, other = self._views
        levels = [t.EPISODE, *self._levels(parent)]
        reported = {action for path, _, action in self._found if s.within(path, parent) or path in levels}
        actions = [
            action
            for action in sorted((one.actions(parent) | other.actions(parent)) - reported)
            if not all(
                _alike(one.commanding(path, action), other.commanding(path, action)) for path in levels
            )
        ]
        steered = None not in reported and not self._alike.issuperset(levels)
        if not (actions or steered):
            return
        alone = all_of(*(negation(each.when) for view in self._views for each in view.openings(parent)))
        if not self._possible(alone):
            return
        if steered:
            children = (path for path in self._shared if path and path[:-1] == parent)
            self._compare_exits(parent, all_of(*(t.Not(t.Running(each)) for each in children)))
        for action in actions:
            for aspect, found in self._compare_action(parent, action, alone):
                if not found.idle:
                    self._found[parent, aspect, action] = found

    def _compare_exits(self, stack: OperatorPath, given: t.Term = t.TRUE) -> None:
        levels = self._levels(stack)
        if self._alike.issuperset([t.EPISODE, *levels]):
            return
        known = all_of(given, *(negation(self._opened_otherwise.get(path[:-1], t.FALSE)) for path in levels))
        leaving = [[view.leaving(path, stack) for path in levels] for view in self._views]
        apart, above = disagree(any_of(*leaving[0]), any_of(*leaving[1])), known
        for path, ours, theirs in zip(levels, *leaving, strict=True):
            if (path, "ends", None) not in self._found and self._possible(
                disagree(ours, theirs), above, apart
            ):
                self._note_ending(
                    path, stack, all_of(disagree(ours, theirs), above, apart), ([ours], [theirs]), path
                )
            above = all_of(above, negation(ours), negation(theirs))
        exits = [
            list(self._all_exits(view, stack, own)) for view, own in zip(self._views, leaving, strict=True)
        ]
        for (source, one, ours_shared), (rival, other, theirs_shared) in product(*exits):
            if (ours_shared and len(source) <= len(rival)) or (theirs_shared and len(rival) <= len(source)):
                continue  # an exit that both have rules out all others, at its level and below
            if one.depth == other.depth:
                self._compare_targets(source, one, other, known)
            elif self._possible(where := all_of(one.when, other.when, known)):
                path = stack[: min(one.depth, other.depth)]
                if path not in self._shared:
                    continue  # that only one agent has it is a difference already
                terms = [[e.when for _, e, _ in side if e.depth <= len(path)] for side in exits]
                self._note_ending(path, stack, where, (terms[0], terms[1]), stack)

    def _all_exits(
        self, view: View, stack: OperatorPath, leaving: list[t.Term]
    ) -> Iterator[tuple[OperatorPath, Switch, bool]]:
        """Each with its operator, and whether both agents have it."""
        for index, path in enumerate(self._levels(stack)):
            for each in view.exits(path, stack):
                shared = all(each in side.exits(path, stack) for side in self._views)
                yield path, each._replace(when=all_of(each.when, *map(negation, leaving[:index]))), shared

    def _compare_targets(
        self, source: OperatorPath | None, one: Switch, other: Switch, context: t.Term
    ) -> None:
        """The side that names less of the new stack goes on by its openings."""
        pair = one, other
        if one.target == other.target or not self._possible(where := all_of(one.when, other.when, context)):
            return
        for index, (shorter, longer) in enumerate((pair, pair[::-1])):
            if s.within(longer.target, shorter.target):
                for each in self._views[index].openings(shorter.target):
                    further = each._replace(when=all_of(shorter.when, each.when))
                    self._compare_targets(
                        source, *((further, longer) if index == 0 else (longer, further)), context
                    )
                stuck = (negation(each.when) for each in self._views[index].openings(shorter.target))
                if not self._possible(where := all_of(where, *stuck)):
                    return
        depth = s.fork_depth(one.target, other.target) + (
            one.target[: len(other.target)] == other.target[: len(one.target)]
        )
        for path in (each.target[:depth] for each in pair if len(each.target) >= depth):
            if path in self._shared:
                self._note_start(path, source, where, ([one.when], [other.when]))

    def _note_start(
        self,
        path: OperatorPath,
        source: OperatorPath | None,
        where: t.Term,
        terms: tuple[list[t.Term], list[t.Term]],
    ) -> None:
        sources: list[OperatorPath | None] = []
        found = _Found(where, terms, lambda view, named: starts_words(view, path, sources, named), sources)
        self._found.setdefault((path, "starts", None), found).sources.append(source)

    def _note_ending(
        self,
        path: OperatorPath,
        stack: OperatorPath,
        where: t.Term,
        terms: tuple[list[t.Term], list[t.Term]],
        lowest: OperatorPath,
    ) -> None:
        """`lowest` is the last operator of the stack whose exits count."""
        owners = [each for each in self._levels(lowest) if len(each) >= len(path)]
        self._found.setdefault(
            (path, "ends", None),
            _Found(where, terms, lambda view, named: ending_words(view, owners, stack, named)),
        )

    def _compare_commands(self, stacks: list[OperatorPath]) -> None:
        """A difference goes to the highest operator that has it on all its stacks."""
        apart: dict[tuple[Aspect, str], dict[OperatorPath, tuple[_Found, list[OperatorPath]]]] = defaultdict(
            dict
        )
        one, other = self._views
        for stack in stacks:
            for action in sorted(one.actions(stack) | other.actions(stack)):
                levels = [t.EPISODE, *self._levels(stack)]
                owners = [
                    path
                    for path in levels
                    if not _alike(one.commanding(path, action), other.commanding(path, action))
                    or (self._retyped(action) and one.commanding(path, action))
                ]
                if owners or len(levels) <= len(stack):
                    for aspect, found in self._compare_action(stack, action):
                        apart[aspect, action][stack] = found, owners
        for (aspect, action), own in apart.items():
            for stack, (found, owners) in sorted(own.items(), key=lambda each: each[1][0].idle):
                whole = (path for path in owners if all(e in own for e in stacks if s.within(e, path)))
                self._found.setdefault((next(whole, (owners or [stack])[-1]), aspect, action), found)

    def _compare_action(
        self, stack: OperatorPath, action: str, given: t.Term = t.TRUE
    ) -> Iterator[tuple[Aspect, _Found]]:
        sides = [
            [self._plainly_timed(e, view, action) for e in view.cases(stack, action)] for view in self._views
        ]
        if any(each.get(action) == "int" for each in self._kinds):
            sides = [
                [e._replace(value=self._rounded(e.value)) for e in side]
                if kinds.get(action) == "int"
                else side
                for side, kinds in zip(sides, self._kinds, strict=True)
            ]
        owned = any(self._renewed_apart(*pair) for pair in product(*sides))
        if [each[:3] for each in sides[0]] == [each[:3] for each in sides[1]] and not owned:
            return
        if any(len({each.timing == s.Timing.ONCE for each in side}) > 1 for side in sides):
            sides = [
                [
                    e._replace(when=all_of(e.when, t.Not(_SPENT))) if e.timing == s.Timing.ONCE else e
                    for e in side
                ]
                for side in sides
            ]
        context = all_of(given, self._staying(stack, always=self._exact))
        context = all_of(context, *(t.Present(t.Input(name)) for name in t.inputs_of(sides) & self._params))
        terms = [[part for each in side for part in (each.when, _as_test(each.value))] for side in sides]
        values = [chosen(*(t.Case(each.when, each.value) for each in side)) for side in sides]
        tried = [list(zip(exclusive(each.when for each in side), side, strict=True)) for side in sides]
        timed = any_of(
            *(
                all_of(a, b, t.Present(x.value))
                for (a, x), (b, y) in product(*tried)
                if x.timing != y.timing or self._renewed_apart(x, y)
            )
        )
        checks: tuple[tuple[Aspect, t.Term], ...] = (("command", unequal(*values)), ("timing", timed))
        said = partial(self._command_words, stack, action, timed != t.FALSE, owned)
        for aspect, where in checks:
            if self._possible(where, context):
                yield aspect, _Found(all_of(where, context), (terms[0], terms[1]), said)
                return
        if self._possible(checks[0][1], *(t.Present(t.Input(name)) for name in t.inputs_of(sides))):
            yield "command", _Found(checks[0][1], (terms[0], terms[1]), said, idle=True)

    def _command_words(
        self, stack: OperatorPath, action: str, timed: bool, owned: bool, view: View, named: bool
    ) -> str:
        rounded = self._retyped(action) and self._kinds[self._views.index(view)][action] == "int"
        rounded = rounded and any(self._rounded(e.value) != e.value for e in view.cases(stack, action))
        return command_words(stack, action, timed, owned, view, named) + ", rounded to an integer" * rounded

    def _retyped(self, action: str) -> bool:
        return {each.get(action) for each in self._kinds} == {"int", "float"}

    def _renewed_apart(self, one: Sent, other: Sent) -> bool:
        """Whether both are sent anew with each run, of operators whose runs are not the same."""
        by_run = one.timing in BY_RUN and other.timing in BY_RUN and one.owner != other.owner
        return by_run and any(view.renews(min(one.owner, other.owner, key=len)) for view in self._views)

    def _rounded(self, value: t.Term) -> t.Term:
        """As an action that takes integers sends it."""
        fractions = (
            (isinstance(each, t.Const) and isinstance(each.value, float))
            or (isinstance(each, t.Input) and each in self._floats)
            or (isinstance(each, Field | Member) and self._quantities.kind(each) == "float")
            or (isinstance(each, t.Call) and each.function in ("/", "sqrt", "sin", "cos", "atan2"))
            for each in t.parts_of(value)
        )
        whole = isinstance(value, t.Call) and value.function in ("round", "floor")
        return t.call("round", value) if any(fractions) and not whole else value

    def _plainly_timed(self, case: Sent, view: View, action: str) -> Sent:
        """A value that cannot change is sent once, if it is sent at first and whenever it changes."""
        if case.timing != s.Timing.ON_ENTRY_AND_CHANGE:
            return case
        leaves = (each for each in t.parts_of(case.value) if not isinstance(each, t.Const | t.Call))
        steady = all(isinstance(each, t.Input) and each.name in self._params for each in leaves)
        return (
            case._replace(timing=s.Timing.ONCE)
            if steady and view.sends_one_value(case.owner, action)
            else case
        )


def _agreed_actions(first: s.Program, second: s.Program) -> list[Column]:
    kinds = {(each.name, each.kind) for each in second.columns if each.role == "action"}
    return [each for each in first.columns if each.role == "action" and (each.name, each.kind) in kinds]


def _as_test(value: t.Term) -> t.Term:
    return value if is_truth(value) else t.Present(value)


def _is_unlifted(test: t.Term) -> bool:
    return any(isinstance(each, t.Opaque) and not each.text.startswith(TIE) for each in t.parts_of(test))


def _lies_in_unlifted(ours: set[t.Term], theirs: set[t.Term]) -> bool:
    """Whether two sets of tests differ in parts that could not be lifted, which may yet mean the same."""
    one, other = ({e for e in t.parts_of(list(side)) if isinstance(e, t.Opaque)} for side in (ours, theirs))
    if all(any(map(_is_unlifted, own)) for own in (one - other, other - one)):
        return True
    return any(map(_is_unlifted, one ^ other)) and all(map(_is_unlifted, ours ^ theirs))


def _tests(statements: list[s.Statement]) -> set[t.Term]:
    return {each for each in t.parts_of(statements) if isinstance(each, t.Compare | t.Present | t.Opaque)}


def _alike(ours: list[s.Statement], theirs: list[s.Statement]) -> bool:
    """Whether there is nothing to compare."""
    if ours == theirs:
        return True
    tests = _tests(ours)
    return tests == _tests(theirs) and sum(isinstance(each, t.Opaque) for each in tests) > MOST_OPAQUE


def _steered_alike(ours: list[s.Statement], theirs: list[s.Statement]) -> bool:
    """Switches that differ only in many tests that could not be lifted are left to their rules too."""
    if _alike(ours, theirs):
        return True
    apart = _tests(ours) ^ _tests(theirs)
    return len(apart) > MOST_OPAQUE and all(map(_is_unlifted, apart))
