"""Piano tuning."""

from benchmarks.harness import Task, Values, clip


class Tuner(Task):
    """Bring each string to pitch, and listen until it has stayed there for a while.

    A band around another sensor is reached from either side, on a noisy reading that the expert itself
    acts on. A pin that slips restarts the timer. No column has a unit.
    """

    horizon = 800

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"tolerance": round(u(1.5, 4), 1), "listen-time": round(u(10, 22))}
        self.left, self.side, self.travel = self.rng.randint(6, 8), self.rng.choice((-1, 1)), 0
        self.damp, self.overwound = u(30, 70), 0
        self.take_string()

    def take_string(self) -> None:
        u = self.rng.uniform
        self.side, self.fork, self.give = -self.side, u(200, 900), u(0.8, 1.2)
        self.error, self.quiet = self.side * u(18, 45), 0
        self.slips_after = self.rng.randint(4, 8) if self.left % 3 else None

    def sense(self) -> Values:
        return {
            "pitch": self.fork + self.error + self.rng.gauss(0, 0.3),
            "fork": self.fork,
            "strings-left": self.left,
            "lever": "lifted" if self.travel >= 3 else "seated",
            "humidity": self.damp + self.rng.gauss(0, 0.5),
            "loudness": self.rng.uniform(55, 80),
        }

    def advance(self) -> bool | None:
        c, p = self.command, self.params
        turn = c.get("turn", 0)
        if c.get("hand") == "pack":
            return self.left == 0
        if self.travel >= 3 or (c.get("hand") == "move" and self.left):
            self.travel += 1
        else:
            self.travel = 0
        if self.travel == 3:
            if abs(self.error) > p["tolerance"] + 1.5 or self.quiet < p["listen-time"] - 4:
                return False
        elif self.travel == 8:
            self.travel, self.left = 0, self.left - 1
            self.take_string()
        elif self.travel < 3:
            self.error += self.give * turn
            self.overwound += abs(turn) > 2.6
            self.quiet = self.quiet + 1 if abs(self.error) < p["tolerance"] + 4 else 0
            if self.slips_after and self.quiet >= self.slips_after + 4:
                self.error += self.rng.choice((-1, 1)) * self.rng.uniform(15, 22)
                self.slips_after, self.quiet = None, 0
        return False if self.overwound > 3 else None

    def expert(self, s: Values) -> tuple[str, Values]:
        flat = s["fork"] - s["pitch"]
        if self.mode in ("", "move/reach") and s["lever"] == "seated":
            self.enter("tune/adjust" if s["strings-left"] else "pack-up")
        elif self.mode == "tune/adjust" and abs(flat) < s["tolerance"]:
            self.enter("tune/listen")
        elif self.mode == "tune/listen" and abs(flat) > 8:
            self.enter("tune/adjust")
        elif self.mode == "tune/listen" and self.elapsed >= s["listen-time"]:
            self.enter("move/lift")
        elif self.mode == "move/lift" and s["lever"] == "lifted":
            self.enter("move/reach")
        return self.mode, {
            "turn": clip(0.2 * flat, -2, 2) if self.leaf == "adjust" else 0.0,
            "hand": {"lift": "move", "pack-up": "pack"}.get(self.leaf, "hold"),
        }
