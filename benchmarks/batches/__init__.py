"""Batches of tasks that a model wrote without sight of the learner. A batch is frozen before it is scored."""

from benchmarks.batches import first, second
from benchmarks.batches.plant import Task

BATCHES: dict[str, dict[str, type[Task]]] = {
    name: {
        kind.__name__.lower(): kind for kind in Task.__subclasses__() if kind.__module__ == module.__name__
    }
    for name, module in {"first": first, "second": second}.items()
}
