"""The sensors and parameters on a surface: with plots where there is room, and as a table otherwise."""

from collections.abc import Sequence
from itertools import groupby
from math import isfinite
from numbers import Real

import pygame
from pygame import Rect, Surface

from knomic.interfaces.domain import Signal, Value
from knomic.panel.canvas import FAINT, GROUND, INK, LEAST_ROW, TINT, TONES, cells, cut, write
from knomic.panel.scene import Scene, reading

COLUMN, _NARROWEST = 215, 192  # widths in which a name and a value are easily read, and just legible
_PLOTTED = 380  # the width from which an instrument has a plot
_LEAST_HISTORY = 30


def columns_needed(scene: Scene, height: int) -> int:
    return -(-len(_rows(scene)) // max(1, height // (LEAST_ROW + 1)))


def paint_instruments(surface: Surface, area: Rect, scene: Scene, scroll: int) -> None:
    rows = _rows(scene)
    roomy = -(-len(rows) * 26 // max(1, area.height))
    columns = max(1, min(roomy, (area.width + 16) // _NARROWEST))
    for row, cell in cells(surface, area, rows, columns, 64 if area.width > _PLOTTED else 30, scroll):
        if isinstance(row, str):
            write(surface, cell.move(0, -2), row.upper(), 11, FAINT, "bottomleft")
        else:
            _paint_instrument(surface, cell, row, scene)


def _rows(scene: Scene) -> list[Signal | str]:
    return [*scene.sensors, "Parameters", *scene.params] if scene.params else [*scene.sensors]


def _paint_instrument(surface: Surface, cell: Rect, signal: Signal, scene: Scene) -> None:
    value = scene.history[-1].get(signal.name)
    size = 12 if cell.height < 22 or cell.width < 260 else 14 if cell.height < 40 else 17
    pygame.draw.line(surface, GROUND, cell.bottomleft, cell.bottomright)
    if cell.width > _PLOTTED:
        plot = cut(cell, "right", cell.width - max(290, cell.width // 3), 14).inflate(0, -cell.height // 3)
        if signal not in scene.params:
            past = [_number(inputs.get(signal.name)) for inputs in scene.history]
            paint_curve(surface, plot, past + [float("nan")] * (_LEAST_HISTORY - len(past)))
    low, high, number = signal.low, signal.high, _number(value)
    if low is not None and high is not None and isfinite(number + high - low) and high > low:
        share = min(1.0, max(0.0, (number - low) / (high - low)))
        bar = cell.inflate(0, min(-3, 30 - cell.height))
        pygame.draw.rect(surface, "#f5f7fa", bar)
        pygame.draw.rect(surface, TINT, cut(bar, "left", round(bar.width * share)))
    cell = cell.inflate(-16 if cell.width > 260 else -2, 0)
    absent = value is None or value != value
    text = reading(value) + (f" {signal.unit}" if signal.unit and not absent else "")
    used = write(surface, cut(cell.copy(), "right", cell.width * 3 // 5), text, size, INK, "midright")
    cut(cell, "right", used.width, 6)
    write(surface, cell, signal.name, size, "#a3acb6" if absent else "#44505d")


def paint_curve(surface: Surface, area: Rect, numbers: Sequence[float]) -> None:
    """The numbers from left to right, scaled to fill the area, with gaps where they are absent."""
    present = [number for number in numbers if isfinite(number)]
    if not present:
        return
    low, span = min(present), max(present) - min(present)
    colour = TONES["agent"]
    for finite, run in groupby(enumerate(numbers), lambda pair: isfinite(pair[1])):
        points = [
            (
                area.x + area.width * (k + 0.5) / len(numbers),
                area.bottom - area.height * ((number - low) / span if span else 0.5),
            )
            for k, number in run
        ]
        if finite and len(points) > 1:
            pygame.draw.aalines(surface, colour, False, points)
        elif finite:
            pygame.draw.circle(surface, colour, points[0], 2)


def _number(value: Value | None) -> float:
    return float(value) if isinstance(value, Real) else float("nan")
