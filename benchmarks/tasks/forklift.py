from benchmarks.harness import Task, Values, angle_of, clip


class Forklift(Task):
    """Move pallets: operators under two parents, a two-part command, a cap, an interrupt that resumes."""

    units = {
        **dict.fromkeys(["rack-range", "bay-range", "fork-height", "shelf-height", "bay-height"], "m"),
        **dict.fromkeys(["rack-bearing", "bay-bearing", "drive.heading"], "deg"),
        **dict.fromkeys(["empty-speed", "laden-speed", "drive.speed"], "m/s"),
        "mast": "m",
        "load": "kg",
        "noise": "dB",
        "battery": "%",
    }
    horizon = 1100

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "empty-speed": round(u(1.4, 2.4), 1),
            "laden-speed": round(u(0.7, 1.2), 1),
            "bay-height": round(u(0.8, 1.6), 2),
        }
        self.at, self.bay, self.fork, self.load, self.battery = (
            0j,
            u(8, 15) * 1j ** u(0, 4),
            0.2,
            0.0,
            u(50, 95),
        )
        self.orders, self.clamping, self.walker, self.scares, self.rushes = self.rng.randint(2, 3), 0, 0, 0, 0
        self._next_order()

    def _next_order(self) -> None:
        u = self.rng.uniform
        self.rack, self.shelf, self.grip_time = self.bay + u(25, 45) * 1j ** u(0, 4), u(1.5, 5), u(3, 8)

    def sense(self) -> Values:
        s: Values = {"fork-height": self.fork, "shelf-height": self.shelf, "load": self.load}
        for name, site in (("rack", self.rack), ("bay", self.bay)):
            s |= {f"{name}-range": abs(site - self.at), f"{name}-bearing": angle_of(site - self.at)}
        s |= {"orders": self.orders, "aisle": "occupied" if self.walker else "clear"}
        return {**s, "battery": self.battery, "noise": self.rng.gauss(70, 4)}

    def advance(self) -> bool | None:
        c, p, r = self.command, self.params, self.rng
        speed = c.get("drive.speed", 0) * (self.fork < 0.6)  # the wheels lock while the fork is up
        self.at += speed * 1j ** (c.get("drive.heading", 0) / 90)
        self.fork += clip(c.get("mast", self.fork) - self.fork, -0.25, 0.2)
        self.battery -= 0.01 + 0.02 * speed
        self.scares = self.scares + (speed > 0) if self.walker else 0
        self.walker = (
            self.walker - 1 if self.walker else r.randint(6, 14) * (speed > 0.6 and r.random() < 0.025)
        )
        self.rushes += speed > p["laden-speed" if self.load else "empty-speed"] + 0.05
        site, height = (self.bay, p["bay-height"]) if self.load else (self.rack, self.shelf)
        placed = abs(site - self.at) < 1 and abs(self.fork - height) < 0.1
        working = c.get("clamp") == ("open" if self.load else "shut")
        self.clamping = self.clamping + 1 if working else 0
        if self.clamping > self.grip_time:
            if not placed:
                return False
            self.load, self.clamping = 0.0 if self.load else r.uniform(200, 900), 0
            if not self.load:
                self.orders -= 1
                self._next_order()
        if self.scares > 4 or self.rushes > 6:
            return False
        return True if self.orders == 0 and self.fork < 0.3 and c.get("brake") else None

    def expert(self, s: Values) -> tuple[str, Values]:
        job = self.mode.partition("/")[0]
        site, height = ("bay", s["bay-height"]) if job == "deliver" else ("rack", s["shelf-height"])
        match self.leaf:
            case "":
                self.enter("fetch/drive")
            case "drive" if s["aisle"] == "occupied":
                self.enter(f"{job}/give-way")
            case "give-way" if s["aisle"] == "clear":
                self.enter(f"{job}/drive")
            case "drive" if s[f"{site}-range"] < 0.5:
                self.enter(f"{job}/raise")
            case "raise" if abs(s["fork-height"] - height) < 0.05:
                self.enter("fetch/grip" if job == "fetch" else "deliver/release")
            case "grip" if s["load"] > 0:
                self.enter("fetch/lower")
            case "release" if s["load"] == 0:
                self.enter("deliver/lower")
            case "lower" if s["fork-height"] < 0.3:
                self.enter("deliver/drive" if job == "fetch" else "fetch/drive" if s["orders"] else "park")
        laden = self.mode.startswith("deliver")
        site, limit = ("bay", s["laden-speed"]) if laden else ("rack", s["empty-speed"])
        holding = self.mode in ("fetch/grip", "fetch/lower") or (
            laden and self.leaf not in ("release", "lower")
        )
        return self.mode, {
            "drive.heading": s[f"{site}-bearing"] if self.leaf == "drive" else None,
            "drive.speed": min(limit, 0.2 * s[f"{site}-range"]) if self.leaf == "drive" else 0.0,
            "mast": height if self.leaf in ("raise", "grip", "release") else 0.2,
            "clamp": "shut" if holding else "open",
            "brake": self.mode == "park",
        }
