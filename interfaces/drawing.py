"""What a domain looks like, as plain data that any window or plot can show."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Point: TypeAlias = tuple[float, float]


@dataclass(frozen=True)
class Line:
    points: Sequence[Point]
    colour: str = "#555555"
    filled: bool = False  # a polygon


@dataclass(frozen=True)
class Circle:
    centre: Point
    radius: float
    colour: str = "#555555"
    filled: bool = False


@dataclass(frozen=True)
class Label:
    at: Point
    text: str
    colour: str = "#555555"


@dataclass(frozen=True)
class Drawing:
    """Shapes in the world's own coordinates, with y upwards, on a light ground."""

    lower_left: Point
    upper_right: Point
    shapes: Sequence[Line | Circle | Label]


@dataclass(frozen=True, eq=False)
class Raster:
    """A picture that the simulator rendered. The domain must not write to `pixels` again."""

    pixels: "NDArray[np.uint8]"  # height x width x RGB, top row first


Picture: TypeAlias = Drawing | Raster
