"""From a trace with lists of objects to one with only sensors: the stages of the search, in order."""

import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from knomic.learning.knowledge import Doubt
from knomic.learning.objects import priors
from knomic.learning.objects.attention import Attention, attentions
from knomic.learning.objects.conditions import Finding
from knomic.learning.objects.contrasts import Contrast, action_contrasts, label_contrasts, switch_contrasts
from knomic.learning.objects.doubts import pick_doubts
from knomic.learning.objects.following import follow
from knomic.learning.objects.parting import Parter, Parting
from knomic.learning.objects.perceived import Perceived
from knomic.learning.objects.picking import Picked, Picker
from knomic.learning.objects.regression import Regression, Residue
from knomic.learning.objects.scene import Scene, spread
from knomic.learning.objects.senses import Sense, Senses
from knomic.learning.objects.vocabulary import Vocabulary
from knomic.learning.preparing.alignment import aligned
from knomic.learning.preparing.perceptions import before_switches
from knomic.learning.preparing.timeline import Indices, Timeline
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame, numbers
from knomic.program.logic import all_of, conjuncts
from knomic.program.objects import Pick, Some
from knomic.program.terms import TRUE, Term, inputs_of, parts_of
from knomic.traces.trace import Series, Trace

_CELLS = 2400  # objects in one contrast, and half as many in one regression
_FEWEST_ROWS, _FEWEST_VALUES = 60, 5
_PLATEAU = 0.08  # a value that an action has on more of its rows than this is a limit or a constant
_EXPLAINED = 1e-4  # a share of an action's variance
_MOST_REGRESSORS = 2  # for one action in one operator


def perceived(trace: Trace) -> Perceived:
    if not any(lists.fields or len(lists.rows) for lists in trace.objects.values()):
        return Perceived(replace(trace, objects={}))
    with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        search = _Search(aligned(Timeline.of(trace)))
        senses = search.run()
    seen = replace(trace, inputs=dict(sorted({**trace.inputs, **senses.series}.items())), objects={})
    picks = {name: pick for pick, name in senses.picks.items()}
    return Perceived(seen, picks, senses.terms, tuple(search.doubts))


def _alike(first: Pick, second: Pick) -> bool:
    same = all(
        set(conjuncts(a)) == set(conjuncts(b))
        for a, b in ((first.where, second.where), (first.keep, second.keep))
    )
    return same and (first.keys, first.when) == (second.keys, second.when)


class _Search:
    def __init__(self, timeline: Timeline) -> None:
        self._timeline, self._senses = timeline, Senses(timeline)
        catalogue = Catalogue(timeline.trace)
        self._vocabularies = {
            name: Vocabulary(timeline, name, catalogue)
            for name, lists in timeline.trace.objects.items()
            if len(lists.rows)
        }
        self._picked: list[Picked] = []
        self._entries: list[
            tuple[Indices, Term, str]
        ] = []  # rows that some object's passing a filter explains
        self._views: dict[bool, tuple[Timeline, Timeline, Catalogue]] = {}
        self.doubts: list[Doubt] = []

    def run(self) -> Senses:
        self._find_picks()
        self._find_conditions()
        for vocabulary in self._vocabularies.values():
            vocabulary.familiar = {}
        reconsidered = [self._reconsidered(each) for each in self._picked]
        before, self._picked = self._picked, reconsidered
        if not all(
            _alike(first.pick, second.pick) for first, second in zip(before, reconsidered, strict=True)
        ):
            self._senses, self._picked = Senses(self._timeline), []
            for each in reconsidered:
                self._adopt(each, len(reconsidered))
            self._find_conditions()
            before = reconsidered
        for old, new in zip(before, reconsidered, strict=True):
            self.doubts += pick_doubts(new, self._senses.picks[old.pick])
        return self._senses

    def _find_picks(self) -> None:
        """One that nothing explains may go by another, as the berth goes by the boat."""
        found, unexplained = list[Picked](), list[Attention]()
        for name, vocabulary in self._vocabularies.items():
            for attention in attentions(Scene(self._timeline, name), vocabulary):
                picker = Picker(attention, vocabulary)
                found += (picks := picker.picks())
                unexplained += [] if picker.explains(picks) else [attention]
        for attention in unexplained:
            own = [
                each
                for each in found
                if each.attention.scene is attention.scene and each.attention.copies <= attention.copies
            ]
            if others := [each for each in found if each not in own]:
                found = others + self._by_others(attention, own, others, len(found))
        self._senses, self._picked = Senses(self._timeline), []
        for each in found:
            self._adopt(each, len(found))

    def _by_others(
        self, attention: Attention, own: list[Picked], others: list[Picked], count: int
    ) -> list[Picked]:
        self._senses, self._picked = Senses(self._timeline), []
        for each in others:
            self._adopt(each, count)
        timeline, objects = self._senses.timeline, attention.scene.objects
        vocabulary = Vocabulary(timeline, objects, Catalogue(timeline.trace))
        picker = Picker(replace(attention, scene=Scene(timeline, objects)), vocabulary)
        if not picker.explains(picks := picker.picks()):
            return own
        self._vocabularies[objects] = vocabulary
        return picks

    def _adopt(self, picked: Picked, count: int) -> None:
        pick, attention, senses = picked.pick, picked.attention, self._senses
        vocabulary = self._vocabularies[pick.objects]
        place = self._timeline.leaves[self._timeline.leaf[attention.onsets[0]]][-1]
        senses.add_pick(
            pick, f"{place} target" if count > 1 else "target", picked.shown if pick.held else None
        )
        self._picked.append(picked)
        self._add_measures(pick, {term for *_, term in attention.copies})
        for rival in reversed(picked.rivals):
            vocabulary.familiar[rival.pick.where] = priors.FAMILIAR + 0.1 + rival.cost
        vocabulary.familiar[pick.where] = priors.FAMILIAR
        vocabulary.familiar.pop(TRUE, None)

    def _add_measures(self, pick: Pick, copied: set[Term]) -> None:
        """Its object's fields, what is copied of it, and what it is picked by."""
        vocabulary, used = self._vocabularies[pick.objects], {*parts_of((pick.keys, pick.where)), *copied}
        self._senses.add_fields(pick)
        for each in (*vocabulary.measures, *vocabulary.bearings):
            if each.term in copied or (each.term in used and not each.plain and each.ranks):
                self._senses.add(Sense(each.term, each.unit, pick))

    def _reconsidered(self, picked: Picked) -> Picked:
        onsets, objects = picked.attention.stretches.start, picked.pick.objects
        reach = 2 * self._timeline.drift
        filters = [
            where
            for rows, where, name in self._entries
            if name == objects and (np.abs(rows[:, None] - onsets).min(axis=1) <= reach).mean() > 0.7
        ]
        if inputs_of(filters) - picked.attention.scene.timeline.trace.inputs.keys() or not filters:
            return picked
        again = Picker(picked.attention, self._vocabularies[objects], filters).picks()
        better = len(again) == 1 and again[0].missed <= picked.missed + bool(reach)
        return again[0] if better else picked

    def _view(self, switching: bool) -> tuple[Timeline, Catalogue]:
        """With all the sensors that have been added so far."""
        now = self._senses.timeline
        if switching not in self._views or self._views[switching][0] is not now:
            timeline = before_switches(now) if switching else now
            self._views[switching] = now, timeline, Catalogue(timeline.trace)
        return self._views[switching][1:]

    def _objects(self, switching: bool) -> dict[Pick, Indices]:
        """Of each pick. Before a held one is chosen, what matters is the object that it would choose."""
        senses = self._senses
        objects = {pick: each.before if switching else each.after for pick, each in senses.followed.items()}
        for pick in [each.afresh for each in objects if each.held and switching]:
            objects[pick] = follow(Scene(senses.timeline, pick.objects), pick).after
        return objects

    def _find_conditions(self) -> None:
        for series in self._timeline.commands.values():
            if series.column.numeric:
                self._find_regressors(series)
        most = max(_CELLS // max(each.widest for each in self._vocabularies.values()), 2 * _FEWEST_ROWS)
        contrasts = {
            (each.rows.tobytes(), (each.positive ^ each.positive[0]).tobytes()): each
            for each in self._contrasts()
            if len(each.rows)
        }
        waiting = sorted(contrasts.values(), key=lambda each: (each.mixed, -each.loss))
        explained = {each.question: np.zeros(len(self._timeline.leaf), bool) for each in waiting}
        sloppy = bool(self._timeline.drift)
        put_off: list[tuple[Contrast, Parting, int]] = []

        def parted(contrast: Contrast) -> Parting:
            vocabularies, objects = list(self._vocabularies.values()), self._objects(contrast.switching)
            favoured = [
                f"{self._senses.picks[each.pick]}.{each.pick.by}"
                for each in self._picked
                if each.attention.attended[contrast.rows - contrast.switching].mean() > 0.5
            ]
            return Parter(*self._view(contrast.switching), vocabularies, objects, favoured).parting(
                contrast.sample(most)
            )

        def is_open(contrast: Contrast) -> bool:
            return not explained[contrast.question][contrast.rows[contrast.positive]].all()

        def take(contrast: Contrast, parting: Parting) -> None:
            explained[contrast.question][contrast.rows[contrast.positive]] |= parting.is_crisp(
                contrast, sloppy
            )
            for finding in parting.findings:
                self._take(finding, contrast)

        for contrast in filter(is_open, waiting):
            if (parting := parted(contrast)).is_crisp(contrast, sloppy) and len(parting.findings) < 2:
                take(contrast, parting)
            elif parting.findings:
                put_off.append((contrast, parting, len(self._senses.terms)))
        for contrast, parting, known in sorted(put_off, key=lambda each: each[1].total / each[0].loss):
            if is_open(contrast):
                take(contrast, parting if known == len(self._senses.terms) else parted(contrast))

    def _contrasts(self) -> Iterator[Contrast]:
        yield from switch_contrasts(self._timeline)
        yield from action_contrasts(self._timeline)
        if len(self._picked) > 1:
            owner = np.array([each.attention.attended for each in self._picked])
            yield from label_contrasts(
                self._timeline, owner.argmax(axis=0).astype(float), owner.sum(axis=0) == 1
            )

    def _take(self, finding: Finding, contrast: Contrast) -> None:
        for sense in finding.senses:
            if sense.pick and not sense.pick.held and any(e.afresh == sense.pick for e in self._senses.picks):
                self._senses.add_pick(sense.pick, f"best {sense.pick.objects}")
            self._senses.add(sense)
        if where := finding.where:
            term = finding.senses[0].term
            objects = next(part.objects for part in parts_of(term) if hasattr(part, "objects"))
            passing = all_of(*(each.condition for each in where))
            self._vocabularies[objects].familiar[passing] = priors.FAMILIAR
            if isinstance(term, Some):
                holds = Scene(self._senses.timeline, objects, contrast.rows).tally(term) > 0
                for side in (contrast.positive, ~contrast.positive):
                    if holds[side].mean() > 0.7:
                        self._entries.append((contrast.rows[side], passing, objects))

    def _find_regressors(self, series: Series) -> None:
        timeline = self._timeline
        sent = numbers(series, np.arange(len(timeline.leaf)))
        usable = timeline.example & np.isfinite(sent) & ((sent != np.roll(sent, 1)) | timeline.opening[:-1])
        for each in self._picked:
            if series.column.name in each.attention.actions:
                usable &= ~each.attention.attended
                copying = np.bincount(timeline.leaf, each.attention.attended) / np.bincount(timeline.leaf)
                usable &= copying[timeline.leaf] < 1 - _PLATEAU
        for leaf in np.argsort(-np.bincount(timeline.leaf[usable]), kind="stable").tolist():
            rows = np.flatnonzero(usable & (timeline.leaf == leaf))
            values, counts = np.unique(sent[timeline.leaf == leaf], return_counts=True)
            if len(values) > 4 * _FEWEST_VALUES:
                rows = rows[~np.isin(sent[rows], values[counts > _PLATEAU * counts.sum()])]
                rows = rows[(sent[rows] > np.nanmin(values)) & (sent[rows] < np.nanmax(values))]
            slips = _PLATEAU * counts.sum() * (bool(timeline.drift) and counts.max() > counts.sum() / 10)
            if len(np.unique(sent[rows])) >= _FEWEST_VALUES and len(rows) > slips:
                for vocabulary in self._vocabularies.values():
                    shown = spread(rows, max(_CELLS // 2 // vocabulary.widest, _FEWEST_ROWS))
                    for _ in range(_MOST_REGRESSORS):
                        if not self._regress(vocabulary, shown, sent[shown]):
                            break

    def _regress(self, vocabulary: Vocabulary, rows: Indices, values: np.ndarray) -> bool:
        timeline, catalogue = self._view(switching=False)
        residue, before = Residue(Frame(timeline, rows, rows), catalogue, values), len(self._senses.terms)
        if residue.share < _EXPLAINED:
            return False
        regression = Regression(timeline, vocabulary, residue)
        if not (senses := regression.of_picks(self._objects(switching=False))):
            pick, senses, where = regression.best()
            if pick:
                self._add_measures(pick, set())
            if where:
                vocabulary.familiar[all_of(*(each.condition for each in where))] = priors.FAMILIAR
        for sense in senses:
            self._senses.add(sense)
        return len(self._senses.terms) > before
