"""Tallies and the fields of picked objects, as sensors from which the rest of the learner can learn."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from knomic.interfaces.columns import Column
from knomic.learning.objects.following import Followed, follow
from knomic.learning.objects.scene import Scene, fields_of, of_objects
from knomic.learning.preparing.perceptions import Perception, with_trace
from knomic.learning.preparing.timeline import Floats, Indices, Timeline
from knomic.learning.terms.algebra import is_call
from knomic.program import objects as o
from knomic.program import terms as t
from knomic.program.naming import Names, label_for
from knomic.program.scope import RESERVED
from knomic.program.words import words
from knomic.traces.trace import Series


class Sense(NamedTuple):
    """A tally or, with `pick`, a term of the picked object's fields."""

    term: t.Term
    unit: str = ""
    pick: o.Pick | None = None


class Senses:
    """`terms` says what each of the added sensors stands for in a program, and `picks` has the picks."""

    def __init__(self, timeline: Timeline) -> None:
        self.timeline = timeline
        self.picks: dict[o.Pick, str] = {}
        self.followed: dict[o.Pick, Followed] = {}
        self.terms: dict[str, t.Term] = {}
        self.series: dict[str, Series] = {}
        self.signed: set[str] = set()  # those of a measure that takes both signs among all objects
        self._added: set[tuple[t.Term, o.Pick | None]] = set()
        self._names = Names(" ".join(RESERVED))
        for column in timeline.trace.columns:
            for name in {column.name, column.name.partition(".")[0]}:
                self._names.take(name)

    def add_pick(self, pick: o.Pick, name: str = "", shown: Indices | None = None) -> None:
        if pick not in self.picks:
            ends = (f"{key.end} {_label(key.term)}" for key in pick.keys[:1])
            said = " ".join([*ends, pick.objects]).replace("least distance", "nearest")
            self.picks[pick] = self._names.take_slug(name or said)
            self.followed[pick] = follow(Scene(self.timeline, pick.objects), pick, shown)

    def add_fields(self, pick: o.Pick, cost: float = 0.0) -> None:
        for field in self.timeline.trace.objects[pick.objects].fields:
            self.add(Sense(o.Field(field), pick=pick), cost)

    def add(self, sense: Sense, cost: float = 0.0) -> None:
        """`cost` is what it took to find it, beyond what any sensor costs."""
        if (sense.term, sense.pick) in self._added:
            return
        self._added.add((sense.term, sense.pick))
        name, term, series = self._member(sense, sense.pick) if sense.pick else self._tally(sense)
        self.terms[name], self.series[name] = (
            term,
            replace(series, column=replace(series.column, name=name), cost=cost),
        )
        measure = sense.term if sense.pick else getattr(sense.term, "term", None)
        if measure and (objects := getattr(sense.pick or sense.term, "objects", "")):
            values = Scene(self.timeline, objects).values(measure)
            self.signed |= {name} if (values < 0).any() and (values > 0).any() else set()
        trace = self.timeline.trace
        self.timeline = with_trace(
            self.timeline, replace(trace, inputs={**trace.inputs, name: self.series[name]})
        )

    def _tally(self, sense: Sense) -> tuple[str, t.Term, Perception]:
        term = sense.term
        objects = next(part.objects for part in t.parts_of(term) if hasattr(part, "objects"))
        values = Scene(self.timeline, objects).tally(term)
        if isinstance(term, o.Some):
            series = Perception(Column("sensor", "", "bool"), values, (False, True))
        else:
            series = Perception(
                Column("sensor", "", "int" if isinstance(term, o.Count) else "float", sense.unit), values
            )
        return self._names.take_slug(_tally_label(term)), term, series

    def _member(self, sense: Sense, pick: o.Pick) -> tuple[str, t.Term, Perception]:
        self.add_pick(pick)
        scene, owner = Scene(self.timeline, pick.objects), self.picks[pick]
        if isinstance(sense.term, o.Field):
            name, whole = f"{owner}.{sense.term.name}", scene.lists.fields[sense.term.name]
        else:
            name = self._names.take_slug(f"{owner} {_label(sense.term)}")
            whole = Series(Column("sensor", "", "float", sense.unit), scene.values(sense.term))
        after, before = (of_objects(whole.data, each) for each in self.followed[pick])
        column, term = replace(whole.column, role="sensor"), of_pick(sense.term, owner)
        earlier = None if np.array_equal(after, before, equal_nan=True) else before
        arbitrary = sense.term == o.Field(o.ID) and not _recurs(
            whole.data, self.timeline.episode[scene.owner]
        )
        return (
            name,
            term,
            Perception(
                column, after, whole.labels, pick=owner, held=pick.held, before=earlier, arbitrary=arbitrary
            ),
        )


def _recurs(ids: Floats, episodes: Indices) -> bool:
    """Whether every episode has the same ones, as a plant has the same pumps."""
    return bool(episodes.any()) and len(np.unique(ids + 1j * episodes)) == len(np.unique(ids)) * len(
        np.unique(episodes)
    )


def of_pick(term: t.Term, pick: str) -> t.Term:
    """With the picked object's fields. A tally within it keeps those of each object."""

    def change(part: object) -> object:
        return (
            o.Member(pick, part.name)
            if isinstance(part, o.Field)
            else part
            if hasattr(part, "objects")
            else None
        )

    return t.rewritten(term, change)


def _tally_label(term: t.Term) -> str:
    """Such as `any berth` or `sum order weight`."""
    if isinstance(term, t.Call) and not hasattr(term.arguments[0], "objects"):
        return f"{_label(term)} of middle"
    if isinstance(term, t.Call):
        subject = _tally_label(term.arguments[0]).partition(" ")[2]
        ratio = "share" if isinstance(term.arguments[0], o.Count) else "mean"
        return f"{ratio if term.function == '/' else 'spread'} {subject}"
    opening = words(term).partition(" where ")[0].replace(" over ", " ")
    part = getattr(term, "term", None)
    return f"{opening.partition(' of ')[0]} {_label(part)}" if part else opening.replace(" of ", " ")


def _label(term: t.Term) -> str:
    if any(is_call(part, "atan2") for part in t.parts_of(term)):
        return "bearing"
    if is_call(term, "sqrt") or (is_call(term, "+") and sum(is_call(e, "abs") for e in t.parts_of(term)) > 1):
        return "distance"
    return label_for(words(term)) if len(fields_of(term) | t.inputs_of(term)) < 3 else "score"
