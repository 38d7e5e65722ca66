from benchmarks.harness import Task, Values


class Ventilator(Task):
    """Breathe for a patient: uneven time steps, timers, two-cause goals, a noisy sensor."""

    units = {
        **dict.fromkeys(["volume", "tidal-volume"], "ml"),
        **dict.fromkeys(["pressure", "pressure-limit", "effort"], "cmH2O"),
        **dict.fromkeys(["peak-flow", "flow"], "ml/s"),
        "exhale-time": "s",
        "saturation": "%",
        "pulse": "1/min",
    }
    horizon = 1500

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "tidal-volume": round(u(350, 650), -1),
            "pressure-limit": round(u(26, 40)),
            "peak-flow": round(u(250, 450), -1),
            "exhale-time": round(u(1.8, 3.2), 1),
        }
        self.volume, self.breaths, self.faults, self.pulse = 0.0, 0, 0, u(60, 110)
        self.phase, self.began, self.dt = "in", 0.0, 0.06
        self.pending, self.changed, self.filled = 0, 0.0, 0.0
        self._next_breath()

    def _next_breath(self) -> None:
        r, p = self.rng, self.params
        fullness = r.uniform(1.2, 1.6) if r.random() < 0.4 else r.uniform(0.55, 0.85)
        self.stiffness = fullness * (p["pressure-limit"] - 5) / p["tidal-volume"]
        self.gasp = r.uniform(1.0, p["exhale-time"] - 0.6) if r.random() < 0.4 else 99.0

    def sense(self) -> Values:
        g, gasping = self.rng.gauss, self.phase == "out" and self.time - self.began > self.gasp
        return {
            "volume": self.volume,
            "pressure": 5 + self.stiffness * self.volume,
            "effort": g(4 if gasping else 0.5, 0.25),
            "saturation": g(96, 0.7),
            "pulse": g(self.pulse, 2),
        }

    def advance(self) -> bool | None:
        c, p = self.command, self.params
        flow = c.get("flow", 0)
        phase = "out" if c.get("exhaust") == "open" else "in" if flow > 0 else "held"
        self.volume += flow * self.dt - (phase == "out") * self.volume * 4 * self.dt
        full = max(self.volume / p["tidal-volume"], self.stiffness * self.volume / (p["pressure-limit"] - 5))
        # A phase counts once it has lasted, so that a valve's flutter is no breath.
        self.pending = self.pending + 1 if phase != self.phase else 0
        if self.pending == 1:
            self.changed, self.filled = self.time - self.dt, full
        if self.pending == 2:
            self._judge_phase(phase)
        self.dt = self.rng.uniform(0.03, 0.1)
        if full > 1.45 or flow > 1.05 * p["peak-flow"] or self.faults > 2:
            return False
        return True if self.breaths == 8 else None

    def _judge_phase(self, following: str) -> None:
        lasted, due = self.changed - self.began, min(self.gasp, self.params["exhale-time"])
        match self.phase, following:
            case "in", "held":
                self.faults += not 0.9 < self.filled < 1.25
            case "held", "out":
                self.faults += not 0.35 < lasted < 0.8
            case "out", "in":
                self.faults += not -0.2 < lasted - due < 0.4
                self.breaths += 1
                self._next_breath()
            case _:
                self.faults += 1
        self.phase, self.began, self.pending = following, self.changed, 0

    def expert(self, s: Values) -> tuple[str, Values]:
        match self.mode:
            case "":
                self.enter("inspire/inflate")
            case "inspire/inflate" if (
                s["volume"] >= s["tidal-volume"] or s["pressure"] >= s["pressure-limit"]
            ):
                self.enter("inspire/plateau")
            case "inspire/plateau" if self.elapsed >= 0.5:
                self.enter("expire")
            case "expire" if self.elapsed >= s["exhale-time"] or s["effort"] > 2:
                self.enter("inspire/inflate")
        return self.mode, {
            "flow": s["peak-flow"] if self.leaf == "inflate" else 0.0,
            "exhaust": "open" if self.leaf == "expire" else "shut",
        }
