from benchmarks.harness import Task, Values, clip


class Washer(Task):
    """A wash programme: timers, a two-part goal, a two-cause interrupt that resumes."""

    units = {
        **dict.fromkeys(["level", "fill-level"], "cm"),
        **dict.fromkeys(["temperature", "wash-temperature", "room"], "degC"),
        **dict.fromkeys(["drum", "spin-speed"], "rpm"),
        "wash-time": "s",
    }
    horizon = 900

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "fill-level": round(u(12, 30)),
            "wash-temperature": round(u(30, 70)),
            "wash-time": round(u(40, 120)),
            "spin-speed": round(u(800, 1400), -2),
        }
        self.room, self.inflow, self.heating = u(12, 26), u(0.2, 0.9), u(0.4, 1.2)
        self.level, self.temperature, self.drum, self.moisture = 0.0, self.room, 0.0, u(0.8, 1)
        self.shake, self.suds, self.washed, self.strain = 0.0, 0.0, 0, 0

    def sense(self) -> Values:
        names = ("level", "temperature", "drum", "moisture", "shake", "suds", "room")
        return {**{k: getattr(self, k) for k in names}, "mains": self.rng.gauss(230, 2)}

    def advance(self) -> bool | None:
        c, p, r = self.command, self.params, self.rng
        self.level += self.inflow * (c.get("valve") == "open") - 0.8 * (c.get("pump") == "on")
        self.level = max(0.0, self.level)
        self.temperature += self.heating if c.get("heater") == "on" else -0.01
        self.drum += clip(c.get("motor", 0) - self.drum, -300, 100)
        ready = self.level > p["fill-level"] - 2 and self.temperature > p["wash-temperature"] - 4
        self.washed += ready and self.drum > 20
        if self.drum > 500:
            self.moisture -= 0.006 * (self.level == 0)
            self.shake += r.uniform(0, 0.25) * (r.random() < 0.7)
            self.suds += r.uniform(0, 0.035) * (r.random() < 0.7)
        else:
            self.shake, self.suds = self.shake * 0.7, self.suds * 0.7
        if self.shake > 4.2 or self.suds > 0.6 or self.level > p["fill-level"] + 5:
            return False
        if self.temperature > p["wash-temperature"] + 8:
            return False
        if c.get("door") != "unlock":
            return None
        return abs(self.washed - p["wash-time"]) < 12 and self.moisture < 0.36 and self.drum < 350

    def expert(self, s: Values) -> tuple[str, Values]:
        full, hot = s["level"] >= s["fill-level"], s["temperature"] >= s["wash-temperature"]
        match self.mode:
            case "":
                self.enter("wash/prepare")
            case "wash/prepare" if full and hot:
                self.enter("wash/tumble")
            case "wash/tumble" if self.elapsed >= s["wash-time"]:
                self.enter("dry/drain")
            case "dry/drain" if s["level"] <= 0:
                self.enter("dry/spin")
            case "dry/spin" if s["moisture"] < 0.3:
                self.enter("finish/brake")
            case "dry/spin" if s["shake"] > 3 or s["suds"] > 0.4:
                self.enter("dry/settle")
            case "dry/settle" if self.elapsed >= 15:
                self.enter("dry/spin")
            case "finish/brake" if s["drum"] <= 0:
                self.enter("finish/unlock")
        leaf = self.leaf
        return self.mode, {
            "valve": "open" if leaf == "prepare" and not full else "shut",
            "heater": "on" if leaf == "prepare" and not hot else "off",
            "pump": "on" if self.mode.startswith("dry") else "off",
            "motor": {"tumble": 50.0, "settle": 50.0, "spin": s["spin-speed"]}.get(leaf, 0.0),
            "door": "unlock" if leaf == "unlock" else "lock",
        }
