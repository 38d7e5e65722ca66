from benchmarks.harness import Task, Values, clip


class Greenhouse(Task):
    """Keep a crop for three days: priorities, hysteresis, a default, a two-cause selection, noisy sensors."""

    units = {
        **dict.fromkeys(["temperature", "coldest", "warmest"], "degC"),
        **dict.fromkeys(["humidity", "soil", "driest"], "%"),
        "wind": "m/s",
        "co2": "ppm",
        "mains-pressure": "bar",
    }
    horizon = 600

    def setup(self) -> None:
        u = self.rng.uniform
        coldest = round(u(8, 18))
        self.params = {"coldest": coldest, "warmest": coldest + round(u(9, 15)), "driest": round(u(20, 40))}
        self.temperature, self.humidity, self.soil = coldest + u(3, 7), u(55, 75), u(45, 60)
        self.sun, self.day, self.thirst, self.damp = u(0.22, 0.32), u(170, 220), u(0.15, 0.3), u(0.25, 0.45)
        self.wind, self.gale, self.calm = 5.0, 0, self.rng.randint(40, 150)
        self.harm, self.waste, self.switches, self.was = 0, 0, 0, ""

    def sense(self) -> Values:
        g = self.rng.gauss
        return {
            "temperature": g(self.temperature, 0.12),
            "humidity": g(self.humidity, 0.4),
            "soil": g(self.soil, 0.3),
            "wind": g(self.wind, 0.2),
            "co2": g(420, 15),
            "mains-pressure": g(3, 0.1),
        }

    def advance(self) -> bool | None:
        c, p, r = self.command, self.params, self.rng
        venting, heating, watering = c.get("roof") == "open", bool(c.get("boiler")), bool(c.get("drip"))
        self.calm, self.gale = self.calm - 1, max(0, self.gale - 1)
        if self.calm == 0:
            self.calm, self.gale = r.randint(100, 190), r.randint(14, 22)
        self.wind += clip((18 if self.gale else 5) - self.wind, -1.5, r.uniform(0.8, 1.6))
        self.temperature += self.sun * (1j ** (4 * self.t / self.day)).imag * (0.3 if self.wind > 9 else 1)
        self.temperature += 0.65 * heating - 0.03 * venting * (self.temperature - p["coldest"] + 2) * 1.5
        self.humidity = max(45.0, self.humidity + self.damp - 1.2 * venting)
        self.soil += 2 * watering - self.thirst
        self.harm += not p["coldest"] - 3 < self.temperature < p["warmest"] + 3
        self.harm += self.humidity > 96 or not p["driest"] - 14 < self.soil < 70
        self.harm += 2 * (self.wind > 16.5 and c.get("screen") != "stowed")
        self.waste += heating and self.temperature > p["coldest"] + 5
        self.waste += self.wind < 6 and c.get("screen") == "stowed"
        now = f"{venting}{heating}{watering}"
        self.switches, self.was = self.switches + (now != self.was), now
        if self.harm > 20 or self.waste > 20 or self.switches > 95:
            return False
        return True if self.t == self.horizon else None

    def expert(self, s: Values) -> tuple[str, Values]:
        stuffy = s["temperature"] > s["warmest"] or s["humidity"] > 85
        aired = s["temperature"] < s["warmest"] - 3 and s["humidity"] < 75
        if s["wind"] > (9 if self.mode == "shelter" else 14):
            self.enter("shelter")
        elif s["temperature"] < s["coldest"] + (3 if self.mode == "heat" else 0):
            self.enter("heat")
        elif stuffy or (self.mode == "air" and not aired):
            self.enter("air")
        elif s["soil"] < (60 if self.mode == "water" else s["driest"]):
            self.enter("water")
        else:
            self.enter("rest")
        return self.mode, {
            "screen": "stowed" if self.mode == "shelter" else "spread",
            "roof": "open" if self.mode == "air" else "shut",
            "boiler": self.mode == "heat",
            "drip": self.mode == "water",
        }
