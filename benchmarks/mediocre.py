"""Scripted experts with the right ideas and careless numbers, for `samuel refine` to improve on."""

from collections.abc import Mapping
from typing import Any


def _side(clock: int) -> int:
    """1 for a clock position on the right, -1 for one on the left, and 0 for straight ahead."""
    return 0 if clock == 12 else 1 if clock <= 6 else -1


def navigation(sensed: Mapping[str, Any]) -> tuple[str, dict[str, int]]:
    """Heads for the target, but swerves late, and dawdles."""
    if sensed["obstacle-range"] <= 20:
        return "swerve", {"turn": -45 if sensed["obstacle-bearing"] <= 6 else 45, "speed": 20}
    return "cruise", {"turn": 15 * _side(sensed["target-bearing"]), "speed": 30}


def nomad(sensed: Mapping[str, Any]) -> tuple[str, dict[str, int]]:
    """Heads for the target, but turns away from a box late, and dawdles."""
    if sensed["infrared15"] <= 12:
        return "veer-right", {"turn": 20, "speed": 4}
    if sensed["infrared1"] <= 12:
        return "veer-left", {"turn": -20, "speed": 4}
    return "cruise", {"turn": 10 * _side(sensed["target-bearing"]), "speed": 8}
