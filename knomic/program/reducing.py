"""Terms reduced to basic ones, with their types checked."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from knomic.program import machine as m
from knomic.program import objects as o
from knomic.program import terms as t
from knomic.program.logic import MIRRORED, all_of, any_of, negation
from knomic.program.naming import Names, label_for
from knomic.program.scope import KIND_WORDS, Scope
from knomic.program.simplifying import RELATIONS
from knomic.program.tokens import ProgramError, at_line
from knomic.program.words import words

MOST_DEPTH, MOST_PARTS = 100, 100_000  # of one term, with its phrases and names written out
_NUMBERS: tuple[m.Sort, ...] = ("float", "int")
_SORT_WORDS = {**KIND_WORDS, "object": "object"}


class Reduced(NamedTuple):
    term: t.Term
    sort: m.Sort


@dataclass(frozen=True)
class _Place:
    objects: str = ""  # the list whose object is in question
    itself: str = ""  # the register whose update this is
    label: str = ""  # of the nearest enclosing phrase
    name: str = ""  # of the `let` of which this is the whole


class Reducer:
    """Adds to the machine a definition for each `let`, each piece of memory and each tally."""

    def __init__(self, machine: m.Machine, scope: Scope) -> None:
        self._machine, self._scope, self._lets = machine, scope, machine.program.lets
        self._names = Names(joint=" ")
        for name in self._lets:
            self._names.take(name)
        self._defined: dict[tuple[t.Term, str], Reduced] = {}
        self._opened: list[str] = []  # the lets that are being reduced
        self._registers: dict[str, m.Sort] = {}
        self._depth = self._parts = 0

    def value(self, term: t.Term, *sorts: m.Sort) -> Reduced:
        self._parts = 0
        return self._typed(term, _Place(), *sorts)

    def condition(self, term: t.Term) -> t.Term:
        self._parts = 0
        return self._truth(term, _Place())

    def _typed(self, term: t.Term, place: _Place, *sorts: m.Sort) -> Reduced:
        with self._deeper():
            reduced = self._reduce(term, place)
        if sorts and reduced.sort not in (*sorts, "nothing"):
            wanted = "a condition" if sorts[0] == "bool" else _a(sorts[0])
            raise ProgramError(f"`{self._said(term)}` is {_a(reduced.sort)}, where {wanted} is needed.")
        if not isinstance(reduced.term, t.Const):
            self._machine.sorts[reduced.term] = reduced.sort
            if reduced.term not in self._machine.labels and (label := self._label(term)):
                self._machine.labels[reduced.term] = label
        return reduced

    @contextmanager
    def _deeper(self) -> Iterator[None]:
        self._depth, self._parts = self._depth + 1, self._parts + 1
        if self._depth > MOST_DEPTH or self._parts > MOST_PARTS:
            raise ProgramError(
                f"The term is too large. Written out, it may be {MOST_DEPTH} deep, in {MOST_PARTS:,} parts."
            )
        yield
        self._depth -= 1

    def _truth(self, term: t.Term, place: _Place) -> t.Term:
        reduced = self._typed(term, place, "bool").term
        if isinstance(reduced, t.Const):
            return t.Const(reduced == t.TRUE)
        return reduced if m.is_condition(reduced) else t.Compare(reduced, "=", t.TRUE)

    def _reduce(self, term: t.Term, place: _Place) -> Reduced:
        inner = replace(place, name="") if place.name else place
        match term:
            case t.Const():
                return Reduced(term, self._machine.sort_of(term))
            case t.Input(name):
                return Reduced(term, self._scope.inputs[name].kind)
            case t.Named(name):
                return self._let(name) if name in self._lets else Reduced(term, self._machine.sort_of(term))
            case t.Clock():
                return Reduced(term, "float")
            case t.Opaque(text):
                raise ProgramError(
                    f"`{text}` stands for Soar rules that no program can say, so it cannot be run."
                )
            case t.Previous(t.Named(name)) if name in self._opened and name in self._registers:
                return Reduced(
                    m.Before(name), self._registers[name]
                )  # registers may depend on each other's past
            case t.Running(t.EPISODE):
                return Reduced(t.TRUE, "bool")
            case t.Ends(t.EPISODE) | t.Finishes(t.EPISODE):
                return Reduced(t.FALSE, "bool")
            case t.Running() | t.Starts() | t.Ends() | t.Finishes() | m.Spent():
                return Reduced(term, "bool")
            case t.Call():
                return self._call(term, inner)
            case t.Compare():
                return Reduced(self._compare(term, inner), "bool")
            case t.Present(part):
                value = self._typed(part, inner).term
                certain = isinstance(value, t.Const | t.Clock) or m.is_condition(value)
                return Reduced(t.Const(value != t.NOTHING) if certain else t.Present(value), "bool")
            case t.Not(part):
                return Reduced(negation(self._truth(part, inner)), "bool")
            case t.And(parts) | t.Or(parts):
                join = all_of if isinstance(term, t.And) else any_of
                return Reduced(join(*(self._truth(each, inner) for each in parts)), "bool")
            case t.Cases():
                return self._cases(term, inner)
            case t.Itself():
                if not place.itself:
                    raise ProgramError(
                        "`itself` has a meaning only after the `then` of `first ... then ...`."
                    )
                return Reduced(m.Before(place.itself), self._registers[place.itself])
            case o.Field(name):
                if not place.objects:
                    raise ProgramError(
                        f"Memory cannot follow the {name} of every object. Pick one with `let`."
                    )
                return Reduced(m.Each(place.objects, name), self._scope.fields[place.objects][name].kind)
            case o.Member(pick, name):
                return self._member(pick, name)
        if (meaning := term.meaning()) is not term:
            return self._reduce(meaning, replace(place, label=place.label or self._label(term)))
        if isinstance(term, o.Pick):  # each has its own ties, even if another is written alike
            return self._pick(term, replace(place, objects=""))
        key = term, place.itself if _needs_itself(term) else ""
        if key not in self._defined:
            self._defined[key] = self._define(term, replace(place, objects=""))
        return self._defined[key]

    def _call(self, term: t.Call, place: _Place) -> Reduced:
        function, known = term.function, t.FUNCTIONS[term.function]
        if len(term.arguments) not in known.arities:
            raise ProgramError(f"{function} takes {' or '.join(map(str, known.arities))} values.")
        match function, term.arguments:
            case "wrap", (angle,):
                return self._call(t.call("wrap", angle, t.Const(-180), t.Const(180)), place)
            case "round", (number, t.Const(int() | float() as step)) if (
                0 < step < 1 and (1 / step).is_integer()
            ):
                steps = t.Const(1 / step)  # dividing gives 0.3, where multiplying gives 0.30000000000000004
                return self._call(t.call("/", t.call("round", t.call("*", number, steps)), steps), place)
            case "round", (number, unit):
                return self._call(t.call("*", t.call("round", t.call("/", number, unit)), unit), place)
        arguments = [self._typed(each, place, *_NUMBERS) for each in term.arguments]
        reduced = t.call(function, *(each.term for each in arguments))
        match reduced:
            case t.Call("/", (_, t.Const(0))):
                raise ProgramError(f"`{self._said(term)}` divides by zero.")
            case t.Call("sqrt", (t.Const(int() | float() as square),)) if square < 0:
                raise ProgramError(f"`{self._said(term)}` is the root of a negative number.")
            case t.Call("wrap", (_, t.Const(int() | float() as low), t.Const(int() | float() as high))) if (
                low < high
            ):
                pass
            case t.Call("wrap"):
                raise ProgramError(
                    "wrap takes an angle and two numbers, the lower first: wrap(heading, 0, 360)."
                )
        multiple = function == "*" and any(isinstance(each, t.Const) for each in reduced.arguments)
        whole = (known.keeps_integers or multiple) and all(each.sort == "int" for each in arguments)
        return Reduced(t.NOTHING if t.NOTHING in reduced.arguments else reduced, "int" if whole else "float")

    def _compare(self, term: t.Compare, place: _Place) -> t.Term:
        if t.NOTHING in (term.left, term.right):
            raise ProgramError("No value equals `nothing`. Write `is absent` or `is present`.")
        sorts = (*_NUMBERS, "text", "bool") if term.relation in ("=", "!=") else _NUMBERS
        left, sort = self._typed(term.left, place, *sorts)
        right, _ = self._typed(term.right, place, *_alike(sort))
        match left, right:
            case (t.Const(None), _) | (_, t.Const(None)):
                return t.FALSE
            case t.Const(first), t.Const(second):
                return t.Const(RELATIONS[term.relation](first, second))
            case t.Const(), _:
                return t.Compare(right, MIRRORED[term.relation], left)
        return t.Compare(left, term.relation, right)

    def _cases(self, term: t.Cases, place: _Place) -> Reduced:
        cases, sort = list[t.Case](), _NO_SORT
        for when, value in term.cases:
            holds, reduced = self._truth(when, place), self._typed(value, place, *_alike(sort))
            sort = _wider(sort, reduced.sort)
            if holds != t.FALSE and not (cases and cases[-1].when == t.TRUE):
                cases.append(t.Case(holds, reduced.term))
        if [each.value for each in cases] == [t.TRUE, t.FALSE] and cases[1].when == t.TRUE:
            return Reduced(cases[0].when, sort)
        while cases and cases[-1].value == t.NOTHING:
            cases.pop()
        if not cases or cases[0].when == t.TRUE:
            return Reduced(cases[0].value if cases else t.NOTHING, sort)
        return Reduced(t.Cases(tuple(cases)), sort)

    def _let(self, name: str) -> Reduced:
        definitions, let = self._machine.definitions, self._lets[name]
        if name in self._opened:
            circle = " -> ".join([*self._opened[self._opened.index(name) :], name])
            raise ProgramError(
                f"{name!r} is defined by itself: {circle}. For memory, use `first ... then itself ...`."
            )
        if name not in definitions:
            self._opened.append(name)
            with at_line(let.line):
                reduced = self._typed(let.term, _Place(label=name, name=name))
                if reduced.sort == "object" and not isinstance(let.term, o.Pick):
                    raise ProgramError(f"An object has one name. Use `{self._said(let.term)}` itself.")
            self._opened.pop()
            definitions.setdefault(name, m.Definition(*reduced))
        sort = definitions[name].sort
        return Reduced(t.NOTHING if sort == "nothing" else t.Named(name), sort)

    def _member(self, pick: str, field: str) -> Reduced:
        self._let(pick)
        source = self._lets[pick].term
        assert isinstance(source, o.Pick)
        ties = self._machine.definitions[pick].ties
        ties[:] = sorted({*ties, field}, key=lambda each: (each != o.ID, each))
        return Reduced(o.Member(pick, field), self._scope.fields[source.objects][field].kind)

    def _define(self, term: t.Term, place: _Place) -> Reduced:
        """A term that needs a definition of its own."""
        inner = replace(place, name="")
        match term:
            case t.Register():
                return self._register(term, place)
            case t.Previous(part):
                reduced = self._typed(part, inner, *_NUMBERS, "bool", "text")
                if isinstance(reduced.term, t.Named):
                    name = reduced.term.name
                else:
                    name = self._add(self._label(part) or place.label, m.Definition(*reduced), inner)
                self._machine.definitions[name].kept = True
                return Reduced(t.NOTHING if reduced.sort == "nothing" else m.Before(name), reduced.sort)
            case t.LastSent(action):
                return self._as_sent(
                    f"{action} as sent", action, Reduced(m.Sent(action), self._scope.actions[action].kind)
                )
            case t.SinceSent(action):
                then = self._as_sent(f"time of {action}", action, Reduced(t.Clock(), "float"))
                return Reduced(t.call("seconds", t.Clock(), then.term), "float")
            case o.Count(objects, where):
                return self._tally("count", objects, t.Const(1), where, place)
            case o.Total(objects, part, where) | o.Least(objects, part, where):
                return self._tally("sum" if isinstance(term, o.Total) else "min", objects, part, where, place)
        raise AssertionError(term)

    def _add(self, label: str, definition: m.Definition, place: _Place) -> str:
        name = place.name or self._names.take(label)
        self._machine.definitions[name] = definition
        return name

    def _register(self, term: t.Register, place: _Place) -> Reduced:
        timer = term.start == t.Clock() and term.update == t.Itself()
        label = place.label or f"memory of {' and '.join(sorted(t.inputs_of(term))) or 'steps'}"
        if timer and isinstance(term.restart, t.Starts | t.Ends):
            label = f"time when {self._label(term.restart)}"
        elif timer:
            label = f"start of {label}"
        name = place.name or self._names.take(label)
        inner = replace(place, name="", label="")
        restart = any_of(t.Starts(t.EPISODE), self._truth(term.restart, inner))
        start, sort = self._typed(term.start, inner, *_NUMBERS, "bool", "text")
        if sort == "nothing":
            raise ProgramError("A register's first value shows its type, so it cannot be `nothing`.")
        update = t.Term()
        while (
            self._registers.get(name) != sort
        ):  # an integer that its update turns into a float is one from the start
            self._registers[name] = sort
            update, updated = self._typed(term.update, replace(inner, itself=name), *_alike(sort))
            sort = _wider(sort, updated)
        if t.Itself() in t.parts_of(term.update):
            self._machine.labels[update] = f"next {name}"
        value = start if restart == t.TRUE else t.either(restart, start, update)
        if not isinstance(value, t.Const):
            self._machine.sorts[value] = sort
        self._machine.definitions[name] = m.Definition(value, sort, kept=True)
        return Reduced(t.Named(name), sort)

    def _as_sent(self, label: str, action: str, value: Reduced) -> Reduced:
        name = self._names.take(label)
        term = t.either(t.Present(m.Sent(action)), value.term, m.Before(name))
        self._machine.sorts |= {
            term: value.sort,
            value.term: value.sort,
            m.Sent(action): self._scope.actions[action].kind,
        }
        self._machine.definitions[name] = m.Definition(term, value.sort, kept=True, late=True)
        return Reduced(m.Before(name), value.sort)

    def _tally(
        self,
        function: Literal["count", "sum", "min"],
        objects: str,
        part: t.Term,
        where: t.Term,
        place: _Place,
    ) -> Reduced:
        each = replace(place, objects=objects, name="", label="")
        tally = m.Tally(function, objects, self._typed(part, each, *_NUMBERS).term, self._truth(where, each))
        sort: m.Sort = "int" if function == "count" else "float"
        source = {"count": o.Count(objects, where), "sum": o.Total(objects, part, where)}
        label = self._label(source.get(function, o.Least(objects, part, where)))
        return Reduced(t.Named(self._add(label, m.Definition(tally, sort), place)), sort)

    def _pick(self, pick: o.Pick, place: _Place) -> Reduced:
        """Each key in turn keeps those that are best by it. A held pick is a pick of the id that it keeps."""
        fields, each = (
            self._scope.fields[pick.objects],
            replace(place, objects=pick.objects, name="", label=""),
        )
        followed: t.Term = t.TRUE
        if pick.held:
            if pick.by not in fields:
                raise ProgramError(
                    f"To stay with one {pick.objects}, the list needs a field called {o.ID}. "
                    "Name another with `known by`."
                )
            fresh = self._names.take(f"best {place.label}")
            self._lets = {
                **self._lets,
                fresh: replace(self._lets[place.name], term=pick.afresh),
            }
            best, mark = o.Member(fresh, pick.by), o.Field(pick.by)
            chosen = t.Register(t.either(pick.when, best), t.Itself(), pick.when)
            if pick.keep != t.FALSE:
                stays = o.Some(pick.objects, all_of(t.Compare(mark, "=", t.Itself()), pick.keep))
                chosen = t.Register(best, t.either(stays, t.Itself(), best), pick.when)
            kept = self._typed(chosen, _Place(label=f"{place.label} id")).term
            followed = t.Compare(mark, "=", kept)
        keys = [self._key(key, each) for key in pick.keys]
        where = passing = all_of(followed, pick.where, *map(t.Present, keys))
        for key in keys:
            where = all_of(where, t.Compare(key, "<=", o.Least(pick.objects, key, where)))
        if pick.held:  # of several with its id it has the best, and it stays with one that no longer passes
            where = any_of(where, all_of(followed, o.NoneOf(pick.objects, passing)))
        first = m.First(pick.objects, self._truth(where, each))
        definition = m.Definition(first, "object", ties=[o.ID] * (o.ID in fields))
        return Reduced(t.Named(self._add(place.label, definition, place)), "object")

    def _key(self, key: o.Key, place: _Place) -> t.Term:
        """As a float, of which the least is the best. False is less than true."""
        term, sort = key.term, self._typed(key.term, place, *_NUMBERS, "bool").sort
        if sort == "bool":
            term = t.Table(term, ((t.FALSE, t.Const(0)), (t.TRUE, t.Const(1))))
        if sort == "int":
            term = t.call("/", term, t.Const(1))
        return t.call("-", term) if key.end == "most" else term

    def _said(self, term: t.Term) -> str:
        return words(term, self._scope)

    def _label(self, term: t.Term) -> str:
        """Words for a term of the program's own, or none for one that is long or of our making."""
        parts = list(zip(t.parts_of(term), range(12), strict=False))
        ours = any(isinstance(part, m.Spent) for part, _ in parts)
        return "" if ours or len(parts) == 12 else label_for(words(term))


_NO_SORT: m.Sort = "nothing"


def _needs_itself(term: t.Term) -> bool:
    """Whether it speaks of a register around it. In a register's update, `itself` is that register."""
    bare = t.rewritten(
        term, lambda each: (each.start, each.restart) if isinstance(each, t.Register) else None
    )
    return t.Itself() in t.parts_of(bare)


def _alike(sort: m.Sort) -> tuple[m.Sort, ...]:
    return _NUMBERS if sort in _NUMBERS else (*_NUMBERS, "bool", "text") if sort == "nothing" else (sort,)


def _wider(first: m.Sort, second: m.Sort) -> m.Sort:
    return second if first == "nothing" or second == "float" else first


def _a(sort: m.Sort) -> str:
    word = _SORT_WORDS[sort]
    return f"{'an' if word[0] in 'aeiou' else 'a'} {word}"
