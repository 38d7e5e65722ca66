"""The air-combat domain."""

from collections.abc import Sequence

from knomic.interfaces.air_combat import instruments, picture
from knomic.interfaces.air_combat.briefing import MOST_CONTACTS, Briefing
from knomic.interfaces.air_combat.commands import checked
from knomic.interfaces.air_combat.flight import Aircraft, PointMass
from knomic.interfaces.air_combat.judge import Judge
from knomic.interfaces.air_combat.signals import ACTIONS, KEYS, PARAMS, RAID_ACTIONS, RAID_SENSORS, SENSORS
from knomic.interfaces.air_combat.world import World
from knomic.interfaces.domain import AGENTS, Domain, Inputs, Signal, Step, Value, Values
from knomic.interfaces.drawing import Drawing, Point
from knomic.interfaces.errors import KnomicError


class AirCombat(Domain):
    """Patrol a racetrack and shoot down an intruder, in a fast point-mass flight model."""

    name = "air-combat"
    sensors: Sequence[Signal] = SENSORS
    params = PARAMS
    actions: Sequence[Signal] = ACTIONS
    settings = {"contacts": 1}  # noqa: RUF012
    step_seconds = 2.0
    expert = AGENTS / "air-combat.soar"
    advice = AGENTS / "air-combat.advice"
    keys = KEYS
    flight_model: type[Aircraft] = PointMass

    def __init__(self, **settings: Value) -> None:
        super().__init__(**settings)
        if (contacts := self.settings["contacts"]) not in range(1, MOST_CONTACTS + 1):
            raise KnomicError(f"The setting contacts takes 1 to {MOST_CONTACTS}, not {contacts!r}.")
        if contacts != 1:
            self.sensors, self.actions, self.expert = (
                RAID_SENSORS,
                RAID_ACTIONS,
                AGENTS / "air-combat-raid.soar",
            )

    def briefing(self, seed: int) -> Briefing:
        """The mission that a seed stands for."""
        return Briefing(seed, int(self.settings["contacts"]))

    def reset(self, seed: int) -> Inputs:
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
