"""Ten controllers from unrelated fields, each written as its practitioners would write it."""

import math

from benchmarks.batches.plant import Task
from benchmarks.harness import clip, wrap


class CheeseVat(Task):
    """Make a vat of hard cheese: ripen, rennet, cut by the flocculation method, cook and run off the whey."""

    irrelevant = ("room_humidity", "brine_temp", "silo_level")
    units = {
        "volume": "l",
        "batch": "l",
        "temp": "degC",
        "set_temp": "degC",
        "cook_temp": "degC",
        "jacket": "degC",
        "brine_temp": "degC",
        "ph": "pH",
        "rennet_ph": "pH",
        "drain_ph": "pH",
        "rennet_in": "ml",
        "stir": "rpm",
    }
    dt = 30.0
    horizon = 600

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "batch": round(u(3000, 7000), -1),
            "set_temp": round(u(30, 33), 1),
            "cook_temp": round(u(37, 41), 1),
            "rennet_ph": round(u(6.48, 6.58), 2),
            "drain_ph": round(u(5.95, 6.12), 2),
            "rennet_per_litre": round(u(0.16, 0.26), 3),
            "multiplier": round(u(2.2, 3.4), 1),
        }
        self.volume, self.temp, self.ph = 0.0, u(20, 27), u(6.66, 6.72)
        self.flow, self.activity, self.clotting = u(130, 190), u(0.8, 1.25), u(0.04, 0.07)
        self.culture = False
        self.rennet = self.gel = self.cuts = self.cooked = self.skin = self.fines = self.drained = 0.0

    def sense(self):
        g = self.rng.gauss
        return {
            "volume": round(self.volume - self.drained),
            "temp": round(self.temp + g(0, 0.03), 2),
            "ph": round(self.ph + g(0, 0.002), 3),
            "rennet_in": round(self.rennet),
            "viscosity": round(2 + 18 / (1 + math.exp(min(50, 12 * (1 - self.gel)))) + g(0, 0.1), 1),
            "room_humidity": round(g(70, 3)),
            "brine_temp": round(g(12, 0.2), 1),
            "silo_level": round(g(55, 1), 1),
        }

    def advance(self):
        c, p = self.command, self.params
        stir = c.get("stir", 0)
        if c.get("milk"):
            self.volume += self.flow
        self.culture |= bool(c.get("starter"))
        rise = (clip(c.get("jacket", 20), 10, 70) - self.temp) * (0.04 if stir else 0.01)
        self.temp += rise
        if self.culture:
            self.ph -= 0.003 * self.activity * math.exp(-(((self.temp - 35) / 10) ** 2))
        self.rennet += clip(c.get("rennet", 0), 0, 400)
        dose = p["batch"] * p["rennet_per_litre"]
        if self.rennet and not self.cuts:
            self.gel += self.clotting * min(1.2, self.rennet / dose)
            self.fines += 1 if stir and self.gel > 0.9 else 0
        if c.get("knives"):
            ready = abs(self.gel / p["multiplier"] - 1.04) < 0.2 and abs(self.temp - p["set_temp"]) < 1.2
            if not self.cuts and not ready:
                return False
            self.cuts += 1
        if self.cuts:
            self.skin += max(0, rise - 0.3)
            self.cooked += abs(self.temp - p["cook_temp"]) < 0.8 and stir > 0
        if c.get("drain"):
            good = self.cooked >= 10 and 6 <= self.cuts <= 18 and abs(self.ph - p["drain_ph"]) < 0.04
            if not self.drained and not good:
                return False
            self.drained += 0.05 * self.volume
        if self.volume > 1.22 * p["batch"] or self.skin > 1.5 or self.fines > 4 or self.rennet > 1.6 * dose:
            return False
        if self.drained > 0.8 * self.volume > 0:
            return self.volume > 0.94 * p["batch"]
        return None

    def expert(self, s):
        held = self.t - self.since
        dose = s["batch"] * s["rennet_per_litre"]
        if not self.mode:
            self.enter("fill")
        elif self.mode == "fill" and s["volume"] >= s["batch"] - 80:
            self.enter("warm")
        elif self.mode == "warm" and s["temp"] > s["set_temp"] - 0.3:
            self.enter("ripen")
        elif self.mode == "ripen" and s["ph"] <= s["rennet_ph"]:
            self.renneted = self.t
            self.enter("add-rennet")
        elif self.mode == "add-rennet" and held >= 6:
            self.enter("await-flocculation")
        elif self.mode == "await-flocculation" and s["viscosity"] > 11:
            self.cut_at = self.renneted + (self.t - self.renneted - 1) * s["multiplier"]
            self.enter("firm-up")
        elif self.mode == "firm-up" and self.t >= self.cut_at:
            self.enter("cut")
        elif self.mode == "cut" and held >= 10:
            self.enter("heal")
        elif self.mode == "heal" and held >= 8:
            self.enter("cook")
        elif self.mode == "cook" and s["temp"] > s["cook_temp"] - 0.3:
            self.enter("stir-out")
        elif self.mode == "stir-out" and s["ph"] <= s["drain_ph"]:
            self.enter("run-whey")
        m = self.mode
        goal = s["cook_temp"] if m in ("cook", "stir-out", "run-whey") else s["set_temp"]
        jacket = goal + clip(5 * (goal - s["temp"]), -5, 20)
        if m == "cook":
            jacket = min(jacket, s["temp"] + 6)
        stir = {"fill": 8, "warm": 12, "ripen": 8, "add-rennet": 14, "cook": 10, "stir-out": 14}.get(m, 0)
        return m, {
            "milk": m == "fill",
            "jacket": round(jacket, 1),
            "starter": m == "ripen",
            "stir": stir,
            "rennet": round(dose / 4) if m == "add-rennet" and self.t - self.since < 4 else 0,
            "knives": m == "cut",
            "drain": m == "run-whey",
        }


class TunnelBorer(Task):
    """Mine one ring with an earth-pressure-balance shield, changing muck skips, and build the lining."""

    irrelevant = ("tunnel_temp", "vent_flow", "grease_drum", "ring_number")
    units = {
        "face": "bar",
        "face_target": "bar",
        "stroke": "mm",
        "ring_length": "mm",
        "offset": "mm",
        "torque": "kNm",
        "torque_limit": "kNm",
        "speed": "mm/min",
        "skip_fill": "%",
        "screw": "rpm",
    }
    dt = 15.0
    horizon = 600

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "face_target": round(u(1.4, 3.0), 2),
            "ring_length": self.rng.choice((1200, 1400, 1500, 1600)),
            "torque_limit": round(u(2200, 3000), -1),
            "segments": self.rng.randint(5, 7),
            "grout_per_mm": round(u(2.4, 3.8), 2),
        }
        self.face = self.params["face_target"] - u(0.25, 0.45)
        self.offset, self.pull = u(-25, 25), u(-0.04, 0.04)
        self.ground, self.band, self.swell = u(32, 48), u(0, 6.3), u(0.8, 1.25)
        self.skip, self.away = u(0, 30), 0
        self.stroke = self.rpm = self.torque = self.grout = self.rams = self.erector = 0.0
        self.built = self.upset = self.overload = 0
        self.placed = False
        self.ring = self.rng.randint(40, 900)

    def sense(self):
        g = self.rng.gauss
        return {
            "face": round(self.face + g(0, 0.008), 3),
            "stroke": round(self.stroke),
            "head_rpm": round(self.rpm, 2),
            "torque": round(self.torque + g(0, 15)),
            "offset": round(self.offset + g(0, 0.3), 1),
            "skip_fill": round(self.skip, 1),
            "skip_present": not self.away,
            "rams_back": self.rams >= 1,
            "rams_on_ring": self.rams <= 0,
            "segment_placed": self.placed,
            "segments_built": self.built,
            "tunnel_temp": round(g(27, 0.4), 1),
            "vent_flow": round(g(9, 0.3), 1),
            "grease_drum": round(80 - self.t * 0.02 + g(0, 0.2), 1),
            "ring_number": self.ring,
        }

    def advance(self):
        c, p = self.command, self.params
        self.rpm += 0.3 * (2.4 * bool(c.get("head")) - self.rpm)
        speed = clip(c.get("speed", 0), 0, 80) if self.rpm > 1 and self.rams <= 0 else 0
        screw = clip(c.get("screw", 0), 0, 20)
        hardness = self.ground * (1 + 0.25 * math.sin(self.band + self.stroke / 220))
        self.torque += 0.5 * (200 * self.rpm + hardness * speed - self.torque)
        self.stroke += speed / 4
        self.face += 0.0012 * (speed * self.swell - 5 * screw)
        self.offset += speed / 4 * (self.pull + 0.1 * clip(c.get("steer", 0), -1, 1))
        self.grout += max(0, c.get("grout", 0)) / 4
        if self.away:
            self.away -= 1
            self.upset += screw > 1
            self.skip = 0.0
        else:
            self.skip += 0.17 * screw
            if c.get("change_skip") and self.skip > 20:
                self.away = self.rng.randint(8, 18)
        if c.get("rams") == "retract" and self.stroke > p["ring_length"] - 15:
            self.rams = min(1.0, self.rams + 0.34)
        elif c.get("rams") == "extend":
            self.rams = max(0.0, self.rams - 0.34)
        if c.get("erector") and self.rams >= 1 and not self.placed:
            self.erector += self.rng.uniform(0.05, 0.25)
            self.placed = self.erector >= 1
        if self.placed and self.rams <= 0:
            self.placed, self.erector, self.built = False, 0.0, self.built + 1
        self.upset += self.stroke > 200 and abs(self.face - p["face_target"]) > 0.25
        self.overload += self.torque > p["torque_limit"]
        if self.upset > 10 or self.overload > 8 or self.skip > 108 or self.stroke > p["ring_length"] + 70:
            return False
        if self.built >= p["segments"]:
            return abs(self.offset) < 12 and abs(self.grout / self.stroke / p["grout_per_mm"] - 1) < 0.12
        return None

    def expert(self, s):
        if not self.mode:
            self.speed, self.trim = 25.0, 0.0
            self.enter("start-head")
        elif self.mode == "start-head" and s["head_rpm"] > 2.2:
            self.enter("build-pressure")
        elif self.mode == "build-pressure" and s["face"] > s["face_target"] - 0.05:
            self.enter("mine")
        elif self.mode == "mine" and s["stroke"] >= s["ring_length"]:
            self.enter("stop-head")
        elif self.mode == "mine" and s["skip_fill"] > 92:
            self.enter("change-skip")
        elif self.mode == "change-skip" and s["skip_present"] and s["skip_fill"] < 10:
            self.speed = 25.0
            self.enter("mine")
        elif self.mode == "stop-head" and s["head_rpm"] < 0.1:
            self.enter("retract-rams")
        elif self.mode == "retract-rams" and s["rams_back"]:
            self.enter("erect-segment")
        elif self.mode == "erect-segment" and s["segment_placed"]:
            self.enter("clamp-segment")
        elif self.mode == "clamp-segment" and s["rams_on_ring"] and s["segments_built"] < s["segments"]:
            self.enter("retract-rams")
        m, speed, screw = self.mode, 0.0, 0.0
        if m == "build-pressure":
            speed = 25.0
        elif m == "mine":
            self.speed = clip(self.speed + 0.004 * (0.85 * s["torque_limit"] - s["torque"]), 10, 60)
            error = s["face"] - s["face_target"]
            self.trim = clip(self.trim + 1.5 * error, -4, 4)
            speed, screw = self.speed, clip(self.speed / 5 + 25 * error + self.trim, 0, 20)
        return m, {
            "head": m in ("start-head", "build-pressure", "mine", "change-skip"),
            "speed": round(speed, 1),
            "screw": round(screw, 1),
            "grout": round(speed * s["grout_per_mm"], 1),
            "steer": round(clip(-s["offset"] / 12, -1, 1), 2) if speed else 0.0,
            "change_skip": m == "change-skip" and s["skip_present"],
            "erector": m == "erect-segment",
            "rams": "retract" if m in ("retract-rams", "erect-segment") else "extend",
        }


class HydroUnit(Task):
    """Start a Francis turbine from standstill, synchronise it to the grid and take up the dispatched load."""

    irrelevant = ("sump_level", "hall_temp", "river_turbidity")
    units = {
        "penstock": "bar",
        "casing": "bar",
        "oil": "bar",
        "frequency": "Hz",
        "grid_frequency": "Hz",
        "voltage": "kV",
        "grid_voltage": "kV",
        "phase": "deg",
        "power": "MW",
        "dispatch": "MW",
        "gate": "%",
        "gate_position": "%",
        "start_gate": "%",
        "inlet_position": "%",
    }
    dt = 0.5
    horizon = 600

    def setup(self):
        u = self.rng.uniform
        self.params = {"dispatch": round(u(12, 34), 1), "start_gate": round(u(22, 28))}
        self.head, self.grid_f, self.grid_v = u(8.5, 11.5), u(49.85, 50.15), u(10.5, 11.5)
        self.no_load, self.fill, self.gain = 140 / self.head, u(0.08, 0.18), u(0.10, 0.12)
        self.oil, self.phase = u(10, 40), u(-180, 180)
        self.casing = self.inlet = self.gate = self.f = self.v = self.power = 0.0
        self.closed, self.steady = False, 0

    def sense(self):
        g = self.rng.gauss
        return {
            "oil": round(self.oil, 1),
            "penstock": round(self.head + g(0, 0.01), 2),
            "casing": round(self.casing, 2),
            "inlet_position": round(self.inlet),
            "gate_position": round(self.gate, 1),
            "frequency": round(self.f + g(0, 0.002), 3),
            "grid_frequency": round(self.grid_f, 3),
            "voltage": round(self.v, 2),
            "grid_voltage": round(self.grid_v, 2),
            "phase": round(self.phase, 1) if self.v > 5 else None,
            "breaker_closed": self.closed,
            "power": round(self.power + g(0, 0.04), 2),
            "sump_level": round(g(0.6, 0.03), 2),
            "hall_temp": round(g(19, 0.2), 1),
            "river_turbidity": round(g(14, 2)),
        }

    def advance(self):
        c = self.command
        self.oil = clip(self.oil + (2.5 if c.get("oil_pump") else -0.3), 0, 63)
        if c.get("bypass") or self.inlet:
            self.casing += self.fill * (self.head - self.casing)
        if c.get("inlet") and self.oil > 50:
            if self.casing < 0.85 * self.head:
                return False
            self.inlet = min(100.0, self.inlet + 6)
        if self.oil > 50:
            self.gate += clip(clip(c.get("gate", 0), 0, 100) - self.gate, -2, 2)
        water = self.gate * self.inlet / 100
        self.grid_f += self.rng.gauss(0, 0.001)
        self.v += 0.3 * (clip(c.get("field", 0), 0, 140) * self.gain * self.f / 50 - self.v)
        if c.get("breaker") and not self.closed:
            if abs(self.phase) > 25 or abs(self.f - self.grid_f) > 0.2 or abs(self.v - self.grid_v) > 0.4:
                return False
            self.closed = True
        if self.closed:
            self.f, self.phase = self.grid_f, 0.0
            self.power += 0.3 * ((water - self.no_load) * self.head * 0.055 - self.power)
        else:
            self.f += 0.02 * (50 * water / self.no_load - self.f)
            self.phase = wrap(self.phase + 360 * self.dt * (self.f - self.grid_f))
        if self.f > 56 or self.v > 13.5 or self.power < -3:
            return False
        self.steady = self.steady + 1 if abs(self.power - self.params["dispatch"]) < 0.7 else 0
        return True if self.steady >= 20 else None

    def expert(self, s):
        slip = s["frequency"] - s["grid_frequency"]
        volts = s["grid_voltage"] - s["voltage"]
        if not self.mode:
            self.gate_set = self.field = 0.0
            self.enter("auxiliaries")
        elif self.mode == "auxiliaries" and s["oil"] > 58:
            self.enter("fill-casing")
        elif self.mode == "fill-casing" and s["casing"] > 0.95 * s["penstock"]:
            self.enter("open-inlet")
        elif self.mode == "open-inlet" and s["inlet_position"] >= 100:
            self.enter("run-up")
        elif self.mode == "run-up" and s["frequency"] > 46:
            self.reset, self.field = 14.0, 80.0
            self.enter("excite")
        elif self.mode == "excite" and abs(volts) < 0.15 and self.t - self.since > 10:
            self.enter("synchronise")
        elif self.mode == "synchronise" and s["phase"] is not None:
            if 0 < slip < 0.12 and abs(volts) < 0.15 and -16 < s["phase"] < 2:
                self.enter("close-breaker")
        elif self.mode == "close-breaker" and s["breaker_closed"]:
            self.enter("load")
        elif self.mode == "load" and abs(s["power"] - s["dispatch"]) < 0.5:
            self.enter("on-dispatch")
        m = self.mode
        if m == "run-up":
            self.gate_set = float(s["start_gate"])
        elif m in ("excite", "synchronise"):
            error = 0.05 - slip  # come in a little fast, so that the unit picks up load
            self.reset += 0.12 * clip(error, -1, 1)
            self.gate_set = clip(self.reset + 2.2 * error, 0, s["start_gate"])
            self.field = clip(self.field + 1.2 * clip(volts, -1, 1), 0, 130)
        elif m in ("load", "on-dispatch"):
            self.gate_set += clip(0.2 * (s["dispatch"] - s["power"]), -1.2, 1.2)
        return m, {
            "oil_pump": True,
            "bypass": m in ("fill-casing", "open-inlet"),
            "inlet": m not in ("auxiliaries", "fill-casing"),
            "gate": round(self.gate_set, 2),
            "field": round(self.field, 1),
            "breaker": m in ("close-breaker", "load", "on-dispatch"),
        }


class PlungeGrinder(Task):
    """Plunge-grind a bearing journal to size under an in-process gauge, without burning it."""

    irrelevant = ("mist_extractor", "shop_temp", "parts_today")
    units = {
        "slide": "um",
        "safe_position": "um",
        "oversize": "um",
        "finish_allowance": "um",
        "feed": "um/s",
        "power": "kW",
        "burn_power": "kW",
        "work_rpm": "rpm",
        "work_speed": "rpm",
        "diameter": "mm",
    }
    dt = 0.2
    horizon = 600

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "diameter": round(u(30, 80)),
            "safe_position": round(u(1500, 3000), -1),
            "burn_power": round(u(5, 8), 1),
            "finish_allowance": round(u(25, 45)),
        }
        self.surface = self.params["safe_position"] + u(150, 330)
        self.stock, self.lag, self.energy = u(180, 380), u(0.14, 0.25), u(0.16, 0.28)
        self.slide = self.rate = self.rpm = self.coolant = self.burn = self.gauge = 0.0
        self.marks, self.count = 10.0, self.rng.randint(5, 300)

    def sense(self):
        g = self.rng.gauss
        return {
            "slide": round(self.slide, 1),
            "work_rpm": round(self.rpm),
            "coolant_flow": round(self.coolant),
            "acoustic": round(20 + 40 * min(1, self.rate / 3) + g(0, 1.5), 1),
            "power": round(0.8 + self.energy * self.rate + g(0, 0.03), 2),
            "oversize": round(self.stock + g(0, 0.1), 1) if self.gauge >= 1 else None,
            "mist_extractor": round(g(310, 6)),
            "shop_temp": round(g(21, 0.1), 1),
            "parts_today": self.count,
        }

    def advance(self):
        c, p = self.command, self.params
        self.rpm += 0.25 * (c.get("work_speed", 0) - self.rpm)
        self.coolant += 0.3 * (60 * bool(c.get("coolant")) - self.coolant)
        self.gauge = clip(self.gauge + (0.25 if c.get("gauge") else -0.25), 0, 1.5)
        self.slide = max(0.0, self.slide + clip(c.get("feed", 0), -1000, 400) * self.dt)
        cut = self.lag * max(0, self.slide - self.surface)
        self.surface, self.stock, self.rate = self.surface + cut, self.stock - cut, cut / self.dt
        if cut:
            self.marks += 0.25 * (self.rate - self.marks)
            self.burn += 0.8 + self.energy * self.rate > p["burn_power"] * min(1, self.coolant / 40)
            self.burn += abs(self.rpm * math.pi * p["diameter"] / 20000 - 1) > 0.3
        if self.burn > 8 or self.stock < -3:
            return False
        if self.slide <= 0 and self.stock < 150:
            return self.stock < 3 and self.marks < 1.2
        return None

    def expert(self, s):
        size = s["oversize"]
        if not self.mode:
            self.enter("spin-up")
        elif self.mode == "spin-up" and s["coolant_flow"] > 55 and self.t - self.since >= 10:
            self.enter("rapid")
        elif self.mode == "rapid" and s["slide"] >= s["safe_position"] - 200:
            self.enter("find-contact")
        elif self.mode == "find-contact" and s["acoustic"] > 35:
            self.feed = 12.0
            self.enter("rough")
        elif self.mode == "rough" and size is not None and size < s["finish_allowance"] + 20:
            self.enter("semi-finish")
        elif self.mode == "semi-finish" and size is not None and size < 15:
            self.enter("finish")
        elif self.mode == "finish" and size is not None and size < 2:
            self.enter("spark-out")
        elif self.mode == "spark-out" and self.t - self.since >= 15:
            self.enter("retract")
        m = self.mode
        if m == "rough":
            self.feed = clip(self.feed + 0.35 * (0.75 * s["burn_power"] - s["power"]), 5, 35)
            feed = round(self.feed, 1)
        else:
            feeds = {"rapid": 400, "find-contact": 35, "semi-finish": 6, "finish": 2, "retract": -1000}
            feed = feeds.get(m, 0)
        return m, {
            "feed": float(feed),
            "work_speed": round(20000 / (math.pi * s["diameter"])),
            "coolant": m != "retract",
            "gauge": m in ("rough", "semi-finish", "finish", "spark-out"),
        }


class Angler(Task):
    """A fishing-game character: cast to the rise, work the lure, strike, play the fish out and net it."""

    irrelevant = ("cloud_cover", "birdsong", "coins", "water_temp")
    units = {
        "facing": "deg",
        "rise_bearing": "deg",
        "turn": "deg",
        "rise_range": "m",
        "max_cast": "m",
        "line_out": "m",
        "tension": "N",
        "line_strength": "N",
        "drag": "N",
    }
    dt = 0.25
    horizon = 600

    def setup(self):
        u = self.rng.uniform
        self.params = {"line_strength": round(u(40, 90)), "max_cast": round(u(38, 50))}
        self.bearing, self.range = u(-180, 180), u(18, 32)
        self.facing = wrap(self.bearing + self.rng.choice((-1, 1)) * u(40, 150))
        self.state, self.timer, self.side = "ready", 0, 0
        self.charge = self.line = self.tension = self.dip = self.interest = self.strain = self.slack = 0.0
        self.wary, self.stamina, self.vigour = u(3, 8), 1.0, u(0.8, 1.2)
        self.was_twitch, self.coins = False, self.rng.randint(0, 900)

    def sense(self):
        g = self.rng.gauss
        return {
            "facing": round(self.facing, 1),
            "rise_bearing": round(self.bearing, 1),
            "rise_range": round(self.range, 1),
            "power_bar": round(self.charge, 3),
            "line_out": round(self.line, 1),
            "float_dip": round(self.dip + g(0, 0.02), 2),
            "tension": round(self.tension, 1),
            "hooked": self.state in ("run", "rest"),
            "splashing": self.state == "run",
            "fish_side": ("left", "ahead", "right")[self.side + 1],
            "fish_stamina": round(self.stamina, 2),
            "cloud_cover": round(g(0.5, 0.03), 2),
            "birdsong": self.rng.random() < 0.2,
            "coins": self.coins,
            "water_temp": round(g(14, 0.1), 1),
        }

    def bolt(self):
        self.state, self.timer, self.side = "run", self.rng.randint(10, 22), self.rng.choice((-1, 1))

    def advance(self):
        c, p, r = self.command, self.params, self.rng
        rod = c.get("rod", "level")
        self.timer -= 1
        if self.state == "ready":
            self.facing = wrap(self.facing + clip(c.get("turn", 0), -10, 10))
            if c.get("cast_button"):
                self.charge = min(1.0, self.charge + 0.025)
            elif self.charge > 0.3:
                self.line, self.charge, self.state = self.charge * p["max_cast"], 0.0, "fishing"
                if abs(self.line - self.range) > 4.5 or abs(wrap(self.facing - self.bearing)) > 14:
                    return False
        elif self.state == "fishing":
            self.dip = r.uniform(0.15, 0.45) if r.random() < 0.04 * self.interest else 0.0
            self.interest += rod == "twitch" and not self.was_twitch
            self.was_twitch = rod == "twitch"
            if rod == "strike":
                return False
            if self.interest > self.wary and r.random() < 0.15:
                self.state, self.timer, self.dip = "bite", 6, r.uniform(0.85, 1)
        elif self.state == "bite":
            if rod == "strike":
                self.dip = 0.0
                self.bolt()
            elif self.timer <= 0:
                return False
        else:
            drag, reel = max(0, c.get("drag", 0)), clip(c.get("reel", 0), 0, 1)
            if self.state == "run":
                turned = rod == ("right", "", "left")[self.side + 1]
                pull = p["line_strength"] * self.vigour * (0.6 + 0.7 * self.stamina) * (1 + 0.3 * reel)
                load = min(pull, drag * (1 + 0.3 * reel))
                self.line += (0.2 if turned else 0.6) * max(0.2, 1.3 - load / pull)
                self.stamina = max(0, self.stamina - load / p["line_strength"] * (0.022 if turned else 0.005))
                if self.timer <= 0:
                    self.state, self.timer, self.side = "rest", r.randint(12, 26), 0
            else:
                load = min(drag, p["line_strength"] * (0.04 + 0.4 * reel))
                self.line = max(1.5, self.line - 0.4 * reel * (drag > 0.3 * p["line_strength"]))
                if self.timer <= 0 and self.stamina > 0.15:
                    self.bolt()
            self.tension += 0.5 * (load - self.tension)
            self.strain += self.tension > 0.9 * p["line_strength"]
            self.slack = self.slack + 1 if self.tension < 0.08 * p["line_strength"] else 0
            if self.strain > 4 or self.slack > 10 or self.line > 65:
                return False
            if c.get("net"):
                return self.line < 3 and self.stamina < 0.25
        return None

    def expert(self, s):
        off = wrap(s["rise_bearing"] - s["facing"])
        if not self.mode:
            self.enter("face-the-rise")
        elif self.mode == "face-the-rise" and abs(off) < 2:
            self.enter("wind-up")
        elif self.mode == "wind-up" and s["power_bar"] * s["max_cast"] >= s["rise_range"] - 1:
            self.enter("let-it-sink")
        elif self.mode == "let-it-sink" and self.t - self.since >= 8:
            self.enter("work-lure")
        elif self.mode == "work-lure" and s["float_dip"] > 0.7:
            self.enter("strike")
        elif self.mode in ("strike", "wind-in") and s["splashing"]:
            self.enter("let-it-run")
        elif self.mode == "let-it-run" and not s["splashing"]:
            self.enter("wind-in")
        elif self.mode == "wind-in" and s["line_out"] < 2.5 and s["fish_stamina"] < 0.2:
            self.enter("net")
        m = self.mode
        rod = {"strike": "strike", "wind-in": "high", "net": "high"}.get(m, "level")
        if m == "work-lure" and (self.t - self.since) % 8 < 2:
            rod = "twitch"
        elif m == "let-it-run":
            rod = "left" if s["fish_side"] == "right" else "right"
        return m, {
            "turn": round(clip(0.3 * off, -10, 10), 1) if m == "face-the-rise" else 0.0,
            "cast_button": m == "wind-up",
            "rod": rod,
            "reel": 1.0 if m == "wind-in" else 0.0,
            "drag": round(s["line_strength"] * (0.75 if m in ("wind-in", "net") else 0.6)),
            "net": m == "net",
        }


class RoundBaler(Task):
    """Tractor-baler automation: follow the swath, weave for an even bale, stop, net it and eject it."""

    irrelevant = ("fuel", "cab_temp", "satellites")
    units = {
        "diameter": "cm",
        "bale_size": "cm",
        "left_fill": "cm",
        "right_fill": "cm",
        "swath_offset": "m",
        "ground_speed": "km/h",
        "speed": "km/h",
        "intake": "kg/s",
        "capacity": "kg/s",
        "pto_rpm": "rpm",
    }
    dt = 0.5
    horizon = 600

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "bale_size": round(u(120, 170)),
            "wraps": round(u(2, 4), 1),
            "capacity": round(u(6, 9), 1),
            "bales": self.rng.randint(2, 3),
        }
        self.yield_, self.wave, self.bend, self.offset = u(2.2, 3.8), u(0, 6.3), u(0, 6.3), u(-0.3, 0.3)
        self.x = self.v = self.pto = self.mass = self.skew = self.intake = 0.0
        self.net = self.gate = self.plug = self.lost = 0.0
        self.made = 0

    def size(self):
        return 9.5 * math.sqrt(self.mass)

    def sense(self):
        g = self.rng.gauss
        return {
            "pto_rpm": round(self.pto),
            "ground_speed": round(self.v, 1),
            "intake": round(self.intake, 2),
            "swath_offset": round(self.offset + g(0, 0.01), 2),
            "diameter": round(self.size(), 1),
            "left_fill": round(self.size() - self.skew / 2, 1),
            "right_fill": round(self.size() + self.skew / 2, 1),
            "net_turns": round(self.net, 2),
            "gate_latched": self.gate <= 0,
            "bale_on_ramp": self.gate > 0.5 and not self.mass,
            "bale_count": self.made,
            "fuel": round(70 - 0.004 * self.t + g(0, 0.2), 1),
            "cab_temp": round(g(23, 0.2), 1),
            "satellites": self.rng.randint(11, 15),
        }

    def advance(self):
        c, p = self.command, self.params
        self.pto += 0.25 * (540 * bool(c.get("pto")) - self.pto)
        self.v += clip(clip(c.get("speed", 0), 0, 15) - self.v, -3, 1.2)
        run = self.v / 3.6 * self.dt
        self.x += run
        bend = 0.04 * math.sin(self.bend + self.x / 17)
        self.offset += run * (bend - 0.2 * clip(c.get("steer", 0), -1, 1))
        crop = run * self.yield_ * (1 + 0.25 * math.sin(self.wave + self.x / 11))
        self.intake = crop / self.dt
        if abs(self.offset) > 0.85 or self.gate > 0 or self.net:
            self.lost += crop
        elif crop:
            self.mass += crop
            self.skew += 0.9 * crop * (self.offset + 0.08 * math.sin(self.wave))
            self.plug += self.intake > p["capacity"] * self.pto / 540
        if c.get("net") and self.pto > 400 and self.mass > 40:
            self.net += 0.22
        self.gate = clip(self.gate + (0.2 if c.get("tailgate") else -0.2), 0, 1)
        if self.gate > 0.7 and self.mass > 10:
            shaped = abs(self.size() - p["bale_size"]) < 8 and abs(self.skew) < 14
            if not shaped or not -0.3 < self.net - p["wraps"] < 1.2:
                return False
            self.mass = self.skew = self.net = 0.0
            self.made += 1
        if self.plug > 8 or self.lost > 25 or self.size() > 190:
            return False
        return True if self.made >= p["bales"] and self.gate <= 0 else None

    def expert(self, s):
        if not self.mode:
            self.pace, self.side = 5.0, 1
            self.enter("engage-pto")
        elif self.mode == "engage-pto" and s["pto_rpm"] > 510:
            self.enter("start-core")
        elif self.mode == "start-core" and s["diameter"] > 55:
            self.enter("weave")
        elif self.mode == "weave" and s["diameter"] > s["bale_size"] - 10:
            self.enter("top-off")
        elif self.mode == "top-off" and s["diameter"] >= s["bale_size"] - 1:
            self.enter("halt")
        elif self.mode == "halt" and s["ground_speed"] < 0.2:
            self.enter("net")
        elif self.mode == "net" and s["net_turns"] >= s["wraps"]:
            self.enter("eject")
        elif self.mode == "eject" and s["bale_on_ramp"]:
            self.enter("close-gate")
        elif self.mode == "close-gate" and s["gate_latched"] and s["bale_count"] < s["bales"]:
            self.enter("start-core")
        m, aim = self.mode, 0.0
        lean = s["right_fill"] - s["left_fill"]
        if m == "weave":
            if abs(lean) > 4:
                self.side = -1 if lean > 0 else 1
            aim = 0.3 * self.side
            if s["ground_speed"] > 1 and s["intake"] > 0:
                wanted = s["ground_speed"] * 0.8 * s["capacity"] / s["intake"]
                self.pace += 0.4 * (clip(wanted, 3, 12) - self.pace)
        elif m == "top-off":
            aim = clip(-0.05 * lean, -0.3, 0.3)
        speed = {"start-core": 4.0, "weave": round(self.pace, 1), "top-off": 4.0}.get(m, 0.0)
        return m, {
            "pto": True,
            "speed": speed,
            "net": m == "net",
            "tailgate": m == "eject",
            "steer": round(clip(1.6 * (s["swath_offset"] - aim), -1, 1), 2) if speed else 0.0,
        }


class CtdCast(Task):
    """An oceanographic CTD cast: soak, profile to the seabed, and close bottles on the way up."""

    irrelevant = ("air_pressure", "ship_heading", "wind", "deck_voltage")
    units = {
        "depth": "m",
        "altimeter": "m",
        "standoff": "m",
        "soak_depth": "m",
        "top_bottle": "m",
        "winch": "m/min",
        "tension": "kN",
        "ship_heading": "deg",
        "fluorescence": "ug/l",
    }
    dt = 3.0
    horizon = 600

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "standoff": round(u(6, 12)),
            "soak_depth": round(u(10, 15)),
            "top_bottle": round(u(5, 10)),
        }
        self.floor, self.peak, self.bloom = u(130, 300), u(35, 85), u(1.5, 5)
        self.prime, self.heading = u(12, 35), u(0, 360)
        self.depth, self.v, self.wet, self.still, self.gaps = -4.0, 0.0, 0, 0, 0
        self.surfaced = self.was_fire = False
        self.bottles = []

    def sense(self):
        g = self.rng.gauss
        height = self.floor - self.depth
        glow = 0.1 + self.bloom * math.exp(-(((self.depth - self.peak) / 14) ** 2))
        return {
            "depth": round(self.depth + g(0, 0.08), 1),
            "pump_on": self.wet > self.prime,
            "altimeter": round(height + g(0, 0.15), 1) if height < 60 else None,
            "fluorescence": round(glow + g(0, 0.01), 2),
            "bottles_closed": len(self.bottles),
            "tension": round((7 if self.depth < 0 else 4 + 0.004 * self.depth) - 0.02 * self.v, 2),
            "air_pressure": round(g(1012, 0.3), 1),
            "ship_heading": round((self.heading + g(0, 2)) % 360),
            "wind": round(g(7, 1), 1),
            "deck_voltage": round(g(250, 1)),
        }

    def advance(self):
        c, p = self.command, self.params
        self.v += clip(clip(c.get("winch", 0), -70, 70) - self.v, -25, 25)
        self.depth += self.v / 20
        self.wet += self.depth > 5
        self.still = self.still + 1 if abs(self.v) < 8 else max(0, self.still - 3)
        self.surfaced |= self.wet > self.prime and self.depth < 4 and not self.bottles
        self.gaps += self.v > 10 and self.depth > 22 and not (self.surfaced and c.get("logging"))
        if c.get("fire") and not self.was_fire and not (self.bottles and self.t - self.fired < 22):
            self.bottles.append(self.depth if self.still >= 5 else None)
            self.fired = self.t
        self.was_fire = bool(c.get("fire"))
        if self.depth > self.floor - 1 or self.gaps > 5 or (self.depth < 0 and self.v < -45):
            return False
        if self.depth < -3 and self.wet:
            wanted = ((self.floor - p["standoff"], 4), (self.peak, 7), (p["top_bottle"], 3))
            return all(any(b is not None and abs(b - z) < tol for b in self.bottles) for z, tol in wanted)
        return None

    def expert(self, s):
        held, depth, height = self.t - self.since, s["depth"], s["altimeter"]
        if not self.mode:
            self.brightest, self.stops = (0.0, 0.0), []
            self.enter("deploy")
        elif self.mode == "deploy" and depth >= s["soak_depth"] - 1:
            self.enter("soak")
        elif self.mode == "soak" and s["pump_on"] and held >= 10:
            self.enter("back-to-surface")
        elif self.mode == "back-to-surface" and depth < 3:
            self.enter("downcast")
        elif self.mode == "downcast" and height is not None and height < 35:
            self.enter("approach-bottom")
        elif self.mode == "approach-bottom" and height is not None and height < s["standoff"] + 0.7:
            self.stops = [self.brightest[1], s["top_bottle"]]
            self.enter("flush")
        elif self.mode == "flush" and held >= 12:
            self.closed = s["bottles_closed"]
            self.enter("fire-bottle")
        elif self.mode == "fire-bottle" and s["bottles_closed"] > self.closed:
            self.enter("upcast" if self.stops else "recover")
        elif self.mode == "upcast" and depth < self.stops[0] + 0.7:
            self.stops.pop(0)
            self.enter("flush")
        m = self.mode
        winch = {"deploy": 15, "back-to-surface": -12, "recover": -15}.get(m, 0)
        if m == "downcast":
            self.brightest = max(self.brightest, (s["fluorescence"], depth))
            winch = 30 if depth < 30 else 60
        elif m == "approach-bottom":
            winch = clip(3 * ((height or 35) - s["standoff"]), 6, 30)
        elif m == "upcast":
            winch = -clip(4 * (depth - self.stops[0]), 6, 60)
        return m, {
            "winch": float(round(winch)),
            "fire": m == "fire-bottle",
            "logging": m not in ("deploy", "soak", "recover"),
        }


class PlateMill(Task):
    """Roll a slab to gauge on a reversing mill, adapting each draft to the last pass's roll force."""

    irrelevant = ("furnace_oxygen", "crane_position", "pit_level")
    units = {
        "thickness": "mm",
        "gauge": "mm",
        "gap": "mm",
        "gap_position": "mm",
        "force": "MN",
        "force_limit": "MN",
        "temp": "degC",
        "finish_temp": "degC",
        "table": "m/s",
        "clearance": "m",
        "modulus": "MN/mm",
    }
    dt = 0.5
    horizon = 600

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "gauge": round(u(25, 50), 1),
            "force_limit": round(u(40, 52)),
            "modulus": round(u(6, 9), 1),
            "finish_temp": round(u(930, 980)),
        }
        self.h, self.temp, self.hardness = u(130, 190), u(1130, 1190), u(0.8, 1.15)
        self.length, self.gap, self.clear, self.side = u(2.2, 3), 200.0, u(5, 9), -1
        self.through, self.exit, self.force, self.scale = None, self.h, 0.0, 1.0
        self.rolled_at, self.passes, self.crane = self.temp, 0, u(0, 80)

    def sense(self):
        g = self.rng.gauss
        return {
            "thickness": round(self.h + g(0, 0.02), 2),
            "gap_position": round(self.gap, 2),
            "force": round(max(0.0, self.force + g(0, 0.1)), 1),
            "temp": round(self.temp + g(0, 1)),
            "plate_side": "entry" if self.side < 0 else "exit",
            "clearance": round(self.clear, 1),
            "furnace_oxygen": round(g(2.5, 0.2), 1),
            "crane_position": round(self.crane + g(0, 0.5)),
            "pit_level": round(g(40, 1)),
        }

    def advance(self):
        c, p = self.command, self.params
        toward = -self.side * clip(c.get("table", 0), -4, 4) * self.dt
        self.temp -= 0.15 + 25 / self.h + (2.0 if c.get("cooling") else 0)
        if c.get("descale") and not self.passes:
            self.scale -= 0.25
        if self.through is None:
            self.gap += clip(c.get("gap", self.gap) - self.gap, -8, 8)
            self.clear -= toward
            if self.clear < 0:
                stiff = self.hardness * 1.3 * math.exp((1150 - self.temp) / 420)
                self.force = max(0, self.h - self.gap) * stiff / (1 + stiff / p["modulus"])
                self.exit = min(self.h, self.gap + self.force / p["modulus"])
                self.through, self.clear = 0.0, 0.0
                if self.force > p["force_limit"] or self.scale > 0:
                    return False
        else:
            self.through = max(0.0, self.through + toward)
            if self.through >= self.length * self.h / self.exit:
                if self.h - self.exit > 0.5:
                    self.rolled_at = self.temp
                self.length, self.h = self.length * self.h / self.exit, self.exit
                self.through, self.force, self.clear, self.side = None, 0.0, 1.5, -self.side
                self.passes += 1
        if self.h < p["gauge"] - 0.8:
            return False
        if self.clear > 22:
            return self.h < p["gauge"] + 0.8 and abs(self.rolled_at - p["finish_temp"]) < 30
        return None

    def plan_pass(self, s):
        left = s["thickness"] - s["gauge"]
        most = 0.75 * s["force_limit"] / self.stiffness
        self.last = left < 7
        draft = left if self.last else (left - 5) / math.ceil((left - 5) / most)
        stiffness = self.stiffness * math.exp((self.bite_temp - s["temp"]) / 420)
        self.gap_set = s["thickness"] - draft - draft * stiffness / s["modulus"]
        self.entry, self.peak = s["thickness"], 0.0
        self.way = 1 if s["plate_side"] == "entry" else -1
        self.enter("set-gap")

    def expert(self, s):
        if not self.mode:
            self.stiffness, self.bite_temp, self.gap_set, self.way = 1.7, s["temp"], s["gap_position"], 1
            self.enter("descale")
        elif self.mode == "descale" and self.t - self.since >= 7:
            self.plan_pass(s)
        elif self.mode == "set-gap" and abs(s["gap_position"] - self.gap_set) < 0.05:
            self.enter("feed-in")
        elif self.mode == "feed-in" and s["force"] > 2:
            self.bite_temp = s["temp"]
            self.enter("roll")
        elif self.mode == "roll" and s["force"] < 1:
            self.stiffness = self.peak / max(1, self.entry - s["thickness"])
            self.enter("run-out" if self.last else "clear-stand")
        elif self.mode == "clear-stand" and s["clearance"] >= 3:
            if s["thickness"] - s["gauge"] < 7 and s["temp"] > s["finish_temp"] + 15:
                self.enter("hold-for-temperature")
            else:
                self.plan_pass(s)
        elif self.mode == "hold-for-temperature" and s["temp"] <= s["finish_temp"] + 15:
            self.plan_pass(s)
        m = self.mode
        if m == "roll":
            self.peak = max(self.peak, s["force"])
        speed = {"descale": 0.5, "feed-in": 1.5, "roll": 3.0, "clear-stand": 1.5, "run-out": 3.0}.get(m, 0.0)
        return m, {
            "table": self.way * speed,
            "gap": round(self.gap_set, 2),
            "descale": m == "descale",
            "cooling": m == "hold-for-temperature",
        }


class PushbackTug(Task):
    """A towbarless tug picks up an airliner, pushes it round onto the taxilane and drives clear."""

    irrelevant = ("apron_temp", "battery", "radio_noise")
    units = {
        "wheel_gap": "m",
        "to_centreline": "m",
        "along_lane": "m",
        "release_point": "m",
        "wheelbase": "m",
        "heading": "deg",
        "lane_heading": "deg",
        "steer": "deg",
        "steer_limit": "deg",
        "ground_speed": "m/s",
        "speed": "m/s",
    }
    dt = 0.5
    horizon = 600

    def setup(self):
        u = self.rng.uniform
        self.lane, self.hand = u(-180, 180), self.rng.choice((-1, 1))
        self.params = {
            "wheelbase": round(u(11, 18), 1),
            "steer_limit": round(u(55, 75)),
            "lane_heading": round(self.lane, 1),
            "release_point": round(u(50, 70)),
        }
        self.x, self.y, self.angle = 0.0, -self.hand * u(35, 55), self.hand * u(82, 98)
        self.gap, self.v, self.cradle, self.strain = u(5, 12), 0.0, 0.0, 0
        self.brakes, self.crew, self.pushed = True, self.rng.randint(6, 30), False

    def sense(self):
        g = self.rng.gauss
        return {
            "wheel_gap": round(self.gap, 2),
            "ground_speed": round(self.v, 2),
            "cradle_up": self.cradle >= 1,
            "cradle_down": self.cradle <= 0,
            "brakes_set": self.brakes,
            "heading": round(wrap(self.lane + self.angle + g(0, 0.1)), 1),
            "to_centreline": round(self.y + g(0, 0.02), 2),
            "along_lane": round(self.x, 1),
            "apron_temp": round(g(17, 0.2), 1),
            "battery": round(88 - 0.01 * self.t + g(0, 0.1), 1),
            "radio_noise": round(g(-95, 3)),
        }

    def advance(self):
        c, p = self.command, self.params
        self.v += clip(clip(c.get("speed", 0), -2, 2) - self.v, -0.2, 0.2)
        run = self.v * self.dt
        if c.get("cradle") == "lift" and self.gap < 0.15:
            self.cradle = min(1.0, self.cradle + 0.1)
        elif c.get("cradle") == "lower":
            self.cradle = max(0.0, self.cradle - 0.1)
        if self.cradle > 0.5 and c.get("call") == ("release brakes" if self.brakes else "set brakes"):
            self.crew -= 1
            if self.crew <= 0:
                self.brakes, self.crew = not self.brakes, self.rng.randint(6, 20)
        if self.cradle < 0.5:
            if not self.brakes or (self.gap - run < 0 and self.v > 0.45):
                return False
            self.gap = max(0.0, self.gap - run)
        elif self.brakes:
            self.strain += abs(self.v) > 0.25
        else:
            steer = c.get("steer", 0)
            if abs(steer) > p["steer_limit"]:
                return False
            self.angle += math.degrees(run * math.sin(math.radians(steer)) / p["wheelbase"])
            run *= math.cos(math.radians(steer))
            self.x += run * math.cos(math.radians(self.angle))
            self.y += run * math.sin(math.radians(self.angle))
            self.pushed = True
        if self.strain > 4 or self.hand * self.y > 7:
            return False
        if self.pushed and self.gap > 10:
            return abs(self.y) < 1.2 and abs(self.angle) < 5 and abs(self.x - p["release_point"]) < 2.5
        return None

    def expert(self, s):
        angle = wrap(s["heading"] - s["lane_heading"])
        radius = s["wheelbase"] / math.tan(math.radians(40))
        left = s["release_point"] - s["along_lane"]
        lead = radius * (1 - math.cos(math.radians(angle)))
        if not self.mode:
            self.enter("approach")
        elif self.mode == "approach" and s["wheel_gap"] < 0.05:
            self.enter("lift")
        elif self.mode == "lift" and s["cradle_up"]:
            self.enter("await-brake-release")
        elif self.mode == "await-brake-release" and not s["brakes_set"]:
            self.enter("push-straight")
        elif self.mode == "push-straight" and abs(s["to_centreline"]) < lead + 1.5:
            self.enter("turn")
        elif self.mode == "turn" and abs(angle) < 12:
            self.enter("line-up")
        elif self.mode == "line-up" and left < 0.3:
            self.enter("await-brakes")
        elif self.mode == "await-brakes" and s["brakes_set"]:
            self.enter("lower")
        elif self.mode == "lower" and s["cradle_down"]:
            self.enter("drive-clear")
        m, steer = self.mode, 0.0
        speed = {"push-straight": 1.5, "turn": 1.2, "drive-clear": -1.5}.get(m, 0.0)
        if m == "approach":
            speed = clip(0.3 * s["wheel_gap"], 0.15, 1.2)
        elif m == "turn":
            steer = -math.copysign(40, angle)
        elif m == "line-up":
            speed = clip(0.25 * left, 0.2, 1.4)
            most = s["steer_limit"] - 15
            steer = clip(-3.5 * (angle + clip(5 * s["to_centreline"], -20, 20)), -most, most)
        call = {"await-brake-release": "release brakes", "await-brakes": "set brakes"}.get(m, "none")
        return m, {
            "speed": round(speed, 2),
            "steer": round(steer, 1),
            "call": call,
            "cradle": "lower" if m in ("approach", "lower", "drive-clear") else "lift",
        }


class FreezeDryer(Task):
    """Freeze-dry a load of vials: freeze, anneal, sublime below collapse, desorb and stopper."""

    irrelevant = ("room_pressure", "cooling_water", "line_voltage")
    units = {
        "shelf": "degC",
        "shelf_temp": "degC",
        "product": "degC",
        "condenser": "degC",
        "collapse": "degC",
        "anneal_temp": "degC",
        "final_temp": "degC",
        "pirani": "mTorr",
        "manometer": "mTorr",
        "pressure": "mTorr",
        "chamber_target": "mTorr",
        "anneal_time": "s",
        "desorb_time": "s",
    }
    dt = 300.0
    horizon = 600

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "collapse": round(u(-33, -20), 1),
            "anneal_temp": round(u(-18, -10)),
            "anneal_time": 600 * self.rng.randint(8, 16),
            "chamber_target": round(u(60, 140)),
            "final_temp": round(u(25, 42)),
            "desorb_time": 600 * self.rng.randint(14, 26),
        }
        self.shelf = self.product = self.coil = u(16, 23)
        self.load, self.resistance, self.latent = u(2.5, 4.5), u(0.8, 1.3), u(130, 260)
        self.ice, self.vacuum = 1.0, 760000.0
        self.vapour = self.annealed = self.desorbed = self.slump = 0.0

    def sense(self):
        g = self.rng.gauss
        manometer = min(2000.0, self.vacuum)
        return {
            "shelf_temp": round(self.shelf, 1),
            "product": round(self.product + g(0, 0.05), 2),
            "condenser": round(self.coil, 1),
            "manometer": round(manometer + g(0, 0.3), 1),
            "pirani": round(manometer * (1 + 0.6 * self.vapour) + g(0, 0.5), 1),
            "at_stoppering_pressure": self.vacuum > 500000,
            "room_pressure": round(g(15, 1), 1),
            "cooling_water": round(g(13, 0.3), 1),
            "line_voltage": round(g(400, 2)),
        }

    def advance(self):
        c, p = self.command, self.params
        self.shelf += clip(clip(c.get("shelf", 20), -55, 60) - self.shelf, -3, 3)
        self.coil += 0.2 * ((-75 if c.get("chill_condenser") else 20) - self.coil)
        if c.get("backfill"):
            self.vacuum = min(600000.0, self.vacuum + 120000)
        elif c.get("pump"):
            goal = max(30, c.get("pressure", 30))
            self.vacuum = goal + 0.25 * (self.vacuum - goal)
        subliming = self.vacuum < 1000 and self.ice > 0
        if subliming and (self.latent > 0 or self.coil > -45):
            return False
        if self.latent > 0 and self.product <= 0:
            self.latent += min(0, self.shelf)
        elif subliming:
            frost = -48 + 0.04 * self.vacuum
            share = 0.25 + 0.25 * self.resistance * (1 - self.ice)
            self.product += 0.4 * (frost + share * (self.shelf - frost) - self.product)
            self.ice -= max(0, self.shelf - self.product) / (900 * self.load)
            self.slump += max(0, self.product - p["collapse"])
        else:
            self.product += 0.25 * (self.shelf - self.product)
        self.vapour += 0.25 * (subliming - self.vapour)
        if self.latent <= 0 and self.vacuum > 1000 and abs(self.product - p["anneal_temp"]) < 2.5:
            self.annealed += self.dt
        if self.ice <= 0 and self.vacuum < 1000 and abs(self.product - p["final_temp"]) < 2.5:
            self.desorbed += self.dt
        if self.slump > 6 or self.product > p["final_temp"] + 5:
            return False
        if c.get("stopper"):
            timed = self.annealed >= 0.8 * p["anneal_time"] and self.desorbed >= 0.8 * p["desorb_time"]
            return timed and self.vacuum > 400000
        return None

    def expert(self, s):
        held = (self.t - self.since) * self.dt
        if not self.mode:
            self.enter("freeze")
        elif self.mode == "freeze" and s["product"] < -40:
            self.enter("warm-to-anneal")
        elif self.mode == "warm-to-anneal" and s["product"] > s["anneal_temp"] - 1.5:
            self.enter("anneal")
        elif self.mode == "anneal" and held >= s["anneal_time"]:
            self.enter("refreeze")
        elif self.mode == "refreeze" and s["product"] < -40 and s["condenser"] < -60:
            self.enter("evacuate")
        elif self.mode == "evacuate" and s["manometer"] < s["chamber_target"] + 10:
            self.shelf_set = -35.0
            self.enter("primary-drying")
        elif self.mode == "primary-drying" and held > 7200 and s["pirani"] < 1.08 * s["manometer"]:
            self.enter("ramp")
        elif self.mode == "ramp" and s["product"] > s["final_temp"] - 1.5:
            self.enter("secondary-drying")
        elif self.mode == "secondary-drying" and held >= s["desorb_time"]:
            self.enter("backfill")
        elif self.mode == "backfill" and s["at_stoppering_pressure"]:
            self.enter("stopper")
        m = self.mode
        if m == "primary-drying":
            margin = s["collapse"] - 2.5 - s["product"]
            self.shelf_set = clip(self.shelf_set + clip(0.35 * margin, -1.5, 2), -40, 20)
            shelf = self.shelf_set
        elif m == "ramp":
            shelf = self.shelf_set = min(s["final_temp"], self.shelf_set + 2)
        elif m in ("freeze", "refreeze", "evacuate"):
            shelf = -45
        else:
            shelf = s["anneal_temp"] if m in ("warm-to-anneal", "anneal") else s["final_temp"]
        return m, {
            "shelf": round(float(shelf), 1),
            "pressure": s["chamber_target"],
            "chill_condenser": m not in ("freeze", "warm-to-anneal", "anneal"),
            "pump": m in ("evacuate", "primary-drying", "ramp", "secondary-drying"),
            "backfill": m in ("backfill", "stopper"),
            "stopper": m == "stopper",
        }
