"""Changes to a program's structure: tests, cases, terms and branches are added, dropped and swapped."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations
from typing import Any, TypeAlias, TypeVar

import numpy as np

from knomic.interfaces.domain import Signal
from knomic.interfaces.paths import OperatorPath
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.logic import all_of, conjuncts, flipped
from knomic.program.references import inputs_read
from samuel.ordered import without_hidden_cases
from samuel.practice.guards import Guard, guards
from samuel.practice.laws import MOST_FEATURES, bare, linear_test, takes_laws, within_range
from samuel.practice.lines import fixed_lines, lines_of, with_lines, with_new_line
from samuel.practice.sample import Sample
from samuel.practice.scores import contests, rivals
from samuel.practice.sums import drawn_sum, short, weighted_sum, weights

Item = TypeVar("Item")
Tested: TypeAlias = s.Command | s.Ending | s.Selection | s.Start
_NEW_FEATURES, _NEW_PRODUCTS = 10, 15  # that one growth brings
_WIDENED = 12  # draws of a sum


class Impossible(Exception):
    """This change has nothing to work on here."""


class Mutator:
    """Each change starts from one step of the sample, most often near the end of a poor episode.

    Lines whose numbers are `locked` stay, and nothing is put where it would come before them.
    """

    def __init__(
        self,
        sample: Sample,
        actions: Mapping[str, Signal],
        locked: Collection[int],
        numbers: Iterator[int],
        rng: np.random.Generator,
    ) -> None:
        self._sample, self._program, self._numbers, self._rng = sample, sample.program, numbers, rng
        self._columns = {each.name: each for each in self._program.columns if each.role == "action"}
        self._actions = {name: actions.get(name, Signal(name)) for name in self._columns}
        self._lines, self._locked = list(lines_of(self._program)), locked
        self._fixed = fixed_lines(self._program, locked)
        self._inputs, self._scored = list(sample.inputs), contests(self._program)
        self._read = sorted(inputs_read(self._program.operators, self._program.lets) & {*self._inputs})
        self._changes: dict[Callable[[], s.Program], float] = {
            self._add_case: 4, self._drop_case: 1, self._swap_cases: 0.5, self._swap_value: 3,
            self._add_test: 2, self._drop_test: 1, self._swap_test: 1,
            self._add_term: 3, self._drop_term: 0.5, self._swap_term: 0.5,
            self._add_branch: 1, self._swap_branch: 0.5, self._add_guard: 12,
        }  # fmt: skip

    def mutant(self) -> s.Program | None:
        self._focus()
        try:
            return without_hidden_cases(self._pick([*self._changes], [*self._changes.values()])())
        except Impossible:
            return None

    def grown(self) -> s.Program | None:
        """One that acts almost alike, with more numbers to tune: an exception with a law, or more terms."""
        return self._changed([self._split, self._widen])

    def widened(self) -> s.Program | None:
        """One that acts almost alike, with more terms in its sums."""
        return self._changed([self._widen])

    def _changed(self, changes: Sequence[Callable[[], s.Program]]) -> s.Program | None:
        self._focus()
        try:
            return self._pick(changes)()
        except Impossible:
            return None

    def loosened(self) -> s.Program | None:
        """A constant gives way to an input that had its value as the operator first ran, but not now."""
        self._focus()
        try:
            line = self._line(s.Command, fits=lambda each: isinstance(each.value, t.Const))
            firsts = self._sample.first_rows(next(path for path, each in self._lines if each is line))
            alike = self._inputs_like(line.action) if len(firsts) > 1 else []
            equal = {each: self._sample.numbers(each) == line.value.value for each in alike}
            source = self._pick(
                [e for e, rows in equal.items() if rows[firsts].all() and not rows[self._row]]
            )
        except Impossible:
            return None
        return self._with(line, value=within_range(source, self._actions[line.action]))

    @cached_property
    def _guards(self) -> list[Guard]:
        return list(guards(self._sample))

    def _focus(self) -> None:
        self._row = self._pick(range(len(self._sample.blame)), self._sample.blame)
        self._stack = self._sample.moments[self._row].stack

    def _pick(self, items: Sequence[Item], odds: Any = None) -> Item:
        if not len(items):
            raise Impossible
        return items[self._rng.choice(len(items), p=None if odds is None else np.divide(odds, np.sum(odds)))]

    def _line(self, *kinds: type[Any], fits: Callable[[Any], object] = bool) -> Any:
        """One that is free, of the operators that are running."""
        running = (
            line for path, line in self._lines if s.within(self._stack, path) and isinstance(line, kinds)
        )
        return self._pick([each for each in running if self._is_free(each) and fits(each)])

    def _tested(self, fits: Callable[[Any], object] = bool) -> Tested:
        line: Tested = self._line(s.Command, s.Ending, s.Selection, s.Start, fits=fits)
        return line

    def _is_free(self, line: s.Statement) -> bool:
        """A case that stands beside a kept one could undo it, and so only has its numbers moved."""
        beside = isinstance(line, s.Command) and self._is_kept(line.action)
        return not (line.line in self._fixed or beside or self._is_scored(line))

    def _is_scored(self, line: s.Statement) -> bool:
        """Whether it is one of the cases by which an action goes to the highest score."""
        if not isinstance(line, s.Command) or line.action not in self._scored:
            return False
        return line.when == t.TRUE or bool(rivals(line.when))

    def _is_kept(self, action: str) -> bool:
        return any(
            isinstance(line, s.Command) and line.action == action and not line.override
            for path, line in self._lines
            if s.within(self._stack, path) and line.line in self._locked and not line.advice
        )

    def _with(self, line: s.Statement, **changes: Any) -> s.Program:
        return with_lines(self._program, {line.line: replace(line, **changes)})

    def _test(self) -> t.Term:
        """One that holds at this step, and fails at another."""
        name = self._pick(self._read if self._read and self._rng.random() < 0.5 else self._inputs)
        reading, rows = t.Input(name), np.flatnonzero(self._sample.within(self._stack))
        here = self._sample.value(reading, self._row)
        others = [
            each for row in self._rng.choice(rows, 8) if (each := self._sample.value(reading, row)) != here
        ]
        other = self._pick(others)
        if here is None or other is None:
            return t.Not(t.Present(reading)) if here is None else t.Present(reading)
        if isinstance(here, str | bool) or isinstance(other, str):
            return t.Compare(reading, "=", t.Const(here))
        bound = short(here / 2 + other / 2, abs(here - other))
        return t.Compare(reading, "<" if here < other else ">", t.Const(bound))

    def _tests(self) -> t.Term:
        return all_of(*(self._test() for _ in range(self._rng.integers(1, 3))))

    def _inputs_like(self, action: str) -> list[t.Term]:
        column, inputs = self._columns[action], self._sample.inputs.items()
        return [t.Input(n) for n, e in inputs if column.numeric and e.numeric and e.unit == column.unit]

    def _value(self, action: str, now: t.Term = t.NOTHING) -> t.Term:
        """A constant. In the place of one, it may also be an input of the action's unit."""
        signal, column = self._actions[action], self._columns[action]
        alike = self._inputs_like(action) if column.unit and isinstance(now, t.Const) else []
        if alike and self._rng.random() < 0.5:
            return within_range(self._pick(alike), signal)
        if signal.choices or column.kind == "bool":
            return t.Const(self._pick(signal.choices or (False, True)))
        if signal.low is not None and signal.high is not None and takes_laws(signal):
            return t.Const(short(self._rng.uniform(signal.low, signal.high), signal.high - signal.low))
        cases = (line for _, line in self._lines if isinstance(line, s.Command) and line.action == action)
        return self._pick([each.value for each in cases])

    def _with_case(self, action: str, value: t.Term, when: t.Term) -> s.Program:
        """Above the action's first ordinary case in the running operator, or as its only one."""
        if self._is_kept(action):
            raise Impossible
        own = (e for e in self._program.by_path[self._stack].all(s.Command) if e.action == action)
        first = next((each for each in own if not each.override), None)
        case = s.Command(action, value, when, line=next(self._numbers))
        return with_new_line(self._program, self._stack, case, first.line if first else None)

    def _add_case(self) -> s.Program:
        anywhere = self._scored or self._rng.random() < 0.2
        action = self._pick([*self._actions]) if anywhere else self._line(s.Command).action
        return self._with_case(action, self._value(action), self._tests())

    def _drop_case(self) -> s.Program:
        return with_lines(self._program, {self._line(s.Command).line: None})

    def _swap_cases(self) -> s.Program:
        first = self._line(s.Command, fits=lambda line: line.when != t.TRUE)
        own = next(
            e.statements for e in self._program.operators if any(line is first for line in e.statements)
        )
        second = self._line(
            s.Command, fits=lambda e: e in own and e.action == first.action and e.when != t.TRUE
        )
        return with_lines(self._program, {first.line: second, second.line: first})

    def _swap_value(self) -> s.Program:
        line = self._line(s.Command)
        return self._with(line, value=self._value(line.action, line.value))

    def _add_guard(self) -> s.Program:
        free = [each for each in self._guards if self._is_free(each.ending)]
        ending, test, _ = self._pick(free, [each.strangeness for each in free])
        return self._with(ending, when=all_of(ending.when, test))

    def _add_test(self) -> s.Program:
        line = self._tested(lambda each: each.when != t.TRUE)
        test = self._test()  # most often turned round, to keep the line from this step
        return self._with(line, when=all_of(line.when, flipped(test) if self._rng.random() < 0.7 else test))

    def _drop_test(self, *others: t.Term) -> s.Program:
        line = self._tested(lambda each: len(conjuncts(each.when)) + len(others) > 1)
        dropped = self._pick(conjuncts(line.when))
        return self._with(
            line, when=all_of(*(each for each in conjuncts(line.when) if each != dropped), *others)
        )

    def _swap_test(self) -> s.Program:
        return self._drop_test(self._test())

    def _sum(self, least: int = 1) -> tuple[s.Statement, t.Term]:
        """A law, a score or the left side of a comparison, with at least so many addends."""

        def sums(line: Any) -> list[t.Term]:
            tests = (e for e in conjuncts(getattr(line, "when", t.TRUE)) if isinstance(e, t.Compare))
            found = [
                each.left for each in tests if each.relation not in ("=", "!=") and t.inputs_of(each.left)
            ]
            found += (
                [bare(line.value)]
                if isinstance(line, s.Command) and takes_laws(self._actions[line.action])
                else []
            )
            found += [line.term] if isinstance(line, s.Let) and len(weights(line.term)) > 1 else []
            return [each for each in found if least <= len(weights(each)) < MOST_FEATURES + _NEW_FEATURES]

        line = self._line(s.Command, s.Ending, s.Selection, s.Start, s.Let, fits=sums)
        return line, self._pick(sums(line))

    def _with_sum(
        self, line: s.Statement, old: t.Term, parts: Sequence[tuple[float, t.Term | None]]
    ) -> s.Program:
        new = weighted_sum(parts)
        if isinstance(line, s.Command) and line.value is old:
            return self._with(line, value=within_range(new, self._actions[line.action]))
        return with_lines(
            self._program, {line.line: t.rewritten(line, lambda part: new if part is old else None)}
        )

    def _spread(self, line: s.Statement, term: t.Term) -> float:
        numbers = self._sample.numbers_or_nan(term)
        if isinstance(line, s.Command) and bare(line.value) is term:
            return float((self._actions[line.action].high or 0) - (self._actions[line.action].low or 0)) / 4
        return float(
            self._pick([np.std(numbers[np.isfinite(numbers)])] if np.isfinite(numbers).any() else [])
        )

    def _add_term(self, dropped: int = 0) -> s.Program:
        line, old = self._sum(1 + dropped)
        parts = weights(old)
        feature = self._pick([each for each in self._sample.features if each not in (e for _, e in parts)])
        if dropped:
            del parts[self._rng.integers(len(parts))]
        more = drawn_sum([feature], self._sample, 0.7 * self._spread(line, old), self._rng)
        return self._with_sum(line, old, parts + more)

    def _drop_term(self) -> s.Program:
        line, old = self._sum(2)
        parts = weights(old)
        del parts[self._rng.integers(len(parts))]
        return self._with_sum(line, old, parts)

    def _swap_term(self) -> s.Program:
        return self._add_term(dropped=1)

    def _neighbour(self, path: OperatorPath) -> OperatorPath:
        """An operator beside this one, or beside one above it."""
        return self._pick(
            [
                p
                for p in self._program.by_path
                if p and p[-1] and s.within(path[:-1], p[:-1]) and not s.within(path[:-1], p)
            ]
        )

    def _add_branch(self) -> s.Program:
        path = self._stack[: self._pick(range(1, len(self._stack) + 1))]
        ending = s.Ending(self._tests(), (s.Then((self._neighbour(path),)),), line=next(self._numbers))
        if any(each.line in self._fixed for each in self._program.by_path[path].all(s.Ending)):
            raise Impossible
        return with_new_line(self._program, path, ending, None)

    def _swap_branch(self) -> s.Program:
        line = self._line(s.Ending, fits=lambda each: len(each.thens) == 1)
        path = next(path for path, each in self._lines if each is line)
        return self._with(line, thens=(replace(line.thens[0], targets=(self._neighbour(path),)),))

    def _some_features(self) -> list[t.Term]:
        features = self._sample.features
        self._pick(features)
        return [features[k] for k in sorted(self._rng.permutation(len(features))[:_NEW_FEATURES])]

    def _split(self) -> s.Program:
        """An exception that starts out as a copy of a law."""
        line = self._line(s.Command, fits=lambda each: takes_laws(self._actions[each.action]))
        features, old = self._some_features(), bare(line.value)
        more = drawn_sum(features, self._sample, 0.05 * self._spread(line, old), self._rng)
        law = within_range(weighted_sum([*weights(old), *more]), self._actions[line.action])
        when = all_of(line.when, linear_test(features, self._sample, self._rng, 0.4))
        path = next(path for path, each in self._lines if each is line)
        case = s.Command(line.action, law, when, line.timing, line.override, line=next(self._numbers))
        return with_new_line(self._program, path, case, line.line)

    def _widen(self) -> s.Program:
        """A few sums gain the inputs that they lack, or else products of two, with tiny weights."""
        program, features = self._program, self._some_features()
        pairs = [t.call("*", *each) for each in combinations(features, 2)]
        products = [pairs[k] for k in sorted(self._rng.permutation(len(pairs))[:_NEW_PRODUCTS])]
        changed: dict[int, s.Statement | None] = {}
        for _ in range(_WIDENED):
            line, old = self._sum()
            had = [feature for _, feature in weights(old)]
            new = [e for e in features if e not in had] or [e for e in products if e not in had]
            if new := [each for each in new if np.std(self._sample.numbers(each)) > 1e-9]:
                more = drawn_sum(new, self._sample, 0.02 * self._spread(line, old), self._rng)
                grown = self._with_sum(line, old, [*weights(old), *more])
                changed[line.line] = next(each for _, each in lines_of(grown) if each.line == line.line)
        return with_lines(program, changed)
