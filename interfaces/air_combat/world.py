"""One mission's state, and its time step."""

from math import hypot, inf

from knomic.interfaces.air_combat.briefing import Briefing
from knomic.interfaces.air_combat.cockpit import Cockpit
from knomic.interfaces.air_combat.combat import Combat
from knomic.interfaces.air_combat.commands import Commands
from knomic.interfaces.air_combat.enemy import Enemy
from knomic.interfaces.air_combat.flight import Aircraft
from knomic.interfaces.air_combat.geometry import HOUR


class World:
    def __init__(self, briefing: Briefing, aircraft: Aircraft) -> None:
        self.briefing = briefing
        self.aircraft = aircraft
        self.cockpit = Cockpit(briefing)
        self.combat = Combat(briefing)
        self.time = 0.0
        self.enemy_due = inf
        self.fuel_flow = 0.0  # pounds an hour

    @property
    def waypoint_range(self) -> float:
        x, y = self.briefing.waypoint
        return hypot(x - self.aircraft.x, y - self.aircraft.y)

    def step(self, commands: Commands, seconds: float) -> None:
        aircraft, cockpit, combat = self.aircraft, self.cockpit, self.combat
        if commands:
            cockpit.obey(commands, self.time)
            combat.obey(commands, aircraft, self.time)
        if cockpit.engine.done(self.time):
            parked = cockpit.brakes == "on" and aircraft.speed == 0.0
            if not parked:
                aircraft.fly(cockpit, self.briefing.wind, seconds)
            self.fuel_flow = 1000.0 + 7000.0 * aircraft.throttle
            cockpit.fuel -= self.fuel_flow * seconds / HOUR
        self.time += seconds
        if not combat.traffic and self.time >= self.enemy_due:
            combat.traffic = [Enemy(self.briefing, each, aircraft) for each in self.briefing.flights]
            combat.enemy = None if self.briefing.raid else combat.traffic[0]
        combat.advance(aircraft, self.time, seconds)
