"""Colours, text and lists on a surface."""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import TypeVar

import pygame
from pygame import Rect, Surface

from knomic.soar.syntax import printable

Item = TypeVar("Item")

INK, FAINT, RULE, GROUND, PAPER, TINT = "#1d2733", "#66717e", "#d5dae0", "#eceff3", "#ffffff", "#dde9fa"
TONES = {"person": "#c2410c", "agent": "#1f5fbf", "waiting": "#566270", "good": "#2e7d32", "bad": "#c62828"}
LEAST_ROW = 16

_KEY_NAMES = {"return": "Enter", "escape": "Esc", "page up": "PgUp", "page down": "PgDn"}


@cache
def _font(size: int) -> pygame.font.Font:
    pygame.font.init()
    pygame.register_quit(_font.cache_clear)  # a simulator that closes may quit pygame, and all fonts with it
    installed = pygame.font.match_font(["segoeui", "helveticaneue", "dejavusans", "liberationsans", "arial"])
    return pygame.font.Font(
        installed or Path(pygame.__file__).with_name(pygame.font.get_default_font()), size
    )


@lru_cache(maxsize=4096)
def lettering(text: str, size: int, colour: str = INK, room: int = 10_000) -> Surface:
    """One line, which loses its middle if it is wider than `room`."""
    font, text = _font(size), printable(text)[:400]
    shown, kept = text, len(text)
    while kept and font.size(shown)[0] > room:
        kept -= 1
        shown = f"{text[: kept - kept // 2]}…{text[len(text) - kept // 2 :]}"
    return font.render(shown, True, colour)


def write(
    surface: Surface, area: Rect, text: str, size: int, colour: str = INK, side: str = "midleft"
) -> Rect:
    image = lettering(text, size, colour, area.width)
    place = image.get_rect(**{side: getattr(area, side)})
    surface.blit(image, place)
    return place


def cut(area: Rect, side: str, amount: int, gap: int = 0) -> Rect:
    """Take a part off the top, bottom, left or right of `area`, which shrinks."""
    part = area.copy()
    extent, origin = ("height", "y") if side in ("top", "bottom") else ("width", "x")
    setattr(part, extent, amount)
    setattr(part, side, getattr(area, side))
    setattr(area, extent, max(0, getattr(area, extent) - amount - gap))
    if side in ("top", "left"):
        setattr(area, origin, getattr(area, origin) + amount + gap)
    return part


def card(surface: Surface, area: Rect, title: str = "") -> Rect:
    """Draw a white box, and return the room in it."""
    pygame.draw.rect(surface, PAPER, area, border_radius=6)
    inside = area.inflate(-20, -12)
    if title:
        write(surface, cut(inside, "top", 20), title.upper(), 11, FAINT)
    return inside


def key_name(key: str) -> str:
    return _KEY_NAMES.get(key, key.title())


def keycap_width(key: str) -> int:
    return max(24, lettering(key_name(key), 11).width + 10)


def keycap(surface: Surface, area: Rect, key: str, fill: str | None = None) -> None:
    """Draw a key at the left of `area`, which shrinks."""
    cap = cut(area, "left", keycap_width(key), 6).inflate(0, min(-2, 18 - area.height))
    pygame.draw.rect(surface, fill or GROUND, cap, border_radius=4)
    pygame.draw.rect(surface, fill or "#aab3bd", cap, 1, border_radius=4)
    write(surface, cap, key_name(key), 11, PAPER if fill else INK, "center")


def cells(
    surface: Surface, area: Rect, items: Sequence[Item], columns: int, tallest: int, first: int = 0
) -> Iterator[tuple[Item, Rect]]:
    """Lay items out down each column in turn. If they overflow, start near `first` and say so."""
    most = max(1, area.height // LEAST_ROW) * columns
    shown = items
    if len(items) > most:
        first = max(0, min(first, len(items) - most + 1))
        shown = items[first : first + most - 1]
    rows = max(1, -(-min(len(items), most) // columns))
    height, width = min(tallest, area.height // rows), (area.width + 16) // columns
    places = [
        Rect(area.x + k // rows * width, area.y + k % rows * height, width - 16, height)
        for k in range(len(shown) + 1)
    ]
    yield from zip(shown, places, strict=False)
    if len(shown) < len(items):
        write(surface, places[-1], f"{len(items) - len(shown)} more: scroll", 11, FAINT)
