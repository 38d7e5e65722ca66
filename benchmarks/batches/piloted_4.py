"""Ten tasks worked by hand, from a thermoforming press to a sheet of curling ice."""

from __future__ import annotations

import math
from typing import ClassVar

from benchmarks.batches.piloted import Piloted
from benchmarks.harness import Values, clip

G = 9.81


def deadband(x: float, width: float = 0.04) -> float:
    """A sprung lever does nothing near its centre."""
    return math.copysign(max(0.0, abs(x) - width) / (1 - width), x)


def travel(position: float, out: bool, step: float) -> float:
    """A two-position actuator, between 0 and 1."""
    return clip(position + (step if out else -step), 0, 1)


class Thermoformer(Piloted):
    """Heat a plastic sheet, vacuum-form it over a mould and release it without scorching or tearing it."""

    dt = 0.05
    horizon = 600
    axes = ("table",)
    units: ClassVar = {
        "clamp_pressure": "bar",
        "sheet_temp": "degC",
        "heater_travel": "%",
        "dome": "mm",
        "table_height": "mm",
        "cavity_pressure": "kPa",
        "shop_temp": "degC",
        "mains": "V",
        "humidity": "%",
        "forming_temp": "degC",
        "release_temp": "degC",
        "bubble_height": "mm",
        "stroke": "mm",
    }
    irrelevant = ("shop_temp", "mains", "humidity")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "forming_temp": round(u(140, 190)),
            "release_temp": round(u(65, 90)),
            "bubble_height": round(u(60, 130)),
            "stroke": round(u(160, 300)),
        }
        self.thickness, self.temp = u(0.8, 1.3), u(55, 85)
        self.shop, self.mains, self.humidity = u(17, 29), u(392, 410), u(30, 70)
        self.clamp = self.heater = self.dome = self.table = self.speed = self.cavity = self.drawn = 0.0
        self.stuck, self.touched, self.levelling = 1.0, False, False

    def sense(self) -> Values:
        return {
            "clamp_pressure": self.noisy(self.clamp, 0.03),
            "sheet_temp": self.noisy(self.temp, 0.4),
            "heater_travel": round(100 * self.heater, 1),
            "dome": self.noisy(self.dome, 0.6),
            "table_height": self.noisy(self.table, 0.3),
            "cavity_pressure": self.noisy(self.cavity, 0.5),
            "part_free": self.stuck <= 0,
            "shop_temp": self.noisy(self.shop, 0.1),
            "mains": self.noisy(self.mains, 1.0),
            "humidity": self.noisy(self.humidity, 0.3),
        }

    def advance(self) -> bool | None:
        p, dt, air = self.params, self.dt, self.pressed("air")
        self.clamp = self.lag(self.clamp, 6.0 * self.pressed("clamp"), 0.3)
        self.heater = travel(self.heater, self.pressed("heater"), dt / 0.7)
        cooling = 0.015 + 0.05 * self.touched + 0.24 * self.pressed("fan")
        self.temp += dt * (19 * self.heater - cooling * (self.temp - self.shop)) / self.thickness
        soft = clip((self.temp - p["forming_temp"] + 55) / 50, 0, 1.2)
        self.speed = self.lag(self.speed, 190 * deadband(self.stick("table")), 0.1)
        self.table = clip(self.table + self.speed * dt, 0, p["stroke"])
        sealed = self.table > p["stroke"] - 4
        suction = -85 if self.pressed("vacuum") and sealed else 0
        self.cavity = self.lag(self.cavity, suction + 15 * air, 0.4)
        if not self.touched:
            self.dome += dt * soft * (52 * air * (self.clamp > 4) - 3 - 11 * self.heater)
            if sealed:
                self.touched = True
                if self.speed > 140 or self.dome < 0.65 * p["bubble_height"]:
                    return False  # torn, or webbed
        elif self.cavity < -40 and self.temp > p["forming_temp"] - 35:
            self.drawn += dt / 0.6
            self.dome = self.lag(self.dome, 0, 0.2)
        if self.temp > p["forming_temp"] + 25 or not -55 < self.dome < p["bubble_height"] + 55:
            return False
        if self.heater > 0.2 and (self.table > 40 or self.dome > 60):
            return False
        if self.drawn >= 1 and self.cavity > 5:
            self.stuck -= dt / 0.4
            if self.temp > p["release_temp"] + 5:
                return False
        if self.touched and self.stuck > 0 and self.table < p["stroke"] - 25:
            return False
        if self.clamp < 1 and (self.touched or soft > 0.5):
            return self.stuck <= 0 and self.table < 25
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        step = self.leaf
        if not step:
            self.enter("load/clamp")
        elif step == "clamp" and s["clamp_pressure"] > self.eye(5.0):
            self.enter("heat/soak")
        elif step == "soak" and s["sheet_temp"] > s["forming_temp"] - self.eye(5.0):
            self.enter("heat/park-heater")
        elif step == "park-heater" and s["heater_travel"] < 15:
            self.enter("form/blow-bubble")
        elif step == "blow-bubble" and s["dome"] > self.eye(s["bubble_height"] - 10):
            self.enter("form/raise-mould")
        elif step == "raise-mould" and s["table_height"] > s["stroke"] - 3:
            self.enter("form/draw")
        elif step == "draw" and s["cavity_pressure"] < -70 and s["dome"] < 8:
            self.enter("form/cool")
        elif step == "cool" and s["sheet_temp"] < self.eye(s["release_temp"]):
            self.enter("strip/blow-off")
        elif step == "blow-off" and s["part_free"]:
            self.enter("strip/lower-mould")
        elif step == "lower-mould" and s["table_height"] < 15:
            self.enter("strip/unclamp")
        step = self.leaf
        if s["dome"] < -20:
            self.levelling = True
        elif s["dome"] > -12:
            self.levelling = False
        table = 0.0
        if step == "raise-mould":
            table = clip((s["stroke"] - s["table_height"]) / 210, 0.25, 0.9)
        elif step == "lower-mould":
            table = -0.9
        return self.mode, {
            "table": table,
            "clamp": step != "unclamp",
            "heater": step == "soak",
            "air": step in ("blow-bubble", "blow-off") or (step == "soak" and self.levelling),
            "vacuum": step in ("draw", "cool"),
            "fan": step == "cool",
        }


class RidgeTank(Piloted):
    """In an arcade game, knock out the enemy tank from behind a ridge, ducking back between shots."""

    dt = 0.05
    horizon = 600
    axes = ("drive", "traverse")
    units: ClassVar = {
        "position": "m",
        "speed": "m/s",
        "turret": "deg",
        "contact.bearing": "deg",
        "contact.range": "m",
        "contact.crossing": "m/s",
        "enemy_health": "%",
        "fuel": "%",
        "ping": "ms",
        "firing_step": "m",
        "shell_speed": "m/s",
    }
    irrelevant = ("fuel", "ping", "team_score")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"firing_step": round(u(8, 15), 1), "shell_speed": round(u(220, 380))}
        kinds = ["tank", *self.rng.choices(["truck", "wreck"], k=self.rng.randint(1, 3))]
        self.rng.shuffle(kinds)
        self.field = [
            {
                "id": i,
                "kind": kind,
                "bearing": u(-40, 40),
                "range": u(220, 380),
                "crossing": 0.0 if kind == "wreck" else u(-6, 6),
            }
            for i, kind in enumerate(kinds)
        ]
        self.enemy = self.field[kinds.index("tank")]
        self.x = self.v = self.spotted = self.trigger = 0.0
        self.turret, self.breech, self.health, self.shells = u(-15, 15), 1.0, 100.0, 4
        self.damage, self.fuel, self.score = u(52, 70), u(40, 95), self.rng.randint(0, 40)

    def sense(self) -> Values:
        in_view = self.x > self.params["firing_step"] - 7
        return {
            "position": self.noisy(self.x, 0.02),
            "speed": self.noisy(self.v, 0.03),
            "turret": self.noisy(self.turret, 0.03),
            "contact": [
                {
                    **c,
                    "bearing": self.noisy(c["bearing"], 0.05),
                    "range": self.noisy(c["range"], 2),
                    "crossing": self.noisy(c["crossing"], 0.1),
                }
                for c in self.field
                if in_view
            ],
            "loaded": self.breech >= 1,
            "enemy_health": round(self.health),
            "fuel": self.noisy(self.fuel - 0.05 * self.time, 0.1),
            "ping": self.noisy(45, 6),
            "team_score": self.score + self.t // 170,
        }

    def advance(self) -> bool | None:
        p, dt = self.params, self.dt
        self.v = self.lag(self.v, 4.5 * deadband(self.stick("drive")), 0.3)
        self.x += self.v * dt
        self.turret += 24 * deadband(self.stick("traverse"), 0.02) * dt
        for c in self.field:
            c["bearing"] += math.degrees(c["crossing"] / c["range"]) * dt
        over = self.x - p["firing_step"]
        self.spotted = max(0.0, self.spotted + dt * (1 if over > -2 and self.health > 0 else -3))
        if self.spotted > 7 or over > 2.5:
            return False
        if self.breech < 1 and self.pressed("reload") and self.shells:
            self.breech += dt / 1.6
        self.trigger = self.trigger + dt if self.pressed("fire") else 0.0
        if self.trigger > 0.08 and self.breech >= 1:
            self.breech, self.shells = 0.0, self.shells - 1
            lead = math.degrees(self.enemy["crossing"] / p["shell_speed"])
            miss = math.radians(self.turret - self.enemy["bearing"] - lead) * self.enemy["range"]
            if over > -1.5 and abs(miss) + 0.8 * abs(self.v) < 7:
                self.health = max(0.0, self.health - self.damage)
                self.enemy["crossing"] = self.rng.uniform(-6, 6) if self.health else 0.0
        return True if self.health <= 0 and over < -5 and self.pressed("smoke") else None

    def expert(self, s: Values) -> tuple[str, Values]:
        tank = next((c for c in s["contact"] if c["kind"] == "tank"), None)
        error = rate = 0.0
        if tank:
            error = tank["bearing"] + math.degrees(tank["crossing"] / s["shell_speed"]) - s["turret"]
            rate = math.degrees(tank["crossing"] / tank["range"])
        over, step = s["position"] - s["firing_step"], self.leaf
        if not step:
            self.enter("stalk/advance")
        elif step == "advance" and tank:
            self.enter("stalk/lay-turret")
        elif step == "lay-turret" and tank and abs(error) < self.eye(6.0):
            self.enter("attack/pop-up")
        elif step == "pop-up" and over > -1.1:
            self.enter("attack/settle")
        elif step == "settle" and abs(error) < self.eye(0.6) and abs(s["speed"]) < 1 and self.elapsed > 0.4:
            self.enter("attack/fire")
        elif step == "fire" and not s["loaded"]:
            self.enter("cover/reverse" if s["enemy_health"] > 0 else "leave/withdraw")
        elif step == "reverse" and over < -2.3:
            self.enter("cover/reload")
        elif step == "reload" and s["loaded"]:
            self.enter("stalk/lay-turret")
        elif step == "withdraw" and over < -4:
            self.enter("leave/smoke")
        step = self.leaf
        mark = s["firing_step"] - (0.2 if self.mode.startswith("attack") else 3.8)
        drive = clip(0.24 * (mark - s["position"] - 0.4 * s["speed"]), -1, 1)
        traverse = clip((error + rate) / 24, -1, 1)
        if abs(traverse) > 0.005:
            traverse = clip(traverse + math.copysign(0.02, traverse), -1, 1)
        if self.mode.startswith("leave"):
            drive, traverse = -0.9, 0.0
        return self.mode, {
            "drive": drive,
            "traverse": traverse,
            "fire": step == "fire",
            "reload": step == "reload",
            "smoke": step == "smoke",
        }


class TrailerDocking(Piloted):
    """Back a semi-trailer squarely onto a loading dock, giving way to a forklift that crosses behind."""

    dt = 0.05
    horizon = 600
    axes = ("steer", "pedal")
    units: ClassVar = {
        "gap": "m",
        "offset": "m",
        "trailer_angle": "deg",
        "hitch_angle": "deg",
        "speed": "m/s",
        "air_pressure": "bar",
        "coolant": "degC",
        "reefer_temp": "degC",
        "battery": "V",
        "trailer_length": "m",
        "yard_limit": "m/s",
    }
    irrelevant = ("coolant", "reefer_temp", "battery")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"trailer_length": round(u(5.5, 7.5), 1), "yard_limit": round(u(1.4, 1.7), 2)}
        self.gap, self.offset = u(15, 19), self.rng.choice((-1, 1)) * u(0.5, 1.3)
        self.angle, self.hitch = u(-0.05, 0.05) - 0.04 * self.offset, u(-0.06, 0.06)
        self.v = self.wheel = self.gear = 0.0
        self.spring, self.air = 1.0, u(5.4, 6.6)
        self.crossing_gap, self.crossing_time, self.crossed = u(7, 12), u(2.0, 3.2), 0.0
        self.coolant, self.reefer = u(78, 92), u(-22, 4)

    @property
    def forklift(self) -> bool:
        return 0 < self.crossed < self.crossing_time

    def sense(self) -> Values:
        return {
            "gap": self.noisy(self.gap, 0.005),
            "offset": self.noisy(self.offset, 0.005),
            "trailer_angle": self.noisy(math.degrees(self.angle), 0.05),
            "hitch_angle": self.noisy(math.degrees(self.hitch), 0.1),
            "speed": self.noisy(self.v, 0.01),
            "air_pressure": self.noisy(self.air, 0.02),
            "in_reverse": self.gear > 0.7,
            "forklift_behind": self.forklift,
            "coolant": self.noisy(self.coolant, 0.2),
            "reefer_temp": self.noisy(self.reefer, 0.1),
            "battery": self.noisy(27.8, 0.1),
        }

    def advance(self) -> bool | None:
        p, dt, pedal = self.params, self.dt, deadband(self.stick("pedal"))
        self.air = min(8.2, self.air + 0.9 * dt)
        self.gear = travel(self.gear, self.pressed("reverse"), dt / 0.4)
        self.spring = travel(self.spring, not self.pressed("brake_release") or self.air < 6.5, dt / 0.4)
        self.wheel = self.lag(self.wheel, 0.7 * self.stick("steer"), 0.12)
        push = (2.0 * max(pedal, 0) * (self.gear > 0.7) - self.v) / 0.7
        self.v = max(0.0, self.v + dt * (push + 3 * min(pedal, 0) - 4 * (self.spring > 0.5)))
        ds = self.v * dt
        swing = math.sin(self.hitch) / p["trailer_length"]
        self.hitch += ds * (math.tan(self.wheel) / 2.9 + swing)
        self.angle += ds * swing
        self.offset += ds * math.sin(self.angle)
        self.gap -= ds * math.cos(self.angle)
        if self.gap < self.crossing_gap:
            self.crossed += dt
        if self.forklift and self.gap < self.crossing_gap - 2.4:
            return False
        if abs(self.hitch) > 1 or self.v > p["yard_limit"] + 0.45:
            return False
        if self.gap <= 0:
            if self.v > 0.65:
                return False
            self.gap = self.v = 0.0
        if self.gap < 0.1 and self.spring >= 1 and self.gear <= 0:
            return abs(self.offset) < 0.22 and abs(self.angle) < math.radians(3.5)
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        step = self.leaf
        if not step:
            self.enter("prepare/build-air")
        elif step == "build-air" and s["air_pressure"] > self.eye(6.8):
            self.enter("prepare/select-reverse")
        elif step == "select-reverse" and s["in_reverse"]:
            self.enter("back/line-up")
        elif step == "line-up" and s["forklift_behind"]:
            self.enter("back/give-way")
        elif step == "give-way" and not s["forklift_behind"]:
            self.enter("back/straighten")
        elif step in ("line-up", "straighten") and s["gap"] < self.eye(2.5):
            self.enter("back/creep")
        elif step == "creep" and s["gap"] < 0.04:
            self.enter("secure/park")
        step, length = self.leaf, s["trailer_length"]
        angle, hitch = math.radians(s["trailer_angle"]), math.radians(s["hitch_angle"])
        wanted = clip(-length * (0.05 * s["offset"] + 0.38 * angle), -0.35, 0.35)
        wheel = math.atan(2.9 * (0.55 * (wanted - hitch) - math.sin(hitch) / length))
        rolling = step in ("line-up", "straighten", "creep")
        pace = clip(0.4 * s["gap"], 0.3, 1.0) if step == "creep" else 0.92 * s["yard_limit"]
        return self.mode, {
            "steer": clip(wheel / 0.7, -1, 1) if self.mode.startswith("back") else 0.0,
            "pedal": clip(0.03 + pace / 2 + 0.2 * (pace - s["speed"]), -1, 1) if rolling else -0.6,
            "reverse": step not in ("build-air", "park"),
            "brake_release": self.mode.startswith("back"),
        }


class SubseaValve(Piloted):
    """Fly a tethered robot through a current to a wellhead panel, turn a valve by the count and back away."""

    dt = 0.05
    horizon = 600
    axes = ("surge", "sway", "heave", "wrench")
    units: ClassVar = {
        "standoff": "m",
        "lateral": "m",
        "vertical": "m",
        "closing": "m/s",
        "lateral_speed": "m/s",
        "vertical_speed": "m/s",
        "cross_current": "m/s",
        "tool_travel": "%",
        "turns": "rev",
        "water_temp": "degC",
        "salinity": "g/kg",
        "insulation": "Mohm",
        "turns_ordered": "rev",
    }
    irrelevant = ("water_temp", "salinity", "insulation")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"turns_ordered": round(u(1.5, 4), 1), "order": self.rng.choice(("open", "close"))}
        self.at, self.v = [u(2.0, 3.4), u(-1.2, 1.2), u(-1.0, 1.0)], [0.0, 0.0, 0.0]
        self.current, self.eddy, self.rise = u(-0.2, 0.2), 0.0, u(0.02, 0.04)
        self.jaw = self.tool = self.turns = self.spin = 0.0
        self.held, self.stiffness = False, u(0.85, 1.15)
        self.water, self.salinity, self.insulation = u(3, 9), u(34, 36), u(20, 90)

    def sense(self) -> Values:
        return {
            "standoff": self.noisy(self.at[0], 0.004),
            "lateral": self.noisy(self.at[1], 0.004),
            "vertical": self.noisy(self.at[2], 0.004),
            "closing": self.noisy(-self.v[0], 0.005),
            "lateral_speed": self.noisy(self.v[1], 0.005),
            "vertical_speed": self.noisy(self.v[2], 0.005),
            "cross_current": self.noisy(self.current + self.eddy, 0.005),
            "on_handle": self.held,
            "tool_travel": round(100 * self.tool, 1),
            "turns": self.noisy(self.turns, 0.003),
            "water_temp": self.noisy(self.water, 0.02),
            "salinity": self.noisy(self.salinity, 0.02),
            "insulation": self.noisy(self.insulation, 0.5),
        }

    def advance(self) -> bool | None:
        p, dt = self.params, self.dt
        self.eddy = self.drift(self.eddy, 0.02, 3.0, self.rng)
        was, self.jaw = self.jaw, travel(self.jaw, self.pressed("jaw"), dt / 0.4)
        if was < 0.8 <= self.jaw and self.at[0] < 0.15 and math.hypot(*self.at[1:]) < 0.18:
            self.held = True
        self.held = self.held and self.jaw > 0.4
        flow = (
            -0.7 * self.stick("surge"),
            0.7 * self.stick("sway") + self.current + self.eddy,
            0.6 * self.stick("heave") + self.rise,
        )
        for i in range(3):
            self.v[i] = 0.0 if self.held else self.lag(self.v[i], flow[i], 0.7)
            self.at[i] += self.v[i] * dt
        if self.at[0] < 0:
            if self.v[0] < -0.35 or math.hypot(*self.at[1:]) > 0.35:
                return False
            self.at[0] = self.v[0] = 0.0
        self.tool = travel(self.tool, self.pressed("tool"), dt / 0.9)
        if self.tool > 0.5 and not self.held:
            return False
        self.spin = self.lag(self.spin, 1.1 * deadband(self.stick("wrench")) / self.stiffness, 0.1)
        if self.tool > 0.85:
            self.turns += self.spin * dt
        done = self.turns if p["order"] == "open" else -self.turns
        if not -0.4 < done < p["turns_ordered"] + 0.4:
            return False
        return abs(done - p["turns_ordered"]) < 0.25 if done > 0.5 and self.at[0] > 0.7 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        step, miss = self.leaf, math.hypot(s["lateral"], s["vertical"])
        hand = 1 if s["order"] == "open" else -1
        left = s["turns_ordered"] - hand * s["turns"]
        if not step:
            self.enter("fly/approach")
        elif step == "approach" and s["standoff"] < 1.2 and miss < self.eye(0.2):
            self.enter("fly/close-in")
        elif step == "close-in" and s["standoff"] < 0.12 and miss < self.eye(0.13):
            self.enter("dock/grab")
        elif step == "grab" and s["on_handle"]:
            self.enter("dock/insert-tool")
        elif step == "grab" and self.elapsed > 1.6:
            self.enter("fly/approach")
        elif step == "insert-tool" and s["tool_travel"] > 95:
            self.enter("valve/run")
        elif step == "run" and left < self.eye(0.9):
            self.enter("valve/inch")
        elif step == "inch" and left < 0.1:
            self.enter("leave/withdraw-tool")
        elif step == "withdraw-tool" and s["tool_travel"] < 10:
            self.enter("leave/let-go")
        elif step == "let-go" and not s["on_handle"]:
            self.enter("leave/back-off")
        step = self.leaf
        surge = {
            "approach": 0.9 * (s["standoff"] - 0.5) - 0.7 * s["closing"],
            "close-in": 0.12 + 0.55 * s["standoff"] - 0.4 * s["closing"],
            "grab": 0.1,
            "back-off": -0.8,
        }.get(step, 0.0)
        sway = -0.95 * s["lateral"] - 0.75 * s["lateral_speed"] - s["cross_current"] / 0.7
        heave = -1.1 * s["vertical"] - 0.85 * s["vertical_speed"] - 0.05
        return self.mode, {
            "surge": clip(surge, -0.8, 0.8),
            "sway": 0.0 if s["on_handle"] else clip(sway, -1, 1),
            "heave": 0.0 if s["on_handle"] else clip(heave, -1, 1),
            "wrench": hand * {"run": 0.85, "inch": clip(0.6 * left, 0.22, 0.6)}.get(step, 0.0),
            "jaw": self.mode.startswith(("dock", "valve")) or step == "withdraw-tool",
            "tool": step in ("insert-tool", "run", "inch"),
        }


class TensileTest(Piloted):
    """Grip a metal coupon, measure its proof stress at the set loading rate and pull it to fracture."""

    dt = 0.05
    horizon = 600
    axes = ("crosshead",)
    units: ClassVar = {
        "separation": "mm",
        "load": "kN",
        "strain": "%",
        "grip_pressure": "bar",
        "lab_temp": "degC",
        "oil_temp": "degC",
        "humidity": "%",
        "free_length": "mm",
        "section": "mm2",
        "modulus": "GPa",
        "stress_rate": "MPa/s",
    }
    irrelevant = ("lab_temp", "oil_temp", "humidity")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "free_length": round(u(70, 120)),
            "section": round(u(20, 60), 1),
            "modulus": self.rng.choice((70, 110, 205)),
            "stress_rate": round(u(50, 75)),
        }
        self.x = self.params["free_length"] + self.rng.choice((-1, 1)) * u(8, 28)
        self.proof, self.ductility, self.slack = u(220, 360), u(6, 11), u(0.03, 0.12)
        self.stiffness = u(230, 290)  # MPa for each mm, of coupon and frame together
        self.v = self.grip = self.arms = self.stress = self.plastic = self.pace = 0.0
        self.origin: float | None = None
        self.broken = self.measured = False
        self.ticks, self.off_rate, self.peak, self.overrun = 0, 0, 0.0, 0.0
        self.lab, self.oil, self.humidity = u(20, 25), u(35, 50), u(35, 60)

    def sense(self) -> Values:
        strain = self.stress / self.params["modulus"] / 10 + self.plastic
        return {
            "separation": self.noisy(self.x, 0.005),
            "load": self.noisy(self.stress * self.params["section"] / 1000, 0.01),
            "strain": self.noisy(strain, 0.002) if self.arms > 0.7 else None,
            "grip_pressure": self.noisy(180 * self.grip, 1.0),
            "lab_temp": self.noisy(self.lab, 0.05),
            "oil_temp": self.noisy(self.oil, 0.1),
            "humidity": self.noisy(self.humidity, 0.3),
        }

    def advance(self) -> bool | None:
        p, dt, before = self.params, self.dt, self.stress
        self.grip = travel(self.grip, self.pressed("grip"), dt / 0.7)
        self.arms = travel(self.arms, self.pressed("extensometer"), dt / 0.5)
        top = 14 if self.origin is None else 2.5 if self.pressed("high_range") else 0.5
        self.v = self.lag(self.v, top * deadband(self.stick("crosshead")), 0.1)
        self.x += self.v * dt
        if self.origin is None:
            if self.grip > 0.6:
                self.origin, self.v = self.x + self.slack, 0.0
                if abs(self.x - p["free_length"]) > 3:
                    return False
            return None
        if self.broken:
            self.overrun += abs(self.v) * dt
            if self.overrun > 4:
                return False
            return self.measured and self.off_rate < 0.35 * self.ticks if self.grip < 0.3 else None
        pull = self.x - self.origin
        necking = max(0.0, self.plastic / self.ductility - 0.7)
        flow = self.proof * (1 + 0.3 * (1 - math.exp(-self.plastic / 2.5)) - 2.5 * necking**2)
        self.stress = clip(self.stiffness * (pull - self.plastic / 2), 0, flow)
        self.plastic = max(self.plastic, 2 * (pull - self.stress / self.stiffness))
        self.pace = self.lag(self.pace, (self.stress - before) / dt, 0.3)
        if pull < -0.5 or (self.stress > 40 and self.grip < 0.5):
            return False
        if 0.5 * self.proof < self.stress and self.plastic < 0.2:
            if self.arms < 0.7:
                return False
            if self.plastic < 1e-6:
                self.ticks += 1
                self.off_rate += abs(self.pace / p["stress_rate"] - 1) > 0.3
        self.measured = self.measured or (self.plastic > 0.2 and self.arms > 0.7)
        if self.plastic > self.ductility:
            self.broken, self.stress = True, 0.0
        return False if self.plastic > 3.5 and self.arms > 0.7 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        step, stress = self.leaf, 1000 * s["load"] / s["section"]
        short = s["free_length"] - s["separation"]
        permanent = 0.0 if s["strain"] is None else s["strain"] - stress / s["modulus"] / 10
        self.peak = max(self.peak, stress)
        if not step:
            self.enter("mount/jog")
        elif step == "jog" and abs(short) < self.eye(1.5):
            self.enter("mount/grip")
        elif step == "grip" and s["grip_pressure"] > self.eye(160):
            self.enter("mount/preload")
        elif step == "preload" and stress > self.eye(15):
            self.enter("measure/attach")
        elif step == "attach" and s["strain"] is not None:
            self.enter("measure/elastic")
        elif step == "elastic" and permanent > 0.05:
            self.enter("measure/yield")
        elif step == "yield" and permanent > self.eye(0.4):
            self.enter("measure/detach")
        elif step == "detach" and s["strain"] is None:
            self.enter("break/pull")
        elif step == "pull" and stress < 0.3 * self.peak:
            self.enter("break/stop")
        elif step == "stop" and self.elapsed > 0.6:
            self.enter("break/ungrip")
        step = self.leaf
        crosshead = {
            "jog": math.copysign(clip(abs(short) / 16, 0.15, 0.9), short),
            "preload": 0.3,
            "elastic": 0.04 + s["stress_rate"] / 135,
            "yield": 0.5,
            "pull": 0.7,
        }.get(step, 0.0)
        return self.mode, {
            "crosshead": crosshead,
            "grip": step not in ("jog", "ungrip"),
            "extensometer": step in ("attach", "elastic", "yield"),
            "high_range": step == "pull",
        }


class TurbineStart(Piloted):
    """Start a warm turboprop by the checklist, metering fuel by hand to avoid a hot or a hung start."""

    dt = 0.05
    horizon = 600
    axes = ("fuel_trim",)
    units: ClassVar = {
        "fuel_pressure": "psi",
        "core_speed": "%",
        "turbine_temp": "degC",
        "fuel_flow": "lb/h",
        "oil_pressure": "psi",
        "cabin_temp": "degC",
        "wind": "kt",
        "fuel_quantity": "lb",
        "temp_limit": "degC",
        "light_off_speed": "%",
        "idle_speed": "%",
    }
    irrelevant = ("cabin_temp", "wind", "fuel_quantity")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "temp_limit": round(u(760, 900), -1),
            "light_off_speed": round(u(12, 17)),
            "idle_speed": round(u(56, 68)),
        }
        self.temp, self.cranking, self.richness = u(90, 330), u(23, 28), u(0.8, 1.25)
        self.light_delay, self.priming = u(0.4, 1.4), u(0.3, 1.0)
        self.pressure = self.core = self.flow = self.oil = self.cock = self.wet = 0.0
        self.steady = self.overrun = self.field = self.trend = self.spooling = 0.0
        self.metered, self.lit, self.last = 60.0, False, (0, self.temp, 0.0)
        self.cabin, self.wind, self.quantity = u(5, 35), u(0, 18), u(600, 2000)

    def sense(self) -> Values:
        return {
            "fuel_pressure": self.noisy(self.pressure, 0.15),
            "core_speed": self.noisy(self.core, 0.06),
            "turbine_temp": self.noisy(self.temp, 1.0),
            "fuel_flow": self.noisy(self.flow, 0.4),
            "oil_pressure": self.noisy(self.oil, 0.4),
            "cabin_temp": self.noisy(self.cabin, 0.1),
            "wind": self.noisy(self.wind, 1.0),
            "fuel_quantity": self.noisy(self.quantity, 2.0),
        }

    def advance(self) -> bool | None:
        p, dt, starter = self.params, self.dt, self.pressed("starter")
        self.pressure = self.lag(self.pressure, 25.0 * self.pressed("boost_pump"), self.priming)
        was, self.cock = self.cock, travel(self.cock, self.pressed("fuel_cock"), dt / 0.3)
        if was < 0.5 <= self.cock and (self.core < p["light_off_speed"] - 2 or self.temp > 190):
            return False
        self.metered = clip(self.metered + 30 * deadband(self.stick("fuel_trim")) * dt, 30, 260)
        self.flow = self.lag(self.flow, self.metered * (self.cock >= 0.5 and self.pressure > 10), 0.15)
        if self.flow > 20 and not self.lit:
            self.wet += dt
            self.lit = self.wet > self.light_delay and self.pressed("igniter")
        if self.wet > 2.5 or (self.lit and self.flow < 15):
            return False
        heat = self.flow * self.richness * self.lit
        if self.lit:
            self.temp = self.lag(self.temp, 100 + 400 * heat / (38 + 0.85 * self.core), 0.6)
        else:
            self.temp += dt * 0.016 * self.core * (20 - self.temp)
        assist = max(0.0, 0.25 * self.cranking + 2 - 0.12 * self.core) if starter else 0.0
        self.core = max(0.0, self.core + dt * (assist + 0.135 * heat - 0.26 * self.core))
        self.oil = self.lag(self.oil, 1.4 * self.core, 1.0)
        self.overrun += dt * (starter and self.core > 52)
        self.field = travel(self.field, self.pressed("generator"), dt / 0.4)
        if self.temp > p["temp_limit"] or self.overrun > 2 or self.core > p["idle_speed"] + 8:
            return False
        if self.field > 0.7 and (starter or self.core < 48):
            return False
        idling = abs(self.core - p["idle_speed"]) < 3 and not self.pressed("igniter")
        self.steady = self.steady + dt if idling and self.field > 0.7 else 0.0
        return True if self.steady > 1 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        step, core, temp = self.leaf, s["core_speed"], s["turbine_temp"]
        if self.t > self.last[0]:
            span = (self.t - self.last[0]) * self.dt
            self.trend = self.lag(self.trend, (temp - self.last[1]) / span, 0.25)
            self.spooling = self.lag(self.spooling, (core - self.last[2]) / span, 0.25)
            self.last = (self.t, temp, core)
        if not step:
            self.enter("prepare/prime")
        elif step == "prime" and s["fuel_pressure"] > self.eye(18):
            self.enter("prepare/motor")
        elif step == "motor" and core > self.eye(s["light_off_speed"]) and temp < self.eye(170):
            self.enter("start/light-off")
        elif step == "light-off" and temp > self.eye(320):
            self.enter("start/accelerate")
        elif step == "accelerate" and core > self.eye(47):
            self.enter("start/starter-off")
        elif step == "starter-off" and core > s["idle_speed"] - self.eye(6):
            self.enter("idle/stabilise")
        elif step == "stabilise" and s["oil_pressure"] > 60 and abs(core - s["idle_speed"]) < 3:
            self.enter("idle/generator-on")
        step, trim = self.leaf, 0.0
        if step not in ("prime", "motor", "light-off"):
            trim = (s["temp_limit"] - 50 - temp - 0.9 * self.trend) / 230
            if core > 40:
                trim = min(trim, (s["idle_speed"] - core - 2.6 * self.spooling) / 16)
        return self.mode, {
            "fuel_trim": clip(trim, -1, 1),
            "boost_pump": True,
            "starter": step in ("motor", "light-off", "accelerate"),
            "igniter": step in ("light-off", "accelerate"),
            "fuel_cock": step not in ("prime", "motor"),
            "generator": step == "generator-on",
        }


class BloodPressure(Piloted):
    """Take a blood pressure with cuff and stethoscope, marking where the sounds begin and where they end."""

    dt = 0.05
    horizon = 600
    axes = ("bulb", "valve")
    units: ClassVar = {
        "cuff": "mmHg",
        "room_temp": "degC",
        "oxygen_saturation": "%",
        "ear_temp": "degC",
        "margin": "mmHg",
        "arm_girth": "cm",
    }
    irrelevant = ("room_temp", "oxygen_saturation", "ear_temp")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"margin": round(u(15, 25)), "arm_girth": round(u(24, 38))}
        self.systolic = u(100, 170)
        self.diastolic, self.period = self.systolic - u(30, 48), 60 / u(76, 105)
        self.phase, self.cuff, self.sound, self.wrist, self.highest = u(0, 1), 0.0, 0.0, 1.0, 0.0
        self.marks: dict[str, float] = {}
        self.holding = {"mark_systolic": 0, "mark_diastolic": 0}
        self.lost_at = self.heard_at = 0.0
        self.room, self.oxygen, self.ear = u(19, 25), u(94, 99), u(36.2, 37.6)

    def sense(self) -> Values:
        return {
            "cuff": self.noisy(self.cuff, 0.25),
            "wrist_pulse": self.noisy(self.wrist, 0.015),
            "sound": self.noisy(self.sound, 0.015),
            "marks_made": len(self.marks),
            "room_temp": self.noisy(self.room, 0.05),
            "oxygen_saturation": self.noisy(self.oxygen, 0.3),
            "ear_temp": self.noisy(self.ear, 0.02),
        }

    def advance(self) -> bool | None:
        dt, size = self.dt, self.params["arm_girth"] / 30
        pumped, opening = max(0.0, deadband(self.stick("bulb"))), max(0.0, deadband(self.stick("valve")))
        self.cuff += (
            dt * (48 * pumped - self.cuff * (0.1 * opening + 12 * max(0, opening - 0.72) ** 1.3)) / size
        )
        self.highest = max(self.highest, self.cuff)
        self.wrist = self.lag(self.wrist, clip((self.systolic - self.cuff) / 20, 0, 1), 0.1)
        self.sound = self.lag(self.sound, 0, 0.25)
        self.phase += dt / self.period
        if self.phase >= 1:
            self.phase -= 1
            depth = (self.systolic - self.cuff) / (self.systolic - self.diastolic)
            if 0 < depth < 1:
                self.sound = 0.5 + 0.5 * math.sin(math.pi * depth)
        for key in self.holding:
            self.holding[key] = self.holding[key] + 1 if self.pressed(key) else 0
            if self.holding[key] == 2:
                self.marks.setdefault(key, self.cuff)
        if self.cuff > self.systolic + 65:
            return False
        if len(self.marks) == 2 and self.cuff < 15:
            return (
                self.highest > self.systolic + 5
                and abs(self.marks["mark_systolic"] - self.systolic + 4) < 7
                and abs(self.marks["mark_diastolic"] - self.diastolic + 5) < 7
            )
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        step, now, beat = self.leaf, self.t * self.dt, s["sound"] > 0.25
        if beat:
            self.heard_at = now
        if not step:
            self.enter("inflate/palpate")
        elif step == "palpate" and s["wrist_pulse"] < 0.15:
            self.lost_at = s["cuff"]
            self.enter("inflate/top-up")
        elif step == "top-up" and s["cuff"] > self.lost_at + self.eye(s["margin"] - 5):
            self.enter("deflate/listen")
        elif step == "listen" and beat and self.elapsed > 1:
            self.enter("deflate/note-systolic")
        elif step == "note-systolic" and s["marks_made"] >= 1:
            self.enter("deflate/follow-beats")
        elif step == "follow-beats" and now - self.heard_at > self.eye(0.95):
            self.enter("deflate/note-diastolic")
        elif step == "note-diastolic" and s["marks_made"] >= 2:
            self.enter("finish/dump")
        step, valve = self.leaf, 0.0
        if self.mode.startswith("deflate"):
            valve = min(0.62, 0.04 + 1.6 * s["arm_girth"] / max(s["cuff"], 40))
        elif step == "dump":
            valve = 1.0
        return self.mode, {
            "bulb": {"palpate": 0.9 if s["wrist_pulse"] > 0.8 else 0.5, "top-up": 0.4}.get(step, 0.0),
            "valve": valve,
            "mark_systolic": step == "note-systolic",
            "mark_diastolic": step == "note-diastolic",
        }


class Autorotation(Piloted):
    """Land a light helicopter after its engine stops, trading height and speed for rotor energy."""

    dt = 0.05
    horizon = 600
    axes = ("collective", "cyclic")
    units: ClassVar = {
        "height": "m",
        "airspeed": "m/s",
        "sink": "m/s",
        "pitch": "deg",
        "rotor": "%",
        "torque": "%",
        "air_temp": "degC",
        "fuel": "kg",
        "bus": "V",
        "mass": "kg",
        "glide_speed": "m/s",
        "headwind": "m/s",
    }
    irrelevant = ("air_temp", "fuel", "bus")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "mass": round(u(920, 1080)),
            "glide_speed": round(u(24, 28), 1),
            "headwind": round(u(2, 7), 1),
        }
        self.h, self.v, self.failure = u(50, 110), self.params["glide_speed"] + u(-2, 4), u(0.8, 3.0)
        self.sink = self.pitch = self.gust = 0.0
        self.rotor, self.lever, self.torque, self.landed = 1.0, 0.5, 70.0, False
        self.air, self.fuel = u(0, 30), u(40, 120)

    def sense(self) -> Values:
        return {
            "height": self.noisy(self.h, 0.05),
            "airspeed": self.noisy(self.v, 0.1),
            "sink": self.noisy(self.sink, 0.05),
            "pitch": self.noisy(self.pitch, 0.1),
            "rotor": self.noisy(100 * self.rotor, 0.15),
            "torque": self.noisy(self.torque, 0.6),
            "on_skids": self.landed,
            "air_temp": self.noisy(self.air, 0.1),
            "fuel": self.noisy(self.fuel, 0.3),
            "bus": self.noisy(25, 0.1),
        }

    def advance(self) -> bool | None:
        p, dt = self.params, self.dt
        self.lever = self.lag(self.lever, (self.stick("collective") + 1) / 2, 0.08)
        if self.landed:
            self.pitch, self.rotor = self.lag(self.pitch, 0, 0.2), self.lag(self.rotor, 0, 25)
            self.v = max(p["headwind"], self.v - dt * (7 - 6 * self.lever))
            return True if self.v <= p["headwind"] and self.lever < 0.25 else None
        self.pitch = self.lag(self.pitch, 28 * self.stick("cyclic"), 0.3)
        self.gust = self.drift(self.gust, 0.25, 1.5, self.rng)
        tilt = math.radians(self.pitch)
        upflow = self.sink * math.cos(tilt) + self.v * math.sin(tilt) + self.gust
        thrust = max(0.0, 2 * self.lever * self.rotor**2 + 0.08 * self.rotor * upflow)
        lift = G * thrust * (1 + 0.12 * math.exp(-self.h / 3)) * 1000 / p["mass"]
        self.sink += dt * (G - lift * math.cos(tilt))
        self.h -= self.sink * dt
        if self.t * dt > self.failure:
            self.torque = self.lag(self.torque, 0, 0.15)
            induced = 3 + 4 / (1 + (self.v / 10) ** 2)
            self.rotor += dt * 0.006 * (thrust * (upflow - induced) - 4 * self.rotor**2) / self.rotor
            self.v -= dt * (lift * math.sin(tilt) + 0.0008 * self.v**2)
        if self.rotor > 1.18 or self.rotor < (0.78 if self.h > 8 else 0.55):
            return False
        if self.h <= 0:
            if self.sink > 3.1 or self.pitch > 14 or self.v - p["headwind"] > 13:
                return False
            self.landed, self.h, self.sink = True, 0.0, 0.0
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        step, height, sink = self.leaf, s["height"], s["sink"]
        if not step:
            self.enter("powered/cruise")
        elif step == "cruise" and s["torque"] < 40:
            self.enter("descent/entry")
        elif step == "entry" and sink > self.eye(5.5):
            self.enter("descent/glide")
        elif step == "glide" and height < self.eye(23.0):
            self.enter("landing/flare")
        elif step == "flare" and (height < self.eye(4.5) or s["airspeed"] - s["headwind"] < 7):
            self.enter("landing/level")
        elif step == "level" and s["pitch"] < 10:
            self.enter("landing/cushion")
        elif step in ("level", "cushion") and s["on_skids"]:
            self.enter("landing/run-on")
        step, rotor = self.leaf, s["rotor"] / 100
        lever = pitch = 0.0
        if step == "cruise":
            lever = 0.5 + 0.02 * sink
        elif step == "entry":
            lever, pitch = 0.1, 3.0
        elif step == "glide":
            lever = 0.2 + 0.9 * (rotor - 1)
            pitch = clip(1.2 * (s["airspeed"] - s["glide_speed"]) - 3, -8, 8)
        elif step != "run-on":
            pitch = 19.0 if step == "flare" else 4.0
            wanted = 0.9 + 0.27 * height
            upflow = wanted + s["airspeed"] * math.sin(math.radians((pitch + s["pitch"]) / 2))
            lever = (s["mass"] / 1000 - 0.08 * rotor * upflow) / (2 * rotor**2) + 0.025 * (sink - wanted)
        return self.mode, {"collective": clip(2 * lever - 1, -1, 1), "cyclic": pitch / 28}


class MonitorRingOut(Piloted):
    """Bring a stage monitor up to show level, notching out each frequency that rings before it howls."""

    dt = 0.05
    horizon = 600
    axes = ("fader", "sweep")
    units: ClassVar = {
        "send": "dB",
        "ring_level": "dB",
        "ring_pitch": "oct",
        "filter_pitch": "oct",
        "amp_temp": "degC",
        "radio_battery": "%",
        "mains": "V",
        "show_level": "dB",
    }
    irrelevant = ("amp_temp", "radio_battery", "mains")

    def setup(self) -> None:
        u = self.rng.uniform
        level = round(u(-6, 4), 1)
        self.params = {"show_level": level}
        self.pitches = [u(0.5, 2.2), u(3.0, 4.7)]  # octaves above 200 Hz
        self.rng.shuffle(self.pitches)
        self.onsets, self.rings = [level - u(6, 8), level - u(1.5, 3.5)], [0.0, 0.0]
        self.send, self.filter = level - u(11, 17), u(1.5, 3.5)
        self.live = self.calm = self.noted = self.rang_at = 0.0
        self.notches = self.button = self.counted = 0
        self.amp, self.battery = u(35, 60), u(40, 100)

    def sense(self) -> Values:
        ring, pitch = max(zip(self.rings, self.pitches, strict=True))
        return {
            "channel_on": self.live > 0.5,
            "send": self.noisy(self.send, 0.02),
            "ring_level": self.noisy(ring, 0.2),
            "ring_pitch": self.noisy(pitch, 0.01) if ring > 2 else None,
            "filter_pitch": round(self.filter, 3),
            "notches": self.notches,
            "amp_temp": self.noisy(self.amp, 0.2),
            "radio_battery": round(self.battery - 0.03 * self.time),
            "mains": self.noisy(230, 0.8),
        }

    def advance(self) -> bool | None:
        dt = self.dt
        self.live = travel(self.live, self.pressed("channel"), dt / 0.3)
        self.send += 5 * deadband(self.stick("fader")) * dt
        self.filter = clip(self.filter + 1.8 * deadband(self.stick("sweep")) * dt, 0, 5.5)
        self.button = self.button + 1 if self.pressed("notch") else 0
        if self.button == 2:
            self.notches += 1
            for i, pitch in enumerate(self.pitches):
                self.onsets[i] += 13 * math.exp(-(((self.filter - pitch) / 0.33) ** 2))
        for i, onset in enumerate(self.onsets):
            excess = self.send - onset if self.live > 0.5 else -10
            self.rings[i] = max(0.0, self.rings[i] + dt * clip(9 * excess, -30, 16))
        if max(self.rings) > 48 or self.notches > 4:
            return False
        good = self.live > 0.5 and abs(self.send - self.params["show_level"]) < 1.2 and max(self.rings) < 1
        self.calm = self.calm + dt if good else 0.0
        return True if self.calm > 0.8 and self.pressed("store") else None

    def expert(self, s: Values) -> tuple[str, Values]:
        step, short = self.leaf, s["show_level"] - s["send"]
        if s["ring_pitch"] is not None:
            self.noted = s["ring_pitch"]
        off = self.noted - s["filter_pitch"]
        if not step:
            self.enter("open/unmute")
        elif step == "unmute" and s["channel_on"]:
            self.enter("ring/push")
        elif step in ("push", "listen", "store") and s["ring_level"] > self.eye(3.5):
            self.rang_at = s["send"]
            self.enter("ring/back-off")
        elif step == "back-off" and s["send"] < self.rang_at - self.eye(0.7):
            self.enter("cut/find")
        elif step == "find" and abs(off) < self.eye(0.14):
            self.counted = s["notches"]
            self.enter("cut/notch")
        elif step == "notch" and s["notches"] > self.counted:
            self.enter("cut/let-die")
        elif step == "let-die" and s["ring_level"] < 2:
            self.enter("ring/push")
        elif step == "push" and short < 0.5:
            self.enter("finish/listen")
        elif step == "listen" and self.elapsed > self.eye(1.0):
            self.enter("finish/store")
        step, fader = self.leaf, 0.0
        if step == "push":
            fader = clip(0.16 * short, 0.18, 0.45)
        elif step == "back-off":
            fader = -0.8
        elif step == "find" and s["send"] > self.rang_at - 1.8:
            fader = -0.25
        elif step in ("listen", "store") and abs(short) > 0.7:
            fader = 0.18 * short
        return self.mode, {
            "fader": clip(fader, -1, 1),
            "sweep": math.copysign(clip(0.55 * abs(off), 0.14, 1), off) if step == "find" else 0.0,
            "channel": True,
            "notch": step == "notch",
            "store": step == "store",
        }


class CurlingDraw(Piloted):
    """Deliver a curling stone with the called turn and sweep it so that it stops where the skip asked."""

    dt = 0.05
    horizon = 600
    axes = ("line", "leg")
    units: ClassVar = {
        "distance": "m",
        "speed": "m/s",
        "aim": "deg",
        "crowd_noise": "dB",
        "hall_temp": "degC",
        "called_distance": "m",
        "called_offset": "m",
        "ice_drag": "m/s2",
        "curl": "m",
    }
    irrelevant = ("crowd_noise", "hall_temp", "end_number")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "called_distance": round(u(32, 38), 1),
            "called_offset": round(u(-1.2, 1.2), 2),
            "ice_drag": round(u(0.15, 0.19), 3),
            "curl": round(u(0.7, 1.3), 2),
            "turn": self.rng.choice(("in", "out")),
        }
        self.drag = self.params["ice_drag"] * u(0.98, 1.02)
        self.x = self.v = self.grip = self.brooms = self.handle = 0.0
        self.line, self.released = u(-1, 1), False
        self.hall, self.end = u(4, 10), self.rng.randint(1, 10)

    def sense(self) -> Values:
        return {
            "distance": self.noisy(self.x, 0.01),
            "speed": self.noisy(self.v, 0.003),
            "aim": self.noisy(self.line, 0.02),
            "handle": round(self.handle, 2),
            "in_hand": not self.released,
            "crowd_noise": self.noisy(62, 3),
            "hall_temp": self.noisy(self.hall, 0.05),
            "end_number": self.end,
        }

    def advance(self) -> bool | None:
        p, dt = self.params, self.dt
        self.x += self.v * dt
        if not self.released:
            if self.x < 0.3:
                self.line += 2.5 * deadband(self.stick("line")) * dt
            twist = self.pressed("in_turn") - self.pressed("out_turn")
            self.handle = clip(self.handle + twist * dt / 0.5, -1, 1)
            leg = deadband(self.stick("leg"))  # forward drives from the hack, back drags the trailing foot
            push = 4.5 * leg * (self.x < 2.2) if leg > 0 else 0.8 * leg
            self.v = max(0.0, self.v + dt * (push - 0.25))
            self.grip = travel(self.grip, self.pressed("release"), dt / 0.12)
            self.released = self.grip >= 1
            return False if self.x > 12 else None
        self.brooms = self.lag(self.brooms, self.pressed("sweep"), 0.2)
        self.v -= dt * self.drag * (1 - 0.22 * self.brooms)
        if self.v > 0:
            return None
        side = self.x * math.tan(math.radians(self.line)) + self.handle * p["curl"]
        right_turn = self.handle * (1 if p["turn"] == "in" else -1) > 0.5
        return right_turn and math.hypot(self.x - p["called_distance"], side - p["called_offset"]) < 0.6

    def expert(self, s: Values) -> tuple[str, Values]:
        step, speed, left = self.leaf, s["speed"], s["called_distance"] - s["distance"]
        turn = 1 if s["turn"] == "in" else -1
        broom = math.degrees(math.atan2(s["called_offset"] - turn * s["curl"], s["called_distance"]))
        off = broom - s["aim"]
        weight = math.sqrt(2 * 0.9 * s["ice_drag"] * max(left, 0))  # light, to leave work for the sweepers
        short = left - speed**2 / (2 * s["ice_drag"])
        if not step:
            self.enter("hack/line-up")
        elif step == "line-up" and abs(off) < self.eye(0.2):
            self.enter("hack/set-handle")
        elif step == "set-handle" and turn * s["handle"] > 0.9:
            self.enter("delivery/drive")
        elif step == "drive" and s["distance"] > 2.2:
            self.enter("delivery/slide")
        elif step == "slide" and (speed < weight + 0.07 or s["distance"] > self.eye(9.5)):
            self.enter("delivery/release")
        elif step == "release" and not s["in_hand"]:
            self.enter("travel/follow")
        elif step == "follow" and short > 0.15 + 0.03 * left:
            self.enter("travel/sweep")
        elif step == "sweep" and short < 0.05 + 0.015 * left:
            self.enter("travel/follow")
        step, leg = self.leaf, 0.0
        if step == "drive":
            leg = 0.04 + ((weight + 0.35) ** 2 / 4.4 + 0.25) / 4.5
        elif step == "slide":
            leg = -clip(1.6 * (speed - weight - 0.15), 0, 1)
        return self.mode, {
            "line": math.copysign(clip(0.36 * abs(off), 0.14, 1), off) if step == "line-up" else 0.0,
            "leg": clip(leg, -1, 1),
            "in_turn": step == "set-handle" and turn > 0,
            "out_turn": step == "set-handle" and turn < 0,
            "release": step == "release",
            "sweep": step == "sweep",
        }
