"""Random goals. Each kind adds sensors to the design, and returns a test that `setting` makes true."""

from collections.abc import Callable
from typing import NamedTuple

from benchmarks.harness import Values, wrap
from benchmarks.random_agents.world import Design, Setting


class Condition(NamedTuple):
    text: str
    holds: Callable[[Values, float], bool]  # of the inputs, and of the time since the operator was selected


def any_of(first: Condition, second: Condition) -> Condition:
    return Condition(f"{first.text} or {second.text}", lambda s, t: first.holds(s, t) or second.holds(s, t))


def all_of(first: Condition, second: Condition) -> Condition:
    return Condition(f"{first.text} and {second.text}", lambda s, t: first.holds(s, t) and second.holds(s, t))


def equals(name: str, value: object) -> Condition:
    return Condition(f"{name} = {value}", lambda s, _: bool(s[name] == value))


def beyond(name: str, limit: float | str, sign: int) -> Condition:
    """`name` is above (sign 1) or below (sign -1) a number or another input."""
    return Condition(
        f"{name} {'>' if sign > 0 else '<'} {limit}",
        lambda s, _: bool(sign * (s[name] - (s[limit] if isinstance(limit, str) else limit)) > 0),
    )


def _scale(design: Design) -> tuple[float, int]:
    return design.rng.choice([10, 100, 1000]), design.rng.choice([-1, 1])


def constant(design: Design, setting: Setting) -> Condition:
    gauge, (span, sign) = design.progress(setting), _scale(design)
    limit = span * design.rng.randint(5, 30) / 10
    return beyond(design.reading(lambda v: limit + sign * span * (v[gauge] - 1), design.unit()), limit, sign)


def _against(design: Design, setting: Setting, add: Callable[[float, float, str | None], str]) -> Condition:
    gauge, (span, sign), unit = design.progress(setting), _scale(design), design.unit()
    limit = add(span, 3 * span, unit)
    return beyond(design.reading(lambda v: v[limit] + sign * span * (v[gauge] - 1), unit), limit, sign)


def parameter(design: Design, setting: Setting) -> Condition:
    return _against(design, setting, design.param)


def sensor(design: Design, setting: Setting) -> Condition:
    return _against(design, setting, design.wanderer)


def _approach(design: Design, setting: Setting, width: float) -> Callable[[Values], float]:
    """An error that shrinks to `width` as the gauge reaches 1, from a side that differs by episode."""
    gauge, side = design.progress(setting), design.wanderer(-1, 1, None, hidden=True)
    return lambda v: float(width * 10 ** (1 - v[gauge]) * (1 if v[side] > 0 else -1))


def band(design: Design, setting: Setting) -> Condition:
    width, unit = design.rng.choice([0.5, 2, 10]), design.unit()
    error, target = _approach(design, setting, width), design.wanderer(20 * width, 80 * width, unit)
    name = design.reading(lambda v: v[target] + error(v), unit)
    return Condition(f"|{name} - {target}| < {width}", lambda s, _: abs(s[name] - s[target]) < width)


def angle(design: Design, setting: Setting) -> Condition:
    width = design.rng.choice([3, 5, 10])
    error, target = _approach(design, setting, width), design.param(0, 360, "deg", digits=0)
    name = design.reading(lambda v: (v[target] + error(v)) % 360, "deg")
    return Condition(
        f"{name} within {width} deg of {target}", lambda s, _: abs(wrap(s[name] - s[target])) < width
    )


def symbol(design: Design, setting: Setting) -> Condition:
    gauge = design.progress(setting)
    before, after = design.rng.choice([(False, True), (True, False), (design.word(), design.word())])
    return equals(design.reading(lambda v: after if v[gauge] > 1 else before), after)


def presence(design: Design, setting: Setting) -> Condition:
    gauge, appears = design.progress(setting), design.rng.random() < 0.5
    value = design.wanderer(0, 100, None, hidden=True)
    name = design.reading(lambda v: v[value] if (v[gauge] > 1) == appears else None, design.unit())
    return Condition(
        f"{name} is {'present' if appears else 'absent'}", lambda s, _: (s[name] is not None) == appears
    )


def linear(design: Design, setting: Setting) -> Condition:
    gauge, other = design.progress(setting), design.wanderer(0, 100, design.unit())
    weight, limit = design.rng.choice([-3, -2, -0.5, 0.5, 2, 3]), 10 * design.rng.randint(10, 40)
    name = design.reading(lambda v: limit - weight * v[other] + 40 * (v[gauge] - 1), design.unit())
    return Condition(
        f"{name} + {weight} * {other} > {limit}", lambda s, _: s[name] + weight * s[other] > limit
    )


def timer(design: Design, setting: Setting) -> Condition:
    seconds = design.rng.randint(8, 15)
    return Condition(f"{seconds} s have passed", lambda _, elapsed: elapsed >= seconds)


def parameter_timer(design: Design, setting: Setting) -> Condition:
    name = design.param(6, 18, "s", digits=0)
    return Condition(f"{name} s have passed", lambda s, elapsed: elapsed >= s[name])


_PARTS = (constant, parameter, symbol, sensor)


def disjunction(design: Design, setting: Setting) -> Condition:
    first, second = design.rng.choice(_PARTS), design.rng.choice([*_PARTS, timer, parameter_timer])
    return any_of(first(design, setting), second(design, setting))


def conjunction(design: Design, setting: Setting) -> Condition:
    first, second = design.rng.choices(_PARTS, k=2)
    return all_of(first(design, setting), second(design, setting))


GOALS = (*_PARTS, band, angle, presence, linear, timer, parameter_timer, disjunction, conjunction)
