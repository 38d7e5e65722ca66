"""Weighted sums, taken apart and put together again."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from knomic.program import terms as t
from samuel.practice.sample import Sample

_FAINT = 0.02


class Addend(NamedTuple):
    sign: int
    term: t.Term


def addends(term: t.Term, sign: int = 1) -> Iterator[Addend]:
    if isinstance(term, t.Call) and term.function in "+-" and len(term.arguments) == 2:
        yield from addends(term.arguments[0], sign)
        yield from addends(term.arguments[1], sign if term.function == "+" else -sign)
    else:
        yield Addend(sign, term)


def weight_of(term: t.Term) -> tuple[float, t.Term | None]:
    """An addend as a number times a feature. A constant has no feature."""
    match term:
        case t.Const(int() | float() as number):
            return number, None
        case t.Call("*", (t.Const(int() | float() as number), feature)):
            return number, feature
    return 1, term


def weights(term: t.Term) -> list[tuple[float, t.Term | None]]:
    return [(sign * weight_of(each)[0], weight_of(each)[1]) for sign, each in addends(term)]


def weighted_sum(parts: Iterable[tuple[float, t.Term | None]]) -> t.Term:
    """With each feature once, none of no weight, and a minus sign in place of a negative weight."""
    merged: dict[t.Term | None, float] = {}
    for weight, feature in parts:
        merged[feature] = float(f"{merged[feature] + weight:.12g}") if feature in merged else weight
    total: t.Term | None = None
    for feature, weight in ((feature, weight) for feature, weight in merged.items() if weight):
        size = t.Const(weight if total is None else abs(weight))
        addend = size if feature is None else feature if size.value == 1 else t.call("*", size, feature)
        total = addend if total is None else t.call("+" if weight > 0 else "-", total, addend)
    return t.Const(0) if total is None else total


def with_plain_signs(whole: t.Whole) -> t.Whole:
    """`a + -2 * b` becomes `a - 2 * b`."""

    def plain(part: object) -> t.Term | None:
        if isinstance(part, t.Call) and part.function in "+-" and len(part.arguments) == 2:
            weight, feature = weight_of(part.arguments[1])
            if weight < 0:
                addend = t.Const(-weight) if feature is None else t.call("*", t.Const(-weight), feature)
                return t.call("+-"[part.function == "+"], *with_plain_signs((part.arguments[0], addend)))
        return None

    return t.rewritten(whole, plain)


def short(number: float, scale: float = 0.0, digits: int = 3) -> float:
    """To so many digits of itself, or of `scale` if that is larger."""
    size = max(abs(number), scale)
    return round(float(number), digits - 1 - math.floor(math.log10(size))) + 0.0 if size else 0.0


def drawn_sum(
    features: Sequence[t.Term],
    sample: Sample,
    spread: float,
    rng: np.random.Generator,
    leading: Collection[t.Term] = (),
) -> list[tuple[float, t.Term | None]]:
    """Random weights, and last the constant with which the sum has a mean of zero.

    If some features are `leading`, the others have only a faint say.
    """
    columns, leading = [sample.numbers(each) for each in features], leading or features
    says = [spread / math.sqrt(len(leading)) * (1 if each in leading else _FAINT) for each in features]
    drawn = [short(say * rng.normal() / each.std()) for say, each in zip(says, columns, strict=True)]
    centre = sum(weight * each.mean() for weight, each in zip(drawn, columns, strict=True))
    return [
        *zip(drawn, features, strict=True),
        (short(0.01 * spread * rng.normal() - centre, digits=6), None),
    ]


def without_idle_numbers(whole: t.Whole) -> t.Whole:
    """With no `+ 0`, `+ 0 * x` or `1 * x`."""

    def plain(part: object) -> t.Term | None:
        match part:
            case t.Call("+" | "-", (first, second)) if weight_of(second)[0] == 0:
                return without_idle_numbers(first)
            case t.Call("*", (t.Const(1), feature)):
                return without_idle_numbers(feature)
        return None

    return t.rewritten(whole, plain)
