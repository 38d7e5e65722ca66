"""Well drilling."""

from collections.abc import Iterator

from benchmarks.harness import Task, Values, clip


class Driller(Task):
    """Drill to depth, adding pipe on the way, and shut the well in whenever it starts to flow.

    The interrupt is a threshold on three sensors, has a two-part goal, and returns to whichever operator
    it broke into. Flushing has two parents, and the weight on the bit is a falling law with a cap.
    """

    units = {
        **dict.fromkeys(["depth", "target-depth", "pipe-left"], "m"),
        **dict.fromkeys(["inflow", "booster", "outflow"], "l/s"),
        **dict.fromkeys(["casing", "safe-casing"], "bar"),
        **dict.fromkeys(["weight", "bit-rating"], "t"),
        **dict.fromkeys(["gas", "cuttings"], "%"),
    }
    horizon = 800

    def setup(self) -> None:
        u = self.rng.uniform
        self.depth = u(500, 3000)
        self.params = {
            "target-depth": round(self.depth + 27 * self.rng.choice((2, 3)) + u(8, 20)),
            "bit-rating": round(u(12, 18), 1),
            "safe-casing": round(u(8, 25)),
        }
        self.pipe, self.hardness, self.inflow, self.booster = 27.0, u(0, 1), u(25, 45), u(5, 20)
        self.cuttings = self.gas = self.casing = self.influx = 0.0
        self.next_kick, self.kicks = self.rng.randint(20, 45), self.rng.randrange(2)
        self.flowed = self.abuse = self.joining = self.needless = 0
        self.steps, self.swabbed = self.programme(), False

    def sense(self) -> Values:
        return {
            **{k: getattr(self, k) for k in ("depth", "inflow", "booster", "cuttings", "gas", "casing")},
            "outflow": self.inflow + self.booster + self.influx + self.rng.gauss(0, 0.4),
            "pipe-left": self.pipe,
            "torque": self.torque,
            "mud-temperature": self.rng.gauss(45, 1),
        }

    @property
    def torque(self) -> float:
        return 4 + 20 * abs(self.hardness % 2 - 1)

    def advance(self) -> bool | None:
        c, p, r = self.command, self.params, self.rng
        self.inflow += 0.05 * (35 - self.inflow) + r.gauss(0, 2)
        self.booster = clip(self.booster + 0.05 * (14 - self.booster) + r.gauss(0, 2), 0, 30)
        if c.get("preventer") == "shut":
            self.kill_well()
        else:
            self.flowed = self.flowed + 1 if self.influx else 0
            if self.gas > 3.5 or self.casing > p["safe-casing"] + 6:
                self.abuse += 2
            if not self.work_rig():
                return False
        if self.flowed > 6 or self.abuse > 14 or self.needless > 60:
            return False
        if c.get("rig") != "pull-out":
            return None
        return abs(self.depth - p["target-depth"]) < 3 and self.cuttings < 2

    def kill_well(self) -> None:
        if self.influx:
            self.kicks += 1
            self.gas, self.casing, self.influx = self.rng.uniform(8, 14), self.rng.uniform(60, 90), 0.0
        self.needless += self.gas < 1 and self.casing < 4
        quick_gas = self.kicks % 2
        self.gas *= 0.8 if quick_gas else 0.94
        self.casing *= 0.94 if quick_gas else 0.8

    def work_rig(self) -> bool:
        c, r = self.command, self.rng
        weight = c.get("weight", 0)
        self.gas, self.casing = self.gas * 0.97, self.casing * 0.97
        self.next_kick -= weight > 0 and min(self.pipe, self.params["target-depth"] - self.depth) > 3
        swabbing = not self.swabbed and self.pipe <= 0 and self.cuttings < 5  # once, in the first flush
        if self.next_kick <= 0 or swabbing:
            self.influx, self.next_kick = r.uniform(6, 9), r.randint(35, 60)
            self.swabbed |= swabbing
        if weight > 0 and self.pipe > -2:
            self.abuse += weight > min(self.params["bit-rating"], 24 - 0.8 * self.torque) + 2
            self.depth, self.pipe = self.depth + 0.035 * weight, self.pipe - 0.035 * weight
            self.hardness += r.uniform(0.01, 0.05)
            self.cuttings += 0.05 * (9 - self.cuttings)
        else:
            self.cuttings *= 0.9 if c.get("rig") == "circulate" else 1
        self.joining = self.joining + 1 if c.get("rig") == "connect" and self.pipe < 3 else 0
        if self.joining >= 5:
            self.pipe += 27
            return self.cuttings < 2
        return True

    def programme(self) -> Iterator[str]:
        """The stages in order, each until the latest readings end it."""
        while True:
            while self.s["pipe-left"] > 0 and self.s["depth"] < self.s["target-depth"]:
                yield "drill"
            finished = self.s["depth"] >= self.s["target-depth"]
            while self.s["cuttings"] >= 1:
                yield "finish/flush" if finished else "add-pipe/flush"
            while finished:
                yield "finish/pull-out"
            while self.s["pipe-left"] <= 0:
                yield "add-pipe/connect"

    def expert(self, s: Values) -> tuple[str, Values]:
        self.s = s
        if s["outflow"] - s["inflow"] - s["booster"] > 3:
            self.mode = "shut-in"
        elif self.mode != "shut-in" or (s["gas"] < 2 and s["casing"] < s["safe-casing"]):
            self.mode = next(self.steps)
        return self.mode, {
            "weight": min(s["bit-rating"], 24 - 0.8 * s["torque"]) if self.mode == "drill" else 0.0,
            "rig": self.leaf if self.leaf in ("connect", "pull-out") else "circulate",
            "preventer": "shut" if self.mode == "shut-in" else "open",
        }
