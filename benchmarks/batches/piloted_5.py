"""Ten tasks worked by hand, from a sugar house, a press room, two games, road, sea, farm, lab and field."""

from __future__ import annotations

import cmath
import math
from typing import ClassVar

from benchmarks.batches.piloted import Piloted
from benchmarks.harness import Values, angle_of, clip, wrap


def _limit(x: float, most: float = 1.0) -> float:
    return clip(x, -most, most)


def _towards(degrees: float) -> complex:
    """A unit vector, with north as the real part and east as the imaginary part."""
    return cmath.rect(1.0, math.radians(degrees))


class SugarCentrifugal(Piloted):
    """Charge a batch centrifugal with massecuite, purge, wash and dry the cake, and plough the sugar out."""

    dt = 0.05
    horizon = 600
    axes = ("drive", "feed_gate", "plough")
    units: ClassVar = {
        "speed": "rpm",
        "spin_speed": "rpm",
        "cake": "mm",
        "cake_target": "mm",
        "plough_travel": "mm",
        "syrup_runoff": "L/s",
        "wash_total": "L",
        "wash_dose": "L/mm",
        "plough_load": "%",
        "bearing_temperature": "degC",
        "mixer_level": "%",
        "house_steam": "bar",
    }
    irrelevant = ("bearing_temperature", "mixer_level", "house_steam")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "cake_target": round(u(50, 105)),
            "spin_speed": round(u(950, 1200), -1),
            "wash_dose": round(u(0.05, 0.075), 3),
        }
        self.fluidity, self.drainage, self.hardness = u(26, 42), u(1.1, 1.6), u(0.8, 1.3)
        self.rpm, self.bearing, self.mixer = u(20, 90), u(45, 65), u(40, 85)
        self.gate = self.cake = self.lumps = self.syrup = self.spray = self.litres = self.rinse = 0.0
        self.moisture = self.blade = self.load = 0.0
        self.graded = False
        self.charge = 0.0
        self.enter("load/run-up")

    def sense(self) -> Values:
        return {
            "speed": self.noisy(self.rpm, 2),
            "cake": self.noisy(self.cake, 0.3),
            "syrup_runoff": self.noisy(10 * self.syrup, 0.04),
            "wash_total": round(self.litres, 2),
            "plough_travel": self.noisy(self.blade, 0.2),
            "plough_load": self.noisy(self.load, 1),
            "bearing_temperature": self.noisy(self.bearing + 0.05 * self.time, 0.1),
            "mixer_level": self.noisy(self.mixer, 0.4),
            "house_steam": self.noisy(2.4, 0.03),
        }

    def advance(self) -> bool | None:
        dt, drive = self.dt, self.stick("drive")
        braking = min(1.0, 0.25 + self.rpm / 400)  # regeneration fades as the basket slows
        self.rpm = max(0.0, self.rpm + drive * (380 if drive > 0 else 480 * braking) * dt)
        force = (self.rpm / 1000) ** 2
        self.gate = self.lag(self.gate, max(0.0, self.stick("feed_gate") - 0.06), 0.15)
        fed = self.fluidity * self.gate * dt
        self.cake += fed
        self.lumps += 0 if 150 < self.rpm < 480 else fed
        self.syrup += fed / 100 - self.drainage * force * self.syrup * dt
        self.spray = self.lag(self.spray, 2.4 * self.pressed("wash"), 0.12)
        self.litres += self.spray * dt
        self.rinse += self.spray * dt if self.syrup < 0.35 else 0
        self.moisture += (self.spray - 1.3 * force * self.moisture) * dt
        self.blade = clip(self.blade + self.stick("plough") * (60 if self.blade > 15 else 90) * dt, 0, 125)
        cut = max(0.0, self.cake - (125 - self.blade))
        if cut > 0 and not self.graded:
            if not self._sugar_is_good():
                return False
            self.graded = True
        self.cake -= cut
        self.load = self.lag(self.load, self.hardness * cut / dt * 120 / max(self.rpm, 15), 0.5)
        if self.lumps * force > 10 or self.rpm > 1450 or self.load > 150 or (cut > 0 and self.rpm > 260):
            return False
        return True if self.graded and self.cake < 5 and self.blade < 60 else None

    def _sugar_is_good(self) -> bool:
        dose = self.params["wash_dose"] * self.cake
        return (
            abs(self.cake - self.params["cake_target"]) < 10
            and self.rinse > 0.8 * dose
            and self.litres < dose + 1.6
            and self.moisture < 0.35
        )

    def expert(self, s: Values) -> tuple[str, Values]:
        if self.leaf == "run-up" and s["speed"] > self.eye(200):
            self.enter("load/charge")
        elif self.leaf == "charge" and s["cake"] > s["cake_target"] - 5:
            self.enter("spin/purge")
        elif self.leaf == "purge" and s["syrup_runoff"] < self.eye(3.0) and s["speed"] > 800:
            self.charge = s["cake"]
            self.enter("spin/wash")
        elif self.leaf == "wash" and s["wash_total"] > s["wash_dose"] * self.charge - 0.5:
            self.enter("spin/dry")
        elif self.leaf == "dry" and self.elapsed > self.eye(1.7) * (1000 / s["spin_speed"]) ** 2:
            self.enter("discharge/brake")
        elif self.leaf == "brake" and s["speed"] < self.eye(170):
            self.enter("discharge/plough")
        elif self.leaf == "plough" and s["cake"] < 2:
            self.enter("discharge/park")

        setpoint = {"load": 300, "spin": s["spin_speed"], "discharge": 100}[self.mode.partition("/")[0]]
        gate = plough = 0.0
        if self.leaf == "charge":
            gate = clip((s["cake_target"] - s["cake"]) / 40, 0.3, 1.0)
        elif self.leaf == "plough":
            plough = clip(0.9 - max(0.0, s["plough_load"] - 50) / 70, 0.2, 0.9)
        elif self.leaf == "park":
            plough = -1.0
        return self.mode, {
            "drive": _limit((setpoint - s["speed"]) / 380),
            "feed_gate": gate,
            "plough": plough,
            "wash": self.leaf == "wash",
        }


class FlyingSplice(Piloted):
    """Paste a new paper reel onto the running web of a press just before the old reel runs out."""

    dt = 0.05
    horizon = 600
    axes = ("turret", "new_reel_drive", "old_reel_brake")
    units: ClassVar = {
        "old_diameter": "mm",
        "new_diameter": "mm",
        "butt_diameter": "mm",
        "gap": "mm",
        "web_speed": "m/s",
        "surface_speed": "m/s",
        "dancer": "%",
        "tension_setpoint": "N",
        "room_humidity": "%",
        "dryer_temperature": "degC",
        "ink_level": "%",
    }
    irrelevant = ("room_humidity", "dryer_temperature", "ink_level")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "butt_diameter": round(u(122, 150)),
            "new_diameter": round(u(850, 1200), -1),
            "tension_setpoint": round(u(240, 400), -1),
        }
        self.web = u(3.0, 6.0)
        self.usage = 4 / math.pi * u(0.15, 0.19) * 1000 * self.web  # square millimetres a second
        self.diameter = math.sqrt(self.params["butt_diameter"] ** 2 + self.usage * u(13, 20))
        self.gap, self.lining, self.ink = u(220, 420), u(0.88, 1.12), u(30, 90)
        self.surface = self.dancer = self.flutter = self.brush = self.blade = self.bond = self.after = 0.0
        self.severed = False
        self.trim = 0.0
        self.enter("prepare/unwind")

    def sense(self) -> Values:
        return {
            "old_diameter": self.noisy(self.diameter, 0.15),
            "web_speed": self.noisy(self.web, 0.008),
            "surface_speed": self.noisy(self.surface, 0.008),
            "gap": self.noisy(self.gap, 0.4),
            "dancer": self.noisy(self.dancer, 0.5),
            "tab_passed": self.bond > 1,
            "old_web_cut": self.severed,
            "room_humidity": self.noisy(52, 0.4),
            "dryer_temperature": self.noisy(140 + 3 * math.sin(self.time / 4), 0.3),
            "ink_level": self.noisy(self.ink - 0.02 * self.time, 0.1),
        }

    def advance(self) -> bool | None:
        dt, p, drive = self.dt, self.params, self.stick("new_reel_drive")
        self.flutter = self.drift(self.flutter, 0.06, 1.5, self.rng)
        self.gap = clip(self.gap - 130 * self.stick("turret") * dt, -1, 450)
        self.brush = self.lag(self.brush, self.pressed("paste"), 0.12)
        self.blade = self.lag(self.blade, self.pressed("knife"), 0.08)
        if self.severed:
            tension = -800 * drive * 1000 / p["new_diameter"]
            self.after += dt if abs(self.dancer) < 25 and self.gap > 150 else 0
        else:
            tension = 900 * self.stick("old_reel_brake") * self.lining * 150 / self.diameter
            self.diameter = math.sqrt(self.diameter**2 - self.usage * dt)
            self.surface = max(0.0, self.surface + 1.3 * drive * (1000 / p["new_diameter"]) * dt)
        self.dancer = self.lag(self.dancer, 100 * (tension / p["tension_setpoint"] - 1 + self.flutter), 1.4)
        if self.brush > 0.6 and self.gap < 60 and self.bond <= 1:
            if abs(self.surface - self.web) > 0.25:
                return False
            self.bond += dt * self.web / (math.pi * p["new_diameter"] / 1000)
        if self.bond > 1:
            self.surface = self.web
        if self.blade > 0.6 and not self.severed:
            if self.bond <= 1 or not -14 < self.diameter - p["butt_diameter"] < 7:
                return False
            self.severed = True
        if self.gap < 0 or self.diameter < 100 or abs(self.dancer) > 70:
            return False
        return True if self.after > 1.6 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        slip = s["web_speed"] - s["surface_speed"]
        paper = math.pi * (s["old_diameter"] ** 2 - s["butt_diameter"] ** 2) / (4 * 170)  # metres left
        seconds = paper / s["web_speed"]
        if self.leaf == "unwind" and seconds < self.eye(14):
            self.enter("prepare/index")
        elif self.leaf == "index" and s["gap"] < self.eye(90):
            self.enter("prepare/predrive")
        elif self.leaf == "predrive" and abs(slip) < 0.15:
            self.enter("splice/armed")
        elif self.leaf == "armed" and seconds < self.eye(1.3) and abs(slip) < 0.15:
            self.enter("splice/paste")
        elif self.leaf == "paste" and s["tab_passed"]:
            self.enter("splice/cut")
        elif self.leaf == "cut" and s["old_web_cut"]:
            self.trim = 0.0
            self.enter("run/swing-away")
        elif self.leaf == "swing-away" and s["gap"] > self.eye(170):
            self.enter("run/settle")

        if self.time > 1.5:
            self.trim = _limit(self.trim - 0.003 * s["dancer"] * self.dt, 0.3)
        pull = s["tension_setpoint"] * (1 + self.trim - 0.006 * s["dancer"])
        turret = drive = brake = 0.0
        if self.leaf in ("index", "predrive", "armed"):
            turret = _limit((s["gap"] - 35) / 170)
        elif self.leaf == "swing-away":
            turret = -1.0
        if self.leaf in ("predrive", "armed", "paste"):
            drive = _limit(0.65 * slip)
        elif self.leaf in ("cut", "swing-away", "settle"):
            drive = _limit(-pull * s["new_diameter"] / 800_000)
        if not s["old_web_cut"]:
            brake = clip(pull * s["old_diameter"] / 135_000, 0, 1)
        return self.mode, {
            "turret": turret,
            "new_reel_drive": drive,
            "old_reel_brake": brake,
            "paste": self.leaf == "paste",
            "knife": self.leaf == "cut",
        }


class CastlePlatformer(Piloted):
    """Take a platform game's hero over a pit, past a flame jet and up a lift to the door of the level."""

    dt = 0.05
    horizon = 600
    axes = ("run",)
    units: ClassVar = {
        "x": "m",
        "height": "m",
        "lift_height": "m",
        "pit_at": "m",
        "pit_width": "m",
        "jet_at": "m",
        "lever_at": "m",
        "ledge_height": "m",
        "velocity": "m/s",
        "music_beat": "s",
    }
    irrelevant = ("coins", "torch_flicker", "music_beat")

    def setup(self) -> None:
        u = self.rng.uniform
        pit = u(4, 9)
        jet = pit + u(10, 13)
        self.params = {
            "pit_at": round(pit, 1),
            "pit_width": round(u(1.4, 2.2), 1),
            "jet_at": round(jet, 1),
            "lever_at": round(jet + u(5, 8), 1),
            "ledge_height": round(u(3, 6), 1),
        }
        self.period, self.phase, self.coins = u(3.6, 4.4), u(0, 4), self.rng.randrange(80)
        self.shaft = self.params["lever_at"] + 2.5  # the lift is 3.5 m wide, and the door 3 m beyond it
        self.lift = self.params["ledge_height"]
        self.x = self.y = self.vx = self.vy = self.ridden = self.crouch = self.handle = 0.0
        self.grounded, self.called = True, False
        self.saw_flame = False
        self.enter("pit/run-up")

    @property
    def burning(self) -> bool:
        return (self.time + self.phase) % self.period < 1.6

    def sense(self) -> Values:
        return {
            "x": round(self.x, 3),
            "height": round(self.y, 3),
            "velocity": round(self.vx, 3),
            "on_ground": self.grounded,
            "flame": self.burning,
            "lever_thrown": self.called,
            "lift_height": round(self.lift, 3),
            "coins": self.coins + int(self.x / 7),
            "torch_flicker": self.noisy(0.7, 0.1),
            "music_beat": round((self.time + self.coins) % 0.6, 2),
        }

    def _floor(self, x: float) -> float:
        p = self.params
        if p["pit_at"] < x < p["pit_at"] + p["pit_width"]:
            return -9.0
        if x < self.shaft:
            return 0.0
        if x < self.shaft + 3.5:
            return self.lift if self.y > self.lift - 0.4 else -9.0
        return p["ledge_height"]

    def advance(self) -> bool | None:
        dt, p = self.dt, self.params
        self.vx = self.lag(self.vx, 4 * _limit(1.2 * self.stick("run")), 0.15 if self.grounded else 0.4)
        if self._floor(self.x + self.vx * dt) > self.y + 0.4:
            self.vx = 0.0
        self.x += self.vx * dt
        self.crouch = self.crouch + dt if self.pressed("jump") else 0.0
        if self.grounded and self.crouch > 0.07:
            self.vy = 6.0
        self.vy -= 8.5 * dt
        self.y += self.vy * dt
        floor = self._floor(self.x)
        self.grounded = self.y <= floor
        if self.grounded:
            self.y, self.vy = floor, 0.0
        self.called |= self.pressed("use") and abs(self.x - p["lever_at"]) < 1.3
        self.ridden += dt if self.grounded and self.shaft < self.x < self.shaft + 3.5 else 0
        if self.called:
            self.lift = clip(self.lift + (2.5 if self.ridden > 1.2 else -3.0) * dt, 0, p["ledge_height"])
        if self.y < -1.5 or (self.burning and abs(self.x - p["jet_at"]) < 0.7):
            return False
        self.handle += dt if self.pressed("use") and abs(self.x - self.shaft - 6.5) < 1.3 else 0
        return True if self.handle > 0.7 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        x, lever = s["x"], s["lever_at"]
        if self.leaf == "run-up" and s["pit_at"] - x < self.eye(2.4):
            self.enter("pit/leap")
        elif self.leaf == "leap" and x > s["pit_at"] + s["pit_width"]:
            self.enter("jet/approach")
        elif self.leaf == "approach" and s["jet_at"] - x < self.eye(3.6):
            self.enter("jet/wait")
        elif self.leaf == "wait":
            if self.saw_flame and not s["flame"]:
                self.enter("jet/dash")
            self.saw_flame = s["flame"]
        elif self.leaf == "dash" and lever - x < self.eye(1.0):
            self.enter("lift/call")
        elif self.leaf == "call" and s["lever_thrown"] and s["lift_height"] < 0.3:
            self.enter("lift/board")
        elif self.leaf == "board" and s["height"] > 0.3 and s["on_ground"]:
            self.enter("lift/ride")
        elif self.leaf == "ride" and s["ledge_height"] - s["height"] < 0.3:
            self.enter("door/walk")
        elif self.leaf == "walk" and x > lever + 8:
            self.enter("door/open")

        goal = {
            "approach": s["jet_at"] - 2.6,
            "wait": s["jet_at"] - 2.6,
            "dash": lever,
            "call": lever,
            "board": lever + 4.2,
            "ride": lever + 4.2,
            "walk": lever + 9,
            "open": lever + 9,
        }.get(self.leaf)
        if goal is None or (self.leaf == "dash" and x < s["jet_at"] - 0.5):
            run = 1.0
        else:
            run = 0.0 if abs(goal - x) < 0.3 else _limit((goal - x - 0.3 * s["velocity"]) / 3.6)
        return self.mode, {
            "run": run,
            "jump": self.leaf == "leap" and self.elapsed < 0.5,
            "use": self.leaf == "open" or (self.leaf == "call" and not s["lever_thrown"]),
        }


class StolenBase(Piloted):
    """Lead off first base in a baseball game, beat the pick-off throws, and steal second on the pitch."""

    dt = 0.04
    horizon = 600
    axes = ("run",)
    units: ClassVar = {
        "off_first": "m",
        "velocity": "m/s",
        "sprint_speed": "m/s",
        "pickoff_time": "s",
        "front_knee": "cm",
        "back_heel": "cm",
        "crowd_noise": "dB",
        "outfield_wind": "m/s",
    }
    irrelevant = ("crowd_noise", "outfield_wind", "pitch_count")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"sprint_speed": round(u(7.0, 8.4), 1), "pickoff_time": round(u(1.6, 2.0), 2)}
        self.throws = self.rng.choice((1, 1, 2))
        self.holds = [u(2.2, 3.6) for _ in range(3)]
        self.margin, self.pitches, self.breeze = u(1.15, 1.4), self.rng.randrange(10, 100), u(0, 7)
        self.pitcher, self.clock = "signs", u(0.5, 2.0)  # what he is doing, and for how much longer
        self.x = self.v = self.knee = self.heel = self.low = self.asked = 0.0
        self.safe = False
        self.enter("first/on-bag")

    def sense(self) -> Values:
        return {
            "off_first": self.noisy(self.x, 0.02),
            "velocity": self.noisy(self.v, 0.03),
            "pitcher_set": self.pitcher == "set",
            "front_knee": self.noisy(self.knee, 0.8),
            "back_heel": self.noisy(self.heel, 0.4),
            "on_second": self.safe,
            "crowd_noise": self.noisy(78 + 4 * math.sin(self.time / 2 + self.breeze), 1.5),
            "outfield_wind": self.noisy(self.breeze, 0.3),
            "pitch_count": self.pitches,
        }

    def _defence_gets_the_out(self) -> bool:
        p = self.params
        self.clock -= self.dt
        self.knee = self.lag(self.knee, 45 * (self.pitcher == "delivery"), 0.2)
        self.heel = self.lag(self.heel, 14 * (self.pitcher == "pickoff"), 0.12)
        if self.pitcher != "delivery" and self.x > 6.5:
            return True
        if self.clock > 0:
            return False
        if self.pitcher == "signs":
            self.pitcher, self.clock = "set", self.holds.pop()
        elif self.pitcher == "set" and self.throws:
            self.pitcher, self.clock, self.throws = "pickoff", p["pickoff_time"], self.throws - 1
        elif self.pitcher == "set":
            self.pitcher, self.clock = "delivery", 24 / p["sprint_speed"] + self.margin
        elif self.pitcher == "pickoff":
            self.pitcher, self.clock = "signs", 0.9
            return self.x > 0.5 + self.low
        else:
            return not self.safe
        return False

    def advance(self) -> bool | None:
        if self._defence_gets_the_out():
            return False
        run = self.stick("run")
        self.low = self.lag(self.low, self.pressed("slide"), 0.08)
        if self.low > 0.6 and abs(self.v) > 2:
            self.v -= math.copysign(2.5 * self.dt, self.v)
        elif self.pressed("sprint") and abs(run) > 0.3:
            self.v = self.lag(self.v, math.copysign(self.params["sprint_speed"], run), 0.4)
        else:
            self.v = self.lag(self.v, 3.0 * run, 0.2)
        self.x += self.v * self.dt
        if self.x < 0:
            self.x = self.v = 0.0
        if self.x > 27.0 and not self.safe:
            if self.low < 0.6 and self.v > 3.5:  # he overruns the bag and is tagged
                return False
            self.safe = True
        if self.safe:
            self.x, self.v = 27.4, 0.0
            self.asked += self.dt * self.pressed("call_time")
        return True if self.asked > 0.8 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        x = s["off_first"]
        lead = 2.8 + 2.5 * (s["pickoff_time"] - 1.6)
        if self.leaf == "on-bag" and s["pitcher_set"]:
            self.enter("first/take-lead")
        elif self.leaf in ("take-lead", "read-pitcher"):
            if s["back_heel"] > self.eye(3):
                self.enter("first/dive-back")
            elif s["front_knee"] > self.eye(6):
                self.enter("steal/sprint")
            elif self.leaf == "take-lead" and lead - x < 0.5:
                self.enter("first/read-pitcher")
        elif self.leaf == "dive-back" and x < 0.3:
            self.enter("first/on-bag")
        elif self.leaf == "sprint" and 27.4 - x < self.eye(0.85) * s["velocity"]:
            self.enter("steal/slide")
        elif self.leaf == "slide" and s["on_second"]:
            self.enter("steal/call-time")

        run = {"dive-back": -1.0, "sprint": 1.0, "slide": 1.0}.get(self.leaf, 0.0)
        if self.leaf in ("take-lead", "read-pitcher") and abs(lead - x) > 0.25:
            run = _limit(0.45 * (lead - x) - 0.15 * s["velocity"], 0.8)
        return self.mode, {
            "run": run,
            "sprint": self.leaf in ("dive-back", "sprint", "slide"),
            "slide": self.leaf == "slide" or (self.leaf == "dive-back" and x < 1.6),
            "call_time": self.leaf == "call-time",
        }


class SnowploughRoute(Piloted):
    """Plough a street past a parked car, over a level crossing and across a bridge, and stop at its end."""

    dt = 0.05
    horizon = 600
    axes = ("pedal", "steer")
    units: ClassVar = {
        "speed": "m/s",
        "route_speed": "m/s",
        "sideways_speed": "m/s",
        "kerb_distance": "m",
        "kerb_offset": "m",
        "to_feature": "m",
        "to_feature_end": "m",
        "plough_height": "%",
        "wing_height": "%",
        "fuel": "%",
        "cab_temperature": "degC",
        "battery": "V",
    }
    irrelevant = ("fuel", "cab_temperature", "battery")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"route_speed": round(u(6.5, 8.5), 1), "kerb_offset": round(u(1.5, 2.1), 1)}
        self.features, end = [], u(0, 8)
        for kind in self.rng.sample(("car", "crossing", "bridge"), 3):
            start = end + u(19, 26)
            end = start + (u(9, 14) if kind == "bridge" else u(4, 6))
            self.features.append((kind, start, end))
        line = end + u(18, 24)
        self.features.append(("junction", line, line + 50))
        self.v, self.y = u(4, 6), self.params["kerb_offset"] + u(-0.4, 0.4)
        self.blade = self.wing = 1.0
        self.x = self.vy = self.shove = self.spinner = self.missed = self.bare = self.wasted = 0.0
        self.stood, self.fuel = 0.0, u(30, 95)
        self.enter("plough/drop-blades")

    def _next(self) -> tuple[str, float, float]:
        return next(f for f in self.features if self.x < f[2])

    def sense(self) -> Values:
        kind, start, end = self._next()
        return {
            "speed": self.noisy(self.v, 0.03),
            "kerb_distance": self.noisy(self.y, 0.02),
            "sideways_speed": self.noisy(self.vy, 0.015),
            "feature": kind,
            "to_feature": self.noisy(start - self.x, 0.08),
            "to_feature_end": self.noisy(end - self.x, 0.08),
            "plough_height": round(100 * self.blade),
            "wing_height": round(100 * self.wing),
            "fuel": self.noisy(self.fuel, 0.5),
            "cab_temperature": self.noisy(19, 0.1),
            "battery": self.noisy(27.8, 0.08),
        }

    def advance(self) -> bool | None:
        dt, pedal = self.dt, self.stick("pedal")
        self.blade = clip(self.blade + (1.6 if self.pressed("lift_plough") else -1.6) * dt, 0, 1)
        self.wing = clip(self.wing + (1.4 if self.pressed("fold_wing") else -1.4) * dt, 0, 1)
        self.spinner = self.lag(self.spinner, self.pressed("salt"), 0.2)
        self.v = max(
            0.0, self.v + (pedal * (2.5 if pedal > 0 else 3.5) - 0.05 * self.v * (1 - self.blade)) * dt
        )
        self.shove = self.drift(self.shove, 0.08, 2.0, self.rng)
        self.vy += (self.stick("steer") + self.shove + 0.1 * (1 - self.wing) - 0.25 * self.vy) * dt
        step = self.v * dt
        self.x += step
        self.y += self.vy * min(1.0, self.v / 4) * dt
        kind, start, _ = self._next()
        here = kind if self.x > start else ""
        self.missed += step * (self.blade > 0.5)
        self.missed += 0.5 * step * (self.wing > 0.5)
        self.bare += step * (here == "bridge" and self.spinner < 0.5)
        self.wasted += step * (here != "bridge" and self.spinner > 0.5)
        damage = {
            "car": self.wing < 0.6,
            "crossing": self.blade < 0.5 or self.wing < 0.5 or self.v > 6.2,
            "bridge": self.v > 6.8,  # it throws snow onto the road below
            "junction": True,
        }.get(here, False)
        if damage or self.missed > 62 or self.bare > 2.5 or self.wasted > 22:
            return False
        if abs(self.y - self.params["kerb_offset"]) > 1.2:
            return False
        self.stood += dt if kind == "junction" and start - self.x < 7 and self.v < 0.2 else 0
        return True if self.stood > 0.3 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        kind, ahead, v = s["feature"], s["to_feature"], s["speed"]
        seconds = ahead / max(v, 1.0)
        if self.leaf == "drop-blades":
            if s["plough_height"] < 5 and s["wing_height"] < 5:
                self.enter("plough/clear")
        elif self.leaf == "clear":
            if kind == "car" and seconds < self.eye(1.4):
                self.enter("car/tuck-wing")
            elif kind in ("crossing", "bridge") and seconds < self.eye(2.8):
                self.enter(f"{kind}/slow")
            elif kind == "junction" and ahead < 7 + v + v * v / 4:
                self.enter("junction/stop")
        elif not self.mode.startswith(kind):
            self.enter("plough/clear")
        elif self.mode == "crossing/slow" and seconds < self.eye(1.3):
            self.enter("crossing/carry-blades")
        elif self.mode == "bridge/slow" and seconds < self.eye(0.9):
            self.enter("bridge/salt")

        wanted = {"crossing": 4.8, "bridge": 5.4}.get(self.mode.partition("/")[0], s["route_speed"])
        pedal = 0.35 * (wanted - v) + (0.12 if s["plough_height"] < 50 else 0.0)
        if self.leaf == "stop":
            room = ahead - 3.5 - 0.3 * v
            pedal = -v * v / (7 * room) if room > 0.7 else -0.8
        error = s["kerb_offset"] - s["kerb_distance"]
        return self.mode, {
            "pedal": _limit(pedal),
            "steer": _limit(0.35 * error - 0.7 * s["sideways_speed"] - 0.001 * (100 - s["wing_height"])),
            "lift_plough": self.leaf == "carry-blades",
            "fold_wing": self.leaf in ("carry-blades", "tuck-wing"),
            "salt": self.leaf == "salt",
        }


class DinghyBeat(Piloted):
    """Start a dinghy race on the gun, beat to windward, tack on the layline and bear away at the gate."""

    dt = 0.05
    horizon = 600
    axes = ("tiller", "mainsheet")
    units: ClassVar = {
        "to_gun": "s",
        "to_line": "m",
        "gate_range": "m",
        "gate_bearing": "deg",
        "heading": "deg",
        "wind_angle": "deg",
        "heel": "deg",
        "pointing_angle": "deg",
        "boat_speed": "m/s",
        "wind_speed": "m/s",
        "depth": "m",
        "water_temperature": "degC",
        "barometer": "hPa",
    }
    irrelevant = ("depth", "water_temperature", "barometer")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"pointing_angle": round(u(42, 48))}
        self.gun, self.breeze, self.wind = u(4, 9), u(6.0, 7.8), u(-6, 6)
        self.boat, self.gate = complex(-u(4, 6.5), 0), complex(u(24, 31), u(-8, 2))
        self.heading, self.v = self.wind - u(48, 60), u(0.2, 0.5)
        self.gust = self.shift = self.heel = self.swing = self.sheet = self.hiked = self.away = 0.0
        self.started = self.through = False
        self.seabed, self.air = u(4, 15), u(995, 1025)
        self.enter("start/hover")

    @property
    def wind_angle(self) -> float:
        """Positive on starboard tack."""
        return wrap(self.wind + self.shift - self.heading)

    def sense(self) -> Values:
        return {
            "to_gun": round(self.gun - self.time, 2),
            "to_line": self.noisy(-self.boat.real, 0.04),
            "gate_range": self.noisy(abs(self.gate - self.boat), 0.08),
            "gate_bearing": self.noisy(wrap(angle_of(self.gate - self.boat)), 0.4),
            "heading": self.noisy(wrap(self.heading), 0.4),
            "wind_angle": self.noisy(self.wind_angle, 0.7),
            "wind_speed": self.noisy(self.breeze + self.gust, 0.08),
            "boat_speed": self.noisy(self.v, 0.03),
            "heel": self.noisy(self.heel, 0.4),
            "gate_passed": self.through,
            "depth": self.noisy(self.seabed + 0.03 * self.boat.real, 0.1),
            "water_temperature": self.noisy(15, 0.05),
            "barometer": self.noisy(self.air, 0.1),
        }

    def advance(self) -> bool | None:
        dt = self.dt
        self.gust = self.drift(self.gust, 0.5, 3.0, self.rng)
        self.shift = self.drift(self.shift, 2.5, 6.0, self.rng)
        wind, off = self.breeze + self.gust, abs(self.wind_angle)
        self.sheet = self.lag(self.sheet, clip(1.15 * self.stick("mainsheet"), 0, 1), 0.25)
        self.hiked = self.lag(self.hiked, self.pressed("hike"), 0.3)
        power = self.sheet * clip((off - 20) / 24, 0, 1.1)
        self.heel = self.lag(self.heel, 0.8 * wind**2 * power - 20 * self.hiked, 0.8)
        drive = 0.58 * wind * power * (1 - 0.012 * max(0.0, self.heel - 15))
        self.v = self.lag(self.v, max(drive, 0.15), 1.3 if drive > self.v else 2.6)
        self.swing = self.lag(self.swing, self.stick("tiller") * (22 + 8 * self.v), 0.15)
        self.heading += self.swing * dt
        self.boat += self.v * dt * _towards(self.heading)
        if not self.started and self.boat.real > 0:
            if self.time < self.gun:
                return False
            self.started = True
        if abs(self.heel) > 42 or (not self.started and self.time > self.gun + 2.5):
            return False
        if not self.through and self.boat.real > self.gate.real:
            if abs(self.boat - self.gate) > 3.5:
                return False
            self.through = True
        self.away += dt if self.through and off > 80 else 0
        return True if self.away > 0.2 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        angle, groove = s["wind_angle"], s["pointing_angle"]
        wind = s["heading"] + angle
        gate = wrap(s["gate_bearing"] - wind)
        carry = s["boat_speed"] * (1.2 + 0.6 * _towards(-angle))  # the ground that a tack covers
        after_tack = wrap(angle_of(s["gate_range"] * _towards(gate) - carry))
        run_in = s["to_line"] / (0.36 * s["wind_speed"]) + 1.0 - 0.4 * s["boat_speed"]
        if self.leaf == "hover" and s["to_gun"] < run_in - 0.5:
            self.enter("start/wind-up")
        elif self.leaf == "wind-up" and s["to_line"] < 0:
            self.enter("beat/starboard")
        elif self.leaf == "starboard" and after_tack > self.eye(groove):
            self.enter("beat/tack")
        elif self.leaf == "tack" and angle < -self.eye(25):
            self.enter("beat/build-speed")
        elif self.leaf == "build-speed" and (s["boat_speed"] > 0.42 * s["wind_speed"] or self.elapsed > 2):
            self.enter("beat/fetch")
        elif self.leaf == "fetch" and s["gate_passed"]:
            self.enter("round/bear-away")

        lay = groove if s["gate_range"] < 3 else clip(gate, groove - 5, 75)
        wanted = {
            "hover": 50,
            "tack": -groove,
            "build-speed": -groove - 5,
            "fetch": -lay,
            "bear-away": -115,
        }.get(self.leaf, groove)
        sheet = clip(1 - (s["heel"] - 20) / 35, 0.4, 1.0)
        if self.leaf == "hover":
            sheet = 0.0
        elif self.leaf == "bear-away":
            sheet = 0.5
        return self.mode, {
            "tiller": _limit(wrap(angle - wanted) / 50),
            "mainsheet": sheet,
            "hike": self.leaf != "hover" and abs(angle) > 15,
        }


class GoatMilkingArm(Piloted):
    """Reach under a shifting goat with a milking arm, attach a cup to each teat, and withdraw."""

    dt = 0.05
    horizon = 600
    axes = ("reach", "sweep", "lift")
    units: ClassVar = {
        "arm_x": "mm",
        "arm_y": "mm",
        "arm_z": "mm",
        "teat_dx": "mm",
        "teat_dy": "mm",
        "teat_dz": "mm",
        "udder_x": "mm",
        "teat_spacing": "mm",
        "teat_height": "mm",
        "cup_vacuum": "kPa",
        "feed_left": "g",
        "tank_temperature": "degC",
        "barn_noise": "dB",
    }
    irrelevant = ("feed_left", "tank_temperature", "barn_noise")

    def setup(self) -> None:
        u = self.rng.uniform
        p = self.params = {
            "udder_x": round(u(280, 450)),
            "teat_spacing": round(u(90, 140)),
            "teat_height": round(u(230, 320)),
        }
        stance = complex(p["udder_x"] + u(-40, 40), u(-35, 35))
        self.teats = [stance + complex(u(-10, 10), side * p["teat_spacing"] / 2) for side in (-1, 1)]
        self.tips = [p["teat_height"] + u(-15, 15) for _ in range(2)]
        self.arm, self.sway, self.z = 0j, 0j, u(120, 170)
        self.vacuum = self.jaws = self.annoyance = self.loaded_at = 0.0
        self.attached, self.threaded, self.ration = 0, False, u(250, 400)
        self.working_on = 0
        self.enter("approach/reach-under")

    def _teat(self) -> tuple[complex, float]:
        """From the mouth of the cup to the tip of the teat that is next."""
        i = min(self.attached, 1)
        return self.teats[i] + self.sway - self.arm, self.tips[i] - self.z

    def sense(self) -> Values:
        offset, above = self._teat()
        seen = self.attached < 2 and abs(offset) < 110
        return {
            "arm_x": self.noisy(self.arm.real, 0.3),
            "arm_y": self.noisy(self.arm.imag, 0.3),
            "arm_z": self.noisy(self.z, 0.3),
            "teat_dx": self.noisy(offset.real, 1) if seen else None,
            "teat_dy": self.noisy(offset.imag, 1) if seen else None,
            "teat_dz": self.noisy(above, 1) if seen else None,
            "cup_vacuum": self.noisy(self.vacuum, 0.3),
            "cups_on": self.attached,
            "feed_left": self.noisy(self.ration - 2 * self.time, 2),
            "tank_temperature": self.noisy(3.8, 0.05),
            "barn_noise": self.noisy(64, 2),
        }

    def advance(self) -> bool | None:
        dt = self.dt
        self.sway = complex(*(self.drift(x, 8, 6.0, self.rng) for x in (self.sway.real, self.sway.imag)))
        self.arm += complex(200 * self.stick("reach"), 140 * self.stick("sweep")) * dt
        self.z = max(100.0, self.z + 100 * self.stick("lift") * dt)
        self.jaws = self.lag(self.jaws, self.pressed("release") and self.time > self.loaded_at, 0.15)
        if self.attached == 2:
            return True if self.arm.real < 120 else None
        offset, above = self._teat()
        self.threaded = above < 0 and abs(offset) < (40 if self.threaded else 24)
        sealed = self.threaded and above < -12 and self.pressed("suction")
        self.vacuum = self.lag(self.vacuum, 40 if sealed else 6 * self.pressed("suction"), 0.35)
        if above < -5 and abs(offset) < 70 and not self.threaded:
            self.annoyance += dt
        if self.annoyance > 1.5 or (above < -75 and abs(offset) < 150):  # she kicks the arm away
            return False
        if self.jaws > 0.7:
            if self.vacuum < 24:  # the cup falls
                return False
            self.attached, self.threaded, self.vacuum, self.jaws = self.attached + 1, False, 0.0, 0.0
            self.loaded_at = self.time + 1.0  # the magazine takes a moment to present another cup
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        seen = s["teat_dx"] is not None
        if seen:
            offset, above = complex(s["teat_dx"], s["teat_dy"]), s["teat_dz"]
        else:  # go by the herd record
            side = s["teat_spacing"] * (min(s["cups_on"], 1) - 0.5)
            offset = complex(s["udder_x"] - s["arm_x"], side - s["arm_y"])
            above = s["teat_height"] - s["arm_z"]
        if s["cups_on"] > self.working_on:
            self.working_on = s["cups_on"]
            self.enter("attach/drop-clear")
        elif self.leaf in ("reach-under", "cross-over") and seen and above > 10:
            self.enter("attach/centre")
        elif self.leaf == "centre" and abs(offset) < self.eye(14):
            self.enter("attach/raise")
        elif self.leaf == "raise" and above < -self.eye(14):
            self.enter("attach/seal")
        elif self.leaf == "seal" and s["cup_vacuum"] > self.eye(30):
            self.enter("attach/let-go")
        elif self.leaf == "seal" and self.elapsed > 2.5:
            self.enter("attach/drop-clear")
        elif self.leaf == "drop-clear" and above > 10:
            self.enter("leave/withdraw" if s["cups_on"] == 2 else "approach/cross-over")

        move = complex(_limit(offset.real / 210), _limit(offset.imag / 145))
        lift = _limit((above - (-30 if self.leaf in ("raise", "seal", "let-go") else 30)) / 95)
        if self.leaf == "drop-clear":
            move, lift = 0j, -0.7
        elif self.leaf == "withdraw":
            move, lift = complex(-1, 0), 0.0
        return self.mode, {
            "reach": move.real,
            "sweep": move.imag,
            "lift": lift,
            "suction": self.leaf in ("raise", "seal", "let-go"),
            "release": self.leaf == "let-go",
        }


class FusedCoupler(Piloted):
    """Fuse two optical fibres in a flame, draw them to the ordered splitting ratio, and cure the package."""

    dt = 0.05
    horizon = 600
    axes = ("pull", "gas")
    units: ClassVar = {
        "tension": "mN",
        "temperature": "degC",
        "fuse_temperature": "degC",
        "fuse_time": "s",
        "through_power": "mW",
        "cross_power": "mW",
        "ordered_ratio": "%",
        "uv_dose": "J/cm2",
        "cure_dose": "J/cm2",
        "room_humidity": "%",
        "table_vibration": "um/s",
        "hood_flow": "m/s",
    }
    irrelevant = ("room_humidity", "table_vibration", "hood_flow")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "ordered_ratio": self.rng.choice((10, 20, 25, 30, 40, 50)),
            "fuse_temperature": round(u(1450, 1580), -1),
            "fuse_time": round(u(1.5, 3.5), 1),
            "cure_dose": round(u(1.0, 2.0), 1),
        }
        self.slack, self.onset, self.laser, self.flame = u(0.2, 0.8), u(3.0, 5.5), u(0.7, 1.3), u(0.96, 1.04)
        self.temperature = 22.0
        self.stretch, self.length = -self.slack, 0.0
        self.torch = self.fused = self.dose = self.draught = self.sag = 0.0
        self.trim = 0.0
        self.enter("mount/take-up-slack")

    @property
    def ratio(self) -> float:
        return math.sin(0.3 * math.exp((self.length - self.onset) / 2.2) * min(1.0, self.length / 2)) ** 2

    def sense(self) -> Values:
        return {
            "tension": self.noisy(200 * max(0.0, self.stretch), 0.6),
            "temperature": self.noisy(self.temperature, 3),
            "through_power": self.noisy(self.laser * (1 - self.ratio), 0.001),
            "cross_power": self.noisy(self.laser * self.ratio, 0.001),
            "uv_dose": round(self.dose, 3),
            "room_humidity": self.noisy(41, 0.3),
            "table_vibration": abs(self.noisy(0, 2)),
            "hood_flow": self.noisy(0.45, 0.01),
        }

    def advance(self) -> bool | None:
        dt, p = self.dt, self.params
        self.draught = self.drift(self.draught, 12, 1.5, self.rng)
        self.torch = self.lag(self.torch, self.pressed("torch_in"), 0.12)
        flame = self.flame * (1300 + 450 * self.stick("gas")) + self.draught
        self.temperature = self.lag(self.temperature, 22 + self.torch * (flame - 22), 0.55)
        self.stretch += 1.2 * self.stick("pull") * dt
        fluidity = min(15.0, 8 * math.exp((self.temperature - 1450) / 70))
        flow = max(0.0, self.stretch) * (1 - math.exp(-fluidity * dt))
        self.stretch, self.length = self.stretch - flow, self.length + flow
        if self.length < 1.2 and abs(self.temperature - p["fuse_temperature"]) < 90:
            self.fused += dt
        self.sag += dt if self.temperature > 1200 and self.stretch < -0.12 else 0
        self.dose += dt * self.pressed("uv_lamp")
        if self.stretch > 0.75 or self.sag > 0.5 or self.temperature > 1720:
            return False
        if self.dose > 0.3 and self.temperature > 350:
            return False
        if self.dose < p["cure_dose"]:
            return None
        return abs(100 * self.ratio - p["ordered_ratio"]) < 3 and self.fused > 0.75 * p["fuse_time"]

    def expert(self, s: Values) -> tuple[str, Values]:
        ratio = 100 * s["cross_power"] / (s["cross_power"] + s["through_power"])
        order, cold = s["ordered_ratio"], s["fuse_temperature"] - s["temperature"]
        if self.leaf == "take-up-slack" and s["tension"] > self.eye(12):
            self.enter("fuse/heat")
        elif self.leaf == "heat" and cold < self.eye(70):
            self.enter("fuse/soak")
        elif self.leaf == "soak" and self.elapsed > self.eye(s["fuse_time"]):
            self.enter("draw/fast")
        elif self.leaf == "fast" and ratio > self.eye(0.3) * order:
            self.enter("draw/creep")
        elif self.leaf == "creep" and ratio > 0.975 * order:
            self.enter("package/cool")
        elif self.leaf == "cool" and s["temperature"] < self.eye(200):
            self.enter("package/cure")

        hot = self.leaf in ("heat", "soak", "fast", "creep")
        if hot and (self.leaf != "heat" or self.elapsed > 2.5):
            self.trim = _limit(self.trim + 0.001 * cold * self.dt, 0.35)
        pull = {"take-up-slack": 0.3, "fast": 0.9}.get(self.leaf, 0.0)
        if self.leaf == "creep":
            pull = clip(0.9 * (1 - ratio / order), 0.1, 0.6)
        if hot and s["tension"] > 90:
            pull *= 0.4
        return self.mode, {
            "pull": pull,
            "gas": clip((s["fuse_temperature"] - 1300) / 450 + self.trim, 0, 1) if hot else 0.0,
            "torch_in": hot,
            "uv_lamp": self.leaf == "cure" and s["uv_dose"] < s["cure_dose"] + 0.2,
        }


class AvalancheSearch(Piloted):
    """Follow the transceiver drill across avalanche debris until the probe strikes the buried dummy."""

    dt = 0.05
    horizon = 600
    axes = ("walk", "sidestep", "turn")
    units: ClassVar = {
        "reading": "m",
        "paced_ahead": "m",
        "paced_right": "m",
        "arrow": "deg",
        "heading": "deg",
        "fall_line": "deg",
        "air_temperature": "degC",
        "beacon_battery": "%",
        "pulse": "1/min",
    }
    irrelevant = ("air_temperature", "beacon_battery", "pulse")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"fall_line": round(u(0, 360))}
        self.victim = complex(u(17, 24), u(-7, 7)) * _towards(self.params["fall_line"])
        self.depth, self.antenna = u(0.5, 1.1), u(0, 180)
        self.heading, self.battery = self.params["fall_line"] + u(-25, 25), u(60, 99)
        self.place = self.pace = self.paced = 0j
        self.pole = 0.0
        self.lowest, self.mark = math.inf, 0j
        self.enter("signal/descend")

    def sense(self) -> Values:
        offset = self.victim - self.place
        flux = angle_of(offset) + 18 * math.sin(2 * math.radians(angle_of(offset) - self.antenna))
        reading = math.hypot(abs(offset), self.depth)
        return {
            "reading": self.noisy(reading, 0.008 * reading) if reading < 15 else None,
            "arrow": self.noisy(wrap(flux - self.heading), 1.5) if 2.0 < reading < 15 else None,
            "heading": self.noisy(self.heading % 360, 0.5),
            "paced_ahead": round(self.paced.real, 3),
            "paced_right": round(self.paced.imag, 3),
            "air_temperature": self.noisy(-8, 0.1),
            "beacon_battery": round(self.battery),
            "pulse": self.noisy(120 + 1.5 * self.time, 1.5),
        }

    def advance(self) -> bool | None:
        dt = self.dt
        walk = self.stick("walk") * (5.0 if self.pressed("hurry") else 1.6)
        self.pace = complex(
            self.lag(self.pace.real, walk, 0.15), self.lag(self.pace.imag, 1.6 * self.stick("sidestep"), 0.15)
        )
        self.heading += 70 * self.stick("turn") * dt
        self.paced += self.pace * dt
        self.place += self.pace * dt * _towards(self.heading)
        self.pole = max(0.0, self.pole + (1.0 if self.pressed("probe") else -2.0) * dt)
        if self.pole > 0.35 and abs(self.pace) > 0.9:  # the probe bends
            return False
        return True if self.pole > self.depth and abs(self.victim - self.place) < 0.5 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        reading, here = s["reading"], complex(s["paced_ahead"], s["paced_right"])
        if reading is not None and reading < self.lowest:
            self.lowest, self.mark = reading, here
        rising = reading is not None and reading > self.lowest + 0.12
        back = self.mark - here
        if self.leaf == "descend" and reading is not None:
            self.enter("coarse/follow-arrow")
        elif self.leaf == "follow-arrow" and reading is not None and reading < self.eye(5.5):
            self.enter("coarse/slow-down")
        elif self.leaf == "slow-down" and s["arrow"] is None:
            self.enter("fine/run-through")
        elif self.leaf == "run-through" and rising:
            self.enter("fine/step-back")
        elif self.leaf == "step-back" and abs(back) < self.eye(0.25):
            self.lowest, self.mark = reading or math.inf, here
            self.enter("fine/try-right")
        elif self.leaf == "try-right" and rising:
            self.enter("fine/try-left")
        elif self.leaf == "try-left" and rising and back.imag > 0.1:
            self.enter("pinpoint/return")
        elif self.leaf == "return" and abs(back) < self.eye(0.2):
            self.enter("pinpoint/probe")

        walk = side = turn = 0.0
        if self.leaf == "descend":
            walk, turn = 1.0, wrap(s["fall_line"] - s["heading"]) / 70
        elif self.leaf in ("follow-arrow", "slow-down"):
            arrow = s["arrow"] or 0.0
            walk, turn = max(0.3, math.cos(math.radians(arrow))), arrow / 60
        elif self.leaf == "run-through":
            walk = 0.65
        else:
            walk = _limit(0.65 * back.real, 0.7)
            side = {"try-right": 0.5, "try-left": -0.5}.get(self.leaf, _limit(0.65 * back.imag, 0.7))
        return self.mode, {
            "walk": walk,
            "sidestep": side,
            "turn": _limit(turn),
            "hurry": self.leaf in ("descend", "follow-arrow"),
            "probe": self.leaf == "probe",
        }


class PigLaunch(Piloted):
    """Fill and pressurise a pig trap, kick the pig into a live water main, and leave the trap isolated."""

    dt = 0.05
    horizon = 600
    axes = ("balance_valve", "mainline_motor")
    units: ClassVar = {
        "trap_pressure": "bar",
        "line_pressure": "bar",
        "mainline_drop": "bar",
        "drop_limit": "bar",
        "trap_valve": "%",
        "kicker_valve": "%",
        "mainline_valve": "%",
        "run_out_time": "s",
        "pipe_potential": "V",
        "ground_temperature": "degC",
        "wind": "m/s",
    }
    irrelevant = ("pipe_potential", "ground_temperature", "wind")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"drop_limit": round(u(3.2, 4.5), 1), "run_out_time": round(u(0.8, 2.0), 1)}
        self.line, self.throughput, self.air = u(14, 30), u(0.25, 0.7), u(1.0, 5.0)
        self.breakout = self.params["drop_limit"] * u(0.3, 0.5)
        self.main = 1.0
        self.pressure = self.trap = self.kicker = self.vent = self.spill = self.drop = self.pig = 0.0
        self.enter("prepare/fill")

    def sense(self) -> Values:
        return {
            "trap_pressure": self.noisy(self.pressure, 0.05),
            "line_pressure": self.noisy(self.line, 0.05),
            "mainline_drop": self.noisy(self.drop, 0.015),
            "water_at_vent": self.air <= 0 and self.vent > 0.5,
            "trap_valve": round(100 * self.trap),
            "kicker_valve": round(100 * self.kicker),
            "mainline_valve": round(100 * self.main),
            "pig_flag": self.pig > 1,
            "pipe_potential": self.noisy(-0.95, 0.01),
            "ground_temperature": self.noisy(9, 0.05),
            "wind": abs(self.noisy(4, 1)),
        }

    def advance(self) -> bool | None:
        dt = self.dt
        balance = max(0.0, self.stick("balance_valve") - 0.05)
        self.vent = self.lag(self.vent, self.pressed("vent"), 0.12)
        self.trap = clip(self.trap + (0.7 if self.pressed("open_trap") else -0.7) * dt, 0, 1)
        self.kicker = clip(self.kicker + (1.0 if self.pressed("open_kicker") else -1.0) * dt, 0, 1)
        self.main = clip(self.main + 0.4 * self.stick("mainline_motor") * dt, 0, 1)
        joined = max(self.trap, self.kicker) > 0.15
        if joined and (self.line - self.pressure > 2.5 or self.air > 0):
            return False
        if self.vent > 0.5:
            self.air -= balance * dt * 1.3
            self.spill += (balance + 3 * joined) * dt * (self.air <= 0)
            self.pressure = self.lag(self.pressure, 0.0, 0.35)
        else:
            self.pressure += (self.line - self.pressure) * 2.2 * balance * dt / (1 + max(0.0, self.air))
        if joined:
            self.pressure = self.line
        bypass = 0.25 * min(self.trap, self.kicker) * (1.0 if self.pig > 1 else 0.4)
        self.drop = self.lag(self.drop, self.throughput / (self.main + bypass + 0.02) ** 2, 0.25)
        if self.drop > self.breakout and self.kicker > 0.8:
            if self.trap < 0.9 and self.pig < 1.5:
                return False
            self.pig += 1.1 * dt
        elif self.pig > 1:
            self.pig += 0.6 * dt * self.kicker
        if (
            self.spill > 1.2
            or self.drop > self.params["drop_limit"]
            or (0 < self.pig < 1.5 and self.trap < 0.9)
        ):
            return False
        return True if self.pig > 1.5 and self.main > 0.9 and not joined and self.pressure < 1 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        if self.leaf == "fill" and s["water_at_vent"]:
            self.enter("prepare/equalise")
        elif self.leaf == "equalise" and s["line_pressure"] - s["trap_pressure"] < self.eye(1.0):
            self.enter("line-up/trap-valve")
        elif self.leaf == "trap-valve" and s["trap_valve"] > 95:
            self.enter("line-up/kicker")
        elif self.leaf == "kicker" and s["kicker_valve"] > 95:
            self.enter("launch/throttle")
        elif self.leaf == "throttle" and s["pig_flag"]:
            self.enter("launch/run-out")
        elif self.leaf == "run-out" and self.elapsed > self.eye(s["run_out_time"]):
            self.enter("secure/restore-flow")
        elif self.leaf == "restore-flow" and s["mainline_valve"] > 95:
            self.enter("secure/isolate")
        elif self.leaf == "isolate" and max(s["trap_valve"], s["kicker_valve"]) < 3:
            self.enter("secure/blow-down")

        motor = 0.0
        if self.leaf == "throttle":
            margin = 1 - s["mainline_drop"] / (0.65 * s["drop_limit"])
            motor = -margin * clip(s["mainline_valve"] / 70, 0.3, 1.0)
        elif self.leaf in ("restore-flow", "isolate"):
            motor = 1.0
        flowing = self.leaf in ("kicker", "throttle", "run-out", "restore-flow")
        return self.mode, {
            "balance_valve": {"fill": 0.9, "equalise": 0.7, "trap-valve": 0.7}.get(self.leaf, 0.0),
            "mainline_motor": motor,
            "vent": self.leaf in ("fill", "blow-down"),
            "open_trap": flowing or self.leaf == "trap-valve",
            "open_kicker": flowing,
        }
