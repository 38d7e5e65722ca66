from benchmarks.harness import Task, Values, clip, wrap


class Satellite(Task):
    """Photograph targets and send them down: wrapping angles, bands, a clipped law, a resumed interrupt."""

    units = {
        **dict.fromkeys(["attitude", "target-angle", "station-angle", "sun-angle"], "deg"),
        **dict.fromkeys(["slew", "slew-limit"], "deg/s"),
        **dict.fromkeys(["wheel", "wheel-limit"], "rpm"),
        "stored": "MB",
        "jitter": "arcsec",
        "bus": "V",
        "exposure": "s",
    }
    horizon = 1200

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "slew-limit": round(u(3, 8), 1),
            "wheel-limit": round(u(2500, 4500), -2),
            "exposure": round(u(10, 30)),
        }
        self.attitude, self.station, self.sun = u(0, 360), u(0, 360), u(0, 360)
        self.wheel, self.jitter, self.stored, self.link = u(500, 2000), 0.0, 0.0, u(4, 10)
        self.left, self.exposed, self.blurred, self.shut_for, self.puffs = self.rng.randint(3, 4), 0, 0, 0, 0
        self._next_target()

    def _next_target(self) -> None:
        u = self.rng.uniform
        self.target, self.damping = (self.attitude + u(50, 310)) % 360, u(0.78, 0.97)

    def sense(self) -> Values:
        s = {k: getattr(self, k) for k in ("attitude", "wheel", "jitter", "stored")}
        s |= {"target-angle": self.target, "station-angle": self.station, "sun-angle": self.sun}
        return {**s, "targets-left": self.left, "bus": self.rng.gauss(28, 0.2)}

    def advance(self) -> bool | None:
        c, p, r = self.command, self.params, self.rng
        slew = c.get("slew", 0)
        self.attitude, self.sun = (self.attitude + slew + r.gauss(0, 0.03)) % 360, (self.sun + 0.2) % 360
        self.jitter = max(self.jitter * self.damping, 8 * abs(slew) * (abs(slew) > 2.5))
        self.wheel += abs(slew) * r.uniform(18, 30) * (abs(slew) > 2.5)
        if c.get("thrusters"):
            self.puffs += self.wheel == 0
            self.wheel = max(0.0, self.wheel - 200)
        if c.get("payload") == "camera":
            self.exposed, self.shut_for = self.exposed + 1, 0
            self.blurred += abs(wrap(self.target - self.attitude)) > 3 or self.jitter > 6.5
        elif self.exposed:
            self.shut_for += 1
            if self.shut_for == 2 and not self._keep_picture():
                return False
        if c.get("payload") == "radio" and abs(wrap(self.station - self.attitude)) < 4:
            self.stored = max(0.0, self.stored - self.link)
        if self.wheel > p["wheel-limit"] + 800 or abs(slew) > p["slew-limit"] + 0.3 or self.puffs > 8:
            return False
        return True if self.left == 0 and self.stored == 0 else None

    def _keep_picture(self) -> bool:
        """False if it was spoilt. A blink of the shutter is no picture."""
        exposed, blurred, self.exposed, self.blurred = self.exposed, self.blurred, 0, 0
        if exposed < 3:
            return True
        self.left, self.stored = self.left - 1, self.stored + self.rng.uniform(30, 60)
        self._next_target()
        return blurred < 3 and abs(exposed - self.params["exposure"]) < 4

    def expert(self, s: Values) -> tuple[str, Values]:
        job = self.mode.partition("/")[0]
        error = wrap(s["station-angle" if job == "downlink" else "target-angle"] - s["attitude"])
        match self.leaf:
            case "":
                self.enter("observe/point")
            case "point" if s["wheel"] > s["wheel-limit"]:
                self.interrupted = self.mode
                self.enter("unload")
            case "unload" if s["wheel"] < 800:
                self.enter(self.interrupted)
            case "point" if job == "observe" and abs(error) < 1.5 and s["jitter"] < 5:
                self.enter("observe/expose")
            case "expose" if self.elapsed >= s["exposure"]:
                self.enter("observe/store")
            case "store" if self.elapsed >= 6:
                self.enter("observe/point" if s["targets-left"] else "downlink/point")
            case "point" if job == "downlink" and abs(error) < 1.5:
                self.enter("downlink/transmit")
        error = wrap(s["station-angle" if "downlink" in self.mode else "target-angle"] - s["attitude"])
        return self.mode, {
            "slew": clip(0.2 * error, -s["slew-limit"], s["slew-limit"]) if self.leaf == "point" else 0.0,
            "thrusters": self.leaf == "unload",
            "payload": {"expose": "camera", "transmit": "radio"}.get(self.leaf, "off"),
        }
