"""Ten tasks from unrelated fields, each with a scripted expert in the style of its trade."""

import cmath
import math

from benchmarks.batches.plant import Task
from benchmarks.harness import clip, wrap


def toward(x, goal, most):
    return x + clip(goal - x, -most, most)


def in_stage(task):
    """Seconds since the expert entered its stage."""
    return (task.t - task.since) * task.dt


def noisy(task, value, spread, digits=2):
    return round(value + task.rng.gauss(0, spread), digits)


def heading(offset):
    return round(math.degrees(cmath.phase(offset)), 1)


class TyrePress(Task):
    """A curing press shapes a green tyre, vulcanises it to its recipe and strips it from the mould."""

    dt = 3.0
    horizon = 600
    irrelevant = ("hall_temp", "oil_level", "mains_voltage")
    units = {
        "platen_temp": "degC",
        "shoulder_temp": "degC",
        "mould_temp": "degC",
        "gas_switch_temp": "degC",
        "platen_setpoint": "degC",
        "hall_temp": "degC",
        "bladder_pressure": "bar",
        "shaping_pressure": "bar",
        "shaping_setpoint": "bar",
        "opening": "mm",
        "force": "kN",
        "clamp_force": "kN",
        "squeeze": "kN",
        "cure_time": "min",
        "mains_voltage": "V",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "mould_temp": round(u(160, 178)),
            "cure_time": round(u(9, 18), 1),
            "shaping_pressure": round(u(0.4, 1.1), 2),
            "clamp_force": round(u(900, 1700), -1),
            "gas_switch_temp": round(u(125, 145)),
        }
        self.platen, self.core, self.inner, self.hall = u(115, 150), u(20, 35), 60.0, u(24, 38)
        self.lag, self.stroke, self.drain = u(110, 210), u(70, 110), u(0.36, 0.46)
        self.loader, self.gap, self.pressure, self.force = 0.0, 1200.0, 0.0, 0.0
        self.placed, self.moulded = False, False
        self.shaped = self.cure = self.scrap = self.stripped = 0.0
        self.equivalent = 0.0
        self.enter("prepare/preheat")

    def sense(self):
        return {
            "platen_temp": noisy(self, self.platen, 0.15),
            "shoulder_temp": noisy(self, self.core, 0.15),
            "bladder_pressure": noisy(self, self.pressure, 0.005),
            "opening": round(self.gap, 1),
            "force": round(self.force, 1),
            "tyre_seated": self.placed,
            "loader_home": self.loader <= 0,
            "hall_temp": noisy(self, self.hall, 0.3),
            "oil_level": noisy(self, 0.8, 0.01),
            "mains_voltage": noisy(self, 400, 2),
        }

    def advance(self):
        c, p = self.command.get, self.params
        self.platen += clip(0.25 * (c("platen_setpoint", 20) - self.platen), -0.3, 1.2)
        self.loader = toward(self.loader, 1.0 if c("loader_in") else 0.0, 0.125)
        self.placed |= self.loader >= 1 and self.gap > 1000
        if self.force < 50 and self.pressure < 1.5:
            self.gap = toward(self.gap, 0.0 if c("press") == "close" else 1200.0, self.stroke)
        shut = self.gap <= 0
        self.force = toward(self.force, c("squeeze", 0) if shut else 0.0, 220)
        media = c("media", "vent")
        if media in ("steam", "nitrogen") and self.force < 300:
            media = "vent"  # the high-pressure valves are interlocked with the squeeze
        goal = {"shaping": c("shaping_setpoint", 0), "steam": 15, "nitrogen": 22, "vacuum": -0.5}
        self.pressure += self.drain * (goal.get(media, 0) - self.pressure)
        self.inner += 0.3 * (198 - self.inner) if media == "steam" else 0.004 * (self.core - self.inner)
        if self.placed and abs(self.pressure - p["shaping_pressure"]) < 0.1:
            self.shaped += 1
        if self.gap < 600 and self.loader > 0.5:
            return False
        if shut and not self.moulded:
            if self.shaped < 3 or abs(self.platen - p["mould_temp"]) > 4:
                return False
            self.moulded = True
        if shut:
            self.core += (0.6 * self.platen + 0.4 * self.inner - self.core) * self.dt / self.lag
            self.cure += 2 ** ((self.core - 160) / 10) * self.dt / 60
        done = self.cure / p["cure_time"]
        self.scrap += self.pressure > 10 and self.force < 0.8 * p["clamp_force"]  # flash
        self.scrap += 0.15 < done < 0.65 and self.pressure < 18  # porosity
        if self.scrap > 10 or done > 1.1:
            return False
        if self.moulded and c("eject") and self.gap > 1000 and self.pressure < -0.2:
            self.stripped += 1
        return done > 0.92 if self.stripped >= 4 else None

    def expert(self, s):
        stage, pressure = self.leaf, s["bladder_pressure"]
        rate = 2 ** ((s["shoulder_temp"] - 160) / 10) / 60
        if s["opening"] <= 0:
            self.equivalent += rate * self.dt
        if stage == "preheat" and s["platen_temp"] > s["mould_temp"] - 2:
            self.enter("prepare/load")
        elif stage == "load" and s["tyre_seated"]:
            self.enter("prepare/shape")
        elif stage == "shape" and s["loader_home"] and abs(pressure - s["shaping_pressure"]) < 0.05:
            self.enter("prepare/close")
        elif stage == "close" and s["opening"] <= 0:
            self.enter("cure/squeeze")
        elif stage == "squeeze" and s["force"] >= 0.95 * s["clamp_force"]:
            self.enter("cure/steam")
        elif stage == "steam" and s["shoulder_temp"] >= s["gas_switch_temp"]:
            self.enter("cure/nitrogen")
        elif stage == "nitrogen" and self.equivalent + 42 * rate >= s["cure_time"]:
            self.enter("cure/blow-down")
        elif stage == "blow-down" and pressure < 0.5:
            self.enter("unload/open")
        elif stage == "open" and s["opening"] >= 1150:
            self.enter("unload/strip")
        stage = self.leaf
        clamped = self.mode.startswith("cure")
        media = {
            "preheat": "vent",
            "load": "vacuum",
            "shape": "shaping",
            "close": "shaping",
            "squeeze": "shaping",
            "steam": "steam",
            "nitrogen": "nitrogen",
            "blow-down": "vent",
        }.get(stage, "vacuum")
        return self.mode, {
            "platen_setpoint": s["mould_temp"],
            "loader_in": stage == "load",
            "media": media,
            "shaping_setpoint": s["shaping_pressure"] if media == "shaping" else 0.0,
            "press": "close" if clamped or stage == "close" else "open",
            "squeeze": s["clamp_force"] if clamped else 0.0,
            "eject": stage == "strip",
        }


class BasculeBridge(Task):
    """A lifting bridge opens for the vessels that cannot pass under it and gives the road back promptly."""

    dt = 2.0
    horizon = 600
    irrelevant = ("water_temp", "daylight", "pit_humidity")
    units = {
        "vessel.distance": "m",
        "vessel.height": "m",
        "vessel.speed": "m/s",
        "clearance": "m",
        "leaf_length": "m",
        "angle": "deg",
        "drive": "deg/s",
        "rated_speed": "deg/s",
        "warning_time": "s",
        "water_temp": "degC",
        "daylight": "lx",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = p = {
            "clearance": round(u(4, 8), 1),
            "leaf_length": round(u(22, 32)),
            "rated_speed": round(u(0.9, 1.5), 2),
            "warning_time": round(u(8, 16)),
        }
        self.boats, self.first = [], u(190, 520)
        due = self.first
        for _ in range(self.rng.randint(1, 3)):
            speed = u(2.2, 4)
            self.boats.append([due * speed, speed, p["clearance"] + u(0.35, 0.8) * p["leaf_length"]])
            due += u(25, 55)
        for _ in range(self.rng.randint(1, 3)):
            speed = u(2, 5)
            self.boats.append([u(50, 500) * speed, speed, u(1.5, p["clearance"] - 1)])
        self.rng.shuffle(self.boats)
        self.deck, self.flow = [], u(0.2, 0.5)
        self.angle = self.entry = self.exit = self.red = self.overdue = 0.0
        self.bolts, self.seated, self.water = 1.0, True, u(4, 20)
        self.lift = 0.0
        self.enter("road/watch")

    def sense(self):
        return {
            "vessel": [
                {"id": f"v{i}", "distance": round(d, 1), "speed": round(v, 2), "height": round(h, 1)}
                for i, (d, v, h) in enumerate(self.boats)
                if d > -120
            ],
            "angle": round(self.angle, 2),
            "on_deck": len(self.deck),
            "entry_barrier": self.entry,
            "exit_barrier": self.exit,
            "bolts": self.bolts,
            "seated": self.seated,
            "water_temp": noisy(self, self.water, 0.1),
            "daylight": noisy(self, 9000, 400, 0),
            "pit_humidity": noisy(self, 70, 1),
        }

    def advance(self):
        c, p = self.command.get, self.params
        stopped = c("road_signal") == "red"
        self.red += self.dt * stopped
        self.entry = toward(self.entry, float(bool(c("lower_entry"))), 0.25)
        self.exit = toward(self.exit, float(bool(c("lower_exit"))), 0.25)
        self.bolts = toward(self.bolts, 0.0 if c("draw_bolts") or not self.seated else 1.0, 0.25)
        self.deck = [left - self.dt for left in self.deck if left > self.dt or self.exit > 0.7]
        self.deck = [max(left, 0.1) for left in self.deck]
        if self.entry < 0.5 and self.rng.random() < self.flow * (0.4 if stopped else 1):
            self.deck.append(self.rng.uniform(8, 30))
        if self.entry > 0.4 and self.red < p["warning_time"]:
            return False
        drive = clip(c("drive", 0), -p["rated_speed"], p["rated_speed"]) if self.bolts <= 0 else 0
        if self.angle > 0 and self.angle + drive * self.dt <= 0 and drive < -0.45:
            return False
        self.angle = clip(self.angle + drive * self.dt, 0, 82)
        self.seated = self.angle <= 0
        if self.angle > 2 and (self.deck or min(self.entry, self.exit) < 0.4):
            return False
        headroom = p["clearance"] + p["leaf_length"] * math.sin(math.radians(self.angle))
        for boat in self.boats:
            boat[0] -= boat[1] * self.dt
            if abs(boat[0]) < 20 and boat[2] > headroom:
                return False
        if self.red > 20 and self.time < self.first - 190:
            return False
        if all(d < -20 for d, _, h in self.boats if h > p["clearance"]):
            self.overdue += self.dt
            if not stopped and self.bolts >= 1 and self.entry + self.exit <= 0:
                return True
        return False if self.overdue > 170 else None

    def expert(self, s):
        stage = self.leaf
        tall = [v for v in s["vessel"] if v["height"] > s["clearance"] - 0.5 and v["distance"] > -30]
        eta = min((v["distance"] / v["speed"] for v in tall), default=math.inf)
        if tall:
            rise = max(v["height"] for v in tall) + 2 - s["clearance"]
            self.lift = max(self.lift, math.degrees(math.asin(min(0.98, rise / s["leaf_length"]))))
        if stage == "watch" and eta < s["warning_time"] + self.lift / s["rated_speed"] + 85:
            self.enter("close-road/warn")
        elif stage == "warn" and in_stage(self) >= s["warning_time"] + 2:
            self.enter("close-road/clear-deck")
        elif stage == "clear-deck" and s["entry_barrier"] >= 1 and s["on_deck"] == 0:
            self.enter("close-road/exit-barriers")
        elif stage == "exit-barriers" and s["exit_barrier"] >= 1:
            self.enter("span/unbolt")
        elif stage == "unbolt" and s["bolts"] <= 0:
            self.enter("span/raise")
        elif stage == "raise" and s["angle"] >= self.lift - 0.5:
            self.enter("span/let-pass")
        elif stage == "let-pass" and not tall:
            self.enter("span/lower")
        elif stage == "lower" and s["angle"] < 9:
            self.enter("span/creep")
        elif stage == "creep" and s["seated"]:
            self.enter("span/bolt")
        elif stage == "bolt" and s["bolts"] >= 1:
            self.enter("road/reopen")
        stage, span = self.leaf, self.mode.startswith("span")
        drive = {
            "raise": clip(0.15 * (self.lift - s["angle"]), 0.3, s["rated_speed"]),
            "lower": -s["rated_speed"],
            "creep": -0.3,
        }.get(stage, 0.0)
        clear = stage == "watch" or stage == "reopen" and s["entry_barrier"] + s["exit_barrier"] <= 0
        return self.mode, {
            "road_signal": "green" if clear else "red",
            "drive": round(drive, 2),
            "lower_entry": span or stage in ("clear-deck", "exit-barriers"),
            "lower_exit": span or stage == "exit-barriers",
            "draw_bolts": span and stage != "bolt",
        }


class PearlDiver(Task):
    """A village diver in an adventure game fills a quota of oysters on held breath, with a shark about."""

    dt = 0.5
    horizon = 600
    irrelevant = ("gulls", "music_beat", "village_mood")
    units = {
        "oyster.range": "m",
        "oyster.bearing": "deg",
        "shark_range": "m",
        "shark_bearing": "deg",
        "boat_range": "m",
        "boat_bearing": "deg",
        "depth": "m",
        "facing": "deg",
        "breath": "s",
        "lungs": "s",
        "swim_speed": "m/s",
        "stroke": "m/s",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "quota": self.rng.randint(6, 8),
            "lungs": round(u(30, 40)),
            "swim_speed": round(u(1.6, 2.1), 2),
        }
        bed, floor = self.rng.choice((-1, 1)) * u(12, 22), u(8, 13)
        self.oysters = {f"o{i}": [complex(bed + u(-8, 8), floor + u(-1, 1)), u(3, 5.5)] for i in range(11)}
        self.at, self.shark = 0j, complex(bed + u(-14, 14), u(5, 9))
        self.bed, self.current, self.mood = bed, u(-0.15, 0.15), u(0, 1)
        self.breath, self.health, self.bag, self.landed = 0.5 * self.params["lungs"], 100, 0, 0
        self.scared = self.spear = 0.0
        self.enter("surface/swim-out")

    def sense(self):
        shark = self.shark - self.at
        seen = abs(shark) < 14 and self.at.imag > 0.5
        return {
            "oyster": [
                {"id": name, "range": round(abs(z - self.at), 2), "bearing": heading(z - self.at)}
                for name, (z, _) in self.oysters.items()
            ],
            "shark_range": round(abs(shark), 2) if seen else None,
            "shark_bearing": heading(shark) if seen else None,
            "shark_hunting": seen and self.scared <= 0,
            "boat_range": round(abs(self.at), 2),
            "boat_bearing": heading(-self.at),
            "depth": round(self.at.imag, 2),
            "breath": round(self.breath, 1),
            "bag": self.bag,
            "gulls": self.rng.randint(0, 6),
            "music_beat": self.t % 8,
            "village_mood": noisy(self, self.mood, 0.02),
        }

    def advance(self):
        c, p = self.command.get, self.params
        facing, hands = c("facing", 0), c("hands", "idle")
        stroke = clip(c("stroke", 0), 0, p["swim_speed"])
        self.at += (cmath.rect(stroke, math.radians(facing)) + self.current) * self.dt
        self.at = complex(self.at.real, clip(self.at.imag, 0, 15))
        under = self.at.imag > 0.5
        self.breath = self.breath - self.dt if under else min(p["lungs"], self.breath + 3.5 * self.dt)
        if hands == "pry" and self.oysters:
            name = min(self.oysters, key=lambda k: abs(self.oysters[k][0] - self.at))
            if abs(self.oysters[name][0] - self.at) < 1.6:
                self.oysters[name][1] -= self.dt
                if self.oysters[name][1] <= 0:
                    del self.oysters[name]
                    self.bag += 1
        if hands == "unload" and abs(self.at) < 2.5 and self.bag:
            self.bag, self.landed = self.bag - 1, self.landed + 1
        shark = self.shark - self.at
        self.scared, self.spear = self.scared - self.dt, self.spear - self.dt
        if hands == "jab" and self.spear <= 0:
            self.spear = 1.0
            if abs(shark) < 3.5 and abs(wrap(heading(shark) - facing)) < 40:
                self.scared = self.rng.uniform(10, 16)
        if self.scared > 0:
            way = complex(math.copysign(1.2, shark.real), 0)
        else:
            way = -shark if self.at.imag > 2 else complex(self.bed + 9, 8) - self.shark
            way *= min(1, 1.5 / max(abs(way), 0.01))
        self.shark += way * self.dt
        if self.at.imag > 2 and self.scared <= 0 and abs(self.shark - self.at) < 0.8:
            self.health, self.scared = self.health - 50, 4.0
        if self.breath <= 0 or self.health <= 0:
            return False
        return True if self.landed >= p["quota"] else None

    def expert(self, s):
        stage, speed = self.leaf, s["swim_speed"]
        prey = min(s["oyster"], key=lambda o: o["range"])
        across = prey["range"] * math.cos(math.radians(prey["bearing"]))
        full = s["bag"] >= s["quota"]
        threat = s["shark_hunting"] and s["shark_range"] < 5.5 and s["depth"] > 2
        if self.mode.startswith("dive"):
            if threat:
                self.enter("dive/fend-off")
            elif stage == "ascend" or full or s["breath"] < s["depth"] / speed + 6:
                if s["depth"] > 0.3:
                    self.mode = "dive/ascend"
                else:
                    self.enter("home/swim-back" if full else "surface/swim-out")
            else:
                self.mode = "dive/pry" if prey["range"] < 1.2 else "dive/seek"
        elif stage == "swim-out" and abs(across) < 2:
            self.enter("surface/breathe")
        elif stage == "breathe" and s["breath"] >= 0.97 * s["lungs"]:
            self.enter("dive/seek")
        elif stage == "swim-back" and s["boat_range"] < 1.5:
            self.enter("home/unload")
        jab = "jab" if threat and s["shark_range"] < 3.4 else "idle"
        facing, stroke, hands = {
            "swim-out": (0.0 if across > 0 else 180.0, speed, "idle"),
            "breathe": (-90.0, 0.0, "idle"),
            "seek": (prey["bearing"], min(speed, 0.7 * prey["range"]), "idle"),
            "pry": (prey["bearing"], 0.3 * prey["range"], "pry"),
            "fend-off": (s["shark_bearing"], 0.0, jab),
            "ascend": (-90.0, speed, "idle"),
            "swim-back": (s["boat_bearing"], speed, "idle"),
            "unload": (s["boat_bearing"], 0.3 * s["boat_range"], "unload"),
        }[self.leaf]
        return self.mode, {"facing": facing, "stroke": round(stroke, 2), "hands": hands}


class Jouster(Task):
    """A knight in a tournament game must break three lances on a rival's shield within four courses."""

    dt = 0.25
    horizon = 600
    irrelevant = ("crowd_noise", "banner_flutter", "purse")
    units = {
        "to_end": "m",
        "rail_gap": "m",
        "rival_range": "m",
        "shield_height": "m",
        "lance_length": "m",
        "speed": "m/s",
        "closing_speed": "m/s",
        "gallop": "m/s",
        "pace": "m/s",
        "facing": "deg",
        "lance_angle": "deg",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = {"lance_length": round(u(3.0, 4.0), 2), "gallop": round(u(7.5, 10), 1)}
        self.length, self.purse = u(70, 95), self.rng.randint(20, 400)
        self.broken = self.courses = 0
        self.lance, self.speed, self.gap, self.pitch = False, 0.0, u(1.6, 2.6), 70.0
        self.new_course()
        self.enter("ready/take-lance")

    def new_course(self):
        u = self.rng.uniform
        self.x = self.facing = self.braced = self.rival_speed = 0.0
        self.rival, self.rival_pace, self.shield = self.length, u(7, 10), u(1.7, 2.6)
        self.squire, self.herald, self.shy, self.met = u(1, 3), u(4, 8), u(-0.12, 0.2), False

    def tip(self):
        return 2.1 + self.params["lance_length"] * math.sin(math.radians(self.pitch))

    def sense(self):
        return {
            "to_end": round(self.length - self.x, 2),
            "speed": round(self.speed, 2),
            "rail_gap": noisy(self, self.gap, 0.01),
            "facing": round(self.facing, 1),
            "has_lance": self.lance,
            "flag_down": self.herald <= 0 and not self.met,
            "rival_range": None if self.met else round(self.rival - self.x, 2),
            "closing_speed": None if self.met else round(self.speed + self.rival_speed, 2),
            "shield_height": None if self.met else noisy(self, self.shield, 0.01),
            "crowd_noise": noisy(self, 75, 5),
            "banner_flutter": noisy(self, 0.5, 0.2),
            "purse": self.purse,
        }

    def advance(self):
        c, p, dt = self.command.get, self.params, self.dt
        self.speed += clip(clip(c("pace", 0), 0, p["gallop"]) - self.speed, -3.5 * dt, 3 * dt)
        self.x += self.speed * dt
        rein = clip(c("rein", 0), -1, 1)
        self.gap += (0.8 * rein + self.shy * self.speed / 8) * dt
        self.pitch = toward(self.pitch, clip(c("lance_angle", 70), -20, 80), 45 * dt)
        self.braced = self.braced + dt if c("brace") else max(0.0, self.braced - dt)
        if c("call_squire") and self.speed < 0.5 and not self.met and not self.lance:
            self.squire -= dt
            self.lance = self.squire <= 0
        self.herald -= dt
        if self.gap < 0.3 or self.x > self.length + 6 or self.herald > 0 and self.x > 3:
            return False
        if not self.met and self.herald <= 0:
            self.rival_speed = toward(self.rival_speed, self.rival_pace, 3 * dt)
            self.rival -= self.rival_speed * dt
            if self.rival - self.x < p["lance_length"]:
                if self.braced < 0.25:
                    return False  # unhorsed
                true = abs(self.tip() - self.shield) < 0.15 and abs(self.gap - 1) < 0.35
                hit = self.lance and true and self.speed > 0.8 * p["gallop"] and self.braced < 2
                self.broken, self.courses, self.met = self.broken + hit, self.courses + 1, True
                self.lance = self.lance and not hit
        if self.met and self.speed < 1 and self.x > self.length - 12:
            if self.broken >= 3 or self.courses >= 4:
                return self.broken >= 3
            if c("wheel"):
                self.facing, self.gap = self.facing + 70 * dt, self.gap + 0.3 * dt
                if self.facing >= 180:
                    self.new_course()
        return None

    def expert(self, s):
        stage, distance = self.leaf, s["rival_range"]
        impact = math.inf
        if distance is not None:
            impact = (distance - s["lance_length"]) / max(s["closing_speed"], 0.1)
        if stage == "take-lance" and s["has_lance"]:
            self.enter("ready/await-flag")
        elif stage == "await-flag" and s["flag_down"]:
            self.enter("course/spur")
        elif stage == "spur" and impact < 4:
            self.enter("course/couch")
        elif stage == "couch" and impact < 1.2:
            self.enter("course/brace")
        elif self.mode.startswith("course") and distance is None:
            self.enter("recover/run-out")
        elif stage == "run-out" and s["to_end"] < s["speed"] ** 2 / 7 + 6:
            self.enter("recover/rein-in")
        elif stage == "rein-in" and s["speed"] < 0.5:
            self.enter("recover/wheel")
        elif stage == "wheel" and distance is not None:
            self.enter("ready/take-lance")
        stage, angle = self.leaf, 70.0
        if stage in ("couch", "brace") and distance is not None:
            angle = math.degrees(math.asin((s["shield_height"] - 2.1) / s["lance_length"]))
        pace = s["gallop"] if self.mode.startswith("course") else 6.0 if stage == "run-out" else 0.0
        rein = 0.0 if stage == "wheel" else clip(1.2 * (1 - s["rail_gap"]), -1, 1)
        return self.mode, {
            "pace": pace,
            "rein": round(rein, 2),
            "lance_angle": round(angle, 1),
            "brace": stage == "brace",
            "call_squire": stage == "take-lance",
            "wheel": stage == "wheel",
        }


class Trolleybus(Task):
    """A battery trolleybus serves its stops, crosses an unwired district and returns to the overhead line."""

    horizon = 600
    irrelevant = ("saloon_temp", "fares", "wiper_speed", "radio_signal")
    units = {
        "to_stop": "m",
        "to_frog": "m",
        "unwired_length": "m",
        "speed": "m/s",
        "speed_limit": "m/s",
        "frog_limit": "m/s",
        "demand": "m/s2",
        "charge": "kWh",
        "consumption": "kWh/km",
        "saloon_temp": "degC",
        "line_voltage": "V",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = p = {
            "speed_limit": round(u(9, 13.5), 1),
            "frog_limit": round(u(3, 5), 1),
            "unwired_length": round(u(450, 800), -1),
            "consumption": round(u(1.6, 2.6), 2),
        }
        first = u(350, 550)
        second = first + p["unwired_length"]
        self.stops = [
            (first, "wire-end"),
            (first + u(0.35, 0.65) * p["unwired_length"], "plain"),
            (second, "wire-start"),
            (second + u(200, 400), "terminus"),
        ]
        self.bare, self.frog = (first + 12, second - 12), u(130, first - 120)
        self.x = self.speed = self.doors = 0.0
        self.poles, self.charge, self.served = 1.0, u(0.0, 0.25), 0
        self.queue, self.fares, self.saloon = self.rng.randint(3, 10), self.rng.randint(0, 90), u(17, 25)
        self.pan_wait = u(1, 6)
        self.enter("drive/on-wire")

    def live(self):
        return self.poles >= 1 and (self.x < self.bare[0] or self.pan_wait <= 0)

    def sense(self):
        place, kind = self.stops[self.served]
        return {
            "speed": round(self.speed, 2),
            "to_stop": round(place - self.x, 1),
            "stop_kind": kind,
            "to_frog": round(self.frog - self.x, 1) if self.x < self.frog + 10 else None,
            "doors": self.doors,
            "waiting": self.queue,
            "poles": self.poles,
            "charge": round(self.charge, 3),
            "line_voltage": noisy(self, 600, 8, 0) if self.live() else 0.0,
            "saloon_temp": noisy(self, self.saloon, 0.1),
            "fares": self.fares + self.t // 45,
            "wiper_speed": int(self.saloon) % 3,
            "radio_signal": noisy(self, -70, 4),
        }

    def advance(self):
        c, p = self.command.get, self.params
        battery = c("source") == "battery"
        powered = self.charge > 0 if battery else self.live()
        demand = clip(c("demand", 0), -2, 1.2 if powered and self.doors <= 0 else 0)
        self.speed = max(0.0, self.speed + demand - 0.02)
        self.x += self.speed
        if battery:
            self.charge -= p["consumption"] * self.speed / 1000
        elif self.live():
            self.charge += 0.014
        still = self.speed < 0.1
        self.doors = toward(self.doors, float(bool(c("open_doors")) and still), 0.5)
        if still:
            self.poles = toward(self.poles, float(c("pole_switch", "up") == "up"), 0.125)
        if self.poles >= 1 and self.x > self.bare[1] and abs(self.x - self.stops[2][0]) < 4:
            self.pan_wait -= 1
        place, kind = self.stops[self.served]
        if self.doors >= 1 and abs(place - self.x) < 4 and self.queue and self.rng.random() < 0.55:
            self.queue -= 1
        if not self.queue and kind == "terminus":
            return self.live()
        if not self.queue and self.x > place + 4:
            self.served, self.queue = self.served + 1, self.rng.randint(3, 10)
        dewired = self.poles > 0.2 and self.bare[0] < self.x < self.bare[1]
        dewired |= abs(self.x - self.frog) < 5 and self.speed > p["frog_limit"] + 1
        missed = self.x > self.stops[self.served][0] + 4
        return False if dewired or missed or self.charge < 0 or self.speed > p["speed_limit"] + 2 else None

    def expert(self, s):
        stage, speed, ahead = self.leaf, s["speed"], s["to_stop"]
        wired = s["poles"] >= 1
        need = 1.15 * s["consumption"] * s["unwired_length"] / 1000 + 0.1
        if self.mode.startswith("drive"):
            if s["waiting"] and ahead < 2.5 and speed < 0.1:
                self.enter("stop/board")
            elif s["waiting"] and ahead < s["speed_limit"] ** 2 / 1.2:
                self.mode = "drive/pull-in"
            elif s["to_frog"] is not None and s["to_frog"] < s["speed_limit"] ** 2 / 1.6:
                self.mode = "drive/frog"
            else:
                self.mode = "drive/on-wire" if wired else "drive/on-battery"
        elif stage == "board" and not s["waiting"]:
            after = {"wire-end": "change/charge", "wire-start": "change/raise-poles"}
            self.enter(after.get(s["stop_kind"], "stop/close-doors"))
        elif stage == "charge" and s["charge"] >= need:
            self.enter("change/stow-poles")
        elif stage == "stow-poles" and s["poles"] <= 0 or stage == "raise-poles" and s["line_voltage"] > 500:
            self.enter("stop/close-doors")
        elif stage == "close-doors" and s["doors"] <= 0:
            self.enter("drive/on-wire" if wired else "drive/on-battery")
        stage, demand = self.leaf, -1.0
        if self.mode.startswith("drive"):
            target = s["speed_limit"]
            if s["waiting"]:
                room = max(ahead - 1.5 * speed, 0)
                target = min(target, math.sqrt(room), 0.25 * room) if ahead > 2 else 0.0
            if s["to_frog"] is not None:
                room = max(s["to_frog"] - 12 - 2 * speed, 0)
                target = min(target, math.sqrt((s["frog_limit"] - 0.5) ** 2 + 1.2 * room))
            demand = clip(0.4 * (target - speed), -1.8, 1.1) if target > 0 else -1.0
        action = {
            "demand": round(demand, 2),
            "open_doors": stage == "board" or self.mode.startswith("change"),
            "source": "line" if s["line_voltage"] > 500 else "battery",
            "pole_switch": {"stow-poles": "down", "raise-poles": "up"}.get(stage),
        }
        if stage == "close-doors":
            action["pole_switch"] = "up" if s["stop_kind"] == "wire-start" else "down"
        return self.mode, action


class Deminer(Task):
    """A clearance robot sweeps a lane with a metal detector, uncovers each find and removes it."""

    horizon = 600
    irrelevant = ("air_temp", "satellites", "link_quality")
    units = {
        "travel": "cm",
        "head": "cm",
        "lane_length": "cm",
        "half_width": "cm",
        "head_goal": "cm",
        "travel_goal": "cm",
        "signal": "mV",
        "alarm_level": "mV",
        "air_pressure": "bar",
        "soil_limit": "bar",
        "air_temp": "degC",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = p = {
            "lane_length": 10.0 * self.rng.randint(16, 22),
            "half_width": float(self.rng.randint(30, 45)),
            "alarm_level": round(u(14, 20)),
            "soil_limit": round(u(3, 6), 1),
        }
        kinds = ["mine", "scrap", self.rng.choice(("mine", "scrap"))]
        self.rng.shuffle(kinds)
        reach = p["half_width"] - 8
        self.buried = [
            {
                "at": complex(p["lane_length"] * (0.25 + 0.32 * i) + u(-5, 5), u(-reach, reach)),
                "kind": kind,
                "cover": u(3, 8),
                "echo": u(70, 140),
                "grip": 0,
            }
            for i, kind in enumerate(kinds)
        ]
        self.x, self.y, self.soil, self.air, self.overblown = 0.0, 0.0, u(10, 50), u(12, 36), 0
        self.samples, self.zero, self.row, self.side = [], 0.0, 0.0, 1
        self.trace, self.spot = [], 0j
        self.enter("search/ground-balance")

    def below(self):
        return next((b for b in self.buried if abs(b["at"] - complex(self.x, self.y)) < 7), None)

    def sense(self):
        head, find = complex(self.x, self.y), self.below()
        echo = sum(b["echo"] * math.exp(-((abs(b["at"] - head) / 13) ** 2)) for b in self.buried)
        return {
            "travel": round(self.x, 1),
            "head": round(self.y, 1),
            "signal": noisy(self, self.soil + echo, 0.5),
            "camera": find["kind"] if find and find["cover"] <= 0 else "soil",
            "air_temp": noisy(self, self.air, 0.2),
            "satellites": self.rng.randint(9, 14),
            "link_quality": noisy(self, 0.9, 0.03),
        }

    def advance(self):
        c, p = self.command.get, self.params
        self.x = toward(self.x, c("travel_goal", 0), 5)
        self.y = toward(self.y, clip(c("head_goal", 0), -50, 50), 9)
        find, tool, air = self.below(), c("tool", "stowed"), c("air_pressure", 0)
        if find:
            find["cover"] -= 0.15 * air
            self.overblown += air > p["soil_limit"]
            if find["cover"] <= 0 and tool in ("cradle", "magnet"):
                if find["kind"] == "mine" and tool == "magnet":
                    return False
                find["grip"] += (tool == "cradle") == (find["kind"] == "mine")
                if find["grip"] >= (7 if find["kind"] == "mine" else 3):
                    self.buried.remove(find)
        if self.overblown > 2 or any(b["kind"] == "mine" and self.x > b["at"].real + 45 for b in self.buried):
            return False  # the tracks follow the head by 45 cm
        return not self.buried if self.x >= p["lane_length"] + 15 else None

    def centre(self):
        """The centroid of the upper half of the recorded response."""
        floor = 0.5 * max(level for _, level in self.trace)
        weights = [(place, level - floor) for place, level in dict(self.trace).items() if level > floor]
        return sum(place * w for place, w in weights) / sum(w for _, w in weights)

    def expert(self, s):
        stage, level = self.leaf, s["signal"] - self.zero
        edge = self.side * s["half_width"]
        if stage == "ground-balance":
            self.samples.append(s["signal"])
            if len(self.samples) >= 6:
                self.zero = sum(self.samples) / len(self.samples)
                self.enter("search/sweep")
        elif stage == "sweep":
            self.trace.append((s["head"], level))
            if abs(s["head"] - edge) < 1:
                self.side = -self.side
                if max(level for _, level in self.trace) > s["alarm_level"]:
                    self.spot = complex(self.row - 15, self.centre())
                    self.enter("locate/line-up")
                else:
                    self.row += 15
                    self.enter("search/step")
                self.trace = []
        elif stage == "step" and abs(s["travel"] - self.row) < 1:
            self.enter("search/sweep")
        elif stage in ("line-up", "return") and abs(complex(s["travel"], s["head"]) - self.spot) < 1:
            self.enter("locate/cross" if stage == "line-up" else "clear/uncover")
        elif stage == "cross":
            self.trace.append((s["travel"], level))
            peak = max(level for _, level in self.trace)
            if peak > s["alarm_level"] and level < 0.5 * peak:
                self.spot, self.trace = complex(self.centre(), self.spot.imag), []
                self.enter("locate/return")
        elif stage == "uncover" and s["camera"] != "soil":
            self.enter("clear/lift-mine" if s["camera"] == "mine" else "clear/pick-scrap")
        elif stage in ("lift-mine", "pick-scrap") and level < s["alarm_level"]:
            self.row += 15
            self.enter("search/step")
        stage = self.leaf
        goal = {
            "ground-balance": 0j,
            "sweep": complex(self.row, self.side * s["half_width"]),
            "step": complex(self.row, -self.side * s["half_width"]),
            "cross": complex(s["travel"] + 4, self.spot.imag),
        }.get(stage, self.spot)
        return self.mode, {
            "travel_goal": round(goal.real, 1),
            "head_goal": round(goal.imag, 1),
            "air_pressure": round(0.8 * s["soil_limit"], 2) if stage == "uncover" else 0.0,
            "tool": {"lift-mine": "cradle", "pick-scrap": "magnet"}.get(stage, "stowed"),
        }


class LineCrawler(Task):
    """An inspection robot rolls along a live conductor, measures its splices and climbs past its clamps."""

    horizon = 600
    irrelevant = ("air_temp", "corona_noise", "sun_elevation")
    units = {
        "fitting.range": "m",
        "fitting.length": "m",
        "to_finish": "m",
        "carriage": "m",
        "cruise": "m/s",
        "drive": "m/s",
        "slide": "m/s",
        "sway": "deg",
        "sway_limit": "deg",
        "resistance": "uohm",
        "reject_above": "uohm",
        "air_temp": "degC",
        "sun_elevation": "deg",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "cruise": round(u(0.7, 1.1), 2),
            "sway_limit": round(u(4, 7), 1),
            "reject_above": round(u(60, 110)),
        }
        kinds = ["good", "bad", "clamp", "clamp"] + ["good"] * self.rng.randint(0, 1)
        self.rng.shuffle(kinds)
        self.fittings, at = [], 0.0
        for kind in kinds:
            at += u(10, 22)
            ohms = self.params["reject_above"] * (u(1.15, 1.6) if kind == "bad" else u(0.4, 0.85))
            self.fittings.append(
                {
                    "kind": "clamp" if kind == "clamp" else "splice",
                    "at": at,
                    "length": round(u(0.3, 0.8), 2),
                    "ohms": ohms,
                    "verdict": None,
                }
            )
        self.finish, self.air, self.sun = at + u(6, 14), u(-5, 30), u(10, 60)
        self.x = self.grip = self.carriage = self.contact = 0.0
        self.wheels, self.sway, self.calm = 1.0, 1.0, u(0.86, 0.94)
        self.job, self.readings, self.handled = None, [], set()
        self.enter("travel/roll")

    def splice(self):
        return next((f for f in self.fittings if f["kind"] == "splice" and abs(f["at"] - self.x) < 0.2), None)

    def sense(self):
        splice = self.splice()
        reading = splice["ohms"] * (1 + 2 * 0.5**self.contact) if splice and self.contact else None
        return {
            "fitting": [
                {"id": f"f{i}", "kind": f["kind"], "range": round(f["at"] - self.x, 3), "length": f["length"]}
                for i, f in enumerate(self.fittings)
                if -2 < f["at"] - self.x < 8
            ],
            "to_finish": round(self.finish - self.x, 2),
            "grip": self.grip,
            "wheels": self.wheels,
            "carriage": round(self.carriage, 2),
            "sway": noisy(self, self.sway, 0.05),
            "resistance": None if reading is None else noisy(self, reading, 0.4),
            "logged": bool(splice and splice["verdict"]),
            "air_temp": noisy(self, self.air, 0.2),
            "corona_noise": noisy(self, 45, 3),
            "sun_elevation": round(self.sun + self.t / 300, 2),
        }

    def advance(self):
        c, p = self.command.get, self.params
        self.grip = toward(self.grip, float(bool(c("grippers"))), 0.25)
        self.wheels = toward(self.wheels, 0.0 if c("drop_wheels") else 1.0, 0.25)
        if self.grip < 0.5 and self.wheels < 0.5:
            return False
        rolled = clip(c("drive", 0), -1.2, 1.2) if self.wheels >= 1 and self.grip <= 0 else 0.0
        slid = clip(c("slide", 0), -0.2, 0.2) if self.wheels <= 0 else 0.0
        before, self.x = self.x, self.x + rolled + slid
        self.carriage = self.carriage + slid if self.grip > 0 else 0.0
        self.sway = self.calm * self.sway + (1 - self.calm) * (1 + 22 * abs(rolled))
        if self.carriage > 2.2 or slid and self.sway > p["sway_limit"] + 1:
            return False
        for f in self.fittings:
            struck = self.x > f["at"] - 0.1 and before < f["at"] + f["length"]
            if f["kind"] == "clamp" and struck and self.wheels > 0.5:
                return False
        splice = self.splice()
        self.contact = self.contact + 1 if splice and c("probe") and abs(rolled) < 0.05 else 0
        if splice and self.issued.get("report"):
            splice["verdict"] = self.issued["report"] if self.contact >= 3 else splice["verdict"]
        if self.x < self.finish:
            return None
        return all(
            f["verdict"] == ("replace" if f["ohms"] > p["reject_above"] else "sound")
            for f in self.fittings
            if f["kind"] == "splice"
        )

    def expert(self, s):
        stage, seen = self.leaf, {f["id"]: f for f in s["fitting"]}
        if stage == "roll":
            due = [f for f in seen.values() if f["id"] not in self.handled and f["range"] < 4.5]
            if due:
                self.job = min(due, key=lambda f: f["range"])["id"]
                self.enter("travel/approach")
        job = seen.get(self.job)
        error = job["range"] - (0.45 if job["kind"] == "clamp" else 0) if job else 0.0
        if stage == "approach" and job and abs(error) < 0.08:
            self.readings = []
            self.enter("cross/settle" if job["kind"] == "clamp" else "splice/measure")
        elif stage == "measure" and s["resistance"] is not None:
            self.readings = [*self.readings[-4:], s["resistance"]]
            if len(self.readings) == 5 and max(self.readings) - min(self.readings) < 0.05 * s["resistance"]:
                self.enter("splice/report")
        elif stage == "settle" and s["sway"] < s["sway_limit"]:
            self.enter("cross/grip")
        elif stage == "grip" and s["grip"] >= 1:
            self.enter("cross/drop-wheels")
        elif stage == "drop-wheels" and s["wheels"] <= 0:
            self.enter("cross/slide")
        elif stage == "slide" and job["range"] + job["length"] < -0.2:
            self.enter("cross/seat-wheels")
        elif stage == "seat-wheels" and s["wheels"] >= 1:
            self.enter("cross/let-go")
        elif stage == "let-go" and s["grip"] <= 0 or stage == "report" and s["logged"]:
            self.handled.add(self.job)
            self.enter("travel/roll")
        stage, report, drive = self.leaf, None, 0.0
        if stage == "report":
            report = "replace" if sum(self.readings) / 5 > s["reject_above"] else "sound"
        elif stage == "roll":
            drive = clip(0.3 * s["to_finish"], 0.2, s["cruise"])
        elif stage in ("approach", "measure"):
            drive = clip(0.22 * error, -0.2, s["cruise"])
        return self.mode, {
            "drive": round(drive, 3),
            "slide": 0.12 if stage == "slide" else 0.0,
            "report": report,
            "grippers": stage in ("grip", "drop-wheels", "slide", "seat-wheels"),
            "drop_wheels": stage in ("drop-wheels", "slide"),
            "probe": stage in ("measure", "report"),
        }


class CriticalPointDryer(Task):
    """A microscopy specimen has its ethanol exchanged for liquid CO2 and is dried past the critical point."""

    dt = 15.0
    horizon = 600
    irrelevant = ("room_humidity", "hood_flow", "lamp_on")
    units = {
        "temp": "degC",
        "fill_temp": "degC",
        "jacket": "degC",
        "pressure": "bar",
        "vent_rate": "bar/min",
        "level": "%",
        "exhaust_ethanol": "%",
        "purity_limit": "%",
        "soak_time": "s",
        "hood_flow": "m/s",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = p = {
            "fill_temp": round(u(6, 13)),
            "soak_time": 30.0 * self.rng.randint(6, 13),
            "purity_limit": round(u(1, 3), 1),
            "vent_rate": round(u(4, 8), 1),
        }
        self.temp, self.pressure, self.level, self.humidity = u(19, 27), 0.0, 0.0, u(30, 60)
        self.inflow, self.outflow, self.bleed = u(3.5, 9), u(4, 9), u(0.03, 0.09)
        self.tissue, self.bath, self.exhaust = u(40, 100), 0.0, None
        self.diffusion = u(1.2, 1.8) * type(self).dt / p["soak_time"]
        self.harm, self.critical, self.wetted, self.dry = 0.0, 0, False, False
        self.worst, self.valve, self.last = 0.0, 0.0, 0.0
        self.enter("exchange/cool")

    def sense(self):
        return {
            "temp": noisy(self, self.temp, 0.05),
            "pressure": noisy(self, self.pressure, 0.02),
            "level": None if self.dry else noisy(self, self.level, 0.3, 1),
            "exhaust_ethanol": None if self.exhaust is None else round(self.exhaust, 2),
            "room_humidity": noisy(self, self.humidity, 0.5),
            "hood_flow": noisy(self, 0.5, 0.02),
            "lamp_on": (self.t + int(self.humidity)) % 70 < 30,
        }

    def advance(self):
        c, p = self.command.get, self.params
        self.temp += clip(0.2 * (c("jacket", 22) - self.temp), -0.8, 0.9)
        vent, self.exhaust = clip(c("vent", 0), 0, 1), None
        if self.dry:
            drop = vent * self.bleed * (self.pressure + 25) * 2
            self.pressure = max(0.0, self.pressure - drop)
            self.harm += drop * 60 / self.dt > 1.2 * p["vent_rate"]
            self.harm += self.temp < 32 and self.pressure > 40  # the CO2 condenses again
            if self.pressure < 1:
                return self.harm <= 6
            return False if self.harm > 6 else None
        if c("inlet") and self.temp < p["fill_temp"] + 3:
            added = min(self.inflow, 100 - self.level)
            self.bath *= self.level / (self.level + added)
            self.level += added
        if c("drain") and self.level > 0:
            self.level, self.exhaust = max(0.0, self.level - self.outflow), self.bath
            self.bath *= 0.85
        self.wetted |= self.level > 40
        if self.level > 20:
            moved = self.diffusion * (self.tissue - self.bath)
            self.tissue, self.bath = self.tissue - moved, self.bath + 0.3 * moved
        if self.level > 0:
            dense = max(0.0, self.temp - 25) * (self.level - 45) * 0.06
            self.pressure = toward(self.pressure, 35 + 0.95 * self.temp + 0.011 * self.temp**2 + dense, 15)
        self.harm += self.wetted and self.level < 15 or vent > 0.1
        self.critical = self.critical + 1 if self.temp > 33 and self.pressure > 78 else 0
        if self.critical >= 8:
            self.dry = True
            if self.tissue > 1.5 * p["purity_limit"]:
                return False
        return False if self.harm > 6 or self.pressure > 115 else None

    def expert(self, s):
        stage = self.leaf
        if stage == "cool" and s["temp"] < s["fill_temp"] + 1:
            self.enter("exchange/fill")
        elif stage == "fill" and s["level"] > 92:
            self.enter("exchange/soak")
        elif stage == "soak" and in_stage(self) >= s["soak_time"]:
            self.worst = 0.0
            self.enter("exchange/drain")
        elif stage == "drain":
            self.worst = max(self.worst, s["exhaust_ethanol"] or 0)
            if s["level"] < 48:
                self.enter("dry/set-level" if self.worst < s["purity_limit"] else "exchange/fill")
        elif stage == "set-level" and s["level"] > 52:
            self.enter("dry/heat")
        elif stage == "heat" and s["temp"] > 35 and s["pressure"] > 80:
            self.enter("dry/hold")
        elif stage == "hold" and in_stage(self) >= 180:
            self.valve = 0.04
            self.enter("dry/bleed")
        elif stage == "bleed":
            falling = (self.last - s["pressure"]) * 60 / self.dt
            self.valve = clip(self.valve + 0.004 * (0.9 * s["vent_rate"] - falling), 0, 1)
        self.last, stage = s["pressure"], self.leaf
        return self.mode, {
            "jacket": 38 if stage in ("heat", "hold", "bleed") else s["fill_temp"],
            "inlet": stage in ("fill", "set-level"),
            "drain": stage == "drain",
            "vent": round(self.valve, 3),
        }


class LangmuirTrough(Task):
    """A monolayer is spread on cleaned water, compressed, and laid on a slide one layer at a time."""

    dt = 10.0
    horizon = 600
    irrelevant = ("room_temp", "table_vibration", "room_humidity")
    units = {
        "area": "cm2",
        "balance": "mN/m",
        "target_pressure": "mN/m",
        "barrier": "cm2/min",
        "immersion": "mm",
        "coat_length": "mm",
        "dipper": "mm/min",
        "dip_speed": "mm/min",
        "dispensed": "uL",
        "syringe": "uL",
        "concentration": "mg/mL",
        "evaporation_time": "s",
        "room_temp": "degC",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "target_pressure": round(u(20, 34)),
            "concentration": round(u(0.6, 1.4), 2),
            "layers": self.rng.randint(2, 4),
            "coat_length": round(u(18, 28)),
            "dip_speed": round(u(4, 7), 1),
            "evaporation_time": 60.0 * self.rng.randint(4, 8),
        }
        self.area, self.dirt, self.offset, self.room = 240.0, u(1.5, 5), u(-4, 4), u(19, 24)
        self.dispensed = self.film = self.solvent = self.flaws = self.laid = 0.0
        self.depth, self.packing = float(self.params["coat_length"]), u(3.6, 4.4)
        self.zero, self.blank, self.integral = 0.0, [], 0.0
        self.enter("clean/skim")

    def surface(self):
        return self.dirt * 60 / self.area + max(0.0, 110 * (self.film / self.area - 0.85))

    def sense(self):
        return {
            "area": round(self.area, 1),
            "balance": noisy(self, self.surface() + self.offset, 0.02),
            "immersion": round(self.depth, 2),
            "dispensed": round(self.dispensed, 1),
            "room_temp": noisy(self, self.room, 0.05),
            "table_vibration": noisy(self, 2, 0.4),
            "room_humidity": noisy(self, 2 * self.room, 0.5),
        }

    def advance(self):
        c, p = self.command.get, self.params
        self.area = clip(self.area + clip(c("barrier", 0), -90, 90) / 6, 50, 240)
        if c("aspirate"):
            kept = 0.8 if self.area < 80 else 0.99
            self.dirt, self.film = self.dirt * kept, self.film * kept
        drop = clip(self.issued.get("syringe", 0), 0, 5)
        self.dispensed += drop
        self.film += drop * p["concentration"] * self.packing
        self.solvent = self.solvent * math.exp(-4 * self.dt / p["evaporation_time"]) + drop / 30
        before = self.depth
        self.depth = clip(before + clip(c("dipper", 0), -20, 20) / 6, 0, p["coat_length"])
        moved, pressure = abs(self.depth - before), self.surface()
        if moved:
            self.film = max(0.0, self.film - 0.45 * moved * self.film / self.area)
            self.laid += moved
            if abs(pressure - p["target_pressure"]) > 2 or moved * 6 > 1.2 * p["dip_speed"]:
                self.flaws += moved
        if pressure > 48 or pressure > 12 and (self.solvent > 0.15 or self.dirt > 0.6):
            return False
        if self.flaws > 0.12 * p["layers"] * p["coat_length"]:
            return False
        return True if self.laid >= p["layers"] * p["coat_length"] - 1 else None

    def expert(self, s):
        stage, dose = self.leaf, 32 / s["concentration"]
        error = s["balance"] - self.zero - s["target_pressure"]
        if stage == "skim" and s["area"] <= 60:
            self.enter("clean/aspirate")
        elif stage == "aspirate":
            self.blank.append(s["balance"])
            if len(self.blank) > 5 and self.blank[-6] - self.blank[-1] < 0.15:
                self.enter("clean/open")
        elif stage == "open" and s["area"] >= 240:
            self.zero = s["balance"]
            self.enter("film/spread")
        elif stage == "spread" and s["dispensed"] >= dose:
            self.enter("film/evaporate")
        elif stage == "evaporate" and in_stage(self) >= s["evaporation_time"]:
            self.enter("film/compress")
        elif stage == "compress" and error > -1:
            self.enter("film/stabilise")
        elif stage == "stabilise" and in_stage(self) >= 100 and abs(error) < 0.5:
            self.enter("coat/upstroke")
        elif stage == "upstroke" and s["immersion"] <= 0:
            self.enter("coat/dry")
        elif stage == "dry" and in_stage(self) >= 120:
            self.enter("coat/downstroke")
        elif stage == "downstroke" and s["immersion"] >= s["coat_length"]:
            self.enter("coat/upstroke")
        stage = self.leaf
        barrier = {"skim": -80.0, "open": 80.0, "compress": clip(1.2 * error, -25, -2)}.get(stage, 0.0)
        if stage == "stabilise" or self.mode.startswith("coat"):
            self.integral += error
            barrier = s["area"] * (0.014 * error + 0.0015 * self.integral)
        return self.mode, {
            "barrier": round(barrier, 2),
            "aspirate": stage == "aspirate",
            "syringe": 2.0 if stage == "spread" else None,
            "dipper": {"upstroke": -s["dip_speed"], "downstroke": s["dip_speed"]}.get(stage, 0.0),
        }


class BackboneRepair(Task):
    """A network runbook drains an erroring backbone link, has it repaired, soaks it and restores traffic."""

    dt = 30.0
    horizon = 600
    irrelevant = ("open_tickets", "chassis_temp", "ntp_offset")
    units = {
        "link.load": "Gb/s",
        "link.capacity": "Gb/s",
        "link.errors": "1/s",
        "error_limit": "1/s",
        "rx_power": "dBm",
        "rx_floor": "dBm",
        "soak_time": "s",
        "chassis_temp": "degC",
        "ntp_offset": "ms",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "max_utilisation": round(u(0.7, 0.85), 2),
            "soak_time": 60.0 * self.rng.randint(12, 24),
            "error_limit": round(u(3, 8)),
            "rx_floor": round(u(-11, -8), 1),
        }
        names = self.rng.sample([f"et-{a}-{b}" for a in range(3) for b in range(4)], self.rng.randint(3, 5))
        self.capacity = {name: float(self.rng.choice((300, 400))) for name in names}
        self.weight = dict.fromkeys(names, 1.0)
        self.sick = self.rng.choice(names)
        self.spare = sum(self.capacity.values()) - self.capacity[self.sick]
        self.peak, self.ebb = u(1.08, 1.2), u(0.002, 0.0035)
        self.dirty, self.worn = True, self.rng.random() < 0.8
        self.down, self.work, self.left, self.clean_run, self.hurt = None, None, 0, 0.0, 0
        self.tickets = self.rng.randint(3, 40)
        self.suspect, self.share, self.counts, self.bursts = None, 1.0, {}, 0
        self.enter("assess/find-link")

    def loads(self):
        demand = self.spare * self.params["max_utilisation"] * max(0.7, self.peak - self.ebb * self.t)
        shares = {n: self.capacity[n] * w * (n != self.down) for n, w in self.weight.items()}
        return {n: demand * share / max(sum(shares.values()), 1) for n, share in shares.items()}

    def sense(self):
        loads, limit, links = self.loads(), self.params["error_limit"], []
        for name, capacity in self.capacity.items():
            errors = self.rng.uniform(0, 0.3) * limit
            if name == self.sick and (self.dirty or self.worn) and self.rng.random() < 0.6:
                errors = self.rng.uniform(1.5, 6) * limit
            links.append(
                {
                    "id": name,
                    "load": round(loads[name], 1),
                    "capacity": capacity,
                    "up": name != self.down,
                    "errors": round(errors, 1) if name != self.down else 0.0,
                }
            )
        return {
            "link": links,
            "technician_busy": self.work is not None,
            "rx_power": noisy(self, self.params["rx_floor"] + (-2 if self.dirty else 3), 0.2),
            "open_tickets": self.tickets + self.t // 40,
            "chassis_temp": noisy(self, 41, 0.5),
            "ntp_offset": noisy(self, 0, 0.8),
        }

    def advance(self):
        c, p = self.command.get, self.params
        name = c("interface")
        if name in self.weight:
            self.weight[name] = toward(self.weight[name], clip(c("share", 1), 0, 1), 0.15)
            if c("admin") == "down" and self.weight[name] > 0.2:
                return False
            self.down = name if c("admin") == "down" else None
            if self.work is None and self.down == self.sick and self.issued.get("dispatch"):
                self.work, self.left = self.issued["dispatch"], self.rng.randint(12, 35)
        if self.work:
            self.left -= 1
            if self.left <= 0:
                self.dirty &= self.work != "clean-fibre"
                self.worn &= self.work != "swap-optic"
                self.work = None
        loads, faulty = self.loads(), self.dirty or self.worn
        self.hurt += any(loads[n] > p["max_utilisation"] * self.capacity[n] for n in loads)
        self.hurt += bool(self.work) and self.down is None
        if not faulty and self.down is None and self.weight[self.sick] < 0.2:
            self.clean_run += self.dt
        if self.hurt > 5:
            return False
        if not faulty and min(self.weight.values()) >= 1:
            return self.clean_run >= 0.8 * p["soak_time"]
        return None

    def expert(self, s):
        stage, links = self.leaf, {link["id"]: link for link in s["link"]}
        link = links.get(self.suspect)
        if stage == "find-link":
            for name, each in links.items():
                self.counts[name] = self.counts.get(name, 0) + (each["errors"] > s["error_limit"])
                if self.counts[name] >= 4:
                    self.suspect = name
                    self.enter("assess/await-headroom")
        elif stage == "await-headroom":
            others = sum(each["capacity"] for each in links.values()) - link["capacity"]
            if sum(each["load"] for each in links.values()) / others < s["max_utilisation"] - 0.02:
                self.enter("isolate/drain")
        elif stage == "drain":
            self.share = max(0.0, self.share - 0.1)
            if link["load"] < 1:
                self.enter("isolate/shut")
        elif stage == "shut" and not link["up"]:
            self.enter("repair/clean-fibre" if s["rx_power"] < s["rx_floor"] else "repair/swap-optic")
        elif stage in ("clean-fibre", "swap-optic") and s["technician_busy"]:
            self.enter("repair/await-technician")
        elif stage == "await-technician" and not s["technician_busy"]:
            self.enter("verify/enable")
        elif stage == "enable" and link["up"]:
            self.bursts = 0
            self.enter("verify/soak")
        elif stage == "soak":
            self.bursts += link["errors"] > s["error_limit"]
            if self.bursts >= 3:
                self.enter("isolate/shut")
            elif in_stage(self) >= s["soak_time"]:
                self.enter("verify/restore")
        elif stage == "restore":
            self.share = min(1.0, self.share + 0.05)
        stage = self.leaf
        return self.mode, {
            "interface": self.suspect,
            "share": round(self.share, 2),
            "admin": "down" if stage == "shut" or self.mode.startswith("repair") else "up",
            "dispatch": stage if stage in ("clean-fibre", "swap-optic") else None,
        }
