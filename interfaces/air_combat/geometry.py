"""Navigation on a flat map: x east and y north in nautical miles, degrees clockwise from north."""

from math import atan2, cos, degrees, radians, sin

HOUR = 3600.0  # seconds
FEET_PER_MILE = 6076.12
KNOT = FEET_PER_MILE / HOUR  # feet a second


def clip(value: float, low: float, high: float) -> float:
    return low if value < low else high if value > high else value


def turn_between(start: float, end: float) -> float:
    """The shorter turn from one direction to another: positive to the right."""
    return (end - start + 180.0) % 360.0 - 180.0


def bearing(east: float, north: float) -> float:
    return degrees(atan2(east, north)) % 360.0


def vector(direction: float, length: float) -> tuple[float, float]:
    angle = radians(direction)
    return length * sin(angle), length * cos(angle)
