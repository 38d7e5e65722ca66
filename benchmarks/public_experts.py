"""Learn scripted experts that ship in public packages, from recordings with no annotation.

    python -m benchmarks.public_experts

The experts are Gymnasium's lunar lander heuristic, three of Meta-World's robot arm policies, and MiniGrid's
BabyAI bot, which plans paths on a grid.
"""

import warnings
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from functools import partial
from itertools import product
from statistics import fmean

import click
import numpy as np

from benchmarks.harness import Task, Values, demonstrate, demonstrations, success_rate, unseen_seeds
from benchmarks.learners import LEARNERS
from benchmarks.tables import markdown
from knomic.interfaces.errors import import_extra


class Lander(Task):
    """Success is a return of 200, at which Gymnasium counts the environment as solved."""

    continuous = False
    sensors = ("x", "y", "vx", "vy", "angle", "spin", "left-leg", "right-leg")

    def setup(self) -> None:
        self.module = import_extra("gymnasium.envs.box2d.lunar_lander", "bench")
        self.env = self.module.LunarLander(continuous=self.continuous)
        self.observation, _ = self.env.reset(seed=self.rng.getrandbits(32))
        self.params, self.reward = {}, 0.0

    def sense(self) -> Values:
        return dict(zip(self.sensors, self.observation.tolist(), strict=True))

    def advance(self) -> bool | None:
        c = self.command
        action = (
            np.array([c.get("main", 0), c.get("side", 0)]) if self.continuous else int(c.get("engine", 0))
        )
        self.observation, reward, ended, _, _ = self.env.step(action)
        self.reward += reward
        return bool(self.reward >= 200) if ended or self.t == self.horizon else None

    def expert(self, s: Values) -> tuple[str, Values]:
        action = self.module.heuristic(self.env, [s[name] for name in self.sensors])
        return "", {"main": float(action[0]), "side": float(action[1])} if self.continuous else {
            "engine": action
        }


class ContinuousLander(Lander):
    continuous = True


class Arm(Task):
    """Success is Meta-World's own. The learner sees the whole observation, with its previous frame."""

    environment: str
    policy: str
    horizon = 500
    controls = ("move-x", "move-y", "move-z", "grip")
    frame = ("hand-x", "hand-y", "hand-z", "gripper", *map("-".join, product(("object", "other"), "xyzabcd")))
    sensors = (*frame, *map("last-{}".format, frame), "goal-x", "goal-y", "goal-z")

    def setup(self) -> None:
        # The policies warn at every command that the environment will clip.
        warnings.filterwarnings("ignore", module="metaworld")
        environments = import_extra("metaworld.env_dict", "bench").ALL_V3_ENVIRONMENTS_GOAL_OBSERVABLE
        self.env = environments[f"{self.environment}-goal-observable"](seed=self.rng.getrandbits(32))
        self.script = getattr(import_extra("metaworld.policies", "bench"), self.policy)()
        self.observation, _ = self.env.reset()
        self.params = {}

    def sense(self) -> Values:
        return dict(zip(self.sensors, self.observation.tolist(), strict=True))

    def advance(self) -> bool | None:
        action = np.array([self.command.get(name, 0) for name in self.controls], np.float32)
        self.observation, _, _, _, info = self.env.step(action)
        return True if info["success"] else None

    def expert(self, s: Values) -> tuple[str, Values]:
        action = self.script.get_action(np.array([s[name] for name in self.sensors]))
        return "", dict(zip(self.controls, action.tolist(), strict=True))


class DrawerOpen(Arm):
    environment, policy = "drawer-open-v3", "SawyerDrawerOpenV3Policy"


class PickPlace(Arm):
    environment, policy = "pick-place-v3", "SawyerPickPlaceV3Policy"


class DoorOpen(Arm):
    environment, policy = "door-open-v3", "SawyerDoorOpenV3Policy"


class RedBall(Task):
    """Go to the red ball in a cluttered room. The sensors say what is near, and where the ball is seen."""

    horizon = 64
    moves = ("left", "right", "forward", "pick-up", "drop", "toggle", "done")
    near: Mapping[str, tuple[int, int]] = {
        "front": (3, 5),
        "left": (2, 6),
        "right": (4, 6),
    }  # cells of the view

    def setup(self) -> None:
        self.env = import_extra("minigrid.envs.babyai", "bench").GoToRedBall()
        with redirect_stdout(None):  # it reports each layout that it rejects
            self.view = self.env.reset(seed=self.rng.getrandbits(32))[0]["image"]
        self.bot, self.params = import_extra("minigrid.utils.baby_ai_bot", "bench").BabyAIBot(self.env), {}

    def sense(self) -> Values:
        names = import_extra("minigrid.core.constants", "bench")
        kinds, colours = self.view[..., 0], self.view[..., 1]
        balls = np.argwhere((kinds == names.OBJECT_TO_IDX["ball"]) & (colours == names.COLOR_TO_IDX["red"]))
        across, ahead = (int(balls[0, 0]) - 3, 6 - int(balls[0, 1])) if len(balls) else (None, None)
        free = {
            f"{side}-free": bool(kinds[cell] == names.OBJECT_TO_IDX["empty"])
            for side, cell in self.near.items()
        }
        return {"ball-ahead": ahead, "ball-across": across, **free}

    def advance(self) -> bool | None:
        observation, reward, ended, _, _ = self.env.step(self.moves.index(self.command.get("move", "done")))
        self.view = observation["image"]
        return bool(reward > 0) if ended else None

    def expert(self, s: Values) -> tuple[str, Values]:
        return "", {"move": self.moves[self.bot.replan()]}


EXPERTS: dict[str, type[Task]] = {
    "lander": Lander,
    "lander-continuous": ContinuousLander,
    "drawer-open": DrawerOpen,
    "pick-place": PickPlace,
    "door-open": DoorOpen,
    "red-ball": RedBall,
}
CONTENDERS = {"expert": 0, "knomic": 10, "trees": 40}  # and the demonstrations that each gets


def score(expert: str, contender: str, draws: Sequence[int] = (0,), missions: int = 50) -> float:
    """The share of unseen episodes that succeed, as the mean over draws of successful demonstrations."""
    kind = EXPERTS[expert]
    if contender == "expert":
        return fmean(demonstrate(kind, seed, sloppy=False) is not None for seed in unseen_seeds(missions))
    sets = (demonstrations(kind, CONTENDERS[contender], draw) for draw in draws)
    return fmean(success_rate(kind, LEARNERS[contender](tables), missions) for tables in sets)


@click.command(help=__doc__.splitlines()[0], context_settings={"show_default": True})
@click.option("--expert", "experts", type=click.Choice(list(EXPERTS)), multiple=True, default=list(EXPERTS))
@click.option(
    "--contender", "contenders", type=click.Choice(list(CONTENDERS)), multiple=True, default=list(CONTENDERS)
)
@click.option("--draws", default=3, help="Independent sets of demonstrations.")
@click.option("--first-draw", default=0)
@click.option("--missions", default=50, help="Unseen episodes for each draw.")
@click.option("--workers", default=2)
def main(
    experts: Sequence[str],
    contenders: Sequence[str],
    draws: int,
    first_draw: int,
    missions: int,
    workers: int,
) -> None:
    run = partial(score, draws=range(first_draw, first_draw + draws), missions=missions)
    with ProcessPoolExecutor(workers) as pool:
        jobs = {expert: [pool.submit(run, expert, name) for name in contenders] for expert in experts}
        rows = [[expert, *(f"{job.result():.0%}" for job in row)] for expert, row in jobs.items()]
    headings = [f"{name} from {CONTENDERS[name]}" if CONTENDERS[name] else name for name in contenders]
    click.echo(markdown(["environment", *headings], rows))


if __name__ == "__main__":
    main()
