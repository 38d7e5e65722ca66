"""A trace whose objects have become sensors, and the way back from those to the language's own terms."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from knomic.learning.knowledge import Doubt, Knowledge
from knomic.learning.objects.arrivals import from_either_side
from knomic.learning.objects.doubts import pick_doubts
from knomic.learning.objects.picking import Picked
from knomic.learning.objects.senses import of_pick
from knomic.learning.preparing.magnitudes import quietly
from knomic.learning.preparing.perceptions import Perception
from knomic.program import objects as o
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.words import words
from knomic.traces.trace import Trace

_EMPTINESS: dict[tuple[t.Relation, Any], bool] = {
    (">", 0): True, (">=", 1): True, ("!=", 0): True, ("<=", 0): False, ("<", 1): False, ("=", 0): False,
}  # fmt: skip
"""Tests of a count that only ask whether there is any."""
_TRUTHS: list[tuple[t.Relation, Any]] = [("=", True), ("=", False)]
_SHORT = 45  # characters of a term that is written out wherever it is used


@dataclass(frozen=True)
class Perceived:
    """`terms` says what each added sensor of `trace` stands for."""

    trace: Trace
    picks: Mapping[str, o.Pick] = field(default_factory=dict)
    terms: Mapping[str, t.Term] = field(default_factory=dict)
    picked: Mapping[str, Picked] = field(default_factory=dict)  # those picks that the expert is seen to make
    signed: Collection[str] = ()  # the sensors that stand for a measure which takes both signs

    def program(self, drafted: s.Program) -> s.Program:
        """With a `let` for each pick that it needs, and for each long term that it uses more than once."""
        if not self.terms:
            return drafted
        drafted = from_either_side(drafted, self.trace, self.terms, self.signed)
        parts = list(t.parts_of(drafted.operators))
        uses = Counter(each.name for each in parts if isinstance(each, t.Input))
        uses.subtract(
            name for name in self._never_lacking for each in parts if each == t.Present(t.Input(name))
        )
        named = [
            name for name, term in self.terms.items() if uses[name] and _deserves_a_name(term, uses[name])
        ]
        lets = [s.Let(name, self._restored(self.terms[name], named)) for name in named]
        operators = self._restored(drafted.operators, named)
        picks = [s.Let(name, self._restored(pick, ())) for name, pick in self.picks.items()]
        operators = _without_idle_picks(operators, picks, lets)
        needed: list[s.Let] = []
        for let in reversed(picks):
            parts = list(t.parts_of((*operators, *lets, *needed)))
            needed[:0] = [let] * any(
                e == t.Named(let.name) or getattr(e, "pick", "") == let.name for e in parts
            )
        top, *rest = operators
        top = replace(top, statements=(*needed, *lets, *top.statements))
        declarations = tuple(each for each in drafted.declarations if not self._is_added(each))
        return replace(drafted, operators=(top, *rest), declarations=declarations)

    def knowledge(self, found: Knowledge, program: s.Program) -> Knowledge:
        """With the doubts about the picks that `program` makes, and with what each sensor stands for."""
        with quietly():
            own = [
                e
                for name, each in self.picked.items()
                if name in program.lets
                for e in pick_doubts(each, name)
            ]
        doubts = [
            each
            for each in (self._reworded(e, program.lets) for e in found.doubts)
            if not _compares_alike(each)
        ]
        doubts = sorted([*own, *doubts], key=lambda each: not each.unexplained) if own else doubts
        meanings = {
            name: (term, *(self.picks[each.pick] for each in t.parts_of(term) if isinstance(each, o.Member)))
            for name, term in self.terms.items()
        }
        return replace(found, doubts=doubts, meanings=meanings)

    def _is_added(self, declaration: s.Declaration) -> bool:
        return declaration.column.role != "action" and declaration.column.name in self.terms

    def _restored(self, whole: t.Whole, named: Collection[str]) -> t.Whole:
        def change(part: object) -> t.Term | None:
            match part:
                case t.Present(t.Input(name)) if name in self._never_lacking:
                    return t.Present(t.Named(self._never_lacking[name]))
                case t.Present(t.Input(name)) if name in self._there_with_any:
                    return self._restored(self._there_with_any[name], ())
                case t.Compare(t.Input(name), "=" | "!=" as relation, t.Const(bool() as value)) if isinstance(
                    self.terms.get(name), o.Some
                ):
                    return _stated(self._restored(t.Input(name), named), value == (relation == "="))
                case t.Compare(t.Input(name), relation, t.Const(bound)) if (
                    relation,
                    bound,
                ) in _EMPTINESS and (isinstance(term := self.terms.get(name), o.Count) and name not in named):
                    return _stated(
                        self._restored(o.Some(term.objects, term.where), ()), _EMPTINESS[relation, bound]
                    )
                case t.Not(inner) if isinstance(tally := change(inner), o.Some | o.NoneOf):
                    return _stated(o.Some(tally.objects, tally.where), isinstance(tally, o.NoneOf))
                case t.Input(name) if name in self.terms:
                    return t.Named(name) if name in named else self._restored(self.terms[name], ())
            return None

        return t.rewritten(whole, change)

    @cached_property
    def _never_lacking(self) -> dict[str, str]:
        """What a picked object has whenever it has anything, each with its pick."""
        members = {k: e for k, e in self.trace.inputs.items() if isinstance(e, Perception) and e.pick}
        counts = {name: np.count_nonzero(each.data == each.data) for name, each in members.items()}
        return {
            name: each.pick
            for name, each in members.items()
            if counts[name] == max(counts[k] for k, other in members.items() if other.pick == each.pick)
        }

    @cached_property
    def _there_with_any(self) -> dict[str, t.Term]:
        """The means that have a value just when there is any object to take them over."""
        inputs = self.trace.inputs
        holds = {
            term: inputs[name].data == 1 for name, term in self.terms.items() if isinstance(term, o.Some)
        }
        return {
            name: some
            for name, term in self.terms.items()
            if isinstance(term, o.Mean)
            and (some := o.Some(term.objects, term.where)) in holds
            and np.array_equal(holds[some], ~np.isnan(inputs[name].data))
        }

    def _reworded(self, doubt: Doubt, named: Collection[str]) -> Doubt:
        """In the words that the program has for each added sensor."""
        phrases: list[t.Term] = []
        for name, term in self.terms.items():
            sensor = t.Input(name)
            tests = _EMPTINESS if isinstance(term, o.Count) else _TRUTHS if isinstance(term, o.Some) else ()
            phrases += (t.Compare(sensor, relation, t.Const(value)) for relation, value in tests)
            phrases += (t.Present(sensor), t.Not(t.Present(sensor)), sensor)
        said = {words(each): words(self._restored(each, named)) for each in phrases}
        pattern = rf"(?<![\w.-])(?:{'|'.join(map(re.escape, said))})(?![\w-]|\.\w)"
        return (
            replace(doubt, text=re.sub(pattern, lambda found: said[found[0]], doubt.text)) if said else doubt
        )


def with_derived(program: s.Program, derived: Mapping[str, t.Term]) -> s.Program:
    """Derived fields are written out, and a pick or a tally reads a derived sensor by its name."""

    def within(objects: str, whole: t.Whole) -> t.Whole:
        def change(part: object) -> object:
            match part:
                case t.Input(name) if name in derived:
                    return t.Named(name)
                case o.Field(name) if term := derived.get(f"{objects}.{name}"):
                    return within(objects, term)
                case o.Member(pick, name) if term := derived.get(f"{lists[pick]}.{name}"):
                    return of_pick(within(lists[pick], term), pick)
                case t.Term() if (inner := getattr(part, "objects", objects)) != objects:
                    return within(inner, part)
            return None

        return t.rewritten(whole, change)

    lists = {name: let.term.objects for name, let in program.lets.items() if isinstance(let.term, o.Pick)}
    return replace(program, operators=within("", program.operators)) if derived else program


def _without_idle_picks(operators: t.Whole, picks: Sequence[s.Let], lets: Sequence[s.Let]) -> t.Whole:
    """A pick of which it is only asked whether there is one asks whether there is any."""
    read = {each.pick for each in t.parts_of((operators, picks, lets)) if isinstance(each, o.Member)}
    idle = {
        t.Present(t.Named(let.name)): o.Some(pick.objects, pick.where)
        for let in picks
        if isinstance(pick := let.term, o.Pick) and not pick.held and let.name not in read
    }

    def change(part: object) -> t.Term | None:
        inner = part.condition if isinstance(part, t.Not) else part
        return _stated(idle[inner], inner is part) if isinstance(inner, t.Present) and inner in idle else None

    return t.rewritten(operators, change)


def _stated(some: t.Term, holds: bool) -> t.Term:
    if not isinstance(some, o.Some):
        return some if holds else t.Not(some)
    return some if holds else o.NoneOf(some.objects, some.where)


def _deserves_a_name(term: t.Term, uses: int) -> bool:
    computed = any(isinstance(part, o.Member) for part in t.parts_of(term)) and not hasattr(term, "objects")
    return not isinstance(term, o.Member) and (computed or (uses > 1 and len(words(term)) > _SHORT))


def _compares_alike(doubt: Doubt) -> bool:
    """Whether its two explanations are the same, as when each asks if a picked object has some field."""
    found = re.search(r'(?:when |by ")(.*?)"?, but "(.*)" fits as well', doubt.text)
    return bool(found and found[1] == found[2])
