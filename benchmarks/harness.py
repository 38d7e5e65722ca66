"""Score a learner in closed loop: record demonstrations, learn, then run missions that it never saw."""

import itertools
import math
import random
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pyarrow as pa

Values = dict[str, Any]
Policy = Callable[[Values, float], Values]
Learner = Callable[[Sequence[pa.Table]], Callable[[], Policy]]


class Task:
    """A small plant with a scripted expert. Commands hold until they are replaced.

    A plant whose time steps are uneven sets `dt` as it advances.
    """

    units: Mapping[str, str] = {}
    irrelevant: Sequence[str] = ()  # sensors that the expert never reads, where they are known
    horizon = 1000
    params: Values

    def __init__(self, seed: int) -> None:
        self.rng = random.Random(seed)
        self.command: Values = {}
        self.mode = ""  # the expert's own memory, with `since`
        self.since = 0.0
        self.t = 0  # steps
        self.time = 0.0  # seconds
        self.dt = 1.0  # the length of the coming step
        self.issued: Values = {}  # the commands of the last step alone
        self.setup()

    def setup(self) -> None:
        raise NotImplementedError

    def sense(self) -> Values:
        raise NotImplementedError

    def advance(self) -> bool | None:
        """Move one step on. True is success, False is failure, None goes on."""
        raise NotImplementedError

    def expert(self, s: Values) -> tuple[str, Values]:
        """The operator, which is empty in a task with no annotation, and the commands."""
        raise NotImplementedError

    def person(self, s: Values) -> tuple[str, Values]:
        """Who demonstrates. A task may put a model of a person here."""
        return self.expert(s)

    def enter(self, mode: str) -> None:
        self.mode, self.since = mode, self.time

    @property
    def elapsed(self) -> float:
        return self.time - self.since

    @property
    def leaf(self) -> str:
        return self.mode.rpartition("/")[2]

    def inputs(self) -> Values:
        return {**self.sense(), **self.params}

    def step(self, actions: Values) -> bool | None:
        self.issued = {k: v for k, v in actions.items() if v is not None}
        self.command.update(self.issued)
        self.t += 1
        self.time += self.dt
        outcome = self.advance()
        return False if outcome is None and self.t >= self.horizon else outcome


def clip(x: float, low: float, high: float) -> float:
    return max(low, min(high, x))


def wrap(degrees: float) -> float:
    return (degrees + 180) % 360 - 180


def demonstrate(kind: type[Task], seed: int, sloppy: bool) -> pa.Table | None:
    """One demonstration, or None if it failed.

    A sloppy expert reacts 0-2 steps late, slips on 2% of steps and annotates up to 2 steps off.
    """
    task, rng = kind(seed), random.Random(-seed - 1)
    actions: list[Values] = []
    times, seen, operators, lag, outcome = [], [], [], 0, None
    while outcome is None:
        times.append(task.time)
        seen.append(task.sense())
        if sloppy:
            lag = int(clip(lag + rng.choice((-1, 0, 0, 1)), 0, min(2, task.t)))
        operator, action = kind.person(task, {**seen[-1 - lag], **task.params})
        if sloppy and actions and rng.random() < 0.02:
            action = rng.choice(actions[-20:])
        operators.append(operator)
        actions.append(action)
        outcome = task.step(action)
    if not outcome:
        return None
    if sloppy:
        operators = _jitter(operators, rng)
    columns: dict[str, list[Any]] = {"time": times}
    if any(operators):
        columns["operator"] = operators
    for role, rows in (("sensor", seen), ("param", [task.params] * len(seen)), ("action", actions)):
        for name in dict.fromkeys(itertools.chain.from_iterable(rows)):
            columns[f"{role}.{name}"] = [row.get(name) for row in rows]
    table = pa.table(columns)
    return table.cast(pa.schema(_with_unit(f, f.name.partition(".")[2], kind.units) for f in table.schema))


def _with_unit(field: pa.Field, name: str, units: Mapping[str, str]) -> pa.Field:
    if pa.types.is_list(field.type) and pa.types.is_struct(field.type.value_type):
        parts = [_with_unit(part, f"{name}.{part.name}", units) for part in field.type.value_type]
        return field.with_type(pa.list_(pa.struct(parts)))
    return field.with_metadata({"unit": units[name]}) if name in units else field


def _jitter(operators: list[str], rng: random.Random) -> list[str]:
    runs = [(name, len(list(run))) for name, run in itertools.groupby(operators)]
    lengths = [n for _, n in runs]
    for i in range(len(runs) - 1):
        shift = int(clip(rng.randint(-2, 2), 1 - lengths[i], lengths[i + 1] - 1))
        lengths[i] += shift
        lengths[i + 1] -= shift
    return [name for (name, _), n in zip(runs, lengths, strict=True) for _ in range(n)]


def demonstrations(kind: type[Task], count: int, draw: int = 0, sloppy: bool = False) -> list[pa.Table]:
    """Successful demonstrations. Each `draw` is an independent set."""
    tries = (demonstrate(kind, 1000 * draw + i, sloppy) for i in range(1000))
    return list(itertools.islice((t for t in tries if t is not None), count))


def unseen_seeds(count: int) -> range:
    return range(10**6, 10**6 + count)


def attempt(task: Task, policy: Policy) -> bool:
    outcome = None
    while outcome is None:
        outcome = task.step(policy(task.inputs(), task.time))
    return outcome


def success_rate(kind: type[Task], fresh_policy: Callable[[], Policy], missions: int = 30) -> float:
    """The share of unseen missions that the policy completes."""
    return sum(attempt(kind(seed), fresh_policy()) for seed in unseen_seeds(missions)) / missions


def angle_of(offset: complex) -> float:
    """In degrees, from 0 to 360."""
    return math.degrees(math.atan2(offset.imag, offset.real)) % 360
