"""What the solver does not know of quantities: their types, what is always so, and which are the same.

To the solver, `x * y` has nothing to do with `y * x`, nor `no contact` with `count of contact`. Here each
quantity gets the spelling in which it was first met.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cache, partial, reduce
from itertools import permutations, product
from typing import NamedTuple

from knomic.interfaces.columns import Column, Kind
from knomic.program import memory as m
from knomic.program import objects as o
from knomic.program import terms as t
from knomic.program.logic import all_of, any_of, negation
from knomic.program.machine import is_condition
from knomic.program.scope import Scope
from knomic.program.simplifying import present
from knomic.program.solving import disagree, example, unequal
from knomic.program.statements import Declaration
from knomic.rules.meaning.arithmetic import folded, parts_in_the_step

MOST_PRODUCTS = 64
"""Two sums are not multiplied out into more products than this."""
MOST_RIVALS = 12
"""The terms with which one is compared, to see whether it is the same or follows from them."""
OTHER = "'"
"""It follows a name to tell the second of two things from the first."""

_COUNTS = o.Count | m.Runs | m.Onsets
_TIMES = m.SinceStart | m.SinceEnd | m.TimeSpent | m.TimeWith
_EXTREMES = m.Highest | m.Lowest
_TRUTHS = m.Latch | m.HasRun
_CONDITION_FIELDS = ("where", "condition", "release", "restart")
_KINDS: dict[type, Kind] = {bool: "bool", int: "int", float: "float", str: "text"}
_SAME_WHEN_WHOLE: dict[str, tuple[t.Relation, int]] = {
    ">=": (">", -1),
    "<": ("<=", -1),
    ">": (">=", 1),
    "<=": ("<", 1),
}
"""For whole numbers, the relation that says the same once a step is added to the right side."""


class _Product(NamedTuple):
    weight: float
    factors: tuple[t.Term, ...] = ()
    divisors: tuple[t.Term, ...] = ()


class Quantities:
    """`columns` are those whose types are known, and `picks` has the list that each pick is from."""

    def __init__(self, columns: Iterable[Column], picks: Mapping[str, str]) -> None:
        self.columns = list(columns)
        self._kinds: dict[t.Term, Kind] = {
            (t.LastSent if e.role == "action" else t.Input)(e.name): e.kind for e in self.columns
        }
        self.fields = Scope(map(Declaration, self.columns)).fields
        for name, column in (each for own in self.fields.values() for each in own.items()):
            for field in (o.Field(name), o.Field(name + OTHER)):
                if self._kinds.setdefault(field, column.kind) != column.kind:
                    self._kinds[field] = "float"  # which assumes nothing
        self.integers = {each for each, kind in self._kinds.items() if kind == "int"}
        for name, objects in picks.items():
            self.add_pick(name, objects)
        self._spellings: dict[t.Term, t.Term] = {}
        self._met: dict[tuple[bool, frozenset[t.Term]], list[t.Term]] = defaultdict(list)
        self.possible, self._one = cache(self._possible), cache(self._first_met)

    def add_pick(self, name: str, objects: str) -> None:
        members = {o.Member(name, field): each.kind for field, each in self.fields.get(objects, {}).items()}
        self._kinds.update(members.items())
        self.integers |= {each for each, kind in members.items() if kind == "int"}

    def kind(self, term: t.Term) -> Kind:
        """A number is a float unless it is known to be whole."""
        match term:
            case t.Const(value):
                return _KINDS.get(type(value), "float")
            case t.Previous(part) | m.AtStart(part) | m.AtEnd(part) | t.Register(part):
                return "float" if (kind := self.kind(part)) == "int" else kind
            case t.Cases() | t.Table():
                cases = vars(term.meaning())["cases"]
                return next((e for _, value in cases if (e := self.kind(value)) in ("bool", "text")), "float")
        return (
            "bool"
            if is_truth(term)
            else "int"
            if isinstance(term, _COUNTS)
            else self._kinds.get(term, "float")
        )

    def _possible(self, condition: t.Term) -> bool:
        """Most questions are settled as they stand, which is quicker."""
        if example(condition, self.integers) is None:
            return False
        return example(*self.realistic(self.condition(condition))) is not None

    def realistic(self, condition: t.Term) -> tuple[t.Term, set[t.Term]]:
        """A condition with what is always so of its counts, times and waits, and its whole quantities."""
        known = (
            e
            for e in parts_in_the_step(condition)
            if isinstance(e, _COUNTS | _TIMES | _EXTREMES | m.Held | o.Total)
        )
        parts = list(dict.fromkeys(known))
        facts: list[t.Term] = [t.Compare(e, ">=", m.ZERO) for e in parts if isinstance(e, _COUNTS | _TIMES)]
        facts += (t.Present(each) for each in parts if isinstance(each, o.Total))
        facts += (
            self.condition(
                any_of(
                    t.Not(t.Present(e.term)), t.Compare(e, ">=" if isinstance(e, m.Highest) else "<=", e.term)
                )
            )
            for e in parts
            if isinstance(e, _EXTREMES) and not e.operator
        )
        waits = {e: self.condition(e.condition) for e in parts if isinstance(e, m.Held)}
        facts += (any_of(t.Not(each), held) for each, held in waits.items())
        facts += (
            any_of(t.Not(one), other, negation(self.condition(t.Compare(one.seconds, ">=", other.seconds))))
            for one, other in permutations(waits, 2)
            if not self.possible(all_of(one.condition, negation(other.condition)))
        )
        facts += self._of_counts([each for each in parts if isinstance(each, o.Count)][:MOST_RIVALS])
        return all_of(condition, *facts), {*self.integers, *(e for e in parts if isinstance(e, _COUNTS))}

    def _of_counts(self, counts: list[o.Count]) -> Iterator[t.Term]:
        for whole in counts:
            others = (each for each in counts if each != whole and each.objects == whole.objects)
            parts = [each for each in others if not self.possible(all_of(each.where, negation(whole.where)))]
            yield from (t.Compare(each, "<=", whole) for each in parts)
            if not self.possible(all_of(whole.where, *(negation(each.where) for each in parts))):
                yield any_of(t.Compare(whole, "=", m.ZERO), *(t.Compare(e, ">", m.ZERO) for e in parts))

    def condition(self, term: t.Term) -> t.Term:
        """With one spelling for each quantity, as has `value`."""
        match term:
            case t.And(parts):
                return all_of(*map(self.condition, parts))
            case t.Or(parts):
                return any_of(*map(self.condition, parts))
            case t.Not(part):
                return negation(self.condition(part))
            case t.Compare(left, "=" | "!=" as relation, t.Const() as right) if not is_truth(left):
                return t.Compare(self._quantity(left), relation, right)
            case t.Compare(left, relation, right):
                return self._on_whole_numbers(t.Compare(self.value(left), relation, self.value(right)))
            case t.Present(part):
                return t.TRUE if is_truth(part) else present(self._quantity(part))
            case o.Some() | o.NoneOf() | o.Every():
                return self.condition(term.meaning())
        return self._quantity(term)

    def _on_whole_numbers(self, test: t.Compare) -> t.Compare:
        """`n >= k + 1` is `n > k`. Of two such spellings, this gives the one with the smaller constant."""
        if test.relation not in _SAME_WHEN_WHOLE or not any(
            isinstance(e, t.Call) for e in (test.left, test.right)
        ):
            return test
        parts = self._products(t.call("-", test.right, test.left))
        if not all(map(self._is_whole, parts)):
            return test
        relation, step = _SAME_WHEN_WHOLE[test.relation]
        if step * sum(each.weight for each in parts if not each.factors) >= 0:
            return test
        return t.Compare(test.left, relation, t.call("+", test.right, t.Const(step)))

    def _is_whole(self, part: _Product) -> bool:
        counted = all(self.kind(each) == "int" for each in part.factors)
        return counted and not part.divisors and float(part.weight).is_integer()

    def value(self, term: t.Term) -> t.Term:
        if is_truth(term):
            return t.either(self.condition(term), t.TRUE, t.FALSE)
        quantity = self._quantity(term)
        if self.kind(term) == "bool" and not isinstance(quantity, t.Const | t.Cases):
            return t.Cases(tuple(t.Case(t.Compare(quantity, "=", e), e) for e in (t.TRUE, t.FALSE)))
        return quantity

    def _quantity(self, term: t.Term) -> t.Term:
        match term:
            case t.Const() | t.Input() | o.Field():
                return term
            case t.Table():
                return self._quantity(term.meaning())
            case t.Cases(cases):
                return t.Cases(
                    tuple(t.Case(self.condition(when), self.value(value)) for when, value in cases)
                )
            case t.Call("+" | "-" | "*" | "/"):
                return self._arithmetic(term)
            case t.Call() if (value := folded(term)) is not term:
                return value
            case t.Call("abs", (part,)):  # the solver looks inside it
                return t.call("abs", min((self._one(e, False) for e in (part, t.call("-", part))), key=repr))
        return self._spellings.setdefault(self._key(term), term)

    def _key(self, term: t.Term) -> t.Term:
        """The same for quantities whose parts are the same."""
        match term:
            case t.Call("clip", (value, low, high)):
                return self._key(t.call("min", t.call("max", value, low), high))
            case t.Call("wrap", (angle,)):
                return self._key(t.call("wrap", angle, t.Const(-180), t.Const(180)))
            case t.Call("min" | "max" as function):
                rivals = {self._one(each, False) for each in _chained(function, term)}
                return t.Call(function, tuple(sorted(rivals, key=repr)))
            case t.Call(function, arguments):
                return t.Call(function, tuple(self._one(each, False) for each in arguments))
        counted = isinstance(term, m.Onsets | m.TimeWith)
        parts = {name: each for name, each in vars(term).items() if isinstance(each, t.Term)}
        return replace(
            term, **{name: self._one(e, counted or name in _CONDITION_FIELDS) for name, e in parts.items()}
        )

    def _first_met(self, term: t.Term, as_condition: bool) -> t.Term:
        """The first term that was met of those that always equal this one."""
        term = self.condition(term) if as_condition else self.value(term)
        if isinstance(term, t.Const):
            return term
        leaves = frozenset(e for e in t.parts_of(term) if isinstance(e, t.Input | o.Field | o.Member))
        met, apart = self._met[as_condition, leaves], disagree if as_condition else unequal
        for each in met[-MOST_RIVALS:]:
            if example(*self.realistic(apart(each, term))) is None:
                return each
        met.append(term)
        return term

    def _arithmetic(self, term: t.Call) -> t.Term:
        """A product of quantities is multiplied out. The solver sees through the rest."""
        function, arguments = term.function, term.arguments
        if (
            function in "+-"
            or isinstance(arguments[1], t.Const)
            or (function == "*" and isinstance(arguments[0], t.Const))
        ):
            return t.Call(function, tuple(map(self._operand, arguments)))
        return reduce(partial(t.call, "+"), map(_written, self._products(term)))

    def _operand(self, term: t.Term) -> t.Term:
        return self._one(term, False) if isinstance(term, t.Cases | t.Table) else self._quantity(term)

    def _products(self, term: t.Term) -> list[_Product]:
        match term:
            case t.Const(int() | float() as number):
                return [_Product(number)]
            case t.Call("-", (part,)):
                return [each._replace(weight=-each.weight) for each in self._products(part)]
            case t.Call("+" | "-" as sign, (left, right)):
                return [*self._products(left), *self._products(right if sign == "+" else t.call("-", right))]
            case t.Call("*", (left, right)):
                ours, theirs = self._products(left), self._products(right)
                if len(ours) * len(theirs) > MOST_PRODUCTS:
                    return [_Product(1, (self._one(left, False), self._one(right, False)))]
                return [
                    _Product(a.weight * b.weight, a.factors + b.factors, a.divisors + b.divisors)
                    for a, b in product(ours, theirs)
                ]
            case t.Call("/", (left, right)):
                by, *more = self._products(right)
                if more or by.divisors or not by.weight:
                    by = _Product(1, (self._one(right, False),))
                return [
                    _Product(each.weight / by.weight, each.factors, each.divisors + by.factors)
                    for each in self._products(left)
                ]
        return [_Product(1, (self._operand(term),))]


def is_truth(term: t.Term) -> bool:
    """Whether it is always true or false, and never absent."""
    if is_condition(term) or isinstance(term, _TRUTHS):
        return True
    return (meaning := term.meaning()) is not term and is_truth(meaning)


def _chained(function: str, term: t.Term) -> list[t.Term]:
    if isinstance(term, t.Call) and term.function == function:
        return [each for part in term.arguments for each in _chained(function, part)]
    return [term]


def _written(part: _Product) -> t.Term:
    term = reduce(partial(t.call, "*"), sorted(part.factors, key=repr) or [m.ONE])
    term = reduce(partial(t.call, "/"), sorted(part.divisors, key=repr), term)
    return term if part.weight == 1 else t.call("*", t.Const(part.weight), term)
