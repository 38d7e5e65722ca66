"""Endings for an expert whose switches are partly chance.

The causes are those that make the switches likeliest. An agent draws no lots, so their thresholds are then
set where it keeps to the expert's stages best.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from knomic.learning.drafting.evidence import occurrences
from knomic.learning.knowledge import Doubt, Knowledge, Operators
from knomic.learning.preparing.timeline import Floats, Indices, Mask, Timeline, spans
from knomic.learning.stages.hazards import Factor, Hazards
from knomic.learning.stages.signs import sign_of
from knomic.learning.terms.algebra import OWN, owned_by
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.frame import Frame
from knomic.learning.terms.rounding import roundest
from knomic.program.logic import all_of
from knomic.program.memory import Elapsed
from knomic.program.statements import Ending, Start, Then
from knomic.program.terms import parts_of

_MOST_MOMENTS, _NEAR = 1500, 30  # and the rows before a switch that are always among them
_LEVELS = 19
_BLUR = 0.5  # of a gauge's spread at the switches, by which other demonstrations may differ
_WORTH = 3  # steps in a wrong stage that a sign must save
_SURE = 8.0  # widths beyond its threshold, at which a cause cannot be missed
_LATEST = 0.6  # the share of the expert's switches that a threshold may lie beyond
_PER_ROW = 0.3  # nats, for a step in the wrong stage


class Way(NamedTuple):
    """From one stage to another. Of a stage's ways, the first whose factors all pass is taken."""

    source: int
    target: int
    factors: tuple[Factor, ...]
    sign: bool = False  # it only shows that the expert has switched


class ChanceSwitches:
    """For a timeline with one level of operators."""

    def __init__(self, timeline: Timeline, catalogue: Catalogue) -> None:
        self._timeline, self._catalogue = timeline, catalogue
        self._every = Frame(
            timeline, np.arange(len(timeline.leaf)), timeline.episodes.start[timeline.episode]
        )
        self._values: dict[object, Floats] = {}
        self._first = int(np.bincount(timeline.leaf[timeline.episodes.start]).argmax())
        self.ways: list[Way] = []
        for source in np.argsort(-np.bincount(timeline.leaf[:-1], timeline.switch[1:-1]), kind="stable"):
            self.ways += self._ways_from(int(source))
        for way in list(self.ways):
            if sign := sign_of(timeline, catalogue, way.source, way.target):
                self.ways.append(way._replace(factors=(sign,), sign=True))
        self._tune()
        for way in [each for each in self.ways if each.sign]:
            if self.wrong(rest := [e for e in self.ways if e != way]) <= self.wrong(self.ways) + _WORTH:
                self.ways = rest
        self._skip()
        self._tune()

    def stages(self, ways: list[Way] | None = None) -> Indices:
        """The stage that the agent is in on each row, if it is given the inputs alone."""
        timeline, time = self._timeline, self._timeline.trace.time
        ways, stages = self.ways if ways is None else ways, np.empty(len(timeline.leaf), np.intp)
        due = [np.append(np.flatnonzero(self._holds(each.factors)), len(time)) for each in ways]
        waits = [*map(self._waits, ways)]
        for row, stop in timeline.episodes:
            stage = self._first
            while row < stop:
                end, following = stop, stage
                for way, rows, wait in zip(ways, due, waits, strict=True):
                    if way.source == stage:
                        waited = row + max(
                            int(np.searchsorted(time[row:stop], time[row] + wait[row] - 1e-9)), 1
                        )
                        if (next_row := rows[np.searchsorted(rows, waited)]) < end:
                            end, following = next_row, way.target
                stages[row:end], row, stage = stage, end, following
        return stages

    def written_into(self, knowledge: Knowledge) -> Knowledge:
        """In place of the endings and the choices that it has."""
        leaves, timeline = self._timeline.leaves, self._timeline
        operators: Operators = {(): replace(knowledge.operators[()], choices=[Start((leaves[self._first],))])}
        doubts = [each for each in knowledge.doubts if each.action]
        for path, operator in list(knowledge.operators.items())[1:]:
            endings = [self._ending(way) for way in self.ways if leaves[way.source] == path]
            evidence = occurrences(timeline, path) + "; its endings are partly chance" * bool(endings)
            operators[path] = replace(operator, endings=endings, evidence=evidence)
            if not endings and timeline.switch[timeline.runs[path].stop].any():
                doubts.append(Doubt(path, "no input makes its ending likelier.", unexplained=True))
        return replace(knowledge, operators=operators, doubts=doubts)

    def _ending(self, way: Way) -> Ending:
        source, target = (self._timeline.leaves[each] for each in way[:2])
        tests = owned_by(tuple(each.condition for each in way.factors), source)
        return Ending(all_of(*tests), (Then((target,)),))

    def _ways_from(self, source: int) -> Iterator[Way]:
        """The way with the plainest cause comes first, and the later ones need not mind its switches."""
        timeline = self._timeline
        runs = timeline.runs[timeline.leaves[source]]
        rows, run = spans(runs.start + 1, runs.stop + timeline.switch[runs.stop])
        kept = (runs.stop[run] - rows < _NEAR) | (rows % (len(rows) // _MOST_MOMENTS + 1) == 0)
        kept &= timeline.example[rows]
        rows, run = rows[kept], run[kept]
        if not len(targets := set(timeline.leaf[rows].tolist()) - {source}):
            return
        known = list({each.gauge: each for way in self.ways for each in way.factors}.values())
        hazards = Hazards(Frame(timeline, rows, runs.start[run], rows - 1), self._catalogue, known)
        among = np.ones(len(rows), bool)
        while targets:
            hits = {each: timeline.leaf[rows] == each for each in sorted(targets)}
            found = {each: hazards.of(own, among) for each, own in hits.items()}
            target = min(found, key=lambda each: found[each].cost / hits[each].sum())
            targets.remove(target)
            among &= ~hits[target]
            factors = tuple(e for e in found[target].factors if not _is_timer(e) or e.sign > 0)
            if factors or hits[target].sum() > among.sum():
                yield Way(source, target, factors)

    def _waits(self, way: Way) -> Floats:
        """For each row, the seconds that its timers ask of a run which starts there."""
        waits = np.zeros(len(self._every))
        for factor in filter(_is_timer, way.factors):
            assert factor.gauge
            limit = 0.0 if factor.gauge.right is None else self._every.values(factor.gauge.right)
            waits = np.fmax(waits, factor.level * limit if factor.gauge.ratio else factor.level + limit)
        return waits

    def _gauged(self, factor: Factor) -> Floats:
        if (key := (factor.gauge, factor.flag, factor.sign)) not in self._values:
            self._values[key] = factor.values(self._every)
        return self._values[key]

    def _holds(self, factors: tuple[Factor, ...]) -> Mask:
        passes = [self._gauged(each) >= each.level for each in factors if not _is_timer(each)]
        return np.asarray(np.all([np.ones(len(self._every), bool), *passes], axis=0))

    def wrong(self, ways: list[Way]) -> int:
        """The steps on which an agent with these ways is in another stage than the expert."""
        return int(((self.stages(ways) != self._timeline.leaf) & self._timeline.example).sum())

    def _tune(self) -> None:
        for place in range(len(self.ways)):
            for k, factor in enumerate(self.ways[place].factors):
                if factor.gauge and not self.ways[place].sign:
                    self.ways[place] = self._tuned(place, k)

    def _tuned(self, place: int, k: int) -> Way:
        """A threshold is best in the middle of a good stretch, and near to where the chance is even."""
        way, timeline = self.ways[place], self._timeline
        factor, runs = way.factors[k], timeline.runs[timeline.leaves[way.source]]
        runs = runs[
            timeline.switch[runs.stop] & (timeline.leaf[runs.stop % len(timeline.leaf)] == way.target)
        ]
        at, before = (
            each[np.isfinite(each)]
            for each in (factor.values(Frame(timeline, runs.stop - back, runs.start)) for back in (0, 1))
        )
        if not len(at):
            return way
        spread = max(at.std(), abs(np.median(at) - np.median(before)) / 2 if len(before) else 0.0, 1e-9)
        blur = _BLUR * min(spread, 4 * factor.width + spread / 4)
        latest = min(np.quantile(at, _LATEST), factor.level + 2 * blur)
        levels = np.linspace(min(np.quantile(at, 0.1), factor.level) - 4 * blur, latest + 2 * blur, _LEVELS)

        def at_level(level: float) -> Way:
            return way._replace(
                factors=(
                    *way.factors[:k],
                    replace(factor, level=level, width=max(factor.width, blur / 2)),
                    *way.factors[k + 1 :],
                )
            )

        wrong = np.array(
            [self.wrong([*self.ways[:place], at_level(each), *self.ways[place + 1 :]]) for each in levels]
        )
        near = np.exp(-(((levels[:, None] - levels) / blur) ** 2) / 2)
        risks = np.where(levels <= latest, near @ wrong / near.sum(axis=1), np.inf)
        weights = np.exp(-_PER_ROW * (risks - risks.min()))
        best = float(weights @ levels / weights.sum())
        return at_level(roundest(best - blur / 3, best + blur / 3))

    def _skip(self) -> None:
        """A switch may come by chance before its cause holds. An agent that missed it goes by the next."""
        for first, second in product(list(self.ways), repeat=2):
            skip = second._replace(source=first.source)
            lasting = second.factors and not any(map(_is_timer, second.factors))
            known = any(each[:2] == skip[:2] and each.sign == skip.sign for each in self.ways)
            known |= any(each[:2] == first[:2] and each.sign for each in self.ways)
            if first.target == second.source and skip.source != skip.target and lasting and not known:
                early = self._holds(skip.factors) & (self._timeline.leaf == skip.source)
                if self._may_be_missed(first) and not early.any():
                    self.ways.append(skip)

    def _may_be_missed(self, way: Way) -> bool:
        """Whether its cause, in some run of the stage that it leads to, holds only in passing."""
        runs = self._timeline.runs[self._timeline.leaves[way.target]]
        later = tuple(replace(each, level=each.level + _SURE * each.width) for each in way.factors)
        held = np.r_[0, np.cumsum(self._holds(later))]
        return bool((held[runs.stop] == held[runs.start]).any())


def _is_timer(factor: Factor) -> bool:
    return factor.gauge is not None and Elapsed(OWN) in parts_of(factor.gauge.term)
