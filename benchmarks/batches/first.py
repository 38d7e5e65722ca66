"""Ten controllers from unrelated fields (A to M), each with a small plant to run against."""

import math

from benchmarks.batches.plant import Task
from benchmarks.harness import clip, wrap


def toward(x, target, step):
    return x + clip(target - x, -step, step)


def fail(task, why):
    task.why = why
    return False


class Brewhouse(Task):
    """Mash a single-infusion brew and lauter it into the kettle."""

    irrelevant = ("glycol_temp", "cellar_co2", "air_pressure")
    units = {
        "water_meter": "L",
        "kettle_volume": "L",
        "preboil_volume": "L",
        "mash_temp": "degC",
        "grain_temp": "degC",
        "rest_temp": "degC",
        "glycol_temp": "degC",
        "grist": "kg",
        "hopper": "kg",
        "liquor_ratio": "L/kg",
        "rest_time": "s",
        "turbidity": "EBC",
        "bed_dp": "mbar",
        "bed_cover": "cm",
        "cellar_co2": "ppm",
        "air_pressure": "bar",
        "water": "L/min",
        "pump": "L/min",
        "steam": "%",
    }
    horizon = 600
    dt = 30.0

    def setup(self):
        u = self.rng.uniform
        grist = round(u(150, 300))
        self.params = {
            "grist": grist,
            "liquor_ratio": round(u(2.6, 3.4), 1),
            "rest_temp": round(u(63, 68), 1),
            "rest_time": 300 * self.rng.randint(6, 10),
            "preboil_volume": round(grist * u(5.0, 5.8)),
        }
        self.temp, self.grain_temp, self.hopper = u(42, 58), u(8, 24), float(grist)
        self.meter = self.kettle = self.jacket = self.converted = self.dp = self.haze = 0.0
        self.enzymes, self.bed, self.binding = u(0.04, 0.075), u(2.0, 3.0), u(0.02, 0.03)
        self.turbidity = u(300, 600)
        self.rested = self.denatured = self.dry = self.still = 0
        self.integral, self.flow = 0.0, 10.0
        self.enter("fill")

    def cover(self):
        grain = self.params["grist"] - self.hopper
        return (self.meter - self.kettle - 1.9 * grain) / 10

    def sense(self):
        g = self.rng.gauss
        return {
            "water_meter": round(self.meter, 1),
            "mash_temp": round(self.temp + g(0, 0.05), 2),
            "grain_temp": round(self.grain_temp, 1),
            "hopper": round(self.hopper, 1),
            "iodine_negative": self.converted > 0.97,
            "turbidity": round(self.turbidity * g(1, 0.02), 1),
            "bed_dp": round(self.dp + g(0, 0.5), 1),
            "bed_cover": round(self.cover() + g(0, 0.1), 1),
            "kettle_volume": round(self.kettle, 1),
            "glycol_temp": round(g(-2, 0.4), 1),
            "cellar_co2": round(g(900, 60)),
            "air_pressure": round(6.5 + 0.4 * math.sin(self.t / 9), 2),
        }

    def advance(self):
        c, p = self.command, self.params
        self.meter += clip(c.get("water", 0), 0, 50) / 2
        mass = max(150, self.meter + 0.41 * (p["grist"] - self.hopper))
        if c.get("auger") and self.hopper > 0:
            if abs(self.meter / p["grist"] - p["liquor_ratio"]) > 0.3:
                return fail(self, "wrong mash thickness")
            fed = min(20, self.hopper)
            self.hopper -= fed
            self.temp += 0.41 * fed * (self.grain_temp - self.temp) / (mass + 0.41 * fed)
        self.jacket += 0.5 * (clip(c.get("steam", 0), 0, 100) / 100 - self.jacket)
        self.temp += 550 * self.jacket / mass - 0.001 * (self.temp - 20)
        if self.hopper == 0:
            if c.get("agitator"):
                activity = math.exp(-(((self.temp - 66) / 7) ** 2))
                self.converted += self.enzymes * activity * (1 - self.converted)
                self.turbidity = min(600, self.turbidity + 8)
            self.rested += abs(self.temp - p["rest_temp"]) < 1.3
            self.denatured += self.temp > 74.5
            if self.temp > 81:
                return fail(self, "tannins")
        flow = clip(c.get("pump", 0), 0, 40)
        self.dp = flow * self.bed
        self.bed += self.binding * self.bed * (self.dp / 100) ** 2 * 2
        if c.get("rakes"):
            self.bed = max(2.0, self.bed * 0.85)
            self.turbidity += 4
        self.turbidity -= (self.turbidity - 12) * flow * 0.008
        if self.dp > 190:
            return fail(self, "stuck mash")
        if c.get("route") == "kettle" and flow:
            if self.converted < 0.96 or self.rested * self.dt < 0.85 * p["rest_time"] or self.denatured < 6:
                return fail(self, "mash unfinished")
            self.kettle += flow / 2
            self.haze += flow / 2 * self.turbidity
            self.dry += self.cover() < 0 and self.kettle < 0.75 * p["preboil_volume"]
        if self.dry > 5 or self.cover() < -0.085 * p["grist"] or self.cover() > 115:
            return fail(self, "tun level")
        if self.kettle > 1.04 * p["preboil_volume"]:
            return fail(self, "kettle overfull")
        self.still = self.still + 1 if self.kettle > 0.97 * p["preboil_volume"] and not flow else 0
        if self.still >= 4:
            return self.haze / self.kettle < 45 or fail(self, "cloudy wort")
        return None

    def expert(self, s):
        elapsed = (self.t - self.since) * self.dt
        liquor = s["grist"] * s["liquor_ratio"]
        strike = s["rest_temp"] + 0.41 / s["liquor_ratio"] * (s["rest_temp"] - s["grain_temp"])
        total_water = s["preboil_volume"] + 1.4 * s["grist"]
        m = self.mode
        if m == "fill" and s["water_meter"] >= liquor - 3:
            self.enter("heat-to-strike")
        elif m == "heat-to-strike" and s["mash_temp"] >= strike - 0.2:
            self.enter("dough-in")
        elif m == "dough-in" and s["hopper"] <= 0:
            self.enter("rest")
        elif m == "rest" and elapsed >= s["rest_time"] and s["iodine_negative"]:
            self.enter("mash-out")
        elif m == "mash-out":
            if s["mash_temp"] < 75:
                self.since = self.t
            elif elapsed >= 300:
                self.enter("vorlauf")
        elif m == "vorlauf" and s["turbidity"] < 40:
            self.enter("first-wort")
        elif m in ("first-wort", "sparge") and s["kettle_volume"] >= s["preboil_volume"] - 5:
            self.enter("done")
        elif m in ("first-wort", "sparge") and s["bed_dp"] > 110:
            self.resume = m
            self.enter("deep-cut")
        elif m == "first-wort" and s["bed_cover"] < 5:
            self.enter("sparge")
        elif m == "deep-cut" and elapsed >= 180:
            self.flow = 10.0
            self.enter(self.resume)

        m = self.mode
        out = {"water": 0.0, "steam": 0.0, "auger": m == "dough-in", "pump": 0.0, "rakes": m == "deep-cut"}
        out["agitator"] = m in ("heat-to-strike", "dough-in", "rest", "mash-out")
        out["route"] = "kettle" if m in ("first-wort", "sparge") else "recirculate"
        setpoint = {"heat-to-strike": strike, "rest": s["rest_temp"], "mash-out": 76.0}.get(m)
        if setpoint is not None:
            error = setpoint - s["mash_temp"]
            if abs(error) < 1.5:
                self.integral = clip(self.integral + 1.5 * error, 0, 20)
            out["steam"] = round(clip(28 * error + self.integral, 0, 100), 1)
        if m == "fill":
            out["water"] = round(clip(0.6 * (liquor - s["water_meter"]), 6, 50), 1)
        elif m == "vorlauf":
            out["pump"] = 15.0
        elif m in ("first-wort", "sparge"):
            self.flow = min(self.flow + 2, s["grist"] / 10)
            out["pump"] = round(self.flow, 1)
            if m == "sparge" and s["water_meter"] < total_water:
                out["water"] = round(clip(self.flow + 3 * (5 - s["bed_cover"]), 0, 50), 1)
        return m, out


class CanalLock(Task):
    """Lock the booked boats up, then the waiting boats down, and leave the lock secured."""

    irrelevant = ("water_temp", "towpath_count", "cabinet_humidity")
    units = {
        "upper_level": "m",
        "lower_level": "m",
        "chamber_level": "m",
        "upper_gate": "%",
        "lower_gate": "%",
        "fill_sluice": "%",
        "empty_sluice": "%",
        "max_rate": "m/min",
        "water_temp": "degC",
        "cabinet_humidity": "%RH",
    }
    horizon = 600
    dt = 5.0

    def setup(self):
        r = self.rng
        self.params = {
            "boats_up": r.randint(1, 3),
            "boats_down": r.randint(1, 3),
            "max_rate": round(r.uniform(0.6, 1.0), 2),
        }
        self.low = r.uniform(10, 12)
        self.high = self.low + r.uniform(2.5, 5.0)
        self.level = self.low + r.uniform(0.2, 0.9) * (self.high - self.low)
        self.gate, self.sluice = {"upper": 0.0, "lower": 0.0}, {"fill": 0.0, "empty": 0.0}
        self.gate_speed, self.culvert = r.uniform(7, 12), r.uniform(0.95, 1.05)
        up, down = self.params["boats_up"], self.params["boats_down"]
        self.moves = [("lower", "enter")] * up + [("upper", "leave")] * up
        self.moves += [("upper", "enter")] * down + [("lower", "leave")] * down
        self.run_up, self.crossing, self.mooring = r.randint(4, 9), 0, 0
        self.inside = self.strain = 0
        self.surge = 0.0
        self.count, self.beam_was, self.leg = 0, False, "up"
        self.enter("set-lock")

    def sense(self):
        g = self.rng.gauss
        blocked = self.moves[0][0] if self.crossing else None
        return {
            "upper_level": round(self.high + g(0, 0.005), 3),
            "lower_level": round(self.low + g(0, 0.005), 3),
            "chamber_level": round(self.level + g(0, 0.005), 3),
            "upper_gate": round(self.gate["upper"]),
            "lower_gate": round(self.gate["lower"]),
            "upper_beam": blocked == "upper",
            "lower_beam": blocked == "lower",
            "lines_fast": self.inside > 0 and self.mooring == 0,
            "water_temp": round(g(12, 0.1), 1),
            "towpath_count": self.t // 37,
            "cabinet_humidity": round(g(55, 2)),
        }

    def advance(self):
        c = self.command
        for side, outside in (("upper", self.high), ("lower", self.low)):
            want = 100 if c.get(f"{side}_gates") == "open" else 0
            if want and self.gate[side] == 0 and abs(outside - self.level) > 0.12:
                self.strain += 1
            else:
                self.gate[side] = toward(self.gate[side], want, self.gate_speed)
        if self.strain > 5:
            return fail(self, "gate drive tripped")
        for name in self.sluice:
            self.sluice[name] = toward(self.sluice[name], clip(c.get(f"{name}_sluice", 0), 0, 100), 6)
        k = self.culvert / 1200
        rise = k * (self.sluice["fill"] + 3 * self.gate["upper"]) * math.sqrt(max(0, self.high - self.level))
        drop = k * (self.sluice["empty"] + 3 * self.gate["lower"]) * math.sqrt(max(0, self.level - self.low))
        before, self.level = self.level, clip(self.level + rise - drop, self.low, self.high)
        if min(rise, drop) > 0.04:
            return fail(self, "water running through")
        self.surge += 0.4 * (12 * abs(self.level - before) - self.surge)
        if self.inside and self.surge > (0.3 if self.mooring else 1.1 * self.params["max_rate"]):
            return fail(self, "boats thrown about")
        self.mooring = max(0, self.mooring - 1)
        if not self.moves:
            return True if not any(self.gate.values()) and not any(self.sluice.values()) else None
        side, way = self.moves[0]
        if self.crossing:
            if self.gate[side] < 70:
                return fail(self, "gate closed on a boat")
            self.crossing -= 1
            if not self.crossing:
                self.moves.pop(0)
                self.inside += 1 if way == "enter" else -1
                self.mooring = self.rng.randint(8, 22) if way == "enter" else 0
                self.run_up = self.rng.randint(4, 9)
        elif self.gate[side] == 100 and c.get("signal") == f"{way}-{side}":
            self.run_up -= 1
            if not self.run_up:
                self.crossing = self.rng.randint(4, 7)
        return None

    def expert(self, s):
        beam = s["upper_beam"] or s["lower_beam"]
        if self.beam_was and not beam:
            self.count += -1 if self.mode == "release" else 1
        self.beam_was = beam
        below, above = s["upper_level"] - s["chamber_level"], s["chamber_level"] - s["lower_level"]
        up = self.leg == "up"
        entry, exit_ = ("lower", "upper") if up else ("upper", "lower")
        m = self.mode
        if m == "set-lock" and above < 0.05:
            self.enter("open-entry")
        elif m == "open-entry" and s[f"{entry}_gate"] >= 100:
            self.enter("admit")
        elif m == "admit" and self.count >= s[f"boats_{self.leg}"]:
            self.enter("close-entry")
        elif m == "close-entry" and s[f"{entry}_gate"] <= 0 and s["lines_fast"]:
            self.enter("fill" if up else "empty")
        elif (m == "fill" and below < 0.05) or (m == "empty" and above < 0.05):
            self.enter("open-exit")
        elif m == "open-exit" and s[f"{exit_}_gate"] >= 100:
            self.enter("release")
        elif m == "release" and self.count <= 0:
            if up:
                self.leg, entry, exit_ = "down", "upper", "lower"
            self.enter("admit" if up else "secure")

        m = self.mode
        out = {
            "upper_gates": "close",
            "lower_gates": "close",
            "fill_sluice": 0,
            "empty_sluice": 0,
            "signal": "stop",
        }
        if m == "set-lock":
            out["empty_sluice"] = 100
        elif m in ("fill", "empty"):
            # Culvert law: a fully open sluice moves the level 1 m/min under 1 m of head.
            head = max(0.01, below if m == "fill" else above)
            out[f"{m}_sluice"] = round(min(100, 90 * s["max_rate"] / math.sqrt(head)))
        elif m in ("open-entry", "admit"):
            out[f"{entry}_gates"] = "open"
            out["signal"] = f"enter-{entry}" if m == "admit" else "stop"
        elif m in ("open-exit", "release"):
            out[f"{exit_}_gates"] = "open"
            out["signal"] = f"leave-{exit_}" if m == "release" else "stop"
        return m, out


class Chromatography(Task):
    """Purify a protein on an ion-exchange column and leave the column clean."""

    irrelevant = ("cabinet_temp", "lamp_hours", "mixer_speed")
    units = {
        "volume": "mL",
        "column_volume": "mL",
        "uv": "mAU",
        "conductivity": "mS/cm",
        "elutes_near": "mS/cm",
        "pressure": "MPa",
        "pressure_limit": "MPa",
        "titre": "mg/mL",
        "load_density": "mg/mL",
        "flow": "mL/min",
        "percent_b": "%",
        "cabinet_temp": "degC",
        "lamp_hours": "h",
        "mixer_speed": "rpm",
    }
    horizon = 520
    dt = 30.0

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "column_volume": self.rng.choice((5, 8, 10, 12, 16, 20)),
            "titre": round(u(2.5, 6), 1),
            "load_density": round(u(20, 35)),
            "pressure_limit": round(u(0.3, 0.5), 2),
            "elutes_near": round(u(20, 32)),
        }
        self.centre = self.params["elutes_near"] + u(-1.2, 1.2)
        self.drift, self.fouling = u(-20, 40), u(0.9, 1.5)
        self.cond, self.ph, self.reached = u(12, 30), u(7.0, 8.5), 0.0
        self.volume = self.loaded = self.unbound = self.signal = self.pressure = self.caustic = 0.0
        self.product = self.impurity = self.over = 0.0
        self.mark = self.baseline = self.apex = self.gradient_from = 0.0
        self.rate = 0.5
        self.enter("equilibrate")

    def sense(self):
        g = self.rng.gauss
        return {
            "volume": round(self.volume, 2),
            "uv": round(self.signal + self.drift + g(0, 1), 1),
            "conductivity": round(self.cond + g(0, 0.03), 2),
            "ph": round(self.ph + g(0, 0.01), 2),
            "pressure": round(self.pressure + g(0, 0.002), 3),
            "cabinet_temp": round(g(6, 0.2), 1),
            "lamp_hours": round(812 + self.t / 120, 2),
            "mixer_speed": round(g(600, 3)),
        }

    def advance(self):
        c, p = self.command, self.params
        flow, inlet = clip(c.get("flow", 0), 0, 25), c.get("inlet", "buffer")
        cv = flow / 2 / p["column_volume"]
        self.volume += flow / 2
        share = self.loaded / p["load_density"]
        resistance = 1 + self.fouling * share * (1 if inlet == "sample" else 0.15)
        self.pressure += 0.6 * (4.4 * cv * resistance * 0.22 - self.pressure)
        self.over += self.pressure > p["pressure_limit"]
        if self.over > 4:
            return fail(self, "bed crushed")
        salt = {"sample": 6, "naoh": 90}.get(inlet, 4 + 0.56 * clip(c.get("percent_b", 0), 0, 100))
        mix = 1 - math.exp(-cv / 0.8)
        self.cond += mix * (salt - self.cond)
        self.ph += mix * ((13 if inlet == "naoh" else 5.5) - self.ph) * 0.8
        if inlet == "sample":
            if not self.loaded and (self.cond > 6.5 or self.ph > 5.8):
                return fail(self, "column not equilibrated")
            self.loaded += cv * p["titre"]
        self.unbound += mix * ((900 if inlet == "sample" else 0) - self.unbound) * 0.7
        self.caustic += self.dt * (self.ph > 12)
        eluted = [0.0, 0.0, 0.0]
        if self.loaded and self.cond > self.reached:
            for i, (shift, width, part) in enumerate(((-9, 1.4, 0.2), (0, 1.9, 1.0), (7.5, 1.8, 0.22))):
                a, b = ((x - self.centre - shift) / width / 2**0.5 for x in (self.reached, self.cond))
                eluted[i] = self.loaded * part * (math.erf(b) - math.erf(a)) / 2
            self.reached = self.cond
        self.signal += 0.7 * (self.unbound + (60 * sum(eluted) / cv if cv else 0) - self.signal)
        if c.get("outlet") == "pool":
            self.product += eluted[1]
            self.impurity += eluted[0] + eluted[2] + self.unbound * cv / 60
        if self.loaded > 1.15 * p["load_density"]:
            return fail(self, "overloaded")
        if self.caustic >= 600 and self.ph < 6 and self.cond < 6 and not flow:
            good = self.product > 0.8 * p["load_density"] and self.impurity < 0.05 * self.product
            return good or fail(self, "pool out of specification")
        return None

    def expert(self, s):
        column = s["column_volume"]
        run = (s["volume"] - self.mark) / column
        uv = s["uv"] - self.baseline
        at_start_conditions = s["conductivity"] < 4.5 and s["ph"] < 5.65
        m, block = self.mode, None
        if m == "equilibrate" and run >= 3 and at_start_conditions:
            self.baseline, block = s["uv"], "load"
        elif m == "load" and run * s["titre"] >= s["load_density"]:
            block = "wash"
        elif m == "wash" and run >= 3 and uv < 15:
            self.gradient_from, block = s["volume"], "gradient"
        elif m == "gradient" and s["conductivity"] > s["elutes_near"] - 4.5 and uv > 100:
            block = "collect"
        elif m == "collect":
            self.apex = max(self.apex, uv)
            if uv < 0.25 * self.apex and s["conductivity"] > s["elutes_near"]:
                block = "strip"
        elif m == "strip" and run >= 3 and uv < 30:
            block = "sanitise"
        elif m == "sanitise" and (self.t - self.since) * self.dt >= 1200:
            block = "re-equilibrate"
        elif m == "re-equilibrate" and at_start_conditions:
            block = "end"
        if block:
            self.mark = s["volume"]
            self.enter(block)

        m = self.mode
        out = {"inlet": "buffer", "percent_b": 0.0, "flow": 0.4 * column, "outlet": "waste"}
        if m == "load":
            headroom = 0.85 - s["pressure"] / s["pressure_limit"]
            self.rate = clip(self.rate + 0.15 * headroom, 0.1, 0.5)
            out.update(inlet="sample", flow=self.rate * column)
        elif m in ("gradient", "collect"):
            percent = min(100, 4 * (s["volume"] - self.gradient_from) / column)
            out.update(percent_b=round(percent, 1), outlet="pool" if m == "collect" else "waste")
        elif m == "strip":
            out["percent_b"] = 100.0
        elif m == "sanitise":
            out.update(inlet="naoh", flow=0.3 * column)
        elif m == "end":
            out["flow"] = 0.0
        out["flow"] = round(out["flow"], 2)
        return m, out


class DatabaseSwitchover(Task):
    """Run a planned PostgreSQL primary switchover with no lost writes and a short pause."""

    irrelevant = ("open_tickets", "cdn_hit_rate", "rack_temp", "ci_queue")
    units = {
        "primary_lsn": "MB",
        "replica_lsn": "MB",
        "replay_rate": "MB/s",
        "oldest_txn": "s",
        "pause_budget": "s",
        "soak_time": "s",
        "p99": "ms",
        "slo": "ms",
        "cache_hit": "%",
        "read_share": "%",
        "cdn_hit_rate": "%",
        "rack_temp": "degC",
    }
    horizon = 600
    dt = 2.0

    def setup(self):
        r, u = self.rng, self.rng.uniform
        self.params = {
            "pause_budget": 10 * r.randint(6, 10),
            "slo": 10 * r.randint(12, 25),
            "soak_time": 30 * r.randint(2, 5),
        }
        self.replica = u(2000, 9000)
        self.primary = self.replica + u(400, 1400)
        self.replay, self.writes = u(14, 24), u(3, 7)
        self.jobs, self.txns, self.oldest = r.randint(3, 8), r.randint(15, 50), u(0, 3)
        self.stuck = r.random() < 0.9
        self.cache, self.warming, self.p99 = u(25, 50), u(0.05, 0.1), 40.0
        self.state = {
            "silenced": False,
            "scheduler": "running",
            "pooler": "serving",
            "old_role": "primary",
            "new_role": "standby",
            "pooler_target": "old",
        }
        self.pending = {}
        self.paused = self.breaches = self.soaked = 0
        self.share = 0.0
        self.enter("silence-alerts")

    def sense(self):
        g = self.rng.gauss
        return {
            **self.state,
            "primary_lsn": round(self.primary, 1),
            "replica_lsn": round(self.replica, 1),
            "replay_rate": round(self.replay + g(0, 0.3), 1),
            "batch_jobs": self.jobs,
            "open_txns": self.txns,
            "oldest_txn": round(self.oldest, 1),
            "cache_hit": round(self.cache, 1),
            "p99": round(self.p99 * g(1, 0.02), 1),
            "open_tickets": 14 + self.t // 70,
            "cdn_hit_rate": round(g(93, 1), 1),
            "rack_temp": round(g(24, 0.3), 1),
            "ci_queue": self.rng.randint(0, 9),
        }

    def advance(self):
        r, st, p = self.rng, self.state, self.params
        run = self.command.get("run", "none")
        # command: (what it changes, from, to, the steps it takes)
        effects = {
            "silence": ("silenced", False, True, (1, 3)),
            "unsilence": ("silenced", True, False, (1, 3)),
            "stop-jobs": ("scheduler", "running", "stopped", (1, 3)),
            "start-jobs": ("scheduler", "stopped", "running", (1, 3)),
            "pause": ("pooler", "serving", "paused", (1, 2)),
            "resume": ("pooler", "paused", "serving", (1, 2)),
            "demote": ("old_role", "primary", "stopped", (2, 4)),
            "promote": ("new_role", "standby", "primary", (2, 5)),
            "repoint": ("pooler_target", "old", "new", (1, 3)),
            "rejoin": ("old_role", "stopped", "standby", (12, 35)),
        }
        if run in effects and st[effects[run][0]] == effects[run][1] and run not in self.pending:
            if run == "promote" and (st["old_role"] == "primary" or self.primary - self.replica > 0.1):
                return fail(self, "writes lost")
            if run == "demote" and (self.txns or self.jobs or not st["silenced"]):
                return fail(self, "unclean shutdown")
            if run != "rejoin" or st["new_role"] == "primary":
                self.pending[run] = self.t + r.randint(*effects[run][3])
        for name in [name for name, due in self.pending.items() if due <= self.t]:
            st[effects[name][0]] = effects[name][2]
            del self.pending[name]
        if st["scheduler"] == "running":
            self.jobs += self.jobs < 8 and r.random() < 0.1
        elif self.jobs and r.random() < 0.25:
            self.jobs -= 1
        serving = st["pooler"] == "serving"
        if serving:
            self.txns, self.oldest = r.randint(15, 50), r.uniform(0, 3)
        else:
            self.paused += self.dt
            self.txns = max(int(self.stuck), self.txns // 3)
            if run == "terminate":
                if self.txns > 4:
                    return fail(self, "customers' transactions killed")
                self.txns, self.stuck = 0, False
            self.oldest = self.oldest + self.dt if self.txns else 0.0
        if st["old_role"] == "primary":
            self.primary += self.dt * (self.writes * serving + 2.0 * self.jobs) * r.uniform(0.7, 1.3)
        self.replica = min(self.primary, self.replica + self.dt * self.replay * r.uniform(0.8, 1.2))
        live = serving and st["pooler_target"] == "new"
        load = 1.0 if live else clip(self.command.get("read_share", 0), 0, 100) / 100
        self.cache += self.warming * load * (99.5 - self.cache)
        self.p99 += 0.6 * (40 + 14 * load * (100 - self.cache) - self.p99)
        self.breaches += self.p99 > p["slo"]
        self.soaked += self.dt * live
        if self.paused > p["pause_budget"] or self.breaches > 6:
            return fail(self, "error budget spent")
        if serving and st["pooler_target"] == "old" and st["old_role"] != "primary":
            return fail(self, "traffic to a dead primary")
        if live and not st["silenced"] and st["scheduler"] == "running" and st["old_role"] == "standby":
            return self.soaked >= p["soak_time"] or fail(self, "closed without a soak")
        return None

    def expert(self, s):
        lag = s["primary_lsn"] - s["replica_lsn"]
        elapsed = (self.t - self.since) * self.dt
        steps = {
            "silence-alerts": s["silenced"],
            "stop-batch-jobs": s["scheduler"] == "stopped" and s["batch_jobs"] == 0,
            "warm-replica": s["cache_hit"] >= 96 and self.share >= 100,
            "wait-for-catch-up": lag / s["replay_rate"] < 0.1 * s["pause_budget"],
            "drain": s["pooler"] == "paused" and s["open_txns"] == 0,
            "fence": s["old_role"] == "stopped" and lag <= 0,
            "promote": s["new_role"] == "primary",
            "cut-over": s["pooler_target"] == "new" and s["pooler"] == "serving",
            "rejoin-old-primary": s["old_role"] == "standby",
            "soak": elapsed >= s["soak_time"] and s["p99"] < s["slo"],
            "close-change": False,
        }
        if steps[self.mode]:
            order = list(steps)
            self.enter(order[order.index(self.mode) + 1])

        m, run = self.mode, "none"
        if m == "silence-alerts":
            run = "silence"
        elif m == "stop-batch-jobs" and s["scheduler"] == "running":
            run = "stop-jobs"
        elif m == "warm-replica":
            if s["p99"] > 0.85 * s["slo"]:
                self.share *= 0.85
            elif s["p99"] < 0.7 * s["slo"]:
                self.share = min(100.0, self.share + 2)
        elif m == "drain":
            if s["pooler"] == "serving":
                run = "pause"
            elif s["oldest_txn"] > 10:
                run = "terminate"
        elif m == "fence" and s["old_role"] == "primary":
            run = "demote"
        elif m == "promote":
            run = "promote"
        elif m == "cut-over":
            run = "repoint" if s["pooler_target"] == "old" else "resume"
        elif m == "rejoin-old-primary":
            run = "rejoin"
        elif m == "close-change":
            run = "start-jobs" if s["scheduler"] == "stopped" else "unsilence"
        return m, {"run": run, "read_share": round(self.share)}


class Excavator(Task):
    """Dig from a bench and load a haul truck to its rated payload."""

    irrelevant = ("fuel", "cab_temp", "gnss_satellites")
    units = {
        "swing": "deg",
        "dig_bearing": "deg",
        "truck_bearing": "deg",
        "reach": "m",
        "height": "m",
        "truck_reach": "m",
        "truck_side": "m",
        "dig_reach": "m",
        "curl": "%",
        "stick_pressure": "bar",
        "bucket_load": "t",
        "payload": "t",
        "fuel": "%",
        "cab_temp": "degC",
        "swing_rate": "deg/s",
        "reach_rate": "m/s",
        "lift_rate": "m/s",
        "curl_rate": "%/s",
    }
    horizon = 600
    dt = 0.4

    def setup(self):
        r, u = self.rng, self.rng.uniform
        dig = round(u(-180, 180))
        self.params = {
            "dig_bearing": dig,
            "truck_bearing": round(wrap(dig + r.choice((-1, 1)) * u(60, 120))),
            "dig_reach": round(u(7.5, 9), 1),
            "truck_reach": round(u(5, 7), 1),
            "truck_side": round(u(2.4, 3.4), 1),
            "payload": round(u(6, 10), 1),
        }
        self.swing, self.reach, self.height, self.curl = wrap(dig + u(-30, 30)), u(5, 7), u(1, 2), 0.0
        self.hardness = self.soil = u(380, 680)
        self.slew = self.bucket = self.truck = self.spilled = self.pressure = 0.0
        self.stalls = 0
        self.tally = 0.0
        self.enter("position")

    def sense(self):
        g = self.rng.gauss
        return {
            "swing": round(self.swing, 1),
            "reach": round(self.reach, 2),
            "height": round(self.height, 2),
            "curl": round(self.curl),
            "stick_pressure": round(40 + self.pressure + g(0, 3)),
            "bucket_load": round(max(0.0, self.bucket + g(0, 0.01)), 2),
            "fuel": round(71 - self.t / 400, 1),
            "cab_temp": round(g(21, 0.2), 1),
            "gnss_satellites": self.rng.randint(14, 18),
        }

    def advance(self):
        c, p, dt = self.command, self.params, self.dt
        self.slew = toward(self.slew, clip(c.get("swing_rate", 0), -30, 30), 12)
        self.swing = wrap(self.swing + self.slew * dt)
        before, self.reach = self.reach, clip(self.reach + dt * clip(c.get("reach_rate", 0), -1, 1), 3, 10)
        self.height = clip(self.height + dt * clip(c.get("lift_rate", 0), -1, 1), -1.5, 6)
        self.curl = clip(self.curl + dt * clip(c.get("curl_rate", 0), -40, 40), 0, 100)
        self.soil += 0.1 * (self.hardness - self.soil) + self.rng.gauss(0, 12)
        depth, dragged = max(0.0, -self.height), max(0.0, before - self.reach)
        self.pressure = self.soil * depth * (0.4 + 0.6 * min(1, dragged / 0.2))
        if depth > 0.1 and abs(wrap(self.swing - p["dig_bearing"])) > 12:
            return fail(self, "dug outside the cut")
        self.stalls += self.pressure > 290
        if self.stalls > 8:
            return fail(self, "relief valve held open")
        if self.curl < 60:
            self.bucket = min(3.0, self.bucket + 2.4 * depth * dragged)
        off = abs(wrap(self.swing - p["truck_bearing"]))
        if off < 20 and self.height < p["truck_side"]:
            return fail(self, "hit the truck")
        if self.height > 0.3 and self.curl < 55:
            poured = min(self.bucket, 0.7)
            self.bucket -= poured
            if off < 9 and abs(self.reach - p["truck_reach"]) < 0.8:
                self.truck += poured
            else:
                self.spilled += poured
        if self.spilled > 1.0 or self.truck > p["payload"] + 0.9:
            return fail(self, "spilled or overloaded")
        if c.get("horn") and off > 25:
            return self.truck > p["payload"] - 0.6 or fail(self, "sent away light")
        return None

    def expert(self, s):
        to_cut, to_truck = wrap(s["dig_bearing"] - s["swing"]), wrap(s["truck_bearing"] - s["swing"])
        clear = s["truck_side"] + 0.7
        wanted = min(2.6, s["payload"] - self.tally)
        m = self.mode
        if m == "position" and abs(to_cut) < 3 and abs(s["dig_reach"] - s["reach"]) < 0.2:
            self.enter("penetrate")
        elif m == "penetrate" and s["height"] < -0.1:
            self.enter("drag")
        elif m == "drag" and (s["bucket_load"] >= wanted - 0.1 or s["reach"] < 3.8):
            self.enter("curl")
        elif m == "curl" and s["curl"] >= 95:
            self.enter("hoist")
        elif m == "hoist" and s["height"] > 1.0:
            self.tally += s["bucket_load"]  # weigh on the lift
            self.enter("swing-loaded")
        elif m == "swing-loaded" and abs(to_truck) < 4 and abs(s["truck_reach"] - s["reach"]) < 0.3:
            self.enter("dump")
        elif m == "dump" and s["curl"] <= 10 and s["bucket_load"] < 0.1:
            self.enter("swing-empty")
        elif m == "swing-empty" and abs(to_truck) > 35:
            self.enter("release-truck" if wanted < 0.4 else "position")

        m = self.mode
        swing = reach = lift = curl = 0.0
        if m == "position":
            swing, reach, lift = 0.7 * to_cut, s["dig_reach"] - s["reach"], 0.8 * (0.7 - s["height"])
        elif m == "penetrate":
            swing, lift = 0.5 * to_cut, -0.7 if s["height"] > 0.5 else -0.35
        elif m == "drag":
            reach, lift = -0.6, clip((s["stick_pressure"] - 220) / 500, -0.25, 0.4)
        elif m == "curl":
            curl, lift = 40.0, 0.1
        elif m == "hoist":
            lift = 1.0
        elif m == "swing-loaded":
            standoff = 0 if s["height"] > s["truck_side"] + 0.2 else math.copysign(35, to_truck)
            swing, reach = 0.7 * (to_truck - standoff), s["truck_reach"] - s["reach"]
            lift = clear - s["height"]
        elif m == "dump":
            swing, curl = 0.5 * to_truck, -40.0
        elif m == "swing-empty":
            swing, lift, curl = 0.7 * to_cut, clear - s["height"], -40.0
        return m, {
            "swing_rate": round(clip(swing, -30, 30), 1),
            "reach_rate": round(clip(reach, -1.0, 1.0), 2),
            "lift_rate": round(clip(lift, -1.0, 1.0), 2),
            "curl_rate": curl,
            "horn": m == "release-truck",
        }


class Glider(Task):
    """Fly a sailplane cross-country under an airspace ceiling and land at the goal."""

    irrelevant = ("outside_temp", "battery", "flarm_contacts")
    units = {
        "height": "m",
        "ceiling": "m",
        "release_height": "m",
        "to_go": "m",
        "airspeed": "m/s",
        "netto": "m/s",
        "headwind": "m/s",
        "maccready": "m/s",
        "speed": "m/s",
        "airbrake": "%",
        "bank": "deg",
        "outside_temp": "degC",
        "battery": "V",
    }
    horizon = 600
    dt = 6.0

    def setup(self):
        u = self.rng.uniform
        self.params = {
            "release_height": 50 * self.rng.randint(12, 16),
            "ceiling": 50 * self.rng.randint(22, 30),
            "headwind": round(u(-3, 5), 1),
            "maccready": round(u(0.8, 1.6), 1),
        }
        self.to_go, self.height, self.speed = u(40000, 50000), 0.0, 0.0
        self.thermals, x = [], self.to_go - u(800, 2000)
        while x > 3000:
            self.thermals.append((x, self.params["maccready"] + u(1.3, 3.0)))
            x -= u(2800, 4400)
        self.on_tow, self.tug, self.air, self.centred = True, u(2.5, 3.5), 0.0, 0.0
        self.average = 0.0
        self.enter("aerotow")

    def sense(self):
        g = self.rng.gauss
        return {
            "height": round(self.height, 1),
            "to_go": round(self.to_go),
            "airspeed": round(self.speed, 1),
            "netto": round(self.air + g(0, 0.08), 2),
            "battery": round(12.8 - self.t / 1500, 2),
            "outside_temp": round(g(18, 0.5), 1),
            "flarm_contacts": self.rng.randint(0, 3),
        }

    def advance(self):
        c, p, dt = self.command, self.params, self.dt
        if self.on_tow:
            self.speed, self.height = 30.0, self.height + self.tug * dt
            self.on_tow = c.get("hook") != "release"
            return fail(self, "waved off") if self.height > p["release_height"] + 120 else None
        self.speed = toward(self.speed, clip(c.get("speed", 25), 15, 60), 8)
        bank = min(60, abs(c.get("bank", 0)))
        load = 1 / math.cos(math.radians(bank))
        if self.speed < 18.5 * math.sqrt(load):
            return fail(self, "stalled")
        x, strength = min(self.thermals, key=lambda thermal: abs(thermal[0] - self.to_go))
        if bank < 20:
            self.to_go -= (self.speed - p["headwind"]) * dt
        elif abs(x - self.to_go) < 800:
            self.to_go += 0.35 * (x - self.to_go)  # the turn settles on the core
        self.air = (strength + 0.25) * math.exp(-(((x - self.to_go) / 480) ** 2)) - 0.25
        brake = clip(c.get("airbrake", 0), 0, 100) / 100
        sink = (0.6 + 0.0028 * (self.speed - 22) ** 2) * load**1.5 + 3.6 * brake
        self.height += (self.air - sink) * dt
        if self.height > p["ceiling"]:
            return fail(self, "airspace infringement")
        if self.height <= 0:
            down = abs(self.to_go) < 350 and c.get("gear") == "down" and self.speed < 33 and bank < 20
            return down or fail(self, "landed out or badly")
        return fail(self, "overshot") if self.to_go < -600 else None

    def expert(self, s):
        def speed_to_fly(netto):
            best = math.sqrt(max(0, 22**2 + (0.6 + s["maccready"] - netto) / 0.0028))
            return clip(best, 23, 45)

        v = speed_to_fly(-0.25)
        glide_ratio = (v - s["headwind"]) / (0.85 + 0.0028 * (v - 22) ** 2)
        arrival = s["height"] - s["to_go"] / glide_ratio
        top = s["ceiling"] - 100
        self.average += 0.3 * (s["netto"] - self.average)
        m = self.mode
        if m == "aerotow" and s["height"] >= s["release_height"]:
            self.enter("cruise")
        elif m == "cruise":
            worth_it = s["netto"] > (s["maccready"] + 0.7 if s["height"] > 450 else 1.0)
            if arrival > 250:
                self.enter("final-glide")
            elif worth_it and s["height"] < top - 300:
                self.average = s["netto"]
                self.enter("thermal")
        elif m == "thermal":
            if arrival > 250:
                self.enter("final-glide")
            elif s["height"] >= top or self.average < 0.8:
                self.enter("cruise")
        elif m == "final-glide" and s["to_go"] < 1800:
            self.enter("lose-height")
        elif m == "lose-height" and s["height"] < 170:
            self.enter("approach")

        m = self.mode
        out = {"hook": "release", "speed": 30.0, "bank": 0, "airbrake": 0, "gear": "up"}
        if m == "aerotow":
            out.update(hook="closed", gear="down")
        elif m in ("cruise", "final-glide"):
            out["speed"] = round(speed_to_fly(s["netto"]), 1)
            if s["height"] > s["ceiling"] - 60:
                out["airbrake"] = 100
        elif m == "thermal":
            out.update(speed=24.0, bank=40)
        elif m == "lose-height":
            out.update(speed=27.0, bank=30, airbrake=40, gear="down")
        else:
            speed = 26 + max(0, s["headwind"]) / 2
            needed = s["height"] * (speed - s["headwind"]) / max(100, s["to_go"])
            out.update(speed=speed, airbrake=round(clip((needed - 0.9) / 3.6 * 100, 0, 100)), gear="down")
        return m, out


class Haemodialysis(Task):
    """Take a patient through a dialysis session to the prescribed fluid removal."""

    irrelevant = ("room_temp", "chair_angle", "ro_pressure")
    units = {
        "uf_goal": "mL",
        "uf_removed": "mL",
        "saline_given": "mL",
        "treatment_time": "s",
        "prescribed_flow": "mL/min",
        "blood_pump": "mL/min",
        "uf_rate": "mL/h",
        "systolic": "mmHg",
        "systolic_floor": "mmHg",
        "arterial_pressure": "mmHg",
        "blood_volume": "%",
        "room_temp": "degC",
        "chair_angle": "deg",
        "ro_pressure": "bar",
    }
    horizon = 420
    dt = 60.0

    def setup(self):
        r, u = self.rng, self.rng.uniform
        minutes = 15 * r.randint(12, 16)
        self.params = {
            "treatment_time": 60 * minutes,
            "uf_goal": 50 * round(minutes * u(8, 13) / 50),
            "prescribed_flow": 10 * r.randint(28, 40),
            "systolic_floor": 5 * r.randint(18, 21),
        }
        self.resting = self.bp = self.params["systolic_floor"] + u(30, 45)
        self.air, self.access = u(500, 1100), self.params["prescribed_flow"] * u(0.8, 1.15)
        self.spell_at, self.refill = u(0.3, 0.7) * self.params["uf_goal"], u(0.028, 0.04)
        self.removed = self.saline = self.deficit = self.spell = self.suction = self.cleared = 0.0
        self.blood_out, self.connecting, self.needled = 0.0, r.randint(3, 9), False
        self.low = self.sucked = self.minutes = self.clotting = 0
        self.pump, self.dialysed, self.bolus_from = 150, 0.0, 0.0
        self.enter("prime")

    def sense(self):
        g = self.rng.gauss
        return {
            "air_in_line": self.air > 0,
            "patient_connected": self.needled,
            "blood_in_line": self.blood_out > 15,
            "arterial_pressure": round(-self.suction + g(0, 2)),
            "systolic": round(self.bp + g(0, 1.5)),
            "blood_volume": round(100 - self.deficit / 50, 1),
            "uf_removed": round(self.removed),
            "saline_given": round(self.saline),
            "room_temp": round(g(22, 0.2), 1),
            "chair_angle": 40 + 5 * (self.t // 50 % 3),
            "ro_pressure": round(g(3.1, 0.05), 2),
        }

    def advance(self):
        c, p = self.command, self.params
        pump, lines = clip(c.get("blood_pump", 0), 0, 500), c.get("lines", "prime")
        if not self.needled:
            self.air -= pump * (lines == "prime")
            if lines == "patient" and not pump:
                self.connecting -= 1
                self.needled = self.connecting <= 0
            return fail(self, "air in the circuit") if self.needled and self.air > 0 else None
        self.minutes += 1
        uf = bolus = 0.0
        if lines == "patient":
            self.blood_out = min(200, self.blood_out + pump)
            self.suction = 200 * (pump / self.access) ** 2
            uf = clip(c.get("uf_rate", 0), 0, 2000) / 60 * (pump > 0)
            bolus = 100.0 * bool(c.get("saline"))
            self.cleared += min(pump, self.access * 1.1) * (c.get("dialysate") == "on")
        else:
            self.suction = 0.0
            self.blood_out *= math.exp(-pump / 200)
        self.clotting += self.blood_out > 100 and (pump < 80 or (not c.get("heparin") and 0.25))
        self.removed += uf
        self.saline += bolus
        self.deficit += uf - bolus - self.refill * self.deficit
        if self.removed > self.spell_at:  # vascular tone gives way until the patient is rested and refilled
            self.spell += 2.5 if uf > 2 else -1.0
            if bolus:
                self.spell_at = math.inf
        else:
            self.spell *= 0.88
        self.bp += 0.5 * (self.resting - self.deficit / 35 - self.spell - self.bp)
        self.low += self.bp < p["systolic_floor"] - 15
        self.sucked += self.suction > 250
        if self.low > 3 or self.sucked > 8 or self.clotting > 22:
            return fail(self, "collapse, haemolysis or a clotted circuit")
        if lines == "rinse-back" and self.cleared and self.blood_out < 20 and not pump:
            dose = 0.9 * min(p["prescribed_flow"], self.access) * p["treatment_time"] / 60
            on_time = self.minutes < p["treatment_time"] / 60 + 45
            dry = abs(self.removed - self.saline - p["uf_goal"]) < 120
            return (self.cleared > dose and on_time and dry) or fail(self, "prescription not met")
        return None

    def expert(self, s):
        elapsed = (self.t - self.since) * self.dt
        if self.mode in ("ramp-up", "dialyse"):
            self.dialysed += self.dt
        left = s["treatment_time"] - self.dialysed
        fluid = s["uf_goal"] + s["saline_given"] - s["uf_removed"]
        m = self.mode
        if m == "prime" and not s["air_in_line"] and elapsed >= 300:
            self.enter("connect")
        elif m == "connect" and s["patient_connected"]:
            self.enter("ramp-up")
        elif m == "ramp-up" and (self.pump >= s["prescribed_flow"] or s["arterial_pressure"] < -190):
            self.enter("dialyse")
        elif m == "dialyse" and left <= 0 and fluid < 30:
            self.enter("rinse-back")
        elif m == "dialyse" and s["systolic"] < s["systolic_floor"]:
            self.bolus_from = s["saline_given"]
            self.enter("saline-bolus")
        elif m == "saline-bolus" and s["saline_given"] - self.bolus_from >= 200:
            self.enter("observe")
        elif m == "observe" and elapsed >= 300 and s["systolic"] > s["systolic_floor"] + 15:
            self.enter("dialyse")
        elif m == "rinse-back" and not s["blood_in_line"]:
            self.enter("disconnect")

        m = self.mode
        treating = m in ("ramp-up", "dialyse", "saline-bolus", "observe")
        out = {
            "lines": "patient",
            "blood_pump": 0,
            "uf_rate": 0,
            "saline": m == "saline-bolus",
            "dialysate": "on" if treating else "bypass",
            "heparin": treating and left > 1800,
        }
        if m == "prime":
            out.update(lines="prime", blood_pump=100)
        elif m == "ramp-up":
            self.pump = out["blood_pump"] = min(s["prescribed_flow"], self.pump + 20)
        elif m == "dialyse":
            if s["arterial_pressure"] < -220:
                self.pump -= 10
            rate = clip(3600 * fluid / max(left, 300), 0, 1300)
            out.update(blood_pump=self.pump, uf_rate=10 * round(rate / 10))
        elif m in ("saline-bolus", "observe"):
            out["blood_pump"] = 200
        elif m in ("rinse-back", "disconnect"):
            out.update(lines="rinse-back", blood_pump=100 if m == "rinse-back" else 0)
        return m, out


class HighwayPilot(Task):
    """Join a motorway, pass slow lorries, take the exit and stop at its line in good time."""

    irrelevant = ("coolant_temp", "radio_volume", "tyre_pressure", "ambient_light")
    units = {
        "speed": "m/s",
        "set_speed": "m/s",
        "ramp_limit": "m/s",
        "right_ahead_speed": "m/s",
        "left_ahead_speed": "m/s",
        "left_behind_speed": "m/s",
        "right_ahead": "m",
        "right_behind": "m",
        "left_ahead": "m",
        "left_behind": "m",
        "to_exit": "m",
        "to_stop_line": "m",
        "time_gap": "s",
        "accel": "m/s2",
        "coolant_temp": "degC",
        "tyre_pressure": "bar",
        "ambient_light": "lx",
    }
    horizon = 600
    dt = 0.5

    def setup(self):
        r, u = self.rng, self.rng.uniform
        self.params = {
            "set_speed": r.randint(29, 35),
            "time_gap": r.choice((1.4, 1.7, 2.0)),
            "ramp_limit": r.randint(14, 19),
        }
        self.x, self.v, self.lane = 0.0, u(8, 14), -1.0  # lanes: -1 slip road, 0 right, 1 left
        self.exit = u(4200, 5600)
        self.line = self.exit + u(380, 480)
        self.lorry_speed, self.car_speed = u(18, 21), self.params["set_speed"] + u(2, 4)
        first = u(170, 260)
        self.lorries = [first, first + u(380, 520)]
        self.joins_at = self.exit - u(750, 900)  # where a third lorry comes on from the services
        self.cars, x = [], u(-150, 100)
        while x > -2000:
            self.cars.append([x, self.car_speed])
            x -= r.choice((u(60, 90), u(240, 380)))
        self.deadline = self.exit / (0.5 * self.params["set_speed"] + 0.5 * self.lorry_speed) + 28
        self.signalled = self.unsignalled = self.speeding = 0
        self.enter("on-ramp")

    def sense(self):
        g = self.rng.gauss
        s = {
            "speed": round(self.v, 2),
            "lane_position": round(self.lane, 2),
            "merge_open": 120 < self.x < 420,
            "to_exit": round(self.exit - self.x, 1),
            "to_stop_line": round(self.line - self.x, 1),
            "coolant_temp": round(g(90, 0.5), 1),
            "radio_volume": 11 + self.t // 130,
            "tyre_pressure": round(g(2.4, 0.01), 2),
            "ambient_light": round(g(9000, 500)),
        }
        for side, others in (("right", [(x, self.lorry_speed) for x in self.lorries]), ("left", self.cars)):
            for where, sign in (("ahead", 1), ("behind", -1)):
                near = [(sign * (x - self.x), v) for x, v in others if 0 <= sign * (x - self.x) < 180]
                gap, v = min(near, default=(None, None))
                s[f"{side}_{where}"] = None if gap is None else round(gap + g(0, 0.2), 1)
                if (side, where) != ("right", "behind"):
                    s[f"{side}_{where}_speed"] = None if gap is None else round(v + g(0, 0.05), 1)
        return s

    def advance(self):
        c, p, dt = self.command, self.params, self.dt
        self.v = max(0.0, self.v + dt * clip(c.get("accel", 0), -5, 2.5))
        self.x += self.v * dt
        before, self.lane = self.lane, toward(self.lane, clip(c.get("lane", -1), -1, 1), 0.125)
        if self.lane != before:
            self.unsignalled += c.get("indicator") != ("left" if self.lane > before else "right")
        self.lorries = [x + self.lorry_speed * dt for x in self.lorries]
        if self.x > self.joins_at:
            self.lorries.append(self.x + 185)
            self.joins_at = math.inf
        ahead = None
        for car in self.cars:
            leaders = [ahead] if ahead else []
            if self.lane > 0.4 and self.x > car[0]:
                leaders.append((self.x, self.v))
            want = min([self.car_speed] + [v + 0.3 * (x - car[0] - 35) for x, v in leaders])
            car[1] = max(0.0, car[1] + clip(want - car[1], -2.5 * dt, 1.5 * dt))
            car[0] += car[1] * dt
            ahead = tuple(car)
        hit = abs(self.lane) < 0.7 and any(abs(x - self.x) < 12 for x in self.lorries)
        if hit or (self.lane > 0.3 and any(abs(x - self.x) < 8 for x, _ in self.cars)):
            return fail(self, "collision")
        if (self.lane < -0.5 and 420 < self.x < self.exit - 40) or (self.lane > -0.5 and self.x < 100):
            return fail(self, "off the road")
        if self.x > self.exit + 200 and self.lane > -0.6:
            return fail(self, "missed the exit")
        self.speeding += self.v > (p["ramp_limit"] if self.x > self.exit + 260 else p["set_speed"]) + 2
        if self.speeding > 5 or self.unsignalled > 10 or self.x > self.line + 1:
            return fail(self, "traffic offence")
        if self.x < self.exit and self.t * dt > self.deadline:
            return fail(self, "late")
        return True if self.v < 0.2 and self.line - self.x < 8 else None

    def expert(self, s):
        v, lane = s["speed"], s["lane_position"]

        def follow(side):
            if s[f"{side}_ahead"] is None:
                return math.inf
            error = s[f"{side}_ahead"] - 12 - s["time_gap"] * v
            return 0.08 * error + 0.5 * (s[f"{side}_ahead_speed"] - v)

        def beyond(name, distance):
            return s[name] is None or s[name] > distance

        closing = 0 if s["left_behind"] is None else max(0, s["left_behind_speed"] - v)
        left_free = beyond("left_ahead", 25) and beyond("left_behind", 25 + 5 * closing)
        held_up = not beyond("right_ahead", 110) and s["right_ahead_speed"] < s["set_speed"] - 3
        exit_near = s["to_exit"] < 800
        m = self.mode
        if m == "on-ramp" and s["merge_open"] and beyond("right_ahead", 30) and beyond("right_behind", 30):
            self.enter("merge")
        elif m in ("merge", "move-back") and abs(lane) < 0.05:
            self.enter("cruise")
        elif m in ("cruise", "follow"):
            if s["to_exit"] < 0:
                self.enter("take-exit")
            elif held_up and left_free and not exit_near:
                self.enter("pull-out")
            elif held_up != (m == "follow"):
                self.enter("follow" if held_up else "cruise")
        elif m == "pull-out" and lane > 0.95:
            self.enter("overtake")
        elif m == "overtake" and beyond("right_behind", 25):
            if beyond("right_ahead", 60 if s["to_exit"] < 400 else 150):
                self.enter("move-back")
        elif m == "take-exit" and s["to_stop_line"] < v * v / (2 * 1.3) + 10 and lane < -0.95:
            self.enter("stop")

        m = self.mode
        target = {"on-ramp": -1, "pull-out": 1, "overtake": 1, "take-exit": -1, "stop": -1}.get(m, 0)
        indicator = {"merge": "left", "pull-out": "left", "move-back": "right"}.get(m, "off")
        wanted = s["set_speed"]
        if m in ("take-exit", "stop"):
            wanted = s["ramp_limit"]
            indicator = "right" if lane > -0.95 else "off"
        accel = clip(0.5 * (wanted - v), -2.2, 2.0)
        if m != "overtake" and (lane > -0.7 or m in ("on-ramp", "merge")):
            accel = min(accel, follow("right"))
        if m in ("pull-out", "overtake"):
            accel = min(accel, max(-1.0, follow("left")))
        if m == "stop":
            room = s["to_stop_line"] - 4
            accel = -v * v / (2 * room) if room > 1 else -2.0
            if v < 1.5 and room > 3:
                accel = 0.5
        return m, {"accel": round(clip(accel, -5.0, 2.0), 2), "lane": target, "indicator": indicator}


class MilkingRobot(Task):
    """Clean, attach, milk and release one cow in an automatic milking box."""

    irrelevant = ("barn_temp", "bulk_tank", "cows_waiting")
    quarters = ("lr", "rr", "lf", "rf")
    units = {
        "arm_x": "mm",
        "arm_y": "mm",
        "cow_x": "mm",
        "udder_x": "mm",
        "teat_spacing": "mm",
        "teat_dx": "mm",
        "teat_dy": "mm",
        "move_x": "mm/s",
        "move_y": "mm/s",
        "brush_time": "s",
        "takeoff_flow": "g/min",
        "ration": "g",
        "feed_given": "g",
        "feed_rate": "g/min",
        "expected_yield": "kg",
        "milk": "kg",
        "barn_temp": "degC",
        "bulk_tank": "L",
        **{f"flow_{q}": "g/min" for q in quarters},
    }
    horizon = 480
    dt = 2.0

    def setup(self):
        r, u = self.rng, self.rng.uniform
        self.params = {
            "udder_x": round(u(500, 800)),
            "teat_spacing": round(u(90, 150)),
            "brush_time": 4 * r.randint(6, 12),
            "takeoff_flow": 10 * r.randint(12, 22),
            "ration": 100 * r.randint(10, 24),
            "expected_yield": round(u(8, 14), 1),
        }
        p = self.params
        self.teats = {
            q: (
                p["udder_x"] + (0.5 if q[1] == "f" else -0.5) * p["teat_spacing"] + u(-20, 20),
                (0.5 if q[0] == "l" else -0.5) * p["teat_spacing"] + u(-20, 20),
            )
            for q in self.quarters
        }
        self.left = {q: p["expected_yield"] * 250 * u(0.75, 1.25) for q in self.quarters}
        self.peak = {q: u(650, 950) for q in self.quarters}
        self.on, self.flow = dict.fromkeys(self.quarters, False), dict.fromkeys(self.quarters, 0.0)
        self.dry = dict.fromkeys(self.quarters, 0)
        self.walk_in, self.present, self.stance = r.randint(4, 14), False, u(-80, 80)
        self.cow, self.x, self.y = self.stance, 0.0, 0.0
        self.milk = self.fed = 0.0
        self.kick_at = 1000 * p["expected_yield"] * u(0.2, 0.45)
        self.brushed = self.sprayed = self.misses = self.leaving = 0
        self.finished, self.flowed, self.seeking = set(), set(), None
        self.enter("admit")

    def sense(self):
        g = self.rng.gauss
        dx = dy = None
        teat = self.command.get("cup")
        if self.present and teat in self.teats:
            x, y = self.teats[teat][0] + self.cow - self.x, self.teats[teat][1] - self.y
            if math.hypot(x, y) < 90:
                dx, dy = round(x + g(0, 1), 1), round(y + g(0, 1), 1)
        return {
            "cow_present": self.present,
            "cow_x": round(self.cow + g(0, 3)) if self.present else None,
            "arm_x": round(self.x),
            "arm_y": round(self.y),
            "teat_dx": dx,
            "teat_dy": dy,
            **{f"vacuum_{q}": self.on[q] for q in self.quarters},
            **{f"flow_{q}": round(self.flow[q] * g(1, 0.02)) for q in self.quarters},
            "milk": round(self.milk / 1000, 2),
            "feed_given": round(self.fed),
            "barn_temp": round(g(14, 0.2), 1),
            "bulk_tank": 3120,
            "cows_waiting": 2 + self.t // 90,
        }

    def advance(self):
        c, p, r, dt = self.command, self.params, self.rng, self.dt
        self.x = clip(self.x + dt * clip(c.get("move_x", 0), -60, 60), 0, 1100)
        self.y = clip(self.y + dt * clip(c.get("move_y", 0), -60, 60), -250, 250)
        if not self.present:
            self.walk_in -= c.get("gate") == "entry" and self.x < 100
            self.present = self.walk_in <= 0
            return None
        self.cow += 0.05 * (self.stance - self.cow) + r.gauss(0, 2)
        self.cow += r.uniform(-35, 35) * (r.random() < 0.03)
        self.fed += clip(c.get("feed_rate", 0), 0, 800) * dt / 60
        tool, teat = c.get("tool"), c.get("cup")
        under = math.hypot(self.x - p["udder_x"] - self.cow, self.y) < 70
        self.brushed += dt * (tool == "brush" and under)
        self.sprayed += dt * (tool == "spray" and under and self.milk > 0 and not any(self.on.values()))
        if tool == "lift-cup" and teat in self.teats and not self.on[teat]:
            if self.brushed < 0.7 * p["brush_time"]:
                return fail(self, "dirty teats")
            x, y = self.teats[teat]
            if math.hypot(x + self.cow - self.x, y - self.y) < 18:
                self.on[teat] = True
            else:
                self.misses += 1
        for q in self.quarters:
            if not c.get(f"valve_{q}"):
                self.on[q] = False
            rate = min(self.peak[q], 1.6 * self.left[q])
            self.flow[q] = self.flow[q] + 0.3 * (rate - self.flow[q]) if self.on[q] else 0.0
            drawn = min(self.left[q], self.flow[q] * dt / 60)
            self.left[q] -= drawn
            self.milk += drawn
            self.dry[q] += self.on[q] and rate < 0.55 * p["takeoff_flow"]
        if self.milk > self.kick_at and all(self.on.values()):
            self.on[r.choice(self.quarters)], self.kick_at = False, math.inf
        if self.misses > 12 or max(self.dry.values()) > 8 or self.fed > 1.15 * p["ration"]:
            return fail(self, "cow upset, overmilked or overfed")
        self.leaving = self.leaving + 1 if c.get("gate") == "exit" else 0
        if self.leaving >= 4:
            milked = max(self.left.values()) < 1.2 * p["takeoff_flow"]
            good = milked and self.sprayed >= 4 and self.x < 150 and self.fed > 0.85 * p["ration"]
            return good or fail(self, "released too soon")
        return None

    def expert(self, s):
        elapsed = (self.t - self.since) * self.dt
        for q in self.quarters:
            if not s[f"vacuum_{q}"]:
                self.flowed.discard(q)
            elif s[f"flow_{q}"] > 400:
                self.flowed.add(q)
            elif q in self.flowed and s[f"flow_{q}"] < s["takeoff_flow"]:
                self.finished.add(q)
        todo = [q for q in self.quarters if q not in self.finished and not s[f"vacuum_{q}"]]
        udder = s["udder_x"] + (s["cow_x"] or 0)
        centred = math.hypot(udder - s["arm_x"], s["arm_y"]) < 30
        m = self.mode
        if m == "admit" and s["cow_present"]:
            self.enter("arm-in")
        elif m == "arm-in" and centred:
            self.enter("brush")
        elif m == "brush" and elapsed >= s["brush_time"]:
            self.enter("attach")
        elif m in ("attach", "reattach") and not todo:
            self.enter("milk")
        elif m == "milk" and todo:
            self.enter("reattach")
        elif m == "milk" and self.finished:
            self.enter("take-off")
        elif m == "take-off" and len(self.finished) == 4:
            self.enter("spray")
        elif m == "spray" and elapsed >= 10:
            self.enter("arm-out")
        elif m == "arm-out" and s["arm_x"] < 40 and s["feed_given"] >= 0.95 * s["ration"]:
            self.enter("release")

        m = self.mode
        out = {"gate": {"admit": "entry", "release": "exit"}.get(m, "shut"), "cup": "none"}
        out["tool"] = m if m in ("brush", "spray") else "none"
        dx, dy = udder - s["arm_x"], -s["arm_y"]
        if m in ("admit", "arm-out", "release"):
            dx = -s["arm_x"]
        elif m in ("attach", "reattach"):
            q = out["cup"] = todo[0]
            same_teat, self.seeking = self.seeking == q, q
            if same_teat and s["teat_dx"] is not None:
                dx, dy = s["teat_dx"], s["teat_dy"]
                if math.hypot(dx, dy) < 10:
                    out["tool"] = "lift-cup"
            else:  # steer by the cow's stored udder map until the laser has the teat
                dx += s["teat_spacing"] * (0.5 if q[1] == "f" else -0.5)
                dy += s["teat_spacing"] * (0.5 if q[0] == "l" else -0.5)
        out["move_x"], out["move_y"] = (round(clip(0.18 * d, -60.0, 60.0), 1) for d in (dx, dy))
        for q in self.quarters:
            out[f"valve_{q}"] = m not in ("admit", "arm-in") and q not in self.finished
        visit = 2 + s["expected_yield"] / 3  # minutes
        feeding = s["cow_present"] and s["feed_given"] < s["ration"]
        out["feed_rate"] = round(s["ration"] / visit) if feeding else 0
        return m, out


class MmoHealer(Task):
    """Play the companion healer who keeps a party alive through a boss fight."""

    irrelevant = ("gold", "chat_lines", "frame_rate")
    party = ("tank", "rogue", "mage", "healer")
    units = {
        "x": "yd",
        "y": "yd",
        "tank_x": "yd",
        "tank_y": "yd",
        "fire_x": "yd",
        "fire_y": "yd",
        "heal_range": "yd",
        "fire_radius": "yd",
        "heading": "deg",
        "mana": "%",
        "boss_hp": "%",
        "slam_in": "s",
        "potion_cooldown": "s",
        "frame_rate": "Hz",
        **{f"{who}_hp": "%" for who in party},
    }
    horizon = 420

    def setup(self):
        r, u = self.rng, self.rng.uniform
        self.params = {
            "heal_range": r.randint(22, 34),
            "fire_radius": r.randint(4, 7),
            "spell_power": round(u(0.9, 1.2), 2),
        }
        angle, far = u(0, math.tau), u(45, 80)
        self.x, self.y, self.tank = 0.0, 0.0, [far * math.cos(angle), far * math.sin(angle)]
        self.hp = dict.fromkeys(self.party, 100.0)
        self.mana, self.boss, self.dps, self.melee = u(30, 70), 100.0, u(0.42, 0.6), u(3.0, 3.8)
        self.fighting, self.fire, self.cursed = False, None, "none"
        self.shield = self.potion = 0
        self.due = {}
        self.enter("drink")

    def sense(self):
        slam = self.due.get("slam", math.inf) - self.t
        return {
            "x": round(self.x, 1),
            "y": round(self.y, 1),
            "tank_x": round(self.tank[0], 1),
            "tank_y": round(self.tank[1], 1),
            "fire_x": self.fire and round(self.fire[0], 1),
            "fire_y": self.fire and round(self.fire[1], 1),
            "mana": round(self.mana, 1),
            **{f"{who}_hp": round(hp, 1) for who, hp in self.hp.items()},
            "boss_hp": round(self.boss, 1),
            "in_combat": self.fighting,
            "cursed": self.cursed,
            "slam_in": slam if slam <= 5 else None,
            "tank_shielded": self.shield > 0,
            "potion_cooldown": self.potion,
            "gold": 1480 + self.t // 100,
            "chat_lines": self.rng.randint(0, 4),
            "frame_rate": round(self.rng.gauss(60, 3)),
        }

    def advance(self):
        c, p, r, hp = self.command, self.params, self.rng, self.hp
        moving, cast, target = c.get("move"), c.get("cast", "none"), c.get("target", "tank")
        if moving:
            self.x += 5 * math.cos(math.radians(c.get("heading", 0)))
            self.y += 5 * math.sin(math.radians(c.get("heading", 0)))
        near = math.dist((self.x, self.y), self.tank) <= p["heal_range"]
        cost = {"heal": 1.6, "flash-heal": 4.5, "group-heal": 4.5, "shield": 3, "cleanse": 2}.get(cast)
        instant = cast in ("shield", "cleanse")
        if cost and target in hp and self.mana >= cost and (near or target == "healer"):
            if instant or not moving:
                self.mana -= cost
                amount = {"heal": 11, "flash-heal": 22, "group-heal": 10}.get(cast, 0) * p["spell_power"]
                for who in self.party if cast == "group-heal" else (target,):
                    hp[who] = min(100.0, hp[who] + amount)
                if cast == "shield" and target == "tank":
                    self.shield = 8
                if cast == "cleanse" and target == self.cursed:
                    self.cursed = "none"
        elif cast == "potion" and not self.potion:
            self.mana, self.potion = self.mana + 40, 90
        elif cast == "drink" and not self.fighting and not moving:
            self.mana += 4
        elif cast == "ready" and not self.fighting:
            self.fighting = True
            self.due = {name: self.t + r.randint(10, 35) for name in ("slam", "fire", "curse", "nova")}
        self.mana = min(100.0, self.mana + 0.62)
        self.shield, self.potion = max(0, self.shield - 1), max(0, self.potion - 1)
        if not self.fighting:
            return None
        self.tank = [v + r.gauss(0, 0.6) for v in self.tank]
        hp["tank"] -= self.melee * r.uniform(0.5, 1.5)
        for name in [name for name, due in self.due.items() if due <= self.t]:
            self.due[name] = self.t + r.randint(28, 45)
            if name == "slam":
                hp["tank"] -= 34 if self.shield else 85
            elif name == "fire":
                self.fire = (self.x + r.uniform(-2, 2), self.y + r.uniform(-2, 2))
            elif name == "curse":
                self.cursed = r.choice(self.party[1:])
            else:
                for who in self.party:
                    hp[who] -= r.uniform(18, 30)
        if self.cursed != "none":
            hp[self.cursed] -= 5
        if self.fire and math.dist((self.x, self.y), self.fire) < p["fire_radius"]:
            hp["healer"] -= 9
        if min(hp.values()) <= 0:
            return fail(self, "a party member died")
        self.boss -= self.dps * r.uniform(0.6, 1.4)
        return True if self.boss <= 0 else None

    def expert(self, s):
        def bearing(x, y):
            return math.degrees(math.atan2(y - s["y"], x - s["x"]))

        def act(stage, cast="none", target="tank", heading=None):
            self.mode = stage
            out = {"cast": cast, "target": target, "move": heading is not None}
            return stage, {**out, "heading": None if heading is None else round(wrap(heading))}

        me = (s["x"], s["y"])
        distance, to_tank = math.dist(me, (s["tank_x"], s["tank_y"])), bearing(s["tank_x"], s["tank_y"])
        if not s["in_combat"]:
            if s["mana"] < 95:
                return act("drink", "drink")
            if distance > 0.6 * s["heal_range"]:
                return act("close-in", heading=to_tank)
            return act("ready-check", "ready")
        if s["fire_x"] is not None and math.dist(me, (s["fire_x"], s["fire_y"])) < s["fire_radius"] + 1:
            if self.mode != "dodge":  # commit to one way out, leaning toward the tank
                away = bearing(s["fire_x"], s["fire_y"]) + 180
                self.escape = away + clip(wrap(to_tank - away), -60, 60)
            return act("dodge", heading=self.escape)
        if distance > s["heal_range"] - 2:
            return act("close-in", heading=to_tank)
        health = {who: s[f"{who}_hp"] for who in self.party}
        weakest = min(self.party, key=lambda who: health[who] - (10 if who == "tank" else 0))
        if s["slam_in"] is not None and not s["tank_shielded"]:
            return act("shield-tank", "shield")
        if health[weakest] < 45:
            return act("emergency-heal", "flash-heal", weakest)
        if s["cursed"] != "none":
            return act("cleanse", "cleanse", s["cursed"])
        if s["mana"] < 50 and s["potion_cooldown"] == 0:
            return act("potion", "potion", "healer")
        if sum(hp < 78 for hp in health.values()) >= 3:
            return act("group-heal", "group-heal")
        if health[weakest] < 100 - 18 * s["spell_power"]:
            return act("top-up", "heal", weakest)
        return act("conserve")
