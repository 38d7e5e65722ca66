"""Snowmaking."""

import math

from benchmarks.harness import Task, Values, clip, wrap


class Snowgun(Task):
    """Make snow through a night, downwind, whenever the air is cold and dry enough.

    Siblings in order of priority over a default: a fixed timer, hysteresis on a mix of two noisy sensors,
    and a band on a wrapped angle that is left and regained from either side. The flow is a capped law.
    """

    units = {
        **dict.fromkeys(["air", "water"], "degC"),
        **dict.fromkeys(["vane", "barrel", "arc"], "deg"),
        **dict.fromkeys(["flow", "pump-rating"], "l/s"),
        **dict.fromkeys(["ice", "ice-limit"], "mm"),
        "humidity": "%",
    }
    horizon = 701

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "ice-limit": round(u(6, 15), 1),
            "arc": round(u(14, 28)),
            "pump-rating": round(u(6, 9), 1),
        }
        self.wind = self.barrel = u(0, 360)
        self.veer, self.gust, self.shifting = self.rng.choice((-1, 1)), self.rng.randint(20, 50), 0
        self.period, self.phase, self.damp_period, self.damp_phase = u(130, 170), u(0, 7), u(75, 105), u(0, 7)
        self.ice, self.icing, self.spring = 0.0, self.params["ice-limit"] / u(60, 90), u(1, 5)
        self.snow, self.possible, self.waste, self.heated = 0.0, 0.0, 0, 0
        self.change_weather()

    def change_weather(self) -> None:
        self.humidity = 60 + 32 * math.sin(math.tau * self.t / self.damp_period + self.damp_phase)
        self.wet_bulb = -5 + 5.5 * math.sin(math.tau * self.t / self.period + self.phase)
        self.air = self.wet_bulb + 0.13 * (100 - self.humidity)
        self.gust -= 1
        if not self.gust:
            self.veer, self.gust, self.shifting = (
                -self.veer,
                self.rng.randint(50, 80),
                self.rng.randint(14, 22),
            )
        if self.shifting:
            self.wind, self.shifting = self.wind + 3 * self.veer, self.shifting - 1
        self.wind = (self.wind + self.rng.gauss(0, 0.5)) % 360

    def sense(self) -> Values:
        noise = self.rng.gauss
        return {
            "air": self.air + noise(0, 0.08),
            "humidity": self.humidity + noise(0, 0.7),
            "vane": (self.wind + noise(0, 1)) % 360,
            "barrel": self.barrel,
            "ice": self.ice,
            "water": self.spring + noise(0, 0.1),
            "piste-lights": self.t % 200 < 90,
        }

    def advance(self) -> bool | None:
        c, p = self.command, self.params
        flow, best = c.get("flow", 0), clip(6 - self.air, 2, p["pump-rating"])
        self.barrel = (self.barrel + {"right": 4, "left": -4}.get(c.get("slew"), 0)) % 360
        self.heated = self.heated + 1 if c.get("heater") else max(0, self.heated - 3)
        if self.heated >= 9:
            self.ice = 0.0
        self.possible += best * (self.wet_bulb < -4)
        if flow > 0:
            self.ice += self.icing
            astray = abs(wrap(self.wind - self.barrel)) > p["arc"] + 10
            bad = astray or self.wet_bulb > -1 or flow > best + 1.2 or self.heated > 3
            self.waste += bad
            self.snow += flow * (not bad)
        if self.waste > 20 or self.ice > 1.25 * p["ice-limit"]:
            return False
        self.change_weather()
        return self.snow > 0.55 * self.possible if self.t >= 700 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        wet_bulb, off = s["air"] - 0.13 * (100 - s["humidity"]), wrap(s["vane"] - s["barrel"])
        priorities = [
            ("de-ice", self.elapsed < 12 if self.mode == "de-ice" else s["ice"] > s["ice-limit"]),
            ("stand-by", wet_bulb > (-4 if self.mode == "stand-by" else -2)),
            ("make-snow/aim", abs(off) > (5 if self.leaf == "aim" else s["arc"])),
            ("make-snow/spray", True),
        ]
        chosen = next(name for name, applies in priorities if applies)
        if chosen != self.mode:
            self.enter(chosen)
        return self.mode, {
            "flow": clip(6 - s["air"], 2, s["pump-rating"]) if self.leaf == "spray" else 0.0,
            "slew": ("right" if off > 0 else "left") if self.leaf == "aim" else "stop",
            "heater": self.mode == "de-ice",
        }
