"""Going through the contrasts, and adding the conditions on objects that they need."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from knomic.learning.objects import priors
from knomic.learning.objects.clearances import clearance
from knomic.learning.objects.contrasts import (
    Contrast,
    action_contrasts,
    detour_contrasts,
    label_contrasts,
    switch_contrasts,
)
from knomic.learning.objects.filters import Finding, condition_of
from knomic.learning.objects.outlook import Outlook
from knomic.learning.objects.parting import Parter, Parting
from knomic.learning.objects.scene import Scene
from knomic.learning.objects.senses import Sense
from knomic.learning.preparing.timeline import Indices, spread
from knomic.learning.terms.algebra import OWN, of_inputs_alone
from knomic.learning.terms.families import Context
from knomic.program.memory import Elapsed
from knomic.program.objects import Some
from knomic.program.terms import Term, parts_of

_CELLS, _FEWEST_ROWS = 2400, 120  # of one contrast
_MOSTLY = 0.7


class Entry(NamedTuple):
    """The expert does something on these rows, because some object passes a filter."""

    rows: Indices
    some: Some


class Survey:
    def __init__(self, outlook: Outlook) -> None:
        self._outlook, self._timeline = outlook, outlook.timeline
        self._most = max(_CELLS // max(each.widest for each in outlook.vocabularies.values()), _FEWEST_ROWS)
        self._entries: list[Entry] = []
        self.unexplained: list[Contrast] = []
        self._known: dict[Term, float] = {}  # tests of the other inputs that have explained something
        contrasts = {
            (each.rows.tobytes(), (each.positive ^ each.positive[0]).tobytes()): each
            for each in self._contrasts()
            if len(each.rows) and each.loss > priors.THRESHOLD and self._has_objects(each)
        }
        self._waiting = sorted(contrasts.values(), key=lambda each: (each.mixed, -each.loss))
        self._explained = {each.question: np.zeros(len(self._timeline.leaf), bool) for each in self._waiting}

    def run(self) -> list[Entry]:
        """What one condition explains whole is taken first, as it may explain the rest too."""
        put_off: list[tuple[Contrast, Parting, int]] = []
        senses = self._outlook.senses
        for contrast in filter(self._has_objects, detour_contrasts(self._timeline)):
            parting = self._parting(contrast)
            if parting.crisp and len(parting.of_objects) == 1 and len(parting.findings) <= 2:
                self._add(parting.of_objects[0], contrast, crisp=True)
        for contrast in filter(self._is_needed, self._waiting):
            parting = self._parting(contrast := self._rest_of(contrast))
            if parting.crisp and len(parting.of_objects) < 2:
                self._take(contrast, parting)
            elif parting.of_objects:
                put_off.append((contrast, parting, len(senses.terms)))
            else:
                self.unexplained.append(contrast)
        for contrast, parting, known in sorted(put_off, key=lambda each: each[1].total / each[0].loss):
            if known == len(senses.terms):
                self._take(contrast, parting)
            elif self._is_needed(contrast):
                self._take(contrast := self._rest_of(contrast), self._parting(contrast))
        for contrast in self.unexplained:
            self._add_clearances(contrast)
        return self._entries

    def _add_clearances(self, contrast: Contrast) -> None:
        """What is done only while another track is clear, as a change of lane is."""
        for objects, vocabulary in self._outlook.vocabularies.items():
            for where, track, _ in vocabulary.on_other_tracks():
                scene = Scene(self._outlook.view(contrast.switching)[0], objects, contrast.rows)
                if clear := clearance(scene, contrast.positive, where, track):
                    self._outlook.senses.add(Sense(Some(objects, clear)))

    def _contrasts(self) -> Iterator[Contrast]:
        yield from switch_contrasts(self._timeline)
        self._outlook.lawful.update(*self._outlook.view(switching=False))
        yield from action_contrasts(self._timeline, self._outlook.lawful.labels)
        if len(picked := self._outlook.picked) > 1:
            owner = np.array([each.attention.attended for each in picked])
            yield from label_contrasts(
                self._timeline, owner.argmax(axis=0).astype(float), owner.sum(axis=0) == 1
            )

    def _has_objects(self, contrast: Contrast) -> bool:
        return any(each.counts[contrast.rows].any() for each in self._timeline.trace.objects.values())

    def _is_needed(self, contrast: Contrast) -> bool:
        """Several operators need no common reason if the other inputs give each its own."""
        if self._explained[contrast.question][contrast.rows[contrast.positive]].all():
            return False
        parts = [each.sample(self._most) for each in contrast.parts]
        return not (parts and all(self._parter(each).is_plain(each) for each in parts))

    def _rest_of(self, contrast: Contrast) -> Contrast:
        """An action's value need not be told from one that comes first, by a condition of its own."""
        return (
            contrast
            if contrast.switching
            else contrast[contrast.positive | ~self._explained[contrast.question][contrast.rows]]
        )

    def _parter(self, contrast: Contrast) -> Parter:
        outlook = self._outlook
        favoured = [
            f"{outlook.senses.picks[each.pick]}.{each.pick.by}"
            for each in outlook.picked
            if each.attention.attended[contrast.rows - contrast.switching].mean() > 0.5
        ]
        vocabularies, objects = list(outlook.vocabularies.values()), outlook.objects(contrast.switching)
        context = Context([(Elapsed(OWN), 0.0)], list(self._known.items()), favoured=favoured)
        return Parter(*outlook.view(contrast.switching), vocabularies, objects, context)

    def _parting(self, contrast: Contrast) -> Parting:
        """Of a sample. The rows that refute what explains the sample are added to it."""
        parting = self._parter(contrast).parting(contrast.sample(self._most))
        if parting.crisp and len(parting.findings) == 1 and len(contrast.rows) > self._most:
            for some in (each.term for each in parting.findings[0].senses if isinstance(each.term, Some)):
                holds = (
                    Scene(self._outlook.view(contrast.switching)[0], some.objects, contrast.rows).tally(some)
                    > 0
                )
                wrong = min(
                    (np.flatnonzero(holds == side) for side in (contrast.positive, ~contrast.positive)),
                    key=len,
                )
                if len(wrong) and not self._timeline.drift:
                    return self._parter(contrast).parting(
                        contrast.sample(self._most, spread(wrong, self._most // 4).tolist())
                    )
        return parting

    def _take(self, contrast: Contrast, parting: Parting) -> None:
        self._explained[contrast.question][contrast.rows[contrast.positive]] |= parting.crisp
        self.unexplained += [contrast] * (not parting.crisp)
        for finding in (
            parting.of_objects if contrast.loss - parting.total > priors.CHANCE * (not parting.crisp) else ()
        ):
            self._add(finding, contrast, parting.crisp)
        tests = (each.test for each in parting.findings if parting.crisp and of_inputs_alone(each.test))
        self._known |= dict.fromkeys(filter(None, tests), -priors.AWAITED)

    def _add(self, finding: Finding, contrast: Contrast, crisp: bool) -> None:
        outlook, senses, term = self._outlook, self._outlook.senses, finding.senses[0].term
        usual = outlook.view(contrast.switching)[1].naming_cost + priors.THRESHOLD * (
            not isinstance(term, Some)
        )
        cost = min(priors.PASSED_ON * max(finding.cost - usual, 0), priors.MOST_PASSED_ON)
        cost += priors.UNPROVEN * (not crisp)
        for sense in finding.senses:
            if sense.pick and any(each.held and each.afresh == sense.pick for each in senses.picks):
                senses.add_pick(sense.pick, f"best {sense.pick.objects}")
            senses.add(sense, cost)
        if (pick := finding.senses[0].pick) and crisp:
            senses.add_fields(pick, cost)
        if finding.where:
            objects = next(part.objects for part in parts_of(term) if hasattr(part, "objects"))
            outlook.make_familiar(objects, condition_of(finding.where))
        if finding.where and isinstance(term, Some) and contrast.question != "while":
            holds = Scene(senses.timeline, term.objects, contrast.rows).tally(term) > 0
            for side in (contrast.positive, ~contrast.positive):
                if holds[side].mean() > _MOSTLY:
                    self._entries.append(Entry(contrast.rows[side], term))
