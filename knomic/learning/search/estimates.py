"""Where the true cause of a switch is not found: a plain threshold that is reached at about the right time.

Such a test is safer than a long one that fits by chance, and it is scored by how many steps it is off.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from knomic.learning import priors
from knomic.learning.preparing.timeline import Floats, Indices, Mask
from knomic.learning.search.causes import Cause
from knomic.learning.search.onsets import EXPLAINED, IGNORED, Onsets
from knomic.learning.terms.algebra import difference
from knomic.learning.terms.catalogue import Catalogue
from knomic.learning.terms.families import Context
from knomic.learning.terms.features import Features
from knomic.learning.terms.gauges import Test
from knomic.program.terms import Compare

_CELLS = 400_000  # features times moments in one search
_LEVELS = np.array([0.0, 0.25, 0.5, 0.75])  # quantiles of what a gauge came to, to try as its threshold
_RECENT = 0.25  # the share of a run over which a gauge's pace is taken
_MOST_EARLY = 0.7  # the share of a run that an estimate may cut off
_UNSEEN = 0.7  # nats, for a run in which the threshold would be reached only if the gauge went on
_OUTLYING, _MOST_LEAVING = 0.03, 0.25  # the chance that a switch has another cause, and the share that may
_ASTRAY = 4.0  # nats, at least, for holding in a run that goes on for some other reason
_SHORTLIST, _OFFERED = 6, 2


@dataclass(frozen=True)
class Estimate(Cause):
    """Its one test is a comparison, which only comes near the expert's own."""

    @cached_property
    def _judged(self) -> tuple[Indices, Floats, Floats]:
        [test], onsets = self.conditions, self.onsets
        assert isinstance(test, Compare)
        gaps = onsets.frame.values(difference(test.left, test.right)) * (1 if ">" in test.relation else -1)
        near, logs = (each[0, 0] for each in _Courses(onsets, gaps[None]).judged(np.zeros((1, 1))))
        first = np.where(near & onsets.wanted, onsets.delays.behind + 1, onsets.slots)
        first[~near & (logs < 0) & ~onsets.wanted] = 0
        rewards = np.where(near & onsets.wanted, np.maximum(onsets.rewards + logs, 1.1), 0)
        return first, rewards, np.where(near & onsets.wanted, 0, -logs)

    @property
    def cost(self) -> float:
        return super().cost + priors.LOOSE

    def is_plain(self, catalogue: Catalogue) -> bool:
        return False


class _Courses:
    """How some gauges rose in each run. Arrays go by gauge, level and run."""

    def __init__(self, onsets: Onsets, values: Floats) -> None:
        self._onsets, runs, delays = onsets, onsets.runs, onsets.delays
        self._due, self._lengths = runs.stop - delays.lag / 2, runs.lengths
        inside = np.flatnonzero(onsets.frame.rows <= runs.stop[onsets.run])
        self._parts = [
            (onsets.frame.rows[each], np.maximum.accumulate(np.fmax(values[:, each], -np.inf), axis=1))
            for each in np.split(inside, np.searchsorted(onsets.run[inside], np.arange(1, len(runs))))
        ]
        self.tops, self.paces = np.full((2, len(values), len(runs)), -np.inf)
        for run, (rows, peaks) in enumerate(self._parts):
            if len(rows):
                since = int(min((1 - _RECENT) * len(rows), max(len(rows) - 2, 0)))
                self.tops[:, run] = peaks[:, -1]
                self.paces[:, run] = (peaks[:, -1] - peaks[:, since]) / max(rows[-1] - rows[since], 1)
        self.paces = np.nan_to_num(self.paces, posinf=0, neginf=0)

    def errors(self, levels: Floats) -> Floats:
        """By how many steps each level is reached after the switch, if the gauge keeps its pace."""
        errors = np.full((*levels.shape, len(self._parts)), np.inf)
        for run, (rows, peaks) in enumerate(self._parts):
            if len(rows):
                below = (peaks[:, None] < levels[..., None]).sum(axis=2)
                later = rows[-1] + (levels - self.tops[:, run, None]) / self.paces[:, run, None]
                reached = np.where(below < len(rows), rows[np.minimum(below, len(rows) - 1)], later)
                errors[..., run] = np.nan_to_num(reached - self._due[run], nan=np.inf, posinf=np.inf)
        return errors

    def scales(self, errors: Floats) -> Floats:
        """The usual size of an error. It is no less than the delays make it."""
        sizes, delays = np.sort(np.abs(errors[..., self._onsets.wanted])), self._onsets.delays
        kept = sizes[..., : sizes.shape[-1] - int(_MOST_LEAVING * (sizes.shape[-1] - 1))]
        usual = np.minimum(sizes, 3 * kept[..., -1:]).sum(axis=-1) / max(sizes.shape[-1] - 1, 0.5)
        return np.asarray(np.clip(usual, 0.7 + (delays.lag + delays.scatter) / 3, 1e6))

    def judged(self, levels: Floats) -> tuple[Mask, Floats]:
        """Whether each run bears a level out, and the log chance of its error, or else less a penalty."""
        errors, wanted = self.errors(levels), self._onsets.wanted
        scales = self.scales(errors)[..., None]
        logs = (
            -np.abs(errors) / scales - np.log(2 * scales) - _UNSEEN * (errors > 1 + self._onsets.delays.lag)
        )
        near = (logs > np.log(_OUTLYING) - self._onsets.rewards + EXPLAINED) & (
            errors > -_MOST_EARLY * self._lengths
        )
        early = np.where(errors < -1, np.maximum(errors / scales - _ASTRAY, -IGNORED), 0)
        return np.where(wanted, near, early == 0), np.where(wanted & near, logs, early)


def estimates(onsets: Onsets, catalogue: Catalogue, context: Context) -> Sequence[Cause]:
    """The best few."""
    sample = onsets.sample(max(_CELLS // catalogue.feature_count, 400))
    if onsets.wanted.sum() < 2 or not len(sample.frame):
        return []
    found = [Estimate((test,), onsets) for test in _tests(sample, Features(sample.frame, catalogue, context))]
    useful = (each for each in found if each.explained.sum() > 1 and not each.premature)
    return sorted(useful, key=lambda each: -each.gain)[:_OFFERED]


def _tests(onsets: Onsets, features: Features) -> Iterator[Test]:
    gauges = np.flatnonzero(features.free_cost < np.inf)
    courses = _Courses(onsets, np.vstack([features.values[gauges], -features.values[gauges]]))
    tops = courses.tops[:, onsets.wanted]
    levels = np.sort(tops)[:, (_LEVELS * (tops.shape[1] - 1)).round().astype(int)]
    near, logs = courses.judged(levels)
    totals = (logs + onsets.rewards * (near & onsets.wanted)).sum(axis=2)
    place = totals.argmax(axis=1)[:, None]
    levels, scales = (
        np.take_along_axis(e, place, 1)[:, 0] for e in (levels, courses.scales(courses.errors(levels)))
    )
    leeways = scales * np.median(courses.paces[:, onsets.wanted], axis=1) / tops.shape[1] ** 0.5
    costs = np.tile(features.free_cost[gauges], 2) + np.log(np.tile(features.span[gauges], 2) / leeways)
    scores = np.where(np.isfinite(levels + costs), totals.max(axis=1) - costs, -np.inf)
    for row in np.argsort(-scores, kind="stable")[:_SHORTLIST].tolist():
        if scores[row] > -np.inf:
            threshold = features.threshold(gauges[row % len(gauges)], 1 if row < len(gauges) else -1)
            yield threshold.set_between(levels[row] - leeways[row], levels[row])
