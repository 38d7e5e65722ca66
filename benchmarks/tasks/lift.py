from benchmarks.harness import Task, Values, clip


class Lift(Task):
    """Answer calls: commands issued once, a tolerance band, a two-cause goal, a restart, a default."""

    units = {
        **dict.fromkeys(["height", "call-height"], "m"),
        **dict.fromkeys(["rated-speed", "hoist"], "m/s"),
        "door-gap": "cm",
        "load": "kg",
        "motor-temperature": "degC",
        "dwell-time": "s",
    }
    horizon = 700

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"rated-speed": round(u(0.8, 2.5), 1), "dwell-time": round(u(10, 24))}
        self.storey, self.door_speed, self.load = u(2.8, 4.2), u(7, 12), u(0, 500)
        self.height, self.gap, self.warmth = 0.0, 0.0, u(25, 50)
        self.call: float | None = None
        self.quiet, self.served, self.opened = self.rng.randint(4, 12), 0, False
        self.waited, self.impatience, self.blocked, self.squeezed, self.latecomer, self.pulses = (0,) * 6

    def sense(self) -> Values:
        return {
            "height": self.height,
            "call-height": self.call,
            "door-gap": self.gap,
            "doorway-blocked": self.blocked > 0,
            "close-button": 0 < self.impatience <= self.waited,
            "load": self.load,
            "motor-temperature": self.warmth + self.rng.gauss(0, 0.3),
        }

    def advance(self) -> bool | None:
        c, p, r = self.command, self.params, self.rng
        speed = c.get("hoist", 0) * (self.gap == 0)
        self.height += speed
        self.warmth += 0.1 * abs(speed) - 0.03
        self.pulses += "door" in self.issued  # the door's relay wears out if it is held
        if self.call is None:
            self.quiet -= 1
            if self.quiet == 0:
                floors = [n * self.storey for n in range(10)]
                self.call = r.choice([h for h in floors if abs(h - self.height) > 5])
                self.latecomer = r.random() < 0.5
        elif abs(self.call - self.height) < 0.15 and not self._move_door():
            return False
        if abs(speed) > p["rated-speed"] + 0.1 or self.squeezed > 4 or self.pulses > 30:
            return False
        return True if self.served == 3 else None

    def _move_door(self) -> bool:
        """False if the passengers were hurried or kept waiting."""
        r, opening = self.rng, self.command.get("door") == "open"
        due = self.impatience or self.params["dwell-time"]
        if not opening and self.gap == 100 and self.waited < due - 3:
            return False
        self.gap = clip(self.gap + (self.door_speed if opening else -self.door_speed), 0.0, 100.0)
        self.waited = self.waited + 1 if self.gap == 100 else 0
        self.squeezed = self.squeezed + 1 if self.blocked and not opening else 0
        self.blocked = max(0, self.blocked - opening)
        if self.waited == 1:
            self.opened, self.load = True, r.uniform(0, 500)
            self.impatience = r.randint(3, 6) * (r.random() < 0.4)
        if self.latecomer and self.opened and not opening and self.gap < r.uniform(60, 72):
            self.latecomer, self.blocked = False, 3
        if self.opened and self.gap == 0:
            self.call, self.opened, self.quiet, self.served = None, False, r.randint(4, 12), self.served + 1
        return bool(self.waited < due + 7)

    def expert(self, s: Values) -> tuple[str, Values]:
        away = None if s["call-height"] is None else s["call-height"] - s["height"]
        match self.mode:
            case _ if away is None:
                self.enter("idle")
            case "idle":
                self.enter("serve/travel")
            case "serve/travel" if away is not None and abs(away) < 0.05:
                self.enter("serve/stop/open")
            case "serve/stop/open" if s["door-gap"] >= 100:
                self.enter("serve/stop/dwell")
            case "serve/stop/dwell" if s["close-button"] or self.elapsed >= s["dwell-time"]:
                self.enter("serve/stop/close")
            case "serve/stop/close" if s["doorway-blocked"]:
                self.enter("serve/stop/open")
        limit = s["rated-speed"]
        return self.mode, {
            "hoist": clip(0.25 * away, -limit, limit) if away and self.leaf == "travel" else 0.0,
            "door": self.leaf if self.leaf in ("open", "close") and self.elapsed == 0 else None,
        }
