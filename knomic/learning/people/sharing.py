"""One control in every stage: the laws that stages share, and the cases within one."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import permutations

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.people.fitting import Law, LawSearch, Shape, misfit, scores
from knomic.learning.people.parts import Parts
from knomic.learning.people.samples import Presses, Sample
from knomic.learning.preparing.timeline import Floats, Mask
from knomic.learning.search.growing import Fork, Tree, grow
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
_SHORT, _FULL = 3, 7  # rounds of a search
_MOST_TESTS, _DEEPEST, _LEAST_WEIGHT = 3, 2, 2.0

Stages = tuple[OperatorPath, ...]


@dataclass(frozen=True)
class Piece:
    """A law, with the moments that it was fitted to."""

    when: Conjunction
    law: Law
    sample: Sample


_Node = Tree[Test, Piece]


class Steering:
    """`finish` gives a law that was found its last form, on the moments that it was found for."""

    def __init__(
        self, parts: Parts, sample: Sample, usual: float, finish: Callable[[Sample, Law], Law]
    ) -> None:
        """`usual` is the misfit that noise alone leaves on a moment of weight one."""
        self.parts, self._sample, self._usual, self._finish = parts, sample, usual, finish
        self._timeline = parts.quantities.frame.timeline

    def within(self, stages: Stages) -> Sample:
        own = np.array([each in stages for each in self._timeline.leaves])
        return self._sample[own[self._timeline.leaf[self._sample.rows]]]

    def _best(
        self, sample: Sample, seeds: Iterable[Shape] = (), rounds: int = _FULL, costs: Floats | None = None
    ) -> Law:
        search = LawSearch(self.parts, sample, self.parts.costs if costs is None else costs)
        return self._finish(sample, search.best(seeds, rounds) if rounds else search.among(seeds))

    def rough(self) -> dict[OperatorPath, Law]:
        """Each stage alone, in a short search among parts that cannot pass for a hand's gain."""
        samples, costs = {each: self.within((each,)) for each in self._timeline.runs}, self.parts.plain_costs
        return {
            each: self._best(own, rounds=_SHORT, costs=costs) for each, own in samples.items() if len(own)
        }

    def pieces(self, rough: Mapping[OperatorPath, Law]) -> dict[OperatorPath, list[Piece]]:
        """Each stage alone, then the laws that they can share, and then the cases of those that fit badly."""
        groups = dict[Stages, Law]()
        for stage in (each for each in rough if len(self.within((each,)))):
            shapes = [law.shape for each, law in rough.items() if each != stage]
            costs = self.parts.costs_beside({part for shape in shapes for part in shape})
            groups[stage,] = self._best(self.within((stage,)), [rough[stage].shape, *shapes], costs=costs)
        groups = {
            stages: self._best(self.within(stages), [law.shape])
            if len(stages) > 1 and not law.constant
            else law
            for stages, law in self._merged(groups).items()
        }
        found, known = dict[OperatorPath, list[Piece]](), [law.shape for law in groups.values()]
        for stage in (stage for stages in groups for stage in stages):
            home, own = self._home(stage, groups), self.within((stage,))
            law = groups[home]
            cost = misfit(self.parts, own, law) + law.size * (home == (stage,))
            grow([root := _Node(Piece((), law, own), cost)], lambda node: self._split(node, known))
            found[stage] = (
                [e.leaf for _, e in root.paths()] if root.fork else [Piece((), law, self.within(home))]
            )
        return found

    def _home(self, stage: OperatorPath, groups: Mapping[Stages, Law]) -> Stages:
        """A stage in which there was little to correct goes on with a law that was shown elsewhere."""
        sample, own = self.within((stage,)), next(each for each in groups if stage in each)
        before, after = self._timeline.neighbours(stage)

        def cost(stages: Stages) -> float:
            law, others = groups[stages], set(stages) - {stage}
            loss = misfit(self.parts, sample, law, lenient=True)
            if law.constant:
                return (
                    loss + _APART + _LENIENCE * float(sample.weights.sum()) + _UNSTEERED * sample.corrections
                )
            nearness = bool(others & {*before}) + bool(others & {*after}) / 2
            return loss + law.size * (not others) - _GOING_ON * nearness

        livelier = (each for each in groups if np.std(self.within(each).wanted) > np.std(sample.wanted))
        steering = (each for each in livelier if self.parts.moved[list(groups[each].shape)].any())
        return min([own, *steering], key=cost)

    def _merged(self, groups: dict[Stages, Law]) -> dict[Stages, Law]:
        """Those two groups join first of which one does best by the other's law."""
        samples = {stages: self.within(stages) for stages in groups}
        losses: dict[tuple[Stages, Stages], float] = {}

        def omitted(stages: Stages) -> float:
            return _UNSTEERED * samples[stages].corrections * groups[stages].constant

        def settles(host: Stages, guest: Stages) -> bool:
            """Whether the guest may hold what the host has reached. Together they may show a new law."""
            after = {each for stage in host for each in self._timeline.neighbours(stage)[1]}
            calmer = np.abs(samples[guest].wanted).mean() < np.abs(samples[host].wanted).mean() / 2
            return bool(calmer and not after.isdisjoint(guest) and not groups[host].constant)

        while len(groups) > 1:
            for host, guest in (pair for pair in permutations(groups, 2) if pair not in losses):
                loss = misfit(self.parts, samples[guest], groups[host]) - groups[guest].cost
                loss -= omitted(guest) * (not groups[host].constant)
                losses[host, guest] = min(loss, _SLACK) if settles(host, guest) else loss
            host, guest = min(permutations(groups, 2), key=losses.__getitem__)
            if losses[host, guest] > _SLACK:
                break
            sample, shapes = self.within(both := host + guest), [groups[host].shape, groups[guest].shape]
            law = self._best(sample, shapes, rounds=2 * (losses[host, guest] == _SLACK))
            apart = groups[host].cost + groups[guest].cost + _APART
            if law.cost < apart + (omitted(host) + omitted(guest)) * (not law.constant):
                del groups[host], groups[guest]
                groups[both], samples[both] = law, sample
            else:
                losses[host, guest] = losses[guest, host] = np.inf
        return groups

    def _split(self, node: _Node, known: list[Shape]) -> Fork[Test, Piece] | None:
        piece, cost = node.leaf, node.loss
        sample, catalogue = piece.sample, self.parts.quantities.catalogue
        if len(piece.when) == _DEEPEST or cost < self._usual * sample.weights.sum() + _POOR:
            return None
        options, frame = [], self.parts.quantities.frame[sample.rows]
        for test in self._tests(piece, cost):
            passes = frame.truth((test.condition,))
            sides = sample[passes], sample[~passes]
            if min(each.weights.sum() for each in sides) >= _LEAST_WEIGHT:
                laws = [self._best(each, known, rounds=1) for each in sides]
                options.append((test.cost + _CASE + sum(law.cost for law in laws), test, sides, laws))
        if not options or (best := min(options, key=lambda each: each[0]))[0] > cost + _SLACK:
            return None
        _, test, sides, laws = best
        laws = [self._best(each, [law.shape]) for each, law in zip(sides, laws, strict=True)]
        if test.cost + _CASE + sum(law.cost for law in laws) > cost:
            return None
        conditions = test.condition, opposite(test.condition, catalogue)
        halves = [Piece((*piece.when, c), law, s) for c, law, s in zip(conditions, laws, sides, strict=True)]
        passed, failed = (_Node(each, each.law.cost) for each in halves)
        return Fork(test, test.cost + _CASE, passed, failed)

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
        quantities, names = self.parts.quantities, inputs_of(test.condition)
        straight = np.flatnonzero(~quantities.absolute & ~quantities.bent)
        if (number := next((k for k in straight if quantities.inputs[k] == names), None)) is None:
            return False
        values, sent = quantities.values[number, sample.rows], sample.wanted
        pushes = self.parts.signs[number] * (sent * sample.sides if isinstance(sample, Presses) else sent)
        if test.threshold and test.threshold.gauge.absolute:
            values, pushes = np.abs(values), pushes * np.sign(values)
        higher, harder = (np.nanmean(each[passes]) - np.nanmean(each[~passes]) for each in (values, pushes))
        return bool(higher * harder > 0)
