"""Ten more tasks worked by hand at 20-50 Hz, each from a field of its own."""

from __future__ import annotations

import math

from benchmarks.batches.piloted import Piloted
from benchmarks.harness import clip, wrap

G = 9.81


def sin(degrees):
    return math.sin(math.radians(degrees))


def cos(degrees):
    return math.cos(math.radians(degrees))


def surroundings(task, *ranges):
    """For each irrelevant sensor, in order: a level in its range, and a slow swing about it."""
    rng = task.rng
    return {
        name: (rng.uniform(low, high), (high - low) / 20, rng.uniform(8, 60), rng.uniform(0, 360))
        for name, (low, high) in zip(task.irrelevant, ranges, strict=True)
    }


def background(task):
    """What the irrelevant sensors read now."""
    return {
        name: task.noisy(level + swing * sin(phase + 360 * task.t * task.dt / period), swing / 8)
        for name, (level, swing, period, phase) in task.ambient.items()
    }


class WinchLaunch(Piloted):
    """Fly a glider up a winch launch, release at the top and settle at gliding speed."""

    dt, horizon = 0.04, 1500
    axes = ("elevator", "aileron")
    irrelevant = ("battery", "outside_air", "radio_noise")
    units = {
        "airspeed": "m/s",
        "climb_speed": "m/s",
        "glide_speed": "m/s",
        "height": "m",
        "safety_height": "m",
        "slack": "m",
        "pitch": "deg",
        "bank": "deg",
        "cable_angle": "deg",
        "tension": "kN",
        "battery": "V",
        "outside_air": "degC",
        "radio_noise": "dB",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "climb_speed": round(u(28, 32), 1),
            "glide_speed": round(u(23, 27), 1),
            "safety_height": round(u(25, 45)),
        }
        self.ambient = surroundings(self, (11.8, 13.2), (2, 28), (-110, -90))
        self.field, self.slack, self.power = u(650, 850), u(2, 7), u(8.5, 10)
        self.wind, self.top, self.heavy_wing = u(1, 6), u(56, 64), u(-3, 3)
        self.v, self.bank = self.wind, u(-3, 3)
        self.x = self.h = self.path = self.pitch = self.q = self.p = self.gust = self.pull = 0.0
        self.angle = self.settled = self.overrun = 0.0
        self.hooked, self.running = True, False
        self.enter("take_up_slack")

    def sense(self):
        n = self.noisy
        return {
            "airspeed": n(self.v, 0.15),
            "height": n(self.h, 0.2),
            "pitch": n(self.pitch, 0.2),
            "bank": n(self.bank, 0.2),
            "slack": n(self.slack, 0.02),
            "tension": n(0.45 * self.pull, 0.03),
            "cable_angle": n(self.angle, 0.3) if self.hooked else None,
            "cable_on": self.hooked,
            **background(self),
        }

    def advance(self):
        dt = self.dt
        if self.pressed("call_slack"):
            self.slack = max(0.0, self.slack - 1.8 * dt)
        if self.pressed("call_all_out") and not self.running:
            if self.slack > 0.5:
                return False  # the snatch breaks the weak link
            self.running = True
        if self.pressed("release"):
            self.hooked = False
        self.angle = math.degrees(math.atan2(self.h, self.field - self.x))
        off = self.path + self.angle
        driving = self.running and self.hooked and self.angle < self.top
        torque = self.power * clip(1 - (self.v * cos(off) - self.wind - 16) / 22, 0, 1)
        self.pull = self.lag(self.pull, torque * driving, 0.7 if self.hooked else 0.05)
        self.overrun += dt * (self.hooked and self.angle >= self.top)
        bite = clip(self.v / 25, 0, 1.2)
        self.q = self.lag(self.q, 16 * bite * self.stick("elevator"), 0.2)
        self.pitch += self.q * dt
        self.gust = self.drift(self.gust, 2.5, 2.0, self.rng)
        roll = 22 * self.stick("aileron") + self.gust + self.heavy_wing + 0.12 * self.bank
        self.p = self.lag(self.p, bite * roll, 0.2)
        self.bank += self.p * dt
        alpha = self.pitch - self.path
        lift = G * (self.v / 17) ** 2 * (alpha + 4) / 20
        self.v += (self.pull * cos(off) - G * sin(self.path) - 0.0005 * self.v**2 * self.running) * dt
        normal = lift * cos(self.bank) - G * cos(self.path) - self.pull * sin(off)
        if self.h > 0 or normal > 0:
            self.path += math.degrees(normal / max(self.v, 5)) * dt
        self.x += (self.v * cos(self.path) - self.wind) * dt
        self.h += self.v * sin(self.path) * dt
        if self.h < 0:
            if self.path < -5:
                return False
            self.h = self.path = 0.0
        if self.h > 3 and (alpha > 17 or self.v < 16) or self.v > 41 or self.overrun > 6:
            return False
        if abs(self.bank) > (14 if self.h < 2 else 25) or self.h < 10 and self.pitch > 26:
            return False
        steady = not self.hooked and abs(self.v - self.params["glide_speed"]) < 2 and abs(self.bank) < 7
        self.settled = self.settled + dt if steady else 0.0
        return self.h > 200 if self.settled > 3 else None

    def expert(self, s):
        m, v = self.mode, s["airspeed"]
        if m == "take_up_slack" and s["slack"] < 0.15:
            self.enter("ground_run")
        elif m == "ground_run" and v > self.eye(19):
            self.enter("initial_climb")
        elif m == "initial_climb" and s["height"] > self.eye(5) and v > 24:
            self.enter("rotate")
        elif m == "rotate" and s["height"] > self.eye(s["safety_height"]):
            self.enter("full_climb")
        elif m == "full_climb" and s["cable_on"] and s["cable_angle"] > 40 and s["tension"] < self.eye(2):
            self.enter("lower_nose")
        elif m == "lower_nose" and s["pitch"] < 3:
            self.enter("release")
        elif m == "release" and not s["cable_on"]:
            self.enter("glide")
        m = self.mode
        if m == "full_climb":
            attitude = clip(44 - 0.55 * (s["cable_angle"] or 0) + 1.5 * (v - s["climb_speed"]), 0, 45)
        elif m == "rotate":
            attitude = 15 + 20 * s["height"] / s["safety_height"]
        elif m == "glide":
            attitude = clip(3 + 1.6 * (v - s["glide_speed"]), -10, 12)
        else:
            attitude = {"initial_climb": 11, "lower_nose": -5, "release": -2}.get(m, 2)
        return m, {
            "elevator": clip(0.07 * (attitude - s["pitch"]), -1, 1) if m != "take_up_slack" else 0.0,
            "aileron": clip(-0.055 * s["bank"], -1, 1) if v > 8 else 0.0,
            "call_slack": m == "take_up_slack",
            "call_all_out": m == "ground_run",
            "release": m == "release",
        }


class LadlePour(Piloted):
    """Pour two iron moulds from a tilting ladle on a monorail, keeping each pouring cup full."""

    dt, horizon = 0.05, 1500
    axes = ("travel", "tilt")
    irrelevant = ("hood_draught", "sand_moisture", "shop_noise")
    units = {
        "position": "m",
        "first_mould": "m",
        "mould_pitch": "m",
        "ladle_angle": "deg",
        "stream": "kg/s",
        "ladle_weight": "kg",
        "casting_weight": "kg",
        "cup_level": "%",
        "cup_target": "%",
        "hood_draught": "Pa",
        "sand_moisture": "%",
        "shop_noise": "dB",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "first_mould": round(u(0.8, 2.2), 2),
            "mould_pitch": round(u(0.8, 1.4), 2),
            "casting_weight": round(u(24, 36), 1),
            "cup_target": round(u(50, 62)),
        }
        self.ambient = surroundings(self, (80, 160), (2.8, 3.8), (82, 95))
        self.iron, self.choke = u(200, 280), u(3.0, 3.8)
        self.angle = self.lip() - u(6, 11)
        self.x = self.v = self.rate = self.flow = self.spilt = 0.0
        self.cups, self.filled, self.treated = [0.0, 0.0], [0.0, 0.0], [0.0, 0.0]
        self.poured, self.full_weight, self.lip_seen = 0, 0.0, 0.0
        self.enter("spot_ladle")

    def lip(self):
        return 55 - 0.12 * self.iron

    def nearest(self):
        along = (self.x - self.params["first_mould"]) / self.params["mould_pitch"]
        i = int(along > 0.5)
        return i, (along - i) * self.params["mould_pitch"]

    def sense(self):
        n = self.noisy
        return {
            "position": n(self.x, 0.003),
            "ladle_angle": n(self.angle, 0.03),
            "ladle_weight": n(self.iron, 0.1),
            "stream": n(self.flow, 0.03),
            "cup_level": n(self.cups[self.nearest()[0]] * 100 / 12, 0.8),
            **background(self),
        }

    def advance(self):
        dt, weight = self.dt, self.params["casting_weight"]
        self.v = self.lag(self.v, 0.5 * self.stick("travel"), 0.25)
        self.x += self.v * dt
        self.rate = self.lag(self.rate, 4 * self.stick("tilt"), 0.1)
        self.angle += self.rate * dt
        self.flow = self.lag(self.flow, 0.42 * max(0.0, self.angle - self.lip()) ** 1.5, 0.15)
        self.iron -= self.flow * dt
        i, off = self.nearest()
        if abs(off) < 0.1:
            self.cups[i] += self.flow * dt
            self.treated[i] += self.flow * dt * self.pressed("inoculant")
        else:
            self.spilt += self.flow * dt
        for k in (0, 1):
            down = min(self.cups[k], self.choke * math.sqrt(self.cups[k] / 7) * dt, weight - self.filled[k])
            self.cups[k] -= down
            self.filled[k] += down
            self.spilt += max(0.0, self.cups[k] - 12)
            self.cups[k] = min(self.cups[k], 12.0)
            if 0.3 * weight < self.filled[k] < 0.85 * weight and self.cups[k] < 1.5:
                return False  # the sprue draws air and slag
        if self.spilt > 1.5:
            return False
        if min(self.filled) > weight - 0.01 and self.angle < self.lip() - 6:
            return min(self.treated) > 0.7 * weight
        return None

    def expert(self, s):
        m = self.mode
        gap = s["first_mould"] + self.poured * s["mould_pitch"] - s["position"]
        given = self.full_weight - s["ladle_weight"]
        if m == "spot_ladle" and abs(gap) < 0.05:
            self.full_weight = s["ladle_weight"]
            self.enter("tilt_to_lip")
        elif m == "tilt_to_lip" and s["stream"] > 0.25:
            self.lip_seen = s["ladle_angle"] - 1
            self.enter("flood_cup")
        elif m == "flood_cup" and s["cup_level"] > self.eye(0.7 * s["cup_target"]):
            self.enter("hold_level")
        elif m == "hold_level" and given > s["casting_weight"] + 0.5:
            self.enter("cut_off")
        elif m == "cut_off" and s["stream"] < 0.1:
            self.poured += 1
            self.enter("spot_ladle" if self.poured < 2 else "right_ladle")
        m, travel, tilt = self.mode, 0.0, 0.0
        lip = self.lip_seen + 0.12 * given  # the ladle must go further over as it empties
        if m in ("spot_ladle", "tilt_to_lip"):
            travel = clip(1.7 * (s["first_mould"] + self.poured * s["mould_pitch"] - s["position"]), -1, 1)
        if m == "tilt_to_lip":
            tilt = 0.55
        elif m == "flood_cup":
            tilt = clip(0.25 * (lip + 4.6 - s["ladle_angle"]) + 0.08, -1, 1)
        elif m == "hold_level":
            head = 3.9 + 0.025 * (s["cup_target"] - s["cup_level"])
            tilt = clip(0.25 * (lip + head - s["ladle_angle"]) + 0.1, -1, 1)
        elif m in ("cut_off", "right_ladle"):
            tilt = -1.0
        return m, {"travel": travel, "tilt": tilt, "inoculant": m in ("flood_cup", "hold_level")}


class LeverEspresso(Piloted):
    """Dose, tamp and pull a pressure-profiled espresso to weight on a direct lever machine."""

    dt, horizon = 0.05, 1500
    axes = ("tamper", "lever")
    irrelevant = ("room_humidity", "cup_warmer", "tank_level")
    units = {
        "basket": "g",
        "cup": "g",
        "dose": "g",
        "beverage": "g",
        "tamp_force": "N",
        "pressure": "bar",
        "peak_pressure": "bar",
        "bloom_time": "s",
        "flow": "g/s",
        "room_humidity": "%",
        "cup_warmer": "degC",
        "tank_level": "%",
    }

    def setup(self):
        u = self.rng.uniform
        dose = round(u(15, 20), 1)
        self.params = {
            "dose": dose,
            "beverage": round(dose * u(1.8, 2.4), 1),
            "peak_pressure": round(u(7, 9), 1),
            "bloom_time": round(u(3, 7), 1),
        }
        self.ambient = surroundings(self, (35, 70), (40, 55), (30, 90))
        self.grind_rate, self.resistance = u(1.3, 1.8), u(4.2, 6.2)
        self.basket = self.chute = self.force = self.packed = self.latch = self.bar = 0.0
        self.soaked = self.wet_for = self.flow = self.cup = self.at_peak = self.idle = 0.0
        self.effort = 0.0
        self.enter("grind")

    def sense(self):
        n = self.noisy
        return {
            "basket": n(self.basket, 0.03),
            "tamp_force": n(self.force, 1.5),
            "locked_in": self.latch >= 1,
            "pressure": n(self.bar, 0.04),
            "cup": n(self.cup, 0.04),
            "flow": n(self.flow, 0.03),
            **background(self),
        }

    def advance(self):
        dt, p = self.dt, self.params
        self.chute = self.lag(self.chute, self.grind_rate * self.pressed("grinder"), 0.15)
        self.force = self.lag(self.force, 220 * max(0.0, self.stick("tamper")), 0.2)
        if self.latch < 1:
            self.basket += self.chute * dt
            self.packed = max(self.packed - 100 * self.chute * dt, self.force)
            self.latch += dt / 0.9 * self.pressed("lock_in")
        self.bar = self.lag(self.bar, 12 * max(0.0, self.stick("lever")), 0.5)
        if self.latch < 1:
            return False if self.bar > 1.2 else None
        if abs(self.basket - p["dose"]) > 0.8 or self.packed < 100:
            return False
        self.soaked += dt * max(0.0, self.bar - 0.5) / (0.4 * self.basket)
        self.wet_for += dt * (self.soaked >= 1)
        if self.bar > 5 and self.wet_for < p["bloom_time"] or self.bar > 11:
            return False  # the puck channels
        through = max(0.0, self.bar - 0.6) / (self.resistance * (1 - 0.4 * min(1.0, self.cup / 45)))
        self.flow = self.lag(self.flow, through * (self.soaked >= 1), 0.3)
        self.cup += self.flow * dt
        self.at_peak += dt * (abs(self.bar - p["peak_pressure"]) < 0.8)
        self.idle = self.idle + dt if self.cup > 10 and self.flow < 0.1 else 0.0
        if self.idle > 1:
            return abs(self.cup - p["beverage"]) < 1.5 and self.at_peak > 3
        return None

    def expert(self, s):
        m = self.mode
        if m == "grind" and s["basket"] > s["dose"] - 0.5:
            self.enter("settle_grounds")
        elif m == "settle_grounds" and self.elapsed > 1:
            self.enter("tamp")
        elif m == "tamp" and s["tamp_force"] > self.eye(125):
            self.enter("lock_in")
        elif m == "lock_in" and s["locked_in"]:
            self.enter("preinfuse")
        elif m == "preinfuse" and s["cup"] > 0.25:
            self.enter("bloom")
        elif m == "bloom" and self.elapsed > self.eye(s["bloom_time"]):
            self.enter("ramp")
        elif m == "ramp" and s["pressure"] > s["peak_pressure"] - 0.5:
            self.enter("extract")
        elif m == "extract" and s["cup"] > self.eye(0.55 * s["beverage"]):
            self.enter("decline")
        elif m == "decline" and s["cup"] + 0.9 * s["flow"] > s["beverage"]:
            self.enter("let_off")
        m = self.mode
        wanted = {
            "preinfuse": 2.8,
            "bloom": 1.6,
            "ramp": min(s["peak_pressure"], 2 + 2 * self.elapsed),
            "extract": s["peak_pressure"],
            "decline": max(5.0, s["peak_pressure"] - 0.4 * self.elapsed),
        }.get(m, 0.0)
        if m in ("ramp", "extract", "decline"):  # lean harder or ease off, by the gauge
            self.effort = clip(self.effort + 0.025 * (wanted - s["pressure"]) * self.dt, -0.2, 0.2)
        return m, {
            "grinder": m == "grind",
            "tamper": 0.8 if m == "tamp" else 0.0,
            "lock_in": m == "lock_in",
            "lever": clip(wanted / 12 + self.effort, 0, 1) if wanted else 0.0,
        }


class PatchClamp(Piloted):
    """Bring a pipette on to a neuron, form a gigaseal, break in and start a whole-cell recording."""

    dt, horizon = 0.05, 1500
    axes = ("advance", "syringe")
    irrelevant = ("lamp", "perfusion", "table_air", "room_temperature")
    units = {
        "depth": "um",
        "cell_depth": "um",
        "resistance": "MOhm",
        "seal_goal": "MOhm",
        "pressure": "mbar",
        "approach_pressure": "mbar",
        "offset": "mV",
        "transient": "pF",
        "lamp": "%",
        "perfusion": "ml/min",
        "table_air": "bar",
        "room_temperature": "degC",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "cell_depth": round(u(40, 110)),
            "approach_pressure": round(u(40, 70)),
            "seal_goal": round(u(1000, 1500), -1),
        }
        self.ambient = surroundings(self, (20, 60), (1.5, 3), (3, 5), (19, 25))
        self.membrane = self.params["cell_depth"] + u(-3, 3)
        self.tip, self.offset = u(3.5, 7), u(8, 35) * self.rng.choice((-1, 1))
        self.stickiness, self.toughness, self.size = u(0.6, 1.1), u(0.25, 1.0), u(25, 70)
        self.z = self.mbar = self.seal = self.strain = self.dirt = self.abuse = self.recorded = 0.0
        self.opened = False
        self.baseline = self.smooth = 0.0
        self.pulses = 0
        self.enter("pressurise")

    def ohms(self):
        if self.opened:
            return 9000 / self.size
        return self.tip * (1 + 0.07 * max(0.0, self.z - self.membrane)) * math.exp(self.seal)

    def sense(self):
        n = self.noisy
        return {
            "depth": n(self.z, 0.05),
            "resistance": n(self.ohms(), 0.006 * self.ohms()),
            "pressure": n(self.mbar, 0.7),
            "offset": n(self.offset, 0.1),
            "transient": n(self.size if self.opened else 3, 0.4),
            **background(self),
        }

    def advance(self):
        dt = self.dt
        self.z += (3 if self.pressed("fine") else 16) * self.stick("advance") * dt
        self.mbar = self.lag(self.mbar, 200 * self.stick("syringe"), 0.15)
        dent = self.z - self.membrane
        if self.pressed("auto_zero"):
            self.offset = self.lag(self.offset, 0, 0.4)
        self.dirt += dt * (self.z > 8 and dent < 0 and self.mbar < 15)
        if dent > 7 or self.dirt > 1 or dent > 0 and abs(self.offset) > 2:
            return False
        if dent > 1 and self.mbar < 6 and not self.opened:
            help_ = 0.25 + clip(-self.mbar / 35, 0, 1) + 0.35 * self.pressed("holding")
            self.seal += self.stickiness * help_ * (1 - (self.seal / 6.9) ** 4) * dt
        if self.opened:
            self.abuse += dt * (self.mbar < -70)
        elif dent > 1 and self.mbar < -90:
            self.strain += dt * (-self.mbar - 90) / 50
            if self.strain > self.toughness:
                if self.ohms() < 0.9 * self.params["seal_goal"] or not self.pressed("holding"):
                    return False
                self.opened = True
        if self.abuse > 1.3:
            return False
        good = self.opened and self.pressed("record") and self.pressed("holding") and abs(self.mbar) < 15
        self.recorded += dt * good
        return True if self.recorded > 1 else None

    def expert(self, s):
        m, r = self.mode, s["resistance"]
        self.smooth += 0.3 * (r - self.smooth)
        if m == "pressurise" and s["pressure"] > 0.7 * s["approach_pressure"]:
            self.enter("zero_offset")
        elif m == "zero_offset" and abs(s["offset"]) < 0.4:
            self.baseline = self.smooth
            self.enter("descend")
        elif m == "descend" and s["depth"] > s["cell_depth"] - 12:
            self.enter("creep")
        elif m == "creep" and self.smooth > 1.17 * self.baseline:
            self.enter("release_pressure")
        elif m == "release_pressure" and self.elapsed > 1.5:
            self.enter("suck_gently")
        elif m == "suck_gently" and r > self.eye(100):
            self.enter("hyperpolarise")
        elif m == "hyperpolarise" and r > self.eye(s["seal_goal"]):
            self.enter("suction_pulse")
        elif m in ("suction_pulse", "check_transient") and s["transient"] > 12:
            self.enter("record")
        elif m == "suction_pulse" and self.elapsed > 0.6:
            self.pulses += 1
            self.enter("check_transient")
        elif m == "check_transient" and self.elapsed > 1.2:
            self.enter("suction_pulse")
        m = self.mode
        mbar = {
            "release_pressure": 0,
            "suck_gently": -35,
            "hyperpolarise": -18,
            "check_transient": 0,
            "suction_pulse": -min(200, 135 + 20 * self.pulses),
            "record": 0,
        }.get(m, s["approach_pressure"])
        feed = {"descend": clip((s["cell_depth"] - 6 - s["depth"]) / 25, 0, 1), "creep": 0.5}.get(m, 0.0)
        return m, {
            "advance": feed,
            "syringe": mbar / 200,
            "auto_zero": m == "zero_offset",
            "fine": m not in ("pressurise", "zero_offset", "descend"),
            "record": m == "record",
            "holding": m in ("hyperpolarise", "suction_pulse", "check_transient", "record"),
        }


class DragRace(Piloted):
    """Heat the slicks, stage, leave on the green, shift through a quarter mile and stop."""

    dt, horizon = 0.03, 1500
    axes = ("throttle", "brake", "steer")
    irrelevant = ("fuel_level", "barometer", "crowd_noise")
    units = {
        "distance": "m",
        "lane_offset": "m",
        "speed": "m/s",
        "heading": "deg",
        "engine": "rpm",
        "launch_rpm": "rpm",
        "shift_rpm": "rpm",
        "tyre_temperature": "degC",
        "tyre_target": "degC",
        "fuel_level": "%",
        "barometer": "hPa",
        "crowd_noise": "dB",
    }
    ratios = (290, 190, 135, 98)  # rpm for each m/s

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "tyre_target": round(u(65, 90)),
            "launch_rpm": round(u(3500, 4800), -1),
            "shift_rpm": round(u(6000, 6600), -1),
        }
        self.ambient = surroundings(self, (40, 90), (985, 1030), (70, 100))
        self.x, self.tyre, self.power = -u(3, 7), u(20, 38), u(0.92, 1.08)
        self.starter, self.stagger = u(1.5, 3.5), u(-0.35, 0.35)
        self.v = self.y = self.heading = self.rut = self.staged_for = self.limiter = self.canopy = 0.0
        self.rpm, self.gear, self.lever, self.left, self.finished = 1000.0, 1, False, False, False
        self.gear_seen = 1
        self.enter("burnout")

    def tree(self):
        wait = self.starter - self.staged_for
        return "green" if wait <= 0 else "amber" if wait < 0.5 else "staged" if self.x >= 0 else "dark"

    def sense(self):
        n = self.noisy
        return {
            "distance": n(self.x, 0.01),
            "speed": n(self.v, 0.02),
            "lane_offset": n(self.y, 0.02),
            "heading": n(self.heading, 0.03),
            "engine": n(self.rpm, 20),
            "gear": self.gear,
            "tyre_temperature": n(self.tyre, 0.4),
            "tree": self.tree(),
            **background(self),
        }

    def advance(self):
        dt, p = self.dt, self.params
        gas, brake = max(0.0, self.stick("throttle")), max(0.0, self.stick("brake"))
        if self.pressed("shift") and not self.lever:
            self.gear = min(4, self.gear + 1)
        self.lever = self.pressed("shift")
        held = self.pressed("line_lock") or self.pressed("transbrake")
        if self.pressed("line_lock"):
            self.tyre += dt * max(0.0, self.rpm - 2000) / 220
        self.canopy = self.lag(self.canopy, self.pressed("chute"), 0.5)
        coupled = self.v * self.ratios[self.gear - 1]
        self.rpm = self.lag(self.rpm, max(coupled, 1000 + (6000 if held else 3800) * gas), 0.2)
        self.limiter += dt * (self.rpm > 7900)
        grip = 12 - 0.12 * max(0.0, p["tyre_target"] - self.tyre)
        push = min(grip, self.power * gas * (11.5, 8.5, 6.8, 5.6)[self.gear - 1]) * (self.rpm < 7900)
        drag = 0.25 + (0.00025 + 0.002 * self.canopy) * self.v**2
        self.v = max(0.0, self.v + (-8 if held else push - drag - 8 * brake) * dt)
        self.rut = self.drift(self.rut, 0.35, 1.5, self.rng)
        self.heading += clip(self.v / 15, 0, 1) * (4 * self.stick("steer") + self.rut + self.stagger) * dt
        self.x += self.v * dt
        self.y += self.v * sin(self.heading) * dt
        self.staged_for += dt * (self.x >= 0 and (self.staged_for > 0 or self.v < 0.05))
        run = self.staged_for - self.starter
        if not self.left and self.x > 0.9:
            if not 0 < run < 1.6 or abs(self.tyre - p["tyre_target"]) > 18:
                return False  # a red light, asleep at the tree, or the wrong tyres
            self.left = True
        self.finished = self.finished or self.x > 402
        if abs(self.y) > 3 or self.limiter > 1.2 or self.x > 800 or run > 13 and not self.finished:
            return False
        return True if self.finished and self.v < 15 else None

    def expert(self, s):
        m, v = self.mode, s["speed"]
        if m == "burnout" and s["tyre_temperature"] > s["tyre_target"] - 6:
            self.enter("clear_engine")
        elif m == "clear_engine" and s["engine"] < 1500:
            self.enter("roll_up")
        elif m == "roll_up" and s["distance"] > -1.5:
            self.enter("creep_in")
        elif m == "creep_in" and s["tree"] != "dark":
            self.enter("set_transbrake")
        elif m == "set_transbrake" and v < 0.08 and self.elapsed > 0.4:
            self.enter("build_revs")
        elif m == "build_revs" and s["tree"] == "green":
            self.enter("pull")
        elif m in ("pull", "shift") and s["distance"] > 402:
            self.enter("shut_down")
        elif m == "pull" and s["gear"] < 4 and s["engine"] > self.eye(s["shift_rpm"]) and self.elapsed > 0.8:
            self.gear_seen = s["gear"]
            self.enter("shift")
        elif m == "shift" and s["gear"] > self.gear_seen:
            self.enter("pull")
        m = self.mode
        gas = {"burnout": 0.7, "build_revs": (s["launch_rpm"] - 1000) / 6000, "pull": 1.0, "shift": 1.0}
        throttle, brake = gas.get(m, 0.0), 0.8 * (m in ("shut_down", "set_transbrake"))
        if m in ("roll_up", "creep_in"):
            error = clip(0.4 - 0.3 * s["distance"], 0.4, 1.5) - v
            throttle, brake = clip(0.025 + 0.09 * error, 0, 0.2), clip(-0.12 * error, 0, 0.5)
        aim_off = math.degrees(math.atan2(s["lane_offset"], 15 + 1.8 * v))  # eyes well down the track
        return m, {
            "throttle": throttle,
            "brake": brake,
            "steer": clip(-0.33 * (s["heading"] + aim_off), -1, 1) if v > 3 else 0.0,
            "line_lock": m in ("burnout", "clear_engine"),
            "shift": m == "shift",
            "transbrake": m in ("set_transbrake", "build_revs"),
            "chute": m == "shut_down",
        }


class Angler(Piloted):
    """In a fishing game, cast to the rise, strike on the take, play the fish and net it."""

    dt, horizon = 0.05, 1500
    axes = ("reel", "rod")
    irrelevant = ("coins", "cloud_cover", "music_level")
    units = {
        "line_out": "m",
        "rise_distance": "m",
        "meter": "m",
        "float_dip": "cm",
        "tension": "N",
        "line_strength": "N",
        "fish_bearing": "deg",
        "cloud_cover": "%",
        "music_level": "dB",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = {"rise_distance": round(u(14, 26), 1), "line_strength": round(u(45, 80))}
        self.ambient = surroundings(self, (100, 900), (10, 90), (-30, -12))
        self.bite, self.muscle = u(3, 8), u(0.4, 0.52) * self.params["line_strength"]
        self.meter = self.line = self.clock = self.dip = self.tension = self.bearing = self.nibble = 0.0
        self.slack = self.strain = self.surge = self.scoop = 0.0
        self.state, self.stamina, self.running, self.turn, self.side = "ashore", 1.0, False, u(1.5, 3), 1
        self.enter("wind_up")

    def sense(self):
        n = self.noisy
        return {
            "meter": round(self.meter, 2),
            "line_out": n(self.line, 0.03),
            "float_dip": n(self.dip, 0.15),
            "tension": n(self.tension, 0.5),
            "fish_bearing": n(self.bearing, 0.5),
            "float_down": self.state == "fishing",
            "fish_on": self.state == "hooked",
            "splashing": self.running,
            **background(self),
        }

    def advance(self):
        dt, p, rng = self.dt, self.params, self.rng
        reel = max(0.0, self.stick("reel"))
        self.clock += dt
        if self.state == "ashore":
            if self.pressed("cast"):
                self.meter = min(35.0, self.meter + 6 * dt)
            elif self.meter:
                self.state, self.clock = "flying", 0.0
        elif self.state == "flying":
            self.line = self.meter * min(1.0, self.clock / 1.2)
            if self.clock > 1.2:
                self.state, self.clock = "fishing", 0.0
        elif self.state == "fishing":
            self.line -= 2 * reel * dt
            if abs(self.line - p["rise_distance"]) > 1.5 and self.dip < 2:
                self.clock = 0.0  # the fish only comes to a bait in its lie
            self.nibble = rng.uniform(1, 2.8) if rng.random() < 0.7 * dt else self.lag(self.nibble, 0, 0.3)
            taken = self.clock > self.bite
            self.dip = self.lag(self.dip, 8 if taken else self.nibble, 0.1)
            if self.clock > self.bite + 1.4 or self.pressed("strike") and not taken:
                return False
            if self.pressed("strike"):
                self.state, self.clock, self.dip = "hooked", 0.0, 0.0
        else:
            return self.fight(reel)
        return None

    def fight(self, reel):
        dt, rng, strength = self.dt, self.rng, self.params["line_strength"]
        if self.clock > self.turn:
            self.running = not self.running and self.stamina > 0.15
            self.clock, self.side = 0.0, rng.choice((-1, 1))
            self.turn = rng.uniform(1.5, 3) if self.running else rng.uniform(3, 5)
        self.surge = self.lag(self.surge, self.running * (0.6 + 0.4 * self.stamina), 0.6)
        self.tension = self.lag(self.tension, self.muscle * (0.1 + 1.5 * self.surge) + 42 * reel, 0.25)
        self.stamina = max(0.0, self.stamina - dt * self.tension / strength / 11)
        self.line = max(1.0, self.line + (1.3 * self.surge - 2.6 * reel * (1 - self.surge)) * dt)
        self.bearing += (17 * self.side * self.surge + 22 * self.stick("rod")) * dt
        self.slack = self.slack + dt if self.tension < 0.12 * strength else 0.0
        self.strain += dt * (self.tension > strength)
        if self.slack > 2 or self.strain > 0.6 or abs(self.bearing) > 35:
            return False  # thrown, snapped, or into the reeds
        self.scoop = self.scoop + dt if self.pressed("net") and self.line < 3 and not self.running else 0.0
        return True if self.scoop > 0.6 else None

    def expert(self, s):
        m = self.mode
        if m == "wind_up" and s["meter"] > self.eye(s["rise_distance"]) + 1.5:
            self.enter("cast")
        elif m == "cast" and s["float_down"]:
            self.enter("draw_back")
        elif m == "draw_back" and s["line_out"] < s["rise_distance"] + 0.5:
            self.enter("watch_float")
        elif m == "watch_float" and s["float_dip"] > self.eye(4.5):
            self.enter("strike")
        elif m == "strike" and s["fish_on"] or m == "let_run" and not s["splashing"]:
            self.enter("reel_in")
        elif m in ("reel_in", "net") and s["splashing"]:
            self.enter("let_run")
        elif m == "reel_in" and s["line_out"] < self.eye(2.5):
            self.enter("net")
        m = self.mode
        reel = {"draw_back": 0.5, "net": 0.3, "let_run": 0.08}.get(m, 0.0)
        if m == "reel_in":
            spare = 0.65 * s["line_strength"] - s["tension"]
            reel = clip(s["line_strength"] / 85 + 0.012 * spare, 0.1, 1)
        return m, {
            "reel": reel,
            "rod": clip(-0.05 * s["fish_bearing"], -1, 1) if s["fish_on"] else 0.0,
            "cast": m == "wind_up",
            "strike": m == "strike",
            "net": m == "net",
        }


class ConcreteBatch(Piloted):
    """Weigh up a concrete batch from the manual panel, correcting for wet sand, then mix and discharge."""

    dt, horizon = 0.05, 1500
    axes = ("sand_gate", "stone_gate")
    irrelevant = ("yard_temperature", "silo_filter", "line_voltage")
    units = {
        "aggregate_scale": "kg",
        "cement_scale": "kg",
        "water_meter": "kg",
        "sand": "kg",
        "stone": "kg",
        "cement": "kg",
        "water": "kg",
        "sand_moisture": "%",
        "mixer_current": "A",
        "mix_time": "s",
        "yard_temperature": "degC",
        "silo_filter": "Pa",
        "line_voltage": "V",
    }

    def setup(self):
        u = self.rng.uniform
        size = u(0.7, 1.1)
        self.params = {
            "sand": round(size * u(700, 850)),
            "stone": round(size * u(950, 1100)),
            "cement": round(size * u(280, 380)),
            "water": round(size * u(155, 185)),
            "mix_time": round(u(6, 11)),
        }
        self.ambient = surroundings(self, (4, 32), (400, 1200), (390, 410))
        self.moisture = u(0.02, 0.08)
        self.rates = {"sand": u(160, 200), "stone": u(200, 250), "cement": u(26, 32), "water": u(12, 15)}
        self.falling, self.got = dict.fromkeys(self.rates, 0.0), dict.fromkeys(self.rates, 0.0)
        self.hopper = self.pot = self.drum = self.mixed = self.spin = self.sent = 0.0
        self.tare = 0.0
        self.enter("weigh_sand")

    def sense(self):
        n = self.noisy
        return {
            "aggregate_scale": n(self.hopper, 1.2),
            "cement_scale": n(self.pot, 0.4),
            "water_meter": round(self.got["water"], 1),
            "sand_moisture": n(100 * self.moisture, 0.03),
            "mixer_current": n(self.spin * (20 + self.drum * (0.02 + 0.015 / (1 + self.mixed))), 0.5),
            **background(self),
        }

    def advance(self):
        dt, p, got = self.dt, self.params, self.got
        opening = {
            "sand": max(0.0, self.stick("sand_gate") - 0.06),
            "cement": self.pressed("cement_screw"),
            "stone": max(0.0, self.stick("stone_gate") - 0.06),
            "water": self.pressed("water_valve"),
        }
        for name, rate in self.rates.items():
            self.falling[name] = self.lag(self.falling[name], rate * opening[name], 0.2)
            got[name] += self.falling[name] * dt
        self.hopper += (self.falling["sand"] + self.falling["stone"]) * dt
        self.pot += self.falling["cement"] * dt
        self.drum += self.falling["water"] * dt
        self.spin = self.lag(self.spin, self.pressed("mixer"), 0.6)
        if self.pressed("charge"):
            if self.spin < 0.7:
                return False  # the mixer will not start under load
            coarse, fine = min(self.hopper, 550 * dt), min(self.pot, 110 * dt)
            self.hopper, self.pot = self.hopper - coarse, self.pot - fine
            self.drum += coarse + fine
        if self.drum > 500 and self.hopper + self.pot < 20 and self.spin > 0.7 and not self.sent:
            self.mixed += dt
        if self.pressed("discharge"):
            out = min(self.drum, 700 * dt)
            self.drum, self.sent = self.drum - out, self.sent + out
            if self.drum < 1:
                dry = got["sand"] / (1 + self.moisture)
                made = {**got, "sand": dry, "water": got["water"] + got["sand"] - dry}
                limits = {"sand": 0.03, "stone": 0.03, "cement": 0.04, "water": 0.05}
                within = all(abs(made[k] / p[k] - 1) < limit for k, limit in limits.items())
                return within and self.mixed >= p["mix_time"]
        return None

    def expert(self, s):
        m = self.mode
        free_water = s["sand"] * s["sand_moisture"] / 100
        sand_left = s["sand"] + free_water - s["aggregate_scale"]
        if m == "weigh_sand" and sand_left < 12:
            self.enter("settle_scale")
        elif m == "settle_scale" and self.elapsed > 1.2:
            self.tare = s["aggregate_scale"]
            self.enter("weigh_stone")
        elif m == "weigh_stone" and s["aggregate_scale"] > self.tare + s["stone"] - 15:
            self.enter("weigh_cement")
        elif m == "weigh_cement" and s["cement_scale"] > s["cement"] - 11:
            self.enter("start_mixer")
        elif m == "start_mixer" and s["mixer_current"] > self.eye(17):
            self.enter("add_water")
        elif m == "add_water" and s["water_meter"] > s["water"] - free_water - 5:
            self.enter("charge_mixer")
        elif m == "charge_mixer" and s["aggregate_scale"] < 5 and s["cement_scale"] < 2:
            self.enter("mix")
        elif m == "mix" and self.elapsed > self.eye(s["mix_time"]) + 0.5:
            self.enter("discharge")
        m = self.mode
        stone_left = self.tare + s["stone"] - s["aggregate_scale"]
        return m, {
            "sand_gate": clip(sand_left / 340, 0.2, 1) if m == "weigh_sand" else 0.0,
            "stone_gate": clip(stone_left / 420, 0.2, 1) if m == "weigh_stone" else 0.0,
            "cement_screw": m == "weigh_cement",
            "water_valve": m == "add_water",
            "mixer": m in ("start_mixer", "add_water", "charge_mixer", "mix", "discharge"),
            "charge": m == "charge_mixer",
            "discharge": m == "discharge",
        }


class UplinkLineup(Piloted):
    """Follow a satellite truck's access runbook: point, peak, null the cross-pol, then come up on air."""

    dt, horizon = 0.05, 1500
    axes = ("azimuth_jog", "elevation_jog", "feed_jog", "power_knob")
    irrelevant = ("generator_fuel", "rack_temperature", "audio_level")
    units = {
        "azimuth": "deg",
        "elevation": "deg",
        "look_azimuth": "deg",
        "look_elevation": "deg",
        "cross_pol_error": "deg",
        "beacon": "dB",
        "carrier": "dBW",
        "booked_power": "dBW",
        "generator_fuel": "%",
        "rack_temperature": "degC",
        "audio_level": "dBu",
    }

    def setup(self):
        u, sign = self.rng.uniform, lambda: self.rng.choice((-1, 1))
        p = self.params = {
            "look_azimuth": round(u(140, 220), 1),
            "look_elevation": round(u(22, 40), 1),
            "booked_power": round(u(52, 60), 1),
        }
        self.ambient = surroundings(self, (30, 95), (22, 36), (-18, -4))
        self.true_az, self.true_el = p["look_azimuth"] + u(-0.6, 0.6), p["look_elevation"] + u(-0.5, 0.5)
        self.az, self.el = p["look_azimuth"] + sign() * u(6, 18), u(8, 14)
        self.skew, self.sky, self.answer = sign() * u(6, 20), u(16, 22), u(1.5, 4)
        self.drive, self.heard, self.on_air = 40.0, 0.0, 0.0
        self.level, self.best, self.best_at, self.peak_az, self.peak_el = 0.0, 0.0, [], 0.0, 0.0
        self.enter("raise_dish")

    def miss(self):
        return math.hypot(wrap(self.az - self.true_az), self.el - self.true_el)

    def sense(self):
        n, beacon = self.noisy, self.sky - 4 * self.miss() ** 2
        return {
            "azimuth": n(self.az, 0.005),
            "elevation": n(self.el, 0.005),
            "beacon": n(max(0.0, beacon), 0.05),
            "cross_pol_error": n(self.skew, 0.15) if beacon > 6 else None,
            "carrier": n(self.drive, 0.05) if self.pressed("transmit") else None,
            "cleared": self.heard > self.answer,
            **background(self),
        }

    def advance(self):
        dt, booked = self.dt, self.params["booked_power"]
        speed = 0.9 if self.pressed("slow") else 6.0
        self.az += speed * self.stick("azimuth_jog") * dt * (self.el > 15)  # clear of the cradle
        self.el += speed * self.stick("elevation_jog") * dt
        self.skew += 8 * self.stick("feed_jog") * dt
        self.drive = clip(self.drive + 5 * self.stick("power_knob") * dt, 38, 66)
        if self.pressed("transmit"):
            if self.miss() > 0.35 or abs(self.skew) > 3 or self.drive > booked + 2:
                return False  # interference with a neighbour
            self.heard += dt
            if self.heard < self.answer and (self.drive > 45 or self.pressed("modulate")):
                return False
        good = self.pressed("transmit") and self.pressed("modulate") and abs(self.drive - booked) < 1
        self.on_air = self.on_air + dt if good else 0.0
        return True if self.on_air > 1.5 else None

    def sweep(self, angle):
        """Once the beacon is 2 dB past its peak: the middle of the arc that was within 2 dB of it."""
        if self.best_at and angle < self.best_at[0][0]:  # still running back to the start
            self.best, self.best_at = 0.0, []
        self.best = max(self.best, self.level)
        self.best_at.append((angle, self.level))
        if self.best < 8 or self.level > self.best - 2:
            return None
        arc = [a for a, level in self.best_at if level > self.best - 2]
        self.best, self.best_at = 0.0, []
        return (min(arc) + max(arc)) / 2

    def expert(self, s):
        m, az, el = self.mode, s["azimuth"], s["elevation"]
        self.level += 0.6 * (s["beacon"] - self.level)
        skew = s["cross_pol_error"] or 0.0
        to_start = wrap(s["look_azimuth"] - 1.5 - az)
        if m == "raise_dish" and el > self.eye(17):
            self.enter("slew")
        elif m == "slew" and abs(to_start) < 0.3 and abs(s["look_elevation"] - el) < 0.3:
            self.enter("sweep_azimuth")
        elif m == "sweep_azimuth" and (peak := self.sweep(az)) is not None:
            self.peak_az = peak
            self.enter("centre_and_dip")
        elif m == "centre_and_dip" and abs(self.peak_az - az) < 0.1 and el < s["look_elevation"] - 1.2:
            self.enter("sweep_elevation")
        elif m == "sweep_elevation" and (peak := self.sweep(el)) is not None:
            self.peak_el = peak
            self.enter("centre_elevation")
        elif m == "centre_elevation" and abs(self.peak_el - el) < 0.08:
            self.enter("null_cross_pol")
        elif m == "null_cross_pol" and abs(skew) < 1:
            self.enter("clean_carrier")
        elif m == "clean_carrier" and s["cleared"]:
            self.enter("raise_power")
        elif m == "raise_power" and (s["carrier"] or 0) > s["booked_power"] - 0.5:
            self.enter("modulate")
        m, across, up, power = self.mode, 0.0, 0.0, 0.0
        if m == "raise_dish":
            up = 1.0
        elif m == "slew":
            across, up = 0.17 * to_start, 0.17 * (s["look_elevation"] - el)
        elif m == "sweep_azimuth":
            across = 0.6
        elif m == "centre_and_dip":
            across, up = 1.1 * (self.peak_az - az), 1.1 * (s["look_elevation"] - 1.4 - el)
        elif m == "sweep_elevation":
            up = 0.6
        elif m in ("centre_elevation", "null_cross_pol"):
            across, up = 1.1 * (self.peak_az - az), 1.1 * (self.peak_el - el)
        elif m in ("raise_power", "modulate") and s["carrier"] is not None:
            power = clip(0.18 * (s["booked_power"] - s["carrier"]), -0.8, 0.8)
        return m, {
            "azimuth_jog": clip(across, -1, 1),
            "elevation_jog": clip(up, -1, 1),
            "power_knob": power,
            "feed_jog": clip(-0.075 * skew, -1, 1) if m == "null_cross_pol" else 0.0,
            "slow": m not in ("raise_dish", "slew"),
            "modulate": m == "modulate",
            "transmit": m in ("clean_carrier", "raise_power", "modulate"),
        }


class TigWeld(Piloted):
    """Run a TIG bead on a warped plate: strike, form the puddle, dab filler along, and fill the crater."""

    dt, horizon = 0.04, 1500
    axes = ("pedal", "travel", "lift")
    irrelevant = ("cylinder_pressure", "extractor_flow", "shop_light")
    units = {
        "position": "mm",
        "seam_length": "mm",
        "arc_gap": "mm",
        "puddle": "mm",
        "bead_width": "mm",
        "dab_spacing": "mm",
        "current": "A",
        "post_flow": "s",
        "cylinder_pressure": "bar",
        "extractor_flow": "m3/h",
        "shop_light": "lx",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "seam_length": round(u(40, 75)),
            "bead_width": round(u(5, 7.5), 1),
            "dab_spacing": round(u(4, 5.5), 1),
            "post_flow": round(u(2, 4), 1),
        }
        self.ambient = surroundings(self, (60, 190), (700, 1100), (300, 800))
        self.gap, self.warp, self.sink = u(8, 16), u(-0.12, 0.12), u(0.85, 1.15)
        self.x = self.amps = self.pool = self.heat = self.shield = self.sway = self.cold = self.cooled = 0.0
        self.fed_at, self.taper, self.lit, self.welded = 0.0, 0.0, False, False
        self.foot, self.dabbed_at = 0.55, 0.0
        self.enter("set_gap")

    def sense(self):
        n = self.noisy
        return {
            "position": n(self.x, 0.05),
            "arc_gap": n(self.gap, 0.05),
            "puddle": n(self.pool, 0.06),
            "current": n(self.amps, 0.5),
            "arc": self.lit,
            **background(self),
        }

    def advance(self):
        dt, p = self.dt, self.params
        pedal, speed = max(0.0, self.stick("pedal")), 5 * self.stick("travel")
        self.sway = self.drift(self.sway, 0.25, 1.0, self.rng)
        self.x += speed * dt
        self.gap += (5 * self.stick("lift") + self.warp * speed + self.sway) * dt
        self.shield = self.lag(self.shield, self.pressed("gas"), 0.4)
        was = self.lit
        self.lit = pedal > 0.08 and self.gap < (7 if was else 4.5)
        self.amps = self.lag(self.amps, 200 * pedal * self.lit, 0.08)
        self.heat += dt * (self.amps / 5000 - self.heat / 40)  # the plate soaks, and needs less
        size = self.amps / 16 * (1 + 0.6 * self.heat) / self.sink / (1 + 0.05 * abs(speed))
        self.pool = self.lag(self.pool, size, 1.3)
        if self.gap < 0.3 or self.lit and self.shield < 0.8 or self.pool > 1.45 * p["bead_width"]:
            return False  # a dipped tungsten, no shielding, or a hole
        if self.pressed("filler") and self.pool > 0.6 * p["bead_width"]:
            self.fed_at = self.x
        if self.x < p["seam_length"] - 2 and self.x > 2:
            self.cold += abs(speed) * dt * (abs(self.pool / p["bead_width"] - 1) > 0.22)
        if self.cold > 4 or self.x - self.fed_at > 2.2 * p["dab_spacing"] or self.x > p["seam_length"] + 4:
            return False
        if self.x > p["seam_length"] - 2:
            self.taper += dt * (self.lit and self.pool < 0.8 * p["bead_width"])
            self.welded = self.welded or was and not self.lit
        if self.welded and not self.lit:
            self.cooled += dt
            if not self.pressed("gas"):
                return self.taper > 0.5 and self.cooled > p["post_flow"]
        return None

    def expert(self, s):
        m, left = self.mode, s["seam_length"] - s["position"]
        if m == "set_gap" and s["arc_gap"] < self.eye(3.6):
            self.enter("pre_flow")
        elif m == "pre_flow" and self.elapsed > 1.2:
            self.enter("strike")
        elif m == "strike" and s["arc"]:
            self.enter("form_puddle")
        elif m == "form_puddle" and s["puddle"] > self.eye(0.88) * s["bead_width"]:
            self.enter("dab")
        elif m in ("dab", "move_on") and left < 0.8:
            self.enter("fill_crater")
        elif m == "dab" and self.elapsed > 0.5:
            self.dabbed_at = s["position"]
            self.enter("move_on")
        elif m == "move_on" and s["position"] - self.dabbed_at > self.eye(s["dab_spacing"]):
            self.enter("dab")
        elif m == "fill_crater" and self.elapsed > 2.5:
            self.enter("post_flow")
        elif m == "post_flow" and self.elapsed > self.eye(s["post_flow"]) + 0.6:
            self.enter("gas_off")
        m, short = self.mode, s["bead_width"] - s["puddle"]
        pedal = 0.3 * (m == "strike")
        if m in ("form_puddle", "dab", "move_on"):
            self.foot = clip(self.foot + 0.03 * clip(short, -1, 1) * self.dt, 0.2, 0.9)
            pedal = clip(self.foot + 0.05 * short, 0.15, 1)
        elif m == "fill_crater":
            pedal = max(0.16, self.foot * (1 - self.elapsed / 2.2))
        return m, {
            "pedal": pedal,
            "travel": {"move_on": clip(left / 8, 0.25, 0.65), "dab": 0.2}.get(m, 0.0),
            "lift": clip(0.22 * (2.8 - s["arc_gap"]), -1, 1),
            "gas": m not in ("set_gap", "gas_off"),
            "filler": m == "dab" or m == "fill_crater" and self.elapsed < 0.6,
        }


class HeadRig(Piloted):
    """Saw boards off a log on a band mill's carriage, feeding to the motor's load, and drop the cant."""

    dt, horizon = 0.05, 1500
    axes = ("feed", "setworks")
    irrelevant = ("blower_pressure", "chip_bin", "cab_temperature")
    units = {
        "carriage": "m",
        "log_length": "m",
        "knees": "mm",
        "board": "mm",
        "opening_face": "mm",
        "saw_load": "%",
        "load_limit": "%",
        "dog_pressure": "bar",
        "blower_pressure": "kPa",
        "chip_bin": "%",
        "cab_temperature": "degC",
    }
    kerf = 4

    def setup(self):
        u = self.rng.uniform
        p = self.params = {
            "log_length": round(u(2.5, 4), 1),
            "board": self.rng.choice((25, 32, 38, 50)),
            "cuts": self.rng.randint(2, 3),
            "opening_face": round(u(160, 260)),
            "load_limit": round(u(70, 85)),
        }
        self.ambient = surroundings(self, (3, 6), (10, 90), (16, 28))
        self.hardness, self.loading = u(45, 75), u(1, 2.5)
        self.knots = [u(0.5, p["log_length"]) for _ in range(2)]
        self.x, self.knees = -1.0, p["opening_face"] + u(30, 70)
        self.v = self.load = self.dogs = self.rolled = self.stalled = self.kicked = 0.0
        self.line, self.sawn = None, 0
        self.passes, self.pace = 0, 0.5
        self.enter("load_log")

    def sense(self):
        n = self.noisy
        return {
            "carriage": n(self.x, 0.005),
            "knees": n(self.knees, 0.1),
            "saw_load": n(self.load, 0.8),
            "dog_pressure": n(self.dogs, 0.8),
            "log_on": self.rolled > self.loading,
            **background(self),
        }

    def advance(self):
        dt, p = self.dt, self.params
        self.rolled += dt * (self.pressed("loader") and self.dogs < 20)
        self.dogs = self.lag(self.dogs, 100 * self.pressed("dogs"), 0.4)
        feed, jog = self.stick("feed"), self.stick("setworks")
        self.v = self.lag(self.v, (1.8 if feed > 0 else 2.6) * feed, 0.2)
        self.x += self.v * dt
        self.knees += 30 * math.copysign(max(0.0, abs(jog) - 0.04), jog) * dt
        if self.line is None and 0 < self.x < p["log_length"] and self.v > 0.05:
            wanted = p["opening_face"] - self.sawn * (p["board"] + self.kerf)
            if abs(self.knees - wanted) > 3 or self.rolled <= self.loading or self.sawn == p["cuts"]:
                return False
            self.line = self.knees
        cutting = self.line is not None
        knot = sum(math.exp(-(((self.x - k) / 0.2) ** 2)) for k in self.knots)
        work = self.hardness * (1 + 0.12 * self.sawn) * (1 + 0.2 * knot) * max(0.0, self.v)
        self.load = self.lag(self.load, 12 + work * cutting, 0.3)
        self.stalled += dt * (self.load > p["load_limit"] + 25)
        if cutting:
            if self.dogs < 70 or abs(self.knees - self.line) > 3:
                return False
            if self.x > p["log_length"]:
                self.line, self.sawn = None, self.sawn + 1
        elif 0 < self.x < p["log_length"] and self.v < -0.3 and not self.pressed("offset"):
            return False  # the face drags the band off its wheels
        if self.stalled > 0.8 or not -3.2 < self.x < p["log_length"] + 2.2:
            return False
        self.kicked += dt * (self.pressed("kicker") and self.dogs < 20)
        return self.sawn == p["cuts"] and self.x > p["log_length"] if self.kicked > 0.5 else None

    def expert(self, s):
        m, x = self.mode, s["carriage"]
        to_set = s["opening_face"] - self.passes * (s["board"] + self.kerf) - s["knees"]
        if m == "load_log" and s["log_on"]:
            self.enter("dog")
        elif m == "dog" and s["dog_pressure"] > self.eye(85):
            self.enter("set")
        elif m == "set" and abs(to_set) < 1.2:
            self.pace = 0.45
            self.enter("ease_in")
        elif m == "ease_in" and s["saw_load"] > self.eye(30):
            self.enter("saw")
        elif m == "saw" and x > s["log_length"] + 0.1:
            self.passes += 1
            self.enter("gig_back" if self.passes < s["cuts"] else "undog")
        elif m == "gig_back" and x < -0.3:
            self.enter("set")
        elif m == "undog" and s["dog_pressure"] < 12:
            self.enter("kick_off")
        m = self.mode
        if m == "saw":
            self.pace = clip(self.pace + 0.006 * (s["load_limit"] - s["saw_load"]) * self.dt, 0.2, 0.9)
        feed = {"ease_in": 0.45, "saw": self.pace, "gig_back": clip(-0.4 * (x + 0.8), -1, -0.2)}.get(m, 0.0)
        to_set = s["opening_face"] - self.passes * (s["board"] + self.kerf) - s["knees"]
        setworks = math.copysign(min(1.0, 0.07 + 0.017 * abs(to_set)), to_set) if m == "set" else 0.0
        return m, {
            "feed": feed,
            "setworks": setworks,
            "loader": m == "load_log",
            "offset": m == "gig_back",
            "dogs": m not in ("load_log", "undog", "kick_off"),
            "kicker": m == "kick_off",
        }
