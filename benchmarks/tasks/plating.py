"""Electroplating."""

from benchmarks.harness import Task, Values


class Plating(Task):
    """Degrease a part and plate it for a set time, stopping the clock whenever the bath must cool.

    A top-level interrupt pauses a nested timer, one operator has two parents, the steps are uneven,
    and the hoist is sent once to each tank, one of which a symbolic parameter names.
    """

    units = {
        **dict.fromkeys(["bath", "bath-limit", "shop"], "degC"),
        **dict.fromkeys(["voltage", "rated-voltage"], "V"),
        "plate-time": "s",
        "resistance": "ohm",
    }
    horizon = 800

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "metal": self.rng.choice(
                ["nickel", "copper", "zinc", "tin", "silver", "gold", "chrome", "brass"]
            ),
            "plate-time": round(u(90, 200)),
            "bath-limit": round(u(56, 72)),
            "rated-voltage": round(u(8, 13), 1),
        }
        self.bath, self.heating, self.cooling, self.shop = u(38, 46), u(0.5, 0.7), u(0.6, 1.1), u(14, 26)
        self.bare, self.fouling, self.flushing = u(1, 4), u(24, 32), u(0.86, 0.93)
        self.residue, self.soaked, self.plated, self.spoiled = 0.0, 0.0, 0.0, 0.0
        self.on_clock, self.sent = 0.0, ""

    def sense(self) -> Values:
        return {
            "bath": self.bath,
            "residue": self.residue,
            "resistance": self.bare + self.fouling * self.plated / self.params["plate-time"],
            "shop": self.shop + self.rng.gauss(0, 0.2),
            "fumes": self.rng.uniform(0, 3),
        }

    def advance(self) -> bool | None:
        p, dt = self.params, self.dt
        tank, volts = self.command.get("hoist"), self.command.get("voltage", 0)
        self.dt = self.rng.uniform(0.6, 1.5)
        if tank == "degreaser":
            self.soaked, self.residue = self.soaked + dt, min(900, self.residue + 45 * dt)
        elif tank == "water":
            self.residue *= self.flushing**dt
        elif tank == p["metal"]:
            if not self.plated and (self.residue > 90 or not 18 < self.soaked < 34):
                return False
            if volts > 0:
                right = min(p["rated-voltage"], 2 + 0.5 * self.sense()["resistance"])
                self.spoiled += dt * (abs(volts - right) > 1)
                self.plated, self.residue = self.plated + dt, self.residue + 4 * dt
            self.bath += dt * (self.heating if volts > 0 else -self.cooling * (self.bath > 35))
        if self.bath > p["bath-limit"] + 5 or self.spoiled > 15:
            return False
        if tank != "rack":
            return None
        return abs(self.plated - p["plate-time"]) < 12 and self.residue < 90

    def expert(self, s: Values) -> tuple[str, Values]:
        if not self.mode:
            self.enter("clean/degrease")
        elif self.leaf == "degrease" and self.elapsed >= 25:
            self.enter("clean/rinse")
        elif self.leaf == "rinse" and s["residue"] < 50:
            self.enter("coat/plate" if self.mode.startswith("clean") else "unload")
        elif self.leaf == "plate":
            if self.on_clock + self.elapsed >= s["plate-time"]:
                self.enter("coat/rinse")
            elif s["bath"] > s["bath-limit"]:
                self.on_clock += self.elapsed
                self.enter("cool")
        elif self.leaf == "cool" and s["bath"] < 45:
            self.enter("coat/plate")
        tank = {"degrease": "degreaser", "rinse": "water", "unload": "rack"}.get(self.leaf, s["metal"])
        hoist, self.sent = (tank if tank != self.sent else None), tank
        volts = min(s["rated-voltage"], 2 + 0.5 * s["resistance"]) if self.leaf == "plate" else 0.0
        return self.mode, {"hoist": hoist, "voltage": volts}
