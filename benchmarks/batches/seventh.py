"""Ten controllers from unrelated fields, each with a small plant to run against."""

import math

from benchmarks.batches.plant import Task
from benchmarks.harness import clip, wrap


class PressBrake(Task):
    """Air-bend two flanges on a CNC press brake, measuring the springback and correcting for it."""

    irrelevant = ("oil_temp", "shop_noise", "mains")
    units = {
        **dict.fromkeys(("ram", "gauge", "thickness", "die", "flange_1", "flange_2", "gauge_target"), "mm"),
        **dict.fromkeys(("angle", "angle_1", "angle_2"), "deg"),
        "force": "kN",
        "ram_speed": "mm/s",
        "oil_temp": "degC",
        "shop_noise": "dB",
        "mains": "V",
    }
    horizon = 600
    dt = 0.2

    def setup(self):
        u = self.rng.uniform
        thickness = self.rng.choice((2.0, 2.5, 3.0, 4.0))
        self.params = {
            "thickness": thickness,
            "die": 8 * thickness,
            "flange_1": round(u(30, 90)),
            "flange_2": round(u(110, 220)),
            "angle_1": round(u(85, 135)),
            "angle_2": round(u(85, 135)),
        }
        self.sheet, self.spring, self.tonnage = thickness * u(0.93, 1.07), u(2.5, 6), u(45, 80) * thickness
        self.ram, self.gauge, self.oil = -50.0, u(240, 320), u(35, 50)
        self.free, self.angle, self.force = 180.0, 180.0, 0.0
        self.placed, self.handling, self.made = False, self.rng.randint(6, 20), 0
        self.bend, self.overbend, self.bottom = 1, 0.0, 0.0
        self.enter("set-backgauge")

    def sense(self):
        g = self.rng.gauss
        return {
            "ram": round(self.ram, 3),
            "gauge": round(self.gauge, 2),
            "part_at_gauge": self.placed,
            "force": round(max(0.0, self.force + g(0, 0.2)), 1),
            "angle": round(self.angle + g(0, 0.03), 2),
            "oil_temp": round(self.oil + 0.01 * self.t, 1),
            "shop_noise": round(g(78, 3)),
            "mains": round(g(400, 2)),
        }

    def advance(self):
        c, p, n = self.command, self.params, self.made + 1
        speed, before = clip(c.get("ram_speed", 0), -40, 40), self.ram
        self.ram = max(-50.0, self.ram + speed * self.dt)
        move = clip(c.get("gauge_target", self.gauge) - self.gauge, -12, 12)
        self.gauge += move
        if not self.placed:
            if self.ram < -40 and abs(move) < 0.1 and abs(self.gauge - p[f"flange_{n}"]) < 0.5:
                self.handling -= 1
                self.placed = self.handling <= 0
            return False if self.ram > 0 else None
        depth = self.ram + self.sheet
        if before + self.sheet < 0 <= depth and (speed > 12 or abs(self.gauge - p[f"flange_{n}"]) > 0.5):
            return False  # struck at approach speed, or pinched off the line
        loaded = 180 - 2 * math.degrees(math.atan(2 * depth / p["die"]))
        self.free = min(self.free, loaded + self.spring)
        self.angle = min(self.free, loaded)
        self.force = self.tonnage * (self.free - self.angle) / self.spring
        if self.angle < 150 and self.free > 140 and self.gauge < p[f"flange_{n}"] + 5:
            return False  # the rising flange fouls the fingers
        if self.free < 175 and self.ram < -40:
            if abs(self.free - p[f"angle_{n}"]) > 0.9:
                return False
            self.made += 1
            self.placed, self.handling, self.free, self.angle = False, self.rng.randint(6, 20), 180.0, 180.0
        return True if self.made == 2 else None

    def expert(self, s):
        flange, target = s[f"flange_{self.bend}"], s[f"angle_{self.bend}"]
        mute_point, held = -s["thickness"] - 6, self.t - self.since
        to_go = s["angle"] - (target - self.overbend)
        if self.mode == "set-backgauge" and abs(s["gauge"] - flange) < 0.1:
            self.enter("await-part")
        elif self.mode == "await-part" and s["part_at_gauge"]:
            self.enter("approach")
        elif self.mode == "approach" and s["ram"] > mute_point:
            self.enter("pinch")
        elif self.mode == "pinch" and s["force"] > 5:
            self.enter("retract-gauge")
        elif self.mode == "retract-gauge" and s["gauge"] > flange + 25:
            self.enter("bend")
        elif self.mode == "bend" and to_go < 0.15:
            self.enter("dwell")
        elif self.mode == "dwell" and held >= 3:
            self.bottom = s["angle"]
            self.enter("decompress")
        elif self.mode == "decompress" and s["force"] < 2:
            self.enter("measure")
        elif self.mode == "measure" and held >= 4:
            if s["angle"] - target > 0.5:
                self.overbend = s["angle"] - self.bottom
                self.enter("bend")
            else:
                self.enter("open")
        elif self.mode == "open" and s["ram"] < -45 and self.bend == 1:
            self.bend = 2  # same sheet, so the springback carries over
            self.enter("set-backgauge")
            flange = s["flange_2"]

        speed = {"pinch": 3.0, "decompress": -0.8, "open": -30.0}.get(self.mode, 0.0)
        if self.mode == "approach":
            speed = clip(1.5 * (mute_point - s["ram"]), 6, 30)
        elif self.mode == "bend":
            speed = s["die"] * clip(0.007 * (s["angle"] - target + self.overbend), 0.003, 0.07)
        gauging = self.mode in ("set-backgauge", "await-part", "approach", "pinch")
        return self.mode, {"ram_speed": round(speed, 3), "gauge_target": flange + (0 if gauging else 40)}


class HopperDredger(Task):
    """Run one trip of a trailing suction hopper dredger: sail, load sand to the mark, and dump it."""

    irrelevant = ("air_temp", "ais_targets", "barometer")
    units = {
        **dict.fromkeys(("position", "borrow_area", "dump_site", "seabed", "draghead"), "m"),
        "speed": "kn",
        "speed_order": "kn",
        "vacuum": "bar",
        "density": "t/m3",
        "cargo": "t",
        "load_mark": "t",
        "hopper_level": "%",
        "pump": "%",
        "winch": "m/min",
        "air_temp": "degC",
        "barometer": "hPa",
    }
    horizon = 600
    dt = 20.0

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "borrow_area": round(u(3000, 6000), -1),
            "dump_site": round(u(12000, 15000), -1),
            "load_mark": round(u(3000, 5000), -1),
        }
        self.depth, self.phase, self.sand, self.air = u(14, 28), u(0, 6.3), u(0.8, 1.2), u(4, 22)
        self.x = self.v = self.head = self.flow = self.vacuum = 0.0
        self.cargo = self.level = self.dumped = 0.0
        self.density = 1.025
        self.pump = 70.0
        self.enter("sail-empty")

    def bed(self):
        return self.depth + 1.5 * math.sin(self.x / 350 + self.phase)

    def sense(self):
        g = self.rng.gauss
        return {
            "position": round(self.x),
            "speed": round(self.v, 2),
            "seabed": round(self.bed() + g(0, 0.04), 2),
            "draghead": round(self.head, 2),
            "vacuum": round(self.vacuum + g(0, 0.004), 3),
            "density": round(self.density + g(0, 0.003), 3),
            "cargo": round(self.cargo),
            "hopper_level": round(self.level, 1),
            "air_temp": round(self.air + g(0, 0.2), 1),
            "ais_targets": self.rng.randint(3, 8),
            "barometer": round(1000 + self.air + g(0, 0.2), 1),
        }

    def advance(self):
        c, p = self.command, self.params
        self.v += clip(c.get("speed_order", 0) - self.v, -0.7, 0.5)
        self.x += self.v * 0.514 * self.dt
        self.head = clip(self.head + clip(c.get("winch", 0), -4, 4) / 3, 0, self.bed() + 1.2)
        bite = clip(self.head - self.bed() + 0.3, 0, 1.2)
        self.flow += 0.4 * (clip(c.get("pump", 0), 0, 100) / 100 * (self.head > 3) - self.flow)
        if self.flow > 0.15:
            self.density += 0.35 * (1.025 + 0.4 * bite * self.sand * min(1, self.v / 1.5) - self.density)
        self.vacuum = self.flow * (0.35 + 1.6 * (self.density - 1.025))
        if c.get("discharge") == "hopper":
            self.level = min(100.0, self.level + 3.2 * self.flow)
            self.cargo += 230 * self.flow * (self.density - 1.025) * (0.8 if self.level >= 100 else 1)
        if c.get("doors_open"):
            out = min(self.cargo, 240.0)
            self.cargo, self.level = self.cargo - out, max(0.0, self.level - 7)
            self.dumped += out * (abs(self.x - p["dump_site"]) < 150)
        if self.head > 3 and self.v > 4.5 or self.vacuum > 0.98 or self.cargo > 1.08 * p["load_mark"]:
            return False
        if bite > 0.3 and not -300 < self.x - p["borrow_area"] < 4500:
            return False  # outside the licence
        if self.dumped and self.cargo == 0:
            return self.dumped > 0.94 * p["load_mark"] and self.density < 1.08
        return None

    def expert(self, s):
        if self.mode == "sail-empty" and s["borrow_area"] - s["position"] < 1200:
            self.enter("slow-down")
        elif self.mode == "slow-down" and s["speed"] < 2.6:
            self.enter("lower-pipe")
        elif self.mode == "lower-pipe" and s["seabed"] - s["draghead"] < 3:
            self.enter("prime-pump")
        elif self.mode == "prime-pump" and s["vacuum"] > 0.2 and s["position"] > s["borrow_area"]:
            self.enter("ground-draghead")
        elif self.mode == "ground-draghead" and s["density"] > 1.12:
            self.enter("load")
        elif self.mode == "load" and s["cargo"] > s["load_mark"] - 100:
            self.enter("flush-pipe")
        elif self.mode == "flush-pipe" and s["density"] < 1.04:
            self.enter("hoist-pipe")
        elif self.mode == "hoist-pipe" and s["draghead"] < 0.3:
            self.enter("sail-loaded")
        elif self.mode == "sail-loaded" and s["dump_site"] - s["position"] < 60 and s["speed"] < 1:
            self.enter("dump")

        speed, winch, pump = 2.0, -4.0, 0.0
        gap = s["seabed"] - s["draghead"]
        if self.mode == "sail-empty":
            speed = 12.0
        elif self.mode == "lower-pipe":
            winch = 4.0
        elif self.mode in ("prime-pump", "flush-pipe"):
            winch, pump = clip(gap - 2, -3, 3), 70.0
        elif self.mode in ("ground-draghead", "load"):
            self.pump = clip(self.pump + 20 * (0.68 - s["vacuum"]), 55, 85)
            winch, pump = clip(gap + 0.4, -2, 2), self.pump
        elif self.mode == "sail-loaded":
            speed = clip((s["dump_site"] - s["position"]) / 110, 0.4, 10)
        elif self.mode == "dump":
            speed = 0.0
        return self.mode, {
            "speed_order": round(speed, 1),
            "winch": round(winch, 2),
            "pump": round(pump),
            "discharge": "hopper" if self.mode == "load" else "overboard",
            "doors_open": self.mode == "dump",
        }


class JetDyeing(Task):
    """Dye a rope of polyester in a jet machine: fill, set the pH, dose, ramp, fix, cool and rinse."""

    irrelevant = ("hall_humidity", "air_supply", "effluent_pit")
    units = {
        **dict.fromkeys(("bath_temp", "top_temp"), "degC"),
        **dict.fromkeys(("steam", "cooling", "side_tank", "hall_humidity", "effluent_pit"), "%"),
        "volume": "L",
        "fabric": "kg",
        "liquor_ratio": "L/kg",
        "gradient": "K/min",
        "fix_time": "s",
        "air_supply": "bar",
        "acid": "mL/min",
    }
    horizon = 600
    dt = 30.0

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "fabric": round(u(150, 320)),
            "liquor_ratio": round(u(6, 9), 1),
            "top_temp": round(u(122, 135)),
            "gradient": round(u(1, 2), 1),
            "fix_time": 60 * self.rng.randint(15, 40),
        }
        self.volume, self.temp, self.ph, self.tank = 0.0, u(16, 28), u(7.2, 8.2), 100.0
        self.buffer, self.boiler, self.damp = u(0.7, 1.4), u(4.0, 5.0), u(55, 80)
        self.fixed = self.unlevel = self.loose = self.rate = self.creases = 0.0
        self.jam, self.next_jam = 0, self.rng.randint(60, 130)
        self.ramp = self.integral = 0.0
        self.resume = ("", 0)
        self.enter("fill")

    def sense(self):
        g = self.rng.gauss
        return {
            "volume": round(self.volume),
            "bath_temp": round(self.temp + g(0, 0.05), 1),
            "ph": round(self.ph + g(0, 0.01), 2),
            "side_tank": round(self.tank, 1),
            "tangle": self.jam > 0,
            "liquor_colour": round(self.loose, 3),
            "hall_humidity": round(self.damp + g(0, 1)),
            "air_supply": round(g(6.2, 0.1), 2),
            "effluent_pit": round(self.damp / 2 + self.t / 30),
        }

    def advance(self):
        c, p = self.command, self.params
        wanted = p["fabric"] * p["liquor_ratio"]
        if c.get("fill") and c.get("drain"):
            self.loose *= 0.86
            self.temp += 0.06 * (25 - self.temp)
        elif c.get("fill"):
            self.volume += 65
        elif c.get("drain"):
            self.volume = max(0.0, self.volume - 160)
        heat = self.boiler * clip(c.get("steam", 0), 0, 100) - 3.5 * clip(c.get("cooling", 0), 0, 100)
        self.rate += 0.6 * (heat / 200 - 0.002 * (self.temp - 25) - self.rate)
        self.temp += self.rate
        self.ph -= clip(c.get("acid", 0), 0, 200) * 2.5 / max(self.volume, 500) / self.buffer
        dose = min(self.tank, 6.0) if c.get("dose") else 0
        self.tank, self.loose = self.tank - dose, self.loose + dose / 100
        if self.t == self.next_jam:
            self.jam, self.next_jam = self.rng.randint(3, 6), self.t + self.rng.randint(90, 200)
        elif self.jam and c.get("reel") == "reverse":
            self.jam -= 1
        self.creases += self.temp > 60 and (self.jam > 0 or c.get("reel") != "forward")
        if self.tank < 5 and 85 < self.temp < 120:
            self.unlevel += max(0.0, 2 * self.rate - 1.4 * p["gradient"])
            if not 4.1 < self.ph < 5.3 or abs(self.volume / wanted - 1) > 0.2:
                return False
        if self.tank < 5 and abs(self.temp - p["top_temp"]) < 2.5:
            self.fixed += self.dt
            self.loose *= 0.985
        if self.temp > p["top_temp"] + 5 or self.unlevel > 6 or self.creases > 45:
            return False
        if c.get("drain") and self.temp > 95:
            return False
        if self.fixed and self.volume == 0:
            return 0.9 < self.fixed / p["fix_time"] < 1.6 and self.loose < 0.04
        return None

    def expert(self, s):
        temp, elapsed = s["bath_temp"], (self.t - self.since) * self.dt
        if self.mode == "clear-tangle":
            if not s["tangle"]:
                self.mode, self.since = self.resume
        elif s["tangle"]:
            self.resume = (self.mode, self.since)
            self.enter("clear-tangle")
        elif self.mode == "fill" and s["volume"] >= s["fabric"] * s["liquor_ratio"] - 40:
            self.enter("set-ph")
        elif self.mode == "set-ph" and s["ph"] < 4.8:
            self.enter("dose-dye")
        elif self.mode == "dose-dye" and s["side_tank"] < 1:
            self.enter("preheat")
        elif self.mode == "preheat" and temp > 74:
            self.ramp = temp
            self.enter("ramp")
        elif self.mode == "ramp" and temp > s["top_temp"] - 1:
            self.enter("fix")
        elif self.mode == "fix" and elapsed >= s["fix_time"]:
            self.enter("cool")
        elif self.mode == "cool" and temp < 78:
            self.enter("overflow-rinse")
        elif self.mode == "overflow-rinse" and s["liquor_colour"] < 0.025:
            self.enter("drain")

        mode, steam = self.mode, 0.0
        if mode == "preheat":
            steam = 80.0
        elif mode in ("ramp", "fix"):
            self.ramp = min(s["top_temp"], self.ramp + s["gradient"] * self.dt / 60)
            error = self.ramp - temp
            self.integral = clip(self.integral + 0.3 * error, 0, 20)
            steam = clip(8 * error + self.integral + 15 * s["gradient"] * (self.ramp < s["top_temp"]), 0, 100)
        elif mode == "clear-tangle" and self.resume[0] in ("ramp", "fix"):
            steam = 8.0  # keep-warm
        return mode, {
            "fill": mode in ("fill", "overflow-rinse"),
            "drain": mode in ("overflow-rinse", "drain"),
            "acid": round(clip(90 * (s["ph"] - 4.6), 0, 150)) if mode == "set-ph" else 0,
            "dose": mode == "dose-dye",
            "steam": round(steam),
            "cooling": 65 if mode == "cool" else 0,
            "reel": {"fill": "stop", "clear-tangle": "reverse"}.get(mode, "forward"),
        }


class PileDriver(Task):
    """Pitch a precast pile on a rake and drive it through soft ground to its design set, uncracked."""

    irrelevant = ("fuel", "wind", "engine_hours")
    units = {
        "lean": "deg",
        "rake": "deg",
        "mast": "deg/s",
        "toe_depth": "m",
        "min_depth": "m",
        "drop": "m",
        "set": "mm",
        "design_set": "mm",
        "line_load": "kN",
        "stress": "MPa",
        "stress_limit": "MPa",
        "fuel": "%",
        "wind": "m/s",
        "engine_hours": "h",
    }
    horizon = 600
    dt = 3.0

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "rake": round(u(0, 9), 1),
            "design_set": round(u(9, 15)),
            "stress_limit": round(u(26, 34)),
            "min_depth": round(u(6, 7.5), 1),
        }
        self.lean, self.pull = u(-4, -1), self.rng.choice((-1, 1)) * u(0.35, 0.6)
        self.crust, self.bearing, self.soil = u(2, 4), u(8, 12), u(0.85, 1.2)
        self.depth, self.load, self.set, self.stress = -u(0.6, 1.4), 60.0, None, 0.0
        self.damage, self.proved, self.hammer_up, self.blows = 0.0, 0, 0, 0
        self.fuel, self.hours = u(40, 95), u(900, 7000)
        self.drop, self.good, self.counted = 0.2, 0, 0
        self.enter("set-rake")

    def sense(self):
        g = self.rng.gauss
        return {
            "lean": round(self.lean + g(0, 0.015), 2),
            "toe_depth": round(self.depth, 3),
            "blows": self.blows,
            "line_load": round(self.load + g(0, 0.4), 1),
            "set": self.set,
            "stress": round(self.stress, 1),
            "fuel": round(self.fuel - 0.01 * self.t, 1),
            "wind": round(abs(g(5, 2)), 1),
            "engine_hours": round(self.hours + self.t / 1200, 1),
        }

    def advance(self):
        c, p = self.command, self.params
        self.lean += clip(c.get("mast", 0), -0.15, 0.15) * self.dt * (1 if self.depth < 1 else 0.4)
        if c.get("winch") == "lower":
            self.depth = max(self.depth, min(0.4, self.depth + 0.1))
            self.load, self.hammer_up = max(0.0, self.load - 12) if self.depth > 0 else 60.0, 0
        elif c.get("winch") == "raise":
            self.hammer_up += 1
            self.load = 35.0
        if c.get("hammer") and self.load < 40:
            drop = clip(c.get("drop", 0), 0.1, 1.2)
            soft = self.crust < self.depth < self.crust + 2
            ground = self.soil * (2.2 if soft else 5 + 0.4 * self.depth)
            ground += 50 * max(0.0, self.depth - self.bearing)
            self.set = round(600 * drop / ground * self.rng.uniform(0.95, 1.05), 1)
            self.stress = math.sqrt(drop) * (20 + 20 * ground / (ground + 25))
            self.depth += self.set / 1000
            self.lean += self.pull * self.set / 1000
            self.blows += 1
            self.damage += max(0.0, self.stress - p["stress_limit"]) + max(0.0, self.set - 130) / 30
            self.proved += self.set / drop < 1.1 * p["design_set"] / 0.6
        if self.damage > 25 or self.proved > 70 or self.depth > 1 and abs(self.lean - p["rake"]) > 1.2:
            return False
        if self.hammer_up >= 6:
            return self.proved >= 8 and self.depth > p["min_depth"]
        return None

    def expert(self, s):
        off = s["rake"] - s["lean"]
        new_blow, self.counted = s["blows"] > self.counted, max(self.counted, s["blows"])
        # The design set is quoted for a 0.6 m drop.
        at_set = s["set"] is not None and s["set"] * 0.6 / self.drop <= s["design_set"]
        if self.mode == "set-rake" and abs(off) < 0.1:
            self.enter("pitch")
        elif self.mode == "pitch" and s["line_load"] < 5:
            self.enter("soft-start")
        elif self.mode == "soft-start" and s["toe_depth"] > 1.2:
            self.enter("drive")
        elif self.mode == "drive" and abs(off) > 0.6:
            self.enter("correct-lean")
        elif self.mode == "correct-lean" and abs(off) < 0.12:
            self.enter("drive")
        elif self.mode == "drive" and at_set and s["toe_depth"] > s["min_depth"]:
            self.good = 0
            self.enter("take-set")
        elif self.mode == "take-set" and new_blow:
            self.good = self.good + 1 if at_set else 0
            if self.good >= 10:
                self.enter("lift-off")

        if self.mode == "drive" and new_blow:
            if s["set"] > 100:  # running: ease off before tension cracks it
                self.drop *= 0.7
            elif s["stress"] > s["stress_limit"] - 1.5:
                self.drop -= 0.03
            elif s["set"] < 60 and s["stress"] < s["stress_limit"] - 3:
                self.drop += 0.03
            self.drop = clip(self.drop, 0.15, 1.0)
        aligning = self.mode in ("set-rake", "correct-lean")
        return self.mode, {
            "mast": round(clip(0.1 * off, -0.15, 0.15), 3) if aligning else 0.0,
            "winch": {"set-rake": "hold", "lift-off": "raise"}.get(self.mode, "lower"),
            "hammer": self.mode in ("soft-start", "drive", "take-set"),
            "drop": round(self.drop, 2),
        }


class RocketTanking(Task):
    """Load a launch vehicle with liquid oxygen and have it at flight level and pressure for lift-off."""

    irrelevant = ("upper_wind", "pad_humidity", "telemetry_margin")
    units = {
        **dict.fromkeys(("level", "flight_level", "fill_valve", "pad_humidity"), "%"),
        "line_temp": "K",
        "ullage": "bar",
        "flight_pressure": "bar",
        "count": "s",
        "dew_point": "degC",
        "upper_wind": "m/s",
        "telemetry_margin": "dB",
    }
    horizon = 600
    dt = 10.0

    def setup(self):
        u = self.rng.uniform
        self.params = {"flight_level": round(u(84, 98), 1), "flight_pressure": round(u(2.8, 4.2), 2)}
        self.count, self.hold = 10 * self.rng.randint(290, 340), self.rng.randint(10, 60)
        self.dew, self.line, self.level, self.ullage = u(-10, 15), u(275, 305), 0.0, 1.05
        self.head, self.boil, self.dry, self.wet = u(0.9, 1.2), u(0.03, 0.08), u(0.08, 0.14), 0.0
        self.wind = u(10, 35)
        self.trim = 4.0
        self.enter("purge")

    def sense(self):
        g = self.rng.gauss
        return {
            "count": self.count,
            "dew_point": round(self.dew, 1),
            "line_temp": round(self.line, 1),
            "level": round(self.level + g(0, 0.02), 2),
            "ullage": round(self.ullage + g(0, 0.003), 3),
            "line_wet": self.wet > 0.1,
            "upper_wind": round(self.wind + g(0, 1), 1),
            "pad_humidity": round(40 + self.wind + g(0, 1)),
            "telemetry_margin": round(g(14, 0.6), 1),
        }

    def advance(self):
        c, p = self.command, self.params
        if self.count == 400 and self.hold:  # the built-in hold, released by the range
            self.hold -= 1
        else:
            self.count -= 10
        valve = clip(c.get("fill_valve", 0), 0, 100) / 100
        if c.get("purge"):
            self.dew += self.dry * (-75 - self.dew)
            self.wet = max(0.0, self.wet - 0.2)
        if valve > 0.3 and self.line > 130 or self.line < 220 and self.dew > -50:
            return False  # geysering, or ice in the line
        self.line += min(valve, 0.2) * 0.7 * (88 - self.line) + 0.1
        flow = valve * self.head if self.line < 115 else 0.0
        self.wet = 1.0 if valve > 0.01 else self.wet
        if flow > 0.6 and self.level < 3:
            return False
        self.level = max(0.0, self.level + flow - self.boil * (1 if c.get("vent") else 0.2))
        self.ullage += 0.05 * flow + 0.006 * (self.level > 0) + 0.002 * clip(c.get("helium", 0), 0, 100)
        self.ullage -= (0.1 if c.get("vent") else 0.008) * (self.ullage - 1)
        if self.level > p["flight_level"] + 2 or self.ullage > p["flight_pressure"] + 0.6:
            return False
        if self.count <= 0:
            ready = abs(self.level - p["flight_level"]) < 0.8 and self.wet <= 0.1
            return ready and abs(self.ullage - p["flight_pressure"]) < 0.2
        return None

    def expert(self, s):
        short = s["flight_level"] - s["level"]
        if self.mode == "purge" and s["dew_point"] < -60:
            self.enter("chill-down")
        elif self.mode == "chill-down" and s["line_temp"] < 105:
            self.enter("slow-fill")
        elif self.mode == "slow-fill" and s["level"] > 5:
            self.enter("fast-fill")
        elif self.mode == "fast-fill" and short < 6:
            self.enter("topping")
        elif self.mode == "topping" and short < 0.3:
            self.enter("replenish")
        elif self.mode == "replenish" and s["count"] <= 300:
            self.enter("pressurise")
        elif self.mode == "pressurise" and s["ullage"] > s["flight_pressure"] - 0.2:
            self.enter("drain-back")
        elif self.mode == "drain-back" and not s["line_wet"]:
            self.enter("flight-ready")

        valve = {"chill-down": 15, "slow-fill": 30, "fast-fill": 90, "topping": 25}.get(self.mode, 0)
        if self.mode == "replenish":
            self.trim = clip(self.trim + 0.8 * short, 0, 12)
            valve = clip(self.trim + 15 * short, 0, 20)
        closed = self.mode in ("pressurise", "drain-back", "flight-ready")
        helium = clip(130 * (s["flight_pressure"] - s["ullage"]) + 8, 0, 100) if closed else 0
        return self.mode, {
            "fill_valve": round(float(valve), 1),
            "vent": not closed,
            "helium": round(helium),
            "purge": self.mode in ("purge", "drain-back"),
        }


class Blacksmith(Task):
    """A village smith in a role-playing game forges a blade to order and hands it over at the counter."""

    irrelevant = ("town_gold", "weather", "villagers")
    units = {
        **dict.fromkeys(("x", "rack", "forge", "anvil", "trough", "counter"), "tile"),
        **dict.fromkeys(("metal_heat", "fire_heat", "working_heat"), "degC"),
    }
    horizon = 600
    dt = 0.5

    def setup(self):
        u = self.rng.uniform
        forge, side = round(u(8, 14), 1), self.rng.choice((-1, 1))
        self.params = {
            "rack": round(u(0, 4), 1),
            "forge": forge,
            "anvil": round(forge + side * u(2, 3.5), 1),
            "trough": round(forge - side * u(2, 3.5), 1),
            "counter": round(u(19, 25), 1),
            "working_heat": round(u(850, 1100), -1),
            "strikes_needed": self.rng.randint(28, 48),
        }
        self.x, self.fire, self.metal, self.stamina = u(3, 20), u(300, 600), 20.0, u(60, 100)
        self.item, self.strikes, self.flaws, self.hardened = "nothing", 0, 0, False
        self.gold, self.weather = self.rng.randint(200, 900), self.rng.choice(("sun", "rain", "fog"))
        self.enter("fetch-ingot")

    def sense(self):
        return {
            "x": round(self.x, 2),
            "fire_heat": round(self.fire),
            "metal_heat": round(self.metal),
            "stamina": round(self.stamina),
            "holding": self.item,
            "strikes": self.strikes,
            "town_gold": self.gold + self.t // 25,
            "weather": self.weather,
            "villagers": self.rng.randint(0, 5),
        }

    def advance(self):
        c, p = self.command, self.params
        self.x += 0.6 * clip(c.get("walk", 0), -1, 1)
        at = next((k for k in ("rack", "forge", "anvil", "trough", "counter") if abs(self.x - p[k]) < 0.8), 0)
        act, hot = c.get("act"), p["working_heat"]
        self.fire -= 0.006 * (self.fire - 200)
        self.metal -= 0.009 * (self.metal - 20)
        self.stamina = min(100.0, self.stamina + (5 if act == "rest" else 0.2))
        if (at, act, self.item) == ("rack", "take", "nothing"):
            self.item = "ingot"
        elif (at, act) == ("forge", "bellows") and self.stamina >= 1.5:
            self.fire, self.stamina = self.fire + 45, self.stamina - 1.5
        elif (at, act) == ("forge", "heat") and self.item != "nothing":
            self.metal += 0.13 * (self.fire - self.metal)
        elif (at, act, self.item) == ("anvil", "strike", "ingot") and self.stamina >= 4:
            self.stamina, self.metal = self.stamina - 4, self.metal - 5
            if self.metal > hot - 280:
                self.strikes += 1
            else:
                self.flaws += 1
            if self.strikes >= p["strikes_needed"]:
                self.item = "blade"
        elif (at, act) == ("trough", "quench"):
            self.hardened |= self.item == "blade" and self.metal > hot - 150
            self.metal -= 0.2 * (self.metal - 20)
        elif (at, act, self.item) == ("counter", "give", "blade"):
            return self.hardened and self.metal < 100
        return False if self.flaws > 4 or self.metal > hot + 180 else None

    def expert(self, s):
        hot = s["working_heat"]
        if self.mode == "fetch-ingot" and s["holding"] != "nothing":
            self.enter("stoke")
        elif self.mode == "stoke" and s["stamina"] < 8:
            self.enter("catch-breath")
        elif self.mode == "stoke" and s["fire_heat"] > hot + 220:
            self.enter("heat")
        elif self.mode == "heat" and s["metal_heat"] >= hot:
            self.enter("quench" if s["holding"] == "blade" else "hammer")
        elif self.mode == "heat" and s["fire_heat"] < hot + 70:
            self.enter("stoke")
        elif self.mode == "hammer":
            if s["holding"] == "blade" or s["metal_heat"] < hot - 220 or s["stamina"] < 8:
                self.enter("catch-breath" if s["stamina"] < 50 else "stoke")
        elif self.mode == "catch-breath" and s["stamina"] > 90:
            self.enter("stoke")
        elif self.mode == "quench" and s["metal_heat"] < 70:
            self.enter("deliver")

        if self.mode == "catch-breath":
            return self.mode, {"walk": 0.0, "act": "rest"}
        station, act = {
            "fetch-ingot": ("rack", "take"),
            "stoke": ("forge", "bellows"),
            "heat": ("forge", "heat"),
            "hammer": ("anvil", "strike"),
            "quench": ("trough", "quench"),
            "deliver": ("counter", "give"),
        }[self.mode]
        gap = s[station] - s["x"]
        if abs(gap) > 0.5:
            return self.mode, {"walk": round(clip(0.6 * gap, -1, 1), 2), "act": "none"}
        return self.mode, {"walk": 0.0, "act": act}


class DiskReplacement(Task):
    """Follow the runbook for replacing a failing disk in a storage cluster without hurting its clients."""

    irrelevant = ("inlet_temp", "open_tickets", "ntp_offset")
    units = {
        "latency": "ms",
        "latency_slo": "ms",
        "ntp_offset": "ms",
        "inlet_temp": "degC",
        "burn_in": "s",
        "on_disk": "GB",
        "fair_share": "GB",
        "throttle": "MB/s",
    }
    horizon = 600
    dt = 60.0

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "latency_slo": round(u(25, 50)),
            "fair_share": round(u(500, 1000), -1),
            "burn_in": 60 * self.rng.randint(10, 30),
        }
        self.bad, self.data = self.rng.randint(1, 24), self.params["fair_share"] * u(0.85, 1.1)
        self.disk, self.dud = "failing", self.rng.random() < 0.5
        self.phase, self.cost = u(0, 6.3), u(0.0016, 0.0024) * self.params["latency_slo"]
        self.latency, self.technician = 0.4 * self.params["latency_slo"], self.rng.randint(8, 25)
        self.tested = self.errors = self.breaches = self.scrub = self.pages = 0
        self.silenced, self.tickets = False, self.rng.randint(3, 30)
        self.slot, self.throttle = 0, 60.0
        self.enter("silence-alerts")

    def sense(self):
        g = self.rng.gauss
        return {
            "smart_alert_slot": self.bad if self.disk == "failing" else None,
            "disk_state": self.disk,
            "on_disk": math.ceil(self.data),
            "latency": round(self.latency, 1),
            "media_errors": self.errors,
            "alerts_silenced": self.silenced,
            "scrub_progress": self.scrub,
            "inlet_temp": round(g(22, 0.4), 1),
            "open_tickets": self.tickets + self.t // 70,
            "ntp_offset": round(g(0, 0.8), 2),
        }

    def advance(self):
        c, p = self.command, self.params
        job, moved = c.get("job") if c.get("slot") == self.bad else None, 0.0
        rate, self.silenced = clip(c.get("throttle", 0), 0, 400), bool(c.get("silence"))
        if job == "drain":
            moved = min(self.data, rate * 0.06)
            self.data -= moved
        elif job == "replace" and (self.disk in ("failing", "empty") or self.errors):
            if self.data > 0:
                return False
            self.disk, self.technician = "empty", self.technician - 1
            if self.technician <= 0:
                self.dud = self.dud and not self.errors
                self.disk, self.tested, self.errors, self.technician = "new", 0, 0, self.rng.randint(8, 25)
        elif job == "burn-in" and self.disk == "new":
            self.tested += 60
            self.errors += self.dud and self.tested > 0.4 * p["burn_in"]
        elif job == "backfill" and self.disk in ("new", "in"):
            if self.dud or self.tested < 0.75 * p["burn_in"]:
                return False
            moved = clip(p["fair_share"] - self.data, 0, rate * 0.06)
            self.disk, self.data = "in", self.data + moved
        elif job == "scrub" and self.data > 0.98 * p["fair_share"] and self.disk == "in":
            self.scrub = min(100, self.scrub + self.rng.randint(3, 9))
        clients = p["latency_slo"] * (0.45 + 0.2 * math.sin(self.t / 25 + self.phase))
        self.latency += 0.6 * (clients + self.cost * moved / 0.06 + self.rng.gauss(0, 0.6) - self.latency)
        self.breaches += self.latency > p["latency_slo"]
        self.pages += self.disk in ("empty", "new") and not self.silenced
        if self.breaches > 8 or self.pages > 4:
            return False
        return True if self.scrub == 100 and not self.silenced else None

    def expert(self, s):
        if s["smart_alert_slot"] is not None:
            self.slot = s["smart_alert_slot"]
        if self.mode == "silence-alerts" and s["alerts_silenced"]:
            self.enter("drain")
        elif self.mode == "drain" and s["on_disk"] == 0:
            self.enter("confirm-safe")
        elif self.mode == "confirm-safe" and self.t - self.since >= 5:
            self.enter("replace" if s["on_disk"] == 0 else "drain")
        elif self.mode == "replace" and s["disk_state"] == "new" and not s["media_errors"]:
            self.enter("burn-in")
        elif self.mode == "burn-in" and s["media_errors"]:
            self.enter("replace")
        elif self.mode == "burn-in" and (self.t - self.since) * self.dt >= s["burn_in"]:
            self.throttle = 60.0
            self.enter("backfill")
        elif self.mode == "backfill" and s["on_disk"] >= s["fair_share"] - 1:
            self.enter("scrub")
        elif self.mode == "scrub" and s["scrub_progress"] == 100:
            self.enter("close-out")

        moving = self.mode in ("drain", "backfill")
        if moving and s["latency"] > 0.9 * s["latency_slo"]:
            self.throttle = max(30.0, 0.75 * self.throttle)
        elif moving and s["latency"] < 0.8 * s["latency_slo"]:
            self.throttle = min(400.0, self.throttle + 10)
        return self.mode, {
            "job": "none" if self.mode in ("silence-alerts", "confirm-safe", "close-out") else self.mode,
            "slot": self.slot,
            "throttle": round(self.throttle) if moving else 0,
            "silence": self.mode != "close-out",
        }


class StageFlying(Task):
    """Fly a performer on a theatre wire: lift on cue, cross over the scenery, hover, and land on the mark."""

    irrelevant = ("house_level", "haze", "rack_temp")
    units = {
        **dict.fromkeys(("hook", "track", "pickup", "landing", "trim"), "m"),
        "hoist": "m/s",
        "travel": "m/s",
        "load": "kg",
        "performer": "kg",
        "house_level": "dB",
        "haze": "%",
        "rack_temp": "degC",
    }
    horizon = 600
    dt = 0.2

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "pickup": round(u(1, 4), 1),
            "landing": round(u(9, 15), 1),
            "trim": round(u(3.5, 6), 1),
            "performer": round(u(48, 92)),
        }
        self.x, self.z, self.vx, self.vz, self.load = u(4, 8), 0.8, 0.0, 0.0, 0.0
        self.taut, self.haze = u(1.1, 1.5), u(5, 40)  # hook height at which the feet leave the deck
        self.clipped, self.cue, self.wait, self.cues = False, "off", self.rng.randint(8, 25), 0
        self.deck, self.hoist, self.travel = 0.0, 0.0, 0.0
        self.enter("preset")

    def sense(self):
        g = self.rng.gauss
        return {
            "hook": round(self.z, 3),
            "track": round(self.x, 3),
            "load": round(self.load + g(0, 0.3), 1),
            "clipped_on": self.clipped,
            "cue_light": self.cue,
            "house_level": round(g(72, 5)),
            "haze": round(self.haze + g(0, 1)),
            "rack_temp": round(25 + self.haze / 5 + self.t / 200, 1),
        }

    def advance(self):
        c, p = self.command, self.params
        self.vx += clip(clip(c.get("travel", 0), -1.5, 1.5) - self.vx, -0.2, 0.2)
        self.vz += clip(clip(c.get("hoist", 0), -1.2, 1.2) - self.vz, -0.2, 0.2)
        was = self.z - self.taut
        self.x, self.z = self.x + self.vx * self.dt, max(0.5, self.z + self.vz * self.dt)
        air = self.z - self.taut
        self.load = p["performer"] * clip(1 + air / 0.2, 0, 1) * (1 + 0.03 * self.vz) * self.clipped
        waiting = (
            abs(self.x - p["pickup"]) < 0.15 and air < -0.2,
            self.load > 0.25 * p["performer"],
            abs(self.x - p["landing"]) < 0.25 and abs(self.z - p["trim"]) < 0.25,
            False,
        )[self.cues]
        self.wait -= waiting
        if self.wait <= 0:
            self.cues, self.wait, self.clipped = self.cues + 1, self.rng.randint(15, 50), True
            self.cue = ("standby", "go-fly", "go-land")[self.cues - 1]
        if not self.clipped:
            return None
        aside = min(abs(self.x - p["pickup"]), abs(self.x - p["landing"]))
        if self.cues == 1 and air > 0.1 or self.z > p["trim"] + 0.6 or aside > 1 and self.z < p["trim"] - 0.8:
            return False  # an early lift, the grid, or the scenery
        if was * air < 0 and abs(self.vz) > 0.45:
            return False  # a snatch or a hard landing
        if self.cues == 3 and air < -0.35:
            return abs(self.x - p["landing"]) < 0.25
        return None

    def expert(self, s):
        def profile(gap, top):
            return math.copysign(min(top, math.sqrt(0.5 * abs(gap)), abs(gap)), gap)

        if self.mode == "preset" and s["clipped_on"]:
            self.enter("take-up-slack")
        elif self.mode == "take-up-slack" and s["load"] > 0.3 * s["performer"]:
            self.deck = s["hook"]
            self.enter("standby")
        elif self.mode == "standby" and s["cue_light"] == "go-fly":
            self.enter("lift")
        elif self.mode == "lift" and s["hook"] > s["trim"] - 0.4:
            self.enter("traverse")
        elif self.mode == "traverse" and abs(s["landing"] - s["track"]) < 0.1:
            self.enter("hover")
        elif self.mode == "hover" and s["cue_light"] == "go-land":
            self.enter("descend")
        elif self.mode == "descend" and s["hook"] < self.deck + 0.5:
            self.enter("touch-down")
        elif self.mode == "touch-down" and s["load"] < 5:
            self.enter("pay-out")

        hoist = {"take-up-slack": 0.08, "touch-down": -0.18, "pay-out": -0.3}.get(self.mode, 0.0)
        if self.mode in ("lift", "traverse", "hover"):
            hoist = profile(s["trim"] - s["hook"], 0.2 if s["hook"] < self.deck + 0.3 else 0.9)
        elif self.mode == "descend":
            hoist = min(-0.18, profile(self.deck + 0.4 - s["hook"], 0.8))
        upstage = self.mode in ("preset", "take-up-slack", "standby", "lift")
        travel = profile(s["pickup" if upstage else "landing"] - s["track"], 1.1)
        self.hoist += clip(hoist - self.hoist, -0.15, 0.15)
        self.travel += clip(travel - self.travel, -0.12, 0.12)
        return self.mode, {"hoist": round(self.hoist, 3), "travel": round(self.travel, 3)}


class BombCalorimeter(Task):
    """Determine a fuel's calorific value in an oxygen bomb calorimeter and report it within tolerance."""

    irrelevant = ("room_humidity", "hood_flow", "printer_paper")
    units = {
        "pressure": "bar",
        "charge_pressure": "bar",
        "bucket_temp": "degC",
        "jacket_temp": "degC",
        "water": "g",
        "water_mass": "g",
        "sample_mass": "g",
        "bomb_equivalent": "J/K",
        "result": "J/g",
        "room_humidity": "%",
        "hood_flow": "m/s",
        "printer_paper": "%",
        "water_valve": "%",
    }
    horizon = 600
    dt = 5.0

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "sample_mass": round(u(0.7, 1.2), 4),
            "charge_pressure": round(u(25, 32)),
            "water_mass": round(u(1800, 2200), -1),
            "bomb_equivalent": round(u(1500, 2100)),
            "jacket_temp": round(u(24, 30), 1),
        }
        self.value, self.lag, self.damp = u(17000, 44000), u(0.06, 0.11), u(30, 60)
        self.pressure, self.nitrogen, self.water = 1.0, 0.79, 0.0
        self.temp, self.pending, self.fired = self.params["jacket_temp"] - u(3, 6), 0.0, False
        self.history, self.start, self.fired_at, self.result = [], 0.0, 0, None
        self.drift_before = self.end = self.main_steps = 0.0
        self.enter("flush")

    def sense(self):
        g = self.rng.gauss
        return {
            "pressure": round(self.pressure + g(0, 0.02), 2),
            "water": round(self.water, 1),
            "bucket_temp": round(self.temp + g(0, 0.0002), 4),
            "fuse_intact": not self.fired,
            "room_humidity": round(self.damp + g(0, 0.5)),
            "hood_flow": round(g(0.5, 0.02), 2),
            "printer_paper": round(150 - 2 * self.damp),
        }

    def advance(self):
        c, p = self.command, self.params
        if c.get("gas") == "oxygen":
            self.pressure += 0.9
        elif c.get("gas") == "vent":
            left = max(1.0, 0.82 * self.pressure - 0.2)
            self.nitrogen, self.pressure = self.nitrogen * left / self.pressure, left
        self.water += 1.2 * clip(c.get("water_valve", 0), 0, 100)
        capacity = p["bomb_equivalent"] + 4.184 * self.water
        if c.get("ignite") and not self.fired:
            charged = abs(self.pressure - p["charge_pressure"]) < 4 and self.nitrogen < 0.3
            if not charged or abs(self.water - p["water_mass"]) > 100:
                return False
            self.fired, self.pending = True, self.value * p["sample_mass"] + 50
        heat = self.pending * self.lag * (1 if c.get("stir") else 0.2)
        self.pending -= heat
        self.temp += heat / capacity + 0.0006 * (p["jacket_temp"] - self.temp) + 0.12 * bool(c.get("heater"))
        if self.pressure > 40:
            return False
        if self.fired and self.pressure < 1.2:
            return abs(c.get("result", 0) / self.value - 1) < 0.02
        return None

    def expert(self, s):
        temp, held = s["bucket_temp"], self.t - self.since
        self.history.append(temp)
        drift = (temp - self.history[-13]) / 12 if len(self.history) > 12 else 0.0  # over the last minute
        if self.mode == "flush" and s["pressure"] > 8:
            self.enter("vent-air")
        elif self.mode == "vent-air" and s["pressure"] < 1.3:
            self.enter("charge")
        elif self.mode == "charge" and s["pressure"] > s["charge_pressure"] - 0.5:
            self.enter("fill-bucket")
        elif self.mode == "fill-bucket" and s["water"] > s["water_mass"] - 3:
            self.enter("temper")
        elif self.mode == "temper" and temp > s["jacket_temp"] - 1.5:
            self.enter("fore-period")
        elif self.mode == "fore-period" and held >= 36:
            self.start, self.drift_before, self.fired_at = temp, drift, self.t
            self.enter("fire")
        elif self.mode == "fire" and not s["fuse_intact"]:
            self.enter("main-period")
        elif self.mode == "main-period" and held >= 24 and drift < 0.001:
            self.end, self.main_steps = temp, self.t - self.fired_at
            self.enter("after-period")
        elif self.mode == "after-period" and held >= 36:
            # Dickinson's correction: the fore drift up to 60% of the rise, the after drift from there on.
            rise = self.end - self.start
            early = sum(x < self.start + 0.6 * rise for x in self.history[self.fired_at :])
            rise -= self.drift_before * early + drift * (self.main_steps - early)
            energy = rise * (s["bomb_equivalent"] + 4.184 * s["water"]) - 50  # less the fuse wire
            self.result = round(energy / s["sample_mass"])
            self.enter("report-and-vent")

        mode = self.mode
        gas = {"flush": "oxygen", "charge": "oxygen", "vent-air": "vent", "report-and-vent": "vent"}
        valve = clip(0.2 * (s["water_mass"] - s["water"]), 2, 100) if mode == "fill-bucket" else 0
        return mode, {
            "gas": gas.get(mode, "shut"),
            "water_valve": round(valve),
            "heater": mode == "temper",
            "stir": mode in ("temper", "fore-period", "fire", "main-period", "after-period"),
            "ignite": mode == "fire",
            "result": self.result,
        }


class SewerCutter(Task):
    """Drive a cutter robot up a relined sewer, find each covered house connection, and reopen it."""

    irrelevant = ("lamp_hours", "pipe_humidity", "generator")
    units = {
        **dict.fromkeys(("cable", "survey_1", "survey_2"), "m"),
        **dict.fromkeys(("head_angle", "clock_1", "clock_2"), "deg"),
        "dimple": "mm",
        "reach": "mm",
        "spindle_current": "A",
        "drive": "m/s",
        "rotate": "deg/s",
        "feed": "mm/s",
        "lamp_hours": "h",
        "pipe_humidity": "%",
        "generator": "Hz",
        "brace_pressure": "bar",
    }
    horizon = 600

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "survey_1": round(u(3, 6), 1),
            "survey_2": round(u(8, 12), 1),
            "clock_1": 15 * self.rng.randint(-6, 6),
            "clock_2": 15 * self.rng.randint(-6, 6),
        }
        self.laterals = [self.params[f"survey_{n}"] + u(-0.2, 0.2) for n in (1, 2)]
        self.wall, self.liner, self.tough = u(25, 45), u(6, 11), u(0.8, 1.3)
        self.x = self.angle = self.reach = self.brace = self.current = 0.0
        self.cut, self.strain, self.lamp = [0.0, 0.0], 0.0, self.rng.randint(50, 900)
        self.job, self.profile, self.centre, self.contact = 1, {}, 0.0, 0.0
        self.enter("transit")

    def nearest(self):
        n = int(self.x > sum(self.laterals) / 2)
        return n, self.x - self.laterals[n], wrap(self.angle - self.params[f"clock_{n + 1}"])

    def sense(self):
        g = self.rng.gauss
        _, along, around = self.nearest()
        dimple = 8 * math.exp(-((along / 0.09) ** 2) - (around / 25) ** 2)
        return {
            "cable": round(self.x, 3),
            "head_angle": round(self.angle, 1),
            "reach": round(self.reach, 1),
            "dimple": round(dimple + g(0, 0.1), 2),
            "brace_pressure": round(self.brace, 1),
            "spindle_current": round(self.current + g(0, 0.04), 2),
            "lamp_hours": self.lamp,
            "pipe_humidity": round(g(92, 2)),
            "generator": round(g(50, 0.2), 1),
        }

    def advance(self):
        c = self.command
        self.brace = clip(self.brace + (1.0 if c.get("brace") else -1.5), 0, 6)
        move = clip(c.get("drive", 0), -0.25, 0.25) * (self.brace < 2)
        self.x += move
        self.angle = wrap(self.angle + clip(c.get("rotate", 0), -12, 12))
        self.reach = clip(self.reach + clip(c.get("feed", 0), -6, 4), 0, 90)
        n, along, around = self.nearest()
        depth, chip = self.reach - self.wall, 0.0
        if depth > 0:
            if abs(along) > 0.03 or abs(around) > 6 or move:
                return False  # a hole in sound liner
            chip = max(0.0, min(depth, self.liner) - self.cut[n])
            self.cut[n] += chip
        load = 2.0 * bool(c.get("spindle")) + 9 * chip * self.tough
        self.current += 0.7 * (load - self.current)
        self.strain += max(0.0, self.current - 9) + 4 * chip * (self.brace < 4 or not c.get("spindle"))
        if self.strain > 22 or depth > self.liner + 18:
            return False
        if self.x < 0.2 and max(self.cut) > 0:
            return min(self.cut) >= self.liner - 0.01
        return None

    def expert(self, s):
        survey, amps = s[f"survey_{self.job}"], s["spindle_current"]
        turn = wrap(s[f"clock_{self.job}"] - s["head_angle"])
        if self.mode == "transit" and s["cable"] > survey - 0.45 and abs(turn) < 3:
            self.profile = {}
            self.enter("scan")
        elif self.mode == "scan":
            if s["dimple"] > 2:
                self.profile[s["cable"]] = s["dimple"]
            elif self.profile and s["dimple"] < 1:
                self.centre = sum(x * d for x, d in self.profile.items()) / sum(self.profile.values())
                self.enter("centre")
        elif self.mode == "centre" and abs(self.centre - s["cable"]) < 0.006:
            self.enter("brace")
        elif self.mode == "brace" and s["brace_pressure"] > 5:
            self.enter("touch-off")
        elif self.mode == "touch-off" and amps > 3:
            self.contact = s["reach"]
            self.enter("mill")
        elif self.mode == "mill" and amps < 2.4 and s["reach"] > self.contact + 4:
            self.enter("retract")
        elif self.mode == "retract" and s["reach"] < 1:
            self.enter("release")
        elif self.mode == "release" and s["brace_pressure"] < 0.5:
            self.enter("transit" if self.job == 1 else "withdraw")
            self.job = 2

        drive = {"scan": 0.025, "withdraw": -0.25}.get(self.mode, 0.0)
        feed = -6.0
        if self.mode == "transit":
            drive = clip(0.3 * (s[f"survey_{self.job}"] - 0.4 - s["cable"]), 0, 0.2)
        elif self.mode == "centre":
            drive = clip(0.25 * (self.centre - s["cable"]), -0.03, 0.03)
        elif self.mode == "touch-off":
            feed = 3.0 if s["reach"] < 16 else 0.7
        elif self.mode == "mill":
            feed = clip(0.4 + 0.05 * (6 - amps), 0.15, 0.6)
        return self.mode, {
            "drive": round(drive, 4),
            "feed": round(feed, 2),
            "rotate": round(clip(0.3 * turn, -12, 12), 1) if self.mode in ("transit", "scan") else 0.0,
            "brace": self.mode in ("brace", "touch-off", "mill", "retract"),
            "spindle": self.mode in ("touch-off", "mill", "retract"),
        }
