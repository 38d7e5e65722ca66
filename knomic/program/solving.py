"""Whether a condition can hold, and for which values.

A quantity is an input, or any term that is not a plain sum: `time in soak`, `speed * mass`. Each may take
any value, so a condition that is found impossible is impossible, while one that is found possible may not be.
"""

from collections.abc import Collection, Iterator, Mapping
from functools import lru_cache
from itertools import count, pairwise
from math import ceil, floor
from typing import Any, TypeAlias

from knomic.interfaces.domain import Value
from knomic.program import terms as t
from knomic.program.logic import MIRRORED, all_of, any_of, conjuncts, disjuncts, exclusive, negation
from knomic.program.memory import Latest
from knomic.program.simplifying import holds, present

MOST_TRIES = 3000
DIGITS = 9
"""Coefficients that agree to so many significant digits are the same."""
EXACT_FLOATS = 2**53
"""From here on, floats skip whole numbers."""
_LEAST_DECIMALS = 5  # so that two times in seconds since 1970 stay apart
_REMEMBERED = 4096  # answers; two versions of an agent raise mostly the same questions

Example: TypeAlias = dict[t.Term, Value | None]
"""A value for each quantity that matters. None is absent."""
Formula: TypeAlias = Any
"""True, False, `(ALL, parts)`, `(ANY, parts)`, `(NOT, part)`, `(PRESENT, quantity)`,
`(BOUND, quantity, relation, value)` or `(PAIR, quantity, relation, quantity)`. Quantities go by number."""
ALL, ANY, NOT, PRESENT, BOUND, PAIR = range(6)


def example(
    condition: t.Term, integers: Collection[t.Term] = (), fixed: Mapping[str, Any] | None = None
) -> Example | None:
    """Values for which a condition holds, or None if there are none. It is empty if the search is too long.

    `integers` take whole values. With `fixed`, the inputs are just those.
    """
    if isinstance(condition, t.Const):
        return {} if condition == t.TRUE else None
    search = _Search(integers)
    try:
        formula = search.formula(condition)
        for quantity, number in search.numbers.items() if fixed is not None else ():
            if isinstance(quantity, t.Input) and fixed is not None:
                formula = _assigned(formula, number, fixed.get(quantity.name))
        found = search.solve(formula)
    except (_TooLong, RecursionError):
        return {}
    return None if found is None else {q: found[n] for q, n in search.numbers.items() if n in found}


def possible(*conditions: t.Term) -> bool:
    return _possible(all_of(*conditions))


@lru_cache(_REMEMBERED)
def _possible(condition: t.Term) -> bool:
    return example(condition) is not None


def implies(condition: t.Term, consequence: t.Term) -> bool:
    return not possible(condition, negation(consequence))


def disagree(first: t.Term, second: t.Term) -> t.Term:
    """The condition that just one of two conditions holds."""
    return (
        t.FALSE
        if first == second
        else any_of(all_of(first, negation(second)), all_of(second, negation(first)))
    )


def unequal(first: t.Term, second: t.Term) -> t.Term:
    """The condition that two values differ, or that just one is absent."""
    if first == second:
        return t.FALSE
    return any_of(t.Compare(first, "!=", second), disagree(present(first), present(second)))


@lru_cache(_REMEMBERED)
def shortened(condition: t.Term, context: t.Term = t.TRUE) -> t.Term:
    """A condition without the parts that make no difference wherever `context` holds."""
    if isinstance(condition, t.Const):
        return condition
    if isinstance(condition, t.Or):
        return any_of(*(shortened(each, context) for each in disjuncts(condition) if possible(each, context)))
    if isinstance(condition, t.Not) and isinstance(condition.condition, t.And | t.Or):
        return (
            negation(shortened(condition.condition, context))
            if possible(condition.condition, context)
            else t.TRUE
        )
    kept, around = list(conjuncts(condition)), conjuncts(context)
    if len(kept) + len(around) < 2:
        return condition
    about = {each: _subjects(each) for each in (*kept, *around)}
    for part in reversed(kept[:]):
        related = [
            each for each in (*(e for e in kept if e is not part), *around) if about[each] & about[part]
        ]
        if not related:
            continue
        if implies(all_of(*related), part):
            kept.remove(part)
        elif isinstance(part, t.Or) or (isinstance(part, t.Not) and isinstance(part.condition, t.And | t.Or)):
            shorter = shortened(part, all_of(*related))
            kept[kept.index(part)], about[shorter] = shorter, about[part]
    return all_of(*kept)


def _subjects(term: t.Term) -> set[t.Term]:
    match term:
        case t.And(parts) | t.Or(parts) | t.Call(_, parts):
            return set().union(*map(_subjects, parts))
        case t.Not(part) | t.Present(part):
            return _subjects(part)
        case t.Compare(left, _, right):
            return _subjects(left) | _subjects(right)
        case t.Running() | Latest():
            return {t.Running(t.EPISODE)}
    return set() if isinstance(term, t.Const) else {term}


class _TooLong(Exception):
    pass


class _Search:
    """Tries each quantity at, between and beyond the values that it is compared with."""

    def __init__(self, integers: Collection[t.Term]) -> None:
        self.numbers: dict[t.Term, int] = {}
        self._integers, self._whole = integers, set[int]()
        self._failed: set[Formula] = set()
        self._usual: dict[int, Value] = {}  # a value of the right type, for those that are no numbers
        self._tries = 0

    def formula(self, term: t.Term) -> Formula:
        match term:
            case t.Const(value):
                return value is True
            case t.And(parts) | t.Or(parts):
                return _joined(ALL if isinstance(term, t.And) else ANY, map(self.formula, parts))
            case t.Not(part):
                return _negated(self.formula(part))
            case t.Present(part):
                plainer = present(part)
                return (PRESENT, self._number(part)) if plainer == term else self.formula(plainer)
            case t.Compare(left, relation, right):
                return self._comparison(left, relation, right)
            case t.Cases():
                return self._comparison(term, "=", t.TRUE)
            case t.Running(path):  # one operator runs at each level
                levels = (self._number(t.Running(path[:depth])) for depth in range(len(path)))
                return _joined(
                    ALL, [(BOUND, level, "=", name) for level, name in zip(levels, path, strict=True)]
                )
            case Latest(path, among):
                return BOUND, self._number(Latest((), tuple(sorted(among)))), "=", repr(path)
        return BOUND, self._number(term), "=", True

    def _comparison(self, left: t.Term, relation: t.Relation, right: t.Term) -> Formula:
        match left, right:
            case t.Const(first), t.Const(second):
                return holds(first, relation, second)
            case (t.Const(), _) | (t.Input(), t.Cases() | t.Call("abs")):
                return self._comparison(right, MIRRORED[relation], left)
            case t.Cases(cases), _:
                tests = (t.Compare(each.value, relation, right) for each in cases)
                return self.formula(any_of(*map(all_of, exclusive(each.when for each in cases), tests)))
            case _, t.Cases():
                return self._comparison(right, MIRRORED[relation], left)
            case t.And() | t.Or() | t.Not() | t.Compare() | t.Present(), _:
                return self._comparison(t.either(left, t.TRUE, t.FALSE), relation, right)
            case t.Call("abs", (inner,)), _ if relation[0] in "<>":
                sides = (t.Compare(each, relation, right) for each in (inner, t.call("-", inner)))
                return self.formula(all_of(*sides) if relation[0] == "<" else any_of(*sides))
            case _, t.Call("abs") if relation[0] in "<>":
                return self._comparison(right, MIRRORED[relation], left)
        if not isinstance(left, t.Call) and isinstance(right, t.Const):
            if isinstance(right.value, bool | str):
                self._usual[self._number(left)] = right.value
            return right.value is not None and (BOUND, self._number(left), relation, right.value)
        given = self.formula(all_of(present(left), present(right)))
        if isinstance(right, t.Const) and isinstance(right.value, bool | str | None):
            return given if relation == "!=" else False
        return _joined(ALL, (given, self._sign(_sum(t.call("-", left, right)), relation)))

    def _sign(self, weights: dict[t.Term | None, float], relation: t.Relation) -> Formula:
        """How a sum compares with zero."""
        offset = weights.pop(None, 0)
        parts = sorted(((q, w) for q, w in weights.items() if q and w), key=lambda each: repr(each[0]))
        if not parts:
            return holds(offset, relation, 0)
        (first, scale), *others = parts
        relation = relation if scale > 0 else MIRRORED[relation]
        bound = _rounded(-offset * scale if abs(scale) == 1 else -offset / scale)  # integers stay exact
        if len(others) == 1 and others[0][1] == -scale and not offset:
            return PAIR, self._number(first), relation, self._number(others[0][0])
        for quantity, weight in others:
            size = _rounded(abs(weight / scale))
            part = quantity if size == 1 else t.call("*", t.Const(size), quantity)
            first = t.call("+" if weight / scale > 0 else "-", first, part)
        return BOUND, self._number(first), relation, bound

    def _number(self, quantity: t.Term) -> int:
        if quantity not in self.numbers:
            self.numbers[quantity] = len(self.numbers)
            if quantity in self._integers:
                self._whole.add(self.numbers[quantity])
        return self.numbers[quantity]

    def solve(self, formula: Formula) -> dict[int, Value | None] | None:
        if isinstance(formula, bool):
            return {} if formula else None
        if formula in self._failed:
            return None
        atoms = list(_atoms(formula))
        quantity = atoms[0][1]
        for value in self._candidates(quantity, atoms):
            self._tries += 1
            if self._tries > MOST_TRIES:
                raise _TooLong
            if (found := self.solve(_assigned(formula, quantity, value))) is not None:
                return found | {quantity: value}
        self._failed.add(formula)
        return None

    def _candidates(self, quantity: int, atoms: list[Formula]) -> list[Value | None]:
        linked, pairs = {quantity}, [{each[1], each[3]} for each in atoms if each[0] == PAIR]
        while more := set().union(*(each for each in pairs if each & linked)) - linked:
            linked |= more
        values = [each[3] for each in atoms if each[0] == BOUND and each[1] in linked]
        if any(isinstance(each, bool) for each in values):
            return [True, False, *(each for each in values if isinstance(each, str)), None]
        texts = list(dict.fromkeys(each for each in values if isinstance(each, str)))
        bounds = sorted({each for each in values if not isinstance(each, str)})
        if not bounds:
            return [*texts, _other(texts) if texts else self._usual.get(quantity, 1), None]
        if quantity in self._whole and len(linked) == 1:
            near = {each for bound in bounds for each in (ceil(bound) - 1, round(bound), floor(bound) + 1)}
            return [*sorted(near), None]
        between = [(low + high) / 2 for low, high in pairwise(bounds)]
        beyond = [bounds[-1] + max(1, abs(bounds[-1]) // 10), bounds[0] - max(1, abs(bounds[0]) // 10)]
        return [*between, *beyond, *bounds, *texts, None]


def _other(texts: list[str]) -> str:
    return next(text for primes in count() if (text := "other" + "'" * primes) not in texts)


def _sum(term: t.Term) -> dict[t.Term | None, float]:
    """The weight of each quantity in a term. That of None is the constant."""
    match term:
        case t.Const(int() | float() as number):
            return {None: number}
        case t.Call("-", (part,)):
            return _scaled(_sum(part), -1)
        case t.Call("+" | "-" as sign, (left, right)) if not (_blurs(left) or _blurs(right)):
            total = _sum(left)
            for quantity, weight in _scaled(_sum(right), 1 if sign == "+" else -1).items():
                ours = total.get(quantity, 0)
                total[quantity] = 0 if _rounded(ours) == _rounded(-weight) else ours + weight
            return total
        case t.Call("*", (t.Const(int() | float() as gain), part) | (part, t.Const(int() | float() as gain))):
            return _scaled(_sum(part), gain)
        case t.Call("/", (part, t.Const(int() | float() as divisor))) if divisor:
            return _scaled(_sum(part), 1 / divisor)
    return {term: 1}


def _blurs(term: t.Term) -> bool:
    """Whether it is a float so large that a sum with it loses digits, which one with its integer keeps."""
    return (
        isinstance(term, t.Const)
        and isinstance(term.value, float)
        and EXACT_FLOATS <= abs(term.value) < 2**63
    )


def _scaled(weights: dict[t.Term | None, float], gain: float) -> dict[t.Term | None, float]:
    return {quantity: weight * gain for quantity, weight in weights.items()}


def _rounded(number: float) -> float:
    if float(number).is_integer():
        return number
    large = abs(number) >= 10 ** (DIGITS - _LEAST_DECIMALS)
    return round(number, _LEAST_DECIMALS) if large else float(f"{number:.{DIGITS}g}")


def _atoms(formula: Formula) -> Iterator[Formula]:
    waiting = [formula]
    for each in waiting:
        if each[0] > NOT:
            yield each
        else:
            waiting += [each[1]] if each[0] == NOT else each[1]


def _negated(formula: Formula) -> Formula:
    return not formula if isinstance(formula, bool) else (NOT, formula)


def _joined(kind: int, parts: Any) -> Formula:
    decisive, open_parts = kind == ANY, []
    for part in parts:
        if part is decisive:
            return decisive
        if not isinstance(part, bool):
            open_parts.append(part)
    return (kind, tuple(open_parts)) if len(open_parts) > 1 else open_parts[0] if open_parts else not decisive


def _assigned(formula: Formula, quantity: int, value: Value | None) -> Formula:
    if isinstance(formula, bool):
        return formula
    kind = formula[0]
    if kind < NOT:
        return _joined(kind, (_assigned(each, quantity, value) for each in formula[1]))
    if kind == NOT:
        return _negated(_assigned(formula[1], quantity, value))
    if kind == PAIR and quantity in (formula[1], formula[3]):
        _, left, relation, right = formula
        rest = (left, relation) if right == quantity else (right, MIRRORED[relation])
        return value is not None and (BOUND, *rest, value)
    if formula[1] != quantity:
        return formula
    return value is not None if kind == PRESENT else holds(value, formula[2], formula[3])
