"""Ten tasks worked by hand, from a canal lock to a research reactor. Slow processes run in fast time."""

import cmath
import math

from benchmarks.batches.piloted import Piloted
from benchmarks.harness import Values, clip, wrap


class Station(Piloted):
    """A control station with named sticks and keys, and some instruments that have no bearing on the job."""

    dt = 0.05
    horizon = 600
    buttons: tuple[str, ...] = ()
    background: tuple[tuple[float, float], ...] = ()  # the mean and spread of each irrelevant sensor

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.wander = [self.static.gauss(0, 1) for _ in self.irrelevant]

    def surroundings(self) -> Values:
        self.wander = [self.drift(x, 1.0, 6.0, self.static) for x in self.wander]
        rows = zip(self.irrelevant, self.background, self.wander, strict=True)
        return {name: round(mean + spread * x, 3) for name, (mean, spread), x in rows}

    def work(self, **commands: float) -> tuple[str, Values]:
        """The stage and its commands, with every other stick centred and every other key up."""
        sticks = {axis: round(clip(float(commands.get(axis, 0)), -1, 1), 4) for axis in self.axes}
        return self.mode, sticks | {key: bool(commands.get(key)) for key in self.buttons}

    def pick(self, low: float, high: float, digits: int = 2) -> float:
        return round(self.rng.uniform(low, high), digits)


class CanalLock(Station):
    """Turn the lock round, take a barge in and raise it to the upper pound without parting its line."""

    axes = ("paddle",)
    buttons = ("drain", "open_tail", "close_tail", "open_head", "green_light")
    irrelevant = ("water_temperature", "wind", "supply_voltage")
    background = ((12, 3), (4, 1.5), (400, 4))
    units = dict.fromkeys(("level", "lift", "bow", "barge_length"), "m") | {
        "tail_gate": "deg",
        "head_gate": "deg",
        "line_load": "kN",
        "line_rating": "kN",
        "paddle_opening": "%",
        "water_temperature": "degC",
        "wind": "m/s",
        "supply_voltage": "V",
    }

    def setup(self) -> None:
        self.params = {
            "lift": self.pick(1.2, 4.2),
            "barge_length": self.pick(12, 24, 1),
            "line_rating": self.pick(35, 60, 0),
        }
        self.level = self.pick(0.05, 1.0) * self.params["lift"]
        self.bow, self.pace = -self.pick(1, 25), self.pick(7, 12)
        self.surge = self.params["line_rating"] * self.pick(1.3, 2.9)
        self.tail = self.head = self.opening = self.load = self.way = self.strain = 0.0
        self.enter("prepare/empty-chamber")

    def sense(self) -> Values:
        return {
            "level": self.noisy(self.level, 0.006),
            "bow": self.noisy(self.bow, 0.05),
            "tail_gate": round(self.tail, 1),
            "head_gate": round(self.head, 1),
            "paddle_opening": round(100 * self.opening, 1),
            "line_load": self.noisy(self.load, 0.4),
        } | self.surroundings()

    def advance(self) -> bool | None:
        dt, length = self.dt, self.params["barge_length"]
        fall = max(self.params["lift"] - self.level, 0)
        self.opening = clip(self.opening + 0.35 * self.stick("paddle") * dt, 0, 1)
        inflow = 1.2 * self.opening * math.sqrt(fall)
        outflow = 1.3 * math.sqrt(self.level) * (self.pressed("drain") or self.tail > 5)
        self.level = clip(self.level + (inflow - outflow) * dt, 0, self.params["lift"])
        self.load = self.lag(self.load, self.surge * inflow / (1 + 0.6 * self.level) * (self.bow > 0), 0.25)
        if self.pressed("open_tail") and self.level > 0.15:
            self.strain += dt
        else:
            swing = self.pressed("open_tail") - self.pressed("close_tail")
            self.tail = clip(self.tail + 65 * swing * dt, 0, 90)
        if self.pressed("open_head") and fall > 0.15:
            self.strain += dt
        else:
            self.head = min(self.head + 65 * self.pressed("open_head") * dt, 90)
        way_clear = (self.tail > 70 and self.bow < length + 2) or self.head > 70
        under_way = way_clear and self.pressed("green_light")
        self.way = self.lag(self.way, self.pace * under_way, 0.3)
        self.bow += self.way * dt
        nipped = 0 < self.bow < length and self.tail < 60
        if nipped or self.strain > 0.3 or self.load > self.params["line_rating"]:
            return False
        return True if self.head > 70 and self.bow > length + 12 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        fall = s["lift"] - s["level"]
        match self.leaf:
            case "empty-chamber" if s["level"] < self.eye(0.08):
                self.enter("prepare/open-tail-gates")
            case "open-tail-gates" if s["tail_gate"] > 85:
                self.enter("enter/call-in")
            case "call-in" if s["bow"] - s["barge_length"] > self.eye(0.5):
                self.enter("enter/close-tail-gates")
            case "close-tail-gates" if s["tail_gate"] < 1:
                self.enter("fill/ease-paddles")
            case "ease-paddles" if fall < self.eye(0.25) * s["lift"]:
                self.enter("fill/full-paddles")
            case "full-paddles" if fall < self.eye(0.08):
                self.enter("leave/open-head-gates")
            case "open-head-gates" if s["head_gate"] > 85:
                self.enter("leave/call-out")
        match self.leaf:
            case "empty-chamber":
                return self.work(drain=True)
            case "open-tail-gates":
                return self.work(drain=True, open_tail=True)
            case "close-tail-gates":
                return self.work(close_tail=True)
            case "ease-paddles":
                return self.work(paddle=min(0.5, 1.2 * (0.72 - s["line_load"] / s["line_rating"])))
            case "full-paddles":
                return self.work(paddle=0.7)
            case "open-head-gates":
                return self.work(open_head=True)
        return self.work(green_light=True)


class CrystalPull(Station):
    """Seed a melt, then grow a neck, a crown, a body of the ordered size and a tail, and lift it clear."""

    axes = ("lift", "heater")
    buttons = ("rotate",)
    irrelevant = ("argon_flow", "jacket_water", "chamber_pressure")
    background = ((40, 2), (24, 1), (20, 1))
    units = dict.fromkeys(("seed_height", "diameter", "ordered_diameter", "ordered_length"), "mm") | {
        "superheat": "K",
        "argon_flow": "l/min",
        "jacket_water": "degC",
        "chamber_pressure": "mbar",
    }

    def setup(self) -> None:
        self.params = {"ordered_diameter": self.pick(40, 75, 0), "ordered_length": self.pick(50, 100, 0)}
        self.height, self.superheat = self.pick(20, 60), self.pick(12, 35)
        self.imbalance, self.draught = self.pick(-3, 3), 0.0
        self.diameter, self.neck, self.body = 10.0, 0.0, 0.0
        self.wetted = self.parted = False
        self.parting = 0.0
        self.mark = 0.0
        self.enter("seed/settle-melt")

    def sense(self) -> Values:
        return {
            "seed_height": self.noisy(self.height, 0.1),
            "superheat": self.noisy(self.superheat, 0.12),
            "diameter": self.noisy(self.diameter, 0.08),
            "meniscus": self.wetted and not self.parted,
        } | self.surroundings()

    def advance(self) -> bool | None:
        dt, pull, ordered = self.dt, self.stick("lift"), self.params["ordered_diameter"]
        self.draught = self.drift(self.draught, 0.7, 3.0, self.rng)
        self.superheat = self.lag(
            self.superheat, 20 * self.stick("heater") + self.imbalance + self.draught, 0.9
        )
        travel = 40 * pull * dt
        self.height += travel
        if self.parted:
            return True if self.height > self.parting + 15 else None
        if not self.wetted:
            self.wetted = self.height <= 0
            return False if self.wetted and abs(self.superheat) > 10 else None
        if self.height < -15:
            return False
        if self.height > 0:
            self.diameter *= math.exp((0.5 - 0.035 * self.superheat - pull) * dt)
            if self.diameter < 7 and not self.body:
                self.neck += travel
            if abs(self.diameter / ordered - 1) < 0.14 and self.pressed("rotate"):
                self.body += travel
        if self.diameter > 1.25 * ordered or (self.diameter > 20 and self.neck < 15):
            return False
        if self.diameter < (15 if self.body > 5 else 2):
            self.parted, self.parting = True, self.height
            return None if self.body >= self.params["ordered_length"] else False
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        size, height, heat = s["diameter"] / s["ordered_diameter"], s["seed_height"], s["superheat"]
        match self.leaf:
            case "settle-melt" if heat < self.eye(7):
                self.enter("seed/lower")
            case "lower" if s["meniscus"]:
                self.enter("seed/soak")
            case "soak" if self.elapsed > self.eye(0.7):
                self.enter("grow/neck")
            case "neck" if height > self.eye(55) and s["diameter"] < 7:
                self.enter("grow/crown")
            case "crown" if size > self.eye(0.55):
                self.enter("grow/shoulder")
            case "shoulder" if size > self.eye(0.88):
                self.mark = height
                self.enter("grow/body")
            case "body" if height - self.mark > s["ordered_length"] + self.eye(15):
                self.enter("finish/tail")
            case "tail" if not s["meniscus"]:
                self.enter("finish/lift-clear")
        steady = 0.5 - 0.035 * heat  # the pull that keeps the diameter as it is
        lift, wanted = {
            "settle-melt": (0, 0),
            "lower": (-clip(0.15 + height / 50, 0.2, 0.8), 2),
            "soak": (0, 2),
            "neck": (steady + 0.7 * math.log(s["diameter"] / 5), 2),
            "crown": (max(steady - 0.55, 0.08), -3),
            "shoulder": (steady + 0.8 * (size - 1.03), 0),
            "body": (steady + 1.2 * (size - 1), 0),
            "tail": (0.85, 10),
            "lift-clear": (1, 0),
        }[self.leaf]
        heater = (wanted + 0.6 * (wanted - heat)) / 20
        return self.work(lift=lift, heater=heater, rotate=self.leaf not in ("settle-melt", "lift-clear"))


class CalfRoper(Station):
    """Give the calf its head start, ride it down, rope it and back the horse until the rope is taut."""

    dt = 0.04
    axes = ("spur", "rein")
    buttons = ("nod", "swing", "throw")
    irrelevant = ("crowd_noise", "dust", "purse", "sun_height")
    background = ((78, 5), (0.3, 0.08), (2500, 40), (40, 2))
    units = dict.fromkeys(("calf_range", "head_start", "rope_length"), "m") | {
        "calf_bearing": "deg",
        "calf_course": "deg",
        "speed": "m/s",
        "calf_speed": "m/s",
        "rope_tension": "N",
        "crowd_noise": "dB",
        "sun_height": "deg",
    }

    def setup(self) -> None:
        self.params = {"head_start": self.pick(4, 9, 1), "rope_length": self.pick(6, 9, 1)}
        self.horse, self.calf = 0j, complex(2, 1)
        self.heading = self.speed = self.calf_speed = self.loop = self.tension = self.held = self.veer = 0.0
        self.line, self.pace, self.settles = self.pick(-30, 30), self.pick(5.5, 8), self.pick(0.4, 2.5)
        self.loose = self.caught = False
        self.lands = self.slack = self.urge = 0.0
        self.enter("box/wait-for-calf")

    def sight(self) -> tuple[float, float]:
        offset = self.calf - self.horse
        return abs(offset), wrap(math.degrees(cmath.phase(offset)) - self.heading)

    def sense(self) -> Values:
        gap, bearing = self.sight()
        return {
            "calf_range": self.noisy(gap, 0.04),
            "calf_bearing": self.noisy(bearing, 0.4),
            "calf_course": self.noisy(wrap(self.line + self.veer - self.heading), 0.6),
            "speed": self.noisy(self.speed, 0.04),
            "calf_speed": self.noisy(self.calf_speed, 0.06),
            "loop": round(self.loop, 3),
            "rope_tension": self.noisy(self.tension, 4),
            "calf_square": self.time > self.settles,
            "gate_open": self.loose,
            "caught": self.caught,
        } | self.surroundings()

    def advance(self) -> bool | None:
        dt, spur = self.dt, self.stick("spur")
        if self.pressed("nod") and not self.loose:
            if self.time < self.settles:
                return False
            self.loose = True
        self.veer = self.drift(self.veer, 5, 3.0, self.rng)
        self.calf_speed = self.lag(self.calf_speed, self.pace * (self.loose and not self.caught), 0.6)
        self.calf += cmath.rect(self.calf_speed * dt, math.radians(self.line + self.veer))
        self.speed = self.lag(self.speed, spur * (12 if spur > 0 else 4), 0.45)
        self.heading += 50 * self.stick("rein") * dt
        self.horse += cmath.rect(self.speed * dt, math.radians(self.heading))
        gap, bearing = self.sight()
        if self.horse.real > 1.5 and abs(self.calf) < self.params["head_start"]:
            return False
        if self.caught:
            self.tension = max(0, 250 * (gap - self.slack))
            self.held = self.held + dt if 150 < self.tension < 700 else 0
            return False if self.tension > 1000 else True if self.held > 1.5 else None
        if self.lands:
            if self.time >= self.lands:
                reach = self.params["rope_length"]
                self.caught = self.loop > 0.7 and 0.35 * reach < gap < reach and abs(bearing) < 16
                self.slack = reach
                return None if self.caught else False
        else:
            self.loop = clip(self.loop + (0.5 if self.pressed("swing") else -0.4) * dt, 0, 1)
            if self.pressed("throw"):
                self.lands = self.time + 0.3
        return False if abs(self.calf) > 115 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        gap, bearing, rope = s["calf_range"], s["calf_bearing"], s["rope_length"]
        in_position = 0.5 * rope < gap < self.eye(0.85) * rope and abs(bearing) < self.eye(6)
        matched = abs(s["speed"] - s["calf_speed"]) < self.eye(1.0)
        match self.leaf:
            case "wait-for-calf" if s["calf_square"]:
                self.enter("box/nod")
            case "nod" if s["gate_open"]:
                self.enter("box/score")
            case "score" if gap > s["head_start"] - self.eye(0.8):
                self.enter("run/chase")
            case "chase" if self.elapsed > 1 and gap < rope + self.eye(4.5):
                self.enter("run/rate-and-swing")
            case "rate-and-swing" if in_position and matched and s["loop"] > 0.9:
                self.enter("run/throw")
            case "throw" if s["caught"]:
                self.enter("catch/sliding-stop")
            case "sliding-stop" if s["speed"] < self.eye(0.8):
                self.enter("catch/back-up")
            case "back-up" if s["rope_tension"] > self.eye(100):
                self.enter("catch/work-the-rope")
        rein = (0.35 * bearing + 0.65 * s["calf_course"]) / 55
        if self.leaf == "rate-and-swing" and self.elapsed > 1.5:
            self.urge = clip(self.urge + 0.15 * (gap - 0.7 * rope) * self.dt, -2, 2)
        rate = (s["calf_speed"] + 0.55 * (gap - 0.7 * rope) + self.urge) / 12
        match self.leaf:
            case "nod":
                return self.work(nod=True)
            case "chase":
                return self.work(spur=1, rein=rein)
            case "rate-and-swing" | "throw":
                return self.work(spur=rate, rein=rein, swing=True, throw=self.leaf == "throw")
            case "sliding-stop":
                return self.work(spur=-1)
            case "back-up":
                return self.work(spur=-clip(0.2 + 0.15 * (rope - gap), 0.2, 0.8))
            case "work-the-rope":
                return self.work(spur=(s["rope_tension"] - 400) / 1600)
        return self.work()


class HalfpipeSkater(Station):
    """Drop in, pump up to a high air, hold a grab and land it, then carve off the speed and step off."""

    axes = ("lean",)
    buttons = ("drop", "pump", "grab", "drag_foot", "step_off")
    irrelevant = ("music_level", "spectators", "camera_zoom")
    background = ((70, 4), (120, 8), (1.4, 0.15))
    units = dict.fromkeys(("height", "across", "wall", "air_goal"), "m") | {
        "speed": "m/s",
        "climb": "m/s",
        "grab_time": "s",
        "grab_goal": "s",
        "music_level": "dB",
    }
    gravity = 7.0

    def setup(self) -> None:
        self.params = {
            "wall": self.pick(2.6, 3.8),
            "air_goal": self.pick(2.2, 3.6),
            "grab_goal": self.pick(0.4, 0.8),
        }
        self.flat, self.friction, self.camber = self.pick(0.8, 2), self.pick(0.01, 0.03), self.pick(-0.5, 0.5)
        self.place, self.velocity = -self.flat - self.params["wall"] * math.pi / 2, 0.0
        self.signal, self.across = self.pick(0.3, 2.2), self.pick(-1.5, 1.5)
        self.height, self.climb = self.params["wall"], 0.0
        self.sideways = self.grabbed = self.peak = self.wobble = 0.0
        self.rolling = self.airborne = self.scored = False
        self.enter("deck/wait")

    def sense(self) -> Values:
        return {
            "height": self.noisy(self.height, 0.015),
            "speed": self.noisy(abs(self.velocity), 0.03),
            "climb": self.noisy(self.climb, 0.03),
            "across": self.noisy(self.across, 0.02),
            "grab_time": round(self.grabbed, 2),
            "airborne": self.airborne,
            "ramp_clear": self.time > self.signal,
            "trick_scored": self.scored,
        } | self.surroundings()

    def advance(self) -> bool | None:
        dt, wall = self.dt, self.params["wall"]
        if not self.rolling:
            self.rolling = self.pressed("drop")
            return False if self.rolling and self.time < self.signal else None
        for _ in range(5):
            up, side = max(abs(self.place) - self.flat, 0), math.copysign(1, self.place)
            slope = min(up / wall, math.pi / 2)
            push = -side * self.gravity * math.sin(slope)
            if not self.airborne:
                drive = 0.75 * self.pressed("pump") - 2.6 * self.pressed("drag_foot")
                push += drive * math.tanh(4 * self.velocity) - self.friction * self.velocity
            self.velocity += push * dt / 5
            self.place += self.velocity * dt / 5
        air = max(up - wall * math.pi / 2, 0)
        self.height, self.climb = wall * (1 - math.cos(slope)) + air, side * self.velocity * math.sin(slope)
        if air > 0.02:
            self.peak = max(self.peak, air)
            self.grabbed += dt * self.pressed("grab")
        elif self.airborne:
            if self.pressed("grab"):
                return False
            big = self.peak >= self.params["air_goal"]
            self.scored = self.scored or (big and self.grabbed >= self.params["grab_goal"])
            self.peak = self.grabbed = 0.0
        self.airborne = air > 0.02
        self.wobble = self.drift(self.wobble, 0.25, 2.0, self.rng)
        self.sideways = self.lag(self.sideways, 2 * self.stick("lean") + self.camber + self.wobble, 0.25)
        self.across += self.sideways * dt * min(abs(self.velocity) / 4, 1) * (0.3 if self.airborne else 1)
        if abs(self.across) > 2.5:
            return False
        if self.pressed("step_off"):
            return self.scored and abs(self.velocity) < 2.5 and self.height < 0.6
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        air = s["height"] + s["speed"] ** 2 / (2 * self.gravity) - s["wall"]  # what this speed is good for
        enough = air > s["air_goal"] + self.eye(0.45)
        landing = s["climb"] + math.sqrt(
            max(s["climb"] ** 2 + 2 * self.gravity * (s["height"] - s["wall"]), 0)
        )
        landing /= self.gravity
        match self.leaf:
            case "wait" if s["ramp_clear"]:
                self.enter("deck/drop-in")
            case "drop-in" if s["speed"] > 1:
                self.enter("build/pump")
            case "pump" if enough and not s["airborne"]:
                self.enter("build/set-up")
            case "set-up" if s["climb"] > 1 and s["height"] > self.eye(0.4) * s["wall"]:
                self.enter("trick/grab")
            case "grab" if s["airborne"] and (s["grab_time"] > s["grab_goal"] + 0.2 or landing < 0.7):
                self.enter("trick/spot-landing")
            case "spot-landing" if not s["airborne"]:
                self.enter("finish/scrub-speed" if s["trick_scored"] else "build/pump")
            case "scrub-speed" if air + s["wall"] < self.eye(0.25):
                self.enter("finish/step-off")
        return self.work(
            lean=0 if self.mode.startswith("deck") else -0.45 * s["across"],
            drop=self.leaf == "drop-in",
            pump=self.leaf == "pump" or (self.leaf == "set-up" and not enough),
            grab=self.leaf == "grab",
            drag_foot=self.mode.startswith("finish"),
            step_off=self.leaf == "step-off",
        )


class SubmarineDive(Station):
    """Dive a small submarine, pass quietly between a net and the seabed, and come up for a look round."""

    axes = ("planes", "throttle", "trim_pump")
    buttons = ("vents", "mast_down", "mast_up")
    irrelevant = ("cabin_oxygen", "sea_temperature", "battery_voltage", "humidity")
    background = ((20.8, 0.2), (9, 1), (240, 3), (60, 5))
    units = dict.fromkeys(("depth", "net_range", "net_depth", "seabed"), "m") | {
        "speed": "m/s",
        "quiet_speed": "m/s",
        "sink_rate": "m/s",
        "heaviness": "t",
        "main_ballast": "%",
        "mast": "%",
        "sea_temperature": "degC",
        "battery_voltage": "V",
    }

    def setup(self) -> None:
        net = self.pick(11, 22, 1)
        self.params = {
            "net_depth": net,
            "seabed": net + self.pick(6, 9, 1),
            "quiet_speed": self.pick(4, 6, 1),
        }
        self.range = 46 + 1.9 * net + self.pick(0, 15)
        self.heavy, self.mast, self.flooding = self.pick(-1.5, 1.5), self.pick(50, 100), self.pick(45, 75)
        self.depth = self.sink = self.ballast = self.looked = self.heard = 0.0
        self.speed = self.pick(1, 3)
        self.enter("dive/house-mast")

    def sense(self) -> Values:
        return {
            "depth": self.noisy(self.depth, 0.04),
            "sink_rate": self.noisy(self.sink, 0.03),
            "speed": self.noisy(self.speed, 0.03),
            "net_range": self.noisy(self.range, 0.2),
            "heaviness": self.noisy(self.heavy, 0.03),
            "main_ballast": round(self.ballast, 1),
            "mast": round(self.mast, 1),
        } | self.surroundings()

    def advance(self) -> bool | None:
        dt, p = self.dt, self.params
        self.mast = clip(self.mast + 90 * (self.pressed("mast_up") - self.pressed("mast_down")) * dt, 0, 100)
        self.ballast = min(self.ballast + self.flooding * self.pressed("vents") * dt, 100)
        self.heavy += (0.9 * self.stick("trim_pump") + 0.04 * self.sink) * dt
        self.speed = self.lag(self.speed, 9 * self.stick("throttle"), 0.8)
        self.range -= self.speed * dt
        sink = 0.7 * self.speed * self.stick("planes") + 0.7 * self.heavy - 0.12 * (100 - self.ballast)
        self.sink = self.lag(self.sink, sink, 0.5)
        self.depth += self.sink * dt
        if self.depth < 0:
            self.depth = self.sink = 0.0
        self.heard += dt * (-4 < self.range < 8 and self.speed > p["quiet_speed"])
        fouled = abs(self.range) < 3 and self.depth < p["net_depth"]
        broached = self.range < 0 and self.depth < 1.5
        bent = self.mast > 25 and (self.depth > 9 or (self.depth > 2 and self.speed > 6))
        if fouled or broached or bent or self.heard > 0.5 or self.depth > p["seabed"]:
            return False
        self.looked += dt * (self.range < 0 and self.mast > 90 and 3 < self.depth < 7)
        return True if self.looked > 1 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        channel = (s["net_depth"] + s["seabed"]) / 2
        match self.leaf:
            case "house-mast" if s["mast"] < 2:
                self.enter("dive/flood-ballast")
            case "flood-ballast" if s["main_ballast"] > 99:
                self.enter("dive/go-deep")
            case "go-deep" if channel - s["depth"] < self.eye(5) or s["net_range"] < 28:
                self.enter("transit/level-off")
            case "level-off" if s["net_range"] < self.eye(22):
                self.enter("transit/creep-under")
            case "creep-under" if s["net_range"] < -self.eye(5):
                self.enter("look/come-shallow")
            case "come-shallow" if s["depth"] < self.eye(9):
                self.enter("look/check-rise")
            case "check-rise" if s["depth"] < self.eye(6.5) and s["speed"] < 5.3:
                self.enter("look/raise-mast")
        if self.leaf in ("house-mast", "flood-ballast"):
            return self.work(
                throttle=0.4, mast_down=self.leaf == "house-mast", vents=self.leaf == "flood-ballast"
            )
        ordered = 5 if self.mode.startswith("look") else channel
        speed = {"go-deep": 7, "level-off": 7, "creep-under": 0.78 * s["quiet_speed"], "come-shallow": 6}.get(
            self.leaf, 3.8
        )
        wanted = clip(0.65 * (ordered - s["depth"]) - 0.35 * s["sink_rate"], -4, 4)
        return self.work(
            planes=wanted / (0.7 * max(s["speed"], 3)),
            throttle=speed / 9,
            trim_pump=-0.8 * s["heaviness"],
            mast_up=self.leaf == "raise-mast",
        )


class TiltrotorDeparture(Station):
    """Lift a tiltrotor off its pad, convert within the corridor and settle at the cleared height."""

    axes = ("climb_lever", "lateral", "nacelle_wheel")
    buttons = ("governor", "gear_up", "flaps_up")
    irrelevant = ("cabin_temperature", "radio_strength", "oil_pressure")
    background = ((21, 1.5), (-70, 5), (90, 3))
    units = dict.fromkeys(("height", "off_track", "obstacle", "cleared_height"), "m") | {
        "airspeed": "m/s",
        "wing_speed": "m/s",
        "climb": "m/s",
        "nacelle": "deg",
        "rotor": "%",
        "gear": "%",
        "flaps": "%",
        "cabin_temperature": "degC",
        "radio_strength": "dBm",
        "oil_pressure": "psi",
    }

    def setup(self) -> None:
        obstacle = self.pick(8, 20, 0)
        self.params = {
            "obstacle": obstacle,
            "cleared_height": obstacle + self.pick(22, 50, 0),
            "wing_speed": self.pick(45, 60, 0),
        }
        self.rotor, self.weight, self.wind = self.pick(25, 75), self.pick(-0.6, 0.6), self.pick(-1.6, 1.6)
        self.thrust = self.pick(15, 21)
        self.height = self.climb = self.speed = self.off = self.slide = self.gust = self.run = 0.0
        self.nacelle, self.gear, self.flaps, self.settled = 90.0, 100.0, 100.0, 0.0
        self.enter("pad/spool-up")

    def sense(self) -> Values:
        return {
            "height": self.noisy(self.height, 0.06),
            "climb": self.noisy(self.climb, 0.05),
            "airspeed": self.noisy(self.speed, 0.2),
            "off_track": self.noisy(self.off, 0.05),
            "nacelle": round(self.nacelle, 1),
            "rotor": self.noisy(self.rotor, 0.15),
            "gear": round(self.gear, 1),
            "flaps": round(self.flaps, 1),
        } | self.surroundings()

    def advance(self) -> bool | None:
        dt, p = self.dt, self.params
        self.rotor = clip(self.rotor + 25 * self.pressed("governor") * dt, 0, 100)
        self.nacelle = clip(self.nacelle - 20 * self.stick("nacelle_wheel") * dt, 0, 90)
        self.gear = max(self.gear - 70 * self.pressed("gear_up") * dt, 0)
        self.flaps = max(self.flaps - 70 * self.pressed("flaps_up") * dt, 0)
        tilt = math.radians(self.nacelle)
        wing = (self.speed / p["wing_speed"]) ** 2 * (0.75 + 0.0025 * self.flaps)
        support = min(math.sin(tilt) + wing, 1)
        self.gust = self.drift(self.gust, 0.4, 2.0, self.rng)
        wanted = 9 * self.stick("climb_lever") - self.weight - 25 * (1 - support) - 0.4 * (100 - self.rotor)
        self.climb = self.lag(self.climb, wanted, 0.4)
        self.height += self.climb * dt
        if self.height <= 0:
            self.height = self.climb = 0.0
            drooped = self.stick("climb_lever") > 0.3 and self.rotor < 85
            return False if drooped or self.speed > 3 or self.gear < 80 else None
        self.speed += self.thrust * (math.cos(tilt) - (self.speed / 85) ** 2) * dt
        self.run += self.speed * dt
        self.slide = self.lag(self.slide, 5 * self.stick("lateral") + self.wind + self.gust, 0.4)
        self.off += self.slide * dt
        struck = self.run > 25 and self.height < p["obstacle"]
        overspeed = (self.speed > 50 and self.gear > 20) or self.speed > 90 - 0.45 * self.nacelle
        if struck or overspeed or support < 0.7 or abs(self.off) > 7 or self.height > p["cleared_height"] + 8:
            return False
        clean = self.nacelle < 3 and self.flaps < 5
        self.settled = self.settled + dt if clean and abs(self.height - p["cleared_height"]) < 3 else 0
        return True if self.settled > 1.5 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        speed, height = s["airspeed"], s["height"]
        match self.leaf:
            case "spool-up" if s["rotor"] > 99:
                self.enter("hover/lift-off")
            case "lift-off" if height > self.eye(3):
                self.enter("hover/clear-obstacle")
            case "clear-obstacle" if height > s["obstacle"]:
                self.enter("convert/accelerate")
            case "accelerate" if speed > self.eye(14):
                self.enter("convert/raise-gear")
            case "raise-gear" if s["gear"] < 1:
                self.enter("convert/follow-corridor")
            case "follow-corridor" if speed > self.eye(0.95) * s["wing_speed"]:
                self.enter("convert/onto-downstops")
            case "onto-downstops" if s["nacelle"] < 1 and speed > self.eye(1.12) * s["wing_speed"]:
                self.enter("cruise/raise-flaps")
            case "raise-flaps" if s["flaps"] < 1:
                self.enter("cruise/hold-height")
        if self.leaf == "spool-up":
            return self.work(governor=True)
        level = s["cleared_height"] if self.mode.startswith("cruise") or speed > 25 else s["obstacle"] + 12
        climb = 3.5 if self.leaf == "lift-off" else clip(0.7 * (level - height) - 0.25 * s["climb"], -4, 7)
        nacelle = {
            "lift-off": 90,
            "clear-obstacle": 90,
            "accelerate": 60,
            "raise-gear": 55,
            "follow-corridor": 75 - 60 * speed / s["wing_speed"],
        }.get(self.leaf, -15)
        return self.work(
            climb_lever=climb / 9,
            lateral=-0.14 * s["off_track"],
            nacelle_wheel=(s["nacelle"] - nacelle) / 20,
            gear_up=self.leaf == "raise-gear",
            flaps_up=self.leaf == "raise-flaps",
        )


class SewerCutter(Station):
    """Drive a cutter robot up a relined sewer and reopen a house connection without breaking the bit."""

    axes = ("drive", "roll", "feed")
    buttons = ("brace", "spindle")
    irrelevant = ("lamp_current", "water_depth", "air_temperature")
    background = ((1.2, 0.05), (18, 4), (13, 1))
    units = dict.fromkeys(("cable_out", "surveyed_at", "dimple_offset"), "m") | {
        "head_angle": "deg",
        "branch_angle": "deg",
        "extension": "mm",
        "spindle_current": "A",
        "rated_current": "A",
        "brace_pressure": "bar",
        "lamp_current": "A",
        "water_depth": "mm",
        "air_temperature": "degC",
    }

    def setup(self) -> None:
        self.params = {
            "surveyed_at": self.pick(1.5, 3.5),
            "branch_angle": self.pick(-80, 80, 0),
            "rated_current": self.pick(8, 12, 1),
        }
        self.branch = self.params["surveyed_at"] + self.pick(-0.15, 0.25)
        self.liner, self.thickness, self.hardness = self.pick(20, 40), self.pick(8, 15), self.pick(0.9, 1.5)
        self.place = self.pace = self.angle = self.reach = self.cut = self.pressure = self.revs = 0.0
        self.current = self.abuse = 0.0
        self.through = False
        self.enter("travel/drive-in")

    def sense(self) -> Values:
        offset = self.branch - self.place
        return {
            "cable_out": self.noisy(self.place, 0.004),
            "dimple_seen": abs(offset) < 0.8,
            "dimple_offset": self.noisy(offset, 0.003) if abs(offset) < 0.8 else 0.0,
            "head_angle": self.noisy(self.angle, 0.3),
            "extension": self.noisy(self.reach, 0.08),
            "spindle_current": self.noisy(self.current, 0.08),
            "brace_pressure": self.noisy(self.pressure, 0.03),
            "water_running": self.through,
        } | self.surroundings()

    def advance(self) -> bool | None:
        dt, p = self.dt, self.params
        self.pressure = self.lag(self.pressure, 6 * self.pressed("brace"), 0.4)
        self.revs = self.lag(self.revs, self.pressed("spindle"), 0.3)
        self.pace = self.lag(self.pace, 0.9 * self.stick("drive") * (self.pressure < 2), 0.15)
        self.place += self.pace * dt
        engaged = self.reach > self.liner
        self.angle += 60 * self.stick("roll") * dt * (not engaged)
        self.reach = clip(self.reach + 18 * self.stick("feed") * dt, 0, 80)
        bite = 0.0 if self.through else max(self.reach - self.liner - self.cut, 0)
        self.cut += min(bite, 6 * bite * self.revs * dt)
        self.current = self.lag(self.current, self.revs * (2 + 5.5 * self.hardness * bite), 0.1)
        self.through = self.cut > self.thickness
        astray = abs(self.branch - self.place) > 0.07 or abs(self.angle - p["branch_angle"]) > 9
        rough = self.current > 1.3 * p["rated_current"] or (engaged and self.pressure < 3.5)
        self.abuse += dt * rough
        if self.abuse > 0.5 or bite > 4 or (engaged and astray):
            return False
        if self.reach > self.liner + self.thickness + 12:
            return False
        return True if self.through and self.reach < 3 and self.pressure < 1 and self.revs < 0.2 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        turn, offset = s["branch_angle"] - s["head_angle"], s["dimple_offset"]
        match self.leaf:
            case "drive-in" if s["dimple_seen"]:
                self.enter("travel/centre-on-dimple")
            case "centre-on-dimple" if abs(offset) < self.eye(0.03):
                self.enter("set-up/aim-head")
            case "aim-head" if abs(offset) > 0.05:
                self.enter("travel/centre-on-dimple")
            case "aim-head" if abs(turn) < self.eye(4) and self.elapsed > 0.6:
                self.enter("set-up/brace")
            case "brace" if s["brace_pressure"] > self.eye(5):
                self.enter("cut/touch-on")
            case "touch-on" if s["spindle_current"] > self.eye(3):
                self.enter("cut/mill")
            case "mill" if s["water_running"]:
                self.enter("leave/retract")
            case "retract" if s["extension"] < 2:
                self.enter("leave/release")
        match self.leaf:
            case "drive-in":
                return self.work(drive=clip(0.8 * (s["surveyed_at"] - s["cable_out"]), 0.4, 1))
            case "centre-on-dimple":
                return self.work(drive=0.75 * offset + math.copysign(0.03, offset))
            case "aim-head":
                return self.work(roll=turn / 70)
            case "brace":
                return self.work(brace=True)
            case "touch-on":
                return self.work(brace=True, spindle=True, feed=0.8 if s["extension"] < 10 else 0.32)
            case "mill":
                spare = 0.75 - s["spindle_current"] / s["rated_current"]
                return self.work(brace=True, spindle=True, feed=0.27 + 0.25 * spare)
            case "retract":
                return self.work(brace=True, spindle=True, feed=-1)
        return self.work()


class WindowWasher(Station):
    """Keep a suction robot on a pane, climb to the top, wipe it lane by lane and park at the sill."""

    axes = ("sideways", "upward", "fan")
    buttons = ("spray", "blade", "chime")
    irrelevant = ("daylight", "glass_temperature", "wifi_strength")
    background = ((9000, 1500), (17, 2), (-55, 4))
    units = dict.fromkeys(
        ("left_gap", "right_gap", "top_gap", "sill_gap", "pane_width", "pane_height"), "m"
    ) | {
        "suction": "kPa",
        "holding_suction": "kPa",
        "daylight": "lx",
        "glass_temperature": "degC",
        "wifi_strength": "dBm",
    }

    def setup(self) -> None:
        width, height = self.pick(0.9, 1.5), self.pick(0.6, 1.1)
        self.params = {"pane_width": width, "pane_height": height, "holding_suction": self.pick(1.6, 2.4)}
        self.x, self.y = self.pick(0.35, 0.75) * width, self.pick(0.2, 0.5) * height
        self.seal, self.leak = self.pick(5, 7), 0.0
        self.suction = self.vx = self.vy = self.knocks = self.wet = 0.0
        self.dirt = [(width * (i + 0.5) / 10, height * (j + 0.5) / 8) for i in range(10) for j in range(8)]
        self.stuck = False
        self.lane, self.rightward = 0.15, True
        self.enter("start/build-suction")

    def sense(self) -> Values:
        return {
            "left_gap": self.noisy(self.x, 0.003),
            "right_gap": self.noisy(self.params["pane_width"] - self.x, 0.003),
            "top_gap": self.noisy(self.params["pane_height"] - self.y, 0.003),
            "sill_gap": self.noisy(self.y, 0.003),
            "suction": self.noisy(self.suction, 0.02),
            "pad_wetness": self.noisy(self.wet, 0.01),
        } | self.surroundings()

    def advance(self) -> bool | None:
        dt, p = self.dt, self.params
        self.leak = self.drift(self.leak, 0.04, 2.0, self.rng)
        self.suction = self.lag(self.suction, self.seal * max(self.stick("fan"), 0) * (1 + self.leak), 0.6)
        hold = self.suction / p["holding_suction"]
        self.stuck = self.stuck or hold > 1.2
        if not self.stuck:
            return False if self.time > 4 else None
        grip = clip(3 - hold, 0, 1)  # too much suction stalls the tracks
        self.vx = self.lag(self.vx, 0.6 * grip * self.stick("sideways"), 0.12)
        self.vy = self.lag(self.vy, 0.5 * grip * self.stick("upward") - 0.015 * self.wet, 0.12)
        x, y = self.x + self.vx * dt, self.y + self.vy * dt
        self.x, self.y = clip(x, 0, p["pane_width"]), clip(y, 0, p["pane_height"])
        self.knocks += math.hypot(x - self.x, y - self.y)
        self.wet = clip(self.wet + (0.7 * self.pressed("spray") - 0.2 * abs(self.vx)) * dt, 0, 1)
        if self.pressed("blade") and self.wet > 0.15:
            self.dirt = [(a, b) for a, b in self.dirt if abs(a - self.x) > 0.25 or abs(b - self.y) > 0.23]
        if hold < 0.85 or self.knocks > 0.15:
            return False
        return (len(self.dirt) <= 3 and self.y < 0.2) if self.pressed("chime") else None

    def expert(self, s: Values) -> tuple[str, Values]:
        ahead = s["right_gap"] if self.rightward else s["left_gap"]
        match self.leaf:
            case "build-suction" if s["suction"] > self.eye(1.25) * s["holding_suction"]:
                self.enter("start/find-corner")
            case "find-corner" if max(s["left_gap"], s["top_gap"]) < self.eye(0.22):
                self.enter("clean/wet-pad")
            case "wet-pad" if s["pad_wetness"] > self.eye(0.45):
                self.enter("clean/wipe-right" if self.rightward else "clean/wipe-left")
            case "wipe-right" | "wipe-left" if ahead < self.eye(0.25):
                if s["pane_height"] - self.lane < 0.22:
                    self.enter("finish/park")
                else:
                    self.lane = min(self.lane + 0.36, s["pane_height"] - 0.14)
                    self.rightward = not self.rightward
                    self.enter("clean/step-down")
            case "step-down" if s["top_gap"] > self.lane - self.eye(0.08):
                wipe = "clean/wipe-right" if self.rightward else "clean/wipe-left"
                self.enter("clean/wet-pad" if s["pad_wetness"] < 0.45 else wipe)
            case "park" if s["sill_gap"] < self.eye(0.15) and self.elapsed > 0.5:
                self.enter("finish/chime")
        wanted = 1.6 * s["holding_suction"]
        fan = (wanted + 0.35 * (wanted - s["suction"])) / 6
        upward = 1.7 * (s["top_gap"] - self.lane)
        match self.leaf:
            case "find-corner":
                return self.work(fan=fan, sideways=1.4 * (0.1 - s["left_gap"]), upward=upward)
            case "wet-pad":
                return self.work(fan=fan, upward=upward, spray=True, blade=True)
            case "wipe-right" | "wipe-left":
                pace = clip(1.5 * ahead - 0.1, 0.25, 1)
                return self.work(
                    fan=fan, sideways=pace if self.rightward else -pace, upward=upward, blade=True
                )
            case "step-down":
                return self.work(fan=fan, upward=upward, blade=True)
            case "park":
                return self.work(fan=fan, upward=1.7 * (0.08 - s["sill_gap"]), blade=True)
        return self.work(fan=fan, chime=self.leaf == "chime")


class GoldEvaporation(Station):
    """Pump down a bell jar, degas the boat, lay down a gold film of the ordered thickness, cool and vent."""

    axes = ("variac",)
    buttons = ("roughing", "high_vacuum", "shutter", "vent")
    irrelevant = ("room_humidity", "chiller_flow", "mains_frequency", "stage_rotation")
    background = ((42, 3), (2.5, 0.1), (50, 0.03), (10, 0.3))
    units = dict.fromkeys(("thickness", "ordered_thickness"), "nm") | {
        "rate": "nm/s",
        "ordered_rate": "nm/s",
        "boat_current": "A",
        "room_humidity": "%",
        "chiller_flow": "l/min",
        "mains_frequency": "Hz",
        "stage_rotation": "rpm",
    }

    def setup(self) -> None:
        rate = self.pick(5, 12, 1)
        self.params = {"ordered_rate": rate, "ordered_thickness": round(rate * self.pick(3.5, 6.5), 0)}
        self.vacuum, self.pumping = 3.0, self.pick(1.4, 2.4)
        self.onset, self.gas = self.pick(55, 75), self.pick(1, 3)
        self.current = self.heat = self.rate = self.film = self.flaws = self.harm = self.burst = 0.0
        self.enter("pump/rough")

    def sense(self) -> Values:
        return {
            "log_pressure": self.noisy(self.vacuum + self.burst, 0.015),
            "boat_current": self.noisy(self.current, 0.15),
            "rate": self.noisy(self.rate, 0.04),
            "thickness": self.noisy(self.film, 0.04),
            "boat_glowing": self.heat > 30,
        } | self.surroundings()

    def advance(self) -> bool | None:
        dt, p = self.dt, self.params
        if self.pressed("high_vacuum"):
            self.harm += dt * (self.vacuum > 0)
            self.vacuum = self.lag(self.vacuum, -6.2, 1.8 / self.pumping)
        elif self.pressed("roughing") and self.vacuum > -2:
            self.vacuum = max(self.vacuum - self.pumping * dt, -2)
        if self.pressed("vent"):
            self.vacuum += 7 * dt
        self.current = clip(self.current + 30 * self.stick("variac") * dt, 0, 130)
        self.heat = self.lag(self.heat, self.current, 0.25)
        release = 1.2 * self.gas * clip((self.heat - 25) / 15, 0, 1)
        self.gas -= release * dt
        self.burst = self.lag(self.burst, min(release, 2), 0.2)
        self.rate = 0.4 * max(self.heat - self.onset, 0)
        self.harm += dt * (self.heat > 35 and self.vacuum > -3)
        if self.pressed("shutter"):
            self.film += self.rate * dt
            poor = self.vacuum + self.burst > -5 or abs(self.rate / p["ordered_rate"] - 1) > 0.35
            self.flaws += self.rate * dt * poor
        if self.harm > 0.4 or self.rate > 25:
            return False
        if self.pressed("vent") and self.vacuum > 2.5:
            return abs(self.film / p["ordered_thickness"] - 1) < 0.12 and self.flaws < 0.2 * self.film
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        pressure, short = s["log_pressure"], s["ordered_rate"] - s["rate"]
        match self.leaf:
            case "rough" if pressure < -self.eye(0.8):
                self.enter("pump/high-vacuum")
            case "high-vacuum" if pressure < -self.eye(4.5):
                self.enter("heat/warm-boat")
            case "warm-boat" if s["boat_current"] > self.eye(36):
                self.enter("heat/degas")
            case "degas" if self.elapsed > 0.8 and pressure < -self.eye(5.2):
                self.enter("heat/find-onset")
            case "find-onset" if s["rate"] > self.eye(0.5):
                self.enter("heat/set-rate")
            case "set-rate" if abs(short) < self.eye(0.15) * s["ordered_rate"]:
                self.enter("coat/deposit")
            case "deposit" if s["ordered_thickness"] - s["thickness"] < self.eye(0.2) * s["rate"]:
                self.enter("finish/ramp-down")
            case "ramp-down" if not s["boat_glowing"]:
                self.enter("finish/vent")
        trim = 0.06 * short
        variac = {
            "warm-boat": 0.7,
            "find-onset": 0.45,
            "set-rate": trim,
            "deposit": trim,
            "ramp-down": -1,
            "vent": -1,
        }.get(self.leaf, 0)
        return self.work(
            variac=variac,
            roughing=self.leaf == "rough",
            high_vacuum=self.leaf not in ("rough", "vent"),
            shutter=self.leaf == "deposit",
            vent=self.leaf == "vent",
        )


class ReactorStartup(Station):
    """Take a training reactor from shutdown to the ordered power without a trip and hand it to the servo."""

    axes = ("rod",)
    buttons = ("cock_safeties", "pull_source", "start_pump", "servo")
    irrelevant = ("pool_conductivity", "hall_pressure", "stack_flow")
    background = ((1.1, 0.08), (-35, 3), (5200, 90))
    units = dict.fromkeys(("rod_height", "estimated_critical", "safeties", "coolant_flow"), "%") | {
        "log_power": "decade",
        "ordered_log_power": "decade",
        "startup_rate": "decade/s",
        "rate_trip": "decade/s",
        "pool_conductivity": "uS/cm",
        "hall_pressure": "Pa",
        "stack_flow": "m3/h",
    }

    def setup(self) -> None:
        self.critical = self.pick(35, 70)
        self.params = {
            "estimated_critical": round(self.critical + self.pick(-4, 4), 1),
            "ordered_log_power": self.pick(3.2, 4.6),
            "rate_trip": self.pick(0.8, 1.1),
        }
        self.worth, self.hoist = self.pick(0.03, 0.042, 4), self.pick(40, 80)
        self.power, self.source = -0.7, 100.0
        self.rod = self.safeties = self.flow = self.rate = 0.0
        self.pumping = False
        self.enter("prepare/cock-safeties")

    def sense(self) -> Values:
        return {
            "log_power": self.noisy(self.power, 0.006),
            "startup_rate": self.noisy(self.rate, 0.008),
            "rod_height": self.noisy(self.rod, 0.05),
            "safeties": round(self.safeties, 1),
            "source_in": self.source > 0,
            "coolant_flow": self.noisy(self.flow, 0.4),
        } | self.surroundings()

    def advance(self) -> bool | None:
        dt, p = self.dt, self.params
        self.safeties = min(self.safeties + self.hoist * self.pressed("cock_safeties") * dt, 100)
        self.rod = clip(self.rod + 20 * self.stick("rod") * dt * (self.safeties > 95), 0, 100)
        self.source = max(self.source - 160 * self.pressed("pull_source") * dt, 0)
        self.pumping = self.pumping or self.pressed("start_pump")
        self.flow = self.lag(self.flow, 100 * self.pumping, 0.5)
        heating = 0.08 * 10 ** min(self.power - p["ordered_log_power"], 1)
        rate = self.worth * (self.rod - self.critical) - heating + 0.003 * self.source * 10**-self.power
        self.power += rate * dt
        self.rate = self.lag(self.rate, rate, 0.15)
        uncooled = self.power > 2.8 and (self.flow < 60 or self.source > 0)
        blind = self.power < -1.5 or (self.source < 50 and self.power < 0.3)
        if uncooled or blind or self.rate > p["rate_trip"] or self.power > p["ordered_log_power"] + 0.35:
            return False
        if self.pressed("servo"):
            return abs(self.power - p["ordered_log_power"]) < 0.2 and abs(self.rate) < 0.15
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        power, rate = s["log_power"], s["startup_rate"]
        to_go = s["ordered_log_power"] - power
        match self.leaf:
            case "cock-safeties" if s["safeties"] > 99:
                self.enter("approach/pull-to-estimate")
            case "pull-to-estimate" if s["estimated_critical"] - s["rod_height"] < self.eye(12):
                self.enter("approach/go-critical")
            case "go-critical" if power > self.eye(0.8):
                self.enter("rise/pull-source")
            case "pull-source" if not s["source_in"]:
                self.enter("rise/start-pump")
            case "start-pump" if s["coolant_flow"] > self.eye(50):
                self.enter("rise/hold-rate")
            case "hold-rate" if to_go < self.eye(1.1):
                self.enter("level/turn-power")
            case "turn-power" if abs(to_go) < self.eye(0.12) and abs(rate) < self.eye(0.08):
                self.enter("level/engage-servo")
        match self.leaf:
            case "cock-safeties":
                return self.work(cock_safeties=True)
            case "pull-to-estimate":
                return self.work(rod=0.85)
        wanted = 0.5 * s["rate_trip"]
        if self.mode.startswith("level"):
            wanted = min(wanted, 0.4 * to_go)
        return self.work(
            rod=clip(1.4 * (wanted - rate), -0.6, 0.35),
            pull_source=self.leaf == "pull-source",
            start_pump=self.leaf == "start-pump",
            servo=self.leaf == "engage-servo",
        )
