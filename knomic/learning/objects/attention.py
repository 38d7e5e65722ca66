"""Which object the expert attends to, where a command names it by its id or copies one of its values."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from knomic.learning.objects.scene import Scene, of_objects
from knomic.learning.objects.vocabulary import Vocabulary
from knomic.learning.preparing.magnitudes import is_vast
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.terms.frame import numbers
from knomic.program.objects import ID, Field
from knomic.program.terms import Term
from knomic.traces.runs import Runs, runs_of
from knomic.traces.trace import Series

LAG = 2
"""How many rows old the inputs of a sloppy expert may be."""
_COPIED = 0.4  # the least share of an operator's values of an action that must be an object's
_AGREEING, _EXACTLY, _SLIPS = 0.85, 0.99, 0.05
_MOST_COPIED = 40  # measures that an action may copy
_MOST_DECIMALS, _FEW_VALUES = 6, 6


@dataclass(frozen=True, eq=False)
class Attention:
    """`marked` holds, for each object on each row, whether the commands there may be about it."""

    scene: Scene
    marked: Mask
    copies: frozenset[tuple[int, str, Term]]  # the leaf, the action and what that copies
    novelty: float  # what it takes to give those commands with no objects at all, in nats

    @cached_property
    def attended(self) -> Mask:
        return self.scene.count_of(self.marked) > 0

    @property
    def leaves(self) -> set[int]:
        return {leaf for leaf, *_ in self.copies}

    @property
    def actions(self) -> set[str]:
        return {action for _, action, _ in self.copies}

    @property
    def is_certain(self) -> bool:
        """Whether the commands could hardly be the objects' values by chance, as a few small codes could."""
        timeline = self.scene.timeline
        sent = (timeline.commands[each].data[self.attended] for each in self.actions)
        return any(len(np.unique(each)) > _FEW_VALUES or (each > _FEW_VALUES).any() for each in sent)

    def on(self, rows: Mask) -> "Attention":
        leaves = set(self.scene.timeline.leaf[rows & self.attended].tolist())
        copies = frozenset(each for each in self.copies if each[0] in leaves)
        return replace(self, marked=self.marked & rows[self.scene.owner], copies=copies)

    @cached_property
    def identity(self) -> str | None:
        """The field by which an object is known from step to step: its id, or one that is as good."""
        fields, copied = self.scene.lists.fields, {term for *_, term in self.copies}
        if ID in fields:
            return ID
        for name in sorted(fields, key=lambda each: Field(each) not in copied):
            codes = self._codes(name)
            stamps = self.scene.owner * (len(codes) + 1) + codes
            lasting = np.isin(stamps + len(codes) + 1, stamps).mean()
            unique = len(np.unique(stamps)) / len(stamps)
            if lasting > _AGREEING and unique > (_AGREEING if Field(name) in copied else 0.99):
                return name
        return None

    @cached_property
    def who(self) -> Indices:
        """A number for each object, which it keeps from row to row."""
        return self._codes(self.identity) if self.identity else np.arange(len(self.scene))

    @cached_property
    def stretches(self) -> Runs:
        """Each has one object in one run of an operator, as far as objects can be told apart."""
        timeline = self.scene.timeline
        first = of_objects(self.who, self.scene.first_of(self.marked)) if self.identity else 0 * self.attended
        rows = np.flatnonzero(self.attended)
        segment = np.searchsorted(timeline.segments.start, rows, "right")
        runs = runs_of(first[rows] + 1j * segment)
        return Runs(rows[runs.start], rows[runs.stop - 1] + 1)

    @cached_property
    def onsets(self) -> Indices:
        """The rows on which attention turns to another object."""
        starts, stops = self.stretches.start, self.stretches.stop
        first, episode = of_objects(self.who, self.scene.first_of(self.marked)), self.scene.timeline.episode
        same = (first[starts[1:]] == first[stops[:-1] - 1]) & (episode[starts[1:]] == episode[starts[:-1]])
        return np.asarray(starts[np.r_[True, ~same][: len(starts)]])

    def _codes(self, field: str) -> Indices:
        return np.unique(self.scene.lists.fields[field].data, return_inverse=True)[1]


def attentions(scene: Scene, vocabulary: Vocabulary) -> list[Attention]:
    """One for each object that is attended to at the same time as another."""
    within_leaves: list[Attention] = []
    for found in _copying(scene, vocabulary):
        for index, other in enumerate(within_leaves):
            if other.leaves == found.leaves and (both := _as_one(other, found)):
                within_leaves[index] = both
                break
        else:
            within_leaves.append(found)
    layers: list[Attention] = []
    for found in within_leaves:
        free = [each for each in layers if each.leaves.isdisjoint(found.leaves)]
        if free:
            other = max(free, key=lambda each: len(each.actions & found.actions))
            marked, novelty = other.marked | found.marked, other.novelty + found.novelty
            found = Attention(scene, marked, other.copies | found.copies, novelty)
            layers.remove(other)
        layers.append(found)
    return sorted(layers, key=lambda each: -each.novelty)


def _as_one(first: Attention, second: Attention) -> Attention | None:
    """If both are about the same object whenever both are about any."""
    scene, both = first.scene, first.attended & second.attended
    shared = first.marked & second.marked
    if not both.any() or (scene.count_of(shared)[both] > 0).mean() < (
        _AGREEING if scene.timeline.drift else _EXACTLY
    ):
        return None
    marked = np.where(first.attended[scene.owner], first.marked & (shared | ~both[scene.owner]), False)
    return Attention(scene, marked, first.copies | second.copies, max(first.novelty, second.novelty))


def _copying(scene: Scene, vocabulary: Vocabulary) -> Iterator[Attention]:
    """For each operator and action that copies a value of some object. Ids come first."""
    timeline, found = scene.timeline, list[tuple[bool, float, int, Attention]]()
    for action, series in timeline.commands.items():
        if series.column.kind == "bool":
            continue
        sent, sources, slack = _sources(scene, vocabulary, series)
        if not (values := _Values(scene, sent)).counts.any():
            continue
        terms, marks = list(sources), [values.marks(each, slack) for each in sources.values()]
        derived = [not isinstance(each, Field) for each in terms]
        shares = np.array([values.shares(each) for each in marks]).reshape(len(terms), len(values.counts))
        shares[derived] -= _COPIED * (1 + (values.counts < _FEW_VALUES))  # as there are so many to try
        for leaf in np.flatnonzero(shares.max(axis=0, initial=0) >= _COPIED).tolist():
            best = int(shares[:, leaf].argmax())
            marked = marks[best] & (timeline.leaf == leaf)[scene.owner]
            if novelty := values.novelty(scene.count_of(marked) > 0):
                attention = Attention(scene, marked, frozenset([(leaf, action, terms[best])]), novelty)
                found.append((terms[best] != Field(ID), -novelty, len(found), attention))
    return (each[-1] for each in sorted(found))


def _sources(
    scene: Scene, vocabulary: Vocabulary, action: Series
) -> tuple[Floats, dict[Term, Floats], float]:
    """What an action sends, the values of the terms that it may copy, and by how much it may differ."""
    fields, example = scene.lists.fields, scene.timeline.example
    vast = {name: each for name, each in fields.items() if is_vast(each)}
    if vast and is_vast(action):  # floats cannot tell such ids apart, so each goes by the action's own code
        codes: dict[object, int] = {label: code for code, label in enumerate(action.labels)}
        coded: dict[Term, Floats] = {
            Field(name): np.array([codes.get(each.decode(k), np.nan) for k in each.data.tolist()])
            for name, each in vast.items()
        }
        return np.where(example, action.data, np.nan), coded, 0.0
    sent = np.where(example, numbers(action, np.arange(len(example))), np.nan)
    terms: list[Term] = [Field(name) for name, each in fields.items() if each.column.kind != "bool"]
    if action.column.numeric:
        terms += (each.term for each in (*vocabulary.measures[:_MOST_COPIED], *vocabulary.bearings))
    slack = _rounding(sent) if action.column.numeric else 0.0
    return sent, {term: scene.values(term) for term in terms}, slack


class _Values:
    """The distinct values that an action takes in each operator and episode."""

    def __init__(self, scene: Scene, sent: Floats) -> None:
        timeline = scene.timeline
        self._scene, self._sent, self._lag = scene, sent, LAG * bool(timeline.drift)
        self._runs = runs_of(np.nan_to_num(sent, nan=np.pi) + 1j * timeline.leaf, timeline.episodes)
        lasting = np.repeat(self._runs.lengths > timeline.drift, self._runs.lengths)
        changing = np.bincount(timeline.leaf, lasting) < 0.5 * np.bincount(timeline.leaf)
        self._rows = np.flatnonzero((sent == sent) & (lasting | changing[timeline.leaf]))
        groups = timeline.episode[self._rows] * len(timeline.leaves) + timeline.leaf[self._rows]
        for series in timeline.trace.inputs.values():  # what an input gives needs no object
            wrong = np.bincount(
                timeline.leaf[self._rows], numbers(series, self._rows) != sent[self._rows], len(changing)
            )
            kept = (wrong > _SLIPS * np.bincount(timeline.leaf[self._rows], None, len(changing)))[
                timeline.leaf[self._rows]
            ]
            self._rows, groups = self._rows[kept], groups[kept]
        _, self._firsts, self._value = np.unique(sent[self._rows] + 1j * groups, True, True)
        self._leaf = timeline.leaf[self._rows[self._firsts]]
        self.counts = np.bincount(self._leaf, minlength=len(timeline.leaves))

    def marks(self, values: Floats, slack: float) -> Mask:
        """The objects whose value is sent on their row or, by a late expert, just after it."""
        scene, last = self._scene, len(self._sent) - 1
        marked, open_rows = np.zeros(len(values), bool), np.ones(last + 1, bool)
        for lag in range(self._lag + 1):
            rows = np.minimum(scene.owner + lag, last)
            near = (np.abs(values - self._sent[rows]) <= slack) & open_rows[rows]
            open_rows[rows[near]] = False
            marked |= near & (scene.count_of(marked) == 0)[scene.owner]
        return marked

    def shares(self, marked: Mask) -> Floats:
        """For each leaf, of its values."""
        found = self._scene.count_of(marked)[self._rows] > 0
        hit = np.bincount(self._value, found, len(self._leaf)) > 0.5 * np.bincount(
            self._value, None, len(self._leaf)
        )
        hit |= found[self._firsts]  # it may be held while its object moves on
        shares: Floats = np.bincount(self._leaf, hit, len(self.counts)) / np.maximum(self.counts, 1)
        return shares

    def novelty(self, rows: Mask) -> float:
        """What it takes to say which value each stretch has. That is nothing if they all have one."""
        starts = self._runs.start
        used = np.add.reduceat(rows, starts) > 0
        counts = np.unique(self._sent[starts[used & np.isin(starts, self._rows)]], return_counts=True)[1]
        return float(len(counts) - 1 - counts @ np.log(counts / counts.sum())) if len(counts) > 1 else 0.0


def _rounding(sent: Floats) -> float:
    """How far a command may lie from the value that it was rounded from."""
    if not len(values := np.unique(sent[np.isfinite(sent)])):
        return 0.0
    places = next((k for k in range(_MOST_DECIMALS) if np.allclose(values, values.round(k), 1e-12, 0)), None)
    if places is None:
        return 1e-6 * float(np.abs(values).max())
    step = 10.0**-places
    return 0.501 * step if np.ptp(values) > 30 * step else 1e-9
