"""Everything that a seed decides."""

from random import Random
from typing import Any, NamedTuple

from knomic.interfaces.air_combat.geometry import turn_between, vector
from knomic.interfaces.air_combat.signals import PARAMS, STATIONS
from knomic.interfaces.domain import Signal, Value

MOST_CONTACTS, _MOST_HOSTILE = 12, 3


class Flight(NamedTuple):
    """Another aircraft, as it appears. A friend keeps its `heading`, and an enemy makes for the waypoint."""

    id: int
    bearing: float
    range: float
    altitude: float
    speed: float
    weave: float  # degrees either side of its course
    decoys: int  # each defeats one missile
    heading: float | None = None


class Briefing:
    """One mission. The pilot is told `params`, and meets the rest on the way."""

    def __init__(self, seed: int, contacts: int = 1) -> None:
        rng = Random(f"air-combat {seed}")
        self.params: dict[str, Any] = {param.name: _draw(param, rng) for param in PARAMS}
        outbound = self.params["racetrack-heading"]
        if abs(turn_between(self.params["station-bearing"], outbound)) < 60.0:
            # Else an aircraft that never turned at the waypoint could pass for one on the outbound leg.
            self.params["racetrack-heading"] = (outbound + 180.0) % 360.0
        self.waypoint = vector(self.params["station-bearing"], self.params["station-range"])
        self.wind_from = rng.uniform(0, 360)
        self.wind_speed = rng.uniform(5, 40)
        self.wind = vector(self.wind_from, -self.wind_speed)

        # Delays, in seconds
        self.avionics_delay = rng.uniform(3, 10)
        self.datalink_delay = rng.uniform(3, 10)
        self.clearance_delay = rng.uniform(4, 30)
        self.engine_delay = rng.uniform(8, 20)
        self.iff_delay = rng.uniform(3, 8)
        self.lock_delay = rng.uniform(2, 6)
        self.enemy_delay = rng.uniform(0, 240)  # after the first lap

        self.enemy_bearing = rng.uniform(0, 360)
        self.enemy_range = rng.uniform(47, 54)
        self.enemy_altitude = self.params["patrol-altitude"] + rng.uniform(-4000, 5000)
        self.enemy_speed = rng.uniform(280, 380)
        self.enemy_weave = rng.uniform(-20, 20)  # degrees either side of its course
        self.enemy_decoys = int(rng.random() < 0.5)  # each defeats one missile
        self.noise = Random(rng.random())
        self.raid = self._raid(rng, rng.randint(2, contacts)) if contacts > 1 else []

    @property
    def flights(self) -> list[Flight]:
        where = self.enemy_bearing, self.enemy_range, self.enemy_altitude
        return self.raid or [Flight(1, *where, self.enemy_speed, self.enemy_weave, self.enemy_decoys)]

    def _raid(self, rng: Random, count: int) -> list[Flight]:
        """The enemies come from one quarter, and four missiles are enough for them."""
        flights, hostile = [], min((count + 1) // 2, _MOST_HOSTILE)
        for place, number in enumerate(rng.sample(range(1, 100), count)):
            altitude, speed = self.params["patrol-altitude"] + rng.uniform(-4000, 5000), rng.uniform(140, 220)
            if place < hostile:
                where = self.enemy_bearing + rng.uniform(-35, 35), rng.uniform(44, 54)
                decoys = self.enemy_decoys * (place < len(STATIONS) - hostile)
                flights.append(Flight(number, *where, altitude, speed, rng.uniform(-20, 20), decoys))
            else:
                where = rng.uniform(0, 360), rng.uniform(10, 50)
                flights.append(Flight(number, *where, altitude, speed, 0.0, 0, rng.uniform(0, 360)))
        return flights


def _draw(param: Signal, rng: Random) -> Value:
    if param.low is None or param.high is None:
        return rng.choice(param.choices)
    if param.unit is None:
        return rng.randrange(int(param.low), int(param.high))
    value = round(rng.uniform(param.low, param.high), {"nm": 2, "ft": -1}.get(param.unit, 0))
    return value % param.high if param.cyclic else value
