"""A stick's laws, under a hand that trembles and whose gain differs from one demonstration to the next."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, replace

import numpy as np

from knomic.interfaces.paths import OperatorPath
from knomic.learning.knowledge import Action, Case
from knomic.learning.people.fitting import Law, scores
from knomic.learning.people.flight import Flight
from knomic.learning.people.parts import Parts
from knomic.learning.people.samples import Deflections, Limits, Sample
from knomic.learning.people.sharing import Piece, Steering
from knomic.learning.people.writing import summed
from knomic.learning.person import Stick, Tremor
from knomic.learning.preparing.timeline import Floats, Mask
from knomic.learning.terms.algebra import owned_by
from knomic.learning.terms.rounding import roundest
from knomic.program.terms import Const, Term, call

_MEMORY = 0.6  # seconds for which a hand's error lasts, so that they count as one observation
_MOST_OBSERVATIONS = 15.0  # in one run, whose slow errors do not average out
_USUAL = 0.4  # the misfit that noise alone leaves, in nats for each observation
_LIMIT = 2.5  # what a limit must gain, in nats
_GAIN_SPREAD, _GAIN_DOUBT = 0.15, 0.05  # among demonstrations, and of what one stage says of the gain
_ONE_WAY = 0.12  # of its reach: how far a stick that goes only one way trembles the other
_UNEVEN = 1.3  # times the tremor of the steadiest stick, which another may have
_WILDEST = 4.0  # variances that one error counts for at most
_FINE = 0.005  # of its reach: what rounding may change
_AT_STOP, _HIDDEN_GAIN = (
    0.8,
    1.4,
)  # of the travel, beyond which the gain may be cut off; times the noise there


_STEADIEST, _SHAKIEST = Tremor(0.027, 0.07, 0.08), Tremor(0.08, 0.25, 0.3)


@dataclass(frozen=True)
class Hand:
    """How a person works one stick. `gains` has one for each demonstration."""

    stick: Stick
    tremor: Tremor
    gains: Floats

    def sample(self, flight: Flight) -> Deflections:
        timeline, inside = flight.timeline, flight.inside(keys=False)
        sent, sizes, speeds = self._motion(flight)
        gains = self.gains[timeline.episode]
        meant = sent / np.where(self._stopped(sent), np.minimum(gains, 1), gains)
        rows = np.arange(len(sent))
        run = flight.run_of(rows)
        long = np.bincount(run, inside)[run] * flight.step > _MEMORY  # every other row of those will do
        weights = flight.observations(inside, _MEMORY, _MOST_OBSERVATIONS) * np.where(long, 2 * (rows % 2), 1)
        noise = self.tremor.noise(self.stick, sizes, speeds) * np.where(self._stopped(sent), _HIDDEN_GAIN, 1)
        return Deflections(rows, meant, weights, noise)[weights > 0]

    def errors(self, flight: Flight, meant: Floats) -> tuple[Floats, Floats]:
        """On each row, how far the stick is from what was `meant`, and how far noise takes it."""
        sent, sizes, speeds = self._motion(flight)
        expected = np.clip(meant * self.gains[flight.timeline.episode], self.stick.low, self.stick.high)
        return np.abs(sent - expected), self.tremor.noise(self.stick, sizes, speeds)

    def _motion(self, flight: Flight) -> tuple[Floats, Floats, Floats]:
        """The deflection on each row, and its size and speed thereabouts."""
        sent = flight.deflection(self.stick)
        around = np.pad(sent, 2, "edge")
        sizes = np.abs(around[1:-3] + sent + around[3:-1]) / 3
        return sent, sizes, np.abs(around[4:] - around[:-4]) / (4 * flight.step)

    def _stopped(self, sent: Floats) -> Mask:
        """Where the stick is near an end of its travel that it was often held against."""
        ends = [
            end for end in (self.stick.low, self.stick.high) if end and np.mean(sent / end > 0.995) > 0.005
        ]
        return np.asarray(
            np.any([np.zeros(len(sent), bool), *(sent / end > _AT_STOP for end in ends)], axis=0)
        )

    def measured(self, flight: Flight, meant: Floats) -> "Hand":
        """With the gains and the tremor that are left by what was `meant` on each row, or NaN."""
        timeline, (sent, sizes, speeds) = flight.timeline, self._motion(flight)
        known = np.isfinite(meant) & (flight.inside(keys=False) == 1)
        if not known.any():
            return self
        meant, run = np.nan_to_num(meant), flight.run_of(np.arange(len(sent)))
        noise = Tremor().noise(self.stick, sizes, speeds)
        telling = known & ~self._stopped(sent) & (np.abs(sent - meant) < 3 * noise)
        weights = telling * flight.step / _MEMORY / noise**2
        evidence = np.bincount(run, weights * meant**2) + 1e-9
        excess = np.bincount(run, weights * meant * (sent - meant)) / evidence
        trust, owner = 1 / (1 / evidence + _GAIN_DOUBT**2), timeline.episode[timeline.segments.start]
        gains = 1 + np.bincount(owner, trust * excess) / (np.bincount(owner, trust) + _GAIN_SPREAD**-2)
        errors = (sent - meant * np.where(self._stopped(sent), 1, gains[timeline.episode]))[known]
        causes = np.array([np.full(len(sent), self.stick.reach), sizes, speeds])[:, known] ** 2
        shares = np.array(astuple(self.tremor)) ** 2
        for _ in range(6):  # each cause takes its part of every error
            variance = shares @ causes
            ratios = np.minimum(errors**2 / variance, _WILDEST)
            shares *= (causes @ (ratios / variance)) / np.maximum(causes @ (1 / variance), 1e-300)
            shares = shares.clip(np.array(astuple(_STEADIEST)) ** 2, np.array(astuple(_SHAKIEST)) ** 2)
        return Hand(
            self.stick,
            Tremor(*np.sqrt(shares).tolist()),
            gains / gains[np.bincount(timeline.episode, known) > 0].mean(),
        )


def one_person(hands: Sequence[Hand]) -> list[Hand]:
    """A stick that seems far shakier than the steadiest has a law that the rough pass missed."""
    tremors = np.array([astuple(each.tremor) for each in hands]).reshape(-1, 3)
    most = np.maximum(_UNEVEN * tremors.min(axis=0, initial=np.inf), astuple(Tremor()))
    return [replace(e, tremor=Tremor(*np.minimum(astuple(e.tremor), most).tolist())) for e in hands]


class StickLaws:
    """Of one stick, under one reading of the hand."""

    def __init__(self, flight: Flight, parts: Parts, hand: Hand) -> None:
        self.parts, self.hand = parts, hand
        self.steering = Steering(parts, hand.sample(flight), _USUAL, self._limited)

    @property
    def _travel(self) -> Limits:
        """A stick that goes both ways is taken to go equally far."""
        stick = self.hand.stick
        if min(-stick.low, stick.high) > _ONE_WAY * stick.reach:
            return -stick.reach, stick.reach
        return (0.0, stick.high) if stick.high > -stick.low else (stick.low, 0.0)

    def _limited(self, sample: Sample, law: Law) -> Law:
        """With only the limits that pay, each where the stick stays while the sum goes further."""
        if law.constant:
            return law
        scored, limits, travel = (
            np.nan_to_num(scores(self.parts, sample, law)),
            list(law.limits),
            self._travel,
        )

        def loss(low: float, high: float) -> float:
            return float(sample.losses(np.clip(scored, low, high)).sum())

        kept = [False, False]
        for side, beyond in enumerate((scored < limits[0], scored > limits[1])):
            wide = [travel[k] if k == side else limits[k] for k in (0, 1)]
            kept[side] = bool(beyond.any()) and loss(*wide) > loss(*limits) + _LIMIT
            limits = limits if kept[side] else wide
        for side in (k for k in (0, 1) if kept[1 - k] and not kept[k]):
            mirrored = [-limits[1 - k] if k == side else limits[k] for k in (0, 1)]
            if travel[0] <= mirrored[0] < -_ONE_WAY * travel[1] and loss(*mirrored) < loss(*limits) + 1:
                limits = mirrored
        size = law.size + _LIMIT * any(kept)
        return replace(law, limits=(min(limits), max(limits)), size=size, misfit=loss(*limits))

    def meant(self, laws: Mapping[OperatorPath, Law]) -> Floats:
        """The deflection that the laws ask for on each row."""
        timeline = self.parts.quantities.frame.timeline
        meant = np.full(len(timeline.leaf), np.nan)
        for stage, law in laws.items():
            rows = np.flatnonzero(timeline.leaf == timeline.leaves.index(stage))
            meant[rows] = np.clip(law.gains @ self.parts.values(rows, law.shape), *law.limits)
        return meant

    def action(self, stage: OperatorPath, pieces: list[Piece]) -> Action:
        cases = (Case(each.when, self._term(each)) for each in pieces)
        return owned_by(Action(self.hand.stick.action, tuple(cases)), stage)

    def _term(self, piece: Piece) -> Term:
        stick, law = self.hand.stick, piece.law
        fine = _FINE * stick.reach

        def position(deflection: float) -> Const:
            leeway = fine + _FINE * abs(deflection)
            return Const(roundest(stick.rest + deflection - leeway, stick.rest + deflection + leeway))

        if law.constant:
            return position(float(law.gains.sum())) if law.shape else Const(stick.rest)
        total = summed(self.parts, piece.sample, law, law.gains, fine, stick.rest)
        return call("clip", total, *map(position, law.limits))
