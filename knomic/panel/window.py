"""The real window: it shows scenes, and reports what the person does."""

import os
from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

import pygame

from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import OperatorPath
from knomic.panel.naming import ObjectName
from knomic.panel.scene import Scene
from knomic.panel.view import SIZE, PanelLayout, paint

_LEAST_SIZE = (900, 560)
_ALIASES = {"enter": "return", "+": "="}


class Press(NamedTuple):
    key: str
    shift: bool = False
    ctrl: bool = False


class Release(NamedTuple):
    key: str


class OperatorClick(NamedTuple):
    """A click on an operator."""

    path: OperatorPath


class ObjectClick(NamedTuple):
    """A click on an object's row."""

    named: ObjectName
    shift: bool = False


class Seek(NamedTuple):
    """A click or drag on the timeline."""

    share: float


class Close:
    pass


Event = Press | Release | OperatorClick | ObjectClick | Seek | Close


class Window:
    """While a question is open, keys go to its answer."""

    def __init__(self) -> None:
        try:
            pygame.display.init()
            if pygame.display.get_driver() in ("offscreen", "dummy") and "SDL_VIDEODRIVER" not in os.environ:
                raise pygame.error("there is no display")
            desktop = pygame.display.get_desktop_sizes()[0]
            size = [min(wanted, room - 60) for wanted, room in zip(SIZE, desktop, strict=True)]
            self._window = pygame.Window("KnoMic", size, resizable=True)
        except pygame.error as error:
            pygame.display.quit()
            raise KnomicError(
                f"Cannot open the panel's window: {error}. `knomic run --video` needs none."
            ) from error
        self._window.minimum_size = _LEAST_SIZE
        pygame.key.start_text_input()
        self._layout, self._scroll = PanelLayout(), 0
        self._question = self._answer = ""
        self._on_answer: Callable[[str, bool], None] | None = None
        self._typing = False  # False for the text of the key that opened the question

    @property
    def question(self) -> str:
        """The open question with the answer so far, or nothing."""
        return f"{self._question} {self._answer}_" if self._on_answer else ""

    def ask(self, question: str, on_answer: Callable[[str, bool], None], start: str = "") -> None:
        """`on_answer` gets the text and whether Shift was down. If it raises KnomicError, ask again."""
        self._question, self._answer, self._on_answer, self._typing = question, start, on_answer, False

    def show(self, scene: Scene) -> None:
        self._layout = paint(self._window.get_surface(), scene, self._scroll)
        self._window.flip()
        self._window.title = f"KnoMic: {scene.title}, {scene.clock}: {scene.badge}"

    def events(self, seconds: float) -> Iterator[Event]:
        """Wait at most this long for the person. What the caller does not take stays queued."""
        event = pygame.event.wait(max(1, round(seconds * 1000)))
        while event:
            if self._on_answer and event.type in (pygame.KEYDOWN, pygame.TEXTINPUT):
                self._type(event, self._on_answer)
            else:
                yield from self._translated(event)
            event = pygame.event.poll()

    def _translated(self, event: pygame.Event) -> Iterator[Event]:
        if event.type in (pygame.QUIT, pygame.WINDOWCLOSE):
            yield Close()
        elif event.type == pygame.KEYDOWN:
            yield Press(_name(event), bool(event.mod & pygame.KMOD_SHIFT), bool(event.mod & pygame.KMOD_CTRL))
        elif event.type == pygame.KEYUP:
            yield Release(_name(event))
        elif event.type == pygame.MOUSEWHEEL:
            self._scroll = max(0, self._scroll - 3 * event.y)
        elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEMOTION):
            clicked = event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT
            dragged = event.type == pygame.MOUSEMOTION and event.buttons[0]
            strip = self._layout.strip
            if (clicked or dragged) and strip.collidepoint(event.pos):
                yield Seek((event.pos[0] - strip.x) / strip.width)
            elif clicked:
                yield from (
                    OperatorClick(path) for path, row in self._layout.operators if row.collidepoint(event.pos)
                )
                shift, rows = bool(pygame.key.get_mods() & pygame.KMOD_SHIFT), self._layout.objects
                yield from (ObjectClick(named, shift) for named, row in rows if row.collidepoint(event.pos))

    def _type(self, event: pygame.Event, on_answer: Callable[[str, bool], None]) -> None:
        if event.type == pygame.TEXTINPUT:
            self._answer += event.text * self._typing
            return
        self._typing = True
        if _name(event) == "backspace":
            self._answer = self._answer[:-1]
        elif _name(event) in ("return", "escape"):
            self._on_answer = None
            try:
                if _name(event) == "return" and self._answer.strip():
                    on_answer(self._answer.strip(), bool(event.mod & pygame.KMOD_SHIFT))
            except KnomicError as error:
                self.ask(str(error), on_answer, self._answer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._window.destroy()
        pygame.display.quit()


def _name(event: pygame.Event) -> str:
    name = pygame.key.name(event.key)
    name = name[1:-1] if len(name) == 3 and name[0] == "[" else name  # the number pad
    return _ALIASES.get(name, name)
