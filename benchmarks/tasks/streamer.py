"""Video streaming."""

from benchmarks.harness import Task, Values

BITRATES = {"low": 1.0, "medium": 2.5, "high": 5.0}


class Streamer(Task):
    """Play a film over a link that comes and goes, with a buffer that neither empties nor overflows.

    Hysteresis between two parameters, a choice of three inside one operator, and commands that are
    sent only when they differ from the sensors that echo them.
    """

    units = {
        **dict.fromkeys(["buffer", "start-buffer", "refill-at", "buffer-size", "remaining"], "s"),
        "bandwidth": "Mbit/s",
        "ping": "ms",
    }
    horizon = 750

    def setup(self) -> None:
        u = self.rng.uniform
        self.params = {
            "start-buffer": round(u(8, 20)),
            "refill-at": round(u(15, 30)),
            "buffer-size": round(u(45, 70)),
        }
        self.remaining, self.buffer, self.spell = float(round(u(420, 560))), 0.0, 0
        self.links: list[float] = []
        self.stalled = self.misjudged = self.messages = self.wakings = self.fetches = 0
        self.fetching = False
        self.change_link()

    def change_link(self) -> None:
        if not self.links:
            self.links = [self.rng.uniform(low, low + 1.4) for low in (1.5, 2.8, 4.2, 5.6, 7.0, 8.4, 9.8)]
            self.rng.shuffle(self.links)
        self.link, self.spell = self.links.pop(), self.rng.randint(20, 32)
        self.trend = self.rng.uniform(-0.04, 0.04)

    def sense(self) -> Values:
        return {
            "buffer": self.buffer,
            "remaining": self.remaining,
            "bandwidth": self.link,
            "rendition": self.command.get("quality", "none"),
            "radio": self.command.get("fetch", "off"),
            "screen": self.command.get("player", "paused"),
            "ping": self.rng.uniform(15, 90),
        }

    def advance(self) -> bool | None:
        c, p = self.command, self.params
        self.messages += len(self.issued)
        fetching = c.get("fetch") == "on" and c.get("quality") in BITRATES
        self.wakings += fetching and not self.fetching
        self.fetching = fetching
        if fetching:
            self.buffer += min(2.5, self.link / BITRATES[c["quality"]])
            self.fetches += 1
            self.misjudged += c["quality"] not in {quality_for(self.link + d) for d in (-0.6, 0.6)}
        if c.get("player") == "playing" and self.buffer >= 1:
            self.buffer, self.remaining = self.buffer - 1, self.remaining - 1
        else:
            self.stalled += 1
        self.link, self.spell = max(1.4, self.link + self.trend), self.spell - 1
        if not self.spell:
            self.change_link()
        if self.buffer > p["buffer-size"] + 8 or self.stalled > p["start-buffer"] + 8:
            return False
        if self.remaining > 0:
            return None
        return self.misjudged < 0.15 * self.fetches and self.wakings < 28 and self.messages < 250

    def expert(self, s: Values) -> tuple[str, Values]:
        transitions = {
            "": (True, "load"),
            "load": (s["buffer"] >= s["start-buffer"], "play/fill"),
            "play/fill": (s["buffer"] >= s["buffer-size"], "play/coast"),
            "play/coast": (s["buffer"] < s["refill-at"], "play/fill"),
        }
        due, following = transitions[self.mode]
        if due:
            self.enter(following)
        quality = {"load": "low", "fill": quality_for(s["bandwidth"]), "coast": s["rendition"]}[self.leaf]
        wanted = [
            ("quality", quality, "rendition"),
            ("fetch", "off" if self.leaf == "coast" else "on", "radio"),
            ("player", "paused" if self.leaf == "load" else "playing", "screen"),
        ]
        return self.mode, {name: None if value == s[echo] else value for name, value, echo in wanted}


def quality_for(bandwidth: float) -> str:
    return "high" if bandwidth > 8 else "medium" if bandwidth > 4 else "low"
