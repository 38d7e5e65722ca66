"""Ten tasks from unrelated fields, worked by hand at 20-50 Hz."""

from __future__ import annotations

import math

from benchmarks.batches.piloted import Piloted
from benchmarks.harness import clip, wrap


def sin(degrees):
    return math.sin(math.radians(degrees))


def cos(degrees):
    return math.cos(math.radians(degrees))


def lever(task, axis):
    """A stick with a small detent at neutral."""
    x = task.stick(axis)
    return math.copysign(max(0.0, abs(x) - 0.03) / 0.97, x)


def sticks(**demands):
    return {axis: round(clip(float(x), -1.0, 1.0), 4) for axis, x in demands.items()}


class Background:
    """Instruments that wander by themselves: name=(mean, spread, seconds)."""

    def __init__(self, task, **channels):
        self.task, self.channels = task, channels
        self.offset = {name: task.static.gauss(0, spread) for name, (_, spread, _) in channels.items()}

    def read(self):
        for name, (_, spread, seconds) in self.channels.items():
            self.offset[name] = self.task.drift(self.offset[name], spread, seconds, self.task.static)
        return {name: round(mean + self.offset[name], 3) for name, (mean, _, _) in self.channels.items()}


class OvenBurner(Piloted):
    """Burner management PLC: purge a gas oven, light it, soak the load at temperature and shut down."""

    dt, horizon = 0.05, 1500
    axes = ("damper_inch", "gas_inch")
    irrelevant = ("panel_temp", "mains_voltage", "hall_humidity")
    units = {
        "air_flow": "%",
        "gas_flow": "%",
        "gas_valve": "%",
        "oven_temp": "degC",
        "setpoint": "degC",
        "panel_temp": "degC",
        "purge_time": "s",
        "soak_time": "s",
        "mains_voltage": "V",
        "flame": "uA",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "purge_time": round(r.uniform(3, 9), 1),
            "setpoint": round(r.uniform(130, 230)),
            "soak_time": round(r.uniform(5, 10), 1),
        }
        self.background = Background(
            self, panel_temp=(34, 3, 40), mains_voltage=(400, 4, 3), hall_humidity=(50, 8, 60)
        )
        self.supply, self.heating = r.uniform(0.88, 1.12), r.uniform(3.7, 4.7)
        self.catch_time, self.temp = r.uniform(0.4, 2.0), r.uniform(25, 60)
        self.damper, self.valve = r.uniform(10, 40), 15.0
        self.fan = self.air = self.gas = self.flame = self.sparked = self.unburnt = self.rich = 0.0
        self.purged = self.soaked = self.swept = 0.0
        self.lit = False
        self.proved_at, self.trim = 0.0, 0.0  # the program's own

    def sense(self):
        return {
            "air_flow": self.noisy(self.air, 0.4),
            "gas_flow": self.noisy(self.gas, 0.2),
            "gas_valve": self.noisy(self.valve, 0.1),
            "flame": self.noisy(self.flame, 0.1),
            "oven_temp": self.noisy(self.temp, 0.3),
            **self.background.read(),
        }

    def advance(self):
        p, dt = self.params, self.dt
        pilot, main = self.pressed("pilot_valve"), self.pressed("main_valve")
        self.fan = self.lag(self.fan, float(self.pressed("fan")), 0.7)
        self.damper = clip(self.damper + 25 * lever(self, "damper_inch") * dt, 10, 100)
        self.valve = clip(self.valve + 14 * lever(self, "gas_inch") * dt, 15, 85)
        self.air, self.gas = self.fan * self.damper, self.lag(self.gas, main * self.valve * self.supply, 0.2)
        self.purged += dt * (self.air > 70)
        if (pilot or main) and self.purged < p["purge_time"]:
            return False
        self.sparked = self.sparked + dt if pilot and self.pressed("igniter") and self.air < 42 else 0.0
        self.lit = (pilot or main) and (self.lit or self.sparked > self.catch_time)
        self.flame = self.lag(self.flame, self.lit * (4 + self.gas / 12), 0.2)
        self.unburnt += dt * (pilot + 8 * main) * (not self.lit)
        self.rich += dt * (self.gas > self.air)
        self.temp = self.lag(self.temp, 25 + self.lit * self.heating * self.gas, 4.0)
        self.soaked += dt * (abs(self.temp - p["setpoint"]) < 10)
        self.swept = 0.0 if pilot or main else self.swept + dt * (self.air > 50)
        if self.unburnt > 4.5 or self.rich > 1 or self.temp > p["setpoint"] + 25:
            return False
        if self.flame < 1 and self.soaked > 0 and self.fan < 0.15:
            return self.soaked >= p["soak_time"] and self.swept > 2
        return None

    def expert(self, s):
        error, now = s["setpoint"] - s["oven_temp"], self.t * self.dt
        if self.mode == "":
            self.enter("prove-air")
        elif self.mode == "prove-air" and s["air_flow"] > self.eye(78):
            self.enter("pre-purge")
        elif self.mode == "pre-purge" and self.elapsed > s["purge_time"]:
            self.enter("drive-to-low-fire")
        elif self.mode == "drive-to-low-fire" and s["air_flow"] < self.eye(36):
            self.enter("pilot-trial")
        elif self.mode == "pilot-trial" and s["flame"] > 3:
            self.enter("main-trial")
        elif self.mode == "main-trial" and self.elapsed > 2:
            self.enter("heat-up")
        elif self.mode == "heat-up" and error < self.eye(7):
            self.enter("soak")
            self.proved_at = now
        elif self.mode == "soak" and now - self.proved_at > s["soak_time"] + 1:
            self.enter("post-purge")
        elif self.mode == "post-purge" and self.elapsed > 4:
            self.enter("standby")
        mode, air, valve = self.mode, 30.0, 15.0
        if mode in ("prove-air", "pre-purge", "post-purge"):
            air = 90.0
        elif mode in ("heat-up", "soak"):  # PI with feed-forward; cross-limited, so that air leads fuel
            if abs(error) < 20:
                self.trim += 0.04 * error * self.dt
            demand = clip((s["setpoint"] - 25) / 4.2 + 0.25 * error + self.trim, 15, 70)
            air = 1.25 * max(demand, s["gas_flow"]) + 8
            valve = s["gas_valve"] + min(demand, s["air_flow"] / 1.2) - s["gas_flow"]
        damper = 0.0 if mode == "standby" else 0.045 * (air - s["air_flow"])
        return mode, {
            **sticks(damper_inch=damper, gas_inch=0.08 * (valve - s["gas_valve"])),
            "fan": mode != "standby",
            "igniter": mode == "pilot-trial",
            "pilot_valve": mode in ("pilot-trial", "main-trial"),
            "main_valve": mode in ("main-trial", "heat-up", "soak"),
        }


class BossDuel(Piloted):
    """Action game character: read an ogre's wind-ups, guard or dodge, punish, heal, and take the loot."""

    dt, horizon = 1 / 30, 1500
    axes = ("move_x", "move_y")
    irrelevant = ("frame_rate", "music_level", "torch_flicker", "ping")
    units = {
        "boss_dx": "m",
        "boss_dy": "m",
        "boss_range": "m",
        "reach": "m",
        "slam_radius": "m",
        "health": "hp",
        "boss_health": "hp",
        "weapon_damage": "hp",
        "ping": "ms",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "reach": round(r.uniform(1.8, 2.5), 2),
            "slam_radius": round(r.uniform(2.8, 3.6), 2),
            "weapon_damage": r.randint(9, 12),
        }
        self.background = Background(
            self,
            frame_rate=(58, 2, 1),
            music_level=(0.6, 0.1, 4),
            torch_flicker=(0.5, 0.15, 0.3),
            ping=(45, 8, 2),
        )
        bearing, distance = r.uniform(0, 360), r.uniform(8, 14)
        self.dx, self.dy = distance * cos(bearing), distance * sin(bearing)
        self.moves = [move for _ in range(20) for move in r.sample(("sweep", "slam"), 2)]
        self.pauses = [r.uniform(0.8, 2.4) for _ in self.moves]
        self.anim, self.left = "stalk", self.pauses.pop()
        self.health, self.boss, self.stamina, self.flasks = r.uniform(52, 62), r.uniform(105, 135), 100.0, 2
        self.vx = self.vy = self.swing = self.sip = self.looting = 0.0

    def sense(self):
        return {
            "boss_dx": round(self.dx, 3),
            "boss_dy": round(self.dy, 3),
            "boss_range": round(math.hypot(self.dx, self.dy), 3),
            "boss_anim": self.anim,
            "boss_health": round(max(0.0, self.boss), 1),
            "health": round(self.health, 1),
            "stamina": round(self.stamina, 1),
            "flasks": self.flasks,
            **self.background.read(),
        }

    def advance(self):
        p, dt = self.params, self.dt
        x, y = lever(self, "move_x"), lever(self, "move_y")
        guarding = self.pressed("guard") and self.swing <= 0
        pace = (1.5 if guarding or self.sip > 0 else 4.0) / max(1.0, math.hypot(x, y))
        self.vx, self.vy = self.lag(self.vx, pace * x, 0.08), self.lag(self.vy, pace * y, 0.08)
        self.dx, self.dy = self.dx - self.vx * dt, self.dy - self.vy * dt
        distance = math.hypot(self.dx, self.dy)
        self.swing -= dt
        self.stamina = min(100.0, self.stamina + (4 if guarding else 14) * dt)
        self.sip = self.sip + dt if self.pressed("drink") and self.flasks else 0.0
        if self.sip > 0.9:
            self.health, self.flasks, self.sip = min(100.0, self.health + 50), self.flasks - 1, 0.0
        if self.anim == "dead":
            self.looting = self.looting + dt if self.pressed("interact") and distance < 1.8 else 0.0
            return True if self.looting > 1 else None
        if self.pressed("attack") and self.swing <= 0 and self.stamina > 15 and not self.sip:
            self.swing, self.stamina = 0.5, self.stamina - 15
            if distance < p["reach"] and self.anim == "recover":
                self.boss -= p["weapon_damage"]
        if self.anim == "stalk" and distance > 2.2:
            self.dx, self.dy = (d * (1 - 1.3 * dt / distance) for d in (self.dx, self.dy))
        self.left -= dt * (self.anim != "stalk" or distance < 4.5)
        if self.boss <= 0:
            self.anim = "dead"
        elif self.left <= 0 and self.anim == "stalk":
            self.anim = self.moves.pop()
            self.left = 1.1 if self.anim == "sweep" else 1.6
        elif self.left <= 0 and self.anim == "recover":
            self.anim, self.left = "stalk", self.pauses.pop()
        elif self.left <= 0:
            if self.anim == "sweep" and distance < 5.5:
                self.health -= 20 if guarding else 45
            elif self.anim == "slam" and distance < p["slam_radius"]:
                self.health -= 55
            self.anim, self.left = "recover", 2.8
        return False if self.health <= 0 else None

    def expert(self, s):
        distance, anim = max(s["boss_range"], 0.01), s["boss_anim"]
        if anim == "dead":  # a priority selector, as in a behaviour tree
            mode = "loot"
        elif anim == "sweep":
            mode = "guard"
        elif anim == "slam":
            mode = "evade"
        elif s["health"] < 46 and s["flasks"]:
            mode = "heal"
        elif anim == "recover":
            mode = "punish"
        else:
            mode = "approach" if distance > 4.5 else "circle"
        if mode != self.mode:
            self.enter(mode)
        wanted = {
            "loot": 1.0,
            "evade": s["slam_radius"] + 1.0,
            "heal": 3.0,
            "punish": 0.65 * s["reach"],
            "approach": 2.8,
            "circle": 2.8,
            "guard": distance,
        }[mode]
        closing = (0.55 if mode == "evade" else 0.35) * (distance - wanted)
        closing, strafe = clip(closing, -1, 1), 0.25 * (mode == "circle")
        ux, uy = s["boss_dx"] / distance, s["boss_dy"] / distance
        return mode, {
            **sticks(move_x=closing * ux - strafe * uy, move_y=closing * uy + strafe * ux),
            "attack": mode == "punish" and distance < self.eye(s["reach"]) + 0.3,
            "guard": mode == "guard",
            "drink": mode == "heal",
            "interact": mode == "loot" and distance < 1.7,
        }


class TramRun(Piloted):
    """Tram driving: leave a stop, take a slow curve, coast under a section insulator, berth and open up."""

    dt, horizon = 0.05, 1500
    axes = ("controller",)
    irrelevant = ("saloon_temp", "battery_voltage", "radio_signal")
    units = {
        "position": "m",
        "curve_start": "m",
        "curve_end": "m",
        "insulator": "m",
        "stop_mark": "m",
        "speed": "m/s",
        "line_speed": "m/s",
        "curve_speed": "m/s",
        "saloon_temp": "degC",
    }

    def setup(self):
        r = self.rng
        start = r.uniform(85, 115)
        end = start + r.uniform(15, 28)
        insulator = end + r.uniform(45, 58)
        self.params = {
            "line_speed": round(r.uniform(10, 12.5), 1),
            "curve_speed": round(r.uniform(5, 7), 1),
            "curve_start": round(start),
            "curve_end": round(end),
            "insulator": round(insulator),
            "stop_mark": round(insulator + r.uniform(68, 88)),
            "platform": r.choice(("left", "right")),
        }
        self.background = Background(
            self, saloon_temp=(21, 2, 60), battery_voltage=(26, 0.5, 10), radio_signal=(-70, 6, 3)
        )
        self.load, self.grade, self.clears = r.uniform(0.9, 1.12), r.uniform(-0.06, 0.06), r.uniform(0.5, 5)
        self.x = self.v = self.effort = self.opened = 0.0
        self.doors = 1.0

    def sense(self):
        return {
            "position": self.noisy(self.x, 0.03),
            "speed": self.noisy(self.v, 0.02),
            "doors_locked": self.doors <= 0,
            "signal": "proceed" if self.t * self.dt > self.clears else "stop",
            **self.background.read(),
        }

    def advance(self):
        p, dt = self.params, self.dt
        if self.pressed("close_doors"):
            self.doors -= dt / 1.5
        self.effort = self.lag(self.effort, lever(self, "controller") * (self.doors <= 0), 0.25)
        force = self.effort * (1.5 if self.effort > 0 else 2.0) / self.load
        self.v = max(0.0, self.v + (force - 0.07 - self.grade) * dt)
        self.x += self.v * dt
        limit = p["curve_speed"] if p["curve_start"] < self.x < p["curve_end"] else p["line_speed"]
        if self.v > limit + 0.5 or self.x > p["stop_mark"] + 2:
            return False
        if (self.x > 0.5 and self.t * dt < self.clears) or (
            abs(self.x - p["insulator"]) < 2 and force > 0.15
        ):
            return False
        for side in ("left", "right"):
            if self.pressed(f"open_{side}"):
                if side != p["platform"] or self.v > 0.2 or self.x < p["stop_mark"] - 2:
                    return False
                self.opened += dt
        return True if self.opened > 1.2 else None

    def expert(self, s):
        x, v = s["position"], s["speed"]
        slow, to_curve, to_stop = s["curve_speed"] - 0.5, s["curve_start"] - 5 - x, s["stop_mark"] - x
        if self.mode == "":
            self.enter("close-doors")
        elif self.mode == "close-doors" and s["doors_locked"] and s["signal"] == "proceed":
            self.enter("depart")
        elif self.mode == "depart" and v * v - slow * slow > 2 * self.eye(0.9) * to_curve:
            self.enter("brake-for-curve")
        elif self.mode == "brake-for-curve" and v < slow + 0.5:
            self.enter("curve")
        elif self.mode == "curve" and x > s["curve_end"]:
            self.enter("accelerate")
        elif self.mode == "accelerate" and s["insulator"] - x < self.eye(1.7) * v + 2:
            self.enter("coast")
        elif self.mode == "coast" and x > s["insulator"] and v * v > 2 * self.eye(0.95) * to_stop:
            self.enter("brake-for-stop")
        elif self.mode == "brake-for-stop" and to_stop < 5:
            self.enter("berth")
        elif self.mode == "berth" and v < 0.08 and to_stop < 1.5:
            self.enter("open-doors")
        mode, handle = self.mode, -0.4
        if mode in ("depart", "accelerate"):
            handle = 0.05 + 0.45 * (s["line_speed"] - 0.5 - v)
        elif mode == "brake-for-curve":
            handle = -(v * v - slow * slow) / (2 * max(to_curve, 3.0)) / 1.9
        elif mode == "curve":
            handle = 0.05 + 0.35 * (slow - v)
        elif mode == "coast":
            handle = 0.0
        elif mode == "brake-for-stop":
            handle = -v * v / (2 * max(to_stop - 1.0, 1.0)) / 1.8
        elif mode == "berth":
            handle = -v * v / (2 * max(to_stop - 0.3, 0.3)) / 1.9
            if to_stop < 0.8:
                handle = min(handle, -0.3)
            elif v < 0.6 and to_stop > 1.4:
                handle = 0.25
        return mode, {
            **sticks(controller=handle),
            "close_doors": mode == "close-doors" and not s["doors_locked"],
            "open_left": mode == "open-doors" and s["platform"] == "left",
            "open_right": mode == "open-doors" and s["platform"] == "right",
        }


class StairRobot(Piloted):
    """Tracked rescue robot: square up to a staircase, climb it on its flippers and park on the landing."""

    dt, horizon = 0.04, 1500
    axes = ("drive", "turn", "flippers")
    irrelevant = ("link_quality", "co2", "cpu_temp")
    units = {
        "pitch": "deg",
        "heading": "deg",
        "flipper_angle": "deg",
        "stair_heading": "deg",
        "riser": "m",
        "stair_range": "m",
        "off_centre": "m",
        "odometer": "m",
        "clearance": "m",
        "cpu_temp": "degC",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "stair_heading": round(r.uniform(-120, 120)),
            "riser": round(r.uniform(0.14, 0.2), 3),
            "clearance": round(r.uniform(0.6, 1.5), 2),
        }
        self.background = Background(self, link_quality=(80, 6, 2), co2=(600, 60, 15), cpu_temp=(61, 3, 20))
        self.slope = math.degrees(math.atan2(self.params["riser"], 0.28))
        self.flight, self.pull = r.uniform(1.8, 3.4), r.uniform(-3, 3)
        self.x, self.y, self.yaw = -r.uniform(2.5, 4.5), r.uniform(-0.6, 0.6), r.uniform(-70, 70)
        self.flipper = r.uniform(80, 100)
        self.v = self.spin = self.pitch = self.odometer = self.braked = 0.0
        self.level_at = 0.0  # the controller's own

    def sense(self):
        return {
            "stair_range": self.noisy(-self.x, 0.008) if self.x < 0 else 0.0,
            "off_centre": self.noisy(self.y, 0.008),
            "odometer": round(self.odometer, 3),
            "heading": self.noisy(wrap(self.params["stair_heading"] + self.yaw), 0.3),
            "pitch": self.noisy(self.pitch, 0.3),
            "flipper_angle": self.noisy(self.flipper, 0.2),
            **self.background.read(),
        }

    def advance(self):
        p, dt = self.params, self.dt
        brake, climbing = self.pressed("brake"), self.pitch > 10
        self.v = self.lag(self.v, 0.6 * lever(self, "drive") * (not brake), 0.15)
        self.spin = self.lag(self.spin, 40 * lever(self, "turn") * (not brake), 0.15)
        self.flipper = clip(self.flipper + 40 * lever(self, "flippers") * dt, -45, 110)
        self.yaw = wrap(self.yaw + (self.spin + climbing * self.pull * self.v / 0.3) * dt)
        before, travel = self.x, self.v * dt * (0.85 if climbing else 1.0)
        self.x, self.y = self.x + travel * cos(self.yaw), self.y + travel * sin(self.yaw)
        self.odometer += self.v * dt
        over = self.x - self.flight
        self.pitch = self.slope * clip(self.x / 0.5, 0, 1) * clip(1 - over / 0.8, 0, 1)
        if before < 0 <= self.x and (abs(self.flipper - 220 * p["riser"]) > 9 or self.v > 0.33):
            return False  # it does not get onto the first tread
        if (self.x > 0 and abs(self.y) > 0.35) or (climbing and abs(self.yaw) > 18):
            return False
        if self.x > 1.0 and over < 0 and self.flipper > 15:
            return False  # too short a footprint: it goes over backwards
        if 0.6 < over < 0.75 and (self.flipper > -10 or self.v > 0.25):
            return False  # it slams down on the landing
        if over > 0.8 + p["clearance"] + 0.35:
            return False
        parked = brake and self.flipper > 70 and over > 0.8 + p["clearance"] - 0.25
        self.braked = self.braked + dt if parked else 0.0
        return True if self.braked > 0.8 else None

    def expert(self, s):
        yaw, attack = wrap(s["heading"] - s["stair_heading"]), 220 * s["riser"]
        slope = math.degrees(math.atan2(s["riser"], 0.28))
        steer = wrap(clip(-70 * s["off_centre"], -35, 35) - yaw)
        if self.mode == "":
            self.enter("face-stairs")
        elif self.mode == "face-stairs" and abs(steer) < self.eye(10) and self.elapsed > 0.5:
            self.enter("approach")
        elif self.mode == "approach" and s["stair_range"] < self.eye(0.6):
            self.enter("set-flippers")
        elif self.mode == "set-flippers" and abs(s["flipper_angle"] - attack) < 4:
            self.enter("mount")
        elif self.mode == "mount" and s["pitch"] > slope - 3:
            self.enter("lay-flippers")
        elif self.mode == "lay-flippers" and s["flipper_angle"] < self.eye(6):
            self.enter("climb")
        elif self.mode == "climb" and s["pitch"] < slope - 4:
            self.enter("reach-down")
        elif self.mode == "reach-down" and s["flipper_angle"] < -self.eye(18):
            self.enter("crest")
        elif self.mode == "crest" and s["pitch"] < 1.5:
            self.enter("clear-landing")
            self.level_at = s["odometer"]
        elif self.mode == "clear-landing" and s["odometer"] - self.level_at > s["clearance"] - 0.1:
            self.enter("stow")
        drive, flipper = {
            "face-stairs": (0, 90),
            "approach": (clip(0.5 * s["stair_range"], 0.3, 0.8), 90),
            "set-flippers": (0, attack),
            "mount": (0.35, attack),
            "lay-flippers": (0.15, 0),
            "climb": (0.55, 0),
            "reach-down": (0, -25),
            "crest": (0.27, -25),
            "clear-landing": (0.5, 20),
            "stow": (0, 90),
        }[self.mode]
        turn = 0 if self.mode == "stow" else 0.028 * steer
        return self.mode, {
            **sticks(drive=drive, turn=turn, flippers=0.03 * (flipper - s["flipper_angle"])),
            "brake": self.mode == "stow",
        }


class Titration(Piloted):
    """Wet chemistry protocol: zero a burette, dose indicator and titrate an acid to a lasting faint pink."""

    dt, horizon = 0.05, 1500
    axes = ("stopcock",)
    irrelevant = ("room_temp", "hood_airflow", "barometer")
    units = {"burette": "mL", "rough_titre": "mL", "hold_time": "s", "room_temp": "degC", "stirrer": "rpm"}

    def setup(self):
        r = self.rng
        self.params = {
            "rough_titre": round(r.uniform(9, 22), 1),
            "drops_wanted": r.randint(2, 4),
            "hold_time": round(r.uniform(3, 5), 1),
        }
        self.background = Background(
            self, room_temp=(21, 1, 90), hood_airflow=(0.5, 0.04, 3), barometer=(1012, 6, 300)
        )
        self.acid, self.bore = self.params["rough_titre"] + r.uniform(-0.6, 0.4), r.uniform(1.3, 1.7)
        self.level, self.drip = -r.uniform(0.8, 2.5), r.uniform(0.9, 1.2)
        self.mixed = self.plume = self.wall = self.rpm = self.dropper = self.slide = 0.0
        self.pink = self.lasted = self.written = 0.0

    def sense(self):
        return {
            "burette": self.noisy(self.level, 0.004),
            "pink": self.noisy(self.pink, 0.005),
            "flask_in_place": self.slide >= 1,
            "drops_added": int(self.dropper),
            "stirrer": self.noisy(self.rpm, 2),
            **self.background.read(),
        }

    def advance(self):
        p, dt = self.params, self.dt
        opening = max(0.0, lever(self, "stopcock"))
        dose = self.bore * opening**2 * dt
        self.level += dose
        if self.slide < 1 and self.pressed("place_flask"):
            self.slide += dt
            if self.slide >= 1 and abs(self.level) > 0.15:
                return False
        if self.slide >= 1:
            self.plume, self.wall = self.plume + 0.98 * dose, self.wall + 0.02 * dose
            self.dropper += dt / self.drip * self.pressed("dropper")
        self.rpm = self.lag(self.rpm, 400.0 * self.pressed("stir"), 0.5)
        washed = self.wall * 2 * dt * self.pressed("wash_bottle")
        blended = self.plume * dt * (0.1 + self.rpm / 160)
        self.wall, self.plume = self.wall - washed, self.plume + washed - blended
        self.mixed += blended
        excess = self.mixed - self.acid
        flash = 1.5 * self.plume * math.exp(min(0.0, excess) / 1.5)
        self.pink = (self.dropper >= 1) * min(1.0, flash + 1 / (1 + math.exp(min(50.0, -excess / 0.14))))
        self.lasted = self.lasted + dt if self.pink > 0.25 else 0.0
        self.written += dt * self.pressed("record")
        if self.level > self.acid + 0.4:
            return False
        if self.written > 1:
            dosed = 0 <= int(self.dropper) - p["drops_wanted"] <= 1
            return dosed and self.lasted > p["hold_time"] and abs(self.level - self.acid) < 0.2
        return None

    def expert(self, s):
        to_go = s["rough_titre"] - s["burette"]
        if self.mode == "":
            self.enter("zero-burette")
        elif self.mode == "zero-burette" and s["burette"] > -0.04:
            self.enter("place-flask")
        elif self.mode == "place-flask" and s["flask_in_place"]:
            self.enter("add-indicator")
        elif self.mode == "add-indicator" and s["drops_added"] >= s["drops_wanted"]:
            self.enter("run-in")
        elif self.mode == "run-in" and to_go < self.eye(1.9):
            self.enter("rinse-walls")
        elif self.mode == "rinse-walls" and self.elapsed > self.eye(2.0):
            self.enter("dropwise")
        elif self.mode == "dropwise" and s["pink"] > self.eye(0.45):
            self.enter("wait-for-fade")
        elif self.mode == "wait-for-fade" and s["pink"] < 0.28:
            self.enter("dropwise")
        elif self.mode == "wait-for-fade" and self.elapsed > s["hold_time"]:
            self.enter("record")
        mode, opening = self.mode, 0.0
        if mode == "zero-burette":
            opening = clip(0.55 * math.sqrt(max(0.0, -s["burette"])), 0.2, 0.8)
        elif mode == "run-in":
            opening = clip(0.22 * to_go, 0.5, 1.0)
        elif mode == "dropwise":
            opening = clip(0.42 - 0.5 * s["pink"], 0.22, 0.42)
        return mode, {
            **sticks(stopcock=opening),
            "place_flask": mode == "place-flask",
            "dropper": mode == "add-indicator",
            "stir": s["flask_in_place"] and mode != "record",
            "wash_bottle": mode == "rinse-walls",
            "record": mode == "record",
        }


class GeneratorSync(Piloted):
    """Power station runbook: run up a hydro set, excite it, synchronise it to the grid and load it."""

    dt, horizon = 0.05, 1500
    axes = ("governor", "voltage_adjust")
    irrelevant = ("tailrace_level", "hall_temp", "station_battery")
    units = {
        "frequency": "Hz",
        "bus_frequency": "Hz",
        "voltage": "kV",
        "bus_voltage": "kV",
        "synchroscope": "deg",
        "power": "MW",
        "dispatch": "MW",
        "reactive": "Mvar",
        "oil_pressure": "bar",
        "breaker_time": "s",
        "hall_temp": "degC",
        "tailrace_level": "m",
    }

    def setup(self):
        r = self.rng
        self.params = {"dispatch": round(r.uniform(8, 22), 1), "breaker_time": round(r.uniform(0.1, 0.3), 2)}
        self.background = Background(
            self, tailrace_level=(3, 0.3, 30), hall_temp=(24, 3, 90), station_battery=(125, 1, 20)
        )
        self.bus_hz, self.bus_kv = r.uniform(49.85, 50.15), r.uniform(10.6, 11.4)
        self.set_hz, self.set_kv = r.uniform(48.2, 49.2), r.uniform(9.0, 10.0)
        self.angle, self.priming = r.uniform(-180, 180), r.uniform(0.8, 2.5)
        self.hz = self.kv = self.oil = self.mw = self.mvar = self.closing = self.steady = 0.0
        self.running = self.excited = self.closed = False

    def sense(self):
        return {
            "oil_pressure": self.noisy(self.oil, 0.02),
            "frequency": self.noisy(self.hz, 0.002),
            "bus_frequency": self.noisy(self.bus_hz, 0.002),
            "voltage": self.noisy(self.kv, 0.01),
            "bus_voltage": self.noisy(self.bus_kv, 0.01),
            "synchroscope": self.noisy(self.angle, 0.5) if self.kv > 8 else 0.0,
            "breaker_closed": self.closed,
            "power": self.noisy(self.mw, 0.05),
            "reactive": self.noisy(self.mvar, 0.05),
            **self.background.read(),
        }

    def advance(self):
        p, dt = self.params, self.dt
        self.oil = self.lag(self.oil, 4.0 * (self.pressed("oil_pump") or self.hz > 40), self.priming)
        self.running |= self.pressed("start")
        self.excited |= self.pressed("field_breaker")
        if (self.running and self.oil < 2.5) or (self.excited and self.hz < 42):
            return False
        self.set_hz += 0.4 * lever(self, "governor") * dt * self.running
        self.set_kv += 0.5 * lever(self, "voltage_adjust") * dt * self.excited
        if self.closed:
            self.hz, self.angle, self.kv = self.bus_hz, 0.0, self.bus_kv
            self.mw = self.lag(self.mw, 10 * (self.set_hz - self.bus_hz), 0.4)
            self.mvar = self.lag(self.mvar, 8 * (self.set_kv - self.bus_kv) - 0.2 * self.mw, 0.3)
            on_target = abs(self.mw - p["dispatch"]) < 1 and abs(self.mvar) < 1
            self.steady = self.steady + dt if on_target else 0.0
            return False if self.mw < -2 else True if self.steady > 2.5 else None
        self.hz += clip((self.set_hz * self.running - self.hz) / 0.4, -8, 8) * dt
        self.kv = self.lag(self.kv, self.set_kv * self.excited, 0.5)
        self.angle = wrap(self.angle + 360 * (self.hz - self.bus_hz) * dt)
        self.closing += dt * (self.closing > 0 or self.pressed("close_breaker"))
        if self.closing > p["breaker_time"]:
            slip = self.hz - self.bus_hz
            if abs(self.angle) > 15 or not 0 < slip < 0.2 or abs(self.kv - self.bus_kv) > 0.25:
                return False
            self.closed = True
        return None

    def expert(self, s):
        slip, volts = s["frequency"] - s["bus_frequency"], s["bus_voltage"] - s["voltage"]
        advance = 360 * slip * (s["breaker_time"] + 0.2)  # close at five to twelve
        if self.mode == "":
            self.enter("pre-lube")
        elif self.mode == "pre-lube" and s["oil_pressure"] > self.eye(3.0):
            self.enter("run-up")
        elif self.mode == "run-up" and s["frequency"] > 46:
            self.enter("excite")
        elif self.mode == "excite" and s["voltage"] > 8.5:
            self.enter("match")
        elif self.mode == "match" and abs(volts) < 0.12 and abs(slip - 0.09) < 0.04:
            self.enter("watch-synchroscope")
        elif self.mode == "watch-synchroscope" and -2 < s["synchroscope"] + advance < 5 and slip > 0.04:
            self.enter("close-breaker")
        elif self.mode == "close-breaker" and s["breaker_closed"]:
            self.enter("pick-up-load")
        elif self.mode == "pick-up-load" and abs(s["dispatch"] - s["power"]) < self.eye(1.0):
            self.enter("hold-dispatch")
        mode, governor, adjust = self.mode, 0.0, 0.0
        if mode in ("match", "watch-synchroscope"):
            governor, adjust = 1.7 * (0.09 - slip), 1.3 * volts
            if abs(0.09 - slip) > 0.02:
                governor += math.copysign(0.04, governor)
        elif mode in ("pick-up-load", "hold-dispatch"):
            governor, adjust = 0.17 * (s["dispatch"] - s["power"]), -0.2 * s["reactive"]
        return mode, {
            **sticks(governor=governor, voltage_adjust=adjust),
            "oil_pump": mode in ("pre-lube", "run-up"),
            "start": mode == "run-up" and s["frequency"] < 5,
            "field_breaker": mode == "excite",
            "close_breaker": mode == "close-breaker",
        }


class HeadlandTurn(Piloted):
    """Farm tractor guidance: finish a pass with a power harrow, turn on the headland and start the next."""

    dt, horizon = 0.05, 1300
    axes = ("steer", "throttle", "hitch")
    irrelevant = ("fuel_level", "cab_temp", "satellite_snr", "soil_moisture")
    units = {
        "east": "m",
        "north": "m",
        "row_end": "m",
        "next_row": "m",
        "heading": "deg",
        "speed": "m/s",
        "work_speed": "m/s",
        "hitch_height": "cm",
        "depth": "cm",
        "cab_temp": "degC",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "row_end": round(r.uniform(16, 30), 1),
            "next_row": r.choice((-1, 1)) * r.choice((12, 15, 18)),
            "work_speed": round(r.uniform(1.8, 2.6), 1),
            "depth": r.randint(8, 16),
        }
        self.background = Background(
            self,
            fuel_level=(60, 12, 900),
            cab_temp=(22, 2, 60),
            satellite_snr=(44, 2, 5),
            soil_moisture=(24, 3, 4),
        )
        self.x, self.y, self.course = r.uniform(-0.25, 0.25), 0.0, r.uniform(-2, 2)
        self.v, self.height = self.params["work_speed"], -float(self.params["depth"])
        self.wheel = self.crab = self.spoiled = self.shaft = 0.0
        self.turned = False

    def sense(self):
        return {
            "east": self.noisy(self.x, 0.015),
            "north": self.noisy(self.y, 0.015),
            "heading": round(self.noisy(self.course, 0.2) % 360, 3),
            "speed": self.noisy(self.v, 0.02),
            "hitch_height": self.noisy(self.height, 0.1),
            **self.background.read(),
        }

    def advance(self):
        p, dt = self.params, self.dt
        self.crab = self.drift(self.crab, 0.03, 3.0, self.rng)
        self.wheel = self.lag(self.wheel, 38 * self.stick("steer"), 0.2)
        self.v = clip(self.v + (1.2 * lever(self, "throttle") - 0.08 * (self.height < 0)) * dt, 0, 4)
        self.height = clip(self.height + 25 * lever(self, "hitch") * dt, -25, 40)
        self.course += math.degrees(self.v * math.tan(math.radians(self.wheel)) / 2.6) * dt
        self.x += (self.v * sin(self.course) + self.crab) * dt
        self.y += self.v * cos(self.course) * dt
        self.turned |= self.y > p["row_end"] + 2
        self.shaft += dt * (self.pressed("pto") and self.height > 25)
        off_line = abs(self.x - p["next_row"] * self.turned)
        if 3 < self.y < p["row_end"] - 2 or (self.turned and self.y <= 3):
            tilled = self.pressed("pto") and abs(self.height + p["depth"]) < 4 and off_line < 0.5
            self.spoiled += self.v * dt * (not tilled or abs(self.v - p["work_speed"]) > 0.5)
        bent = self.height < 0 and abs(self.wheel) > 22
        if bent or self.shaft > 1 or self.spoiled > 2 or self.y > p["row_end"] + 12:
            return False
        return True if self.turned and self.y < p["row_end"] - 12 else None

    def expert(self, s):
        side, beyond = math.copysign(1, s["next_row"]), s["north"] - s["row_end"]
        across = side * (s["next_row"] - s["east"])
        if self.mode == "":
            self.enter("finish-pass")
        elif self.mode == "finish-pass" and beyond > -self.eye(1.0):
            self.enter("lift")
        elif self.mode == "lift" and s["hitch_height"] > 20 and beyond > self.eye(4.0):
            self.enter("turn-out")
        elif self.mode == "turn-out" and side * wrap(s["heading"]) > self.eye(70):
            self.enter("cross-headland")
        elif self.mode == "cross-headland" and across < self.eye(5.0):
            self.enter("turn-in")
        elif self.mode == "turn-in" and abs(wrap(s["heading"] - 180)) < self.eye(25):
            self.enter("acquire-line")
        elif self.mode == "acquire-line" and beyond < self.eye(3.5):
            self.enter("lower")
        elif self.mode == "lower" and s["hitch_height"] < 3 - s["depth"]:
            self.enter("next-pass")
        mode = self.mode
        if mode in ("finish-pass", "lift"):  # steer for a point on the line, 4.5 m ahead
            steer = 0.03 * wrap(math.degrees(math.atan2(-s["east"], 4.5)) - s["heading"])
        elif mode == "turn-out":
            steer = 0.85 * side
        elif mode == "cross-headland":
            steer = 0.03 * wrap(90 * side - s["heading"])
        elif mode == "turn-in":  # the arc that meets the new line at a tangent
            curvature = (1 + cos(s["heading"])) / max(across, 0.3)
            steer = side * math.degrees(math.atan(2.6 * curvature)) / 38
        else:
            course = math.degrees(math.atan2(s["next_row"] - s["east"], -4.5))
            steer = 0.03 * wrap(course - s["heading"])
        working = mode in ("finish-pass", "lower", "next-pass")
        speed, height = (s["work_speed"], -s["depth"]) if working else (1.5, 35)
        return mode, {
            **sticks(
                steer=steer,
                throttle=0.8 * (speed - s["speed"]) + 0.1 * working,
                hitch=0.04 * (height - s["hitch_height"]),
            ),
            "pto": working and s["hitch_height"] < 22,
        }


class FerryBerthing(Piloted):
    """Ship handling: bring a harbour ferry alongside against wind and tide, make fast and drop the ramp."""

    dt, horizon = 0.05, 1500
    axes = ("ahead", "sideways", "twist")
    irrelevant = ("sea_temp", "depth_under_keel", "genset_load")
    units = {
        "along": "m",
        "off_quay": "m",
        "berth": "m",
        "depth_under_keel": "m",
        "heading": "deg",
        "quay_heading": "deg",
        "speed_along": "m/s",
        "speed_off": "m/s",
        "harbour_limit": "m/s",
        "turn_rate": "deg/s",
        "sea_temp": "degC",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "berth": round(r.uniform(35, 55), 1),
            "quay_heading": round(r.uniform(0, 359)),
            "harbour_limit": round(r.uniform(2.2, 3.0), 1),
        }
        self.background = Background(
            self, sea_temp=(13, 3, 600), depth_under_keel=(5, 0.5, 8), genset_load=(45, 6, 4)
        )
        self.x, self.y, self.yaw = 0.0, r.uniform(8, 13), r.uniform(-25, 5)
        self.vx, self.vy = 1.8 * cos(self.yaw), 1.8 * sin(self.yaw)
        self.tide, self.wind = r.uniform(-0.3, 0.3), r.uniform(-0.03, 0.05)
        self.rate = self.gust = self.ramp = 0.0
        self.thrust, self.lines = dict.fromkeys(self.axes, 0.0), {"bow_line": 0.0, "stern_line": 0.0}
        self.tide_trim = self.wind_trim = 0.0  # the master's own

    def sense(self):
        return {
            "along": self.noisy(self.x, 0.03),
            "off_quay": self.noisy(self.y, 0.015),
            "speed_along": self.noisy(self.vx, 0.01),
            "speed_off": self.noisy(self.vy, 0.008),
            "heading": round(self.noisy(self.params["quay_heading"] + self.yaw, 0.15) % 360, 3),
            "turn_rate": self.noisy(self.rate, 0.05),
            "bow_fast": self.lines["bow_line"] >= 1,
            "stern_fast": self.lines["stern_line"] >= 1,
            **self.background.read(),
        }

    def advance(self):
        p, dt = self.params, self.dt
        self.gust = self.drift(self.gust, 0.015, 3.0, self.rng)
        self.thrust = {axis: self.lag(x, self.stick(axis), 0.35) for axis, x in self.thrust.items()}
        surge, sway = 0.6 * self.thrust["ahead"], 0.35 * self.thrust["sideways"]
        c, n = cos(self.yaw), sin(self.yaw)
        u, w = (self.vx - self.tide) * c + self.vy * n, self.vy * c - (self.vx - self.tide) * n
        surge, sway = surge - 0.1 * u, sway - 0.3 * w
        held = sum(x >= 1 for x in self.lines.values())
        self.vx += (surge * c - sway * n - held * self.vx) * dt
        self.vy += (surge * n + sway * c + self.wind + self.gust - held * self.vy) * dt
        self.rate += (5 * self.thrust["twist"] - 0.6 * self.rate + 8 * self.gust) * dt
        self.x, self.y, self.yaw = self.x + self.vx * dt, self.y + self.vy * dt, self.yaw + self.rate * dt
        if self.y < 0:
            if self.vy < -0.35 or abs(self.yaw) > 6 or abs(self.vx) > 0.5:
                return False
            self.y = self.vy = 0.0
        if self.x > p["berth"] + 4 or self.vx > p["harbour_limit"] + 0.3:
            return False
        for line in self.lines:
            if self.pressed(line) and self.y < 0.6 and abs(self.x - p["berth"]) < 1.2:
                self.lines[line] += dt / 1.5
        if self.pressed("ramp"):
            if held < 2:
                return False
            self.ramp += dt
        return True if self.ramp > 1.5 else None

    def expert(self, s):
        to_go, off = s["berth"] - s["along"], s["off_quay"]
        yaw = wrap(s["heading"] - s["quay_heading"])
        if self.mode == "":
            self.enter("approach")
        elif self.mode == "approach" and to_go < self.eye(18):
            self.enter("round-up")
        elif self.mode == "round-up" and to_go < self.eye(8):
            self.enter("take-way-off")
        elif self.mode == "take-way-off" and to_go < self.eye(2.0) and abs(yaw) < 4:
            self.enter("walk-in")
        elif self.mode == "walk-in" and off < self.eye(0.3) and abs(to_go) < 0.8:
            self.enter("bow-line")
        elif self.mode == "bow-line" and s["bow_fast"]:
            self.enter("stern-line")
        elif self.mode == "stern-line" and s["stern_fast"]:
            self.enter("lower-ramp")
        mode = self.mode
        speed = clip(0.22 * to_go, -0.5, s["harbour_limit"] - 0.2)
        if mode in ("approach", "round-up", "take-way-off"):
            closing = clip(0.25 * (2.0 - off), -0.7, 0.3)
        else:
            closing = -clip(0.12 + 0.12 * off, 0.1, 0.35)
        course = clip(math.degrees(math.atan2(2.5 - off, to_go - 10)), -25, 10) if mode == "approach" else 0.0
        fore, side = speed - s["speed_along"], closing - s["speed_off"]
        if mode != "approach":
            self.tide_trim = clip(self.tide_trim + 0.08 * fore * self.dt * (abs(to_go) < 4), -0.2, 0.2)
            self.wind_trim = clip(self.wind_trim + 0.25 * side * self.dt, -0.25, 0.25)
        drag = 0.17 * speed if mode == "approach" else 0.0
        return mode, {
            **sticks(
                ahead=1.1 * fore + drag + self.tide_trim,
                sideways=1.6 * side + 0.7 * closing * (mode != "approach") + self.wind_trim,
                twist=0.07 * (course - yaw) - 0.09 * s["turn_rate"],
            ),
            "bow_line": mode == "bow-line",
            "stern_line": mode == "stern-line",
            "ramp": mode == "lower-ramp",
        }


class RotaryDrilling(Piloted):
    """Well drilling: break circulation, tag bottom, drill ahead through a hard streak and pull off clean."""

    dt, horizon = 0.05, 1500
    axes = ("feed", "pump_adjust")
    irrelevant = ("wind_speed", "pit_temp", "diesel_rpm")
    units = {
        "bit_depth": "m",
        "target_depth": "m",
        "hook_load": "kN",
        "bit_weight": "kN",
        "flow": "L/min",
        "flow_wanted": "L/min",
        "rotary": "rpm",
        "diesel_rpm": "rpm",
        "torque": "kN*m",
        "pit_temp": "degC",
        "standpipe": "bar",
        "clean_time": "s",
    }

    def setup(self):
        r = self.rng
        self.bottom = r.uniform(40, 90)
        self.params = {
            "target_depth": round(self.bottom + r.uniform(0.45, 0.75), 2),
            "bit_weight": r.randint(35, 60),
            "flow_wanted": 10 * r.randint(60, 110),
            "clean_time": round(r.uniform(2, 5), 1),
        }
        self.background = Background(
            self, wind_speed=(6, 1.5, 5), pit_temp=(28, 3, 90), diesel_rpm=(1800, 10, 1)
        )
        self.block, self.string = self.bottom - r.uniform(0.2, 0.55), r.uniform(130, 170)
        self.streak, self.softness = self.bottom + r.uniform(0.15, 0.3), r.uniform(0.028, 0.04)
        self.feed = self.strokes = self.flow = self.rpm = self.weight = self.torque = 0.0
        self.cleaned = self.glazed = 0.0
        self.tare = 0.0  # the driller's own

    def sense(self):
        return {
            "bit_depth": self.noisy(self.block, 0.001),
            "rotary": self.noisy(self.rpm, 0.5),
            "hook_load": self.noisy(self.string - self.weight, 0.4),
            "flow": self.noisy(self.flow, 4),
            "torque": self.noisy(self.torque, 0.05),
            "standpipe": self.noisy(4e-5 * self.flow**2, 0.3),
            **self.background.read(),
        }

    def advance(self):
        p, dt = self.params, self.dt
        self.strokes = clip(self.strokes + 300 * lever(self, "pump_adjust") * dt, 0, 1500)
        self.flow = self.lag(self.flow, self.strokes, 0.3)
        self.rpm = self.lag(self.rpm, 90.0 * self.pressed("rotate"), 0.6)
        self.feed = self.lag(self.feed, 0.12 * lever(self, "feed"), 0.15)
        self.block += self.feed * dt
        self.weight = 500 * max(0.0, self.block - self.bottom)
        rock = 0.4 if self.streak < self.bottom < self.streak + 0.1 else 1.0
        self.bottom += self.softness * rock * self.weight / 50 * self.rpm / 90 * dt
        self.torque = self.rpm / 90 * (1 + 0.08 * self.weight * rock**0.5)
        circulating = abs(self.flow / p["flow_wanted"] - 1) < 0.12
        self.glazed += dt * (self.weight > 8 and (not circulating or self.rpm < 60))
        if self.weight > 1.5 * p["bit_weight"] or self.glazed > 1 or self.bottom > p["target_depth"] + 0.08:
            return False
        clear = self.bottom > p["target_depth"] - 0.05 and self.block < self.bottom - 0.15
        self.cleaned += dt * (clear and circulating)
        if clear and self.flow < 60 and self.rpm < 10:
            return self.cleaned > p["clean_time"]
        return None

    def expert(self, s):
        if self.mode in ("", "break-circulation", "rotate-and-zero"):
            self.tare += (0.1 if self.tare else 1.0) * (s["hook_load"] - self.tare)
        weight, to_go = self.tare - s["hook_load"], s["target_depth"] - s["bit_depth"]
        if self.mode == "":
            self.enter("break-circulation")
        elif self.mode == "break-circulation" and s["flow"] > 0.92 * s["flow_wanted"]:
            self.enter("rotate-and-zero")
        elif self.mode == "rotate-and-zero" and s["rotary"] > self.eye(80):
            self.enter("tag-bottom")
        elif self.mode == "tag-bottom" and weight > self.eye(8):
            self.enter("drill-ahead")
        elif self.mode == "drill-ahead" and to_go < -0.02:
            self.enter("drill-off")
        elif self.mode == "drill-off" and weight < self.eye(15):
            self.enter("pick-up")
        elif self.mode == "pick-up" and to_go > self.eye(0.22):
            self.enter("circulate-clean")
        elif self.mode == "circulate-clean" and self.elapsed > s["clean_time"] + 0.5:
            self.enter("shut-down")
        mode = self.mode
        feed = {"tag-bottom": 0.45, "pick-up": -0.8}.get(mode, 0.0)
        if mode == "drill-ahead":
            feed = clip(0.0045 * s["bit_weight"] + 0.018 * (s["bit_weight"] - weight), -0.3, 0.55)
        pump = -1.0 if mode == "shut-down" else 0.003 * (s["flow_wanted"] - s["flow"])
        return mode, {
            **sticks(feed=feed, pump_adjust=pump),
            "rotate": mode not in ("break-circulation", "shut-down"),
        }


class Angioplasty(Piloted):
    """Interventional cardiology: cross a narrowed artery, dilate it with a balloon and check the result."""

    dt, horizon = 0.04, 1500
    axes = ("advance", "inflator")
    irrelevant = ("heart_rate", "oxygen_saturation", "tube_temp", "cuff_pressure")
    units = {
        "marker": "mm",
        "lesion": "mm",
        "vessel_diameter": "mm",
        "balloon_diameter": "mm",
        "pressure": "atm",
        "burst_pressure": "atm",
        "dwell": "s",
        "resistance": "N",
        "tube_temp": "degC",
    }

    def setup(self):
        r = self.rng
        self.params = {
            "vessel_diameter": round(r.uniform(2.9, 3.3), 2),
            "dwell": round(r.uniform(4, 9), 1),
            "burst_pressure": r.choice((18, 20)),
        }
        self.background = Background(
            self,
            heart_rate=(74, 6, 8),
            oxygen_saturation=(97, 0.7, 15),
            tube_temp=(48, 4, 60),
            cuff_pressure=(128, 9, 40),
        )
        self.site, self.tight = r.uniform(45, 100), r.uniform(0.6, 1.3)
        self.nominal, self.pulse = r.uniform(2.45, 2.6), r.uniform(1.0, 1.4)
        self.x = self.v = self.force = self.atm = self.size = self.dye = 0.0
        self.dilated = self.occluded = self.checked = 0.0
        self.mapped = False

    def sense(self):
        beat = 0.2 * sin(360 * self.pulse * self.t * self.dt)
        return {
            "marker": self.noisy(self.x + beat, 0.05),
            "lesion": self.noisy(self.site + beat, 0.05) if self.mapped else 0.0,
            "roadmap": self.mapped,
            "contrast": self.noisy(self.dye, 0.01),
            "resistance": self.noisy(self.force, 0.01),
            "pressure": self.noisy(self.atm, 0.04),
            "balloon_diameter": self.noisy(self.size, 0.008),
            **self.background.read(),
        }

    def advance(self):
        p, dt = self.params, self.dt
        self.dye = self.lag(self.dye, float(self.pressed("inject")), 0.9)
        self.mapped |= self.dye > 0.7 and self.pressed("fluoro")
        self.v = self.lag(self.v, 14 * lever(self, "advance"), 0.12)
        self.x = max(0.0, self.x + self.v * dt)
        narrow = math.exp(-(((self.x - self.site + 3) / 5) ** 2)) * (self.dilated < 1)
        self.force = abs(self.v) * (0.015 + 0.14 * self.tight * narrow)
        self.atm = clip(self.atm + 3.5 * lever(self, "inflator") * dt, -1, 30)
        full = (self.nominal + 0.055 * self.atm) * clip(self.atm / 2, 0, 1)
        self.size = self.lag(self.size, max(0.9, full), 0.25 if full > self.size else 0.8)
        placed, inflated = abs(self.x - self.site) < 2, self.size > 2
        self.dilated += dt * (placed and self.size > p["vessel_diameter"] - 0.1)
        self.occluded += dt * inflated
        if self.force > 1 or self.x > self.site + 10 or (inflated and (abs(self.v) > 2 or not placed)):
            return False
        if self.atm > p["burst_pressure"] or self.size > p["vessel_diameter"] + 0.18:
            return False
        if self.occluded > p["dwell"] + 16:
            return False
        if self.dilated > 0 and self.x < 10 and self.dye > 0.7 and self.pressed("fluoro"):
            self.checked += dt
        return self.dilated >= p["dwell"] if self.checked > 0.5 else None

    def expert(self, s):
        gap, short = s["lesion"] - s["marker"], s["vessel_diameter"] - s["balloon_diameter"]
        if self.mode == "":
            self.enter("roadmap")
        elif self.mode == "roadmap" and s["roadmap"]:
            self.enter("track")
        elif self.mode == "track" and gap < self.eye(20):
            self.enter("cross-lesion")
        elif self.mode == "cross-lesion" and abs(gap) < self.eye(0.8):
            self.enter("inflate")
        elif self.mode == "inflate" and (short < 0.04 or s["pressure"] > s["burst_pressure"] - 2):
            self.enter("hold")
        elif self.mode == "hold" and self.elapsed > s["dwell"]:
            self.enter("deflate")
        elif self.mode == "deflate" and s["balloon_diameter"] < self.eye(1.15):
            self.enter("withdraw")
        elif self.mode == "withdraw" and s["marker"] < self.eye(7):
            self.enter("final-angiogram")
        mode = self.mode
        push = {"track": 0.85, "withdraw": -clip(s["marker"] / 20, 0.3, 0.9)}.get(mode, 0.0)
        if mode == "cross-lesion":  # ease off as the lesion pushes back
            push = math.copysign(clip(0.04 * abs(gap), 0.11, 0.45), gap) / (1 + s["resistance"])
        screw = {"inflate": clip(2.2 * short, 0.2, 0.8), "deflate": -1.0}.get(mode, 0.0)
        return mode, {
            **sticks(advance=push, inflator=screw),
            "inject": mode in ("roadmap", "final-angiogram"),
            "fluoro": mode != "hold",
        }
