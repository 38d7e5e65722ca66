"""Parcel post."""

from benchmarks.harness import Task, Values

PARCELS = 100
SIDES = ("length", "width", "height")


class Sorter(Task):
    """Send each parcel down the right chute.

    Flat, with no annotation and one discrete action: a priority list with a disjunction, a threshold
    on the sum of three sensors, a symbol matched against a parameter, and a label that may be unreadable.
    """

    units = {**dict.fromkeys(SIDES, "cm"), **dict.fromkeys(["weight", "weight-limit"], "kg")}
    horizon = 6 * PARCELS + 1

    def setup(self) -> None:
        self.towns = self.rng.sample(["ash", "birch", "cedar", "elm", "fir", "oak", "pine", "yew"], 4)
        self.params = {"weight-limit": round(self.rng.uniform(10, 30)), "depot": self.towns[0]}
        self.missorted = 0
        self.feed()

    def feed(self) -> None:
        r = self.rng
        self.parcel = {
            **{side: r.uniform(10, 80) for side in SIDES},
            "weight": r.uniform(0.02, 1.2) * self.params["weight-limit"],
            "town": r.choice(self.towns) if r.random() < 0.88 else None,
            "service": r.choice(["express", "standard", "economy"]),
            "wrapping": r.choice(["card", "paper", "film"]),
        }

    def sense(self) -> Values:
        return {**self.parcel, "belt-noise": self.rng.gauss(70, 3)}

    def advance(self) -> bool | None:
        if self.t % 6:
            return None
        # A parcel that is close to a limit may go either way.
        fair = {chute_for({**self.parcel, **self.params}, leeway) for leeway in (0.95, 1.05)}
        self.missorted += self.command.get("chute") not in fair
        if self.missorted > 4:
            return False
        self.feed()
        return True if self.t == 6 * PARCELS else None

    def expert(self, s: Values) -> tuple[str, Values]:
        return "", {"chute": chute_for(s)}


def chute_for(s: Values, leeway: float = 1.0) -> str:
    if s["town"] is None:
        return "by-hand"
    if s["weight"] > s["weight-limit"] * leeway or sum(s[side] for side in SIDES) > 160 * leeway:
        return "freight"
    if s["town"] == s["depot"]:
        return "van"
    return "air" if s["service"] == "express" else "lorry"
