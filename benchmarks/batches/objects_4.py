"""Ten tasks from unrelated fields, each with a sensor that is a list of objects."""

import cmath
import math
import random
from types import SimpleNamespace as Record

from benchmarks.batches.plant import Task
from benchmarks.harness import clip, wrap


class _Mission:
    """What the tasks share. `m` is the expert's memory, which no plant reads."""

    background = {}  # the irrelevant sensors, each with its usual value and its spread

    def __init__(self, seed):
        self.noise = random.Random(f"noise {seed}")
        self.count = self.noise.randint(4, 12) if seed >= 10**6 else self.noise.randint(2, 5)
        self.drift = {name: self.noise.gauss(0, 1) for name in self.background}
        self.m = Record()
        super().__init__(seed)

    def ambient(self):
        self.drift = {name: 0.99 * x + self.noise.gauss(0, 0.14) for name, x in self.drift.items()}
        return {k: round(mean + spread * self.drift[k], 2) for k, (mean, spread) in self.background.items()}

    def shuffled(self, objects):
        objects = list(objects)
        self.noise.shuffle(objects)
        return objects

    def names(self, prefix):
        return [f"{prefix}{n}" for n in self.rng.sample(range(10, 100), self.count)]

    def go(self, mode):
        if mode != self.mode:
            self.enter(mode)

    @property
    def waited(self):
        """Seconds in the present stage."""
        return (self.t - self.since) * self.dt


def _toward(x, goal, step):
    return x + clip(goal - x, -step, step)


def _vector(length, degrees):
    return cmath.rect(length, math.radians(degrees))


def _bearing(offset):
    return math.degrees(cmath.phase(offset))


class ConcreteBatcher(_Mission, Task):
    """A ready-mix plant's PLC weighs up one batch from damp aggregates, mixes it and loads a truck.

    Each material must be in tolerance by dry weight, the coarsest goes first lest the hopper pack, and the
    batch must leave fully mixed, at the ordered consistency, into a truck.
    """

    horizon = 600
    background = {"yard_temperature": (16, 6), "silo_level": (60, 10), "filter_pressure": (9, 1.5)}
    irrelevant = tuple(background)
    units = {
        "bins.size": "mm",
        "bins.recipe": "kg/m3",
        "bins.moisture": "%",
        "aggregate_scale": "kg",
        "cement_scale": "kg",
        "water_meter": "kg",
        "mixer_load": "A",
        "mixer_contents": "kg",
        "volume": "m3",
        "cement": "kg/m3",
        "design_water": "kg/m3",
        "mix_time": "s",
        "slump_load": "A",
        "yard_temperature": "degC",
        "silo_level": "%",
        "filter_pressure": "mbar",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "volume": round(r.uniform(2, 3), 1),
            "cement": r.randrange(260, 400, 10),
            "design_water": r.randrange(160, 195, 5),
            "mix_time": r.randrange(25, 45, 5),
            "slump_load": r.randint(45, 70),
        }
        shares = [r.uniform(1, 2) for _ in range(self.count)]
        sizes = r.sample((1, 2, 3, 4, 6, 8, 10, 12, 14, 16, 20, 25, 32, 40), self.count)
        self.bins = {
            name: Record(
                size=size,
                recipe=round(1850 * share / sum(shares)),
                flow=r.uniform(42, 54),
                gate=0.0,
                out=0.0,
                moisture=round(r.uniform(3, 7) if size < 7 else r.uniform(0.5, 3), 1),
            )
            for name, size, share in zip(self.names("bin"), sizes, shares, strict=True)
        }
        self.heel = r.uniform(20, 90)
        self.thirst = r.uniform(8, 16)
        self.truck_delay = r.randint(32, 55)
        self.falling = [0.0, 0.0]
        self.hopper = self.powder = self.cement_out = self.water = self.contents = self.load = 0.0
        self.mixed = self.door = 0

    def excess_water(self):
        p = self.params
        free = sum(b.out * b.moisture / (100 + b.moisture) for b in self.bins.values())
        return (self.water + free) / p["volume"] - p["design_water"] - self.thirst

    def truck(self):
        return self.mixed >= self.params["mix_time"] + self.truck_delay

    def sense(self):
        return {
            "bins": self.shuffled(
                {"id": k, "size": b.size, "recipe": b.recipe, "moisture": b.moisture}
                for k, b in self.bins.items()
            ),
            "aggregate_scale": round(self.heel + self.hopper + self.noise.gauss(0, 0.7), 1),
            "cement_scale": round(self.powder, 1),
            "water_meter": round(self.water, 1),
            "mixer_load": round(self.load + self.noise.gauss(0, 0.2), 1),
            "mixer_contents": round(self.contents),
            "truck_ready": self.truck(),
            **self.ambient(),
        }

    def advance(self):
        c, p = self.command, self.params
        flow = 0.0
        for name, b in self.bins.items():
            asked = {"full": 1, "jog": 0.18}.get(c.get("gate"), 0) if c.get("bin") == name else 0
            b.gate += clip(asked - b.gate, -1, 0.3)
            b.out += b.gate * b.flow
            flow += b.gate * b.flow
        coarsest = max(self.bins.values(), key=lambda b: b.size)
        if coarsest.out < 50 and self.hopper > 150:
            return False
        self.falling.append(flow)
        self.hopper += self.falling.pop(0)
        fed = {"fast": 32, "slow": 6}.get(c.get("screw"), 0)
        self.powder += fed
        self.cement_out += fed
        if c.get("charge"):
            stone, powder = min(self.hopper, 450), min(self.powder, 90)
            self.hopper -= stone
            self.powder -= powder
            self.contents += stone + powder
            if self.contents > 2500 and not c.get("mixer") and stone > 0 and self.load < 5:
                return False
        added = {"open": 10, "trickle": 1.5}.get(c.get("water"), 0)
        self.water += added
        self.contents += added
        running = c.get("mixer") and self.contents > 500
        if running and self.hopper < 20 and c.get("water") != "open":
            self.mixed += 1
        stiffness = clip(p["slump_load"] - 1.5 * self.excess_water(), 15, 140)
        goal = stiffness + 25 * math.exp(-self.mixed / 6) if running else 10 * bool(c.get("mixer"))
        self.load += 0.6 * (goal - self.load)
        self.door = clip(self.door + (1 if c.get("door") else -1), 0, 3)
        if self.door == 3 and self.contents > 0:
            if not self.truck():
                return False
            self.contents = max(0.0, self.contents - 500)
            if self.contents == 0:
                return (
                    all(
                        abs(b.out / (1 + b.moisture / 100) - b.recipe * p["volume"])
                        <= max(40, 0.03 * b.recipe * p["volume"])
                        for b in self.bins.values()
                    )
                    and abs(self.cement_out / (p["cement"] * p["volume"]) - 1) <= 0.04
                    and abs(self.excess_water()) <= 4
                )
        return None

    def expert(self, s):
        m, scale = self.m, s["aggregate_scale"]
        if not self.mode:
            m.queue = sorted(s["bins"], key=lambda b: -b["size"])
            m.tare, m.free_water = scale, 0.0
            self.go("weigh/settle")
        if self.leaf == "settle" and self.waited >= 5:
            if m.queue:
                m.bin = m.queue.pop(0)
                dry = m.bin["recipe"] * s["volume"]
                m.free_water += dry * m.bin["moisture"] / 100
                m.target = scale + dry * (1 + m.bin["moisture"] / 100)
                self.go("weigh/fast-feed")
            else:
                self.go("weigh/cement")
        if self.leaf == "fast-feed" and m.target - scale < 230:
            self.go("weigh/jog")
        if self.leaf == "jog" and m.target - scale < 24:
            self.go("weigh/settle")
        cement_short = s["cement"] * s["volume"] - s["cement_scale"]
        if self.leaf == "cement" and cement_short < 5:
            self.go("mix/charge")
        elif self.leaf == "charge" and scale < m.tare + 5 and s["cement_scale"] < 1 and self.waited > 5:
            self.go("mix/water")
        elif self.leaf == "water" and s["water_meter"] >= s["design_water"] * s["volume"] - m.free_water - 10:
            self.go("mix/wet-mix")
        elif self.leaf == "wet-mix" and self.waited >= s["mix_time"]:
            self.go("mix/trim-slump")
        elif self.leaf == "trim-slump" and s["mixer_load"] <= s["slump_load"] + 1.5:
            self.go("load/await-truck")
        elif self.leaf == "await-truck" and s["truck_ready"]:
            self.go("load/discharge")
        stage = self.leaf
        return self.mode, {
            "bin": m.bin["id"] if stage in ("fast-feed", "jog") else None,
            "gate": {"fast-feed": "full", "jog": "jog"}.get(stage, "shut"),
            "screw": "off" if stage != "cement" else "fast" if cement_short > 100 else "slow",
            "charge": stage == "charge",
            "mixer": not self.mode.startswith("weigh"),
            "water": {"water": "open", "trim-slump": "trickle"}.get(stage, "shut"),
            "door": stage == "discharge",
        }


class CrosscutSaw(_Mission, Task):
    """A push-feed crosscut saw turns one scanned board into finger-joint stock.

    Stock must be within the length limits and free of splits, of knots over the grade's limit and of the
    checked leading end. Nearly all the wood that could be stock must become stock.
    """

    dt = 0.25
    horizon = 600
    background = {"duct_suction": (22, 2), "shop_humidity": (50, 8), "line_voltage": (400, 4)}
    irrelevant = tuple(background)
    units = {
        "defects.start": "mm",
        "defects.end": "mm",
        "defects.diameter": "mm",
        "position": "mm",
        "feed_to": "mm",
        "board_length": "mm",
        "knot_limit": "mm",
        "min_length": "mm",
        "max_length": "mm",
        "end_trim": "mm",
        "blade_speed": "rpm",
        "clamp_pressure": "bar",
        "blade_height": "%",
        "duct_suction": "mbar",
        "shop_humidity": "%",
        "line_voltage": "V",
    }

    def setup(self):
        r = self.rng
        limit = r.randint(14, 26)
        p = self.params = {
            "knot_limit": limit,
            "min_length": r.randrange(150, 210, 10),
            "max_length": r.randrange(700, 950, 50),
            "end_trim": r.randrange(30, 70, 5),
        }
        kinds = ["knot", "pin", "split", *r.choices(("knot", "pin", "split"), (2, 3, 1), k=9)]
        kinds = r.sample(kinds[: self.count], self.count)
        self.defects, x = [], r.uniform(330, 500)
        for kind in kinds:
            size = r.randint(limit + 3, 55) if kind == "knot" else r.randint(3, limit - 3)
            length = r.randint(60, 160) if kind == "split" else size
            self.defects.append(
                {
                    "kind": "split" if kind == "split" else "knot",
                    "start": round(x),
                    "end": round(x) + length,
                    "diameter": size,
                }
            )
            x += length + r.uniform(260, 420)
        bad = [d for d, kind in zip(self.defects, kinds, strict=True) if kind != "pin"]
        self.bad = [(0, p["end_trim"] - 8)] + [(d["start"], d["end"]) for d in bad]
        self.length = round(max(x, bad[-1]["end"] + p["max_length"] + r.uniform(60, 350)))
        self.arrival = r.randint(18, 28)
        self.rpm = self.position = self.last_cut = self.pressure = self.blade = self.stock = 0.0
        self.piece = None

    def sense(self):
        return {
            "defects": self.shuffled(
                dict(d) for d in self.defects if not self.arrival and d["end"] > self.last_cut
            ),
            "board_length": None if self.arrival else self.length,
            "position": round(self.position, 1),
            "blade_speed": round(self.rpm),
            "blade_height": self.blade,
            "clamp_pressure": self.pressure,
            "piece_on_outfeed": self.piece is not None,
            **self.ambient(),
        }

    def advance(self):
        c, p = self.command, self.params
        self.rpm = _toward(self.rpm, 3600 if c.get("motor") else 0, 200)
        if self.arrival:
            self.arrival -= bool(c.get("infeed"))
            return None
        self.pressure = _toward(self.pressure, 6.0 if c.get("clamp") else 0.0, 3.0)
        if self.pressure == 0 and self.blade == 0 and not self.piece:
            goal = clip(c.get("feed_to", 0), self.last_cut, self.length)
            self.position = _toward(self.position, goal, 60)
        self.blade = _toward(self.blade, 100.0 if c.get("stroke") and self.pressure >= 6 else 0.0, 50.0)
        severed = self.blade == 100 or self.position == self.length
        if severed and self.position > self.last_cut + 1 and not self.piece:
            if self.blade == 100 and self.rpm < 3000:
                return False
            self.piece = Record(start=self.last_cut, end=self.position, stock=0, waste=0)
            self.last_cut = self.position
        elif piece := self.piece:
            piece.stock += c.get("kicker") == "stock"
            piece.waste += c.get("kicker") == "waste"
            if piece.stock >= 2:
                length = piece.end - piece.start
                if not p["min_length"] - 5 <= length <= p["max_length"] + 5:
                    return False
                if any(a < piece.end and b > piece.start for a, b in self.bad):
                    return False
                self.stock += length
            if max(piece.stock, piece.waste) >= 2:
                self.piece = None
        if self.last_cut == self.length and not self.piece and self.rpm == 0:
            return self.stock >= 0.93 * (self.length - sum(b - a for a, b in self.bad))
        return None

    def cut_list(self, s):
        rejects = sorted(
            (d["start"] - 5, d["end"] + 5)
            for d in s["defects"]
            if d["kind"] == "split" or d["diameter"] > s["knot_limit"]
        )
        cuts, x = [(s["end_trim"], "waste")], s["end_trim"]
        for start, end in [*rejects, (s["board_length"], None)]:
            while start - x > s["max_length"]:
                x = min(x + s["max_length"], start - s["min_length"])
                cuts.append((x, "stock"))
            cuts.append((start, "stock"))
            if end is not None:
                cuts.append((end, "waste"))
                x = end
        return cuts

    def expert(self, s):
        m = self.m
        if not self.mode:
            m.goal, m.route = 0, "none"
            self.go("start/run-up")
        stage = self.leaf
        if stage == "run-up" and s["blade_speed"] >= 3500:
            self.go("start/load-board")
        elif stage == "load-board" and s["board_length"] is not None:
            m.cuts = self.cut_list(s)
            m.goal, m.route = m.cuts.pop(0)
            self.go("cycle/feed")
        elif stage == "feed" and abs(s["position"] - m.goal) < 1:
            self.go("cycle/clamp" if m.cuts else "cycle/kick")
        elif stage == "clamp" and s["clamp_pressure"] >= 5:
            self.go("cycle/cut")
        elif stage == "cut" and s["blade_height"] >= 100:
            self.go("cycle/retract")
        elif stage == "retract" and s["blade_height"] <= 0:
            self.go("cycle/kick")
        elif stage == "kick" and not s["piece_on_outfeed"]:
            if m.cuts:
                m.goal, m.route = m.cuts.pop(0)
                self.go("cycle/feed")
            else:
                self.go("stop/run-down")
        stage = self.leaf
        return self.mode, {
            "motor": stage != "run-down",
            "infeed": stage == "load-board",
            "feed_to": float(m.goal),
            "clamp": stage in ("clamp", "cut", "retract"),
            "stroke": stage == "cut",
            "kicker": m.route if stage == "kick" else "none",
        }


class AsteroidMiner(_Mission, Task):
    """A space game's mining ship fills a contract for ore of a given grade and brings it to the station.

    Its laser burns out if it overheats, a passing raider finds any ship that keeps emitting, and rocks and
    the dock must be met slowly. Positions are in the plane, and angles run anticlockwise.
    """

    horizon = 600
    background = {
        "solar_flux": (1300, 60),
        "fuel_price": (42, 5),
        "players_online": (800, 90),
        "ping": (45, 6),
    }
    irrelevant = tuple(background)
    units = {
        "rocks.range": "m",
        "rocks.bearing": "deg",
        "rocks.ore": "t",
        "rocks.grade": "%",
        "station_range": "m",
        "station_bearing": "deg",
        "raider_range": "m",
        "speed": "m/s",
        "heat": "%",
        "cargo": "t",
        "quota": "t",
        "contract_grade": "%",
        "laser_range": "m",
        "turn": "deg/s",
        "set_speed": "m/s",
        "solar_flux": "W/m2",
        "ping": "ms",
    }

    def setup(self):
        r = self.rng
        grade = r.randint(30, 55)
        rich = max(2, round(self.count * r.uniform(0.45, 0.65)))
        centre = _vector(r.uniform(900, 1200), r.uniform(0, 360))
        self.rocks = {}
        for i, name in enumerate(self.names("rock")):
            while True:
                at = centre + _vector(550 * math.sqrt(r.random()), r.uniform(0, 360))
                if all(abs(at - k.at) > 130 for k in self.rocks.values()):
                    break
            assay = grade + r.randint(1, 12) if i < rich else r.randint(3, grade - 20)
            self.rocks[name] = Record(at=at, ore=float(r.randint(14, 24)), grade=assay)
        worth = sum(k.ore for k in self.rocks.values() if k.grade >= grade)
        self.params = {
            "quota": min(round(worth * r.uniform(0.75, 0.95)), r.randint(65, 85)),
            "contract_grade": grade,
            "laser_range": r.randrange(140, 210, 10),
        }
        self.at, self.heading, self.speed = 0j, r.uniform(0, 360), 0.0
        self.heat = self.cargo = self.metal = self.exposure = 0.0
        self.warming = r.uniform(7, 9)
        self.clamps = 5
        self.raid_at = self.params["quota"] * r.uniform(0.2, 0.9)
        self.raider = None
        self.raider_speed = r.uniform(110, 150)

    def raider_range(self):
        return None if self.raider is None or self.raider > 2500 else math.hypot(self.raider, 400)

    def sense(self):
        raider = self.raider_range()
        return {
            "rocks": self.shuffled(
                {
                    "id": name,
                    "range": round(abs(k.at - self.at), 1),
                    "ore": k.ore,
                    "grade": k.grade,
                    "bearing": round(wrap(_bearing(k.at - self.at) - self.heading), 1),
                }
                for name, k in self.rocks.items()
                if k.ore > 0
            ),
            "station_range": round(abs(self.at), 1),
            "station_bearing": round(wrap(_bearing(-self.at) - self.heading), 1),
            "raider_range": raider and round(raider),
            "speed": round(self.speed, 1),
            "heat": round(self.heat, 1),
            "cargo": self.cargo,
            "docked": self.clamps > 0,
            **self.ambient(),
        }

    def advance(self):
        c, p = self.command, self.params
        if c.get("clamps") == "release":
            self.clamps = max(0, self.clamps - 1)
        elif c.get("clamps") == "engage" and abs(self.at) < 80 and self.speed < 8:
            self.clamps = min(5, self.clamps + 1)
        if self.clamps == 5 and self.cargo > 0:
            return self.cargo >= p["quota"] and self.metal / self.cargo >= p["contract_grade"]
        if self.clamps:
            self.speed = 0.0
        else:
            self.heading += clip(c.get("turn", 0), -20, 20)
            self.speed = _toward(self.speed, clip(c.get("set_speed", 0), 0, 45), 6)
            self.at += _vector(self.speed, self.heading)
        self.heat = max(0.0, self.heat + (self.warming if c.get("laser") else -6))
        rock = self.rocks.get(c.get("target"))
        if c.get("laser") and rock and self.speed < 8:
            offset = rock.at - self.at
            if abs(offset) <= p["laser_range"] and abs(wrap(_bearing(offset) - self.heading)) < 25:
                won = min(1.0, rock.ore)
                rock.ore -= won
                self.cargo += won
                self.metal += won * rock.grade
        if self.raider is not None:
            self.raider += self.raider_speed
        elif self.cargo >= self.raid_at:
            self.raider = -2500.0
        if (self.raider_range() or 1e9) < 1000 and (c.get("laser") or self.speed > 8):
            self.exposure += 1
        if self.heat > 100 or self.exposure > 3 or (self.cargo > 0 and abs(self.at) < 40 and self.speed > 22):
            return False
        return None

    def expert(self, s):
        m = self.m
        if not self.mode:
            m.target, m.hot = None, False
        m.hot = s["heat"] > (25 if m.hot else 70)
        rock = next((k for k in s["rocks"] if k["id"] == m.target), None)
        if rock is None:
            payable = [k for k in s["rocks"] if k["grade"] >= s["contract_grade"]]
            rock = max(payable, key=lambda k: k["grade"] * k["ore"] / (k["range"] + 300), default=None)
            m.target = rock and rock["id"]
        full = s["cargo"] >= s["quota"] or rock is None
        bearing = s["station_bearing"] if full else rock["bearing"]
        out = {
            "turn": round(clip(0.3 * bearing, -20, 20), 1),
            "set_speed": 0.0,
            "laser": False,
            "clamps": "release",
        }
        if s["docked"] and not full:
            self.go("undock")
            out["turn"] = 0.0
        elif s["raider_range"] is not None and s["raider_range"] < 1800:
            self.go("run-silent")
            out["turn"] = 0.0
        elif full and s["station_range"] < 65:
            self.go("deliver/dock")
            out.update(turn=0.0, clamps="engage")
        elif abs(bearing) > 20:
            self.go("deliver/come-about" if full else "harvest/line-up")
        elif full:
            self.go("deliver/fly-home")
            out["set_speed"] = round(clip(0.13 * (s["station_range"] - 30), 4, 45), 1)
        elif rock["range"] > s["laser_range"] - 15:
            self.go("harvest/close-in")
            out["set_speed"] = round(clip(0.15 * (rock["range"] - 0.6 * s["laser_range"]), 5, 45), 1)
        elif m.hot:
            self.go("harvest/cool-laser")
        else:
            self.go("harvest/mine")
            out["laser"] = True
        return self.mode, {**out, "target": None if full else m.target}


class PlatformRunner(_Mission, Task):
    """A platform game's companion crosses a level of pits, crushers and guards, and opens the exit gate.

    A pit or a crusher kills. A guard blocks the way, can be hurt only while its shield is down, and takes a
    heart with each swing that is not blocked. `distance` is to a hazard's near edge.
    """

    dt = 0.1
    horizon = 600
    background = {"frame_rate": (60, 2), "music_level": (0.6, 0.1), "torch_flicker": (0.5, 0.15)}
    irrelevant = tuple(background)
    units = {
        "hazards.distance": "m",
        "hazards.width": "m",
        "hazards.clearance": "m",
        "lever_distance": "m",
        "height": "m",
        "speed": "m/s",
        "run_speed": "m/s",
        "air_time": "s",
        "sword_reach": "m",
        "gate_open": "%",
        "frame_rate": "Hz",
    }

    def setup(self):
        r = self.rng
        p = self.params = {
            "run_speed": round(r.uniform(3.2, 4.0), 1),
            "air_time": r.choice((1.1, 1.2, 1.3)),
            "sword_reach": round(r.uniform(1.6, 2.1), 1),
        }
        kinds = r.sample(("pit", "crusher", "guard"), 3) * 4
        self.hazards, x = [], r.uniform(7, 11)
        for kind in r.sample(kinds[: self.count], self.count):
            width = {
                "pit": r.uniform(0.3, 0.5) * p["run_speed"] * p["air_time"],
                "crusher": r.uniform(1, 1.5),
            }
            h = Record(kind=kind, x=x, width=round(width.get(kind, 0.6), 2), health=6, tick=r.randrange(34))
            self.hazards.append(h)
            x += h.width + r.uniform(5, 6.5)
        self.lever = x + r.uniform(2, 5)
        self.x = self.speed = self.gate = 0.0
        self.air = self.pulled = 0
        self.hearts = 3

    @staticmethod
    def state(h):
        if h.kind == "crusher":
            k = h.tick % 34
            if k < 8:
                return "rising", 0.375 * (k + 1)
            if k < 24:
                return "raised", 3.0
            return ("falling", 0.75 * (27 - k)) if k < 28 else ("down", 0.0)
        if h.kind == "guard":
            k = h.tick % 17
            return "shielded" if k < 3 else "winding-up" if k < 8 else "swinging" if k == 8 else "open", 0.0
        return "still", 0.0

    def sense(self):
        flight = self.air / round(self.params["air_time"] / self.dt)
        return {
            "hazards": self.shuffled(
                {
                    "kind": h.kind,
                    "distance": round(h.x - self.x, 2),
                    "width": h.width,
                    "state": self.state(h)[0],
                    "clearance": self.state(h)[1],
                }
                for h in self.hazards
            ),
            "lever_distance": round(self.lever - self.x, 2),
            "height": round(6 * flight * (1 - flight), 2),
            "grounded": self.air == 0,
            "speed": round(self.speed, 2),
            "hearts": self.hearts,
            "lever_thrown": self.pulled >= 8,
            "gate_open": self.gate,
            **self.ambient(),
        }

    def advance(self):
        c, p = self.command, self.params
        if self.air:
            self.air -= 1
        else:
            self.speed = _toward(self.speed, clip(c.get("stick", 0), -1, 1) * p["run_speed"], 1.5)
            if c.get("button") == "jump":
                self.air = round(p["air_time"] / self.dt)
        self.x += self.speed * self.dt
        for h in self.hazards:
            h.tick += 1
            state, clearance = self.state(h)
            inside = h.x < self.x < h.x + h.width
            if h.kind == "pit" and inside and not self.air:
                return False
            if h.kind == "crusher" and inside and clearance < 1:
                return False
            if h.kind == "guard":
                if self.x > h.x - 0.3:
                    self.x, self.speed = h.x - 0.3, 0.0
                if state == "swinging" and h.x - self.x < 2.2 and c.get("button") != "block":
                    self.hearts -= 1
                if state == "open" and h.x - self.x <= p["sword_reach"] and c.get("button") == "attack":
                    h.health -= 1
        self.hazards = [h for h in self.hazards if h.health > 0]
        if c.get("button") == "use" and abs(self.lever - self.x) < 1.2:
            self.pulled += 1
        if self.pulled >= 8:
            self.gate = min(100.0, self.gate + 5)
        if self.hearts <= 0 or (self.x > self.lever + 3 and self.gate < 80):
            return False
        return True if self.x > self.lever + 5 else None

    def expert(self, s):
        ahead = [h for h in s["hazards"] if h["distance"] + h["width"] > -0.2]
        h = min(ahead, key=lambda h: h["distance"], default=None)
        stage, stick, button = "travel/run", 1.0, "none"
        if not s["grounded"]:
            stage = "travel/leap"
        elif h is None:
            if s["gate_open"] >= 90:
                stage = "exit/leave"
            elif s["lever_thrown"]:
                stage, stick = "exit/await-gate", 0.0
            elif s["lever_distance"] < 0.9:
                stage, stick, button = "exit/pull-lever", 0.0, "use"
        elif h["kind"] == "pit":
            spare = s["run_speed"] * s["air_time"] - h["width"]
            if 0 < h["distance"] < spare / 2 + 0.6:
                stage, button = "travel/leap", "jump"
        elif h["kind"] == "crusher" and h["distance"] < 1.8:
            if self.leaf == "dash" or (h["state"] == "rising" and h["clearance"] > 1):
                stage = "crusher/dash"
            else:
                stage, stick = "crusher/wait", 0.0
        elif h["kind"] == "guard" and h["distance"] < 2.8:
            stick = 0.6 if h["distance"] > s["sword_reach"] - 0.2 else 0.0
            stage, button = ("fight/strike", "attack") if h["state"] == "open" else ("fight/block", "block")
        self.go(stage)
        return stage, {"stick": stick, "button": button}


class MotorwayPilot(_Mission, Task):
    """A car's driving automation joins a motorway, gets past the lorries in time and takes its exit.

    Lane 0 is the slip road, 1 the running lane and 2 the overtaking lane. The car must signal before it
    changes lane, keep to its set speed, not hog lane 2, and slow for the bend on the exit.
    """

    dt = 0.5
    horizon = 600
    background = {
        "cabin_temperature": (21, 1),
        "battery": (65, 9),
        "radio_volume": (12, 3),
        "tyre_pressure": (2.5, 0.08),
    }
    irrelevant = tuple(background)
    units = {
        "traffic.offset": "m",
        "traffic.speed": "m/s",
        "speed": "m/s",
        "set_speed": "m/s",
        "bend_speed": "m/s",
        "to_exit": "m",
        "ramp_left": "m",
        "headway": "s",
        "acceleration": "m/s2",
        "cabin_temperature": "degC",
        "battery": "%",
        "tyre_pressure": "bar",
    }

    def setup(self):
        r = self.rng
        top = r.randint(29, 34)
        self.params = {
            "set_speed": top,
            "headway": round(r.uniform(1.2, 1.8), 1),
            "bend_speed": r.randint(11, 16),
        }
        self.exit = r.uniform(4200, 5000)
        self.deadline = 1.3 * self.exit / top + 35
        slow, fast = top * r.uniform(0.55, 0.6), top + r.uniform(2, 5)
        lorries = (self.count + 1) // 2
        self.cars, x = [], r.uniform(20, 45)
        for _ in range(lorries):
            self.cars.append(Record(lane=1, x=x, speed=slow, cruise=slow))
            x += r.uniform(90, 170) if r.random() < 0.35 else r.uniform(260, 380)
        x = -r.uniform(290, 390)
        for _ in range(self.count - lorries):
            self.cars.append(Record(lane=2, x=x, speed=fast, cruise=fast))
            x -= r.uniform(70, 190)
        self.x, self.speed, self.lane = 0.0, r.uniform(9, 13), 0.0
        self.signalled = {"left": 0, "right": 0}
        self.unsignalled = self.hogging = 0

    def sense(self):
        return {
            "traffic": self.shuffled(
                {"lane": k.lane, "offset": round(k.x - self.x, 1), "speed": round(k.speed, 1)}
                for k in self.cars
            ),
            "speed": round(self.speed, 2),
            "lane_position": self.lane,
            "ramp_left": round(450 - self.x, 1) if self.x < 450 else None,
            "to_exit": round(self.exit - self.x, 1),
            **self.ambient(),
        }

    def advance(self):
        c, p = self.command, self.params
        self.speed = max(0.0, self.speed + clip(c.get("acceleration", 0), -5, 2) * self.dt)
        self.x += self.speed * self.dt
        for side, n in self.signalled.items():
            self.signalled[side] = clip(n + (1 if c.get("indicator") == side else -1), 0, 4)
        lane = _toward(self.lane, clip(c.get("lane", 0), 0, 2), 0.125)
        if lane != self.lane and self.signalled["left" if lane > self.lane else "right"] < 2:
            self.unsignalled += 1
        self.lane = lane
        for k in self.cars:
            leaders = [(o.x, o.speed) for o in self.cars if o.lane == k.lane and o.x > k.x]
            if abs(lane - k.lane) < 0.7:
                if abs(k.x - self.x) < 10:
                    return False
                if self.x > k.x:
                    leaders.append((self.x, self.speed))
            goal = min([k.cruise] + [v + 0.25 * (x - k.x - 15 - k.speed) for x, v in leaders])
            k.speed = max(0.0, _toward(k.speed, goal, 1.2))
            k.x += k.speed * self.dt
        if lane > 1.5 and not any(k.lane == 1 and -60 < k.x - self.x < 220 for k in self.cars):
            self.hogging += 1
        if self.unsignalled > 7 or self.hogging > 50 or self.speed > p["set_speed"] + 2.5:
            return False
        if self.time > self.deadline or (lane < 0.5 and 450 < self.x < self.exit):
            return False
        if (self.x < 100 or self.x > self.exit + 250) and lane > 0.5:
            return False
        return self.speed <= p["bend_speed"] + 2 if self.x > self.exit + 400 else None

    def expert(self, s):
        m, v, y = self.m, s["speed"], s["lane_position"]

        def leader(lane):
            ahead = [k for k in s["traffic"] if k["lane"] == lane and k["offset"] > 0]
            return min(ahead, key=lambda k: k["offset"], default=None)

        def gap_in(lane):
            return not any(
                -22 - 6 * max(0, k["speed"] - v) < k["offset"] < 22 + 4 * max(0, v - k["speed"])
                for k in s["traffic"]
                if k["lane"] == lane
            )

        def change(lane, mode):
            m.side, m.lane = "left" if lane > m.lane else "right", lane
            self.go(mode)

        if not self.mode:
            m.lane, m.side = 0, "left"
            self.go("join/accelerate")
        stage, lead = self.leaf, leader(1)
        held_up = lead is not None and lead["offset"] < 130 and lead["speed"] < s["set_speed"] - 3
        if stage == "accelerate" and s["ramp_left"] < 350:
            self.go("join/find-gap")
        elif stage == "find-gap" and gap_in(1):
            change(1, "join/merge")
        elif stage in ("merge", "pull-in") and abs(y - 1) < 0.05:
            self.go("drive/cruise")
        elif stage in ("cruise", "follow"):
            if s["to_exit"] < 40:
                change(0, "leave/take-exit")
            elif held_up and s["to_exit"] > 900 and gap_in(2):
                change(2, "overtake/pull-out")
            else:
                self.go("drive/follow" if held_up else "drive/cruise")
        elif stage == "pull-out" and y > 1.95:
            self.go("overtake/pass")
        elif stage == "pass" and gap_in(1) and (s["to_exit"] < 600 or lead is None or lead["offset"] > 200):
            change(1, "overtake/pull-in")
        elif stage == "take-exit" and y < 0.05:
            self.go("leave/slow-for-bend")
        stage, goal = self.leaf, s["set_speed"]
        if stage in ("accelerate", "find-gap"):
            beside = [k["speed"] for k in s["traffic"] if k["lane"] == 1 and abs(k["offset"]) < 80]
            goal = min(beside, default=goal) - (4 if stage == "find-gap" else 0)
        elif stage == "slow-for-bend":
            goal = min(goal, math.sqrt(s["bend_speed"] ** 2 + 4 * max(0, s["to_exit"] + 340)))
        for lane in {m.lane, math.floor(y + 0.2), math.ceil(y - 0.2)}:
            if k := leader(lane):
                goal = min(goal, k["speed"] + 0.2 * (k["offset"] - 12 - s["headway"] * v))
        changing = stage in ("merge", "pull-out", "pull-in", "take-exit")
        signalling_first = changing and self.waited < 1.5
        return self.mode, {
            "acceleration": round(clip(0.6 * (goal - v), -4, 2), 2),
            "indicator": m.side if changing or stage == "find-gap" else "off",
            "lane": round(y) if signalling_first else m.lane,
        }


class PeriscopeDepth(_Mission, Task):
    """A diesel submarine comes up among shipping to charge its battery, and returns to its transit.

    Sonar is deaf astern, and the periscope sees all round. The boat must not be shallow with a ship inside
    the standoff, run its diesels without air, or carry its masts deep or fast. Angles run anticlockwise.
    """

    dt = 10.0
    horizon = 600
    background = {"sea_temperature": (11, 2), "salinity": (35, 0.4), "fresh_water": (70, 8)}
    irrelevant = tuple(background)
    units = {
        "contacts.range": "m",
        "contacts.bearing": "deg",
        "contacts.range_rate": "m/s",
        "depth": "m",
        "heading": "deg",
        "speed": "m/s",
        "battery": "%",
        "standoff": "m",
        "transit_depth": "m",
        "base_course": "deg",
        "charge_to": "%",
        "ordered_depth": "m",
        "ordered_course": "deg",
        "ordered_speed": "m/s",
        "sea_temperature": "degC",
        "fresh_water": "%",
    }

    def setup(self):
        r = self.rng
        p = self.params = {
            "standoff": r.randrange(700, 1100, 50),
            "transit_depth": r.randrange(90, 150, 10),
            "base_course": r.randrange(0, 360, 5),
            "charge_to": r.randrange(80, 96),
        }
        self.at, self.heading, self.speed, self.depth = (
            0j,
            float(p["base_course"]),
            4.0,
            float(p["transit_depth"]),
        )
        self.battery = r.uniform(30, 45)
        self.alerted_at = self.battery + r.uniform(5, 22)
        self.ships = {}
        for i, name in enumerate(self.names("S")):
            if (
                i == 0
            ):  # a patrol boat, which lies stopped until it hears the diesels and then runs down the bearing
                self.patrol = ship = Record(at=_vector(r.uniform(4500, 5500), r.uniform(0, 360)), v=0j)
            elif i == 1:  # a ship overtaking from astern
                at = _vector(r.uniform(1900, 2500), self.heading + 180 + r.uniform(-10, 10))
                ship = Record(at=at, v=_vector(r.uniform(7.5, 9), self.heading))
            else:
                course = r.uniform(0, 360)
                along, across = -r.uniform(-2000, 9000), r.choice((-1, 1)) * r.uniform(2500, 9000)
                ship = Record(
                    at=complex(along, across) * _vector(1, course), v=_vector(r.uniform(6, 10), course)
                )
            self.ships[name] = ship
        self.scope = self.snorkel = self.abuse = 0

    def sense(self):
        contacts = []
        for name, k in self.ships.items():
            offset = k.at - self.at
            if abs(wrap(_bearing(offset) - self.heading)) < 150 or (self.scope == 3 and self.depth < 21):
                rate = ((k.v - _vector(self.speed, self.heading)) / _vector(1, _bearing(offset))).real
                contacts.append(
                    {
                        "id": name,
                        "range": round(abs(offset)),
                        "bearing": round(_bearing(offset) % 360, 1),
                        "range_rate": round(rate, 1),
                    }
                )
        return {
            "contacts": self.shuffled(contacts),
            "depth": round(self.depth + self.noise.gauss(0, 0.1), 1),
            "heading": round(self.heading % 360, 1),
            "speed": round(self.speed, 1),
            "battery": round(self.battery, 1),
            "periscope_up": self.scope == 3,
            "snorkel_up": self.snorkel == 3,
            **self.ambient(),
        }

    def advance(self):
        c, p = self.command, self.params
        self.depth = _toward(self.depth, max(15, c.get("ordered_depth", self.depth)), 3)
        self.heading += clip(wrap(c.get("ordered_course", self.heading) - self.heading), -8, 8)
        self.speed = _toward(self.speed, clip(c.get("ordered_speed", self.speed), 1, 6), 0.5)
        self.at += _vector(self.speed * self.dt, self.heading)
        self.scope = clip(self.scope + (1 if c.get("periscope") else -1), 0, 3)
        self.snorkel = clip(self.snorkel + (1 if c.get("snorkel") else -1), 0, 3)
        self.battery -= 0.008 * self.speed
        air = self.snorkel == 3 and self.depth < 21
        if c.get("diesels") and air:
            self.battery = min(100, self.battery + 0.9)
        masts_at_risk = (self.scope or self.snorkel) and (self.depth > 32 or self.speed > 3.6)
        self.abuse = self.abuse + 1 if masts_at_risk or (c.get("diesels") and not air) else 0
        if not self.patrol.v and self.battery > self.alerted_at:
            self.patrol.v = _vector(11, _bearing(self.at + _vector(700, self.heading) - self.patrol.at))
        for k in self.ships.values():
            k.at += k.v * self.dt
            if self.depth < 30 and abs(k.at - self.at) < p["standoff"]:
                return False
        if self.abuse > 5 or self.battery < 5:
            return False
        on_track = abs(self.depth - p["transit_depth"]) < 3 and abs(wrap(self.heading - p["base_course"])) < 5
        return True if on_track and self.battery >= p["charge_to"] - 3 else None

    def expert(self, s):
        m = self.m
        if not self.mode:
            m.course, m.plot = s["base_course"], {}
            self.go("prepare/come-shallow")
        for k in s["contacts"]:
            m.plot[k["id"]] = (k["range"], k["range_rate"], self.time)

        def threat(seconds):
            return any(
                distance + rate * (self.time - seen) + min(rate, 0) * seconds < s["standoff"] + 200
                for distance, rate, seen in m.plot.values()
                if self.time - seen < 200
            )

        stage = self.leaf
        if stage in ("ascend", "look-round", "raise-snorkel", "charge") and threat(100):
            self.go("evade/go-deep")
        elif stage == "come-shallow" and s["depth"] < 52:
            m.course = (s["base_course"] + 80) % 360
            self.go("prepare/clear-baffles")
        elif stage == "clear-baffles" and abs(wrap(s["heading"] - m.course)) < 3:
            self.go("prepare/track-contacts")
        elif stage == "go-deep" and s["depth"] > 48:
            self.go("prepare/track-contacts")
        elif stage == "track-contacts" and self.waited >= 60 and not threat(300):
            self.go("snort/ascend")
        elif stage == "ascend" and s["depth"] < 19:
            self.go("snort/look-round")
        elif stage == "look-round" and s["periscope_up"] and self.waited >= 60:
            self.go("snort/raise-snorkel")
        elif stage == "raise-snorkel" and s["snorkel_up"]:
            self.go("snort/charge")
        elif stage == "charge" and s["battery"] >= s["charge_to"]:
            self.go("resume/house-masts")
        elif stage == "house-masts" and self.waited >= 40:
            m.course = s["base_course"]
            self.go("resume/transit")
        stage = self.leaf
        up = self.mode.startswith("snort") or stage == "house-masts"
        return self.mode, {
            "ordered_depth": 18 if up else s["transit_depth"] if stage == "transit" else 50,
            "ordered_course": m.course,
            "ordered_speed": 4 if stage in ("come-shallow", "go-deep", "transit") else 2,
            "periscope": stage in ("look-round", "raise-snorkel", "charge"),
            "snorkel": stage in ("raise-snorkel", "charge"),
            "diesels": stage == "charge",
        }


class SewerCutter(_Mission, Task):
    """A cutter robot reopens the house connections in a freshly lined sewer, and backs out.

    The survey lists every connection. Each live one must be opened, and the liner must be left whole
    elsewhere. The bit stalls if it is fed too hard, and cuts only while the robot is braced and can see.
    """

    horizon = 600
    background = {"air_temperature": (14, 2), "generator_fuel": (60, 10), "street_noise": (62, 5)}
    irrelevant = tuple(background)
    units = {
        "laterals.chainage": "m",
        "laterals.angle": "deg",
        "laterals.diameter": "mm",
        "odometer": "m",
        "head_angle": "deg",
        "reach": "mm",
        "motor_current": "A",
        "opening": "mm",
        "visibility": "%",
        "pipe_radius": "mm",
        "rated_current": "A",
        "drive": "m/s",
        "head_to": "deg",
        "feed": "mm/s",
        "orbit": "mm",
        "air_temperature": "degC",
        "generator_fuel": "%",
        "street_noise": "dB",
    }

    def setup(self):
        r = self.rng
        self.params = {"pipe_radius": r.randrange(100, 160, 10), "rated_current": r.randint(9, 14)}
        capped = r.sample(range(self.count), 0 if self.count == 2 else max(1, round(self.count / 3)))
        self.laterals, x = [], r.uniform(10, 15)
        for i in range(self.count):
            self.laterals.append(
                Record(
                    x=round(x, 2),
                    angle=r.randrange(-90, 91, 15),
                    diameter=r.choice((100, 125, 150)),
                    live=i not in capped,
                    hole=0.0,
                    hardness=r.uniform(0.8, 1.25),
                )
            )
            x += r.uniform(0.8, 2)
        self.x = self.angle = self.current = self.damage = 0.0
        self.reach = self.stowed = self.params["pipe_radius"] - 45.0
        self.visibility = 100.0
        self.brace = self.overload = 0

    def facing(self):
        near = (k for k in self.laterals if abs(k.x - self.x) < 0.06 and abs(k.angle - self.angle) < 8)
        return next(near, None)

    def sense(self):
        k = self.facing()
        return {
            "laterals": self.shuffled(
                {"chainage": k.x, "angle": k.angle, "diameter": k.diameter, "live": k.live}
                for k in self.laterals
            ),
            "odometer": round(self.x, 3),
            "head_angle": round(self.angle, 1),
            "reach": round(self.reach, 1),
            "stowed": self.reach <= self.stowed,
            "braced": self.brace >= 2,
            "motor_current": round(self.current + self.noise.gauss(0, 0.1), 1),
            "opening": round(k.hole, 1) if k else 0.0,
            "visibility": round(self.visibility),
            **self.ambient(),
        }

    def advance(self):
        c, p = self.command, self.params
        wall = p["pipe_radius"]
        self.brace = clip(self.brace + (1 if c.get("brace") else -1), 0, 2)
        if self.brace == 0 and self.reach < wall:
            self.x = max(0.0, self.x + clip(c.get("drive", 0), -0.6, 0.4))
        if self.reach < wall:
            self.angle = _toward(self.angle, c.get("head_to", 0), 30)
        k, before = self.facing(), self.reach
        self.reach = clip(self.reach + clip(c.get("feed", 0), -30, 15), self.stowed, wall + 15)
        cutting = c.get("spindle") and self.brace == 2 and self.visibility > 20
        bite = max(0.0, self.reach - max(before, wall)) if not (k and k.hole) else 0.0
        load = 0.0
        if bite and not cutting:
            self.reach = max(before, wall)
        elif bite:
            load = 0.12 * bite * (k.hardness if k else 1)
            if not (k and k.live):
                self.damage += bite
            elif self.reach >= wall + 10:
                k.hole = 30.0
        elif cutting and k and k.hole and self.reach > wall:
            grown = clip(2 * c.get("orbit", 0) + 30 - k.hole, 0, 18 / k.hardness)
            k.hole += grown
            load = 0.04 * grown * k.hardness
            self.damage += 10 * (k.hole > k.diameter + 10)
        self.current = p["rated_current"] * (0.2 + load) if c.get("spindle") else 0.0
        self.overload = self.overload + load - 0.8 if load > 0.8 else 0
        self.visibility = clip(self.visibility - 6.5 * load + 20 * bool(c.get("wash") and not load), 0, 100)
        if self.damage > 6 or self.overload > 0.9:
            return False
        if self.x == 0 and all(k.hole >= 0.92 * k.diameter for k in self.laterals if k.live):
            return True
        return None

    def expert(self, s):
        m = self.m
        if not self.mode:
            m.todo = sorted((k for k in s["laterals"] if k["live"]), key=lambda k: k["chainage"])
            self.go("locate/drive")
        k, stage = m.todo[0] if m.todo else None, self.leaf
        error = k["chainage"] - s["odometer"] if k else 0
        if stage == "drive" and abs(error) < 0.3:
            self.go("locate/line-up")
        elif stage == "line-up" and abs(error) < 0.025 and abs(s["head_angle"] - k["angle"]) < 2:
            self.go("locate/brace")
        elif stage == "brace" and s["braced"]:
            self.go("cut/advance" if abs(error) < 0.05 else "locate/line-up")
        elif stage == "advance" and s["reach"] >= s["pipe_radius"] - 16:
            self.go("cut/pierce")
        elif stage == "pierce" and s["opening"] > 0:
            self.go("cut/open-out")
        elif stage == "open-out" and s["opening"] >= k["diameter"] - 3:
            self.go("cut/retract")
        elif stage == "retract" and s["stowed"] and s["visibility"] < 70:
            self.go("wash-lens")
        elif (stage == "retract" and s["stowed"]) or (stage == "wash-lens" and s["visibility"] > 95):
            m.todo.pop(0)
            self.go("locate/drive" if m.todo else "back-out")
            k = m.todo[0] if m.todo else None
            error = k["chainage"] - s["odometer"] if k else 0
        stage = self.leaf
        out = {
            "drive": 0.0,
            "head_to": k["angle"] if k else 0,
            "feed": 0.0,
            "orbit": 0.0,
            "brace": stage == "brace" or self.mode.startswith("cut"),
            "spindle": stage in ("advance", "pierce", "open-out"),
            "wash": stage == "wash-lens",
        }
        if stage in ("drive", "line-up"):
            out.update(drive=round(clip(0.3 * error, -0.4, 0.4), 3), feed=-30.0)
        elif stage == "advance":
            out["feed"] = 10.0
        elif stage == "pierce":
            out["feed"] = 2.0 if s["motor_current"] > 0.75 * s["rated_current"] else 5.0
        elif stage == "open-out":
            out.update(orbit=(k["diameter"] - 30) / 2, feed=2.0 if s["reach"] < s["pipe_radius"] + 8 else 0.0)
        elif stage == "retract":
            out["feed"] = -30.0
        elif stage == "back-out":
            out.update(drive=-0.6, feed=-30.0)
        return self.mode, out


class Depalletiser(_Mission, Task):
    """A gantry robot with a vacuum head unloads a mixed pallet onto a conveyor, and sends the pallet out.

    A carton is lost if it is pulled from under another, dragged through its neighbours, swung too fast for
    its weight, let go from a height or set on an occupied belt.
    """

    dt = 0.5
    horizon = 600
    background = {"dock_temperature": (12, 4), "lighting": (450, 40), "network_delay": (8, 1.5)}
    irrelevant = tuple(background)
    units = {
        "cartons.x": "m",
        "cartons.y": "m",
        "cartons.top": "m",
        "cartons.height": "m",
        "x": "m",
        "y": "m",
        "z": "m",
        "to_x": "m",
        "to_y": "m",
        "to_z": "m",
        "belt_x": "m",
        "belt_y": "m",
        "belt_height": "m",
        "speed": "m/s",
        "vacuum": "kPa",
        "payload": "kg",
        "heavy_from": "kg",
        "dock_temperature": "degC",
        "lighting": "lx",
        "network_delay": "ms",
    }

    def setup(self):
        r = self.rng
        p = self.params = {
            "belt_x": round(r.uniform(1.3, 1.6), 2),
            "belt_y": round(r.uniform(0.1, 0.7), 2),
            "belt_height": round(r.uniform(0.5, 0.8), 2),
            "heavy_from": r.randint(11, 16),
        }
        cells = r.sample([(x, y) for x in (0.15, 0.75) for y in (0.1, 0.7)], min(4, (self.count + 1) // 2))
        tops, self.cartons = dict.fromkeys(cells, 0.15), []
        first = r.randrange(2)
        for i in range(self.count):
            cell, height = cells[i % len(cells)], round(r.uniform(0.18, 0.34), 2)
            tops[cell] = round(tops[cell] + height, 2)
            mass = p["heavy_from"] + (r.uniform(1, 8) if i % 3 == first else -r.uniform(1, 8))
            self.cartons.append(
                Record(
                    x=round(cell[0] + r.uniform(-0.04, 0.04), 2),
                    y=round(cell[1] + r.uniform(-0.04, 0.04), 2),
                    top=tops[cell],
                    height=height,
                    mass=mass,
                )
            )
        self.at, self.velocity = [p["belt_x"], p["belt_y"], 1.5], [0.0, 0.0, 0.0]
        self.held = None
        self.vacuum = 0.0
        self.inbound, self.outbound = r.randint(30, 38), r.randint(28, 34)
        self.belt_busy = self.strain = 0

    def sense(self):
        return {
            "cartons": self.shuffled(
                {"x": k.x, "y": k.y, "top": k.top, "height": k.height}
                for k in self.cartons
                if not self.inbound
            ),
            **{axis: round(v, 3) for axis, v in zip("xyz", self.at, strict=True)},
            "vacuum": round(self.vacuum),
            "payload": round(self.held.mass, 1) if self.held else 0.0,
            "pallet_in_place": not self.inbound,
            "belt_clear": not self.belt_busy,
            **self.ambient(),
        }

    def advance(self):
        c, p = self.command, self.params
        self.belt_busy = max(0, self.belt_busy - 1)
        if self.inbound:
            self.inbound -= c.get("rollers") == "in"
            return None
        if c.get("rollers") == "out":
            self.outbound -= 1
            if self.outbound == 0:
                return not self.cartons and not self.held
        limit = clip(c.get("speed", 0), 0, 0.8) * self.dt
        for i, axis in enumerate("xyz"):
            error = c.get(f"to_{axis}", self.at[i]) - self.at[i]
            along = max(0.0, math.copysign(1, error) * self.velocity[i])
            self.velocity[i] = math.copysign(min(abs(error), limit, along + 0.12), error)
            self.at[i] += self.velocity[i]
        x, y, _ = self.at
        hang = self.held.height if self.held else 0
        below = [k for k in self.cartons if abs(k.x - x) < 0.3 and abs(k.y - y) < 0.3]
        over_belt = abs(x - p["belt_x"]) < 0.2 and abs(y - p["belt_y"]) < 0.2
        floor = max([k.top for k in below] + [p["belt_height"] if over_belt else 0.15]) + hang
        sideways = max(abs(v) for v in self.velocity[:2])
        if self.at[2] < floor - 0.05 and sideways > 0.13:
            return False
        z = self.at[2] = max(self.at[2], floor)
        touched = next((k for k in below if z - k.top < 0.01 and math.hypot(k.x - x, k.y - y) < 0.08), None)
        sealed = c.get("suction") and (self.held or touched)
        self.vacuum = _toward(self.vacuum, 75 if sealed else 0, 25)
        if self.held:
            self.strain += self.held.mass > p["heavy_from"] and sideways > 0.24
            if self.strain > 1 or (over_belt and self.belt_busy and z < floor + 0.03):
                return False
            if self.vacuum < 20:
                if not over_belt or z > floor + 0.15:
                    return False
                self.held, self.strain, self.belt_busy = None, 0, self.rng.randint(18, 33)
        elif touched and self.vacuum >= 50:
            self.cartons.remove(touched)
            self.held = touched
        return None

    def expert(self, s):
        m = self.m
        if not self.mode:
            m.goal = [s["x"], s["y"], s["z"]]
            self.go("pallet/bring-in")
        stage = self.leaf
        there = math.dist(m.goal, (s["x"], s["y"], s["z"])) < 0.01
        skyline = max([k["top"] for k in s["cartons"]] + [s["belt_height"]])
        if (stage == "bring-in" and s["pallet_in_place"]) or (stage == "withdraw" and there):
            if s["cartons"]:
                m.carton = max(s["cartons"], key=lambda k: (k["top"], k["x"], k["y"]))
                m.goal = [m.carton["x"], m.carton["y"], skyline + 0.12]
                self.go("pick/approach")
            else:
                self.go("pallet/send-out")
        elif stage == "approach" and there:
            m.goal[2] = m.carton["top"]
            self.go("pick/descend")
        elif stage == "descend" and there:
            self.go("pick/grip")
        elif stage == "grip" and s["vacuum"] >= 60:
            m.goal[2] = skyline + m.carton["height"] + 0.12
            self.go("pick/lift")
        elif stage == "lift" and there:
            m.goal[:2] = s["belt_x"], s["belt_y"]
            self.go("place/carry")
        elif stage in ("carry", "await-belt") and there:
            if s["belt_clear"]:
                m.goal[2] = s["belt_height"] + m.carton["height"]
            self.go("place/lower" if s["belt_clear"] else "place/await-belt")
        elif stage == "lower" and there:
            self.go("place/release")
        elif stage == "release" and s["vacuum"] < 10:
            m.goal[2] = max(skyline, s["z"]) + 0.12
            self.go("place/withdraw")
        stage = self.leaf
        return self.mode, {
            **{f"to_{axis}": round(v, 3) for axis, v in zip("xyz", m.goal, strict=True)},
            "speed": 0.4 if s["payload"] > s["heavy_from"] or stage == "descend" else 0.8,
            "suction": stage in ("grip", "lift", "carry", "await-belt", "lower"),
            "rollers": {"bring-in": "in", "send-out": "out"}.get(stage, "stop"),
        }


class Radiopharmacy(_Mission, Task):
    """A hot lab's morning run: elute technetium, label a kit, check it, and dispense the day's syringes.

    Each syringe must hold its prescribed activity at the time of injection, and be out before its courier
    leaves. None may be released before the kit has been boiled, cooled and checked.
    """

    dt = 20.0
    horizon = 600
    background = {"room_pressure": (25, 2), "fridge_temperature": (5, 0.7), "hood_airflow": (0.45, 0.02)}
    irrelevant = tuple(background)
    units = {
        "orders.activity": "MBq",
        "orders.inject_in": "min",
        "orders.courier_in": "min",
        "eluate": "mL",
        "vial_temperature": "degC",
        "strip_front": "mm",
        "purity": "%",
        "calibrator": "MBq",
        "syringe": "mL",
        "plunger": "mL",
        "elution_volume": "mL",
        "boil_time": "s",
        "room_pressure": "Pa",
        "fridge_temperature": "degC",
        "hood_airflow": "m/s",
    }
    HALF_LIFE = 360.4  # minutes

    def setup(self):
        r = self.rng
        self.params = {"elution_volume": r.randint(16, 22), "boil_time": r.randrange(540, 780, 60)}
        self.orders = {}
        for i, name in enumerate(self.names("rx")):
            courier = 66 + 11 * i + r.uniform(0, 6)
            self.orders[name] = Record(
                activity=r.randrange(300, 900, 10), courier=courier, inject=courier + r.uniform(30, 240)
            )
        self.strength = r.uniform(1300, 1900)  # MBq/mL at the start
        self.dead_space = r.uniform(0.06, 0.12)
        self.eluate = self.front = self.syringe = self.boiled = 0.0
        self.temperature = r.uniform(19, 23)
        self.in_kit = False
        self.task, self.progress = None, 0

    def concentration(self):
        diluted = self.params["elution_volume"] / max(self.eluate, self.params["elution_volume"])
        return self.strength * diluted * 0.5 ** (self.time / 60 / self.HALF_LIFE)

    def in_syringe(self):
        return max(0.0, self.syringe - self.dead_space) * self.concentration()

    def purity(self):
        return 98.5 - 40 * max(0, 1 - self.boiled / self.params["boil_time"])

    def sense(self):
        now, reading = self.time / 60, None
        if self.task in ("assay-vial", "assay-syringe") and self.progress >= 3:
            reading = self.eluate * self.concentration() if self.task == "assay-vial" else self.in_syringe()
            reading = round(reading * self.noise.gauss(1, 0.003), 1)
        return {
            "orders": self.shuffled(
                {
                    "id": name,
                    "activity": k.activity,
                    "inject_in": round(k.inject - now, 1),
                    "courier_in": round(k.courier - now, 1),
                }
                for name, k in self.orders.items()
            ),
            "eluate": round(self.eluate, 1),
            "kit_filled": self.in_kit,
            "vial_temperature": round(self.temperature, 1),
            "strip_front": self.front,
            "purity": round(self.purity(), 1) if self.front >= 60 else None,
            "calibrator": reading,
            "syringe": round(self.syringe, 2),
            **self.ambient(),
        }

    def advance(self):
        c, p = self.command, self.params
        task = c.get("bench")
        self.progress = self.progress + 1 if task == self.task else 1
        self.task = task
        heated = task == "heat"
        self.temperature += 0.25 * (102 - self.temperature) if heated else 0.12 * (21 - self.temperature)
        if self.in_kit and self.temperature > 90:
            self.boiled += self.dt
        if task == "elute" and not self.in_kit:
            self.eluate += 1.0
        elif task == "fill-kit" and self.progress >= 4:
            if self.eluate < p["elution_volume"] - 1:
                return False
            self.in_kit = True
        elif task == "run-strip" and self.in_kit and self.temperature < 50:
            self.front = min(60.0, self.front + 5)
        elif task == "draw" and self.in_kit:
            self.syringe = _toward(self.syringe, clip(c.get("plunger", 0), 0, 3), 0.2)
        elif task == "release" and self.progress == 4 and c.get("order") in self.orders and self.syringe > 0:
            k = self.orders.pop(c["order"])
            at_injection = self.in_syringe() * 0.5 ** ((k.inject - self.time / 60) / self.HALF_LIFE)
            if self.front < 60 or self.purity() < 95 or abs(at_injection / k.activity - 1) > 0.07:
                return False
            self.syringe, self.dead_space = 0.0, self.rng.uniform(0.06, 0.12)
        if any(k.courier < self.time / 60 for k in self.orders.values()):
            return False
        return None if self.orders else True

    def expert(self, s):
        m = self.m
        if not self.mode:
            m.order = None
            self.go("generator/elute")
        stage, reading = self.leaf, s["calibrator"]
        order = min(s["orders"], key=lambda k: k["courier_in"])
        needed = order["activity"] * 2 ** (order["inject_in"] / self.HALF_LIFE)

        def concentration():
            return m.concentration * 0.5 ** ((self.time - m.assayed) / 60 / self.HALF_LIFE)

        if stage == "elute" and s["eluate"] >= s["elution_volume"]:
            self.go("generator/assay")
        elif self.mode == "generator/assay" and reading is not None:
            m.concentration, m.assayed = reading / s["eluate"], self.time
            self.go("kit/fill")
        elif stage == "fill" and s["kit_filled"]:
            self.go("kit/heat")
        elif stage == "heat" and s["vial_temperature"] > 92:
            self.go("kit/boil")
        elif stage == "boil" and self.waited >= s["boil_time"]:
            self.go("kit/cool")
        elif stage == "cool" and s["vial_temperature"] < 40:
            self.go("kit/chromatography")
        elif (stage == "chromatography" and (s["purity"] or 0) >= 95) or (
            stage == "release" and order["id"] != m.order
        ):
            m.order, m.volume = order["id"], round(needed / concentration(), 2)
            self.go("dispense/draw")
        elif stage in ("draw", "adjust") and abs(s["syringe"] - m.volume) < 0.005:
            self.go("dispense/assay")
        elif self.mode == "dispense/assay" and reading is not None:
            if abs(reading / needed - 1) <= 0.035:
                self.go("dispense/release")
            else:
                m.volume = round(s["syringe"] + (needed - reading) / concentration(), 2)
                self.go("dispense/adjust")
        bench = {
            "generator/elute": "elute",
            "generator/assay": "assay-vial",
            "kit/fill": "fill-kit",
            "kit/heat": "heat",
            "kit/boil": "heat",
            "kit/cool": "rest",
            "kit/chromatography": "run-strip",
            "dispense/draw": "draw",
            "dispense/adjust": "draw",
            "dispense/assay": "assay-syringe",
            "dispense/release": "release",
        }[self.mode]
        return self.mode, {
            "bench": bench,
            "plunger": m.volume if bench == "draw" else None,
            "order": m.order if bench == "release" else None,
        }


class DatabaseFailover(_Mission, Task):
    """The on-call runbook for a database whose primary flaps and then dies.

    Fencing a primary that would have come back is a failure, and so are two primaries, lost commits, a
    primary that is a backup node, and swamping a cold cache. Every replica must end up following the new
    primary. A command is issued once, and is dropped if another is still running.
    """

    dt = 5.0
    horizon = 600
    background = {
        "open_tickets": (30, 6),
        "cdn_hit_rate": (90, 2),
        "build_queue": (12, 3),
        "rack_inlet": (22, 1),
    }
    irrelevant = tuple(background)
    units = {
        "replicas.received": "MB",
        "replicas.replayed": "MB",
        "latency": "ms",
        "latency_budget": "ms",
        "grace": "s",
        "wal_kept": "MB",
        "traffic": "%",
        "admit": "%",
        "cdn_hit_rate": "%",
        "rack_inlet": "degC",
    }

    def setup(self):
        r = self.rng
        p = self.params = {
            "grace": r.randrange(50, 100, 10),
            "wal_kept": r.randrange(300, 700, 50),
            "latency_budget": r.randrange(80, 160, 10),
        }
        start = r.randint(5, 12)
        self.flap = range(start, start + r.randint(3, p["grace"] // 5 - 4))
        self.death = self.flap.stop + r.randint(8, 20)
        self.wal = r.randint(4000, 9000)
        self.nodes = {}
        for i, name in enumerate(self.names("db")):
            stale = i == 1 or (i > 3 and r.random() < 0.2)
            behind = p["wal_kept"] + r.randint(80, 600) if stale else r.randint(15, 200)
            behind = {0: 8, 2: 0}.get(i, behind)
            self.nodes[name] = Record(
                behind=behind,
                backlog=r.randint(120, 380),
                backup=i == 2 or (i > 3 and r.random() < 0.2),
                role="orphan",
            )
        self.best = next(iter(self.nodes))
        self.job = self.primary = None
        self.fenced = self.routed = False
        self.traffic, self.warmth, self.latency = 100.0, 0.0, 30.0
        self.warming = r.uniform(0.025, 0.04)
        self.swamped = 0

    def alive(self):
        return self.t < self.death and self.t not in self.flap

    def sense(self):
        return {
            "replicas": self.shuffled(
                {
                    "id": name,
                    "received": self.wal - k.behind,
                    "replayed": self.wal - k.behind - k.backlog,
                    "backup": k.backup,
                    "role": "standby" if k.role == "orphan" and self.alive() else k.role,
                }
                for name, k in self.nodes.items()
            ),
            "primary_answers": self.alive(),
            "fenced": self.fenced,
            "routed": self.routed,
            "busy": self.job is not None,
            "traffic": self.traffic,
            "latency": round(self.latency * self.noise.gauss(1, 0.02), 1)
            if self.alive() or self.routed
            else None,
            **self.ambient(),
        }

    def finish(self, verb, name):
        """Complete a command. True or False ends the incident."""
        node = self.nodes.get(name)
        if verb == "fence":
            self.fenced = True
        elif verb == "promote" and node and node.role != "primary":
            if not self.fenced or name != self.best or node.backlog:
                return False
            node.role, self.primary = "primary", node
        elif verb in ("repoint", "reclone") and node and self.primary and node.role == "orphan":
            if verb == "reclone" or node.behind - self.primary.behind <= self.params["wal_kept"]:
                node.role, node.behind = "standby", self.primary.behind
        elif verb == "route" and self.primary:
            self.routed = True
        elif verb == "resolve":
            healed = all(k.role != "orphan" for k in self.nodes.values())
            return self.routed and healed and self.traffic >= 90
        return None

    def advance(self):
        p = self.params
        self.traffic = _toward(self.traffic, clip(self.command.get("admit", 100), 0, 100), 10)
        if self.alive():
            self.wal += self.rng.randint(5, 25)
        if self.t >= self.death:
            for k in self.nodes.values():
                k.backlog = max(0, k.backlog - (14 if self.fenced else 1))
        if self.routed:
            self.warmth = min(1.0, self.warmth + self.warming * self.traffic / 100 * 1.5)
            self.latency = p["latency_budget"] * (0.25 + 0.45 * self.traffic / 100 / (0.15 + self.warmth))
            self.swamped += self.latency > 1.4 * p["latency_budget"]
        if self.swamped > 4:
            return False
        if self.job:
            self.job.left -= 1
            if self.job.left == 0:
                job, self.job = self.job, None
                return self.finish(job.verb, job.node)
        elif verb := self.issued.get("run"):
            if verb == "fence" and self.t < self.death:
                return False
            steps = {"fence": 5, "promote": 6, "repoint": 3, "reclone": 20, "route": 4}.get(verb, 1)
            self.job = Record(verb=verb, node=self.command.get("node"), left=steps + self.rng.randint(0, 3))
        return None

    def expert(self, s):
        m = self.m
        if not self.mode:
            m.admit, m.sent, m.raised = 100, -math.inf, 0.0
            self.go("detect/watch")
        nodes = {k["id"]: k for k in s["replicas"]}
        verb = node = None
        if self.mode.startswith("detect"):
            self.go("detect/watch" if s["primary_answers"] else "detect/confirm")
            if self.leaf == "confirm" and self.waited >= s["grace"]:
                m.admit = 0
                self.go("isolate/drain")
        elif self.leaf == "drain" and s["traffic"] > 0:
            pass
        elif not s["fenced"]:
            self.go("isolate/fence")
            verb = "fence"
        else:
            heir = max(
                (k for k in nodes.values() if not k["backup"]),
                key=lambda k: (k["role"] == "primary", k["received"]),
            )
            orphans = sorted(
                (k for k in nodes.values() if k["role"] == "orphan"), key=lambda k: (-k["received"], k["id"])
            )
            if heir["role"] != "primary" and heir["replayed"] < heir["received"]:
                self.go("promote/await-replay")
            elif heir["role"] != "primary":
                self.go("promote/promote")
                verb, node = "promote", heir["id"]
            elif orphans:
                verb = "reclone" if heir["received"] - orphans[0]["received"] > s["wal_kept"] else "repoint"
                node = orphans[0]["id"]
                self.go(f"rejoin/{verb}")
            elif not s["routed"]:
                self.go("restore/route")
                verb = "route"
            elif m.admit < 100 or s["traffic"] < 100 and self.leaf != "soak":
                self.go("restore/ramp-up")
                if s["latency"] < 0.8 * s["latency_budget"] and self.time - m.raised >= 20:
                    m.admit, m.raised = min(100, m.admit + 10), self.time
            else:
                self.go("restore/soak")
                verb = "resolve" if self.waited >= 60 else None
        if verb and not s["busy"] and self.time - m.sent >= 20:
            m.sent = self.time
            return self.mode, {"admit": m.admit, "run": verb, "node": node}
        return self.mode, {"admit": m.admit, "run": None, "node": None}
