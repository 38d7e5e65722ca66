"""Ten controllers from unrelated fields, each with a small plant."""

import math

from benchmarks.batches.plant import Task
from benchmarks.harness import clip, wrap


def toward(value, goal, rate):
    return value + clip(goal - value, -rate, rate)


def bearing(east, north):
    return math.degrees(math.atan2(east, north))


class CrystalPuller(Task):
    """Czochralski furnace: melt a silicon charge, then grow neck, crown, body and tail to the recipe."""

    irrelevant = ("jacket_water", "hall_humidity", "mains")
    units = {
        "pressure": "mbar",
        "melt": "degC",
        "jacket_water": "degC",
        "diameter": "mm",
        "seed_travel": "mm",
        "body_diameter": "mm",
        "body_length": "mm",
        "heater": "kW",
        "pull": "mm/min",
        "mains": "V",
    }
    dt = 120.0
    horizon = 600

    def setup(self):
        r = self.rng
        self.params = {"body_diameter": r.randrange(100, 165, 5), "body_length": r.randrange(160, 330, 10)}
        self.pressure, self.temp, self.solid = 1000.0, r.uniform(1150, 1280), r.uniform(0.7, 1.3)
        self.pumping, self.loss = r.uniform(0.2, 0.4), r.uniform(70, 90)
        self.travel, self.surface = 0.0, -r.uniform(60, 140)
        self.diameter, self.neck, self.body, self.gradient = 12.0, 0.0, 0.0, r.uniform(1.2, 1.6)
        self.attached = self.parted = False
        self.bias, self.trim, self.mark, self.calm = 80.0, 1.4, 0.0, 0
        self.enter("evacuate")

    def sense(self):
        g = self.rng.gauss
        return {
            "pressure": self.pressure,
            "melt": self.temp + g(0, 0.15),
            "solids_seen": self.solid > 0,
            "contact": self.attached,
            "seed_travel": self.travel,
            "diameter": self.diameter + g(0, 0.08) if self.attached else None,
            "jacket_water": g(28, 0.6),
            "hall_humidity": g(42, 2),
            "mains": g(400, 3),
        }

    def advance(self):
        c, p = self.command, self.params
        heater, pull = clip(c.get("heater", 0), 0, 140), clip(c.get("pull", 0), -5, 5)
        self.pressure += self.pumping * (20 - self.pressure) if c.get("vacuum") else 5
        if self.temp > 1380 and self.pressure > 100 or self.temp > 1520:
            return False
        self.temp += 0.12 * (heater - self.loss) - 0.02 * (self.temp - 1414)
        if self.solid > 0 and self.temp > 1420:
            self.solid -= 0.015 * (self.temp - 1420)
            self.temp = 1420 + 0.6 * (self.temp - 1420)
        self.travel += 2 * pull
        if self.parted:
            return True if heater < 5 and self.temp < 1350 else None
        if not self.attached:
            self.attached = self.travel <= self.surface
            return False if self.attached and (self.solid > 0 or not 1410 < self.temp < 1430) else None
        natural = self.gradient - 0.06 * (self.temp - 1420) - 0.001 * self.body
        self.diameter += (0.3 + min(self.diameter, 60) / 25) * (natural - max(pull, 0))
        if self.diameter < 7 and not self.body:
            self.neck += 2 * pull
        if self.diameter > 30 and self.neck < 25 or self.diameter > p["body_diameter"] + 10:
            return False
        if abs(self.diameter - p["body_diameter"]) < 4:
            self.body += 2 * pull
        if self.body and self.diameter < 15:
            self.parted, self.attached = True, False
            return None if p["body_length"] <= self.body <= p["body_length"] + 50 else False
        return False if self.diameter < 1.5 or self.travel < self.surface - 50 else None

    def expert(self, s):
        d, goal, grown = s["diameter"], s["body_diameter"], s["seed_travel"] - self.mark
        self.calm = self.calm + 1 if abs(s["melt"] - 1420) < 1.5 else 0
        if self.mode == "evacuate" and s["pressure"] < 30:
            self.enter("meltdown")
        elif self.mode == "meltdown" and not s["solids_seen"]:
            self.enter("stabilise")
        elif self.mode == "stabilise" and self.calm >= 6:
            self.enter("dip")
        elif self.mode == "dip" and s["contact"]:
            self.mark = s["seed_travel"]
            self.enter("neck")
        elif self.mode == "neck" and grown > 100:
            self.enter("crown")
        elif self.mode == "crown" and d is not None and d > goal - 8:
            self.enter("shoulder")
        elif self.mode == "shoulder" and d is not None and d > goal - 2:
            self.mark = s["seed_travel"]
            self.enter("body")
        elif self.mode == "body" and grown > s["body_length"] + 5:
            self.enter("tail")
        elif self.mode == "tail" and not s["contact"]:
            self.enter("cool")
        heater, pull = {"evacuate": 0.0, "meltdown": 135.0, "cool": 0.0}.get(self.mode), 0.0
        if heater is None:
            error = {"crown": 1416, "tail": 1425}.get(self.mode, 1420) - s["melt"]
            self.bias = clip(self.bias + 0.12 * error, 55, 105)
            heater = clip(self.bias + 1.8 * error, 0.0, 135.0)
        if self.mode == "dip":
            pull = -3.0
        elif self.mode == "neck" and d is not None:
            pull = clip(1.5 + 0.5 * (d - 4.5), 0.8, 3.5)
        elif self.mode == "crown":
            pull = 0.5
        elif self.mode == "shoulder":
            pull = 1.0
        elif self.mode == "body" and d is not None:
            self.trim += 0.008 * (d - goal)
            pull = clip(self.trim + 0.1 * (d - goal), 0.4, 2.5)
        elif self.mode == "tail":
            pull = self.trim + 1.2
        return self.mode, {"vacuum": True, "heater": heater, "pull": pull}


class FloatingDock(Task):
    """Dockmaster's PLC: sink a floating dry dock, haul a ship in, land her on the blocks and lift her."""

    irrelevant = ("air_temperature", "harbour_radio_calls", "crane_hours")
    units = {
        "depth_fore": "m",
        "depth_aft": "m",
        "draught_fore": "m",
        "draught_aft": "m",
        "ship_position": "m",
        "block_mark": "m",
        "off_centre": "m",
        "ship_speed": "m/step",
        "block_load": "t",
    }
    dt = 30.0
    horizon = 600

    def setup(self):
        r = self.rng
        fore = round(r.uniform(3, 5.5), 1)
        self.params = {
            "draught_fore": fore,
            "draught_aft": round(fore + r.uniform(0.2, 1.0), 1),
            "block_mark": r.randrange(70, 125),
        }
        self.depth = [-1.0, -1.0]  # water over the blocks
        self.pumps = [r.uniform(0.1, 0.16) for _ in range(2)]
        self.x, self.v, self.y = -r.uniform(10, 40), 0.0, r.uniform(-1.2, 1.2)
        self.drift, self.tonnes = r.uniform(-0.02, 0.02), r.uniform(700, 1200)
        self.dive, self.hours, self.side_bias = r.randint(8, 22), r.uniform(1000, 9000), 0.0
        self.enter("flood_down")

    def bearing_on(self):
        p = self.params
        return [max(0.0, p["draught_fore"] - self.depth[0]), max(0.0, p["draught_aft"] - self.depth[1])]

    def sense(self):
        g = self.rng.gauss
        return {
            "depth_fore": self.depth[0] + g(0, 0.005),
            "depth_aft": self.depth[1] + g(0, 0.005),
            "ship_position": self.x,
            "ship_speed": self.v,
            "off_centre": self.y + g(0, 0.005),
            "block_load": self.tonnes * sum(self.bearing_on()) if self.x > 0 else 0.0,
            "diver_clear": self.dive <= 0,
            "air_temperature": g(14, 0.4),
            "harbour_radio_calls": self.rng.randrange(4),
            "crane_hours": self.hours + self.t / 120,
        }

    def advance(self):
        c, p = self.command, self.params
        was = self.x > 0 and max(self.bearing_on()) > 0
        for i, name in enumerate(("ballast_fore", "ballast_aft")):
            stiff = 0.7 if self.x > 0 and self.bearing_on()[i] else 1.0
            self.depth[i] = max(-1.2, self.depth[i] + self.pumps[i] * stiff * clip(c.get(name, 0), -1, 1))
        if abs(self.depth[0] - self.depth[1]) > 1.5 or max(self.depth) > 8.5:
            return False
        load = self.bearing_on() if self.x > 0 else [0.0, 0.0]
        if not max(load):
            self.v += 0.25 * (2.5 * clip(c.get("haul", 0), -1, 1) - self.v)
            self.x += self.v
            self.y += self.drift + 0.12 * clip(c.get("breast_winch", 0), -1, 1)
            return False if self.x > p["block_mark"] + 6 or abs(self.y) > 3 else None
        if not was and (abs(self.x - p["block_mark"]) > 0.8 or abs(self.y) > 0.2):
            return False
        self.v = 0.0
        if c.get("diver") and min(load) > 0:
            self.dive -= 1
        if max(load) > 0.8 and (self.dive > 0 or min(load) == 0):
            return False
        level = abs(self.depth[0] - self.depth[1]) < 0.15
        return True if max(self.depth) < -0.6 and level and c.get("gangway") else None

    def expert(self, s):
        fore, aft = s["depth_fore"] - s["draught_fore"], s["depth_aft"] - s["draught_aft"]
        to_go = s["block_mark"] - s["ship_position"]
        steady = abs(to_go) < 0.3 and abs(s["ship_speed"]) < 0.05 and abs(s["off_centre"]) < 0.08
        if self.mode == "flood_down" and min(fore, aft) > 0.7:
            self.enter("haul_in")
        elif self.mode == "haul_in" and to_go < 12:
            self.enter("centre")
        elif self.mode == "centre" and steady:
            self.enter("land")
        elif self.mode == "land" and max(fore, aft) < -0.15:
            self.enter("diver_check")
        elif self.mode == "diver_check" and s["diver_clear"]:
            self.enter("lift")
        elif self.mode == "lift" and max(s["depth_fore"], s["depth_aft"]) < -0.7:
            self.enter("secure")
        ballast, haul, breast = (0.0, 0.0), 0.0, 0.0
        if self.mode == "flood_down":
            ahead = (
                fore - aft if min(s["depth_fore"], s["depth_aft"]) > 2 else (s["depth_fore"] - s["depth_aft"])
            )
            ballast = (
                clip(min(2.5 * (0.9 - fore), 1 - 3 * ahead), 0.0, 1.0),
                clip(min(2.5 * (0.9 - aft), 1 + 3 * ahead), 0.0, 1.0),
            )
        elif self.mode == "land":
            ballast = (clip(-2 * (fore + 0.25), -0.5, 0.2), clip(-2 * (aft + 0.25), -0.5, 0.2))
        elif self.mode == "lift":
            plan = (s["draught_aft"] - s["draught_fore"]) * clip(s["depth_fore"] / s["draught_fore"], 0, 1)
            error = s["depth_aft"] - s["depth_fore"] - plan
            ballast = (clip(-1 + 6 * error, -1.0, 0.0), clip(-1 - 6 * error, -1.0, 0.0))
        if self.mode in ("haul_in", "centre", "land"):
            haul = clip(0.05 * to_go - 0.15 * s["ship_speed"], -0.4, 0.8)
        if self.mode in ("flood_down", "haul_in", "centre", "land"):
            self.side_bias = clip(self.side_bias - 0.1 * s["off_centre"], -0.3, 0.3)
            breast = clip(self.side_bias - 2 * s["off_centre"], -1.0, 1.0)
        return self.mode, {
            "ballast_fore": ballast[0],
            "ballast_aft": ballast[1],
            "haul": haul,
            "breast_winch": breast,
            "diver": self.mode == "diver_check",
            "gangway": self.mode == "secure",
        }


class CargoParafoil(Task):
    """Airdrop guidance unit: open the canopy, find the wind, burn off height and land upwind on target."""

    irrelevant = ("battery", "satellites", "box_temperature")
    units = {
        "east": "m",
        "north": "m",
        "height": "m",
        "target_east": "m",
        "target_north": "m",
        "heading": "deg",
        "v_east": "m/s",
        "v_north": "m/s",
        "sink": "m/s",
        "trim_speed": "m/s",
        "turn": "deg/s",
    }
    horizon = 600

    def setup(self):
        r = self.rng
        p = self.params = {
            "target_east": r.uniform(-600, 600),
            "target_north": r.uniform(-600, 600),
            "trim_speed": round(r.uniform(11, 14), 1),
        }
        way, speed = r.uniform(0, math.tau), r.uniform(2, 5)
        self.wind = (speed * math.sin(way), speed * math.cos(way))
        self.h, self.fall = r.uniform(1350, 1800), r.uniform(4, 5)
        out, reach, time = r.uniform(0, math.tau), r.uniform(500, 1000), (self.h - 200) / self.fall
        self.x = p["target_east"] - self.wind[0] * time + reach * math.sin(out)
        self.y = p["target_north"] - self.wind[1] * time + reach * math.cos(out)
        self.heading, self.rate, self.open, self.flared = r.uniform(-180, 180), 0.0, 0.0, 0
        self.v, self.sink, self.opening = self.wind, 8.0, r.uniform(0.12, 0.25)
        self.samples, self.estimate, self.descent = [], (0.0, 0.0), 4.5
        self.enter("drogue")

    def sense(self):
        g = self.rng.gauss
        return {
            "east": self.x + g(0, 1),
            "north": self.y + g(0, 1),
            "height": self.h,
            "heading": self.heading,
            "v_east": self.v[0] + g(0, 0.1),
            "v_north": self.v[1] + g(0, 0.1),
            "sink": self.sink,
            "battery": 25.2 - 0.002 * self.t + g(0, 0.02),
            "satellites": self.rng.randint(8, 13),
            "box_temperature": g(9, 0.3),
        }

    def advance(self):
        c, p = self.command, self.params
        if self.open or c.get("main"):
            self.open = min(1.0, self.open + self.opening)
        brake = clip(c.get("brake", 0), 0, 1)
        self.flared = self.flared + 1 if brake > 0.9 else 0
        self.rate += 0.7 * (self.open * clip(c.get("turn", 0), -20, 20) - self.rate)
        self.heading = wrap(self.heading + self.rate)
        air, way = p["trim_speed"] * self.open * (1 - 0.5 * brake), math.radians(self.heading)
        self.v = (air * math.sin(way) + self.wind[0], air * math.cos(way) + self.wind[1])
        self.sink = self.fall + (1 - self.open) * min(22, 4 + 4 * self.t)
        if self.flared:
            self.sink *= 0.65 if self.flared <= 8 else 1.8  # held too long, the canopy stalls
        self.x, self.y, self.h = self.x + self.v[0], self.y + self.v[1], self.h - self.sink
        if self.h > 0:
            return None
        miss = math.hypot(self.x - p["target_east"], self.y - p["target_north"])
        upwind = abs(wrap(self.heading - bearing(-self.wind[0], -self.wind[1]))) < 60
        return miss < 90 and upwind and self.sink < 3.5

    def expert(self, s):
        speed, age = s["trim_speed"], self.t - self.since
        if self.mode == "drogue" and age >= 4:
            self.enter("inflate")
        elif self.mode == "inflate" and age >= 10 and s["sink"] < 6:
            self.enter("wind_circle")
        elif self.mode == "wind_circle":
            way = math.radians(s["heading"])
            self.samples.append(
                (s["v_east"] - speed * math.sin(way), s["v_north"] - speed * math.cos(way), s["sink"])
            )
            if age >= 24:
                *self.estimate, self.descent = (sum(v) / len(v) for v in zip(*self.samples))
                self.enter("home")
        # Plan in the air mass, where the target drifts upwind by the time left to fall.
        left = s["height"] / self.descent
        east = s["target_east"] - self.estimate[0] * left - s["east"]
        north = s["target_north"] - self.estimate[1] * left - s["north"]
        upwind = bearing(-self.estimate[0], -self.estimate[1])
        ux, uy = math.sin(math.radians(upwind)), math.cos(math.radians(upwind))
        gate = (east - 0.8 * speed * 36 * ux, north - 0.8 * speed * 36 * uy)
        if self.mode == "home" and math.hypot(*gate) < 120:
            self.enter("hold")
        elif self.mode in ("home", "hold") and left < 48:
            facing = abs(wrap(s["heading"] - upwind)) < 60
            if left < 25 or facing and math.hypot(east, north) > 0.7 * speed * left:
                self.enter("final")
            elif math.hypot(east, north) > 0.9 * speed * (left - abs(wrap(s["heading"] - upwind)) / 25):
                self.enter("final")
        elif self.mode == "final" and s["height"] < 15:
            self.enter("flare")
        turn, brake = 0.0, 0.0
        if self.mode == "wind_circle":
            turn = 15.0
        elif self.mode in ("home", "hold"):
            offset = 0 if self.mode == "home" else clip(90 - 0.8 * (math.hypot(*gate) - 60), 0, 130)
            feed = math.degrees(speed / 60) if self.mode == "hold" else 0
            turn = clip(feed + 0.3 * wrap(bearing(*gate) - offset - s["heading"]), -20.0, 20.0)
        elif self.mode == "final":
            course = upwind + clip(0.5 * (east * uy - north * ux), -40, 40)
            turn = clip(0.3 * wrap(course - s["heading"]), -20.0, 20.0)
            brake = clip(2 * (1 - (east * ux + north * uy) / (speed * max(left, 4))), 0.0, 0.8)
        elif self.mode == "flare":
            brake = 1.0
        return self.mode, {"main": self.mode != "drogue", "turn": turn, "brake": brake}


class SiegeEngineer(Task):
    """Game character who works a trebuchet alone: fetch, wind, range in on the wall, dodge the archers."""

    irrelevant = ("camp_gold", "crows", "music")
    units = {
        "position": "m",
        "quarry": "m",
        "shelter": "m",
        "wall_range": "m",
        "last_miss": "m",
        "stone": "kg",
        "ballast": "kg",
    }
    horizon = 600

    def setup(self):
        r = self.rng
        self.params = {
            "wall_range": r.randrange(140, 260),
            "quarry": -r.randint(8, 18),
            "shelter": r.randint(2, 5),
        }
        self.x, self.health, self.wall, self.power = 0.0, 100, r.choice((125, 150)), r.uniform(0.8, 1.2)
        self.stone, self.sling, self.arm, self.flight, self.shot, self.miss = None, None, 0.0, 0, 0.0, None
        self.volley, self.gold, self.stamina = r.randint(30, 60), r.randrange(900), 100.0
        self.music = r.choice(("drums", "horns", "strings"))
        self.ratio, self.resume = self.params["wall_range"] / 2.0, "fetch"
        self.weight = 0.0
        self.enter("fetch")

    def sense(self):
        return {
            "position": self.x,
            "health": self.health,
            "wall": self.wall,
            "stamina": self.stamina,
            "stone": self.stone,
            "loaded": self.sling is not None,
            "arm_wound": self.arm,
            "in_flight": self.flight > 0,
            "last_miss": self.miss,
            "archers_drawing": self.volley <= 9,
            "camp_gold": self.gold + self.t // 20,
            "crows": self.rng.randrange(6),
            "music": self.music,
        }

    def advance(self):
        c, p, r = self.command, self.params, self.rng
        act = c.get("act")
        self.x = toward(self.x, c.get("go_to", self.x), 1.5 if self.stone else 2.5)
        here = abs(self.x) < 1
        self.stamina = min(100.0, self.stamina + (8 if act == "rest" else 0.3))
        if act == "lift" and abs(self.x - p["quarry"]) < 1 and not self.stone:
            self.stone = float(r.randint(60, 110))
        elif act == "wind" and here and self.arm < 1 and self.stamina >= 7:
            self.arm, self.stamina = min(1.0, self.arm + 0.125), self.stamina - 7
        elif act == "load" and here and self.arm >= 1 and self.stone and not self.sling:
            self.sling, self.stone = self.stone, None
        elif act == "loose" and here and self.sling:
            self.shot = 2 * self.power * clip(c.get("ballast", 0), 0, 22000) / self.sling + r.gauss(0, 1.5)
            self.sling, self.arm, self.flight, self.miss = None, 0.0, 7, None
        if self.flight:
            self.flight -= 1
            if not self.flight:
                self.miss = self.shot - p["wall_range"]
                self.wall -= 25 if abs(self.miss) < 8 else 0
        self.volley -= 1
        if not self.volley:
            self.volley = r.randint(40, 75)
            if self.x > -6 and abs(self.x - p["shelter"]) > 1:  # the quarry road is out of bowshot
                self.health -= 40
        return False if self.health <= 0 else True if self.wall <= 0 else None

    def expert(self, s):
        if s["archers_drawing"] and self.mode != "take_cover" and s["position"] > -8:
            self.resume = self.mode
            self.enter("take_cover")
        elif self.mode == "take_cover":
            if not s["archers_drawing"]:
                self.enter(self.resume)
        elif self.mode == "fetch" and s["stone"]:
            self.weight = s["stone"]
            self.enter("carry")
        elif self.mode == "carry" and abs(s["position"]) < 1:
            self.enter("wind")
        elif self.mode == "wind" and s["arm_wound"] >= 1:
            self.enter("load")
        elif self.mode == "wind" and s["stamina"] < 10:
            self.enter("rest")
        elif self.mode == "rest" and s["stamina"] > 70:
            self.enter("wind")
        elif self.mode == "load" and s["loaded"]:
            self.enter("loose")
        elif self.mode == "loose" and not s["loaded"]:
            self.enter("spot")
        elif self.mode == "spot" and s["last_miss"] is not None:
            if abs(s["last_miss"]) > 4:
                self.ratio *= s["wall_range"] / max(50, s["wall_range"] + s["last_miss"])
            self.enter("fetch")
        place = {"fetch": s["quarry"], "take_cover": s["shelter"]}.get(self.mode, 0)
        act = {"fetch": "lift", "carry": "none", "spot": "none", "take_cover": "rest"}
        return self.mode, {
            "go_to": float(place),
            "act": act.get(self.mode, self.mode),
            "ballast": round(self.ratio * self.weight, -1),
        }


class Bricklayer(Task):
    """Gantry robot that lays one course between two piers, and saws the closing brick to fit."""

    irrelevant = ("site_noise", "daylight", "wifi")
    units = dict.fromkeys(
        ("x", "z", "feeder", "opening", "joint", "line", "brick_length", "laid_to", "saw_length"), "mm"
    ) | {"force": "N", "vx": "mm/s", "vz": "mm/s"}
    dt = 0.5
    horizon = 600

    def setup(self):
        r = self.rng
        joint = r.randint(8, 12)
        self.params = {
            "feeder": -r.randrange(300, 600, 10),
            "joint": joint,
            "line": r.randrange(75, 226, 75),
            "opening": r.randint(2, 4) * (215 + joint) + 2 * joint + r.randint(70, 160),
        }
        self.x, self.z, self.brick, self.mortar, self.cut = 0.0, 350.0, None, 0.0, 0
        self.edge, self.flow, self.stiffness = 0.0, r.uniform(1.6, 3.0), r.uniform(8, 16)
        self.released, self.slot, self.closer = 0, 0.0, 0.0
        self.enter("to_feeder")

    def squeeze(self):
        over = self.brick and self.x > -100
        return max(0.0, self.params["line"] + self.mortar - self.params["joint"] - self.z) if over else 0.0

    def sense(self):
        g = self.rng.gauss
        return {
            "x": self.x,
            "z": self.z,
            "brick_length": self.brick,
            "bead": self.mortar,
            "laid_to": self.edge,
            "force": self.stiffness * self.squeeze() + g(0, 1),
            "site_noise": g(72, 4),
            "daylight": g(30000, 900),
            "wifi": g(-61, 2),
        }

    def advance(self):
        c, p = self.command, self.params
        self.x += self.dt * clip(c.get("vx", 0), -300, 300)
        self.z = clip(self.z + self.dt * clip(c.get("vz", 0), -120, 120), 0, 450)
        station = abs(self.x - p["feeder"]) < 15
        self.released = 0 if c.get("grip") else self.released + 1
        if not self.brick:
            if c.get("grip") and station and self.z < 108:
                self.brick, self.cut = round(self.rng.uniform(211, 219), 1), 0
            return None
        if station and c.get("saw_length", 0) > 0:
            self.cut += 1
            if self.cut >= 6:
                self.brick = min(self.brick, c["saw_length"])
        if station and c.get("pump"):
            self.mortar += self.flow
        if self.x > -100 and self.z < p["line"] - 12:
            return False
        if self.released < 3:  # the vacuum cup takes a moment to vent
            return None
        seated = abs(self.z - p["line"]) < 3 and abs(self.x - self.edge - p["joint"]) < 4
        if not seated or not p["joint"] + 3 < self.mortar < p["joint"] + 20:
            return False
        self.edge, self.brick, self.mortar = self.x + self.brick, None, 0.0
        gap = p["opening"] - self.edge
        return None if gap > 40 else abs(gap - p["joint"]) < 4

    def expert(self, s):
        x, z, brick, safe = s["x"], s["z"], s["brick_length"], s["line"] + 70
        if self.mode == "to_feeder" and abs(x - s["feeder"]) < 10:
            self.enter("pick")
        elif self.mode == "pick" and brick:
            self.slot = s["laid_to"] + s["joint"]
            self.closer = s["opening"] - self.slot - s["joint"]
            self.enter("saw" if brick > self.closer else "butter")
        elif self.mode == "saw" and brick and brick <= self.closer + 0.5:
            self.enter("butter")
        elif self.mode == "butter" and s["bead"] >= s["joint"] + 6 and z > safe - 25:
            self.enter("traverse")
        elif self.mode == "traverse" and abs(x - self.slot) < 8:
            self.enter("lower")
        elif self.mode == "lower" and s["force"] > 15:
            self.enter("bed")
        elif self.mode == "bed" and abs(z - s["line"]) < 1.2 and abs(x - self.slot) < 1.5:
            self.enter("release")
        elif self.mode == "release" and not brick:
            self.enter("to_feeder")
        at_wall = self.mode in ("traverse", "lower", "bed", "release")
        height = {"pick": 95, "saw": 140, "lower": s["line"], "bed": s["line"], "release": s["line"]}
        limit = {"lower": 20.0, "bed": 8.0, "release": 8.0}.get(self.mode, 120.0)
        return self.mode, {
            "vx": clip(0.7 * ((self.slot if at_wall else s["feeder"]) - x), -300.0, 300.0),
            "vz": clip(0.5 * (height.get(self.mode, safe) - z), -limit, limit),
            "grip": self.mode not in ("to_feeder", "release"),
            "pump": self.mode == "butter" and s["bead"] < s["joint"] + 6,
            "saw_length": self.closer if self.mode == "saw" else 0.0,
        }


class Diafiltration(Task):
    """Tangential-flow filtration: concentrate a protein, exchange its buffer and recover it at strength."""

    irrelevant = ("room_temperature", "stirrer_rpm", "freezer_alarm")
    units = {
        "retentate": "mL",
        "permeate": "mL",
        "tmp": "bar",
        "tmp_limit": "bar",
        "feed_pressure": "bar",
        "titre": "g/L",
        "final_titre": "g/L",
        "conductivity": "mS/cm",
        "buffer_pump": "mL/min",
    }
    dt = 60.0
    horizon = 600

    def setup(self):
        r = self.rng
        self.params = {
            "titre": round(r.uniform(4, 6), 1),
            "final_titre": r.randrange(45, 75, 5),
            "diavolumes": r.randint(5, 8),
            "tmp_limit": round(r.uniform(1.3, 2.0), 1),
        }
        self.volume = r.uniform(1700, 2300)
        self.protein, self.membrane = self.volume * self.params["titre"], r.uniform(26, 38)
        self.permeate = self.tmp = self.feed = self.layer = self.abuse = self.washed = 0.0
        self.air, self.salt, self.collected = r.uniform(3, 8), r.uniform(12, 25), 0.0
        self.start, self.mark, self.last, self.valve = None, 0.0, 0.0, 0.2
        self.enter("prime")

    def sense(self):
        g = self.rng.gauss
        return {
            "retentate": self.volume + g(0, 0.3),
            "permeate": self.permeate,
            "tmp": self.tmp + g(0, 0.01),
            "feed_pressure": self.feed + g(0, 0.01),
            "bubbles": self.air > 0,
            "conductivity": 1.5 + self.salt * math.exp(-self.washed),
            "room_temperature": g(21, 0.2),
            "stirrer_rpm": g(150, 2),
            "freezer_alarm": self.rng.random() < 0.03,
        }

    def advance(self):
        c, p = self.command, self.params
        pump, valve = clip(c.get("feed_pump", 0), 0, 1), clip(c.get("pinch", 0), 0, 1)
        strength = self.protein / self.volume
        drop = pump * (0.6 + strength / 45)
        self.tmp += 0.6 * (0.5 * drop + 3 * pump * valve - self.tmp)
        self.feed, self.air = self.tmp + 0.5 * drop, self.air - pump
        self.abuse += (self.tmp > p["tmp_limit"]) + (self.air > 0 and pump > 0.6)
        if c.get("route") == "collect":
            if pump:
                self.collected += 60 * pump
            if self.collected < self.volume:
                return None
            exchanged = p["diavolumes"] - 0.3 < self.washed < p["diavolumes"] + 1.5
            return exchanged and self.layer < 0.08 and abs(strength / p["final_titre"] - 1) < 0.08
        flux = self.membrane * self.tmp / (1 + strength / 40 + self.layer) * (c.get("route") == "filter")
        self.layer += 0.0002 * flux * strength / 10 - self.layer * pump * (0.02 if flux else 0.3)
        buffer = clip(c.get("buffer_pump", 0), 0, 80)
        self.volume += buffer - flux
        self.permeate += flux
        self.washed += buffer / max(self.volume, 1)
        return False if not 30 < self.volume < 2600 or self.abuse > 8 else None

    def expert(self, s):
        if self.start is None:
            self.start = s["retentate"]
        final = self.start * s["titre"] / s["final_titre"]
        hold, age = 1.8 * final, self.t - self.since
        if self.mode == "prime" and not s["bubbles"]:
            self.enter("ramp")
        elif self.mode == "ramp" and age >= 5:
            self.enter("concentrate")
        elif self.mode == "concentrate" and s["retentate"] <= hold:
            self.mark = s["permeate"]
            self.enter("diafilter")
        elif self.mode == "diafilter" and s["permeate"] - self.mark >= s["diavolumes"] * hold:
            self.enter("final_concentration")
        elif self.mode == "final_concentration" and s["retentate"] <= 1.02 * final:
            self.enter("depolarise")
        elif self.mode == "depolarise" and age >= 25:
            self.enter("recover")
        pump, buffer, route = 0.4, 0.0, "recirculate"
        if self.mode == "ramp":
            pump = 0.4 + 0.08 * (self.t - self.since)
        elif self.mode in ("concentrate", "diafilter", "final_concentration"):
            pump, route, goal = 0.8, "filter", 0.75 * s["tmp_limit"]
            if self.mode == "final_concentration":  # creep up on the end point
                pump = clip(2.5 * (s["retentate"] / final - 1), 0.15, 0.6)
                goal *= pump / 0.8
            self.valve = clip(self.valve + 0.07 * (goal - s["tmp"]), 0.0, 0.8)
            if self.mode == "diafilter":
                buffer = clip(s["permeate"] - self.last + 0.2 * (hold - s["retentate"]), 0.0, 80.0)
        elif self.mode in ("depolarise", "recover"):
            self.valve, route = 0.0, "collect" if self.mode == "recover" else route
        self.last = s["permeate"]
        return self.mode, {"feed_pump": pump, "pinch": self.valve, "buffer_pump": buffer, "route": route}


class LiveMigration(Task):
    """Runbook: move a busy virtual machine to another host within its downtime budget."""

    irrelevant = ("open_tickets", "rack_inlet", "ntp_offset")
    units = {
        "guest_memory": "MB",
        "target_free": "MB",
        "remaining": "MB",
        "link": "MB/s",
        "tenant_rate": "MB/s",
        "dirty_rate": "MB/s",
        "bandwidth": "MB/s",
        "downtime_budget": "s",
    }
    horizon = 600

    def setup(self):
        r = self.rng
        self.params = {
            "guest_memory": 1024 * r.randrange(48, 81, 8),
            "link": r.choice((1000, 1100, 1250)),
            "downtime_budget": r.randint(9, 14),
        }
        self.left = float(self.params["guest_memory"])
        self.free, self.backup = self.left - r.uniform(3000, 14000), r.randint(25, 50)
        self.hot, self.writes, self.dirty = r.uniform(9000, 16000), r.uniform(900, 1600), 0.0
        self.base = self.tenants = r.uniform(200, 420)
        self.phase, self.arp, self.checks = r.uniform(0, math.tau), r.randint(3, 9), 0
        self.where, self.down, self.pain, self.drops = "source", 0, 0.0, 0
        self.throttle, self.best, self.stalled, self.tickets = 0.0, math.inf, 0, r.randrange(30)
        self.enter("make_room")

    def sense(self):
        g = self.rng.gauss
        return {
            "target_free": self.free,
            "backup_running": self.t < self.backup,
            "remaining": self.left,
            "dirty_rate": self.dirty,
            "tenant_rate": self.tenants,
            "running_on": self.where,
            "ping_ok": self.where == "source" or self.where == "target" and self.arp <= 0,
            "checks_passed": self.checks,
            "open_tickets": self.tickets + self.t // 90,
            "rack_inlet": g(22, 0.3),
            "ntp_offset": g(0, 0.4),
        }

    def advance(self):
        c, p = self.command, self.params
        job, throttle = c.get("job"), clip(c.get("cpu_throttle", 0), 0, 0.95)
        self.tenants = self.base + 130 * math.sin(self.phase + self.t / 14) + self.rng.gauss(0, 8)
        if job == "balloon":
            self.free += 900
        if self.where == "target":
            self.arp -= job == "announce"
            self.checks += job == "health_check" and self.arp <= 0 and not throttle
            return self.checks >= 8 if job == "delete_source" else None
        if job == "resume_target":
            self.where = "target"
            return None if self.left <= 0 else False
        if job in ("copy", "pause_and_copy"):
            if self.free < p["guest_memory"] or self.t < self.backup:
                return False
            rate, spare = max(0, c.get("bandwidth", 0)), p["link"] - self.tenants
            self.drops += rate > spare
            self.left = max(0.0, self.left - min(rate, spare))
        self.where = "paused" if job == "pause_and_copy" else "source"
        self.dirty = 0.0 if self.where == "paused" else self.writes * (1 - throttle)
        self.left += clip(self.hot - self.left, 0, self.dirty)
        self.down += self.where == "paused"
        self.pain += throttle
        return False if self.down > p["downtime_budget"] or self.drops > 15 or self.pain > 90 else None

    def expert(self, s):
        rate = 0.9 * (s["link"] - s["tenant_rate"])
        self.stalled = 0 if s["remaining"] < self.best - 100 else self.stalled + 1
        self.best = min(self.best, s["remaining"])
        if self.mode == "make_room" and s["target_free"] > s["guest_memory"] + 2048:
            self.enter("await_backup")
        elif self.mode == "await_backup" and not s["backup_running"]:
            self.stalled = 0
            self.enter("precopy")
        elif self.mode == "precopy" and self.stalled >= 5:
            self.throttle = 0.2
            self.enter("converge")
        elif self.mode == "converge" and s["remaining"] < 0.5 * rate * s["downtime_budget"]:
            self.enter("stop_and_copy")
        elif self.mode == "stop_and_copy" and s["remaining"] <= 0:
            self.throttle = 0.0
            self.enter("resume")
        elif self.mode == "resume" and s["running_on"] == "target":
            self.enter("announce")
        elif self.mode == "announce" and s["ping_ok"]:
            self.enter("verify")
        elif self.mode == "verify" and s["checks_passed"] >= 10:
            self.enter("clean_up")
        if self.mode == "converge" and (self.t - self.since) % 4 == 3 and s["dirty_rate"] > 0.5 * rate:
            self.throttle = min(0.9, round(self.throttle + 0.1, 1))
        job = {
            "make_room": "balloon",
            "await_backup": "wait",
            "precopy": "copy",
            "converge": "copy",
            "stop_and_copy": "pause_and_copy",
            "resume": "resume_target",
            "announce": "announce",
            "verify": "health_check",
            "clean_up": "delete_source",
        }[self.mode]
        bandwidth = rate if job.endswith("copy") else 0.0
        return self.mode, {"job": job, "bandwidth": bandwidth, "cpu_throttle": self.throttle}


class IceResurfacer(Task):
    """Driverless ice resurfacer: fill up, shave and flood the sheet, clear the auger, leave and tip."""

    irrelevant = ("spectators", "arena_music", "headlamp_current")
    units = {
        "distance": "m",
        "route_length": "m",
        "off_line": "m",
        "film": "mm",
        "cut": "mm",
        "speed": "m/s",
        "drive": "m/s",
        "tank": "L",
        "water": "L/s",
        "curvature": "1/m",
        "heading_error": "deg",
    }
    horizon = 600

    def setup(self):
        r = self.rng
        self.params = {
            "route_length": r.randrange(320, 560, 10),
            "film": round(r.uniform(0.3, 0.6), 2),
            "cut": round(r.uniform(0.5, 1.0), 2),
        }
        self.tank, self.clear_at = r.uniform(30, 150), r.randint(35, 60)
        self.straight, self.radius = r.uniform(32, 46), r.uniform(7, 9)
        self.d, self.v, self.y, self.psi = -r.uniform(10, 18), 0.0, r.uniform(-0.2, 0.2), 0.0
        self.down = self.clog = self.snow = self.good = self.tipped = 0.0
        self.slush, self.crowd = r.uniform(0.008, 0.013), r.randrange(50, 3000)
        self.enter("fill")

    def bend(self):
        turning = self.d % (self.straight + math.pi * self.radius) > self.straight
        return 1 / self.radius if turning and 0 < self.d < self.params["route_length"] else 0.0

    def sense(self):
        g = self.rng.gauss
        return {
            "tank": self.tank,
            "ice_clear": self.t >= self.clear_at,
            "distance": self.d,
            "speed": self.v,
            "off_line": self.y + g(0, 0.01),
            "heading_error": math.degrees(self.psi),
            "curvature": self.bend(),
            "conditioner_down": self.down >= 1,
            "snow": self.snow,
            "auger_current": 20 + 40 * self.clog + g(0, 0.4),
            "spectators": self.crowd + self.t // 7,
            "arena_music": self.t // 70 % 2 == 0,
            "headlamp_current": g(4.2, 0.05),
        }

    def advance(self):
        c, p = self.command, self.params
        if c.get("hose") and self.d < -5 and self.v < 0.1:
            self.tank = min(900.0, self.tank + 22)
        self.v = toward(self.v, clip(c.get("drive", 0), 0, 3.5), 0.5)
        self.psi += 0.05 * self.v * clip(c.get("steer", 0), -1, 1) - 0.25 * self.v * self.bend()
        self.psi = 0.6 * self.psi + self.rng.gauss(0, 0.002)
        self.y += self.v * self.psi
        self.d += self.v
        self.down = toward(self.down, float(bool(c.get("conditioner"))), 0.34)
        water = min(self.tank, max(0, c.get("water", 0)))
        self.tank -= water
        on_ice = 0 < self.d < p["route_length"]
        if on_ice and (self.t < self.clear_at or abs(self.y) > 1.2 or self.v**2 * self.bend() > 1.0):
            return False
        if self.down >= 1 and self.d > p["route_length"] + 9:  # the blade meets concrete
            return False
        if c.get("auger") == "reverse":
            self.clog = max(0.0, self.clog - 0.12)
        if on_ice and self.down >= 1 and self.v > 0:
            blade = c.get("blade", 0)
            self.clog += self.v * self.slush * blade * (1 if c.get("auger") == "forward" else 3)
            self.snow += 2 * self.v * blade
            even = abs(water / (2 * self.v) / p["film"] - 1) < 0.3 and abs(blade - p["cut"]) < 0.1
            self.good += self.v * (even and abs(self.y) < 0.5)
        if self.clog > 1.2 or self.d > p["route_length"] + 26:
            return False
        if c.get("tip") and self.d > p["route_length"] + 14 and self.v < 0.1:
            self.snow = max(0.0, self.snow - 90)
            return self.good > 0.85 * p["route_length"] if not self.snow else None
        return None

    def expert(self, s):
        beyond = s["distance"] - s["route_length"]
        if self.mode == "fill" and s["tank"] > 2.3 * s["film"] * s["route_length"] + 40:
            self.enter("await_ice")
        elif self.mode == "await_ice" and s["ice_clear"]:
            self.enter("drive_on")
        elif self.mode == "drive_on" and s["distance"] > 0:
            self.enter("lower")
        elif self.mode == "lower" and s["conditioner_down"]:
            self.enter("resurface")
        elif self.mode == "resurface" and beyond > -2:
            self.enter("drive_off")
        elif self.mode == "resurface" and s["auger_current"] > 52:
            self.enter("clear_auger")
        elif self.mode == "clear_auger" and s["auger_current"] < 23:
            self.enter("resurface")
        elif self.mode == "drive_off" and beyond > 15:
            self.enter("tip")
        drive = {"drive_on": 1.5, "lower": 0.5, "drive_off": 1.2}.get(self.mode, 0.0)
        if self.mode == "resurface":
            drive = 1.9 if s["curvature"] or beyond > -12 else 2.4
        working = self.mode in ("lower", "resurface", "clear_auger")
        steer = 5 * s["curvature"] - 0.55 * s["off_line"] - 0.04 * s["heading_error"]
        return self.mode, {
            "hose": self.mode == "fill",
            "drive": drive,
            "steer": clip(steer, -1.0, 1.0),
            "conditioner": working,
            "blade": s["cut"] if working else 0.0,
            "water": 2 * s["film"] * s["speed"] if self.mode == "resurface" else 0.0,
            "auger": "reverse" if self.mode == "clear_auger" else "forward" if working else "off",
            "tip": self.mode == "tip",
        }


class ChocolateTemperer(Task):
    """Batch temperer: melt out, cool, grow seed crystal, reheat, then dose moulds while holding temper."""

    irrelevant = ("wrapper_stock", "line_air", "shift")
    units = dict.fromkeys(("mass", "jacket", "melt_at", "seed_at", "work_at", "jacket_set"), "degC") | {
        "mould_weight": "g",
        "bar_weight": "g",
        "torque": "Nm",
    }
    dt = 10.0
    horizon = 600

    def setup(self):
        r = self.rng
        melt, seed, work = r.choice(((48.0, 28.0, 31.5), (45.0, 27.0, 30.0), (42.0, 26.0, 28.5)))
        self.params = {
            "melt_at": melt,
            "seed_at": seed,
            "work_at": work,
            "bar_weight": r.randrange(200, 420, 20),
            "moulds": r.randint(3, 6),
        }
        self.temp = self.jacket = r.uniform(20, 26)
        self.transfer, self.growth = r.uniform(0.04, 0.07), r.uniform(0.03, 0.06)
        self.body, self.lumps, self.stable, self.unstable = r.uniform(14, 26), r.uniform(10, 20), 0.0, 0.0
        self.weight, self.filled, self.belt, self.nozzle = 0.0, 0, 0, r.uniform(22, 32)
        self.stock, self.shift = r.randrange(2000, 9000), r.choice(("early", "late", "night"))
        self.baseline, self.count = None, 0
        self.enter("melt")

    def sense(self):
        g = self.rng.gauss
        return {
            "mass": self.temp + g(0, 0.03),
            "jacket": self.jacket,
            "torque": self.body * (1 + 0.3 * self.stable + 0.1 * self.lumps) + g(0, 0.03),
            "lumps_seen": self.lumps > 0,
            "mould_weight": self.weight,
            "mould_ready": not self.belt,
            "moulds_done": self.filled,
            "wrapper_stock": self.stock - self.t,
            "line_air": g(6, 0.1),
            "shift": self.shift,
        }

    def advance(self):
        c, p = self.command, self.params
        self.jacket = toward(self.jacket, clip(c.get("jacket_set", 20), 12, 62), 2.5)
        self.temp += self.transfer * (self.jacket - self.temp)
        if self.temp > p["melt_at"] + 5:
            return False
        if self.temp > p["melt_at"] - 3:
            self.lumps = max(0.0, self.lumps - 1)
        if not self.lumps and self.temp < p["seed_at"] + 0.8:
            self.stable += self.growth
            self.unstable += 0.02 + 0.05 * max(0, p["seed_at"] - self.temp)
        elif self.temp > p["work_at"] - 1:
            self.unstable *= 0.8
            self.stable = max(0.0, self.stable + 0.004 - 0.015 * (self.temp - p["work_at"]))
        if self.belt:
            self.belt -= 1
            return None
        dose = self.nozzle * clip(c.get("valve", 0), 0, 1)
        if dose and (self.lumps or not 0.75 < self.stable < 1.5 or self.unstable > 0.1):
            return False
        self.weight += dose
        if c.get("index") and self.weight > 0.5 * p["bar_weight"]:
            if abs(self.weight / p["bar_weight"] - 1.02) > 0.08:
                return False
            self.weight, self.filled, self.belt = 0.0, self.filled + 1, self.rng.randint(4, 7)
        return True if self.filled >= p["moulds"] else None

    def expert(self, s):
        age, short = self.t - self.since, s["bar_weight"] - s["mould_weight"]
        if self.mode == "melt" and s["mass"] > s["melt_at"] - 1:
            self.enter("melt_out")
        elif self.mode == "melt_out" and age >= 8 and not s["lumps_seen"]:
            self.baseline = s["torque"]
            self.enter("cool")
        elif self.mode == "cool" and s["mass"] < s["seed_at"] + 0.8:
            self.enter("seed")
        elif self.mode == "seed" and s["torque"] > 1.27 * self.baseline:
            self.enter("reheat")
        elif self.mode == "reheat" and s["mass"] > s["work_at"] - 0.4:
            self.enter("mature")
        elif self.mode == "mature" and age >= 14:
            self.enter("dose")
        elif self.mode == "dose" and short < 5:
            self.count = s["moulds_done"]
            self.enter("index")
        elif self.mode == "index" and s["moulds_done"] > self.count and s["mould_ready"]:
            self.enter("dose")
        if self.mode in ("melt", "melt_out"):
            goal = s["melt_at"]
        elif self.mode in ("cool", "seed"):
            goal = s["seed_at"]
        else:  # run warmer as the mass thickens
            goal = s["work_at"] + clip(8 * (s["torque"] / self.baseline - 1.3), -0.3, 0.8)
        return self.mode, {
            "jacket_set": clip(goal + 2.5 * (goal - s["mass"]), 15.0, 58.0),
            "valve": clip(short / 90, 0.12, 1.0) if self.mode == "dose" else 0.0,
            "index": self.mode == "index",
        }


class PigRun(Task):
    """Pipeline runbook: load and launch an inspection pig, pace it, free it when it sticks, and trap it."""

    irrelevant = ("cathodic_potential", "wind_speed", "fence_alarm")
    units = {
        "barrel": "bar",
        "line_pressure": "bar",
        "pig_dp": "bar",
        "dp_limit": "bar",
        "pig_at": "m",
        "line_length": "m",
        "pig_speed": "m/s",
        "survey_speed": "m/s",
    }
    dt = 10.0
    horizon = 600

    def setup(self):
        r = self.rng
        p = self.params = {
            "line_length": r.randrange(2400, 4300, 100),
            "survey_speed": round(r.uniform(1.4, 2.6), 1),
            "dp_limit": r.randint(9, 12),
        }
        self.line = self.barrel = r.uniform(30, 65)
        self.gain, self.slope = r.uniform(3.4, 5), r.uniform(0, math.tau)
        self.dents = sorted(r.uniform(a, a + 0.25) * p["line_length"] for a in (0.15, 0.5))
        self.grip, self.loading, self.door = r.uniform(4, 7), r.randint(5, 12), 0.0
        self.x = self.v = self.dp = self.flow = self.surveyed = 0.0
        self.stuck = False
        self.setting, self.cruise = 0.0, 0.45
        self.enter("vent")

    def sense(self):
        g = self.rng.gauss
        return {
            "barrel": self.barrel,
            "line_pressure": self.line + g(0, 0.05),
            "door_shut": self.door == 0,
            "pig_loaded": self.loading <= 0,
            "pig_at": self.x,
            "pig_speed": self.v,
            "pig_dp": self.dp,
            "receiver_flag": self.x >= self.params["line_length"],
            "cathodic_potential": g(-0.95, 0.01),
            "wind_speed": abs(g(5, 2)),
            "fence_alarm": self.rng.random() < 0.02,
        }

    def advance(self):
        c, p = self.command, self.params
        trap = c.get("trap")
        self.flow += 0.5 * (clip(c.get("drive_valve", 0), 0, 1) - self.flow)
        if self.x >= p["line_length"]:
            self.v = self.dp = 0.0
            return self.surveyed > 0.75 * p["line_length"] if trap == "isolate" and self.flow < 0.02 else None
        if not self.x:
            if trap == "open_door" and self.barrel > 1 or trap == "equalise" and self.door > 0.5:
                return False
            self.door = toward(self.door, float(trap == "open_door"), 0.25)
            self.loading -= self.door == 1
            if trap == "vent":
                self.barrel *= 0.75
            elif trap == "equalise":
                self.barrel = toward(self.barrel, self.line, 3)
            if trap != "launch":
                return None
            if self.loading > 0 or self.line - self.barrel > 2:
                return False
        if self.stuck:
            self.dp += 0.3 * (12 * self.flow - self.dp)
            self.stuck = self.dp < self.grip
            return False if self.dp > p["dp_limit"] else None
        drag = 0.35 + 0.3 * math.sin(self.slope + self.x / 260)
        self.v += 0.6 * (max(0.0, self.gain * self.flow - drag) - self.v)
        self.dp += 0.5 * (1 + drag - self.dp)
        self.x += self.dt * self.v
        self.surveyed += self.dt * self.v * (abs(self.v / p["survey_speed"] - 1) < 0.2)
        if self.dents and self.x >= self.dents[0]:
            self.x, self.v, self.stuck = self.dents.pop(0), 0.0, True
            self.grip = self.rng.uniform(6, 8)
        return False if self.v > 4.5 or self.x >= p["line_length"] and self.v > 1.1 else None

    def expert(self, s):
        to_go = s["line_length"] - s["pig_at"]
        if self.mode == "vent" and s["barrel"] < 0.3:
            self.enter("load")
        elif self.mode == "load" and s["pig_loaded"]:
            self.enter("close_up")
        elif self.mode == "close_up" and s["door_shut"]:
            self.enter("equalise")
        elif self.mode == "equalise" and s["line_pressure"] - s["barrel"] < 0.5:
            self.setting = 0.35
            self.enter("launch")
        elif self.mode == "launch" and s["pig_at"] > 30:
            self.enter("survey")
        elif self.mode == "survey" and to_go < 300:
            self.enter("slow_in")
        elif self.mode == "survey" and s["pig_speed"] < 0.1:
            self.cruise = self.setting
            self.enter("free_pig")
        elif self.mode == "free_pig" and s["pig_speed"] > 0.3:
            self.setting = self.cruise
            self.enter("survey")
        elif self.mode == "slow_in" and s["receiver_flag"]:
            self.setting = 0.0
            self.enter("isolate")
        if self.mode in ("survey", "slow_in"):
            goal = s["survey_speed"] if self.mode == "survey" else clip(to_go / 200, 0.6, s["survey_speed"])
            self.setting = clip(self.setting + 0.04 * (goal - s["pig_speed"]), 0.05, 1.0)
        elif self.mode == "free_pig" and s["pig_dp"] < s["dp_limit"] - 1:
            self.setting = min(self.setting + 0.02, s["dp_limit"] / 12.5)
        trap = {"vent": "vent", "load": "open_door", "close_up": "shut", "equalise": "equalise"}
        return self.mode, {
            "trap": "isolate" if self.mode == "isolate" else trap.get(self.mode, "launch"),
            "drive_valve": self.setting,
        }
