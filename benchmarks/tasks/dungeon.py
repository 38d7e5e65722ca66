from benchmarks.harness import Task, Values, angle_of


class Dungeon(Task):
    """A role-playing game: a priority list, sensor against sensor, sensors that come and go, no units."""

    horizon = 900

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {"rest-below": round(u(45, 70)), "reach": round(u(2, 6), 1)}
        self.health, self.strength, self.gold, self.torch = u(75, 100), u(20, 70), 0, u(500, 900)
        self.foe: complex | None = None
        self.chest: complex | None = None
        self.power, self.vigour, self.slain, self.met, self.spurned, self.idled = 0.0, 0.0, 0, 0, 0, 0

    def sense(self) -> Values:
        s: Values = {"health": self.health, "strength": self.strength, "torch": self.torch}
        for name, at in (("foe", self.foe), ("chest", self.chest)):
            s[f"{name}-range"] = None if at is None else abs(at)
            s[f"{name}-bearing"] = None if at is None else angle_of(at)
        s["foe-strength"] = None if self.foe is None else self.power
        return {**s, "music": self.rng.choice(["calm", "eerie", "loud"]), "frame-rate": self.rng.gauss(60, 3)}

    def advance(self) -> bool | None:
        c, r = self.command, self.rng
        act = c.get("act")
        self.torch -= 0.5
        if self.foe is not None:
            self._meet_foe(self.foe)
        elif self.chest is not None and act == "walk":
            self.chest -= 0.6 * 1j ** (c.get("face", 0) / 90)
            if abs(self.chest) < 1:
                self.chest, self.gold = None, self.gold + 1
        if self.foe is None and act in ("search", "walk") and r.random() < 0.05:
            self.foe, self.vigour, self.met = (
                r.uniform(10, 16) * 1j ** r.uniform(0, 4),
                r.uniform(5, 10),
                self.met + 1,
            )
            self.power = self.strength + r.uniform(2, 18) * (1 if r.random() < 0.4 else -1)
        elif self.chest is None and self.foe is None and act == "search" and r.random() < 0.1:
            self.chest = r.uniform(5, 12) * 1j ** r.uniform(0, 4)
        if act == "rest" and self.foe is None:
            self.idled += self.health == 100
            self.health = min(100.0, self.health + 2.5)
        if self.health <= 0 or self.spurned > 1 or self.idled > 30:
            return False
        return True if self.gold >= 4 and self.slain >= 5 else None

    def _meet_foe(self, foe: complex) -> None:
        act, stronger = self.command.get("act"), self.power > self.strength
        foe -= 0.3 * foe / abs(foe) * (abs(foe) > 1)
        foe -= {"walk": 0.5, "run": -1.2}.get(str(act), 0) * 1j ** (self.command.get("face", 0) / 90)
        if abs(foe) < self.params["reach"] + 1:
            self.health -= 25 if stronger else self.rng.uniform(1, 3.5)
            self.vigour -= act == "strike" and not stronger
        self.foe = None if self.vigour <= 0 or abs(foe) > 22 else foe
        self.spurned += abs(foe) > 22 and not stronger
        if self.vigour <= 0:
            self.slain, self.strength = self.slain + 1, self.strength + 2

    def expert(self, s: Values) -> tuple[str, Values]:
        if s["foe-range"] is not None and s["foe-strength"] > s["strength"]:
            self.enter("flee")
        elif s["foe-range"] is not None:
            self.enter("fight/strike" if s["foe-range"] < s["reach"] else "fight/close-in")
        elif s["health"] < (95 if self.mode == "rest" else s["rest-below"]):
            self.enter("rest")
        else:
            self.enter("explore" if s["chest-range"] is None else "loot")
        acts = {"flee": "run", "strike": "strike", "rest": "rest", "explore": "search"}
        return self.mode, {
            "act": acts.get(self.leaf, "walk"),
            "face": s["chest-bearing" if self.mode == "loot" else "foe-bearing"],
        }
