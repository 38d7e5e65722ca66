"""Small plants from unrelated fields, each with a scripted expert and a judge."""

from benchmarks.harness import Task
from benchmarks.tasks.docking import Docking
from benchmarks.tasks.dungeon import Dungeon
from benchmarks.tasks.forklift import Forklift
from benchmarks.tasks.greenhouse import Greenhouse
from benchmarks.tasks.junction import Junction
from benchmarks.tasks.lift import Lift
from benchmarks.tasks.microgrid import Microgrid
from benchmarks.tasks.reactor import Reactor
from benchmarks.tasks.satellite import Satellite
from benchmarks.tasks.submersible import Submersible
from benchmarks.tasks.tanker import Tanker
from benchmarks.tasks.ventilator import Ventilator
from benchmarks.tasks.washer import Washer

TASKS: dict[str, type[Task]] = {
    "tanker": Tanker,
    "washer": Washer,
    "docking": Docking,
    "reactor": Reactor,
    "lift": Lift,
    "greenhouse": Greenhouse,
    "forklift": Forklift,
    "dungeon": Dungeon,
    "ventilator": Ventilator,
    "junction": Junction,
    "satellite": Satellite,
    "submersible": Submersible,
    "microgrid": Microgrid,
}
