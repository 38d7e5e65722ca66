"""One control in every stage: the laws that stages share, and the cases within one."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.people.fitting import Law, LawSearch, Shape, misfit, scores
from knomic.learning.people.parts import Parts
from knomic.learning.people.samples import Presses, Sample
from knomic.learning.preparing.timeline import Mask
from knomic.learning.search.splits import Splitter
from knomic.learning.terms.algebra import OWN, Conjunction
from knomic.learning.terms.catalogue import opposite
from knomic.learning.terms.families import Context
from knomic.learning.terms.features import Features
from knomic.learning.terms.gauges import Test
from knomic.program.memory import Elapsed
from knomic.program.terms import inputs_of

# Costs, in nats.
_APART = 2.0  # for each law, beyond its parts. So a stage that is in doubt keeps steering
_LENIENCE = 0.02  # more, for each observation
_GOING_ON, _UNSTEERED = (
    3.0,
    1.5,
)  # less for the law of the stage before; more for each tap that a constant omits
_SLACK = 12.0  # that fitting a law again may win back
_CASE, _LATCHING = 6.0, 12.0  # for a test within a stage, and for one that its own command makes true
_POOR = 15.0  # what a stage must leave beyond the noise before it is split
_MOST_TESTS, _DEEPEST, _LEAST_WEIGHT = 3, 2, 2.0

Stages = tuple[OperatorPath, ...]


@dataclass(frozen=True)
class Piece:
    """A law, with the moments that it was fitted to."""

    when: Conjunction
    law: Law
    sample: Sample


class Steering:
    """`finish` gives a law that was found its last form, on the moments that it was found for."""

    def __init__(
        self, parts: Parts, sample: Sample, usual: float, finish: Callable[[Sample, Law], Law]
    ) -> None:
        """`usual` is the misfit that noise alone leaves on a moment of weight one."""
        self.parts, self._sample, self._usual, self._finish = parts, sample, usual, finish
        self._timeline, self._costs = parts.quantities.frame.timeline, parts.costs

    def within(self, stages: Stages) -> Sample:
        own = np.array([each in stages for each in self._timeline.leaves])
        return self._sample[own[self._timeline.leaf[self._sample.rows]]]

    def _best(self, sample: Sample, seeds: Iterable[Shape] = (), rounds: int = 7) -> Law:
        return self._finish(sample, LawSearch(self.parts, sample, self._costs).best(seeds, rounds))

    def rough(self) -> dict[OperatorPath, Law]:
        """Each stage alone, in a short search."""
        return {
            each: self._best(own, rounds=3)
            for each in self._timeline.runs
            if len(own := self.within((each,)))
        }

    def pieces(self, rough: Mapping[OperatorPath, Law]) -> dict[OperatorPath, list[Piece]]:
        groups = dict[Stages, Law]()
        for stage in (each for each in rough if len(self.within((each,)))):
            others = [law.shape for each, law in rough.items() if each != stage]
            self._costs = self.parts.costs_beside({part for shape in others for part in shape})
            groups[stage,] = self._best(self.within((stage,)), [rough[stage].shape, *others])
        self._costs = self.parts.costs
        merged = self._merged(groups)
        homes = {stage: self._home(stage, merged) for stages in merged for stage in stages}
        found = {}
        for home in dict.fromkeys(homes.values()):
            stages = tuple(stage for stage in homes if homes[stage] == home)
            law, sample = merged[home], self.within(stages)
            if len(stages) > 1 and not law.constant:
                law = self._best(self.within(home), [law.shape]) if len(home) > 1 else law
            found |= {stage: [Piece((), law, sample)] for stage in stages}
        known = [pieces[0].law.shape for pieces in found.values()]
        for stage, (piece,) in found.items():
            own = self.within((stage,))
            cost = misfit(self.parts, own, piece.law) + piece.law.size * (len(own) == len(piece.sample))
            found[stage] = self._split(stage, Piece((), piece.law, own), cost, known) or [piece]
        return found

    def _home(self, stage: OperatorPath, groups: Mapping[Stages, Law]) -> Stages:
        """A stage in which there was little to correct goes on with a law that was shown elsewhere."""
        sample, own = self.within((stage,)), next(each for each in groups if stage in each)
        before, after = self._timeline.neighbours(stage)

        def cost(stages: Stages) -> float:
            law, others = groups[stages], set(stages) - {stage}
            loss = misfit(self.parts, sample, law, lenient=True)
            if law.constant:
                return loss + _APART + _LENIENCE * sample.weights.sum() + _UNSTEERED * sample.corrections
            return (
                loss
                + law.size * (not others)
                - _GOING_ON * (bool(others & {*before}) + bool(others & {*after}) / 2)
            )

        shown = (each for each in groups if np.std(self.within(each).wanted) > np.std(sample.wanted))
        return min(
            [own, *(each for each in shown if self.parts.moved[list(groups[each].shape)].any())], key=cost
        )

    def _merged(self, groups: dict[Stages, Law]) -> dict[Stages, Law]:
        """Those two groups join first of which one does best by the other's law."""
        samples = {stages: self.within(stages) for stages in groups}
        losses: dict[tuple[Stages, Stages], float] = {}
        while len(groups) > 1:
            for host, guest in ((a, b) for a in groups for b in groups if a != b and (a, b) not in losses):
                losses[host, guest] = misfit(self.parts, samples[guest], groups[host]) - groups[guest].cost
                losses[host, guest] -= (
                    _UNSTEERED * samples[guest].corrections * (groups[guest].constant > groups[host].constant)
                )
            pairs = [pair for pair in losses if pair[0] in groups and pair[1] in groups]
            host, guest = min(pairs, key=lambda pair: losses[pair] - 0.01 * groups[pair[0]].size)
            if losses[host, guest] > _SLACK:
                break
            sample, shapes = self.within(both := host + guest), [groups[host].shape, groups[guest].shape]
            law = self._finish(sample, LawSearch(self.parts, sample, self._costs).among(shapes))
            omitted = sum(samples[each].corrections for each in (host, guest) if groups[each].constant)
            if law.cost < groups[host].cost + groups[guest].cost + _APART + _UNSTEERED * omitted * (
                not law.constant
            ):
                del groups[host], groups[guest]
                groups[both], samples[both] = law, sample
            else:
                losses[host, guest] = losses[guest, host] = np.inf
        return groups

    def _split(self, stage: OperatorPath, piece: Piece, cost: float, known: list[Shape]) -> list[Piece]:
        """The pieces that do better than `cost`, if any do."""
        sample, catalogue = piece.sample, self.parts.quantities.catalogue
        if len(piece.when) == _DEEPEST or cost < self._usual * sample.weights.sum() + _POOR:
            return []
        options, frame = [], self.parts.quantities.frame[sample.rows]
        for test in self._tests(piece, cost):
            passes = frame.truth((test.condition,))
            sides = sample[passes], sample[~passes]
            if min(each.weights.sum() for each in sides) >= _LEAST_WEIGHT:
                laws = [self._best(each, known, rounds=1) for each in sides]
                options.append((test.cost + _CASE + sum(law.cost for law in laws), test, sides, laws))
        if not options or (best := min(options, key=lambda each: each[0]))[0] > cost + _SLACK:
            return []
        _, test, sides, laws = best
        laws = [self._best(each, [law.shape]) for each, law in zip(sides, laws, strict=True)]
        if test.cost + _CASE + sum(law.cost for law in laws) > cost:
            return []
        conditions = test.condition, opposite(test.condition, catalogue)
        halves = [Piece((*piece.when, c), law, s) for c, law, s in zip(conditions, laws, sides, strict=True)]
        return [e for half in halves for e in self._split(stage, half, half.law.cost, known) or [half]]

    def _tests(self, piece: Piece, worth: float) -> Iterator[Test]:
        """Those that best part the commands, and where the law fits from where it does not."""
        quantities, sample = self.parts.quantities, piece.sample
        frame, moments = quantities.frame[sample.rows], np.arange(len(sample))
        features = Features(frame, quantities.catalogue, Context([(Elapsed(OWN), 1.0)]))
        sent = sample.wanted
        idle = np.abs(sent) < 0.1 * np.abs(sent).max()
        if isinstance(sample, Presses):
            missed = sent - (scores(self.parts, sample, piece.law) > 0)
        else:
            missed = np.nan_to_num(sent - np.clip(scores(self.parts, sample, piece.law), *piece.law.limits))
        targets = [sent, missed] if isinstance(sample, Presses) else [sent, missed, idle.astype(float)]
        found: dict[frozenset[str], list[Test]] = {}
        for target in targets:
            splitter = Splitter(features, moments, target[None], sample.weights, worth)
            rated = []
            for test in splitter.shortlist():
                passes = frame.truth((test.condition,))
                if passes.any() and not passes.all():
                    test = replace(test, cost=test.cost + _LATCHING * self._latches(test, sample, passes))
                    rated.append((np.corrcoef(passes, target)[0, 1] ** 2 * worth - test.cost, test))
            for _, test in sorted(rated, key=lambda each: -np.nan_to_num(each[0]))[:2]:
                found.setdefault(frozenset(inputs_of(test.condition)), []).append(test)
        yield from (tests[0] for tests in list(found.values())[: _MOST_TESTS + 1])

    def _latches(self, test: Test, sample: Sample, passes: Mask) -> bool:
        """Whether the command on each side of the test drives its quantity further into that side."""
        quantities, parts = self.parts.quantities, self.parts
        sent = sample.wanted * sample.sides if isinstance(sample, Presses) else sample.wanted
        alike = [k for k, names in enumerate(quantities.inputs) if names == inputs_of(test.condition)]
        for k in (k for k in alike if not (quantities.absolute[k] or quantities.bent[k])):
            values = quantities.values[k, sample.rows]
            driven = parts.signs[k] * np.nanmean(values[passes] - np.nanmean(values[~passes]))
            outward = parts.signs[k] * np.sign(values) * sent
            further = np.nanmean(np.abs(values[passes])) - np.nanmean(np.abs(values[~passes]))
            if test.threshold and test.threshold.gauge.absolute:
                return bool(further * (np.nanmean(outward[passes]) - np.nanmean(outward[~passes])) > 0)
            return bool(driven * (sent[passes].mean() - sent[~passes].mean()) > 0)
        return False
