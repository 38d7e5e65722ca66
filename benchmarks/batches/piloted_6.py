"""Ten tasks worked by hand, from a water works to an operating theatre."""

from __future__ import annotations

import math
from typing import ClassVar

from benchmarks.batches.piloted import Piloted
from benchmarks.harness import Values, clip


class FilterBackwash(Piloted):
    """Scour and backwash a pilot sand filter without losing its media, then return it to service."""

    dt = 0.05
    horizon = 600
    axes = ("wash_valve",)
    units: ClassVar[dict[str, str]] = {
        "level": "cm",
        "expansion": "%",
        "wash_flow": "m/h",
        "waste_turbidity": "NTU",
        "filtrate_turbidity": "NTU",
        "ph": "pH",
        "clearwell": "m",
        "chlorine": "mg/L",
        "scour_time": "s",
        "target_expansion": "%",
        "clear_below": "NTU",
    }
    irrelevant = ("ph", "clearwell", "chlorine")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "scour_time": round(u(2, 4), 1),
            "target_expansion": round(u(20, 32)),
            "clear_below": round(u(10, 20)),
        }
        self.level, self.outflow = u(40, 85), u(11, 17)
        self.fluidises, self.swell = u(10, 22), u(0.9, 1.4)
        self.bound, self.loose, self.waste, self.filtrate = u(0.7, 1.3), 0.0, 0.0, 1.0
        self.flow = self.expansion = self.air = self.scoured = self.lost = self.online = self.washed = 0.0
        self.ph, self.clearwell = u(6.8, 7.8), u(2, 4)
        self.opening = 0.0

    def sense(self) -> Values:
        return {
            "level": self.noisy(self.level, 0.3),
            "expansion": self.noisy(self.expansion, 0.3),
            "wash_flow": self.noisy(self.flow, 0.3),
            "waste_turbidity": self.noisy(self.waste, 0.4),
            "filtrate_turbidity": self.noisy(self.filtrate, 0.005),
            "ph": self.noisy(self.ph, 0.02),
            "clearwell": self.noisy(self.clearwell - 0.01 * self.time, 0.01),
            "chlorine": self.noisy(0.8, 0.03),
        }

    def advance(self) -> bool | None:
        dt, p = self.dt, self.params
        self.flow = self.lag(self.flow, 80 * max(0.0, self.stick("wash_valve")), 0.3)
        self.air = self.lag(self.air, self.pressed("blower"), 0.3)
        self.expansion = self.lag(self.expansion, self.swell * max(0.0, self.flow - self.fluidises), 0.4)
        drain, rinse = self.pressed("drain"), self.pressed("rinse")
        self.level = min(90.0, self.level + dt * (0.4 * self.flow - self.outflow * drain))
        if self.level < 30:
            self.scoured += self.air * dt
        freed = self.bound * 0.9 * self.air * dt
        carried = self.loose * 0.028 * self.expansion * dt
        self.bound, self.loose = self.bound - freed, self.loose + freed - carried
        self.waste = self.lag(self.waste, 160 * self.loose * min(1.0, self.flow / 20), 0.3)
        if self.expansion > 5:
            self.filtrate = 1.0
        elif rinse:
            self.filtrate = self.lag(self.filtrate, 0.05, 1.3)
        self.washed += dt * (abs(self.expansion - p["target_expansion"]) < 5)
        self.lost += dt * (self.expansion > p["target_expansion"] + 9 or (self.air > 0.5 and self.level > 35))
        self.online = self.online + dt if self.pressed("outlet") else 0.0
        if self.level < -3 or self.lost > 0.6:
            return False
        if self.online > 0.4:
            clean = 160 * self.loose < 1.2 * p["clear_below"] and self.filtrate < 0.3
            return clean and self.washed > 1.5 and self.scoured > 0.75 * p["scour_time"]
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        if not self.mode:
            self.enter("prepare/drain-down")
        elif self.leaf == "drain-down" and s["level"] < self.eye(20):
            self.enter("prepare/air-scour")
        elif self.leaf == "air-scour" and self.elapsed > self.eye(s["scour_time"]):
            self.enter("prepare/purge-air")
        elif self.leaf == "purge-air" and self.elapsed > 0.8:
            self.enter("wash/ramp-up")
        elif self.leaf == "ramp-up" and s["expansion"] > self.eye(0.35 * s["target_expansion"]):
            self.enter("wash/high-rate")
        elif self.leaf == "high-rate" and self.elapsed > 4 and s["waste_turbidity"] < s["clear_below"]:
            self.enter("wash/restratify")
        elif self.leaf == "restratify" and s["wash_flow"] < 4:
            self.enter("return/rinse-to-waste")
        elif self.leaf == "rinse-to-waste" and s["filtrate_turbidity"] < self.eye(0.25):
            self.enter("return/in-service")
        if self.leaf == "ramp-up":
            self.opening = max(0.2, self.opening) + 0.13 * self.dt
        elif self.leaf == "high-rate":
            self.opening += 0.005 * (s["target_expansion"] - s["expansion"]) * self.dt
        else:
            self.opening -= 0.4 * self.dt
        self.opening = clip(self.opening, 0, 1)
        return self.mode, {
            "wash_valve": self.opening,
            "drain": self.leaf == "drain-down",
            "blower": self.leaf == "air-scour",
            "rinse": self.leaf == "rinse-to-waste",
            "outlet": self.leaf == "in-service",
        }


class MineWinder(Piloted):
    """Load a skip, wind it up a shaft within the speed limits, and tip it at the headframe."""

    dt = 0.05
    horizon = 600
    axes = ("lever",)
    units: ClassVar[dict[str, str]] = {
        "height": "m",
        "rope_speed": "m/s",
        "payload": "t",
        "bearing_temperature": "degC",
        "air_velocity": "m/s",
        "sump_level": "m",
        "tip_height": "m",
        "winding_speed": "m/s",
        "rated_load": "t",
    }
    irrelevant = ("bearing_temperature", "air_velocity", "sump_level")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "tip_height": round(u(30, 55), 1),
            "winding_speed": round(u(4.5, 6.5), 1),
            "rated_load": round(u(5, 9), 1),
        }
        self.feed, self.droop = u(2.0, 3.2), u(0.02, 0.04)
        self.height = self.speed = self.payload = self.chute = self.lifted = self.tipped = self.spilt = 0.0
        self.warmth, self.sump = u(35, 60), u(0.5, 2)
        self.reference = 0.0

    def sense(self) -> Values:
        return {
            "height": self.noisy(self.height, 0.02),
            "rope_speed": self.noisy(self.speed, 0.02),
            "payload": self.noisy(self.payload, 0.03),
            "brake_off": self.lifted > 0.8,
            "bearing_temperature": self.noisy(self.warmth + 0.03 * self.height, 0.2),
            "air_velocity": self.noisy(3.0, 0.2),
            "sump_level": self.noisy(self.sump, 0.02),
        }

    def advance(self) -> bool | None:
        dt, p = self.dt, self.params
        self.chute = self.lag(self.chute, self.pressed("chute"), 0.1)
        if self.height < 0.5:
            self.payload += self.feed * self.chute * dt
        else:
            self.spilt += self.feed * self.chute * dt
        self.lifted = self.lag(self.lifted, self.pressed("brake_release"), 0.3)
        driven = 8 * self.stick("lever") - self.droop * self.payload
        self.speed = self.lag(self.speed, driven if self.lifted > 0.5 else 0.0, 0.3)
        self.height = max(0.0, self.height + self.speed * dt)
        gap = p["tip_height"] - self.height
        in_guides = self.height < 0.7 or gap < 1.0
        if self.speed > (2.2 if in_guides else 1.35 * p["winding_speed"]) or gap < -0.9:
            return False
        if self.spilt > 0.8 or self.payload > p["rated_load"] + 2:
            return False
        self.tipped = self.tipped + dt if self.pressed("tip") else 0.0
        if self.tipped > 0.6:
            return gap < 0.9 and self.lifted < 0.5 and self.payload > p["rated_load"] - 1.2
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        gap = s["tip_height"] - s["height"]
        curve = math.sqrt(0.8**2 + 2 * 1.1 * max(0.0, gap - 2.0 - 0.8 * s["rope_speed"]))
        if not self.mode:
            self.enter("bottom/load")
        elif self.leaf == "load" and s["payload"] > self.eye(s["rated_load"] - 0.6):
            self.enter("bottom/lift-brake")
        elif self.leaf == "lift-brake" and s["brake_off"]:
            self.enter("wind/creep-out")
        elif self.leaf == "creep-out" and s["height"] > 0.6:
            self.enter("wind/accelerate")
        elif self.leaf in ("accelerate", "full-speed") and curve < self.reference:
            self.enter("wind/retard")
        elif self.leaf == "accelerate" and self.reference >= s["winding_speed"]:
            self.enter("wind/full-speed")
        elif self.leaf == "retard" and gap < self.eye(2.6):
            self.enter("wind/creep-in")
        elif self.leaf == "creep-in" and gap < 0.6 * s["rope_speed"]:
            self.enter("bank/brake")
        elif self.leaf == "brake" and not s["brake_off"] and abs(s["rope_speed"]) < 0.1:
            self.enter("bank/tip")
        self.reference = {
            "creep-out": 1.1,
            "accelerate": min(s["winding_speed"], self.reference + 2.2 * self.dt),
            "full-speed": s["winding_speed"],
            "retard": curve,
            "creep-in": 0.8,
        }.get(self.leaf, 0.0)
        winding = self.mode.startswith("wind") or self.leaf == "lift-brake"
        return self.mode, {
            "lever": (self.reference + 0.03 * s["payload"]) / 8 if winding else 0.0,
            "chute": self.leaf == "load",
            "brake_release": winding,
            "tip": self.leaf == "tip",
        }


class SurfRide(Piloted):
    """A game surfer catches a wave at its peak, rides in the barrel and kicks out before the reef."""

    dt = 0.04
    horizon = 600
    axes = ("steer", "trim")
    units: ClassVar[dict[str, str]] = {
        "peak_offset": "m",
        "wave_distance": "m",
        "wave_speed": "m/s",
        "curl_lead": "m",
        "lead_rate": "m/s",
        "reef_distance": "m",
        "barrel_time": "s",
        "wind": "m/s",
        "barrel_goal": "s",
        "barrel_length": "m",
    }
    irrelevant = ("wind", "crowd", "gulls")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"barrel_goal": round(u(1.5, 3), 1), "barrel_length": round(u(3.5, 5), 1)}
        self.offset, self.celerity = self.rng.choice((-1, 1)) * u(1.5, 4), u(4, 6)
        self.wave, self.peel, self.reef = self.celerity * u(5.5, 8), u(5.2, 6.8), u(78, 88)
        self.lead, self.face, self.along, self.surge = u(6.5, 9), 0.0, 0.0, 0.0
        self.paddled = self.rising = self.barrel = self.climb = self.fatigue = 0.0
        self.caught = self.standing = False
        self.wind, self.crowd = u(0, 6), self.rng.randint(0, 12)

    def sense(self) -> Values:
        return {
            "peak_offset": self.noisy(self.offset, 0.05),
            "wave_distance": self.noisy(self.wave, 0.1),
            "wave_speed": self.noisy(self.celerity, 0.05),
            "on_wave": self.caught,
            "standing": self.standing,
            "face_height": self.noisy(self.face, 0.008),
            "curl_lead": self.noisy(self.lead, 0.05),
            "lead_rate": self.noisy(self.along - self.peel - self.surge if self.standing else 0.0, 0.05),
            "reef_distance": self.noisy(self.reef, 0.2),
            "barrel_time": round(self.barrel, 2),
            "wind": self.noisy(self.wind, 0.4),
            "crowd": self.crowd,
            "gulls": self.static.randint(0, 5),
        }

    def advance(self) -> bool | None:
        dt, p = self.dt, self.params
        self.surge = self.drift(self.surge, 0.25, 2.0, self.rng)
        if not self.caught:
            self.offset -= 1.5 * self.stick("steer") * dt
            self.fatigue += dt * self.pressed("paddle")
            self.paddled = self.lag(self.paddled, 2.0 * (self.pressed("paddle") and self.fatigue < 3.6), 0.6)
            self.wave -= (self.celerity - self.paddled) * dt
            if self.wave > 0:
                return None
            self.caught, self.face, self.along = True, 0.85, self.peel
            return None if self.paddled > 1.4 and abs(self.offset) < 1 else False
        if not self.standing:
            self.face -= 0.1 * dt
            self.rising += dt * self.pressed("pop_up")
            self.standing = self.rising > 0.3
            return False if self.face < 0.65 else None
        self.climb = self.lag(self.climb, 0.4 * self.stick("steer") + 0.05 * self.surge, 0.15)
        self.face += self.climb * dt
        self.along = self.lag(self.along, 5 + 2 * self.face + 3 * self.stick("trim"), 0.35)
        self.lead += (self.along - self.peel - self.surge) * dt
        self.reef -= self.along * dt
        self.barrel += dt * (self.lead < p["barrel_length"] and 0.25 < self.face < 0.65)
        if self.face > 1:
            return self.barrel >= p["barrel_goal"] and self.lead > p["barrel_length"]
        return False if self.face < 0 or not 0 < self.lead < 14 or self.reef < 0 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        arrival = s["wave_distance"] / s["wave_speed"]
        if not self.mode:
            self.enter("catch/line-up")
        elif self.leaf in ("line-up", "wait") and arrival < self.eye(1.8):
            self.enter("catch/paddle")
        elif self.leaf == "line-up" and abs(s["peak_offset"]) < 0.4:
            self.enter("catch/wait")
        elif self.leaf == "paddle" and s["on_wave"]:
            self.enter("catch/pop-up")
        elif self.leaf == "pop-up" and s["standing"]:
            self.enter("ride/drop")
        elif self.leaf == "drop" and s["face_height"] < self.eye(0.58):
            self.enter("ride/stall")
        elif self.leaf == "stall" and s["curl_lead"] < s["barrel_length"]:
            self.enter("ride/barrel")
        elif self.leaf == "barrel" and s["barrel_time"] > s["barrel_goal"]:
            self.enter("exit/drive-out")
        elif self.leaf == "drive-out" and s["curl_lead"] > self.eye(s["barrel_length"] + 0.5):
            self.enter("exit/kick-out")
        steer, trim = clip(1.8 * (0.45 - s["face_height"]), -1, 1), 0.0
        if self.leaf in ("line-up", "wait", "paddle"):
            steer = clip(0.5 * s["peak_offset"], -1, 1)
        elif self.leaf == "pop-up":
            steer = 0.0
        elif self.leaf in ("stall", "barrel"):
            trim = clip(0.24 * (0.5 * s["barrel_length"] - s["curl_lead"]) - 0.1 * s["lead_rate"], -0.7, 0.7)
        elif self.leaf == "drive-out":
            trim = 0.8
        elif self.leaf == "kick-out":
            steer, trim = 1.0, 0.2
        return self.mode, {
            "steer": steer,
            "trim": trim,
            "paddle": self.leaf == "paddle",
            "pop_up": self.leaf == "pop-up",
        }


class Bladesmith(Piloted):
    """A game smith heats a billet, draws it down under a treadle hammer, and hardens it in oil."""

    dt = 0.05
    horizon = 600
    axes = ("walk", "treadle")
    units: ClassVar[dict[str, str]] = {
        "position": "m",
        "steel_temperature": "degC",
        "thickness": "mm",
        "shop_noise": "dB",
        "anvil_at": "m",
        "trough_at": "m",
        "blade_thickness": "mm",
        "forging_heat": "degC",
        "quench_heat": "degC",
    }
    irrelevant = ("shop_noise", "coins", "daylight")

    def setup(self) -> None:
        u = self.rng.uniform
        anvil = u(1.5, 3)
        self.params = {
            "anvil_at": round(anvil, 2),
            "trough_at": round(anvil + u(1.2, 2.2), 2),
            "blade_thickness": round(u(4, 7), 1),
            "forging_heat": round(u(1120, 1200), -1),
            "quench_heat": round(u(760, 810), -1),
        }
        self.x, self.pace, self.heat = u(1, 2.5), 0.0, u(450, 750)
        self.thickness, self.fire, self.weight = u(11, 15), u(130, 190), u(2.6, 3.3)
        self.blast = self.ram = self.depth = 0.0
        self.quenched = False
        self.coins, self.daylight = self.rng.randint(5, 400), u(0, 1)

    def sense(self) -> Values:
        return {
            "position": self.noisy(self.x, 0.01),
            "steel_temperature": self.noisy(self.heat, 3),
            "thickness": self.noisy(self.thickness, 0.03),
            "shop_noise": self.noisy(60 + 30 * self.ram, 3),
            "coins": self.coins,
            "daylight": self.noisy(self.daylight, 0.01),
        }

    def advance(self) -> bool | None:
        dt, p = self.dt, self.params
        self.pace = self.lag(self.pace, 1.8 * self.stick("walk"), 0.1)
        self.x = max(0.0, self.x + self.pace * dt)
        self.blast = self.lag(self.blast, self.pressed("bellows"), 0.15)
        self.ram = self.lag(self.ram, max(0.0, self.stick("treadle") - 0.03), 0.1)
        self.heat += dt * (self.fire * self.blast if self.x < 0.5 else -0.025 * self.heat)
        if abs(self.x - p["anvil_at"]) < 0.45:
            self.thickness -= dt * self.weight * self.ram * clip((self.heat - 750) / 250, 0, 1.2)
        dipping = self.pressed("dip") and abs(self.x - p["trough_at"]) < 0.45
        self.depth = self.lag(self.depth, dipping, 0.2)
        if self.depth > 0.5:
            if not self.quenched and abs(self.heat - p["quench_heat"]) > 35:
                return False
            self.quenched = True
            self.heat = self.lag(self.heat, 50, 1.0)
        if self.heat > p["forging_heat"] + 170:
            return False
        if self.quenched and self.depth < 0.2:
            return 90 < self.heat < 350 and abs(self.thickness - p["blade_thickness"]) < 0.6
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        heat, excess = s["steel_temperature"], s["thickness"] - s["blade_thickness"]
        if not self.mode:
            self.enter("heat/go-to-forge")
        elif self.leaf == "go-to-forge" and s["position"] < 0.45:
            self.enter("heat/blow")
        elif self.leaf == "blow" and heat > s["forging_heat"] - self.eye(40):
            self.enter("forge/go-to-anvil")
        elif self.leaf == "go-to-anvil" and s["anvil_at"] - s["position"] < self.eye(0.4):
            self.enter("forge/draw-down")
        elif self.leaf == "draw-down" and excess < self.eye(3.5):
            self.enter("forge/planish")
        elif self.leaf == "planish" and excess < 0.3:
            self.enter("harden/go-to-trough")
        elif self.leaf == "go-to-trough" and s["trough_at"] - s["position"] < self.eye(0.35):
            self.enter("harden/watch-colour")
        elif self.leaf == "watch-colour" and heat < s["quench_heat"] + self.eye(15):
            self.enter("harden/quench")
        elif self.leaf == "quench" and heat < self.eye(300):
            self.enter("harden/withdraw")
        station = {"heat": 0.0, "forge": s["anvil_at"], "harden": s["trough_at"]}[self.mode.split("/")[0]]
        treadle = {"draw-down": 0.9, "planish": clip(0.08 + 0.15 * excess, 0, 1)}.get(self.leaf, 0.0)
        return self.mode, {
            "walk": clip(0.45 * (station - s["position"]), -1, 1),
            "treadle": treadle,
            "bellows": self.leaf == "blow",
            "dip": self.leaf == "quench",
        }


class WaterScooper(Piloted):
    """Skim a lake in an amphibious fire bomber, scoop the ordered load and climb out over the trees."""

    dt = 0.05
    horizon = 600
    axes = ("pitch", "throttle")
    units: ClassVar[dict[str, str]] = {
        "radar_height": "m",
        "vertical_speed": "m/s",
        "airspeed": "m/s",
        "tank": "L",
        "shore_distance": "m",
        "oil_temperature": "degC",
        "heading": "deg",
        "bus_voltage": "V",
        "ordered_load": "L",
        "tree_height": "m",
    }
    irrelevant = ("oil_temperature", "heading", "bus_voltage")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"ordered_load": round(u(2800, 5200), -2), "tree_height": round(u(10, 18))}
        self.height, self.speed, self.shore = u(7, 18), u(39, 44), u(1080, 1180)
        self.climb, self.intake = -1.5, u(17, 23)
        self.power = self.probes = self.tank = self.gust = 0.0
        self.afloat = False
        self.oil, self.heading = u(70, 90), u(10, 350)

    def sense(self) -> Values:
        return {
            "radar_height": self.noisy(self.height, 0.04),
            "vertical_speed": self.noisy(self.climb, 0.04),
            "airspeed": self.noisy(self.speed, 0.15),
            "on_water": self.afloat,
            "tank": self.noisy(self.tank, 15),
            "shore_distance": self.noisy(self.shore, 2),
            "oil_temperature": self.noisy(self.oil + 2 * self.power, 0.3),
            "heading": self.noisy(self.heading, 0.5),
            "bus_voltage": self.noisy(28, 0.1),
        }

    def advance(self) -> bool | None:
        dt, p = self.dt, self.params
        self.gust = self.drift(self.gust, 0.12, 1.5, self.rng)
        self.power = self.lag(self.power, max(0.0, self.stick("throttle")), 0.4)
        self.probes = self.lag(self.probes, self.pressed("probes"), 0.2)
        drag = 1.0 + (0.6 + 1.8 * self.probes if self.afloat else 0.24 * self.climb)
        self.speed += (4.2 * self.power - drag) * dt
        self.shore -= self.speed * dt
        if self.afloat:
            self.tank += self.intake * self.speed * self.probes * dt
            if self.stick("pitch") > 0.3 and self.speed > 37 + self.tank / 1200 and self.probes < 0.3:
                self.afloat, self.climb, self.height = False, 1.0, 0.1
        else:
            self.climb = self.lag(self.climb, 6 * self.stick("pitch") + self.gust - 0.2, 0.4)
            self.height += self.climb * dt
            if self.height <= 0:
                if self.climb < -1.8 or self.probes > 0.5:
                    return False
                self.afloat, self.height, self.climb = True, 0.0, 0.0
        if self.speed < 31 or (self.afloat and self.speed > 52) or self.tank > p["ordered_load"] + 750:
            return False
        if self.tank > 500 and self.height > p["tree_height"]:
            return self.tank > p["ordered_load"] - 450
        return False if self.shore < 0 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        if not self.mode:
            self.enter("approach/descend")
        elif self.leaf == "descend" and s["radar_height"] < self.eye(4.5):
            self.enter("approach/flare")
        elif self.leaf == "flare" and s["on_water"]:
            self.enter("lake/settle-on-step")
        elif self.leaf == "settle-on-step" and self.elapsed > 0.6:
            self.enter("lake/scoop")
        elif self.leaf == "scoop" and s["tank"] > s["ordered_load"] - self.eye(350):
            self.enter("lake/accelerate")
        elif self.leaf == "accelerate" and s["airspeed"] > 38 + s["tank"] / 1200 and self.elapsed > 0.5:
            self.enter("depart/rotate")
        elif self.leaf == "rotate" and s["radar_height"] > self.eye(2):
            self.enter("depart/climb")
        pitch, throttle = 0.0, 1.0
        if self.mode.startswith("approach"):
            sink = 2.8 if self.leaf == "descend" else 0.55 + 0.28 * s["radar_height"]
            pitch = (0.2 - sink) / 6 - 0.05 * (sink + s["vertical_speed"])
            throttle = 0.15 + 0.08 * (40 - s["airspeed"])
        elif self.leaf in ("settle-on-step", "scoop"):
            throttle = (0.8 if self.leaf == "scoop" else 0.4) + 0.1 * (39 - s["airspeed"])
        elif self.leaf == "rotate":
            pitch = 0.55
        elif self.leaf == "climb":
            pitch = clip(0.7 + 0.05 * (s["airspeed"] - 43), 0.3, 0.9)
        return self.mode, {"pitch": pitch, "throttle": clip(throttle, 0, 1), "probes": self.leaf == "scoop"}


class WheelLoader(Piloted):
    """Fill a loader's bucket from a gravel pile without spinning the tyres, and tip it into a hopper."""

    dt = 0.05
    horizon = 600
    axes = ("drive", "boom", "bucket", "steer")
    units: ClassVar[dict[str, str]] = {
        "pile_distance": "m",
        "hopper_distance": "m",
        "ground_speed": "m/s",
        "pin_height": "m",
        "bucket_angle": "deg",
        "articulation": "deg",
        "crowd_force": "kN",
        "payload": "t",
        "coolant": "degC",
        "fuel": "%",
        "cab_noise": "dB",
        "hopper_height": "m",
        "hopper_bearing": "deg",
        "wanted_load": "t",
    }
    irrelevant = ("coolant", "fuel", "cab_noise")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "hopper_height": round(u(2.0, 3.0), 2),
            "hopper_bearing": round(self.rng.choice((-1, 1)) * u(18, 35)),
            "wanted_load": round(u(3, 4.5), 1),
        }
        self.pile, self.hopper, self.hardness = u(2.5, 5), u(0.8, 2), u(55, 85)
        self.pin, self.tilt = u(0.5, 1.1), 0.0
        self.speed = self.load = self.force = self.bend = self.spun = self.delivered = 0.0
        self.coolant, self.fuel = u(80, 95), u(20, 95)

    def sense(self) -> Values:
        return {
            "pile_distance": self.noisy(self.pile, 0.02),
            "hopper_distance": self.noisy(self.pile + self.hopper - 2.5, 0.02),
            "ground_speed": self.noisy(self.speed, 0.02),
            "pin_height": self.noisy(self.pin, 0.01),
            "bucket_angle": self.noisy(self.tilt, 0.3),
            "articulation": self.noisy(self.bend, 0.3),
            "crowd_force": self.noisy(self.force, 1.5),
            "payload": self.noisy(self.load, 0.03),
            "coolant": self.noisy(self.coolant, 0.2),
            "fuel": self.noisy(self.fuel, 0.3),
            "cab_noise": self.noisy(72 + 4 * abs(self.speed), 1),
        }

    def advance(self) -> bool | None:
        dt, p = self.dt, self.params
        depth = max(0.0, -self.pile)
        self.force = self.hardness * depth * clip(1 - 0.5 * self.pin - self.tilt / 90, 0.1, 1)
        push = 2.2 * self.stick("drive")
        self.speed = self.lag(self.speed, push * max(0.0, 1 - self.force / 110) if push > 0 else push, 0.2)
        self.pile -= self.speed * dt
        self.pin = clip(self.pin + 0.8 * self.stick("boom") * dt, 0, 3.9)
        self.tilt = clip(self.tilt + 40 * self.stick("bucket") * dt, -45, 45)
        self.bend = clip(self.bend + 30 * self.stick("steer") * dt, -45, 45)
        self.spun += dt * (self.force > 85 and push > 0.3)
        if depth and self.pin < 1.2 and self.tilt < 35:
            self.load += 2.6 * max(0.0, self.speed) * dt
        gap = self.pile + self.hopper - 2.5
        facing = self.bend / p["hopper_bearing"] > 0.5
        if self.spun > 0.7 or (facing and gap < 0.3 and self.pin < p["hopper_height"]):
            return False
        if self.tilt < -10 and self.load > 0:
            poured = min(self.load, 4 * dt)
            self.load -= poured
            self.delivered += poured * (abs(gap) < 0.6 and abs(self.bend - p["hopper_bearing"]) < 7)
            if self.load <= 0:
                return -0.4 < self.delivered - p["wanted_load"] < 1.4
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        clearance = s["pin_height"] - s["hopper_height"]
        turn = s["hopper_bearing"] - s["articulation"]
        if not self.mode:
            self.enter("dig/ground-bucket")
        elif self.leaf == "ground-bucket" and s["pin_height"] < 0.2:
            self.enter("dig/approach")
        elif self.leaf == "approach" and s["crowd_force"] > self.eye(25):
            self.enter("dig/crowd")
        elif self.leaf == "crowd" and s["payload"] > self.eye(s["wanted_load"] - 0.2):
            self.enter("dig/break-out")
        elif self.leaf == "break-out" and s["bucket_angle"] > self.eye(25):
            self.enter("carry/reverse")
        elif self.leaf == "reverse" and s["hopper_distance"] > self.eye(1.2):
            self.enter("carry/swing")
        elif self.leaf == "swing" and abs(turn) < 8 and clearance > 0.1:
            self.enter("carry/close-in")
        elif self.leaf == "close-in" and s["hopper_distance"] < 0.45:
            self.enter("dump")
        drive = boom = bucket = steer = 0.0
        if self.leaf == "ground-bucket":
            drive, boom = 0.3, -0.9
        elif self.leaf == "approach":
            drive = clip(0.4 + 0.15 * s["pile_distance"], 0.4, 0.8)
        elif self.leaf == "crowd":
            drive, boom = 0.45, clip((s["crowd_force"] - 35) / 60, 0, 0.6)
        elif self.leaf == "break-out":
            boom, bucket = 0.5, 1.0
        else:
            boom = clip(1.1 * (0.5 - clearance), -1, 1)
            if self.leaf == "reverse":
                drive = -0.8
            else:
                steer = clip(0.028 * turn, -1, 1)
            if self.leaf == "close-in":
                drive = clip(0.3 * s["hopper_distance"], 0.1, 0.7)
            elif self.leaf == "dump":
                bucket = -1.0
        return self.mode, {"drive": drive, "boom": boom, "bucket": bucket, "steer": steer}


class DoorRobot(Piloted):
    """A hospital delivery robot works the lever handle of a sprung door and drives through."""

    dt = 0.05
    horizon = 600
    axes = ("base", "lift", "wrist")
    units: ClassVar[dict[str, str]] = {
        "door_range": "m",
        "handle_above": "m",
        "wrist_angle": "deg",
        "wrist_torque": "N*m",
        "push_force": "N",
        "door_angle": "deg",
        "battery": "%",
        "wifi": "dBm",
        "cargo_temperature": "degC",
        "force_limit": "N",
    }
    irrelevant = ("battery", "wifi", "cargo_temperature")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"hinge": self.rng.choice(("left", "right")), "force_limit": round(u(70, 100))}
        self.range, self.above = u(1.2, 2.4), u(-0.3, 0.3)
        self.travel, self.spring = u(30, 55), u(12, 25)
        self.speed = self.wrist = self.torque = self.force = self.door = self.fingers = 0.0
        self.holding, self.latched = False, True
        self.battery = u(30, 95)

    def sense(self) -> Values:
        return {
            "door_range": self.noisy(self.range, 0.003),
            "handle_above": self.noisy(self.above, 0.003),
            "holding": self.holding,
            "wrist_angle": self.noisy(self.wrist, 0.3),
            "wrist_torque": self.noisy(self.torque, 0.03),
            "push_force": self.noisy(self.force, 0.8),
            "door_angle": self.noisy(self.door, 0.15),
            "battery": self.noisy(self.battery, 0.1),
            "wifi": self.noisy(-58, 3),
            "cargo_temperature": self.noisy(5, 0.1),
        }

    def advance(self) -> bool | None:
        dt, p = self.dt, self.params
        self.speed = self.lag(self.speed, 0.6 * self.stick("base"), 0.15)
        self.range -= self.speed * dt
        self.above -= 0.2 * self.stick("lift") * dt
        self.wrist += 35 * self.stick("wrist") * dt
        self.fingers = self.lag(self.fingers, self.pressed("grip"), 0.25)
        if self.fingers < 0.4:
            self.holding = False
        elif 0.6 < self.fingers < 0.85 and abs(self.range - 0.5) < 0.1 and abs(self.above) < 0.04:
            self.holding = True
        turned = self.wrist * (1 if p["hinge"] == "left" else -1) if self.holding else 0.0
        self.torque = 0.025 * abs(turned) + 0.25 * max(0.0, turned - self.travel, -turned - 5)
        pressing = max(0.0, 0.42 - self.range)
        if self.latched and turned > self.travel - 5 and pressing > 0:
            self.latched = False
        if self.latched:
            self.force = 1200 * pressing
        else:
            self.door = min(90.0, 70 * pressing)
            self.force = (self.spring + 50 * max(0.0, self.speed)) * (pressing > 0)
        if self.force > p["force_limit"] or self.torque > 6.5 or (self.holding and self.door > 35):
            return False
        return True if self.range < -1.1 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        reach, side = s["door_range"] - 0.5, 1 if s["hinge"] == "left" else -1
        if not self.mode:
            self.enter("reach/drive-up")
        elif self.leaf == "drive-up" and reach < self.eye(0.35):
            self.enter("reach/align")
        elif self.leaf == "align" and abs(reach) < 0.05 and abs(s["handle_above"]) < 0.025:
            self.enter("unlatch/grasp")
        elif self.leaf == "grasp" and s["holding"]:
            self.enter("unlatch/turn-handle")
        elif self.leaf == "turn-handle" and s["wrist_torque"] > self.eye(1.7):
            self.enter("unlatch/push-ajar")
        elif self.leaf == "push-ajar" and s["door_angle"] > self.eye(5):
            self.enter("pass/return-handle")
        elif self.leaf == "return-handle" and side * s["wrist_angle"] < 12:
            self.enter("pass/let-go")
        elif self.leaf == "let-go" and not s["holding"]:
            self.enter("pass/drive-through")
        base = lift = wrist = 0.0
        if self.leaf in ("drive-up", "align", "grasp"):
            base, lift = clip(1.15 * reach, -0.9, 0.9), clip(4 * s["handle_above"], -1, 1)
        elif self.leaf == "turn-handle":
            wrist = side * (0.7 if side * s["wrist_angle"] < 20 else 0.35)
        elif self.leaf == "push-ajar":
            base = 0.3
        elif self.leaf == "return-handle":
            wrist = -0.8 * side
        elif self.leaf == "drive-through":
            base = clip(0.8 + 0.01 * (0.6 * s["force_limit"] - s["push_force"]), 0.3, 1)
        return self.mode, {
            "base": base,
            "lift": lift,
            "wrist": wrist,
            "grip": self.mode.startswith("unlatch") or self.leaf == "return-handle",
        }


class RotaryEvaporator(Piloted):
    """Strip the solvent from a small sample under vacuum without letting it foam into the trap."""

    dt = 0.05
    horizon = 600
    axes = ("jack", "vacuum")
    units: ClassVar[dict[str, str]] = {
        "rotation": "rpm",
        "immersion": "mm",
        "pressure": "mbar",
        "foam": "%",
        "drip_rate": "mL/s",
        "collected": "mL",
        "hood_airflow": "m/s",
        "room_humidity": "%",
        "chiller": "degC",
        "flask_depth": "mm",
        "sample_volume": "mL",
    }
    irrelevant = ("hood_airflow", "room_humidity", "chiller")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"flask_depth": round(u(25, 50)), "sample_volume": round(u(2, 5.5), 1)}
        self.boils, self.foamy, self.solvent = u(120, 650), u(55, 85), self.params["sample_volume"]
        self.immersion, self.pressure, self.suction = -u(10, 58), 1010.0, u(0.3, 0.55)
        self.rotation = self.foam = self.boiling = self.collected = self.dried = 0.0
        self.humidity, self.chiller = u(30, 60), u(-5, 8)

    def sense(self) -> Values:
        return {
            "rotation": self.noisy(self.rotation, 1),
            "immersion": self.noisy(self.immersion, 0.3),
            "pressure": self.noisy(self.pressure, 1.5),
            "foam": self.noisy(self.foam, 0.8),
            "drip_rate": self.noisy(self.boiling, 0.008),
            "collected": self.noisy(self.collected, 0.02),
            "hood_airflow": self.noisy(0.5, 0.02),
            "room_humidity": self.noisy(self.humidity, 0.3),
            "chiller": self.noisy(self.chiller, 0.1),
        }

    def advance(self) -> bool | None:
        dt, p = self.dt, self.params
        self.rotation = self.lag(self.rotation, 150 * self.pressed("motor"), 0.5)
        self.immersion = max(-60.0, self.immersion - 40 * self.stick("jack") * dt)
        self.pressure -= self.suction * self.pressure * self.stick("vacuum") * dt
        if self.pressed("vent"):
            self.pressure += min(1010 - self.pressure, 500) * 1.2 * dt
        self.pressure = min(1010.0, self.pressure)
        wetted = clip(self.immersion / p["flask_depth"], 0, 1)
        boils = self.boils * (0.75 + 0.25 * self.solvent / p["sample_volume"])
        rate = 1.3 * wetted * max(0.0, math.log(1.25 * boils / self.pressure)) * min(1.0, self.solvent / 0.4)
        self.boiling = self.lag(self.boiling, rate, 0.1)
        moved = min(self.solvent, self.boiling * dt)
        self.solvent, self.collected = self.solvent - moved, self.collected + moved
        self.foam = self.lag(self.foam, self.foamy * self.boiling * (1 if self.rotation > 80 else 3), 0.3)
        self.dried += dt * (self.solvent < 0.1 and self.pressure < 0.55 * self.boils)
        if self.foam > 80 or self.immersion > p["flask_depth"] + 14:
            return False
        if self.collected > 0.5 and self.rotation < 20:
            return self.dried > 0.8 and self.pressure > 930 and self.immersion < 0
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        if not self.mode:
            self.enter("start/spin-up")
        elif self.leaf == "spin-up" and s["rotation"] > self.eye(110):
            self.enter("start/lower")
        elif self.leaf == "lower" and s["immersion"] > self.eye(0.7 * s["flask_depth"]):
            self.enter("strip/pump-down")
        elif self.leaf == "pump-down" and s["drip_rate"] > 0.06:
            self.enter("strip/distil")
        elif self.leaf == "distil" and s["collected"] > s["sample_volume"] - self.eye(0.25):
            self.enter("strip/dry")
        elif self.leaf == "dry" and self.elapsed > self.eye(2.2):
            self.enter("finish/raise-and-vent")
        elif self.leaf == "raise-and-vent" and s["pressure"] > 930 and s["immersion"] < -3:
            self.enter("finish/stop")
        depth = s["flask_depth"] if self.leaf == "lower" or self.mode.startswith("strip") else -25
        vacuum = {
            "pump-down": 0.7,
            "distil": clip(0.08 + 0.011 * (45 - s["foam"]), -0.5, 0.6),
            "dry": 1.0,
        }.get(self.leaf, 0.0)
        return self.mode, {
            "jack": 0.0 if self.leaf == "spin-up" else clip(0.019 * (s["immersion"] - depth), -1, 1),
            "vacuum": vacuum,
            "motor": self.leaf != "stop",
            "vent": self.mode.startswith("finish"),
        }


class OpticalTweezers(Piloted):
    """Trap a bead, tether it to a pipette by a strand of DNA, and hold the strand at a set tension."""

    dt = 0.05
    horizon = 600
    axes = ("stage_x", "stage_y")
    units: ClassVar[dict[str, str]] = {
        "bead_dx": "um",
        "bead_dy": "um",
        "pipette_dx": "um",
        "pipette_dy": "um",
        "force": "pN",
        "objective_temperature": "degC",
        "lamp": "%",
        "table_pressure": "bar",
        "set_force": "pN",
        "dwell": "s",
    }
    irrelevant = ("objective_temperature", "lamp", "table_pressure")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"set_force": round(u(20, 40)), "dwell": round(u(1.5, 3), 1)}
        self.focus, self.bead = complex(u(8, 16), u(-6, 6)), complex(u(8, 12), u(-4, 4))
        self.contour, self.stiffness, self.binding = u(3.5, 6), u(7, 10), u(0.4, 0.9)
        self.beam = self.force = self.touched = self.recorded = 0.0
        self.trapped = False
        self.warmth, self.lamp = u(22, 27), u(40, 80)
        self.steady = 0.0

    def sense(self) -> Values:
        offset = self.bead - self.focus
        return {
            "bead_dx": self.noisy(offset.real, 0.04),
            "bead_dy": self.noisy(offset.imag, 0.04),
            "pipette_dx": self.noisy(-self.focus.real, 0.02),
            "pipette_dy": self.noisy(-self.focus.imag, 0.02),
            "trapped": self.trapped,
            "force": self.noisy(self.force, 0.3),
            "objective_temperature": self.noisy(self.warmth, 0.02),
            "lamp": self.noisy(self.lamp, 0.3),
            "table_pressure": self.noisy(4.1, 0.02),
        }

    def advance(self) -> bool | None:
        dt, p, g = self.dt, self.params, self.rng.gauss
        self.focus += 4 * complex(self.stick("stage_x"), self.stick("stage_y")) * dt
        self.beam = self.lag(self.beam, self.pressed("shutter"), 0.15)
        self.trapped = self.beam > 0.3 and abs(self.bead - self.focus) < 1.2
        self.bead = self.focus if self.trapped else self.bead + complex(g(0, 0.04), g(0, 0.04))
        span = abs(self.bead)
        self.touched += dt * (self.trapped and span < 2.7)
        tethered = self.touched > self.binding
        self.force = self.stiffness * max(0.0, span - self.contour) if tethered and self.trapped else 0.0
        self.recorded += dt * (self.pressed("record") and abs(self.force - p["set_force"]) < 4)
        if span < 1 or self.force > p["set_force"] + 14:
            return False
        if tethered and not self.trapped:
            return self.recorded > 0.7 * p["dwell"] and span < self.contour + 0.6
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        bead, error = complex(s["bead_dx"], s["bead_dy"]), s["set_force"] - s["force"]
        berth = complex(s["pipette_dx"] + 2.0, s["pipette_dy"])
        if self.leaf == "record" and abs(error) < 4:
            self.steady += self.dt
        if not self.mode:
            self.enter("catch/chase-bead")
        elif self.leaf == "chase-bead" and abs(bead) < self.eye(0.8):
            self.enter("catch/open-shutter")
        elif self.leaf == "open-shutter" and s["trapped"]:
            self.enter("tether/carry")
        elif self.leaf == "carry" and abs(berth) < self.eye(0.6):
            self.enter("tether/incubate")
        elif self.leaf == "incubate" and self.elapsed > self.eye(1.1):
            self.enter("measure/take-up-slack")
        elif self.leaf == "take-up-slack" and s["force"] > 2:
            self.enter("measure/stretch")
        elif self.leaf == "stretch" and error < 3:
            self.enter("measure/record")
        elif self.leaf == "record" and self.steady > s["dwell"]:
            self.enter("finish/relax")
        elif self.leaf == "relax" and s["force"] < 2:
            self.enter("finish/release")
        move = 0j
        if self.mode.startswith("catch"):
            move = 0.19 * bead
        elif self.mode.startswith("tether"):
            move = 0.17 * berth
        elif self.leaf == "take-up-slack":
            move = complex(0.4, 0.15 * s["pipette_dy"])
        elif self.leaf in ("stretch", "record"):
            move = complex(clip(0.02 * error, -0.4, 0.4), 0.15 * s["pipette_dy"])
        elif self.leaf == "relax":
            move = complex(-0.15 - 0.012 * s["force"], 0)
        move /= max(1.0, abs(move))
        return self.mode, {
            "stage_x": move.real,
            "stage_y": move.imag,
            "shutter": self.leaf not in ("chase-bead", "release"),
            "record": self.leaf == "record",
        }


class BypassWean(Piloted):
    """Take a simulated patient off the heart-lung machine by the perfusionist's weaning checklist."""

    dt = 0.05
    horizon = 600
    axes = ("pump_knob", "venous_occluder")
    units: ClassVar[dict[str, str]] = {
        "pump_flow": "L/min",
        "venous_flow": "L/min",
        "filling_pressure": "mmHg",
        "arterial_pressure": "mmHg",
        "saturation": "%",
        "bladder_temperature": "degC",
        "clotting_time": "s",
        "haematocrit": "%",
        "full_flow": "L/min",
        "target_filling": "mmHg",
    }
    irrelevant = ("bladder_temperature", "clotting_time", "haematocrit")

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"full_flow": round(u(3.8, 5.6), 1), "target_filling": round(u(9, 15))}
        self.pump = self.venous = self.params["full_flow"]
        self.filling, self.elastance, self.tone = u(1, 4), u(1.0, 1.6), u(68, 80)
        self.lungs, self.recruits, self.arterial = 0.0, u(0.7, 1.8), self.tone
        self.saturation, self.harm, self.clamped, self.trial = 99.0, 0.0, 0.0, 0.0
        self.core, self.clotting, self.haematocrit = u(36, 37), u(480, 650), u(23, 31)

    def sense(self) -> Values:
        return {
            "pump_flow": self.noisy(self.pump, 0.02),
            "venous_flow": self.noisy(self.venous, 0.03),
            "filling_pressure": self.noisy(self.filling, 0.12),
            "arterial_pressure": self.noisy(self.arterial, 0.7),
            "lungs_inflated": self.lungs > 0.8,
            "saturation": self.noisy(self.saturation, 0.2),
            "bladder_temperature": self.noisy(self.core, 0.02),
            "clotting_time": round(self.clotting),
            "haematocrit": self.noisy(self.haematocrit, 0.2),
        }

    def advance(self) -> bool | None:
        dt, p = self.dt, self.params
        self.pump = clip(self.pump + self.stick("pump_knob") * dt, 0, 7)
        self.venous = clip(self.venous - 1.5 * self.stick("venous_occluder") * dt, 0, 7)
        self.filling = max(0.0, self.filling + self.elastance * (self.pump - self.venous) * dt)
        self.lungs = self.lag(self.lungs, self.pressed("ventilator"), self.recruits)
        support = self.pump / p["full_flow"]
        native = max(0.0, 1 - support) * min(1.05, self.filling / p["target_filling"])
        self.arterial = self.lag(self.arterial, self.tone * (support + native), 0.5)
        self.saturation = self.lag(self.saturation, 99 - 45 * native * (1 - self.lungs), 1.0)
        self.trial += dt * (0.25 < support < 0.65)
        self.harm += dt * (self.arterial < 50 or self.saturation < 90)
        self.clamped = self.clamped + dt if self.pressed("clamp") else 0.0
        if self.harm > 1 or self.filling > p["target_filling"] + 5:
            return False
        if self.clamped > 0.6:
            off = self.pump < 0.2 and self.venous < 0.2
            return off and self.trial > 2.5 and abs(self.filling - p["target_filling"]) < 2
        return None

    def expert(self, s: Values) -> tuple[str, Values]:
        short, pump = s["target_filling"] - s["filling_pressure"], s["pump_flow"]
        if not self.mode:
            self.enter("prepare/ventilate")
        elif self.leaf == "ventilate" and s["lungs_inflated"]:
            self.enter("prepare/fill-heart")
        elif self.leaf == "fill-heart" and short < self.eye(3):
            self.enter("wean/to-half-flow")
        elif self.leaf == "to-half-flow" and pump < self.eye(0.55 * s["full_flow"]):
            self.enter("wean/assess")
        elif self.leaf == "assess" and self.elapsed > 2 and s["arterial_pressure"] > 60:
            if s["saturation"] > 95:
                self.enter("wean/come-down")
        elif self.leaf == "come-down" and pump < self.eye(0.7):
            self.enter("separate/top-up")
        elif self.leaf == "top-up" and short < 0.8 and s["venous_flow"] < 0.5:
            self.enter("separate/stop-pump")
        elif self.leaf == "stop-pump" and pump < 0.1 and s["venous_flow"] < 0.1:
            self.enter("separate/clamp-lines")
        knob = -0.55 if self.leaf in ("to-half-flow", "come-down") else 0.0
        surplus = clip(0.25 * short, -0.6, 1.4)
        occluder = -knob / 1.5 + 0.6 * (surplus - pump + s["venous_flow"])
        if self.leaf == "ventilate":
            occluder = 0.0
        elif self.leaf == "top-up":
            knob, occluder = 0.8 * (clip(0.3 * short, 0, 0.6) - pump), 0.6
        elif self.mode.startswith("separate"):
            knob, occluder = -0.8, 0.6
        return self.mode, {
            "pump_knob": clip(knob, -1, 1),
            "venous_occluder": clip(occluder, -1, 1),
            "ventilator": True,
            "clamp": self.leaf == "clamp-lines",
        }
