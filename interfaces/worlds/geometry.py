"""Plane geometry on unit vectors, with y upwards and angles in degrees clockwise."""

import math

from knomic.interfaces.drawing import Line
from knomic.interfaces.worlds.jit import inlined


@inlined
def rotated(x: float, y: float, cosine: float, sine: float) -> tuple[float, float]:
    return x * cosine + y * sine, y * cosine - x * sine


@inlined
def cosine_sine(degrees: float) -> tuple[float, float]:
    """For turns of up to 90 degrees, to within 1e-6. A series is faster than the C library's functions."""
    angle = math.radians(degrees)
    a = angle * angle
    cosine = 1 - a * (1 / 2 - a * (1 / 24 - a * (1 / 720 - a * (1 / 40320 - a * (1 / 3628800)))))
    sine = 1 - a * (1 / 6 - a * (1 / 120 - a * (1 / 5040 - a * (1 / 362880 - a * (1 / 39916800)))))
    return cosine, angle * sine


@inlined
def bearing(facing_x: float, facing_y: float, x: float, y: float) -> float:
    """The direction of (x, y) from straight ahead, from 0 to 360, to within a tenth of a degree."""
    ahead, right = x * facing_x + y * facing_y, x * facing_y - y * facing_x
    ratio = min(abs(ahead), abs(right)) / max(abs(ahead), abs(right), 1e-12)
    angle = ratio * (45 + (1 - ratio) * (14.02 + 3.80 * ratio))  # the arctangent
    angle = 90 - angle if abs(right) > abs(ahead) else angle
    angle = 180 - angle if ahead < 0 else angle
    return 360 - angle if right < 0 else angle


@inlined
def length(x: float, y: float) -> float:
    return math.sqrt(x * x + y * y)


@inlined
def passes_within(x: float, y: float, move_x: float, move_y: float, radius: float) -> bool:
    """Whether a straight move from the origin comes within `radius` of (x, y)."""
    share = min(max((x * move_x + y * move_y) / (move_x * move_x + move_y * move_y + 1e-12), 0.0), 1.0)
    return (x - share * move_x) ** 2 + (y - share * move_y) ** 2 <= radius * radius


def arrow(x: float, y: float, facing_x: float, facing_y: float, size: float, colour: str) -> Line:
    outline = [(1.0, 0.0), (-0.7, 0.6), (-0.3, 0.0), (-0.7, -0.6)]
    points = [
        (x + size * (ahead * facing_x + right * facing_y), y + size * (ahead * facing_y - right * facing_x))
        for ahead, right in outline
    ]
    return Line(points, colour, filled=True)
