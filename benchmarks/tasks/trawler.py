"""Sea fishing."""

import math

from benchmarks.harness import Task, Values, clip, wrap


class Trawler(Task):
    """Steam to each shoal and tow straight through it, until the quota is aboard.

    A tow holds the heading that it began on, by a clipped proportional law on an angle that wraps.
    It ends for either of two reasons, and the sonar is blind while the net is out.
    """

    units = {
        **dict.fromkeys(["heading", "shoal-bearing", "swell-bearing"], "deg"),
        **dict.fromkeys(["shoal-range", "shoot-range", "depth", "least-depth", "warp"], "m"),
        **dict.fromkeys(["net", "net-limit", "hold", "quota"], "kg"),
    }
    horizon = 800

    def setup(self) -> None:
        u = self.rng.uniform
        limit = round(u(600, 1500), -1)
        self.params = {
            "net-limit": limit,
            "quota": round(limit * u(2.7, 3.6), -1),
            "least-depth": round(u(20, 50)),
            "shoot-range": round(u(150, 400), -1),
        }
        self.heading, self.swell = u(0, 360), u(0, 360)
        self.warp, self.net, self.hold, self.course = 0.0, 0.0, 0.0, 0.0
        self.over_bank, self.on_fish = self.rng.random() < 0.5, False
        self.find_shoal()

    def find_shoal(self) -> None:
        u = self.rng.uniform
        self.bearing, self.range, self.depth = u(0, 360), u(750, 1100), u(80, 120)
        self.drag = self.rng.choice((-1, 1)) * u(0.6, 1.3)
        self.density = self.params["net-limit"] / u(40, 60)
        self.over_bank = not self.over_bank
        self.slope = (self.depth - self.params["least-depth"]) / u(22, 30) if self.over_bank else u(-0.3, 0.3)

    def sense(self) -> Values:
        sonar = self.warp <= 30
        return {
            **{k: getattr(self, k) for k in ("heading", "depth", "warp", "net", "hold")},
            "shoal-bearing": self.bearing if sonar else None,
            "shoal-range": self.range if sonar else None,
            "swell-bearing": (self.swell + self.rng.gauss(0, 8)) % 360,
            "gulls": self.rng.randrange(12),
        }

    def advance(self) -> bool | None:
        c, p, r = self.command, self.params, self.rng
        if self.warp == 0:
            self.course, self.on_fish = self.heading, self.range < p["shoot-range"] + 80
        turn = 0.35 * clip(c.get("rudder", 0), -30, 30) + r.gauss(0, 0.6)
        self.warp = clip(self.warp + {"pay-out": 20, "haul": -10}.get(c.get("winch"), 0), 0, 120)
        if self.warp > 30 and c.get("winch") == "pay-out":
            turn += self.drag
            self.net += self.density * self.on_fish * r.uniform(0.7, 1.3)
            self.depth -= self.slope
            if abs(wrap(self.heading - self.course)) > 16:
                return False
        elif self.warp <= 30 and not self.net:
            self.range = abs(self.range - 15 * math.cos(math.radians(self.bearing - self.heading)))
            self.bearing = (self.bearing + r.gauss(0, 0.5)) % 360
        self.heading = (self.heading + turn) % 360
        if self.net > 1.15 * p["net-limit"] or self.depth < p["least-depth"] - 15:
            return False
        if self.warp == 0 and self.net:
            self.hold, self.net = self.hold + self.net, 0.0
            self.find_shoal()
        return self.hold >= 0.97 * p["quota"] if c.get("log") == "homeward" else None

    def expert(self, s: Values) -> tuple[str, Values]:
        match self.leaf:
            case "":
                self.enter("steam")
            case "steam" if s["shoal-range"] is not None and s["shoal-range"] < s["shoot-range"]:
                self.enter("fish/tow")
                self.held = s["heading"]
            case "tow" if s["net"] >= s["net-limit"] or s["depth"] < s["least-depth"]:
                self.enter("fish/haul")
            case "haul" if s["warp"] <= 0:
                self.enter("go-home" if s["hold"] >= s["quota"] else "steam")
        aim = self.held if self.leaf == "tow" else s["shoal-bearing"] if self.leaf == "steam" else None
        return self.mode, {
            "rudder": 0.0 if aim is None else clip(0.8 * wrap(aim - s["heading"]), -25, 25),
            "winch": "pay-out" if self.leaf == "tow" else "haul",
            "log": "homeward" if self.leaf == "go-home" else "fishing",
        }
