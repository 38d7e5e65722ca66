"""Small plants from unrelated fields, each with a scripted expert and a judge."""

from benchmarks.harness import Task
from benchmarks.tasks.bidder import Bidder
from benchmarks.tasks.docking import Docking
from benchmarks.tasks.driller import Driller
from benchmarks.tasks.dungeon import Dungeon
from benchmarks.tasks.forklift import Forklift
from benchmarks.tasks.greenhouse import Greenhouse
from benchmarks.tasks.junction import Junction
from benchmarks.tasks.lift import Lift
from benchmarks.tasks.microgrid import Microgrid
from benchmarks.tasks.plating import Plating
from benchmarks.tasks.reactor import Reactor
from benchmarks.tasks.satellite import Satellite
from benchmarks.tasks.snowgun import Snowgun
from benchmarks.tasks.sorter import Sorter
from benchmarks.tasks.streamer import Streamer
from benchmarks.tasks.submersible import Submersible
from benchmarks.tasks.tanker import Tanker
from benchmarks.tasks.trawler import Trawler
from benchmarks.tasks.tuner import Tuner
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
    "plating": Plating,
    "trawler": Trawler,
    "sorter": Sorter,
    "streamer": Streamer,
    "tuner": Tuner,
    "driller": Driller,
    "bidder": Bidder,
    "snowgun": Snowgun,
}
