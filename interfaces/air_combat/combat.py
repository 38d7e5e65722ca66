"""Radar, identification, missiles and the enemy's return fire."""

from dataclasses import dataclass
from math import hypot

from knomic.interfaces.air_combat.briefing import Briefing
from knomic.interfaces.air_combat.cockpit import Process
from knomic.interfaces.air_combat.commands import Commands
from knomic.interfaces.air_combat.enemy import Enemy
from knomic.interfaces.air_combat.flight import Aircraft
from knomic.interfaces.air_combat.geometry import HOUR, bearing, vector
from knomic.interfaces.air_combat.signals import STATIONS

RADAR_RANGE = 50.0  # miles, in all directions
GIMBAL_LIMIT = 70.0  # degrees off the nose, within which a lock holds
WRECK_SECONDS = 4.0  # for which a search still shows an enemy that was hit
WARM_UP_SECONDS = 3.0
LAUNCH_RANGE_MARGIN = 2.0  # miles beyond the briefed launch range
LAUNCH_ANGLE = 30.0  # degrees off the nose
LAUNCH_SPEED = 400.0  # knots, at least
MISSILE_SPEED = 2200.0  # knots
MISSILE_SECONDS = 60.0  # until it is spent
BLIND_SECONDS = 8.0  # without guidance, after which a missile is lost
RETURN_FIRE_SECONDS = 20.0  # from our launch until the enemy's answer arrives
BEAM_ANGLE = 20.0  # degrees off the nose, beyond which chaff works


@dataclass
class Missile:
    x: float
    y: float
    range: float  # to its target
    launched_at: float
    guided_at: float


class Combat:
    def __init__(self, briefing: Briefing) -> None:
        self._launch_range = briefing.params["launch-range"]
        self.traffic: list[Enemy] = []
        self.contacts: list[Enemy] = []  # those that the radar shows
        self.enemy: Enemy | None = None  # the one that is designated, as a lone one always is
        self.contact: Enemy | None = None  # the same, while the radar shows it
        self.radar = "standby"
        self.lock = Process(briefing.lock_delay)
        self.master_arm = "safe"
        self.loaded = list(STATIONS)
        self._station = 0
        self.seeker = Process(WARM_UP_SECONDS, "none", "warming", "ready")
        self.missile: Missile | None = None
        self.chaff = 30
        self.return_fire = Process(RETURN_FIRE_SECONDS, "clear", "missile", "missile")
        self.fault = ""

    @property
    def threats(self) -> list[Enemy]:
        return [each for each in self.traffic if not (each.friend or each.down)]

    @property
    def reported(self) -> bool:
        return all(each.reported for each in self.traffic if each.down)

    def obey(self, commands: Commands, aircraft: Aircraft, now: float) -> None:
        self.radar = commands.get("set-radar", self.radar)
        self.master_arm = commands.get("set-master-arm", self.master_arm)
        for each in self.contacts if "designate" in commands else ():
            if each.id == commands["designate"] and each is not self.enemy:
                self.enemy = self.contact = each
                self.missile = None  # which has lost its guidance
                self.lock.cancel()
        if "interrogate" in commands and self.contact:
            self.contact.iff.start(now)
        station = commands.get("select-station")
        if station in self.loaded and station != self._station:
            self._station = int(station)
            self.seeker.cancel()
            self.seeker.start(now)
        if "fire" in commands:
            self._fire(aircraft, now)
        if "guide-missile" in commands and self.missile and self.lock.done(now):
            self.missile.guided_at = now
        if "drop-chaff" in commands and self.chaff:
            self.chaff -= 1
            if self.enemy and self.enemy.off_nose >= BEAM_ANGLE:
                self.return_fire.cancel()
        if "report" in commands and self.enemy and self.enemy.down:
            self.enemy.reported = True

    def advance(self, aircraft: Aircraft, now: float, seconds: float) -> None:
        """Move on by `seconds`, which end at `now`."""
        if not self.traffic:
            return
        for each in self.traffic:
            each.fly(aircraft, now, seconds)
        if (enemy := self.enemy) and self.missile:
            self._fly_missile(self.missile, enemy, now, seconds)
        if self.return_fire.done(now):
            self.fault = "shot down by the enemy's missile"

        # A lock stays on the wreck, so only a fresh search tells a hit from a miss.
        locked = enemy if self.radar == "track" and self.lock.done(now) else None
        echoing = (each for each in self.traffic if now < each.hit_at + WRECK_SECONDS or each is locked)
        self.contacts = [each for each in echoing if self.radar != "standby" and each.range <= RADAR_RANGE]
        self.contact = enemy if enemy in self.contacts else None
        if self.contact and self.radar == "track" and self.contact.off_nose <= GIMBAL_LIMIT:
            self.lock.start(now - seconds)
        else:
            self.lock.cancel()

    def _fire(self, aircraft: Aircraft, now: float) -> None:
        if self.master_arm != "armed" or not self.seeker.done(now) or self.missile:
            return
        target = self.contact
        if not target or not self.lock.done(now):
            self.fault = "fired without a radar lock"
        elif target.friend:
            self.fault = "fired at a friend"
        elif not target.iff.done(now):
            self.fault = "fired at a contact that was not identified"
        elif target.down:
            self.fault = "fired at a wreck"
        elif target.range > self._launch_range + LAUNCH_RANGE_MARGIN:
            self.fault = f"fired from {target.range:.0f} nm, beyond the launch range"
        elif target.off_nose > LAUNCH_ANGLE:
            self.fault = f"fired with the target {target.off_nose:.0f} degrees off the nose"
        elif aircraft.speed < LAUNCH_SPEED:
            self.fault = f"fired at {aircraft.speed:.0f} kt, too slow for a launch"
        else:
            self.loaded.remove(self._station)
            self.seeker.cancel()
            self.missile = Missile(aircraft.x, aircraft.y, target.range, now, now)
            self.return_fire.start(now)

    def _fly_missile(self, missile: Missile, enemy: Enemy, now: float, seconds: float) -> None:
        reach = MISSILE_SPEED * seconds / HOUR
        east, north = enemy.x - missile.x, enemy.y - missile.y
        missile.range = hypot(east, north) - reach
        if now - missile.guided_at > BLIND_SECONDS or now - missile.launched_at > MISSILE_SECONDS:
            self.missile = None
        elif missile.range > 0.0:
            east, north = vector(bearing(east, north), reach)
            missile.x, missile.y = missile.x + east, missile.y + north
        elif enemy.decoys:
            self.missile = None
            enemy.decoys -= 1
        else:
            self.missile = None
            enemy.hit_at = now
            self.return_fire.cancel()  # its missile needs its radar
