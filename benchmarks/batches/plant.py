"""The kind of task that a batch is written for."""

from benchmarks import harness


class Task(harness.Task):
    """Its steps last the class's `dt`, and `since` counts steps."""

    dt = 1.0

    def __init__(self, seed: int) -> None:
        super().__init__(seed)
        self.dt = type(self).dt

    def enter(self, mode: str) -> None:
        self.mode, self.since = mode, self.t

    def step(self, actions: harness.Values) -> bool | None:
        outcome = super().step(actions)
        self.time = self.t * self.dt
        return outcome
