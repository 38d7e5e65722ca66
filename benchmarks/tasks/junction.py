from benchmarks.harness import Task, Values


class Junction(Task):
    """Traffic lights: a cycle of timers, operators under two parents, a branch, a two-cause goal."""

    units = {
        **dict.fromkeys(["main-queue", "side-queue"], "cars"),
        **dict.fromkeys(["main-green", "side-green", "walk-time"], "s"),
        "air-temperature": "degC",
        "noise": "dB",
    }
    horizon = 500

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "main-green": round(u(18, 40)),
            "side-green": round(u(9, 18)),
            "walk-time": round(u(8, 20)),
        }
        self.queue = {"main": self.rng.randint(2, 9), "side": self.rng.randint(0, 5)}
        self.rate, self.air = {"main": u(0.12, 0.25), "side": u(0.06, 0.13)}, u(-5, 30)
        self.waiting, self.faults, self.lit, self.lit_for, self.flicker = 0, 0, "main-green", 0, 0
        self.empty_for = 0

    def sense(self) -> Values:
        s: Values = {f"{road}-queue": cars for road, cars in self.queue.items()}
        return {**s, "button": self.waiting > 0, "air-temperature": self.air, "noise": self.rng.gauss(65, 5)}

    def advance(self) -> bool | None:
        c, r = self.command, self.rng
        lamps = [f"{road}-{c[road]}" for road in self.queue if c.get(road, "red") != "red"]
        lamps += ["walk"] * bool(c.get("walk"))
        for road in self.queue:
            flowing = c.get(road) == "green"
            arrivals = r.random() < self.rate[road] and not (flowing and self.queue[road] == 0)
            self.queue[road] = max(0, self.queue[road] + arrivals - (flowing and r.random() < 0.6))
        if self.lit == "main-amber":  # the side road never gets its turn with nobody there
            self.queue["side"] = max(self.queue["side"], 2)
        self.waiting = 0 if self.lit == "walk" else self.waiting + (self.waiting > 0 or r.random() < 0.012)
        self.air += r.gauss(0, 0.05)
        self.empty_for = self.empty_for + 1 if self.lit == "side-green" and not self.queue["side"] else 0
        # Lamps are judged once they have been lit for two steps.
        lit = lamps[0] if lamps else "red"
        self.lit_for, self.flicker = self.lit_for + 1, (self.flicker + 1) * (lit != self.lit)
        if self.flicker == 2:
            self.faults += not self._in_order(lit, self.lit_for - 2)
            self.lit, self.lit_for, self.flicker = lit, 2, 0
        if len(lamps) > 1 or self.faults > 2 or self.waiting > 130 or max(self.queue.values()) > 40:
            return False
        return True if self.t == self.horizon else None

    def _in_order(self, following: str, lasted: int) -> bool:
        p = self.params
        match self.lit, following:
            case "main-green", "main-amber":
                return bool(abs(lasted - p["main-green"]) < 4)
            case "side-green", "side-amber":
                cut_short = self.queue["side"] > 1 and lasted < p["side-green"] - 3
                return not cut_short and lasted < p["side-green"] + 4 and self.empty_for < 7
            case "main-amber" | "side-amber", "red":
                return 2 < lasted < 7
            case "walk", "main-green":
                return bool(abs(lasted - p["walk-time"]) < 4)
            case "red", "walk":
                return 1 < lasted < 6 and self.waiting > 0
            case "red", "main-green" | "side-green":
                return 1 < lasted < 6
        return False

    def expert(self, s: Values) -> tuple[str, Values]:
        road = self.mode.partition("/")[0]
        match self.mode:
            case "":
                self.enter("main/go")
            case "main/go" if self.elapsed >= s["main-green"]:
                self.enter("main/warn")
            case "side/go" if self.elapsed >= s["side-green"] or s["side-queue"] == 0:
                self.enter("side/warn")
            case "main/warn" | "side/warn" if self.elapsed >= 4:
                self.enter(f"{road}/clear")
            case "main/clear" if self.elapsed >= 3:
                self.enter("side/go")
            case "side/clear" if self.elapsed >= 3:
                self.enter("cross" if s["button"] else "main/go")
            case "cross" if self.elapsed >= s["walk-time"]:
                self.enter("main/go")
        colour = {"go": "green", "warn": "amber"}.get(self.leaf, "red")
        lamps = {road: colour if self.mode.startswith(road) else "red" for road in self.queue}
        return self.mode, {**lamps, "walk": self.mode == "cross"}
