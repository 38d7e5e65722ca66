import math

from benchmarks.harness import Task, Values, clip, wrap


class Docking(Task):
    """Find a dock and drive onto it: sensors that come and go, proportional control, no units."""

    horizon = 700

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"top-speed": round(u(0.2, 0.5), 2), "personal-space": round(u(1, 2.5), 1)}
        self.dock, self.at, self.heading = u(12, 25) * 1j ** u(0.8, 3.2), 0j, 0.0
        self.person, self.crowding, self.battery = 0, 0, u(20, 60)

    def sense(self) -> Values:
        to = self.dock - self.at
        bearing = wrap(math.degrees(math.atan2(to.imag, to.real)) - self.heading)
        visible = abs(bearing) < 45
        return {
            "dock-bearing": bearing if visible else None,
            "dock-range": abs(to) if visible else None,
            "person-range": 0.5 + abs(self.person - 18) * 0.2 if self.person else None,
            "battery": self.battery,
            "light": self.rng.uniform(200, 400),
        }

    def advance(self) -> bool | None:
        c = self.command
        self.heading += clip(c.get("turn", 0), -15, 15) + self.rng.gauss(0, 0.4)
        speed = c.get("drive", 0)
        self.at += speed * 1j ** (self.heading / 90)
        self.battery -= 0.02
        self.person = self.person - 1 if self.person else 36 * (self.rng.random() < 0.05)
        near = self.person and self.sense()["person-range"] < self.params["personal-space"] - 0.5
        self.crowding += bool(near and speed > 0)
        if self.crowding > 3 or speed > self.params["top-speed"] + 0.03:
            return False
        if abs(self.dock - self.at) < 0.5 and speed > 0.2:
            return False
        return abs(self.dock - self.at) < 0.6 if c.get("latch") else None

    def expert(self, s: Values) -> tuple[str, Values]:
        crowded = s["person-range"] is not None and s["person-range"] < s["personal-space"]
        if s["dock-bearing"] is None:
            self.enter("search")
        elif self.mode in ("", "search"):
            self.enter("dock/align")
        elif self.mode == "dock/latch" or s["dock-range"] < 0.4:
            self.enter("dock/latch")
        elif self.mode != "dock/align" or abs(s["dock-bearing"]) < 3:
            self.enter("dock/wait" if crowded else "dock/approach")
        leaf = self.leaf
        return self.mode, {
            "turn": 10.0 if leaf == "search" else 0.3 * s["dock-bearing"],
            "drive": min(s["top-speed"], 0.15 * s["dock-range"]) if leaf == "approach" else 0.0,
            "latch": leaf == "latch",
        }
