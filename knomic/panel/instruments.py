"""The sensors and parameters on a surface: with plots where there is room, and as a table otherwise."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from math import isfinite
from numbers import Real
from typing import NamedTuple

import pygame
from pygame import Rect, Surface

from knomic.interfaces.domain import Signal, Value, is_objects, signals
from knomic.panel.canvas import FAINT, GROUND, INK, LEAST_ROW, TINT, TONES, cells, cut, write
from knomic.panel.naming import ObjectName, id_of, objects_in
from knomic.panel.scene import Scene, reading
from knomic.program.objects import ID

COLUMN, _NARROWEST = 215, 192  # widths in which a name and a value are easily read, and just legible
_PLOTTED = 380  # the width from which an instrument has a plot
_LEAST_HISTORY = 30
_MOST_OBJECTS, _FIELD_WIDTH = 12, 48


def columns_needed(scene: Scene, height: int) -> int:
    return -(-len(_rows(scene)) // max(1, height // (LEAST_ROW + 1)))


def paint_instruments(
    surface: Surface, area: Rect, scene: Scene, scroll: int
) -> list[tuple[ObjectName, Rect]]:
    """Gives where the objects with an id are."""
    rows, places = _rows(scene, scroll), []
    roomy = -(-len(rows) * 26 // max(1, area.height))
    columns = max(1, min(roomy, (area.width + 16) // _NARROWEST))
    for row, cell in cells(surface, area, rows, columns, 64 if area.width > _PLOTTED else 30, scroll):
        if isinstance(row, str):
            write(surface, cell.move(0, -2), row.upper(), 11, FAINT, "bottomleft")
        elif isinstance(row, Signal):
            _paint_instrument(surface, cell, row, scene)
        else:
            if row.named in scene.named:
                pygame.draw.rect(surface, TINT, cell)
            _paint_object(surface, cell.copy(), row)
            places += [(row.named, cell)] if row.named else []
    return places


class _ObjectRow(NamedTuple):
    """One text for each field: its name, or its value in one object."""

    texts: Sequence[str]
    heading: bool = False
    named: ObjectName | None = None


def _rows(scene: Scene, scroll: int = 0) -> list[Signal | str | _ObjectRow]:
    sensors, params = ([each for each in group if not each.fields] for group in (scene.sensors, scene.params))
    listed = (each for each in (*scene.sensors, *scene.params) if each.fields)
    lists = (row for each in listed for row in _list_rows(each, scene, scroll))
    return [
        *lists,
        *(["Sensors"] * (len(sensors) < len(scene.sensors) and bool(sensors))),
        *sensors,
        *(["Parameters"] * bool(params)),
        *params,
    ]


def _list_rows(signal: Signal, scene: Scene, scroll: int) -> Iterator[str | _ObjectRow]:
    """A table with as many lines as it has lately needed, so that what is below it keeps still."""
    longest = max(len(each) if is_objects(each := e.get(signal.name, ())) else 0 for e in scene.history)
    fields = sorted(signals(signal.fields), key=lambda each: each.name != ID)
    objects = objects_in(scene.history[-1], signal.name)
    hidden = max(len(objects) - _MOST_OBJECTS, 0)
    yield f"{signal.name}: {len(objects)}" + ", scroll" * bool(hidden)
    yield _ObjectRow([each.name for each in fields], heading=True)
    for each in objects[min(scroll, hidden) :][:_MOST_OBJECTS]:
        named = None if (own := id_of(each)) is None else ObjectName(signal.name, own)
        yield _ObjectRow([reading(each.get(field.name)) for field in fields], named=named)
    yield from [_ObjectRow([])] * (min(longest, _MOST_OBJECTS) - len(objects))


def _paint_object(surface: Surface, cell: Rect, row: _ObjectRow) -> None:
    pygame.draw.line(surface, GROUND, cell.bottomleft, cell.bottomright)
    texts = _first_and_last(row.texts, max(cell.width // _FIELD_WIDTH, 2))
    width, size = cell.width // max(len(texts), 1), 11 if cell.width < 260 else 13
    for text in texts:
        write(surface, cut(cell, "left", width), text, size, "#44505d" if row.heading else INK, "midright")


def _first_and_last(texts: Sequence[str], most: int) -> Sequence[str]:
    return texts if len(texts) <= most else [*texts[: most - 1], texts[-1]]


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
