"""Batches of tasks that a model wrote without sight of the learner. A batch is frozen before it is scored."""

from benchmarks.batches import (
    fifth,
    first,
    fourth,
    objects,
    objects_1,
    objects_2,
    objects_3,
    plants,
    second,
    third,
)
from benchmarks.batches.plant import Task

BATCHES: dict[str, dict[str, type[Task]]] = {
    module.__name__.rpartition(".")[2]: {
        kind.__name__.lower(): kind
        for kind in vars(module).values()
        if isinstance(kind, type) and issubclass(kind, Task) and "expert" in vars(kind)
    }
    for module in (plants, first, second, third, fourth, fifth, objects, objects_1, objects_2, objects_3)
}
