from benchmarks.harness import Task, Values, clip


class Reactor(Task):
    """A chemical batch: an interrupt with hysteresis that restarts, a clipped law, a two-part goal."""

    units = {
        **dict.fromkeys(["level", "batch-level", "jacket", "humidity"], "%"),
        **dict.fromkeys(["temperature", "recipe-temperature", "coolant"], "degC"),
        **dict.fromkeys(["dosed", "dose-mass"], "kg"),
        **dict.fromkeys(["pressure", "air-supply"], "bar"),
        "hold-time": "s",
    }
    horizon = 900

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "batch-level": round(u(35, 85)),
            "dose-mass": round(u(8, 30), 1),
            "recipe-temperature": round(u(65, 120)),
            "hold-time": round(u(45, 100)),
        }
        self.inflow, self.dosing, self.heating = u(0.8, 2), u(0.3, 0.7), u(1, 2)
        self.cooling, self.gas, self.coolant = u(0.8, 2.5), u(6, 12), u(8, 18)
        self.level, self.dosed, self.temperature, self.pressure = 0.0, 0.0, u(15, 30), 1.0
        self.bleed, self.held, self.drained = u(0.015, 0.07), 0, False

    def sense(self) -> Values:
        s = {k: getattr(self, k) for k in ("level", "dosed", "temperature", "pressure", "coolant")}
        return {**s, "air-supply": self.rng.gauss(7, 0.2), "humidity": self.rng.uniform(40, 60)}

    def advance(self) -> bool | None:
        c, p = self.command, self.params
        self.level += self.inflow * (c.get("feed") == "solvent")
        self.dosed += self.dosing * (c.get("feed") == "reagent")
        self.temperature += self.heating * clip(c.get("jacket", 0), 0, 100) / 100 - 0.03
        if c.get("chiller"):
            self.temperature = max(self.coolant, self.temperature - self.cooling)
            self.pressure = max(1.0, self.pressure - self.bleed)
        if self.temperature > p["recipe-temperature"] - 4:
            released = min(self.gas, self.rng.uniform(0.05, 0.25))
            self.gas, self.pressure, self.held = self.gas - released, self.pressure + released, self.held + 1
        if c.get("relief") == "open":  # flashing off the gas spoils the hold so far
            self.pressure, self.temperature, self.held = (
                max(1.0, self.pressure - 0.3),
                self.temperature - 1,
                0,
            )
        if self.pressure > 6 or self.temperature > p["recipe-temperature"] + 5 or c.get("jacket", 0) > 105:
            return False
        if c.get("outlet") != "open":
            return None
        if not self.drained and abs(self.level - p["batch-level"]) > 7:
            return False
        self.level, self.drained = max(0.0, self.level - 4), True
        safe = self.temperature < 45 and self.pressure < 1.8
        if not safe or abs(self.dosed - p["dose-mass"]) > 3 or not -6 < self.held - p["hold-time"] < 20:
            return False
        return True if self.level == 0 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        match self.mode:
            case "":
                self.enter("charge/fill")
            case "charge/fill" if s["level"] >= s["batch-level"]:
                self.enter("charge/dose")
            case "charge/dose" if s["dosed"] >= s["dose-mass"]:
                self.enter("react/heat")
            case "react/heat" | "react/hold" if s["pressure"] > 5:
                self.enter("react/vent")
            case "react/vent" if s["pressure"] < 2:
                self.enter("react/heat")
            case "react/heat" if s["temperature"] > s["recipe-temperature"] - 2:
                self.enter("react/hold")
            case "react/hold" if self.elapsed >= s["hold-time"]:
                self.enter("finish/cool")
            case "finish/cool" if s["temperature"] < 40 and s["pressure"] < 1.5:
                self.enter("finish/discharge")
        heat = clip(15 * (s["recipe-temperature"] - s["temperature"]), 0.0, 100.0)
        return self.mode, {
            "feed": {"fill": "solvent", "dose": "reagent"}.get(self.leaf, "shut"),
            "jacket": heat if self.leaf in ("heat", "hold") else 0.0,
            "relief": "open" if self.leaf == "vent" else "shut",
            "chiller": self.leaf == "cool",
            "outlet": "open" if self.leaf == "discharge" else "shut",
        }
