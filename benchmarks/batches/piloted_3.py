"""Ten tasks from unrelated fields, each with a scripted expert that a model of a person demonstrates."""

from __future__ import annotations

import cmath
import math

from benchmarks.batches.piloted import Piloted
from benchmarks.harness import Values, clip


def _controls(task: Piloted, *keys: str, **given: float) -> tuple[str, Values]:
    """The stage and every command: sticks are centred and keys are up unless they are given."""
    sticks = {axis: round(clip(float(given.get(axis, 0.0)), -1.0, 1.0), 3) for axis in task.axes}
    return task.mode, sticks | {key: bool(given.get(key, False)) for key in keys}


def _units(**names: str) -> dict[str, str]:
    return {name: unit.replace("_per_", "/") for unit, group in names.items() for name in group.split()}


def _limit(vector: complex, length: float) -> complex:
    return vector if abs(vector) <= length else vector * length / abs(vector)


def _unit(vector: complex) -> complex:
    return vector / (abs(vector) or 1.0)


class PressBrake(Piloted):
    """Air-bend a flange to length and angle on a press brake, in a sheet whose springback is unknown."""

    dt, horizon = 0.05, 600
    axes = ("ram", "gauge")
    irrelevant = ("oil_temperature", "shop_noise", "parts_made")
    units = _units(
        mm="height backgauge flange thickness die_width",
        deg="angle target_angle",
        kN="force",
        degC="oil_temperature",
        dB="shop_noise",
    )

    def setup(self) -> None:
        r = self.rng
        thickness = r.choice((2.0, 2.5, 3.0))
        self.params = {
            "target_angle": r.randint(88, 135),
            "flange": r.randint(35, 80),
            "thickness": thickness,
            "die_width": 8 * thickness,
        }
        self.sheet, self.spring = thickness * r.uniform(0.95, 1.05), r.uniform(3.0, 8.0)
        self.height = r.uniform(35, 55)
        self.backgauge = self.params["flange"] + r.choice((-1, 1)) * r.uniform(8, 22)
        self.oil, self.parts = r.uniform(35, 55), r.randint(0, 400)
        self.speed = self.bend = self.kept = self.force = 0.0
        self.pinched = False
        self.tightest, self.springback = 180.0, 0.0
        self.enter("set-gauge")

    def sense(self) -> Values:
        return {
            "height": self.noisy(self.height, 0.01),
            "backgauge": self.noisy(self.backgauge, 0.02),
            "angle": self.noisy(180 - self.bend, 0.04),
            "force": self.noisy(self.force, 0.4),
            "oil_temperature": self.noisy(self.oil + 0.03 * self.time, 0.1),
            "shop_noise": self.noisy(78, 2),
            "parts_made": self.parts,
        }

    def advance(self) -> bool | None:
        c, p = self.command, self.params
        self.speed = self.lag(self.speed, c.get("ram", 0) * (20 if c.get("rapid") else 4), 0.06)
        self.height = min(70.0, self.height - self.speed * self.dt)
        self.backgauge += 12 * c.get("gauge", 0) * self.dt
        depth = max(0.0, self.sheet - self.height)
        if depth and not self.pinched:
            self.pinched = True
            if self.speed > 6 or abs(self.backgauge - p["flange"]) > 1.2:
                return False
        pressed = 2 * math.degrees(math.atan(2 * depth / p["die_width"]))
        self.kept = max(self.kept, pressed - self.spring)
        self.bend = max(pressed, self.kept)
        self.force = 30 * self.sheet * (self.bend - self.kept) / self.spring
        if 180 - self.kept < p["target_angle"] - 1.3:
            return False
        if self.pinched and self.height > 25:
            return 180 - self.kept < p["target_angle"] + 1.3
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        offset, above = s["flange"] - s["backgauge"], s["height"] - s["thickness"]
        to_go = s["angle"] - (s["target_angle"] - self.springback)
        if self.leaf in ("bend", "relax"):
            self.tightest = min(self.tightest, s["angle"])
        if self.leaf == "set-gauge" and abs(offset) < self.eye(2.0):
            self.enter("close/rapid")
        elif self.leaf == "rapid" and above < self.eye(12.0):
            self.enter("close/pinch")
        elif self.leaf == "pinch" and s["force"] > 10:
            self.enter("form/bend")
        elif self.leaf == "bend" and to_go < self.eye(3.0):
            self.enter("form/relax")
        elif self.leaf == "relax" and s["force"] < 2:
            self.springback = s["angle"] - self.tightest
            self.enter("form/overbend")
        elif self.leaf == "overbend" and to_go < 0.8:
            self.enter("form/dwell")
        elif self.leaf == "dwell" and self.elapsed > self.eye(0.8):
            self.enter("open")
        out: Values = {}
        if self.leaf in ("set-gauge", "rapid", "pinch"):
            out["gauge"] = offset / 14 if abs(offset) > 0.25 else 0
        if self.leaf == "rapid":
            out |= {"ram": clip(above / 32, 0.4, 1), "rapid": True}
        elif self.leaf == "pinch":
            out["ram"] = 1
        elif self.leaf in ("bend", "overbend"):
            mm_per_degree = math.radians(s["die_width"]) / 4 / math.sin(math.radians(s["angle"] / 2)) ** 2
            out["ram"] = max(0.04, 0.15 * to_go * mm_per_degree)
        elif self.leaf == "relax":
            out["ram"] = -0.22
        elif self.leaf == "open":
            out = {"ram": -1, "rapid": True}
        return _controls(self, "rapid", **out)


class GrowlerFiller(Piloted):
    """Purge a bottle of air and fill it with beer under counter-pressure, without foaming over."""

    dt, horizon = 0.05, 600
    axes = ("vent",)
    irrelevant = ("conveyor_speed", "room_humidity", "caps_left")
    units = _units(bar="pressure tank_pressure", ml="filled volume", mm="foam")

    def setup(self) -> None:
        r = self.rng
        self.params = {
            "volume": r.choice((500, 660, 750, 1000)),
            "tank_pressure": round(r.uniform(2.6, 3.6), 2),
            "evacuations": r.choice((1, 2, 2, 3)),
        }
        self.pump, self.supply, self.lively = r.uniform(1.9, 2.8), r.uniform(1.5, 2.2), r.uniform(0.8, 1.2)
        self.bore, self.stroke = r.uniform(170, 260), r.uniform(0.6, 1.2)
        self.caps, self.humidity = r.randint(50, 900), r.uniform(40, 80)
        self.pressure, self.air, self.evacuated = 1.0, 1.0, 0
        self.lift = self.filled = self.foam = self.flow = 0.0
        self.enter("seal")

    def sense(self) -> Values:
        return {
            "sealed": self.lift > 0.9,
            "pressure": self.noisy(self.pressure, 0.005),
            "filled": self.noisy(self.filled, 0.8),
            "foam": self.noisy(self.foam, 0.15),
            "conveyor_speed": self.noisy(0.4, 0.02),
            "room_humidity": self.noisy(self.humidity, 0.5),
            "caps_left": self.caps,
        }

    def advance(self) -> bool | None:
        c, p, dt = self.command, self.params, self.dt
        self.lift = clip(self.lift + (dt if c.get("lift") else -dt) / self.stroke, 0, 1)
        vent, before, tank = max(0.0, c.get("vent", 0) - 0.04), self.pressure, p["tank_pressure"]
        if self.lift <= 0.9:
            if c.get("beer") or abs(self.pressure - 1) > 0.35:
                return False
            if self.filled and self.lift == 0:
                return abs(self.filled / p["volume"] - 1) < 0.03 and self.air < 1.3 * 0.3 ** p["evacuations"]
            return None
        if c.get("vacuum"):
            if self.filled:
                return False
            self.pressure = self.lag(self.pressure, 0.08, 1 / self.pump)
            self.air *= self.pressure / before
        if c.get("gas"):
            self.pressure = min(tank, self.pressure + self.supply * dt * (1 - 0.5 * self.pressure / tank))
        self.flow = self.lag(self.flow, self.bore * vent if c.get("beer") else 0.0, 0.15)
        if c.get("beer"):  # the return gas meters the beer, unless the bottle is below the tank's pressure
            rush = max(0.0, tank - 0.15 - self.pressure)
            self.foam += 90 * rush * dt
            self.pressure = self.lag(self.pressure, tank - 0.1 * vent, 0.4)
        else:
            self.pressure = self.lag(self.pressure, 1.0, 0.5 / (vent + 1e-6))
            if self.filled:
                drop = max(0.0, before - self.pressure)
                self.foam += self.lively * drop * (2 + 0.35 * self.foam + 3 * drop / dt)
        if self.flow > 0.5:
            self.filled += self.flow * dt
        self.foam += (self.lively * 16 * (self.flow / 200) ** 2 - 0.55 * self.foam) * dt
        room = 22 + 160 * (1 - self.filled / p["volume"])
        return False if self.foam > room else None

    def expert(self, s: Values) -> tuple[str, Values]:
        left = s["volume"] - s["filled"]
        if self.leaf == "seal" and s["sealed"]:
            self.enter("purge/evacuate")
        elif self.leaf == "evacuate" and s["pressure"] < self.eye(0.25):
            self.evacuated += 1
            self.enter("purge/flush" if self.evacuated < s["evacuations"] else "pressurise")
        elif self.leaf == "flush" and s["pressure"] > self.eye(0.95):
            self.enter("purge/evacuate")
        elif self.leaf == "pressurise" and s["pressure"] > s["tank_pressure"] - 0.15:
            self.enter("fill/fast")
        elif self.leaf == "fast" and left < self.eye(280):
            self.enter("fill/top-up")
        elif self.leaf == "top-up" and left < 11:
            self.enter("settle")
        elif self.leaf == "settle" and s["foam"] < self.eye(6.0) and self.elapsed > 0.6:
            self.enter("snift")
        elif self.leaf == "snift" and s["pressure"] < 1.2:
            self.enter("lower")
        vent = {
            "fast": 1.0,
            "top-up": max(0.13, left / 370),
            "lower": 1.0,
            "snift": clip(0.6 / max(0.1, s["pressure"] - 1), 0.25, 1),
        }.get(self.leaf, 0.0)
        return _controls(
            self,
            "lift",
            "vacuum",
            "gas",
            "beer",
            vent=vent,
            lift=self.leaf != "lower",
            vacuum=self.leaf == "evacuate",
            gas=self.leaf in ("flush", "pressurise"),
            beer=self.mode.startswith("fill"),
        )


class Pickpocket(Piloted):
    """A stealth-game thief tails a wary merchant across a market, lifts his purse and gets to an alley."""

    dt, horizon = 0.05, 600
    axes = ("move_x", "move_y")
    irrelevant = ("coins", "hour", "music_intensity", "pigeons")
    units = _units(
        m="x y mark_x mark_y alley_x alley_y hearing", deg="mark_facing mark_head", m_per_s="mark_speed"
    )

    def setup(self) -> None:
        r = self.rng
        self.facing = r.uniform(-math.pi, math.pi)
        ahead = cmath.rect(1, self.facing)
        self.me = complex(r.uniform(-10, 10), r.uniform(-10, 10))
        self.mark = self.me + ahead * complex(r.uniform(11, 16), r.uniform(-5, 5))
        self.pace, self.stops, self.turn = r.uniform(0.9, 1.3), r.uniform(9, 12), r.uniform(-0.07, 0.07)
        self.glance, self.stare = r.uniform(4.0, self.stops - 3.8), r.uniform(0.6, 1.4)
        alley = self.mark + ahead * complex(r.uniform(2, 12), r.choice((-1, 1)) * r.uniform(11, 15))
        self.params = {
            "alley_x": round(alley.real, 1),
            "alley_y": round(alley.imag, 1),
            "hearing": round(r.uniform(2.5, 4.0), 1),
        }
        self.knot, self.coins, self.hour = r.uniform(1.0, 2.0), r.randint(0, 300), r.uniform(8, 19)
        self.velocity, self.speed = 0j, self.pace
        self.head = self.suspicion = self.loosened = 0.0
        self.enter("stalk/catch-up")

    def sense(self) -> Values:
        return {
            "x": self.noisy(self.me.real, 0.01),
            "y": self.noisy(self.me.imag, 0.01),
            "mark_x": self.noisy(self.mark.real, 0.02),
            "mark_y": self.noisy(self.mark.imag, 0.02),
            "mark_facing": self.noisy(math.degrees(self.facing) % 360, 0.5),
            "mark_speed": self.noisy(self.speed, 0.02),
            "mark_head": self.noisy(self.head, 1),
            "has_purse": self.loosened >= self.knot,
            "coins": self.coins,
            "hour": round(self.hour + self.time / 120, 3),
            "music_intensity": self.noisy(0.4, 0.05),
            "pigeons": (self.coins + self.t // 70) % 9,
        }

    def advance(self) -> bool | None:
        c, p, dt = self.command, self.params, self.dt
        top = 0.0 if c.get("blend") else 5.5 if c.get("sprint") else 2.4
        stick = _limit(complex(c.get("move_x", 0), c.get("move_y", 0)), 1)
        self.velocity = self.lag(self.velocity, top * stick, 0.12)
        self.me += self.velocity * dt
        browsing = self.stops < self.time < self.stops + 9
        self.speed = self.lag(self.speed, 0 if browsing else self.pace, 0.25)
        self.facing += self.turn * self.speed * dt
        self.mark += cmath.rect(self.speed * dt, self.facing)
        looking = self.glance < self.time < self.glance + 1.3 + self.stare
        self.head = clip(self.head + (130 if looking else -220) * dt, 0, 170)
        gap = abs(self.mark - self.me)
        self.suspicion += dt * (
            2.2 * (self.head > 120 and gap < 12 and not c.get("blend"))
            + 2.0 * (abs(self.velocity) > 3 and gap < p["hearing"])
            + 3.0 * (gap < 0.3)
        )
        if c.get("steal") and self.loosened < self.knot and gap < 1.35:
            self.loosened += dt * browsing
            self.suspicion += 3 * dt * (not browsing)
        if self.suspicion >= 1:
            return False
        home = abs(self.me - complex(p["alley_x"], p["alley_y"])) < 1.5
        return True if home and self.loosened >= self.knot else None

    def expert(self, s: Values) -> tuple[str, Values]:
        me, mark = complex(s["x"], s["y"]), complex(s["mark_x"], s["mark_y"])
        ahead, gap = cmath.rect(1, math.radians(s["mark_facing"])), abs(mark - me)
        alley = complex(s["alley_x"], s["alley_y"]) - me
        if self.leaf in ("catch-up", "tail") and s["mark_head"] > 20:
            self.enter("stalk/blend-in")
        elif self.leaf == "blend-in" and s["mark_head"] < 15:
            self.enter("stalk/tail")
        elif self.leaf == "catch-up" and gap < s["hearing"] + self.eye(4.0):
            self.enter("stalk/tail")
        elif self.leaf == "tail" and s["mark_speed"] < 0.3:
            self.enter("steal/creep-up")
        elif self.leaf == "creep-up" and gap < self.eye(1.2):
            self.enter("steal/lift-purse")
        elif self.leaf == "lift-purse" and s["has_purse"]:
            self.enter("escape/stroll")
        elif self.leaf == "stroll" and gap > s["hearing"] + 0.3:
            self.enter("escape/run")
        move = 0j
        if self.leaf == "catch-up":
            move = _unit(mark - me)
        elif self.leaf == "tail":
            move = (0.7 * (mark - 3 * ahead - me) + s["mark_speed"] * ahead) / 2.4
        elif self.leaf in ("creep-up", "lift-purse"):
            move = 0.3 * (mark - 0.9 * ahead - me)
        elif self.leaf == "stroll":
            move = _unit(_unit(alley) + _unit(me - mark) * min(1.0, 1.2 / gap))
        elif self.leaf == "run":
            move = alley / 4
        move = _limit(move, 1)
        return _controls(
            self,
            "sprint",
            "blend",
            "steal",
            move_x=move.real,
            move_y=move.imag,
            sprint=self.leaf in ("catch-up", "run"),
            blend=self.leaf == "blend-in",
            steal=self.leaf == "lift-purse",
        )


class Sheepdog(Piloted):
    """A farm-game dog gathers a small flock, fetches it through a gate and drives it into a pen."""

    dt, horizon = 0.05, 600
    axes = ("run_x", "run_y")
    irrelevant = ("wind", "cloud_cover", "spectators")
    units = _units(m="x y sheep.x sheep.y gate_x gate_y pen_x pen_y flight_zone", m_per_s="wind")

    def setup(self) -> None:
        r = self.rng
        field, side = cmath.rect(1, r.uniform(0, math.tau)), r.choice((-1, 1))
        centre = field * r.uniform(20, 25)
        self.gate = centre - field * cmath.rect(r.uniform(13, 17), r.uniform(-0.3, 0.3))
        self.pen = self.gate - field * cmath.rect(r.uniform(14, 17), side * r.uniform(0.6, 1.1))
        self.params = {
            "gate_x": round(self.gate.real, 2),
            "gate_y": round(self.gate.imag, 2),
            "pen_x": round(self.pen.real, 2),
            "pen_y": round(self.pen.imag, 2),
            "flight_zone": round(r.uniform(9, 11), 1),
        }
        self.sheep = [centre + complex(r.gauss(0, 1), r.gauss(0, 1)) for _ in range(r.randint(3, 6))]
        self.trot = [0j] * len(self.sheep)
        self.dog, self.velocity = field * complex(0, r.uniform(-8, 8)), 0j
        self.skittish, self.draw = r.uniform(0.9, 1.15), cmath.rect(0.2, r.uniform(0, math.tau))
        self.wind, self.cloud, self.crowd = r.uniform(0, 8), r.random(), r.randint(5, 60)
        self.through, self.penned = False, 0.0
        self.enter("gather/outrun")

    def sense(self) -> Values:
        return {
            "x": self.noisy(self.dog.real, 0.02),
            "y": self.noisy(self.dog.imag, 0.02),
            "sheep": [
                {"id": i, "x": self.noisy(z.real, 0.03), "y": self.noisy(z.imag, 0.03)}
                for i, z in enumerate(self.sheep)
            ],
            "gate_scored": self.through,
            "wind": self.noisy(self.wind, 0.4),
            "cloud_cover": self.noisy(self.cloud, 0.01),
            "spectators": self.crowd,
        }

    def advance(self) -> bool | None:
        c, dt, down = self.command, self.dt, bool(self.command.get("lie_down"))
        stick = _limit(complex(c.get("run_x", 0), c.get("run_y", 0)), 1)
        self.velocity = self.lag(self.velocity, 0 if down else 11 * stick, 0.12)
        self.dog += self.velocity * dt
        centre, zone = sum(self.sheep) / len(self.sheep), self.params["flight_zone"] * (0.4 if down else 1)
        for i, z in enumerate(self.sheep):
            if abs(z - self.dog) < 1.2:
                return False
            fear = self.skittish * clip(zone - abs(z - self.dog), 0, 3.5)
            huddle = (0.3 + 0.3 * fear) * (centre - z) - 0.9 * _unit(centre - z)
            wish = fear * _unit(z - self.dog) + self.draw * min(1.0, fear) + huddle
            self.trot[i] = self.lag(self.trot[i], wish, 0.3)
            self.sheep[i] += self.trot[i] * dt
        self.through = self.through or abs(centre - self.gate) < 2.8
        inside = all(abs(z - self.pen) < 5 for z in self.sheep)
        self.penned = self.penned + dt if inside and down and self.through else 0.0
        return True if self.penned > 1.2 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        dog, zone = complex(s["x"], s["y"]), s["flight_zone"]
        flock = sum(complex(one["x"], one["y"]) for one in s["sheep"]) / len(s["sheep"])
        goal = complex(s["pen_x"], s["pen_y"]) if s["gate_scored"] else complex(s["gate_x"], s["gate_y"])
        off_balance, gap = cmath.phase((flock - goal) / (dog - flock)), abs(dog - flock)
        if self.leaf == "outrun" and abs(off_balance) < self.eye(0.45):
            self.enter("gather/lift")
        elif self.leaf == "lift" and gap < zone - 1:
            self.enter("gather/fetch")
        elif self.leaf == "fetch" and s["gate_scored"]:
            self.enter("drive/flank")
        elif self.leaf == "flank" and abs(off_balance) < self.eye(0.3):
            self.enter("drive/walk-up")
        elif self.leaf == "walk-up" and abs(goal - flock) < self.eye(6.0):
            self.enter("pen/steady")
        elif self.leaf == "steady" and abs(goal - flock) < self.eye(2.4):
            self.enter("pen/lie-down")
        stand_off, pace = {
            "outrun": (zone + 1.5, 0.0),
            "lift": (zone - 2.5, 1.0),
            "fetch": (zone - 3.2, 2.8),
            "flank": (zone - 0.5, 0.0),
            "walk-up": (zone - 3.2, 2.8),
            "steady": (zone - 2, 1.8),
        }.get(self.leaf, (gap, 0.0))
        inward = pace + 0.7 * (gap - stand_off)
        around = 0.0 if self.leaf == "lie-down" else clip(0.9 * gap * off_balance, -9, 9)
        inward += around**2 / gap * 0.25
        run = _limit(_unit(dog - flock) * complex(-inward, around) / 11, 1)
        return _controls(self, "lie_down", run_x=run.real, run_y=run.imag, lie_down=self.leaf == "lie-down")


class Overtake(Piloted):
    """Pass a lorry on a two-way road: wait for a gap in the oncoming traffic, signal, pass and pull in."""

    dt, horizon = 0.05, 600
    axes = ("steer", "pedal")
    irrelevant = ("fuel_level", "outside_temperature", "radio_volume")
    units = _units(
        m="offset lorry_gap lorry_length lane_width oncoming.range",
        degC="outside_temperature",
        m_per_s="speed lateral_speed lorry_speed speed_limit oncoming.speed",
    )

    def setup(self) -> None:
        r = self.rng
        self.params = {
            "speed_limit": r.choice((25.0, 27.8)),
            "lane_width": round(r.uniform(3.3, 3.8), 2),
            "lorry_length": round(r.uniform(8, 17), 1),
        }
        self.lorry, self.gap, self.power = r.uniform(13, 16), r.uniform(25, 36), r.uniform(3.0, 3.8)
        self.speed, self.offset = self.lorry + r.uniform(2, 4), r.uniform(-0.3, 0.3)
        meets = [r.uniform(4.0, 9.0)]
        meets += [meets[0] - r.uniform(1.5, 3), meets[0] + r.uniform(18, 22)]
        traffic = r.uniform(20, 25)
        self.cars = [[(self.lorry + traffic) * when + 10, traffic] for when in sorted(meets)]
        self.fuel, self.warmth, self.radio = r.uniform(0.2, 1), r.uniform(0, 30), r.randint(0, 20)
        self.sideways = self.wind = self.signalled = self.settled = 0.0
        self.out = False
        self.enter("wait/close-up")

    def sense(self) -> Values:
        return {
            "speed": self.noisy(self.speed, 0.04),
            "offset": self.noisy(self.offset, 0.015),
            "lateral_speed": self.noisy(self.sideways, 0.015),
            "lorry_gap": self.noisy(self.gap, 0.1),
            "lorry_speed": self.noisy(self.lorry, 0.05),
            "oncoming": [
                {"id": i, "range": self.noisy(far, 0.5), "speed": self.noisy(fast, 0.1)}
                for i, (far, fast) in enumerate(self.cars)
                if -5 < far < 700
            ],
            "fuel_level": self.noisy(self.fuel, 0.005),
            "outside_temperature": self.noisy(self.warmth, 0.1),
            "radio_volume": self.radio,
        }

    def advance(self) -> bool | None:
        c, p, dt = self.command, self.params, self.dt
        pedal, lane = c.get("pedal", 0), p["lane_width"]
        self.speed = max(0.0, self.speed + (pedal * (self.power if pedal > 0 else 5) - 0.1) * dt)
        self.wind = self.drift(self.wind, 0.1, 2.0, self.rng)
        self.sideways += (3 * c.get("steer", 0) + self.wind - 1.2 * self.sideways) * dt
        self.offset += self.sideways * dt
        self.gap += (self.lorry - self.speed) * dt
        for car in self.cars:
            car[0] -= (self.speed + car[1]) * dt
        self.signalled = self.signalled + dt if c.get("signal_left") else 0.0
        out = self.offset > lane / 2
        if out != self.out and not (self.signalled > 0.8 if out else c.get("signal_right")):
            return False
        self.out = out
        if (
            not -1.2 < self.offset < lane + 1.2
            or self.speed > p["speed_limit"] + 2.5
            or (self.offset < 2.1 and -p["lorry_length"] - 8 < self.gap < 2)
            or (self.offset > lane - 2 and any(-5 < far < 15 for far, _ in self.cars))
        ):
            return False
        calm = self.gap < 0 and abs(self.offset) < 0.7 and not c.get("signal_right")
        self.settled = self.settled + dt if calm else 0.0
        return True if self.settled > 1.2 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        limit, lorry = s["speed_limit"], s["lorry_speed"]
        needed = (s["lorry_gap"] + s["lorry_length"] + 12) / (limit - lorry) + 6
        free = min((car["range"] / (car["speed"] + limit) for car in s["oncoming"]), default=math.inf)
        if self.leaf == "close-up" and s["lorry_gap"] < self.eye(1.6) * lorry:
            self.enter("wait/follow")
        elif self.mode.startswith("wait") and free > needed:
            self.enter("overtake/signal")
        elif self.leaf == "signal" and self.elapsed > self.eye(0.9):
            self.enter("overtake/pull-out")
        elif self.leaf == "pull-out" and s["offset"] > s["lane_width"] - self.eye(0.9):
            self.enter("overtake/pass")
        elif self.leaf == "pass" and s["lorry_gap"] < -s["lorry_length"] - self.eye(5.0):
            self.enter("overtake/pull-in")
        elif self.leaf == "pull-in" and s["offset"] < self.eye(0.8):
            self.enter("cruise")
        if self.leaf in ("close-up", "follow", "signal"):
            wanted = lorry + 0.35 * (s["lorry_gap"] - 1.2 * lorry)
        elif self.leaf == "pull-out":
            wanted = min(limit, lorry + 5)
        else:
            wanted = limit - 2 * (self.leaf == "cruise")
        line = s["lane_width"] if self.leaf in ("pull-out", "pass") else 0.0
        return _controls(
            self,
            "signal_left",
            "signal_right",
            pedal=0.03 + 0.22 * (wanted - s["speed"]),
            steer=clip(0.24 * (line - s["offset"]), -0.7, 0.7) - 0.16 * s["lateral_speed"],
            signal_left=self.leaf in ("signal", "pull-out"),
            signal_right=self.leaf == "pull-in",
        )


class AirRefuelling(Piloted):
    """Plug a jet's probe into a tanker's drogue, take on the briefed fuel and back out cleanly."""

    dt, horizon = 0.05, 600
    axes = ("throttle", "roll", "pitch")
    irrelevant = ("cabin_altitude", "outside_temperature", "oxygen_left", "heading")
    units = _units(
        m="range drogue_right drogue_up cabin_altitude",
        m_per_s="closure",
        kg="fuel fuel_wanted",
        degC="outside_temperature",
        deg="heading",
    )

    def setup(self) -> None:
        r = self.rng
        self.fuel, self.rate = r.uniform(1400, 2600), r.uniform(22, 30)
        self.params = {"fuel_wanted": round(self.fuel + r.uniform(50, 100))}
        self.range, self.closure = r.uniform(7, 11), r.uniform(0.3, 1.2)
        self.place, self.slide = complex(r.uniform(-3, 3), r.uniform(-2.5, -0.5)), 0j
        self.sway, self.phase = r.uniform(0.08, 0.16), r.uniform(0, math.tau)
        self.drogue, self.probe, self.travel = 0j, 0.0, r.uniform(2, 3.5)
        self.heading, self.oxygen = r.uniform(5, 355), r.uniform(4, 9)
        self.latched = self.plugged = False
        self.enter("approach/join")

    def sense(self) -> Values:
        miss = self.drogue - self.place
        return {
            "range": self.noisy(self.range, 0.02),
            "closure": self.noisy(self.closure, 0.015),
            "drogue_right": self.noisy(miss.real, 0.015),
            "drogue_up": self.noisy(miss.imag, 0.015),
            "probe_out": self.probe >= 1,
            "latched": self.latched,
            "fuel": self.noisy(self.fuel, 0.3),
            "cabin_altitude": self.noisy(2400, 4),
            "outside_temperature": self.noisy(-28, 0.4),
            "oxygen_left": self.noisy(self.oxygen, 0.02),
            "heading": self.noisy(self.heading, 0.3),
        }

    def advance(self) -> bool | None:
        c, dt = self.command, self.dt
        self.probe = clip(self.probe + (dt if c.get("probe") else -dt) / self.travel, 0, 1)
        self.closure += (2.0 * c.get("throttle", 0) - 0.9 * self.closure) * dt
        self.range -= self.closure * dt
        self.slide = self.lag(self.slide, 1.5 * complex(c.get("roll", 0), c.get("pitch", 0)), 0.3)
        self.place += self.slide * dt
        swing = 0.6 * self.time + self.phase
        self.drogue = self.sway * complex(math.sin(swing), math.cos(1.3 * swing))
        miss = abs(self.drogue - self.place)
        if not self.plugged and self.range <= 0:
            if miss > 0.45 or not 0.5 < self.closure < 2.0 or self.probe < 1:
                return False
            self.latched = self.plugged = True
        if self.latched:
            if miss > 1.5 or self.range < -6 or self.probe < 1:
                return False
            self.fuel += self.rate * dt * (self.range < -1.5)
            if self.range > 0:
                self.latched = False
                if self.closure < -1.8 or self.fuel < self.params["fuel_wanted"] - 3:
                    return False
        return True if self.plugged and self.range > 2.5 and self.probe < 0.7 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        miss = math.hypot(s["drogue_right"], s["drogue_up"])
        if self.leaf == "join" and s["range"] < self.eye(5.0):
            self.enter("approach/pre-contact")
        elif self.leaf == "pre-contact" and s["probe_out"] and miss < self.eye(0.3) and self.elapsed > 1:
            self.enter("approach/close")
        elif self.leaf == "close" and s["latched"]:
            self.enter("contact/push-in")
        elif self.leaf == "push-in" and s["range"] < -self.eye(1.8):
            self.enter("contact/take-fuel")
        elif self.leaf == "take-fuel" and s["fuel"] > s["fuel_wanted"] - 10:
            self.enter("contact/back-out")
        elif self.leaf == "back-out" and not s["latched"]:
            self.enter("clear")
        closure = {
            "join": min(1.8, 0.45 * (s["range"] - 2)),
            "pre-contact": 0.4 * (s["range"] - 3),
            "close": 1.1,
            "push-in": 1.0,
            "take-fuel": 0.4 * (s["range"] + 3),
            "back-out": -1.2,
            "clear": -2.0,
        }[self.leaf]
        gain = 0.0 if self.leaf == "clear" else 0.25 if s["latched"] else 0.45
        return _controls(
            self,
            "probe",
            throttle=0.45 * closure + 0.25 * (closure - s["closure"]),
            roll=gain * s["drogue_right"],
            pitch=gain * s["drogue_up"],
            probe=self.leaf != "clear",
        )


class TrenchRobot(Piloted):
    """A robotic excavator takes one cut at grade above a buried pipe and tips it into a truck."""

    dt, horizon = 0.05, 600
    axes = ("boom", "arm", "bucket", "slew")
    irrelevant = ("coolant_temperature", "engine_hours", "satellites")
    units = _units(
        deg="boom_angle arm_angle bucket_angle slew_angle truck_bearing",
        kg="payload load_wanted",
        m="tip_reach tip_height cut_start grade truck_reach truck_side",
        degC="coolant_temperature",
    )
    BOOM, ARM, PIVOT = 4.6, 3.0, 1.2  # metres
    BOOM_RATE, ARM_RATE = 0.35, 0.6  # radians a second at full stick

    def setup(self) -> None:
        r = self.rng
        self.params = {
            "cut_start": round(r.uniform(5.8, 6.6), 2),
            "grade": round(-r.uniform(0.35, 0.8), 2),
            "load_wanted": r.randrange(500, 801, 50),
            "truck_bearing": r.choice((-1, 1)) * r.randint(55, 100),
            "truck_reach": round(r.uniform(4.8, 6.0), 2),
            "truck_side": round(r.uniform(1.7, 2.4), 2),
        }
        self.joints = [r.uniform(0.65, 0.8), r.uniform(-1.9, -1.6), r.uniform(10, 40), r.uniform(-15, 15)]
        self.rates, self.soil = [0.0] * 4, r.uniform(380, 560)
        self.coolant, self.hours = r.uniform(78, 92), r.uniform(200, 6000)
        self.payload = self.delivered = 0.0
        self.enter("position")

    def tip(self) -> complex:
        boom, arm = self.joints[:2]
        return 1j * self.PIVOT + cmath.rect(self.BOOM, boom) + cmath.rect(self.ARM, boom + arm)

    def sense(self) -> Values:
        boom, arm, bucket, slew = self.joints
        return {
            "boom_angle": self.noisy(math.degrees(boom), 0.05),
            "arm_angle": self.noisy(math.degrees(arm), 0.05),
            "bucket_angle": self.noisy(bucket, 0.2),
            "slew_angle": self.noisy(slew, 0.1),
            "tip_reach": self.noisy(self.tip().real, 0.01),
            "tip_height": self.noisy(self.tip().imag, 0.01),
            "payload": self.noisy(self.payload, 4),
            "coolant_temperature": self.noisy(self.coolant, 0.2),
            "engine_hours": round(self.hours, 1),
            "satellites": 11 + (int(self.hours) + self.t // 150) % 5,
        }

    def advance(self) -> bool | None:
        p, before = self.params, self.tip()
        tops = (self.BOOM_RATE, self.ARM_RATE, 55, 35)
        stops = ((-0.6, 1.3), (-2.6, -0.3), (-60, 100), (-180, 180))
        for i, axis in enumerate(self.axes):
            self.rates[i] = self.lag(self.rates[i], tops[i] * self.command.get(axis, 0), 0.12)
            self.joints[i] = clip(self.joints[i] + self.rates[i] * self.dt, *stops[i])
        tip, (bucket, slew) = self.tip(), self.joints[2:]
        from_truck = abs(slew - p["truck_bearing"])
        if (
            tip.imag < p["grade"] - 0.3
            or (tip.imag < 0 and (abs(slew) > 5 or tip.real > p["cut_start"] + 0.5))
            or (from_truck < 25 and tip.imag < p["truck_side"])
        ):
            return False
        if abs(tip.imag - p["grade"]) < 0.25 and bucket < 70:
            self.payload = min(1100.0, self.payload + self.soil * max(0.0, before.real - tip.real))
        if tip.imag > 0.2 and bucket < 50:
            fallen = min(self.payload, 14 * (50 - bucket) * self.dt)
            self.payload -= fallen
            self.delivered += fallen * (from_truck < 10 and abs(tip.real - p["truck_reach"]) < 0.7)
        return True if self.delivered > 0.9 * p["load_wanted"] and self.payload < 1 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        tip = complex(s["tip_reach"], s["tip_height"])
        entry, over_truck = complex(s["cut_start"], 0.5), complex(s["truck_reach"], s["truck_side"] + 0.6)
        if self.leaf == "position" and abs(tip - entry) < self.eye(0.35) and abs(s["slew_angle"]) < 2.5:
            self.enter("dig/penetrate")
        elif self.leaf == "penetrate" and tip.imag < s["grade"] + self.eye(0.2):
            self.enter("dig/drag")
        elif self.leaf == "drag" and s["payload"] > s["load_wanted"]:
            self.enter("dig/curl")
        elif self.leaf == "curl" and s["bucket_angle"] > self.eye(65):
            self.enter("load/hoist")
        elif self.leaf == "hoist" and tip.imag > s["truck_side"] - self.eye(0.6):
            self.enter("load/swing")
        elif self.leaf == "swing" and abs(s["truck_bearing"] - s["slew_angle"]) < self.eye(7.0):
            self.enter("load/dump")
        if self.leaf == "position":
            velocity = 0.8 * (entry - tip)
        elif self.leaf == "penetrate":
            velocity = 0.7 * (complex(s["cut_start"], s["grade"]) - tip)
        elif self.leaf in ("drag", "curl"):
            velocity = complex(-0.65 * (self.leaf == "drag"), 0.7 * (s["grade"] - tip.imag))
        else:
            velocity = 0.8 * (over_truck - tip)
        velocity = _limit(velocity, 1.3)
        boom, elbow = math.radians(s["boom_angle"]), math.radians(s["arm_angle"])
        by_arm = 1j * cmath.rect(self.ARM, boom + elbow)  # the columns of the Jacobian
        by_boom = 1j * cmath.rect(self.BOOM, boom) + by_arm
        determinant = (by_boom.conjugate() * by_arm).imag
        lift = (velocity.conjugate() * by_arm).imag / determinant / self.BOOM_RATE
        reach = (by_boom.conjugate() * velocity).imag / determinant / self.ARM_RATE
        scale = max(1.0, abs(lift), abs(reach))
        curl = {"position": 15, "penetrate": 15, "drag": 35, "dump": -50}.get(self.leaf, 90)
        bearing = s["truck_bearing"] if self.leaf in ("swing", "dump") else 0
        return _controls(
            self,
            boom=lift / scale,
            arm=reach / scale,
            bucket=(curl - s["bucket_angle"]) / 55,
            slew=(bearing - s["slew_angle"]) / 42,
        )


class NmrShimming(Piloted):
    """Load an NMR sample, lock on its solvent, shim two gradients for the best lock level and acquire."""

    dt, horizon = 0.05, 600
    axes = ("field_knob", "z1_knob", "z2_knob")
    irrelevant = ("helium_level", "room_temperature", "queue_length")
    units = _units(Hz="field solvent_field", degC="room_temperature")

    def setup(self) -> None:
        r = self.rng
        self.params = {"solvent_field": r.choice((-290, -140, 60, 210))}
        self.resonance = self.params["solvent_field"] + r.uniform(-8, 8)
        self.field = self.resonance + r.choice((-1, 1)) * r.uniform(80, 260)
        self.shims = [r.uniform(-40, 40), r.uniform(-40, 40)]
        self.ideal = [z + r.choice((-1, 1)) * r.uniform(9, 18) for z in self.shims]
        self.strength, self.descent = r.uniform(60, 95), r.uniform(0.8, 1.8)
        self.helium, self.queue = r.uniform(40, 95), r.randint(0, 7)
        self.depth = self.level = self.locking = self.acquired = 0.0
        self.direction, self.start, self.peak, self.best = 1, 0.0, 0.0, 0.0
        self.enter("load-sample")

    def quality(self) -> float:
        return 1 / (1 + sum(((z - ideal) / 22) ** 2 for z, ideal in zip(self.shims, self.ideal, strict=True)))

    def sense(self) -> Values:
        return {
            "sample_seated": self.depth >= 1,
            "locked": self.locking >= 1,
            "field": round(self.field, 1),
            "lock_level": self.noisy(self.level, 0.1),
            "z1": round(self.shims[0], 2),
            "z2": round(self.shims[1], 2),
            "helium_level": self.noisy(self.helium, 0.05),
            "room_temperature": self.noisy(21, 0.1),
            "queue_length": self.queue,
        }

    def advance(self) -> bool | None:
        c, dt = self.command, self.dt
        self.depth += dt / self.descent * bool(c.get("insert"))
        self.field += 160 * c.get("field_knob", 0) * dt
        for i, knob in enumerate(self.axes[1:]):
            self.shims[i] += 16 * c.get(knob, 0) * dt
        near = self.depth >= 1 and abs(self.field - self.resonance) < 40
        self.locking = self.locking + dt / 0.5 * bool(c.get("lock")) if near else 0.0
        if self.locking >= 1:
            self.field = self.lag(self.field, self.resonance, 0.2)
        self.level = self.lag(self.level, self.strength * self.quality() * (self.locking >= 1), 0.08)
        if c.get("acquire"):
            if self.locking < 1:
                return False
            self.acquired += dt
        return self.quality() > 0.95 if self.acquired > 1.0 else None

    def tune(self, shim: str, s: Values) -> None:
        self.direction, self.start, self.best, self.peak = 1, s[shim], s[shim], s["lock_level"]
        self.enter(f"shim/{shim}/search")

    def expert(self, s: Values) -> tuple[str, Values]:
        shim, detuned = "z2" if "z2" in self.mode else "z1", s["solvent_field"] - s["field"]
        if self.leaf == "search" and s["lock_level"] > self.peak:
            self.peak, self.best = s["lock_level"], s[shim]
        if self.leaf == "load-sample" and s["sample_seated"]:
            self.enter("lock/find-signal")
        elif self.leaf == "find-signal" and abs(detuned) < self.eye(25):
            self.enter("lock/engage")
        elif self.leaf == "engage" and s["locked"] and self.elapsed > 1.0:
            self.tune("z1", s)
        elif self.leaf == "search" and s["lock_level"] < self.peak * (1 - self.eye(0.035)):
            if self.direction > 0 and self.best - self.start < 3:
                self.direction = -1
            elif (s[shim] - self.best) * self.direction > 2:
                self.enter(f"shim/{shim}/back-to-peak")
        elif self.leaf == "back-to-peak" and abs(self.best - s[shim]) < self.eye(2.0):
            if shim == "z1":
                self.tune("z2", s)
            else:
                self.enter("acquire")
        out: Values = {"insert": self.leaf == "load-sample", "lock": self.leaf == "engage"}
        if self.mode.startswith("lock") and not s["locked"]:
            out["field_knob"] = detuned / 170
        elif self.leaf == "search":
            out[f"{shim}_knob"] = 0.5 * self.direction
        elif self.leaf == "back-to-peak":
            out[f"{shim}_knob"] = (self.best - s[shim]) / 18
        return _controls(self, "insert", "lock", "acquire", acquire=self.leaf == "acquire", **out)


class FirePump(Piloted):
    """Work a fire engine's pump panel: draft from a pond, supply a hose line at pressure and shut down."""

    dt, horizon = 0.05, 600
    axes = ("throttle", "valve")
    irrelevant = ("battery_voltage", "foam_tank", "wind_speed", "flow")
    units = _units(
        psi="discharge nozzle_pressure",
        ft="hose_length elevation",
        gpm="flow nozzle_flow",
        rpm="engine",
        V="battery_voltage",
        mph="wind_speed",
    )

    def setup(self) -> None:
        r = self.rng
        self.params = p = {
            "hose_length": r.randrange(100, 301, 50),
            "nozzle_flow": r.choice((95, 125, 150)),
            "nozzle_pressure": r.choice((50, 75, 100)),
            "elevation": r.randrange(0, 41, 10),
        }
        self.loss = 15.5 * p["hose_length"] / 100 / 100**2 * r.uniform(0.95, 1.05)
        self.draft, self.wear, self.fire = r.uniform(1.2, 3.0), r.uniform(0.85, 1.1), r.uniform(2.0, 4.5)
        self.engine, self.foam, self.wind = r.uniform(700, 800), r.uniform(0.3, 1), r.uniform(0, 20)
        self.gear = self.prime = self.opening = self.hose = self.discharge = self.flow = 0.0
        self.enter("draft/engage-pump")

    def sense(self) -> Values:
        return {
            "pump_engaged": self.gear >= 1,
            "engine": self.noisy(self.engine, 4),
            "discharge": self.noisy(self.discharge, 0.5),
            "valve_position": round(self.opening, 3),
            "flow": self.noisy(self.flow, 0.6),
            "crew_calls_shutdown": self.fire <= 0,
            "battery_voltage": self.noisy(13.8, 0.05),
            "foam_tank": self.noisy(self.foam, 0.004),
            "wind_speed": self.noisy(self.wind, 0.8),
        }

    def advance(self) -> bool | None:
        c, p, dt = self.command, self.params, self.dt
        self.engine = clip(self.engine + 400 * c.get("throttle", 0) * dt, 700, 2600)
        moved = 0.6 * c.get("valve", 0)
        self.opening = clip(self.opening + moved * dt, 0, 1)
        gear = clip(self.gear + (dt if c.get("pump_gear") else -dt) / 0.7, 0, 1)
        if gear != self.gear and self.engine > 1000:
            return False
        self.gear = gear
        if self.prime < 1:
            self.prime = max(0.0, self.prime + dt * (bool(c.get("primer")) / self.draft - 2 * self.opening))
        head = self.wear * 150 * (self.engine / 1700) ** 2 * (self.gear >= 1 and self.prime >= 1)
        self.discharge = self.lag(self.discharge, head * (1 - 0.0006 * self.flow), 0.2)
        self.hose += self.opening * dt * (self.discharge > 20) * 200 / p["hose_length"]
        nozzle = p["nozzle_pressure"] / p["nozzle_flow"] ** 2
        drag = nozzle + self.loss + 2e-4 * (1 / max(self.opening, 0.01) ** 2 - 1)
        push = max(0.0, self.discharge - 0.434 * p["elevation"])
        self.flow = self.lag(self.flow, math.sqrt(push / drag) * (self.hose >= 1), 0.15)
        stream = (self.flow / p["nozzle_flow"]) ** 2
        if stream > 1.3 or (moved < -0.2 and self.opening > 0 and self.discharge > 110):
            return False  # the crew loses the nozzle, or water hammer bursts the hose
        self.fire -= dt * (abs(stream - 1) < 0.1)
        return True if self.fire <= 0 and self.gear == 0 and self.opening < 0.1 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        friction = 15.5 * (s["nozzle_flow"] / 100) ** 2 * s["hose_length"] / 100
        short = s["nozzle_pressure"] + friction + 0.434 * s["elevation"] - s["discharge"]
        if self.leaf == "engage-pump" and s["pump_engaged"]:
            self.enter("draft/prime")
        elif self.leaf == "prime" and s["discharge"] > self.eye(25):
            self.enter("supply/charge-line")
        elif self.leaf == "charge-line" and s["valve_position"] > 0.95:
            self.enter("supply/throttle-up")
        elif self.leaf == "throttle-up" and short < self.eye(8.0):
            self.enter("supply/hold-pressure")
        elif self.mode.startswith("supply") and s["crew_calls_shutdown"]:
            self.enter("shut-down/throttle-down")
        elif self.leaf == "throttle-down" and s["discharge"] < self.eye(70) and s["engine"] < 1300:
            self.enter("shut-down/close-valve")
        elif self.leaf == "close-valve" and s["valve_position"] < 0.03 and s["engine"] < 850:
            self.enter("shut-down/disengage")
        throttle = -1.0 if self.mode.startswith("shut-down") else 0.0
        if self.leaf in ("prime", "charge-line"):
            throttle = (1100 - s["engine"]) / 500
        elif self.leaf in ("throttle-up", "hold-pressure") and abs(short) > 2:
            throttle = short / 75
        return _controls(
            self,
            "pump_gear",
            "primer",
            throttle=throttle,
            valve={"charge-line": 0.8, "close-valve": -1}.get(self.leaf, 0),
            pump_gear=self.leaf != "disengage",
            primer=self.leaf == "prime",
        )


class DatabaseSwitchover(Piloted):
    """Move a live database to its replica with no lost writes, a short freeze and no overload."""

    dt, horizon = 0.04, 600
    axes = ("admit",)
    irrelevant = ("disk_used", "open_tickets", "rack_temperature", "people_on_call")
    units = _units(MB="replica_lag", s="freeze_budget", degC="rack_temperature")

    def setup(self) -> None:
        r = self.rng
        self.params = {
            "freeze_budget": round(r.uniform(5.5, 7.0), 1),
            "cpu_limit": r.choice((75, 80, 85, 90)),
        }
        self.demand, self.replay, self.backlog = r.uniform(38, 48), r.uniform(45, 65), r.uniform(70, 170)
        self.jobs, self.election, self.warming = r.uniform(1, 3.5), r.uniform(0.6, 1.6), r.uniform(0.5, 0.7)
        self.disk, self.tickets, self.people = r.uniform(30, 80), r.randint(0, 40), r.randint(2, 6)
        self.admitted, self.cpu = 1.0, 20.0
        self.promotion = self.frozen = self.warm = self.hot = self.steady = self.surge = 0.0
        self.read_only = False
        self.enter("prepare/stop-batch-jobs")

    def sense(self) -> Values:
        return {
            "batch_jobs": math.ceil(max(0.0, self.jobs) * 3),
            "replica_lag": round(self.backlog, 1),
            "admitted_share": round(self.admitted, 3),
            "read_only": self.read_only,
            "replica_promoted": self.promotion >= 1,
            "replica_cpu": self.noisy(self.cpu, 0.7),
            "disk_used": self.noisy(self.disk, 0.02),
            "open_tickets": self.tickets,
            "rack_temperature": self.noisy(24, 0.2),
            "people_on_call": self.people,
        }

    def advance(self) -> bool | None:
        c, p, dt = self.command, self.params, self.dt
        self.jobs -= dt * bool(c.get("stop_jobs"))
        self.admitted = clip(self.admitted + 0.4 * c.get("admit", 0) * dt, 0.2, 1)
        self.read_only = bool(c.get("freeze"))
        self.frozen += dt * self.read_only
        self.surge = self.drift(self.surge, 0.025, 1.5, self.rng)
        load = self.demand * (1 + self.surge) * self.admitted * (not self.read_only)
        if self.promotion < 1:
            self.backlog = max(0.0, self.backlog + (load + 20 * (self.jobs > 0) - self.replay) * dt)
            if c.get("promote"):
                if self.backlog > 0 or not self.read_only or self.jobs > 0:
                    return False
                self.promotion += dt / self.election
        else:
            self.warm += (1 - self.warm) * self.warming * load / self.demand * dt
            self.cpu = self.lag(self.cpu, 8 + load * (1 + 3.0 * (1 - self.warm)), 0.2)
            self.hot += dt * (self.cpu > p["cpu_limit"])
            self.steady = self.steady + dt if self.admitted > 0.97 and load else 0.0
        if self.frozen > p["freeze_budget"] or self.hot > 0.4:
            return False
        return self.steady > 0.8 if c.get("resolve") else None

    def expert(self, s: Values) -> tuple[str, Values]:
        headroom = s["cpu_limit"] - s["replica_cpu"]
        if self.leaf == "stop-batch-jobs" and s["batch_jobs"] == 0:
            self.enter("prepare/shed-load")
        elif self.leaf == "shed-load" and s["admitted_share"] < 0.25 and s["replica_lag"] < self.eye(70):
            self.enter("switch/freeze-writes")
        elif self.leaf == "freeze-writes" and s["read_only"] and s["replica_lag"] == 0:
            self.enter("switch/promote")
        elif self.leaf == "promote" and s["replica_promoted"]:
            self.enter("restore/canary")
        elif self.leaf == "canary" and self.elapsed > self.eye(1.2) and not s["read_only"]:
            self.enter("restore/ramp-up")
        elif self.leaf == "ramp-up" and s["admitted_share"] > 0.99:
            self.enter("restore/watch")
        admit = {"shed-load": -1.0, "ramp-up": clip((headroom - 9) / 50, -0.5, 0.5)}.get(self.leaf, 0.0)
        return _controls(
            self,
            "stop_jobs",
            "freeze",
            "promote",
            "resolve",
            admit=admit,
            stop_jobs=self.leaf == "stop-batch-jobs",
            freeze=self.mode.startswith("switch"),
            promote=self.leaf == "promote",
            resolve=self.leaf == "watch" and self.elapsed > self.eye(1.3),
        )
