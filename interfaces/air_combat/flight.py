"""How the aircraft moves: the part that differs between flight models, and the point-mass model."""

from abc import ABC, abstractmethod
from math import asin, atan, degrees, hypot, radians, tan

from knomic.interfaces.air_combat.cockpit import Cockpit
from knomic.interfaces.air_combat.geometry import HOUR, KNOT, clip, turn_between, vector

ROTATE_SPEED = 150.0  # knots
MIN_SPEED = 200.0  # knots, which the autopilot keeps once airborne
MAX_BANK = 60.0  # degrees
MAX_CLIMB = 100.0  # feet a second
_TURN = 1091.0  # degrees a second, times knots, in a level turn at 45 degrees of bank


class Aircraft(ABC):
    """An aircraft under an autopilot, which starts at rest on the runway at the map's origin."""

    def __init__(self, heading: float) -> None:
        self.x = self.y = 0.0
        self.east_speed = self.north_speed = 0.0  # over the ground, in knots
        self.heading = heading
        self.altitude = self.climb_rate = 0.0
        self.speed = 0.0  # true airspeed
        self.pitch = self.roll = self.turn_rate = self.angle_of_attack = self.throttle = 0.0
        self.g_load = 1.0
        self.on_ground = True

    def fly(self, cockpit: Cockpit, wind: tuple[float, float], seconds: float) -> None:
        east, north = self._fly_in_still_air(cockpit, seconds)
        if not self.on_ground:  # a steady wind carries the whole air mass along
            east, north = east + wind[0], north + wind[1]
        self.east_speed, self.north_speed = east, north
        self.x += east * seconds / HOUR
        self.y += north * seconds / HOUR

    @abstractmethod
    def _fly_in_still_air(self, cockpit: Cockpit, seconds: float) -> tuple[float, float]:
        """Update all but the position, and return the mean speed east and north."""


class PointMass(Aircraft):
    """Turns, climbs and accelerates towards the autopilot's settings, at a fighter's limited rates."""

    def _fly_in_still_air(self, cockpit: Cockpit, seconds: float) -> tuple[float, float]:
        wanted = cockpit.speed if self.on_ground else max(cockpit.speed, MIN_SPEED)
        acceleration = clip(0.3 * (wanted - self.speed), -4.0, 7.0)
        self.speed += acceleration * seconds
        if self.on_ground and self.speed >= ROTATE_SPEED and cockpit.altitude > 0.0:
            self.on_ground = False
        if not self.on_ground:
            self._manoeuvre(cockpit, seconds)
        self.throttle = clip(self.speed / 900.0 + acceleration / 12.0 + self.climb_rate / 400.0, 0.0, 1.0)
        return vector(self.heading - self.turn_rate * seconds / 2, self.speed)

    def _manoeuvre(self, cockpit: Cockpit, seconds: float) -> None:
        fastest = _TURN * tan(radians(MAX_BANK)) / self.speed
        self.turn_rate = clip(0.3 * turn_between(self.heading, cockpit.heading), -fastest, fastest)
        self.heading = (self.heading + self.turn_rate * seconds) % 360.0
        sideways = self.turn_rate * self.speed / _TURN
        self.roll = degrees(atan(sideways))
        self.g_load = hypot(1.0, sideways)

        steepest = min(MAX_CLIMB, 0.2 * self.speed * KNOT)
        wanted = clip(0.15 * (cockpit.altitude - self.altitude), -steepest, steepest)
        self.climb_rate += clip(wanted - self.climb_rate, -15.0 * seconds, 15.0 * seconds)
        self.altitude = max(0.0, self.altitude + self.climb_rate * seconds)
        self.angle_of_attack = self.g_load * (500.0 / self.speed) ** 2
        self.pitch = degrees(asin(self.climb_rate / (self.speed * KNOT))) + self.angle_of_attack
