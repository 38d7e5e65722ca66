from benchmarks.harness import Task, Values, angle_of, clip, wrap


class Tanker(Task):
    """Scoop water and drop it until the fire is out: nesting, cycles, parameters, pass-through."""

    units = {
        **dict.fromkeys(["altitude", "cruise-altitude", "scoop-altitude", "near"], "m"),
        **dict.fromkeys(["lake-range", "fire-range", "base-range"], "m"),
        **dict.fromkeys(["heading", "lake-bearing", "fire-bearing", "base-bearing", "wind"], "deg"),
        **dict.fromkeys(["water", "capacity", "fuel"], "l"),
    }
    horizon = 2500

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "cruise-altitude": round(u(300, 900), -1),
            "scoop-altitude": round(u(5, 60)),
            "capacity": round(u(2000, 6000), -2),
            "near": round(u(300, 700), -1),
        }
        self.sites = {"base": 0j, "lake": complex(u(5e3, 8e3), u(-4e3, 4e3))}
        self.sites["fire"] = complex(u(-4e3, 0), u(5e3, 8e3))
        self.at, self.heading, self.altitude, self.water = 0j, u(0, 360), 0.0, 0.0
        self.fuel, self.wind = u(3000, 5000), u(0, 360)
        self.fire = self.params["capacity"] * u(1.2, 2.8)

    def sense(self) -> Values:
        s = {k: getattr(self, k) for k in ("altitude", "heading", "water", "fuel", "wind")}
        for name, site in self.sites.items():
            to = site - self.at
            s[f"{name}-range"] = abs(to)
            s[f"{name}-bearing"] = angle_of(to)
        return {**s, "burning": self.fire > 0, "radio": self.rng.choice(["quiet", "chatter"])}

    def advance(self) -> bool | None:
        c, p = self.command, self.params
        self.heading += clip(wrap(c.get("set-heading", self.heading) - self.heading), -30, 30)
        self.heading %= 360
        self.altitude += clip(c.get("set-altitude", 0) - self.altitude, -25, 20)
        self.at += 70 * 1j ** (self.heading / 90)
        self.fuel -= 1
        self.wind = (self.wind + self.rng.gauss(0, 2)) % 360
        s = self.sense()
        if c.get("tank") == "scoop" and s["lake-range"] < 1000 and self.altitude < p["scoop-altitude"] + 15:
            self.water = min(p["capacity"], self.water + 250)
        if c.get("tank") == "drop":
            dropped = min(self.water, 500)
            self.water -= dropped
            self.fire -= dropped * (s["fire-range"] < 1000)
        if s["fire-range"] < 1000 and abs(self.altitude - p["cruise-altitude"]) > 60:
            return False
        return True if self.fire <= 0 and s["base-range"] < 300 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        match self.mode:
            case "":
                self.enter("take-off")
            case "take-off" if s["altitude"] >= s["cruise-altitude"]:
                self.enter("fight/fetch/fly-to-lake")
            case "fight/fetch/fly-to-lake" if s["lake-range"] < s["near"]:
                self.enter("fight/fetch/descend")
            case "fight/fetch/descend" if s["altitude"] <= s["scoop-altitude"]:
                self.enter("fight/fetch/scoop")
            case "fight/fetch/scoop" if s["water"] >= s["capacity"]:
                self.enter("fight/attack/fly-to-fire")
            case "fight/attack/fly-to-fire" if s["fire-range"] < s["near"]:
                self.enter("fight/attack/drop")
            case "fight/attack/drop" if s["water"] <= 0:
                self.enter("fight/fetch/fly-to-lake" if s["burning"] else "go-home")
        leaf = self.leaf
        site = "lake" if "fetch" in self.mode else "fire" if "attack" in self.mode else "base"
        return self.mode, {
            "set-heading": None if leaf == "take-off" else s[f"{site}-bearing"],
            "set-altitude": s["scoop-altitude" if leaf in ("descend", "scoop") else "cruise-altitude"],
            "tank": leaf if leaf in ("scoop", "drop") else "shut",
        }
