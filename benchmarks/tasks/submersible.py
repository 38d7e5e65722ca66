from benchmarks.harness import Task, Values, clip, wrap


class Submersible(Task):
    """Survey the sea bed in three dives: a threshold on two sensors, values remembered from entry."""

    units = {
        **dict.fromkeys(["depth", "clearance", "standoff", "set-depth"], "m"),
        **dict.fromkeys(["heading", "set-heading"], "deg"),
        "battery": "%",
        "water-temperature": "degC",
        "salinity": "ppt",
    }
    horizon = 1500

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"standoff": round(u(12, 30))}
        self.depth, self.heading, self.battery, self.dives = 0.0, u(0, 360), u(96, 100), 0
        self._next_site()

    def _next_site(self) -> None:
        u = self.rng.uniform
        self.bed, self.drain, self.current = u(70, 330), u(0.5, 1.1), u(1.5, 3) * self.rng.choice((-1, 1))
        self.track: tuple[float, float] | None = None
        self.scanned, self.strayed = 0, 0

    def sense(self) -> Values:
        clearance = self.bed - self.depth
        return {
            "depth": self.depth,
            "clearance": clearance if clearance < 60 else None,
            "heading": self.heading,
            "battery": self.battery,
            "water-temperature": self.rng.gauss(9, 0.5),
            "salinity": self.rng.gauss(35, 0.1),
        }

    def advance(self) -> bool | None:
        c, r = self.command, self.rng
        task = c.get("task")
        push = clip(wrap(c.get("set-heading", self.heading) - self.heading), -8, 8) * (task == "scan")
        self.heading = (self.heading + push + self.current + r.gauss(0, 0.5)) % 360
        if task == "scan":
            self.track = self.track or (self.depth, self.heading)
            self.depth += 0.5 * (c.get("set-depth", self.depth) - self.depth) + r.uniform(-0.1, 0.7)
            self.battery, self.scanned = self.battery - self.drain, self.scanned + 1
            self.strayed += (
                abs(self.depth - self.track[0]) > 8 or abs(wrap(self.heading - self.track[1])) > 20
            )
            self.strayed += abs(self.bed - self.depth - self.params["standoff"]) > 11
        elif task == "sink":
            self.depth, self.battery = self.depth + 3, self.battery - 0.05
        elif task == "rise" and self.depth > 0:
            self.depth, self.battery = max(0.0, self.depth - 5), self.battery - 0.75
        elif task == "charge" and self.depth == 0:
            self.battery = min(100.0, self.battery + 3)
        if self.scanned < 3 and task != "scan":
            self.track, self.scanned = None, 0
        if self.depth == 0 and self.scanned > 2:
            if self.battery > 20:  # the survey was cut short
                return False
            self.dives += 1
            self._next_site()
        if self.battery <= 0 or self.depth >= self.bed or self.strayed > 8:
            return False
        return True if self.dives == 3 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        match self.mode:
            case "":
                self.enter("dive/descend")
            case "dive/descend" if s["clearance"] is not None and s["clearance"] < s["standoff"]:
                self.enter("dive/survey")
                self.hold = {"set-depth": s["depth"], "set-heading": s["heading"]}
            case "dive/survey" if s["battery"] - 0.15 * s["depth"] < 10:
                self.enter("dive/ascend")
            case "dive/ascend" if s["depth"] <= 0:
                self.enter("recharge")
            case "recharge" if s["battery"] >= 95:
                self.enter("dive/descend")
        tasks = {"descend": "sink", "survey": "scan", "ascend": "rise", "recharge": "charge"}
        return self.mode, {"task": tasks[self.leaf], **(self.hold if self.leaf == "survey" else {})}
