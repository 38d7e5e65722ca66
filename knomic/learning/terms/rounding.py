"""Round numbers: people choose them, so they are both likelier and easier to read."""

from functools import lru_cache
from math import ceil, floor, inf, log, log10

_PRIOR = (0.15, 0.015, 0.0012)  # of one given number with no, one or two significant digits
_HALF = 0.006  # of one such as 15 or 0.25


@lru_cache(maxsize=4096)
def digits(number: float) -> int:
    """How many significant digits it takes to write the number. Zero takes none."""
    return len(f"{abs(number):.11e}".partition("e")[0].replace(".", "").rstrip("0"))


def round_prior(number: float) -> float:
    """The chance that someone picks exactly this constant because it is round."""
    needed = digits(number)
    if needed == 2 and f"{abs(number):e}"[2] == "5":
        return _HALF
    return _PRIOR[needed] if needed < len(_PRIOR) else _PRIOR[-1] * 0.08 ** (needed - 2)


@lru_cache(maxsize=4096)
def constant_cost(number: float) -> float:
    return min(-log(round_prior(number)), 14.0)


@lru_cache(maxsize=4096)
def gain_cost(gain: float) -> float:
    """Of a number that a law is known to need. It may be the reciprocal of a round one."""
    if abs(gain) in (0, 1):
        return 0.0
    return min(-log(round_prior(gain)), 1 - log(round_prior(1 / gain))) - 2


def roundest_gain(gain: float, leeway: float) -> float:
    low, high = gain - leeway, gain + leeway
    if not low < gain < high:
        return gain
    options = [roundest(low, high), *(one for one in (1.0, -1.0) if low < one < high)]
    if low * high > 0 and abs(gain) < 1:
        options.append(1 / roundest(1 / high, 1 / low))
    return min(options, key=gain_cost)


def roundest(low: float, high: float) -> float:
    """The number strictly between the two that has the fewest digits, and of those the most central."""
    if low < 0 < high:
        return 0.0
    middle, reach = low / 2 + high / 2, max(abs(low), abs(high))
    if not 0 < reach < inf:
        return high
    top = floor(log10(reach))
    found: list[float] = []
    for power in range(top, max(top - 17, -308), -1):
        unit = 10.0**power
        nearest = (floor(middle / unit), ceil(middle / unit))
        inside = [each for n in nearest if low < (each := float(f"{n}e{power}")) < high]
        if found:  # one place further can hold a number as round, such as 90 beside 100
            return min(found + inside, key=lambda each: (digits(each), abs(each - middle)))
        found = inside
    return found[0] if found else high


def significant(number: float, places: int) -> float:
    return float(f"{number:.{places}g}")
