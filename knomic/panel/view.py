"""A scene laid out on a surface, which needs no display."""

from dataclasses import dataclass, field
from itertools import pairwise

import pygame
from pygame import Rect, Surface

from knomic.interfaces.paths import OperatorPath
from knomic.panel import canvas
from knomic.panel.canvas import FAINT, GROUND, INK, PAPER, RULE, TINT, TONES, card, cells, cut, keycap, write
from knomic.panel.instruments import COLUMN, columns_needed, paint_curve, paint_instruments
from knomic.panel.naming import ObjectName
from knomic.panel.scene import Scene, Strip, words
from knomic.panel.world import paint_world

SIZE = (1400, 860)
_GAP = 8
_SHADES = ("#a6cee3", "#fdbf6f", "#b2df8a", "#cab2d6", "#fb9a99", "#ffe680", "#8dd3c7", "#d9b99b", "#f4cae4")
_LANE, _MOST_LANES = 17, 6


@dataclass
class PanelLayout:
    """Where the things that can be clicked are."""

    operators: list[tuple[OperatorPath, Rect]] = field(default_factory=list)
    objects: list[tuple[ObjectName, Rect]] = field(default_factory=list)
    strip: Rect = field(default_factory=lambda: Rect(0, 0, 0, 0))


def paint(surface: Surface, scene: Scene, scroll: int = 0) -> PanelLayout:
    """`scroll` is the first row to show of any list that overflows."""
    layout, area = PanelLayout(), surface.get_rect()
    surface.fill(GROUND)
    _paint_header(surface, cut(area, "top", 42), scene)
    area.inflate_ip(-2 * _GAP, -2 * _GAP)
    if scene.keys:
        _paint_keys(surface, area, scene)
    _paint_message(surface, cut(area, "bottom", 32, _GAP), scene)
    if scene.strip:
        height = 62 + _LANE * min(len(scene.strip.actions), _MOST_LANES)
        count = len(scene.strip.actions)
        title = "Timeline" + f", with the {_MOST_LANES} busiest of {count} actions" * (count > _MOST_LANES)
        inside = card(surface, cut(area, "bottom", height, _GAP), title)
        layout.strip = _paint_strip(surface, inside, scene, scene.strip)
    if scene.controls:
        _paint_controls(surface, area, scene, scroll)
    if scene.operators:
        inside = card(surface, cut(area, "left", 255, _GAP), "Operators")
        layout.operators = _paint_operators(surface, inside, scene, scroll)
    if scene.picture is not None:
        wanted = max(300, COLUMN * columns_needed(scene, area.height - 32) + 10)
        world = cut(area, "left", max(area.width * 2 // 5, area.width - wanted - _GAP), _GAP)
        paint_world(surface, card(surface, world), scene.picture)
    layout.objects = paint_instruments(surface, card(surface, area, "Instruments"), scene, scroll)
    return layout


def _paint_header(surface: Surface, area: Rect, scene: Scene) -> None:
    pygame.draw.rect(surface, INK, area)
    area = area.inflate(-2 * _GAP, -12)
    badge = cut(area, "right", canvas.lettering(scene.badge, 14).width + 28, 12)
    pygame.draw.rect(surface, TONES[scene.tone], badge, border_radius=15)
    write(surface, badge, scene.badge, 14, PAPER, "center")
    cut(area, "left", 10)
    cut(area, "left", write(surface, area, scene.title, 18, PAPER).width, 24)
    write(surface, area, scene.clock, 14, RULE)


def _paint_keys(surface: Surface, area: Rect, scene: Scene) -> None:
    """In as many lines as they need, at the bottom of `area`, which shrinks."""
    places, x, line = [], 0, 0
    for key in scene.keys:
        width = canvas.keycap_width(key.name) + canvas.lettering(key.does, 12).width + 20
        if x + width - 14 > area.width:
            x, line = 0, line + 1
        places.append(Rect(x, 22 * line, width, 22))
        x += width
    corner = cut(area, "bottom", 22 * (line + 1), _GAP).topleft
    for key, place in zip(scene.keys, places, strict=True):
        place.move_ip(corner)
        keycap(surface, place, key.name)
        write(surface, place, key.does, 12)


def _paint_message(surface: Surface, area: Rect, scene: Scene) -> None:
    inside = card(surface, area)
    if scene.message:
        width = min(inside.width, canvas.lettering(scene.message, 14).width)
        note = cut(inside, "right", width, 24)
        pygame.draw.rect(surface, "#fff1c2", note.inflate(20, 12), border_radius=6)
        write(surface, note, scene.message, 14)
    if inside.width > 120:
        write(surface, cut(inside, "left", 84), "COMMANDS", 11, FAINT)
        write(surface, inside, words(scene.commands) or "none", 14)


def _paint_controls(surface: Surface, area: Rect, scene: Scene, scroll: int) -> None:
    """At the bottom of `area`, which shrinks."""
    widest = max(canvas.lettering(key.does, 12).width for key in scene.controls)
    columns = max(1, area.width // min(max(widest + 60, 220), 340))
    rows = min(8, -(-len(scene.controls) // columns))
    inside = card(surface, cut(area, "bottom", 32 + 19 * rows, _GAP), "Controls")
    for key, cell in cells(surface, inside, scene.controls, columns, 19, scroll):
        keycap(surface, cell, key.name, TONES["person"] if key.lit else None)
        write(surface, cell, key.does, 12)


def _paint_operators(
    surface: Surface, area: Rect, scene: Scene, scroll: int
) -> list[tuple[OperatorPath, Rect]]:
    here = scene.operators.index(scene.current) if scene.current in scene.operators else 0
    first = scroll or here - area.height // canvas.LEAST_ROW // 2
    placed = list(cells(surface, area, scene.operators, 1, 26, first))
    for path, cell in placed:
        row, current = cell.copy(), path == scene.current
        if path == scene.current[: len(path)]:
            fill = TONES["person" if scene.tone == "person" else "agent"] if current else TINT
            pygame.draw.rect(surface, fill, row.inflate(10, -1), border_radius=4)
        if scene.operator_keys:
            slot = cut(row, "left", 38)
            if path in scene.operator_keys:
                keycap(surface, slot, scene.operator_keys[path])
        if scene.strip and path in scene.strip.marks.values():
            pygame.draw.aacircle(surface, _shade(scene, path), cut(row, "right", 12, 2).center, 6)
        cut(row, "left", min(11 * (len(path) - 1), 88))
        write(surface, row, path[-1], 13, PAPER if current else INK)
    return placed


def _shade(scene: Scene, path: OperatorPath | None) -> str:
    return _SHADES[scene.operators.index(path) % len(_SHADES)] if path in scene.operators else RULE


def _paint_strip(surface: Surface, area: Rect, scene: Scene, strip: Strip) -> Rect:
    names = cut(area, "left", 130, _GAP)
    whole, band = area.copy(), cut(area, "top", 26, 2)
    write(surface, cut(names, "top", 26, 2), "operator", 12, FAINT)
    for start, stop in pairwise([*sorted(strip.marks), strip.rows]):
        left, right = (band.x + band.width * row // strip.rows for row in (start, stop))
        path, block = strip.marks[start], Rect(left, band.y, max(1, right - left - 1), band.height)
        pygame.draw.rect(surface, _shade(scene, path), block)
        pygame.draw.line(surface, RULE, block.bottomleft, (left, whole.bottom))
        if block.width > 44:
            name = path[-1] if path else "no example" if path is None else "unmarked"
            write(surface, block.inflate(-8, 0), name, 12)
    for name, numbers in list(strip.actions.items())[:_MOST_LANES]:
        write(surface, cut(names, "top", _LANE), name, 12, FAINT)
        paint_curve(surface, cut(area, "top", _LANE).inflate(0, -6), numbers)
    x = whole.x + whole.width * (strip.cursor + 0.5) / strip.rows
    pygame.draw.line(surface, TONES["person"], (x, whole.y - 6), (x, whole.bottom), 2)
    return whole
