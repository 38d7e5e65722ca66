"""Ten controllers from unrelated fields. An expert's memory is `mode`, `since` and `mem`."""

import math
from types import SimpleNamespace

from benchmarks.batches.plant import Task
from benchmarks.harness import clip, wrap


class Wastewater(Task):
    """Run one cycle of a sewage works' batch basin and discharge within the nitrogen and solids permit."""

    irrelevant = ("air_temp", "screen_dp", "mains_voltage")
    dt, horizon = 60.0, 520
    units = {
        **dict.fromkeys(("level", "blanket", "top_level", "bottom_level"), "m"),
        **dict.fromkeys(("oxygen", "ammonia", "nitrate", "mlss", "oxygen_set", "mlss_set"), "mg/L"),
        "ammonia_limit": "mg/L",
        "nitrate_limit": "mg/L",
        "area": "m2",
        "carbon_total": "L",
        "waste_total": "m3",
        "blower": "%",
        "decanter": "%",
        "air_temp": "degC",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "top_level": round(u(4.6, 5.5), 2),
            "bottom_level": round(u(2.9, 3.5), 2),
            "area": round(u(120, 220)),
            "oxygen_set": round(u(1.6, 2.4), 1),
            "ammonia_limit": round(u(1, 3), 1),
            "nitrate_limit": round(u(4, 7), 1),
            "mlss_set": round(u(2800, 3400), -1),
        }
        self.level = self.blanket = self.params["bottom_level"]
        self.inflow, self.strength, self.nitrifiers = u(0.03, 0.055), u(36, 58), u(0.2, 0.34)
        self.kla, self.settling, self.air = u(0.2, 0.3), u(0.045, 0.08), u(4, 24)
        self.mlss = self.params["mlss_set"] + u(120, 320)
        self.do, self.nh4, self.no3, self.cod = 0.2, 1.0, u(3, 5), 0.0
        self.dosed = self.wasted = self.peak = self.out = self.dirty = 0.0
        self.mem = SimpleNamespace(integral=40.0, dose=0.0, waste=0.0)

    def sense(self):
        g = self.rng.gauss
        return {
            "level": self.level + g(0, 0.003),
            "blanket": self.blanket + g(0, 0.02),
            "oxygen": max(0.0, self.do + g(0, 0.03)),
            "ammonia": max(0.0, self.nh4 + g(0, 0.04)),
            "nitrate": max(0.0, self.no3 + g(0, 0.06)),
            "mlss": self.mlss + g(0, 5),
            "carbon_total": self.dosed,
            "waste_total": self.wasted,
            "air_temp": self.air + g(0, 0.2),
            "screen_dp": 12 + self.t % 47 * 0.2 + g(0, 0.3),
            "mains_voltage": g(400, 2),
        }

    def advance(self):
        c, p = self.command.get, self.params
        blower = clip(c("blower", 0), 0, 100) / 100
        stirred = c("mixer") or blower > 0.05
        if c("inlet"):
            rise = self.inflow * self.rng.uniform(0.7, 1.3)
            share = rise / (self.level + rise)
            self.nh4 += share * (self.strength - self.nh4)
            self.cod += share * (45 - self.cod)
            self.no3 -= share * self.no3
            self.level += rise
        volume = self.level * p["area"]
        if c("carbon_pump"):
            self.dosed += 3.0
            self.cod += 3.0 * 1000 / volume
        aerobic = self.do / (0.6 + self.do) if stirred else 0.0
        nitrified = self.nitrifiers * aerobic * self.nh4 / (0.7 + self.nh4)
        burnt = 0.9 * aerobic * self.cod / (4 + self.cod)
        reduced = 0.5 * self.cod / (4 + self.cod) * self.no3 / (1 + self.no3) * 0.1 / (0.1 + self.do)
        reduced *= 1.0 if stirred else 0.1
        self.nh4 -= nitrified
        self.no3 += nitrified - reduced
        self.cod = max(0.0, self.cod - burnt - 4 * reduced)
        self.do = max(0.0, self.do + self.kla * blower * (9 - self.do) - 0.2 - 2 * nitrified - 0.3 * burnt)
        self.blanket += 0.5 if stirred else -self.settling * min(1.0, (self.blanket - 1.5) / 0.8)
        drawn = 0.06 * clip(c("decanter", 0), 0, 100) / 100
        bad = self.nh4 > p["ammonia_limit"] or self.no3 > p["nitrate_limit"] or self.cod > 8
        self.dirty += drawn * (bad or self.level - self.blanket < 0.5)
        self.out += drawn
        self.level -= drawn
        if c("waste_pump"):
            self.wasted += 1.0
            self.mlss -= 8000 / (p["area"] * p["top_level"])
            self.level -= 1.0 / p["area"]
        self.blanket, self.peak = min(self.blanket, self.level), max(self.peak, self.level)
        if self.level > p["top_level"] + 0.3 or self.level < p["bottom_level"] - 0.45 or self.dirty > 0.2:
            return False
        if c("cycle_done"):
            full = self.peak > p["top_level"] - 0.1 and self.level < p["bottom_level"] + 0.1
            return full and abs(self.mlss - p["mlss_set"]) < 50
        return None

    def expert(self, s):
        m, minutes = self.mem, self.t - self.since
        if not self.mode:
            self.enter("fill")
        elif self.mode == "fill" and s["level"] >= s["top_level"]:
            self.enter("react/aerate")
        elif self.mode == "react/aerate" and s["ammonia"] < 0.7 * s["ammonia_limit"]:
            excess = max(0.0, s["nitrate"] - 0.5 * s["nitrate_limit"])
            m.dose = (4.0 * excess + 8) * s["level"] * s["area"] / 1000
            self.enter("react/dose-carbon")
        elif self.mode == "react/dose-carbon" and s["carbon_total"] >= m.dose:
            self.enter("react/anoxic")
        elif self.mode == "react/anoxic" and s["nitrate"] < 0.55 * s["nitrate_limit"]:
            self.enter("react/polish")
        elif self.mode == "react/polish" and minutes >= 15:
            m.waste = (s["mlss"] - s["mlss_set"]) * s["area"] * s["top_level"] / 8000
            self.enter("settle")
        elif self.mode == "settle" and s["level"] - s["blanket"] > 1.4:
            self.enter("decant")
        elif self.mode == "decant" and s["level"] <= s["bottom_level"]:
            self.enter("waste-sludge")
        elif self.mode == "waste-sludge" and s["waste_total"] >= m.waste - 0.5:
            self.enter("idle")
        blower = decanter = 0.0
        if self.mode in ("react/aerate", "react/polish"):
            error = s["oxygen_set"] - s["oxygen"]
            m.integral = clip(m.integral + 2.0 * error, 10, 100)
            blower = clip(m.integral + 12 * error, 10, 100)
        if self.mode == "decant":
            decanter = clip(160 * (s["level"] - s["blanket"] - 0.7), 0, 100)
        return self.mode, {
            "inlet": self.mode == "fill",
            "mixer": self.mode == "fill" or self.mode.startswith("react"),
            "blower": blower,
            "carbon_pump": self.mode == "react/dose-carbon",
            "decanter": decanter,
            "waste_pump": self.mode == "waste-sludge",
            "cycle_done": self.mode == "idle",
        }


class Fighter(Task):
    """Win a round of a one-on-one fighting game by spacing, blocking, anti-airs and punish combos."""

    irrelevant = ("crowd_noise", "music_beat", "camera_zoom")
    dt, horizon = 0.05, 600
    units = {
        **dict.fromkeys(("x", "foe_x", "foe_height", "reach", "foe_reach", "fireball_x"), "px"),
        "health": "hp",
        "foe_health": "hp",
        "recovery": "frame",
        "foe_recovery": "frame",
    }
    MOVES = {"jab": (1.0, 20, 2), "heavy": (1.15, 45, 4), "super": (1.6, 130, 7), "uppercut": (0.9, 55, 6)}

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "reach": round(u(70, 95)),
            "foe_reach": round(u(85, 115)),
            "super_cost": self.rng.choice((60, 80, 100)),
        }
        self.x, self.fx, self.height = u(150, 250), u(480, 650), 0.0
        self.hp, self.fhp, self.meter = 300.0, float(round(u(750, 1000))), 0.0
        self.foe, self.left, self.busy, self.chain = "neutral", self.rng.randint(5, 15), 0, 0
        self.ball, self.leap, self.deck, self.rank = None, 0.0, [], 0
        self.mem = SimpleNamespace(guard="stand-block")

    def sense(self):
        return {
            "x": self.x,
            "foe_x": self.fx,
            "foe_height": self.height,
            "foe_state": self.foe,
            "foe_recovery": self.left if self.foe in ("recover", "hitstun", "down") else 0,
            "fireball_x": self.ball,
            "health": self.hp,
            "foe_health": self.fhp,
            "meter": self.meter,
            "recovery": self.busy,
            "combo": self.chain,
            "crowd_noise": self.rng.uniform(55, 80),
            "music_beat": self.t // 9 % 4,
            "camera_zoom": 1 + 0.05 * math.sin(self.t / 23),
        }

    def strike(self, name):
        scale, damage, self.busy = self.MOVES[name]
        if name == "super":
            if self.meter < self.params["super_cost"]:
                return
            self.meter -= self.params["super_cost"]
        if self.fx - self.x > scale * self.params["reach"]:
            return
        rank = list(self.MOVES).index(name) + 1
        if self.foe == "jump" and name == "uppercut":
            self.fhp -= damage
            self.foe, self.left, self.height, self.fx = "down", 14, 0.0, self.fx + 70
        elif name != "uppercut" and (self.foe == "recover" or (self.foe == "hitstun" and rank > self.rank)):
            self.fhp -= damage
            self.meter, self.chain, self.rank = min(150.0, self.meter + 12), self.chain + 1, rank
            self.foe, self.left = ("down", 16) if name == "super" else ("hitstun", 8)
            self.fx += 60 if name == "super" else 5

    def advance(self):
        r, p = self.rng, self.params
        pad = "none" if self.busy else self.command.get("pad", "none")
        self.busy = max(0, self.busy - 1)
        if pad in self.MOVES:
            self.strike(pad)
        self.x += {"forward": 9, "back": -7, "dash": 18}.get(pad, 0)
        self.x = min(self.x, self.fx - 35)
        gap = self.fx - self.x
        if self.ball is not None:
            self.ball -= 20
            if self.ball <= self.x:
                self.hp -= 4 if pad.endswith("block") else 45
                self.ball = None
        self.left -= 1
        if self.foe == "neutral" and gap > p["foe_reach"] - 10:
            self.fx -= 5
        if self.foe == "jump":
            self.fx -= self.leap
            self.height = 150 * (1 - (self.left / 8 - 1) ** 2)
        if self.left <= 0:
            if self.foe == "neutral":
                self.deck = self.deck or r.sample(["sweep", "overhead"] * 2 + ["jump", "fireball"], 6)
                if gap < p["foe_reach"] + 30 or self.deck[-1] in ("jump", "fireball"):
                    self.foe = self.deck.pop()
                    self.left = {"jump": 16, "fireball": 9}.get(self.foe, r.randint(5, 8))
                    self.leap = (gap - 40) / 16
            elif self.foe in ("sweep", "overhead", "jump"):
                guard = "crouch-block" if self.foe == "sweep" else "stand-block"
                hit = gap < p["foe_reach"] + 30 and pad != guard
                self.hp -= 60 * hit
                safe = hit or self.foe == "jump"
                self.foe, self.left, self.height = "neutral" if safe else "recover", r.randint(9, 12), 0.0
            elif self.foe == "fireball":
                self.ball, self.foe, self.left = self.fx, "neutral", r.randint(12, 18)
            else:
                self.foe, self.left, self.chain, self.rank = "neutral", r.randint(5, 14), 0, 0
                self.fx += r.uniform(15, 50)
        return False if self.hp <= 0 else True if self.fhp <= 0 else None

    def expert(self, s):
        gap, foe = s["foe_x"] - s["x"], s["foe_state"]
        if foe == "fireball" or (s["fireball_x"] is not None and s["fireball_x"] - s["x"] < 110):
            return "defend/projectile", {"pad": "crouch-block"}
        if foe in ("sweep", "overhead"):
            self.mem.guard = "crouch-block" if foe == "sweep" else "stand-block"
            return "defend/block", {"pad": self.mem.guard}
        if foe == "jump":
            ready = gap < 0.85 * s["reach"] and s["foe_height"] > 40
            return "defend/anti-air", {"pad": "uppercut" if ready else "stand-block"}
        if foe == "recover":
            frames_to_close = math.ceil(max(0.0, gap - s["reach"] + 5) / 18)
            if frames_to_close + s["recovery"] < s["foe_recovery"]:
                return "attack/punish", {"pad": "dash" if frames_to_close else "jab"}
        if foe == "hitstun":
            if s["combo"] == 1:
                return "attack/combo", {"pad": "heavy"}
            if s["meter"] >= s["super_cost"]:
                return "attack/super-cancel", {"pad": "super"}
        if foe == "down":
            return "neutral/wake-up-pressure", {"pad": "dash" if gap > s["foe_reach"] + 10 else "none"}
        if gap > s["foe_reach"] + 20:
            return "neutral/approach", {"pad": "forward"}
        return "neutral/footsies", {"pad": "back" if gap < s["foe_reach"] - 15 else self.mem.guard}


class SootFilter(Task):
    """Regenerate a delivery van's diesel particulate filter in traffic without melting it or wasting fuel."""

    irrelevant = ("cabin_temp", "battery_voltage", "steering_angle", "washer_level")
    dt, horizon = 4.0, 600
    units = {
        **dict.fromkeys(("catalyst_temp", "filter_temp", "light_off", "burn_temp", "cabin_temp"), "degC"),
        "soot_trigger": "g",
        "soot_clean": "g",
        "exhaust_flow": "kg/h",
        "filter_dp": "kPa",
        "speed": "km/h",
        "dosing": "g/s",
        "intake_throttle": "%",
        "steering_angle": "deg",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "soot_trigger": round(u(34, 44)),
            "soot_clean": round(u(6, 9)),
            "light_off": round(u(255, 285)),
            "burn_temp": round(u(590, 625)),
            "restriction": round(u(0.8, 1.3), 2),
        }
        self.soot, self.sooting = self.params["soot_trigger"] - u(1.5, 3.5), u(0.04, 0.065)
        self.speed = self.cruise = u(45, 95)
        self.leg, self.activity = self.rng.randint(70, 130), u(0.88, 1.08)
        self.cat = self.temp = u(190, 220)
        self.flow, self.slip, self.fuel, self.peak = 70 + 2.4 * self.speed, 0.0, 0.0, 0.0
        self.mem = SimpleNamespace(soot=None, trim=0.0, target=0.0)

    def sense(self):
        g = self.rng.gauss
        dp = self.params["restriction"] * self.flow * (self.temp + 273) / 573 * (8 + self.soot) / 1000
        return {
            "speed": self.speed,
            "exhaust_flow": self.flow,
            "filter_dp": dp * g(1, 0.01),
            "catalyst_temp": self.cat + g(0, 1),
            "filter_temp": self.temp + g(0, 1),
            "cabin_temp": g(21, 0.3),
            "battery_voltage": g(14.1, 0.08),
            "steering_angle": g(0, 9),
            "washer_level": 0.3 + self.sooting * 5,
        }

    def advance(self):
        c, p, r = self.command.get, self.params, self.rng
        self.leg -= 1
        if self.leg <= 0:
            stopping = self.cruise > 0
            self.cruise = 0.0 if stopping else r.uniform(45, 95)
            self.leg = r.randint(16, 26) if stopping else r.randint(55, 85)
        self.speed += clip(self.cruise - self.speed, -9, 7)
        throttle, dosing = clip(c("intake_throttle", 0), 0, 100) / 100, clip(c("dosing", 0), 0, 1.2)
        self.flow = max(70 + 2.4 * self.speed, 130 if c("high_idle") else 0) * (1 - 0.3 * throttle)
        self.cat += 0.1 * (150 + 0.8 * self.speed + 190 * throttle - self.cat)
        lit = clip((self.cat - p["light_off"] + 30) / 25, 0, 1)
        self.slip += dosing * (1 - lit) * self.dt
        self.fuel += dosing * self.dt
        burnt = self.soot * min(0.2, 0.014 * math.exp((self.temp - p["burn_temp"]) / 45))
        inlet = self.cat + 135000 * self.activity * dosing * lit / self.flow
        self.temp += self.flow / 1700 * (inlet - self.temp) + 9 * burnt
        self.soot += self.sooting * self.speed / 70 - burnt
        self.peak = max(self.peak, self.soot)
        if self.temp > p["burn_temp"] + 75 or self.slip > 12 or self.fuel > 850:
            return False
        if self.soot > p["soot_trigger"] + 9:
            return False
        if c("status") == "complete":
            return self.soot < p["soot_clean"] + 4 and self.temp < 400 and self.peak > p["soot_trigger"] - 2
        return None

    def expert(self, s):
        m, flow, temp = self.mem, s["exhaust_flow"], s["filter_temp"]
        load = 1000 * s["filter_dp"] / (s["restriction"] * flow * (temp + 273) / 573) - 8
        m.soot = load if m.soot is None else 0.75 * m.soot + 0.25 * load
        if not self.mode:
            self.enter("monitor")
        elif self.mode == "monitor" and m.soot >= s["soot_trigger"] and s["speed"] > 30:
            self.enter("regen/warm-catalyst")
        elif self.mode.startswith("regen") and m.soot < s["soot_clean"]:
            self.enter("cool-down")
        elif self.mode in ("regen/ramp", "regen/burn") and s["speed"] < 15:
            self.enter("regen/idle-protection")
        elif self.mode == "regen/idle-protection" and s["speed"] > 30:
            self.enter("regen/warm-catalyst")
        elif self.mode == "regen/warm-catalyst" and s["catalyst_temp"] > s["light_off"] + 10:
            m.target = temp + 60
            self.enter("regen/ramp")
        elif self.mode == "regen/ramp" and temp > s["burn_temp"] - 35:
            self.enter("regen/burn")
        elif self.mode == "cool-down" and temp < 370:
            self.enter("complete")
        dosing = throttle = 0.0
        if self.mode.startswith("regen"):
            throttle = clip(100 * (s["light_off"] + 35 - 150 - 0.8 * s["speed"]) / 190, 20, 100)
        if self.mode in ("regen/ramp", "regen/burn"):
            ceiling = s["burn_temp"] - clip(1.5 * (m.soot - 25), 0, 25)  # a full filter burns cooler
            m.target = min(m.target + 12, ceiling)
            error = m.target - temp
            if self.mode == "regen/burn":
                m.trim = clip(m.trim + 0.04 * error, -70, 40)
            rise = m.target - s["catalyst_temp"] + clip(0.8 * error, -150, 60) + m.trim
            dosing = clip(rise * flow / 135000, 0, 1.2)
        status = "complete" if self.mode == "complete" else "off" if self.mode == "monitor" else "active"
        return self.mode, {
            "dosing": dosing,
            "intake_throttle": throttle,
            "status": status,
            "high_idle": self.mode not in ("monitor", "complete") and s["speed"] < 30,
        }


class Combine(Task):
    """Cut three passes of wheat with a combine harvester, unloading on the go and turning on the headland."""

    irrelevant = ("cab_temp", "gps_satellites", "fuel_level")
    horizon = 600
    units = {
        "to_row_end": "m",
        "pass_length": "m",
        "header_height": "cm",
        "stubble": "cm",
        "header": "cm",
        "rotor_speed": "rpm",
        "rotor_set": "rpm",
        "feed_rate": "kg/s",
        "rated_feed": "kg/s",
        "tank": "kg",
        "tank_size": "kg",
        "speed": "m/s",
        "drive": "m/s",
        "heading": "deg",
        "row_heading": "deg",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "pass_length": round(u(110, 170)),
            "rotor_set": round(u(800, 1050), -1),
            "rated_feed": round(u(11, 15), 1),
            "stubble": round(u(12, 25)),
            "tank_size": round(u(900, 1300), -1),
        }
        self.heading = self.row = u(-180, 180)
        self.pos, self.v, self.height, self.rotor, self.feed = -8.0, 0.0, 70.0, 0.0, 0.0
        self.tank, self.inside, self.lost, self.passes = u(0, 300), 0.0, 0.0, 0
        self.crop, self.phase, self.wait, self.cart = u(6.5, 9), u(0, 6.3), self.rng.randint(8, 16), 0
        self.mem = SimpleNamespace(density=9.0, unloading=False)

    def sense(self):
        g = self.rng.gauss
        return {
            "to_row_end": self.params["pass_length"] - self.pos,
            "passes_left": 3 - self.passes,
            "speed": self.v,
            "heading": self.heading,
            "row_heading": self.row,
            "header_height": self.height,
            "rotor_speed": self.rotor + g(0, 3),
            "feed_rate": self.feed * g(1, 0.02),
            "tank": self.tank,
            "cart_alongside": self.cart >= self.wait,
            "cab_temp": g(22, 0.2),
            "gps_satellites": 11 + self.t // 70 % 3,
            "fuel_level": 9 * self.crop - self.t * 0.004,
        }

    def advance(self):
        c, p = self.command.get, self.params
        self.v += clip(clip(c("drive", 0), 0, 3) - self.v, -0.5, 0.3)
        self.height += clip(c("header", 70) - self.height, -14, 14)
        self.heading = wrap(self.heading + 9 * clip(c("steer", 0), -1, 1) * self.v + self.rng.gauss(0, 0.2))
        off = wrap(self.heading - self.row)
        self.pos += self.v * math.cos(math.radians(off))
        self.feed = 0.0
        if self.passes < 3 and 0 <= self.pos <= p["pass_length"]:
            patch = 1 + 0.25 * math.sin(self.pos / 17 + self.phase + 2 * self.passes)
            standing = self.crop * patch * self.v
            if abs(self.height - p["stubble"]) < 8 and abs(off) < 12 and self.rotor > 0.7 * p["rotor_set"]:
                self.feed = standing
                self.lost += 0.5 * max(0.0, standing - 1.12 * p["rated_feed"])
            else:
                self.lost += 0.5 * standing
        elif self.passes < 3 and self.pos > p["pass_length"] + 4:
            self.passes, self.pos, self.row = self.passes + 1, -6.0, wrap(self.row + 180)
        if abs(off) > 60 and self.height < 35 and self.v > 0.3:
            self.lost += 15
        driven = p["rotor_set"] * (1 - 0.06 * self.feed / p["rated_feed"]) if c("separator") else 0.0
        self.rotor += 0.18 * (driven - self.rotor)
        threshed = 0.2 * self.inside if self.rotor > 0.7 * p["rotor_set"] else 0.0
        self.inside += 0.5 * self.feed - threshed
        self.tank += threshed
        self.cart = min(self.wait + 4, self.cart + 1) if c("call_cart") else max(0, self.cart - 1)
        if c("auger"):
            moved = min(self.tank, 40.0)
            self.tank -= moved
            self.lost += moved * (self.cart < self.wait)
        if self.lost > 90 or self.tank > p["tank_size"] or self.pos < -30:
            return False
        if self.passes == 3 and self.v < 0.05 and self.rotor < 100:
            return self.inside < 4 and self.tank < 30
        return None

    def expert(self, s):
        m, off = self.mem, wrap(s["row_heading"] - s["heading"])
        if not self.mode:
            self.enter("run-up")
        elif self.mode == "run-up" and s["rotor_speed"] > 0.95 * s["rotor_set"]:
            self.enter("pass/lower-header")
        elif self.mode == "pass/lower-header" and s["header_height"] < s["stubble"] + 2:
            self.enter("pass/cut")
        elif self.mode == "pass/cut" and s["to_row_end"] < 0:
            self.enter("headland/lift")
        elif self.mode == "headland/lift" and s["passes_left"] == 0:
            self.enter("finish/clean-out")
        elif self.mode == "headland/lift" and abs(off) > 90:
            self.enter("headland/turn")
        elif self.mode == "headland/turn" and abs(off) < 10:
            self.enter("pass/lower-header")
        elif self.mode == "finish/clean-out" and self.t - self.since > 18 and s["tank"] < 5:
            self.enter("finish/shut-down")
        if s["tank"] > s["tank_size"] - 250 or self.mode == "finish/clean-out":
            m.unloading = True
        elif s["tank"] < 40:
            m.unloading = False
        drive = {"pass/lower-header": 0.4, "headland/lift": 1.0, "headland/turn": 1.2}.get(self.mode, 0.0)
        if self.mode == "pass/cut":
            if s["feed_rate"] > 1 and s["speed"] > 0.3:
                m.density += 0.4 * (s["feed_rate"] / s["speed"] - m.density)
            drive = clip(0.95 * s["rated_feed"] / m.density, 0.5, 2.6)
        steer = clip(off / 45, -1, 1)
        if self.mode == "headland/turn" and abs(off) > 90:
            steer = 1.0 if s["passes_left"] % 2 else -1.0
        elif self.mode == "headland/lift" or self.mode.startswith("finish"):
            steer = 0.0
        stage = "pass/cut-and-unload" if self.mode == "pass/cut" and m.unloading else self.mode
        return stage, {
            "drive": drive,
            "steer": steer,
            "header": s["stubble"] if self.mode.startswith("pass") else 70,
            "separator": self.mode != "finish/shut-down",
            "call_cart": m.unloading,
            "auger": m.unloading and s["cart_alongside"],
        }


class Screwdriver(Task):
    """Have a robot pick screws from a feeder, find each hole by camera and tighten to torque plus angle."""

    irrelevant = ("cell_temp", "line_pressure", "conveyor_count")
    dt, horizon = 0.1, 600
    units = {
        **dict.fromkeys(("x", "y", "z", "hole_dx", "hole_dy", "first_x", "row_y", "spacing", "length"), "mm"),
        **dict.fromkeys(("vx", "vy", "vz"), "mm/s"),
        "torque": "Nm",
        "snug_torque": "Nm",
        "spindle": "rpm",
        "spindle_angle": "rev",
        "final_turn": "rev",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = p = {
            "screws": self.rng.randint(2, 4),
            "first_x": round(u(60, 120)),
            "row_y": round(u(-60, 60)),
            "spacing": round(u(20, 40)),
            "length": self.rng.choice((6, 8, 10, 12)),
            "snug_torque": round(u(0.8, 1.6), 2),
            "final_turn": round(u(0.25, 0.45), 2),
        }
        self.holes = [
            (p["first_x"] + i * p["spacing"] + u(-3, 3), p["row_y"] + u(-3, 3)) for i in range(p["screws"])
        ]
        self.x, self.y, self.z = u(-20, 30), u(-25, 25), 30.0
        self.angle = self.turns = self.torque = self.reversed = 0.0
        self.held, self.engaged, self.done, self.grip, self.feeder = False, False, 0, 0, 0
        self.seat = p["length"] + u(-0.4, 0.4)
        self.mem = SimpleNamespace(count=0, mark=0.0, steady=0, last=None)

    def sense(self):
        g, (hx, hy) = self.rng.gauss, self.holes[min(self.done, len(self.holes) - 1)]
        visible = math.hypot(hx - self.x, hy - self.y) < 12 and self.z > 5
        return {
            "x": self.x,
            "y": self.y,
            "z": self.z,
            "screw_present": self.held,
            "spindle_angle": self.angle,
            "hole_dx": hx - self.x + g(0, 0.03) if visible else None,
            "hole_dy": hy - self.y + g(0, 0.03) if visible else None,
            "torque": self.torque + g(0, 0.005),
            "feeder_ready": self.feeder <= 0,
            "cell_temp": g(24, 0.1),
            "line_pressure": g(6.1, 0.05),
            "conveyor_count": self.t // 37,
        }

    def advance(self):
        c, p = self.command.get, self.params
        turn = clip(c("spindle", 0), -600, 600) / 600
        self.angle += turn
        self.feeder -= 1
        if not self.engaged:  # once the bit is in a started screw, the compliant mount holds it there
            self.x += clip(c("vx", 0), -150, 150) * self.dt
            self.y += clip(c("vy", 0), -150, 150) * self.dt
        self.z = max(0.0, self.z + clip(c("vz", 0), -80, 80) * self.dt)
        if self.done == p["screws"]:
            return True if self.z > 25 and math.hypot(self.x, self.y) < 5 else None
        at_feeder = math.hypot(self.x, self.y) < 1.5
        if at_feeder and self.z < 1 and c("vacuum") and self.feeder <= 0 and not self.held:
            self.grip += 1
            if self.grip >= 3:
                self.held, self.grip, self.feeder = True, 0, self.rng.randint(30, 100)
        hx, hy = self.holes[self.done]
        if self.held and not self.engaged and self.z < 0.5 and math.hypot(self.x, self.y) > 20:
            if math.hypot(hx - self.x, hy - self.y) > 0.6:
                return False
            self.engaged = True
        if self.engaged:
            if turn < 0 and self.turns <= 0:
                self.reversed -= turn
            self.turns = max(0.0, self.turns + turn)
            past = self.turns - self.seat  # turns beyond snug
            self.torque = p["snug_torque"] * max(0.08, 1 + 0.9 * past) if turn > 0 else 0.0
            if (self.turns > 1.5 and self.reversed < 0.6) or past > p["final_turn"] + 0.4:
                return False  # cross-threaded or stripped
            if self.z > 12:
                if past < p["final_turn"] - 0.1:
                    return False
                self.done, self.held, self.engaged = self.done + 1, False, False
                self.turns = self.torque = self.reversed = 0.0
                self.seat = p["length"] + self.rng.uniform(-0.4, 0.4)
        return None

    def expert(self, s):
        m, angle = self.mem, s["spindle_angle"]
        goal = (s["first_x"] + m.count * s["spacing"], s["row_y"]) if self.mode == "carry" else (0.0, 0.0)
        dx, dy = goal[0] - s["x"], goal[1] - s["y"]
        if self.mode in ("align", "insert"):
            dx, dy = s["hole_dx"] or 0.0, s["hole_dy"] or 0.0
        miss = math.hypot(dx, dy)
        m.steady = m.steady + 1 if miss < 0.25 else 0
        if not self.mode:
            self.enter("to-feeder")
        elif self.mode == "to-feeder" and miss < 0.8 and s["feeder_ready"]:
            self.enter("pick")
        elif self.mode == "pick" and s["screw_present"] and s["z"] > 14:
            self.enter("carry")
        elif self.mode == "carry" and s["hole_dx"] is not None:
            self.enter("align")
        elif self.mode == "align" and m.steady >= 2:
            self.enter("insert")
        elif self.mode == "insert" and s["z"] < 0.3:
            m.mark = angle
            self.enter("fasten/find-thread")
        elif self.mode == "fasten/find-thread" and m.mark - angle >= 0.9:
            m.mark = angle
            self.enter("fasten/run-down")
        elif self.mode == "fasten/run-down" and angle - m.mark > s["length"] - 2.6:
            self.enter("fasten/snug")
        elif self.mode == "fasten/snug" and s["torque"] >= s["snug_torque"]:
            m.mark = angle - (s["torque"] / s["snug_torque"] - 1) / 0.9  # where the joint came snug
            self.enter("fasten/final-angle")
        elif self.mode == "fasten/final-angle" and angle - m.mark >= s["final_turn"] - 0.02:
            self.enter("retract")
        elif self.mode == "retract" and s["z"] > 14:
            m.count += 1
            self.enter("home" if m.count == s["screws"] else "to-feeder")
        down = self.mode == "insert" or self.mode.startswith("fasten")
        down = down or (self.mode == "pick" and not s["screw_present"])
        moving = self.mode in ("to-feeder", "pick", "carry", "align", "insert", "home")
        gain = min(3.2, 150 / max(miss, 1e-6)) if moving else 0.0
        height = 30 if self.mode == "home" else 18
        spindle = {
            "fasten/find-thread": -150,
            "fasten/run-down": 360,
            "fasten/snug": 60 if s["torque"] > 0.4 * s["snug_torque"] else 150,
            "fasten/final-angle": 30,
        }.get(self.mode, 0)
        return self.mode, {
            "vx": gain * dx,
            "vy": gain * dy,
            "vz": -50.0 if down else clip(4 * (height - s["z"]), -80, 80),
            "spindle": spindle,
            "vacuum": self.mode in ("pick", "carry", "align", "insert"),
        }


class Rotavap(Task):
    """Strip the solvent from a foaming extract on a rotary evaporator without bumping or flooding it."""

    irrelevant = ("hood_airflow", "room_humidity", "room_light")
    dt, horizon = 5.0, 600
    units = {
        **dict.fromkeys(("bath_temp", "max_temp", "bath", "coolant_in", "coolant_out"), "degC"),
        "pressure": "mbar",
        "vacuum_set": "mbar",
        "boils_at_40": "mbar",
        "dry_time": "s",
        "rotation": "rpm",
        "flask": "mL",
        "condenser_rating": "K",
        "foam": "%",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "boils_at_40": self.rng.choice((175, 240, 335, 360, 470, 555)),
            "max_temp": round(u(38, 52)),
            "flask": self.rng.choice((250, 500, 1000)),
            "dry_time": round(u(100, 240), -1),
            "condenser_rating": round(u(3.5, 5.5), 1),
        }
        self.volume = self.charge = u(90, 170)
        self.bath, self.pressure, self.coolant = u(20, 28), 1010.0, u(5, 12)
        self.shift, self.gas = u(0.85, 1.1), u(0.8, 1.3)
        self.foam = self.rate = self.spin = self.depth = self.escaped = self.dried = 0.0
        self.mem = SimpleNamespace(target=1010.0, duty=0.0, boiled=False, quiet=0)

    def sense(self):
        g = self.rng.gauss
        return {
            "bath_temp": self.bath + g(0, 0.05),
            "pressure": self.pressure + g(0, 0.5),
            "coolant_in": self.coolant + g(0, 0.03),
            "coolant_out": self.coolant + 3 * self.rate + g(0, 0.03),
            "foam": max(0.0, self.foam + g(0, 0.7)),
            "immersion": self.depth,
            "hood_airflow": g(0.5, 0.02),
            "room_humidity": 30 + 2 * self.coolant + g(0, 0.3),
            "room_light": g(480, 6),
        }

    def advance(self):
        c, p = self.command.get, self.params
        self.bath += clip(0.3 * (c("bath", 20) - self.bath), -0.1, 0.7)
        self.spin += 0.5 * (c("rotation", 0) - self.spin)
        self.depth = clip(self.depth + (0.25 if c("lift") == "down" else -0.25), 0, 1)
        if c("vent"):
            self.pressure += min(0.07 * self.pressure + 5, 1010 - self.pressure)
        else:
            self.pressure -= clip(0.5 * (self.pressure - c("vacuum_set", 1010)), -3, 0.08 * self.pressure)
        warmth = 20 + (self.bath - 20) * self.depth
        vapour = p["boils_at_40"] * self.shift * math.exp((warmth - 40) / 23)
        vapour *= 0.55 + 0.45 * (self.volume / self.charge) ** 0.5
        film = 0.25 + 0.75 * min(1.0, self.spin / (2400 / math.sqrt(p["flask"])))
        boil = 5 * max(0.0, math.log(vapour / max(self.pressure, 1))) * film * min(1.0, self.volume / 8)
        self.rate += 0.5 * (boil - self.rate)
        self.volume = max(0.0, self.volume - self.rate)
        self.foam = (0.6 if c("vent") else 0.93) * self.foam + 11 * self.gas * self.rate
        self.gas *= 1 - 0.05 * self.rate
        self.escaped += max(0.0, self.rate - p["condenser_rating"] / 3)
        self.dried += self.dt * (self.volume < 2 and self.pressure < 40 and self.depth > 0.7)
        if self.foam > 100 or self.escaped > 5 or self.bath > p["max_temp"] + 1:
            return False
        if self.dried and self.pressure > 1000 and self.spin < 5 and self.depth == 0:
            return self.dried >= 0.85 * p["dry_time"]
        return None

    def expert(self, s):
        m, elapsed = self.mem, (self.t - self.since) * self.dt
        m.duty = (s["coolant_out"] - s["coolant_in"]) / s["condenser_rating"]
        bath = s["max_temp"] - 2
        expected = s["boils_at_40"] * math.exp((bath - 40) / 23)
        m.quiet = m.quiet + 1 if m.duty < 0.1 else 0
        m.boiled = m.boiled or m.duty > 0.4
        if not self.mode:
            self.enter("heat-bath")
        elif self.mode == "heat-bath" and s["bath_temp"] > bath - 1:
            self.enter("immerse")
        elif self.mode == "immerse" and s["immersion"] >= 1:
            m.target = min(950.0, 1.25 * expected)
            self.enter("pump-down")
        elif self.mode == "pump-down" and s["pressure"] < 1.03 * m.target:
            self.enter("find-boiling-point")
        elif self.mode == "find-boiling-point" and m.duty > 0.15:
            self.enter("distil")
        elif self.mode == "distil" and s["foam"] > 45:
            m.target *= 1.03
            self.enter("knock-down-foam")
        elif self.mode == "knock-down-foam" and s["foam"] < 30:
            self.enter("distil")
        elif self.mode == "distil" and m.boiled and m.quiet >= 5 and m.target < 0.45 * expected:
            self.enter("full-vacuum")
        elif self.mode == "full-vacuum" and s["pressure"] < 35:
            self.enter("dry")
        elif self.mode == "dry" and elapsed >= s["dry_time"]:
            self.enter("lift-and-vent")
        elif self.mode == "lift-and-vent" and s["pressure"] > 995:
            self.enter("stop")
        if self.mode == "find-boiling-point":
            m.target *= 0.99
        elif self.mode == "distil":
            m.target *= 1 - clip(0.025 * (0.7 - m.duty), -0.02, 0.015)
        elif self.mode == "full-vacuum":
            m.target = 15.0
        ending = self.mode in ("lift-and-vent", "stop")
        still = self.mode in ("heat-bath", "stop")
        return self.mode, {
            "bath": 20 if ending else bath,
            "vacuum_set": 1010.0 if ending else m.target,
            "rotation": 0 if still else {250: 160, 500: 120, 1000: 90}[s["flask"]],
            "lift": "up" if ending or still else "down",
            "vent": ending or self.mode == "knock-down-foam",
        }


class Observatory(Task):
    """Run a robotic telescope: open, centre, focus, gather an exposure between clouds, park and close."""

    irrelevant = ("ups_charge", "barometer", "disk_free", "seismometer")
    dt, horizon = 10.0, 600
    units = {
        **dict.fromkeys(("azimuth", "altitude", "target_azimuth", "target_altitude"), "deg"),
        **dict.fromkeys(("slew_az", "slew_alt"), "deg/step"),
        "star_dx": "arcmin",
        "star_dy": "arcmin",
        **dict.fromkeys(("sensor_temp", "sensor_set", "cooler", "sky_temp", "tube_temp"), "degC"),
        "focus_position": "um",
        "focuser": "um",
        "last_focus": "um",
        "exposure": "s",
        "wanted": "s",
        "star_width": "px",
        "focus_per_degree": "um/K",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = p = {
            "target_azimuth": round(u(-170, 170), 1),
            "target_altitude": round(u(40, 75), 1),
            "sensor_set": self.rng.choice((-10, -15, -20, -25)),
            "wanted": round(u(900, 1600), -1),
            "last_focus": round(u(4000, 6000)),
            "focus_per_degree": round(u(18, 35)),
        }
        self.az, self.alt, self.roof = 0.0, 5.0, 0.0
        self.ex, self.ey, self.drift = u(-0.3, 0.3), u(-0.3, 0.3), (u(-0.001, 0.001), u(-0.001, 0.001))
        self.tube = self.chip = u(4, 16)
        self.focus, self.best, self.cooling = float(p["last_focus"]), p["last_focus"] + u(-130, 130), u(2, 4)
        self.cloud, self.spell, self.cloudy = 0.0, self.rng.randint(110, 150), False
        self.exposure = self.spoilt = 0.0
        self.mem = SimpleNamespace(curve=[], point=0, best=0.0, temp=0.0, clear=0)

    def offset(self):
        p = self.params
        dx = wrap(p["target_azimuth"] + self.ex - self.az)
        return 60 * dx, 60 * (p["target_altitude"] + self.ey - self.alt)

    def sense(self):
        g, (dx, dy) = self.rng.gauss, self.offset()
        seen = self.roof >= 1 and self.cloud < 0.7 and math.hypot(dx, dy) < 60
        return {
            "azimuth": self.az,
            "altitude": self.alt,
            "roof_open": self.roof,
            "sensor_temp": self.chip,
            "star_dx": dx + g(0, 0.02) if seen else None,
            "star_dy": dy + g(0, 0.02) if seen else None,
            "star_width": math.hypot(2.2, (self.focus - self.best) / 40) + g(0, 0.03) if seen else None,
            "focus_position": self.focus,
            "tube_temp": self.tube,
            "exposure": self.exposure,
            "sky_temp": -28 + 24 * self.cloud + g(0, 0.3),
            "ups_charge": g(99, 0.2),
            "barometer": 850 + 5 * self.cooling + g(0, 0.1),
            "disk_free": 700 - self.t * 0.01,
            "seismometer": g(0, 1),
        }

    def advance(self):
        c, p, r = self.command.get, self.params, self.rng
        self.chip += clip(c("cooler", self.tube) - self.chip, -1.5, 1.5)
        self.roof = clip(self.roof + (0.125 if c("roof") == "open" else -0.125), 0, 1)
        self.az = wrap(self.az + clip(c("slew_az", 0), -8, 8))
        self.alt += clip(c("slew_alt", 0), -5, 5)
        self.ex, self.ey = self.ex + self.drift[0], self.ey + self.drift[1]
        self.focus += clip(c("focuser", self.focus) - self.focus, -120, 120)
        self.tube -= self.cooling / 150
        self.best -= p["focus_per_degree"] * self.cooling / 150
        self.spell -= 1
        if self.spell <= 0:
            self.cloudy = not self.cloudy
            self.spell = r.randint(15, 35) if self.cloudy else r.randint(50, 90)
        self.cloud = clip(self.cloud + (0.12 if self.cloudy else -0.12), 0, 1)
        if c("shutter"):
            sharp = abs(self.focus - self.best) < 35 and math.hypot(*self.offset()) < 0.8
            good = sharp and self.roof > 0.8 and self.cloud < 0.6 and abs(self.chip - p["sensor_set"]) < 2
            self.exposure += self.dt
            self.spoilt += self.dt * (not good)
        if (self.roof < 0.7 and self.alt > 20) or self.alt < -3 or self.spoilt > 0.1 * p["wanted"]:
            return False
        if self.exposure and self.roof == 0:
            return self.exposure >= p["wanted"] and abs(self.az) < 3
        return None

    def expert(self, s):
        m, seen = self.mem, s["star_dx"] is not None
        parking = self.mode in ("shutdown/park", "shutdown/close")
        az, alt = (0.0, 5.0) if parking else (s["target_azimuth"], s["target_altitude"])
        daz, dalt = wrap(az - s["azimuth"]), alt - s["altitude"]
        m.clear = m.clear + 1 if s["sky_temp"] < -23 else 0
        centred = seen and math.hypot(s["star_dx"], s["star_dy"]) < 0.4
        sweep = s["last_focus"] + 100 * (m.point - 3)
        if not self.mode:
            self.enter("startup/cool-camera")
        elif self.mode == "startup/cool-camera" and s["sensor_temp"] < s["sensor_set"] + 5:
            self.enter("startup/open-roof")
        elif self.mode == "startup/open-roof" and s["roof_open"] >= 1:
            self.enter("acquire/slew")
        elif self.mode == "acquire/slew" and seen:
            self.enter("acquire/centre")
        elif self.mode == "acquire/centre" and centred:
            self.enter("observe/expose" if m.curve else "acquire/focus")
        elif self.mode == "acquire/focus" and seen and abs(s["focus_position"] - sweep) < 1:
            m.curve.append(s["star_width"] ** 2)
            m.point += 1
            if m.point == 7:  # the squared width is a parabola in focuser position
                slope = sum((i - 3) * w for i, w in enumerate(m.curve)) / 28
                bend = sum(((i - 3) ** 2 - 4) * w for i, w in enumerate(m.curve)) / 84
                m.best, m.temp = s["last_focus"] - 100 * slope / (2 * bend), s["tube_temp"]
                self.enter("acquire/set-focus")
        elif self.mode == "acquire/set-focus" and abs(s["focus_position"] - m.best) < 15:
            self.enter("observe/expose")
        elif self.mode == "observe/expose" and s["exposure"] >= s["wanted"]:
            self.enter("shutdown/park")
        elif self.mode == "observe/expose" and s["sky_temp"] > -20:
            self.enter("observe/cloud-hold")
        elif self.mode == "observe/cloud-hold" and m.clear >= 3:
            self.enter("acquire/centre")
        elif self.mode == "shutdown/park" and math.hypot(daz, dalt) < 1:
            self.enter("shutdown/close")
        if self.mode not in ("acquire/slew", "shutdown/park", "shutdown/close"):
            guiding = seen and not self.mode.startswith("startup")
            daz, dalt = (s["star_dx"] / 60, s["star_dy"] / 60) if guiding else (0.0, 0.0)
        focuser = s["last_focus"]
        if self.mode == "acquire/focus":
            focuser += 100 * (m.point - 3)
        elif m.curve:
            focuser = m.best + s["focus_per_degree"] * (s["tube_temp"] - m.temp)
        return self.mode, {
            "slew_az": clip(0.33 * daz, -8, 8),
            "slew_alt": clip(0.33 * dalt, -5, 5),
            "focuser": float(focuser),
            "cooler": 5 if parking else s["sensor_set"],
            "roof": "closed" if self.mode in ("startup/cool-camera", "shutdown/close") else "open",
            "shutter": self.mode == "observe/expose",
        }


class FirePump(Task):
    """Work a fire engine's pump panel: attack from the tank, change over to the hydrant, refill, shut off."""

    irrelevant = ("wind_speed", "radio_traffic", "alternator")
    dt, horizon = 2.0, 500
    units = {
        **dict.fromkeys(("discharge", "intake", "nozzle_pressure", "hydrant_pressure"), "psi"),
        "flow": "gpm",
        "rated_flow": "gpm",
        "hose_length": "ft",
        "tank_size": "gal",
        "tank": "gal",
        "throttle": "%",
        "intake_valve": "%",
        "line_valve": "%",
        "pump_temp": "degF",
    }

    def setup(self):
        r, u = self.rng, self.rng.uniform
        self.params = {
            "hose_length": r.choice((150, 200, 250, 300)),
            "floor": r.randint(1, 5),
            "nozzle_pressure": r.choice((50, 75, 100)),
            "rated_flow": r.choice((125, 150, 160, 175)),
            "tank_size": r.choice((500, 600, 750)),
        }
        self.tank, self.main = float(self.params["tank_size"]), u(45, 85)
        self.ready, self.supply = r.randint(12, 30), r.randint(62, 90)
        self.fire, self.spell, self.flowing = u(550, 900), r.randint(50, 80), True
        self.rpm = self.pressure = self.intake = self.flow = self.valve = self.line = self.poor = 0.0
        self.heat, self.air, self.hammer = 70.0, r.randint(4, 9), 0
        self.mem = SimpleNamespace(throttle=0.0, intake=0.0, line=0.0, setpoint=40.0)

    def sense(self):
        g = self.rng.gauss
        call = "stand-by" if self.t < self.ready else "water" if self.fire > 0 else "shut-down"
        return {
            "crew_call": call,
            "discharge": self.pressure + g(0, 0.7),
            "intake": self.intake + g(0, 0.4),
            "hydrant_pressure": self.main + g(0, 0.4) if self.t >= self.supply else 0.0,
            "bleeder": "dry" if self.t < self.supply else "air" if self.air > 0 else "water",
            "flow": self.flow,
            "tank": self.tank,
            "pump_temp": self.heat + g(0, 0.3),
            "wind_speed": abs(g(8, 2)),
            "radio_traffic": self.rng.random() < 0.2,
            "alternator": g(13.9, 0.1),
        }

    def advance(self):
        c, p, r = self.command.get, self.params, self.rng
        self.rpm += 0.6 * (clip(c("throttle", 0), 0, 100) - self.rpm)
        self.valve += clip(c("intake_valve", 0) - self.valve, -15, 15)
        self.line += clip(c("line_valve", 0) - self.line, -25, 25)
        supplied = self.t >= self.supply
        self.air -= bool(supplied and c("bleed"))
        if self.valve > 30 and (not supplied or self.air > 0):
            return False  # air in the pump: the prime is lost
        self.intake = self.valve / 100 * (self.main - self.flow / 15) if supplied else 0.0
        hydrant = self.valve > 30
        wet = hydrant or (c("tank_to_pump") and self.tank > 0)
        head = self.intake + (30 + 2.3 * self.rpm - self.flow / 20 if c("pump") else 0) if wet else 0.0
        self.pressure += 0.7 * (head - self.pressure)
        if self.t >= self.ready:
            self.spell -= 1
            if self.spell <= 0:
                self.flowing = not self.flowing
                self.spell = r.randint(40, 70) if self.flowing else r.randint(14, 26)
        attack = self.t >= self.ready and self.fire > 0 and self.flowing
        loss = 15.5 * (p["rated_flow"] / 100) ** 2 * p["hose_length"] / 100
        share = max(0.0, self.pressure - 5 * (p["floor"] - 1)) / (p["nozzle_pressure"] + loss)
        self.flow = p["rated_flow"] * math.sqrt(share) * self.line / 100 if attack else 0.0
        if attack and 0.88 < share < 1.12 and self.line > 70:
            self.fire -= self.flow / 30
        elif attack:
            self.poor += 1
        if not hydrant:
            self.tank = max(0.0, self.tank - self.flow / 30)
        elif c("tank_fill"):
            self.tank = min(float(p["tank_size"]), self.tank + 7)
        moving = self.flow > 20 or c("tank_fill")
        self.heat += 0.2 * (70 - self.heat) if moving else 0.08 * self.rpm
        self.hammer += self.line > 30 and (share > 1.35 or self.t < self.ready)
        if self.poor > 45 or self.heat > 150 or self.hammer > 4 or (attack and self.tank <= 0):
            return False
        if self.fire <= 0 and not c("pump") and self.line <= 0 and self.valve <= 0:
            return self.tank > 0.95 * p["tank_size"]
        return None

    def expert(self, s):
        m = self.mem
        friction = 15.5 * (s["rated_flow"] / 100) ** 2 * s["hose_length"] / 100
        wanted = s["nozzle_pressure"] + friction + 5 * (s["floor"] - 1)
        full = s["tank"] >= 0.99 * s["tank_size"]
        if not self.mode:
            self.enter("engage-pump")
        elif self.mode == "engage-pump" and s["crew_call"] == "water":
            self.enter("charge-line")
        elif self.mode == "charge-line" and s["discharge"] > wanted - 8:
            self.enter("supply/from-tank")
        elif self.mode == "supply/from-tank" and s["hydrant_pressure"] > 20:
            self.enter("supply/bleed-air")
        elif self.mode == "supply/bleed-air" and s["bleeder"] == "water":
            self.enter("supply/change-over")
        elif self.mode == "supply/change-over" and m.intake >= 100:
            self.enter("supply/refill-tank")
        elif self.mode == "supply/refill-tank" and full:
            self.enter("supply/from-hydrant")
        elif self.mode in ("supply/refill-tank", "supply/from-hydrant") and s["crew_call"] == "shut-down":
            self.enter("shutdown/throttle-down")
        elif self.mode == "shutdown/throttle-down" and m.throttle <= 0 and full:
            self.enter("shutdown/close-valves")
        if self.mode == "charge-line" or self.mode.startswith("supply"):
            m.line, m.setpoint = min(100.0, m.line + 20), min(wanted, m.setpoint + 20)
            base = (m.setpoint - s["intake"] - 30 + s["flow"] / 20) / 2.3
            m.throttle = clip(base + clip(0.08 * (m.setpoint - s["discharge"]), -3, 3), 0, 100)
        else:
            m.throttle = max(0.0, m.throttle - 8)
        if self.mode == "supply/change-over":
            m.intake = min(100.0, m.intake + 8)
        elif self.mode == "shutdown/close-valves":
            m.line, m.intake = max(0.0, m.line - 20), max(0.0, m.intake - 15)
        refill = self.mode in ("supply/refill-tank", "shutdown/throttle-down")
        return self.mode, {
            "pump": self.mode != "shutdown/close-valves" or m.intake > 0,
            "throttle": m.throttle,
            "line_valve": m.line,
            "intake_valve": m.intake,
            "bleed": self.mode == "supply/bleed-air",
            "tank_to_pump": m.intake < 100 and not self.mode.startswith("shutdown"),
            "tank_fill": refill or (s["flow"] < 20 and m.throttle > 0),
        }


class QuayCrane(Task):
    """Lift a container off a ship, carry it over the stack with the sway damped and land it on a truck."""

    irrelevant = ("gearbox_temp", "visibility", "radio_channel")
    dt, horizon = 0.4, 600
    units = {
        **dict.fromkeys(("trolley", "height", "sway", "slot", "slot_height", "stack_height", "lane"), "m"),
        **dict.fromkeys(("trolley_speed", "sway_rate", "travel", "hoist"), "m/s"),
        "truck_offset": "m",
        "load": "t",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = p = {
            "slot": round(u(18, 45), 1),
            "slot_height": round(u(5, 12), 1),
            "lane": round(u(-22, -8), 1),
            "stack_height": round(u(13, 19), 1),
        }
        self.x, self.h, self.v, self.vh = u(-15, -3), u(6, 12), 0.0, 0.0
        self.sway, self.rate, self.mass = u(-0.2, 0.2), 0.0, u(8, 36)
        self.truck, self.arrives = p["lane"] + u(-0.9, 0.9), self.rng.randint(170, 290)
        self.box, self.twist, self.landed = "ship", 0, False
        self.mem = SimpleNamespace(speed=0.0, steady=0, weight=0.0)

    def sense(self):
        g = self.rng.gauss
        hanging = self.box == "crane" and not self.landed
        return {
            "trolley": self.x,
            "trolley_speed": self.v,
            "height": self.h,
            "sway": self.sway + g(0, 0.005),
            "sway_rate": self.rate + g(0, 0.005),
            "landed": self.landed,
            "locked": self.box == "crane",
            "load": self.mass * hanging + g(0, 0.1),
            "gearbox_temp": 45 + self.t * 0.02 + g(0, 0.2),
            "truck_offset": self.truck - self.params["lane"] if self.t >= self.arrives else None,
            "visibility": g(9, 0.1),
            "radio_channel": 6 + self.arrives % 5,
        }

    def advance(self):
        c, p = self.command.get, self.params
        push = clip((clip(c("travel", 0), -3, 3) - self.v) / self.dt, -0.7, 0.7)
        fastest = min(2.0, 36 / self.mass) if self.box == "crane" else 2.0
        self.vh += clip(clip(c("hoist", 0), -2, fastest) - self.vh, -0.4, 0.4)
        gust = self.rng.gauss(0, 0.008)
        for _ in range(4):
            self.v += push * 0.1
            self.x += self.v * 0.1
            self.rate += (-9.81 / (36 - self.h) * self.sway - push - 0.02 * self.rate + gust) * 0.1
            self.sway += self.rate * 0.1
        self.h += self.vh * self.dt
        at = self.x + self.sway
        over_ship = at > 5
        floor, spot = (p["slot_height"], p["slot"]) if over_ship else (4.0, self.truck)
        if self.h > 30 or (over_ship and abs(at - p["slot"]) > 1.5 and self.h < p["stack_height"]):
            return False
        if self.h <= floor:
            absent = not over_ship and self.t < self.arrives
            if not self.landed and (abs(at - spot) > 0.3 or self.vh < -0.75 or absent):
                return False
            self.h, self.vh, self.sway, self.rate = floor, 0.0, spot - self.x, 0.0
        self.landed = self.h <= floor + 0.05 and (self.landed or self.h <= floor)
        turning = self.landed and (c("twistlocks") == "lock") != (self.box == "crane")
        self.twist = self.twist + 1 if turning else 0
        if self.twist >= 4:
            self.twist = 0
            if self.box == "crane":
                self.box = "ship" if over_ship else "truck"
            elif over_ship == (self.box == "ship"):
                self.box = "crane"
        return True if self.box == "truck" and self.h > 8 else None

    def expert(self, s):
        m, safe = self.mem, s["stack_height"] + 2.5
        shipward = self.mode in ("", "fetch/hoist-clear", "fetch/travel", "fetch/lower", "fetch/lock")
        shipward = shipward or self.mode == "deliver/hoist-clear"
        error = (s["slot"] if shipward else s["lane"] + (s["truck_offset"] or 0.0)) - s["trolley"]
        swing = math.hypot(s["sway"], s["sway_rate"] * math.sqrt((36 - s["height"]) / 9.81))
        m.steady = m.steady + 1 if abs(error) < 0.25 and swing < 0.2 else 0
        if not self.mode:
            self.enter("fetch/hoist-clear")
        elif self.mode.endswith("hoist-clear") and s["height"] > safe - 1:
            self.enter(self.mode.replace("hoist-clear", "travel"))
        elif self.mode == "fetch/travel" and m.steady >= 3:
            self.enter("fetch/lower")
        elif self.mode == "fetch/lower" and s["landed"]:
            self.enter("fetch/lock")
        elif self.mode == "fetch/lock" and s["locked"]:
            self.enter("deliver/hoist-clear")
        elif self.mode == "deliver/travel" and abs(error) < 2:
            self.enter("deliver/spot-truck")
        elif self.mode == "deliver/spot-truck" and s["truck_offset"] is not None and m.steady >= 3:
            self.enter("deliver/lower")
        elif self.mode == "deliver/lower" and s["landed"]:
            self.enter("deliver/unlock")
        elif self.mode == "deliver/unlock" and not s["locked"]:
            self.enter("deliver/lift-off")
        wanted = clip(0.17 * error, -2.6, 2.6) + 0.45 * s["sway"]  # chase the load to damp it
        if self.mode == "fetch/hoist-clear" or s["landed"]:
            wanted = 0.0
        m.speed += clip(wanted - m.speed, -0.24, 0.24)
        m.weight = max(m.weight, s["load"])
        if self.mode.endswith("lower"):
            gap = s["height"] - (s["slot_height"] if shipward else 4.0)
            hoist = -clip(0.45 * gap, 0.25, 1.8)
            if gap < 1 and abs(error - s["sway"]) > 0.18:
                hoist = 0.0
        elif self.mode.endswith("lock"):
            hoist = -0.1
        else:
            goal = 12.0 if self.mode in ("deliver/spot-truck", "deliver/lift-off") else safe
            hoist = clip(0.6 * (goal - s["height"]), -1.8, min(2.0, 36 / max(m.weight, 1)))
        holding = self.mode == "fetch/lock" or self.mode.startswith("deliver")
        holding = holding and self.mode not in ("deliver/unlock", "deliver/lift-off")
        return self.mode, {"travel": m.speed, "hoist": hoist, "twistlocks": "lock" if holding else "unlock"}


class QueueBacklog(Task):
    """Follow the on-call runbook for a stuck message queue: unblock, drain, redrive, scale in and resolve."""

    irrelevant = ("cdn_hit_rate", "open_tickets", "build_minutes", "office_wifi_clients")
    dt, horizon = 10.0, 480
    units = {
        **dict.fromkeys(("backlog", "backlog_ok", "dead_letters"), "msg"),
        **dict.fromkeys(("arrival_rate", "ack_rate", "redrive_rate"), "msg/s"),
        **dict.fromkeys(("ready_workers", "workers", "worker_quota", "usual_workers"), "pod"),
        "db_cpu": "%",
        "db_cpu_limit": "%",
        "soak_time": "s",
    }

    def setup(self):
        r, u = self.rng, self.rng.uniform
        self.params = p = {
            "usual_workers": r.randint(4, 8),
            "worker_quota": r.randint(22, 32),
            "db_cpu_limit": r.choice((75, 80, 85)),
            "backlog_ok": r.choice((500, 1000, 2000)),
            "soak_time": r.choice((120, 180, 300)),
        }
        self.each = u(14, 26)
        self.arrivals = self.usual = p["usual_workers"] * self.each * u(0.6, 0.75)
        self.backlog, self.dead = self.usual * u(1700, 2800), self.usual * u(60, 160)
        self.cost, self.pods = u(13, 17) / self.usual, float(p["usual_workers"])
        self.stuck, self.digging = f"p{r.randrange(6)}", r.randint(5, 14)
        self.batch = r.randint(45, 75)
        self.batch_end = self.batch + r.randint(25, 45)
        self.acks, self.cpu, self.other = 0.0, 15.0, 15.0
        self.acked, self.strain, self.calm, self.dropped, self.skipped = False, 0, 0.0, 0, ""
        self.mem = SimpleNamespace(workers=0, changed=0, each=20.0, culprit="none")

    def sense(self):
        g = self.rng.gauss
        return {
            "page": "acknowledged" if self.acked else "firing",
            "backlog": round(self.backlog),
            "dead_letters": round(self.dead),
            "arrival_rate": self.arrivals,
            "ack_rate": self.acks,
            "ready_workers": int(self.pods),
            "db_cpu": self.cpu + g(0, 0.7),
            "failing_partition": self.stuck if self.stuck and self.digging <= 0 else None,
            "cdn_hit_rate": g(93, 0.5),
            "open_tickets": 14 + self.t // 60,
            "build_minutes": abs(g(11, 3)),
            "office_wifi_clients": self.rng.randint(40, 48),
        }

    def advance(self):
        c, p = self.command.get, self.params
        order = c("run", "nothing")
        self.acked = self.acked or order == "acknowledge"
        self.digging -= order == "search-logs"
        if order == "skip-message":
            if c("partition") == self.stuck:
                self.stuck, self.skipped = "", self.stuck
            elif c("partition") != self.skipped:
                return False  # a good message was thrown away
        goal = clip(c("workers", p["usual_workers"]), 0, p["worker_quota"])
        self.pods += clip(goal - self.pods, -3, 0.7)
        self.arrivals = self.usual * (1 + 0.1 * math.sin(self.t / 19) + self.rng.gauss(0, 0.02))
        moved = min(self.dead, max(0.0, c("redrive_rate", 0)) * self.dt)
        self.dead -= moved
        self.backlog += self.arrivals * self.dt + moved
        self.acks = 0.0 if self.stuck else min(int(self.pods) * self.each, self.backlog / self.dt)
        self.backlog -= self.acks * self.dt
        self.other += clip((48 if self.batch <= self.t < self.batch_end else 15) - self.other, -3, 3)
        self.cpu = min(100.0, self.other + self.cost * self.acks)
        self.strain += self.cpu > p["db_cpu_limit"] + 5
        healthy = self.backlog < p["backlog_ok"] and self.dead < 1 and self.pods <= p["usual_workers"]
        self.calm = self.calm + self.dt if healthy else 0.0
        if self.strain > 9 or (self.t > 30 and not self.acked):
            return False
        return self.calm >= 0.7 * p["soak_time"] if order == "resolve" else None

    def expert(self, s):
        m, elapsed = self.mem, (self.t - self.since) * self.dt
        if s["ack_rate"] > 0 and s["backlog"] > s["backlog_ok"]:
            m.each = s["ack_rate"] / max(1, s["ready_workers"])
        if not self.mode:
            m.workers = s["usual_workers"]
            self.enter("triage/acknowledge")
        elif self.mode == "triage/acknowledge" and s["page"] == "acknowledged":
            self.enter("triage/search-logs")
        elif self.mode == "triage/search-logs" and s["failing_partition"]:
            m.culprit = s["failing_partition"]
            self.enter("mitigate/skip-poison-message")
        elif self.mode == "mitigate/skip-poison-message" and s["ack_rate"] > 0:
            self.enter("mitigate/drain")
        elif self.mode == "mitigate/drain" and s["backlog"] < s["backlog_ok"]:
            self.enter("recover/redrive")
        elif self.mode == "mitigate/drain" and s["db_cpu"] > s["db_cpu_limit"]:
            self.enter("mitigate/protect-database")
        elif self.mode == "mitigate/protect-database" and elapsed >= 60:
            if s["db_cpu"] < s["db_cpu_limit"] - 5:
                self.enter("mitigate/drain")
        elif self.mode == "recover/redrive" and s["dead_letters"] == 0 and s["backlog"] < s["backlog_ok"]:
            self.enter("recover/scale-in")
        elif self.mode == "recover/scale-in" and s["ready_workers"] <= s["usual_workers"] == m.workers:
            self.enter("recover/soak")
        elif self.mode == "recover/soak" and elapsed >= s["soak_time"]:
            self.enter("resolve")
        before, settled = m.workers, self.t - m.changed >= 3
        if self.mode == "mitigate/drain" and settled and s["ready_workers"] >= m.workers:
            headroom = s["db_cpu_limit"] - 8 - s["db_cpu"]
            m.workers = min(s["worker_quota"], m.workers + int(clip(headroom // 5, 0, 4)))
        elif self.mode == "mitigate/protect-database" and settled and s["db_cpu"] > s["db_cpu_limit"] - 5:
            m.workers = max(s["usual_workers"], int(0.75 * m.workers))
        elif self.mode == "recover/scale-in" and settled:
            m.workers = max(s["usual_workers"], m.workers - 3)
        if m.workers != before:
            m.changed = self.t
        redrive = 0.0
        if self.mode == "recover/redrive" and s["db_cpu"] < s["db_cpu_limit"] - 5:
            redrive = max(0.0, 0.5 * (s["ready_workers"] * m.each - s["arrival_rate"]))
        run = {
            "triage/acknowledge": "acknowledge",
            "triage/search-logs": "search-logs",
            "mitigate/skip-poison-message": "skip-message",
            "resolve": "resolve",
        }.get(self.mode, "nothing")
        return self.mode, {
            "run": run,
            "partition": m.culprit if run == "skip-message" else None,
            "workers": m.workers,
            "redrive_rate": redrive,
        }


TASKS = [
    Wastewater,
    Fighter,
    SootFilter,
    Combine,
    Screwdriver,
    Rotavap,
    Observatory,
    FirePump,
    QuayCrane,
    QueueBacklog,
]
