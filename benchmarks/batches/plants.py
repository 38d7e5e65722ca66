"""Ten tasks from unrelated fields, each with the scripted controller that a practitioner would write."""

import math
import random

from benchmarks.batches.plant import Task
from benchmarks.harness import clip, wrap


class Plant(Task):
    """A task with a few slowly drifting sensors that do not matter: name -> (mean, spread)."""

    clutter = {}

    def __init_subclass__(cls):
        cls.irrelevant = tuple(cls.clutter)

    def __init__(self, seed):
        self.noise = random.Random(f"noise {seed}")
        self.drift = {name: self.noise.gauss(0, 1) for name in self.clutter}
        super().__init__(seed)

    def sense(self):
        extra = {n: round(m + sd * self.drift[n], 2) for n, (m, sd) in self.clutter.items()}
        return {**self.read(), **extra}

    def step(self, actions):
        self.drift = {n: 0.97 * x + self.noise.gauss(0, 0.24) for n, x in self.drift.items()}
        return super().step(actions)

    @property
    def elapsed(self):
        return self.t - self.since


class Autoclave(Plant):
    """Pre-vacuum steam steriliser: count air-removal pulses, hold temperature, dry, release."""

    horizon = 600
    clutter = {"room_temp": (22, 2), "mains": (230, 4), "water_conductivity": (12, 3)}
    units = {
        "pressure": "kPa",
        "temp": "degC",
        "room_temp": "degC",
        "cycle_temp": "degC",
        "hold_time": "s",
        "dry_time": "s",
        "mains": "V",
        "water_conductivity": "uS/cm",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "cycle_temp": r.randint(121, 134),
            "pulses": r.randint(2, 4),
            "hold_time": r.randint(40, 90),
            "dry_time": r.randint(20, 50),
        }
        self.closes, self.seal_lag = r.randint(4, 20), r.randint(3, 7)
        self.pump, self.boiler = r.uniform(0.08, 0.13), r.uniform(4.0, 6.0)
        self.p, self.temp, self.seal = 101.0, r.uniform(30, 50), 0
        self.low, self.pulsed, self.held, self.dried, self.abuse = False, 0, 0, 0, 0
        self.count, self.steam = 0, False
        self.enter("load/wait-for-door")

    def read(self):
        return {
            "door_closed": self.t >= self.closes,
            "door_sealed": self.seal >= self.seal_lag,
            "pressure": round(self.p, 1),
            "temp": round(self.temp, 2),
        }

    def advance(self):
        c, k = self.command, self.params
        if c.get("lock") and self.t > self.closes:
            self.seal += 1
        sealed = self.seal >= self.seal_lag
        if (c.get("lock") and self.t <= self.closes) or (c.get("steam") and not sealed):
            self.abuse += 1
        if sealed:
            self.p += self.boiler * bool(c.get("steam")) - 0.006 * max(0, self.p - 101)
            if c.get("vacuum"):
                self.p -= self.pump * (self.p - 5)
                self.abuse += self.p > 160
            if c.get("exhaust") and self.p > 101:
                self.p -= 0.1 * (self.p - 95)
            if c.get("air") and self.p < 101:
                self.p = min(101.0, self.p + 6)
        self.temp += 0.6 * (100 * (self.p / 101) ** 0.265 - self.temp) * sealed
        if self.p < 25:
            self.low = True
        elif self.low and self.p > 105:
            self.low, self.pulsed = False, self.pulsed + 1
        self.held += self.temp >= k["cycle_temp"]
        self.abuse += self.temp > k["cycle_temp"] + 4.5
        self.dried += self.held > 0 and self.p < 40
        if self.abuse > 4:
            return False
        if sealed and not c.get("lock") and self.held:
            return (
                abs(self.p - 101) < 8
                and self.pulsed == k["pulses"]
                and k["hold_time"] - 5 <= self.held <= k["hold_time"] + 25
                and k["dry_time"] - 4 <= self.dried <= k["dry_time"] + 25
            )
        return None

    def expert(self, s):
        m = self.mode
        if m == "load/wait-for-door" and s["door_closed"]:
            self.enter("load/seal")
        elif m == "load/seal" and s["door_sealed"]:
            self.enter("condition/evacuate")
        elif m == "condition/evacuate" and s["pressure"] <= 20:
            self.enter("condition/steam-pulse")
        elif m == "condition/steam-pulse" and s["pressure"] >= 115:
            self.count += 1
            self.enter("sterilise/heat-up" if self.count >= s["pulses"] else "condition/evacuate")
        elif m == "sterilise/heat-up" and s["temp"] >= s["cycle_temp"]:
            self.enter("sterilise/hold")
        elif m == "sterilise/hold" and self.elapsed >= s["hold_time"]:
            self.enter("finish/exhaust")
        elif m == "finish/exhaust" and s["pressure"] <= 110:
            self.enter("finish/pull-vacuum")
        elif m == "finish/pull-vacuum" and s["pressure"] <= 30:
            self.enter("finish/dry")
        elif m == "finish/dry" and self.elapsed >= s["dry_time"]:
            self.enter("finish/air-break")
        elif m == "finish/air-break" and s["pressure"] >= 99:
            self.enter("finish/release")
        m = self.mode
        if m != "sterilise/hold":
            self.steam = m in ("condition/steam-pulse", "sterilise/heat-up")
        elif s["temp"] < s["cycle_temp"] + 0.8:
            self.steam = True
        elif s["temp"] > s["cycle_temp"] + 1.3:
            self.steam = False
        return m, {
            "lock": m not in ("load/wait-for-door", "finish/release"),
            "steam": self.steam,
            "vacuum": m in ("condition/evacuate", "finish/pull-vacuum", "finish/dry"),
            "exhaust": m == "finish/exhaust",
            "air": m in ("finish/air-break", "finish/release"),
        }


class Concrete(Plant):
    """Concrete batching PLC: weigh up on one cumulative scale, water by ratio, mix by grade, load."""

    horizon = 600
    clutter = {"air_supply": (6.5, 0.3), "outside_temp": (15, 6), "silo_level": (60, 12)}
    units = {
        "scale": "kg",
        "aggregate_target": "kg",
        "water_meter": "L",
        "air_supply": "bar",
        "outside_temp": "degC",
        "silo_level": "%",
    }
    RECIPES = {"C20": (240, 12), "C30": (320, 20), "C40": (400, 30)}  # cement kg, mixing s

    def setup(self):
        r = self.rng
        self.params = {
            "aggregate_target": r.randrange(1400, 2001, 10),
            "water_ratio": round(r.uniform(0.40, 0.60), 2),
        }
        self.orders = r.sample(list(self.RECIPES), 3)
        self.flow = r.uniform(0.85, 1.15)
        self.residue, self.faults = r.uniform(0, 12), 0
        self.begin()
        self.base = 0.0
        self.enter("idle/wait-for-order")

    def begin(self):
        self.stone = self.cement = self.water = self.gone = 0.0
        self.mixed = 0
        self.posted = self.t + self.rng.randint(4, 12)
        self.truck_wait, self.truck = self.rng.randint(25, 50), math.inf

    def read(self):
        load = self.residue + (self.stone + self.cement) * (1 - self.gone)
        return {
            "grade": self.orders[0] if self.t >= self.posted else "none",
            "scale": round(load + self.noise.gauss(0, 0.5), 1),
            "water_meter": round(self.water, 1),
            "truck_present": self.t >= self.truck,
        }

    def advance(self):
        c, k = self.command, self.params
        self.stone += self.flow * {"coarse": 70, "fine": 12}.get(c.get("aggregate_gate"), 0)
        self.cement += self.flow * 11 * bool(c.get("cement_screw"))
        self.water += self.flow * 7 * bool(c.get("water_valve"))
        if self.water > 40 and self.truck == math.inf:
            self.truck = self.t + self.truck_wait + 15
        self.mixed += bool(c.get("mixer")) and not c.get("water_valve") and self.water > 40 and not self.gone
        if c.get("discharge") and self.stone > 300:
            self.faults += self.t < self.truck
            self.gone = min(1.0, self.gone + 0.125)
        if self.faults > 1:
            return False
        if self.gone >= 1:
            cement, mixing = self.RECIPES[self.orders.pop(0)]
            if not (
                abs(self.stone / k["aggregate_target"] - 1) < 0.06
                and abs(self.cement - cement) < 39
                and abs(self.water - cement * k["water_ratio"]) < 26
                and mixing - 3 <= self.mixed <= mixing + 6
            ):
                return False
            if not self.orders:
                return True
            self.begin()
        return None

    def expert(self, s):
        m = self.mode
        cement, mixing = self.RECIPES.get(s["grade"], (0, 0))
        if m == "idle/wait-for-order" and s["grade"] != "none":
            self.enter("weigh/aggregate-coarse")
        elif m == "weigh/aggregate-coarse" and s["scale"] >= s["aggregate_target"] - 220:
            self.enter("weigh/aggregate-fine")
        elif m == "weigh/aggregate-fine" and s["scale"] >= s["aggregate_target"] - 10:
            self.enter("weigh/settle")
        elif m == "weigh/settle" and self.elapsed >= 4:
            self.base = s["scale"]
            self.enter("weigh/cement")
        elif m == "weigh/cement" and s["scale"] - self.base >= cement - 8:
            self.enter("mix/add-water")
        elif m == "mix/add-water" and s["water_meter"] >= cement * s["water_ratio"] - 4:
            self.enter("mix/wet-mix")
        elif m == "mix/wet-mix" and self.elapsed >= mixing:
            self.enter("deliver/discharge" if s["truck_present"] else "deliver/wait-for-truck")
        elif m == "deliver/wait-for-truck" and s["truck_present"]:
            self.enter("deliver/discharge")
        elif m == "deliver/discharge" and s["scale"] < 100:
            self.enter("idle/wait-for-order")
        m = self.mode
        return m, {
            "aggregate_gate": {"weigh/aggregate-coarse": "coarse", "weigh/aggregate-fine": "fine"}.get(
                m, "shut"
            ),
            "cement_screw": m == "weigh/cement",
            "water_valve": m == "mix/add-water",
            "mixer": m.startswith("mix/"),
            "discharge": m == "deliver/discharge",
        }


class Guard(Plant):
    """Game NPC: patrol two posts, ignore glimpses, chase and shoot, reload, fall back to heal."""

    horizon = 600
    clutter = {"frame_ms": (16, 2), "music_level": (0.5, 0.15), "wind": (4, 1.5)}
    units = {
        **{f"{n}_range": "m" for n in ("gate", "tower", "medkit", "enemy", "weapon")},
        **{f"{n}_bearing": "deg" for n in ("gate", "tower", "medkit", "enemy")},
        "health": "hp",
        "flee_health": "hp",
        "look_time": "s",
        "frame_ms": "ms",
        "wind": "m/s",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "weapon_range": r.randint(10, 18),
            "flee_health": r.randint(35, 50),
            "look_time": r.randint(5, 10),
        }
        turn = r.uniform(0, 360)
        self.places = {
            "gate": self.offset(0j, turn, r.uniform(15, 22)),
            "tower": self.offset(0j, turn + r.uniform(150, 210), r.uniform(15, 22)),
            "medkit": self.offset(0j, turn + 90, r.uniform(8, 16)),
        }
        self.at, self.health, self.ammo, self.loading = 0j, 100.0, 6, 0
        self.enemy, self.enemy_hp, self.left, self.due = None, 0, 3, r.randint(45, 70)
        self.ghost, self.ghost_until, self.ghost_due = None, 0, r.randint(8, 25)
        self.next_post, self.stood, self.visits, self.alarms = "gate", 0, 0, 0
        self.post = "gate"
        self.enter("patrol/walk-to-gate")

    @staticmethod
    def offset(origin, bearing, distance):
        return origin + distance * complex(math.cos(math.radians(bearing)), math.sin(math.radians(bearing)))

    def read(self):
        seen = self.enemy if self.enemy is not None else self.ghost if self.t < self.ghost_until else None
        s = {"health": round(self.health), "ammo": self.ammo, "enemy_visible": seen is not None}
        for name, place in {**self.places, "enemy": seen}.items():
            d = None if place is None else place - self.at
            s[f"{name}_range"] = None if d is None else round(abs(d), 1)
            s[f"{name}_bearing"] = (
                None if d is None else round(math.degrees(math.atan2(d.imag, d.real)) % 360, 1)
            )
        return s

    def advance(self):
        c, k, r = self.command, self.params, self.rng
        speed, heading = {"walk": 1.0, "run": 2.0}.get(c.get("gait"), 0), c.get("heading", 0)
        self.at = self.offset(self.at, heading, speed)
        self.loading = self.loading + 1 if c.get("hands") == "reload" else 0
        if self.loading >= 3:
            self.ammo = 6
        if c.get("hands") == "heal" and abs(self.at - self.places["medkit"]) < 6:
            self.health = min(100.0, self.health + 5)
        if c.get("hands") == "fire" and self.ammo:
            self.ammo -= 1
            if self.enemy is not None and not speed:
                d = self.enemy - self.at
                aimed = abs(wrap(math.degrees(math.atan2(d.imag, d.real)) - heading)) < 15
                self.enemy_hp -= aimed and abs(d) <= k["weapon_range"] + 2
        if self.enemy is not None:
            if abs(self.enemy - self.at) < k["weapon_range"] + 3 and c.get("hands") != "heal" and speed < 2:
                self.health -= r.uniform(1.8, 3.4)
            if self.enemy_hp <= 0:
                self.enemy, self.left = None, self.left - 1
                self.due, self.ghost_due = self.t + r.randint(55, 85), self.t + r.randint(15, 35)
            elif self.t > self.due + 110:
                return False
        elif self.left and self.t >= self.due:
            self.enemy, self.enemy_hp = (
                self.offset(self.at, r.uniform(0, 360), r.uniform(26, 38)),
                r.randint(9, 12),
            )
        elif self.t == self.ghost_due:
            self.ghost, self.ghost_until = (
                self.offset(self.at, r.uniform(0, 360), r.uniform(26, 38)),
                self.t + r.randint(1, 2),
            )
        self.alarms += self.enemy is None and speed == 2 and self.t <= self.ghost_until + 1
        if abs(self.at - self.places[self.next_post]) < 5 and not speed:
            self.stood += 1
            if self.stood >= k["look_time"] - 2:
                self.next_post = "tower" if self.next_post == "gate" else "gate"
                self.stood, self.visits = 0, self.visits + 1
        if self.health <= 0 or self.alarms > 2:
            return False
        return True if not self.left and self.visits >= 5 else None

    def expert(self, s):
        m, walk = self.mode, f"patrol/walk-to-{self.post}"
        if m.startswith("patrol/"):
            if s["enemy_visible"]:
                self.enter("alert/suspicious")
            elif m == walk and s[f"{self.post}_range"] < 2.5:
                self.enter("patrol/look-around")
            elif m == "patrol/look-around" and self.elapsed >= s["look_time"]:
                self.post = "tower" if self.post == "gate" else "gate"
                self.enter(f"patrol/walk-to-{self.post}")
        elif m == "alert/suspicious":
            if not s["enemy_visible"]:
                self.enter(walk)
            elif self.elapsed >= 4:
                self.enter("combat/chase")
        elif m.startswith("combat/"):
            if s["health"] < s["flee_health"]:
                self.enter("recover/run-to-medkit")
            elif not s["enemy_visible"]:
                self.enter(walk)
            elif m == "combat/chase" and s["enemy_range"] <= s["weapon_range"]:
                self.enter("combat/shoot")
            elif m == "combat/shoot" and s["ammo"] == 0:
                self.enter("combat/reload")
            elif m == "combat/reload" and s["ammo"] == 6:
                self.enter("combat/shoot")
        elif m == "recover/run-to-medkit" and s["medkit_range"] < 3:
            self.enter("recover/heal")
        elif m == "recover/heal" and s["health"] >= 90:
            self.enter("combat/chase" if s["enemy_visible"] else walk)
        m = self.mode
        if m.startswith("patrol/walk"):
            return m, {"gait": "walk", "hands": "idle", "heading": s[f"{self.post}_bearing"]}
        if m == "recover/run-to-medkit":
            return m, {"gait": "run", "hands": "idle", "heading": s["medkit_bearing"]}
        hands = {"combat/shoot": "fire", "combat/reload": "reload", "recover/heal": "heal"}.get(m, "idle")
        facing = s["enemy_bearing"] if m.startswith(("alert", "combat")) else None
        return m, {"gait": "run" if m == "combat/chase" else "stand", "hands": hands, "heading": facing}


class Autoland(Plant):
    """Autopilot mode logic for an ILS: descend, capture localiser and glideslope, configure, flare."""

    horizon = 600
    clutter = {"outside_temp": (8, 6), "cabin_temp": (22, 1), "fuel": (5200, 300), "oil_pressure": (55, 3)}
    units = {
        "altitude": "ft",
        "radio_height": "ft",
        "platform": "ft",
        "glide_error": "ft",
        "heading": "deg",
        "track": "deg",
        "course": "deg",
        "vector": "deg",
        "heading_cmd": "deg",
        "airspeed": "kt",
        "groundspeed": "kt",
        "vref": "kt",
        "speed_cmd": "kt",
        "cross_track": "nm",
        "distance": "nm",
        "vs_cmd": "ft/min",
        "vertical_speed": "ft/min",
        "outside_temp": "degC",
        "cabin_temp": "degC",
        "fuel": "kg",
        "oil_pressure": "psi",
    }

    def setup(self):
        r = self.rng
        course, side, self.field = r.randrange(0, 360, 5), r.choice((-1, 1)), r.randrange(0, 1500, 10)
        self.params = {
            "course": course,
            "vector": (course - side * r.choice((25, 30, 35))) % 360,
            "platform": round(self.field + r.uniform(1500, 1900), -2),
            "vref": r.randint(122, 144),
        }
        self.x, self.y = r.uniform(12.5, 14), side * r.uniform(1.9, 2.4)
        self.alt, self.vs = self.params["platform"] + r.uniform(500, 900), 0.0
        self.hdg, self.ias = float(self.params["vector"]), r.uniform(200, 220)
        self.headwind, self.crosswind = r.uniform(0, 20), r.uniform(-14, 14)
        self.landed, self.faults, self.flaps = False, 0, 0
        self.enter("arrival/descend")

    def ground(self):
        a = math.radians(self.hdg - self.params["course"])
        return self.ias * math.cos(a) - self.headwind, self.ias * math.sin(a) + self.crosswind

    def read(self):
        along, across = self.ground()
        return {
            "altitude": round(self.alt),
            "radio_height": round(self.alt - self.field),
            "vertical_speed": round(self.vs),
            "heading": round(self.hdg % 360, 1),
            "track": round((self.params["course"] + math.degrees(math.atan2(across, along))) % 360, 1),
            "airspeed": round(self.ias, 1),
            "groundspeed": round(math.hypot(along, across), 1),
            "cross_track": round(self.y, 3),
            "distance": round(self.x, 2),
            "glide_error": round(self.alt - self.field - 318 * self.x),
            "on_ground": self.landed,
        }

    def advance(self):
        c, k = self.command, self.params
        along, across = self.ground()
        self.x -= along / 3600
        if self.landed:
            self.ias -= 5 if c.get("brakes") else 0.5
            return False if self.x < -1.3 else True if self.ias < 40 else None
        self.y += across / 3600
        self.hdg += clip(0.5 * wrap(c.get("heading_cmd", self.hdg) - self.hdg), -3, 3)
        self.vs += 0.5 * (clip(c.get("vs_cmd", 0), -2500, 2500) - self.vs) + self.rng.gauss(0, 8)
        self.ias += clip(c.get("speed_cmd", self.ias) - self.ias, -1.2, 1.2)
        self.alt += self.vs / 60
        flaps, height = c.get("flaps", 0), self.alt - self.field
        self.faults += self.ias > (195 if flaps <= 15 else 170) and flaps > 0
        self.faults += self.ias < k["vref"] + (25 if flaps < 15 else 8 if flaps < 30 else -8)
        self.faults += self.alt < k["platform"] - 150 and height < 318 * self.x - 150
        self.faults += 100 < height < 500 and not (
            c.get("gear") and self.ias < k["vref"] + 15 and abs(self.y) < 0.05
        )
        if self.faults > 6 or self.x < -0.8:
            return False
        if height <= 0:
            self.landed, self.alt, sink, self.vs = True, float(self.field), -self.vs, 0.0
            if not (sink < 450 and abs(self.y) < 0.02 and -0.55 < self.x < 0.1):
                return False
        return None

    def expert(self, s):
        m = self.mode
        if m == "arrival/descend" and s["altitude"] - s["platform"] < 150:
            self.enter("arrival/altitude-hold")
        elif m == "arrival/altitude-hold" and abs(s["cross_track"]) < 0.5:
            self.enter("approach/localiser")
        elif m == "approach/localiser" and s["glide_error"] > -20:
            self.enter("approach/glideslope")
        elif m == "approach/glideslope" and s["radio_height"] < 1200:
            self.enter("approach/final")
        elif m == "approach/final" and s["radio_height"] < 50:
            self.enter("land/flare")
        elif m == "land/flare" and s["on_ground"]:
            self.enter("land/rollout")
        m = self.mode
        if m.startswith("arrival/"):
            heading = s["vector"]
        else:
            drift = wrap(s["track"] - s["heading"])
            heading = (s["course"] - clip(60 * s["cross_track"], -30, 30) - drift) % 360
        if m == "arrival/descend":
            vs = -1500
        elif m in ("arrival/altitude-hold", "approach/localiser"):
            vs = clip(6 * (s["platform"] - s["altitude"]), -1000, 1000)
        elif m.startswith("approach/"):
            vs = -5.3 * s["groundspeed"] - 5 * s["glide_error"]
        else:
            vs = -200 if m == "land/flare" else 0
        speed = {
            "arrival/descend": 210,
            "arrival/altitude-hold": 180,
            "approach/localiser": 180,
            "approach/glideslope": 160,
        }.get(m, s["vref"] + 5)
        self.flaps = max(self.flaps, 30 if s["airspeed"] < 165 else 15 if s["airspeed"] < 190 else 0)
        return m, {
            "heading_cmd": round(heading, 1),
            "vs_cmd": round(vs),
            "speed_cmd": speed,
            "flaps": self.flaps,
            "gear": m not in ("arrival/descend", "arrival/altitude-hold", "approach/localiser"),
            "brakes": m == "land/rollout",
        }


class Palletiser(Plant):
    """Gantry robot: vacuum-pick cartons with retries, stack them, freeze if the light curtain breaks."""

    horizon = 600
    clutter = {"motor_temp": (45, 5), "bus_voltage": (48, 0.6), "hall_noise": (72, 4)}
    units = {
        "x": "mm",
        "z": "mm",
        "x_cmd": "mm",
        "z_cmd": "mm",
        "pick_x": "mm",
        "pallet_x": "mm",
        "carton_height": "mm",
        "vacuum": "kPa",
        "motor_temp": "degC",
        "bus_voltage": "V",
        "hall_noise": "dB",
    }
    BELT, DECK, TRAVEL = 400, 150, 1400

    def setup(self):
        r = self.rng
        self.params = {
            "pick_x": r.randrange(200, 600, 10),
            "pallet_x": r.randrange(1500, 2200, 10),
            "carton_height": r.randrange(140, 221, 5),
            "layers": r.randint(3, 5),
        }
        self.x, self.z, self.vacuum = r.uniform(800, 1200), float(self.TRAVEL), 0.0
        self.arrives, self.holding, self.stacked, self.faults = r.randint(8, 20), False, 0, 0
        self.leaks = [r.choice((0, 0, 1, 2)) for _ in range(6)]
        self.leaks[r.randrange(3)] = r.choice((1, 2))
        self.tried = False
        starts = r.randint(20, 70), r.randint(95, 150)
        self.breaks = [(a, a + r.randint(6, 14)) for a in starts]
        self.placed = 0
        self.enter("pick/go-to-belt")

    def blocked(self, grace=0):
        return any(a + grace <= self.t < b for a, b in self.breaks)

    def read(self):
        return {
            "x": round(self.x),
            "z": round(self.z),
            "vacuum": round(self.vacuum, 1),
            "carton_ready": self.t >= self.arrives and not self.holding,
            "curtain_clear": not self.blocked(),
        }

    def advance(self):
        c, k = self.command, self.params
        if c.get("enable"):
            dx, dz = (
                clip(c.get("x_cmd", self.x) - self.x, -150, 150),
                clip(c.get("z_cmd", self.z) - self.z, -120, 120),
            )
            self.x, self.z = self.x + dx, self.z + dz
            self.faults += self.blocked(3) and abs(dx) + abs(dz) > 1
            self.faults += abs(dx) > 30 and self.z < 1100
        top, slot = self.BELT + k["carton_height"], self.DECK + (self.stacked + 1) * k["carton_height"]
        at_belt, at_pallet = abs(self.x - k["pick_x"]) < 25, abs(self.x - k["pallet_x"]) < 25
        if (at_belt and self.z < top - 30) or (at_pallet and self.holding and self.z < slot - 30):
            return False
        touching = at_belt and self.z < top + 20 and self.t >= self.arrives
        if c.get("suction"):
            good = self.holding or (touching and not self.leaks[self.stacked])
            self.tried |= touching
            self.vacuum += 0.5 * ((70 if good else 25 if touching else 5) - self.vacuum)
        else:
            self.vacuum *= 0.6
        if self.tried and not touching:
            self.tried, self.leaks[self.stacked] = False, max(0, self.leaks[self.stacked] - 1)
        if touching and self.vacuum > 45:
            self.holding = True
        if self.holding and self.vacuum < 20:
            self.holding = False
            if not touching:
                if not (at_pallet and self.z < slot + 40):
                    return False
                self.stacked, self.arrives = self.stacked + 1, self.t + self.rng.randint(12, 32)
        if self.faults > 3 or self.stacked > k["layers"]:
            return False
        if c.get("pallet_full"):
            return self.stacked == k["layers"]
        return None

    def expert(self, s):
        m = self.mode
        top, slot = self.BELT + s["carton_height"], self.DECK + (self.placed + 1) * s["carton_height"]
        if not s["curtain_clear"]:
            self.since += 1  # step timers freeze during a protective stop
        elif m == "pick/go-to-belt" and abs(s["x"] - s["pick_x"]) < 5:
            self.enter("pick/descend" if s["carton_ready"] else "pick/wait-for-carton")
        elif m == "pick/wait-for-carton" and s["carton_ready"]:
            self.enter("pick/descend")
        elif m == "pick/descend" and abs(s["z"] - top) < 5:
            self.enter("pick/grip")
        elif m == "pick/grip" and s["vacuum"] >= 55:
            self.enter("pick/lift")
        elif m == "pick/grip" and self.elapsed >= 6:
            self.enter("pick/back-off")
        elif m == "pick/back-off" and s["z"] >= top + 195:
            self.enter("pick/descend")
        elif m == "pick/lift" and s["z"] >= self.TRAVEL - 5:
            self.enter("place/go-to-pallet")
        elif m == "place/go-to-pallet" and abs(s["x"] - s["pallet_x"]) < 5:
            self.enter("place/lower")
        elif m == "place/lower" and abs(s["z"] - slot) < 5:
            self.enter("place/release")
        elif m == "place/release" and s["vacuum"] < 10:
            self.placed += 1
            self.enter("place/retract")
        elif m == "place/retract" and s["z"] >= self.TRAVEL - 5:
            self.enter("done/call-forklift" if self.placed >= s["layers"] else "pick/go-to-belt")
        m = self.mode
        z = {
            "pick/descend": top,
            "pick/grip": top,
            "pick/back-off": top + 200,
            "place/lower": slot,
            "place/release": slot,
        }.get(m, self.TRAVEL)
        return m, {
            "x_cmd": s["pick_x"] if m.startswith("pick/") else s["pallet_x"],
            "z_cmd": z,
            "suction": m in ("pick/grip", "pick/lift", "place/go-to-pallet", "place/lower"),
            "enable": s["curtain_clear"],
            "pallet_full": m == "done/call-forklift",
        }


class Sepsis(Plant):
    """ICU protocol (a step is a minute): fluids by weight, titrate a pressor in steps, wean, observe."""

    horizon = 600
    clutter = {"spo2": (96, 1), "body_temp": (38.4, 0.4), "resp_rate": (22, 3), "glucose": (8, 1.2)}
    units = {
        "map": "mmHg",
        "map_target": "mmHg",
        "infused": "mL",
        "weight": "kg",
        "fluid_rate": "mL/min",
        "dose": "ug/min",
        "pump_dose": "ug/min",
        "lactate": "mmol/L",
        "glucose": "mmol/L",
        "spo2": "%",
        "body_temp": "degC",
        "resp_rate": "1/min",
    }

    def setup(self):
        r = self.rng
        self.params = {"weight": r.randint(50, 110), "map_target": r.randint(63, 75)}
        self.deficit, self.gain = r.uniform(15, 24), r.uniform(1.0, 1.5)
        self.map = self.params["map_target"] - self.deficit - 6
        self.lactate, self.clears = r.uniform(4, 6.5), r.uniform(0.011, 0.018)
        self.access, self.infused, self.given = r.randint(4, 14), 0.0, 0.0
        self.low = self.high = self.jumps = self.off = 0
        self.peak, self.dose, self.checked = 0.0, 0, 0
        self.enter("resuscitate/get-access")

    def read(self):
        return {
            "line_in": self.t >= self.access,
            "map": round(self.map + self.noise.gauss(0, 0.7)),
            "infused": round(self.infused),
            "pump_dose": self.given,
            "lactate": round(self.lactate, 1),
        }

    def advance(self):
        c, k = self.command, self.params
        dose = max(0, c.get("dose", 0)) if self.t > self.access else 0
        self.jumps += dose > self.peak + 4.5
        self.given, self.peak = dose, max(self.peak, dose)
        self.infused += max(0, c.get("fluid_rate", 0)) * (self.t > self.access)
        filled = self.infused / (30 * k["weight"])
        if self.map > k["map_target"] - 3:
            self.lactate += self.clears * (1 - self.lactate)
        if self.lactate < 2.4:
            self.deficit = max(-5, self.deficit - 0.3)
        self.map += 0.35 * (
            k["map_target"] - self.deficit - 6 + 6 * min(1, filled) + self.gain * dose - self.map
        )
        self.low += filled > 0.9 and self.map < k["map_target"] - 3
        self.high += self.map > k["map_target"] + 15
        self.off = self.off + 1 if not dose else 0
        if filled > 1.2 or self.jumps or self.low > 75 or self.high > 12 or (dose and filled < 0.85):
            return False
        if c.get("transfer"):
            return self.peak > 0 and self.off >= 12 and self.lactate <= 2.1 and self.map > k["map_target"] - 2
        return None

    def expert(self, s):
        m, due = self.mode, self.t - self.checked >= 5
        if m == "resuscitate/get-access" and s["line_in"]:
            self.enter("resuscitate/bolus")
        elif m == "resuscitate/bolus" and s["infused"] >= 30 * s["weight"]:
            self.enter("resuscitate/reassess")
        elif m == "resuscitate/reassess" and self.elapsed >= 5:
            self.dose, self.checked = 4, self.t
            self.enter("pressor/titrate-up")
        elif m == "pressor/titrate-up" and due:
            self.checked = self.t
            if s["map"] < s["map_target"] + 2:
                self.dose += 2
            else:
                self.enter("pressor/maintain")
        elif m == "pressor/maintain" and s["lactate"] <= 2.2:
            self.checked = self.t
            self.enter("pressor/wean")
        elif m == "pressor/wean" and due:
            self.checked = self.t
            if s["map"] >= s["map_target"] + 4:
                self.dose -= 2
            if self.dose <= 0:
                self.enter("recover/observe")
        elif m == "recover/observe" and self.elapsed >= 20:
            self.enter("recover/transfer")
        m = self.mode
        return m, {
            "fluid_rate": 60 if m == "resuscitate/bolus" else 0,
            "dose": self.dose,
            "transfer": m == "recover/transfer",
        }


class Breakout(Plant):
    """Trading desk: buy a confirmed break of the opening high, size by risk, scale out, trail the stop."""

    horizon = 450
    clutter = {"latency": (3, 0.6), "index_change": (0, 0.5), "volume": (900, 200), "news_count": (12, 3)}
    units = {
        "price": "USD",
        "stop_distance": "USD",
        "profit_target": "USD",
        "risk_budget": "USD",
        "range_time": "s",
        "position": "shares",
        "target_position": "shares",
        "latency": "ms",
        "index_change": "%",
        "volume": "lots",
    }

    def setup(self):
        r = self.rng
        stop = round(r.uniform(0.8, 1.6), 2)
        k = self.params = {
            "range_time": r.randint(25, 45),
            "stop_distance": stop,
            "profit_target": round(stop * r.uniform(1.3, 2.0), 2),
            "risk_budget": r.randrange(400, 1501, 50),
        }
        path = [r.uniform(40, 120)]

        def leg(to, steps):
            start = path[-1]
            path.extend(start + (to - start) * (i + 1) / steps + r.gauss(0, 0.015) for i in range(steps))

        first = r.randint(8, k["range_time"] - 8)
        leg(path[0] + r.uniform(0.4, 1.2), first)
        high = max(path)
        leg(high - r.uniform(0.5, 1.0), k["range_time"] - first + 5)
        leg(high - 0.15, r.randint(10, 25))
        path.extend([high + r.uniform(0.08, 0.2)] * r.randint(1, 2) + [high - 0.2])  # a stop run
        leg(high - r.uniform(0.4, 0.9), r.randint(8, 20))
        leg(high - 0.08, r.randint(10, 25))
        self.breaks = len(path)
        leg(high + 0.3, 2)
        leg(high + 0.3 + 0.6 * k["profit_target"], r.randint(15, 30))
        leg(path[-1] - stop * r.uniform(0.2, 0.5), r.randint(6, 14))
        leg(high + 0.6 + k["profit_target"] * r.uniform(1.1, 1.5), r.randint(20, 40))
        leg(path[-1] - stop * r.uniform(0.3, 0.7), r.randint(8, 16))
        leg(max(path) + stop * r.uniform(0.5, 2.5), r.randint(15, 40))
        self.top = max(path)
        leg(self.top - stop * r.uniform(1.8, 2.6), r.randint(25, 40))
        leg(path[-1] + r.uniform(-0.3, 0.3), 12)
        self.path = [round(p, 2) for p in path]
        self.position, self.faults, self.fill = 0, 0, None
        self.halved = self.closed = None
        self.high = self.entry = self.peak = 0.0
        self.size = 0
        self.enter("open/build-range")

    def read(self):
        return {"price": self.path[self.t], "position": self.position}

    def advance(self):
        k, price = self.params, self.path[self.t - 1]
        self.position = self.command.get("target_position", 0)
        share = self.position * k["stop_distance"] / k["risk_budget"]
        if self.fill is None and share:
            if not self.breaks <= self.t <= self.breaks + 11:
                return False
            self.fill = price
        elif self.fill is not None:
            if self.halved is None and 0.4 < share < 0.6:
                self.halved = price
            if self.halved is not None and self.closed is None and not share:
                self.closed = price
            self.faults += abs(share - (0 if self.closed else 0.5 if self.halved else 1)) > 0.1
        if self.faults > 6:
            return False
        if self.t < len(self.path) - 1:
            return None
        return (
            self.closed is not None
            and not share
            and abs(self.halved - self.fill - k["profit_target"]) < 0.35 * k["stop_distance"]
            and abs(self.top - k["stop_distance"] - self.closed) < 0.35 * k["stop_distance"]
        )

    def expert(self, s):
        m, price = self.mode, s["price"]
        self.peak = max(self.peak, price)
        if m == "open/build-range":
            self.high = max(self.high, price)
            if self.elapsed >= s["range_time"]:
                self.enter("entry/watch")
        elif m == "entry/watch" and price > self.high:
            self.enter("entry/confirm")
        elif m == "entry/confirm" and price <= self.high:
            self.enter("entry/watch")
        elif m == "entry/confirm" and self.elapsed >= 4:
            self.entry = self.peak = price
            self.size = round(s["risk_budget"] / s["stop_distance"])
            self.enter("manage/full-size")
        elif m.startswith("manage/") and price <= self.peak - s["stop_distance"]:
            self.enter("close/flat")
        elif m == "manage/full-size" and price >= self.entry + s["profit_target"]:
            self.enter("manage/trail-half")
        held = {"manage/full-size": self.size, "manage/trail-half": self.size // 2}.get(self.mode, 0)
        return self.mode, {"target_position": held}


class Canary(Plant):
    """Release runbook: step traffic up with bakes, roll back on sustained errors, restart and retry."""

    horizon = 600
    clutter = {"disk_used": (55, 8), "cache_hit": (90, 3), "ci_queue": (6, 2)}
    units = {
        "requests": "1/s",
        "errors": "1/s",
        "bake_time": "s",
        "traffic": "%",
        "live_traffic": "%",
        "disk_used": "%",
        "cache_hit": "%",
        "ready_pods": "pods",
        "replicas": "pods",
    }
    STEPS = (10, 25, 50, 100)

    def setup(self):
        r = self.rng
        self.params = {
            "replicas": r.randint(3, 8),
            "bake_time": r.randint(18, 35),
            "error_limit": round(r.uniform(0.01, 0.04), 3),
        }
        self.load, self.green = r.uniform(800, 4000), r.randint(4, 15)
        self.bad = [(r.choice((10, 25, 50)), r.randint(4, 10)) for _ in range(r.choice((1, 1, 2)))]
        self.pods, self.boot, self.live, self.age, self.level = 0.0, r.uniform(0.3, 0.6), 0, 0, 0
        self.sick, self.burnt, self.faults, self.restarts, self.down = False, 0, 0, 0, 0
        self.blip, self.next_blip, self.connections = 0, r.randint(30, 45), r.uniform(150, 400)
        self.rung = self.strikes = 0
        self.enter("prepare/wait-for-ci")

    def read(self):
        requests = self.load * (1 + 0.15 * math.sin(self.t / 30)) * self.live / 100
        factor = (
            self.noise.uniform(1.6, 3) if self.sick or self.t < self.blip else self.noise.uniform(0.1, 0.6)
        )
        return {
            "ci_green": self.t >= self.green,
            "ready_pods": int(self.pods),
            "live_traffic": self.live,
            "requests": round(requests, 1),
            "errors": round(requests * factor * self.params["error_limit"], 2),
            "old_connections": round(self.connections),
        }

    def advance(self):
        c, k, r = self.command, self.params, self.rng
        self.live = c.get("traffic", 0)
        self.down = self.down + 1 if c.get("canary") == "restart" else 0
        if self.down == 2:
            self.restarts += not self.sick
            self.bad = self.bad[self.sick :]
            self.pods, self.sick, self.level, self.age = 0.0, False, 0, 0
        elif c.get("canary") == "run":
            self.faults += self.t <= self.green
            self.pods = min(k["replicas"], self.pods + self.boot)
        self.faults += self.live > 0 and self.pods < k["replicas"]
        if self.live > self.level:
            if self.live > max(12, 2.6 * self.level) or (self.level and self.age < k["bake_time"] - 4):
                self.faults += 1
            else:
                self.level, self.age = self.live, 0
        self.age += self.live == self.level
        if self.bad and self.level >= self.bad[0][0] and self.age >= self.bad[0][1]:
            self.sick = True
        if self.t >= self.next_blip:
            self.blip, self.next_blip = self.t + r.randint(1, 2), self.t + r.randint(25, 45)
        self.burnt = self.burnt + (self.live > 0) if self.sick else 0
        if self.live == 100 and c.get("old") == "drain":
            self.connections *= 0.8
        if self.burnt > 10 or self.faults > 3 or self.restarts:
            return False
        if c.get("old") == "delete":
            return (
                self.level == 100 and self.age >= k["bake_time"] and self.connections < 15 and not self.sick
            )
        return None

    def expert(self, s):
        m = self.mode
        breach = s["requests"] > 0 and s["errors"] / s["requests"] > s["error_limit"]
        self.strikes = self.strikes + 1 if breach else 0
        if m == "prepare/wait-for-ci" and s["ci_green"]:
            self.enter("prepare/start-pods")
        elif m == "prepare/start-pods" and s["ready_pods"] >= s["replicas"]:
            self.rung = 0
            self.enter("rollout/shift")
        elif m == "rollout/shift" and s["live_traffic"] == self.STEPS[self.rung]:
            self.enter("rollout/bake")
        elif m == "rollout/bake" and self.strikes >= 4:
            self.enter("rollback/cut-traffic")
        elif m == "rollout/bake" and self.elapsed >= s["bake_time"]:
            if self.rung == len(self.STEPS) - 1:
                self.enter("finish/drain-old")
            else:
                self.rung += 1
                self.enter("rollout/shift")
        elif m == "rollback/cut-traffic" and self.elapsed >= 5:
            self.enter("rollback/restart")
        elif m == "rollback/restart" and s["ready_pods"] == 0:
            self.enter("prepare/start-pods")
        elif m == "finish/drain-old" and s["old_connections"] < 5:
            self.enter("finish/delete-old")
        m = self.mode
        return m, {
            "canary": {"prepare/wait-for-ci": "off", "rollback/restart": "restart"}.get(m, "run"),
            "traffic": self.STEPS[self.rung] if m.startswith(("rollout/", "finish/")) else 0,
            "old": {"finish/drain-old": "drain", "finish/delete-old": "delete"}.get(m, "keep"),
        }


class Charger(Plant):
    """Li-ion charger: precharge, CC, CV to a C/20 cut-off, with a thermal pause and a fan thermostat."""

    horizon = 600
    clutter = {"mains": (230, 4), "humidity": (45, 10), "board_temp": (38, 3)}
    units = {
        "voltage": "V",
        "float_voltage": "V",
        "mains": "V",
        "current": "A",
        "current_limit": "A",
        "voltage_limit": "V",
        "capacity": "Ah",
        "cell_temp": "degC",
        "board_temp": "degC",
        "humidity": "%",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "capacity": r.randrange(20, 101, 2),
            "c_rate": round(r.uniform(0.8, 1.2), 1),
            "float_voltage": round(r.uniform(4.05, 4.2), 2),
        }
        self.plugged, self.soc, self.temp = r.randint(4, 15), r.uniform(0.0, 0.012), r.uniform(24, 29)
        self.heat = r.uniform(0.55, 0.7) / self.params["c_rate"]
        self.amps, self.faults, self.rested, self.waste, self.unfanned = 0.0, 0, 0, 0, 0
        self.fan = False
        self.enter("idle/wait-for-pack")

    def ocv(self):
        return 2.7 + 15 * self.soc if self.soc < 0.04 else 3.3 + (self.soc - 0.04) * 0.94

    def read(self):
        on = self.t >= self.plugged
        volts = self.ocv() + 0.12 * self.amps / self.params["capacity"]
        return {
            "pack_present": on,
            "voltage": round(volts * on, 3),
            "current": round(self.amps, 2),
            "cell_temp": round(self.temp + self.noise.gauss(0, 0.05), 1),
        }

    def advance(self):
        c, k = self.command, self.params
        live = bool(c.get("contactor"))
        self.faults += live and self.t <= self.plugged
        room = (c.get("voltage_limit", 0) - self.ocv()) / 0.12
        rate = max(0, min(c.get("current_limit", 0) / k["capacity"], room)) * (live and self.t > self.plugged)
        self.amps = rate * k["capacity"]
        self.faults += rate > 1.1 * k["c_rate"] or (rate > 0.2 and self.ocv() < 2.93)
        self.faults += self.ocv() + 0.12 * rate > k["float_voltage"] + 0.02
        self.soc += rate / 160
        self.temp += self.heat * rate - (0.02 if c.get("fan") else 0.008) * (self.temp - 22)
        self.faults += self.temp > 44.5
        self.waste += bool(c.get("fan")) and self.temp < 28.5
        self.unfanned += not c.get("fan") and self.temp > 38
        self.rested = 0 if rate else self.rested + 1
        if self.faults > 4 or self.waste > 12 or self.unfanned > 10:
            return False
        if c.get("led") == "green":
            return 0.002 < k["float_voltage"] - self.ocv() < 0.011 and self.rested >= 6
        return None

    def expert(self, s):
        m = self.mode
        if m == "idle/wait-for-pack" and s["pack_present"]:
            self.enter("idle/qualify")
        elif m == "idle/qualify" and self.elapsed >= 3:
            self.enter("charge/precharge")
        elif m == "charge/precharge" and s["voltage"] >= 3.0:
            self.enter("charge/constant-current")
        elif m == "charge/constant-current" and s["voltage"] >= s["float_voltage"] - 0.005:
            self.enter("charge/constant-voltage")
        elif m == "charge/constant-current" and s["cell_temp"] >= 42:
            self.enter("protect/cool-down")
        elif m == "protect/cool-down" and s["cell_temp"] <= 36:
            self.enter("charge/constant-current")
        elif m == "charge/constant-voltage" and 0 < s["current"] <= s["capacity"] / 20:
            self.enter("finish/rest")
        elif m == "finish/rest" and self.elapsed >= 10:
            self.enter("finish/ready")
        if s["cell_temp"] >= 35:
            self.fan = True
        elif s["cell_temp"] <= 31:
            self.fan = False
        m = self.mode
        charging = m.startswith("charge/")
        amps = s["capacity"] * (0.1 if m == "charge/precharge" else s["c_rate"] if charging else 0)
        return m, {
            "contactor": charging,
            "current_limit": round(amps, 2),
            "voltage_limit": s["float_voltage"],
            "fan": self.fan,
            "led": "green" if m == "finish/ready" else "off" if m.startswith("idle/") else "amber",
        }


class Boiler(Plant):
    """Burner: purge, pilot trials with re-purge, low-fire soak, PI on pressure, feed pump alongside."""

    horizon = 600
    clutter = {"room_temp": (28, 3), "water_ph": (10.5, 0.3), "gas_supply": (100, 4)}
    units = {
        "pressure": "bar",
        "setpoint": "bar",
        "level": "%",
        "firing_rate": "%",
        "purge_time": "s",
        "steam_flow": "t/h",
        "room_temp": "degC",
        "gas_supply": "mbar",
    }

    def setup(self):
        r = self.rng
        self.params = {"setpoint": round(r.uniform(6, 11), 1), "purge_time": r.randint(12, 25)}
        self.p, self.level = self.params["setpoint"] - r.uniform(1.5, 2.5), r.uniform(46, 58)
        self.starts, self.duds, self.light_lag = r.randint(4, 14), r.choice((0, 1, 1, 1, 2)), r.randint(2, 4)
        self.run_for, self.ends = r.randint(210, 260), math.inf
        self.demands = [r.uniform(25, 40), r.uniform(55, 75), r.uniform(30, 60), r.uniform(30, 70)]
        self.power, self.spin = r.uniform(0.85, 1.15), r.randint(2, 5)
        self.fan = self.purged = self.trial = self.burning = self.post = self.faults = self.off_band = (
            self.starts_pump
        ) = 0
        self.flame, self.was_pumping, self.heat, self.steam, self.unlit = False, False, 0.0, 0.0, 0
        self.integral, self.pump = 0.0, False
        self.enter("standby/wait-for-demand")

    def read(self):
        return {
            "heat_demand": self.starts <= self.t < self.ends,
            "air_proven": self.fan >= self.spin,
            "flame": self.flame,
            "pressure": round(self.p + self.noise.gauss(0, 0.004), 2),
            "level": round(self.level + self.noise.gauss(0, 0.1), 1),
            "steam_flow": round(self.steam / 10, 2),
        }

    def advance(self):
        c, k = self.command, self.params
        pilot, gas, rate = c.get("pilot"), c.get("main_gas"), clip(c.get("firing_rate", 0), 0, 100)
        self.fan = self.fan + 1 if c.get("fan") else max(0, min(self.fan, self.spin + 1) - 1)
        self.purged += self.fan >= self.spin and not pilot and not gas
        if pilot and not self.flame:
            self.trial += 1
            self.faults += self.purged < k["purge_time"] - 3 or self.trial > 11
            self.flame = not self.duds and self.trial >= self.light_lag
        elif not pilot and self.trial >= 5 and not self.flame:
            self.duds, self.trial, self.purged = max(0, self.duds - 1), 0, 0
        self.unlit = 0 if pilot or gas else self.unlit + 1
        if self.flame and self.unlit >= 2:
            self.flame, self.trial, self.purged = False, 0, 0
        self.faults += bool(gas) and (
            not self.flame or (self.burning < 10 and rate > 35) or self.t > self.ends + 12
        )
        if gas and self.flame:
            self.burning += 1
            self.ends = min(self.ends, self.t + self.run_for)
        on_line = self.burning > 35 and self.t < self.ends
        self.steam += 0.15 * (self.demands[min(3, self.burning // 70)] * on_line - self.steam)
        self.heat += 0.4 * (rate * self.power * bool(gas and self.flame) - self.heat)
        self.p += 0.002 * (self.heat - self.steam)
        pumping = bool(c.get("feed_pump"))
        self.starts_pump += pumping and not self.was_pumping
        self.was_pumping = pumping
        self.level += 1.3 * pumping - 0.05 - 0.01 * self.steam
        self.off_band += self.burning > 75 and on_line and abs(self.p - k["setpoint"]) > 0.3
        if (
            self.faults > 3
            or self.off_band > 25
            or self.p > k["setpoint"] + 1.3
            or not 32 < self.level < 70
            or self.starts_pump > 14
        ):
            return False
        if self.t > self.ends and not gas and not self.fan:
            return self.purged >= 7
        return None

    def expert(self, s):
        m = self.mode
        if m == "standby/wait-for-demand" and s["heat_demand"]:
            self.enter("start/prove-air")
        elif m == "start/prove-air" and s["air_proven"]:
            self.enter("start/purge")
        elif m == "start/purge" and self.elapsed >= s["purge_time"]:
            self.enter("start/pilot-trial")
        elif m == "start/pilot-trial" and s["flame"]:
            self.enter("start/main-trial")
        elif m == "start/pilot-trial" and self.elapsed >= 8:
            self.enter("start/purge")
        elif m == "start/main-trial" and self.elapsed >= 4:
            self.enter("run/low-fire-soak")
        elif m == "run/low-fire-soak" and self.elapsed >= 12:
            self.integral = 20.0
            self.enter("run/modulate")
        elif m == "run/modulate" and not s["heat_demand"]:
            self.enter("stop/low-fire")
        elif m == "stop/low-fire" and self.elapsed >= 4:
            self.enter("stop/post-purge")
        elif m == "stop/post-purge" and self.elapsed >= 12:
            self.enter("standby/wait-for-demand")
        m = self.mode
        gas = m in ("start/main-trial", "run/low-fire-soak", "run/modulate", "stop/low-fire")
        rate = 20.0 if gas else 0.0
        if m == "run/modulate":
            error = s["setpoint"] - s["pressure"]
            raw = 110 * error + self.integral
            rate = clip(raw, 10, 100)
            if raw == rate:  # anti-windup
                self.integral += 6 * error
        if s["level"] < 42:
            self.pump = True
        elif s["level"] > 60:
            self.pump = False
        return m, {
            "fan": not m.startswith("standby/"),
            "pilot": m in ("start/pilot-trial", "start/main-trial"),
            "main_gas": gas,
            "firing_rate": round(rate, 1),
            "feed_pump": self.pump,
        }
