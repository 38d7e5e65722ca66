"""Ten tasks from process plant, games, vehicles, robotics, laboratories and field runbooks."""

import math
import random

from benchmarks.batches.plant import Task
from benchmarks.harness import clip, wrap


class FilterPress(Task):
    """One cycle of a membrane filter press. It must drop full, washed, dry cakes without spraying slurry."""

    dt = 10.0
    horizon = 600
    irrelevant = ("oil_temperature", "tank_level", "room_humidity")
    units = {
        **dict.fromkeys(
            ("clamp", "chamber", "membrane", "feed_pressure", "squeeze_pressure", "squeeze"), "bar"
        ),
        **dict.fromkeys(("filtrate", "terminal_flow"), "m3/h"),
        **dict.fromkeys(("conductivity", "wash_limit"), "mS/cm"),
        **dict.fromkeys(("pump", "ram_travel", "tank_level", "room_humidity"), "%"),
        "oil_temperature": "degC",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "plates": r.randint(14, 28),
            "feed_pressure": round(r.uniform(5, 7.5), 1),
            "squeeze_pressure": round(r.uniform(10, 14), 1),
            "terminal_flow": round(r.uniform(5, 8), 1),
            "wash_limit": round(r.uniform(1, 3), 1),
        }
        self.resistance, self.solids = r.uniform(0.7, 1.4), r.uniform(0.7, 1.4)
        self.seepage, self.stroke = r.uniform(0.8, 1.6), r.uniform(7, 13)
        self.salt, self.rinsing = r.uniform(25, 60), r.uniform(0.07, 0.15)
        self.yielding = r.uniform(0.07, 0.14)
        self.sticky = [r.choice((0, 0, 0, 1, 2, 3)) for _ in range(self.params["plates"])]
        self.ram = self.clamp = self.chamber = self.membrane = self.full = self.cake = self.flow = 0.0
        self.water, self.pores, self.spilt, self.blinded = 1.0, 1.0, 0.0, 0.0
        self.shifted, self.hanging, self.formed = 0, 0, False
        self.oil, self.tank = r.uniform(28, 45), r.uniform(55, 90)
        self.repump, self.speed = False, 0.0

    def sense(self):
        g = self.rng.gauss
        return {
            "ram_travel": round(self.ram, 1),
            "clamp": round(self.clamp + g(0, 0.5), 1),
            "chamber": round(self.chamber + g(0, 0.02), 2),
            "membrane": round(self.membrane, 2),
            "filtrate": round(max(0.0, self.flow + g(0, 0.04)), 2),
            "conductivity": round(self.salt * g(1, 0.01), 2),
            "plates_shifted": self.shifted,
            "cake_hanging": self.hanging > 0,
            "oil_temperature": round(self.oil + g(0, 0.3), 1),
            "tank_level": round(self.tank + 4 * math.sin(self.t / 37), 1),
            "room_humidity": round(g(62, 2), 1),
        }

    def advance(self):
        c, p = self.command, self.params
        if c.get("ram") == "close":
            if self.ram >= 100:
                self.clamp = min(400.0, self.clamp + 18)
            self.ram = min(100.0, self.ram + self.stroke)
        elif c.get("ram") == "open":
            if self.clamp <= 0:
                self.ram = max(0.0, self.ram - self.stroke)
            self.clamp -= 60
        self.clamp = max(0.0, self.clamp - self.seepage)
        inlet, head = c.get("inlet"), clip(c.get("pump", 0), 0, 100) / 10
        self.membrane += clip(clip(c.get("squeeze", 0), 0, 16) - self.membrane, -1.5, 1.0)
        self.flow, goal = 0.0, 0.0
        if inlet == "slurry" and self.full < 1:
            self.full, goal = self.full + head * 0.022 * 20 / p["plates"], 0.1 * head
        elif inlet == "slurry":
            goal = head * (0.75 + 0.2 * min(1, self.cake))
            self.flow = self.chamber / (0.12 + self.resistance * self.cake**2)
            self.cake += self.flow * self.solids * 0.0009
            self.blinded += self.cake < 0.15 and self.chamber > 4.5
            self.formed |= self.flow < 1.15 * p["terminal_flow"] and self.chamber > 0.9 * p["feed_pressure"]
        elif inlet == "wash":
            goal, self.flow = 4.0, 6 / self.resistance
            self.salt *= 1 - self.rinsing
            self.water, self.pores = min(1, self.water + 0.05), min(1, self.pores + 0.05)
        elif inlet == "air":
            goal = 1.5 + 3.5 * self.pores
            self.flow = 3 * self.pores
            self.pores *= 1 - 0.09 / self.resistance
        pressed = max(0.0, self.water - (1 - self.membrane / p["squeeze_pressure"])) * self.yielding
        self.water -= pressed
        self.flow += 120 * pressed
        self.chamber += 0.4 * (goal - self.chamber)
        load = max(self.chamber, self.membrane)
        self.spilt += load > 0.5 and 18 * load > self.clamp
        if self.spilt > 3 or self.blinded > 3 or self.clamp > 380:
            return False
        if self.ram <= 0 and c.get("shifter") == "shake":
            self.hanging = max(0, self.hanging - 1)
        elif self.ram <= 0 and c.get("shifter") == "next" and not self.hanging and self.shifted < p["plates"]:
            self.hanging = self.sticky[self.shifted]
            self.shifted += 1
        if self.shifted == p["plates"] and not self.hanging:
            return self.formed and self.salt < 1.1 * p["wash_limit"] and self.water < 0.2 and self.pores < 0.3
        return None

    def expert(self, s):
        held = (self.t - self.since) * self.dt
        clamp_setpoint = 18 * s["squeeze_pressure"] + 50
        if not self.mode:
            self.enter("close")
        elif self.mode == "close" and s["clamp"] >= clamp_setpoint:
            self.enter("feed/fill")
        elif self.leaf == "fill" and s["filtrate"] > 2:
            self.speed = 25.0
            self.enter("feed/filter")
        elif self.leaf == "filter":
            if s["chamber"] > s["feed_pressure"] - 0.3 and s["filtrate"] < s["terminal_flow"]:
                self.enter("cake/wash")
        elif self.leaf == "wash" and s["conductivity"] < s["wash_limit"]:
            self.enter("cake/squeeze")
        elif self.leaf == "squeeze":
            if s["membrane"] > s["squeeze_pressure"] - 0.2 and s["filtrate"] < 0.6:
                self.enter("cake/blow")
        elif self.leaf == "blow" and held >= 60 and s["chamber"] < 2.2:
            self.enter("vent")
        elif self.mode == "vent" and max(s["chamber"], s["membrane"]) < 0.2:
            self.enter("discharge/open")
        elif self.leaf == "open" and s["ram_travel"] <= 0:
            self.enter("discharge/shift")

        if s["clamp"] < clamp_setpoint - 25:
            self.repump = True
        elif s["clamp"] >= clamp_setpoint:
            self.repump = False
        out = {"ram": "close" if self.repump else "hold", "inlet": "shut", "pump": 0.0, "squeeze": 0.0}
        out["shifter"] = "stop"
        if self.leaf == "fill":
            out.update(inlet="slurry", pump=35.0)
        elif self.leaf == "filter":
            self.speed = clip(self.speed + clip(1.5 * (s["feed_pressure"] - s["chamber"]), -2, 1.5), 0, 100)
            out.update(inlet="slurry", pump=round(self.speed, 1))
        elif self.leaf == "wash":
            out.update(inlet="wash")
        elif self.leaf in ("squeeze", "blow"):
            out.update(squeeze=s["squeeze_pressure"], inlet="air" if self.leaf == "blow" else "shut")
        elif self.leaf == "open":
            out.update(ram="open")
        elif self.leaf == "shift":
            out.update(ram="open", shifter="shake" if s["cake_hanging"] else "next")
        return self.mode, out


class LumberKiln(Task):
    """Dry a charge of green boards evenly to a moisture target, unchecked and free of stress, and cool it."""

    dt = 1800.0
    horizon = 600
    irrelevant = ("wind_speed", "boiler_stack", "mains_voltage")
    units = {
        **dict.fromkeys(("dry_bulb", "wet_bulb", "core", "start_temperature", "top_temperature"), "degC"),
        **dict.fromkeys(("wettest", "driest", "target_moisture", "steam", "vents", "spray"), "%"),
        "boiler_stack": "degC",
        "thickness": "mm",
        "green_depression": "K",
        "wind_speed": "m/s",
        "mains_voltage": "V",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "thickness": r.choice((25, 32, 38, 50)),
            "target_moisture": r.randint(8, 13),
            "start_temperature": r.randint(42, 55),
            "top_temperature": r.randint(68, 80),
            "green_depression": round(r.uniform(3, 5.5), 1),
        }
        self.outside = r.uniform(2, 22)
        self.air = self.core = self.outside
        self.depression = 3.0
        wet = r.uniform(55, 85)
        self.boards = [wet, wet - r.uniform(8, 16)]
        self.rate = r.uniform(0.016, 0.021) * (32 / self.params["thickness"]) ** 0.6
        self.checks = self.stress = self.skew = 0.0
        self.heat_sum = self.damp_sum = 0.0

    def sense(self):
        g = self.rng.gauss
        return {
            "dry_bulb": round(self.air + g(0, 0.1), 1),
            "wet_bulb": round(self.air - self.depression + g(0, 0.1), 1),
            "core": round(self.core, 1),
            "wettest": round(max(self.boards) + g(0, 0.05), 1),
            "driest": round(min(self.boards) + g(0, 0.05), 1),
            "wind_speed": round(abs(g(4, 2)), 1),
            "boiler_stack": round(g(190, 4), 1),
            "mains_voltage": round(g(400, 2), 1),
        }

    def advance(self):
        c, p = self.command, self.params
        steam, vents, spray = (clip(c.get(k, 0), 0, 100) / 100 for k in ("steam", "vents", "spray"))
        fan = {"forward": 1, "reverse": -1}.get(c.get("fans"), 0)
        equilibrium = 24 * math.exp(-self.depression / 9.5) + 1
        before = sum(self.boards)
        for i, pace in enumerate((0.9, 1.15)):
            speed = self.rate * pace * math.exp((self.core - 60) / 45) * (1 if fan else 0.15)
            self.boards[i] -= speed * (self.boards[i] - equilibrium)
        lost = (before - sum(self.boards)) / 2
        self.skew += fan * lost
        outside = self.outside + 3 * math.sin(self.t * math.tau / 48)
        self.air += 7 * steam - (0.05 + 0.02 * vents) * (self.air - outside) - 0.6 * lost
        self.core += (self.air - self.core) * 6 / p["thickness"]
        self.depression += 2.2 * vents - 2.2 * spray - 0.5 * lost + 0.04 * (8 - self.depression)
        self.depression = clip(self.depression, 0.3, 30)
        wet = max(self.boards)
        safe = p["green_depression"] + 2.5 + max(0.0, 42 - wet) * 1.2
        self.checks += max(0.0, self.depression - safe)
        self.checks += 0.3 * max(0.0, self.air - p["start_temperature"] - 7) * (wet > 43)
        if equilibrium > sum(self.boards) / 2 + 1 and self.core > 55:
            self.stress *= 1 - 5 / p["thickness"]
        elif wet < 35:
            self.stress += max(0.0, lost) / 20
        if self.checks > 20 or abs(self.skew) > 15 or self.air > 95:
            return False
        if c.get("doors") == "open" and not fan:
            even = all(abs(b - p["target_moisture"]) < 2 for b in self.boards)
            return even and self.stress < 0.35 and self.core < 42
        return None

    def expert(self, s):
        hours, target = (self.t - self.since) / 2, s["target_moisture"]
        if not self.mode:
            self.enter("warm-up")
        elif self.mode == "warm-up" and s["core"] > s["start_temperature"] - 3:
            self.enter("dry/green")
        elif self.leaf == "green" and s["wettest"] < 40:
            self.enter("dry/ramp")
        elif self.leaf == "ramp" and s["wettest"] < 22:
            self.enter("dry/final")
        elif self.leaf == "final" and s["driest"] < target - 1:
            self.enter("finish/equalise")
        elif self.leaf == "equalise" and s["wettest"] < target + 0.3 and hours >= 2:
            self.enter("finish/condition")
        elif self.leaf == "condition" and hours >= 3 + s["thickness"] / 6:
            self.enter("cool")
        elif self.mode == "cool" and s["core"] < 38:
            self.enter("unload")
        if self.mode in ("cool", "unload"):
            doors = "open" if self.mode == "unload" else "shut"
            return self.mode, {"steam": 0.0, "vents": 30.0, "spray": 0.0, "fans": "off", "doors": doors}

        progress = clip((40 - s["wettest"]) / 18, 0, 1)
        dry_bulb = s["start_temperature"] + progress * (s["top_temperature"] - s["start_temperature"])
        depression = s["green_depression"] + progress * (18 - s["green_depression"])
        if self.mode == "warm-up":
            depression = 2.0
        elif self.mode.startswith("finish"):
            emc = target - 1.5 if self.leaf == "equalise" else target + 4
            depression = -9.5 * math.log((emc - 1) / 24)
        cold = dry_bulb - s["dry_bulb"]
        humid = depression - (s["dry_bulb"] - s["wet_bulb"])
        if abs(cold) < 8:
            self.heat_sum = clip(self.heat_sum + 0.6 * cold, 0, 100)
        if abs(humid) < 3:
            self.damp_sum = clip(self.damp_sum + 1.5 * humid, -50, 50)
        split = clip(13 * humid + self.damp_sum, -100, 100)
        return self.mode, {
            "steam": round(clip(4.0 * cold + self.heat_sum, 0.0, 100.0), 1),
            "vents": round(max(0.0, split), 1),
            "spray": round(max(0.0, -split), 1),
            "fans": "reverse" if self.t // 12 % 2 else "forward",
            "doors": "shut",
        }


class AsteroidMiner(Task):
    """A space game's mining ship. It must deliver a quota of one ore and survive a pirate raid."""

    dt = 0.5
    horizon = 600
    irrelevant = ("chat_messages", "fuel_price", "nebula_glow", "players_online")
    units = {
        **dict.fromkeys(("rock.range", "station_range", "pirate_range"), "m"),
        **dict.fromkeys(("rock.bearing", "station_bearing", "turn"), "deg"),
        **dict.fromkeys(("rock.tonnes", "cargo", "delivered", "quota", "hold"), "t"),
        "speed": "m/s",
        "laser_heat": "%",
    }

    def setup(self):
        r = self.rng
        ores, hold = ("iron", "ice", "cobalt"), r.randint(24, 36)
        self.params = {"contract": r.choice(ores), "hold": hold, "quota": round(hold * r.uniform(1.3, 1.8))}
        belt = r.uniform(0, math.tau)
        self.rocks = {}
        for n, i in enumerate(r.sample(range(10, 99), 12)):
            angle, distance = belt + r.uniform(-0.6, 0.6), r.uniform(380, 620)
            place = distance * complex(math.cos(angle), math.sin(angle))
            self.rocks[f"r{i}"] = {"at": place, "ore": ores[n % 3], "tonnes": float(r.randint(16, 26))}
        self.at, self.heading, self.speed = 0j, r.uniform(-180, 180), 0.0
        self.docked, self.cargo, self.delivered, self.heat, self.hull = True, 0.0, 0.0, 0.0, 100.0
        self.wanted, self.pirate, self.raid, self.patience = 0.0, None, r.randint(20, 60), r.randint(55, 70)
        self.lair = 1500 * complex(math.cos(belt), math.sin(belt))
        self.price, self.players = r.uniform(3, 9), r.randint(20, 300)
        self.claim = None

    def bearing(self, place):
        offset = place - self.at
        return round(wrap(math.degrees(math.atan2(offset.imag, offset.real)) - self.heading), 1)

    def sense(self):
        r = self.rng
        return {
            "rock": [
                {
                    "id": name,
                    "ore": k["ore"],
                    "tonnes": k["tonnes"],
                    "range": round(abs(k["at"] - self.at), 1),
                    "bearing": self.bearing(k["at"]),
                }
                for name, k in self.rocks.items()
                if k["tonnes"] > 0
            ],
            "station_range": round(abs(self.at), 1),
            "station_bearing": self.bearing(0j),
            "pirate_range": None if self.pirate is None else round(abs(self.pirate - self.at), 1),
            "speed": round(self.speed, 1),
            "docked": self.docked,
            "cargo": self.cargo,
            "delivered": self.delivered,
            "laser_heat": round(self.heat, 1),
            "chat_messages": r.randint(0, 4),
            "fuel_price": round(self.price + r.gauss(0, 0.05), 2),
            "nebula_glow": round(r.random(), 2),
            "players_online": self.players + r.randint(-2, 2),
        }

    def advance(self):
        c, p = self.command, self.params
        if self.docked:
            if c.get("port") == "unload" and self.cargo:
                moved = min(4.0, self.cargo)
                good = min(moved, self.wanted)
                self.cargo, self.wanted, self.delivered = (
                    self.cargo - moved,
                    self.wanted - good,
                    self.delivered + good,
                )
            self.docked = c.get("port") != "launch"
        else:
            self.heading = wrap(self.heading + clip(c.get("turn", 0), -25, 25))
            self.speed += 0.35 * (50 * clip(c.get("throttle", 0), 0, 1) - self.speed)
            a = math.radians(self.heading)
            self.at += self.speed * self.dt * complex(math.cos(a), math.sin(a))
            if c.get("port") == "dock" and abs(self.at) < 50 and self.speed < 20:
                self.docked, self.speed = True, 0.0
        self.heat = max(0.0, self.heat - 5)
        rock = self.rocks.get(c.get("target"))
        if c.get("laser") and rock and not self.docked:
            self.heat += 11
            if abs(rock["at"] - self.at) < 110 and abs(self.bearing(rock["at"])) < 20:
                cut = min(1.0, rock["tonnes"], p["hold"] - self.cargo)
                rock["tonnes"] -= cut
                self.cargo += cut
                self.wanted += cut * (rock["ore"] == p["contract"])
        if self.t == self.raid:
            self.pirate = self.lair
        if self.pirate is not None:
            leaving = self.t > self.raid + self.patience
            chase = (self.lair if leaving else self.at) - self.pirate
            step = self.pirate + chase / max(abs(chase), 1) * min(abs(chase), 22)
            if abs(step) > 330:  # the station's guns keep it off
                self.pirate = step
            if abs(self.pirate - self.at) < 200 and not self.docked:
                self.hull -= 12
            if leaving and abs(self.pirate) > 900:
                self.pirate = None
        if self.hull <= 0 or self.heat > 110:
            return False
        return True if self.delivered >= p["quota"] else None

    def expert(self, s):
        def fly(bearing, distance, stop):
            pace = clip((distance - stop) / 130, 0.0, 1.0) * max(0.0, math.cos(math.radians(bearing)))
            return {"turn": round(clip(0.4 * bearing, -25.0, 25.0), 1), "throttle": round(pace, 2)}

        out = {"turn": 0.0, "throttle": 0.0, "laser": False, "port": "none", "target": "none"}
        threatened = s["pirate_range"] is not None and s["pirate_range"] < 700
        loaded = s["cargo"] >= min(s["hold"], s["quota"] - s["delivered"])
        rocks = {k["id"]: k for k in s["rock"] if k["ore"] == s["contract"]}
        if s["docked"]:
            self.claim = None
            if s["cargo"] > 0:
                state, out["port"] = "station/unload", "unload"
            elif s["pirate_range"] is not None:
                state = "station/shelter"
            else:
                state, out["port"] = "station/launch", "launch"
        elif threatened or loaded or not rocks or self.mode.startswith("home"):
            out.update(fly(s["station_bearing"], s["station_range"], 10))
            if s["station_range"] < 70:
                state, out["port"] = "home/dock", "dock"
            else:
                state = "home/flee" if threatened or self.leaf == "flee" else "home/haul"
        else:
            if self.claim not in rocks:
                self.claim = max(rocks, key=lambda k: rocks[k]["tonnes"] / (rocks[k]["range"] + 100))
            rock = rocks[self.claim]
            out.update(fly(rock["bearing"], rock["range"], 70), target=self.claim)
            if rock["range"] > 100 or abs(rock["bearing"]) > 15:
                state = "belt/approach"
            elif s["laser_heat"] > (30 if self.leaf == "cool" else 80):
                state = "belt/cool"
            else:
                state, out["laser"] = "belt/mine", True
        if state != self.mode:
            self.enter(state)
        return self.mode, out


class LineCook(Task):
    """The computer's chef in a kitchen game. Serve every burger as ordered before its customer walks out."""

    dt = 0.5
    horizon = 600
    irrelevant = ("music_beat", "dining_noise", "cat_position")
    units = {
        **dict.fromkeys(("position", "cat_position", "fridge_at", "grill_at", "board_at"), "m"),
        **dict.fromkeys(("sink_at", "pass_at"), "m"),
        **dict.fromkeys(("patty_cooked", "ticket.cooked", "chopped", "washed"), "%"),
        "ticket.patience": "s",
    }
    STATIONS = ("fridge", "grill", "board", "sink", "pass")

    def setup(self):
        r = self.rng
        spots = [round(1.8 * i + r.uniform(0, 0.6), 1) for i in range(5)]
        r.shuffle(spots)
        self.params = {f"{name}_at": x for name, x in zip(self.STATIONS, spots, strict=True)}
        self.params["covers"] = r.randint(3, 5)
        self.tickets, arrival = [], r.randint(3, 12)
        for i, n in enumerate(r.sample(range(10, 99), self.params["covers"])):
            ticket = {"id": f"t{n}", "cooked": r.choice((50, 70, 90)), "salad": r.random() < 0.7}
            self.tickets.append({**ticket, "from": arrival, "until": arrival + r.randint(170, 230) + 50 * i})
            arrival += r.randint(15, 55)
        self.x, self.hands, self.patty, self.carried = r.uniform(0, 7), "empty", None, 0.0
        self.flame, self.flipped, self.chopped, self.washed = r.uniform(1.2, 1.8), None, 0, 0
        self.even, self.dressed = False, False
        self.order = None

    def sense(self):
        r = self.rng
        return {
            "ticket": [
                {
                    "id": k["id"],
                    "cooked": k["cooked"],
                    "salad": k["salad"],
                    "patience": (k["until"] - self.t) / 2,
                }
                for k in self.tickets
                if k["from"] <= self.t
            ],
            "position": round(self.x, 2),
            "hands": self.hands,
            "patty_cooked": None if self.patty is None else round(self.patty, 1),
            "flipped": self.flipped is not None,
            "chopped": self.chopped,
            "washed": self.washed,
            "dressed": self.dressed,
            "music_beat": self.t % 4,
            "dining_noise": round(r.gauss(60, 4), 1),
            "cat_position": round(4 + 3 * math.sin(self.t / 23 + self.flame * 9), 1),
        }

    def advance(self):
        c = self.command
        self.x = clip(self.x + 0.8 * clip(c.get("walk", 0), -1, 1), -1, 9)
        near = next((n for n in self.STATIONS if abs(self.params[f"{n}_at"] - self.x) < 0.6), None)
        use = (near, c.get("use"), self.hands)
        if self.patty is not None:
            self.patty += self.flame
        if use == ("fridge", "take", "empty") and self.patty is None:
            self.hands = "patty"
        elif use == ("grill", "place", "patty"):
            self.hands, self.patty, self.flipped = "empty", 0.0, None
        elif use == ("grill", "flip", "empty") and self.patty is not None and self.flipped is None:
            self.flipped = self.patty
        elif use == ("board", "chop", "empty"):
            self.chopped = min(100, self.chopped + 20)
        elif use == ("sink", "scrub", "empty"):
            self.washed = min(100, self.washed + 20)
        elif use == ("grill", "take", "empty") and self.patty is not None:
            self.even = self.flipped is not None and 0.25 < self.flipped / self.patty < 0.8
            self.hands, self.carried, self.patty = "cooked", self.patty, None
        elif use == ("sink", "plate", "cooked") and self.washed == 100:
            self.hands, self.washed = "burger", 0
        elif use == ("board", "dress", "burger") and self.chopped == 100 and not self.dressed:
            self.dressed, self.chopped = True, 0
        elif use[:2] == ("sink", "scrub") and self.hands == "cooked":
            self.washed = min(100, self.washed + 10)
        elif use[:2] == ("board", "chop") and self.hands == "burger":
            self.chopped = min(100, self.chopped + 10)
        elif use == ("pass", "serve", "burger"):
            k = next((k for k in self.tickets if k["id"] == c.get("ticket") and k["from"] <= self.t), None)
            if k:
                if abs(self.carried - k["cooked"]) > 12 or not self.even or self.dressed != k["salad"]:
                    return False
                self.tickets.remove(k)
                self.hands, self.dressed = "empty", False
        if any(self.t > k["until"] for k in self.tickets) or (self.patty or 0) > 130:
            return False
        return None if self.tickets else True

    def expert(self, s):
        tickets = {k["id"]: k for k in s["ticket"]}
        if self.order not in tickets:
            self.order = min(tickets, key=lambda k: tickets[k]["patience"], default=None)
        if self.order is None:
            return "idle", {"walk": 0.0, "use": "none", "ticket": "none"}
        order, cooked = tickets[self.order], s["patty_cooked"]
        if s["hands"] == "burger":
            if order["salad"] and not s["dressed"]:
                job = "finish/dress", "board", "dress" if s["chopped"] == 100 else "chop"
            else:
                job = "finish/serve", "pass", "serve"
        elif s["hands"] == "cooked":
            job = "finish/plate", "sink", "plate" if s["washed"] == 100 else "scrub"
        elif s["hands"] == "patty":
            job = "grill/place", "grill", "place"
        elif cooked is None:
            job = "grill/fetch", "fridge", "take"
        else:
            due = order["cooked"] - 2 if s["flipped"] else order["cooked"] / 2

            def time_for(station):
                there = s[f"{station}_at"]
                walk = abs(there - s["position"]) + abs(there - s["grill_at"])
                return cooked + 2.5 * walk + 6 < due

            if s["washed"] < 100 and time_for("sink"):
                job = "prep/wash", "sink", "scrub"
            elif order["salad"] and s["chopped"] < 100 and time_for("board"):
                job = "prep/chop", "board", "chop"
            elif cooked < due:
                job = "grill/watch", "grill", "none"
            else:
                job = ("grill/lift", "grill", "take") if s["flipped"] else ("grill/flip", "grill", "flip")
        stage, station, use = job
        gap = s[f"{station}_at"] - s["position"]
        walk = round(clip(0.55 * gap, -1.0, 1.0), 2)
        return stage, {"walk": walk, "use": use if abs(gap) < 0.55 else "none", "ticket": self.order}


class Icebreaker(Task):
    """Lead a freighter through level ice and ridges, within the hull's limit and clear of her bow."""

    dt = 10.0
    horizon = 600
    irrelevant = ("air_temperature", "visibility", "water_depth")
    units = {
        **dict.fromkeys(("distance", "off_track", "gap", "ridge_range", "route", "safe_gap"), "m"),
        **dict.fromkeys(("visibility", "water_depth", "ice"), "m"),
        **dict.fromkeys(("speed", "ram_speed", "convoy_speed", "order_speed"), "m/s"),
        **dict.fromkeys(("heading", "course", "rudder"), "deg"),
        "air_temperature": "degC",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "route": r.randrange(3600, 5000, 100),
            "course": r.randrange(360),
            "ram_speed": round(r.uniform(3.8, 5), 1),
            "convoy_speed": round(r.uniform(2.2, 3), 1),
            "safe_gap": r.randrange(350, 500, 10),
        }
        route = self.params["route"]
        self.edge = r.uniform(250, 500)
        self.ridges = [
            (x, x + r.uniform(60, 110)) for x in (route * r.uniform(0.3, 0.4), route * r.uniform(0.65, 0.8))
        ]
        self.sheet, self.drift = r.uniform(0.5, 0.9), r.choice((-1, 1)) * r.uniform(0.05, 0.18)
        self.x = self.cut = self.yaw = self.grip = 0.0
        self.y, self.v = r.uniform(-30, 30), 2.0
        self.ship, self.ship_v = -r.uniform(500, 700), 2.0
        self.cold, self.floes = r.uniform(-25, -5), random.Random(r.random())
        self.stalled_at = self.trim = 0.0

    def thickness(self):
        if self.x < self.cut - 1 or not self.edge < self.x < self.params["route"]:
            return 0.0
        return 4.0 if any(a <= self.x < b for a, b in self.ridges) else self.sheet

    def sense(self):
        g = self.rng.gauss
        ahead = [max(a, self.cut) - self.x for a, b in self.ridges if self.cut < b]
        return {
            "distance": round(self.x, 1),
            "speed": round(self.v + g(0, 0.02), 2),
            "heading": round((self.params["course"] + self.yaw + g(0, 0.2)) % 360, 1),
            "off_track": round(self.y + g(0, 0.5), 1),
            "ice": round(self.thickness() * g(1, 0.03), 2),
            "ridge_range": round(ahead[0], 1) if ahead and ahead[0] < 600 else None,
            "gap": round(self.x - self.ship, 1),
            "air_temperature": round(self.cold + g(0, 0.2), 1),
            "visibility": round(g(4000, 200)),
            "water_depth": round(70 + 20 * math.sin(self.t / 41 + self.cold), 1),
        }

    def advance(self):
        c, p = self.command, self.params
        power = clip(c.get("power", 0), -1, 1)
        if self.grip > 0:
            self.grip -= (0.02 + 0.2 * bool(c.get("heeling"))) * (power < -0.5)
        else:
            for _ in range(20):
                ice = self.thickness() if self.v >= 0 else 0.0
                if ice > 2 and self.v > p["ram_speed"] + 0.9:
                    return False
                force = 0.07 * power - 0.0016 * self.v * abs(self.v)
                resist = 0.27 if ice > 2 else ice * (0.03 + 0.006 * self.v)
                was, self.v = self.v, self.v + 0.5 * force
                if self.v > 0:
                    self.v = max(0.0, self.v - 0.5 * resist)
                self.x += 0.5 * self.v
                self.cut = max(self.cut, self.x)
                if ice > 2 and was > 0 and self.v == 0:
                    self.grip = self.floes.uniform(0.6, 1.6)
                    break
        self.yaw += 0.05 * clip(c.get("rudder", 0), -35, 35) * max(0.0, self.v) + self.floes.gauss(0, 0.25)
        self.y += 10 * (self.v * math.sin(math.radians(self.yaw)) + self.drift * clip(self.v, 0, 1))
        self.ship_v += clip(clip(c.get("order_speed", 2), 0, 4) - self.ship_v, -0.2, 0.15)
        self.ship += 10 * self.ship_v
        gap = self.x - self.ship
        if gap < 80 or gap > 1500 or abs(self.y) > 90:  # the channel closes behind a distant leader
            return False
        return True if self.ship > p["route"] else None

    def expert(self, s):
        ridge, speed = s["ridge_range"], s["speed"]
        if not self.mode:
            self.enter("escort/open-water")
        elif self.leaf == "open-water" and s["ice"] > 0.2:
            self.enter("escort/break")
        elif self.leaf == "break" and s["distance"] > s["route"]:
            self.enter("escort/lead-out")
        elif self.leaf == "break" and ridge is not None and ridge < 350:
            self.enter("ridge/close")
        elif self.leaf in ("close", "ram") and ridge is None:
            self.enter("escort/break")
        elif self.leaf in ("close", "ram") and ridge < 5 and speed < 0.2:
            self.stalled_at = s["distance"]
            self.enter("ridge/heel-free")
        elif self.leaf == "heel-free" and speed < -0.3:
            self.enter("ridge/back")
        elif self.leaf == "back" and self.stalled_at - s["distance"] > 5 * s["ram_speed"] ** 2:
            self.enter("ridge/ram")

        if self.leaf == "heel-free":
            power = -1.0
        elif self.leaf == "back":
            power = clip(0.5 * (-2 - speed), -1.0, 0.0)
        elif self.leaf == "ram":
            power = clip(0.4 + 0.7 * (s["ram_speed"] - speed), 0.0, 1.0)
        else:
            error = s["convoy_speed"] - speed
            self.trim = clip(self.trim + 0.04 * error, 0.0, 0.9)
            power = clip(self.trim + 0.4 * error, -0.3, 1.0)
        if self.mode.startswith("ridge"):
            order = 0.0
        else:
            order = clip(speed + (s["gap"] - s["safe_gap"]) / 200, 0.0, s["convoy_speed"] + 0.5)
        steer = wrap(s["course"] - clip(0.25 * s["off_track"], -15, 15) - s["heading"])
        return self.mode, {
            "power": round(power, 2),
            "rudder": round(clip(1.8 * steer, -35.0, 35.0), 1) if speed > 0.3 else 0.0,
            "heeling": self.leaf == "heel-free",
            "order_speed": round(order, 1),
        }


class TurntableLadder(Task):
    """Site a fire service ladder, jack it level, take people off a balcony and bring them down."""

    dt = 1.0
    horizon = 600
    irrelevant = ("coolant", "radio_traffic", "beacon_phase", "fuel")
    units = {
        **dict.fromkeys(("to_mark", "length", "height", "standoff", "along", "wall_gap", "spread"), "m"),
        **dict.fromkeys(("tilt", "elevation", "slew"), "deg"),
        **dict.fromkeys(("left_load", "right_load"), "kN"),
        "speed": "m/s",
        "coolant": "degC",
        "fuel": "%",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "height": round(r.uniform(11, 24), 1),
            "standoff": round(r.uniform(7, 12), 1),
            "along": round(r.uniform(-6, 6), 1),
            "side": r.choice(("left", "right")),
            "casualties": r.randint(1, 3),
        }
        self.side = 1 if self.params["side"] == "left" else -1
        self.to_mark, self.v, self.spread = r.uniform(40, 110), 6.0, 0.0
        self.camber = r.choice((-1, 1)) * r.uniform(1, 4)
        self.jacks, self.ground = [0.0, 0.0], [r.uniform(0.2, 0.4), r.uniform(0.2, 0.4)]
        self.elevation, self.slew, self.length = 0.0, 0.0, 7.0
        self.aboard, self.climbing, self.agility, self.scrapes = 0, 0.0, r.uniform(0.07, 0.14), 0
        self.fuel = r.uniform(50, 95)

    def lift(self):
        return [max(0.0, j - g) for j, g in zip(self.jacks, self.ground, strict=True)]

    def tilt(self):
        left, right = self.lift()
        return self.camber + 14 * (left - right)

    def cage(self):
        e, a = math.radians(self.elevation), math.radians(self.slew)
        reach = self.length * math.cos(e)
        return reach * math.cos(a), self.side * reach * math.sin(a), 2.5 + self.length * math.sin(e)

    def sense(self):
        g = self.rng.gauss
        left, right = (round(min(70.0, 700 * x) + abs(g(0, 0.3)), 1) for x in self.lift())
        return {
            "to_mark": round(self.to_mark, 2),
            "speed": round(self.v, 2),
            "spread": round(self.spread, 2),
            "left_load": left,
            "right_load": right,
            "tilt": round(self.tilt() + g(0, 0.03), 2),
            "elevation": round(self.elevation, 2),
            "slew": round(self.slew, 2),
            "length": round(self.length, 2),
            "wall_gap": round(self.params["standoff"] - self.cage()[1] + g(0, 0.01), 2),
            "aboard": self.aboard,
            "coolant": round(g(86, 1), 1),
            "radio_traffic": self.rng.random() < 0.3,
            "beacon_phase": self.t % 3,
            "fuel": round(self.fuel - 0.004 * self.t, 1),
        }

    def advance(self):
        c, p = self.command, self.params

        def lever(name):
            return clip(c.get(name, 0), -1, 1) if c.get("pto") and self.v == 0 else 0.0

        goal = 0.0 if c.get("pto") or self.spread > 0.3 else clip(c.get("drive", 0), 0, 8)
        self.v = clip(goal, self.v - 1.5, self.v + 1)
        self.to_mark -= self.v
        if not any(self.lift()):
            self.spread = clip(self.spread + 0.15 * lever("beams"), 0, 1.5)
        self.jacks = [
            clip(j + 0.025 * lever(n), 0, 1) for j, n in zip(self.jacks, ("left_jack", "right_jack"))
        ]
        self.elevation = clip(self.elevation + 2.5 * lever("raise"), -8 if abs(self.slew) > 20 else 0, 77)
        self.length = clip(self.length + 0.7 * lever("extend"), 7, 32)
        if self.elevation > 7 or abs(self.slew) > 20:
            self.slew = clip(self.slew + 4 * lever("rotate"), -180, 180)
        x, y, z = self.cage()
        stable = self.spread > 1.4 and min(self.lift()) > 0.05 and abs(self.tilt()) < 1
        self.scrapes += y > p["standoff"]
        if self.to_mark < -4 or self.scrapes > 1 or (self.elevation > 15 and not stable):
            return False
        if self.length * math.cos(math.radians(self.elevation)) > 17:
            return False
        beside = abs(x - p["along"] - self.to_mark) < 0.7 and abs(z - p["height"]) < 0.6
        if beside and p["standoff"] - y < 0.8 and c.get("gate") == "open" and self.aboard < p["casualties"]:
            self.climbing += self.agility
            self.aboard = int(self.climbing)
        if self.aboard == p["casualties"] and z < 2.2 and c.get("gate") == "open":
            return True
        return None

    def expert(self, s):
        def pose(gap):
            x, y, z = s["along"] + s["to_mark"], s["standoff"] - gap, s["height"] - 2.5
            slew = math.degrees(math.atan2(y, x)) * (1 if s["side"] == "left" else -1)
            return math.degrees(math.atan2(z, math.hypot(x, y))), slew, math.hypot(x, y, z)

        def move(elevation, slew, length):
            errors = (elevation - s["elevation"]) / 8, (slew - s["slew"]) / 13, (length - s["length"]) / 2.4
            for name, error in zip(("raise", "rotate", "extend"), errors, strict=True):
                out[name] = round(clip(error, -1.0, 1.0), 2)
            return max(map(abs, errors)) < 0.08

        out = dict.fromkeys(("drive", "beams", "left_jack", "right_jack", "raise", "rotate", "extend"), 0.0)
        stage = self.mode or "site/drive"
        out.update(pto=stage != "site/drive", gate="shut")
        elevation, slew, length = pose(2.0)
        following = None
        if stage == "site/drive":
            if s["to_mark"] > 1:
                out["drive"] = round(min(6.0, 0.2 * s["to_mark"]), 2)
            elif s["speed"] == 0:
                following = "site/beams"
        elif stage == "site/beams":
            out["beams"] = 1.0
            following = s["spread"] >= 1.5 and "site/jacks"
        elif stage == "site/jacks":
            out.update(left_jack=float(s["left_load"] < 60), right_jack=float(s["right_load"] < 60))
            following = min(s["left_load"], s["right_load"]) >= 60 and "site/level"
        elif stage == "site/level":
            out["left_jack" if s["tilt"] < 0 else "right_jack"] = round(min(1.0, 0.8 * abs(s["tilt"])), 2)
            following = abs(s["tilt"]) < 0.25 and "pitch/elevate"
        elif stage == "pitch/elevate":
            move(elevation, slew if s["elevation"] > 20 else 0, 7)
            following = abs(slew - s["slew"]) < 3 and "pitch/extend"
        elif stage == "pitch/extend":
            following = move(elevation, slew, length) and "pitch/close-in"
        elif stage == "pitch/close-in":
            following = move(*pose(0.45)) and s["wall_gap"] < 0.75 and "board"
        elif stage == "board":
            move(*pose(0.45))
            out["gate"] = "open"
            following = s["aboard"] >= s["casualties"] and "recover/house"
        elif stage == "recover/house":
            move(elevation, slew, 6)
            following = s["length"] < 7.1 and "recover/swing"
        elif stage == "recover/swing":
            following = move(20, math.copysign(30, slew), 7) and "recover/lower"
        elif stage == "recover/lower":
            move(-7, math.copysign(30, slew), 7)
            out["gate"] = "open" if s["elevation"] < -5 else "shut"
        self.mode = following or stage
        return stage, out


class RoverCorer(Task):
    """A planetary rover's drill takes an unshattered core of a set length from layered rock and seals it."""

    dt = 5.0
    horizon = 600
    irrelevant = ("sky_opacity", "sun_elevation", "wheel_temperature")
    units = {
        **dict.fromkeys(("feed_position", "core_length"), "mm"),
        **dict.fromkeys(("preload", "bit_load", "preload_target"), "N"),
        **dict.fromkeys(("motor_temperature", "motor_limit", "wheel_temperature"), "degC"),
        **dict.fromkeys(("arm", "feed"), "mm/s"),
        "torque": "Nm",
        "sun_elevation": "deg",
        "spindle": "rpm",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "core_length": r.randint(45, 70),
            "preload_target": r.randrange(260, 360, 10),
            "motor_limit": r.randint(50, 62),
        }
        self.standoff, self.surface = r.uniform(25, 70), r.uniform(8, 20)
        self.layers = [r.uniform(0.7, 1.5), r.uniform(2.6, 4), r.uniform(0.7, 2)]
        self.bedding = r.uniform(17, 24)
        self.arm = self.feed = self.depth = self.chips = self.damage = self.torque = self.twist = 0.0
        self.motor, self.clogging = r.uniform(5, 25), r.uniform(0.035, 0.055)
        self.broken, self.abuse, self.sealing, self.sky = False, 0, 0, r.uniform(0.4, 1.1)
        self.touch, self.level, self.deepest, self.window = 0.0, 1, 0.0, []

    def loads(self):
        return 45 * max(0.0, self.arm - self.standoff), 40 * max(0.0, self.feed - self.surface - self.depth)

    def sense(self):
        g = self.rng.gauss
        preload, load = self.loads()
        return {
            "preload": round(preload + g(0, 1), 1),
            "bit_load": round(load + g(0, 1), 1),
            "feed_position": round(self.feed, 2),
            "torque": round(self.torque + g(0, 0.03), 2),
            "motor_temperature": round(self.motor, 1),
            "core_free": self.broken,
            "sky_opacity": round(self.sky + g(0, 0.01), 2),
            "sun_elevation": round(30 + 20 * self.sky + 0.015 * self.t, 2),
            "wheel_temperature": round(g(-35, 0.5), 1),
        }

    def advance(self):
        c, p = self.command, self.params
        self.arm = max(0.0, self.arm + 5 * clip(c.get("arm", 0), -0.6, 0.6))
        self.feed = clip(self.feed + 5 * clip(c.get("feed", 0), -0.6, 0.6), 0, 110)
        preload, load = self.loads()
        spin, hammer = clip(c.get("spindle", 0), -200, 200) / 200, clip(c.get("percussion", 0), 0, 5)
        hardness = self.layers[min(2, int(self.depth / self.bedding))]
        cut = 0.0
        if spin > 0 and load > 0 and not self.broken:
            cut = min(load / 40, spin * min(load, 120) / 80 * (0.1 + 0.3 * hammer) / hardness)
            self.damage += cut * max(0.0, hammer - hardness - 2)
            self.abuse += preload < 0.8 * p["preload_target"] or (self.depth < 2 and spin > 0.75)
        self.depth += cut
        self.chips += cut * self.clogging
        if spin > 0 and load == 0:
            self.chips *= 0.8
        self.torque = abs(spin) * (0.5 + load / 100 + 3 * self.chips)
        self.motor += 0.3 * hammer + 0.15 * self.torque - 0.009 * (self.motor + 20)
        if spin < 0 and self.feed > self.surface + self.depth - 3:
            self.twist += 1
            self.broken = self.twist > 3 + 2 * hardness
        if self.abuse > 4 or self.chips > 1.4 or self.motor > p["motor_limit"] + 8:
            return False
        if preload > 600 or load > 280 or (self.feed > self.surface + 3 and self.depth > 3 and preload < 60):
            return False
        self.sealing += bool(c.get("seal")) and self.arm < self.standoff - 10
        if self.sealing >= 4:
            return self.broken and abs(self.depth - p["core_length"]) < 3 and self.damage < 36
        return None

    def expert(self, s):
        depth = s["feed_position"] - self.touch - s["bit_load"] / 40
        if not self.mode:
            self.enter("place/approach")
        elif self.leaf == "approach" and s["preload"] > 15:
            self.enter("place/preload")
        elif self.leaf == "preload" and s["preload"] > s["preload_target"] - 10:
            self.enter("place/seek")
        elif self.leaf == "seek" and s["bit_load"] > 15:
            self.touch = s["feed_position"] - s["bit_load"] / 40
            self.enter("drill/collar")
        elif self.leaf == "collar" and depth > 4:
            self.enter("drill/core")
        elif self.leaf == "core":
            self.deepest = max(self.deepest, depth)
            if depth >= s["core_length"]:
                self.enter("extract/break")
            elif s["motor_temperature"] > s["motor_limit"]:
                self.enter("drill/rest")
            elif s["torque"] > 4:
                self.enter("drill/clear")
        elif self.leaf == "clear" and s["torque"] < 1.1:
            self.enter("drill/core")
        elif self.leaf == "rest" and s["motor_temperature"] < s["motor_limit"] - 15:
            self.enter("drill/core")
        elif self.leaf == "break" and s["core_free"]:
            self.enter("extract/withdraw")
        elif self.leaf == "withdraw" and s["feed_position"] < 1:
            self.enter("extract/stow")

        out = {"arm": 0.0, "feed": 0.0, "spindle": 0, "percussion": 0, "seal": False}
        if self.leaf == "approach":
            out["arm"] = 0.4
        elif self.leaf == "preload":
            out["arm"] = round(clip((s["preload_target"] - s["preload"]) / 900, 0.02, 0.2), 3)
        elif self.leaf == "seek":
            out["feed"] = 0.15
        elif self.leaf in ("collar", "core"):
            out["feed"] = round(clip(0.07 + (80 - s["bit_load"]) / 700, -0.2, 0.2), 3)
            out.update(spindle=100 if self.leaf == "collar" else 200, percussion=self.level)
        elif self.leaf == "clear":
            out.update(feed=-0.3 if depth > self.deepest - 2 else 0.0, spindle=200)
        elif self.leaf == "break":
            out["spindle"] = -60
        elif self.leaf == "withdraw":
            out["feed"] = -0.6
        elif self.leaf == "stow":
            out.update(arm=-0.6, seal=(self.t - self.since) * self.dt >= 40)

        # Use the gentlest percussion that keeps up the rate of penetration.
        self.window = [*self.window, depth] if self.leaf == "core" and s["bit_load"] > 40 else []
        if len(self.window) == 5:
            rate = (self.window[-1] - self.window[0]) / (4 * self.dt)
            self.level = clip(self.level + (rate < 0.06) - (rate > 0.11), 1, 5)
            self.window = []
        return self.mode, out


class FlashPoint(Task):
    """Closed-cup flash point of an unknown oil: screen it, test a fresh portion, report the result."""

    dt = 10.0
    horizon = 600
    irrelevant = ("room_humidity", "hood_airflow", "sample_colour")
    units = {
        **dict.fromkeys(("sample", "block", "report"), "degC"),
        **dict.fromkeys(("level", "cup_volume"), "mL"),
        "barometer": "kPa",
        "ramp": "K/min",
        "heater": "%",
        "room_humidity": "%",
        "hood_airflow": "m/s",
    }

    def setup(self):
        r = self.rng
        self.params = {"cup_volume": r.choice((60, 68, 75)), "ramp": r.choice((3.0, 4.0, 5.5))}
        self.true, self.barometer = r.uniform(70, 150), r.uniform(82, 103)
        self.room, self.pouring, self.watts = r.uniform(18, 25), r.uniform(2, 3.2), r.uniform(0.9, 1.1)
        self.block = self.sample = self.room
        self.level, self.flash, self.spent, self.valid = 0.0, False, 0.0, False
        self.history, self.colour = [], r.randint(1, 8)
        self.screened, self.observed, self.next_dip, self.origin = None, None, 0.0, 0.0

    def sense(self):
        g = self.rng.gauss
        return {
            "sample": round(self.sample + g(0, 0.04), 1),
            "block": round(self.block + g(0, 0.1), 1),
            "level": round(self.level, 1),
            "flash": self.flash,
            "barometer": round(self.barometer + g(0, 0.02), 1),
            "room_humidity": round(g(45, 1), 1),
            "hood_airflow": round(g(0.4, 0.02), 2),
            "sample_colour": self.colour,
        }

    def advance(self):
        c, p = self.command, self.params
        loss = 0.07 if c.get("fan") else 0.006
        self.block += 0.04 * self.watts * clip(c.get("heater", 0), 0, 100) - loss * (self.block - self.room)
        self.sample += (0.4 if c.get("stirrer") else 0.2) * (self.block - self.sample)
        if c.get("cup") == "fill":
            self.level += self.pouring
        elif c.get("cup") == "drain":
            self.level = max(0.0, self.level - 8)
            if self.level == 0:
                self.spent, self.flash = 0.0, False
        point = self.true - 0.25 * (101.3 - self.barometer)
        self.history.append(self.sample)
        if c.get("dip") and self.level > 20 and not self.flash:
            if self.sample >= point + self.spent and not c.get("stirrer"):
                rate = (self.sample - self.history[max(0, len(self.history) - 13)]) / 2
                self.flash = True  # the detector latches until the cup is emptied
                self.valid = abs(rate - p["ramp"]) < 1.2 and abs(self.level - p["cup_volume"]) < 8
                self.valid &= self.sample < point + 4
            self.spent += 0.04  # each dip lets vapour out
        if self.level > 95 or self.sample > point + 45:
            return False
        if c.get("report") is not None:
            return self.valid and abs(c["report"] - self.true) < 2.5
        return None

    def expert(self, s):
        temperature = s["sample"]
        if not self.mode:
            self.enter("screen/fill")
        elif self.leaf == "fill" and s["level"] >= s["cup_volume"] - 2:
            self.next_dip = 50.0
            self.enter("screen/heat" if self.screened is None else "test/preheat")
        elif self.leaf == "heat" and s["flash"]:
            self.screened = temperature
            self.enter("change/cool")
        elif self.leaf == "cool" and s["block"] < min(55, self.screened - 35):
            self.enter("change/drain")
        elif self.leaf == "drain" and s["level"] <= 0:
            self.enter("test/fill")
        elif self.leaf == "preheat" and temperature > self.screened - 38:
            self.origin, self.next_dip = s["block"], self.screened - 20
            self.enter("test/ramp")
        elif self.leaf == "ramp" and temperature >= self.next_dip:
            self.enter("test/dip")
            self.origin = s["block"]
        elif self.leaf == "dip" and s["flash"]:
            self.enter("finish/cool-down")
        elif self.leaf == "cool-down" and temperature < 50:
            self.enter("finish/report")

        out = {"cup": "closed", "heater": 0.0, "fan": False, "stirrer": True, "dip": False}
        if self.leaf in ("fill", "drain"):
            out.update(cup=self.leaf, stirrer=False)
        elif self.leaf in ("heat", "preheat"):
            out["heater"] = round(35 + 0.15 * (s["block"] - 20), 1)
        elif self.leaf in ("ramp", "dip"):
            setpoint = self.origin + s["ramp"] * (self.t - self.since) * self.dt / 60
            power = 4.2 * s["ramp"] + 0.15 * (setpoint - 20) + 5 * (setpoint - s["block"])
            out["heater"] = round(clip(power, 0.0, 100.0), 1)
        else:
            out["fan"] = True
        if self.leaf in ("heat", "dip") and temperature >= self.next_dip:
            out.update(dip=True, stirrer=False)
            self.observed = temperature
            self.next_dip += 6 if self.leaf == "heat" else 1.5
        if self.leaf == "report":
            out["report"] = round(2 * (self.observed + 0.25 * (101.3 - s["barometer"]))) / 2
        return self.mode, out


class GasSorption(Task):
    """Degas a powder and log five equilibrium points of its nitrogen isotherm, then vent the tube."""

    dt = 30.0
    horizon = 600
    irrelevant = ("room_temperature", "pump_hours", "cylinder_pressure")
    units = {
        **dict.fromkeys(("pressure", "saturation", "dose"), "torr"),
        **dict.fromkeys(("tube", "mantle", "degas_temperature", "room_temperature"), "degC"),
        "cylinder_pressure": "bar",
        "pump_hours": "h",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "degas_temperature": r.randrange(110, 260, 10),
            "first_point": r.choice((0.05, 0.06, 0.08)),
            "spacing": r.choice((0.04, 0.05, 0.06)),
        }
        self.p0, self.capacity, self.kinetics = r.uniform(730, 780), r.uniform(40, 160), r.uniform(0.3, 0.5)
        self.water, self.binding = r.uniform(20, 80), r.uniform(0.05, 0.11)
        self.air, self.gas, self.adsorbed, self.tube = 760.0, 0.0, 0.0, 22.0
        self.vapour, self.blown, self.logged, self.point = 0.0, 0, [], 0
        self.hours = r.randint(200, 9000)
        self.recent, self.before, self.given, self.ratio, self.setpoint = [], 0.0, 0.0, 1.5, 22.0

    def sense(self):
        g = self.rng.gauss
        return {
            "pressure": round((self.air + self.gas + self.vapour) * g(1, 0.0002), 3),
            "saturation": round(self.p0 + g(0, 0.1), 1),
            "tube": round(self.tube + g(0, 0.1), 1),
            "points": len(self.logged),
            "room_temperature": round(g(22, 0.2), 1),
            "pump_hours": round(self.hours + self.t / 120, 1),
            "cylinder_pressure": round(80 + self.hours % 90 + g(0, 0.2), 1),
        }

    def advance(self):
        c, p = self.command, self.params
        valve = c.get("valve")
        self.blown += valve == "fast" and self.air > 40  # powder is drawn out of the tube
        kept = {"slow": 0.75, "fast": 0.4}.get(valve, 1.0)
        self.air, self.gas = self.air * kept, self.gas * kept
        if valve == "backfill":
            self.air = min(770.0, self.air + 70)
        if c.get("dewar") == "up":
            self.tube += 0.4 * (-196 - self.tube)
        else:
            self.tube += 0.13 * (max(22, c.get("mantle", 22)) - self.tube)
        freed = self.water * min(0.5, self.binding * math.exp((self.tube - p["degas_temperature"]) / 45))
        freed *= valve in ("slow", "fast")
        self.water -= freed
        self.vapour = 0.5 * self.vapour + 0.1 * freed
        self.gas += clip(c.get("dose", 0), 0, 150)
        flow = 0.0
        for _ in range(10):
            x = min(0.9, self.gas / self.p0)
            held = self.capacity * 60 * x / ((1 - x) * (1 + 59 * x)) if self.tube < -185 else 0.0
            step = clip(0.1 * self.kinetics * (held - self.adsorbed), -self.adsorbed, 0.5 * self.gas)
            self.adsorbed, self.gas, flow = self.adsorbed + step, self.gas - step, flow + step
        wanted = p["first_point"] + len(self.logged) * p["spacing"]
        if c.get("log") == len(self.logged) + 1:
            clean = self.water < 0.6 and self.air < 0.5 and self.tube < -190
            self.logged.append(clean and abs(flow) < 0.8 and abs(self.gas / self.p0 - wanted) < 0.015)
        if self.blown > 2 or self.tube > p["degas_temperature"] + 20 or self.air + self.gas > 1000:
            return False
        if self.air + self.gas > 740 and self.logged:
            return sum(self.logged) >= 5 and self.tube > 0
        return None

    def expert(self, s):
        pressure, waited = s["pressure"], self.t - self.since
        self.recent = [*self.recent[-3:], pressure]
        target = (s["first_point"] + s["points"] * s["spacing"]) * s["saturation"]
        out = {"valve": "shut", "mantle": 0.0, "dewar": "down", "dose": 0.0, "log": 0}
        if not self.mode:
            self.enter("degas/rough")
        elif self.leaf == "rough" and pressure < 5:
            self.enter("degas/ramp")
        elif self.leaf == "ramp" and s["tube"] > s["degas_temperature"] - 4:
            self.enter("degas/soak")
        elif self.leaf == "soak" and waited >= 10 and pressure < 0.004:
            self.enter("degas/cool")
        elif self.leaf == "cool" and s["tube"] < 40:
            self.enter("isotherm/chill")
        elif self.leaf == "chill" and s["tube"] < -194:
            self.enter("isotherm/dose")
        elif self.leaf == "dose":
            self.enter("isotherm/settle")
        elif self.leaf == "settle" and waited >= 6 and max(self.recent) - min(self.recent) < 0.4:
            if pressure - self.before > 1:
                self.ratio = clip(self.given / (pressure - self.before), 1.0, 2.0)
            self.enter("isotherm/log" if pressure > target - 5 else "isotherm/dose")
            self.point = s["points"] + 1
        elif self.leaf == "log" and s["points"] >= self.point:
            self.enter("isotherm/dose" if s["points"] < 5 else "finish/warm")
        elif self.leaf == "warm" and s["tube"] > 12:
            self.enter("finish/backfill")

        if self.leaf in ("rough", "warm"):
            out["valve"] = "slow"
        elif self.leaf in ("ramp", "soak"):
            if pressure < 0.5:  # hold the ramp while the powder gives off water
                self.setpoint = min(float(s["degas_temperature"]), self.setpoint + 6)
            out.update(valve="fast", mantle=self.setpoint)
        elif self.leaf == "cool":
            out["valve"] = "fast"
        elif self.leaf == "backfill":
            out["valve"] = "backfill"
        else:
            out["dewar"] = "up"
        if self.leaf == "dose":
            self.before, self.given = (
                pressure,
                round(clip(0.75 * self.ratio * (target - pressure), 0.0, 150.0), 1),
            )
            out["dose"] = self.given
        elif self.leaf == "log":
            out["log"] = self.point
        return self.mode, out


class MainsCommissioning(Task):
    """Fill, prove, scour, chlorinate and rinse a new water main, keeping chlorine out of the brook."""

    dt = 120.0
    horizon = 600
    irrelevant = ("traffic_count", "air_temperature", "generator_fuel")
    units = {
        **dict.fromkeys(("pressure", "test_pressure"), "bar"),
        **dict.fromkeys(("chlorine_out", "chlorine_target"), "mg/L"),
        **dict.fromkeys(("dosing", "neutraliser"), "L/h"),
        **dict.fromkeys(("inlet", "stock_strength", "generator_fuel"), "%"),
        "flow": "L/s",
        "diameter": "mm",
        "length": "m",
        "turbidity": "NTU",
        "contact_time": "s",
        "air_temperature": "degC",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "diameter": r.choice((100, 150, 200, 250)),
            "length": r.randrange(500, 1200, 10),
            "test_pressure": r.randint(10, 16),
            "chlorine_target": r.choice((25, 40, 50)),
            "stock_strength": r.choice((5, 10, 14)),
            "contact_time": r.choice((3600, 5400, 7200)),
        }
        self.area = math.pi * (self.params["diameter"] / 2000) ** 2
        self.supply, self.stiffness = r.uniform(1.3, 2.0), r.uniform(0.5, 0.9)
        self.full = self.pressure = self.velocity = self.discharged = self.exposure = 0.0
        self.dirt, self.cells = r.uniform(30, 150), [0.0] * 20
        self.proved, self.surges, self.creep, self.weather = 0, 0, 0.16, r.uniform(2, 24)
        self.opening = 10.0

    def sense(self):
        g = self.rng.gauss
        return {
            "flow": round(1000 * self.area * self.velocity * g(1, 0.005), 2),
            "pressure": round(self.pressure + g(0, 0.01), 2),
            "air_venting": self.full < 1,
            "turbidity": round((0.3 + self.dirt) * g(1, 0.02), 2),
            "chlorine_out": round(self.cells[-1] * g(1, 0.01), 2),
            "traffic_count": self.rng.randint(0, 25),
            "air_temperature": round(self.weather + g(0, 0.2), 1),
            "generator_fuel": round(95 - self.weather - 0.08 * self.t, 1),
        }

    def advance(self):
        c, p = self.command, self.params
        inlet, washout = clip(c.get("inlet", 0), 0, 100) / 100, c.get("washout") == "open"
        self.velocity = self.supply * inlet if washout or self.full < 1 else 0.0
        travel, flow = self.velocity * self.dt / p["length"], 1000 * self.area * self.velocity
        if self.full < 1:
            self.full += travel
            self.surges += self.velocity > 0.5
        elif washout:
            self.pressure += 0.6 * (2.5 * inlet - self.pressure)
            self.dirt *= math.exp(-1.3 * travel * clip((self.velocity - 0.6) / 0.4, 0, 1))
            dose = max(0, c.get("dosing", 0)) * p["stock_strength"] / 0.36 / flow if flow else 0.0
            neutralised = max(0, c.get("neutraliser", 0)) * 25
            self.discharged += max(0.0, self.cells[-1] * flow - neutralised) / (1000 * self.area) * self.dt
            for _ in range(10):
                self.cells = [x + 2 * travel * (up - x) for up, x in zip([dose, *self.cells], self.cells)]
        else:
            self.pressure += self.stiffness * bool(c.get("test_pump")) - self.creep * (self.pressure > 5)
            self.creep *= 0.95 if self.pressure > 5 else 1
            self.proved += self.pressure > p["test_pressure"] - 0.3 and not c.get("test_pump")
        self.cells = [x * (0.999 - min(0.05, 0.001 * self.dirt)) for x in self.cells]
        self.exposure += self.dt * (min(self.cells) > 0.7 * p["chlorine_target"])
        if self.surges > 3 or self.pressure > p["test_pressure"] + 4 or max(self.cells) > 250:
            return False
        if self.discharged > 0.25 * p["chlorine_target"] * p["length"]:
            return False
        if c.get("hand_over"):
            sound = self.proved >= 20 and self.dirt < 1.2
            return sound and self.exposure >= p["contact_time"] and max(self.cells) < 1
        return None

    def expert(self, s):
        held = (self.t - self.since) * self.dt
        if not self.mode:
            self.enter("fill")
        elif self.mode == "fill" and not s["air_venting"]:
            self.enter("prove/pressurise")
        elif self.leaf == "pressurise" and s["pressure"] >= s["test_pressure"] + 0.3:
            self.enter("prove/hold")
        elif self.leaf == "hold" and s["pressure"] < s["test_pressure"] - 0.2:
            self.enter("prove/pressurise")
        elif self.leaf == "hold" and held >= 3600:
            self.enter("prove/release")
        elif self.leaf == "release" and s["pressure"] < 1:
            self.enter("scour")
        elif self.mode == "scour" and s["turbidity"] < 1:
            self.enter("disinfect/throttle")
        elif self.leaf == "throttle" and held >= 720:
            self.enter("disinfect/dose")
        elif self.leaf == "dose" and s["chlorine_out"] > 0.9 * s["chlorine_target"]:
            self.enter("disinfect/contact")
        elif self.leaf == "contact" and held >= s["contact_time"]:
            self.enter("disinfect/rinse")
        elif self.leaf == "rinse" and s["chlorine_out"] < 0.3:
            self.enter("hand-over")

        out = {"inlet": 0.0, "washout": "shut", "dosing": 0.0, "neutraliser": 0.0}
        out.update(test_pump=self.leaf == "pressurise", hand_over=self.mode == "hand-over")
        velocity = {"fill": 0.3, "scour": 1.1, "throttle": 0.4, "dose": 0.4, "rinse": 0.5}.get(self.leaf)
        if velocity:
            actual = s["flow"] / 1000 / (math.pi * (s["diameter"] / 2000) ** 2)
            self.opening = clip(self.opening + 18 * (velocity - actual), 0.0, 100.0)
            out["inlet"] = round(self.opening, 1)
        if self.leaf in ("release", "scour", "throttle", "dose", "rinse"):
            out["washout"] = "open"
        if self.leaf == "dose":
            out["dosing"] = round(1.1 * 0.36 * s["flow"] * s["chlorine_target"] / s["stock_strength"], 2)
        if self.leaf in ("dose", "rinse"):
            out["neutraliser"] = round(1.3 * s["flow"] * (s["chlorine_out"] + 2) / 25, 2)
        return self.mode, out
