"""Ten tasks from unrelated fields. An expert reads only `s`, the clock and its own memory, `self.m`."""

import math
import random
from types import SimpleNamespace

from benchmarks.batches.plant import Task
from benchmarks.harness import clip, wrap


class Background:
    """Readings that wander by themselves and touch nothing: name=(centre, swing)."""

    def __init__(self, rng, **channels):
        self.rng = random.Random(rng.random())
        self.channels = {
            name: (centre + rng.uniform(-swing, swing), swing, rng.uniform(15, 90), rng.uniform(0, 6.28))
            for name, (centre, swing) in channels.items()
        }

    def read(self, t):
        return {
            name: round(centre + swing * (0.5 * math.sin(t / period + phase) + self.rng.gauss(0, 0.05)), 2)
            for name, (centre, swing, period, phase) in self.channels.items()
        }


def toward(x, goal, most):
    return x + clip(goal - x, -most, most)


class InjectionMoulder(Task):
    """Injection-moulding PLC: run an order of good parts without harming the tool."""

    irrelevant = ("oil_temp", "hopper_level", "hall_humidity")
    units = {
        **dict.fromkeys(
            ("platen", "screw", "ejector", "open_stroke", "protect_from", "shot_size", "transfer_at"), "mm"
        ),
        **dict.fromkeys(("platen_speed", "screw_speed", "fill_speed"), "mm/s"),
        **dict.fromkeys(("melt_pressure", "hold_pressure", "pressure_set"), "bar"),
        **dict.fromkeys(("clamp_force", "tonnage"), "kN"),
        **dict.fromkeys(("hold_time", "cool_time"), "s"),
        "oil_temp": "degC",
        "hopper_level": "%",
        "hall_humidity": "%",
    }
    dt = 0.1
    horizon = 600

    def setup(self):
        r = self.rng
        shot = round(r.uniform(55, 100))
        self.stroke = shot - r.uniform(8, 13)
        self.params = {
            "order": r.choice((2, 2, 3)),
            "open_stroke": round(r.uniform(240, 380)),
            "protect_from": round(r.uniform(35, 50)),
            "tonnage": round(r.uniform(900, 1600), -1),
            "shot_size": shot,
            "transfer_at": round(shot - 0.93 * self.stroke, 1),
            "fill_speed": round(r.uniform(38, 60)),
            "hold_pressure": round(r.uniform(350, 650), -1),
            "hold_time": round(r.uniform(1.6, 3.2), 1),
            "cool_time": round(r.uniform(3.0, 5.0), 1),
        }
        self.viscosity, self.recovery = r.uniform(5, 8), r.uniform(28, 42)
        self.x, self.v, self.force = float(self.params["open_stroke"]), 0.0, 0.0
        self.screw, self.pressure, self.pin = shot + 3.0, 0.0, 0.0
        self.part, self.good, self.scrap, self.pin_hit = None, 0, 0, False
        self.background = Background(r, oil_temp=(46, 4), hopper_level=(60, 20), hall_humidity=(45, 12))
        self.m = SimpleNamespace(cool_from=0, pin_out=True)
        self.enter("clamp/close")

    def sense(self):
        return {
            "platen": round(self.x, 1),
            "clamp_force": round(self.force),
            "screw": round(self.screw, 1),
            "melt_pressure": round(max(0, self.pressure + self.rng.gauss(0, 3))),
            "ejector": round(self.pin, 1),
            "part_in_mould": self.part is not None,
            "good_parts": self.good,
            **self.background.read(self.t),
        }

    def advance(self):
        c, p, dt = self.command, self.params, self.dt
        locking = c.get("lock") and self.x <= 0
        self.force = toward(self.force, p["tonnage"] if locking else 0, 2200 * dt)
        self.v = (
            0 if self.force > 50 else toward(self.v, clip(c.get("platen_speed", 0), -350, 350), 1500 * dt)
        )
        was, self.x = self.x, clip(self.x + self.v * dt, 0, 450)
        if was > 0 >= self.x and (self.v < -130 or self.pin > 5 or (self.part and self.part.opened)):
            return False  # tool crash
        if self.x <= 0:
            self.v = 0

        unit, part = c.get("screw_mode", "off"), self.part
        if unit in ("inject", "hold") and self.x <= 0 and part is None:
            part = self.part = SimpleNamespace(
                fill=-3 / self.stroke,
                packed=0,
                age=0,
                cooled=0,
                bad=False,
                opened=False,
                sticks=self.rng.choice((1, 2, 2, 3)),
            )
        goal = 0.0
        if part and not part.opened:
            move = 0.0
            if unit == "inject" and part.age < p["hold_time"]:
                speed = clip(c.get("screw_speed", 0), 0, 90)
                move = min(self.screw, speed * dt)
                goal = self.viscosity * speed * max(part.fill, 0.1) + 14000 * max(0, part.fill - 1)
            elif unit == "hold":
                goal = clip(c.get("pressure_set", 0), 0, 1500)
                move = clip(
                    (1 + goal / 14000 - part.fill) * self.stroke * 0.3, 0, min(self.screw, goal / 400)
                )
            self.screw -= move
            part.fill += move / self.stroke
            if part.fill > 0.97:
                part.age += dt
                part.packed += dt * (abs(self.pressure / p["hold_pressure"] - 1) < 0.2)
                part.cooled += dt
            if self.pressure * min(part.fill, 1) ** 4 > 1000 * self.force / p["tonnage"] + 60:
                part.bad = True  # flash
            if self.x > 2:
                part.opened = True
                part.bad |= part.packed < 0.55 * p["hold_time"] or part.fill < 0.99
                part.bad |= part.cooled < 0.85 * (p["hold_time"] + p["cool_time"])
        self.pressure += 0.6 * (goal - self.pressure)
        if unit == "rotate":
            self.screw = min(130, self.screw + self.recovery * dt)
        elif unit == "suck_back":
            self.screw = min(130, self.screw + 10 * dt)

        self.pin = toward(self.pin, 40 if c.get("eject") and self.x > 0.8 * p["open_stroke"] else 0, 140 * dt)
        if self.pin < 15:
            self.pin_hit = False
        elif self.pin > 36 and not self.pin_hit and part:
            self.pin_hit = True
            part.sticks -= 1
            if part.sticks <= 0:
                self.good, self.scrap, self.part = self.good + (not part.bad), self.scrap + part.bad, None
        if self.scrap > 1:
            return False
        return True if self.good >= p["order"] and self.pin <= 0 else None

    def expert(self, s):
        m, mode, timer = self.m, self.mode, (self.t - self.since) * self.dt
        if mode == "clamp/close" and s["platen"] <= s["protect_from"]:
            self.enter("clamp/protect")
        elif mode == "clamp/protect" and s["platen"] <= 0.2:
            self.enter("clamp/lock")
        elif mode == "clamp/lock" and s["clamp_force"] >= 0.97 * s["tonnage"]:
            self.enter("shot/fill")
        elif mode == "shot/fill" and s["screw"] <= s["transfer_at"]:
            self.enter("shot/pack")
        elif mode == "shot/pack" and timer >= s["hold_time"]:
            m.cool_from = self.t
            self.enter("cool/plasticise")
        elif mode == "cool/plasticise" and s["screw"] >= s["shot_size"] - 2:
            self.enter("cool/decompress")
        elif mode == "cool/decompress" and s["screw"] >= s["shot_size"] + 3:
            self.enter("cool/wait")
        elif mode == "cool/wait" and (self.t - m.cool_from) * self.dt >= s["cool_time"]:
            self.enter("demould/open")
        elif mode == "demould/open" and s["platen"] >= s["open_stroke"] - 5:
            m.pin_out = True
            self.enter("demould/eject")
        elif (
            mode == "demould/eject"
            and not s["part_in_mould"]
            and s["ejector"] < 1
            and s["good_parts"] < s["order"]
        ):
            self.enter("clamp/close")

        mode = self.mode
        out = {
            "platen_speed": 0.0,
            "lock": False,
            "screw_mode": "off",
            "screw_speed": 0.0,
            "pressure_set": 0.0,
            "eject": False,
        }
        out["lock"] = mode == "clamp/lock" or mode.startswith(("shot", "cool"))
        if mode == "clamp/close":
            out["platen_speed"] = -clip(60 + 2.5 * (s["platen"] - s["protect_from"]), 60, 320)
        elif mode in ("clamp/protect", "clamp/lock"):
            out["platen_speed"] = -60.0
        elif mode == "shot/fill":
            last_zone = s["screw"] < s["transfer_at"] + 14
            out.update(screw_mode="inject", screw_speed=s["fill_speed"] * (0.35 if last_zone else 1.0))
        elif mode == "shot/pack":
            out.update(screw_mode="hold", pressure_set=s["hold_pressure"])
        elif mode == "cool/plasticise":
            out["screw_mode"] = "rotate"
        elif mode == "cool/decompress":
            out["screw_mode"] = "suck_back"
        elif mode == "demould/open":
            out["platen_speed"] = (
                80.0 if s["platen"] < 15 else clip(4 * (s["open_stroke"] - s["platen"]), 50, 320)
            )
        elif mode == "demould/eject":
            if s["ejector"] > 38:
                m.pin_out = False
            elif s["ejector"] < 8:
                m.pin_out = True
            out["eject"] = m.pin_out and s["part_in_mould"]
        return mode, out


class PaperWinder(Task):
    """Paper-mill winder: wind one roll to length and hardness, past a mill splice, and put it out."""

    irrelevant = ("trim_fan_current", "bearing_temp", "static_charge", "sheet_brightness")
    units = {
        **dict.fromkeys(("length", "roll_length", "splice_at", "diameter", "core"), "m"),
        **dict.fromkeys(("speed", "speed_set", "run_speed", "splice_speed"), "m/min"),
        **dict.fromkeys(("tension", "start_tension"), "N"),
        "torque": "Nm",
        "taper": "%",
        "trim_fan_current": "A",
        "bearing_temp": "degC",
        "static_charge": "kV",
        "sheet_brightness": "%",
    }
    horizon = 600

    def setup(self):
        r = self.rng
        length = round(r.uniform(1400, 2600), -1)
        self.params = {
            "roll_length": length,
            "splice_at": round(length * r.uniform(0.38, 0.62)),
            "run_speed": round(r.uniform(520, 800), -1),
            "splice_speed": round(r.uniform(120, 220), -1),
            "start_tension": round(r.uniform(500, 1200), -1),
            "taper": round(r.uniform(15, 40)),
            "core": r.choice((0.1, 0.17, 0.2)),
        }
        self.caliper, self.friction = r.uniform(1.6e-4, 3e-4), r.uniform(2, 7)
        self.chuck_time, self.thread_length = r.randint(3, 9), r.uniform(2, 5)
        self.chuck = self.fed = self.length = self.v = self.tension = self.off_spec = 0.0
        self.threaded, self.severed, self.knife, self.kick = False, False, 0, 0
        self.background = Background(
            r, trim_fan_current=(22, 3), bearing_temp=(52, 7), static_charge=(4, 2), sheet_brightness=(86, 3)
        )
        self.m = SimpleNamespace(trim=0.0, ref=0.0)
        self.enter("load_core")

    def diameter(self):
        return math.sqrt(self.params["core"] ** 2 + 4 * self.length * self.caliper / math.pi)

    def sense(self):
        return {
            "chucked": self.chuck >= self.chuck_time,
            "tail_on_core": self.threaded,
            "web_cut": self.severed,
            "speed": round(self.v * 60, 1),
            "length": round(self.length, 1),
            "diameter": round(self.diameter() + self.rng.gauss(0, 0.0005), 4),
            "tension": round(max(0, self.tension + self.rng.gauss(0, 5))),
            **self.background.read(self.t),
        }

    def advance(self):
        c, p = self.command, self.params
        self.chuck = toward(self.chuck, self.chuck_time + 1 if c.get("chuck") else 0, 1)
        before = self.v
        self.v = toward(self.v, clip(c.get("speed_set", 0), 0, 1000) / 60, 0.5)
        held, d = self.chuck >= self.chuck_time, self.diameter()
        if not self.threaded:
            self.fed += self.v
            if self.v > 1 or self.fed > 12:
                return False  # broke on the floor
            self.threaded = held and self.fed >= self.thread_length
            return None
        if self.severed:
            self.tension = 0.0
            self.kick += bool(c.get("kicker")) and not held
            if self.kick >= 4:
                return abs(self.length - p["roll_length"]) <= 3 and self.off_spec <= 0.05 * p["roll_length"]
            return None
        inertia = 0.3 + 130 * (d**4 - p["core"] ** 4)
        pull = (c.get("torque", 0) - self.friction - inertia * (self.v - before) * 2 / d) * 2 / d
        self.tension += 0.45 * (max(0, pull) - self.tension)
        self.length += self.v
        wanted = p["start_tension"] * (1 - p["taper"] / 100 * (1 - p["core"] / d))
        self.off_spec += self.v * (abs(self.tension / wanted - 1) > 0.12)
        if self.tension > 1.8 * p["start_tension"] or (
            self.v > 1.5 and (self.tension < 0.35 * wanted or not held)
        ):
            return False
        if self.length - self.v < p["splice_at"] <= self.length and self.v * 60 > 1.25 * p["splice_speed"]:
            return False
        self.knife = self.knife + 1 if c.get("knife") else 0
        if self.knife >= 2:
            if self.v > 0.3:
                return False
            self.severed = True
        return False if self.length > p["roll_length"] + 30 else None

    def expert(self, s):
        m, mode = self.m, self.mode
        ramp, crawl = 18.0, 24.0  # m/min each second; m/min
        d = s["diameter"]
        setpoint = s["start_tension"] * (1 - s["taper"] / 100 * (1 - s["core"] / d))
        to_splice, to_end = s["splice_at"] - s["length"], s["roll_length"] - s["length"]

        def slowing_length(down_to):
            return (s["speed"] ** 2 - down_to**2) / (2 * ramp * 60) + s["speed"] / 60 * 2

        if mode == "load_core" and s["chucked"]:
            self.enter("thread")
        elif mode == "thread" and s["tail_on_core"]:
            self.enter("stall_tension")
        elif mode == "stall_tension" and abs(s["tension"] - setpoint) < 0.05 * setpoint:
            self.enter("wind/accelerate")
        elif mode in ("wind/accelerate", "wind/run"):
            if 0 < to_splice <= slowing_length(s["splice_speed"]) + 15:
                self.enter("wind/pass_splice")
            elif to_end <= slowing_length(crawl) + 8:
                self.enter("stop/decelerate")
            elif mode == "wind/accelerate" and s["speed"] >= s["run_speed"] - 1:
                self.enter("wind/run")
        elif mode == "wind/pass_splice" and to_splice < -10:
            self.enter("wind/accelerate")
        elif mode == "stop/decelerate" and s["speed"] <= crawl + 1:
            self.enter("stop/creep")
        elif mode == "stop/creep" and to_end <= 0.3 and s["speed"] < 1:
            self.enter("cut")
        elif mode == "cut" and s["web_cut"]:
            self.enter("doff")

        mode = self.mode
        goal = {
            "thread": crawl,
            "wind/accelerate": s["run_speed"],
            "wind/run": s["run_speed"],
            "wind/pass_splice": s["splice_speed"],
            "stop/decelerate": crawl,
            "stop/creep": crawl if to_end > 0.3 else 0.0,
        }.get(mode, 0.0)
        last, m.ref = (
            m.ref,
            toward(m.ref, goal, crawl if mode in ("thread", "stall_tension", "stop/creep") else ramp),
        )
        torque = 0.0
        if mode not in ("load_core", "thread", "doff"):
            error = clip(setpoint - s["tension"], -0.1 * setpoint, 0.1 * setpoint)
            m.trim = clip(m.trim + 0.1 * error, -0.25 * setpoint, 0.25 * setpoint)
            inertia_comp = 125 * d**4 * (m.ref - last) / 60 * 2 / d
            torque = (setpoint + m.trim) * d / 2 + inertia_comp
        return mode, {
            "chuck": mode != "doff",
            "speed_set": round(m.ref, 1),
            "torque": round(torque, 1),
            "knife": mode == "cut",
            "kicker": mode == "doff" and not s["chucked"],
        }


class PlatformHero(Task):
    """Side-scrolling platform game: a character crosses a generated level and leaves by the door."""

    irrelevant = ("music_beat", "cloud_scroll", "frame_ms")
    units = {
        **dict.fromkeys(
            (
                "x",
                "y",
                "pit_ahead",
                "pit_width",
                "enemy_ahead",
                "crusher_ahead",
                "crusher_gap",
                "shore_ahead",
                "raft_ahead",
                "far_shore_ahead",
                "ladder_x",
                "ledge_y",
                "door_x",
                "sword_reach",
            ),
            "tile",
        ),
        **dict.fromkeys(("vx", "vy", "run_speed", "jump_speed"), "tile/s"),
        "frame_ms": "ms",
    }
    dt = 0.0625
    horizon = 600
    GRAVITY = 26.0

    def setup(self):
        r = self.rng
        run, jump = round(r.uniform(5, 6.5), 1), round(r.uniform(11.5, 13.5), 1)
        pieces = ["pit", "pit", "enemy", "crusher", "river"]
        r.shuffle(pieces)
        x, self.pits = r.uniform(5, 8), []
        for piece in pieces:
            if piece == "pit":
                width = r.uniform(0.3, 0.55) * run * 2 * jump / self.GRAVITY
                self.pits.append((x, x + width))
                x += width + 2
            elif piece == "enemy":
                self.lair, self.enemy = x, x + 4
                x += 3
            elif piece == "crusher":
                self.crusher = x
            else:
                self.river = (x, x + r.uniform(8, 10.5))
                x = self.river[1]
            x += r.uniform(5.5, 8)
        self.params = {
            "run_speed": run,
            "jump_speed": jump,
            "sword_reach": round(r.uniform(1.5, 2.1), 1),
            "ladder_x": round(x, 1),
            "ledge_y": r.randint(3, 6),
            "door_x": round(x + r.uniform(3, 6), 1),
        }
        self.enemy_hp, self.enemy_speed = r.randint(2, 4), r.uniform(1.2, 2)
        self.crush_period, self.crush_phase = r.uniform(2.4, 3.4), r.random()
        self.raft_period, self.raft_phase = r.uniform(6, 7.5), r.random()
        self.x = self.y = self.vx = self.vy = 0.0
        self.grounded, self.hearts, self.swing, self.hurt = True, 3, 0, 0
        self.background = Background(r, cloud_scroll=(300, 200), frame_ms=(14, 2))
        self.beat = r.randint(0, 31)
        self.m = SimpleNamespace(left_ground=False)
        self.enter("run")

    def crusher_gap(self, t):
        u = (t * self.dt / self.crush_period + self.crush_phase) % 1
        return 4 * clip(min((u - 0.2) / 0.35, (1 - u) / 0.08), 0, 1)

    def raft(self, t):
        near, far = self.river[0] + 1.3, self.river[1] - 1.3
        u = (t * self.dt / self.raft_period + self.raft_phase) % 1
        return near + (far - near) * clip(min((u - 0.2) / 0.3, (1 - u) / 0.3), 0, 1)

    def sense(self):
        def ahead(x, behind):
            return round(x - self.x, 2) if -behind <= x - self.x <= 12 else None

        pit = next((p for p in self.pits if p[1] > self.x and p[0] - self.x <= 12), None)
        river = self.river[0] - 12 <= self.x <= self.river[1] + 1
        crusher = ahead(self.crusher, 1.5)
        return {
            "x": round(self.x, 2),
            "y": round(self.y, 2),
            "vx": round(self.vx, 2),
            "vy": round(self.vy, 2),
            "grounded": self.grounded,
            "hearts": self.hearts,
            "sword_ready": self.swing == 0,
            "pit_ahead": round(pit[0] - self.x, 2) if pit else None,
            "pit_width": round(pit[1] - pit[0], 2) if pit else None,
            "enemy_ahead": ahead(self.enemy, 1) if self.enemy_hp > 0 else None,
            "crusher_ahead": crusher,
            "crusher_gap": None if crusher is None else round(self.crusher_gap(self.t), 2),
            "crusher_rising": None
            if crusher is None
            else self.crusher_gap(self.t) > self.crusher_gap(self.t - 1),
            "shore_ahead": round(self.river[0] - self.x, 2) if river else None,
            "far_shore_ahead": round(self.river[1] - self.x, 2) if river else None,
            "raft_ahead": round(self.raft(self.t) - self.x, 2) if river else None,
            "music_beat": (self.t + self.beat) // 8 % 4,
            **self.background.read(self.t),
        }

    def advance(self):
        c, p, dt = self.command, self.params, self.dt
        if self.grounded and self.river[0] < self.x < self.river[1]:
            self.x += self.raft(self.t) - self.raft(self.t - 1)
        self.vx = toward(
            self.vx, clip(c.get("stick", 0), -1, 1) * p["run_speed"], (40 if self.grounded else 14) * dt
        )
        self.x = max(0, self.x + self.vx * dt)
        floor = 0.0
        if any(a + 0.25 < self.x < b - 0.25 for a, b in self.pits):
            floor = -9.0
        if self.river[0] + 0.25 < self.x < self.river[1] - 0.25 and abs(self.x - self.raft(self.t)) > 1.55:
            floor = -9.0
        if self.x > p["ladder_x"] - 0.8 and self.y >= p["ledge_y"]:
            floor = float(p["ledge_y"])
        if c.get("up") and abs(self.x - p["ladder_x"]) < 0.7:
            self.y, self.vy = min(p["ledge_y"], self.y + 3 * dt), 0.0
            self.grounded = self.y >= p["ledge_y"]
        else:
            if c.get("jump") and self.grounded:
                self.vy = p["jump_speed"]
            self.y += self.vy * dt - self.GRAVITY * dt * dt / 2
            self.vy -= self.GRAVITY * dt
            self.grounded = self.y <= floor
            if self.y < -0.8 and floor < 0:
                return False
            if self.grounded:
                self.y, self.vy = floor, 0.0
        self.swing, self.hurt = max(0, self.swing - 1), max(0, self.hurt - 1)
        if c.get("attack") and not self.swing:
            self.swing = 7
            if self.enemy_hp > 0 and 0 < self.enemy - self.x <= p["sword_reach"] and self.y < 1:
                self.enemy_hp, self.enemy = self.enemy_hp - 1, self.enemy + 0.9
        if self.enemy_hp > 0 and abs(self.enemy - self.x) < 7:
            self.enemy = max(self.lair, toward(self.enemy, self.x, self.enemy_speed * dt))
            if self.enemy - self.x < 0.6:  # too tall to jump
                self.x, self.vx = self.enemy - 1.4, -3.0
                if not self.hurt:
                    self.hearts, self.hurt = self.hearts - 1, 8
        if self.hearts <= 0 or (abs(self.x - self.crusher) < 0.9 and self.crusher_gap(self.t) < self.y + 1.2):
            return False
        return True if c.get("up") and abs(self.x - p["door_x"]) < 0.7 and self.y >= p["ledge_y"] else None

    def expert(self, s):
        m, mode = self.m, self.mode

        def within(name, low, high):
            return s[name] is not None and low < s[name] < high

        def arrive(dx):
            return round(clip(3 * dx / s["run_speed"], -1, 1), 2)

        if mode == "run":
            if s["pit_ahead"] is not None and s["grounded"]:
                leap = s["run_speed"] * 2 * s["jump_speed"] / self.GRAVITY
                if s["pit_ahead"] <= (leap - s["pit_width"]) / 2:  # centre the arc on the pit
                    m.left_ground = False
                    self.enter("leap")
            if self.mode != "run":
                pass
            elif within("enemy_ahead", 0, s["sword_reach"] + 2):
                self.enter("fight")
            elif within("crusher_ahead", 0, 3.6):
                self.enter("crusher/wait")
            elif within("shore_ahead", 0, 2.8):
                self.enter("river/wait")
            elif s["ladder_x"] - s["x"] < 2.5:
                self.enter("ladder")
        elif mode == "leap":
            m.left_ground |= not s["grounded"]
            if m.left_ground and s["grounded"]:
                self.enter("run")
        elif mode == "fight" and s["enemy_ahead"] is None:
            self.enter("run")
        elif mode == "crusher/wait" and s["crusher_rising"] and s["crusher_gap"] > 1.4:
            self.enter("crusher/dash")
        elif mode == "crusher/dash" and not within("crusher_ahead", -1.2, 99):
            self.enter("run")
        elif mode == "river/wait" and within("raft_ahead", 0, 99):
            docked = s["raft_ahead"] - s["shore_ahead"] < 1.4
            if docked and not getattr(m, "docked", True):  # only a raft that has just come in
                self.enter("river/board")
            m.docked = docked
        elif mode == "river/board" and within("raft_ahead", -9, 0.5):
            self.enter("river/ride")
        elif mode == "river/ride" and s["far_shore_ahead"] - s["raft_ahead"] < 1.4:
            self.enter("run")
        elif mode == "ladder" and s["y"] >= s["ledge_y"]:
            self.enter("door")

        mode, pad = self.mode, {"stick": 1.0, "jump": False, "attack": False, "up": False}
        if mode == "leap":
            pad["jump"] = not m.left_ground
        elif mode == "fight":
            pad["stick"] = max(0.0, arrive(s["enemy_ahead"] - s["sword_reach"] + 0.2)) / 2
            pad["attack"] = s["sword_ready"] and s["enemy_ahead"] <= s["sword_reach"]
        elif mode == "crusher/wait":
            pad["stick"] = arrive(s["crusher_ahead"] - 1.8)
        elif mode == "river/wait":
            pad["stick"] = arrive((s["shore_ahead"] or 0) - 0.7)
        elif mode in ("river/board", "river/ride"):
            pad["stick"] = arrive(s["raft_ahead"])
        elif mode in ("ladder", "door"):
            dx = s["ladder_x" if mode == "ladder" else "door_x"] - s["x"]
            pad.update(stick=arrive(dx), up=abs(dx) < 0.45)
        return mode, pad


class TruckGearbox(Task):
    """Heavy-truck automated gearbox and driveline modes: start on a hill, cross it and park on the weighbridge."""

    irrelevant = ("cab_temp", "adblue_level", "battery_volts")
    units = {
        **dict.fromkeys(("speed", "speed_limit"), "km/h"),
        **dict.fromkeys(("odometer", "stop_at"), "m"),
        "engine_rpm": "rpm",
        "input_rpm": "rpm",
        "grade": "%",
        "gross_weight": "t",
        "cab_temp": "degC",
        "adblue_level": "%",
        "battery_volts": "V",
    }
    dt = 0.2
    horizon = 600
    RPM_PER_KMH = (0, 210, 148, 105, 75, 54, 39, 28, 20)  # by gear

    def setup(self):
        r = self.rng
        self.up, self.down, self.crest = r.uniform(2.5, 6.5), r.uniform(3.5, 6.5), r.uniform(200, 300)
        self.params = {
            "gross_weight": round(r.uniform(16, 36), 1),
            "speed_limit": r.choice((35, 40, 45, 50)),
            "stop_at": round(self.crest + r.uniform(260, 380)),
        }
        self.x = self.v = self.clutch = self.clutch_heat = self.brake_heat = self.far = 0.0
        self.w, self.brake, self.gear, self.parked = 63.0, 1.0, 0, 0
        self.background = Background(r, cab_temp=(21, 2), adblue_level=(55, 25), battery_volts=(27.8, 0.4))
        self.m = SimpleNamespace(gear=0, clutch=0.0)
        self.enter("hill_hold")

    def grade(self):
        over = clip((self.x - self.crest) / 50, 0, 1)
        return (self.up - over * (self.up + self.down)) * clip(
            (self.params["stop_at"] - 15 - self.x) / 40, 0, 1
        )

    def sense(self):
        return {
            "speed": round(self.v * 3.6, 1),
            "odometer": round(self.x, 1),
            "grade": round(self.grade() + self.rng.gauss(0, 0.05), 1),
            "engine_rpm": round(self.w * 9.549),
            "input_rpm": round(self.v * 3.6 * self.RPM_PER_KMH[self.gear]),
            "gear_engaged": self.gear,
            "clutch_position": round(self.clutch, 2),
            **self.background.read(self.t),
        }

    def advance(self):
        c, p = self.command, self.params
        mass, h = p["gross_weight"] * 1000, self.dt / 4
        if self.clutch < 0.1:  # the dogs move only when unloaded
            self.gear = int(clip(round(c.get("gear", 0)), 0, 8))
        n = self.RPM_PER_KMH[self.gear] * 3.6 / 9.549
        for _ in range(4):
            self.clutch = toward(self.clutch, clip(c.get("clutch", 0), 0, 1), 3 * h)
            self.brake = toward(
                self.brake, 1 if c.get("park_brake", True) else clip(c.get("brake", 0), 0, 1), 2.5 * h
            )
            fuel = max(clip(c.get("throttle", 0), 0, 1), clip((66 - self.w) / 25, 0, 0.6))
            peak = 2300 * clip(self.w / 100, 0.4, 1) * clip((230 - self.w) / 25, 0, 1)
            self.w += h * (fuel * peak - 70 - 1.1 * self.w) / 4
            self.v -= h * (9.81 * self.grade() / 100 + 3.5 * self.v * abs(self.v) / mass)
            if n:
                slip = self.w - n * self.v
                most = 2800 * self.clutch**2 * h
                impulse = clip(slip / (1 / 4 + n * n / mass), -most, most)
                self.w, self.v = self.w - impulse / 4, self.v + impulse * n / mass
                self.clutch_heat += abs(impulse * (self.w - n * self.v))
            retarder = clip(c.get("retarder", 0), 0, 1) * 24000 * clip(self.v / 5, 0, 1)
            self.brake_heat += self.brake * 4 * abs(self.v) * h
            self.v = toward(self.v, 0, h * (self.brake * 4 + 0.07 + retarder / mass))
            self.x += self.v * h
        self.far = max(self.far, self.x)
        if not 35 < self.w < 250 or self.far - self.x > 0.5 or self.clutch_heat > 900e3:
            return False  # stalled, over-revved, rolled back or clutch burnt
        if self.v * 3.6 > p["speed_limit"] + 6 or self.x > p["stop_at"] + 4 or self.brake_heat > 150:
            return False
        here = self.v == 0 and self.x > p["stop_at"] - 4 and self.gear == 0 and c.get("park_brake")
        self.parked = self.parked + 1 if here else 0
        return True if self.parked >= 5 else None

    def expert(self, s):
        m, mode, timer = self.m, self.mode, (self.t - self.since) * self.dt
        v, left, rpm = s["speed"] / 3.6, s["stop_at"] - s["odometer"], s["engine_rpm"]
        load = s["gross_weight"] * 9.81 * (s["grade"] + 0.8) / 100  # kN

        def rpm_in(gear):
            return s["speed"] * self.RPM_PER_KMH[gear]

        if mode == "hill_hold":
            m.gear = 1 if load > 15 else 2
            if s["gear_engaged"] == m.gear and rpm > 850:
                self.enter("launch")
        elif mode == "launch":
            if abs(rpm - s["input_rpm"]) < 40 and s["speed"] > 3:
                self.enter("drive")
        elif mode in ("drive", "downhill") and left < v * v / (2 * 0.9) + 4:
            self.enter("stop/brake")
        elif mode == "drive":
            after_shift = s["speed"] - max(0, s["grade"]) * 0.4  # speed lost while the driveline is open
            if s["grade"] < -1.5 and s["speed"] > s["speed_limit"] - 3:
                self.enter("downhill")
            elif (
                timer > 0.8 and m.gear < 8 and rpm > 1600 and after_shift * self.RPM_PER_KMH[m.gear + 1] > 900
            ):
                m.gear += 1
                self.enter("shift/open")
        elif mode == "shift/open" and s["gear_engaged"] == m.gear:
            self.enter("shift/synchronise")
        elif mode == "shift/synchronise" and (abs(rpm - rpm_in(m.gear)) < 150 or timer > 0.8):
            self.enter("shift/close")
        elif mode == "shift/close" and s["clutch_position"] > 0.95:
            self.enter("drive")
        elif mode == "stop/brake" and s["input_rpm"] < 850:
            self.enter("stop/roll_in")
        elif mode == "stop/roll_in" and s["speed"] < 0.2:
            self.enter("park")

        mode, throttle, brake, retarder = self.mode, 0.0, 0.0, 0.0
        if mode == "hill_hold":
            m.clutch, brake, throttle = 0.0, 0.5, 0.25
        elif mode == "launch":
            m.clutch = clip(m.clutch + (0.06 if rpm > 800 else -0.03), 0.2, 0.7)
            throttle = 1.1 * m.clutch**2 + 0.12 + (1100 - rpm) / 2500
            holding = 2.8 * s["clutch_position"] ** 2 * self.RPM_PER_KMH[m.gear] * 0.377  # kN at the wheels
            brake = 0.3 if holding < load and s["speed"] < 0.5 else 0.0
        elif mode == "drive":
            m.clutch = 1.0
            throttle = min(0.2 + load / 40 + 0.15 * (s["speed_limit"] - 1 - s["speed"]), (2000 - rpm) / 500)
        elif mode == "shift/open":
            m.clutch = 0.0
        elif mode == "shift/synchronise":
            throttle = (rpm_in(m.gear) - rpm) / 1500
        elif mode == "shift/close":
            m.clutch, throttle = min(1.0, m.clutch + 0.5), 0.3
        elif mode == "downhill":
            excess = s["speed"] - (s["speed_limit"] - 1)
            retarder, brake = -load / 28 + 0.12 * excess, 0.05 * (excess - 3)
        elif mode.startswith("stop"):
            m.clutch = 1.0 if mode == "stop/brake" else 0.0
            needed = v * v / (2 * max(left, 0.3)) - 9.81 * s["grade"] / 100 - 0.07
            retarder = 0.5 if mode == "stop/brake" else 0.0
            brake = (needed - retarder * 24 / s["gross_weight"]) / 4 if left > 0.5 else 0.4
        else:
            m.gear, brake = 0, 0.4
        return mode, {
            "gear": m.gear,
            "clutch": round(m.clutch, 2),
            "throttle": round(clip(throttle, 0.0, 1.0), 2),
            "brake": round(clip(brake, 0.0, 1.0), 2),
            "retarder": round(clip(retarder, 0.0, 1.0), 2),
            "park_brake": mode == "park",
        }


class HotAirBalloon(Task):
    """Hot-air ballooning: fly from the launch field to a declared landing field and put the basket down gently."""

    irrelevant = ("radio_signal", "gps_satellites", "basket_heading", "humidity")
    units = {
        **dict.fromkeys(("height", "goal_distance", "cruise_height", "contour_height"), "m"),
        **dict.fromkeys(("vario", "ground_speed"), "m/s"),
        **dict.fromkeys(("track", "goal_bearing", "surface_track", "basket_heading"), "deg"),
        **dict.fromkeys(("envelope_temp", "max_temp"), "degC"),
        "fuel": "kg",
        "radio_signal": "dBm",
        "humidity": "%",
    }
    dt = 2.5
    horizon = 600

    def setup(self):
        r = self.rng
        surface = r.randrange(360)
        self.params = {
            "surface_track": surface,
            "cruise_height": round(r.uniform(340, 480), -1),
            "contour_height": round(r.uniform(55, 80)),
            "max_temp": r.choice((120, 125, 130)),
        }
        self.veer, self.slow, self.fast = r.uniform(25, 50), r.uniform(2.2, 3.6), r.uniform(5, 8)
        aloft, below = self.fast * r.uniform(220, 350), self.slow * r.uniform(400, 480)
        a, b = math.radians(surface + self.veer), math.radians(surface)
        self.east, self.north = (
            aloft * math.sin(a) + below * math.sin(b),
            aloft * math.cos(a) + below * math.cos(b),
        )
        self.mass, self.air = r.uniform(500, 640), r.uniform(278, 290)
        self.temp, self.fuel = self.air + r.uniform(35, 50), r.uniform(60, 80)
        self.h = self.w = 0.0
        self.flown = False
        self.background = Background(
            r, radio_signal=(-75, 10), gps_satellites=(10, 2), basket_heading=(180, 100), humidity=(65, 15)
        )
        self.m = SimpleNamespace(vario=0.0, trend=0.0, burner=0.0)
        self.enter("heat")

    def wind(self):
        u = clip((self.h - 100) / 200, 0, 1)
        return self.params["surface_track"] + u * self.veer, self.slow + u * (self.fast - self.slow)

    def sense(self):
        track, speed = self.wind()
        extra = self.background.read(self.t)
        return {
            "height": round(self.h, 1),
            "vario": round(self.w + self.rng.gauss(0, 0.01), 2),
            "envelope_temp": round(self.temp - 273, 1),
            "fuel": round(self.fuel, 1),
            "track": round(track % 360, 1) if self.h > 0 else None,
            "ground_speed": round(speed, 1) if self.h > 0 else 0.0,
            "goal_distance": round(math.hypot(self.east, self.north)),
            "goal_bearing": round(math.degrees(math.atan2(self.east, self.north)) % 360, 1),
            **extra,
            "gps_satellites": round(extra["gps_satellites"]),
        }

    def advance(self):
        c, p, dt = self.command, self.params, self.dt
        outside = self.air - 0.0065 * self.h
        burn = bool(c.get("burner")) and self.fuel > 0
        self.fuel -= 0.07 * dt * burn
        loss = 1 / 340 + {"shut": 0, "cracked": 1 / 200, "ripped": 1 / 60}.get(c.get("vent", "shut"), 0)
        self.temp += dt * (0.75 * burn - loss * (self.temp - outside))
        lift = 9.81 * (3000 * (1 - self.h / 11000) * (1 - outside / self.temp) - self.mass)
        self.w += dt * (lift - 70 * self.w * abs(self.w) - 70 * self.w) / 4400
        self.h += self.w * dt
        distance = math.hypot(self.east, self.north)
        if self.h <= 0:
            if self.w < -2.2 or (self.flown and distance > 150):
                return False
            self.h = self.w = 0.0
            if self.flown and self.temp < self.air + 30:
                return True
        else:
            track, speed = self.wind()
            self.east -= speed * dt * math.sin(math.radians(track))
            self.north -= speed * dt * math.cos(math.radians(track))
        self.flown |= self.h > 30
        return False if self.temp - 273 > p["max_temp"] or self.h > p["cruise_height"] + 150 else None

    def expert(self, s):
        m, mode = self.m, self.mode
        m.trend += 0.6 * ((s["vario"] - m.vario) / self.dt - m.trend)
        m.vario = s["vario"]
        off = math.radians(wrap(s["goal_bearing"] - s["surface_track"]))
        along, across = s["goal_distance"] * math.cos(off), s["goal_distance"] * math.sin(off)

        if mode == "heat" and s["height"] > 1:
            self.enter("climb")
        elif mode == "climb" and s["height"] > s["cruise_height"] - 30:
            self.enter("upper_wind")
        elif mode == "upper_wind":
            sideways = s["ground_speed"] * math.sin(math.radians(wrap(s["track"] - s["surface_track"])))
            if across < sideways * ((s["height"] - 215) / 2.2 + 12):  # drift still to come on the way down
                self.enter("descend")
        elif mode == "descend" and s["height"] < s["contour_height"] + 20:
            self.enter("contour")
        elif mode == "contour" and along < s["ground_speed"] * (s["height"] / 0.9 + 15):
            self.enter("approach")
        elif mode == "approach" and s["height"] < 10:
            self.enter("round_out")
        elif mode == "round_out" and s["height"] < 0.5:
            self.enter("deflate")

        mode = self.mode
        if mode == "heat":
            return mode, {"burner": True, "vent": "shut"}
        if mode == "deflate":
            return mode, {"burner": False, "vent": "ripped"}
        if mode in ("climb", "upper_wind"):
            want = clip((s["cruise_height"] - s["height"]) / 25, -1, 2.6)
        elif mode in ("descend", "contour"):
            want = clip((s["contour_height"] - s["height"]) / 35, -2.2, 1)
        elif mode == "approach":
            want = clip(-s["height"] * s["ground_speed"] / max(along - 15, 10), -1.4, -0.2)
        else:
            want = -0.55
        coming = s["vario"] + 16 * m.trend  # the envelope answers late
        return mode, {
            "burner": coming < want - 0.1 and s["envelope_temp"] < s["max_temp"] - 7,
            "vent": "cracked" if coming > want + 1.3 else "shut",
        }


class ApplePicker(Task):
    """Orchard robot: work along a trellis row and bin a quota of ripe apples, unbruised."""

    irrelevant = ("sunlight", "leaf_wetness", "rtk_age", "cpu_temp")
    units = {
        **dict.fromkeys(
            ("fruit_along", "fruit_up", "fruit_range", "arm_height", "arm_reach", "bin_height"), "m"
        ),
        **dict.fromkeys(("drive", "raise", "extend"), "m/s"),
        **dict.fromkeys(("blush", "ripe_blush"), "%"),
        "wrist": "deg",
        "wrist_set": "deg",
        "twist_angle": "deg",
        "cup_vacuum": "kPa",
        "stem_force": "N",
        "sunlight": "klx",
        "leaf_wetness": "%",
        "rtk_age": "s",
        "cpu_temp": "degC",
    }
    dt = 0.2
    horizon = 600

    def setup(self):
        r = self.rng
        self.params = {
            "quota": r.randint(3, 4),
            "ripe_blush": r.randint(45, 70),
            "twist_angle": r.choice((90, 110, 130, 150)),
            "bin_height": round(r.uniform(0.7, 1.0), 2),
        }
        ripe = [True, True, False]
        r.shuffle(ripe)
        ripe += [r.random() < 0.7 for _ in range(3)] + [True] * 4
        x, self.fruit = 0.6, []
        for is_ripe in ripe:
            x += r.uniform(0.5, 1.0)
            blush = self.params["ripe_blush"] + (r.uniform(5, 28) if is_ripe else -r.uniform(5, 35))
            self.fruit.append(
                SimpleNamespace(
                    x=x, z=r.uniform(1.1, 1.9), y=r.uniform(0.4, 0.7), blush=blush, phase=r.uniform(0, 6)
                )
            )
        self.sway = r.uniform(0.002, 0.008)
        self.x, self.z, self.y, self.wrist, self.vacuum = 0.0, 1.2, 0.0, 0.0, 0.0
        self.held, self.free, self.twisted, self.grip_wrist = None, False, 0.0, 0.0
        self.binned = self.spoilt = 0
        self.background = Background(
            r, sunlight=(55, 25), leaf_wetness=(25, 12), rtk_age=(1.2, 0.5), cpu_temp=(62, 8)
        )
        self.m = SimpleNamespace()
        self.enter("scout")

    def nearest(self):
        return next((f for f in self.fruit if -0.2 < f.x - self.x < 0.7), None)

    def sense(self):
        f, g = None if self.held else self.nearest(), self.rng.gauss
        seen = dict.fromkeys(("fruit_along", "fruit_up", "fruit_range", "blush"))
        if f:
            seen = {
                "fruit_along": round(
                    f.x - self.x + self.sway * math.sin(self.t / 3 + f.phase) + g(0, 0.001), 3
                ),
                "fruit_up": round(f.z - self.z + g(0, 0.002), 3),
                "fruit_range": round(f.y - self.y + g(0, 0.001), 3),
                "blush": round(f.blush + g(0, 1), 1),
            }
        pull = max(0, self.held.y - self.y) * 300 if self.held and not self.free else 0
        return {
            **seen,
            "arm_height": round(self.z, 3),
            "arm_reach": round(self.y, 3),
            "wrist": round(self.wrist),
            "cup_vacuum": round(self.vacuum + g(0, 0.3), 1),
            "stem_force": round(pull + abs(g(0, 0.2)), 1),
            "binned": self.binned,
            **self.background.read(self.t),
        }

    def advance(self):
        c, p, dt = self.command, self.params, self.dt
        drive, extend = clip(c.get("drive", 0), -0.5, 0.5), clip(c.get("extend", 0), -0.5, 0.5)
        self.x += drive * dt
        self.z = clip(self.z + clip(c.get("raise", 0), -0.6, 0.6) * dt, 0.5, 2.2)
        self.y = clip(self.y + extend * dt, 0, 0.85)
        self.wrist = toward(self.wrist, clip(c.get("wrist_set", 0), 0, 180), 120 * dt)
        if self.y > 0.3 and abs(drive) > 0.3:
            return False  # arm dragged through the trellis
        f = self.nearest()
        on_fruit = (
            f and not self.held and math.hypot(f.x - self.x, f.z - self.z) < 0.035 and f.y - self.y < 0.012
        )
        if on_fruit and self.y - f.y > 0.05:
            self.fruit.remove(f)
            self.spoilt, on_fruit = self.spoilt + 1, False
        goal = (60 if on_fruit or self.held else 12) if c.get("suction") else 0
        self.vacuum += 0.35 * (goal - self.vacuum)
        if on_fruit and self.vacuum > 30:
            self.held, self.free, self.twisted, self.grip_wrist = f, False, 0.0, self.wrist
        f = self.held
        if f and not self.free:
            self.twisted = max(self.twisted, abs(self.wrist - self.grip_wrist))
            if self.vacuum < 20:
                self.held = None
            elif math.dist((f.x, f.y, f.z), (self.x, self.y, self.z)) > 0.07:
                if self.twisted < 0.75 * p["twist_angle"] or f.blush < p["ripe_blush"]:
                    return False  # spur torn off, or picked green
                self.free = True
                self.fruit.remove(f)
        elif f and self.vacuum < 20:
            self.held = None
            if self.y < 0.06 and abs(self.z - p["bin_height"]) < 0.07:
                self.binned += 1
            else:
                self.spoilt += 1
        if self.spoilt > 1:
            return False
        return True if self.binned >= p["quota"] else None

    def expert(self, s):
        mode, timer, seen = self.mode, (self.t - self.since) * self.dt, s["blush"] is not None
        if mode == "scout" and seen and s["blush"] >= s["ripe_blush"] and s["fruit_along"] > -0.1:
            self.enter("pick/align")
        elif mode in ("pick/align", "pick/reach") and not seen and s["cup_vacuum"] < 25:
            self.enter("scout")
        elif mode == "pick/align" and seen and abs(s["fruit_along"]) < 0.025 and abs(s["fruit_up"]) < 0.025:
            self.enter("pick/reach")
        elif mode == "pick/reach" and (not seen or s["fruit_range"] < 0.008):
            self.enter("pick/grip")
        elif mode == "pick/grip" and s["cup_vacuum"] > 45:
            self.enter("pick/twist")
        elif mode == "pick/grip" and timer > 3:
            self.enter("pick/align")
        elif mode == "pick/twist" and s["wrist"] >= s["twist_angle"] - 3:
            self.enter("pick/pull")
        elif mode == "pick/pull" and s["arm_reach"] < 0.25:
            self.enter("bin/carry")
        elif mode == "bin/carry" and s["arm_reach"] < 0.02 and abs(s["arm_height"] - s["bin_height"]) < 0.03:
            self.enter("bin/release")
        elif mode == "bin/release" and s["cup_vacuum"] < 6:
            self.enter("scout")

        mode = self.mode
        drive = lift = extend = 0.0
        if mode == "scout":
            drive, lift, extend = (
                0.4 if s["arm_reach"] < 0.1 else 0.0,
                1.2 * (1.5 - s["arm_height"]),
                -2 * s["arm_reach"],
            )
        elif mode in ("pick/align", "pick/reach", "pick/grip") and seen:
            drive, lift = clip(1.3 * s["fruit_along"], -0.4, 0.4), 1.5 * s["fruit_up"]
            if mode == "pick/align":
                extend = -2 * s["arm_reach"]
            elif mode == "pick/reach":
                extend = clip(1.3 * s["fruit_range"], 0.03, 0.4)
        elif mode == "pick/pull":
            extend = -0.12 if timer < 0.6 or s["stem_force"] > 3 else -0.45
        elif mode == "bin/carry":
            lift, extend = 1.5 * (s["bin_height"] - s["arm_height"]), -0.45
        return mode, {
            "drive": round(drive, 3),
            "raise": round(clip(lift, -0.6, 0.6), 3),
            "extend": round(clip(extend, -0.45, 0.45), 3),
            "suction": mode in ("pick/grip", "pick/twist", "pick/pull", "bin/carry"),
            "wrist_set": s["twist_angle"] if mode in ("pick/twist", "pick/pull") else 0,
        }


class PatchClamp(Task):
    """Electrophysiology protocol: obtain a blind whole-cell patch-clamp recording from one neuron."""

    irrelevant = ("room_temp", "perfusion_flow", "lamp_hours")
    units = {
        **dict.fromkeys(("depth", "layer_depth"), "um"),
        **dict.fromkeys(("pressure", "pressure_set"), "mbar"),
        **dict.fromkeys(("holding", "holding_potential"), "mV"),
        "resistance": "MOhm",
        "capacitance": "pF",
        "advance": "um/s",
        "record_for": "s",
        "room_temp": "degC",
        "perfusion_flow": "ml/min",
        "lamp_hours": "h",
    }
    horizon = 600

    def setup(self):
        r = self.rng
        self.params = {
            "layer_depth": round(r.uniform(250, 800), -1),
            "holding_potential": r.choice((-60, -65, -70, -75)),
            "record_for": r.choice((30, 45, 60, 90)),
        }
        self.pipette, self.cell = r.uniform(3.5, 7.5), self.params["layer_depth"] + r.uniform(25, 85)
        self.seal_rate, self.rupture = r.uniform(0.07, 0.16), r.uniform(120, 250)
        self.cm, self.input_r = r.uniform(35, 110), r.uniform(90, 260)
        self.z = self.p = self.dirt = self.seal = self.strain = 0.0
        self.whole, self.recorded, self.abuse = False, 0, 0
        self.lamp = r.randint(50, 1900)
        self.background = Background(r, room_temp=(22, 1.5), perfusion_flow=(2.2, 0.4))
        self.m = SimpleNamespace(readings=[], baseline=0.0, pulse=0.0)
        self.enter("bath_test")

    def sense(self):
        dimple = clip((self.z - self.cell + 5) / 5, 0, 2)
        r = self.pipette * (1 + 0.06 * (self.z > 5) + self.dirt + 0.2 * dimple) * math.exp(self.seal)
        if self.whole:
            r = self.input_r
        return {
            "depth": round(self.z, 1),
            "pressure": round(self.p + self.rng.gauss(0, 0.4), 1),
            "resistance": round(r * (1 + self.rng.gauss(0, 0.005)), 2),
            "capacitance": round((self.cm if self.whole else 5) + self.rng.gauss(0, 0.4), 1),
            "lamp_hours": self.lamp,
            **self.background.read(self.t),
        }

    def advance(self):
        c, p = self.command, self.params
        move = clip(c.get("advance", 0), -30, 30)
        self.z = max(0, self.z + move)
        self.p += 0.8 * (clip(c.get("pressure_set", 0), -400, 900) - self.p)
        if move > 0 and self.p < (250 if move > 4 else 10):
            self.dirt += 0.004 * move
        if self.recorded >= p["record_for"]:
            return True if self.z < self.cell - 25 else None
        gap = self.cell - self.z
        if self.dirt > 0.3 or gap < -7 or (gap < 6 and self.p > 200):
            return False  # clogged, impaled or blown away
        if self.whole:
            self.abuse += self.p < -90 or self.p > 20
            if self.abuse > 5 or gap > 10:
                return False
            self.recorded += (
                bool(c.get("acquire"))
                and abs(c.get("holding", 0) - p["holding_potential"]) < 3
                and abs(self.p) < 15
            )
            return None
        full = math.log(1900 / self.pipette / 1.25)
        if gap > 3.5 or self.p > 10:
            self.seal *= 0.85
        elif self.p > -60:
            help_ = 1.0 if self.p < -8 else 0.7 if self.seal > 2 else 0.25
            polarised = c.get("holding", 0) < -40
            self.seal = min(
                full, self.seal + self.seal_rate * help_ * (1 if polarised or self.seal < 3.3 else 0.1)
            )
        elif self.seal < full - 1:
            self.abuse += 1
            if self.abuse > 3:
                return False  # membrane torn before it sealed
        elif -self.p > self.rupture:
            self.whole = True
            if -self.p > self.rupture + 110:
                return False
        return None

    def expert(self, s):
        m, mode, timer = self.m, self.mode, self.t - self.since
        m.readings = [*m.readings[-4:], s["resistance"]]
        if mode == "bath_test" and timer >= 5 and s["pressure"] > 550:
            self.enter("descend")
        elif mode == "descend" and s["depth"] >= s["layer_depth"] - 2:
            self.enter("baseline")
        elif mode == "baseline" and timer >= 8 and s["pressure"] < 35:
            m.baseline = sum(m.readings) / len(m.readings)
            self.enter("hunt")
        elif mode == "hunt" and min(m.readings[-2:]) > 1.12 * m.baseline:
            self.enter("seal/release")
        elif mode == "seal/release" and timer >= 5:
            self.enter("seal/suck")
        elif mode == "seal/suck" and s["resistance"] > 100:
            self.enter("seal/polarise")
        elif mode == "seal/polarise" and min(m.readings) > 1000:
            self.enter("break_in")
        elif mode == "break_in" and s["capacitance"] > 20:
            self.enter("settle")
        elif mode == "settle" and timer >= 10:
            self.enter("record")
        elif mode == "record" and timer >= s["record_for"] + 5:
            self.enter("withdraw")

        mode, timer = self.mode, self.t - self.since
        pressure = {"bath_test": 600, "descend": 600, "baseline": 25, "hunt": 25, "seal/suck": -20}.get(
            mode, 0
        )
        if mode == "break_in" and timer % 6 < 2:  # two-second pulses, each stronger than the last
            pressure = -min(100 + 30 * (timer // 6), 340)
        advance = {
            "descend": clip((s["layer_depth"] - s["depth"]) / 4, 2.0, 20.0),
            "hunt": 1.0,
            "withdraw": -3.0,
        }.get(mode, 0.0)
        clamped = mode in ("seal/polarise", "break_in", "settle", "record")
        return mode, {
            "advance": round(advance, 1),
            "pressure_set": pressure,
            "holding": s["holding_potential"] if clamped else 0,
            "acquire": mode == "record",
        }


class WellKill(Task):
    """Drilling-rig well-control runbook: catch a gas kick and kill the well without fracturing the shoe."""

    irrelevant = ("rig_heave", "generator_load", "wind_speed")
    units = {
        **dict.fromkeys(("drillpipe_pressure", "casing_pressure", "slow_rate_pressure"), "psi"),
        **dict.fromkeys(("pump", "pump_rate", "kill_rate"), "spm"),
        **dict.fromkeys(("mud_weight", "mud_in", "mud_out", "mix_to"), "ppg"),
        **dict.fromkeys(("strokes", "strokes_to_bit"), "stk"),
        "vertical_depth": "ft",
        "pit_gain": "bbl",
        "return_flow": "%",
        "choke": "%",
        "rig_heave": "ft",
        "generator_load": "%",
        "wind_speed": "kn",
    }
    dt = 30.0
    horizon = 600

    def setup(self):
        r = self.rng
        depth = round(r.uniform(7000, 12000), -1)
        p = self.params = {
            "vertical_depth": depth,
            "mud_weight": round(r.uniform(9.5, 12.5), 1),
            "kill_rate": r.choice((30, 35, 40)),
            "slow_rate_pressure": round(r.uniform(450, 850), -1),
            "strokes_to_bit": round(depth * r.uniform(0.1, 0.125), -1),
        }
        self.annulus = p["strokes_to_bit"] * r.uniform(2.2, 2.8)
        self.formation = 0.052 * depth * p["mud_weight"] + r.uniform(250, 600)
        self.footage, self.room = r.randint(10, 45), r.uniform(450, 600)
        self.tank = p["mud_weight"]
        self.pumped = [(self.annulus + p["strokes_to_bit"], self.tank)]  # newest first: strokes, weight
        self.spm, self.pc, self.gas, self.gas_at, self.choke = 80.0, 0.0, 0.0, 0.0, 0.0
        self.strokes = self.influx = self.gain = self.second_kick = self.lost = 0.0
        self.ram, self.dead, self.flow, self.dp = (
            0,
            0,
            80.0,
            p["slow_rate_pressure"] * (80 / p["kill_rate"]) ** 1.8,
        )
        self.out = self.tank
        self.background = Background(r, rig_heave=(2.5, 1.2), generator_load=(60, 12), wind_speed=(18, 9))
        self.m = SimpleNamespace(
            casing=[], sicp=0.0, kmw=p["mud_weight"], icp=0.0, fcp=0.0, zero=0.0, spm=0.0, back=0.0
        )
        self.enter("drill")

    def column(self, top, bottom):
        at = total = 0.0
        for size, weight in self.pumped:
            total += weight * max(0, min(bottom, at + size) - max(top, at))
            at += size
        return total / (bottom - top)

    def sense(self):
        g = self.rng.gauss
        return {
            "drillpipe_pressure": round(max(0, self.dp + g(0, 2))),
            "casing_pressure": round(max(0, self.pc + g(0, 2))),
            "pump_rate": round(self.spm, 1),
            "strokes": round(self.strokes),
            "return_flow": round(max(0, self.flow + g(0, 0.4)), 1),
            "pit_gain": round(self.gain + g(0, 0.1), 1),
            "preventer_closed": self.ram >= 2,
            "mud_in": round(self.tank, 2),
            "mud_out": round(self.out, 2),
            **self.background.read(self.t),
        }

    def advance(self):
        c, p = self.command, self.params
        bit, per_ppg = p["strokes_to_bit"], 0.052 * p["vertical_depth"]
        self.ram = int(toward(self.ram, 3 if c.get("preventer") == "close" else 0, 1))
        self.spm = toward(self.spm, clip(c.get("pump", 0), 0, 100), 40 if self.ram < 2 else 6)
        self.choke = toward(self.choke, clip(c.get("choke", 0), 0, 100), 10)
        self.tank = toward(self.tank, clip(c.get("mix_to", self.tank), 8.4, 18), 0.05)
        self.footage -= bool(c.get("drilling")) and self.footage > 0 and self.spm > 50
        step = self.spm / 2
        self.strokes += step
        if step:
            size, weight = self.pumped[0]
            self.pumped[:1] = (
                [(size + step, weight)] if weight == self.tank else [(step, self.tank), (size, weight)]
            )
        inside, outside = self.column(0, bit), self.column(bit, bit + self.annulus)
        self.out = self.column(bit + self.annulus - 20, bit + self.annulus)
        self.gas_at += step / self.annulus * (self.gas > 0)
        volume = self.gas / (1 - 0.6 * min(self.gas_at, 1)) * clip((1 - self.gas_at) / 0.2, 0, 1)
        head = per_ppg * outside - 7 * volume
        pore = self.formation if self.footage <= 0 else 0
        inflow = 0.0
        for _ in range(10):
            self.influx = 0.035 * max(0, pore - head - self.pc)  # in pump strokes a minute
            inflow += self.influx * 0.005
            if self.ram >= 2:
                out = 0.075 * self.choke * math.sqrt(self.pc)
                self.pc = max(0, self.pc + 0.6 * (self.spm + self.influx - out))
            else:
                out, self.pc = self.spm + self.influx, 0.0
        self.flow = out
        if self.gas_at < 0.15 and self.tank <= p["mud_weight"]:
            self.gas += inflow
        else:
            self.second_kick += inflow
        self.gain = volume + self.second_kick
        bottom = head + self.pc
        friction = p["slow_rate_pressure"] * (self.spm / p["kill_rate"]) ** 1.8 * inside / p["mud_weight"]
        self.dp = max(0, (bottom if self.ram >= 2 else per_ppg * outside) - per_ppg * inside) + friction
        self.lost += bottom > self.formation + self.room
        if self.gas > 25 or self.second_kick > 5 or self.lost > 3:
            return False
        still = (
            self.footage <= 0
            and self.spm == 0
            and self.ram == 0
            and head >= self.formation
            and self.gas_at >= 1
        )
        self.dead = self.dead + 1 if still else 0
        return True if self.dead >= 6 else None

    def expert(self, s):
        m, mode, timer = self.m, self.mode, self.t - self.since
        margin = 100.0
        m.casing = [*m.casing[-5:], s["casing_pressure"]]
        pumped = s["strokes"] - m.zero
        if mode == "drill" and s["return_flow"] - s["pump_rate"] > 5:
            self.enter("secure/flow_check")
        elif mode == "secure/flow_check" and timer >= 3 and s["pump_rate"] < 1:
            self.enter("secure/shut_in" if s["return_flow"] > 3 else "drill")
        elif mode == "secure/shut_in" and s["preventer_closed"]:
            self.enter("secure/read_pressures")
        elif mode == "secure/read_pressures" and timer >= 10 and max(m.casing) - min(m.casing) < 12:
            sidpp, m.sicp = s["drillpipe_pressure"], s["casing_pressure"]  # fill in the kill sheet
            m.kmw = math.ceil(10 * (s["mud_weight"] + (sidpp + 30) / (0.052 * s["vertical_depth"]))) / 10
            m.icp = sidpp + s["slow_rate_pressure"]
            m.fcp = s["slow_rate_pressure"] * m.kmw / s["mud_weight"]
            self.enter("weight_up")
        elif mode == "weight_up" and s["mud_in"] >= m.kmw - 0.01:
            m.zero, m.back = s["strokes"], m.sicp + margin
            self.enter("kill/start_pump")
        elif mode == "kill/start_pump" and s["pump_rate"] >= s["kill_rate"]:
            self.enter("kill/to_bit")
        elif mode == "kill/to_bit" and pumped >= s["strokes_to_bit"]:
            self.enter("kill/to_surface")
        elif mode == "kill/to_surface" and s["mud_out"] >= m.kmw - 0.02:
            self.enter("stop_pump")
        elif mode == "stop_pump" and s["pump_rate"] < 1 and s["casing_pressure"] < 15:
            self.enter("open_and_observe")

        mode, choke = self.mode, 0.0
        if mode == "drill":
            m.spm = 80.0
        elif mode.startswith("kill"):
            m.spm = min(s["kill_rate"], m.spm + 5.0)
            if mode == "kill/start_pump":
                error = m.sicp + margin - s["casing_pressure"]
            else:
                scheduled = m.icp + (m.fcp - m.icp) * min(1, pumped / s["strokes_to_bit"])
                error = scheduled + margin - s["drillpipe_pressure"]
            m.back = clip(m.back + 0.1 * error, 15, 2500)
            choke = m.spm / (0.075 * math.sqrt(max(15, m.back + 0.4 * error)))  # from the choke's flow chart
        elif mode in ("stop_pump", "open_and_observe"):
            m.spm, choke = max(0.0, m.spm - 5), 100.0
        else:
            m.spm = 0.0
        return mode, {
            "drilling": mode == "drill",
            "pump": float(m.spm),
            "choke": round(clip(choke, 0.0, 100.0), 1),
            "mix_to": m.kmw,
            "preventer": "open" if mode in ("drill", "secure/flow_check", "open_and_observe") else "close",
        }


class SpamOutbreak(Task):
    """Postmaster's runbook: stop an outbound spam run from stolen accounts and get real mail flowing again."""

    irrelevant = ("imap_sessions", "ntp_offset", "webmail_latency", "backup_running")
    units = {
        **dict.fromkeys(("queue", "top_sender_queued", "normal_queue"), "msg"),
        **dict.fromkeys(("submissions", "normal_rate", "send_limit"), "msg/min"),
        **dict.fromkeys(("deferred", "top_sender_spam_score"), "%"),
        "quiet_period": "s",
        "ntp_offset": "ms",
        "webmail_latency": "ms",
    }
    dt = 60.0
    horizon = 600
    USERS = (
        "akim",
        "bruno",
        "chen",
        "dara",
        "elke",
        "farid",
        "gwen",
        "hugo",
        "ines",
        "jonas",
        "kaito",
        "lena",
    )

    def setup(self):
        r = self.rng
        rate = round(r.uniform(80, 400), -1)
        self.params = {
            "normal_rate": rate,
            "normal_queue": rate * r.choice((3, 4, 5)),
            "quiet_period": 60 * r.choice((10, 15, 20, 30)),
        }
        users = r.sample(self.USERS, 6)
        self.start = r.randint(12, 50)
        self.stolen = {u: rate * r.uniform(1.5, 4) for u in users[: r.choice((1, 2, 2, 3, 3))]}
        self.honest, self.spam = users[3:], dict.fromkeys(self.stolen, 0.0)
        self.locked, self.locking = set(), {}
        self.ham, self.submitted, self.deferred = rate, rate, 0.0
        self.leaked, self.listed, self.clean, self.review = 0.0, False, 0, None
        self.review_time, self.tolerance, self.trust = r.randint(12, 40), rate * 6, r.uniform(0.035, 0.06)
        self.was_listed, self.asked, self.refused, self.resolved = False, 0, 0, 0
        self.backup = r.randint(0, 200)
        self.background = Background(
            r, imap_sessions=(900, 300), ntp_offset=(0, 3), webmail_latency=(180, 50)
        )
        self.m = SimpleNamespace(alarms=0, suspect="", limit=0.0, changed=0)
        self.enter("watch")

    def sense(self):
        top, queued, score = self.honest[self.t // 17 % 3], self.ham * 0.04, 6.0
        worst = max(self.spam, key=self.spam.get)
        if self.spam[worst] > 0:
            top, queued, score = worst, self.spam[worst], 88.0
        extra = self.background.read(self.t)
        return {
            "queue": round(self.ham + sum(self.spam.values())),
            "submissions": round(self.submitted),
            "top_suspect": top,
            "top_sender_queued": round(queued),
            "top_sender_spam_score": round(clip(score + self.rng.gauss(0, 3), 0, 100)),
            "top_sender_locked": top in self.locked,
            "deferred": round(self.deferred, 1),
            "blocklisted": self.listed,
            "delisting_pending": self.review is not None,
            **extra,
            "imap_sessions": round(extra["imap_sessions"]),
            "backup_running": (self.t + self.backup) % 200 < 45,
        }

    def advance(self):
        c, p, r = self.command, self.params, self.rng
        rate, lock, purge = p["normal_rate"], c.get("lock", ""), c.get("purge", "")
        if lock in self.honest or purge in self.honest:
            return False
        if lock in self.stolen:
            self.locking.setdefault(lock, self.t + r.randint(2, 5))  # until its sessions expire
        self.locked = {u for u, t in self.locking.items() if self.t >= t}
        if purge in self.spam:
            self.spam[purge] = max(0, self.spam[purge] - 9 * rate)
        fresh = rate * r.uniform(0.75, 1.15)
        self.ham += fresh
        self.submitted = fresh
        for user, flood in self.stolen.items():
            if self.t >= self.start and user not in self.locked:
                self.spam[user] += flood
                self.submitted += flood
        junk = sum(self.spam.values())
        tried = min(self.ham + junk, max(0, c.get("send_limit", 5 * rate)))
        share = tried / (self.ham + junk)
        self.leaked += junk * share
        if self.leaked > 2 * rate and not self.was_listed:
            self.listed = self.was_listed = True
        if self.leaked > 70 * rate:
            return False  # the upstream provider cuts the relay off
        self.spam = {u: n * (1 - share) for u, n in self.spam.items()}
        self.clean = 0 if junk * share > 0 or self.t < self.start else self.clean + 1
        accepted = min(tried, self.tolerance) * (0.1 if self.listed else 1)
        self.deferred = 100 * (1 - accepted / tried) if tried else 0.0
        self.ham -= self.ham * share * (accepted / tried if tried else 0)
        if not self.listed and self.was_listed and tried:
            change = -0.06 if self.deferred > 30 else self.trust if self.deferred < 12 else 0
            self.tolerance = clip(self.tolerance * (1 + change), 0.3 * rate, 4 * rate)
        self.asked = self.asked + 1 if c.get("request_delisting") else 0
        if self.asked == 1 and self.listed and self.review is None:
            if self.clean * 60 < p["quiet_period"] - 180 or junk > 0:
                self.refused += 1
                if self.refused > 1:
                    return False
            else:
                self.review = self.t + self.review_time
        if self.review is not None and self.t >= self.review:
            self.listed, self.review, self.tolerance = False, None, rate * r.uniform(0.7, 1.3)
        self.resolved = self.resolved + 1 if c.get("incident") == "resolved" else 0
        if self.resolved >= 3:
            return self.was_listed and not self.listed and junk == 0 and self.ham < 2 * p["normal_queue"]
        return None

    def expert(self, s):
        m, mode, timer = self.m, self.mode, (self.t - self.since) * self.dt
        normal, spammy = s["normal_rate"], s["top_sender_spam_score"] > 60
        if mode == "watch":
            m.alarms = m.alarms + 1 if s["submissions"] > 2 * normal else 0
            if m.alarms >= 3 and s["blocklisted"]:
                self.enter("contain/hold_queue")
        elif mode == "contain/hold_queue" and timer >= 180:
            self.enter("contain/triage")
        elif mode == "contain/triage" and timer >= 120:
            m.suspect = s["top_suspect"] if spammy else ""
            self.enter("contain/lock_account" if spammy else "delist/stay_quiet")
        elif (
            mode == "contain/lock_account"
            and timer >= 120
            and (s["top_sender_locked"] or s["top_suspect"] != m.suspect)
        ):
            self.enter("contain/purge")
        elif mode == "contain/purge" and timer >= 120 and s["top_suspect"] != m.suspect:
            self.enter("contain/triage")
        elif mode == "delist/stay_quiet" and spammy:
            self.enter("contain/triage")
        elif mode == "delist/stay_quiet" and timer >= s["quiet_period"]:
            self.enter("delist/request")
        elif mode == "delist/request" and s["delisting_pending"]:
            self.enter("delist/await")
        elif mode == "delist/await" and not s["blocklisted"]:
            m.limit, m.changed = 0.5 * normal, self.t
            self.enter("recover/warm_up")
        elif mode == "recover/warm_up" and s["queue"] < s["normal_queue"]:
            self.enter("recover/soak")
        elif mode == "recover/soak" and timer >= 600:
            self.enter("resolve")

        mode = self.mode
        if mode == "recover/warm_up" and self.t - m.changed >= 4:  # review the throttle every four minutes
            m.changed = self.t
            if s["deferred"] > 10:
                m.limit *= 0.8
            elif s["deferred"] < 2:
                m.limit = min(m.limit * 1.25, 5 * normal)
        limit = 5 * normal if mode == "watch" else m.limit
        return mode, {
            "send_limit": round(limit),
            "lock": m.suspect if mode == "contain/lock_account" else "",
            "purge": m.suspect if mode == "contain/purge" else "",
            "request_delisting": mode == "delist/request",
            "incident": {"watch": "none", "resolve": "resolved"}.get(mode, "open"),
        }


class CoffeeRoaster(Task):
    """Drum coffee roasting: take one batch of green beans through its profile and cool it."""

    irrelevant = ("shop_noise", "afterburner_temp", "mains_voltage")
    units = {
        **dict.fromkeys(
            ("bean_temp", "drum_temp", "tray_temp", "charge_temp", "drop_temp", "afterburner_temp"), "degC"
        ),
        **dict.fromkeys(("gas", "airflow", "development"), "%"),
        "batch": "kg",
        "crack_time": "s",
        "pops": "1/s",
        "shop_noise": "dB",
        "mains_voltage": "V",
    }
    dt = 3.0
    horizon = 600

    def setup(self):
        r = self.rng
        self.params = {
            "batch": round(r.uniform(7, 12), 1),
            "charge_temp": r.randint(190, 215),
            "crack_time": r.randrange(450, 580, 10),
            "drop_temp": r.randint(207, 218),
            "development": r.randint(17, 24),
        }
        self.drum = self.probe = r.uniform(120, 170)
        self.power, self.uptake, self.crack_at = (
            r.uniform(0.92, 1.1),
            r.uniform(0.92, 1.08),
            r.uniform(194, 198),
        )
        self.bean, self.where, self.door, self.smoke = r.uniform(17, 25), "hopper", 0, 0.0
        self.charged = self.cracked = None
        self.background = Background(
            r, shop_noise=(68, 5), afterburner_temp=(620, 40), mains_voltage=(231, 4)
        )
        self.m = SimpleNamespace(temps=[], charged=0, cracked=0, gas=0.0, ror=0.0, low=999.0)
        self.enter("preheat")

    def sense(self):
        g = self.rng.gauss
        popping = self.where == "drum" and self.bean > self.crack_at
        return {
            "bean_temp": round(self.probe + g(0, 0.05), 1),
            "drum_temp": round(self.drum + g(0, 0.3), 1),
            "pops": round(
                max(0, 6 * math.exp(-(((self.bean - self.crack_at - 5) / 6) ** 2)) * popping + g(0, 0.15)), 1
            ),
            "tray_temp": round((self.bean if self.where == "tray" else 24) + g(0, 0.3), 1),
            **self.background.read(self.t),
        }

    def advance(self):
        c, p, dt = self.command, self.params, self.dt
        gas, air = clip(c.get("gas", 0), 0, 100) / 100, clip(c.get("airflow", 0), 0, 100) / 100
        heat = 2.0 * self.power * gas - (self.drum - 22) * (0.0017 + 0.0016 * air)
        if self.where == "hopper" and c.get("hopper_gate"):
            if abs(self.drum - p["charge_temp"]) > 10:
                return False
            self.where, self.charged = "drum", self.t
        if self.where == "drum":
            flow = 0.0046 * self.uptake * (self.drum - self.bean)
            heat -= flow * p["batch"] / 10
            self.bean += dt * (
                flow - 0.06 * math.exp(-(((self.bean - 120) / 35) ** 2)) + 0.03 * (self.bean > self.crack_at)
            )
            self.probe += 0.18 * (self.bean - self.probe)
            self.smoke += dt * max(0, 0.5 - air) * (self.bean > 175)
            if self.cracked is None and self.bean > self.crack_at:
                self.cracked = self.t
            if self.drum > 320 or self.bean > 235 or self.smoke > 15:
                return False
            if c.get("drum_door"):
                if self.cracked is None:
                    return False
                share = 100 * (self.t - self.cracked) / (self.t - self.charged)
                on_time = abs((self.cracked - self.charged) * dt - p["crack_time"]) <= 40
                if not on_time or abs(self.probe - p["drop_temp"]) > 3 or abs(share - p["development"]) > 3.5:
                    return False
                self.where, self.dropped = "tray", self.t
        else:
            self.probe += 0.18 * (self.drum - self.probe)
        self.drum += dt * heat
        if self.where == "tray":
            self.bean -= dt * (self.bean - 22) * (0.14 if c.get("cooler") else 0.015) / p["batch"]
            if self.bean > 60 and (self.t - self.dropped) * dt > 240:
                return False
            self.door = self.door + 1 if c.get("tray_chute") else 0
            if self.door >= 3:
                return self.bean < 45
        return None

    def expert(self, s):
        m, mode, bt = self.m, self.mode, s["bean_temp"]
        m.temps = [*m.temps[-5:], bt]
        m.ror = (m.temps[-1] - m.temps[0]) / 15 * 60  # degrees a minute, over 15 s
        clock = (self.t - m.charged) * self.dt
        if mode == "preheat" and abs(s["drum_temp"] - s["charge_temp"]) < 3:
            self.enter("hold_charge_temp")
        elif mode == "hold_charge_temp" and (self.t - self.since) * self.dt >= 45:
            m.charged, clock = self.t, 0.0
            self.enter("roast/charge")
        elif mode == "roast/charge" and clock > 30 and m.ror > 0:  # turning point
            self.enter("roast/drying")
        elif mode == "roast/drying" and bt >= 150:
            self.enter("roast/browning")
        elif mode == "roast/browning" and s["pops"] > 1.5:
            m.cracked = clock
            self.enter("roast/development")
        elif mode == "roast/development" and bt >= s["drop_temp"]:
            self.enter("drop")
        elif mode == "drop" and s["tray_temp"] > 100:
            self.enter("cool")
        elif mode == "cool" and s["tray_temp"] < 38:
            self.enter("discharge")

        mode, air = self.mode, 30
        if mode in ("preheat", "hold_charge_temp"):
            m.gas = clip(20 + 3 * (s["charge_temp"] - s["drum_temp"]), 0, 70)
        elif mode == "roast/charge":
            m.gas = 15 + 3.5 * s["batch"]
        elif mode.startswith("roast"):
            if mode == "roast/development":
                finish, end = m.cracked / (1 - s["development"] / 100), s["drop_temp"]
                want = (end - bt) / max(finish - clock, 15) * 60
            else:  # a steadily falling rate of rise that meets first crack on time
                left = max(s["crack_time"] - clock, 25)
                mean = max(195 - bt, 3) / left * 60
                want = mean + 0.6 * (mean - 9) * min(1, left / 90)
            air = {"roast/drying": 30, "roast/browning": 55, "roast/development": 75}[mode]
            drum_wanted = bt + 3.9 * want + 2.0 * (want - m.ror) + (8 if mode == "roast/drying" else 0)
            m.gas = clip(35 + 1.2 * s["batch"] * want / 15 + 2.5 * (drum_wanted - s["drum_temp"]), 0, 100)
        else:
            m.gas, air = 0, 75
        return mode, {
            "gas": round(m.gas),
            "airflow": air,
            "hopper_gate": mode == "roast/charge" and clock < 15,
            "drum_door": mode == "drop",
            "cooler": mode in ("drop", "cool", "discharge"),
            "tray_chute": mode == "discharge",
        }
