"""Readable names for Gymnasium's classic-control and lander tasks."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from knomic.interfaces.domain import Values


@dataclass(frozen=True)
class Task:
    """Names in the order of the spaces. A sensor's unit follows its name in square brackets."""

    sensors: tuple[str, ...]
    controls: tuple[str, ...] = ()  # of a Box action space
    switch: str = ""  # of a Discrete action space
    positions: tuple[str, ...] = ()  # the switch's values
    keys: Mapping[str, Values] = field(default_factory=dict)


NO_COMMAND = "none"
"""The position of a switch that does nothing."""

# By the name of the environment's class, which all its versions share.
TASKS = {
    "CartPoleEnv": Task(
        ("cart-position [m]", "cart-velocity [m/s]", "pole-angle [rad]", "pole-spin [rad/s]"),
        switch="push",
        positions=("left", "right"),
        keys={"left": {"push": "left"}, "right": {"push": "right"}},
    ),
    "MountainCarEnv": Task(
        ("position", "velocity"),
        switch="push",
        positions=("left", NO_COMMAND, "right"),
        keys={"left": {"push": "left"}, "right": {"push": "right"}},
    ),
    "Continuous_MountainCarEnv": Task(
        ("position", "velocity"), ("force",), keys={"left": {"force": -1.0}, "right": {"force": 1.0}}
    ),
    "AcrobotEnv": Task(
        ("upper-cos", "upper-sin", "lower-cos", "lower-sin", "upper-spin [rad/s]", "lower-spin [rad/s]"),
        switch="torque",
        positions=("negative", NO_COMMAND, "positive"),
        keys={"left": {"torque": "negative"}, "right": {"torque": "positive"}},
    ),
    "PendulumEnv": Task(
        ("angle-cos", "angle-sin", "spin [rad/s]"),
        ("torque",),
        keys={"left": {"torque": 2.0}, "right": {"torque": -2.0}},
    ),
    "LunarLander": Task(
        ("x", "y", "x-velocity", "y-velocity", "angle", "spin", "left-leg", "right-leg"),
        ("main", "side"),
        "engine",
        (NO_COMMAND, "left", "main", "right"),
        {
            "up": {"engine": "main", "main": 1.0},
            "left": {"engine": "left", "side": -1.0},
            "right": {"engine": "right", "side": 1.0},
        },
    ),
}
