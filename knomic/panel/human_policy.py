"""A person at the panel, as a policy: flying alone, or watching an agent and free to take over."""

from enum import Enum
from functools import partial
from pathlib import Path
from time import monotonic

from knomic.interfaces.domain import Domain, Values
from knomic.interfaces.episode import Outcome, Stop
from knomic.interfaces.paths import OperatorPath, split_path
from knomic.interfaces.policy import Policy
from knomic.panel.controls import Controls, TypedControl
from knomic.panel.hierarchy import Hierarchy
from knomic.panel.naming import ObjectName
from knomic.panel.scene import KeyHint, Scene, clock
from knomic.panel.window import Close, Event, ObjectClick, OperatorClick, Press, Release, Window

_FRAME = 1 / 30
_LINGER = 3.0  # seconds for which an episode's end stays up, if nobody has touched the panel
_SLOWEST, _FASTEST = 0.25, 1024.0  # steps a second


class EpisodeChoice(Enum):
    """What is to become of an episode."""

    KEEP = "return"
    REDO = "backspace"
    DISCARD = "delete"
    QUIT = "escape"  # and keep


class HumanPolicy:
    """`step` returns when the step is due, so a pause is a slow step. An `EpisodeChoice` raises `Stop`."""

    def __init__(self, domain: Domain, window: Window, operators: Path | None, agent: Policy | None) -> None:
        self._domain, self._window, self._agent = domain, window, agent
        reserved = {"n", *("t" if agent else "")}
        self._controls = Controls(domain, reserved)
        self._hierarchy = Hierarchy(operators, reserved | self._controls.bound.keys())
        self.pace = max(4.0, 1 / domain.step_seconds)  # steps a second
        self._shown = self._stepped = 0.0
        self._attended = agent is None
        self._back_to: int | None = None  # the step to which the episode is being played again

    def reset(self, seed: int | None = None) -> None:
        if self._agent:
            self._agent.reset(seed)
        self._controls.reset()
        self._scene = Scene.of(self._domain)
        self.in_control = self._paused = self._agent is None
        self.operators: OperatorPath = self._hierarchy.after((), 0) if self.in_control else ()
        self._seed, self._steps, self._own_steps = seed, 0, 0
        self._proposed: Values = {}
        self._choice: EpisodeChoice | None = None
        self._unconfirmed: EpisodeChoice | None = None
        self._outcome: Outcome | None = None
        self._single_step = False

    def step(self, inputs: Values, time: float | None = None) -> Values:
        self._scene.advance(self._domain, inputs)
        self._controls.see(inputs)
        self._scene.clock = clock(f"seed {self._seed}", self._steps, time or 0.0)
        if self._agent:  # which goes on seeing under the person, so that it can be handed back to
            self._proposed = self._agent.step(inputs, time)
            self._hierarchy.add(self._agent.operators)
            if not self.in_control:
                self.operators = self._agent.operators
        if self._back_to == self._steps:
            self._back_to, self._paused = None, True
        if self._back_to is None:
            self._wait_until_due()
        self._steps += 1
        self._own_steps += self.in_control
        return self._controls.take() if self.in_control else self._proposed

    def _wait_until_due(self) -> None:
        self._single_step = False
        while not self._single_step:
            wait = self._stepped + 1 / self.pace - monotonic()
            self._attend(_FRAME if self._halted else min(wait, _FRAME))
            if self._choice:
                raise Stop("stopped at the panel")
            if not self._halted and monotonic() >= self._stepped + 1 / self.pace:
                break
        now = monotonic()  # time lost to painting is made up, and time spent paused is not
        self._stepped = min(now, max(self._stepped + 1 / self.pace, now - _FRAME))

    def review(self, outcome: Outcome) -> EpisodeChoice:
        """Show how the episode ended, until the person chooses its fate or steps back. With nobody, go on."""
        self._outcome, self._unconfirmed, until = outcome, None, monotonic() + _LINGER
        self._scene.picture = self._domain.draw()
        if not self._choice:  # a world that does not repeat itself may end before that step
            self._back_to = None
        while not self._choice and (self._attended or monotonic() < until):
            self._attend(_FRAME)
        return self._choice or EpisodeChoice.KEEP

    @property
    def _halted(self) -> bool:
        return self._paused or bool(self._window.question or self._unconfirmed)

    def _attend(self, seconds: float) -> None:
        if monotonic() - self._shown >= _FRAME:
            self._shown = monotonic()
            self._window.show(self._described())
        for event in self._window.events(seconds):
            self._handle(event)
            if self._single_step or self._choice:
                break

    def _handle(self, event: Event) -> None:
        self._attended |= isinstance(event, Press | OperatorClick | ObjectClick)
        match event:
            case Close():
                self._choice = EpisodeChoice.QUIT
            case Release(key):
                self._controls.release(key)
            case OperatorClick(path) if self.in_control:
                self.operators = path
            case ObjectClick(named, shift) if self.in_control and not self._outcome:
                self._name_object(named, shift)
            case Press(key, shift, ctrl):
                asked, self._unconfirmed = self._unconfirmed, None
                if ctrl or key not in self._controls.bound:
                    self._panel_key(key, shift, asked)
                elif isinstance(control := self._controls.bound[key], TypedControl) and self.in_control:
                    self._window.ask("Command:", self._controls.enter, f"{control.action}=")
                elif self.in_control:
                    self._controls.press(key, shift)

    def _panel_key(self, key: str, shift: bool, asked: EpisodeChoice | None) -> None:
        if key in [choice.value for choice in EpisodeChoice]:
            choice = EpisodeChoice(key)
            if choice in (EpisodeChoice.REDO, EpisodeChoice.DISCARD) and self._own_steps and asked != choice:
                self._unconfirmed = choice
            elif not (asked and choice == EpisodeChoice.QUIT):
                self._choice = choice
        elif key in ("-", "="):
            self.pace = min(_FASTEST, max(_SLOWEST, self.pace * (2 if key == "=" else 0.5)))
        elif key == "space":
            self._paused = not self._paused
        elif key == "," and self._agent and not self._own_steps:
            self._back_to, self._choice = max(0, self._steps - (10 if shift else 1)), EpisodeChoice.REDO
        elif self._outcome:
            return
        elif key == ".":
            self._paused = self._single_step = True
        elif key == "t" and self._agent:
            self.in_control = self._paused = not self.in_control
            self.operators = self._agent.operators
            self._controls.reset(self._proposed)
        elif self.in_control:
            self._person_key(key, shift)

    def _person_key(self, key: str, shift: bool) -> None:
        if key == "/":
            self._window.ask("Command, as NAME=VALUE:", self._controls.enter)
        elif key == "n":
            self._window.ask("New operator, as a path:", self._name_operator)
        elif key == "tab":
            self.operators = self._hierarchy.after(self.operators, -1 if shift else 1)
        else:
            self.operators = self._hierarchy.marked_by(key) or self.operators

    def _name_object(self, named: ObjectName, once: bool) -> None:
        if len(actions := self._controls.actions_for(named)) == 1:
            self._controls.name(named, actions[0], once)
        elif actions:
            question = f"Name {named.objects} {named.id} by {' or '.join(actions)}:"
            self._window.ask(question, partial(self._controls.name, named))

    def _name_operator(self, text: str, _: bool) -> None:
        self.operators = split_path(text)
        self._hierarchy.add(self.operators)

    def _described(self) -> Scene:
        scene, mine = self._scene, self.in_control
        scene.operators, scene.current = self._hierarchy.paths, self.operators
        scene.operator_keys = self._hierarchy.keys if mine else {}
        scene.controls = self._controls.legend() if mine else ()
        scene.commands = self._controls.coming if mine else self._proposed
        scene.named = self._controls.named if mine else ()
        scene.message = self._window.question or self._message()
        scene.keys = [
            KeyHint(f"ctrl+{key}" if key in self._controls.bound else key, does) for key, does in self._keys()
        ]
        if self._outcome:
            scene.badge = str(self._outcome).split()[0].title()
            scene.tone = (
                "waiting" if self._outcome.success is None else "good" if self._outcome.success else "bad"
            )
        else:
            state = "paused" if self._halted else f"{self.pace:.3g} steps a second"
            scene.badge = f"{'Recording you' if mine else 'Agent in control'}, {state}"
            scene.tone = "person" if mine else "agent"
        return scene

    def _message(self) -> str:
        if self._unconfirmed:
            key = self._unconfirmed.value.title()
            return f"Press {key} again to throw away your {self._own_steps} steps. Any other key keeps them."
        if self._outcome:
            return f"The episode {self._outcome}"
        if self.in_control and self._paused:
            return "Paused. Choose the operator and the commands, then run."
        return ""

    def _keys(self) -> list[tuple[str, str]]:
        if self._outcome and not self._attended:
            return [("space", "stay here")]
        keys = []
        if not self._outcome:
            keys += [("space", "run" if self._paused else "pause"), (".", "one step")]
            keys += [("-", "slower"), ("=", "faster")]
            if self._agent:
                keys.append(("t", "hand back" if self.in_control else "take over"))
            if self.in_control:
                keys += [("tab", "next operator"), ("n", "new operator"), ("/", "type a command")]
        if self._agent and not self._own_steps:
            keys.append((",", "step back"))
        if self._own_steps or self.in_control:
            keys += [("return", "keep" if self._outcome else "end and keep"), ("backspace", "redo")]
            return [*keys, ("delete", "discard"), ("escape", "keep and quit")]
        return [*keys, ("return", "next episode"), ("backspace", "again"), ("escape", "quit")]
