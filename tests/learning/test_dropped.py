"""Which commands count as dropped: those that recur, and are neither slips nor noise."""

import math
import random

import pyarrow as pa
import pytest

import knomic


def dropped(command):
    """What is doubted, where `command` takes a sensor, whether this is a rare step, and a generator."""
    rng, tables = random.Random(0), []
    for _ in range(4):
        phase, rare = rng.uniform(0, 6), rng.sample(range(200), 2)
        xs = [round(50 + 40 * math.sin(step / 9 + phase) + rng.gauss(0, 2), 2) for step in range(200)]
        sent = [command(x, step in rare, rng) for step, x in enumerate(xs)]
        tables.append(pa.table({"operator": ["act"] * 200, "sensor.x": xs, "action.u": sent}))
    return [each.text.split(" on ")[0] for each in knomic.learn(tables).knowledge.doubts if each.decisive]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        (lambda x, rare, rng: -100.0 if rare else 0.5 * x + 3, ["u was -100"]),
        (lambda x, rare, rng: "dump" if rare else "a" if x > 60 else "b", ["u was dump"]),
        (lambda x, rare, rng: not rare, ["u was false"]),
        (lambda x, rare, rng: rng.randrange(4) if rng.random() < 0.04 else 3 * (x > 60), []),
        (lambda x, rare, rng: round(10 * (x > 60) + rng.gauss(0, 0.03), 1), []),
    ],
    ids=["beside a formula", "beside constants", "a boolean", "slips", "noise"],
)
def test_a_rare_command_is_doubted_unless_it_is_a_slip_or_noise(command, expected):
    assert dropped(command) == expected
