"""The air-combat domain."""

from knomic.interfaces.air_combat import instruments, picture
from knomic.interfaces.air_combat.briefing import Briefing
from knomic.interfaces.air_combat.commands import checked
from knomic.interfaces.air_combat.flight import Aircraft, PointMass
from knomic.interfaces.air_combat.judge import Judge
from knomic.interfaces.air_combat.signals import ACTIONS, KEYS, PARAMS, SENSORS
from knomic.interfaces.air_combat.world import World
from knomic.interfaces.domain import AGENTS, Domain, Step, Values
from knomic.interfaces.drawing import Drawing, Point


class AirCombat(Domain):
    """Patrol a racetrack and shoot down an intruder, in a fast point-mass flight model."""

    name = "air-combat"
    sensors = SENSORS
    params = PARAMS
    actions = ACTIONS
    step_seconds = 2.0
    expert = AGENTS / "air-combat.soar"
    advice = AGENTS / "air-combat.advice"
    keys = KEYS
    flight_model: type[Aircraft] = PointMass

    def briefing(self, seed: int) -> Briefing:
        """The mission that a seed stands for."""
        return Briefing(seed)

    def reset(self, seed: int) -> Values:
        briefing = self.briefing(seed)
        self._world = World(briefing, self.flight_model(briefing.params["runway-heading"]))
        self._judge = Judge(self._world)
        self._trail: list[Point] = []
        return instruments.read(self._world)

    def step(self, actions: Values) -> Step:
        world = self._world
        self._trail.append((world.aircraft.x, world.aircraft.y))
        world.step(checked(actions), self.step_seconds)
        return Step(instruments.read(world), *self._judge.review())

    def draw(self) -> Drawing:
        return picture.draw(self._world, self._judge, self._trail)
