"""Rules made of weighted sums, whose weights are left for the evolution strategy to find."""

import math
from collections.abc import Iterator, Sequence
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
_FEW_WEIGHTS = 40  # up to which a law starts with an exception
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
    features: Sequence[t.Term], sample: Sample, rng: np.random.Generator, share: float = 0.5
) -> t.Term:
    """It holds on about that share of the steps."""
    total = weighted_sum(drawn_sum(features, sample, 1.0, rng)[:-1])
    return t.Compare(
        total, ">", t.Const(short(np.quantile(sample.numbers(total), 1 - share), digits=6) or 0.01)
    )


def founding_lines(
    actions: Sequence[Signal], sample: Sample, most_rules: int, rng: np.random.Generator
) -> Iterator[s.Statement]:
    """For a quantity, a law. For a choice, a score for each value, of which the highest wins."""
    names = Names()
    for name in sample.inputs:
        names.take(name)
    sums = sum(1 if takes_laws(each) else min(len(each.choices), _MOST_SCORES) for each in actions)
    count = max(1, min(MOST_FEATURES, _MOST_WEIGHTS // max(sums, 1)))
    features = [sample.features[k] for k in sorted(rng.permutation(len(sample.features))[:count])]
    room = max(most_rules // len(actions), 1)
    for action in actions:
        if takes_laws(action):
            split = features and room > 1 and 3 * sums * (len(features) + 1) <= _FEW_WEIGHTS
            for when in (*([linear_test(features, sample, rng)] if split else ()), t.TRUE):
                yield s.Command(action.name, _law(action, features, sample, rng), when)
        elif action.choices:
            most = min(room, _MOST_SCORES) if features else 1
            values = [action.choices[k] for k in sorted(rng.permutation(len(action.choices))[:most])]
            yield from _scored(action.name, [*map(t.Const, values)], features, sample, names, rng)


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
    if len(values) == 2:
        yield s.Command(action, values[0], linear_test(features, sample, rng))
    elif len(values) > 2:
        scores = [names.take_slug(f"{action} {each.value} score") for each in values]
        yield from (s.Let(each, weighted_sum(drawn_sum(features, sample, 1.0, rng))) for each in scores)
        yield from (s.Command(action, each, outscores(*scores[k:])) for k, each in enumerate(values[:-1]))
    yield s.Command(action, values[-1])


def _step(action: Signal) -> float | None:
    """That between its choices, if they are all its multiples within the range."""
    numbers = sorted(each for each in action.choices if not isinstance(each, str | bool))
    gaps = {second - first for first, second in pairwise(numbers)}
    even = len(numbers) == len(action.choices) > 3 and len(gaps) == 1 and numbers[0] % min(gaps) == 0
    return min(gaps) if even and (numbers[0], numbers[-1]) == (action.low, action.high) else None
