"""Batches of tasks that a model wrote without sight of the learner. A batch is frozen before it is scored."""

from benchmarks.batches import first, objects, plants, second
from benchmarks.batches.plant import Task

BATCHES: dict[str, dict[str, type[Task]]] = {
    name: {
        kind.__name__.lower(): kind
        for kind in vars(module).values()
        if isinstance(kind, type) and issubclass(kind, Task) and "expert" in vars(kind)
    }
    for name, module in {"plants": plants, "first": first, "second": second, "objects": objects}.items()
}
