"""An auction room."""

from benchmarks.harness import Task, Values

KINDS = ["clocks", "maps", "coins", "rugs", "silver", "prints", "toys", "stamps", "books", "glass"]


class Bidder(Task):
    """Buy every lot of the wanted kind that goes at a fair price, and pay for it.

    A priority list with a default: a symbolic sensor against a symbolic parameter, sensors that are
    absent between lots, a limit on a multiple of another sensor, and a lot number kept from entry.
    """

    units = dict.fromkeys(["asking", "estimate", "lot-limit", "owing"], "GBP")
    horizon = 800

    def setup(self) -> None:
        r = self.rng
        wanted, *others = r.sample(KINDS, 4)
        self.params = {"wanted": wanted, "lot-limit": round(r.uniform(300, 1200), -1)}
        stories = ["bargain", "bargain", "overpriced", "too-dear"] * 2
        self.catalogue = [(wanted, story) for story in stories] + [(k, "bargain") for k in others * 2]
        r.shuffle(self.catalogue)
        self.number, self.owing, self.paying, self.bought = r.randint(10, 400), 0.0, 0, 0
        self.mistakes, self.pause, self.kind = 0, 5, None
        self.leading, self.ticket = False, None

    def open_lot(self) -> None:
        u, limit = self.rng.uniform, self.params["lot-limit"]
        self.kind, story = self.catalogue.pop()
        self.estimate = limit * (u(1.1, 1.5) if story == "too-dear" else u(0.25, 0.6))
        self.ceiling = min(limit, 1.3 * self.estimate)
        self.rival = self.ceiling * (u(0.6, 0.85) if story == "bargain" else u(1.25, 1.4))
        self.asking, self.increment = self.ceiling * u(0.35, 0.5), self.ceiling * 0.035
        self.silence = self.raised = 0

    def sense(self) -> Values:
        lot = {"kind": self.kind, "asking": self.asking, "estimate": self.estimate} if self.kind else {}
        return {
            **dict.fromkeys(["kind", "asking", "estimate"]),
            **lot,
            "board": self.number,
            "owing": self.owing,
            "crowd": self.rng.randint(30, 60),
            "phones": self.rng.choice(["busy", "idle"]),
        }

    def advance(self) -> bool | None:
        c = self.command
        if self.owing:
            self.paying += 1
            self.number += self.paying == 4  # the board moves on while the clerk is busy
            if self.paying > 8 and self.issued.get("pay-for") == self.bought:
                self.owing, self.paying = 0.0, 0
            return False if self.paying > 20 else None
        if self.kind:
            self.sell(c.get("paddle") == "up")
        elif self.pause:
            self.pause -= 1
        elif self.catalogue:
            self.open_lot()
        else:
            return True
        return False if self.mistakes > 1 else None

    def sell(self, paddle: bool) -> None:
        wanted = self.kind == self.params["wanted"]
        self.raised += paddle and (not wanted or self.asking > 1.13 * self.ceiling)
        if self.asking < self.rival:
            self.asking += self.increment
            return
        self.silence += 1
        self.leading = paddle or (self.leading and self.silence > 1)
        if self.silence < 4:
            return
        self.mistakes += self.raised > 2 or (wanted and self.rival < self.ceiling and not self.leading)
        if self.leading:
            self.owing, self.bought = self.asking, self.number
        else:
            self.number += 1
        self.kind, self.pause = None, self.rng.randint(4, 8)

    def expert(self, s: Values) -> tuple[str, Values]:
        if s["owing"] > 0:
            self.ticket = self.ticket or s["board"]
            return "pay", {"paddle": "down", "pay-for": self.ticket}
        self.ticket = None
        if s["kind"] != s["wanted"]:
            return "browse", {"paddle": "down", "pay-for": None}
        if s["asking"] > s["lot-limit"] or s["asking"] > 1.3 * s["estimate"]:
            return "follow/sit-out", {"paddle": "down", "pay-for": None}
        return "follow/bid", {"paddle": "up", "pay-for": None}
