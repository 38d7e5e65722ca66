"""Explaining a contrast by a small tree of tests, to see which conditions on objects it needs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from knomic.learning import priors
from knomic.learning.objects.conditions import ConditionSearch
from knomic.learning.objects.contrasts import Contrast
from knomic.learning.objects.filters import Finding
from knomic.learning.objects.scene import Scene
from knomic.learning.objects.vocabulary import Vocabulary
from knomic.learning.preparing.perceptions import Perception
from knomic.learning.preparing.timeline import Indices, Mask, Timeline
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.families import Context
from knomic.learning.terms.features import Features
from knomic.learning.terms.frame import Frame
from knomic.program.objects import Pick, Some
from knomic.program.terms import Term, inputs_of

_DEPTH, _MOST_SEARCHES, _MOST_ROOTS = 3, 5, 3
_CRISP = 0.05  # the most that is left of a loss which is explained
_WORTH = 4.0  # a smaller loss is not worth a test
_NOISE = 0.12  # and nor is this share of the whole, where the expert is sloppy
_FIRM = 0.6  # the most that an explanation may cost, against what it explains, to be beyond chance
_SEARCHED = 1.35  # a condition on objects is the best of very many, so its cost is raised by this factor
_LEAD = 1.5
_SURE = 0.2  # what a condition on objects must save, beyond paying for itself


class Parting(NamedTuple):
    total: float
    loss: float
    findings: tuple[Finding, ...] = ()
    crisp: bool = False

    @property
    def of_objects(self) -> list[Finding]:
        return [each for each in self.findings if each.senses]


class Parter:
    """The other inputs get their turn at each node, so that objects explain only what those do not."""

    def __init__(
        self,
        timeline: Timeline,
        catalogue: Catalogue,
        vocabularies: Sequence[Vocabulary],
        picks: Mapping[Pick, Indices],
        context: Context,
    ) -> None:
        self._timeline, self._catalogue, self._vocabularies, self._picks = (
            timeline,
            catalogue,
            vocabularies,
            picks,
        )
        self._searches, self._bar, self._noise, self._context = 0, np.inf, _WORTH, context
        self._plains: dict[bytes, Finding | None] = {}
        self._least_cost = catalogue.naming_cost + priors.SYMBOL + priors.OF_OBJECTS  # as of any other flag

    def parting(self, contrast: Contrast) -> Parting:
        """Where the other inputs do well, only a condition that is all but at hand may take their place."""
        plain = self._tree(contrast, 0, np.inf)
        firm = plain.crisp and plain.total < _FIRM * contrast.loss
        bar = self._least_cost + _WORTH if firm else plain.total
        return self._rerooted(contrast, self._tree(contrast, _MOST_SEARCHES, bar), bar)

    def is_plain(self, contrast: Contrast) -> bool:
        return contrast.loss < _WORTH or self._tree(contrast, 0, np.inf).crisp

    def _rerooted(self, contrast: Contrast, best: Parting, bar: float) -> Parting:
        """The first test was chosen without the later ones, so each of those gets a turn at the root."""
        tried = {_condition(each) for each in best.findings[:1]} | {None}
        for _ in range(_MOST_ROOTS * bool(best.of_objects)):
            if not (root := next((e for e in reversed(best.findings) if _condition(e) not in tried), None)):
                break
            tried.add(_condition(root))
            other = self._tree(
                contrast, _MOST_SEARCHES - 2, bar, replace(root, truth=self._truth(root, contrast))
            )
            best = (
                other
                if other.total < best.total + _LEAD * (len(best.of_objects) - len(other.of_objects))
                else best
            )
        return best

    def _truth(self, finding: Finding, contrast: Contrast) -> Mask:
        if isinstance(some := _condition(finding), Some):
            return Scene(self._timeline, some.objects, contrast.rows).tally(some) > 0
        return self._frame(contrast).truth(filter(None, [some]))

    def _tree(self, contrast: Contrast, searches: int, bar: float, root: Finding | None = None) -> Parting:
        sloppy = bool(self._timeline.drift)
        self._searches, self._bar = searches, bar
        self._noise = max(2 * _WORTH, _NOISE * contrast.loss) if sloppy else _WORTH
        found = self._split(contrast, root, _DEPTH) if root else self._parted(contrast, _DEPTH)
        return found._replace(crisp=found.loss < (2 * _NOISE if sloppy else _CRISP) * contrast.loss)

    def _parted(self, contrast: Contrast, depth: int) -> Parting:
        best = Parting(contrast.loss, contrast.loss)
        if not depth or best.total < self._noise:
            return best
        if (key := contrast.rows.tobytes()) not in self._plains:
            self._plains[key] = self._plain(contrast)
        plain = self._plains[key]
        bar = min(self._bar, best.total, plain.total - self._lead(plain) if plain else np.inf) - _SURE
        of_objects = self._of_objects(contrast, bar) if bar > self._least_cost else None
        for finding in filter(None, (of_objects, plain)):
            if (
                finding.cost + _WORTH * (finding.loss > _WORTH) < best.total
                and finding.total < contrast.loss + 1
            ):
                best = min(best, self._split(contrast, finding, depth), key=lambda each: each.total)
        return best

    def _split(self, contrast: Contrast, finding: Finding, depth: int) -> Parting:
        sides = [self._parted(contrast[each], depth - 1) for each in (finding.truth, ~finding.truth)]
        return Parting(
            finding.cost + sum(each.total for each in sides),
            sum(each.loss for each in sides),
            (finding, *sides[0].findings, *sides[1].findings),
        )

    def _of_objects(self, contrast: Contrast, bar: float) -> Finding | None:
        best = None
        self._searches -= 1
        bar = self._least_cost + (bar - self._least_cost) / min(
            _SEARCHED, 1 + 2 * _WORTH / (bar - self._least_cost)
        )
        for vocabulary in self._vocabularies if self._searches >= 0 else ():
            search = ConditionSearch(self._timeline, self._catalogue, vocabulary, contrast, self._picks, bar)
            if found := search.best():
                best, bar = replace(found, cost=self._charged(found.cost)), found.total
        return best

    def _lead(self, plain: Finding) -> float:
        """A test of the inputs, or of the object in hand, is not given up for one that is hardly cheaper."""
        inputs, favoured = self._timeline.trace.inputs, self._context.favoured
        in_hand = {getattr(inputs.get(name), "pick", "") for name in favoured}
        read = (inputs[name] for name in inputs_of(plain.test))
        stale = any(isinstance(e, Perception) and e.held and e.pick not in in_hand for e in read)
        return 0.0 if plain.loss > _WORTH or stale else _LEAD

    def _charged(self, cost: float) -> float:
        return self._least_cost + max(cost - self._least_cost, 0) * _SEARCHED

    def _frame(self, contrast: Contrast) -> Frame:
        timeline, rows = self._timeline, contrast.rows
        anchor = np.where(timeline.switch[rows] & contrast.switching, rows - 1, rows)
        entry = np.repeat(timeline.segments.start, timeline.segments.lengths)[anchor]
        return Frame(timeline, rows, entry, anchor)

    def _plain(self, contrast: Contrast) -> Finding | None:
        """The best single test of the inputs, and of the time in the operator."""
        features = Features(self._frame(contrast), self._catalogue, self._context)
        values, found = np.concatenate([features.values, -features.values]), []
        zero, free, spans = (
            np.tile(each, 2) for each in (features.zero_cost, features.free_cost, features.span)
        )
        if not len(values):
            return None
        signed = [(number, sign) for sign in (1, -1) for number in range(len(features))]
        for strict, truth in ((True, values > 0), (False, values >= 0)):
            losses = contrast.losses(truth)
            best = int((losses + zero).argmin())
            test = features.against_zero(*signed[best], strict).condition if zero[best] < np.inf else None
            found.append(Finding(zero[best], losses[best], truth[best], test=test))
        tried = np.flatnonzero(free + 1 < min(each.total for each in found))
        for cut in contrast.cuts(values[tried], free[tried], spans[tried], 1):
            test = features.threshold(*signed[tried[cut.number]]).set_between(cut.low, cut.high).condition
            found.append(
                Finding(cut.total - cut.loss, cut.loss, values[tried[cut.number]] >= cut.high, test=test)
            )
        return min(found, key=lambda each: each.total)


def _condition(finding: Finding) -> Term | None:
    """If it is a test of the inputs, or asks whether there is any."""
    return finding.test or next((each.term for each in finding.senses if isinstance(each.term, Some)), None)
