"""Ten tasks from unrelated fields, each with the controller that its trade would write."""

import cmath
import itertools
import math
from collections.abc import Mapping, Sequence

from benchmarks.batches.plant import Task
from benchmarks.harness import Values, angle_of, clip, wrap


def _units(by_unit: Mapping[str, str]) -> dict[str, str]:
    return {name: unit for unit, names in by_unit.items() for name in names.split()}


def _read(task: Task, value: float, noise: float, digits: int = 2) -> float:
    """What an instrument shows."""
    return round(value + task.rng.gauss(0, noise), digits)


def _waited(task: Task) -> float:
    """Seconds in the present stage."""
    return (task.t - task.since) * task.dt


def _slew(value: float, target: float, most: float) -> float:
    return value + clip(target - value, -most, most)


def _lookup(table: Sequence[tuple[float, float]], x: float) -> float:
    """Straight lines between sorted points, and level beyond their ends."""
    if x <= table[0][0]:
        return table[0][1]
    for (x0, y0), (x1, y1) in itertools.pairwise(table):
        if x <= x1:
            return y0 + (y1 - y0) * (x - x0) / (x1 - x0)
    return table[-1][1]


class GantryCarWash(Task):
    """A rollover gantry foams, brushes, rinses and dries a car of unknown shape without marking it."""

    dt = 0.5
    horizon = 600
    units = _units(
        {
            "m": "gantry_position curtain_height brush_position nozzle_position brush_height nozzle_height",
            "m/s": "travel",
            "A": "brush_current",
            "bar": "water_pressure",
            "degC": "bay_temperature cabinet_temperature",
            "%": "reclaim_tank",
        }
    )
    irrelevant = ("reclaim_tank", "cabinet_temperature", "cars_waiting")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"soil_grade": self.rng.randint(1, 4), "bay_temperature": round(u(3, 28), 1)}
        nose, length, bonnet = u(1.0, 2.0), u(3.6, 5.2), u(0.8, 1.05)
        roof = bonnet + u(0.35, 0.55)
        boot = u(bonnet + 0.1, roof - 0.05)
        shape = (0, bonnet - 0.2), (0.25, bonnet), (0.47, roof), (0.72, roof), (0.9, boot), (1, boot - 0.15)
        self.body = [(nose + part * length, height) for part, height in shape]
        self.axles = [nose + u(0.16, 0.2) * length, nose + u(0.76, 0.82) * length]
        self.panels = [nose + (i + 0.5) * length / 20 for i in range(20)]
        self.dirt = [1.6 + 0.4 * self.params["soil_grade"]] * 20
        self.soak, self.soap, self.wet, self.rims = [0.0] * 20, [0.0] * 20, [0.0] * 20, [3.0, 3.0]
        self.x = self.wheel_arms = self.depth = 0.0
        self.brush = self.nozzle = 2.2
        self.wear, self.mains, self.tank = u(0, 0.1), u(2.2, 4.5), u(40, 90)
        self.queue = self.rng.randint(0, 5)
        # The controller's memory.
        self.contour: dict[float, float] = {}
        self.tyre_marks: list[float] = []
        self.wheel_stops: list[float] = []
        self.trim = 0.0

    def _height(self, x: float) -> float:
        return _lookup(self.body, x) if self.body[0][0] <= x <= self.body[-1][0] else 0.0

    def sense(self) -> Values:
        return {
            "gantry_position": round(self.x, 3),
            "curtain_height": round(self._height(self.x), 2),
            "tyre_seen": any(abs(self.x - axle) < 0.3 for axle in self.axles),
            "brush_position": round(self.brush, 2),
            "brush_current": _read(self, 2 + 25 * self.depth, 0.1),
            "nozzle_position": round(self.nozzle, 2),
            "wheel_arms_home": self.wheel_arms == 0,
            "water_pressure": _read(self, self.mains, 0.04),
            "reclaim_tank": _read(self, self.tank + 0.01 * self.t, 0.3, 1),
            "cabinet_temperature": _read(self, 31, 0.3, 1),
            "cars_waiting": self.queue + self.t // 170,
        }

    def advance(self) -> bool | None:
        c, dt = self.command, self.dt
        self.x = clip(self.x + clip(c.get("travel", 0), -0.4, 0.4) * dt, 0, 8.5)
        self.brush = _slew(self.brush, clip(c.get("brush_height", 2.2), 0.3, 2.2), 0.2)
        self.nozzle = _slew(self.nozzle, clip(c.get("nozzle_height", 2.2), 0.3, 2.2), 0.2)
        self.wheel_arms = _slew(self.wheel_arms, float(bool(c.get("wheel_brushes"))), 0.25)
        top, spray = self._height(self.x), c.get("spray", "off")
        self.depth = max(0.0, top - self.brush - self.wear)
        if self.depth > 0.42 or self.nozzle < top:
            return False
        if self.wheel_arms > 0.7:
            at = [i for i, axle in enumerate(self.axles) if abs(self.x - axle) < 0.3]
            if top and not at:
                return False
            for i in at:
                self.rims[i] -= dt
        soak_needed = 22 - 0.6 * self.params["bay_temperature"]
        for i, panel in enumerate(self.panels):
            self.soak[i] += dt * (self.soap[i] > 0.5)
            if self.wet[i] > 1.6:
                self.wet[i] -= 0.1 * dt
            if abs(panel - self.x) > 0.3:
                continue
            if spray == "foam":
                self.soap[i] = min(2.0, self.soap[i] + 2 * dt)
            elif spray == "shampoo":
                self.dirt[i] -= dt * min(1, self.depth / 0.08) * min(1, self.soak[i] / soak_needed)
            elif spray == "rinse":
                self.soap[i] -= dt * math.sqrt(self.mains / 3)
                self.wet[i] = 3.0
            if c.get("blower"):
                self.wet[i] -= dt * clip((0.9 - self.nozzle + self._height(panel)) / 0.5, 0, 1)
        if c.get("exit_light") != "green":
            return None
        left = (sum(max(0, v) for v in layer) / 20 for layer in (self.dirt, self.soap, self.wet))
        return self.x < 0.2 and max(self.rims) <= 0 and max(left) < 0.15

    def expert(self, s: Values) -> tuple[str, Values]:
        x = s["gantry_position"]
        if not self.mode:
            self.enter("prewash/foam-and-scan")
        if self.leaf == "foam-and-scan":
            if s["curtain_height"] > 0.3:
                self.contour[x] = s["curtain_height"]
            if s["tyre_seen"]:
                self.tyre_marks.append(x)
        table = sorted(self.contour.items()) or [(9.0, 0.0)]
        nose, tail = table[0][0], table[-1][0]
        match self.leaf:
            case "foam-and-scan" if x > tail + 0.45:
                middle = (nose + tail) / 2
                front = [m for m in self.tyre_marks if m < middle]
                rear = [m for m in self.tyre_marks if m >= middle]
                self.wheel_stops = [(min(marks) + max(marks)) / 2 for marks in (front, rear) if marks]
                self.enter("prewash/dwell")
            case "dwell" if _waited(self) >= 20 - 0.6 * s["bay_temperature"]:
                self.enter("wash/brush")
            case "brush" if self.wheel_stops and x <= self.wheel_stops[-1] + 0.08:
                self.wheel_stops.pop()
                self.enter("wash/wheels")
            case "brush" if x < nose - 0.4:
                self.enter("wash/lift-brush")
            case "wheels" if _waited(self) > 6 and s["wheel_arms_home"]:
                self.enter("wash/brush")
            case "lift-brush" if s["brush_position"] > 2.1:
                self.enter("rinse")
            case "rinse" if x > tail + 0.45:
                self.enter("dry/drip")
            case "drip" if _waited(self) >= 10:
                self.enter("dry/blow")
            case "blow" if x < nose - 0.4:
                self.enter("park")
        out = {
            "travel": 0.0,
            "spray": "off",
            "brush_height": 2.2,
            "wheel_brushes": False,
            "nozzle_height": 2.2,
            "blower": False,
            "exit_light": "red",
        }
        match self.leaf:
            case "foam-and-scan":
                out.update(travel=0.3, spray="foam")
            case "dwell":
                out.update(brush_height=round(table[-1][1], 2))
            case "brush" | "wheels":
                if nose + 0.2 < x < tail - 0.2:
                    self.trim = clip(self.trim + 0.004 * (5.5 - s["brush_current"]), -0.05, 0.15)
                out.update(spray="shampoo", brush_height=round(_lookup(table, x - 0.1) - 0.15 - self.trim, 2))
                if self.leaf == "brush":
                    out.update(travel=round(-0.22 + 0.02 * s["soil_grade"], 2))
                else:
                    out.update(wheel_brushes=_waited(self) < 5.5)
            case "rinse":
                out.update(travel=round(0.14 * math.sqrt(s["water_pressure"]), 2), spray="rinse")
            case "drip" | "blow":
                crest = max(_lookup(table, x + ahead) for ahead in (-0.4, -0.2, 0))
                out.update(nozzle_height=round(crest + 0.22, 2))
                if self.leaf == "blow":
                    out.update(travel=-0.24, blower=True)
            case "park":
                out.update(travel=-0.4 if x > 0.02 else 0.0, exit_light="red" if x > 0.02 else "green")
        return self.mode, out


class PeelerCentrifuge(Task):
    """A peeler centrifuge builds, washes, dries and discharges one cake of crystals under nitrogen."""

    dt = 2.0
    horizon = 600
    units = _units(
        {
            "mm": "fill_level cake_target knife_position",
            "mm/s": "knife_feed",
            "rpm": "basket_speed speed_setpoint",
            "%": "oxygen moisture_limit wash_valve",
            "uS/cm": "conductivity conductivity_limit",
            "A": "drive_current",
            "degC": "bearing_temperature",
            "bar": "instrument_air",
        }
    )
    irrelevant = ("bearing_temperature", "instrument_air")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "cake_target": round(u(90, 120)),
            "conductivity_limit": round(u(60, 200)),
            "moisture_limit": round(u(4, 8), 1),
        }
        self.solids, self.permeability, self.hardness = u(0.16, 0.24), u(260, 400), u(0.7, 1.5)
        self.purge, self.leak = u(0.03, 0.06), u(0.0008, 0.002)
        self.oxygen, self.salt, self.moisture = 20.9, u(1500, 4000), 25.0
        self.rpm = self.cake = self.pool = self.knife = self.cut = self.strain = self.peeled = 0.0
        # The controller's memory.
        self.blanket = True
        self.fed = self.top_up = self.spin_time = self.fall_rate = self.advance_rate = 0.0
        self.first_level = (0.0, 0.0)

    def sense(self) -> Values:
        return {
            "oxygen": _read(self, self.oxygen, 0.04),
            "basket_speed": _read(self, self.rpm, 1, 0),
            "fill_level": _read(self, self.cake + self.pool, 0.2, 1),
            "surface_wet": self.pool > 0.5,
            "conductivity": _read(self, self.salt if self.cake else 0, 1, 0),
            "knife_position": round(self.knife, 1),
            "drive_current": _read(self, 10 + self.rpm / 100 + 22 * self.cut * self.hardness, 0.3, 1),
            "bearing_temperature": _read(self, 38 + 0.03 * self.t, 0.3, 1),
            "instrument_air": _read(self, 6.1, 0.05),
        }

    def advance(self) -> bool | None:
        c, dt = self.command, self.dt
        self.oxygen += dt * self.leak * (20.9 - self.oxygen)
        self.oxygen -= dt * self.purge * self.oxygen * bool(c.get("nitrogen"))
        self.rpm = _slew(self.rpm, clip(c.get("speed_setpoint", 0), 0, 1250), 24)
        if c.get("feed_valve"):
            if not 450 < self.rpm < 800:
                return False
            self.cake += 3 * dt * self.solids
            self.pool += 3 * dt * (1 - self.solids)
        wash = 0.02 * dt * clip(c.get("wash_valve", 0), 0, 100)
        self.pool += wash
        self.salt *= math.exp(-wash / (0.25 * self.cake + 5))
        drained = dt * self.permeability * (self.rpm / 1000) ** 2 / (self.cake + 40)
        self.pool = max(0.0, self.pool - drained)
        self.moisture = 25.0 if self.pool > 3 else self.moisture * math.exp(-drained / 120)
        self.knife = clip(self.knife + dt * clip(c.get("knife_feed", 0), -8, 5), 0, 170)
        taken = max(0.0, self.cake - (170 - self.knife))
        self.cake, self.peeled, self.cut = self.cake - taken, self.peeled + taken, taken / dt
        self.strain = max(0.0, self.strain + self.cut * self.hardness - 2.2)
        if self.cake + self.pool > 170 or self.strain > 5 or self.knife > 168:
            return False
        if self.oxygen > 8 and self.rpm > 100:
            return False
        p = self.params
        if taken and (
            not 150 < self.rpm < 450
            or self.moisture > p["moisture_limit"]
            or self.salt > p["conductivity_limit"]
        ):
            return False
        if self.peeled and self.knife == 0:
            return self.cake < 15 and abs(self.peeled + self.cake - p["cake_target"]) < 8
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        level, rpm, waited = s["fill_level"], s["basket_speed"], _waited(self)
        if s["oxygen"] > 5.5 or s["oxygen"] < 3.5:
            self.blanket = s["oxygen"] > 5.5
        match self.leaf:
            case "":
                self.enter("start/inert")
            case "inert" if s["oxygen"] < 5:
                self.enter("start/run-up")
            case "run-up" if rpm > 590:
                self.top_up = math.inf
                self.enter("load/feed")
            case "feed" if level > 145 or waited >= self.top_up:
                self.fed += waited
                self.enter("load/drain")
            case "drain" if waited <= 6:
                self.first_level = (level, waited)
            case "drain" if not s["surface_wet"]:
                before, then = self.first_level
                if before - level > 8 or not self.fall_rate:
                    self.fall_rate = max(0.2, (before - level) / (waited - then))
                if level < s["cake_target"] - 4:
                    self.top_up = (s["cake_target"] - level) * self.fed / level
                    self.enter("load/feed")
                else:
                    self.enter("wash/spray")
            case "spray" if s["conductivity"] < 0.85 * s["conductivity_limit"]:
                self.enter("wash/run-off")
            case "run-off" if not s["surface_wet"]:
                self.spin_time = 42 * math.log(25 / s["moisture_limit"]) / self.fall_rate
                self.enter("dry/spin")
            case "spin" if waited > self.spin_time + 15:
                self.enter("dry/brake")
            case "brake" if rpm < 320:
                self.enter("discharge/approach")
            case "approach" if s["knife_position"] > 170 - level - 14:
                self.advance_rate = 0.8
                self.enter("discharge/peel")
            case "peel" if s["knife_position"] >= 158:
                self.enter("discharge/retract")
        speed, wash, knife = 600, 0.0, 0.0
        match self.leaf:
            case "inert":
                speed = 0
            case "spray":
                wash = clip(6 * (s["cake_target"] + 25 - level), 0, 80)
            case "spin":
                speed = 1200
            case "brake":
                speed = 300
            case "approach":
                speed, knife = 300, 2.5
            case "peel":
                if s["drive_current"] > 18:
                    self.advance_rate = clip(self.advance_rate + 0.008 * (48 - s["drive_current"]), 0.4, 2)
                speed, knife = 300, min(self.advance_rate, 1.0 if s["knife_position"] > 150 else 2.0)
            case "retract":
                speed, knife = 300, -8.0
        return self.mode, {
            "nitrogen": self.blanket,
            "speed_setpoint": speed,
            "feed_valve": self.leaf == "feed",
            "wash_valve": float(round(wash)),
            "knife_feed": round(knife, 2),
        }


class Biathlete(Task):
    """A game's biathlete skis three hilly laps, shoots prone and standing, and beats the leader's time."""

    horizon = 600
    units = _units(
        {
            "m": "lap_length to_stadium penalty_left",
            "m/s": "speed crosswind",
            "%": "slope stamina",
            "bpm": "pulse",
            "mm": "sway",
            "s": "time_to_beat",
            "dB": "crowd_noise",
            "degC": "air_temperature",
        }
    )
    irrelevant = ("crowd_noise", "air_temperature", "camera")

    def setup(self) -> None:
        u = self.rng.uniform
        self.lap_length, self.hills, self.phase = round(u(380, 560)), u(0.04, 0.08), u(0, math.tau)
        self.friction, self.breeze, self.cold = u(0.03, 0.05), u(-5, 5), u(-14, -2)
        distance, speed, seconds = 0.0, 0.0, 0
        while distance < 3 * self.lap_length:
            speed = self._glide(distance, speed, 0.65, 0.004)
            distance, seconds = distance + speed, seconds + 1
        self.params = {"lap_length": self.lap_length, "time_to_beat": seconds + 100}
        self.lap, self.rounds, self.bolt, self.held, self.ready = 1, 0, 0, 0, 0
        self.d = self.v = self.penalty = 0.0
        self.stamina, self.pulse, self.wind = 100.0, 110.0, self.breeze
        # The character's memory.
        self.flags, self.clicks, self.rounds_seen = 0.0, 0, 0

    def _slope(self, distance: float) -> float:
        return self.hills * math.sin(2 * math.tau * distance / self.lap_length + self.phase)

    def _glide(self, distance: float, speed: float, effort: float, drag: float) -> float:
        resistance = 9.81 * (self._slope(distance) + self.friction) + drag * speed**2
        return max(0.0, speed + 5.5 * effort / max(speed, 2) - resistance)

    def _sway(self) -> float:
        breath = max(0.35, 1 - 0.25 * self.held) + 0.15 * max(0, self.held - 6)
        return (13 if self.lap == 1 else 34) * (self.pulse / 130) ** 2 * breath * (1 + 2 * 0.5**self.ready)

    def sense(self) -> Values:
        return {
            "lap": self.lap,
            "to_stadium": round(self.lap_length - self.d, 1),
            "slope": round(100 * self._slope(self.d), 1),
            "speed": round(self.v, 2),
            "stamina": round(self.stamina, 1),
            "pulse": _read(self, self.pulse, 0.7, 0),
            "crosswind": _read(self, self.wind, 0.4, 1),
            "sway": _read(self, self._sway(), 0.2, 1) if self.rounds else None,
            "rounds": self.rounds,
            "penalty_left": round(self.penalty, 1),
            "crowd_noise": _read(self, 70, 4, 0),
            "air_temperature": _read(self, self.cold, 0.1, 1),
            "camera": ("chase", "side", "drone")[self.t // 37 % 3],
        }

    def advance(self) -> bool | None:
        c, gauss = self.command, self.rng.gauss
        stance = c.get("stance", "skate")
        effort = clip(c.get("effort", 0), 0, 1 if self.stamina > 0 else 0.35)
        effort *= stance == "skate" and not self.rounds
        self.wind += 0.05 * (self.breeze - self.wind) + gauss(0, 0.1)
        self.stamina = clip(self.stamina - (effort - 0.65) * (4 if effort > 0.65 else 1.5), 0, 100)
        self.pulse += (100 + 105 * effort - self.pulse) / 18
        if self.rounds:
            right = stance == ("prone" if self.lap == 1 else "standing")
            self.ready = self.ready + 1 if right else self.ready // 2
            self.held = self.held + 1 if c.get("hold_breath") else max(0, self.held - 3)
            self.bolt = max(0, self.bolt - 1)
            if c.get("trigger") and right and not self.bolt:
                spread = self._sway()
                shot = complex(9 * self.wind - 3 * c.get("windage", 0) + gauss(0, spread), gauss(0, spread))
                self.penalty += 70 * (abs(shot) > (22.5 if self.lap == 1 else 57.5))
                self.rounds, self.bolt = self.rounds - 1, 4
                if not self.rounds:
                    self.lap, self.d, self.ready, self.held = self.lap + 1, 0.0, 0, 0
        elif self.penalty:
            self.v += 0.4 * (8 * effort - self.v)
            self.penalty = max(0.0, self.penalty - self.v)
        else:
            self.v = self._glide(self.d, self.v, effort, 0.0015 if stance == "tuck" else 0.004)
            self.d += self.v
            if self.d >= self.lap_length:
                if self.lap == 3:
                    return True
                self.d, self.v, self.rounds = float(self.lap_length), 0.0, 5
        return False if self.t >= self.params["time_to_beat"] else None

    def expert(self, s: Values) -> tuple[str, Values]:
        self.flags += 0.3 * (s["crosswind"] - self.flags)
        fired, self.rounds_seen = s["rounds"] < self.rounds_seen, s["rounds"]
        prone, waited = s["lap"] == 1, _waited(self)
        if s["rounds"]:
            if not self.mode.startswith("range"):
                self.enter("range/settle")
            elif self.leaf == "settle" and waited >= 4 and s["pulse"] < 142:
                self.clicks = round(3 * self.flags)
                self.enter("range/aim")
            elif self.leaf == "aim" and (fired or waited > 8):
                self.enter("range/breathe")
            elif self.leaf == "breathe" and waited >= 2:
                if abs(3 * self.flags - self.clicks) > 1.5:
                    self.clicks = round(3 * self.flags)
                self.enter("range/aim")
            aiming = self.leaf == "aim"
            return self.mode, {
                "stance": "prone" if prone else "standing",
                "effort": 0.0,
                "windage": self.clicks,
                "hold_breath": aiming,
                "trigger": aiming and s["sway"] < (6.5 if prone else 17),
            }
        reserve = (s["stamina"] - 45) / 250
        if s["penalty_left"]:
            stage, effort = "course/penalty-loop", 0.75 + reserve
        elif s["lap"] == 3 and s["to_stadium"] < min(200, 30 + 3.5 * s["stamina"]):
            stage, effort = "course/sprint", 1.0 if s["stamina"] > 4 else 0.65
        elif s["slope"] < -3 and s["speed"] > 8:
            stage, effort = "course/descend", 0.0
        elif s["lap"] < 3 and s["to_stadium"] < 45:
            stage, effort = "course/ease-in", 0.55
        elif s["slope"] > 2:
            stage, effort = "course/climb", 0.8 + reserve
        else:
            stage, effort = "course/cruise", 0.68 + reserve
        if stage != self.mode:
            self.enter(stage)
        return self.mode, {
            "stance": "tuck" if self.leaf == "descend" else "skate",
            "effort": round(min(1.0, effort), 2),
            "windage": self.clicks,
            "hold_breath": False,
            "trigger": False,
        }


class Surfer(Task):
    """A game's surfer paddles out through the break, catches a set wave and rides it nearly to the rocks."""

    dt = 0.5
    horizon = 600
    units = _units(
        {
            "m": "swell offshore depth wave_distance wave_height curl_distance rocks_distance",
            "m/s": "board_speed peel_speed",
            "%": "stamina",
            "degC": "water_temperature",
            "deg": "sun_elevation",
        }
    )
    irrelevant = ("water_temperature", "sun_elevation", "gulls")

    def setup(self) -> None:
        u = self.rng.uniform
        swell = round(u(1.2, 2.0), 2)
        self.params = {"swell": swell, "cutbacks_wanted": self.rng.randint(1, 2)}
        self.bar, self.shelf, self.rocks = u(35, 60), u(0.075, 0.11), u(150, 220)
        spacing, first, self.phase = 5 * u(10, 14), u(30, 70), u(0, math.tau)
        self.waves = [
            [first + i * spacing, swell * (0.8 + 0.27 * math.sin(1.1 * i + self.phase) + u(-0.02, 0.02))]
            for i in range(40)
        ]
        self.x, self.v, self.stamina, self.turned = 10.0, 0.0, 100.0, 0.0
        self.state, self.planing, self.height, self.pocket = "prone", 0, 0.0, 0.0
        self.carve, self.cutbacks, self.sea, self.sun = 0, 0, u(14, 26), u(10, 60)
        # The character's memory.
        self.takeoff = 0.0

    def _depth(self) -> float:
        return max(0.7, self.shelf * (self.x - self.bar))

    def _peel(self) -> float:
        return 5.5 + math.sin(self.rocks / 14 + self.phase)

    def sense(self) -> Values:
        crest, height = next(wave for wave in self.waves if wave[0] > self.x)
        riding = self.state == "riding"
        return {
            "board": self.state,
            "offshore": round(self.x, 1),
            "depth": round(self._depth(), 2),
            "wave_distance": round(crest - self.x, 1),
            "wave_height": _read(self, height, 0.01),
            "board_speed": round(abs(self.v), 2),
            "stamina": round(self.stamina, 1),
            "curl_distance": round(self.pocket, 1) if riding else None,
            "peel_speed": _read(self, self._peel(), 0.1) if riding else None,
            "rocks_distance": round(self.rocks, 1),
            "water_temperature": _read(self, self.sea, 0.1, 1),
            "sun_elevation": round(self.sun + 0.002 * self.t, 2),
            "gulls": self.rng.randint(0, 6),
        }

    def _ride(self, move: str) -> bool | None:
        if move == "kick-out":
            return self.rocks < 30 and self.cutbacks >= self.params["cutbacks_wanted"]
        line = clip(self.command.get("line", 0), 0, 1) if move in ("trim", "cutback") else 0.0
        self.v += 0.35 * (3.2 + 0.6 * self.height + 4 * line - self.v)
        along = self.v * (0.5 if move == "cutback" else 1)
        self.pocket += self.dt * (along - self._peel())
        self.rocks -= self.dt * along
        self.carve = self.carve + 1 if move == "cutback" and self.v > 5.5 else 0
        self.cutbacks += self.carve == 3
        return None if 0 < self.pocket < 16 and self.rocks > 0 else False

    def advance(self) -> bool | None:
        move = self.command.get("move", "sit")
        if self.state == "riding":
            return self._ride(move)
        if self.state == "planing":
            self.planing += 1
            if move == "pop-up":
                self.state, self.pocket, self.v = "riding", 6.0 - 0.4 * self.planing, 5.5
            return False if self.planing > 5 else None
        self.turned = _slew(self.turned, float(self.command.get("facing") == "shore"), 0.25)
        stroke = (1.3 + 0.006 * self.stamina) * (1 - 2 * self.turned) * (move == "paddle")
        self.v += 0.4 * (stroke - self.v)
        self.stamina = clip(self.stamina + {"paddle": -0.2, "duck": -1.2}.get(move, 0.8), 0, 100)
        before, self.x = self.x, max(2.0, self.x + self.v * self.dt)
        for wave in self.waves:
            outside = wave[0] > before
            wave[0] -= 5 * self.dt
            if not outside or wave[0] > self.x:
                continue
            margin = self.x - self.bar - 1.3 * wave[1] / self.shelf
            if -1 < margin < 8 and self.v < -1.1 and wave[1] > 0.85 * self.params["swell"]:
                self.state, self.height = "planing", wave[1]
            elif margin < 0 and (move != "duck" or self.turned > 0.5 or self.stamina < 5):
                self.x, self.v = max(2.0, self.x - 8 * wave[1]), 0.0
                self.stamina = max(0.0, self.stamina - 15)
                wave[0] = -1.0
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        gap, height, depth, curl = s["wave_distance"], s["wave_height"], s["depth"], s["curl_distance"]
        lineup = 1.3 * s["swell"] + 0.85
        if s["board"] == "riding":
            if s["rocks_distance"] < 22:
                stage = "ride/kick-out"
            elif self.leaf == "cutback":
                stage = "ride/trim" if curl < 4.5 or _waited(self) >= 2 else self.mode
            elif curl > 9.5 and s["board_speed"] > 6:
                stage = "ride/cutback"
            else:
                stage = "ride/trim"
        elif s["board"] == "planing":
            stage = "catch/pop-up"
        elif self.leaf == "sprint":
            stage = "out/paddle" if s["offshore"] < self.takeoff - 6 or _waited(self) > 9 else self.mode
        elif self.leaf == "turn":
            run = max(3.5, s["offshore"] - self.takeoff)
            stage = "catch/sprint" if (gap + run) / 5 <= run / 1.7 + 0.9 else self.mode
        elif gap < 11 and depth < 1.3 * height + 0.15:
            stage = "out/duck-dive"
        elif depth < lineup - (0.2 if self.leaf == "wait" else 0):
            stage = "out/paddle"
        else:
            stage = "lineup/wait"
            self.takeoff = s["offshore"] - (depth - 1.3 * height) / 0.09 + 3.5
            if height > 0.9 * s["swell"] and 30 < gap < 45 and s["stamina"] > 60:
                stage = "catch/turn"
        if stage != self.mode:
            self.enter(stage)
        moves = {"duck-dive": "duck", "wait": "sit", "turn": "sit", "sprint": "paddle"}
        line = 0.0
        if curl is not None:
            line = clip(0.75 + 0.15 * (s["peel_speed"] - 5.5) + 0.04 * (8 - curl), 0.3, 1.0)
        return self.mode, {
            "move": moves.get(self.leaf, self.leaf),
            "facing": "sea" if self.mode.startswith(("out", "lineup")) else "shore",
            "line": round(line, 2),
        }


class ProbeRefuelling(Task):
    """An autopilot joins a tanker, plugs into its drogue, takes the planned fuel and leaves to the right."""

    dt = 0.5
    horizon = 600
    units = _units(
        {
            "m": "ahead right above drogue_right drogue_above",
            "m/s": "closure drift climb_rate climb",
            "kg": "fuel fuel_wanted",
            "deg": "bank",
            "%": "throttle",
            "degC": "outside_temperature",
            "psi": "hydraulic_pressure",
            "ft": "cabin_altitude",
        }
    )
    irrelevant = ("outside_temperature", "hydraulic_pressure", "cabin_altitude")

    def setup(self) -> None:
        u = self.rng.uniform
        self.fuel, self.flow = u(900, 2000), u(28, 40)
        self.params = {"fuel_wanted": round(self.fuel + u(800, 1700), -1)}
        self.x, self.y, self.z = u(-130, -70), u(-55, -35), u(-25, -10)
        self.vx, self.vy, self.vz = u(1, 4), 0.0, 0.0
        self.drag, self.chop, self.phase = u(50, 60), u(0.4, 1.0), u(0, math.tau)
        self.thrust, self.delay, self.air = self.drag + 0.004 * self.fuel, u(6, 20), u(-40, -20)
        self.cleared = self.latched = False
        self.steady = 0
        # The autopilot's memory.
        self.trim = 61.0

    def _drogue(self) -> tuple[float, float]:
        bow_wave = 0.35 * clip(1 + self.x / 2.5, 0, 1) * (abs(self.y) < 3)
        angle = 0.25 * self.t + self.phase
        return 0.14 * self.chop * math.sin(angle), 0.14 * self.chop * math.cos(0.8 * angle) + bow_wave

    def sense(self) -> Values:
        right, above = (self.y, self.z) if self.latched else self._drogue()
        light = "amber" if self.steady >= 8 else "red"
        return {
            "ahead": _read(self, self.x, 0.03),
            "right": _read(self, self.y, 0.02),
            "above": _read(self, self.z, 0.02),
            "closure": _read(self, self.vx, 0.02),
            "drift": _read(self, self.vy, 0.01),
            "climb_rate": _read(self, self.vz, 0.02),
            "drogue_right": _read(self, right - self.y, 0.02),
            "drogue_above": _read(self, above - self.z, 0.02),
            "cleared_astern": self.cleared,
            "pod_light": "green" if self.latched and 3 < self.x < 9 else light,
            "probe_latched": self.latched,
            "fuel": round(self.fuel),
            "outside_temperature": _read(self, self.air, 0.2, 1),
            "hydraulic_pressure": _read(self, 3000, 15, 0),
            "cabin_altitude": _read(self, 8000, 10, 0),
        }

    def advance(self) -> bool | None:
        c, dt, gauss = self.command, self.dt, self.rng.gauss
        self.thrust += 0.6 * (clip(c.get("throttle", 50), 0, 100) - self.thrust)
        self.vx += dt * (0.06 * (self.thrust - self.drag - 0.004 * self.fuel) - 0.03 * self.vx)
        self.vy += dt * (0.17 * clip(c.get("bank", 0), -15, 15) - 0.1 * self.vy) + gauss(0, 0.012 * self.chop)
        self.vz += 0.45 * (clip(c.get("climb", 0), -4, 4) - self.vz) + gauss(0, 0.03 * self.chop)
        before = self.x
        self.x, self.y, self.z = self.x + self.vx * dt, self.y + self.vy * dt, self.z + self.vz * dt
        self.fuel -= 0.4
        if abs(self.x) < 6 and abs(self.y + 25) < 4 and abs(self.z) < 3:
            self.delay -= 1
            self.cleared = self.delay <= 0
        if self.cleared and -8 < self.x < -1 and math.hypot(self.y, self.z) < 1.5 and abs(self.vx) < 0.6:
            self.steady += 1
        if abs(self.y) < 12 and self.x > (-40 if not self.cleared else 12):
            return False
        if self.latched:
            if math.hypot(self.y, self.z) > 3 or self.vx < -2:
                return False
            self.fuel += self.flow * dt * (3 < self.x < 9)
            self.latched = self.x > -0.3
        elif before < 0 <= self.x and c.get("probe") == "out":
            right, above = self._drogue()
            if math.hypot(right - self.y, above - self.z) < 0.5:
                if self.vx > 2.2 or self.steady < 8:
                    return False
                self.latched = self.vx > 0.5
        if self.y > 20 and c.get("probe") == "in":
            return -60 < self.fuel - self.params["fuel_wanted"] < 250
        return False if self.x < -400 or self.x > 100 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        x, y, z = s["ahead"], s["right"], s["above"]
        lined_up = abs(y) < 0.2 and abs(z - 0.3) < 0.2 and abs(s["drift"]) < 0.12
        match self.leaf:
            case "":
                self.enter("join/close-up")
            case "close-up" if x > -6 and abs(y + 25) < 4:
                self.enter("join/observation")
            case "observation" if s["cleared_astern"]:
                self.enter("join/drop-back")
            case "drop-back" if x < -8:
                self.enter("join/slide-astern")
            case "slide-astern" if abs(y) < 2:
                self.enter("contact/stabilise")
            case "stabilise" if s["pod_light"] == "amber" and lined_up and x < -3:
                self.enter("contact/run-in")
            case "run-in" if s["probe_latched"]:
                self.enter("contact/push-hose")
            case "run-in" if x > 1:
                self.enter("contact/stabilise")
            case "push-hose" if s["pod_light"] == "green":
                self.enter("transfer")
            case "transfer" if s["fuel"] >= s["fuel_wanted"] - 40:
                self.enter("leave/back-out")
            case "back-out" if not s["probe_latched"] and x < -4:
                self.enter("leave/move-right")
        station_x, station_y, station_z, fastest = {
            "close-up": (0, -25, 0, 5),
            "observation": (0, -25, 0, 2),
            "drop-back": (-14, -25, 0, 2),
            "slide-astern": (-9, 0, 0, 1),
            "stabilise": (-4.5, 0, 0.3, 1),
            "run-in": (10, 0.3 * (y + s["drogue_right"]), 0.3, 1.1),
            "push-hose": (6, 0, 0.3, 1),
            "transfer": (5.5, 0, 0.3, 1),
            "back-out": (-10, 0, 0, 1),
            "move-right": (-12, 30, 0, 1),
        }[self.leaf]
        error = clip(0.18 * (station_x - x), -fastest, fastest) - s["closure"]
        if abs(error) < 1:
            self.trim += 0.35 * error
        drift = clip(0.2 * (station_y - y), -2.5, 2.5)
        stowed = self.leaf in ("close-up", "observation", "move-right")
        return self.mode, {
            "throttle": round(clip(self.trim + 9 * error, 20, 100), 1),
            "bank": round(clip(3.2 * (drift - s["drift"]), -10, 10), 2),
            "climb": round(clip(0.3 * (station_z - z) - 0.1 * s["climb_rate"], -2, 2), 2),
            "probe": "in" if stowed else "out",
        }


class ShipAnchoring(Task):
    """A coaster stems the tide to her berth, lets go, lays out enough cable and proves that it holds."""

    dt = 5.0
    horizon = 500
    units = _units(
        {
            "m": "berth_range depth cable_out",
            "deg": "berth_bearing heading course_over_ground rudder",
            "deg/s": "rate_of_turn",
            "m/s": "headway windlass",
            "kN": "cable_tension proof_load",
            "t": "displacement",
            "%": "engine",
            "hPa": "barometer",
            "degC": "sea_temperature",
        }
    )
    irrelevant = ("barometer", "sea_temperature", "ships_in_sight")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"displacement": round(u(5000, 11000), -2), "proof_load": round(u(90, 150))}
        self.upstream, self.depth = u(0, 360), u(14, 34)
        self.stream = -cmath.rect(u(0.2, 0.7), math.radians(self.upstream))
        self.position = -cmath.rect(u(800, 1300), math.radians(self.upstream + u(-9, 9)))
        self.heading, self.turn, self.u = self.upstream + u(-25, 25), 0.0, u(3, 4)
        self.velocity = cmath.rect(self.u, math.radians(self.heading)) + self.stream
        self.anchor: complex | None = None
        self.cable = self.tension = self.proved = self.dragged = 0.0
        self.glass, self.sea, self.ships = u(995, 1030), u(6, 22), self.rng.randint(1, 7)
        # The officer's memory.
        self.scope = self.astern = self.held = 0.0

    def _headway(self) -> float:
        return (self.velocity / cmath.rect(1, math.radians(self.heading))).real

    def sense(self) -> Values:
        return {
            "berth_range": _read(self, abs(self.position), 0.7, 1),
            "berth_bearing": round(angle_of(-self.position), 1),
            "heading": round(self.heading % 360, 1),
            "course_over_ground": round(angle_of(self.velocity), 1),
            "rate_of_turn": _read(self, self.turn, 0.005, 3),
            "headway": _read(self, self._headway(), 0.01),
            "depth": _read(self, self.depth, 0.1, 1),
            "cable_out": round(self.cable, 1),
            "cable_tension": _read(self, self.tension + 3, 0.8, 1),
            "barometer": _read(self, self.glass - 0.002 * self.t, 0.1, 1),
            "sea_temperature": _read(self, self.sea, 0.05, 1),
            "ships_in_sight": self.ships + self.t // 90 % 2,
        }

    def advance(self) -> bool | None:
        c, dt, needed = self.command, self.dt, 38 * math.sqrt(self.depth)
        if not c.get("stopper"):
            self.cable = clip(self.cable + dt * clip(c.get("windlass", 0), -0.2, 1.2), 0, 300)
        if self.anchor is None and self.cable > self.depth:
            if abs(self.position) > 50 or abs(self.velocity) > 0.8:
                return False
            self.anchor = self.position
        bow, pull = cmath.rect(1, math.radians(self.heading)), 0.0
        if self.anchor is not None:
            lead = self.anchor - self.position
            stretch = abs(lead) - 0.9 * math.sqrt(max(0, self.cable**2 - self.depth**2))
            self.tension = 0.6 * max(0, stretch) ** 2
            holding = 40 + 280 * min(1.2, self.cable / needed) ** 2
            if self.tension > holding:
                slip = stretch - math.sqrt(holding / 0.6)
                self.anchor -= slip * lead / abs(lead)
                self.dragged, self.tension = self.dragged + slip, holding
            if stretch < -45 or self.dragged > 12:
                return False
            pull = self.tension * math.cos(cmath.phase(lead / bow))
            self.heading += 0.08 * wrap(self.upstream - self.heading)
            self.proved += dt * (self.cable >= needed and self.tension > self.params["proof_load"])
        thrust = 4.5 * clip(c.get("engine", 0), -70, 100)
        self.u += dt * (thrust + pull - 75 * self.u) / self.params["displacement"]
        self.turn += 0.25 * (0.007 * clip(c.get("rudder", 0), -35, 35) * self.u - self.turn)
        self.heading += self.turn * dt
        self.velocity = self.u * bow + self.stream
        self.position += self.velocity * dt
        if c.get("signal") == "at-anchor":
            secure = bool(c.get("stopper")) and abs(self.velocity) < 0.25 and abs(thrust) < 10
            return secure and self.proved >= 40 and self.cable < 1.25 * needed
        return False if abs(self.position) > 1800 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        way, cable, tension = s["headway"], s["cable_out"], s["cable_tension"]
        to_go = s["berth_range"] * math.cos(math.radians(s["berth_bearing"] - s["heading"]))
        match self.leaf:
            case "":
                self.enter("approach/run-in")
            case "run-in" if to_go < 250 + 0.03 * s["displacement"]:
                self.enter("approach/slow-down")
            case "slow-down" if to_go < 30:
                self.enter("approach/take-way-off")
            case "take-way-off" if way < -0.05:
                self.scope = 1.5 * 27.5 * math.sqrt(s["depth"])
                self.enter("anchor/let-go")
            case "let-go" if cable > s["depth"] + 4:
                self.enter("anchor/lay-cable")
            case "lay-cable" if cable >= self.scope:
                self.enter("anchor/bring-up")
            case "bring-up" if tension > 35 and abs(way) < 0.15:
                self.astern = 8.0
                self.enter("prove/go-astern")
            case "go-astern" if self.held >= 60:
                self.enter("prove/ease-off")
            case "ease-off" if self.astern == 0 and abs(way) < 0.1 and _waited(self) > 90:
                self.enter("secure")
        engine = rudder = windlass = 0.0
        if self.mode.startswith("approach") and to_go > 40:
            leeway = clip(wrap(s["course_over_ground"] - s["heading"]), -12, 12)
            error = wrap(s["berth_bearing"] - leeway - s["heading"])
            rudder = clip(1.6 * error - 35 * s["rate_of_turn"], -35, 35)
        match self.leaf:
            case "run-in":
                engine = 60.0
            case "slow-down":
                wanted = clip(0.25 + to_go / 140, 0.4, 3)
                engine = 8 + 10 * wanted + 70 * (wanted - way)
                windlass = 0.3 if cable < s["depth"] - 9 else 0.0
            case "take-way-off":
                engine = 8 + 70 * (-0.3 - way)
            case "let-go":
                engine, windlass = 5 + 50 * (-0.3 - way), 0.8
            case "lay-cable":
                wanted = -0.55 if cable < self.scope - 35 else -0.25
                engine = 60 * (wanted - way)
                windlass = clip(-way + 0.015 * (tension - 10), 0.1, 1.2)
            case "bring-up":
                engine = clip(40 * (-0.2 - way), -12, 15)
            case "go-astern":
                self.astern = clip(self.astern + 0.012 * (1.25 * s["proof_load"] - tension), 0, 45)
                self.held += self.dt * (tension > s["proof_load"] + 6)
                engine = -self.astern - 30 * way
            case "ease-off":
                self.astern = max(0.0, self.astern - 1.5)
                engine = -self.astern
        secure = self.leaf == "secure"
        return self.mode, {
            "engine": round(clip(engine, -70, 80)),
            "rudder": round(rudder),
            "windlass": round(windlass, 2),
            "stopper": secure,
            "signal": "at-anchor" if secure and _waited(self) >= 15 else "under-way",
        }


class BloodDrawRobot(Task):
    """An ultrasound-guided robot picks a vein, fills the ordered tubes and leaves no bruise."""

    dt = 0.5
    horizon = 600
    units = _units(
        {
            "mm": "probe_position vessel_offset vessel_diameter vessel_depth needle_travel",
            "mm/s": "probe_speed needle_speed",
            "deg": "needle_angle",
            "mmHg": "diastolic cuff cuff_pressure line_vacuum",
            "mL": "tube_volume tube_fill",
            "mL/s": "draw_rate",
            "N": "needle_force",
            "degC": "room_temperature",
            "%": "skin_moisture battery",
        }
    )
    irrelevant = ("room_temperature", "battery", "labels_left")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "diastolic": round(u(60, 95)),
            "tubes": self.rng.randint(2, 3),
            "tube_volume": self.rng.choice((3.0, 4.0, 5.0)),
            "anticoagulated": self.rng.random() < 0.4,
        }
        # Diameter, depth and pulsatility of a good vein, two poor ones and the artery.
        kinds = [
            (u(3.6, 5), u(4.5, 7.5), 0.1),
            (u(1.4, 2.3), u(2.5, 5), 0.1),
            (u(1.6, 2.4), u(4, 9), 0.1),
            (u(4, 5.5), u(7, 10), 0.8),
        ]
        self.rng.shuffle(kinds)
        self.vessels = [[6 + 12 * i + u(-2, 2), *kind] for i, kind in enumerate(kinds)]
        self.roll, self.supply, self.drying = u(-0.25, 0.25), u(0.25, 0.45), u(0.88, 0.94)
        self.x = self.travel = self.cuff = self.swell = self.stasis = self.wet = self.scrubbed = 0.0
        self.force = self.vacuum = self.harm = self.pressed = 0.0
        self.angle, self.tube, self.fills = 20.0, 1, [0.0] * 4
        self.pierced = self.in_vein = False
        self.charge, self.labels = u(40, 100), self.rng.randint(20, 400)
        # The robot's memory.
        self.best = (0.0, 24.0, 5.0)
        self.entry, self.rate, self.filling = 0.0, 0.15, 1

    def _nearest(self) -> list[float]:
        return min(self.vessels, key=lambda vessel: abs(vessel[0] - self.x))

    def sense(self) -> Values:
        place, size, depth, pulse = self._nearest()
        seen = abs(place - self.x) < 4
        return {
            "probe_position": round(self.x, 2),
            "vessel_offset": _read(self, place - self.x, 0.05) if seen else None,
            "vessel_diameter": _read(self, size * (0.7 + 0.3 * self.swell), 0.05) if seen else None,
            "vessel_depth": _read(self, depth, 0.05) if seen else None,
            "pulsatility": _read(self, pulse, 0.03) if seen else None,
            "cuff_pressure": _read(self, self.cuff, 0.4, 1),
            "skin_moisture": _read(self, 100 * self.wet, 0.5, 1),
            "needle_travel": round(self.travel, 2),
            "needle_force": _read(self, self.force, 0.02),
            "flashback": self.in_vein,
            "line_vacuum": _read(self, self.vacuum, 1, 0),
            "tube_in_place": self.tube,
            "tube_fill": round(self.fills[self.tube], 2),
            "room_temperature": _read(self, 22, 0.1, 1),
            "battery": round(self.charge - 0.004 * self.t, 1),
            "labels_left": self.labels,
        }

    def advance(self) -> bool | None:
        c, dt, p = self.command, self.dt, self.params
        self.cuff = _slew(self.cuff, clip(c.get("cuff", 0), 0, 200), 8)
        self.swell += 0.12 * ((0.6 * p["diastolic"] < self.cuff < p["diastolic"]) - self.swell)
        self.stasis += dt * (self.cuff > 20)
        self.x = clip(self.x + dt * clip(c.get("probe_speed", 0), -8, 8), 0, 50)
        pad, inside = c.get("pad", "away"), self.travel > 4
        self.wet = 1.0 if pad == "swab" and not inside else self.wet * self.drying
        self.scrubbed += dt * (pad == "swab")
        if not inside:
            self.angle = _slew(self.angle, clip(c.get("needle_angle", 20), 10, 40), 3)
        move = dt * clip(c.get("needle_speed", 0), -8, 5)
        self.travel = clip(self.travel + move, 0, 35)
        self.force = 0.0
        if self.travel > 4:
            if not inside and (self.scrubbed < 4 or self.wet > 0.25):
                return False
            vessel = self._nearest()
            place, size, depth, pulse = vessel
            radius = size * (0.7 + 0.3 * self.swell) / 2
            tip = (self.travel - 4) * math.sin(math.radians(self.angle))
            self.force = 0.3
            if not self.pierced and tip > depth - radius:
                self.force += tip - depth + radius
                if tip > depth - radius + 0.6:
                    in_plane = abs((self.travel - 4) * math.cos(math.radians(self.angle)) - 12) < 5
                    if abs(place - self.x) > 0.45 * radius or pulse > 0.5 or radius < 1.3 or not in_plane:
                        return False
                    self.pierced = True
            elif not self.pierced:
                vessel[0] += self.roll * max(0.0, move)
            if self.pierced and (tip > depth + radius or abs(place - self.x) > radius + 0.5):
                return False
            self.in_vein = self.pierced and tip > depth - radius
        else:
            self.in_vein = False
        self.tube = int(clip(c.get("tube", 1), 1, 3))
        rate = clip(c.get("draw_rate", 0), 0, 0.6)
        self.vacuum += 0.5 * (100 * rate / (self.supply if self.in_vein else 0.05) - self.vacuum)
        self.fills[self.tube] += dt * min(rate, 1.2 * self.supply) * self.in_vein
        self.harm += dt * (self.vacuum > 120)
        if self.pierced and not self.in_vein:
            self.pressed += dt * (pad == "press" and self.travel < 4)
            self.harm += dt * ((self.cuff > 20) + 0.15 * (pad == "away"))
        if self.harm > 3 or self.stasis > 150:
            return False
        if pad == "plaster":
            filled = all(abs(fill / p["tube_volume"] - 1) < 0.12 for fill in self.fills[1 : p["tubes"] + 1])
            return filled and self.pressed >= (28 if p["anticoagulated"] else 13)
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        x, offset, waited = s["probe_position"], s["vessel_offset"], _waited(self)
        if self.leaf == "scan" and offset is not None and s["pulsatility"] < 0.4:
            score = s["vessel_diameter"] - 0.1 * s["vessel_depth"]
            self.best = max(self.best, (score, x + offset, s["vessel_depth"]))
        _, place, depth = self.best
        angle = math.degrees(math.atan2(depth - 0.5, 12))
        match self.leaf:
            case "":
                self.enter("find/tourniquet")
            case "tourniquet" if waited >= 9:
                self.enter("find/scan")
            case "scan" if x > 47:
                self.enter("find/centre")
            case "centre" if abs(x - place) < 1 and offset is not None and abs(offset) < 0.3:
                self.enter("prepare/swab")
            case "swab" if waited >= 5:
                self.enter("prepare/air-dry")
            case "air-dry" if s["skin_moisture"] < 12:
                self.enter("puncture/insert")
            case "insert" if s["flashback"]:
                self.entry = s["needle_travel"]
                self.enter("puncture/seat")
            case "seat" if s["needle_travel"] >= self.entry + 0.8:
                self.enter("collect/fill")
            case "fill" if s["tube_in_place"] == self.filling and s["tube_fill"] > s["tube_volume"] - 0.1:
                if self.filling < s["tubes"]:
                    self.filling += 1
                    self.enter("collect/change-tube")
                else:
                    self.enter("finish/release-cuff")
            case "change-tube" if waited >= 1.5:
                self.enter("collect/fill")
            case "release-cuff" if s["cuff_pressure"] < 5:
                self.enter("finish/withdraw")
            case "withdraw" if s["needle_travel"] < 1:
                self.enter("finish/compress")
        probe = needle = draw = 0.0
        pad = "away"
        match self.leaf:
            case "scan":
                probe = 5.0
            case "centre":
                probe = clip(0.6 * (place - x), -8, 8)
            case "swab":
                pad = "swab"
            case "insert":
                tip = (s["needle_travel"] - 4) * math.sin(math.radians(angle))
                needle = 2.0 if tip < depth - 3.5 else 0.9
                probe = 0.7 * (offset or 0.0)
            case "seat":
                needle = 0.6
            case "fill":
                self.rate = clip(self.rate + 0.0004 * (90 - s["line_vacuum"]), 0.1, 0.45)
                draw = min(self.rate, 0.1 + 0.4 * max(0, s["tube_volume"] - s["tube_fill"]))
            case "withdraw":
                needle = -7.0
            case "compress":
                pad = "press" if _waited(self) < (30 if s["anticoagulated"] else 15) else "plaster"
        return self.mode, {
            "cuff": 0 if self.mode.startswith("finish") else s["diastolic"] - 12,
            "probe_speed": round(probe, 2),
            "pad": pad,
            "needle_angle": round(angle, 1) if self.best[0] and self.leaf != "scan" else 20.0,
            "needle_speed": needle,
            "tube": self.filling,
            "draw_rate": round(draw, 3),
        }


class GrignardReaction(Task):
    """A chemist starts a Grignard reagent, feeds it without a runaway, adds the ketone cold and quenches."""

    dt = 30.0
    horizon = 520
    units = _units(
        {
            "degC": "pot_temperature jacket_temperature jacket addition_temperature room_temperature",
            "g": "halide_charge ketone_charge halide_added ketone_added quench_added",
            "g/min": "halide_pump ketone_pump quench_pump",
            "ppm": "headspace_water",
            "AU": "halide_band ketone_band",
            "m/s": "hood_airflow",
            "hPa": "barometer",
        }
    )
    irrelevant = ("room_temperature", "hood_airflow", "barometer")

    def setup(self) -> None:
        u = self.rng.uniform
        charge = round(u(50, 220))
        self.params = {
            "halide_charge": charge,
            "ketone_charge": round(charge * u(0.45, 0.95)),
            "addition_temperature": round(u(0, 12)),
        }
        self.pot = self.wall = self.room = u(18, 25)
        self.water, self.sweep, self.transfer = u(3000, 9000), u(0.15, 0.3), u(0.085, 0.13)
        self.oxide, self.speed, self.glass = u(45, 90), u(0.2, 0.35), u(990, 1030)
        self.halide_in = self.ketone_in = self.quench_in = 0.0
        self.halide = self.ketone = self.reagent = self.product = self.active = self.etch = 0.0
        # The chemist's memory.
        self.peak = self.bias = self.feed = 0.0

    def sense(self) -> Values:
        return {
            "pot_temperature": _read(self, self.pot, 0.08),
            "jacket_temperature": _read(self, self.wall, 0.08),
            "headspace_water": _read(self, self.water, 2, 0),
            "halide_added": round(self.halide_in, 1),
            "ketone_added": round(self.ketone_in, 1),
            "quench_added": round(self.quench_in, 1),
            "halide_band": _read(self, 5 * self.halide, 0.003, 3),
            "ketone_band": _read(self, 5 * self.ketone, 0.003, 3),
            "room_temperature": _read(self, self.room, 0.1, 1),
            "hood_airflow": _read(self, 0.5, 0.02),
            "barometer": _read(self, self.glass, 0.1, 1),
        }

    def advance(self) -> bool | None:
        c, p = self.command, self.params
        self.water += self.sweep * (20 - self.water) if c.get("argon") else 40
        self.wall = _slew(self.wall, clip(c.get("jacket", self.room), -25, 70), 3)
        halide, ketone, quench = (
            0.5 * clip(c.get(f"{name}_pump", 0), 0, 20) for name in ("halide", "ketone", "quench")
        )
        self.halide_in, self.ketone_in = self.halide_in + halide, self.ketone_in + ketone
        self.quench_in += quench
        self.halide += halide / p["halide_charge"]
        self.ketone += 0.9 * ketone / p["ketone_charge"]
        self.etch = min(1.0, self.etch + 0.4 * bool(self.issued.get("add_iodine")))
        if self.halide > 0.02 and self.pot > 35 and self.water < 300:
            self.oxide -= 0.4 + 8 * self.etch
        if self.oxide <= 0:
            self.active = min(1.0, self.active + 0.25)
        formed = self.halide * min(0.8, self.active * self.speed * math.exp((self.pot - 45) / 25))
        coupled = min(self.reagent, 0.35 * self.ketone)
        spent = min(self.reagent - coupled, 0.3 * quench / p["halide_charge"])
        self.halide -= formed
        self.ketone -= coupled
        self.reagent += formed * (1 - 0.02 * max(0, self.pot - 54)) - coupled - spent
        self.reagent *= 0.99 if self.water > 300 else 1
        self.product += coupled * clip(1 - 0.05 * (self.pot - p["addition_temperature"] - 4), 0, 1)
        self.pot += 240 * formed + 130 * coupled + 200 * spent + self.transfer * (self.wall - self.pot)
        if self.pot > 65 or self.halide > 0.15:
            return False
        if c.get("drain_valve"):
            return self.product > 0.85 and self.reagent < 0.005 and self.halide < 0.02
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        pot, band, charge = s["pot_temperature"], s["halide_band"], s["halide_charge"]
        cold, minutes = s["addition_temperature"], _waited(self) / 60
        self.peak = max(self.peak, band)
        match self.leaf:
            case "":
                self.enter("prepare/purge")
            case "purge" if s["headspace_water"] < 150:
                self.enter("prepare/warm")
            case "warm" if pot > 38:
                self.enter("initiate/prime")
            case "prime" if s["halide_added"] >= 0.045 * charge:
                self.enter("initiate/watch")
            case "watch" if band < 0.6 * self.peak and pot > s["jacket_temperature"] + 1:
                self.enter("form/feed")
            case "feed" if s["halide_added"] >= charge:
                self.enter("form/digest")
            case "digest" if band < 0.02 and minutes >= 5:
                self.bias = 0.0
                self.enter("couple/cool")
            case "cool" if pot < cold + 1:
                self.feed = 0.0
                self.enter("couple/add-ketone")
            case "add-ketone" if s["ketone_added"] >= s["ketone_charge"]:
                self.enter("couple/stir-out")
            case "stir-out" if s["ketone_band"] < 0.02 and minutes >= 4:
                self.enter("work-up/quench")
            case "quench" if s["quench_added"] >= 0.5 * charge:
                self.enter("work-up/drain")
        out = {
            "argon": True,
            "jacket": 25.0,
            "halide_pump": 0.0,
            "ketone_pump": 0.0,
            "quench_pump": 0.0,
            "add_iodine": None,
            "drain_valve": False,
        }
        match self.leaf:
            case "warm":
                out["jacket"] = 40 + min(10, 1.5 * (40 - pot))
            case "prime":
                out.update(jacket=40.0, halide_pump=0.02 * charge)
            case "watch":
                out["jacket"] = 40.0
                if _waited(self) % 240 == 120:
                    out["add_iodine"] = True
            case "feed":
                self.feed = min(1.0, self.feed + 0.06)
                self.bias = clip(self.bias + 0.15 * (46 - pot), -15, 15)
                throttle = clip((55 - pot) / 5, 0, 1) * clip((0.45 - band) / 0.15, 0, 1)
                out["halide_pump"] = 0.022 * charge * self.feed * throttle
                out["jacket"] = 46 - 24 * self.feed + 1.8 * (46 - pot) + self.bias
            case "digest":
                out["jacket"] = 48.0
            case "cool" | "stir-out":
                out["jacket"] = cold + 2.5 * (cold - 1 - pot)
            case "add-ketone":
                self.feed = min(1.0, self.feed + 0.15)
                throttle = clip((cold + 5 - pot) / 4, 0, 1)
                out["ketone_pump"] = 0.032 * s["ketone_charge"] * self.feed * throttle
                out["jacket"] = cold - 16 * self.feed + 2 * (cold - pot)
            case "quench":
                out.update(jacket=10.0, quench_pump=0.05 * charge if pot < 25 else 0.0)
            case "drain":
                out.update(jacket=20.0, drain_valve=minutes >= 2 and pot > 12)
        out["jacket"] = clip(out["jacket"], -25.0, 70.0)
        return self.mode, {k: round(v, 2) if isinstance(v, float) else v for k, v in out.items()}


class NmrSession(Task):
    """A spectroscopist tunes, locks, shims and calibrates on a new sample, then records a clean spectrum."""

    dt = 3.0
    horizon = 600
    units = _units(
        {
            "K": "sample_temperature run_temperature heater",
            "MHz": "dip_offset",
            "ohm": "mismatch",
            "Hz": "field_offset field",
            "us": "pulse last_pulse",
            "dB": "gain",
            "%": "lock_level adc_fill helium_level room_humidity",
            "bar": "air_supply",
        }
    )
    irrelevant = ("helium_level", "room_humidity", "air_supply")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"run_temperature": round(u(285, 320)), "snr_wanted": round(u(100, 200))}
        self.temperature, self.depth = 295.0, 0.0
        self.tune, self.match, self.resonance = u(-3, 3), u(-20, 20), u(-350, 450)
        self.best_z1, self.best_z2, self.pulse_90 = u(-70, 70), u(-70, 70), u(8, 13)
        self.strength, self.full_gain = self.params["snr_wanted"] / u(4.5, 8), u(28, 54)
        self.locked, self.scans, self.spoilt = False, 0, 0
        self.field, self.total, self.level = -500.0, 0.0, 0.0
        self.signal = self.adc = self.last_pulse = 0.0
        self.helium, self.humidity = u(45, 95), u(30, 55)
        # The spectroscopist's memory.
        self.knobs = {"field": -500.0, "z1": 0.0, "z2": 0.0, "pulse": 2.0, "gain": 20.0}
        self.readings: list[float] = []
        self.nutation: dict[float, float] = {}
        self.centre, self.passes, self.stable = 0.0, 0, 0

    def _snr(self) -> float:
        return self.total / math.sqrt(self.scans) if self.scans else 0.0

    def sense(self) -> Values:
        wobbling = self.command.get("experiment") == "wobble" and self.depth == 1
        offset = self.resonance - self.field
        return {
            "sample_seated": self.depth == 1,
            "sample_temperature": _read(self, self.temperature, 0.02),
            "dip_offset": _read(self, self.tune + 0.03 * self.match, 0.005, 3) if wobbling else None,
            "mismatch": _read(self, self.match, 0.1) if wobbling else None,
            "field_offset": _read(self, offset, 1, 0) if abs(offset) < 90 and self.depth == 1 else None,
            "locked": self.locked,
            "lock_level": _read(self, self.level, 0.05),
            "last_pulse": self.last_pulse,
            "peak_height": _read(self, self.signal, 0.004, 3),
            "adc_fill": round(100 * min(1.0, self.adc), 1),
            "scans": self.scans,
            "snr": round(self._snr(), 1),
            "helium_level": _read(self, self.helium, 0.05, 1),
            "room_humidity": _read(self, self.humidity, 0.3, 1),
            "air_supply": _read(self, 5.5, 0.03),
        }

    def advance(self) -> bool | None:
        c, p = self.command, self.params
        self.depth = _slew(self.depth, float(c.get("lift") == "down"), 0.25)
        if self.depth == 0 and self.scans:
            return self._snr() >= p["snr_wanted"] and self.spoilt <= 0.1 * self.scans
        self.temperature += 0.12 * (clip(c.get("heater", 295), 270, 340) - self.temperature)
        self.tune += 0.1 * clip(c.get("tune_motor", 0), -4, 4)
        self.match += clip(c.get("match_motor", 0), -3, 3)
        self.field = c.get("field", -500.0)
        caught = self.locked or abs(self.resonance - self.field) < 25
        self.locked = bool(c.get("lock")) and caught and self.depth > 0.5
        e1 = c.get("z1", 0) - self.best_z1 + 1.5 * (self.temperature - p["run_temperature"])
        e2 = c.get("z2", 0) - self.best_z2
        blur = (e1**2 + e2**2 + 0.45 * e1 * e2) / 60**2
        self.level = 90 / (1 + blur) * self.locked
        experiment = c.get("experiment", "idle")
        if experiment in ("test-pulse", "acquire") and self.depth == 1:
            coupling = 1 / (1 + (self.tune + 0.03 * self.match) ** 2 + (self.match / 15) ** 2)
            self.last_pulse = float(c.get("pulse", 0))
            flip = 90 * coupling * self.last_pulse / self.pulse_90
            self.signal = coupling * math.sin(math.radians(flip))
            self.adc = abs(self.signal) * 10 ** ((clip(c.get("gain", 0), 0, 70) - self.full_gain) / 20)
            if experiment == "acquire":
                self.scans += 1
                self.total += self.strength * self.signal * min(1.0, self.adc / 0.3) / (1 + blur)
                on_temperature = abs(self.temperature - p["run_temperature"]) < 0.5
                clean = self.locked and blur < 0.02 and self.adc < 1 and abs(flip - 90) < 6
                self.spoilt += not (clean and on_temperature and coupling > 0.95)
        return None

    def _shim(self, level: float) -> bool:
        """Try the coil at three settings, and leave it at the vertex of their parabola."""
        coil, span = self.leaf, 40 if self.passes < 1 else 20
        ticks = self.t - self.since
        if ticks == 0:
            self.centre, self.readings = self.knobs[coil], []
        elif ticks % 4 == 0:
            self.readings.append(1 / max(level, 1))
        if len(self.readings) < 3:
            self.knobs[coil] = self.centre + span * (len(self.readings) - 1)
            return False
        low, middle, high = self.readings
        curve = low - 2 * middle + high
        shift = span * (low - high) / (2 * curve) if curve > 0 else 0.0
        self.knobs[coil] = round(self.centre + clip(shift, -2.5 * span, 2.5 * span), 1)
        return True

    def expert(self, s: Values) -> tuple[str, Values]:
        knobs, dip, mismatch = self.knobs, s["dip_offset"], s["mismatch"]
        self.stable = self.stable + 1 if abs(s["sample_temperature"] - s["run_temperature"]) < 0.3 else 0
        match self.leaf:
            case "":
                self.enter("load/insert")
            case "insert" if s["sample_seated"]:
                self.enter("load/equilibrate")
            case "equilibrate" if self.stable >= 8:
                self.enter("probe/tune-and-match")
            case "tune-and-match" if dip is not None and abs(dip) < 0.04 and abs(mismatch) < 0.6:
                self.enter("lock/sweep")
            case "sweep" if s["field_offset"] is not None:
                self.enter("lock/capture")
            case "capture" if s["locked"] and s["lock_level"] > 5:
                self.enter("shim/z1")
                self._shim(s["lock_level"])
            case "z1" | "z2":
                if self._shim(s["lock_level"]):
                    self.passes += self.leaf == "z2"
                    if self.passes == 3:
                        knobs["pulse"] = 28.0
                        self.enter("calibrate/find-360")
                    else:
                        self.enter("shim/z2" if self.leaf == "z1" else "shim/z1")
                        self._shim(s["lock_level"])
            case "find-360":
                if s["last_pulse"] >= 28:
                    self.nutation[s["last_pulse"]] = s["peak_height"]
                pairs = itertools.pairwise(sorted(self.nutation.items()))
                nulls = [a - ya * (b - a) / (yb - ya) for (a, ya), (b, yb) in pairs if ya < 0 <= yb]
                if nulls:
                    knobs["pulse"] = round(nulls[0] / 4, 2)
                    self.enter("calibrate/set-gain")
                else:
                    knobs["pulse"] += 1.5
            case "set-gain" if (self.t - self.since) % 4 == 0:
                if 45 < s["adc_fill"] < 80:
                    self.enter("acquire")
                else:
                    change = 20 * math.log10(60 / max(s["adc_fill"], 0.5))
                    knobs["gain"] = clip(knobs["gain"] + round(min(change, 15)), 0.0, 70.0)
            case "acquire" if s["snr"] > 1.03 * s["snr_wanted"] and (self.t - self.since) % 8 == 0:
                self.enter("eject")
        tune = match = 0.0
        if self.leaf == "tune-and-match" and dip is not None:
            tune, match = clip(-2.8 * dip, -4, 4), clip(-0.28 * mismatch, -3, 3)
        elif self.leaf == "sweep":
            knobs["field"] += 30
        elif self.leaf == "capture" and s["field_offset"] is not None:
            knobs["field"] += round(0.3 * s["field_offset"])
        experiments = {
            "tune-and-match": "wobble",
            "find-360": "test-pulse",
            "set-gain": "test-pulse",
            "acquire": "acquire",
        }
        return self.mode, {
            "lift": "up" if self.leaf == "eject" else "down",
            "heater": s["run_temperature"],
            "experiment": experiments.get(self.leaf, "idle"),
            "tune_motor": round(tune, 2),
            "match_motor": round(match, 2),
            "lock": self.leaf == "capture" or self.mode.startswith(("shim", "calibrate", "acquire")),
            **knobs,
        }


class SigningKeyRotation(Task):
    """An on-call engineer replaces a login service's signing key by a deadline, within the error budget."""

    dt = 60.0
    horizon = 400
    units = _units(
        {
            "s": "cache_lifetime deadline",
            "1/min": "login_rate signer_capacity failed_requests revoke_rate",
            "%": "signer_load new_key_share log_disk",
            "ms": "dns_latency",
        }
    )
    irrelevant = ("log_disk", "dns_latency", "open_tickets")

    def setup(self) -> None:
        u, integer = self.rng.uniform, self.rng.randint
        self.fleet, self.lifetime, self.traffic = integer(40, 120), integer(15, 45), u(1500, 4000)
        self.capacity = round(u(400, 700))
        self.usual = math.ceil(1.2 * self.traffic / (0.8 * self.capacity))
        self.params = {
            "verifiers": self.fleet,
            "cache_lifetime": 60 * self.lifetime,
            "signer_capacity": self.capacity,
            "signer_quota": 3 * self.usual,
            "deadline": 60 * (self.lifetime + integer(190, 230)),
        }
        self.stuck, self.caching = integer(5, 16), 1.0
        self.ceremony, self.cost, self.phase = integer(4, 12), u(1.15, 1.5), u(0, math.tau)
        self.sessions = self.initial = self.traffic * u(70, 110)
        self.signers, self.orders = self.usual, [self.usual] * 4
        self.rebooting = [0] * 4
        self.logins, self.load = self._demand(), self._demand() / (self.usual * self.capacity)
        self.failed = self.spent = 0.0
        self.quiet, self.disk, self.tickets = 0, u(30, 70), integer(2, 30)
        # The engineer's memory.
        self.share, self.pool, self.revoke, self.calm = 0, 0, 0.0, 0

    def _demand(self) -> float:
        return self.traffic * (1 + 0.15 * math.sin(self.t / 35 + self.phase))

    def _stale(self) -> int:
        return self.stuck + math.ceil((self.fleet - self.stuck) * self.caching)

    def sense(self) -> Values:
        return {
            "new_key_ready": self.ceremony <= 0,
            "stale_verifiers": self._stale(),
            "verifiers_down": sum(self.rebooting),
            "signers_up": self.signers,
            "signer_load": _read(self, 100 * self.load, 0.5, 1),
            "login_rate": round(self.logins),
            "failed_requests": round(self.failed),
            "old_sessions": round(self.sessions),
            "log_disk": round(self.disk + 0.02 * self.t, 1),
            "dns_latency": _read(self, 12, 1.5, 1),
            "open_tickets": self.tickets + self.t // 45,
        }

    def advance(self) -> bool | None:
        c, p = self.command, self.params
        self.ceremony -= c.get("vault") == "generate"
        published = c.get("key_set", "old") if self.ceremony <= 0 else "old"
        if published != "old":
            self.caching = max(0.0, self.caching - 1 / self.lifetime)
        restarts = int(clip(self.issued.get("restart_verifiers", 0), 0, self.fleet))
        self.rebooting = [*self.rebooting[1:], restarts]
        if published != "old" and not self.caching:
            self.stuck = max(0, self.stuck - restarts)
        self.orders = [*self.orders[1:], int(clip(c.get("signers", self.usual), 1, p["signer_quota"]))]
        self.signers = sorted(self.orders)[1]
        share, demand = clip(c.get("new_key_share", 0), 0, 100) / 100, self._demand()
        revoked = min(self.sessions, max(0.0, c.get("revoke_rate", 0)))
        self.logins = demand + revoked
        self.load = self.logins * (1 + (self.cost - 1) * share) / (self.signers * self.capacity)
        self.sessions += (1 - share) * demand * self.initial / (120 * self.traffic) - self.sessions / 120
        self.sessions = max(0.0, self.sessions - revoked * share)
        self.failed = self.logins * (max(0.0, 1 - 1 / self.load) + share * self._stale() / self.fleet)
        self.failed += 5 * demand * max(0.0, sum(self.rebooting) / self.fleet - 0.1)
        if published == "new":
            self.failed += 0.2 * self.sessions
        self.spent += self.failed
        self.quiet += published == "new" and share == 1
        if self.spent > 0.6 * self.traffic or self.t * self.dt > p["deadline"]:
            return False
        if c.get("vault") == "destroy-old":
            return self.quiet >= 10 and self.sessions < 200 and 0.55 < self.load < 0.95
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        load, minutes = s["signer_load"], _waited(self) / 60
        match self.leaf:
            case "":
                self.pool = s["signers_up"]
                self.enter("prepare/generate")
            case "generate" if s["new_key_ready"]:
                self.enter("prepare/publish")
            case "publish" if _waited(self) >= s["cache_lifetime"] + 180:
                self.enter("prepare/restart-stragglers")
            case "restart-stragglers" if not s["stale_verifiers"] and not s["verifiers_down"]:
                self.pool = min(s["signer_quota"], math.ceil(s["signers_up"] * load / 25))
                self.enter("switch/add-signers")
            case "add-signers" if s["signers_up"] >= self.pool:
                self.enter("switch/shift-signing")
            case "shift-signing" if self.share == 100 and self.calm >= 4:
                self.enter("drain/revoke-sessions")
            case "revoke-sessions" if not s["old_sessions"]:
                self.enter("drain/withdraw-old-key")
            case "withdraw-old-key" if minutes >= 12 and not s["failed_requests"]:
                self.pool = math.ceil(s["signers_up"] * load / 78)
                self.enter("close/release-signers")
            case "release-signers" if s["signers_up"] <= self.pool and minutes >= 5:
                self.enter("close/destroy-old-key")
        restart = None
        if self.leaf == "restart-stragglers" and (self.t - self.since) % 6 == 0 and s["stale_verifiers"]:
            restart = min(s["stale_verifiers"], max(1, int(0.08 * s["verifiers"])))
        if self.leaf == "shift-signing":
            self.calm = self.calm + 1 if load < 85 and not s["failed_requests"] else 0
            if self.share < 100 and (not self.share or self.calm >= 5):
                self.share, self.calm = next(n for n in (1, 10, 50, 100) if n > self.share), 0
        if self.leaf == "revoke-sessions":
            headroom = s["login_rate"] * (85 - load) / max(load, 1)
            self.revoke = max(0.0, self.revoke + 0.25 * headroom)
        else:
            self.revoke = 0.0
        withdrawn = self.leaf == "withdraw-old-key" or self.mode.startswith("close")
        return self.mode, {
            "vault": {"generate": "generate", "destroy-old-key": "destroy-old"}.get(self.leaf, "sealed"),
            "key_set": "old" if self.leaf == "generate" else "new" if withdrawn else "both",
            "restart_verifiers": restart,
            "signers": self.pool,
            "new_key_share": self.share,
            "revoke_rate": round(self.revoke, -1),
        }
