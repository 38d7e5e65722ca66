"""A run as an animated GIF. It needs no display."""

from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Self

import pygame
from PIL import Image

from knomic.interfaces.domain import Domain, Values
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import OperatorPath
from knomic.interfaces.policy import Policy
from knomic.panel.hierarchy import Hierarchy
from knomic.panel.scene import Scene, clock
from knomic.panel.view import paint
from knomic.support.files import check_replaceable
from knomic.support.picture_stamps import picture_stamp, write_picture

MOST_FRAMES = 240
_MAKER = "knomic run"
_SIZE = (1280, 680)
_FRAME_MS, _LAST_FRAME_MS = 100, 2000


class Film:
    """A policy that films another, and writes the file as its `with` block ends, however that comes about.

    A long run keeps every second step, or every fourth and so on, to stay within MOST_FRAMES.
    """

    def __init__(
        self, path: str | Path, domain: Domain, policy: Policy, operators: Path | None, force: bool = False
    ) -> None:
        self._path, self._domain, self._policy = Path(path), domain, policy
        if self._path.suffix.lower() != ".gif":
            raise KnomicError(f"A video is a GIF. Give --video a name that ends in .gif, not {path}.")
        if not force:
            check_replaceable(self._path, _MAKER, picture_stamp)
        self._hierarchy = Hierarchy(operators, ())
        self._frames: list[Scene] = []
        self._last: Scene | None = None
        self._seen, self._stride = 0, 1

    @property
    def operators(self) -> OperatorPath:
        return self._policy.operators

    def reset(self, seed: int | None = None) -> None:
        self._policy.reset(seed)
        self._scene, self._seed, self._steps = Scene.of(self._domain), seed, 0

    def step(self, inputs: Values, time: float | None = None) -> Values:
        actions = self._policy.step(inputs, time)
        self._hierarchy.add(self.operators)
        self._scene.advance(self._domain, inputs)
        self._last = replace(
            self._scene,
            clock=clock(f"seed {self._seed}", self._steps, time or 0.0),
            badge=self.operators[-1] if self.operators else "no operator",
            commands=dict(actions),
            operators=self._hierarchy.paths,
            current=self.operators,
        )
        if self._seen % self._stride == 0:
            self._frames.append(self._last)
        if len(self._frames) >= MOST_FRAMES:
            self._frames, self._stride = self._frames[::2], 2 * self._stride
        self._seen, self._steps = self._seen + 1, self._steps + 1
        return actions

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._last is None:
            return
        scenes = [*(each for each in self._frames if each is not self._last), self._last]
        durations = [_FRAME_MS] * (len(scenes) - 1) + [_LAST_FRAME_MS]
        images, film = map(_image, scenes), BytesIO()
        next(images).save(film, "GIF", save_all=True, append_images=images, duration=durations, loop=0)
        write_picture(self._path, film.getvalue(), _MAKER)


def _image(scene: Scene) -> Image.Image:
    surface = pygame.Surface(_SIZE)
    paint(surface, scene)
    image = Image.frombytes("RGB", _SIZE, pygame.image.tobytes(surface, "RGB"))
    return image.quantize(255, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE)
