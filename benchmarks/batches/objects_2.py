"""Ten tasks from unrelated fields, each with a sensor that is a list of objects."""

import math
import random
from types import SimpleNamespace as Record

from benchmarks.batches.plant import Task
from benchmarks.harness import clip, wrap


class Mission:
    """What the ten share: the number of objects, sensor noise, and `mem` for the expert's own notes."""

    def __init__(self, seed):
        self.noise = random.Random(f"{type(self).__name__} {seed}")
        self.n = self.noise.randint(4, 12) if seed >= 10**6 else self.noise.randint(2, 5)
        self.mem = Record()
        super().__init__(seed)

    def read(self, value, sd=0.0):
        return round(self.noise.gauss(value, sd), 3)

    def shuffled(self, rows):
        rows = list(rows)
        self.noise.shuffle(rows)
        return rows

    def names(self, prefix):
        return [f"{prefix}{k}" for k in self.rng.sample(range(10, 100), self.n)]

    def lever(self, name, low, high):
        return clip(float(self.command.get(name, 0.0)), low, high)

    def elapsed(self):
        return (self.t - self.since) * self.dt


class AppleHarvester(Mission, Task):
    """An orchard robot picks the ripe apples of a row, leaves the green ones and parks at the headland."""

    irrelevant = ("sunlight", "air_temp", "satellites")
    dt = 0.5
    horizon = 600
    units = {
        **dict.fromkeys(("fruit.ahead", "fruit.above", "fruit.gap", "odometer", "height"), "m"),
        **dict.fromkeys(("extension", "row_length", "chute_height"), "m"),
        **dict.fromkeys(("drive", "lift", "arm"), "m/s"),
        "fruit.blush": "%",
        "min_blush": "%",
        "fruit.diameter": "mm",
        "vacuum": "kPa",
        "stem_force": "N",
    }

    def setup(self):
        r = self.rng
        p = self.params = {
            "row_length": round(r.uniform(8, 11), 1),
            "min_blush": float(r.randint(45, 70)),
            "chute_height": round(r.uniform(1.0, 1.4), 2),
        }
        ripe = [True, False] + [i < 7 and r.random() < 0.7 for i in range(self.n - 2)]
        r.shuffle(ripe)
        pitch = (p["row_length"] - 1.5) / self.n
        self.fruit = [
            Record(
                x=1 + pitch * (i + r.uniform(0.1, 0.9)),
                z=r.uniform(0.9, 2.1),
                y=r.uniform(0.3, 0.6),
                blush=p["min_blush"] + (r.uniform(2, 28) if good else -r.uniform(2, 35)),
                ripe=good,
                size=r.uniform(62, 88),
                stem=r.randint(2, 5),
            )
            for i, good in enumerate(ripe)
        ]
        self.x, self.z, self.y, self.vacuum, self.held = 0.0, p["chute_height"], 0.0, 0.0, None

    def sense(self):
        return {
            "fruit": self.shuffled(
                {
                    "ahead": self.read(f.x - self.x, 0.001),
                    "above": self.read(f.z - self.z, 0.001),
                    "gap": self.read(f.y - self.y, 0.001),
                    "blush": self.read(f.blush, 0.3),
                    "diameter": self.read(f.size, 0.5),
                }
                for f in self.fruit
            ),
            "odometer": self.read(self.x),
            "height": self.read(self.z),
            "extension": self.read(self.y),
            "vacuum": self.read(self.vacuum, 0.3),
            "stem_force": self.read(9 if self.held and self.held.stem else 0, 0.2),
            "sunlight": self.read(600, 60),
            "air_temp": self.read(17 + self.t / 300, 0.2),
            "satellites": self.noise.randint(9, 14),
        }

    def advance(self):
        c, p = self.command, self.params
        drive = self.lever("drive", -0.25, 0.25)
        self.x += drive * self.dt
        self.z = clip(self.z + self.lever("lift", -0.5, 0.5) * self.dt, 0.6, 2.4)
        self.y = clip(self.y + self.lever("arm", -0.4, 0.4) * self.dt, 0.0, 0.8)
        cup = (self.x, self.y, self.z)
        if c.get("suction") and not self.held:
            self.held = next((f for f in self.fruit if math.dist(cup, (f.x, f.y, f.z)) < 0.035), None)
        self.vacuum += 0.5 * ((50 if self.held and c.get("suction") else 0) - self.vacuum)
        f = self.held
        if f and f.stem:
            if math.dist(cup, (f.x, f.y, f.z)) > 0.08 or self.vacuum < 8:
                self.held = None
            elif c.get("twist") and self.vacuum > 30:
                f.stem -= 1
                if not f.stem:
                    self.fruit.remove(f)
                    if not f.ripe:
                        return False
        elif f and self.vacuum < 8:
            self.held = None
            if self.y > 0.1 or abs(self.z - p["chute_height"]) > 0.15:
                return False  # dropped on the ground
        if self.x > p["row_length"] + 1:
            return False
        if self.x >= p["row_length"] - 0.05 and c.get("brake") and abs(drive) < 0.01:
            return not self.held and not any(f.ripe for f in self.fruit)
        return None

    def expert(self, s):
        ripe = [f for f in s["fruit"] if f["blush"] >= s["min_blush"]]
        apple = min(ripe, key=lambda f: f["ahead"], default=None)
        to_chute = s["chute_height"] - s["height"]
        if not self.mode:
            self.enter("drive")
        elif self.mode == "drive":
            if apple and apple["ahead"] < 0.4:
                self.enter("align")
            elif s["odometer"] >= s["row_length"]:
                self.enter("park")
        elif self.mode in ("align", "reach") and not apple:
            self.enter("drive")
        elif self.mode == "align" and max(abs(apple["ahead"]), abs(apple["above"])) < 0.03:
            self.enter("reach")
        elif self.mode == "reach" and s["vacuum"] > 30:
            self.enter("twist")
        elif self.mode == "twist" and s["stem_force"] < 3:
            self.enter("retract" if s["vacuum"] > 15 else "reach")
        elif self.mode == "retract" and s["extension"] < 0.02 and abs(to_chute) < 0.04:
            self.enter("release")
        elif self.mode == "release" and s["vacuum"] < 5:
            self.enter("drive")
        out = {"drive": 0.0, "lift": 0.0, "arm": 0.0, "twist": self.mode == "twist"}
        out["suction"] = self.mode in ("reach", "twist", "retract")
        out["brake"] = self.mode == "park"
        if self.mode == "drive":
            out.update(drive=0.2, arm=-0.4)
        elif self.mode in ("align", "reach"):
            out["drive"] = clip(0.6 * apple["ahead"], -0.2, 0.2)
            out["lift"] = clip(0.6 * apple["above"], -0.5, 0.5)
            if self.mode == "reach":
                out["arm"] = clip(0.6 * apple["gap"], -0.3, 0.3)
        elif self.mode == "retract":
            out.update(arm=-0.4, lift=clip(0.6 * to_chute, -0.5, 0.5))
        return self.mode, out


class SoakingPits(Mission, Task):
    """A steelworks PLC purges and fires the soaking pits, then cranes each hot ingot to the blooming mill."""

    irrelevant = ("stack_draught", "cooling_water", "shop_noise")
    dt = 10.0
    horizon = 600
    units = {
        **dict.fromkeys(("ingots.core", "ingots.surface", "pit_temp", "roll_temp"), "degC"),
        **dict.fromkeys(("ingots.position", "crane", "table_position"), "m"),
        "ingots.mass": "t",
        "hook_load": "t",
        "purge_time": "s",
        "fuel": "%",
        "bridge": "m/s",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "roll_temp": float(r.randrange(1150, 1260, 10)),
            "purge_time": float(r.randrange(100, 220, 10)),
            "table_position": round(r.uniform(0, 2), 1),
        }
        self.ingots = []
        for name, slot in zip(self.names("heat-"), r.sample(range(12), self.n)):
            temp = r.uniform(450, 850)
            self.ingots.append(
                Record(id=name, x=4 + 1.3 * slot, core=temp, surface=temp - 40, mass=r.uniform(8, 20))
            )
        self.pit, self.x, self.hook = r.uniform(750, 900), r.uniform(2, 18), 2
        self.held, self.mill, self.purged, self.lit = None, 0, 0.0, False

    def sense(self):
        return {
            "ingots": self.shuffled(
                {
                    "id": g.id,
                    "position": self.read(g.x),
                    "core": self.read(g.core),
                    "surface": self.read(g.surface, 1),
                    "mass": self.read(g.mass),
                }
                for g in self.ingots
            ),
            "pit_temp": self.read(self.pit, 1),
            "crane": self.read(self.x),
            "hook_up": self.hook == 2,
            "hook_down": self.hook == 0,
            "hook_load": self.read(self.held.mass if self.held else 0, 0.05),
            "mill_ready": self.mill == 0,
            "stack_draught": self.read(-40, 3),
            "cooling_water": self.read(28, 0.5),
            "shop_noise": self.read(92, 4),
        }

    def advance(self):
        c, p = self.command, self.params
        fuel = self.lever("fuel", 0, 100)
        self.purged += self.dt * bool(c.get("air_fan"))
        if fuel > 0 and self.purged < p["purge_time"] - 20:
            return False  # lit an unpurged pit
        self.pit += 0.3 * fuel * bool(c.get("air_fan")) - 0.008 * self.pit
        for g in self.ingots:
            g.surface += 0.15 * (self.pit - g.surface)
            g.core += 0.65 / g.mass * (g.surface - g.core)
            if g.surface > p["roll_temp"] + 110:
                return False  # washed
        if self.hook == 2:
            self.x = clip(self.x + self.lever("bridge", -0.3, 0.3) * self.dt, -1, 21)
        self.hook = clip(self.hook + (-1 if c.get("hoist") == "down" else 1), 0, 2)
        self.mill = max(0, self.mill - 1)
        if self.held:
            self.held.core -= 0.6
            if self.hook == 0 and c.get("tongs") == "open" and abs(self.x - p["table_position"]) < 0.9:
                if self.mill or self.held.core < p["roll_temp"] - 30:
                    return False
                self.held, self.mill = None, self.rng.randint(8, 20)
        elif self.hook == 0 and c.get("tongs") == "closed":
            self.held = next((g for g in self.ingots if abs(g.x - self.x) < 0.6), None)
            if self.held:
                self.ingots.remove(self.held)
        return True if not self.ingots and not self.held and fuel == 0 and self.hook == 2 else None

    def expert(self, s):
        m, setpoint = self.mem, s["roll_temp"] + 60
        hottest = max(s["ingots"], key=lambda g: g["core"], default=None)
        loaded = s["hook_load"] > 2
        if not self.mode:
            self.enter("purge")
        elif self.mode == "purge" and self.elapsed() >= s["purge_time"]:
            self.enter("heat")
        elif self.mode == "heat" and s["pit_temp"] >= setpoint - 50:
            self.enter("soak")
        elif self.mode == "soak" and hottest and hottest["core"] >= s["roll_temp"]:
            m.pit = hottest["position"]
            self.enter("travel")
        elif self.mode == "travel" and abs(m.pit - s["crane"]) < 0.3:
            self.enter("lower")
        elif self.mode == "lower" and s["hook_down"]:
            self.enter("grip")
        elif self.mode == "grip" and (loaded or self.elapsed() > 50):
            self.enter("carry" if loaded else "travel")
        elif self.mode == "carry" and abs(s["table_position"] - s["crane"]) < 0.3 and s["mill_ready"]:
            self.enter("set-down")
        elif self.mode == "set-down" and not loaded:
            self.enter("soak" if hottest else "shut-down")
        elif self.mode == "set-down" and self.elapsed() > 60:
            self.enter("carry")
        fuel = clip(34 + 0.6 * (setpoint - s["pit_temp"]), 0.0, 100.0)
        out = {
            "air_fan": True,
            "fuel": {"purge": 0.0, "heat": 100.0, "shut-down": 0.0}.get(self.mode, fuel),
            "hoist": "down" if self.mode in ("lower", "grip", "set-down") else "up",
            "tongs": "closed" if self.mode in ("grip", "carry") else "open",
            "bridge": 0.0,
        }
        if self.mode in ("travel", "carry"):
            goal = m.pit if self.mode == "travel" else s["table_position"]
            out["bridge"] = clip(0.035 * (goal - s["crane"]), -0.3, 0.3)
        return self.mode, out


class RaidHealer(Mission, Task):
    """A role-playing game's priest keeps the whole party alive until the boss falls."""

    irrelevant = ("latency", "chat_lines", "gold")
    horizon = 500
    units = dict.fromkeys(("party.health", "own_health", "boss_health", "mana", "heal_below"), "%")
    COSTS = {"fortify": 3, "heal": 3, "prayer": 8, "cleanse": 2, "smite": 1}

    def setup(self):
        r = self.rng
        self.params = {"heal_below": float(r.randint(60, 75)), "heal_power": float(r.randint(28, 36))}
        self.party = [
            Record(id=name, role=r.choice(("rogue", "mage", "ranger")), hp=100.0, poison=False, buff=False)
            for name in self.names("player")
        ]
        self.party[0].role = "tank"
        self.boss, self.dps, self.pull = 100.0, r.uniform(0.36, 0.55), r.randint(30, 38)
        self.hp, self.mana, self.cooldown, self.fire, self.gold = 100.0, 100.0, 0, 0, r.randint(5, 900)
        self.due = {name: self.pull + r.randint(8, 35) for name in ("nova", "poison", "fire", "bolt")}

    def sense(self):
        return {
            "party": self.shuffled(
                {
                    "id": a.id,
                    "role": a.role,
                    "health": self.read(a.hp),
                    "poisoned": a.poison,
                    "fortified": a.buff,
                }
                for a in self.party
            ),
            "own_health": self.read(self.hp),
            "mana": self.read(self.mana),
            "in_fire": self.fire > 0,
            "boss_health": self.read(self.boss),
            "in_combat": self.t >= self.pull,
            "latency": self.read(45, 8),
            "chat_lines": self.noise.randint(0, 4),
            "gold": self.gold,
        }

    def advance(self):
        c, r = self.command, self.rng
        spell = c.get("spell")
        ally = next((a for a in self.party if a.id == c.get("target")), None)
        self.cooldown = max(0, self.cooldown - 1)
        if c.get("run"):
            self.fire = max(0, self.fire - 1)
        elif spell == "meditate":
            self.mana += 3.5
        elif spell in self.COSTS and not self.cooldown and self.mana >= self.COSTS[spell]:
            self.mana -= self.COSTS[spell]
            self.cooldown = 2
            if spell == "prayer":
                for a in self.party:
                    a.hp = min(100, a.hp + 18)
            elif spell == "smite":
                self.boss -= 0.3 * (self.t >= self.pull)
            elif ally and spell == "heal":
                ally.hp = min(100, ally.hp + self.params["heal_power"])
            elif ally and spell == "cleanse":
                ally.poison = False
            elif ally and spell == "fortify":
                ally.buff = True
        self.mana = min(100, self.mana + (0.3 if self.t >= self.pull else 2))
        if self.t < self.pull:
            return None
        hits = [(self.party[0], r.uniform(1, 3.4))] + [(a, 2.5) for a in self.party if a.poison]
        for name, when in self.due.items():
            if self.t >= when:
                self.due[name] = self.t + (r.randint(7, 14) if name == "bolt" else r.randint(28, 45))
                if name == "nova":
                    hits += [(a, r.uniform(24, 32)) for a in self.party]
                elif name == "bolt":
                    hits.append((r.choice(self.party[1:]), r.uniform(12, 24)))
                elif name == "poison":
                    r.choice(self.party).poison = True
                else:
                    self.fire = 3
        for a, damage in hits:
            a.hp -= damage * (1 if a.buff else 1.5)
        self.hp = min(100, self.hp + (-8 if self.fire else 1.5))
        self.boss -= self.dps
        if self.hp <= 0 or any(a.hp <= 0 for a in self.party):
            return False
        return True if self.boss <= 0 else None

    def expert(self, s):
        def cast(stage, spell, ally=None):
            return stage, {"spell": spell, "target": ally and ally["id"], "run": stage == "dodge"}

        party = sorted(s["party"], key=lambda a: (a["health"], a["id"]))
        weakest = party[0]
        if not s["in_combat"]:
            bare = [a for a in party if not a["fortified"]]
            return cast("buff", "fortify", bare[0]) if bare else cast("await-pull", "none")
        if s["mana"] < 30 or s["mana"] > 65:
            self.mode = "low" if s["mana"] < 30 else "full"
        if s["in_fire"]:
            return cast("dodge", "none")
        if s["mana"] < 8:
            return cast("meditate", "meditate")
        if weakest["health"] < 40:
            return cast("rescue", "heal", weakest)
        poisoned = [a for a in party if a["poisoned"]]
        if poisoned:
            return cast("cleanse", "cleanse", poisoned[0])
        if sum(a["health"] < 78 for a in party) >= 3:
            return cast("group-heal", "prayer")
        if weakest["health"] < s["heal_below"]:
            return cast("heal", "heal", weakest)
        return cast("meditate", "meditate") if self.mode == "low" else cast("attack", "smite")


class GrillCook(Mission, Task):
    """A steakhouse grill cook takes a rail of tickets to their ordered doneness, rested and plated."""

    irrelevant = ("hood_airflow", "covers_seated", "fryer_temp", "dishwasher_on")
    dt = 5.0
    horizon = 600
    units = {
        **dict.fromkeys(("steaks.core", "steaks.ordered", "grate_temp", "sear_temp"), "degC"),
        **dict.fromkeys(("steaks.rested", "steaks.waiting", "rest_time"), "s"),
        "steaks.thickness": "mm",
        "gas": "%",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "sear_temp": float(r.randrange(230, 285, 5)),
            "rest_time": float(r.randrange(100, 185, 5)),
            "grate_places": r.randint(3, 4),
        }
        self.steaks = [
            Record(
                id=name,
                place="rail",
                core=r.uniform(6, 12),
                ordered=r.choice((52.0, 56.0, 60.0, 66.0)),
                thickness=r.uniform(22, 34),
                turned=False,
                sides=[0, 0],
                rested=0.0,
                waiting=r.uniform(0, 300),
            )
            for name in self.names("ticket")
        ]
        self.grate, self.soil = r.uniform(20, 70), r.randint(4, 9)

    def sense(self):
        return {
            "steaks": self.shuffled(
                {
                    "id": k.id,
                    "place": k.place,
                    "core": self.read(k.core, 0.05),
                    "ordered": k.ordered,
                    "thickness": self.read(k.thickness),
                    "turned": k.turned,
                    "rested": k.rested,
                    "waiting": self.read(k.waiting + self.t * self.dt),
                }
                for k in self.steaks
            ),
            "grate_temp": self.read(self.grate, 0.5),
            "grate_clean": self.soil == 0,
            "hood_airflow": self.read(1800, 40),
            "covers_seated": 30 + self.t // 25,
            "fryer_temp": self.read(178, 2),
            "dishwasher_on": self.t % 40 < 18,
        }

    def advance(self):
        c, p = self.command, self.params
        gas, hand = self.lever("gas", 0, 100), c.get("hand")
        cooking = [k for k in self.steaks if k.place == "grate"]
        self.grate += 0.11 * gas - 0.02 * (self.grate - 20) - 0.3 * len(cooking)
        k = next((k for k in self.steaks if k.id == c.get("steak")), None)
        if hand == "brush" and self.grate > 150:
            self.soil = max(0, self.soil - 1)
        elif k and hand == "lay" and k.place == "rail" and len(cooking) < p["grate_places"]:
            if self.soil or abs(self.grate - p["sear_temp"]) > 30:
                return False  # it sticks
            k.place = "grate"
        elif k and hand == "turn" and k.place == "grate":
            k.turned = True
        elif k and hand == "pull" and k.place == "grate":
            k.place = "rack"
        elif k and hand == "plate" and k.place == "rack":
            even = 0.3 < k.sides[0] / max(1, sum(k.sides)) < 0.7
            if not even or abs(k.core - k.ordered) > 3.5 or k.rested < p["rest_time"] - 15:
                return False
            self.steaks.remove(k)
        for k in self.steaks:
            if k.place == "grate":
                k.core += 0.09 * (self.grate - k.core) / k.thickness
                k.sides[k.turned] += 1
            elif k.place == "rack":
                k.core += 0.15 * k.thickness * 0.2 * 0.8 ** (k.rested / self.dt)
                k.rested += self.dt
            if k.core > 80:
                return False
        return True if not self.steaks and gas == 0 else None

    def expert(self, s):
        gas = clip(50 + 2.5 * (s["sear_temp"] - s["grate_temp"]), 0.0, 100.0)

        def do(stage, hand="none", steak=None):
            return stage, {"hand": hand, "steak": steak and steak["id"], "gas": gas}

        def past_pull(k):  # a thick steak carries over more on the rack
            return k["core"] + 0.15 * k["thickness"] - (k["ordered"] - 1)

        if not s["steaks"]:
            gas = 0.0
            return do("close-down")
        if s["grate_temp"] >= s["sear_temp"] - 10:
            self.mode = "service"
        if self.mode != "service":
            return do("preheat")
        if not s["grate_clean"]:
            return do("brush", "brush")
        rail, grate, rack = ([k for k in s["steaks"] if k["place"] == at] for at in ("rail", "grate", "rack"))
        done = [k for k in grate if past_pull(k) >= 0]
        if done:
            return do("pull", "pull", max(done, key=past_pull))
        halfway = [k for k in grate if not k["turned"] and k["core"] >= k["ordered"] / 2 + 2]
        if halfway:
            return do("turn", "turn", max(halfway, key=lambda k: k["core"]))
        rested = [k for k in rack if k["rested"] >= s["rest_time"]]
        if rested:
            return do("plate", "plate", max(rested, key=lambda k: k["rested"]))
        if rail and len(grate) < s["grate_places"]:
            return do("lay", "lay", max(rail, key=lambda k: k["waiting"]))
        return do("watch")


class CrossCountryGlider(Mission, Task):
    """A sailplane releases from tow, climbs under growing cumulus and glides to a distant airfield."""

    irrelevant = ("outside_temp", "battery", "radio_busy")
    dt = 10.0
    horizon = 600
    units = {
        **dict.fromkeys(("clouds.range", "clouds.width", "goal_range", "altitude"), "m"),
        **dict.fromkeys(("cloudbase", "release_height"), "m"),
        **dict.fromkeys(("clouds.bearing", "goal_bearing", "heading"), "deg"),
        "vario": "m/s",
        "airspeed": "m/s",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "cloudbase": float(r.randrange(1800, 2200, 50)),
            "glide_ratio": float(r.randint(22, 26)),
            "release_height": float(r.randrange(800, 1000, 25)),
        }
        course, length = r.uniform(0, math.tau), r.uniform(46000, 54000)
        north, east = math.cos(course), math.sin(course)
        self.goal = (length * east, length * north)
        plan = [(r.uniform(0.16, 0.24), True), (r.uniform(0.48, 0.56), True), (r.uniform(0.1, 0.45), False)]
        plan += [(r.uniform(0.1, 0.85), r.random() < 0.4) for _ in range(9)]
        self.clouds = []
        for share, growing in plan[: self.n]:
            along, off = share * length, r.uniform(-2500, 2500)
            self.clouds.append(
                Record(
                    x=along * east + off * north,
                    y=along * north - off * east,
                    growing=growing,
                    lift=r.uniform(2.6, 4.2) if growing else -0.6,
                    width=r.uniform(600, 1600),
                )
            )
        self.x = self.y = self.altitude = self.vario = 0.0
        self.towed = True

    def polar(self, x, y):
        bearing = math.degrees(math.atan2(x - self.x, y - self.y)) % 360
        return self.read(math.hypot(x - self.x, y - self.y)), self.read(bearing)

    def sense(self):
        distance, bearing = self.polar(*self.goal)
        return {
            "clouds": self.shuffled(
                {
                    **dict(zip(("range", "bearing"), self.polar(k.x, k.y))),
                    "growing": k.growing,
                    "width": self.read(k.width, 20),
                }
                for k in self.clouds
            ),
            "goal_range": distance,
            "goal_bearing": bearing,
            "altitude": self.read(self.altitude, 1),
            "vario": self.read(self.vario, 0.1),
            "on_tow": self.towed,
            "outside_temp": self.read(14, 1.5),
            "battery": self.read(12.8 - self.t / 900, 0.02),
            "radio_busy": self.noise.random() < 0.2,
        }

    def advance(self):
        c, p = self.command, self.params
        if self.towed:  # the tug circles the home field, and waves the glider off at the top
            self.vario = 3.0
            self.towed = not c.get("release") and self.altitude < p["release_height"] + 150
        else:
            speed, heading = self.lever("airspeed", 20, 45), math.radians(c.get("heading", 0.0))
            run = speed * self.dt * (0.15 if c.get("circle") else 1)
            self.x += run * math.sin(heading)
            self.y += run * math.cos(heading)
            lifts = [k.lift for k in self.clouds if math.hypot(k.x - self.x, k.y - self.y) < 600]
            sink = speed / p["glide_ratio"] * (1 + ((speed - 27) / 25) ** 2)
            self.vario = max(lifts, default=0) - sink - 2.5 * self.lever("airbrake", 0, 1)
        self.altitude += self.vario * self.dt
        if self.altitude > p["cloudbase"] + 40:
            return False
        if self.altitude <= 0:
            return math.dist((self.x, self.y), self.goal) < 900 and bool(c.get("gear"))
        return None

    def expert(self, s):
        height, top = s["altitude"], s["cloudbase"] - 100
        spare = height - 250 - s["goal_range"] / (0.95 * s["glide_ratio"])
        live = [k for k in s["clouds"] if k["growing"]]
        ahead = [k for k in live if abs(wrap(k["bearing"] - s["goal_bearing"])) < 60]
        nearest = min(live, key=lambda k: k["range"], default=None)
        if not self.mode:
            self.enter("tow")
        elif self.mode == "tow" and height >= s["release_height"]:
            self.enter("release")
        elif self.mode == "release" and not s["on_tow"]:
            self.enter("cruise")
        elif self.mode in ("cruise", "climb") and spare > 0:
            self.enter("final-glide")
        elif self.mode == "cruise" and nearest and nearest["range"] < 400 and height < top - 200:
            self.enter("climb")
        elif self.mode == "climb" and height >= top:
            self.enter("cruise")
        elif self.mode == "final-glide" and s["goal_range"] < 500:
            self.enter("circuit")
        elif self.mode == "circuit" and height < 120:
            self.enter("land")
        out = {
            "heading": s["goal_bearing"],
            "airspeed": 28.0,
            "release": self.mode == "release",
            "circle": self.mode in ("climb", "circuit", "land"),
            "gear": self.mode in ("tow", "land"),
            "airbrake": {"circuit": 0.4, "land": 0.7}.get(self.mode, 0.0),
        }
        if self.mode == "cruise" and ahead and height < top - 200:
            out["heading"] = min(ahead, key=lambda k: k["range"])["bearing"]
        elif self.mode == "climb":
            out.update(heading=nearest["bearing"], airspeed=23.0)
        elif self.mode == "final-glide":
            out["airspeed"] = clip(28 + spare / 40, 27.0, 36.0)
        elif self.mode in ("circuit", "land"):
            out["airspeed"] = 25.0
        return self.mode, out


class BondDesk(Mission, Task):
    """An execution desk works a bond order through dealers' offers on schedule, hedges it and books it."""

    irrelevant = ("equity_index", "euro_rate", "unread_messages")
    dt = 10.0
    horizon = 600
    units = {
        **dict.fromkeys(("offers.size", "quantity", "filled", "size", "hedge", "short_futures"), "kUSD"),
        **dict.fromkeys(("offers.price", "mid", "max_markup"), "pt"),
        "window": "s",
        "offers.age": "s",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "quantity": float(r.randrange(1800, 3300, 100)),
            "max_markup": round(r.uniform(0.1, 0.25), 2),
            "window": float(r.randrange(1400, 2500, 100)),
            "hedge_ratio": round(r.uniform(0.5, 0.9), 2),
        }
        self.mid, self.opens, self.serial = r.uniform(92, 106), r.randint(6, 20), r.randint(100, 800)
        start = r.randint(45, 90)
        self.news = range(start, start + r.randint(10, 20))
        self.offers = [self.offer() for _ in range(self.n)]
        self.filled = self.cost = self.short = 0.0
        self.ticket, self.wait, self.naked, self.strikes = None, 0, 0, 0

    def offer(self):
        r = self.rng
        self.serial += r.randint(1, 5)
        return Record(
            id=f"q{self.serial}",
            markup=self.params["max_markup"] * r.uniform(0.3, 1.8),
            born=self.t,
            size=float(r.randrange(150, 450, 50)),
            firm=r.random() < 0.7,
            ends=self.t + r.randint(6, 14),
        )

    def sense(self):
        return {
            "offers": self.shuffled(
                {
                    "id": q.id,
                    "price": self.read(self.mid + q.markup),
                    "size": q.size,
                    "firm": q.firm,
                    "age": (self.t - q.born) * self.dt,
                }
                for q in self.offers
            ),
            "mid": self.read(self.mid),
            "filled": self.filled,
            "short_futures": self.short,
            "market_open": self.t >= self.opens,
            "news_blackout": self.t in self.news,
            "ticket_pending": self.ticket is not None,
            "equity_index": self.read(5100, 6),
            "euro_rate": self.read(1.08, 0.004),
            "unread_messages": self.noise.randint(0, 9),
        }

    def advance(self):
        c, p, r = self.command, self.params, self.rng
        self.mid += r.gauss(0, 0.01)
        q = next((q for q in self.offers if q.id == c.get("offer")), None)
        if self.ticket:
            self.wait -= 1
            if not self.wait:
                size, markup = self.ticket
                self.filled, self.cost, self.ticket = self.filled + size, self.cost + size * markup, None
        elif c.get("order") == "buy" and q and self.t > self.opens:
            size = self.lever("size", 0, q.size)
            self.strikes += not q.firm or self.t - 1 in self.news or q.markup > p["max_markup"] + 0.01
            if q.firm and size:
                self.ticket, self.wait = (size, q.markup), r.randint(2, 4)
            q.ends = 0
        self.offers = [q if q.ends > self.t else self.offer() for q in self.offers]
        self.short += clip(self.lever("hedge", 0, 10**4) - self.short, -120, 120)
        gap = abs(self.short - p["hedge_ratio"] * self.filled)
        self.naked = self.naked + 1 if gap > 150 else 0
        pace = p["quantity"] * self.t * self.dt / p["window"]
        if self.strikes > 1 or self.naked > 15 or self.filled > min(p["quantity"] + 1, pace + 700):
            return False
        if c.get("order") == "book":
            return self.filled > p["quantity"] - 1 and gap < 60 and self.cost <= p["max_markup"] * self.filled
        return None

    def expert(self, s):
        out = {"order": "none", "offer": None, "size": None, "hedge": None}
        left, wanted = s["quantity"] - s["filled"], s["hedge_ratio"] * s["filled"]
        if not s["market_open"]:
            return "pre-open", out
        if s["ticket_pending"]:
            return "await-fill", out
        if abs(s["short_futures"] - wanted) > 20:
            return "hedge", {**out, "hedge": wanted}
        if left <= 0:
            return "book", {**out, "order": "book"}
        if s["news_blackout"]:
            return "stand-aside", out
        if s["filled"] > s["quantity"] * self.t * self.dt / s["window"]:
            return "pace", out
        fair = [q for q in s["offers"] if q["firm"] and q["price"] <= s["mid"] + s["max_markup"]]
        if not fair:
            return "watch", out
        best = min(fair, key=lambda q: (q["price"], q["id"]))
        return "lift-offer", {**out, "order": "buy", "offer": best["id"], "size": min(best["size"], left)}


class PatchClamp(Mission, Task):
    """An electrophysiology rig patches the brightest healthy neuron in a slice and records from it."""

    irrelevant = ("room_humidity", "lamp_hours", "mains_hum")
    horizon = 450
    units = {
        **dict.fromkeys(("cells.dx", "cells.dy", "cells.below", "cells.diameter", "tip_depth"), "um"),
        "max_diameter": "um",
        "vx": "um/s",
        "vy": "um/s",
        "vz": "um/s",
        "resistance": "MOhm",
        "capacitance": "pF",
        "pressure": "mbar",
        "holding": "mV",
        "holding_level": "mV",
        "record_time": "s",
    }

    def setup(self):
        r = self.rng
        p = self.params = {
            "max_diameter": float(r.randint(18, 24)),
            "holding_level": float(r.randrange(-80, -55, 5)),
            "record_time": float(r.randint(30, 70)),
        }
        glow = sorted(r.sample(range(200, 1000, 25), self.n), reverse=True)
        swollen = [r.random() < 0.7, False] + [r.random() < 0.3 for _ in range(self.n - 2)]
        spots = r.sample([(x, y) for x in (-150, -50, 50, 150) for y in (-100, 0, 100)], self.n)
        self.cells = [
            Record(
                x=x + r.uniform(-30, 30),
                y=y + r.uniform(-30, 30),
                z=r.uniform(35, 90),
                glow=g,
                size=p["max_diameter"] + (r.uniform(1, 7) if bad else -r.uniform(1, 8)),
            )
            for (x, y), g, bad in zip(spots, glow, swollen)
        ]
        self.best = self.cells[swollen.index(False)]
        self.x, self.y, self.z, self.pipette = 0.0, 0.0, -60.0, r.uniform(4, 7)
        self.seal, self.rate, self.membrane = 0.0, r.uniform(1.2, 1.4), r.randint(3, 8)
        self.touch, self.dirt, self.drag, self.recorded = 0.0, 0, 0.0, 0

    def sense(self):
        whole = self.membrane <= 0 and self.touch > 0
        return {
            "cells": self.shuffled(
                {
                    "dx": self.read(k.x - self.x, 0.2),
                    "dy": self.read(k.y - self.y, 0.2),
                    "below": self.read(k.z - self.z, 0.2),
                    "diameter": self.read(k.size, 0.15),
                    "fluorescence": self.read(k.glow, 2),
                }
                for k in self.cells
            ),
            "tip_depth": self.read(self.z),
            "capacitance": self.read(45 if whole else 4, 0.3),
            "resistance": self.read(180 if whole else self.pipette + self.touch + self.seal, 0.02),
            "room_humidity": self.read(41, 1),
            "lamp_hours": self.read(812 + self.t / 3600),
            "mains_hum": self.read(2, 0.4),
        }

    def advance(self):
        c, p = self.command, self.params
        vx, vy, pressure = self.lever("vx", -12, 12), self.lever("vy", -12, 12), c.get("pressure", 0.0)
        self.x, self.y, self.z = self.x + vx, self.y + vy, self.z + self.lever("vz", -8, 4)
        cell = min(self.cells, key=lambda k: math.hypot(k.x - self.x, k.y - self.y))
        over = math.hypot(cell.x - self.x, cell.y - self.y) < 6
        self.touch = clip(0.25 * (self.z - cell.z + 4), 0, 3) if over else 0.0
        if self.z > 0:
            self.drag += max(0, math.hypot(vx, vy) - 2)
            self.dirt += pressure < 15 and not self.touch and self.membrane > 0
        if self.drag > 40 or self.dirt > 4 or self.z > cell.z + 10:
            return False
        if not self.touch:
            self.seal = 0.0
        elif self.seal > 900 and pressure < -100:
            self.membrane -= 1
        elif -60 < pressure < 0:
            self.seal = min(2500, (self.seal + 0.5) * self.rate)
        elif pressure > 15:
            self.seal *= 0.5
        clamped = abs(c.get("holding", 0.0) - p["holding_level"]) < 3 and abs(pressure) < 15
        self.recorded += bool(
            self.touch and self.membrane <= 0 and clamped and c.get("acquire") and cell is self.best
        )
        if self.membrane <= 0 and self.z < -20:
            return self.recorded >= p["record_time"] - 5
        return None

    def expert(self, s):
        m = self.mem
        healthy = [k for k in s["cells"] if k["diameter"] <= s["max_diameter"]]
        cell = max(healthy, key=lambda k: k["fluorescence"])
        if not self.mode:
            self.enter("bath-test")
        elif self.mode == "bath-test" and self.elapsed() >= 8:
            m.baseline = s["resistance"]
            self.enter("position")
        elif self.mode == "position" and math.hypot(cell["dx"], cell["dy"]) < 2:
            self.enter("descend")
        elif self.mode == "descend" and cell["below"] < 15:
            self.enter("hunt")
        elif self.mode == "hunt" and s["resistance"] > 1.15 * m.baseline:
            self.enter("seal")
        elif self.mode == "seal" and s["resistance"] > 1000:
            self.enter("break-in")
        elif self.mode == "break-in" and s["capacitance"] > 20:
            self.enter("record")
        elif self.mode == "record" and self.elapsed() >= s["record_time"]:
            self.enter("withdraw")
        pressures = {"hunt": 30.0, "seal": -20.0, "break-in": -150.0, "record": 0.0, "withdraw": 0.0}
        clamp = self.mode in ("break-in", "record") or self.mode == "seal" and s["resistance"] > 100
        out = {
            "vx": 0.0,
            "vy": 0.0,
            "vz": {"descend": 4.0, "hunt": 0.8, "withdraw": -6.0}.get(self.mode, 0.0),
            "pressure": pressures.get(self.mode, 60.0),
            "holding": s["holding_level"] if clamp else 0.0,
            "acquire": self.mode == "record",
        }
        if self.mode in ("position", "descend", "hunt"):
            out.update(vx=clip(0.3 * cell["dx"], -12.0, 12.0), vy=clip(0.3 * cell["dy"], -12.0, 12.0))
        return self.mode, out


class AvalancheControl(Mission, Task):
    """A mountain pass runbook: close the road, shell each loaded slide path, plough and reopen."""

    irrelevant = ("barometer", "hut_temp", "queue_length")
    dt = 10.0
    horizon = 600
    units = {
        **dict.fromkeys(("paths.azimuth", "paths.elevation", "gun_azimuth", "gun_elevation"), "deg"),
        "azimuth": "deg",
        "elevation": "deg",
        "paths.slab": "cm",
        "critical_slab": "cm",
        "crosswind": "m/s",
        "settle_time": "s",
        "debris": "m",
    }

    def setup(self):
        r = self.rng
        p = self.params = {
            "critical_slab": float(r.randint(30, 55)),
            "settle_time": float(r.randrange(80, 150, 10)),
        }
        loaded = [True, False] + [i < 7 and r.random() < 0.7 for i in range(self.n - 2)]
        self.paths = [
            Record(
                id=name,
                azimuth=120 + 8 * slot + r.uniform(-2, 2),
                elevation=r.uniform(14, 38),
                slab=p["critical_slab"] + (r.uniform(2, 45) if deep else -r.uniform(2, 22)),
                shots=r.choice((1, 1, 2)),
            )
            for name, slot, deep in zip(self.names("path"), r.sample(range(12), self.n), loaded)
        ]
        self.rounds = sum(k.shots for k, deep in zip(self.paths, loaded) if deep) + 2
        self.traffic, self.wind = r.randint(44, 60), r.uniform(-14, 14)
        self.azimuth, self.elevation, self.breech, self.debris = 100.0, 5.0, 0, 0.0
        self.shell, self.fired = None, False

    def sense(self):
        return {
            "paths": self.shuffled(
                {
                    "id": k.id,
                    "azimuth": self.read(k.azimuth),
                    "elevation": self.read(k.elevation),
                    "slab": self.read(k.slab),
                }
                for k in self.paths
            ),
            "vehicles_inside": math.ceil(self.traffic / 6),
            "crosswind": self.read(self.wind, 0.2),
            "gun_azimuth": self.read(self.azimuth),
            "gun_elevation": self.read(self.elevation),
            "gun_loaded": self.breech == 3,
            "debris": self.read(self.debris),
            "barometer": self.read(790, 0.5),
            "hut_temp": self.read(9, 0.6),
            "queue_length": self.t // 7,
        }

    def advance(self):
        c, r = self.command, self.rng
        closed = c.get("gates") == "closed"
        self.traffic = max(0, self.traffic - 1) if closed else min(60, self.traffic + 1)
        self.wind += r.gauss(0, 0.08)
        self.azimuth += clip(wrap(c.get("azimuth", self.azimuth) - self.azimuth), -6, 6)
        self.elevation += clip(c.get("elevation", self.elevation) - self.elevation, -3, 3)
        if c.get("gun") == "load" and self.rounds:
            self.breech = min(3, self.breech + 1)
        elif c.get("gun") == "fire" and self.breech == 3:
            if self.traffic or c.get("plough"):
                return False
            self.breech, self.rounds, self.fired = 0, self.rounds - 1, True
            self.shell = (self.t + r.randint(3, 5), self.azimuth + 0.15 * self.wind, self.elevation)
        if self.shell and self.t >= self.shell[0]:
            for k in self.paths:
                if math.dist(self.shell[1:], (k.azimuth, k.elevation)) < 1.2 and k.shots:
                    k.shots -= 1
                    if not k.shots:
                        self.debris, k.slab = self.debris + 0.4 * k.slab, r.uniform(2, 7)
            self.shell = None
        unsafe = any(k.slab >= self.params["critical_slab"] for k in self.paths)
        if c.get("plough"):
            if unsafe:
                return False
            self.debris = max(0.0, self.debris - max(0.8, 0.05 * self.debris))
        if self.fired and not closed:
            return not unsafe and self.debris == 0
        return None

    def expert(self, s):
        worst = max(s["paths"], key=lambda k: k["slab"])
        following = "lay" if worst["slab"] >= s["critical_slab"] else "plough"
        azimuth, elevation = worst["azimuth"] - 0.15 * s["crosswind"], worst["elevation"]
        laid = max(abs(wrap(azimuth - s["gun_azimuth"])), abs(elevation - s["gun_elevation"])) < 0.3
        if not self.mode:
            self.enter("sweep-road")
        elif self.mode == "sweep-road" and s["vehicles_inside"] == 0:
            self.enter("warn")
        elif self.mode == "warn" and self.elapsed() >= 120:
            self.enter(following)
        elif self.mode == "lay" and laid:
            self.enter("load")
        elif self.mode == "load" and s["gun_loaded"] and laid:
            self.enter("fire")
        elif self.mode == "fire" and not s["gun_loaded"]:
            self.enter("observe")
        elif self.mode == "observe" and self.elapsed() >= s["settle_time"]:
            self.enter(following)
        elif self.mode == "plough" and s["debris"] <= 0:
            self.enter("reopen")
        aiming = self.mode in ("lay", "load", "fire")
        return self.mode, {
            "gates": "open" if self.mode == "reopen" else "closed",
            "siren": self.mode == "warn",
            "gun": self.mode if self.mode in ("load", "fire") else "safe",
            "plough": self.mode == "plough",
            "azimuth": azimuth if aiming else None,
            "elevation": elevation if aiming else None,
        }


class AirHandler(Mission, Task):
    """An office air handler holds every zone's temperature and CO2 through a working day, within budget."""

    irrelevant = ("lobby_light", "water_meter", "car_park_count")
    dt = 120.0
    horizon = 480
    units = {
        **dict.fromkeys(("zones.temp", "outdoor_temp", "setpoint", "supply_temp"), "degC"),
        **dict.fromkeys(("zones.damper", "fan", "outdoor_air"), "%"),
        "zones.co2": "ppm",
        "co2_limit": "ppm",
        "opens_at": "s",
        "flush_time": "s",
    }

    def setup(self):
        r = self.rng
        p = self.params = {
            "setpoint": round(r.uniform(21, 24), 1),
            "co2_limit": float(r.randrange(900, 1250, 50)),
            "opens_at": self.dt * r.randint(45, 90),
            "flush_time": self.dt * r.randint(10, 20),
        }
        self.opens = round(p["opens_at"] / self.dt)
        self.closes = self.opens + r.randint(190, 290)
        self.zones = []
        for i in range(self.n):
            meeting = self.opens + r.randint(30, 130)
            self.zones.append(
                Record(
                    temp=p["setpoint"] - r.uniform(3, 5),
                    co2=450.0,
                    damper=0.3,
                    gain=r.uniform(0.07, 0.16),
                    leaves=self.closes - (r.randint(0, 50) if i else 0),
                    meeting=range(meeting, meeting + r.randint(25, 45) * (i == 0 or r.random() < 0.3)),
                )
            )
        self.dawn, self.swing = r.uniform(6, 12), r.uniform(14, 19)
        self.complaints, self.waste, self.flushed, self.idle = 0, 0.0, 0.0, 0

    def outdoors(self):
        return self.dawn + self.swing * math.sin(math.pi * self.t / 520)

    def sense(self):
        return {
            "zones": self.shuffled(
                {
                    "temp": self.read(z.temp, 0.02),
                    "co2": self.read(z.co2, 3),
                    "damper": self.read(100 * z.damper),
                    "occupied": self.opens <= self.t < z.leaves,
                }
                for z in self.zones
            ),
            "outdoor_temp": self.read(self.outdoors(), 0.05),
            "lobby_light": self.read(420, 30),
            "water_meter": self.read(5230 + self.t / 50),
            "car_park_count": self.noise.randint(20, 60),
        }

    def advance(self):
        p = self.params
        fan, fresh = self.lever("fan", 0, 100) / 100, self.lever("outdoor_air", 0, 100) / 100
        supply = self.lever("supply_temp", 12, 35)
        returned = sum(z.co2 for z in self.zones) / self.n
        supply_co2 = 420 * fresh + returned * (1 - fresh)
        unhappy = False
        for z in self.zones:
            people = (self.opens <= self.t < z.leaves) * (2.2 if self.t in z.meeting else 1)
            error = (z.temp - p["setpoint"]) * (1 if supply < z.temp else -1)
            z.damper += 0.4 * (clip(0.5 + 0.6 * error, 0.2, 1) - z.damper)
            flow = fan * z.damper
            z.temp += z.gain * people**0.7 + 0.04 * flow * (supply - z.temp) - 0.001 * (z.temp - 18)
            z.co2 += 28 * people + 0.3 * flow * (supply_co2 - z.co2)
            unhappy |= people > 0 and (abs(z.temp - p["setpoint"]) > 1.4 or z.co2 > p["co2_limit"] + 120)
        self.complaints += unhappy
        self.waste += fan**3 + 2 * (fan > 0 and not self.opens - 35 <= self.t < self.closes + 25)
        if self.complaints > 12 or self.waste > 0.6 * (self.closes - self.opens + 50):
            return False
        if self.t > self.closes:
            self.flushed += self.dt * (fan > 0.3 and fresh > 0.8)
            self.idle = self.idle + 1 if fan == 0 else 0
            if self.idle >= 5 or self.t > self.closes + 40:
                return self.idle >= 5 and self.flushed >= p["flush_time"] - 4 * self.dt
        return None

    def expert(self, s):
        m, zones = self.mem, s["zones"]
        used = [z for z in zones if z["occupied"]]
        stale = max(z["co2"] for z in zones) - s["co2_limit"]
        normal = "economise" if s["outdoor_temp"] < s["setpoint"] - 3 else "cool"
        if not self.mode:
            m.fan = 50.0
            self.enter("night")
        elif self.mode == "night" and self.t * self.dt >= s["opens_at"] - 3600:
            self.enter("warm-up")
        elif self.mode == "warm-up" and min(z["temp"] for z in zones) >= s["setpoint"] - 0.4:
            self.enter("ready")
        elif self.mode in ("warm-up", "ready") and used:
            self.enter(normal)
        elif self.mode in ("economise", "cool", "ventilate"):
            if not used:
                self.enter("flush")
            elif stale > -100:
                self.enter("ventilate")
            elif self.mode != "ventilate" or stale < -250:
                self.enter(normal)
        elif self.mode == "flush" and self.elapsed() >= s["flush_time"]:
            self.enter("off")
        fixed = {
            "night": (0.0, 0.0, 18.0),
            "warm-up": (80.0, 0.0, 32.0),
            "ready": (30.0, 30.0, s["setpoint"]),
            "flush": (60.0, 100.0, 20.0),
            "off": (0.0, 0.0, 18.0),
        }
        if self.mode in fixed:
            return self.mode, dict(zip(("fan", "outdoor_air", "supply_temp"), fixed[self.mode]))
        requests = sum(z["damper"] > 90 for z in used)  # trim and respond
        m.fan = clip(m.fan + (min(3 * requests, 6) if requests else -1), 50.0, 100.0)
        warmest = max(z["temp"] for z in used) - s["setpoint"]
        return self.mode, {
            "fan": max(m.fan, 85.0) if self.mode == "ventilate" else m.fan,
            "outdoor_air": 50.0 if self.mode == "cool" else 100.0,
            "supply_temp": clip(s["setpoint"] - 6 - 4 * warmest, 12.0, 20.0),
        }


class BridgeJacking(Mission, Task):
    """One pump and a manifold raise a bridge deck level, lock it for a bearing change and set it down."""

    irrelevant = ("river_level", "generator_fuel", "wind_speed")
    dt = 5.0
    horizon = 600
    units = {
        "jacks.lift": "mm",
        "target_lift": "mm",
        "jacks.pressure": "bar",
        "snug_pressure": "bar",
        "proof_time": "s",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "target_lift": round(r.uniform(7, 10), 1),
            "snug_pressure": float(r.randrange(40, 85, 5)),
            "proof_time": float(r.randrange(80, 155, 5)),
        }
        self.jacks = [
            Record(id=name, ram=-r.uniform(1.5, 4), rate=r.uniform(0.5, 0.8), load=r.uniform(260, 420))
            for name in self.names("J")
        ]
        self.collars, self.work, self.proved = 0, r.randint(35, 55), 0.0

    def sense(self):
        return {
            "jacks": self.shuffled(
                {
                    "id": j.id,
                    "lift": self.read(max(0, j.ram), 0.01),
                    "pressure": self.read(5 + j.load * clip(j.ram + 1, 0, 1), 0.5),
                }
                for j in self.jacks
            ),
            "collars_locked": self.collars == 5,
            "collars_free": self.collars == 0,
            "crew_done": self.work == 0,
            "river_level": self.read(2.4, 0.03),
            "generator_fuel": self.read(80 - self.t / 40, 0.2),
            "wind_speed": self.read(5, 1),
        }

    def advance(self):
        c, p = self.command, self.params
        pump = c.get("pump")
        self.collars = clip(self.collars + (1 if c.get("collars") == "lock" else -1), 0, 5)
        for j in self.jacks if self.collars == 0 else ():
            if pump == "dump":
                j.ram -= 0.5
            elif j.id == c.get("valve") and pump in ("raise", "lower"):
                j.ram += j.rate if pump == "raise" else -j.rate
        lifts = [max(0, j.ram) for j in self.jacks]
        if max(lifts) - min(lifts) > 4 or max(lifts) > p["target_lift"] + 4:
            return False  # the deck cracks
        if pump == "dump" and max(lifts) > 2:
            return False
        high = min(lifts) > p["target_lift"] - 1
        self.proved += self.dt * (high and pump == "hold" and not self.collars)
        if c.get("crew_signal") and self.work and self.collars == 5:
            if not high or self.proved < p["proof_time"] - 20:
                return False
            self.work -= 1
        return True if not self.work and all(j.ram < -1 for j in self.jacks) else None

    def expert(self, s):
        low = min(s["jacks"], key=lambda j: j["lift"])
        high = max(s["jacks"], key=lambda j: j["lift"])
        slack = min(s["jacks"], key=lambda j: j["pressure"])
        if not self.mode:
            self.enter("snug")
        elif self.mode == "snug" and slack["pressure"] >= s["snug_pressure"]:
            self.enter("lift")
        elif self.mode == "lift" and low["lift"] >= s["target_lift"]:
            self.enter("proof-hold")
        elif self.mode == "proof-hold" and self.elapsed() >= s["proof_time"]:
            self.enter("lock")
        elif self.mode == "lock" and s["collars_locked"]:
            self.enter("change-bearings")
        elif self.mode == "change-bearings" and s["crew_done"]:
            self.enter("unlock")
        elif self.mode == "unlock" and s["collars_free"]:
            self.enter("lower")
        elif self.mode == "lower" and high["lift"] < 0.2:
            self.enter("retract")
        jack = {"snug": slack, "lift": low, "lower": high}.get(self.mode)
        pumps = {"snug": "raise", "lift": "raise", "lower": "lower", "retract": "dump"}
        return self.mode, {
            "valve": jack and jack["id"],
            "pump": pumps.get(self.mode, "hold"),
            "collars": "lock" if self.mode in ("lock", "change-bearings") else "free",
            "crew_signal": self.mode == "change-bearings",
        }


TASKS = [
    AppleHarvester,
    SoakingPits,
    RaidHealer,
    GrillCook,
    CrossCountryGlider,
    BondDesk,
    PatchClamp,
    AvalancheControl,
    AirHandler,
    BridgeJacking,
]
