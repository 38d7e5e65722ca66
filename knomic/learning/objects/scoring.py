"""Keys that weigh several measures against each other, such as `distance - 5 * priority`."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from knomic.learning.objects import priors
from knomic.learning.objects.scene import Scene
from knomic.learning.objects.vocabulary import Vocabulary
from knomic.learning.preparing.timeline import Floats, Mask
from knomic.learning.terms.algebra import weighted_sum
from knomic.learning.terms.rounding import roundest
from knomic.program.objects import ID, Field, Key
from knomic.program.terms import TRUE, Const, Term, either

_MOST_PARTS, _KEPT, _ROUNDS = 10, 3, 12
_SHRINKING = 0.02


def weighted_keys(
    scene: Scene, chosen: Mask, passing: Mask, vocabulary: Vocabulary
) -> Iterator[tuple[Key, float]]:
    """The sums of two or three parts that most often put the chosen object before those that pass."""
    parts: list[tuple[Term, float]] = [
        (each.term, each.cost) for each in vocabulary.measures if each.ranks and each.term != Field(ID)
    ][:_MOST_PARTS]
    parts += [
        (either(test.condition, Const(1), Const(0)), test.cost)
        for test in vocabulary.tests
        if getattr(test.condition, "right", None) == TRUE
    ][:_KEPT]
    values = scene.value_grids(term for term, _ in parts)
    own = np.take_along_axis(values, chosen.argmax(axis=0)[None, None], axis=1)
    leads = (values - own)[:, passing & ~chosen & (chosen.sum(axis=0) == 1)]  # of the chosen over each rival
    usable = np.flatnonzero(np.isfinite(leads).all(axis=1) & leads.any(axis=1)).tolist()
    pairs = sorted((_fitted(leads, each) for each in combinations(usable, 2)), key=lambda each: each[0])[
        :_KEPT
    ]
    triples = (_fitted(leads, (*pair, k)) for _, pair, _ in pairs for k in usable if k not in pair)
    for _, used, gains in (*pairs, *sorted(triples, key=lambda each: each[0])[:_KEPT]):
        gains = _rounded(gains, leads[list(used)])
        term = weighted_sum((gain, parts[k][0]) for gain, k in zip(gains.tolist(), used, strict=True))
        yield Key("least", term), priors.KEY + sum(parts[k][1] + priors.WEIGHT for k in used) - priors.WEIGHT


def _fitted(leads: Floats, used: Sequence[int]) -> tuple[float, tuple[int, ...], Floats]:
    """Logistic regression by Newton's method: the loss, the parts and their gains."""
    scale = np.abs(leads[list(used)]).mean(axis=1)
    x, gains = leads[list(used)] / scale[:, None], np.zeros(len(used))
    for _ in range(_ROUNDS):
        wrong = 1 / (1 + np.exp(np.clip(gains @ x, -40, 40)))
        curvature = (x * wrong * (1 - wrong)) @ x.T + _SHRINKING * np.eye(len(used))
        gains += np.linalg.solve(curvature, x @ wrong - _SHRINKING * gains)
    return float(np.logaddexp(0, -gains @ x).sum()), tuple(used), gains / scale


def _rounded(gains: Floats, leads: Floats) -> Floats:
    """One gain becomes 1, and each other the roundest that keeps the rivals behind which were."""
    first = int((np.abs(gains) * np.abs(leads).mean(axis=1)).argmax())
    gains = gains / (abs(gains[first]) or 1)
    for k in (each for each in range(len(gains)) if each != first):
        behind = (gains @ leads > 0) & (leads[k] != 0)
        ties = (gains[k] - gains @ leads / np.where(behind, leads[k], 1))[behind]
        low, high = sorted((gains[k] / 2, gains[k] * 2))
        gains[k] = roundest(ties[ties < gains[k]].max(initial=low), ties[ties > gains[k]].min(initial=high))
    return gains
