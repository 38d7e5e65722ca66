"""Ten tasks from unrelated fields, each with a sensor that is a list of objects."""

import math
import random

from benchmarks.batches.plant import Task
from benchmarks.harness import clip, wrap


class _Scene:
    """Shared plumbing: the number of objects, shuffling, and sensors that only drift."""

    def __init__(self, seed):
        self.noise = random.Random(f"noise {seed}")
        self.count = self.noise.randint(4, 12) if seed >= 10**6 else self.noise.randint(2, 5)
        self.drift = {}
        super().__init__(seed)

    def shuffled(self, objects):
        objects = list(objects)
        self.noise.shuffle(objects)
        return objects

    def names(self, prefix):
        return [f"{prefix}{n}" for n in self.rng.sample(range(10, 100), self.count)]

    def ambient(self, *levels):
        """One (mean, spread) for each irrelevant sensor."""
        for name, (mean, spread) in zip(self.irrelevant, levels, strict=True):
            if name not in self.drift:
                self.drift[name] = self.noise.gauss(mean, spread)
            self.drift[name] += 0.02 * (mean - self.drift[name]) + self.noise.gauss(0, 0.2 * spread)
        return {name: round(value, 2) for name, value in self.drift.items()}


def _toward(value, goal, rate):
    return goal if abs(goal - value) <= rate else value + math.copysign(rate, goal - value)


class PlatingHoist(_Scene, Task):
    """A hoist PLC pulls each rack from its nickel cell when plated, drains, rinses and unloads it."""

    irrelevant = ("scrubber_dp", "shop_temp", "air_pressure")
    units = {
        "position": "m",
        "hoist_to": "m",
        "rinse_at": "m",
        "unload_at": "m",
        "racks.position": "m",
        "racks.charge": "C",
        "racks.target": "C",
        "racks.current": "A",
        "drip_time": "s",
        "rinse_time": "s",
    }
    horizon = 600

    def setup(self):
        r = self.rng
        rinse = round(r.uniform(13, 14), 1)
        self.params = {
            "rinse_at": rinse,
            "unload_at": round(rinse + r.uniform(1.2, 2.5), 1),
            "drip_time": float(r.randint(3, 6)),
            "rinse_time": float(r.randint(3, 6)),
        }
        self.racks, due = [], r.uniform(45, 60)
        for name, cell in zip(self.names("R"), r.sample(range(1, 13), self.count)):
            current, total = r.uniform(80, 300), r.uniform(600, 1100)
            self.racks.append(
                {
                    "id": name,
                    "position": float(cell),
                    "current": current,
                    "target": current * total,
                    "charge": current * (total - due),
                }
            )
            due += r.uniform(38, 46)
        self.x, self.height, self.load = self.params["unload_at"], 1.0, None
        self.lifted, self.dripped, self.rinsed = False, 0, 0
        self.job = None

    def sense(self):
        racks = ({k: v if k == "id" else round(v, 1) for k, v in rack.items()} for rack in self.racks)
        return {
            "racks": self.shuffled(racks),
            "position": round(self.x, 2),
            "at_top": self.height == 1,
            "at_bottom": self.height == 0,
            "loaded": self.load is not None,
            **self.ambient((240, 15), (22, 2), (6.2, 0.2)),
        }

    def advance(self):
        c, p = self.command, self.params
        for rack in self.racks:
            rack["charge"] += rack["current"]
            if rack["charge"] > rack["target"] + 30 * rack["current"]:
                return False
        goal = clip(c.get("hoist_to", self.x), 0, 17)
        if self.height == 1 and abs(goal - self.x) > 0.05:
            self.x = _toward(self.x, goal, 3.0)
        else:
            self.height = _toward(self.height, 0.0 if c.get("lift") == "down" else 1.0, 0.5)
        if self.load is None:
            here = [k for k in self.racks if abs(k["position"] - self.x) < 0.2]
            if here and self.height == 0 and c.get("grip"):
                self.load, self.lifted, self.dripped, self.rinsed = here[0], False, 0, 0
            return None
        if not self.lifted:
            if self.height == 1:
                self.lifted = True
                self.racks.remove(self.load)
                if self.load["charge"] < self.load["target"] - 2 * self.load["current"]:
                    return False
            return None
        self.dripped += self.height > 0 and abs(self.x - self.load["position"]) < 0.2
        self.rinsed += self.height == 0 and abs(self.x - p["rinse_at"]) < 0.2
        if self.height == 0 and abs(self.x - p["unload_at"]) < 0.2 and not c.get("grip"):
            self.load = None
            if self.dripped < p["drip_time"] - 2 or self.rinsed < p["rinse_time"] - 2:
                return False
            if not self.racks:
                return True
        return None

    def expert(self, s):
        def left(rack):
            return (rack["target"] - rack["charge"]) / rack["current"]

        def at(place):
            return abs(s["position"] - place) < 0.1

        mode, held = self.mode, self.t - self.since
        if mode == "" or (mode == "unload" and not s["loaded"] and s["racks"]):
            self.job = min(s["racks"], key=left)
            self.enter("go-to-cell")
        elif mode == "go-to-cell" and at(self.job["position"]):
            self.enter("wait-for-plate")
        elif mode == "wait-for-plate":
            if any(k["id"] == self.job["id"] and left(k) <= 0 for k in s["racks"]):
                self.enter("pick-up")
        elif mode == "pick-up" and s["loaded"]:
            self.enter("lift")
        elif mode == "lift" and s["at_top"]:
            self.enter("drip")
        elif mode == "drip" and held >= s["drip_time"]:
            self.enter("go-to-rinse")
        elif mode == "go-to-rinse" and at(s["rinse_at"]) and s["at_bottom"]:
            self.enter("rinse")
        elif mode == "rinse" and held >= s["rinse_time"]:
            self.enter("go-to-unload")
        elif mode == "go-to-unload" and at(s["unload_at"]):
            self.enter("unload")
        cell = self.job["position"]
        place, lift, grip = {
            "go-to-cell": (cell, "up", False),
            "wait-for-plate": (cell, "down", False),
            "pick-up": (cell, "down", True),
            "lift": (cell, "up", True),
            "drip": (cell, "up", True),
            "go-to-rinse": (s["rinse_at"], "down" if at(s["rinse_at"]) else "up", True),
            "rinse": (s["rinse_at"], "down", True),
            "go-to-unload": (s["unload_at"], "up", True),
            "unload": (s["unload_at"], "down", not s["at_bottom"]),
        }[self.mode]
        return self.mode, {"hoist_to": place, "lift": lift, "grip": grip}


class TankerLoading(_Scene, Task):
    """A chief officer inerts a product tanker and loads her tank by tank while keeping her upright."""

    irrelevant = ("cargo_temp", "wind_speed", "mooring_tension", "tide")
    units = {
        "tanks.level": "m",
        "tanks.final": "m",
        "tanks.from_midships": "m",
        "inlet_height": "m",
        "oxygen": "%",
        "oxygen_limit": "%",
        "list": "deg",
        "flow": "m3/h",
        "rate": "m3/h",
        "max_rate": "m3/h",
        "slow_rate": "m3/h",
    }
    horizon = 600
    dt = 60.0

    def setup(self):
        r = self.rng
        self.params = {
            "oxygen_limit": round(r.uniform(5, 8), 1),
            "inlet_height": round(r.uniform(0.5, 0.9), 2),
            "max_rate": float(r.randrange(900, 1150, 10)),
            "slow_rate": float(r.randrange(200, 260, 10)),
        }
        first = r.randint(0, 1)
        self.tanks = [
            {
                "id": name,
                "side": ("port", "starboard")[(i + first) % 2],
                "level": 0.0,
                "final": round(r.uniform(8, 10), 2),
                "from_midships": round(r.uniform(3, 70), 1),
            }
            for i, name in enumerate(self.names("T"))
        ]
        self.oxygen, self.heel = r.uniform(18, 21), r.choice((-1, 1)) * r.uniform(0.15, 0.4)
        self.flow, self.valve, self.stroke, self.line, self.static = 0.0, "none", 0, 1.0, 0
        self.job = None

    def sense(self):
        tanks = (
            {**k, "level": round(k["level"], 2), "valve_open": k["id"] == self.valve} for k in self.tanks
        )
        return {
            "tanks": self.shuffled(tanks),
            "oxygen": round(self.oxygen, 2),
            "list": round(self.heel, 2),
            "flow": round(self.flow, 1),
            **self.ambient((18, 2), (12, 3), (140, 20), (2, 0.6)),
        }

    def advance(self):
        c, p = self.command, self.params
        if c.get("inert_gas"):
            self.oxygen += 0.04 * (2.5 - self.oxygen)
        wanted = c.get("open_tank", "none")
        self.stroke = self.stroke + 1 if wanted != self.valve else 0
        if self.stroke >= 2:
            self.valve, self.stroke = wanted, 0
        tank = next((k for k in self.tanks if k["id"] == self.valve), None)
        self.flow = _toward(self.flow, clip(c.get("rate", 0.0), 0, 1400), 400) if tank else 0.0
        if self.flow:
            self.static += tank["level"] < p["inlet_height"] - 0.15 and self.flow > 1.5 * p["slow_rate"]
            rise = self.flow / 1500
            tank["level"] += rise
            self.heel += 0.13 * rise * (1 if tank["side"] == "starboard" else -1)
            if self.oxygen > p["oxygen_limit"] + 0.5 or self.flow > 1.1 * p["max_rate"]:
                return False
            if tank["level"] > tank["final"] + 0.55 or abs(self.heel) > 2.3 or self.static > self.count:
                return False
        if c.get("blow_line") and all(k["level"] > k["final"] - 0.25 for k in self.tanks):
            self.line -= 0.04
        return True if self.line <= 0 else None

    def expert(self, s):
        tank = next((k for k in s["tanks"] if k["id"] == self.job), None)
        mode = self.mode
        if mode == "":
            self.enter("inert")
        elif (mode == "inert" and s["oxygen"] < s["oxygen_limit"]) or (
            mode == "gauge" and s["flow"] == 0 and self.t - self.since >= 3
        ):
            slack = [k for k in s["tanks"] if k["level"] < k["final"] - 0.2]
            high_side = "port" if s["list"] > 0 else "starboard"
            if slack:
                tank = min(slack, key=lambda k: (k["side"] != high_side, k["from_midships"]))
                self.job = tank["id"]
            self.enter("line-up" if slack else "clear-line")
        elif mode == "line-up" and tank["valve_open"]:
            self.enter("cover-inlet")
        elif mode == "cover-inlet" and tank["level"] >= s["inlet_height"]:
            self.enter("bulk")
        elif mode == "bulk" and tank["final"] - tank["level"] < 2.2:
            self.enter("top-off")
        elif mode == "top-off" and tank["final"] - tank["level"] < 0.1:
            self.enter("gauge")
        rates = {"cover-inlet": s["slow_rate"], "bulk": s["max_rate"], "top-off": s["slow_rate"]}
        return self.mode, {
            "open_tank": "none" if self.mode in ("inert", "clear-line") else self.job,
            "rate": rates.get(self.mode, 0.0),
            "inert_gas": self.mode == "inert",
            "blow_line": self.mode == "clear-line",
        }


class MuseumThief(_Scene, Task):
    """A stealth game's thief slips down a gallery between patrols, cracks the safe and gets out."""

    irrelevant = ("music_intensity", "frame_ms", "rain")
    units = {
        "x": "m",
        "safe_at": "m",
        "exit_at": "m",
        "hearing": "m",
        "guards.ahead": "m",
        "guards.side": "m",
        "guards.velocity": "m/s",
    }
    horizon = 600
    dt = 0.5

    def setup(self):
        r = self.rng
        self.guards, x = [], r.uniform(2, 6)
        for _ in range(self.count):
            x += r.uniform(9, 12)
            beat = r.uniform(10, 13)
            self.guards.append(
                {
                    "x": x,
                    "y": r.uniform(-beat, beat),
                    "beat": beat,
                    "v": r.choice((-1, 1)) * r.uniform(1.2, 1.7),
                }
            )
        safe = round(x + r.uniform(7, 12), 1)
        self.params = {
            "safe_at": safe,
            "exit_at": round(safe + r.uniform(12, 20), 1),
            "hearing": round(r.uniform(1.5, 3), 1),
        }
        self.x, self.stamina, self.spotted = 0.0, 1.0, 0.0
        self.door, self.safe, self.loot = r.randint(18, 28), r.randint(28, 42), 4

    def sense(self):
        guards = (
            {"ahead": round(g["x"] - self.x, 2), "side": round(g["y"], 2), "velocity": round(g["v"], 2)}
            for g in self.guards
        )
        return {
            "guards": self.shuffled(guards),
            "x": round(self.x, 2),
            "stamina": round(self.stamina, 2),
            "door_open": self.door <= 0,
            "safe_open": self.safe <= 0,
            "has_loot": self.loot <= 0,
            **self.ambient((0.5, 0.1), (16.7, 1), (0.4, 0.1)),
        }

    def advance(self):
        c, p = self.command, self.params
        gait, hands = c.get("gait"), c.get("hands")
        running = gait == "run" and self.stamina > 0
        self.stamina = clip(self.stamina + (-0.07 if running else 0.035), 0, 1)
        if self.door > 0:
            self.door -= hands == "lockpick"
        else:
            self.x += 1.2 if running else 0.5 if gait in ("sneak", "run") else 0.0
        if abs(self.x - p["safe_at"]) < 2 and gait == "still":
            self.loot -= self.safe <= 0 and hands == "take"
            self.safe -= hands == "stethoscope"
        seen = False
        for g in self.guards:
            g["y"] += g["v"] * self.dt
            if abs(g["y"]) > g["beat"]:
                g["v"] = -math.copysign(g["v"], g["y"])
            if abs(g["x"] - self.x) < 1.3:
                seen |= g["y"] * g["v"] < 0 or abs(g["y"]) < p["hearing"]
        self.spotted = self.spotted + 1 if seen else max(0.0, self.spotted - 0.05)
        if self.spotted >= 2:
            return False
        return self.loot <= 0 if self.x >= p["exit_at"] else None

    def expert(self, s):
        guard = min((g for g in s["guards"] if g["ahead"] > -1.5), key=lambda g: g["ahead"], default=None)
        mode = self.mode
        if mode == "":
            self.enter("pick-lock")
        elif mode == "pick-lock" and s["door_open"]:
            self.enter("sneak")
        elif mode == "sneak" and guard is None:
            self.enter("approach-safe")
        elif mode == "sneak" and guard["ahead"] < 3.2:
            self.enter("hide")
        elif mode == "hide":
            leaving = guard is None or (
                guard["side"] * guard["velocity"] > 0 and s["hearing"] < abs(guard["side"]) < 5.5
            )
            if leaving and s["stamina"] > 0.4:
                self.enter("dash")
        elif mode == "dash" and (guard is None or guard["ahead"] > 4):
            self.enter("sneak")
        elif mode == "approach-safe" and s["safe_at"] - s["x"] < 0.6:
            self.enter("crack-safe")
        elif mode == "crack-safe" and s["safe_open"]:
            self.enter("take-loot")
        elif mode == "take-loot" and s["has_loot"]:
            self.enter("escape")
        gait = {"sneak": "sneak", "approach-safe": "sneak", "dash": "run", "escape": "run"}
        hands = {"pick-lock": "lockpick", "crack-safe": "stethoscope", "take-loot": "take"}
        return self.mode, {"gait": gait.get(self.mode, "still"), "hands": hands.get(self.mode, "free")}


class RescueBoat(_Scene, Task):
    """An uncrewed rescue boat picks survivors out of drifting wreckage and returns to its ship."""

    irrelevant = ("depth", "engine_temp", "barometer")
    units = {
        "contacts.range": "m",
        "contacts.bearing": "deg",
        "ship_range": "m",
        "ship_bearing": "deg",
        "reach": "m",
        "speed": "m/s",
        "cruise": "m/s",
        "speed_order": "m/s",
    }
    horizon = 600

    def setup(self):
        r = self.rng
        self.params = {"cruise": round(r.uniform(6, 8), 1), "reach": round(r.uniform(6, 8), 1)}
        line, distance = r.uniform(0, math.tau), r.uniform(300, 360)
        people = r.randint(max(1, self.count // 2), min(8, self.count - 1))
        self.things = []
        while len(self.things) < self.count:
            x = distance * math.sin(line) + r.uniform(-75, 75)
            y = distance * math.cos(line) + r.uniform(-75, 75)
            if all(math.hypot(x - k["x"], y - k["y"]) > 25 for k in self.things):
                kind = "person" if len(self.things) < people else r.choice(("wreckage", "empty-raft"))
                self.things.append({"x": x, "y": y, "kind": kind})
        self.set = (r.uniform(-0.08, 0.08), r.uniform(-0.08, 0.08))
        self.x, self.y, self.heading, self.speed = 0.0, 0.0, r.uniform(0, 360), 0.0
        self.falls, self.haul, self.aboard, self.hooked = r.randint(10, 16), 0, 0, 0
        self.counted = 0

    def polar(self, x, y):
        dx, dy = x - self.x, y - self.y
        return math.hypot(dx, dy), wrap(math.degrees(math.atan2(dx, dy)) - self.heading)

    def sense(self):
        contacts = []
        for k in self.things:
            distance, bearing = self.polar(k["x"], k["y"])
            contacts.append({"kind": k["kind"], "range": round(distance, 1), "bearing": round(bearing, 1)})
        distance, bearing = self.polar(0, 0)
        return {
            "contacts": self.shuffled(contacts),
            "speed": round(self.speed, 2),
            "afloat": self.falls <= 0,
            "aboard": self.aboard,
            "ship_range": round(distance, 1),
            "ship_bearing": round(bearing, 1),
            **self.ambient((80, 10), (78, 3), (1004, 4)),
        }

    def advance(self):
        c = self.command
        for k in self.things:
            k["x"] += self.set[0]
            k["y"] += self.set[1]
        if self.falls > 0:
            self.falls -= c.get("davit") == "lower"
            return None
        self.speed = _toward(self.speed, clip(c.get("speed_order", 0.0), 0, 9), 1.2)
        self.heading += 20 * clip(c.get("helm", 0.0), -1, 1)
        self.x += self.speed * math.sin(math.radians(self.heading))
        self.y += self.speed * math.cos(math.radians(self.heading))
        people = [(self.polar(k["x"], k["y"])[0], k) for k in self.things if k["kind"] == "person"]
        if not people:
            self.hooked += math.hypot(self.x, self.y) < 14 and self.speed < 0.7 and c.get("davit") == "hoist"
            return True if self.hooked >= 8 else None
        distance, person = min(people, key=lambda pair: pair[0])
        if distance < 4 and self.speed > 3.2:
            return False
        alongside = distance < self.params["reach"] + 1 and self.speed < 0.7
        self.haul = self.haul + 1 if alongside and c.get("cradle") else max(0, self.haul - 1)
        if self.haul >= 7:
            self.things.remove(person)
            self.haul, self.aboard = 0, self.aboard + 1
        return None

    def expert(self, s):
        people = [k for k in s["contacts"] if k["kind"] == "person"]
        target = min(people, key=lambda k: k["range"], default=None)
        mode = self.mode
        if mode == "":
            self.enter("launch")
        elif (mode == "launch" and s["afloat"]) or (mode != "launch" and s["aboard"] > self.counted):
            self.counted = s["aboard"]
            self.enter("transit" if target else "return")
        elif target and mode == "transit" and target["range"] < 35:
            self.enter("approach")
        elif target and mode == "approach" and target["range"] < s["reach"] - 1:
            self.enter("recover")
        elif target and mode == "recover" and target["range"] > s["reach"] + 1:
            self.enter("approach")
        elif mode == "return" and s["ship_range"] < 40:
            self.enter("come-alongside")
        elif mode == "come-alongside" and s["ship_range"] < 9:
            self.enter("hook-on")
        helm = speed = 0.0
        if self.mode in ("transit", "approach", "return", "come-alongside"):
            distance, bearing = s["ship_range"], s["ship_bearing"]
            if target:
                distance, bearing = target["range"], target["bearing"]
            helm = clip(bearing / 55, -1, 1)
            speed = s["cruise"] if self.mode in ("transit", "return") else clip(distance / 6, 1, s["cruise"])
            if abs(bearing) > 50:
                speed = min(speed, 1.5)
        return self.mode, {
            "helm": round(helm, 3),
            "speed_order": round(speed, 2),
            "cradle": self.mode == "recover",
            "davit": {"launch": "lower", "hook-on": "hoist"}.get(self.mode, "stop"),
        }


class Tram(_Scene, Task):
    """A tram's automatic driver works a route of platforms, junction signals and slow curves."""

    irrelevant = ("line_voltage", "saloon_temp", "ticket_taps")
    units = {
        "lineside.distance": "m",
        "lineside.limit": "m/s",
        "speed": "m/s",
        "line_speed": "m/s",
        "demand": "m/s2",
        "dwell": "s",
    }
    horizon = 600

    def setup(self):
        r = self.rng
        self.params = {"line_speed": round(r.uniform(10, 13), 1), "dwell": float(r.randint(7, 12))}
        kinds = ["signal", "curve", "platform"][: self.count - 1]
        kinds += r.choices(("signal", "curve", "platform"), k=self.count - 1 - len(kinds))
        r.shuffle(kinds)
        self.route, x = [], r.uniform(320, 380)
        for kind in [*kinds, "platform"]:
            x += r.uniform(130, 200)
            limit = round(r.uniform(4, 6.5), 1) if kind == "curve" else 0.0
            self.route.append({"kind": kind, "x": x, "limit": limit, "wait": r.randint(12, 20), "open": 0})
        self.x, self.speed, self.door, self.air, self.over = 0.0, 0.0, 0, r.uniform(2, 4), 0

    def sense(self):
        lineside = (
            {
                "kind": k["kind"],
                "distance": round(k["x"] - self.x, 1),
                "limit": self.params["line_speed"] if k["wait"] <= 0 else k["limit"],
            }
            for k in self.route
        )
        return {
            "lineside": self.shuffled(lineside),
            "speed": round(self.speed, 2),
            "doors_locked": self.door == 0,
            "brake_pressure": round(self.air, 2),
            **self.ambient((750, 15), (21, 1), (30, 6)),
        }

    def advance(self):
        c, p = self.command, self.params
        self.air = min(9.0, self.air + 0.3 * bool(c.get("compressor")))
        self.door = int(clip(self.door + (1 if c.get("doors") == "open" and self.speed == 0 else -1), 0, 3))
        demand = clip(c.get("demand", 0.0), -2.5, 1.2)
        if self.door or self.air < 7:
            demand = min(demand, 0.0)
        self.speed = max(0.0, self.speed + demand)
        self.x += self.speed
        k = self.route[0]
        gap = k["x"] - self.x
        self.over += self.speed > p["line_speed"] + 2
        if k["kind"] == "signal":
            k["wait"] -= gap < 45
            if gap < 0:
                self.route.pop(0)
                if k["wait"] > 0:
                    return False
        elif k["kind"] == "curve":
            if gap < 0 and self.speed > k["limit"] + 2:
                return False
            if gap < -25:
                self.route.pop(0)
        else:
            if gap < -6:
                return False
            k["open"] += gap < 6 and self.door > 0
            if k["open"] >= p["dwell"] - 2 and self.door == 0:
                self.route.pop(0)
        return False if self.over > 5 else None if self.route else True

    def expert(self, s):
        speed, mode = s["speed"], self.mode
        item = min(s["lineside"], key=lambda k: k["distance"])
        margin = {"platform": 1, "signal": 8, "curve": 12}[item["kind"]]
        room = item["distance"] - margin
        if item["limit"]:
            curve = math.sqrt(item["limit"] ** 2 + 2 * 0.8 * max(room - speed, 0))
        else:
            curve = min(math.sqrt(2 * 0.8 * max(room - speed, 0)), max(room, 0) / 4)
        allowed = min(s["line_speed"], curve)
        if mode == "" or (mode == "charge-brakes" and s["brake_pressure"] < 7.5):
            stage = "charge-brakes"
        elif mode == "passengers":
            stage = "close-doors" if self.t - self.since >= s["dwell"] else mode
        elif mode == "close-doors" and not s["doors_locked"]:
            stage = mode
        elif item["kind"] == "platform" and item["distance"] < 3.5:
            stage = "passengers" if speed == 0 else "brake-for-platform"
        elif allowed >= s["line_speed"]:
            stage = "run"
        elif item["kind"] == "curve":
            stage = "take-curve" if room < 0 else "slow-for-curve"
        elif item["kind"] == "signal":
            stage = "hold-at-signal" if room < 3 else "brake-for-signal"
        else:
            stage = "brake-for-platform"
        if stage != mode:
            self.enter(stage)
        demand = clip(0.55 * (allowed - speed), -2.5, 1.0)
        if stage in ("charge-brakes", "passengers", "close-doors", "hold-at-signal") or (
            stage == "brake-for-platform" and item["distance"] < 3.5
        ):
            demand = -1.5
        return stage, {
            "demand": round(demand, 2),
            "doors": "open" if stage == "passengers" else "shut",
            "compressor": s["brake_pressure"] < 8.5,
        }


class WineTitration(_Scene, Task):
    """A winery lab titrates a tray of wines for acidity, each by its due time, degassing the fizzy ones."""

    irrelevant = ("room_humidity", "balance_reading", "fridge_temp")
    units = {
        "ph": "pH",
        "endpoint": "pH",
        "samples.due": "s",
        "samples.co2": "g/L",
        "co2_limit": "g/L",
        "degas_time": "s",
        "dose": "mL",
        "conductivity": "uS/cm",
    }
    horizon = 600

    def setup(self):
        r = self.rng
        self.params = {
            "endpoint": round(r.uniform(7.0, 8.4), 1),
            "co2_limit": round(r.uniform(0.9, 1.5), 1),
            "degas_time": float(r.randint(5, 9)),
        }
        fizzy = [True, False] + [r.random() < 0.35 for _ in range(self.count - 2)]
        r.shuffle(fizzy)
        self.samples = [
            {
                "id": name,
                "due": float(120 + 46 * i + r.randint(0, 12)),
                "acid": r.uniform(5, 8),
                "co2": round(self.params["co2_limit"] * (r.uniform(1.2, 4) if f else r.uniform(0.2, 0.8)), 2),
                "colour": r.choice(("red", "white", "rose")),
                "added": 0.0,
                "sparged": 0,
            }
            for i, (name, f) in enumerate(zip(self.names("W"), fizzy))
        ]
        self.drift_mv, self.place, self.moving = r.uniform(20, 40), "buffer", 0
        self.conductivity, self.logging = 900.0, 0
        self.job = None

    def beaker(self):
        return next((k for k in self.samples if k["id"] == self.place), None)

    def sense(self):
        k, ph = self.beaker(), 7.0
        if k:
            short = k["acid"] - k["added"]
            ph = self.params["endpoint"] - 1.4 * math.asinh(short / 0.7)
        fields = ("id", "due", "co2", "colour")
        return {
            "samples": self.shuffled({f: k[f] for f in fields} for k in self.samples),
            "head_at": self.place,
            "ph": round(ph + self.noise.gauss(0, 0.005), 2),
            "electrode_drift": round(self.drift_mv, 2),
            "conductivity": round(self.conductivity, 1),
            **self.ambient((45, 5), (102, 4), (4, 0.5)),
        }

    def advance(self):
        c, p = self.command, self.params
        if any(self.t > k["due"] for k in self.samples):
            return False
        goal = c.get("head_to", self.place)
        self.moving = self.moving + 1 if goal != self.place else 0
        if self.moving >= 2:
            self.place, self.moving = goal, 0
            if self.beaker():
                if self.drift_mv > 1 or (self.conductivity > 40 and not self.beaker()["added"]):
                    return False
                self.conductivity = self.rng.uniform(1500, 2500)
        k = self.beaker()
        if self.place == "buffer":
            self.drift_mv *= 0.92
        elif self.place == "wash":
            self.conductivity *= 0.35
        elif k and not self.moving:
            k["sparged"] += bool(c.get("nitrogen"))
            k["added"] += clip(c.get("dose", 0.0), 0, 1)
            self.logging = self.logging + 1 if c.get("record") else 0
            if self.logging >= 2:
                gassy = k["co2"] > p["co2_limit"] and k["sparged"] < p["degas_time"] - 1
                if gassy or abs(k["added"] - k["acid"]) > 0.25:
                    return False
                self.samples.remove(k)
                self.logging = 0
        return True if not self.samples and self.conductivity < 40 else None

    def expert(self, s):
        mode, held = self.mode, self.t - self.since
        short = s["endpoint"] - s["ph"]
        if mode == "":
            self.enter("condition-electrode")
        elif mode == "condition-electrode" and s["electrode_drift"] < 0.5:
            self.enter("rinse")
        elif mode == "rinse" and s["conductivity"] < 20 and s["samples"]:
            self.job = min(s["samples"], key=lambda k: k["due"])
            self.enter("load-sample")
        elif mode == "load-sample" and s["head_at"] == self.job["id"]:
            self.enter("degas" if self.job["co2"] > s["co2_limit"] else "predose")
        elif mode == "degas" and held >= s["degas_time"]:
            self.enter("predose")
        elif mode == "predose" and short < 2.7:
            self.enter("creep")
        elif mode == "creep" and short < 0.1:
            self.enter("settle")
        elif mode == "settle" and held >= 2:
            self.enter("record")
        elif mode == "record" and all(k["id"] != self.job["id"] for k in s["samples"]):
            self.enter("rinse")
        dose = {"predose": 0.6, "creep": round(clip(0.15 * short, 0.03, 0.3), 3)}.get(self.mode, 0.0)
        station = {"condition-electrode": "buffer", "rinse": "wash"}.get(self.mode) or self.job["id"]
        return self.mode, {
            "head_to": station,
            "dose": dose,
            "nitrogen": self.mode == "degas",
            "record": self.mode == "record",
        }


class MineReentry(_Scene, Task):
    """A shift boss's re-entry runbook after blasting: clear the fumes and make every heading safe."""

    irrelevant = ("sump_level", "rock_temp", "radio_signal", "skip_count")
    units = {
        "headings.chainage": "m",
        "chainage": "m",
        "walk_to": "m",
        "headings.co": "ppm",
        "co_limit": "ppm",
        "standoff": "s",
        "wash_time": "s",
    }
    horizon = 600
    dt = 30.0

    def setup(self):
        r = self.rng
        self.params = {
            "standoff": 30.0 * r.randint(52, 72),
            "co_limit": float(r.randint(20, 35)),
            "wash_time": 30.0 * r.randint(4, 8),
        }
        misfires = [False, r.random() < 0.9] + [r.random() < 0.15 for _ in range(self.count - 2)]
        r.shuffle(misfires)
        self.headings, x = [], r.uniform(250, 350)
        for name, misfire in zip(self.names("H"), misfires):
            x += r.uniform(30, 70)
            holes = r.randint(38, 56)
            self.headings.append(
                {
                    "id": name,
                    "chainage": round(x, 1),
                    "co": r.uniform(300, 900),
                    "holes_charged": holes,
                    "holes_fired": holes - misfire * r.randint(1, 3),
                    "status": "unchecked",
                    "loose": r.randint(4, 9),
                    "washed": 0,
                    "work": 0,
                }
            )
        self.x, self.exposure, self.signed = 0.0, 0, 0
        self.job = None

    def sense(self):
        fields = ("id", "chainage", "holes_charged", "holes_fired", "status")
        headings = ({**{f: k[f] for f in fields}, "co": round(k["co"], 1)} for k in self.headings)
        here = next((k for k in self.headings if abs(k["chainage"] - self.x) < 3), None)
        return {
            "headings": self.shuffled(headings),
            "chainage": round(self.x, 1),
            "drummy": bool(here and here["loose"] > 0),
            **self.ambient((1.2, 0.2), (31, 1), (-70, 5), (40, 6)),
        }

    def advance(self):
        c, p = self.command, self.params
        early = self.t * self.dt < p["standoff"] - 90
        for k in self.headings:
            k["co"] *= 0.86 if c.get("fan_to") == k["id"] and not early else 0.998
        self.x = _toward(self.x, max(0.0, c.get("walk_to", 0.0)), 25)
        if early and self.x > 30:
            return False
        job = c.get("job")
        k = next((k for k in self.headings if abs(k["chainage"] - self.x) < 3), None)
        if k and k["status"] == "unchecked":
            misfire = k["holes_fired"] < k["holes_charged"]
            if job in ("wash", "bar-down"):
                self.exposure += misfire or k["co"] > 1.1 * p["co_limit"]
                k["washed"] += job == "wash"
                k["loose"] -= job == "bar-down"
            k["work"] = k["work"] + 1 if job in ("tag", "barricade") else 0
            if k["work"] >= 3:
                safe = k["loose"] <= 0 and k["washed"] >= p["wash_time"] / self.dt - 1
                if not (misfire if job == "barricade" else safe and not misfire):
                    return False
                k["status"] = "barricaded" if misfire else "safe"
        if self.exposure > 2:
            return False
        self.signed = self.signed + 1 if job == "all-clear" and self.x < 3 else 0
        return all(k["status"] != "unchecked" for k in self.headings) if self.signed >= 3 else None

    def expert(self, s):
        def misfired(k):
            return k["holes_fired"] < k["holes_charged"]

        todo = sorted((k for k in s["headings"] if k["status"] == "unchecked"), key=lambda k: k["chainage"])
        here = next((k for k in s["headings"] if k["id"] == self.job), None)
        mode = self.mode
        if mode == "":
            self.enter("stand-off")
        elif (mode == "stand-off" and self.t * self.dt >= s["standoff"]) or (
            mode in ("tag", "barricade") and here["status"] != "unchecked"
        ):
            here = todo[0] if todo else None
            self.job = here and here["id"]
            self.enter("walk-in" if todo else "walk-out")
        elif mode == "walk-in" and abs(s["chainage"] - here["chainage"]) < 2:
            self.enter("barricade" if misfired(here) else "gas-test")
        elif mode == "gas-test" and here["co"] < s["co_limit"]:
            self.enter("wash")
        elif mode == "wash" and (self.t - self.since) * self.dt >= s["wash_time"]:
            self.enter("bar-down")
        elif mode == "bar-down" and not s["drummy"]:
            self.enter("tag")
        elif mode == "walk-out" and s["chainage"] < 2:
            self.enter("all-clear")
        fumes = [k["id"] for k in todo if k["co"] >= s["co_limit"] and not misfired(k)]
        working = self.mode in ("wash", "bar-down", "tag", "barricade", "all-clear")
        return self.mode, {
            "walk_to": here["chainage"] if here else 0.0,
            "job": self.mode if working else "none",
            "fan_to": fumes[0] if fumes and self.mode != "stand-off" else "none",
        }


class Fettling(_Scene, Task):
    """A foundry robot grinds the gate stubs off a casting, dressing its wheel when it glazes."""

    irrelevant = ("extractor_flow", "cabinet_temp", "cell_noise")
    units = {
        "stubs.dx": "mm",
        "stubs.dy": "mm",
        "stubs.height": "mm",
        "stubs.width": "mm",
        "tolerance": "mm",
        "jog_x": "mm",
        "jog_y": "mm",
        "rpm": "rpm",
        "spindle": "rpm",
        "wheel_rpm": "rpm",
        "force": "N",
        "max_force": "N",
    }
    horizon = 600
    dt = 0.5

    def setup(self):
        r = self.rng
        self.params = {
            "tolerance": round(r.uniform(0.25, 0.5), 2),
            "wheel_rpm": float(r.randrange(4800, 6600, 100)),
            "max_force": float(r.randint(70, 95)),
            "glaze_limit": round(r.uniform(0.45, 0.6), 2),
        }
        cells = r.sample([(i, j) for i in range(5) for j in range(4)], self.count)
        self.stubs = [
            {
                "x": 70 * i + r.uniform(-15, 15),
                "y": 70 * j + r.uniform(-15, 15),
                "height": r.uniform(2.5, 5),
                "width": r.uniform(12, 20),
            }
            for i, j in cells
        ]
        self.x, self.y, self.gap, self.rpm, self.clamp = -150.0, r.uniform(0, 200), 3, 0.0, 0.0
        self.glaze, self.abuse = self.params["glaze_limit"] - r.uniform(0.03, 0.12), 0

    def sense(self):
        stubs = (
            {
                "dx": round(k["x"] - self.x, 1),
                "dy": round(k["y"] - self.y, 1),
                "height": round(k["height"], 2),
                "width": round(k["width"], 1),
            }
            for k in self.stubs
        )
        return {
            "stubs": self.shuffled(stubs),
            "rpm": round(self.rpm, 0),
            "clamped": self.clamp >= 1,
            "contact": self.gap == 0,
            "clear": self.gap == 3,
            "glaze": round(self.glaze, 3),
            **self.ambient((900, 40), (34, 2), (88, 3)),
        }

    def advance(self):
        c, p = self.command, self.params
        self.clamp = _toward(self.clamp, 1.0 if c.get("clamp") or self.rpm > 0 else 0.0, 0.1)
        self.rpm = _toward(self.rpm, clip(c.get("spindle", 0.0), 0, 8000), 320)
        self.gap = int(clip(self.gap + (-1 if c.get("tool") == "down" else 1), 0, 3))
        if self.gap == 3:
            self.x += clip(c.get("jog_x", 0.0), -35, 35)
            self.y += clip(c.get("jog_y", 0.0), -35, 35)
            if c.get("tool") == "dress" and self.rpm > 2000:
                self.glaze = max(0.0, self.glaze - 0.05)
        force = clip(c.get("force", 0.0), 0, 150)
        if self.gap == 0 and force:
            k = next((k for k in self.stubs if math.hypot(k["x"] - self.x, k["y"] - self.y) < 8), None)
            wrong = force > 1.1 * p["max_force"] or abs(self.rpm / p["wheel_rpm"] - 1) > 0.12
            self.abuse += k is None or self.clamp < 1 or wrong or self.glaze > p["glaze_limit"] + 0.3
            if k:
                cut = 0.1 * force / k["width"] * (1 - 0.4 * self.glaze)
                k["height"] -= cut
                self.glaze = min(1.0, self.glaze + 0.045 * cut)
                if k["height"] < -0.35:
                    return False
        if self.abuse > 3:
            return False
        done = all(k["height"] <= p["tolerance"] + 0.05 for k in self.stubs)
        return True if done and self.clamp == 0 and self.gap == 3 else None

    def expert(self, s):
        def distance(k):
            return math.hypot(k["dx"], k["dy"])

        under = min(s["stubs"], key=distance)
        proud = min((k for k in s["stubs"] if k["height"] > s["tolerance"]), key=distance, default=None)
        mode = self.mode
        if mode == "":
            self.enter("clamp")
        elif mode == "clamp" and s["clamped"]:
            self.enter("spin-up")
        elif mode == "spin-up" and s["rpm"] >= 0.98 * s["wheel_rpm"]:
            self.enter("traverse")
        elif mode == "traverse" and (proud is None or distance(proud) < 3):
            self.enter("plunge")
        elif mode == "plunge" and s["contact"]:
            self.enter("rough" if distance(under) < 7 else "retract")
        elif mode == "rough" and under["height"] < 1.3:
            self.enter("blend")
        elif mode == "blend" and under["height"] < s["tolerance"]:
            self.enter("retract")
        elif mode == "retract" and s["clear"]:
            worn = s["glaze"] > s["glaze_limit"]
            self.enter("spin-down" if proud is None else "dress" if worn else "traverse")
        elif mode == "dress" and s["glaze"] < 0.08:
            self.enter("traverse")
        elif mode == "spin-down" and s["rpm"] == 0:
            self.enter("release")
        mode, jog = self.mode, (0.0, 0.0)
        if mode == "traverse" and proud:
            jog = [round(clip(0.4 * proud[axis], -35.0, 35.0), 1) for axis in ("dx", "dy")]
        force = {"rough": s["max_force"], "blend": round(1.8 * under["width"], 1)}.get(mode, 0.0)
        return mode, {
            "jog_x": jog[0],
            "jog_y": jog[1],
            "force": force,
            "clamp": mode != "release",
            "tool": "down" if mode in ("plunge", "rough", "blend") else "dress" if mode == "dress" else "up",
            "spindle": 0.0 if mode in ("clamp", "spin-down", "release") else s["wheel_rpm"],
        }


class RingOut(_Scene, Task):
    """A monitor engineer rings out a stage wedge, notching feedback until the show level has headroom."""

    irrelevant = ("mains_voltage", "amp_temp", "house_lights")
    units = {
        "peaks.frequency": "Hz",
        "filter_at": "Hz",
        "tune": "Hz",
        "peaks.level": "dB",
        "gain": "dB",
        "show_gain": "dB",
        "headroom": "dB",
        "fader_step": "dB",
        "soak": "s",
    }
    horizon = 600
    dt = 0.5

    def setup(self):
        r = self.rng
        self.params = {
            "show_gain": round(r.uniform(-6, 2), 1),
            "headroom": float(r.randint(3, 6)),
            "soak": float(r.randint(6, 10)),
        }
        top = self.params["show_gain"] + self.params["headroom"]
        hums = r.randint(1, max(1, self.count // 3))
        self.peaks = [
            {
                "frequency": float(round(125 * 2 ** (band / 3 + r.uniform(-0.05, 0.05)))),
                "q": round(r.uniform(2, 7) if i < hums else r.uniform(18, 60), 1),
                "floor": r.uniform(-42, -18) if i < hums else r.uniform(-55, -45),
                "onset": math.inf if i < hums else top - r.uniform(1.5, 12),
                "ring": 0.0,
            }
            for i, band in enumerate(r.sample(range(19), self.count))
        ]
        self.gain, self.filter, self.booting = top - r.uniform(22, 28), 1000.0, r.randint(12, 22)
        self.pressed, self.notches, self.stable, self.stored = 0, 0, 0, 0
        self.note, self.cuts = 1000.0, 0

    def sense(self):
        peaks = (
            {
                "frequency": k["frequency"],
                "q": k["q"],
                "level": round(k["floor"] + k["ring"] + self.noise.gauss(0, 0.3), 1),
            }
            for k in self.peaks
        )
        return {
            "peaks": self.shuffled(peaks),
            "gain": round(self.gain, 2),
            "filter_at": self.filter,
            "amp_ready": self.booting <= 0,
            "notches": self.notches,
            **self.ambient((230, 3), (42, 3), (60, 10)),
        }

    def advance(self):
        c, p = self.command, self.params
        self.booting -= bool(c.get("amp_on"))
        self.gain += clip(c.get("fader_step", 0.0), -2, 2)
        self.filter = _toward(self.filter, max(20.0, c.get("tune", self.filter)), round(0.6 * self.filter))
        live = self.booting <= 0 and not c.get("mute", True)
        for k in self.peaks:
            excess = self.gain - k["onset"] if live else -9
            k["ring"] = max(0.0, k["ring"] + (min(4.0, 2 + excess) if excess > 0 else -3))
            if k["floor"] + k["ring"] > 0:
                return False
        self.pressed = self.pressed + 1 if c.get("button") == "notch" else 0
        if self.pressed == 3:
            self.notches += 1
            for k in self.peaks:
                if abs(k["frequency"] / self.filter - 1) < 0.03:
                    k["onset"] += 18
            if self.notches > sum(k["q"] > 10 for k in self.peaks) + 1:
                return False
        if live and self.gain > p["show_gain"] + p["headroom"] - 0.7:
            self.stable += all(k["ring"] == 0 for k in self.peaks)
        self.stored = self.stored + 1 if c.get("button") == "store" else 0
        if self.stored >= 3:
            return self.stable * self.dt >= p["soak"] - 2 and abs(self.gain - p["show_gain"]) < 1
        return None

    def expert(self, s):
        ringing = [k for k in s["peaks"] if k["q"] > 10 and k["level"] > -35]
        mode, held = self.mode, (self.t - self.since) * self.dt
        if mode == "":
            self.enter("power-up")
        elif mode == "power-up" and s["amp_ready"]:
            self.enter("push-gain")
        elif mode in ("push-gain", "soak") and ringing:
            self.note, self.cuts = max(ringing, key=lambda k: k["level"])["frequency"], s["notches"]
            self.enter("back-off")
        elif mode == "push-gain" and s["gain"] >= s["show_gain"] + s["headroom"]:
            self.enter("soak")
        elif mode == "back-off" and held >= 2:
            self.enter("tune-filter")
        elif mode == "tune-filter" and abs(s["filter_at"] - self.note) < 1:
            self.enter("notch")
        elif mode == "notch" and s["notches"] > self.cuts:
            self.enter("let-decay")
        elif mode == "let-decay" and not ringing and held >= 1.5:
            self.enter("push-gain")
        elif mode == "soak" and held >= s["soak"]:
            self.enter("set-show-level")
        elif mode == "set-show-level" and abs(s["gain"] - s["show_gain"]) < 0.2:
            self.enter("store")
        trim = round(clip(0.3 * (s["show_gain"] - s["gain"]), -0.5, 0.5), 2)
        return self.mode, {
            "amp_on": True,
            "mute": self.mode == "power-up",
            "tune": self.note,
            "fader_step": {"push-gain": 0.4, "back-off": -1.3, "set-show-level": trim}.get(self.mode, 0.0),
            "button": self.mode if self.mode in ("notch", "store") else "none",
        }


class Goalkeeper(_Scene, Task):
    """A football game's keeper covers the angle, saves each shot and throws out to a free team-mate."""

    irrelevant = ("crowd_noise", "camera_zoom", "ping")
    units = {
        "players.x": "m",
        "players.y": "m",
        "players.space": "m",
        "ball_x": "m",
        "ball_y": "m",
        "y": "m",
        "depth": "m",
        "throw_range": "m",
        "ball_vx": "m/s",
        "ball_vy": "m/s",
        "shuffle": "m/s",
    }
    horizon = 600
    dt = 0.1

    def setup(self):
        r = self.rng
        self.params = {"depth": round(r.uniform(1.5, 3), 1), "throw_range": float(r.randint(28, 36))}
        self.ids, self.attacks = self.names("P"), r.randint(3, 5)
        self.y, self.dive, self.floored, self.arm = r.uniform(-1, 1), 0, 0, 0
        self.new_attack()

    def new_attack(self):
        r, reach = self.rng, self.params["throw_range"]
        self.players = []
        spaces = r.sample(range(2, 16, 2), (self.count + 1) // 2)
        for i, name in enumerate(self.ids):
            if i % 2:
                x, space = r.uniform(15, 20), r.uniform(1, 14)
            else:
                far = i > 0 and r.random() < 0.4
                x, space = reach + (r.uniform(2, 14) if far else -r.uniform(2, 14)), spaces.pop() + r.random()
            self.players.append(
                {
                    "id": name,
                    "team": "them" if i % 2 else "us",
                    "x": x,
                    "y": r.uniform(-13, 13),
                    "space": space,
                    "vy": r.uniform(-1.5, 1.5),
                }
            )
        self.passes, self.velocity = r.randint(1, 2), (0.0, 0.0)
        self.pass_ball()
        self.ball = [r.uniform(28, 36), r.uniform(-15, 15)]

    def pass_ball(self):
        self.carrier = self.rng.choice([k for k in self.players if k["team"] == "them"])
        self.phase, self.timer = "pass", self.rng.randint(10, 16)

    def sense(self):
        owner = self.carrier if self.phase in ("dribble", "wind-up") else None
        players = (
            {
                "id": k["id"],
                "team": k["team"],
                **{f: round(k[f], 2) for f in ("x", "y", "space")},
                "shooting": k is owner and self.phase == "wind-up",
            }
            for k in self.players
        )
        return {
            "players": self.shuffled(players),
            "y": round(self.y, 2),
            "holding": self.phase == "held",
            "on_ground": self.dive > 0 or self.floored > 0,
            "ball_x": round(self.ball[0], 2),
            "ball_y": round(self.ball[1], 2),
            "ball_vx": round(self.velocity[0], 2),
            "ball_vy": round(self.velocity[1], 2),
            **self.ambient((80, 6), (1.4, 0.1), (35, 8)),
        }

    def advance(self):
        c, r, depth = self.command, self.rng, self.params["depth"]
        move = c.get("move")
        if self.dive:
            self.dive -= 1
            self.floored = 0 if self.dive else 6
        elif self.floored:
            self.floored -= move == "get-up"
        else:
            self.y += clip(c.get("shuffle", 0.0), -4, 4) * self.dt
            self.dive = 6 if move == "dive" and self.phase == "shot" else 0
        if self.phase == "held":
            self.arm = self.arm + 1 if move == "throw" and not (self.dive or self.floored) else 0
            if self.arm >= 4:
                reach = self.params["throw_range"]
                mates = {k["id"]: k["space"] for k in self.players if k["team"] == "us" and k["x"] <= reach}
                if mates.get(c.get("throw_to"), -9) < max(mates.values()) - 2:
                    return False
                self.attacks, self.arm = self.attacks - 1, 0
                if not self.attacks:
                    return True
                self.new_attack()
            return None
        if self.phase == "shot":
            step = min(self.dt, (depth - self.ball[0]) / self.velocity[0])
            self.ball = [b + v * step for b, v in zip(self.ball, self.velocity)]
            if self.ball[0] <= depth + 1e-6:
                if abs(self.ball[1] - self.y) > (2.0 if self.dive else 0.6):
                    return False
                self.phase, self.velocity = "held", (0.0, 0.0)
            return None
        for k in self.players:
            k["y"] += k["vy"] * self.dt
        share = 1 / self.timer if self.phase == "pass" else 1
        self.ball = [b + (self.carrier[axis] - b) * share for b, axis in zip(self.ball, "xy")]
        self.timer -= 1
        if self.timer:
            return None
        if self.phase == "pass":
            self.phase, self.timer = "dribble", r.randint(8, 14)
            self.passes -= 1
        elif self.phase == "dribble" and self.passes:
            self.pass_ball()
        elif self.phase == "dribble":
            self.phase, self.timer = "wind-up", 5
        else:
            flight, aim = r.uniform(0.95, 1.2), r.choice((-1, 1)) * r.uniform(1.8, 3.4)
            self.phase, self.velocity = "shot", (-self.ball[0] / flight, (aim - self.ball[1]) / flight)
        return None

    def expert(self, s):
        shuffle, move, mate = 0.0, "stand", "none"
        if s["holding"] and s["on_ground"]:
            stage, move = "get-up", "get-up"
        elif s["holding"]:
            mates = [k for k in s["players"] if k["team"] == "us" and k["x"] <= s["throw_range"]]
            mate = max(mates, key=lambda k: k["space"])["id"]
            looked = self.mode == "throw-out" or (self.mode == "look-up" and self.t - self.since >= 5)
            stage, move = ("throw-out", "throw") if looked else ("look-up", "stand")
        elif s["ball_vx"] < 0:
            eta = (s["depth"] - s["ball_x"]) / s["ball_vx"]
            shuffle = 4 * (s["ball_y"] + s["ball_vy"] * eta - s["y"])
            stage, move = ("dive", "dive") if eta < 0.45 else ("get-across", "stand")
        elif any(k["shooting"] for k in s["players"]):
            stage = "set"
        else:
            stage = "cover-angle"
            shuffle = 3 * (s["ball_y"] * s["depth"] / s["ball_x"] - s["y"])
        if stage != self.mode:
            self.enter(stage)
        return stage, {"shuffle": round(clip(shuffle, -4.0, 4.0), 2), "move": move, "throw_to": mate}


TASKS = [
    PlatingHoist,
    TankerLoading,
    MuseumThief,
    RescueBoat,
    Tram,
    WineTitration,
    MineReentry,
    Fettling,
    RingOut,
    Goalkeeper,
]
