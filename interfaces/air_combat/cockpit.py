"""The aircraft's switches and systems, from cold to flying."""

from math import inf

from knomic.interfaces.air_combat.briefing import Briefing
from knomic.interfaces.air_combat.commands import Commands
from knomic.interfaces.air_combat.geometry import clip

IDLE_RPM = 60.0  # percent


class Process:
    """Something that is started, and is finished a fixed time later."""

    def __init__(self, seconds: float, *stages: str) -> None:
        self._seconds = seconds
        self._stages = stages  # its names before, during and after
        self.finish = inf

    def start(self, now: float) -> None:
        self.finish = min(self.finish, now + self._seconds)

    def cancel(self) -> None:
        self.finish = inf

    def done(self, now: float) -> bool:
        return now >= self.finish

    def progress(self, now: float) -> float:
        return clip(1.0 - (self.finish - now) / self._seconds, 0.0, 1.0)

    def stage(self, now: float) -> str:
        return self._stages[0 if self.finish == inf else 1 if now < self.finish else 2]


class Cockpit:
    def __init__(self, briefing: Briefing) -> None:
        self._channel = briefing.params["datalink-channel"]
        self.avionics = Process(briefing.avionics_delay, "off", "starting", "ready")
        self.datalink = Process(briefing.datalink_delay, "off", "joining", "joined")
        self.clearance = Process(briefing.clearance_delay, "hold", "hold", "start")
        self.engine = Process(briefing.engine_delay, "off", "starting", "running")
        self.gear, self.flaps, self.brakes = "down", "up", "on"
        self.fuel = 7000.0  # pounds
        self.fault = ""

        # What the autopilot is asked to hold
        self.heading: float = briefing.params["runway-heading"]
        self.altitude = 0.0
        self.speed = 0.0

    def obey(self, commands: Commands, now: float) -> None:
        self._start_up(commands, now)
        get = commands.get
        self.gear = get("set-gear", self.gear)
        self.flaps = get("set-flaps", self.flaps)
        self.brakes = get("set-brakes", self.brakes)
        self.heading = (get("set-heading", self.heading) + get("nudge.heading", 0.0)) % 360.0
        self.altitude = clip(get("set-altitude", self.altitude) + get("nudge.altitude", 0.0), 0.0, 40000.0)
        self.speed = clip(get("set-speed", self.speed) + get("nudge.speed", 0.0), 0.0, 600.0)

    def _start_up(self, commands: Commands, now: float) -> None:
        if "set-avionics" in commands:
            self.avionics.start(now)
        heard = commands.get("check-in.channel") == self._channel and self.avionics.done(now)
        if heard and commands.get("check-in.state") == "ready":
            self.datalink.start(now)
            self.clearance.start(self.datalink.finish)
        if "start-engine" in commands:
            if not self.clearance.done(now):
                self.fault = "started the engine without clearance"
            self.engine.start(now)
