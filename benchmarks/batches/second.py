"""Ten control tasks from fields N to Z, each with a small plant and a practitioner's controller."""

import math
import random

from benchmarks.batches.plant import Task
from benchmarks.harness import clip, wrap


def slew(value, target, most):
    return value + clip(target - value, -most, most)


def sin(degrees):
    return math.sin(math.radians(degrees))


def cos(degrees):
    return math.cos(math.radians(degrees))


class NavigationLock(Task):
    """Lock a barge upstream without straining its lines or driving a gate against water or hull."""

    irrelevant = ("air_temp", "mains_voltage", "turbidity")
    units = {
        "upper_level": "m",
        "lower_level": "m",
        "chamber_level": "m",
        "culvert_crown": "m",
        "rise_limit": "m/min",
        "upper_gate_open": "%",
        "lower_gate_open": "%",
        "fill_valve": "%",
        "drain_valve": "%",
        "air_temp": "degC",
        "mains_voltage": "V",
        "turbidity": "NTU",
    }
    horizon = 520
    dt = 5.0

    def setup(self):
        r = self.rng
        self.noise = random.Random(r.random())
        self.low = r.uniform(10, 12)
        self.high = self.low + r.uniform(4, 9)
        self.params = {
            "rise_limit": round(r.uniform(0.6, 1.2), 2),
            "culvert_crown": round(self.low + r.uniform(0.7, 1.5), 2),
        }
        self.level = self.low + r.uniform(0.3, 1) * (self.high - self.low)
        self.gate = {"lower": 0.0, "upper": 0.0}
        self.fill = self.drain = self.strain = self.way = 0.0
        self.bow, self.length, self.pace = -r.uniform(30, 90), r.uniform(50, 100), r.uniform(3.5, 6)
        self.lines, self.mooring_time, self.air = 0, r.randint(8, 25), r.uniform(2, 28)
        self.leaving = False

    def sense(self):
        g = self.noise.gauss
        return {
            "upper_level": round(self.high + g(0, 0.008), 2),
            "lower_level": round(self.low + g(0, 0.008), 2),
            "chamber_level": round(self.level + g(0, 0.008), 2),
            "lower_gate_open": self.gate["lower"],
            "upper_gate_open": self.gate["upper"],
            "lower_beam_broken": self.bow - self.length < 0 < self.bow,
            "upper_beam_broken": self.bow - self.length < 130 < self.bow,
            "vessel_in_chamber": self.bow > 0 and self.bow - self.length < 130,
            "lines_fast": self.lines >= self.mooring_time and not self.leaving,
            "air_temp": round(self.air + g(0, 0.1), 1),
            "mains_voltage": round(g(400, 2), 1),
            "turbidity": round(g(self.air + 20, 2), 1),
        }

    def advance(self):
        c, p = self.command, self.params
        self.fill = slew(self.fill, clip(c.get("fill_valve", 0), 0, 100), 5)
        self.drain = slew(self.drain, clip(c.get("drain_valve", 0), 0, 100), 8)
        rise = 0.0008 * self.fill * math.sqrt(max(0, self.high - self.level))
        fall = 0.0009 * self.drain * math.sqrt(max(0, self.level - self.low))
        self.level = clip(self.level + rise - fall, self.low, self.high)
        for side, reach, at in (("lower", self.low, 0), ("upper", self.high, 130)):
            order = c.get(f"{side}_gate", "close")
            if order == "open" and abs(self.level - reach) > 0.15:
                self.strain += 0.3
            elif order in ("open", "close"):
                self.gate[side] = slew(self.gate[side], 100.0 * (order == "open"), 8.0)
            if self.gate[side] > 0:
                self.level = reach
            if self.bow - self.length < at < self.bow and self.gate[side] < 70:
                return False
        if 0 < self.bow < 130:
            limit = p["rise_limit"] * (0.5 if self.level < p["culvert_crown"] else 1)
            self.strain += max(0, abs(rise - fall) * 12 / limit - 1)
            if self.lines < self.mooring_time and rise > 0.015:
                return False
        if self.bow < 120:
            if self.bow > 0 or (c.get("signal") == "enter" and self.gate["lower"] > 90):
                self.bow = min(120, self.bow + self.pace)
        elif self.leaving:
            self.way = slew(self.way, self.pace, 0.5)
            self.bow += self.way
        else:
            self.lines += 1
            self.leaving = c.get("signal") == "leave" and self.gate["upper"] > 90
        if self.strain > 1:
            return False
        if self.bow - self.length > 130 and self.gate["upper"] == 0 and self.fill == 0:
            return True

    def expert(self, s):
        head = s["upper_level"] - s["chamber_level"]
        if not self.mode:
            self.enter("empty-chamber")
        elif self.mode == "empty-chamber" and s["chamber_level"] - s["lower_level"] < 0.05:
            self.enter("open-lower-gates")
        elif self.mode == "open-lower-gates" and s["lower_gate_open"] >= 100:
            self.enter("admit-vessel")
        elif self.mode == "admit-vessel" and s["vessel_in_chamber"] and not s["lower_beam_broken"]:
            self.enter("close-lower-gates")
        elif self.mode == "close-lower-gates" and s["lower_gate_open"] <= 0 and s["lines_fast"]:
            self.enter("slow-fill")
        elif self.mode == "slow-fill" and s["chamber_level"] > s["culvert_crown"] + 0.1:
            self.enter("main-fill")
        elif self.mode == "main-fill" and head < 0.05:
            self.enter("open-upper-gates")
        elif self.mode == "open-upper-gates" and s["upper_gate_open"] >= 100:
            self.enter("release-vessel")
        elif self.mode == "release-vessel" and not (s["vessel_in_chamber"] or s["upper_beam_broken"]):
            self.enter("close-upper-gates")
        m, fill = self.mode, 0.0
        if m in ("slow-fill", "main-fill"):
            rate = s["rise_limit"] * (0.4 if m == "slow-fill" else 0.85)
            fill = min(100.0, rate / (0.96 * math.sqrt(max(head, 0.01))) * 100)  # culvert rating curve
        elif m == "open-upper-gates":
            fill = 100.0
        return m, {
            "fill_valve": round(fill, 1),
            "drain_valve": 100.0 if m in ("empty-chamber", "open-lower-gates") else 0.0,
            "lower_gate": "open" if m in ("open-lower-gates", "admit-vessel") else "close",
            "upper_gate": "open" if m in ("open-upper-gates", "release-vessel") else "close",
            "signal": {"admit-vessel": "enter", "release-vessel": "leave"}.get(m, "stop"),
        }


class ParallelParking(Task):
    """Find a kerbside gap that is long enough, reverse into it and stop centred with the brake set."""

    irrelevant = ("cabin_temp", "fuel_level", "radio_volume", "ambient_light")
    units = {
        "odometer": "m",
        "side_range": "m",
        "front_range": "m",
        "rear_range": "m",
        "kerb_range": "m",
        "car_length": "m",
        "turn_radius": "m",
        "heading": "deg",
        "speed": "m/s",
        "speed_request": "m/s",
        "wheel": "%",
        "steer": "%",
        "cabin_temp": "degC",
        "fuel_level": "L",
        "ambient_light": "lx",
    }
    horizon = 600
    dt = 0.2

    def setup(self):
        r = self.rng
        self.noise = random.Random(r.random())
        length = round(r.uniform(3.9, 4.9), 2)
        self.params = {"car_length": length, "turn_radius": round(length * r.uniform(0.8, 0.92), 2)}
        self.cars, edge = [], -2.0
        gaps = [r.uniform(1, length + 1) for _ in range(r.randint(1, 3))] + [length + r.uniform(2.7, 3.4)]
        for gap in [*gaps, 1.0, 1.0, 1.0]:
            self.cars.append((edge, edge + r.uniform(4, 5)))
            edge = self.cars[-1][1] + gap
        self.x, self.y = 0.0, r.uniform(3.6, 4.2)  # the rear axle; the kerb is y = 0
        self.yaw = self.v = self.wheel = 0.0
        self.cabin, self.fuel, self.volume = r.uniform(17, 25), r.uniform(8, 50), r.randint(0, 20)
        self.gap_start = self.gap_end = self.start_at = self.swing = None

    def clearances(self):
        nose, tail = self.x + self.params["car_length"] - 0.8, self.x - 0.8
        if self.y > 2.4:
            return 5.0, 5.0
        front = min([5.0] + [a - nose for a, _ in self.cars if a > self.x])
        return front, min([5.0] + [tail - b for _, b in self.cars if b < self.x])

    def sense(self):
        g = self.noise.gauss
        beside = any(a <= self.x <= b for a, b in self.cars)
        front, rear = self.clearances()
        return {
            "odometer": round(self.x, 2),
            "side_range": round(self.y - 0.9 - 2.0 * beside + g(0, 0.015), 2),
            "kerb_range": round(self.y - 0.9 + g(0, 0.005), 2),
            "front_range": round(front, 2),
            "rear_range": round(rear, 2),
            "heading": round(self.yaw, 1),
            "speed": round(self.v, 2),
            "wheel": round(self.wheel, 1),
            "cabin_temp": round(self.cabin + g(0, 0.1), 1),
            "fuel_level": round(self.fuel + g(0, 0.2), 1),
            "radio_volume": self.volume,
            "ambient_light": round(g(9000, 600)),
        }

    def advance(self):
        c, p = self.command, self.params
        want = 0.0 if c.get("park_brake") else clip(c.get("speed_request", 0), -1.5, 2.5)
        self.v = slew(self.v, want, 0.3)
        self.wheel = slew(self.wheel, clip(c.get("steer", 0), -100, 100), 25)
        run = self.v * self.dt
        turn = math.degrees(run * self.wheel / 100 / p["turn_radius"])
        self.x += run * cos(self.yaw + turn / 2)
        self.y += run * sin(self.yaw + turn / 2)
        self.yaw += turn
        for i in range(9):
            along = -0.8 + p["car_length"] * i / 8
            for across in (-0.9, 0.9):
                x = self.x + along * cos(self.yaw) - across * sin(self.yaw)
                y = self.y + along * sin(self.yaw) + across * cos(self.yaw)
                if y < -0.15 or y > 8 or (y < 2.0 and any(a < x < b for a, b in self.cars)):
                    return False
        if c.get("park_brake") and self.v == 0 and self.y < 1.45 and abs(self.yaw) < 4:
            front, rear = self.clearances()
            if abs(front - rear) < 0.5 and front < 5:
                return True

    def expert(self, s):
        x, radius, stopped = s["odometer"], s["turn_radius"], abs(s["speed"]) < 0.05
        if not self.mode:
            self.enter("scan-row")
        free = s["side_range"] > 2.0
        if self.mode == "scan-row" and free:
            self.gap_start = x
            self.enter("measure-gap")
        elif self.mode == "measure-gap" and not free:
            if x - self.gap_start > s["car_length"] + 2.0:
                # two equal arcs end 0.25 m off the kerb, with 0.5 m behind the bumper
                shift = s["kerb_range"] - 0.25
                self.swing = math.degrees(math.acos(1 - shift / (2 * radius)))
                self.start_at = self.gap_start + 1.3 + 2 * radius * sin(self.swing)
                self.enter("pull-alongside")
            else:
                self.enter("scan-row")
        elif self.mode == "pull-alongside" and abs(self.start_at - x) < 0.08 and abs(s["speed"]) < 0.2:
            self.enter("wind-on-lock")
        elif self.mode == "wind-on-lock" and s["wheel"] <= -99:
            self.enter("reverse-in")
        elif self.mode == "reverse-in" and s["heading"] >= self.swing - 0.5:
            self.enter("opposite-lock")
        elif self.mode == "opposite-lock" and s["wheel"] >= 99:
            self.enter("swing-nose-in")
        elif self.mode == "swing-nose-in" and (s["heading"] <= 0.7 or s["rear_range"] < 0.2):
            self.enter("centre")
        elif self.mode == "centre" and abs(s["front_range"] - s["rear_range"]) < 0.2 and stopped:
            self.enter("secure")
        speed = steer = 0.0
        if self.mode in ("scan-row", "measure-gap"):
            speed, steer = 1.2, -8 * s["heading"]
        elif self.mode == "pull-alongside":
            speed, steer = clip(0.7 * (self.start_at - x), -0.5, 1.0), -8 * s["heading"]
        elif self.mode == "wind-on-lock":
            steer = -100.0
        elif self.mode == "reverse-in":
            speed, steer = -clip(0.05 * (self.swing - s["heading"]), 0.15, 0.7), -100.0
        elif self.mode == "opposite-lock":
            steer = 100.0
        elif self.mode == "swing-nose-in":
            speed, steer = -clip(0.05 * s["heading"], 0.15, 0.7), 100.0
        elif self.mode == "centre":
            speed = clip(0.35 * (s["front_range"] - s["rear_range"]), -0.4, 0.4)
            steer = clip(-20 * s["heading"] * math.copysign(1, speed), -100.0, 100.0)
            if abs(s["wheel"] - steer) > 60:
                speed = 0.0
        return self.mode, {
            "speed_request": round(speed, 2),
            "steer": round(steer, 1),
            "park_brake": self.mode == "secure",
        }


class PostgresSwitchover(Task):
    """Move a live database to its best standby within the pause budget, losing no committed write."""

    irrelevant = ("rack_inlet_temp", "open_tickets", "cdn_hit_rate", "ntp_offset")
    units = {
        "primary_lsn": "MB",
        "replay_lsn_a": "MB",
        "replay_lsn_b": "MB",
        "dirty_buffers": "MB",
        "pause_budget": "s",
        "oldest_xact_age": "s",
        "cache_hit": "%",
        "pool_size": "conn",
        "full_pool": "conn",
        "active_xacts": "conn",
        "rack_inlet_temp": "degC",
        "ntp_offset": "ms",
    }
    horizon = 480

    def setup(self):
        r = self.rng
        self.noise = random.Random(r.random())
        self.params = {"pause_budget": r.randint(36, 50), "full_pool": r.randrange(80, 401, 20)}
        self.lsn = r.uniform(2000, 9000)
        quick, slow = r.sample("ab", 2)
        self.replay = {quick: self.lsn - r.uniform(250, 550), slow: self.lsn - r.uniform(1500, 1900)}
        self.apply = {quick: r.uniform(11, 15), slow: r.uniform(4.5, 5.5)}
        self.backup, self.dirty, self.active = r.randint(25, 70), r.uniform(1500, 3000), r.randint(25, 50)
        self.idle_age, self.cache = r.randint(100, 900), r.uniform(25, 50)
        self.old, self.new, self.route, self.paused, self.batch = "running", None, "old", False, True
        self.job, self.job_left, self.outage, self.errors = None, 0, 0, 0.0
        self.tickets, self.warming = r.randint(0, 12), r.uniform(0.04, 0.07)
        self.target, self.last_sent = None, -9

    def sense(self):
        g = self.noise.gauss
        return {
            "backup_running": self.t < self.backup,
            "batch_jobs_running": self.batch,
            "primary_lsn": round(self.lsn, 1),
            "replay_lsn_a": round(self.replay["a"], 1),
            "replay_lsn_b": round(self.replay["b"], 1),
            "dirty_buffers": round(self.dirty),
            "active_xacts": self.active + bool(self.idle_age),
            "oldest_xact_age": self.idle_age or int(self.active > 0),
            "pooler_paused": self.paused,
            "pooler_target": self.route,
            "old_primary": self.old,
            "promoted": self.new or "none",
            "shell_busy": self.job is not None,
            "cache_hit": round(self.cache if self.new else g(99, 0.2), 1),
            "rack_inlet_temp": round(g(22, 0.3), 1),
            "open_tickets": self.tickets + self.t // 97,
            "cdn_hit_rate": round(g(0.92, 0.01), 3),
            "ntp_offset": round(g(0, 0.6), 2),
        }

    def advance(self):
        order, host = self.command.pop("run", None), self.command.get("host")  # a shell line runs once
        pool = self.command.get("pool_size", self.params["full_pool"]) / self.params["full_pool"]
        if order and self.job is None:
            seconds = {
                "checkpoint": self.dirty / 120,
                "stop-primary": 2 + self.dirty / 60,
                "promote": 3,
                "repoint": 2,
                "rewind": self.rng.uniform(12, 25),
            }
            self.job, self.job_left = (order, host), math.ceil(seconds.get(order, 1))
        if self.job:
            self.job_left -= 1
        if self.job and self.job_left <= 0:
            (order, host), self.job = self.job, None
            if order == "suspend-batch":
                if self.t < self.backup:
                    return False  # the backup is one of the batch jobs
                self.batch = False
            elif order == "resume-batch":
                self.batch = True
            elif order == "checkpoint":
                self.dirty = 20.0
            elif order in ("pause", "resume"):
                self.paused = order == "pause"
            elif order == "terminate-backends":
                self.errors += self.active / 8
                self.active = self.idle_age = 0
            elif order == "stop-primary" and self.old == "running":
                if self.active or self.idle_age:
                    return False
                self.old, self.lsn, self.dirty = "stopped", self.lsn + 16, 0.0
            elif order == "promote" and not self.new and host in self.replay:
                if self.old == "running" or self.replay[host] < self.lsn:
                    return False
                self.new = host
            elif order == "repoint" and host in self.replay:
                self.route = host
            elif order == "rewind" and self.new:
                self.old = "standby"
        writable = self.old == "running" if self.route == "old" else self.route == self.new
        serving = writable and not self.paused
        if serving:
            written = (14 if self.batch else 3) * self.rng.uniform(0.7, 1.3)
            self.lsn += written
            self.dirty += 2 * written * (self.old == "running")
            self.active = round(self.rng.uniform(25, 50) * pool)
            if self.new:
                self.errors += max(0, pool * (100 - self.cache) / 20 + 0.3 * self.batch - 1)
                self.cache += (99.5 - self.cache) * self.warming * min(pool, 1)
        else:
            self.outage += 1
            self.errors += 0.4 * (not self.paused)
            self.active = int(self.active * 0.55)
        self.idle_age += bool(self.idle_age)
        for name in self.replay:
            self.replay[name] = min(self.lsn, self.replay[name] + self.apply[name])
        if self.outage > self.params["pause_budget"] or self.errors > 3:
            return False
        if self.old == "standby" and serving and self.batch and pool >= 1:
            return True

    def expert(self, s):
        best = "a" if s["replay_lsn_a"] >= s["replay_lsn_b"] else "b"
        host = self.target or best
        lag = s["primary_lsn"] - s[f"replay_lsn_{host}"]
        runbook = [  # step, its command, and the check that it is done
            ("await-backup", None, not s["backup_running"]),
            (
                "catch-up",
                "suspend-batch" if s["batch_jobs_running"] else None,
                not s["batch_jobs_running"] and lag < 16,
            ),
            ("checkpoint", "checkpoint", s["dirty_buffers"] < 200),
            (
                "drain",
                None if s["pooler_paused"] else "pause",
                s["pooler_paused"] and (s["active_xacts"] <= 1 or self.t - self.since > 10),
            ),
            ("kill-stragglers", "terminate-backends", s["active_xacts"] == 0),
            ("fence-primary", "stop-primary", s["old_primary"] == "stopped"),
            ("promote", "promote" if lag <= 0 else None, s["promoted"] == host),
            ("repoint-pooler", "repoint", s["pooler_target"] == host),
            (
                "warm-up",
                "resume" if s["pooler_paused"] else None,
                not s["pooler_paused"] and s["cache_hit"] > 90,
            ),
            ("rejoin-old-primary", "rewind", s["old_primary"] == "standby"),
            ("hand-back", "resume-batch", False),
        ]
        names = [name for name, _, _ in runbook]
        at = names.index(self.mode) if self.mode else 0
        at += runbook[at][2]
        name, line, done = runbook[at]
        if name != self.mode:
            self.enter(name)
            self.last_sent = -9
            if name == "checkpoint":
                self.target = best
        if done or s["shell_busy"] or self.t - self.last_sent < 3:
            line = None
        if line:
            self.last_sent = self.t
        pool = s["full_pool"]
        if name in ("repoint-pooler", "warm-up"):  # keep disk reads bounded while the cache is cold
            pool = max(5, int(pool * min(1, 16 / max(1, 100 - s["cache_hit"]))))
        argument = host if line in ("promote", "repoint") else None
        return name, {"run": line, "host": argument, "pool_size": pool}


class RailwayDriver(Task):
    """Drive a commuter train to the next platform mark, obeying a signal and a speed restriction."""

    irrelevant = ("saloon_temp", "line_voltage", "radio_channel")
    units = {
        "position": "m",
        "signal_at": "m",
        "slow_from": "m",
        "slow_to": "m",
        "stop_mark": "m",
        "train_length": "m",
        "speed": "m/s",
        "line_speed": "m/s",
        "slow_speed": "m/s",
        "gradient": "%",
        "handle": "%",
        "dwell": "s",
        "saloon_temp": "degC",
        "line_voltage": "V",
    }
    horizon = 560

    def setup(self):
        r = self.rng
        self.noise = random.Random(r.random())
        signal = r.randrange(900, 1500, 10)
        start = signal + r.randrange(800, 1200, 10)
        end = start + r.randrange(150, 350, 10)
        self.params = {
            "signal_at": signal,
            "slow_from": start,
            "slow_to": end,
            "stop_mark": end + r.randrange(900, 1400, 10),
            "train_length": r.choice((60, 80, 120, 160)),
            "line_speed": round(r.uniform(18, 25), 1),
            "slow_speed": round(r.uniform(8, 12), 1),
            "dwell": r.randint(12, 30),
        }
        self.x = self.v = self.effort = 0.0
        self.load, self.phase, self.door = r.uniform(0.9, 1.1), r.uniform(0, 360), 4
        self.held, self.hold, self.channel = 0, r.randint(28, 55), r.randint(1, 16)
        self.trim = 0.0

    def grade(self):
        return 0.8 * sin(self.phase + self.x / 8)

    def sense(self):
        g = self.noise.gauss
        return {
            "position": round(self.x, 1),
            "speed": round(self.v, 2),
            "gradient": round(self.grade(), 2),
            "aspect": "red" if self.held < self.hold else "green",
            "doors_locked": self.door == 0,
            "saloon_temp": round(g(21, 0.2), 1),
            "line_voltage": round(g(25000, 300)),
            "radio_channel": self.channel,
        }

    def advance(self):
        c, p = self.command, self.params
        opening = c.get("doors", "open") == "open"
        if self.v < 0.1 or not opening:  # the doors are interlocked with speed
            self.door = clip(self.door + (1 if opening else -1), 0, 4)
        handle = clip(c.get("handle", -50), -100, 0 if self.door else 100) / 100
        self.effort += 0.55 * (handle - self.effort)
        force = self.effort * (min(1, 13 / max(self.v, 1)) if self.effort > 0 else 1.1)
        before = self.v
        self.v = max(0.0, self.v + force / self.load - 0.098 * self.grade() - 0.01 - 0.0001 * self.v**2)
        self.x += (self.v + before) / 2
        self.held += self.x > p["signal_at"] - 130
        slow = p["slow_from"] < self.x < p["slow_to"] + p["train_length"]
        if self.v > p["slow_speed" if slow else "line_speed"] + 1 or self.x > p["stop_mark"] + 3:
            return False
        if (self.x > p["signal_at"] and self.held < self.hold) or (self.t < p["dwell"] and not self.door):
            return False
        if self.door == 4 and self.x > 1:
            return abs(self.x - p["stop_mark"]) <= 3

    def expert(self, s):
        x, v, cruise, slow = s["position"], s["speed"], s["line_speed"] - 0.7, s["slow_speed"] - 0.7

        def needed(point, final=0.0):  # deceleration to meet a target, allowing for brake build-up
            return (v * v - final * final) / (2 * max(point - x - 0.8 * v, 0.3))

        red = s["aspect"] == "red" and x < s["signal_at"]
        if not self.mode:
            self.enter("station-dwell")
        elif self.mode == "station-dwell" and self.t * self.dt >= s["dwell"]:
            self.enter("close-doors")
        elif self.mode == "close-doors" and s["doors_locked"]:
            self.enter("accelerate")
        elif self.mode in ("accelerate", "cruise"):
            if red and needed(s["signal_at"] - 25) > 0.55:
                self.enter("brake-for-signal")
            elif x < s["slow_from"] and v > slow and needed(s["slow_from"] - 20, slow) > 0.55:
                self.enter("brake-for-restriction")
            elif needed(s["stop_mark"]) > 0.5:
                self.enter("station-approach")
            elif self.mode == "accelerate" and v > cruise - 1.2:
                self.trim = 0.0
                self.enter("cruise")
        elif self.mode in ("brake-for-signal", "wait-at-signal") and not red:
            self.enter("accelerate")
        elif self.mode == "brake-for-signal" and v < 0.3:
            self.enter("wait-at-signal")
        elif self.mode == "brake-for-restriction" and v < slow + 0.5:
            self.trim = 0.0
            self.enter("restricted-running")
        elif self.mode == "restricted-running" and x > s["slow_to"] + s["train_length"]:
            self.enter("accelerate")
        elif self.mode == "station-approach" and v < 0.05 and s["stop_mark"] - x < 2:
            self.enter("open-doors")
        m, demand = self.mode, -0.5
        if m == "accelerate":
            demand = min(0.9, 0.25 * (cruise - v) + 0.1)
        elif m in ("cruise", "restricted-running"):
            error = (cruise if m == "cruise" else slow) - v
            self.trim = clip(self.trim + 0.01 * error, -0.1, 0.15)
            demand = 0.2 * error + self.trim
        elif m == "brake-for-signal":
            demand = -max(0.2, needed(s["signal_at"] - 25))
        elif m == "brake-for-restriction":
            demand = -clip(needed(s["slow_from"] - 20, slow), 0.2, 0.8)
        elif m == "station-approach":
            left = s["stop_mark"] - x
            if left > 12:
                demand = -needed(s["stop_mark"] - 8, 1.2)
            elif left > 1:
                demand = 0.3 * (min(1.2, 0.3 + 0.12 * left) - v)
        handle = clip(100 * (demand + 0.098 * s["gradient"]), -100, 100)
        doors = "open" if m in ("station-dwell", "open-doors") else "close"
        return m, {"handle": float(round(handle)), "doors": doors}


class StrategyGameBot(Task):
    """Play a real-time strategy match: grow an economy, survive the rush and raze the enemy base."""

    irrelevant = ("frame_rate", "ping", "chat_lines")
    units = {
        "minerals": "ore",
        "workers": "unit",
        "soldiers": "unit",
        "supply_cap": "unit",
        "raiders": "unit",
        "garrison_seen": "unit",
        "mineral_patches": "unit",
        "army_at": "tile",
        "map_length": "tile",
        "home_hp": "hp",
        "enemy_hp": "hp",
        "ping": "ms",
        "frame_rate": "Hz",
    }
    horizon = 460
    dt = 2.0
    COST = {"worker": 50, "soldier": 50, "depot": 100, "barracks": 150}
    TIME = {"worker": 5, "soldier": 8, "depot": 10, "barracks": 22}

    def setup(self):
        r = self.rng
        self.noise = random.Random(r.random())
        self.params = {"mineral_patches": r.randint(6, 9), "map_length": r.randrange(70, 141, 5)}
        self.ore, self.yield_ = 50.0, r.uniform(1.4, 1.8)
        self.have = {"worker": r.randint(4, 7), "soldier": 0, "depot": 0, "barracks": 0}
        self.queue = []
        self.at = self.scout = self.wounds = self.raiders = 0.0
        self.home, self.enemy, self.garrison = 1000.0, 1500.0, r.uniform(8, 24)
        self.rush_time, self.rush = r.randint(135, 185), r.uniform(5, 8)
        self.seen = None

    def pending(self, kind):
        return sum(k == kind for k, _ in self.queue)

    def sense(self):
        g = self.noise.gauss
        return {
            "minerals": int(self.ore),
            "workers": self.have["worker"],
            "soldiers": self.have["soldier"],
            "barracks": self.have["barracks"],
            "supply_cap": 12 + 8 * self.have["depot"],
            **{f"{kind}_in_production": self.pending(kind) for kind in self.COST},
            "raiders": math.ceil(self.raiders),
            "garrison_seen": self.seen,
            "army_at": round(self.at),
            "home_hp": round(self.home),
            "enemy_hp": round(self.enemy),
            "frame_rate": round(g(60, 2)),
            "ping": round(g(45, 6)),
            "chat_lines": self.t // 41,
        }

    def advance(self):
        c, p, have = self.command, self.params, self.have
        self.ore += self.yield_ * min(have["worker"], 2 * p["mineral_patches"])
        kind = c.pop("build", None)  # a click orders one thing
        if kind in self.COST and self.ore >= self.COST[kind]:
            used = have["worker"] + have["soldier"] + self.pending("worker") + self.pending("soldier")
            slots = {"worker": 1, "soldier": have["barracks"]}.get(kind, 2)
            housed = kind in ("depot", "barracks") or used < 12 + 8 * have["depot"]
            if self.pending(kind) < slots and housed:
                self.ore -= self.COST[kind]
                self.queue.append((kind, self.t + self.TIME[kind]))
        for kind, due in self.queue:
            have[kind] += due == self.t
        self.queue = [item for item in self.queue if item[1] > self.t]
        self.scout += 4 * (c.get("scout") == "enemy-base")
        goal = {"enemy-base": p["map_length"], "staging": p["map_length"] - 20}.get(c.get("army"), 0)
        self.at = slew(self.at, goal, 3)
        self.garrison += 0.02 * (self.enemy == 1500) + 1.0 * (self.t > 400)
        if self.t == self.rush_time:
            self.raiders = self.rush
        fire = 0.06 * have["soldier"] * self.rng.uniform(0.8, 1.2)
        if self.raiders > 0:
            if have["soldier"] and self.at < 10 and c.get("army") == "defend":
                self.wounds += 0.04 * self.raiders
                self.raiders = max(0.0, self.raiders - fire * 0.7)
            else:
                self.home -= 12 * self.raiders
        if self.at >= p["map_length"] - 5:
            self.wounds += 0.06 * self.garrison + 0.15
            if self.garrison <= 1:
                self.enemy = max(0.0, self.enemy - 100 * fire)
            self.garrison = max(0.0, self.garrison - fire)
        lost = int(self.wounds)
        have["soldier"], self.wounds = max(0, have["soldier"] - lost), self.wounds - lost
        if self.scout >= p["map_length"] or self.at >= p["map_length"] - 5:
            self.seen = math.ceil(self.garrison)
        if self.home <= 0 or (self.at > 20 and not have["soldier"]):
            return False
        if self.enemy <= 0:
            return True

    def expert(self, s):
        army, seen = s["soldiers"], s["garrison_seen"]
        if not self.mode:
            self.enter("opening")
        elif s["raiders"] and self.mode != "repel-rush":
            self.enter("repel-rush")
        elif self.mode == "opening" and s["workers"] >= 11:
            self.enter("tech-and-scout")
        elif self.mode == "tech-and-scout" and s["barracks"]:
            self.enter("turtle")
        elif self.mode == "repel-rush" and not s["raiders"]:
            self.enter("mass-army")
        elif self.mode == "mass-army" and seen is not None and army >= 1.3 * seen + 8:
            self.enter("move-out")
        elif self.mode == "move-out" and s["army_at"] >= s["map_length"] - 22:
            self.enter("assault")
        elif self.mode == "assault" and seen <= 1:
            self.enter("raze-base")
        workers = s["workers"] + s["worker_in_production"]
        supply_left = s["supply_cap"] - workers - army - s["soldier_in_production"]
        barracks = s["barracks"] + s["barracks_in_production"]
        wanted = {"opening": 0, "tech-and-scout": 1, "turtle": 2}.get(self.mode, 3)
        build = None
        if supply_left <= 1 + s["barracks"] and not s["depot_in_production"]:
            build = "depot"
        elif supply_left > 0 and workers < 2 * s["mineral_patches"] and not s["worker_in_production"]:
            build = "worker"
        elif supply_left > 0 and s["soldier_in_production"] < s["barracks"]:
            build = "soldier"
        elif barracks < wanted and self.mode != "repel-rush":
            build = "barracks"
        if build and s["minerals"] < self.COST[build]:
            build = None
        orders = {
            "repel-rush": "defend",
            "move-out": "staging",
            "assault": "enemy-base",
            "raze-base": "enemy-base",
        }
        return self.mode, {
            "build": build,
            "army": orders.get(self.mode, "rally"),
            "scout": "home" if self.mode == "opening" else "enemy-base",
        }


class Titration(Task):
    """Titrate a weak acid to its end point on an automatic burette and report its concentration."""

    irrelevant = ("room_humidity", "barometer", "hood_airflow")
    units = {
        "burette": "mL",
        "beaker_volume": "mL",
        "aliquot": "mL",
        "dose": "mL",
        "ph": "pH",
        "end_point": "pH",
        "titrant_molarity": "mol/L",
        "report": "mol/L",
        "stir_time": "s",
        "room_humidity": "%",
        "barometer": "hPa",
        "hood_airflow": "m/s",
    }
    horizon = 600
    dt = 2.0

    def setup(self):
        r = self.rng
        self.noise = random.Random(r.random())
        self.params = {
            "aliquot": r.choice((10.0, 20.0, 25.0)),
            "titrant_molarity": round(r.uniform(0.08, 0.12), 4),
            "end_point": r.choice((8.1, 8.2, 8.3, 8.4)),
            "stir_time": r.randrange(20, 61, 10),
        }
        self.acid = r.uniform(7, 22) * self.params["titrant_molarity"] / self.params["aliquot"]
        self.pka, self.carryover = r.uniform(4.2, 5.0), r.uniform(300, 2000)
        self.burette, self.air = r.uniform(0, 15), r.uniform(0.6, 1.6)
        self.sample = self.water = self.base = self.unmixed = 0.0
        self.ph, self.pressure = 7.0, r.uniform(990, 1030)
        self.zero = self.result = None

    def true_ph(self):
        acid = self.acid * self.sample + self.carryover * 1e-4
        volume = self.sample + self.water + self.base + 1
        base, low, high = self.base * self.params["titrant_molarity"], 1.0, 13.0
        for _ in range(16):  # charge balance, with a little second buffer near neutral
            ph = (low + high) / 2
            bound = acid * (0.98 / (1 + 10 ** (self.pka - ph)) + 0.02 / (1 + 10 ** (7.2 - ph)))
            if bound + volume * (10 ** (ph - 14) - 10**-ph) < base:
                low = ph
            else:
                high = ph
        return ph

    def sense(self):
        g = self.noise.gauss
        return {
            "ph": round(self.ph + g(0, 0.004), 2),
            "rinse_conductivity": round(self.carryover + 1 + g(0, 0.1), 1),
            "burette": round(self.burette, 3),
            "bubble_in_line": self.air > 0,
            "beaker_volume": round(self.sample + self.water + self.base + self.unmixed, 2),
            "room_humidity": round(g(45, 0.5), 1),
            "barometer": round(self.pressure + g(0, 0.1), 1),
            "hood_airflow": round(g(0.5, 0.02), 2),
        }

    def advance(self):
        c, p = self.command, self.params
        if c.get("pump") == "rinse" and self.sample == 0:
            self.carryover *= 0.75
        elif c.get("pump") == "sample":
            self.sample = min(p["aliquot"], self.sample + 2.5)  # a fixed sample loop
        elif c.get("pump") == "water":
            self.water += 3.0
        dose = min(self.burette, clip(c.get("dose", 0), 0, 0.5))
        if c.get("valve") == "refill":
            self.burette = min(30.0, self.burette + 1.5)
        elif c.get("valve") in ("waste", "beaker"):
            self.burette -= dose
            if c["valve"] == "beaker":
                self.unmixed += max(0.0, dose - self.air)
            self.air = max(0.0, self.air - dose)
        mixed = self.unmixed * (0.7 if c.get("stirrer") else 0.03)
        self.base, self.unmixed = self.base + mixed, self.unmixed - mixed
        if self.sample + self.water >= 45:  # the electrode is covered
            self.ph += 0.6 * (self.true_ph() - self.ph)
        if self.sample + self.water > 120:
            return False
        if "report" in c:
            return abs(c["report"] / self.acid - 1) < 0.015 and abs(self.true_ph() - p["end_point"]) < 1.2

    def expert(self, s):
        waited, short = (self.t - self.since) * self.dt, s["end_point"] - s["ph"]
        if not self.mode:
            self.enter("rinse-cell")
        elif self.mode == "rinse-cell" and s["rinse_conductivity"] < 5:
            self.enter("fill-burette")
        elif self.mode == "fill-burette" and s["burette"] >= 30:
            self.enter("purge-line")
        elif self.mode == "purge-line" and not s["bubble_in_line"]:
            self.enter("pipette-sample")
        elif self.mode == "pipette-sample" and s["beaker_volume"] >= s["aliquot"]:
            self.enter("dilute")
        elif self.mode == "dilute" and s["beaker_volume"] >= 50:
            self.enter("pre-stir")
        elif self.mode == "pre-stir" and waited >= s["stir_time"]:
            self.zero = s["burette"]
            self.enter("coarse-dosing")
        elif self.mode == "coarse-dosing" and short < 3:
            self.enter("fine-dosing")
        elif self.mode == "fine-dosing" and short <= 0:
            self.enter("confirm-end-point")
        elif self.mode == "confirm-end-point" and short > 0.05:
            self.enter("fine-dosing")
        elif self.mode == "confirm-end-point" and waited >= 20:
            self.result = round((self.zero - s["burette"]) * s["titrant_molarity"] / s["aliquot"], 5)
            self.enter("report")
        m = self.mode
        dose = {"purge-line": 0.3, "coarse-dosing": 0.25}.get(m, 0.0)
        if m == "fine-dosing":
            dose = clip(0.012 * short * short, 0.004, 0.12)
        valves = {
            "fill-burette": "refill",
            "purge-line": "waste",
            "coarse-dosing": "beaker",
            "fine-dosing": "beaker",
        }
        return m, {
            "pump": {"rinse-cell": "rinse", "pipette-sample": "sample", "dilute": "water"}.get(m, "off"),
            "valve": valves.get(m, "closed"),
            "dose": round(dose, 3),
            "stirrer": m in ("pre-stir", "coarse-dosing", "fine-dosing", "confirm-end-point"),
            "report": self.result,
        }


class VacuumCoater(Task):
    """Pump down an evaporator, lay a clean film of the ordered thickness, then cool and vent."""

    irrelevant = ("cleanroom_particles", "compressed_air", "room_temp", "door_badge_count")
    units = {
        "pressure": "mbar",
        "base_pressure": "mbar",
        "substrate_temp": "degC",
        "recipe_temp": "degC",
        "source_temp": "degC",
        "room_temp": "degC",
        "crystal_rate": "nm/s",
        "recipe_rate": "nm/s",
        "film": "nm",
        "recipe_thickness": "nm",
        "soak_time": "s",
        "source_power": "%",
        "compressed_air": "bar",
    }
    horizon = 600
    dt = 5.0

    def setup(self):
        r = self.rng
        self.noise = random.Random(r.random())
        rate = round(r.uniform(0.3, 1.0), 2)
        self.params = {
            "base_pressure": r.choice((5e-6, 1e-5, 2e-5)),
            "recipe_temp": r.randrange(120, 251, 10),
            "recipe_rate": rate,
            "recipe_thickness": round(rate * r.uniform(200, 450)),
            "soak_time": r.randrange(60, 121, 10),
        }
        self.gas, self.damp, self.pumping = 1000.0, r.uniform(2e-4, 9e-4), r.uniform(0.72, 0.84)
        self.substrate = self.source = 22.0
        self.boat, self.rate = r.uniform(18, 24), 0.0
        self.film = self.flawed = self.harm = 0.0
        self.trapped, self.badges = self.params["soak_time"] * 0.8, r.randint(0, 60)
        self.power, self.last_error = 0.0, 0.0

    def sense(self):
        g = self.noise.gauss
        return {
            "pressure": float(f"{(self.gas + self.damp) * g(1, 0.01):.3g}"),
            "substrate_temp": round(self.substrate + g(0, 0.2), 1),
            "source_temp": round(self.source + g(0, 1)),
            "crystal_rate": round(self.rate * g(1, 0.01), 3),
            "film": round(self.film, 1),
            "cleanroom_particles": round(g(300, 40)),
            "compressed_air": round(g(6.2, 0.1), 2),
            "room_temp": round(g(21, 0.1), 1),
            "door_badge_count": self.badges + self.t // 53,
        }

    def advance(self):
        c, p = self.command, self.params
        if c.get("valve") == "roughing":
            self.gas = 0.02 + (self.gas - 0.02) * self.pumping
        elif c.get("valve") == "high-vacuum":
            self.harm += 0.35 * (self.gas > 0.3)
            self.gas *= 0.65
            self.damp *= 0.975 - 0.0002 * self.substrate
        elif c.get("valve") == "vent":
            self.gas = min(1000.0, self.gas * 3 + 5)
        self.substrate += 5.0 * bool(c.get("heater")) - 0.012 * (self.substrate - 22)
        self.substrate -= 0.025 * (self.substrate - 22) * bool(c.get("chiller"))
        heating = 0.15 * (22 + self.boat * clip(c.get("source_power", 0), 0, 100) - self.source)
        self.source += heating
        self.harm += 0.15 * (heating > 70)  # the charge spits
        self.harm += 0.35 * (self.gas > 1 and (self.source > 350 or self.substrate > 90))
        self.trapped -= self.dt * (self.source > 850)
        self.rate = 0.5 * math.exp((self.source - 1200) / 110)
        if c.get("shutter") == "open":
            layer = self.rate * self.dt
            self.film += layer
            self.boat *= 0.9993
            clean = self.gas + self.damp < 2 * p["base_pressure"] and self.trapped <= 0
            steady = abs(self.rate / p["recipe_rate"] - 1) < 0.2
            self.flawed += layer * (not (clean and steady and abs(self.substrate - p["recipe_temp"]) < 15))
        if self.harm > 1 or self.flawed > 0.1 * p["recipe_thickness"]:
            return False
        if self.gas > 950 and self.film > 1:
            return abs(self.film / p["recipe_thickness"] - 1) < 0.06

    def expert(self, s):
        waited = (self.t - self.since) * self.dt
        error = math.log(s["recipe_rate"] / max(s["crystal_rate"], 0.01))
        hot = s["substrate_temp"] > s["recipe_temp"] - 5
        if not self.mode:
            self.enter("rough-down")
        elif self.mode == "rough-down" and s["pressure"] < 0.08:
            self.enter("pump-and-bake")
        elif self.mode == "pump-and-bake" and s["pressure"] < s["base_pressure"] and hot:
            self.enter("ramp-source")
        elif self.mode == "ramp-source" and s["source_temp"] > 880:
            self.enter("soak")
        elif self.mode == "soak" and waited >= s["soak_time"]:
            self.last_error = error
            self.enter("capture-rate")
        elif self.mode == "capture-rate" and abs(error) < 0.05 and abs(error - self.last_error) < 0.03:
            self.enter("deposit")
        elif self.mode == "deposit" and s["film"] + s["crystal_rate"] * self.dt / 2 >= s["recipe_thickness"]:
            self.enter("cool-down")
        elif self.mode == "cool-down" and s["source_temp"] < 250 and s["substrate_temp"] < 70:
            self.enter("vent")
        m = self.mode
        if m == "ramp-source":
            self.power += 1.2
        elif m in ("capture-rate", "deposit"):  # PI in velocity form, on the logarithm of the rate
            self.power += clip(4 * (error - self.last_error) + 0.7 * error, -1.5, 1.5)
            self.last_error = error
        elif m != "soak":
            self.power = 0.0
        self.power = clip(self.power, 0.0, 100.0)
        heated = m not in ("rough-down", "cool-down", "vent")
        return m, {
            "valve": {"rough-down": "roughing", "vent": "vent"}.get(m, "high-vacuum"),
            "heater": heated and s["substrate_temp"] < s["recipe_temp"],
            "chiller": m == "cool-down",
            "source_power": round(self.power, 1),
            "shutter": "open" if m == "deposit" else "closed",
        }


class WeldingRobot(Task):
    """Locate a loosely fixtured butt joint and weld it end to end with a sound, evenly filled bead."""

    irrelevant = ("cell_noise", "wire_drum_mass", "cabinet_temp")
    units = {
        "x": "mm",
        "y": "mm",
        "z": "mm",
        "seam_start": "mm",
        "seam_end": "mm",
        "plate_thickness": "mm",
        "seam_offset": "mm",
        "root_gap": "mm",
        "vx": "mm/s",
        "vy": "mm/s",
        "vz": "mm/s",
        "current": "A",
        "wire_feed": "m/min",
        "gas_flow": "L/min",
        "cell_noise": "dB",
        "wire_drum_mass": "kg",
        "cabinet_temp": "degC",
    }
    horizon = 600
    dt = 0.2

    def setup(self):
        r = self.rng
        self.noise = random.Random(r.random())
        start = r.randrange(80, 201, 5)
        self.params = {
            "seam_start": start,
            "seam_end": start + r.randrange(150, 301, 5),
            "plate_thickness": r.choice((3.0, 4.0, 5.0, 6.0)),
        }
        self.x, self.y, self.z = 0.0, 0.0, 90.0
        self.top, self.side, self.skew = r.uniform(15, 40), r.uniform(-12, 12), r.uniform(-0.04, 0.04)
        self.phase, self.drum = r.uniform(0, 360), r.uniform(40, 250)
        self.gas = self.amps = self.bad = self.sound = self.pool = self.crater = 0.0
        self.shielded, self.reached = 0, float(start)
        self.surface = None

    def joint(self):
        along = self.x - self.params["seam_start"]
        return self.side + self.skew * along + 1.5 * sin(along), 1.2 + 0.9 * sin(self.phase + 1.4 * along)

    def sense(self):
        g = self.noise.gauss
        line, gap = self.joint()
        visible = self.z - self.top < 25 and self.x > self.params["seam_start"] - 10
        return {
            "x": round(self.x, 1),
            "y": round(self.y, 1),
            "z": round(self.z, 1),
            "wire_touch": self.z <= self.top,
            "seam_offset": round(line - self.y + g(0, 0.04), 2) if visible else None,
            "root_gap": round(gap + g(0, 0.03), 2) if visible else None,
            "gas_flow": round(self.gas, 1),
            "current": round(self.amps * g(1, 0.01)),
            "cell_noise": round(g(78, 2), 1),
            "wire_drum_mass": round(self.drum + g(0, 0.1), 1),
            "cabinet_temp": round(g(34, 0.2), 1),
        }

    def advance(self):
        c, p = self.command, self.params
        vx = clip(c.get("vx", 0), -80, 80)
        self.x += vx * self.dt
        self.y += clip(c.get("vy", 0), -30, 30) * self.dt
        self.z += clip(c.get("vz", 0), -40, 40) * self.dt
        self.gas += 0.25 * (16 * bool(c.get("gas")) - self.gas)
        height, feed, (line, gap) = self.z - self.top, c.get("wire_feed", 0), self.joint()
        if height < -5:
            return False
        lit = bool(c.get("arc")) and feed > 1 and height < 18
        self.amps = 40 + 22 * feed if lit else 0.0
        if lit:
            self.shielded = 0
            placed = abs(line - self.y) < 1 and 9 < height < 15 and self.gas > 11
            self.bad += 1.5 * (not placed or not p["seam_start"] - 4 < self.x < p["seam_end"] + 6)
            if self.x < p["seam_start"] + 3:
                self.pool += self.dt
            if self.x > p["seam_end"] - 3 and abs(vx) < 1:
                self.crater += self.dt
                self.bad += 1.0 * (self.crater > 2.5)
            if vx > 1 and self.x > self.reached:
                fill = 18.8 * feed / vx / (p["plate_thickness"] * (gap + 3.2))  # 1.2 mm wire
                fused = abs(feed / (2.5 + p["plate_thickness"]) - 1) < 0.2 and self.pool >= 0.5
                if abs(fill - 1) < 0.15 and fused:
                    self.sound += min(vx * self.dt, self.x - self.reached)
                else:
                    self.bad += min(2.0, vx * self.dt)
                self.reached = self.x
        elif self.crater:
            self.shielded += self.gas > 11 and height < 20
        if self.bad > 16:
            return False
        if self.sound > 20 and height > 45:
            whole = self.sound > 0.92 * (p["seam_end"] - p["seam_start"])
            return whole and self.crater >= 0.7 and self.shielded >= 7

    def expert(self, s):
        waited, offset = (self.t - self.since) * self.dt + 1e-9, s["seam_offset"]
        if not self.mode:
            self.enter("approach")
        elif self.mode == "approach" and abs(s["seam_start"] - s["x"]) < 0.5 and s["z"] < 50:
            self.enter("touch-sense")
        elif self.mode == "touch-sense" and s["wire_touch"]:
            self.surface = s["z"] + 0.5
            self.enter("find-seam")
        elif self.mode == "find-seam" and offset is not None:
            if abs(offset) < 0.3 and abs(self.surface + 12 - s["z"]) < 0.5:
                self.enter("pre-flow")
        elif self.mode == "pre-flow" and s["gas_flow"] > 14:
            self.enter("strike")
        elif self.mode == "strike" and s["current"] > 80 and waited >= 0.8:
            self.enter("weld")
        elif self.mode == "weld" and s["x"] >= s["seam_end"] - 1:
            self.enter("crater-fill")
        elif self.mode == "crater-fill" and waited >= 1.2:
            self.enter("post-flow")
        elif self.mode == "post-flow" and waited >= 2.0:
            self.enter("retract")
        m = self.mode
        vx = vy = vz = feed = 0.0
        if m in ("approach", "touch-sense", "find-seam"):
            vx = clip(1.2 * (s["seam_start"] - s["x"]), -60.0, 60.0)
        if m == "approach":
            vz = clip(1.2 * (48 - s["z"]), -30.0, 30.0)
        elif m == "touch-sense":
            vz = -5.0
        elif m == "retract":
            vz = 30.0
        else:
            vy = clip(1.5 * (offset or 0.0), -10.0, 10.0)
            vz = clip(1.2 * (self.surface + 12 - s["z"]), -10.0, 10.0)
        if m in ("strike", "weld", "crater-fill"):
            feed = (2.5 + s["plate_thickness"]) * (0.6 if m == "crater-fill" else 1)
        if m == "weld":  # adaptive fill: deposited volume matches the groove's cross-section
            vx = 18.8 * feed / (s["plate_thickness"] * ((s["root_gap"] or 1.2) + 3.2))
        return m, {
            "vx": round(vx, 2),
            "vy": round(vy, 2),
            "vz": round(vz, 2),
            "wire_feed": round(feed, 2),
            "arc": feed > 0,
            "gas": m in ("pre-flow", "strike", "weld", "crater-fill", "post-flow"),
        }


class WindTurbine(Task):
    """Start a turbine, generate through a rising wind and park it safely when the storm arrives."""

    irrelevant = ("humidity", "beacon_on", "grid_frequency", "bat_calls")
    units = {
        "wind": "m/s",
        "cut_out": "m/s",
        "wind_direction": "deg",
        "nacelle": "deg",
        "blade_pitch": "deg",
        "pitch": "deg",
        "rotor": "rpm",
        "rated_speed": "rpm",
        "oil_temp": "degC",
        "power": "%",
        "power_limit": "%",
        "torque": "%",
        "humidity": "%",
        "grid_frequency": "Hz",
    }
    horizon = 600

    def setup(self):
        r = self.rng
        self.noise = random.Random(r.random())
        self.params = {
            "rated_speed": round(r.uniform(12, 17), 1),
            "cut_out": r.randint(20, 25),
            "power_limit": r.randrange(70, 101, 5),
        }
        self.calm, self.front, self.growth = r.uniform(6.5, 8.5), r.randint(150, 230), r.uniform(0.07, 0.11)
        self.wind, self.gust, self.veer = self.calm, 0.0, r.choice((-1, 1)) * r.uniform(0.06, 0.16)
        self.bearing = r.uniform(0, 360)
        self.nacelle = self.bearing + r.choice((-1, 1)) * r.uniform(25, 80)
        self.oil, self.blade, self.w = r.uniform(0, 12), 90.0, 0.0
        self.output = self.energy = self.possible = self.wear = 0.0
        self.online = False
        self.mean_wind, self.mean_error, self.yawing, self.integral = None, 0.0, "stop", 0.0

    def sense(self):
        g = self.noise.gauss
        return {
            "wind": round(self.wind + g(0, 0.3), 1),
            "wind_direction": round((self.bearing + g(0, 2.5)) % 360, 1),
            "nacelle": round(self.nacelle % 360, 1),
            "rotor": round(self.w * self.params["rated_speed"], 2),
            "blade_pitch": round(self.blade, 1),
            "oil_temp": round(self.oil, 1),
            "power": round(self.output, 1),
            "humidity": round(g(80, 1), 1),
            "beacon_on": self.t % 4 == 0,
            "grid_frequency": round(g(50, 0.02), 2),
            "bat_calls": max(0, round(g(0, 1))),
        }

    def advance(self):
        c, p = self.command, self.params
        self.gust = 0.9 * self.gust + self.rng.gauss(0, 0.12)
        self.wind = self.calm + self.growth * max(0, self.t - self.front) + self.gust
        self.bearing += self.veer
        self.nacelle += {"cw": 1.5, "ccw": -1.5}.get(c.get("yaw"), 0)
        self.blade = slew(self.blade, clip(c.get("pitch", 90), 0, 90), 5)
        self.oil += 0.5 * bool(c.get("oil_heater")) + 0.03 * self.w
        closing = bool(c.get("breaker")) and not self.online
        self.online = bool(c.get("breaker"))
        self.wear += 0.35 * (closing and self.w < 0.5)
        load = clip(c.get("torque", 0), 0, 120) / 100 * self.online
        facing = self.wind * max(0, cos(self.bearing - self.nacelle))
        aero = (facing / 11.5) ** 2 * max(0, 1 - self.blade / 60) - self.w * self.blade / 35
        braked = c.get("brake", True)
        self.w = max(0.0, self.w + 0.05 * (aero - load - 0.02 * self.w - 0.6 * braked))
        self.output = 100 * load * self.w
        self.energy += self.output
        if self.t > 130 and self.wind < p["cut_out"]:
            self.possible += min(p["power_limit"], 100 * (self.wind / 11.5) ** 3)
        self.wear += 0.2 * (braked and self.w > 0.35) + 0.1 * (self.oil < 15 and self.w > 0.3)
        self.wear += 0.1 * (self.output > p["power_limit"] + 8)
        self.wear += 0.1 * (self.wind > p["cut_out"] + 3 and self.w > 0.5)
        self.wear += 0.05 * (abs(wrap(self.bearing - self.nacelle)) > 22 and self.w > 0.5)
        if self.wear > 1 or self.w > 1.2:
            return False
        if self.wind > p["cut_out"] - 2 and self.w == 0 and braked and self.blade > 85:
            return not self.online and self.energy > 0.88 * self.possible

    def expert(self, s):
        w, error = s["rotor"] / s["rated_speed"], wrap(s["wind_direction"] - s["nacelle"])
        if not self.mode:
            self.mean_wind, self.mean_error = s["wind"], error
            self.enter("warm-gearbox")
        self.mean_wind += (s["wind"] - self.mean_wind) / 10
        self.mean_error += (error - self.mean_error) / 4
        limit = s["power_limit"] / 100
        if self.mode == "warm-gearbox" and s["oil_temp"] >= 18:
            self.enter("face-wind")
        elif self.mode == "face-wind" and abs(self.mean_error) < 6:
            self.enter("run-up")
        elif self.mode == "run-up" and w > 0.58:
            self.enter("partial-load")
        elif self.mode in ("partial-load", "full-load") and self.mean_wind > s["cut_out"]:
            self.enter("storm-stop")
        elif self.mode == "partial-load" and w > 1:
            self.integral = 0.0
            self.enter("full-load")
        elif self.mode == "full-load" and w < 0.9 and s["blade_pitch"] < 0.5:
            self.enter("partial-load")
        elif self.mode == "storm-stop" and w < 0.5:
            self.enter("feather")
        elif self.mode == "feather" and w < 0.15 and s["blade_pitch"] > 85:
            self.enter("park")
        m, pitch, torque = self.mode, 90.0, 0.0
        if m == "warm-gearbox" or self.mean_error * {"cw": 1, "ccw": -1, "stop": 0}[self.yawing] < 3:
            self.yawing = "stop"
        if m != "warm-gearbox" and abs(self.mean_error) > 6:
            self.yawing = "cw" if self.mean_error > 0 else "ccw"
        if m == "run-up":
            pitch = clip(20 - 60 * w, 0.0, 20.0)
        elif m in ("partial-load", "storm-stop"):
            pitch, torque = 0.0 if m == "partial-load" else 90.0, min(w * w, limit / max(w, 0.1))
        elif m == "full-load":
            gain = 1 / (1 + s["blade_pitch"] / 30)  # gain schedule
            self.integral = clip(self.integral + 12 * gain * (w - 1), 0.0, 60.0)
            pitch, torque = clip(self.integral + 90 * gain * (w - 1), 0.0, 90.0), limit / max(w, 1)
        return m, {
            "oil_heater": m == "warm-gearbox",
            "yaw": self.yawing,
            "pitch": round(pitch, 1),
            "torque": round(100 * torque, 1),
            "breaker": m in ("partial-load", "full-load", "storm-stop"),
            "brake": m in ("warm-gearbox", "face-wind", "park"),
        }


class YachtRace(Task):
    """Start on the gun, beat to the windward mark, leave it to port and run home inside the time limit."""

    irrelevant = ("water_temp", "depth", "house_battery")
    units = {
        "east": "m",
        "north": "m",
        "mark_east": "m",
        "mark_north": "m",
        "course_half_width": "m",
        "heading": "deg",
        "wind_from": "deg",
        "steer_to": "deg",
        "boat_speed": "m/s",
        "wind_speed": "m/s",
        "time_to_gun": "s",
        "sheet": "%",
        "water_temp": "degC",
        "depth": "m",
        "house_battery": "V",
    }
    horizon = 600
    dt = 2.0
    POLAR = ((0, 0), (28, 0), (42, 0.44), (60, 0.53), (90, 0.58), (120, 0.54), (150, 0.44), (180, 0.37))

    def setup(self):
        r = self.rng
        self.noise = random.Random(r.random())
        self.axis, self.breeze, self.phase = r.uniform(-10, 10), r.uniform(5, 8), r.uniform(0, 360)
        self.params = {
            "mark_east": round(r.uniform(-30, 30)),
            "mark_north": round(r.uniform(450, 700)),
            "course_half_width": round(r.uniform(130, 190)),
        }
        self.gun = r.randint(40, 70)
        self.limit = self.gun + 50 + self.params["mark_north"] * 3.0 / self.breeze
        self.x, self.y, self.v = r.uniform(45, 70), -r.uniform(55, 80), 0.3
        self.hdg, self.kite, self.torn, self.leg = self.axis - 60, 0.0, 0, "start"
        self.tack, self.tacked = -1, 0  # -1 is starboard tack

    def wind(self):
        return self.axis + 5 * sin(self.phase + 2.5 * self.t)

    def sense(self):
        g = self.noise.gauss
        return {
            "east": round(self.x, 1),
            "north": round(self.y, 1),
            "heading": round(self.hdg % 360, 1),
            "boat_speed": round(self.v, 2),
            "wind_from": round((self.wind() + g(0, 0.7)) % 360, 1),
            "wind_speed": round(self.breeze + g(0, 0.15), 1),
            "time_to_gun": (self.gun - self.t) * self.dt,
            "water_temp": round(g(15, 0.1), 1),
            "depth": round(g(18 + 3 * sin(self.phase * 7 + self.t), 0.2), 1),
            "house_battery": round(g(12.6, 0.03), 2),
        }

    def advance(self):
        c, p = self.command, self.params
        turn = clip(wrap(c.get("steer_to", self.hdg) - self.hdg), -24, 24)
        self.hdg += turn
        angle = abs(wrap(self.hdg - self.wind()))
        self.kite = slew(self.kite, float(bool(c.get("spinnaker"))), 0.2)
        self.torn += self.kite > 0.5 and angle < 75
        share = next(
            u + (v - u) * (angle - a) / (b - a)
            for (a, u), (b, v) in zip(self.POLAR, self.POLAR[1:], strict=False)
            if angle <= b
        )
        trim = max(0, 1 - ((c.get("sheet", 0) - clip(140 - 0.85 * angle, 15, 100)) / 75) ** 2)
        drawing = 1 + 0.35 * self.kite * (angle > 100)
        self.v += 0.2 * (self.breeze * share * trim * drawing - self.v) - self.v * abs(turn) / 600
        before = self.y
        self.x += self.v * sin(self.hdg) * self.dt
        self.y += self.v * cos(self.hdg) * self.dt
        dx, dy = self.x - p["mark_east"], self.y - p["mark_north"]
        if self.torn > 3 or math.hypot(dx, dy) < 3 or abs(self.x) > p["course_half_width"]:
            return False
        if self.t > self.limit:
            return False
        if self.leg == "start" and self.y > 0:
            if self.t < self.gun or abs(self.x) > 70:
                return False
            self.leg = "beat"
        elif self.leg == "beat" and dy > 0 and dx > 0:
            self.leg = "rounding"
        elif self.leg == "rounding" and dy < 0:
            self.leg = "run" if dx < 0 else "beat"
        elif self.leg == "run" and before > 0 >= self.y:
            return abs(self.x) < 70

    def expert(self, s):
        x, y, wind = s["east"], s["north"], s["wind_from"]

        def bearing(east, north):
            return math.degrees(math.atan2(east - x, north - y))

        mark = bearing(s["mark_east"] + 18, s["mark_north"] + 8)  # give the buoy room
        off_wind, home = wrap(mark - wind), bearing(0, -10)
        boundary = self.tack * x > s["course_half_width"] - 35
        if not self.mode:
            self.enter("hold-below-line")
        elif self.mode == "hold-below-line":
            closing = 0.44 * s["wind_speed"] * cos(wind - 45)
            if s["time_to_gun"] < -y / closing:
                self.enter("run-for-line")
        elif self.mode == "run-for-line" and y > 0:
            self.enter("beat")
        elif self.mode == "beat":
            entry = wrap(bearing(s["mark_east"] + 70, s["mark_north"] - 40) - wind)  # come in on starboard
            layline = off_wind < -47 if self.tack > 0 else entry > 45
            headed = self.tack * wrap(wind) > 8 and self.tack * x > 0 and self.t - self.tacked > 30
            if self.tack < 0 and off_wind < -38 and s["mark_north"] - y < 120:
                self.enter("fetch-mark")
            elif boundary or headed or (layline and self.t - self.tacked > 4):
                self.tack, self.tacked = -self.tack, self.t
                self.enter("tack")
        elif self.mode == "tack" and self.tack * wrap(s["heading"] - wind) > 38:
            self.enter("beat")
        elif self.mode == "bear-away" and x < s["mark_east"] - 12 and y < s["mark_north"]:
            self.enter("spinnaker-run")
        if self.mode in ("beat", "fetch-mark") and y > s["mark_north"] + 4 and x > s["mark_east"]:
            self.enter("round-mark")
        elif self.mode == "fetch-mark" and off_wind > -22 and y < s["mark_north"] - 10:
            self.enter("beat")
        elif self.mode == "round-mark" and x < s["mark_east"] - 8:
            self.enter("bear-away")
        course = {
            "hold-below-line": wind - 25,
            "run-for-line": wind - 45,
            "tack": wind + 50 * self.tack,
            "beat": wind + 43 * self.tack,
            "fetch-mark": wind + min(-42, off_wind),
            "round-mark": 285.0,
            "bear-away": 205.0,
            "spinnaker-run": home,
        }[self.mode]
        sheet = clip(140 - 0.85 * abs(wrap(s["heading"] - wind)), 15, 100)
        return self.mode, {
            "steer_to": round(course % 360, 1),
            "sheet": 0.0 if self.mode == "hold-below-line" else float(round(sheet)),
            "spinnaker": self.mode == "spinnaker-run",
        }
