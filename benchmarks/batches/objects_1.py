"""Ten practice tasks, each with a sensor that is a list of objects."""

import math
import random
from types import SimpleNamespace

from benchmarks.batches.plant import Task
from benchmarks.harness import clip, wrap


class Mission:
    """What the ten plants share. `count` is the number of objects, and `mem` is the expert's own memory."""

    def __init__(self, seed):
        self.dice = random.Random(f"{type(self).__name__}/{seed}")  # sensing never disturbs the plant
        self.count = self.dice.randint(4, 12) if seed >= 10**6 else self.dice.randint(2, 5)
        self.mem = SimpleNamespace()
        self.drifts, self.held, self.held_for = {}, None, 0
        super().__init__(seed)

    def names(self, prefix):
        return [f"{prefix}{k}" for k in self.rng.sample(range(10, 100), self.count)]

    def shuffled(self, objects):
        objects = list(objects)
        self.dice.shuffle(objects)
        return objects

    def ambient(self, *spreads):
        """The irrelevant sensors, each wandering about a (mean, deviation)."""
        for name, (mean, sd) in zip(self.irrelevant, spreads, strict=True):
            if name not in self.drifts:
                self.drifts[name] = self.dice.gauss(mean, sd)
            self.drifts[name] += 0.02 * (mean - self.drifts[name]) + self.dice.uniform(-0.3, 0.3) * sd
        return {name: round(value, 2) for name, value in self.drifts.items()}

    def holding(self, order):
        """For how many steps in a row the plant has been given this order."""
        self.held_for = self.held_for + 1 if order == self.held else 1
        self.held = order
        return self.held_for

    def elapsed(self):
        return (self.t - self.since) * self.dt


def slew(value, goal, rate):
    return goal if abs(goal - value) <= rate else value + math.copysign(rate, goal - value)


def bearing(a, b):
    return math.degrees(math.atan2(b[0] - a[0], b[1] - a[1])) % 360


def offset(point, heading, distance):
    angle = math.radians(heading)
    return point[0] + distance * math.sin(angle), point[1] + distance * math.cos(angle)


def centroid(points):
    return sum(p[0] for p in points) / len(points), sum(p[1] for p in points) / len(points)


def find(objects, name):
    return next((o for o in objects if o["id"] == name), None)


class FilterBackwash(Mission, Task):
    """Waterworks PLC: keep a gallery of sand filters in service with one shared backwash system."""

    irrelevant = ("raw_ph", "chlorine_residual", "gallery_humidity")
    units = {
        "filters.headloss": "m",
        "filters.level": "m",
        "filters.turbidity": "NTU",
        "filters.area": "m2",
        "wash_headloss": "m",
        "turbidity_limit": "NTU",
        "waste_turbidity": "NTU",
        "clear_turbidity": "NTU",
        "scour_time": "s",
        "wash_rate": "m/h",
        "wash_flow": "m3/h",
        "tank": "%",
        "tank_ready": "%",
        "water_temp": "degC",
        "chlorine_residual": "mg/l",
        "gallery_humidity": "%",
    }
    horizon, dt = 600, 20.0

    def setup(self):
        r = self.rng
        self.params = p = {
            "wash_headloss": round(r.uniform(1.6, 2.4), 2),
            "turbidity_limit": round(r.uniform(0.2, 0.35), 2),
            "clear_turbidity": round(r.uniform(8, 15), 1),
            "scour_time": 20.0 * r.randint(5, 10),
            "wash_rate": round(r.uniform(28, 46), 1),
            "tank_ready": float(r.randint(72, 88)),
        }
        self.temp, self.tank, self.waste = r.uniform(5, 24), r.uniform(75, 95), None
        self.filters, self.bad_water, self.media_lost = [], 0.0, 0
        due, odd = r.randint(20, 50), r.randrange(2)
        for i, name in enumerate(self.names("F")):
            breaks = i == odd if i < 2 else r.random() < 0.3
            full = due + 170 if breaks else due
            rate = min(r.uniform(0.002, 0.004), (p["wash_headloss"] - 0.4) / full)
            self.filters.append(
                SimpleNamespace(
                    id=name,
                    area=float(r.randint(18, 48)),
                    headloss=p["wash_headloss"] - rate * full,
                    rate=rate,
                    left=due if breaks else math.inf,
                    level=1.5,
                    loose=0.0,
                    silt=1.0,
                    spike=0.0,
                    rinses=r.uniform(0.72, 0.8),
                )
            )
            self.end = min(540, due + 150)
            due += r.randint(10, 30) if i == 0 else r.randint(65, 95)

    def turbidity(self, f):
        return 0.06 + f.spike + (self.params["turbidity_limit"] - 0.06) * math.exp(-f.left / 90)

    def sense(self):
        return {
            "filters": self.shuffled(
                {
                    "id": f.id,
                    "area": f.area,
                    "headloss": round(f.headloss, 3),
                    "level": round(f.level, 2),
                    "turbidity": round(self.turbidity(f), 3),
                }
                for f in self.filters
            ),
            "tank": round(self.tank, 1),
            "waste_turbidity": self.waste,
            "water_temp": round(self.temp, 1),
            **self.ambient((7.4, 0.2), (0.8, 0.1), (70, 6)),
        }

    def advance(self):
        c, p = self.command, self.params
        self.tank, self.waste = min(100.0, self.tank + 0.8), None
        for f in self.filters:
            mine = c.get("filter") == f.id
            inlet, outlet = (c.get("inlet", True), c.get("outlet", "supply")) if mine else (True, "supply")
            if inlet:
                f.level = slew(f.level, 1.5, 0.3)
            elif outlet != "shut":
                f.level = slew(f.level, 0.15, 0.2)
            if inlet and outlet != "shut":
                if outlet == "supply" and f.spike > p["turbidity_limit"]:
                    self.bad_water += f.spike
                f.spike *= 0.78
                f.headloss += f.rate
                f.left -= 1
            if mine and c.get("blower"):
                self.media_lost += f.level > 0.7
                f.loose += self.dt / p["scour_time"]
            if mine and c.get("wash_flow", 0) > 0 and self.tank > 5:
                lift = c["wash_flow"] / (f.area * p["wash_rate"] * (1 + 0.02 * (self.temp - 15)))
                self.tank -= 4.5 * lift
                self.media_lost += lift > 1.2
                f.level = slew(f.level, 0.6, 0.2)
                if lift > 0.85 and not inlet and outlet == "shut":
                    f.silt *= f.rinses
                self.waste = round(150 * f.silt, 1)
                if f.silt < 0.13 and f.loose > 0.65:
                    f.headloss, f.rate, f.left, f.spike, f.loose = 0.3, 0.002, math.inf, 1.0, 0.0
            elif f.headloss < 0.5 and f.spike < 0.05 and inlet:
                f.silt = 1.0
            if f.headloss > p["wash_headloss"] + 0.45 or f.left < -110:
                return False
        if self.bad_water > 2.5 or self.media_lost > 4:
            return False
        return True if self.t >= self.end else None

    def expert(self, s):
        m = self.mem
        if not self.mode:
            m.filter = "none"
            self.enter("filtering")
        f = find(s["filters"], m.filter)
        if self.mode in ("filtering", "wait-for-washwater"):
            cloudy = [x for x in s["filters"] if x["turbidity"] >= s["turbidity_limit"]]
            blocked = [x for x in s["filters"] if x["headloss"] >= s["wash_headloss"]]
            if (cloudy or blocked) and s["tank"] >= s["tank_ready"]:
                f = max(cloudy or blocked, key=lambda x: x["turbidity" if cloudy else "headloss"])
                m.filter = f["id"]
                self.enter("drain-down")
            elif cloudy or blocked:
                self.enter("wait-for-washwater")
        elif self.mode == "drain-down" and f["level"] <= 0.3:
            self.enter("air-scour")
        elif self.mode == "air-scour" and self.elapsed() >= s["scour_time"]:
            self.enter("backwash")
        elif self.mode == "backwash":
            if s["waste_turbidity"] is not None and s["waste_turbidity"] < s["clear_turbidity"]:
                self.enter("refill")
        elif self.mode == "refill" and f["level"] >= 1.45:
            self.enter("filter-to-waste")
        elif self.mode == "filter-to-waste" and f["turbidity"] < 0.7 * s["turbidity_limit"]:
            m.filter = "none"
            self.enter("filtering")
        inlet, outlet = {
            "drain-down": (False, "waste"),
            "air-scour": (False, "shut"),
            "backwash": (False, "shut"),
            "refill": (True, "shut"),
            "filter-to-waste": (True, "waste"),
        }.get(self.mode, (True, "supply"))
        flow = 0.0
        if self.mode == "backwash":  # warm water is thinner, so it takes more to expand the bed
            flow = round(f["area"] * s["wash_rate"] * (1 + 0.02 * (s["water_temp"] - 15)), 0)
        return self.mode, {
            "filter": m.filter,
            "inlet": inlet,
            "outlet": outlet,
            "blower": self.mode == "air-scour",
            "wash_flow": flow,
        }


class Lift(Mission, Task):
    """Passenger lift: answer every landing and car call, then park at the home floor."""

    irrelevant = ("motor_temp", "cabin_light", "mains_voltage")
    units = {
        "calls.floor": "floor",
        "position": "floor",
        "home": "floor",
        "target": "floor",
        "speed": "floor/s",
        "calls.age": "s",
        "dwell": "s",
        "park_delay": "s",
        "door_gap": "%",
        "motor_temp": "degC",
        "cabin_light": "lx",
        "mains_voltage": "V",
    }
    horizon = 600

    def setup(self):
        r = self.rng
        self.top = r.randint(7, 14)
        self.params = {
            "home": r.randint(0, 3),
            "dwell": float(r.randint(2, 4)),
            "park_delay": float(r.randint(6, 14)),
        }
        self.position, self.speed, self.gap = float(r.randint(0, self.top)), 0.0, 0.0
        self.people = [self.person_arrives() for _ in range(self.count)]
        self.to_come, self.curtain, self.nudged, self.closings = 3, 0, 0, 0
        self.shove, self.latecomers = False, {r.randint(1, 3), r.randint(4, 14)}

    def person_arrives(self):
        start, goal = self.rng.sample(range(self.top + 1), 2)
        return SimpleNamespace(floor=start, goal=goal, kind="up" if goal > start else "down", at=self.t)

    def sense(self):
        return {
            "calls": self.shuffled(
                {"floor": p.floor, "kind": p.kind, "age": float(self.t - p.at)} for p in self.people
            ),
            "position": round(self.position, 2),
            "speed": round(self.speed, 2),
            "door_gap": self.gap,
            "light_curtain": self.curtain > 0,
            **self.ambient((48, 5), (210, 10), (400, 4)),
        }

    def advance(self):
        c = self.command
        self.curtain = max(0, self.curtain - 1)
        if c.get("door") == "open" and self.speed == 0 and self.position % 1 == 0:
            self.gap = slew(self.gap, 100.0, 50)
        elif self.curtain:
            self.nudged += 1
        elif self.gap:
            self.gap = slew(self.gap, 0.0, 25)
            if self.gap == 75:
                self.closings += 1
                if self.closings in self.latecomers:
                    self.curtain, self.nudged = 7, 0
        if self.gap == 0:
            goal = clip(round(c.get("target", self.position)), 0, self.top)
            d = goal - self.position
            if abs(d) <= 0.3 and abs(self.speed) <= 0.55:
                self.position, self.speed = float(goal), 0.0
            else:
                self.speed = slew(self.speed, math.copysign(min(0.9, 0.55 * abs(d)), d), 0.4)
                self.position += self.speed
        if self.gap == 100 and not self.curtain:
            here = [p for p in self.people if p.floor == self.position]
            leaving = [p for p in here if p.kind == "car"]
            boarding = [p for p in here if p.kind == c.get("lantern")]
            self.people = [p for p in self.people if p not in leaving]
            for p in boarding:
                p.floor, p.kind, p.at = p.goal, "car", self.t
            self.curtain, self.nudged = len(leaving) + len(boarding), 0
        if self.to_come and len(self.people) < self.count and self.rng.random() < 0.2:
            self.to_come -= 1
            self.people.append(self.person_arrives())
        if self.nudged > 4 or any(self.t - p.at > 300 for p in self.people):
            return False
        parked = self.position == self.params["home"] and self.speed == 0 and self.gap == 0
        return True if parked and not self.people and not self.to_come and self.t >= 100 else None

    def expert(self, s):
        m, calls, at = self.mem, s["calls"], s["position"]
        word = {1: "up", -1: "down"}

        def next_stop(way, margin):
            """Selective collective: the nearest call going our way, else the farthest one against it."""
            ahead = [c for c in calls if (c["floor"] - at) * way >= margin]
            ours = [c["floor"] for c in ahead if c["kind"] in ("car", word[way])]
            if ours:
                return min(ours, key=lambda floor: floor * way)
            return max((c["floor"] for c in ahead), key=lambda floor: floor * way, default=None)

        if not self.mode:
            m.way, m.target, m.clear_since = 1, round(at), 0
            self.enter("idle")
        if self.mode in ("idle", "park") and calls and s["speed"] == 0:
            oldest = max(calls, key=lambda c: (c["age"], -abs(c["floor"] - at), c["floor"]))
            m.way = 1 if oldest["floor"] >= at else -1
            m.target = next_stop(m.way, 0)
            self.enter("run-" + word[m.way])
        elif self.mode == "idle" and self.elapsed() >= s["park_delay"]:
            m.target = s["home"]
            self.enter("park")
        elif self.mode.startswith("run"):
            if at == m.target and s["speed"] == 0:
                onward = any(
                    (c["floor"] - at) * m.way > 0 or (c["floor"] == at and c["kind"] == word[m.way])
                    for c in calls
                )
                m.way = m.way if onward else -m.way
                self.enter("open-doors")
            elif (m.target - at) * m.way > 1.8:  # not yet committed to the slowdown
                stop = next_stop(m.way, 1.8)
                m.target = m.target if stop is None else stop
        elif self.mode in ("open-doors", "reopen") and s["door_gap"] == 100:
            m.clear_since = self.t
            self.enter("dwell")
        elif self.mode == "dwell":
            if s["light_curtain"]:
                m.clear_since = self.t
            elif self.t - m.clear_since >= s["dwell"]:
                self.enter("close-doors")
        elif self.mode == "close-doors":
            if s["light_curtain"]:
                self.enter("reopen")
            elif s["door_gap"] == 0 and not calls:
                self.enter("idle")
            elif s["door_gap"] == 0:
                if next_stop(m.way, 0.5) is None:
                    m.way = -m.way
                stop = next_stop(m.way, 0.5)
                m.target = m.target if stop is None else stop
                self.enter("run-" + word[m.way])
        return self.mode, {
            "target": m.target,
            "door": "open" if self.mode in ("open-doors", "dwell", "reopen") else "close",
            "lantern": "off" if self.mode in ("idle", "park") else word[m.way],
        }


class Sheepdog(Mission, Task):
    """Farming game: the dog gathers a scattered flock, fetches it to the shepherd and pens it."""

    irrelevant = ("frame_rate", "music_volume", "camera_yaw")
    units = {
        **dict.fromkeys(("sheep.x", "sheep.y", "x", "y", "post_x", "post_y", "pen_x", "pen_y"), "m"),
        "flight_zone": "m",
        "pen_radius": "m",
        "heading": "deg",
        "camera_yaw": "deg",
        "speed": "m/s",
        "run_speed": "m/s",
        "frame_rate": "Hz",
    }
    horizon = 600

    def setup(self):
        r = self.rng
        self.post, out = (r.uniform(-40, 40), r.uniform(-40, 40)), r.uniform(0, 360)
        self.pen = offset(self.post, out + r.choice((-1, 1)) * r.uniform(70, 120), r.uniform(40, 60))
        self.params = {
            "post_x": self.post[0],
            "post_y": self.post[1],
            "pen_x": self.pen[0],
            "pen_y": self.pen[1],
            "pen_radius": r.uniform(8, 10),
            "flight_zone": r.uniform(16, 24),
            "run_speed": r.uniform(3.8, 4.8),
        }
        field = offset(self.post, out, r.uniform(65, 85))
        self.sheep = [offset(field, r.uniform(0, 360), r.uniform(1, 7)) for _ in range(self.count)]
        for i in range(1 + (self.count > 6)):
            self.sheep[i] = offset(field, out + r.uniform(-110, 110), r.uniform(28, 38))
        self.dog, self.whistle, self.sent, self.settled = self.post, "stay", r.randint(4, 14), 0

    def sense(self):
        return {
            "sheep": self.shuffled({"x": round(x, 2), "y": round(y, 2)} for x, y in self.sheep),
            "x": round(self.dog[0], 2),
            "y": round(self.dog[1], 2),
            "whistle": self.whistle,
            **self.ambient((60, 3), (0.6, 0.1), (180, 50)),
        }

    def advance(self):
        c, p, r = self.command, self.params, self.rng
        down = c.get("pose", "down") == "down"
        if not down:
            self.dog = offset(self.dog, c.get("heading", 0), clip(c.get("speed", 0), 0, p["run_speed"]))
        middle = centroid(self.sheep)
        for i, ewe in enumerate(self.sheep):
            fear = 0 if down else clip(2.5 * (1 - math.dist(ewe, self.dog) / p["flight_zone"]), 0, 1.2)
            ewe = offset(ewe, bearing(self.dog, ewe) + r.uniform(-15, 15), fear)
            if 2.5 < math.dist(ewe, middle) < 11:
                ewe = offset(ewe, bearing(ewe, middle), 0.1 + 0.35 * fear)
            self.sheep[i] = offset(ewe, r.uniform(0, 360), 0.12)
        if self.whistle == "stay":
            if math.dist(self.dog, self.post) > 10:
                return False
            self.whistle = "fetch" if self.t >= self.sent else "stay"
        elif self.whistle == "fetch" and all(math.dist(ewe, self.post) < 14 for ewe in self.sheep):
            self.whistle = "pen"
        penned = self.whistle == "pen" and all(math.dist(e, self.pen) < p["pen_radius"] for e in self.sheep)
        self.settled = self.settled + 1 if penned and down else 0
        return True if self.settled >= 6 else None

    def expert(self, s):
        dog, flock = (s["x"], s["y"]), [(e["x"], e["y"]) for e in s["sheep"]]
        middle, zone = centroid(flock), s["flight_zone"]
        goal = (s["pen_x"], s["pen_y"]) if s["whistle"] == "pen" else (s["post_x"], s["post_y"])
        stray = max(flock, key=lambda e: (round(math.dist(e, middle), 3), math.dist(e, goal)))
        if not self.mode:
            self.mem.gathering = False
        if math.dist(stray, middle) > 11:
            self.mem.gathering = True
        elif math.dist(stray, middle) < 8:
            self.mem.gathering = False
        focus, toward = (stray, middle) if self.mem.gathering else (middle, goal)
        balance, side = bearing(toward, focus), bearing(focus, dog)
        error = wrap(balance - side)
        off_balance = abs(error) > (15 if self.mode in ("stay", "outrun", "flank") else 45)
        inside = all(math.dist(e, goal) < s["pen_radius"] - 1.5 for e in flock)
        if s["whistle"] == "stay":
            mode = "stay"
        elif s["whistle"] == "pen" and inside:
            mode = "lie-down"
        elif off_balance:
            mode = "outrun" if self.mode in ("stay", "outrun") else "flank"
        elif self.mem.gathering:
            mode = "collect-stray"
        else:
            mode = "drive-to-pen" if s["whistle"] == "pen" else "fetch"
        if mode != self.mode:
            self.enter(mode)
        if mode in ("stay", "lie-down"):
            return mode, {"pose": "down", "speed": 0.0, "heading": round(bearing(dog, middle), 1)}
        if off_balance:  # cast out wide, so as not to move the sheep
            spot = offset(focus, side + clip(error, -35, 35), zone + 6)
            pose, speed = "run", s["run_speed"]
        else:
            spot = offset(focus, balance, 0.5 * zone)
            pose, speed = "stalk", min(2.5, 0.4 * math.dist(dog, spot))
        return mode, {"pose": pose, "speed": round(speed, 2), "heading": round(bearing(dog, spot), 1)}


class HumpYard(Mission, Task):
    """Railway hump yard: roll each wagon into its siding so that it couples at walking pace."""

    irrelevant = ("rail_temp", "floodlight_current", "radio_level")
    units = {
        "wagons.position": "m",
        "wagons.run": "m",
        "wagons.speed": "m/s",
        "wagons.mass": "t",
        "push": "m/s",
        "hump_speed": "m/s",
        "couple_speed": "m/s",
        "headwind": "m/s",
        "resistance": "N/kN",
        "retarder": "kN",
        "rail_temp": "degC",
        "floodlight_current": "A",
        "radio_level": "dBm",
    }
    horizon, dt = 600, 0.5
    RETARDER, POINTS, CLEAR = (16, 52), 58, 64  # metres past the crest

    def setup(self):
        r = self.rng
        self.params = {
            "hump_speed": round(r.uniform(1.5, 2.0), 2),
            "couple_speed": round(r.uniform(1.3, 1.7), 2),
            "resistance": round(r.uniform(1.4, 2.2), 2),
        }
        start, self.wind = r.uniform(16, 24), round(r.uniform(-3, 6), 1)
        self.wagons = [
            SimpleNamespace(
                id=name,
                position=-start - 14 * i,
                speed=0.0,
                mass=float(r.randint(22, 88)),
                track=r.randint(1, 16),
                run=float(r.randint(150, 430)),
            )
            for i, name in enumerate(self.names("W"))
        ]
        self.route, self.green, self.loco, self.back = 0, r.randint(8, 20), 0.0, 0.0

    def sense(self):
        return {
            "wagons": self.shuffled(
                {**vars(w), "position": round(w.position, 2), "speed": round(w.speed, 2)} for w in self.wagons
            ),
            "signal": "proceed" if self.t >= self.green else "stop",
            "route_set": self.route,
            "headwind": self.wind,
            **self.ambient((18, 6), (32, 2), (-70, 5)),
        }

    def advance(self):
        c, p = self.command, self.params
        locked = any(w.position >= self.POINTS for w in self.wagons)
        if self.holding(c.get("route", 0)) >= 3 and not locked:
            self.route = c.get("route", 0)
        self.loco = slew(self.loco, clip(c.get("push", 0.0), -2, 2.2), 0.6)
        if self.t < self.green and self.loco > 1:
            return False
        for w in list(self.wagons):
            if w.position < 0:
                w.speed = self.loco
            elif w.position < self.RETARDER[0]:
                w.speed = max(w.speed, 0.5) + 0.95 * self.dt
            elif w.position < self.RETARDER[1]:
                w.speed -= clip(c.get("retarder", 0.0), 0, 80) / w.mass * self.dt
                if w.speed < 0.5:
                    return False
            w.position += w.speed * self.dt
            if w.position >= self.POINTS and self.route != w.track:
                return False
            if w.position >= self.CLEAR:
                drag = (p["resistance"] + 6 * self.wind / w.mass) / 1000
                if not -1.5 < w.speed**2 - 2 * 9.81 * drag * w.run < 6.25:  # stops far short, or slams
                    return False
                self.wagons.remove(w)
        if not self.wagons:
            self.back -= self.loco * self.dt
        return True if self.back > 12 else None

    def expert(self, s):
        rolling = [w for w in s["wagons"] if w["position"] >= 0]
        lead = max((w for w in s["wagons"] if w["position"] < 0), key=lambda w: w["position"], default=None)
        push = brake = 0.0
        route = s["route_set"]
        if lead:  # bring the next wagon up to the crest, and hold it there
            push = clip(0.5 * (-2.5 - lead["position"]), 0, s["hump_speed"])
        if s["signal"] == "stop":
            mode, push = "wait-for-signal", 0.0
        elif rolling:
            cut = max(rolling, key=lambda w: w["position"])
            route = cut["track"]
            drag = (s["resistance"] + 6 * s["headwind"] / cut["mass"]) / 1000
            excess = cut["speed"] - math.sqrt(s["couple_speed"] ** 2 + 2 * 9.81 * drag * cut["run"])
            if cut["position"] < self.RETARDER[0] - 3:
                mode = "roll"
            elif cut["position"] < self.RETARDER[1] and excess > 0.12:
                mode, brake = "retard", cut["mass"] * min(0.7, 0.5 * excess)
            else:
                mode = "run-out"
        elif not lead:
            mode, push = "withdraw", -s["hump_speed"]
        elif lead["position"] < -6:
            mode = "approach"
        elif route != lead["track"]:
            mode, route = "set-route", lead["track"]
        else:
            mode, push = "push-over", s["hump_speed"]
        return mode, {"push": round(push, 2), "retarder": round(brake, 1), "route": route}


class BinLorry(Mission, Task):
    """Side-loading refuse lorry: empty the bins of today's stream along a street, and no others."""

    irrelevant = ("coolant_temp", "fuel", "tyre_pressure", "cab_noise")
    units = {
        "bins.ahead": "m",
        "bins.side": "m",
        "street_left": "m",
        "arm": "m",
        "reach": "m",
        "speed": "m/s",
        "drive": "m/s",
        "work_speed": "m/s",
        "tilt": "deg",
        "hopper": "%",
        "pack_at": "%",
        "shake_time": "s",
        "coolant_temp": "degC",
        "fuel": "l",
        "tyre_pressure": "bar",
        "cab_noise": "dB",
    }
    horizon = 600

    def setup(self):
        r, streams = self.rng, ["refuse", "recycling", "garden"]
        r.shuffle(streams)
        self.params = {
            "stream": streams[0],
            "work_speed": round(r.uniform(3, 4.5), 1),
            "pack_at": float(r.randint(48, 58)),
            "shake_time": float(r.randint(2, 4)),
        }
        ours = max(1, min(8, round(self.count * r.uniform(0.55, 0.72))))
        kinds = [streams[0]] * ours + [r.choice(streams[1:]) for _ in range(self.count - ours)]
        r.shuffle(kinds)
        self.bins, at = [], r.uniform(70, 100)
        for kind in kinds:
            self.bins.append(
                SimpleNamespace(
                    at=at,
                    side=round(r.uniform(1.0, 2.6), 2),
                    kind=kind,
                    emptied=False,
                    shaken=0,
                    walker=r.random() < 0.2,
                )
            )
            at += r.uniform(8, 22)
        r.choice([b for b in self.bins if b.kind == streams[0]]).walker = True
        self.length, self.hopper = max(340.0, at + r.uniform(40, 60)), r.uniform(30, 46)
        self.x = self.speed = self.arm = self.tilt = 0.0
        self.gripped, self.walker, self.danger, self.jam = None, 0, 0, 0

    def sense(self):
        return {
            "bins": self.shuffled(
                {"ahead": round(b.at - self.x, 2), "side": b.side, "stream": b.kind, "emptied": b.emptied}
                for b in self.bins
                if b.at - self.x > -15
            ),
            "street_left": round(self.length - self.x, 1),
            "speed": round(self.speed, 2),
            "arm": round(self.arm, 2),
            "tilt": self.tilt,
            "gripped": self.gripped is not None,
            "person_in_zone": self.walker > 0,
            "hopper": round(self.hopper, 1),
            **self.ambient((86, 3), (140, 25), (8.3, 0.2), (72, 4)),
        }

    def advance(self):
        c, p, before = self.command, self.params, (self.arm, self.tilt)
        free = self.arm == 0 and not self.gripped  # the drive is interlocked with the arm
        self.speed = slew(self.speed, clip(c.get("drive", 0.0), -1, 6), 1.5) if free else 0.0
        self.x += self.speed
        near = min(self.bins, key=lambda b: abs(b.at - self.x))
        if c.get("hydraulics") and abs(self.speed) < 0.3:
            self.arm = round(slew(self.arm, clip(c.get("reach", 0.0), 0, 3), 0.7), 2)
            self.tilt = slew(self.tilt, 135.0 if c.get("lift") and self.gripped else 0.0, 45)
        if self.walker:
            self.walker -= 1
            self.danger += before != (self.arm, self.tilt)
        elif near.walker and self.tilt > 0:
            near.walker, self.walker, self.danger = False, self.rng.randint(7, 11), 0
        if self.holding(bool(c.get("grip"))) >= 2:
            if c.get("grip") and abs(near.at - self.x) < 0.7 and abs(near.side - self.arm) < 0.2:
                self.gripped = near
            elif not c.get("grip") and self.gripped:
                if self.tilt > 0:
                    return False
                self.gripped = None
        if self.gripped and self.tilt == 135 and not self.gripped.emptied:
            self.gripped.shaken += 1
            self.jam += bool(c.get("packer"))
            if self.gripped.shaken >= p["shake_time"]:
                self.gripped.emptied = True
                self.hopper += self.rng.uniform(24, 40)
                if self.gripped.kind != p["stream"]:
                    return False
        if c.get("packer"):
            self.hopper = max(0.0, self.hopper - 14)
        if self.danger > 3 or self.hopper > 100 or self.jam > 2:
            return False
        if self.x >= self.length:
            return all(b.emptied for b in self.bins if b.kind == p["stream"])
        return None

    def expert(self, s):
        m = self.mem
        due = [b for b in s["bins"] if b["stream"] == s["stream"] and not b["emptied"] and b["ahead"] > -5]
        target = min(due, key=lambda b: b["ahead"], default=None)
        if not self.mode:
            m.side, m.shaken = 0.0, 0
            self.enter("cruise")
        if self.mode in ("reach", "grip", "tip", "set-down", "stow") and s["person_in_zone"]:
            m.resume = self.mode
            self.enter("safety-hold")
        elif self.mode == "safety-hold" and not s["person_in_zone"]:
            self.enter(m.resume)
        elif self.mode == "cruise" and target and target["ahead"] < 3.5 * s["work_speed"]:
            self.enter("line-up")
        elif self.mode == "line-up" and not target:
            self.enter("cruise")
        elif self.mode == "line-up" and abs(target["ahead"]) < 0.4 and abs(s["speed"]) < 0.3:
            m.side, m.shaken = target["side"], 0
            self.enter("reach")
        elif self.mode == "reach" and abs(s["arm"] - m.side) < 0.05:
            self.enter("grip")
        elif self.mode == "grip" and s["gripped"]:
            self.enter("tip")
        elif self.mode == "grip" and self.elapsed() > 6:
            self.enter("stow")
        elif self.mode == "tip" and s["tilt"] >= 135:
            m.shaken += 1
            if m.shaken > s["shake_time"]:
                self.enter("set-down")
        elif self.mode == "set-down" and s["tilt"] == 0:
            self.enter("stow")
        elif self.mode == "stow" and s["arm"] == 0 and not s["gripped"]:
            self.enter("pack" if s["hopper"] >= s["pack_at"] else "cruise")
        elif self.mode == "pack" and s["hopper"] < 5:
            self.enter("cruise")
        doing = m.resume if self.mode == "safety-hold" else self.mode
        drive = s["work_speed"] if doing == "cruise" else 0.0
        if doing == "line-up":
            drive = clip(0.3 * target["ahead"], -0.6, s["work_speed"])
        return self.mode, {
            "drive": round(drive, 2),
            "hydraulics": self.mode not in ("cruise", "line-up", "safety-hold"),
            "reach": m.side if doing in ("reach", "grip", "tip", "set-down") else 0.0,
            "grip": doing in ("grip", "tip", "set-down"),
            "lift": doing == "tip",
            "packer": doing == "pack",
        }


class Rover(Mission, Task):
    """Planetary rover: cross a boulder field, core an outcrop and bring the core back to the lander."""

    irrelevant = ("air_pressure", "radiation", "mast_temp")
    units = {
        **dict.fromkeys(("rocks.range", "rocks.radius", "rocks.height", "clearance", "site_range"), "m"),
        **dict.fromkeys(("rocks.bearing", "site_bearing", "lander_bearing", "turn"), "deg"),
        "lander_range": "m",
        "battery": "%",
        "battery_floor": "%",
        "slip": "%",
        "depth": "mm",
        "core_length": "mm",
        "speed": "m/min",
        "air_pressure": "Pa",
        "radiation": "uSv/h",
        "mast_temp": "degC",
    }
    horizon, dt = 600, 60.0

    def setup(self):
        r = self.rng
        self.params = p = {
            "clearance": round(r.uniform(0.25, 0.45), 2),
            "core_length": float(r.randint(40, 75)),
            "battery_floor": float(r.randint(20, 32)),
        }
        out, far = r.uniform(0, 360), r.uniform(48, 62)
        self.at, self.site, self.heading = (0.0, 0.0), offset((0, 0), out, far), out + r.uniform(60, 300)
        self.rocks = []
        while len(self.rocks) < self.count:
            i = len(self.rocks)
            across = r.uniform(-1, 1) * (0.9 if i < 2 else 13)
            spot = offset(offset((0, 0), out, r.uniform(9, far - 9)), out + 90, across)
            tall = i == 0 or (i > 1 and r.random() < 0.65)
            height = p["clearance"] + r.uniform(0.04, 0.6) if tall else r.uniform(0.08, p["clearance"] - 0.04)
            if all(math.dist(spot, other[0]) > 7 for other in self.rocks) or (not tall and r.random() < 0.1):
                self.rocks.append((spot, round(r.uniform(0.5, 1.2), 2), round(height, 2)))
        self.sand, self.battery = r.uniform(12, far - 16), r.uniform(60, 85)
        self.slip = self.sunk = self.arm = self.depth = 0.0
        self.hardness, self.cored = r.uniform(2.5, 4), False

    def relative(self, point):
        return round(wrap(bearing(self.at, point) - self.heading), 1)

    def sense(self):
        return {
            "rocks": self.shuffled(
                {
                    "range": round(math.dist(self.at, spot), 2),
                    "bearing": self.relative(spot),
                    "radius": radius,
                    "height": height,
                }
                for spot, radius, height in self.rocks
            ),
            "site_range": round(math.dist(self.at, self.site), 2),
            "site_bearing": self.relative(self.site),
            "lander_range": round(math.hypot(*self.at), 2),
            "lander_bearing": self.relative((0, 0)),
            "battery": round(self.battery, 1),
            "slip": round(self.slip, 1),
            "depth": round(self.depth, 1),
            "arm_state": "stowed" if self.arm == 0 else "placed" if self.arm == 6 else "moving",
            **self.ambient((720, 20), (26, 3), (-35, 8)),
        }

    def advance(self):
        c = self.command
        speed, walking = clip(c.get("speed", 0.0), 0, 0.7), c.get("gait") == "walk"
        soft = self.sand < math.hypot(*self.at) < self.sand + 4
        self.slip = self.rng.uniform(55, 75) if soft else self.rng.uniform(3, 15)
        self.arm = slew(self.arm, 6 if c.get("arm") == "deploy" else 0, 1)
        if c.get("panels") == "open":
            self.battery = min(100.0, self.battery + 2.2)
        elif self.arm == 0:
            self.sunk = self.sunk + (speed > 0 and not walking) if soft else 0
            self.heading += clip(c.get("turn", 0.0), -20, 20)
            self.at = offset(self.at, self.heading, min(speed, 0.3) if walking else speed * (1 - 0.7 * soft))
            self.battery -= 0.65 * speed
        self.battery -= 0.1
        if c.get("drill") and self.arm == 6 and math.dist(self.at, self.site) < 2:
            self.depth += self.hardness
            self.battery -= 0.6
        hit = any(h > self.params["clearance"] and math.dist(self.at, p) < r + 0.5 for p, r, h in self.rocks)
        if hit or self.battery <= 0 or self.sunk > 7 or self.depth > self.params["core_length"] + 22:
            return False
        return True if self.depth >= self.params["core_length"] and math.hypot(*self.at) < 2 else None

    def expert(self, s):
        goal = "lander" if s["depth"] >= s["core_length"] else "site"
        distance, course = s[goal + "_range"], s[goal + "_bearing"]
        blocking = []
        for rock in s["rocks"]:
            keep_out = math.degrees(math.asin(min(1.0, (rock["radius"] + 1.6) / rock["range"])))
            if rock["height"] > s["clearance"] and rock["range"] < min(7, distance):
                if abs(wrap(rock["bearing"] - course)) < keep_out:
                    blocking.append((rock["range"], rock["bearing"], keep_out))
        if blocking:  # steer for the tangent, on the side that we are already passing
            _, direction, keep_out = min(blocking)
            course = wrap(direction - math.copysign(keep_out, direction))
        if s["battery"] < s["battery_floor"] or (self.mode == "recharge" and s["battery"] < 90):
            mode = "recharge"
        elif goal == "site" and (distance < 1.2 or s["arm_state"] != "stowed"):
            mode = "drill" if s["arm_state"] == "placed" else "deploy-arm"
        elif s["arm_state"] != "stowed":
            mode = "stow-arm"
        elif abs(course) > (10 if self.mode == "point-turn" else 50):
            mode = "point-turn"
        elif s["slip"] > 40:
            mode = "wheel-walk"
        elif blocking:
            mode = "skirt-rock"
        else:
            mode = "traverse" if goal == "site" else "return"
        if mode != self.mode:
            self.enter(mode)
        speed = {"traverse": 0.7, "return": 0.7, "skirt-rock": 0.45, "wheel-walk": 0.3}.get(mode, 0.0)
        turn = clip(0.3 * course, -20, 20) if speed or mode == "point-turn" else 0.0
        return mode, {
            "speed": round(min(speed, 0.25 * distance), 2),
            "turn": round(turn, 1),
            "gait": "walk" if mode == "wheel-walk" else "roll",
            "drill": mode == "drill",
            "arm": "deploy" if mode in ("deploy-arm", "drill") else "stow",
            "panels": "open" if mode == "recharge" else "closed",
        }


class LibraryPooling(Mission, Task):
    """Sequencing lab: quantify DNA libraries and pool them in equal molar amounts on a liquid handler."""

    irrelevant = ("room_temp", "room_humidity", "hood_airflow")
    units = {
        "libraries.conc": "ng/ul",
        "libraries.size": "bp",
        "amount": "fmol",
        "volume": "ul",
        "in_tip": "ul",
        "min_volume": "ul",
        "pool": "ul",
        "final_volume": "ul",
        "thaw_time": "s",
        "mix_time": "s",
        "room_temp": "degC",
        "room_humidity": "%",
        "hood_airflow": "m/s",
    }
    horizon, dt = 600, 2.0
    STEPS = {
        "read": 4,
        "get-tip": 3,
        "dilute": 5,
        "aspirate": 3,
        "dispense": 3,
        "eject": 3,
        "top-up": 5,
        "seal": 4,
    }  # an operation happens once it has been asked for on this many steps in a row

    def setup(self):
        r = self.rng
        self.params = p = {
            "amount": float(r.randint(40, 100)),
            "min_volume": r.choice((1.5, 2.0, 2.5)),
            "final_volume": float(r.randrange(200, 301, 10)),
            "thaw_time": 2.0 * r.randint(32, 46),
            "mix_time": 2.0 * r.randint(16, 28),
        }
        self.libraries = []
        for i, name in enumerate(self.names("L")):
            strong, size = i == 0 or (i > 1 and r.random() < 0.25), r.randint(280, 650)
            volume = p["min_volume"] * r.uniform(0.25, 0.7) if strong else r.uniform(3, 14)
            self.libraries.append(
                SimpleNamespace(
                    id=name,
                    size=size,
                    true=p["amount"] / volume * 660 * size / 1e6,
                    conc=None,
                    given=0.0,
                )
            )
        for library, well in zip(self.libraries, r.sample(range(1, 25), self.count), strict=True):
            library.well = well
        self.tip, self.source, self.in_tip, self.pool, self.thawed, self.mixed = False, None, 0.0, 0.0, 0, 0

    def sense(self):
        return {
            "libraries": self.shuffled(
                {"id": x.id, "well": x.well, "size": x.size, "conc": x.conc, "pooled": x.given > 0}
                for x in self.libraries
            ),
            "tip_on": self.tip,
            "in_tip": round(self.in_tip, 2),
            "pool": round(self.pool, 2),
            **self.ambient((21, 1), (45, 6), (0.45, 0.03)),
        }

    def advance(self):
        c, p = self.command, self.params
        op, volume = c.get("op"), c.get("volume", 0.0)
        x = next((x for x in self.libraries if x.id == c.get("library")), None)
        self.thawed += self.dt * (op == "thaw")
        self.mixed += self.dt * (op == "mix")
        if self.holding((op, c.get("library"))) != self.STEPS.get(op):
            return None
        if op in ("read", "dilute", "aspirate") and (not x or self.thawed < 0.85 * p["thaw_time"]):
            return False
        if op in ("dilute", "aspirate"):
            if not self.tip or self.source not in (None, x):  # no tip, or carry-over
                return False
            self.source = x
        if op == "read":
            x.conc = round(x.true * self.rng.uniform(0.98, 1.02), 3)
        elif op == "get-tip":
            self.tip = True
        elif op == "dilute":
            x.true, x.conc = x.true / self.rng.uniform(4.6, 5.4), None
        elif op == "aspirate":
            if volume < 0.9 * p["min_volume"]:
                return False
            self.in_tip = volume
        elif op == "dispense" and self.source:
            self.source.given += self.in_tip * self.source.true * 1e6 / (660 * self.source.size)
            self.pool, self.in_tip, self.mixed = self.pool + self.in_tip, 0.0, 0
        elif op == "eject":
            self.tip, self.source, self.in_tip = False, None, 0.0
        elif op == "top-up" and volume > 0:
            self.pool, self.mixed = self.pool + volume, 0
        elif op == "seal":
            even = all(abs(x.given / p["amount"] - 1) < 0.15 for x in self.libraries)
            return even and abs(self.pool / p["final_volume"] - 1) < 0.03 and self.mixed > 0.8 * p["mix_time"]
        return None

    def expert(self, s):
        m = self.mem
        if not self.mode:
            m.library = "none"
            self.enter("thaw")
        x = find(s["libraries"], m.library)
        need = None
        if x and x["conc"] is not None:
            nanomolar = x["conc"] * 1e6 / (660 * x["size"])
            need = round(s["amount"] / nanomolar, 2)
        thawed = self.mode == "thaw" and self.elapsed() >= s["thaw_time"]
        if thawed or (self.mode == "eject" and not s["tip_on"]):
            waiting = [y for y in s["libraries"] if not y["pooled"]]
            m.library = min(waiting, key=lambda y: y["well"])["id"] if waiting else "none"
            self.enter("get-tip" if waiting else "top-up")
        elif self.mode == "get-tip" and s["tip_on"]:
            self.enter("read")
        elif self.mode == "read" and need is not None:
            self.enter("dilute" if need < s["min_volume"] else "aspirate")
        elif self.mode == "dilute" and need is None:
            self.enter("read")
        elif self.mode == "aspirate" and s["in_tip"] > 0:
            self.enter("dispense")
        elif self.mode == "dispense" and s["in_tip"] == 0:
            self.enter("eject")
        elif self.mode == "top-up" and s["pool"] >= s["final_volume"] - 1:
            self.enter("mix")
        elif self.mode == "mix" and self.elapsed() >= s["mix_time"]:
            self.enter("seal")
        volume = {"aspirate": need, "top-up": round(s["final_volume"] - s["pool"], 2)}.get(self.mode, 0.0)
        return self.mode, {"op": self.mode, "library": m.library, "volume": volume}


class BlackStart(Mission, Task):
    """Power restoration runbook: pick up a dead town's feeders on diesel sets, then rejoin the grid."""

    irrelevant = ("oil_temp", "station_battery", "calls_waiting")
    units = {
        "feeders.demand": "MW",
        "feeders.insulation": "Mohm",
        "min_insulation": "Mohm",
        "load": "MW",
        "set_rating": "MW",
        "frequency": "Hz",
        "grid_frequency": "Hz",
        "governor": "Hz",
        "phase": "deg",
        "settle_time": "s",
        "oil_temp": "degC",
        "station_battery": "V",
    }
    horizon = 600

    def setup(self):
        r = self.rng
        self.params = p = {
            "set_rating": round(r.uniform(4.5, 6), 1),
            "cold_load_factor": round(r.uniform(1.4, 1.9), 2),
            "min_insulation": float(r.randint(20, 60)),
            "settle_time": float(r.randint(5, 9)),
        }
        self.feeders = []
        ranks = r.sample(range(1, 21), self.count)
        for i, name in enumerate(self.names("CB")):
            faulted = i == 0 or (i > 3 and r.random() < 0.15)
            self.feeders.append(
                SimpleNamespace(
                    id=name,
                    priority=ranks[i],
                    demand=round(r.uniform(1.5, 3.2), 2),
                    state="open",
                    tested=False,
                    ohms=round(
                        p["min_insulation"] * (r.uniform(0.05, 0.8) if faulted else r.uniform(1.2, 6)), 1
                    ),
                    draw=0.0,
                )
            )
        self.house, self.grid = r.uniform(0.8, 1.4), round(r.uniform(49.85, 50.15), 2)
        self.sets, self.cranking, self.stopping, self.overload = 0, -r.randint(8, 16), 0, 0
        self.frequency, self.phase, self.grid_back = 0.0, r.uniform(-180, 180), r.randint(90, 170)
        self.live = self.tied = False

    def load(self):
        return self.house * self.live + sum(f.draw for f in self.feeders)

    def sense(self):
        both = self.live and self.t >= self.grid_back
        return {
            "feeders": self.shuffled(
                {
                    "id": f.id,
                    "priority": f.priority,
                    "demand": f.demand,
                    "state": f.state,
                    "insulation": f.ohms if f.tested else None,
                }
                for f in self.feeders
            ),
            "sets_online": self.sets,
            "load": round(self.load(), 2),
            "frequency": round(self.frequency, 3),
            "bus_live": self.live,
            "tie_closed": self.tied,
            "phase": round(self.phase, 1) if both else None,
            "grid_frequency": self.grid if self.t >= self.grid_back else None,
            **self.ambient((55, 5), (110, 2), (140, 30)),
        }

    def advance(self):
        c, p = self.command, self.params
        wanted, op = clip(c.get("sets", 0), 0, 12), c.get("op")
        self.cranking += wanted > self.sets
        self.stopping = self.stopping + 1 if wanted < self.sets else 0
        if self.cranking >= 10:
            self.sets, self.cranking = self.sets + 1, 0
        if self.stopping >= 3:
            self.sets, self.stopping = self.sets - 1, 0
        governed = c.get("governor", 50.0) if self.sets else 0.0
        self.frequency = self.grid if self.tied else self.frequency + 0.35 * (governed - self.frequency)
        self.phase = wrap(self.phase + 360 * (self.frequency - self.grid))
        for f in self.feeders:
            if f.state == "closed":
                f.draw += 0.06 * (f.demand - f.draw)
        f = next((f for f in self.feeders if f.id == c.get("feeder")), None)
        if self.holding((op, c.get("feeder"))) == 3:  # select before operate
            if op == "energise":
                self.live = True
            elif op == "test" and f:
                f.tested = True
            elif op == "tag" and f and f.state == "open":
                f.state = "tagged"
            elif op == "close" and f and f.state == "open":
                healthy = [g for g in self.feeders if g.state == "open" and g.ohms >= p["min_insulation"]]
                if not self.live or not self.sets or f not in healthy:
                    return False
                if f.priority > min(g.priority for g in healthy):
                    return False
                f.state, f.draw = "closed", f.demand * p["cold_load_factor"]
                self.frequency -= 2.2 * f.draw / (self.sets * p["set_rating"])
        if op == "tie" and not self.tied:
            if self.t < self.grid_back or abs(self.phase) > 35 or abs(self.frequency - self.grid) > 0.15:
                return False
            self.tied = True
        if self.live and not self.tied:
            self.overload += self.load() > self.sets * p["set_rating"]
            if self.overload > 3 or not 49.0 < self.frequency < 51.5:
                return False
        if self.tied and not self.sets:
            return all(
                f.state == ("closed" if f.ohms >= p["min_insulation"] else "tagged") for f in self.feeders
            )
        return None

    def expert(self, s):
        m = self.mem
        if not self.mode:
            m.feeder, m.sets = "none", 1
            self.enter("start-set")
        f, capacity = find(s["feeders"], m.feeder), s["sets_online"] * s["set_rating"]
        pickup = f["demand"] * s["cold_load_factor"] if f else 0.0
        bias = 1.1 * pickup / capacity if capacity else 0.0  # half the expected dip

        def next_feeder():
            dead = [x for x in s["feeders"] if x["state"] == "open"]
            m.feeder = min(dead, key=lambda x: x["priority"])["id"] if dead else "none"
            self.enter("test-feeder" if dead else "wait-for-grid")

        if self.mode == "start-set" and s["frequency"] > 49.8:
            self.enter("energise-bus")
        elif self.mode == "energise-bus" and s["bus_live"]:
            next_feeder()
        elif self.mode == "test-feeder" and f["insulation"] is not None:
            m.sets = max(
                m.sets,
                math.ceil((s["load"] + pickup) / (0.9 * s["set_rating"]))
                if f["insulation"] >= s["min_insulation"]
                else 0,
            )
            if f["insulation"] < s["min_insulation"]:
                self.enter("tag-out")
            else:
                self.enter("add-generation" if m.sets > s["sets_online"] else "raise-frequency")
        elif self.mode == "tag-out" and f["state"] == "tagged":
            next_feeder()
        elif self.mode == "add-generation" and s["sets_online"] >= m.sets:
            self.enter("raise-frequency")
        elif self.mode == "raise-frequency" and s["frequency"] > 50 + bias - 0.08:
            self.enter("close-feeder")
        elif self.mode == "close-feeder" and f["state"] == "closed":
            self.enter("settle")
        elif self.mode == "settle" and self.elapsed() >= s["settle_time"] and abs(s["frequency"] - 50) < 0.1:
            next_feeder()
        elif self.mode == "wait-for-grid" and s["grid_frequency"] is not None:
            self.enter("synchronise")
        elif self.mode == "synchronise":
            if abs(s["frequency"] - s["grid_frequency"] - 0.03) < 0.01 and -22 < s["phase"] < -6:
                self.enter("close-tie")
        elif self.mode == "close-tie" and s["tie_closed"]:
            m.sets = 0
            self.enter("stop-sets")
        governor = 50.0
        if self.mode in ("raise-frequency", "close-feeder"):
            governor += bias
        elif self.mode in ("synchronise", "close-tie"):
            governor = s["grid_frequency"] + 0.03  # the synchroscope creeps clockwise
        op = {
            "energise-bus": "energise",
            "test-feeder": "test",
            "tag-out": "tag",
            "close-feeder": "close",
            "close-tie": "tie",
        }.get(self.mode, "none")
        return self.mode, {"sets": m.sets, "governor": round(governor, 3), "feeder": m.feeder, "op": op}


class Observatory(Mission, Task):
    """Robotic telescope: image every target before it sets, and keep the rain off the optics."""

    irrelevant = ("barometer", "disk_free", "network_delay")
    units = {
        **dict.fromkeys(("targets.hour_angle", "targets.dec", "targets.altitude", "latitude"), "deg"),
        "min_altitude": "deg",
        "sun_altitude": "deg",
        "pointing_error": "deg",
        "targets.magnitude": "mag",
        "base_exposure": "s",
        "cloud": "%",
        "cloud_limit": "%",
        "roof_open": "%",
        "tube_temp": "degC",
        "focus": "um",
        "focus_zero": "um",
        "barometer": "hPa",
        "disk_free": "GB",
        "network_delay": "ms",
    }
    horizon, dt = 600, 30.0
    SKY = 0.125  # degrees a step

    def setup(self):
        r = self.rng
        self.params = p = {
            "latitude": round(r.uniform(28, 42), 1),
            "min_altitude": float(r.randint(24, 32)),
            "base_exposure": float(r.randint(170, 240)),
            "cloud_limit": float(r.randint(40, 55)),
            "focus_zero": float(r.randint(4200, 5200)),
        }
        self.targets = []
        for i, name in enumerate(self.names("T")):
            dec, sets_in = round(r.uniform(5, 55), 1), 150 + 42 * i + r.uniform(0, 40)
            self.targets.append(
                SimpleNamespace(
                    id=name,
                    dec=dec,
                    ha=self.setting_angle(p, dec) - sets_in * self.SKY,
                    magnitude=round(r.uniform(11.6, 12.7), 2),
                    done=False,
                )
            )
        self.sun, self.temp = r.uniform(-9.8, -8.3), r.uniform(4, 18)
        self.front, self.shower = r.randint(38, 48 + 10 * (self.count - 2)), r.randint(26, 36)
        self.cloud, self.roof, self.wet = r.uniform(5, 20), 0.0, 0
        self.mount, self.error, self.guiding, self.signal, self.frame = (0.0, 90.0), 0.0, 0, 0.0, None

    @staticmethod
    def setting_angle(site, dec):
        lat, dec, low = map(math.radians, (site["latitude"], dec, site["min_altitude"]))
        cosine = (math.sin(low) - math.sin(lat) * math.sin(dec)) / (math.cos(lat) * math.cos(dec))
        return math.degrees(math.acos(clip(cosine, -1, 1)))

    def altitude(self, x):
        lat, dec, ha = map(math.radians, (self.params["latitude"], x.dec, x.ha))
        sine = math.sin(lat) * math.sin(dec) + math.cos(lat) * math.cos(dec) * math.cos(ha)
        return math.degrees(math.asin(min(1.0, sine)))

    def sense(self):
        return {
            "targets": self.shuffled(
                {
                    "id": x.id,
                    "hour_angle": round(x.ha, 2),
                    "dec": x.dec,
                    "magnitude": x.magnitude,
                    "altitude": round(self.altitude(x), 2),
                }
                for x in self.targets
                if not x.done
            ),
            "sun_altitude": round(self.sun, 2),
            "cloud": round(self.cloud, 1),
            "roof_open": self.roof,
            "pointing_error": round(self.error, 2),
            "guide_lock": self.guiding >= 3,
            "tube_temp": round(self.temp, 2),
            **self.ambient((820, 4), (900, 120), (35, 6)),
        }

    def advance(self):
        c, p = self.command, self.params
        self.sun, self.temp = self.sun - 0.11, self.temp - 0.015
        overcast = self.front <= self.t < self.front + self.shower
        self.cloud = slew(self.cloud, 95 if overcast else 12, 6) + self.rng.uniform(-1, 1)
        self.roof = slew(self.roof, 100.0 if c.get("roof") == "open" else 0.0, 25)
        self.wet += overcast and self.t >= self.front + 15 and self.roof > 0
        for x in self.targets:
            x.ha += self.SKY
        x = next((x for x in self.targets if x.id == c.get("target")), None)
        goal = (x.ha, x.dec) if x else (0.0, 90.0)
        self.mount = slew(self.mount[0], goal[0], 12), slew(self.mount[1], goal[1], 12)
        self.error = math.dist(self.mount, goal)
        on_star = x and self.error < 0.1 and self.roof == 100 and self.cloud < 70 and self.sun < -11.5
        self.guiding = min(5, self.guiding + 1) if on_star and c.get("guider") else max(0, self.guiding - 2)
        sharp = abs(c.get("focus", 0.0) - p["focus_zero"] + 18 * self.temp) < 40
        steady = self.holding(bool(c.get("shutter")))
        if c.get("shutter") and on_star and self.guiding >= 2 and sharp:
            airmass = 1 / math.sin(math.radians(max(5.0, self.altitude(x))))
            self.signal = self.signal if self.frame is x else 0.0
            self.frame = x
            self.signal += self.dt / p["base_exposure"] / 10 ** (0.4 * (x.magnitude - 12 + 0.25 * airmass))
        elif not c.get("shutter") and steady == 2 and self.frame:
            self.frame.done |= 0.8 < self.signal < 1.5  # neither noisy nor saturated
            self.signal, self.frame = 0.0, None
        left = [x for x in self.targets if not x.done]
        if self.wet > 3 or any(self.altitude(x) < p["min_altitude"] for x in left):
            return False
        return True if not left and self.roof == 0 and self.mount == (0.0, 90.0) else None

    def expert(self, s):
        m = self.mem
        if not self.mode:
            m.target = "park"
            self.enter("wait-for-dark")
        x = find(s["targets"], m.target)

        def schedule():
            if not s["targets"]:
                m.target = "park"
                return self.enter("park")
            first = min(s["targets"], key=lambda y: self.setting_angle(s, y["dec"]) - y["hour_angle"])
            m.target = first["id"]
            return self.enter("slew")

        if self.mode in ("open-roof", "slew", "acquire-guide", "expose") and s["cloud"] > s["cloud_limit"]:
            self.enter("weather-hold")
        elif self.mode == "wait-for-dark" and s["sun_altitude"] < -12:
            self.enter("open-roof")
        elif self.mode == "weather-hold" and s["cloud"] < s["cloud_limit"] - 15:
            self.enter("open-roof")
        elif self.mode == "open-roof" and s["roof_open"] == 100:
            schedule()
        elif self.mode in ("slew", "acquire-guide") and not x:
            schedule()
        elif self.mode == "slew" and self.elapsed() >= 60 and s["pointing_error"] < 0.1:
            self.enter("acquire-guide")
        elif self.mode == "acquire-guide" and s["guide_lock"]:
            airmass = 1 / math.sin(math.radians(x["altitude"]))
            m.exposure = s["base_exposure"] * 10 ** (0.4 * (x["magnitude"] - 12 + 0.25 * airmass))
            self.enter("expose")
        elif self.mode == "expose" and self.elapsed() >= m.exposure:
            self.enter("read-out")
        elif self.mode == "read-out" and self.elapsed() >= 120:
            schedule()
        elif self.mode == "park" and self.elapsed() >= 60 and s["pointing_error"] < 0.1:
            self.enter("close-roof")
        return self.mode, {
            "roof": "close" if self.mode in ("wait-for-dark", "weather-hold", "close-roof") else "open",
            "target": m.target,
            "guider": self.mode in ("acquire-guide", "expose"),
            "shutter": self.mode == "expose",
            "focus": round(s["focus_zero"] - 18 * s["tube_temp"], 0),
        }


class Helitanker(Mission, Task):
    """Firefighting helicopter: shuttle water from a lake to spot fires before they reach the houses."""

    irrelevant = ("gearbox_temp", "smoke_index", "outside_temp", "radio_traffic")
    units = {
        **dict.fromkeys(("fires.x", "fires.y", "fires.to_houses", "x", "y", "lake_x", "lake_y"), "m"),
        **dict.fromkeys(("height", "climb_to", "transit_height", "drop_height"), "m"),
        **dict.fromkeys(("speed", "fly_speed", "cruise_speed", "wind_speed"), "m/s"),
        "track": "deg",
        "wind_from": "deg",
        "water": "l",
        "max_load": "l",
        "fires.heat": "MW",
        "gearbox_temp": "degC",
        "outside_temp": "degC",
    }
    horizon, dt = 600, 2.0

    def setup(self):
        r = self.rng
        out = r.uniform(0, 360)
        self.lake = offset((0, 0), out, r.uniform(1500, 1900))  # the helibase is the origin
        self.params = {
            "lake_x": self.lake[0],
            "lake_y": self.lake[1],
            "cruise_speed": float(r.randint(40, 50)),
            "transit_height": float(r.randint(70, 100)),
            "drop_height": float(r.randint(25, 38)),
            "max_load": float(r.randrange(2600, 3201, 100)),
        }
        burn = offset(self.lake, out + r.choice((-1, 1)) * r.uniform(50, 110), r.uniform(750, 1000))
        self.wind_from, self.wind = float(r.randrange(360)), round(r.uniform(5, 12), 1)
        litres = r.uniform(3300, 4000) if self.count < 6 else r.uniform(600, 700) * self.count
        self.fires = [
            SimpleNamespace(
                id=name,
                at=offset(burn, r.uniform(0, 360), r.uniform(60, 280)),
                heat=litres / self.count / 100 * r.uniform(0.7, 1.3),
                gap=220 + 45 * i + r.uniform(0, 35),
            )
            for i, name in enumerate(self.names("S"))
        ]
        self.at, self.height, self.speed, self.water, self.low = (0.0, 0.0), 0.0, 0.0, 0.0, 0
        self.places = [(0, 0), self.lake, *(f.at for f in self.fires)]

    def sense(self):
        return {
            "fires": self.shuffled(
                {
                    "id": f.id,
                    "x": round(f.at[0], 1),
                    "y": round(f.at[1], 1),
                    "heat": round(f.heat, 1),
                    "to_houses": round(f.gap, 1),
                }
                for f in self.fires
            ),
            "x": round(self.at[0], 1),
            "y": round(self.at[1], 1),
            "height": round(self.height, 1),
            "speed": round(self.speed, 1),
            "water": round(self.water, 0),
            "wind_from": self.wind_from,
            "wind_speed": self.wind,
            **self.ambient((88, 4), (160, 30), (33, 3), (5, 1)),
        }

    def advance(self):
        c, p = self.command, self.params
        self.height = slew(self.height, max(0.0, c.get("climb_to", 0.0)), 12)
        self.speed = slew(self.speed, clip(c.get("fly_speed", 0.0), 0, 55), 12) if self.height else 0.0
        self.at = offset(self.at, c.get("track", 0.0), self.speed * self.dt)
        if self.height < p["transit_height"] - 25 and all(math.dist(self.at, q) > 450 for q in self.places):
            self.low += 1  # among the ridges
        if c.get("pump") and math.dist(self.at, self.lake) < 80 and self.height < 6 and self.speed < 6:
            self.water += 300
        if c.get("doors") == "open" and self.water:
            released = min(self.water, 200.0)
            self.water -= released
            splash = offset(self.at, self.wind_from + 180, self.wind * self.height / 6)
            for f in self.fires:
                if math.dist(splash, f.at) < 35 and self.height < 55:
                    f.heat -= released / 100
        self.fires = [f for f in self.fires if f.heat > 0]
        for f in self.fires:
            f.gap -= 1
        if self.low > 3 or self.water > p["max_load"] + 900 or any(f.gap <= 0 for f in self.fires):
            return False
        if self.height == 0 and math.hypot(*self.at) > 60:
            return False
        return True if self.height == 0 and not self.fires else None

    def expert(self, s):
        m, here, lake = self.mem, (s["x"], s["y"]), (s["lake_x"], s["lake_y"])
        if not self.mode:
            m.fire = None
            self.enter("take-off")

        def retask():
            if not s["fires"]:
                self.enter("return-to-base")
            elif s["water"] < 200:
                self.enter("to-lake")
            else:
                m.fire = min(s["fires"], key=lambda f: f["to_houses"])["id"]
                self.enter("to-fire")

        def aim():
            if self.mode in ("to-fire", "run-in", "drop"):  # upwind, by the drift of the falling water
                f = find(s["fires"], m.fire)
                return offset((f["x"], f["y"]), s["wind_from"], s["wind_speed"] * s["drop_height"] / 6)
            return lake if self.mode in ("to-lake", "descend-to-water", "fill") else (0.0, 0.0)

        if self.mode in ("to-fire", "run-in", "drop") and not (find(s["fires"], m.fire) and s["water"]):
            retask()
        distance = math.dist(here, aim())
        if self.mode in ("take-off", "climb-out") and s["height"] > 30:
            retask()
        elif self.mode == "to-lake" and distance < 250:
            self.enter("descend-to-water")
        elif self.mode == "descend-to-water" and distance < 50 and s["height"] < 5:
            self.enter("fill")
        elif self.mode == "fill" and s["water"] >= s["max_load"] - 150:
            self.enter("climb-out")
        elif self.mode == "to-fire" and distance < 300:
            self.enter("run-in")
        elif self.mode == "run-in" and distance < 22 and abs(s["height"] - s["drop_height"]) < 5:
            self.enter("drop")
        elif self.mode == "return-to-base" and distance < 30:
            self.enter("land")
        goal = aim()
        speed = min(s["cruise_speed"], 0.15 * math.dist(here, goal))
        if self.mode in ("take-off", "fill", "climb-out"):
            speed = 0.0
        height = {
            "descend-to-water": 3.0,
            "fill": 3.0,
            "run-in": s["drop_height"],
            "drop": s["drop_height"],
            "land": 0.0,
        }.get(self.mode, s["transit_height"])
        return self.mode, {
            "track": round(bearing(here, goal), 1),
            "fly_speed": round(speed, 1),
            "climb_to": height,
            "pump": self.mode == "fill",
            "doors": "open" if self.mode == "drop" else "shut",
        }


TASKS = [
    FilterBackwash,
    Lift,
    Sheepdog,
    HumpYard,
    BinLorry,
    Rover,
    LibraryPooling,
    BlackStart,
    Observatory,
    Helitanker,
]
