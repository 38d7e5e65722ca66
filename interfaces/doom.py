"""Doom, in ViZDoom's deathmatch arena: one player against monsters that keep arriving."""

import math
from contextlib import ExitStack, chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from knomic.interfaces.domain import AGENTS, Domain, Inputs, Signal, Step, TimeLimit, Value, Values
from knomic.interfaces.drawing import Raster
from knomic.interfaces.errors import KnomicError, import_extra, suggestion

TICS = 4  # in a step, of 35 a second
TOP_TURN = 45
FAR = 1500
WEAPONS = ("none", "melee", "pistol", "shotgun", "chaingun", "rocket-launcher", "plasma-rifle", "bfg")
_MELEE = 1
_MOVES = {"stop": (0, 0), "forward": (1, 0), "back": (-1, 0), "left": (0, -1), "right": (0, 1)}
_BUTTONS = ("MOVE_FORWARD", "MOVE_BACKWARD", "MOVE_RIGHT", "MOVE_LEFT", "ATTACK", "TURN_LEFT_RIGHT_DELTA")
_VARIABLES = (
    "HEALTH",
    "SELECTED_WEAPON",
    "SELECTED_WEAPON_AMMO",
    "POSITION_X",
    "POSITION_Y",
    "ANGLE",
    "DAMAGE_TAKEN",
)
_SIGHTS = {"Monster": "enemy", "Health": "medikit", "Weapon": "gun"}  # by ViZDoom's category
_WALL_DEPTH = 12  # in the depth buffer's units


def _bearing(name: str) -> Signal:
    return Signal(name, "deg", -TOP_TURN, TOP_TURN, choices=tuple(range(-TOP_TURN, TOP_TURN + 1, 3)))


class Doom(Domain):
    """The reward is 1 for each monster that dies. An episode lasts until death, or for two minutes."""

    name = "doom"
    sensors = (
        Signal("health", "%", 0, 200),
        Signal("hurt", choices=(False, True)),
        Signal("weapon", choices=WEAPONS),
        Signal("ammo", "rounds", 0, 300),
        Signal("path", choices=("clear", "blocked")),
        *(
            signal
            for sight in _SIGHTS.values()
            for signal in (_bearing(f"{sight}.bearing"), Signal(f"{sight}.range", "map-units", 0, FAR))
        ),
        Signal(
            "thing",
            fields=(
                "id",
                Signal("kind", choices=tuple(_SIGHTS.values())),
                _bearing("bearing"),
                Signal("range", "map-units", 0, FAR),
            ),
        ),
    )
    actions = (_bearing("turn"), Signal("move", choices=tuple(_MOVES)), Signal("fire", choices=(False, True)))
    settings = {"skill": 3}  # noqa: RUF012
    step_seconds = TICS / 35
    expert = AGENTS / "doom.soar"
    advice = AGENTS / "doom.advice"
    keys = {  # noqa: RUF012
        "left": {"turn": -9},
        "right": {"turn": 9},
        "up": {"move": "forward"},
        "down": {"move": "back"},
        "a": {"move": "left"},
        "d": {"move": "right"},
        "f": {"fire": True},
    }

    def __init__(self, **settings: Value) -> None:
        super().__init__(**settings)
        if self.settings["skill"] not in range(1, 6):
            raise KnomicError(f"The setting skill takes 1 to 5, not {self.settings['skill']!r}.")
        self._vizdoom = import_extra("vizdoom", "doom")
        self._game: Any = None
        self._running = ExitStack()

    def reset(self, seed: int) -> Inputs:
        self._game = self._game or self._launch()
        self._game.set_seed(int(seed) % 2**32)
        self._game.new_episode()
        self._damage = self._kills = 0.0
        self._ids: dict[int, int] = {}  # the engine's own numbers go on from one episode to the next
        return self._sense()

    def step(self, actions: Values) -> Step:
        self._game.make_action(_buttons(actions), TICS)
        kills = self._game.get_game_variable(self._vizdoom.GameVariable.KILLCOUNT)
        reward, self._kills = kills - self._kills, kills
        if not self._game.is_episode_finished():
            return Step(self._sense(), reward)
        return Step({}, reward, True, None, "died" if self._game.is_player_dead() else TimeLimit("survived"))

    def draw(self) -> Raster:
        return Raster(self._state.screen_buffer)

    def close(self) -> None:
        self._running.close()
        self._game = None

    def _launch(self) -> Any:
        vizdoom = self._vizdoom
        folder = self._running.enter_context(TemporaryDirectory(prefix="knomic-doom-"))
        game = vizdoom.DoomGame()
        self._running.callback(game.close)
        game.load_config(str(Path(vizdoom.scenarios_path, "deathmatch.cfg")))
        game.set_doom_skill(int(self.settings["skill"]))
        game.set_window_visible(False)
        game.set_screen_format(vizdoom.ScreenFormat.RGB24)
        game.set_labels_buffer_enabled(True)
        game.set_depth_buffer_enabled(True)
        game.set_available_buttons([getattr(vizdoom.Button, name) for name in _BUTTONS])
        game.set_available_game_variables([getattr(vizdoom.GameVariable, name) for name in _VARIABLES])
        with chdir(folder):  # the engine writes its files wherever it was started
            game.init()
        return game

    def _sense(self) -> Inputs:
        state = self._state = self._game.get_state()
        health, weapon, ammo, x, y, facing, damage = state.game_variables.tolist()
        height, width = state.depth_buffer.shape
        blocked = state.depth_buffer[height // 2 - 2, width // 2] < _WALL_DEPTH
        inputs: dict[str, Any] = {
            "health": int(health),
            "hurt": damage > self._damage,
            "weapon": WEAPONS[max(0, int(weapon))],
            "ammo": max(0, int(ammo)) if weapon > _MELEE else 0,
            "path": "blocked" if blocked else "clear",
        }
        self._damage = damage
        inputs["thing"] = []
        seen = [
            (label.object_position_x - x, label.object_position_y - y, sight, label.object_id)
            for label in state.labels
            if (sight := _SIGHTS.get(label.object_category)) and label.object_name != "Chainsaw"
        ]
        for east, north, sight, number in sorted(
            seen, key=lambda each: -math.hypot(*each[:2])
        ):  # the nearest stays
            bearing = math.remainder(facing - math.degrees(math.atan2(north, east)), 360)
            place = {
                "bearing": max(-TOP_TURN, min(round(bearing), TOP_TURN)),
                "range": min(round(math.hypot(east, north)), FAR),
            }
            inputs |= {f"{sight}.{name}": value for name, value in place.items()}
            inputs["thing"].append(
                {"id": self._ids.setdefault(number, len(self._ids) + 1), "kind": sight, **place}
            )
        return inputs


def _buttons(actions: Values) -> list[float]:
    """In the order of `_BUTTONS`. With no command the player stands still and holds fire."""
    given = {name: value for name, value in actions.items() if value is not None and value == value}
    turn, move, fire = given.pop("turn", 0), given.pop("move", "stop"), given.pop("fire", False)
    for name in given:
        raise KnomicError(f"Doom has no action {name!r}. {suggestion(name, ('turn', 'move', 'fire'))}")
    if move not in _MOVES:
        raise KnomicError(f"The action move cannot be {move!r}. {suggestion(str(move), _MOVES)}")
    if fire not in (True, False, "true", "false"):
        raise KnomicError(f"The action fire takes true or false, not {fire!r}.")
    if isinstance(turn, str):
        raise KnomicError(f"The action turn takes a number, not {turn!r}.")
    ahead, right = _MOVES[str(move)]
    degrees = max(-TOP_TURN, min(turn, TOP_TURN))
    return [ahead > 0, ahead < 0, right > 0, right < 0, fire in (True, "true"), degrees / TICS]
