"""A domain's picture on a surface."""

import numpy as np
import pygame
from pygame import Rect, Surface

from knomic.interfaces.drawing import Circle, Drawing, Label, Line, Picture, Point, Raster
from knomic.panel.canvas import PAPER, lettering


def paint_world(surface: Surface, area: Rect, picture: Picture) -> None:
    """As large as fits, with its proportions kept."""
    if isinstance(picture, Raster):
        frame = pygame.surfarray.make_surface(np.swapaxes(picture.pixels, 0, 1))
        place = frame.get_rect().fit(area)
        enlarged = place.width >= 2 * frame.width
        scale = pygame.transform.scale if enlarged else pygame.transform.smoothscale
        surface.blit(scale(frame, place.size), place)
    else:
        surface.set_clip(area)
        _paint_shapes(surface, area, picture)
        surface.set_clip(None)


def _paint_shapes(surface: Surface, area: Rect, drawing: Drawing) -> None:
    (left, bottom), (right, top) = drawing.lower_left, drawing.upper_right
    scale = min(area.width / (right - left or 1), area.height / (top - bottom or 1))

    def at(point: Point) -> Point:
        x, y = point[0] - (left + right) / 2, point[1] - (bottom + top) / 2
        return float(area.centerx + x * scale), float(area.centery - y * scale)

    for shape in sorted(drawing.shapes, key=lambda shape: isinstance(shape, Label)):
        match shape:
            case Line(points, colour, filled) if len(points) > 1:
                corners = [at(point) for point in points]
                if filled and len(corners) > 2:
                    pygame.draw.polygon(surface, colour, corners)
                pygame.draw.aalines(surface, colour, filled, corners)
            case Circle(centre, radius, colour, filled):
                pygame.draw.aacircle(surface, colour, at(centre), max(2, radius * scale), 0 if filled else 1)
            case Label(point, text, colour):
                image = lettering(text, 13, colour, area.width)
                place = image.get_rect(center=at(point))
                pygame.draw.rect(surface, PAPER, place.inflate(4, 0))
                surface.blit(image, place)
