"""Batches of tasks that a model wrote without sight of the learner. A batch is frozen before it is scored."""

from benchmarks.batches import (
    eighth,
    eleventh,
    fifth,
    first,
    fourth,
    ninth,
    objects,
    objects_1,
    objects_2,
    objects_3,
    objects_4,
    piloted,
    piloted_1,
    piloted_2,
    piloted_3,
    piloted_4,
    piloted_5,
    piloted_6,
    piloted_7,
    plants,
    second,
    seventh,
    sixth,
    tenth,
    third,
)
from benchmarks.batches.plant import Task
from benchmarks.tasks import TASKS

_MODULES = (
    plants,
    first,
    second,
    third,
    fourth,
    fifth,
    sixth,
    seventh,
    eighth,
    ninth,
    objects,
    objects_1,
    objects_2,
    objects_3,
    objects_4,
    piloted,
    piloted_1,
    piloted_2,
    piloted_3,
    tenth,
    piloted_4,
    piloted_5,
    piloted_6,
    eleventh,
    piloted_7,
)


def _batches() -> dict[str, dict[str, type[Task]]]:
    """A task whose name is already taken goes by its batch's name too."""
    batches: dict[str, dict[str, type[Task]]] = {}
    for module in _MODULES:
        batch, taken = module.__name__.rpartition(".")[2], set(TASKS).union(*batches.values())
        kinds = (each for each in vars(module).values() if isinstance(each, type) and issubclass(each, Task))
        named = {each.__name__.lower(): each for each in kinds if "expert" in vars(each)}
        batches[batch] = {f"{batch}.{name}" if name in taken else name: each for name, each in named.items()}
    return batches


BATCHES = _batches()
