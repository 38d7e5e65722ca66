"""Another aircraft: an intruder, or a friend that passes by."""

from math import hypot, inf, sin

from knomic.interfaces.air_combat.briefing import Briefing, Flight
from knomic.interfaces.air_combat.cockpit import Process
from knomic.interfaces.air_combat.flight import Aircraft
from knomic.interfaces.air_combat.geometry import HOUR, bearing, turn_between, vector


class Enemy:
    """Weaves towards the waypoint, unless it is a `friend`. Once hit, it is a falling wreck."""

    def __init__(self, briefing: Briefing, flight: Flight, aircraft: Aircraft) -> None:
        self._waypoint, self._weave = briefing.waypoint, flight.weave
        self.id, self.friend = flight.id, flight.heading is not None
        self.iff = Process(
            briefing.iff_delay, *(["friend"] * 3 if self.friend else ["unknown", "pending", "hostile"])
        )
        east, north = vector(flight.bearing, flight.range)
        self.x, self.y = aircraft.x + east, aircraft.y + north
        self.altitude, self.speed, self.decoys = flight.altitude, flight.speed, flight.decoys
        self.hit_at, self.reported = inf, False
        self.heading, self.waypoint_range = flight.heading or 0.0, inf
        self.range = self.bearing = self.off_nose = self.closure = 0.0  # as seen from the aircraft

    @property
    def down(self) -> bool:
        return self.hit_at < inf

    def fly(self, aircraft: Aircraft, now: float, seconds: float) -> None:
        if self.down:
            self.speed *= 0.9**seconds
            self.altitude = max(0.0, self.altitude - 150.0 * seconds)
        elif not self.friend:
            x, y = self._waypoint
            self.waypoint_range = hypot(x - self.x, y - self.y)
            weave = self._weave * sin(now / 20.0)
            self.heading = (bearing(x - self.x, y - self.y) + weave) % 360.0
        east_speed, north_speed = vector(self.heading, self.speed)
        self.x += east_speed * seconds / HOUR
        self.y += north_speed * seconds / HOUR

        self.range = hypot(self.x - aircraft.x, self.y - aircraft.y)
        self.bearing = bearing(self.x - aircraft.x, self.y - aircraft.y)
        self.off_nose = abs(turn_between(aircraft.heading, self.bearing))
        east, north = vector(self.bearing, 1.0)
        self.closure = east * (aircraft.east_speed - east_speed) + north * (
            aircraft.north_speed - north_speed
        )
