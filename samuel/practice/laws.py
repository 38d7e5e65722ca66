"""Rules made of weighted sums, whose weights are left for the evolution strategy to find."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

import numpy as np

from knomic.interfaces.domain import Signal
from knomic.program import statements as s
from knomic.program import terms as t
from knomic.program.naming import Names
from samuel.practice.knobs import is_code
from samuel.practice.sample import Sample
from samuel.practice.scores import outscores
from samuel.practice.sums import drawn_sum, short, weighted_sum

MOST_FEATURES, _MOST_WEIGHTS = 40, 400
_FEW_WEIGHTS = 40  # up to which a law starts with an exception, on any budget
_MOST_EXCEPTIONS, _AMPLE_WEIGHTS, _EPISODES_EACH = 3, 120, 500  # on an ample one. The last is for each weight
_FIRST_SHARE, _LATER_SHARE = 0.5, 0.3  # of the steps, on which an exception's test holds at first
_MOST_SCORES = 12


def takes_laws(action: Signal) -> bool:
    """Whether its values are quantities within a range."""
    ranged = action.low is not None and action.high is not None and math.isfinite(action.high - action.low)
    return ranged and not is_code(action, False) and (not action.choices or _step(action) is not None)


def within_range(value: t.Term, action: Signal) -> t.Term:
    """A law's value, kept to what the action takes."""
    if not takes_laws(action):
        return value
    value = t.call("wrap" if action.cyclic else "clip", value, t.Const(action.low), t.Const(action.high))
    return t.call("round", value, t.Const(_step(action))) if action.choices else value


def bare(law: t.Term) -> t.Term:
    """Without what keeps it to a range."""
    while isinstance(law, t.Call) and law.function in ("clip", "round", "wrap"):
        law = law.arguments[0]
    return law


def linear_test(
    features: Sequence[t.Term],
    sample: Sample,
    rng: np.random.Generator,
    share: float = 0.5,
    leading: Collection[t.Term] = (),
) -> t.Term:
    """It holds on about that share of the steps."""
    total = weighted_sum(drawn_sum(features, sample, 1.0, rng, leading)[:-1])
    return t.Compare(
        total, ">", t.Const(short(np.quantile(sample.numbers(total), 1 - share), digits=6) or 0.01)
    )


def founding_lines(
    actions: Sequence[Signal], sample: Sample, most_rules: int, episodes: float, rng: np.random.Generator
) -> Iterator[s.Statement]:
    """For a quantity, a law. For a choice, a score for each value, of which the highest wins.

    `episodes` is how many the budget pays for.
    """
    names = Names()
    for name in sample.inputs:
        names.take(name)
    sums = sum(1 if takes_laws(each) else min(len(each.choices), _MOST_SCORES) for each in actions)
    count = max(1, min(MOST_FEATURES, _MOST_WEIGHTS // max(sums, 1)))
    features = [sample.features[k] for k in sorted(rng.permutation(len(sample.features))[:count])]
    room = max(most_rules // len(actions), 1)
    exceptions = min(_exceptions(sums * (len(features) + 1), episodes), room - 1) if features and sums else 0
    shares = [_LATER_SHARE if place else _FIRST_SHARE for place in range(exceptions)]
    for action in actions:
        if takes_laws(action):
            for when in (*(linear_test(features, sample, rng, each) for each in shares), t.TRUE):
                yield s.Command(action.name, _law(action, features, sample, rng), when)
        elif action.choices:
            most = min(room, _MOST_SCORES) if features else 1
            values = [action.choices[k] for k in sorted(rng.permutation(len(action.choices))[:most])]
            yield from _scored(action.name, [*map(t.Const, values)], features, sample, names, rng)


def _exceptions(weights: int, episodes: float) -> int:
    """Each adds twice the `weights` of the plain laws. Spare ones give tuning ways out of a poor optimum."""
    affordable = min(episodes / _EPISODES_EACH, _AMPLE_WEIGHTS)
    least = int(3 * weights <= _FEW_WEIGHTS)
    return max(least, min(int(affordable / weights - 1) // 2, _MOST_EXCEPTIONS))


def _law(action: Signal, features: Sequence[t.Term], sample: Sample, rng: np.random.Generator) -> t.Term:
    assert action.low is not None and action.high is not None
    middle, width = (action.low + action.high) / 2, action.high - action.low
    return within_range(weighted_sum([*drawn_sum(features, sample, width / 8, rng), (middle, None)]), action)


def _scored(
    action: str,
    values: list[t.Const],
    features: Sequence[t.Term],
    sample: Sample,
    names: Names,
    rng: np.random.Generator,
) -> Iterator[s.Statement]:
    """One or two features mostly lead, since a random sum of many seldom does anything in particular."""
    leading = [features[k] for k in rng.permutation(len(features))[: rng.geometric(0.5)]]
    if len(values) == 2:
        yield s.Command(action, values[0], linear_test(features, sample, rng, leading=leading))
    elif len(values) > 2:
        scores = [names.take_slug(f"{action} {each.value} score") for each in values]
        yield from (
            s.Let(each, weighted_sum(drawn_sum(features, sample, 1.0, rng, leading))) for each in scores
        )
        yield from (s.Command(action, each, outscores(*scores[k:])) for k, each in enumerate(values[:-1]))
    yield s.Command(action, values[-1])


def _step(action: Signal) -> float | None:
    """That between its choices, if they are all its multiples within the range."""
    numbers = sorted(each for each in action.choices if not isinstance(each, str | bool))
    gaps = {second - first for first, second in pairwise(numbers)}
    even = len(numbers) == len(action.choices) > 3 and len(gaps) == 1 and numbers[0] % min(gaps) == 0
    return min(gaps) if even and (numbers[0], numbers[-1]) == (action.low, action.high) else None
