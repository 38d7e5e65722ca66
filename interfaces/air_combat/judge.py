"""Decides, from the world alone, how the mission is going and how it ends."""

from math import hypot
from typing import NamedTuple

from knomic.interfaces.air_combat.geometry import turn_between
from knomic.interfaces.air_combat.world import World
from knomic.interfaces.domain import TimeLimit

TIME_LIMIT = 3000.0  # seconds, for the whole mission
TAKE_OFF_LIMIT = 400.0  # seconds
RUNWAY_LENGTH = 2.0  # miles
GEAR_LIMIT = 300.0  # knots, with gear or flaps down
AREA_RADIUS = 100.0  # miles round the waypoint
DEFENDED_RADIUS = 2.0  # miles round the waypoint

HEADING_TOLERANCE = 15.0
ALTITUDE_TOLERANCE = 600.0
SPEED_TOLERANCE = 25.0
GATE_TOLERANCE = 0.5  # miles short of either end of the racetrack
OVERSHOOT_TOLERANCE = 4.0  # miles beyond its far end

MILESTONE_REWARD = 10.0  # for each of: take-off, the first lap, a kill
SUCCESS_REWARD = 50.0
FAILURE_REWARD = -50.0
MILE_REWARD = 0.1  # for each mile made good along the patrol


class StepReview(NamedTuple):
    reward: float
    done: bool = False
    success: bool | None = None
    reason: str = ""


class Judge:
    """Success is a lap within tolerance, the enemy down, and then another lap."""

    def __init__(self, world: World) -> None:
        self._world = world
        self._params = world.briefing.params
        self._range = world.waypoint_range
        self._milestones = 0
        self.leg = "joining"  # or outbound, inbound, intercept
        self.laps = 0
        self._resumed = False

    def review(self) -> StepReview:
        """Judge the step that the world has just made."""
        world = self._world
        before, self._range = self._range, world.waypoint_range
        reward = MILE_REWARD * (self._range - before) * {"outbound": 1, "intercept": 0}.get(self.leg, -1)
        if fault := world.cockpit.fault or world.combat.fault or self._unsafe() or self._follow_patrol():
            return StepReview(FAILURE_REWARD, True, False, fault)
        if self._resumed:
            return StepReview(SUCCESS_REWARD, True, True, "enemy down and patrol resumed")
        if world.time >= TIME_LIMIT:
            return StepReview(FAILURE_REWARD, True, False, TimeLimit(f"out of time {self._unfinished()}"))
        kills = sum(each.down for each in world.combat.traffic)
        milestones = (not world.aircraft.on_ground) + (self.laps > 0) + kills
        if milestones > self._milestones:
            reward += MILESTONE_REWARD * (milestones - self._milestones)
            self._milestones = milestones
        return StepReview(reward)

    def _unsafe(self) -> str:
        world = self._world
        aircraft, cockpit = world.aircraft, world.cockpit
        if aircraft.on_ground:
            if cockpit.gear == "up":
                return "raised the gear on the ground"
            if hypot(aircraft.x, aircraft.y) > RUNWAY_LENGTH:
                return "ran off the runway"
            return TimeLimit("never took off") if world.time >= TAKE_OFF_LIMIT else ""
        if aircraft.altitude < 10.0 and aircraft.climb_rate < 0.0:
            return "flew into the ground"
        if aircraft.speed > GEAR_LIMIT and "down" in (cockpit.gear, cockpit.flaps):
            return f"passed {GEAR_LIMIT:.0f} kt with the gear or flaps down"
        if self._range > AREA_RADIUS:
            return "left the area"
        if any(each.waypoint_range < DEFENDED_RADIUS for each in world.combat.threats):
            return "the enemy reached the waypoint"
        return ""

    def _follow_patrol(self) -> str:
        """Count the laps, which are suspended while the enemy flies. Returns any fault."""
        world, length = self._world, self._params["racetrack-length"]
        at_waypoint = self._range <= self._params["waypoint-radius"] + GATE_TOLERANCE
        if world.combat.threats:
            self.leg = "intercept"
        elif self.leg in ("intercept", "joining"):
            self.leg = "outbound" if at_waypoint else "joining"
        elif self.leg == "outbound" and self._range >= length - GATE_TOLERANCE:
            self.leg = "inbound"
            error = abs(turn_between(world.aircraft.heading, self._params["racetrack-heading"]))
            if error > HEADING_TOLERANCE:
                return f"flew the outbound leg {error:.0f} degrees off the racetrack heading"
            return self._off_profile("outbound")
        elif self.leg == "inbound" and self._range > length + OVERSHOOT_TOLERANCE:
            return "overshot the far end of the racetrack"
        elif self.leg == "inbound" and at_waypoint:
            return self._off_profile("inbound") or self._count_lap()
        return ""

    def _off_profile(self, leg: str) -> str:
        aircraft = self._world.aircraft
        if (error := abs(aircraft.altitude - self._params["patrol-altitude"])) > ALTITUDE_TOLERANCE:
            return f"ended the {leg} leg {error:.0f} ft off the patrol altitude"
        if (error := abs(aircraft.speed - self._params["patrol-speed"])) > SPEED_TOLERANCE:
            return f"ended the {leg} leg {error:.0f} kt off the patrol speed"
        return "patrolled with the weapons armed" if self._world.combat.master_arm == "armed" else ""

    def _count_lap(self) -> str:
        world = self._world
        self.leg = "outbound"
        self.laps += 1
        world.enemy_due = min(world.enemy_due, world.time + world.briefing.enemy_delay)
        self._resumed = bool(world.combat.traffic)
        return "never reported the kill" if self._resumed and not world.combat.reported else ""

    def _unfinished(self) -> str:
        combat = self._world.combat
        if not self.laps:
            return "before the first lap"
        return (
            "before the patrol was resumed"
            if combat.traffic and not combat.threats
            else "before the enemy was down"
        )
