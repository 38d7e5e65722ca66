"""Going through recorded episodes in the panel, and marking their operators."""

from copy import deepcopy
from functools import lru_cache
from pathlib import Path

from knomic.annotating.originals import Marks, Originals
from knomic.interfaces.domain import Signal, Values
from knomic.interfaces.errors import KnomicError
from knomic.interfaces.paths import OperatorPath, join_path, split_path
from knomic.panel.hierarchy import Hierarchy
from knomic.panel.replay import Replays, inputs_at, values_at
from knomic.panel.scene import HISTORY, KeyHint, Scene, Strip, clock
from knomic.panel.window import Close, Event, OperatorClick, Press, Release, Seek, Window

_FRAME = 1 / 25
_REPEAT_AFTER = 8  # frames for which an arrow is down before the cursor runs on
_LANE_POINTS = 1500
_KEYS = (
    KeyHint("left", "back"),
    KeyHint("right", "forward"),
    KeyHint("shift", "ten at a time"),
    KeyHint("up", "previous mark"),
    KeyHint("down", "next mark"),
    KeyHint("space", "play"),
    KeyHint("m", "move mark here"),
    KeyHint("delete", "remove mark"),
    KeyHint("x", "no example"),
    KeyHint("n", "new operator"),
    KeyHint("r", "rename everywhere"),
    KeyHint("u", "undo"),
    KeyHint("page up", "previous episode"),
    KeyHint("page down", "next episode"),
    KeyHint("return", "save"),
    KeyHint("escape", "leave"),
)


def scrub(
    originals: Originals, marks: dict[str, Marks], operators: str | Path | None, domain: str | Path | None
) -> bool:
    """Let a person edit `marks` in place. False if they are not to be saved."""
    hierarchy = Hierarchy(operators, [key.name for key in _KEYS])
    with Replays(originals.trace, domain) as replays, Window() as window:
        scrubber = _Scrubber(window, originals, marks, hierarchy, replays)
        while scrubber.save is None:
            scrubber.attend()
        return scrubber.save


class _Scrubber:
    def __init__(
        self,
        window: Window,
        originals: Originals,
        marks: dict[str, Marks],
        hierarchy: Hierarchy,
        replays: Replays,
    ) -> None:
        self._window, self._trace, self._all, self._hierarchy = window, originals.trace, marks, hierarchy
        self._episodes, self._replays = list(originals.episodes.values()), replays
        hierarchy.add(*(path for each in marks.values() for path in each.values() if path))
        self._inputs = lru_cache(4 * HISTORY)(lambda row: inputs_at(self._trace, row))
        self._undo: list[dict[str, Marks]] = []
        self._playing = self._leaving = False
        self._held, self._held_frames = 0, 0  # the rows that an arrow moves by, while it is down
        self.save: bool | None = None
        self._open(0)

    def attend(self) -> None:
        self._window.show(self._scene())
        self._held_frames += 1
        self._go(self._row + self._playing + self._held * (self._held_frames > _REPEAT_AFTER))
        self._playing &= self._row < self._rows - 1
        for event in self._window.events(_FRAME):
            self._handle(event)

    def _open(self, number: int) -> None:
        self._number = number % len(self._episodes)
        episode = self._episode = self._episodes[self._number]
        self._row, self._rows = 0, episode.stop - episode.start
        try:
            self._pictures, self._note = self._replays.pictures(episode), ""
        except KnomicError as error:
            self._pictures, self._note = [], f"No picture: {error}"
        rows = slice(episode.start, episode.stop, self._rows // _LANE_POINTS + 1)
        lanes = {name: series.data[rows] for name, series in self._trace.actions.items()}
        busiest = sorted(lanes, key=lambda name: -(lanes[name] == lanes[name]).sum())
        self._lanes = {name: lanes[name].tolist() for name in busiest}

    @property
    def _marks(self) -> Marks:
        return self._all[self._episode.name]

    @property
    def _start(self) -> int:
        """The row of the mark that is in force."""
        return max(row for row in self._marks if row <= self._row)

    def _go(self, row: int) -> None:
        self._row = max(0, min(row, self._rows - 1))

    def _handle(self, event: Event) -> None:
        match event:
            case Close():
                self.save = bool(self._undo)
            case Seek(share):
                self._go(int(share * self._rows))
            case OperatorClick(path):
                self._mark(path)
            case Release("left" | "right"):
                self._held = 0
            case Press("escape"):
                self.save = False if self._leaving or not self._undo else None
                self._leaving = True
            case Press(key, shift):
                self._leaving = False
                self._move(key, 10 if shift else 1)
                self._edit(key)

    def _move(self, key: str, stride: int) -> None:
        match key:
            case "left" | "right":
                self._held, self._held_frames = stride if key == "right" else -stride, 0
                self._go(self._row + self._held)
            case "up":
                self._go(max((row for row in self._marks if row < self._row), default=0))
            case "down":
                self._go(min((row for row in self._marks if row > self._row), default=self._rows))
            case "home" | "end":
                self._go(0 if key == "home" else self._rows)
            case "space":
                self._playing = not self._playing
            case "page up" | "page down":
                self._open(self._number + (1 if key == "page down" else -1))

    def _edit(self, key: str) -> None:
        current = self._marks[self._start]
        match key:
            case "return":
                self.save = True
            case "u" if self._undo:
                self._all.update(self._undo.pop())
                self._hierarchy.add(*(path for each in self._all.values() for path in each.values() if path))
            case "x":
                self._mark(None)
            case "delete" | "backspace":
                self._remember()
                del self._marks[self._start]
                self._marks.setdefault(0, ())
            case "m" if movable := [row for row in self._marks if row]:
                self._remember()
                self._marks[self._row] = self._marks.pop(min(movable, key=lambda row: abs(row - self._row)))
            case "n":
                self._window.ask("New operator, as a path:", lambda text, _: self._mark(split_path(text)))
            case "r" if current:
                self._window.ask(
                    f"New path for {join_path(current)}:",
                    lambda text, _: self._rename(current, split_path(text)),
                )
            case _ if path := self._hierarchy.marked_by(key):
                self._mark(path)

    def _remember(self) -> None:
        self._undo.append(deepcopy(self._all))

    def _mark(self, path: OperatorPath | None) -> None:
        self._remember()
        self._marks[self._row] = path
        self._hierarchy.add(path or ())

    def _rename(self, old: OperatorPath, new: OperatorPath) -> None:
        self._remember()
        for marks in self._all.values():
            marks.update({row: new for row, path in marks.items() if path == old})
        self._hierarchy.remove(old)
        self._hierarchy.add(new)

    def _scene(self) -> Scene:
        trace, episode, row = self._trace, self._episode, self._episode.start + self._row
        sensors, params = (
            [
                Signal(name, each.column.unit, fields=tuple(getattr(each, "fields", ())))
                for name, each in trace.given.items()
                if each.column.role == role
            ]
            for role in ("sensor", "param")
        )
        history: list[Values] = [
            self._inputs(k) for k in range(max(episode.start, row + 1 - HISTORY), row + 1)
        ]
        warning = "Press Esc again to leave without saving. Any other key stays." * self._leaving
        return Scene(
            episode.name,
            sensors,
            params,
            clock(f"episode {self._number + 1} of {len(self._episodes)}", self._row, trace.time[row]),
            "Annotating, with changes to save" if self._undo else "Annotating",
            "person",
            history,
            values_at(trace.actions, row),
            self._pictures[self._row] if self._row < len(self._pictures) else None,
            self._hierarchy.paths,
            self._hierarchy.keys,
            self._marks[self._start] or (),
            strip=Strip(self._rows, self._row, self._marks, self._lanes),
            message=self._window.question or warning or self._note,
            keys=_KEYS,
        )
