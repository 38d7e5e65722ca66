"""Scripted experts, shown wandering inputs, so that a test states only the behaviour to be learned."""

import math
import random

import pyarrow as pa

import knomic


class Expert:
    """Subclasses write `act(inputs)`, which may call `enter`, and returns this step's commands."""

    mode = ""
    units = {}  # noqa: RUF012
    steps = 300

    def __init__(self, seed):
        self.rng, self.t, self.since = random.Random(seed), 0, 0
        self.params = self.brief(self.rng.uniform)
        self.phases = {}

    def brief(self, uniform):
        return {}

    def sense(self):
        return {name: self.wave(name) for name in ("x", "y", "z")}

    def wave(self, name, low=0.0, high=100.0, speed=1.0):
        """A smooth signal that is different in every episode."""
        uniform = self.rng.uniform
        parts = self.phases.setdefault(name, [(uniform(0.04, 0.17) * speed, uniform(0, 7)) for _ in range(2)])
        return low + (high - low) * (2 + sum(math.sin(rate * self.t + phase) for rate, phase in parts)) / 4

    def enter(self, mode):
        if mode != self.mode:
            self.mode, self.since = mode, self.t

    @property
    def elapsed(self):
        return self.t - self.since

    def act(self, s):
        raise NotImplementedError

    @classmethod
    def demonstrate(cls, seed):
        expert, rows = cls(seed), []
        for expert.t in range(cls.steps):
            sensors = expert.sense()
            actions = expert.act({**sensors, **expert.params}) or {"do": expert.mode}
            row = {"time": float(expert.t), "operator": expert.mode or None}
            for role, values in (("sensor", sensors), ("param", expert.params), ("action", actions)):
                row |= {f"{role}.{name}": value for name, value in values.items()}
            rows.append(row)
        return table_of(rows, cls.units)

    @classmethod
    def demonstrations(cls, count=4, first=0):
        return [cls.demonstrate(seed) for seed in range(first, first + count)]


def table_of(rows, units=None):
    titles = dict.fromkeys(title for row in rows for title in row)
    table = pa.table({title: [row.get(title) for row in rows] for title in titles})
    unit = {title: (units or {}).get(title.partition(".")[2]) for title in titles}
    return table.cast(
        pa.schema(f.with_metadata({"unit": unit[f.name]}) if unit[f.name] else f for f in table.schema)
    )


def assert_imitates(learned, expert, at_least=0.99):
    """In Soar, on episodes that it has not seen."""
    with learned.agent() as agent:
        agreement = knomic.check(agent, expert.demonstrations(4, first=100), tolerance=1e-3)
    assert agreement.action_agreement >= at_least, learned
    assert agreement.operator_agreement is None or agreement.operator_agreement >= at_least, learned


def learn_from(expert, count=4, at_least=0.99, **options):
    learned = knomic.learn(expert.demonstrations(count), **options)
    assert_imitates(learned, expert, at_least)
    return learned
