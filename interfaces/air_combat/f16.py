"""The same mission on JSBSim's F-16."""

from math import degrees

from knomic.interfaces.air_combat.cockpit import Cockpit
from knomic.interfaces.air_combat.domain import AirCombat
from knomic.interfaces.air_combat.flight import MAX_BANK, MAX_CLIMB, MIN_SPEED, ROTATE_SPEED, Aircraft
from knomic.interfaces.air_combat.geometry import KNOT, clip, turn_between
from knomic.interfaces.errors import import_extra

AUTOPILOT_HZ = 30
PHYSICS_STEPS = 4  # to each of the autopilot's, at JSBSim's 120 Hz
WHEEL_HEIGHT = 5.5  # feet


class F16(Aircraft):
    """JSBSim's six-degree-of-freedom F-16, with an autopilot on its stick and throttle."""

    def __init__(self, heading: float) -> None:
        super().__init__(heading)
        jsbsim = import_extra("jsbsim", "flight")
        jsbsim.FGJSBBase().debug_lvl = 0
        fdm = self._fdm = jsbsim.FGFDMExec(None)
        fdm.load_model("f16")
        fdm["ic/h-agl-ft"] = WHEEL_HEIGHT
        fdm["ic/psi-true-deg"] = heading
        fdm.run_ic()
        fdm["propulsion/set-running"] = -1
        self._climb_sum = self._speed_sum = 0.0  # the integrals of the autopilot's errors
        self._read()

    def _fly_in_still_air(self, cockpit: Cockpit, seconds: float) -> tuple[float, float]:
        fdm = self._fdm
        fdm["gear/gear-cmd-norm"] = float(cockpit.gear == "down")
        heading, east, north = self.heading, 0.0, 0.0
        ticks = round(seconds * AUTOPILOT_HZ)
        for _ in range(ticks):
            self._steer(cockpit)
            for _ in range(PHYSICS_STEPS):
                fdm.run()
            self._read()
            east += fdm["velocities/v-east-fps"]
            north += fdm["velocities/v-north-fps"]
        self.turn_rate = turn_between(heading, self.heading) / seconds
        self.g_load = fdm["accelerations/Nz"]
        self.angle_of_attack = fdm["aero/alpha-deg"] if self.speed > 30.0 else 0.0
        return east / ticks / KNOT, north / ticks / KNOT

    def _read(self) -> None:
        fdm = self._fdm
        self.heading = fdm["attitude/psi-deg"] % 360.0
        self.pitch = fdm["attitude/theta-deg"]
        self.roll = fdm["attitude/phi-deg"]
        self.speed = fdm["velocities/vtrue-kts"]
        self.climb_rate = fdm["velocities/h-dot-fps"]
        height = fdm["position/h-agl-ft"] - WHEEL_HEIGHT
        self.on_ground = self.on_ground and height < 10.0
        self.altitude = 0.0 if self.on_ground else max(0.0, height)

    def _steer(self, cockpit: Cockpit) -> None:
        fdm = self._fdm
        wanted = cockpit.speed if self.on_ground else max(cockpit.speed, MIN_SPEED)
        speed_error = wanted - self.speed
        if abs(speed_error) < 10.0:
            self._speed_sum += speed_error / AUTOPILOT_HZ
        self.throttle = clip(0.4 + 0.05 * speed_error + 0.005 * self._speed_sum, 0.0, 1.0)
        fdm["fcs/throttle-cmd-norm"] = self.throttle
        if self.on_ground:
            rotating = self.speed >= ROTATE_SPEED and cockpit.altitude > 0.0
            fdm["fcs/elevator-cmd-norm"] = -0.4 if rotating else 0.0
            return

        bank = clip(3.0 * turn_between(self.heading, cockpit.heading), -MAX_BANK, MAX_BANK)
        roll_rate = degrees(fdm["velocities/p-rad_sec"])
        fdm["fcs/aileron-cmd-norm"] = clip(0.01 * (bank - self.roll) - 0.002 * roll_rate, -1.0, 1.0)

        climb_error = clip(0.15 * (cockpit.altitude - self.altitude), -MAX_CLIMB, MAX_CLIMB) - self.climb_rate
        self._climb_sum = clip(self._climb_sum + climb_error / AUTOPILOT_HZ, -200.0, 200.0)
        pitch_rate = degrees(fdm["velocities/q-rad_sec"])
        pull = 0.008 * climb_error + 0.001 * self._climb_sum - 0.02 * pitch_rate
        fdm["fcs/elevator-cmd-norm"] = clip(-pull, -1.0, 0.5)


class AirCombatF16(AirCombat):
    """Patrol a racetrack and shoot down an intruder, in JSBSim's F-16."""

    name = "air-combat-f16"
    flight_model = F16
