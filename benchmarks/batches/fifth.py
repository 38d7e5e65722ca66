"""Ten controllers from unrelated fields. Each expert keeps its own memory in `mode`, `since` and `m`."""

import math
from types import SimpleNamespace

from benchmarks.batches.plant import Task
from benchmarks.harness import clip, wrap


def toward(value, goal, most):
    return value + clip(goal - value, -most, most)


def bearing(east, north):
    return math.degrees(math.atan2(east, north))


def solubility(temperature, purity):
    """Tonnes of dry substance that a tonne of water holds at saturation."""
    return (2.88 + 0.038 * (temperature - 60)) * (1 + 0.012 * (100 - purity))


class SugarPan(Task):
    """Boil a strike in a batch vacuum pan: seed it, grow the grain without false grain, and drop it."""

    dt = 30.0
    horizon = 520
    irrelevant = ("condensate_ph", "floor_temp", "cane_rate")
    units = {
        "level": "%",
        "strike_level": "%",
        "pressure": "kPa",
        "pan_pressure": "kPa",
        "temp": "degC",
        "floor_temp": "degC",
        "stirrer": "A",
        "drop_amps": "A",
        "brix": "Bx",
        "cane_rate": "t/h",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "purity": round(u(86, 99), 1),
            "strike_level": round(u(72, 92)),
            "pan_pressure": round(u(18, 28)),
            "drop_amps": round(u(95, 115)),
        }
        self.syrup, self.transfer, self.growth = u(0.63, 0.71), u(0.28, 0.42), u(0.22, 0.32)
        self.water = self.solids = self.crystal = self.fines = 0.0
        self.pressure, self.temp, self.door = 101.0, 65.0, 0.0
        self.m = SimpleNamespace(trim=0.0)

    def sense(self):
        g, liquor = self.rng.gauss, self.water + self.solids
        mass = liquor + self.crystal
        return {
            "level": mass + g(0, 0.1),
            "pressure": self.pressure + g(0, 0.1),
            "temp": self.temp + g(0, 0.05),
            "brix": 100 * self.solids / liquor + g(0, 0.02) if mass > 5 else None,
            "stirrer": 30 + 170 * self.crystal / max(mass, 1) + g(0, 0.2),
            "condensate_ph": g(8.4, 0.1),
            "floor_temp": g(34, 0.5),
            "cane_rate": g(310, 12),
        }

    def advance(self):
        c, p = self.command, self.params
        self.pressure += 0.2 * (clip(c.get("pressure_set", 101), 12, 101) - self.pressure)
        feed = 1.2 * clip(c.get("feed", 0), 0, 1) * (self.pressure < 60)
        self.water += feed * (1 - self.syrup)
        self.solids += feed * self.syrup
        mass = self.water + self.solids + self.crystal
        self.door = toward(self.door, bool(c.get("discharge")) and self.pressure > 90, 0.25)
        if self.door == 1:
            amps = 30 + 170 * self.crystal / max(mass, 1)
            return abs(amps - p["drop_amps"]) < 5 and abs(mass - p["strike_level"]) < 9
        if mass < 5:
            return None
        if self.pressure < 45:
            self.temp += 0.1 * (50 + 0.85 * self.pressure - self.temp)
            boiled = self.transfer * clip(c.get("steam", 0), 0, 1) * min(1, mass / 30)
            self.water = max(0.1, self.water - boiled)
        over = self.solids / self.water / solubility(self.temp, p["purity"])
        if c.get("seed") and over > 1.05:
            self.crystal = max(self.crystal, 0.3)
        grown = max(-self.crystal, self.growth * (over - 1) * self.crystal ** (2 / 3))
        if self.pressure < 45:  # circulation stops with the boiling
            self.crystal, self.solids = self.crystal + grown, self.solids - grown
        self.fines += max(0, over - 1.28)
        return False if self.fines > 0.4 or mass > 100 else None

    def expert(self, s):
        m, held = self.m, self.t - self.since
        over = s["brix"] / (100 - s["brix"]) / solubility(s["temp"], s["purity"]) if s["brix"] else 0.0
        if not self.mode:
            self.enter("pull-vacuum")
        elif self.mode == "pull-vacuum" and s["pressure"] < s["pan_pressure"] + 3:
            self.enter("charge")
        elif self.mode == "charge" and s["level"] > 34:
            self.enter("concentrate")
        elif self.mode == "concentrate" and over > 1.13:
            self.enter("seed")
        elif self.mode == "seed" and held >= 3:
            self.enter("establish-grain")
        elif self.mode == "establish-grain" and s["stirrer"] > 48:
            self.enter("boil-up")
        elif self.mode == "boil-up" and s["level"] > s["strike_level"]:
            self.enter("tighten")
        elif self.mode == "tighten" and s["stirrer"] > s["drop_amps"] - 2:
            self.enter("break-vacuum")
        elif self.mode == "break-vacuum" and s["pressure"] > 95:
            self.enter("drop")
        steam = feed = 0.0
        if self.mode == "charge":
            feed = 1.0
        elif self.mode == "concentrate":
            steam, feed = 1.0 if over < 1.0 else 0.45, clip(0.3 * (33 - s["level"]), 0, 0.4)
        elif self.mode in ("seed", "establish-grain"):
            steam = clip(0.1 + 4 * (1.17 - over), 0, 0.5)
        elif self.mode == "boil-up":
            filled = (s["level"] - 32) / (s["strike_level"] - 32)
            tight = s["stirrer"] - (48 + filled * (s["drop_amps"] - 62))  # against the consistency profile
            m.trim = clip(m.trim + 0.5 * (1.15 - over), 0, 1)
            steam, feed = clip(m.trim + 6 * (1.15 - over), 0, 1), 0.3 + 0.06 * tight
        elif self.mode == "tighten":
            steam = clip(0.4 + 5 * (1.15 - over), 0, 0.8)
            feed = clip(0.15 * (s["strike_level"] - 2 - s["level"]), 0, 0.5)
        return self.mode, {
            "pressure_set": 101 if self.mode in ("break-vacuum", "drop") else s["pan_pressure"],
            "steam": steam,
            "feed": clip(feed, 0.0, 1.0),
            "seed": self.mode == "seed",
            "discharge": self.mode == "drop",
        }


class ArcFurnace(Task):
    """Melt two baskets of scrap in an electric arc furnace and tap on aim for temperature and carbon."""

    dt = 10.0
    horizon = 520
    irrelevant = ("baghouse_dp", "yard_wind", "caster_speed")
    units = {
        "current": "kA",
        "energy": "kWh",
        "panel_temp": "degC",
        "probe_temp": "degC",
        "aim_temp": "degC",
        "probe_carbon": "%",
        "aim_carbon": "%",
        "charged": "t",
        "heat_size": "t",
        "oxygen_total": "Nm3",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "heat_size": round(u(70, 105)),
            "aim_temp": round(u(1610, 1680)),
            "aim_carbon": round(u(0.05, 0.2), 2),
        }
        first = self.params["heat_size"] * u(0.55, 0.62)
        self.baskets = [first, self.params["heat_size"] - first]
        self.specific, self.carbon = u(315, 345), u(0.4, 0.75)
        self.charged = self.solid = self.energy = self.oxygen = self.roof = self.crane = 0.0
        self.current = self.bored = self.tilt = self.dip = 0.0
        self.gap, self.temp, self.panel, self.probe = 400.0, 1510.0, 35.0, (None, None)
        self.m = SimpleNamespace(charged=0.0, bore_from=0.0, energy=0.0, oxygen=0.0)

    def sense(self):
        g = self.rng.gauss
        return {
            "current": max(0.0, self.current + g(0, 0.5)),
            "energy": self.energy,
            "charged": self.charged,
            "oxygen_total": self.oxygen,
            "panel_temp": self.panel + g(0, 0.3),
            "roof_closed": self.roof == 0,
            "probe_temp": self.probe[0],
            "probe_carbon": self.probe[1],
            "baghouse_dp": g(1.6, 0.1),
            "yard_wind": abs(g(4, 2)),
            "caster_speed": g(2.2, 0.05),
        }

    def advance(self):
        c, p, g = self.command, self.params, self.rng.gauss
        self.roof = toward(self.roof, c.get("roof") == "open", 0.25)
        self.crane = self.crane + 1 if self.roof == 1 and c.get("call_basket") else 0
        if self.crane == 5 and self.baskets:
            if self.solid > 0.3 * self.charged:
                return False  # the roof will not close on the heap
            load = self.baskets.pop(0)
            self.charged, self.solid, self.bored = self.charged + load, self.solid + load, 0.0
        tap = clip(c.get("transformer_tap", 0), 0, 12) if self.roof == 0 and self.charged else 0
        sinking = g(6, 5) if self.solid and tap else g(0, 1)
        self.gap = clip(self.gap + clip(c.get("electrode", 0), -60, 60) + sinking, 0, 400)
        self.current = clip(80 - 0.2 * self.gap + 1.2 * (tap - 8), 0, 90) if tap else 0.0
        kwh = 15 * tap * max(0, 1 - ((self.current - 48) / 35) ** 2)
        self.energy, self.bored = self.energy + kwh, self.bored + kwh
        if self.solid > 0:
            self.solid = max(0.0, self.solid - kwh / self.specific)
        elif self.charged:
            self.temp += kwh / (0.36 * self.charged) - 0.2
        blown = 8 * bool(c.get("lance"))
        self.oxygen += blown
        self.carbon = max(0.02, self.carbon - 0.11 * blown / max(self.charged, 50))
        bare = self.bored < 1200 or self.solid < 0.08 * self.charged
        self.panel += 0.12 * (35 + kwh * ((0.22 if c.get("foam") else 0.5) if bare else 0.1) - self.panel)
        self.dip = self.dip + 1 if c.get("sample") and self.charged else 0
        if self.dip == 4:
            self.probe = (self.temp + g(0, 2), self.carbon + g(0, 0.003))
        elif not c.get("sample"):
            self.probe = (None, None)
        self.tilt = toward(self.tilt, bool(c.get("tilt")), 0.25)
        if self.tilt == 1:
            on_aim = abs(self.temp - p["aim_temp"]) < 16 and abs(self.carbon - p["aim_carbon"]) < 0.035
            return on_aim and not self.baskets and self.solid == 0
        return False if self.panel > 92 else None

    def expert(self, s):
        m, per_tonne = self.m, s["energy"] / max(s["charged"], 1)
        last_basket = s["charged"] > 0.9 * s["heat_size"]
        if not self.mode:
            self.enter("charge")
        elif self.mode == "charge" and s["charged"] > m.charged + 5:
            m.charged, m.bore_from = s["charged"], s["energy"]
            self.enter("close-roof")
        elif self.mode == "close-roof" and s["roof_closed"]:
            self.enter("bore-in")
        elif self.mode == "bore-in" and s["energy"] - m.bore_from > 1300:
            self.enter("melt")
        elif self.mode == "melt" and per_tonne > 275:
            self.enter("flat-bath" if last_basket else "charge")
        elif self.mode == "flat-bath" and per_tonne > 350:
            self.enter("sample")
        elif self.mode == "sample" and s["probe_temp"] is not None:
            m.oxygen = s["oxygen_total"] + (s["probe_carbon"] - s["aim_carbon"]) * s["charged"] / 0.11
            blow_loss = 0.2 * (m.oxygen - s["oxygen_total"]) / 8
            m.energy = s["energy"] + (s["aim_temp"] + blow_loss + 2 - s["probe_temp"]) * 0.36 * s["charged"]
            self.enter("decarburise")
        elif self.mode == "decarburise" and s["oxygen_total"] >= m.oxygen - 4:
            self.enter("superheat")
        elif self.mode == "superheat" and s["energy"] >= m.energy:
            self.enter("tap")
        tap = {"bore-in": 6, "melt": 12, "flat-bath": 9, "superheat": 7}.get(self.mode, 0)
        electrode = 60.0 if self.mode in ("charge", "close-roof", "tap") else 0.0
        if tap and s["current"] > 3:
            electrode = clip(1.8 * (s["current"] - 48), -50, 50)
        elif tap:
            electrode = -30.0
        return self.mode, {
            "roof": "open" if self.mode == "charge" else "closed",
            "call_basket": self.mode == "charge",
            "transformer_tap": tap,
            "electrode": electrode,
            "foam": self.mode in ("flat-bath", "superheat"),
            "sample": self.mode == "sample",
            "lance": self.mode == "decarburise",
            "tilt": self.mode == "tap",
        }


class TimberHead(Task):
    """Fell a tree with a harvester head, delimb it, and buck it into sawlogs and pulpwood."""

    dt = 0.2
    horizon = 600
    irrelevant = ("cab_temp", "fuel", "gps_satellites")
    units = {
        "length": "m",
        "saw_length": "m",
        "pulp_length": "m",
        "diameter": "mm",
        "saw_top": "mm",
        "pulp_top": "mm",
        "grip": "bar",
        "feed_pressure": "bar",
        "tilt": "deg",
        "cab_temp": "degC",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "saw_length": r.choice((3.7, 4.3, 4.9, 5.5)),
            "pulp_length": r.choice((2.5, 3.0)),
            "saw_top": r.randrange(180, 230, 10),
            "pulp_top": r.randrange(60, 90, 10),
        }
        self.butt, self.taper = r.uniform(340, 440), r.uniform(15, 20)
        self.limbs = [r.uniform(2, 8), r.uniform(9, 14)]
        self.at = self.cut_at = self.speed = self.grip = self.tilt = self.bar = 0.0
        self.felled = self.through = self.stalled = False
        self.logs = []
        self.m = SimpleNamespace(target=0.0, butt=0.0, done=0.0, taper=17.0, back_to=0.0)

    def sense(self):
        g = self.rng.gauss
        return {
            "length": self.at - self.cut_at,
            "diameter": self.butt - self.taper * self.at + g(0, 0.7),
            "grip": self.grip,
            "tilt": self.tilt,
            "saw_home": self.bar == 0,
            "saw_through": self.through,
            "feed_pressure": (280 if self.stalled else 40 + 45 * abs(self.speed)) + g(0, 4),
            "cab_temp": g(21, 0.2),
            "fuel": 64 - 0.002 * self.t,
            "gps_satellites": self.rng.randint(6, 11),
        }

    def advance(self):
        c, p = self.command, self.params
        diameter = self.butt - self.taper * self.at
        self.grip = toward(self.grip, 160.0 * (c.get("knives") == "close"), 20)
        self.tilt = toward(self.tilt, 90.0 * (c.get("head") == "down" and self.felled), 8)
        if self.felled and self.grip < 50:
            made = sum(abs(n - p["saw_length"]) < 0.1 and top > p["saw_top"] - 12 for n, top in self.logs)
            pulp = sum(abs(n - p["pulp_length"]) < 0.1 and top > p["pulp_top"] - 12 for n, top in self.logs)
            possible = (self.butt - p["saw_top"] - 12) / self.taper // p["saw_length"]
            spent = self.butt - self.taper * (self.cut_at + p["pulp_length"]) < p["pulp_top"] + 12
            return made + pulp == len(self.logs) and made >= possible and spent
        free = self.tilt > 70 and self.bar == 0 and self.grip > 100
        self.speed = toward(self.speed, clip(c.get("feed", 0), -3, 3), 1.0) if free else 0.0
        ahead = self.at + self.speed * self.dt
        if self.limbs and ahead >= self.limbs[0]:
            if self.speed > 2.8 and self.stalled is None:
                self.limbs.pop(0)
                self.stalled = False
            else:
                ahead, self.speed, self.stalled = self.limbs[0] - 0.001, 0.0, True
        elif self.stalled and self.speed < 0:
            self.stalled = None  # scored by the knives: it goes at the next good run
        self.at = max(0.0, ahead)
        if c.get("saw") and abs(self.speed) < 0.05 and self.grip > 100:
            self.bar += 45
            if self.bar > diameter + 45 and not self.through:
                self.through = True
                if self.felled and self.at - self.cut_at > 0.1:
                    self.logs.append((self.at - self.cut_at, diameter))
                self.felled, self.cut_at = True, self.at
        else:
            self.bar = max(0.0, self.bar - 150)
            self.through = self.through and self.bar > 0
        return False if diameter < 20 else None

    def expert(self, s):
        m, left = self.m, self.m.target - s["length"]
        if not self.mode:
            self.enter("grip")
        elif self.mode == "grip" and s["grip"] > 140:
            m.butt = s["diameter"]
            self.enter("fell")
        elif self.mode == "fell" and s["saw_through"]:
            self.enter("lay-down")
        elif self.mode in ("lay-down", "saw-return") and s["saw_home"] and s["tilt"] > 85:
            if m.done > 2:
                m.taper = (m.butt - s["diameter"]) / m.done
            m.target = 0.0
            for length, top in ((s["pulp_length"], s["pulp_top"]), (s["saw_length"], s["saw_top"])):
                if s["diameter"] - m.taper * length >= top:
                    m.target = length
            self.enter("delimb" if m.target else "drop-top")
        elif self.mode in ("delimb", "position", "ram") and s["feed_pressure"] > 240:
            if self.mode != "ram" or self.t - self.since > 3:
                m.back_to = s["length"] - 0.8
                self.enter("back-off")
        elif self.mode == "back-off" and s["length"] < m.back_to:
            self.enter("ram")
        elif self.mode == "ram" and s["length"] > m.back_to + 0.85:
            self.enter("delimb")
        elif self.mode == "delimb" and left < 1.0:
            self.enter("position")
        elif self.mode == "position" and abs(left) < 0.03 and s["feed_pressure"] < 52:
            self.enter("crosscut")
        elif self.mode == "crosscut" and s["saw_through"]:
            m.done += m.target
            self.enter("saw-return")
        feed = {"delimb": 2.4, "ram": 3.0, "back-off": -1.5}.get(self.mode, 0.0)
        if self.mode == "position":
            feed = clip(1.5 * left, -1.5, 1.5)
        return self.mode, {
            "knives": "open" if self.mode == "drop-top" else "close",
            "feed": feed,
            "head": "up" if self.mode in ("grip", "fell") else "down",
            "saw": self.mode in ("fell", "crosscut"),
        }


class FibreSplicer(Task):
    """Fusion-splice two optical fibres, aligning the cores on transmitted power, and proof-test the joint."""

    dt = 0.1
    horizon = 400
    irrelevant = ("battery", "lcd_brightness", "case_temp")
    units = {
        "gap": "um",
        "splice_gap": "um",
        "overlap": "um",
        "x": "um",
        "y": "um",
        "z": "um",
        "loss": "dB",
        "tension": "N",
        "proof_load": "N",
        "arc_time": "s",
        "air_pressure": "hPa",
        "arc": "mA",
        "rated_arc": "mA",
    }

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "splice_gap": round(u(10, 18)),
            "overlap": round(u(8, 15)),
            "arc_time": round(u(1.5, 3), 1),
            "rated_arc": round(u(12, 17), 1),
            "proof_load": round(u(1.8, 3), 1),
            "air_pressure": round(u(750, 1020)),
        }
        self.touch, self.core = u(250, 520), (u(-4, 4), u(-4, 4))
        self.x = self.y = self.z = self.heat = self.tension = self.proved = self.cover = 0.0
        self.dust, self.joined = u(0.7, 1.6), None
        self.m = SimpleNamespace(x=0.0, y=0.0, z=0.0, scan=[])

    def offset(self):
        return math.hypot(self.x - self.core[0], self.y - self.core[1])

    def sense(self):
        g, gap = self.rng.gauss, max(0.0, self.touch - self.z)
        return {
            "gap": gap + g(0, 0.1),
            "x": self.x,
            "y": self.y,
            "z": self.z,
            "dust_seen": self.dust > 0,
            "loss": 0.17 * self.offset() ** 2 + 0.02 * gap + g(0, 0.02),
            "tension": self.tension + g(0, 0.01),
            "battery": 80 - 0.004 * self.t,
            "lcd_brightness": g(70, 2),
            "case_temp": g(27, 0.2),
        }

    def advance(self):
        c, p = self.command, self.params
        if self.joined is None:
            self.x, self.y = toward(self.x, c.get("x_set", 0), 1), toward(self.y, c.get("y_set", 0), 1)
        self.z = toward(self.z, c.get("z_set", 0), 12 if self.touch - self.z > 40 else 5)
        power = c.get("arc", 0) / p["rated_arc"] * math.sqrt(p["air_pressure"] / 1013)
        if power > 0.3 and self.touch - self.z < 90:
            self.dust -= 0.2
        if power > 0.7:
            self.heat += self.dt * power**3
        if self.joined is None and self.z >= self.touch:
            if self.heat < 0.1 or self.heat > 1 or self.dust > 0:
                return False
            self.joined = self.offset()
        self.tension = toward(self.tension, c.get("pull", 0) * (self.joined is not None), 0.2)
        self.proved += self.tension > p["proof_load"] - 0.1
        self.cover = toward(self.cover, c.get("cover") == "open", 0.25)
        if self.cover == 1:
            fused = abs(self.heat / (p["arc_time"] + 0.3) - 1) < 0.15 and self.joined is not None
            fed = abs(self.z - self.touch - p["overlap"]) < 3
            return fused and fed and self.joined < 0.45 and self.proved >= 5
        return False if self.tension > p["proof_load"] + 0.7 else None

    def expert(self, s):
        m, held = self.m, (self.t - self.since) * self.dt
        if not self.mode:
            self.enter("advance")
        elif self.mode == "advance" and s["gap"] < 63:
            self.enter("clean")
        elif self.mode == "clean" and not s["dust_seen"]:
            self.enter("set-gap")
        elif self.mode == "set-gap" and abs(s["gap"] - s["splice_gap"]) < 0.5:
            self.enter("scan-x")
        elif self.mode in ("scan-x", "scan-y"):
            axis = self.mode[-1]
            m.scan.append((s[axis], s["loss"]))
            setattr(m, axis, -6.0 if held < 0.75 else min(6.0, getattr(m, axis) + 0.4))
            if s[axis] > 5.9:  # the core lies midway between the flanks of the dip
                sweep = m.scan[7:]
                floor = min(loss for _, loss in sweep)
                weights = [(at, max(0.0, floor + 0.6 - loss)) for at, loss in sweep]
                setattr(m, axis, sum(at * w for at, w in weights) / sum(w for _, w in weights))
                m.scan = []
                self.enter(f"centre-{axis}")
        elif self.mode == "centre-x" and abs(s["x"] - m.x) < 0.05 and held > 0.35:
            self.enter("scan-y")
        elif self.mode == "centre-y" and abs(s["y"] - m.y) < 0.05 and held > 0.35:
            m.z = s["z"] + s["gap"] + s["overlap"]
            self.enter("prefuse")
        elif self.mode == "prefuse" and held > 0.25:
            self.enter("fuse")
        elif self.mode == "fuse" and held > s["arc_time"] - 0.05:
            self.enter("cool")
        elif self.mode == "cool" and held > 1.45:
            self.enter("proof-test")
        elif self.mode == "proof-test" and held > 2.45:
            self.enter("release")
        if self.mode in ("advance", "set-gap"):
            m.z = s["z"] + s["gap"] - (60 if self.mode == "advance" else s["splice_gap"])
        arc = s["rated_arc"] * math.sqrt(1013 / s["air_pressure"])
        return self.mode, {
            "x_set": m.x,
            "y_set": m.y,
            "z_set": m.z - (s["overlap"] + s["splice_gap"]) * (self.mode == "prefuse"),
            "arc": arc * {"clean": 0.45, "prefuse": 1, "fuse": 1}.get(self.mode, 0),
            "pull": s["proof_load"] if self.mode == "proof-test" else 0.0,
            "cover": "open" if self.mode == "release" else "shut",
        }


class MagnetRamp(Task):
    """Bring a superconducting NMR magnet from its parked current to field and leave it persistent."""

    dt = 20.0
    horizon = 600
    irrelevant = ("room_oxygen", "nitrogen_level", "mains")
    units = {
        "supply": "A",
        "parked_current": "A",
        "rated_current": "A",
        "voltage": "V",
        "switch_temp": "K",
        "lead_temp": "K",
        "probe": "MHz",
        "frequency": "MHz",
        "bath_pressure": "mbar",
        "mains": "V",
    }

    def setup(self):
        r = self.rng
        rated = round(r.uniform(85, 125), 1)
        self.params = {
            "rated_current": rated,
            "parked_current": round(rated * r.uniform(0.1, 0.4), 1),
            "frequency": r.choice((300, 400, 500, 600)),
        }
        self.needed = rated * r.uniform(0.985, 1.015)
        self.coil = self.params["parked_current"]
        self.henries, self.losses = r.uniform(50, 80), r.uniform(7, 10)
        self.supply = self.voltage = self.peak = 0.0
        self.switch, self.lead, self.bath, self.unplug = 4.2, r.uniform(150, 260), 10.0, 0
        self.m = SimpleNamespace(goal=rated)

    def sense(self):
        g, share = self.rng.gauss, self.coil / self.needed
        return {
            "supply": self.supply,
            "voltage": self.voltage + g(0, 0.005),
            "lead_temp": self.lead + g(0, 0.3),
            "switch_temp": self.switch + g(0, 0.03),
            "bath_pressure": self.bath + g(0, 0.2),
            "probe": share * self.params["frequency"] + g(0, 0.005) if share > 0.9 else None,
            "room_oxygen": g(20.9, 0.03),
            "nitrogen_level": 83 - 0.003 * self.t,
            "mains": g(230, 1.5),
        }

    def advance(self):
        c = self.command
        self.lead += 0.08 * ((40 if c.get("lead_vent") else 260) - self.lead)
        self.switch += 0.12 * ((14 if c.get("heater") else 4.2) - self.switch)
        self.supply = toward(self.supply, max(0, c.get("current_set", 0)), abs(c.get("rate", 0)) / 3)
        change = self.supply - self.coil if self.switch > 9 else 0.0
        self.coil += change
        share, self.voltage = self.coil / self.needed, self.henries * change / self.dt + 0.002 * self.supply
        self.bath += 0.04 * (10 + 10 * self.losses * abs(change) - self.bath)
        self.peak = max(self.peak, share)
        too_fast = abs(change) > (3.5 if share < 0.85 else 1.5)
        if too_fast or share > 1.02 or self.bath > 60 or (self.supply > 10 and self.lead > 120):
            return False  # quench
        self.unplug = self.unplug + 1 if c.get("unplug") and self.supply < 0.5 else 0
        if self.unplug == 3:
            return abs(share - 1) < 0.0007 and self.peak > 1.003 and self.switch < 6
        return None

    def expert(self, s):
        m, held = self.m, (self.t - self.since) * self.dt
        if not self.mode:
            self.enter("cool-leads")
        elif self.mode == "cool-leads" and s["lead_temp"] < 80:
            self.enter("match-current")
        elif self.mode == "match-current" and abs(s["supply"] - s["parked_current"]) < 0.05:
            self.enter("open-switch")
        elif self.mode == "open-switch" and s["switch_temp"] > 11:
            self.enter("ramp")
        elif self.mode == "ramp" and s["supply"] > 0.95 * s["rated_current"] - 0.05:
            self.enter("read-field")
        elif self.mode == "ramp" and s["bath_pressure"] > 48:
            self.enter("pause-for-boil-off")
        elif self.mode == "pause-for-boil-off" and s["bath_pressure"] < 30:
            self.enter("ramp")
        elif self.mode == "read-field" and held >= 120 and s["probe"]:
            m.goal = s["supply"] * s["frequency"] / s["probe"]
            self.enter("overshoot")
        elif self.mode == "overshoot" and held >= 900:
            self.enter("park")
        elif self.mode == "park" and held >= 200 and abs(s["supply"] - m.goal) < 0.01:
            self.enter("close-switch")
        elif self.mode == "close-switch" and s["switch_temp"] < 5:
            self.enter("run-down-leads")
        elif self.mode == "run-down-leads" and s["supply"] < 0.1:
            self.enter("unplug")
        share, near = s["supply"] / s["rated_current"], 0.95 * s["rated_current"]
        current, rate = {  # amperes, and amperes a minute
            "match-current": (s["parked_current"], 12.0),
            "open-switch": (s["parked_current"], 3.0),
            "ramp": (near, 3.0 if share < 0.6 else 2.1 if share < 0.8 else 1.2),
            "pause-for-boil-off": (near, 0.0),
            "read-field": (near, 0.6),
            "overshoot": (1.006 * m.goal, 0.75),
            "park": (m.goal, 0.3),
            "close-switch": (m.goal, 0.3),
            "run-down-leads": (0.0, 18.0),
        }.get(self.mode, (0.0, 18.0))
        heater = self.mode in ("open-switch", "ramp", "pause-for-boil-off", "read-field", "overshoot", "park")
        return self.mode, {
            "current_set": current,
            "rate": rate,
            "heater": heater,
            "lead_vent": True,
            "unplug": self.mode == "unplug",
        }


class Sheepdog(Task):
    """A farm game's collie: run out behind the flock, fetch the strays in, and pen every sheep."""

    dt = 0.5
    horizon = 600
    irrelevant = ("crowd_noise", "cloud_cover", "coins")
    units = {
        "dog_x": "m",
        "dog_y": "m",
        "flock_x": "m",
        "flock_y": "m",
        "stray_x": "m",
        "stray_y": "m",
        "pen_x": "m",
        "pen_y": "m",
        "pen_radius": "m",
        "heading": "deg",
        "speed": "m/s",
    }

    def setup(self):
        r, u = self.rng, self.rng.uniform
        self.params = {
            "pen_x": round(u(-40, 40)),
            "pen_y": round(u(-10, 10)),
            "pen_radius": round(u(8, 11)),
            "head_count": r.randint(4, 7),
        }
        centre = complex(u(-50, 50), u(70, 110))
        self.sheep = [centre + complex(u(-3, 3), u(-3, 3)) for _ in range(self.params["head_count"])]
        self.sheep[0] = centre + complex(r.choice((-1, 1)) * u(20, 28), u(-6, 6))
        self.dog, self.gate, self.coins = complex(u(-10, 10), 0), 0, r.randint(0, 500)

    def sense(self):
        p, centre = self.params, sum(self.sheep) / len(self.sheep)
        stray = max(self.sheep, key=lambda one: abs(one - centre))
        return {
            "dog_x": self.dog.real,
            "dog_y": self.dog.imag,
            "flock_x": centre.real,
            "flock_y": centre.imag,
            "stray_x": stray.real,
            "stray_y": stray.imag,
            "penned": sum(abs(one - complex(p["pen_x"], p["pen_y"])) < p["pen_radius"] for one in self.sheep),
            "crowd_noise": self.rng.random(),
            "cloud_cover": self.rng.gauss(0.4, 0.02),
            "coins": self.coins,
        }

    def advance(self):
        c, p, g = self.command, self.params, self.rng.gauss
        way = math.radians(c.get("heading", 0))
        self.dog += clip(c.get("speed", 0), 0, 6) * self.dt * complex(math.sin(way), math.cos(way))
        moved = []
        for one in self.sheep:
            away, step = one - self.dog, complex(g(0, 0.06), g(0, 0.06))
            if abs(away) < 2:
                return False  # gripping a sheep disqualifies the dog
            if abs(away) < (6 if c.get("lie_down") else 16):
                mates = [other for other in self.sheep if abs(other - one) < 12]
                huddle = sum(mates) / len(mates) - one
                step += 0.7 * away / abs(away) * min(1, (18 - abs(away)) / 6)
                step += 0.5 * huddle / abs(huddle) if abs(huddle) > 2 else 0
            moved.append(one + step)
        self.sheep = moved
        self.gate = self.gate + 1 if c.get("bark") else 0
        if self.gate == 4:  # the shepherd swings the gate
            return all(abs(one - complex(p["pen_x"], p["pen_y"])) < p["pen_radius"] for one in self.sheep)
        return None

    def expert(self, s):
        dog, flock, stray, pen = (complex(s[f"{n}_x"], s[f"{n}_y"]) for n in ("dog", "flock", "stray", "pen"))
        spread, to_go = abs(stray - flock), abs(flock - pen)

        def off_balance(stock, goal):
            behind, out = stock - goal, dog - stock
            return wrap(bearing(behind.real, behind.imag) - bearing(out.real, out.imag))

        def work(stock, goal, distance):
            """Swing round the stock to the point of balance, keeping that far off it."""
            out = (dog - stock) / abs(dog - stock)
            swing = clip(0.12 * off_balance(stock, goal), -5, 5)
            return out * clip(0.7 * (distance - abs(dog - stock)), -5, 5) - 1j * out * swing

        if not self.mode:
            self.enter("outrun")
        elif self.mode == "outrun" and abs(off_balance(stray, flock)) < 15 and abs(dog - stray) < 28:
            self.enter("fetch-stray")
        elif self.mode == "fetch-stray" and spread < 5:
            self.enter("flank")
        elif self.mode == "flank" and abs(off_balance(flock, pen)) < 12:
            self.enter("drive")
        elif self.mode == "drive" and spread > 13:
            self.enter("outrun")
        elif self.mode == "drive" and to_go < 18:
            self.enter("walk-up")
        elif self.mode == "walk-up" and s["penned"] == s["head_count"] and to_go < 4:
            self.enter("lie-down")
        elif self.mode == "lie-down" and self.t - self.since >= 5:
            self.enter("call-shepherd" if s["penned"] == s["head_count"] else "walk-up")
        run = 0j
        if self.mode in ("outrun", "fetch-stray"):
            run = work(stray, flock, 24 if self.mode == "outrun" else 9)
            if self.mode == "outrun" and abs(dog - flock) < 26:  # give the rest of the flock room
                run += (dog - flock) / abs(dog - flock) * (26 - abs(dog - flock))
        elif self.mode in ("flank", "drive", "walk-up"):
            run = work(flock, pen, {"flank": 22, "drive": 10, "walk-up": 13}[self.mode])
        return self.mode, {
            "heading": bearing(run.real, run.imag),
            "speed": min(6.0, abs(run)),
            "lie_down": self.mode in ("lie-down", "call-shepherd"),
            "bark": self.mode == "call-shepherd",
        }


class Airlock(Task):
    """Take a suited crew out for a spacewalk: purge, prebreathe, depressurise, check for leaks, open up."""

    dt = 20.0
    horizon = 600
    irrelevant = ("beta_angle", "ku_signal", "cabin_humidity", "array_current")
    units = {
        "lock_pressure": "kPa",
        "suit_pressure": "kPa",
        "cabin_pressure": "kPa",
        "hold_pressure": "kPa",
        "suit_oxygen": "%",
        "pump_temp": "degC",
        "half_time": "s",
        "egress_time": "s",
        "beta_angle": "deg",
    }

    def setup(self):
        r, u = self.rng, self.rng.uniform
        self.params = {
            "cabin_pressure": round(u(85, 102)),
            "suit_pressure": round(u(28, 32), 1),
            "hold_pressure": round(u(30, 42)),
            "half_time": round(u(2000, 3600), -2),
            "egress_time": 60 * r.randint(145, 194),
        }
        self.pressure = float(self.params["cabin_pressure"])
        self.nitrogen, self.oxygen, self.purging = 0.78 * self.pressure, 21.0, u(0.08, 0.2)
        self.leak = u(0.001, 0.002) if r.random() < 0.75 else 0.0
        self.pumping, self.pump, self.beta = u(0.018, 0.03), 20.0, u(-60, 60)
        self.inner = self.outer = self.vented = 0.0
        self.seated = self.internal = False
        self.battery = 100.0
        self.m = SimpleNamespace(nitrogen=None, start=0.0, resting=False)

    def sense(self):
        g = self.rng.gauss
        return {
            "lock_pressure": self.pressure + g(0, 0.02),
            "suit_oxygen": self.oxygen + g(0, 0.1),
            "pump_temp": self.pump + g(0, 0.2),
            "inner_latched": self.inner == 1,
            "on_battery": self.internal,
            "beta_angle": self.beta + 0.002 * self.t,
            "ku_signal": g(-62, 3),
            "cabin_humidity": g(45, 0.5),
            "array_current": max(0.0, 90 * math.sin(self.t / 44 + self.beta)),
        }

    def advance(self):
        c, p = self.command, self.params
        self.oxygen += self.purging * (100 - self.oxygen) if c.get("purge") else -0.003
        breathed = self.pressure * (1 - self.oxygen / 100)
        self.nitrogen += (breathed - self.nitrogen) * math.log(2) * self.dt / p["half_time"]
        short = p["cabin_pressure"] - self.pressure
        self.inner = toward(self.inner, c.get("inner_hatch") == "latch" or short > 3, 0.125)
        if self.seated and self.inner == 0:
            self.leak = 0.0  # the seal has been wiped
        if self.inner == 1:
            self.seated = True
        pumping = bool(c.get("pump"))
        self.pump += 0.04 * ((110 if pumping else 20) - self.pump)
        self.pressure -= pumping * self.pumping * max(0, self.pressure - 8)
        dumped = 0.15 * self.pressure * bool(c.get("vent"))
        self.pressure, self.vented = self.pressure - dumped, self.vented + dumped
        self.pressure += short * (1 if self.inner < 1 else self.leak + 0.2 * bool(c.get("equalise")))
        self.internal = c.get("suit_power") == "battery"
        self.battery -= self.internal
        self.outer = toward(self.outer, c.get("outer_hatch") == "open" and self.pressure < 3.5, 0.25)
        if self.outer == 1:
            safe = self.nitrogen / p["suit_pressure"] < 1.45
            on_time = abs(self.t * self.dt - p["egress_time"]) < 300
            return safe and on_time and not self.leak and self.internal and self.battery > 70
        return False if self.pump > 90 or self.vented > 45 else None

    def expert(self, s):
        m, held, pressure = self.m, (self.t - self.since) * self.dt, s["lock_pressure"]
        if m.nitrogen is None:
            m.nitrogen = 0.78 * s["cabin_pressure"]
        breathed = pressure * (1 - s["suit_oxygen"] / 100)
        m.nitrogen += (breathed - m.nitrogen) * (1 - 0.5 ** (self.dt / s["half_time"]))
        if not self.mode:
            self.enter("purge-suits")
        elif self.mode == "purge-suits" and s["suit_oxygen"] > 96:
            self.enter("prebreathe")
        elif self.mode == "prebreathe" and m.nitrogen / s["suit_pressure"] < 1.65:
            self.enter("latch-hatch")
        elif self.mode == "latch-hatch" and s["inner_latched"]:
            self.enter("pump-to-hold")
        elif self.mode == "pump-to-hold" and pressure < s["hold_pressure"]:
            self.enter("leak-check")
        elif self.mode == "leak-check" and held <= 60:
            m.start = pressure
        elif self.mode == "leak-check" and held >= 300:
            self.enter("repressurise" if pressure - m.start > 0.35 else "pump-down")
        elif self.mode == "repressurise" and pressure > s["cabin_pressure"] - 1:
            self.enter("wipe-seal")
        elif self.mode == "wipe-seal" and held >= 280:
            self.enter("latch-hatch")
        elif self.mode == "pump-down" and pressure < 20:
            self.enter("hold-for-timeline")
        elif self.mode == "hold-for-timeline" and self.t * self.dt >= s["egress_time"] - 400:
            self.enter("vent")
        elif self.mode == "vent" and pressure < 2.5:
            self.enter("go-to-battery")
        elif self.mode == "go-to-battery" and s["on_battery"] and held >= 60:
            self.enter("open-hatch")
        m.resting = s["pump_temp"] > (65 if m.resting else 80)
        outward = self.mode in ("go-to-battery", "open-hatch")
        return self.mode, {
            "purge": self.mode == "purge-suits",
            "equalise": self.mode == "repressurise",
            "inner_hatch": "open" if self.mode in ("purge-suits", "prebreathe", "wipe-seal") else "latch",
            "pump": self.mode in ("pump-to-hold", "pump-down") and not m.resting,
            "vent": self.mode == "vent" or outward,
            "suit_power": "battery" if outward else "umbilical",
            "outer_hatch": "open" if self.mode == "open-hatch" else "shut",
        }


class FireHelicopter(Task):
    """Fly a helicopter with a slung bucket between a lake and a spot fire until it is out, then land."""

    horizon = 600
    irrelevant = ("radio_traffic", "cabin_temp", "oil_pressure")
    units = {
        "east": "m",
        "north": "m",
        "height": "m",
        "lake_east": "m",
        "lake_north": "m",
        "fire_east": "m",
        "fire_north": "m",
        "line": "m",
        "hook_load": "kg",
        "hook_limit": "kg",
        "ground_speed": "m/s",
        "speed": "m/s",
        "climb": "m/s",
        "wind_east": "m/s",
        "wind_north": "m/s",
        "track": "deg",
    }

    def setup(self):
        u = self.rng.uniform
        way, far = u(0, math.tau), u(300, 500)
        lake = far * complex(math.cos(way), math.sin(way))
        way += u(1.2, 2.2)
        fire = lake + u(500, 800) * complex(math.cos(way), math.sin(way))
        self.params = {
            "lake_east": round(lake.real),
            "lake_north": round(lake.imag),
            "fire_east": round(fire.real),
            "fire_north": round(fire.imag),
            "line": round(u(15, 35)),
            "hook_limit": round(u(800, 1300), -1),
            "wind_east": round(u(-6, 6), 1),
            "wind_north": round(u(-6, 6), 1),
        }
        self.at = self.velocity = 0j
        self.height = self.water = self.valve = 0.0
        self.fire, self.inflow = self.params["hook_limit"] * u(1.0, 1.3), u(40, 60)
        self.m = SimpleNamespace()

    def sense(self):
        g = self.rng.gauss
        return {
            "east": self.at.real + g(0, 0.3),
            "north": self.at.imag + g(0, 0.3),
            "height": self.height,
            "ground_speed": abs(self.velocity),
            "hook_load": self.water + g(0, 4),
            "flames": self.fire > 0,
            "radio_traffic": self.rng.random() < 0.2,
            "cabin_temp": g(31, 0.3),
            "oil_pressure": g(6.2, 0.05),
        }

    def advance(self):
        c, p, g = self.command, self.params, self.rng.gauss
        way = math.radians(c.get("track", 0))
        wanted = clip(c.get("speed", 0), 0, 35) * complex(math.sin(way), math.cos(way))
        change = 0.6 * (wanted - self.velocity)
        self.velocity += change * min(1, 3 / max(abs(change), 0.01)) + complex(g(0, 0.1), g(0, 0.1))
        climb = clip(c.get("climb", 0), -4, 4)
        self.height = max(0.0, self.height + climb)
        if self.height == 0:
            if self.fire <= 0:
                return abs(self.at) < 15 and climb > -2.5
            self.velocity = 0j
        self.at += self.velocity
        bucket = self.height - p["line"]
        on_lake = abs(self.at - complex(p["lake_east"], p["lake_north"])) < 40
        if bucket < 0 and (abs(self.velocity) > 8 or not (on_lake or abs(self.at) < 40)):
            return False  # the bucket snags
        if bucket < 0 and on_lake:
            self.water += self.inflow
        elif self.water > p["hook_limit"]:
            return False
        self.valve = self.valve + 1 if c.get("dump") else 0
        if self.valve >= 2 and bucket > 0:
            out, fall = min(self.water, p["hook_limit"] / 3), math.sqrt(2 * bucket / 9.8)
            lands = self.at + fall * (0.7 * self.velocity + complex(p["wind_east"], p["wind_north"]))
            self.water -= out
            self.fire -= out * (abs(lands - complex(p["fire_east"], p["fire_north"])) < 28 and bucket < 45)
        return None

    def expert(self, s):
        here, bucket = complex(s["east"], s["north"]), s["height"] - s["line"]
        fall = math.sqrt(2 * max(bucket, 1) / 9.8)
        lake = complex(s["lake_east"], s["lake_north"]) - here
        drift = fall * complex(s["wind_east"], s["wind_north"])
        aim = complex(s["fire_east"], s["fire_north"]) - drift - here
        if not self.mode:
            self.enter("take-off")
        elif self.mode == "take-off" and bucket > 8:
            self.enter("to-lake")
        elif self.mode == "to-lake" and abs(lake) < 15 and s["ground_speed"] < 4:
            self.enter("dip")
        elif self.mode == "dip" and s["hook_load"] > 0.9 * s["hook_limit"] - 130:
            self.enter("lift")
        elif self.mode == "lift" and bucket > 8:
            self.enter("to-fire")
        elif self.mode == "to-fire" and abs(aim) < 220:
            self.enter("run-in")
        elif self.mode == "run-in" and abs(aim) < s["ground_speed"] * (0.7 * fall + 3.5):
            self.enter("drop")
        elif self.mode == "drop" and s["hook_load"] < 30:
            self.enter("assess")
        elif self.mode == "assess" and self.t - self.since >= 4:
            self.enter("to-lake" if s["flames"] else "return")
        elif self.mode == "return" and abs(here) < 10 and s["ground_speed"] < 3:
            self.enter("land")
        goal = lake if self.mode in ("to-lake", "dip", "lift") else -here
        speed = min(32.0, 0.16 * abs(goal))
        if self.mode in ("to-fire", "run-in"):
            goal, speed = aim, 28.0 if self.mode == "to-fire" else 11.0
            self.m.run = aim
        elif self.mode in ("drop", "assess"):
            goal, speed = self.m.run, 11.0
        clearance = {"dip": -1.5, "to-fire": 40, "run-in": 25, "drop": 25, "assess": 40}.get(self.mode, 25)
        if self.mode == "to-lake":
            clearance = clip(0.15 * abs(lake), 10, 40)
        climb = clip(0.3 * (clearance - bucket), -3, 3.5)
        if self.mode == "land":
            climb = -clip(0.2 * s["height"], 0.7, 3)
        return self.mode, {
            "track": bearing(goal.real, goal.imag),
            "speed": speed,
            "climb": climb,
            "dump": self.mode == "drop",
        }


class Triaxial(Task):
    """Run a consolidated undrained triaxial test on a soil specimen, from saturation to unloading."""

    dt = 60.0
    horizon = 600
    irrelevant = ("lab_temp", "lab_humidity", "compressor")
    units = {
        "cell": "kPa",
        "back": "kPa",
        "pore": "kPa",
        "deviator": "kPa",
        "test_stress": "kPa",
        "increment": "kPa",
        "cell_set": "kPa",
        "back_set": "kPa",
        "compressor": "kPa",
        "strain": "%",
        "expected_failure": "%",
        "volume": "ml",
        "lab_temp": "degC",
    }

    def setup(self):
        r, u = self.rng, self.rng.uniform
        self.params = {
            "test_stress": r.randrange(100, 325, 25),
            "increment": r.choice((50, 60, 70)),
            "expected_failure": r.randint(4, 8),
        }
        self.air, self.slow = u(50, 95), u(8, 18)
        self.peak_at = self.params["expected_failure"] * u(0.85, 1.2)
        self.strength = self.params["test_stress"] * u(0.8, 1.3)
        self.cell, self.back, self.pore = 10.0, 0.0, 0.0
        self.strain = self.furthest = self.volume = self.deviator = self.spoilt = 0.0
        self.ready, self.finish = None, 0
        self.m = SimpleNamespace(cell=10.0, back=0.0, pore=0.0, rate=0.0, peak=0.0)

    def sense(self):
        g = self.rng.gauss
        return {
            "cell": self.cell,
            "back": self.back,
            "pore": self.pore + g(0, 0.08),
            "strain": self.strain,
            "deviator": self.deviator + g(0, 0.2),
            "volume": self.volume + g(0, 0.005),
            "lab_temp": g(20, 0.1),
            "lab_humidity": g(50, 1),
            "compressor": 1200 + 40 * math.sin(self.t / 7),
        }

    def advance(self):
        c, p = self.command, self.params
        skempton = 1 - 0.8 * math.exp(-max(0.0, self.pore) / self.air)
        rise = clip(c.get("cell_set", 10) - self.cell, -40, 40)
        self.cell, self.back = self.cell + rise, toward(self.back, c.get("back_set", 0), 40)
        self.pore += skempton * rise
        if c.get("drain") == "open":
            flow = (self.pore - self.back) / (self.slow if self.pore > self.back else 3)
            self.pore, self.volume = self.pore - flow, self.volume + 0.03 * flow
        rate = clip(c.get("ram", 0), -0.5, 0.5)
        self.strain = max(0.0, self.strain + rate)
        if self.strain > self.furthest:
            if self.ready is None and self.strain > 0.3:
                effective = self.cell - self.pore + 0.3 * self.deviator
                self.ready = skempton > 0.94 and abs(effective - p["test_stress"]) < 14
            if self.strain < self.peak_at:  # pore pressure has to equalise through the specimen
                self.spoilt += rate * (c.get("drain") == "open" or rate > self.peak_at / (3 * self.slow))
            self.furthest = self.strain
        x, before = self.furthest / self.peak_at, self.deviator
        self.deviator = max(0.0, self.strength * (x * math.exp(1 - x) - 0.4 * (self.furthest - self.strain)))
        self.pore += 0.3 * (self.deviator - before)
        self.finish = self.finish + 1 if c.get("end_test") else 0
        if self.finish == 3:
            return bool(self.ready) and x > 1.25 and self.spoilt < 0.8 and self.deviator < 5
        return False if self.cell > 1000 or self.strain > 20 or self.pore > self.cell + 45 else None

    def expert(self, s):
        m, held = self.m, self.t - self.since
        if not self.mode or (self.mode == "raise-back-pressure" and held > 4 and s["pore"] > m.back - 1):
            m.pore, m.cell = s["pore"], m.cell + s["increment"]
            self.enter("b-check")
        elif self.mode == "b-check" and held >= 6:
            if (s["pore"] - m.pore) / s["increment"] >= 0.96:
                m.cell = m.back + max(s["test_stress"], m.cell - m.back)
                self.enter("apply-stress")
            else:
                m.back = m.cell - 10
                self.enter("raise-back-pressure")
        elif self.mode == "apply-stress" and held >= 4 and abs(s["cell"] - m.cell) < 1:
            m.pore = s["pore"]
            self.enter("consolidate")
        elif self.mode == "consolidate" and s["pore"] - m.back < 0.03 * (m.pore - m.back):
            m.rate = s["expected_failure"] / (1.5 * held)  # time to failure from the time to consolidate
            self.enter("close-drain")
        elif self.mode == "close-drain" and held >= 4:
            self.enter("shear")
        elif self.mode == "shear":
            m.peak = max(m.peak, s["deviator"])
            if s["strain"] > 15 or (s["strain"] > 2 and s["deviator"] < 0.93 * m.peak):
                self.enter("unload")
        elif self.mode == "unload" and s["deviator"] < 2:
            self.enter("end-test")
        return self.mode, {
            "cell_set": m.cell,
            "back_set": m.back,
            "drain": "open" if self.mode in ("raise-back-pressure", "consolidate") else "shut",
            "ram": {"shear": m.rate, "unload": -0.25}.get(self.mode, 0.0),
            "end_test": self.mode == "end-test",
        }


class BinLorry(Task):
    """Work a street with a side-loading refuse lorry, emptying only the bins of today's colour."""

    dt = 0.5
    horizon = 600
    irrelevant = ("coolant_temp", "radio_volume", "rain")
    units = {
        "odometer": "m",
        "street_length": "m",
        "bin_ahead": "m",
        "bin_offset": "m",
        "arm": "m",
        "arm_set": "m",
        "speed": "m/s",
        "speed_set": "m/s",
        "speed_limit": "m/s",
        "lift": "deg",
        "arm_load": "kg",
        "hopper": "kg",
        "hopper_size": "kg",
    }

    def setup(self):
        r, u = self.rng, self.rng.uniform
        today, other = r.sample(("green", "blue", "black"), 2)
        lids = [today] * r.randint(4, 5) + [other] * 2
        r.shuffle(lids)
        self.bins, along = [], 5.0
        for lid in lids:
            along += u(10, 20)
            self.bins.append(
                SimpleNamespace(
                    at=along,
                    offset=u(0.8, 2.4),
                    lid=lid,
                    waste=u(25, 50),
                    stuck=r.choice((0, 0, 4, 6)),
                )
            )
        self.params = {
            "collect": today,
            "street_length": round(along + 15),
            "speed_limit": round(u(3, 5), 1),
            "hopper_size": r.randrange(110, 150, 10),
        }
        self.at = self.speed = self.arm = self.lift = self.jaws = self.hopper = self.blade = 0.0
        self.held = None
        self.m = SimpleNamespace(reach=0.0, served=-10.0)

    def sense(self):
        g = self.rng.gauss
        near = next((b for b in self.bins if -1.5 < b.at - self.at < 12), None)
        return {
            "odometer": self.at,
            "speed": self.speed,
            "arm": self.arm,
            "lift": self.lift,
            "hopper": self.hopper,
            "bin_ahead": near and near.at - self.at + g(0, 0.01),
            "bin_lid": near and near.lid,
            "bin_offset": near and near.offset + g(0, 0.01),
            "gripped": self.jaws == 1,
            "arm_load": (14 + self.held.waste if self.held and self.lift else 0) + g(0, 0.4),
            "coolant_temp": g(88, 0.4),
            "radio_volume": 7 + self.t // 150,
            "rain": self.rng.random() < 0.1,
        }

    def advance(self):
        c, p = self.command, self.params
        stowed = self.arm < 0.3 and not self.held
        self.speed = toward(self.speed, clip(c.get("speed_set", 0), -1, 6) * stowed, 0.9)
        self.at += self.speed * self.dt
        self.arm = toward(self.arm, clip(c.get("arm_set", 0), 0, 2.6) * (abs(self.speed) < 0.5), 0.4)
        self.lift = toward(self.lift, 135.0 * (c.get("hoist") == "up"), 27)
        self.jaws = toward(self.jaws, c.get("jaws") == "close", 0.5)
        if self.jaws == 1 and self.lift == 0 and not self.held:
            within = (b for b in self.bins if abs(b.at - self.at) < 0.4 and abs(b.offset - self.arm) < 0.2)
            self.held = next(within, None)
        elif self.jaws == 0 and self.held:
            if self.lift > 30 or abs(self.arm - self.held.offset) > 0.5:
                return False  # dropped, or left in the road
            self.held = None
        if self.held and self.lift == 135 and self.held.waste:
            if self.held.lid != p["collect"] or self.arm > 0.5:
                return False
            self.held.stuck -= bool(c.get("shake"))
            out = clip(self.held.waste - 12 * (self.held.stuck > 0), 0, 15)
            self.held.waste, self.hopper = self.held.waste - out, self.hopper + out
        self.blade = self.blade + 1 if c.get("packer") else 0
        if self.blade == 8:
            self.hopper = self.blade = 0.0
        if self.at > p["street_length"]:
            return all(b.waste < 4 for b in self.bins if b.lid == p["collect"])
        return False if self.hopper > p["hopper_size"] or self.speed > p["speed_limit"] + 0.5 else None

    def expert(self, s):
        m, held, ahead = self.m, (self.t - self.since) * self.dt, s["bin_ahead"]
        wanted = s["bin_lid"] == s["collect"] and s["odometer"] + ahead > m.served + 3
        if not self.mode:
            self.enter("drive")
        elif self.mode == "drive" and wanted:
            self.enter("pull-up")
        elif self.mode == "pull-up" and not wanted:
            self.enter("drive")
        elif self.mode == "pull-up" and abs(ahead) < 0.2 and abs(s["speed"]) < 0.25:
            m.reach, m.served = s["bin_offset"], s["odometer"]
            self.enter("reach")
        elif self.mode == "reach" and abs(s["arm"] - m.reach) < 0.05:
            self.enter("grip")
        elif self.mode == "grip" and s["gripped"]:
            self.enter("tip")
        elif self.mode in ("tip", "shake") and s["lift"] > 130 and s["arm_load"] < 16:
            self.enter("set-down")
        elif self.mode == "tip" and held >= 5.5:
            self.enter("shake")
        elif self.mode == "set-down" and s["lift"] < 1 and abs(s["arm"] - m.reach) < 0.05:
            self.enter("let-go")
        elif self.mode == "let-go" and not s["gripped"] and held >= 1:
            self.enter("stow")
        elif self.mode == "stow" and s["arm"] < 0.1:
            self.enter("pack" if s["hopper"] > s["hopper_size"] - 55 else "drive")
        elif self.mode == "pack" and s["hopper"] < 5:
            self.enter("drive")
        speed = s["speed_limit"] if self.mode == "drive" else 0.0
        if self.mode == "pull-up":
            speed = clip(0.35 * ahead, -0.5, s["speed_limit"])
        return self.mode, {
            "speed_set": speed,
            "arm_set": m.reach if self.mode in ("reach", "grip", "set-down", "let-go") else 0.0,
            "jaws": "close" if self.mode in ("grip", "tip", "shake", "set-down") else "open",
            "hoist": "up" if self.mode in ("tip", "shake") else "down",
            "shake": self.mode == "shake",
            "packer": self.mode == "pack",
        }


TASKS = [
    SugarPan,
    ArcFurnace,
    TimberHead,
    FibreSplicer,
    MagnetRamp,
    Sheepdog,
    Airlock,
    FireHelicopter,
    Triaxial,
    BinLorry,
]
