from benchmarks.harness import Task, Values, clip


class Microgrid(Task):
    """Run a battery and a generator: flat and reactive, with no annotation, and conditional actions."""

    units = {
        **dict.fromkeys(["solar", "demand", "inverter-limit", "battery-power"], "kW"),
        **dict.fromkeys(["charge", "reserve", "humidity"], "%"),
        "frequency": "Hz",
    }
    horizon = 480

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"inverter-limit": round(u(12, 24)), "reserve": round(u(20, 45))}
        self.charge, self.panels, self.base, self.day = u(50, 80), u(50, 70), u(16, 24), u(140, 180)
        self.hour, self.swing, self.mains, self.spell = u(0, 4), 0.0, True, self.rng.randint(20, 60)
        self.misses = 0
        self._weather()

    def _weather(self) -> None:
        self.swing = 0.95 * self.swing + self.rng.gauss(0, 0.5)
        self.solar = max(0.0, self.panels * (1j ** (self.hour + 4 * self.t / self.day)).imag)
        self.demand = self.base + self.swing

    def sense(self) -> Values:
        s = {k: getattr(self, k) for k in ("solar", "demand", "charge")}
        s["mains"] = "up" if self.mains else "down"
        return {**s, "frequency": self.rng.gauss(50, 0.05), "humidity": self.rng.uniform(30, 70)}

    def advance(self) -> bool | None:
        c, p = self.command, self.params
        power, limit, surplus = c.get("battery-power", 0), p["inverter-limit"], self.solar - self.demand
        low, running = self.charge - p["reserve"], bool(c.get("generator"))
        usable = clip(surplus, -limit, limit)
        wrong = [
            self.charge < 92 and surplus > 0 and power < usable - 6,  # sunshine thrown away
            low > 3 and surplus < 0 and power > usable + 6,  # power bought needlessly
            abs(power) > abs(surplus) + 6,
            running and (self.mains or low > 3 or surplus > 6),
            not running and not self.mains and low < 0 and surplus < -6,
            c.get("breaker") != ("closed" if self.mains else "open"),
        ]
        self.misses += any(wrong)
        self.charge += 0.06 * power
        self.spell -= 1
        if self.spell == 0:
            self.mains, self.spell = not self.mains, self.rng.randint(35, 80)
        self._weather()
        if self.misses > 36 or abs(power) > limit + 1 or not p["reserve"] - 8 < self.charge < 102:
            return False
        return True if self.t == self.horizon else None

    def expert(self, s: Values) -> tuple[str, Values]:
        surplus, limit = s["solar"] - s["demand"], s["inverter-limit"]
        flat, full = surplus < 0 and s["charge"] < s["reserve"], surplus > 0 and s["charge"] > 95
        return "", {
            "battery-power": 0.0 if flat or full else float(clip(surplus, -limit, limit)),
            "generator": flat and s["mains"] == "down",
            "breaker": "closed" if s["mains"] == "up" else "open",
        }
