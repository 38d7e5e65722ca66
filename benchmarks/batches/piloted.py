"""Tasks worked by hand at 20-50 Hz: a model of a person demonstrates, with sticks and keys."""

from __future__ import annotations

import math
import random
from collections import deque
from typing import ClassVar

from benchmarks.batches.plant import Task
from benchmarks.harness import Values, clip, wrap


class Piloted(Task):
    """A task whose ideal `expert` is demonstrated through a model of a person.

    The person and the sensors each have a random stream of their own, so the world is the same whoever acts.
    """

    axes: ClassVar[tuple[str, ...]] = ()  # sticks, from -1 to 1; every other command is a key, True when down

    def __init__(self, seed: int) -> None:
        self.human, self.static = random.Random(f"person {seed}"), random.Random(f"sensors {seed}")
        self.eyesight, self.misjudged = 0.0, {}  # the ideal expert judges exactly
        self.delay = self.human.uniform(0.25, 0.45)
        self.gain = {axis: self.human.uniform(0.8, 1.2) for axis in self.axes}
        self.aim, self.hand, self.tremor = (dict.fromkeys(self.axes, 0.0) for _ in range(3))
        self.keys: dict[str, tuple[bool, float]] = {}  # whether each is down, and when it may next change
        self.decisions, self.notes = deque(), deque()  # on their way to the hands and to the annotation
        self.wish: Values = {}
        self.stage = self.label = ""
        self.lapse_ends = self.next_look = 0.0
        super().__init__(seed)

    @property
    def elapsed(self) -> float:
        """Seconds in this stage."""
        return (self.t - self.since) * self.dt

    def enter(self, mode: str) -> None:
        super().enter(mode)
        self.misjudged.clear()

    def eye(self, threshold: float) -> float:
        """A threshold as judged by eye: a few per cent off, afresh in each stage."""
        if threshold not in self.misjudged:
            self.misjudged[threshold] = threshold * self.human.gauss(1, self.eyesight)
        return self.misjudged[threshold]

    def noisy(self, value: float, sigma: float) -> float:
        return round(self.static.gauss(value, sigma), 4)

    def drift(self, x: float, sigma: float, seconds: float, rng: random.Random) -> float:
        """The next value of noise with this spread, correlated over this time."""
        keep = math.exp(-self.dt / seconds)
        return keep * x + rng.gauss(0, sigma * math.sqrt(1 - keep**2))

    def lag(self, x: float, target: float, seconds: float) -> float:
        return target + (x - target) * math.exp(-self.dt / seconds)

    def person(self, s: Values) -> tuple[str, Values]:
        now, rng = self.t * self.dt, self.human
        self.eyesight = 0.03
        self.delay = clip(0.35 + self.drift(self.delay - 0.35, 0.08, 4.0, rng), 0.2, 0.5)
        if now >= self.lapse_ends:  # in a lapse nothing new is decided, and the hands carry on
            stage, commands = self.expert(s)
            self.decisions.append((now + self.delay, commands))
            if stage != self.stage:  # noted from a reaction time before the hands move to 0.7 s after
                self.notes.append((now + rng.uniform(0, self.delay + 0.7), stage))
            self.stage, self.label = stage, self.label or stage
            self.wish = self.wish or dict.fromkeys(commands, False)
            if rng.random() < self.dt / 20:
                self.lapse_ends = now + rng.uniform(0.3, 1.0)
        while self.decisions and self.decisions[0][0] <= now:
            self.wish = self.decisions.popleft()[1]
        if self.notes and self.notes[0][0] <= now:
            self.label = self.notes.popleft()[1]
        if now >= self.next_look:  # corrections come in bursts, and small ones are not worth making
            self.next_look = now + rng.uniform(0.1, 0.35)
            for axis in self.axes:
                wanted = clip(self.gain[axis] * self.wish[axis], -1, 1)
                if abs(wanted - self.aim[axis]) > 0.05 or wanted == 0:
                    self.aim[axis] = wanted
        return self.label, {c: self._stick(c) if c in self.axes else self._key(c, now) for c in self.wish}

    def _stick(self, axis: str) -> float:
        """A neuromuscular lag, and motor noise that grows with the deflection."""
        self.hand[axis] = self.lag(self.hand[axis], self.aim[axis], 0.1)
        self.tremor[axis] = self.drift(self.tremor[axis], 1.0, 0.3, self.human)
        return round(
            clip(self.hand[axis] + self.tremor[axis] * (0.015 + 0.05 * abs(self.hand[axis])), -1, 1), 3
        )

    def _key(self, key: str, now: float) -> bool:
        """A press lasts 0.1-0.3 s, longer if the key is being held, and a small gap follows it."""
        down, free = self.keys.get(key, (False, 0.0))
        if now >= free and self.wish[key] != down:
            down = not down
            self.keys[key] = (
                down,
                now + (self.human.uniform(0.1, 0.3) if down else self.human.uniform(0.05, 0.12)),
            )
        return down

    def stick(self, axis: str) -> float:
        """Where the plant finds this stick."""
        return clip(float(self.command.get(axis, 0.0)), -1, 1)

    def pressed(self, key: str) -> bool:
        return self.command.get(key, False) > 0.5


class PickPlace(Piloted):
    """Teleoperate an arm: pick a part off the table, lift it over a divider and set it down in a tray."""

    dt, horizon = 0.04, 1250
    axes = ("move_x", "move_y", "move_z")
    units: ClassVar = {
        **dict.fromkeys(("x", "y", "z", "part_x", "part_y", "tray_x", "tray_y", "carry_height"), "cm"),
        "grip_force": "N",
        "motor_temperature": "C",
        "light": "lx",
        "latency": "ms",
    }

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"tray_x": u(20, 45), "tray_y": u(-25, 25), "carry_height": u(18, 32)}
        self.at, self.velocity = [u(-15, -5), u(-10, 10), u(25, 35)], [0.0, 0.0, 0.0]
        self.part = [u(-50, -25), u(-25, 25)]
        self.jaw, self.held, self.placed = 0.0, False, False  # the jaw goes from 0, open, to 1, shut
        self.temperature, self.light = u(30, 45), u(300, 700)
        self.enter("reach")

    def sense(self) -> Values:
        n = self.noisy
        return {
            "x": n(self.at[0], 0.05),
            "y": n(self.at[1], 0.05),
            "z": n(self.at[2], 0.05),
            "part_x": n(self.part[0], 0.1),
            "part_y": n(self.part[1], 0.1),
            "grip_force": n(50 * (self.jaw - 0.6) if self.held else 0, 0.3),
            "motor_temperature": n(self.temperature + 0.002 * self.t, 0.1),
            "light": n(self.light, 5),
            "latency": n(40, 4),
        }

    def advance(self) -> bool | None:
        for i, axis in enumerate(self.axes):
            self.velocity[i] = self.lag(self.velocity[i], 10 * self.stick(axis), 0.1)
            self.at[i] += self.velocity[i] * self.dt
        (x, y, z), p, was = self.at, self.params, self.jaw
        self.jaw = clip(self.jaw + (1 if self.pressed("grip") else -1) * self.dt / 1.2, 0, 1)
        miss = math.dist((x, y), self.part)
        if z < 0 or (abs(x) < 3 and z < p["carry_height"] - 6):
            return False  # hit the table or the divider
        if self.held:
            self.part = [x, y]
            if self.jaw < 0.6:
                self.held, self.placed = False, True
                if z > 5.5 or math.dist((x, y), (p["tray_x"], p["tray_y"])) > 3:
                    return False  # dropped, or not in the tray
        elif z < 6 and 2.5 < miss < 7:
            return False  # knocked the part over
        elif was < 0.6 <= self.jaw and z < 5.5 and miss <= 2.5:
            self.held, self.placed = True, False
        return True if self.placed and z > 15 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        fetching = self.mode in ("reach", "descend")
        dx = s["part_x" if fetching else "tray_x"] - s["x"]
        dy = s["part_y" if fetching else "tray_y"] - s["y"]
        if self.mode == "reach" and max(abs(dx), abs(dy)) < self.eye(2):
            self.enter("descend")
        elif self.mode == "descend" and s["z"] < self.eye(4.2):
            self.enter("grasp")
        elif self.mode == "grasp" and s["grip_force"] > self.eye(15):
            self.enter("lift")
        elif self.mode == "lift" and s["z"] > self.eye(s["carry_height"]):
            self.enter("carry")
        elif self.mode == "carry" and max(abs(dx), abs(dy)) < self.eye(2):
            self.enter("lower")
        elif self.mode == "lower" and s["z"] < self.eye(4.2):
            self.enter("release")
        steering = self.mode in ("reach", "descend", "carry", "lower")
        move_z = 0.0
        if self.mode in ("descend", "lower"):
            move_z = clip(0.07 * (2 - s["z"]), -0.7, 0)
        elif self.mode == "lift" or (self.mode == "release" and s["grip_force"] < 3):
            move_z = 0.6
        return self.mode, {
            "move_x": clip(0.09 * dx, -1, 1) if steering else 0.0,
            "move_y": clip(0.09 * dy, -1, 1) if steering else 0.0,
            "move_z": move_z,
            "grip": self.mode in ("grasp", "lift", "carry", "lower"),
        }


class Inspection(Piloted):
    """Fly a drone out to a mast, photograph a fitting from a set distance, and land back on the pad."""

    dt, horizon = 0.02, 3000
    axes = ("climb", "yaw", "forward")
    units: ClassVar = {
        **dict.fromkeys(("altitude", "mast_range", "pad_range", "fitting_height", "standoff"), "m"),
        **dict.fromkeys(("heading", "mast_bearing", "pad_bearing"), "deg"),
        "speed": "m/s",
        "battery": "%",
        "signal": "dB",
    }

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"fitting_height": u(6, 12), "standoff": u(4, 8)}
        bearing, distance = u(0, 360), u(20, 32)
        self.mast = distance * math.cos(math.radians(bearing)), distance * math.sin(math.radians(bearing))
        self.heading = bearing + self.rng.choice((-1, 1)) * u(40, 150)
        self.north = self.east = self.altitude = self.speed = self.rise = self.turn = 0.0
        self.gust, self.photos, self.good, self.shutter = [0.0, 0.0], 0, False, False
        self.battery, self.satellites = u(70, 100), self.rng.randint(9, 16)
        self.enter("take-off")

    def sight(self, north: float, east: float) -> tuple[float, float]:
        north, east = north - self.north, east - self.east
        return math.hypot(north, east), math.degrees(math.atan2(east, north))

    def sense(self) -> Values:
        n, mast, pad = self.noisy, self.sight(*self.mast), self.sight(0, 0)
        return {
            "altitude": n(self.altitude, 0.03),
            "speed": n(self.speed, 0.02),
            "heading": n(self.heading, 0.3) % 360,
            "mast_range": n(mast[0], 0.04),
            "mast_bearing": n(mast[1], 0.3) % 360,
            "pad_range": n(pad[0], 0.04),
            "pad_bearing": n(pad[1], 0.3) % 360,
            "photos": self.photos,
            "battery": n(self.battery - 0.002 * self.t, 0.1),
            "signal": n(-55, 2),
            "satellites": self.satellites,
        }

    def advance(self) -> bool | None:
        self.gust = [self.drift(g, 0.06, 3.0, self.rng) for g in self.gust]
        self.rise = self.lag(self.rise, 2.5 * self.stick("climb"), 0.3)
        self.altitude = max(0.0, self.altitude + self.rise * self.dt)
        if self.altitude > 0:
            self.turn = self.lag(self.turn, 60 * self.stick("yaw"), 0.15)
            self.speed = self.lag(self.speed, 4 * self.stick("forward"), 0.5)
            self.heading += self.turn * self.dt
            self.north += (self.speed * math.cos(math.radians(self.heading)) + self.gust[0]) * self.dt
            self.east += (self.speed * math.sin(math.radians(self.heading)) + self.gust[1]) * self.dt
        (distance, bearing), away, p = self.sight(*self.mast), self.sight(0, 0)[0], self.params
        if self.pressed("shutter") and not self.shutter:
            self.photos += 1
            framed = abs(wrap(bearing - self.heading)) < 10 and abs(self.altitude - p["fitting_height"]) < 1
            self.good |= framed and abs(distance - p["standoff"]) < 1.2 and abs(self.speed) < 0.7
        self.shutter = self.pressed("shutter")
        if distance < 2 or (away > 4 and self.altitude < 3) or self.photos > 4:
            return False  # hit the mast or the hedge round the pad, or filled the card
        if self.altitude == 0 and self.photos:
            return self.good and away < 2 and self.rise > -1.2
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        to_mast, to_pad = wrap(s["mast_bearing"] - s["heading"]), wrap(s["pad_bearing"] - s["heading"])
        below, beyond = s["fitting_height"] - s["altitude"], s["mast_range"] - s["standoff"]
        if self.mode == "take-off" and below < self.eye(1):
            self.enter("face-mast")
        elif self.mode == "face-mast" and abs(to_mast) < self.eye(10):
            self.enter("approach")
        elif self.mode == "approach" and beyond < self.eye(0.6):
            self.enter("photograph")
        elif self.mode == "photograph" and s["photos"] > 0:
            self.enter("face-pad")
        elif self.mode == "face-pad" and abs(to_pad) < self.eye(10):
            self.enter("return")
        elif self.mode == "return" and s["pad_range"] < self.eye(1.3):
            self.enter("land")
        landing = self.mode == "land"
        turn = {"take-off": 0.0, "face-pad": to_pad, "return": to_pad, "land": 0.0}.get(self.mode, to_mast)
        return self.mode, {
            "climb": clip(-0.15 - 0.15 * s["altitude"] if landing else 0.35 * below, -1, 1),
            "yaw": clip(turn / 60, -1, 1),
            "forward": clip({"approach": beyond, "return": s["pad_range"]}.get(self.mode, 0.0) / 8, -1, 1),
            "shutter": self.mode == "photograph" and self.elapsed > 1 and abs(s["speed"]) < self.eye(0.3),
        }


class Lander(Piloted):
    """Play a lunar lander game on the keyboard: hop over a ridge, put the legs out and touch down on a pad."""

    dt, horizon = 1 / 30, 1800
    units: ClassVar = {
        **dict.fromkeys(("pad_offset", "height", "safe_height"), "m"),
        "vx": "m/s",
        "vy": "m/s",
        "cruise": "m/s",
    }

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"safe_height": u(22, 40), "cruise": u(3.5, 5)}
        self.distance = u(55, 95)
        self.offset = self.rng.choice((-1, 1)) * self.distance
        self.gravity, self.fuel = u(1.2, 1.6), 32.0
        self.height = self.vx = self.vy = self.wind = 0.0
        self.legs = self.legs_key = False
        self.comet, self.best = u(0, 6), self.rng.randrange(1000, 9000, 50)
        self.enter("launch")

    def sense(self) -> Values:
        n = self.noisy
        return {
            "pad_offset": n(self.offset, 0.05),
            "height": n(self.height, 0.05),
            "vx": n(self.vx, 0.02),
            "vy": n(self.vy, 0.02),
            "legs_out": self.legs,
            "comet": n(math.sin(self.comet + 0.01 * self.t), 0.01),
            "best_score": self.best,
            "frame_rate": n(60, 1),
        }

    def advance(self) -> bool | None:
        self.wind = self.drift(self.wind, 0.04, 3.0, self.rng)
        burning = self.pressed("up") and self.fuel > 0
        self.fuel -= burning * self.dt
        self.legs ^= self.pressed("legs") and not self.legs_key  # each press toggles them
        self.legs_key = self.pressed("legs")
        self.vy += (2.8 * burning - self.gravity) * self.dt
        self.height += self.vy * self.dt
        if self.height <= 0:
            if abs(self.offset) < self.distance - 5:
                return self.legs and abs(self.offset) < 5 and self.vy > -2.5 and abs(self.vx) < 1.5
            self.height = self.vx = self.vy = 0.0  # still on the launch site
            return None
        self.vx += (self.pressed("right") - self.pressed("left") + self.wind) * self.dt
        self.offset -= self.vx * self.dt
        over_ridge = 20 < abs(self.offset) < self.distance - 10
        if over_ridge and (self.height < self.params["safe_height"] - 8 or self.legs):
            return False  # hit the ridge, or caught the legs on it
        return False if self.height > self.params["safe_height"] + 20 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        side = math.copysign(1, s["pad_offset"])
        if self.mode == "launch" and s["height"] > self.eye(s["safe_height"]):
            self.enter("cross")
        elif self.mode == "cross" and abs(s["pad_offset"]) < self.eye(14):
            self.enter("brake")
        elif self.mode == "brake" and abs(s["vx"]) < self.eye(1):
            self.enter("descend")
        elif self.mode == "descend" and s["height"] < self.eye(12):
            self.enter("flare")
        rate = {"launch": 3.0, "descend": -3.0, "flare": -1.0}.get(
            self.mode, 0.3 * (s["safe_height"] - s["height"])
        )
        push = 0.0
        if self.mode == "cross" and abs(s["vx"]) < self.eye(s["cruise"]):
            push = side
        elif self.mode == "brake":
            push = -s["vx"]
        elif self.mode in ("descend", "flare"):
            push = 0.25 * s["pad_offset"] - s["vx"]
        return self.mode, {
            "up": s["vy"] < rate,
            "left": push < -0.4,
            "right": push > 0.4,
            "legs": self.mode == "descend" and self.elapsed < 0.1,
        }
