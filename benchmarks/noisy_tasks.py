"""Driving and robot-arm tasks whose scripted experts send noisy commands, and switch partly by chance."""

import math
import random
from collections.abc import Mapping, Sequence

from benchmarks.harness import Task, Values, clip

Point = Sequence[float]


class Noisy(Task):
    """A switch has an even chance on a step where its margin is zero."""

    noise: Mapping[str, float]  # the standard deviation of each command
    slew: Mapping[str, float] = {}  # the most by which a command is meant to change in a step

    def __init__(self, seed: int) -> None:
        self.chance, self.meant = random.Random(f"chance {seed}"), dict.fromkeys(self.noise, 0.0)
        self.params = {}
        super().__init__(seed)

    def passes(self, margin: float, width: float) -> bool:
        return self.chance.random() < 0.5 + 0.5 * math.tanh(margin / width / 2)

    def sent(self, **wanted: float) -> tuple[str, Values]:
        for name, value in wanted.items():
            most = self.slew.get(name, math.inf)
            self.meant[name] += clip(value - self.meant[name], -most, most)
        return self.mode, {
            name: self.chance.gauss(each, self.noise[name]) for name, each in self.meant.items()
        }


class StopLine(Noisy):
    """Speed up to a limit, hold it, and brake for a line."""

    horizon, noise, slew = 400, {"accel": 0.6}, {"accel": 1.5}

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"line": u(60, 160), "limit": u(10, 18), "power": u(3, 6), "braking": -u(4, 8)}
        self.position, self.speed, self.dt = 0.0, 0.0, 0.1
        self.enter("speed-up")

    def sense(self) -> Values:
        return {"position": self.position, "speed": self.speed}

    def advance(self) -> bool | None:
        self.speed = max(0.0, self.speed + self.command.get("accel", 0) * self.dt)
        self.position += self.speed * self.dt
        if self.speed > self.params["limit"] + 4:
            return False
        return abs(self.position - self.params["line"]) < 12 if self.t > 10 and not self.speed else None

    def expert(self, s: Values) -> tuple[str, Values]:
        short = s["speed"] ** 2 / (-2 * s["braking"]) + 3 - (s["line"] - s["position"])
        if self.mode != "brake" and self.passes(short, 1.0):
            self.enter("brake")
        elif self.mode == "speed-up" and self.passes(s["speed"] - s["limit"], 0.4):
            self.enter("hold")
        return self.sent(accel={"speed-up": s["power"], "hold": 0.0, "brake": s["braking"]}[self.mode])


class Road(Noisy):
    """Three lanes, 4 m apart, with slower cars. It senses the next car in its own lane and in each beside."""

    horizon, noise, slew = 150, {"steer": 0.008, "accel": 0.7}, {"steer": 0.04, "accel": 3.0}

    def setup(self) -> None:
        r = self.rng
        self.x, self.y, self.heading, self.speed = 0.0, 4.0 * r.randrange(3), 0.0, r.uniform(20, 26)
        self.cars = [
            [r.uniform(50, 110) + 130 * k + r.uniform(0, 50), lane, 17 + lane + r.uniform(0, 0.5)]
            for lane in range(3)
            for k in range(6)
        ]
        self.dt = 0.2
        self.enter("faster")

    @property
    def lane(self) -> int:
        return round(self.y / 4)

    def sense(self) -> Values:
        s = {"x": self.x, "y": self.y, "heading": self.heading, "speed": self.speed}
        for side, lane in (("left", self.lane - 1), ("front", self.lane), ("right", self.lane + 1)):
            ahead = [car for car in self.cars if car[1] == lane and car[0] > self.x - 6]
            s[f"{side}-x"], _, s[f"{side}-speed"] = min(ahead, default=(self.x, 0, 0.0))
        return s

    def advance(self) -> bool | None:
        self.heading += clip(self.command.get("steer", 0), -0.2, 0.2)
        self.speed = max(0.0, self.speed + self.command.get("accel", 0) * self.dt)
        self.x += self.speed * self.dt
        self.y += self.speed * self.heading * self.dt
        for car in self.cars:
            car[0] += car[2] * self.dt
        hit = any(abs(x - self.x) < 4 and abs(4 * lane - self.y) < 1.8 for x, lane, _ in self.cars)
        if hit or not -3 < self.y < 11:
            return False
        return self.x > 600 if self.t == self.horizon else None

    def driven(self, s: Values) -> tuple[str, Values]:
        centring = clip(0.03 * (4 * self.lane - s["y"]), -0.1, 0.1)
        heading = {"left": -0.12, "right": 0.12}.get(self.mode, centring)
        accel = {"faster": min(3.0, 30 - s["speed"]), "slower": -4.0}.get(self.mode, 0.0)
        return self.sent(steer=0.6 * (heading - s["heading"]), accel=accel)


class Overtaking(Road):
    """Pass on whichever side is clear, and slow down if neither is."""

    def expert(self, s: Values) -> tuple[str, Values]:
        def clear(side: str, seconds: float) -> bool:
            return self.passes((s[f"{side}-x"] - s["x"]) / s["speed"] - seconds, 0.03)

        if self.mode in ("left", "right"):
            if self.lane != self.leaving:
                self.enter("faster")
        elif clear("front", 1.2 if self.mode == "faster" else 1.6):
            self.enter("faster")
        else:
            self.leaving = self.lane
            self.enter("left" if clear("left", 1.8) else "right" if clear("right", 1.8) else "slower")
        return self.driven(s)


class KeepRight(Road):
    """Work over to the right-hand lane, and keep a gap there."""

    horizon = 120

    def setup(self) -> None:
        super().setup()
        self.y = 0.0

    def advance(self) -> bool | None:
        outcome = super().advance()
        return self.lane == 2 if self.t == self.horizon else outcome

    def expert(self, s: Values) -> tuple[str, Values]:
        front, right = s["front-x"] - s["x"], s["right-x"] - s["x"]
        if self.mode == "right":
            if self.lane != self.leaving:
                self.enter("faster")
        elif self.t > 8 and self.passes(right - 60, 1.5) and abs(s["heading"]) < 0.03:
            self.leaving = self.lane
            self.enter("right")
        elif self.mode == "faster" and self.passes(35 - front, 1.0):
            self.enter("slower")
        elif self.mode == "slower" and self.passes(front - 45, 1.0):
            self.enter("faster")
        return self.driven(s)


class Arm(Noisy):
    """A hand that is steered by its velocity, over a table with blocks."""

    horizon, slew = 250, {"grip": 0.5}
    noise: Mapping[str, float] = {"move-x": 0.1, "move-y": 0.1, "move-z": 0.1, "grip": 0.15}
    names: tuple[str, ...] = ("block",)

    def setup(self) -> None:
        self.hand, self.width, self.held = [*self.spot()[:2], 0.2], 0.08, ""
        self.blocks = {name: self.spot() for name in self.names}
        self.goal = self.spot()
        self.params = dict(zip(("goal-x", "goal-y"), self.goal, strict=False))

    def spot(self) -> list[float]:
        return [self.rng.uniform(-0.2, 0.2), self.rng.uniform(-0.2, 0.2), 0.02]

    def sense(self) -> Values:
        places = {"hand": self.hand, **self.blocks}
        return {
            "width": self.width,
            **{f"{name}-{axis}": at[k] for name, at in places.items() for k, axis in enumerate("xyz")},
        }

    def advance(self) -> bool | None:
        for k, axis in enumerate("xyz"):
            self.hand[k] += 0.025 * clip(self.command.get(f"move-{axis}", 0), -1, 1)
        self.width = clip(self.width + 0.02 * self.command.get("grip", 0), 0.04 * bool(self.held), 0.08)
        near = [name for name, at in self.blocks.items() if math.dist(at, self.hand) < 0.04]
        self.held = (self.held or next(iter(near), "")) if self.width < 0.05 else ""
        if self.held:
            self.blocks[self.held] = list(self.hand)
        return self.is_done() or None

    def is_done(self) -> bool:
        raise NotImplementedError

    def toward(self, point: Point, grip: float) -> tuple[str, Values]:
        moves = (clip(5 * (to - at), -1, 1) for to, at in zip(point, self.hand, strict=True))
        return self.sent(**dict(zip(self.noise, (*moves, grip), strict=True)))

    def is_at(self, point: Point, reach: float = 0.02) -> bool:
        return self.passes(reach - math.dist(self.hand, point), 0.002)


class Fetch(Arm):
    """Pick a block up, and hold it over the goal."""

    def is_done(self) -> bool:
        return math.dist(self.blocks["block"], [*self.goal[:2], 0.2]) < 0.02

    def expert(self, s: Values) -> tuple[str, Values]:
        block = self.blocks["block"]
        if not self.mode:
            self.enter("reach")
        elif self.mode == "reach" and self.is_at(block):
            self.enter("close")
        elif self.mode == "close" and self.passes(0.047 - s["width"], 0.002):
            self.enter("carry")
        target = [*self.goal[:2], 0.2] if self.mode == "carry" else block
        return self.toward(target, 0.7 if self.mode == "reach" else -0.7)


class Stack(Arm):
    """Put one block on another, and back away."""

    names = ("block", "base")

    def is_done(self) -> bool:
        block, base = self.blocks.values()
        stacked = math.dist(block[:2], base[:2]) < 0.03 and block[2] > 0.04
        if not self.held:
            block[2] = 0.07 if stacked else 0.02
        return stacked and not self.held and self.hand[2] > 0.2

    def expert(self, s: Values) -> tuple[str, Values]:
        block, base = self.blocks.values()
        above = [*base[:2], 0.07]
        if not self.mode:
            self.enter("reach")
        elif self.mode == "reach" and self.is_at(block):
            self.enter("close")
        elif self.mode == "close" and self.passes(0.047 - s["width"], 0.002):
            self.enter("lift")
        elif self.mode == "lift" and self.passes(s["hand-z"] - 0.16, 0.006):
            self.enter("place")
        elif self.mode == "place" and self.is_at(above):
            self.enter("leave")
        up = [*self.hand[:2], 0.25]
        target = {"lift": up, "place": above, "leave": up}.get(self.mode, block)
        return self.toward(target, 0.7 if self.mode in ("reach", "leave") else -0.7)


class Junction(Noisy):
    """Slow for a red light, wait, pull away, turn the corner and straighten up."""

    horizon, noise, slew = 500, {"accel": 0.35, "steer": 0.03}, {"steer": 0.08}

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"cruise": u(9, 14)}
        self.to_line, self.speed, self.heading, self.dt = u(70, 110), u(6, 12), 0.0, 0.2
        self.green, self.after = self.rng.randint(75, 100), 0.0
        self.enter("cruise")

    def sense(self) -> Values:
        return {
            "to-line": self.to_line,
            "speed": self.speed,
            "heading": self.heading,
            "green": self.t >= self.green,
            "fuel": 40 - 0.01 * self.t + self.rng.gauss(0, 0.1),
        }

    def advance(self) -> bool | None:
        self.speed = max(0.0, self.speed + self.command.get("accel", 0) * self.dt)
        self.to_line -= self.speed * self.dt
        self.heading += self.speed * self.command.get("steer", 0) * self.dt / 3
        if self.to_line < -4 and self.t < self.green:
            return False
        return abs(self.heading - 1.57) < 0.2 if self.to_line < -70 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        if self.mode == "cruise" and s["to-line"] > 0 and self.passes(3 * s["speed"] - s["to-line"], 1.5):
            self.enter("stop")
        elif self.mode == "stop" and s["green"] and self.passes(0.01, 0.02):
            self.enter("pull-away")
        elif self.mode == "pull-away" and self.passes(-5 - s["to-line"], 0.6):
            self.enter("turn")
        elif self.mode == "turn" and self.passes(s["heading"] - 1.35, 0.04):
            self.enter("straighten")
        pace = 0.5 * (s["cruise"] - s["speed"])
        accel = {"stop": -2.5, "pull-away": 1.8, "turn": 0.0}.get(self.mode, pace)
        steer = {"turn": 0.25, "straighten": 0.3 * (1.57 - s["heading"])}.get(self.mode, -0.3 * s["heading"])
        return self.sent(accel=accel, steer=steer)


class Wipe(Arm):
    """Come down on the table, wipe to and fro three times, and lift off."""

    names = ()

    def setup(self) -> None:
        super().setup()
        self.strokes, self.side = 0, -1

    def sense(self) -> Values:
        return {**super().sense(), "dirt": max(0.0, 1 - self.strokes / 6)}

    def is_done(self) -> bool:
        if self.hand[2] < 0.05 and -self.side * (self.hand[0] - self.goal[0]) > 0.1:
            self.strokes, self.side = self.strokes + 1, -self.side
        return self.strokes >= 6 and self.hand[2] > 0.18

    def expert(self, s: Values) -> tuple[str, Values]:
        across = s["hand-x"] - s["goal-x"]
        if not self.mode:
            self.enter("descend")
        elif self.mode == "descend" and self.passes(0.04 - s["hand-z"], 0.003):
            self.enter("push")
        elif self.mode in ("push", "pull") and not s["dirt"] and self.passes(0.01, 0.02):
            self.enter("lift")
        elif self.mode == "push" and self.passes(across - 0.14, 0.006):
            self.enter("pull")
        elif self.mode == "pull" and self.passes(-0.14 - across, 0.006):
            self.enter("push")
        x = s["hand-x"] + {"push": 0.14, "pull": -0.14, "lift": 0.0}.get(self.mode, -across)
        return self.toward([x, s["goal-y"], 0.25 if self.mode == "lift" else 0.02], -0.7)


class Drawer(Arm):
    """Hover over a handle, drop on to it, pull it out, and let go."""

    names = ("handle",)

    def setup(self) -> None:
        super().setup()
        self.hand[2], self.shut = 0.3, self.blocks["handle"][1]

    def sense(self) -> Values:
        return {**super().sense(), "opening": self.shut - self.blocks["handle"][1]}

    def is_done(self) -> bool:
        return self.sense()["opening"] > 0.15 and not self.held and self.hand[2] > 0.15

    def expert(self, s: Values) -> tuple[str, Values]:
        x, y, z = handle = self.blocks["handle"]
        if not self.mode:
            self.enter("hover")
        elif self.mode == "hover" and self.is_at([x, y, 0.15], 0.03):
            self.enter("drop")
        elif self.mode == "drop" and self.passes(z + 0.015 - s["hand-z"], 0.002):
            self.enter("close")
        elif self.mode == "close" and self.passes(self.elapsed - 6, 0.6):
            self.enter("pull")
        elif self.mode == "pull" and self.passes(s["opening"] - 0.2, 0.006):
            self.enter("leave")
        targets = {"hover": [x, y, 0.15], "pull": [x, y - 0.1, z], "leave": [*self.hand[:2], 0.25]}
        return self.toward(targets.get(self.mode, handle), -0.7 if self.mode in ("close", "pull") else 0.7)


PRACTICE: dict[str, type[Noisy]] = {
    "stop-line": StopLine,
    "overtaking": Overtaking,
    "keep-right": KeepRight,
    "fetch": Fetch,
    "stack": Stack,
}
HELD_BACK: dict[str, type[Noisy]] = {"junction": Junction, "wipe": Wipe, "drawer": Drawer}
"""The stage finder was written without a look at its results on these."""
